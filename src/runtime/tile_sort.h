/* Tile ops that sort, merge or count. */
#ifndef PTO_TILE_SORT_H
#define PTO_TILE_SORT_H

#include "runtime/tile_grids.h"
#include "runtime/tile_operations.h"

/* A sort record has its key in the low word and an index in the high one. */
static inline pto_grid pto_open_records(pto_core *core, pto_event_kind kind, pto_tile tile,
                                        int64_t rows, int64_t count)
{
    pto_tile_type records = *tile.type;
    int64_t per_record = 8 / records.element->bytes;
    records.element = &pto_ui64;
    records.cols /= per_record;
    tile.pitch /= per_record;
    tile.type = &records;
    return pto_open_window(core, kind, &tile, 0, 0, rows, count);
}

static inline int64_t pto_record_count(const pto_tile *tile)
{
    return tile->cols / (8 / tile->type->element->bytes);
}

/* Keys descend from NaN. */
static inline bool pto_sorts_before(const pto_element *key, pto_bits record, pto_bits other)
{
    pto_order order = pto_order_of(key, record, other);
    return order == PTO_GREATER || (order == PTO_UNORDERED && !isnan(pto_real(key, other)));
}

/* Indices of one row serve all rows. Equal keys keep their order. */
static inline void pto_sort_runs(pto_core *core, pto_tile dst, pto_tile a, pto_tile index)
{
    enum { RUN = 32 };
    index.repeats_row = index.rows == 1;
    pto_grid x = pto_valid_input(core, &a), at = pto_input(core, &index, x.rows, x.cols);
    pto_grid d = pto_open_records(core, PTO_WRITE, dst, x.rows, x.cols);
    PTO_EACH (r, c, d) {
        pto_bits record = pto_get(&x, r, c) | pto_get(&at, r, c) << 32;
        int64_t place = c;
        for (; place % RUN && pto_sorts_before(x.element, record, pto_get(&d, r, place - 1));
             place--)
            pto_put(&d, r, place, pto_get(&d, r, place - 1));
        pto_put(&d, r, place, record);
    }
}

/* Takes from the fronts of the lists. Of equal keys, that of the earlier list comes first. */
static inline void pto_merge_into(pto_grid d, const pto_element *key, pto_grid *lists, int count,
                                  bool until_one_ends)
{
    for (int64_t c = 0; c < d.cols; c++) {
        pto_grid *best = NULL;
        for (pto_grid *list = lists; list < lists + count; list++)
            if (list->cols &&
                (!best || pto_sorts_before(key, pto_get(list, 0, 0), pto_get(best, 0, 0))))
                best = list;
        if (!best)
            return;
        pto_put(&d, 0, c, pto_get(best, 0, 0));
        best->col++;
        if (!--best->cols && until_one_ends)
            return;
    }
}

/* `length` counts elements of a. What does not fill four blocks is left as it is in dst. */
static inline void pto_merge_blocks(pto_core *core, pto_tile dst, pto_tile a, int64_t length)
{
    enum { LISTS = 4 };
    int64_t block = length / (8 / a.type->element->bytes), count = pto_record_count(&a);
    count = block > 0 && count / LISTS >= block ? count - count % (LISTS * block) : 0;
    pto_grid x = pto_snapshot(core, pto_open_records(core, PTO_READ, a, 1, count));
    pto_grid d = pto_open_records(core, PTO_WRITE, dst, 1, count);
    for (int64_t first = 0; first < count; first += LISTS * block) {
        pto_grid lists[LISTS], merged = {d.element, d.base, 1, LISTS * block, d.row, d.col + first};
        for (int i = 0; i < LISTS; i++)
            lists[i] = (pto_grid){x.element, x.base, 1, block, x.row, x.col + first + i * block};
        pto_merge_into(merged, a.type->element, lists, LISTS, false);
    }
}

static inline void pto_merge_lists(pto_core *core, pto_tile dst, const pto_tile *const *tiles,
                                   int count, bool until_one_ends)
{
    pto_grid lists[4];
    int64_t total = 0;
    for (int i = 0; i < count; i++) {
        lists[i] = pto_snapshot(
            core, pto_open_records(core, PTO_READ, *tiles[i], 1, pto_record_count(tiles[i])));
        total += lists[i].cols;
    }
    pto_merge_into(
        pto_open_records(core, PTO_WRITE, dst, 1, pto_least(total, pto_record_count(&dst))),
        dst.type->element, lists, count, until_one_ends);
}

/* The higher bytes must match: for 16-bit elements a byte for each row, and for 32-bit ones a row
 * of `filter` for each byte, highest first. */
static inline void pto_histogram(pto_core *core, pto_tile dst, pto_tile a, pto_tile filter,
                                 int byte)
{
    enum { BINS = 256 };
    pto_grid x = pto_valid_input(core, &a);
    int higher = x.element->bytes - 1 - byte;
    bool is_per_row = x.element->bytes == 2;
    pto_grid wanted = pto_input(core, &filter, is_per_row && higher ? x.rows : higher, 1);
    pto_grid d = pto_open_window(core, PTO_WRITE, &dst, 0, 0, x.rows, BINS);
    for (int64_t r = 0; r < x.rows; r++) {
        pto_bits prefix = 0, counts[BINS] = {0};
        for (int i = 0; i < higher; i++)
            prefix = prefix << 8 | (pto_get(&wanted, is_per_row ? r : i, 0) & 0xFF);
        for (int64_t c = 0; c < x.cols; c++) {
            pto_bits upper = pto_get(&x, r, c) >> 8 * byte;
            counts[upper % BINS] += upper / BINS == prefix;
        }
        for (int bin = 0; bin < BINS; bin++) {
            counts[bin] += bin ? counts[bin - 1] : 0;
            pto_put(&d, r, bin, counts[bin]);
        }
    }
}

#endif
