/* Runs a kernel's cores, and gives each its memories, its failures and its event log. Plain ISO C:
 * cores that must run at the same time are in threads.h, and their signals in signals.h. */
#ifndef PTO_CORES_H
#define PTO_CORES_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/events.h"
#include "runtime/launch.h"

/* For code that runs once for each op or launch, and so takes longer to optimise than to run. */
#if defined(__clang__)
#define PTO_COLD __attribute__((optnone))
#elif defined(__GNUC__) && !defined(__TINYC__)
#define PTO_COLD __attribute__((optimize("O0")))
#else
#define PTO_COLD
#endif

typedef struct pto_core pto_core;

typedef struct pto_run pto_run;

/* An argument is a buffer's address, or else the address of a scalar. */
typedef void pto_body(pto_core *core, void *const *arguments);

typedef struct {
    const char *name;
    bool is_buffer;
} pto_parameter;

typedef struct {
    const char *source;      /* the file that sites are lines of */
    pto_body *cube, *vector; /* a block has one core, or with both a cube and two vector cores */
    int parameter_count;
    const pto_parameter *parameters;
    size_t memory_bytes[PTO_SPACE_COUNT];
    size_t state_bytes; /* of each core's `state` */
    size_t frame_bytes; /* what a body needs beyond an ordinary stack; only with threads */
} pto_program;

struct pto_core {
    pto_run *run;
    pto_core *peers;       /* the cores of this block; a mixed block has its cube core first */
    uint32_t number;       /* in the event log */
    uint32_t site;         /* where it is; the back end keeps this current */
    const char *intrinsic; /* the one that is running there; NULL on the reference */
    bool is_cube;
    int64_t block, blocks, subblock, subblocks;
    unsigned char *memory[PTO_SPACE_COUNT]; /* NULL for those that it lacks */
    void *state;                            /* the back end's own; starts as zeros */
    struct pto_signals *signals;
    const char *awaited; /* what it waits for */
    bool finished;
    jmp_buf exit;
};

struct pto_run {
    const pto_program *program;
    void *const *arguments;
    pto_launch launch;
    pto_status status;
    pto_core *cores; /* those that are running */
    size_t core_count;
    size_t stalled;                /* turns in a row in which no core got on */
    void (*yield)(pto_core *core); /* lets the other cores run; NULL if there are none */
    void *scheduler;
};

PTO_COLD static inline void pto_vnote(pto_run *run, uint32_t site, const char *intrinsic,
                                      const char *format, va_list arguments)
{
    char *message = run->launch.message, what[512];
    if (!run->launch.message_size)
        return;
    size_t used = strlen(message);
    vsnprintf(what, sizeof what, format, arguments);
    if (snprintf(message + used, run->launch.message_size - used, "%s:%lu: %s%s%s\n",
                 run->program->source, (unsigned long)site, intrinsic ? intrinsic : "",
                 intrinsic ? ": " : "", what) < 0)
        message[used] = 0;
}

PTO_COLD static inline void pto_note(pto_run *run, uint32_t site, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    pto_vnote(run, site, NULL, format, arguments);
    va_end(arguments);
}

/* Ends the launch with a message at the core's site. */
PTO_COLD _Noreturn static inline void pto_fail(pto_core *core, pto_status status,
                                               const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    pto_vnote(core->run, core->site, core->intrinsic, format, arguments);
    va_end(arguments);
    core->run->status = status;
    longjmp(core->exit, 1);
}

static inline bool pto_observed(const pto_core *core)
{
    return core->run->launch.observer != NULL;
}

PTO_COLD static inline void pto_log(const pto_core *core, pto_event event)
{
    event.core = core->number;
    event.site = core->site;
    if (pto_observed(core))
        core->run->launch.observer(&event, core);
}

/* PTO_LOG(core, .kind = PTO_BARRIER, .pipe = PTO_PIPE_ALL) */
#define PTO_LOG(core, ...) pto_log(core, (pto_event){__VA_ARGS__})

/* The buffer that holds this address, or else the one nearest to it; -1 if that is not known. */
PTO_COLD static inline int pto_nearest_buffer(const pto_run *run, uintptr_t address)
{
    int nearest = -1;
    uintptr_t least = UINTPTR_MAX;
    for (int i = 0; run->launch.buffer_bytes && i < run->program->parameter_count; i++) {
        uintptr_t start = (uintptr_t)run->arguments[i], end = start + run->launch.buffer_bytes[i];
        uintptr_t distance = address < start ? start - address
                             : address < end ? 0
                                             : address - end + 1;
        if (run->program->parameters[i].is_buffer && distance < least) {
            nearest = i;
            least = distance;
        }
    }
    return nearest;
}

/* Checks an access to global memory against the buffer of a parameter, or of the nearest one if
 * that is -1, and logs it: `count` runs of `length` bytes, `stride` bytes apart. */
PTO_COLD static inline void pto_access_global(pto_core *core, pto_event_kind kind, int parameter,
                                              uintptr_t address, uint64_t length, uint64_t count,
                                              int64_t stride)
{
    const pto_run *run = core->run;
    if (parameter < 0)
        parameter = pto_nearest_buffer(run, address);
    if (!run->launch.buffer_bytes || parameter < 0 || !length || !count)
        return;
    uint64_t size = run->launch.buffer_bytes[parameter];
    uint64_t first = (uint64_t)address - (uint64_t)(uintptr_t)run->arguments[parameter];
    uint64_t step = stride < 0 ? 0 - (uint64_t)stride : (uint64_t)stride;
    uint64_t span = step * (count - 1), low = stride < 0 ? first - span : first;
    if ((step && count - 1 > size / step) || low > size || length > size - low ||
        span > size - low - length)
        pto_fail(core, PTO_OUT_OF_RANGE,
                 "%s bytes %lld to %lld of %s (parameter %d) is out of range: it has %llu bytes",
                 kind == PTO_READ ? "reading" : "writing", (long long)low,
                 (long long)(low + span + length - 1), run->program->parameters[parameter].name,
                 parameter, (unsigned long long)size);
    PTO_LOG(core, .kind = (uint8_t)kind, .space = PTO_GM, .id = (uint32_t)parameter,
            .address = first, .length = length, .count = count, .stride = stride);
}

PTO_COLD _Noreturn static inline void pto_fail_deadlock(pto_core *core)
{
    pto_run *run = core->run;
    const char *opening = "deadlock: ";
    for (const pto_core *at = run->cores; at < run->cores + run->core_count; at++) {
        if (at->finished)
            continue;
        const char *name = at->is_cube    ? "the cube core"
                           : at->subblock ? "vector core 1"
                                          : "vector core 0";
        pto_note(run, at->site, "%s%s of block %lld waits for %s%s%s", opening, name,
                 (long long)at->block, at->awaited, at->intrinsic ? ", in " : "",
                 at->intrinsic ? at->intrinsic : "");
        opening = "";
    }
    run->status = PTO_DEADLOCK;
    longjmp(core->exit, 1);
}

/* Gives the other cores a turn. It is a deadlock once all have had one and none got on. */
static inline void pto_stall(pto_core *core, bool got_on, const char *awaited)
{
    pto_run *run = core->run;
    core->awaited = awaited;
    run->stalled = got_on ? 0 : run->stalled + 1;
    if (!run->yield || run->stalled > run->core_count)
        pto_fail_deadlock(core);
    run->yield(core);
    if (run->status != PTO_OK)
        longjmp(core->exit, 1);
}

#define PTO_WAIT_UNTIL(core, condition, awaited)                   \
    for (bool pto_got_on = true; !(condition); pto_got_on = false) \
    pto_stall(core, pto_got_on, awaited)

PTO_COLD static inline void pto_run_core(pto_core *core)
{
    const pto_program *program = core->run->program;
    if (core->run->status != PTO_OK)
        return;
    if (setjmp(core->exit))
        return;
    PTO_LOG(core, .kind = PTO_CORE_STARTS, .id = core->is_cube ? 0 : 1 + (uint32_t)core->subblock,
            .address = (uint64_t)core->block);
    (core->is_cube ? program->cube : program->vector)(core, core->run->arguments);
    PTO_LOG(core, .kind = PTO_CORE_ENDS);
    core->finished = true;
    core->run->stalled = 0;
}

PTO_COLD static inline void *pto_allocate(pto_run *run, size_t count, size_t size)
{
    void *block = calloc(count, size);
    if (!block && run->status == PTO_OK) {
        pto_note(run, 0, "out of memory");
        run->status = PTO_NO_RESOURCES;
    }
    return block;
}

static inline size_t pto_cores_per_block(const pto_program *program)
{
    return program->cube && program->vector ? 3 : 1;
}

/* Sets up the core with this place among the running ones, which start at `first_block`. */
PTO_COLD static inline void pto_create_core(pto_run *run, size_t place, int64_t first_block)
{
    const pto_program *program = run->program;
    size_t per_block = pto_cores_per_block(program), member = place % per_block;
    pto_core *core = &run->cores[place];
    core->run = run;
    core->peers = core - member;
    core->number = (uint32_t)((size_t)first_block * per_block + place);
    core->is_cube = program->cube && member == 0;
    core->block = first_block + (int64_t)(place / per_block);
    core->blocks = run->launch.blocks;
    core->subblock = member == 2;
    core->subblocks = member ? 2 : 1;
    core->state = program->state_bytes ? pto_allocate(run, 1, program->state_bytes) : NULL;
    for (int space = PTO_VEC; space < PTO_SPACE_COUNT; space++) {
        size_t bytes = program->memory_bytes[space];
        if (bytes && core->is_cube == (space != PTO_VEC))
            core->memory[space] = pto_allocate(run, 1, bytes);
        if (core->memory[space] && run->launch.poison)
            memset(core->memory[space], 0xFF, bytes);
    }
}

PTO_COLD static inline void pto_destroy_core(pto_core *core)
{
    for (int space = PTO_VEC; space < PTO_SPACE_COUNT; space++)
        free(core->memory[space]);
    free(core->state);
    free(core->signals);
}

PTO_COLD static inline void pto_run_blocks(pto_run *run, int64_t first,
                                           void (*execute)(pto_run *run))
{
    run->cores = pto_allocate(run, run->core_count, sizeof *run->cores);
    if (!run->cores)
        return;
    for (size_t place = 0; place < run->core_count; place++)
        pto_create_core(run, place, first);
    if (run->status == PTO_OK)
        execute(run);
    for (size_t place = 0; place < run->core_count; place++)
        pto_destroy_core(&run->cores[place]);
    free(run->cores);
}

/* `execute` gets the cores of all blocks at once, or of one block after another. */
PTO_COLD static inline int pto_launch_with(const pto_program *program, void *const *arguments,
                                           const pto_launch *launch, bool at_once,
                                           void (*execute)(pto_run *run))
{
    enum { MOST_BLOCKS = 1 << 24 };
    pto_run run = {.program = program, .arguments = arguments};
    if (launch && launch->size < offsetof(pto_launch, buffer_bytes))
        return PTO_BAD_LAUNCH;
    if (launch)
        memcpy(&run.launch, launch, launch->size < sizeof *launch ? launch->size : sizeof *launch);
    if (!run.launch.message)
        run.launch.message_size = 0;
    else if (run.launch.message_size)
        run.launch.message[0] = 0;
    if (run.launch.blocks < 0 || run.launch.blocks > MOST_BLOCKS) {
        pto_note(&run, 0, "a launch has 1 to %d blocks", MOST_BLOCKS);
        return PTO_BAD_LAUNCH;
    }
    run.launch.blocks += !run.launch.blocks;
    int64_t group = at_once ? run.launch.blocks : 1;
    run.core_count = (size_t)group * pto_cores_per_block(program);
    for (int64_t first = 0; first < run.launch.blocks && run.status == PTO_OK; first += group)
        pto_run_blocks(&run, first, execute);
    return (int)run.status;
}

PTO_COLD static inline void pto_execute_alone(pto_run *run)
{
    pto_run_core(run->cores);
}

/* For a program with one body, whose blocks do not wait for one another. */
PTO_COLD static inline int pto_launch_in_turn(const pto_program *program, void *const *arguments,
                                              const pto_launch *launch)
{
    return pto_launch_with(program, arguments, launch, false, pto_execute_alone);
}

#endif
