/* A host model of C310 (Ascend 950), as `ptocc --emit=model` prints it.
 *
 * It executes the text that `ptocc --emit=c310` writes for the vendor's compiler, and rejects what
 * the machine is documented to reject. Compile that text as C11 with -DPTOCC_HOST_MODEL, once with
 * -D__DAV_VEC__ and once with -D__DAV_CUBE__ for the kinds of core that it uses, and call
 * pto_kernel_NAME. */
#ifndef C310_MODEL_H
#define C310_MODEL_H

#include "runtime/model/fixpipe.h"
#include "runtime/model/gathers.h"
#include "runtime/model/masks.h"
#include "runtime/model/rearrange.h"
#include "runtime/model/reductions.h"
#include "runtime/model/sort.h"
#include "runtime/model/spelling.h"
#include "runtime/model/sync.h"
#include "runtime/model/unaligned.h"

/* A kernel has an empty body on a kind of core that it does not use. */
#if defined(__GNUC__)
#pragma GCC diagnostic ignored "-Wunused-parameter"
#endif

/* Only kernels whose cores wait for one another need more than ISO C. */
#if defined(C310_THREADS)
#include "runtime/threads.h"
#endif

#endif
