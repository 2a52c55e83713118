/* Checks the ops that make pointers, views and tile handles, or reach single values. */
#include <string.h>

#include "passes/verify/verifier.h"

static const Role extent_roles[AXIS_COUNT] = {ROLE_VALID_ROWS, ROLE_VALID_COLS};

static bool check_result_type(Verifier *v, const Op *op, const Type *wanted)
{
    const Value *result = op->results[0];
    return result->type == wanted ||
           error_at(v->ctx, result->location, "this %s gives %s, not %s", op_name(op),
                    type_text(v->ctx, wanted), type_text(v->ctx, result->type));
}

static bool check_integer_results(Verifier *v, const Op *op)
{
    for (uint32_t i = 0; i < op->result_count; i++)
        if (!check_dtype(v, part_of_result(op, i), DT(INDEX) | DT_INT32 | DT_INT64))
            return false;
    return true;
}

/* A value that is read from an element, or written to one. */
static bool check_element(Verifier *v, const Op *op, DType dtype)
{
    if (op->result_count)
        return check_result_type(v, op, type_scalar(v->ctx, dtype));
    OpPart value = part_of(op, ROLE_SCALAR);
    return dtype_canonical(value.type->dtype) == dtype_canonical(dtype) ||
           refuse(v, value, "%s writes %s here, but %s is %s", op_name(op), dtype_name(dtype),
                  label(v, value), dtype_name(value.type->dtype));
}

static bool check_count(Verifier *v, const Op *op, Role role, const Type *shaped)
{
    size_t count = op_uses(op, role).count;
    return count == (size_t)shaped->rank ||
           error_at(v->ctx, op->location,
                    "%s needs one %s for each of the %d dimensions of %s, but has %zu", op_name(op),
                    role_name(role), shaped->rank, type_text(v->ctx, shaped), count);
}

static bool check_sizes(Verifier *v, const Op *op)
{
    const Type *view = op->results[0]->type;
    UseSpan sizes = op_uses(op, ROLE_SIZE);
    for (size_t i = 0; i < sizes.count; i++) {
        OpPart size = part_of_use(&sizes.items[i]);
        int64_t number;
        if (!check_constant_range(v, size, 0, INT64_MAX))
            return false;
        if (sizes.count == (size_t)view->rank && view->dims[i] != DYNAMIC &&
            known_integer(v, size, &number) && number != view->dims[i])
            return refuse(v, size,
                          "this size is %" PRId64 ", but the type %s has %" PRId64 " there", number,
                          type_text(v->ctx, view), view->dims[i]);
    }
    return true;
}

/* Where the view's type states an extent, constant offsets and sizes keep within it. */
static bool check_within_view(Verifier *v, const Op *op, OpPart view)
{
    UseSpan offsets = op_uses(op, ROLE_OFFSET);
    UseSpan sizes = op_uses(op, ROLE_SIZE);
    for (size_t i = 0; i < offsets.count; i++) {
        int64_t extent = view.type->dims[i] == DYNAMIC ? INT64_MAX : view.type->dims[i];
        int64_t size = 0;
        constant_integer(sizes.items[i].value, &size);
        if (!check_constant_range(v, part_of_use(&sizes.items[i]), 0, extent) ||
            !check_constant_range(v, part_of_use(&offsets.items[i]), 0,
                                  extent == INT64_MAX ? extent : extent - size))
            return false;
    }
    return true;
}

static bool check_view(Verifier *v, const Op *op)
{
    OpPart result = part_of_result(op, 0);
    OpPart source = part_of_use(op->operands);
    bool is_window = op->kind == OP_PARTITION_VIEW;
    const Type *ranked = is_window ? source.type : result.type;
    return check_space(v, source, SPACE_BIT(SPACE_GM)) && check_same_dtype(v, result, source) &&
           check_count(v, op, ROLE_SIZE, ranked) &&
           check_count(v, op, is_window ? ROLE_OFFSET : ROLE_STRIDE, ranked) &&
           check_count(v, op, ROLE_SIZE, result.type) && check_sizes(v, op) &&
           advised(v, check_within_view(v, op, source));
}

static bool check_given_address(Verifier *v, const Op *op)
{
    OpPart given = part_of(op, ROLE_ADDRESS);
    const Type *type = op->results[0]->type;
    int64_t address;
    return !known_integer(v, given, &address) ||
           check_address(v, given.location, address, type->space,
                         storage_bytes(v->ctx->target, type));
}

/* An extent is an operand exactly where the type has `?`. A popped tile may leave it out. */
static bool check_extent_operands(Verifier *v, const Op *op, const Type *tile, bool may_omit)
{
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        OpPart extent = part_of(op, extent_roles[axis]);
        bool is_dynamic = tile->valid[axis] == DYNAMIC;
        if (is_dynamic && !extent.value && !may_omit)
            return error_at(v->ctx, op->location, "the type has ? for its valid %s, so %s needs %s",
                            axis_noun(axis), op_name(op), role_name(extent_roles[axis]));
        if (!is_dynamic && extent.value)
            return error_at(v->ctx, extent.location,
                            "the valid %s are given at run time, so the type needs ? for them",
                            axis_noun(axis));
        if (!check_constant_range(v, extent, 0, tile->dims[axis]))
            return false;
    }
    return true;
}

static bool check_window_axis(Verifier *v, const Op *op, Axis axis, int64_t size)
{
    OpPart source = part_of(op, ROLE_A);
    OpPart offset = part_of(op, axis == AXIS_ROW ? ROLE_ROW : ROLE_COL);
    OpPart extent = part_of(op, extent_roles[axis]);
    const Type *window = op->results[0]->type;
    int64_t number;
    if (size != window->dims[axis])
        return error_at(v->ctx, op->location,
                        "sizes gives %" PRId64 " %s, but the type has %" PRId64, size,
                        axis_noun(axis), window->dims[axis]);
    if (!check_holds(v, source, axis, size) ||
        !check_constant_range(v, offset, 0, source.type->dims[axis] - size) ||
        !check_constant_range(v, extent, 0, size))
        return false;
    if (size % tile_box(source.type, axis) && size != source.type->dims[axis])
        warning_at(v->ctx, op_attribute(op, ATTR_SIZES)->location,
                   "a window of an %s tile has whole boxes, so a multiple of %" PRId64 " %s",
                   layout_name(source.type->layout), tile_box(source.type, axis), axis_noun(axis));
    if (known_integer(v, offset, &number) && number % tile_box(source.type, axis))
        return refuse(
            v, offset, "a window of an %s tile starts at a box, so at a multiple of %" PRId64 " %s",
            layout_name(source.type->layout), tile_box(source.type, axis), axis_noun(axis));
    return window->valid[axis] == DYNAMIC || !known_integer(v, extent, &number) ||
           number == window->valid[axis] ||
           refuse(v, extent, "this gives %" PRId64 " valid %s, but the type has %" PRId64, number,
                  axis_noun(axis), window->valid[axis]);
}

static bool check_same_space(Verifier *v, const Op *op)
{
    return check_space(v, part_of_result(op, 0), SPACE_BIT(op->operands->value->type->space));
}

static bool check_subview(Verifier *v, const Op *op)
{
    OpPart source = part_of(op, ROLE_A);
    OpPart window = part_of_result(op, 0);
    const Attribute *sizes = op_attribute(op, ATTR_SIZES);
    if (sizes->count != AXIS_COUNT)
        return error_at(v->ctx, sizes->location, "sizes needs two numbers, rows and columns");
    if (!check_same_dtype(v, window, source) || !check_same_space(v, op) ||
        !check_layout(v, window, 1U << source.type->layout))
        return false;
    if (layout_is_boxed(source.type->layout) && window.type->fractal != source.type->fractal)
        return refuse(v, window, "a window has the fractal of its tile, %d", source.type->fractal);
    return check_window_axis(v, op, AXIS_ROW, sizes->integers[AXIS_ROW]) &&
           check_window_axis(v, op, AXIS_COL, sizes->integers[AXIS_COL]);
}

static bool check_reshape(Verifier *v, const Op *op)
{
    OpPart source = part_of(op, ROLE_A);
    const Type *result = op->results[0]->type;
    if (!check_same_space(v, op))
        return false;
    if (layout_is_boxed(source.type->layout) != layout_is_boxed(result->layout))
        return refuse(v, source, "pto.treshape cannot turn %s into %s; pto.tmov changes a layout",
                      layout_name(source.type->layout), layout_name(result->layout));
    return tile_bytes(source.type) == tile_bytes(result) ||
           refuse(v, source, "%s has %" PRId64 " bytes, but its new shape has %" PRId64,
                  label(v, source), tile_bytes(source.type), tile_bytes(result));
}

static bool check_bitcast(Verifier *v, const Op *op)
{
    Type wanted = *op_get(op, ROLE_A)->type;
    DType dtype = op->results[0]->type->dtype;
    if (dtype_bytes(dtype) > dtype_bytes(wanted.dtype))
        return error_at(v->ctx, op->location,
                        "pto.bitcast keeps the shape, so it cannot widen %s to %s",
                        dtype_name(wanted.dtype), dtype_name(dtype));
    wanted.dtype = dtype;
    return check_result_type(v, op, type_intern(v->ctx, &wanted));
}

static bool check_array_access(Verifier *v, const Op *op)
{
    const Type *array = op_get(op, ROLE_A)->type;
    UseSpan indices = op_uses(op, ROLE_INDEX);
    if (!check_count(v, op, ROLE_INDEX, array))
        return false;
    for (size_t i = 0; i < indices.count; i++)
        if (!check_constant_range(v, part_of_use(&indices.items[i]), 0, array->dims[i] - 1))
            return false;
    return op->kind == OP_EVENT_ARRAY_SET || check_element(v, op, array->dtype);
}

static bool check_struct_access(Verifier *v, const Op *op)
{
    const Attribute *path = op_attribute(op, ATTR_PATH);
    const Type *type = op_get(op, ROLE_A)->type;
    for (size_t i = 0; i < path->count; i++) {
        int64_t field = path->integers[i];
        if (type->kind != TYPE_STRUCT || field < 0 || field >= type->count)
            return error_at(v->ctx, path->location, "%s has no field %" PRId64,
                            type_text(v->ctx, type), field);
        type = type->fields[field];
    }
    return type->kind == TYPE_SCALAR
               ? check_element(v, op, type->dtype)
               : error_at(v->ctx, path->location, "this path ends at a struct, not at a scalar");
}

static bool check_pointer_cast(Verifier *v, const Op *op)
{
    OpPart source = part_of(op, ROLE_A);
    if (source.type->kind == TYPE_SCALAR)
        return check_dtype(v, source, DT(INDEX) | DT_INT32 | DT_INT64) &&
               (op->results[0]->type->kind == TYPE_POINTER ||
                error_at(v->ctx, op->location, "%s converts to or from a pointer", op_name(op)));
    return op->results[0]->type->kind == TYPE_SCALAR ? check_integer_results(v, op)
                                                     : check_same_space(v, op);
}

/* The letter of a conversion of a number, after flags, a short width and precision; or NULL. */
static const char *conversion_letter(const char *percent)
{
    enum { MOST_DIGITS = 3 };
    const char *width = percent + 1 + strspn(percent + 1, "-+ #0");
    const char *point = width + strspn(width, "0123456789");
    const char *end = *point == '.' ? point + 1 + strspn(point + 1, "0123456789") : point;
    const char *letter = end + strspn(end, "hl");
    bool is_short = point - width <= MOST_DIGITS && end - point <= MOST_DIGITS + 1;
    return is_short && *letter && strchr("diuxXofFeEgG", *letter) ? letter : NULL;
}

/* The one conversion takes the scalar; anything else would read arguments that are not there. */
static bool check_print_format(Verifier *v, const Op *op)
{
    const Attribute *format = op_attribute(op, ATTR_FORMAT);
    int conversions = 0;
    for (const char *at = strchr(format->string, '%'); at; at = strchr(at + 1, '%')) {
        conversions += at[1] != '%';
        at = at[1] == '%' ? at + 1 : conversion_letter(at);
        if (at && conversions <= 1)
            continue;
        error_at(v->ctx, format->location,
                 "the format of pto.print takes one conversion of a number, such as %%d or %%8.3f");
        return conversions <= 1 && needed_by(v, BOTH_BACK_ENDS, false);
    }
    return true;
}

static bool check_pointer_step(Verifier *v, const Op *op)
{
    return check_result_type(v, op, op_get(op, ROLE_POINTER)->type);
}

static bool check_pointer_access(Verifier *v, const Op *op)
{
    return check_element(v, op, op_get(op, ROLE_POINTER)->type->dtype);
}

static bool check_view_query(Verifier *v, const Op *op)
{
    int rank = op_get(op, ROLE_A)->type->rank;
    return check_constant_range(v, part_of(op, ROLE_INDEX), 0, rank - 1) &&
           check_integer_results(v, op);
}

static bool check_allocation(Verifier *v, const Op *op)
{
    if (inherited_attribute(op, ATTR_LOWERED))
        return error_at(v->ctx, op->location,
                        "a module with pto.lowered gets no synchronisation, so it cannot hold "
                        "tiles; remove that attribute");
    return check_extent_operands(v, op, op->results[0]->type, false) && check_given_address(v, op);
}

static bool check_popped_extents(Verifier *v, const Op *op)
{
    return check_extent_operands(v, op, op->results[0]->type, true);
}

static bool check_resizing(Verifier *v, const Op *op)
{
    return check_extent_operands(v, op, op_get(op, ROLE_A)->type, false);
}

static bool check_assignment(Verifier *v, const Op *op)
{
    return check_result_type(v, op, op_get(op, ROLE_A)->type) && check_given_address(v, op);
}

static bool check_slot(Verifier *v, const Op *op)
{
    const Type *slots = op_get(op, ROLE_A)->type;
    return check_result_type(v, op, type_slot(v->ctx, slots)) &&
           check_constant_range(v, part_of(op, ROLE_INDEX), 0, slots->count - 1);
}

bool check_handle_op(Verifier *v, const Op *op)
{
    static bool (*const checks[OP_COUNT])(Verifier *, const Op *) = {
        [OP_ADDPTR] = check_pointer_step,
        [OP_PTRTOINT] = check_pointer_cast,
        [OP_INTTOPTR] = check_pointer_cast,
        [OP_CASTPTR] = check_pointer_cast,
        [OP_TILE_BUF_ADDR] = check_pointer_cast,
        [OP_LOAD_SCALAR] = check_pointer_access,
        [OP_STORE_SCALAR] = check_pointer_access,
        [OP_MAKE_VIEW] = check_view,
        [OP_PARTITION_VIEW] = check_view,
        [OP_VIEW_DIM] = check_view_query,
        [OP_VIEW_STRIDE] = check_view_query,
        [OP_ALLOC_TILE] = check_allocation,
        [OP_ALLOC_MULTI_TILE] = check_allocation,
        [OP_TPOP_FROM_AIC] = check_popped_extents,
        [OP_TPOP_FROM_AIV] = check_popped_extents,
        [OP_SET_VALIDSHAPE] = check_resizing,
        [OP_TASSIGN] = check_assignment,
        [OP_MULTI_TILE_GET] = check_slot,
        [OP_SUBVIEW] = check_subview,
        [OP_TRESHAPE] = check_reshape,
        [OP_BITCAST] = check_bitcast,
        [OP_RESERVE_BUFFER] = check_integer_results,
        [OP_IMPORT_BUFFER] = check_integer_results,
        [OP_ARRAY_GET] = check_array_access,
        [OP_ARRAY_SET] = check_array_access,
        [OP_EVENT_ARRAY_GET] = check_array_access,
        [OP_EVENT_ARRAY_SET] = check_array_access,
        [OP_STRUCT_GET] = check_struct_access,
        [OP_STRUCT_SET] = check_struct_access,
        [OP_PRINT] = check_print_format,
    };
    if (checks[op->kind])
        return checks[op->kind](v, op);
    /* The other numbers that handles and launches give are counts. */
    return !op_has(op, TRAIT_PURE) || op_info(op)->returns != KIND(SCALAR) ||
           check_integer_results(v, op);
}
