/* Valid extents as values: the ops that give them to a tile, and those that read them. */
#ifndef PTOCC_ANALYSIS_VALID_REGION_H
#define PTOCC_ANALYSIS_VALID_REGION_H

#include "ir/builder.h"

/* Whether the value is a valid extent that its op reads from its operand, and which. */
bool is_queried_extent(const Value *value, Axis *axis);

/* The value that a handle was given as a valid extent; NULL if its maker does not tell. */
Value *stated_extent(const Value *tile, Axis axis);

/* An extent of a tile or view, or a scalar itself, as an index. */
Value *build_extent(Builder *at, Value *value, Axis axis);

/* A subview of all of a tile's storage, which only gives it other valid extents. Its sizes are
 * left out while the storage is open. */
bool is_whole_view(const Op *op);

/* The one user of a result, if that is such a view in the same region; else NULL. */
const Op *sole_view_of(const Value *result);

#endif
