/* Arenas own all of the library's memory. Allocation never returns NULL: an arena that cannot
 * grow jumps to its heap's `out_of_memory`, and releasing the arenas still frees everything. */
#ifndef PTOCC_BASE_ARENA_H
#define PTOCC_BASE_ARENA_H

#include <setjmp.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* For the rare path of a much-called function, whose usual path then needs no frame. */
#ifdef __GNUC__
#define OUT_OF_LINE __attribute__((noinline))
#else
#define OUT_OF_LINE
#endif

typedef struct ArenaChunk ArenaChunk;

/* Where arenas get their chunks. */
typedef struct {
    void *(*allocate)(void *user, size_t size); /* NULL: malloc and free */
    void (*release)(void *user, void *block);
    void *user;
    ArenaChunk *spare; /* left by a rewind; fresh pages cost more than most passes do */
    jmp_buf out_of_memory;
} Heap;

/* An arena with only `heap` set is empty. */
typedef struct {
    Heap *heap;
    ArenaChunk *chunk;
    char *next;  /* the unused rest of `chunk` */
    size_t room; /* its size */
} Arena;

typedef struct {
    ArenaChunk *chunk;
    size_t room;
} ArenaMark;

enum { ARENA_ALIGNMENT = 8 };

static inline size_t aligned_size(size_t bytes)
{
    return (bytes + ARENA_ALIGNMENT - 1) / ARENA_ALIGNMENT * ARENA_ALIGNMENT;
}

/* The general case of `arena_take`. */
void *arena_take_any(Arena *arena, size_t count, size_t size);

/* Memory for `count` items, aligned for pointers, 64-bit integers and doubles. */
static inline void *arena_take(Arena *arena, size_t count, size_t size)
{
    const size_t cannot_overflow = 1 << 15;
    size_t bytes = aligned_size(count * size);
    if ((count | size) >= cannot_overflow || bytes >= arena->room)
        return arena_take_any(arena, count, size);
    void *block = arena->next;
    arena->next += bytes;
    arena->room -= bytes;
    return block;
}

/* The same, zeroed. */
static inline void *arena_allocate(Arena *arena, size_t count, size_t size)
{
    return memset(arena_take(arena, count, size), 0, aligned_size(count * size));
}

#define NEW(arena, T) ((T *)arena_allocate(arena, 1, sizeof(T)))
#define NEW_ARRAY(arena, T, count) ((T *)arena_allocate(arena, count, sizeof(T)))

/* Without the zeroing, for what is written before it is read. */
#define TAKE(arena, T, count) ((T *)arena_take(arena, count, sizeof(T)))

/* A copy of `length` bytes, followed by a zero byte. */
char *arena_copy(Arena *arena, const void *bytes, size_t length);

/* Rewinding frees all that was allocated since the mark, for any arena of the heap to use again.
 * Releasing gives back the arena's chunks, and the heap's spare ones. */
ArenaMark arena_mark(const Arena *arena);
void arena_rewind(Arena *arena, ArenaMark mark);
void arena_empty(Arena *arena);
void arena_release(Arena *arena);

/* Asks for memory that will soon be read, which need not exist. */
static inline void fetch_lines(uintptr_t address, uintptr_t count)
{
#ifdef __GNUC__
    enum { LINE = 64 };
    for (uintptr_t line = 0; line < count; line++)
        __builtin_prefetch((const void *)(address + line * LINE));
#else
    (void)address, (void)count;
#endif
}

/* For a walk in the order of allocation: asks for what was allocated somewhat later. */
static inline void fetch_ahead(const void *current)
{
    enum { DISTANCE = 2048, LINES = 6 };
    if (current)
        fetch_lines((uintptr_t)current + DISTANCE, LINES);
}

/* For a walk over a list of things that lie far apart: asks for the one that many items on. */
enum { ITEMS_AHEAD = 8 };
static inline void fetch_item(const void *item)
{
    if (item)
        fetch_lines((uintptr_t)item, 4);
}

/* A zeroed array is empty. A push may move its items, so hold indices across one. */
#define ARRAY(T)                \
    struct {                    \
        T *items;               \
        size_t count, capacity; \
    }

#define ARRAY_RESERVE(arena, array, wanted)                                                      \
    ((void)((wanted) > (array)->capacity                                                         \
                ? (array)->items = arena_grow(arena, (array)->items, &(array)->capacity, wanted, \
                                              sizeof *(array)->items)                            \
                : NULL))

/* The item is evaluated before the count changes, and must not itself push to the array. */
#define ARRAY_PUSH(arena, array, ...)                 \
    (ARRAY_RESERVE(arena, array, (array)->count + 1), \
     (array)->items[(array)->count] = (__VA_ARGS__), (void)(array)->count++)

/* Items that this adds are zeroed. */
#define ARRAY_RESIZE(arena, array, wanted)                                                    \
    (ARRAY_RESERVE(arena, array, wanted),                                                     \
     (wanted) > (array)->count ? memset((array)->items + (array)->count, 0,                   \
                                        ((wanted) - (array)->count) * sizeof *(array)->items) \
                               : NULL,                                                        \
     (void)((array)->count = (wanted)))

#define ARRAY_LAST(array) ((array)->items[(array)->count - 1])

/* A copy of `items` with room for at least `wanted`. The added room is not zeroed, so that pages
 * which are never filled are never touched. */
void *arena_grow(Arena *arena, const void *items, size_t *capacity, size_t wanted, size_t size);

#endif
