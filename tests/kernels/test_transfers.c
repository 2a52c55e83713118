/* Loads and stores move the elements that the strides name, and no others, whatever the layout of
 * the tile. */
#include <string.h>

#include "support/views.h"

enum { CASES = 60 };

static const struct {
    const char *name;
    int64_t bytes;
} elements[] = {{"i8", 1}, {"f16", 2}, {"f32", 4}, {"i64", 8}};

typedef enum { BY_ROWS, BY_COLUMNS, FRACTALS, WINDOW, TILE_KINDS } TileKind;

static Matrix random_matrix(Random *random, int64_t rows, int64_t cols, TileKind kind)
{
    Matrix m = {.rows = rows, .cols = cols, .bands = 1, .hides_strides = random_chance(random, 30)};
    int64_t step = random_chance(random, 25) ? random_between(random, 2, 3) : 1;
    int64_t gap = random_chance(random, 50) ? random_between(random, 1, 9) : 0;
    bool is_by_rows = random_chance(random, 65);
    m.col_stride = is_by_rows ? step : rows * step + gap;
    m.row_stride = is_by_rows ? cols * step + gap : step;
    int64_t *between_lines = kind == BY_COLUMNS ? &m.col_stride : &m.row_stride;
    if (random_chance(random, 15))
        *between_lines = -*between_lines;
    if (kind == BY_ROWS && is_by_rows && rows % 2 == 0 && random_chance(random, 50)) {
        m.bands = 2;
        m.band_stride = rows * (cols * step + gap) + 3;
    }
    return m;
}

/* `%tile : TYPE` with this valid region. */
static const char *random_tile(Script *s, TileKind kind, size_t element, int64_t rows, int64_t cols)
{
    static const char *const layouts[] = {[BY_ROWS] = "",
                                          [BY_COLUMNS] = ", blayout=col_major",
                                          [FRACTALS] = ", blayout=col_major, slayout=row_major"};
    Arena *arena = support_arena();
    const char *dtype = elements[element].name;
    int room = kind == BY_COLUMNS ? 32 : 48;
    if (kind == WINDOW) {
        const char *whole = arena_format(arena, "!pto.tile_buf<vec, 40x96x%s>", dtype);
        const char *type =
            arena_format(arena, "!pto.tile_buf<vec, %dx%dx%s>", (int)rows, (int)cols, dtype);
        const char *parent = script_value(s, "pto.alloc_tile : %s", whole);
        const char *row = script_index(s, random_between(&s->random, 0, 5));
        const char *col = script_index(s, random_between(&s->random, 0, 20));
        return arena_format(arena, "%s : %s",
                            script_value(s, "pto.subview %s[%s, %s] sizes [%d, %d] : %s -> %s",
                                         parent, row, col, (int)rows, (int)cols, whole, type),
                            type);
    }
    const char *(*extent)(Script *, int64_t) =
        random_chance(&s->random, 50) ? script_unknown : script_index;
    const char *type = arena_format(arena, "!pto.tile_buf<vec, %dx64x%s, valid=?x?%s>", room, dtype,
                                    layouts[kind]);
    const char *valid_rows = extent(s, rows);
    const char *valid_cols = extent(s, cols);
    return arena_format(arena, "%s : %s",
                        script_value(s, "pto.alloc_tile valid_row = %s valid_col = %s : %s",
                                     valid_rows, valid_cols, type),
                        type);
}

static void add_case(Trial *t)
{
    Script *s = &t->script;
    size_t element = (size_t)random_between(&s->random, 0, COUNT_OF(elements) - 1);
    int64_t bytes = elements[element].bytes;
    TileKind kind = (TileKind)random_between(&s->random, 0, TILE_KINDS - 1);
    int64_t rows = random_chance(&s->random, 15) ? 1 : random_between(&s->random, 2, 32);
    int64_t cols = random_chance(&s->random, 30) ? 64 : random_between(&s->random, 2, 63);
    Matrix from = random_matrix(&s->random, rows, cols, kind);
    Matrix to = random_matrix(&s->random, rows, cols, kind);
    if (random_chance(&s->random, 10))
        from.row_stride = 0;
    place_matrix(&from, bytes, &t->source_used);
    place_matrix(&to, bytes, &t->result_used);
    const char *tile = random_tile(s, kind, element, rows, cols);
    script_line(s, "pto.tload ins(%s) outs(%s)",
                script_view(s, "%source", elements[element].name, &from), tile);
    script_line(s, "pto.tstore ins(%s) outs(%s)", tile,
                script_view(s, "%result", elements[element].name, &to));
    assert_true(t->source_used <= TRIAL_BYTES && t->result_used <= TRIAL_BYTES);
    for (int64_t r = 0; r < rows; r++)
        for (int64_t c = 0; c < cols; c++)
            memcpy(t->expected + matrix_place(&to, r, c) * bytes,
                   t->source + matrix_place(&from, r, c) * bytes, (size_t)bytes);
}

static void random_views_are_copied_exactly(void **state)
{
    (void)state;
    Trial *t = begin_trial();
    for (size_t i = 0; i < TRIAL_BYTES; i++)
        t->source[i] = (uint8_t)random_bits(&t->script.random);
    for (int i = 0; i < CASES; i++)
        add_case(t);
    finish_trial(t);
}

/* More rows than one DMA takes; a tail that a pad fills; two stores that add up; nothing valid. */
static const char limits[] =
    "!tall = !pto.tile_buf<vec, 5000x8xi32, valid=5000x3>\n"
    "!padded = !pto.tile_buf<vec, 2x8xi32, valid=2x3, pad=2>\n"
    "!whole = !pto.tile_buf<vec, 2x8xi32>\n"
    "!empty = !pto.tile_buf<vec, 2x8xi32, valid=?x8>\n"
    "!view = !pto.tensor_view<?x?xi32>\n"
    "func.func @limits(%x: !pto.ptr<i32>, %y: !pto.ptr<i32>, %z: !pto.ptr<i32>, %none: index) {\n"
    "  %c1 = arith.constant 1 : index\n  %c2 = arith.constant 2 : index\n"
    "  %c3 = arith.constant 3 : index\n  %c8 = arith.constant 8 : index\n"
    "  %rows = arith.constant 5000 : index\n  %at = arith.constant 0 : i64\n"
    "  %from = pto.make_tensor_view %x, shape = [%rows, %c3], strides = [%c3, %c1] : !view\n"
    "  %to = pto.make_tensor_view %y, shape = [%rows, %c3], strides = [%c3, %c1] : !view\n"
    "  %wide = pto.make_tensor_view %z, shape = [%c2, %c8], strides = [%c8, %c1] : !view\n"
    "  %tall = pto.alloc_tile : !tall\n"
    "  pto.tload ins(%from : !view) outs(%tall : !tall)\n"
    "  pto.tstore ins(%tall : !tall) outs(%to : !view)\n"
    "  pto.tstore ins(%tall : !tall) outs(%to : !view) {atomicType = #pto<atomic_type "
    "atomic_add>}\n"
    "  %padded = pto.alloc_tile addr = %at : !padded\n"
    "  %whole = pto.alloc_tile addr = %at : !whole\n"
    "  pto.tload ins(%from : !view) outs(%padded : !padded)\n"
    "  pto.tstore ins(%whole : !whole) outs(%wide : !view)\n"
    "  %empty = pto.alloc_tile valid_row = %none : !empty\n"
    "  pto.tstore ins(%empty : !empty) outs(%wide : !view)\n"
    "  return\n}\n";

static void limits_of_a_dma_do_not_show(void **state)
{
    (void)state;
    static int32_t x[5000 * 3];
    static int32_t y[5000 * 3];
    int64_t none = 0;
    for (size_t i = 0; i < COUNT_OF(x); i++)
        x[i] = (int32_t)i;
    for (int back_end = 0; back_end < BACK_END_COUNT; back_end++) {
        int32_t z[2][8] = {{0}};
        memset(y, 0xFF, sizeof y);
        run_text(limits, back_ends[back_end],
                 ARGUMENTS(BUFFER(x), BUFFER(y), BUFFER(z), BUFFER(none)));
        for (size_t i = 0; i < COUNT_OF(x); i++)
            assert_int_equal(y[i], 2 * x[i]);
        for (int r = 0; r < 2; r++)
            for (int c = 0; c < 8; c++)
                assert_int_equal(z[r][c], c < 3 ? x[r * 3 + c] : INT32_MAX);
    }
}

/* The view may show that only at run time. */
static void a_view_of_one_row_serves_one_valid_column(void **state)
{
    (void)state;
    static const char source[] =
        "!view = !pto.tensor_view<?x?xi32>\n"
        "func.func @f(%x: !pto.ptr<i32>, %y: !pto.ptr<i32>, %one: index) {\n"
        "  %from = pto.make_tensor_view %x, shape = [4], strides = [1] : !pto.tensor_view<4xi32>\n"
        "  %to = pto.make_tensor_view %y, shape = [%one, 4], strides = [8, 1] : !view\n"
        "  %t = pto.alloc_tile : !pto.tile_buf<vec, 4x8xi32, valid=4x1>\n"
        "  pto.tload ins(%from) outs(%t)\n"
        "  pto.tstore ins(%t) outs(%to)\n"
        "  return\n}\n";
    for (int back_end = 0; back_end < BACK_END_COUNT; back_end++) {
        int32_t x[] = {5, 6, 7, 8}, y[4] = {0};
        int64_t one = 1;
        run_text(source, back_ends[back_end], ARGUMENTS(BUFFER(x), BUFFER(y), BUFFER(one)));
        assert_memory_equal(y, x, sizeof x);
    }
}

static void strided_words_are_padded(void **state)
{
    (void)state;
    static const char source[] =
        "!view = !pto.tensor_view<?x?xi64>\n"
        "func.func @f(%x: !pto.ptr<i64>, %y: !pto.ptr<i64>) {\n"
        "  %at = arith.constant 0 : i64\n"
        "  %from = pto.make_tensor_view %x, shape = [2, 2], strides = [1, 2] : !view\n"
        "  %to = pto.make_tensor_view %y, shape = [2, 4], strides = [4, 1] : !view\n"
        "  %part = pto.alloc_tile addr = %at : !pto.tile_buf<vec, 2x4xi64, valid=2x2, pad=1>\n"
        "  %whole = pto.alloc_tile addr = %at : !pto.tile_buf<vec, 2x4xi64>\n"
        "  pto.tload ins(%to) outs(%whole)\n  pto.tload ins(%from) outs(%part)\n"
        "  pto.tstore ins(%whole) outs(%to)\n"
        "  return\n}\n";
    for (int back_end = 0; back_end < BACK_END_COUNT; back_end++) {
        int64_t x[] = {1, 2, 3, 4}, y[8];
        memset(y, 0xFF, sizeof y);
        run_text(source, back_ends[back_end], ARGUMENTS(BUFFER(x), BUFFER(y)));
        assert_memory_equal(y, ((int64_t[]){1, 3, 0, 0, 2, 4, 0, 0}), sizeof y);
    }
}

/* Both back ends get such a view rewritten, so their agreement would not show this. */
static void a_matrix_of_scales_lies_as_packed_boxes(void **state)
{
    (void)state;
    static const char source[] =
        "!e = !pto.f8E8M0\n"
        "!view = !pto.tensor_view<?x?x!pto.f8E8M0>\n"
        "func.func @f(%x: !pto.ptr<!e>, %a: !pto.ptr<!e>, %b: !pto.ptr<!e>) {\n"
        "  %zz = pto.make_tensor_view %x, shape = [32, 4], strides = [4, 1] {layout = "
        "#pto.layout<mx_a_zz>} : !view\n"
        "  %nn = pto.make_tensor_view %x, shape = [4, 32], strides = [32, 1] {layout = "
        "#pto.layout<mx_b_nn>} : !view\n"
        "  %tall = pto.make_tensor_view %a, shape = [32, 4], strides = [4, 1] : !view\n"
        "  %wide = pto.make_tensor_view %b, shape = [4, 32], strides = [32, 1] : !view\n"
        "  %s = pto.alloc_tile : !pto.tile_buf<vec, 32x32x!pto.f8E8M0, valid=32x4>\n"
        "  %t = pto.alloc_tile : !pto.tile_buf<vec, 4x32x!pto.f8E8M0>\n"
        "  pto.tload ins(%zz) outs(%s)\n  pto.tstore ins(%s) outs(%tall)\n"
        "  pto.tload ins(%nn) outs(%t)\n  pto.tstore ins(%t) outs(%wide)\n"
        "  return\n}\n";
    uint8_t x[128], a[32][4] = {{0}}, b[4][32] = {{0}};
    for (size_t i = 0; i < sizeof x; i++)
        x[i] = (uint8_t)i;
    run_text(source, "--on=c", ARGUMENTS(BUFFER(x), BUFFER(a), BUFFER(b)));
    for (int line = 0; line < 32; line++) {
        for (int k = 0; k < 4; k++) {
            assert_int_equal(a[line][k], line / 16 * 64 + k / 2 * 32 + line % 16 * 2 + k % 2);
            assert_int_equal(b[k][line], a[line][k]);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_views_are_copied_exactly),
        cmocka_unit_test(limits_of_a_dma_do_not_show),
        cmocka_unit_test(a_view_of_one_row_serves_one_valid_column),
        cmocka_unit_test(strided_words_are_padded),
        cmocka_unit_test(a_matrix_of_scales_lies_as_packed_boxes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
