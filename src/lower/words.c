/* The 64-bit words that instructions take; see parts.h. */
#include "base/integer.h"
#include "lower/parts.h"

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

Value *build_address(Builder *at, Value *pointer)
{
    const Op *maker = pointer->definer;
    if (maker && maker->kind == OP_CASTPTR && op_get(maker, ROLE_A)->type->kind == TYPE_SCALAR)
        return build_cast(at, op_get(maker, ROLE_A), DTYPE_I64);
    return MACHINE(at, OP_CASTPTR, type_scalar(at->ctx, DTYPE_I64), pointer)->results[0];
}

Value *moved_by_bytes(Builder *at, Value *pointer, Value *bytes)
{
    if (is_constant(bytes, 0))
        return pointer;
    Value *moved = build_advanced(at, build_retyped(at, pointer, DTYPE_UI8), bytes);
    return build_retyped(at, moved, pointer->type->dtype);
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

Value *build_element_bits(Builder *at, Value *scalar, DType dtype)
{
    Value *word = build_payload(at, build_cast(at, scalar, dtype), dtype);
    return build_with(at, OP_ANDI, word, (int64_t)zero_extend(-1, dtype_bits(dtype)));
}
