/* ptocc.h as a framework uses it: in a process that lives long and must survive anything. */
#include <stdlib.h>
#include <string.h>

#include "ptocc.h"
#include "support/samples.h"
#include "support/support.h"

static const char *const outputs[] = {"c310", "c", "pto", "machine", "mlir", "launcher", "model"};

enum { GROWING_STEPS = 150 }; /* enough that arenas grow in the middle of passes */

typedef struct {
    size_t allocations_left, live_blocks, live_bytes;
} CountingHeap;

typedef union {
    size_t size;
    max_align_t alignment;
} BlockHeader;

/* Blocks come dirty, so that nothing may count on zeros. */
static void *allocate_counted(void *user, size_t size)
{
    CountingHeap *heap = user;
    if (!heap->allocations_left)
        return NULL;
    heap->allocations_left--;
    BlockHeader *header = malloc(sizeof *header + size);
    assert_non_null(header);
    header->size = size;
    heap->live_blocks++;
    heap->live_bytes += size;
    return memset(header + 1, 0xA5, size);
}

static void release_counted(void *user, void *block)
{
    CountingHeap *heap = user;
    BlockHeader *header = (BlockHeader *)block - 1;
    heap->live_blocks--;
    heap->live_bytes -= header->size;
    free(header);
}

static PtoccStatus compile(PtoccCompiler *compiler, const char *text)
{
    return ptocc_compile(compiler, "test.pto", text, strlen(text));
}

static const char *first_message(const PtoccCompiler *compiler)
{
    assert_non_null(ptocc_diagnostic(compiler, 0));
    return ptocc_diagnostic_message(ptocc_diagnostic(compiler, 0));
}

/* Whether `allowed` allocations were enough. If not, the compiler must be as good as new. */
static bool compiles_within(size_t allowed, const char *text, const char *output)
{
    CountingHeap heap = {.allocations_left = allowed};
    PtoccCompiler *compiler = ptocc_create_with_allocator(allocate_counted, release_counted, &heap);
    if (!compiler)
        return false;
    PtoccStatus status = ptocc_set_option(compiler, "emit", output);
    if (status == PTOCC_OK)
        status = compile(compiler, text);
    if (status != PTOCC_OK) {
        assert_int_equal(status, PTOCC_OUT_OF_MEMORY);
        assert_null(ptocc_output(compiler, NULL));
        assert_int_equal(ptocc_diagnostic_count(compiler) + ptocc_kernel_count(compiler), 0);
        heap.allocations_left = SIZE_MAX;
        assert_int_equal(compile(compiler, scale_kernel), PTOCC_OK);
    }
    ptocc_destroy(compiler);
    assert_int_equal(heap.live_blocks, 0);
    return status == PTOCC_OK;
}

static void fail_each_allocation(const char *text, const char *output)
{
    size_t allowed = 0;
    while (!compiles_within(allowed, text, output))
        allowed++;
    assert_true(allowed > 2);
}

static void each_allocation_may_fail(void **state)
{
    (void)state;
    for (size_t kind = 0; kind < COUNT_OF(outputs); kind++)
        fail_each_allocation(long_sample(GROWING_STEPS, ""), outputs[kind]);
    for (const char *const *text = example_texts(); *text; text++) {
        fail_each_allocation(*text, "c310");
        fail_each_allocation(*text, "c");
    }
}

static void memory_stays_flat(void **state)
{
    (void)state;
    CountingHeap heap = {.allocations_left = SIZE_MAX};
    PtoccCompiler *compiler = ptocc_create_with_allocator(allocate_counted, release_counted, &heap);
    size_t first = 0;
    for (int i = 0; i < 10000; i++) {
        assert_int_equal(ptocc_set_option(compiler, "kernel", "scale"), PTOCC_OK);
        assert_int_equal(compile(compiler, i % 10 ? "func.func @scale() { return }" : scale_kernel),
                         PTOCC_OK);
        first = first ? first : heap.live_bytes;
        assert_true(heap.live_bytes <= first);
    }
    ptocc_destroy(compiler);
    assert_int_equal(heap.live_blocks, 0);
}

static void kernels_and_parameters_are_listed(void **state)
{
    (void)state;
    PtoccCompiler *compiler = ptocc_create();
    assert_int_equal(compile(compiler, scale_kernel), PTOCC_OK);
    assert_int_equal(ptocc_kernel_count(compiler), 1);
    assert_null(ptocc_kernel(compiler, 1));
    const PtoccKernel *kernel = ptocc_kernel(compiler, 0);
    assert_string_equal(ptocc_kernel_name(kernel), "scale");
    assert_int_equal(ptocc_kernel_kind(kernel), PTOCC_VECTOR);
    assert_int_equal(ptocc_parameter_count(kernel), 3);
    assert_null(ptocc_parameter(kernel, 3));

    const PtoccParameter *y = ptocc_parameter(kernel, 1);
    assert_string_equal(ptocc_parameter_name(y), "y");
    assert_string_equal(ptocc_parameter_element_type(y), "f32");
    assert_int_equal(ptocc_parameter_element_size(y), 4);
    assert_int_equal(ptocc_parameter_element_count(y), SAMPLE_ELEMENTS);
    assert_int_equal(ptocc_parameter_rank(y), 2);
    assert_int_equal(ptocc_parameter_extent(y, 1), SAMPLE_COLS);
    assert_int_equal(ptocc_parameter_access(y), PTOCC_WRITTEN);
    assert_int_equal(ptocc_parameter_access(ptocc_parameter(kernel, 0)), PTOCC_READ);
    assert_int_equal(ptocc_parameter_kind(ptocc_parameter(kernel, 2)), PTOCC_SCALAR);
    ptocc_destroy(compiler);
}

static void symbols_are_those_of_the_output(void **state)
{
    (void)state;
    static const char text[] = "func.func @plain() { return } func.func @exp() { return }"
                               "func.func @a.b() { return } func.func @a_b() { return }";
    static const char *const cases[][5] = {
        {"c310", "plain", "exp_", "a_b", "a_b_2"},
        {"c", "pto_kernel_plain", "pto_kernel_exp", "pto_kernel_a_b", "pto_kernel_a_b_2"},
        {"launcher", "pto_launch_plain", "pto_launch_exp", "pto_launch_a_b", "pto_launch_a_b_2"},
    };
    PtoccCompiler *compiler = ptocc_create();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ptocc_set_option(compiler, "emit", cases[i][0]);
        assert_int_equal(ptocc_compile(compiler, NULL, text, strlen(text)), PTOCC_OK);
        assert_int_equal(ptocc_kernel_count(compiler), 4);
        for (size_t k = 0; k < 4; k++) {
            assert_string_equal(ptocc_kernel_symbol(ptocc_kernel(compiler, k)), cases[i][k + 1]);
            assert_contains(ptocc_output(compiler, NULL), cases[i][k + 1]);
        }
    }
    ptocc_set_option(compiler, "emit", "pto");
    assert_int_equal(compile(compiler, text), PTOCC_OK);
    assert_null(ptocc_kernel_symbol(ptocc_kernel(compiler, 0)));
    ptocc_destroy(compiler);
}

static void the_two_forms_of_the_version_agree(void **state)
{
    (void)state;
    enum { NUMBER = PTOCC_VERSION_NUMBER };
    assert_string_equal(ptocc_version(), arena_format(support_arena(), "%d.%d.%d", NUMBER / 10000,
                                                      NUMBER / 100 % 100, NUMBER % 100));
}

static void results_outlive_the_text_and_may_be_compiled_again(void **state)
{
    (void)state;
    PtoccCompiler *compiler = ptocc_create();
    size_t length = strlen(scale_kernel);
    char *text = strdup(scale_kernel);
    ptocc_set_option(compiler, "emit", "pto");
    ptocc_set_option(compiler, "report", "on");
    assert_int_equal(ptocc_compile(compiler, "test.pto", text, length), PTOCC_OK);
    free(memset(text, '?', length));
    assert_contains(ptocc_artifact(compiler, "report", NULL), "4x16xf32, written");
    assert_null(ptocc_artifact(compiler, "harness", NULL));
    assert_null(ptocc_artifact(compiler, "novel", &length));
    assert_int_equal(length, 0);

    const char *output = ptocc_output(compiler, &length);
    assert_int_equal(strlen(output), length);
    assert_int_equal(ptocc_check(compiler, "again.pto", output, length), PTOCC_OK);
    assert_null(ptocc_output(compiler, NULL));
    ptocc_destroy(compiler);
}

static void a_refused_option_changes_nothing(void **state)
{
    (void)state;
    PtoccCompiler *compiler = ptocc_create();
    assert_int_equal(ptocc_set_option(compiler, "emit", "mlir"), PTOCC_OK);
    assert_int_equal(ptocc_set_option(compiler, "emit", "mlri"), PTOCC_INVALID_OPTION);
    assert_contains(first_message(compiler), "did you mean 'mlir'?");
    assert_int_equal(ptocc_diagnostic_line(ptocc_diagnostic(compiler, 0)), 0);
    assert_int_equal(ptocc_set_option(compiler, "emti", "c"), PTOCC_INVALID_OPTION);
    assert_contains(first_message(compiler), "did you mean 'emit'?");
    assert_int_equal(ptocc_set_option(compiler, "colour", "on"), PTOCC_INVALID_OPTION);
    assert_int_equal(compile(compiler, scale_kernel), PTOCC_OK);
    assert_contains(ptocc_output(compiler, NULL), "\"pto.tmuls\"");

    ptocc_set_option(compiler, "harness", "on");
    assert_int_equal(compile(compiler, scale_kernel), PTOCC_INVALID_OPTION);
    ptocc_set_option(compiler, "harness", NULL);
    ptocc_set_option(compiler, "emit", NULL);
    assert_int_equal(compile(compiler, scale_kernel), PTOCC_OK);
    assert_contains(ptocc_output(compiler, NULL), "vmuls(");
    ptocc_destroy(compiler);
}

static void a_fault_has_its_place_and_leaves_no_results(void **state)
{
    (void)state;
    PtoccCompiler *compiler = ptocc_create();
    assert_int_equal(compile(compiler, "func.func @f() {\n  pto.nothing\n  return\n}"),
                     PTOCC_INVALID_INPUT);
    const PtoccDiagnostic *error = ptocc_diagnostic(compiler, 0);
    assert_int_equal(ptocc_diagnostic_severity(error), PTOCC_ERROR);
    assert_int_equal(ptocc_diagnostic_line(error), 2);
    assert_int_equal(ptocc_diagnostic_column(error), 3);
    assert_null(ptocc_diagnostic(compiler, ptocc_diagnostic_count(compiler)));
    assert_null(ptocc_output(compiler, NULL));

    /* It is refused by its length, unread. */
    assert_int_equal(ptocc_compile(compiler, "", "    ", ptocc_source_limit() + 1),
                     PTOCC_INVALID_INPUT);
    assert_contains(first_message(compiler), "too large");
    ptocc_destroy(compiler);
    ptocc_destroy(NULL);
}

typedef struct {
    Text text;
    size_t count;
} Pieces;

static void collect_piece(void *user, const char *bytes, size_t length)
{
    Pieces *pieces = user;
    text_append(&pieces->text, bytes, length);
    pieces->count++;
}

static void the_pieces_of_an_output_make_up_the_whole(void **state)
{
    (void)state;
    const char *texts[] = {scale_kernel, long_sample(STREAMED_STEPS, "")};
    PtoccCompiler *compiler = ptocc_create();
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        Pieces pieces = {.text.arena = support_arena()};
        assert_int_equal(ptocc_compile_to(compiler, "test.pto", texts[i], strlen(texts[i]),
                                          collect_piece, &pieces),
                         PTOCC_OK);
        assert_null(ptocc_output(compiler, NULL));
        assert_int_equal(pieces.count > 1, i > 0);
        assert_int_equal(compile(compiler, texts[i]), PTOCC_OK);
        assert_string_equal(text_string(&pieces.text), ptocc_output(compiler, NULL));
        assert_contains(ptocc_output(compiler, NULL), "#define PTO_UB(");
    }
    ptocc_destroy(compiler);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_allocation_may_fail),
        cmocka_unit_test(memory_stays_flat),
        cmocka_unit_test(the_pieces_of_an_output_make_up_the_whole),
        cmocka_unit_test(kernels_and_parameters_are_listed),
        cmocka_unit_test(symbols_are_those_of_the_output),
        cmocka_unit_test(the_two_forms_of_the_version_agree),
        cmocka_unit_test(results_outlive_the_text_and_may_be_compiled_again),
        cmocka_unit_test(a_refused_option_changes_nothing),
        cmocka_unit_test(a_fault_has_its_place_and_leaves_no_results),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
