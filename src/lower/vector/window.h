/* Loads and stores at the position of a scope. A window says where each row and column of a loop
 * lies in vec memory; the access that suits it follows from that. */
#ifndef PTOCC_LOWER_VECTOR_WINDOW_H
#define PTOCC_LOWER_VECTOR_WINDOW_H

#include "lower/vector/lanes.h"

/* Position p lies at (p + origin) / box * box_step + (p + origin) % box * step elements, or without
 * a box at p * step. The values are indices from before the scope. */
typedef struct {
    int64_t step, box, box_step;
    Value *dynamic_step; /* if `step` is DYNAMIC */
    Value *origin;
} Stride;

Value *step_as_int32(Scope *s, const Stride *stride);
bool stride_is_whole_blocks(Scope *s, const Stride *stride, DType dtype);

/* With the step times a fraction that leaves it whole. */
Stride stride_scaled(Scope *s, Stride stride, int64_t factor, int64_t divisor);

typedef struct {
    DType dtype;
    const Tile *tile;
    Value *address;  /* in bytes */
    bool is_aligned; /* the address, to a block */
    Stride strides[AXIS_COUNT];
} Window;

Window window_of(Scope *s, const Value *tile);
Window window_of_port(Scope *s, const Port *port);

/* A tile that must have the layout ND, as rows of these elements. */
Window window_by_rows(Scope *s, const Value *tile, DType dtype);

/* Of a window by rows: every `period`th row or column from `first` on; and each element for a run
 * of columns. */
Window window_thinned(Scope *s, Window window, Axis axis, int64_t first, int64_t period);
Window window_in_runs(Scope *s, Window window, int64_t run);

/* The same memory as other elements, with these steps between rows and columns. */
Window window_with(Window window, DType dtype, Value *row_step, int64_t col_step);

/* The part from this row and column on; either may be NULL. */
Window window_from(Scope *s, Window window, Value *row, Value *col);
Window window_transposed(Window window);

/* With the first row or column at every position along that axis. */
Window window_repeating(Window window, Axis axis);

/* The bytes that it may reach from its start. */
int64_t window_span(Scope *s, const Window *window);

/* A pointer to the start, as the given type. */
Value *window_pointer(Scope *s, const Window *window, DType dtype);

/* access.c */

/* Whether a load is one instruction, which takes no mask. */
bool window_is_direct(Scope *s, const Window *window);

/* Where a column step is 0, one element goes to all lanes, or comes from the first. */
Lanes window_load(Scope *s, const Window *window);
void window_store(Scope *s, const Window *window, Lanes value);

/* A bit for each lane; the window is one of bytes. */
Value *window_load_bits(Scope *s, const Window *window);
void window_store_bits(Scope *s, const Window *window, Value *mask);

/* By integers that count elements from the start of the window, in the lanes of the mask. */
Lanes window_gather(Scope *s, const Window *window, Lanes offsets, Value *mask);
void window_scatter(Scope *s, const Window *window, Lanes offsets, Value *mask, Lanes value);

/* The offsets of these columns of the current row, in a window by rows. */
Lanes offsets_in_row(Scope *s, const Window *window, Value *columns);

/* Loops of their own. */
void copy_window(Scope *s, const Window *to, const Window *from, Count rows, Count cols);
void fill_window(Scope *s, const Window *to, Lanes value, Count rows, Count cols);

#endif
