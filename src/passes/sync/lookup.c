#include "passes/sync/lookup.h"

#include "base/integer.h"
#include "passes/sync/outline.h"

/* Entry i, from 1, also sums up the entries back to i - lowest_bit(i), as in a Fenwick tree, so
 * that a lookup leaps over what lies elsewhere or is too old. */
typedef struct {
    const Footprint *footprint;
    int64_t begin, end;
    Stamp latest;
    uint32_t order;
} Entry;

typedef struct {
    Entry *items;
    uint32_t count, capacity;
    uint32_t finger; /* where the last lookup began; the next is mostly near */
} Entries;

/* The first storage of a space has the footprints that name none. */
struct Storage {
    Storage *next;
    Entries entries[PIPE_COUNT][2]; /* reads, and writes */
};

static size_t lowest_bit(size_t n)
{
    return n & (~n + 1);
}

static Storage *storage_of(FootprintIndex *index, const Footprint *footprint)
{
    Arena *arena = index->storages.arena;
    Storage **first = &index->spaces[footprint->space];
    if (!*first)
        *first = NEW(arena, Storage);
    if (!footprint->storage)
        return *first;
    Storage *storage = map_get(&index->storages, footprint->storage);
    if (!storage) {
        storage = NEW(arena, Storage);
        storage->next = (*first)->next;
        (*first)->next = storage;
        map_put(&index->storages, footprint->storage, storage);
    }
    return storage;
}

static Entries *entries_of(FootprintIndex *index, const Footprint *footprint)
{
    return &storage_of(index, footprint)->entries[footprint->pipe][footprint_writes(footprint)];
}

void expect_footprint(FootprintIndex *index, const Footprint *footprint)
{
    entries_of(index, footprint)->capacity++;
}

void index_footprint(FootprintIndex *index, const Node *work, const Footprint *footprint)
{
    Entries *entries = entries_of(index, footprint);
    if (!entries->items)
        entries->items = NEW_ARRAY(index->storages.arena, Entry, entries->capacity);
    Entry entry = {footprint, footprint->begin, footprint->end, work_stamp(work), work->order};
    size_t own = entries->count + 1;
    for (size_t i = own - 1; i > own - lowest_bit(own); i -= lowest_bit(i)) {
        const Entry *part = &entries->items[i - 1];
        entry.begin = min_of(entry.begin, part->begin);
        entry.end = max_of(entry.end, part->end);
        entry.latest = (Stamp)max_of(entry.latest, part->latest);
    }
    entries->items[entries->count++] = entry;
}

static size_t count_before(Entries *entries, uint32_t order)
{
    size_t low = entries->finger;
    size_t high = low;
    for (size_t step = 1; low && entries->items[low - 1].order >= order; step *= 2)
        low -= step < low ? step : low;
    for (size_t step = 1; high < entries->count && entries->items[high].order < order; step *= 2)
        high = high + step < entries->count ? high + step : entries->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (entries->items[middle].order < order)
            low = middle + 1;
        else
            high = middle;
    }
    return entries->finger = (uint32_t)low;
}

static void look_in_entries(const Outline *outline, Entries *entries, Lookup *lookup)
{
    const Footprint *wanted = lookup->footprint;
    for (size_t i = count_before(entries, lookup->to);
         i && entries->items[i - 1].order >= lookup->from;) {
        const Entry *entry = &entries->items[i - 1];
        if (entry->latest <= lookup->above || entry->end <= wanted->begin ||
            wanted->end <= entry->begin) {
            i -= lowest_bit(i);
            continue;
        }
        const Node *work = outline->nodes.items[entry->order];
        if (footprints_may_meet(entry->footprint, wanted) && work_stamp(work) > lookup->above)
            lookup->visit(lookup, work, entry->footprint);
        i--;
    }
}

static inline void look_in_storage(const Outline *outline, Storage *storage, Lookup *lookup)
{
    Entries *entries = storage->entries[lookup->pipe];
    if (entries[true].count)
        look_in_entries(outline, &entries[true], lookup);
    if (entries[false].count && footprint_writes(lookup->footprint))
        look_in_entries(outline, &entries[false], lookup);
}

void look_up(const Outline *outline, Lookup *lookup)
{
    const Footprint *wanted = lookup->footprint;
    Storage *first = outline->index.spaces[wanted->space];
    if (wanted->storage)
        look_in_storage(outline, map_get(&outline->index.storages, wanted->storage), lookup);
    for (Storage *storage = first; storage; storage = wanted->is_anywhere ? storage->next : NULL)
        look_in_storage(outline, storage, lookup);
}
