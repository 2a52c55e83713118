/* Follows every path backwards from a node of an outline, and leaves out those that cannot run: a
 * path keeps to the parity of its trips, to what it has assumed of the first and last few, and
 * to one truth for each condition. */
#ifndef PTOCC_PASSES_SYNC_PATHS_H
#define PTOCC_PASSES_SYNC_PATHS_H

#include "passes/sync/conditions.h"

enum { MOST_CONDITIONS = 8, MOST_COUNTED_TRIPS = 8 };

/* Which trips of a loop the path may be on. */
typedef struct {
    uint64_t phases; /* a bit for each trip of the loop's period */
    Standing standing;
} Trips;

/* What a path has shown to be over before the node at which it started. More bits are better. */
typedef struct {
    PipeSet drained;              /* all their work so far */
    PipeSet held;                 /* all that they have waited for so far */
    uint64_t flags[PIPE_COUNT];   /* by source, a byte for each target: what the next set carries */
    uint32_t buffers[PIPE_COUNT]; /* by the pipe that gets them: their releases */
} Gains;

typedef struct {
    Trips trips[MOST_TRACKED_LOOPS];
    const Value *conditions[MOST_CONDITIONS];
    uint8_t truths;

    /* The outermost loop around the start that the path has gone round, and how often. */
    const Node *carrier;
    int distance; /* MOST_COUNTED_TRIPS stands for that or more, and 1 for any that do not count */

    Gains gains;
} Path;

typedef struct Paths Paths;

typedef struct Traveller {
    /* Paths count the trips that they go back as far as they move this; NULL for no carrier. */
    const Footprint *counted;
    bool has_stopped; /* set to end all paths */

    /* For each node that a path meets; false ends the path. `id` is that of a sync
     * node on this path, or -1 if there is no telling. */
    bool (*meet)(struct Traveller *traveller, Path *path, const Node *node, int id);
    /* The last node between two orders at which a path could fare worse than one that goes by; or
     * NULL. Without this function, that may be any. */
    const Node *(*last_danger)(struct Traveller *traveller, uint32_t from, uint32_t to);
    void (*arrive)(struct Traveller *traveller); /* at the start of the function; may be NULL */
} Traveller;

Paths *prepare_paths(const Outline *outline);

/* A path is dropped where one that was no better has been since the last call of this. */
void forget_paths(Paths *paths);

/* From just before the node, on the trips that `phases` names. Paths that are stopped leave no
 * trace. */
void follow_paths(Paths *paths, Traveller *traveller, const Node *start, Phases phases);

bool path_allows(const Paths *paths, const Path *path, Phases phases);

#endif
