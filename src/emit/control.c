/* Control flow. Each value that a region passes on has one variable, declared before the op. */
#include <string.h>

#include "base/integer.h"
#include "emit/shared.h"

static void refuse_escaping_array(Emitter *e, const Value *value)
{
    TypeKind kind = value->type->kind;
    if (kind == TYPE_ARRAY || kind == TYPE_EVENT_ARRAY)
        unsupported_at(e->ctx, e->op->location, "passing a local array through %s", op_name(e->op));
}

static void declare_results(Emitter *e, const Op *op)
{
    for (uint32_t i = 0; i < op->result_count; i++) {
        if (emit_is_needed(e, op->results[i])) {
            refuse_escaping_array(e, op->results[i]);
            emit_declare(e, op->results[i]);
        }
    }
}

/* Those of `twins`, which may be NULL, share the variables of `targets`. */
typedef struct {
    Value *const *targets, *const *twins;
} Carried;

/* Of the two values with this position, one that is needed; or NULL. */
static const Value *carrier(const Emitter *e, Carried carried, size_t i)
{
    if (emit_is_needed(e, carried.targets[i]))
        return carried.targets[i];
    return carried.twins && emit_is_needed(e, carried.twins[i]) ? carried.twins[i] : NULL;
}

static void share_variable(Emitter *e, Carried carried, size_t i)
{
    const char *name = c_target(e, carrier(e, carried, i));
    emit_bind(e, carried.targets[i], name);
    if (carried.twins)
        emit_bind(e, carried.twins[i], name);
}

static void define_carried(Emitter *e, Carried carried, UseSpan initial)
{
    for (size_t i = 0; i < initial.count; i++) {
        const Value *value = carrier(e, carried, i);
        if (!value)
            continue;
        refuse_escaping_array(e, value);
        emit_define_as(e, value, c_whole(e, initial.items[i].value));
        share_variable(e, carried, i);
    }
}

/* All are read before any is written, as a swap needs. */
static void assign(Emitter *e, Carried carried, UseSpan passed)
{
    Arena *arena = e->phrases;
    const char **sources = NEW_ARRAY(arena, const char *, passed.count);
    Map overwritten = {.arena = arena};
    for (size_t i = 0; i < passed.count; i++) {
        const Value *target = carrier(e, carried, i), *source = passed.items[i].value;
        if (!target || c_target(e, source) == c_target(e, target))
            continue;
        sources[i] = c_value(e, source);
        if (map_get(&overwritten, sources[i])) {
            const char *copy = name_fresh(&e->names, c_format(e, "old_%s", sources[i]));
            write_variable(&e->out, c_type(e, source->type), copy, sources[i]);
            sources[i] = copy;
        }
        map_put(&overwritten, c_target(e, target), e);
    }
    for (size_t i = 0; i < passed.count; i++)
        if (sources[i])
            WRITE(&e->out, c_target(e, carrier(e, carried, i)), " = ", sources[i], ";");
}

static void emit_passing(Emitter *e, const Region *region, Carried carried)
{
    size_t mark = emit_ops(e, region);
    assign(e, carried, region_yielded(region));
    emit_unused(e, mark);
}

/* The same for a region that is a block of C, whose names may be given out again after it. */
static void emit_block(Emitter *e, const Region *region, Carried carried)
{
    size_t names = e->names.in_use.count;
    emit_passing(e, region, carried);
    names_release(&e->names, names);
}

void emit_for_as(Emitter *e, const Op *loop, const char *header)
{
    /* The header declares the induction variable, so no `(void)` may follow the loop. */
    c_value(e, loop->regions->arguments[0]);
    Carried carried = {loop->results, loop->regions->arguments + 1};
    size_t names = e->names.in_use.count;
    define_carried(e, carried, op_passed(loop));
    WRITE_OPEN(&e->out, header, " {");
    emit_block(e, loop->regions, carried);
    write_close(&e->out);
    if (e->names.in_use.count == names) /* Names end in the reverse of their order. */
        names_release(&e->names, names - 1);
}

static bool step_may_overflow(Emitter *e, const Op *loop)
{
    const Value *upper = op_get(loop, ROLE_UPPER);
    Range step = range_of(&e->ranges, op_get(loop, ROLE_STEP));
    int64_t largest = (int64_t)(zero_extend(-1, dtype_bits(upper->type->dtype)) >> 1);
    return step.low <= 0 || range_of(&e->ranges, upper).high > largest - (step.high - 1);
}

/* A step that is not positive, or that passes the end, goes to the end. */
static const char *guarded_advance(Emitter *e, const Op *loop, const char *type, const char *index)
{
    const char *upper = c_operand(e, loop, ROLE_UPPER), *step = c_operand(e, loop, ROLE_STEP);
    bool is_positive = range_of(&e->ranges, op_get(loop, ROLE_STEP)).low > 0;
    return c_format(e, "%s = %s(uint64_t)%s - (uint64_t)%s > (uint64_t)%s ? (%s)(%s + %s) : %s",
                    index, is_positive ? "" : C_JOIN(e, step, " > 0 && "), upper, index, step, type,
                    index, step, upper);
}

static void emit_for(Emitter *e, const Op *loop)
{
    const Value *counter = loop->regions->arguments[0];
    const char *type = c_type(e, counter->type), *index = emit_name(e, counter);
    const char *upper = c_operand(e, loop, ROLE_UPPER), *step = c_operand(e, loop, ROLE_STEP);
    const char *advance;
    if (!strcmp(step, "1"))
        advance = C_JOIN(e, index, "++");
    else if (!step_may_overflow(e, loop))
        advance = c_format(e, "%s += %s", index, step);
    else
        advance = guarded_advance(e, loop, type, index);
    emit_for_as(e, loop,
                C_JOIN(e, "for (", type, " ", index, " = ", c_operand(e, loop, ROLE_LOWER), "; ",
                       index, " < ", upper, "; ", advance, ")"));
}

static void emit_while(Emitter *e, const Op *loop)
{
    const Region *test = &loop->regions[0], *body = &loop->regions[1];
    Carried entering = {test->arguments, NULL}, leaving = {loop->results, body->arguments};
    define_carried(e, entering, op_passed(loop));
    for (uint32_t i = 0; i < loop->result_count; i++) {
        if (carrier(e, leaving, i)) {
            refuse_escaping_array(e, loop->results[i]);
            emit_declare(e, carrier(e, leaving, i));
            share_variable(e, leaving, i);
        }
    }
    write_open(&e->out, "for (;;)");
    size_t mark = emit_ops(e, test);
    assign(e, leaving, region_yielded(test));
    write_open(&e->out, "if (!%s)", c_operand(e, test->last, ROLE_CONDITION));
    write_line(&e->out, "break;");
    write_close(&e->out);
    emit_block(e, body, entering);
    emit_unused(e, mark);
    write_close(&e->out);
}

static bool has_statements(const Emitter *e, const Region *region)
{
    for (uint32_t i = 0; i < region->owner->result_count; i++)
        if (emit_is_needed(e, region->owner->results[i]))
            return true;
    FOR_EACH_OP (op, region)
        if (is_emitted(e, op))
            return true;
    return false;
}

static void emit_if(Emitter *e, const Op *op)
{
    Carried results = {op->results, NULL};
    declare_results(e, op);
    WRITE_OPEN(&e->out, "if (", c_whole(e, op_get(op, ROLE_CONDITION)), ") {");
    emit_block(e, &op->regions[0], results);
    if (has_statements(e, &op->regions[1])) {
        write_reopen(&e->out, "else");
        emit_block(e, &op->regions[1], results);
    }
    write_close(&e->out);
}

bool emit_control_op(Emitter *e, const Op *op)
{
    switch (op->kind) {
    case OP_FOR:
        emit_for(e, op);
        return true;
    case OP_WHILE:
        emit_while(e, op);
        return true;
    case OP_IF:
        emit_if(e, op);
        return true;
    case OP_EXECUTE_REGION:
    case OP_FUSION_REGION:
    case OP_SECTION_CUBE:
    case OP_SECTION_VECTOR:
        /* These need no block. */
        declare_results(e, op);
        emit_passing(e, op->regions, (Carried){op->results, NULL});
        return true;
    default:
        return false;
    }
}
