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

/* Of how many neighbours a pattern takes one. */
static int64_t pattern_period(const Op *op)
{
    int64_t pattern = op_integer(op, ATTR_PATTERN);
    return pattern == PATTERN_1111 ? 1 : pattern == PATTERN_0101 || pattern == PATTERN_1010 ? 2 : 4;
}

/* The picked elements are stored densely, so only their number must fit. */
static bool check_pattern_gather(Verifier *v, const Op *op, OpPart a, OpPart dst)
{
    int64_t rows = known_extent(v, a, AXIS_ROW);
    int64_t columns = known_extent(v, a, AXIS_COL);
    int64_t picked =
        rows == DYNAMIC || columns == DYNAMIC ? 0 : rows * columns / pattern_period(op);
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
        return check_dtype(v, index, INDICES) && check_holds_shape(v, index, a);
    Axis spread = op_integer(op, ATTR_PATTERN_AXIS) == ALONG_ROW ? AXIS_COL : AXIS_ROW;
    return check_holds_shape(v, dst, a) &&
           check_holds(v, dst, spread, times(known_extent(v, a, spread), pattern_period(op)));
}

static bool check_indexed_transfer(Verifier *v, const Op *op, OpPart tile, OpPart view)
{
    OpPart index = part_of(op, ROLE_INDEX);
    bool into_mat = tile.type->space == SPACE_MAT;
    if (!check_same_dtype(v, tile, view) || !check_dtype(v, index, DT_INT32) ||
        !check_layout(v, tile, into_mat ? LAYOUT(NZ) : LAYOUT(ND)) ||
        !check_space(v, index, SPACE_BIT(into_mat ? SPACE_GM : SPACE_VEC)))
        return false;
    if (!into_mat && op_use(op, ROLE_SCRATCH))
        return refuse(v, part_of(op, ROLE_SCRATCH), "only a gather into mat takes scratch");
    bool is_elementwise = op_integer(op, ATTR_COALESCE) == COALESCE_ELEMENT;
    return into_mat || !is_elementwise || check_holds_shape(v, index, tile);
}

static bool check_scatter_atomic(Verifier *v, const Op *op, OpPart a)
{
    int64_t atomic = op_integer(op, ATTR_SCATTER_ATOMIC);
    return atomic == SCATTER_PLAIN ||
           check_dtype(v, a, DT_INT32 | DT(F32) | (atomic == SCATTER_ADD ? DT(F16) | DT(BF16) : 0));
}

static bool check_block_sort(Verifier *v, const Op *op, OpPart a, OpPart dst)
{
    enum { RECORD_BYTES = 8 };
    OpPart index = part_of(op, ROLE_INDEX);
    int64_t columns = known_extent(v, a, AXIS_COL);
    return check_dtype(v, index, DT_INT32) && check_holds(v, index, AXIS_COL, columns) &&
           check_holds(v, dst, AXIS_ROW, known_extent(v, a, AXIS_ROW)) &&
           check_holds(v, dst, AXIS_COL, times(columns, RECORD_BYTES / dtype_bytes(a.type->dtype)));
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
        if (!check_same_dtype(v, part_of_use(&lists.items[i]), dst))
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
    if (constant_integer(size.value, &length) && (length <= 0 || length % BLOCK_UNIT))
        return refuse(v, size, "a sorted block has a multiple of %d elements, not %" PRId64,
                      BLOCK_UNIT, length);
    return check_holds_shape(v, dst, a);
}

static bool check_histogram(Verifier *v, const Op *op, OpPart a, OpPart dst)
{
    enum { BINS = 256 };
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
           check_holds(v, dst, AXIS_COL, BINS);
}

static bool check_holds_groups(Verifier *v, OpPart tile, int64_t groups)
{
    return groups <= tile.type->dims[AXIS_ROW] * tile.type->dims[AXIS_COL] ||
           refuse(v, tile, "%s needs an element for each of %" PRId64 " groups", label(v, tile),
                  groups);
}

static bool check_mx_quantization(Verifier *v, const Op *op, OpPart a, OpPart dst)
{
    enum { GROUP = 32 };
    const Attribute *kind = op_attribute(op, ATTR_QUANT_TYPE);
    Axis grouped = op_integer(op, ATTR_GROUP_AXIS) == GROUP_AXIS0 ? AXIS_ROW : AXIS_COL;
    int64_t rows = max_of(known_extent(v, a, AXIS_ROW), 0);
    int64_t columns = max_of(known_extent(v, a, AXIS_COL), 0);
    bool is_packed = kind->integer == QUANT_MXFP4;
    if (!is_packed && kind->integer != QUANT_MXFP8)
        return error_at(v->ctx, kind->location, "this quant_type belongs to pto.tquant");
    if ((grouped == AXIS_ROW ? rows : columns) % GROUP)
        return refuse(v, a, "the valid %s of %s are not whole groups of %d", axis_noun(grouped),
                      label(v, a), GROUP);
    return check_dtype(v, dst, is_packed ? DT(E2M1X2) : DT_INT8 | DT(E4M3)) &&
           check_dtype(v, part_of(op, ROLE_DST_EXPONENT), DT_INT8 | DT(E8M0)) &&
           check_same_dtype(v, part_of(op, ROLE_DST_MAX), a) &&
           check_same_dtype(v, part_of(op, ROLE_DST_SCALE), a) && check_layout(v, a, LAYOUT(ND)) &&
           check_holds(v, dst, AXIS_ROW, rows) &&
           check_holds(v, dst, AXIS_COL, columns >> is_packed) &&
           check_holds_groups(v, part_of(op, ROLE_DST_EXPONENT), rows * columns / GROUP) &&
           check_holds_groups(v, part_of(op, ROLE_DST_MAX), rows * columns / GROUP) &&
           check_holds_groups(v, part_of(op, ROLE_DST_SCALE), rows * columns / GROUP);
}

/* A window's offsets follow its parent's pitch, so only a whole tile bounds them. */
static bool check_element_access(Verifier *v, const Op *op, OpPart tile)
{
    const Op *maker = tile.value->definer;
    bool is_whole = maker && maker->kind == OP_ALLOC_TILE;
    int64_t last = is_whole ? tile_bytes(tile.type) / dtype_bytes(tile.type->dtype) - 1 : INT64_MAX;
    return check_constant_range(v, part_of(op, ROLE_OFFSET), 0, last) &&
           (op->kind == OP_TSETVAL || check_same_dtype(v, part_of_result(op, 0), tile));
}

bool check_stated_op(Verifier *v, const Op *op)
{
    OpPart a = part_of(op, ROLE_A);
    OpPart dst = part_of(op, ROLE_DST);
    switch (op->kind) {
    case OP_TGATHER_PATTERN:
        return check_all_row_major(v, op) && check_pattern_gather(v, op, a, dst);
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
        return check_same_dtype(v, part_of(op, ROLE_B), a) && check_same_dtype(v, dst, a) &&
               check_dtype(v, part_of(op, ROLE_A_INDEX), DT_INT8 | INDICES) &&
               check_same_dtype(v, part_of(op, ROLE_B_INDEX), part_of(op, ROLE_A_INDEX));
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
        return check_dtype(v, a, DT_INT8 | DT(E8M0) | DT(HIF8)) && check_same_dtype(v, dst, a);
    case OP_TSETVAL:
        return check_element_access(v, op, dst);
    case OP_TGETVAL:
        return check_element_access(v, op, a);
    default:
        return true;
    }
}
