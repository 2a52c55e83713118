/* Vector clocks: for each pipe of each core, how many of its tasks are known to have finished. A
 * clock stores only the range of cores that it has heard of, which is mostly one block. */
#ifndef PTOCC_RUN_CLOCK_H
#define PTOCC_RUN_CLOCK_H

#include "run/task.h"

/* A zeroed clock knows nothing. */
typedef struct {
    uint32_t first_core, core_count;
    uint32_t (*finished)[PIPES];
} Clock;

uint32_t clock_read(const Clock *clock, uint32_t core, unsigned pipe);
void clock_raise(Arena *arena, Clock *clock, uint32_t core, unsigned pipe, uint32_t finished);
void clock_join(Arena *arena, Clock *clock, const Clock *other);
void clock_clear(Clock *clock);

#endif
