/* Binary floats narrower than double, bit for bit, in integer arithmetic. */
#ifndef PTO_SMALL_FLOAT_H
#define PTO_SMALL_FLOAT_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef enum {
    PTO_NEAREST_EVEN,
    PTO_NEAREST_AWAY,
    PTO_TOWARD_ZERO,
    PTO_DOWN,
    PTO_UP,
    PTO_TO_ODD,
} pto_rounding;

/* A sign bit, then a biased exponent, then a fraction. Codes above `largest` are not finite. */
typedef struct {
    int exponent_bits, fraction_bits, bias;
    uint32_t largest;  /* magnitude of the largest finite value */
    uint32_t overflow; /* what an infinity becomes: itself, or else NaN, or else `largest` */
    uint32_t nan;
} pto_format;

static const pto_format pto_f32_format = {8, 23, 127, 0x7F7FFFFF, 0x7F800000, 0x7FC00000};

static const pto_format pto_f16_format = {5, 10, 15, 0x7BFF, 0x7C00, 0x7E00};

static const pto_format pto_bf16_format = {8, 7, 127, 0x7F7F, 0x7F80, 0x7FC0};

static const pto_format pto_e5m2_format = {5, 2, 15, 0x7B, 0x7C, 0x7E};

static const pto_format pto_e4m3_format = {4, 3, 7, 0x7E, 0x7F, 0x7F};

static const pto_format pto_e2m1_format = {2, 1, 1, 7, 7, 0};

static const pto_format pto_e1m2_format = {1, 2, 1, 7, 7, 0};

static inline double pto_decode(const pto_format *format, uint32_t code)
{
    uint32_t sign = UINT32_C(1) << (format->exponent_bits + format->fraction_bits);
    uint32_t unit = UINT32_C(1) << format->fraction_bits;
    uint32_t magnitude = code & (sign - 1);
    int exponent = (int)(magnitude >> format->fraction_bits);
    double value;
    if (magnitude > format->largest)
        value = magnitude == format->overflow && magnitude != format->nan ? INFINITY : NAN;
    else if (exponent == 0)
        value = ldexp(magnitude, 1 - format->bias - format->fraction_bits);
    else
        value = ldexp(unit + magnitude % unit, exponent - format->bias - format->fraction_bits);
    return code & sign ? -value : value;
}

/* Drops the low `count` (1 to 63) bits of a magnitude. */
static inline uint64_t pto_round_bits(uint64_t magnitude, int count, bool negative,
                                      pto_rounding mode)
{
    uint64_t kept = magnitude >> count;
    uint64_t rest = magnitude - (kept << count);
    uint64_t half = UINT64_C(1) << (count - 1);
    switch (mode) {
    case PTO_NEAREST_EVEN:
        return kept + (rest + (kept & 1) > half);
    case PTO_NEAREST_AWAY:
        return kept + (rest >= half);
    case PTO_DOWN:
    case PTO_UP:
        return kept + (rest != 0 && negative == (mode == PTO_DOWN));
    case PTO_TO_ODD:
        return kept | (rest != 0);
    default:
        return kept;
    }
}

/* Rounds once. A finite value overflows only in a mode that may round it away from zero. */
static inline uint32_t pto_encode(const pto_format *format, double value, pto_rounding mode)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    bool negative = bits >> 63;
    uint32_t sign = (uint32_t)negative << (format->exponent_bits + format->fraction_bits);
    int stored = (int)(bits >> 52 & 0x7FF);
    uint64_t fraction = bits & ((UINT64_C(1) << 52) - 1);
    if (stored == 0x7FF)
        return sign | (fraction ? format->nan : format->overflow);

    /* The leading bit carries into the exponent field, so one sum serves subnormals too. */
    int exponent = stored - 1023 + format->bias;
    int dropped = 52 - format->fraction_bits + (exponent < 1 ? 1 - exponent : 0);
    uint64_t significand = fraction | (uint64_t)(stored != 0) << 52;
    uint64_t code = pto_round_bits(significand, dropped > 63 ? 63 : dropped, negative, mode);
    if (exponent > 1)
        code += (uint64_t)(exponent - 1) << format->fraction_bits;
    if (code <= format->largest)
        return sign | (uint32_t)code;
    bool away = mode <= PTO_NEAREST_AWAY || mode == (negative ? PTO_DOWN : PTO_UP);
    return sign | (away ? format->overflow : format->largest);
}

enum { PTO_HIF8_LARGEST = 0x6E, PTO_HIF8_INFINITY = 0x6F, PTO_HIF8_NAN = 0x80 };

/* After the sign, a prefix tells how many of the other bits are exponent. An exponent is a sign
 * and a magnitude whose leading 1 is not stored. The codes 1 to 7 are bare powers of two. */
static inline double pto_decode_hif8(uint32_t code)
{
    uint32_t magnitude = code & 0x7F;
    int exponent_bits = magnitude >= 0x20 ? 1 + (int)(magnitude >> 5) : magnitude >= 0x10;
    int fraction_bits = exponent_bits > 2 ? 5 - exponent_bits : 3;
    uint32_t unit = UINT32_C(1) << fraction_bits, leading = UINT32_C(1) << exponent_bits >> 1;
    uint32_t field = magnitude >> fraction_bits;
    int exponent = leading ? (int)(leading + field % leading) * (field & leading ? -1 : 1) : 0;
    double value = ldexp(unit + magnitude % unit, exponent - fraction_bits);
    if (magnitude < 8)
        value = magnitude ? ldexp(1, (int)magnitude - 23) : code & 0x80 ? NAN : 0;
    else if (magnitude == PTO_HIF8_INFINITY)
        value = INFINITY;
    return code & 0x80 ? -value : value;
}

/* The bits that the magnitude of an exponent takes. */
static inline int pto_hif8_exponent_bits(int exponent)
{
    int bits = 0;
    for (int rest = exponent < 0 ? -exponent : exponent; rest; rest /= 2)
        bits++;
    return bits;
}

static inline int pto_hif8_fraction_bits(int exponent)
{
    int exponent_bits = pto_hif8_exponent_bits(exponent);
    return exponent_bits > 4 ? 0 : exponent_bits > 2 ? 5 - exponent_bits : 3;
}

/* To the nearest, ties away from zero: the format has no even codes to prefer. */
static inline uint32_t pto_encode_hif8(double value)
{
    uint32_t sign = value < 0 ? 0x80 : 0;
    double magnitude = fmin(fabs(value), 0x1p16);
    if (isnan(value) || magnitude < 0x1p-23)
        return isnan(value) ? PTO_HIF8_NAN : 0;
    int shift = pto_hif8_fraction_bits(ilogb(magnitude)) - ilogb(magnitude);
    magnitude = fmax(ldexp(round(ldexp(magnitude, shift)), -shift), 0x1p-22);
    int exponent = ilogb(magnitude);
    if (magnitude > 0x1p15 || exponent < -15)
        return sign | (exponent > 0 ? PTO_HIF8_INFINITY : (uint32_t)(exponent + 23));
    int exponent_bits = pto_hif8_exponent_bits(exponent);
    int fraction_bits = pto_hif8_fraction_bits(exponent);
    int prefix = exponent_bits > 1 ? (exponent_bits - 1) << 5 : 8 << exponent_bits;
    int field = exponent < 0 ? -exponent : exponent - (1 << exponent_bits >> 1);
    int fraction = (int)ldexp(magnitude, fraction_bits - exponent) - (1 << fraction_bits);
    return sign | (uint32_t)(prefix | field << fraction_bits | fraction);
}

enum { PTO_E8M0_BIAS = 127, PTO_E8M0_NAN = 0xFF };

/* A power of two, without sign, zero or infinity. */
static inline double pto_decode_e8m0(uint32_t code)
{
    return code == PTO_E8M0_NAN ? NAN : ldexp(1, (int)code - PTO_E8M0_BIAS);
}

/* Of the magnitude. What is too small gives the smallest code, and what is too large NaN. */
static inline uint32_t pto_encode_e8m0(double value, pto_rounding mode)
{
    static const pto_format shifted = {9, 0, PTO_E8M0_BIAS + 2, 0x1FE, 0x1FF, 0x1FF};
    uint32_t code = pto_encode(&shifted, fabs(value), mode);
    return code < 2 ? 0 : code - 2 < PTO_E8M0_NAN ? code - 2 : PTO_E8M0_NAN;
}

#endif
