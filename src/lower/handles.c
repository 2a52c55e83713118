/* Tile handles and views as scalars.
 *
 * Control flow that passes a handle gets further values for those of its parts that are not
 * constant. The handles themselves stay until the function is lowered, so that the analyses can
 * still be asked about them. */
#include "lower/parts.h"

enum { MOST_PARTS = 1 + 2 * MAX_RANK };

const Tile *lowered_tile(const Lowering *lowering, const Value *handle)
{
    return lowering->handles[handle->id];
}

const View *lowered_view(const Lowering *lowering, const Value *view)
{
    return lowering->handles[view->id];
}

/* Results lie in fractals of 16 by 16, whatever their type says. */
static const Type *physical_type(Context *ctx, const Type *type)
{
    if (type->space != SPACE_ACC)
        return type;
    Type whole = *type;
    whole.fractal = ACC_FRACTAL;
    return type_intern(ctx, &whole);
}

Tile tile_at(Builder *at, const Type *type, Value *address, Value *rows, Value *cols)
{
    Tile tile = {.type = physical_type(at->ctx, type), .valid = {rows, cols}};
    tile.pitch = build_index(at, tile_pitch(tile.type));
    for (Axis axis = AXIS_ROW; axis < AXIS_COUNT; axis++) {
        if (type->valid[axis] != DYNAMIC)
            tile.valid[axis] = build_index(at, type->valid[axis]);
        else if (!tile.valid[axis])
            tile.valid[axis] = build_index(at, type->dims[axis]);
        tile.valid[axis] = build_cast(at, tile.valid[axis], DTYPE_INDEX);
    }
    if (address) {
        tile.address = build_cast(at, address, DTYPE_INDEX);
        /* A pointer of its own, so that it can take the tile's name. */
        const Type *pointer = type_pointer(at->ctx, type->dtype, type->space);
        tile.pointer =
            MACHINE(at, OP_CASTPTR, pointer, build_cast(at, address, DTYPE_I64))->results[0];
    }
    return tile;
}

void bind_tile(Lowering *l, const Value *handle, Tile tile)
{
    Tile *kept = NEW(&l->ctx->scratch, Tile);
    *kept = tile;
    if (tile.pointer && !tile.pointer->name)
        tile.pointer->name = handle->name;
    l->handles[handle->id] = kept;
}

void bind_view(Lowering *l, const Value *handle, const View *view)
{
    View *kept = NEW(&l->ctx->scratch, View);
    *kept = *view;
    if (!view->pointer->name)
        view->pointer->name = handle->name;
    l->handles[handle->id] = kept;
}

Value *build_element(Builder *at, const Tile *tile, Value *row, Value *col)
{
    return build_advanced(at, tile->pointer, build_tile_offset(at, tile, row, col));
}

static Value *index_operand(Builder *at, const Op *op, Role role)
{
    Value *value = op_get(op, role);
    return value ? build_cast(at, value, DTYPE_INDEX) : NULL;
}

static Value *moved_by(Builder *at, Value *address, Value *count, int64_t bytes)
{
    if (!address)
        return NULL;
    return build_binary(at, OP_ADDI, address, build_with(at, OP_MULI, count, bytes));
}

static Tile window_of(Builder *at, const Op *op, const Tile *parent)
{
    Value *offset = build_tile_offset(at, parent, index_operand(at, op, ROLE_ROW),
                                      index_operand(at, op, ROLE_COL));
    Value *address = moved_by(at, parent->address, offset, dtype_bytes(parent->type->dtype));
    Tile window = tile_at(at, op->results[0]->type, address, op_get(op, ROLE_VALID_ROWS),
                          op_get(op, ROLE_VALID_COLS));
    window.pitch = parent->pitch;
    window.may_be_part = true;
    bool is_outermost =
        op_get(op, ROLE_A)->definer && op_has(op_get(op, ROLE_A)->definer, TRAIT_ALLOCATES);
    for (Axis axis = AXIS_ROW; is_outermost && axis < AXIS_COUNT; axis++)
        window.around[axis] =
            build_binary(at, OP_SUBI, parent->valid[axis],
                         index_operand(at, op, axis == AXIS_ROW ? ROLE_ROW : ROLE_COL));
    return window;
}

/* What keeps the shape keeps the valid region, and with the width of an element also the pitch. */
static Tile alias_of(Builder *at, const Type *type, const Tile *source)
{
    const Type *old = source->type;
    bool same_shape =
        type->dims[AXIS_ROW] == old->dims[AXIS_ROW] && type->dims[AXIS_COL] == old->dims[AXIS_COL];
    Tile alias = tile_at(at, type, source->address, same_shape ? source->valid[AXIS_ROW] : NULL,
                         same_shape ? source->valid[AXIS_COL] : NULL);
    if (same_shape && type->layout == old->layout &&
        dtype_bytes(type->dtype) == dtype_bytes(old->dtype))
        alias.pitch = source->pitch;
    alias.may_be_part = source->may_be_part;
    return alias;
}

static Tile made_tile(Lowering *l, Builder *at, const Op *op)
{
    const Type *type = op->results[0]->type;
    if (op_has(op, TRAIT_ALLOCATES))
        return tile_at(at, type, op_get(op, ROLE_ADDRESS), op_get(op, ROLE_VALID_ROWS),
                       op_get(op, ROLE_VALID_COLS));
    const Tile *source = lowered_tile(l, op_get(op, ROLE_A));
    if (op->kind == OP_SUBVIEW)
        return window_of(at, op, source);
    if (op->kind != OP_MULTI_TILE_GET)
        return alias_of(at, type, source);
    Value *address = moved_by(at, source->address, index_operand(at, op, ROLE_INDEX),
                              slot_bytes(l->ctx->target, op_get(op, ROLE_A)->type));
    return tile_at(at, type, address, source->valid[AXIS_ROW], source->valid[AXIS_COL]);
}

static void read_indices(Builder *at, const Op *op, Role role, Value **indices)
{
    UseSpan uses = op_uses(op, role);
    for (size_t i = 0; i < uses.count; i++)
        indices[i] = build_cast(at, uses.items[i].value, DTYPE_INDEX);
}

static View made_view(Lowering *l, Builder *at, const Op *op)
{
    View view = {.rank = (int)op_uses(op, ROLE_SIZE).count};
    if (op->kind == OP_MAKE_VIEW) {
        view.pointer = build_retyped(at, op_get(op, ROLE_POINTER), op->results[0]->type->dtype);
        view.layout = (ViewLayout)op_integer(op, ATTR_LAYOUT);
        view.states_layout = op_attribute(op, ATTR_LAYOUT) != NULL;
        read_indices(at, op, ROLE_STRIDE, view.strides);
    } else {
        view = *lowered_view(l, op_get(op, ROLE_A));
        Value *starts[MAX_RANK];
        Value *offset = build_index(at, 0);
        read_indices(at, op, ROLE_OFFSET, starts);
        for (int i = 0; i < view.rank; i++)
            offset = build_binary(at, OP_ADDI, offset,
                                  build_binary(at, OP_MULI, starts[i], view.strides[i]));
        view.pointer = build_advanced(at, view.pointer, offset);
    }
    read_indices(at, op, ROLE_SIZE, view.sizes);
    return view;
}

/* The parts of a handle, in a fixed order. */
typedef struct {
    Value *items[MOST_PARTS];
    int count;
} Parts;

static Parts parts_of(Lowering *l, Builder *at, const Value *handle)
{
    if (!type_is_view(handle->type)) {
        const Tile *tile = lowered_tile(l, handle);
        Value *address = tile->address ? tile->address : build_index(at, 0);
        return (Parts){{address, tile->pitch, tile->valid[AXIS_ROW], tile->valid[AXIS_COL]}, 4};
    }
    const View *view = lowered_view(l, handle);
    Parts parts = {{view->pointer}, 1 + 2 * view->rank};
    for (int i = 0; i < view->rank; i++) {
        parts.items[1 + 2 * i] = view->sizes[i];
        parts.items[2 + 2 * i] = view->strides[i];
    }
    return parts;
}

static Value *common_pitch(Lowering *l, Builder *at, const Value *handle)
{
    Places places = places_of(&l->placements, handle);
    int64_t pitch = places.count && !places.unknown ? places.items[0].pitch : DYNAMIC;
    for (size_t i = 1; i < places.count; i++)
        if (places.items[i].pitch != pitch)
            return NULL;
    return pitch == DYNAMIC ? NULL : build_index(at, pitch);
}

/* Of a handle that control flow chooses: the parts that are the same constant in every choice. */
static Parts constant_parts(Lowering *l, Builder *at, const Value *handle)
{
    const Type *type = handle->type;
    if (!type_is_view(type)) {
        Parts parts = {{NULL, common_pitch(l, at, handle)}, 4};
        for (Axis axis = AXIS_ROW; type->kind == TYPE_TILE_BUF && axis < AXIS_COUNT; axis++) {
            Range valid = valid_range(&l->ranges, handle, axis);
            parts.items[2 + axis] = range_is_exact(valid) ? build_index(at, valid.low) : NULL;
        }
        return parts;
    }
    Parts parts = {.count = 1 + 2 * type->rank};
    const Op *maker = view_maker(handle);
    for (int i = 0; i < type->rank; i++) {
        int64_t stride;
        if (type->dims[i] != DYNAMIC)
            parts.items[1 + 2 * i] = build_index(at, type->dims[i]);
        if (maker && constant_integer(op_uses(maker, ROLE_STRIDE).items[i].value, &stride))
            parts.items[2 + 2 * i] = build_index(at, stride);
    }
    return parts;
}

/* A view that control flow chooses has the layout of `sample`, one of the choices. */
static void bind_parts(Lowering *l, Builder *at, const Value *handle, const Parts *parts,
                       const Value *sample)
{
    Value *const *items = parts->items;
    if (!type_is_view(handle->type)) {
        Tile tile = tile_at(at, handle->type, items[0], items[2], items[3]);
        tile.pitch = items[1];
        tile.may_be_part = true;
        bind_tile(l, handle, tile);
        return;
    }
    View view = *lowered_view(l, sample);
    view.pointer = items[0];
    view.is_chosen = true;
    for (int i = 0; i < view.rank; i++) {
        view.sizes[i] = items[1 + 2 * i];
        view.strides[i] = items[2 + 2 * i];
    }
    bind_view(l, handle, &view);
}

static unsigned layout_bit(const View *view)
{
    return view->states_layout ? 1U << view->layout : UNSTATED_LAYOUT;
}

/* Each load and store finds out whether the difference matters to it. */
static void note_choices(Lowering *l, const Value *one, const Value *other)
{
    if (!type_is_view(one->type))
        return;
    unsigned a = layout_bit(lowered_view(l, one));
    unsigned b = layout_bit(lowered_view(l, other));
    if (a != b)
        l->mixed_layouts[one->type->rank] |= a | b;
}

static void select_parts(Lowering *l, Builder *at, const Op *op)
{
    Parts chosen = parts_of(l, at, op_get(op, ROLE_A));
    Parts other = parts_of(l, at, op_get(op, ROLE_B));
    Parts known = constant_parts(l, at, op->results[0]);
    for (int i = 0; i < chosen.count; i++)
        chosen.items[i] = known.items[i] ? known.items[i]
                                         : build_select(at, op_get(op, ROLE_CONDITION),
                                                        chosen.items[i], other.items[i]);
    bind_parts(l, at, op->results[0], &chosen, op_get(op, ROLE_A));
    note_choices(l, op_get(op, ROLE_A), op_get(op, ROLE_B));
}

/* Of the result and the argument that a loop feeds alike, the argument decides for both. */
static const Value *decider_of(const Use *source)
{
    Value *targets[2];
    return targets[use_targets(source, targets) - 1];
}

/* Gives a result or an argument of a region op the further values for its parts. */
static void receive_parts(Lowering *l, Builder *at, const Value *handle)
{
    Use *sources[2];
    value_sources(handle, sources);
    Parts parts = constant_parts(l, at, decider_of(sources[0]));
    for (int i = 0; i < parts.count; i++) {
        if (parts.items[i])
            continue;
        bool is_pointer = i == 0 && type_is_view(handle->type);
        const Type *type = is_pointer ? type_pointer(l->ctx, handle->type->dtype, SPACE_GM)
                                      : type_scalar(l->ctx, DTYPE_INDEX);
        parts.items[i] = handle->definer ? op_add_result(l->ctx, handle->definer, type)
                                         : region_add_argument(l->ctx, handle->region, type);
    }
    bind_parts(l, at, handle, &parts, sources[0]->value);
}

static void pass_parts(Lowering *l, Op *op)
{
    Builder at = lowering_builder(l, op);
    size_t count = op_passed(op).count;
    for (size_t i = 0; i < count; i++) {
        const Use *use = &op_passed(op).items[i];
        if (!is_handle(use->value->type))
            continue;
        Parts known = constant_parts(l, &at, decider_of(use));
        Parts parts = parts_of(l, &at, use->value);
        for (int part = 0; part < parts.count; part++)
            if (!known.items[part])
                op_add_operand(l->ctx, op, ROLE_VALUES, parts.items[part]);
    }
}

static Value *pick(Builder *at, Value *const *choices, int count, Value *index)
{
    Value *picked = choices[0];
    for (int i = 1; i < count; i++) {
        Value *is_it = build_compare(at, CMPI_EQ, index, build_index(at, i));
        picked = build_select(at, is_it, choices[i], picked);
    }
    return picked;
}

/* What one result of an op that asks about a handle is; NULL if the op does more than ask. */
static Value *answer_to(Lowering *l, Builder *at, const Op *op, const Value *result)
{
    const Value *handle = op_get(op, ROLE_A);
    switch (op->kind) {
    case OP_TILE_BUF_ADDR: {
        const Tile *tile = lowered_tile(l, handle);
        if (!tile->pointer)
            return build_pointer(at, build_index(at, 0), result->type->dtype, result->type->space);
        return build_retyped(at, tile->pointer, result->type->dtype);
    }
    case OP_GET_VALIDSHAPE:
        return lowered_tile(l, handle)->valid[result->index];
    case OP_VALID_ROWS:
    case OP_VALID_COLS:
        return lowered_tile(l, handle)->valid[op->kind == OP_VALID_COLS];
    case OP_VIEW_DIM:
    case OP_VIEW_STRIDE: {
        const View *view = lowered_view(l, handle);
        return pick(at, op->kind == OP_VIEW_DIM ? view->sizes : view->strides, view->rank,
                    index_operand(at, op, ROLE_INDEX));
    }
    case OP_RESERVE_BUFFER:
    case OP_IMPORT_BUFFER: {
        const Op *reservation = reserved_buffer(result);
        return reservation ? build_index(at, op_integer(reservation, ATTR_BASE)) : NULL;
    }
    default:
        return NULL;
    }
}

static void answer_questions(Lowering *l, Builder *at, const Op *op)
{
    for (uint32_t i = 0; i < op->result_count; i++) {
        Value *result = op->results[i];
        Value *answer = answer_to(l, at, op, result);
        if (!answer)
            return;
        if (answer->type->kind == TYPE_SCALAR)
            answer = build_cast(at, answer, result->type->dtype);
        value_replace_uses(result, answer);
    }
}

static bool make_handle(Lowering *l, Builder *at, const Op *op)
{
    const Value *handle = op->results[0];
    if (op_has(op, TRAIT_CROSS_CORE))
        return lower_ring_handle(l, at, op);
    if (!op_has(op, TRAIT_PURE | TRAIT_ALLOCATES))
        return unsupported_at(l->ctx, op->location, "%s on C310", op_name(op));
    if (op->kind == OP_SELECT) {
        select_parts(l, at, op);
    } else if (type_is_view(handle->type)) {
        View view = made_view(l, at, op);
        bind_view(l, handle, &view);
    } else {
        bind_tile(l, handle, made_tile(l, at, op));
    }
    return true;
}

static bool lower_region_handles(Lowering *l, Region *region);

static bool lower_carried_handles(Lowering *l, Op *op)
{
    uint32_t result_count = op->result_count;
    pass_parts(l, op);
    for (Region *region = op->regions; region < op->regions + op_info(op)->regions; region++) {
        Builder inside = builder_at_start(l->ctx, region);
        for (uint32_t i = 0, count = region->argument_count; i < count; i++)
            if (is_handle(region->arguments[i]->type))
                receive_parts(l, &inside, region->arguments[i]);
        if (!lower_region_handles(l, region))
            return false;
    }
    Builder after = builder_after(l->ctx, op);
    for (uint32_t i = 0; i < result_count; i++) {
        if (!is_handle(op->results[i]->type))
            continue;
        Use *sources[2];
        int last = value_sources(op->results[i], sources) - 1;
        note_choices(l, sources[0]->value, sources[last]->value);
        receive_parts(l, &after, op->results[i]);
    }
    return true;
}

static bool lower_region_handles(Lowering *l, Region *region)
{
    FOR_EACH_OP_SAFE (op, region) {
        Builder at = lowering_builder(l, op);
        if (op->regions) {
            if (!lower_carried_handles(l, op))
                return false;
        } else if (op->result_count && is_handle(op->results[0]->type)) {
            if (!make_handle(l, &at, op))
                return false;
        } else if (op_has(op, TRAIT_TERMINATOR) && op->kind != OP_RETURN) {
            pass_parts(l, op);
        } else {
            answer_questions(l, &at, op);
        }
    }
    return true;
}

bool lower_handles(Lowering *l)
{
    Region *body = l->function->regions;
    for (uint32_t i = 0; i < body->argument_count; i++)
        if (is_handle(body->arguments[i]->type))
            return error_at(l->ctx, body->arguments[i]->location,
                            "a C310 kernel takes pointers and scalars, not tiles or views");
    if (l->function->result_count)
        return error_at(l->ctx, l->function->location,
                        "a C310 kernel returns nothing; store its results through a pointer");
    return lower_region_handles(l, body);
}

static void remove_carried_handles(Op *op)
{
    for (Region *region = op->regions; region < op->regions + op_info(op)->regions; region++)
        for (uint32_t i = region->argument_count; i-- > 0;)
            if (is_handle(region->arguments[i]->type))
                region_remove_argument(region, i);
    for (uint32_t i = op->result_count; i-- > 0;)
        if (is_handle(op->results[i]->type))
            op_remove_result(op, i);
}

void remove_handles(Context *ctx, const OpArray *ops)
{
    OpArray owners = {0};
    for (size_t i = 0; i < ops->count; i++) {
        Op *op = op_in_list(ops, i);
        if (op->regions)
            ARRAY_PUSH(&ctx->scratch, &owners, op);
        if (!op->regions && !op_has(op, TRAIT_TERMINATOR))
            op_erase(op);
        else
            for (uint32_t j = op->operand_count; j-- > 0;)
                if (is_handle(op->operands[j].value->type))
                    op_remove_operand(&op->operands[j]);
    }
    for (size_t i = 0; i < owners.count; i++)
        remove_carried_handles(owners.items[i]);
}
