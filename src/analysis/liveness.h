/* Numbers the ops of a function in the order of the text, and finds where values are last used. */
#ifndef PTOCC_ANALYSIS_LIVENESS_H
#define PTOCC_ANALYSIS_LIVENESS_H

#include "ir/ir.h"

/* An op has the positions from `first` to `last`, and the ops of its regions lie strictly within.
 */
typedef struct {
    uint32_t first, last;
} Extent;

/* Grows an extent to hold another. One whose `first` is 0 is empty. */
static inline void extent_cover(Extent *extent, Extent more)
{
    if (!extent->first || more.first < extent->first)
        extent->first = more.first;
    if (more.last > extent->last)
        extent->last = more.last;
}

/* Knows the ops that existed when it was made. */
typedef struct {
    Extent *extents; /* by op id */
} Order;

/* `root` is a function or the module. Takes memory for every op id of the context. */
Order order_ops(Context *ctx, Arena *arena, const Op *root);

static inline Extent op_extent(const Order *order, const Op *op)
{
    return order->extents[op->id];
}

/* Whether the value may also be used within this use's op or after it, before it is defined anew. A
 * use in the other branch of an `scf.if` does not count, and one in a later trip of a loop does. */
bool is_needed_beside(const Order *order, const Use *use);

#endif
