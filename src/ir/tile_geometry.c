/* Where the elements of a tile lie, and how many bytes it takes. */
#include "base/integer.h"
#include "ir/type.h"

static bool box_is_row_major(Layout layout)
{
    return layout == LAYOUT_NZ || layout == LAYOUT_ZZ;
}

int64_t tile_box(const Type *tile, Axis axis)
{
    enum { BOX_LINES = 16 };
    if (!layout_is_boxed(tile->layout))
        return 1;
    bool along_line = box_is_row_major(tile->layout) == (axis == AXIS_COL);
    if (!along_line || tile->fractal == ACC_FRACTAL)
        return BOX_LINES;
    return tile->fractal == SCALE_FRACTAL ? 2 : block_elements(tile->dtype);
}

Axis tile_pitch_axis(const Type *tile)
{
    return layout_is_row_major(tile->layout) ? AXIS_COL : AXIS_ROW;
}

int64_t tile_pitch(const Type *tile)
{
    /* A product writes whole fractals, even for a single row. */
    if (tile->space == SPACE_ACC && layout_is_boxed(tile->layout))
        return round_up(tile->dims[tile_pitch_axis(tile)], tile_box(tile, tile_pitch_axis(tile)));
    return tile->dims[tile_pitch_axis(tile)] + (tile->compact == COMPACT_PLUS_ONE);
}

int64_t tile_offset(const Type *tile, int64_t pitch, int64_t row, int64_t col)
{
    if (!layout_is_boxed(tile->layout))
        return layout_is_row_major(tile->layout) ? row * pitch + col : col * pitch + row;
    int64_t height = tile_box(tile, AXIS_ROW);
    int64_t width = tile_box(tile, AXIS_COL);
    int64_t top = row - row % height;
    int64_t left = col - col % width;
    int64_t box = layout_is_row_major(tile->layout) ? top * pitch + left * height
                                                    : left * pitch + top * width;
    if (box_is_row_major(tile->layout))
        return box + (row - top) * width + (col - left);
    return box + (col - left) * height + (row - top);
}

int64_t tile_bytes(const Type *tile)
{
    Axis across = other_axis(tile_pitch_axis(tile));
    return tile_pitch(tile) * tile->dims[across] * dtype_bytes(tile->dtype);
}

int64_t slot_bytes(const Target *target, const Type *multi_tile)
{
    return round_up(tile_bytes(multi_tile), target->memories[multi_tile->space].alignment);
}

int64_t storage_bytes(const Target *target, const Type *type)
{
    if (type->kind == TYPE_MULTI_TILE)
        return type->count * slot_bytes(target, type);
    return tile_bytes(type);
}
