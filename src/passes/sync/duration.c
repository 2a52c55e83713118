#include "passes/sync/duration.h"

#include "base/integer.h"

enum { LONGEST = 1 << 19, FRACTAL_BYTES = 512, FRACTAL_SIDE = 16 };

static int64_t bytes_of(const Footprint *footprint)
{
    return min_of(min_of(footprint->runs.width, INT32_MAX) *
                      min_of(footprint->runs.count, INT32_MAX),
                  INT32_MAX);
}

/* The matrix unit takes a cycle for each pair of fractals, and eight for 32-bit ones. */
static int64_t product_bytes(const Node *work)
{
    int64_t left = 0;
    int64_t columns = 1;
    for (size_t i = 0; i < work->footprint_count; i++) {
        const Footprint *footprint = work->footprints[i];
        const Type *type = footprint->operand->type;
        if (footprint->space == SPACE_LEFT)
            left = bytes_of(footprint) * (dtype_bytes(type->dtype) == 4 ? 8 : 1);
        else if (footprint->space == SPACE_RIGHT && type_is_tile(type))
            columns = divide_up(type->dims[AXIS_COL], FRACTAL_SIDE);
    }
    return left * columns;
}

/* The footprints of one operand are alternatives, and stand together. */
static int64_t operand_bytes(const Node *work)
{
    int64_t sum = 0;
    int64_t least = 0;
    for (size_t i = 0; i < work->footprint_count; i++) {
        const Footprint *footprint = work->footprints[i];
        int64_t bytes = bytes_of(footprint);
        if (!i || footprint->operand != work->footprints[i - 1]->operand)
            sum += bytes;
        least = bytes && (!least || bytes < least) ? bytes : least;
    }
    return work->pipe == PIPE_V ? sum : least;
}

/* Its source is the first operand, and its destination the last. */
static int64_t transfer_cycles(const Costs *costs, const Node *work)
{
    Space from = work->footprints[0]->space;
    Space to = work->footprints[work->footprint_count - 1]->space;
    return transfer_start(costs, from, to) + operand_bytes(work) / transfer_rate(costs, from, to);
}

static int64_t unbounded_cycles(const Costs *costs, const Node *work)
{
    switch (work->pipe) {
    case PIPE_S:
        return operand_bytes(work) / costs->scalar_rate;
    case PIPE_V:
        /* Two loads and a store take two cycles. */
        return costs->scope + 2 * operand_bytes(work) / (3 * (int64_t)costs->vector_step);
    case PIPE_M:
        return costs->product + product_bytes(work) / FRACTAL_BYTES;
    default:
        return transfer_cycles(costs, work);
    }
}

int32_t work_cycles(const Costs *costs, const Node *work)
{
    return (int32_t)min_of(unbounded_cycles(costs, work), LONGEST);
}
