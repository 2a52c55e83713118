/* Hands out the flags of one loop, or of the function, as a walk over its body asks for them.
 *
 * It keeps sets and waits alternating on every path: what one arm of a branch does to a flag that
 * is up outside, the other does too. It knows stamps, and nothing of memory. */
#ifndef PTOCC_PASSES_SYNC_FLAGS_H
#define PTOCC_PASSES_SYNC_FLAGS_H

#include "passes/sync/knowledge.h"

typedef struct {
    Flag *flag;
    Token token;
} Held;

typedef ARRAY(Held) HeldArray;

/* A branch that the walk is in. */
typedef struct Fork {
    struct Fork *outer;
    const Node *branch;
    int arm;
    HeldArray taken[2]; /* tokens from before the branch that each arm has waited for */
    HeldArray left;     /* those that the first arm set and left up */
} Fork;

typedef struct {
    Plan *plan;
    const Block *body;
    Flag *flags;
    Fork *fork;
    HeldArray leaving;          /* what is up at the end of the body, during the second walk */
    PipeSet at_end[PIPE_COUNT]; /* by source, the targets that wait for all of it at the end */
    bool looks_further;         /* some conflict lies more than one trip back */
    Flag *lanes[PIPE_COUNT][PIPE_COUNT][EVENT_COUNT];
} Level;

/* Whether the two have a flag at all. */
bool has_flags(const Plan *plan, Pipe from, Pipe to);

void add_barrier(Plan *plan, const Node *gap, Pipe pipe);

/* Makes `to` wait in the gap for work earlier in the same trip. Returns what the wait covers. */
Stamp wait_for(Level *level, const Node *gap, Pipe from, Pipe to, Need need);

/* The same for work inside an inner loop in which `from` is idle: a set and a wait, side by side.
 */
void wait_in_place(Plan *plan, const Node *loop, const Node *gap, Pipe from, Pipe to);

/* The node of the body itself that holds this one. */
const Node *outermost(const Level *level, const Node *node);

/* Gives the flags of an inner loop their places, once each carried one knows its need. */
void adopt_flags(Level *level, const Node *loop);

/* A walk calls these three at a branch. The waits that the last adds are in `taken`: afterwards it
 * lists, for each arm, what was added at its end. */
void enter_first_arm(Level *level, Fork *fork, const Node *branch);
void enter_second_arm(Level *level);
void leave_arms(Level *level);

/* The second walk over a loop finds what each trip needs of earlier ones. */
void start_carrying(Level *level);

/* A new wait in the gap for an earlier trip; NULL if no flag is free from the start until then. */
Flag *carry_flag(Level *level, const Node *gap, Pipe from, Pipe to, Need need);

/* Adds the sets of the carried flags, or for the function, the waits for what is still up. */
void close_level(Level *level);

/* In place of all the above, for a loop that only adds trips to the one inside it. */
void repeat_flags(Plan *plan, const Node *loop);

#endif
