/* Input at the stated limits compiles on a small stack, and input past them is refused at once. */
#include <pthread.h>
#include <string.h>

#include "base/limits.h"
#include "ptocc.h"
#include "support/samples.h"
#include "support/support.h"

#define FORMAT(...) arena_format(support_arena(), __VA_ARGS__)

enum { SMALL_STACK = 256 << 10, FAR_TOO_DEEP = 100000, LONG_CHAIN = 4000 };

/* The function's own region counts, and lowering may add a loop. */
enum { DEEPEST = MAX_REGION_DEPTH - 2 };

#define WORK                                    \
    "pto.tload ins(%from : !P) outs(%a : !T)\n" \
    "pto.texp ins(%a : !T) outs(%b : !T)\n"     \
    "pto.tstore ins(%b : !T) outs(%to : !P)\n"

#define CONDITION "%zero = arith.constant 0.0 : f32\n%if = arith.cmpf ogt, %factor, %zero : f32\n"

static const char *repeated(const char *part, size_t count)
{
    Text text = {.arena = support_arena()};
    while (count--)
        text_add(&text, part);
    return text_string(&text);
}

static const char *nest(const char *opening, const char *closing, size_t depth)
{
    return sample_with_body(
        FORMAT("%s%s%s%s", CONDITION, repeated(opening, depth), WORK, repeated(closing, depth)));
}

/* In a link of a chain: the number of the link before, and its own. */
#define BEFORE "\1"
#define THIS "\2"

static const char *chain(const char *link, int count)
{
    Text text = {.arena = support_arena()};
    for (int i = 0; i < count; i++) {
        for (const char *c = link; *c; c++) {
            if (*c == *BEFORE || *c == *THIS)
                text_add_int(&text, i + (*c == *THIS));
            else
                text_add_char(&text, *c);
        }
    }
    return text_string(&text);
}

typedef struct {
    const char *text, *fault;
} StackJob;

static void *compile_to_all(void *argument)
{
    static const char *const outputs[] = {"c310", "c", "machine", "mlir"};
    StackJob *job = argument;
    size_t length = strlen(job->text);
    PtoccCompiler *compiler = ptocc_create();
    for (size_t kind = 0; kind < COUNT_OF(outputs) && !job->fault; kind++) {
        ptocc_set_option(compiler, "emit", outputs[kind]);
        if (ptocc_compile(compiler, NULL, job->text, length) != PTOCC_OK)
            job->fault = FORMAT("%s", ptocc_diagnostic_message(ptocc_diagnostic(compiler, 0)));
    }
    ptocc_check(compiler, NULL, job->text, length);
    ptocc_destroy(compiler);
    return NULL;
}

/* The first error, or "" if there is none. */
static const char *fault_on_a_small_stack(const char *text)
{
    StackJob job = {text, NULL};
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    assert_int_equal(pthread_attr_setstacksize(&attributes, SMALL_STACK), 0);
    assert_int_equal(pthread_create(&thread, &attributes, compile_to_all, &job), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    return job.fault ? job.fault : "";
}

static void the_deepest_nests_compile(void **state)
{
    (void)state;
    const char *const texts[] = {
        nested_sample(DEEPEST),
        nest("scf.if %if {\n", "} else {\n" WORK "}\n", DEEPEST),
        nest("scf.while : () -> () {\nscf.condition(%if)\n} do {\n", "scf.yield\n}\n", DEEPEST),
        nest("\"scf.if\"(%if) ({\n", "\"scf.yield\"() : () -> ()\n}, {}) : (i1) -> ()\n", DEEPEST),
        FORMAT(
            "func.func private @g0() { return }\n%sfunc.func @f() { func.call @g%d() : () -> ()\n"
            "return }",
            chain("func.func private @g" THIS "() { func.call @g" BEFORE "() : () -> ()\n"
                  "return }\n",
                  MAX_CALL_DEPTH - 2),
            MAX_CALL_DEPTH - 2),
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_string_equal(fault_on_a_small_stack(texts[i]), "");
}

/* No limit bounds these, so nothing may follow one by recursion. */
static void long_chains_of_values_compile(void **state)
{
    (void)state;
    static const struct {
        const char *first, *link, *use;
    } chains[] = {
        {"%v0 = pto.load_scalar %x[%c0] : !pto.ptr<f32> -> f32\n",
         "%v" THIS " = arith.addf %v" BEFORE ", %factor : f32\n",
         "pto.store_scalar %last, %y[%c0] : !pto.ptr<f32>, f32\n"},
        {"%v0 = arith.index_castui %if : i1 to index\n",
         "%v" THIS " = arith.xori %v" BEFORE ", %c1 : index\n",
         "pto.store_scalar %factor, %y[%last] : !pto.ptr<f32>, f32\n"},
        {"%v0 = pto.addptr %y, %c0 : !pto.ptr<f32> -> !pto.ptr<f32>\n",
         "%v" THIS " = pto.addptr %v" BEFORE ", %c1 : !pto.ptr<f32> -> !pto.ptr<f32>\n",
         "pto.store_scalar %factor, %last[%c0] : !pto.ptr<f32>, f32\n"},
        {"%v0 = pto.treshape %a : !T -> !T\n",
         "%v" THIS " = arith.select %if, %v" BEFORE ", %b : !T\n",
         "pto.tstore ins(%last : !T) outs(%to : !P)\n"},
        {"%v0 = pto.tload %from\n", "%v" THIS " = pto.texp %v" BEFORE "\n",
         "pto.tstore %last, %to\n"},
    };
    for (size_t i = 0; i < COUNT_OF(chains); i++) {
        const char *use = chains[i].use, *last = strstr(use, "last");
        const char *body =
            FORMAT("%s%s%s%.*sv%d%s", CONDITION, chains[i].first, chain(chains[i].link, LONG_CHAIN),
                   (int)(last - use), use, LONG_CHAIN, last + strlen("last"));
        assert_string_equal(fault_on_a_small_stack(sample_with_body(body)), "");
    }
}

static void input_past_a_limit_is_refused(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {nested_sample(MAX_REGION_DEPTH + 1), "regions nest more than"},
        {nest("scf.if %if {\n", "}\n", FAR_TOO_DEEP), "regions nest more than"},
        {FORMAT("!t = %sf32", repeated("!pto.ptr<", FAR_TOO_DEEP)), "types nest more than"},
        {FORMAT("module attributes {a = %s", repeated("[", FAR_TOO_DEEP)), "nest more than"},
        {repeated("module {", FAR_TOO_DEEP), "nest more than"},
        {FORMAT("func.func private @g0() { pto.barrier <PIPE_ALL>\nreturn }\n%s"
                "func.func @f() { func.call @g40() : () -> ()\nreturn }",
                chain("func.func private @g" THIS "() { func.call @g" BEFORE "() : () -> ()\n"
                      "func.call @g" BEFORE "() : () -> ()\nreturn }\n",
                      40)),
         "inlin"},
        {sample_with_body("%d = pto.alloc_tile : !pto.tile_buf<vec, 4294967296x4294967296xf32>\n"),
         "a tile has at most"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(fault_on_a_small_stack(cases[i][0]), cases[i][1]);
}

static void a_file_that_is_cut_off_is_refused(void **state)
{
    (void)state;
    PtoccCompiler *compiler = ptocc_create();
    size_t start = (size_t)(strchr(scale_kernel, '{') - scale_kernel);
    size_t end = (size_t)(strrchr(scale_kernel, '}') - scale_kernel);
    for (size_t length = start + 1; length <= end; length++) {
        assert_int_equal(ptocc_compile(compiler, NULL, scale_kernel, length), PTOCC_INVALID_INPUT);
        assert_int_not_equal(ptocc_diagnostic_line(ptocc_diagnostic(compiler, 0)), 0);
    }
    ptocc_destroy(compiler);
}

static void random_bytes_get_a_few_errors(void **state)
{
    (void)state;
    static char bytes[1 << 16];
    Random random = {1};
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (char)random_bits(&random);
    write_scratch("test.pto", bytes, sizeof bytes);
    Outcome outcome = try_compile(NULL, NULL);
    assert_int_equal(outcome.status, 1);
    assert_in_range(count_occurrences(outcome.messages, ": error: "), 1, MAX_ERRORS + 1);
    assert_null(strchr(outcome.messages, '\033'));
}

static const char *with_commas(int number)
{
    return number < 1000 ? FORMAT("%d", number)
                         : FORMAT("%s,%03d", with_commas(number / 1000), number % 1000);
}

static void the_manual_states_the_limits(void **state)
{
    (void)state;
    static const struct {
        const char *row;
        int limit;
    } rows[] = {
        {"Size of the file", MAX_SOURCE_BYTES >> 20},
        {"also after inlining", MAX_REGION_DEPTH},
        {"types and attributes", MAX_TYPE_DEPTH},
        {"calls", MAX_CALL_DEPTH},
        {"modules", MAX_MODULE_DEPTH},
        {"Ops after inlining", MAX_INLINED_OPS},
        {"results, of one op", MAX_OPERANDS},
        {"Attributes of one op", MAX_ATTRIBUTES},
        {"one attribute", MAX_ATTRIBUTE_BYTES >> 10},
        {"of a tile", MAX_TILE_EXTENT},
        {"local array", MAX_ARRAY_ELEMENTS},
        {"nested ones", MAX_STRUCT_FIELDS},
        {"and warnings", MAX_ERRORS},
    };
    const char *page = read_project_file("docs/command-line.md");
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_contains(page, FORMAT("%s | %s ", rows[i].row, with_commas(rows[i].limit)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_deepest_nests_compile),
        cmocka_unit_test(long_chains_of_values_compile),
        cmocka_unit_test(input_past_a_limit_is_refused),
        cmocka_unit_test(a_file_that_is_cut_off_is_refused),
        cmocka_unit_test(random_bytes_get_a_few_errors),
        cmocka_unit_test(the_manual_states_the_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
