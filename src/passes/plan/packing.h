/* Packs the lifetimes of one memory: rectangles of time and bytes that must not overlap. */
#ifndef PTOCC_PASSES_PLAN_PACKING_H
#define PTOCC_PASSES_PLAN_PACKING_H

#include "passes/plan/lifetimes.h"

typedef struct {
    int64_t peak;     /* the most bytes that are live at once, after alignment */
    uint32_t peak_at; /* the first position at which they are */
    int64_t end;      /* of the highest tile that the compiler placed; `peak` if that overflows */
} Packing;

/* The peak if every tile had bytes of its own, whatever its address. */
int64_t peak_of_tiles(Context *ctx, const Lifetimes *lifetimes, Space space);

/* Gives an address to each lifetime of the space that needs one. They fit if `end` is within the
 * memory's usable size. */
Packing pack_space(Context *ctx, Lifetimes *lifetimes, Space space);

#endif
