/* Hash tables in an arena. Neither can be iterated, so no output depends on a hash or address. */
#ifndef PTOCC_BASE_MAP_H
#define PTOCC_BASE_MAP_H

#include <stdint.h>
#include <string.h>

#include "base/arena.h"

static inline uint64_t hash_word(uint64_t word)
{
    word *= UINT64_C(0x9E3779B97F4A7C15);
    return word ^ word >> 32;
}

static inline uint32_t hash_bytes(const void *start, size_t length)
{
    const unsigned char *bytes = start;
    uint64_t hash = length;
    uint64_t word = 0;
    for (; length > sizeof word; bytes += sizeof word, length -= sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = hash_word(hash ^ word);
    }
    /* The last bytes are read as parts that may overlap. */
    if (length >= sizeof(uint32_t)) {
        uint32_t first, last;
        memcpy(&first, bytes, sizeof first);
        memcpy(&last, bytes + length - sizeof last, sizeof last);
        word = (uint64_t)first << 32 | last;
    } else if (length) {
        word = (uint64_t)bytes[0] << 16 | (uint64_t)bytes[length / 2] << 8 | bytes[length - 1];
    }
    return (uint32_t)hash_word(hash_word(hash ^ word));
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
    size_t note_size; /* see `intern_note` */
    uint32_t *hashes; /* 0: free. They stand apart, so that a search reads little else. */
    Interned **slots;
    size_t count, capacity;
} Interner;

/* The one copy of these bytes: equal bytes give equal pointers. It is followed by a zero byte
 * and aligned as arena memory is, so it serves for names and for padding-free records alike. */
const void *intern(Interner *interner, const void *bytes, size_t length);

/* A copy that only recent equal bytes share, so that the table stays in the cache. */
const void *intern_recent(Interner *interner, const void *bytes, size_t length);

/* The caller's own `note_size` bytes that go with an interned string. They start as zeros. */
void *intern_note(const Interner *interner, const void *interned);

/* The note that goes with these bytes. If they are new, the first interns them, and the second
 * gives NULL. */
void *note_for(Interner *interner, const void *bytes, size_t length);
void *find_note(const Interner *interner, const void *bytes, size_t length);

#endif
