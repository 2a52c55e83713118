/* What one core runs of a function, without the scalar code: ops that touch memory, the sync that
 * is already there, and the control flow around them. It holds facts and draws no conclusions, so
 * both the inserter and the prover start from it. */
#ifndef PTOCC_PASSES_SYNC_OUTLINE_H
#define PTOCC_PASSES_SYNC_OUTLINE_H

#include "passes/sync/lookup.h"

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
    bool is_known;      /* the id exists, and is constant or has `turns` */
    uint32_t ids;       /* a bit for each that it may have */
    const Cycle *turns; /* NULL unless the id repeats with the trips of a loop */
} Written;

static inline bool is_flag(const Written *sync)
{
    return sync->kind == SYNC_SET || sync->kind == SYNC_WAIT;
}

static inline int last_id(const Written *sync)
{
    return is_flag(sync) ? EVENT_COUNT - 1 : 31;
}

typedef struct {
    Node *owner; /* NULL for the function's body */
    Node *first, *end;
    Region *region;                  /* NULL for the way out of an `scf.while` */
    int64_t least_trips, most_trips; /* of a loop's body */
} Block;

/* A large function has a few for each op, so they are kept small. */
struct Node {
    uint8_t kind; /* a NodeKind */
    uint8_t pipe; /* of work */
    uint32_t footprint_count;
    uint32_t order; /* in the text; the nodes inside come before `next` */
    Clock before;   /* the stamps given out so far */
    Op *op;         /* NULL for the end of a block */
    Block *block;
    Node *previous, *next;
    union {
        const Footprint *const *footprints; /* of work */
        const Written *sync;
        Block *blocks; /* two arms, or one body */
    };
};

struct Outline {
    Effects *effects;
    Op *function;
    Cores core;
    bool is_mixed; /* the function also runs on the other kind of core */
    bool has_sync;
    PipeSet busy; /* those with any work */
    Block body;
    ARRAY(Node *) nodes; /* by order */
    Map steering; /* a set: the loops whose index, or values of whose body, move a footprint */
    FootprintIndex index; /* in ctx->brief, and so gone once the flags are planned */
};

Outline *outline_function(Effects *effects, Op *function, Cores core);

/* How many trips may lie between two, from `least` on. */
static inline Range trip_distances(const Block *body, int64_t least)
{
    return (Range){least, body->most_trips - (body->most_trips < INT64_MAX), 1, 0};
}

/* Of a set that is not empty. */
static inline int lowest_member(uint32_t set)
{
#ifdef __GNUC__
    return __builtin_ctz(set);
#else
    return set & 1 ? 0 : 1 + lowest_member(set >> 1);
#endif
}

static inline int member_count(uint32_t set)
{
    int count = 0;
    for (; set; set &= set - 1)
        count++;
    return count;
}

#define FOR_EACH_PIPE(pipe, set)                                             \
    for (unsigned pipe, pipe##_rest = (set);                                 \
         pipe##_rest && (pipe = (unsigned)lowest_member(pipe##_rest), true); \
         pipe##_rest &= pipe##_rest - 1)

static inline Stamp work_stamp(const Node *work)
{
    return work->before.of[work->pipe] + 1;
}

/* NULL for a node of another kind. */
static inline const Written *node_sync(const Node *node)
{
    return node->kind == NODE_SYNC ? node->sync : NULL;
}

static inline size_t block_count(const Node *node)
{
    return node->kind == NODE_BRANCH ? 2 : node->kind == NODE_LOOP;
}

static inline bool node_contains(const Node *outer, const Node *node)
{
    return outer->order <= node->order && node->order < outer->next->order;
}

#endif
