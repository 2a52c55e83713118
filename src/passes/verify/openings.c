/* Reads and checks one op that opens a pipe. */
#include "ir/conversion.h"
#include "passes/verify/pipes.h"

static int count_rings(const Op *opening)
{
    return carries(opening, TO_VECTOR) + carries(opening, TO_CUBE);
}

const char *direction_name(Direction direction)
{
    return direction == TO_VECTOR ? "cube to vector" : "vector to cube";
}

int64_t setting_of(const Op *opening, AttributeKey key)
{
    return key == ATTR_SLOT_COUNT ? slots_of(opening) : op_integer(opening, key);
}

const Use *buffer_operand(const Op *opening, Direction direction)
{
    if (!opening->result_count)
        return op_use(opening, direction == TO_VECTOR ? ROLE_C2V_BUFFER : ROLE_V2C_BUFFER);
    bool is_second = direction == TO_CUBE && carries(opening, TO_VECTOR);
    return op_use(opening, is_second ? ROLE_PEER_BUFFER : ROLE_LOCAL_BUFFER);
}

bool passes_through_global_memory(const Op *opening)
{
    return op_use(opening, ROLE_GM_BUFFER) || op_use(opening, ROLE_GM_TENSOR);
}

const Type *global_slots(const Op *opening)
{
    for (uint32_t i = 0; i < opening->operand_count; i++)
        if (type_is_view(opening->operands[i].value->type))
            return opening->operands[i].value->type;
    return NULL;
}

Conversion conversion_of(const Op *opening)
{
    static const OpKind setters[] = {[UNSCALED] = OP_COUNT,
                                     [BY_SCALAR] = OP_SET_QUANT_SCALAR,
                                     [BY_VECTOR] = OP_SET_QUANT_VECTOR};
    const FixpipeTypes *types =
        fixpipe_types((FixpipeQuant)op_integer(opening, ATTR_EPILOGUE_QUANT));
    return (Conversion){types->from, types->to, setters[types->scaling]};
}

static bool check_epilogue(Verifier *v, const Op *opening)
{
    if (!op_attribute(opening, ATTR_EPILOGUE_QUANT))
        return true;
    if (carries(opening, TO_CUBE))
        return error_at(v->ctx, op_attribute(opening, ATTR_DIRECTIONS)->location,
                        "acc_push_epilogue needs a pipe from cube to vector only, so dir_mask = 1");
    if (!op_integer(opening, ATTR_NOSPLIT))
        warning_at(v->ctx, opening->location,
                   "a pipe with an acc_push_epilogue is not split, so it needs nosplit = true");
    return true;
}

static bool check_epilogue_modes(Verifier *v, const Op *opening)
{
    const Attribute *quant = op_attribute(opening, ATTR_EPILOGUE_QUANT);
    if (op_integer(opening, ATTR_EPILOGUE_RELU) > RELU_NORMAL)
        return error_at(v->ctx, op_attribute(opening, ATTR_EPILOGUE_RELU)->location,
                        "a pipe has no slope, so its relu is no_relu or normal_relu");
    return !quant || quant->integer <= FIXPIPE_F32_E4M3_SCALAR ||
           error_at(v->ctx, quant->location, "%s is for the pto.mte_l0c ops, not for a pipe",
                    enum_spelling(quant->key, quant->integer));
}

static bool check_buffers(Verifier *v, const Op *opening)
{
    for (Direction direction = 0; direction < DIRECTION_COUNT; direction++)
        if (carries(opening, direction) && !buffer_operand(opening, direction) &&
            !global_slots(opening))
            return error_at(v->ctx, opening->location,
                            "this pipe needs a buffer for the way from %s",
                            direction_name(direction));
    return true;
}

static bool check_spare_buffers(Verifier *v, const Op *opening)
{
    if (op_use(opening, ROLE_GM_BUFFER) && op_use(opening, ROLE_GM_TENSOR))
        return error_at(v->ctx, opening->location,
                        "%s cannot have both gm_slot_buffer and gm_slot_tensor", op_name(opening));
    OpPart second = part_of(opening, ROLE_PEER_BUFFER);
    return !second.value || count_rings(opening) == DIRECTION_COUNT ||
           refuse(v, second, "only a two-way pipe, with dir_mask = 3, has a second buffer");
}

/* Each vector core may have half of a slot as its item. */
static bool check_slot_size(Verifier *v, const Op *opening)
{
    const Attribute *size = op_attribute(opening, ATTR_SLOT_SIZE);
    const Type *item = global_slots(opening);
    int64_t elements = item ? view_elements(item) : DYNAMIC;
    if (elements == DYNAMIC)
        return true;
    int64_t held = size->integer / dtype_bytes(item->dtype);
    return elements == held || elements == held / 2 ||
           error_at(v->ctx, size->location, "a slot has the size of one or two items, which are %s",
                    type_text(v->ctx, item));
}

static bool check_local_slots(Verifier *v, const Op *opening)
{
    const Attribute *local = op_attribute(opening, ATTR_LOCAL_SLOT_COUNT);
    if (!local)
        return true;
    if (local->integer > setting_of(opening, ATTR_SLOT_COUNT))
        return error_at(v->ctx, local->location,
                        "local_slot_num is %" PRId64 ", but the pipe has only %" PRId64 " slots",
                        local->integer, setting_of(opening, ATTR_SLOT_COUNT));
    bool is_global = passes_through_global_memory(opening) || v->ctx->target->arch == ARCH_C220;
    bool is_local = buffer_operand(opening, carries(opening, TO_VECTOR) ? TO_VECTOR : TO_CUBE);
    return (is_global && is_local) ||
           error_at(v->ctx, local->location,
                    "local_slot_num is for a pipe of tiles that pass through global memory");
}

static bool check_flag_base(Verifier *v, const Op *opening)
{
    const Attribute *base = op_attribute(opening, ATTR_FLAG_BASE);
    int needed = SIGNALS_PER_RING * count_rings(opening);
    return !base || base->integer + needed <= SIGNALS ||
           error_at(v->ctx, base->location, "this pipe takes %d flags, so flag_base is at most %d",
                    needed, SIGNALS - needed);
}

bool check_opening(Verifier *v, const Op *opening)
{
    return check_epilogue(v, opening) && check_buffers(v, opening) &&
           needed_by(v, BOTH_BACK_ENDS, check_epilogue_modes(v, opening)) &&
           advised(v, check_spare_buffers(v, opening) && check_slot_size(v, opening) &&
                          check_local_slots(v, opening) && check_flag_base(v, opening));
}
