/* The C310 back end: CCE source of bare intrinsics, which the host model executes too. */
#ifndef PTOCC_EMIT_C310_H
#define PTOCC_EMIT_C310_H

#include "emit/emit.h"

/* For a lowered module, and kernels that were found before lowering. With a harness there is one
 * kernel, and the text is a C program that carries the host model and defines `pto_invoke`. Without
 * one, the start of a long text goes to the sink, and `out` keeps the rest. */
bool emit_c310(Context *ctx, const Kernel *kernels, size_t count, Harness *harness, Text *out,
               Sink sink);

/* For each kernel, `extern "C" void pto_launch_NAME(parameters..., uint32_t blocks, void *stream)`.
 * Built by the vendor's compiler, and linked with the text of `emit_c310`. */
bool emit_launcher(Context *ctx, const Kernel *kernels, size_t count, Text *out);

#endif
