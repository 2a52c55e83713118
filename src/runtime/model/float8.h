/* Between the code of an 8-bit float and the bits of an f32, for the scalar unit, which has no such
 * instruction. The device and the host model run the same code. */
#ifndef PTO_FLOAT8_H
#define PTO_FLOAT8_H

#include <stdint.h>

/* clang-format off */
#if defined(__cplusplus)
#define PTO_SCALAR_CODE static [aicore] inline __attribute__((always_inline))
#else
#define PTO_SCALAR_CODE static inline
#endif
/* clang-format on */

/* Of a finite magnitude. */
PTO_SCALAR_CODE uint32_t pto_widen_float8(uint32_t magnitude, uint32_t fraction_bits, uint32_t bias)
{
    for (; magnitude && !(magnitude >> fraction_bits); magnitude *= 2)
        bias++;
    return magnitude ? (magnitude << (23 - fraction_bits)) + ((127 - bias) << 23) : 0;
}

/* Of a magnitude, to the nearest, ties to even. A NaN gives `overflow` too. */
PTO_SCALAR_CODE uint32_t pto_narrow_float8(uint32_t magnitude, uint32_t fraction_bits,
                                           uint32_t bias, uint32_t overflow)
{
    uint32_t exponent = magnitude >> 23, least_normal = 128 - bias;
    uint32_t dropped = 23 - fraction_bits + (exponent < least_normal ? least_normal - exponent : 0);
    if (dropped > 24)
        return 0;
    uint32_t scaled = magnitude - (((exponent < least_normal ? exponent : least_normal) - 1) << 23);
    uint32_t code = (scaled + (1U << (dropped - 1)) - 1 + (scaled >> dropped & 1)) >> dropped;
    return code < overflow ? code : overflow;
}

PTO_SCALAR_CODE uint32_t pto_from_e4m3(uint32_t code)
{
    uint32_t magnitude = code & 0x7F;
    return code >> 7 << 31 | (magnitude == 0x7F ? 0x7FC00000 : pto_widen_float8(magnitude, 3, 7));
}

PTO_SCALAR_CODE uint32_t pto_to_e4m3(uint32_t bits)
{
    return bits >> 31 << 7 | pto_narrow_float8(bits & 0x7FFFFFFF, 3, 7, 0x7F);
}

PTO_SCALAR_CODE uint32_t pto_from_e5m2(uint32_t code)
{
    uint32_t magnitude = code & 0x7F, special = magnitude == 0x7C ? 0x7F800000 : 0x7FC00000;
    return code >> 7 << 31 | (magnitude >= 0x7C ? special : pto_widen_float8(magnitude, 2, 15));
}

PTO_SCALAR_CODE uint32_t pto_to_e5m2(uint32_t bits)
{
    uint32_t magnitude = bits & 0x7FFFFFFF;
    return bits >> 31 << 7 |
           (magnitude > 0x7F800000 ? 0x7E : pto_narrow_float8(magnitude, 2, 15, 0x7C));
}

PTO_SCALAR_CODE uint32_t pto_from_e8m0(uint32_t code)
{
    return code == 0xFF ? 0x7FC00000 : code ? code << 23 : 0x400000;
}

/* Of the magnitude, with ties upward. */
PTO_SCALAR_CODE uint32_t pto_to_e8m0(uint32_t bits)
{
    uint32_t magnitude = bits & 0x7FFFFFFF;
    return magnitude < 0x600000 ? 0 : magnitude < 0x7F400000 ? (magnitude + 0x400000) >> 23 : 0xFF;
}

/* small_float.h describes the format. */
PTO_SCALAR_CODE uint32_t pto_from_hifloat8(uint32_t code)
{
    uint32_t sign = code >> 7 << 31, magnitude = code & 0x7F;
    if (magnitude < 8)
        return sign | (magnitude ? (104 + magnitude) << 23 : sign ? 0x7FC00000 : 0);
    if (magnitude == 0x6F)
        return sign | 0x7F800000;
    uint32_t width = magnitude >= 0x20 ? 1 + (magnitude >> 5) : magnitude >> 4;
    uint32_t fraction_bits = width > 2 ? 5 - width : 3, leading = 1U << width >> 1;
    uint32_t field = magnitude >> fraction_bits;
    uint32_t distance = leading ? leading | (field & (leading - 1)) : 0;
    return sign | (field & leading ? 127 - distance : 127 + distance) << 23 |
           (magnitude << (23 - fraction_bits) & 0x7FFFFF);
}

/* The bits that it takes to say how far the exponent of an f32's magnitude is from 0. */
PTO_SCALAR_CODE uint32_t pto_exponent_width(uint32_t magnitude)
{
    uint32_t exponent = magnitude >> 23, width = 0;
    for (uint32_t rest = exponent < 127 ? 127 - exponent : exponent - 127; rest; rest /= 2)
        width++;
    return width;
}

/* To the nearest, ties away from zero. */
PTO_SCALAR_CODE uint32_t pto_to_hifloat8(uint32_t bits)
{
    uint32_t sign = bits >> 31 << 7, magnitude = bits & 0x7FFFFFFF;
    if (magnitude > 0x7F800000 || magnitude >> 23 < 104)
        return magnitude > 0x7F800000 ? 0x80 : 0;
    uint32_t width = pto_exponent_width(magnitude);
    uint32_t dropped = width > 4 ? 23 : width > 2 ? 18 + width : 20;
    magnitude = (magnitude + (1U << (dropped - 1))) >> dropped << dropped;
    uint32_t exponent = magnitude >> 23;
    if (magnitude > 0x47000000 || exponent < 112)
        return sign | (exponent > 127 ? 0x6F : exponent > 104 ? exponent - 104 : 1);
    width = pto_exponent_width(magnitude);
    uint32_t fraction_bits = width > 2 ? 5 - width : 3;
    uint32_t field = exponent < 127 ? 127 - exponent : exponent - 127 - (1U << width >> 1);
    return sign | (width > 1 ? (width - 1) << 5 : 8U << width) | field << fraction_bits |
           (magnitude & 0x7FFFFF) >> (23 - fraction_bits);
}

#endif
