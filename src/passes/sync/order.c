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

/* After this many footprints that were near but did not meet, the next is taken to. */
enum { MOST_MISSES = 200 };

/* By target and source: 1 + a lane, or 0. */
typedef struct {
    uint8_t of[PIPE_COUNT][PIPE_COUNT];
} Lanes;

/* What holds on every path to a place. */
typedef struct {
    Clock clocks[PIPE_COUNT];
    Lanes ports;    /* the last wait in the inner loop whose need is still open */
    Lanes incoming; /* the last wait for an earlier trip */
} State;

typedef struct {
    Plan *plan;
    const Unordered *unordered;
    Level level;
    bool is_carrying; /* the second walk */
    State state;

    /* By pipe and stamp, what a set after that work passes on: now, and on the trip before. */
    Clock *passed[PIPE_COUNT], *passed_before[PIPE_COUNT];
    ARRAY(Clock) saved; /* of first arms */

    const Node *inner; /* the loop of this body that the walk is in, and the waits just before it */
    Need entry_needs[PIPE_COUNT][PIPE_COUNT];
    Lanes entry_lanes;
} Walk;

static Clock knowing_nothing(void)
{
    Clock clock;
    for (Pipe pipe = PIPE_S; pipe < PIPE_COUNT; pipe++)
        clock.of[pipe] = NO_STAMP;
    return clock;
}

static void raise_to(Stamp *stamp, Stamp least)
{
    *stamp = *stamp > least ? *stamp : least;
}

static Stamp trip_start(const Walk *walk, Pipe pipe)
{
    return walk->level.body->first->before.of[pipe];
}

static void learn(const Walk *walk, Clock *clock, Pipe from, Stamp stamp, int trips_back)
{
    if (stamp <= NO_STAMP)
        return;
    Clock passed = (trips_back ? walk->passed_before : walk->passed)[from][stamp];
    passed.of[from] = stamp;
    for (Pipe pipe = PIPE_S; pipe < PIPE_COUNT; pipe++)
        raise_to(&clock->of[pipe], passed.of[pipe] - trips_back * level_span(&walk->level, pipe));
}

/* For the stamp of work on an earlier trip, which lies at or below the start of this one. */
static void learn_carried(const Walk *walk, Clock *clock, Pipe from, Stamp stamp)
{
    if (stamp <= NO_STAMP)
        return;
    Stamp span = level_span(&walk->level, from);
    int trips = (trip_start(walk, from) - stamp) / span + 1;
    learn(walk, clock, from, stamp + trips * span, trips);
}

static void pass_barrier(Walk *walk, const Node *gap, Pipe pipe)
{
    for (Pipe to = PIPE_S; to < PIPE_COUNT; to++)
        for (Pipe from = PIPE_S; from < PIPE_COUNT; from++)
            if (pipe == PIPE_ALL || (from == pipe && to == pipe))
                raise_to(&walk->state.clocks[to].of[from], gap->before.of[from]);
}

static void pass_wait(const Walk *walk, State *state, const Flag *flag, Stamp stamp)
{
    for (; stamp == INCOMING && flag->outer; flag = flag->outer)
        stamp = flag->entry;
    Clock *clock = &state->clocks[flag->to];
    if (stamp != INCOMING) {
        learn(walk, clock, flag->from, stamp, 0);
        return;
    }
    bool is_own = walk->level.lanes[flag->from][flag->to][flag->lane] == flag;
    if (is_own != walk->is_carrying)
        return;
    state->ports.of[flag->to][flag->from] = (uint8_t)(flag->lane + 1);
    if (is_own) {
        state->incoming.of[flag->to][flag->from] = (uint8_t)(flag->lane + 1);
        learn_carried(walk, clock, flag->from, flag->need.stamp);
    }
}

/* The search for the latest conflict of some work with one pipe. */
typedef struct {
    Lookup lookup;
    const Walk *walk;
    Stamp latest;
    const Node *source;
    int misses;
} Search;

static void consider(Lookup *lookup, const Node *work, const Footprint *found)
{
    Search *search = (Search *)lookup;
    const Walk *walk = search->walk;
    Effects *effects = walk->plan->outline->effects;
    if (!footprints_need_order(effects->ctx->target, found, lookup->footprint))
        return;
    int64_t trips = walk->is_carrying;
    Stamp span = walk->is_carrying ? level_span(&walk->level, work->pipe) : 0;
    bool meets = search->misses >= MOST_MISSES;
    if (!meets && walk->is_carrying)
        meets = (trips = trips_to_overlap(effects, found, lookup->footprint,
                                          walk->level.body->owner->op, 1)) != 0;
    else if (!meets)
        meets = footprints_overlap(effects, found, lookup->footprint);
    Stamp stamp = work_stamp(work) - (Stamp)trips * span;
    search->misses += !meets || trips > 1;
    if (meets && stamp > search->latest) {
        search->latest = stamp;
        search->source = work;
        lookup->above = stamp + span;
    }
}

/* Earlier on the same trip: what stands before the place, apart from the arms that exclude it. */
static void look_back(const Walk *walk, const Node *place, Lookup *lookup)
{
    const Outline *outline = walk->plan->outline;
    lookup->to = place->order;
    for (const Block *block = place->block; block != walk->level.body;
         block = block->owner->block) {
        if (block == block->owner->blocks)
            continue;
        lookup->from = block->first->order;
        look_up(outline, lookup);
        lookup->to = block->owner->order;
    }
    lookup->from = walk->level.body->first->order;
    look_up(outline, lookup);
}

/* `source` is NULL if the work's clock covers all its conflicts with the pipe. */
static Search find_conflict(const Walk *walk, const Node *work, Pipe from)
{
    const Block *body = walk->level.body;
    const Node *place = walk->inner ? walk->inner : work;
    Search search = {.walk = walk, .latest = walk->state.clocks[work->pipe].of[from]};
    Stamp span = level_span(&walk->level, from);
    Stamp newest = walk->is_carrying ? trip_start(walk, from) : place->before.of[from];
    if (search.latest >= newest || (walk->is_carrying ? !span : newest == trip_start(walk, from)))
        return search;
    search.lookup = (Lookup){.pipe = from,
                             .from = body->first->order,
                             .to = body->end->order,
                             .above = search.latest + (walk->is_carrying ? span : 0),
                             .visit = consider};
    for (size_t i = 0; i < work->footprints.count; i++) {
        search.lookup.footprint = &work->footprints.items[i];
        if (walk->is_carrying)
            look_up(walk->plan->outline, &search.lookup);
        else
            look_back(walk, place, &search.lookup);
    }
    return search;
}

static Need need_of(const Walk *walk, const Search *search, Pipe to)
{
    Pipe from = search->source->pipe;
    Stamp stamp = work_stamp(search->source);
    Stamp nearest = stamp;
    for (const Block *block = search->source->block; block != walk->level.body;
         block = block->owner->block)
        if (block->owner->kind == NODE_LOOP)
            nearest = block->owner->next->before.of[from];
    return (Need){search->latest, search->latest + nearest - stamp,
                  walk->passed[from][stamp].of[to]};
}

static void add_need(Need *need, Need more)
{
    raise_to(&need->stamp, more.stamp);
    raise_to(&need->nearest, more.nearest);
    raise_to(&need->heard, more.heard);
}

static void order_within_trip(Walk *walk, const Node *work, Pipe from, Need need)
{
    Pipe to = work->pipe;
    int port = walk->state.ports.of[to][from];
    if (!walk->inner) {
        need.stamp = wait_for(&walk->level, work, from, to, need);
    } else if (!port) {
        add_need(&walk->entry_needs[to][from], need);
    } else {
        Flag *flag = walk->plan->flags[walk->inner->order];
        while (flag->from != from || flag->to != to || flag->lane != port - 1)
            flag = flag->next;
        add_need(&flag->need, need);
    }
    learn(walk, &walk->state.clocks[to], from, need.stamp, 0);
}

/* With no flag to spare, an earlier wait covers this need too, or the trip before ends with it. */
static void order_across_trips(Walk *walk, const Node *work, Pipe from, Need need)
{
    Pipe to = work->pipe;
    Level *level = &walk->level;
    uint8_t *entry = &walk->entry_lanes.of[to][from];
    uint8_t *incoming = &walk->state.incoming.of[to][from];
    uint8_t port = walk->state.ports.of[to][from];
    uint8_t lane = !walk->inner ? 0 : port ? port : *entry;
    if (!lane && !(level->at_end[from] & PIPE_BIT(to))) {
        const Flag *flag = carry_flag(level, walk->inner ? walk->inner : work, from, to, need);
        if (flag)
            *entry = *incoming = (uint8_t)(flag->lane + 1);
        lane = *incoming;
    }
    if (lane) {
        add_need(&level->lanes[from][to][lane - 1]->need, need);
    } else {
        level->at_end[from] |= PIPE_BIT(to);
        need.stamp = trip_start(walk, from);
    }
    learn_carried(walk, &walk->state.clocks[to], from, need.stamp);
}

static void order_after(Walk *walk, const Node *work, const Search *conflict)
{
    Pipe from = conflict->source->pipe;
    if (has_flags(walk->plan, from, work->pipe)) {
        (walk->is_carrying ? order_across_trips : order_within_trip)(
            walk, work, from, need_of(walk, conflict, work->pipe));
        return;
    }
    const Node *gap = walk->inner ? walk->inner : work;
    Pipe pipe = from == work->pipe ? from : PIPE_ALL;
    add_barrier(walk->plan, gap, pipe);
    pass_barrier(walk, gap, pipe);
}

/* The latest conflict is met first, as its wait may bring word of the others. */
static void visit_work(Walk *walk, const Node *work)
{
    Pipe to = work->pipe;
    Clock *clock = &walk->state.clocks[to];
    PipeSet open = UINT8_MAX;
    if (walk->unordered)
        open = walk->is_carrying ? walk->unordered[work->order].carried
                                 : walk->unordered[work->order].forward;
    Search conflicts[PIPE_COUNT];
    size_t count = 0;
    for (Pipe from = PIPE_S; from < PIPE_COUNT; from++) {
        if (from == to || !(open & PIPE_BIT(from)) || !level_span(&walk->level, from))
            continue;
        Search found = find_conflict(walk, work, from);
        size_t at = count;
        for (; found.source && at && conflicts[at - 1].source->order < found.source->order; at--)
            conflicts[at] = conflicts[at - 1];
        conflicts[at] = found;
        count += found.source != NULL;
    }
    for (const Search *conflict = conflicts; conflict < conflicts + count; conflict++)
        if (conflict->latest > clock->of[conflict->source->pipe])
            order_after(walk, work, conflict);
    if (open & ~walk->plan->outline->effects->ctx->target->self_ordered & PIPE_BIT(to)) {
        Search own = find_conflict(walk, work, to);
        if (own.source)
            order_after(walk, work, &own);
    }
    walk->passed[to][work_stamp(work)] = *clock;
}

/* Where two paths join after `node`. One that is covered to its end is covered to the join. */
static void meet(Clock *clock, const Clock *end, const Clock *other, const Clock *other_end,
                 const Node *node)
{
    for (Pipe pipe = PIPE_S; pipe < PIPE_COUNT; pipe++) {
        Stamp joined = node->next->before.of[pipe];
        Stamp a = clock->of[pipe] >= end->of[pipe] ? joined : clock->of[pipe];
        Stamp b = other->of[pipe] >= other_end->of[pipe] ? joined : other->of[pipe];
        clock->of[pipe] = a < b ? a : b;
    }
}

/* Joins the path just walked, which ended at `end`, with another whose work is saved from `mark`.
 */
static void join(Walk *walk, const Node *node, const Clock *end, const State *other,
                 const Clock *other_end, size_t mark)
{
    for (Pipe pipe = PIPE_S; pipe < PIPE_COUNT; pipe++) {
        meet(&walk->state.clocks[pipe], end, &other->clocks[pipe], other_end, node);
        Stamp start = node->before.of[pipe];
        Clock *passed = walk->passed[pipe];
        for (Stamp stamp = node->next->before.of[pipe]; stamp > start; stamp--) {
            size_t done = (size_t)(min_of(stamp, other_end->of[pipe]) - start);
            passed[stamp] = passed[min_of(stamp, end->of[pipe])];
            meet(&passed[stamp], end, done ? &walk->saved.items[mark + done - 1] : &passed[start],
                 other_end, node);
        }
        mark += (size_t)(other_end->of[pipe] - start);
    }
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
    for (Pipe pipe = PIPE_S; pipe < PIPE_COUNT; pipe++)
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
            if (!held.token.may_be_stale)
                pass_wait(walk, arm ? &walk->state : &first, held.flag, held.token.stamp);
        }
    }
    join(walk, branch, &branch->blocks[1].end->before, &first, first_end, mark);
    walk->saved.count = mark;
}

static void enter_inner_loop(Walk *walk, const Node *loop)
{
    walk->inner = loop;
    /* A flag that an earlier loop has left costs nothing to wait for if its work is done. */
    for (Flag *flag = walk->plan->flags[loop->order]; flag; flag = flag->next) {
        flag->need.nearest = walk->state.clocks[flag->to].of[flag->from];
        flag->need.heard = walk->state.clocks[flag->from].of[flag->to];
    }
    walk->state.ports = walk->entry_lanes = (Lanes){0};
    for (Pipe to = PIPE_S; to < PIPE_COUNT; to++)
        for (Pipe from = PIPE_S; from < PIPE_COUNT; from++)
            walk->entry_needs[to][from] = NO_NEED;
}

static void leave_inner_loop(Walk *walk, const Node *loop)
{
    walk->inner = NULL;
    if (walk->is_carrying)
        return;
    for (Pipe to = PIPE_S; to < PIPE_COUNT; to++) {
        for (Pipe from = PIPE_S; from < PIPE_COUNT; from++) {
            Need need = walk->entry_needs[to][from];
            if (need.stamp != NO_STAMP)
                learn(walk, &walk->state.clocks[to], from,
                      wait_for(&walk->level, loop, from, to, need), 0);
        }
    }
    adopt_flags(&walk->level, loop);
}

/* One walk of the body stands for its first trip, which needs what came before, and for its last,
 * which what follows needs. */
static void visit_loop(Walk *walk, const Node *loop)
{
    bool is_outermost = !walk->inner;
    if (is_outermost)
        enter_inner_loop(walk, loop);
    State skipped = walk->state;
    walk_block(walk, loop->blocks);
    if (loop_trips(walk->plan->outline, loop).low < 1) {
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
        for (const Sync *sync = walk->plan->gaps[node->order]; sync; sync = sync->next) {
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

/* The clocks at the end of one trip are those at the start of the next. */
static void start_second_walk(Walk *walk)
{
    walk->is_carrying = true;
    start_carrying(&walk->level);
    for (Pipe pipe = PIPE_S; pipe < PIPE_COUNT; pipe++) {
        Stamp start = trip_start(walk, pipe);
        Stamp span = level_span(&walk->level, pipe);
        memcpy(&walk->passed_before[pipe][start], &walk->passed[pipe][start],
               ((size_t)span + 1) * sizeof(Clock));
        for (Pipe to = PIPE_S; to < PIPE_COUNT; to++)
            walk->state.clocks[to].of[pipe] -= span;
    }
}

static void settle(Walk *walk, const Block *body)
{
    walk->level = (Level){.plan = walk->plan, .body = body};
    walk->is_carrying = false;
    walk->state = (State){0};
    for (Pipe pipe = PIPE_S; pipe < PIPE_COUNT; pipe++)
        walk->state.clocks[pipe] = walk->passed[pipe][trip_start(walk, pipe)] = knowing_nothing();
    walk_block(walk, body);
    if (body->owner) {
        start_second_walk(walk);
        walk_block(walk, body);
    }
    close_level(&walk->level);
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
        const Written *sync = outline->nodes.items[i]->sync;
        if (sync && sync->kind <= SYNC_WAIT && sync->pipe != PIPE_ALL && sync->target != PIPE_ALL)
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
    walk->unordered = unordered;
    for (Pipe pipe = PIPE_S; pipe < PIPE_COUNT; pipe++) {
        size_t stamps = (size_t)outline->body.end->before.of[pipe] + 1;
        walk->passed[pipe] = NEW_ARRAY(arena, Clock, stamps);
        walk->passed_before[pipe] = NEW_ARRAY(arena, Clock, stamps);
    }
    /* An inner loop has the higher order. */
    for (size_t order = count; order-- > 0;)
        if (outline->nodes.items[order]->kind == NODE_LOOP)
            settle(walk, outline->nodes.items[order]->blocks);
    settle(walk, &outline->body);
    return plan;
}
