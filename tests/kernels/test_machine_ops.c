/* Hand-written machine ops on the host model, against plain C. ptocc adds their flags. */
#include <stdlib.h>
#include <string.h>

#include "ir/dtype.h"
#include "support/support.h"

enum { WORDS = 1024, SIDE = 16, SQUARE = SIDE * SIDE, LANES = 64, MOST_CONSTANT = 4096 };

static const char aliases[] =
    "!gm = !pto.ptr<ui32>\n!ub = !pto.ptr<ui32, ub>\n!l1 = !pto.ptr<ui32, l1>\n"
    "!v = !pto.vreg<64xui32>\n!m = !pto.mask<b32>\n!sums = !pto.ptr<f32, l0c>\n";

static uint32_t x[WORDS], y[WORDS];

/* The body has the buffers %x and %y, and %cN for any N that it wants as an i64. */
static void run_body(const char *body)
{
    bool is_used[MOST_CONSTANT + 1] = {0};
    Text text = {.arena = support_arena()};
    text_format(&text, "%sfunc.func @f(%%x: !gm, %%y: !gm) {\n", aliases);
    for (const char *at = body; (at = strstr(at, "%c")) != NULL; at++)
        is_used[strtol(at + 2, NULL, 10)] = true;
    for (int i = 0; i <= MOST_CONSTANT; i++)
        if (is_used[i])
            text_format(&text, "%%c%d = arith.constant %d : i64\n", i, i);
    text_format(&text, "%sreturn\n}\n", body);
    run_text(text_string(&text), "--on=c310 --check", ARGUMENTS(BUFFER(x), BUFFER(y)));
}

static int count_up(void **state)
{
    (void)state;
    for (uint32_t i = 0; i < WORDS; i++)
        x[i] = i;
    memset(y, 0, sizeof y);
    return 0;
}

#define FIELDS "i64, i64, i64, i64"
#define LOOP ", loop i64, i64, i64"

/* The machine has two loops, so the third is one of the kernel's own. */
static void copies_run_in_loops_and_pad(void **state)
{
    (void)state;
    run_body("%near = pto.castptr %c0 : i64 -> !ub\n%far = pto.castptr %c1024 : i64 -> !ub\n"
             "%filler = arith.constant 77 : i32\n"
             "pto.mte_gm_ub %x, %near, %c0, %c12 nburst(%c2, %c16, %c32) loop(%c2, %c40, %c64)\n"
             "  loop(%c1, %c0, %c0) loop(%c2, %c400, %c128) loop(%c2, %c2000, %c256)\n"
             "  pad(%filler, %c1, %c4) : !gm, !ub, i64, " FIELDS LOOP LOOP LOOP LOOP
             ", pad i32, i64, i64\n"
             "pto.mte_ub_ub %near, %far, %c1 nburst(%c16, %c0, %c1) : !ub, !ub, " FIELDS "\n"
             "pto.mte_ub_gm %far, %y, %c32 nburst(%c8, %c64, %c32) loop(%c2, %c512, %c256)\n"
             "  : !ub, !gm, " FIELDS LOOP "\n");
    for (uint32_t burst = 0; burst < 16; burst++) {
        uint32_t first =
            (burst & 1) * 4 + (burst >> 1 & 1) * 10 + (burst >> 2 & 1) * 100 + (burst >> 3) * 500;
        for (uint32_t i = 0; i < 8; i++)
            assert_int_equal(y[burst * 8 + i], i >= 1 && i <= 3 ? first + i - 1 : 77);
    }
}

/* The scope reads x at %in, and what it writes to %out becomes y. */
static void run_scope(const char *scope)
{
    run_body(arena_format(
        support_arena(),
        "%%in = pto.castptr %%c0 : i64 -> !ub\n%%out = pto.castptr %%c4096 : i64 -> !ub\n"
        "pto.mte_gm_ub %%x, %%in, %%c0, %%c4096 nburst(%%c1, %%c0, %%c0) : !gm, !ub, i64, " FIELDS
        "\n"
        "pto.mte_gm_ub %%y, %%out, %%c0, %%c4096 nburst(%%c1, %%c0, %%c0) : !gm, !ub, i64, " FIELDS
        "\n"
        "pto.vecscope {\n%%all = pto.pset_b32 \"PAT_ALL\" : !m\n%s}\n"
        "pto.mte_ub_gm %%out, %%y, %%c4096 nburst(%%c1, %%c0, %%c0) : !ub, !gm, " FIELDS "\n",
        scope));
}

static void unaligned_loads_fill_up_to_a_bound(void **state)
{
    (void)state;
    run_scope("%bound = arith.constant 100 : i32\n"
              "%end = scf.for %i = %c0 to %c3 step %c1 iter_args(%to = %out) -> !ub : i64 {\n"
              "  %trip = arith.trunci %i : i64 to i16\n"
              "  %start = arith.muli %i, %c64 : i64\n  %from = arith.addi %start, %c3 : i64\n"
              "  %below = pto.pltm_b32 %trip, %bound : i16, i32 -> !m\n"
              "  %v = pto.uvld %in[%from] : !ub -> !v\n"
              "  %next = pto.vsts %v, %to[%c64], %below : !v, !ub, !m -> !ub\n"
              "  scf.yield %next : !ub\n}\n");
    for (uint32_t i = 0; i < 3 * LANES; i++)
        assert_int_equal(y[i], i < 100 ? i + 3 : 0);
}

/* Every third word, then their bytes as AR counts them, then five more words. */
static void streams_append_at_any_element(void **state)
{
    (void)state;
    run_scope("%v = pto.vlds %in[%c0] : !ub -> !v\n%thirds = pto.pset_b32 \"PAT_M3\" : !m\n"
              "pto.sprclr \"AR\"\n%packed = pto.vsqz %v, %thirds : !v, !m -> !v\n"
              "%fresh = pto.init_align : !pto.align\n"
              "%open = pto.vstur %fresh, %packed, %out, \"POST_UPDATE\" : !pto.align, !v, !ub -> "
              "!pto.align\n"
              "pto.vstar %open, %out : !pto.align, !ub\n"
              "%one = arith.constant 1 : i32\n%five = arith.constant 5 : i32\n%none = "
              "arith.constant 0 : i32\n"
              "%mark = pto.addptr %out, %c32 : !ub -> !ub\n"
              "%after = pto.sprsti \"AR\", %mark[%one] : !ub, i32 -> !ub\n"
              "%again = pto.init_align : !pto.align\n"
              "%held, %end = pto.vstus %again, %five, %v, %after : !pto.align, i32, !v, !ub -> "
              "!pto.align, !ub\n"
              "pto.vstas %held, %end, %none : !pto.align, !ub, i32\n");
    for (uint32_t i = 0; i < 22; i++)
        assert_int_equal(y[i], 3 * i);
    assert_memory_equal(y + 32, ((uint32_t[]){22 * 4, 0, 1, 2, 3, 4, 0}), 7 * sizeof *y);
}

static void masks_and_halves_of_registers_move(void **state)
{
    (void)state;
    run_scope("%mask = pto.pldi %in[%c2], \"NORM\" : !ub, i64 -> !pto.mask<b8>\n"
              "pto.psti %mask, %out[%c1], \"NORM\" : !pto.mask<b8>, !ub, i64\n"
              "%halves = pto.vlds %in[%c64] : !ub -> !pto.vreg<128xui16>\n"
              "%upper = pto.vzunpack %halves, %c1 : !pto.vreg<128xui16> -> !v\n"
              "pto.vsts %upper, %out[%c64], %all : !v, !ub, !m\n");
    assert_memory_equal(y + 8, x + 16, 8 * sizeof *y);
    for (uint32_t i = 0; i < LANES; i++)
        assert_int_equal(y[LANES + i], i % 2 ? 0 : 96 + i / 2);
}

static uint32_t float_bits(double number)
{
    return (uint32_t)dtype_encode(DTYPE_F32, number);
}

static void a_scaled_conversion_rounds_as_told(void **state)
{
    (void)state;
    x[0] = float_bits(4098); /* Halved, it lies between two f16. */
    x[1] = float_bits(1e9);
    run_scope(
        "%half = arith.constant 0.5 : f32\n%v = pto.vlds %in[%c0] : !ub -> !pto.vreg<64xf32>\n"
        "%odd = pto.vmulscvt %v, %half, %all, \"A\", \"ODD\" : !pto.vreg<64xf32>, f32, !m -> "
        "!pto.vreg<128xf16>\n"
        "%words = pto.vbitcast %odd : !pto.vreg<128xf16> -> !v\n"
        "pto.vsts %words, %out[%c0], %all : !v, !ub, !m\n");
    assert_int_equal(y[0], dtype_encode(DTYPE_F16, 2050) << 16);
    assert_int_equal(y[1], dtype_encode(DTYPE_F16, 65504) << 16);
}

/* x holds a square of f32, a bias, and a scale of the fixpipe for each column. */
enum { BIAS_AT = SQUARE, SCALES_AT = BIAS_AT + SIDE };

static int factor(int row, int col)
{
    return (row * 5 + col * 3) % 7 - 3;
}

static double biased_square(int row, int col)
{
    double sum = col;
    for (int k = 0; k < SIDE; k++)
        sum += factor(row, k) * factor(k, col);
    return sum;
}

static void run_product(const char *way_out)
{
    for (int i = 0; i < SQUARE; i++)
        x[i] = float_bits(factor(i / SIDE, i % SIDE));
    for (int col = 0; col < SIDE; col++) {
        x[BIAS_AT + col] = float_bits(col);
        x[SCALES_AT + 2 * col] = float_bits(col % 2 + 1);
    }
    static const char product[] =
        "%no = arith.constant false\n%sums = pto.castptr %c0 : i64 -> !sums\n"
        "%reals = pto.castptr %x : !gm -> !pto.ptr<f32>\n%rest = pto.addptr %x, %c256 : !gm -> "
        "!gm\n"
        "%square = pto.castptr %c0 : i64 -> !pto.ptr<f32, l1>\n%rows = pto.castptr %c1024 : i64 -> "
        "!l1\n"
        "%row = pto.castptr %c1024 : i64 -> !pto.ptr<f32, l1>\n%words = pto.castptr %c1088 : i64 "
        "-> !l1\n"
        "%a = pto.castptr %c0 : i64 -> !pto.ptr<f32, l0a>\n%b = pto.castptr %c0 : i64 -> "
        "!pto.ptr<f32, l0b>\n"
        "%bias = pto.castptr %c64 : i64 -> !pto.ptr<f32, bt>\n%scales = pto.castptr %c128 : i64 -> "
        "!pto.ptr<f32, fb>\n"
        "pto.mte_gm_l1_frac %reals, %square, nd2nz, shape(%c16, %c16), src_layout(%c64),\n"
        "  dst_group(%c1, %c1, %c16, %c0), ctrl(%c0, %no) : !pto.ptr<f32>, !pto.ptr<f32, l1>, "
        "nd2nz,\n"
        "  shape i64, i64, src_layout(i64), dst_group " FIELDS ", ctrl i64, i1\n"
        "pto.mte_gm_l1 %rest, %rows, %c64 nburst(%c1, %c0, %c0) loop(%c3, %c64, %c64) : !gm, "
        "!l1, " FIELDS LOOP "\n"
        "pto.mte_l1_l0a %square, %a, %c16, %c16 : !pto.ptr<f32, l1>, !pto.ptr<f32, l0a>, i64, i64\n"
        "pto.mte_l1_l0b %square, %b, %c16, %c16, %c0, %c0 {transpose = true}\n"
        "  : !pto.ptr<f32, l1>, !pto.ptr<f32, l0b>, " FIELDS "\n"
        "pto.mte_l1_bt %row, %bias, %c2 nburst(%c1, %c0, %c0) : !pto.ptr<f32, l1>, !pto.ptr<f32, "
        "bt>, " FIELDS "\n"
        "pto.mte_l1_fb %words, %scales, %c2 nburst(%c1, %c0, %c0) : !l1, !pto.ptr<f32, fb>, " FIELDS
        "\n"
        "pto.mad_bias %a, %b, %sums, %bias, %c16, %c16, %c16 sat tf32_mode(round_away) n_dir\n"
        "  : !pto.ptr<f32, l0a>, !pto.ptr<f32, l0b>, !sums, !pto.ptr<f32, bt>, i64, i64, i64\n";
    run_body(arena_format(support_arena(), "%s%s", product, way_out));
}

static void a_result_is_scaled_rectified_and_clipped(void **state)
{
    (void)state;
    run_product("%halves = pto.castptr %y : !gm -> !pto.ptr<f16>\n"
                "%slope = arith.constant 0.25 : f32\n%most = arith.constant 50.0 : f16\n"
                "pto.mte_l0c_gm %sums, %halves, %c16, %c16, %c16, %c16, %c0, %c0,\n"
                "  pre_quant(%scales, mode = qf322f16_pre_vec), pre_relu(%slope, mode = "
                "scalar_relu, clip = %most),\n"
                "  nz2nd, sat : !sums, !pto.ptr<f16>, i64, i64, " FIELDS
                ", !pto.ptr<f32, fb>, f32, f16\n");
    uint16_t halves[SQUARE];
    memcpy(halves, y, sizeof halves);
    for (int i = 0; i < SQUARE; i++) {
        double scaled = biased_square(i / SIDE, i % SIDE) * (i % 2 + 1);
        double wanted = scaled < 0 ? scaled / 4 : scaled > 50 ? 50 : scaled;
        assert_int_equal(halves[i], dtype_encode(DTYPE_F16, wanted));
    }
}

static void a_result_is_transposed_and_added(void **state)
{
    (void)state;
    for (int i = 0; i < SQUARE; i++)
        y[i] = float_bits(1000);
    run_product(
        "%target = pto.castptr %y : !gm -> !pto.ptr<f32>\n%two = arith.constant 2.0 : f32\n"
        "pto.mte_l0c_gm %sums, %target, %c16, %c16, %c16, %c16, %c0, %c0,\n"
        "  pre_quant(%two, mode = qf322f32_pre_scalar), nz2dn(%c1), atomic(type = f32, op = add)\n"
        "  : !sums, !pto.ptr<f32>, i64, i64, " FIELDS ", f32, i64\n");
    for (int i = 0; i < SQUARE; i++)
        assert_int_equal(y[i], float_bits(1000 + 2 * biased_square(i % SIDE, i / SIDE)));
}

#define PAIRS "!pto.f4E2M1x2"
#define NZ "blayout=col_major, slayout=row_major"

/* Where machine ops load the operands, their tiles count single 4-bit floats. Each here is 1.5, and
 * each scale 2. */
static void a_tile_product_takes_operands_loaded_by_hand(void **state)
{
    (void)state;
    run_body(
        "%numbers = arith.constant 0x3333 : i32\n%twos = arith.constant 0x8080 : i32\n"
        "%pairs = pto.castptr %c0 : i64 -> !pto.ptr<" PAIRS
        ", l1>\n%bytes = pto.castptr %c512 : i64 -> !l1\n"
        "pto.raw_fill_l1 %pairs, %c0, %numbers, %c1, %c16, %c0 {fill_word_bits = 16 : i64}\n"
        "  : !pto.ptr<" PAIRS ", l1>, i64, i32, i64, i64, i64\n"
        "pto.raw_fill_l1 %pairs, %c512, %twos, %c1, %c1, %c0 {fill_word_bits = 16 : i64}\n"
        "  : !pto.ptr<" PAIRS ", l1>, i64, i32, i64, i64, i64\n"
        "%a = pto.castptr %c512 : i64 -> !pto.ptr<" PAIRS
        ", l0a>\n%b = pto.castptr %c0 : i64 -> !pto.ptr<" PAIRS ", l0b>\n"
        "pto.mte_l1_l0a %pairs, %a, %c16, %c64 : !pto.ptr<" PAIRS ", l1>, !pto.ptr<" PAIRS
        ", l0a>, i64, i64\n"
        "pto.mte_l1_l0b %pairs, %b, %c0, %c0, %c1, %c1, %c1, %c1\n"
        "  : !pto.ptr<" PAIRS ", l1>, !pto.ptr<" PAIRS ", l0b>, i64, i64, " FIELDS "\n"
        "pto.mte_l1_l0a_mx %bytes, %a, %c16, %c64 : !l1, !pto.ptr<" PAIRS ", l0a>, i64, i64\n"
        "pto.mte_l1_l0b_mx %bytes, %b, %c64, %c16 : !l1, !pto.ptr<" PAIRS ", l0b>, i64, i64\n"
        "%left = pto.alloc_tile addr = %c512 : !pto.tile_buf<left, 16x64x" PAIRS ", " NZ ">\n"
        "%right = pto.alloc_tile addr = %c0 : !pto.tile_buf<right, 64x16x" PAIRS
        ", slayout=col_major>\n"
        "%sa = pto.alloc_tile addr = %c32 : !pto.tile_buf<scaling, 16x2x!pto.f8E8M0, "
        "slayout=row_major, fractal=32>\n"
        "%sb = pto.alloc_tile addr = %c0\n"
        "  : !pto.tile_buf<scaling, 2x16x!pto.f8E8M0, blayout=col_major, slayout=col_major, "
        "fractal=32>\n"
        "%acc = pto.alloc_tile addr = %c0 : !pto.tile_buf<acc, 16x16xf32, " NZ ", fractal=1024>\n"
        "pto.tmatmul.mx ins(%left, %sa, %right, %sb : !pto.tile_buf<...>, !pto.tile_buf<...>,\n"
        "  !pto.tile_buf<...>, !pto.tile_buf<...>) outs(%acc : !pto.tile_buf<...>)\n"
        "%sums = pto.castptr %c0 : i64 -> !sums\n%target = pto.castptr %y : !gm -> !pto.ptr<f32>\n"
        "pto.mte_l0c_gm %sums, %target, %c16, %c16, %c16, %c16, %c0, %c0 : !sums, !pto.ptr<f32>, "
        "i64, i64, " FIELDS "\n");
    for (int i = 0; i < SQUARE; i++)
        assert_int_equal(y[i], float_bits(64 * 3 * 3));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(copies_run_in_loops_and_pad, count_up),
        cmocka_unit_test_setup(unaligned_loads_fill_up_to_a_bound, count_up),
        cmocka_unit_test_setup(streams_append_at_any_element, count_up),
        cmocka_unit_test_setup(masks_and_halves_of_registers_move, count_up),
        cmocka_unit_test_setup(a_scaled_conversion_rounds_as_told, count_up),
        cmocka_unit_test_setup(a_result_is_scaled_rectified_and_clipped, count_up),
        cmocka_unit_test_setup(a_result_is_transposed_and_added, count_up),
        cmocka_unit_test_setup(a_tile_product_takes_operands_loaded_by_hand, count_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
