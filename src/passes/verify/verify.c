/* The verifier: refuses what the target cannot do, and what has no meaning.
 *
 * Needs inferred types, and takes both level-1 and DPS forms. Changes nothing. An op gets at most
 * one error, and none if it uses a value whose definition got one. A rule that no back end in use
 * relies on gives a warning. */
#include "passes/verify/verifier.h"

static const char *core_name(Cores core)
{
    return core == CORE_CUBE ? "cube" : "vector";
}

/* The section around the op, or else whichever function or module states a kind of core. */
static const Op *core_restriction(Verifier *v, const Op *op)
{
    const Op *outer = op_parent(op);
    while (outer && outer != v->last_owner && op_info(outer)->cores == CORE_NONE &&
           !(outer->attributes && op_attribute(outer, ATTR_KERNEL_KIND)))
        outer = op_parent(outer);
    if (outer != v->last_owner)
        v->last_restriction = outer;
    v->last_owner = op_parent(op);
    return v->last_restriction;
}

/* A section of the other kind is simply skipped, but no core ever runs one inside another. */
static bool check_core(Verifier *v, const Op *op)
{
    Cores needed = op_cores(op);
    if (needed == CORE_NONE)
        return error_at(v->ctx, op->location, "%s needs parts of both a cube and a vector core",
                        op_name(op));
    const Op *outer = needed == CORE_BOTH ? NULL : core_restriction(v, op);
    if (!outer)
        return true;
    const Attribute *stated = op_attribute(outer, ATTR_KERNEL_KIND);
    Cores given = stated ? (Cores)stated->integer : op_info(outer)->cores;
    if (given == needed || (stated && op_info(op)->cores != CORE_NONE && op->regions))
        return true;
    if (op_has(op, TRAIT_SYNC)) {
        warning_at(v->ctx, op->location, "%s names a pipe that a %s core does not have",
                   op_name(op), core_name(given));
        return true;
    }
    error_at(v->ctx, op->location, "%s runs on a %s core, but this code is for a %s core",
             op_name(op), core_name(needed), core_name(given));
    return note_at(v->ctx, stated ? stated->location : outer->location, "that is stated here");
}

static bool check_definitions(Verifier *v, const Op *op)
{
    bool are_valid = true;
    for (uint32_t i = 0; i < op->result_count && are_valid; i++)
        are_valid = check_storage(v, op->results[i]);
    for (uint32_t i = 0; op->kind == OP_FUNC && i < op->regions->argument_count; i++) {
        const Value *parameter = op->regions->arguments[i];
        v->is_faulty[parameter->id] = !check_storage(v, parameter);
    }
    return are_valid;
}

static bool check_family(Verifier *v, const Op *op)
{
    const OpInfo *row = op_info(op);
    if (op_has(op, TRAIT_MACHINE))
        return check_instruction(v, op) && advised(v, check_overload(v, op));
    if (row->shape == SHAPE_MATMUL)
        return check_product(v, op);
    if (row->shape == SHAPE_STATED)
        return check_stated_op(v, op);
    if (row->shape != SHAPE_NONE)
        return op_has(op, TRAIT_ROUTED) && row->shape != SHAPE_GENERATE ? check_move(v, op)
                                                                        : check_vector_op(v, op);
    if (row->operation != DO_NONE)
        return check_scalar_op(v, op);
    if (op->regions || op_has(op, TRAIT_TERMINATOR))
        return check_control_op(v, op);
    return check_handle_op(v, op) && (op_has(op, TRAIT_PURE) || check_sync_op(v, op));
}

static bool uses_faulty_value(const Verifier *v, const Op *op)
{
    for (uint32_t i = 0; i < op->operand_count; i++)
        if (v->is_faulty[op->operands[i].value->id])
            return true;
    return false;
}

static void mark_faulty(Verifier *v, const Op *op)
{
    for (uint32_t i = 0; i < op->result_count; i++)
        v->is_faulty[op->results[i]->id] = true;
    for (int i = 0; op->kind != OP_FUNC && i < op_info(op)->regions; i++)
        for (uint32_t k = 0; k < op->regions[i].argument_count; k++)
            v->is_faulty[op->regions[i].arguments[k]->id] = true;
}

bool check_op(Verifier *v, const Op *op)
{
    return check_definitions(v, op) && check_row(v, op) && check_scope_rules(v, op) &&
           check_family(v, op) && check_core(v, op);
}

static void verify_op(Verifier *v, const Op *op)
{
    if (uses_faulty_value(v, op)) {
        mark_faulty(v, op);
    } else if (!check_op(v, op)) {
        note_calls(v->ctx, op);
        mark_faulty(v, op);
    }
}

static void find_resized_handles(Verifier *v, const Op *module)
{
    WALK_OPS (op, module) {
        if (op->kind != OP_SET_VALIDSHAPE)
            continue;
        const Value *handle = op_get(op, ROLE_A);
        v->is_resized[handle->id] = true;
        v->any_is_resized |= !handle->definer || handle->definer->regions ||
                             handle->definer->kind == OP_SELECT ||
                             handle->definer->kind == OP_TASSIGN;
    }
}

Verifier verifier_for(Context *ctx, const Op *module, BackEnds used)
{
    Verifier v = {.ctx = ctx,
                  .used = used,
                  .is_faulty = NEW_ARRAY(&ctx->scratch, bool, ctx->value_count),
                  .is_resized = NEW_ARRAY(&ctx->scratch, bool, ctx->value_count)};
    if (may_contain(ctx, OP_SET_VALIDSHAPE))
        find_resized_handles(&v, module);
    return v;
}

bool verify_module(Context *ctx, Op *module, BackEnds used)
{
    size_t errors = ctx->error_count;
    Verifier v = verifier_for(ctx, module, used);
    bool has_pipes = false;
    for (const Op *op = module; op && !too_many_errors(ctx); op = op_next_in(module, op)) {
        verify_op(&v, op);
        has_pipes |= op_has(op, TRAIT_CROSS_CORE) || op_info(op)->ring_step == RING_RESERVES;
    }
    if (has_pipes && ctx->error_count == errors)
        check_pipes(&v, module);
    return ctx->error_count == errors;
}

bool verify_pipes(Context *ctx, Op *module, BackEnds used)
{
    size_t errors = ctx->error_count;
    Verifier v = verifier_for(ctx, module, used);
    check_pipes(&v, module);
    return ctx->error_count == errors;
}
