#include "analysis/shape.h"

#include "ir/query.h"

static Term term(const Op *op, Role role, Axis axis)
{
    return plain_term(op_use(op, role), axis);
}

static Term scaled(Term base, int64_t multiply, int64_t divide)
{
    return (Term){base.use, base.axis, multiply, divide, base.skipped};
}

/* Terms of absent operands are left out. */
static ExtentRule rule_of(Combine combine, const Term *terms, size_t count)
{
    ExtentRule rule = {.combine = combine};
    for (size_t i = 0; i < count; i++)
        if (terms[i].use)
            rule.terms[rule.count++] = terms[i];
    return rule;
}

#define RULE(combine, ...)                                  \
    rule_of(COMBINE_##combine, (const Term[]){__VA_ARGS__}, \
            sizeof((const Term[]){__VA_ARGS__}) / sizeof(Term))

static ExtentRule fixed(int64_t extent)
{
    return (ExtentRule){.combine = COMBINE_FIXED, .fixed = extent};
}

static const ExtentRule free_rule = {.combine = COMBINE_FREE};

static DType dtype_of(const Op *op, Role role)
{
    return (role == ROLE_DST ? op_output(op, role) : op_get(op, role))->type->dtype;
}

/* An output that the op also reads is an operand at level 1 too, and gives its extents. */
static Term earlier_output(const Op *op, Axis axis)
{
    return op_is_level1(op) ? term(op, ROLE_DST, axis) : (Term){0};
}

/* Shapes of packed floats count pairs. */
static Term converted(const Op *op, Axis axis)
{
    Term a = term(op, ROLE_A, axis);
    bool from_pairs = dtype_class(dtype_of(op, ROLE_A)) == CLASS_PACKED;
    bool to_pairs = dtype_class(dtype_of(op, ROLE_DST)) == CLASS_PACKED;
    if (axis == AXIS_ROW || from_pairs == to_pairs)
        return a;
    return to_pairs ? scaled(a, 1, 2) : scaled(a, 2, 1);
}

/* The boxes of a view in a fractal layout are among its dimensions. */
static bool is_plain_view(const Op *op, const Value *view)
{
    while (view->definer && view->definer->kind == OP_PARTITION_VIEW)
        view = op_get(view->definer, ROLE_A);
    return op_integer(op, ATTR_LAYOUT) <= VIEW_DN &&
           (!view->definer || op_integer(view->definer, ATTR_LAYOUT) <= VIEW_DN);
}

static ExtentRule pattern_rule(const Op *op, Axis axis)
{
    Term a = term(op, ROLE_A, axis);
    if (axis != pattern_axis(op))
        return RULE(SHARED, a);
    if (op->kind == OP_TSCATTER)
        return RULE(SHARED, scaled(a, pattern_period(op), 1));
    a.skipped = pattern_first(op);
    return RULE(SHARED, scaled(a, 1, pattern_period(op)));
}

static ExtentRule merged_lists(const Op *op)
{
    ExtentRule rule = {.combine = COMBINE_SUM};
    UseSpan lists = op_uses(op, ROLE_A);
    for (size_t i = 0; i < lists.count && i < MAX_TERMS; i++)
        rule.terms[rule.count++] = plain_term(&lists.items[i], AXIS_COL);
    return rule;
}

static ExtentRule gathered_from_memory(const Op *op, Axis axis)
{
    if (op_integer(op, ATTR_COALESCE) == COALESCE_ELEMENT)
        return RULE(SHARED, term(op, ROLE_INDEX, axis));
    if (axis == AXIS_COL)
        return RULE(FREE, term(op, ROLE_A, AXIS_COL));
    return RULE(WIDER, term(op, ROLE_INDEX, AXIS_ROW), term(op, ROLE_INDEX, AXIS_COL));
}

/* A count for each row, as one row; or one element for each group of an MX format. */
static ExtentRule further_output_rule(const Op *op, Role output, Axis axis)
{
    if (output == ROLE_DST_COUNT)
        return axis == AXIS_ROW ? fixed(1) : RULE(SHARED, term(op, ROLE_A, AXIS_ROW));
    Axis grouped = op_integer(op, ATTR_GROUP_AXIS) == GROUP_AXIS0 ? AXIS_ROW : AXIS_COL;
    return RULE(SHARED, scaled(term(op, ROLE_A, axis), 1, axis == grouped ? MX_GROUP : 1));
}

/* The irregular ops, each of which has a formula of its own. */
static ExtentRule stated_rule(const Op *op, Role output, Axis axis)
{
    Term a = term(op, ROLE_A, axis);
    bool is_row = axis == AXIS_ROW;
    if (output != ROLE_DST)
        return further_output_rule(op, output, axis);
    if (is_row && op_has(op, TRAIT_KEEPS_ROWS))
        return RULE(SHARED, a);
    switch (op->kind) {
    case OP_TSCATTER:
        return op_get(op, ROLE_INDEX) ? RULE(FREE, a) : pattern_rule(op, axis);
    case OP_TGATHER_PATTERN:
        return pattern_rule(op, axis);
    case OP_TGATHERB:
        return RULE(FREE, scaled(term(op, ROLE_INDEX, axis), is_row ? 1 : BLOCK_BYTES,
                                 is_row ? 1 : dtype_bytes(dtype_of(op, ROLE_DST))));
    case OP_MGATHER:
        return gathered_from_memory(op, axis);
    case OP_TSORT32:
        return RULE(SHARED, scaled(a, SORT_RECORD_BYTES, dtype_bytes(dtype_of(op, ROLE_A))));
    case OP_TMRGSORT:
        return RULE(SHARED, a);
    case OP_TMRGSORT_LISTS:
        return is_row ? fixed(1) : merged_lists(op);
    case OP_THISTOGRAM:
        return fixed(HISTOGRAM_BINS);
    case OP_TQUANT_MX:
        return RULE(SHARED, converted(op, axis));
    case OP_TGATHER_COMPARE:
    case OP_TMOV_SCALES:
        return RULE(FREE, a);
    case OP_TSETVAL:
        return op_is_level1(op) ? RULE(SHARED, earlier_output(op, axis)) : free_rule;
    default:
        return free_rule;
    }
}

ExtentRule output_extent(const Op *op, Role output, Axis axis)
{
    Term a = term(op, ROLE_A, axis);
    Term b = term(op, ROLE_B, axis);
    Term c = term(op, ROLE_C, axis);
    bool is_row = axis == AXIS_ROW;
    switch (op_info(op)->shape) {
    case SHAPE_ELEMENTWISE:
    case SHAPE_SELECT:
    case SHAPE_MOVE:
        return RULE(SHARED, a, b, c, earlier_output(op, axis));
    case SHAPE_CONVERT:
        return RULE(SHARED, converted(op, axis), earlier_output(op, axis));
    case SHAPE_GENERATE:
        return op->kind == OP_TCI && is_row ? fixed(1) : free_rule;
    case SHAPE_COMPARE: {
        int64_t per_element = is_row ? 1 : dtype_bits(dtype_of(op, ROLE_DST));
        return RULE(SHARED, scaled(a, 1, per_element), scaled(b, 1, per_element));
    }
    case SHAPE_PARTIAL:
        return RULE(LARGEST, a, b);
    case SHAPE_ROW_REDUCE:
        return is_row ? RULE(SHARED, a) : fixed(1);
    case SHAPE_COL_REDUCE:
        return is_row ? fixed(1) : RULE(SHARED, a);
    case SHAPE_ROW_EXPAND:
        return is_row ? RULE(SHARED, a) : free_rule;
    case SHAPE_COL_EXPAND:
        return is_row ? free_rule : RULE(SHARED, a);
    case SHAPE_ROW_BROADCAST:
        return is_row ? RULE(SHARED, a, b) : RULE(WIDER, a, b);
    case SHAPE_COL_BROADCAST:
        return is_row ? RULE(SHARED, a) : RULE(SHARED, a, b);
    case SHAPE_ROW_QUANTIZE:
        return is_row
                   ? RULE(SHARED, a, term(op, ROLE_SCALES, axis), term(op, ROLE_ZERO_POINT, axis))
                   : RULE(SHARED, a);
    case SHAPE_MATMUL:
        return is_row ? RULE(SHARED, a, c) : RULE(SHARED, b, c, term(op, ROLE_BIAS, axis));
    case SHAPE_LOAD:
        return is_plain_view(op, a.use->value) ? RULE(SHARED, a) : free_rule;
    case SHAPE_INSERT:
        return earlier_output(op, axis).use ? RULE(SHARED, earlier_output(op, axis))
                                            : RULE(FREE, a);
    case SHAPE_TRANSPOSE:
        return RULE(SHARED, term(op, ROLE_A, other_axis(axis)));
    case SHAPE_CONCAT:
        return is_row ? RULE(SHARED, a, b) : RULE(SUM, a, b);
    case SHAPE_FILL_PAD:
        return RULE(FREE, a);
    case SHAPE_GATHER:
        return RULE(SHARED, term(op, ROLE_INDEX, axis));
    case SHAPE_STATED:
        return stated_rule(op, output, axis);
    default:
        return free_rule;
    }
}

typedef struct {
    Agreement *items;
    int count;
} Agreements;

static void agree(Agreements *all, Term first, Term second)
{
    if (first.use && second.use)
        all->items[all->count++] = (Agreement){first, second, false};
}

static void agree_in_shape(Agreements *all, const Op *op, Role first, Role second)
{
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        agree(all, term(op, first, axis), term(op, second, axis));
}

static void expect_one(Agreements *all, const Op *op, Role role, Axis axis)
{
    if (op_use(op, role))
        all->items[all->count++] = (Agreement){term(op, role, axis), {0}, false};
}

static void agree_on_mask(Agreements *all, const Op *op)
{
    Term bits = scaled(term(op, ROLE_A, AXIS_COL), 1, dtype_bits(dtype_of(op, ROLE_MASK)));
    all->items[all->count++] = (Agreement){term(op, ROLE_MASK, AXIS_COL), bits, true};
    all->items[all->count++] =
        (Agreement){term(op, ROLE_MASK, AXIS_ROW), term(op, ROLE_A, AXIS_ROW), true};
}

static void agree_on_product(Agreements *all, const Op *op)
{
    agree(all, term(op, ROLE_A, AXIS_COL), term(op, ROLE_B, AXIS_ROW));
    agree(all, term(op, ROLE_A, AXIS_ROW), term(op, ROLE_C, AXIS_ROW));
    agree(all, term(op, ROLE_B, AXIS_COL), term(op, ROLE_C, AXIS_COL));
    agree(all, term(op, ROLE_B, AXIS_COL), term(op, ROLE_BIAS, AXIS_COL));
    expect_one(all, op, ROLE_BIAS, AXIS_ROW);
}

int input_agreements(const Op *op, Agreement agreements[MAX_AGREEMENTS])
{
    Agreements all = {agreements, 0};
    switch (op_info(op)->shape) {
    case SHAPE_COMPARE:
        agree_in_shape(&all, op, ROLE_A, ROLE_B);
        break;
    case SHAPE_SELECT:
        agree_on_mask(&all, op);
        break;
    case SHAPE_PARTIAL:
        agree_in_shape(&all, op, ROLE_A, ROLE_A_INDEX);
        agree_in_shape(&all, op, ROLE_B, ROLE_B_INDEX);
        break;
    case SHAPE_ROW_EXPAND:
        expect_one(&all, op, ROLE_A, AXIS_COL);
        break;
    case SHAPE_COL_EXPAND:
        expect_one(&all, op, ROLE_A, AXIS_ROW);
        break;
    case SHAPE_COL_BROADCAST:
        expect_one(&all, op, ROLE_B, AXIS_ROW);
        break;
    case SHAPE_ROW_QUANTIZE:
        expect_one(&all, op, ROLE_SCALES, AXIS_COL);
        expect_one(&all, op, ROLE_ZERO_POINT, AXIS_COL);
        break;
    case SHAPE_CONCAT:
        agree(&all, term(op, ROLE_A, AXIS_ROW), term(op, ROLE_B, AXIS_ROW));
        break;
    case SHAPE_MATMUL:
        agree_on_product(&all, op);
        break;
    case SHAPE_STORE:
        if (is_plain_view(op, op_get(op, ROLE_DST)))
            agree_in_shape(&all, op, ROLE_A, ROLE_DST);
        break;
    default:
        if (op->kind == OP_TSORT32 || op->kind == OP_TSCATTER)
            agree(&all, term(op, ROLE_A, AXIS_COL), term(op, ROLE_INDEX, AXIS_COL));
        if (op->kind == OP_TSCATTER)
            agree(&all, term(op, ROLE_A, AXIS_ROW), term(op, ROLE_INDEX, AXIS_ROW));
    }
    return all.count;
}

Role output_role(const Op *op, uint32_t index)
{
    for (const OperandInfo *operand = op_info(op)->operands; operand->role != ROLE_NONE; operand++)
        if (operand->flags & OPERAND_OUT && operand->kinds & KIND(TILE) &&
            operand->role != ROLE_SCRATCH && index-- == 0)
            return operand->role;
    return ROLE_NONE;
}
