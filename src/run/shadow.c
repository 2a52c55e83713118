#include "run/shadow.h"

#include <string.h>

#include "base/integer.h"
#include "base/map.h"

/* A reader's earlier read of a byte is dropped if it is among the last few. */
enum { PAGE_BYTES = 4096, RECENT_READS = 8 };

typedef uint32_t HistoryId; /* 0: nothing has touched the byte */

typedef struct {
    const Task *task;
    const SiteOp *op;
    HistoryId older;
    HistoryId successor; /* what it last became; the same access need not be judged twice */
    uint8_t kind;
} History;

typedef struct {
    HistoryId bytes[PAGE_BYTES];
} Page;

typedef ARRAY(Page *) PageArray;

struct Shadow {
    Arena *arena;
    ARRAY(History) histories;
    Interner keys;
    Map memories; /* PageArrays, by space and owner */
    ARRAY(PageArray *) on_chip;
    PageArray spare;
    uint64_t last_key;
    PageArray *last_memory;
};

typedef struct {
    Shadow *shadow;
    History entry;
    const pto_event *event;
    ConflictArray *conflicts;
} Visit;

Shadow *create_shadow(Arena *arena)
{
    Shadow *shadow = NEW(arena, Shadow);
    shadow->arena = shadow->keys.arena = shadow->memories.arena = arena;
    ARRAY_PUSH(arena, &shadow->histories, (History){0});
    return shadow;
}

static PageArray *memory_of(Shadow *shadow, const pto_event *access)
{
    uint64_t key = (uint64_t)access->id << 8 | access->space;
    if (key == shadow->last_key)
        return shadow->last_memory;
    const void *interned = intern(&shadow->keys, &key, sizeof key);
    PageArray *memory = map_get(&shadow->memories, interned);
    if (!memory) {
        memory = NEW(shadow->arena, PageArray);
        map_put(&shadow->memories, interned, memory);
        if (access->space != PTO_GM)
            ARRAY_PUSH(shadow->arena, &shadow->on_chip, memory);
    }
    shadow->last_key = key;
    return shadow->last_memory = memory;
}

static Page *page_of(Shadow *shadow, PageArray *memory, size_t index)
{
    while (memory->count <= index)
        ARRAY_PUSH(shadow->arena, memory, NULL);
    if (!memory->items[index])
        memory->items[index] = shadow->spare.count ? shadow->spare.items[--shadow->spare.count]
                                                   : NEW(shadow->arena, Page);
    return memory->items[index];
}

void shadow_forget_cores(Shadow *shadow)
{
    for (; shadow->on_chip.count; shadow->on_chip.count--) {
        PageArray *memory = ARRAY_LAST(&shadow->on_chip);
        for (; memory->count; memory->count--)
            if (ARRAY_LAST(memory))
                ARRAY_PUSH(shadow->arena, &shadow->spare,
                           memset(ARRAY_LAST(memory), 0, sizeof(Page)));
    }
}

static HistoryId add_history(Shadow *shadow, History entry, HistoryId older)
{
    entry.older = older;
    entry.successor = 0;
    ARRAY_PUSH(shadow->arena, &shadow->histories, entry);
    return (HistoryId)shadow->histories.count - 1;
}

/* What follows a later access of a pipe also follows its earlier one of the same kind. */
static HistoryId without_like(Shadow *shadow, HistoryId id, const History *entry, int depth)
{
    if (!id || !depth)
        return id;
    History first = shadow->histories.items[id];
    if (first.kind == entry->kind && first.task->core == entry->task->core &&
        first.task->pipe == entry->task->pipe)
        return first.older;
    HistoryId rest = without_like(shadow, first.older, entry, depth - 1);
    return rest == first.older ? id : add_history(shadow, first, rest);
}

static bool is_same_access(const History *a, const History *b)
{
    return a->task == b->task && a->op == b->op && a->kind == b->kind;
}

/* What a run of bytes with one history becomes. */
static HistoryId advance(const Visit *visit, HistoryId id, uint64_t address, uint64_t length)
{
    Shadow *shadow = visit->shadow;
    const History *entry = &visit->entry, *histories = shadow->histories.items;
    if (is_same_access(&histories[id], entry))
        return id;
    if (is_same_access(&histories[histories[id].successor], entry))
        return histories[id].successor;
    for (const History *at = &histories[id]; at->task; at = &histories[at->older]) {
        if (at->task == entry->task || (at->kind == entry->kind && at->kind != PTO_WRITE))
            continue;
        Conflict conflict = {at->task, at->op, at->kind, *visit->event};
        conflict.later.address = address;
        conflict.later.length = length;
        ARRAY_PUSH(shadow->arena, visit->conflicts, conflict);
    }
    HistoryId kept = entry->kind == PTO_WRITE ? 0 : without_like(shadow, id, entry, RECENT_READS);
    HistoryId successor = add_history(shadow, *entry, kept);
    return shadow->histories.items[id].successor = successor;
}

static void visit_in_page(const Visit *visit, HistoryId *bytes, uint64_t address, size_t length)
{
    for (size_t start = 0, end; start < length; start = end) {
        /* Mostly all the rest are alike, and memcmp tells that fastest. */
        bool all_alike =
            !memcmp(bytes + start, bytes + start + 1, (length - start - 1) * sizeof *bytes);
        end = all_alike ? length : start + 1;
        while (end < length && bytes[end] == bytes[start])
            end++;
        bytes[start] = advance(visit, bytes[start], address + start, end - start);
        for (size_t filled = 1; filled < end - start; filled *= 2)
            memcpy(bytes + start + filled, bytes + start,
                   (size_t)min_of((int64_t)filled, (int64_t)(end - start - filled)) *
                       sizeof *bytes);
    }
}

void shadow_access(Shadow *shadow, const Task *task, const SiteOp *op, const pto_event *access,
                   ConflictArray *conflicts)
{
    Visit visit = {shadow, {task, op, .kind = access->kind}, access, conflicts};
    PageArray *memory = memory_of(shadow, access);
    bool is_dense = access->stride == (int64_t)access->length;
    uint64_t count = is_dense ? 1 : access->count;
    uint64_t length = is_dense ? access->length * access->count : access->length;
    for (uint64_t run = 0; run < count; run++) {
        uint64_t address = access->address + run * (uint64_t)access->stride;
        for (uint64_t end = address + length, part; address < end; address += part) {
            uint64_t offset = address % PAGE_BYTES;
            part = end - address < PAGE_BYTES - offset ? end - address : PAGE_BYTES - offset;
            Page *page = page_of(shadow, memory, address / PAGE_BYTES);
            visit_in_page(&visit, page->bytes + offset, address, part);
        }
    }
}
