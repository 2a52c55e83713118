/* Random products give on C310 what they give on the reference: any type, tail, layout and stride,
 * with a bias or scales, through any conversion on the way out. */
#include "support/cube_script.h"

enum { CASES = 40, SQUARE = 32, SCALED_K = 64, SCALE_GROUP = 32 };

#define ONE_OF(choices) ((choices)[random_between(&script.random, 0, COUNT_OF(choices) - 1)])

static bool chance(int percent)
{
    return random_chance(&script.random, percent);
}

static int some_extent(void)
{
    return chance(30) ? 16 * (int)random_between(&script.random, 1, 3)
                      : (int)random_between(&script.random, 2, 50);
}

static int room_for(int extent, bool has_spare)
{
    return (extent + SQUARE - 1) / SQUARE * SQUARE + (has_spare && chance(25) ? SQUARE : 0);
}

static Tile roomy(const char *space, int rows, int cols, DType dtype, const char *more,
                  bool has_spare)
{
    int room[2] = {room_for(rows, has_spare)};
    room[1] = room_for(cols, has_spare);
    return tile_within(space, rows, cols, room, dtype, more);
}

static Matrix some_matrix(Tile t)
{
    Matrix m = chance(60) ? by_rows(t) : by_columns(t);
    int64_t step = chance(15) ? 2 : 1;
    m.row_stride *= step;
    m.col_stride *= step;
    m.hides_strides = chance(30);
    return m;
}

/* Half of them come out of the middle of a larger tile. */
static Tile some_factor(Tile factor)
{
    int skipped = chance(50) ? SQUARE : 0;
    const char *layout = chance(50) ? NZ : ZN;
    Tile mat =
        roomy("mat", factor.rows + skipped, factor.cols + skipped, factor.dtype, layout, true);
    load_from(mat, some_matrix(mat));
    const char *start = (chance(30) ? script_unknown : script_index)(&script, skipped);
    script_line(&script, "pto.textract ins(%s, %s, %s : %s, index, index) outs(%s)", mat.name,
                start, start, mat.type, factor.typed);
    return factor;
}

static Tile some_row(const char *space, int cols, DType stored, DType dtype)
{
    const int room[] = {1, room_for(cols, false) + SQUARE};
    Tile mat = tile_within("mat", 1, cols, room, stored, "");
    load_from(mat, by_rows(mat));
    return move_to(mat, tile_within(space, 1, cols, room, dtype, ""));
}

/* They are packed for the valid K, which may be less than the operands have room for. */
static Tile some_scales(int lines, int depth, bool is_left)
{
    int groups = depth / SCALE_GROUP;
    int rows = is_left ? lines : groups;
    int cols = is_left ? groups : lines;
    const int room[] = {is_left ? room_for(lines, false) : 4, is_left ? 4 : room_for(lines, false)};
    Tile mat = tile_within("mat", rows, cols, room, DTYPE_E8M0, is_left ? ZZ : NN);
    Matrix m = is_left ? by_rows(mat) : by_columns(mat);
    m.hides_strides = chance(30);
    load_from(mat, m);
    return move_to(mat, tile_within("scaling", rows, cols, room, DTYPE_E8M0,
                                    is_left ? ZZ ", compact=1" : NN ", compact=1"));
}

/* `inputs` has room for the result in front of the factors, and for a bias after them. */
static Tile multiply(const char *op, Tile *inputs, size_t count, Tile acc)
{
    static const DType float_biases[] = {DTYPE_F32, DTYPE_F16, DTYPE_BF16};
    if (chance(30)) {
        DType stored = acc.dtype == DTYPE_I32 ? DTYPE_I32 : ONE_OF(float_biases);
        inputs[count + 1] = some_row("bias", acc.cols, stored, acc.dtype);
        product(arena_format(support_arena(), "%s.bias", op), inputs + 1, count + 1, acc);
    } else {
        product(op, inputs + 1, count, acc);
    }
    inputs[0] = acc;
    if (chance(30))
        product(arena_format(support_arena(), "%s.acc", op), inputs, count + 1, acc);
    return acc;
}

static Tile plain_product(int m, int n)
{
    static const DType types[] = {DTYPE_I8,   DTYPE_F16,  DTYPE_BF16, DTYPE_F32,
                                  DTYPE_E4M3, DTYPE_E5M2, DTYPE_HIF8};
    DType dtype = ONE_OF(types);
    int k = some_extent();
    Tile inputs[4];
    inputs[1] = some_factor(roomy("left", m, k, dtype, NZ, true));
    inputs[2] = some_factor(roomy("right", k, n, dtype, ZN, true));
    return multiply("tmatmul", inputs, 2,
                    roomy("acc", m, n, dtype == DTYPE_I8 ? DTYPE_I32 : DTYPE_F32, ACC, true));
}

static Tile scaled_product(int m, int n)
{
    DType dtype = chance(50) ? DTYPE_E4M3 : DTYPE_E5M2;
    int k = chance(50) ? SCALED_K : 2 * SCALED_K;
    Tile inputs[6];
    inputs[1] = some_factor(
        tile_within("left", m, k, (int[]){room_for(m, false), 2 * SCALED_K}, dtype, NZ));
    inputs[2] = some_scales(m, k, true);
    inputs[3] = some_factor(
        tile_within("right", k, n, (int[]){2 * SCALED_K, room_for(n, false)}, dtype, ZN));
    inputs[4] = some_scales(n, k, false);
    return multiply("tmatmul.mx", inputs, 4, roomy("acc", m, n, DTYPE_F32, ACC, false));
}

static const char *some_scale(Tile acc)
{
    if (chance(50))
        return arena_format(support_arena(), " fp %s",
                            some_row("scaling", acc.cols, DTYPE_UI64, DTYPE_UI64).typed);
    static const char *const words[] = {"0x3F000000", "0x42200000", "0xE0BF800000"};
    return arena_format(support_arena(), ", %s : i64",
                        script_value(&script, "arith.constant %s : i64", ONE_OF(words)));
}

static void store_somehow(Tile acc)
{
    static const DType plain[] = {DTYPE_F32, DTYPE_F16, DTYPE_BF16};
    static const DType from_integers[] = {DTYPE_I8, DTYPE_F16, DTYPE_BF16};
    static const DType from_floats[] = {DTYPE_I8,  DTYPE_F16,  DTYPE_BF16,
                                        DTYPE_F32, DTYPE_E4M3, DTYPE_HIF8};
    bool is_scaled = chance(50);
    DType dtype = acc.dtype == DTYPE_I32 ? (is_scaled ? ONE_OF(from_integers) : DTYPE_I32)
                                         : (is_scaled ? ONE_OF(from_floats) : ONE_OF(plain));
    const char *relu = chance(30) ? "normal_relu" : "no_relu";
    const char *atomic = !dtype_in(dtype, DT_FLOAT8) && chance(20) ? "atomic_add" : "atomic_none";
    Matrix m = some_matrix(acc);
    store_to(
        acc, dtype, m, is_scaled ? some_scale(acc) : "",
        arena_format(support_arena(),
                     "{reluPreMode = #pto<relu_pre_mode %s>, atomicType = #pto<atomic_type %s>}",
                     relu, atomic));
}

static void random_products_agree(void **state)
{
    (void)state;
    script.random.state = chosen_seed();
    for (int i = 0; i < CASES; i++) {
        int m = some_extent();
        int n = some_extent();
        store_somehow(chance(20) ? scaled_product(m, n) : plain_product(m, n));
    }
    assert_back_ends_agree();
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test_setup(random_products_agree, begin_script)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
