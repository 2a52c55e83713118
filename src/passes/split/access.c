#include "passes/split/access.h"

#include "analysis/placement.h"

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

/* What a type can say of an extent. A constant that is out of range is a fault of the run. */
static int64_t extent_in_type(const Value *extent, int64_t most)
{
    int64_t known;
    return constant_integer(extent, &known) && known >= 0 && known <= most ? known : DYNAMIC;
}

Value *build_partition(Builder *at, Value *view, Value *const *starts, Value *const *sizes)
{
    Type type = *view->type;
    type.kind = TYPE_PARTITION;
    for (int i = 0; i < type.rank; i++)
        type.dims[i] = extent_in_type(sizes[i], INT64_MAX);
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
        type.valid[axis] = extent_in_type(valid[axis], dims[axis]);
    }
    Op *window = BUILD(at, OP_SUBVIEW, type_intern(at->ctx, &type), {ROLE_A, tile},
                       {ROLE_ROW, start[AXIS_ROW]}, {ROLE_COL, start[AXIS_COL]},
                       {ROLE_VALID_ROWS, valid[AXIS_ROW]}, {ROLE_VALID_COLS, valid[AXIS_COL]});
    op_set_integers(at->ctx, window, ATTR_SIZES, dims, AXIS_COUNT);
    return window->results[0];
}

static Value *index_operand(Builder *at, const Op *op, Role role, int position)
{
    return build_cast(at, op_uses(op, role).items[position].value, DTYPE_INDEX);
}

Value *build_offset_pointer(Builder *at, Value *pointer, Value *elements)
{
    return BUILD(at, OP_ADDPTR, pointer->type, {ROLE_POINTER, pointer}, {ROLE_OFFSET, elements})
        ->results[0];
}

bool find_table(Builder *at, const Use *use, Table *table)
{
    const Op *window = use->value->definer;
    const Op *maker = view_maker(use->value);
    if (!maker)
        return error_at(
            at->ctx, use->location,
            "on C310, %s needs a view that is no parameter and is not chosen at run time",
            op_name(use->user));
    *table = (Table){op_get(maker, ROLE_POINTER), .rank = (int)op_uses(maker, ROLE_STRIDE).count};
    for (int i = 0; i < table->rank; i++) {
        table->sizes[i] = index_operand(at, window, ROLE_SIZE, i);
        table->strides[i] = index_operand(at, maker, ROLE_STRIDE, i);
        for (const Op *part = window; part != maker; part = op_get(part, ROLE_A)->definer) {
            Value *offset = index_operand(at, part, ROLE_OFFSET, i);
            table->pointer = build_offset_pointer(
                at, table->pointer, build_binary(at, OP_MULI, offset, table->strides[i]));
        }
    }
    return true;
}

Value *build_view(Builder *at, const Table *table)
{
    Type type = {.kind = TYPE_VIEW,
                 .dtype = table->pointer->type->dtype,
                 .space = SPACE_GM,
                 .rank = (uint8_t)table->rank};
    Value *starts[MAX_RANK];
    for (int i = 0; i < table->rank; i++) {
        type.dims[i] = DYNAMIC;
        starts[i] = build_index(at, 0);
    }
    Op *view = BUILD(at, OP_MAKE_VIEW, type_intern(at->ctx, &type), {ROLE_POINTER, table->pointer});
    for (int i = 0; i < table->rank; i++) {
        op_add_operand(at->ctx, view, ROLE_SIZE, table->sizes[i]);
        op_add_operand(at->ctx, view, ROLE_STRIDE, table->strides[i]);
    }
    return build_partition(at, view->results[0], starts, table->sizes);
}

Value *entry_count(Builder *at, const Table *table)
{
    Value *count = build_index(at, 1);
    for (int i = 0; i < table->rank; i++)
        count = build_binary(at, OP_MULI, count, table->sizes[i]);
    return count;
}

Value *entry_pointer(Builder *at, const Table *table, Value *index)
{
    Value *offset = build_index(at, 0);
    for (int i = table->rank - 1; i >= 0; i--) {
        Value *digit = i ? build_binary(at, OP_REMUI, index, table->sizes[i]) : index;
        offset =
            build_binary(at, OP_ADDI, offset, build_binary(at, OP_MULI, digit, table->strides[i]));
        index = i ? build_binary(at, OP_DIVUI, index, table->sizes[i]) : index;
    }
    return build_offset_pointer(at, table->pointer, offset);
}

Value *load_entry(Builder *at, Value *pointer)
{
    const Type *type = type_scalar(at->ctx, pointer->type->dtype);
    return BUILD(at, OP_LOAD_SCALAR, type, {ROLE_POINTER, pointer},
                 {ROLE_OFFSET, build_index(at, 0)})
        ->results[0];
}

Value *window_at(Builder *at, Value *tile, Value *row, Value *col, Value *cols)
{
    Value *one = build_index(at, 1);
    const int64_t dims[] = {1, cols ? tile->type->dims[AXIS_COL] : 1};
    return build_tile_window(at, tile, (Value *const[]){row, col}, dims,
                             (Value *const[]){one, cols ? cols : one});
}

Value *get_element(Builder *at, Value *tile, Value *row, Value *col)
{
    Value *element = window_at(at, tile, row, col, NULL);
    const Type *type = type_scalar(at->ctx, tile->type->dtype);
    return BUILD(at, OP_TGETVAL, type, {ROLE_A, element}, {ROLE_OFFSET, build_index(at, 0)})
        ->results[0];
}
