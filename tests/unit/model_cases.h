/* Runs snippets of intrinsics on the host model, in this process.
 *
 * A body is a list of cases, and each case gets a launch of its own:
 *
 *     CASES(name) { PASSES { ... } FAILS("part of the message") { ... } } */
#ifndef PTOCC_TESTS_MODEL_CASES_H
#define PTOCC_TESTS_MODEL_CASES_H

#define C310_THREADS
#include "runtime/model/c310_model.h"

#include "support/support.h"

enum { GLOBAL_BYTES = 1 << 16, MOST_EVENTS = 64 };

typedef struct {
    int wanted, seen[3]; /* the case to run, and how many each core has passed */
    const char *failure;
    int line;
} Probe;

static struct {
    _Alignas(64) uint8_t global[GLOBAL_BYTES];
    pto_event events[MOST_EVENTS]; /* the first accesses of the latest launch */
    size_t event_count;
} world;

static inline void note_access(const void *logged, const void *data)
{
    const pto_event *event = logged;
    (void)data;
    if ((event->kind == PTO_READ || event->kind == PTO_WRITE) && world.event_count < MOST_EVENTS)
        world.events[world.event_count++] = *event;
}

static inline bool selects(pto_core *core, Probe *probe, const char *failure, int line)
{
    if (probe->seen[core - core->peers]++ != probe->wanted)
        return false;
    probe->failure = failure;
    probe->line = line;
    return true;
}

#define CASES(name) static void name(pto_core *c310, void *const *arguments)
#define FAILS(failure) if (selects(c310, arguments[1], failure, __LINE__))
#define PASSES FAILS(NULL)
#define GLOBAL(T, address) ((T *)(void *)(world.global + (address)))

static inline void run_cases(pto_body *cube, pto_body *vector)
{
    static const pto_parameter parameters[] = {{"data", true}, {"probe", false}};
    static const size_t sizes[] = {GLOBAL_BYTES, 0};
    pto_program program = C310_PROGRAM(cube, vector, 2, parameters);
    for (int wanted = 0;; wanted++) {
        char message[1024];
        Probe probe = {.wanted = wanted};
        void *arguments[] = {world.global, &probe};
        pto_launch launch = {.size = sizeof launch,
                             .buffer_bytes = sizes,
                             .message = message,
                             .message_size = sizeof message,
                             .observer = note_access};
        memset(&world, 0, sizeof world);
        int status = cube && vector ? pto_launch_together(&program, arguments, &launch, false)
                                    : pto_launch_in_turn(&program, arguments, &launch);
        assert_true(probe.line || wanted);
        if (!probe.line)
            return;
        if (probe.failure ? status == PTO_OK || !strstr(message, probe.failure) : status != PTO_OK)
            fail_msg("the case at line %d ends with status %d: %s", probe.line, status, message);
    }
}

/* Defines the cmocka test `name`, whose cases follow. */
#define TEST_ON(name, cube, vector) \
    CASES(name##_cases);            \
    static void name(void **state)  \
    {                               \
        (void)state;                \
        run_cases(cube, vector);    \
    }                               \
    CASES(name##_cases)
#define ON_VECTOR_CORE(name) TEST_ON(name, NULL, name##_cases)
#define ON_CUBE_CORE(name) TEST_ON(name, name##_cases, NULL)
#define ON_ALL_CORES(name) TEST_ON(name, name##_cases, name##_cases)

static inline void expect(int line, const void *bytes, c310_type type, const double *values,
                          size_t count)
{
    for (size_t i = 0; i < count; i++) {
        double got = c310_decode(type, c310_get(bytes, c310_types[type].width, i));
        if (isnan(values[i]) ? !isnan(got)
                             : got != values[i] || !signbit(got) != !signbit(values[i]))
            fail_msg("line %d: lane %zu is %.17g, not %.17g", line, i, got, values[i]);
    }
}

#define VALUES(...) \
    (const double[]){__VA_ARGS__}, sizeof((const double[]){__VA_ARGS__}) / sizeof(double)
#define MEMORY(p, ...) expect(__LINE__, p, C310_POINTER(p).type, VALUES(__VA_ARGS__))

#endif
