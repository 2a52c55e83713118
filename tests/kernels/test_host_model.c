/* What only the running machine can refuse of a hand-written kernel ends the run at the line of
 * the op, with the name of its intrinsic. */
#include "support/support.h"

#include <string.h>

static const char prologue[] = "!ub = !pto.ptr<f32, ub>\n"
                               "!v = !pto.vreg<64xf32>\n"
                               "!m = !pto.mask<b32>\n"
                               "func.func @f(%gm: !pto.ptr<f32>, %n: i64) {\n"
                               "%c0 = arith.constant 0 : i64\n"
                               "%c16 = arith.constant 16 : i64\n"
                               "%c64 = arith.constant 64 : i64\n"
                               "%ub = pto.castptr %c0 : i64 -> !ub\n";

#define SCOPE(body) "pto.vecscope {\n%m = pto.pset_b32 \"PAT_ALL\" : !m\n" body "}\n"
#define LOAD(name, offset) "%" name " = pto.vlds %ub[%" offset "] : !ub -> !v"
#define STORE(name, offset) "pto.vsts %" name ", %ub[%" offset "], %m : !v, !ub, !m"
#define LINE(op) op "\n"
#define AT_FAULT(op) op " // at fault\n"

static Outcome run_body(const char *body, int64_t n)
{
    float data[1024] = {0};
    return try_run(arena_format(support_arena(), "%s%sreturn\n}\n", prologue, body),
                   "--on=c310 --check", ARGUMENTS(BUFFER(data), BUFFER(n)));
}

static Outcome expect_rejection(const char *body, int64_t n, const char *message)
{
    const char *fault = strstr(body, "// at fault");
    size_t line = 1 + count_occurrences(prologue, "\n") + count_occurrences(body, "\n") -
                  count_occurrences(fault, "\n");
    Outcome outcome = run_body(body, n);
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.messages, message);
    assert_ptr_equal(strstr(outcome.messages, arena_format(support_arena(), "test.pto:%zu:", line)),
                     outcome.messages);
    return outcome;
}

static void addresses_are_aligned_and_in_range(void **state)
{
    (void)state;
    expect_rejection(SCOPE(AT_FAULT(LOAD("x", "n")) LINE(STORE("x", "c0"))), 1,
                     "error: vlds: address 4 of UB is no multiple of 32");
    expect_rejection(SCOPE(LINE(LOAD("x", "c0")) AT_FAULT(STORE("x", "n"))), 65536,
                     "error: vsts: bytes 262144 to 262399 of UB are out of range");
}

#define COPY_IN(count, global_stride, local_stride)                                                \
    "pto.mte_gm_ub %gm, %ub, %c0, %c64 nburst(%" count ", %" global_stride ", %" local_stride ") " \
    ": !pto.ptr<f32>, !ub, i64, i64, i64, i64, i64"

static void a_copy_stays_in_its_buffer(void **state)
{
    (void)state;
    expect_rejection(AT_FAULT(COPY_IN("n", "c64", "c64")), 65, "error: copy_gm_to_ubuf_align_v2: ");
    assert_int_equal(run_body(LINE(COPY_IN("n", "c64", "c64")), 64).status, 0);
}

static void bursts_race_unless_they_repeat_one_another(void **state)
{
    (void)state;
    expect_rejection(AT_FAULT(COPY_IN("c16", "n", "c0")), 64, "race between its own writes to UB");
    assert_int_equal(run_body(LINE(COPY_IN("c16", "n", "c0")), 0).status, 0);
}

static void fields_have_their_widths(void **state)
{
    (void)state;
    expect_rejection(AT_FAULT("pto.mte_gm_ub %gm, %ub, %c0, %c16 nburst(%n, %c0, %c64) "
                              ": !pto.ptr<f32>, !ub, i64, i64, i64, i64, i64"),
                     4096, "error: copy_gm_to_ubuf_align_v2: the burst count is 4096");
    expect_rejection(AT_FAULT("pto.set_flag_dyn [<PIPE_V>, <PIPE_S>, %n]"), 8,
                     "error: set_flag: the event id is 8");
}

static void the_cube_core_is_as_strict(void **state)
{
    (void)state;
    expect_rejection("%a = pto.castptr %n : i64 -> !pto.ptr<f16, l0a>\n"
                     "%b = pto.castptr %c0 : i64 -> !pto.ptr<f16, l0b>\n"
                     "%c = pto.castptr %c0 : i64 -> !pto.ptr<f32, l0c>\n" AT_FAULT(
                         "pto.mad %a, %b, %c, %c16, %c16, %c16 : !pto.ptr<f16, l0a>, "
                         "!pto.ptr<f16, l0b>, !pto.ptr<f32, l0c>, i64, i64, i64"),
                     32, "error: mad: address 32 of L0A is no multiple of 512");
}

/* clang-format off */
#define NZ ", blayout=col_major, slayout=row_major"
#define ZN ", blayout=row_major, slayout=col_major"
#define EXTENT "%k = arith.index_cast %n : i64 to index\n"
#define TILE(name, extents, type) "%" name " = pto.alloc_tile addr = %c0 " extents " : !pto.tile_buf<" type ">\n"
#define VIEW(shape, strides, rest) "%v = pto.make_tensor_view %gm, shape = [" shape "], strides = [" strides "] " rest "\n"

static const char product_of_depth[] = EXTENT
    TILE("a", "valid_col = %k", "left, 16x16xf32, valid=16x?" NZ)
    TILE("b", "valid_row = %k", "right, 16x16xf32, valid=?x16" ZN)
    TILE("c", "", "acc, 16x16xf32" NZ ", fractal=1024")
    AT_FAULT("pto.tmatmul ins(%a, %b) outs(%c)");

static const char store_of_columns[] = EXTENT
    VIEW("1, 2, 1, 16, 8", "0, 128, 128, 8, 1", "{layout = #pto.layout<nz>} : !pto.tensor_view<1x2x1x16x8xf32>")
    TILE("c", "valid_col = %k", "acc, 16x16xf32, valid=16x?" NZ ", fractal=1024")
    AT_FAULT("pto.tstore ins(%c) outs(%v)");

static const char load_with_stride[] = EXTENT
    VIEW("2, 8, 8", "128, %k, 8", ": !pto.tensor_view<2x8x8xf32>")
    TILE("t", "", "vec, 16x8xf32, blayout=col_major")
    AT_FAULT("pto.tload ins(%v) outs(%t)");

static const char load_of_rows[] = EXTENT
    LINE("%one = arith.divui %k, %k : index")
    VIEW("2, 8, 8", "128, %one, 8", ": !pto.tensor_view<2x8x8xf32>")
    TILE("t", "valid_row = %k", "vec, 16x8xf32, valid=?x8, blayout=col_major")
    AT_FAULT("pto.tload ins(%v) outs(%t)");

static const char load_into_window[] = EXTENT
    VIEW("16, 5", "5, 1", ": !pto.tensor_view<16x5xf32>")
    TILE("t", "valid_col = %k", "mat, 16x16xf32, valid=16x?")
    LINE("%w = pto.subview %t[0, 8] sizes [16, 5] : !pto.tile_buf<...> -> !pto.tile_buf<mat, 16x5xf32>")
    AT_FAULT("pto.tload ins(%v) outs(%w)");

static const char padding_after_columns[] = EXTENT
    LINE("%all = arith.constant 16 : index")
    VIEW("16, 16", "16, 1", ": !pto.tensor_view<16x16xf32>")
    TILE("t", "valid_row = %all valid_col = %all", "mat, 16x16xf32, valid=?x?" NZ ", pad=1")
    LINE("pto.tload ins(%v) outs(%t)")
    LINE("pto.set_validshape %t, %all, %k : !pto.tile_buf<...>")
    AT_FAULT("pto.tfillpad ins(%t) outs(%t)");

/* Five columns are padded, in bytes into which a load may bring %k. */
#define FIVE_COLUMNS EXTENT \
    VIEW("16, %k", "16, 1", ": !pto.tensor_view<16x?xf32>") \
    TILE("t", "", "mat, 16x16xf32" NZ ", pad=1") \
    TILE("p", "", "mat, 16x16xf32, valid=16x5" NZ ", pad=1")

static const char padding_after_branch[] = FIVE_COLUMNS
    LINE("%some = arith.cmpi ne, %n, %c0 : i64")
    LINE("scf.if %some { pto.tload ins(%v) outs(%t) }")
    AT_FAULT("pto.tfillpad ins(%p) outs(%p)");

static const char padding_after_trip[] = FIVE_COLUMNS
    LINE("pto.tload ins(%v) outs(%p)")
    LINE("scf.for %i = %c0 to %c64 step %c16 : i64 {")
    AT_FAULT("pto.tfillpad ins(%p) outs(%p)")
    LINE("pto.tload ins(%v) outs(%t) }");
/* clang-format on */

/* The body is right with the one number, and would be wrong with the other. */
static void expect_stop(const char *body, int64_t fine, int64_t faulty, const char *message)
{
    assert_string_equal(run_body(body, fine).messages, "");
    expect_rejection(body, faulty, message);
}

static void tile_ops_stop_where_the_machine_would_be_wrong(void **state)
{
    (void)state;
    expect_stop(product_of_depth, 1, 0, "pto.tmatmul needs a valid K of at least 1");
    expect_stop(store_of_columns, 7, 9, "cannot end inside the second block of a fractal");
    expect_stop(load_with_stride, 2, 1, "this view must state its layout");
    expect_stop(load_of_rows, 8, 9, "this view must state its layout");
    expect_stop(load_into_window, 13, 14, "it would reach past its window");
    expect_stop(padding_after_branch, 5, 6, "fills 8 columns at a time");
    expect_stop(padding_after_trip, 5, 6, "fills 8 columns at a time");
    expect_stop(padding_after_columns, 8, 5, "fills 8 columns at a time");
}

/* Each trip loads what the one before has stored. */
#define SHIFTING_LOOP(barrier)                                                                    \
    SCOPE("scf.for %i = %c0 to %n step %c64 : i64 {\n"                                            \
          "%next = arith.addi %i, %c64 : i64\n" AT_FAULT(LOAD("x", "i")) LINE(STORE("x", "next")) \
              barrier "}\n")

static void a_missing_mem_bar_is_a_race(void **state)
{
    (void)state;
    Outcome outcome = expect_rejection(SHIFTING_LOOP("pto.mem_bar \"VST_VST\"\n"), 128,
                                       "error: vlds: race on bytes 256 to 511 of UB");
    assert_contains(outcome.messages, "note: this earlier vsts needs a mem_bar(VST_VLD)");
    assert_int_equal(run_body(SHIFTING_LOOP("pto.mem_bar \"VST_VLD\"\n"), 128).status, 0);
}

/* The vendor's compiler has no such conversion, so the text goes through signed integers. */
static void unsigned_scalars_convert_with_one_rounding(void **state)
{
    (void)state;
    static const char source[] =
        "func.func @f(%reals: !pto.ptr<f32>, %words: !pto.ptr<i64>, %long: i64, %real: f32) {\n"
        "%c0 = arith.constant 0 : index\n"
        "%c1 = arith.constant 1 : index\n"
        "%word = arith.trunci %long : i64 to i32\n"
        "%0 = arith.uitofp %long : i64 to f32\n"
        "%1 = arith.uitofp %word : i32 to f32\n"
        "%2 = arith.fptoui %real : f32 to i64\n"
        "%3 = arith.fptoui %1 : f32 to i64\n"
        "pto.store_scalar %0, %reals[%c0] : !pto.ptr<f32>, f32\n"
        "pto.store_scalar %1, %reals[%c1] : !pto.ptr<f32>, f32\n"
        "pto.store_scalar %2, %words[%c0] : !pto.ptr<i64>, i64\n"
        "pto.store_scalar %3, %words[%c1] : !pto.ptr<i64>, i64\n"
        "return\n}\n";
    for (int side = 0; side < BACK_END_COUNT; side++) {
        uint64_t words[2] = {0}, just_above_a_tie = UINT64_C(0x8000008000000001);
        float reals[2] = {0}, real = 0x1.8p63F;
        run_text(source, back_ends[side],
                 ARGUMENTS(BUFFER(reals), BUFFER(words), BUFFER(just_above_a_tie), BUFFER(real)));
        assert_true(reals[0] == 0x1.000002p63F && reals[1] == 1);
        assert_true(words[0] == UINT64_C(0xC000000000000000) && words[1] == 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(addresses_are_aligned_and_in_range),
        cmocka_unit_test(a_copy_stays_in_its_buffer),
        cmocka_unit_test(bursts_race_unless_they_repeat_one_another),
        cmocka_unit_test(tile_ops_stop_where_the_machine_would_be_wrong),
        cmocka_unit_test(fields_have_their_widths),
        cmocka_unit_test(the_cube_core_is_as_strict),
        cmocka_unit_test(a_missing_mem_bar_is_a_race),
        cmocka_unit_test(unsigned_scalars_convert_with_one_rounding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
