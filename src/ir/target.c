#include "ir/target.h"

#include <string.h>

#include "ir/op_table.h"

#define KIB(n) ((int64_t)(n) << 10)
#define P(pipe) (1U << PIPE_##pipe)

/* Any two pipes of a vector core; on a cube core, the pairs that the vendor has names for. */
#define EVENT_PAIRS                                                   \
    {                                                                 \
        [CORE_VECTOR] = {[PIPE_S] = P(V) | P(MTE2) | P(MTE3),         \
                         [PIPE_V] = P(S) | P(MTE2) | P(MTE3),         \
                         [PIPE_MTE2] = P(S) | P(V) | P(MTE3),         \
                         [PIPE_MTE3] = P(S) | P(V) | P(MTE2)},        \
        [CORE_CUBE] = {[PIPE_S] = P(MTE2),                            \
                       [PIPE_M] = P(S) | P(MTE1) | P(MTE2) | P(FIX),  \
                       [PIPE_MTE1] = P(M) | P(MTE2) | P(FIX),         \
                       [PIPE_MTE2] = P(S) | P(M) | P(MTE1) | P(FIX),  \
                       [PIPE_FIX] = P(S) | P(M) | P(MTE1) | P(MTE2)}, \
    }

/* C310 has no published rates for global memory, so those are one C220 core's. The start of such a
 * transfer is assumed. */
static const Costs costs = {
    .scope = 55,
    .memory_barrier = 20,
    .product = 6,
    .global_transfer = 100,
    .vector_step = 256,
    .scalar_rate = 4,
    .rates =
        {[SPACE_GM] = {[SPACE_VEC] = 59, [SPACE_MAT] = 78},
         [SPACE_VEC] = {[SPACE_GM] = 109},
         [SPACE_MAT] =
             {[SPACE_LEFT] = 256, [SPACE_RIGHT] = 256, [SPACE_BIAS] = 32, [SPACE_SCALING] = 32},
         [SPACE_ACC] = {[SPACE_GM] = 41, [SPACE_MAT] = 128, [SPACE_VEC] = 128}},
    .other_rate = 128,
};

/* From the vendor's rates for f32. */
static const uint8_t operation_cycles[DO_COUNT] = {
    [DO_EXP] = 4,   [DO_LOG] = 4,  [DO_SQRT] = 4, [DO_DIV] = 4, [DO_RECIP] = 4,
    [DO_RSQRT] = 8, [DO_FMOD] = 7, [DO_REM] = 7,  [DO_POW] = 9, [DO_EXP_DIFFERENCE] = 4,
};

static const Target targets[ARCH_COUNT] = {
    {
        .arch = ARCH_C310,
        .name = "a5",
        /* The top 8 KiB of vec memory take register spills. */
        .memories = {[SPACE_VEC] = {KIB(256), KIB(248), 32, 32},
                     [SPACE_MAT] = {KIB(512), KIB(512), 32, 32},
                     [SPACE_LEFT] = {KIB(64), KIB(64), 512, 512},
                     [SPACE_RIGHT] = {KIB(64), KIB(64), 512, 512},
                     [SPACE_ACC] = {KIB(256), KIB(256), 512, 1024},
                     [SPACE_BIAS] = {KIB(4), KIB(4), 32, 64},
                     [SPACE_SCALING] = {KIB(4), KIB(4), 32, 128}},
        .events = EVENT_PAIRS,
        .event_ids = 6,
        .buffer_ids = 28,
        .self_ordered = P(S) | P(V),
        .vector_bytes = 256,
        .vector_registers = 32,
        .mask_registers = 8,
        .vector_abilities = REGISTER_CARRIED | REGISTER_SELECTED,
        .mask_abilities = REGISTER_CARRIED | REGISTER_SELECTED,
        .align_abilities = REGISTER_CARRIED,
        .costs = &costs,
        .operation_cycles = operation_cycles,
    },
    {
        .arch = ARCH_C220,
        .name = "a3",
        .memories = {[SPACE_VEC] = {KIB(192), KIB(192), 32, 32},
                     [SPACE_MAT] = {KIB(512), KIB(512), 32, 32},
                     [SPACE_LEFT] = {KIB(64), KIB(64), 512, 512},
                     [SPACE_RIGHT] = {KIB(64), KIB(64), 512, 512},
                     [SPACE_ACC] = {KIB(128), KIB(128), 512, 1024},
                     [SPACE_BIAS] = {KIB(1), KIB(1), 32, 64},
                     [SPACE_SCALING] = {KIB(2), KIB(2), 32, 128}},
        .events = EVENT_PAIRS,
        .event_ids = 6,
        .self_ordered = P(S),
        .costs = &costs,
        .operation_cycles = operation_cycles,
    },
};

/* The first match wins: the C310 platforms `Ascend910_95...` come before other 910s. */
static const struct {
    const char *name;
    bool is_prefix;
    Arch arch;
} target_names[] = {
    {"a5", false, ARCH_C310},          {"c310", false, ARCH_C310}, {"Ascend950", true, ARCH_C310},
    {"Ascend910_95", true, ARCH_C310}, {"a2", false, ARCH_C220},   {"a3", false, ARCH_C220},
    {"a2a3", false, ARCH_C220},        {"c220", false, ARCH_C220}, {"Ascend910B", true, ARCH_C220},
    {"Ascend910_93", true, ARCH_C220},
};

static const struct {
    const char *name, *pointer_name;
    Cores cores;
} spaces[SPACE_COUNT] = {
    [SPACE_OPEN] = {"?", "?", CORE_BOTH},           [SPACE_GM] = {"gm", "gm", CORE_BOTH},
    [SPACE_VEC] = {"vec", "ub", CORE_VECTOR},       [SPACE_MAT] = {"mat", "l1", CORE_CUBE},
    [SPACE_LEFT] = {"left", "l0a", CORE_CUBE},      [SPACE_RIGHT] = {"right", "l0b", CORE_CUBE},
    [SPACE_ACC] = {"acc", "l0c", CORE_CUBE},        [SPACE_BIAS] = {"bias", "bt", CORE_CUBE},
    [SPACE_SCALING] = {"scaling", "fb", CORE_CUBE},
};

static const struct {
    const char *name;
    Cores cores;
} pipes[] = {
    [PIPE_S] = {"PIPE_S", CORE_BOTH},       [PIPE_V] = {"PIPE_V", CORE_VECTOR},
    [PIPE_M] = {"PIPE_M", CORE_CUBE},       [PIPE_MTE1] = {"PIPE_MTE1", CORE_CUBE},
    [PIPE_MTE2] = {"PIPE_MTE2", CORE_BOTH}, [PIPE_MTE3] = {"PIPE_MTE3", CORE_VECTOR},
    [PIPE_FIX] = {"PIPE_FIX", CORE_CUBE},   [PIPE_ALL] = {"PIPE_ALL", CORE_BOTH},
};

const Target *target_for(Arch arch)
{
    return &targets[arch];
}

const Target *target_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(target_names); i++) {
        size_t compared = strlen(target_names[i].name) + !target_names[i].is_prefix;
        if (!strncmp(name, target_names[i].name, compared))
            return &targets[target_names[i].arch];
    }
    return NULL;
}

const char *space_name(Space space)
{
    return spaces[space].name;
}

const char *space_pointer_name(Space space)
{
    return spaces[space].pointer_name;
}

Cores space_cores(Space space)
{
    return spaces[space].cores;
}

Cores pipe_cores(Pipe pipe)
{
    return pipes[pipe].cores;
}

const char *pipe_name(Pipe pipe)
{
    return pipes[pipe].name;
}
