#include "base/map.h"

#include <string.h>

struct MapEntry {
    const void *key;
    void *value;
};

struct Interned {
    uint32_t hash, length;
    uint64_t bytes[];
};

enum { FIRST_CAPACITY = 16 };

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

static void grow_interner(Interner *interner)
{
    Interner old = *interner;
    interner->capacity = old.capacity ? 4 * old.capacity : FIRST_CAPACITY;
    interner->slots = NEW_ARRAY(interner->arena, Interned *, interner->capacity);
    size_t mask = interner->capacity - 1;
    for (size_t i = 0; i < old.capacity; i++) {
        if (!old.slots[i])
            continue;
        size_t at = old.slots[i]->hash & mask;
        while (interner->slots[at])
            at = (at + 1) & mask;
        interner->slots[at] = old.slots[i];
    }
}

const void *intern(Interner *interner, const void *bytes, size_t length)
{
    if (4 * interner->count >= 3 * interner->capacity)
        grow_interner(interner);
    uint32_t hash = hash_bytes(bytes, length);
    size_t mask = interner->capacity - 1;
    size_t at = hash & mask;
    for (; interner->slots[at]; at = (at + 1) & mask) {
        const Interned *known = interner->slots[at];
        if (known->hash == hash && known->length == length && !memcmp(known->bytes, bytes, length))
            return known->bytes;
    }
    size_t note_size = interner->note_size;
    char *note = arena_allocate(interner->arena, 1, note_size + sizeof(Interned) + length + 1);
    Interned *added = (void *)(note + note_size);
    added->hash = hash;
    added->length = (uint32_t)length;
    memcpy(added->bytes, bytes, length);
    interner->slots[at] = added;
    interner->count++;
    return added->bytes;
}

void *intern_note(const Interner *interner, const void *interned)
{
    return (char *)interned - offsetof(Interned, bytes) - interner->note_size;
}
