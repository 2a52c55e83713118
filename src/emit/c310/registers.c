/* The variables of vector registers. Results are passed by reference, so those of a region are
 * declared at its start. A value takes over the variable of a dead one with its name and type, so
 * that a chain on one tile, or a sum, is updated in place as people write it. */
#include "emit/c310/parts.h"

enum { MOST_REMEMBERED = 64, LONGEST_LIST = 72 };

/* The value that a variable holds. */
typedef struct {
    const Value *value;
    size_t uses_left;
} Holder;

typedef struct {
    Emitter *e;
    Holder holders[MOST_REMEMBERED];
    size_t count; /* of all variables so far; the oldest are forgotten */
    const char *listed_type;
    Text list;
} Declarer;

static Holder *end_of_holders(Declarer *d)
{
    return d->holders + (d->count < MOST_REMEMBERED ? d->count : MOST_REMEMBERED);
}

static Holder holder_of(const Value *value)
{
    Holder holder = {value, 0};
    FOR_EACH_USE (use, value)
        holder.uses_left++;
    return holder;
}

static void remember(Declarer *d, const Value *value)
{
    d->holders[d->count++ % MOST_REMEMBERED] = holder_of(value);
}

/* Most uses are of the latest values. */
static void pass_value(Declarer *d, const Value *value)
{
    for (Holder *holder = end_of_holders(d); holder > d->holders;) {
        if ((--holder)->value == value) {
            holder->uses_left--;
            return;
        }
    }
}

static void pass_operands(Declarer *d, const Op *op, uint32_t first, uint32_t end)
{
    for (const Use *use = op->operands + first; use < op->operands + end; use++)
        if (use->value->type->kind == TYPE_VREG)
            pass_value(d, use->value);
}

static void end_list(Declarer *d)
{
    if (d->list.length)
        WRITE(&d->e->out, d->listed_type, text_string(&d->list), ";");
    d->list.length = 0;
}

static void add_to_list(Declarer *d, const char *type, const Value *value)
{
    if (type != d->listed_type || d->list.length > LONGEST_LIST)
        end_list(d);
    d->listed_type = type;
    text_add(&d->list, d->list.length ? ", " : " ");
    text_add(&d->list, emit_name(d->e, value));
}

static bool are_named_alike(const Value *a, const Value *b)
{
    return a->name == b->name ||
           (a->name && b->name && *a->name == *b->name && !strcmp(a->name, b->name));
}

static void give_variable(Declarer *d, const Value *value)
{
    for (Holder *holder = d->holders; holder < end_of_holders(d); holder++) {
        const Value *dead = holder->value;
        if (!holder->uses_left && dead->type == value->type && are_named_alike(dead, value)) {
            emit_bind(d->e, value, c_target(d->e, dead));
            *holder = holder_of(value);
            return;
        }
    }
    add_to_list(d, c_vector_type(value->type->dtype), value);
    remember(d, value);
}

static bool wants_variable(const Declarer *d, const Value *value)
{
    return value->type->kind == TYPE_VREG && emit_is_needed(d->e, value);
}

/* The operands that are read before any result is written. An instruction that accumulates first
 * copies one of them into its result, and the results of a loop are written one by one. */
static uint32_t operands_read_first(const Op *op)
{
    if (op->regions || op->result_count != 1)
        return 0;
    return call_accumulates(op->kind) ? 0 : op->operand_count;
}

static bool has_one_use(const Value *value)
{
    return value->uses && !value->uses->next;
}

bool counts_in_place(const Op *op)
{
    if (op->kind < OP_PLT_B8 || op->kind > OP_PLT_B32)
        return false;
    const Value *before = op_get(op, ROLE_SIZE);
    const Value *after = op->results[1];
    const Op *loop = op_parent(op);
    return loop->kind == OP_FOR && !before->definer && before->region == op->parent &&
           before->index > 0 && has_one_use(before) && has_one_use(after) &&
           after->uses == &region_yielded(op->parent).items[before->index - 1] &&
           !loop->results[before->index - 1]->uses;
}

static void declare_counters(Declarer *d, const Op *loop)
{
    for (uint32_t i = 1; i < loop->regions->argument_count; i++) {
        const Value *left = loop->regions->arguments[i];
        if (emit_is_needed(d->e, left) && left->uses && counts_in_place(left->uses->user)) {
            add_to_list(d, "uint32_t", left);
            emit_bind(d->e, left->uses->user->results[1], c_target(d->e, left));
        }
    }
}

static void declare_results(Declarer *d, const Op *op)
{
    uint32_t read_first = operands_read_first(op);
    pass_operands(d, op, 0, read_first);
    for (uint32_t i = 0; i < op->result_count; i++)
        if (wants_variable(d, op->results[i]))
            give_variable(d, op->results[i]);
    pass_operands(d, op, read_first, op->operand_count);
    if (op->kind == OP_FOR)
        declare_counters(d, op);
    if (op->regions)
        WALK_OPS (inner, op)
            pass_operands(d, inner, 0, inner->operand_count);
}

void declare_registers(Emitter *e, const Region *region)
{
    if (!((const C310 *)e->user)->in_scope)
        return;
    char usual[2 * LONGEST_LIST];
    Declarer d;
    d.e = e;
    d.count = 0;
    d.listed_type = NULL;
    d.list = (Text){&e->ctx->scratch, usual, 0, sizeof usual};
    for (uint32_t i = 0; region->owner->kind == OP_FOR && i < region->argument_count; i++)
        if (wants_variable(&d, region->arguments[i]))
            remember(&d, region->arguments[i]);
    FOR_EACH_OP (op, region)
        declare_results(&d, op);
    end_list(&d);
}
