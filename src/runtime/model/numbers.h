/* The values of lanes. Floats are worked on as doubles, which hold every one exactly and are wide
 * enough that rounding a sum, product, quotient or root a second time changes nothing. */
#ifndef C310_NUMBERS_H
#define C310_NUMBERS_H

#include "runtime/model/types.h"

/* The host is little-endian, like the machine. */
static inline uint64_t c310_get(const void *base, unsigned width, uint64_t index)
{
    const uint8_t *at = (const uint8_t *)base + index * width;
    uint64_t bits = 0;
    if (width == 4)
        return at[0] | (uint32_t)at[1] << 8 | (uint32_t)at[2] << 16 | (uint32_t)at[3] << 24;
    if (width == 2)
        return at[0] | (uint32_t)at[1] << 8;
    memcpy(&bits, at, width);
    return bits;
}

static inline void c310_put(void *base, unsigned width, uint64_t index, uint64_t bits)
{
    memcpy((uint8_t *)base + index * width, &bits, width);
}

static inline uint64_t c310_field(uint64_t word, int highest, int lowest)
{
    return word >> lowest & UINT64_MAX >> (63 - highest + lowest);
}

static inline uint64_t c310_round_up(uint64_t value, uint64_t unit)
{
    return (value + unit - 1) / unit * unit;
}

static inline int64_t c310_largest_integer(c310_type type)
{
    unsigned bits = 8 * c310_types[type].width - c310_is_signed(type);
    return bits >= 63 ? INT64_MAX : ((int64_t)1 << bits) - 1;
}

static inline int64_t c310_smallest_integer(c310_type type)
{
    return c310_is_signed(type) ? -c310_largest_integer(type) - 1 : 0;
}

static inline int64_t c310_integer(c310_type type, uint64_t bits)
{
    uint64_t sign = (uint64_t)c310_is_signed(type) << (8 * c310_types[type].width - 1);
    return (int64_t)((bits ^ sign) - sign);
}

static inline int64_t c310_clamp(c310_type type, int64_t value)
{
    int64_t smallest = c310_smallest_integer(type), largest = c310_largest_integer(type);
    return value < smallest ? smallest : value > largest ? largest : value;
}

static inline const pto_format *c310_format(c310_type type)
{
    switch (type) {
    case C310_F16:
        return &pto_f16_format;
    case C310_BF16:
        return &pto_bf16_format;
    case C310_E4M3:
        return &pto_e4m3_format;
    case C310_E5M2:
        return &pto_e5m2_format;
    case C310_E2M1:
        return &pto_e2m1_format;
    case C310_E1M2:
        return &pto_e1m2_format;
    default:
        return &pto_f32_format;
    }
}

typedef union {
    uint32_t bits;
    float value;
} c310_single;

/* Exact, except for 64-bit integers. */
static inline double c310_decode(c310_type type, uint64_t bits)
{
    c310_single single = {(uint32_t)(type == C310_BF16 ? bits << 16 : bits)};
    if (type == C310_F32 || type == C310_BF16)
        return single.value;
    if (c310_is_integer(type))
        return (double)c310_integer(type, bits);
    if (type == C310_HIF8)
        return pto_decode_hif8((uint32_t)bits);
    if (type == C310_E8M0)
        return pto_decode_e8m0((uint32_t)bits);
    return pto_decode(c310_format(type), (uint32_t)bits);
}

static inline double c310_largest_float(c310_type type)
{
    return type == C310_HIF8 ? 32768 : c310_decode(type, c310_format(type)->largest);
}

/* What saturation makes of a value before it is rounded. */
static inline double c310_saturate(c310_type type, double value)
{
    double largest = c310_largest_float(type);
    return isnan(value) ? 0 : fabs(value) > largest ? copysign(largest, value) : value;
}

static inline uint64_t c310_encode_float(c310_type type, double value, pto_rounding mode)
{
    if (type == C310_F32 && mode == PTO_NEAREST_EVEN) {
        c310_single single;
        single.value = (float)value;
        return single.bits;
    }
    if (type == C310_HIF8)
        return pto_encode_hif8(value);
    if (c310_is_in(type, C310_FP4) && isnan(value))
        return 0;
    return pto_encode(c310_format(type), value, mode);
}

static inline double c310_round_to_whole(double value, pto_rounding mode)
{
    switch (mode) {
    case PTO_NEAREST_EVEN:
        return rint(value);
    case PTO_NEAREST_AWAY:
        return round(value);
    case PTO_DOWN:
        return floor(value);
    case PTO_UP:
        return ceil(value);
    default:
        return trunc(value);
    }
}

/* Of a whole number. Infinities saturate in either mode, and NaN gives 0. */
static inline uint64_t c310_encode_integer(c310_type type, double value, bool saturates)
{
    const double two_to_64 = 18446744073709551616.0;
    int64_t smallest = c310_smallest_integer(type), largest = c310_largest_integer(type);
    if (isnan(value))
        return 0;
    if ((saturates || isinf(value)) && (value <= (double)smallest || value >= (double)largest))
        return (uint64_t)(value > 0 ? largest : smallest);
    uint64_t low = (uint64_t)fmod(fabs(value), two_to_64);
    return value < 0 ? 0 - low : low;
}

/* Rounds to odd, so that a later rounding to a narrower float is the only one that counts. */
static inline double c310_double_of(int64_t value)
{
    uint64_t magnitude = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    if (magnitude >> 53)
        magnitude = pto_round_bits(magnitude, 11, false, PTO_TO_ODD) << 11;
    return value < 0 ? -(double)magnitude : (double)magnitude;
}

/* a * b + c, rounded to odd for the same reason. The product is exact. */
static inline double c310_fused(double a, double b, double c)
{
    double product = a * b, sum = product + c, part = sum - product;
    double error = (product - (sum - part)) + (c - part);
    uint64_t bits;
    memcpy(&bits, &sum, sizeof bits);
    if (!isfinite(sum) || error == 0 || bits & 1)
        return sum;
    return nextafter(sum, error > 0 ? INFINITY : -INFINITY);
}

/* NaN wins, and +0 is above -0. */
static inline double c310_larger(double a, double b)
{
    return isnan(a) || a > b || (a == b && signbit(b)) ? a : b;
}

static inline double c310_smaller(double a, double b)
{
    return isnan(a) || a < b || (a == b && signbit(a)) ? a : b;
}

#endif
