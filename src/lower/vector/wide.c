/* The machine has no arithmetic on 64-bit integers, so each is a lane of two registers. */
#include "lower/vector/lanes.h"

static Lanes joined(Lanes like, Value *low, Value *high)
{
    return (Lanes){.dtype = like.dtype, .reg = low, .high = high};
}

static Lanes by_halves(Scope *s, OpKind kind, Lanes a, Lanes b)
{
    Value *low = reg_binary(s, kind, a.reg, b.reg);
    return joined(a, low, reg_binary(s, kind, a.high, b.high));
}

static Op *with_carry(Scope *s, OpKind kind, Value *a, Value *b, Value *carry)
{
    Value *all = mask_as(s, s->all, 32);
    Op *op = carry ? MACHINE(&s->at, kind, a->type, a, b, carry, all)
                   : MACHINE(&s->at, kind, a->type, a, b, all);
    op_add_result(s->ctx, op, all->type);
    return op;
}

static Lanes sum(Scope *s, bool subtracts, Lanes a, Lanes b)
{
    Op *low = with_carry(s, subtracts ? OP_VSUBC : OP_VADDC, a.reg, b.reg, NULL);
    Op *high = with_carry(s, subtracts ? OP_VSUBCS : OP_VADDCS, a.high, b.high, low->results[1]);
    return joined(a, low->results[0], high->results[0]);
}

static Lanes product(Scope *s, Lanes a, Lanes b)
{
    Pair lows = reg_pair(s, OP_VMULL, a.reg, b.reg);
    Value *high = reg_multiply_add(s, a.reg, reg_unsigned(s, b.high), lows.second);
    high = reg_multiply_add(s, reg_unsigned(s, a.high), b.reg, high);
    return joined(a, lows.first, reg_as(s, high, dtype_of(a.high)));
}

Value *compare_wide(Scope *s, Comparison comparison, Lanes a, Lanes b)
{
    Value *by_low = reg_compare(s, comparison, a.reg, b.reg);
    Value *by_high = reg_compare(s, comparison, a.high, b.high);
    Value *is_tied = reg_compare(s, CMP_EQ, a.high, b.high);
    return MACHINE(&s->at, OP_PSEL, by_low->type, by_low, by_high, is_tied)->results[0];
}

/* Every count that an instruction sees is below 32. */
static Lanes shift(Scope *s, bool left, Lanes a, Lanes b)
{
    OpKind along = left ? OP_VSHL : OP_VSHR;
    OpKind back = left ? OP_VSHR : OP_VSHL;
    Value *count = reg_with(s, OP_VAND, b.reg, 31);
    Value *leading = left ? reg_unsigned(s, a.high) : a.reg;
    Value *trailing = left ? a.reg : a.high;

    Value *crossing = reg_with(s, left ? OP_VSHRS : OP_VSHLS, reg_unsigned(s, trailing), 1);
    crossing = reg_binary(s, back, crossing, reg_with(s, OP_VXOR, count, 31));
    leading = reg_binary(s, OP_VOR, reg_binary(s, along, leading, count), crossing);
    Value *moved = reg_binary(s, along, trailing, count);
    Value *fill = dtype_of(trailing) == DTYPE_I32 ? reg_with(s, OP_VSHRS, trailing, 31)
                                                  : reg_constant(s, DTYPE_UI32, 0);

    Value *is_far = reg_compare_with(s, CMP_NE, reg_with(s, OP_VAND, b.reg, 32), 0);
    leading = reg_select(s, is_far, reg_unsigned(s, moved), leading);
    trailing = reg_select(s, is_far, fill, moved);
    return left ? joined(a, trailing, reg_as(s, leading, dtype_of(a.high)))
                : joined(a, leading, trailing);
}

static Value *top_bit(Scope *s, Lanes a)
{
    return reg_with(s, OP_VSHRS, a.high, 31);
}

/* Long division, a bit a trip: the dividend leaves its register as the quotient enters. */
static Lanes unsigned_quotient(Scope *s, Lanes a, Lanes b)
{
    Lanes rest = lanes_held(s, lanes_of_number(s, DTYPE_UI64, 0));
    Loop loop;
    loop_begin(s, &loop, count_exactly(s, 64));
    lanes_carry(s, &loop, &a);
    lanes_carry(s, &loop, &rest);
    rest = sum(s, false, rest, rest);
    rest.reg = reg_binary(s, OP_VOR, rest.reg, top_bit(s, a));
    a = sum(s, false, a, a);
    Value *fits = compare_wide(s, CMP_GE, rest, b);
    rest = lanes_select(s, fits, sum(s, true, rest, b), rest);
    a.reg = reg_select(s, fits, reg_with(s, OP_VADDS, a.reg, 1), a.reg);
    loop_end(s, &loop);
    return a;
}

static Lanes quotient(Scope *s, Lanes a, Lanes b)
{
    if (a.dtype == DTYPE_UI64)
        return unsigned_quotient(s, a, b);
    Lanes dividend = lanes_as(s, compute(s, DO_ABS, a, a), DTYPE_UI64);
    Lanes divisor = lanes_as(s, compute(s, DO_ABS, b, b), DTYPE_UI64);
    Lanes size = lanes_as(s, unsigned_quotient(s, dividend, divisor), DTYPE_I64);
    Value *is_negative = reg_compare_with(s, CMP_LT, reg_binary(s, OP_VXOR, a.high, b.high), 0);
    return lanes_select(s, is_negative, compute(s, DO_NEG, size, size), size);
}

bool compute_wide(Scope *s, Operation operation, Lanes a, Lanes b, Lanes *result)
{
    b = lanes_held(s, b);
    switch (operation) {
    case DO_NOT:
        *result = joined(a, reg_unary(s, OP_VNOT, a.reg), NULL);
        result->high = reg_unary(s, OP_VNOT, a.high);
        return true;
    case DO_AND:
        *result = by_halves(s, OP_VAND, a, b);
        return true;
    case DO_OR:
    case DO_XOR:
        *result = by_halves(s, operation == DO_OR ? OP_VOR : OP_VXOR, a, b);
        return true;
    case DO_ADD:
    case DO_SUB:
        *result = sum(s, operation == DO_SUB, a, b);
        return true;
    case DO_MUL:
        *result = product(s, a, b);
        return true;
    case DO_DIV:
        *result = quotient(s, a, b);
        return true;
    case DO_MAX:
    case DO_MIN:
        *result =
            lanes_select(s, compare_wide(s, operation == DO_MAX ? CMP_GT : CMP_LT, a, b), a, b);
        return true;
    case DO_SHL:
    case DO_SHR:
        *result = shift(s, operation == DO_SHL, a, b);
        return true;
    default:
        return false;
    }
}
