/* The kernels of a module: what can be launched, on which cores, and with which parameters. Needs
 * inlined calls and inferred types. */
#ifndef PTOCC_ANALYSIS_KERNELS_H
#define PTOCC_ANALYSIS_KERNELS_H

#include "ir/ir.h"

/* A trailing parameter that the launch fills in when it is given a negative number. */
typedef enum { FILL_NONE, FILL_BLOCK_INDEX, FILL_BLOCK_COUNT, FILL_SUBBLOCK_INDEX } Fill;

typedef struct {
    /* A pair of functions has the name that both start with (NAME of NAME_aic and NAME_aiv), or
     * else that of its cube function. */
    const char *name;

    /* What each kind of core runs; NULL where the kernel has no such core. A mixed function is
     * both, and then each core runs only its own ops: see op_runs_on. */
    Op *cube, *vector;

    /* Those of the function that has most. The other function takes the first of them. */
    Value *const *parameters;
    uint32_t parameter_count;

    bool blocks_synchronise;  /* it may wait for another block, so all must run at once */
    bool uses_both_subblocks; /* else vector core 1 of a mixed kernel stays idle */
    bool has_machine_ops;
} Kernel;

typedef ARRAY(Kernel) KernelArray;

/* Whether one core may wait for another, so that they cannot run in turn. */
static inline bool cores_run_together(const Kernel *kernel)
{
    return (kernel->cube && kernel->vector) || kernel->blocks_synchronise;
}

/* In the order of the text. The entries are the functions marked so, or if there is none, all
 * public definitions. */
KernelArray find_kernels(Context *ctx, Arena *arena, const Op *module);

/* By its own name or that of either function; NULL if there is none. */
const Kernel *kernel_named(const KernelArray *kernels, const char *name);

/* The stated kind of a function, or else what its ops need. Scalar code alone is CORE_VECTOR. */
Cores function_cores(const Op *function);

/* CORE_BOTH for an op outside any section. */
Cores section_cores(const Op *op);

/* Whether this kind of core executes the op, given that it executes the op's parent. */
bool op_runs_on(const Op *op, Cores core);

/* In any of its forms: for one core, or with a handle. */
bool opens_pipe(const Op *op);

Fill value_fill(const Value *value);
Fill parameter_fill(const Kernel *kernel, uint32_t index);

typedef struct {
    Access access;
    int64_t elements; /* how many its views and accesses cover; DYNAMIC if there is no bound */
    int rank;         /* with `dims`, the shape of its first view; 0 if it has none */
    int64_t dims[MAX_RANK];
} ParameterUse;

/* One for each parameter. Needs `handles`. `known`, which may be NULL, has for each parameter NULL
 * or its value as an integer; `blocks` may be DYNAMIC. */
ParameterUse *parameter_uses(Context *ctx, Arena *arena, const Kernel *kernel,
                             const int64_t *const *known, int64_t blocks);

#endif
