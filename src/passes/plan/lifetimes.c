/* A lifetime is one interval of the text, so tiles in exclusive branches never meet. It runs from
 * the first access to the last, and over each whole loop that may carry the contents around. */
#include "passes/plan/lifetimes.h"

#include "analysis/rings.h"
#include "ir/query.h"

/* The machine wants the operands of an MX product at multiples of this. */
enum { MX_ALIGNMENT = 1024 };

typedef struct Trace {
    size_t index;
    Extent scope;   /* of the op outside which the contents do not last */
    Extent direct;  /* over the accesses, and the loops around them that do not hold `start` */
    Extent carried; /* over the accesses and all their loops */
    /* The first access, if it writes all that any does, and every other comes after it on the same
     * trip. No loop around it then carries anything. */
    const Op *start;
    bool is_shared; /* it has an address, and passes its contents on under other names */
    bool is_pinned; /* lasts for the whole function */
} Trace;

typedef struct {
    Planner *planner;
    Lifetimes lifetimes;
    Extent whole;
    RingArray rings;
    SpaceSet untraced;
    ARRAY(Extent) loops; /* around the current op, from the outermost */
    const Op *group;     /* the vector scope or fused group around it, whose ops count as one */
} Collector;

void planner_init(Planner *planner, Context *ctx, const Op *module)
{
    *planner = (Planner){.ctx = ctx,
                         .order = order_ops(ctx, &ctx->scratch, module),
                         .traces = NEW_ARRAY(&ctx->scratch, Trace *, ctx->value_count),
                         .value_count = ctx->value_count};
    effects_init(&planner->effects, ctx, &ctx->scratch);
}

const char *lifetime_label(Context *ctx, const Lifetime *lifetime)
{
    const Op *op = lifetime->op;
    if (op->regions)
        return "a pointer";
    return op->result_count ? value_label(ctx, op->results[0]) : "a ring";
}

static bool is_within(Extent inner, Extent outer)
{
    return inner.first >= outer.first && inner.last <= outer.last;
}

static Trace *trace_of(const Collector *collector, const Value *root)
{
    const Planner *planner = collector->planner;
    return root && root->id < planner->value_count ? planner->traces[root->id] : NULL;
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

/* Covers the outermost loop around the current op that does not hold `kept_out`. */
static void cover_loop(const Collector *collector, Extent *live, Extent kept_out)
{
    size_t depth = 0;
    while (depth < collector->loops.count && is_within(kept_out, collector->loops.items[depth]))
        depth++;
    if (depth < collector->loops.count)
        extent_cover(live, collector->loops.items[depth]);
}

static void touch(Collector *collector, Trace *trace, const Op *op, bool overwrites)
{
    const Order *order = &collector->planner->order;
    advance_start(trace, order, op, overwrites && !trace->is_shared);
    extent_cover(&trace->direct, op_extent(order, op));
    extent_cover(&trace->carried, op_extent(order, op));
    cover_loop(collector, &trace->carried, trace->scope);
    if (trace->start)
        cover_loop(collector, &trace->direct, op_extent(order, trace->start));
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
        if (!(use_access(collector->planner->ctx->target, use) & ACCESS_READ) ||
            use->value->type->space != root->type->space ||
            (use->value != root && trace_of(collector, use->value)))
            continue;
        Places places = places_of(&collector->planner->effects.placements, use->value);
        for (size_t i = 0; i < places.count; i++)
            if (places.items[i].root == root)
                return true;
    }
    return false;
}

static void note_scaling(Lifetime *lifetime, const Use *use)
{
    Role role = use_info(use)->role;
    if (role == ROLE_A || role == ROLE_B)
        lifetime->alignment = MX_ALIGNMENT;
    if ((role == ROLE_A_SCALE || role == ROLE_B_SCALE) && !lifetime->is_fixed &&
        !lifetime->scaled_in) {
        lifetime->scaled_in = use->user;
        lifetime->scaled_role = role == ROLE_A_SCALE ? ROLE_A : ROLE_B;
    }
}

static bool may_pass_valid_region(const Use *write, Access access, const Value *root)
{
    const Type *tile = root->type;
    return (write->value != root || access == ACCESS_UPDATE) &&
           (tile->valid[AXIS_ROW] != tile->dims[AXIS_ROW] ||
            tile->valid[AXIS_COL] != tile->dims[AXIS_COL]);
}

static void note_root(Collector *collector, const Use *use, Access access, const Value *root)
{
    const Op *op = use->user;
    Trace *trace = trace_of(collector, root);
    Lifetime *lifetime = &collector->lifetimes.all.items[trace->index];
    if (op_has(op, TRAIT_TERMINATOR)) {
        /* A handle that a loop carries names the same bytes on a later trip. */
        touch(collector, trace, op_parent(op), false);
        return;
    }
    /* Another core is not in step with this one. */
    if (op_info(op)->pipe != PIPE_V || use->value->type->kind == TYPE_POINTER)
        trace->is_pinned |= escapes(use) || !(op_cores(op) & space_cores(lifetime->space));
    if (op_info(op)->shape == SHAPE_MATMUL && op_get(op, ROLE_A_SCALE))
        note_scaling(lifetime, use);
    const Op *issuer = collector->group ? collector->group : op;
    bool may_start = !trace->direct.first || trace->start;
    bool is_whole = use->value == root && (issuer == op || op_parent(op) == issuer);
    touch(collector, trace, issuer,
          may_start && access == ACCESS_WRITE && is_whole && !reads_root(collector, op, root));
    if (trace->start && access & ACCESS_WRITE && may_pass_valid_region(use, access, root))
        trace->start = NULL;
}

static void add_lifetime(Collector *collector, Lifetime lifetime)
{
    Context *ctx = collector->planner->ctx;
    lifetime.is_fixed = lifetime.address != DYNAMIC;
    lifetime.alignment = ctx->target->memories[lifetime.space].placement;
    ARRAY_PUSH(&ctx->scratch, &collector->lifetimes.all, lifetime);
}

/* What a pointer from an integer reaches is the author's for the whole function. */
static void note_bare_address(Collector *collector, const Use *use)
{
    Space space = use->value->type->space;
    int64_t size = collector->planner->ctx->target->memories[space].size;
    Footprints touched = op_footprints(&collector->planner->effects, use->user, (Phases){0});
    for (size_t i = 0; i < touched.count; i++) {
        const Footprint *bytes = touched.items[i];
        if (bytes->operand != use->value)
            continue;
        if (bytes->is_anywhere || bytes->begin < 0 || bytes->end >= size)
            collector->lifetimes.strays[space] = use;
        else
            add_lifetime(collector, (Lifetime){.op = owner_of(use->value),
                                               .space = space,
                                               .bytes = bytes->end - bytes->begin,
                                               .address = bytes->begin,
                                               .live = collector->whole});
    }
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
    if (trace_of(collector, use->value)) {
        note_root(collector, use, access, use->value);
        return;
    }
    Places places = places_of(&collector->planner->effects.placements, use->value);
    if (places.unknown)
        collector->untraced |= SPACE_BIT(space);
    for (size_t i = 0; i < places.count; i++) {
        if (trace_of(collector, places.items[i].root))
            note_root(collector, use, access, places.items[i].root);
        else if (!places.items[i].root && access != ACCESS_NONE)
            note_bare_address(collector, use);
    }
}

static void add_allocation(Collector *collector, Op *op)
{
    Planner *planner = collector->planner;
    Context *ctx = planner->ctx;
    const Value *tile = op->results[0];
    Lifetime lifetime = {.op = op,
                         .space = tile->type->space,
                         .bytes = storage_bytes(ctx->target, tile->type),
                         .address = DYNAMIC};
    Range address;
    if (root_address(&planner->effects.ranges, tile, &address)) {
        address = range_clamp(address, 0, ctx->target->memories[lifetime.space].size);
        lifetime.address = address.low;
        lifetime.bytes += address.high - address.low;
    }
    Trace *trace = planner->traces[tile->id] = NEW(&ctx->scratch, Trace);
    lifetime.trace = trace;
    trace->index = collector->lifetimes.all.count;
    trace->is_shared = lifetime.address != DYNAMIC && !planner->reports;
    trace->scope = trace->is_shared ? collector->whole : op_extent(&planner->order, op_parent(op));
    add_lifetime(collector, lifetime);
}

static void add_reservation(Collector *collector, Op *op)
{
    add_lifetime(
        collector,
        (Lifetime){.op = op,
                   .space = (Space)op_integer(op, ATTR_LOCATION),
                   .bytes = op_integer(op, ATTR_SIZE),
                   .address = op_attribute(op, ATTR_BASE) ? op_integer(op, ATTR_BASE) : DYNAMIC,
                   .live = collector->whole});
}

/* A ring at a bare address has no reservation that would keep its memory. */
static void add_bare_rings(Collector *collector, Op *opening)
{
    const RingArray *rings = &collector->rings;
    for (size_t i = 0; i < rings->count; i++) {
        const Ring *ring = &rings->items[i];
        if (ring->consumer == opening && !ring->is_global && ring->base != DYNAMIC &&
            !ring_reservation(opening, ring->direction))
            add_lifetime(collector, (Lifetime){.op = opening,
                                               .space = ring->space,
                                               .bytes = ring->slot_bytes * ring->slot_count,
                                               .address = ring->base,
                                               .live = collector->whole});
    }
}

static void finish(Collector *collector)
{
    for (size_t i = 0; i < collector->lifetimes.all.count; i++) {
        Lifetime *lifetime = &collector->lifetimes.all.items[i];
        const Trace *trace = lifetime->trace;
        if (!trace)
            continue;
        lifetime->live = trace->start ? trace->direct : trace->carried;
        if (trace->is_pinned || collector->untraced & SPACE_BIT(lifetime->space))
            lifetime->live = collector->whole;
    }
}

static void extend_operands_over_scales(Collector *collector)
{
    for (size_t i = 0; i < collector->lifetimes.all.count; i++) {
        const Lifetime *scales = &collector->lifetimes.all.items[i];
        if (!scales->scaled_in)
            continue;
        Places places = places_of(&collector->planner->effects.placements,
                                  op_get(scales->scaled_in, scales->scaled_role));
        const Trace *operand = places.count ? trace_of(collector, places.items->root) : NULL;
        if (operand)
            extent_cover(&collector->lifetimes.all.items[operand->index].live, scales->live);
    }
}

static void note_op(Collector *collector, Op *op)
{
    if (op_has(op, TRAIT_ALLOCATES))
        add_allocation(collector, op);
    else if (op->kind == OP_RESERVE_BUFFER)
        add_reservation(collector, op);
    else if (opens_pipe(op))
        add_bare_rings(collector, op);
    collector->lifetimes.has_own_sync |= op_has(op, TRAIT_SYNC);
    for (uint32_t i = 0; i < op->operand_count; i++)
        note_use(collector, &op->operands[i]);
}

static void note_regions(Collector *collector, const Op *owner)
{
    Planner *planner = collector->planner;
    const Op *outer_group = collector->group;
    size_t depth = collector->loops.count;
    if (!outer_group && op_is_vector_group(owner))
        collector->group = owner;
    if (op_has(owner, TRAIT_LOOP))
        ARRAY_PUSH(&planner->ctx->scratch, &collector->loops, op_extent(&planner->order, owner));
    for (int i = 0; i < op_info(owner)->regions; i++) {
        FOR_EACH_OP (op, &owner->regions[i]) {
            note_op(collector, op);
            if (op->regions)
                note_regions(collector, op);
        }
    }
    collector->group = outer_group;
    collector->loops.count = depth;
}

Lifetimes collect_lifetimes(Planner *planner, const Op *function)
{
    Collector collector = {.planner = planner, .whole = op_extent(&planner->order, function)};
    collector.rings = find_rings(planner->ctx, &planner->ctx->scratch,
                                 &(Kernel){.cube = function->regions->owner});
    note_regions(&collector, function);
    finish(&collector);
    extend_operands_over_scales(&collector);
    return collector.lifetimes;
}
