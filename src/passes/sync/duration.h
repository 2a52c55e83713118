/* About how long work keeps its pipe busy. It only decides which waits may be merged, so a wrong
 * figure can cost overlap but never order. */
#ifndef PTOCC_PASSES_SYNC_DURATION_H
#define PTOCC_PASSES_SYNC_DURATION_H

#include "passes/sync/outline.h"

/* Below a million, so that sums of them stay far from overflow. */
int32_t work_cycles(const Costs *costs, const Node *work);

#endif
