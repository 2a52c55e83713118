/* Tile ops that compute. A regular one follows from the shape and the operation in its row. */
#include <inttypes.h>

#include "emit/reference/reference.h"

static DType dtype_of(const Op *op, Role role)
{
    return op_get(op, role)->type->dtype;
}

static const char *operation_of(Reference *r, const Op *op)
{
    return c_operation(r, op_info(op)->operation, dtype_of(op, ROLE_DST));
}

/* An operand with a value for each element of the op. */
static const char *spread(Reference *r, const Op *op, const Use *use)
{
    Emitter *e = &r->e;
    Role role = use_info(use)->role;
    Shape shape = op_info(op)->shape;
    if (role == ROLE_SCALAR) {
        DType dtype = dtype_of(op, op_use(op, ROLE_A) ? ROLE_A : ROLE_DST);
        return c_format(e, "pto_scalar(%s)", c_bits(r, use->value, dtype));
    }
    if (shape == SHAPE_ROW_EXPAND || (shape == SHAPE_ROW_BROADCAST && role == narrow_role(op)) ||
        (shape == SHAPE_ROW_QUANTIZE && role != ROLE_A))
        return c_format(e, "pto_per_row(%s)", c_value(e, use->value));
    if (shape == SHAPE_COL_EXPAND || (shape == SHAPE_COL_BROADCAST && role == ROLE_B) ||
        role == ROLE_BIAS)
        return c_format(e, "pto_per_col(%s)", c_value(e, use->value));
    return c_value(e, use->value);
}

typedef struct {
    const char *text; /* with commas between */
    int count;
} Inputs;

static Inputs inputs_of(Reference *r, const Op *op)
{
    Inputs inputs = {"", 0};
    for (const Use *use = op->operands; use < op->operands + op->operand_count; use++)
        if (use_info(use)->access != ACCESS_WRITE)
            inputs.text = c_format(&r->e, "%s%s%s", inputs.text, inputs.count++ ? ", " : "",
                                   spread(r, op, use));
    return inputs;
}

static void emit_elementwise(Reference *r, const Op *op)
{
    if (op_info(op)->operation == DO_CHOOSE) {
        emit_call(r, "pto_map1", "$dst, pto_same, %s == 1 ? $a : $b",
                  c_converted(&r->e, op_get(op, ROLE_SCALAR), DTYPE_UI8));
        return;
    }
    Inputs inputs = inputs_of(r, op);
    emit_call(r, c_format(&r->e, "pto_map%d", inputs.count), "$dst, %s, %s", operation_of(r, op),
              inputs.text);
}

static void emit_conversion(Reference *r, const Op *op)
{
    static const char modes[][sizeof "PTO_NEAREST_EVEN"] = {
        [ROUND_RINT] = "PTO_NEAREST_EVEN", [ROUND_AWAY] = "PTO_NEAREST_AWAY",
        [ROUND_FLOOR] = "PTO_DOWN",        [ROUND_CEIL] = "PTO_UP",
        [ROUND_TRUNC] = "PTO_TOWARD_ZERO", [ROUND_ODD] = "PTO_TO_ODD",
    };
    DType from = dtype_of(op, ROLE_A), to = dtype_of(op, ROLE_DST);
    if (op_info(op)->operation == DO_AXPY) {
        emit_call(r, "pto_axpy", "$dst, $a, %s", c_bits(r, op_get(op, ROLE_SCALAR), from));
        return;
    }
    bool is_packed = dtype_class(from) == CLASS_PACKED || dtype_class(to) == CLASS_PACKED;
    emit_call(r, is_packed ? "pto_convert_packed" : "pto_convert",
              "$dst, pto_%s_from_%s, $a, %s, %s",
              from == to && dtype_is_float(to) ? "whole" : c_family(to), c_family(from),
              modes[conversion_rounding(op)], c_bool(conversion_saturates(op)));
}

static uint64_t bits_of_one(DType dtype)
{
    return dtype_is_integer(dtype) ? 1 : dtype_encode(dtype, 1);
}

/* What leaves every finite number as it is. */
static uint64_t neutral_bits(Operation operation, DType dtype)
{
    if (operation != DO_MAX && operation != DO_MIN)
        return operation == DO_MUL ? bits_of_one(dtype) : 0;
    uint64_t limit = pad_pattern(operation == DO_MAX ? PAD_MIN : PAD_MAX, dtype);
    return limit - dtype_is_float(dtype);
}

static const char *winning_order(const Op *op)
{
    return c_order(op_info(op)->operation == DO_ARGMAX ? CMP_GT : CMP_LT);
}

static void emit_partial(Reference *r, const Op *op)
{
    if (op_use(op, ROLE_DST_INDEX))
        emit_call(r, "pto_partial_indexed", "$dst, $dst_index, %s, $a, $b, $a_index, $b_index",
                  winning_order(op));
    else
        emit_call(r, "pto_partial", "$dst, %s, $a, $b, %#" PRIx64, operation_of(r, op),
                  neutral_bits(op_info(op)->operation, dtype_of(op, ROLE_DST)));
}

static void emit_reduction(Reference *r, const Op *op)
{
    Operation operation = op_info(op)->operation;
    bool of_rows = op_info(op)->shape == SHAPE_ROW_REDUCE;
    if (operation == DO_ARGMAX || operation == DO_ARGMIN)
        emit_call(r, "pto_find_extremes", "$dst, %s, $a, %s", winning_order(op), c_bool(of_rows));
    else if (of_rows)
        emit_call(r, "pto_reduce_rows", "$dst, %s, $a", operation_of(r, op));
    else
        emit_call(r, "pto_reduce_cols", "$dst, %s, $a, %s", operation_of(r, op),
                  c_bool(op_integer(op, ATTR_IS_BINARY)));
}

static void emit_product(Reference *r, const Op *op)
{
    const Use *addend = op_use(op, op_use(op, ROLE_BIAS) ? ROLE_BIAS : ROLE_C);
    const char *start = addend ? spread(r, op, addend) : "pto_scalar(0)";
    if (op_use(op, ROLE_A_SCALE))
        emit_call(r, "pto_matmul_scaled", "$dst, %s, $a, $b, $a_scale, $b_scale", start);
    else
        emit_call(r, dtype_is_integer(dtype_of(op, ROLE_A)) ? "pto_matmul_integers" : "pto_matmul",
                  "$dst, %s, $a, $b", start);
}

static void emit_generator(Reference *r, const Op *op)
{
    DType dtype = dtype_of(op, ROLE_DST);
    if (op->kind == OP_TCI)
        emit_call(r, "pto_count_from", "$dst, %s, %d", c_bits(r, op_get(op, ROLE_SCALAR), dtype),
                  op_integer(op, ATTR_DESCENDING) ? -1 : 1);
    else if (op->kind == OP_TTRI)
        emit_call(r, "pto_triangle", "$dst, $offset, %s, %#" PRIx64,
                  c_bool(op_integer(op, ATTR_UPPER)), bits_of_one(dtype));
    else if (op->kind == OP_TRANDOM)
        emit_call(r, "pto_random", "$dst, %s, %d", c_list(r, op, ROLE_VALUES),
                  (int)op_integer(op, ATTR_ROUNDS));
    else
        emit_elementwise(r, op);
}

static void emit_row_quantisation(Reference *r, const Op *op)
{
    emit_call(r, op->kind == OP_TQUANT ? "pto_quantise" : "pto_dequantise", "$dst, %s%s",
              inputs_of(r, op).text, op_use(op, ROLE_ZERO_POINT) ? "" : ", pto_scalar(0)");
}

static void emit_mx_quantisation(Reference *r, const Op *op)
{
    bool along_rows = op_integer(op, ATTR_GROUP_AXIS) == GROUP_AXIS1;
    DType narrow = op_integer(op, ATTR_QUANT_TYPE) == QUANT_MXFP4 ? DTYPE_E2M1X2 : DTYPE_E4M3;
    const char *grouping = along_rows                        ? "PTO_ALONG_ROWS"
                           : op_integer(op, ATTR_INTERLEAVE) ? "PTO_DOWN_COLS_INTERLEAVED"
                                                             : "PTO_DOWN_COLS";
    emit_call(r, "pto_quantise_mx", "$dst, $dst_exponent, $dst_max, $dst_scale, $a, %s, %s, %s",
              c_element(r, narrow), grouping,
              c_bool(op_integer(op, ATTR_SCALE_ALGORITHM) == SCALE_NV));
    if (op_use(op, ROLE_DST_EXPONENT_ZZ))
        emit_call(r, "pto_box_exponents",
                  "$dst_exponent_zz, $dst_exponent, $a.%s, ($a.%s + 31) / 32, %s",
                  along_rows ? "rows" : "cols", along_rows ? "cols" : "rows", c_bool(along_rows));
}

/* A flat list of exponents has its shape from dst. */
static void emit_exponent_move(Reference *r, const Op *op)
{
    if (op_integer(op, ATTR_GROUP_AXIS) == GROUP_AXIS0)
        emit_call(r, "pto_box_exponents", "$dst, $a, $a.cols, $a.rows, false");
    else if (op_get(op, ROLE_A)->type->dims[AXIS_ROW] == 1)
        emit_call(r, "pto_box_exponents", "$dst, $a, $dst.rows, $dst.cols, true");
    else
        emit_call(r, "pto_box_exponents", "$dst, $a, $a.rows, $a.cols, true");
}

static bool emit_by_shape(Reference *r, const Op *op)
{
    switch (op_info(op)->shape) {
    case SHAPE_ELEMENTWISE:
    case SHAPE_ROW_EXPAND:
    case SHAPE_COL_EXPAND:
    case SHAPE_ROW_BROADCAST:
    case SHAPE_COL_BROADCAST:
        emit_elementwise(r, op);
        return true;
    case SHAPE_CONVERT:
        emit_conversion(r, op);
        return true;
    case SHAPE_GENERATE:
        emit_generator(r, op);
        return true;
    case SHAPE_COMPARE:
        emit_call(r, "pto_compare", "$dst, %s, %s",
                  c_order((Comparison)op_integer(op, ATTR_COMPARISON)), inputs_of(r, op).text);
        return true;
    case SHAPE_SELECT:
        emit_call(r, "pto_select", "$dst, %s", inputs_of(r, op).text);
        return true;
    case SHAPE_PARTIAL:
        emit_partial(r, op);
        return true;
    case SHAPE_ROW_REDUCE:
    case SHAPE_COL_REDUCE:
        emit_reduction(r, op);
        return true;
    case SHAPE_ROW_QUANTIZE:
        emit_row_quantisation(r, op);
        return true;
    case SHAPE_MATMUL:
        emit_product(r, op);
        return true;
    default:
        return false;
    }
}

bool emit_compute_op(Reference *r, const Op *op)
{
    if (op->kind == OP_TQUANT_MX)
        emit_mx_quantisation(r, op);
    else if (op->kind == OP_TMOV_SCALES)
        emit_exponent_move(r, op);
    else
        return emit_by_shape(r, op);
    return true;
}
