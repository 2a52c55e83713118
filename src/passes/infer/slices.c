/* Products whose factors are too large for the cube's operand memories. Routing has put each factor
 * in mat memory, and a move after it. The product becomes a sum over slices of K, in order. */
#include "passes/infer/infer.h"

#include "base/integer.h"

typedef struct {
    Op *move; /* of all of it, from mat memory */
    Role role;
    Axis depth; /* the axis of K */
} Factor;

static Op *move_from_mat(Inference *inference, const Value *operand)
{
    Op *move = operand->definer;
    if (!move || move->kind != OP_TMOV || operand->type->kind != TYPE_TILE || operand->uses->next ||
        !facts_of(inference, operand)->has_chosen_storage)
        return NULL;
    const Type *source = op_get(move, ROLE_A)->type;
    bool fits_mat = tile_bytes(source) <= inference->ctx->target->memories[SPACE_MAT].size;
    return source->kind == TYPE_TILE && source->space == SPACE_MAT && fits_mat ? move : NULL;
}

/* How much of K its memory holds. */
static int64_t most_depth(const Target *target, Factor factor)
{
    const Type *type = factor.move->results[0]->type;
    int64_t line_bytes = type->dims[other_axis(factor.depth)] * dtype_bytes(type->dtype);
    return target->memories[type->space].size / line_bytes;
}

static Value *extract_slice(Inference *inference, Builder *at, Factor factor, int64_t start,
                            int64_t step)
{
    const Value *whole = factor.move->results[0];
    Value *source = op_get(factor.move, ROLE_A);
    Type type = *whole->type;
    Axis depth = factor.depth, across = other_axis(depth);
    type.dims[depth] = min_of(step, type.dims[depth] - start);
    Value *extents[AXIS_COUNT], *corner[AXIS_COUNT];
    corner[depth] = build_index(at, start);
    corner[across] = build_index(at, 0);
    extents[across] = build_valid_extent(at, source, across);
    Value *rest = build_binary(at, OP_SUBI, build_valid_extent(at, source, depth), corner[depth]);
    extents[depth] = build_binary(at, OP_MINSI, build_binary(at, OP_MAXSI, rest, corner[across]),
                                  build_index(at, type.dims[depth]));
    constant_integer(extents[depth], &type.valid[depth]);
    Op *extract = BUILD(at, OP_TEXTRACT, type_intern(at->ctx, &type), {ROLE_A, source},
                        {ROLE_ROW, corner[AXIS_ROW]}, {ROLE_COL, corner[AXIS_COL]});
    facts_of(inference, source)->last_slice = extract;
    Value *slice = extract->results[0];
    slice->name = whole->name;
    return build_window(at, slice, slice->type, extents[AXIS_ROW], extents[AXIS_COL]);
}

/* The op keeps the first slice, with its bias or its earlier sum. Where `most` has room for two
 * slices, each is extracted while the one before is multiplied. */
static void multiply_in_slices(Inference *inference, Op *op, const Factor factors[2], int64_t most)
{
    Context *ctx = inference->ctx;
    int64_t side = box_side(op_get(op, ROLE_A)->type->dtype);
    int64_t step = max_of(most / 2 / side, 1) * side;
    int64_t depth = factors[0].move->results[0]->type->dims[AXIS_COL];
    Value *sum = op->results[0];
    UseArray uses = uses_of(&ctx->scratch, sum);
    Builder before = builder_before(ctx, op), after = builder_after(ctx, op);
    for (int i = 0; i < 2; i++)
        use_set(op_use(op, factors[i].role),
                extract_slice(inference, &before, factors[i], 0, step));
    for (int64_t start = step; start < depth; start += step) {
        Builder at = 2 * step <= most ? builder_before(ctx, sum->definer) : after;
        Value *a = extract_slice(inference, &at, factors[0], start, step);
        Value *b = extract_slice(inference, &at, factors[1], start, step);
        sum = BUILD(&after, OP_TMATMUL_ACC, sum->type, {ROLE_C, sum}, {ROLE_A, a}, {ROLE_B, b})
                  ->results[0];
    }
    sum->name = op->results[0]->name;
    for (size_t i = 0; i < uses.count; i++)
        use_set(uses.items[i], sum);
    for (int i = 0; i < 2; i++)
        op_erase(factors[i].move);
}

void slice_product(Inference *inference, Op *op)
{
    if (op_info(op)->shape != SHAPE_MATMUL || !op_is_level1(op) || op->attributes ||
        op_get(op, ROLE_A_SCALE) || op->results[0]->type->kind != TYPE_TILE)
        return;
    const Target *target = inference->ctx->target;
    Factor factors[] = {{move_from_mat(inference, op_get(op, ROLE_A)), ROLE_A, AXIS_COL},
                        {move_from_mat(inference, op_get(op, ROLE_B)), ROLE_B, AXIS_ROW}};
    if (!factors[0].move || !factors[1].move)
        return;
    int64_t most = min_of(most_depth(target, factors[0]), most_depth(target, factors[1]));
    const Type *left = op_get(op, ROLE_A)->type;
    if (most >= box_side(left->dtype) && most < left->dims[AXIS_COL])
        multiply_in_slices(inference, op, factors, most);
}
