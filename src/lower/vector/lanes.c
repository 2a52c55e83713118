#include "lower/vector/lanes.h"

#include <math.h>

#include "base/integer.h"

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

Lanes lanes_of_number(Scope *s, DType dtype, double number)
{
    dtype = dtype_canonical(dtype);
    if (has_arithmetic(dtype))
        return (Lanes){.dtype = dtype, .scalar = scalar_constant(s, dtype, number)};
    if (dtype_has_literals(dtype))
        return lanes_of_bits(s, dtype, dtype_encode(dtype, number));
    if (number == 0 && dtype != DTYPE_E8M0)
        return lanes_of_bits(s, dtype, 0);
    return convert_plainly(s, lanes_of_number(s, DTYPE_F32, number), dtype);
}

Lanes lanes_of_scalar(Scope *s, Value *scalar, DType dtype)
{
    double number;
    dtype = dtype_canonical(dtype);
    if (has_arithmetic(dtype))
        return (Lanes){.dtype = dtype, .scalar = build_cast(&s->outside, scalar, dtype)};
    if (constant_float(scalar, &number))
        return lanes_of_number(s, dtype, number);
    return convert_plainly(s, lanes_of_scalar(s, scalar, DTYPE_F32), dtype);
}

/* The code of the largest value of a type that is not a plain float. */
static uint64_t highest_code(DType dtype)
{
    switch (dtype) {
    case DTYPE_E4M3:
        return 0x7E;
    case DTYPE_E5M2:
        return 0x7C;
    case DTYPE_HIF8:
        return 0x6F;
    case DTYPE_E8M0:
        return 0xFE;
    case DTYPE_E2M1X2:
    case DTYPE_E1M2X2:
        return 0x77;
    case DTYPE_HIF8X2:
        return 0x6F6F;
    case DTYPE_BF16X2:
        return 0x7F807F80;
    default:
        return UINT64_MAX >> (64 - dtype_bits(dtype) + !dtype_is_unsigned(dtype));
    }
}

Lanes lanes_highest(Scope *s, DType dtype)
{
    if (dtype_in(dtype, DT_FLOAT | DT(BF16)))
        return lanes_of_number(s, dtype, INFINITY);
    return lanes_of_bits(s, dtype, highest_code(dtype));
}

Lanes lanes_lowest(Scope *s, DType dtype)
{
    if (dtype_in(dtype, DT_FLOAT | DT(BF16)))
        return lanes_of_number(s, dtype, -INFINITY);
    if (dtype_is_integer(dtype) || dtype == DTYPE_E8M0)
        return lanes_of_bits(s, dtype, dtype == DTYPE_E8M0 ? 0 : ~highest_code(dtype));
    int bits = dtype_bits(dtype);
    uint64_t signs = UINT64_C(1) << (bits - 1);
    if (dtype_class(dtype) == CLASS_PACKED)
        signs |= signs >> bits / 2;
    return lanes_of_bits(s, dtype, highest_code(dtype) | signs);
}

Lanes lanes_padding(Scope *s, DType dtype, Pad pad)
{
    if (pad == PAD_MAX || pad == PAD_MIN)
        return pad == PAD_MAX ? lanes_highest(s, dtype) : lanes_lowest(s, dtype);
    return has_arithmetic(dtype) ? lanes_of_number(s, dtype, 0) : lanes_of_bits(s, dtype, 0);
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
