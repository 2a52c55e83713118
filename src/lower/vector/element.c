/* What each step computes at one position. Most ops are their row's operation on their operands in
 * order, so they need no entry here. */
#include "lower/vector/ops.h"

enum { MAX_ARGUMENTS = 3 };

/* Tiles and scalars, in the order of the operands. A scalar takes the element type. */
static int collect_arguments(Scope *s, const Step *step, const Lanes *inputs, Lanes *arguments)
{
    const Op *op = step->op;
    DType dtype = operand_dtype(op, op_get(op, ROLE_A) ? ROLE_A : ROLE_DST);
    int count = 0;
    int next = 0;
    for (const Use *use = op->operands; use < op->operands + op->operand_count; use++) {
        if (next < step->input_count && step->inputs[next].use == use)
            arguments[count++] = inputs[next++];
        else if (use_info(use)->role == ROLE_SCALAR)
            arguments[count++] = lanes_of_scalar(s, use->value, dtype);
    }
    return count;
}

static Lanes choose_whole(Scope *s, const Op *op, const Lanes *inputs)
{
    Builder *at = &s->outside;
    Value *choice = build_with(at, OP_ANDI, int32_of(s, op_get(op, ROLE_SCALAR)), UINT8_MAX);
    Value *takes_a = build_compare(at, CMPI_EQ, choice, int32_constant(s, 1));
    Value *lanes = build_select(at, takes_a, int32_constant(s, lane_count(s)), s->zero);
    return lanes_select(s, mask_counting(s, &lanes), inputs[0], inputs[1]);
}

static Lanes triangle(Scope *s, const Op *op)
{
    Builder *at = &s->outside;
    Value *diagonal = build_cast(at, op_get(op, ROLE_OFFSET), DTYPE_INDEX);
    diagonal =
        build_with(at, OP_MINSI, build_with(at, OP_MAXSI, diagonal, INT32_MIN / 2), INT32_MAX / 2);
    need_lane_bits(s, 32);
    Value *limit = int32_add(s, s->row, int32_of(s, diagonal));
    Value *is_inside =
        reg_compare(s, op_integer(op, ATTR_UPPER) ? CMP_GE : CMP_LE, reg_columns(s), limit);
    DType dtype = operand_dtype(op, ROLE_DST);
    Lanes one = lanes_of_number(s, dtype, 1);
    return lanes_select(s, is_inside, one, lanes_of_number(s, dtype, 0));
}

static Lanes count_from(Scope *s, const Op *op, Lanes first)
{
    Lanes columns = convert_plainly(s, lanes_in(reg_columns(s)), first.dtype);
    return op_integer(op, ATTR_DESCENDING) ? compute(s, DO_SUB, first, columns)
                                           : compute(s, DO_ADD, columns, first);
}

/* Lanes that nothing wrote may hold any index, so one outside the table gives 0. */
static Lanes look_up(Scope *s, const Op *op, Lanes index)
{
    Window table = window_of(s, op_get(op, ROLE_A));
    int bits = dtype_bits(index.dtype);
    int64_t count = window_span(s, &table) / dtype_bytes(table.dtype);
    index = lanes_as(s, lanes_held(s, index), dtype_integer(bits, true));
    Value *mask = mask_active(s);
    if (bits >= 32 || count < INT64_C(1) << bits)
        mask = mask_binary(
            s, OP_PAND, mask,
            lanes_compare(s, CMP_LT, index, lanes_of_number(s, index.dtype, (double)count)));
    return window_gather(s, &table, index, mask);
}

static Lanes quantise(Scope *s, const Step *step, const Lanes *inputs)
{
    DType dtype = operand_dtype(step->op, ROLE_DST);
    Lanes value = convert_plainly(s, inputs[0], DTYPE_F32);
    if (step->op->kind == OP_TDEQUANT)
        return convert_plainly(
            s, compute(s, DO_MUL, compute(s, DO_SUB, value, inputs[2]), inputs[1]), dtype);
    value = compute(s, DO_MUL, value, inputs[1]);
    if (op_get(step->op, ROLE_ZERO_POINT))
        value = compute(s, DO_ADD, value, inputs[2]);
    return convert(s, value, dtype, ROUND_RINT, true);
}

Lanes padding_of(Scope *s, const Op *fill_pad)
{
    const Type *dst = op_get(fill_pad, ROLE_DST)->type;
    bool is_stated = op_attribute(fill_pad, ATTR_PAD_VALUE) != NULL;
    return lanes_padding(s, dst->dtype,
                         is_stated ? (Pad)op_integer(fill_pad, ATTR_PAD_VALUE) : dst->pad);
}

/* The bits past the end of the row are zero. */
static Lanes compare_in_row(Scope *s, Comparison comparison, Lanes a, Lanes b)
{
    Value *active = mask_as(s, mask_active(s), dtype_bits(carrier_of(a.dtype)));
    Op *last = lanes_compare(s, comparison, a, b)->definer;
    if (last->kind != OP_VCMP && last->kind != OP_VCMPS)
        return lanes_in(mask_binary(s, OP_PAND, last->results[0], active));
    return lanes_in(only_in(s, active, last->results[0]));
}

static Lanes operate(Scope *s, const Step *step, const Lanes *inputs)
{
    const Op *op = step->op;
    Operation operation = op_info(op)->operation;
    DType dtype = step->output.dtype;
    Lanes x[MAX_ARGUMENTS] = {{0}};
    int count = collect_arguments(s, step, inputs, x);
    switch (operation) {
    case DO_NONE:
        return op->kind == OP_TCI ? count_from(s, op, x[0]) : lanes_as(s, x[0], dtype);
    case DO_CONVERT:
        return convert(s, x[0], dtype, conversion_rounding(op), conversion_saturates(op));
    case DO_COMPARE:
        return compare_in_row(s, (Comparison)op_integer(op, ATTR_COMPARISON), x[0], x[1]);
    case DO_CHOOSE:
        return lanes_select(s, x[0].reg, x[1], x[2]);
    case DO_AXPY:
        x[0] = convert_plainly(s, x[0], dtype);
        return compute(s, DO_ADD, x[2], compute(s, DO_MUL, x[0], convert_plainly(s, x[1], dtype)));
    default:
        return count == MAX_ARGUMENTS ? compute_three(s, operation, x[0], x[1], x[2])
                                      : compute(s, operation, x[0], x[count - 1]);
    }
}

Lanes step_value(Scope *s, const Step *step, const Lanes *inputs)
{
    const Op *op = step->op;
    switch (op->kind) {
    case OP_TSELS_WHOLE:
        return choose_whole(s, op, inputs);
    case OP_TTRI:
        return triangle(s, op);
    case OP_TGATHER:
        return look_up(s, op, inputs[1]);
    case OP_TQUANT:
    case OP_TDEQUANT:
        return quantise(s, step, inputs);
    case OP_TFILLPAD: {
        Value *is_valid = mask_columns_below(s, valid_count(s, op_get(op, ROLE_A), AXIS_COL));
        return lanes_select(s, is_valid, inputs[0], padding_of(s, op));
    }
    default:
        return operate(s, step, inputs);
    }
}
