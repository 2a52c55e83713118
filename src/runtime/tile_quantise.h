/* Tile ops that quantise: by row to 8-bit integers, and by groups of 32 to MX floats. */
#ifndef PTO_TILE_QUANTISE_H
#define PTO_TILE_QUANTISE_H

#include "runtime/tile_grids.h"
#include "runtime/tile_operations.h"

/* The scales and zero points are f32. */
static inline void pto_quantise(pto_core *core, pto_tile dst, pto_tile a, pto_tile scales,
                                pto_tile zero_points)
{
    pto_grid d = pto_output(core, &dst), x = pto_input(core, &a, d.rows, d.cols);
    pto_grid scale = pto_input(core, &scales, d.rows, d.cols);
    pto_grid zero = pto_input(core, &zero_points, d.rows, d.cols);
    PTO_EACH (r, c, d) {
        pto_bits scaled = pto_real_mul(&pto_f32, pto_get(&x, r, c), pto_get(&scale, r, c));
        double value = pto_f32_from(pto_real_add(&pto_f32, scaled, pto_get(&zero, r, c)));
        pto_put(&d, r, c, pto_real_to_integer(d.element, value, PTO_NEAREST_EVEN, true));
    }
}

static inline void pto_dequantise(pto_core *core, pto_tile dst, pto_tile a, pto_tile scales,
                                  pto_tile zero_points)
{
    pto_grid d = pto_output(core, &dst), x = pto_input(core, &a, d.rows, d.cols);
    pto_grid scale = pto_input(core, &scales, d.rows, d.cols);
    pto_grid zero = pto_input(core, &zero_points, d.rows, d.cols);
    PTO_EACH (r, c, d) {
        double centred = pto_in_f32(pto_number(x.element, pto_get(&x, r, c)) -
                                    pto_f32_from(pto_get(&zero, r, c)));
        pto_put(&d, r, c, pto_nearest(d.element, centred * pto_f32_from(pto_get(&scale, r, c))));
    }
}

enum { PTO_MX_GROUP = 32 };

/* A tile with an element for each group. One of a single row lists them all, row after row. */
static inline pto_grid pto_open_groups(pto_core *core, pto_event_kind kind, pto_tile tile,
                                       int64_t rows, int64_t cols)
{
    if (tile.type->rows > 1)
        return pto_open_window(core, kind, &tile, 0, 0, rows, cols);
    pto_grid grid = pto_new_grid(core, tile.type->element, rows, cols);
    grid.base = pto_open_window(core, kind, &tile, 0, 0, 1, grid.rows * grid.cols).base;
    for (int64_t r = 0; r < grid.rows; r++)
        grid.row[r] = (uint64_t)(r * cols * grid.element->bytes);
    for (int64_t c = 0; c < grid.cols; c++)
        grid.col[c] = (uint64_t)(c * grid.element->bytes);
    return grid;
}

/* The same, with each two rows of groups in one row of the tile, in turn. */
static inline pto_grid pto_open_interleaved(pto_core *core, pto_tile tile, int64_t rows,
                                            int64_t cols)
{
    pto_grid pairs = pto_open_window(core, PTO_WRITE, &tile, 0, 0, (rows + 1) / 2, 2 * cols);
    pto_grid grid = pto_new_grid(core, pairs.element, rows, cols);
    grid.base = pairs.base;
    PTO_EACH (r, c, pairs)
        pto_put(&pairs, r, c, 0);
    PTO_EACH (r, c, grid) {
        grid.row[r] = pairs.row[r / 2] + pairs.col[r % 2];
        grid.col[c] = pairs.col[2 * c];
    }
    return grid;
}

/* How groups lie. The last is the second, with interleaved exponents. */
typedef enum { PTO_ALONG_ROWS, PTO_DOWN_COLS, PTO_DOWN_COLS_INTERLEAVED } pto_grouping;

/* The e8m0 code for a group with this largest magnitude. Unless it `fits` that, the exponents
 * alone decide, and the largest element may saturate. */
static inline pto_bits pto_shared_exponent(const pto_element *narrow, double largest, bool fits)
{
    if (!isfinite(largest))
        return PTO_E8M0_NAN;
    if (fits)
        return pto_encode_e8m0(pto_in_f32(largest / narrow->largest), PTO_UP);
    return pto_encode_e8m0(ldexp(largest, -ilogb(narrow->largest)), PTO_DOWN);
}

static inline void pto_quantise_mx(pto_core *core, pto_tile dst, pto_tile exponents,
                                   pto_tile maxima, pto_tile scales, pto_tile a,
                                   const pto_element *narrow, pto_grouping grouping, bool fits)
{
    pto_grid x = pto_valid_input(core, &a);
    int64_t height = grouping == PTO_ALONG_ROWS ? 1 : PTO_MX_GROUP, width = PTO_MX_GROUP / height;
    int64_t rows = (x.rows + height - 1) / height, cols = (x.cols + width - 1) / width;
    pto_grid d = pto_open_window(core, PTO_WRITE, &dst, 0, 0, x.rows,
                                 (x.cols + pto_lanes(narrow) - 1) / pto_lanes(narrow));
    pto_grid exponent = grouping == PTO_DOWN_COLS_INTERLEAVED
                            ? pto_open_interleaved(core, exponents, rows, cols)
                            : pto_open_groups(core, PTO_WRITE, exponents, rows, cols);
    pto_grid maximum = pto_open_groups(core, PTO_WRITE, maxima, rows, cols);
    pto_grid scale = pto_open_groups(core, PTO_WRITE, scales, rows, cols);
    d.element = narrow;
    PTO_EACH (i, j, exponent) {
        pto_grid group = {x.element,
                          x.base,
                          pto_least(height, x.rows - i * height),
                          pto_least(width, x.cols - j * width),
                          x.row + i * height,
                          x.col + j * width};
        pto_bits largest = 0;
        PTO_EACH (r, c, group)
            largest =
                pto_real_max(x.element, largest, pto_real_abs(x.element, pto_get(&group, r, c)));
        pto_bits code = pto_shared_exponent(narrow, pto_real(x.element, largest), fits);
        double factor = 1 / pto_decode_e8m0((uint32_t)code);
        PTO_EACH (r, c, group) {
            double value = pto_real(x.element, pto_get(&group, r, c)) * factor;
            pto_put_lane(&d, i * height + r, j * width + c,
                         pto_real_to_real(narrow, value, PTO_NEAREST_EVEN, true));
        }
        pto_put(&exponent, i, j, code);
        pto_put(&maximum, i, j, pto_nearest(maximum.element, pto_real(x.element, largest)));
        pto_put(&scale, i, j, pto_nearest(scale.element, factor));
    }
}

/* The exponents of `lines` rows or columns with `groups` each, in the order in which a matrix
 * product wants them: boxes of 16 lines by 2 groups, filled up with zeros. */
static inline void pto_box_exponents(pto_core *core, pto_tile dst, pto_tile a, int64_t lines,
                                     int64_t groups, bool along_rows)
{
    pto_grid x = pto_snapshot(core, pto_open_groups(core, PTO_READ, a, along_rows ? lines : groups,
                                                    along_rows ? groups : lines));
    x = along_rows ? x : pto_transposed(x);
    int64_t pairs = (x.cols + 1) / 2;
    pto_grid d =
        pto_open_storage(core, PTO_WRITE, dst, &pto_ui8, 0, (x.rows + 15) / 16 * pairs * 32);
    for (int64_t i = 0; i < d.cols; i++) {
        int64_t line = i / 32 / pairs * 16 + i % 32 / 2, group = i / 32 % pairs * 2 + i % 2;
        pto_put(&d, 0, i, line < x.rows && group < x.cols ? pto_get(&x, line, group) : 0);
    }
}

#endif
