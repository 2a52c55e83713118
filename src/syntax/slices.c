#include "syntax/slices.h"

#include <string.h>

struct SliceEntry {
    const char *text; /* NULL: free */
    uint32_t length, hash;
    void *value;
};

enum { FIRST_CAPACITY = 32 };

/* The entry with this key, or else the free one where it belongs. */
static inline SliceEntry *find_entry(const SliceMap *map, Slice key, uint32_t hash)
{
    for (size_t at = hash;; at++) {
        SliceEntry *entry = &map->entries[at & (map->capacity - 1)];
        if (!entry->text || (entry->hash == hash && entry->length == key.length &&
                             !memcmp(entry->text, key.text, key.length)))
            return entry;
    }
}

void *slices_get(const SliceMap *map, Slice key)
{
    return map->count ? find_entry(map, key, hash_bytes(key.text, key.length))->value : NULL;
}

static void grow(SliceMap *map)
{
    SliceMap old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
    map->entries = NEW_ARRAY(map->arena, SliceEntry, map->capacity);
    for (size_t i = 0; i < old.capacity; i++) {
        SliceEntry entry = old.entries[i];
        if (entry.text)
            *find_entry(map, (Slice){entry.text, entry.length}, entry.hash) = entry;
    }
}

void slices_put(SliceMap *map, Slice key, void *value)
{
    if (4 * map->count >= 3 * map->capacity)
        grow(map);
    uint32_t hash = hash_bytes(key.text, key.length);
    *find_entry(map, key, hash) = (SliceEntry){key.text, (uint32_t)key.length, hash, value};
    map->count++;
}
