/* Reads the event log of a run, of either back end, for `--check`, `--trace` and `--dump`. */
#ifndef PTOCC_RUN_OBSERVER_H
#define PTOCC_RUN_OBSERVER_H

#include "run/arguments.h"
#include "run/task.h"

typedef struct Observer Observer;

/* NULL, after a message, if the options don't suit the kernel. */
Observer *create_observer(Messages *messages, const RunOptions *options, const Sites *sites,
                          const ArgumentArray *arguments);

/* A byte for each site: whether the contents of what it writes are needed. */
const char *dumped_sites(const Observer *observer);

/* `attached` is what followed the event. */
void observe(Observer *observer, const pto_event *event, const char *attached);

/* After a run that ended well: writes the trace, and adds its figures to `out`. */
void finish_observing(Observer *observer, Text *out);

#endif
