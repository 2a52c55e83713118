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

static const Type *all_valid(Context *ctx, const Type *tile)
{
    Type whole = *tile;
    whole.valid[AXIS_ROW] = whole.dims[AXIS_ROW];
    whole.valid[AXIS_COL] = whole.dims[AXIS_COL];
    return type_intern(ctx, &whole);
}

/* Room for all elements of the tile, in lines of whole blocks. */
static Value *spare_storage(Builder *at, const Type *tile)
{
    Type storage = *all_valid(at->ctx, tile);
    Axis along = tile_pitch_axis(tile);
    if (!layout_is_boxed(tile->layout))
        storage.dims[along] = round_up(tile->dims[along], block_elements(tile->dtype));
    return build_alloc(at, type_intern(at->ctx, &storage), NULL, NULL);
}

static Value *shaped_like(Builder *at, Value *storage, Value *tile)
{
    if (storage->type == tile->type)
        return storage;
    Value *rows = build_valid_extent(at, tile, AXIS_ROW);
    return build_window(at, storage, tile->type, rows, build_valid_extent(at, tile, AXIS_COL));
}

/* Copies all of its storage, as an op may read past the valid region. */
static void copy_input(Context *ctx, Use *input)
{
    Builder at = builder_before(ctx, input->user);
    Value *tile = input->value;
    Value *source = build_window(&at, tile, all_valid(ctx, tile->type), NULL, NULL);
    Value *copy = spare_storage(&at, tile->type);
    BUILD(&at, OP_TMOV, NULL, {ROLE_A, source}, {ROLE_DST, copy});
    use_set(input, shaped_like(&at, copy, tile));
}

/* For an op that writes just the valid region of its output. */
static void copy_output(Context *ctx, Use *output)
{
    Builder at = builder_before(ctx, output->user);
    Value *tile = output->value;
    use_set(output, shaped_like(&at, spare_storage(&at, tile->type), tile));
    at = builder_after(ctx, output->user);
    BUILD(&at, OP_TMOV, NULL, {ROLE_A, output->value}, {ROLE_DST, tile});
}

static bool separate_input(Context *ctx, Use *input)
{
    Op *op = input->user;
    if (input->value->type->space != SPACE_VEC)
        return unsupported_at(ctx, input->location, "%s with %s overlapping its output",
                              op_name(op), value_label(ctx, input->value));
    /* A copy of a table has a pitch of its own, which would change what the indices mean. */
    if (use_info(input)->flags & OPERAND_TABLE)
        copy_output(ctx, op_use(op, ROLE_DST));
    else
        copy_input(ctx, input);
    return true;
}

static bool separate_inputs(Context *ctx, Placements *placements, Op *op)
{
    for (Use *input = op->operands; input < op->operands + op->operand_count; input++)
        if (is_clobbered(placements, input) && !separate_input(ctx, input))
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
