/* The shape rules of tile ops: how the extents of an output follow from those of the inputs.
 *
 * `infer` evaluates a rule on what it knows, and `bufferize` builds the same rule as arithmetic for
 * the extents that only a run can tell. The rules need element types. A view has the extents of the
 * tile that it loads: its last dimension is the column, and the others flatten into the row. */
#ifndef PTOCC_ANALYSIS_SHAPE_H
#define PTOCC_ANALYSIS_SHAPE_H

#include "ir/ir.h"

/* One extent of an operand, less `skipped`, times `multiply`, over `divide`, rounded up. */
typedef struct {
    Use *use;
    Axis axis;
    int64_t multiply, divide;
    int64_t skipped; /* less than `divide` */
} Term;

static inline Term plain_term(Use *use, Axis axis)
{
    return (Term){use, axis, 1, 1, 0};
}

typedef enum {
    COMBINE_FREE,    /* the type or the uses decide; failing that, the term if there is one */
    COMBINE_FIXED,   /* `fixed` */
    COMBINE_SHARED,  /* the terms are equal; at run time, the smallest counts */
    COMBINE_WIDER,   /* one of two terms is 1, and the other counts */
    COMBINE_LARGEST, /* the terms may differ */
    COMBINE_SUM,
    COMBINE_MERGE, /* control flow picks a term; no op has this rule */
} Combine;

enum { MAX_TERMS = 4, MAX_AGREEMENTS = 8 };

typedef struct {
    Combine combine;
    int count;
    Term terms[MAX_TERMS];
    int64_t fixed;
} ExtentRule;

/* For an op of either form whose row has a shape. */
ExtentRule output_extent(const Op *op, Role output, Axis axis);

/* What the op asks of its inputs beyond that. It works over the extent of `first`. */
typedef struct {
    Term first, second; /* `second.use` is NULL for the number 1 */
    bool may_exceed;    /* the first may be the larger */
} Agreement;

int input_agreements(const Op *op, Agreement agreements[MAX_AGREEMENTS]);

/* The role of the row's n-th output tile, which a level-1 result stands for; or ROLE_NONE. */
Role output_role(const Op *op, uint32_t index);

#endif
