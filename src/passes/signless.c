/* MLIR's integer constants are signless, so for its tools any other becomes a cast of one. */
#include "ir/builder.h"
#include "ir/query.h"
#include "passes/passes.h"

void make_constants_signless(Context *ctx, Op *module)
{
    WALK_OPS_SAFE (op, module) {
        int64_t number;
        if (op->kind != OP_CONSTANT || !constant_integer(op->results[0], &number))
            continue;
        Value *constant = op->results[0];
        DType dtype = constant->type->dtype;
        if (dtype_class(dtype) == CLASS_SIGNLESS)
            continue;
        Builder at = builder_before(ctx, op);
        Value *bits = build_integer(&at, dtype_integer(dtype_bits(dtype), false), number);
        Value *cast = BUILD(&at, OP_SIGN_CAST, constant->type, {ROLE_A, bits})->results[0];
        cast->name = constant->name;
        value_replace_uses(constant, cast);
        op_erase(op);
    }
}
