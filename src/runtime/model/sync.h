/* Synchronisation. The model runs each core's ops in program order, so within a core these only
 * check their arguments and go into the event log. Between cores they do wait. */
#ifndef C310_SYNC_H
#define C310_SYNC_H

#include "runtime/model/core.h"
#include "runtime/signals.h"

enum {
    C310_SHARED_PIPES = 1 << PIPE_S | 1 << PIPE_MTE2,
    C310_VECTOR_PIPES = C310_SHARED_PIPES | 1 << PIPE_V | 1 << PIPE_MTE3,
    C310_CUBE_PIPES = C310_SHARED_PIPES | 1 << PIPE_M | 1 << PIPE_MTE1 | 1 << PIPE_FIX,
};

/* A pipe of this core that is not among `excluded`, as the event log numbers it. */
static inline pto_pipe c310_pipe(c310_core *self, pipe_t pipe, int excluded)
{
    static const char names[][5] = {"S", "V", "M", "MTE1", "MTE2", "MTE3", "FIX", "ALL"};
    bool is_cube = self->core->is_cube;
    int present = (is_cube ? C310_CUBE_PIPES : C310_VECTOR_PIPES) | 1 << PIPE_ALL;
    pto_pipe logged = pipe == PIPE_FIX   ? PTO_PIPE_FIX
                      : pipe == PIPE_ALL ? PTO_PIPE_ALL
                                         : (pto_pipe)pipe;
    if (pipe != PIPE_FIX)
        c310_expect_range(self, "the pipe", pipe, PIPE_S, PIPE_ALL);
    if (!(present >> pipe & 1))
        c310_reject(self, "a %s core has no PIPE_%s", is_cube ? "cube" : "vector", names[logged]);
    if (excluded >> pipe & 1)
        c310_reject(self, "it does not take PIPE_%s", names[logged]);
    return logged;
}

static inline void c310_flag(c310_call call, pto_event_kind kind, pipe_t source, pipe_t target,
                             int64_t id)
{
    c310_core *self = c310_outside_scope(call);
    pto_pipe from = c310_pipe(self, source, 1 << PIPE_ALL);
    pto_pipe to = c310_pipe(self, target, 1 << PIPE_ALL);
    if (from == to)
        c310_reject(self, "a pipe has no flag to itself");
    c310_expect_range(self, "the event id", id, EVENT_ID0, EVENT_ID7);
    PTO_LOG(call.core, .kind = (uint8_t)kind, .pipe = (uint8_t)from, .target = (uint8_t)to,
            .id = (uint32_t)id);
}

#define set_flag(source, target, id) \
    c310_flag(C310_CALL("set_flag"), PTO_SET_FLAG, source, target, id)
#define wait_flag(source, target, id) \
    c310_flag(C310_CALL("wait_flag"), PTO_WAIT_FLAG, source, target, id)

static inline void c310_pipe_barrier(c310_call call, pipe_t pipe)
{
    pto_pipe logged = c310_pipe(c310_outside_scope(call), pipe, 1 << PIPE_S | 1 << PIPE_V);
    PTO_LOG(call.core, .kind = PTO_BARRIER, .pipe = (uint8_t)logged);
}

#define pipe_barrier(pipe) c310_pipe_barrier(C310_CALL("pipe_barrier"), pipe)

static inline void c310_buffer(c310_call call, pto_event_kind kind, pipe_t pipe, int64_t id,
                               int64_t mode)
{
    c310_core *self = c310_outside_scope(call);
    pto_pipe logged = c310_pipe(self, pipe, 1 << PIPE_ALL);
    c310_expect_bits(self, "the buffer id", id, 5);
    c310_expect_bits(self, "the mode", mode, 1);
    PTO_LOG(call.core, .kind = (uint8_t)kind, .pipe = (uint8_t)logged, .id = (uint32_t)id,
            .count = (uint64_t)mode);
}

#define get_buf(pipe, id, mode) \
    c310_buffer(C310_CALL("get_buf"), PTO_GET_BUFFER, pipe, (int64_t)(id), mode)
#define rls_buf(pipe, id, mode) \
    c310_buffer(C310_CALL("rls_buf"), PTO_RELEASE_BUFFER, pipe, (int64_t)(id), mode)

static inline void c310_intra_block(c310_call call, bool waits, pipe_t pipe, int64_t id)
{
    c310_core *self = c310_outside_scope(call);
    pto_pipe logged = c310_pipe(self, pipe, 1 << PIPE_ALL);
    /* Upstream's tests let the second vector core use the cube core's number for its ids. */
    c310_expect_bits(self, "the signal id", id, call.core->is_cube || call.core->subblock ? 5 : 4);
    if (!call.core->is_cube)
        id %= PTO_SIGNAL_IDS;
    if (waits)
        pto_await_peer(call.core, logged, id, "a signal within its block");
    else
        pto_signal_peer(call.core, logged, id);
}

#define set_intra_block(pipe, id) \
    c310_intra_block(C310_CALL("set_intra_block"), false, pipe, (int64_t)(id))
#define wait_intra_block(pipe, id) \
    c310_intra_block(C310_CALL("wait_intra_block"), true, pipe, (int64_t)(id))

/* Bits 3:0 of `config` are 1, 5:4 the mode, and 11:8 the id. */
static inline void c310_cross_core_sync(c310_call call, pipe_t pipe, uint64_t config)
{
    c310_core *self = c310_outside_scope(call);
    pto_pipe logged = c310_pipe(self, pipe, 1 << PIPE_S | 1 << PIPE_ALL);
    c310_expect_range(self, "the low field", (int64_t)c310_field(config, 3, 0), 1, 1);
    c310_expect_range(self, "the mode", (int64_t)c310_field(config, 7, 4), 0, PTO_ACROSS_BLOCK);
    c310_expect_bits(self, "the signal id", (int64_t)(config >> 8), 4);
    pto_signal_group(call.core, logged, (pto_reach)c310_field(config, 5, 4),
                     (int64_t)(config >> 8));
}

static inline void c310_wait_flag_dev(c310_call call, pipe_t pipe, int64_t id)
{
    c310_core *self = c310_outside_scope(call);
    pto_pipe logged = c310_pipe(self, pipe, 1 << PIPE_ALL);
    c310_expect_bits(self, "the signal id", id, 4);
    pto_await_group(call.core, logged, id);
}

#define ffts_cross_core_sync(pipe, config) \
    c310_cross_core_sync(C310_CALL("ffts_cross_core_sync"), pipe, (uint64_t)(config))
#define wait_flag_dev(pipe, id) c310_wait_flag_dev(C310_CALL("wait_flag_dev"), pipe, (int64_t)(id))

#endif
