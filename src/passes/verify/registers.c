/* Checks what may stand in a vector scope, and where registers may live. */
#include "passes/verify/verifier.h"

static unsigned register_abilities(const Target *target, const Type *type)
{
    if (type->kind == TYPE_ALIGN)
        return target->align_abilities;
    return type->kind == TYPE_MASK ? target->mask_abilities : target->vector_abilities;
}

static bool check_ability(Context *ctx, const Type *type, Location location,
                          RegisterAbility ability)
{
    const char *use = ability == REGISTER_CARRIED    ? "carried through control flow"
                      : ability == REGISTER_SELECTED ? "chosen by arith.select"
                      : ability == REGISTER_PASSED   ? "passed to or from a kernel"
                                                     : "stored in a struct";
    if (!type_is_register(type) || register_abilities(ctx->target, type) & ability)
        return true;
    return error_at(ctx, location, "a %s cannot be %s", type_text(ctx, type), use);
}

static bool check_fields(Context *ctx, const Type *type, Location location)
{
    for (int64_t i = 0; type->kind == TYPE_STRUCT && i < type->count; i++)
        if (!check_ability(ctx, type->fields[i], location, REGISTER_STORED) ||
            !check_fields(ctx, type->fields[i], location))
            return false;
    return true;
}

static bool check_signature(Context *ctx, const Op *function)
{
    const Region *body = function->regions;
    bool ok = true;
    for (uint32_t i = 0; i < body->argument_count; i++)
        ok &= check_ability(ctx, body->arguments[i]->type, body->arguments[i]->location,
                            REGISTER_PASSED);
    for (uint32_t i = 0; i < function->result_count; i++)
        ok &= check_ability(ctx, function->results[i]->type, function->location, REGISTER_PASSED);
    return ok;
}

static bool check_register_results(Context *ctx, const Op *op)
{
    for (uint32_t i = 0; i < op->result_count; i++) {
        const Type *type = op->results[i]->type;
        if (!check_fields(ctx, type, op->location))
            return false;
        if (!type_is_register(type))
            continue;
        if (!op_enclosing(op, OP_VECSCOPE))
            return error_at(ctx, op->location, "a %s lives only inside a pto.vecscope",
                            type_text(ctx, type));
        int64_t lanes =
            ctx->target->vector_bytes / dtype_bytes(type->dtype ? type->dtype : DTYPE_I8);
        if (type->kind == TYPE_VREG && type->count != lanes)
            return error_at(ctx, op->location, "a register has %lld lanes of %s, not %lld",
                            (long long)lanes, dtype_name(type->dtype), (long long)type->count);
        if (!op_has(op, TRAIT_MACHINE) &&
            !check_ability(ctx, type, op->location,
                           op->regions ? REGISTER_CARRIED : REGISTER_SELECTED))
            return false;
    }
    return true;
}

/* The scalar unit of a scope computes, branches and reaches vec memory, and does nothing else. */
static bool may_stand_in_scope(const Op *op)
{
    const Value *pointer = op_get(op, ROLE_POINTER);
    if (op->kind == OP_LOAD_SCALAR || op->kind == OP_STORE_SCALAR)
        return pointer->type->space == SPACE_VEC;
    return op_has(op, TRAIT_IN_SCOPE | TRAIT_PURE | TRAIT_TERMINATOR | TRAIT_ALLOCATES) ||
           op->kind == OP_FOR || op->kind == OP_IF;
}

static bool check_place(Context *ctx, const Op *op)
{
    const Op *scope = may_contain(ctx, OP_VECSCOPE) ? op_enclosing(op, OP_VECSCOPE) : NULL;
    if (!scope && op_has(op, TRAIT_IN_SCOPE))
        return error_at(ctx, op->location, "%s must stand inside a pto.vecscope", op_name(op));
    if (!scope || may_stand_in_scope(op))
        return true;
    error_at(ctx, op->location, "%s cannot stand inside a pto.vecscope", op_name(op));
    return note_at(ctx, scope->location, "the scope begins here");
}

bool check_scope_rules(Verifier *v, const Op *op)
{
    if (op->kind == OP_FUNC)
        return check_signature(v->ctx, op);
    return check_place(v->ctx, op) && check_register_results(v->ctx, op);
}
