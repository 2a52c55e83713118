/* Buffers, and handles to them. */
#include "passes/bufferize/bufferize.h"

const Type *handle_type(Context *ctx, const Type *tile)
{
    Type type = *tile;
    type.kind = TYPE_TILE_BUF;
    return type_intern(ctx, &type);
}

const Type *storage_type(Context *ctx, const Type *tile)
{
    Type type = *tile;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        type.valid[axis] = type.dims[axis];
    return handle_type(ctx, &type);
}

Buffer *allocate(Builder *at, const Type *type, Value *const *extents, const char *name)
{
    Context *ctx = at->ctx;
    Buffer *buffer = NEW(&ctx->scratch, Buffer);
    buffer->storage = storage_type(ctx, type);
    buffer->handle = build_alloc(at, handle_type(ctx, type), extents[AXIS_ROW], extents[AXIS_COL]);
    buffer->handle->name = name;
    return buffer;
}

static bool has_extent(const Value *handle, Axis axis, const Value *extent)
{
    Axis asked;
    return given_extent(handle, axis) == extent ||
           (is_queried_extent(extent, &asked) && asked == axis &&
            op_get(extent->definer, ROLE_A) == handle);
}

Value *view_as(Builder *at, Value *handle, const Type *type, Value *const *extents)
{
    type = handle_type(at->ctx, type);
    bool is_same = handle->type == type;
    for (Axis axis = 0; is_same && axis < AXIS_COUNT; axis++)
        is_same = type->valid[axis] != DYNAMIC || has_extent(handle, axis, extents[axis]);
    if (is_same)
        return handle;
    Value *view = build_window(at, handle, type, extents[AXIS_ROW], extents[AXIS_COL]);
    view->name = handle->name;
    return view;
}

void dynamic_extents(Builder *at, Value *handle, const Type *type, Value *extents[AXIS_COUNT])
{
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        Value *given = given_extent(handle, axis);
        extents[axis] = NULL;
        if (type->valid[axis] == DYNAMIC)
            extents[axis] = build_extent(at, given ? given : handle, axis);
    }
}

bool copy_tile(Builder *at, Value *from, Value *to)
{
    Space space = from->type->space;
    Pipe pipe;
    if (!route_pipe(space, space, from->type->dtype, &pipe)) {
        error_at(at->ctx, at->location,
                 "%s would have to be copied here, but %s memory cannot copy",
                 value_label(at->ctx, from), space_name(space));
        return note_at(at->ctx, from->location, "let each tile there have one successor");
    }
    BUILD(at, OP_TMOV, NULL, {ROLE_A, from}, {ROLE_DST, to});
    return true;
}

Buffer *change(Bufferizer *bufferizer, Buffer *buffer)
{
    ARRAY_PUSH(&bufferizer->ctx->scratch, &bufferizer->changes, (Change){buffer, *buffer});
    return buffer;
}

void occupy(Bufferizer *bufferizer, Buffer *buffer, Tile *tile)
{
    change(bufferizer, buffer)->occupant = tile;
    tile->buffer = buffer;
}

bool is_free_for(const Bufferizer *bufferizer, const Buffer *buffer, const Type *type, const Op *op,
                 uint32_t position)
{
    return buffer && buffer->storage == storage_type(bufferizer->ctx, type) &&
           !(buffer->occupant &&
             is_needed_after(&bufferizer->tiles, buffer->occupant, op, position));
}
