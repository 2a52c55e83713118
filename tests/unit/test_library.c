/* ptocc.h as a framework uses it: in a process that lives long and must survive anything. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/limits.h"
#include "ptocc.h"
#include "support/samples.h"
#include "support/support.h"

static const char *const outputs[] = {"c310", "c", "pto", "machine", "mlir", "launcher", "model"};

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

/* Long enough that arenas grow in the middle of passes. */
static const char *long_kernel(void)
{
    Text body = {.arena = support_arena()};
    for (int i = 0; i < 150; i++)
        text_add(&body, "pto.tload ins(%from : !P) outs(%a : !T)\n"
                        "pto.tmuls ins(%a, %factor : !T, f32) outs(%b : !T)\n"
                        "pto.tstore ins(%b : !T) outs(%to : !P)\n");
    return sample_with_body(text_string(&body));
}

static void each_allocation_may_fail(void **state)
{
    (void)state;
    const char *text = long_kernel();
    for (size_t kind = 0; kind < COUNT_OF(outputs); kind++) {
        PtoccStatus status = PTOCC_OUT_OF_MEMORY;
        size_t allowed = 0;
        for (; status == PTOCC_OUT_OF_MEMORY; allowed++) {
            CountingHeap heap = {.allocations_left = allowed};
            PtoccCompiler *compiler =
                ptocc_create_with_allocator(allocate_counted, release_counted, &heap);
            if (compiler &&
                (status = ptocc_set_option(compiler, "emit", outputs[kind])) == PTOCC_OK)
                status = compile(compiler, text);
            if (compiler && status != PTOCC_OK) {
                assert_null(ptocc_output(compiler, NULL));
                assert_int_equal(ptocc_diagnostic_count(compiler) + ptocc_kernel_count(compiler),
                                 0);
                heap.allocations_left = SIZE_MAX;
                assert_int_equal(compile(compiler, scale_kernel), PTOCC_OK);
            }
            ptocc_destroy(compiler);
            assert_int_equal(heap.live_blocks, 0);
        }
        assert_int_equal(status, PTOCC_OK);
        assert_true(allowed > 3);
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

typedef struct {
    const char *text;
    size_t compiled;
} StackJob;

static void *compile_to_all(void *argument)
{
    StackJob *job = argument;
    PtoccCompiler *compiler = ptocc_create();
    for (size_t kind = 0; kind < COUNT_OF(outputs); kind++)
        job->compiled += ptocc_set_option(compiler, "emit", outputs[kind]) == PTOCC_OK &&
                         compile(compiler, job->text) == PTOCC_OK;
    job->compiled += ptocc_check(compiler, "", job->text, strlen(job->text)) == PTOCC_INVALID_INPUT;
    ptocc_destroy(compiler);
    return NULL;
}

static void the_deepest_nest_fits_a_small_stack(void **state)
{
    (void)state;
    PtoccCompiler *compiler = ptocc_create();
    ptocc_set_option(compiler, "emit", "pto");
    size_t depth = MAX_REGION_DEPTH + 1;
    while (compile(compiler, nested_sample(depth)) != PTOCC_OK)
        assert_in_range(--depth, MAX_REGION_DEPTH - 2, MAX_REGION_DEPTH);
    ptocc_destroy(compiler);

    StackJob job = {nested_sample(depth), 0};
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    assert_int_equal(pthread_attr_setstacksize(&attributes, 256 << 10), 0);
    assert_int_equal(pthread_create(&thread, &attributes, compile_to_all, &job), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    assert_int_equal(job.compiled, COUNT_OF(outputs) + 1);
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_allocation_may_fail),
        cmocka_unit_test(memory_stays_flat),
        cmocka_unit_test(the_deepest_nest_fits_a_small_stack),
        cmocka_unit_test(kernels_and_parameters_are_listed),
        cmocka_unit_test(results_outlive_the_text_and_may_be_compiled_again),
        cmocka_unit_test(a_refused_option_changes_nothing),
        cmocka_unit_test(a_fault_has_its_place_and_leaves_no_results),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
