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

bool is_ambiguous_selection(const Op *op)
{
    if (op->kind != OP_TSELS || op_get(op, ROLE_SCRATCH))
        return false;
    const Value *first = op_get(op, ROLE_MASK);
    bool is_mask = first->definer && op_info(first->definer)->shape == SHAPE_COMPARE;
    return !is_mask && first->type->dtype == op_get(op, ROLE_A)->type->dtype;
}

static bool have_one_shape(const Type *a, const Type *b)
{
    bool are_buffers = a->kind == TYPE_TILE_BUF && b->kind == TYPE_TILE_BUF;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        bool is_static = a->valid[axis] != DYNAMIC && b->valid[axis] != DYNAMIC;
        if ((is_static && a->valid[axis] != b->valid[axis]) ||
            (are_buffers && a->dims[axis] != b->dims[axis]))
            return false;
    }
    return true;
}

void choose_selection(Context *ctx, Op *op)
{
    if (!is_ambiguous_selection(op))
        return;
    const Type *first = op_get(op, ROLE_MASK)->type;
    if (dtype_is_integer(first->dtype)) {
        if (!have_one_shape(first, op_get(op, ROLE_A)->type))
            return;
        warning_at(ctx, op->location,
                   "pto.tsels of two tiles of one type chooses one of them whole");
        note_at(ctx, op->operands->location,
                "if this is a mask, add a scratch tile before the scalar");
    }
    op->kind = OP_TSELS_WHOLE;
    for (uint32_t i = 0; i < op->operand_count; i++)
        op->operands[i].slot = (uint16_t)i;
}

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
static void prepare(Context *ctx, Op *op)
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
            prepare(ctx, inner);
    }
    for (uint32_t i = 0; i < op->result_count; i++)
        settle_kind(ctx, op->results[i]);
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
            has_written |= op->operands[i].written != NULL;
        if (op->kind == OP_TSELS && !touches_inferred(op))
            choose_selection(ctx, op);
    }
    if ((has_written || has_work) && !join_written_types(&inference))
        return false;
    ctx->has_only_buffers = !has_work;
    if (!has_work)
        return true;
    prepare(ctx, module);
    if (!infer_elements(&inference))
        return false;
    settle_accumulators(&inference);
    if (!infer_extents(&inference) || !infer_spaces(&inference) || !infer_storage(&inference))
        return false;
    FOR_EACH_FUNCTION (function, module)
        if (!check_global_order(ctx, function))
            return false;
    add_pipes(&inference);
    remove_ascriptions(module);
    return true;
}
