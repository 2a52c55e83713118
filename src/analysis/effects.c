#include "analysis/effects.h"

#include "analysis/effects_extent.h"
#include "base/integer.h"
#include "ir/query.h"

/* The footprints of a tile, for all uses that agree in what stands before them. */
typedef struct TileUse {
    Access access;
    Pipe pipe;
    bool accumulates;
    TileReach reach;
    Footprints footprints;
    struct TileUse *next;
} TileUse;

void effects_init(Effects *effects, Context *ctx, Arena *arena)
{
    *effects = (Effects){.ctx = ctx, .arena = arena, .ranges.arena = arena, .tiles.arena = arena};
    effects->placements = (Placements){.target = ctx->target, .ranges = &effects->ranges};
    ARRAY_RESERVE(arena, &effects->ranges.facts, ctx->value_count);
    ARRAY_RESERVE(arena, &effects->placements.facts, ctx->value_count);
}

bool op_is_vector_group(const Op *op)
{
    return op->kind == OP_VECSCOPE || op->kind == OP_FUSION_REGION;
}

void arm_phases(Effects *effects, const Op *branch, Phases phases, Phases arms[2])
{
    Cycle condition;
    bool repeats = integer_cycle(&effects->ranges, op_get(branch, ROLE_CONDITION), &condition);
    for (int arm = 0; arm < 2; arm++)
        arms[arm] = repeats ? phases_intersect(cycle_phases(&condition, !arm), phases) : phases;
}

static void add(Effects *effects, Footprint footprint)
{
    if (footprint.phases.loop && !footprint.phases.mask)
        return;
    Footprint *kept = TAKE(effects->arena, Footprint, 1);
    *kept = footprint;
    ARRAY_PUSH(effects->arena, &effects->found, kept);
}

static Footprints found_since(Effects *effects, size_t first)
{
    size_t count = effects->found.count - first;
    if (!count)
        return (Footprints){0};
    const Footprint **items = TAKE(effects->arena, const Footprint *, count);
    for (size_t i = 0; i < count; i++)
        items[i] = effects->found.items[first + i];
    return (Footprints){items, count};
}

static Footprint anywhere(Footprint footprint)
{
    footprint.is_anywhere = true;
    footprint.begin = INT64_MIN;
    footprint.end = INT64_MAX;
    return footprint;
}

static const Ring *ring_at(Effects *effects, const Op *op)
{
    Op *function = op_enclosing(op, OP_FUNC);
    if (effects->function != function)
        effects->rings = find_rings(effects->ctx, effects->arena, &(Kernel){.cube = function});
    effects->function = function;
    return ring_of(&effects->rings, op);
}

/* Which slot an item has depends on how many came before it, so each stands for the whole ring. */
static Footprint whole_ring(Effects *effects, const Op *op, Footprint footprint)
{
    const Ring *ring = ring_at(effects, op);
    if (!ring || ring->is_global || footprint.space == SPACE_GM)
        return anywhere(footprint);
    footprint.begin = max_of(ring->base, 0);
    footprint.end = footprint.begin + ring->slot_count * ring->slot_bytes;
    if (ring->base != DYNAMIC)
        return footprint;
    const Op *reservation = ring_reservation(ring->consumer, ring->direction);
    footprint.storage = reservation ? reservation->results[0] : NULL;
    return reservation ? footprint : anywhere(footprint);
}

static void set_bounds(Footprint *footprint, Range start)
{
    Runs runs = footprint->runs;
    int64_t span = (runs.count - 1) * runs.stride + runs.width;
    footprint->begin = start.low;
    footprint->end = range_add(start, range_exactly(span)).high;
}

static void set_fixed(Footprint *footprint, int64_t start)
{
    static const Affine zero = {0};
    footprint->offset = &zero;
    footprint->base = start;
    set_bounds(footprint, range_exactly(start));
}

/* One footprint for each slot, on the trips that have it. */
static void add_slots(Effects *effects, Footprint footprint, const Cycle *starts)
{
    Phases allowed = footprint.phases;
    for (int trip = 0; trip < starts->period; trip++) {
        Phases phases = cycle_phases(starts, starts->values[trip]);
        if (phases.mask & ((1U << trip) - 1))
            continue;
        footprint.phases = phases_intersect(phases, allowed);
        set_fixed(&footprint, starts->values[trip]);
        add(effects, footprint);
    }
}

/* Where runs start: a range, and the exact sum while there is one. */
typedef struct {
    Range range;
    bool has_sum;
    Affine sum;
} Start;

static void advance(Ranges *ranges, Start *start, const Value *steps, int64_t bytes)
{
    start->range =
        range_add(start->range, range_multiply(range_of(ranges, steps), range_exactly(bytes)));
    start->has_sum = start->has_sum && affine_add_value(ranges, &start->sum, steps, bytes);
}

static void add_runs(Effects *effects, Footprint footprint, const Start *start)
{
    Cycle starts;
    if (range_is_one_number(start->range)) {
        set_fixed(&footprint, start->range.low);
    } else if (start->has_sum && footprint.space != SPACE_GM &&
               affine_cycle(&effects->ranges, &start->sum, &starts)) {
        add_slots(effects, footprint, &starts);
        return;
    } else {
        footprint.offset = start->has_sum ? keep_affine(&effects->ranges, start->sum) : NULL;
        set_bounds(&footprint, start->range);
    }
    add(effects, footprint);
}

/* Without runs, an op may reach all of an allocation, or else whatever follows its pointer. */
static Footprint open_ended(Effects *effects, Footprint footprint, const Place *place)
{
    const Op *maker = place->root ? place->root->definer : NULL;
    Range address = range_exactly(0);
    footprint.begin = footprint.space == SPACE_GM ? INT64_MIN : place->offset.low;
    footprint.end = INT64_MAX;
    if (maker) {
        root_address(&effects->ranges, place->root, &address);
        footprint.runs = (Runs){storage_bytes(effects->ctx->target, place->root->type), 0, 1};
        set_bounds(&footprint, address);
    }
    return footprint;
}

static void add_place(Effects *effects, Footprint footprint, const Use *use, const Place *place)
{
    const Op *maker = place->root ? place->root->definer : NULL;
    if (maker && op_has(maker, TRAIT_CROSS_CORE)) {
        add(effects, whole_ring(effects, maker, footprint));
        return;
    }
    /* Only the memory of a parameter or of an allocation is known to be apart from the rest. */
    bool is_global = footprint.space == SPACE_GM;
    if (maker ? !op_has(maker, TRAIT_ALLOCATES) : is_global != (place->root != NULL)) {
        add(effects, anywhere(footprint));
        return;
    }
    const Value *address = maker ? op_get(maker, ROLE_ADDRESS) : NULL;
    Reach reach = operand_reach(&effects->ranges, use, place);
    footprint.storage = address ? NULL : place->root;
    footprint.runs = reach.runs;
    if (!reach.runs.count) {
        add(effects, open_ended(effects, footprint, place));
        return;
    }
    Start start = {.range = place->offset};
    start.has_sum = place_sum(place, &start.sum);
    if (address)
        advance(&effects->ranges, &start, address, 1);
    /* A handle that control flow passes on may have been given its address on an earlier trip. */
    if (address && use->value != place->root &&
        !range_is_exact(range_of(&effects->ranges, address)))
        start.has_sum = false;
    if (reach.index)
        advance(&effects->ranges, &start, reach.index, dtype_bytes(use->value->type->dtype));
    add_runs(effects, footprint, &start);
}

static void add_handle(Effects *effects, Footprint footprint, const Use *use, const Value *handle)
{
    Place own;
    Places places = places_of_tile(&effects->placements, handle, &own);
    if (places.unknown)
        add(effects, anywhere(footprint));
    for (size_t i = 0; i < places.count; i++)
        add_place(effects, footprint, use, &places.items[i]);
}

static void add_operand(Effects *effects, Footprint footprint, const Use *use)
{
    Rotation rotation;
    if (!handle_rotation(&effects->ranges, use->value, &rotation)) {
        add_handle(effects, footprint, use, use->value);
        return;
    }
    Phases allowed = footprint.phases;
    for (int trip = 0; trip < rotation.period; trip++) {
        Phases chosen = {rotation.loop, (uint16_t)rotation.period, (uint16_t)(1U << trip)};
        footprint.phases = phases_intersect(chosen, allowed);
        add_handle(effects, footprint, use, rotation.choices[trip]);
    }
}

/* A tile is used over and over, and on all trips its footprints depend on little else. */
static void add_tile(Effects *effects, Footprint footprint, const Use *use)
{
    TileUse own = {footprint.access, footprint.pipe, footprint.accumulates, tile_reach(use),
                   .next = map_get(&effects->tiles, use->value)};
    for (const TileUse *old = own.next; old; old = old->next) {
        if (old->access != own.access || old->pipe != own.pipe ||
            old->accumulates != own.accumulates || old->reach != own.reach)
            continue;
        for (size_t i = 0; i < old->footprints.count; i++)
            ARRAY_PUSH(effects->arena, &effects->found, old->footprints.items[i]);
        return;
    }
    size_t first = effects->found.count;
    add_operand(effects, footprint, use);
    own.footprints = found_since(effects, first);
    map_put(&effects->tiles, use->value, arena_copy(effects->arena, &own, sizeof own));
}

/* The matrix unit orders two products into one accumulator of ten fractals or more. */
static bool is_large_product(Ranges *ranges, const Op *op)
{
    enum { FRACTAL_SIDE = 16, ORDERED_FRACTALS = 10 };
    int64_t extents[AXIS_COUNT];
    for (Axis axis = AXIS_ROW; axis < AXIS_COUNT; axis++)
        extents[axis] =
            op_info(op)->shape == SHAPE_MATMUL
                ? valid_range(ranges, op_get(op, axis == AXIS_ROW ? ROLE_A : ROLE_B), axis).low
                : range_of(ranges, op_uses(op, ROLE_ARGUMENT).items[axis].value).low;
    return extents[AXIS_ROW] > 0 && extents[AXIS_COL] > 0 &&
           min_of(extents[AXIS_ROW] / FRACTAL_SIDE, ORDERED_FRACTALS) *
                   min_of(extents[AXIS_COL] / FRACTAL_SIDE, ORDERED_FRACTALS) >=
               ORDERED_FRACTALS;
}

static void add_operands(Effects *effects, const Op *op, Pipe pipe, Phases phases)
{
    for (const Use *use = op->operands; use < op->operands + op->operand_count; use++) {
        const Type *type = use->value->type;
        Access access = use_access(effects->ctx->target, use);
        if (access == ACCESS_NONE || type->kind == TYPE_SCALAR)
            continue;
        Footprint footprint = {.operand = use->value,
                               .phases = phases,
                               .space = type->space,
                               .access = access,
                               .pipe = pipe,
                               .accumulates = pipe == PIPE_M && type->space == SPACE_ACC &&
                                              is_large_product(&effects->ranges, op)};
        if (type_is_tile(type) && !phases.loop && tile_reach(use) != REACHES_OFFSET)
            add_tile(effects, footprint, use);
        else
            add_operand(effects, footprint, use);
    }
}

static void add_signal(Effects *effects, Pipe pipe, Touch touch, Access access)
{
    add(effects,
        anywhere((Footprint){.space = SPACE_GM, .access = access, .pipe = pipe, .touch = touch}));
}

static void add_slot(Effects *effects, const Op *op)
{
    const Ring *ring = ring_at(effects, op);
    Footprint slot = {.access = ACCESS_WRITE, .pipe = op_pipe(op), .touch = TOUCH_SLOT};
    slot.space = ring && !ring->is_global ? ring->space : SPACE_GM;
    add(effects, whole_ring(effects, op, slot));
}

/* An author who names the pipe of a signal has said which work it holds, but it still publishes
 * the writes of the others. */
static void add_signals(Effects *effects, const Op *op, unsigned signals)
{
    bool is_named = signals & SIGNAL_ON_PIPE;
    Pipe pipe = is_named ? (Pipe)op_integer(op, ATTR_PIPE) : op_pipe(op);
    if (signals & SIGNAL_PUBLISHES && pipe != PIPE_ALL)
        add_signal(effects, pipe, TOUCH_RELEASE, is_named ? ACCESS_READ : ACCESS_WRITE);
    if (signals & SIGNAL_ACQUIRES && (!is_named || pipe == PIPE_S))
        add_signal(effects, pipe, TOUCH_ACQUIRE, ACCESS_WRITE);
}

static bool pushes_with_scales(Effects *effects, const Op *op)
{
    bool leaves_acc = op_info(op)->ring_step == RING_PUSHES && op_info(op)->pipe == PIPE_FIX;
    const Ring *ring = leaves_acc ? ring_at(effects, op) : NULL;
    return ring && op_integer(ring->producer, ATTR_EPILOGUE_QUANT) > FIXPIPE_F32_BF16;
}

/* What an op does to memory that no operand names. */
static void add_implied(Effects *effects, const Op *op)
{
    const OpInfo *info = op_info(op);
    if (info->signals)
        add_signals(effects, op, info->signals);
    else if (info->ring_step == RING_POPS || info->ring_step == RING_FREES)
        add_slot(effects, op);
    else if (pushes_with_scales(effects, op))
        add(effects,
            anywhere((Footprint){.space = SPACE_SCALING, .access = ACCESS_READ, .pipe = PIPE_FIX}));
}

Footprints op_footprints(Effects *effects, const Op *op, Phases phases)
{
    effects->found.count = 0;
    if (op_is_vector_group(op)) {
        WALK_OPS (member, op)
            add_operands(effects, member, PIPE_V, phases);
    } else if (!op->regions && !op_has(op, TRAIT_PURE)) {
        add_operands(effects, op, op_pipe(op), phases);
        add_implied(effects, op);
    }
    return found_since(effects, 0);
}
