/* The C reference: one self-contained C11 file in which each kernel is a function
 * `int pto_kernel_NAME(parameters..., const pto_launch *)`. */
#ifndef PTOCC_EMIT_EMIT_H
#define PTOCC_EMIT_EMIT_H

#include "analysis/kernels.h"

/* What `ptocc run` adds to the text of one kernel. */
typedef struct {
    bool log_events;
    OpArray sites; /* filled in: the op of each site that an event names, or NULL */
} Harness;

/* For a module that `plan` has placed. With a harness there is one kernel, and the file also
 * defines `int pto_invoke(void *const *arguments, const pto_launch *)`. `out` and the sites
 * outlast the scratch arena, if `out` has another. */
bool emit_reference(Context *ctx, const Kernel *kernels, size_t count, Harness *harness, Text *out);

#endif
