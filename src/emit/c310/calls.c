/* The intrinsic of each op, as text with these holes:
 *
 *   $N      the operand in slot N
 *   %N      result N, which is declared first; %N=M starts it as a copy of operand M
 *   @       the next of the row's attributes, as a tag
 *   {name}  a part that intrinsic.c works out
 *
 * A letter before N converts. A register: u to unsigned lanes, s to signed ones. A scalar: e to
 * the type of the lanes, h to uint16_t, n to int16_t, w to uint64_t, x to its bits.
 * A pointer: t to the one type of a transfer, k to that of the source, v to void, a to its address.
 */
#include <string.h>

#include "emit/c310/parts.h"

#define INTEGERS (DT_INT8 | DT_INT16 | DT_INT32)
#define ARITHMETIC (INTEGERS | DT_FLOAT | DT(BF16))
#define STORABLE (ARITHMETIC | DT_INT64 | DT(E4M3) | DT(E5M2) | DT_FLOAT4 | DT(E8M0))

#define UNARY(name) name "(%0, $0, $1, MODE_ZEROING)"
#define BINARY(name) name "(%0, $0, $1, $2, MODE_ZEROING)"
#define WITH_SCALAR(name) name "(%0, $0, $e1, $2, MODE_ZEROING)"
#define BY_WIDTH(id, before, after)                                                         \
    [OP_##id##_B8] = CALL(before "_b8" after), [OP_##id##_B16] = CALL(before "_b16" after), \
    [OP_##id##_B32] = CALL(before "_b32" after)
#define FRACTALS "$2, $3, $4, $5, $6, $7"
#define FRACTAL_LOADS(id, name)                                                        \
    [OP_LOAD_##id] = CALL("load_cbuf_to_" name "($k1, $0, " FRACTALS ", @)"),          \
    [OP_LOAD_##id##_S4] = CALL("load_cbuf_to_" name "_s4($k1, $0, " FRACTALS ", $8)"), \
    [OP_LOAD_##id##_MX] = CALL("load_cbuf_to_" name "_mx($a1, $v0, " FRACTALS ")")
#define MADS(id, name)                                                           \
    [OP_##id] = CALL(name "($2, $0, $1, $3, $5, $4, @, @, false, true)"),        \
    [OP_##id##_ACC] = CALL(name "($2, $0, $1, $3, $5, $4, @, @, false, false)"), \
    [OP_##id##_BIAS] = CALL(name "({biased}, $0, $1, $4, $6, $5, @, @, true, false)")

/* clang-format off */
#define CALL(...) {.text = __VA_ARGS__}

static const Call calls[OP_COUNT] = {
    BY_WIDTH(PSET, "%0 = pset", "(@)"),
    BY_WIDTH(PGE, "%0 = pset", "(@)"),
    BY_WIDTH(PLT, "%0 = plt", "({counter}, POST_UPDATE)"),
    BY_WIDTH(PINTLV, "pintlv", "(%0, %1, $0, $1)"),
    BY_WIDTH(PDINTLV, "pdintlv", "(%0, %1, $0, $1)"),
    [OP_PAND] = CALL("pand(%0, $0, $1, $2)"),
    [OP_POR] = CALL("por(%0, $0, $1, $2)"),
    [OP_PXOR] = CALL("pxor(%0, $0, $1, $2)"),
    [OP_PSEL] = CALL("psel(%0, $0, $1, $2)"),
    [OP_PNOT] = CALL("pnot(%0, $0, $1)"),
    [OP_PPACK] = CALL("ppack(%0, $0, @)"),
    [OP_PUNPACK] = CALL("punpack(%0, $0, @)"),

    [OP_VLDS] = CALL("vlds(%0, {pointer}, {elements}, @{post})", STORABLE),
    [OP_VSTS] = CALL("vsts($0, {pointer}, {elements}, @, $3{post})", STORABLE),
    [OP_VLDSX2] = CALL("vlds(%0, %1, {pointer}, {elements}, @{post})", STORABLE),
    [OP_VSTSX2] = CALL("vsts($0, $1, {pointer}, {elements}, @, $4)", ARITHMETIC & ~DT(F32)),
    [OP_VSLDB] = CALL("vsldb(%0, {pointer}, (int32_t)((uint32_t)$h1 << 16 | $h2), $3{post})", ARITHMETIC),
    [OP_VSSTB] = CALL("vsstb($0, {pointer}, (int32_t)((uint32_t)$h2 << 16 | $h3), $4{post})", ARITHMETIC),
    [OP_VGATHER2] = CALL("vgather2({gathered}, {pointer}, $u1, $2)", ARITHMETIC),
    [OP_VGATHER2_BC] = CALL("vgather2{bc}(%0, {pointer}, $u1, $2)", ARITHMETIC),
    [OP_VGATHERB] = CALL("vgatherb(%0, {pointer}, $u1, $2)", ARITHMETIC),
    [OP_VSCATTER] = CALL("vscatter($0, {pointer}, $u2, $3)", ARITHMETIC),
    [OP_PLDS] = CALL("plds(%0, {pointer}, $1, @{post})"),
    [OP_PSTS] = CALL("psts($0, {pointer}, $2, @{post})"),
    [OP_MEM_BAR] = CALL("mem_bar(@)"),
    [OP_INIT_ALIGN] = CALL("PTO_BEGIN_STREAM(%0)"),
    [OP_VLDAS] = CALL("vldas(%0, {pointer})"),
    [OP_VLDUS] = CALL("vldus(%0, %1=1, {pointer}{step}{post})", STORABLE),
    [OP_VSTUS] = CALL("vstus(%0=0, $1, $2, {pointer}{post})", STORABLE),
    [OP_VSTAS] = CALL("vstas({state}, {pointer}, {elements}{post})"),
    [OP_VSTUR] = CALL("vstur(%0=0, $1, {pointer}, @)", ARITHMETIC),
    [OP_VSTAR] = CALL("vstar({state}, {pointer})"),
    [OP_PSTU] = CALL("pstu(%0=0, $1, {pointer})"),
    [OP_SPRCLR] = CALL("sprclr(@)"),
    [OP_SPRSTS] = CALL("sprsts(@, {pointer}, $1)"),

    [OP_VADD] = CALL(BINARY("vadd")),
    [OP_VSUB] = CALL(BINARY("vsub")),
    [OP_VMUL] = CALL(BINARY("vmul")),
    [OP_VDIV] = CALL(BINARY("vdiv")),
    [OP_VMAX] = CALL(BINARY("vmax")),
    [OP_VMIN] = CALL(BINARY("vmin")),
    [OP_VAND] = CALL(BINARY("vand"), INTEGERS),
    [OP_VOR] = CALL(BINARY("vor"), INTEGERS),
    [OP_VXOR] = CALL(BINARY("vxor"), INTEGERS),
    [OP_VPRELU] = CALL(BINARY("vprelu")),
    [OP_VSHL] = CALL("vshl(%0, $0, $s1, $2, MODE_ZEROING)"),
    [OP_VSHR] = CALL("vshr(%0, $0, $s1, $2, MODE_ZEROING)"),
    [OP_VADDS] = CALL(WITH_SCALAR("vadds")),
    [OP_VMULS] = CALL(WITH_SCALAR("vmuls")),
    [OP_VMAXS] = CALL(WITH_SCALAR("vmaxs")),
    [OP_VMINS] = CALL(WITH_SCALAR("vmins")),
    [OP_VLRELU] = CALL(WITH_SCALAR("vlrelu")),
    [OP_VSHLS] = CALL("vshls(%0, $0, $n1, $2, MODE_ZEROING)"),
    [OP_VSHRS] = CALL("vshrs(%0, $0, $n1, $2, MODE_ZEROING)"),
    [OP_VABS] = CALL(UNARY("vabs")),
    [OP_VNEG] = CALL(UNARY("vneg")),
    [OP_VNOT] = CALL(UNARY("vnot"), INTEGERS),
    [OP_VRELU] = CALL(UNARY("vrelu")),
    [OP_VEXP] = CALL(UNARY("vexp")),
    [OP_VLN] = CALL(UNARY("vln")),
    [OP_VSQRT] = CALL(UNARY("vsqrt")),
    [OP_VMULA] = CALL("vmula(%0=0, $1, $2, $3, MODE_ZEROING)"),
    [OP_VMADD] = CALL("vmadd(%0=0, $1, $2, $3, MODE_ZEROING)"),
    [OP_VAXPY] = CALL("vaxpy(%0=1, $0, $e2, $3, MODE_ZEROING)"),
    [OP_VEXPDIF] = CALL("vexpdif(%0, $0, $1, $2, @)"),
    [OP_VMULL] = CALL("vmull(%0, %1, $0, $1, $2)"),
    [OP_VADDC] = CALL("vaddc(%1, %0, $0, $1, $2)"),
    [OP_VSUBC] = CALL("vsubc(%1, %0, $0, $1, $2)"),
    [OP_VADDCS] = CALL("vaddcs(%1, %0, $0, $1, $2, $3)"),
    [OP_VSUBCS] = CALL("vsubcs(%1, %0, $0, $1, $2, $3)"),
    [OP_VTRC] = CALL("vtrc(%0, $0, @, $1, MODE_ZEROING)"),
    [OP_VCVT] = CALL("vcvt(%0, $0, $1, {conversion}MODE_ZEROING)"),

    [OP_VCMP] = CALL("vcmp_@(%0, $0, $1, $2)"),
    [OP_VCMPS] = CALL("vcmps_@(%0, $0, $e1, $2)"),
    [OP_VSEL] = CALL("vsel(%0, $0, $1, $2)", ARITHMETIC),
    [OP_VBR] = CALL("vbr(%0, $e0)", ARITHMETIC),
    [OP_VDUP] = CALL("vdup(%0, $e0, $1, {position}MODE_ZEROING)", ARITHMETIC),
    [OP_VCI] = CALL("vci(%s0, $e0, @)"),
    [OP_VBITCAST] = CALL("%0 = {recast}"),
    [OP_VINTLV] = CALL("vintlv(%0, %1, $0, $1)", ARITHMETIC),
    [OP_VDINTLV] = CALL("vdintlv(%0, %1, $0, $1)", ARITHMETIC),
    [OP_VSELR] = CALL("vselr(%0, $0, $u1)", ARITHMETIC & ~DT(F32)),
    [OP_VPACK] = CALL("vpack(%u0, $0, @, MODE_UNKNOWN)"),
    [OP_VSUNPACK] = CALL("vunpack(%s0, $s0, {half})"),
    [OP_VZUNPACK] = CALL("vunpack(%u0, $u0, {half})"),
    [OP_VUSQZ] = CALL("vusqz(%0=0, $1)"),
    [OP_VSQZ] = CALL("vsqz(%0, $0, $1, {stored})", ARITHMETIC),

    [OP_VCADD] = CALL(UNARY("vcadd")),
    [OP_VCMAX] = CALL(UNARY("vcmax")),
    [OP_VCMIN] = CALL(UNARY("vcmin")),
    [OP_VCGADD] = CALL(UNARY("vcgadd")),
    [OP_VCGMAX] = CALL(UNARY("vcgmax")),
    [OP_VCGMIN] = CALL(UNARY("vcgmin")),
    [OP_VCPADD] = CALL(UNARY("vcpadd")),
    [OP_CHISTV2] = CALL("chistv2(%u0=0, $u1, $2, {bins})"),
    [OP_DHISTV2] = CALL("dhistv2(%u0=0, $u1, $2, {bins})"),
    [OP_VBITSORT] = CALL("vbitsort($k0, $1, {indices}, $3)"),
    [OP_VMRGSORT4] = CALL("vmrgsort4($k0, {lists}, $w5, $w6)"),

    [OP_GET_CTRL] = CALL("%0 = (int64_t)get_ctrl()"),
    [OP_SET_CTRL] = CALL("set_ctrl($w0)"),
    [OP_SBITSET0] = CALL("%0 = (int64_t)sbitset0($w0, $1)"),
    [OP_SBITSET1] = CALL("%0 = (int64_t)sbitset1($w0, $1)"),
    [OP_DCCI] = CALL("dcci($v0, PTO_CACHE(@){cache_target})"),
    [OP_DSB] = CALL("dsb(@)"),
    [OP_SET_ST_ATOMIC_CFG] = CALL("set_st_atomic_cfg(ATOMIC_S32, ATOMIC_SUM)"),
    [OP_ST_ATOMIC] = CALL("PTO_ATOMIC_STORE(int32_t, $0, $1)"),
    [OP_SET_ATOMIC_NONE] = CALL("set_atomic_none()"),
    [OP_SET_ATOMIC_F32] = CALL("set_atomic_f32()"),
    [OP_SET_ATOMIC_F16] = CALL("set_atomic_f16()"),
    [OP_SET_ATOMIC_S16] = CALL("set_atomic_s16()"),
    [OP_SET_ATOMIC_S32] = CALL("set_atomic_s32()"),
    [OP_SET_ATOMIC_S8] = CALL("set_atomic_s8()"),
    [OP_SET_ATOMIC_BF16] = CALL("set_atomic_bf16()"),
    [OP_SET_ATOMIC_ADD] = CALL("set_atomic_add()"),
    [OP_SET_ATOMIC_MAX] = CALL("set_atomic_max()"),
    [OP_SET_ATOMIC_MIN] = CALL("set_atomic_min()"),

    /* The stride in global memory is the low field in both directions. */
    [OP_SET_LOOP_SIZE_OUTTOUB] = CALL("set_loop_size_outtoub($w0 << 21 | $w1)"),
    [OP_SET_LOOP1_STRIDE_OUTTOUB] = CALL("set_loop1_stride_outtoub($w1 << 40 | $w0)"),
    [OP_SET_LOOP2_STRIDE_OUTTOUB] = CALL("set_loop2_stride_outtoub($w1 << 40 | $w0)"),
    [OP_SET_LOOP_SIZE_UBTOOUT] = CALL("set_loop_size_ubtoout($w0 << 21 | $w1)"),
    [OP_SET_LOOP1_STRIDE_UBTOOUT] = CALL("set_loop1_stride_ubtoout($w0 << 40 | $w1)"),
    [OP_SET_LOOP2_STRIDE_UBTOOUT] = CALL("set_loop2_stride_ubtoout($w0 << 40 | $w1)"),
    [OP_SET_LOOP_SIZE_OUTTOL1] = CALL("set_loop_size_outtol1($w0)"),
    [OP_SET_LOOP1_STRIDE_OUTTOL1] = CALL("set_loop1_stride_outtol1($w0)"),
    [OP_SET_LOOP2_STRIDE_OUTTOL1] = CALL("set_loop2_stride_outtol1($w0)"),
    [OP_SET_MOV_PAD_VAL] = CALL("set_mov_pad_val($x0)"),
    [OP_SET_PAD_VAL_OUTTOL1] = CALL("set_pad_val_outtol1($w0)"),
    [OP_SET_MTE2_NZ_PARA] = CALL("set_mte2_nz_para($w0)"),
    [OP_COPY_GM_TO_UBUF] = CALL("copy_gm_to_ubuf_align_v2($t1, $t0, $2, $3, $4, $5, $6, $7, $8, $9, $10)"),
    [OP_COPY_UBUF_TO_GM] = CALL("copy_ubuf_to_gm_align_v2($t1, $t0, $2, $3, $4, $5, $6, $7)"),
    [OP_COPY_GM_TO_CBUF] = CALL("copy_gm_to_cbuf_align_v2($t1, $t0, 0, $2, $3, 0, 0, true, 0, $4, $5)"),
    [OP_COPY_ND_TO_NZ] = CALL("copy_gm_to_cbuf_multi_nd2nz($t1, $t0, $2, $3, $4, $5, $6, $7, $8)"),
    [OP_COPY_DN_TO_NZ] = CALL("copy_gm_to_cbuf_multi_dn2nz($t1, $t0, $2, $3, $4, $5, $6, $7, $8)"),
    [OP_COPY_UBUF_TO_UBUF] = CALL("copy_ubuf_to_ubuf($v1, $v0, $2, $3, $4, $5, $6)"),
    [OP_COPY_UBUF_TO_CBUF] = CALL("copy_ubuf_to_cbuf($v1, $v0, $2, $3, $4, $5, $6)"),
    [OP_COPY_CBUF_TO_UBUF] = CALL("copy_cbuf_to_ubuf($v1, $v0, $2, $3, $4, $5, $6)"),
    [OP_COPY_CBUF_TO_BT] = CALL("copy_cbuf_to_bt($a1, $0, $2, $3, $4, $5, $6)"),
    [OP_COPY_CBUF_TO_FBUF] = CALL("copy_cbuf_to_fbuf($v1, $v0, $2, $3, $4, $5)"),
    [OP_CREATE_CBUF_MATRIX] = CALL("create_cbuf_matrix({filled}, (int64_t)($w4 << 32 | $w3 << 16 | $w2), {pattern})"),
    [OP_SET_NDDMA_STRIDES] = CALL("set_loop0_stride_nddma($w0);set_loop1_stride_nddma($w1);set_loop2_stride_nddma($w2);"
                              "set_loop3_stride_nddma($w3);set_loop4_stride_nddma($w4)"),
    [OP_SET_PAD_CNT_NDDMA] = CALL("set_pad_cnt_nddma($w0)"),
    [OP_SET_PAD_VAL_NDDMA] = CALL("set_pad_val_nddma($w0)"),
    [OP_ND_DMA_DCI] = CALL("nd_dma_dci()"),
    [OP_NDDMA_OUT_TO_UB] = CALL("nddma_out_to_ub_b{width}($v1, $v0, 0, $2, $3, $4, $5, $6, 0, $7, true, 0)"),

    FRACTAL_LOADS(LEFT, "ca"),
    FRACTAL_LOADS(RIGHT, "cb"),
    MADS(MAD, "mad"),
    MADS(MAD_MX, "mad_mx"),
    [OP_SET_LOOP3_PARA] = CALL("set_loop3_para($w1 << 40 | $w0)"),
    [OP_SET_CHANNEL_PARA] = CALL("set_channel_para($w1 << 40 | $w0)"),
    [OP_SET_QUANT_PRE] = CALL("set_quant_pre($w0)"),
    [OP_SET_RELU_ALPHA] = CALL("set_relu_alpha($w0)"),
    [OP_SET_FIX_CLIP_RELU] = CALL("set_fix_clip_relu($w0)"),
    [OP_SET_FPC] = CALL("set_fpc($w0)"),
    [OP_COPY_MATRIX_CC] = CALL("copy_matrix_cc_to_{path}($1, $0, $2, $3, $4, $5, $6, {dual}$7, {fixpipe})"),

    [OP_SET_FLAG] = CALL("set_flag(@, @, @)"),
    [OP_WAIT_FLAG] = CALL("wait_flag(@, @, @)"),
    [OP_SET_FLAG_DYN] = CALL("set_flag(@, @, (event_t)$0)"),
    [OP_WAIT_FLAG_DYN] = CALL("wait_flag(@, @, (event_t)$0)"),
    [OP_BARRIER] = CALL("pipe_barrier(@)"),
    [OP_GET_BUF] = CALL("get_buf(@, @, @)"),
    [OP_RLS_BUF] = CALL("rls_buf(@, @, @)"),
    [OP_GET_BUF_DYN] = CALL("get_buf(@, (uint8_t)$0, @)"),
    [OP_RLS_BUF_DYN] = CALL("rls_buf(@, (uint8_t)$0, @)"),
    [OP_SYNC_SET] = CALL("set_intra_block(@, {signal})"),
    [OP_SYNC_WAIT] = CALL("wait_intra_block(@, {signal})"),
    [OP_SET_INTRA_BLOCK] = CALL("set_intra_block(@, {signal})"),
    [OP_WAIT_INTRA_BLOCK] = CALL("wait_intra_block(@, {signal})"),
    [OP_SET_CROSS_BLOCK] = CALL("ffts_cross_core_sync(@, 1 | {reach} << 4 | {signal} << 8)"),
    [OP_WAIT_CROSS_BLOCK] = CALL("wait_flag_dev(@, {signal})"),
    [OP_BLOCK_INDEX] = CALL("%0 = (int64_t)get_block_idx()"),
    [OP_BLOCK_COUNT] = CALL("%0 = (int64_t)get_block_num()"),
    [OP_SUBBLOCK_INDEX] = CALL("%0 = (int64_t)get_subblockid()"),
    [OP_SUBBLOCK_COUNT] = CALL("%0 = (int64_t)get_subblockdim()"),
    [OP_TRAP] = CALL("{trap}"),
};
/* clang-format on */

const Call *call_for(OpKind kind)
{
    return calls[kind].text ? &calls[kind] : NULL;
}

bool call_accumulates(OpKind kind)
{
    const Call *call = call_for(kind);
    const char *equals = call ? strchr(call->text, '=') : NULL;
    return equals && equals[-1] == '0';
}
