/* Cores that work together: rings, barriers and signals, on both back ends and under the checker.
 */
#include <string.h>

#include "support/support.h"

enum { SIDE = 32, ITEMS = 5 };

typedef float Square[SIDE][SIDE];

static void run_checked(const char *source, const char *flags, int back_end,
                        const KernelArgument *arguments, size_t count)
{
    run_text(source,
             arena_format(support_arena(), "%s --check --poison %s", back_ends[back_end], flags),
             arguments, count);
}

static const char ring_types[] =
    "!view = !pto.tensor_view<?x?xf32>\n"
    "!mat = !pto.tile_buf<mat, 32x32xf32, blayout=col_major, slayout=row_major>\n"
    "!left = !pto.tile_buf<left, 32x32xf32, blayout=col_major, slayout=row_major>\n"
    "!right = !pto.tile_buf<right, 32x32xf32, blayout=row_major, slayout=col_major>\n"
    "!acc = !pto.tile_buf<acc, 32x32xf32, blayout=col_major, slayout=row_major, fractal=1024>\n";

static const char ring_constants[] =
    "  %c0 = arith.constant 0 : index\n  %c1 = arith.constant 1 : index\n"
    "  %c5 = arith.constant 5 : index\n  %c32 = arith.constant 32 : index\n"
    "  %c160 = arith.constant 160 : index\n";

/* The vector cores send each square of x, and get back its square; they store that in y. */
static const char *round_trip(int split)
{
    int rows = split == 1 ? SIDE / 2 : SIDE;
    int cols = split == 2 ? SIDE / 2 : SIDE;
    const char *pipe = "{dir_mask = 3, slot_size = 4096, slot_num = 2} "
                       "(c2v_consumer_buf = %results : i32, v2c_consumer_buf = %inputs : i32)";
    Text text = {.arena = support_arena()};
    text_format(&text,
                "%s!part = !pto.tile_buf<vec, %dx%dxf32>\n"
                "func.func @square_aic(%%x: !pto.ptr<f32>, %%y: !pto.ptr<f32>) {\n%s"
                "  %%inputs = pto.reserve_buffer {name = \"inputs\", size = 8192, location = "
                "#pto.address_space<mat>, auto = true} -> i32\n"
                "  %%results = pto.import_reserved_buffer {name = \"results\", peer_func = "
                "@square_aiv} -> i32\n"
                "  pto.aic_initialize_pipe %s\n"
                "  %%a = pto.alloc_tile : !left\n  %%b = pto.alloc_tile : !right\n  %%c = "
                "pto.alloc_tile : !acc\n"
                "  scf.for %%i = %%c0 to %%c5 step %%c1 {\n"
                "    %%m = pto.tpop_from_aiv {split = %d} -> !mat\n"
                "    pto.tmov ins(%%m : !mat) outs(%%a : !left)\n"
                "    pto.tmov ins(%%m : !mat) outs(%%b : !right)\n"
                "    pto.tfree_from_aiv {split = %d}\n"
                "    pto.tmatmul ins(%%a, %%b : !left, !right) outs(%%c : !acc)\n"
                "    pto.tpush_to_aiv(%%c : !acc) {split = %d}\n"
                "  }\n  return\n}\n",
                ring_types, rows, cols, ring_constants, pipe, split, split, split);
    text_format(
        &text,
        "func.func @square_aiv(%%x: !pto.ptr<f32>, %%y: !pto.ptr<f32>) {\n%s"
        "  %%results = pto.reserve_buffer {name = \"results\", size = 8192, location = "
        "#pto.address_space<vec>, auto = true} -> i32\n"
        "  %%inputs = pto.import_reserved_buffer {name = \"inputs\", peer_func = @square_aic} -> "
        "i32\n"
        "  pto.aiv_initialize_pipe %s\n"
        "  %%rows = arith.constant %d : index\n  %%cols = arith.constant %d : index\n"
        "  %%c16 = arith.constant 16 : index\n%s"
        "  %%from = pto.make_tensor_view %%x, shape = [%%c160, %%c32], strides = [%%c32, %%c1] : "
        "!view\n"
        "  %%to = pto.make_tensor_view %%y, shape = [%%c160, %%c32], strides = [%%c32, %%c1] : "
        "!view\n"
        "  %%t = pto.alloc_tile : !part\n"
        "  scf.for %%i = %%c0 to %%c160 step %%c32 {\n"
        "    %%row = arith.addi %%i, %s : index\n"
        "    %%in = pto.partition_view %%from, offsets = [%%row, %s], sizes = [%%rows, %%cols] : "
        "!view\n"
        "    %%out = pto.partition_view %%to, offsets = [%%row, %s], sizes = [%%rows, %%cols] : "
        "!view\n"
        "    pto.tload ins(%%in : !pto.partition_tensor_view<%dx%dxf32>) outs(%%t : !part)\n"
        "    pto.tpush_to_aic(%%t : !part) {split = %d}\n"
        "    %%r = pto.tpop_from_aic {split = %d} -> !part\n"
        "    pto.tstore ins(%%r : !part) outs(%%out : !pto.partition_tensor_view<%dx%dxf32>)\n"
        "    pto.tfree_from_aic {split = %d}\n"
        "  }\n  return\n}\n",
        ring_constants, pipe, rows, cols,
        split ? "  %id = pto.get_subblock_idx\n  %core = arith.index_cast %id : i64 to index\n"
                "  %half = arith.muli %core, %c16 : index\n"
              : "",
        split == 1 ? "%half" : "%c0", split == 2 ? "%half" : "%c0", split == 2 ? "%half" : "%c0",
        rows, cols, split, split, rows, cols, split);
    return text_string(&text);
}

static void fill_squares(Square *x)
{
    Random random = {3};
    for (int i = 0; i < ITEMS * SIDE * SIDE; i++)
        x[i / (SIDE * SIDE)][i / SIDE % SIDE][i % SIDE] = (float)random_between(&random, -3, 3);
}

static void assert_squared(Square x, Square y)
{
    for (int r = 0; r < SIDE; r++) {
        for (int c = 0; c < SIDE; c++) {
            float sum = 0;
            for (int k = 0; k < SIDE; k++)
                sum += x[r][k] * x[k][c];
            assert_float_equal(y[r][c], sum, 0);
        }
    }
}

static void rings_carry_more_items_than_slots_in_every_split(void **state)
{
    (void)state;
    static Square x[ITEMS];
    static Square y[ITEMS];
    fill_squares(x);
    for (int run = 0; run < 3 * BACK_END_COUNT; run++) {
        memset(y, 0, sizeof y);
        run_checked(round_trip(run / BACK_END_COUNT), run == 3 ? "--sync=bufid" : "",
                    run % BACK_END_COUNT, ARGUMENTS(BUFFER(x), BUFFER(y)));
        for (int i = 0; i < ITEMS; i++)
            assert_squared(x[i], y[i]);
    }
}

/* The cube core squares x into a slot in global memory, of which each vector core stores half. */
static const char through_global[] =
    "%s!slot = !pto.tensor_view<32x32xf32>\n!half = !pto.tensor_view<16x32xf32>\n"
    "!part = !pto.tile_buf<vec, 16x32xf32>\n"
    "func.func @far_aic(%%x: !pto.ptr<f32>, %%y: !pto.ptr<f32>, %%ring: !pto.ptr<f32>) {\n%s"
    "  %%from = pto.make_tensor_view %%x, shape = [%%c160, %%c32], strides = [%%c32, %%c1] : "
    "!view\n"
    "  %%slots = pto.make_tensor_view %%ring, shape = [%%c32, %%c32], strides = [%%c32, %%c1] : "
    "!slot\n"
    "  pto.aic_initialize_pipe {dir_mask = 1, slot_size = 4096, slot_num = 2} (gm_slot_tensor = "
    "%%slots : !slot)\n"
    "  %%m = pto.alloc_tile : !mat\n  %%a = pto.alloc_tile : !left\n"
    "  %%b = pto.alloc_tile : !right\n  %%c = pto.alloc_tile : !acc\n"
    "  scf.for %%i = %%c0 to %%c160 step %%c32 {\n"
    "    %%in = pto.partition_view %%from, offsets = [%%i, %%c0], sizes = [%%c32, %%c32] : !view\n"
    "    pto.tload ins(%%in : !pto.partition_tensor_view<32x32xf32>) outs(%%m : !mat)\n"
    "    pto.tmov ins(%%m : !mat) outs(%%a : !left)\n"
    "    pto.tmov ins(%%m : !mat) outs(%%b : !right)\n"
    "    pto.tmatmul ins(%%a, %%b : !left, !right) outs(%%c : !acc)\n"
    "    %%slot = pto.talloc_to_aiv {split = 1} -> !slot\n"
    "    pto.tstore ins(%%c : !acc) outs(%%slot : !slot)\n"
    "    pto.tpush_to_aiv(%%slot : !slot) {split = 1}\n"
    "  }\n  return\n}\n"
    "func.func @far_aiv(%%x: !pto.ptr<f32>, %%y: !pto.ptr<f32>, %%ring: !pto.ptr<f32>) {\n%s"
    "  %%c16 = arith.constant 16 : index\n  %%id = pto.get_subblock_idx\n"
    "  %%core = arith.index_cast %%id : i64 to index\n  %%first = arith.muli %%core, %%c16 : "
    "index\n"
    "  %%to = pto.make_tensor_view %%y, shape = [%%c160, %%c32], strides = [%%c32, %%c1] : !view\n"
    "  %%slots = pto.make_tensor_view %%ring, shape = [%%c16, %%c32], strides = [%%c32, %%c1] : "
    "!half\n"
    "  pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 4096, slot_num = 2} (gm_slot_tensor = "
    "%%slots : !half)\n"
    "  %%t = pto.alloc_tile : !part\n"
    "  scf.for %%i = %%first to %%c160 step %%c32 {\n"
    "    %%slot = pto.tpop_from_aic {split = 1} -> !half\n"
    "    pto.tload ins(%%slot : !half) outs(%%t : !part)\n"
    "    pto.tfree_from_aic(%%slot : !half) {split = 1}\n"
    "    %%out = pto.partition_view %%to, offsets = [%%i, %%c0], sizes = [%%c16, %%c32] : !view\n"
    "    pto.tstore ins(%%t : !part) outs(%%out : !pto.partition_tensor_view<16x32xf32>)\n"
    "  }\n  return\n}\n";

static void a_ring_may_lie_in_global_memory(void **state)
{
    (void)state;
    static Square x[ITEMS];
    static Square y[ITEMS];
    static Square ring[2];
    fill_squares(x);
    const char *source =
        arena_format(support_arena(), through_global, ring_types, ring_constants, ring_constants);
    for (int back_end = 0; back_end < BACK_END_COUNT; back_end++) {
        memset(y, 0, sizeof y);
        run_checked(source, "", back_end, ARGUMENTS(BUFFER(x), BUFFER(y), BUFFER(ring)));
        for (int i = 0; i < ITEMS; i++)
            assert_squared(x[i], y[i]);
    }
}

/* Each block publishes a number, and after a barrier reads that of the next block. */
static const char exchange[] =
    "func.func @exchange(%%shared: !pto.ptr<f32>, %%seen: !pto.ptr<f32>) {\n"
    "  %%c1 = arith.constant 1 : i64\n  %%c0 = arith.constant 0 : i64\n"
    "  %%block = pto.get_block_idx\n  %%blocks = pto.get_block_num\n  %%core = "
    "pto.get_subblock_idx\n"
    "  %%is_first = arith.cmpi eq, %%core, %%c0 : i64\n"
    "  %%after = arith.addi %%block, %%c1 : i64\n  %%next = arith.remsi %%after, %%blocks : i64\n"
    "  %%mine = arith.index_cast %%block : i64 to index\n"
    "  %%theirs = arith.index_cast %%next : i64 to index\n"
    "  pto.section.%s {\n    scf.if %%is_first {\n"
    "      %%number = arith.sitofp %%after : i64 to f32\n"
    "      pto.store_scalar %%number, %%shared[%%mine] : !pto.ptr<f32>, f32\n    }\n  }\n"
    "  pto.syncall() mode = #pto.sync_all_mode<hard>, core_type = #pto.sync_core_type<%s>\n"
    "  pto.section.%s {\n    scf.if %%is_first {\n"
    "      %%got = pto.load_scalar %%shared[%%theirs] : !pto.ptr<f32> -> f32\n"
    "      pto.store_scalar %%got, %%seen[%%mine] : !pto.ptr<f32>, f32\n    }\n  }\n"
    "  return\n}\n";

static void a_barrier_joins_the_blocks(void **state)
{
    (void)state;
    static const char *const kinds[][3] = {
        {"vector", "aiv_only", "vector"}, {"cube", "aic_only", "cube"}, {"cube", "mix", "vector"}};
    for (int run = 0; run < 3 * BACK_END_COUNT; run++) {
        const char *const *kind = kinds[run / BACK_END_COUNT];
        float shared[3] = {0};
        float seen[3] = {0};
        run_checked(arena_format(support_arena(), exchange, kind[0], kind[1], kind[2]),
                    "--blocks=3", run % BACK_END_COUNT, ARGUMENTS(BUFFER(shared), BUFFER(seen)));
        assert_memory_equal(seen, ((float[]){2, 3, 1}), sizeof seen);
    }
}

/* Block 1 puts x in y through a small tile and says so; block 0 waits, and gets y into z. */
static const char handover[] =
    "!view = !pto.tensor_view<5x21xi32>\n!flags = !pto.tensor_view<2xi32>\n"
    "!flag = !pto.partition_tensor_view<1xi32>\n!stage = !pto.tile_buf<vec, 2x8xi32>\n"
    "func.func @handover(%x: !pto.ptr<i32>, %y: !pto.ptr<i32>, %z: !pto.ptr<i32>, %signals: "
    "!pto.ptr<i32>) {\n"
    "  %c0 = arith.constant 0 : index\n  %c1 = arith.constant 1 : index\n  %c2 = arith.constant 2 "
    ": index\n"
    "  %c5 = arith.constant 5 : index\n  %c21 = arith.constant 21 : index\n"
    "  %seven = arith.constant 7 : i32\n  %zero = arith.constant 0 : i64\n"
    "  %vx = pto.make_tensor_view %x, shape = [%c5, %c21], strides = [%c21, %c1] : !view\n"
    "  %vy = pto.make_tensor_view %y, shape = [%c5, %c21], strides = [%c21, %c1] : !view\n"
    "  %vz = pto.make_tensor_view %z, shape = [%c5, %c21], strides = [%c21, %c1] : !view\n"
    "  %both = pto.make_tensor_view %signals, shape = [%c2], strides = [%c1] : !flags\n"
    "  %first = pto.partition_view %both, offsets = [%c0], sizes = [%c1] : !flags -> !flag\n"
    "  %second = pto.partition_view %both, offsets = [%c1], sizes = [%c1] : !flags -> !flag\n"
    "  %stage = pto.alloc_tile : !stage\n"
    "  %block = pto.get_block_idx\n  %waits = arith.cmpi eq, %block, %zero : i64\n"
    "  scf.if %waits {\n"
    "    pto.comm.twait(%both, %seven : !flags, i32) {cmp = #pto<wait_cmp ge>}\n"
    "    %done = pto.comm.ttest(%first, %seven : !flag, i32) {cmp = #pto<wait_cmp eq>} -> i1\n"
    "    scf.if %done {\n"
    "      pto.comm.tget(%vz, %vy, buf(%stage) : !view, !view, !stage)\n"
    "    }\n"
    "  } else {\n"
    "    pto.comm.tput(%vy, %vx, buf(%stage) : !view, !view, !stage) {atomicType = "
    "#pto<atomic_type atomic_add>}\n"
    "    pto.cmo.cacheinvalid all #pto.address_space<gm>\n"
    "    pto.cmo.cacheinvalid %first single_cache_line : !flag\n"
    "    pto.fence.barrier_all #pto.fence_scope<gm>\n"
    "    pto.comm.tnotify(%first, %seven : !flag, i32) {notifyOp = #pto<notify_op set>}\n"
    "    pto.comm.tnotify(%second, %seven : !flag, i32) {notifyOp = #pto<notify_op atomic_add>}\n"
    "  }\n  return\n}\n";

static void a_signal_hands_data_to_another_block(void **state)
{
    (void)state;
    for (int back_end = 0; back_end < BACK_END_COUNT; back_end++) {
        int32_t x[5 * 21];
        int32_t y[5 * 21];
        int32_t z[5 * 21] = {0};
        int32_t signals[] = {1, 1};
        for (int32_t i = 0; i < 5 * 21; i++) {
            x[i] = i;
            y[i] = 1000;
        }
        run_checked(handover, "--blocks=2", back_end,
                    ARGUMENTS(BUFFER(x), BUFFER(y), BUFFER(z), BUFFER(signals)));
        for (int32_t i = 0; i < 5 * 21; i++)
            assert_int_equal(z[i], 1000 + i);
        assert_memory_equal(signals, ((int32_t[]){7, 8}), sizeof signals);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rings_carry_more_items_than_slots_in_every_split),
        cmocka_unit_test(a_ring_may_lie_in_global_memory),
        cmocka_unit_test(a_barrier_joins_the_blocks),
        cmocka_unit_test(a_signal_hands_data_to_another_block),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
