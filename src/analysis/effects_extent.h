/* The bytes behind one operand, counted from where its handle points. Part of effects.h. */
#ifndef PTOCC_ANALYSIS_EFFECTS_EXTENT_H
#define PTOCC_ANALYSIS_EFFECTS_EXTENT_H

#include "analysis/effects.h"

typedef struct {
    Runs runs;          /* none if the op may reach all of the handle's allocation or memory */
    const Value *index; /* of the element at which they start; NULL for the first */
} Reach;

Reach operand_reach(Ranges *ranges, const Use *use, const Place *place);

/* Whether each run of the tile is written up to a whole block, as by DMA and for packed masks. */
bool fills_blocks(const Use *use);

#endif
