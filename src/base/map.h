/* Hash tables in an arena. Neither can be iterated, so no output depends on a hash or address. */
#ifndef PTOCC_BASE_MAP_H
#define PTOCC_BASE_MAP_H

#include <stdint.h>

#include "base/arena.h"

static inline uint64_t hash_word(uint64_t word)
{
    word *= UINT64_C(0x9E3779B97F4A7C15);
    return word ^ word >> 32;
}

typedef struct MapEntry MapEntry;

/* From pointers to pointers. A map with only `arena` set is empty. */
typedef struct {
    Arena *arena;
    MapEntry *entries;
    size_t count, capacity;
} Map;

/* NULL for a key that was never put. */
void *map_get(const Map *map, const void *key);
void map_put(Map *map, const void *key, void *value);

typedef struct Interned Interned;

/* A set of byte strings. An interner with only `arena` set is empty. */
typedef struct {
    Arena *arena;
    Interned **slots;
    size_t count, capacity;
} Interner;

/* The one copy of these bytes: equal bytes give equal pointers. It is followed by a zero byte
 * and aligned as arena memory is, so it serves for names and for padding-free records alike. */
const void *intern(Interner *interner, const void *bytes, size_t length);

#endif
