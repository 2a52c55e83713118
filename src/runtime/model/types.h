/* The types and tags that the vendor's compiler predeclares, and how a macro learns the type of an
 * argument. */
#ifndef C310_TYPES_H
#define C310_TYPES_H

#include "runtime/small_float.h"

enum { C310_VECTOR_BYTES = 256, C310_BLOCK_BYTES = 32, C310_FRACTAL_BYTES = 512 };

typedef enum {
    C310_VOID,
    C310_S8,
    C310_U8,
    C310_S16,
    C310_U16,
    C310_S32,
    C310_U32,
    C310_S64,
    C310_U64,
    C310_F16,
    C310_BF16,
    C310_F32,
    C310_E4M3,
    C310_E5M2,
    C310_E8M0,
    C310_HIF8,
    C310_E2M1, /* a byte holds two of these, and of the next */
    C310_E1M2,
} c310_type;

static const struct {
    char name[10];
    unsigned width; /* in bytes */
} c310_types[] = {
    {"void", 1},   {"s8", 1},     {"u8", 1},     {"s16", 2},  {"u16", 2},      {"s32", 4},
    {"u32", 4},    {"s64", 8},    {"u64", 8},    {"f16", 2},  {"bf16", 2},     {"f32", 4},
    {"f8e4m3", 1}, {"f8e5m2", 1}, {"f8e8m0", 1}, {"hif8", 1}, {"f4e2m1x2", 1}, {"f4e1m2x2", 1},
};

#define C310_ONLY(type) (1 << (type))

/* Sets of types. */
enum {
    C310_I8 = C310_ONLY(C310_S8) | C310_ONLY(C310_U8),
    C310_I16 = C310_ONLY(C310_S16) | C310_ONLY(C310_U16),
    C310_I32 = C310_ONLY(C310_S32) | C310_ONLY(C310_U32),
    C310_I64 = C310_ONLY(C310_S64) | C310_ONLY(C310_U64),
    C310_INTEGERS = C310_I8 | C310_I16 | C310_I32,
    C310_SIGNED = C310_ONLY(C310_S8) | C310_ONLY(C310_S16) | C310_ONLY(C310_S32),
    C310_FLOATS = C310_ONLY(C310_F16) | C310_ONLY(C310_F32),
    C310_BFLOAT = C310_ONLY(C310_BF16),
    C310_NUMBERS = C310_INTEGERS | C310_FLOATS | C310_BFLOAT,
    C310_FP8 = C310_ONLY(C310_E4M3) | C310_ONLY(C310_E5M2),
    C310_SCALED_FP8 = C310_FP8 | C310_ONLY(C310_E8M0),
    C310_FP4 = C310_ONLY(C310_E2M1) | C310_ONLY(C310_E1M2),
    C310_LOADABLE = C310_NUMBERS | C310_I64 | C310_SCALED_FP8 | C310_FP4,
};

static inline bool c310_is_in(c310_type type, int set)
{
    return (set & C310_ONLY(type)) != 0;
}

static inline bool c310_is_integer(c310_type type)
{
    return c310_is_in(type, C310_INTEGERS | C310_I64);
}

static inline bool c310_is_signed(c310_type type)
{
    return c310_is_in(type, C310_SIGNED | C310_ONLY(C310_S64));
}

/* Structs, so that no C operator applies to them by mistake. */
/* clang-format off */
typedef struct { uint16_t bits; } half;
typedef struct { uint16_t bits; } bfloat16_t;
typedef struct { uint8_t bits; } float8_e4m3_t;
typedef struct { uint8_t bits; } float8_e5m2_t;
typedef struct { uint8_t bits; } float8_e8m0_t;
typedef struct { uint8_t bits; } hifloat8_t;
typedef struct { uint8_t bits; } float4_e2m1x2_t;
typedef struct { uint8_t bits; } float4_e1m2x2_t;
/* clang-format on */

/* `step` says which instruction of the scope wrote a register: see hazards.h. */
typedef struct {
    uint8_t bytes[C310_VECTOR_BYTES];
    uint32_t step;
} c310_register;

/* The size of *tag is the element type, which so costs a macro no _Generic. */
#define C310_VECTOR_OF(type)    \
    union {                     \
        c310_register contents; \
        char (*tag)[type];      \
    }

typedef C310_VECTOR_OF(C310_S8) vector_s8;
typedef C310_VECTOR_OF(C310_U8) vector_u8;
typedef C310_VECTOR_OF(C310_S16) vector_s16;
typedef C310_VECTOR_OF(C310_U16) vector_u16;
typedef C310_VECTOR_OF(C310_S32) vector_s32;
typedef C310_VECTOR_OF(C310_U32) vector_u32;
typedef C310_VECTOR_OF(C310_S64) vector_s64;
typedef C310_VECTOR_OF(C310_U64) vector_u64;
typedef C310_VECTOR_OF(C310_F16) vector_f16;
typedef C310_VECTOR_OF(C310_BF16) vector_bf16;
typedef C310_VECTOR_OF(C310_F32) vector_f32;
typedef C310_VECTOR_OF(C310_E4M3) vector_f8e4m3;
typedef C310_VECTOR_OF(C310_E5M2) vector_f8e5m2;
typedef C310_VECTOR_OF(C310_E8M0) vector_f8e8m0;
typedef C310_VECTOR_OF(C310_HIF8) vector_hif8;
typedef C310_VECTOR_OF(C310_E2M1) vector_f4e2m1x2;
typedef C310_VECTOR_OF(C310_E1M2) vector_f4e1m2x2;

/* A mask has a bit for each byte of a vector; here that bit takes a byte. */
typedef struct {
    c310_register flags;
} vector_bool;

/* For loads, the block that it was primed with. What stores leave in it is in c310_streams. */
typedef struct {
    uint64_t block;
} vector_align;

typedef struct {
    c310_register *at;
    c310_type type;
} c310_vector;

typedef struct {
    void *at;
    c310_type type;
} c310_pointer;

/* All integers have the type C310_S64. */
typedef struct {
    uint64_t bits;
    c310_type type;
} c310_scalar;

#define C310_VECTOR(v) ((c310_vector){&(v).contents, (c310_type)sizeof *(v).tag})

#define C310_MASK(m) (&(m).flags)

/* clang-format off */
#define C310_POINTER(p) ((c310_pointer){(p), _Generic((p), \
    int8_t *: C310_S8, uint8_t *: C310_U8, int16_t *: C310_S16, uint16_t *: C310_U16, \
    int32_t *: C310_S32, uint32_t *: C310_U32, int64_t *: C310_S64, uint64_t *: C310_U64, \
    half *: C310_F16, bfloat16_t *: C310_BF16, float *: C310_F32, \
    float8_e4m3_t *: C310_E4M3, float8_e5m2_t *: C310_E5M2, float8_e8m0_t *: C310_E8M0, \
    hifloat8_t *: C310_HIF8, float4_e2m1x2_t *: C310_E2M1, float4_e1m2x2_t *: C310_E1M2, \
    default: C310_VOID)})

#define C310_SCALAR(s) _Generic((s), \
    half: c310_half_scalar, bfloat16_t: c310_bfloat_scalar, float: c310_float_scalar, \
    double: c310_float_scalar, default: c310_integer_scalar)(s)
/* clang-format on */

static inline c310_scalar c310_half_scalar(half value)
{
    return (c310_scalar){value.bits, C310_F16};
}

static inline c310_scalar c310_bfloat_scalar(bfloat16_t value)
{
    return (c310_scalar){value.bits, C310_BF16};
}

static inline c310_scalar c310_float_scalar(double value)
{
    union {
        float value;
        uint32_t bits;
    } both = {(float)value};
    return (c310_scalar){both.bits, C310_F32};
}

static inline c310_scalar c310_integer_scalar(int64_t value)
{
    return (c310_scalar){(uint64_t)value, C310_S64};
}

/* Each line is one kind of tag. No plain number passes for one. */
/* clang-format off */
typedef enum {
    C310_NO_TAG = 1000,
    PAT_VL1, PAT_VL2, PAT_VL3, PAT_VL4, PAT_VL8, PAT_VL16, PAT_VL32, PAT_VL64, PAT_VL128,
        PAT_ALLF, PAT_Q, PAT_H, PAT_ALL, PAT_M3, PAT_M4,
    BRC_B8, BRC_B16, BRC_B32, BLK, E2B_B16, E2B_B32, UNPK_B8, UNPK_B16, UNPK_B32, UNPK4_B8,
        US_B8, US_B16, DS_B8, DS_B16, NORM,
    US, DS, PK,
    DINTLV_B8, DINTLV_B16, DINTLV_B32,
    NORM_B8, NORM_B16, NORM_B32, PK_B16, PK_B32, PK_B64, PK4_B32, ONEPT_B8, ONEPT_B16, ONEPT_B32,
    INTLV_B8, INTLV_B16, INTLV_B32,
    MODE_UNKNOWN, MODE_ZEROING, MODE_MERGING,
    MODE_NO_STORED, MODE_STORED,
    LOWER, HIGHER,
    POS_LOWEST, POS_HIGHEST,
    INC_ORDER, DEC_ORDER,
    ROUND_R, ROUND_A, ROUND_Z, ROUND_F, ROUND_C, ROUND_O, ROUND_H,
    RS_DISABLE, RS_ENABLE,
    PART_EVEN, PART_ODD,
    PART_P0, PART_P1, PART_P2, PART_P3,
    VST_VLD, VST_VST, VLD_VST, VST_LD, VST_ST, VLD_ST, ST_VLD, ST_VST, LD_VST, VV_ALL, VS_ALL,
        SV_ALL,
    NO_POST_UPDATE,
    SPR_AR,
    Bin_N0, Bin_N1,
    ATOMIC_S32, ATOMIC_SUM,
    SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE,
    CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC,
    DSB_ALL, DSB_DDR, DSB_UB, DSB_SEQ
} c310_tag;

typedef enum {
    PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_ALL, PIPE_FIX = 10
} pipe_t;

typedef enum {
    EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7
} event_t;
/* clang-format on */

/* Overloads by arity: C310_BY_COUNT(F_, a, b) is F_2(a, b). */
#define C310_PASTE(a, b) a##b
#define C310_JOIN(a, b) C310_PASTE(a, b)
#define C310_NINTH(a, b, c, d, e, f, g, h, ninth, ...) ninth
#define C310_COUNT(...) C310_NINTH(__VA_ARGS__, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define C310_BY_COUNT(prefix, ...) C310_JOIN(prefix, C310_COUNT(__VA_ARGS__))(__VA_ARGS__)

/* Two arguments, so that counting tells this form from the one with a second register. */
#define POST_UPDATE c310_post, c310_update

#endif
