/* Keeps printed IR valid. A computed operand out of range is a fault only if its op runs, but a
 * constant one is refused. So where folding has made such a constant, the op gets it as `c | c`. */
#include "ir/builder.h"
#include "passes/verify/verifier.h"

static bool passes_quietly(Verifier *v, const Op *op)
{
    Context *ctx = v->ctx;
    size_t diagnostics = ctx->diagnostics.count, errors = ctx->error_count;
    v->constant = NULL;
    bool holds = check_op(v, op);
    ctx->diagnostics.count = diagnostics;
    ctx->error_count = errors;
    return holds;
}

static void hide_constant(Context *ctx, Op *user, Value *constant)
{
    Builder at = builder_before(ctx, user);
    Op *copy = BUILD(&at, OP_ORI, constant->type, {ROLE_A, constant}, {ROLE_B, constant});
    copy->results[0]->name = intern_name(ctx, "at_run_time");
    for (uint32_t i = 0; i < user->operand_count; i++)
        if (user->operands[i].value == constant)
            use_set(&user->operands[i], copy->results[0]);
}

void hide_refused_constants(Context *ctx, Op *module)
{
    Verifier v = verifier_for(ctx, module, BOTH_BACK_ENDS);
    WALK_OPS (op, module) {
        /* What a back end refuses anyway must not keep the op's other rules from being checked. */
        for (v.used = BOTH_BACK_ENDS; !passes_quietly(&v, op) && (v.constant || v.used);) {
            if (v.constant)
                hide_constant(ctx, (Op *)v.constant_user, (Value *)v.constant);
            else
                v.used = NO_BACK_END;
        }
    }
}
