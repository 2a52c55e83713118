/* Copies that change the layout: the ND DMA, ND and DN to NZ, and from L1 to L0.
 *
 * An NZ matrix is a row of column blocks, each 32 bytes wide and stored row after row. A fractal is
 * 16 rows of one block. */
#ifndef C310_LAYOUTS_H
#define C310_LAYOUTS_H

#include "runtime/model/copies.h"

enum { C310_DIMENSIONS = 5, C310_FRACTAL_ROWS = 16 };

/* Counts are in elements and strides in bytes. */
typedef struct {
    uint64_t size, left, right, global_stride, local_stride;
} c310_dimension;

typedef struct {
    c310_dimension dimensions[C310_DIMENSIONS];
    c310_place to;
    void *from;
    unsigned width;
    bool pads_with_constant; /* or else with the nearest element */
} c310_nd_copy;

/* The element that a place of a padded dimension reads, and whether that place is padding. */
static inline uint64_t c310_source_index(const c310_dimension *dimension, uint64_t place,
                                         bool *is_padding)
{
    uint64_t index = place < dimension->left ? 0 : place - dimension->left;
    *is_padding |= place < dimension->left || index >= dimension->size;
    return index < dimension->size ? index : dimension->size - 1;
}

static inline c310_runs c310_elements(uint64_t count, unsigned width, uint64_t stride)
{
    return stride == width ? (c310_runs){count * width, 1, 0} : (c310_runs){width, count, stride};
}

static inline void c310_copy_dimension(c310_core *self, const c310_nd_copy *copy, int level,
                                       uint64_t global, uint64_t local, bool in_padding)
{
    const c310_dimension *dimension = &copy->dimensions[level];
    uint64_t places = dimension->left + dimension->size + dimension->right;
    const uint8_t *in = NULL;
    uint8_t *out = NULL;
    if (level == 0) {
        in = c310_touch_global(
            self, PTO_READ, copy->from, global,
            c310_elements(dimension->size, copy->width, dimension->global_stride));
        out = c310_touch(self, PTO_WRITE, copy->to, local,
                         c310_elements(places, copy->width, dimension->local_stride));
    }
    for (uint64_t place = 0; place < places; place++) {
        bool is_padding = in_padding;
        uint64_t from = c310_source_index(dimension, place, &is_padding) * dimension->global_stride;
        uint64_t to = place * dimension->local_stride;
        if (level)
            c310_copy_dimension(self, copy, level - 1, global + from, local + to, is_padding);
        else if (is_padding && copy->pads_with_constant)
            c310_put(out + to, copy->width, 0, self->settings[C310_ND_PAD]);
        else
            memcpy(out + to, in + from, copy->width);
    }
}

static inline void c310_nddma(c310_call call, unsigned width, void *to, void *from,
                              const int64_t *sizes, c310_padding padding)
{
    c310_core *self = c310_start_op(call, false, PTO_PIPE_MTE2);
    c310_nd_copy copy = {.to = c310_place_of(self, PTO_VEC, to, C310_BLOCK_BYTES),
                         .from = from,
                         .width = width,
                         .pads_with_constant = padding.is_constant};
    c310_expect_multiple(self, "the address in GM", (int64_t)((uintptr_t)from % 64), width);
    c310_expect_bits(self, "the left padding", padding.left, 8);
    c310_expect_bits(self, "the right padding", padding.right, 8);
    for (int i = 0; i < C310_DIMENSIONS; i++) {
        uint64_t strides = self->settings[C310_ND_STRIDES + i];
        uint64_t pads = i ? self->settings[C310_ND_PAD_COUNTS] >> 16 * (i - 1)
                          : (uint64_t)(padding.left | padding.right << 8);
        c310_expect_range(self, "the size of a dimension", sizes[i], 1, (1 << 20) - 1);
        copy.dimensions[i] = (c310_dimension){(uint64_t)sizes[i], pads & 0xFF, pads >> 8 & 0xFF,
                                              c310_field(strides, 59, 20) * width,
                                              c310_field(strides, 19, 0) * width};
    }
    c310_copy_dimension(self, &copy, C310_DIMENSIONS - 1, 0, 0, false);
}

#define C310_NDDMA(name, width, to, from, sid, n0, n1, n2, n3, n4, left, right, is_constant, \
                   cache)                                                                    \
    c310_nddma(C310_CALL(name), width, to, from,                                             \
               (const int64_t[]){(int64_t)(n0), (int64_t)(n1), (int64_t)(n2), (int64_t)(n3), \
                                 (int64_t)(n4)},                                             \
               (c310_padding){(int64_t)(left), (int64_t)(right), is_constant})
#define nddma_out_to_ub_b8(...) C310_NDDMA("nddma_out_to_ub_b8", 1, __VA_ARGS__)
#define nddma_out_to_ub_b16(...) C310_NDDMA("nddma_out_to_ub_b16", 2, __VA_ARGS__)
#define nddma_out_to_ub_b32(...) C310_NDDMA("nddma_out_to_ub_b32", 4, __VA_ARGS__)

/* A matrix in GM. The stride, in bytes, separates its rows, or its columns if it is column-major.
 */
typedef struct {
    int64_t stride, rows, columns, matrix_stride;
    bool is_column_major, has_small_blocks;
} c310_matrix;

/* The last block is filled up with zeros. */
static inline void c310_copy_one_to_nz(c310_core *self, c310_place to, const uint8_t *in,
                                       const c310_matrix *matrix, unsigned width)
{
    uint64_t parameters = self->settings[C310_NZ_PARAMETERS], stride = (uint64_t)matrix->stride;
    uint64_t rows = (uint64_t)matrix->rows, row_bytes = (uint64_t)matrix->columns * width;
    uint64_t row_step = c310_field(parameters, 31, 16) * C310_BLOCK_BYTES;
    for (uint64_t first = 0; first < row_bytes; first += C310_BLOCK_BYTES) {
        uint64_t length =
            row_bytes - first < C310_BLOCK_BYTES ? row_bytes - first : C310_BLOCK_BYTES;
        uint8_t *out = c310_touch(self, PTO_WRITE, to, first * c310_field(parameters, 47, 32),
                                  c310_elements(rows, C310_BLOCK_BYTES, row_step));
        for (uint64_t row = 0; row < rows; row++, out += row_step) {
            if (length < C310_BLOCK_BYTES)
                memset(out, 0, C310_BLOCK_BYTES);
            if (!matrix->is_column_major)
                memcpy(out, in + row * stride + first, length);
            for (uint64_t at = 0; matrix->is_column_major && at < length; at += width)
                memcpy(out + at, in + (first + at) / width * stride + row * width, width);
        }
    }
}

static inline void c310_copy_to_nz(c310_call call, c310_pointer to, c310_pointer from,
                                   c310_matrix matrix)
{
    c310_core *self = c310_start_op(call, true, PTO_PIPE_MTE2);
    uint64_t parameters = self->settings[C310_NZ_PARAMETERS];
    unsigned width = c310_types[to.type].width;
    c310_place place = c310_place_of(self, PTO_MAT, to.at, C310_BLOCK_BYTES);
    c310_expect_type(self, to.type, ~C310_I64 & ~C310_ONLY(C310_VOID));
    c310_expect_operand(self, from.type, to.type);
    c310_expect_aligned(self, from);
    c310_expect_bits(self, "the row count", matrix.rows, 16);
    c310_expect_bits(self, "the column count", matrix.columns, 21);
    c310_expect_bits(self, "the stride in GM", matrix.stride, 40);
    c310_expect_bits(self, "the stride between matrices", matrix.matrix_stride, 40);
    c310_expect_range(self, "the matrix count of set_mte2_nz_para",
                      (int64_t)c310_field(parameters, 15, 0), 1, 4095);
    if (matrix.has_small_blocks)
        c310_reject(self, "the model does not have the small C0 mode");
    c310_runs read = {(uint64_t)(matrix.is_column_major ? matrix.rows : matrix.columns) * width,
                      (uint64_t)(matrix.is_column_major ? matrix.columns : matrix.rows),
                      (uint64_t)matrix.stride};
    for (uint64_t i = 0; read.length && read.count && i < c310_field(parameters, 15, 0); i++) {
        uint64_t offset = i * (uint64_t)matrix.matrix_stride;
        c310_copy_one_to_nz(self, place, c310_touch_global(self, PTO_READ, from.at, offset, read),
                            &matrix, width);
        place.address += (int64_t)c310_field(parameters, 63, 48) * C310_BLOCK_BYTES;
    }
}

#define C310_COPY_TO_NZ(name, is_column_major, to, from, sid, stride, cache, rows, columns, \
                        matrix_stride, has_small_blocks)                                    \
    c310_copy_to_nz(C310_CALL(name), C310_POINTER(to), C310_POINTER(from),                  \
                    (c310_matrix){(int64_t)(stride), (int64_t)(rows), (int64_t)(columns),   \
                                  (int64_t)(matrix_stride), is_column_major, has_small_blocks})
#define copy_gm_to_cbuf_multi_nd2nz(...) \
    C310_COPY_TO_NZ("copy_gm_to_cbuf_multi_nd2nz", false, __VA_ARGS__)
#define copy_gm_to_cbuf_multi_dn2nz(...) \
    C310_COPY_TO_NZ("copy_gm_to_cbuf_multi_dn2nz", true, __VA_ARGS__)

/* A rectangle of fractals: the first and the count along the axis on which they follow one another,
 * the same across it, and the strides across it. */
typedef struct {
    int64_t first, first_across, count, count_across, source_stride, target_stride;
} c310_window;

static inline bool c310_check_window(c310_core *self, c310_window window)
{
    c310_expect_bits(self, "a start position", window.first, 16);
    c310_expect_bits(self, "a start position", window.first_across, 16);
    c310_expect_bits(self, "a step", window.count, 8);
    c310_expect_bits(self, "a step", window.count_across, 8);
    c310_expect_bits(self, "the source stride", window.source_stride, 15);
    c310_expect_bits(self, "the destination stride", window.target_stride, 16);
    return window.count && window.count_across;
}

static inline const uint8_t *c310_read_window(c310_core *self, c310_place from, c310_window window,
                                              uint64_t fractal)
{
    uint64_t stride = (uint64_t)window.source_stride * fractal;
    return c310_touch(
        self, PTO_READ, from,
        (uint64_t)window.first_across * stride + (uint64_t)window.first * fractal,
        (c310_runs){(uint64_t)window.count * fractal, (uint64_t)window.count_across, stride});
}

static inline void c310_copy_window(c310_core *self, c310_place to, c310_place from,
                                    c310_window window, uint64_t fractal)
{
    c310_runs written = {(uint64_t)window.count * fractal, (uint64_t)window.count_across,
                         (uint64_t)window.target_stride * fractal};
    const uint8_t *in = c310_read_window(self, from, window, fractal);
    uint8_t *out = c310_touch(self, PTO_WRITE, to, 0, written);
    for (uint64_t i = 0; i < written.count; i++)
        memcpy(out + i * written.stride, in + i * (uint64_t)window.source_stride * fractal,
               written.length);
}

/* Transposes a square of elements of `bits` bits whose rows are blocks. */
static inline void c310_transpose_square(uint8_t *out, const uint8_t *in, unsigned bits)
{
    size_t side = 8 * C310_BLOCK_BYTES / bits;
    for (size_t row = 0; row < side; row++, out += C310_BLOCK_BYTES) {
        for (size_t i = 0; bits == 16 && i < side; i++) {
            out[2 * i] = in[i * C310_BLOCK_BYTES + 2 * row];
            out[2 * i + 1] = in[i * C310_BLOCK_BYTES + 2 * row + 1];
        }
        for (size_t i = 0; (bits == 8 || bits == 32) && i < side; i++)
            memcpy(out + i * bits / 8, in + i * C310_BLOCK_BYTES + row * bits / 8, bits / 8);
        for (size_t i = 0; bits == 4 && i < side; i += 2) {
            const uint8_t *pair = in + i * C310_BLOCK_BYTES + row / 2;
            size_t shift = row % 2 * 4;
            out[i / 2] = (uint8_t)((pair[0] >> shift & 15) | pair[C310_BLOCK_BYTES] >> shift << 4);
        }
    }
}

/* The result is the NZ form of the transposed rectangle. */
static inline void c310_transpose_window(c310_core *self, c310_place to, c310_place from,
                                         c310_window window, unsigned bits)
{
    uint64_t side = 8 * C310_BLOCK_BYTES / bits, square = side * C310_BLOCK_BYTES;
    c310_expect_multiple(self, "the m step", window.count, bits < 16 ? 16 / bits : 1);
    c310_expect_multiple(self, "the k step", window.count_across, bits == 32 ? 2 : 1);
    c310_runs written = {(uint64_t)window.count_across * square,
                         (uint64_t)window.count * C310_FRACTAL_ROWS / side,
                         (uint64_t)window.target_stride * C310_FRACTAL_BYTES};
    const uint8_t *in = c310_read_window(self, from, window, C310_FRACTAL_BYTES);
    uint8_t *out = c310_touch(self, PTO_WRITE, to, 0, written);
    for (uint64_t down = 0; down < written.count; down++)
        for (uint64_t across = 0; across < (uint64_t)window.count_across; across++)
            c310_transpose_square(
                out + down * written.stride + across * square,
                in + across * (uint64_t)window.source_stride * C310_FRACTAL_BYTES + down * square,
                bits);
}

static inline void c310_load_l0(c310_call call, pto_space space, bool is_4_bit, c310_pointer to,
                                c310_pointer from, c310_window window, bool transposes)
{
    c310_core *self = c310_start_op(call, true, PTO_PIPE_MTE1);
    c310_place target = c310_place_of(self, space, to.at, C310_FRACTAL_BYTES);
    c310_place source = c310_place_of(self, PTO_MAT, from.at, C310_BLOCK_BYTES);
    c310_expect_type(self, to.type,
                     is_4_bit ? C310_FP4 : C310_NUMBERS | C310_FP8 | C310_ONLY(C310_HIF8));
    c310_expect_operand(self, from.type, to.type);
    if (!c310_check_window(self, window))
        return;
    if (transposes)
        c310_transpose_window(self, target, source, window,
                              is_4_bit ? 4 : 8 * c310_types[to.type].width);
    else
        c310_copy_window(self, target, source, window, C310_FRACTAL_BYTES);
}

#define C310_WINDOW(first, first_across, count, count_across, source_stride, target_stride) \
    ((c310_window){(int64_t)(first), (int64_t)(first_across), (int64_t)(count),             \
                   (int64_t)(count_across), (int64_t)(source_stride), (int64_t)(target_stride)})
#define C310_LOAD_L0(name, space, is_4_bit, to, from, m, k, m_step, k_step, source_stride, \
                     target_stride, transposes)                                            \
    c310_load_l0(C310_CALL(name), space, is_4_bit, C310_POINTER(to), C310_POINTER(from),   \
                 C310_WINDOW(m, k, m_step, k_step, source_stride, target_stride), transposes)
#define load_cbuf_to_ca(...) C310_LOAD_L0("load_cbuf_to_ca", PTO_LEFT, false, __VA_ARGS__)
#define load_cbuf_to_cb(...) C310_LOAD_L0("load_cbuf_to_cb", PTO_RIGHT, false, __VA_ARGS__)
#define load_cbuf_to_ca_s4(...) C310_LOAD_L0("load_cbuf_to_ca_s4", PTO_LEFT, true, __VA_ARGS__)
#define load_cbuf_to_cb_s4(...) C310_LOAD_L0("load_cbuf_to_cb_s4", PTO_RIGHT, true, __VA_ARGS__)

/* A fractal of scales is a block, with two for each of 16 rows. They follow one another along K. */
static inline void c310_load_scales(c310_call call, pto_space space, int64_t address, void *from,
                                    c310_window window)
{
    c310_core *self = c310_start_op(call, true, PTO_PIPE_MTE1);
    c310_place target = c310_place_at(self, space, address, C310_BLOCK_BYTES);
    c310_place source = c310_place_of(self, PTO_MAT, from, C310_BLOCK_BYTES);
    if (c310_check_window(self, window))
        c310_copy_window(self, target, source, window, C310_BLOCK_BYTES);
}

#define C310_LOAD_SCALES(name, space, address, from, x, y, x_step, y_step, source_stride, \
                         target_stride)                                                   \
    c310_load_scales(C310_CALL(name), space, (int64_t)(address), from,                    \
                     C310_WINDOW(y, x, y_step, x_step, source_stride, target_stride))
#define load_cbuf_to_ca_mx(...) C310_LOAD_SCALES("load_cbuf_to_ca_mx", PTO_LEFT_SCALES, __VA_ARGS__)
#define load_cbuf_to_cb_mx(...) \
    C310_LOAD_SCALES("load_cbuf_to_cb_mx", PTO_RIGHT_SCALES, __VA_ARGS__)

#endif
