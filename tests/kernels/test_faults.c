/* What a run of the reference says when a kernel goes wrong, and what a kernel prints. */
#include "support/support.h"

/* The body starts at line 8. %n is unknown to the compiler. */
static const char *kernel_with(const char *body)
{
    return arena_format(
        support_arena(),
        "!mat = !pto.tile_buf<mat, 16x8xi32, valid=2x2, blayout=col_major, slayout=row_major> "
        "!tile = !pto.tile_buf<vec, 2x8xi32>\n"
        "!open = !pto.tile_buf<vec, 2x8xi32, valid=?x?>\n"
        "!view = !pto.tensor_view<2x8xi32>\n"
        "func.func @f(%%x: !pto.ptr<i32>, %%n: index) {\n"
        "  %%all = pto.make_tensor_view %%x, shape = [2, 8], strides = [8, 1] : !view\n"
        "  %%t = pto.alloc_tile : !tile\n"
        "  pto.tload ins(%%all : !view) outs(%%t : !tile)\n"
        "%s\n  return\n}\n",
        body);
}

static Outcome try_body(const char *body, int64_t n, const char *flags)
{
    int32_t x[16];
    for (int i = 0; i < 16; i++)
        x[i] = 10 * i - 20;
    return try_run(kernel_with(body), flags, ARGUMENTS(BUFFER(x), BUFFER(n)));
}

typedef struct {
    const char *body;
    int64_t n;
    int line;
    const char *message;
} Fault;

#define STORED(tile, type) "\npto.tstore ins(" tile " : " type ") outs(%all : !view)"

static void check_faults(const Fault *faults, size_t count, const char *flags)
{
    for (const Fault *fault = faults; fault < faults + count; fault++) {
        Outcome outcome = try_body(fault->body, fault->n, flags);
        assert_contains(outcome.messages, fault->message);
        assert_contains(outcome.messages,
                        arena_format(support_arena(), "test.pto:%d:", fault->line));
        assert_int_equal(outcome.status, 1);
    }
}

static void an_access_outside_global_memory_names_the_parameter(void **state)
{
    (void)state;
    static const Fault faults[] = {
        {"%v = pto.load_scalar %x[%n] : !pto.ptr<i32> -> i32\npto.print ins(\"%d\", %v : i32)", 16,
         8, "reading bytes 64 to 67 of %x (parameter 0) is out of range: it has 64 bytes"},
        {"%back = pto.make_tensor_view %x, shape = [2, 8], strides = [%n, 1] : !view\n"
         "pto.tstore ins(%t : !tile) outs(%back : !view)",
         -8, 9, "writing bytes -32 to 31 of %x"},
        {"%far = pto.make_tensor_view %x, shape = [2, 8], strides = [%n, 1] : !view\n"
         "pto.tstore ins(%t : !tile) outs(%far : !view)",
         INT64_C(1) << 60, 9, "of %x (parameter 0) is out of range"},
        {"%at = pto.ptrtoint %x : !pto.ptr<i32> -> i64\n"
         "%again = pto.inttoptr %at : i64 -> !pto.ptr<i32>\n"
         "%one = arith.constant 1 : i32\npto.store_scalar %one, %again[%n] : !pto.ptr<i32>, i32",
         17, 11, "writing bytes 68 to 71 of %x"},
        {"pto.mscatter ins(%t, %t : !tile, !tile) outs(%all : !view) {coalesce = #pto<coalesce "
         "elem>}",
         0, 8, "index 4294967276 is out of range: it must be below 16"},
    };
    check_faults(faults, COUNT_OF(faults), "--on=c");
}

static void an_access_outside_a_tile_is_an_error(void **state)
{
    (void)state;
    static const Fault faults[] = {
        {"%u = pto.alloc_tile valid_row = %n valid_col = %n : !open\n"
         "pto.tneg ins(%t : !tile) outs(%u : !open)" STORED("%u", "!open"),
         3, 9, "a window of 3 by 3 at row 0, column 0 is out of range: the tile holds 2 by 8"},
        {"%u = pto.subview %t[%n, 0] sizes [2, 8] : !tile -> !tile" STORED("%u", "!tile"), 1, 9,
         "a subview or slot is out of range of its allocation"},
        {"%u = pto.subview %t[%n, 0] sizes [2, 8] : !tile -> !tile" STORED("%u", "!tile"), -1, 9,
         "a subview or slot is out of range of its allocation"},
        {"%m = pto.alloc_multi_tile : !pto.multi_tile_buf<!tile, count=2>\n"
         "%u = pto.multi_tile_get %m[%n] : !pto.multi_tile_buf<!tile, count=2> -> !tile" STORED(
             "%u", "!tile"),
         2, 10, "a subview or slot is out of range of its allocation"},
        {"%at = arith.index_cast %n : index to i64\n"
         "%u = pto.alloc_tile addr = %at : !tile" STORED("%u", "!tile"),
         262112, 10, "reading bytes 262112 to 262175 of vec memory is out of range"},
        {"%v = pto.tgetval ins(%t, %n : !tile, index) outs : i32\npto.print ins(\"%d\", %v : i32)",
         16, 8, "element 16 is out of range: the storage of the tile holds 16"},
        {"%u = pto.alloc_tile : !tile\n"
         "pto.tscatter ins(%t, %t : !tile, !tile) outs(%u : !tile)" STORED("%u", "!tile"),
         0, 9, "is out of range: it must be below 16"},
        {"%a = pto.declare_local_array -> !pto.local_array<4xi32>\n"
         "%v = pto.local_array_get %a[%n] : !pto.local_array<4xi32> -> i32\n"
         "pto.print ins(\"%d\", %v : i32)",
         4, 9, "index 4 is out of range: the array has 4 there"},
        {"pto.trap", 0, 8, "the kernel ran into pto.trap"},
    };
    check_faults(faults, COUNT_OF(faults), "--on=c");
}

static void a_wait_that_cannot_end_is_a_deadlock(void **state)
{
    (void)state;
    static const Fault faults[] = {
        {"%zero = arith.constant 0 : i32\n"
         "pto.comm.twait(%all, %zero : !view, i32) {cmp = #pto<wait_cmp ge>}",
         0, 9, "deadlock: vector core 0 of block 0 waits for a signal in global memory"},
        {"%block = pto.get_block_idx\n%is_odd = arith.trunci %block : i64 to i1\nscf.if %is_odd {\n"
         "pto.syncall() mode = #pto.sync_all_mode<hard>, core_type = "
         "#pto.sync_core_type<aiv_only>\n}",
         0, 11, "deadlock: vector core 0 of block 1 waits for the other cores at a barrier"},
        {"scf.for %i = 0 to %n step 1 {\n"
         "pto.set_cross_block <PIPE_MTE3>, 1 {ffts_mode = 0 : i32}\n}",
         16, 9, "waits for room in a signal counter"},
        {"pto.wait_cross_block <PIPE_V>, %n", 16, 8, "signal id 16 is not within 0 to 15"},
    };
    check_faults(faults, COUNT_OF(faults), "--on=c --blocks=2");
}

static void tiles_and_views_print_alike_on_both_back_ends(void **state)
{
    (void)state;
    static const char body[] =
        "%part = pto.partition_view %all, offsets = [0, 1], sizes = [2, 2] : !view\n"
        "%whole = pto.tload %part\n"
        "%doubled = pto.tadd %whole, %whole\n"
        "pto.tprint %doubled\n"
        "%real = pto.tcvt %doubled : !pto.tile<...> -> !pto.tile<2x2xf16>\n"
        "%eighths = pto.tmuls %real, 0.125\n"
        "pto.tprint %eighths {printFormat = #pto<print_format width8_precision2>}\n"
        "%bits = pto.bitcast %t : !tile -> !pto.tile_buf<vec, 2x8xui32>\n"
        "%corner = pto.subview %bits[0, 0] sizes [1, 8] valid [1, 3] : "
        "!pto.tile_buf<vec, 2x8xui32> -> !pto.tile_buf<vec, 1x8xui32, valid=1x3>\n"
        "pto.tprint ins(%corner : !pto.tile_buf<vec, 1x8xui32, valid=1x3>)\n"
        "pto.tprint %part\n"
        "pto.print ins(\"n is %d\\0A\", %n : index)";
    for (int back_end = 0; back_end < BACK_END_COUNT; back_end++) {
        Outcome outcome = try_body(body, -3, back_ends[back_end]);
        assert_string_equal(outcome.messages, "");
        assert_string_equal(outcome.output, "%doubled: 2 by 2\n"
                                            "     -20        0\n"
                                            "     140      160\n"
                                            "%eighths: 2 by 2\n"
                                            "   -2.50     0.00\n"
                                            "   17.50    20.00\n"
                                            "%corner: 1 by 3\n"
                                            "4294967276 4294967286        0\n"
                                            "%part: 2 by 2\n"
                                            "     -10        0\n"
                                            "      70       80\n"
                                            "n is -3\n");
    }
}

static void a_long_row_of_a_view_is_one_line(void **state)
{
    (void)state;
    Outcome outcome = try_body("%same = pto.make_tensor_view %x, shape = [600], strides = [0] : "
                               "!pto.tensor_view<600xi32>\n"
                               "pto.tprint ins(%same : !pto.tensor_view<600xi32>)",
                               0, "--on=c");
    assert_int_equal(count_occurrences(outcome.output, "-20"), 600);
    assert_int_equal(count_occurrences(outcome.output, "\n"), 2);
}

/* Elements 2 and 3 of x are 0 and 10, which wrap to the rows 0 and 1. */
static void rows_gathered_into_mat_print_in_their_order(void **state)
{
    (void)state;
    write_scratch("x.bin", (int32_t[16]){-20, -10, 0, 10, 20, 30}, 16 * sizeof(int32_t));
    const char *source =
        kernel_with("%table = pto.make_tensor_view %x, shape = [3, 2], strides = [4, 1] : "
                    "!pto.tensor_view<3x2xi32>\n"
                    "%rows = pto.partition_view %all, offsets = [0, 2], sizes = [1, 2] : !view -> "
                    "!pto.partition_tensor_view<1x2xi32>\n"
                    "%m = pto.alloc_tile : !mat\n"
                    "pto.mgather ins(%table, %rows : !pto.tensor_view<3x2xi32>, "
                    "!pto.partition_tensor_view<1x2xi32>) outs(%m : !mat) "
                    "{coalesce = #pto<coalesce row>, gatherOob = #pto<gather_oob wrap>}\n"
                    "pto.tprint ins(%m : !mat)");
    Outcome outcome = try_command(source, "run --check test.pto x.bin 0");
    assert_string_equal(outcome.messages, "");
    assert_string_equal(outcome.output, "%m: 2 by 2\n     -20      -10\n      20       30\n");
}

/* A number passes through 20 arrays of half a MiB each. */
static void a_frame_larger_than_the_stack_is_no_fault(void **state)
{
    (void)state;
    const char *type = "!pto.local_array<256x256xi64>";
    Text body = {.arena = support_arena()};
    text_add(&body, "%v0 = arith.constant 7 : i64\n");
    for (int i = 1; i <= 20; i++) {
        text_format(&body, "%%a%d = pto.declare_local_array -> %s\n", i, type);
        text_format(&body, "pto.local_array_set %%a%d[%%n, %%n], %%v%d : %s, i64\n", i, i - 1,
                    type);
        text_format(&body, "%%v%d = pto.local_array_get %%a%d[5, 5] : %s -> i64\n", i, i, type);
    }
    text_add(&body, "pto.print ins(\"%d\", %v20 : i64)");
    assert_string_equal(try_body(text_string(&body), 5, "--on=c").output, "7");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_access_outside_global_memory_names_the_parameter),
        cmocka_unit_test(an_access_outside_a_tile_is_an_error),
        cmocka_unit_test(a_wait_that_cannot_end_is_a_deadlock),
        cmocka_unit_test(tiles_and_views_print_alike_on_both_back_ends),
        cmocka_unit_test(a_long_row_of_a_view_is_one_line),
        cmocka_unit_test(rows_gathered_into_mat_print_in_their_order),
        cmocka_unit_test(a_frame_larger_than_the_stack_is_no_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
