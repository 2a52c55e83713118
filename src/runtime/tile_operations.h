/* What tile ops compute for one element. A float operation rounds to the element type; an integer
 * one wraps, and is defined for every operand. */
#ifndef PTO_TILE_OPERATIONS_H
#define PTO_TILE_OPERATIONS_H

#include "runtime/tile_elements.h"

typedef pto_bits pto_unary(const pto_element *type, pto_bits a);

typedef pto_bits pto_binary(const pto_element *type, pto_bits a, pto_bits b);

typedef pto_bits pto_ternary(const pto_element *type, pto_bits a, pto_bits b, pto_bits c);

/* A comparison is the set of the outcomes for which it holds. */
typedef enum {
    PTO_LESS = 1,
    PTO_EQUAL = 2,
    PTO_GREATER = 4,
    PTO_UNORDERED = 8,
    PTO_AT_MOST = PTO_LESS | PTO_EQUAL,
    PTO_AT_LEAST = PTO_GREATER | PTO_EQUAL,
    PTO_UNEQUAL = PTO_LESS | PTO_GREATER | PTO_UNORDERED,
} pto_order;

static inline pto_order pto_order_of(const pto_element *type, pto_bits a, pto_bits b)
{
    if (type->decode) {
        double x = pto_real(type, a), y = pto_real(type, b);
        return x < y ? PTO_LESS : x > y ? PTO_GREATER : x == y ? PTO_EQUAL : PTO_UNORDERED;
    }
    pto_bits bias = (pto_bits)type->is_signed << 63;
    pto_bits x = pto_extended(type, a) ^ bias, y = pto_extended(type, b) ^ bias;
    return x < y ? PTO_LESS : x > y ? PTO_GREATER : PTO_EQUAL;
}

static inline pto_bits pto_same(const pto_element *type, pto_bits a)
{
    (void)type;
    return a;
}

/* One step of an operation that the machine works out in f32. */
static inline double pto_in_f32(double value)
{
    return pto_f32_from(pto_nearest(&pto_f32, value));
}

static inline pto_bits pto_real_abs(const pto_element *type, pto_bits a)
{
    return a & pto_all_ones(type) >> 1;
}

static inline pto_bits pto_real_neg(const pto_element *type, pto_bits a)
{
    return a ^ (pto_bits)1 << (type->bits - 1);
}

static inline pto_bits pto_real_exp(const pto_element *type, pto_bits a)
{
    return pto_nearest(type, exp(pto_real(type, a)));
}

static inline pto_bits pto_real_log(const pto_element *type, pto_bits a)
{
    return pto_nearest(type, log(pto_real(type, a)));
}

static inline pto_bits pto_real_sqrt(const pto_element *type, pto_bits a)
{
    return pto_nearest(type, sqrt(pto_real(type, a)));
}

static inline pto_bits pto_real_rsqrt(const pto_element *type, pto_bits a)
{
    return pto_nearest(type, pto_in_f32(1 / pto_in_f32(sqrt(pto_real(type, a)))));
}

static inline pto_bits pto_real_recip(const pto_element *type, pto_bits a)
{
    return pto_nearest(type, 1 / pto_real(type, a));
}

static inline pto_bits pto_real_add(const pto_element *type, pto_bits a, pto_bits b)
{
    return pto_nearest(type, pto_real(type, a) + pto_real(type, b));
}

static inline pto_bits pto_real_sub(const pto_element *type, pto_bits a, pto_bits b)
{
    return pto_nearest(type, pto_real(type, a) - pto_real(type, b));
}

static inline pto_bits pto_real_mul(const pto_element *type, pto_bits a, pto_bits b)
{
    return pto_nearest(type, pto_real(type, a) * pto_real(type, b));
}

static inline pto_bits pto_real_div(const pto_element *type, pto_bits a, pto_bits b)
{
    return pto_nearest(type, pto_real(type, a) / pto_real(type, b));
}

/* NaN wins, and +0 is above -0. */
static inline pto_bits pto_real_max(const pto_element *type, pto_bits a, pto_bits b)
{
    double x = pto_real(type, a), y = pto_real(type, b);
    return x == y ? a & b : x > y || isnan(x) ? a : b;
}

static inline pto_bits pto_real_min(const pto_element *type, pto_bits a, pto_bits b)
{
    double x = pto_real(type, a), y = pto_real(type, b);
    return x == y ? a | b : x < y || isnan(x) ? a : b;
}

static inline pto_bits pto_real_relu(const pto_element *type, pto_bits a)
{
    return pto_real_max(type, a, 0);
}

static inline pto_bits pto_real_add_relu(const pto_element *type, pto_bits a, pto_bits b)
{
    return pto_real_relu(type, pto_real_add(type, a, b));
}

static inline pto_bits pto_real_sub_relu(const pto_element *type, pto_bits a, pto_bits b)
{
    return pto_real_relu(type, pto_real_sub(type, a, b));
}

static inline pto_bits pto_real_add_add(const pto_element *type, pto_bits a, pto_bits b, pto_bits c)
{
    return pto_real_add(type, pto_real_add(type, a, b), c);
}

static inline pto_bits pto_real_sub_add(const pto_element *type, pto_bits a, pto_bits b, pto_bits c)
{
    return pto_real_add(type, pto_real_sub(type, a, b), c);
}

/* Rounds once: in f16, every sum that is near a tie is exact in a double. */
static inline pto_bits pto_real_mul_add(const pto_element *type, pto_bits a, pto_bits b, pto_bits c)
{
    double x = pto_real(type, a), y = pto_real(type, b), z = pto_real(type, c);
    return pto_nearest(type, type->bits == 32 ? fmaf((float)x, (float)y, (float)z) : x * y + z);
}

static inline pto_bits pto_real_scale_add(const pto_element *type, pto_bits a, pto_bits b,
                                          pto_bits c)
{
    return pto_real_mul_add(type, a, c, b);
}

static inline pto_bits pto_real_scale_add_relu(const pto_element *type, pto_bits a, pto_bits b,
                                               pto_bits c)
{
    return pto_real_relu(type, pto_real_scale_add(type, a, b, c));
}

static inline pto_bits pto_real_prelu(const pto_element *type, pto_bits a, pto_bits b)
{
    return pto_real(type, a) > 0 ? a : pto_real_mul(type, a, b);
}

static inline pto_bits pto_real_expdif(const pto_element *type, pto_bits a, pto_bits b)
{
    return pto_nearest(type, pto_in_f32(exp(pto_in_f32(pto_real(type, a) - pto_real(type, b)))));
}

static inline pto_bits pto_real_pow(const pto_element *type, pto_bits a, pto_bits b)
{
    return pto_nearest(type, pto_in_f32(pow(pto_real(type, a), pto_real(type, b))));
}

static inline pto_bits pto_real_fmod(const pto_element *type, pto_bits a, pto_bits b)
{
    double x = pto_real(type, a), y = pto_real(type, b);
    return pto_nearest(type, pto_in_f32(x - pto_in_f32(trunc(pto_in_f32(x / y)) * y)));
}

static inline double pto_with_sign_of(double divisor, double rest)
{
    return rest != 0 && (rest < 0) != (divisor < 0) ? rest + divisor : rest;
}

/* A quotient that rounds up to a whole number leaves a rest of the wrong sign. */
static inline pto_bits pto_real_rem(const pto_element *type, pto_bits a, pto_bits b)
{
    double x = pto_real(type, a), y = pto_real(type, b);
    double rest = pto_in_f32(x - pto_in_f32(floor(pto_in_f32(x / y)) * y));
    return pto_nearest(type, pto_in_f32(pto_with_sign_of(y, rest)));
}

static inline pto_bits pto_exact_fmod(const pto_element *type, pto_bits a, pto_bits b)
{
    return pto_nearest(type, fmod(pto_real(type, a), pto_real(type, b)));
}

static inline pto_bits pto_exact_rem(const pto_element *type, pto_bits a, pto_bits b)
{
    double y = pto_real(type, b);
    return pto_nearest(type, pto_with_sign_of(y, fmod(pto_real(type, a), y)));
}

static inline pto_bits pto_int_abs(const pto_element *type, pto_bits a)
{
    return pto_magnitude(type, a);
}

static inline pto_bits pto_int_neg(const pto_element *type, pto_bits a)
{
    return pto_extended(type, 0 - a);
}

static inline pto_bits pto_int_not(const pto_element *type, pto_bits a)
{
    return pto_extended(type, ~a);
}

static inline pto_bits pto_int_relu(const pto_element *type, pto_bits a)
{
    return pto_is_negative(type, a) ? 0 : a;
}

static inline pto_bits pto_int_add(const pto_element *type, pto_bits a, pto_bits b)
{
    return pto_extended(type, a + b);
}

static inline pto_bits pto_int_sub(const pto_element *type, pto_bits a, pto_bits b)
{
    return pto_extended(type, a - b);
}

static inline pto_bits pto_int_mul(const pto_element *type, pto_bits a, pto_bits b)
{
    return pto_extended(type, a * b);
}

static inline pto_bits pto_int_and(const pto_element *type, pto_bits a, pto_bits b)
{
    return pto_extended(type, a & b);
}

static inline pto_bits pto_int_or(const pto_element *type, pto_bits a, pto_bits b)
{
    return pto_extended(type, a | b);
}

static inline pto_bits pto_int_xor(const pto_element *type, pto_bits a, pto_bits b)
{
    return pto_extended(type, a ^ b);
}

static inline pto_bits pto_int_max(const pto_element *type, pto_bits a, pto_bits b)
{
    return pto_order_of(type, a, b) == PTO_LESS ? b : a;
}

static inline pto_bits pto_int_min(const pto_element *type, pto_bits a, pto_bits b)
{
    return pto_order_of(type, a, b) == PTO_LESS ? a : b;
}

static inline pto_bits pto_int_add_relu(const pto_element *type, pto_bits a, pto_bits b)
{
    return pto_int_relu(type, a + b);
}

static inline pto_bits pto_int_add_add(const pto_element *type, pto_bits a, pto_bits b, pto_bits c)
{
    return pto_int_add(type, pto_int_add(type, a, b), c);
}

static inline pto_bits pto_int_sub_add(const pto_element *type, pto_bits a, pto_bits b, pto_bits c)
{
    return pto_int_add(type, pto_int_sub(type, a, b), c);
}

/* A zero divisor gives 0, as a quotient and as a remainder. */
static inline pto_bits pto_int_div(const pto_element *type, pto_bits a, pto_bits b)
{
    pto_bits divisor = pto_magnitude(type, b);
    pto_bits quotient = divisor ? pto_magnitude(type, a) / divisor : 0;
    return pto_is_negative(type, a ^ b) ? 0 - quotient : quotient;
}

static inline pto_bits pto_int_recip(const pto_element *type, pto_bits a)
{
    return pto_int_div(type, 1, a);
}

static inline pto_bits pto_int_fmod(const pto_element *type, pto_bits a, pto_bits b)
{
    return pto_magnitude(type, b) ? pto_extended(type, a - pto_int_div(type, a, b) * b) : 0;
}

static inline pto_bits pto_int_rem(const pto_element *type, pto_bits a, pto_bits b)
{
    pto_bits rest = pto_int_fmod(type, a, b);
    return rest && pto_is_negative(type, rest ^ b) ? rest + b : rest;
}

static inline pto_bits pto_int_shl(const pto_element *type, pto_bits a, pto_bits b)
{
    pto_bits count = b & pto_all_ones(type);
    return count < (pto_bits)type->bits ? a << count : 0;
}

static inline pto_bits pto_int_shr(const pto_element *type, pto_bits a, pto_bits b)
{
    pto_bits count = b & pto_all_ones(type), sign = pto_is_negative(type, a) ? UINT64_MAX : 0;
    return count < (pto_bits)type->bits ? ((pto_extended(type, a) ^ sign) >> count) ^ sign : sign;
}

static inline pto_bits pto_int_pow(const pto_element *type, pto_bits a, pto_bits b)
{
    pto_bits base = pto_is_negative(type, b) ? pto_int_recip(type, a) : a, power = 1;
    for (pto_bits rest = pto_magnitude(type, b); rest; rest >>= 1, base *= base)
        power *= rest & 1 ? base : 1;
    return power;
}

#endif
