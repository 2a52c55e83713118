/* A product on its way from the cube core to the vector cores, converted and split. Its element
 * (r, c) is r - c, and the scale of column c is c + 1. */
#include "base/integer.h"
#include "ir/dtype.h"
#include "support/support.h"

enum { SIDE = 32 };

#define TEXT(...) arena_format(support_arena(), __VA_ARGS__)

typedef struct {
    const char *opening[2]; /* on the cube core, and on the vector cores */
    const char *send, *receive;
    int rows, cols; /* that a vector core gets */
    bool as_bytes;
    int (*wanted)(int subblock, int r, int c);
} Crossing;

/* The cube core has %sum and %scales. Each vector core stores its %got in a square of its own. */
static const char *kernel_for(const Crossing *crossing)
{
    const char *type = crossing->as_bytes ? "i8" : "f32";
    return TEXT(
        "!got = !pto.tile_buf<vec, %dx%dx%s>\n!out = !pto.tensor_view<?x?x%s>\n!y = !pto.ptr<%s>\n"
        "!nz = !pto.tile_buf<mat, 32x32xf32, blayout=col_major, slayout=row_major>\n"
        "!left = !pto.tile_buf<left, 32x32xf32, blayout=col_major, slayout=row_major>\n"
        "!right = !pto.tile_buf<right, 32x32xf32, blayout=row_major, slayout=col_major>\n"
        "!acc = !pto.tile_buf<acc, 32x32xf32, blayout=col_major, slayout=row_major, fractal=1024>\n"
        "!staged = !pto.tile_buf<mat, 1x32xui64>\n!scales = !pto.tile_buf<scaling, 1x32xui64>\n"
        "!square = !pto.tensor_view<32x32xf32>\n"
        "!row = !pto.tensor_view<1x32xui64>\n"
        "func.func @cross(%%a: !pto.ptr<f32>, %%b: !pto.ptr<f32>, %%s: !pto.ptr<ui64>, %%y: !y) {\n"
        "  %%base = arith.constant 0 : i32\n  %%at = arith.constant 0 : i64\n"
        "  %%two = arith.constant 2.0 : f32\n"
        "  %%tile = pto.alloc_tile addr = %%at : !got\n"
        "  pto.section.cube {\n    %s\n"
        "    %%av = pto.make_tensor_view %%a, shape = [32, 32], strides = [32, 1] : !square\n"
        "    %%bv = pto.make_tensor_view %%b, shape = [32, 32], strides = [32, 1] : !square\n"
        "    %%sv = pto.make_tensor_view %%s, shape = [1, 32], strides = [32, 1] : !row\n"
        "    %%nz = pto.alloc_tile : !nz\n    %%staged = pto.alloc_tile : !staged\n"
        "    %%left = pto.alloc_tile : !left\n    %%right = pto.alloc_tile : !right\n"
        "    %%sum = pto.alloc_tile : !acc\n    %%scales = pto.alloc_tile : !scales\n"
        "    pto.tload ins(%%av : !square) outs(%%nz : !nz)\n"
        "    pto.tmov ins(%%nz : !nz) outs(%%left : !left)\n"
        "    pto.tload ins(%%bv : !square) outs(%%nz : !nz)\n"
        "    pto.tmov ins(%%nz : !nz) outs(%%right : !right)\n"
        "    pto.tload ins(%%sv : !row) outs(%%staged : !staged)\n"
        "    pto.tmov ins(%%staged : !staged) outs(%%scales : !scales)\n"
        "    pto.tmatmul ins(%%left, %%right : !left, !right) outs(%%sum : !acc)\n"
        "    %s\n  }\n"
        "  pto.section.vector {\n    %s\n    %s\n"
        "    %%core = pto.get_subblock_idx\n    %%index = arith.index_cast %%core : i64 to index\n"
        "    %%first = arith.muli %%index, 1024 : index\n"
        "    %%own = pto.addptr %%y, %%first : !y -> !y\n"
        "    %%out = pto.make_tensor_view %%own, shape = [%d, %d], strides = [32, 1] : !out\n"
        "    pto.tstore ins(%%got : !got) outs(%%out : !out)\n"
        "  }\n  return\n}\n",
        crossing->rows, crossing->cols, type, type, type, crossing->opening[0], crossing->send,
        crossing->opening[1], crossing->receive, crossing->rows, crossing->cols);
}

static void check_crossing(void **state)
{
    const Crossing *crossing = *state;
    float a[SIDE][SIDE] = {{0}}, b[SIDE][SIDE] = {{0}};
    uint64_t scales[SIDE];
    for (int i = 0; i < SIDE; i++) {
        a[i][0] = b[1][i] = (float)i;
        a[i][1] = -1;
        b[0][i] = 1;
        scales[i] = dtype_encode(DTYPE_F32, i + 1) | UINT64_C(1) << 46; /* signed */
    }
    for (int back_end = 0; back_end < BACK_END_COUNT; back_end++) {
        union {
            float reals[2][SIDE][SIDE];
            int8_t bytes[2][SIDE][SIDE];
        } y = {0};
        run_text(kernel_for(crossing), TEXT("%s --check", back_ends[back_end]),
                 ARGUMENTS(BUFFER(a), BUFFER(b), BUFFER(scales), BUFFER(y)));
        for (int i = 0; i < 2 * crossing->rows * crossing->cols; i++) {
            int core = i % 2, r = i / 2 / crossing->cols, c = i / 2 % crossing->cols;
            double got = crossing->as_bytes ? (float)y.bytes[core][r][c] : y.reals[core][r][c];
            if (got != crossing->wanted(core, r, c))
                fail_msg("%s: core %d has %g at (%d, %d)", back_ends[back_end], core, got, r, c);
        }
    }
}

static int scaled(int r, int c)
{
    return (r - c) * (c + 1);
}

static int second_only(int subblock, int r, int c)
{
    return subblock * scaled(r, c);
}

static int halves_of_columns(int subblock, int r, int c)
{
    return r - (c + 16 * subblock);
}

static int halves_of_lower_rows(int subblock, int r, int c)
{
    return 16 + 8 * subblock + r - c;
}

static int inserted_halves(int subblock, int r, int c)
{
    return r < 4 ? 0 : r - 4 + 16 * subblock - c;
}

static int first_rectified(int subblock, int r, int c)
{
    return subblock || r < c ? 0 : 2 * (r - c);
}

static int first_only(int subblock, int r, int c)
{
    return subblock ? 0 : (int)max_of(INT8_MIN, min_of(scaled(r, c), INT8_MAX));
}

#define TO(mode)                                                            \
    " outs(%tile : !got) {accToVecMode = #pto.acc_to_vec_mode<" mode ">}\n" \
    "pto.set_intra_block <PIPE_FIX>, 1\npto.set_intra_block <PIPE_FIX>, 17"
#define ARRIVAL "pto.wait_intra_block <PIPE_MTE3>, 1\n%got = pto.treshape %tile : !got -> !got"
#define PIPE(end, quant, relu)                                                                    \
    "pto." end "_initialize_pipe {dir_mask = 1, slot_size = 1024, slot_num = 1, nosplit = true, " \
    "acc_push_epilogue = #pto.acc_push_epilogue<layout = nz2nd, quant = " quant ", relu = " relu  \
    ">} (c2v_consumer_buf = %base : i32)"
#define PUSH "\npto.tpush_to_aiv(%sum : !acc) {split = 0}"
#define POP "%got = pto.tpop_from_aic {split = 0} -> !got"

/* clang-format off */
static Crossing crossings[] = {
    {{"", ""}, "pto.tmov ins(%sum : !acc, %scales : !scales)" TO("single_mode_vec1"), ARRIVAL,
     32, 32, false, second_only},
    {{"", ""}, "pto.tmov ins(%sum : !acc)" TO("dual_mode_split_n"), ARRIVAL,
     32, 16, false, halves_of_columns},
    {{"", ""}, "pto.textract ins(%sum, 0, 0 : !acc, index, index)" TO("dual_mode_split_n"),
     ARRIVAL, 32, 16, false, halves_of_columns},
    {{"", ""}, "pto.textract ins(%sum, 16, 0 : !acc, index, index)" TO("dual_mode_split_m"),
     ARRIVAL, 8, 32, false, halves_of_lower_rows},
    {{"", ""}, "pto.tinsert ins(%sum, 4, 0 : !acc, index, index)" TO("dual_mode_split_m"),
     ARRIVAL, 20, 32, false, inserted_halves},
    {{PIPE("aic", "qf322b8_pre_scalar", "normal_relu"), PIPE("aiv", "qf322b8_pre_scalar", "normal_relu")},
     "pto.set_quant_scalar(%two : f32) {id = 0}" PUSH, POP, 32, 32, true, first_rectified},
    {{PIPE("aic", "qf322b8_pre_vec", "no_relu"), PIPE("aiv", "qf322b8_pre_vec", "no_relu")},
     "pto.set_quant_vector(%scales : !scales) {id = 0}" PUSH, POP, 32, 32, true, first_only},
};
/* clang-format on */

int main(void)
{
    struct CMUnitTest tests[COUNT_OF(crossings)];
    for (size_t i = 0; i < COUNT_OF(crossings); i++)
        tests[i] =
            (struct CMUnitTest){TEXT("crossing %zu", i), check_crossing, NULL, NULL, &crossings[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
