// What the vendor's compiler predeclares, as far as ptocc uses it: each tag is a type, each result
// a reference, and each memory an address space. Only for a syntax check, so nothing is defined.
// An intrinsic has the element types that the vendor's wrappers call it with.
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
using half = _Float16;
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
KIND(MaskLoad) TAGS2(MaskLoad, US, DS)
KIND(MaskStore) TAG(MaskStore, PK)
KIND(PairLoad) WIDTHS(PairLoad, DINTLV)
KIND(Store) WIDTHS(Store, NORM) WIDTHS(Store, ONEPT) TAGS2(Store, PK_B16, PK_B32)
TAGS2(Store, PK_B64, PK4_B32)
KIND(PairStore) WIDTHS(PairStore, INTLV)
KIND(Post) TAG(Post, POST_UPDATE)
KIND(NoPost) TAG(NoPost, NO_POST_UPDATE)
KIND(Mode) TAGS2(Mode, MODE_UNKNOWN, MODE_ZEROING)
KIND(Stored) TAGS2(Stored, MODE_NO_STORED, MODE_STORED)
KIND(Half) TAGS2(Half, LOWER, HIGHER)
KIND(Position) TAGS2(Position, POS_LOWEST, POS_HIGHEST)
KIND(Order) TAGS2(Order, INC_ORDER, DEC_ORDER)
KIND(Round) TAGS3(Round, ROUND_R, ROUND_A, ROUND_Z) TAGS2(Round, ROUND_F, ROUND_C)
KIND(ToOdd) TAG(ToOdd, ROUND_O)
KIND(Hybrid) TAG(Hybrid, ROUND_H)
KIND(Saturation) TAGS2(Saturation, RS_DISABLE, RS_ENABLE)
KIND(Part) TAGS2(Part, PART_EVEN, PART_ODD)
KIND(Quarter) TAGS2(Quarter, PART_P0, PART_P1) TAGS2(Quarter, PART_P2, PART_P3)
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

#define I8 int8_t, uint8_t
#define I16 int16_t, uint16_t
#define I32 int32_t, uint32_t
#define INTEGERS I8, I16, I32
#define SIGNED int8_t, int16_t, int32_t
#define FLOATS half, float
#define REALS FLOATS, bfloat16_t
#define WIDE I16, I32, FLOATS
#define NUMBERS INTEGERS, REALS
#define FP8 float8_e4m3_t, float8_e5m2_t
#define FP4 float4_e2m1x2_t, float4_e1m2x2_t
#define MOVABLE NUMBERS, FP8, hifloat8_t
#define LOADABLE NUMBERS, int64_t, uint64_t, FP8, float8_e8m0_t, FP4

template <typename T, typename... Set> constexpr bool is_in = (__is_same(T, Set) || ...);
template <bool> struct If {};
template <> struct If<true> { using Void = void; };

// Each starts a declaration: for T in a set, or for a pair T and U of which something holds.
#define FOR(...) template <typename T> typename If<is_in<T, __VA_ARGS__>>::Void
#define FOR_PAIR(...) template <typename T, typename U> typename If<(__VA_ARGS__)>::Void
#define MASK vector_bool
#define TYPE_OF(tag) decltype(tag)

using Switch = void();
using Setter = void(uint64_t);

#if defined(__DAV_VEC__)
#define MASK_OPS(b) \
    MASK pset_##b(Pattern); \
    MASK plt_##b(uint32_t &, Post); \
    void pintlv_##b(MASK &, MASK &, MASK, MASK), pdintlv_##b(MASK &, MASK &, MASK, MASK);
MASK_OPS(b8) MASK_OPS(b16) MASK_OPS(b32)
using MaskLogic = void(MASK &, MASK, MASK, MASK);
MaskLogic pand, por, pxor, psel;
void pnot(MASK &, MASK, MASK), ppack(MASK &, MASK, Half), punpack(MASK &, MASK, Half);

#define MASK_MOVE(name, Mask, Distribution) \
    void name(Mask, __ubuf__ uint32_t *, int32_t, Distribution); \
    void name(Mask, __ubuf__ uint32_t *&, int32_t, Distribution, Post);
MASK_MOVE(plds, MASK &, MaskLoad) MASK_MOVE(plds, MASK &, TYPE_OF(NORM))
MASK_MOVE(psts, MASK, MaskStore) MASK_MOVE(psts, MASK, TYPE_OF(NORM))

FOR(LOADABLE) vlds(Vector<T> &, __ubuf__ T *, int32_t, Load);
FOR(LOADABLE) vlds(Vector<T> &, __ubuf__ T *&, int32_t, Load, Post);
FOR(LOADABLE) vsts(Vector<T>, __ubuf__ T *, int32_t, Store, MASK);
FOR(LOADABLE) vsts(Vector<T>, __ubuf__ T *&, int32_t, Store, MASK, Post);
#define PAIR_LOAD(distribution, ...) \
    FOR(__VA_ARGS__) vlds(Vector<T> &, Vector<T> &, __ubuf__ T *, int32_t, TYPE_OF(distribution)); \
    FOR(__VA_ARGS__) vlds(Vector<T> &, Vector<T> &, __ubuf__ T *&, int32_t, TYPE_OF(distribution), Post);
#define PAIR_STORE(distribution, ...) \
    FOR(__VA_ARGS__) vsts(Vector<T>, Vector<T>, __ubuf__ T *, int32_t, TYPE_OF(distribution), MASK);
PAIR_LOAD(DINTLV_B8, I8, FP8, float8_e8m0_t, FP4) PAIR_STORE(INTLV_B8, I8, FP8, float8_e8m0_t, FP4)
PAIR_LOAD(DINTLV_B16, I16, half, bfloat16_t) PAIR_STORE(INTLV_B16, I16, half, bfloat16_t)
PAIR_LOAD(DINTLV_B32, I32, float) PAIR_STORE(INTLV_B32, I32)
FOR(NUMBERS) vsldb(Vector<T> &, __ubuf__ T *, int32_t, MASK);
FOR(NUMBERS) vsldb(Vector<T> &, __ubuf__ T *&, int32_t, MASK, Post);
FOR(NUMBERS) vsstb(Vector<T>, __ubuf__ T *, int32_t, MASK);
FOR(NUMBERS) vsstb(Vector<T>, __ubuf__ T *&, int32_t, MASK, Post);

void vgather2(vector_s16 &, __ubuf__ int8_t *, vector_u16, MASK);
void vgather2(vector_u16 &, __ubuf__ uint8_t *, vector_u16, MASK);
FOR(I16, half, bfloat16_t) vgather2(Vector<T> &, __ubuf__ T *, vector_u16, MASK);
FOR(I32, float) vgather2(Vector<T> &, __ubuf__ T *, vector_u32, MASK);
FOR(I16, half, bfloat16_t) vgather2_bc(Vector<T> &, __ubuf__ T *, vector_u32, MASK);
FOR(LOADABLE) vgatherb(Vector<T> &, __ubuf__ T *, vector_u32, MASK);
FOR(I8, I16, half, bfloat16_t) vscatter(Vector<T>, __ubuf__ T *, vector_u16, MASK);
FOR(I32, float) vscatter(Vector<T>, __ubuf__ T *, vector_u32, MASK);

#define STREAMED NUMBERS, int64_t, FP8, float8_e8m0_t, FP4
FOR(STREAMED) vldas(vector_align &, __ubuf__ T *);
FOR(STREAMED) vldus(Vector<T> &, vector_align &, __ubuf__ T *);
FOR(STREAMED) vldus(Vector<T> &, vector_align &, __ubuf__ T *&, uint32_t, Post);
FOR(STREAMED) vstus(vector_align &, uint32_t, Vector<T>, __ubuf__ T *);
FOR(STREAMED) vstus(vector_align &, uint32_t, Vector<T>, __ubuf__ T *&, Post);
FOR(STREAMED) vstas(vector_align &, __ubuf__ T *, int32_t);
FOR(STREAMED) vstas(vector_align &, __ubuf__ T *&, int32_t, Post);
FOR(STREAMED) vstur(vector_align &, Vector<T>, __ubuf__ T *, Post);
FOR(STREAMED) vstur(vector_align &, Vector<T>, __ubuf__ T *, NoPost);
FOR(STREAMED) vstar(vector_align &, __ubuf__ T *);
FOR(uint16_t, uint32_t) pstu(vector_align &, MASK, __ubuf__ T *&);
void sprclr(Special), sprsts(Special, __ubuf__ uint32_t *, int32_t), mem_bar(Barrier);

#define UNARY(name, ...) FOR(__VA_ARGS__) name(Vector<T> &, Vector<T>, MASK, Mode);
#define BINARY(name, ...) FOR(__VA_ARGS__) name(Vector<T> &, Vector<T>, Vector<T>, MASK, Mode);
#define WITH_SCALAR(name, ...) FOR(__VA_ARGS__) name(Vector<T> &, Vector<T>, Lane<T>, MASK, Mode);
#define COMPARISON(how) \
    FOR(NUMBERS) vcmp_##how(MASK &, Vector<T>, Vector<T>, MASK); \
    FOR(NUMBERS) vcmps_##how(MASK &, Vector<T>, Lane<T>, MASK);
#define SHIFT(name) \
    FOR(INTEGERS) name##s(Vector<T> &, Vector<T>, int16_t, MASK, Mode); \
    FOR_PAIR(is_in<T, INTEGERS> && is_in<U, SIGNED> && sizeof(T) == sizeof(U)) \
    name(Vector<T> &, Vector<T>, Vector<U>, MASK, Mode);
#define SUM(name) \
    UNARY(name, I32, FLOATS) \
    void name(vector_s32 &, vector_s16, MASK, Mode), name(vector_u32 &, vector_u16, MASK, Mode);
#define WITH_CARRY(name) \
    FOR(I32) name(MASK &, Vector<T> &, Vector<T>, Vector<T>, MASK); \
    FOR(I32) name##s(MASK &, Vector<T> &, Vector<T>, Vector<T>, MASK, MASK);
UNARY(vabs, SIGNED, FLOATS) UNARY(vneg, SIGNED, FLOATS) UNARY(vnot, INTEGERS, FLOATS)
UNARY(vrelu, int32_t, FLOATS) UNARY(vexp, FLOATS) UNARY(vln, FLOATS) UNARY(vsqrt, FLOATS)
UNARY(vcmax, WIDE) UNARY(vcmin, WIDE) UNARY(vcgmax, WIDE) UNARY(vcgmin, WIDE) UNARY(vcpadd, FLOATS)
BINARY(vadd, NUMBERS) BINARY(vsub, NUMBERS) BINARY(vmax, NUMBERS) BINARY(vmin, NUMBERS)
BINARY(vmul, WIDE, bfloat16_t) BINARY(vmula, WIDE, bfloat16_t) BINARY(vmadd, REALS) BINARY(vdiv, WIDE)
BINARY(vand, NUMBERS, FP8) BINARY(vor, INTEGERS, FLOATS) BINARY(vxor, INTEGERS) BINARY(vprelu, FLOATS)
WITH_SCALAR(vadds, NUMBERS) WITH_SCALAR(vmaxs, NUMBERS) WITH_SCALAR(vmins, NUMBERS)
WITH_SCALAR(vmuls, WIDE) WITH_SCALAR(vlrelu, FLOATS) WITH_SCALAR(vaxpy, FLOATS)
COMPARISON(eq) COMPARISON(ne) COMPARISON(lt) COMPARISON(le) COMPARISON(gt) COMPARISON(ge)
SHIFT(vshl) SHIFT(vshr) SUM(vcadd) SUM(vcgadd) WITH_CARRY(vaddc) WITH_CARRY(vsubc)
FOR(FLOATS) vexpdif(vector_f32 &, Vector<T>, Vector<T>, MASK, Part);
FOR(I32) vmull(Vector<T> &, Vector<T> &, Vector<T>, Vector<T>, MASK);
FOR(REALS) vtrc(Vector<T> &, Vector<T>, Round, MASK, Mode);

#define LIST(...) __VA_ARGS__
#define CONVERSION(from, to, ...) FOR(LIST to) vcvt(Vector<T> &, vector_##from, MASK, __VA_ARGS__, Mode);
CONVERSION(f32, (half, bfloat16_t, int16_t, int64_t), Round, Saturation, Part)
CONVERSION(f32, (half), ToOdd, Saturation, Part)
CONVERSION(f32, (int32_t), Round, Saturation)
CONVERSION(f32, (FP8), TYPE_OF(ROUND_R), Saturation, Quarter)
CONVERSION(f32, (hifloat8_t), TYPE_OF(ROUND_A), Saturation, Quarter)
CONVERSION(f32, (hifloat8_t), Hybrid, Saturation, Quarter)
CONVERSION(f16, (float), Part)
CONVERSION(f16, (bfloat16_t), Round)
CONVERSION(f16, (I8), Round, Saturation, Part)
CONVERSION(f16, (int16_t), Round, Saturation)
CONVERSION(f16, (int32_t), Round, Part)
CONVERSION(f16, (hifloat8_t), TYPE_OF(ROUND_A), Saturation, Part)
CONVERSION(f16, (hifloat8_t), Hybrid, Saturation, Part)
CONVERSION(bf16, (float), Part)
CONVERSION(bf16, (half), Saturation, Round)
CONVERSION(bf16, (int32_t), Round, Saturation, Part)
CONVERSION(bf16, (FP4), Round, Quarter)
CONVERSION(s64, (float), Round, Part)
CONVERSION(s64, (int32_t), Saturation, Part)
CONVERSION(s32, (float), Round)
CONVERSION(s32, (int64_t), Part)
CONVERSION(s32, (I16), Saturation, Part) CONVERSION(u32, (I16), Saturation, Part)
CONVERSION(s32, (uint8_t), Saturation, Quarter) CONVERSION(u32, (uint8_t), Saturation, Quarter)
CONVERSION(s16, (half), Round)
CONVERSION(s16, (I32, float), Part) CONVERSION(u16, (uint32_t), Part)
CONVERSION(s16, (uint8_t), Saturation, Part) CONVERSION(u16, (uint8_t), Saturation, Part)
CONVERSION(s8, (int16_t, half), Part) CONVERSION(u8, (uint16_t, half), Part)
CONVERSION(s8, (int32_t), Quarter) CONVERSION(u8, (uint32_t), Quarter)
CONVERSION(f8e4m3, (float), Quarter) CONVERSION(f8e5m2, (float), Quarter)
CONVERSION(hif8, (float), Quarter) CONVERSION(hif8, (half), Part)
CONVERSION(f4e2m1x2, (bfloat16_t), Quarter) CONVERSION(f4e1m2x2, (bfloat16_t), Quarter)

FOR(NUMBERS) vsel(Vector<T> &, Vector<T>, Vector<T>, MASK);
FOR(NUMBERS) vbr(Vector<T> &, Lane<T>);
FOR(NUMBERS) vdup(Vector<T> &, Lane<T>, MASK, Mode);
FOR(NUMBERS) vdup(Vector<T> &, Vector<T>, MASK, Position, Mode);
FOR(SIGNED, FLOATS) vci(Vector<T> &, Lane<T>, Order);
FOR(NUMBERS) vintlv(Vector<T> &, Vector<T> &, Vector<T>, Vector<T>);
FOR(NUMBERS) vdintlv(Vector<T> &, Vector<T> &, Vector<T>, Vector<T>);
FOR(I8) vselr(Vector<T> &, Vector<T>, vector_u8);
FOR(I16, half, bfloat16_t) vselr(Vector<T> &, Vector<T>, vector_u16);
FOR(I32) vselr(Vector<T> &, Vector<T>, vector_u32);
FOR(I16) vpack(vector_u8 &, Vector<T>, Half, Mode);
FOR(I32) vpack(vector_u16 &, Vector<T>, Half, Mode);
void vunpack(vector_s16 &, vector_s8, Half), vunpack(vector_s32 &, vector_s16, Half);
void vunpack(vector_u16 &, vector_u8, Half), vunpack(vector_u32 &, vector_u16, Half);
FOR(NUMBERS) vsqz(Vector<T> &, Vector<T>, MASK, Stored);
FOR(INTEGERS) vusqz(Vector<T> &, MASK);
void chistv2(vector_u16 &, vector_u8, MASK, Bins), dhistv2(vector_u16 &, vector_u8, MASK, Bins);

FOR(FLOATS) vbitsort(__ubuf__ T *, __ubuf__ T *, __ubuf__ uint32_t *, uint8_t);
FOR(FLOATS) vmrgsort4(__ubuf__ T *, __ubuf__ T **, uint64_t, uint64_t);
int64_t get_vms4_sr();

FOR(MOVABLE) copy_gm_to_ubuf_align_v2(__ubuf__ T *, __gm__ T *, uint8_t, uint32_t, uint32_t, uint8_t, uint8_t,
                                      bool, uint8_t, uint64_t, uint32_t);
void copy_ubuf_to_gm_align_v2(__gm__ void *, __ubuf__ void *, uint8_t, uint32_t, uint32_t, uint8_t, uint64_t, uint32_t);
void copy_ubuf_to_ubuf(__ubuf__ void *, __ubuf__ void *, uint8_t, uint16_t, uint16_t, uint16_t, uint16_t);
void copy_ubuf_to_cbuf(__cbuf__ void *, __ubuf__ void *, bool, uint16_t, uint16_t, uint16_t, uint16_t);
using NdCopy = void(__ubuf__ void *, __gm__ void *, uint8_t, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t,
                    uint8_t, uint8_t, bool, uint8_t);
NdCopy nddma_out_to_ub_b8, nddma_out_to_ub_b16, nddma_out_to_ub_b32;
Switch nd_dma_dci;
Setter set_loop_size_outtoub, set_loop1_stride_outtoub, set_loop2_stride_outtoub, set_loop_size_ubtoout,
    set_loop1_stride_ubtoout, set_loop2_stride_ubtoout, set_mov_pad_val, set_loop0_stride_nddma,
    set_loop1_stride_nddma, set_loop2_stride_nddma, set_loop3_stride_nddma, set_loop4_stride_nddma,
    set_pad_cnt_nddma, set_pad_val_nddma;
#endif

#if defined(__DAV_CUBE__)
FOR(MOVABLE) copy_gm_to_cbuf_align_v2(__cbuf__ T *, __gm__ T *, uint8_t, uint32_t, uint32_t, uint8_t, uint8_t,
                                      bool, uint8_t, uint64_t, uint32_t);
#define TO_NZ(name) \
    FOR(MOVABLE) name(__cbuf__ T *, __gm__ T *, uint8_t, uint64_t, uint8_t, uint16_t, uint32_t, uint64_t, bool);
TO_NZ(copy_gm_to_cbuf_multi_nd2nz) TO_NZ(copy_gm_to_cbuf_multi_dn2nz)
void copy_cbuf_to_ubuf(__ubuf__ void *, __cbuf__ void *, bool, uint16_t, uint16_t, uint16_t, uint16_t);
void copy_cbuf_to_fbuf(__fbuf__ void *, __cbuf__ void *, uint16_t, uint16_t, uint16_t, uint16_t);
FOR(REALS, int32_t) copy_cbuf_to_bt(uint64_t, __cbuf__ T *, bool, uint16_t, uint16_t, uint16_t, uint16_t);
FOR(WIDE) create_cbuf_matrix(__cbuf__ T *, int64_t, uint32_t);
FOR(WIDE) create_cbuf_matrix(__cbuf__ T *, int64_t, half);

#define FRACTALS uint16_t, uint16_t, uint8_t, uint8_t, int16_t, uint16_t
#define LOADS(name, space) \
    FOR(MOVABLE) name(space T *, __cbuf__ T *, FRACTALS, bool); \
    FOR(FP4) name##_s4(space T *, __cbuf__ T *, FRACTALS, bool); \
    void name##_mx(uint64_t, __cbuf__ void *, FRACTALS);
LOADS(load_cbuf_to_ca, __ca__) LOADS(load_cbuf_to_cb, __cb__)

#define PRODUCT(name, Sum, ...) \
    FOR_PAIR(__VA_ARGS__) name(__cc__ Sum *, __ca__ T *, __cb__ U *, uint16_t, uint16_t, uint16_t, uint8_t, bool, bool, bool);
#define BOTH(...) (is_in<T, __VA_ARGS__> && is_in<U, __VA_ARGS__>)
PRODUCT(mad, float, (is_in<T, REALS, hifloat8_t> && is_in<T, U>) || BOTH(FP8))
PRODUCT(mad, int32_t, BOTH(int8_t))
PRODUCT(mad_mx, float, BOTH(FP8) || BOTH(FP4))

#define FIXPIPE(name, space, ...) \
    FOR_PAIR(is_in<U, float, int32_t> && is_in<T, U, I8, half, bfloat16_t, FP8, hifloat8_t>) \
    name(space T *, __cc__ U *, uint8_t, uint16_t, uint16_t, uint32_t, uint16_t, __VA_ARGS__, uint8_t, uint8_t, \
         QuantMode_t, uint8_t, bool, bool, uint64_t, uint8_t, bool, bool, uint8_t, bool, bool, bool, bool, bool, bool);
FIXPIPE(copy_matrix_cc_to_gm, __gm__, uint8_t)
FIXPIPE(copy_matrix_cc_to_cbuf, __cbuf__, uint8_t)
FIXPIPE(copy_matrix_cc_to_ub, __ubuf__, uint8_t, bool)

Setter set_loop_size_outtol1, set_loop1_stride_outtol1, set_loop2_stride_outtol1, set_pad_val_outtol1,
    set_mte2_nz_para, set_loop3_para, set_channel_para, set_quant_pre, set_fpc, set_relu_alpha,
    set_fix_clip_relu;
#endif

Switch set_atomic_none, set_atomic_f32, set_atomic_f16, set_atomic_bf16, set_atomic_s32, set_atomic_s16,
    set_atomic_s8, set_atomic_add, set_atomic_max, set_atomic_min, trap;
int64_t get_ctrl(), get_block_idx(), get_block_num(), get_subblockid(), get_subblockdim();
uint64_t sbitset0(uint64_t, int64_t), sbitset1(uint64_t, int64_t);
Setter set_ctrl;
float sqrt(float);

void set_flag(pipe_t, pipe_t, event_t), wait_flag(pipe_t, pipe_t, event_t), pipe_barrier(pipe_t);
void get_buf(pipe_t, uint8_t, bool), rls_buf(pipe_t, uint8_t, bool);
void set_intra_block(pipe_t, uint64_t), wait_intra_block(pipe_t, uint64_t);
void ffts_cross_core_sync(pipe_t, uint64_t), wait_flag_dev(pipe_t, int64_t);
void dcci(__ubuf__ void *, cache_line_t), dcci(__ubuf__ void *, cache_line_t, dcci_dst_t);
void dcci(__gm__ void *, cache_line_t), dcci(__gm__ void *, cache_line_t, dcci_dst_t), dsb(mem_dsb_t);
#define UNCACHED(T) T ld_dev(__gm__ T *, int16_t); void st_dev(T, __gm__ T *, int16_t);
UNCACHED(uint8_t) UNCACHED(uint16_t) UNCACHED(uint32_t) UNCACHED(uint64_t)
FOR(int32_t) st_atomic(T, __gm__ T *);
void set_st_atomic_cfg(atomic_type_t, atomic_op_t);

namespace cce {
template <typename... Arguments> void printf(const char *, Arguments...);
}
