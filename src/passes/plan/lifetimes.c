/* A lifetime is one interval of the text, so tiles in exclusive branches never meet. It runs from
 * the first access to the last, and over each whole loop that may carry the contents around. */
#include "passes/plan/lifetimes.h"

#include "analysis/rings.h"
#include "ir/query.h"

typedef struct {
    size_t index;
    Extent direct;  /* over the accesses, and the loops around them that do not hold `start` */
    Extent carried; /* over the accesses and all their loops */
    /* The first access, if it writes the whole tile and every other comes after it on the same
     * trip. No loop around it then carries anything. */
    const Op *start;
    bool is_pinned; /* lasts for the whole function */
} Trace;

typedef struct {
    Planner *planner;
    Lifetimes lifetimes;
    Map traces; /* by root */
    SpaceSet untraced;
} Collector;

void planner_init(Planner *planner, Context *ctx, const Op *module)
{
    *planner = (Planner){.ctx = ctx,
                         .order = order_ops(ctx, &ctx->scratch, module),
                         .ranges = {.arena = &ctx->scratch}};
    planner->placements = (Placements){.target = ctx->target, .ranges = &planner->ranges};
}

bool needs_planning(const Op *module)
{
    WALK_OPS (op, module)
        if (op_has(op, TRAIT_ALLOCATES)
                ? !op_get(op, ROLE_ADDRESS)
                : op->kind == OP_RESERVE_BUFFER && !op_attribute(op, ATTR_BASE))
            return true;
    return false;
}

const char *lifetime_label(Context *ctx, const Lifetime *lifetime)
{
    return lifetime->op->result_count ? value_label(ctx, lifetime->op->results[0]) : "a ring";
}

static bool is_within(Extent inner, Extent outer)
{
    return inner.first >= outer.first && inner.last <= outer.last;
}

/* The ops of a vector scope or a fused group run interleaved, so they count as one. */
static const Op *issuing_op(const Op *op)
{
    const Op *issuer = op;
    for (; op->kind != OP_FUNC; op = op_parent(op))
        if (op->kind == OP_VECSCOPE || op->kind == OP_FUSION_REGION)
            issuer = op;
    return issuer;
}

static bool precedes_on_trip(const Order *order, const Op *start, const Op *op)
{
    return op_extent(order, op).last <= op_extent(order, start->parent->last).last;
}

static void advance_start(Trace *trace, const Order *order, const Op *op, bool overwrites)
{
    if (!trace->direct.first) {
        trace->start = overwrites ? op : NULL;
    } else if (trace->start && !precedes_on_trip(order, trace->start, op)) {
        const Op *branch = op_parent(trace->start);
        bool in_both_arms = overwrites && branch->kind == OP_IF && op_parent(op) == branch;
        trace->start = in_both_arms ? branch : NULL;
    }
}

static void touch(Collector *collector, Trace *trace, const Op *op, bool overwrites)
{
    const Order *order = &collector->planner->order;
    const Lifetime *lifetime = &collector->lifetimes.all.items[trace->index];
    /* Tiles at given addresses pass their contents on under other names. */
    bool is_shared = lifetime->is_fixed && !collector->planner->reports;
    const Op *scope = is_shared ? op_enclosing(op, OP_FUNC) : op_parent(lifetime->op);
    advance_start(trace, order, op, overwrites && !is_shared);
    extent_cover(&trace->direct, op_extent(order, op));
    extent_cover(&trace->carried, op_extent(order, op));
    for (const Op *outer = op_parent(op);
         !is_within(op_extent(order, scope), op_extent(order, outer)); outer = op_parent(outer)) {
        if (!op_has(outer, TRAIT_LOOP))
            continue;
        extent_cover(&trace->carried, op_extent(order, outer));
        if (trace->start && !is_within(op_extent(order, trace->start), op_extent(order, outer)))
            extent_cover(&trace->direct, op_extent(order, outer));
    }
}

/* Past such a use the pointer can no longer be followed. */
static bool escapes(const Use *use)
{
    const Op *op = use->user;
    if (use->value->type->kind != TYPE_POINTER || !op->result_count || op->regions)
        return false;
    if (op_has(op, TRAIT_MACHINE))
        return op->results[op->result_count - 1]->type->kind == TYPE_POINTER;
    return use_info(use)->flags & OPERAND_ALIASED && op->results[0]->type->kind == TYPE_SCALAR;
}

static bool reads_root(Collector *collector, const Op *op, const Value *root)
{
    for (const Use *use = op->operands; use < op->operands + op->operand_count; use++) {
        if (!(use_access(collector->planner->ctx->target, use) & ACCESS_READ))
            continue;
        Places places = places_of(&collector->planner->placements, use->value);
        for (size_t i = 0; i < places.count; i++)
            if (places.items[i].root == root)
                return true;
    }
    return false;
}

static void note_place(Collector *collector, const Use *use, Access access, const Value *root)
{
    const Op *op = use->user;
    Trace *trace = root ? map_get(&collector->traces, root) : NULL;
    if (!trace)
        return;
    Lifetime *lifetime = &collector->lifetimes.all.items[trace->index];
    Role role = use_info(use)->role;
    if (op_has(op, TRAIT_TERMINATOR)) {
        /* A handle that a loop carries may outlive the trip that allocated it. */
        if (op_contains(op_parent(op), lifetime->op))
            touch(collector, trace, op_parent(op), false);
        return;
    }
    /* Another core is not in step with this one. */
    trace->is_pinned |= escapes(use) || !(op_cores(op) & space_cores(lifetime->space));
    if ((role == ROLE_A_SCALE || role == ROLE_B_SCALE) && !lifetime->is_fixed &&
        !lifetime->scaled_in) {
        lifetime->scaled_in = op;
        lifetime->scaled_role = role == ROLE_A_SCALE ? ROLE_A : ROLE_B;
    }
    const Op *issuer = issuing_op(op);
    bool is_whole = use->value == root && (issuer == op || op_parent(op) == issuer);
    touch(collector, trace, issuer,
          access == ACCESS_WRITE && is_whole && !reads_root(collector, op, root));
}

static void note_use(Collector *collector, const Use *use)
{
    const Op *op = use->user;
    Space space = use->value->type->space;
    if (space == SPACE_OPEN || space == SPACE_GM)
        return;
    Access access = use_access(collector->planner->ctx->target, use);
    bool is_carried = op_has(op, TRAIT_TERMINATOR) && op_has(op_parent(op), TRAIT_LOOP);
    if (access == ACCESS_NONE && !is_carried && !escapes(use))
        return;
    Places places = places_of(&collector->planner->placements, use->value);
    if (places.unknown)
        collector->untraced |= SPACE_BIT(space);
    for (size_t i = 0; i < places.count; i++)
        note_place(collector, use, access, places.items[i].root);
}

static void add_lifetime(Collector *collector, Lifetime lifetime)
{
    lifetime.is_fixed = lifetime.address != DYNAMIC;
    ARRAY_PUSH(&collector->planner->ctx->scratch, &collector->lifetimes.all, lifetime);
}

static void add_allocation(Collector *collector, Op *op)
{
    Context *ctx = collector->planner->ctx;
    const Value *tile = op->results[0];
    Lifetime lifetime = {.op = op,
                         .space = tile->type->space,
                         .bytes = storage_bytes(ctx->target, tile->type),
                         .address = DYNAMIC};
    Range address;
    if (root_address(&collector->planner->ranges, tile, &address)) {
        address = range_clamp(address, 0, ctx->target->memories[lifetime.space].size);
        lifetime.address = address.low;
        lifetime.bytes += address.high - address.low;
    }
    Trace *trace = NEW(&ctx->scratch, Trace);
    trace->index = collector->lifetimes.all.count;
    map_put(&collector->traces, tile, trace);
    add_lifetime(collector, lifetime);
}

static void add_reservation(Collector *collector, Op *op, Extent whole)
{
    add_lifetime(
        collector,
        (Lifetime){.op = op,
                   .space = (Space)op_integer(op, ATTR_LOCATION),
                   .bytes = op_integer(op, ATTR_SIZE),
                   .address = op_attribute(op, ATTR_BASE) ? op_integer(op, ATTR_BASE) : DYNAMIC,
                   .live = whole});
}

/* A ring at a bare address has no reservation that would keep its memory. */
static void add_bare_rings(Collector *collector, Op *opening, const RingArray *rings, Extent whole)
{
    for (size_t i = 0; i < rings->count; i++) {
        const Ring *ring = &rings->items[i];
        const Value *buffer =
            op_get(opening, ring->direction == TO_VECTOR ? ROLE_C2V_BUFFER : ROLE_V2C_BUFFER);
        if (ring->consumer == opening && !ring->is_global && ring->base != DYNAMIC &&
            !reserved_buffer(buffer))
            add_lifetime(collector, (Lifetime){.op = opening,
                                               .space = ring->space,
                                               .bytes = ring->slot_bytes * ring->slot_count,
                                               .address = ring->base,
                                               .live = whole});
    }
}

static void finish(Collector *collector, Extent whole)
{
    for (size_t i = 0; i < collector->lifetimes.all.count; i++) {
        Lifetime *lifetime = &collector->lifetimes.all.items[i];
        if (!op_has(lifetime->op, TRAIT_ALLOCATES))
            continue;
        const Trace *trace = map_get(&collector->traces, lifetime->op->results[0]);
        lifetime->live = trace->start ? trace->direct : trace->carried;
        if (trace->is_pinned || collector->untraced & SPACE_BIT(lifetime->space))
            lifetime->live = whole;
    }
}

static void extend_operands_over_scales(Collector *collector)
{
    for (size_t i = 0; i < collector->lifetimes.all.count; i++) {
        const Lifetime *scales = &collector->lifetimes.all.items[i];
        if (!scales->scaled_in)
            continue;
        Places places = places_of(&collector->planner->placements,
                                  op_get(scales->scaled_in, scales->scaled_role));
        const Trace *operand =
            places.count ? map_get(&collector->traces, places.items->root) : NULL;
        if (operand)
            extent_cover(&collector->lifetimes.all.items[operand->index].live, scales->live);
    }
}

Lifetimes collect_lifetimes(Planner *planner, const Op *function)
{
    Arena *arena = &planner->ctx->scratch;
    Collector collector = {.planner = planner, .traces = {.arena = arena}};
    Extent whole = op_extent(&planner->order, function);
    RingArray rings = find_rings(arena, &(Kernel){.cube = function->regions->owner});
    WALK_OPS (op, function) {
        if (op_has(op, TRAIT_ALLOCATES))
            add_allocation(&collector, op);
        else if (op->kind == OP_RESERVE_BUFFER)
            add_reservation(&collector, op, whole);
        else if (op->kind == OP_AIC_INITIALIZE_PIPE || op->kind == OP_AIV_INITIALIZE_PIPE)
            add_bare_rings(&collector, op, &rings, whole);
        collector.lifetimes.has_own_sync |= op_has(op, TRAIT_SYNC);
        for (uint32_t i = 0; i < op->operand_count; i++)
            note_use(&collector, &op->operands[i]);
    }
    finish(&collector, whole);
    extend_operands_over_scales(&collector);
    return collector.lifetimes;
}
