/* The rules that simplify one op, given its operands' definitions and ranges. */
#include "passes/simplify/simplify.h"

#include <math.h>

#include "ir/builder.h"
#include "ir/fold.h"
#include "ir/query.h"

static Op *defined_by(const Value *value, OpKind kind)
{
    return value->definer && value->definer->kind == kind ? value->definer : NULL;
}

/* Whether `a` is never above `b`. Only signed ranges are compared. */
static bool is_at_most(Ranges *ranges, const Value *a, const Value *b)
{
    DType dtype = a->type->dtype;
    return dtype != DTYPE_I1 && !dtype_is_unsigned(dtype) &&
           range_of(ranges, a).high <= range_of(ranges, b).low;
}

/* As min(min(x, y), y) is min(x, y). */
static bool absorbs(OpKind kind, const Value *outer, const Value *inner)
{
    const Op *op = defined_by(outer, kind);
    return op && (op_get(op, ROLE_A) == inner || op_get(op, ROLE_B) == inner);
}

static Value *fold_integer_binary(Builder *at, Ranges *ranges, const Op *op)
{
    Value *a = op_get(op, ROLE_A);
    Value *b = op_get(op, ROLE_B);
    int64_t x;
    int64_t y;
    int64_t folded;
    if (constant_integer(a, &x) && constant_integer(b, &y) &&
        fold_binary(op->kind, a->type->dtype, x, y, &folded))
        return build_integer(at, a->type->dtype, folded);
    if (a == b && (op->kind == OP_SUBI || op->kind == OP_XORI))
        return build_integer(at, a->type->dtype, 0);
    if (op->kind == OP_MINSI || op->kind == OP_MAXSI) {
        if (absorbs(op->kind, a, b) || absorbs(op->kind, b, a))
            return absorbs(op->kind, a, b) ? a : b;
        if (is_at_most(ranges, a, b))
            return op->kind == OP_MINSI ? a : b;
        if (is_at_most(ranges, b, a))
            return op->kind == OP_MINSI ? b : a;
    }
    return fold_identity(op->kind, a, b);
}

static Value *fold_integer_compare(Builder *at, const Op *op)
{
    const Value *a = op_get(op, ROLE_A);
    const Value *b = op_get(op, ROLE_B);
    int64_t x = 0;
    int64_t y = 0;
    if (a != b && !(constant_integer(a, &x) && constant_integer(b, &y)))
        return NULL;
    IntegerPredicate predicate = (IntegerPredicate)op_integer(op, ATTR_CMPI_PREDICATE);
    return build_integer(at, DTYPE_I1, fold_compare(predicate, a->type->dtype, x, y));
}

static bool is_integer_cast(const Op *op)
{
    Operation operation = op_info(op)->operation;
    return (operation == DO_CONVERT || operation == DO_COPY) && op->result_count &&
           op->results[0]->type->kind == TYPE_SCALAR &&
           dtype_is_integer(op->results[0]->type->dtype) &&
           dtype_is_integer(op_get(op, ROLE_A)->type->dtype);
}

static Value *fold_integer_cast(Builder *at, Op *op)
{
    Value *a = op_get(op, ROLE_A);
    DType to = op->results[0]->type->dtype;
    int64_t constant;
    if (constant_integer(a, &constant))
        return build_integer(at, to, fold_cast(op->kind, a->type->dtype, to, constant));
    if (!a->definer || !is_integer_cast(a->definer))
        return a->type->dtype == to ? a : NULL;
    Value *first = op_get(a->definer, ROLE_A);
    if (first->type->dtype == to && dtype_bits(a->type->dtype) >= dtype_bits(to))
        return first;
    bool composes = op->kind == OP_EXTSI || op->kind == OP_EXTUI || op->kind == OP_TRUNCI;
    if (composes && a->definer->kind == op->kind)
        use_set(op_use(op, ROLE_A), first);
    return NULL;
}

/* Not a NaN, whose bits are the target's, nor a subnormal, which the target may flush. */
static bool is_portable(DType dtype, double value)
{
    const double smallest_f16 = 0x1p-14;
    const double smallest_f32 = 0x1p-126;
    return value == 0 || fabs(value) >= (dtype == DTYPE_F16 ? smallest_f16 : smallest_f32);
}

static bool portable_constant(const Value *value, double *real)
{
    return constant_float(value, real) && is_portable(value->type->dtype, *real);
}

/* A double has over twice the digits of the narrower floats, so rounding these four operations
 * first to it and then to the type gives what rounding once does. */
static bool evaluate_float(const Op *op, double *result)
{
    double a;
    double b = 0;
    const Value *second = op_get(op, ROLE_B);
    if (!portable_constant(op_get(op, ROLE_A), &a) || (second && !portable_constant(second, &b)))
        return false;
    switch (op_info(op)->operation) {
    case DO_ADD:
        *result = a + b;
        return true;
    case DO_SUB:
        *result = a - b;
        return true;
    case DO_MUL:
        *result = a * b;
        return true;
    case DO_DIV:
        *result = b != 0 ? a / b : 0;
        return b != 0;
    case DO_NEG:
        *result = -a;
        return true;
    case DO_CONVERT:
        *result = a;
        return true;
    default:
        return false;
    }
}

static Value *fold_float(Builder *at, const Op *op)
{
    const int64_t exact_in_double = INT64_C(1) << 53;
    DType dtype = op->results[0]->type->dtype;
    const Value *a = op_get(op, ROLE_A);
    int64_t integer;
    double result;
    if (!dtype_has_literals(dtype))
        return NULL;
    if (op->kind == OP_SITOFP && dtype_class(a->type->dtype) == CLASS_SIGNLESS &&
        a->type->dtype != DTYPE_I1 && constant_integer(a, &integer) &&
        integer >= -exact_in_double && integer <= exact_in_double)
        return build_float(at, dtype, (double)integer);
    return evaluate_float(op, &result) && is_portable(dtype, result)
               ? build_float(at, dtype, result)
               : NULL;
}

static Value *fold_scalar(Builder *at, Ranges *ranges, Op *op)
{
    if (op->kind == OP_CMPI)
        return fold_integer_compare(at, op);
    if (is_integer_cast(op))
        return fold_integer_cast(at, op);
    if (dtype_is_float(op->results[0]->type->dtype))
        return fold_float(at, op);
    bool is_binary = op->operand_count == 2 && dtype_is_integer(op->operands->value->type->dtype);
    return is_binary ? fold_integer_binary(at, ranges, op) : NULL;
}

static Value *fold_select(const Op *op)
{
    int64_t holds = 1;
    Value *a = op_get(op, ROLE_A);
    Value *b = op_get(op, ROLE_B);
    if (a == b || constant_integer(op_get(op, ROLE_CONDITION), &holds))
        return holds ? a : b;
    return NULL;
}

static Value *fold_valid_extent(Builder *at, const Value *tile, Axis axis)
{
    if (tile->type->valid[axis] != DYNAMIC)
        return build_index(at, tile->type->valid[axis]);
    Value *given = stated_extent(tile, axis);
    return given && given->type->dtype == DTYPE_INDEX ? given : NULL;
}

static Value *fold_view_query(const Op *op)
{
    const Value *view = op_get(op, ROLE_A);
    int64_t index;
    if (!view->definer || !constant_integer(op_get(op, ROLE_INDEX), &index))
        return NULL;
    UseSpan given = op_uses(view->definer, op->kind == OP_VIEW_DIM ? ROLE_SIZE : ROLE_STRIDE);
    return (uint64_t)index < given.count ? given.items[index].value : NULL;
}

static bool starts_at_origin(const Op *subview)
{
    return is_constant(op_get(subview, ROLE_ROW), 0) && is_constant(op_get(subview, ROLE_COL), 0);
}

/* A window at the origin of its parent adds nothing to a window of itself. */
static Value *fold_subview(Op *op)
{
    Value *parent = op_get(op, ROLE_A);
    const Value *window = op->results[0];
    bool is_whole = starts_at_origin(op) && parent->type == window->type;
    for (Axis axis = 0; is_whole && axis < AXIS_COUNT; axis++)
        if (window->type->valid[axis] == DYNAMIC)
            is_whole = given_extent(window, axis) &&
                       given_extent(window, axis) == given_extent(parent, axis);
    if (is_whole)
        return parent;
    const Op *outer = defined_by(parent, OP_SUBVIEW);
    if (outer && starts_at_origin(outer))
        use_set(op_use(op, ROLE_A), op_get(outer, ROLE_A));
    return NULL;
}

static bool has_static_shape(const Type *type)
{
    return type->valid[AXIS_ROW] != DYNAMIC && type->valid[AXIS_COL] != DYNAMIC;
}

/* Whether the handle's pitch is that of its type, as a reshaped handle's is. */
static bool is_plainly_whole(const Value *handle)
{
    return handle->type->kind == TYPE_POINTER || defined_by(handle, OP_ALLOC_TILE) ||
           defined_by(handle, OP_TRESHAPE);
}

/* Of reinterpretations of one kind, only the last counts. */
static Value *fold_reinterpretation(Op *op)
{
    Use *source = op_use(op, ROLE_A);
    const Type *type = op->results[0]->type;
    const Op *earlier = defined_by(source->value, op->kind);
    if (!has_static_shape(type))
        return NULL;
    if (earlier && op_get(earlier, ROLE_A)->type->kind == type->kind &&
        op_get(earlier, ROLE_A)->type->space == type->space)
        use_set(source, op_get(earlier, ROLE_A));
    bool keeps_pitch = op->kind != OP_TRESHAPE || is_plainly_whole(source->value);
    return source->value->type == type && keeps_pitch ? source->value : NULL;
}

static Value *fold_result(Builder *at, Ranges *ranges, Op *op, uint32_t index)
{
    Axis axis;
    if (is_queried_extent(op->results[index], &axis))
        return fold_valid_extent(at, op_get(op, ROLE_A), axis);
    switch (op->kind) {
    case OP_SELECT:
        return fold_select(op);
    case OP_VIEW_DIM:
    case OP_VIEW_STRIDE:
        return fold_view_query(op);
    case OP_ADDPTR:
        return is_constant(op_get(op, ROLE_OFFSET), 0) ? op_get(op, ROLE_POINTER) : NULL;
    case OP_SUBVIEW:
        return fold_subview(op);
    case OP_TRESHAPE:
    case OP_BITCAST:
    case OP_CASTPTR:
        return fold_reinterpretation(op);
    default:
        return op_info(op)->operation == DO_NONE ? NULL : fold_scalar(at, ranges, op);
    }
}

void fold_op(Context *ctx, Ranges *ranges, Op *op)
{
    Builder at = builder_before(ctx, op);
    for (uint32_t i = 0; i < op->result_count && !op_has(op, TRAIT_MACHINE); i++) {
        Value *result = op->results[i];
        Value *known = fold_result(&at, ranges, op, i);
        if (known && known->type == result->type)
            value_replace_uses(result, known);
    }
}
