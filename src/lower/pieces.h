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

/* Enters a loop, if need be, so that the axis has at most `most` elements. */
void limit_axis(Lowering *l, Piece *piece, Axis axis, int64_t most);

/* Enters loops so that the axis has one stride, and then limits it unless `most` is 0. */
bool cut_axis(Lowering *l, Piece *piece, Axis axis, int64_t most);

/* After `cut_axis`: the stride of the axis in elements. */
Value *piece_stride(const Piece *piece, Axis axis);

/* The field of an instruction that takes a stride, of which an element is `unit`. */
typedef struct {
    int64_t unit;
    int bits, least;
} StrideField;

/* The stride for the field. One that does not fit makes it enter a loop over single lines. */
Value *fit_stride(Lowering *l, Piece *piece, Axis axis, StrideField field);

/* For an axis that cannot be taken in single lines: refuses such a stride. */
bool expect_stride(Lowering *l, Piece *piece, Axis axis, StrideField field);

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

/* Whether its storage is lines of whole blocks, or fractals of those. */
static inline bool has_plain_blocks(const Type *tile)
{
    return !layout_is_boxed(tile->layout) || (is_fractal(tile) && tile->fractal == DEFAULT_FRACTAL);
}

/* Whether it consists of whole boxes of MX scales, which follow one another. */
static inline bool has_all_scale_boxes(const Tile *tile)
{
    const Type *type = tile->type;
    return layout_is_boxed(type->layout) && type->fractal == SCALE_FRACTAL &&
           dtype_bytes(type->dtype) == 1 && is_constant(tile->pitch, tile_pitch(type)) &&
           type->dims[AXIS_ROW] % tile_box(type, AXIS_ROW) == 0 &&
           type->dims[AXIS_COL] % tile_box(type, AXIS_COL) == 0;
}

#endif
