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

#endif
