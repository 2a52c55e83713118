/* Range analysis is sound: random integer programs never leave what it claims. */
#include "analysis/range.h"
#include "ir/builder.h"
#include "ir/fold.h"
#include "ir/query.h"
#include "support/support.h"

enum { PROGRAMS = 600, OPS = 40 };

typedef struct {
    Context ctx;
    Random random;
    Op *loop;
    int64_t lower, upper, step;
    Value *values[OPS + 1];
    int count;
} Program;

static Value *operand_of_type(Program *program, Builder *at, DType dtype)
{
    if (random_chance(&program->random, 40))
        return build_integer(at, dtype, random_between(&program->random, -3, 33));
    return build_cast(at, program->values[random_between(&program->random, 0, program->count - 1)],
                      dtype);
}

static void build_program(Program *program, uint64_t seed)
{
    static const DType dtypes[] = {DTYPE_I8, DTYPE_I16, DTYPE_I32, DTYPE_I32};
    Random *random = &program->random;
    *program = (Program){.random = {seed}};
    context_init(&program->ctx);
    Op *function = op_create(&program->ctx, OP_FUNC, 0);
    Builder at = builder_at_start(&program->ctx, function->regions);
    program->lower = random_between(random, -20, 20);
    program->upper = program->lower + random_between(random, 1, 90);
    program->step = random_between(random, 1, 8);
    Value *lower = build_index(&at, program->lower);
    Value *upper = build_index(&at, program->upper);
    program->loop = build_for(&at, lower, upper, build_index(&at, program->step));
    program->values[program->count++] = program->loop->regions->arguments[0];
    at = builder_at_end(&program->ctx, program->loop->regions);
    while (program->count <= OPS) {
        DType dtype = dtypes[random_between(random, 0, COUNT_OF(dtypes) - 1)];
        Value *a = operand_of_type(program, &at, dtype);
        Value *b = operand_of_type(program, &at, dtype);
        OpKind kind = (OpKind)random_between(random, OP_ADDI, OP_SHRUI);
        program->values[program->count++] = build_binary(&at, kind, a, b);
    }
}

/* False where the result is the target's to define. */
static bool evaluate(const Op *op, int64_t *numbers)
{
    const Value *result = op->results[0];
    if (constant_integer(result, &numbers[result->id]))
        return true;
    const Value *a = op_get(op, ROLE_A);
    if (op->operand_count == 2)
        return fold_binary(op->kind, a->type->dtype, numbers[a->id],
                           numbers[op_get(op, ROLE_B)->id], &numbers[result->id]);
    numbers[result->id] = fold_cast(op->kind, a->type->dtype, result->type->dtype, numbers[a->id]);
    return true;
}

static void assert_described(Ranges *ranges, const Value *value, const int64_t *numbers)
{
    int64_t number = numbers[value->id];
    Range range = range_of(ranges, value);
    assert_true(number >= range.low && number <= range.high);
    assert_true(range.modulus ? (number - range.remainder) % range.modulus == 0
                              : number == range.remainder);
    Affine affine = affine_of(ranges, value);
    int64_t sum = affine.constant;
    for (int i = 0; i < affine.count; i++)
        sum += affine.terms[i].factor * numbers[affine.terms[i].value->id];
    assert_int_equal(sum, number);
}

static void values_stay_within_their_ranges(void **state)
{
    (void)state;
    static Program program;
    for (uint64_t seed = 1; seed <= PROGRAMS; seed++) {
        build_program(&program, seed);
        Ranges ranges = {.arena = &program.ctx.scratch};
        int64_t *numbers = NEW_ARRAY(ranges.arena, int64_t, program.ctx.value_count);
        int64_t trips = 0;
        for (int64_t index = program.lower; index < program.upper; index += program.step, trips++) {
            numbers[program.values[0]->id] = index;
            assert_described(&ranges, program.values[0], numbers);
            for (const Op *op = program.loop->regions->first;
                 op->result_count && evaluate(op, numbers); op = op->next)
                assert_described(&ranges, op->results[0], numbers);
        }
        assert_int_equal(trip_range(&ranges, program.loop).low, trips);
        assert_int_equal(trip_range(&ranges, program.loop).high, trips);
        context_release(&program.ctx);
    }
}

static void strides_survive_arithmetic(void **state)
{
    (void)state;
    Range rows = range_multiply(range_between(0, INT64_MAX), range_exactly(16));
    Range next = range_add(rows, range_exactly(4));
    assert_true(range_is_multiple(rows, 16));
    assert_false(range_is_multiple(next, 8));
    assert_true(range_is_multiple(range_divide(next, range_exactly(2)), 2));
    assert_int_equal(range_remainder(next, range_exactly(8)).high, 4);
    assert_int_equal(range_clamp(next, 5, 40).low, 20);
    assert_int_equal(range_union(range_exactly(1024), range_exactly(3072)).modulus, 2048);
}

static void a_long_chain_needs_no_deep_stack(void **state)
{
    (void)state;
    enum { LENGTH = 200000 };
    static Context ctx;
    context_init(&ctx);
    Op *function = op_create(&ctx, OP_FUNC, 0);
    Value *first = region_add_argument(&ctx, function->regions, type_scalar(&ctx, DTYPE_INDEX));
    Builder at = builder_at_start(&ctx, function->regions);
    Value *one = build_index(&at, 1);
    Value *last = first;
    for (int i = 0; i < LENGTH; i++)
        last = build_binary(&at, OP_ADDI, last, one);
    Ranges ranges = {.arena = &ctx.scratch};
    assert_int_equal(affine_of(&ranges, last).constant, LENGTH);
    assert_ptr_equal(affine_of(&ranges, last).terms[0].value, first);
    context_release(&ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_stay_within_their_ranges),
        cmocka_unit_test(strides_survive_arithmetic),
        cmocka_unit_test(a_long_chain_needs_no_deep_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
