/* `run --trace`: when each task would run, in Chrome's trace format.
 *
 * A pipe runs its tasks one after another, all blocks start at once, and a sync op costs only its
 * waiting. The bound is the same schedule with, in the place of a core's sync ops, just the
 * conflicts between its tasks. */
#ifndef PTOCC_RUN_TIMELINE_H
#define PTOCC_RUN_TIMELINE_H

#include "run/task.h"

typedef struct Timeline Timeline;

Timeline *create_timeline(Arena *arena, const Sites *sites);

void time_task(Timeline *timeline, const Activity *activity, const ConflictArray *conflicts);

/* Takes every event that is no part of a task. */
void time_event(Timeline *timeline, Core *core, const pto_event *event);

/* Adds the figures to `summary`, and returns the trace. */
const Text *finish_timeline(Timeline *timeline, Text *summary);

#endif
