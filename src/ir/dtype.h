/* Element types. */
#ifndef PTOCC_IR_DTYPE_H
#define PTOCC_IR_DTYPE_H

#include <stdbool.h>
#include <stdint.h>

/* X(id, name, bits, class) */
#define DTYPES(X)                               \
    X(OPEN, "dtype", 0, CLASS_NONE)             \
    X(I1, "i1", 1, CLASS_SIGNLESS)              \
    X(I8, "i8", 8, CLASS_SIGNLESS)              \
    X(I16, "i16", 16, CLASS_SIGNLESS)           \
    X(I32, "i32", 32, CLASS_SIGNLESS)           \
    X(I64, "i64", 64, CLASS_SIGNLESS)           \
    X(INDEX, "index", 64, CLASS_SIGNLESS)       \
    X(SI8, "si8", 8, CLASS_SIGNED)              \
    X(SI16, "si16", 16, CLASS_SIGNED)           \
    X(SI32, "si32", 32, CLASS_SIGNED)           \
    X(SI64, "si64", 64, CLASS_SIGNED)           \
    X(UI8, "ui8", 8, CLASS_UNSIGNED)            \
    X(UI16, "ui16", 16, CLASS_UNSIGNED)         \
    X(UI32, "ui32", 32, CLASS_UNSIGNED)         \
    X(UI64, "ui64", 64, CLASS_UNSIGNED)         \
    X(F16, "f16", 16, CLASS_FLOAT)              \
    X(BF16, "bf16", 16, CLASS_FLOAT)            \
    X(F32, "f32", 32, CLASS_FLOAT)              \
    X(F64, "f64", 64, CLASS_FLOAT)              \
    X(E4M3, "f8E4M3FN", 8, CLASS_FLOAT)         \
    X(E5M2, "f8E5M2", 8, CLASS_FLOAT)           \
    X(HIF8, "!pto.hif8", 8, CLASS_FLOAT)        \
    X(E8M0, "!pto.f8E8M0", 8, CLASS_FLOAT)      \
    X(E2M1X2, "!pto.f4E2M1x2", 8, CLASS_PACKED) \
    X(E1M2X2, "!pto.f4E1M2x2", 8, CLASS_PACKED) \
    X(HIF8X2, "!pto.hif8x2", 16, CLASS_PACKED)  \
    X(BF16X2, "!pto.bf16x2", 32, CLASS_PACKED)

#define X(id, name, bits, class) DTYPE_##id,
typedef enum { DTYPES(X) DTYPE_COUNT } DType;
#undef X

typedef enum {
    CLASS_NONE,
    CLASS_SIGNLESS, /* acts as signed, unless an op says otherwise */
    CLASS_SIGNED,
    CLASS_UNSIGNED,
    CLASS_FLOAT,
    CLASS_PACKED, /* two floats; shapes count pairs */
} DTypeClass;

typedef uint32_t DTypeSet;
#define DT(id) ((DTypeSet)1 << DTYPE_##id)
#define DT_INT8 (DT(I8) | DT(SI8) | DT(UI8))
#define DT_INT16 (DT(I16) | DT(SI16) | DT(UI16))
#define DT_INT32 (DT(I32) | DT(SI32) | DT(UI32))
#define DT_INT64 (DT(I64) | DT(SI64) | DT(UI64))
#define DT_INTEGERS (DT_INT8 | DT_INT16 | DT_INT32 | DT_INT64)
#define DT_SIGNED32 (DT(I32) | DT(SI32))
#define DT_FLOAT (DT(F16) | DT(F32))
#define DT_PLAIN_FLOAT8 (DT(E4M3) | DT(E5M2))
#define DT_FLOAT8 (DT_PLAIN_FLOAT8 | DT(HIF8))
#define DT_FLOAT4 (DT(E2M1X2) | DT(E1M2X2))
#define DT_BYTE_FLOATS (DT_FLOAT8 | DT(E8M0))
#define DT_LOW_PRECISION (DT_BYTE_FLOATS | DT_FLOAT4 | DT(HIF8X2) | DT(BF16X2))

typedef struct {
    const char *name;
    int bits;
    DTypeClass class;
} DTypeInfo;

extern const DTypeInfo dtype_table[DTYPE_COUNT];

static inline const char *dtype_name(DType dtype)
{
    return dtype_table[dtype].name;
}

static inline DTypeClass dtype_class(DType dtype)
{
    return dtype_table[dtype].class;
}

static inline int dtype_bits(DType dtype)
{
    return dtype_table[dtype].bits;
}

static inline int64_t dtype_bytes(DType dtype)
{
    return (dtype_bits(dtype) + 7) >> 3;
}

static inline bool dtype_is_integer(DType dtype)
{
    DTypeClass class = dtype_class(dtype);
    return class == CLASS_SIGNLESS || class == CLASS_SIGNED || class == CLASS_UNSIGNED;
}

static inline bool dtype_is_unsigned(DType dtype)
{
    return dtype_class(dtype) == CLASS_UNSIGNED;
}

static inline bool dtype_is_float(DType dtype)
{
    return dtype_class(dtype) == CLASS_FLOAT;
}

static inline bool dtype_in(DType dtype, DTypeSet set)
{
    return set >> dtype & 1;
}

/* The integer type of that width (8 to 64 bits); signless unless `is_unsigned`. */
DType dtype_integer(int bits, bool is_unsigned);

/* One name for the types that store and compute alike: siN is iN, and index is i64. */
static inline DType dtype_canonical(DType dtype)
{
    if (dtype_class(dtype) == CLASS_SIGNED)
        return dtype_integer(dtype_bits(dtype), false);
    return dtype == DTYPE_INDEX ? DTYPE_I64 : dtype;
}

/* An integer as constants hold it: extended from the type's width, with zeros for unsigned
 * types and i1, with its sign for the others. */
int64_t dtype_wrap(DType dtype, int64_t value);

/* Between a number and its bit pattern, to nearest even, for floats that have literals. */
bool dtype_has_literals(DType dtype);
uint64_t dtype_encode(DType dtype, double value);
double dtype_decode(DType dtype, uint64_t bits);

#endif
