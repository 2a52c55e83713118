/* The parts of the vector lowering that know tile ops. */
#ifndef PTOCC_LOWER_VECTOR_OPS_H
#define PTOCC_LOWER_VECTOR_OPS_H

#include "lower/vector/window.h"

/* loop_nest.c: the loops, loads and stores of a nest, in an open scope. */
void lower_nest(Scope *s, const Nest *nest);

/* element.c: the output of a step that does not reduce, from its inputs at one position. The
 * entry for a table is not read. */
Lanes step_value(Scope *s, const Step *step, const Lanes *inputs);
Lanes padding_of(Scope *s, const Op *fill_pad);

/* fold.c: a reduction in each lane, and in the end across them. */
typedef struct {
    Operation operation;
    Lanes total;
    Value *position; /* of the extreme so far, for an arg reduction */
    bool is_empty;
    const char *name; /* for the registers of the total */
} Fold;

Fold row_fold(Scope *s, const Op *op);
void fold_prepare(Scope *s, Fold *fold);           /* before a loop */
void fold_carry(Scope *s, Loop *loop, Fold *fold); /* and in it */
void fold_along_row(Scope *s, Fold *fold, Lanes terms);

/* In lane 0, or if `spreads` in all lanes. */
Lanes fold_across(Scope *s, const Fold *fold, DType dtype, bool spreads);

/* Ops that are no step. Each builds its own loops in an open scope, and may be asked again. */
typedef void OpBuilder(Scope *s, const Op *op);
OpBuilder build_column_reduction;                                           /* fold.c */
OpBuilder build_partial, build_fill_pad, build_concat, build_ragged_concat; /* regions.c */
OpBuilder build_pattern_gather, build_match_gather, build_block_gather;     /* indexed.c */
OpBuilder build_scatter, build_histogram;
OpBuilder build_random;                      /* random.c */
OpBuilder build_mx_quantise, build_mx_boxes; /* mx.c */

/* sort.c: instructions on memory, which stand outside any scope. */
OpBuilder build_sort_runs, build_merge_blocks, build_merge_lists;

/* vector.c */
bool overwrites_input(Scope *s, const Op *op);

static inline DType operand_dtype(const Op *op, Role role)
{
    return dtype_canonical(op_get(op, role)->type->dtype);
}

#endif
