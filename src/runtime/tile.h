/* All that the C reference may call. An emitted file carries only what it uses of this.
 *
 * No name here starts with pto_kernel_, pto_cube_, pto_vector_ or pto_type_: those are for the
 * emitted code. */
#ifndef PTO_TILE_H
#define PTO_TILE_H

#include "runtime/threads.h"
#include "runtime/tile_indexed.h"
#include "runtime/tile_matmul.h"
#include "runtime/tile_print.h"
#include "runtime/tile_quantise.h"
#include "runtime/tile_rings.h"
#include "runtime/tile_sort.h"
#include "runtime/tile_vector.h"

#endif
