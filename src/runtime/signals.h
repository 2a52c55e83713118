/* Signals between cores: a 4-bit counter for each id at the receiver. Each signal is a token in the
 * event log, so that an observer knows which wait took it. */
#ifndef PTO_SIGNALS_H
#define PTO_SIGNALS_H

#include "runtime/cores.h"

enum { PTO_SIGNAL_IDS = 16, PTO_MOST_PENDING = 15 };

/* Who must all signal before any receives. The first three are the machine's modes. */
typedef enum {
    PTO_AMONG_KIND,    /* all cores of the sender's kind */
    PTO_AMONG_VECTORS, /* the vector cores of the block */
    PTO_ACROSS_BLOCK,  /* the cube core to both vector cores, or both of those to the cube core */
    PTO_AMONG_ALL,
    PTO_ONE_TO_ONE,
} pto_reach;

typedef struct {
    uint64_t tokens[PTO_MOST_PENDING + 1];
    uint64_t given, taken;
} pto_counter;

struct pto_signals {
    pto_counter direct[2 * PTO_SIGNAL_IDS]; /* a cube core has 16 for each vector core */
    pto_counter group[PTO_SIGNAL_IDS + 1];  /* the last is that of pto_meet */
    uint64_t sent[PTO_ONE_TO_ONE][PTO_SIGNAL_IDS + 1];
};

static inline struct pto_signals *pto_signals_of(pto_core *core, pto_core *owner)
{
    if (!owner->signals)
        owner->signals = calloc(1, sizeof *owner->signals);
    if (!owner->signals)
        pto_fail(core, PTO_NO_RESOURCES, "out of memory");
    return owner->signals;
}

static inline uint64_t pto_token(pto_reach reach, const pto_core *core, int64_t id, uint64_t round)
{
    return round << 35 | (uint64_t)core->number << 8 | (uint64_t)reach << 5 | (uint64_t)id;
}

static inline void pto_check_signal_id(pto_core *core, int64_t id, int count)
{
    if (id < 0 || id >= count)
        pto_fail(core, PTO_REJECTED, "signal id %lld is not within 0 to %d", (long long)id,
                 count - 1);
}

/* The machine lets a receiver keep up; so does this, before it calls a full counter a fault. */
static inline void pto_give(pto_core *core, pto_counter *counter, uint64_t token)
{
    PTO_WAIT_UNTIL(core, counter->given - counter->taken < PTO_MOST_PENDING,
                   "room in a signal counter, which overflows at 16");
    counter->tokens[counter->given++ % (PTO_MOST_PENDING + 1)] = token;
}

static inline void pto_take(pto_core *core, pto_pipe pipe, pto_counter *counter, const char *what)
{
    PTO_WAIT_UNTIL(core, counter->given > counter->taken, what);
    uint64_t token = counter->tokens[counter->taken++ % (PTO_MOST_PENDING + 1)];
    PTO_LOG(core, .kind = PTO_AWAIT, .pipe = (uint8_t)pipe, .address = token);
}

static inline void pto_check_direct(pto_core *core, int64_t id)
{
    if (pto_cores_per_block(core->run->program) == 1)
        pto_fail(core, PTO_REJECTED, "a signal within a block needs a mixed kernel");
    pto_check_signal_id(core, id, PTO_SIGNAL_IDS << core->is_cube);
}

/* A cube core adds 16 to the id for its second vector core. */
static inline void pto_signal_peer(pto_core *core, pto_pipe pipe, int64_t id)
{
    pto_check_direct(core, id);
    pto_core *receiver = core->is_cube ? &core->peers[1 + id / PTO_SIGNAL_IDS] : core->peers;
    int64_t there = id % PTO_SIGNAL_IDS + core->subblock * PTO_SIGNAL_IDS;
    pto_counter *counter = &pto_signals_of(core, receiver)->direct[there];
    uint64_t token = pto_token(PTO_ONE_TO_ONE, receiver, there, counter->given);
    PTO_LOG(core, .kind = PTO_SIGNAL, .pipe = (uint8_t)pipe, .address = token);
    pto_give(core, counter, token);
}

/* `what` completes "waits for" in the report of a deadlock. */
static inline void pto_await_peer(pto_core *core, pto_pipe pipe, int64_t id, const char *what)
{
    pto_check_direct(core, id);
    pto_take(core, pipe, &pto_signals_of(core, core)->direct[id], what);
}

static inline bool pto_sends_with(const pto_core *core, const pto_core *other, pto_reach reach)
{
    return reach == PTO_AMONG_ALL || (other->is_cube == core->is_cube &&
                                      (reach == PTO_AMONG_KIND || other->block == core->block));
}

static inline bool pto_receives(const pto_core *core, const pto_core *other, pto_reach reach)
{
    if (reach == PTO_ACROSS_BLOCK)
        return other->block == core->block && other->is_cube != core->is_cube;
    return pto_sends_with(core, other, reach);
}

static inline void pto_arrive(pto_core *core, pto_pipe pipe, pto_reach reach, int64_t id)
{
    pto_core *cores = core->run->cores, *end = cores + core->run->core_count, *first = core;
    uint64_t round = ++pto_signals_of(core, core)->sent[reach][id];
    bool is_last = true;
    for (pto_core *other = cores; other < end; other++) {
        if (pto_sends_with(core, other, reach)) {
            is_last &= pto_signals_of(core, other)->sent[reach][id] >= round;
            first = other < first ? other : first;
        }
    }
    uint64_t token = pto_token(reach, first, id, round);
    PTO_LOG(core, .kind = PTO_SIGNAL, .pipe = (uint8_t)pipe, .address = token);
    for (pto_core *other = cores; is_last && other < end; other++)
        if (pto_receives(core, other, reach))
            pto_give(core, &pto_signals_of(core, other)->group[id], token);
}

static inline void pto_signal_group(pto_core *core, pto_pipe pipe, pto_reach reach, int64_t id)
{
    pto_check_signal_id(core, id, PTO_SIGNAL_IDS);
    pto_arrive(core, pipe, reach, id);
}

static inline void pto_await_group(pto_core *core, pto_pipe pipe, int64_t id)
{
    pto_check_signal_id(core, id, PTO_SIGNAL_IDS);
    pto_take(core, pipe, &pto_signals_of(core, core)->group[id], "the signal of a group of cores");
}

/* A barrier over all pipes, PTO_AMONG_KIND or PTO_AMONG_ALL. */
static inline void pto_meet(pto_core *core, pto_reach reach)
{
    pto_arrive(core, PTO_PIPE_ALL, reach, PTO_SIGNAL_IDS);
    pto_take(core, PTO_PIPE_ALL, &core->signals->group[PTO_SIGNAL_IDS],
             "the other cores at a barrier");
}

#endif
