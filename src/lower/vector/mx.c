/* Quantisation to MX floats, which share an exponent in groups of 32, and the order in which a
 * matrix product wants those exponents. All of it is done in f32. */
#include <math.h>

#include "lower/vector/ops.h"

enum { NAN_CODE = 255, BOX_LINES = 16, MAX_HALVES = 2 };

typedef struct {
    const Op *op;
    DType narrow;
    int halves;       /* the numbers in an element of the output, and so in a lane */
    Count rows, cols; /* of the input */
    Window a[MAX_HALVES], dst;
} Quantiser;

static bool groups_along_rows(const Op *op)
{
    return op_integer(op, ATTR_GROUP_AXIS) == GROUP_AXIS1;
}

/* A tile with an element for each group. One of a single row lists them all, row after row. */
static Window groups_window(Scope *s, const Value *tile, Count cols)
{
    Window window = window_by_rows(s, tile, tile->type->dtype);
    return tile->type->dims[AXIS_ROW] > 1 ? window
                                          : window_with(window, window.dtype, cols.value, 1);
}

/* The same, with each two groups of a column side by side. */
static Window paired_groups_window(Scope *s, const Value *tile, Count cols)
{
    Window window = groups_window(s, tile, count_times(s, cols, 2));
    int64_t pitch = window.strides[AXIS_ROW].step;
    if (pitch == DYNAMIC)
        scope_refuse(s, "with interleaved exponents whose pitch is chosen at run time");
    window.strides[AXIS_ROW] = (Stride){1, 2, pitch, .origin = build_index(&s->outside, 0)};
    window.strides[AXIS_COL].step = 2;
    return window;
}

static Count half_cols(Scope *s, const Quantiser *q, int half)
{
    return count_groups(s, count_less(s, q->cols, build_index(&s->outside, half)), q->halves);
}

/* Zero past the end of the row. */
static Value *load_half(Scope *s, const Quantiser *q, int half)
{
    Lanes value = convert_plainly(s, window_load(s, &q->a[half]), DTYPE_F32);
    Value *is_valid = half ? mask_columns_below(s, half_cols(s, q, half)) : mask_active(s);
    return lanes_select(s, is_valid, value, lanes_of_number(s, DTYPE_F32, 0)).reg;
}

/* As integers, magnitudes keep their order, and NaN is above all. */
static Value *magnitude_bits(Scope *s, Value *a)
{
    return reg_as(s, reg_unary(s, OP_VABS, a), DTYPE_I32);
}

typedef struct {
    Value *largest, *code, *factor;
} Shared;

static Shared share_exponent(Scope *s, const Quantiser *q, Value *largest_bits)
{
    double top = q->narrow == DTYPE_E4M3     ? 448
                 : q->narrow == DTYPE_E5M2   ? 57344
                 : q->narrow == DTYPE_E2M1X2 ? 6
                                             : 1.75;
    Shared shared = {.largest = reg_as(s, largest_bits, DTYPE_F32)};
    if (op_integer(q->op, ATTR_SCALE_ALGORITHM) == SCALE_NV) {
        Value *ratio = reg_as(s, precise_divide(s, shared.largest, reg_constant(s, DTYPE_F32, top)),
                              DTYPE_I32);
        Value *code = reg_with(s, OP_VSHRS, reg_with(s, OP_VADDS, ratio, (1 << FRACTION_BITS) - 1),
                               FRACTION_BITS);
        Value *is_least = reg_compare_with(s, CMP_LE, ratio, 1 << (FRACTION_BITS - 1));
        shared.code = reg_select(s, is_least, reg_constant(s, DTYPE_I32, 0), code);
    } else {
        Value *exponent = reg_with(s, OP_VSHRS, largest_bits, FRACTION_BITS);
        shared.code = reg_with(s, OP_VMAXS, reg_with(s, OP_VADDS, exponent, -ilogb(top)), 0);
    }
    Value *inverse = reg_with(s, OP_VADDS, reg_unary(s, OP_VNEG, shared.code), BIAS);
    Value *factor = scale_by_power(s, reg_constant(s, DTYPE_F32, 1), inverse);
    Value *is_finite = reg_compare_with(s, CMP_LT, shared.largest, INFINITY);
    shared.factor = reg_select(s, is_finite, factor, reg_constant(s, DTYPE_F32, NAN));
    shared.code = reg_select(s, is_finite, shared.code, reg_constant(s, DTYPE_I32, NAN_CODE));
    return shared;
}

/* To bf16, rounded to odd, in the upper half of the lane; NaN becomes 0, as on saturation. */
static Value *upper_bf16(Scope *s, Value *a)
{
    Value *bits = reg_unsigned(
        s, reg_select(s, reg_compare(s, CMP_EQ, a, a), a, reg_constant(s, DTYPE_F32, 0)));
    Value *sticky = reg_with(s, OP_VADDS, reg_with(s, OP_VAND, bits, UINT16_MAX), UINT16_MAX);
    return reg_with(s, OP_VAND, reg_binary(s, OP_VOR, bits, sticky), 0xFFFF0000);
}

static void store_scaled(Scope *s, const Quantiser *q, Value *const *values, const Shared *shared)
{
    Lanes scaled = lanes_in(reg_binary(s, OP_VMUL, values[0], shared[0].factor));
    if (q->halves > 1) {
        Value *low = reg_with(s, OP_VSHRS, upper_bf16(s, scaled.reg), 16);
        Value *high = upper_bf16(s, reg_binary(s, OP_VMUL, values[1], shared[1].factor));
        scaled = (Lanes){.dtype = DTYPE_BF16X2, .reg = reg_binary(s, OP_VOR, low, high)};
    }
    window_store(s, &q->dst, convert(s, scaled, q->narrow, ROUND_RINT, true));
}

/* Lanes stand for the groups from `half` on, or if that is negative, for their elements. */
static void store_shared(Scope *s, const Quantiser *q, const Shared *shared, int half, Value *mask)
{
    static const Role roles[] = {ROLE_DST_EXPONENT, ROLE_DST_MAX, ROLE_DST_SCALE};
    Value *const values[] = {shared->code, shared->largest, shared->factor};
    Value *active = mask_active(s);
    s->active = mask;
    for (size_t i = 0; i < COUNT_OF(roles); i++) {
        const Value *tile = op_get(q->op, roles[i]);
        Window window =
            i == 0 && half >= 0 && op_integer(q->op, ATTR_INTERLEAVE)
                ? paired_groups_window(s, tile, q->cols)
                : groups_window(s, tile, half < 0 ? count_groups(s, q->cols, MX_GROUP) : q->cols);
        window = half < 0 ? window_in_runs(s, window, MX_GROUP / q->halves)
                          : window_thinned(s, window, AXIS_COL, half, q->halves);
        window.dtype = i == 0 ? DTYPE_UI8 : window.dtype;
        window_store(s, &window, convert_plainly(s, lanes_in(values[i]), window.dtype));
    }
    s->active = active;
}

static void quantise_along_rows(Scope *s, const Quantiser *q)
{
    int group_lanes = MX_GROUP / q->halves;
    Sweep sweep;
    sweep_begin(s, &sweep, q->rows, half_cols(s, q, 0));
    Value *values[MAX_HALVES] = {load_half(s, q, 0)};
    Value *largest = magnitude_bits(s, values[0]);
    if (q->halves > 1) {
        values[1] = load_half(s, q, 1);
        largest = reg_binary(s, OP_VMAX, largest, magnitude_bits(s, values[1]));
    }
    Value *lanes = reg_as(s, reg_lane_numbers(s), DTYPE_UI32);
    for (int apart = 1; apart < group_lanes; apart *= 2) {
        Op *partner =
            MACHINE(&s->at, OP_VSELR, largest->type, largest, reg_with(s, OP_VXOR, lanes, apart));
        largest = reg_binary(s, OP_VMAX, largest, partner->results[0]);
    }
    Shared shared = share_exponent(s, q, largest);
    store_scaled(s, q, values, (const Shared[]){shared, shared});
    Value *leads = reg_compare_with(s, CMP_EQ, reg_with(s, OP_VAND, lanes, group_lanes - 1), 0);
    store_shared(s, q, &shared, -1, mask_binary(s, OP_PAND, leads, mask_active(s)));
    sweep_end(s, &sweep);
}

static void group_rows_begin(Scope *s, Loop *loop, Value *group, Count height)
{
    Value *first = int32_multiply(s, group, int32_constant(s, MX_GROUP));
    loop_begin(s, loop, height);
    s->row = int32_add(s, first, loop->index);
}

/* Groups of this height, from group `first` on. */
static void quantise_down_columns(Scope *s, const Quantiser *q, Value *first, Count groups,
                                  Count height)
{
    if (groups.bound == 0)
        return;
    Sweep sweep;
    sweep_begin(s, &sweep, groups, half_cols(s, q, 0));
    Value *group = int32_add(s, s->row, int32_of(s, first));
    mask_active(s); /* It outlives the inner loops. */
    Shared shared[MAX_HALVES] = {{0}};
    Loop rows;
    for (int half = 0; half < q->halves; half++) {
        Value *largest = reg_constant(s, DTYPE_I32, 0);
        group_rows_begin(s, &rows, group, height);
        loop_carry(s, &rows, &largest);
        largest = reg_binary(s, OP_VMAX, largest, magnitude_bits(s, load_half(s, q, half)));
        loop_end(s, &rows);
        shared[half] = share_exponent(s, q, largest);
        s->row = group;
        store_shared(s, q, &shared[half], half,
                     half ? mask_columns_below(s, half_cols(s, q, half)) : mask_active(s));
    }
    group_rows_begin(s, &rows, group, height);
    Value *values[MAX_HALVES] = {0};
    for (int half = 0; half < q->halves; half++)
        values[half] = load_half(s, q, half);
    store_scaled(s, q, values, shared);
    loop_end(s, &rows);
    sweep_end(s, &sweep);
}

/* Boxes of 16 lines by 2 groups, filled up with zeros. */
static void box_exponents(Scope *s, const Op *op, const Value *source, const Value *target,
                          Count lines, Count groups)
{
    Window a = groups_window(s, source, groups_along_rows(op) ? groups : lines);
    if (!groups_along_rows(op))
        a = window_transposed(a);
    Count width = count_times(s, count_groups(s, groups, 2), BLOCK_BYTES);
    Window dst = window_with(window_of(s, target), a.dtype, width.value, 1);
    need_lane_bits(s, 32);
    Sweep sweep;
    sweep_begin(s, &sweep, count_groups(s, lines, BOX_LINES), width);
    Value *columns = reg_columns(s);
    Value *line = reg_with(s, OP_VAND, reg_with(s, OP_VSHRS, columns, 1), BOX_LINES - 1);
    line = reg_binary(s, OP_VADDS, line, int32_multiply(s, s->row, int32_constant(s, BOX_LINES)));
    Value *group = reg_with(s, OP_VMULS, reg_with(s, OP_VSHRS, columns, 5), 2);
    group = reg_binary(s, OP_VADD, group, reg_with(s, OP_VAND, columns, 1));
    Value *exists = reg_compare(s, CMP_LT, line, int32_of(s, lines.value));
    exists =
        mask_binary(s, OP_PAND, exists, reg_compare(s, CMP_LT, group, int32_of(s, groups.value)));
    Value *offsets = reg_binary(s, OP_VMULS, line, step_as_int32(s, &a.strides[AXIS_ROW]));
    offsets = reg_binary(s, OP_VADD, offsets,
                         reg_binary(s, OP_VMULS, group, step_as_int32(s, &a.strides[AXIS_COL])));
    window_store(s, &dst, window_gather(s, &a, lanes_in(offsets), exists));
    sweep_end(s, &sweep);
}

void build_mx_boxes(Scope *s, const Op *op)
{
    const Value *source = op_get(op, ROLE_A);
    const Value *target = op_get(op, ROLE_DST);
    if (groups_along_rows(op))
        box_exponents(s, op, source, target, valid_count(s, target, AXIS_ROW),
                      valid_count(s, target, AXIS_COL));
    else
        box_exponents(s, op, source, target, valid_count(s, source, AXIS_COL),
                      valid_count(s, source, AXIS_ROW));
}

static Quantiser quantiser_of(Scope *s, const Op *op)
{
    const Value *source = op_get(op, ROLE_A);
    Quantiser q = {.op = op,
                   .narrow = operand_dtype(op, ROLE_DST),
                   .halves = op_integer(op, ATTR_QUANT_TYPE) == QUANT_MXFP4 ? 2 : 1,
                   .rows = valid_count(s, source, AXIS_ROW),
                   .cols = valid_count(s, source, AXIS_COL),
                   .dst = window_of(s, op_get(op, ROLE_DST))};
    if (!dtype_in(q.narrow, DT(E5M2) | DT(E1M2X2)))
        q.narrow = q.halves > 1 ? DTYPE_E2M1X2 : DTYPE_E4M3;
    q.dst.dtype = q.narrow;
    for (int half = 0; half < q.halves; half++)
        q.a[half] = window_thinned(s, window_by_rows(s, source, source->type->dtype), AXIS_COL,
                                   half, q.halves);
    return q;
}

void build_mx_quantise(Scope *s, const Op *op)
{
    Quantiser q = quantiser_of(s, op);
    bool along_rows = groups_along_rows(op);
    need_lane_bits(s, 32);
    if (along_rows) {
        quantise_along_rows(s, &q);
    } else {
        Count whole =
            count_up_to(s, build_with(&s->outside, OP_DIVSI, q.rows.value, MX_GROUP), q.rows.bound);
        Count rest =
            count_up_to(s, build_with(&s->outside, OP_REMSI, q.rows.value, MX_GROUP), MX_GROUP);
        quantise_down_columns(s, &q, build_index(&s->outside, 0), whole,
                              count_exactly(s, MX_GROUP));
        quantise_down_columns(s, &q, whole.value, count_up_to(s, rest.value, 1), rest);
    }
    const Value *boxed = op_get(op, ROLE_DST_EXPONENT_ZZ);
    if (boxed) {
        build_barrier(s, BAR_VST_VLD);
        box_exponents(s, op, op_get(op, ROLE_DST_EXPONENT), boxed, along_rows ? q.rows : q.cols,
                      count_groups(s, along_rows ? q.cols : q.rows, MX_GROUP));
    }
}
