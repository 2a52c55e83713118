/* Checks hand-written flags and signals, and the ops that reach other ranks. Whether they are
 * enough is for `check_sync` to prove. */
#include "passes/verify/verifier.h"

enum { BUFFER_IDS = 32, GROUP_SIGNAL_IDS = 16 };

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

static bool check_group_signal(Verifier *v, const Op *op)
{
    const Attribute *id = op_attribute(op, ATTR_SIGNAL_ID);
    return !id || id->integer < GROUP_SIGNAL_IDS ||
           error_at(v->ctx, id->location, "%s has the ids 0 to %d", op_name(op),
                    GROUP_SIGNAL_IDS - 1);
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
    bool is_same_shape = a.type->rank == dst.type->rank;
    for (int i = 0; is_same_shape && i < a.type->rank; i++)
        is_same_shape = a.type->dims[i] == dst.type->dims[i] || a.type->dims[i] == DYNAMIC ||
                        dst.type->dims[i] == DYNAMIC;
    return check_same_dtype(v, dst, a) && check_same_dtype(v, part_of(op, ROLE_PING), a) &&
           check_same_dtype(v, part_of(op, ROLE_PONG), a) &&
           (is_same_shape ||
            refuse(v, dst, "%s copies between views of one shape, but has %s and %s", op_name(op),
                   type_text(v->ctx, dst.type), type_text(v->ctx, a.type)));
}

bool check_sync_op(Verifier *v, const Op *op)
{
    if (op_attribute(op, ATTR_SOURCE_PIPE))
        return check_flag(v, op, ATTR_SOURCE_PIPE, ATTR_TARGET_PIPE);
    if (op_attribute(op, ATTR_SOURCE_CLASS))
        return check_flag(v, op, ATTR_SOURCE_CLASS, ATTR_TARGET_CLASS);
    switch (op->kind) {
    case OP_GET_BUF:
    case OP_RLS_BUF:
    case OP_GET_BUF_DYN:
    case OP_RLS_BUF_DYN:
        return check_buffer_id(v, op);
    case OP_SET_CROSS_BLOCK:
    case OP_WAIT_CROSS_BLOCK:
        return check_group_signal(v, op);
    case OP_SYNCALL:
        return op_integer(op, ATTR_SYNCALL_MODE) == SYNCALL_HARD || op->operand_count ||
               error_at(v->ctx, op->location,
                        "a soft pto.syncall needs a workspace in global memory");
    case OP_RESERVE_BUFFER:
        return check_reservation(v, op);
    case OP_COMM_PUT:
    case OP_COMM_GET:
        return check_remote_copy(v, op);
    case OP_COMM_NOTIFY:
    case OP_COMM_WAIT:
    case OP_COMM_TEST:
        return check_dtype(v, part_of_use(op->operands), DT_INT32) &&
               (!op->result_count || check_dtype(v, part_of_result(op, 0), DT(I1)));
    default:
        return true;
    }
}
