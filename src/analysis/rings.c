#include "analysis/rings.h"

#include "base/integer.h"
#include "ir/query.h"

static const Op *reservation_named(const Op *function, const char *name)
{
    WALK_OPS (op, function)
        if (op->kind == OP_RESERVE_BUFFER && op_string(op, ATTR_NAME) == name)
            return op;
    return NULL;
}

const Op *reserved_buffer(const Value *address)
{
    const Op *op = address->definer;
    if (!op || op->kind != OP_IMPORT_BUFFER)
        return op && op->kind == OP_RESERVE_BUFFER ? op : NULL;
    const Op *module = op;
    while (op_parent(module))
        module = op_parent(module);
    FOR_EACH_FUNCTION (function, module)
        if (function_name(function) == op_string(op, ATTR_PEER))
            return reservation_named(function, op_string(op, ATTR_NAME));
    return NULL;
}

bool carries(const Op *opening, Direction direction)
{
    return op_integer(opening, ATTR_DIRECTIONS) >> direction & 1;
}

int64_t free_pipe_id(const Op *function)
{
    enum { RUN = 1024, RUNS = 32 /* more than a function has pipes */ };
    bool is_taken[RUNS + 1] = {false};
    int64_t above_all = 0, run = 0;
    WALK_OPS (op, function) {
        int64_t id = opens_pipe(op) && !op->result_count ? op_integer(op, ATTR_ID) : -1;
        above_all = max_of(above_all, id + 1);
        if (id >= 0)
            is_taken[min_of(id / RUN, RUNS)] = true;
    }
    while (run < RUNS && is_taken[run])
        run++;
    return above_all <= INT32_MAX - RUN ? above_all : run * RUN;
}

int64_t slots_of(const Op *opening)
{
    if (op_attribute(opening, ATTR_SLOT_COUNT))
        return op_integer(opening, ATTR_SLOT_COUNT);
    return DEFAULT_SLOTS >> (carries(opening, TO_VECTOR) && carries(opening, TO_CUBE));
}

Value *ring_buffer(const Op *opening, Direction direction)
{
    return op_get(opening, direction == TO_VECTOR ? ROLE_C2V_BUFFER : ROLE_V2C_BUFFER);
}

const Op *ring_reservation(const Op *opening, Direction direction)
{
    const Value *buffer = ring_buffer(opening, direction);
    return buffer ? reserved_buffer(buffer) : NULL;
}

static int64_t base_of(const Op *opening, Direction direction)
{
    const Op *reservation = ring_reservation(opening, direction);
    int64_t base = DYNAMIC;
    if (reservation && op_attribute(reservation, ATTR_BASE))
        return op_integer(reservation, ATTR_BASE);
    if (ring_buffer(opening, direction))
        constant_integer(ring_buffer(opening, direction), &base);
    return base;
}

static const Op **end_on(Ring *ring, Cores core)
{
    return (core == CORE_CUBE) == (ring->direction == TO_VECTOR) ? &ring->producer
                                                                 : &ring->consumer;
}

/* Ids are local to a function, so a shared reservation says more than an equal id. */
static bool are_ends(const Op *a, const Op *b, Direction direction)
{
    const Op *first = ring_reservation(a, direction);
    const Op *second = ring_reservation(b, direction);
    if (!op_get(a, ROLE_GM_TENSOR) != !op_get(b, ROLE_GM_TENSOR))
        return false;
    return first && second ? first == second : op_integer(a, ATTR_ID) == op_integer(b, ATTR_ID);
}

static Ring new_ring(const Op *opening, Direction direction, size_t earlier)
{
    bool is_two_way = carries(opening, TO_VECTOR) && carries(opening, TO_CUBE);
    Ring ring = {.direction = direction,
                 .space = direction == TO_VECTOR ? SPACE_VEC : SPACE_MAT,
                 .base = base_of(opening, direction),
                 .slot_bytes = op_integer(opening, ATTR_SLOT_SIZE),
                 .slot_count = slots_of(opening),
                 .signal = (int64_t)earlier * SIGNALS_PER_RING,
                 .is_global = op_get(opening, ROLE_GM_TENSOR) != NULL};
    if (op_attribute(opening, ATTR_FLAG_BASE))
        ring.signal = op_integer(opening, ATTR_FLAG_BASE) +
                      (is_two_way && direction == TO_CUBE ? SIGNALS_PER_RING : 0);
    /* Where the ring proper lies in global memory, the consumer keeps only a few of its slots. */
    if (op_integer(opening, ATTR_LOCAL_SLOT_COUNT) > 0 && !ring.is_global)
        ring.slot_count = op_integer(opening, ATTR_LOCAL_SLOT_COUNT);
    return ring;
}

static void add_end(Arena *arena, RingArray *rings, const Op *opening, Direction direction)
{
    Cores core = op_info(opening)->cores;
    for (size_t i = 0; i < rings->count; i++) {
        Ring *ring = &rings->items[i];
        if (ring->direction == direction && !*end_on(ring, core) &&
            are_ends(*end_on(ring, CORE_BOTH ^ core), opening, direction)) {
            *end_on(ring, core) = opening;
            return;
        }
    }
    ARRAY_PUSH(arena, rings, new_ring(opening, direction, rings->count));
    *end_on(&ARRAY_LAST(rings), core) = opening;
}

static Direction direction_of(const Op *op)
{
    bool consumes = op_info(op)->ring_step >= RING_POPS;
    return op_info(op)->cores == (consumes ? CORE_CUBE : CORE_VECTOR) ? TO_CUBE : TO_VECTOR;
}

Ring *ring_of(const RingArray *rings, const Op *op)
{
    Cores core = op_info(op)->cores == CORE_VECTOR ? CORE_VECTOR : CORE_CUBE;
    for (size_t i = 0; i < rings->count; i++) {
        const Op *end = *end_on(&rings->items[i], core);
        if (rings->items[i].direction == direction_of(op) && end &&
            op_integer(end, ATTR_ID) == op_integer(op, ATTR_ID))
            return &rings->items[i];
    }
    return NULL;
}

static void scan_function(Arena *arena, RingArray *rings, const Op *function)
{
    WALK_OPS (op, function) {
        if (opens_pipe(op)) {
            for (Direction direction = TO_VECTOR; direction < DIRECTION_COUNT; direction++)
                if (carries(op, direction))
                    add_end(arena, rings, op, direction);
        } else if (op_has(op, TRAIT_CROSS_CORE) && op_integer(op, ATTR_SPLIT) &&
                   ring_of(rings, op)) {
            ring_of(rings, op)->is_split = true;
        }
    }
}

RingArray find_rings(const Context *ctx, Arena *arena, const Kernel *kernel)
{
    RingArray rings = {0};
    if (!may_have_trait(ctx, TRAIT_CROSS_CORE))
        return rings;
    if (kernel->cube)
        scan_function(arena, &rings, kernel->cube);
    if (kernel->vector && kernel->vector != kernel->cube)
        scan_function(arena, &rings, kernel->vector);
    return rings;
}
