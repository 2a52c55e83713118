/* Which sums can stay in acc memory. Only a product fills that memory and nothing copies within it,
 * so a sum must start as a product or as zeros, and have one successor. Any other is added up by
 * the vector core: its `tmatmul.acc` becomes a `tmatmul` and a `tadd`. */
#include "passes/infer/infer.h"

#include "analysis/liveness.h"

typedef struct {
    Inference *inference;
    Order order;
    ValueArray evicted;
} Accumulators;

static void evict(Accumulators *all, Value *tile)
{
    Facts *facts = facts_of(all->inference, tile);
    if (tile->type->kind != TYPE_TILE || tile->type->space == SPACE_ACC || facts->avoids_acc)
        return;
    facts->avoids_acc = true;
    ARRAY_PUSH(&all->inference->ctx->scratch, &all->evicted, tile);
}

static bool accumulates(const Use *use)
{
    const Op *op = use->user;
    return op_info(op)->shape == SHAPE_MATMUL && op_is_level1(op) && use_info(use)->role == ROLE_C;
}

/* The tiles that would take the place of this operand. */
static int successors_of(const Use *use, Value *successors[2])
{
    if (!accumulates(use))
        return merge_targets(use, successors);
    successors[0] = use->user->results[0];
    return can_cross(use->user);
}

static void evict_successors(Accumulators *all, const Use *use)
{
    Value *successors[2];
    for (int i = successors_of(use, successors); i-- > 0;)
        evict(all, successors[i]);
}

/* A branch cannot be in the places of two tiles that are older than it. */
static bool is_second_choice(const Use *use)
{
    const Op *branch = op_parent(use->user);
    if (use->user->kind != OP_YIELD || branch->kind != OP_IF)
        return false;
    const Value *first = region_yielded(branch->regions).items[use - use->user->operands].value;
    return first != use->value && !is_zero_fill(first) && value_region(first) != branch->regions &&
           value_region(use->value) != use->user->parent;
}

static void judge(Accumulators *all, Value *tile)
{
    Use *sources[2];
    if (tile->type->kind != TYPE_TILE || is_zero_fill(tile))
        return;
    if (!merge_sources(tile, sources) && op_info(owner_of(tile))->shape != SHAPE_MATMUL)
        evict(all, tile);
    FOR_EACH_USE (use, tile) {
        Value *successors[2];
        int count = successors_of(use, successors);
        if (!count || !(is_second_choice(use) || is_needed_beside(&all->order, use)))
            continue;
        for (int i = 0; i < count; i++)
            facts_of(all->inference, successors[i])->is_copy =
                owner_of(successors[i])->kind != OP_EXECUTE_REGION;
        evict_successors(all, use);
    }
}

static void add_on_vector_core(Context *ctx, Op *op)
{
    static const OpKind plain[][2] = {{OP_TMATMUL_ACC, OP_TMATMUL},
                                      {OP_TMATMUL_MX_ACC, OP_TMATMUL_MX},
                                      {OP_TGEMV_ACC, OP_TGEMV},
                                      {OP_TGEMV_MX_ACC, OP_TGEMV_MX}};
    size_t row = 0;
    while (plain[row][0] != op->kind)
        row++;
    Value *sum = op->results[0];
    Type type = *type_open_tile(ctx, TYPE_TILE);
    type.dtype = sum->type->dtype;
    Builder at = builder_before(ctx, op);
    Op *product = build_op(&at, plain[row][1], type_intern(ctx, &type), NULL, 0);
    product->call = op->call;
    product->results[0]->name = sum->name;
    while (op->operand_count > 1) {
        Use *factor = &op->operands[1];
        op_add_operand(ctx, product, use_info(factor)->role, factor->value)->location =
            factor->location;
        op_remove_operand(factor);
    }
    op->kind = OP_TADD; /* its first operand stays so */
    op->attributes = NULL;
    op_add_operand(ctx, op, ROLE_B, product->results[0]);
}

void settle_accumulators(Inference *inference)
{
    Context *ctx = inference->ctx;
    Accumulators all = {inference, order_ops(ctx, &ctx->scratch, inference->module), {0}};
    WALK_OPS (op, inference->module)
        FOR_EACH_DEFINED (value, op)
            judge(&all, value);
    for (size_t i = 0; i < all.evicted.count; i++)
        FOR_EACH_USE (use, all.evicted.items[i])
            evict_successors(&all, use);
    for (size_t i = 0; i < all.evicted.count; i++) {
        Op *op = all.evicted.items[i]->definer;
        if (op && op_info(op)->shape == SHAPE_MATMUL)
            add_on_vector_core(ctx, op);
    }
}
