/* An op acts as if it read all its inputs before it wrote, however its tiles overlap. */
#include <string.h>

#include "support/support.h"

enum { ROWS = 16, COLS = 80, SIZE = ROWS * COLS, INPUT_ADDRESS = 8192 };

/* Where the output starts, in bytes from the input. */
static const int distances[] = {-5120, -640, -320, -32, 0, 32, 256, 320, 5088};

enum { CASES = sizeof distances / sizeof *distances };

typedef struct {
    const char *op, *result; /* with %in, %narrow (the first row of %in) and %out */
    int rows, cols;
    float (*expected)(const float *in, int row, int col);
} Form;

static float doubled(const float *in, int row, int col)
{
    return 2 * in[row * COLS + col];
}

static float plus_first_row(const float *in, int row, int col)
{
    return in[row * COLS + col] + in[col];
}

static float transposed(const float *in, int row, int col)
{
    return in[col * COLS + row];
}

static float column_sum(const float *in, int row, int col)
{
    float sum = 0;
    for (row = 0; row < ROWS; row++)
        sum += in[row * COLS + col];
    return sum;
}

static const Form forms[] = {
    {"tadd ins(%in, %in : !in, !in)", "!in", ROWS, COLS, doubled},
    {"tcolexpandadd ins(%in, %narrow : !in, !row)", "!in", ROWS, COLS, plus_first_row},
    {"ttrans ins(%in : !in)", "!turned", COLS, ROWS, transposed},
    {"tcolsum ins(%in : !in)", "!row", 1, COLS, column_sum},
};

enum { FORMS = sizeof forms / sizeof *forms };

static void add_case(Text *text, const Form *form, int distance, int index)
{
    text_format(text,
                "scf.execute_region {\n"
                "%%at = arith.constant %d : i64\n"
                "%%skip = arith.constant %d : index\n"
                "%%rows = arith.constant %d : index\n"
                "%%cols = arith.constant %d : index\n"
                "%%out = pto.alloc_tile addr = %%at : %s\n"
                "%%to = pto.addptr %%y, %%skip : !pto.ptr<f32> -> !pto.ptr<f32>\n"
                "%%all = pto.make_tensor_view %%to, shape = [%%rows, %%cols], strides = [%%cols, "
                "%%c1] : !view\n"
                "%%part = pto.partition_view %%all, offsets = [%%c0, %%c0], sizes = [%%rows, "
                "%%cols] : !view -> !part\n"
                "pto.tload ins(%%source : !part) outs(%%in : !in)\n"
                "pto.%s outs(%%out : %s)\n"
                "pto.tstore ins(%%out : %s) outs(%%part : !part)\n"
                "scf.yield\n}\n",
                INPUT_ADDRESS + distance, index * SIZE, form->rows, form->cols, form->result,
                form->op, form->result, form->result);
}

static const char *kernel_text(void)
{
    Text text = {.arena = support_arena()};
    text_add(
        &text,
        "!in = !pto.tile_buf<vec, 16x80xf32>\n"
        "!row = !pto.tile_buf<vec, 1x80xf32>\n"
        "!turned = !pto.tile_buf<vec, 80x16xf32>\n"
        "!view = !pto.tensor_view<?x?xf32>\n"
        "!part = !pto.partition_tensor_view<?x?xf32>\n"
        "func.func @f(%x: !pto.ptr<f32>, %y: !pto.ptr<f32>) {\n"
        "%c0 = arith.constant 0 : index\n"
        "%c1 = arith.constant 1 : index\n"
        "%c16 = arith.constant 16 : index\n"
        "%c80 = arith.constant 80 : index\n"
        "%base = arith.constant 8192 : i64\n"
        "%in = pto.alloc_tile addr = %base : !in\n"
        "%narrow = pto.alloc_tile addr = %base : !row\n"
        "%view = pto.make_tensor_view %x, shape = [%c16, %c80], strides = [%c80, %c1] : !view\n"
        "%source = pto.partition_view %view, offsets = [%c0, %c0], sizes = [%c16, %c80] : !view -> "
        "!part\n");
    for (int i = 0; i < FORMS * CASES; i++)
        add_case(&text, &forms[i / CASES], distances[i % CASES], i);
    text_add(&text, "return\n}\n");
    return text_string(&text);
}

static void overlapping_tiles_give_the_same_numbers(void **state)
{
    (void)state;
    static float x[SIZE], y[FORMS * CASES][SIZE];
    for (int i = 0; i < SIZE; i++)
        x[i] = (float)i;
    for (int back_end = 0; back_end < BACK_END_COUNT; back_end++) {
        memset(y, 0, sizeof y);
        run_text(kernel_text(), arena_format(support_arena(), "%s --check", back_ends[back_end]),
                 ARGUMENTS(BUFFER(x), BUFFER(y)));
        for (int i = 0; i < FORMS * CASES; i++) {
            const Form *form = &forms[i / CASES];
            for (int k = 0; k < form->rows * form->cols; k++)
                if (y[i][k] != form->expected(x, k / form->cols, k % form->cols))
                    fail_msg("%s %s, %d bytes apart: element %d is %g", back_ends[back_end],
                             form->op, distances[i % CASES], k, y[i][k]);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(overlapping_tiles_give_the_same_numbers)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
