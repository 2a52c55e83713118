#include "run/clock.h"

#include <string.h>

#include "base/integer.h"

uint32_t clock_read(const Clock *clock, uint32_t core, unsigned pipe)
{
    uint32_t index = core - clock->first_core;
    return index < clock->core_count ? clock->finished[index][pipe] : 0;
}

static void cover(Arena *arena, Clock *clock, uint32_t first, uint32_t count)
{
    if (!clock->core_count)
        clock->first_core = first;
    int64_t low = min_of(first, clock->first_core);
    int64_t high = max_of(first + count, clock->first_core + clock->core_count);
    if (high - low == clock->core_count)
        return;
    Clock wider = {(uint32_t)low, (uint32_t)(high - low),
                   arena_allocate(arena, (size_t)(high - low), sizeof *clock->finished)};
    if (clock->core_count)
        memcpy(wider.finished + (clock->first_core - low), clock->finished,
               clock->core_count * sizeof *clock->finished);
    *clock = wider;
}

void clock_raise(Arena *arena, Clock *clock, uint32_t core, unsigned pipe, uint32_t finished)
{
    cover(arena, clock, core, 1);
    uint32_t *known = &clock->finished[core - clock->first_core][pipe];
    *known = finished > *known ? finished : *known;
}

void clock_join(Arena *arena, Clock *clock, const Clock *other)
{
    if (!other->core_count)
        return;
    cover(arena, clock, other->first_core, other->core_count);
    for (uint32_t core = 0; core < other->core_count; core++) {
        uint32_t *known = clock->finished[other->first_core - clock->first_core + core];
        for (int pipe = 0; pipe < PIPES; pipe++)
            if (other->finished[core][pipe] > known[pipe])
                known[pipe] = other->finished[core][pipe];
    }
}

void clock_clear(Clock *clock)
{
    if (clock->core_count)
        memset(clock->finished, 0, clock->core_count * sizeof *clock->finished);
}
