/* Ops that count elements in storage: offsets, reshapes, the dense output of a pattern gather.
 *
 * The author cannot know storage that the compiler chose, so there they count in the tile's shape,
 * row by row. Where the two differ, an offset is recomputed, or the op works on a flat copy. */
#include "passes/infer/infer.h"

#include <inttypes.h>

#include "base/integer.h"
#include "syntax/printer.h"

bool may_be_window(const Value *tile)
{
    const Op *op = tile->definer;
    while (op && (op->kind == OP_SUBVIEW || op->kind == OP_BITCAST)) {
        const Value *parent = op_get(op, ROLE_A);
        if (tile_pitch(parent->type) != tile_pitch(tile->type))
            return true;
        op = parent->definer;
    }
    return op && op->kind == OP_SELECT &&
           (op_get(op, ROLE_A)->definer || op_get(op, ROLE_B)->definer);
}

/* Whether elements follow one another in storage as they do row by row in the valid region. */
static bool is_dense(const Value *tile)
{
    const Type *type = tile->type;
    if (type->layout == LAYOUT_DN)
        return type->valid[AXIS_COL] == 1;
    return type->layout == LAYOUT_ND &&
           (type->valid[AXIS_ROW] == 1 ||
            (type->valid[AXIS_COL] == type->dims[AXIS_COL] && !may_be_window(tile)));
}

static bool has_hidden_gaps(Inference *inference, const Value *tile)
{
    return facts_of(inference, tile)->has_chosen_storage && !is_dense(tile);
}

static bool check_countable(Context *ctx, const Op *op, const Value *tile)
{
    const Type *type = tile->type;
    if (is_dense(tile) || (type->kind == TYPE_TILE && type->space == SPACE_VEC &&
                           type->layout == LAYOUT_ND && type->valid[AXIS_COL] != DYNAMIC))
        return true;
    error_at(ctx, op->location,
             "%s counts the elements of %s, which needs rows of a static length in vec memory",
             op_name(op), value_label(ctx, tile));
    note_at(ctx, tile->location, "state its type as %s to count in that storage instead",
            type_text(ctx, type));
    return note_calls(ctx, op);
}

static const Type *with_kind(Context *ctx, const Type *tile, TypeKind kind)
{
    Type type = *tile;
    type.kind = kind;
    return type_intern(ctx, &type);
}

static Value *build_unary(Builder *at, OpKind kind, Value *tile, const Type *type)
{
    return BUILD(at, kind, type, {ROLE_A, tile})->results[0];
}

static int64_t most_elements(Inference *inference, const Value *tile)
{
    const int64_t *valid = tile->type->valid;
    const int64_t *bounds = facts_of(inference, tile)->bounds;
    int64_t count = 1;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        count *= valid[axis] != DYNAMIC ? valid[axis] : bounds[axis];
    return count;
}

/* Copies between the rows of a tile and their places in one long row: `tinsert` goes there, and
 * `textract` back. */
static void copy_rows(Builder *at, OpKind kind, Value *tile, Value *flat)
{
    Type type = *tile->type;
    type.dims[AXIS_ROW] = type.valid[AXIS_ROW] = 1;
    Value *zero = build_index(at, 0);
    Value *height = build_valid_extent(at, tile, AXIS_ROW);
    Op *loop = build_for(at, zero, height, build_index(at, 1));
    Builder inside = builder_at_end(at->ctx, loop->regions);
    Value *index = loop->regions->arguments[0];
    Op *window = BUILD(&inside, OP_SUBVIEW, type_intern(at->ctx, &type), {ROLE_A, tile},
                       {ROLE_ROW, index}, {ROLE_COL, zero});
    op_set_integers(at->ctx, window, ATTR_SIZES, type.dims, AXIS_COUNT);
    Value *row = window->results[0];
    Value *start =
        build_binary(&inside, OP_MULI, index, build_index(&inside, type.valid[AXIS_COL]));
    BUILD(&inside, kind, NULL, {ROLE_A, kind == OP_TINSERT ? row : flat}, {ROLE_ROW, zero},
          {ROLE_COL, start}, {ROLE_DST, kind == OP_TINSERT ? flat : row});
}

/* A dense tile as the one row that its storage is. */
static const Type *storage_row(Context *ctx, const Type *tile, TypeKind kind, int64_t length)
{
    Type type = *type_row(ctx, kind, tile->dtype, tile->dims[AXIS_ROW] * tile->dims[AXIS_COL]);
    type.valid[AXIS_COL] = length;
    return type_intern(ctx, &type);
}

static Value *flatten(Inference *inference, Builder *at, Value *tile)
{
    Context *ctx = at->ctx;
    const Type *type = tile->type;
    int64_t length = most_elements(inference, tile);
    if (type->layout == LAYOUT_DN)
        tile = build_unary(at, OP_TRESHAPE, tile, storage_row(ctx, type, type->kind, length));
    Value *flat = build_alloc(at, type_row(ctx, TYPE_TILE_BUF, type->dtype, length), NULL, NULL);
    copy_rows(at, OP_TINSERT, tile, flat);
    return flat;
}

/* The op's result becomes one row, and its uses get the shape that it had. */
static void unflatten_result(Inference *inference, Op *op, TypeKind flat_kind)
{
    Context *ctx = inference->ctx;
    Value *flat = op->results[0];
    const Type *type = flat->type;
    int64_t length = most_elements(inference, flat);
    Builder at = builder_after(ctx, op);
    bool is_column = type->layout == LAYOUT_DN;
    const Type *rows = is_column ? storage_row(ctx, type, TYPE_TILE, length) : type;
    Value *buffer = build_alloc(&at, with_kind(ctx, rows, TYPE_TILE_BUF), NULL, NULL);
    Value *shaped = build_unary(&at, OP_TMOV, buffer, rows);
    Builder before_copy = builder_before(ctx, shaped->definer);
    if (is_column)
        shaped = build_unary(&at, OP_TRESHAPE, shaped, type);
    shaped->name = flat->name;
    *facts_of(inference, shaped) = *facts_of(inference, flat);
    value_replace_uses(flat, shaped);
    flat->type = type_row(ctx, flat_kind, type->dtype, length);
    copy_rows(&before_copy, OP_TEXTRACT, buffer, flat);
}

static bool recount_offset(Inference *inference, Op *op)
{
    Context *ctx = inference->ctx;
    Value *tile = op->kind == OP_TGETVAL ? op_get(op, ROLE_A) : op_output(op, ROLE_DST);
    bool writes_value =
        op->kind == OP_TSETVAL && !op_is_level1(op) && tile->type->kind == TYPE_TILE;
    if (writes_value || !has_hidden_gaps(inference, tile)) /* `verify` refuses the first. */
        return true;
    if (!check_countable(ctx, op, tile))
        return false;
    Builder at = builder_before(ctx, op);
    if (may_be_window(tile)) {
        Type own = *tile->type;
        own.dims[AXIS_COL] = round_up(own.dims[AXIS_COL], block_elements(own.dtype));
        tile = build_unary(&at, OP_TMOV, tile, type_intern(ctx, &own));
        use_set(op_use(op, ROLE_A), tile);
    }
    int64_t length = tile->type->valid[AXIS_COL];
    Value *offset = build_cast(&at, op_get(op, ROLE_OFFSET), DTYPE_INDEX);
    Value *row = build_binary(&at, OP_DIVSI, offset, build_index(&at, max_of(length, 1)));
    Value *gaps =
        build_binary(&at, OP_MULI, row, build_index(&at, tile_pitch(tile->type) - length));
    use_set(op_use(op, ROLE_OFFSET), build_binary(&at, OP_ADDI, offset, gaps));
    return true;
}

static bool gather_from_flat(Inference *inference, Op *op)
{
    Use *table = op_use(op, ROLE_A);
    if (!has_hidden_gaps(inference, table->value))
        return true;
    if (!check_countable(inference->ctx, op, table->value))
        return false;
    Builder at = builder_before(inference->ctx, op);
    use_set(table, flatten(inference, &at, table->value));
    return true;
}

static bool scatter_to_flat(Inference *inference, Op *op)
{
    const Value *result = op_output(op, ROLE_DST);
    if (!op_get(op, ROLE_INDEX) || !op_is_level1(op) || !has_hidden_gaps(inference, result))
        return true;
    if (!check_countable(inference->ctx, op, result))
        return false;
    unflatten_result(inference, op, TYPE_TILE);
    return true;
}

static bool reshape_through_flat(Inference *inference, Op *op)
{
    Context *ctx = inference->ctx;
    Value *from = op_get(op, ROLE_A);
    const Value *to = op->results[0];
    bool is_chosen = facts_of(inference, from)->has_chosen_storage ||
                     facts_of(inference, to)->has_chosen_storage;
    if (!has_hidden_gaps(inference, from) && !has_hidden_gaps(inference, to) &&
        (!is_chosen || tile_bytes(from->type) == tile_bytes(to->type)))
        return true;
    if (to->type->kind != TYPE_TILE)
        return true;
    if (!check_countable(ctx, op, from) || !check_countable(ctx, op, to))
        return false;
    int64_t given = most_elements(inference, from) * dtype_bytes(from->type->dtype);
    int64_t wanted = most_elements(inference, to) * dtype_bytes(to->type->dtype);
    if (given != wanted) {
        error_at(ctx, op->location,
                 "pto.treshape keeps the bytes, but %s has %" PRId64 " and %s has %" PRId64,
                 value_label(ctx, from), given, value_label(ctx, to), wanted);
        return note_calls(ctx, op);
    }
    Builder at = builder_before(ctx, op);
    use_set(op_use(op, ROLE_A), flatten(inference, &at, from));
    unflatten_result(inference, op, TYPE_TILE_BUF);
    return true;
}

static Value *with_columns(Builder *at, Value *tile, int64_t columns, const char *name)
{
    Type type = *tile->type;
    type.valid[AXIS_COL] = columns;
    Value *view = build_window(at, tile, type_intern(at->ctx, &type),
                               build_valid_extent(at, tile, AXIS_ROW), NULL);
    view->name = name;
    return view;
}

/* Its output has no gaps, so it gathers the padding too. */
static bool gather_whole_rows(Inference *inference, Op *op)
{
    Context *ctx = inference->ctx;
    Value *result = op_output(op, ROLE_DST);
    if (!op_is_level1(op) || !has_hidden_gaps(inference, result))
        return true;
    if (!check_countable(ctx, op, result))
        return false;
    Builder at = builder_before(ctx, op);
    Value *source = op_get(op, ROLE_A);
    Type wide = *source->type;
    int64_t pitch = result->type->dims[AXIS_COL];
    wide.kind = TYPE_TILE;
    wide.dims[AXIS_COL] = pitch * output_extent(op, ROLE_DST, AXIS_COL).terms->divide;
    if (source->type->dims[AXIS_COL] < wide.dims[AXIS_COL])
        source = build_unary(&at, OP_TMOV, source, type_intern(ctx, &wide));
    use_set(op_use(op, ROLE_A),
            with_columns(&at, source, wide.dims[AXIS_COL], op_get(op, ROLE_A)->name));
    UseArray uses = uses_of(&ctx->scratch, result);
    int64_t columns = result->type->valid[AXIS_COL];
    RETYPE(ctx, result, type.valid[AXIS_COL] = pitch);
    at = builder_after(ctx, op);
    Value *view = with_columns(&at, result, columns, result->name);
    *facts_of(inference, view) = *facts_of(inference, result);
    for (size_t i = 0; i < uses.count; i++)
        use_set(uses.items[i], view);
    return true;
}

/* Narrower elements keep the pitch of the wider ones, so its rows start within other rows. */
static void check_bitcast(Inference *inference, const Op *op)
{
    Context *ctx = inference->ctx;
    const Value *from = op_get(op, ROLE_A);
    if (!has_hidden_gaps(inference, from) ||
        dtype_bytes(from->type->dtype) <= dtype_bytes(op->results[0]->type->dtype))
        return;
    warning_at(ctx, op->location, "pto.bitcast to narrower elements shows the padding of %s",
               value_label(ctx, from));
    note_at(ctx, op->location, "pto.treshape gives its bytes another shape and element type");
}

/* `verify` holds a window to the storage, which may be larger than the shape. */
static void check_window(Inference *inference, const Op *op, const Value *whole, const Value *part)
{
    Context *ctx = inference->ctx;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        const Type *type = whole->type;
        int64_t start, count = part->type->valid[axis];
        if (!facts_of(inference, whole)->has_chosen_storage || type->valid[axis] == DYNAMIC ||
            count == DYNAMIC ||
            !constant_integer(op_get(op, axis == AXIS_ROW ? ROLE_ROW : ROLE_COL), &start) ||
            start <= type->valid[axis] - count || start > type->dims[axis] - count)
            continue;
        warning_at(ctx, op->location, "%s reaches %s %" PRId64 " of %s, which has %" PRId64,
                   op_name(op), axis == AXIS_ROW ? "row" : "column", start + count - 1,
                   value_label(ctx, whole), type->valid[axis]);
    }
}

bool count_in_shape(Inference *inference, Op *op)
{
    switch (op->kind) {
    case OP_TGETVAL:
    case OP_TSETVAL:
        return recount_offset(inference, op);
    case OP_TGATHER:
    case OP_TGATHERB:
        return gather_from_flat(inference, op);
    case OP_TSCATTER:
        return scatter_to_flat(inference, op);
    case OP_TRESHAPE:
        return reshape_through_flat(inference, op);
    case OP_TGATHER_PATTERN:
        return gather_whole_rows(inference, op);
    case OP_BITCAST:
        check_bitcast(inference, op);
        return true;
    case OP_SUBVIEW:
        if (!is_whole_view(op))
            check_window(inference, op, op_get(op, ROLE_A), op->results[0]);
        return true;
    case OP_TEXTRACT:
        check_window(inference, op, op_get(op, ROLE_A), op_output(op, ROLE_DST));
        return true;
    case OP_TINSERT:
        check_window(inference, op, op_use(op, ROLE_DST) ? op_get(op, ROLE_DST) : op->results[0],
                     op_get(op, ROLE_A));
        return true;
    default:
        return true;
    }
}
