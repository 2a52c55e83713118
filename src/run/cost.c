#include "run/cost.h"

#include "base/integer.h"

enum {
    REGISTER_BYTES = 256,
    SCOPE_CYCLES = 55,
    MEMORY_BARRIER_CYCLES = 20,
    PRODUCT_START_CYCLES = 6,
    GLOBAL_START_CYCLES = 100, /* assumed: no figure is published */
    OTHER_PATH_RATE = 128,     /* assumed likewise */
};

/* Bytes of output a cycle. Those for global memory are one C220 core's; C310 has none published. */
static const int16_t path_rates[PTO_SPACE_COUNT][PTO_SPACE_COUNT] = {
    [PTO_GM] = {[PTO_VEC] = 59, [PTO_MAT] = 78},
    [PTO_VEC] = {[PTO_GM] = 109},
    [PTO_MAT] = {[PTO_LEFT] = 256,
                 [PTO_RIGHT] = 256,
                 [PTO_BIAS] = 32,
                 [PTO_SCALING] = 32,
                 [PTO_LEFT_SCALES] = 32,
                 [PTO_RIGHT_SCALES] = 32},
    [PTO_ACC] = {[PTO_GM] = 41, [PTO_MAT] = 128, [PTO_VEC] = 128},
};

typedef struct {
    int64_t read, written, largest;
    uint8_t source, destination;
} Traffic;

static Traffic traffic_of(const Activity *activity)
{
    Traffic traffic = {0};
    for (size_t i = 0; i < activity->accesses.count; i++) {
        const pto_event *access = &activity->accesses.items[i];
        int64_t bytes = (int64_t)(access->length * access->count);
        traffic.largest = max_of(traffic.largest, bytes);
        if (access->kind != PTO_READ) {
            traffic.written += bytes;
            traffic.destination = access->space;
        } else if (access->space != PTO_SCALING) {
            traffic.read += bytes;
            traffic.source = traffic.source ? traffic.source : access->space;
        }
    }
    return traffic;
}

/* Each cycle has room for two loads or a load and a store, and there are two arithmetic units.
 * Where the model has not counted instructions, they follow from the bytes. */
static int64_t vector_cycles(const Activity *activity, Traffic traffic)
{
    int64_t loads = (int64_t)activity->work[PTO_VECTOR_LOADS];
    int64_t stores = (int64_t)activity->work[PTO_VECTOR_STORES];
    int64_t arithmetic = (int64_t)activity->work[PTO_VECTOR_CYCLES];
    if (!loads && !stores) {
        loads = divide_up(traffic.read, REGISTER_BYTES);
        stores = divide_up(traffic.written, REGISTER_BYTES);
        arithmetic =
            divide_up(traffic.largest, REGISTER_BYTES) * activity->task->op->register_cycles;
    }
    return SCOPE_CYCLES + max_of(divide_up(max_of(loads + stores, arithmetic), 2), stores) +
           MEMORY_BARRIER_CYCLES * (int64_t)activity->work[PTO_MEMORY_BARRIERS];
}

static int64_t transfer_cycles(Traffic traffic)
{
    int64_t rate = path_rates[traffic.source][traffic.destination];
    bool is_global = traffic.source == PTO_GM || traffic.destination == PTO_GM;
    return (is_global ? GLOBAL_START_CYCLES : 0) +
           divide_up(traffic.written, rate ? rate : OTHER_PATH_RATE);
}

int64_t estimate_cycles(const Activity *activity)
{
    Traffic traffic = traffic_of(activity);
    switch (activity->task->pipe) {
    case PTO_PIPE_S:
        return divide_up(traffic.read + traffic.written, sizeof(int32_t));
    case PTO_PIPE_V:
        return vector_cycles(activity, traffic);
    case PTO_PIPE_M:
        return PRODUCT_START_CYCLES + (int64_t)activity->work[PTO_MATRIX_CYCLES];
    default:
        return transfer_cycles(traffic);
    }
}
