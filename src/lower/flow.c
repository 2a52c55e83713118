/* Control flow and configuration words around machine code; see parts.h. */
#include "lower/parts.h"

static void enter(Builder *at, Region *region)
{
    *at = (Builder){at->ctx, region, region_terminator(region), at->location, at->origin};
}

bool enter_if_positive(Lowering *l, Builder *at, Value *count)
{
    Range range = range_of(&l->ranges, count);
    if (range.low <= 0 && range.high > 0) {
        Value *zero = build_integer(at, count->type->dtype, 0);
        enter(at, build_if(at, build_compare(at, CMPI_SGT, count, zero))->regions);
    }
    return range.high > 0;
}

bool enter_core(const Lowering *l, Builder *at, Cores core)
{
    OpKind section = core == CORE_CUBE ? OP_SECTION_CUBE : OP_SECTION_VECTOR;
    unsigned present = l->cores;
    for (const Op *around = at->region->owner; around != l->function; around = op_parent(around))
        present &= op_cores(around);
    if (present == CORE_BOTH && core != CORE_BOTH)
        enter(at, build_op(at, section, NULL, NULL, 0)->regions);
    return (present & core) != 0;
}

Run enter_runs(Lowering *l, Builder *at, Value *total, Value *length)
{
    Range totals = range_of(&l->ranges, total);
    Range lengths = range_of(&l->ranges, length);
    Value *zero = build_index(at, 0);
    if (totals.high <= lengths.low || total == length)
        return (Run){zero, total};
    if (lengths.low < 1)
        length = build_with(at, OP_MAXSI, length, 1);
    Op *loop = build_for(at, zero, total, length);
    enter(at, loop->regions);
    Value *start = loop->regions->arguments[0];
    if (range_is_exact(lengths) && lengths.low > 0 && range_is_multiple(totals, lengths.low))
        return (Run){start, length};
    return (Run){start,
                 build_binary(at, OP_MINSI, length, build_binary(at, OP_SUBI, total, start))};
}

void build_trap_if(Builder *at, Value *condition)
{
    if (is_constant(condition, false))
        return;
    Builder inside = builder_at_end(at->ctx, build_if(at, condition)->regions);
    build_op(&inside, OP_TRAP, NULL, NULL, 0);
}

Value *build_word(Builder *at, int64_t number)
{
    return build_integer(at, DTYPE_I64, number);
}

Value *build_fields(Builder *at, const Field *fields, size_t count)
{
    Value *word = build_word(at, 0);
    int shift = 0;
    for (const Field *field = fields; field < fields + count; shift += field++->bits) {
        Value *placed = build_with(at, OP_SHLI, build_cast(at, field->value, DTYPE_I64), shift);
        word = build_binary(at, OP_ORI, word, placed);
    }
    return word;
}

Op *build_instruction(Builder *at, OpKind kind, Value *const *operands, size_t count)
{
    Op *op = build_machine(at, kind, NULL, operands, count);
    Builder before = builder_before(at->ctx, op);
    for (Use *use = op->operands; use < op->operands + op->operand_count; use++)
        if (use->value->type->kind == TYPE_SCALAR && use->value->type->dtype != DTYPE_I1)
            use_set(use, build_cast(&before, use->value, DTYPE_I64));
    return op;
}

void build_pipe_barrier(Builder *at, Pipe pipe)
{
    op_set_integer(at->ctx, build_op(at, OP_BARRIER, NULL, NULL, 0), ATTR_PIPE, pipe);
}

Value *build_address(Builder *at, Value *pointer)
{
    const Op *maker = pointer->definer;
    if (maker && maker->kind == OP_CASTPTR && op_get(maker, ROLE_A)->type->kind == TYPE_SCALAR)
        return build_cast(at, op_get(maker, ROLE_A), DTYPE_I64);
    return MACHINE(at, OP_CASTPTR, type_scalar(at->ctx, DTYPE_I64), pointer)->results[0];
}

Value *build_payload(Builder *at, Value *scalar, DType dtype)
{
    if (dtype_is_integer(scalar->type->dtype))
        return build_cast(at, scalar, DTYPE_I64);
    double real;
    scalar = build_cast(at, scalar, dtype);
    if (constant_float(scalar, &real))
        return build_word(at, op_integer(scalar->definer, ATTR_VALUE));
    const Type *word = type_scalar(at->ctx, dtype_integer(dtype_bits(dtype), false));
    Value *bits = MACHINE(at, OP_SCALAR_BITCAST, word, scalar)->results[0];
    return MACHINE(at, OP_EXTUI, type_scalar(at->ctx, DTYPE_I64), bits)->results[0];
}
