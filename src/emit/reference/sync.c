/* Ops that order pipes and cores. A core of the reference runs its ops in program order, so flags
 * and barriers are only logged. */
#include <inttypes.h>

#include "emit/reference/reference.h"

static const char *c_site(Reference *r)
{
    return c_format(&r->e, "pto_on(core, %" PRIu32 ")", site_number(r));
}

static const char *pipe_in(Reference *r, const Op *op, AttributeKey key)
{
    return c_pipe(r, (Pipe)op_integer(op, key));
}

static const char *id_of(Reference *r, const Op *op, AttributeKey key)
{
    if (op_use(op, ROLE_ID))
        return c_operand(&r->e, op, ROLE_ID);
    return c_constant(&r->e, DTYPE_I64, op_integer(op, key));
}

static void log_order(Reference *r, const Op *op)
{
    Writer *out = &r->e.out;
    if (op_attribute(op, ATTR_SOURCE_PIPE)) {
        bool sets = op->kind == OP_SET_FLAG || op->kind == OP_SET_FLAG_DYN;
        write_line(
            out, "PTO_LOG(%s, .kind = PTO_%s_FLAG, .pipe = %s, .target = %s, .id = (uint32_t)%s);",
            c_site(r), sets ? "SET" : "WAIT", pipe_in(r, op, ATTR_SOURCE_PIPE),
            pipe_in(r, op, ATTR_TARGET_PIPE), id_of(r, op, ATTR_EVENT));
    } else if (op->kind == OP_BARRIER) {
        write_line(out, "PTO_LOG(%s, .kind = PTO_BARRIER, .pipe = %s);", c_site(r),
                   pipe_in(r, op, ATTR_PIPE));
    } else if (op_attribute(op, ATTR_OP_CLASS)) {
        bool gets = op->kind == OP_GET_BUF || op->kind == OP_GET_BUF_DYN;
        write_line(
            out, "PTO_LOG(%s, .kind = PTO_%s_BUFFER, .pipe = %s, .id = (uint32_t)%s, .count = %d);",
            c_site(r), gets ? "GET" : "RELEASE", pipe_in(r, op, ATTR_OP_CLASS),
            id_of(r, op, ATTR_BUFFER_ID), (int)op_integer(op, ATTR_BUFFER_MODE));
    }
}

static void emit_signal(Reference *r, const Op *op, bool sets, bool within_block)
{
    static const char reaches[][sizeof "PTO_AMONG_VECTORS"] = {
        "PTO_AMONG_KIND", "PTO_AMONG_VECTORS", "PTO_ACROSS_BLOCK"};
    Emitter *e = &r->e;
    const char *site = c_site(r), *pipe = pipe_in(r, op, ATTR_PIPE);
    const char *id = id_of(r, op, ATTR_SIGNAL_ID);
    int64_t mode = op_integer(op, ATTR_FFTS_MODE);
    if (within_block && sets)
        write_line(&e->out, "pto_signal_peer(%s, %s, %s);", site, pipe, id);
    else if (within_block)
        write_line(&e->out, "pto_await_peer(%s, %s, %s, \"a signal\");", site, pipe, id);
    else if (!sets)
        write_line(&e->out, "pto_await_group(%s, %s, %s);", site, pipe, id);
    else
        write_line(&e->out, "pto_signal_group(%s, %s, %s, %s);", site, pipe, reaches[mode], id);
}

static void emit_meeting(Reference *r, const Op *op)
{
    int64_t cores = op_integer(op, ATTR_CORE_TYPE);
    if (cores & r->e.cores)
        write_line(&r->e.out, "pto_meet(%s, PTO_AMONG_%s);", c_site(r),
                   cores == CORE_BOTH ? "ALL" : "KIND");
}

static const Op *own_end(const Reference *r, const Ring *ring)
{
    return (r->e.cores == CORE_CUBE) == (ring->direction == TO_VECTOR) ? ring->producer
                                                                       : ring->consumer;
}

void declare_rings(Reference *r, const Op *function)
{
    Emitter *e = &r->e;
    r->ring_names = NEW_ARRAY(&e->ctx->scratch, const char *, r->rings.count);
    for (size_t i = 0; i < r->rings.count; i++) {
        const Ring *ring = &r->rings.items[i];
        if (!own_end(r, ring) || !op_contains(function, own_end(r, ring)))
            continue;
        r->ring_names[i] =
            name_fresh(&e->names, ring->direction == TO_VECTOR ? "to_vector" : "to_cube");
        write_line(&e->out,
                   "pto_ring *%s = &(pto_ring){.signal = %" PRId64 ", .slot_bytes = %" PRId64
                   ", .slot_count = %" PRId64 ", .is_split = %s};",
                   r->ring_names[i], ring->signal, ring->slot_bytes, ring->slot_count,
                   c_bool(ring->is_split));
    }
}

static void open_rings(Reference *r, const Op *op)
{
    Emitter *e = &r->e;
    for (size_t i = 0; i < r->rings.count; i++) {
        const Ring *ring = &r->rings.items[i];
        if (own_end(r, ring) != op)
            continue;
        const Value *base = ring_buffer(op, ring->direction);
        if (ring->is_global)
            write_line(&e->out, "%s->global = %s;", r->ring_names[i],
                       c_operand(e, op, ROLE_GM_TENSOR));
        else
            write_line(&e->out, "%s->base = %s;", r->ring_names[i], c_value(e, base));
    }
}

/* Splits 3 and 4 are 1 and 2 with an odd count. */
static Axis split_axis(const Op *op)
{
    int64_t split = op_integer(op, ATTR_SPLIT);
    return split == 0 ? AXIS_COUNT : split % 2 ? AXIS_ROW : AXIS_COL;
}

/* The split, and which half is this core's. */
static const char *c_split(Reference *r, const Op *op)
{
    static const char splits[][sizeof "PTO_UNSPLIT"] = {
        [AXIS_ROW] = "PTO_BY_ROWS", [AXIS_COL] = "PTO_BY_COLS", [AXIS_COUNT] = "PTO_UNSPLIT"};
    return c_format(&r->e, "%s, %s", splits[split_axis(op)],
                    op_use(op, ROLE_SUBBLOCK) ? c_operand(&r->e, op, ROLE_SUBBLOCK)
                                              : "core->subblock");
}

/* Only the consumer says whether 8-bit results are signed. */
static DType popped_dtype(const Reference *r, const Ring *ring, DType otherwise)
{
    const Op *function = ring->consumer ? op_enclosing(ring->consumer, OP_FUNC) : NULL;
    for (const Op *op = function; op; op = op_next_in(function, op))
        if (op->kind == OP_TPOP_FROM_AIC && ring_of(&r->rings, op) == ring)
            return op->results[0]->type->dtype;
    return otherwise;
}

/* An item as it lies in the consumer's memory. */
static Type slot_type(const Reference *r, const Op *push, const Ring *ring)
{
    static const Layout layouts[] = {
        [FIXPIPE_TO_ND] = LAYOUT_ND, [FIXPIPE_TO_DN] = LAYOUT_DN, [FIXPIPE_TO_NZ] = LAYOUT_NZ};
    Type slot = *op_get(push, ROLE_A)->type;
    Axis axis = split_axis(push);
    bool to_vector = ring->direction == TO_VECTOR;
    slot.space = ring->space;
    slot.compact = COMPACT_NONE;
    if (!to_vector && axis == AXIS_COUNT && slot.fractal == SCALE_FRACTAL)
        return slot;
    slot.fractal = DEFAULT_FRACTAL;
    slot.layout = to_vector ? layouts[op_integer(ring->producer, ATTR_EPILOGUE_LAYOUT)]
                  : slot.layout == LAYOUT_ZN ? LAYOUT_ZN
                                             : LAYOUT_NZ;
    if (axis != AXIS_COUNT)
        slot.dims[axis] = to_vector ? (slot.dims[axis] + 1) / 2 : slot.dims[axis] * 2;
    if (to_vector && op_integer(ring->producer, ATTR_EPILOGUE_QUANT) != FIXPIPE_NO_CONVERT)
        slot.dtype = popped_dtype(r, ring, slot.dtype);
    return slot;
}

static const char *epilogue_of(Reference *r, const Ring *ring, const char *name)
{
    int64_t quant = op_integer(ring->producer, ATTR_EPILOGUE_QUANT);
    const char *relu = c_relu_field(ring->producer, ATTR_EPILOGUE_RELU);
    if (ring->direction == TO_CUBE || (!*relu && quant == FIXPIPE_NO_CONVERT))
        return "NULL";
    if (quant <= FIXPIPE_F32_BF16)
        return c_format(&r->e, "PTO_CONVERTED(%s.is_scaled = false)", relu);
    return c_format(&r->e, "PTO_CONVERTED(%s.is_scaled = true, .scales = %s->scales)", relu, name);
}

static void emit_ring_op(Reference *r, const Op *op)
{
    Emitter *e = &r->e;
    const Ring *ring = ring_of(&r->rings, op);
    if (!ring) {
        error_at(e->ctx, op->location, "no pipe of this function carries this %s", op_name(op));
        return;
    }
    const char *name = r->ring_names[ring - r->rings.items];
    if (!op_has(op, TRAIT_CROSS_CORE)) {
        write_line(&e->out, "%s->scales = %s;", name, c_scales(r, op->operands->value));
        return;
    }
    bool produces = own_end(r, ring) == ring->producer;
    Pipe pipe = op_pipe(op);
    if (ring->is_global)
        pipe = !produces ? PIPE_MTE2 : e->cores == CORE_CUBE ? PIPE_FIX : PIPE_MTE3;
    const char *start = c_format(e, "%s, %s, %s", c_site(r), c_pipe(r, pipe), name);
    if (op->result_count && ring->is_global) {
        emit_define(e, op->results[0], "pto_global_slot(%s, %s, %s)", start, c_bool(produces),
                    c_split(r, op));
    } else if (op->result_count) {
        emit_define(e, op->results[0], "pto_pop(%s, %s, %s)", start,
                    c_tile_type(r, op->results[0]->type), c_valid_extents(r, op, NULL));
    } else if (produces && !ring->is_global) {
        Type slot = slot_type(r, op, ring);
        write_line(&e->out, "pto_push(%s, %s, %s, %s, %s);", start, c_tile_type(r, &slot),
                   c_operand(e, op, ROLE_A), c_split(r, op), epilogue_of(r, ring, name));
    } else {
        write_line(&e->out, "pto_ring_signal(%s, %s);", start, c_bool(!produces));
    }
}

static void bind_buffer(Reference *r, const Op *op)
{
    int64_t base = op_integer(reserved_buffer(op->results[0]), ATTR_BASE);
    emit_bind(&r->e, op->results[0], c_constant(&r->e, DTYPE_I32, base));
}

static void emit_signal_word_op(Reference *r, const Op *op)
{
    const char *value = c_bits(r, op_get(op, ROLE_SCALAR), DTYPE_I32);
    const char *order = c_order((Comparison)op_integer(op, ATTR_WAIT_COMPARISON));
    if (op->kind == OP_COMM_NOTIFY)
        emit_call(r, "pto_notify", "$dst, %s, %s", value,
                  c_bool(op_integer(op, ATTR_NOTIFY) == NOTIFY_ADD));
    else if (op->kind == OP_COMM_WAIT)
        emit_call(r, "pto_wait", "$a, %s, %s", order, value);
    else
        emit_define(&r->e, op->results[0], "%s", c_call(r, "pto_test", "$a, %s, %s", order, value));
}

bool emit_sync_op(Reference *r, const Op *op)
{
    switch (op->kind) {
    case OP_SYNC_SET:
    case OP_SYNC_WAIT:
        emit_signal(r, op, op->kind == OP_SYNC_SET, r->e.ctx->target->arch == ARCH_C310);
        return true;
    case OP_SET_CROSS_BLOCK:
    case OP_WAIT_CROSS_BLOCK:
        emit_signal(r, op, op->kind == OP_SET_CROSS_BLOCK, false);
        return true;
    case OP_SET_INTRA_BLOCK:
    case OP_WAIT_INTRA_BLOCK:
        emit_signal(r, op, op->kind == OP_SET_INTRA_BLOCK, true);
        return true;
    case OP_SYNCALL:
        emit_meeting(r, op);
        return true;
    case OP_RESERVE_BUFFER:
    case OP_IMPORT_BUFFER:
        bind_buffer(r, op);
        return true;
    case OP_AIC_INITIALIZE_PIPE:
    case OP_AIV_INITIALIZE_PIPE:
        open_rings(r, op);
        return true;
    case OP_TALLOC_TO_AIV:
    case OP_TALLOC_TO_AIC:
    case OP_TPUSH_TO_AIV:
    case OP_TPUSH_TO_AIC:
    case OP_TPOP_FROM_AIC:
    case OP_TPOP_FROM_AIV:
    case OP_TFREE_FROM_AIC:
    case OP_TFREE_FROM_AIV:
    case OP_SET_QUANT_SCALAR:
    case OP_SET_QUANT_VECTOR:
        emit_ring_op(r, op);
        return true;
    case OP_COMM_NOTIFY:
    case OP_COMM_WAIT:
    case OP_COMM_TEST:
        emit_signal_word_op(r, op);
        return true;
    default:
        if (op_has(op, TRAIT_SYNC) && logs_events(r))
            log_order(r, op);
        return op_has(op, TRAIT_SYNC);
    }
}
