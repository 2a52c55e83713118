/* The bytes behind one operand, counted from where its handle points. Part of effects.h. */
#ifndef PTOCC_ANALYSIS_EFFECTS_EXTENT_H
#define PTOCC_ANALYSIS_EFFECTS_EXTENT_H

#include "analysis/effects.h"

typedef struct {
    Runs runs;          /* none if the op may reach all of the handle's allocation or memory */
    const Value *index; /* of the element at which they start; NULL for the first */
} Reach;

Reach operand_reach(Ranges *ranges, const Use *use, const Place *place);

/* How far an op goes past the rows of a tile, which matters where that is a window. */
typedef enum {
    REACHES_ROWS,
    REACHES_BLOCKS, /* it writes each up to a whole block, as DMA and packed masks do */
    REACHES_GAPS,   /* it goes by storage offsets, which count what lies between the rows */
    REACHES_OFFSET, /* it is given one such offset, which may also lie behind the last */
} TileReach;

TileReach tile_reach(const Use *use);

#endif
