#include "analysis/liveness.h"

static uint32_t number(Order *order, const Op *op, uint32_t position)
{
    order->extents[op->id].first = position;
    for (int i = 0; i < op_info(op)->regions; i++)
        FOR_EACH_OP (inner, &op->regions[i])
            position = number(order, inner, position + 1);
    return order->extents[op->id].last = position + (op->regions != NULL);
}

Order order_ops(Context *ctx, Arena *arena, const Op *root)
{
    Order order = {NEW_ARRAY(arena, Extent, ctx->op_count)};
    number(&order, root, 1);
    return order;
}

static bool lies_in(const Order *order, uint32_t position, const Region *region)
{
    return region->first && position >= op_extent(order, region->first).first &&
           position <= op_extent(order, region->last).last;
}

/* Whether an op at this position may run after `op`, while control stays within `home`. */
static bool may_follow(const Order *order, uint32_t position, const Op *op, const Region *home)
{
    for (; op->parent; op = op->parent->owner) {
        const Op *owner = op->parent->owner;
        Extent around = op_extent(order, owner);
        if (position > op_extent(order, op).last && lies_in(order, position, op->parent))
            return true;
        if (op->parent == home)
            break;
        if (op_has(owner, TRAIT_LOOP) && position > around.first && position < around.last)
            return true;
    }
    return false;
}

bool is_needed_beside(const Order *order, const Use *use)
{
    Extent own = op_extent(order, use->user);
    FOR_EACH_USE (other, use->value) {
        uint32_t position = op_extent(order, other->user).first;
        if ((other != use && position >= own.first && position <= own.last) ||
            may_follow(order, position, use->user, value_region(use->value)))
            return true;
    }
    return false;
}
