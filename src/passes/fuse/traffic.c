#include "passes/fuse/traffic.h"

#include "base/integer.h"
#include "ir/query.h"

/* A store whose fate is still open after this many visits is kept, so that time stays linear. */
enum { SEARCH_BUDGET = 256 };

/* The valid region of the tile if the load fills that whatever happens, or else NULL. */
static const Spot *find_loaded(Traffic *traffic, const Op *load, const Spot *whole)
{
    const Value *tile = op_get(load, ROLE_DST);
    const Type *view = op_get(load, ROLE_A)->type;
    Ranges *ranges = traffic->placements->ranges;
    Axis along = contiguous_axis(tile->type);
    Length width = valid_length(ranges, tile, along);
    Length lines = valid_length(ranges, tile, other_axis(along));
    if (load->operand_count != 2 || layout_is_boxed(tile->type->layout) || width.tile ||
        lines.tile || view_elements(view) != lines.bound * width.bound)
        return NULL;
    Spot *loaded = NEW(traffic->arena, Spot);
    *loaded = spot_part(*whole, range_exactly(0), lines.bound,
                        width.bound * dtype_bytes(tile->type->dtype));
    return loaded;
}

static void describe_step_visit(Traffic *traffic, const Step *step, Visit *visit)
{
    Touch *touches = NEW_ARRAY(traffic->arena, Touch, (size_t)step->input_count + 1);
    for (int i = 0; i < step->input_count; i++)
        touches[i] = (Touch){step->inputs[i].spot, ACCESS_READ, step->inputs[i].use};
    touches[step->input_count] = (Touch){step->output.spot, ACCESS_WRITE, step->output.use};
    if (ARRAY_LAST(&traffic->visits).fits_scope) {
        Step *kept = TAKE(traffic->arena, Step, 1);
        *kept = *step;
        visit->step = kept;
    }
    visit->touches = touches;
    visit->touch_count = (uint32_t)step->input_count + 1;
    if (!step->boxed && step->output.kind == PORT_ELEMENTS && !step->lengths[AXIS_ROW].tile &&
        !step->lengths[AXIS_COL].tile)
        visit->overwritten = &touches[step->input_count].spot;
}

static void describe_operands(Traffic *traffic, const Op *op, Visit *visit)
{
    Touch *touches = NULL;
    for (const Use *use = op->operands; use < op->operands + op->operand_count; use++) {
        const Type *type = use->value->type;
        if (type->space != SPACE_VEC)
            continue;
        Access access = op_has(op, TRAIT_MACHINE) ? ACCESS_UPDATE
                                                  : use_access(traffic->placements->target, use);
        if (access == ACCESS_NONE)
            continue;
        if (!touches)
            visit->touches = touches =
                NEW_ARRAY(traffic->arena, Touch, op->operand_count - (size_t)(use - op->operands));
        Spot spot =
            type_is_tile(type) ? operand_spot(traffic->placements, use) : (Spot){.anywhere = true};
        touches[visit->touch_count++] = (Touch){spot, access, use};
        if (op->kind == OP_TLOAD)
            visit->overwritten = find_loaded(traffic, op, &spot);
    }
}

static void describe_visit(Traffic *traffic, Op *op, Visit *visit)
{
    visit->fits_scope = op_fits_scope(op);
    Step step;
    if (visit->fits_scope && describe_step(traffic->placements, op, &step))
        describe_step_visit(traffic, &step, visit);
    else
        describe_operands(traffic, op, visit);
    if (visit->touch_count)
        visit->pipe = visit->fits_scope ? PIPE_V : op_pipe(op);
}

static int64_t unplaced_bytes(const Traffic *traffic, const Value *root)
{
    bool is_allocated = root && op_has(root->definer, TRAIT_ALLOCATES);
    return is_allocated ? storage_bytes(traffic->placements->target, root->type) : 0;
}

static uint32_t add_visit(Traffic *traffic, Visit visit)
{
    uint32_t index = (uint32_t)traffic->visits.count;
    visit.end = index + 1;
    if (visit.op)
        traffic->visit_of[visit.op->id] = index;
    for (size_t i = 0; i < visit.touch_count; i++) {
        const Touch *touch = &visit.touches[i];
        const Spot *spot = &touch->spot;
        visit.roots |=
            spot->anywhere ? UINT64_MAX : UINT64_C(1) << (spot->root ? spot->root->id % 64 : 0);
        if (!spot->anywhere && !spot->root) {
            traffic->fixed_bytes = max_of(traffic->fixed_bytes, spot->end);
            continue;
        }
        Interval *touched = spot->anywhere ? &traffic->anywhere : &traffic->touched[spot->root->id];
        if (!touched->first && !spot->anywhere)
            ARRAY_PUSH(traffic->arena, &traffic->roots,
                       (TouchedRoot){touched, unplaced_bytes(traffic, spot->root)});
        *touched = (Interval){touched->first ? touched->first : index, index};
    }
    ARRAY_PUSH(traffic->arena, &traffic->visits, visit);
    return index;
}

static void trace_op(Traffic *traffic, Op *op, uint32_t parent)
{
    if (op->kind == OP_FUSION_REGION) {
        FOR_EACH_OP (member, op->regions)
            trace_op(traffic, member, parent);
        return;
    }
    Visit visit = {.op = op,
                   .parent = parent,
                   .is_loop = op_has(op, TRAIT_LOOP),
                   .is_boundary =
                       op->regions || op_has(op, TRAIT_SYNC | TRAIT_CROSS_CORE | TRAIT_MACHINE)};
    if (!op_has(op, TRAIT_PURE))
        describe_visit(traffic, op, &visit);
    if (!visit.touch_count && !visit.is_boundary)
        return;
    uint32_t index = add_visit(traffic, visit);
    for (int i = 0; i < op_info(op)->regions; i++) {
        uint32_t region = add_visit(traffic, (Visit){.parent = index});
        FOR_EACH_OP (inner, &op->regions[i])
            trace_op(traffic, inner, region);
        traffic->visits.items[region].end = (uint32_t)traffic->visits.count;
    }
    traffic->visits.items[index].end = (uint32_t)traffic->visits.count;
}

/* A tile that is touched before a loop and in it lives until the loop ends. */
static uint32_t end_of_life(const Traffic *traffic, Interval touched)
{
    const Visit *visits = traffic->visits.items;
    uint32_t end = touched.last + 1;
    for (uint32_t at = touched.last; at > touched.first; at = visits[at].parent)
        if (visits[at].is_loop)
            end = visits[at].end;
    return end;
}

static void count_live_bytes(Traffic *traffic)
{
    Visit *visits = traffic->visits.items;
    for (size_t i = 0; i < traffic->roots.count; i++) {
        Interval touched = *traffic->roots.items[i].touched;
        int64_t bytes = traffic->roots.items[i].unplaced_bytes;
        uint32_t end = end_of_life(traffic, touched);
        visits[touched.first].born_bytes += bytes;
        visits[touched.first].live_bytes += bytes;
        if (end < traffic->visits.count)
            visits[end].live_bytes -= bytes;
    }
    for (size_t i = 1; i < traffic->visits.count; i++) {
        visits[i].born_bytes += visits[i - 1].born_bytes;
        visits[i].live_bytes += visits[i - 1].live_bytes;
    }
}

Traffic traffic_for(Context *ctx, Placements *placements)
{
    Traffic traffic = {&ctx->scratch, placements, NEW_ARRAY(&ctx->scratch, uint32_t, ctx->op_count),
                       .touched = NEW_ARRAY(&ctx->scratch, Interval, ctx->value_count)};
    ARRAY_RESERVE(&ctx->scratch, &traffic.visits, ctx->op_count);
    return traffic;
}

void trace_traffic(Traffic *traffic, Op *function)
{
    traffic->visits.count = traffic->roots.count = 0;
    traffic->anywhere = (Interval){0};
    traffic->fixed_bytes = 0;
    trace_op(traffic, function, 0);
    count_live_bytes(traffic);
}

bool touches_conflict(const Visit *a, const Visit *b)
{
    if (!a->touch_count || !b->touch_count)
        return false;
    for (const Touch *x = a->touches; x < a->touches + a->touch_count; x++)
        for (const Touch *y = b->touches; y < b->touches + b->touch_count; y++)
            if ((x->access != ACCESS_READ || y->access != ACCESS_READ) &&
                spots_overlap(&x->spot, &y->spot))
                return true;
    return false;
}

/* The search for a reader of what one step wrote. */
typedef struct {
    const Traffic *traffic;
    const Nest *nest;
    Interval within; /* no visit outside touches those bytes */
    int budget;
    const Visit *reader;
} Search;

typedef enum { FATE_OPEN, FATE_READ, FATE_OVERWRITTEN } Fate;

/* The touches of a step's visit are its inputs, in order. */
static bool reads(const Search *search, const Visit *visit, const Spot *bytes)
{
    for (uint32_t i = 0; i < visit->touch_count; i++) {
        if (!(visit->touches[i].access & ACCESS_READ) ||
            !spots_overlap(&visit->touches[i].spot, bytes))
            continue;
        bool is_forwarded = false;
        for (int k = 0; k < search->nest->count; k++) {
            const Step *step = &search->nest->steps[k];
            is_forwarded |= step->op == visit->op && step->inputs[i].source != FROM_MEMORY;
        }
        if (!is_forwarded)
            return true;
    }
    return false;
}

/* Takes what is overwritten off either end. True if nothing is left. */
static bool wear_away(Spot *rest, const Spot *overwritten)
{
    if (!overwritten || !overwritten->exact || overwritten->root != rest->root)
        return false;
    if (!spot_is_solid(overwritten))
        return rest->exact && rest->start == overwritten->start && rest->end <= overwritten->end &&
               rest->pitch == overwritten->pitch && rest->width <= overwritten->width;
    if (overwritten->start <= rest->start && overwritten->end > rest->start) {
        rest->start = overwritten->end;
        rest->exact = false;
    } else if (overwritten->start < rest->end && overwritten->end >= rest->end) {
        rest->end = overwritten->start;
    }
    return rest->start >= rest->end;
}

/* Follows the visits from `at` up to `end` that have this parent. What happens inside one of them
 * may not happen at all, so it overwrites nothing for those after it. */
static Fate follow(Search *search, uint32_t parent, uint32_t at, uint32_t end, Spot *rest)
{
    const Visit *visits = search->traffic->visits.items;
    if (at < search->within.first && search->within.first < end)
        for (at = search->within.first; visits[at].parent != parent;)
            at = visits[at].parent;
    for (; at < end && at <= search->within.last; at = visits[at].end) {
        const Visit *visit = &visits[at];
        Spot inside = *rest;
        search->reader = visit;
        if (--search->budget < 0 || reads(search, visit, rest) ||
            follow(search, at, at + 1, visit->end, &inside) == FATE_READ)
            return FATE_READ;
        if (wear_away(rest, visit->overwritten))
            return FATE_OVERWRITTEN;
    }
    return FATE_OPEN;
}

static Interval visits_touching(const Traffic *traffic, const Value *root)
{
    if (!root)
        return (Interval){0, UINT32_MAX};
    Interval own = traffic->touched[root->id];
    if (!traffic->anywhere.first)
        return own;
    return (Interval){(uint32_t)min_of(own.first, traffic->anywhere.first),
                      (uint32_t)max_of(own.last, traffic->anywhere.last)};
}

/* Steps of one nest have the same lengths, even where those are not known. */
static bool is_replaced_in_nest(const Nest *nest, int index)
{
    const Port *output = &nest->steps[index].output;
    for (int i = index + 1; i < nest->count; i++)
        if (ports_coincide(nest, output, &nest->steps[i].output))
            return true;
    return false;
}

static bool is_read_after(Search *search, uint32_t at, Spot rest)
{
    const Visit *visits = search->traffic->visits.items;
    while (at != 0) {
        uint32_t region = visits[at].parent;
        Fate fate = follow(search, region, visits[at].end, visits[region].end, &rest);
        if (fate != FATE_OPEN)
            return fate == FATE_READ;
        at = visits[region].parent;
        if (visits[at].is_loop && follow(search, at, at + 1, visits[at].end, &rest) == FATE_READ)
            return true;
    }
    return false;
}

bool is_read_later(const Traffic *traffic, const Nest *nest, int index)
{
    Spot rest = nest->steps[index].output.spot;
    if (is_replaced_in_nest(nest, index))
        return false;
    if (rest.anywhere || (rest.root && !op_has(rest.root->definer, TRAIT_ALLOCATES)))
        return true;
    Search search = {traffic, nest, visits_touching(traffic, rest.root), .budget = SEARCH_BUDGET};
    return is_read_after(&search, traffic->visit_of[nest->steps[index].op->id], rest);
}

/* It must see as far as `is_read_later` did, before flags came between the ops. */
const Visit *find_reader(const Traffic *traffic, const Visit *writer, Spot bytes)
{
    Search search = {traffic, &(Nest){0}, visits_touching(traffic, bytes.root),
                     .budget = 8 * SEARCH_BUDGET};
    bool is_read = is_read_after(&search, (uint32_t)(writer - traffic->visits.items), bytes);
    return is_read ? search.reader : NULL;
}

int64_t bytes_saved(const Traffic *traffic, const Nest *nest)
{
    uint32_t last = traffic->visit_of[nest->steps[nest->count - 1].op->id];
    int64_t bytes = 0;
    for (const Step *step = nest->steps; step < nest->steps + nest->count; step++) {
        const Value *root = step->output.spot.root;
        if (step->stored || !root)
            continue;
        Interval touched = traffic->touched[root->id];
        if (touched.first == traffic->visit_of[step->op->id] && touched.last <= last)
            bytes += unplaced_bytes(traffic, root);
    }
    return bytes;
}

bool fits_at_once(const Traffic *traffic, const Op *first, const Op *last, int64_t saved)
{
    const Visit *from = &traffic->visits.items[traffic->visit_of[first->id]];
    const Visit *to = &traffic->visits.items[traffic->visit_of[last->id]];
    int64_t needed = from->live_bytes + to->born_bytes - from->born_bytes - saved;

    /* Gaps between tiles take their share too. */
    int64_t room = traffic->placements->target->memories[SPACE_VEC].usable - traffic->fixed_bytes;
    room -= room / 4;
    for (const Visit *visit = from; needed > room && visit <= to; visit++)
        room = max_of(room, visit->live_bytes);
    return needed <= room;
}
