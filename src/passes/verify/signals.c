/* Checks hand-written flags and signals, and the ops that reach other ranks. Whether they are
 * enough is for `check_sync` to prove. */
#include "passes/verify/pipes.h"

enum { SYNCALL_WORDS = 16 };

static bool check_flag(Verifier *v, const Op *op, AttributeKey source_key, AttributeKey target_key)
{
    Pipe source = (Pipe)op_integer(op, source_key);
    Pipe target = (Pipe)op_integer(op, target_key);
    if (source == target || source == PIPE_ALL || target == PIPE_ALL) {
        error_at(v->ctx, op->location, "a flag joins two different pipes, not %s and %s",
                 pipe_name(source), pipe_name(target));
        return note_at(v->ctx, op->location, "pto.barrier orders one pipe, or all");
    }
    Cores cores = op_cores(op);
    const Target *machine = v->ctx->target;
    if (cores == CORE_CUBE && !(machine->events[cores][source] & PIPE_BIT(target)))
        warning_at(v->ctx, op->location, "the vendor documents no flag from %s to %s",
                   pipe_name(source), pipe_name(target));
    return check_constant_range(v, part_of(op, ROLE_ID), 0, EVENT_COUNT - 1);
}

static bool check_buffer_id(Verifier *v, const Op *op)
{
    if (!v->ctx->target->buffer_ids)
        return error_at(v->ctx, op->location, "the target %s has no buffer ids; use flags",
                        v->ctx->target->name);
    if (op_integer(op, ATTR_OP_CLASS) == PIPE_ALL)
        return error_at(v->ctx, op->location, "%s takes one pipe, not PIPE_ALL", op_name(op));
    return check_constant_range(v, part_of(op, ROLE_ID), 0, BUFFER_IDS - 1);
}

/* Within a block, the cube core has a set of ids for each vector core. */
static bool check_signal(Verifier *v, const Op *op)
{
    bool is_for_group = op->kind == OP_SET_CROSS_BLOCK || op->kind == OP_WAIT_CROSS_BLOCK;
    int last = (is_for_group ? SIGNALS : 2 * SIGNALS) - 1;
    const Attribute *id = op_attribute(op, ATTR_SIGNAL_ID);
    const Attribute *pipe = op_attribute(op, ATTR_PIPE);
    if (pipe->integer == PIPE_ALL || (pipe->integer == PIPE_S && op->kind == OP_SET_CROSS_BLOCK))
        warning_at(v->ctx, pipe->location, "%s cannot be on %s", op_name(op),
                   pipe_name((Pipe)pipe->integer));
    if (id && id->integer > last)
        return error_at(v->ctx, id->location, "%s has the ids 0 to %d", op_name(op), last);
    return advised(v, check_constant_range(v, part_of(op, ROLE_ID), 0, last));
}

static bool check_workspace(Verifier *v, OpPart workspace)
{
    int64_t words = type_is_view(workspace.type) ? view_elements(workspace.type) : DYNAMIC;
    return check_space(v, workspace, SPACE_BIT(SPACE_GM)) && check_dtype(v, workspace, DT_INT32) &&
           (words == DYNAMIC || words >= SYNCALL_WORDS ||
            refuse(v, workspace, "a workspace has at least %d elements, but %s has %" PRId64,
                   SYNCALL_WORDS, label(v, workspace), words));
}

static bool check_syncall(Verifier *v, const Op *op)
{
    if (op_integer(op, ATTR_SYNCALL_MODE) == SYNCALL_SOFT)
        return op->operand_count
                   ? advised(v, check_workspace(v, part_of_use(op->operands)))
                   : error_at(v->ctx, op->location,
                              "a soft pto.syncall needs a workspace in global memory");
    if (op->operand_count)
        warning_at(v->ctx, op->operands->location, "a hard pto.syncall takes no operands");
    return true;
}

static bool check_invalidation(Verifier *v, const Op *op)
{
    const Attribute *space = op_attribute(op, ATTR_SPACE);
    return !space || space->integer == SPACE_GM ||
           error_at(v->ctx, space->location, "only global memory has a cache");
}

static bool check_reservation(Verifier *v, const Op *op)
{
    const Attribute *base = op_attribute(op, ATTR_BASE);
    Space space = (Space)op_integer(op, ATTR_LOCATION);
    if (space != SPACE_VEC && space != SPACE_MAT)
        return error_at(v->ctx, op_attribute(op, ATTR_LOCATION)->location,
                        "a ring lies in vec or mat memory, not in %s", space_name(space));
    if (op_attribute(op, ATTR_AUTO) && !op_integer(op, ATTR_AUTO) && !base)
        return error_at(v->ctx, op->location, "with auto = false, pto.reserve_buffer needs a base");
    return !base ||
           check_address(v, base->location, base->integer, space, op_integer(op, ATTR_SIZE));
}

static bool check_remote_copy(Verifier *v, const Op *op)
{
    OpPart a = part_of(op, ROLE_A);
    OpPart dst = part_of(op, ROLE_DST);
    return check_same_dtype(v, dst, a) && check_same_dtype(v, part_of(op, ROLE_PING), a) &&
           check_same_dtype(v, part_of(op, ROLE_PONG), a) &&
           (may_have_one_shape(a.type, dst.type) ||
            refuse(v, dst, "%s copies between views of one shape, but has %s and %s", op_name(op),
                   type_text(v->ctx, dst.type), type_text(v->ctx, a.type)));
}

static bool check_collective(Verifier *v, const Op *op)
{
    const Attribute *root = op_attribute(op, ATTR_ROOT);
    size_t members = op_uses(op, ROLE_GROUP).count;
    if (root && (size_t)root->integer >= members)
        return error_at(v->ctx, root->location,
                        "the root is member %" PRId64 ", but the group has %zu", root->integer,
                        members);
    for (uint32_t i = 1; i < op->operand_count; i++)
        if (!check_same_dtype(v, part_of_use(&op->operands[i]), part_of_use(op->operands)))
            return false;
    return true;
}

bool check_sync_op(Verifier *v, const Op *op)
{
    if (op_attribute(op, ATTR_SOURCE_PIPE))
        return check_flag(v, op, ATTR_SOURCE_PIPE, ATTR_TARGET_PIPE);
    if (op_attribute(op, ATTR_SOURCE_CLASS))
        return check_flag(v, op, ATTR_SOURCE_CLASS, ATTR_TARGET_CLASS);
    if (op_has(op, TRAIT_CROSS_CORE) && op_attribute(op, ATTR_PIPE))
        return check_signal(v, op);
    if (op_info(op)->ring_step == RING_OPENS)
        return check_opening(v, op);
    if (op_use(op, ROLE_GROUP))
        return advised(v, check_collective(v, op));
    switch (op->kind) {
    case OP_GET_BUF:
    case OP_RLS_BUF:
    case OP_GET_BUF_DYN:
    case OP_RLS_BUF_DYN:
        return check_buffer_id(v, op);
    case OP_SYNCALL:
        return check_syncall(v, op);
    case OP_CACHE_INVALIDATE:
        return advised(v, check_invalidation(v, op));
    case OP_SET_FFTS:
        return advised(v, check_dtype(v, part_of(op, ROLE_POINTER), DT_INT8 | DT_INT64));
    case OP_SET_QUANT_SCALAR:
        return advised(v, check_dtype(v, part_of(op, ROLE_SCALE), DT(F32)));
    case OP_SET_QUANT_VECTOR:
        return check_dtype(v, part_of(op, ROLE_SCALES), DT_FLOAT | DT(BF16) | DT_INT64);
    case OP_RESERVE_BUFFER:
        return check_reservation(v, op);
    case OP_COMM_PUT:
    case OP_COMM_GET:
        return check_remote_copy(v, op);
    case OP_COMM_PUT_ASYNC:
    case OP_COMM_GET_ASYNC:
        return needed_by(v, BOTH_BACK_ENDS, check_remote_copy(v, op));
    case OP_COMM_NOTIFY:
    case OP_COMM_WAIT:
    case OP_COMM_TEST:
        return check_dtype(v, part_of_use(op->operands), DT_INT32) &&
               advised(v, check_dtype(v, part_of(op, ROLE_SCALAR), DT_INT32 | DT(INDEX))) &&
               (!op->result_count || check_dtype(v, part_of_result(op, 0), DT(I1)));
    default:
        return true;
    }
}
