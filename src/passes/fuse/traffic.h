/* The accesses of a function to vec memory in the order of the text, and what follows from them:
 * whether anything reads what a step wrote, and whether a group of ops still fits the memory. */
#ifndef PTOCC_PASSES_FUSE_TRAFFIC_H
#define PTOCC_PASSES_FUSE_TRAFFIC_H

#include "passes/fuse/nest.h"

typedef struct {
    Spot spot;
    Access access;
    const Use *use;
} Touch;

/* An op that touches vec memory, one that nothing may cross, or a region of such an op. */
typedef struct {
    Op *op;           /* NULL for a region */
    const Step *step; /* being large, it is kept only directly after another vector op */
    bool fits_scope, is_boundary, is_loop;
    Pipe pipe;            /* if it touches anything */
    uint32_t parent, end; /* those inside it are the ones after it, up to `end` */
    Touch *touches;
    uint32_t touch_count;
    uint64_t roots;          /* a bit for each root that it touches; several share one */
    const Spot *overwritten; /* bytes that it is sure to replace, or NULL */
    int64_t live_bytes;      /* of tiles that `plan` will place */
    int64_t born_bytes;      /* of all such tiles that it or an earlier one is the first to touch */
} Visit;

typedef struct {
    uint32_t first, last; /* visits; 0 for none */
} Interval;

typedef struct {
    const Interval *touched;
    int64_t unplaced_bytes;
} TouchedRoot;

typedef struct {
    Arena *arena;
    Placements *placements;
    uint32_t *visit_of; /* by op id; 0 for none */
    Interval *touched;  /* by the id of a root */

    ARRAY(Visit) visits; /* the first is the function */
    ARRAY(TouchedRoot) roots;
    Interval anywhere;   /* the visits that may touch any byte */
    int64_t fixed_bytes; /* up to the end of the last tile with an address */
} Traffic;

/* It serves, in turn, any function as it is now. */
Traffic traffic_for(Context *ctx, Placements *placements);

/* The ops of a group count as if they stood in its place. */
void trace_traffic(Traffic *traffic, Op *function);

/* Whether the two can't change places. */
bool touches_conflict(const Visit *a, const Visit *b);
static inline bool visits_conflict(const Visit *a, const Visit *b)
{
    return a->roots & b->roots && touches_conflict(a, b);
}

/* Whether the output of this step may be read from memory. */
bool is_read_later(const Traffic *traffic, const Nest *nest, int index);

/* The first op that may read these bytes after the visit, or at which a long search gives up. NULL
 * if they are overwritten before, or never read. */
const Visit *find_reader(const Traffic *traffic, const Visit *writer, Spot bytes);

/* The bytes that need no memory, now that the nest knows which steps are stored. */
int64_t bytes_saved(const Traffic *traffic, const Nest *nest);

/* Whether memory is likely to last if all tiles of these ops and those between are live at once. */
bool fits_at_once(const Traffic *traffic, const Op *first, const Op *last, int64_t saved);

#endif
