/* Scalars as text: literals, and conversions between types. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/integer.h"
#include "emit/shared.h"

static bool is_small_float(DType dtype)
{
    return !dtype_is_integer(dtype) && dtype != DTYPE_F32 && dtype != DTYPE_F64;
}

/* The shortest that reads back as the same number, with a point whatever the locale has. */
static const char *real_literal(Emitter *e, double value, DType dtype)
{
    enum { DOUBLE_DIGITS = 17 };
    char digits[48];
    for (int precision = 6; precision <= DOUBLE_DIGITS; precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, value);
        if ((dtype == DTYPE_F32 ? strtof(digits, NULL) : strtod(digits, NULL)) == value)
            break;
    }
    int whole = (int)strspn(digits, "-0123456789");
    const char *rest = digits + whole + strcspn(digits + whole, "0123456789e");
    return c_format(e, "%.*s%s%s%s", whole, digits, *rest == 'e' ? "" : ".", *rest ? rest : "0",
                    dtype == DTYPE_F32 ? "f" : "");
}

const char *c_constant(Emitter *e, DType dtype, int64_t integer_or_bits)
{
    if (!dtype_is_integer(dtype)) {
        uint64_t bits = zero_extend(integer_or_bits, dtype_bits(dtype));
        if (is_small_float(dtype) || !isfinite(dtype_decode(dtype, bits)))
            return e->backend->float_from_bits(e, dtype, bits);
        return real_literal(e, dtype_decode(dtype, bits), dtype);
    }
    int64_t integer = dtype_wrap(dtype, integer_or_bits);
    if (dtype == DTYPE_I1)
        return integer ? "true" : "false";
    if (dtype_is_unsigned(dtype))
        return c_format(e, "%" PRIu64 "%s", (uint64_t)integer, dtype_bits(dtype) < 32 ? "" : "U");
    if (integer == INT64_MIN || (integer == INT32_MIN && dtype_bits(dtype) == 32))
        return integer == INT64_MIN ? "INT64_MIN" : "INT32_MIN";
    return c_decimal(e->phrases, integer);
}

const char *c_integer(Emitter *e, const Value *value, bool as_unsigned)
{
    DType dtype = value->type->dtype;
    if (dtype == DTYPE_I1)
        return c_format(e, as_unsigned ? "(int32_t)%s" : "(-(int32_t)%s)", c_value(e, value));
    if (dtype_is_unsigned(dtype) == as_unsigned)
        return c_value(e, value);
    DType other = dtype_integer(dtype_bits(dtype), as_unsigned);
    int64_t constant;
    if (constant_integer(value, &constant))
        return c_constant(e, other, constant);
    return C_JOIN(e, "(", c_scalar_type(e, other), ")", c_value(e, value));
}

const char *c_real(Emitter *e, const Value *value)
{
    DType dtype = value->type->dtype;
    double constant;
    if (!is_small_float(dtype))
        return c_value(e, value);
    if (dtype_has_literals(dtype) && constant_float(value, &constant))
        return c_constant(e, DTYPE_F32, (int64_t)dtype_encode(DTYPE_F32, constant));
    return e->backend->widen(e, dtype, c_value(e, value));
}

const char *c_rounded(Emitter *e, DType dtype, const char *real)
{
    return is_small_float(dtype) ? e->backend->narrow(e, dtype, real) : real;
}

/* An integer that a float holds exactly, and that rounds to bf16 as this one does: for each band
 * of magnitudes, the bits that a float has no room for are folded into one. */
static const char *shortened_integer(Emitter *e, const char *x, int bits, bool is_unsigned)
{
    enum { FLOAT_BITS = 24, BAND_BITS = 14 };
    Text text = {.arena = e->phrases};
    const char *kept = x;
    const char *type = is_unsigned ? "uint64_t" : "int64_t";
    for (int dropped = 0; FLOAT_BITS + dropped < bits && FLOAT_BITS + dropped < 64;
         dropped += BAND_BITS) {
        int64_t limit = INT64_C(1) << (FLOAT_BITS + dropped);
        int64_t mask = (INT64_C(1) << (dropped + BAND_BITS)) - 1;
        if (!is_unsigned)
            text_format(&text, "%s > -%" PRId64 " && ", x, limit);
        text_format(&text, "%s < %" PRId64 " ? %s : ", x, limit, kept);
        kept = c_format(e, "(%s | ((%s & %" PRId64 ") + %" PRId64 ")) & ~(%s)%" PRId64, x, x, mask,
                        mask, type, mask);
    }
    return kept == x ? x : c_format(e, "(%s%s)", text_string(&text), kept);
}

/* The compiler for C310 converts only between floats and signed integers. Half of a large number,
 * with its last bit kept, rounds as the whole does. */
static const char *integer_to_float(Emitter *e, const Value *value, DType to, bool is_unsigned)
{
    const char *x = c_integer(e, value, is_unsigned), *real = to == DTYPE_F64 ? "double" : "float";
    int bits = dtype_bits(value->type->dtype);
    if (to == DTYPE_BF16)
        x = shortened_integer(e, x, bits, is_unsigned);
    if (!is_unsigned || bits < 64)
        return c_rounded(e, to, c_format(e, "(%s)%s%s", real, is_unsigned ? "(int64_t)" : "", x));
    const char *whole = name_fresh(&e->names, "whole");
    write_line(&e->out, "uint64_t %s = %s;", whole, x);
    return c_rounded(
        e, to,
        c_format(e, "(%s >> 63 ? 2 * (%s)(int64_t)(%s >> 1 | (%s & 1)) : (%s)(int64_t)%s)", whole,
                 real, whole, whole, real, whole));
}

/* Of a float that the integer type has room for; through signed integers, for the same reason. */
static const char *truncated(Emitter *e, const char *x, DType real, DType integer)
{
    const char *type = c_scalar_type(e, integer);
    if (!dtype_is_unsigned(integer))
        return c_format(e, "(%s)%s", type, x);
    const char *small = c_format(e, "(%s)(int64_t)%s", type, x);
    if (integer != DTYPE_UI64)
        return small;
    const char *top = real_literal(e, 0x1p63, real);
    return c_format(e, "(%s < %s ? %s : (uint64_t)(int64_t)(%s - %s) | 1ULL << 63)", x, top, small,
                    x, top);
}

static const char *float_to_integer(Emitter *e, const Value *value, DType to, bool is_unsigned)
{
    const char *x = c_real(e, value);
    if (to == DTYPE_I1)
        return c_format(e, is_unsigned ? "(%s >= 1)" : "(%s <= -1)", x);
    int bits = dtype_bits(to);
    DType real = value->type->dtype == DTYPE_F64 ? DTYPE_F64 : DTYPE_F32;
    DType exact = dtype_integer(bits, is_unsigned);
    double above = ldexp(1, bits - !is_unsigned), lowest = is_unsigned ? 0 : -above;
    int64_t largest = (int64_t)(zero_extend(-1, bits) >> !is_unsigned), smallest = ~largest;
    double constant;
    if (constant_float(value, &constant)) {
        if (isnan(constant) || constant >= above || constant <= lowest)
            return c_constant(e, to, isnan(constant) ? 0 : constant > 0 ? largest : smallest);
        return c_constant(e, to, is_unsigned ? (int64_t)(uint64_t)constant : (int64_t)constant);
    }
    return c_format(e, "(%s)(%s >= %s ? %s : %s > %s ? %s : %s < 0 ? %s : 0)", c_scalar_type(e, to),
                    x, real_literal(e, above, real), c_constant(e, exact, largest), x,
                    real_literal(e, lowest, real), truncated(e, x, real, exact), x,
                    c_constant(e, exact, is_unsigned ? 0 : smallest));
}

/* NULL unless the value is a constant that a double holds exactly. */
static const char *folded_to_float(Emitter *e, const Value *value, DType to, bool is_unsigned)
{
    double real;
    int64_t integer;
    if (constant_integer(value, &integer)) {
        int bits = dtype_bits(value->type->dtype);
        integer = is_unsigned ? (int64_t)zero_extend(integer, bits) : sign_extend(integer, bits);
        if (integer > INT64_C(1) << 53 || integer < (is_unsigned ? 0 : -(INT64_C(1) << 53)))
            return NULL;
        real = (double)integer;
    } else if (!constant_float(value, &real)) {
        return NULL;
    }
    return dtype_has_literals(to) ? c_constant(e, to, (int64_t)dtype_encode(to, real)) : NULL;
}

static const char *between_integers(Emitter *e, const Value *value, DType to, bool is_unsigned)
{
    int bits = dtype_bits(value->type->dtype);
    int64_t constant;
    if (constant_integer(value, &constant))
        return c_constant(e, to,
                          is_unsigned ? (int64_t)zero_extend(constant, bits)
                                      : sign_extend(constant, bits));
    if (to == DTYPE_I1)
        return c_format(e, "((%s & 1) != 0)", c_value(e, value));
    return C_JOIN(e, "(", c_scalar_type(e, to), ")",
                  dtype_bits(to) > bits ? c_integer(e, value, is_unsigned) : c_value(e, value));
}

const char *c_conversion(Emitter *e, const Value *value, DType to, bool as_unsigned)
{
    DType from = value->type->dtype;
    if (dtype_canonical(from) == dtype_canonical(to))
        return c_value(e, value);
    if (dtype_is_integer(to))
        return (dtype_is_integer(from) ? between_integers : float_to_integer)(e, value, to,
                                                                              as_unsigned);
    const char *folded = folded_to_float(e, value, to, as_unsigned);
    if (folded)
        return folded;
    if (dtype_is_integer(from))
        return integer_to_float(e, value, to, as_unsigned);
    if (is_small_float(to))
        return c_rounded(e, to, c_real(e, value));
    if (to == DTYPE_F32 && is_small_float(from))
        return c_real(e, value);
    return c_format(e, "(%s)%s", c_scalar_type(e, to), c_real(e, value));
}

const char *c_converted(Emitter *e, const Value *value, DType to)
{
    DType integer = dtype_is_integer(value->type->dtype) ? value->type->dtype : to;
    return c_conversion(e, value, to, integer == DTYPE_I1 || dtype_is_unsigned(integer));
}
