/* Rings between the cube core and the vector cores, with plain credits.
 *
 * The consumer starts by posting one credit for each slot. A push takes one and signals "ready", a
 * pop takes that signal, and a free returns the credit. At its end the producer takes all credits
 * back, so that no counter is left raised for the next kernel. */
#include "base/integer.h"
#include "lower/pieces.h"

enum { MOST_CREDITS = 15, SIGNAL_IDS = 16 };

/* What one end keeps on the scalar stack. */
enum { NEXT_SLOT, HELD_SLOTS, SCALE, STATE_COUNT };

typedef struct {
    ARRAY(const Type *) types; /* of its pops */
    bool has_scale, has_scales;
    Value *state[2]; /* of the producer, and of the consumer */
} Traffic;

static Cores consumer_core(const Ring *ring)
{
    return ring->direction == TO_VECTOR ? CORE_VECTOR : CORE_CUBE;
}

static Pipe consumer_pipe(const Ring *ring)
{
    if (ring->is_global)
        return PIPE_MTE2;
    return op_table[ring->direction == TO_VECTOR ? OP_TPOP_FROM_AIC : OP_TPOP_FROM_AIV].pipe;
}

static Pipe producer_pipe(const Ring *ring)
{
    return op_table[ring->direction == TO_VECTOR ? OP_TPUSH_TO_AIV : OP_TPUSH_TO_AIC].pipe;
}

/* What one end of a ring does with a signal. */
typedef enum { AWAIT_FREE, POST_READY, AWAIT_READY, POST_FREE } Step;

static Value *build_subblock(Builder *at)
{
    return build_op(at, OP_SUBBLOCK_INDEX, type_scalar(at->ctx, DTYPE_I64), NULL, 0)->results[0];
}

static void enter_first_subblock(Lowering *l, Builder *at, Value *subblock)
{
    enter_if_positive(
        l, at, build_binary(at, OP_SUBI, build_integer(at, subblock->type->dtype, 1), subblock));
}

static Traffic *traffic_of(const Lowering *l, const Ring *ring)
{
    return map_get(&l->traffic, ring);
}

static void note_traffic(Lowering *l, const Op *op)
{
    bool pops = op_info(op)->ring_step == RING_POPS;
    bool scales = op_info(op)->ring_step == RING_SCALES;
    const Ring *ring = pops || scales ? ring_of(&l->rings, op) : NULL;
    if (!ring)
        return;
    Traffic *traffic = traffic_of(l, ring);
    traffic->has_scale |= scales && op_get(op, ROLE_SCALE);
    traffic->has_scales |= scales && op_get(op, ROLE_SCALES);
    if (pops && (!traffic->types.count || ARRAY_LAST(&traffic->types) != op->results[0]->type))
        ARRAY_PUSH(&l->ctx->scratch, &traffic->types, op->results[0]->type);
}

void survey_rings(Lowering *l)
{
    const Kernel *kernel = l->kernel;
    l->rings = find_rings(l->ctx, &l->ctx->scratch, kernel);
    l->traffic = (Map){.arena = &l->ctx->scratch};
    for (size_t i = 0; i < l->rings.count; i++)
        map_put(&l->traffic, &l->rings.items[i], NEW(&l->ctx->scratch, Traffic));
    const Op *functions[] = {kernel->cube, kernel->vector == kernel->cube ? NULL : kernel->vector};
    for (size_t i = 0; l->rings.count && i < COUNT_OF(functions); i++)
        if (functions[i])
            WALK_OPS (op, functions[i])
                note_traffic(l, op);
}

Op *build_signal(Builder *at, OpKind kind, Pipe pipe, int64_t id)
{
    Op *signal = build_op(at, kind, NULL, NULL, 0);
    op_set_integer(at->ctx, signal, ATTR_PIPE, pipe);
    op_set_integer(at->ctx, signal, ATTR_SIGNAL_ID, id);
    return signal;
}

/* Without a split, the second vector core takes no part. */
static void signal_ring(Lowering *l, Builder at, const Ring *ring, Step step)
{
    bool consumes = step >= AWAIT_READY;
    Cores core = consumes ? consumer_core(ring) : CORE_BOTH ^ consumer_core(ring);
    Pipe pipe = consumes ? consumer_pipe(ring) : producer_pipe(ring);
    OpKind kind =
        step == POST_READY || step == POST_FREE ? OP_SET_INTRA_BLOCK : OP_WAIT_INTRA_BLOCK;
    int64_t id = ring->signal + (step == AWAIT_FREE || step == POST_FREE);
    if (pipe_cores(pipe) == CORE_BOTH)
        enter_core(l, &at, core);
    if (core == CORE_VECTOR && !ring->is_split && l->kernel->uses_both_subblocks)
        enter_first_subblock(l, &at, build_subblock(&at));
    build_signal(&at, kind, pipe, id);
    if (core == CORE_CUBE && ring->is_split)
        build_signal(&at, kind, pipe, id + SECOND_CORE);
}

static void repeat_signal(Lowering *l, Builder at, const Ring *ring, Step step, Value *count)
{
    Op *loop = build_for(&at, build_index(&at, 0), count, build_index(&at, 1));
    signal_ring(l, builder_at_end(l->ctx, loop->regions), ring, step);
}

static Value *load_state(Builder *at, Value *state, int field)
{
    static const char *const names[] = {
        [NEXT_SLOT] = "turn", [HELD_SLOTS] = "held", [SCALE] = "scale"};
    const Type *index = type_scalar(at->ctx, DTYPE_I64);
    Value *loaded = MACHINE(at, OP_ARRAY_GET, index, state, build_index(at, field))->results[0];
    loaded->name = names[field];
    return loaded;
}

static void store_state(Builder *at, Value *state, int field, Value *value)
{
    MACHINE(at, OP_ARRAY_SET, NULL, state, build_index(at, field), value);
}

static void open_end(Lowering *l, const Ring *ring, bool consumes)
{
    const Op *opening = consumes ? ring->consumer : ring->producer;
    Cores core = op_info(opening)->cores;
    Region *body = l->function->regions;
    Builder start = {l->ctx, body, builder_after_constants(l->ctx).before, opening->location,
                     opening};
    Builder end = {l->ctx, body, body->last, opening->location, opening};
    Type array = {.kind = TYPE_ARRAY, .dtype = DTYPE_I64, .rank = 1, .dims = {STATE_COUNT}};
    Value *state =
        build_op(&start, OP_DECLARE_ARRAY, type_intern(l->ctx, &array), NULL, 0)->results[0];
    state->name = consumes ? "popped" : "pushed";
    Traffic *traffic = traffic_of(l, ring);
    traffic->state[consumes] = state;
    enter_core(l, &start, core);
    enter_core(l, &end, core);
    for (int field = 0; field < STATE_COUNT; field++)
        store_state(&start, state, field, build_word(&start, 0));
    Value *credits = build_index(&start, min_of(ring->slot_count, MOST_CREDITS));
    if (!consumes) {
        repeat_signal(l, end, ring, AWAIT_FREE, credits);
        return;
    }
    repeat_signal(l, start, ring, POST_FREE, credits);
    /* Slots that the program never frees must go back too. */
    Value *held = build_cast(&end, load_state(&end, state, HELD_SLOTS), DTYPE_INDEX);
    repeat_signal(l, end, ring, POST_FREE, held);
}

bool open_rings(Lowering *l)
{
    for (size_t i = 0; i < l->rings.count; i++) {
        const Ring *ring = &l->rings.items[i];
        if (ring->signal + 1 >= SIGNAL_IDS)
            return error_at(l->ctx, (ring->producer ? ring->producer : ring->consumer)->location,
                            "this pipe needs the signals %d and %d, but C310 has only 0 to %d",
                            (int)ring->signal, (int)ring->signal + 1, SIGNAL_IDS - 1);
        if (ring->producer && op_enclosing(ring->producer, OP_FUNC) == l->function)
            open_end(l, ring, false);
        if (ring->consumer && op_enclosing(ring->consumer, OP_FUNC) == l->function)
            open_end(l, ring, true);
    }
    return true;
}

/* The byte offset of the next slot of one end, which then moves on. */
static Value *take_slot(Lowering *l, Builder *at, const Ring *ring, bool consumes)
{
    const Op *opening = consumes ? ring->consumer : ring->producer;
    Value *state = traffic_of(l, ring)->state[consumes];
    Value *slot = load_state(at, state, NEXT_SLOT);
    Value *next = build_with(at, OP_ADDI, slot, 1);
    Value *wraps = build_compare(at, CMPI_EQ, next, build_word(at, ring->slot_count));
    next = build_select(at, wraps, build_word(at, 0), next);
    Builder own = *at;
    enter_core(l, &own, op_info(opening)->cores);
    store_state(&own, state, NEXT_SLOT, next);
    return build_with(at, OP_MULI, slot, ring->slot_bytes);
}

static Value *take_local_slot(Lowering *l, Builder *at, const Ring *ring, bool consumes)
{
    Value *base = ring_buffer(consumes ? ring->consumer : ring->producer, ring->direction);
    base = ring->base == DYNAMIC ? build_cast(at, base, DTYPE_I64) : build_word(at, ring->base);
    return build_binary(at, OP_ADDI, base, take_slot(l, at, ring, consumes));
}

/* Splits 3 and 4 are 1 and 2 with an odd count. */
static Axis split_axis(const Op *op)
{
    return op_integer(op, ATTR_SPLIT) % 2 ? AXIS_ROW : AXIS_COL;
}

/* The vector core whose half the op takes, as an index. */
static Value *half_of(Builder *at, const Op *op)
{
    Value *stated = op_get(op, ROLE_SUBBLOCK);
    return build_cast(at, stated ? stated : build_subblock(at), DTYPE_INDEX);
}

/* Each end states the first slot as it sees it; a vector core, its half of a split one. */
static View take_global_slot(Lowering *l, Builder *at, const Op *op, const Ring *ring,
                             bool consumes)
{
    View slot =
        *lowered_view(l, op_get(consumes ? ring->consumer : ring->producer, ROLE_GM_TENSOR));
    slot.pointer = moved_by_bytes(at, slot.pointer, take_slot(l, at, ring, consumes));
    int dimension = slot.rank - 1 - (split_axis(op) == AXIS_ROW);
    if (op_integer(op, ATTR_SPLIT) && op_info(op)->cores == CORE_VECTOR && dimension >= 0) {
        Value *half = build_binary(at, OP_MULI, slot.sizes[dimension], slot.strides[dimension]);
        slot.pointer =
            build_advanced(at, slot.pointer, build_binary(at, OP_MULI, half_of(at, op), half));
    }
    return slot;
}

static void count_held(Lowering *l, Builder at, const Ring *ring, int64_t change)
{
    Value *state = traffic_of(l, ring)->state[true];
    enter_core(l, &at, consumer_core(ring));
    store_state(&at, state, HELD_SLOTS,
                build_with(&at, OP_ADDI, load_state(&at, state, HELD_SLOTS), change));
}

static const Ring *ring_for(Lowering *l, const Op *op)
{
    const Ring *ring = ring_of(&l->rings, op);
    if (!ring)
        error_at(l->ctx, op->location, "%s has no open pipe with the id %d", op_name(op),
                 (int)op_integer(op, ATTR_ID));
    return ring;
}

bool lower_ring_handle(Lowering *l, Builder *at, const Op *op)
{
    const Ring *ring = ring_for(l, op);
    if (!ring)
        return false;
    const Value *handle = op->results[0];
    bool consumes = op_info(op)->cores == consumer_core(ring);
    signal_ring(l, *at, ring, consumes ? AWAIT_READY : AWAIT_FREE);
    if (consumes)
        count_held(l, *at, ring, 1);
    if (ring->is_global) {
        View slot = take_global_slot(l, at, op, ring, consumes);
        bind_view(l, handle, &slot);
        return true;
    }
    Value *address = take_local_slot(l, at, ring, true);
    bind_tile(l, handle,
              tile_at(at, handle->type, address, op_get(op, ROLE_VALID_ROWS),
                      op_get(op, ROLE_VALID_COLS)));
    return true;
}

bool lower_free(Lowering *l, Builder *at, const Op *op)
{
    const Ring *ring = ring_for(l, op);
    if (!ring)
        return false;
    signal_ring(l, *at, ring, POST_FREE);
    count_held(l, *at, ring, -1);
    return true;
}

bool lower_ring_scale(Lowering *l, Builder *at, const Op *op)
{
    const Ring *ring = ring_for(l, op);
    if (!ring)
        return false;
    const Value *scales = op_get(op, ROLE_SCALES);
    Value *word = scales ? build_cast(at, lowered_tile(l, scales)->address, DTYPE_I64)
                         : build_payload(at, op_get(op, ROLE_SCALE), DTYPE_F32);
    store_state(at, traffic_of(l, ring)->state[false], SCALE, word);
    return true;
}

/* A slot is laid out as the consumer pops it; among several shapes, the item decides. */
static const Type *slot_type(Lowering *l, const Ring *ring, const Op *push, const Type *item)
{
    Type slot = *item;
    slot.space = ring->space;
    slot.layout = ring->direction == TO_VECTOR ? LAYOUT_ND : LAYOUT_NZ;
    slot.fractal = DEFAULT_FRACTAL;
    slot.compact = COMPACT_NONE;
    if (op_integer(push, ATTR_SPLIT)) {
        int64_t *extent = &slot.dims[split_axis(push)];
        *extent = ring->direction == TO_VECTOR ? *extent / 2 : *extent * 2;
    }
    const Traffic *traffic = traffic_of(l, ring);
    const Type *chosen = traffic->types.count == 1 ? traffic->types.items[0] : NULL;
    for (size_t i = 0; i < traffic->types.count; i++) {
        const Type *popped = traffic->types.items[i];
        if (popped->dims[AXIS_ROW] == slot.dims[AXIS_ROW] &&
            popped->dims[AXIS_COL] == slot.dims[AXIS_COL] &&
            (!chosen || popped->dtype == item->dtype))
            chosen = popped;
    }
    return chosen ? chosen : type_intern(l->ctx, &slot);
}

static bool push_result(Lowering *l, Builder *at, const Op *op, const Ring *ring, const Move *move)
{
    AccToVecMode halves = split_axis(op) == AXIS_ROW ? TO_BOTH_BY_ROWS : TO_BOTH_BY_COLS;
    const Traffic *traffic = traffic_of(l, ring);
    Epilogue epilogue = {.relu = (ReluMode)op_integer(ring->producer, ATTR_EPILOGUE_RELU),
                         .cores = op_integer(op, ATTR_SPLIT) ? halves : TO_VEC0};
    Value *word = traffic->has_scale || traffic->has_scales
                      ? load_state(at, traffic->state[false], SCALE)
                      : NULL;
    if (traffic->has_scales)
        epilogue.scales = build_pointer(at, word, DTYPE_UI64, SPACE_SCALING);
    else
        epilogue.scale = word;
    return build_result_move(l, at, op, move, &epilogue);
}

static bool push_half(Lowering *l, Builder at, const Op *op, Move *move)
{
    if (op_integer(op, ATTR_SPLIT)) {
        Axis axis = split_axis(op);
        if (axis == inner_axis(move->to->type) &&
            !expect_multiple(l, op, move->extent[axis], block_elements(move->to->type->dtype),
                             "the length of a half"))
            return false;
        move->to_start[axis] = build_binary(&at, OP_MULI, half_of(&at, op), move->extent[axis]);
    } else if (l->kernel->uses_both_subblocks) {
        enter_first_subblock(l, &at, half_of(&at, op));
    }
    return build_block_move(l, &at, op, move);
}

bool lower_push(Lowering *l, Builder *at, const Op *op)
{
    const Ring *ring = ring_for(l, op);
    if (!ring)
        return false;
    if (ring->is_global) {
        signal_ring(l, *at, ring, POST_READY);
        return true;
    }
    const Tile *item = lowered_tile(l, op_get(op, ROLE_A));
    Value *address = take_local_slot(l, at, ring, false);
    Tile slot = tile_at(at, slot_type(l, ring, op, item->type), address, NULL, NULL);
    slot.pointer->name = "slot";
    Value *zero = build_index(at, 0);
    Move move = {.from = item,
                 .to = &slot,
                 .from_start = {zero, zero},
                 .to_start = {zero, zero},
                 .extent = {item->valid[AXIS_ROW], item->valid[AXIS_COL]}};
    signal_ring(l, *at, ring, AWAIT_FREE);
    bool ok = ring->direction == TO_VECTOR ? push_result(l, at, op, ring, &move)
                                           : push_half(l, *at, op, &move);
    signal_ring(l, *at, ring, POST_READY);
    return ok;
}
