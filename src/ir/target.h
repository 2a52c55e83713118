/* The machines: cores, pipes, memories, and one table row of facts for each target. */
#ifndef PTOCC_IR_TARGET_H
#define PTOCC_IR_TARGET_H

#include <stdbool.h>
#include <stdint.h>

typedef enum { ARCH_C310, ARCH_C220, ARCH_COUNT } Arch;

/* A set of kinds of core. */
typedef enum { CORE_NONE, CORE_CUBE, CORE_VECTOR, CORE_BOTH } Cores;

typedef enum {
    PIPE_S,
    PIPE_V,
    PIPE_M,
    PIPE_MTE1,
    PIPE_MTE2,
    PIPE_MTE3,
    PIPE_FIX,
    PIPE_COUNT,
    PIPE_ALL = PIPE_COUNT, /* only in a barrier */
} Pipe;

typedef uint8_t PipeSet;
#define PIPE_BIT(pipe) ((PipeSet)(1U << (pipe)))

typedef enum {
    SPACE_OPEN, /* left to the compiler */
    SPACE_GM,
    SPACE_VEC,
    SPACE_MAT,
    SPACE_LEFT,
    SPACE_RIGHT,
    SPACE_ACC,
    SPACE_BIAS,
    SPACE_SCALING,
    SPACE_COUNT,
} Space;

typedef uint16_t SpaceSet;
#define SPACE_BIT(space) ((SpaceSet)(1U << (space)))

enum { BLOCK_BYTES = 32, SUBBLOCK_COUNT = 2 };

/* The MX scales of an operand lie at its address divided by 16. */
enum { SCALE_ADDRESS_SHIFT = 4 };

typedef struct {
    int64_t size;      /* what a given address may reach */
    int64_t usable;    /* what the planner may fill */
    int64_t alignment; /* of a given address */
    int64_t placement; /* of a planned address */
} Memory;

/* What a program may do with a value of a register type. */
typedef enum {
    REGISTER_CARRIED = 1 << 0, /* by a loop, or out of a branch */
    REGISTER_SELECTED = 1 << 1,
    REGISTER_PASSED = 1 << 2, /* into or out of a function that is not inlined */
    REGISTER_STORED = 1 << 3,
} RegisterAbility;

/* Estimates from published rates. None was measured on a device. */
typedef struct {
    /* Cycles that do not depend on the size. */
    int16_t scope, memory_barrier, product, global_transfer;

    /* Bytes. A rate is for one cycle, and that of a transfer counts its output. */
    int16_t vector_step;                     /* of one vector instruction */
    int16_t scalar_rate;                     /* assumed */
    int16_t rates[SPACE_COUNT][SPACE_COUNT]; /* by source and destination; 0: `other_rate` */
    int16_t other_rate;                      /* assumed */
} Costs;

static inline int64_t transfer_rate(const Costs *costs, Space from, Space to)
{
    return costs->rates[from][to] ? costs->rates[from][to] : costs->other_rate;
}

static inline int64_t transfer_start(const Costs *costs, Space from, Space to)
{
    return from == SPACE_GM || to == SPACE_GM ? costs->global_transfer : 0;
}

typedef struct {
    Arch arch;
    const char *name; /* as in `pto.target_arch` */
    Memory memories[SPACE_COUNT];
    PipeSet events[CORE_BOTH][PIPE_COUNT]; /* by core and source, the legal destinations */
    int event_ids;                         /* how many of each pair the compiler may use */
    int buffer_ids;
    PipeSet self_ordered; /* pipes that need no barrier between dependent ops of their own */
    int64_t vector_bytes; /* of a register; 0 where the vector unit computes on memory */
    int vector_registers, mask_registers;
    unsigned vector_abilities, mask_abilities, align_abilities;
    const Costs *costs;
    const uint8_t *operation_cycles; /* by Operation, for one vector instruction; 0 stands for 1 */
} Target;

const Target *target_for(Arch arch);

/* By any name of the architecture or of a platform; NULL if there is none. */
const Target *target_named(const char *name);

/* `vec`, as tiles spell it, and `ub`, as pointers do. */
const char *space_name(Space space);
const char *space_pointer_name(Space space);

/* The cores that have this memory, or this pipe. */
Cores space_cores(Space space);
Cores pipe_cores(Pipe pipe);

/* `PIPE_MTE2` */
const char *pipe_name(Pipe pipe);

#endif
