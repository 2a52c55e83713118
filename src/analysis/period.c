#include "analysis/period.h"

#include "base/integer.h"
#include "ir/fold.h"
#include "ir/query.h"

/* Real slot arithmetic is a few ops long, and nothing is remembered between questions. */
enum { MOST_VISITS = 200 };

/* A cycle that rises: each period adds `stride` to every value. */
typedef struct {
    Cycle cycle;
    int64_t stride;
} Sequence;

typedef struct {
    Ranges *ranges;
    int visits;
    const Value *assumed; /* a carried value, while its next one is worked out */
    int64_t assumption;
} Evaluator;

static bool value_sequence(Evaluator *evaluator, const Value *value, Sequence *sequence);

/* The least common multiple; 0 if it is past MAX_PERIOD. */
static int common_period(int a, int b)
{
    int multiple = a;
    while (multiple <= MAX_PERIOD && multiple % b)
        multiple += a;
    return multiple <= MAX_PERIOD ? multiple : 0;
}

static Sequence rising(const Op *loop, int64_t first, int64_t stride)
{
    return (Sequence){{loop, 1, {first}}, stride};
}

/* The same numbers, told with a multiple of their period. */
static bool lengthen(Sequence *sequence, int period)
{
    Cycle *cycle = &sequence->cycle;
    int old = cycle->period;
    for (int i = old; i < period; i++)
        if (!checked_add(cycle->values[i - old], sequence->stride, &cycle->values[i]))
            return false;
    cycle->period = period;
    return period && checked_multiply(sequence->stride, period / old, &sequence->stride);
}

static bool align(Sequence *a, Sequence *b)
{
    if (a->cycle.loop && b->cycle.loop && a->cycle.loop != b->cycle.loop)
        return false;
    a->cycle.loop = b->cycle.loop = a->cycle.loop ? a->cycle.loop : b->cycle.loop;
    int period = common_period(a->cycle.period, b->cycle.period);
    return lengthen(a, period) && lengthen(b, period);
}

static bool add_sequence(Sequence *sum, Sequence addend, int64_t factor)
{
    if (!align(sum, &addend))
        return false;
    for (int i = 0; i < sum->cycle.period; i++)
        if (!checked_add_product(&sum->cycle.values[i], addend.cycle.values[i], factor))
            return false;
    return checked_add_product(&sum->stride, addend.stride, factor);
}

/* Takes the first induction variable out of the sum, as lower + step * trip, where only the first
 * part stays. Gives the loop and the variable's factor. */
static const Op *take_induction(Ranges *ranges, Affine *sum, int64_t *factor)
{
    for (int i = sum->count; i-- > 0;) {
        const Value *index = sum->terms[i].value;
        const Op *loop = induction_loop(index);
        *factor = sum->terms[i].factor;
        if (loop && *factor > 0 && affine_add_value(ranges, sum, index, -*factor))
            return affine_add_value(ranges, sum, op_get(loop, ROLE_LOWER), *factor) ? loop : NULL;
    }
    return NULL;
}

static bool sum_sequence(Evaluator *evaluator, const Affine *affine, Sequence *sequence)
{
    Affine rest = *affine;
    int64_t factor;
    const Op *loop = take_induction(evaluator->ranges, &rest, &factor);
    rest = loop ? rest : *affine;
    *sequence = rising(loop, rest.constant, 0);
    if (loop) {
        Range step = range_of(evaluator->ranges, op_get(loop, ROLE_STEP));
        if (!range_is_exact(step) || !checked_multiply(step.low, factor, &sequence->stride))
            return false;
    }
    for (const AffineTerm *term = rest.terms; term < rest.terms + rest.count; term++) {
        Sequence addend;
        if (!value_sequence(evaluator, term->value, &addend) ||
            !add_sequence(sequence, addend, term->factor))
            return false;
    }
    return true;
}

Value *build_trip(Builder *at, const Op *loop)
{
    Value *passed =
        build_binary(at, OP_SUBI, loop->regions->arguments[0], op_get(loop, ROLE_LOWER));
    return build_binary(at, OP_DIVSI, passed, op_get(loop, ROLE_STEP));
}

/* The loop whose trip this is; or NULL. */
static const Op *counted_loop(Ranges *ranges, const Op *op)
{
    if (op_info(op)->operation != DO_DIV)
        return NULL;
    Affine rest = affine_of(ranges, op_get(op, ROLE_A));
    int64_t factor;
    const Op *loop = take_induction(ranges, &rest, &factor);
    bool counts = loop && factor == 1 && !rest.count && !rest.constant;
    return counts && op_get(loop, ROLE_STEP) == op_get(op, ROLE_B) ? loop : NULL;
}

/* A quotient or remainder of rising numbers that are never negative. */
static bool divide(Sequence *sequence, Operation operation, int64_t by)
{
    if (operation == DO_SHR && by >= 0 && by < MAX_PERIOD)
        return divide(sequence, DO_DIV, INT64_C(1) << by);
    if (operation == DO_AND && by >= 0 && by < MAX_PERIOD && !(by & (by + 1)))
        return divide(sequence, DO_FMOD, by + 1);
    bool is_quotient = operation == DO_DIV || operation == DO_FLOOR_DIV;
    if ((!is_quotient && operation != DO_FMOD) || by <= 0 || by > INT32_MAX || sequence->stride < 0)
        return false;
    Cycle *cycle = &sequence->cycle;
    int times = 1;
    while (times <= MAX_PERIOD && sequence->stride % by * times % by)
        times++;
    if (times * cycle->period > MAX_PERIOD || !lengthen(sequence, times * cycle->period))
        return false;
    for (int64_t *value = cycle->values; value < cycle->values + cycle->period; value++) {
        if (*value < 0)
            return false;
        *value = is_quotient ? *value / by : *value % by;
    }
    sequence->stride = is_quotient ? sequence->stride / by : 0;
    return true;
}

static bool fold(const Op *op, const int64_t *inputs, int64_t *result)
{
    DType dtype = op->operands->value->type->dtype;
    if (op->kind == OP_SELECT)
        *result = inputs[0] ? inputs[1] : inputs[2];
    else if (op->kind == OP_CMPI)
        *result = fold_compare((IntegerPredicate)op_integer(op, ATTR_CMPI_PREDICATE), dtype,
                               inputs[0], inputs[1]);
    else if (op->operand_count == 1)
        *result = fold_cast(op->kind, dtype, op->results[0]->type->dtype, inputs[0]);
    else
        return fold_binary(op->kind, dtype, inputs[0], inputs[1], result);
    return true;
}

/* The dividend of a remainder, without the terms that only add whole divisors: `4 * i + j` is as
 * good as `j` for a parity. */
static bool dividend_sequence(Evaluator *evaluator, const Op *op, Sequence *sequence)
{
    Ranges *ranges = evaluator->ranges;
    Range divisor = range_of(ranges, op_get(op, ROLE_B));
    if (!range_is_exact(divisor) || divisor.low <= 0)
        return false;
    Affine sum = affine_of(ranges, op_get(op, ROLE_A));
    int kept = 0;
    for (int i = 0; i < sum.count; i++) {
        Range part = range_multiply(range_of(ranges, sum.terms[i].value),
                                    range_exactly(sum.terms[i].factor));
        if (part.low < 0 || !range_is_multiple(part, divisor.low))
            sum.terms[kept++] = sum.terms[i];
    }
    bool is_shorter = kept < sum.count;
    sum.count = kept;
    return is_shorter && sum_sequence(evaluator, &sum, sequence) &&
           divide(sequence, DO_FMOD, divisor.low);
}

static bool result_sequence(Evaluator *evaluator, const Op *op, Sequence *sequence)
{
    Sequence inputs[3];
    uint32_t count = op->operand_count;
    if (!op_has(op, TRAIT_PURE) || op_info(op)->operation == DO_NONE || !count ||
        count > COUNT_OF(inputs))
        return false;
    *sequence = rising(counted_loop(evaluator->ranges, op), 0, 1);
    if (sequence->cycle.loop)
        return true;
    if (op_info(op)->operation == DO_FMOD && dividend_sequence(evaluator, op, sequence))
        return true;
    for (uint32_t i = 0; i < count; i++)
        if (!value_sequence(evaluator, op->operands[i].value, &inputs[i]))
            return false;
    *sequence = inputs[0];
    if (sequence->stride)
        return count == 2 && !inputs[1].cycle.loop &&
               divide(sequence, op_info(op)->operation, inputs[1].cycle.values[0]);
    for (uint32_t i = 1; i < count; i++)
        if (inputs[i].stride || !align(sequence, &inputs[i]))
            return false;
    for (int trip = 0; trip < sequence->cycle.period; trip++) {
        int64_t numbers[3] = {0};
        for (uint32_t i = 0; i < count; i++)
            numbers[i] = inputs[i].cycle.values[trip % inputs[i].cycle.period];
        if (!fold(op, numbers, &sequence->cycle.values[trip]))
            return false;
    }
    return true;
}

/* The first and the next value of one that an `scf.for` carries. */
static bool is_carried(const Value *value, Use *sources[2])
{
    return !value->definer && value->region->owner->kind == OP_FOR &&
           value_sources(value, sources) == 2;
}

/* A counter, or a value that depends only on its last and comes back to its first. */
static bool carried_sequence(Evaluator *evaluator, const Value *value, Sequence *sequence)
{
    Use *sources[2];
    if (evaluator->assumed || !is_carried(value, sources))
        return false;
    Range first = range_of(evaluator->ranges, sources[0]->value);
    if (!range_is_exact(first))
        return false;
    Affine next = affine_of(evaluator->ranges, sources[1]->value);
    *sequence = rising(value->region->owner, first.low, 0);
    if (next.count == 1 && next.terms->value == value && next.terms->factor == 1) {
        sequence->stride = next.constant;
        return true;
    }
    Evaluator trial = {evaluator->ranges, 0, value, first.low};
    for (Cycle *cycle = &sequence->cycle;; cycle->values[cycle->period++] = trial.assumption) {
        Sequence later;
        if (!value_sequence(&trial, sources[1]->value, &later) || later.cycle.loop)
            return false;
        trial.assumption = later.cycle.values[0];
        if (trial.assumption == first.low || cycle->period == MAX_PERIOD)
            return trial.assumption == first.low;
    }
}

static bool value_sequence(Evaluator *evaluator, const Value *value, Sequence *sequence)
{
    if (value->type->kind != TYPE_SCALAR || !dtype_is_integer(value->type->dtype) ||
        ++evaluator->visits > MOST_VISITS)
        return false;
    if (value == evaluator->assumed) {
        *sequence = rising(NULL, evaluator->assumption, 0);
        return true;
    }
    Affine affine = affine_of(evaluator->ranges, value);
    if (affine.count != 1 || affine.terms->value != value || induction_loop(value))
        return sum_sequence(evaluator, &affine, sequence);
    return value->definer ? result_sequence(evaluator, value->definer, sequence)
                          : carried_sequence(evaluator, value, sequence);
}

bool affine_cycle(Ranges *ranges, const Affine *affine, Cycle *cycle)
{
    Evaluator evaluator = {.ranges = ranges};
    Sequence sequence;
    if (!sum_sequence(&evaluator, affine, &sequence) || sequence.stride)
        return false;
    *cycle = sequence.cycle;
    cycle->loop = cycle->period > 1 ? cycle->loop : NULL;
    return true;
}

bool integer_cycle(Ranges *ranges, const Value *value, Cycle *cycle)
{
    Affine affine = affine_of(ranges, value);
    return affine_cycle(ranges, &affine, cycle);
}

/* Each trip passes its handles on in another order, until they are back where they began. */
static bool carried_rotation(const Value *handle, Rotation *rotation)
{
    Use *sources[2];
    *rotation = (Rotation){.loop = handle->region->owner};
    for (const Value *value = handle; rotation->period < MAX_PERIOD; value = sources[1]->value) {
        if (value->region != handle->region || !is_carried(value, sources))
            return false;
        rotation->choices[rotation->period++] = sources[0]->value;
        if (sources[1]->value == handle)
            return rotation->period > 1;
    }
    return false;
}

bool handle_rotation(Ranges *ranges, const Value *handle, Rotation *rotation)
{
    const Op *op = handle->definer;
    if (!op)
        return carried_rotation(handle, rotation);
    Cycle condition;
    if ((op->kind != OP_SELECT && op->kind != OP_IF) ||
        !integer_cycle(ranges, op_get(op, ROLE_CONDITION), &condition) || !condition.loop)
        return false;
    Use *arms[2] = {op_use(op, ROLE_A), op_use(op, ROLE_B)};
    value_sources(handle, arms);
    *rotation = (Rotation){.loop = condition.loop, .period = condition.period};
    for (int trip = 0; trip < condition.period; trip++)
        rotation->choices[trip] = arms[!condition.values[trip]]->value;
    return true;
}

Phases cycle_phases(const Cycle *cycle, int64_t value)
{
    Phases phases = {cycle->loop, (uint16_t)cycle->period, 0};
    for (int trip = 0; trip < cycle->period; trip++)
        phases.mask |= (uint16_t)((cycle->values[trip] == value) << trip);
    return phases;
}

Phases phases_intersect(Phases a, Phases b)
{
    if (!a.loop || a.loop != b.loop || !common_period(a.period, b.period))
        return a.loop ? a : b;
    Phases both = {a.loop, (uint16_t)common_period(a.period, b.period), 0};
    for (int trip = 0; trip < both.period; trip++)
        both.mask |= (uint16_t)((phases_include(a, trip) && phases_include(b, trip)) << trip);
    return both;
}

bool phases_align(Phases earlier, Phases later, int64_t distance)
{
    for (int trip = 0; trip < earlier.period * later.period; trip++)
        if (phases_include(earlier, trip) && phases_include(later, trip + distance))
            return true;
    return false;
}
