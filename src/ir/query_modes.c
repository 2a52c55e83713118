/* What the attributes and types of a tile op leave to be worked out, the same for every back end.
 */
#include "ir/query.h"

/* Storage decides where the valid columns are known only at run time. */
static int64_t width_of(const Type *tile)
{
    return tile->valid[AXIS_COL] != DYNAMIC ? tile->valid[AXIS_COL] : tile->dims[AXIS_COL];
}

Role narrow_role(const Op *op)
{
    int64_t a = width_of(op_get(op, ROLE_A)->type);
    int64_t b = width_of(op_get(op, ROLE_B)->type);
    int64_t dst = width_of(op_output(op, ROLE_DST)->type);
    /* The storage of a narrow b is a whole block, which a short row of a need not fill. */
    const Type *second = op_get(op, ROLE_B)->type;
    if (a > 1 && second->valid[AXIS_COL] == DYNAMIC && b * dtype_bytes(second->dtype) <= 32)
        return ROLE_B;
    return a != DYNAMIC && a < b && a != dst ? ROLE_A : ROLE_B;
}

bool indexes_rows(const Op *op)
{
    if (op->kind == OP_MGATHER || op_attribute(op, ATTR_COALESCE))
        return op_integer(op, ATTR_COALESCE) == COALESCE_ROW;
    int64_t columns = width_of(op_get(op, ROLE_INDEX)->type);
    return columns == 1 || columns != width_of(op_get(op, ROLE_A)->type);
}

int64_t pattern_period(const Op *op)
{
    int64_t pattern = op_integer(op, ATTR_PATTERN);
    return pattern == PATTERN_1111 ? 1 : pattern == PATTERN_0101 || pattern == PATTERN_1010 ? 2 : 4;
}

int64_t pattern_first(const Op *op)
{
    static const int8_t firsts[] = {[PATTERN_1010] = 1,
                                    [PATTERN_0010] = 1,
                                    [PATTERN_0100] = 2,
                                    [PATTERN_1000] = 3,
                                    [PATTERN_1111] = 0};
    return firsts[op_integer(op, ATTR_PATTERN)];
}

Axis pattern_axis(const Op *op)
{
    return op_integer(op, ATTR_PATTERN_AXIS) == ALONG_ROW ? AXIS_COL : AXIS_ROW;
}

RoundMode conversion_rounding(const Op *op)
{
    RoundMode mode = (RoundMode)op_integer(op, ATTR_ROUND_MODE);
    DType from = op_get(op, ROLE_A)->type->dtype;
    DType to = op_output(op, ROLE_DST)->type->dtype;
    if (mode == ROUND_NONE || (mode == ROUND_ODD && (from != DTYPE_F32 || to != DTYPE_F16)))
        return dtype_is_integer(to) ? ROUND_TRUNC : ROUND_RINT;
    return mode == ROUND_CAST_RINT ? ROUND_RINT : mode;
}

bool conversion_saturates(const Op *op)
{
    if (op_attribute(op, ATTR_SATURATION))
        return op_integer(op, ATTR_SATURATION) == SATURATION_ON;
    DType from = op_get(op, ROLE_A)->type->dtype;
    DType to = op_output(op, ROLE_DST)->type->dtype;
    return dtype_in(to, DT_FLOAT8 | DT_FLOAT4) || (dtype_is_integer(from) && dtype_is_unsigned(to));
}
