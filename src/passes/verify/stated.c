/* Checks the tile ops that follow no shape rule: gathers, scatters, sorts and the like. */
#include "base/integer.h"
#include "passes/verify/verifier.h"

#define INDICES (DT_INT16 | DT_INT32)

static bool check_all_row_major(Verifier *v, const Op *op)
{
    for (const OperandInfo *info = op_info(op)->operands; info->role != ROLE_NONE; info++) {
        OpPart part = part_of(op, info->role);
        if (part.value && type_is_tile(part.type) && info->role != ROLE_SCRATCH &&
            !check_layout(v, part, LAYOUT(ND)))
            return false;
    }
    return true;
}

static int64_t times(int64_t extent, int64_t factor)
{
    return extent == DYNAMIC ? DYNAMIC : extent * factor;
}

static bool check_holds_shape(Verifier *v, OpPart tile, OpPart model)
{
    return check_holds(v, tile, AXIS_ROW, known_extent(v, model, AXIS_ROW)) &&
           check_holds(v, tile, AXIS_COL, known_extent(v, model, AXIS_COL));
}

/* Its type does not state a smaller valid region than the model's. */
static bool check_covers_shape(Verifier *v, OpPart tile, OpPart model)
{
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        if (tile.type->valid[axis] < model.type->valid[axis] &&
            !check_same_extent(v, tile, axis, model, axis))
            return false;
    return true;
}

/* Where both types state them, `spread` has a period of elements for each one of `dense`. */
static bool check_pattern_extents(Verifier *v, const Op *op, OpPart dense, OpPart spread)
{
    Axis axis = pattern_axis(op);
    Axis other = other_axis(axis);
    int64_t few = dense.type->valid[axis];
    int64_t many = spread.type->valid[axis];
    if (few == DYNAMIC || many == DYNAMIC)
        return true;
    if (few != many / pattern_period(op) && few != divide_up(many, pattern_period(op)))
        return refuse(v, part_of(op, ROLE_DST),
                      "the pattern takes 1 of %" PRId64 " %s, but %s has %" PRId64
                      " valid ones and %s has %" PRId64,
                      pattern_period(op), axis_noun(axis), label(v, dense), few, label(v, spread),
                      many);
    return check_same_extent(v, dense, other, spread, other);
}

/* The picked elements are stored densely, so only their number must fit. */
static bool check_pattern_gather(Verifier *v, const Op *op, OpPart a, OpPart dst)
{
    int64_t along = known_extent(v, a, pattern_axis(op));
    int64_t across = known_extent(v, a, other_axis(pattern_axis(op)));
    int64_t picked =
        along == DYNAMIC || across == DYNAMIC
            ? 0
            : across * divide_up(max_of(along - pattern_first(op), 0), pattern_period(op));
    if (dtype_bytes(a.type->dtype) != dtype_bytes(dst.type->dtype))
        return check_same_dtype(v, dst, a);
    return picked * dtype_bytes(dst.type->dtype) <= tile_bytes(dst.type) ||
           refuse(v, dst, "the pattern picks %" PRId64 " elements, which do not fit in %s", picked,
                  label(v, dst));
}

static bool check_compare_gather(Verifier *v, const Op *op, OpPart a, OpPart dst)
{
    int64_t comparison = op_integer(op, ATTR_COMPARISON);
    if (comparison != CMP_EQ && comparison != CMP_GT)
        return error_at(v->ctx, op_attribute(op, ATTR_COMPARISON)->location,
                        "pto.tgather compares with eq or gt");
    return check_dtype(v, dst, DT_INT32) && check_dtype(v, part_of(op, ROLE_DST_COUNT), DT_INT32) &&
           check_layout(v, a, LAYOUT(ND)) && check_layout(v, dst, LAYOUT(ND)) &&
           check_holds(v, dst, AXIS_ROW, known_extent(v, a, AXIS_ROW));
}

static bool check_scatter(Verifier *v, const Op *op, OpPart a, OpPart dst)
{
    OpPart index = part_of(op, ROLE_INDEX);
    if (index.value)
        return check_dtype(v, index, INDICES) && check_holds_shape(v, index, a) &&
               advised(v, check_covers_shape(v, index, a));
    Axis spread = pattern_axis(op);
    return check_holds_shape(v, dst, a) &&
           check_holds(v, dst, spread, times(known_extent(v, a, spread), pattern_period(op))) &&
           advised(v, check_pattern_extents(v, op, a, dst));
}

/* One row or one column, with an index for each row of the tile. */
static bool check_row_indices(Verifier *v, OpPart index, OpPart tile)
{
    int64_t rows = known_extent(v, index, AXIS_ROW);
    int64_t columns = known_extent(v, index, AXIS_COL);
    int64_t needed = known_extent(v, tile, AXIS_ROW);
    if (rows == DYNAMIC || columns == DYNAMIC)
        return true;
    if (min_of(rows, columns) > 1)
        return refuse(v, index,
                      "indices of rows are one row or one column, but %s has %" PRId64 "x%" PRId64
                      " valid ones",
                      label(v, index), rows, columns);
    return max_of(rows, columns) >= needed ||
           refuse(v, index, "%s needs an index for each of the %" PRId64 " valid rows of %s",
                  label(v, index), needed, label(v, tile));
}

static bool check_indexed_transfer(Verifier *v, const Op *op, OpPart tile, OpPart view)
{
    OpPart index = part_of(op, ROLE_INDEX);
    bool into_mat = tile.type->space == SPACE_MAT;
    if (!check_same_dtype(v, tile, view) || !check_dtype(v, index, DT_INT32) ||
        !check_layout(v, tile, into_mat ? LAYOUT(NZ) : LAYOUT(ND)) ||
        !check_space(v, index, SPACE_BIT(into_mat ? SPACE_GM : SPACE_VEC)))
        return false;
    OpPart scratch = part_of(op, ROLE_SCRATCH);
    if (scratch.value && (!into_mat || indexes_rows(op))) {
        refuse(v, scratch, "only a gather of elements into mat takes scratch");
        return into_mat && advised(v, false);
    }
    if (into_mat)
        return advised(v, check_space(v, scratch, SPACE_BIT(SPACE_GM)) &&
                              check_same_dtype(v, scratch, tile));
    return (indexes_rows(op) || check_holds_shape(v, index, tile)) &&
           advised(v, check_layout(v, index, LAYOUT(ND) | LAYOUT(DN)) &&
                          (indexes_rows(op) ? check_row_indices(v, index, tile)
                                            : check_covers_shape(v, index, tile)));
}

static bool check_scatter_atomic(Verifier *v, const Op *op, OpPart a)
{
    int64_t atomic = op_integer(op, ATTR_SCATTER_ATOMIC);
    return atomic == SCATTER_PLAIN ||
           check_dtype(v, a, DT_INT32 | DT(F32) | (atomic == SCATTER_ADD ? DT(F16) | DT(BF16) : 0));
}

static bool check_indexed_concatenation(Verifier *v, const Op *op, OpPart dst)
{
    OpPart lengths = part_of(op, ROLE_A_INDEX);
    for (uint32_t i = 0; i < op->operand_count; i++) {
        OpPart part = part_of_use(&op->operands[i]);
        bool is_length = part.role == ROLE_A_INDEX || part.role == ROLE_B_INDEX;
        if (!check_same_dtype(v, part, is_length ? lengths : dst) ||
            !needed_by(v, BOTH_BACK_ENDS,
                       check_holds(v, part, AXIS_ROW, dst.type->valid[AXIS_ROW])) ||
            !advised(v, check_layout(v, part, LAYOUT(ND) | (is_length ? LAYOUT(DN) : 0)) &&
                            check_same_extent(v, part, AXIS_ROW, dst, AXIS_ROW)))
            return false;
    }
    return check_dtype(v, lengths, DT_INT8 | INDICES);
}

static bool check_block_sort(Verifier *v, const Op *op, OpPart a, OpPart dst)
{
    OpPart index = part_of(op, ROLE_INDEX);
    int64_t columns = known_extent(v, a, AXIS_COL);
    return check_dtype(v, index, DT_INT32) && check_holds(v, index, AXIS_COL, columns) &&
           check_holds(v, dst, AXIS_ROW, known_extent(v, a, AXIS_ROW)) &&
           check_holds(v, dst, AXIS_COL,
                       times(columns, SORT_RECORD_BYTES / dtype_bytes(a.type->dtype)));
}

static bool check_one_row(Verifier *v, OpPart list)
{
    return list.type->valid[AXIS_ROW] <= 1 ||
           advised(v, refuse(v, list, "a sorted list is one row, but %s has %" PRId64,
                             label(v, list), list.type->valid[AXIS_ROW]));
}

static bool check_list_merge(Verifier *v, const Op *op, OpPart dst)
{
    enum { FEWEST_LISTS = 2, MOST_LISTS = 4 };
    UseSpan lists = op_uses(op, ROLE_A);
    OpPart counts = part_of(op, ROLE_DST_COUNT);
    if (lists.count < FEWEST_LISTS || lists.count > MOST_LISTS)
        return error_at(v->ctx, op->location, "pto.tmrgsort merges %d to %d lists, but has %zu",
                        FEWEST_LISTS, MOST_LISTS, lists.count);
    for (size_t i = 0; i < lists.count; i++)
        if (!check_same_dtype(v, part_of_use(&lists.items[i]), dst) ||
            !check_one_row(v, part_of_use(&lists.items[i])))
            return false;
    return check_dtype(v, counts, DT_INT16) &&
           ((counts.type->rank == 1 && counts.type->dims[0] == MOST_LISTS) ||
            refuse(v, counts, "pto.tmrgsort writes its counts to a vector<4xi16>"));
}

static bool check_block_merge(Verifier *v, const Op *op, OpPart a, OpPart dst)
{
    enum { BLOCK_UNIT = 64 };
    OpPart size = part_of(op, ROLE_SIZE);
    int64_t length;
    if (known_integer(v, size, &length) && (length <= 0 || length % BLOCK_UNIT))
        return refuse(v, size, "a sorted block has a multiple of %d elements, not %" PRId64,
                      BLOCK_UNIT, length);
    return check_one_row(v, a) && check_holds_shape(v, dst, a);
}

/* The higher bytes to match: one for each row of 16-bit elements, or a row for each of them. */
static bool check_filter(Verifier *v, const Op *op, OpPart a)
{
    OpPart filter = part_of(op, ROLE_INDEX);
    int64_t byte = op_integer(op, op_attribute(op, ATTR_IS_MSB) ? ATTR_IS_MSB : ATTR_BYTE);
    int64_t higher_bytes = dtype_bytes(a.type->dtype) - 1 - byte;
    bool is_per_row = dtype_in(a.type->dtype, DT_INT16);
    if (!higher_bytes)
        return !is_per_row || advised(v, check_layout(v, filter, LAYOUT(DN)));
    int64_t rows = is_per_row ? known_extent(v, a, AXIS_ROW) : higher_bytes;
    return advised(v, check_layout(v, filter, is_per_row ? LAYOUT(DN) : LAYOUT(ND))) &&
           needed_by(v, BOTH_BACK_ENDS, check_holds(v, filter, AXIS_ROW, rows));
}

static bool check_histogram(Verifier *v, const Op *op, OpPart a, OpPart dst)
{
    const Attribute *byte = op_attribute(op, ATTR_BYTE);
    const Attribute *is_msb = op_attribute(op, ATTR_IS_MSB);
    if (byte && byte->integer >= dtype_bytes(a.type->dtype))
        return error_at(v->ctx, byte->location, "%s has no byte %" PRId64 "; bytes count from 0",
                        dtype_name(a.type->dtype), byte->integer);
    if (byte && is_msb && byte->integer != is_msb->integer)
        return error_at(v->ctx, is_msb->location, "isMSB contradicts byte");
    return check_dtype(v, part_of(op, ROLE_INDEX), DT_INT8) && check_dtype(v, dst, DT_INT32) &&
           check_layout(v, a, LAYOUT(ND)) && check_layout(v, dst, LAYOUT(ND)) &&
           check_holds(v, dst, AXIS_ROW, known_extent(v, a, AXIS_ROW)) &&
           check_holds(v, dst, AXIS_COL, HISTOGRAM_BINS) && check_filter(v, op, a);
}

static bool check_holds_groups(Verifier *v, OpPart tile, int64_t groups)
{
    return groups <= tile.type->dims[AXIS_ROW] * tile.type->dims[AXIS_COL] ||
           refuse(v, tile, "%s needs an element for each of %" PRId64 " groups", label(v, tile),
                  groups);
}

static bool check_exponent_order(Verifier *v, const Op *op, OpPart a, Axis grouped)
{
    OpPart exponents = part_of(op, ROLE_DST_EXPONENT);
    if (op_use(op, ROLE_DST_EXPONENT_ZZ) && grouped != AXIS_COL)
        return refuse(v, part_of(op, ROLE_DST_EXPONENT_ZZ),
                      "a fifth output is for groups along axis1; pto.tmov repacks the others");
    if (!op_integer(op, ATTR_INTERLEAVE))
        return true;
    if (grouped != AXIS_ROW)
        return error_at(v->ctx, op_attribute(op, ATTR_INTERLEAVE)->location,
                        "interleave is for groups along axis0");
    int64_t rows = max_of(known_extent(v, a, AXIS_ROW), 0);
    return check_holds(v, exponents, AXIS_ROW, divide_up(rows, 2 * MX_GROUP)) &&
           check_holds(v, exponents, AXIS_COL, times(known_extent(v, a, AXIS_COL), 2));
}

static bool check_mx_quantization(Verifier *v, const Op *op, OpPart a, OpPart dst)
{
    const Attribute *kind = op_attribute(op, ATTR_QUANT_TYPE);
    Axis grouped = op_integer(op, ATTR_GROUP_AXIS) == GROUP_AXIS0 ? AXIS_ROW : AXIS_COL;
    int64_t rows = max_of(known_extent(v, a, AXIS_ROW), 0);
    int64_t columns = max_of(known_extent(v, a, AXIS_COL), 0);
    bool is_packed = kind->integer == QUANT_MXFP4;
    if (!is_packed && kind->integer != QUANT_MXFP8)
        return error_at(v->ctx, kind->location, "this quant_type belongs to pto.tquant");
    if (!needed_by(v, BOTH_BACK_ENDS, check_exponent_order(v, op, a, grouped)))
        return false;
    if (!op_output(op, ROLE_DST_EXPONENT_ZZ) != !op_attribute(op, ATTR_STORE_MODE))
        warning_at(v->ctx, op->location, "storeMode and a fifth output go together");
    if ((grouped == AXIS_ROW ? rows : columns) % MX_GROUP)
        return refuse(v, a, "the valid %s of %s are not whole groups of %d", axis_noun(grouped),
                      label(v, a), MX_GROUP);
    return check_dtype(v, dst, is_packed ? DT(E2M1X2) : DT_INT8 | DT(E4M3)) &&
           check_dtype(v, part_of(op, ROLE_DST_EXPONENT), DT_INT8 | DT(E8M0)) &&
           check_same_dtype(v, part_of(op, ROLE_DST_MAX), a) &&
           check_same_dtype(v, part_of(op, ROLE_DST_SCALE), a) && check_layout(v, a, LAYOUT(ND)) &&
           check_holds(v, dst, AXIS_ROW, rows) &&
           check_holds(v, dst, AXIS_COL, columns >> is_packed) &&
           check_holds_groups(v, part_of(op, ROLE_DST_EXPONENT), rows * columns / MX_GROUP) &&
           check_holds_groups(v, part_of(op, ROLE_DST_MAX), rows * columns / MX_GROUP) &&
           check_holds_groups(v, part_of(op, ROLE_DST_SCALE), rows * columns / MX_GROUP);
}

static bool check_repacking(Verifier *v, const Op *op, OpPart a, OpPart dst)
{
    OpPart scratch = part_of(op, ROLE_SCRATCH);
    int64_t exponents = max_of(a.type->valid[AXIS_ROW], 0) * max_of(a.type->valid[AXIS_COL], 0);
    LayoutSet boxes =
        LAYOUT(ZZ) | (op_integer(op, ATTR_GROUP_AXIS) == GROUP_AXIS0 ? LAYOUT(NN) : 0);
    if (scratch.value == a.value || scratch.value == dst.value || a.value == dst.value)
        warning_at(v->ctx, op->location, "repacking exponents takes three different tiles");
    return check_dtype(v, a, DT_INT8 | DT(E8M0) | DT(HIF8)) && check_same_dtype(v, dst, a) &&
           advised(v, check_layout(v, a, LAYOUT(ND)) && check_layout(v, dst, boxes)) &&
           needed_by(v, BOTH_BACK_ENDS, check_holds_groups(v, dst, exponents));
}

/* A window's offsets follow its parent's pitch, so only a whole tile or a value bounds them. */
static bool check_element_access(Verifier *v, const Op *op, OpPart tile)
{
    const Op *maker = tile.value->definer;
    OpPart offset = part_of(op, ROLE_OFFSET);
    int64_t last = tile_bytes(tile.type) / dtype_bytes(tile.type->dtype) - 1;
    bool is_whole = maker && maker->kind == OP_ALLOC_TILE;
    return check_constant_range(v, offset, 0, is_whole ? last : INT64_MAX) &&
           (tile.type->kind != TYPE_TILE || advised(v, check_constant_range(v, offset, 0, last))) &&
           (op->kind == OP_TSETVAL || check_same_dtype(v, part_of_result(op, 0), tile));
}

bool check_stated_op(Verifier *v, const Op *op)
{
    OpPart a = part_of(op, ROLE_A);
    OpPart dst = part_of(op, ROLE_DST);
    switch (op->kind) {
    case OP_TGATHER_PATTERN:
        return check_all_row_major(v, op) && check_pattern_gather(v, op, a, dst) &&
               advised(v, check_pattern_extents(v, op, dst, a));
    case OP_TGATHER_COMPARE:
        return check_compare_gather(v, op, a, dst);
    case OP_TGATHERB:
        return check_all_row_major(v, op) && check_dtype(v, part_of(op, ROLE_INDEX), DT_INT32);
    case OP_TSCATTER:
        return check_same_dtype(v, dst, a) && check_all_row_major(v, op) &&
               check_scatter(v, op, a, dst);
    case OP_MGATHER:
        return check_indexed_transfer(v, op, dst, a);
    case OP_MSCATTER:
        return check_indexed_transfer(v, op, a, dst) && check_scatter_atomic(v, op, a);
    case OP_TCONCATIDX:
        return check_indexed_concatenation(v, op, dst);
    case OP_TSORT32:
        return check_same_dtype(v, dst, a) && check_all_row_major(v, op) &&
               check_block_sort(v, op, a, dst);
    case OP_TMRGSORT:
        return check_same_dtype(v, dst, a) && check_all_row_major(v, op) &&
               check_block_merge(v, op, a, dst);
    case OP_TMRGSORT_LISTS:
        return check_list_merge(v, op, dst) && check_all_row_major(v, op);
    case OP_THISTOGRAM:
        return check_histogram(v, op, a, dst);
    case OP_TQUANT_MX:
        return check_mx_quantization(v, op, a, dst);
    case OP_TMOV_SCALES:
        return check_repacking(v, op, a, dst);
    case OP_TGET_SCALE_ADDR:
        return advised(v, check_scale_binding(v, op));
    case OP_TSETVAL:
        return check_element_access(v, op, dst);
    case OP_TGETVAL:
        return check_element_access(v, op, a);
    default:
        return true;
    }
}
