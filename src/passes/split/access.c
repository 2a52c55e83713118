#include "passes/split/access.h"

Value *enter_loop(Builder *at, Value *end, int64_t step)
{
    int64_t known;
    Value *zero = build_index(at, 0);
    if (constant_integer(end, &known) && known > 0 && known <= step)
        return zero;
    Op *loop = build_for(at, zero, end, build_index(at, step));
    *at = builder_at_end(at->ctx, loop->regions);
    return loop->regions->arguments[0];
}

Value *build_view_size(Builder *at, Value *view, int dimension)
{
    const Op *maker = view->definer;
    if (view->type->dims[dimension] != DYNAMIC)
        return build_index(at, view->type->dims[dimension]);
    if (maker && op_get(maker, ROLE_SIZE))
        return build_cast(at, op_uses(maker, ROLE_SIZE).items[dimension].value, DTYPE_INDEX);
    return BUILD(at, OP_VIEW_DIM, type_scalar(at->ctx, DTYPE_INDEX), {ROLE_A, view},
                 {ROLE_INDEX, build_index(at, dimension)})
        ->results[0];
}

Value *build_partition(Builder *at, Value *view, Value *const *starts, Value *const *sizes)
{
    Type type = *view->type;
    type.kind = TYPE_PARTITION;
    for (int i = 0; i < type.rank; i++)
        if (!constant_integer(sizes[i], &type.dims[i]))
            type.dims[i] = DYNAMIC;
    Op *op = BUILD(at, OP_PARTITION_VIEW, type_intern(at->ctx, &type), {ROLE_A, view});
    for (int i = 0; i < type.rank; i++) {
        op_add_operand(at->ctx, op, ROLE_OFFSET, starts[i]);
        op_add_operand(at->ctx, op, ROLE_SIZE, sizes[i]);
    }
    return op->results[0];
}

Value *build_tile_window(Builder *at, Value *tile, Value *const *start, const int64_t *dims,
                         Value *const *valid)
{
    Type type = *tile->type;
    for (Axis axis = AXIS_ROW; axis < AXIS_COUNT; axis++) {
        type.dims[axis] = dims[axis];
        if (!constant_integer(valid[axis], &type.valid[axis]))
            type.valid[axis] = DYNAMIC;
    }
    Op *window = BUILD(at, OP_SUBVIEW, type_intern(at->ctx, &type), {ROLE_A, tile},
                       {ROLE_ROW, start[AXIS_ROW]}, {ROLE_COL, start[AXIS_COL]},
                       {ROLE_VALID_ROWS, valid[AXIS_ROW]}, {ROLE_VALID_COLS, valid[AXIS_COL]});
    op_set_integers(at->ctx, window, ATTR_SIZES, dims, AXIS_COUNT);
    return window->results[0];
}
