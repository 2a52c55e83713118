#include "lower/vector/lanes.h"

static bool has_arithmetic(DType dtype)
{
    return dtype_is_integer(dtype) || dtype_in(dtype, DT_FLOAT | DT(BF16));
}

DType carrier_of(DType dtype)
{
    if (dtype_bits(dtype) == 64)
        return DTYPE_UI32;
    return has_arithmetic(dtype) ? dtype_canonical(dtype) : dtype_integer(dtype_bits(dtype), true);
}

Lanes lanes_in(Value *reg)
{
    return (Lanes){.dtype = reg->type->kind == TYPE_MASK ? DTYPE_I1 : dtype_of(reg), .reg = reg};
}

static Lanes lanes_of_bits(Scope *s, DType dtype, uint64_t bits)
{
    DType held = dtype_bits(dtype) == 64 ? dtype_canonical(dtype) : carrier_of(dtype);
    return (Lanes){.dtype = dtype_canonical(dtype),
                   .scalar = build_integer(&s->outside, held, (int64_t)bits)};
}

/* For the types that the scalar unit does not know. */
static Lanes converted_scalar(Scope *s, Value *scalar, DType dtype)
{
    if (dtype_in(dtype, DT_FLOAT8))
        return convert_plainly(s, lanes_of_scalar(s, scalar, DTYPE_F32), dtype);
    scope_refuse(
        s, arena_format(&s->ctx->scratch, "of a number other than 0 as %s", dtype_name(dtype)));
    return lanes_of_bits(s, dtype, 0);
}

Lanes lanes_of_number(Scope *s, DType dtype, double number)
{
    dtype = dtype_canonical(dtype);
    if (has_arithmetic(dtype))
        return (Lanes){.dtype = dtype, .scalar = scalar_constant(s, dtype, number)};
    if (dtype_has_literals(dtype))
        return lanes_of_bits(s, dtype, dtype_encode(dtype, number));
    if (number == 0 && dtype != DTYPE_E8M0)
        return lanes_of_bits(s, dtype, 0);
    return converted_scalar(s, scalar_constant(s, DTYPE_F32, number), dtype);
}

Lanes lanes_of_scalar(Scope *s, Value *scalar, DType dtype)
{
    double number;
    dtype = dtype_canonical(dtype);
    if (has_arithmetic(dtype))
        return (Lanes){.dtype = dtype, .scalar = build_cast(&s->outside, scalar, dtype)};
    if (constant_float(scalar, &number))
        return lanes_of_number(s, dtype, number);
    return converted_scalar(s, scalar, dtype);
}

Lanes lanes_padding(Scope *s, DType dtype, Pad pad)
{
    uint64_t bits = pad_pattern(pad, dtype);
    if (dtype_is_integer(dtype) || !has_arithmetic(dtype))
        return lanes_of_bits(s, dtype, bits);
    return (Lanes){.dtype = dtype, .scalar = build_float_bits(&s->outside, dtype, bits)};
}

Lanes lanes_held(Scope *s, Lanes a)
{
    if (a.reg)
        return a;
    if (dtype_bits(a.dtype) < 64)
        return (Lanes){.dtype = a.dtype, .reg = reg_splat(s, a.scalar)};
    Value *bits = build_cast(&s->outside, a.scalar, DTYPE_I64);
    Value *high = build_with(&s->outside, OP_SHRSI, bits, 32);
    Lanes held = {.dtype = a.dtype, .reg = reg_splat(s, build_cast(&s->outside, bits, DTYPE_UI32))};
    held.high =
        reg_splat(s, build_cast(&s->outside, high, dtype_integer(32, dtype_is_unsigned(a.dtype))));
    return held;
}

Lanes lanes_as(Scope *s, Lanes a, DType dtype)
{
    dtype = dtype_canonical(dtype);
    if (a.dtype == dtype || a.dtype == DTYPE_I1)
        return a;
    a = lanes_held(s, a);
    Lanes same = {.dtype = dtype, .reg = reg_as(s, a.reg, carrier_of(dtype))};
    if (dtype_bits(dtype) == 64)
        same.high = reg_as(s, a.high, dtype_integer(32, dtype_is_unsigned(dtype)));
    return same;
}

void lanes_carry(Scope *s, Loop *loop, Lanes *variable)
{
    loop_carry(s, loop, &variable->reg);
    loop_carry(s, loop, &variable->high);
}

Lanes lanes_select(Scope *s, Value *mask, Lanes a, Lanes b)
{
    if (mask == s->all)
        return a;
    a = lanes_held(s, a);
    b = lanes_held(s, b);
    a.reg = reg_select(s, mask, a.reg, b.reg);
    if (a.high)
        a.high = reg_select(s, mask, a.high, b.high);
    return a;
}

Value *lanes_compare(Scope *s, Comparison comparison, Lanes a, Lanes b)
{
    a = lanes_held(s, a);
    if (a.high)
        return compare_wide(s, comparison, a, lanes_held(s, b));
    return reg_compare(s, comparison, a.reg, b.reg ? b.reg : b.scalar);
}
