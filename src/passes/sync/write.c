#include "passes/sync/write.h"

#include <string.h>

#include "ir/query.h"

typedef struct Computed {
    struct Computed *next;
    Cycle turns;
    Value *phase, *id;
} Computed;

typedef struct Example {
    struct Example *next;
    SyncOp sync;
    const Op *op;
} Example;

static Value *build_phase(Builder *at, const Op *loop, int period)
{
    Value *trip = build_trip(at, loop);
    Value *phase = build_binary(at, OP_REMSI, trip, build_integer(at, trip->type->dtype, period));
    return build_cast(at, phase, DTYPE_INDEX);
}

static Value *build_turn(Builder *at, Value *phase, const Cycle *turns)
{
    int64_t step = turns->values[1] - turns->values[0];
    bool is_even = true;
    for (int trip = 2; trip < turns->period; trip++)
        is_even &= turns->values[trip] == turns->values[0] + trip * step;
    if (is_even) {
        Value *steps = step == 1 ? phase : build_binary(at, OP_MULI, phase, build_index(at, step));
        return turns->values[0]
                   ? build_binary(at, OP_ADDI, steps, build_index(at, turns->values[0]))
                   : steps;
    }
    Value *id = build_index(at, turns->values[0]);
    for (int trip = 1; trip < turns->period; trip++) {
        Value *is_due = build_compare(at, CMPI_EQ, phase, build_index(at, trip));
        id = build_select(at, is_due, build_index(at, turns->values[trip]), id);
    }
    return id;
}

static Value *computed_id(SyncWriter *writer, const Cycle *turns)
{
    Computed *first = map_get(&writer->computed, turns->loop);
    Value *phase = NULL;
    for (const Computed *old = first; old; old = old->next) {
        if (old->turns.period != turns->period)
            continue;
        if (!memcmp(old->turns.values, turns->values, (size_t)turns->period * sizeof(int64_t)))
            return old->id;
        phase = old->phase;
    }
    Context *ctx = writer->outline->effects->ctx;
    Builder at =
        phase ? builder_after(ctx, phase->definer) : builder_at_start(ctx, turns->loop->regions);
    Computed *added = NEW(writer->computed.arena, Computed);
    *added = (Computed){first, *turns, phase ? phase : build_phase(&at, turns->loop, turns->period),
                        NULL};
    map_put(&writer->computed, turns->loop, added);
    return added->id = build_turn(&at, added->phase, turns);
}

static bool is_spelled_alike(const SyncOp *a, const SyncOp *b)
{
    return a->id == b->id && a->target == b->target && !a->turns == !b->turns &&
           sync_forms[a->kind].pipe == sync_forms[b->kind].pipe;
}

/* A large kernel has many sync ops and few kinds of them, and no later pass changes one. */
static void set_attributes(SyncWriter *writer, Op *op, SyncOp sync)
{
    Example **first = &writer->examples[sync.pipe];
    for (const Example *example = *first; example; example = example->next) {
        if (is_spelled_alike(&example->sync, &sync)) {
            op->attributes = example->op->attributes;
            return;
        }
    }
    const SyncForm *form = &sync_forms[sync.kind];
    Effects *effects = writer->outline->effects;
    op_set_integer(effects->ctx, op, form->pipe, sync.pipe);
    if (sync.kind == SYNC_SET || sync.kind == SYNC_WAIT)
        op_set_integer(effects->ctx, op, ATTR_TARGET_PIPE, sync.target);
    if (sync.kind != SYNC_BARRIER && !sync.turns)
        op_set_integer(effects->ctx, op, form->id, sync.id);
    Example *added = NEW(effects->arena, Example);
    *added = (Example){*first, sync, op};
    *first = added;
}

void write_sync(SyncWriter *writer, Builder *at, SyncOp sync)
{
    const SyncForm *form = &sync_forms[sync.kind];
    Op *op = sync.turns
                 ? BUILD(at, form->computed, NULL, {ROLE_ID, computed_id(writer, sync.turns)})
                 : build_op(at, form->fixed, NULL, NULL, 0);
    set_attributes(writer, op, sync);
    if (writer->outline->is_mixed && op_cores(op) == CORE_BOTH && section_cores(op) == CORE_BOTH) {
        OpKind kind = writer->outline->core == CORE_CUBE ? OP_SECTION_CUBE : OP_SECTION_VECTOR;
        op_move(op, build_op(at, kind, NULL, NULL, 0)->regions, NULL);
    }
}

static int64_t id_of(const Plan *plan, const Flag *flag)
{
    while (flag->outer)
        flag = flag->outer;
    uint32_t ids = plan->ids[flag->from][flag->to];
    for (int lane = 0; lane < flag->lane; lane++)
        ids &= ids - 1;
    return lowest_member(ids);
}

/* The flags that take turns are those of the innermost loop around the gap. */
static Cycle turns_of(const Plan *plan, const Node *gap, const Flag *flag)
{
    const Node *loop = gap->block->owner;
    while (loop->kind != NODE_LOOP)
        loop = loop->block->owner;
    Cycle turns = {.loop = loop->op, .period = flag->turns->count};
    for (int turn = 0; turn < flag->turns->count; turn++)
        turns.values[turn] = id_of(plan, flag->turns->flags[turn]);
    return turns;
}

/* Up to `end`. */
static void write_syncs(const Plan *plan, SyncWriter *writer, Builder at, const Node *gap,
                        const Sync *sync, const Sync *end)
{
    for (; sync != end; sync = sync->next) {
        const Flag *flag = sync->flag;
        fetch_ahead(sync);
        if (!flag) {
            write_sync(writer, &at, (SyncOp){.kind = SYNC_BARRIER, .pipe = sync->pipe});
        } else if (flag->turns) {
            Cycle turns = turns_of(plan, gap, flag);
            write_sync(writer, &at, (SyncOp){sync->kind, flag->from, flag->to, 0, &turns});
        } else {
            write_sync(writer, &at,
                       (SyncOp){sync->kind, flag->from, flag->to, id_of(plan, flag), NULL});
        }
    }
}

static bool is_while_branch(const Node *node)
{
    return node->kind == NODE_BRANCH && !node->blocks[1].region;
}

/* The sets that open a gap follow the op before it, and the rest leads up to the next. */
static void write_gap(const Plan *plan, SyncWriter *writer, const Node *gap)
{
    Context *ctx = plan->outline->effects->ctx;
    const Sync *first = plan->gaps[gap->order];
    const Block *block = gap->block;
    const Sync *rest = first;
    while (gap->previous && rest && rest->kind == SYNC_SET)
        rest = rest->next;
    if (rest != first)
        write_syncs(plan, writer, builder_after(ctx, gap->previous->op), gap, first, rest);
    bool is_last = gap->kind == NODE_END || is_while_branch(gap);
    write_syncs(plan, writer,
                is_last ? builder_at_end(ctx, block->region) : builder_before(ctx, gap->op), gap,
                rest, NULL);
}

/* The link to the first or the last of a gap with the same flag, or barrier; NULL if it has none.
 */
static Sync **find_use(Sync **link, const Sync *like, bool wants_last)
{
    Sync **found = NULL;
    for (; *link && (wants_last || !found); link = &(*link)->next)
        found = (*link)->flag == like->flag && (*link)->pipe == like->pipe ? link : found;
    return found;
}

/* Takes out one op with which both arms begin, or both end; NULL if there is none. */
static Sync *take_common(Plan *plan, const Node *branch, bool at_end)
{
    const Block *arms = branch->blocks;
    Sync **gaps[2];
    for (int arm = 0; arm < 2; arm++)
        gaps[arm] = &plan->gaps[(at_end ? arms[arm].end : arms[arm].first)->order];
    for (const Sync *sync = *gaps[0]; sync; sync = sync->next) {
        Sync **own = find_use(gaps[0], sync, at_end);
        Sync **other = find_use(gaps[1], sync, at_end);
        if (other && (*other)->kind == (*own)->kind) {
            Sync *common = *own;
            *own = common->next;
            *other = (*other)->next;
            return common;
        }
    }
    return NULL;
}

static void hoist_common(Plan *plan, const Node *branch)
{
    Sync **before = &plan->gaps[branch->order];
    while (*before)
        before = &(*before)->next;
    for (; (*before = take_common(plan, branch, false)); before = &(*before)->next)
        ;
    Sync **after = &plan->gaps[branch->next->order];
    for (Sync *common; (common = take_common(plan, branch, true)); *after = common)
        common->next = *after;
}

/* The second region of an `scf.while` and its way out both end with what follows their branch. */
static void push_into_arms(Plan *plan, const Node *branch)
{
    for (int arm = 0; arm < 2; arm++) {
        Sync **link = &plan->gaps[branch->blocks[arm].end->order];
        while (*link)
            link = &(*link)->next;
        *link = plan->gaps[branch->next->order];
    }
    plan->gaps[branch->next->order] = NULL;
}

/* From the inside out. */
static void tidy_branches(Plan *plan, const Node *node)
{
    for (size_t i = 0; i < block_count(node); i++)
        for (const Node *inner = node->blocks[i].first; inner; inner = inner->next)
            tidy_branches(plan, inner);
    if (node->kind == NODE_BRANCH)
        hoist_common(plan, node);
    if (is_while_branch(node))
        push_into_arms(plan, node);
}

/* Ops are made in the order of the text, as later passes walk memory fastest that way. The way out
 * of an `scf.while` goes directly behind it, and so ahead of what is there already. */
void write_plan(Plan *plan)
{
    const Outline *outline = plan->outline;
    SyncWriter writer = sync_writer(outline);
    ARRAY(const Node *) ways_out = {0};
    for (size_t order = 0, tidy = 0; order < outline->nodes.count; order++) {
        const Node *gap = outline->nodes.items[order];
        fetch_ahead(gap);
        fetch_ahead(gap->op);
        if (gap->kind == NODE_BRANCH && order >= tidy) {
            tidy_branches(plan, gap);
            tidy = gap->next->order;
        }
        if (!gap->block->region)
            ARRAY_PUSH(plan->arena, &ways_out, gap);
        else if (plan->gaps[order])
            write_gap(plan, &writer, gap);
    }
    for (size_t i = 0; i < ways_out.count; i++) {
        const Node *gap = ways_out.items[i];
        write_syncs(plan, &writer, builder_after(outline->effects->ctx, gap->block->owner->op), gap,
                    plan->gaps[gap->order], NULL);
    }
}
