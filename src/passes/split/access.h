/* Builds loops, and windows of tiles and views, for the parts of an op. */
#ifndef PTOCC_PASSES_SPLIT_ACCESS_H
#define PTOCC_PASSES_SPLIT_ACCESS_H

#include "ir/builder.h"
#include "ir/query.h"

/* Moves `at` into a loop from 0 up to `end`, and returns its counter. */
Value *enter_loop(Builder *at, Value *end, int64_t step);

Value *build_view_size(Builder *at, Value *view, int dimension);
Value *build_partition(Builder *at, Value *view, Value *const *starts, Value *const *sizes);

/* A window of an ND or DN tile, with room for `dims`. */
Value *build_tile_window(Builder *at, Value *tile, Value *const *start, const int64_t *dims,
                         Value *const *valid);

/* Each builds what replaces the op, or reports an error. */
bool split_indexed(Builder *at, const Op *op); /* `mgather` and `mscatter` */
bool split_print(Builder *at, const Op *op);

#endif
