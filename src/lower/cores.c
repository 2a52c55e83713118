/* Barriers over cores, and signals in global memory. */
#include "lower/parts.h"

/* The signals that the vendor's library keeps for barriers. */
enum { ALL_CUBES = 11, VECTOR_ARRIVED = 12, VECTOR_RELEASED = 13, ALL_VECTORS = 14 };
enum { AMONG_ONE_KIND = 0 };

static void meet_own_kind(Builder *at, Pipe pipe, int64_t id)
{
    Op *arrival = build_signal(at, OP_SET_CROSS_BLOCK, pipe, id);
    op_set_integer(at->ctx, arrival, ATTR_FFTS_MODE, AMONG_ONE_KIND);
    build_signal(at, OP_WAIT_CROSS_BLOCK, PIPE_S, id);
}

/* In a mixed barrier, each cube core speaks for its vector cores. */
bool lower_syncall(Lowering *l, Builder *at, const Op *op)
{
    Cores named = (Cores)op_integer(op, ATTR_CORE_TYPE);
    bool is_mixed = named == CORE_BOTH && l->kernel->cube && l->kernel->vector;
    for (size_t i = 0; is_mixed && i < l->rings.count; i++)
        if (l->rings.items[i].signal + 1 >= VECTOR_ARRIVED &&
            l->rings.items[i].signal <= VECTOR_RELEASED)
            return error_at(l->ctx, op->location,
                            "%s takes the signals %d and %d, which a pipe of this kernel has",
                            op_name(op), VECTOR_ARRIVED, VECTOR_RELEASED);
    Builder cube = *at;
    Builder vector = *at;
    if (named & CORE_CUBE && enter_core(l, &cube, CORE_CUBE)) {
        build_pipe_barrier(&cube, PIPE_ALL);
        for (int core = 0; is_mixed && core < SUBBLOCK_COUNT; core++)
            build_signal(&cube, OP_WAIT_INTRA_BLOCK, PIPE_S, VECTOR_ARRIVED + core * SECOND_CORE);
        meet_own_kind(&cube, PIPE_FIX, ALL_CUBES);
        for (int core = 0; is_mixed && core < SUBBLOCK_COUNT; core++)
            build_signal(&cube, OP_SET_INTRA_BLOCK, PIPE_S, VECTOR_RELEASED + core * SECOND_CORE);
    }
    if (named & CORE_VECTOR && enter_core(l, &vector, CORE_VECTOR)) {
        build_pipe_barrier(&vector, PIPE_ALL);
        if (is_mixed) {
            build_signal(&vector, OP_SET_INTRA_BLOCK, PIPE_MTE3, VECTOR_ARRIVED);
            build_signal(&vector, OP_WAIT_INTRA_BLOCK, PIPE_S, VECTOR_RELEASED);
        } else {
            meet_own_kind(&vector, PIPE_MTE3, ALL_VECTORS);
        }
    }
    return true;
}

bool lower_notify(Lowering *l, Builder *at, const Op *op)
{
    Value *signal = build_retyped(at, lowered_view(l, op_get(op, ROLE_DST))->pointer, DTYPE_I32);
    Value *amount = build_cast(at, op_get(op, ROLE_SCALAR), DTYPE_I32);
    build_dsb(at);
    if (op_integer(op, ATTR_NOTIFY) == NOTIFY_SET) {
        op_set_unit(at->ctx, MACHINE(at, OP_ST_DEV, NULL, amount, signal, build_index(at, 0)),
                    ATTR_IS_SIGNAL);
    } else {
        build_op(at, OP_SET_ST_ATOMIC_CFG, NULL, NULL, 0);
        build_dcci(at, signal, CACHE_LINE);
        MACHINE(at, OP_ST_ATOMIC, NULL, amount, signal);
        build_dcci(at, signal, CACHE_LINE);
    }
    build_dsb(at);
    return true;
}

/* Whether every signal from this dimension of the view on compares true. */
static Value *build_test(Builder *at, const Op *op, const View *view, int dimension, Value *offset)
{
    static const IntegerPredicate predicates[] = {
        [CMP_EQ] = CMPI_EQ,  [CMP_NE] = CMPI_NE,  [CMP_LT] = CMPI_SLT,
        [CMP_LE] = CMPI_SLE, [CMP_GT] = CMPI_SGT, [CMP_GE] = CMPI_SGE};
    Context *ctx = at->ctx;
    while (dimension < view->rank && is_constant(view->sizes[dimension], 1))
        dimension++;
    if (dimension == view->rank) {
        Value *signals = build_retyped(at, view->pointer, DTYPE_I32);
        Op *load = MACHINE(at, OP_LD_DEV, type_scalar(ctx, DTYPE_I32), signals, offset);
        op_set_unit(ctx, load, ATTR_IS_SIGNAL);
        return build_compare(at, predicates[op_integer(op, ATTR_WAIT_COMPARISON)], load->results[0],
                             build_cast(at, op_get(op, ROLE_SCALAR), DTYPE_I32));
    }
    const Type *truth = type_scalar(ctx, DTYPE_I1);
    Op *loop = build_for(at, build_index(at, 0), view->sizes[dimension], build_index(at, 1));
    op_add_operand(ctx, loop, ROLE_VALUES, build_integer(at, DTYPE_I1, true));
    Value *so_far = region_add_argument(ctx, loop->regions, truth);
    Builder inside = builder_at_end(ctx, loop->regions);
    Value *step =
        build_binary(&inside, OP_MULI, loop->regions->arguments[0], view->strides[dimension]);
    Value *holds =
        build_test(&inside, op, view, dimension + 1, build_binary(&inside, OP_ADDI, offset, step));
    op_add_operand(ctx, loop->regions->last, ROLE_VALUES,
                   build_binary(&inside, OP_ANDI, so_far, holds));
    return op_add_result(ctx, loop, truth);
}

bool lower_signal_test(Lowering *l, Builder *at, const Op *op)
{
    const View *view = lowered_view(l, op_get(op, ROLE_A));
    if (op->result_count) {
        value_replace_uses(op->results[0], build_test(at, op, view, 0, build_index(at, 0)));
        return true;
    }
    Op *loop = build_op(at, OP_WHILE, NULL, NULL, 0);
    Builder test = builder_at_start(l->ctx, &loop->regions[0]);
    Builder body = builder_at_start(l->ctx, &loop->regions[1]);
    Value *holds = build_test(&test, op, view, 0, build_index(at, 0));
    MACHINE(&test, OP_CONDITION, NULL, build_with(&test, OP_XORI, holds, true));
    build_op(&body, OP_YIELD, NULL, NULL, 0);
    return true;
}
