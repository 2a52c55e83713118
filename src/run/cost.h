/* How long a task keeps its pipe busy on C310. These are estimates from published rates, and
 * nothing here was measured on a device. */
#ifndef PTOCC_RUN_COST_H
#define PTOCC_RUN_COST_H

#include "run/task.h"

int64_t estimate_cycles(const Activity *activity);

#endif
