// What the vendor's compiler predeclares, as far as ptocc uses it: each tag is a type, each result
// a reference, and each memory an address space. Only for a syntax check, so nothing is defined.
// The element types that an intrinsic takes are checked by the host model.
#include <stdint.h>

#define __global__
#define __gm__ __attribute__((address_space(1)))
#define __cbuf__ __attribute__((address_space(2)))
#define __ca__ __attribute__((address_space(3)))
#define __cb__ __attribute__((address_space(4)))
#define __cc__ __attribute__((address_space(5)))
#define __ubuf__ __attribute__((address_space(6)))
#define __fbuf__ __attribute__((address_space(7)))
#define __VEC_SCOPE__

// A scalar of these is only moved, except that f16 converts to and from f32.
typedef __fp16 half;
enum class bfloat16_t : uint16_t;
enum class float8_e4m3_t : uint8_t;
enum class float8_e5m2_t : uint8_t;
enum class float8_e8m0_t : uint8_t;
enum class hifloat8_t : uint8_t;
enum class float4_e2m1x2_t : uint8_t;
enum class float4_e1m2x2_t : uint8_t;

template <typename T> struct Vector { T lanes[256 / sizeof(T)]; };
template <typename T> struct Named { using Type = T; };
template <typename T> using Lane = typename Named<T>::Type;

using vector_s8 = Vector<int8_t>;
using vector_u8 = Vector<uint8_t>;
using vector_s16 = Vector<int16_t>;
using vector_u16 = Vector<uint16_t>;
using vector_s32 = Vector<int32_t>;
using vector_u32 = Vector<uint32_t>;
using vector_s64 = Vector<int64_t>;
using vector_u64 = Vector<uint64_t>;
using vector_f16 = Vector<half>;
using vector_bf16 = Vector<bfloat16_t>;
using vector_f32 = Vector<float>;
using vector_f8e4m3 = Vector<float8_e4m3_t>;
using vector_f8e5m2 = Vector<float8_e5m2_t>;
using vector_f8e8m0 = Vector<float8_e8m0_t>;
using vector_hif8 = Vector<hifloat8_t>;
using vector_f4e2m1x2 = Vector<float4_e2m1x2_t>;
using vector_f4e1m2x2 = Vector<float4_e1m2x2_t>;
struct vector_bool { char bits[32]; };
struct vector_align { char bytes[32]; };

// No two tags have one type, so neither a variable nor ?: can choose between them.
#define KIND(Kind) struct Kind {}; template <int> struct Kind##Tag : Kind {};
#define TAG(Kind, name) constexpr Kind##Tag<__COUNTER__> name{};
#define TAGS2(Kind, a, b) TAG(Kind, a) TAG(Kind, b)
#define TAGS3(Kind, a, b, c) TAGS2(Kind, a, b) TAG(Kind, c)
#define WIDTHS(Kind, name) TAGS3(Kind, name##_B8, name##_B16, name##_B32)

KIND(Pattern) TAGS3(Pattern, PAT_ALL, PAT_ALLF, PAT_H) TAGS3(Pattern, PAT_Q, PAT_M3, PAT_M4)
TAGS3(Pattern, PAT_VL1, PAT_VL2, PAT_VL3) TAGS3(Pattern, PAT_VL4, PAT_VL8, PAT_VL16)
TAGS3(Pattern, PAT_VL32, PAT_VL64, PAT_VL128)
KIND(Load) TAGS3(Load, NORM, BLK, UNPK4_B8) WIDTHS(Load, BRC) WIDTHS(Load, UNPK)
TAGS2(Load, E2B_B16, E2B_B32) TAGS2(Load, US_B8, US_B16) TAGS2(Load, DS_B8, DS_B16)
TAGS3(Load, US, DS, PK)
KIND(PairLoad) WIDTHS(PairLoad, DINTLV)
KIND(Store) WIDTHS(Store, NORM) WIDTHS(Store, ONEPT) TAGS2(Store, PK_B16, PK_B32)
TAGS2(Store, PK_B64, PK4_B32)
KIND(PairStore) WIDTHS(PairStore, INTLV)
KIND(Post) TAGS2(Post, POST_UPDATE, NO_POST_UPDATE)
KIND(Mode) TAGS3(Mode, MODE_UNKNOWN, MODE_ZEROING, MODE_MERGING)
KIND(Stored) TAGS2(Stored, MODE_NO_STORED, MODE_STORED)
KIND(Half) TAGS2(Half, LOWER, HIGHER)
KIND(Position) TAGS2(Position, POS_LOWEST, POS_HIGHEST)
KIND(Order) TAGS2(Order, INC_ORDER, DEC_ORDER)
KIND(Round) TAGS3(Round, ROUND_R, ROUND_A, ROUND_Z) TAGS2(Round, ROUND_F, ROUND_C)
TAGS2(Round, ROUND_O, ROUND_H)
KIND(Saturation) TAGS2(Saturation, RS_DISABLE, RS_ENABLE)
KIND(Part) TAGS3(Part, PART_EVEN, PART_ODD, PART_P0) TAGS3(Part, PART_P1, PART_P2, PART_P3)
KIND(Barrier) TAGS3(Barrier, VST_VLD, VST_VST, VLD_VST) TAGS3(Barrier, VST_LD, VST_ST, VLD_ST)
TAGS3(Barrier, ST_VLD, ST_VST, LD_VST) TAGS3(Barrier, VV_ALL, VS_ALL, SV_ALL)
KIND(Special) TAG(Special, SPR_AR)
KIND(Bins) TAGS2(Bins, Bin_N0, Bin_N1)

enum pipe_t { PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_ALL, PIPE_FIX = 10 };
enum event_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };
enum mem_dsb_t { DSB_ALL, DSB_DDR, DSB_UB, DSB_SEQ };
enum atomic_type_t { ATOMIC_S32 };
enum atomic_op_t { ATOMIC_SUM };
enum class cache_line_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class dcci_dst_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };
enum class QuantMode_t {
    NoQuant, F322F16, F322BF16, REQ8, VREQ8, DEQF16, VDEQF16, QS322BF16_PRE, VQS322BF16_PRE,
    QF322B8_PRE, VQF322B8_PRE, QF322F16_PRE, VQF322F16_PRE, QF322BF16_PRE, VQF322BF16_PRE,
    QF322HIF8_PRE, VQF322HIF8_PRE, QF322FP8_PRE, VQF322FP8_PRE, QF322F32_PRE, VQF322F32_PRE,
};

#define OF_T template <typename T> void
#define OF_T_U template <typename T, typename U> void
#define MASK vector_bool

#if defined(__DAV_VEC__)
#define MASK_OPS(b) \
    MASK pset_##b(Pattern); \
    MASK plt_##b(uint32_t &, decltype(POST_UPDATE)); \
    void pintlv_##b(MASK &, MASK &, MASK, MASK), pdintlv_##b(MASK &, MASK &, MASK, MASK);
MASK_OPS(b8) MASK_OPS(b16) MASK_OPS(b32)
using MaskLogic = void(MASK &, MASK, MASK, MASK);
MaskLogic pand, por, pxor, psel;
void pnot(MASK &, MASK, MASK), ppack(MASK &, MASK, Half), punpack(MASK &, MASK, Half);
void plds(MASK &, __ubuf__ uint32_t *, int32_t, Load), plds(MASK &, __ubuf__ uint32_t *&, int32_t, Load, Post);
void psts(MASK, __ubuf__ uint32_t *, int32_t, Load), psts(MASK, __ubuf__ uint32_t *&, int32_t, Load, Post);

OF_T vlds(Vector<T> &, __ubuf__ T *, int32_t, Load);
OF_T vlds(Vector<T> &, __ubuf__ T *&, int32_t, Load, Post);
OF_T vlds(Vector<T> &, Vector<T> &, __ubuf__ T *, int32_t, PairLoad);
OF_T vlds(Vector<T> &, Vector<T> &, __ubuf__ T *&, int32_t, PairLoad, Post);
OF_T vsts(Vector<T>, __ubuf__ T *, int32_t, Store, MASK);
OF_T vsts(Vector<T>, __ubuf__ T *&, int32_t, Store, MASK, Post);
OF_T vsts(Vector<T>, Vector<T>, __ubuf__ T *, int32_t, PairStore, MASK);
OF_T vsldb(Vector<T> &, __ubuf__ T *, int32_t, MASK);
OF_T vsldb(Vector<T> &, __ubuf__ T *&, int32_t, MASK, Post);
OF_T vsstb(Vector<T>, __ubuf__ T *, int32_t, MASK);
OF_T vsstb(Vector<T>, __ubuf__ T *&, int32_t, MASK, Post);
template <typename D, typename T, typename I> void vgather2(Vector<D> &, __ubuf__ T *, Vector<I>, MASK);
OF_T vgather2_bc(Vector<T> &, __ubuf__ T *, vector_u32, MASK);
OF_T vgatherb(Vector<T> &, __ubuf__ T *, vector_u32, MASK);
OF_T_U vscatter(Vector<T>, __ubuf__ T *, Vector<U>, MASK);
OF_T vldas(vector_align &, __ubuf__ T *);
OF_T vldus(Vector<T> &, vector_align &, __ubuf__ T *);
OF_T vldus(Vector<T> &, vector_align &, __ubuf__ T *&, uint32_t, Post);
OF_T vstus(vector_align &, uint32_t, Vector<T>, __ubuf__ T *);
OF_T vstus(vector_align &, uint32_t, Vector<T>, __ubuf__ T *&, Post);
OF_T vstas(vector_align &, __ubuf__ T *, int32_t);
OF_T vstas(vector_align &, __ubuf__ T *&, int32_t, Post);
OF_T vstur(vector_align &, Vector<T>, __ubuf__ T *, Post);
OF_T vstar(vector_align &, __ubuf__ T *);
OF_T pstu(vector_align &, MASK, __ubuf__ T *&);
void sprclr(Special), sprsts(Special, __ubuf__ uint32_t *, int32_t), mem_bar(Barrier);
int64_t get_ar(), get_vms4_sr();

#define UNARY(name) OF_T name(Vector<T> &, Vector<T>, MASK, Mode);
#define BINARY(name) OF_T name(Vector<T> &, Vector<T>, Vector<T>, MASK, Mode);
#define WITH_SCALAR(name) OF_T_U name(Vector<T> &, Vector<T>, const U &, MASK, Mode);
#define COMPARISON(how) \
    OF_T vcmp_##how(MASK &, Vector<T>, Vector<T>, MASK); \
    OF_T_U vcmps_##how(MASK &, Vector<T>, const U &, MASK);
UNARY(vabs) UNARY(vneg) UNARY(vnot) UNARY(vrelu) UNARY(vexp) UNARY(vln) UNARY(vsqrt) UNARY(vmov)
UNARY(vcmax) UNARY(vcmin) UNARY(vcgmax) UNARY(vcgmin) UNARY(vcpadd)
BINARY(vadd) BINARY(vsub) BINARY(vmul) BINARY(vdiv) BINARY(vmax) BINARY(vmin) BINARY(vand)
BINARY(vor) BINARY(vxor) BINARY(vprelu) BINARY(vabsdif) BINARY(vmula) BINARY(vmadd)
WITH_SCALAR(vadds) WITH_SCALAR(vmuls) WITH_SCALAR(vmaxs) WITH_SCALAR(vmins) WITH_SCALAR(vshls)
WITH_SCALAR(vshrs) WITH_SCALAR(vlrelu) WITH_SCALAR(vaxpy)
COMPARISON(eq) COMPARISON(ne) COMPARISON(lt) COMPARISON(le) COMPARISON(gt) COMPARISON(ge)
OF_T_U vshl(Vector<T> &, Vector<T>, Vector<U>, MASK, Mode);
OF_T_U vshr(Vector<T> &, Vector<T>, Vector<U>, MASK, Mode);
OF_T_U vcadd(Vector<T> &, Vector<U>, MASK, Mode);
OF_T_U vcgadd(Vector<T> &, Vector<U>, MASK, Mode);
OF_T vexpdif(vector_f32 &, Vector<T>, Vector<T>, MASK, Part);
OF_T vmull(Vector<T> &, Vector<T> &, Vector<T>, Vector<T>, MASK);
OF_T vaddc(MASK &, Vector<T> &, Vector<T>, Vector<T>, MASK);
OF_T vsubc(MASK &, Vector<T> &, Vector<T>, Vector<T>, MASK);
OF_T vaddcs(MASK &, Vector<T> &, Vector<T>, Vector<T>, MASK, MASK);
OF_T vsubcs(MASK &, Vector<T> &, Vector<T>, Vector<T>, MASK, MASK);
OF_T vtrc(Vector<T> &, Vector<T>, Round, MASK, Mode);
#define CONVERSION(...) OF_T_U vcvt(Vector<T> &, Vector<U>, MASK, __VA_ARGS__, Mode);
CONVERSION(Part) CONVERSION(Round) CONVERSION(Round, Part) CONVERSION(Round, Saturation)
CONVERSION(Saturation, Round) CONVERSION(Saturation, Part) CONVERSION(Round, Saturation, Part)

OF_T vsel(Vector<T> &, Vector<T>, Vector<T>, MASK);
OF_T_U vbr(Vector<T> &, const U &);
OF_T_U vdup(Vector<T> &, const U &, MASK, Mode);
OF_T vdup(Vector<T> &, Vector<T>, MASK, Position, Mode);
OF_T_U vci(Vector<T> &, const U &, Order);
OF_T vintlv(Vector<T> &, Vector<T> &, Vector<T>, Vector<T>);
OF_T vdintlv(Vector<T> &, Vector<T> &, Vector<T>, Vector<T>);
OF_T_U vselr(Vector<T> &, Vector<T>, Vector<U>);
OF_T_U vpack(Vector<T> &, Vector<U>, Half, Mode);
OF_T_U vunpack(Vector<T> &, Vector<U>, Half);
OF_T vsqz(Vector<T> &, Vector<T>, MASK, Stored);
OF_T vusqz(Vector<T> &, MASK);
void chistv2(vector_u16 &, vector_u8, MASK, Bins), dhistv2(vector_u16 &, vector_u8, MASK, Bins);

OF_T vbitsort(__ubuf__ T *, __ubuf__ T *, __ubuf__ uint32_t *, uint8_t);
OF_T vmrgsort4(__ubuf__ T *, __ubuf__ T **, uint64_t, uint64_t);
OF_T vtranspose(__ubuf__ T *, __ubuf__ T *);

OF_T copy_gm_to_ubuf_align_v2(__ubuf__ T *, __gm__ T *, uint8_t, uint32_t, uint32_t, uint8_t, uint8_t, bool,
                              uint8_t, uint64_t, uint32_t);
OF_T copy_ubuf_to_gm_align_v2(__gm__ T *, __ubuf__ T *, uint8_t, uint32_t, uint32_t, uint8_t, uint64_t, uint32_t);
void copy_ubuf_to_ubuf(__ubuf__ void *, __ubuf__ void *, uint8_t, uint16_t, uint16_t, uint16_t, uint16_t);
void copy_ubuf_to_cbuf(__cbuf__ void *, __ubuf__ void *, uint8_t, uint16_t, uint16_t, uint16_t, uint16_t);
using NdCopy = void(__ubuf__ void *, __gm__ void *, uint8_t, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t,
                    uint8_t, uint8_t, bool, uint8_t);
NdCopy nddma_out_to_ub_b8, nddma_out_to_ub_b16, nddma_out_to_ub_b32;
void nd_dma_dci(), set_vector_mask(uint64_t, uint64_t);
using Setter = void(uint64_t);
Setter set_loop_size_outtoub, set_loop1_stride_outtoub, set_loop2_stride_outtoub, set_loop_size_ubtoout,
    set_loop1_stride_ubtoout, set_loop2_stride_ubtoout, set_mov_pad_val, set_loop0_stride_nddma,
    set_loop1_stride_nddma, set_loop2_stride_nddma, set_loop3_stride_nddma, set_loop4_stride_nddma,
    set_pad_cnt_nddma, set_pad_val_nddma;
#endif

#if defined(__DAV_CUBE__)
OF_T copy_gm_to_cbuf_align_v2(__cbuf__ T *, __gm__ T *, uint8_t, uint32_t, uint32_t, uint8_t, uint8_t, bool,
                              uint8_t, uint64_t, uint32_t);
#define TO_NZ(name) OF_T name(__cbuf__ T *, __gm__ T *, uint8_t, uint64_t, uint8_t, uint16_t, uint32_t, uint64_t, bool);
TO_NZ(copy_gm_to_cbuf_multi_nd2nz) TO_NZ(copy_gm_to_cbuf_multi_dn2nz)
void copy_cbuf_to_ubuf(__ubuf__ void *, __cbuf__ void *, bool, uint16_t, uint16_t, uint16_t, uint16_t);
void copy_cbuf_to_fbuf(__fbuf__ void *, __cbuf__ void *, uint16_t, uint16_t, uint16_t, uint16_t);
OF_T copy_cbuf_to_bt(uint64_t, __cbuf__ T *, uint16_t, uint16_t, uint16_t, uint16_t, uint16_t);
OF_T_U create_cbuf_matrix(__cbuf__ T *, int64_t, const U &);

#define FRACTALS uint16_t, uint16_t, uint8_t, uint8_t, int16_t, uint16_t
#define LOADS(name, space) \
    OF_T name(space T *, __cbuf__ T *, FRACTALS, bool); \
    OF_T name##_s4(space T *, __cbuf__ T *, FRACTALS, bool); \
    void name##_mx(uint64_t, __cbuf__ void *, FRACTALS);
LOADS(load_cbuf_to_ca, __ca__) LOADS(load_cbuf_to_cb, __cb__)

#define PRODUCT(name) \
    template <typename C, typename A, typename B> \
    void name(__cc__ C *, __ca__ A *, __cb__ B *, uint16_t, uint16_t, uint16_t, uint8_t, bool, bool, bool);
PRODUCT(mad) PRODUCT(mad_mx)

#define FIXPIPE(name, space, ...) \
    OF_T_U name(space T *, __cc__ U *, uint8_t, uint16_t, uint16_t, uint32_t, uint16_t, __VA_ARGS__, uint8_t, \
                uint8_t, QuantMode_t, uint8_t, bool, bool, uint64_t, uint8_t, bool, bool, uint8_t, bool, bool, \
                bool, bool, bool, bool);
FIXPIPE(copy_matrix_cc_to_gm, __gm__, uint8_t)
FIXPIPE(copy_matrix_cc_to_cbuf, __cbuf__, uint8_t)
FIXPIPE(copy_matrix_cc_to_ub, __ubuf__, uint8_t, bool)

using Setter = void(uint64_t);
Setter set_padding, set_loop_size_outtol1, set_loop1_stride_outtol1, set_loop2_stride_outtol1,
    set_pad_val_outtol1, set_mte2_nz_para, set_loop3_para, set_channel_para, set_quant_pre, set_fpc,
    set_relu_alpha, set_fix_clip_relu;
#endif

using Switch = void();
Switch set_mask_norm, set_atomic_none, set_atomic_f32, set_atomic_f16, set_atomic_bf16, set_atomic_s32,
    set_atomic_s16, set_atomic_s8, set_atomic_add, set_atomic_max, set_atomic_min, trap;
int64_t get_ctrl(), get_block_idx(), get_block_num(), get_subblockid(), get_subblockdim();
uint64_t sbitset0(uint64_t, int64_t), sbitset1(uint64_t, int64_t);
void set_ctrl(uint64_t);
float sqrt(float);

void set_flag(pipe_t, pipe_t, event_t), wait_flag(pipe_t, pipe_t, event_t), pipe_barrier(pipe_t);
void get_buf(pipe_t, uint8_t, bool), rls_buf(pipe_t, uint8_t, bool);
void set_intra_block(pipe_t, uint64_t), wait_intra_block(pipe_t, uint64_t);
void ffts_cross_core_sync(pipe_t, uint64_t), wait_flag_dev(pipe_t, int64_t);
void dcci(__ubuf__ void *, cache_line_t), dcci(__ubuf__ void *, cache_line_t, dcci_dst_t);
void dcci(__gm__ void *, cache_line_t), dcci(__gm__ void *, cache_line_t, dcci_dst_t), dsb(mem_dsb_t);
template <typename T> T ld_dev(__gm__ T *, int16_t);
OF_T st_dev(Lane<T>, __gm__ T *, int16_t);
OF_T st_atomic(T, __gm__ T *);
void set_st_atomic_cfg(atomic_type_t, atomic_op_t);

namespace cce {
void printf(const char *, ...);
}
