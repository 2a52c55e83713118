/* `run --check`: happens-before over the event log.
 *
 * Two tasks that conflict must be ordered by flags, barriers, buffer ids or signals, unless their
 * pipe keeps its own order. The sets and waits of a flag alternate in program order, and so do the
 * gets and releases of a buffer id. */
#ifndef PTOCC_RUN_CHECKER_H
#define PTOCC_RUN_CHECKER_H

#include "run/arguments.h"
#include "run/task.h"

typedef struct Checker Checker;

Checker *create_checker(Messages *messages, const Sites *sites, const ArgumentArray *arguments);

/* Gives the task its place on its pipe. */
void check_task(Checker *checker, Task *task, const ConflictArray *conflicts);

/* Takes every event that is no part of a task. */
void check_event(Checker *checker, Core *core, const pto_event *event);

#endif
