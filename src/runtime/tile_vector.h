/* Tile ops of the vector unit that compute: elementwise ops, masks, reductions and generators. */
#ifndef PTO_TILE_VECTOR_H
#define PTO_TILE_VECTOR_H

#include "runtime/tile_grids.h"
#include "runtime/tile_operations.h"

static inline void pto_map1(pto_core *core, pto_tile dst, pto_unary *f, pto_tile a)
{
    pto_grid d = pto_output(core, &dst), x = pto_input(core, &a, d.rows, d.cols);
    PTO_EACH (r, c, d)
        pto_put(&d, r, c, f(d.element, pto_get(&x, r, c)));
}

static inline void pto_map2(pto_core *core, pto_tile dst, pto_binary *f, pto_tile a, pto_tile b)
{
    pto_grid d = pto_output(core, &dst);
    pto_grid x = pto_input(core, &a, d.rows, d.cols), y = pto_input(core, &b, d.rows, d.cols);
    PTO_EACH (r, c, d)
        pto_put(&d, r, c, f(d.element, pto_get(&x, r, c), pto_get(&y, r, c)));
}

static inline void pto_map3(pto_core *core, pto_tile dst, pto_ternary *f, pto_tile a, pto_tile b,
                            pto_tile third)
{
    pto_grid d = pto_output(core, &dst), z = pto_input(core, &third, d.rows, d.cols);
    pto_grid x = pto_input(core, &a, d.rows, d.cols), y = pto_input(core, &b, d.rows, d.cols);
    PTO_EACH (r, c, d)
        pto_put(&d, r, c, f(d.element, pto_get(&x, r, c), pto_get(&y, r, c), pto_get(&z, r, c)));
}

/* The factor has the type of a. */
static inline void pto_axpy(pto_core *core, pto_tile dst, pto_tile a, pto_bits factor)
{
    pto_grid d = pto_output(core, &dst), old = pto_valid_input(core, &dst);
    pto_grid x = pto_input(core, &a, d.rows, d.cols);
    PTO_EACH (r, c, d) {
        double product = pto_real(x.element, pto_get(&x, r, c)) * pto_real(x.element, factor);
        pto_put(&d, r, c,
                pto_real_add(d.element, pto_get(&old, r, c), pto_nearest(d.element, product)));
    }
}

static inline void pto_convert(pto_core *core, pto_tile dst, pto_converter *f, pto_tile a,
                               pto_rounding mode, bool saturates)
{
    pto_grid d = pto_output(core, &dst), x = pto_input(core, &a, d.rows, d.cols);
    PTO_EACH (r, c, d)
        pto_put(&d, r, c, f(d.element, x.element, pto_get(&x, r, c), mode, saturates));
}

/* The same where an element of either tile is a pair. */
static inline void pto_convert_packed(pto_core *core, pto_tile dst, pto_converter *f, pto_tile a,
                                      pto_rounding mode, bool saturates)
{
    pto_grid d = pto_output(core, &dst);
    int64_t numbers = d.cols * pto_lanes(d.element), lanes = pto_lanes(a.type->element);
    pto_grid x = pto_input(core, &a, d.rows, (numbers + lanes - 1) / lanes);
    for (int64_t r = 0; r < d.rows; r++)
        for (int64_t c = 0; c < numbers; c++)
            pto_put_lane(&d, r, c,
                         f(d.element, x.element, pto_get_lane(&x, r, c), mode, saturates));
}

/* The bytes of a mask that hold the bits of a grid. */
static inline pto_grid pto_open_mask(pto_core *core, pto_event_kind kind, pto_tile mask,
                                     const pto_grid *masked)
{
    pto_tile_type bytes = *mask.type;
    mask.pitch *= bytes.element->bytes;
    bytes.cols *= bytes.element->bytes;
    bytes.element = &pto_ui8;
    mask.type = &bytes;
    return pto_open_window(core, kind, &mask, 0, 0, masked->rows, (masked->cols + 7) / 8);
}

static inline void pto_compare(pto_core *core, pto_tile dst, pto_order holds, pto_tile a,
                               pto_tile b)
{
    pto_grid x = pto_valid_input(core, &a), y = pto_input(core, &b, x.rows, x.cols);
    pto_grid mask = pto_open_mask(core, PTO_WRITE, dst, &x);
    PTO_EACH (r, c, x) {
        pto_bits bit = (pto_order_of(x.element, pto_get(&x, r, c), pto_get(&y, r, c)) & holds) != 0;
        pto_put(&mask, r, c / 8, (c % 8 ? pto_get(&mask, r, c / 8) : 0) | bit << c % 8);
    }
}

static inline void pto_select(pto_core *core, pto_tile dst, pto_tile mask, pto_tile a, pto_tile b)
{
    pto_grid d = pto_output(core, &dst);
    pto_grid bits = pto_snapshot(core, pto_open_mask(core, PTO_READ, mask, &d));
    pto_grid x = pto_input(core, &a, d.rows, d.cols), y = pto_input(core, &b, d.rows, d.cols);
    PTO_EACH (r, c, d)
        pto_put(&d, r, c, pto_get(pto_get(&bits, r, c / 8) >> c % 8 & 1 ? &x : &y, r, c));
}

/* What is valid of a tile within a grid. */
static inline pto_grid pto_partial_input(pto_core *core, const pto_tile *tile, const pto_grid *in)
{
    return pto_input(core, tile, pto_least(tile->rows, in->rows), pto_least(tile->cols, in->cols));
}

static inline bool pto_covers(const pto_grid *grid, int64_t r, int64_t c)
{
    return r < grid->rows && c < grid->cols;
}

static inline void pto_partial(pto_core *core, pto_tile dst, pto_binary *f, pto_tile a, pto_tile b,
                               pto_bits where_neither)
{
    pto_grid d = pto_output(core, &dst);
    pto_grid x = pto_partial_input(core, &a, &d), y = pto_partial_input(core, &b, &d);
    PTO_EACH (r, c, d) {
        bool in_x = pto_covers(&x, r, c), in_y = pto_covers(&y, r, c);
        if (in_x && in_y)
            pto_put(&d, r, c, f(d.element, pto_get(&x, r, c), pto_get(&y, r, c)));
        else
            pto_put(&d, r, c, in_x || in_y ? pto_get(in_x ? &x : &y, r, c) : where_neither);
    }
}

/* Where both are valid, a wins if it stands in that order to b. */
static inline void pto_partial_indexed(pto_core *core, pto_tile dst, pto_tile dst_index,
                                       pto_order wins, pto_tile a, pto_tile b, pto_tile a_index,
                                       pto_tile b_index)
{
    pto_grid d = pto_output(core, &dst);
    pto_grid indices = pto_open_window(core, PTO_WRITE, &dst_index, 0, 0, d.rows, d.cols);
    pto_grid x = pto_partial_input(core, &a, &d), i = pto_input(core, &a_index, x.rows, x.cols);
    pto_grid y = pto_partial_input(core, &b, &d), j = pto_input(core, &b_index, y.rows, y.cols);
    PTO_EACH (r, c, d) {
        bool takes_x = pto_covers(&x, r, c), in_y = pto_covers(&y, r, c);
        if (takes_x && in_y)
            takes_x = pto_order_of(d.element, pto_get(&x, r, c), pto_get(&y, r, c)) & wins;
        if (takes_x || in_y) {
            pto_put(&d, r, c, pto_get(takes_x ? &x : &y, r, c));
            pto_put(&indices, r, c, pto_get(takes_x ? &i : &j, r, c));
        }
    }
}

/* Folds neighbours, then their results, and so on. */
static inline pto_bits pto_fold_as_tree(const pto_element *type, pto_binary *f, pto_bits *terms,
                                        int64_t count)
{
    for (int64_t apart = 1; apart < count; apart *= 2)
        for (int64_t i = 0; i + apart < count; i += 2 * apart)
            terms[i] = f(type, terms[i], terms[i + apart]);
    return terms[0];
}

/* In the machine's order: in the lanes of a register first, then across them. Floats are folded
 * in f32. An empty row leaves dst alone. */
static inline void pto_reduce_rows(pto_core *core, pto_tile dst, pto_binary *f, pto_tile a)
{
    enum { LANES = 64 };
    pto_grid x = pto_valid_input(core, &a);
    pto_grid d = pto_open_window(core, PTO_WRITE, &dst, 0, 0, x.cols ? x.rows : 0, 1);
    bool is_real = x.element->decode != NULL;
    const pto_element *type = is_real ? &pto_f32 : x.element;
    for (int64_t r = 0; r < d.rows; r++) {
        pto_bits lanes[LANES] = {0};
        for (int64_t c = 0; c < x.cols; c++) {
            pto_bits term = pto_get(&x, r, c);
            term =
                is_real ? pto_nearest(type, pto_real(x.element, term)) : pto_extended(type, term);
            lanes[c % LANES] = c < LANES ? term : f(type, lanes[c % LANES], term);
        }
        pto_bits total = pto_fold_as_tree(type, f, lanes, pto_least(x.cols, LANES));
        pto_put(&d, r, 0, is_real ? pto_nearest(d.element, pto_real(type, total)) : total);
    }
}

static inline void pto_reduce_cols(pto_core *core, pto_tile dst, pto_binary *f, pto_tile a,
                                   bool as_tree)
{
    pto_grid x = pto_valid_input(core, &a);
    pto_grid d = pto_open_window(core, PTO_WRITE, &dst, 0, 0, 1, x.rows ? x.cols : 0);
    pto_bits *terms = pto_scratch(core, x.rows, sizeof *terms);
    for (int64_t c = 0; c < d.cols; c++) {
        for (int64_t r = 0; r < x.rows; r++) {
            terms[r] = pto_get(&x, r, c);
            terms[0] = r && !as_tree ? f(x.element, terms[0], terms[r]) : terms[0];
        }
        pto_put(&d, 0, c, pto_fold_as_tree(x.element, f, terms, as_tree ? x.rows : 1));
    }
}

/* For each row, or column, where its first extreme or its first NaN is. */
static inline void pto_find_extremes(pto_core *core, pto_tile dst, pto_order wins, pto_tile a,
                                     bool of_rows)
{
    pto_grid x = pto_valid_input(core, &a);
    pto_grid d =
        pto_open_window(core, PTO_WRITE, &dst, 0, 0, pto_least(x.rows, of_rows ? x.rows : 1),
                        pto_least(x.cols, of_rows ? 1 : x.cols));
    if (!of_rows) {
        x = pto_transposed(x);
        d = pto_transposed(d);
    }
    for (int64_t r = 0; d.cols && r < d.rows; r++) {
        int64_t best = 0;
        for (int64_t c = 1; c < x.cols; c++) {
            pto_bits held = pto_get(&x, r, best);
            if (pto_order_of(x.element, held, held) == PTO_EQUAL &&
                pto_order_of(x.element, pto_get(&x, r, c), held) & (wins | PTO_UNORDERED))
                best = c;
        }
        pto_put(&d, r, 0, (pto_bits)best);
    }
}

static inline void pto_count_from(pto_core *core, pto_tile dst, pto_bits first, int64_t step)
{
    dst.rows = pto_least(dst.rows, 1);
    pto_grid d = pto_output(core, &dst);
    PTO_EACH (r, c, d)
        pto_put(&d, r, c, first + (pto_bits)(c * step));
}

static inline void pto_triangle(pto_core *core, pto_tile dst, int64_t diagonal, bool upper,
                                pto_bits one)
{
    pto_grid d = pto_output(core, &dst);
    PTO_EACH (r, c, d)
        pto_put(&d, r, c, (upper ? c - r >= diagonal : c - r <= diagonal) ? one : 0);
}

/* Philox-4x32. `seed` is two keys, then a counter of four words, lowest first. */
static inline uint32_t pto_philox(const int64_t *seed, int rounds, uint64_t position)
{
    uint32_t keys[2] = {(uint32_t)seed[0], (uint32_t)seed[1]}, words[4];
    uint64_t carry = position / 4;
    for (int i = 0; i < 4; i++, carry >>= 32) {
        carry += (uint32_t)seed[2 + i];
        words[i] = (uint32_t)carry;
    }
    for (int i = 0; i < rounds; i++, keys[0] += 0x9E3779B9, keys[1] += 0xBB67AE85) {
        uint64_t low = words[0] * UINT64_C(0xD2511F53), high = words[2] * UINT64_C(0xCD9E8D57);
        words[0] = (uint32_t)(high >> 32) ^ words[1] ^ keys[0];
        words[1] = (uint32_t)high;
        words[2] = (uint32_t)(low >> 32) ^ words[3] ^ keys[1];
        words[3] = (uint32_t)low;
    }
    return words[position % 4];
}

static inline void pto_random(pto_core *core, pto_tile dst, const int64_t *seed, int rounds)
{
    pto_grid d = pto_output(core, &dst);
    PTO_EACH (r, c, d)
        pto_put(&d, r, c, pto_philox(seed, rounds, (uint64_t)(r * ((d.cols + 3) / 4 * 4) + c)));
}

#endif
