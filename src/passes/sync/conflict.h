/* Finds the latest conflict of some work with one pipe, of those that it does not know to be over.
 */
#ifndef PTOCC_PASSES_SYNC_CONFLICT_H
#define PTOCC_PASSES_SYNC_CONFLICT_H

#include "passes/sync/knowledge.h"

/* Work that looks back within `body`: from `place` on the same trip, or with none, to the trips
 * before. */
typedef struct {
    const Outline *outline;
    const Block *body;
    const Trip *trip;
    const Node *work, *place;
    const Knowledge *known;
} Viewpoint;

typedef struct {
    const Node *source; /* NULL if there is none */
    Stamp latest;
    bool reaches_further; /* some conflict lies more than one trip back */
    bool looks_further;   /* the same, counting those that are known to be over */
} Conflict;

Conflict latest_conflict(const Viewpoint *view, Pipe from);

#endif
