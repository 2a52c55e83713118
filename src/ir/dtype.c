#include "ir/dtype.h"

#include "base/integer.h"
#include "runtime/small_float.h"

#define X(id, name, bits, class) {name, bits, class},
const DTypeInfo dtype_table[DTYPE_COUNT] = {DTYPES(X)};
#undef X

static const pto_format *const formats[DTYPE_COUNT] = {
    [DTYPE_F16] = &pto_f16_format,   [DTYPE_BF16] = &pto_bf16_format, [DTYPE_F32] = &pto_f32_format,
    [DTYPE_E4M3] = &pto_e4m3_format, [DTYPE_E5M2] = &pto_e5m2_format,
};

DType dtype_integer(int bits, bool is_unsigned)
{
    DTypeClass class = is_unsigned ? CLASS_UNSIGNED : CLASS_SIGNLESS;
    for (DType dtype = 0; dtype < DTYPE_COUNT; dtype++)
        if (dtype_bits(dtype) == bits && dtype_class(dtype) == class)
            return dtype;
    return DTYPE_OPEN;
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
