/* Ops whose output is several rectangles, each with a rule of its own. */
#include <float.h>

#include "lower/vector/ops.h"

/* What one side of a partial op has within the output. */
typedef struct {
    Window values, indices;
    Count rows, cols;
} Side;

static Side side_of(Scope *s, const Op *op, Role values, Role indices)
{
    const Value *tile = op_get(op, values);
    const Value *dst = op_get(op, ROLE_DST);
    Side side = {
        .values = window_of(s, tile),
        .rows = count_least(s, valid_count(s, tile, AXIS_ROW), valid_count(s, dst, AXIS_ROW)),
        .cols = count_least(s, valid_count(s, tile, AXIS_COL), valid_count(s, dst, AXIS_COL))};
    if (op_get(op, indices))
        side.indices = window_of(s, op_get(op, indices));
    return side;
}

static Lanes where_neither(Scope *s, Operation operation, DType dtype)
{
    if (operation == DO_ADD || operation == DO_MUL)
        return lanes_of_number(s, dtype, operation == DO_MUL);
    bool rises = operation == DO_MAX || operation == DO_ARGMAX;
    if (dtype_is_integer(dtype))
        return lanes_padding(s, dtype, rises ? PAD_MIN : PAD_MAX);
    double largest = dtype_decode(dtype, dtype_encode(dtype, (double)FLT_MAX * 2) - 1);
    return lanes_of_number(s, dtype, rises ? -largest : largest);
}

/* A value, its index if the op has those, and the lanes in which they are valid. */
typedef struct {
    Lanes value, index;
    Value *is_valid;
} Entry;

static Entry load_entry(Scope *s, const Side *side)
{
    Entry entry = {.value = window_load(s, &side->values)};
    if (side->indices.address)
        entry.index = window_load(s, &side->indices);
    entry.is_valid = side->cols.value == s->cols.value ? s->all : mask_columns_below(s, side->cols);
    return entry;
}

static Entry merge_entries(Scope *s, Operation operation, Entry a, Entry b)
{
    Value *in_both = mask_binary(s, OP_PAND, a.is_valid, b.is_valid);
    Entry merged = {.is_valid = s->all};
    if (a.is_valid != s->all && b.is_valid != s->all)
        merged.is_valid = mask_binary(s, OP_POR, a.is_valid, b.is_valid);
    if (!a.index.reg) {
        Lanes alone = lanes_select(s, a.is_valid, a.value, b.value);
        merged.value = lanes_select(s, in_both, compute(s, operation, a.value, b.value), alone);
        return merged;
    }
    Value *wins = lanes_compare(s, operation == DO_ARGMAX ? CMP_GT : CMP_LT, a.value, b.value);
    Value *takes_a =
        mask_binary(s, OP_PAND, a.is_valid, mask_binary(s, OP_POR, wins, mask_not(s, b.is_valid)));
    merged.value = lanes_select(s, takes_a, a.value, b.value);
    merged.index = lanes_select(s, takes_a, a.index, b.index);
    return merged;
}

static Side side_from(Scope *s, Side side, Value *row)
{
    side.values = window_from(s, side.values, row, NULL);
    if (side.indices.address)
        side.indices = window_from(s, side.indices, row, NULL);
    return side;
}

/* The rows from `first` up to those of `a`, where `b` has them too unless it is NULL. */
static void build_band(Scope *s, const Op *op, Value *first, const Side *a, const Side *b)
{
    Operation operation = op_info(op)->operation;
    Side dst = side_from(s, side_of(s, op, ROLE_DST, ROLE_DST_INDEX), first);
    Side band = side_from(s, *a, first);
    Count rows = count_less(s, b ? count_least(s, a->rows, b->rows) : a->rows, first);
    if (rows.bound == 0)
        return;
    Sweep sweep;
    sweep_begin(s, &sweep, rows, dst.cols);
    Entry entry = load_entry(s, &band);
    if (b)
        entry = merge_entries(s, operation, entry, load_entry(s, b));
    Lanes value =
        lanes_select(s, entry.is_valid, entry.value, where_neither(s, operation, dst.values.dtype));
    if (entry.index.reg && overwrites_input(s, op))
        build_barrier(s, BAR_VLD_VST);
    window_store(s, &dst.values, value);
    if (entry.index.reg)
        window_store(s, &dst.indices, entry.index);
    sweep_end(s, &sweep);
}

void build_partial(Scope *s, const Op *op)
{
    Side a = side_of(s, op, ROLE_A, ROLE_A_INDEX);
    Side b = side_of(s, op, ROLE_B, ROLE_B_INDEX);
    Side dst = side_of(s, op, ROLE_DST, ROLE_NONE);
    build_band(s, op, build_index(&s->outside, 0), &a, &b);
    build_band(s, op, b.rows.value, &a, NULL);
    build_band(s, op, a.rows.value, &b, NULL);
    Value *covered = build_binary(&s->outside, OP_MAXSI, a.rows.value, b.rows.value);
    Window rest = window_from(s, dst.values, covered, NULL);
    fill_window(s, &rest, where_neither(s, op_info(op)->operation, rest.dtype),
                count_less(s, dst.rows, covered), dst.cols);
}

/* With fewer valid rows than the output has; otherwise it is a step. */
void build_fill_pad(Scope *s, const Op *op)
{
    const Value *source = op_get(op, ROLE_A);
    const Value *target = op_get(op, ROLE_DST);
    Window a = window_of(s, source);
    Window dst = window_of(s, target);
    Count rows = count_exactly(s, target->type->dims[AXIS_ROW]);
    Count cols = count_exactly(s, target->type->dims[AXIS_COL]);
    Count valid_rows = count_least(s, valid_count(s, source, AXIS_ROW), rows);
    Spot from = tile_spot(s->placements, source);
    Spot to = tile_spot(s->placements, target);
    bool is_in_place = spots_start_together(&from, &to) && from.pitch == to.pitch;
    bool trails = !is_in_place && spots_overlap(&from, &to);

    Sweep sweep;
    sweep_begin(s, &sweep, valid_rows, cols);
    Value *is_valid = mask_columns_below(s, valid_count(s, source, AXIS_COL));
    Lanes value = window_load(s, &a);
    if (trails)
        build_barrier(s, BAR_VLD_VST);
    window_store(s, &dst, lanes_select(s, is_valid, value, padding_of(s, op)));
    sweep_end(s, &sweep);
    Window rest = window_from(s, dst, valid_rows.value, NULL);
    fill_window(s, &rest, padding_of(s, op), count_less(s, rows, valid_rows.value), cols);
}

void build_concat(Scope *s, const Op *op)
{
    Window dst = window_of(s, op_get(op, ROLE_DST));
    Count rows = valid_count(s, op_get(op, ROLE_DST), AXIS_ROW);
    for (Role part = ROLE_A; part <= ROLE_B; part++) {
        Window source = window_of(s, op_get(op, part));
        Count cols = valid_count(s, op_get(op, part), AXIS_COL);
        copy_window(s, &dst, &source, rows, cols);
        dst = window_from(s, dst, NULL, cols.value);
    }
}

/* A length counts bytes of the type of the lengths themselves. */
static Value *load_length(Scope *s, const Value *lengths, Count most)
{
    Window window = window_repeating(window_of(s, lengths), AXIS_COL);
    Lanes bytes =
        lanes_as(s, window_load(s, &window), dtype_integer(dtype_bits(window.dtype), true));
    int shift = dtype_bytes(window.dtype) == 8 ? 3 : (int)dtype_bytes(window.dtype) / 2;
    Lanes length = convert(s, compute_with(s, DO_SHR, bytes, shift), DTYPE_I32, ROUND_RINT, true);
    return reg_binary(s, OP_VMINS, length.reg, int32_of(s, most.value));
}

void build_ragged_concat(Scope *s, const Op *op)
{
    static const Role parts[][2] = {{ROLE_A, ROLE_A_INDEX}, {ROLE_B, ROLE_B_INDEX}};
    const Value *target = op_get(op, ROLE_DST);
    Window dst = window_by_rows(s, target, target->type->dtype);
    Value *room = int32_of(s, valid_count(s, target, AXIS_COL).value);
    need_lane_bits(s, 32);
    Loop rows;
    rows_begin(s, &rows, valid_count(s, target, AXIS_ROW));
    Value *filled = reg_constant(s, DTYPE_I32, 0);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        Window source = window_of(s, op_get(op, parts[i][0]));
        Count cols = valid_count(s, op_get(op, parts[i][0]), AXIS_COL);
        move_to_chunk(s, cols, 0);
        Value *length = load_length(s, op_get(op, parts[i][1]), cols);
        Loop chunks;
        chunks_begin(s, &chunks, cols);
        Value *columns = reg_columns(s);
        Value *places = reg_binary(s, OP_VADD, columns, filled);
        Value *mask = reg_compare(s, CMP_LT, columns, length);
        mask = mask_binary(s, OP_PAND, mask, reg_compare(s, CMP_LT, places, room));
        Lanes value = window_load(s, &source);
        window_scatter(s, &dst, offsets_in_row(s, &dst, places), mask, value);
        loop_end(s, &chunks);
        filled = length;
    }
    loop_end(s, &rows);
}
