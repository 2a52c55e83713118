/* Text that breaks a rule of the device or of upstream. It is valid input, and only a back end that
 * cannot compile it refuses it. The goldens of `verify` have the words of the warnings. */
#include <string.h>

#include "support/support.h"

typedef enum { NEITHER, REFERENCE, C310, BOTH } Refusers;

/* clang-format off */
static const char aliases[] =
    "!f = !pto.tile_buf<vec, 8x8xf32>\n"
    "!i = !pto.tile_buf<vec, 8x8xi32>\n"
    "!wide = !pto.tile_buf<vec, 8x32xf32>\n"
    "!bytes = !pto.tile_buf<vec, 32x32xui8>\n"
    "!big = !pto.tile_buf<vec, 32x32xf32>\n"
    "!square = !pto.tile_buf<vec, 16x16xf32>\n"
    "!acc = !pto.tile_buf<acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024>\n"
    "!nz = !pto.tile_buf<mat, 32x32xf32, blayout=col_major, slayout=row_major, pad=1>\n"
    "!left = !pto.tile_buf<left, 16x64xf8E4M3FN, blayout=col_major, slayout=row_major>\n"
    "!right = !pto.tile_buf<right, 64x16xf8E4M3FN, slayout=col_major>\n"
    "!item = !pto.tensor_view<8x8xf32>\n";

static const char start[] =
    "func.func @k(%io: !pto.ptr<i32>, %p: !pto.ptr<f32>, %q: !pto.ptr<i32>, %k: index) {\n"
    "%f = pto.alloc_tile addr = 0 : !f\n"
    "%g = pto.alloc_tile addr = 1024 : !f\n"
    "%i = pto.alloc_tile addr = 12288 : !i\n"
    "%w = pto.alloc_tile addr = 2048 : !wide\n"
    "%v = pto.make_tensor_view %p, shape = [8, 8], strides = [8, 1] : !item\n"
    "%table = pto.make_tensor_view %p, shape = [64, 8], strides = [8, 1] : !pto.tensor_view<64x8xf32>\n"
    "%words = pto.make_tensor_view %q, shape = [8], strides = [1] : !pto.tensor_view<8xi32>\n";

/* Both back ends give the same numbers for these. */
static const char *const harmless[] = {
    "%w2 = pto.partition_view %v, offsets = [4, 0], sizes = [8, 8] : !item\n"
    "pto.tload ins(%w2) outs(%f)\n",

    "%o = pto.addptr %p, 64 : !pto.ptr<f32> -> !pto.ptr<f32>\n"
    "%u = pto.make_tensor_view %o, shape = [8, 8], strides = [8, 1] : !item\n"
    "%w2 = pto.partition_view %u, offsets = [-1, 0], sizes = [8, 8] : !item\n"
    "pto.tload ins(%w2) outs(%f)\n",

    "%v2 = pto.make_tensor_view %p, shape = [4, 8], strides = [8, 1] : !pto.tensor_view<4x8xf32>\n"
    "pto.tstore ins(%f) outs(%v2)\n",

    "%n = pto.alloc_tile addr = 0 : !pto.tile_buf<vec, 32x16xf32, blayout=col_major, slayout=row_major>\n"
    "%w2 = pto.subview %n[0, 0] sizes [8, 16] : !pto.tile_buf<vec, 32x16xf32, blayout=col_major, slayout=row_major> -> !pto.tile_buf<vec, 8x16xf32, blayout=col_major, slayout=row_major>\n"
    "%d = pto.alloc_tile addr = 4096 : !pto.tile_buf<vec, 8x16xf32>\n"
    "%v2 = pto.make_tensor_view %p, shape = [8, 16], strides = [16, 1] : !pto.tensor_view<8x16xf32>\n"
    "pto.tmov ins(%w2) outs(%d)\n",

    "pto.tinsert ins(%f, 0, 8) outs(%w) {tinsertMode = <split2>}\n",

    "pto.tmov ins(%f) outs(%g) {grpAxis = <axis0>}\n",

    "%f2 = pto.alloc_tile addr = 0 : !pto.tile_buf<vec, 8x8xf32, valid=4x4>\n"
    "%g2 = pto.alloc_tile addr = 1024 : !pto.tile_buf<vec, 8x8xf32, pad=1>\n"
    "pto.tfillpad ins(%f2) outs(%g2) {padValue = <max>}\n",

    "%e = pto.alloc_tile addr = 0 : !pto.tile_buf<vec, 8x8xf32, valid=8x0>\n"
    "pto.trowmax ins(%e) outs(%g)\n",

    "pto.tshls ins(%i, -1) outs(%i)\n",

    "pto.mgather ins(%table, %i) outs(%f) {coalesce = <row>}\n",

    "%i2 = pto.alloc_tile addr = 12288 : !pto.tile_buf<vec, 1x8xi32, valid=1x4>\n"
    "pto.mgather ins(%table, %i2) outs(%f) {coalesce = <row>}\n",

    "%i2 = pto.alloc_tile addr = 12288 : !pto.tile_buf<vec, 8x8xi32, valid=8x4>\n"
    "pto.mgather ins(%table, %i2) outs(%f) {coalesce = <elem>}\n",

    "%f2 = pto.alloc_tile addr = 0 : !pto.tile_buf<vec, 16x8xf32>\n"
    "%i2 = pto.alloc_tile addr = 12288 : !pto.tile_buf<vec, 16x8xi32, blayout=col_major, slayout=row_major>\n"
    "pto.mgather ins(%table, %i2) outs(%f2) {coalesce = <elem>}\n",

    "%i2 = pto.alloc_tile addr = 12288 : !pto.tile_buf<vec, 8x8xi32, valid=8x4>\n"
    "pto.tscatter ins(%f, %i2) outs(%g)\n",

    "pto.tgather ins(%f, {maskPattern = <P0101>}) outs(%g)\n",

    "%g2 = pto.alloc_tile addr = 0 : !pto.tile_buf<vec, 1x128xf32>\n"
    "pto.tgather ins(%w, {maskPattern = <P0101>}) outs(%g2)\n",

    "pto.tscatter ins(%f, {maskPattern = <P0101>}) outs(%w)\n",

    "%j = pto.alloc_tile addr = 12544 : !pto.tile_buf<vec, 8x8xi32, valid=4x8>\n"
    "pto.tconcatidx ins(%f, %g, %j, %i) outs(%w)\n",

    "%f2 = pto.alloc_tile addr = 0 : !pto.tile_buf<vec, 8x8xf32, blayout=col_major>\n"
    "pto.tconcatidx ins(%f2, %g, %i, %i) outs(%w)\n",

    "%a = pto.alloc_tile addr = 0 : !pto.tile_buf<vec, 2x256xf32>\n"
    "%b = pto.alloc_tile addr = 4096 : !pto.tile_buf<vec, 2x256xf32>\n"
    "pto.tmrgsort ins(%a, 64) outs(%b)\n",

    "%a = pto.alloc_tile addr = 0 : !pto.tile_buf<vec, 2x64xf32>\n"
    "%b = pto.alloc_tile addr = 4096 : !pto.tile_buf<vec, 1x128xf32>\n"
    "%n = arith.constant dense<0> : vector<4xi16>\n"
    "pto.tmrgsort ins(%a, %a no_tmp) outs(%b, %n)\n",

    "%a = pto.alloc_tile addr = 0 : !pto.tile_buf<vec, 2x16xui16>\n"
    "%x = pto.alloc_tile addr = 12288 : !pto.tile_buf<vec, 2x32xui8>\n"
    "%h = pto.alloc_tile addr = 4096 : !pto.tile_buf<vec, 2x256xui32>\n"
    "pto.thistogram ins(%a, %x) outs(%h) {byte = 0}\n",

    "%a = pto.alloc_tile addr = 0 : !big\n"
    "%b = pto.alloc_tile addr = 4096 : !bytes\n"
    "%e = pto.alloc_tile addr = 5120 : !bytes\n"
    "%m = pto.alloc_tile addr = 6144 : !pto.tile_buf<vec, 32x8xf32>\n"
    "%s = pto.alloc_tile addr = 7168 : !pto.tile_buf<vec, 32x8xf32>\n"
    "%z = pto.alloc_tile addr = 8192 : !bytes\n"
    "pto.tquant.mx ins(%a) outs(%b, %e, %m, %s, %z) {quant_type = <MXFP8>}\n",

    "%a = pto.alloc_tile addr = 0 : !big\n"
    "%b = pto.alloc_tile addr = 4096 : !bytes\n"
    "%e = pto.alloc_tile addr = 5120 : !bytes\n"
    "%m = pto.alloc_tile addr = 6144 : !pto.tile_buf<vec, 32x8xf32>\n"
    "%s = pto.alloc_tile addr = 7168 : !pto.tile_buf<vec, 32x8xf32>\n"
    "%z = pto.alloc_tile addr = 8192 : !bytes\n"
    "pto.tquant.mx ins(%a) outs(%b, %e, %m, %s) {quant_type = <MXFP8>, storeMode = <nz>}\n",

    "%a = pto.alloc_tile addr = 0 : !big\n"
    "%b = pto.alloc_tile addr = 4096 : !bytes\n"
    "%e = pto.alloc_tile addr = 5120 : !bytes\n"
    "%m = pto.alloc_tile addr = 6144 : !pto.tile_buf<vec, 32x8xf32>\n"
    "%s = pto.alloc_tile addr = 7168 : !pto.tile_buf<vec, 32x8xf32>\n"
    "%z = pto.alloc_tile addr = 8192 : !bytes\n"
    "pto.tmov ins(%b, %z) outs(%e)\n",

    "%b = pto.alloc_tile addr = 0 : !bytes\n"
    "%e = pto.alloc_tile addr = 4096 : !pto.tile_buf<vec, 32x32xui8, slayout=row_major, fractal=32>\n"
    "pto.tmov ins(%b, %b) outs(%e)\n",

    "%t = pto.texpands 1.0 : f32 -> !pto.tile<2x8xf32>\n"
    "%c = arith.cmpi eq, %k, %k : index\n"
    "%no = arith.cmpi ne, %k, %k : index\n"
    "scf.if %no {\n"
    "%x = pto.tgetval %t, 16\n"
    "pto.store_scalar %x, %p[0] : !pto.ptr<f32>, f32\n"
    "}\n",

    "pto.syncall(%words : !pto.tensor_view<8xi32>) mode = <hard>, core_type = <aiv_only>\n",

    "pto.syncall(%words : !pto.tensor_view<8xi32>) mode = <soft>, core_type = <aiv_only>\n",

    "pto.syncall(%p : !pto.ptr<f32>) mode = <soft>, core_type = <aiv_only>\n",

    "%u = pto.castptr %k : index -> !pto.ptr<i32, ub>\n"
    "pto.syncall(%u : !pto.ptr<i32, ub>) mode = <soft>, core_type = <aiv_only>\n",

    "pto.cmo.cacheinvalid all <vec>\n",

    "pto.set_ffts %p : !pto.ptr<f32>\n",

    "%x = arith.constant 3 : i64\n"
    "pto.comm.tnotify(%words, %x : !pto.tensor_view<8xi32>, i64) {notifyOp = <set>}\n",

    "%s = pto.declare_struct -> !pto.struct<i32>\n"
    "pto.tsync ins(%s : !pto.struct<i32>)\n",

    "%a = pto.declare_local_array -> !pto.local_array<100000xi32>\n"
    "%x = pto.local_array_get %a[%k] : !pto.local_array<100000xi32> -> i32\n"
    "pto.store_scalar %x, %q[0] : !pto.ptr<i32>, i32\n",

    "%x = pto.load_scalar %p[0] : !pto.ptr<f32> -> f32\n"
    "%d = arith.extf %x : f32 to f64\n"
    "%e = arith.mulf %d, %d : f64\n"
    "%y = arith.truncf %e : f64 to f32\n"
    "pto.store_scalar %y, %p[0] : !pto.ptr<f32>, f32\n",
};

#define MX_TILES \
    "%a = pto.alloc_tile addr = 0 : !big\n" \
    "%b = pto.alloc_tile addr = 4096 : !bytes\n" \
    "%e = pto.alloc_tile addr = 5120 : !bytes\n" \
    "%m = pto.alloc_tile addr = 6144 : !pto.tile_buf<vec, 32x8xf32>\n" \
    "%s = pto.alloc_tile addr = 7168 : !pto.tile_buf<vec, 32x8xf32>\n" \
    "%z = pto.alloc_tile addr = 8192 : !bytes\n"

static const struct {
    Refusers refusers;
    const char *body;
} others[] = {
    {BOTH,
     "%at = pto.castptr %p : !pto.ptr<f32> -> !pto.ptr<f8E5M2>\n"
     "%u = pto.make_tensor_view %at, shape = [32], strides = [1] : !pto.tensor_view<32xf8E5M2>\n"
     "%t = pto.alloc_tile : !pto.tile_buf<vec, 1x32xf8E5M2>\n"
     "pto.tstore ins(%t) outs(%u) {atomicType = <atomic_add>}\n"},
    {NEITHER,
     "%e = pto.alloc_tile addr = 0 : !pto.tile_buf<vec, 8x8xf32, valid=0x8>\n"
     "pto.tcolsum ins(%e) outs(%g)\n"},
    {NEITHER,
     "pto.set_intra_block <PIPE_ALL>, 0\n"},
    {NEITHER,
     "pto.set_cross_block <PIPE_S>, 0\n"},
    {NEITHER,
     "%id = arith.constant 40 : index\n"
     "pto.set_intra_block <PIPE_V>, %id\n"},
    {NEITHER,
     "pto.set_intra_block <PIPE_V>, 0 {note = 1}\n"},
    {NEITHER,
     "%acc = pto.alloc_tile addr = 0 : !acc\n"
     "%s = pto.alloc_tile addr = 0 : !square\n"
     "%x = arith.constant 1 : i64\n"
     "pto.tmov ins(%acc, %x) outs(%s) {accToVecMode = <dual_mode_split_m>}\n"},
    {NEITHER,
     "%acc = pto.alloc_tile addr = 0 : !acc\n"
     "%m = pto.alloc_tile addr = 0 : !pto.tile_buf<mat, 16x16xf32>\n"
     "pto.tinsert ins(%acc, 0, 0) outs(%m)\n"},
    {NEITHER,
     "%s = pto.alloc_tile addr = 0 : !square\n"
     "%m = pto.alloc_tile addr = 0 : !pto.tile_buf<mat, 16x16xf32>\n"
     "pto.tinsert ins(%s, 0, 0) outs(%m)\n"},
    {NEITHER,
     "%nz = pto.alloc_tile addr = 0 : !nz\n"
     "%w2 = pto.subview %nz[0, 0] sizes [8, 8] : !nz -> !pto.tile_buf<mat, 8x8xf32, blayout=col_major, slayout=row_major, pad=1>\n"
     "pto.tload ins(%v) outs(%w2)\n"},
    {NEITHER,
     "%a = pto.alloc_tile addr = 0 : !left\n"
     "%b = pto.alloc_tile addr = 0 : !right\n"
     "%acc = pto.alloc_tile addr = 0 : !acc\n"
     "%sb = pto.alloc_tile addr = 0 : !pto.tile_buf<scaling, 2x32x!pto.f8E8M0>\n"
     "pto.tget_scale_addr ins(%a) outs(%sb)\n"},
    {NEITHER,
     "%a = pto.alloc_tile addr = 0 : !left\n"
     "%b = pto.alloc_tile addr = 0 : !right\n"
     "%acc = pto.alloc_tile addr = 0 : !acc\n"
     "%c = pto.alloc_tile addr = 0 : !pto.tile_buf<bias, 2x16xf32>\n"
     "pto.tmatmul.bias ins(%a, %b, %c) outs(%acc)\n"},
    {NEITHER,
     "%m = pto.alloc_tile addr = 0 : !pto.tile_buf<mat, 16x8xf32, valid=8x8, blayout=col_major, slayout=row_major>\n"
     "pto.mgather ins(%table, %words, %table) outs(%m) {coalesce = <row>}\n"},
    {C310,
     "%s = pto.alloc_tile addr = 0 : !pto.tile_buf<vec, 16x16xf32, blayout=col_major>\n"
     "%nz = pto.alloc_tile addr = 0 : !nz\n"
     "pto.tinsert ins(%s, 0, 0) outs(%nz)\n"},
    {C310,
     "%a = pto.alloc_tile addr = 0 : !left\n"
     "%b = pto.alloc_tile addr = 0 : !right\n"
     "%acc = pto.alloc_tile addr = 0 : !acc\n"
     "%sa = pto.alloc_tile addr = 0 : !pto.tile_buf<scaling, 16x2x!pto.f8E8M0, slayout=row_major, fractal=32>\n"
     "%sb = pto.alloc_tile addr = 0 : !pto.tile_buf<scaling, 2x32x!pto.f8E8M0>\n"
     "pto.tmatmul.mx ins(%a, %sa, %b, %sb) outs(%acc)\n"},
    {BOTH,
     "pto.print ins(\"%s\", 1 : i32)\n"},
    {BOTH,
     "%j = pto.alloc_tile addr = 12544 : !pto.tile_buf<vec, 1x8xi32>\n"
     "pto.tconcatidx ins(%f, %g, %j, %i) outs(%w)\n"},
    {BOTH,
     "%a = pto.alloc_tile addr = 0 : !pto.tile_buf<vec, 2x16xui32>\n"
     "%x = pto.alloc_tile addr = 12288 : !pto.tile_buf<vec, 1x32xui8>\n"
     "%h = pto.alloc_tile addr = 4096 : !pto.tile_buf<vec, 2x256xui32>\n"
     "pto.thistogram ins(%a, %x) outs(%h) {byte = 0}\n"},
    {BOTH,
     MX_TILES
     "pto.tquant.mx ins(%a) outs(%b, %e, %m, %s) {quant_type = <MXFP8>, interleave = true}\n"},
    {BOTH,
     MX_TILES
     "pto.tquant.mx ins(%a) outs(%b, %e, %m, %s) {quant_type = <MXFP8>, interleave = true, grpAxis = <axis0>}\n"},
    {BOTH,
     MX_TILES
     "pto.tquant.mx ins(%a) outs(%b, %e, %m, %s, %z) {quant_type = <MXFP8>, storeMode = <nz>, grpAxis = <axis0>}\n"},
    {BOTH,
     "pto.comm.tbroadcast(%v, recv(%f), group(%v) : !item, !f, !item) {root = 1}\n"},
    {BOTH,
     "pto.comm.tbroadcast(%v, recv(%i), group(%v) : !item, !i, !item) {root = 0}\n"},
    {BOTH,
     "%t = pto.alloc_tile addr = 0 : !pto.tile_buf<vec, 1x256xi8>\n"
     "%u = pto.make_tensor_view %p, shape = [64], strides = [1] : !pto.tensor_view<64xf32>\n"
     "%s = pto.comm.build_async_session(%t, %p : !pto.tile_buf<vec, 1x256xi8>, !pto.ptr<f32>) -> !pto.async_session\n"
     "%e = pto.comm.tput_async(%v, %u, %s : !item, !pto.tensor_view<64xf32>, !pto.async_session) -> !pto.async_event\n"},
};

#define EPILOGUE(layout, quant, relu) \
    ", acc_push_epilogue = <layout = " layout ", quant = " quant ", relu = " relu ">"
#define RING "c2v_consumer_buf = %ring : i32"
#define SLOTS "gm_slot_tensor = %v : !pto.tensor_view<16x16xf32>"

static const struct {
    Refusers refusers;
    int split, rows;
    const char *attributes, *cube_buffers, *vector_buffers, *pop;
} pipes[] = {
    {NEITHER, 0, 16, EPILOGUE("nz2nd", "no_convert", "no_relu"), RING, RING, "-> !square"},
    {NEITHER, 0, 16, ", nosplit = true" EPILOGUE("nz2dn", "no_convert", "no_relu"), RING, RING, "-> !square"},
    {NEITHER, 0, 16, ", local_slot_num = 2", RING, RING, "-> !square"},
    {NEITHER, 0, 16, ", local_slot_num = 9", RING, RING, "-> !square"},
    {NEITHER, 0, 16, ", isChannelSplit = true", RING, RING, "-> !square"},
    {NEITHER, 0, 16, "", RING, RING, "aiv_subblockid(%ring) -> !square"},
    {NEITHER, 1, 15, "", RING, RING, "-> !pto.tile_buf<vec, 8x16xf32>"},
    {NEITHER, 3, 15, "", RING, RING, "-> !pto.tile_buf<vec, 8x16xf32>"},
    {C310, 0, 16, "", RING, RING, "-> !pto.tile_buf<vec, 2x2xf32>"},
    {BOTH, 0, 16, ", nosplit = true" EPILOGUE("nz2nd", "no_convert", "scalar_relu"), RING, RING, "-> !square"},
    {BOTH, 0, 16, "", SLOTS, SLOTS, "-> !square"},
    {BOTH, 0, 16, "", SLOTS ", " RING, RING, "-> !square"},
    {BOTH, 0, 16, "", SLOTS ", " RING, SLOTS ", " RING, "-> !square"},
    {BOTH, 0, 16, "", "gm_slot_buffer = %p : !pto.ptr<f32>, " SLOTS, SLOTS, "-> !square"},
};
/* clang-format on */

static void assert_status(const char *source, const char *flags, bool is_refused)
{
    Outcome outcome = try_compile(source, flags);
    if (outcome.status != is_refused)
        fail_msg("%s gives %d:\n%s\n%s", flags, outcome.status, outcome.messages, source);
}

static void assert_refusers(const char *source, Refusers refusers)
{
    assert_status(compile_text(source, "--emit=pto"), "--emit=pto", false);
    assert_status(source, "--emit=c", refusers & REFERENCE);
    assert_status(source, "--emit=c310", refusers & C310);
}

static const char *kernel_of(const char *body)
{
    return arena_format(support_arena(), "%s%s%sreturn\n}\n", aliases, start, body);
}

static void only_a_back_end_refuses_an_op(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(harmless); i++)
        assert_refusers(kernel_of(harmless[i]), NEITHER);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_refusers(kernel_of(others[i].body), others[i].refusers);
}

static void add_end(Text *text, const char *core, const char *ring)
{
    text_format(
        text,
        "func.func @%s(%%p: !pto.ptr<f32>) attributes {pto.kernel_kind = #pto.kernel_kind<%s>} {\n"
        "%%ring = %s -> i32\n"
        "%%v = pto.make_tensor_view %%p, shape = [16, 16], strides = [16, 1] : "
        "!pto.tensor_view<16x16xf32>\n",
        core, core, ring);
}

static void only_a_back_end_refuses_a_pipe(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(pipes); i++) {
        Text text = {.arena = support_arena()};
        text_format(&text,
                    "%s!sent = !pto.tile_buf<acc, 16x16xf32, valid=%dx16, blayout=col_major, "
                    "slayout=row_major, fractal=1024>\n",
                    aliases, pipes[i].rows);
        add_end(&text, "cube", "pto.import_reserved_buffer {name = \"ring\", peer_func = @vector}");
        text_format(&text,
                    "pto.aic_initialize_pipe {dir_mask = 1, slot_size = 1024%s} (%s)\n"
                    "%%acc = pto.alloc_tile : !sent\n"
                    "pto.tpush_to_aiv(%%acc : !sent) {split = %d}\nreturn\n}\n",
                    pipes[i].attributes, pipes[i].cube_buffers, pipes[i].split);
        add_end(&text, "vector",
                "pto.reserve_buffer {name = \"ring\", size = 16384, location = <vec>}");
        text_format(&text,
                    "pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 1024%s} (%s)\n"
                    "%%t = pto.tpop_from_aic {split = %d} %s\nreturn\n}\n",
                    pipes[i].attributes, pipes[i].vector_buffers, pipes[i].split, pipes[i].pop);
        assert_contains(try_compile(text_string(&text), "--emit=pto").messages, "warning:");
        assert_refusers(text_string(&text), pipes[i].refusers);
    }
}

enum { WORDS = 4096, FIRST_INDEX = 3072 };

/* Each case starts from the same vec memory, and all of that is stored after it. */
static const char *all_harmless_cases(void)
{
    Text body = {.arena = support_arena()};
    text_add(&body, "%memory = pto.alloc_tile addr = 0 : !pto.tile_buf<vec, 16x256xi32>\n");
    for (size_t i = 0; i <= COUNT_OF(harmless); i++) {
        text_format(&body,
                    "%%p%zu = pto.addptr %%io, %zu : !pto.ptr<i32> -> !pto.ptr<i32>\n"
                    "%%v%zu = pto.make_tensor_view %%p%zu, shape = [16, 256], strides = [256, 1] : "
                    "!pto.tensor_view<16x256xi32>\n",
                    100 + i, i * WORDS, 100 + i, 100 + i);
        if (i)
            text_format(&body,
                        "pto.tload ins(%%v100) outs(%%memory)\n"
                        "scf.execute_region {\n%sscf.yield\n}\n"
                        "pto.tstore ins(%%memory) outs(%%v%zu)\n",
                        harmless[i - 1], 100 + i);
    }
    return kernel_of(text_string(&body));
}

static void the_back_ends_agree_on_harmless_text(void **state)
{
    (void)state;
    static int32_t memories[BACK_END_COUNT][COUNT_OF(harmless) + 1][WORDS];
    const char *source = all_harmless_cases();
    for (int on = 0; on < BACK_END_COUNT; on++) {
        enum { BITS_OF_HALF = 0x3F000000, BITS_OF_TWO = 0x40000000 };
        Random random = {1};
        float table[512];
        int32_t words[8] = {0};
        int64_t zero = 0;
        for (int i = 0; i < WORDS; i++)
            memories[on][0][i] =
                (int32_t)(i < FIRST_INDEX ? random_between(&random, BITS_OF_HALF, BITS_OF_TWO)
                                          : random_between(&random, 0, 7));
        for (size_t i = 0; i < COUNT_OF(table); i++)
            table[i] = (float)random_real(&random, 0, 1);
        run_text(source, back_ends[on],
                 ARGUMENTS(BUFFER(memories[on]), BUFFER(table), BUFFER(words), BUFFER(zero)));
    }
    for (size_t i = 0; i < COUNT_OF(harmless); i++)
        if (memcmp(memories[0][i + 1], memories[1][i + 1], sizeof memories[0][0]) != 0)
            fail_msg("the back ends differ on\n%s", harmless[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_back_end_refuses_an_op),
        cmocka_unit_test(only_a_back_end_refuses_a_pipe),
        cmocka_unit_test(the_back_ends_agree_on_harmless_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
