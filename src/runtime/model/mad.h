/* The matrix product. It has no strides: A is the NZ form of m by k and B that of n by k, both with
 * their rows rounded up to whole fractals, and so is the result, in blocks of 16 columns.
 *
 * The machine promises no order of additions. Here each sum runs along k, in f32. */
#ifndef C310_MAD_H
#define C310_MAD_H

#include "runtime/model/layouts.h"

enum { C310_SCALE_GROUP = 32, C310_ACC_BLOCK_BYTES = 64 };

typedef struct {
    int64_t m, k, n, unit_flag;
    bool is_never_vector, starts_from_bias, starts_from_zero;
} c310_product;

/* A or B. A vector is a single plain row, and so are its scales. */
typedef struct {
    const uint8_t *bytes, *scales;
    c310_type type;
    uint64_t rows, stored_rows;
} c310_factor;

static inline uint64_t c310_row_bytes(c310_type type, uint64_t k)
{
    return c310_round_up(c310_is_in(type, C310_FP4) ? (k + 1) / 2 : k * c310_types[type].width,
                         C310_BLOCK_BYTES);
}

static inline c310_factor c310_read_factor(c310_core *self, pto_space space, c310_pointer pointer,
                                           uint64_t rows, uint64_t k, bool is_vector,
                                           bool is_scaled)
{
    bool is_scaled_fp8 = is_scaled && c310_is_in(pointer.type, C310_FP8);
    c310_place place =
        c310_place_of(self, space, pointer.at, (is_scaled_fp8 ? 2U : 1U) * C310_FRACTAL_BYTES);
    c310_factor factor = {NULL, NULL, pointer.type, rows,
                          is_vector ? 1 : c310_round_up(rows, C310_FRACTAL_ROWS)};
    c310_runs runs = {factor.stored_rows * c310_row_bytes(pointer.type, k), 1, 0};
    factor.bytes = c310_touch(self, PTO_READ, place, 0, runs);
    if (c310_is_in(factor.type, C310_ONLY(C310_E4M3) | C310_ONLY(C310_HIF8)) && !is_scaled)
        factor.type = c310_ctrl(self, C310_READS_HIF8) ? C310_HIF8 : factor.type;
    if (!is_scaled)
        return factor;
    place = c310_place_at(self, space == PTO_LEFT ? PTO_LEFT_SCALES : PTO_RIGHT_SCALES,
                          place.address / 16, 1);
    runs.length = factor.stored_rows * c310_round_up(k, 64) / C310_SCALE_GROUP;
    factor.scales = c310_touch(self, PTO_READ, place, 0, runs);
    return factor;
}

static inline float c310_scale_of(const c310_factor *factor, uint64_t row, uint64_t at, uint64_t k)
{
    uint64_t group = at / C310_SCALE_GROUP, fractal = row / 16 * ((k + 63) / 64) + group / 2;
    uint64_t index = fractal * C310_BLOCK_BYTES + row % 16 * 2 + group % 2;
    return (float)c310_decode(C310_E8M0, factor->scales[factor->stored_rows == 1 ? group : index]);
}

/* Saturation applies to what is read, and HF32 keeps ten bits of an f32's fraction. */
static inline float c310_factor_value(const c310_core *self, c310_type type, uint64_t bits)
{
    double value = c310_decode(type, bits);
    if (!isfinite(value))
        return (float)(c310_ctrl(self, C310_KEEPS_INFINITY) ? value : c310_saturate(type, value));
    if (type != C310_F32 || !c310_ctrl(self, C310_HF32))
        return (float)value;
    pto_rounding mode = c310_ctrl(self, C310_HF32_TIES_AWAY) ? PTO_NEAREST_AWAY : PTO_NEAREST_EVEN;
    return (float)c310_decode(type, pto_round_bits(bits, 13, false, mode) << 13);
}

/* Reads the elements of one block, `step` apart in `out`. Ordinary values take the short way. */
static inline void c310_read_block(const c310_core *self, c310_type type, const uint8_t *in,
                                   float *out, size_t count, size_t step)
{
    bool is_plain_f32 = type == C310_F32 && !(self->settings[C310_CTRL] >> C310_HF32 & 1);
    for (size_t i = 0; i < count; i++, out += step) {
        c310_single single = {0};
        if (type == C310_BF16 || type == C310_F16)
            single.bits = in[2 * i] | (uint32_t)in[2 * i + 1] << 8;
        if (type == C310_S8) {
            *out = (int8_t)in[i];
        } else if (type == C310_BF16 && (single.bits & 0x7F80) != 0x7F80) {
            single.bits <<= 16;
            *out = single.value;
        } else if (type == C310_F16 && (single.bits & 0x7C00) != 0x7C00) {
            single.bits = (single.bits & 0x8000) << 16 | (single.bits & 0x7FFF) << 13;
            *out = single.value * 0x1p112F;
        } else if (is_plain_f32 && (in[4 * i + 3] & 0x7F) != 0x7F) {
            memcpy(out, in + 4 * i, sizeof *out);
        } else if (c310_is_in(type, C310_FP4)) {
            *out = c310_factor_value(self, type, in[i / 2] >> i % 2 * 4 & 15);
        } else {
            *out = c310_factor_value(self, type, c310_get(in, c310_types[type].width, i));
        }
    }
}

/* Element `at` of a row goes to out[at * step]. */
static inline void c310_read_row(const c310_core *self, const c310_factor *factor, uint64_t row,
                                 uint64_t k, float *out, size_t step)
{
    uint64_t per_block =
        c310_is_in(factor->type, C310_FP4) ? 64 : C310_BLOCK_BYTES / c310_types[factor->type].width;
    const uint8_t *in = factor->bytes + row * C310_BLOCK_BYTES;
    for (uint64_t at = 0; at < k; at += per_block, in += factor->stored_rows * C310_BLOCK_BYTES)
        c310_read_block(self, factor->type, in, out + at * step,
                        k - at < per_block ? k - at : per_block, step);
    for (uint64_t at = 0; factor->scales && at < k; at++)
        out[at * step] *= c310_scale_of(factor, row, at, k);
}

#define C310_FOUR_TIMES(step, from) step(from) step((from) + 1) step((from) + 2) step((from) + 3)
#define C310_ADD_PRODUCT(j) sums[j] += x * b[j];

/* One row of A by 16 columns of B. Unrolled by hand, since kernels are built without optimisation.
 */
static inline void c310_add_products(void *row, const float *a, const float *b, size_t k)
{
    float sums[16];
    memcpy(sums, row, sizeof sums);
    for (const float *end = a + k; a < end; b += 16) {
        float x = *a++;
        C310_FOUR_TIMES(C310_ADD_PRODUCT, 0)
        C310_FOUR_TIMES(C310_ADD_PRODUCT, 4)
        C310_FOUR_TIMES(C310_ADD_PRODUCT, 8)
        C310_FOUR_TIMES(C310_ADD_PRODUCT, 12)
    }
    memcpy(row, sums, sizeof sums);
}

/* 1024 products of s8 add up exactly in f32. */
static inline void c310_add_integer_products(void *row, const float *a, const float *b, size_t k)
{
    enum { EXACT = 1024 };
    for (size_t at = 0; at < k; at += EXACT) {
        float sums[16] = {0};
        c310_add_products(sums, a + at, b + at * 16, k - at < EXACT ? k - at : EXACT);
        for (unsigned j = 0; j < 16; j++)
            c310_put(row, 4, j, c310_get(row, 4, j) + (uint64_t)(int64_t)sums[j]);
    }
}

static inline void c310_saturate_row(uint8_t *row)
{
    for (size_t j = 0; j < 16; j++) {
        if ((row[4 * j + 3] & 0x7F) != 0x7F)
            continue;
        double value = c310_saturate(C310_F32, c310_decode(C310_F32, c310_get(row, 4, j)));
        c310_put(row, 4, j, c310_float_scalar(value).bits);
    }
}

/* `out` is the first block of the result; `bias` is NULL unless the sums start from it. */
static inline void c310_multiply(c310_core *self, uint8_t *out, const c310_factor *a,
                                 const c310_factor *b, const uint8_t *bias, c310_product product)
{
    uint64_t k = (uint64_t)product.k;
    float *left = c310_allocated(self, calloc((a->rows + 16) * k, sizeof *left));
    float *right = left + a->rows * k;
    for (uint64_t row = 0; row < a->rows; row++)
        c310_read_row(self, a, row, k, left + row * k, 1);
    for (uint64_t first = 0; first < b->stored_rows; first += 16) {
        uint8_t *sums = out + first * c310_round_up(a->rows, C310_FRACTAL_ROWS) * 4;
        for (uint64_t column = 0; column < 16; column++)
            c310_read_row(self, b, first + column, k, right + column, 16);
        for (uint64_t row = 0; row < a->rows; row++, sums += C310_ACC_BLOCK_BYTES) {
            if (product.starts_from_zero)
                memset(sums, 0, C310_ACC_BLOCK_BYTES);
            else if (bias)
                memcpy(sums, bias + first * 4, C310_ACC_BLOCK_BYTES);
            (a->type == C310_S8 ? c310_add_integer_products
                                : c310_add_products)(sums, left + row * k, right, k);
            if (a->type != C310_S8 && !c310_ctrl(self, C310_KEEPS_INFINITY))
                c310_saturate_row(sums);
        }
    }
    free(left);
}

static inline void c310_check_product(c310_core *self, bool is_scaled, c310_type c, c310_type a,
                                      c310_type b, c310_product product)
{
    int plain = C310_FLOATS | C310_BFLOAT | C310_ONLY(C310_S8) | C310_ONLY(C310_HIF8);
    int family = c310_is_in(a, C310_FP8) ? C310_FP8 : c310_is_in(a, C310_FP4) ? C310_FP4 : 0;
    c310_expect_type(self, a, C310_FP8 | (is_scaled ? C310_FP4 : plain));
    c310_expect_operand(self, c310_is_in(b, family) ? a : b, a);
    c310_expect_operand(self, c, a == C310_S8 ? C310_S32 : C310_F32);
    c310_expect_bits(self, "m", product.m, 12);
    c310_expect_bits(self, "k", product.k, 12);
    c310_expect_bits(self, "n", product.n, 12);
    if (product.unit_flag)
        c310_expect_range(self, "the unit flag", product.unit_flag, 2, 3);
}

static inline void c310_log_product(c310_core *self, c310_type type, uint64_t fractals, uint64_t k)
{
    uint64_t per_cycle = type == C310_F32             ? (c310_ctrl(self, C310_HF32) ? 8 : 1)
                         : c310_is_in(type, C310_FP4) ? 64
                                                      : C310_BLOCK_BYTES / c310_types[type].width;
    PTO_LOG(self->core, .kind = PTO_WORK, .id = PTO_MATRIX_FRACTALS, .count = fractals);
    PTO_LOG(self->core, .kind = PTO_WORK, .id = PTO_MATRIX_CYCLES,
            .count = fractals * ((k + per_cycle - 1) / per_cycle));
}

static inline void c310_mad(c310_call call, bool is_scaled, c310_pointer c, c310_pointer a,
                            c310_pointer b, c310_product product)
{
    c310_core *self = c310_start_op(call, true, PTO_PIPE_M);
    uint64_t m = (uint64_t)product.m, k = (uint64_t)product.k, n = (uint64_t)product.n;
    int64_t bias_address = (int64_t)self->bias_address;
    const uint8_t *bias = NULL;
    self->bias_address = 0;
    c310_check_product(self, is_scaled, c.type, a.type, b.type, product);
    if (!m || !k || !n)
        return;
    c310_factor left =
        c310_read_factor(self, PTO_LEFT, a, m, k, m == 1 && !product.is_never_vector, is_scaled);
    c310_factor right = c310_read_factor(self, PTO_RIGHT, b, n, k, false, is_scaled);
    c310_place place = c310_place_of(self, PTO_ACC, c.at, C310_ACC_BLOCK_BYTES);
    uint64_t fractals = c310_round_up(m, 16) / 16 * right.stored_rows / 16;
    c310_runs runs = {fractals * 16 * C310_ACC_BLOCK_BYTES, 1, 0};
    if (product.starts_from_bias && !product.starts_from_zero)
        bias = c310_touch(self, PTO_READ, c310_place_at(self, PTO_BIAS, bias_address, 64), 0,
                          (c310_runs){right.stored_rows * 4, 1, 0});
    else if (!product.starts_from_zero)
        c310_touch(self, PTO_READ, place, 0, runs);
    c310_multiply(self, c310_touch(self, PTO_WRITE, place, 0, runs), &left, &right, bias, product);
    c310_log_product(self, a.type, fractals, k);
}

#define C310_MAD(name, is_scaled, c, a, b, m, k, n, unit_flag, is_never_vector, from_bias,  \
                 from_zero)                                                                 \
    c310_mad(C310_CALL(name), is_scaled, C310_POINTER(c), C310_POINTER(a), C310_POINTER(b), \
             (c310_product){(int64_t)(m), (int64_t)(k), (int64_t)(n), (int64_t)(unit_flag), \
                            is_never_vector, from_bias, from_zero})
#define mad(...) C310_MAD("mad", false, __VA_ARGS__)
#define mad_mx(...) C310_MAD("mad_mx", true, __VA_ARGS__)

/* On the machine the bias address rides in the high half of the pointer to the result. */
static inline void *c310_with_bias(c310_call call, void *result, uint64_t address)
{
    c310_on_core(call, true)->bias_address = address;
    return result;
}

#endif
