/* Brings ops into forms that a back end can run as they stand.
 *
 * Needs immutable handles. Afterwards sync names pipes, an op has the scratch that it needs, and
 * working through its elements in forward order gives what reading all inputs first would. */
#include "analysis/overlap.h"
#include "base/integer.h"
#include "ir/builder.h"
#include "ir/query.h"
#include "passes/passes.h"

static void name_pipes(Context *ctx, Op *op)
{
    Builder at = builder_before(ctx, op);
    if (op->kind == OP_RECORD_EVENT || op->kind == OP_WAIT_EVENT) {
        Op *flag =
            build_op(&at, op->kind == OP_RECORD_EVENT ? OP_SET_FLAG : OP_WAIT_FLAG, NULL, NULL, 0);
        op_set_integer(ctx, flag, ATTR_SOURCE_PIPE, op_integer(op, ATTR_SOURCE_CLASS));
        op_set_integer(ctx, flag, ATTR_TARGET_PIPE, op_integer(op, ATTR_TARGET_CLASS));
        op_set_integer(ctx, flag, ATTR_EVENT, op_integer(op, ATTR_EVENT));
    } else {
        /* The events of `tsync` have no form of their own here; draining every pipe covers them. */
        int64_t pipe = op->kind == OP_TSYNC ? PIPE_ALL : op_integer(op, ATTR_OP_CLASS);
        op_set_integer(ctx, build_op(&at, OP_BARRIER, NULL, NULL, 0), ATTR_PIPE, pipe);
    }
    op_erase(op);
}

static void add_scratch(Context *ctx, Op *op, int64_t elements)
{
    Builder at = builder_before(ctx, op);
    const Type *row = type_row(ctx, TYPE_TILE_BUF, op_get(op, ROLE_A)->type->dtype, elements);
    op_add_operand(ctx, op, ROLE_SCRATCH, build_alloc(&at, row, NULL, NULL));
}

/* The sorting instructions work on whole runs and whole lists. */
static void add_sort_scratch(Context *ctx, Placements *placements, Op *op)
{
    if (op_get(op, ROLE_SCRATCH))
        return;
    if (op->kind == OP_TSORT32) {
        if (!range_is_multiple(valid_range(placements->ranges, op_get(op, ROLE_A), AXIS_COL),
                               SORT_RUN))
            add_scratch(ctx, op, SORT_RUN);
        return;
    }
    UseSpan lists = op_uses(op, ROLE_A);
    int64_t total = 0;
    for (size_t i = 0; i < lists.count; i++)
        total += lists.items[i].value->type->dims[AXIS_COL];
    if (total > valid_range(placements->ranges, op_get(op, ROLE_DST), AXIS_COL).low)
        add_scratch(ctx, op, total);
}

/* Copies all of its storage, as an op may read past the valid region. */
static Value *copy_of(Builder *at, Value *tile)
{
    Type whole = *tile->type;
    whole.valid[AXIS_ROW] = whole.dims[AXIS_ROW];
    whole.valid[AXIS_COL] = whole.dims[AXIS_COL];
    Type storage = whole;
    Axis along = tile_pitch_axis(&whole);
    if (!layout_is_boxed(whole.layout))
        storage.dims[along] = round_up(whole.dims[along], block_elements(whole.dtype));
    Value *source = build_window(at, tile, type_intern(at->ctx, &whole), NULL, NULL);
    Value *copy = build_alloc(at, type_intern(at->ctx, &storage), NULL, NULL);
    BUILD(at, OP_TMOV, NULL, {ROLE_A, source}, {ROLE_DST, copy});
    if (copy->type == tile->type)
        return copy;
    Value *rows = build_valid_extent(at, tile, AXIS_ROW);
    return build_window(at, copy, tile->type, rows, build_valid_extent(at, tile, AXIS_COL));
}

static bool has_own_pitch(Placements *placements, const Value *tile)
{
    Places places = places_of(placements, tile);
    for (size_t i = 0; i < places.count; i++)
        if (places.items[i].pitch != tile_pitch(tile->type))
            return false;
    return !places.unknown;
}

static bool separate_input(Context *ctx, Placements *placements, Use *input)
{
    Op *op = input->user;
    /* A copy has a pitch of its own, which would change what the indices of a table mean. */
    bool is_table =
        (op->kind == OP_TGATHER || op->kind == OP_TGATHERB) && use_info(input)->role == ROLE_A;
    if (input->value->type->space != SPACE_VEC ||
        (is_table && !has_own_pitch(placements, input->value)))
        return unsupported_at(ctx, input->location, "%s with %s overlapping its output",
                              op_name(op), value_label(ctx, input->value));
    Builder at = builder_before(ctx, op);
    use_set(input, copy_of(&at, input->value));
    return true;
}

static bool separate_inputs(Context *ctx, Placements *placements, Op *op)
{
    for (Use *input = op->operands; input < op->operands + op->operand_count; input++)
        if (is_clobbered(placements, input) && !separate_input(ctx, placements, input))
            return false;
    return true;
}

bool legalize(Context *ctx, Op *module)
{
    Ranges ranges = {.arena = &ctx->scratch};
    Placements placements = {.target = ctx->target, .ranges = &ranges};
    bool ok = true;
    WALK_OPS_SAFE (op, module) {
        if (op->kind == OP_RECORD_EVENT || op->kind == OP_WAIT_EVENT ||
            op->kind == OP_BARRIER_SYNC || op->kind == OP_TSYNC) {
            name_pipes(ctx, op);
            continue;
        }
        if (op->kind == OP_TSORT32 || op->kind == OP_TMRGSORT_LISTS)
            add_sort_scratch(ctx, &placements, op);
        if (op->kind == OP_TLOAD || op->kind == OP_TSTORE)
            spell_out_scale_boxes(ctx, op);
        if (op_info(op)->shape != SHAPE_NONE)
            ok &= separate_inputs(ctx, &placements, op);
    }
    return ok;
}
