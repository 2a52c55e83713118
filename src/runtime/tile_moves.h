/* Tile ops that move data. All go by row and column, and so may change the layout. */
#ifndef PTO_TILE_MOVES_H
#define PTO_TILE_MOVES_H

#include "runtime/tile_grids.h"
#include "runtime/tile_operations.h"

/* What happens to data on its way. In a scale, bits 31 to 13 are the upper bits of an f32 factor,
 * and bits 45 to 37 a signed offset for 8-bit integers. Those are signed if their type is, but with
 * a scale for each column if bit 46 is set. To i16, bits 35 to 32 plus 1 are a shift instead. */
typedef struct pto_conversion pto_conversion;

struct pto_conversion {
    void (*move)(pto_core *core, const pto_conversion *how, pto_grid to, pto_grid from);
    bool relu, is_scaled;
    pto_tile scales;     /* a scalar, or 8 bytes for each column, whatever the tile's type */
    pto_binary *combine; /* with what is there; or NULL */
};

/* Whether the offsets come in runs of this length, in each of which they are `step` apart. */
static inline bool pto_has_runs(const uint64_t *offsets, int64_t count, int64_t run, uint64_t step)
{
    for (int64_t c = 0; c < count; c += run)
        if (pto_run_length(offsets + c, count - c, step) < run)
            return false;
    return true;
}

/* Transposing halves is most of what feeding a matrix product takes. */
static inline void pto_copy_halves(pto_grid to, pto_grid from)
{
    uint64_t step = from.col[1] - from.col[0];
    for (int64_t r = 0; r < to.rows; r++) {
        for (int64_t c = 0; c < to.cols; c += 8) {
            uint64_t source = from.base + from.row[r] + from.col[c];
            uint16_t halves[8] = {pto_half_at(source),
                                  pto_half_at(source + step),
                                  pto_half_at(source + 2 * step),
                                  pto_half_at(source + 3 * step),
                                  pto_half_at(source + 4 * step),
                                  pto_half_at(source + 5 * step),
                                  pto_half_at(source + 6 * step),
                                  pto_half_at(source + 7 * step)};
            memcpy(pto_place(&to, r, c), halves, sizeof halves);
        }
    }
}

/* The grids have the same extents and element size, and do not overlap. */
static inline void pto_copy_grid(pto_grid to, pto_grid from)
{
    if (!pto_runs_along_rows(&to)) {
        to = pto_transposed(to);
        from = pto_transposed(from);
    }
    uint64_t bytes = (uint64_t)to.element->bytes;
    int64_t run =
        pto_least(pto_run_length(to.col, to.cols, bytes), pto_run_length(from.col, to.cols, bytes));
    if (!pto_has_runs(to.col, to.cols, run, bytes) || !pto_has_runs(from.col, to.cols, run, bytes))
        run = 1;
    size_t length = (size_t)((uint64_t)run * bytes);
    if (length == 2 && to.cols >= 8 && pto_has_runs(to.col, to.cols, 8, bytes) &&
        pto_has_runs(from.col, to.cols, 8, from.col[1] - from.col[0])) {
        pto_copy_halves(to, from);
        return;
    }
    /* Going down the rows first keeps many reads of global memory in flight. */
    for (int64_t c = 0; c < to.cols; c += run) {
        for (int64_t r = 0; r < to.rows; r++) {
            if (length == 32) /* The line of a box, in a size that needs no call. */
                memcpy(pto_place(&to, r, c), pto_place(&from, r, c), 32);
            else
                memcpy(pto_place(&to, r, c), pto_place(&from, r, c), length);
        }
    }
}

static inline pto_bits pto_rescale(const pto_conversion *how, const pto_element *to, double value,
                                   pto_bits scale)
{
    bool shifts = to->bytes == 2 && !to->decode;
    value = shifts ? ldexp(value, -(int)(scale >> 32 & 0xF) - 1)
                   : pto_in_f32(pto_in_f32(value) * pto_f32_from(scale & 0xFFFFE000));
    if (how->relu && value < 0)
        value = 0;
    if (shifts)
        return pto_real_to_integer(to, value, PTO_DOWN, true);
    if (to->decode)
        return pto_real_to_real(to, value, PTO_NEAREST_EVEN, to->bits == 8);
    if (how->scales.type)
        to = scale >> 46 & 1 ? &pto_i8 : &pto_ui8;
    double offset = (double)((scale >> 37 & 0x1FF) ^ 0x100) - 0x100;
    return pto_real_to_integer(to, pto_whole(value, PTO_NEAREST_EVEN) + offset, PTO_DOWN, true);
}

static inline void pto_convert_grid(pto_core *core, const pto_conversion *how, pto_grid to,
                                    pto_grid from)
{
    pto_grid scales = how->scales.type
                          ? pto_open_storage(core, PTO_READ, how->scales, &pto_ui64, 0, to.cols)
                          : pto_input(core, &how->scales, 1, to.cols);
    PTO_EACH (r, c, to) {
        pto_bits bits = pto_get(&from, r, c);
        if (how->is_scaled)
            bits = pto_rescale(how, to.element, pto_number(from.element, bits),
                               pto_get(&scales, 0, c));
        else if (how->relu && pto_order_of(from.element, bits, 0) & PTO_AT_MOST)
            bits = 0;
        else if (from.element != to.element)
            bits = pto_cast(to.element, from.element, bits, PTO_NEAREST_EVEN);
        pto_put(&to, r, c,
                how->combine ? how->combine(to.element, pto_get(&to, r, c), bits) : bits);
    }
}

/* A plain copy passes NULL instead. */
#define PTO_CONVERTED(...) (&(pto_conversion){.move = pto_convert_grid, __VA_ARGS__})

PTO_COLD static inline void pto_transfer(pto_core *core, const pto_conversion *how, pto_grid to,
                                         pto_grid from)
{
    if (how)
        how->move(core, how, to, from);
    else
        pto_copy_grid(to, from);
}

/* dst[to_row + r, to_col + c] = a[from_row + r, from_col + c] */
PTO_COLD static inline void pto_move_window(pto_core *core, const pto_tile *dst, int64_t to_row,
                                            int64_t to_col, const pto_tile *a, int64_t from_row,
                                            int64_t from_col, int64_t rows, int64_t cols,
                                            const pto_conversion *how)
{
    pto_grid to = pto_open_window(core, PTO_WRITE, dst, to_row, to_col, rows, cols);
    pto_grid from = pto_open_window(core, PTO_READ, a, from_row, from_col, to.rows, to.cols);
    if (dst->type->space == a->type->space)
        from = pto_snapshot(core, from);
    pto_transfer(core, how, to, from);
}

PTO_COLD static inline void pto_move(pto_core *core, pto_tile dst, pto_tile a,
                                     const pto_conversion *how)
{
    pto_move_window(core, &dst, 0, 0, &a, 0, 0, pto_least(dst.rows, a.type->rows),
                    pto_least(dst.cols, a.type->cols), how);
}

PTO_COLD static inline void pto_extract(pto_core *core, pto_tile dst, pto_tile a, int64_t row,
                                        int64_t col, const pto_conversion *how)
{
    pto_move_window(core, &dst, 0, 0, &a, row, col, dst.rows, dst.cols, how);
}

PTO_COLD static inline void pto_insert(pto_core *core, pto_tile dst, pto_tile a, int64_t row,
                                       int64_t col, const pto_conversion *how)
{
    pto_move_window(core, &dst, row, col, &a, 0, 0, a.rows, a.cols, how);
}

typedef enum { PTO_UNSPLIT, PTO_BY_ROWS, PTO_BY_COLS } pto_split;

/* Each vector core gets half of valid a, the first one the larger. */
static inline void pto_move_halves(pto_core *core, pto_tile dst, int64_t row, int64_t col,
                                   pto_tile a, pto_split split, const pto_conversion *how)
{
    int64_t top = split == PTO_BY_ROWS ? a.rows - a.rows / 2 : 0;
    int64_t left = split == PTO_BY_COLS ? a.cols - a.cols / 2 : 0;
    pto_move_window(core, &dst, row, col, &a, 0, 0, top ? top : a.rows, left ? left : a.cols, how);
    dst.subblock = 1;
    if (split != PTO_UNSPLIT)
        pto_move_window(core, &dst, row, col, &a, top, left, a.rows - top, a.cols - left, how);
}

/* The same for the window of a that two of dst cover. */
static inline void pto_extract_halves(pto_core *core, pto_tile dst, pto_tile a, int64_t row,
                                      int64_t col, pto_split split, const pto_conversion *how)
{
    pto_extract(core, dst, a, row, col, how);
    if (dst.rows > 0 && dst.cols > 0)
        pto_extract(core, pto_on_subblock(dst, 1), a, split == PTO_BY_ROWS ? row + dst.rows : row,
                    split == PTO_BY_COLS ? col + dst.cols : col, how);
}

/* For a tile of one column, which a view of one row serves too. */
static inline pto_view pto_for_column(pto_view view)
{
    if (pto_view_extent(&view, PTO_ND_ROW_AXES) != 1)
        return view;
    view.shape[3] = view.shape[4];
    view.stride[3] = view.stride[4];
    view.shape[4] = 1;
    return pto_with_layout(view, PTO_ND);
}

/* Which axes of the view make up the rows of this tile. */
PTO_COLD static inline int pto_row_axes(const pto_view *view, const pto_tile *tile)
{
    const pto_tile_type *type = tile->type;
    pto_layout layout = view->layout;
    if (!layout && type->layout == PTO_NZ && view->shape[4] == type->box_cols &&
        view->shape[4] < type->cols)
        layout = PTO_NZ;
    if (!layout && (type->layout == PTO_DN || type->layout == PTO_ZN) && view->stride[3] == 1)
        layout = PTO_DN;
    static const int row_axes[] = {[PTO_ANY_LAYOUT] = PTO_ND_ROW_AXES,
                                   [PTO_ND] = PTO_ND_ROW_AXES,
                                   [PTO_DN] = 0x8,
                                   [PTO_NZ] = 0xC,
                                   [PTO_ZZ] = 0xB,
                                   [PTO_NN] = 0x14};
    return row_axes[layout];
}

/* As much as both the view and the valid region of the tile hold. */
PTO_COLD static inline pto_grid pto_open_for_tile(pto_core *core, pto_event_kind kind,
                                                  const pto_view *view, const pto_tile *tile)
{
    int axes = pto_row_axes(view, tile);
    int64_t rows = pto_least(tile->rows, pto_view_extent(view, axes));
    int64_t cols = pto_least(tile->cols, pto_view_extent(view, ~axes));
    if (rows <= 0 || cols <= 0)
        rows = cols = 0;
    pto_check_window(core, tile->type, 0, 0, rows, cols);
    return pto_open_view(core, kind, view, axes, 0, 0, rows, cols);
}

/* Fills a grid but for its top left. */
static inline void pto_fill_around(pto_grid grid, int64_t rows, int64_t cols, pto_bits bits)
{
    for (int64_t r = 0; r < grid.rows; r++)
        for (int64_t c = r < rows ? cols : 0; c < grid.cols; c++)
            pto_put(&grid, r, c, bits);
}

/* The machine writes whole blocks of 32 bytes. `pad` gives the rest of the last one, or is NULL
 * where that is unspecified. */
PTO_COLD static inline void pto_load(pto_core *core, pto_tile dst, pto_view view,
                                     const pto_bits *pad)
{
    pto_grid from = pto_open_for_tile(core, PTO_READ, &view, &dst);
    int64_t block = 32 / from.element->bytes, rows = from.rows, cols = from.cols;
    if (dst.type->layout == PTO_DN || dst.type->layout == PTO_ZN)
        rows = pto_least((rows + block - 1) / block * block, dst.type->rows);
    else
        cols = pto_least((cols + block - 1) / block * block, dst.type->cols);
    pto_grid to = pto_open_window(core, PTO_WRITE, &dst, 0, 0, rows, cols);
    if (pad)
        pto_fill_around(to, from.rows, from.cols, *pad);
    to.rows = from.rows;
    to.cols = from.cols;
    pto_copy_grid(to, from);
}

PTO_COLD static inline void pto_store(pto_core *core, pto_view view, pto_tile a,
                                      const pto_conversion *how)
{
    pto_grid to = pto_open_for_tile(core, how && how->combine ? PTO_ATOMIC : PTO_WRITE, &view, &a);
    pto_transfer(core, how, to, pto_open_window(core, PTO_READ, &a, 0, 0, to.rows, to.cols));
}

static inline void pto_fill_pad(pto_core *core, pto_tile dst, pto_tile a, pto_bits pad)
{
    pto_grid from = pto_valid_input(core, &a);
    pto_check_window(core, dst.type, 0, 0, from.rows, from.cols);
    pto_grid to = pto_open_window(core, PTO_WRITE, &dst, 0, 0, dst.type->rows, dst.type->cols);
    pto_fill_around(to, from.rows, from.cols, pad);
    to.rows = from.rows;
    to.cols = from.cols;
    pto_copy_grid(to, from);
}

static inline void pto_transpose(pto_core *core, pto_tile dst, pto_tile a)
{
    pto_grid from = pto_transposed(pto_valid_input(core, &a));
    pto_copy_grid(pto_open_window(core, PTO_WRITE, &dst, 0, 0, from.rows, from.cols), from);
}

static inline void pto_concatenate(pto_core *core, pto_tile dst, pto_tile a, pto_tile b)
{
    pto_grid x = pto_input(core, &a, dst.rows, a.cols), y = pto_input(core, &b, dst.rows, b.cols);
    pto_copy_grid(pto_open_window(core, PTO_WRITE, &dst, 0, 0, x.rows, x.cols), x);
    pto_copy_grid(pto_open_window(core, PTO_WRITE, &dst, 0, x.cols, y.rows, y.cols), y);
}

/* A length counts bytes of the type of the lengths themselves. */
static inline void pto_concatenate_ragged(pto_core *core, pto_tile dst, pto_tile a, pto_tile b,
                                          pto_tile a_lengths, pto_tile b_lengths)
{
    pto_grid d = pto_output(core, &dst);
    pto_grid parts[2], lengths[2];
    parts[0] = pto_input(core, &a, d.rows, a.cols);
    parts[1] = pto_input(core, &b, d.rows, b.cols);
    lengths[0] = pto_input(core, &a_lengths, d.rows, 1);
    lengths[1] = pto_input(core, &b_lengths, d.rows, 1);
    for (int64_t r = 0; r < d.rows; r++) {
        for (int64_t part = 0, filled = 0; part < 2; part++) {
            int64_t length = (int64_t)pto_get(&lengths[part], r, 0) / lengths[part].element->bytes;
            for (int64_t c = 0; c < pto_least(length, parts[part].cols) && filled < d.cols; c++)
                pto_put(&d, r, filled++, pto_get(&parts[part], r, c));
        }
    }
}

/* A view may be larger than any tile, so it is taken in pieces of a row. */
enum { PTO_PIECE = 256 };

/* Copies the elements of a view in their order, or combines them with those that are there. */
static inline void pto_copy_view(pto_core *core, pto_view dst, pto_view a,
                                 const pto_conversion *how)
{
    int64_t count =
        pto_least(pto_view_extent(&dst, PTO_ALL_AXES), pto_view_extent(&a, PTO_ALL_AXES));
    for (int64_t first = 0; first < count; first += PTO_PIECE) {
        int64_t length = pto_least(PTO_PIECE, count - first);
        pto_free_scratch(core);
        pto_grid staged = pto_new_grid(core, a.element, 1, length);
        staged.base = (uintptr_t)pto_scratch(core, length, (size_t)a.element->bytes);
        for (int64_t c = 0; c < length; c++)
            staged.col[c] = (uint64_t)(c * a.element->bytes);
        pto_copy_grid(staged, pto_open_view(core, PTO_READ, &a, 0, 0, first, 1, length));
        pto_transfer(
            core, how,
            pto_open_view(core, how ? PTO_ATOMIC : PTO_WRITE, &dst, 0, 0, first, 1, length),
            staged);
    }
}

#endif
