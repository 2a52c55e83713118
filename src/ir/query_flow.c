/* How values pass through control flow, and the functions of a module. */
#include "ir/query.h"

Op *region_terminator(const Region *region)
{
    return region->last && op_has(region->last, TRAIT_TERMINATOR) ? region->last : NULL;
}

UseSpan op_passed(const Op *op)
{
    return op_uses(op, ROLE_VALUES);
}

UseSpan region_yielded(const Region *region)
{
    const Op *terminator = region_terminator(region);
    return terminator ? op_passed(terminator) : (UseSpan){0};
}

static int add_source(Use **sources, int count, UseSpan passed, uint32_t index)
{
    if (index < passed.count)
        sources[count++] = &passed.items[index];
    return count;
}

int value_sources(const Value *value, Use *sources[2])
{
    const Op *op = owner_of(value);
    if (!op->regions || op->kind == OP_FUNC || induction_loop(value))
        return 0;
    uint32_t index = value->index - (op->kind == OP_FOR && !value->definer);
    const Region *last = &op->regions[op_info(op)->regions - 1];
    if (op->kind == OP_WHILE && value->region != op->regions)
        return add_source(sources, 0, region_yielded(op->regions), index);
    UseSpan first = op->kind == OP_IF ? region_yielded(op->regions) : op_passed(op);
    return add_source(sources, add_source(sources, 0, first, index), region_yielded(last), index);
}

int use_targets(const Use *use, Value *targets[2])
{
    const Op *user = use->user;
    const Op *op = op_has(user, TRAIT_TERMINATOR) ? op_parent(user) : user;
    if (use_info(use)->role != ROLE_VALUES || !op->regions || op->kind == OP_FUNC)
        return 0;
    size_t index = (size_t)(use - op_use(user, ROLE_VALUES));
    if (op->kind == OP_WHILE && user->kind != OP_CONDITION) {
        targets[0] = op->regions[0].arguments[index];
        return 1;
    }
    targets[0] = op->results[index];
    if (!op_has(op, TRAIT_LOOP))
        return 1;
    targets[1] =
        op->kind == OP_FOR ? op->regions->arguments[index + 1] : op->regions[1].arguments[index];
    return 2;
}

Value *defined_value(const Op *op, uint32_t index)
{
    if (op->kind == OP_FUNC && !op->regions->first)
        return NULL; /* Nothing calls a declaration any more. */
    for (int i = 0; op->regions && i < op_info(op)->regions; i++) {
        if (index < op->regions[i].argument_count)
            return op->regions[i].arguments[index];
        index -= op->regions[i].argument_count;
    }
    return index < op->result_count ? op->results[index] : NULL;
}

uint32_t defined_position(const Op *op, const Value *value)
{
    uint32_t position = value->index;
    for (int i = 0; op->regions && i < op_info(op)->regions && &op->regions[i] != value->region;
         i++)
        position += op->regions[i].argument_count;
    return position;
}

Op *owner_of(const Value *value)
{
    return value->definer ? value->definer : value->region->owner;
}

Op *induction_loop(const Value *value)
{
    bool is_first = !value->definer && value->index == 0;
    return is_first && value->region->owner->kind == OP_FOR ? value->region->owner : NULL;
}

const char *function_name(const Op *function)
{
    return op_string(function, ATTR_SYMBOL_NAME);
}

Op *next_function(const Op *module, const Op *after)
{
    Op *op = after ? op_after(module, after) : op_next_in(module, module);
    while (op && (op->kind != OP_FUNC || !op->regions->first))
        op = op_next_in(module, op);
    return op;
}

const Attribute *inherited_attribute(const Op *op, AttributeKey key)
{
    for (; op; op = op_parent(op))
        if (op_attribute(op, key))
            return op_attribute(op, key);
    return NULL;
}
