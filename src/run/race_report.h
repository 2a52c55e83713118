/* Says which two ops race, for which bytes, and what would order them. */
#ifndef PTOCC_RUN_RACE_REPORT_H
#define PTOCC_RUN_RACE_REPORT_H

#include "run/arguments.h"
#include "run/task.h"

void report_race(Messages *messages, const Sites *sites, const ArgumentArray *arguments,
                 const Task *later, const Conflict *conflict);

#endif
