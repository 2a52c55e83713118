/* What the parts of `simplify` share. */
#ifndef PTOCC_PASSES_SIMPLIFY_SIMPLIFY_H
#define PTOCC_PASSES_SIMPLIFY_SIMPLIFY_H

#include "analysis/range.h"

/* Simplifies an op without regions. A result that is known loses its uses, to an older value or to
 * one that is built before the op; otherwise the op may get more direct operands. */
void fold_op(Context *ctx, Ranges *ranges, Op *op);

/* Pure ops with one result, by what they compute. With only `arena` set, it is empty. */
typedef struct {
    Arena *arena;
    struct Expression *slots;
    size_t count, capacity;
} Expressions;

/* Where the last op that computes the same is kept. If that holds NULL, the caller must fill it. */
Op **latest_like(Expressions *expressions, const Op *op);

/* Removes the ops, carried values and tiles on which no effect depends. */
void remove_dead_code(Context *ctx, Op *module);

#endif
