/* The footprints of an outline by memory and pipe, so that work finds what it may conflict with. */
#ifndef PTOCC_PASSES_SYNC_LOOKUP_H
#define PTOCC_PASSES_SYNC_LOOKUP_H

#include "analysis/effects.h"

typedef struct Node Node;
typedef struct Outline Outline;
typedef struct Storage Storage;

/* The work of each pipe is numbered from 1. Both arms of a branch go on from the same numbers, and
 * what follows from the higher, so along any path within one trip the stamps of a pipe rise. */
typedef int32_t Stamp;

/* With only the arena of `storages` set, it is empty. */
typedef struct {
    Map storages;
    Storage *spaces[SPACE_COUNT];
} FootprintIndex;

/* All footprints are announced first, and then added in the order of their work. */
void expect_footprint(FootprintIndex *index, const Footprint *footprint);
void index_footprint(FootprintIndex *index, const Node *work, const Footprint *footprint);

/* Finds the footprints of one pipe that may meet `footprint`, where at least one of the two writes.
 * Those of one storage and kind of access come latest first. */
typedef struct Lookup {
    const Footprint *footprint;
    Pipe pipe;
    uint32_t from, to; /* the orders to look at; `to` is past them, and `visit` may raise `from` */
    Stamp above;       /* only higher stamps count; `visit` may raise it */
    void (*visit)(struct Lookup *lookup, const Node *work, const Footprint *found);
} Lookup;

void look_up(const Outline *outline, Lookup *lookup);

#endif
