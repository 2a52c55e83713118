/* Finds the two ends of each pipe, and checks that they agree. Stops at the first fault. */
#include "passes/verify/pipes.h"

static bool refuse_difference(Verifier *v, const Op *first, const Op *second, const char *setting)
{
    error_at(v->ctx, first->location, "the two ends of this pipe differ in %s", setting);
    return note_at(v->ctx, second->location, "the other end is here");
}

static bool check_same_settings(Verifier *v, const Op *first, const Op *second)
{
    static const AttributeKey keys[] = {ATTR_DIRECTIONS,     ATTR_SLOT_SIZE,
                                        ATTR_SLOT_COUNT,     ATTR_EPILOGUE_LAYOUT,
                                        ATTR_EPILOGUE_QUANT, ATTR_EPILOGUE_RELU};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (setting_of(first, keys[i]) != setting_of(second, keys[i]))
            return refuse_difference(v, first, second, attribute_info(keys[i])->name);
    return !global_slots(first) == !global_slots(second) ||
           needed_by(v, BOTH_BACK_ENDS, refuse_difference(v, first, second, "gm_slot_tensor"));
}

static bool check_pair(Verifier *v, const End *producer, const End *consumer, Direction direction)
{
    const Traffic *sent = &producer->traffic[direction];
    const Traffic *received = &consumer->traffic[direction];
    if (!check_same_settings(v, producer->opening, consumer->opening))
        return false;
    if (sent->first_use && received->first_use && !(sent->splits & received->splits)) {
        error_at(v->ctx, received->first_use->location,
                 "this end of the pipe has split = %" PRId64 ", but the other has split = %" PRId64,
                 op_integer(received->first_use, ATTR_SPLIT),
                 op_integer(sent->first_use, ATTR_SPLIT));
        return note_at(v->ctx, sent->first_use->location, "the other end is here");
    }
    for (DType dtype = 0; sent->first_use && sent->pushed && dtype < DTYPE_COUNT; dtype++) {
        if (!received->pops[dtype] || dtype_in(dtype, sent->pushed))
            continue;
        error_at(v->ctx, received->pops[dtype]->location,
                 "this pops %s, but no push delivers that element type", dtype_name(dtype));
        return note_at(v->ctx, sent->first_use->location, "the other end is here");
    }
    return true;
}

static bool check_ring_fits(Verifier *v, const End *end, Direction direction)
{
    const Op *opening = end->opening;
    const Op *reservation = end->traffic[direction].reservation;
    Space space = direction == TO_VECTOR ? SPACE_VEC : SPACE_MAT;
    AttributeKey count =
        op_attribute(opening, ATTR_LOCAL_SLOT_COUNT) ? ATTR_LOCAL_SLOT_COUNT : ATTR_SLOT_COUNT;
    int64_t bytes = setting_of(opening, count) * op_integer(opening, ATTR_SLOT_SIZE);
    if (!reservation || global_slots(opening) ||
        (op_integer(reservation, ATTR_LOCATION) == space &&
         bytes <= op_integer(reservation, ATTR_SIZE)))
        return true;
    error_at(v->ctx, opening->location, "the ring from %s needs %" PRId64 " bytes of %s memory",
             direction_name(direction), bytes, space_name(space));
    return note_at(v->ctx, reservation->location, "this reserves %" PRId64 " bytes of %s memory",
                   op_integer(reservation, ATTR_SIZE),
                   space_name((Space)op_integer(reservation, ATTR_LOCATION)));
}

/* The ends of a pipe share a reservation, or else, if nothing else does, an id. */
typedef struct {
    const End *on[CORE_BOTH + 1];
    bool is_ambiguous;
} Meeting;

static Meeting *meeting_of(Verifier *v, Map *meetings, const End *end, Direction direction)
{
    Context *ctx = v->ctx;
    const void *key = end->traffic[direction].reservation;
    if (!key)
        key = intern_name(ctx, arena_format(&ctx->scratch, "%d %" PRId64 " %" PRId64, direction,
                                            op_integer(end->opening, ATTR_ID),
                                            op_integer(end->opening, ATTR_FLAG_BASE)));
    if (!map_get(&meetings[direction], key))
        map_put(&meetings[direction], key, NEW(&ctx->scratch, Meeting));
    return map_get(&meetings[direction], key);
}

static bool consumes(const End *end, Direction direction)
{
    return end->core == (direction == TO_VECTOR ? CORE_VECTOR : CORE_CUBE);
}

/* An end may have the other in another file, unless it fills a buffer that is reserved in this. */
static bool check_lone_end(Verifier *v, const Map *imports, const End *end, Direction direction)
{
    const Op *reservation = end->traffic[direction].reservation;
    const Op *import = reservation ? map_get(imports, reservation) : NULL;
    if (!import && !op_attribute(end->opening, ATTR_EPILOGUE_QUANT))
        return true;
    error_at(v->ctx, end->opening->location, "this pipe has no other end");
    bool is_owner =
        !import || op_enclosing(reservation, OP_FUNC) == op_enclosing(end->opening, OP_FUNC);
    if (import)
        note_at(v->ctx, (is_owner ? import : reservation)->location,
                "its buffer is %s here, but opens no pipe from %s",
                is_owner ? "imported" : "reserved", direction_name(direction));
    return (is_owner || consumes(end, direction)) && advised(v, false);
}

static bool check_meeting(Verifier *v, const Map *imports, const Meeting *meeting, const End *end,
                          Direction direction)
{
    const End *peer = end->core == CORE_BOTH ? end : meeting->on[CORE_BOTH ^ end->core];
    if (meeting->is_ambiguous)
        return true;
    if (!peer)
        return meeting->on[CORE_BOTH] || check_lone_end(v, imports, end, direction);
    return consumes(end, direction) || check_pair(v, end, peer, direction);
}

typedef enum { MEET, COMPARE, MEASURE, STEP_COUNT } Step;

static bool take_step(Verifier *v, const Map *imports, Meeting *meeting, Step step, const End *end,
                      Direction direction)
{
    if (step == MEET) {
        meeting->is_ambiguous |= meeting->on[end->core] != NULL;
        meeting->on[end->core] = end;
        return true;
    }
    return step == COMPARE ? check_meeting(v, imports, meeting, end, direction)
                           : check_ring_fits(v, end, direction);
}

void check_pipe_ends(Verifier *v, const EndArray *ends, const Map *imports)
{
    Map meetings[DIRECTION_COUNT] = {{.arena = &v->ctx->scratch}, {.arena = &v->ctx->scratch}};
    for (Step step = 0; step < STEP_COUNT; step++) {
        for (size_t i = 0; i < ends->count; i++) {
            const End *end = ends->items[i];
            for (Direction direction = 0; direction < DIRECTION_COUNT; direction++)
                if (carries(end->opening, direction) &&
                    !take_step(v, imports, meeting_of(v, meetings, end, direction), step, end,
                               direction))
                    return;
        }
    }
}
