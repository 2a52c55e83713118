#include "base/arena.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct ArenaChunk {
    ArenaChunk *older;
    size_t size;
    size_t held; /* by this chunk and the older ones */
    max_align_t bytes[];
};

enum { ALIGNMENT = 8, SMALL_CHUNK = 32 << 10, SMALL_ARENA = 1 << 20, LARGE_CHUNK = 4 << 20 };

/* A small compilation pays for each page that it is given, and a large one for each chunk. */
static void add_chunk(Arena *arena, size_t needed)
{
    Heap *heap = arena->heap;
    size_t held = arena->chunk ? arena->chunk->held : 0;
    size_t total = held < SMALL_ARENA   ? SMALL_CHUNK
                   : held < LARGE_CHUNK ? 8 * SMALL_CHUNK
                                        : LARGE_CHUNK;
    if (total < sizeof(ArenaChunk) + needed)
        total = sizeof(ArenaChunk) + needed;
    ArenaChunk *chunk = heap->allocate ? heap->allocate(heap->user, total) : malloc(total);
    if (!chunk)
        longjmp(heap->out_of_memory, 1);
    chunk->older = arena->chunk;
    chunk->size = total - sizeof(ArenaChunk);
    chunk->held = held + total;
    arena->chunk = chunk;
    arena->used = 0;
}

static inline void *take(Arena *arena, size_t count, size_t size)
{
    const size_t harmless = (size_t)1 << (4 * sizeof(size_t) - 1);
    if ((count | size) >= harmless && count && size > SIZE_MAX / 4 / count)
        longjmp(arena->heap->out_of_memory, 1);
    size_t bytes = (count * size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (!arena->chunk || bytes > arena->chunk->size - arena->used)
        add_chunk(arena, bytes);
    void *block = (char *)arena->chunk->bytes + arena->used;
    arena->used += bytes;
    return block;
}

void *arena_allocate(Arena *arena, size_t count, size_t size)
{
    void *block = take(arena, count, size);
    return memset(block, 0, count * size);
}

char *arena_copy(Arena *arena, const void *bytes, size_t length)
{
    char *copy = take(arena, length + 1, 1);
    if (length)
        memcpy(copy, bytes, length);
    copy[length] = '\0';
    return copy;
}

void *arena_grow(Arena *arena, const void *items, size_t *capacity, size_t wanted, size_t size)
{
    size_t larger = *capacity ? 2 * *capacity : 4;
    if (larger < wanted)
        larger = wanted;
    void *copy = take(arena, larger, size);
    if (*capacity)
        memcpy(copy, items, *capacity * size);
    *capacity = larger;
    return copy;
}

ArenaMark arena_mark(const Arena *arena)
{
    return (ArenaMark){arena->chunk, arena->used};
}

static void drop_chunk(Arena *arena)
{
    ArenaChunk *chunk = arena->chunk;
    arena->chunk = chunk->older;
    if (arena->heap->allocate)
        arena->heap->release(arena->heap->user, chunk);
    else
        free(chunk);
}

void arena_rewind(Arena *arena, ArenaMark mark)
{
    /* The oldest chunk stays, so that the next pass reuses pages that are already mapped. */
    while (arena->chunk != mark.chunk && arena->chunk->older)
        drop_chunk(arena);
    arena->used = mark.used;
}

void arena_release(Arena *arena)
{
    while (arena->chunk)
        drop_chunk(arena);
    arena->used = 0;
}
