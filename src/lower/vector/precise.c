/* The high-precision forms, on f32. The machine's division, root, exponential and logarithm are
 * good to one unit in the last place, and flush subnormals to zero; these scale around the flush,
 * and correct the last bit with a fused multiply-add where a residual can be had exactly. */
#include <float.h>
#include <math.h>

#include "lower/vector/lanes.h"

enum { FRACTION_MASK = (1 << FRACTION_BITS) - 1, LIFT_BITS = 24 };

static const double lift = 0x1p24; /* makes every subnormal normal */

static Value *magnitude(Scope *s, Value *a)
{
    return reg_unary(s, OP_VABS, a);
}

static Value *with_sign_of(Scope *s, Value *size, Value *a)
{
    Value *sign = reg_with(s, OP_VAND, reg_unsigned(s, a), 0x80000000);
    return reg_as(s, reg_binary(s, OP_VOR, reg_unsigned(s, size), sign), DTYPE_F32);
}

static Value *biased_exponent(Scope *s, Value *a)
{
    return reg_with(s, OP_VSHRS, reg_as(s, magnitude(s, a), DTYPE_I32), FRACTION_BITS);
}

static Value *power_of_two(Scope *s, Value *exponent)
{
    Value *biased = reg_unsigned(s, reg_with(s, OP_VADDS, exponent, BIAS));
    return reg_as(s, reg_with(s, OP_VSHLS, biased, FRACTION_BITS), DTYPE_F32);
}

Value *scale_by_power(Scope *s, Value *a, Value *exponent)
{
    exponent = reg_with(s, OP_VMINS, reg_with(s, OP_VMAXS, exponent, -2 * (BIAS - 2)), 2 * BIAS);
    Value *half = reg_with(s, OP_VSHRS, exponent, 1);
    a = reg_binary(s, OP_VMUL, a, power_of_two(s, half));
    return reg_binary(s, OP_VMUL, a, power_of_two(s, reg_binary(s, OP_VSUB, exponent, half)));
}

/* The number, times `lift` where the mask says so. */
typedef struct {
    Value *number, *mask;
} Lifted;

static Lifted lift_below(Scope *s, Value *a, double bound)
{
    Value *mask = reg_compare_with(s, CMP_LT, magnitude(s, a), bound);
    return (Lifted){reg_select(s, mask, reg_with(s, OP_VMULS, a, lift), a), mask};
}

/* Splits a finite number other than zero into a signed significand in [1, 2) and an exponent, and
 * leaves the others as they are. */
static Pair split(Scope *s, Value *a)
{
    Lifted lifted = lift_below(s, a, FLT_MIN);
    Value *exponent = biased_exponent(s, lifted.number);
    exponent = reg_select(s, lifted.mask, reg_with(s, OP_VADDS, exponent, -LIFT_BITS), exponent);
    Value *bits = reg_with(s, OP_VAND, reg_unsigned(s, lifted.number), 0x80000000 | FRACTION_MASK);
    Value *significand = reg_as(s, reg_with(s, OP_VOR, bits, BIAS << FRACTION_BITS), DTYPE_F32);
    Value *is_plain = mask_finite(s, a);
    is_plain = mask_binary(s, OP_PAND, is_plain, reg_compare_with(s, CMP_NE, a, 0));
    return (Pair){reg_select(s, is_plain, significand, a), exponent};
}

/* Zeros, infinities and NaN take no correction. */
static Value *corrected(Scope *s, Value *estimate, Value *correction)
{
    Value *helps = reg_compare_with(s, CMP_GT, magnitude(s, correction), 0);
    helps = mask_binary(s, OP_PAND, helps, mask_finite(s, correction));
    return reg_select(s, helps, reg_binary(s, OP_VADD, estimate, correction), estimate);
}

Value *precise_divide(Scope *s, Value *a, Value *b)
{
    Pair x = split(s, a);
    Pair y = split(s, b);
    Value *exponent = reg_binary(s, OP_VSUB, x.second, y.second);
    Value *quotient = reg_binary(s, OP_VDIV, x.first, y.first);
    Value *residual = reg_multiply_add(s, reg_unary(s, OP_VNEG, quotient), y.first, x.first);
    return scale_by_power(s, corrected(s, quotient, reg_binary(s, OP_VDIV, residual, y.first)),
                          exponent);
}

Value *precise_sqrt(Scope *s, Value *a)
{
    Lifted lifted = lift_below(s, a, 1);
    Value *root = reg_unary(s, OP_VSQRT, lifted.number);
    Value *residual = reg_multiply_add(s, reg_unary(s, OP_VNEG, root), root, lifted.number);
    root = corrected(s, root, reg_binary(s, OP_VDIV, residual, reg_binary(s, OP_VADD, root, root)));
    return reg_select(s, lifted.mask, reg_with(s, OP_VMULS, root, 1 / sqrt(lift)), root);
}

/* A subnormal result is the square of a normal one. */
Value *precise_exp(Scope *s, Value *a)
{
    Value *direct = reg_unary(s, OP_VEXP, a);
    Value *root = reg_unary(s, OP_VEXP, reg_with(s, OP_VMULS, a, 0.5));
    Value *square = reg_binary(s, OP_VMUL, root, root);
    return reg_select(s, reg_compare_with(s, CMP_LT, direct, FLT_MIN), square, direct);
}

Value *precise_log(Scope *s, Value *a)
{
    const double log_of_lift = 16.635532333438686;
    Lifted lifted = lift_below(s, a, FLT_MIN);
    Value *logarithm = reg_unary(s, OP_VLN, lifted.number);
    return reg_select(s, lifted.mask, reg_with(s, OP_VADDS, logarithm, -log_of_lift), logarithm);
}

/* A magnitude as a whole number below 2^24, and the biased exponent that goes with it. */
static Pair as_integer(Scope *s, Value *a)
{
    Value *exponent = reg_with(s, OP_VMAXS, biased_exponent(s, a), 1);
    Value *above =
        reg_with(s, OP_VSHLS, reg_unsigned(s, reg_with(s, OP_VADDS, exponent, -1)), FRACTION_BITS);
    return (Pair){reg_binary(s, OP_VSUB, reg_unsigned(s, magnitude(s, a)), above), exponent};
}

/* Long division of the significands, eight bits a trip. */
Value *exact_fmod(Scope *s, Value *a, Value *b)
{
    enum { STEP_BITS = 8, TRIPS = 32 };
    Pair x = as_integer(s, a);
    Pair y = as_integer(s, b);
    Value *rest = x.first;
    Value *divisor = reg_with(s, OP_VMAXS, y.first, 1);
    Value *distance = reg_with(s, OP_VMAXS, reg_binary(s, OP_VSUB, x.second, y.second), 0);
    Loop loop;
    loop_begin(s, &loop, count_exactly(s, TRIPS));
    loop_carry(s, &loop, &rest);
    loop_carry(s, &loop, &distance);
    Value *step = reg_with(s, OP_VMINS, distance, STEP_BITS);
    distance = reg_binary(s, OP_VSUB, distance, step);
    rest = reg_binary(s, OP_VSHL, rest, step);
    rest = reg_binary(s, OP_VSUB, rest,
                      reg_binary(s, OP_VMUL, reg_binary(s, OP_VDIV, rest, divisor), divisor));
    loop_end(s, &loop);

    Value *size = convert_plainly(s, lanes_in(reg_as(s, rest, DTYPE_I32)), DTYPE_F32).reg;
    size = scale_by_power(s, size, reg_with(s, OP_VADDS, y.second, -BIAS - FRACTION_BITS));
    Value *divisor_size = magnitude(s, b);
    Value *result = with_sign_of(s, size, a);
    result = reg_select(s, reg_compare(s, CMP_LT, magnitude(s, a), divisor_size), a, result);
    Value *is_defined = mask_finite(s, a);
    is_defined = mask_binary(s, OP_PAND, is_defined, reg_compare_with(s, CMP_GT, divisor_size, 0));
    return reg_select(s, is_defined, result, reg_constant(s, DTYPE_F32, NAN));
}

/* size^b. The precise form recovers what the logarithm and the product have rounded off. */
static Value *positive_power(Scope *s, Value *size, Value *b, bool is_precise)
{
    Value *logarithm = precise_log(s, size);
    Value *exponent = reg_binary(s, OP_VMUL, logarithm, b);
    if (!is_precise)
        return reg_unary(s, OP_VEXP, exponent);
    Value *lost = reg_multiply_add(s, logarithm, b, reg_unary(s, OP_VNEG, exponent));
    Value *inverse = reg_unary(s, OP_VEXP, reg_unary(s, OP_VNEG, logarithm));
    Value *log_error = reg_multiply_add(s, size, inverse, reg_constant(s, DTYPE_F32, -1));
    Value *log_size = magnitude(s, logarithm);
    Value *gains = reg_compare_with(s, CMP_GT, log_size, 2);
    gains = mask_binary(s, OP_PAND, gains, reg_compare_with(s, CMP_LT, log_size, 87));
    lost = reg_select(s, gains, reg_multiply_add(s, log_error, b, lost), lost);
    Value *power = precise_exp(s, exponent);
    return corrected(s, power, reg_binary(s, OP_VMUL, power, lost));
}

static Value *is_fractional(Scope *s, Value *a)
{
    return reg_compare(s, CMP_NE, reg_round(s, a, RND_Z), a);
}

/* The special cases are those of C's pow. */
Value *float_power(Scope *s, Value *a, Value *b, bool is_precise)
{
    Value *size = magnitude(s, a);
    Value *one = reg_constant(s, DTYPE_F32, 1);
    Value *power = positive_power(s, size, b, is_precise);
    power = reg_select(s, reg_compare_with(s, CMP_EQ, size, 1), one, power);
    power = reg_select(s, reg_compare_with(s, CMP_EQ, b, 0), one, power);

    Value *is_odd = is_fractional(s, reg_with(s, OP_VMULS, b, 0.5));
    Value *whole_power = reg_select(s, is_odd, with_sign_of(s, power, a), power);
    Value *has_no_root = reg_compare_with(s, CMP_LT, a, 0);
    has_no_root = mask_binary(s, OP_PAND, has_no_root, mask_finite(s, a));
    power = reg_select(s, has_no_root, reg_constant(s, DTYPE_F32, NAN), power);
    return reg_select(s, is_fractional(s, b), power, whole_power);
}
