/* Each path of the cube core gives on C310 what it gives on the reference, which shares none of its
 * arithmetic. The inputs are small whole numbers, so the two must agree in every bit. */
#include <string.h>

#include "ir/dtype.h"
#include "support/views.h"

enum { INPUTS = 8192, RESULT_BYTES = 16384 };

#define NZ ", blayout=col_major, slayout=row_major"
#define ZN ", blayout=row_major, slayout=col_major"
#define ACC NZ ", fractal=1024"
#define ZZ ", blayout=row_major, slayout=row_major, fractal=32"
#define NN ", blayout=col_major, slayout=col_major, fractal=32"

typedef struct {
    const char *name, *type;
    const char *typed; /* `%name : TYPE` */
    DType dtype;
    int rows, cols;
} Tile;

static Script script;
static size_t result_used;

static Tile tile(const char *space, int rows, int cols, DType dtype, const char *more)
{
    Tile t = {.dtype = dtype, .rows = rows, .cols = cols};
    t.type = arena_format(support_arena(), "!pto.tile_buf<%s, %dx%dx%s%s>", space, rows, cols,
                          dtype_name(dtype), more);
    t.name = script_value(&script, "pto.alloc_tile : %s", t.type);
    t.typed = arena_format(support_arena(), "%s : %s", t.name, t.type);
    return t;
}

/* Each type has a buffer of its own among the parameters. */
static const DType input_types[] = {DTYPE_F16,  DTYPE_F32,  DTYPE_I8,    DTYPE_E4M3,
                                    DTYPE_E8M0, DTYPE_UI64, DTYPE_E2M1X2};

static Tile loaded(const char *space, int rows, int cols, DType dtype, const char *more)
{
    size_t input = 0;
    while (input_types[input] != dtype)
        input++;
    Tile t = tile(space, rows, cols, dtype, more);
    Matrix m = {.rows = rows,
                .cols = cols,
                .bands = 1,
                .origin = script.names % 32 * 2, /* scales are loaded in pairs */
                .row_stride = cols,
                .col_stride = 1};
    if (!strcmp(more, NN) || (!strcmp(more, ZN) && dtype == DTYPE_E2M1X2)) {
        m.row_stride = 1;
        m.col_stride = rows;
    }
    const char *buffer = arena_format(support_arena(), "%%in%zu", input);
    script_line(&script, "pto.tload ins(%s) outs(%s)",
                script_view(&script, buffer, dtype_name(dtype), &m), t.typed);
    return t;
}

static Tile moved(Tile from, const char *space, DType dtype, const char *more)
{
    Tile to = tile(space, from.rows, from.cols, dtype, more);
    script_line(&script, "pto.tmov ins(%s) outs(%s)", from.typed, to.typed);
    return to;
}

static void store_as(Tile t, DType dtype, const char *scale)
{
    Matrix m = {.rows = t.rows, .cols = t.cols, .bands = 1, .row_stride = t.cols, .col_stride = 1};
    place_matrix(&m, dtype_bytes(dtype), &result_used);
    script_line(&script, "pto.tstore ins(%s%s) outs(%s)", t.typed, scale,
                script_view(&script, "%result", dtype_name(dtype), &m));
}

static void store(Tile t)
{
    store_as(t, t.dtype, "");
}

static Tile product(const char *op, const Tile *inputs, size_t count, Tile acc)
{
    Text names = {.arena = support_arena()};
    Text types = {.arena = support_arena()};
    for (size_t i = 0; i < count; i++) {
        text_format(&names, "%s%s", i ? ", " : "", inputs[i].name);
        text_format(&types, "%s%s", i ? ", " : "", inputs[i].type);
    }
    script_line(&script, "pto.%s ins(%s : %s) outs(%s)", op, text_string(&names),
                text_string(&types), acc.typed);
    return acc;
}

static Tile right(int depth, int cols, DType dtype)
{
    return moved(loaded("mat", depth, cols, dtype, NZ), "right", dtype, ZN);
}

/* A tile in mat memory shows only through a product. */
static Tile times_something(Tile mat)
{
    Tile factors[] = {moved(mat, "left", mat.dtype, NZ), right(mat.cols, 32, mat.dtype)};
    return product("tmatmul", factors, 2,
                   tile("acc", mat.rows, 32, mat.dtype == DTYPE_I8 ? DTYPE_I32 : DTYPE_F32, ACC));
}

static Tile some_result(DType dtype)
{
    return times_something(loaded("mat", 32, 32, dtype, NZ));
}

static int begin(void **state)
{
    (void)state;
    script = (Script){.text.arena = support_arena()};
    result_used = 0;
    text_add(&script.text, "func.func @paths(");
    for (size_t i = 0; i < COUNT_OF(input_types); i++)
        text_format(&script.text, "%%in%zu: !pto.ptr<ui8>, ", i);
    text_add(&script.text, "%result: !pto.ptr<ui8>) {\n");
    return 0;
}

static uint64_t input_bits(DType dtype, Random *random)
{
    int64_t number = random_between(random, -2, 2);
    if (dtype == DTYPE_E2M1X2)
        return random_bits(random);
    if (dtype == DTYPE_E8M0)
        return (uint64_t)(127 + number);
    if (dtype == DTYPE_UI64) /* a scale of the fixpipe */
        return dtype_encode(DTYPE_F32, (double)number + 3);
    return dtype_is_integer(dtype) ? (uint64_t)number : dtype_encode(dtype, (double)number);
}

static void assert_back_ends_agree(void)
{
    static uint8_t inputs[COUNT_OF(input_types)][INPUTS * 8];
    static uint8_t results[BACK_END_COUNT][RESULT_BYTES];
    static const uint8_t zeros[RESULT_BYTES];
    KernelArgument arguments[COUNT_OF(input_types) + 1];
    Random random = {5};
    for (size_t i = 0; i < COUNT_OF(input_types); i++) {
        size_t bytes = (size_t)dtype_bytes(input_types[i]);
        for (size_t k = 0; k < INPUTS; k++)
            memcpy(inputs[i] + k * bytes, &(uint64_t){input_bits(input_types[i], &random)}, bytes);
        arguments[i] = BUFFER(inputs[i]);
    }
    text_add(&script.text, "  return\n}\n");
    memset(results, 0, sizeof results);
    for (int back_end = 0; back_end < BACK_END_COUNT; back_end++) {
        arguments[COUNT_OF(input_types)] = BUFFER(results[back_end]);
        run_text(text_string(&script.text),
                 arena_format(support_arena(), "%s --poison", back_ends[back_end]), arguments,
                 COUNT_OF(arguments));
    }
    assert_memory_not_equal(results[0], zeros, RESULT_BYTES);
    assert_memory_equal(results[1], results[0], RESULT_BYTES);
}

static void biases_and_single_rows(void **state)
{
    (void)state;
    Tile b = right(64, 48, DTYPE_F16);
    Tile bias = moved(loaded("mat", 1, 48, DTYPE_F16, ""), "bias", DTYPE_F32, "");
    Tile a = moved(loaded("mat", 16, 64, DTYPE_F16, NZ), "left", DTYPE_F16, NZ);
    Tile row = moved(loaded("mat", 1, 64, DTYPE_F16, ""), "left", DTYPE_F16, NZ);
    Tile first =
        product("tgemv.bias", (Tile[]){row, b, bias}, 3, tile("acc", 1, 48, DTYPE_F32, ACC));
    Tile other = product("tgemv", (Tile[]){row, b}, 2, tile("acc", 1, 48, DTYPE_F32, ACC));
    Tile second =
        product("tmatmul.bias", (Tile[]){a, b, bias}, 3, tile("acc", 16, 48, DTYPE_F32, ACC));
    store(product("tgemv.acc", (Tile[]){first, row, b}, 3, first));
    store(second);
    store(other);
    assert_back_ends_agree();
}

static void multiply_scaled(DType dtype, int depth)
{
    Tile a = moved(loaded("mat", 32, depth, dtype, NZ), "left", dtype, NZ);
    Tile b = moved(loaded("mat", depth, 32, dtype, ZN), "right", dtype, ZN);
    Tile a_scale = moved(loaded("mat", 32, 4, DTYPE_E8M0, ZZ), "scaling", DTYPE_E8M0, ZZ);
    Tile b_scale = moved(loaded("mat", 4, 32, DTYPE_E8M0, NN), "scaling", DTYPE_E8M0, NN);
    store(product("tmatmul.mx", (Tile[]){a, a_scale, b, b_scale}, 4,
                  tile("acc", 32, 32, DTYPE_F32, ACC)));
}

static void scaled_products(void **state)
{
    (void)state;
    multiply_scaled(DTYPE_E4M3, 128);
    multiply_scaled(DTYPE_E2M1X2, 64);
    assert_back_ends_agree();
}

static void conversions_on_the_way_out(void **state)
{
    (void)state;
    Tile scales = moved(loaded("mat", 1, 32, DTYPE_UI64, ""), "scaling", DTYPE_UI64, "");
    const char *by_column = arena_format(support_arena(), " fp %s", scales.typed);
    const char *half = script_value(&script, "arith.constant 0x3F000000 : i64");
    const char *by_scalar = arena_format(support_arena(), ", %s : i64", half);
    Tile reals = some_result(DTYPE_F16);
    Tile integers = some_result(DTYPE_I8);
    store_as(reals, DTYPE_BF16, "");
    store_as(reals, DTYPE_F16, by_column);
    store_as(reals, DTYPE_I8, by_scalar);
    store_as(integers, DTYPE_F16, by_scalar);
    store_as(integers, DTYPE_F16, by_column);
    assert_back_ends_agree();
}

static void results_go_back_to_mat(void **state)
{
    (void)state;
    Tile result = some_result(DTYPE_F16);
    store(times_something(moved(result, "mat", DTYPE_F16, NZ)));
    store(times_something(moved(result, "mat", DTYPE_F32, NZ)));
    Tile larger = loaded("mat", 48, 48, DTYPE_F16, NZ);
    const char *c16 = script_index(&script, 16);
    script_line(&script, "pto.tinsert ins(%s, %s, %s : %s, index, index) outs(%s)", result.name,
                c16, c16, result.type, larger.typed);
    store(times_something(larger));
    assert_back_ends_agree();
}

static void mat_tiles_are_filled_and_padded(void **state)
{
    (void)state;
    Tile filled = tile("mat", 32, 32, DTYPE_F16, NZ);
    script_line(&script, "pto.texpands ins(%s : f16) outs(%s)",
                script_value(&script, "arith.constant 3.0 : f16"), filled.typed);
    store(times_something(filled));
    Tile whole = tile("mat", 32, 48, DTYPE_F16, NZ ", pad=1");
    const char *type = "!pto.tile_buf<mat, 32x48xf16, valid=20x21" NZ ", pad=1>";
    const char *zero = script_index(&script, 0);
    const char *part = script_value(&script, "pto.subview %s[%s, %s] sizes [32, 48] : %s -> %s",
                                    whole.name, zero, zero, whole.type, type);
    Matrix m = {.rows = 20, .cols = 21, .bands = 1, .row_stride = 21, .col_stride = 1};
    script_line(&script, "pto.tload ins(%s) outs(%s : %s)", script_view(&script, "%in0", "f16", &m),
                part, type);
    script_line(&script, "pto.tfillpad ins(%s : %s) outs(%s : %s)", part, type, part, type);
    store(times_something(whole));
    assert_back_ends_agree();
}

static void signal_from(const char *from, const char *to)
{
    bool is_from_cube = !strcmp(from, "FIX");
    script_line(&script, "pto.section.%s { pto.set_intra_block <PIPE_%s>, 1 }",
                is_from_cube ? "cube" : "vector", from);
    script_line(&script, "pto.section.%s { pto.wait_intra_block <PIPE_%s>, 1 }",
                is_from_cube ? "vector" : "cube", to);
    if (is_from_cube)
        script_line(&script, "pto.section.cube { pto.set_intra_block <PIPE_FIX>, 17 }");
    else
        script_line(&script, "pto.section.cube { pto.wait_intra_block <PIPE_%s>, 17 }", to);
}

static void tiles_cross_between_the_cores(void **state)
{
    (void)state;
    Tile plain = moved(loaded("vec", 32, 32, DTYPE_F16, ""), "mat", DTYPE_F16, NZ);
    Tile boxed = moved(loaded("vec", 32, 32, DTYPE_F16, NZ), "mat", DTYPE_F16, NZ);
    signal_from("MTE3", "MTE1");
    store(times_something(plain));
    Tile back = moved(times_something(boxed), "vec", DTYPE_F16, "");
    signal_from("FIX", "MTE3");
    const char *core = script_value(&script, "pto.get_subblock_idx");
    const char *zero = script_value(&script, "arith.constant 0 : i64");
    script_line(&script, "scf.if %s {",
                script_value(&script, "arith.cmpi eq, %s, %s : i64", core, zero));
    store(back);
    script_line(&script, "}");
    assert_back_ends_agree();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(biases_and_single_rows, begin),
        cmocka_unit_test_setup(scaled_products, begin),
        cmocka_unit_test_setup(conversions_on_the_way_out, begin),
        cmocka_unit_test_setup(results_go_back_to_mat, begin),
        cmocka_unit_test_setup(mat_tiles_are_filled_and_padded, begin),
        cmocka_unit_test_setup(tiles_cross_between_the_cores, begin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
