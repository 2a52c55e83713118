/* Lowers a vector op, or a fusion region of them, to one `pto.vecscope`.
 *
 * Needs planned memory, and in a region the marks of `fuse`. A scope does not order its accesses to
 * memory, so a `mem_bar` stands between two loops that touch the same bytes. */
#include "base/integer.h"
#include "lower/parts.h"
#include "lower/vector/ops.h"

enum { MAX_PENDING = 48 };

/* Accesses of earlier loops that no barrier has ordered against some kind of later one. */
typedef ARRAY(Spot) Pending;

typedef struct {
    Pending loads, stores;
} Accesses;

typedef struct Hazards {
    Pending loads, unread_stores, unreplaced_stores;
    Accesses next;
} Hazards;

static OpBuilder *builder_for(const Op *op)
{
    static const struct {
        OpKind kind;
        OpBuilder *build;
    } builders[] = {
        {OP_TFILLPAD, build_fill_pad},
        {OP_TCONCAT, build_concat},
        {OP_TCONCATIDX, build_ragged_concat},
        {OP_TGATHER_PATTERN, build_pattern_gather},
        {OP_TGATHER_COMPARE, build_match_gather},
        {OP_TGATHERB, build_block_gather},
        {OP_TSCATTER, build_scatter},
        {OP_THISTOGRAM, build_histogram},
        {OP_TRANDOM, build_random},
        {OP_TQUANT_MX, build_mx_quantise},
        {OP_TMOV_SCALES, build_mx_boxes},
        {OP_TSORT32, build_sort_runs},
        {OP_TMRGSORT, build_merge_blocks},
        {OP_TMRGSORT_LISTS, build_merge_lists},
    };
    for (size_t i = 0; i < COUNT_OF(builders); i++)
        if (builders[i].kind == op->kind)
            return builders[i].build;
    if (op_info(op)->shape == SHAPE_PARTIAL)
        return build_partial;
    return op_info(op)->shape == SHAPE_COL_REDUCE ? build_column_reduction : NULL;
}

static void build_alone(Scope *s, const void *subject)
{
    OpBuilder *build = builder_for(subject);
    if (build)
        build(s, subject);
    else
        scope_refuse(s, "in this form");
}

static void lower_alone(Scope *s, const Op *op)
{
    int bits = 8;
    for (const Use *use = op->operands; use < op->operands + op->operand_count; use++)
        if (use_access(s->ctx->target, use) != ACCESS_NONE)
            bits = (int)max_of(bits, dtype_bits(use->value->type->dtype));
    scope_attribute(s, op);
    scope_build(s, bits, build_alone, op);
}

static bool meet(const Pending *a, const Pending *b)
{
    for (size_t i = 0; i < a->count; i++)
        for (size_t k = 0; k < b->count; k++)
            if (spots_overlap(&a->items[i], &b->items[k]))
                return true;
    return false;
}

/* A full list ends with one spot for all the rest. */
static void add_pending(Scope *s, Pending *pending, const Spot *spot)
{
    static const Spot anywhere = {.anywhere = true};
    if (pending->count <= MAX_PENDING)
        ARRAY_PUSH(&s->ctx->scratch, pending, pending->count < MAX_PENDING ? *spot : anywhere);
}

static void add_all(Scope *s, Pending *pending, const Pending *more)
{
    for (size_t i = 0; i < more->count; i++)
        add_pending(s, pending, &more->items[i]);
}

static void forget_all(Hazards *hazards)
{
    hazards->loads.count = hazards->unread_stores.count = hazards->unreplaced_stores.count = 0;
}

static void order_after(Scope *s, Hazards *hazards, const Accesses *next)
{
    bool reads_stored = meet(&hazards->unread_stores, &next->loads);
    bool overwrites_loaded = meet(&hazards->loads, &next->stores);
    bool overwrites_stored = meet(&hazards->unreplaced_stores, &next->stores);
    if (reads_stored + overwrites_loaded + overwrites_stored > 1) {
        build_barrier(s, BAR_VV_ALL);
        forget_all(hazards);
    } else if (reads_stored) {
        build_barrier(s, BAR_VST_VLD);
        hazards->unread_stores.count = 0;
    } else if (overwrites_loaded || overwrites_stored) {
        build_barrier(s, overwrites_loaded ? BAR_VLD_VST : BAR_VST_VST);
        (overwrites_loaded ? &hazards->loads : &hazards->unreplaced_stores)->count = 0;
    }
    add_all(s, &hazards->loads, &next->loads);
    add_all(s, &hazards->unread_stores, &next->stores);
    add_all(s, &hazards->unreplaced_stores, &next->stores);
}

static void list_nest(Scope *s, const Nest *nest, Accesses *list)
{
    for (const Step *step = nest->steps; step < nest->steps + nest->count; step++) {
        for (const Port *port = step->inputs; port < step->inputs + step->input_count; port++)
            if (port->source == FROM_MEMORY)
                add_pending(s, &list->loads, &port->spot);
        if (step->stored)
            add_pending(s, &list->stores, &step->output.spot);
    }
}

static void list_operands(Scope *s, const Op *op, Accesses *list)
{
    for (const Use *use = op->operands; use < op->operands + op->operand_count; use++) {
        Access access = use_access(s->ctx->target, use);
        if (access == ACCESS_NONE)
            continue;
        Spot spot = operand_spot(s->placements, use);
        add_pending(s, access == ACCESS_READ ? &list->loads : &list->stores, &spot);
        if (access == ACCESS_UPDATE || use_info(use)->role == ROLE_DST_EXPONENT)
            add_pending(s, &list->loads, &spot);
    }
}

bool overwrites_input(Scope *s, const Op *op)
{
    Accesses own = {0};
    list_operands(s, op, &own);
    return meet(&own.loads, &own.stores);
}

/* Reads the steps of one loop from their marks, and returns the op after them. */
static Op *read_nest(Scope *s, Op *op, const Op *end, Nest *nest)
{
    nest->count = 0;
    for (Step step; op != end && (nest->count == 0 || op_attribute(op, ATTR_SHARES_LOOP)) &&
                    describe_step(s->placements, op, &step);
         op = op->next) {
        Step *added = nest_append(nest, &step, (LoopSharing)op_integer(op, ATTR_SHARES_LOOP));
        added->stored = use_register(added->output.use) == 0;
        for (Port *port = added->inputs; port < added->inputs + added->input_count; port++)
            if (use_register(port->use) != 0)
                port->source = nest->count - 1 - (int)use_register(port->use);
        nest_link(nest);
    }
    return op;
}

/* The next loop is the nest, or if that is empty, the op. */
static void order_loop(Scope *s, Hazards *hazards, const Op *op, const Nest *nest)
{
    Accesses *next = &hazards->next;
    next->loads.count = next->stores.count = 0;
    if (nest->count > 0)
        list_nest(s, nest, next);
    else
        list_operands(s, op, next);
    order_after(s, hazards, next);
}

static void lower_loops(Scope *s, Op *first, const Op *end)
{
    if (!s->lowering->steps) {
        s->lowering->steps = TAKE(&s->ctx->scratch, Step, MAX_NEST_STEPS);
        s->lowering->hazards = NEW(&s->ctx->scratch, Hazards);
    }
    Nest nest = {.steps = s->lowering->steps};
    forget_all(s->lowering->hazards);
    for (Op *op = first, *next; op != end; op = next) {
        next = read_nest(s, op, end, &nest);
        scope_attribute(s, op);
        if (op != first || next != end)
            order_loop(s, s->lowering->hazards, op, &nest);
        if (nest.count > 0) {
            lower_nest(s, &nest);
        } else {
            lower_alone(s, op);
            next = op->next;
        }
    }
}

static int narrowest_bits(const Op *first, const Op *end)
{
    int64_t bytes = 4;
    for (const Op *op = first; op != end; op = op->next)
        for (const Use *use = op->operands; use < op->operands + op->operand_count; use++)
            if (type_is_tile(use->value->type) && use_info(use)->role != ROLE_SCRATCH)
                bytes = min_of(bytes, dtype_bytes(use->value->type->dtype));
    return 8 * (int)bytes;
}

bool lower_vector_op(Context *ctx, Lowering *lowering, Op *op)
{
    Scope s;
    scope_init(&s, ctx, lowering, op);
    bool is_group = op->kind == OP_FUSION_REGION;
    if (is_group || op_fits_scope(op)) {
        Op *first = is_group ? op->regions->first : op;
        const Op *end = is_group ? region_terminator(op->regions) : op->next;
        scope_open(&s, narrowest_bits(first, end));
        lower_loops(&s, first, end);
        scope_close(&s);
    } else {
        build_alone(&s, op);
    }
    return !s.failed;
}
