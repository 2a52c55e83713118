/* The control state of a core outlasts a kernel, so a lowered function sets what it depends on. */
#include "lower/parts.h"

/* The vendor's start-up code sets bit 3 too. */
static const uint64_t lowered_control = CONTROL_KEEP_INFINITY | UINT64_C(1) << 3;

static const struct {
    OpKind copy, size;
} looped_paths[] = {
    {OP_COPY_GM_TO_UBUF, OP_SET_LOOP_SIZE_OUTTOUB},
    {OP_COPY_UBUF_TO_GM, OP_SET_LOOP_SIZE_UBTOOUT},
    {OP_COPY_GM_TO_CBUF, OP_SET_LOOP_SIZE_OUTTOL1},
};

static bool always_runs(const Op *op)
{
    const Op *parent = op_parent(op);
    return parent->kind == OP_FUNC || (op_info(parent)->cores != CORE_NONE && always_runs(parent));
}

static bool copies_before_setting(const Op *function, OpKind copy, OpKind size)
{
    WALK_OPS (op, function)
        if (op->kind == copy || (op->kind == size && always_runs(op)))
            return op->kind == copy;
    return false;
}

/* Whether infinities saturate, and whether a conversion may say so itself, is in CTRL. An op that
 * changes some bits for itself and then restores them has not set it. */
static bool computes_before_setting_control(const Op *function)
{
    WALK_OPS (op, function) {
        Pipe pipe = op_info(op)->pipe;
        if (op->kind == OP_SET_CTRL && always_runs(op) &&
            (!op->origin || op->origin->kind == op->kind))
            return false;
        if (pipe == PIPE_V || pipe == PIPE_M || pipe == PIPE_FIX)
            return true;
    }
    return false;
}

static bool stores_scalars(const Op *op)
{
    return op->kind == OP_ST_DEV && op->origin && op->origin->kind == OP_STORE_SCALAR;
}

/* Whether other pipes or cores take the op to mean that earlier scalar accesses are done. */
static bool publishes_scalars(const Op *op)
{
    switch (op->kind) {
    case OP_SET_FLAG:
    case OP_SET_FLAG_DYN:
        return op_integer(op, ATTR_SOURCE_PIPE) == PIPE_S;
    case OP_RLS_BUF:
    case OP_RLS_BUF_DYN:
        return op_integer(op, ATTR_OP_CLASS) == PIPE_S;
    case OP_BARRIER:
        return op_integer(op, ATTR_PIPE) == PIPE_ALL;
    default:
        return op_has(op, TRAIT_CROSS_CORE) && op_integer(op, ATTR_PIPE) == PIPE_S;
    }
}

static void complete_scalar_stores(Lowering *l)
{
    if (!may_contain(l->ctx, OP_ST_DEV))
        return;
    bool has_stores = false;
    WALK_OPS (op, l->function)
        has_stores |= stores_scalars(op);
    if (!has_stores)
        return;
    WALK_OPS (op, l->function) {
        if (publishes_scalars(op)) {
            Builder at = lowering_builder(l, op);
            op_set_integer(l->ctx, build_op(&at, OP_DSB, NULL, NULL, 0), ATTR_DSB_MEMORY, DSB_DDR);
        }
    }
}

void establish_state(Lowering *l)
{
    Region *body = l->function->regions;
    Builder start = builder_after_constants(l->ctx);
    for (size_t i = 0; i < COUNT_OF(looped_paths); i++)
        if (may_contain(l->ctx, looped_paths[i].copy) &&
            copies_before_setting(l->function, looped_paths[i].copy, looped_paths[i].size))
            build_loop_mode(&start, looped_paths[i].copy, NULL, 0);
    if (!l->is_as_written)
        complete_scalar_stores(l);
    else if (!computes_before_setting_control(l->function))
        return;
    const Type *word = type_scalar(l->ctx, DTYPE_I64);
    Value *earlier = build_op(&start, OP_GET_CTRL, word, NULL, 0)->results[0];
    earlier->name = "control";
    INSTRUCTION(&start, OP_SET_CTRL, build_word(&start, (int64_t)lowered_control));
    Builder end = builder_before(l->ctx, body->last);
    INSTRUCTION(&end, OP_SET_CTRL, earlier);
}
