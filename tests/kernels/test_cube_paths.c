/* Each path of the cube core gives on C310 what it gives on the reference, which shares none of its
 * arithmetic. The inputs are small whole numbers, so the two must agree in every bit. */
#include <string.h>

#include "support/cube_script.h"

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

/* Its products are too narrow to be ordered by the machine. */
static void accumulate_in_a_window(void)
{
    Tile whole = tile("acc", 80, 80, DTYPE_F32, ACC);
    Tile window = {
        .type = "!pto.tile_buf<acc, 64x64xf32" ACC ">", .dtype = DTYPE_F32, .rows = 64, .cols = 64};
    const char *c16 = script_index(&script, 16);
    window.name = script_value(&script, "pto.subview %s[%s, %s] sizes [64, 64] : %s -> %s",
                               whole.name, c16, c16, whole.type, window.type);
    window.typed = arena_format(support_arena(), "%s : %s", window.name, window.type);
    Tile inputs[] = {window, moved(loaded("mat", 64, 16, DTYPE_F16, NZ), "left", DTYPE_F16, NZ),
                     window};
    inputs[2] = right(16, 64, DTYPE_F16);
    product("tmatmul", inputs + 1, 2, window);
    store(product("tmatmul.acc", inputs, 3, window));
}

static void biases_single_rows_and_windows(void **state)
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
    accumulate_in_a_window();
    assert_back_ends_agree();
}

/* `%view : TYPE`; `numbers` are the sizes, and then the strides. */
static const char *laid_out_view(const char *buffer, DType dtype, const char *layout, int rank,
                                 const int64_t *numbers)
{
    Text lists[] = {{.arena = support_arena()}, {.arena = support_arena()}};
    for (int i = 0; i < 2 * rank; i++)
        text_format(&lists[i / rank], "%s%s", i % rank ? ", " : "",
                    script_index(&script, numbers[i]));
    const char *name = dtype_name(dtype);
    const char *pointer =
        script_value(&script, "pto.castptr %s : !pto.ptr<ui8> -> !pto.ptr<%s>", buffer, name);
    const char *type =
        arena_format(support_arena(), "!pto.tensor_view<%.*s%s>", 2 * rank, "?x?x?x?x?x", name);
    const char *view = script_value(
        &script,
        "pto.make_tensor_view %s, shape = [%s], strides = [%s] {layout = #pto.layout<%s>} : %s",
        pointer, text_string(&lists[0]), text_string(&lists[1]), layout, type);
    return arena_format(support_arena(), "%s : %s", view, type);
}

static Tile load_view(const char *view, Tile t)
{
    script_line(&script, "pto.tload ins(%s) outs(%s)", view, t.typed);
    return t;
}

static void multiply_scaled(DType dtype, int depth, Tile a_scales, Tile b_scales)
{
    Tile a = moved(loaded("mat", 32, depth, dtype, NZ), "left", dtype, NZ);
    Tile b = moved(loaded("mat", depth, 32, dtype, ZN), "right", dtype, ZN);
    a_scales = moved(a_scales, "scaling", DTYPE_E8M0, ZZ);
    b_scales = moved(b_scales, "scaling", DTYPE_E8M0, NN);
    store(product("tmatmul.mx", (Tile[]){a, a_scales, b, b_scales}, 4,
                  tile("acc", 32, 32, DTYPE_F32, ACC)));
}

static void multiply_with_boxes(int rank, const int64_t *left, const int64_t *right)
{
    Tile a = tile("mat", 32, 4, DTYPE_E8M0, ZZ);
    Tile b = tile("mat", 4, 32, DTYPE_E8M0, NN);
    load_view(laid_out_view("%in8", DTYPE_E8M0, "mx_a_zz", rank, left), a);
    load_view(laid_out_view("%in8", DTYPE_E8M0, "mx_b_nn", rank, right), b);
    multiply_scaled(DTYPE_E5M2, 128, a, b);
}

/* One instruction takes it, though the tiles have room for more. */
static void a_scaled_product_may_be_deep(void **state)
{
    (void)state;
    enum { DEPTH = 2112, ROOM = 4096, GROUP = 32 };
    Tile inputs[] = {
        tile_within("left", 16, DEPTH, (int[]){16, ROOM}, DTYPE_E4M3, NZ),
        tile_within("scaling", 16, DEPTH / GROUP, (int[]){16, ROOM / GROUP}, DTYPE_E8M0, ZZ),
        tile_within("right", DEPTH, 16, (int[]){ROOM, 16}, DTYPE_E4M3, ZN),
        tile_within("scaling", DEPTH / GROUP, 16, (int[]){ROOM / GROUP, 16}, DTYPE_E8M0, NN)};
    const char *layouts[] = {NZ, ZZ, ZN, NN};
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        move_to(loaded("mat", inputs[i].rows, inputs[i].cols, inputs[i].dtype, layouts[i]),
                inputs[i]);
    store(product("tmatmul.mx", inputs, 4, tile("acc", 16, 16, DTYPE_F32, ACC)));
    assert_back_ends_agree();
}

static void scaled_products(void **state)
{
    (void)state;
    Tile a_scales = loaded("mat", 32, 4, DTYPE_E8M0, ZZ);
    Tile b_scales = loaded("mat", 4, 32, DTYPE_E8M0, NN);
    multiply_scaled(DTYPE_E4M3, 128, a_scales, b_scales);
    multiply_scaled(DTYPE_E2M1X2, 64, a_scales, b_scales);
    const int64_t boxes[] = {2, 2, 16, 2, 96, 32, 2, 1};
    multiply_with_boxes(4, boxes, boxes);
    multiply_with_boxes(2, (int64_t[]){32, 4, 4, 1}, (int64_t[]){4, 32, 32, 1});
    assert_back_ends_agree();
}

static void convert_on_the_way_out(void)
{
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
}

static void results_are_converted_and_go_back_to_mat(void **state)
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
    convert_on_the_way_out();
    assert_back_ends_agree();
}

/* A move goes by the valid region of its target, so it takes padding along. */
static void move_with_padding(void)
{
    Tile part = tile_within("mat", 10, 16, (int[]){32, 48}, DTYPE_F16, NZ ", pad=1");
    load_from(part, by_rows(part));
    script_line(&script, "pto.tfillpad ins(%s) outs(%s)", part.typed, part.typed);
    part.rows = 32;
    part.cols = 48;
    store(times_something(part));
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
    move_with_padding();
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

static void on_vector_core(int subblock)
{
    const char *core = script_value(&script, "pto.get_subblock_idx");
    const char *wanted = script_value(&script, "arith.constant %d : i64", subblock);
    script_line(&script, "scf.if %s {",
                script_value(&script, "arith.cmpi eq, %s, %s : i64", core, wanted));
}

static void store_on(int subblock, Tile t)
{
    script_line(&script, "pto.section.vector {");
    on_vector_core(subblock);
    store(t);
    script_line(&script, "}}");
}

/* The second has more rows than one copy takes. */
static void tiles_go_to_the_cube_core(void **state)
{
    (void)state;
    Tile mats[] = {tile("mat", 32, 32, DTYPE_F16, NZ), tile("mat", 4112, 32, DTYPE_I8, NZ)};
    script_line(&script, "pto.section.vector {");
    on_vector_core(0);
    move_to(loaded("vec", 32, 32, DTYPE_F16, NZ), mats[0]);
    Tile tall = tile("vec", 4112, 32, DTYPE_I8, "");
    Matrix overlapping = by_rows(tall);
    overlapping.row_stride = 3;
    move_to(load_from(tall, overlapping), mats[1]);
    script_line(&script, "}}");
    signal_from("MTE3", "MTE1");
    store(times_something(mats[0]));
    Tile factors[] = {tile("left", 32, 32, DTYPE_I8, NZ), right(32, 32, DTYPE_I8)};
    const char *row = script_index(&script, 4080);
    script_line(&script, "pto.textract ins(%s, %s, %s : %s, index, index) outs(%s)", mats[1].name,
                row, script_index(&script, 0), mats[1].type, factors[0].typed);
    store(product("tmatmul", factors, 2, tile("acc", 32, 32, DTYPE_I32, ACC)));
    assert_back_ends_agree();
}

static Tile halved(Tile result, int rows, int cols, DType dtype, const char *mode, const char *relu)
{
    Tile half = tile("vec", rows, cols, dtype, "");
    script_line(&script,
                "pto.tmov ins(%s) outs(%s) {accToVecMode = #pto.acc_to_vec_mode<dual_mode_%s>, "
                "reluPreMode = #pto<relu_pre_mode %s>}",
                result.typed, half.typed, mode, relu);
    return half;
}

/* Only the first of the halved ones takes a single instruction. */
static void results_go_to_the_vector_cores(void **state)
{
    (void)state;
    Tile result = some_result(DTYPE_F16);
    Tile whole[] = {moved(result, "vec", DTYPE_F16, ""),
                    tile("vec", 32, 32, DTYPE_F32, ", blayout=col_major")};
    move_to(result, whole[1]);
    Tile halves[3];
    halves[0] = halved(result, 16, 32, DTYPE_F32, "split_m", "no_relu");
    halves[1] = halved(result, 16, 32, DTYPE_F32, "split_m", "normal_relu");
    halves[2] = halved(result, 32, 16, DTYPE_BF16, "split_n", "no_relu");
    signal_from("FIX", "MTE3");
    for (size_t i = 0; i < COUNT_OF(whole); i++)
        store_on(0, whole[i]);
    for (size_t i = 0; i < 2 * COUNT_OF(halves); i++)
        store_on((int)(i % 2), halves[i / 2]);
    assert_back_ends_agree();
}

/* Of 32 rows, in blocks of `width` columns. */
static const char *fractal_view(const char *buffer, DType dtype, int64_t cols, int64_t width)
{
    return laid_out_view(
        buffer, dtype, "nz", 5,
        (int64_t[]){1, cols / width, 2, 16, width, 0, 32 * width, 16 * width, width, 1});
}

static void keep_fractals(DType dtype, int width, int valid_cols)
{
    begin_script(NULL);
    Tile mat =
        load_view(fractal_view("%in0", DTYPE_F16, 48, 16), tile("mat", 32, 48, DTYPE_F16, NZ));
    Tile factors[] = {moved(mat, "left", DTYPE_F16, NZ), right(48, 32, DTYPE_F16)};
    Tile whole = product("tmatmul", factors, 2, tile("acc", 32, 32, DTYPE_F32, ACC));
    const char *type = "!pto.tile_buf<acc, 32x32xf32, valid=32x?" ACC ">";
    const char *zero = script_index(&script, 0);
    const char *rows = script_index(&script, 32);
    const char *cols = (valid_cols % 2 ? script_unknown : script_index)(&script, valid_cols);
    const char *part =
        script_value(&script, "pto.subview %s[%s, %s] sizes [32, 32] valid [%s, %s] : %s -> %s",
                     whole.name, zero, zero, rows, cols, whole.type, type);
    script_line(&script, "pto.tstore ins(%s : %s) outs(%s)", part, type,
                fractal_view("%result", dtype, 32, width));
    assert_back_ends_agree();
}

/* What follows the last valid column in its block stays as it is. */
static void global_memory_may_hold_fractals(void **state)
{
    (void)state;
    keep_fractals(DTYPE_F16, 16, 32);
    keep_fractals(DTYPE_F16, 16, 27);
    keep_fractals(DTYPE_F32, 8, 32);
    keep_fractals(DTYPE_F32, 8, 20);
    keep_fractals(DTYPE_F32, 8, 19);
}

static void rows_without_a_stride_add_up(void **state)
{
    (void)state;
    Tile result = some_result(DTYPE_I8);
    for (int hides = 0; hides < 2; hides++) {
        Matrix one_row = by_rows(result);
        one_row.row_stride = 0;
        one_row.hides_strides = hides;
        store_to(result, DTYPE_I32, one_row, "", "{atomicType = #pto<atomic_type atomic_add>}");
    }
    assert_back_ends_agree();
}

/* Its elements pass through global memory. The indices below 0 are out of range. */
static void a_gather_fills_a_mat_tile(void **state)
{
    (void)state;
    Tile mat = tile("mat", 16, 16, DTYPE_F16, NZ);
    Matrix staging = by_rows(mat);
    staging.origin = 4096;
    const char *views[] = {script_view(&script, "%in0", "f16", &staging), NULL, NULL};
    views[1] = script_view(&script, "%in4", "i32", &staging);
    views[2] = script_view(&script, "%in1", "f16", &staging);
    int lengths[COUNT_OF(views)];
    for (size_t i = 0; i < COUNT_OF(views); i++)
        lengths[i] = (int)strcspn(views[i], " ");
    script_line(&script,
                "pto.mgather ins(%.*s, %.*s, %.*s : %s, %s, %s) outs(%s) "
                "{coalesce = #pto<coalesce elem>, gatherOob = #pto<gather_oob zero>}",
                lengths[0], views[0], lengths[1], views[1], lengths[2], views[2],
                strchr(views[0], '!'), strchr(views[1], '!'), strchr(views[2], '!'), mat.typed);
    store(times_something(mat));
    assert_back_ends_agree();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(biases_single_rows_and_windows, begin_script),
        cmocka_unit_test_setup(scaled_products, begin_script),
        cmocka_unit_test_setup(a_scaled_product_may_be_deep, begin_script),
        cmocka_unit_test_setup(results_are_converted_and_go_back_to_mat, begin_script),
        cmocka_unit_test_setup(mat_tiles_are_filled_and_padded, begin_script),
        cmocka_unit_test_setup(tiles_go_to_the_cube_core, begin_script),
        cmocka_unit_test_setup(results_go_to_the_vector_cores, begin_script),
        cmocka_unit_test(global_memory_may_hold_fractals),
        cmocka_unit_test_setup(rows_without_a_stride_add_up, begin_script),
        cmocka_unit_test_setup(a_gather_fills_a_mat_tile, begin_script),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
