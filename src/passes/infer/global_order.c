/* The author of a level-1 transfer has not chosen its core, and may count on the order of the text.
 * Only tiles order the two cores, so this looks for global memory that both of them reach. */
#include "passes/infer/infer.h"

#include "analysis/kernels.h"

/* The last load and store of each kind of core through one pointer. */
typedef struct {
    const Op *last[CORE_BOTH][2];
} Traffic;

static const Value *pointer_behind(const Value *view)
{
    while (view->definer && view->definer->operand_count &&
           use_info(view->definer->operands)->flags & OPERAND_ALIASED)
        view = view->definer->operands->value;
    return view;
}

static bool check_transfer(Context *ctx, Map *traffic, const Op *op)
{
    bool stores = op->kind == OP_TSTORE;
    const Use *view = op_use(op, stores ? ROLE_DST : ROLE_A);
    const Value *pointer = pointer_behind(view->value);
    Cores core = op_cores(op);
    if (core != CORE_CUBE && core != CORE_VECTOR)
        return true;
    if (!map_get(traffic, pointer))
        map_put(traffic, pointer, NEW(&ctx->scratch, Traffic));
    Traffic *known = map_get(traffic, pointer);
    const Op *const *other = known->last[CORE_BOTH ^ core];
    known->last[core][stores] = op;
    if (!stores && other[true]) {
        unsupported_at(ctx, view->location, "loading on one core what the other stored to %s",
                       value_label(ctx, pointer));
        note_at(ctx, other[true]->location, "use this tile itself, and it crosses through a pipe");
        return note_calls(ctx, op);
    }
    if (stores && (other[false] || other[true])) {
        warning_at(ctx, view->location,
                   "the cube and the vector core both reach %s, and only tiles order them",
                   value_label(ctx, pointer));
        note_at(ctx, other[other[true] != NULL]->location,
                "the other core reaches it here; `ptocc run --check` finds any race");
    }
    return true;
}

bool check_global_order(Context *ctx, const Op *function)
{
    Map traffic = {.arena = &ctx->scratch};
    WALK_OPS (op, function)
        if (op_has(op, TRAIT_CROSS_CORE))
            return true;
    WALK_OPS (op, function)
        if ((op->kind == OP_TLOAD || op->kind == OP_TSTORE) && touches_inferred(op) &&
            !check_transfer(ctx, &traffic, op))
            return false;
    return true;
}

static bool is_scalar_effect(const Op *op)
{
    bool prints = op->kind == OP_PRINT || op->kind == OP_TPRINT;
    return (prints || op->kind == OP_STORE_SCALAR) && op_cores(op) == CORE_BOTH;
}

/* Whether the op may be needed on the cube core, given the set of values that it needs later. */
static bool serves_cube(const Map *needed, const Op *op)
{
    if (op->result_count && (op_has(op, TRAIT_PURE) || op->kind == OP_LOAD_SCALAR)) {
        for (uint32_t i = 0; i < op->result_count; i++)
            if (map_get(needed, op->results[i]))
                return true;
        return false;
    }
    return op_cores(op) != CORE_VECTOR && !is_scalar_effect(op);
}

static bool may_feed_cube(const Map *needed, const Op *op)
{
    if (op->kind != OP_STORE_SCALAR)
        return false;
    const Value *pointer = pointer_behind(op_get(op, ROLE_POINTER));
    return owner_of(pointer)->kind != OP_FUNC || map_get(needed, pointer);
}

/* Both cores would do them. They stay only where the cube core may read what it stored. */
void confine_scalar_effects(Context *ctx, Op *function)
{
    if (!may_contain(ctx, OP_STORE_SCALAR) && !may_contain(ctx, OP_PRINT) &&
        !may_contain(ctx, OP_TPRINT))
        return;
    OpArray ops = {0};
    bool has_values = false;
    WALK_OPS (op, function) {
        if (!can_cross(op) || op_has(op, TRAIT_CROSS_CORE))
            return;
        has_values |= op_is_level1(op);
        ARRAY_PUSH(&ctx->scratch, &ops, op);
    }
    if (!has_values || function_cores(function) != CORE_BOTH)
        return;
    Map needed = {.arena = &ctx->scratch};
    for (size_t i = ops.count; i-- > 0;) {
        Op *op = ops.items[i];
        for (uint32_t j = serves_cube(&needed, op) ? op->operand_count : 0; j-- > 0;)
            map_put(&needed, op->operands[j].value, op);
    }
    for (size_t i = 0; i < ops.count; i++) {
        Op *op = ops.items[i];
        if (!is_scalar_effect(op) || may_feed_cube(&needed, op))
            continue;
        Builder at = builder_before(ctx, op);
        Region *section = build_op(&at, OP_SECTION_VECTOR, NULL, NULL, 0)->regions;
        op_move(op, section, NULL);
    }
}
