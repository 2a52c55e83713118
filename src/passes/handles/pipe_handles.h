/* Pipe ops that name their pipe by a handle, in the forms that name it by an id. */
#ifndef PTOCC_PASSES_HANDLES_PIPE_HANDLES_H
#define PTOCC_PASSES_HANDLES_PIPE_HANDLES_H

#include "ir/ir.h"

/* Afterwards no pipe handle is left. A `tpop` or `talloc` stays without one, as the mark that its
 * operand is rebound to the result of the op before it. */
bool replace_pipe_handles(Context *ctx, Op *function);

#endif
