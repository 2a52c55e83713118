/* Type inference: completes every open type, and checks what the author wrote against it.
 *
 * Needs inlined calls. Element types come first, since the shape rules depend on them; then the
 * valid extents, the memory spaces, and last layout and storage. Afterwards no type is open, every
 * operand is in a space that its op can read, and what control flow passes has exactly the type of
 * its destination. A module that is fully typed and has no level-1 tile costs one walk. */
#include "passes/infer/infer.h"

#include "ir/regions.h"
#include "passes/passes.h"

Facts *facts_of(Inference *inference, const Value *value)
{
    Arena *arena = &inference->ctx->scratch;
    while (inference->facts.count <= value->id)
        ARRAY_PUSH(arena, &inference->facts, NULL);
    Facts **facts = &inference->facts.items[value->id];
    if (!*facts) {
        *facts = NEW(arena, Facts);
        (*facts)->stated_at = value->location;
    }
    return *facts;
}

bool is_inferred(const Value *value)
{
    return value->type->kind == TYPE_TILE || type_is_open(value->type);
}

bool touches_inferred(const Op *op)
{
    for (uint32_t i = 0; i < op->operand_count; i++) {
        Value *targets[2];
        if (is_inferred(op->operands[i].value) ||
            (merge_targets(&op->operands[i], targets) && is_inferred(targets[0])))
            return true;
    }
    FOR_EACH_DEFINED (value, op)
        if (is_inferred(value))
            return true;
    return false;
}

int merge_sources(const Value *value, Use *sources[2])
{
    const Op *op = value->definer;
    if (op && op->kind == OP_SELECT) {
        sources[0] = op_use(op, ROLE_A);
        sources[1] = op_use(op, ROLE_B);
        return 2;
    }
    if (!op || op->kind != OP_FUNC)
        return value_sources(value, sources);
    UseSpan returned = region_yielded(op->regions);
    if (value->index >= returned.count)
        return 0;
    sources[0] = &returned.items[value->index];
    return 1;
}

int merge_targets(const Use *use, Value *targets[2])
{
    const Op *op = use->user;
    if (op->kind == OP_RETURN)
        targets[0] = op_parent(op)->results[use - op->operands];
    else if (op->kind == OP_SELECT && use_info(use)->role != ROLE_CONDITION)
        targets[0] = op->results[0];
    else
        return use_targets(use, targets);
    return 1;
}

UseArray uses_of(Arena *arena, const Value *value)
{
    UseArray uses = {0};
    FOR_EACH_USE (use, value)
        ARRAY_PUSH(arena, &uses, use);
    return uses;
}

uint32_t set_find(Sets *sets, uint32_t id)
{
    while (sets->parents.count <= id)
        ARRAY_PUSH(sets->arena, &sets->parents, (uint32_t)sets->parents.count);
    uint32_t *parents = sets->parents.items;
    while (parents[id] != id) {
        parents[id] = parents[parents[id]];
        id = parents[id];
    }
    return id;
}

uint32_t set_unite(Sets *sets, uint32_t a, uint32_t b)
{
    a = set_find(sets, a);
    b = set_find(sets, b);
    uint32_t older = a < b ? a : b;
    sets->parents.items[a] = sets->parents.items[b] = older;
    return older;
}

/* What `inline` left to state a type at a call has been checked. */
static void remove_ascriptions(Op *module)
{
    for (Op *op = op_next_in(module, module); op;) {
        bool is_ascription = op->kind == OP_EXECUTE_REGION && op->result_count == 1 &&
                             op->regions->first == op->regions->last &&
                             op->regions->last->operands->value->type == op->results[0]->type;
        Op *next = is_ascription ? op_after(module, op) : op_next_in(module, op);
        if (is_ascription)
            replace_by_region(op, op->regions);
        op = next;
    }
}

bool infer_types(Context *ctx, Op *module)
{
    Inference inference = {.ctx = ctx, .module = module};
    bool has_work = false;
    bool has_written = false;
    WALK_OPS (op, module) {
        FOR_EACH_DEFINED (value, op)
            has_work |= is_inferred(value) || op_is_level1(op);
        for (uint32_t i = 0; i < op->operand_count; i++)
            has_written |= op->operands[i].written != 0;
        if (op->kind == OP_TSELS && !touches_inferred(op))
            choose_selection(ctx, op);
    }
    if ((has_written || has_work) && !join_written_types(&inference))
        return false;
    ctx->has_only_buffers = !has_work;
    if (!has_work)
        return true;
    prepare_inference(ctx, module);
    if (!infer_elements(&inference))
        return false;
    settle_accumulators(&inference);
    if (!infer_extents(&inference) || !infer_spaces(&inference) || !infer_storage(&inference))
        return false;
    FOR_EACH_FUNCTION (function, module) {
        if (!check_global_order(ctx, function))
            return false;
        confine_scalar_effects(ctx, function);
    }
    add_pipes(&inference);
    remove_ascriptions(module);
    return true;
}
