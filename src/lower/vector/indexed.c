/* Ops in which a pattern or the data decide where an element goes. */
#include "lower/vector/ops.h"

typedef struct {
    Axis axis;
    int64_t first, period;
} Pattern;

static Pattern pattern_of(const Op *op)
{
    return (Pattern){pattern_axis(op), pattern_first(op), pattern_period(op)};
}

static Count count_picked(Scope *s, Count all, Pattern pattern)
{
    Count picked = count_groups(s, count_less(s, all, build_index(&s->outside, pattern.first)),
                                pattern.period);
    return count_up_to(s, picked.value, picked.bound);
}

/* Columns are picked in the element type of the output, and go there densely. */
void build_pattern_gather(Scope *s, const Op *op)
{
    const Value *source = op_get(op, ROLE_A);
    Pattern pattern = pattern_of(op);
    Window dst = window_by_rows(s, op_get(op, ROLE_DST), operand_dtype(op, ROLE_DST));
    Window a = window_thinned(s, window_by_rows(s, source, dst.dtype), pattern.axis, pattern.first,
                              pattern.period);
    Count counts[] = {valid_count(s, source, AXIS_ROW), valid_count(s, source, AXIS_COL)};
    int64_t bytes = dtype_bytes(source->type->dtype);
    Value *cols = build_with(&s->outside, OP_MULI, counts[AXIS_COL].value, bytes);
    counts[AXIS_COL] =
        count_up_to(s, build_with(&s->outside, OP_DIVSI, cols, dtype_bytes(dst.dtype)),
                    counts[AXIS_COL].bound * bytes);
    counts[pattern.axis] = count_picked(s, counts[pattern.axis], pattern);
    if (pattern.axis == AXIS_COL) {
        int64_t room = window_span(s, &dst) / dtype_bytes(dst.dtype);
        counts[AXIS_COL] = count_up_to(s, counts[AXIS_COL].value, room);
        Value *whole_rows =
            build_binary(&s->outside, OP_DIVSI, build_index(&s->outside, room),
                         build_with(&s->outside, OP_MAXSI, counts[AXIS_COL].value, 1));
        counts[AXIS_ROW] =
            count_least(s, counts[AXIS_ROW], (Count){.value = whole_rows, .bound = room});
        dst = window_with(dst, dst.dtype, counts[AXIS_COL].value, 1);
    }
    copy_window(s, &dst, &a, counts[AXIS_ROW], counts[AXIS_COL]);
}

static void scatter_by_pattern(Scope *s, const Op *op, const Window *a)
{
    const Value *target = op_get(op, ROLE_DST);
    Pattern pattern = pattern_of(op);
    Window dst = window_thinned(s, window_by_rows(s, target, a->dtype), pattern.axis, pattern.first,
                                pattern.period);
    Count counts[AXIS_COUNT];
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        Count room = count_exactly(s, target->type->dims[axis]);
        counts[axis] = count_least(s, valid_count(s, op_get(op, ROLE_A), axis),
                                   axis == pattern.axis ? count_picked(s, room, pattern) : room);
    }
    build_barrier(s, BAR_VST_VST);
    copy_window(s, &dst, a, counts[AXIS_ROW], counts[AXIS_COL]);
}

void build_scatter(Scope *s, const Op *op)
{
    const Value *target = op_get(op, ROLE_DST);
    const Value *index = op_get(op, ROLE_INDEX);
    Window dst = window_of(s, target);
    Window a = window_of(s, op_get(op, ROLE_A));
    fill_window(s, &dst, lanes_padding(s, dst.dtype, PAD_ZERO),
                count_exactly(s, target->type->dims[AXIS_ROW]),
                count_exactly(s, target->type->dims[AXIS_COL]));
    if (!index) {
        scatter_by_pattern(s, op, &a);
        return;
    }
    Window indices = window_of(s, index);
    indices.dtype = dtype_integer(dtype_bits(indices.dtype), true);
    Sweep sweep;
    sweep_begin(s, &sweep, valid_count(s, index, AXIS_ROW), valid_count(s, index, AXIS_COL));
    Lanes offsets = window_load(s, &indices);
    Lanes value = window_load(s, &a);
    build_barrier(s,
                  BAR_VST_VST); /* after the zeros, and after earlier trips with the same index */
    window_scatter(s, &dst, offsets, mask_active(s), value);
    sweep_end(s, &sweep);
}

void build_block_gather(Scope *s, const Op *op)
{
    const Value *target = op_get(op, ROLE_DST);
    Window dst = window_of(s, target);
    Window a = window_of(s, op_get(op, ROLE_A));
    int64_t bytes = dtype_bytes(dst.dtype);
    Window starts = window_in_runs(s, window_by_rows(s, op_get(op, ROLE_INDEX), DTYPE_UI32),
                                   BLOCK_BYTES / bytes);
    a.dtype = dst.dtype;
    need_lane_bits(s, 32);
    Sweep sweep;
    sweep_begin(s, &sweep, valid_count(s, target, AXIS_ROW), valid_count(s, target, AXIS_COL));
    Value *start =
        reg_with(s, OP_VSHRS, window_load(s, &starts).reg, bytes == 8 ? 3 : (int)bytes / 2);
    Value *inside = reg_with(s, OP_VAND, reg_lane_numbers(s), (int)(BLOCK_BYTES / bytes) - 1);
    Lanes offsets = lanes_in(reg_binary(s, OP_VADD, start, reg_as(s, inside, DTYPE_UI32)));
    window_store(s, &dst, window_gather(s, &a, offsets, mask_active(s)));
    sweep_end(s, &sweep);
}

/* Positions count through the valid elements of the input; a row's count is in bytes. */
void build_match_gather(Scope *s, const Op *op)
{
    const Value *source = op_get(op, ROLE_A);
    const Value *target = op_get(op, ROLE_DST);
    Window a = window_of(s, source);
    Window dst = window_by_rows(s, target, target->type->dtype);
    Window counts = window_of(s, op_get(op, ROLE_DST_COUNT));
    counts = window_with(counts, counts.dtype, build_index(&s->outside, 1), 0);
    Count cols = valid_count(s, source, AXIS_COL);
    Lanes wanted = lanes_of_scalar(s, op_get(op, ROLE_SCALAR), a.dtype);
    need_lane_bits(s, 32);

    Sweep sweep;
    rows_begin(s, &sweep.rows, valid_count(s, source, AXIS_ROW));
    Value *zero = reg_constant(s, DTYPE_I32, 0);
    Value *found = zero;
    Value *first = int32_add(s, int32_multiply(s, s->row, int32_of(s, cols.value)),
                             int32_constant(s, op_integer(op, ATTR_OFFSET)));
    chunks_begin(s, &sweep.chunks, cols);
    loop_carry(s, &sweep.chunks, &found);
    Value *matches =
        lanes_compare(s, (Comparison)op_integer(op, ATTR_COMPARISON), window_load(s, &a), wanted);
    matches = mask_as(s, mask_binary(s, OP_PAND, matches, mask_active(s)), 32);
    Value *places = reg_binary(
        s, OP_VADD, MACHINE(&s->at, OP_VUSQZ, zero->type, zero, matches)->results[0], found);
    Value *fits =
        reg_compare(s, CMP_LT, places, int32_of(s, valid_count(s, target, AXIS_COL).value));
    Lanes positions =
        convert_plainly(s, lanes_in(reg_binary(s, OP_VADDS, reg_columns(s), first)), dst.dtype);
    Lanes offsets = offsets_in_row(s, &dst, places);
    window_scatter(s, &dst, offsets, mask_binary(s, OP_PAND, matches, fits), positions);
    Value *ones = reg_select(s, matches, reg_constant(s, DTYPE_I32, 1), zero);
    found = reg_binary(s, OP_VADD, found, reg_spread(s, reg_unary(s, OP_VCADD, ones)));
    loop_end(s, &sweep.chunks);
    move_to_chunk(s, cols, 0);
    Lanes bytes = lanes_in(reg_with(s, OP_VMULS, found, (double)dtype_bytes(dst.dtype)));
    window_store(s, &counts, convert_plainly(s, bytes, counts.dtype));
    loop_end(s, &sweep.rows);
}

/* What the bytes above the counted one must be: for 16-bit elements the filter has a byte for each
 * row, and for 32-bit ones a row for each byte, highest first. */
static Value *load_prefix(Scope *s, const Op *op, int byte_count)
{
    Window filter = window_repeating(window_of(s, op_get(op, ROLE_INDEX)), AXIS_COL);
    bool is_per_row = dtype_bits(operand_dtype(op, ROLE_A)) == 16;
    Value *prefix = reg_constant(s, DTYPE_UI32, 0);
    for (int i = 0; i < byte_count; i++) {
        Window one = window_from(s, filter, build_index(&s->outside, i), NULL);
        if (!is_per_row)
            one = window_repeating(one, AXIS_ROW);
        Value *byte =
            reg_with(s, OP_VAND, reg_as(s, window_load(s, &one).reg, DTYPE_UI32), UINT8_MAX);
        prefix = reg_binary(s, OP_VOR, reg_with(s, OP_VSHLS, prefix, 8), byte);
    }
    return prefix;
}

void build_histogram(Scope *s, const Op *op)
{
    enum { HALVES = 2 };
    const Value *source = op_get(op, ROLE_A);
    Window a = window_of(s, source);
    Window dst = window_of(s, op_get(op, ROLE_DST));
    Count cols = valid_count(s, source, AXIS_COL);
    int byte = (int)op_integer(op, op_attribute(op, ATTR_IS_MSB) ? ATTR_IS_MSB : ATTR_BYTE);
    a.dtype = dtype_integer(dtype_bits(a.dtype), true);
    if (cols.bound > UINT16_MAX)
        scope_refuse(s, "on more than 65535 columns");
    need_lane_bits(s, 32);

    Sweep sweep;
    rows_begin(s, &sweep.rows, valid_count(s, source, AXIS_ROW));
    move_to_chunk(s, cols, 0);
    Value *prefix = load_prefix(s, op, (int)dtype_bytes(a.dtype) - 1 - byte);
    Value *zero = reg_constant(s, DTYPE_UI16, 0);
    Value *counts[HALVES] = {zero, zero};
    chunks_begin(s, &sweep.chunks, cols);
    for (int half = 0; half < HALVES; half++)
        loop_carry(s, &sweep.chunks, &counts[half]);
    Value *upper =
        reg_with(s, OP_VSHRS, convert_plainly(s, window_load(s, &a), DTYPE_UI32).reg, 8 * byte);
    Value *counted = reg_compare(s, CMP_EQ, reg_with(s, OP_VSHRS, upper, 8), prefix);
    counted = mask_of_parts(s, mask_binary(s, OP_PAND, counted, mask_active(s)), 8);
    for (int half = 0; half < HALVES; half++)
        counts[half] = MACHINE(&s->at, OP_CHISTV2, zero->type, counts[half],
                               reg_as(s, upper, DTYPE_UI8), counted, int32_constant(s, half))
                           ->results[0];
    loop_end(s, &sweep.chunks);
    for (int half = 0; half < HALVES; half++) {
        Pair widened = reg_pair(s, OP_VINTLV, counts[half], zero);
        for (int i = 0; i < 2; i++) {
            move_to_chunk(s, count_exactly(s, HISTOGRAM_BINS), 2 * half + i);
            Lanes bins = lanes_in(reg_as(s, i ? widened.second : widened.first, DTYPE_UI32));
            window_store(s, &dst, convert_plainly(s, bins, dst.dtype));
        }
    }
    loop_end(s, &sweep.rows);
}
