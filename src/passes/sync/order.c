/* Decides what waits for what.
 *
 * Loops are settled from the inside out. One walk over a body orders the conflicts within a trip,
 * and a second those with earlier trips. Each keeps a vector clock for every pipe: the stamps that
 * it knows to have finished. Work waits only for a conflict that its clock does not cover. An inner
 * loop is walked again for its effect on the clocks, and to ask what it needs from outside: that
 * goes to the flags that it carries, which are then primed no later than they must be. */
#include "passes/sync/flags.h"

#include <string.h>

#include "base/integer.h"
#include "passes/sync/conflict.h"
#include "passes/sync/duration.h"

enum { FEW_TRIPS = 4, BRIEF_SHARE = 8 };

/* By target and source: 1 + a lane, or 0. */
typedef struct {
    uint8_t of[PIPE_COUNT][PIPE_COUNT];
} Lanes;

/* What holds on every path to a place. */
typedef struct {
    Knowledge pipes[PIPE_COUNT];
    Lanes ports;    /* the last wait in the inner loop whose need is still open */
    Lanes incoming; /* the last wait for an earlier trip */
} State;

typedef struct {
    Plan *plan;
    const Target *target;
    const Unordered *unordered;
    Level level;
    Trip trip;
    bool is_timed;    /* the body is a loop's, and holds no other */
    bool is_carrying; /* the second walk */
    State state;

    /* By pipe and stamp, what a set after that work passes on; see also passed_before. */
    Knowledge *passed[PIPE_COUNT];
    ARRAY(Knowledge) last_trip[PIPE_COUNT];
    ARRAY(Knowledge) saved; /* of first arms */

    const Node *inner; /* the loop of this body that the walk is in, and the waits just before it */
    Need entry_needs[PIPE_COUNT][PIPE_COUNT];
    Lanes entry_lanes;
} Walk;

/* What a set after that work passed on during the trip before. */
static const Knowledge *passed_before(const Walk *walk, Pipe pipe, Stamp stamp)
{
    return &walk->last_trip[pipe].items[stamp - walk->trip.start.of[pipe]];
}

static void learn(const Walk *walk, Knowledge *knowledge, Pipe from, Stamp stamp)
{
    if (stamp <= NO_STAMP)
        return;
    know_also(knowledge, &walk->passed[from][stamp]);
    know_pipe(knowledge, from, stamp);
}

/* For the stamp of work on an earlier trip, which lies at or below the start of this one. A set
 * that some trips skip does not cover their later work. */
static void learn_carried(const Walk *walk, Knowledge *knowledge, Pipe from, Stamp stamp,
                          bool may_be_skipped)
{
    if (stamp <= NO_STAMP)
        return;
    Stamp span = walk->trip.span.of[from];
    int trips = (walk->trip.start.of[from] - stamp) / span + 1;
    stamp += trips * span;
    Knowledge passed = *passed_before(walk, from, stamp);
    know_pipe(&passed, from, stamp);
    passed.deep = may_be_skipped ? 0 : passed.deep;
    passed = trips_later(passed, &walk->trip, trips);
    know_also(knowledge, &passed);
}

static void pass_barrier(Walk *walk, const Node *gap, Pipe pipe)
{
    for (Pipe to = PIPE_S; to < PIPE_COUNT; to++)
        for (Pipe from = PIPE_S; from < PIPE_COUNT; from++)
            if (pipe == PIPE_ALL || (from == pipe && to == pipe))
                know_pipe(&walk->state.pipes[to], from, gap->before.of[from]);
}

static void pass_wait(const Walk *walk, State *state, const Flag *flag, Stamp stamp)
{
    for (; stamp == INCOMING && flag->outer; flag = flag->outer)
        stamp = flag->entry;
    Knowledge *knowledge = &state->pipes[flag->to];
    if (stamp != INCOMING) {
        learn(walk, knowledge, flag->from, stamp);
        return;
    }
    bool is_own = walk->level.lanes[flag->from][flag->to][flag->lane] == flag;
    if (is_own != walk->is_carrying)
        return;
    state->ports.of[flag->to][flag->from] = (uint8_t)(flag->lane + 1);
    if (is_own) {
        state->incoming.of[flag->to][flag->from] = (uint8_t)(flag->lane + 1);
        learn_carried(walk, knowledge, flag->from, flag->need.stamp, flag->bypassed != NULL);
    }
}

static Conflict find_conflict(const Walk *walk, const Node *work, Pipe from)
{
    const Node *place = walk->inner ? walk->inner : work;
    Viewpoint view = {walk->plan->outline,
                      walk->level.body,
                      &walk->trip,
                      work,
                      walk->is_carrying ? NULL : place,
                      &walk->state.pipes[work->pipe]};
    return latest_conflict(&view, from);
}

static Need need_of(const Walk *walk, const Conflict *conflict, Pipe to)
{
    Pipe from = conflict->source->pipe;
    Stamp stamp = work_stamp(conflict->source);
    Stamp nearest = stamp;
    for (const Block *block = conflict->source->block; block != walk->level.body;
         block = block->owner->block)
        if (block->owner->kind == NODE_LOOP)
            nearest = block->owner->next->before.of[from];
    return (Need){conflict->latest, conflict->latest + nearest - stamp,
                  walk->passed[from][stamp].done.of[to]};
}

static void add_need(Need *need, Need more)
{
    raise_to(&need->stamp, more.stamp);
    raise_to(&need->nearest, more.nearest);
    raise_to(&need->heard, more.heard);
}

/* A wait before an inner loop would also hold the work ahead of this, on the first trip. With few
 * trips and nothing else for the set to cover, it pays to set and wait on each instead. */
static bool should_wait_in_place(const Walk *walk, const Node *work, Pipe from, Need need)
{
    const Node *loop = walk->inner;
    const Node *owner = work->block->owner;
    while (owner->kind != NODE_LOOP)
        owner = owner->block->owner;
    return owner == loop && need.stamp == loop->next->before.of[from] &&
           work->before.of[work->pipe] > loop->before.of[work->pipe] &&
           loop->blocks->most_trips <= FEW_TRIPS;
}

static void order_within_trip(Walk *walk, const Node *work, const Conflict *conflict)
{
    Pipe from = conflict->source->pipe;
    Pipe to = work->pipe;
    Need need = need_of(walk, conflict, to);
    int port = walk->state.ports.of[to][from];
    if (!walk->inner) {
        need.stamp = wait_for(&walk->level, work, from, to, need);
    } else if (port) {
        Flag *flag = walk->plan->flags[walk->inner->order];
        while (flag->from != from || flag->to != to || flag->lane != port - 1)
            flag = flag->next;
        add_need(&flag->need, need);
    } else if (should_wait_in_place(walk, work, from, need)) {
        wait_in_place(walk->plan, walk->inner, work, from, to);
    } else {
        add_need(&walk->entry_needs[to][from], need);
    }
    learn(walk, &walk->state.pipes[to], from, need.stamp);
}

/* The branch with one arm that holds the work and all that it needs of the trip before; or NULL. */
static const Node *holding_branch(const Walk *walk, const Node *work, const Conflict *conflict)
{
    const Node *branch = outermost(&walk->level, work);
    Pipe from = conflict->source->pipe;
    bool holds = branch->kind == NODE_BRANCH && branch->blocks[1].first->kind == NODE_END &&
                 branch->before.of[from] == walk->trip.start.of[from] &&
                 node_contains(branch, conflict->source) && !conflict->reaches_further;
    return holds ? branch : NULL;
}

/* Whether the conflict is over anyway when the work behind the flag's wait starts. */
static bool delays_nothing(const Walk *walk, const Flag *flag, const Conflict *conflict)
{
    return walk->is_timed &&
           passed_before(walk, flag->from, work_stamp(conflict->source))->cycle <= flag->starts;
}

/* An earlier wait covers this need too, if that delays nothing or there is no flag to spare.
 * Without one, the trip before ends with it. */
static void order_across_trips(Walk *walk, const Node *work, const Conflict *conflict)
{
    Pipe from = conflict->source->pipe;
    Pipe to = work->pipe;
    Need need = need_of(walk, conflict, to);
    Level *level = &walk->level;
    uint8_t *entry = &walk->entry_lanes.of[to][from];
    uint8_t *incoming = &walk->state.incoming.of[to][from];
    uint8_t port = walk->state.ports.of[to][from];
    uint8_t lane = !walk->inner ? 0 : port ? port : *entry;
    if (!lane && *incoming && delays_nothing(walk, level->lanes[from][to][*incoming - 1], conflict))
        lane = *incoming;
    if (!lane && !(level->at_end[from] & PIPE_BIT(to))) {
        const Flag *added = carry_flag(level, walk->inner ? walk->inner : work, from, to, need);
        if (added)
            *entry = *incoming = (uint8_t)(added->lane + 1);
        lane = *incoming;
    }
    if (!lane) {
        level->at_end[from] |= PIPE_BIT(to);
        learn_carried(walk, &walk->state.pipes[to], from, walk->trip.start.of[from], false);
        return;
    }
    Flag *flag = level->lanes[from][to][lane - 1];
    const Node *branch = holding_branch(walk, work, conflict);
    bool is_new = flag->need.stamp == NO_STAMP && !flag->is_shared;
    flag->bypassed = is_new || flag->bypassed == branch ? branch : NULL;
    add_need(&flag->need, need);
    learn_carried(walk, &walk->state.pipes[to], from, need.stamp, flag->bypassed != NULL);
}

static int64_t bytes_moved(const Node *work)
{
    int64_t most = 0;
    for (size_t i = 0; i < work->footprint_count; i++) {
        const Footprint *footprint = work->footprints[i];
        if (footprint_writes(footprint))
            most = max_of(most, footprint->runs.width * footprint->runs.count);
    }
    return most;
}

/* In a long loop, work that is brief beside the next of its pipe waits for that one's needs too:
 * it saves a flag on every trip, and delays little. */
static void look_ahead(const Walk *walk, const Node *work, Conflict *conflict)
{
    const Node *next = work->next;
    const Node *loop = walk->level.body->owner;
    if (walk->inner || walk->unordered || !loop || next->kind != NODE_WORK ||
        next->pipe != work->pipe || bytes_moved(work) > bytes_moved(next) / BRIEF_SHARE ||
        loop->blocks->least_trips < FEW_TRIPS)
        return;
    Conflict ahead = find_conflict(walk, next, conflict->source->pipe);
    if (ahead.latest > conflict->latest)
        *conflict = ahead;
}

static void order_after(Walk *walk, const Node *work, Conflict *conflict)
{
    Pipe from = conflict->source->pipe;
    if (!has_flags(walk->plan, from, work->pipe)) {
        const Node *gap = walk->inner ? walk->inner : work;
        Pipe pipe = from == work->pipe ? from : PIPE_ALL;
        add_barrier(walk->plan, gap, pipe);
        pass_barrier(walk, gap, pipe);
    } else if (walk->is_carrying) {
        order_across_trips(walk, work, conflict);
    } else {
        look_ahead(walk, work, conflict);
        order_within_trip(walk, work, conflict);
    }
}

/* The latest conflict is met first, as its wait may bring word of the others; the pipe's own last.
 */
static void order_work(Walk *walk, const Node *work, PipeSet open)
{
    PipeSet own = PIPE_BIT(work->pipe);
    while (open) {
        Conflict latest = {.source = NULL};
        FOR_EACH_PIPE (from, open) {
            if (from == work->pipe && open != own)
                continue;
            Conflict found = find_conflict(walk, work, from);
            walk->level.looks_further |= found.looks_further;
            if (!found.source)
                open &= (PipeSet)~PIPE_BIT(from);
            else if (!latest.source || found.source->order > latest.source->order)
                latest = found;
        }
        if (latest.source) {
            order_after(walk, work, &latest);
            open &= (PipeSet)~PIPE_BIT(latest.source->pipe);
        }
    }
}

static void spend_cycles(Walk *walk, const Node *work)
{
    int32_t *cycle = &walk->state.pipes[work->pipe].cycle;
    FOR_EACH_PIPE (from, walk->trip.busy) {
        int lane = walk->state.incoming.of[work->pipe][from];
        Flag *flag = lane ? walk->level.lanes[from][work->pipe][lane - 1] : NULL;
        if (flag && !flag->starts)
            flag->starts = *cycle;
    }
    *cycle = (int32_t)min_of(*cycle + work_cycles(walk->target->costs, work), INT32_MAX / 2);
}

static void visit_work(Walk *walk, const Node *work)
{
    PipeSet open = walk->trip.busy & (PipeSet) ~(walk->target->self_ordered & PIPE_BIT(work->pipe));
    if (walk->unordered)
        open &= walk->is_carrying ? walk->unordered[work->order].carried
                                  : walk->unordered[work->order].forward;
    order_work(walk, work, open);
    if (walk->is_timed)
        spend_cycles(walk, work);
    walk->passed[work->pipe][work_stamp(work)] = walk->state.pipes[work->pipe];
}

/* Joins the path just walked, which ended at `end`, with another whose work is saved from `mark`.
 */
static void join(Walk *walk, const Node *node, const Clock *end, const State *other,
                 const Clock *other_end, size_t mark)
{
    Junction at = {&walk->trip, {*end, *other_end}, node->next->before};
    FOR_EACH_PIPE (pipe, walk->trip.busy) {
        know_both(&walk->state.pipes[pipe], &other->pipes[pipe], &at);
        Stamp start = node->before.of[pipe];
        Knowledge *passed = walk->passed[pipe];
        for (Stamp stamp = node->next->before.of[pipe]; stamp > start; stamp--) {
            size_t done = (size_t)(min_of(stamp, other_end->of[pipe]) - start);
            const Knowledge *saved = done ? &walk->saved.items[mark + done - 1] : &passed[start];
            passed[stamp] = passed[min_of(stamp, end->of[pipe])];
            know_both(&passed[stamp], saved, &at);
        }
        mark += (size_t)(other_end->of[pipe] - start);
    }
}

/* An arm may hold its wait in a loop that does not run. */
static void join_lanes(const Walk *walk, Lanes *lanes, const Lanes *other, const Lanes *entry)
{
    if (!memcmp(lanes, other, sizeof *lanes))
        return;
    FOR_EACH_PIPE (to, walk->trip.busy)
        FOR_EACH_PIPE (from, walk->trip.busy)
            if (lanes->of[to][from] != other->of[to][from])
                lanes->of[to][from] = entry->of[to][from];
}

static void walk_block(Walk *walk, const Block *block);

static void visit_branch(Walk *walk, const Node *branch)
{
    const Clock *first_end = &branch->blocks[0].end->before;
    Fork fork = {0};
    State entry = walk->state;
    if (!walk->inner)
        enter_first_arm(&walk->level, &fork, branch);
    walk_block(walk, &branch->blocks[0]);
    State first = walk->state;
    size_t mark = walk->saved.count;
    FOR_EACH_PIPE (pipe, walk->trip.busy)
        for (Stamp stamp = branch->before.of[pipe] + 1; stamp <= first_end->of[pipe]; stamp++)
            ARRAY_PUSH(walk->plan->arena, &walk->saved, walk->passed[pipe][stamp]);
    walk->state = entry;
    if (!walk->inner)
        enter_second_arm(&walk->level);
    walk_block(walk, &branch->blocks[1]);
    if (!walk->inner)
        leave_arms(&walk->level);
    for (int arm = 0; arm < 2; arm++) {
        for (size_t i = 0; i < fork.taken[arm].count; i++) {
            Held held = fork.taken[arm].items[i];
            if (!held.token.may_be_stale && held.flag->bypassed != branch)
                pass_wait(walk, arm ? &walk->state : &first, held.flag, held.token.stamp);
        }
    }
    join(walk, branch, &branch->blocks[1].end->before, &first, first_end, mark);
    join_lanes(walk, &walk->state.ports, &first.ports, &entry.ports);
    join_lanes(walk, &walk->state.incoming, &first.incoming, &entry.incoming);
    walk->saved.count = mark;
}

static void enter_inner_loop(Walk *walk, const Node *loop)
{
    walk->inner = loop;
    /* A flag that an earlier loop has left costs nothing to wait for if its work is done. */
    for (Flag *flag = walk->plan->flags[loop->order]; flag; flag = flag->next) {
        flag->need.nearest = walk->state.pipes[flag->to].done.of[flag->from];
        flag->need.heard = walk->state.pipes[flag->from].done.of[flag->to];
    }
    walk->state.ports = walk->entry_lanes = (Lanes){0};
    FOR_EACH_PIPE (to, walk->trip.busy)
        FOR_EACH_PIPE (from, walk->trip.busy)
            walk->entry_needs[to][from] = NO_NEED;
}

static void leave_inner_loop(Walk *walk, const Node *loop)
{
    walk->inner = NULL;
    if (walk->is_carrying)
        return;
    FOR_EACH_PIPE (to, walk->trip.busy) {
        FOR_EACH_PIPE (from, walk->trip.busy) {
            Need need = walk->entry_needs[to][from];
            if (need.stamp != NO_STAMP)
                learn(walk, &walk->state.pipes[to], from,
                      wait_for(&walk->level, loop, from, to, need));
        }
    }
    adopt_flags(&walk->level, loop);
}

/* Whether the loop holds only another, and no footprint tells the trips of either apart. The two
 * are then one loop. */
static bool only_repeats(const Outline *outline, const Node *loop)
{
    const Node *inner = loop->blocks->first;
    return inner->kind == NODE_LOOP && inner->next->kind == NODE_END && loop->op->kind == OP_FOR &&
           inner->op->kind == OP_FOR && op_parent(inner->op) == loop->op &&
           inner->blocks->most_trips > 1 && !map_get(&outline->steering, loop->op) &&
           !map_get(&outline->steering, inner->op);
}

/* One walk of the body stands for its first trip, which needs what came before, and for its last,
 * which what follows needs. */
static void visit_loop(Walk *walk, const Node *loop)
{
    bool is_outermost = !walk->inner;
    if (is_outermost)
        enter_inner_loop(walk, loop);
    State skipped = walk->state;
    const Block *body = loop->blocks;
    bool may_skip = body->least_trips < 1;
    while (only_repeats(walk->plan->outline, body->owner)) {
        body = body->first->blocks;
        may_skip |= body->least_trips < 1;
    }
    walk_block(walk, body);
    if (may_skip) {
        join(walk, loop, &loop->next->before, &skipped, &loop->before, 0);
        walk->state.ports = skipped.ports;
        walk->state.incoming = skipped.incoming;
    }
    if (is_outermost)
        leave_inner_loop(walk, loop);
}

static void walk_block(Walk *walk, const Block *block)
{
    for (const Node *node = block->first; node; node = node->next) {
        fetch_ahead(node);
        for (const Sync *sync = walk->plan->gaps[node->order]; sync; sync = sync->next) {
            fetch_ahead(sync);
            if (sync->kind == SYNC_WAIT)
                pass_wait(walk, &walk->state, sync->flag, sync->stamp);
            else if (sync->kind == SYNC_BARRIER)
                pass_barrier(walk, node, sync->pipe);
        }
        if (node->kind == NODE_WORK)
            visit_work(walk, node);
        else if (node->kind == NODE_BRANCH)
            visit_branch(walk, node);
        else if (node->kind == NODE_LOOP)
            visit_loop(walk, node);
    }
}

/* What is known at the end of one trip is known at the start of the next. */
static void start_second_walk(Walk *walk)
{
    walk->is_carrying = true;
    start_carrying(&walk->level);
    FOR_EACH_PIPE (pipe, walk->trip.busy) {
        Stamp span = walk->trip.span.of[pipe];
        Knowledge *passed = &walk->passed[pipe][walk->trip.start.of[pipe]];
        ARRAY_RESERVE(walk->plan->arena, &walk->last_trip[pipe], (size_t)span + 1);
        memcpy(walk->last_trip[pipe].items, passed, ((size_t)span + 1) * sizeof *passed);
        passed[0] = trips_later(passed[span], &walk->trip, 1);
        walk->state.pipes[pipe] = trips_later(walk->state.pipes[pipe], &walk->trip, 1);
    }
}

/* The first walk leaves all that came before the body to the walks of the loops around it. */
static void settle(Walk *walk, const Block *body, bool is_innermost_loop)
{
    walk->level = (Level){.plan = walk->plan, .body = body};
    walk->is_carrying = false;
    walk->trip = (Trip){.start = body->first->before};
    walk->is_timed = is_innermost_loop;
    walk->state = (State){0};
    for (Pipe pipe = PIPE_S; pipe < PIPE_COUNT; pipe++) {
        walk->state.pipes[pipe] = (Knowledge){.done = body->first->before};
        walk->passed[pipe][walk->trip.start.of[pipe]] = walk->state.pipes[pipe];
        walk->trip.span.of[pipe] = body_span(body, pipe);
        if (walk->trip.span.of[pipe])
            walk->trip.busy |= PIPE_BIT(pipe);
    }
    walk_block(walk, body);
    if (body->owner) {
        start_second_walk(walk);
        walk_block(walk, body);
    }
    close_level(&walk->level);
}

/* From the inside out. Returns whether the block holds any. */
static bool settle_loops(Walk *walk, const Block *block)
{
    bool has_loop = false;
    for (const Node *node = block->first; node; node = node->next) {
        fetch_ahead(node);
        if (node->kind == NODE_BRANCH) {
            has_loop |= settle_loops(walk, &node->blocks[0]);
            has_loop |= settle_loops(walk, &node->blocks[1]);
        } else if (node->kind == NODE_LOOP) {
            bool is_innermost = !settle_loops(walk, node->blocks);
            if (only_repeats(walk->plan->outline, node))
                repeat_flags(walk->plan, node);
            else
                settle(walk, node->blocks, is_innermost);
            has_loop = true;
        }
    }
    return has_loop;
}

/* The ids that the author uses for a pair, anywhere in the function, stay the author's. */
static void find_free_ids(Plan *plan)
{
    const Outline *outline = plan->outline;
    const Target *target = outline->effects->ctx->target;
    for (Pipe from = PIPE_S; from < PIPE_COUNT; from++)
        for (Pipe to = PIPE_S; to < PIPE_COUNT; to++)
            if (target->events[outline->core][from] & PIPE_BIT(to))
                plan->ids[from][to] = (uint8_t)((1U << target->event_ids) - 1);
    for (size_t i = 0; outline->has_sync && i < outline->nodes.count; i++) {
        const Written *sync = node_sync(outline->nodes.items[i]);
        if (sync && is_flag(sync) && sync->pipe != PIPE_ALL && sync->target != PIPE_ALL)
            plan->ids[sync->pipe][sync->target] &= (uint8_t)~sync->ids;
    }
}

Plan plan_flags(const Outline *outline, const Unordered *unordered)
{
    Arena *arena = outline->effects->arena;
    size_t count = outline->nodes.count;
    Plan plan = {.outline = outline,
                 .arena = arena,
                 .gaps = NEW_ARRAY(arena, Sync *, count),
                 .flags = NEW_ARRAY(arena, Flag *, count)};
    find_free_ids(&plan);
    Walk *walk = NEW(arena, Walk);
    walk->plan = &plan;
    walk->target = outline->effects->ctx->target;
    walk->unordered = unordered;
    for (Pipe pipe = PIPE_S; pipe < PIPE_COUNT; pipe++) {
        size_t stamps = (size_t)outline->body.end->before.of[pipe] + 1;
        walk->passed[pipe] = NEW_ARRAY(&outline->effects->ctx->brief, Knowledge, stamps);
    }
    settle_loops(walk, &outline->body);
    settle(walk, &outline->body, false);
    return plan;
}
