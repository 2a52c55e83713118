/* Checks the ops that compute on `vec` tiles, by the Shape in their rows. */
#include "base/integer.h"
#include "ir/conversion.h"
#include "passes/verify/verifier.h"

#define UNBOXED (LAYOUT(ND) | LAYOUT(DN))

static bool check_same_shape(Verifier *v, OpPart part, OpPart model)
{
    return check_same_extent(v, part, AXIS_ROW, model, AXIS_ROW) &&
           check_same_extent(v, part, AXIS_COL, model, AXIS_COL);
}

/* Single columns are walked alike in either layout. */
static bool check_same_layout(Verifier *v, OpPart part, OpPart model)
{
    bool is_column = part.value && model.type->valid[AXIS_COL] == 1;
    return check_layout(v, part, is_column ? UNBOXED : 1U << model.type->layout);
}

static bool check_alike(Verifier *v, OpPart part, OpPart model)
{
    return check_same_dtype(v, part, model) && check_same_layout(v, part, model) &&
           check_same_shape(v, part, model);
}

static bool check_scalar_operand(Verifier *v, const Op *op)
{
    Operation operation = op_info(op)->operation;
    bool is_shift = operation == DO_SHL || operation == DO_SHR;
    bool is_bitwise = operation == DO_AND || operation == DO_OR || operation == DO_XOR ||
                      is_shift || op->kind == OP_TCI;
    if (!is_bitwise)
        return true;
    OpPart scalar = part_of(op, ROLE_SCALAR);
    return check_dtype(v, scalar, DT_INTEGERS | DT(INDEX)) &&
           (!is_shift || advised(v, check_constant_range(v, scalar, 0, INT64_MAX)));
}

static bool check_precision(Verifier *v, const Op *op)
{
    const Attribute *precision = op_attribute(op, ATTR_PRECISION);
    return !precision || precision->integer != PRECISION_HIGH || op_info(op)->operation != DO_POW ||
           dtype_is_float(op_get(op, ROLE_A)->type->dtype) ||
           error_at(v->ctx, precision->location,
                    "an integer power is exact, and has no high_precision");
}

static bool have_one_type(const Op *op, const Type *tile)
{
    for (uint32_t i = 0; i < op->operand_count; i++)
        if (op->operands[i].value->type != tile && op->operands[i].value->type->kind != TYPE_SCALAR)
            return false;
    return true;
}

static bool check_elementwise(Verifier *v, const Op *op, OpPart a, OpPart dst)
{
    if (have_one_type(op, dst.type))
        return check_layout(v, dst, UNBOXED);
    OpPart b = part_of(op, ROLE_B);
    OpPart c = part_of(op, ROLE_C);
    return check_same_dtype(v, b, a) && check_same_dtype(v, c, a) && check_same_dtype(v, dst, a) &&
           check_layout(v, dst, UNBOXED) && check_alike(v, a, dst) && check_alike(v, b, dst) &&
           check_alike(v, c, dst);
}

/* A column of a packed type is a pair. */
static bool check_packed_columns(Verifier *v, OpPart pairs, OpPart singles)
{
    int64_t packed = pairs.type->valid[AXIS_COL];
    int64_t plain = singles.type->valid[AXIS_COL];
    return packed == DYNAMIC || plain == DYNAMIC || packed == divide_up(plain, 2) ||
           refuse(v, pairs,
                  "%s has %" PRId64 " valid pairs in a row, but %s has %" PRId64 " valid columns",
                  label(v, pairs), packed, label(v, singles), plain);
}

static bool check_conversion(Verifier *v, const Op *op)
{
    OpPart a = part_of(op, ROLE_A);
    OpPart dst = part_of(op, ROLE_DST);
    DType from = a.type->dtype;
    DType to = dst.type->dtype;
    if (op->kind == OP_TAXPY && !check_dtype(v, dst, (DTypeSet)1 << from | DT(F32)))
        return false;
    if ((dtype_in(from, DT_LOW_PRECISION) || dtype_in(to, DT_LOW_PRECISION)) &&
        !vcvt_arguments(from, to)) {
        DType between =
            dtype_in(from, DT_FLOAT4) || dtype_in(to, DT_FLOAT4) ? DTYPE_BF16 : DTYPE_F32;
        error_at(v->ctx, op->location, "there is no conversion from %s to %s", dtype_name(from),
                 dtype_name(to));
        return vcvt_arguments(from, between) && vcvt_arguments(between, to) &&
               note_at(v->ctx, op->location, "convert to %s first", dtype_name(between));
    }
    if (!check_layout(v, dst, UNBOXED) || !check_same_layout(v, a, dst) ||
        !check_same_extent(v, a, AXIS_ROW, dst, AXIS_ROW))
        return false;
    if (dtype_in(to, DT_FLOAT4) || dtype_in(from, DT_FLOAT4))
        return dtype_in(to, DT_FLOAT4) ? check_packed_columns(v, dst, a)
                                       : check_packed_columns(v, a, dst);
    return check_same_extent(v, a, AXIS_COL, dst, AXIS_COL);
}

/* One bit for each valid element of `data`. */
static bool check_mask(Verifier *v, OpPart mask, OpPart data)
{
    int64_t columns = known_extent(v, data, AXIS_COL);
    return check_dtype(v, mask, DT_INT8 | DT_INT16 | DT_INT32) &&
           check_layout(v, mask, LAYOUT(ND)) && check_layout(v, data, LAYOUT(ND)) &&
           check_holds(v, mask, AXIS_ROW, known_extent(v, data, AXIS_ROW)) &&
           check_holds(v, mask, AXIS_COL,
                       divide_up(max_of(columns, 0), dtype_bits(mask.type->dtype)));
}

static bool check_within(Verifier *v, OpPart part, OpPart whole)
{
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        if (whole.type->valid[axis] != DYNAMIC && part.type->valid[axis] > whole.type->valid[axis])
            return check_same_extent(v, part, axis, whole, axis);
    return check_layout(v, part, LAYOUT(ND));
}

static bool check_partial(Verifier *v, const Op *op)
{
    OpPart a = part_of(op, ROLE_A);
    OpPart b = part_of(op, ROLE_B);
    OpPart dst = part_of(op, ROLE_DST);
    OpPart index = part_of(op, ROLE_DST_INDEX);
    if (!check_same_dtype(v, b, a) || !check_same_dtype(v, dst, a) ||
        !check_layout(v, dst, LAYOUT(ND)) || !check_within(v, a, dst) || !check_within(v, b, dst))
        return false;
    return !index.value || (check_dtype(v, index, DT_INT16 | DT_INT32) &&
                            check_same_shape(v, index, dst) && check_layout(v, index, LAYOUT(ND)) &&
                            check_same_dtype(v, part_of(op, ROLE_A_INDEX), index) &&
                            check_same_dtype(v, part_of(op, ROLE_B_INDEX), index) &&
                            check_same_shape(v, part_of(op, ROLE_A_INDEX), a) &&
                            check_same_shape(v, part_of(op, ROLE_B_INDEX), b));
}

/* A vector with one element for each row, or each column, of `full`. It may have spare ones. */
static bool check_covers(Verifier *v, OpPart vector, OpPart full, Axis axis)
{
    if (!vector.value)
        return true;
    int64_t extent = vector.type->valid[axis];
    if (extent != DYNAMIC && extent < full.type->valid[axis])
        return check_same_extent(v, vector, axis, full, axis);
    return check_layout(v, vector, axis == AXIS_ROW ? UNBOXED : LAYOUT(ND)) &&
           check_holds(v, vector, axis, known_extent(v, full, axis));
}

static bool check_reduction(Verifier *v, const Op *op, Axis kept)
{
    OpPart a = part_of(op, ROLE_A);
    OpPart dst = part_of(op, ROLE_DST);
    Operation operation = op_info(op)->operation;
    bool finds_index = operation == DO_ARGMAX || operation == DO_ARGMIN;
    if (finds_index ? !check_dtype(v, a, ~DT_INT64 & op_info(op)->dtypes[v->ctx->target->arch]) ||
                          !check_dtype(v, dst, DT_INT16 | DT_INT32)
                    : !check_same_dtype(v, dst, a))
        return false;
    Axis folded = other_axis(kept);
    if (a.type->valid[folded] == 0 && dst.type->valid[kept] > 0)
        warning_at(v->ctx, a.location, "%s has no valid %s to reduce", label(v, a),
                   axis_noun(folded));
    return check_layout(v, a, LAYOUT(ND)) && check_covers(v, dst, a, kept);
}

static bool check_broadcast(Verifier *v, const Op *op, Axis axis)
{
    OpPart a = part_of(op, ROLE_A);
    OpPart b = part_of(op, ROLE_B);
    OpPart dst = part_of(op, ROLE_DST);
    if (!check_same_dtype(v, b, a) || !check_same_dtype(v, dst, a))
        return false;
    if (!b.value)
        return check_layout(v, dst, LAYOUT(ND)) && check_covers(v, a, dst, axis);
    bool is_swapped = axis == AXIS_ROW && narrow_role(op) == ROLE_A;
    return check_layout(v, dst, LAYOUT(ND)) && check_alike(v, is_swapped ? b : a, dst) &&
           check_covers(v, is_swapped ? a : b, dst, axis);
}

static bool check_quantization(Verifier *v, const Op *op)
{
    OpPart dst = part_of(op, ROLE_DST);
    OpPart scales = part_of(op, ROLE_SCALES);
    OpPart zero = part_of(op, ROLE_ZERO_POINT);
    const Attribute *kind = op_attribute(op, ATTR_QUANT_TYPE);
    bool is_asymmetric = kind && kind->integer == QUANT_INT8_ASYM;
    if (kind && !is_asymmetric && kind->integer != QUANT_INT8_SYM)
        return error_at(v->ctx, kind->location, "this quant_type belongs to pto.tquant.mx");
    if (kind && is_asymmetric != (zero.value != NULL))
        return error_at(v->ctx, kind->location, "%s %s a tile of offsets after the scales",
                        enum_spelling(kind->key, kind->integer),
                        is_asymmetric ? "needs" : "cannot have");
    DTypeSet result = !kind ? DT(F32) : is_asymmetric ? DT(UI8) : DT(I8) | DT(SI8);
    return check_dtype(v, dst, result) && check_dtype(v, scales, DT(F32)) &&
           check_dtype(v, zero, DT(F32)) && check_layout(v, dst, LAYOUT(ND)) &&
           check_layout(v, part_of(op, ROLE_A), LAYOUT(ND)) &&
           check_same_shape(v, part_of(op, ROLE_A), dst) &&
           check_covers(v, scales, dst, AXIS_ROW) && check_covers(v, zero, dst, AXIS_ROW);
}

static bool check_random(Verifier *v, const Op *op)
{
    enum { KEYS_AND_COUNTERS = 6, FEW_ROUNDS = 7, MANY_ROUNDS = 10 };
    int64_t rounds = op_integer(op, ATTR_ROUNDS);
    if (op_passed(op).count != KEYS_AND_COUNTERS)
        return error_at(v->ctx, op->location, "pto.trandom takes two keys and four counters");
    return rounds == FEW_ROUNDS || rounds == MANY_ROUNDS ||
           error_at(v->ctx, op_attribute(op, ATTR_ROUNDS)->location, "rounds is %d or %d",
                    FEW_ROUNDS, MANY_ROUNDS);
}

static bool check_generator(Verifier *v, const Op *op)
{
    OpPart dst = part_of(op, ROLE_DST);
    return op->kind == OP_TEXPANDS ||
           (check_layout(v, dst, LAYOUT(ND)) && (op->kind != OP_TRANDOM || check_random(v, op)));
}

static bool check_concatenation(Verifier *v, const Op *op)
{
    OpPart a = part_of(op, ROLE_A);
    OpPart b = part_of(op, ROLE_B);
    OpPart dst = part_of(op, ROLE_DST);
    int64_t columns =
        max_of(known_extent(v, a, AXIS_COL), 0) + max_of(known_extent(v, b, AXIS_COL), 0);
    return check_same_dtype(v, b, a) && check_same_dtype(v, dst, a) &&
           check_layout(v, a, LAYOUT(ND)) && check_layout(v, b, LAYOUT(ND)) &&
           check_layout(v, dst, LAYOUT(ND)) && check_same_extent(v, a, AXIS_ROW, dst, AXIS_ROW) &&
           check_same_extent(v, b, AXIS_ROW, dst, AXIS_ROW) &&
           check_holds(v, dst, AXIS_COL, columns);
}

static bool check_shape_rule(Verifier *v, const Op *op)
{
    OpPart a = part_of(op, ROLE_A);
    OpPart dst = part_of(op, ROLE_DST);
    switch (op_info(op)->shape) {
    case SHAPE_ELEMENTWISE:
        return check_elementwise(v, op, a, dst);
    case SHAPE_CONVERT:
        return check_conversion(v, op);
    case SHAPE_GENERATE:
        return check_generator(v, op);
    case SHAPE_COMPARE:
        return check_alike(v, part_of(op, ROLE_B), a) && check_mask(v, dst, a);
    case SHAPE_SELECT:
        return check_elementwise(v, op, a, dst) && check_mask(v, part_of(op, ROLE_MASK), dst);
    case SHAPE_PARTIAL:
        return check_partial(v, op);
    case SHAPE_ROW_REDUCE:
        return check_reduction(v, op, AXIS_ROW);
    case SHAPE_COL_REDUCE:
        return check_reduction(v, op, AXIS_COL);
    case SHAPE_ROW_EXPAND:
    case SHAPE_ROW_BROADCAST:
        return check_broadcast(v, op, AXIS_ROW);
    case SHAPE_COL_EXPAND:
    case SHAPE_COL_BROADCAST:
        return check_broadcast(v, op, AXIS_COL);
    case SHAPE_ROW_QUANTIZE:
        return check_quantization(v, op);
    case SHAPE_TRANSPOSE:
        return check_same_dtype(v, dst, a) && check_layout(v, a, UNBOXED) &&
               check_layout(v, dst, UNBOXED) && check_same_extent(v, dst, AXIS_ROW, a, AXIS_COL) &&
               check_same_extent(v, dst, AXIS_COL, a, AXIS_ROW);
    case SHAPE_CONCAT:
        return check_concatenation(v, op);
    case SHAPE_GATHER:
        return check_same_dtype(v, dst, a) &&
               check_dtype(v, part_of(op, ROLE_INDEX), DT_INT16 | DT_INT32) &&
               check_layout(v, dst, LAYOUT(ND)) &&
               check_layout(v, part_of(op, ROLE_INDEX), LAYOUT(ND)) &&
               check_same_shape(v, part_of(op, ROLE_INDEX), dst);
    default:
        return true;
    }
}

bool check_vector_op(Verifier *v, const Op *op)
{
    return check_shape_rule(v, op) && check_scalar_operand(v, op) && check_precision(v, op);
}
