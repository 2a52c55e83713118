#include "run/cost.h"

#include "base/integer.h"

/* The log numbers memories as the compiler does, and goes on with those of the MX scales. */
static Space space_of(const pto_event *access)
{
    return (Space)min_of(access->space, SPACE_SCALING);
}

typedef struct {
    int64_t read, written, largest;
    Space source, destination;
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
            traffic.destination = space_of(access);
        } else if (access->space != PTO_SCALING) {
            traffic.read += bytes;
            traffic.source = traffic.source ? traffic.source : space_of(access);
        }
    }
    return traffic;
}

/* Each cycle has room for two loads or a load and a store, and there are two arithmetic units.
 * Where the model has not counted instructions, they follow from the bytes. */
static int64_t vector_cycles(const Costs *costs, const Activity *activity, Traffic traffic)
{
    int64_t loads = (int64_t)activity->work[PTO_VECTOR_LOADS];
    int64_t stores = (int64_t)activity->work[PTO_VECTOR_STORES];
    int64_t arithmetic = (int64_t)activity->work[PTO_VECTOR_CYCLES];
    if (!loads && !stores) {
        loads = divide_up(traffic.read, costs->vector_step);
        stores = divide_up(traffic.written, costs->vector_step);
        arithmetic =
            divide_up(traffic.largest, costs->vector_step) * activity->task->op->register_cycles;
    }
    return costs->scope + max_of(divide_up(max_of(loads + stores, arithmetic), 2), stores) +
           costs->memory_barrier * (int64_t)activity->work[PTO_MEMORY_BARRIERS];
}

int64_t estimate_cycles(const Costs *costs, const Activity *activity)
{
    Traffic traffic = traffic_of(activity);
    switch (activity->task->pipe) {
    case PTO_PIPE_S:
        return divide_up(traffic.read + traffic.written, costs->scalar_rate);
    case PTO_PIPE_V:
        return vector_cycles(costs, activity, traffic);
    case PTO_PIPE_M:
        return costs->product + (int64_t)activity->work[PTO_MATRIX_CYCLES];
    default:
        return transfer_start(costs, traffic.source, traffic.destination) +
               divide_up(traffic.written,
                         transfer_rate(costs, traffic.source, traffic.destination));
    }
}
