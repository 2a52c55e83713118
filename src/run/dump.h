/* `run --dump`: prints a tile each time that an op writes it. The elements come from the bytes
 * that the op wrote, so both back ends need no more than their event log. */
#ifndef PTOCC_RUN_DUMP_H
#define PTOCC_RUN_DUMP_H

#include "run/run.h"
#include "run/task.h"

typedef struct Dumper Dumper;

/* NULL, after a message, if no op writes a tile of one of these names. */
Dumper *create_dumper(Messages *messages, const Sites *sites, Words names);

bool is_dumped(const Dumper *dumper, const SiteOp *op);

/* Takes a PTO_CONTENTS event, which follows the accesses of its task. */
void dump_contents(Dumper *dumper, const Activity *activity, const pto_event *event,
                   const char *contents);

/* Prints what is gathered. One op may write its tile in several tasks, so `next`, the op of the
 * next task or NULL, tells whether more may come. */
void flush_dumps(Dumper *dumper, const SiteOp *next);

#endif
