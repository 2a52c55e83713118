/* What one core runs of a function, without the scalar code: ops that touch memory, the sync that
 * is already there, and the control flow around them. It holds facts and draws no conclusions, so
 * both the inserter and the prover start from it. */
#ifndef PTOCC_PASSES_SYNC_OUTLINE_H
#define PTOCC_PASSES_SYNC_OUTLINE_H

#include "analysis/effects.h"

/* The work of each pipe is numbered from 1. Both arms of a branch go on from the same numbers, and
 * what follows from the higher, so along any path within one trip the stamps of a pipe rise. */
typedef int32_t Stamp;

typedef struct {
    Stamp of[PIPE_COUNT];
} Clock;

/* An `scf.while` is a loop whose body ends in a branch: the first arm is its second region, and
 * the other, which is empty, is the way out. If its first region is only scalar code, the body is
 * simply the second. */
typedef enum { NODE_WORK, NODE_SYNC, NODE_BRANCH, NODE_LOOP, NODE_END } NodeKind;

typedef enum { SYNC_SET, SYNC_WAIT, SYNC_GET, SYNC_RELEASE, SYNC_BARRIER } SyncKind;

/* The ops of a kind, with a constant and with a computed id, and their attributes. */
typedef struct {
    OpKind fixed, computed;
    AttributeKey pipe, id;
} SyncForm;

extern const SyncForm sync_forms[];

/* A sync op of the text. */
typedef struct {
    SyncKind kind;
    Pipe pipe, target;  /* a flag has both */
    bool is_passive;    /* a get_buf that does not wait, or its rls_buf */
    uint32_t ids;       /* a bit for each that it may have */
    const Cycle *turns; /* NULL unless the id repeats with the trips of a loop */
} Written;

typedef struct Node Node;

typedef struct {
    Node *owner; /* NULL for the function's body */
    Node *first, *end;
    Region *region;                  /* NULL for the way out of an `scf.while` */
    int64_t least_trips, most_trips; /* of a loop's body */
} Block;

struct Node {
    NodeKind kind;
    Pipe pipe; /* of work */
    Op *op;    /* NULL for the end of a block */
    Block *block;
    Node *previous, *next;
    uint32_t order; /* in the text; the nodes inside come before `next` */
    Clock before;   /* the stamps given out so far */
    Footprints footprints;
    const Written *sync;
    Block *blocks; /* two arms, or one body */
};

typedef struct Storage Storage;

typedef struct {
    Effects *effects;
    Op *function;
    Cores core;
    bool is_mixed; /* the function also runs on the other kind of core */
    bool has_sync;
    PipeSet busy; /* those with any work */
    Block body;
    ARRAY(Node *) nodes; /* by order */
    Map steering; /* a set: the loops whose index, or values of whose body, move a footprint */
    Map storages;
    Storage *spaces[SPACE_COUNT];
} Outline;

Outline *outline_function(Effects *effects, Op *function, Cores core);

/* How many trips may lie between two, from `least` on. */
static inline Range trip_distances(const Block *body, int64_t least)
{
    return (Range){least, body->most_trips - (body->most_trips < INT64_MAX), 1, 0};
}

#define FOR_EACH_PIPE(pipe, set)                    \
    for (Pipe pipe = PIPE_S; (set) >> pipe; pipe++) \
        if ((set) >> pipe & 1)

static inline Stamp work_stamp(const Node *work)
{
    return work->before.of[work->pipe] + 1;
}

static inline bool node_contains(const Node *outer, const Node *node)
{
    return outer->order <= node->order && node->order < outer->next->order;
}

/* Finds the footprints of one pipe that may meet `footprint`, where at least one of the two writes.
 * Those of one storage and kind of access come latest first. */
typedef struct Lookup {
    const Footprint *footprint;
    Pipe pipe;
    uint32_t from, to; /* the orders to look at; `to` is past them, and `visit` may raise `from` */
    Stamp above;       /* only higher stamps count; `visit` may raise it */
    void (*visit)(struct Lookup *lookup, const Node *work, const Footprint *found);
} Lookup;

void look_up(const Outline *outline, Lookup *lookup);

#endif
