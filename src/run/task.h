/* The units in which the event log is judged. */
#ifndef PTOCC_RUN_TASK_H
#define PTOCC_RUN_TASK_H

#include "base/map.h"
#include "run/sites.h"
#include "runtime/events.h"

enum { PIPES = PTO_PIPE_ALL, EVENT_IDS = 8, BUFFER_IDS = 32, WORK_KINDS = PTO_MATRIX_FRACTALS + 1 };

typedef ARRAY(pto_event) EventArray;

typedef struct {
    uint32_t number;
    bool is_cube;
    uint8_t last_pipe;
    int64_t block, subblock;
    struct CoreOrder *order; /* the race checker's */
    struct CoreTimes *times; /* the timeline's */
} Core;

/* One execution of an op on a pipe. */
typedef struct {
    Core *core;
    const SiteOp *op;
    uint8_t pipe;
    bool is_large_product; /* two of those into one accumulator need no barrier */
    uint32_t sequence;     /* on its pipe, from 1 */
    int64_t best_finish;   /* the cycle at which it would end under perfect synchronisation */
} Task;

/* What the task that is being judged does. */
typedef struct {
    Task *task;
    EventArray accesses;
    uint64_t work[WORK_KINDS];
} Activity;

/* Some bytes that two tasks touch, of which one writes them. */
typedef struct {
    const Task *earlier;
    const SiteOp *earlier_op; /* within a vector scope, the op that made the access */
    uint8_t earlier_kind;
    pto_event later; /* narrowed to the bytes */
} Conflict;

typedef ARRAY(Conflict) ConflictArray;

/* An id that is computed as the kernel runs may be any number. */
static inline bool names_flag(const pto_event *event)
{
    return event->pipe < PIPES && event->target < PIPES && event->id < EVENT_IDS;
}

static inline bool names_buffer_id(const pto_event *event)
{
    return event->pipe < PIPES && event->id < BUFFER_IDS;
}

/* Whether the pipe of an event, which may be all of them, includes this one. */
static inline bool pipe_covers(unsigned named, unsigned pipe)
{
    return named == pipe || named == PTO_PIPE_ALL;
}

/* What a judge knows of each signal between cores. With both arenas set, it is empty. */
typedef struct {
    Interner keys;
    Map records;
} Signals;

/* It starts zeroed. */
static inline void *signal_record(Signals *signals, const pto_event *event, size_t size)
{
    const void *key = intern(&signals->keys, &event->address, sizeof event->address);
    if (!map_get(&signals->records, key))
        map_put(&signals->records, key, arena_allocate(signals->records.arena, 1, size));
    return map_get(&signals->records, key);
}

static inline const char *pipe_label(unsigned pipe)
{
    static const char *const labels[] = {"S", "V", "M", "MTE1", "MTE2", "MTE3", "FIX", "ALL"};
    return labels[pipe];
}

static inline const char *core_label(const Core *core)
{
    static const char *const vectors[] = {"vector core 0", "vector core 1"};
    return core->is_cube ? "cube core" : vectors[core->subblock];
}

#endif
