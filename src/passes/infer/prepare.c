/* What is settled before any type is solved: which tiles are values and which are handles, and
 * which operands and constants take part. */
#include "passes/infer/infer.h"

static void erase_if_unused(Op *op)
{
    bool only_defines = op && (op_has(op, TRAIT_ALLOCATES) || op_info(op)->shape == SHAPE_GENERATE);
    if (only_defines && !op->results[0]->uses)
        op_erase(op);
}

/* `legalize` gives an op the scratch that it needs. A mask selection keeps its own, as that tells
 * it from the other reading. */
static void drop_inferred_scratch(Op *op)
{
    Use *scratch = op_use(op, ROLE_SCRATCH);
    if (!scratch || !is_inferred(scratch->value) || op->kind == OP_TSELS ||
        !(use_info(scratch)->flags & OPERAND_OPTIONAL))
        return;
    Op *definer = scratch->value->definer;
    op_remove_operand(scratch);
    erase_if_unused(definer);
}

/* Each use of a constant of open type decides a type of its own. */
static void split_open_constant(Context *ctx, Op *constant)
{
    Value *value = constant->results[0];
    while (type_is_open(value->type) && value->uses && value->uses->next) {
        Map no_operands = {.arena = &ctx->scratch};
        Op *copy = op_clone(ctx, constant, &no_operands);
        op_insert(copy, constant->parent, constant);
        use_set(value->uses, copy->results[0]);
    }
}

/* Whether the tile, or a view of it, may be changed through its name. */
static bool is_written_to(const Value *tile)
{
    FOR_EACH_USE (use, tile)
        if (use_info(use)->flags & OPERAND_ALIASED || op_has(use->user, TRAIT_REBINDS) ||
            (use_info(use)->flags & OPERAND_OUT && !op_is_level1(use->user)))
            return true;
    return false;
}

static bool is_computed(const Value *tile)
{
    return tile->type->kind == TYPE_TILE || (tile->definer && op_is_level1(tile->definer));
}

static TypeKind merged_kind(const Value *tile, Use *const *sources, int count)
{
    Value *twins[2];
    int twin_count = merge_targets(sources[0], twins);
    if (owner_of(tile)->kind == OP_EXECUTE_REGION && type_is_open(tile->type))
        return sources[0]->value->type->kind;
    bool is_value = is_computed(sources[0]->value) || is_computed(sources[count - 1]->value);
    return is_value && !is_written_to(twins[0]) && !is_written_to(twins[twin_count - 1])
               ? TYPE_TILE
               : tile->type->kind;
}

/* The ISA reference writes `tile` and `tile_buf` alike, so what defines a tile and what is done
 * with it decide whether it is a value or a handle. */
static void settle_kind(Context *ctx, Value *value)
{
    const Op *op = owner_of(value);
    if (!type_is_tile(value->type))
        return;
    TypeKind kind = value->type->kind;
    Use *sources[2];
    int count = merge_sources(value, sources);
    if (count)
        kind = merged_kind(value, sources, count);
    else if (op_is_level1(op) && !is_written_to(value))
        kind = TYPE_TILE;
    else if (op->operand_count && use_info(op->operands)->flags & OPERAND_ALIASED &&
             type_is_open(value->type))
        kind = op->operands->value->type->kind == TYPE_TILE ? TYPE_TILE : TYPE_TILE_BUF;
    if (kind != value->type->kind && (kind == TYPE_TILE || kind == TYPE_TILE_BUF))
        RETYPE(ctx, value, type.kind = kind);
}

/* Results after regions, so that each value's first source has its kind. */
void prepare_inference(Context *ctx, Op *op)
{
    drop_inferred_scratch(op);
    if (op->kind == OP_CONSTANT)
        split_open_constant(ctx, op);
    if (op->kind == OP_FUNC && !op->regions->first)
        return;
    for (int i = 0; i < op_info(op)->regions; i++) {
        for (uint32_t j = 0; j < op->regions[i].argument_count; j++)
            settle_kind(ctx, op->regions[i].arguments[j]);
        FOR_EACH_OP (inner, &op->regions[i])
            prepare_inference(ctx, inner);
    }
    for (uint32_t i = 0; i < op->result_count; i++)
        settle_kind(ctx, op->results[i]);
}
