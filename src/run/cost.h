/* How long a task keeps its pipe busy, by the target's costs. */
#ifndef PTOCC_RUN_COST_H
#define PTOCC_RUN_COST_H

#include "run/task.h"

int64_t estimate_cycles(const Costs *costs, const Activity *activity);

#endif
