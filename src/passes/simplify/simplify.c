/* Simplification: folds, merges and hoists pure ops, decides constant control flow, and then
 * removes what is dead.
 *
 * Needs immutable handles. One walk in the order of the text is enough, as an op's operands are
 * final when it is reached. No float result changes. Allocations are never merged, and one without
 * an address stays in its loop: that is what says that its contents die with each trip. */
#include "passes/simplify/simplify.h"

#include "ir/query.h"
#include "ir/regions.h"
#include "passes/passes.h"

typedef struct {
    Context *ctx;
    Ranges ranges;
    Expressions expressions;
    Op *function, *last_constant;
} Simplifier;

/* A vector constant is a variable that `tmrgsort` writes, and registers are the target's affair. */
static bool is_movable(const Op *op)
{
    if (!op_has(op, TRAIT_PURE) || op_has(op, TRAIT_MACHINE) || op->result_count != 1)
        return false;
    const Type *type = op->results[0]->type;
    return type->kind != TYPE_VECTOR && !type_is_register(type);
}

/* Whether the op may also run where the kernel would not have run it. */
static bool is_speculable(const Op *op)
{
    Operation operation = op_info(op)->operation;
    bool divides = operation == DO_DIV || operation == DO_CEIL_DIV || operation == DO_FLOOR_DIV ||
                   operation == DO_FMOD;
    int64_t divisor;
    if (!divides || !dtype_is_integer(op->results[0]->type->dtype))
        return true;
    return constant_integer(op_get(op, ROLE_B), &divisor) && divisor > 0;
}

static bool has_operand_from(const Op *op, const Region *region)
{
    for (uint32_t i = 0; i < op->operand_count; i++)
        if (value_region(op->operands[i].value) == region)
            return true;
    return false;
}

/* Moves the op out of the loops around it that define none of its operands. */
static void hoist(Op *op)
{
    Op *place = op;
    while (op_has(op_parent(place), TRAIT_LOOP) && !has_operand_from(op, place->parent))
        place = op_parent(place);
    if (place != op)
        op_move(op, place->parent, place);
}

static void gather_constant(Simplifier *simplifier, Op *op)
{
    Region *body = simplifier->function->regions;
    Op *before = simplifier->last_constant ? simplifier->last_constant->next : body->first;
    if (before != op)
        op_move(op, body, before);
    simplifier->last_constant = op;
}

static bool is_in_scope(const Op *earlier, const Op *op)
{
    while (op && op->parent != earlier->parent)
        op = op_parent(op);
    return op != NULL;
}

static void place_pure_op(Simplifier *simplifier, Op *op)
{
    if (is_speculable(op) && op->kind != OP_CONSTANT)
        hoist(op);
    Op **latest = latest_like(&simplifier->expressions, op);
    const Op *earlier = *latest;
    if (earlier && earlier->parent && is_in_scope(earlier, op)) {
        value_replace_uses(op->results[0], earlier->results[0]);
        op_erase(op);
        return;
    }
    *latest = op;
    if (op->kind == OP_CONSTANT)
        gather_constant(simplifier, op);
}

static void simplify_plain_op(Simplifier *simplifier, Op *op)
{
    if (op_has(op, TRAIT_PURE) && op->kind != OP_CONSTANT) {
        const Op *previous = op->previous;
        fold_op(simplifier->ctx, &simplifier->ranges, op);
        for (Op *built = previous ? previous->next : op->parent->first; built != op;) {
            Op *next = built->next;
            place_pure_op(simplifier, built);
            built = next;
        }
    }
    if (is_movable(op) && op->results[0]->uses)
        place_pure_op(simplifier, op);
    else if (op_has(op, TRAIT_ALLOCATES) && op_get(op, ROLE_ADDRESS))
        hoist(op);
}

/* Other ops find these by a name or an id, not as operands, so they stay even if they never run. */
static bool sets_up_a_pipe(const Region *region)
{
    FOR_EACH_OP (outer, region)
        for (const Op *op = outer; op; op = op_next_in(outer, op))
            if (op_info(op)->ring_step != RING_NONE && op_info(op)->ring_step < RING_CLAIMS)
                return true;
    return false;
}

/* The region that the op runs exactly once and alone, if that is known. */
static Region *only_region(Op *op)
{
    int64_t holds;
    if (op->kind == OP_IF && constant_integer(op_get(op, ROLE_CONDITION), &holds))
        return sets_up_a_pipe(&op->regions[holds]) ? NULL : &op->regions[!holds];
    return op->kind == OP_EXECUTE_REGION ? op->regions : NULL;
}

static bool never_runs(const Op *op)
{
    int64_t lower;
    int64_t upper;
    return op->kind == OP_FOR && constant_integer(op_get(op, ROLE_LOWER), &lower) &&
           constant_integer(op_get(op, ROLE_UPPER), &upper) && lower >= upper &&
           !sets_up_a_pipe(op->regions);
}

static void skip_loop(Op *loop)
{
    UseSpan initial = op_passed(loop);
    for (size_t i = 0; i < initial.count; i++)
        value_replace_uses(loop->results[i], initial.items[i].value);
    op_erase(loop);
}

/* A branch that yields one value either way, or a loop that passes one on unchanged. */
static void forward_unchanged_values(Op *op)
{
    for (uint32_t i = 0; (op->kind == OP_FOR || op->kind == OP_IF) && i < op->result_count; i++) {
        Use *sources[2];
        value_sources(op->results[i], sources);
        Value *first = sources[0]->value;
        Value *argument = op->kind == OP_FOR ? op->regions->arguments[i + 1] : first;
        if ((sources[1]->value != first && sources[1]->value != argument) ||
            type_is_register(first->type))
            continue;
        value_replace_uses(argument, first);
        value_replace_uses(op->results[i], first);
    }
}

static void simplify_region(Simplifier *simplifier, Region *region);

static void simplify_region_op(Simplifier *simplifier, Op *op)
{
    forward_unchanged_values(op);
    for (int i = 0; i < op_info(op)->regions; i++)
        simplify_region(simplifier, &op->regions[i]);
    forward_unchanged_values(op);
}

static void simplify_region(Simplifier *simplifier, Region *region)
{
    for (Op *op = region->first; op;) {
        Op *next = op->next;
        Region *only = only_region(op);
        if (only) {
            next = only->first == only->last ? next : only->first;
            replace_by_region(op, only);
        } else if (never_runs(op)) {
            skip_loop(op);
        } else if (op->regions) {
            simplify_region_op(simplifier, op);
        } else {
            simplify_plain_op(simplifier, op);
        }
        op = next;
    }
}

bool simplify(Context *ctx, Op *module)
{
    Arena *arena = &ctx->scratch;
    Simplifier simplifier = {
        .ctx = ctx, .ranges = {.arena = arena}, .expressions = {.arena = arena}};
    FOR_EACH_FUNCTION (function, module) {
        simplifier.function = function;
        simplifier.last_constant = NULL;
        simplify_region(&simplifier, function->regions);
    }
    remove_dead_code(ctx, module);
    return true;
}
