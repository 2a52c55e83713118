/* The element types of tiles, and conversions between them. An element is held as its bits. */
#ifndef PTO_TILE_ELEMENTS_H
#define PTO_TILE_ELEMENTS_H

#include <float.h>

#include "runtime/small_float.h"

/* Whatever stands above an element's width means nothing. */
typedef uint64_t pto_bits;

typedef struct pto_element pto_element;

struct pto_element {
    int bytes;
    int bits; /* of one number: half of all, where two floats are packed */
    bool is_signed;
    double (*decode)(const pto_element *type, pto_bits bits); /* NULL for an integer */
    pto_bits (*encode)(const pto_element *type, double value, pto_rounding mode);
    const pto_format *format;
    double largest; /* finite float */
};

static inline float pto_f32_from(pto_bits bits)
{
    uint32_t word = (uint32_t)bits;
    float value;
    memcpy(&value, &word, sizeof value);
    return value;
}

static inline pto_bits pto_f32_bits(float value)
{
    uint32_t word;
    memcpy(&word, &value, sizeof word);
    return word;
}

static inline double pto_f64_from(pto_bits bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline pto_bits pto_f64_bits(double value)
{
    pto_bits bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* For f32, and for bf16, which is its upper half. */
static inline double pto_decode_as_f32(const pto_element *type, pto_bits bits)
{
    return pto_f32_from(bits << (32 - type->bits));
}

static inline double pto_decode_by_format(const pto_element *type, pto_bits bits)
{
    return pto_decode(type->format, (uint32_t)bits);
}

static inline pto_bits pto_encode_by_format(const pto_element *type, double value,
                                            pto_rounding mode)
{
    return pto_encode(type->format, value, mode);
}

/* The host's own rounding is faster, but it may keep the payload of a NaN. */
static inline pto_bits pto_encode_as_f32(const pto_element *type, double value, pto_rounding mode)
{
    if (mode == PTO_NEAREST_EVEN && fabs(value) <= FLT_MAX)
        return pto_f32_bits((float)value);
    return pto_encode(type->format, value, mode);
}

static inline double pto_decode_as_f64(const pto_element *type, pto_bits bits)
{
    (void)type;
    return pto_f64_from(bits);
}

static inline pto_bits pto_encode_as_f64(const pto_element *type, double value, pto_rounding mode)
{
    (void)type, (void)mode;
    return pto_f64_bits(value);
}

static inline double pto_decode_as_hif8(const pto_element *type, pto_bits bits)
{
    (void)type;
    return pto_decode_hif8(bits & 0xFF);
}

static inline pto_bits pto_encode_as_hif8(const pto_element *type, double value, pto_rounding mode)
{
    (void)type, (void)mode;
    return pto_encode_hif8(value);
}

static inline double pto_decode_as_e8m0(const pto_element *type, pto_bits bits)
{
    (void)type;
    return pto_decode_e8m0(bits & 0xFF);
}

static inline pto_bits pto_encode_as_e8m0(const pto_element *type, double value, pto_rounding mode)
{
    (void)type;
    return pto_encode_e8m0(value, mode);
}

/* clang-format off */
static const pto_element pto_i8 = {.bytes = 1, .bits = 8, .is_signed = true};
static const pto_element pto_i16 = {.bytes = 2, .bits = 16, .is_signed = true};
static const pto_element pto_i32 = {.bytes = 4, .bits = 32, .is_signed = true};
static const pto_element pto_i64 = {.bytes = 8, .bits = 64, .is_signed = true};
static const pto_element pto_ui8 = {.bytes = 1, .bits = 8};
static const pto_element pto_ui16 = {.bytes = 2, .bits = 16};
static const pto_element pto_ui32 = {.bytes = 4, .bits = 32};
static const pto_element pto_ui64 = {.bytes = 8, .bits = 64};
static const pto_element pto_f64 = {8, 64, true, pto_decode_as_f64, pto_encode_as_f64, NULL, DBL_MAX};
static const pto_element pto_f32 = {4, 32, true, pto_decode_as_f32, pto_encode_as_f32, &pto_f32_format, FLT_MAX};
static const pto_element pto_f16 = {2, 16, true, pto_decode_by_format, pto_encode_by_format, &pto_f16_format, 65504};
static const pto_element pto_bf16 = {2, 16, true, pto_decode_as_f32, pto_encode_by_format, &pto_bf16_format, 0x1.FEp127};
static const pto_element pto_bf16x2 = {4, 16, true, pto_decode_as_f32, pto_encode_by_format, &pto_bf16_format, 0x1.FEp127};
static const pto_element pto_e4m3 = {1, 8, true, pto_decode_by_format, pto_encode_by_format, &pto_e4m3_format, 448};
static const pto_element pto_e5m2 = {1, 8, true, pto_decode_by_format, pto_encode_by_format, &pto_e5m2_format, 57344};
static const pto_element pto_e2m1x2 = {1, 4, true, pto_decode_by_format, pto_encode_by_format, &pto_e2m1_format, 6};
static const pto_element pto_e1m2x2 = {1, 4, true, pto_decode_by_format, pto_encode_by_format, &pto_e1m2_format, 1.75};
static const pto_element pto_hif8 = {1, 8, true, pto_decode_as_hif8, pto_encode_as_hif8, NULL, 32768};
static const pto_element pto_hif8x2 = {2, 8, true, pto_decode_as_hif8, pto_encode_as_hif8, NULL, 32768};
static const pto_element pto_e8m0 = {1, 8, false, pto_decode_as_e8m0, pto_encode_as_e8m0, NULL, 0x1p127};
/* clang-format on */

static inline double pto_real(const pto_element *type, pto_bits bits)
{
    return type->decode(type, bits);
}

static inline pto_bits pto_nearest(const pto_element *type, double value)
{
    return type->encode(type, value, PTO_NEAREST_EVEN);
}

static inline pto_bits pto_all_ones(const pto_element *type)
{
    return UINT64_MAX >> (64 - type->bits);
}

/* An integer in all 64 bits. */
static inline pto_bits pto_extended(const pto_element *type, pto_bits bits)
{
    pto_bits sign = (pto_bits)type->is_signed << (type->bits - 1);
    return ((bits & pto_all_ones(type)) ^ sign) - sign;
}

static inline bool pto_is_negative(const pto_element *type, pto_bits integer)
{
    return type->is_signed && integer >> (type->bits - 1) & 1;
}

static inline pto_bits pto_magnitude(const pto_element *type, pto_bits integer)
{
    pto_bits extended = pto_extended(type, integer);
    return pto_is_negative(type, integer) ? 0 - extended : extended;
}

/* How many numbers one element holds. */
static inline int64_t pto_lanes(const pto_element *type)
{
    return 8 * type->bytes / type->bits;
}

static inline pto_bits pto_make_integer(const pto_element *type, bool negative, pto_bits magnitude,
                                        bool saturates)
{
    pto_bits limit = pto_all_ones(type) >> type->is_signed;
    if (negative)
        limit = type->is_signed ? limit + 1 : 0;
    if (saturates && magnitude > limit)
        magnitude = limit;
    return negative ? 0 - magnitude : magnitude;
}

static inline double pto_whole(double value, pto_rounding mode)
{
    switch (mode) {
    case PTO_NEAREST_EVEN:
        return fabs(value - trunc(value)) == 0.5 ? 2 * round(value / 2) : round(value);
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

/* Without saturation an integer keeps the low bits, and an infinity has none. */
static inline pto_bits pto_real_to_integer(const pto_element *type, double value, pto_rounding mode,
                                           bool saturates)
{
    double magnitude = fabs(pto_whole(value, mode));
    pto_bits bits = 0;
    if (magnitude < 0x1p64)
        bits = (pto_bits)magnitude;
    else if (saturates && !isnan(value))
        bits = UINT64_MAX;
    else if (isfinite(value))
        bits = (pto_bits)fmod(magnitude, 0x1p64);
    return pto_make_integer(type, value < 0, bits, saturates);
}

/* Saturation turns NaN into 0. The exception is hif8, which keeps NaN and the infinities. */
static inline pto_bits pto_real_to_real(const pto_element *type, double value, pto_rounding mode,
                                        bool saturates)
{
    bool is_hif8 = !type->format && type->bits == 8 && type->is_signed;
    if (saturates && (isfinite(value) || !is_hif8))
        value = isnan(value) ? 0 : fmax(-type->largest, fmin(value, type->largest));
    return type->encode(type, value, mode);
}

/* Bits that a double has no room for are folded into one, so that a later rounding is exact. */
static inline double pto_integer_to_real(const pto_element *type, pto_bits integer)
{
    pto_bits magnitude = pto_magnitude(type, integer);
    if (magnitude >> DBL_MANT_DIG)
        magnitude = pto_round_bits(magnitude, 64 - DBL_MANT_DIG, false, PTO_TO_ODD)
                    << (64 - DBL_MANT_DIG);
    return pto_is_negative(type, integer) ? -(double)magnitude : (double)magnitude;
}

static inline double pto_number(const pto_element *type, pto_bits bits)
{
    return type->decode ? pto_real(type, bits) : pto_integer_to_real(type, bits);
}

/* A conversion of one number. There is one for each pair of classes, so that a kernel carries only
 * those that it needs. */
typedef pto_bits pto_converter(const pto_element *to, const pto_element *from, pto_bits bits,
                               pto_rounding mode, bool saturates);

static inline pto_bits pto_int_from_int(const pto_element *to, const pto_element *from,
                                        pto_bits bits, pto_rounding mode, bool saturates)
{
    (void)mode;
    return pto_make_integer(to, pto_is_negative(from, bits), pto_magnitude(from, bits), saturates);
}

static inline pto_bits pto_int_from_real(const pto_element *to, const pto_element *from,
                                         pto_bits bits, pto_rounding mode, bool saturates)
{
    return pto_real_to_integer(to, pto_real(from, bits), mode, saturates);
}

static inline pto_bits pto_real_from_int(const pto_element *to, const pto_element *from,
                                         pto_bits bits, pto_rounding mode, bool saturates)
{
    return pto_real_to_real(to, pto_integer_to_real(from, bits), mode, saturates);
}

/* Only a conversion to a smaller range saturates. */
static inline pto_bits pto_real_from_real(const pto_element *to, const pto_element *from,
                                          pto_bits bits, pto_rounding mode, bool saturates)
{
    return pto_real_to_real(to, pto_real(from, bits), mode,
                            saturates && from->largest > to->largest);
}

/* Between any two types, without saturation. */
static inline pto_bits pto_cast(const pto_element *to, const pto_element *from, pto_bits bits,
                                pto_rounding mode)
{
    if (to->decode)
        return to->encode(to, pto_number(from, bits), mode);
    return (from->decode ? pto_int_from_real : pto_int_from_int)(to, from, bits, mode, false);
}

/* What a conversion from a float type to itself does. */
static inline pto_bits pto_whole_from_real(const pto_element *to, const pto_element *from,
                                           pto_bits bits, pto_rounding mode, bool saturates)
{
    (void)saturates;
    return pto_nearest(to, pto_whole(pto_real(from, bits), mode));
}

#endif
