/* Matrix products give the sums of a plain loop, for any tails, layouts and sizes of tiles. The
 * numbers are small integers, so every order of adding gives the same result. */
#include <string.h>

#include "ir/dtype.h"
#include "support/views.h"

enum { CASES = 24, MOST = 96 };

typedef struct {
    DType dtype;
    int64_t rows, cols;
    int values[MOST][MOST];
} Factor;

static void put(uint8_t *buffer, DType dtype, int64_t place, int number)
{
    uint64_t bits = dtype_is_integer(dtype) ? (uint64_t)number : dtype_encode(dtype, number);
    memcpy(buffer + place * dtype_bytes(dtype), &bits, (size_t)dtype_bytes(dtype));
}

static Matrix dense_matrix(Random *random, int64_t rows, int64_t cols)
{
    int64_t gap = random_between(random, 0, 5);
    bool is_by_rows = rows == 1 || random_chance(random, 60);
    return (Matrix){.rows = rows,
                    .cols = cols,
                    .bands = 1,
                    .row_stride = is_by_rows ? cols + gap : 1,
                    .col_stride = is_by_rows ? 1 : rows + gap};
}

/* `%tile : TYPE`, with room for a multiple of 32 on each axis, and at times for more. */
static const char *tile_for(Script *s, const char *space, DType dtype, int64_t rows, int64_t cols,
                            const char *layout)
{
    int64_t room[] = {(rows + 31) / 32 * 32, (cols + 31) / 32 * 32};
    for (int i = 0; i < 2; i++)
        room[i] += random_chance(&s->random, 25) ? 32 : 0;
    const char *type = arena_format(support_arena(), "!pto.tile_buf<%s, %dx%dx%s, valid=?x?, %s>",
                                    space, (int)room[0], (int)room[1], dtype_name(dtype), layout);
    const char *(*extent)(Script *, int64_t) =
        random_chance(&s->random, 30) ? script_unknown : script_index;
    const char *valid_rows = extent(s, rows);
    const char *valid_cols = extent(s, cols);
    const char *tile = script_value(s, "pto.alloc_tile valid_row = %s valid_col = %s : %s",
                                    valid_rows, valid_cols, type);
    return arena_format(support_arena(), "%s : %s", tile, type);
}

static const char *name_of(const char *typed)
{
    return arena_copy(support_arena(), typed, strcspn(typed, " "));
}

static const char *type_of(const char *typed)
{
    return strchr(typed, '!');
}

static const char nz[] = "blayout=col_major, slayout=row_major";
static const char zn[] = "blayout=row_major, slayout=col_major";

static const char *fill_view(Trial *t, Factor *f, int64_t skipped)
{
    Script *s = &t->script;
    Matrix m = dense_matrix(&s->random, f->rows + skipped, f->cols + skipped);
    place_matrix(&m, dtype_bytes(f->dtype), &t->source_used);
    for (int64_t r = 0; r < f->rows; r++) {
        for (int64_t c = 0; c < f->cols; c++) {
            f->values[r][c] = (int)random_between(&s->random, -2, 2);
            put(t->source, f->dtype, matrix_place(&m, r + skipped, c + skipped), f->values[r][c]);
        }
    }
    return script_view(s, "%source", dtype_name(f->dtype), &m);
}

static const char *load_factor(Trial *t, Factor *f, bool is_left)
{
    Script *s = &t->script;
    int64_t skipped = random_chance(&s->random, 30) ? 32 : 0;
    const char *view = fill_view(t, f, skipped);
    const char *mat = tile_for(s, "mat", f->dtype, f->rows + skipped + 32, f->cols + skipped + 32,
                               random_chance(&s->random, 50) ? nz : zn);
    const char *operand =
        tile_for(s, is_left ? "left" : "right", f->dtype, f->rows, f->cols, is_left ? nz : zn);
    const char *start = script_index(s, skipped);
    script_line(s, "pto.tload ins(%s) outs(%s)", view, mat);
    script_line(s, "pto.textract ins(%s, %s, %s : %s, index, index) outs(%s)", name_of(mat), start,
                start, type_of(mat), operand);
    return operand;
}

static void add_case(Trial *t)
{
    static const DType inputs[] = {DTYPE_I8, DTYPE_F16, DTYPE_BF16, DTYPE_F32};
    static Factor a;
    static Factor b;
    Script *s = &t->script;
    a.dtype = b.dtype = inputs[random_between(&s->random, 0, COUNT_OF(inputs) - 1)];
    a.rows = random_between(&s->random, 2, 48);
    a.cols = b.rows = random_between(&s->random, 2, 60);
    b.cols = random_between(&s->random, 2, 60);
    DType sum = a.dtype == DTYPE_I8 ? DTYPE_I32 : DTYPE_F32;
    const char *left = load_factor(t, &a, true);
    const char *right = load_factor(t, &b, false);
    const char *acc = tile_for(s, "acc", sum, a.rows, b.cols,
                               "blayout=col_major, slayout=row_major, fractal=1024");
    script_line(s, "pto.tmatmul ins(%s, %s : %s, %s) outs(%s)", name_of(left), name_of(right),
                type_of(left), type_of(right), acc);
    int times = 1 + random_chance(&s->random, 50);
    if (times > 1)
        script_line(s, "pto.tmatmul.acc ins(%s, %s, %s : %s, %s, %s) outs(%s)", name_of(acc),
                    name_of(left), name_of(right), type_of(acc), type_of(left), type_of(right),
                    acc);
    DType stored = sum == DTYPE_F32 && random_chance(&s->random, 50) ? DTYPE_F16 : sum;
    bool rectifies = random_chance(&s->random, 30);
    Matrix to = dense_matrix(&s->random, a.rows, b.cols);
    place_matrix(&to, dtype_bytes(stored), &t->result_used);
    script_line(s, "pto.tstore ins(%s) outs(%s) %s", acc,
                script_view(s, "%result", dtype_name(stored), &to),
                rectifies ? "{reluPreMode = #pto<relu_pre_mode normal_relu>}" : "");
    for (int64_t r = 0; r < a.rows; r++) {
        for (int64_t c = 0; c < b.cols; c++) {
            int total = 0;
            for (int64_t k = 0; k < a.cols; k++)
                total += times * a.values[r][k] * b.values[k][c];
            put(t->expected, stored, matrix_place(&to, r, c), rectifies && total < 0 ? 0 : total);
        }
    }
}

static void random_products_are_exact(void **state)
{
    (void)state;
    Trial *t = begin_trial();
    for (int i = 0; i < CASES; i++)
        add_case(t);
    finish_trial(t);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_products_are_exact)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
