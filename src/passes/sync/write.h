/* Turns decisions into sync ops. */
#ifndef PTOCC_PASSES_SYNC_WRITE_H
#define PTOCC_PASSES_SYNC_WRITE_H

#include "ir/builder.h"
#include "passes/sync/plan.h"

/* With `turns`, the id is computed from the trip of that loop. */
typedef struct {
    SyncKind kind;
    Pipe pipe, target;
    int64_t id;
    const Cycle *turns;
} SyncOp;

typedef struct {
    const Outline *outline;
    Map computed; /* from a loop to the ids that are computed at the start of its body */
    struct Example *examples[PIPE_ALL + 1]; /* by pipe, an op for each list of attributes */
} SyncWriter;

static inline SyncWriter sync_writer(const Outline *outline)
{
    return (SyncWriter){outline, .computed.arena = outline->effects->arena};
}

/* In a mixed function the op runs on the outline's core alone. */
void write_sync(SyncWriter *writer, Builder *at, SyncOp sync);

void write_plan(Plan *plan);

/* Brackets the work that conflicts across pipes, in global memory or on the chip, with get_buf and
 * rls_buf. With `unordered`, only where that lists a conflict. */
void write_buffer_ids(const Outline *outline, const Unordered *unordered, bool is_global);

#endif
