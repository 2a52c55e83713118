#include "passes/sync/paths.h"

#include <string.h>

#include "base/integer.h"
#include "ir/query.h"

enum { FIRST = 1, NOT_FIRST = 2, LAST = 4, NOT_LAST = 8, ANY_END = 15 };

enum { LONGEST_PERIOD = 64, MOST_VARIANTS = 12, UNTRACKED = -1 };

typedef struct {
    int period; /* of all in the loop that repeats */
    bool has_ends;
    int slot; /* in a path's trips, or UNTRACKED */
} LoopFacts;

/* What taking each arm says. */
typedef struct {
    Phases phases[2];
    const Op *loop;
    uint8_t ends[2];
    const Value *shared; /* the condition, if another branch has it too */
} BranchFacts;

typedef struct Visit {
    struct Visit *next;
    Path path;
} Visit;

typedef struct {
    LoopFacts *loop;
    BranchFacts *branch;
    Visit *visits;
} NodeFacts;

typedef struct {
    const Node *gap;
    Path path;
} Pending;

struct Paths {
    const Outline *outline;
    Arena *arena;
    NodeFacts *nodes;        /* by order */
    Map loops;               /* from the op to its LoopFacts */
    ARRAY(uint32_t) visited; /* the gap of each visit, oldest first */
    Visit *spare;
    ARRAY(Pending) pending;
    Traveller *traveller;
    const Node *start;
};

static void include_period(Paths *paths, const Op *loop, int period)
{
    LoopFacts *facts = loop ? map_get(&paths->loops, loop) : NULL;
    int multiple = facts ? facts->period : LONGEST_PERIOD + 1;
    while (multiple <= LONGEST_PERIOD && multiple % period)
        multiple += facts->period;
    if (multiple <= LONGEST_PERIOD)
        facts->period = multiple;
}

/* Whether a signed comparison of some number of the range with 0 may have this truth. */
static bool may_compare(IntegerPredicate predicate, Range range, bool truth)
{
    static const bool holds[][3] = {
        [CMPI_EQ] = {0, 1, 0},  [CMPI_NE] = {1, 0, 1},  [CMPI_SLT] = {1, 0, 0},
        [CMPI_SLE] = {1, 1, 0}, [CMPI_SGT] = {0, 0, 1}, [CMPI_SGE] = {0, 1, 1},
    };
    return (range.low < 0 && holds[predicate][0] == truth) ||
           (range.low <= 0 && range.high >= 0 && holds[predicate][1] == truth) ||
           (range.high > 0 && holds[predicate][2] == truth);
}

/* Rules out the arms that `end` cannot take, where it puts index - bound within `beyond`. */
static void exclude_arms(Ranges *ranges, BranchFacts *facts, const Op *compare, Affine difference,
                         AffineTerm index, Role bound, Range beyond, unsigned end)
{
    if (!affine_add(&difference, affine_of(ranges, index.value), -index.factor) ||
        !affine_add(&difference, affine_of(ranges, op_get(facts->loop, bound)), index.factor))
        return;
    Range range = range_add(affine_range(ranges, &difference),
                            range_multiply(beyond, range_exactly(index.factor)));
    for (int arm = 0; arm < 2; arm++)
        if (!may_compare((IntegerPredicate)op_integer(compare, ATTR_CMPI_PREDICATE), range, !arm))
            facts->ends[arm] &= (uint8_t)~end;
}

/* Reads a condition that tells the first or the last trip of a loop from the others. */
static void read_ends(Ranges *ranges, BranchFacts *facts, const Op *compare)
{
    if (!compare || compare->kind != OP_CMPI || op_integer(compare, ATTR_CMPI_PREDICATE) > CMPI_SGE)
        return;
    Affine difference = *affine_of(ranges, op_get(compare, ROLE_A));
    if (!affine_add(&difference, affine_of(ranges, op_get(compare, ROLE_B)), -1))
        return;
    AffineTerm index = {0};
    for (int i = 0; i < difference.count; i++)
        if (induction_loop(difference.terms[i].value) && difference.terms[i].factor != INT64_MIN)
            index = difference.terms[i];
    if (!index.value)
        return;
    facts->loop = induction_loop(index.value);
    Range step = range_clamp(range_of(ranges, op_get(facts->loop, ROLE_STEP)), 1, INT64_MAX);
    Range back = range_negate(step);
    exclude_arms(ranges, facts, compare, difference, index, ROLE_LOWER, range_exactly(0), FIRST);
    exclude_arms(ranges, facts, compare, difference, index, ROLE_LOWER,
                 range_between(step.low, INT64_MAX), NOT_FIRST);
    exclude_arms(ranges, facts, compare, difference, index, ROLE_UPPER, range_between(back.low, -1),
                 LAST);
    exclude_arms(ranges, facts, compare, difference, index, ROLE_UPPER,
                 range_between(INT64_MIN, back.high - 1), NOT_LAST);
}

static BranchFacts *read_branch(Paths *paths, const Op *op)
{
    Ranges *ranges = &paths->outline->effects->ranges;
    BranchFacts *facts = NEW(paths->arena, BranchFacts);
    facts->ends[0] = facts->ends[1] = ANY_END;
    if (op->kind == OP_WHILE) {
        *facts = (BranchFacts){.loop = op, .ends = {ANY_END & ~LAST, ANY_END & ~NOT_LAST}};
        return facts;
    }
    const Value *condition = op_get(op, ROLE_CONDITION);
    Cycle cycle;
    if (integer_cycle(ranges, condition, &cycle) && cycle.loop) {
        facts->phases[0] = cycle_phases(&cycle, 1);
        facts->phases[1] = cycle_phases(&cycle, 0);
        include_period(paths, cycle.loop, cycle.period);
        return facts;
    }
    read_ends(ranges, facts, condition->definer);
    facts->shared = condition->uses->next ? condition : NULL;
    return facts;
}

static void read_node(Paths *paths, const Node *node)
{
    for (size_t i = 0; i < node->footprints.count; i++)
        include_period(paths, node->footprints.items[i]->phases.loop,
                       node->footprints.items[i]->phases.period);
    if (node->kind != NODE_BRANCH)
        return;
    BranchFacts *facts = paths->nodes[node->order].branch = read_branch(paths, node->op);
    LoopFacts *loop = facts->loop ? map_get(&paths->loops, facts->loop) : NULL;
    if (loop)
        loop->has_ends |= (facts->ends[0] & facts->ends[1]) != ANY_END;
}

static void give_slot(Paths *paths, const Node *loop)
{
    LoopFacts *facts = paths->nodes[loop->order].loop;
    int slot = 0;
    for (const Node *outer = loop->block->owner; outer; outer = outer->block->owner)
        slot += outer->kind == NODE_LOOP && paths->nodes[outer->order].loop->slot != UNTRACKED;
    if ((facts->period > 1 || facts->has_ends) && slot < MOST_TRACKED_LOOPS)
        facts->slot = slot;
}

/* The periods of computed ids come first, as nothing can be proved without them. */
Paths *prepare_paths(const Outline *outline)
{
    Arena *arena = outline->effects->arena;
    Paths *paths = NEW(arena, Paths);
    *paths = (Paths){.outline = outline, .arena = arena, .loops.arena = arena};
    paths->nodes = NEW_ARRAY(arena, NodeFacts, outline->nodes.count);
    Node *const *nodes = outline->nodes.items;
    for (size_t i = 0; i < outline->nodes.count; i++) {
        if (nodes[i]->kind == NODE_LOOP) {
            LoopFacts *facts = paths->nodes[i].loop = NEW(arena, LoopFacts);
            *facts = (LoopFacts){1, false, UNTRACKED};
            map_put(&paths->loops, nodes[i]->op, facts);
        } else if (nodes[i]->sync && nodes[i]->sync->turns) {
            include_period(paths, nodes[i]->sync->turns->loop, nodes[i]->sync->turns->period);
        }
    }
    for (size_t i = 0; i < outline->nodes.count; i++)
        read_node(paths, nodes[i]);
    for (size_t i = 0; i < outline->nodes.count; i++)
        if (nodes[i]->kind == NODE_LOOP)
            give_slot(paths, nodes[i]);
    return paths;
}

static uint64_t all_phases(const LoopFacts *loop)
{
    return UINT64_MAX >> (LONGEST_PERIOD - loop->period);
}

/* NULL where paths do not keep to the loop's trips by this period. */
static const LoopFacts *tracked(const Paths *paths, const Op *loop, int period)
{
    const LoopFacts *facts = loop ? map_get(&paths->loops, loop) : NULL;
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

/* These return whether the path can still run. */
static bool assume_phases(const Paths *paths, Path *path, Phases phases)
{
    const LoopFacts *loop = tracked(paths, phases.loop, phases.period);
    return !loop || (path->trips[loop->slot].phases &= phase_bits(loop, phases)) != 0;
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

static bool assume_arm(const Paths *paths, Path *path, const Block *arm)
{
    const BranchFacts *facts = paths->nodes[arm->owner->order].branch;
    bool is_first = arm == arm->owner->blocks;
    const LoopFacts *loop = tracked(paths, facts->loop, 1);
    unsigned ends = loop ? path->trips[loop->slot].ends &= facts->ends[!is_first] : ANY_END;
    return ends & (FIRST | NOT_FIRST) && ends & (LAST | NOT_LAST) &&
           assume_phases(paths, path, facts->phases[!is_first]) &&
           (!facts->shared || assume_truth(path, facts->shared, is_first));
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
            strong->trips[i].ends & ~weak->trips[i].ends)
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
    Visit **visits = &paths->nodes[gap->order].visits;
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
        Visit **visits = &paths->nodes[paths->visited.items[--paths->visited.count]].visits;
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

/* To a gap at which paths come together. */
static void converge(Paths *paths, const Node *gap, Path path)
{
    if (is_new(paths, gap, &path))
        go_on(paths, gap, &path);
}

static void enter_loop(Paths *paths, const Node *loop, Path path)
{
    const LoopFacts *facts = paths->nodes[loop->order].loop;
    const Block *body = loop->blocks;
    if (body->least_trips < 1)
        converge(paths, loop, path);
    if (body->most_trips < 1)
        return;
    if (facts->slot != UNTRACKED)
        path.trips[facts->slot] =
            (Trips){body->least_trips == body->most_trips
                        ? UINT64_C(1) << (body->least_trips - 1) % facts->period
                        : all_phases(facts),
                    ANY_END & ~NOT_LAST};
    converge(paths, loop->blocks->end, path);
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
    path->distance = path->carrier == loop && moves_with(counted, loop->op)
                         ? (int)min_of(path->distance + 1, MOST_COUNTED_TRIPS)
                         : 1;
    path->carrier = loop;
}

/* From the start of a trip, to the end of the one before and to before the loop. */
static void leave_trip(Paths *paths, const Node *loop, Path path)
{
    const LoopFacts *facts = paths->nodes[loop->order].loop;
    Trips trips = facts->slot == UNTRACKED ? (Trips){1, ANY_END} : path.trips[facts->slot];
    forget_conditions_of(&path, loop);
    Path before = path;
    if (facts->slot != UNTRACKED) {
        uint64_t earlier = trips.phases >> 1 | (trips.phases & 1) << (facts->period - 1);
        path.trips[facts->slot] = (Trips){earlier, ANY_END & ~LAST};
        before.trips[facts->slot] = (Trips){0};
    }
    if (before.carrier == loop) {
        before.carrier = NULL;
        before.distance = 0;
    }
    count_trip(paths, &path, loop);
    if (trips.ends & FIRST && trips.phases & 1)
        converge(paths, loop, before);
    if (trips.ends & NOT_FIRST && loop->blocks->most_trips > 1)
        converge(paths, loop->blocks->end, path);
}

static int only_id(uint32_t ids)
{
    int id = 0;
    while (ids >> id > 1)
        id++;
    return ids == 1U << id ? id : -1;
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
        const Cycle *turns = node->sync ? node->sync->turns : NULL;
        if (turns && tracked(paths, turns->loop, turns->period)) {
            meet_each_id(paths, node, &path);
            return;
        }
        if (!paths->traveller->meet(paths->traveller, &path, node,
                                    node->sync ? only_id(node->sync->ids) : -1))
            return;
        if (node->blocks)
            break;
    }
    if (!node)
        leave_block(paths, gap->block, &path);
    else if (node->kind == NODE_LOOP)
        enter_loop(paths, node, path);
    for (int i = 0; node && node->kind == NODE_BRANCH && i < 2; i++) {
        Path arm = path;
        if (assume_arm(paths, &arm, &node->blocks[i]))
            go_on(paths, node->blocks[i].end, &arm);
    }
}

static bool assume_within(const Paths *paths, Path *path, const Block *block)
{
    const Node *owner = block->owner;
    if (!owner)
        return true;
    if (!assume_within(paths, path, owner->block))
        return false;
    if (owner->kind == NODE_BRANCH)
        return assume_arm(paths, path, block);
    const LoopFacts *facts = paths->nodes[owner->order].loop;
    if (facts->slot != UNTRACKED)
        path->trips[facts->slot] = (Trips){all_phases(facts), ANY_END};
    return block->most_trips > 0;
}

void follow_paths(Paths *paths, Traveller *traveller, const Node *start, Phases phases)
{
    Path path = {.gains.held = start->kind == NODE_WORK ? PIPE_BIT(start->pipe) : 0};
    traveller->has_stopped = false;
    if (!assume_within(paths, &path, start->block) || !assume_phases(paths, &path, phases))
        return;
    paths->traveller = traveller;
    paths->start = start;
    size_t visited = paths->visited.count;
    paths->pending.count = 0;
    go_on(paths, start, &path);
    while (paths->pending.count && !traveller->has_stopped) {
        const Pending *next = &paths->pending.items[--paths->pending.count];
        follow(paths, next->gap, next->path);
    }
    if (traveller->has_stopped)
        forget_visits(paths, visited);
}
