#include "ir/builder.h"

#include <inttypes.h>

#include "base/limits.h"
#include "ir/fold.h"
#include "ir/query.h"

Builder builder_before(Context *ctx, Op *op)
{
    return (Builder){ctx, op->parent, op, op->location, op->origin};
}

Builder builder_after(Context *ctx, Op *op)
{
    return (Builder){ctx, op->parent, op->next, op->location, op->origin};
}

Builder builder_at_start(Context *ctx, Region *region)
{
    return (Builder){ctx, region, region->first, region->owner->location, region->owner->origin};
}

Builder builder_at_end(Context *ctx, Region *region)
{
    Builder at = builder_at_start(ctx, region);
    at.before = region_terminator(region);
    return at;
}

Op *build_op(Builder *at, OpKind kind, const Type *type, const Operand *operands, size_t count)
{
    Op *op = op_create_in(at->ctx, kind, at->location, at->region, at->before);
    op->origin = at->origin;
    op_reserve_operands(at->ctx, op, (uint32_t)count);
    for (size_t i = 0; i < count; i++)
        if (operands[i].value)
            op_add_operand(at->ctx, op, operands[i].role, operands[i].value);
    if (type)
        op_add_result(at->ctx, op, type);
    return op;
}

static Value *build_new_constant(Builder *at, ValueKind kind, DType dtype, int64_t integer)
{
    Op *op = build_op(at, OP_CONSTANT, type_scalar(at->ctx, dtype), NULL, 0);
    Attribute value = {.key = ATTR_VALUE,
                       .kind = kind,
                       .dtype = dtype,
                       .location = at->location,
                       .integer = integer};
    op_set_attribute(at->ctx, op, value);
    return op->results[0];
}

/* Without padding, as its bytes are compared. */
typedef struct {
    DType dtype;
    Space space; /* of a pointer */
    int64_t number;
} ConstantKey;

enum { RECENT_CONSTANTS = 64 };

struct ConstantPool {
    Region *region;
    Op *last;
    Interner keys;                               /* each with its value as a note */
    const ConstantKey *recent[RECENT_CONSTANTS]; /* a cache in front of `keys` */
};

void open_constant_pool(Context *ctx, Region *region)
{
    ctx->constants = NEW(&ctx->scratch, ConstantPool);
    ctx->constants->region = region;
    ctx->constants->keys = (Interner){&ctx->scratch, .note_size = sizeof(Value *)};
}

void close_constant_pool(Context *ctx)
{
    ctx->constants = NULL;
}

Builder builder_after_constants(Context *ctx)
{
    const ConstantPool *pool = ctx->constants;
    return pool->last ? builder_after(ctx, pool->last) : builder_at_start(ctx, pool->region);
}

static Value **pooled(Context *ctx, ConstantKey key)
{
    ConstantPool *pool = ctx->constants;
    uint64_t hash = hash_word((uint64_t)key.number * DTYPE_COUNT + key.dtype);
    const ConstantKey **recent = &pool->recent[hash % RECENT_CONSTANTS];
    if (!*recent || memcmp(*recent, &key, sizeof key) != 0)
        *recent = intern(&pool->keys, &key, sizeof key);
    return intern_note(&pool->keys, *recent);
}

static Value *build_constant(Builder *at, ValueKind kind, DType dtype, int64_t integer)
{
    Context *ctx = at->ctx;
    if (!ctx->constants)
        return build_new_constant(at, kind, dtype, integer);
    Value **value = pooled(ctx, (ConstantKey){dtype, SPACE_OPEN, integer});
    if (!*value) {
        Builder start = builder_after_constants(ctx);
        *value = build_new_constant(&start, kind, dtype, integer);
        ctx->constants->last = (*value)->definer;
    }
    return *value;
}

Value *build_constant_pointer(Builder *at, const Type *type, int64_t address)
{
    Context *ctx = at->ctx;
    Value **value = pooled(ctx, (ConstantKey){type->dtype, type->space, address});
    if (!*value) {
        Value *bytes = build_integer(at, DTYPE_I64, address);
        Builder start = builder_after_constants(ctx);
        ctx->constants->last = BUILD(&start, OP_CASTPTR, type, {ROLE_A, bytes});
        *value = ctx->constants->last->results[0];
    }
    return *value;
}

Value *build_integer(Builder *at, DType dtype, int64_t value)
{
    return build_constant(at, VALUE_INTEGER, dtype, dtype_wrap(dtype, value));
}

Value *build_index(Builder *at, int64_t value)
{
    return build_integer(at, DTYPE_INDEX, value);
}

Value *build_float_bits(Builder *at, DType dtype, uint64_t bits)
{
    return build_constant(at, VALUE_FLOAT, dtype, (int64_t)bits);
}

Value *build_float(Builder *at, DType dtype, double value)
{
    return build_float_bits(at, dtype, dtype_encode(dtype, value));
}

Value *build_binary(Builder *at, OpKind kind, Value *a, Value *b)
{
    int64_t x;
    int64_t y;
    int64_t folded;
    DType dtype = a->type->dtype;
    if (constant_integer(a, &x) && constant_integer(b, &y) &&
        fold_binary(kind, dtype, x, y, &folded))
        return build_integer(at, dtype, folded);
    Value *same = fold_identity(kind, a, b);
    return same ? same : BUILD(at, kind, a->type, {ROLE_A, a}, {ROLE_B, b})->results[0];
}

Value *build_with(Builder *at, OpKind kind, Value *a, int64_t b)
{
    return build_binary(at, kind, a, build_integer(at, a->type->dtype, b));
}

Value *build_divide_up(Builder *at, Value *a, int64_t unit)
{
    return build_with(at, OP_DIVSI, build_with(at, OP_ADDI, a, unit - 1), unit);
}

Value *build_round_up(Builder *at, Value *a, int64_t unit)
{
    return build_with(at, OP_MULI, build_divide_up(at, a, unit), unit);
}

Value *build_compare(Builder *at, IntegerPredicate predicate, Value *a, Value *b)
{
    int64_t x;
    int64_t y;
    if (constant_integer(a, &x) && constant_integer(b, &y))
        return build_integer(at, DTYPE_I1, fold_compare(predicate, a->type->dtype, x, y));
    Op *op = BUILD(at, OP_CMPI, type_scalar(at->ctx, DTYPE_I1), {ROLE_A, a}, {ROLE_B, b});
    op_set_integer(at->ctx, op, ATTR_CMPI_PREDICATE, predicate);
    return op->results[0];
}

Value *build_select(Builder *at, Value *condition, Value *a, Value *b)
{
    int64_t holds = 1;
    if (a == b || constant_integer(condition, &holds))
        return holds ? a : b;
    return BUILD(at, OP_SELECT, a->type, {ROLE_CONDITION, condition}, {ROLE_A, a}, {ROLE_B, b})
        ->results[0];
}

static void end_with_yields(Context *ctx, Op *op)
{
    for (int i = 0; i < op_info(op)->regions; i++) {
        Builder inside = builder_at_start(ctx, &op->regions[i]);
        build_op(&inside, OP_YIELD, NULL, NULL, 0);
    }
}

Op *build_for(Builder *at, Value *lower, Value *upper, Value *step)
{
    Op *loop = BUILD(at, OP_FOR, NULL, {ROLE_LOWER, lower}, {ROLE_UPPER, upper}, {ROLE_STEP, step});
    region_add_argument(at->ctx, loop->regions, lower->type);
    end_with_yields(at->ctx, loop);
    return loop;
}

Op *build_if(Builder *at, Value *condition)
{
    Op *branch = BUILD(at, OP_IF, NULL, {ROLE_CONDITION, condition});
    end_with_yields(at->ctx, branch);
    return branch;
}

Value *build_alloc(Builder *at, const Type *tile, Value *valid_rows, Value *valid_cols)
{
    OpKind kind = tile->kind == TYPE_MULTI_TILE ? OP_ALLOC_MULTI_TILE : OP_ALLOC_TILE;
    Value *rows = tile->valid[AXIS_ROW] == DYNAMIC ? valid_rows : NULL;
    Value *cols = tile->valid[AXIS_COL] == DYNAMIC ? valid_cols : NULL;
    if (tile->dims[AXIS_COL] > MAX_TILE_EXTENT)
        error_at(at->ctx, at->location,
                 "this needs a tile of %" PRId64 " columns, and a tile has at most %d",
                 tile->dims[AXIS_COL], MAX_TILE_EXTENT);
    return BUILD(at, kind, tile, {ROLE_VALID_ROWS, rows}, {ROLE_VALID_COLS, cols})->results[0];
}

Value *build_window(Builder *at, Value *tile, const Type *type, Value *valid_rows,
                    Value *valid_cols)
{
    Value *valid[AXIS_COUNT] = {valid_rows, valid_cols};
    bool is_dynamic = type->valid[AXIS_ROW] == DYNAMIC || type->valid[AXIS_COL] == DYNAMIC;
    if (!is_dynamic && type == tile->type)
        return tile;
    for (Axis axis = AXIS_ROW; axis < AXIS_COUNT; axis++) {
        if (type->valid[axis] == DYNAMIC)
            valid[axis] = build_cast(at, valid[axis], DTYPE_INDEX);
        else
            valid[axis] = is_dynamic ? build_index(at, type->valid[axis]) : NULL;
    }
    Value *zero = build_index(at, 0);
    Op *window = BUILD(at, OP_SUBVIEW, type, {ROLE_A, tile}, {ROLE_ROW, zero}, {ROLE_COL, zero},
                       {ROLE_VALID_ROWS, valid[AXIS_ROW]}, {ROLE_VALID_COLS, valid[AXIS_COL]});
    if (type->dims[AXIS_ROW] != DYNAMIC && type->dims[AXIS_COL] != DYNAMIC)
        op_set_integers(at->ctx, window, ATTR_SIZES, type->dims, AXIS_COUNT);
    return window->results[0];
}

Value *build_valid_extent(Builder *at, Value *tile, Axis axis)
{
    if (tile->type->valid[axis] != DYNAMIC)
        return build_index(at, tile->type->valid[axis]);
    OpKind kind = axis == AXIS_ROW ? OP_VALID_ROWS : OP_VALID_COLS;
    return BUILD(at, kind, type_scalar(at->ctx, DTYPE_INDEX), {ROLE_A, tile})->results[0];
}
