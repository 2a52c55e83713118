/* For each byte of memory: the task that last wrote it, and those that have read it since.
 *
 * A byte holds the number of a history. Histories are immutable lists and are shared, so an access
 * costs one look at each distinct history that it covers, and one store for each byte. */
#ifndef PTOCC_RUN_SHADOW_H
#define PTOCC_RUN_SHADOW_H

#include "run/task.h"

typedef struct Shadow Shadow;

Shadow *create_shadow(Arena *arena);

/* Records an access by this op of the task, and adds its conflicts with other tasks. */
void shadow_access(Shadow *shadow, const Task *task, const SiteOp *op, const pto_event *access,
                   ConflictArray *conflicts);

/* Forgets all on-chip memory, for when no core is left that has any. */
void shadow_forget_cores(Shadow *shadow);

#endif
