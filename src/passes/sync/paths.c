#include "passes/sync/paths.h"

#include <string.h>

#include "base/integer.h"
#include "ir/fold.h"
#include "ir/query.h"

enum { MOST_VARIANTS = 12 };

typedef struct Visit {
    struct Visit *next;
    Path path;
} Visit;

typedef struct {
    const Node *gap;
    Path path;
} Pending;

struct Paths {
    Arena *arena;
    Conditions conditions;
    Visit **visits;          /* by the order of the gap */
    ARRAY(uint32_t) visited; /* the gap of each visit, oldest first */
    Visit *spare;
    ARRAY(Pending) pending;
    Traveller *traveller;
    const Node *start;
};

Paths *prepare_paths(const Outline *outline)
{
    Arena *arena = outline->effects->arena;
    Paths *paths = NEW(arena, Paths);
    *paths = (Paths){.arena = arena,
                     .conditions = read_conditions(outline),
                     .visits = NEW_ARRAY(arena, Visit *, outline->nodes.count)};
    return paths;
}

static uint64_t all_phases(const LoopFacts *loop)
{
    return UINT64_MAX >> (LONGEST_PERIOD - loop->period);
}

/* NULL where paths do not keep to the loop's trips by this period. */
static const LoopFacts *tracked(const Paths *paths, const Op *loop, int period)
{
    const LoopFacts *facts = loop ? map_get(&paths->conditions.loops_by_op, loop) : NULL;
    return facts && facts->slot != UNTRACKED && facts->period % period == 0 ? facts : NULL;
}

static uint64_t phase_bits(const LoopFacts *loop, Phases phases)
{
    uint64_t bits = 0;
    for (int trip = 0; trip < loop->period; trip++)
        bits |= (uint64_t)phases_include(phases, trip) << trip;
    return bits;
}

bool path_allows(const Paths *paths, const Path *path, Phases phases)
{
    const LoopFacts *loop = tracked(paths, phases.loop, phases.period);
    return !loop || (path->trips[loop->slot].phases & phase_bits(loop, phases)) != 0;
}

/* Counts that no condition tells apart go together, so that few paths differ. */
static Counts blur(const LoopFacts *loop, unsigned counts)
{
    return (Counts)(counts >> loop->horizon ? counts | ~0U << loop->horizon : counts);
}

/* An early trip has only one phase. */
static bool may_be_on(const LoopFacts *loop, Trips trips)
{
    bool has_phase = trips.standing.before >> MANY && trips.phases;
    for (int count = 0; count < MANY && !has_phase; count++)
        has_phase =
            (trips.standing.before >> count & 1) && (trips.phases >> count % loop->period & 1);
    return has_phase && trips.standing.after;
}

/* These return whether the path can still run. */
static bool assume_phases(const Paths *paths, Path *path, Phases phases)
{
    const LoopFacts *loop = tracked(paths, phases.loop, phases.period);
    if (!loop)
        return true;
    path->trips[loop->slot].phases &= phase_bits(loop, phases);
    return may_be_on(loop, path->trips[loop->slot]);
}

static bool assume_standing(const Paths *paths, Path *path, const Op *op, Standing standing)
{
    const LoopFacts *loop = tracked(paths, op, 1);
    if (!loop)
        return true;
    path->trips[loop->slot].standing.before &= standing.before;
    path->trips[loop->slot].standing.after &= standing.after;
    return may_be_on(loop, path->trips[loop->slot]);
}

static bool assume_truth(Path *path, const Value *condition, bool truth)
{
    for (int i = 0; i < MOST_CONDITIONS; i++)
        if (path->conditions[i] == condition)
            return (path->truths >> i & 1) == truth;
    memmove(&path->conditions[1], path->conditions, (MOST_CONDITIONS - 1) * sizeof(Value *));
    path->conditions[0] = condition;
    path->truths = (uint8_t)(path->truths << 1 | truth);
    return true;
}

static bool assume_condition(const Paths *paths, Path *path, const Condition *condition, bool truth)
{
    return !condition->is_impossible[!truth] &&
           assume_standing(paths, path, condition->loop, condition->standings[!truth]) &&
           assume_phases(paths, path, condition->phases[!truth]) &&
           (!condition->shared || assume_truth(path, condition->shared, truth));
}

static void forget_conditions_of(Path *path, const Node *loop)
{
    for (int i = 0; i < MOST_CONDITIONS; i++)
        if (path->conditions[i] && op_contains(loop->op, value_region(path->conditions[i])->owner))
            path->conditions[i] = NULL;
}

/* Whether all that `weak` has assumed holds on `strong` too. */
static bool assumes_less(const Path *weak, const Path *strong)
{
    for (int i = 0; i < MOST_TRACKED_LOOPS; i++)
        if (strong->trips[i].phases & ~weak->trips[i].phases ||
            strong->trips[i].standing.before & ~weak->trips[i].standing.before ||
            strong->trips[i].standing.after & ~weak->trips[i].standing.after)
            return false;
    for (int i = 0; i < MOST_CONDITIONS; i++) {
        bool is_shared = !weak->conditions[i];
        for (int k = 0; k < MOST_CONDITIONS && !is_shared; k++)
            is_shared = strong->conditions[k] == weak->conditions[i] &&
                        (strong->truths >> k & 1) == (weak->truths >> i & 1);
        if (!is_shared)
            return false;
    }
    return true;
}

static bool gains_less(const Gains *weak, const Gains *strong)
{
    unsigned more = (weak->drained & ~strong->drained) | (weak->held & ~strong->held);
    uint64_t more_ids = 0;
    for (Pipe pipe = PIPE_S; pipe < PIPE_COUNT; pipe++)
        more_ids |= (weak->flags[pipe] & ~strong->flags[pipe]) |
                    (weak->buffers[pipe] & ~strong->buffers[pipe]);
    return !more && !more_ids;
}

static void keep_common(Gains *gains, const Gains *other)
{
    gains->drained &= other->drained;
    gains->held &= other->held;
    for (Pipe pipe = PIPE_S; pipe < PIPE_COUNT; pipe++) {
        gains->flags[pipe] &= other->flags[pipe];
        gains->buffers[pipe] &= other->buffers[pipe];
    }
}

/* Where too many different paths have passed, one goes on with no more than it shares with them. */
static bool is_new(Paths *paths, const Node *gap, Path *path)
{
    Visit **visits = &paths->visits[gap->order];
    int alike = 0;
    int variants = 0;
    for (const Visit *visit = *visits; visit; visit = visit->next) {
        if (visit->path.carrier != path->carrier || visit->path.distance != path->distance)
            continue;
        if (++alike > MOST_VARIANTS)
            memset(path->conditions, 0, sizeof path->conditions);
        if (!assumes_less(&visit->path, path))
            continue;
        if (gains_less(&visit->path.gains, &path->gains))
            return false;
        if (++variants > MOST_VARIANTS)
            keep_common(&path->gains, &visit->path.gains);
    }
    ARRAY_PUSH(paths->arena, &paths->visited, gap->order);
    Visit *visit = paths->spare ? paths->spare : NEW(paths->arena, Visit);
    paths->spare = visit->next;
    *visit = (Visit){*visits, *path};
    *visits = visit;
    return true;
}

static void forget_visits(Paths *paths, size_t kept)
{
    while (paths->visited.count > kept) {
        Visit **visits = &paths->visits[paths->visited.items[--paths->visited.count]];
        Visit *visit = *visits;
        *visits = visit->next;
        visit->next = paths->spare;
        paths->spare = visit;
    }
}

void forget_paths(Paths *paths)
{
    forget_visits(paths, 0);
}

static void go_on(Paths *paths, const Node *gap, const Path *path)
{
    ARRAY_PUSH(paths->arena, &paths->pending, (Pending){gap, *path});
}

/* Conditions that are yet to be assumed. */
typedef struct Claim {
    const Condition *condition;
    bool truth;
    const struct Claim *next;
} Claim;

static bool joint_truth(const Op *joint, bool first, bool second)
{
    int64_t truth = 0;
    fold_binary(joint->kind, DTYPE_I1, first, second, &truth);
    return truth != 0;
}

/* Goes on once for each way in which all the claims can be true. */
static void go_on_if(Paths *paths, const Node *gap, Path path, const Claim *claim)
{
    for (; claim; claim = claim->next) {
        if (!assume_condition(paths, &path, claim->condition, claim->truth))
            return;
        if (claim->condition->joint)
            break;
    }
    if (!claim)
        go_on(paths, gap, &path);
    for (int first = 0; claim && first < 2; first++) {
        const Condition *whole = claim->condition;
        bool fits_false = joint_truth(whole->joint, first, false) == claim->truth;
        bool fits_true = joint_truth(whole->joint, first, true) == claim->truth;
        Claim second = {whole->parts[1], fits_true, claim->next};
        if (fits_false || fits_true)
            go_on_if(
                paths, gap, path,
                &(Claim){whole->parts[0], first, fits_false != fits_true ? &second : claim->next});
    }
}

static void go_on_in_arm(Paths *paths, const Node *gap, const Path *path, const Block *arm)
{
    Claim taken = {paths->conditions.branches[arm->owner->order], arm == arm->owner->blocks, NULL};
    go_on_if(paths, gap, *path, &taken);
}

/* To a gap at which paths come together. */
static void converge(Paths *paths, const Node *gap, Path path)
{
    if (is_new(paths, gap, &path))
        go_on(paths, gap, &path);
}

static Trips last_trip(const LoopFacts *facts, const Block *body)
{
    int64_t least = max_of(body->least_trips, 1) - 1;
    int64_t most = body->most_trips - 1;
    unsigned before = (2U << min_of(most, MANY)) - (1U << min_of(least, MANY));
    return (Trips){least == most ? UINT64_C(1) << least % facts->period : all_phases(facts),
                   {blur(facts, before), blur(facts, 1)}};
}

/* The gap to which the worst path gets by skipping this loop and those before it; or NULL. */
static const Node *leap(const Paths *paths, const Node *loop)
{
    const Node *first = paths->conditions.loops[loop->order]->skips_from;
    if (!first || first == loop || !paths->traveller->last_danger)
        return NULL;
    const Node *danger =
        paths->traveller->last_danger(paths->traveller, first->order, loop->next->order);
    while (danger && danger->block != loop->block)
        danger = danger->block->owner;
    return !danger ? first : danger == loop ? NULL : danger->next;
}

static void enter_loop(Paths *paths, const Node *loop, Path path)
{
    const LoopFacts *facts = paths->conditions.loops[loop->order];
    const Block *body = loop->blocks;
    const Node *landing = leap(paths, loop);
    if (landing) {
        converge(paths, landing, path);
        return;
    }
    Path skipping = path;
    if (body->least_trips < 1 &&
        (!facts->guard || assume_truth(&skipping, facts->guard, !facts->runs_if)))
        converge(paths, loop, skipping);
    if (body->most_trips < 1 ||
        (facts->guard && !assume_truth(&path, facts->guard, facts->runs_if)))
        return;
    if (facts->slot != UNTRACKED)
        path.trips[facts->slot] = last_trip(facts, body);
    converge(paths, body->end, path);
}

static bool moves_with(const Footprint *footprint, const Op *loop)
{
    bool moves = footprint->phases.loop == loop;
    for (int i = 0; footprint->offset && i < footprint->offset->count; i++)
        moves |= induction_loop(footprint->offset->terms[i].value) == loop;
    return moves;
}

static void count_trip(const Paths *paths, Path *path, const Node *loop)
{
    const Footprint *counted = paths->traveller->counted;
    if (!counted || !node_contains(loop, paths->start) ||
        (path->carrier && !node_contains(loop, path->carrier)))
        return;
    path->distance = path->carrier && path->carrier == loop && moves_with(counted, loop->op)
                         ? (int)min_of(path->distance + 1, MOST_COUNTED_TRIPS)
                         : 1;
    path->carrier = loop;
}

static Trips trip_before(const LoopFacts *facts, Trips trips)
{
    unsigned before = trips.standing.before;
    return (Trips){trips.phases >> 1 | (trips.phases & 1) << (facts->period - 1),
                   {blur(facts, before >> 1 | (before & 1U << MANY)),
                    blur(facts, (unsigned)trips.standing.after << 1)}};
}

/* From the start of a trip, to the end of the one before and to before the loop. */
static void leave_trip(Paths *paths, const Node *loop, Path path)
{
    const LoopFacts *facts = paths->conditions.loops[loop->order];
    bool may_be_first = true;
    bool may_be_later = loop->blocks->most_trips > 1;
    forget_conditions_of(&path, loop);
    Path before = path;
    if (facts->slot != UNTRACKED) {
        Trips *trips = &path.trips[facts->slot];
        may_be_first = trips->standing.before & trips->phases & 1;
        *trips = trip_before(facts, *trips);
        may_be_later &= may_be_on(facts, *trips);
        before.trips[facts->slot] = (Trips){0};
    }
    if (before.carrier == loop) {
        before.carrier = NULL;
        before.distance = 0;
    }
    count_trip(paths, &path, loop);
    if (may_be_first)
        converge(paths, loop, before);
    if (may_be_later)
        converge(paths, loop->blocks->end, path);
}

static int only_id(const Written *sync)
{
    return sync && sync->is_known && member_count(sync->ids) == 1 ? lowest_member(sync->ids) : -1;
}

/* A computed id splits the path by its values. */
static void meet_each_id(Paths *paths, const Node *node, const Path *path)
{
    for (int id = 0; id < 32; id++) {
        Path turn = *path;
        if (node->sync->ids >> id & 1 &&
            assume_phases(paths, &turn, cycle_phases(node->sync->turns, id)) &&
            paths->traveller->meet(paths->traveller, &turn, node, id))
            go_on(paths, node, &turn);
    }
}

static void leave_block(Paths *paths, const Block *block, const Path *path)
{
    if (!block->owner && paths->traveller->arrive)
        paths->traveller->arrive(paths->traveller);
    else if (block->owner && block->owner->kind == NODE_LOOP)
        leave_trip(paths, block->owner, *path);
    else if (block->owner)
        converge(paths, block->owner, *path);
}

/* Up to where the path ends, forks or joins others. */
static void follow(Paths *paths, const Node *gap, Path path)
{
    const Node *node = gap->previous;
    for (; node; node = node->previous) {
        const Written *sync = node_sync(node);
        const Cycle *turns = sync ? sync->turns : NULL;
        if (turns && tracked(paths, turns->loop, turns->period)) {
            meet_each_id(paths, node, &path);
            return;
        }
        if (!paths->traveller->meet(paths->traveller, &path, node, only_id(sync)))
            return;
        if (block_count(node))
            break;
    }
    if (!node)
        leave_block(paths, gap->block, &path);
    else if (node->kind == NODE_LOOP)
        enter_loop(paths, node, path);
    for (int i = 0; node && node->kind == NODE_BRANCH && i < 2; i++)
        go_on_in_arm(paths, node->blocks[i].end, &path, &node->blocks[i]);
}

static bool assume_in_loop(const Paths *paths, Path *path, const Block *body)
{
    const LoopFacts *facts = paths->conditions.loops[body->owner->order];
    if (facts->slot != UNTRACKED)
        path->trips[facts->slot] = (Trips){all_phases(facts), {ALL_COUNTS, ALL_COUNTS}};
    return body->most_trips > 0 &&
           (!facts->guard || assume_truth(path, facts->guard, facts->runs_if));
}

/* Replaces the pending paths by those on which the block runs. Once they are many, a branch around
 * it tells nothing more. */
static void assume_within(Paths *paths, const Block *block)
{
    if (!block->owner)
        return;
    assume_within(paths, block->owner->block);
    size_t count = paths->pending.count;
    if (block->owner->kind == NODE_BRANCH && count > MOST_VARIANTS)
        return;
    for (size_t i = 0; i < count; i++) {
        Path path = paths->pending.items[i].path;
        if (block->owner->kind == NODE_BRANCH)
            go_on_in_arm(paths, paths->start, &path, block);
        else if (assume_in_loop(paths, &path, block))
            go_on(paths, paths->start, &path);
    }
    paths->pending.count -= count;
    memmove(paths->pending.items, paths->pending.items + count,
            paths->pending.count * sizeof(Pending));
}

void follow_paths(Paths *paths, Traveller *traveller, const Node *start, Phases phases)
{
    paths->traveller = traveller;
    paths->start = start;
    paths->pending.count = 0;
    go_on(paths, start,
          &(Path){.gains.held = (PipeSet)(start->kind == NODE_WORK ? PIPE_BIT(start->pipe) : 0)});
    assume_within(paths, start->block);
    size_t kept = 0;
    for (size_t i = 0; i < paths->pending.count; i++)
        if (assume_phases(paths, &paths->pending.items[i].path, phases))
            paths->pending.items[kept++] = paths->pending.items[i];
    paths->pending.count = kept;

    size_t visited = paths->visited.count;
    traveller->has_stopped = false;
    while (paths->pending.count && !traveller->has_stopped) {
        const Pending *next = &paths->pending.items[--paths->pending.count];
        follow(paths, next->gap, next->path);
    }
    if (traveller->has_stopped)
        forget_visits(paths, visited);
}
