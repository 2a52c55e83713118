/* Lowering: tile ops to the instructions of C310. */
#ifndef PTOCC_LOWER_LOWER_H
#define PTOCC_LOWER_LOWER_H

#include "analysis/kernels.h"

/* Needs a planned and synchronised module. Afterwards no tile, view or ring is left: only scalars,
 * pointers, control flow, sync and machine ops that are one intrinsic each. Every new op has as
 * its `origin` the op that it was made for, and new vector scopes are packed (ir/draft.h). Adds no
 * memory, pipe or flag that `plan` and `sync` have not seen. */
bool lower_module(Context *ctx, Op *module, const KernelArray *kernels);

/* Erases the pure ops that lowering left unused. The emitters pass over them anyway. */
void drop_unused(Region *region);

/* Before lowered code is printed: unpacks it, and states in it what only the tile ops showed, so
 * that it compiles to the same text when it is read again and its names are restored. */
void mark_as_lowered(Context *ctx, Op *module, const KernelArray *kernels);
void restore_names(Context *ctx, Op *module);

#endif
