/* What a running kernel tells an observer, in the order in which the host executes it. The runtime
 * only logs; judging is the observer's job. */
#ifndef PTO_EVENTS_H
#define PTO_EVENTS_H

#include <stdint.h>

/* These two are numbered as the compiler numbers its own. */
typedef enum {
    PTO_PIPE_S,
    PTO_PIPE_V,
    PTO_PIPE_M,
    PTO_PIPE_MTE1,
    PTO_PIPE_MTE2,
    PTO_PIPE_MTE3,
    PTO_PIPE_FIX,
    PTO_PIPE_ALL,
} pto_pipe;

typedef enum {
    PTO_GM = 1,
    PTO_VEC,
    PTO_MAT,
    PTO_LEFT,
    PTO_RIGHT,
    PTO_ACC,
    PTO_BIAS,
    PTO_SCALING,
    PTO_LEFT_SCALES, /* MX scales, which the machine keeps apart from PTO_SCALING */
    PTO_RIGHT_SCALES,
    PTO_SPACE_COUNT,
} pto_space;

typedef enum {
    PTO_CORE_STARTS, /* id: 0 for a cube core, else 1 + the sub-block; address: the block */
    PTO_CORE_ENDS,
    PTO_OP,         /* pipe starts an op; the accesses and work that follow are that op's */
    PTO_READ,       /* `count` runs of `length` bytes, `stride` apart, from `address` in space; */
    PTO_WRITE,      /* id is the parameter in global memory, else the core that has the memory */
    PTO_ATOMIC,     /* the same, for an update that commutes with its like */
    PTO_WORK,       /* `count` units of the pto_work in id */
    PTO_SET_FLAG,   /* pipe, target, id */
    PTO_WAIT_FLAG,  /* the same: pipe is the source */
    PTO_BARRIER,    /* pipe */
    PTO_GET_BUFFER, /* pipe, id; count: the mode */
    PTO_RELEASE_BUFFER,
    PTO_SIGNAL, /* adds the earlier work of pipe to the token in `address`; several cores may */
    PTO_AWAIT,  /* later work of pipe follows all that the token in `address` holds */
} pto_event_kind;

typedef enum {
    PTO_VECTOR_LOADS,
    PTO_VECTOR_STORES,
    PTO_VECTOR_CYCLES, /* of arithmetic, on one of the two units */
    PTO_MEMORY_BARRIERS,
    PTO_MATRIX_CYCLES,
    PTO_MATRIX_FRACTALS, /* of the accumulator; few of them do not order two products */
} pto_work;

typedef struct {
    uint8_t kind, pipe, target, space;
    uint32_t core; /* counts through all blocks */
    uint32_t site, id;
    uint64_t address, length, count;
    int64_t stride;
} pto_event;

#endif
