/* Layout and storage. Tiles that an op or control flow relates element by element share both, so
 * that one can take the other's place. Storage is the largest bound of its class, padded to the
 * whole blocks or boxes that its members need. */
#include "passes/infer/infer.h"

#include "base/integer.h"

typedef struct {
    const Type *stated; /* the first member's type that has a layout */
    bool needs_rows;    /* some member is no column, or meets an op that walks along rows */
} LayoutClass;

typedef struct {
    int64_t bound, unit;
} AxisClass;

typedef struct {
    Inference *inference;
    Context *ctx;
    OpArray ops;
    ValueArray tiles; /* each after the tile that it views */
    Sets layout_sets, axis_sets;
    LayoutClass *layouts;
    AxisClass *axes;
} Storage;

static LayoutClass *layout_class(Storage *storage, const Value *tile)
{
    return &storage->layouts[set_find(&storage->layout_sets, tile->id)];
}

static uint32_t axis_id(const Value *tile, Axis axis)
{
    return tile->id * AXIS_COUNT + axis;
}

static AxisClass *axis_class(Storage *storage, const Value *tile, Axis axis)
{
    return &storage->axes[set_find(&storage->axis_sets, axis_id(tile, axis))];
}

static bool are_tiles(const Value *a, const Value *b)
{
    return a && b && type_is_tile(a->type) && type_is_tile(b->type);
}

static void share_axis(Storage *storage, const Value *a, Axis of_a, const Value *b, Axis of_b)
{
    if (are_tiles(a, b))
        set_unite(&storage->axis_sets, axis_id(a, of_a), axis_id(b, of_b));
}

static void share_layout(Storage *storage, const Value *a, const Value *b)
{
    if (are_tiles(a, b) && a->type->space == b->type->space)
        set_unite(&storage->layout_sets, a->id, b->id);
}

static void share(Storage *storage, const Value *a, const Value *b)
{
    share_layout(storage, a, b);
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        share_axis(storage, a, axis, b, axis);
}

static bool is_packed(const Value *tile)
{
    return dtype_class(tile->type->dtype) == CLASS_PACKED;
}

/* What narrow_role tells once there is storage. */
static Role column_role(const Op *op)
{
    bool a_is_column = op_get(op, ROLE_A)->type->valid[AXIS_COL] == 1;
    return a_is_column && op_get(op, ROLE_B)->type->valid[AXIS_COL] != 1 ? ROLE_A : ROLE_B;
}

static void relate_tile_op(Storage *storage, const Op *op)
{
    const Value *a = op_get(op, ROLE_A);
    const Value *b = op_get(op, ROLE_B);
    const Value *dst = op_output(op, ROLE_DST);
    switch (op_info(op)->shape) {
    case SHAPE_ELEMENTWISE:
    case SHAPE_SELECT:
    case SHAPE_MOVE:
    case SHAPE_FILL_PAD:
        for (uint32_t i = 0; i < op->operand_count; i++) {
            Role role = use_info(&op->operands[i])->role;
            if (role != ROLE_MASK && role != ROLE_SCALES && role != ROLE_SCRATCH)
                share(storage, op->operands[i].value, dst);
        }
        break;
    case SHAPE_CONVERT:
        share_layout(storage, a, dst);
        break;
    case SHAPE_COMPARE:
        share(storage, a, b);
        break;
    case SHAPE_ROW_BROADCAST:
        share(storage, column_role(op) == ROLE_A ? b : a, dst);
        break;
    case SHAPE_COL_BROADCAST:
        share(storage, a, dst);
        break;
    case SHAPE_TRANSPOSE:
        if (dst->type->space == SPACE_MAT) {
            share_axis(storage, a, AXIS_ROW, dst, AXIS_COL);
            share_axis(storage, a, AXIS_COL, dst, AXIS_ROW);
        }
        break;
    case SHAPE_MATMUL:
        share_axis(storage, a, AXIS_ROW, dst, AXIS_ROW);
        share_axis(storage, b, AXIS_COL, dst, AXIS_COL);
        share_axis(storage, op_get(op, ROLE_BIAS), AXIS_COL, dst, AXIS_COL);
        if (!is_packed(a))
            share_axis(storage, a, AXIS_COL, b, AXIS_ROW);
        share(storage, op_get(op, ROLE_C), dst);
        break;
    default:
        break;
    }
}

/* A subview that states its sizes has them as its storage. */
static bool is_window(const Op *op)
{
    return op->kind == OP_SUBVIEW && op_attribute(op, ATTR_SIZES);
}

static void relate(Storage *storage, const Op *op)
{
    for (uint32_t i = 0; i < op->operand_count; i++) {
        Value *targets[2];
        for (int j = merge_targets(&op->operands[i], targets); j-- > 0;)
            share(storage, op->operands[i].value, targets[j]);
    }
    const Use *source = shared_source(op);
    if (source && is_window(op))
        share_layout(storage, source->value, op->results[0]);
    else if (source && op->kind != OP_TRESHAPE)
        share(storage, source->value, op->results[0]);
    if (op_info(op)->shape != SHAPE_NONE)
        relate_tile_op(storage, op);
}

/* Whether the op is as well served by a dense column as by one that is padded to rows. */
static bool takes_dense_column(const Op *op, Role role)
{
    switch (op_info(op)->shape) {
    case SHAPE_NONE:
        return !op_has(op, TRAIT_CROSS_CORE);
    case SHAPE_ELEMENTWISE:
    case SHAPE_CONVERT:
        return true;
    case SHAPE_MOVE:
        return op_get(op, ROLE_A)->type->space == op_output(op, ROLE_DST)->type->space;
    case SHAPE_GENERATE:
        return op_info(op)->operation == DO_COPY;
    case SHAPE_ROW_REDUCE:
        return role == ROLE_DST;
    case SHAPE_ROW_EXPAND:
        return role == ROLE_A;
    case SHAPE_ROW_BROADCAST:
        return role == column_role(op);
    case SHAPE_ROW_QUANTIZE:
        return role == ROLE_SCALES || role == ROLE_ZERO_POINT;
    default:
        return false;
    }
}

static void note_member(Storage *storage, const Op *op, Role role, const Value *tile)
{
    if (!type_is_tile(tile->type))
        return;
    LayoutClass *class = layout_class(storage, tile);
    if (!class->stated && tile->type->layout != LAYOUT_OPEN)
        class->stated = tile->type;
    class->needs_rows |= tile->type->valid[AXIS_COL] != 1 || !takes_dense_column(op, role);
}

static Layout usual_layout(const Target *target, Space space)
{
    switch (space) {
    case SPACE_MAT:
    case SPACE_ACC:
        return LAYOUT_NZ;
    case SPACE_LEFT:
        return target->arch == ARCH_C310 ? LAYOUT_NZ : LAYOUT_ZZ;
    case SPACE_RIGHT:
        return LAYOUT_ZN;
    default:
        return LAYOUT_ND;
    }
}

static bool is_mat_transposition(const Op *op)
{
    return op && op->kind == OP_TTRANS && op_is_level1(op) &&
           op->results[0]->type->space == SPACE_MAT;
}

static void choose_layout(Storage *storage, Value *tile)
{
    const LayoutClass *class = layout_class(storage, tile);
    const Op *op = owner_of(tile);
    Space space = tile->type->space;
    Layout layout = usual_layout(storage->ctx->target, space);
    int32_t fractal = space == SPACE_ACC ? ACC_FRACTAL : DEFAULT_FRACTAL;
    const Use *source = tile->definer ? shared_source(tile->definer) : NULL;
    const Type *stated = class->stated;
    if (source && tile->definer->kind != OP_TRESHAPE)
        stated = source->value->type;
    if (is_mat_transposition(tile->definer)) {
        layout = op_get(tile->definer, ROLE_A)->type->layout == LAYOUT_NZ ? LAYOUT_ZN : LAYOUT_NZ;
    } else if (op->kind == OP_TMOV_SCALES ||
               (op_is_level1(op) && output_role(op, tile->index) == ROLE_DST_EXPONENT_ZZ)) {
        layout = op_integer(op, ATTR_GROUP_AXIS) == GROUP_AXIS0 ? LAYOUT_NN : LAYOUT_ZZ;
        fractal = SCALE_FRACTAL;
    } else if (stated && stated->layout != LAYOUT_OPEN) {
        layout = stated->layout;
        fractal = stated->fractal;
    } else if (space == SPACE_VEC && !class->needs_rows) {
        layout = LAYOUT_DN;
    }
    if (tile->type->layout == LAYOUT_OPEN)
        RETYPE(storage->ctx, tile, type.layout = layout, type.fractal = fractal);
}

/* A move into L0 may transpose, which takes whole squares of boxes. */
static int64_t unit_of(const Type *tile, Axis axis)
{
    if (!layout_is_boxed(tile->layout))
        return axis == tile_pitch_axis(tile) ? block_elements(tile->dtype) : 1;
    if (tile->fractal != DEFAULT_FRACTAL)
        return tile_box(tile, axis);
    return max_of(tile_box(tile, AXIS_ROW), tile_box(tile, AXIS_COL));
}

static void require_room(Storage *storage, const Value *tile)
{
    const Attribute *sizes = tile->definer ? op_attribute(tile->definer, ATTR_SIZES) : NULL;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        AxisClass *class = axis_class(storage, tile, axis);
        int64_t stated = sizes && sizes->count == AXIS_COUNT ? sizes->integers[axis] : 0;
        stated = max_of(stated, tile->type->dims[axis]);
        class->bound = max_of(class->bound, stated);
        if (stated > 0)
            continue;
        class->bound = max_of(class->bound, facts_of(storage->inference, tile)->bounds[axis]);
        class->unit = max_of(class->unit, unit_of(tile->type, axis));
    }
}

/* An MX product takes K in steps of two scales. */
static void require_scaled_depth(Storage *storage, const Op *op)
{
    enum { MX_DEPTH = 64 };
    if (op_info(op)->shape != SHAPE_MATMUL || !op_get(op, ROLE_A_SCALE))
        return;
    AxisClass *depth = axis_class(storage, op_get(op, ROLE_A), AXIS_COL);
    depth->unit = max_of(depth->unit, is_packed(op_get(op, ROLE_A)) ? MX_DEPTH / 2 : MX_DEPTH);
}

static void require_whole_runs(Storage *storage, const Op *op)
{
    if (op->kind != OP_TSORT32)
        return;
    const Value *records = op_output(op, ROLE_DST);
    AxisClass *row = axis_class(storage, records, AXIS_COL);
    row->unit = max_of(row->unit, SORT_RUN * SORT_RECORD_BYTES / dtype_bytes(records->type->dtype));
}

static void choose_storage(Storage *storage, Value *tile)
{
    Type type = *tile->type;
    Op *op = owner_of(tile);
    const Attribute *sizes = op_attribute(op, ATTR_SIZES);
    bool is_view = op_info(op)->shape == SHAPE_NONE && shared_source(op) && op->kind != OP_TRESHAPE;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        const AxisClass *class = axis_class(storage, tile, axis);
        if (type.dims[axis] != DYNAMIC)
            continue;
        if (sizes && sizes->count == AXIS_COUNT)
            type.dims[axis] = sizes->integers[axis];
        else if (is_view)
            type.dims[axis] = op->operands->value->type->dims[axis];
        else
            type.dims[axis] = round_up(max_of(class->bound, 1), max_of(class->unit, 1));
    }
    if (is_view && type_is_open(tile->type) && type.pad == PAD_NONE)
        type.pad = op->operands->value->type->pad;
    if (op->kind == OP_TFILLPAD && type.pad == PAD_NONE)
        type.pad = (Pad)op_integer(op, ATTR_PAD_VALUE);
    if (op->kind == OP_SUBVIEW && !sizes)
        op_set_integers(storage->ctx, op, ATTR_SIZES, type.dims, AXIS_COUNT);
    tile->type = type_intern(storage->ctx, &type);
}

/* NZ of R by C has the bytes of ZN of C by R, so in mat memory a transposition moves nothing. */
static void transpose_by_reshape(Context *ctx, Op *op)
{
    Builder at = builder_before(ctx, op);
    Value *source = op_get(op, ROLE_A);
    Value *result = op->results[0];
    Value *extents[AXIS_COUNT] = {build_valid_extent(&at, source, AXIS_COL),
                                  build_valid_extent(&at, source, AXIS_ROW)};
    Type whole = *result->type;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        whole.valid[axis] = whole.dims[axis];
    Value *view = BUILD(&at, OP_TRESHAPE, type_intern(ctx, &whole), {ROLE_A, source})->results[0];
    view = build_window(&at, view, result->type, extents[AXIS_ROW], extents[AXIS_COL]);
    view->name = result->name;
    value_replace_uses(result, view);
    op_erase(op);
}

static void convert_passed(Context *ctx, Use *use)
{
    Value *targets[2];
    if (!merge_targets(use, targets) || !are_tiles(use->value, targets[0]) ||
        use->value->type == targets[0]->type ||
        !(is_inferred(use->value) || is_inferred(targets[0])))
        return;
    Builder at = builder_before(ctx, use->user);
    use_set(use, BUILD(&at, OP_TMOV, targets[0]->type, {ROLE_A, use->value})->results[0]);
}

static void collect(Storage *storage)
{
    Arena *arena = &storage->ctx->scratch;
    WALK_OPS (op, storage->inference->module) {
        if (!touches_inferred(op))
            continue;
        ARRAY_PUSH(arena, &storage->ops, op);
        relate(storage, op);
        FOR_EACH_DEFINED (value, op) {
            if (!type_is_tile(value->type) || !is_inferred(value))
                continue;
            ARRAY_PUSH(arena, &storage->tiles, value);
            facts_of(storage->inference, value)->has_chosen_storage =
                value->type->dims[AXIS_COL] == DYNAMIC;
        }
    }
}

static void choose_layouts(Storage *storage)
{
    for (size_t i = 0; i < storage->ops.count; i++) {
        const Op *op = storage->ops.items[i];
        for (uint32_t j = 0; j < op->operand_count; j++)
            note_member(storage, op, use_info(&op->operands[j])->role, op->operands[j].value);
        FOR_EACH_DEFINED (value, op)
            note_member(storage, op, ROLE_DST, value);
    }
    for (size_t i = 0; i < storage->tiles.count; i++)
        choose_layout(storage, storage->tiles.items[i]);
}

static void choose_storages(Storage *storage)
{
    for (size_t i = 0; i < storage->tiles.count; i++)
        require_room(storage, storage->tiles.items[i]);
    for (size_t i = 0; i < storage->ops.count; i++) {
        const Op *op = storage->ops.items[i];
        for (uint32_t j = 0; j < op->operand_count; j++)
            if (op->operands[j].value->type->kind == TYPE_TILE_BUF)
                require_room(storage, op->operands[j].value);
        require_scaled_depth(storage, op);
        require_whole_runs(storage, op);
    }
    for (size_t i = 0; i < storage->tiles.count; i++)
        choose_storage(storage, storage->tiles.items[i]);
}

bool infer_storage(Inference *inference)
{
    Context *ctx = inference->ctx;
    Arena *arena = &ctx->scratch;
    Storage storage = {.inference = inference,
                       .ctx = ctx,
                       .layout_sets = {.arena = arena},
                       .axis_sets = {.arena = arena},
                       .layouts = NEW_ARRAY(arena, LayoutClass, ctx->value_count),
                       .axes = NEW_ARRAY(arena, AxisClass, (size_t)ctx->value_count * AXIS_COUNT)};
    collect(&storage);
    choose_layouts(&storage);
    choose_storages(&storage);
    bool ok = true;
    for (size_t i = 0; i < storage.ops.count; i++) {
        Op *op = storage.ops.items[i];
        ok &= count_in_shape(inference, op);
        for (uint32_t j = 0; j < op->operand_count; j++)
            convert_passed(ctx, &op->operands[j]);
        if (is_mat_transposition(op))
            transpose_by_reshape(ctx, op);
    }
    for (size_t i = 0; i < storage.ops.count; i++)
        slice_product(inference, storage.ops.items[i]);
    return ok;
}
