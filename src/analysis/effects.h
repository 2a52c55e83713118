/* The bytes that each op may read or write, and whether those of two ops can meet. Needs `handles`.
 *
 * Every answer errs on the side of more bytes. Distinct pointer parameters are taken not to
 * overlap, and an allocation without an address is a storage of its own. */
#ifndef PTOCC_ANALYSIS_EFFECTS_H
#define PTOCC_ANALYSIS_EFFECTS_H

#include "analysis/period.h"
#include "analysis/placement.h"
#include "analysis/rings.h"

/* A signal moves no data. It stands for what another core does to the bytes, and its own pipe
 * keeps its order with it. */
typedef enum {
    TOUCH_DATA,
    TOUCH_SLOT,    /* takes or gives back the slot of a ring */
    TOUCH_RELEASE, /* tells another core of earlier accesses, so only those come before it */
    TOUCH_ACQUIRE, /* waits for another core, so only later accesses come after it */
} Touch;

/* `count` runs of `width` bytes, `stride` apart. */
typedef struct {
    int64_t width, stride, count;
} Runs;

typedef struct {
    const Value *operand; /* NULL for a signal */
    const Value *storage; /* a parameter, or an allocation without an address; else NULL */
    int64_t begin, end;   /* around all that any execution touches; addresses if no storage */

    /* The runs start at base + offset. Without an offset, they may lie anywhere in [begin, end). */
    const Affine *offset;
    int64_t base;
    Runs runs;

    Phases phases; /* the trips on which these bytes are touched at all */
    Space space;
    Access access;
    Pipe pipe;
    Touch touch;
    bool is_anywhere; /* in any storage of the space */
    bool accumulates; /* the accumulator of a product so large that the next one need not wait */
} Footprint;

/* Ops that use a tile in the same way share its footprints. */
typedef struct {
    const Footprint *const *items;
    size_t count;
} Footprints;

typedef struct {
    Context *ctx;
    Arena *arena;
    Ranges ranges;
    Placements placements;
    const Op *function; /* whose rings these are */
    RingArray rings;
    Map tiles; /* from a handle to the ways in which it has been used */
    ARRAY(const Footprint *) found;
} Effects;

/* Serves all functions of a module. It must stay where it is. */
void effects_init(Effects *effects, Context *ctx, Arena *arena);

/* Whether the op, with all that its region holds, is one piece of work of the vector pipe. */
bool op_is_vector_group(const Op *op);

/* The trips on which each arm of an `scf.if` runs, of those on which the op does. */
void arm_phases(Effects *effects, const Op *branch, Phases phases, Phases arms[2]);

/* For an op that runs only on these trips. Control flow has none; those of a vector group are its
 * members'. */
Footprints op_footprints(Effects *effects, const Op *op, Phases phases);

static inline bool footprint_writes(const Footprint *footprint)
{
    return footprint->access != ACCESS_READ;
}

/* Whether the machine leaves the two unordered, and their order matters if they share a byte. */
bool footprints_need_order(const Target *target, const Footprint *earlier, const Footprint *later);

/* Whether they may share a byte, in any two executions. */
bool footprints_may_meet(const Footprint *a, const Footprint *b);

/* Whether they may share a byte on the same trip of every loop around both. */
bool footprints_overlap(Effects *effects, const Footprint *a, const Footprint *b);

/* For two footprints within `loop`: the least number of its trips, among `distances` (1 or more),
 * after which the later may share a byte with the earlier. 0 if it never does. */
int64_t trips_to_overlap(Effects *effects, const Footprint *earlier, const Footprint *later,
                         const Op *loop, Range distances);

/* Whether every execution has the same footprint, and it is all of [begin, end). */
bool footprint_is_fixed(const Footprint *footprint);

#endif
