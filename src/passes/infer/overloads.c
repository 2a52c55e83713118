/* Rows of one name that only the types of their operands tell apart. */
#include "passes/infer/infer.h"

bool is_ambiguous_selection(const Op *op)
{
    if (op->kind != OP_TSELS || op_get(op, ROLE_SCRATCH))
        return false;
    const Value *first = op_get(op, ROLE_MASK);
    bool is_mask = first->definer && op_info(first->definer)->shape == SHAPE_COMPARE;
    return !is_mask && first->type->dtype == op_get(op, ROLE_A)->type->dtype;
}

static bool have_one_shape(const Type *a, const Type *b)
{
    bool are_buffers = a->kind == TYPE_TILE_BUF && b->kind == TYPE_TILE_BUF;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        bool is_static = a->valid[axis] != DYNAMIC && b->valid[axis] != DYNAMIC;
        if ((is_static && a->valid[axis] != b->valid[axis]) ||
            (are_buffers && a->dims[axis] != b->dims[axis]))
            return false;
    }
    return true;
}

void choose_selection(Context *ctx, Op *op)
{
    if (!is_ambiguous_selection(op))
        return;
    const Type *first = op_get(op, ROLE_MASK)->type;
    if (dtype_is_integer(first->dtype)) {
        if (!have_one_shape(first, op_get(op, ROLE_A)->type))
            return;
        warning_at(ctx, op->location,
                   "pto.tsels of two tiles of one type chooses one of them whole");
        note_at(ctx, op->operands->location,
                "if this is a mask, add a scratch tile before the scalar");
    }
    op->kind = OP_TSELS_WHOLE;
    for (uint32_t i = 0; i < op->operand_count; i++)
        op->operands[i].slot = i % SLOT_LIMIT;
}

/* Only a product is scaled as it moves, so the second tile of any other `tmov` is scratch. */
void choose_move(Op *op)
{
    if (op->kind == OP_TMOV && op_get(op, ROLE_SCALES) && is_inferred(op_get(op, ROLE_SCALES)) &&
        dtype_bytes(op_get(op, ROLE_A)->type->dtype) == 1)
        op->kind = OP_TMOV_SCALES;
}
