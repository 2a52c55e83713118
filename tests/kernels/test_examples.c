/* The kernels in examples/, on both back ends, against plain C. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "ir/dtype.h"
#include "support/samples.h"
#include "support/support.h"

enum { MOST = 256 * 128, ROWS = 64, COLS = 256 };

static float x[MOST], y[MOST], z[MOST], got[MOST];
static uint16_t half_x[MOST], half_y[MOST];
static double wanted[MOST];

/* Multiples of 1/16, which f16 holds exactly. */
static int fill(void **state)
{
    Random random = {3};
    (void)state;
    for (int i = 0; i < MOST; i++) {
        x[i] = (float)random_between(&random, -24, 24) / 16;
        y[i] = (float)random_between(&random, -24, 24) / 16;
        z[i] = (float)random_between(&random, -24, 24) / 16;
        half_x[i] = (uint16_t)dtype_encode(DTYPE_F16, x[i]);
        half_y[i] = (uint16_t)dtype_encode(DTYPE_F16, y[i]);
    }
    return 0;
}

/* Compares all of `got`, so that a stray write shows, and then clears `wanted`. */
static void check_example(const char *name, const char *flags, const KernelArgument *arguments,
                          size_t count)
{
    static char text[1 << 14];
    FILE *file = fopen(arena_format(support_arena(), "examples/%s.pto", name), "r");
    assert_non_null(file);
    text[fread(text, 1, sizeof text - 1, file)] = 0;
    assert_int_equal(fclose(file), 0);
    for (int end = 0; end < BACK_END_COUNT; end++) {
        memset(got, 0, sizeof got);
        run_text(text,
                 arena_format(support_arena(), "%s --check --poison %s", back_ends[end], flags),
                 arguments, count);
        for (int i = 0; i < MOST; i++)
            if (!(fabs(got[i] - wanted[i]) <= 1e-6 + 1e-5 * fabs(wanted[i])))
                fail_msg("%s %s: [%d] is %g, not %g", name, back_ends[end], i, got[i], wanted[i]);
    }
    memset(wanted, 0, sizeof wanted);
}

static void vector_add_covers_the_tail(void **state)
{
    (void)state;
    for (int i = 0; i < 10000; i++)
        wanted[i] = x[i] + y[i];
    check_example("vector_add", "", ARGUMENTS(BUFFER(x), BUFFER(y), BUFFER(got)));
}

static void softmax_normalises_each_row(void **state)
{
    (void)state;
    for (int first = 0; first < ROWS * COLS; first += COLS) {
        double total = 0;
        for (int c = 0; c < COLS; c++)
            total += exp((double)x[first + c]);
        for (int c = 0; c < COLS; c++)
            wanted[first + c] = exp((double)x[first + c]) / total;
    }
    check_example("softmax", "", ARGUMENTS(BUFFER(x), BUFFER(got)));
}

static void want_norm(bool centred)
{
    for (int first = 0; first < ROWS * COLS; first += COLS) {
        double mean = 0, squares = 0;
        for (int c = 0; centred && c < COLS; c++)
            mean += x[first + c] / COLS;
        for (int c = 0; c < COLS; c++)
            squares += (x[first + c] - mean) * (x[first + c] - mean);
        for (int c = 0; c < COLS; c++)
            wanted[first + c] =
                (x[first + c] - mean) / sqrt(squares / COLS + 1e-5) * y[c] + (centred ? z[c] : 0);
    }
}

static void norms_scale_each_row(void **state)
{
    (void)state;
    want_norm(false);
    check_example("rmsnorm", "", ARGUMENTS(BUFFER(x), BUFFER(y), BUFFER(got)));
    want_norm(true);
    check_example("layernorm", "", ARGUMENTS(BUFFER(x), BUFFER(y), BUFFER(z), BUFFER(got)));
}

static void want_product(int rows, int depth, int cols)
{
    for (int i = 0; i < rows * cols; i++)
        for (int k = 0; k < depth; k++)
            wanted[i] += x[i / cols * depth + k] * y[k * cols + i % cols];
}

static void matmul_is_shared_between_blocks(void **state)
{
    (void)state;
    want_product(128, 256, 128);
    check_example("matmul", "--blocks=2", ARGUMENTS(BUFFER(half_x), BUFFER(half_y), BUFFER(got)));
}

static void mixed_passes_products_to_both_vector_cores(void **state)
{
    (void)state;
    want_product(256, 64, 64);
    for (int i = 0; i < MOST; i++)
        wanted[i] /= 1 + exp(-wanted[i]);
    check_example("mixed", "", ARGUMENTS(BUFFER(half_x), BUFFER(half_y), BUFFER(got)));
}

static const char *without_line_comments(const char *text)
{
    Text rest = {.arena = support_arena()};
    for (const char *comment; (comment = strstr(text, " // line ")) != NULL;
         text = strchr(comment, '\n'))
        text_append(&rest, text, (size_t)(comment - text));
    text_add(&rest, text);
    return text_string(&rest);
}

static void machine_code_reads_back_to_the_same_text(void **state)
{
    (void)state;
    for (const char *const *text = example_texts(); *text; text++) {
        const char *machine = compile_text(*text, "--emit=machine");
        assert_string_equal(compile_text(machine, "--emit=machine"), machine);
        assert_string_equal(without_line_comments(compile_text(machine, NULL)),
                            without_line_comments(compile_text(*text, NULL)));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(vector_add_covers_the_tail),
        cmocka_unit_test(softmax_normalises_each_row),
        cmocka_unit_test(norms_scale_each_row),
        cmocka_unit_test(matmul_is_shared_between_blocks),
        cmocka_unit_test(mixed_passes_products_to_both_vector_cores),
        cmocka_unit_test(machine_code_reads_back_to_the_same_text),
    };
    return cmocka_run_group_tests(tests, fill, NULL);
}
