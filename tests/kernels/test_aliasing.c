/* An op acts as if it read all its inputs before it wrote, however its tiles overlap, and bytes
 * with several names keep their contents under all of them. */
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

/* A trip has row %i of x as %from, and that of y as %to. Row i of x starts with i + 1. */
static void assert_rows(const char *before, const char *carried, const char *trip,
                        const float *rows)
{
    const char *text = arena_format(
        support_arena(),
        "!ROW = !pto.tile_buf<vec, 1x8xf32>\n!TWO = !pto.tile_buf<vec, 2x8xf32>\n"
        "!HALF = !pto.tile_buf<vec, 2x8xf32, valid=1x8>\n!TALL = !pto.tile_buf<vec, 16x8xf32>\n"
        "!V = !pto.tensor_view<4x8xf32>\n!P = !pto.partition_tensor_view<1x8xf32>\n"
        "func.func @k(%%x: !pto.ptr<f32>, %%y: !pto.ptr<f32>) {\n"
        "%%c0 = arith.constant 0 : index\n%%c1 = arith.constant 1 : index\n"
        "%%c4 = arith.constant 4 : index\n"
        "%%xs = pto.make_tensor_view %%x, shape = [4, 8], strides = [8, 1] : !V\n"
        "%%ys = pto.make_tensor_view %%y, shape = [4, 8], strides = [8, 1] : !V\n"
        "%s scf.for %%i = %%c0 to %%c4 step %%c1 %s {\n"
        "%%from = pto.partition_view %%xs, offsets = [%%i, 0], sizes = [1, 8] : !V -> !P\n"
        "%%to = pto.partition_view %%ys, offsets = [%%i, 0], sizes = [1, 8] : !V -> !P\n"
        "%s}\nreturn\n}\n",
        before, carried, trip);
    for (int back_end = 0; back_end < BACK_END_COUNT; back_end++) {
        float x[4][8] = {{1}, {2}, {3}, {4}}, y[4][8] = {{0}};
        run_text(text, arena_format(support_arena(), "%s --check", back_ends[back_end]),
                 ARGUMENTS(BUFFER(x), BUFFER(y)));
        for (int i = 0; i < 4; i++)
            assert_float_equal(y[i][0], rows[i], 0);
    }
}

static void a_carried_handle_sees_the_next_load(void **state)
{
    (void)state;
    assert_rows("%t = pto.alloc_tile : !ROW\n%first = pto.alloc_tile : !ROW\n"
                "pto.texpands ins(7.0 : f32) outs(%first : !ROW)\n%last =",
                "iter_args(%same = %first) -> (!ROW)",
                "pto.tload ins(%from : !P) outs(%t : !ROW)\n"
                "pto.tstore ins(%same : !ROW) outs(%to : !P)\n"
                "scf.yield %t : !ROW\n",
                (const float[]){7, 2, 3, 4});
}

static void a_row_past_the_valid_ones_outlasts_a_load(void **state)
{
    (void)state;
    assert_rows("%t = pto.alloc_tile : !HALF\n", "",
                "%other = pto.alloc_tile : !TWO\n"
                "pto.texpands ins(7.0 : f32) outs(%other : !TWO)\n"
                "%sevens = pto.subview %other[%c1, %c0] sizes [1, 8] : !TWO -> !ROW\n"
                "pto.tstore ins(%sevens : !ROW) outs(%to : !P)\n"
                "pto.tload ins(%from : !P) outs(%t : !HALF)\n"
                "%kept = pto.subview %t[%c1, %c0] sizes [1, 8] : !HALF -> !ROW\n"
                "%is_later = arith.cmpi ne, %i, %c0 : index\n"
                "scf.if %is_later { pto.tstore ins(%kept : !ROW) outs(%to : !P) }\n"
                "pto.tneg ins(%t : !HALF) outs(%kept : !ROW)\n",
                (const float[]){7, -1, -2, -3});
}

/* %left is a table in whose gaps %right lies, and offset 8 is the first element of that. */
#define TABLE_WITH_GAPS                                                         \
    "%t = pto.alloc_tile : !pto.tile_buf<vec, 2x16xf32>\n"                      \
    "%left = pto.subview %t[0, 0] sizes [2, 8] : !pto.tile_buf<...> -> !TWO\n"  \
    "%right = pto.subview %t[0, 8] sizes [2, 8] : !pto.tile_buf<...> -> !TWO\n" \
    "%gap = pto.subview %right[0, 0] sizes [1, 8] : !TWO -> !ROW\n"             \
    "%eights = pto.alloc_tile : !pto.tile_buf<vec, 2x8xi32>\n"                  \
    "pto.texpands ins(8) outs(%eights)\n"

static void a_gather_reads_what_was_written_between_its_rows(void **state)
{
    (void)state;
    assert_rows(TABLE_WITH_GAPS "%r = pto.alloc_tile : !ROW\n%s = pto.alloc_tile : !TWO\n"
                                "%top = pto.subview %s[0, 0] sizes [1, 8] : !TWO -> !ROW\n",
                "",
                "pto.tload ins(%from) outs(%r)\n"
                "pto.tcolexpand ins(%r) outs(%right)\n"
                "pto.tgather ins(%left, %eights) outs(%s)\n"
                "pto.tstore ins(%top) outs(%to)\n",
                (const float[]){1, 2, 3, 4});
}

static void a_gather_may_write_between_the_rows_of_its_table(void **state)
{
    (void)state;
    assert_rows(TABLE_WITH_GAPS "%low = pto.subview %right[1, 0] sizes [1, 8] : !TWO -> !ROW\n", "",
                "pto.tload ins(%from) outs(%gap)\n"
                "pto.tgather ins(%left, %eights) outs(%right)\n"
                "pto.tstore ins(%low) outs(%to)\n",
                (const float[]){1, 2, 3, 4});
}

/* Each trip's tile starts one row after that of the trip before. */
static void a_carried_handle_keeps_the_address_of_its_trip(void **state)
{
    (void)state;
    assert_rows("%c32 = arith.constant 32 : index\n"
                "%first = pto.alloc_tile addr = 4096 : !TALL\n%last =",
                "iter_args(%old = %first) -> (!TALL)",
                "%bytes = arith.muli %i, %c32 : index\n"
                "%at = arith.index_cast %bytes : index to i64\n"
                "%new = pto.alloc_tile addr = %at : !TALL\n"
                "%old_row = pto.subview %old[8, 0] sizes [1, 8] : !TALL -> !ROW\n"
                "%new_row = pto.subview %new[8, 0] sizes [1, 8] : !TALL -> !ROW\n"
                "pto.tload ins(%from) outs(%old_row)\n"
                "pto.tneg ins(%old) outs(%new)\n"
                "pto.tstore ins(%new_row) outs(%to)\n"
                "scf.yield %new : !TALL\n",
                (const float[]){-1, -2, -3, -4});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(overlapping_tiles_give_the_same_numbers),
        cmocka_unit_test(a_carried_handle_sees_the_next_load),
        cmocka_unit_test(a_row_past_the_valid_ones_outlasts_a_load),
        cmocka_unit_test(a_gather_reads_what_was_written_between_its_rows),
        cmocka_unit_test(a_gather_may_write_between_the_rows_of_its_table),
        cmocka_unit_test(a_carried_handle_keeps_the_address_of_its_trip),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
