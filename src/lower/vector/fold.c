/* Reductions. A row is folded in 64 lanes of 32 bits, and then across them as a tree of neighbours,
 * whatever else shares its loop; a column is folded in its own type. */
#include "lower/vector/ops.h"

static bool finds_position(Operation operation)
{
    return operation == DO_ARGMAX || operation == DO_ARGMIN;
}

static Lanes identity_of(Scope *s, const Fold *fold)
{
    DType dtype = fold->total.dtype;
    if (fold->operation == DO_ADD || fold->operation == DO_MUL)
        return lanes_of_number(s, dtype, fold->operation == DO_ADD ? -0.0 : 1);
    bool rises = fold->operation == DO_MAX || fold->operation == DO_ARGMAX;
    return lanes_padding(s, dtype, rises ? PAD_MIN : PAD_MAX);
}

static Fold empty_fold(Scope *s, const Op *op, DType dtype)
{
    return (Fold){.operation = op_info(op)->operation,
                  .total = {.dtype = dtype},
                  .is_empty = true,
                  .name = register_name(s, op_get(op, ROLE_DST), -1)};
}

Fold row_fold(Scope *s, const Op *op)
{
    DType dtype = operand_dtype(op, ROLE_A);
    need_lane_bits(s, 32);
    if (dtype_bits(dtype) < 32)
        dtype = dtype_is_float(dtype) ? DTYPE_F32 : dtype_integer(32, dtype_is_unsigned(dtype));
    return empty_fold(s, op, dtype);
}

void fold_prepare(Scope *s, Fold *fold)
{
    fold->total = lanes_held(s, identity_of(s, fold));
    fold->position = finds_position(fold->operation) ? reg_constant(s, DTYPE_I32, 0) : NULL;
    fold->is_empty = false;
}

void fold_carry(Scope *s, Loop *loop, Fold *fold)
{
    lanes_carry(s, loop, &fold->total);
    loop_carry(s, loop, &fold->position);
    if (fold->total.reg)
        reg_named(fold->total.reg, fold->name);
}

/* The first NaN wins, or else the first extreme. */
static Value *beats(Scope *s, const Fold *fold, Lanes terms)
{
    bool rises = fold->operation == DO_ARGMAX;
    if (!dtype_is_float(terms.dtype))
        return lanes_compare(s, rises ? CMP_GT : CMP_LT, terms, fold->total);
    Value *wins = mask_not(s, lanes_compare(s, rises ? CMP_LE : CMP_GE, terms, fold->total));
    return mask_binary(s, OP_PAND, wins, lanes_compare(s, CMP_EQ, fold->total, fold->total));
}

static void fold_in(Scope *s, Fold *fold, Lanes terms, Value *position)
{
    if (fold->is_empty) {
        *fold = (Fold){fold->operation, lanes_held(s, terms), position, false, fold->name};
    } else if (position) {
        Value *wins = beats(s, fold, terms);
        fold->total = lanes_select(s, wins, terms, fold->total);
        fold->position = reg_select(s, wins, position, fold->position);
        reg_named(fold->total.reg, fold->name);
    } else {
        fold->total = compute(s, fold->operation, fold->total, terms);
        reg_named(fold->total.reg, fold->name);
    }
}

void fold_along_row(Scope *s, Fold *fold, Lanes terms)
{
    terms = lanes_held(s, convert_plainly(s, terms, fold->total.dtype));
    terms = lanes_select(s, mask_active(s), terms, identity_of(s, fold));
    reg_named(terms.reg, intern_name(s->ctx, "terms"));
    fold_in(s, fold, terms, finds_position(fold->operation) ? reg_columns(s) : NULL);
}

/* Each round leaves two copies of half as many terms, so the last leaves the total in all lanes. */
static Lanes fold_by_halving(Scope *s, Operation operation, Lanes terms)
{
    for (int count = REDUCTION_LANES; count > 1; count /= 2) {
        Pair low = reg_pair(s, OP_VDINTLV, terms.reg, terms.reg);
        Pair high = terms.high ? reg_pair(s, OP_VDINTLV, terms.high, terms.high) : (Pair){0};
        terms = compute(s, operation, (Lanes){terms.dtype, low.first, high.first, NULL},
                        (Lanes){terms.dtype, low.second, high.second, NULL});
    }
    return terms;
}

static Lanes fold_lanes(Scope *s, Operation operation, Lanes terms, bool spreads, const char *name)
{
    if (operation == DO_MUL || terms.high)
        return fold_by_halving(s, operation, terms);
    OpKind extreme = operation == DO_MAX ? OP_VCMAX : OP_VCMIN;
    Value *total = reg_unary(s, operation == DO_ADD ? OP_VCADD : extreme, terms.reg);
    reg_named(total, name);
    return lanes_in(spreads ? reg_spread(s, total) : total);
}

Lanes fold_across(Scope *s, const Fold *fold, DType dtype, bool spreads)
{
    if (!fold->position)
        return convert_plainly(s, fold_lanes(s, fold->operation, fold->total, spreads, fold->name),
                               dtype);
    Lanes extreme =
        fold_lanes(s, fold->operation == DO_ARGMAX ? DO_MAX : DO_MIN, fold->total, true, NULL);
    Value *holds_it = lanes_compare(s, CMP_EQ, fold->total, extreme);
    if (dtype_is_float(extreme.dtype))
        holds_it =
            mask_binary(s, OP_POR, holds_it, lanes_compare(s, CMP_NE, fold->total, fold->total));
    Value *positions =
        reg_select(s, holds_it, fold->position, reg_constant(s, DTYPE_I32, INT32_MAX));
    return convert_plainly(s, fold_lanes(s, DO_MIN, lanes_in(positions), spreads, fold->name),
                           dtype);
}

static Value *row_numbers(Scope *s, Value *row, DType dtype)
{
    return MACHINE(&s->at, OP_VBR, type_vreg(s->ctx, dtype), row)->results[0];
}

static Lanes fold_rows_in_order(Scope *s, const Op *op, const Window *a, Count rows)
{
    Fold fold = empty_fold(s, op, a->dtype);
    Loop loop;
    fold_prepare(s, &fold);
    rows_begin(s, &loop, rows);
    fold_carry(s, &loop, &fold);
    fold_in(s, &fold, window_load(s, a), fold.position ? row_numbers(s, s->row, DTYPE_I32) : NULL);
    loop_end(s, &loop);
    if (!fold.position)
        return fold.total;
    need_lane_bits(s, 32);
    return lanes_in(fold.position);
}

/* Adds as a binary counter counts: level k holds the sum of 2^k rows until as many more have come.
 * What the levels hold in the end, the bits of the count say. */
static Lanes sum_rows_as_tree(Scope *s, const Window *a, Count rows)
{
    DType counter = dtype_integer(s->lane_bits, false);
    Value *levels[MAX_CARRIED];
    int depth = 0;
    Value *zero = reg_constant(s, a->dtype, -0.0);
    for (; depth < MAX_CARRIED - 1 && rows.bound >> depth; depth++)
        levels[depth] = zero;
    if (rows.bound >> depth)
        scope_refuse(s, "as a tree over 32768 rows or more");
    s->spare_vectors = 0;
    Loop loop;
    rows_begin(s, &loop, rows);
    for (int k = 0; k < depth; k++)
        loop_carry(s, &loop, &levels[k]);
    Value *row = row_numbers(s, s->row, counter);
    Value *sum = window_load(s, a).reg;
    for (int k = 0; k < depth; k++) {
        Value *stays =
            reg_compare_with(s, CMP_EQ, reg_with(s, OP_VAND, row, (2 << k) - 1), (1 << k) - 1);
        Value *carried = reg_binary(s, OP_VADD, levels[k], sum);
        levels[k] = reg_select(s, stays, sum, levels[k]);
        sum = carried;
    }
    loop_end(s, &loop);
    Value *count = row_numbers(s, int32_of(s, rows.value), counter);
    sum = zero;
    for (int k = 0; k < depth; k++) {
        Value *is_held = reg_compare_with(s, CMP_NE, reg_with(s, OP_VAND, count, 1 << k), 0);
        sum = reg_select(s, is_held, reg_binary(s, OP_VADD, levels[k], sum), sum);
    }
    return lanes_in(sum);
}

void build_column_reduction(Scope *s, const Op *op)
{
    const Value *source = op_get(op, ROLE_A);
    Window a = window_of(s, source);
    Window dst = window_of(s, op_get(op, ROLE_DST));
    Count rows = valid_count(s, source, AXIS_ROW);
    Loop chunks;
    chunks_begin(s, &chunks, valid_count(s, source, AXIS_COL));
    mask_active(s); /* The store needs it after the loop over the rows has ended. */
    bool as_tree = op_integer(op, ATTR_IS_BINARY) && dtype_is_float(a.dtype);
    Lanes total = as_tree ? sum_rows_as_tree(s, &a, rows) : fold_rows_in_order(s, op, &a, rows);
    s->row = s->zero;
    window_store(s, &dst, convert_plainly(s, total, dst.dtype));
    loop_end(s, &chunks);
}
