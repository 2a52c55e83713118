/* Pointers, views and tile handles. Making one never fails: only an access is checked. Addresses
 * are unsigned integers, so no arithmetic on them is undefined. */
#ifndef PTO_TILE_HANDLES_H
#define PTO_TILE_HANDLES_H

#include "runtime/cores.h"
#include "runtime/tile_elements.h"

typedef struct {
    uint64_t address; /* of the host in global memory, else from the start of the space */
    pto_space space;
    int parameter; /* the buffer that it was made from, or -1 */
} pto_pointer;

static inline pto_pointer pto_buffer(void *const *arguments, int parameter)
{
    return (pto_pointer){(uintptr_t)arguments[parameter], PTO_GM, parameter};
}

/* A negative argument asks the launch to fill a parameter in. */
static inline int64_t pto_given_or(int64_t given, int64_t filled)
{
    return given < 0 ? filled : given;
}

static inline pto_pointer pto_pointer_at(pto_space space, uint64_t address)
{
    return (pto_pointer){address, space, -1};
}

static inline pto_pointer pto_advance(pto_pointer pointer, int64_t count, int64_t bytes)
{
    pointer.address += (uint64_t)count * (uint64_t)bytes;
    return pointer;
}

/* The first letter orders the boxes, and the second the elements of one: Z by rows, N by columns.
 * ND and DN have no boxes. A view may leave its layout to the tile that it meets. */
typedef enum { PTO_ANY_LAYOUT, PTO_ND, PTO_DN, PTO_NZ, PTO_ZN, PTO_ZZ, PTO_NN } pto_layout;

enum { PTO_RANK = 5 };

/* A lower rank has leading extents of 1. Strides count elements. */
typedef struct {
    pto_pointer start;
    const pto_element *element;
    pto_layout layout;
    int64_t shape[PTO_RANK], stride[PTO_RANK];
} pto_view;

#define PTO_LIST(...) ((const int64_t[]){__VA_ARGS__})

PTO_COLD static inline pto_view pto_make_view(pto_pointer start, const pto_element *element,
                                              pto_layout layout, int rank, const int64_t *shape,
                                              const int64_t *stride)
{
    pto_view view = {start, element, layout, {1, 1, 1, 1, 1}, {0}};
    memcpy(view.shape + PTO_RANK - rank, shape, (size_t)rank * sizeof *shape);
    memcpy(view.stride + PTO_RANK - rank, stride, (size_t)rank * sizeof *stride);
    return view;
}

PTO_COLD static inline pto_view pto_partition(pto_view view, int rank, const int64_t *offset,
                                              const int64_t *size)
{
    for (int i = 0, axis = PTO_RANK - rank; i < rank; i++, axis++) {
        view.start.address +=
            (uint64_t)offset[i] * (uint64_t)view.stride[axis] * (uint64_t)view.element->bytes;
        view.shape[axis] = size[i];
    }
    return view;
}

static inline pto_view pto_with_layout(pto_view view, pto_layout layout)
{
    view.layout = layout;
    return view;
}

/* One of the last `rank` numbers of a shape or of strides; 0 if there is no such axis. */
static inline int64_t pto_along_axis(const int64_t *numbers, int rank, int64_t axis)
{
    return axis >= 0 && axis < rank ? numbers[PTO_RANK - rank + axis] : 0;
}

typedef struct {
    const pto_element *element;
    pto_space space;
    pto_layout layout;
    int64_t rows, cols; /* of its storage */
    int64_t box_rows, box_cols;
    int64_t pitch, bytes; /* of a tile that is no window of another */
} pto_tile_type;

typedef struct {
    const pto_tile_type *type; /* NULL for a scalar, whose bits are `address` */
    uint64_t address;
    int64_t room;       /* the bytes from there to the end of its allocation */
    int64_t pitch;      /* in elements */
    int64_t rows, cols; /* that are valid */
    bool repeats_row, repeats_col;
    unsigned char subblock; /* the vector core that has it, where the cube core writes it */
} pto_tile;

static inline pto_tile pto_alloc(const pto_tile_type *type, int64_t address, int64_t rows,
                                 int64_t cols)
{
    return (pto_tile){type, (uint64_t)address, type->bytes, type->pitch, rows, cols, false, false,
                      0};
}

/* Of a handle that is the first of `count` slots. */
static inline pto_tile pto_slot(pto_tile tile, int64_t slot, int64_t count, int64_t slot_bytes)
{
    tile.address += (uint64_t)slot * (uint64_t)slot_bytes;
    tile.room = slot >= 0 && slot < count ? tile.room : 0;
    return tile;
}

/* In every layout, an element's offset is the sum of one for its row and one for its column. */
static inline uint64_t pto_tile_offset(const pto_tile *tile, bool of_row, int64_t index)
{
    const pto_tile_type *type = tile->type;
    pto_layout layout = type->layout;
    bool boxes_by_rows = layout == PTO_ND || layout == PTO_ZN || layout == PTO_ZZ;
    bool elements_by_rows = layout == PTO_NZ || layout == PTO_ZZ;
    int64_t along = of_row ? type->box_rows : type->box_cols;
    int64_t across = of_row ? type->box_cols : type->box_rows;
    int64_t inside = index & (along - 1);
    return (uint64_t)(((index - inside) * (of_row == boxes_by_rows ? tile->pitch : across) +
                       inside * (of_row == elements_by_rows ? across : 1)) *
                      type->element->bytes);
}

PTO_COLD static inline pto_tile pto_subview(const pto_tile_type *type, pto_tile tile, int64_t top,
                                            int64_t left, int64_t rows, int64_t cols)
{
    if (top < 0 || top > tile.type->rows || left < 0 || left > tile.type->cols)
        top = left = tile.room = 0;
    uint64_t offset = pto_tile_offset(&tile, true, top) + pto_tile_offset(&tile, false, left);
    return (pto_tile){type,
                      tile.address + offset,
                      tile.room - (int64_t)offset,
                      tile.pitch,
                      rows,
                      cols,
                      false,
                      false,
                      0};
}

/* The same bytes as another type. */
static inline pto_tile pto_retype(const pto_tile_type *type, pto_tile tile, int64_t pitch,
                                  int64_t rows, int64_t cols)
{
    return (pto_tile){type, tile.address, tile.room, pitch, rows, cols, false, false, 0};
}

/* An operand that has these bits in every element. */
static inline pto_tile pto_scalar(pto_bits bits)
{
    return (pto_tile){.address = bits, .repeats_row = true, .repeats_col = true};
}

/* An operand that has tile[r, 0] all along row r. */
static inline pto_tile pto_per_row(pto_tile tile)
{
    tile.repeats_col = true;
    return tile;
}

/* An operand that has tile[0, c] all down column c. */
static inline pto_tile pto_per_col(pto_tile tile)
{
    tile.repeats_row = true;
    return tile;
}

static inline pto_tile pto_on_subblock(pto_tile tile, int subblock)
{
    tile.subblock = (unsigned char)subblock;
    return tile;
}

#endif
