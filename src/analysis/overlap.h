/* Whether an op's outputs may overwrite an input before the op has read it. */
#ifndef PTOCC_ANALYSIS_OVERLAP_H
#define PTOCC_ANALYSIS_OVERLAP_H

#include "analysis/placement.h"

/* Back ends work through a tile in the order of its storage, and read each part before they write
 * its results. That is safe where an output never runs ahead of the input: if it has the same plain
 * layout, starts no later, and has no wider elements or pitch. Only ops that go element by element,
 * and reductions onto their own start, promise that order. False for any operand but a tile that is
 * only read. */
bool is_clobbered(Placements *placements, const Use *input);

#endif
