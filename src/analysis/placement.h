/* Where a tile handle, a pointer or a view may point. Needs immutable handles, so `handles` has
 * run.
 *
 * Answers are worked out on demand and kept, as those of Ranges are. */
#ifndef PTOCC_ANALYSIS_PLACEMENT_H
#define PTOCC_ANALYSIS_PLACEMENT_H

#include "analysis/range.h"

/* One possibility: a byte offset from a root. */
typedef struct {
    /* The result of an allocation, of a pop or of `talloc_*`, or a parameter. NULL for an address
     * made from an integer: `offset` is then from the start of the space. */
    const Value *root;
    Range offset;
    const Affine *affine; /* see place_sum; NULL too where `offset` is one number */
    int64_t pitch;        /* of a tile, as tile_offset takes it; DYNAMIC if it is not known */
} Place;

/* A handle that control flow chooses has several places, no two with the same root, pitch and
 * offset. It is `unknown` if it may point anywhere in its space. */
typedef struct {
    const Place *items;
    size_t count;
    bool unknown;
} Places;

/* With only the first two set, it knows nothing yet. Uses the arena of `ranges`. */
typedef struct {
    const Target *target;
    Ranges *ranges;
    ARRAY(struct PlacementFacts *) facts; /* by value id */
} Placements;

Places places_of(Placements *placements, const Value *handle);

/* The same. The place of an allocation, as most tiles are, goes to `own` and is not kept. */
Places places_of_tile(Placements *placements, const Value *tile, Place *own);

/* The tile of which this is a window or another reading, a few steps back at most; or itself. */
const Value *whole_tile(const Value *tile);

/* Where the tile lies, if that whole one lies at `start`. */
Place place_within(const Placements *placements, const Value *tile, const Value *whole,
                   Place start);

/* The offset exactly, in values as they are at the handle. False if it is not known. */
bool place_sum(const Place *place, Affine *sum);

/* The address of an allocation in its on-chip memory. False if it has none yet, or the root is no
 * allocation: for a pop, see rings.h. */
bool root_address(Ranges *ranges, const Value *root, Range *address);

/* The bytes from a tile's first element to the end of its last, with this pitch. */
int64_t tile_span(const Type *tile, int64_t pitch);

/* The `make_tensor_view` that gives a view its strides; NULL if it is chosen at run time, or is a
 * parameter or the slot of a ring. */
const Op *view_maker(const Value *view);

#endif
