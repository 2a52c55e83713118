/* Conversions between element types; an 8- or 4-bit float only ever takes one instruction. Where
 * the machine lacks a pair, all steps but one are exact, or the first rounds to odd, so that no
 * value is rounded twice. */
#include "ir/conversion.h"

#include <math.h>
#include <string.h>

#include "lower/vector/lanes.h"

typedef struct {
    DType to;
    LaneRounding rounding;
    bool saturates;
} Goal;

static Goal via(Goal goal, DType dtype)
{
    goal.to = dtype;
    return goal;
}

static Value *build_vcvt(Scope *s, Value *a, Goal goal)
{
    const char *arguments = vcvt_arguments(dtype_of(a), goal.to);
    int bits = dtype_bits(dtype_of(a));
    need_lane_bits(s, bits);
    need_lane_bits(s, dtype_bits(goal.to));
    Op *op = MACHINE(&s->at, OP_VCVT, type_vreg(s->ctx, goal.to), a,
                     mask_as(s, s->all, bits > 32 ? 32 : bits));
    if (strchr(arguments, 'r'))
        op_set_integer(s->ctx, op, ATTR_RND, goal.rounding);
    if (strchr(arguments, 's'))
        op_set_integer(s->ctx, op, ATTR_SAT, goal.saturates ? SATURATION_ON : SATURATION_OFF);
    if (strpbrk(arguments, "pq"))
        op_set_integer(s->ctx, op, ATTR_PART, strchr(arguments, 'q') ? PART_P0 : PART_EVEN);
    return op->results[0];
}

/* One instruction, for types of up to 32 bits. */
static Lanes directly(Scope *s, Lanes a, Goal goal)
{
    Value *result = build_vcvt(s, reg_as(s, a.reg, a.dtype), goal);
    return (Lanes){.dtype = goal.to, .reg = reg_as(s, result, carrier_of(goal.to))};
}

/* The instruction works on whole 64-bit lanes, of which a register has half as many. */
static Pair through_wide_lanes(Scope *s, Value *even, Value *odd, DType from, Goal goal)
{
    Pair wide = reg_pair(s, OP_VINTLV, reg_unsigned(s, even), reg_unsigned(s, odd));
    Value *first = reg_as(s, build_vcvt(s, reg_as(s, wide.first, from), goal), DTYPE_UI32);
    Value *second = reg_as(s, build_vcvt(s, reg_as(s, wide.second, from), goal), DTYPE_UI32);
    return reg_pair(s, OP_VDINTLV, first, second);
}

static Lanes wrap_integer(Scope *s, Lanes a, DType to)
{
    int bits = dtype_bits(to);
    if (bits <= dtype_bits(a.dtype))
        return lanes_as(s, a, to);
    bool is_unsigned = dtype_is_unsigned(a.dtype);
    if (bits < 64)
        return lanes_as(s, directly(s, a, (Goal){.to = dtype_integer(bits, is_unsigned)}), to);
    Value *low = wrap_integer(s, a, dtype_integer(32, is_unsigned)).reg;
    Value *high = is_unsigned ? reg_constant(s, DTYPE_UI32, 0) : reg_with(s, OP_VSHRS, low, 31);
    return lanes_as(s, (Lanes){dtype_integer(64, is_unsigned), reg_unsigned(s, low), high, NULL},
                    to);
}

static int value_bits(DType dtype)
{
    return dtype_bits(dtype) - !dtype_is_unsigned(dtype);
}

static Lanes integer_to_integer(Scope *s, Lanes a, Goal goal)
{
    if (!goal.saturates)
        return wrap_integer(s, a, goal.to);
    bool narrows = dtype_bits(goal.to) < dtype_bits(a.dtype);
    if (narrows && !a.high && vcvt_arguments(a.dtype, goal.to))
        return directly(s, a, goal);
    if (!dtype_is_unsigned(a.dtype) && (narrows || dtype_is_unsigned(goal.to)))
        a = compute(s, DO_MAX, a,
                    lanes_of_scalar(s, lanes_padding(s, goal.to, PAD_MIN).scalar, a.dtype));
    if (value_bits(goal.to) < value_bits(a.dtype))
        a = compute(s, DO_MIN, a,
                    lanes_of_scalar(s, lanes_padding(s, goal.to, PAD_MAX).scalar, a.dtype));
    return wrap_integer(s, a, goal.to);
}

static Value *wide_to_f32(Scope *s, Lanes a, Goal goal)
{
    Pair result = through_wide_lanes(s, a.reg, a.high, DTYPE_I64, via(goal, DTYPE_F32));
    return reg_as(s, result.first, DTYPE_F32);
}

static Value *integer_to_f32(Scope *s, Lanes a, Goal goal)
{
    if (value_bits(a.dtype) < 32)
        return directly(s, wrap_integer(s, a, DTYPE_I32), via(goal, DTYPE_F32)).reg;
    if (a.dtype != DTYPE_UI64)
        return wide_to_f32(s, wrap_integer(s, a, DTYPE_I64), goal);

    /* Half of a large number rounds as the number does, if the bit that is lost sticks. */
    Lanes half = compute_with(s, DO_SHR, a, 1);
    half.reg = reg_binary(s, OP_VOR, half.reg, reg_with(s, OP_VAND, a.reg, 1));
    Value *is_large = reg_compare_with(s, CMP_GT, a.high, INT32_MAX);
    Value *result = wide_to_f32(s, lanes_select(s, is_large, half, a), goal);
    return reg_select(s, is_large, reg_binary(s, OP_VADD, result, result), result);
}

/* Rounds f32 to the values of an 8-bit float, whose own conversion knows only one mode. */
static Value *round_for_float8(Scope *s, Value *a, Goal goal)
{
    int fraction_bits = goal.to == DTYPE_E4M3 ? 3 : 2;
    int lowest_exponent = goal.to == DTYPE_E4M3 ? -6 : -14;
    double largest = goal.to == DTYPE_E4M3 ? 448 : 57344;
    Value *size = reg_unary(s, OP_VABS, a);
    Value *exponent = reg_with(
        s, OP_VADDS, reg_with(s, OP_VSHRS, reg_as(s, size, DTYPE_I32), FRACTION_BITS), -BIAS);
    Value *unit =
        reg_with(s, OP_VADDS, reg_with(s, OP_VMAXS, exponent, lowest_exponent), -fraction_bits);
    Value *whole = reg_round(s, scale_by_power(s, a, reg_unary(s, OP_VNEG, unit)), goal.rounding);
    Value *rounded = scale_by_power(s, whole, unit);
    if (goal.rounding == RND_Z || goal.rounding == RND_F)
        rounded = reg_with(s, OP_VMINS, rounded, largest);
    if (goal.rounding == RND_Z || goal.rounding == RND_C)
        rounded = reg_with(s, OP_VMAXS, rounded, -largest);
    return reg_select(s, reg_compare_with(s, CMP_LT, size, INFINITY), rounded, a);
}

/* hif8 keeps infinity and NaN even as it saturates, which the instruction would not. */
static Value *clamp_finite(Scope *s, Value *a, double largest)
{
    Value *clamped = reg_with(s, OP_VMINS, reg_with(s, OP_VMAXS, a, -largest), largest);
    return reg_select(s, mask_finite(s, a), clamped, a);
}

static Lanes float_to_float(Scope *s, Lanes a, Goal goal)
{
    if (a.dtype == goal.to)
        return a;
    if (goal.to == DTYPE_HIF8) {
        if (goal.rounding != RND_A && goal.rounding != RND_R)
            scope_refuse(s, "to !pto.hif8 in a mode other than to nearest");
        if (goal.saturates)
            a.reg = clamp_finite(s, a.reg, 32768);
        goal = (Goal){DTYPE_HIF8, RND_A, false};
    } else if (dtype_in(goal.to, DT_FLOAT8) && goal.rounding != RND_R) {
        a.reg = round_for_float8(s, a.reg, goal);
        goal.rounding = RND_R;
    }
    return directly(s, a, goal);
}

static Lanes integer_to_float(Scope *s, Lanes a, Goal goal)
{
    if (!a.high && vcvt_arguments(a.dtype, goal.to))
        return directly(s, a, goal);
    if (goal.to == DTYPE_F32 || dtype_bits(a.dtype) <= 16)
        return float_to_float(s, lanes_in(integer_to_f32(s, a, goal)), goal);
    Value *below = integer_to_f32(s, a, (Goal){.rounding = RND_F});
    Value *above = integer_to_f32(s, a, (Goal){.rounding = RND_C});
    Value *is_odd = reg_compare_with(s, CMP_NE, reg_with(s, OP_VAND, reg_unsigned(s, below), 1), 0);
    return float_to_float(s, lanes_in(reg_select(s, is_odd, below, above)), goal);
}

static Lanes f32_to_wide(Scope *s, Value *a, Goal goal)
{
    Pair halves = through_wide_lanes(s, a, a, DTYPE_F32, via(goal, DTYPE_I64));
    return (Lanes){DTYPE_I64, halves.first, reg_as(s, halves.second, DTYPE_I32), NULL};
}

/* The upper half of the range is that of i64, moved up. */
static Lanes f32_to_clamped_ui64(Scope *s, Value *a, Goal goal)
{
    Value *is_large = reg_compare_with(s, CMP_GE, a, 0x1p63);
    Value *lowered = reg_select(s, is_large, reg_with(s, OP_VADDS, a, -0x1p63), a);
    Lanes result = integer_to_integer(s, f32_to_wide(s, lowered, goal), goal);
    result.high =
        reg_select(s, is_large, reg_with(s, OP_VOR, result.high, 0x80000000), result.high);
    return result;
}

static Value *finite_lanes(Scope *s, Value *a)
{
    Value *below = reg_compare_with(s, CMP_LT, a, INFINITY);
    return only_in(s, below, reg_compare_with(s, CMP_GT, a, -INFINITY));
}

/* Without saturation an infinity gives 0, where the instruction would still saturate. */
static Lanes float_to_integer(Scope *s, Lanes a, Goal goal)
{
    if (dtype_bits(goal.to) < 64 && vcvt_arguments(a.dtype, goal.to)) {
        Value *lanes = goal.saturates ? s->all : finite_lanes(s, a.reg);
        return lanes_in(only_in(s, lanes, directly(s, a, goal).reg));
    }
    a = float_to_float(s, a, (Goal){.to = DTYPE_F32});
    if (!goal.saturates)
        a = lanes_select(s, finite_lanes(s, a.reg), a, lanes_of_number(s, DTYPE_F32, 0));
    if (goal.to == DTYPE_UI64 && goal.saturates)
        return f32_to_clamped_ui64(s, a.reg, goal);
    bool needs_wide = dtype_bits(goal.to) == 64 || (goal.to == DTYPE_UI32 && goal.saturates);
    return integer_to_integer(
        s, needs_wide ? f32_to_wide(s, a.reg, goal) : directly(s, a, via(goal, DTYPE_I32)), goal);
}

/* A byte of two 4-bit floats pairs with a lane of two bf16. */
static Lanes convert_pairs(Scope *s, Lanes a, Goal goal)
{
    DType from = a.dtype == DTYPE_BF16X2 ? DTYPE_BF16 : a.dtype;
    DType to = goal.to == DTYPE_BF16X2 ? DTYPE_BF16 : goal.to;
    Value *result = build_vcvt(s, reg_as(s, a.reg, from), via(goal, to));
    return (Lanes){.dtype = goal.to, .reg = reg_as(s, result, carrier_of(goal.to))};
}

static Lanes convert_to(Scope *s, Lanes a, Goal goal)
{
    a = lanes_held(s, a);
    if (dtype_class(a.dtype) == CLASS_PACKED || dtype_class(goal.to) == CLASS_PACKED)
        return convert_pairs(s, a, goal);
    if (dtype_is_integer(a.dtype))
        return dtype_is_integer(goal.to) ? integer_to_integer(s, a, goal)
                                         : integer_to_float(s, a, goal);
    return dtype_is_integer(goal.to) ? float_to_integer(s, a, goal) : float_to_float(s, a, goal);
}

Lanes convert(Scope *s, Lanes a, DType dtype, RoundMode rounding, bool saturates)
{
    static const LaneRounding roundings[] = {
        [ROUND_RINT] = RND_R, [ROUND_AWAY] = RND_A,  [ROUND_FLOOR] = RND_F,
        [ROUND_CEIL] = RND_C, [ROUND_TRUNC] = RND_Z, [ROUND_ODD] = RND_O};
    dtype = dtype_canonical(dtype);
    if (a.dtype != dtype)
        return convert_to(s, a, (Goal){dtype, roundings[rounding], saturates});
    if (!dtype_is_float(dtype))
        return a;
    return lanes_in(reg_round(s, lanes_held(s, a).reg, roundings[rounding]));
}

Lanes convert_plainly(Scope *s, Lanes a, DType dtype)
{
    dtype = dtype_canonical(dtype);
    if (a.dtype == dtype)
        return a;
    if (!a.reg && carrier_of(a.dtype) == a.dtype && carrier_of(dtype) == dtype)
        return lanes_of_scalar(s, a.scalar, dtype);
    return convert_to(s, a, (Goal){dtype, RND_R, false});
}
