#include "passes/sync/duration.h"

#include "base/integer.h"

enum { LONGEST = 1 << 19, FRACTAL_BYTES = 512, FRACTAL_SIDE = 16 };

/* The rates of docs/running.md. The vector pipe's is for all operands, and a transfer's for one. */
static const struct {
    int16_t start, bytes_per_cycle;
} rates[PIPE_COUNT] = {
    [PIPE_S] = {0, 4},      [PIPE_V] = {55, 384},    [PIPE_M] = {6, FRACTAL_BYTES},
    [PIPE_MTE1] = {0, 256}, [PIPE_MTE2] = {100, 72}, [PIPE_MTE3] = {100, 109},
    [PIPE_FIX] = {100, 41},
};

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

int32_t work_cycles(const Node *work)
{
    int64_t bytes = work->pipe == PIPE_M ? product_bytes(work) : operand_bytes(work);
    return (int32_t)min_of(rates[work->pipe].start + bytes / rates[work->pipe].bytes_per_cycle,
                           LONGEST);
}
