#include "syntax/slices.h"

#include <string.h>

struct SliceEntry {
    const char *text; /* NULL: free */
    uint32_t length, hash;
    void *value;
};

enum { FIRST_CAPACITY = 32 };

void *slices_get(const SliceMap *map, Slice key)
{
    if (!map->count)
        return NULL;
    uint32_t hash = hash_bytes(key.text, key.length);
    size_t mask = map->capacity - 1;
    for (size_t at = hash & mask; map->entries[at].text; at = (at + 1) & mask) {
        const SliceEntry *entry = &map->entries[at];
        if (entry->hash == hash && entry->length == key.length &&
            !memcmp(entry->text, key.text, key.length))
            return entry->value;
    }
    return NULL;
}

static void place(SliceMap *map, SliceEntry entry)
{
    size_t mask = map->capacity - 1;
    size_t at = entry.hash & mask;
    while (map->entries[at].text)
        at = (at + 1) & mask;
    map->entries[at] = entry;
}

static void grow(SliceMap *map)
{
    SliceMap old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
    map->entries = NEW_ARRAY(map->arena, SliceEntry, map->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].text)
            place(map, old.entries[i]);
}

void slices_put(SliceMap *map, Slice key, void *value)
{
    if (4 * map->count >= 3 * map->capacity)
        grow(map);
    place(map,
          (SliceEntry){key.text, (uint32_t)key.length, hash_bytes(key.text, key.length), value});
    map->count++;
}
