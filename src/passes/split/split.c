/* The part of `legalize` that only C310 code needs: ops that take several pipes there, or memory of
 * their own, become ops that take one pipe each, so that `plan` and `sync` see all of it. */
#include "analysis/kernels.h"
#include "analysis/placement.h"
#include "base/integer.h"
#include "passes/passes.h"
#include "passes/split/access.h"

/* The views have one shape. They pass through the staging tile in pieces of its size. */
static bool split_copy(Builder *at, const Op *op)
{
    Value *from = op_get(op, ROLE_A);
    Value *to = op_get(op, ROLE_DST);
    Value *staging = op_get(op, ROLE_PING);
    int rank = from->type->rank;
    if (rank != to->type->rank || staging->type->layout != LAYOUT_ND)
        return error_at(at->ctx, op->location,
                        "on C310, %s needs views of one rank, and an ND tile between them",
                        op_name(op));
    Value *starts[MAX_RANK];
    Value *sizes[MAX_RANK];
    Value *valid[AXIS_COUNT] = {build_index(at, 1)};
    for (int i = 0; i < rank; i++) {
        int axis = i - (rank - AXIS_COUNT);
        int64_t step = axis < 0 ? 1 : staging->type->dims[axis];
        Value *size =
            build_binary(at, OP_MINSI, build_view_size(at, from, i), build_view_size(at, to, i));
        starts[i] = enter_loop(at, size, step);
        sizes[i] = build_index(at, step);
        if (step > 1)
            sizes[i] =
                build_binary(at, OP_MINSI, sizes[i], build_binary(at, OP_SUBI, size, starts[i]));
        if (axis >= 0)
            valid[axis] = sizes[i];
    }
    Value *zero = build_index(at, 0);
    Value *piece =
        build_tile_window(at, staging, (Value *[]){zero, zero}, staging->type->dims, valid);
    BUILD(at, OP_TLOAD, NULL, {ROLE_A, build_partition(at, from, starts, sizes)},
          {ROLE_DST, piece});
    Op *store = BUILD(at, OP_TSTORE, NULL, {ROLE_A, piece},
                      {ROLE_DST, build_partition(at, to, starts, sizes)});
    if (op_integer(op, ATTR_ATOMIC) != ATOMIC_NONE)
        op_set_integer(at->ctx, store, ATTR_ATOMIC, op_integer(op, ATTR_ATOMIC));
    return true;
}

/* A DMA starts each line at a block, and a load fills its last block. */
static bool suits_dma(Placements *placements, const Value *tile, bool is_loaded)
{
    const Type *type = tile->type;
    if (type->space != SPACE_VEC || layout_is_boxed(type->layout))
        return true;
    int64_t bytes = dtype_bytes(type->dtype);
    Axis along = tile_pitch_axis(type);
    bool has_lines = type->dims[other_axis(along)] > 1;
    Place own;
    Places places = places_of_tile(placements, tile, &own);
    for (size_t i = 0; i < places.count; i++) {
        const Place *place = &places.items[i];
        bool is_window = place->pitch != type->dims[along];
        if ((place->root && !range_is_multiple(place->offset, BLOCK_BYTES)) ||
            (is_loaded && is_window && type->dims[along] * bytes % BLOCK_BYTES) ||
            (has_lines && place->pitch != DYNAMIC && place->pitch * bytes % BLOCK_BYTES))
            return false;
    }
    return true;
}

static void stage_transfer(Builder *at, Op *op, Use *use)
{
    Value *window = use->value;
    Type type = *window->type;
    Axis along = tile_pitch_axis(&type);
    type.dims[along] = round_up(type.dims[along], block_elements(type.dtype));
    Value *rows = build_valid_extent(at, window, AXIS_ROW);
    Value *cols = build_valid_extent(at, window, AXIS_COL);
    Value *staging = build_alloc(at, type_intern(at->ctx, &type), rows, cols);
    use_set(use, staging);
    if (op->kind == OP_TLOAD) {
        Builder after = builder_after(at->ctx, op);
        BUILD(&after, OP_TMOV, NULL, {ROLE_A, staging}, {ROLE_DST, window});
    } else {
        BUILD(at, OP_TMOV, NULL, {ROLE_A, window}, {ROLE_DST, staging});
    }
}

typedef bool Splitter(Builder *at, const Op *op);

static const struct {
    OpKind kind;
    Splitter *split;
} splitters[] = {
    {OP_COMM_PUT, split_copy},   {OP_COMM_GET, split_copy},    {OP_TPRINT, split_print},
    {OP_MGATHER, split_indexed}, {OP_MSCATTER, split_indexed},
};

static Splitter *splitter_for(OpKind kind)
{
    for (size_t i = 0; i < COUNT_OF(splitters); i++)
        if (splitters[i].kind == kind)
            return splitters[i].split;
    return NULL;
}

static bool split_compound_ops(Context *ctx, Op *module)
{
    bool is_asked = false, ok = true;
    for (size_t i = 0; i < COUNT_OF(splitters); i++)
        is_asked |= may_contain(ctx, splitters[i].kind);
    if (!is_asked)
        return true;
    bool is_mixed = false;
    WALK_OPS_SAFE (op, module) {
        if (op->kind == OP_FUNC)
            is_mixed = function_cores(op) == CORE_BOTH;
        Splitter *split = splitter_for(op->kind);
        if (split) {
            Builder at = builder_before(ctx, op);
            /* Both cores would run the scalar code. */
            if (is_mixed && op_cores(op) == CORE_VECTOR && !op_enclosing(op, OP_SECTION_VECTOR))
                at = builder_at_end(ctx, build_op(&at, OP_SECTION_VECTOR, NULL, NULL, 0)->regions);
            ok &= split(&at, op);
            op_erase(op);
        }
    }
    return ok;
}

bool split_for_c310(Context *ctx, Op *module)
{
    bool ok = split_compound_ops(ctx, module);
    Ranges ranges = {.arena = &ctx->scratch};
    Placements placements = {.target = ctx->target, .ranges = &ranges};
    WALK_OPS (op, module) {
        if (op->kind != OP_TLOAD && op->kind != OP_TSTORE)
            continue;
        Use *tile = op_use(op, op->kind == OP_TLOAD ? ROLE_DST : ROLE_A);
        if (!suits_dma(&placements, tile->value, op->kind == OP_TLOAD)) {
            Builder at = builder_before(ctx, op);
            stage_transfer(&at, op, tile);
        }
    }
    return ok;
}
