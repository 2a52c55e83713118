/* All that the C reference may call. An emitted file carries only what it uses of this.
 *
 * No name here starts with pto_kernel_, pto_cube_, pto_vector_ or pto_type_: those are for the
 * emitted code. */
#ifndef PTO_TILE_H
#define PTO_TILE_H

#include "runtime/threads.h"
#include "runtime/tile_indexed.h"
#include "runtime/tile_matmul.h"
#include "runtime/tile_quantise.h"
#include "runtime/tile_rings.h"
#include "runtime/tile_vector.h"

/* A kernel's own code is mostly calls, which take far longer to optimise than to run. */
#if defined(__clang__)
#define PTO_UNOPTIMISED __attribute__((optnone))
#elif defined(__GNUC__) && !defined(__TINYC__)
#define PTO_UNOPTIMISED __attribute__((optimize("O0")))
#else
#define PTO_UNOPTIMISED
#endif

#endif
