/* How much stack a kernel takes on the host. */
#include "base/integer.h"
#include "emit/emitter.h"
#include "ir/draft.h"

/* An upper bound: without optimisation, every value has a place of its own. */
static int64_t frame_bytes(const Op *function)
{
    enum { PER_OP = 512 };
    int64_t bytes = 0;
    for (const Op *op = function; op; op = op_next_in(function, op)) {
        const Type *array = op->kind == OP_DECLARE_ARRAY ? op->results[0]->type : NULL;
        bytes += PER_OP * (1 + (int64_t)packed_op_count(op)) +
                 (array ? view_elements(array) * dtype_bytes(array->dtype) : 0);
    }
    return bytes;
}

int64_t large_frame_bytes(const Kernel *kernel)
{
    enum { MIB = 1 << 20, ORDINARY = 4 * MIB };
    int64_t bytes = max_of(frame_bytes(kernel->cube), frame_bytes(kernel->vector));
    return bytes > ORDINARY ? divide_up(bytes, MIB) * MIB : 0;
}
