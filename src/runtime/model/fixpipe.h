/* The way out of L0C: scale, then ReLU, then clip, then convert, and store in one of three
 * layouts. */
#ifndef C310_FIXPIPE_H
#define C310_FIXPIPE_H

#include "runtime/model/conversions.h"
#include "runtime/model/mad.h"

typedef enum {
    NoQuant = 0,
    F322F16 = 1,
    VQF322HIF8_PRE = 2,
    QF322HIF8_PRE = 3,
    VREQ8 = 8,
    REQ8 = 9,
    VDEQF16 = 10,
    DEQF16 = 11,
    VQF322FP8_PRE = 12,
    QF322FP8_PRE = 13,
    VQF322F32_PRE = 14,
    QF322F32_PRE = 15,
    F322BF16 = 16,
    VQF322B8_PRE = 23,
    QF322B8_PRE = 24,
    VQF322F16_PRE = 31,
    QF322F16_PRE = 32,
    VQF322BF16_PRE = 33,
    QF322BF16_PRE = 34,
    VQS322BF16_PRE = 35,
    QS322BF16_PRE = 36,
} QuantMode_t;

/* The mode with a scale for each column is the one before that with a single scale. */
static const struct {
    QuantMode_t mode;
    c310_type from;
    int to;
    bool is_scaled;
} c310_quant_modes[] = {
    {NoQuant, C310_F32, C310_ONLY(C310_F32), false},
    {NoQuant, C310_S32, C310_ONLY(C310_S32), false},
    {F322F16, C310_F32, C310_ONLY(C310_F16), false},
    {F322BF16, C310_F32, C310_BFLOAT, false},
    {QF322HIF8_PRE, C310_F32, C310_ONLY(C310_HIF8), true},
    {REQ8, C310_S32, C310_I8, true},
    {DEQF16, C310_S32, C310_ONLY(C310_F16), true},
    {QF322FP8_PRE, C310_F32, C310_ONLY(C310_E4M3), true},
    {QF322F32_PRE, C310_F32, C310_ONLY(C310_F32), true},
    {QF322B8_PRE, C310_F32, C310_I8, true},
    {QF322F16_PRE, C310_F32, C310_ONLY(C310_F16), true},
    {QF322BF16_PRE, C310_F32, C310_BFLOAT, true},
    {QS322BF16_PRE, C310_S32, C310_BFLOAT, true},
};

enum { C310_NO_RELU, C310_PLAIN_RELU, C310_ONE_SLOPE, C310_COLUMN_SLOPES };

enum { C310_ONE_CORE, C310_SPLIT_ROWS, C310_SPLIT_COLUMNS };

/* The arguments of a call. Strides are in elements, and in rows of a block of L0C. */
typedef struct {
    int64_t n, m, target_stride, source_stride, dual, subblock, clips, unit_flag, quant, relu;
    bool splits_channels, to_rows, to_columns, has_post_processing;
} c310_drain;

/* What happens to each element. */
typedef struct {
    c310_conversion conversion;
    const uint8_t *scales, *slopes; /* for each column, or NULL */
    bool is_scaled, clips;
    int64_t relu;
} c310_epilogue;

static inline const uint8_t *c310_column_parameters(c310_core *self, uint64_t address,
                                                    uint64_t bytes)
{
    return c310_touch(self, PTO_READ, c310_place_at(self, PTO_SCALING, (int64_t)address, 1), 0,
                      (c310_runs){bytes, 1, 0});
}

static inline c310_epilogue c310_epilogue_of(c310_core *self, c310_type to, c310_type from,
                                             const c310_drain *drain)
{
    uint64_t addresses = self->settings[C310_FPC], n = (uint64_t)drain->n;
    c310_epilogue epilogue = {.clips = drain->clips != 0, .relu = drain->relu};
    size_t row = 0, rows = sizeof c310_quant_modes / sizeof *c310_quant_modes;
    for (; row < rows; row++) {
        int64_t distance = (int64_t)c310_quant_modes[row].mode - drain->quant;
        if (c310_quant_modes[row].from == from && c310_is_in(to, c310_quant_modes[row].to) &&
            distance >= 0 && distance <= c310_quant_modes[row].is_scaled)
            break;
    }
    if (row == rows)
        c310_reject(self, "quantisation mode %lld does not turn %s into %s",
                    (long long)drain->quant, c310_types[from].name, c310_types[to].name);
    epilogue.is_scaled = c310_quant_modes[row].is_scaled;
    epilogue.conversion = (c310_conversion){
        .from = from,
        .to = to,
        .rounding = PTO_NEAREST_EVEN,
        .saturates =
            c310_is_integer(to) || (to != C310_F32 && !c310_ctrl(self, C310_KEEPS_INFINITY)),
        .keeps_nan = c310_ctrl(self, C310_KEEPS_NAN),
    };
    if (drain->quant != c310_quant_modes[row].mode)
        epilogue.scales = c310_column_parameters(self, c310_field(addresses, 15, 8) << 7, n * 8);
    if (drain->relu == C310_COLUMN_SLOPES)
        epilogue.slopes = c310_column_parameters(self, c310_field(addresses, 7, 0) << 6, n * 4);
    return epilogue;
}

/* Scales and slopes are f32 with ten bits of fraction. */
static inline float c310_coefficient(uint64_t bits)
{
    return (float)c310_decode(C310_F32, bits & 0xFFFFE000);
}

/* Bits 45:37 of a scale are an offset for 8-bit integers, and bit 46 says that those are signed. */
static inline uint64_t c310_finish_element(const c310_core *self, const c310_epilogue *epilogue,
                                           uint64_t bits, uint64_t column)
{
    c310_conversion how = epilogue->conversion;
    if (how.from == how.to && !epilogue->is_scaled && !epilogue->relu && !epilogue->clips)
        return bits;
    uint64_t scale =
        epilogue->scales ? c310_get(epilogue->scales, 8, column) : self->settings[C310_QUANT];
    double value = c310_decode(how.from, bits);
    if (epilogue->is_scaled)
        value = (float)value * c310_coefficient(scale);
    if (value < 0 && epilogue->relu == C310_PLAIN_RELU)
        value = 0;
    else if (value < 0 && epilogue->relu)
        value =
            (float)value * c310_coefficient(epilogue->slopes ? c310_get(epilogue->slopes, 4, column)
                                                             : self->settings[C310_RELU_ALPHA]);
    if (c310_is_in(how.to, C310_I8)) {
        int offset = (int)(c310_field(scale, 45, 37) ^ 256) - 256;
        value = c310_smaller(c310_larger(rint(value), -256), 255) + offset;
        how.to = scale >> 46 & 1 ? C310_S8 : C310_U8;
    }
    if (epilogue->clips)
        value = c310_smaller(value, c310_decode(how.to, c310_get(&self->settings[C310_CLIP],
                                                                 c310_types[how.to].width, 0)));
    return c310_convert_value(&how, value);
}

/* One matrix, or the half of one that goes to one vector core. */
typedef struct {
    const uint8_t *source;
    uint64_t rows, columns, first_column, row_step, block_step; /* steps in bytes */
    c310_place place;                                           /* of the destination, or else: */
    void *global;
    uint64_t offset;
} c310_piece;

static inline uint8_t *c310_touch_target(c310_core *self, const c310_piece *piece, uint64_t offset,
                                         c310_runs runs)
{
    if (!piece->global)
        return c310_touch(self, PTO_WRITE, piece->place, piece->offset + offset, runs);
    return c310_touch_global(self, c310_kind_of_store(self), piece->global, piece->offset + offset,
                             runs);
}

/* Stores `count` columns from `first`, with these steps in bytes from row to row and from column to
 * column. */
static inline void c310_drain_columns(c310_core *self, const c310_epilogue *epilogue,
                                      const c310_piece *piece, uint64_t first, uint64_t count,
                                      uint8_t *out, uint64_t row_step, uint64_t column_step)
{
    unsigned width = c310_types[epilogue->conversion.to].width;
    bool is_atomic = piece->global && c310_atomic_type(self) != C310_VOID;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t column = piece->first_column + first + i;
        const uint8_t *in = piece->source + column / 16 * piece->block_step + column % 16 * 4;
        uint8_t *at = out + i * column_step;
        for (uint64_t row = 0; row < piece->rows; row++, in += piece->row_step, at += row_step) {
            uint64_t bits = c310_finish_element(self, epilogue, c310_get(in, 4, 0), column);
            if (is_atomic)
                c310_store_global(self, at, &bits, width);
            else
                memcpy(at, &bits, width);
        }
    }
}

/* An NZ result has blocks of 16 columns; of 32 for bytes, and of 8 if channels are split. */
static inline void c310_drain_piece(c310_core *self, const c310_epilogue *epilogue,
                                    const c310_drain *drain, const c310_piece *piece)
{
    uint64_t width = c310_types[epilogue->conversion.to].width;
    uint64_t stride = (uint64_t)drain->target_stride * width;
    uint64_t block = drain->splits_channels ? 8 : width == 1 ? 32 : 16;
    if (drain->to_rows || drain->to_columns) {
        c310_runs runs = drain->to_rows ? (c310_runs){piece->columns * width, piece->rows, stride}
                                        : (c310_runs){piece->rows * width, piece->columns, stride};
        c310_drain_columns(self, epilogue, piece, 0, piece->columns,
                           c310_touch_target(self, piece, 0, runs), drain->to_rows ? stride : width,
                           drain->to_rows ? width : stride);
        return;
    }
    for (uint64_t first = 0; first < piece->columns; first += block) {
        uint64_t count = piece->columns - first < block ? piece->columns - first : block;
        uint64_t pitch = (block == 32 && count <= 16 ? 16 : block) * width;
        uint8_t *out =
            c310_touch_target(self, piece, first / block * stride,
                              c310_elements(piece->rows, (unsigned)(count * width), pitch));
        c310_drain_columns(self, epilogue, piece, first, count, out, pitch, width);
    }
}

static inline void c310_check_drain(c310_core *self, c310_type to, const c310_drain *drain)
{
    c310_expect_bits(self, "n", drain->n, 12);
    c310_expect_range(self, "m", drain->m, 0, drain->to_rows ? 8192 : 65535);
    c310_expect_range(self, "the destination stride", drain->target_stride, 1, UINT32_MAX);
    c310_expect_bits(self, "the source stride", drain->source_stride, 16);
    c310_expect_range(self, "the dual mode", drain->dual, 0, C310_SPLIT_COLUMNS);
    c310_expect_range(self, "the ReLU mode", drain->relu, 0, C310_COLUMN_SLOPES);
    if (drain->unit_flag)
        c310_expect_range(self, "the unit flag", drain->unit_flag, 2, 3);
    if (drain->to_rows + drain->to_columns + drain->splits_channels > 1)
        c310_reject(self, "nz2nd, nz2dn and the channel split exclude one another");
    if (drain->splits_channels && to != C310_F32)
        c310_reject(self, "only the channels of f32 can be split");
    if (drain->dual && (drain->quant || drain->relu || drain->to_columns))
        c310_reject(self, "a copy to both vector cores takes no conversion, ReLU or nz2dn");
    if (drain->dual)
        c310_expect_multiple(self, drain->dual == C310_SPLIT_ROWS ? "m" : "n",
                             drain->dual == C310_SPLIT_ROWS ? drain->m : drain->n,
                             drain->dual == C310_SPLIT_ROWS ? 2 : 32);
    if (drain->has_post_processing)
        c310_reject(self, "the model does not have the post-processing stage");
}

/* Fractals leave whole, and so do the blocks of UB that rows or columns fill. */
static inline void c310_check_drained_units(c310_core *self, pto_space space, c310_type to,
                                            const c310_drain *drain)
{
    int64_t per_block = C310_BLOCK_BYTES / c310_types[to].width;
    if (!drain->to_rows && !drain->to_columns)
        c310_expect_multiple(self, "n", drain->n, drain->splits_channels ? 8 : 16);
    else if (space == PTO_VEC)
        c310_expect_multiple(self, drain->to_rows ? "n" : "m", drain->to_rows ? drain->n : drain->m,
                             per_block);
}

static inline void c310_drain_matrix(c310_core *self, const c310_epilogue *epilogue,
                                     const c310_drain *drain, c310_piece piece)
{
    piece.rows = (uint64_t)drain->m >> (drain->dual == C310_SPLIT_ROWS);
    piece.columns = (uint64_t)drain->n >> (drain->dual == C310_SPLIT_COLUMNS);
    c310_drain_piece(self, epilogue, drain, &piece);
    if (drain->dual == C310_ONE_CORE)
        return;
    if (drain->dual == C310_SPLIT_ROWS)
        piece.source += piece.rows * piece.row_step;
    else
        piece.first_column = piece.columns;
    piece.place = c310_on_subblock(self, piece.place, 1);
    c310_drain_piece(self, epilogue, drain, &piece);
}

static inline void c310_fixpipe(c310_call call, pto_space space, c310_pointer to, c310_pointer from,
                                c310_drain drain)
{
    c310_core *self = c310_start_op(call, true, PTO_PIPE_FIX);
    c310_place source = c310_place_of(self, PTO_ACC, from.at, C310_ACC_BLOCK_BYTES);
    uint64_t matrices = drain.to_rows || drain.to_columns ? self->settings[C310_LOOP3] : 1;
    uint64_t row_stride = drain.to_columns ? c310_field(self->settings[C310_CHANNEL], 63, 48) : 1;
    c310_piece piece = {.row_step = row_stride * C310_ACC_BLOCK_BYTES,
                        .block_step = (uint64_t)drain.source_stride * C310_ACC_BLOCK_BYTES};
    c310_check_drain(self, to.type, &drain);
    c310_check_drained_units(self, space, to.type, &drain);
    if (!c310_field(matrices, 15, 0) || !row_stride)
        c310_reject(self, "it needs %s first", row_stride ? "set_loop3_para" : "set_channel_para");
    if (space == PTO_GM) {
        c310_expect_aligned(self, to);
        piece.global = to.at;
    } else {
        piece.place = c310_on_subblock(self, c310_place_of(self, space, to.at, C310_BLOCK_BYTES),
                                       drain.dual ? 0 : drain.subblock);
    }
    if (!drain.m || !drain.n)
        return;
    c310_epilogue epilogue = c310_epilogue_of(self, to.type, from.type, &drain);
    c310_runs read = {(uint64_t)(drain.m - 1) * piece.row_step + C310_ACC_BLOCK_BYTES,
                      (uint64_t)(drain.n + 15) / 16, piece.block_step};
    for (uint64_t i = 0; i < c310_field(matrices, 15, 0); i++) {
        piece.source = c310_touch(self, PTO_READ, source,
                                  i * c310_field(matrices, 31, 16) * C310_ACC_BLOCK_BYTES, read);
        piece.offset = i * c310_field(matrices, 63, 32) * c310_types[to.type].width;
        c310_drain_matrix(self, &epilogue, &drain, piece);
    }
}

#define C310_FIXPIPE(name, space, to, from, sid, n, m, target_stride, source_stride, dual,      \
                     subblock, clips, unit_flag, quant, relu, splits_channels, to_rows, p0, p1, \
                     p2, p3, p4, p5, p6, p7, p8, p9, to_columns)                                \
    c310_fixpipe(C310_CALL(name), space, C310_POINTER(to), C310_POINTER(from),                  \
                 (c310_drain){(int64_t)(n), (int64_t)(m), (int64_t)(target_stride),             \
                              (int64_t)(source_stride), (int64_t)(dual), (int64_t)(subblock),   \
                              (int64_t)(clips), (int64_t)(unit_flag), (int64_t)(quant),         \
                              (int64_t)(relu), splits_channels, to_rows, to_columns,            \
                              (p0) || (p1) || (p2) || (p3) || (p4) || (p5) || (p6) || (p7) ||   \
                                  (p8) || (p9)})
#define C310_FIXPIPE_CACHED(name, space, to, from, sid, n, m, target_stride, source_stride, cache, \
                            ...)                                                                   \
    C310_FIXPIPE(name, space, to, from, sid, n, m, target_stride, source_stride, 0, 0, __VA_ARGS__)
#define copy_matrix_cc_to_gm(...) C310_FIXPIPE_CACHED("copy_matrix_cc_to_gm", PTO_GM, __VA_ARGS__)
#define copy_matrix_cc_to_cbuf(...) \
    C310_FIXPIPE_CACHED("copy_matrix_cc_to_cbuf", PTO_MAT, __VA_ARGS__)
#define copy_matrix_cc_to_ub(...) C310_FIXPIPE("copy_matrix_cc_to_ub", PTO_VEC, __VA_ARGS__)

#endif
