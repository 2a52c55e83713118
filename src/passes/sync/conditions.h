/* What the conditions of an outline say about the trips of its loops, for the proof. */
#ifndef PTOCC_PASSES_SYNC_CONDITIONS_H
#define PTOCC_PASSES_SYNC_CONDITIONS_H

#include "passes/sync/outline.h"

enum { MOST_TRACKED_LOOPS = 8, LONGEST_PERIOD = 64, UNTRACKED = -1 };

/* A set of counts of trips. Bit n stands for n, and the highest also for any more. */
typedef uint8_t Counts;

enum { MANY = 7, ALL_COUNTS = UINT8_MAX };

/* How many trips of its loop may come before a trip, and after it. */
typedef struct {
    Counts before, after;
} Standing;

typedef struct {
    int period;  /* of all in the loop that repeats */
    int horizon; /* no condition tells counts apart from here on */
    int slot;    /* among the tracked loops around any node; or UNTRACKED */

    /* A condition of some branch that says whether the loop runs at all; or NULL. */
    const Value *guard;
    bool runs_if;

    /* The first of the loops directly before this one that a path can always skip, with it. */
    const Node *skips_from;
} LoopFacts;

/* What it says if a condition holds, and at index 1, if it fails. */
typedef struct Condition {
    bool is_impossible[2];
    Phases phases[2];
    const Op *loop;
    Standing standings[2];
    const Value *shared; /* its value, if something else depends on that too */

    const Op *joint; /* the `andi`, `ori` or `xori` of two others; or NULL */
    const struct Condition *parts[2];
} Condition;

typedef struct {
    LoopFacts **loops;          /* by order */
    const Condition **branches; /* the same; it holds in the first arm */
    Map loops_by_op;
} Conditions;

Conditions read_conditions(const Outline *outline);

#endif
