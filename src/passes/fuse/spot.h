/* The bytes of vec memory that one access covers, precisely enough to tell that two accesses are
 * the same elements and not only that they may meet. */
#ifndef PTOCC_PASSES_FUSE_SPOT_H
#define PTOCC_PASSES_FUSE_SPOT_H

#include "analysis/placement.h"

typedef struct {
    const Value *handle; /* a tile that starts where the access does, or NULL */
    const Value *root;   /* what `start` counts from; NULL for address 0 */
    bool anywhere;       /* nothing below is known */
    bool exact;          /* it begins at `start`, in lines of `width` that are `pitch` apart */
    int64_t start, end;
    int64_t pitch, width;
} Spot;

/* All the storage of a tile. */
Spot tile_spot(Placements *placements, const Value *tile);

/* The same, and its pitch in elements, or DYNAMIC. */
Spot pitched_spot(Placements *placements, const Value *tile, int64_t *pitch);

/* All that its op may touch through a tile operand. */
Spot operand_spot(Placements *placements, const Use *use);

/* The part of a tile's spot that starts `offset` bytes in, and has that many lines. */
Spot spot_part(Spot whole, Range offset, int64_t lines, int64_t width);

bool spots_overlap(const Spot *a, const Spot *b);
bool spots_start_together(const Spot *a, const Spot *b);

/* Whether it is every byte from `start` to `end`. */
bool spot_is_solid(const Spot *spot);

#endif
