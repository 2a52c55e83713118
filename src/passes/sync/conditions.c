#include "passes/sync/conditions.h"

#include "ir/query.h"

/* A guard is looked for among this many uses of a loop's bound. */
enum { MOST_USES = 32 };

/* A path splits at each joint of a condition, so only the first few are taken apart. */
enum { MOST_JOINTS = 4 };

typedef struct {
    Ranges *ranges;
    Arena *arena;
    Conditions found;
    Map guards; /* a set of conditions */
} Reader;

/* `difference PREDICATE 0`, with a signed predicate. */
typedef struct {
    IntegerPredicate predicate;
    Affine difference;
} Relation;

static void include_period(Reader *reader, const Op *loop, int period)
{
    LoopFacts *facts = loop ? map_get(&reader->found.loops_by_op, loop) : NULL;
    int multiple = facts ? facts->period : LONGEST_PERIOD + 1;
    while (multiple <= LONGEST_PERIOD && multiple % period)
        multiple += facts->period;
    if (multiple <= LONGEST_PERIOD)
        facts->period = multiple;
}

static bool read_comparison(Ranges *ranges, const Op *op, Relation *relation)
{
    if (!op || op->kind != OP_CMPI)
        return false;
    const Value *a = op_get(op, ROLE_A);
    const Value *b = op_get(op, ROLE_B);
    *relation =
        (Relation){(IntegerPredicate)op_integer(op, ATTR_CMPI_PREDICATE), affine_of(ranges, a)};
    if (relation->predicate > CMPI_SGE) {
        if (range_of(ranges, a).low < 0 || range_of(ranges, b).low < 0)
            return false;
        relation->predicate -= CMPI_ULT - CMPI_SLT;
    }
    return affine_add_value(ranges, &relation->difference, b, -1);
}

/* Whether it may have this truth while `term.value - base` lies within `beyond`. */
static bool may_hold(Ranges *ranges, Relation relation, bool truth, AffineTerm term,
                     const Value *base, Range beyond)
{
    static const bool holds[][3] = {
        [CMPI_EQ] = {0, 1, 0},  [CMPI_NE] = {1, 0, 1},  [CMPI_SLT] = {1, 0, 0},
        [CMPI_SLE] = {1, 1, 0}, [CMPI_SGT] = {0, 0, 1}, [CMPI_SGE] = {0, 1, 1},
    };
    if (!affine_add_value(ranges, &relation.difference, term.value, -term.factor) ||
        !affine_add_value(ranges, &relation.difference, base, term.factor))
        return true;
    Range range = range_add(affine_range(ranges, &relation.difference),
                            range_multiply(beyond, range_exactly(term.factor)));
    const bool *by_sign = holds[relation.predicate];
    return (range.low < 0 && by_sign[0] == truth) ||
           (range.low <= 0 && range.high >= 0 && by_sign[1] == truth) ||
           (range.high > 0 && by_sign[2] == truth);
}

static Standing standing_if(Ranges *ranges, const Relation *relation, bool truth, AffineTerm index)
{
    const Op *loop = induction_loop(index.value);
    Range step = range_clamp(range_of(ranges, op_get(loop, ROLE_STEP)), 1, INT64_MAX);
    Standing standing = {0};
    for (int count = 0; count <= MANY; count++) {
        Range steps = range_multiply(step, range_between(count, count < MANY ? count : INT64_MAX));
        Range left = range_add(steps, range_between(1, step.high));
        if (may_hold(ranges, *relation, truth, index, op_get(loop, ROLE_LOWER), steps))
            standing.before |= (Counts)(1U << count);
        if (may_hold(ranges, *relation, truth, index, op_get(loop, ROLE_UPPER), range_negate(left)))
            standing.after |= (Counts)(1U << count);
    }
    return standing;
}

/* Reads a condition that tells the first or the last few trips of a loop from the others. */
static void read_standings(Ranges *ranges, Condition *facts, const Op *compare)
{
    Relation relation;
    if (!read_comparison(ranges, compare, &relation))
        return;
    AffineTerm index = {0};
    for (int i = 0; i < relation.difference.count; i++) {
        AffineTerm term = relation.difference.terms[i];
        if (induction_loop(term.value) && term.factor != INT64_MIN)
            index = term;
    }
    for (int arm = 0; index.value && arm < 2; arm++)
        facts->standings[arm] = standing_if(ranges, &relation, !arm, index);
    facts->loop = index.value ? induction_loop(index.value) : NULL;
}

/* Whether the relation has this truth exactly if the loop runs. */
static bool tells_if_run(Ranges *ranges, const Relation *relation, bool truth, AffineTerm upper,
                         const Op *loop)
{
    const Value *lower = op_get(loop, ROLE_LOWER);
    Range span = range_add(range_of(ranges, upper.value), range_negate(range_of(ranges, lower)));
    return !may_hold(ranges, *relation, !truth, upper, lower, range_between(1, INT64_MAX)) &&
           !may_hold(ranges, *relation, truth, upper, lower, range_between(span.low, 0));
}

static void find_guard(Reader *reader, LoopFacts *facts, const Op *loop)
{
    const Value *upper = op_get(loop, ROLE_UPPER);
    const Use *use = upper->uses;
    for (int seen = 0; use && seen < MOST_USES; use = use->next, seen++) {
        Relation relation;
        if (!read_comparison(reader->ranges, use->user, &relation))
            continue;
        AffineTerm term = {upper, use == use->user->operands ? 1 : -1};
        for (int truth = 0; truth < 2; truth++) {
            if (!tells_if_run(reader->ranges, &relation, truth, term, loop))
                continue;
            facts->guard = use->user->results[0];
            facts->runs_if = truth;
            map_put(&reader->guards, facts->guard, facts);
        }
    }
}

static LoopFacts *read_loop(Reader *reader, const Node *loop)
{
    LoopFacts *facts = NEW(reader->arena, LoopFacts);
    *facts = (LoopFacts){.period = 1, .slot = UNTRACKED};
    map_put(&reader->found.loops_by_op, loop->op, facts);
    if (loop->op->kind == OP_FOR && loop->blocks->least_trips < 1 && loop->blocks->most_trips > 0)
        find_guard(reader, facts, loop->op);
    const LoopFacts *before = loop->previous ? reader->found.loops[loop->previous->order] : NULL;
    if (loop->blocks->least_trips < 1 && !facts->guard)
        facts->skips_from = before && before->skips_from ? before->skips_from : loop;
    return facts;
}

static void widen_horizon(LoopFacts *loop, Counts counts)
{
    for (int count = loop->horizon; count < MANY; count++)
        if ((counts >> count & 1) != counts >> MANY)
            loop->horizon = count + 1;
}

static const Condition *keep_condition(Reader *reader, Condition facts)
{
    LoopFacts *loop = facts.loop ? map_get(&reader->found.loops_by_op, facts.loop) : NULL;
    for (int arm = 0; loop && arm < 2; arm++) {
        widen_horizon(loop, facts.standings[arm].before);
        widen_horizon(loop, facts.standings[arm].after);
    }
    Condition *kept = NEW(reader->arena, Condition);
    *kept = facts;
    return kept;
}

static bool is_joint(const Op *op)
{
    Operation operation = op ? op_info(op)->operation : DO_NONE;
    return operation == DO_AND || operation == DO_OR || operation == DO_XOR;
}

static const Condition *read_condition(Reader *reader, const Value *value, int *joints)
{
    Condition facts = {0};
    Cycle cycle;
    if (integer_cycle(reader->ranges, value, &cycle)) {
        for (int arm = 0; arm < 2; arm++) {
            facts.phases[arm] = cycle_phases(&cycle, !arm);
            facts.is_impossible[arm] = !facts.phases[arm].mask;
        }
        include_period(reader, cycle.loop, cycle.period);
        return keep_condition(reader, facts);
    }
    read_standings(reader->ranges, &facts, value->definer);
    if (value->uses->next || map_get(&reader->guards, value))
        facts.shared = value;
    if (is_joint(value->definer) && ++*joints <= MOST_JOINTS) {
        facts.joint = value->definer;
        for (int i = 0; i < 2; i++)
            facts.parts[i] = read_condition(reader, facts.joint->operands[i].value, joints);
    }
    return keep_condition(reader, facts);
}

/* The way out of an `scf.while` is taken on its last trip, and on no other. */
static const Condition *read_branch(Reader *reader, const Op *op)
{
    Condition goes_on = {.loop = op, .standings = {{ALL_COUNTS, ALL_COUNTS - 1}, {ALL_COUNTS, 1}}};
    int joints = 0;
    return op->kind == OP_WHILE ? keep_condition(reader, goes_on)
                                : read_condition(reader, op_get(op, ROLE_CONDITION), &joints);
}

static void give_slot(const Conditions *conditions, const Node *loop)
{
    LoopFacts *facts = conditions->loops[loop->order];
    int slot = 0;
    for (const Node *outer = loop->block->owner; outer; outer = outer->block->owner)
        slot += outer->kind == NODE_LOOP && conditions->loops[outer->order]->slot != UNTRACKED;
    if ((facts->period > 1 || facts->horizon) && slot < MOST_TRACKED_LOOPS)
        facts->slot = slot;
}

/* The periods of computed ids come first, as nothing can be proved without them. */
Conditions read_conditions(const Outline *outline)
{
    Arena *arena = outline->effects->arena;
    size_t count = outline->nodes.count;
    Node *const *nodes = outline->nodes.items;
    Reader reader = {&outline->effects->ranges, arena,
                     .found = {NEW_ARRAY(arena, LoopFacts *, count),
                               NEW_ARRAY(arena, const Condition *, count),
                               {.arena = arena}},
                     .guards.arena = arena};
    for (size_t i = 0; i < count; i++) {
        if (nodes[i]->kind == NODE_LOOP)
            reader.found.loops[i] = read_loop(&reader, nodes[i]);
        else if (node_sync(nodes[i]) && nodes[i]->sync->turns)
            include_period(&reader, nodes[i]->sync->turns->loop, nodes[i]->sync->turns->period);
    }
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < nodes[i]->footprint_count; k++) {
            Phases phases = nodes[i]->footprints[k]->phases;
            include_period(&reader, phases.loop, phases.period);
        }
        if (nodes[i]->kind == NODE_BRANCH)
            reader.found.branches[i] = read_branch(&reader, nodes[i]->op);
    }
    for (size_t i = 0; i < count; i++)
        if (nodes[i]->kind == NODE_LOOP)
            give_slot(&reader.found, nodes[i]);
    return reader.found;
}
