/* Tile ops in which data decides where an element goes: gathers and scatters. */
#ifndef PTO_TILE_INDEXED_H
#define PTO_TILE_INDEXED_H

#include "runtime/tile_grids.h"
#include "runtime/tile_operations.h"

static inline pto_grid pto_storage_input(pto_core *core, pto_tile a, const pto_element *element)
{
    int64_t count = pto_storage_count(a) * a.type->element->bytes / element->bytes;
    return pto_snapshot(core, pto_open_storage(core, PTO_READ, a, element, 0, count));
}

static inline pto_grid pto_zeroed_storage(pto_core *core, pto_tile dst)
{
    pto_grid all = pto_open_window(core, PTO_WRITE, &dst, 0, 0, dst.type->rows, dst.type->cols);
    PTO_EACH (r, c, all)
        pto_put(&all, r, c, 0);
    return all;
}

/* Lanes that nothing wrote may hold any index, so one outside a gives 0. */
static inline void pto_gather(pto_core *core, pto_tile dst, pto_tile a, pto_tile index)
{
    pto_grid d = pto_output(core, &dst), at = pto_input(core, &index, d.rows, d.cols);
    pto_grid x = pto_storage_input(core, a, a.type->element);
    PTO_EACH (r, c, d) {
        pto_bits i = pto_get(&at, r, c);
        pto_put(&d, r, c, i < (pto_bits)x.cols ? pto_get(&x, 0, (int64_t)i) : 0);
    }
}

static inline void pto_check_index(pto_core *core, pto_bits index, int64_t count)
{
    if (count <= 0 || index >= (pto_bits)count)
        pto_fail(core, PTO_OUT_OF_RANGE, "index %llu is out of range: it must be below %lld",
                 (unsigned long long)index, (long long)count);
}

static inline void pto_gather_blocks(pto_core *core, pto_tile dst, pto_tile a, pto_tile offsets)
{
    pto_grid d = pto_output(core, &dst), bytes = pto_storage_input(core, a, &pto_ui8);
    int64_t size = d.element->bytes, block = 32 / size;
    pto_grid at = pto_input(core, &offsets, d.rows, (d.cols + block - 1) / block);
    PTO_EACH (r, c, d) {
        pto_bits offset = pto_get(&at, r, c / block) + (pto_bits)(c % block * size);
        pto_check_index(core, offset, bytes.cols - size + 1);
        memcpy(pto_place(&d, r, c), pto_place(&bytes, 0, (int64_t)offset), (size_t)size);
    }
}

static inline void pto_scatter(pto_core *core, pto_tile dst, pto_tile a, pto_tile index)
{
    pto_grid at = pto_valid_input(core, &index), x = pto_input(core, &a, at.rows, at.cols);
    pto_grid d = pto_zeroed_storage(core, dst);
    PTO_EACH (r, c, x) {
        pto_bits i = pto_get(&at, r, c), bits = pto_get(&x, r, c);
        pto_check_index(core, i, pto_storage_count(dst));
        memcpy(pto_host(d.base + i * (pto_bits)d.element->bytes), &bits, (size_t)d.element->bytes);
    }
}

/* Every `period`th column or row of a grid, from `first` on. */
static inline pto_grid pto_thinned(pto_grid grid, int64_t period, int64_t first, bool of_columns)
{
    int64_t *count = of_columns ? &grid.cols : &grid.rows, kept = 0;
    uint64_t *offsets = of_columns ? grid.col : grid.row;
    for (int64_t i = first; i < *count; i += period)
        offsets[kept++] = offsets[i];
    *count = kept;
    return grid;
}

/* Picked columns go to dst densely. They are picked in the element type of dst, which is how the
 * indices are taken from sort records. */
static inline void pto_gather_pattern(pto_core *core, pto_tile dst, pto_tile a, int64_t period,
                                      int64_t first, bool of_columns)
{
    pto_tile_type as_dst = *a.type;
    int64_t from = as_dst.element->bytes, to = dst.type->element->bytes;
    as_dst.element = dst.type->element;
    as_dst.cols = as_dst.cols * from / to;
    a = pto_retype(&as_dst, a, a.pitch * from / to, a.rows,
                   pto_least(a.cols, a.type->cols) * from / to);
    pto_grid x = pto_thinned(pto_valid_input(core, &a), period, first, of_columns);
    pto_grid d = of_columns ? pto_open_storage(core, PTO_WRITE, dst, x.element, 0,
                                               pto_least(x.rows * x.cols, pto_storage_count(dst)))
                            : pto_open_window(core, PTO_WRITE, &dst, 0, 0, x.rows, x.cols);
    PTO_EACH (r, c, d)
        pto_put(&d, r, c, of_columns ? pto_get(&x, c / x.cols, c % x.cols) : pto_get(&x, r, c));
}

static inline void pto_scatter_pattern(pto_core *core, pto_tile dst, pto_tile a, int64_t period,
                                       int64_t first, bool of_columns)
{
    pto_grid x = pto_valid_input(core, &a);
    pto_grid d = pto_thinned(pto_zeroed_storage(core, dst), period, first, of_columns);
    d.rows = pto_least(d.rows, x.rows);
    d.cols = pto_least(d.cols, x.cols);
    PTO_EACH (r, c, d)
        pto_put(&d, r, c, pto_get(&x, r, c));
}

/* Positions count through the valid elements of a, from `first` on. As on the machine, a row's
 * count is in bytes. */
static inline void pto_gather_matches(pto_core *core, pto_tile dst, pto_tile dst_count, pto_tile a,
                                      pto_order holds, pto_bits scalar, int64_t first)
{
    pto_grid x = pto_valid_input(core, &a);
    pto_grid d = pto_open_window(core, PTO_WRITE, &dst, 0, 0, x.rows, dst.cols);
    pto_grid counts =
        pto_open_storage(core, PTO_WRITE, dst_count, dst_count.type->element, 0, x.rows);
    for (int64_t r = 0; r < x.rows; r++) {
        int64_t found = 0;
        for (int64_t c = 0; c < x.cols; c++) {
            bool matches = pto_order_of(x.element, pto_get(&x, r, c), scalar) & holds;
            if (matches && found < d.cols)
                pto_put(&d, r, found, (pto_bits)(first + r * x.cols + c));
            found += matches;
        }
        pto_put(&counts, 0, r, (pto_bits)(found * d.element->bytes));
    }
}

/* What becomes of an index outside the view. The first is an error. */
typedef enum { PTO_UNBOUNDED, PTO_CLAMPED, PTO_WRAPPED, PTO_SKIPPED } pto_bounds;

/* Rows or single elements of a view, chosen by index. */
typedef struct {
    pto_view view;
    bool by_rows;
    pto_bounds bounds;
} pto_table;

/* Where element (r, c) of the tile lies in the table; NULL if it is skipped. Indices are unsigned,
 * and those of rows are the elements of one row or column. */
static inline void *pto_look_up(pto_core *core, pto_event_kind kind, const pto_table *table,
                                const pto_grid *indices, int64_t r, int64_t c)
{
    const pto_view *view = &table->view;
    int axes = table->by_rows ? PTO_ND_ROW_AXES : PTO_ALL_AXES;
    pto_bits count = (pto_bits)pto_view_extent(view, axes);
    pto_bits i = !table->by_rows     ? pto_get(indices, r, c)
                 : indices->cols > 1 ? pto_get(indices, 0, r)
                                     : pto_get(indices, r, 0);
    if (i >= count && table->bounds == PTO_SKIPPED)
        return NULL;
    if (i >= count && count && table->bounds != PTO_UNBOUNDED)
        i = table->bounds == PTO_CLAMPED ? count - 1 : i % count;
    pto_check_index(core, i, (int64_t)count);
    pto_pointer at = view->start;
    at.address += pto_view_offset(view, axes, (int64_t)i);
    if (table->by_rows)
        at.address +=
            (uint64_t)c * (uint64_t)view->stride[PTO_RANK - 1] * (uint64_t)view->element->bytes;
    return pto_open_scalar(core, kind, at, 0, (size_t)view->element->bytes);
}

static inline pto_grid pto_table_indices(pto_core *core, const pto_table *table, pto_tile index,
                                         const pto_grid *of)
{
    if (!table->by_rows)
        return pto_input(core, &index, of->rows, of->cols);
    bool is_row = index.rows == 1;
    return pto_input(core, &index, is_row ? 1 : of->rows, is_row ? of->rows : 1);
}

static inline void pto_gather_from(pto_core *core, const pto_table *table, pto_grid d, pto_grid at)
{
    PTO_EACH (r, c, d) {
        const void *source = pto_look_up(core, PTO_READ, table, &at, r, c);
        pto_bits bits = 0;
        if (source)
            memcpy(&bits, source, (size_t)table->view.element->bytes);
        pto_put(&d, r, c, bits);
    }
}

static inline void pto_gather_global(pto_core *core, pto_tile dst, pto_table table, pto_tile index)
{
    pto_grid d = pto_output(core, &dst);
    pto_gather_from(core, &table, d, pto_table_indices(core, &table, index, &d));
}

/* The same with indices in global memory. */
static inline void pto_gather_global_by_view(pto_core *core, pto_tile dst, pto_table table,
                                             pto_view index)
{
    pto_grid d = pto_output(core, &dst);
    int axes = table.by_rows ? PTO_ALL_AXES : PTO_ND_ROW_AXES;
    int64_t cols = table.by_rows ? 1 : d.cols;
    if (!d.rows || !d.cols)
        return;
    pto_check_index(core, (pto_bits)d.rows - 1, pto_view_extent(&index, axes));
    pto_check_index(core, (pto_bits)cols - 1, pto_view_extent(&index, ~axes));
    pto_gather_from(core, &table, d,
                    pto_open_view(core, PTO_READ, &index, axes, 0, 0, d.rows, cols));
}

/* Of equal indices the last wins, unless they are combined. */
static inline void pto_scatter_global(pto_core *core, pto_table table, pto_tile a, pto_tile index,
                                      pto_binary *combine)
{
    pto_grid x = pto_valid_input(core, &a), at = pto_table_indices(core, &table, index, &x);
    size_t size = (size_t)table.view.element->bytes;
    PTO_EACH (r, c, x) {
        void *target = pto_look_up(core, combine ? PTO_ATOMIC : PTO_WRITE, &table, &at, r, c);
        pto_bits bits = pto_get(&x, r, c), old = 0;
        if (target && combine) {
            memcpy(&old, target, size);
            bits = combine(x.element, old, bits);
        }
        if (target)
            memcpy(target, &bits, size);
    }
}

#endif
