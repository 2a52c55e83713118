#include "analysis/valid_region.h"

#include "ir/query.h"

bool is_queried_extent(const Value *value, Axis *axis)
{
    OpKind kind = value->definer ? value->definer->kind : OP_COUNT;
    *axis = kind == OP_VALID_COLS || value->index == 1 ? AXIS_COL : AXIS_ROW;
    return kind == OP_VALID_ROWS || kind == OP_VALID_COLS || kind == OP_GET_VALIDSHAPE;
}

Value *stated_extent(const Value *tile, Axis axis)
{
    const Op *maker = tile->definer;
    while (maker && (maker->kind == OP_MULTI_TILE_GET || maker->kind == OP_BITCAST))
        maker = op_get(maker, ROLE_A)->definer;
    return maker ? op_get(maker, axis == AXIS_ROW ? ROLE_VALID_ROWS : ROLE_VALID_COLS) : NULL;
}

static Value *build_dimension(Builder *at, Value *view, int32_t index)
{
    if (view->type->dims[index] != DYNAMIC)
        return build_index(at, view->type->dims[index]);
    UseSpan sizes = view->definer ? op_uses(view->definer, ROLE_SIZE) : (UseSpan){0};
    if (sizes.items && sizes.count == (size_t)view->type->rank)
        return build_cast(at, sizes.items[index].value, DTYPE_INDEX);
    Value *which = build_index(at, index);
    return BUILD(at, OP_VIEW_DIM, which->type, {ROLE_A, view}, {ROLE_INDEX, which})->results[0];
}

Value *build_extent(Builder *at, Value *value, Axis axis)
{
    if (type_is_tile(value->type))
        return build_valid_extent(at, value, axis);
    if (!type_is_view(value->type))
        return build_cast(at, value, DTYPE_INDEX);
    int32_t last = value->type->rank - 1;
    if (axis == AXIS_COL)
        return build_dimension(at, value, last);
    Value *rows = last ? build_dimension(at, value, 0) : build_index(at, 1);
    for (int32_t i = 1; i < last; i++)
        rows = build_binary(at, OP_MULI, rows, build_dimension(at, value, i));
    return rows;
}

bool is_whole_view(const Op *op)
{
    int64_t row;
    int64_t col;
    if (!op || op->kind != OP_SUBVIEW || !constant_integer(op_get(op, ROLE_ROW), &row) ||
        !constant_integer(op_get(op, ROLE_COL), &col) || row != 0 || col != 0)
        return false;
    const Attribute *sizes = op_attribute(op, ATTR_SIZES);
    const int64_t *dims = op_get(op, ROLE_A)->type->dims;
    return !sizes || (sizes->count == AXIS_COUNT && sizes->integers[AXIS_ROW] == dims[AXIS_ROW] &&
                      sizes->integers[AXIS_COL] == dims[AXIS_COL]);
}

const Op *sole_view_of(const Value *result)
{
    const Use *use = result->uses;
    bool is_sole = use && !use->next && use->user->parent == result->definer->parent;
    return is_sole && is_whole_view(use->user) ? use->user : NULL;
}
