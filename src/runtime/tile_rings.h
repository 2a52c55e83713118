/* What passes between cores: tiles through the slots of a ring, and signals in global memory. */
#ifndef PTO_TILE_RINGS_H
#define PTO_TILE_RINGS_H

#include "runtime/signals.h"
#include "runtime/tile_moves.h"

/* One core's end of a ring. The producer signals "ready", and the consumer "free". */
typedef struct {
    int64_t signal; /* the id of "ready"; "free" is the next */
    int64_t slot_bytes, slot_count;
    bool is_split;   /* else the second vector core takes no part */
    int64_t base;    /* in the consumer's memory */
    pto_view global; /* the first slot, where the slots lie in global memory */
    pto_tile scales; /* of the next push */
    int64_t items;   /* claimed or popped so far */
} pto_ring;

/* How many cores are at the other end. */
static inline int pto_partners(const pto_core *core, const pto_ring *ring)
{
    return core->is_cube ? 1 + ring->is_split : ring->is_split || !core->subblock;
}

static inline void pto_ring_signal(pto_core *core, pto_pipe pipe, const pto_ring *ring, bool frees)
{
    for (int64_t i = 0; i < pto_partners(core, ring); i++)
        pto_signal_peer(core, pipe, ring->signal + frees + i * PTO_SIGNAL_IDS);
}

/* Waits until the next slot is free, or else full, and gives its offset. */
static inline int64_t pto_ring_await(pto_core *core, pto_pipe pipe, pto_ring *ring, bool until_free)
{
    bool waits = !until_free || ring->items >= pto_least(ring->slot_count, PTO_MOST_PENDING);
    for (int64_t i = 0; waits && i < pto_partners(core, ring); i++)
        pto_await_peer(core, pipe, ring->signal + until_free + i * PTO_SIGNAL_IDS,
                       until_free ? "a free slot of the pipe" : "an item of the pipe");
    return ring->items++ % ring->slot_count * ring->slot_bytes;
}

/* The move starts only after the wait, so this starts the op itself. */
static inline void pto_push(pto_core *core, pto_pipe pipe, pto_ring *ring,
                            const pto_tile_type *slot_type, pto_tile a, pto_split split,
                            int64_t half, const pto_conversion *how)
{
    pto_tile slot = pto_alloc(slot_type, ring->base + pto_ring_await(core, pipe, ring, true), 0, 0);
    pto_at(core, core->site, pipe);
    if (core->is_cube)
        pto_move_halves(core, slot, 0, 0, a, split, how);
    else if (split != PTO_UNSPLIT || !core->subblock)
        pto_insert(core, slot, a, split == PTO_BY_ROWS && half ? a.rows : 0,
                   split == PTO_BY_COLS && half ? a.cols : 0, how);
    pto_ring_signal(core, pipe, ring, false);
}

static inline pto_tile pto_pop(pto_core *core, pto_pipe pipe, pto_ring *ring,
                               const pto_tile_type *type, int64_t rows, int64_t cols)
{
    return pto_alloc(type, ring->base + pto_ring_await(core, pipe, ring, false), rows, cols);
}

/* The next slot in global memory; of a split one, a vector core's half. */
static inline pto_view pto_global_slot(pto_core *core, pto_pipe pipe, pto_ring *ring, bool claims,
                                       pto_split split, int64_t half)
{
    pto_view slot = ring->global;
    int axis = PTO_RANK - 1 - (split == PTO_BY_ROWS);
    slot.start.address += (uint64_t)pto_ring_await(core, pipe, ring, claims);
    if (split != PTO_UNSPLIT && half)
        slot.start.address += (uint64_t)slot.shape[axis] * (uint64_t)slot.stride[axis] *
                              (uint64_t)slot.element->bytes;
    return slot;
}

static inline pto_pointer pto_signal_word(const pto_view *signals, int64_t index)
{
    pto_pointer word = signals->start;
    word.address += pto_view_offset(signals, PTO_ALL_AXES, index);
    return word;
}

/* In the event log, each word is a token of its own. */
static inline void pto_log_word(pto_core *core, pto_event_kind kind, pto_pointer word)
{
    PTO_LOG(core, .kind = (uint8_t)kind, .pipe = PTO_PIPE_S,
            .address = word.address | UINT64_C(1) << 63);
}

static inline void pto_notify(pto_core *core, pto_view signal, pto_bits value, bool adds)
{
    uint32_t word;
    void *place = pto_open_scalar(core, PTO_ATOMIC, signal.start, 0, sizeof word);
    memcpy(&word, place, sizeof word);
    word = (adds ? word : 0) + (uint32_t)value;
    memcpy(place, &word, sizeof word);
    pto_log_word(core, PTO_SIGNAL, signal.start);
}

static inline bool pto_all_hold(pto_core *core, const pto_view *signals, pto_order holds,
                                pto_bits value)
{
    int64_t count = pto_view_extent(signals, PTO_ALL_AXES);
    for (int64_t i = 0; i < count; i++) {
        uint32_t word;
        memcpy(&word,
               pto_open_scalar(core, PTO_ATOMIC, pto_signal_word(signals, i), 0, sizeof word),
               sizeof word);
        if (!(pto_order_of(&pto_i32, word, value) & holds))
            return false;
    }
    for (int64_t i = 0; i < count; i++)
        pto_log_word(core, PTO_AWAIT, pto_signal_word(signals, i));
    return true;
}

static inline void pto_wait(pto_core *core, pto_view signals, pto_order holds, pto_bits value)
{
    PTO_WAIT_UNTIL(core, pto_all_hold(core, &signals, holds, value), "a signal in global memory");
}

/* The caller may be polling, so a failed test gives the other cores a turn. */
static inline bool pto_test(pto_core *core, pto_view signals, pto_order holds, pto_bits value)
{
    bool all_hold = pto_all_hold(core, &signals, holds, value);
    if (!all_hold && core->run->yield)
        pto_stall(core, true, "a signal in global memory");
    return all_hold;
}

#endif
