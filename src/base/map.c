#include "base/map.h"

#include <string.h>

struct MapEntry {
    const void *key;
    void *value;
};

struct Interned {
    size_t length;
    uint64_t bytes[];
};

enum { FIRST_CAPACITY = 16 };

/* Generated names count up: `%t10`, `%t11`. Keys that differ only in their last byte get
 * neighbouring slots, and so share a cache line; a search steps over such a run. */
enum { PROBE_STEP = 11 };

static MapEntry *find_entry(const Map *map, const void *key)
{
    size_t mask = map->capacity - 1;
    size_t at = (size_t)hash_word((uintptr_t)key) & mask;
    while (map->entries[at].key && map->entries[at].key != key)
        at = (at + 1) & mask;
    return &map->entries[at];
}

void *map_get(const Map *map, const void *key)
{
    return map->capacity ? find_entry(map, key)->value : NULL;
}

static void grow_map(Map *map)
{
    Map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
    map->entries = NEW_ARRAY(map->arena, MapEntry, map->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].key)
            *find_entry(map, old.entries[i].key) = old.entries[i];
}

void map_put(Map *map, const void *key, void *value)
{
    if (4 * map->count >= 3 * map->capacity)
        grow_map(map);
    MapEntry *entry = find_entry(map, key);
    map->count += !entry->key;
    *entry = (MapEntry){key, value};
}

OUT_OF_LINE static void grow_interner(Interner *interner)
{
    Interner old = *interner;
    interner->capacity = old.capacity ? 4 * old.capacity : FIRST_CAPACITY;
    interner->hashes = NEW_ARRAY(interner->arena, uint32_t, interner->capacity);
    interner->slots = arena_take(interner->arena, interner->capacity, sizeof(Interned *));
    size_t mask = interner->capacity - 1;
    for (size_t i = 0; i < old.capacity; i++) {
        if (!old.hashes[i])
            continue;
        size_t at = old.hashes[i] & mask;
        while (interner->hashes[at])
            at = (at + PROBE_STEP) & mask;
        interner->hashes[at] = old.hashes[i];
        interner->slots[at] = old.slots[i];
    }
}

static inline uint32_t nonzero_hash(const unsigned char *bytes, size_t length)
{
    uint32_t hash = length ? hash_bytes(bytes, length - 1) + bytes[length - 1] : 0;
    return hash | UINT32_C(1) << 31;
}

/* The slot with these bytes, or else the free one where they belong. */
static inline size_t find_slot(const Interner *interner, const void *bytes, size_t length,
                               uint32_t hash)
{
    size_t mask = interner->capacity - 1;
    size_t at = hash & mask;
    while (interner->hashes[at] &&
           (interner->hashes[at] != hash || interner->slots[at]->length != length ||
            memcmp(interner->slots[at]->bytes, bytes, length) != 0))
        at = (at + PROBE_STEP) & mask;
    return at;
}

const void *intern(Interner *interner, const void *bytes, size_t length)
{
    if (4 * interner->count >= 3 * interner->capacity)
        grow_interner(interner);
    uint32_t hash = nonzero_hash(bytes, length);
    size_t at = find_slot(interner, bytes, length, hash);
    if (interner->hashes[at])
        return interner->slots[at]->bytes;
    size_t note_size = interner->note_size;
    char *note = arena_allocate(interner->arena, 1, note_size + sizeof(Interned) + length + 1);
    Interned *added = (void *)(note + note_size);
    added->length = length;
    memcpy(added->bytes, bytes, length);
    interner->hashes[at] = hash;
    interner->slots[at] = added;
    interner->count++;
    return added->bytes;
}

const void *intern_recent(Interner *interner, const void *bytes, size_t length)
{
    enum { MOST_KEPT = 700 };
    if (interner->count == MOST_KEPT) {
        memset(interner->hashes, 0, interner->capacity * sizeof *interner->hashes);
        interner->count = 0;
    }
    return intern(interner, bytes, length);
}

void *intern_note(const Interner *interner, const void *interned)
{
    return (char *)interned - offsetof(Interned, bytes) - interner->note_size;
}

void *note_for(Interner *interner, const void *bytes, size_t length)
{
    return intern_note(interner, intern(interner, bytes, length));
}

void *find_note(const Interner *interner, const void *bytes, size_t length)
{
    if (!interner->count)
        return NULL;
    size_t at = find_slot(interner, bytes, length, nonzero_hash(bytes, length));
    return interner->hashes[at] ? intern_note(interner, interner->slots[at]->bytes) : NULL;
}
