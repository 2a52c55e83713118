#include "analysis/range.h"

#include "analysis/kernels.h"
#include "base/integer.h"
#include "ir/fold.h"
#include "ir/query.h"

typedef struct IntegerFacts {
    Range range;          /* that of the type while the value's inputs are still being visited */
    const Affine *affine; /* NULL for a constant or a value that is its own term */
} IntegerFacts;

enum { MOST_INPUTS = 5 };

typedef struct {
    const Value *items[MOST_INPUTS];
    int count;
} Inputs;

static const Range any = {INT64_MIN, INT64_MAX, 1, 0};

static IntegerFacts *known(const Ranges *ranges, const Value *value)
{
    return value->id < ranges->facts.count ? ranges->facts.items[value->id] : NULL;
}

static Range type_range(DType dtype)
{
    int bits = dtype_bits(dtype);
    if (!dtype_is_integer(dtype) || bits == 64)
        return any;
    int64_t low = dtype == DTYPE_I1 || dtype_is_unsigned(dtype) ? 0 : -(INT64_C(1) << (bits - 1));
    return range_between(low, low + (INT64_C(1) << bits) - 1);
}

void assume_range(Ranges *ranges, const Value *value, Range range)
{
    if (ranges->facts.count <= value->id)
        ARRAY_RESIZE(ranges->arena, &ranges->facts, (size_t)value->id + 1);
    IntegerFacts *facts = NEW(ranges->arena, IntegerFacts);
    facts->range = range;
    ranges->facts.items[value->id] = facts;
}

void forget_ranges_from(Ranges *ranges, uint32_t id)
{
    if (ranges->facts.count > id)
        ranges->facts.count = id;
}

Range valid_range(Ranges *ranges, const Value *tile, Axis axis)
{
    const Type *type = tile->type;
    if (type->valid[axis] != DYNAMIC)
        return range_exactly(type->valid[axis]);
    int64_t most = type->dims[axis] == DYNAMIC ? INT64_MAX : type->dims[axis];
    const Value *stated = stated_extent(tile, axis);
    return stated ? range_clamp(range_of(ranges, stated), 0, most) : range_between(0, most);
}

/* Whether this is carried by an `scf.for` that adds a constant to it on each trip. */
static bool is_counter(const Value *value, int64_t *step)
{
    Use *sources[2];
    if (value->definer || value->region->owner->kind != OP_FOR || value_sources(value, sources) < 2)
        return false;
    const Op *next = sources[1]->value->definer;
    return next && next->kind == OP_ADDI && op_get(next, ROLE_A) == value &&
           constant_integer(op_get(next, ROLE_B), step);
}

static void add_input(Inputs *inputs, const Value *value)
{
    if (value && dtype_is_integer(value->type->dtype) && value->type->kind == TYPE_SCALAR)
        inputs->items[inputs->count++] = value;
}

static Inputs inputs_of(const Value *value)
{
    Inputs inputs = {0};
    Use *sources[2];
    int count = value_sources(value, sources);
    int64_t step;
    Axis axis;
    bool counts = is_counter(value, &step);
    for (int i = 0; i < count - counts; i++)
        add_input(&inputs, sources[i]->value);
    const Op *op = value->definer;
    if (counts || induction_loop(value))
        for (int i = 0; i < 3; i++)
            add_input(&inputs, value->region->owner->operands[i].value);
    else if (is_queried_extent(value, &axis))
        add_input(&inputs, stated_extent(op->operands->value, axis));
    else if (op && op_has(op, TRAIT_PURE) && op->operand_count <= MOST_INPUTS)
        for (uint32_t i = 0; i < op->operand_count; i++)
            add_input(&inputs, op->operands[i].value);
    return inputs;
}

static Range operand_range(Ranges *ranges, const Op *op, Role role)
{
    return range_of(ranges, op_get(op, role));
}

Range trip_range(Ranges *ranges, const Op *loop)
{
    Range step = operand_range(ranges, loop, ROLE_STEP);
    Range span = range_add(operand_range(ranges, loop, ROLE_UPPER),
                           range_negate(operand_range(ranges, loop, ROLE_LOWER)));
    Affine distance = affine_of(ranges, op_get(loop, ROLE_UPPER));
    if (affine_add_value(ranges, &distance, op_get(loop, ROLE_LOWER), -1) && !distance.count)
        span = range_exactly(distance.constant);
    int64_t most =
        span.high == INT64_MAX ? INT64_MAX : divide_up(max_of(span.high, 0), max_of(step.low, 1));
    return range_between(divide_up(max_of(span.low, 0), max_of(step.high, 1)), most);
}

/* start + step * trip, over the trips of the loop. */
static Range over_trips(Ranges *ranges, const Op *loop, Range start, Range step)
{
    int64_t trips = trip_range(ranges, loop).high;
    Range trip = range_between(0, trips == INT64_MAX ? trips : trips - 1);
    return range_add(start, range_multiply(trip, step));
}

static Range induction_range(Ranges *ranges, const Op *loop)
{
    Range lower = operand_range(ranges, loop, ROLE_LOWER);
    Range step = range_clamp(operand_range(ranges, loop, ROLE_STEP), 1, INT64_MAX);
    int64_t upper =
        max_of(operand_range(ranges, loop, ROLE_UPPER).high, lower.low + (lower.low < INT64_MAX));
    return range_clamp(over_trips(ranges, loop, lower, step), lower.low,
                       upper - (upper < INT64_MAX));
}

static Range bitwise_range(Operation operation, Range a, Range b)
{
    if (operation == DO_AND && (a.low >= 0 || b.low >= 0))
        return range_between(0, min_of(a.low < 0 ? b.high : a.high, b.low < 0 ? a.high : b.high));
    if (a.low < 0 || b.low < 0)
        return any;
    int64_t ones = 0;
    while (ones < max_of(a.high, b.high))
        ones = 2 * ones + 1;
    return range_between(0, ones);
}

static Range quotient_range(Operation operation, Range a, Range b)
{
    if (b.low <= 0)
        return any;
    if (operation == DO_FMOD)
        return range_remainder(a, b);
    Range quotient = range_divide(a, b);
    if (operation == DO_CEIL_DIV && a.high > 0)
        return range_add(quotient, range_between(0, 1));
    return operation == DO_FLOOR_DIV && a.low < 0 ? range_add(quotient, range_between(-1, 0))
                                                  : quotient;
}

/* As if nothing wrapped. */
static Range binary_range(const Op *op, Range a, Range b)
{
    Operation operation = op_info(op)->operation;
    if (op_has(op, TRAIT_UNSIGNED) && (a.low < 0 || b.low < 0)) {
        bool is_capped = operation == DO_MIN || (operation == DO_FMOD && b.low > 0);
        return is_capped ? bitwise_range(DO_AND, operation == DO_MIN ? a : any, b) : any;
    }
    switch (operation) {
    case DO_ADD:
        return range_add(a, b);
    case DO_SUB:
        return range_add(a, range_negate(b));
    case DO_MUL:
        return range_multiply(a, b);
    case DO_MIN:
        return range_min(a, b);
    case DO_MAX:
        return range_max(a, b);
    case DO_SHL:
    case DO_SHR:
        if (!range_is_exact(b) || b.low < 0 || b.low >= dtype_bits(op->results[0]->type->dtype) - 1)
            return any;
        b = range_exactly(INT64_C(1) << b.low);
        return operation == DO_SHL ? range_multiply(a, b) : quotient_range(DO_FLOOR_DIV, a, b);
    case DO_AND:
    case DO_OR:
    case DO_XOR:
        return bitwise_range(operation, a, b);
    case DO_DIV:
    case DO_CEIL_DIV:
    case DO_FLOOR_DIV:
    case DO_FMOD:
        return quotient_range(operation, a, b);
    default:
        return any;
    }
}

static bool is_integer_op(const Op *op, uint32_t operands)
{
    return op_info(op)->operation != DO_NONE && op_has(op, TRAIT_PURE) &&
           op->operand_count == operands && op->operands->value->type->kind == TYPE_SCALAR &&
           dtype_is_integer(op->operands->value->type->dtype) &&
           dtype_is_integer(op->results[0]->type->dtype) && op->kind != OP_CMPI;
}

/* Whether a cast gives the number that it gets, as long as that fits its result. */
static bool cast_keeps_number(const Op *op, Range a)
{
    bool is_bit = op->operands->value->type->dtype == DTYPE_I1;
    return op_has(op, TRAIT_UNSIGNED) ? a.low >= 0 : !is_bit;
}

/* The length of a tail is often written as min(start + step, end) - start. */
static Range below_minimum(Ranges *ranges, const Op *subtraction, Range range)
{
    const Op *minimum = op_get(subtraction, ROLE_A)->definer;
    for (uint32_t i = 0; minimum && minimum->kind == OP_MINSI && i < minimum->operand_count; i++) {
        Affine length = affine_of(ranges, minimum->operands[i].value);
        if (affine_add_value(ranges, &length, op_get(subtraction, ROLE_B), -1) && !length.count)
            range = range_clamp(range, INT64_MIN, length.constant);
    }
    return range;
}

/* The number that an integer op would give if it did not wrap; false if there is no telling. */
static bool unwrapped_range(Ranges *ranges, const Op *op, Range *range)
{
    DType dtype = op->results[0]->type->dtype;
    if (is_integer_op(op, 1)) {
        *range = operand_range(ranges, op, ROLE_A);
        return cast_keeps_number(op, *range);
    }
    if (!is_integer_op(op, 2))
        return false;
    Range a = operand_range(ranges, op, ROLE_A);
    Range b = operand_range(ranges, op, ROLE_B);
    int64_t folded;
    if (range_is_exact(a) && range_is_exact(b) &&
        fold_binary(op->kind, dtype, a.low, b.low, &folded))
        *range = range_exactly(folded);
    else if (op->kind == OP_SUBI && dtype == DTYPE_INDEX)
        *range = below_minimum(ranges, op, binary_range(op, a, b));
    else if (dtype != DTYPE_I1)
        *range = binary_range(op, a, b);
    else
        return false;
    return true;
}

static bool fits(Range range, DType dtype)
{
    Range limits = type_range(dtype);
    return range.low >= limits.low && range.high <= limits.high;
}

/* Arithmetic on `index` is taken not to overflow. An i64 may well be a hash. */
static Range wrapped(Range range, DType dtype, Operation operation)
{
    bool may_grow =
        operation == DO_ADD || operation == DO_SUB || operation == DO_MUL || operation == DO_SHL;
    bool may_wrap = may_grow && dtype != DTYPE_INDEX && !range_is_bounded(range);
    return fits(range, dtype) && !may_wrap ? range : type_range(dtype);
}

/* Narrows the range of a value by a comparison of it that holds, or that fails. */
static Range narrowed(Ranges *ranges, const Value *value, Range range, const Op *test, bool holds)
{
    if (!test || test->kind != OP_CMPI || value->type->dtype == DTYPE_I1 ||
        dtype_is_unsigned(value->type->dtype))
        return range;
    bool is_first = op_get(test, ROLE_A) == value;
    if (!is_first && op_get(test, ROLE_B) != value)
        return range;
    IntegerPredicate predicate = (IntegerPredicate)op_integer(test, ATTR_CMPI_PREDICATE);
    Range other = operand_range(ranges, test, is_first ? ROLE_B : ROLE_A);
    bool is_unsigned = predicate >= CMPI_ULT;
    /* Whether the value can be below, at and above the other. */
    bool can_be[3];
    for (int64_t i = 0; i < 3; i++)
        can_be[i] = fold_compare(predicate, DTYPE_I64, is_first ? i : 1, is_first ? 1 : i) == holds;
    if (is_unsigned && (other.low < 0 || can_be[2]))
        return range;
    int64_t low = can_be[0] ? INT64_MIN : other.low;
    int64_t high = can_be[2] ? INT64_MAX : other.high;
    if (!can_be[1] && range_is_bounded(other)) {
        low += !can_be[0];
        high -= !can_be[2];
    }
    return range_clamp(range, is_unsigned ? 0 : low, high);
}

Range range_at(Ranges *ranges, const Value *value, const Op *op)
{
    Range range = range_of(ranges, value);
    for (; op_parent(op); op = op_parent(op)) {
        const Op *branch = op_parent(op);
        if (branch->kind == OP_IF)
            range = narrowed(ranges, value, range, op_get(branch, ROLE_CONDITION)->definer,
                             op->parent == branch->regions);
    }
    return range;
}

static Range choice_range(Ranges *ranges, const Op *select, Role role)
{
    return narrowed(ranges, op_get(select, role), operand_range(ranges, select, role),
                    op_get(select, ROLE_CONDITION)->definer, role == ROLE_A);
}

static Range result_range(Ranges *ranges, const Value *value)
{
    const Op *op = value->definer;
    DType dtype = value->type->dtype;
    int64_t constant;
    Axis axis;
    if (constant_integer(value, &constant))
        return range_exactly(constant);
    if (is_queried_extent(value, &axis))
        return valid_range(ranges, op->operands->value, axis);
    switch (op->kind) {
    case OP_SELECT:
        return range_union(choice_range(ranges, op, ROLE_A), choice_range(ranges, op, ROLE_B));
    case OP_BLOCK_INDEX:
    case OP_BLOCK_COUNT:
        return range_between(op->kind == OP_BLOCK_COUNT, INT32_MAX);
    case OP_SUBBLOCK_INDEX:
        return range_between(0, SUBBLOCK_COUNT - 1);
    case OP_SUBBLOCK_COUNT:
        return range_between(1, SUBBLOCK_COUNT);
    default:
        return type_range(dtype);
    }
}

static Range derive_range(Ranges *ranges, const Value *value)
{
    DType dtype = value->type->dtype;
    Use *sources[2];
    int count = value_sources(value, sources);
    int64_t step;
    if (induction_loop(value))
        return induction_range(ranges, induction_loop(value));
    if (value_fill(value))
        return range_clamp(type_range(dtype), 0, INT32_MAX);
    if (!count)
        return value->definer ? result_range(ranges, value) : type_range(dtype);
    Range first = range_of(ranges, sources[0]->value);
    if (is_counter(value, &step))
        return wrapped(over_trips(ranges, value->region->owner, first, range_exactly(step)), dtype,
                       DO_ADD);
    if (count == 1 || sources[1]->value == value)
        return first;
    return range_union(first, range_of(ranges, sources[1]->value));
}

/* The factors by which an op is a * x + b * y of its operands; false if it is not linear. */
static bool linear_factors(Ranges *ranges, const Op *op, int64_t factors[2])
{
    Operation operation = op_info(op)->operation;
    factors[0] = 1;
    factors[1] = operation == DO_SUB ? -1 : 1;
    if (op->operand_count == 1 || operation == DO_ADD || operation == DO_SUB)
        return true;
    Range a = operand_range(ranges, op, ROLE_A);
    Range b = operand_range(ranges, op, ROLE_B);
    bool takes_a = range_is_exact(b);
    if (operation == DO_MUL && (takes_a || range_is_exact(a)))
        factors[!takes_a] = takes_a ? b.low : a.low;
    else if (operation == DO_SHL && takes_a && b.low >= 0 && b.low < 31)
        factors[0] = INT64_C(1) << b.low;
    else if ((operation == DO_MIN || operation == DO_MAX) && !op_has(op, TRAIT_UNSIGNED) &&
             (a.high <= b.low || b.high <= a.low))
        takes_a = (a.high <= b.low) == (operation == DO_MIN);
    else
        return false;
    factors[takes_a] = 0;
    return true;
}

/* Of an integer op that does not wrap. */
static const Affine *derive_affine(Ranges *ranges, const Op *op)
{
    int64_t factors[2];
    if (!linear_factors(ranges, op, factors))
        return NULL;
    Affine sum = {0};
    for (uint32_t i = 0; i < op->operand_count && i < 2; i++)
        if (factors[i] && !affine_add_value(ranges, &sum, op->operands[i].value, factors[i]))
            return NULL;
    return keep_affine(ranges, sum);
}

static void derive_facts(Ranges *ranges, const Value *value, IntegerFacts *facts)
{
    const Op *op = value->definer;
    DType dtype = value->type->dtype;
    Range unwrapped;
    if (!op || !unwrapped_range(ranges, op, &unwrapped)) {
        facts->range = derive_range(ranges, value);
        return;
    }
    facts->range = wrapped(unwrapped, dtype, op_info(op)->operation);
    if (!range_is_exact(facts->range) && fits(unwrapped, dtype))
        facts->affine = derive_affine(ranges, op);
}

static const Value *first_unvisited(const Ranges *ranges, const Value *value)
{
    Inputs inputs = inputs_of(value);
    int64_t constant;
    for (int i = 0; i < inputs.count; i++)
        if (!known(ranges, inputs.items[i]) && !constant_integer(inputs.items[i], &constant))
            return inputs.items[i];
    return NULL;
}

/* Inputs first. A value that depends on itself, through a loop, sees the range of its type. */
static IntegerFacts *facts_of(Ranges *ranges, const Value *wanted)
{
    if (known(ranges, wanted))
        return known(ranges, wanted);
    ARRAY(const Value *) waiting = {0};
    const Value *value = wanted;
    assume_range(ranges, value, type_range(value->type->dtype));
    while (value && dtype_is_integer(value->type->dtype)) {
        const Value *input = first_unvisited(ranges, value);
        if (input) {
            ARRAY_PUSH(ranges->arena, &waiting, value);
            assume_range(ranges, input, type_range(input->type->dtype));
            value = input;
            continue;
        }
        derive_facts(ranges, value, known(ranges, value));
        value = waiting.count ? waiting.items[--waiting.count] : NULL;
    }
    return known(ranges, wanted);
}

Range range_of(Ranges *ranges, const Value *value)
{
    int64_t constant;
    return constant_integer(value, &constant) ? range_exactly(constant)
                                              : facts_of(ranges, value)->range;
}

Affine affine_of(Ranges *ranges, const Value *value)
{
    Range range = range_of(ranges, value);
    if (range_is_exact(range))
        return (Affine){.constant = range.low};
    const Affine *sum = known(ranges, value)->affine;
    return sum ? *sum : (Affine){.count = 1, .terms = {{value, 1}}};
}

const Affine *keep_affine(Ranges *ranges, Affine affine)
{
    Affine *kept = TAKE(ranges->arena, Affine, 1);
    *kept = affine;
    return kept;
}

bool affine_add(Affine *sum, const Affine *addend, int64_t factor)
{
    if (!addend->count)
        return checked_add_product(&sum->constant, addend->constant, factor);
    Affine merged = {.constant = sum->constant};
    if (!checked_add_product(&merged.constant, addend->constant, factor))
        return false;
    for (int i = 0, j = 0; i < sum->count || j < addend->count;) {
        bool takes_own = j == addend->count ||
                         (i < sum->count && sum->terms[i].value->id <= addend->terms[j].value->id);
        AffineTerm term = takes_own ? sum->terms[i++] : (AffineTerm){addend->terms[j].value, 0};
        if (j < addend->count && addend->terms[j].value == term.value &&
            !checked_add_product(&term.factor, addend->terms[j++].factor, factor))
            return false;
        if (term.factor && merged.count == MAX_AFFINE_TERMS)
            return false;
        if (term.factor)
            merged.terms[merged.count++] = term;
    }
    *sum = merged;
    return true;
}

bool affine_add_value(Ranges *ranges, Affine *sum, const Value *addend, int64_t factor)
{
    Affine terms = affine_of(ranges, addend);
    return affine_add(sum, &terms, factor);
}

Range affine_range(Ranges *ranges, const Affine *affine)
{
    Range sum = range_exactly(affine->constant);
    for (const AffineTerm *term = affine->terms; term < affine->terms + affine->count; term++)
        sum = range_add(sum,
                        range_multiply(range_of(ranges, term->value), range_exactly(term->factor)));
    return sum;
}
