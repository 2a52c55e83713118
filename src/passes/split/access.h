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

/* One row with `cols` valid columns, or if that is NULL, one element. */
Value *window_at(Builder *at, Value *tile, Value *row, Value *col, Value *cols);

/* Through a window, since the pitch of a handle is not in its type. */
Value *get_element(Builder *at, Value *tile, Value *row, Value *col);

/* A view as scalars. An index counts through its axes, the last fastest. */
typedef struct {
    Value *pointer;
    int rank;
    Value *sizes[MAX_RANK], *strides[MAX_RANK];
} Table;

/* Reports an error for a view that cannot be traced to its pointer. */
bool find_table(Builder *at, const Use *use, Table *table);
Value *build_view(Builder *at, const Table *table); /* the inverse */

Value *entry_count(Builder *at, const Table *table);
Value *entry_pointer(Builder *at, const Table *table, Value *index);
Value *load_entry(Builder *at, Value *pointer);
Value *build_offset_pointer(Builder *at, Value *pointer, Value *elements);

/* Each builds what replaces the op, or reports an error. */
bool split_indexed(Builder *at, const Op *op); /* `mgather` and `mscatter` */
bool split_print(Builder *at, const Op *op);

#endif
