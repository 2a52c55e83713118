/* Matrix products. The operands are unpacked to dense floats, whose loops compilers vectorise. */
#ifndef PTO_TILE_MATMUL_H
#define PTO_TILE_MATMUL_H

#include "runtime/tile_grids.h"

/* For the one loop that is worth optimising in full even for a single run. */
#if defined(__GNUC__) && !defined(__clang__) && !defined(__TINYC__)
#define PTO_HOT __attribute__((optimize("O2", "tree-vectorize")))
#else
#define PTO_HOT
#endif

enum { PTO_PANEL = 32 };

/* Rows of `pitch` floats. They are filled up with zeros to whole panels. */
typedef struct {
    float *at;
    int64_t rows, pitch;
} pto_matrix;

/* Zeros from the column `first_zero` on. */
static inline pto_matrix pto_new_matrix(pto_core *core, int64_t rows, int64_t cols,
                                        int64_t first_zero)
{
    pto_matrix matrix = {NULL, rows, (cols + PTO_PANEL - 1) / PTO_PANEL * PTO_PANEL};
    matrix.at = pto_scratch(core, rows * matrix.pitch, sizeof(float));
    for (int64_t r = 0; r < rows; r++)
        for (int64_t c = first_zero; c < matrix.pitch; c++)
            matrix.at[r * matrix.pitch + c] = 0;
    return matrix;
}

/* Four at a time, as compilers do not unroll this. */
static inline void pto_unpack_bf16(float *row, uint64_t start, const uint64_t *col, int64_t count)
{
    int64_t c = 0;
    for (; c + 4 <= count; c += 4) {
        uint32_t words[4] = {(uint32_t)pto_half_at(start + col[c]) << 16,
                             (uint32_t)pto_half_at(start + col[c + 1]) << 16,
                             (uint32_t)pto_half_at(start + col[c + 2]) << 16,
                             (uint32_t)pto_half_at(start + col[c + 3]) << 16};
        memcpy(row + c, words, sizeof words);
    }
    for (; c < count; c++)
        row[c] = pto_f32_from((pto_bits)pto_half_at(start + col[c]) << 16);
}

/* Packed numbers follow one another along a row, or else down a column. */
static inline pto_matrix pto_unpack(pto_core *core, pto_grid x, bool packed_in_rows)
{
    const pto_element *type = x.element;
    int64_t wide = packed_in_rows ? pto_lanes(type) : 1, tall = pto_lanes(type) / wide;
    pto_matrix matrix = pto_new_matrix(core, x.rows * tall, x.cols * wide, x.cols * wide);
    float table[256];
    for (pto_bits code = 0; type->bytes == 1 && code < 256; code++)
        table[code] = (float)pto_number(type, code);
    for (int64_t r = 0; r < matrix.rows; r++) {
        float *row = matrix.at + r * matrix.pitch;
        uint64_t start = x.base + x.row[r / tall];
        if (type->decode == pto_decode_as_f32 && type->bytes == 2) {
            pto_unpack_bf16(row, start, x.col, x.cols);
        } else if (type->bytes == 4) {
            for (int64_t c = 0; c < x.cols; c++)
                memcpy(&row[c], pto_host(start + x.col[c]), sizeof *row);
        } else if (type->bytes == 1) {
            for (int64_t c = 0, odd = wide - 1; c < x.cols * wide; c++)
                row[c] = table[*pto_host(start + x.col[c >> odd]) >> ((c & odd) + r % tall) * 4];
        } else {
            for (int64_t c = 0; c < x.cols; c++)
                row[c] = (float)pto_number(type, pto_get(&x, r, c));
        }
    }
    return matrix;
}

/* Adds x * y[c] to each of four sums, which a compiler keeps in one vector register. */
PTO_HOT static inline void pto_add_products(float *sums, float x, const float *y)
{
    for (int c = 0; c < 4; c++)
        sums[c] += x * y[c];
}

/* Adds the terms from `first` to `end` to the sums, in order. */
PTO_HOT static inline void pto_multiply_add(pto_matrix sums, pto_matrix a, pto_matrix b,
                                            int64_t first, int64_t end)
{
    for (int64_t left = 0; left < sums.pitch; left += PTO_PANEL) {
        for (int64_t r = 0; r < sums.rows; r++) {
            float panel[PTO_PANEL];
            memcpy(panel, sums.at + r * sums.pitch + left, sizeof panel);
            for (int64_t k = first; k < end; k++) {
                float x = a.at[r * a.pitch + k];
                const float *y = b.at + k * b.pitch + left;
                pto_add_products(panel, x, y);
                pto_add_products(panel + 4, x, y + 4);
                pto_add_products(panel + 8, x, y + 8);
                pto_add_products(panel + 12, x, y + 12);
                pto_add_products(panel + 16, x, y + 16);
                pto_add_products(panel + 20, x, y + 20);
                pto_add_products(panel + 24, x, y + 24);
                pto_add_products(panel + 28, x, y + 28);
            }
            memcpy(sums.at + r * sums.pitch + left, panel, sizeof panel);
        }
    }
}

typedef struct {
    pto_grid dst, addend;
    pto_matrix a, b;
} pto_product;

static inline pto_product pto_begin_product(pto_core *core, const pto_tile *dst,
                                            const pto_tile *addend, const pto_tile *a,
                                            const pto_tile *b)
{
    pto_grid x = pto_open_window(core, PTO_READ, a, 0, 0, a->rows, a->cols);
    pto_grid y = pto_open_window(core, PTO_READ, b, 0, 0, x.cols, b->cols);
    pto_product product = {pto_open_window(core, PTO_WRITE, dst, 0, 0, x.rows, y.cols),
                           pto_input(core, addend, x.rows, y.cols), pto_unpack(core, x, true),
                           pto_unpack(core, y, false)};
    uint64_t fractals = (uint64_t)((x.rows + 15) / 16 * ((y.cols + 15) / 16));
    int64_t per_cycle = x.element->bytes == 4 ? 1 : 32 / x.element->bytes;
    PTO_LOG(core, .kind = PTO_WORK, .id = PTO_MATRIX_FRACTALS, .count = fractals);
    PTO_LOG(core, .kind = PTO_WORK, .id = PTO_MATRIX_CYCLES,
            .count = fractals * (uint64_t)((x.cols + per_cycle - 1) / per_cycle));
    product.addend.element = product.dst.element;
    return product;
}

static inline void pto_put_sums(pto_grid d, pto_matrix sums)
{
    PTO_EACH (r, c, d)
        memcpy(pto_place(&d, r, c), &sums.at[r * sums.pitch + c], sizeof(float));
}

/* dst = addend + a * b, in f32. */
static inline void pto_matmul(pto_core *core, pto_tile dst, pto_tile addend, pto_tile a, pto_tile b)
{
    pto_product p = pto_begin_product(core, &dst, &addend, &a, &b);
    pto_matrix sums = pto_unpack(core, p.addend, true);
    pto_multiply_add(sums, p.a, p.b, 0, p.b.rows);
    pto_put_sums(p.dst, sums);
}

/* The same in i32. A float holds any sum of 256 products of 8-bit integers exactly. */
static inline void pto_matmul_integers(pto_core *core, pto_tile dst, pto_tile addend, pto_tile a,
                                       pto_tile b)
{
    enum { EXACT_TERMS = 256 };
    pto_product p = pto_begin_product(core, &dst, &addend, &a, &b);
    pto_matrix part = pto_new_matrix(core, p.dst.rows, p.dst.cols, 0);
    for (int64_t k = 0; k == 0 || k < p.b.rows; k += EXACT_TERMS) {
        pto_multiply_add(part, p.a, p.b, k, pto_least(k + EXACT_TERMS, p.b.rows));
        PTO_EACH (r, c, p.dst) {
            float *term = &part.at[r * part.pitch + c];
            pto_put(&p.dst, r, c, pto_get(k ? &p.dst : &p.addend, r, c) + (pto_bits)(int64_t)*term);
            *term = 0;
        }
    }
}

/* MX scales are bytes, whatever their tile says. */
static inline pto_grid pto_open_scales(pto_core *core, pto_tile scales, int64_t rows, int64_t cols)
{
    pto_tile_type bytes = *scales.type;
    bytes.element = &pto_e8m0;
    scales.type = &bytes;
    return pto_open_window(core, PTO_READ, &scales, 0, 0, rows, cols);
}

/* Each 32 terms have a scale for the row of a and one for the column of b. */
static inline void pto_matmul_scaled(pto_core *core, pto_tile dst, pto_tile addend, pto_tile a,
                                     pto_tile b, pto_tile a_scales, pto_tile b_scales)
{
    enum { GROUP = 32 };
    pto_product p = pto_begin_product(core, &dst, &addend, &a, &b);
    int64_t groups = (p.b.rows + GROUP - 1) / GROUP;
    pto_grid left = pto_open_scales(core, a_scales, p.dst.rows, groups);
    pto_grid right = pto_open_scales(core, b_scales, groups, p.dst.cols);
    pto_matrix sums = pto_unpack(core, p.addend, true);
    pto_matrix part = pto_new_matrix(core, p.dst.rows, p.dst.cols, 0);
    for (int64_t g = 0; g < groups; g++) {
        pto_multiply_add(part, p.a, p.b, g * GROUP, pto_least((g + 1) * GROUP, p.b.rows));
        PTO_EACH (r, c, p.dst) {
            double scale = pto_real(left.element, pto_get(&left, r, g)) *
                           pto_real(right.element, pto_get(&right, g, c));
            int64_t at = r * sums.pitch + c;
            sums.at[at] = pto_f32_from(pto_nearest(&pto_f32, sums.at[at] + part.at[at] * scale));
            part.at[at] = 0;
        }
    }
    pto_put_sums(p.dst, sums);
}

#endif
