/* A graph of extents, and its solver. It knows nothing of ops.
 *
 * What is known of an extent only rises: unknown, then static, then dynamic with a growing bound,
 * then unbounded. Nodes are evaluated in the order in which they were added, and again only when an
 * input has risen, so a loop settles before what follows it, and nesting costs no more than the
 * rises do. A guess of an early round is simply outgrown; nothing is judged before the end. */
#ifndef PTOCC_PASSES_INFER_EXTENT_GRAPH_H
#define PTOCC_PASSES_INFER_EXTENT_GRAPH_H

#include "analysis/shape.h"
#include "base/limits.h"

enum { UNBOUNDED = MAX_TILE_EXTENT + 1 };

typedef struct Node Node;

typedef struct {
    enum { SIZE_UNKNOWN, SIZE_STATIC, SIZE_DYNAMIC } kind;
    int64_t bound;      /* the extent itself, if it is static */
    const Node *origin; /* where that number came from */
    const Node *holder; /* of a dynamic size: a node whose value has it at run time, or NULL */
} Size;

typedef struct Edge {
    Node *from, *to;
    struct Edge *next_input, *next_output;
    int64_t multiply, divide, skipped; /* as in a Term */
    const Use *use;                    /* with `axis`, for messages; may be NULL */
    Axis axis;
} Edge;

struct Node {
    Combine combine;
    Size size;
    Size stated;  /* static: the size, whatever the inputs say. Dynamic: a limit to its bound. */
    Size wish;    /* of a free node: what its uses asked for */
    Value *value; /* that has this extent; a scalar is one itself. NULL for a mere condition. */
    Axis axis;
    const Op *op;
    Location location;
    Edge *inputs, *last_input, *outputs;
    uint32_t position, rises;
    bool is_queued;
    bool is_checked; /* its inputs must agree; else they only pass wishes to one another */
    bool may_exceed; /* its first input may be larger than its second */
};

typedef ARRAY(Node *) NodeArray;

typedef struct {
    Arena *arena;
    NodeArray nodes;
    /* Whether the holder's value exists where the free node's op runs. */
    bool (*is_available)(void *user, const Node *holder, const Node *free);
    void *user;
} Graph;

Node *add_node(Graph *graph, Combine combine, const Op *op, Location location);
Edge *add_edge(Graph *graph, Node *from, Node *to);

/* Runs forwards to a fixed point, and backwards from there into the free nodes, in turn. */
void solve_graph(Graph *graph);

/* What an edge brings, and what a node's inputs give together, without what is stated. */
Size edge_size(const Edge *edge);
Size combined_size(const Node *node);

#endif
