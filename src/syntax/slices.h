/* A hash table whose keys are slices of the source. An `Interner` and a `Map` together would do its
 * job with two searches for each token, and a copy of each name and spelling. */
#ifndef PTOCC_SYNTAX_SLICES_H
#define PTOCC_SYNTAX_SLICES_H

#include "base/map.h"

typedef struct {
    const char *text;
    size_t length;
} Slice;

typedef struct SliceEntry SliceEntry;

/* With only `arena` set, it is empty. */
typedef struct {
    Arena *arena;
    SliceEntry *entries;
    size_t count, capacity;
} SliceMap;

/* NULL for a key that was never put. */
void *slices_get(const SliceMap *map, Slice key);

/* The key must be new, and its bytes must outlast the map. */
void slices_put(SliceMap *map, Slice key, void *value);

#endif
