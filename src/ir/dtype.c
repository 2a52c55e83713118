#include "ir/dtype.h"

#include "base/integer.h"
#include "runtime/small_float.h"

#define X(id, name, bits, class) {name, bits, class},
static const struct {
    const char *name;
    int bits;
    DTypeClass class;
} dtypes[] = {DTYPES(X)};
#undef X

static const pto_format *const formats[DTYPE_COUNT] = {
    [DTYPE_F16] = &pto_f16_format,   [DTYPE_BF16] = &pto_bf16_format, [DTYPE_F32] = &pto_f32_format,
    [DTYPE_E4M3] = &pto_e4m3_format, [DTYPE_E5M2] = &pto_e5m2_format,
};

const char *dtype_name(DType dtype)
{
    return dtypes[dtype].name;
}

DTypeClass dtype_class(DType dtype)
{
    return dtypes[dtype].class;
}

int dtype_bits(DType dtype)
{
    return dtypes[dtype].bits;
}

int64_t dtype_bytes(DType dtype)
{
    return (dtypes[dtype].bits + 7) / 8;
}

bool dtype_is_integer(DType dtype)
{
    DTypeClass class = dtype_class(dtype);
    return class == CLASS_SIGNLESS || class == CLASS_SIGNED || class == CLASS_UNSIGNED;
}

bool dtype_is_unsigned(DType dtype)
{
    return dtype_class(dtype) == CLASS_UNSIGNED;
}

bool dtype_is_float(DType dtype)
{
    return dtype_class(dtype) == CLASS_FLOAT;
}

DType dtype_integer(int bits, bool is_unsigned)
{
    DTypeClass class = is_unsigned ? CLASS_UNSIGNED : CLASS_SIGNLESS;
    for (DType dtype = 0; dtype < DTYPE_COUNT; dtype++)
        if (dtypes[dtype].bits == bits && dtypes[dtype].class == class)
            return dtype;
    return DTYPE_OPEN;
}

DType dtype_canonical(DType dtype)
{
    if (dtype == DTYPE_INDEX || dtype_class(dtype) == CLASS_SIGNED)
        return dtype_integer(dtype_bits(dtype), false);
    return dtype;
}

int64_t dtype_wrap(DType dtype, int64_t value)
{
    if (dtype == DTYPE_I1 || dtype_is_unsigned(dtype))
        return (int64_t)zero_extend(value, dtype_bits(dtype));
    return sign_extend(value, dtype_bits(dtype));
}

bool dtype_has_literals(DType dtype)
{
    return dtype == DTYPE_F64 || formats[dtype];
}

uint64_t dtype_encode(DType dtype, double value)
{
    if (formats[dtype])
        return pto_encode(formats[dtype], value, PTO_NEAREST_EVEN);
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

double dtype_decode(DType dtype, uint64_t bits)
{
    if (formats[dtype])
        return pto_decode(formats[dtype], (uint32_t)bits);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}
