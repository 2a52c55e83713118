/* The sync that is to be added to an outline, before it becomes ops. It stands in gaps, and a gap
 * is named by the node that follows it. */
#ifndef PTOCC_PASSES_SYNC_PLAN_H
#define PTOCC_PASSES_SYNC_PLAN_H

#include "passes/sync/prove.h"

/* Below any stamp, even after it is moved back by some trips. */
#define NO_STAMP (INT32_MIN / 2)

/* In place of a stamp: whatever the flag covered when the trip began. */
#define INCOMING (NO_STAMP - 1)

/* Work that something must wait for. */
typedef struct {
    Stamp stamp;
    Stamp nearest; /* what a new set would cover: all of a loop, if the work lies in one */
    Stamp heard;   /* the work of the waiting pipe that is known to be over by then */
} Need;

#define NO_NEED ((Need){NO_STAMP, NO_STAMP, NO_STAMP})

/* A flag that is up: it was set after all work up to `stamp`, and no wait has taken it yet. */
typedef struct {
    bool is_up;
    bool may_be_stale; /* the set lies in a loop that may not have run */
    Stamp stamp;
    uint32_t since; /* the order of a gap in the block that has the set, or all of its arms */
} Token;

/* One of the flags of a pair of pipes, as one loop uses it. Each loop numbers its own, and the loop
 * around it decides which of its flags they are. Those of the function are the machine's. */
typedef struct Flag {
    struct Flag *next, *outer;
    uint8_t from, to; /* pipes */
    uint8_t lane;

    bool is_used, is_shared;      /* at all, and by more than one wait of a path */
    bool is_carried;              /* up between two trips, and so before and after its loop */
    uint32_t first_use, last_use; /* orders of gaps */
    Stamp lowered;                /* the first work of `to` after its last wait */

    /* Of a carried flag. */
    Need need;      /* of its first wait: from the trip before, and later from before the loop */
    int32_t starts; /* the cycle at which the work behind that wait starts, on the second trip */
    Stamp entry;    /* what it covers before the loop */
    Token token;    /* where the walk is; in the end, after the loop */

    /* A branch with one arm that holds the wait and all the work that it needs. The flag may then
     * stay up on trips that skip the arm, and covers the last trip that took it. */
    const Node *bypassed;

    const struct Turns *turns; /* NULL unless it reaches back more than one trip */
} Flag;

/* Running further ahead than this gains nothing. */
enum { MOST_TURNS = 4 };

/* Across more than one trip, flags take turns: trip n waits for and sets flags[n % count]. */
typedef struct Turns {
    Flag *flags[MOST_TURNS];
    int count;
} Turns;

typedef struct Sync {
    struct Sync *next;
    Flag *flag;
    Stamp stamp;  /* of a wait: what it is sure to wait for */
    uint8_t kind; /* a SyncKind */
    uint8_t pipe; /* of a barrier */
} Sync;

typedef struct {
    const Outline *outline;
    Arena *arena;
    uint8_t ids[PIPE_COUNT][PIPE_COUNT]; /* by source and target, a bit for each that is free */
    Sync **gaps;                         /* by order */
    Flag **flags;                        /* of each loop, by its order */
} Plan;

/* Orders every conflict of the outline; with `unordered`, which is by order, only those. */
Plan plan_flags(const Outline *outline, const Unordered *unordered);

#endif
