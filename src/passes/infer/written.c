/* Joins the type that is written at each use into the type of its value. */
#include "passes/infer/infer.h"

#include "syntax/printer.h"

static bool join_field(int64_t known, int64_t written, int64_t open, int64_t *joined)
{
    *joined = known == open ? written : known;
    return written == open || *joined == written;
}

static bool has_storage(const Type *tile)
{
    return tile->dims[AXIS_ROW] != DYNAMIC && tile->dims[AXIS_COL] != DYNAMIC;
}

/* `?` leaves a valid extent open, unless the type states its storage: then it means "at run time".
 */
static bool join_shapes(Type *known, const Type *written)
{
    bool fits = true;
    bool both_stored = has_storage(known) && has_storage(written);
    bool is_closed = has_storage(known);
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        if (both_stored || (is_closed && written->valid[axis] != DYNAMIC))
            fits &= known->valid[axis] == written->valid[axis];
        fits &= join_field(known->valid[axis], written->valid[axis], DYNAMIC, &known->valid[axis]);
        fits &= join_field(known->dims[axis], written->dims[axis], DYNAMIC, &known->dims[axis]);
    }
    return fits;
}

static bool join_tiles(Type *known, const Type *written)
{
    bool is_complete = !type_is_open(known);
    bool states_all = !type_is_open(written);
    bool fits = known->kind == written->kind || !is_complete || !states_all;
    int64_t space;
    fits &= join_field(known->space, written->space, SPACE_OPEN, &space);
    known->space = (Space)space;
    if (known->layout == LAYOUT_OPEN) {
        known->layout = written->layout;
        known->fractal = written->fractal;
    }
    fits &= written->layout == LAYOUT_OPEN ||
            (known->layout == written->layout && known->fractal == written->fractal);
    if (!is_complete && known->pad == PAD_NONE)
        known->pad = written->pad;
    if (!is_complete && known->compact == COMPACT_NONE)
        known->compact = written->compact;
    if (states_all || written->pad != PAD_NONE || written->compact != COMPACT_NONE)
        fits &= known->pad == written->pad && known->compact == written->compact;
    return join_shapes(known, written) && fits;
}

static bool join_types(Type *known, const Type *written)
{
    int64_t dtype;
    if (!join_field(known->dtype, written->dtype, DTYPE_OPEN, &dtype))
        return false;
    bool is_open = type_is_open(known) || type_is_open(written);
    bool fits = type_is_tile(known) && type_is_tile(written)
                    ? join_tiles(known, written)
                    : known->kind == written->kind && is_open;
    known->dtype = (DType)dtype;
    return fits;
}

/* The ISA reference shows a mask as a tile of i1, in the shape of what was compared. */
static const Type *without_bit_elements(Context *ctx, const Type *type)
{
    bool is_bits = type->kind == TYPE_TILE && type->dtype == DTYPE_I1;
    return is_bits ? type_open_tile(ctx, TYPE_TILE) : type;
}

static bool join_use(Inference *inference, Use *use)
{
    Context *ctx = inference->ctx;
    Value *value = use->value;
    const Type *written = written_type(ctx, use);
    use->written = 0;
    Type joined = *without_bit_elements(ctx, value->type);
    if (!join_types(&joined, without_bit_elements(ctx, written))) {
        error_at(ctx, use->location, "%s has type %s, but is used as %s", value_label(ctx, value),
                 type_text(ctx, value->type), type_text(ctx, written));
        note_at(ctx, facts_of(inference, value)->stated_at, "it gets its type here");
        return note_calls(ctx, use->user);
    }
    const Type *type = type_is_open(value->type) ? type_intern(ctx, &joined) : value->type;
    if (type != value->type)
        facts_of(inference, value)->stated_at = use->location;
    value->type = type;
    return true;
}

/* What is stated of a loop's result holds for its argument too, and the reverse. */
static bool join_twins(Context *ctx, const Use *use)
{
    Value *twins[2];
    if (use_targets(use, twins) < 2 || twins[0]->type == twins[1]->type ||
        !(is_inferred(twins[0]) || is_inferred(twins[1])))
        return true;
    Type joined = *twins[0]->type;
    if (join_types(&joined, twins[1]->type)) {
        twins[0]->type = twins[1]->type = type_intern(ctx, &joined);
        return true;
    }
    error_at(ctx, twins[1]->location, "%s has type %s, but leaves the loop as %s",
             value_label(ctx, twins[1]), type_text(ctx, twins[1]->type),
             type_text(ctx, twins[0]->type));
    return note_calls(ctx, use->user);
}

bool join_written_types(Inference *inference)
{
    bool ok = true;
    WALK_OPS (op, inference->module) {
        for (uint32_t i = 0; i < op->operand_count; i++)
            if (op->operands[i].written)
                ok &= join_use(inference, &op->operands[i]);
        if (op_info(op)->shape == SHAPE_COMPARE && op->result_count)
            op->results[0]->type = without_bit_elements(inference->ctx, op->results[0]->type);
    }
    WALK_OPS (op, inference->module)
        for (uint32_t i = 0; ok && op_has(op, TRAIT_TERMINATOR) && i < op->operand_count; i++)
            ok = join_twins(inference->ctx, &op->operands[i]);
    return ok;
}
