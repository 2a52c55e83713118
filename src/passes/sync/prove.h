/* Proves the sync of an outline as it is written, for every trip count and branch. It knows nothing
 * of how sync is inserted. */
#ifndef PTOCC_PASSES_SYNC_PROVE_H
#define PTOCC_PASSES_SYNC_PROVE_H

#include "passes/sync/outline.h"

/* The pipes with a conflict that is not shown to finish before some work: on the same trips of the
 * loops around both, and on earlier trips. */
typedef struct {
    PipeSet forward, carried;
} Unordered;

/* By order. Work that could rely on the order of earlier work is not listed for that one's fault.
 */
const Unordered *find_unordered(const Outline *outline);

/* These two report what they cannot prove. */
bool prove_order(const Outline *outline);
bool prove_pairing(const Outline *outline);

#endif
