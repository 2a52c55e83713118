/* Gives slots to tiles that a loop fills or drains by a transfer on each trip, so that the
 * transfers of one trip overlap the work of another.
 *
 * Needs immutable handles. Touches only tiles that the compiler places and whose contents last no
 * longer than a trip, and only as many as `plan` can still fit. */
#include "base/integer.h"
#include "ir/builder.h"
#include "ir/query.h"
#include "passes/passes.h"
#include "passes/plan/packing.h"

typedef struct {
    Lifetime *lifetime;
    Op *loop;
    Lifetime single; /* as it is with one slot */
    int64_t wanted, slots;
} Candidate;

typedef ARRAY(Candidate) Candidates;

static Op *innermost_loop(const Op *op)
{
    Op *loop = op_parent(op);
    while (loop && (loop->kind == OP_SECTION_CUBE || loop->kind == OP_SECTION_VECTOR))
        loop = op_parent(loop);
    return loop && loop->kind == OP_FOR ? loop : NULL;
}

/* The loop whose every trip moves the tile, and whether it moves it in, out or both ways. */
static Op *transferring_loop(const Target *target, const Value *tile, unsigned *directions)
{
    Op *loop = NULL;
    FOR_EACH_USE (use, tile) {
        const Op *op = use->user;
        if (!op_has(op, TRAIT_ROUTED) || op_pipe(op) == PIPE_V || !innermost_loop(op))
            continue;
        if (!loop || op_contains(innermost_loop(op), loop))
            loop = innermost_loop(op);
        *directions |= use_access(target, use);
    }
    return loop;
}

static bool is_local_to_trip(const Planner *planner, const Lifetime *lifetime, const Op *loop)
{
    Extent trips = op_extent(&planner->order, loop);
    FOR_EACH_USE (use, lifetime->op->results[0]) {
        Extent user = op_extent(&planner->order, use->user);
        /* Scales follow their operand, which therefore keeps one address. */
        if (user.first <= trips.first || user.last >= trips.last || op_get(use->user, ROLE_A_SCALE))
            return false;
    }
    return lifetime->live.first > trips.first && lifetime->live.last < trips.last;
}

static Candidates find_candidates(Planner *planner, Lifetimes *lifetimes, Space space)
{
    Candidates candidates = {0};
    for (size_t i = 0; i < lifetimes->all.count; i++) {
        Lifetime *lifetime = &lifetimes->all.items[i];
        if (lifetime->space != space || lifetime->op->kind != OP_ALLOC_TILE || lifetime->is_fixed ||
            !needs_memory(lifetime))
            continue;
        unsigned directions = 0;
        Op *loop = transferring_loop(planner->ctx->target, lifetime->op->results[0], &directions);
        if (!loop || trip_range(&planner->effects.ranges, loop).high < 2 ||
            !is_local_to_trip(planner, lifetime, loop))
            continue;
        /* A tile that is loaded, changed in place and stored keeps three pipes busy. */
        int64_t slots = directions == ACCESS_UPDATE && space == SPACE_VEC ? 3 : 2;
        slots = min_of(slots, trip_range(&planner->effects.ranges, loop).high);
        ARRAY_PUSH(&planner->ctx->scratch, &candidates,
                   (Candidate){lifetime, loop, *lifetime, slots, 1});
    }
    return candidates;
}

/* Valid extents may differ from trip to trip, so the slots are then whole and a window has them. */
static const Type *slots_type(Context *ctx, const Candidate *candidate)
{
    const Op *allocation = candidate->lifetime->op;
    Type multi = *allocation->results[0]->type;
    multi.kind = TYPE_MULTI_TILE;
    multi.count = candidate->slots;
    for (Axis axis = AXIS_ROW; allocation->operand_count && axis < AXIS_COUNT; axis++)
        multi.valid[axis] = multi.dims[axis];
    return type_intern(ctx, &multi);
}

/* Tries at most `most` slots, for the tiles of at most `largest` bytes. */
static bool fits_with(Planner *planner, Lifetimes *lifetimes, Candidates *candidates, int64_t most,
                      int64_t largest)
{
    Context *ctx = planner->ctx;
    const Memory *memory = &ctx->target->memories[candidates->items->single.space];
    for (Candidate *c = candidates->items; c < candidates->items + candidates->count; c++) {
        c->slots = c->single.bytes <= largest ? min_of(c->wanted, most) : 1;
        *c->lifetime = c->single;
        if (c->slots > 1) {
            c->lifetime->bytes = storage_bytes(ctx->target, slots_type(ctx, c));
            c->lifetime->live = op_extent(&planner->order, c->loop);
        }
    }
    return pack_space(ctx, lifetimes, candidates->items->single.space).end <= memory->usable;
}

/* Gives up the third slots first, then those of the largest tiles. */
static void choose_slots(Planner *planner, Lifetimes *lifetimes, Candidates *candidates)
{
    int64_t largest = 0;
    for (size_t i = 0; i < candidates->count; i++)
        largest = max_of(largest, candidates->items[i].single.bytes);
    if (fits_with(planner, lifetimes, candidates, 3, largest))
        return;
    while (!fits_with(planner, lifetimes, candidates, 2, largest) && largest)
        largest /= 2;
}

static Value *slot_of_trip(Builder *at, const Op *loop, int64_t slots)
{
    Value *trip = build_cast(at, build_trip(at, loop), DTYPE_INDEX);
    return build_binary(at, OP_REMUI, trip, build_index(at, slots));
}

static void give_slots(Context *ctx, const Candidate *candidate)
{
    Op *allocation = candidate->lifetime->op;
    Value *tile = allocation->results[0];
    Builder at = builder_before(ctx, candidate->loop);
    at.location = allocation->location;
    Value *slots = build_alloc(&at, slots_type(ctx, candidate), NULL, NULL);
    slots->name =
        tile->name ? intern_name(ctx, arena_format(&ctx->scratch, "%s_slots", tile->name)) : NULL;

    at = op_contains(candidate->loop, allocation) ? builder_before(ctx, allocation)
                                                  : builder_at_start(ctx, candidate->loop->regions);
    at.location = allocation->location;
    Value *index = slot_of_trip(&at, candidate->loop, candidate->slots);
    Value *slot = BUILD(&at, OP_MULTI_TILE_GET, type_slot(ctx, slots->type), {ROLE_A, slots},
                        {ROLE_INDEX, index})
                      ->results[0];
    if (allocation->operand_count)
        slot = build_window(&at, slot, tile->type, op_get(allocation, ROLE_VALID_ROWS),
                            op_get(allocation, ROLE_VALID_COLS));
    slot->name = tile->name;
    value_replace_uses(tile, slot);
    op_erase(allocation);
}

static void double_buffer_function(Planner *planner, const Op *function)
{
    Lifetimes lifetimes = collect_lifetimes(planner, function);
    /* The author's flags count on one slot. */
    if (lifetimes.has_own_sync)
        return;
    Candidates chosen[SPACE_COUNT] = {0};
    for (Space space = SPACE_VEC; space < SPACE_COUNT; space++) {
        chosen[space] = find_candidates(planner, &lifetimes, space);
        if (chosen[space].count)
            choose_slots(planner, &lifetimes, &chosen[space]);
    }
    for (Space space = SPACE_VEC; space < SPACE_COUNT; space++)
        for (size_t i = 0; i < chosen[space].count; i++)
            if (chosen[space].items[i].slots > 1)
                give_slots(planner->ctx, &chosen[space].items[i]);
}

/* The unplaced tiles that no op outside all loops uses. `is_open` is by value id. */
static int64_t count_loop_tiles(const Op *owner, bool is_in_loop, bool *is_open)
{
    int64_t count = 0;
    for (int i = 0; i < op_info(owner)->regions; i++) {
        FOR_EACH_OP (op, &owner->regions[i]) {
            if (op->kind == OP_ALLOC_TILE && !op_get(op, ROLE_ADDRESS)) {
                is_open[op->results[0]->id] = true;
                count++;
            }
            if (op->regions)
                count += count_loop_tiles(op, is_in_loop || op->kind == OP_FOR, is_open);
            for (uint32_t j = 0; !is_in_loop && j < op->operand_count; j++) {
                count -= is_open[op->operands[j].value->id];
                is_open[op->operands[j].value->id] = false;
            }
        }
    }
    return count;
}

bool double_buffer(Context *ctx, Op *module)
{
    /* A quick look spares most large kernels the search for lifetimes. */
    if (!may_contain(ctx, OP_FOR) ||
        !count_loop_tiles(module, false, NEW_ARRAY(&ctx->scratch, bool, ctx->value_count)))
        return true;
    Planner planner;
    planner_init(&planner, ctx, module);
    FOR_EACH_FUNCTION (function, module)
        double_buffer_function(&planner, function);
    return true;
}
