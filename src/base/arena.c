#include "base/arena.h"

#include <stdint.h>
#include <stdlib.h>

struct ArenaChunk {
    ArenaChunk *older;
    size_t size;
    size_t held; /* by this chunk and the older ones */
    max_align_t bytes[];
};

enum { SMALL_CHUNK = 32 << 10, SMALL_ARENA = 1 << 20, LARGE_CHUNK = 4 << 20 };

static ArenaChunk *take_spare(Heap *heap, size_t needed)
{
    ArenaChunk **link = &heap->spare;
    while (*link && (*link)->size < needed)
        link = &(*link)->older;
    ArenaChunk *chunk = *link;
    if (chunk)
        *link = chunk->older;
    return chunk;
}

/* A small compilation pays for each page that it is given, and a large one for each chunk. */
static ArenaChunk *new_chunk(Heap *heap, size_t held, size_t needed)
{
    size_t total = held < SMALL_ARENA   ? SMALL_CHUNK
                   : held < LARGE_CHUNK ? 8 * SMALL_CHUNK
                                        : LARGE_CHUNK;
    if (total < sizeof(ArenaChunk) + needed)
        total = sizeof(ArenaChunk) + needed;
    ArenaChunk *chunk = heap->allocate ? heap->allocate(heap->user, total) : malloc(total);
    if (!chunk)
        longjmp(heap->out_of_memory, 1);
    chunk->size = total - sizeof(ArenaChunk);
    return chunk;
}

static void set_room(Arena *arena, size_t room)
{
    arena->room = room;
    arena->next = arena->chunk ? (char *)arena->chunk->bytes + arena->chunk->size - room : NULL;
}

static void add_chunk(Arena *arena, size_t needed)
{
    size_t held = arena->chunk ? arena->chunk->held : 0;
    ArenaChunk *chunk = take_spare(arena->heap, needed);
    if (!chunk)
        chunk = new_chunk(arena->heap, held, needed);
    chunk->older = arena->chunk;
    chunk->held = held + chunk->size;
    arena->chunk = chunk;
    set_room(arena, chunk->size);
}

void *arena_take_any(Arena *arena, size_t count, size_t size)
{
    const size_t harmless = (size_t)1 << (4 * sizeof(size_t) - 1);
    if ((count | size) >= harmless && count && size > SIZE_MAX / 4 / count)
        longjmp(arena->heap->out_of_memory, 1);
    size_t bytes = aligned_size(count * size);
    if (!arena->chunk || bytes > arena->room)
        add_chunk(arena, bytes);
    void *block = arena->next;
    arena->next += bytes;
    arena->room -= bytes;
    return block;
}

char *arena_copy(Arena *arena, const void *bytes, size_t length)
{
    char *copy = arena_take(arena, length + 1, 1);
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
    void *copy = arena_take(arena, larger, size);
    if (*capacity)
        memcpy(copy, items, *capacity * size);
    *capacity = larger;
    return copy;
}

ArenaMark arena_mark(const Arena *arena)
{
    return (ArenaMark){arena->chunk, arena->room};
}

void arena_rewind(Arena *arena, ArenaMark mark)
{
    while (arena->chunk != mark.chunk) {
        ArenaChunk *chunk = arena->chunk;
        arena->chunk = chunk->older;
        chunk->older = arena->heap->spare;
        arena->heap->spare = chunk;
    }
    set_room(arena, mark.room);
}

void arena_empty(Arena *arena)
{
    arena_rewind(arena, (ArenaMark){0});
}

void arena_release(Arena *arena)
{
    Heap *heap = arena->heap;
    arena_empty(arena);
    for (ArenaChunk *chunk; (chunk = take_spare(heap, 0)) != NULL;) {
        if (heap->allocate)
            heap->release(heap->user, chunk);
        else
            free(chunk);
    }
}
