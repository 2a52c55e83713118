/* The author of a level-1 transfer has not chosen its core, and may count on the order of the text.
 * Only tiles order the two cores, so this looks for global memory that both of them reach. */
#include "passes/infer/infer.h"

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
