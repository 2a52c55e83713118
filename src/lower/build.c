/* Short ways to build scalar and machine code; see lowering.h. */
#include "lower/lowering.h"

Op *build_machine(Builder *at, OpKind kind, const Type *type, Value *const *operands, size_t count)
{
    Op *op = build_op(at, kind, type, NULL, 0);
    op_reserve_operands(at->ctx, op, (uint32_t)count);
    for (size_t slot = 0; slot < count; slot++)
        if (operands[slot])
            op_add_operand_at(at->ctx, op, (int)slot, operands[slot]);
    return op;
}

Value *build_pointer(Builder *at, Value *address, DType dtype, Space space)
{
    const Type *type = type_pointer(at->ctx, dtype, space);
    int64_t known;
    if (space != SPACE_GM && constant_integer(address, &known))
        return build_constant_pointer(at, type, known);
    return MACHINE(at, OP_CASTPTR, type, build_cast(at, address, DTYPE_I64))->results[0];
}

Value *build_retyped(Builder *at, Value *pointer, DType dtype)
{
    const Type *type = type_pointer(at->ctx, dtype, pointer->type->space);
    if (pointer->definer && pointer->definer->kind == OP_CASTPTR && pointer->type != type)
        pointer = op_get(pointer->definer, ROLE_A);
    if (pointer->type->kind == TYPE_SCALAR)
        return build_pointer(at, pointer, dtype, type->space);
    return pointer->type == type ? pointer : MACHINE(at, OP_CASTPTR, type, pointer)->results[0];
}

Value *build_advanced(Builder *at, Value *pointer, Value *elements)
{
    int64_t count;
    if (constant_integer(elements, &count) && count == 0)
        return pointer;
    return MACHINE(at, OP_ADDPTR, pointer->type, pointer, build_cast(at, elements, DTYPE_INDEX))
        ->results[0];
}

Value *build_tile_offset(Builder *at, const Tile *tile, Value *row, Value *col)
{
    const Type *type = tile->type;
    Axis fast = tile_pitch_axis(type);
    Value *along = fast == AXIS_COL ? col : row;
    Value *across = fast == AXIS_COL ? row : col;
    int64_t length = tile_box(type, fast);
    int64_t depth = tile_box(type, other_axis(fast));
    Value *inside = build_with(at, OP_REMSI, across, depth);
    Value *start = depth == 1 ? across : build_binary(at, OP_SUBI, across, inside);
    Value *offset = build_binary(at, OP_MULI, start, tile->pitch);
    if (!layout_is_boxed(type->layout))
        return build_binary(at, OP_ADDI, offset, along);
    if (type->layout == LAYOUT_NZ || type->layout == LAYOUT_ZN) {
        offset = build_binary(at, OP_ADDI, offset, build_with(at, OP_MULI, along, depth));
        return build_binary(at, OP_ADDI, offset, inside);
    }
    Value *rest = build_with(at, OP_REMSI, along, length);
    Value *boxes = build_with(at, OP_MULI, build_binary(at, OP_SUBI, along, rest), depth);
    Value *within = build_binary(at, OP_ADDI, build_with(at, OP_MULI, inside, length), rest);
    return build_binary(at, OP_ADDI, build_binary(at, OP_ADDI, offset, boxes), within);
}

Value *build_control(Builder *at, uint64_t mask, uint64_t bits)
{
    const Type *word = type_scalar(at->ctx, DTYPE_I64);
    Value *earlier = build_op(at, OP_GET_CTRL, word, NULL, 0)->results[0];
    Value *state = earlier;
    for (int bit = 0; bit < 64; bit++) {
        OpKind change = bits >> bit & 1 ? OP_SBITSET1 : OP_SBITSET0;
        if (mask >> bit & 1)
            state = MACHINE(at, change, word, state, build_integer(at, DTYPE_I64, bit))->results[0];
    }
    MACHINE(at, OP_SET_CTRL, NULL, state);
    return earlier;
}
