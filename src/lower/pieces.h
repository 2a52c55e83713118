/* Cuts the transfer between a tile and a view into rectangles that have one stride on each axis. */
#ifndef PTOCC_LOWER_PIECES_H
#define PTOCC_LOWER_PIECES_H

#include "lower/parts.h"

/* The dimensions of a view that count along one axis of the tile, innermost first. */
typedef struct {
    int count;
    Value *sizes[MAX_RANK], *strides[MAX_RANK];
} Levels;

typedef struct {
    Builder at;
    const Op *op;
    const Tile *tile;
    Value *base; /* of the view */
    ViewLayout layout;
    Levels levels[AXIS_COUNT];
    Value *start[AXIS_COUNT], *count[AXIS_COUNT];
} Piece;

/* What the valid region of the tile and the view have in common, all in one. */
Piece whole_piece(Lowering *l, const Builder *at, const Op *op, const Tile *tile, const View *view);

/* Enters loops so that the axis has one stride, and at most `most` elements unless that is 0. */
bool cut_axis(Lowering *l, Piece *piece, Axis axis, int64_t most);

/* After `cut_axis`: the stride of the axis in elements, and in bytes. A stride that does not fit
 * the field of a DMA, being negative or too large, makes it enter a loop over single lines. */
Value *piece_stride(const Piece *piece, Axis axis);
Value *fit_stride(Lowering *l, Piece *piece, Axis axis, int64_t unit, int bits);

/* For an axis that cannot be taken in single lines: such a stride is an error if it is known, and
 * stops the kernel if it is not. */
bool expect_stride(Lowering *l, Piece *piece, Axis axis, int64_t unit, int bits);

/* Whether neighbours along the axis are known to be adjacent in global memory. */
bool is_dense(const Piece *piece, Axis axis);

/* The ways in which a piece may lie in global memory: dense along an axis, or not. Where only the
 * running kernel can tell, they are the arms of a branch. */
typedef struct {
    Piece dense, strided;
    bool may_be_dense, may_be_strided;
} Fork;
Fork fork_on_density(Lowering *l, const Piece *piece, Axis axis);

/* The same for a transfer that needs one dense axis. Its strided way is dense along the other axis,
 * if need be by taking single lines. */
Fork fork_on_dense_axis(Lowering *l, const Piece *piece, Axis axis);

/* False if the piece is always empty; else enters a branch where it may be. */
bool enter_if_filled(Lowering *l, Piece *piece);

Value *piece_global(Piece *piece);
Value *piece_local(Piece *piece);

/* The axis along which neighbours are adjacent in a tile's storage. */
static inline Axis inner_axis(const Type *tile)
{
    Layout layout = tile->layout;
    return layout == LAYOUT_ND || layout == LAYOUT_NZ || layout == LAYOUT_ZZ ? AXIS_COL : AXIS_ROW;
}

static inline bool is_fractal(const Type *tile)
{
    return tile->layout == LAYOUT_NZ || tile->layout == LAYOUT_ZN;
}

#endif
