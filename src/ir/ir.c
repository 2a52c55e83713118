#include "ir/ir.h"

#include <assert.h>
#include <string.h>

#include "base/limits.h"

static_assert((int)OP_COUNT <= MOST_OP_KINDS, "the context needs a flag for each kind of op");

/* The results and arguments of an op grow in powers of two, so that their count alone
 * tells when they are full. */
static bool is_full(uint32_t count)
{
    return (count & (count - 1)) == 0;
}

static bool is_draft(const Region *region)
{
    return region && region->is_draft;
}

/* The memory for what stands in the region. */
static Arena *arena_of(Context *ctx, const Region *region)
{
    return is_draft(region) ? &ctx->drafts.arena : &ctx->ir;
}

Op *op_create_in(Context *ctx, OpKind kind, Location location, Region *region, Op *before)
{
    Arena *arena = arena_of(ctx, region);
    Op *op = NEW(arena, Op);
    op->kind = kind;
    op->id = ctx->op_count++;
    op->location = location;
    op->operands = (Use *)(op + 1); /* C has no arithmetic on NULL, not even with 0 */
    ctx->has_made[kind] = true;
    ctx->made_traits |= op_info(op)->traits;
    if (!is_draft(region))
        ctx->drafts.kept_op_count = ctx->op_count;
    if (op_info(op)->regions)
        op->regions = TAKE(arena, Region, op_info(op)->regions);
    for (int i = 0; i < op_info(op)->regions; i++)
        op->regions[i] = (Region){.owner = op, .is_draft = is_draft(region)};
    if (region)
        op_insert(op, region, before);
    return op;
}

Op *op_create(Context *ctx, OpKind kind, Location location)
{
    return op_create_in(ctx, kind, location, NULL, NULL);
}

void op_insert(Op *op, Region *region, Op *before)
{
    op->parent = region;
    op->next = before;
    op->previous = before ? before->previous : region->last;
    *(op->previous ? &op->previous->next : &region->first) = op;
    *(before ? &before->previous : &region->last) = op;
}

static void detach(Op *op)
{
    if (!op->parent)
        return;
    *(op->previous ? &op->previous->next : &op->parent->first) = op->next;
    *(op->next ? &op->next->previous : &op->parent->last) = op->previous;
    op->parent = NULL;
}

void op_move(Op *op, Region *region, Op *before)
{
    detach(op);
    op_insert(op, region, before);
}

static void link_use(Use *use)
{
    use->link = &use->value->uses;
    use->next = *use->link;
    if (use->next)
        use->next->link = &use->next;
    *use->link = use;
}

static void unlink_use(Use *use)
{
    if (!use->link)
        return;
    *use->link = use->next;
    if (use->next)
        use->next->link = use->link;
    use->link = NULL;
}

static void move_use(Use *to, const Use *from)
{
    *to = *from;
    *to->link = to;
    if (to->next)
        to->next->link = &to->next;
}

void op_erase(Op *op)
{
    for (Op *inner = op; inner; inner = op_next_in(op, inner))
        for (uint32_t i = 0; i < inner->operand_count; i++)
            unlink_use(&inner->operands[i]);
    detach(op);
}

static uint32_t required_operands(const Op *op)
{
    uint32_t count = 0;
    for (const OperandInfo *operand = op_info(op)->operands; operand->role != ROLE_NONE; operand++)
        count += !(operand->flags & (OPERAND_OPTIONAL | OPERAND_VARIADIC));
    return count;
}

void op_reserve_operands(Context *ctx, Op *op, uint32_t count)
{
    if (count <= op->operand_capacity)
        return;
    Use *larger = TAKE(arena_of(ctx, op->parent), Use, count);
    for (uint32_t i = 0; i < op->operand_count; i++)
        move_use(&larger[i], &op->operands[i]);
    op->operands = larger;
    op->operand_capacity = count;
}

static Use *start_use(Use *use, Op *op, int slot, Value *value)
{
    *use = (Use){
        .value = value, .user = op, .location = op->location, .slot = (unsigned)slot % SLOT_LIMIT};
    link_use(use);
    return use;
}

OUT_OF_LINE static Use *insert_operand(Context *ctx, Op *op, int slot, Value *value)
{
    assert(slot >= 0 && slot < SLOT_LIMIT);
    if (op->operand_count == op->operand_capacity) {
        uint32_t usual = required_operands(op),
                 doubled = 2 * op->operand_count + !op->operand_count;
        op_reserve_operands(ctx, op, op->operand_count < usual ? usual : doubled);
    }
    Use *use = &op->operands[op->operand_count++];
    for (; use > op->operands && use[-1].slot > slot; use--)
        move_use(use, use - 1);
    return start_use(use, op, slot, value);
}

Use *op_add_operand_at(Context *ctx, Op *op, int slot, Value *value)
{
    uint32_t count = op->operand_count;
    if (count == op->operand_capacity || (unsigned)slot >= SLOT_LIMIT ||
        (count && op->operands[count - 1].slot > slot))
        return insert_operand(ctx, op, slot, value);
    op->operand_count++;
    return start_use(&op->operands[count], op, slot, value);
}

Use *op_add_operand(Context *ctx, Op *op, Role role, Value *value)
{
    return op_add_operand_at(ctx, op, operand_slot(op->kind, role), value);
}

void op_remove_operand(Use *use)
{
    Op *op = use->user;
    unlink_use(use);
    for (Use *last = &op->operands[--op->operand_count]; use < last; use++)
        move_use(use, use + 1);
}

Use *op_use(const Op *op, Role role)
{
    const OperandInfo *operands = op_info(op)->operands;
    for (uint32_t i = 0; i < op->operand_count; i++)
        if (operands[op->operands[i].slot].role == role)
            return &op->operands[i];
    return NULL;
}

Value *op_get(const Op *op, Role role)
{
    const Use *use = op_use(op, role);
    return use ? use->value : NULL;
}

UseSpan op_uses(const Op *op, Role role)
{
    UseSpan span = {op_use(op, role), 0};
    if (!span.items)
        return span;
    const Use *last = &op->operands[op->operand_count - 1];
    while (use_info(last)->role != role)
        last--;
    span.count = (size_t)(last - span.items) + 1;
    return span;
}

Value *op_slot(const Op *op, int slot)
{
    for (uint32_t i = 0; i < op->operand_count; i++)
        if (op->operands[i].slot == slot)
            return op->operands[i].value;
    return NULL;
}

void use_set(Use *use, Value *value)
{
    unlink_use(use);
    use->value = value;
    link_use(use);
}

void value_replace_uses(Value *old, Value *replacement)
{
    while (old->uses && old != replacement)
        use_set(old->uses, replacement);
}

static_assert(MAX_SOURCE_BYTES / sizeof "%a,f" < 1U << WRITTEN_BITS,
              "no text can write more types");

const Type *written_type(const Context *ctx, const Use *use)
{
    return use->written ? ctx->written_types.items[use->written - 1] : NULL;
}

void set_written_type(Context *ctx, Use *use, const Type *type)
{
    if (type && (!ctx->written_types.count || ARRAY_LAST(&ctx->written_types) != type))
        ARRAY_PUSH(&ctx->ir, &ctx->written_types, type);
    use->written = (type ? ctx->written_types.count : 0) % (1U << WRITTEN_BITS);
}

static Value *add_value(Context *ctx, const Region *region, Value ***values, uint32_t *count,
                        const Type *type)
{
    Arena *arena = arena_of(ctx, region);
    if (is_full(*count)) {
        Value **larger = TAKE(arena, Value *, *count ? 2 * (size_t)*count : 1);
        for (uint32_t i = 0; i < *count; i++)
            larger[i] = (*values)[i];
        *values = larger;
    }
    Value *value = NEW(arena, Value);
    value->type = type;
    value->id = ctx->value_count++;
    if (!is_draft(region))
        ctx->drafts.kept_value_count = ctx->value_count;
    value->index = *count;
    (*values)[(*count)++] = value;
    return value;
}

static void remove_value(Value **values, uint32_t *count, uint32_t index)
{
    assert(!values[index]->uses);
    for (--*count; index < *count; index++) {
        values[index] = values[index + 1];
        values[index]->index = index;
    }
}

Value *op_add_result(Context *ctx, Op *op, const Type *type)
{
    Value *result = add_value(ctx, op->parent, &op->results, &op->result_count, type);
    result->definer = op;
    result->location = op->location;
    return result;
}

void op_remove_result(Op *op, uint32_t index)
{
    remove_value(op->results, &op->result_count, index);
}

bool op_is_unused(const Op *op)
{
    for (uint32_t i = 0; i < op->result_count; i++)
        if (op->results[i]->uses)
            return false;
    return true;
}

Value *region_add_argument(Context *ctx, Region *region, const Type *type)
{
    Value *argument = add_value(ctx, region, &region->arguments, &region->argument_count, type);
    argument->region = region;
    argument->location = region->owner->location;
    return argument;
}

void region_remove_argument(Region *region, uint32_t index)
{
    remove_value(region->arguments, &region->argument_count, index);
}

Region *value_region(const Value *value)
{
    return value->definer ? value->definer->parent : value->region;
}

static void adopt(Value *copy, const Value *original, Map *values)
{
    copy->name = original->name;
    copy->location = original->location;
    map_put(values, original, copy);
}

static void clone_region(Context *ctx, Region *copy, const Region *region, Map *values)
{
    for (uint32_t i = 0; i < region->argument_count; i++) {
        const Value *argument = region->arguments[i];
        adopt(region_add_argument(ctx, copy, argument->type), argument, values);
    }
    FOR_EACH_OP (op, region)
        op_insert(op_clone(ctx, op, values), copy, NULL);
}

Op *op_clone(Context *ctx, const Op *op, Map *values)
{
    Op *copy = op_create(ctx, op->kind, op->location);
    copy->origin = op->origin;
    copy->call = op->call;
    op_reserve_operands(ctx, copy, op->operand_count);
    for (uint32_t i = 0; i < op->operand_count; i++) {
        const Use *use = &op->operands[i];
        Value *mapped = map_get(values, use->value);
        Use *added = op_add_operand_at(ctx, copy, use->slot, mapped ? mapped : use->value);
        added->written = use->written;
        added->location = use->location;
    }
    for (const Attribute *attribute = op->attributes; attribute; attribute = attribute->next)
        op_set_attribute(ctx, copy, *attribute);
    for (int i = 0; i < op_info(op)->regions; i++)
        clone_region(ctx, &copy->regions[i], &op->regions[i], values);
    for (uint32_t i = 0; i < op->result_count; i++)
        adopt(op_add_result(ctx, copy, op->results[i]->type), op->results[i], values);
    return copy;
}

/* The first op in this region of its owner, or in a later one. */
static Op *first_op_from(const Op *owner, const Region *region)
{
    for (; region < owner->regions + op_info(owner)->regions; region++)
        if (region->first)
            return region->first;
    return NULL;
}

Op *op_first_inside(const Op *op)
{
    return first_op_from(op, op->regions);
}

Op *op_after(const Op *root, const Op *op)
{
    for (; op != root; op = op->parent->owner) {
        Op *next = op->next ? op->next : first_op_from(op->parent->owner, op->parent + 1);
        if (next)
            return next;
    }
    return NULL;
}

Op *op_enclosing(const Op *op, OpKind kind)
{
    Op *outer = op_parent(op);
    while (outer && outer->kind != kind)
        outer = op_parent(outer);
    return outer;
}

bool op_contains(const Op *outer, const Op *op)
{
    while (op && op != outer)
        op = op_parent(op);
    return op != NULL;
}
