#include "passes/infer/extent_graph.h"

#include "base/integer.h"

/* A bound that rises more often than this is taken to grow with each trip of a loop. */
enum { MAX_RISES = 64 };

typedef struct {
    Graph *graph;
    NodeArray heap;            /* to evaluate, the earliest on top */
    NodeArray demands, merges; /* that are known, and whose unknown inputs await a wish */
    size_t next_demand, next_merge, next_default;
    NodeArray wishing;
} Solver;

Node *add_node(Graph *graph, Combine combine, const Op *op, Location location)
{
    Node *node = NEW(graph->arena, Node);
    *node = (Node){.combine = combine,
                   .op = op,
                   .location = location,
                   .position = (uint32_t)graph->nodes.count};
    ARRAY_PUSH(graph->arena, &graph->nodes, node);
    return node;
}

Edge *add_edge(Graph *graph, Node *from, Node *to)
{
    Edge *edge = NEW(graph->arena, Edge);
    *edge =
        (Edge){.from = from, .to = to, .next_output = from->outputs, .multiply = 1, .divide = 1};
    from->outputs = edge;
    *(to->last_input ? &to->last_input->next_input : &to->inputs) = edge;
    to->last_input = edge;
    return edge;
}

static Size scale(Size size, int64_t multiply, int64_t divide)
{
    if (multiply == divide)
        return size;
    if (size.bound < UNBOUNDED)
        size.bound = min_of(divide_up(size.bound * multiply, divide), UNBOUNDED);
    size.holder = NULL;
    return size;
}

Size edge_size(const Edge *edge)
{
    Size size = edge->from->size;
    if (size.bound < UNBOUNDED)
        size.bound = max_of(size.bound - edge->skipped, 0);
    return scale(size, edge->multiply, edge->divide);
}

static Size dynamic_like(Size model, Size other)
{
    if (model.kind != other.kind || model.holder != other.holder)
        model.holder = NULL;
    model.kind = SIZE_DYNAMIC;
    return model;
}

static bool are_static(Size a, Size b)
{
    return a.kind == SIZE_STATIC && b.kind == SIZE_STATIC;
}

/* Of two static sizes that differ the first stays, for the check to report. */
static Size overlap(Size a, Size b)
{
    if (are_static(a, b) || (b.kind == SIZE_STATIC && b.bound >= a.bound))
        return a;
    if (a.kind == SIZE_STATIC && a.bound >= b.bound)
        return b;
    return a.bound <= b.bound ? dynamic_like(a, b) : dynamic_like(b, a);
}

static Size meet(Size a, Size b)
{
    if (are_static(a, b) && a.bound == b.bound)
        return a;
    return a.bound >= b.bound ? dynamic_like(a, b) : dynamic_like(b, a);
}

static bool is_one(Size size)
{
    return size.kind == SIZE_STATIC && size.bound == 1;
}

static Size combine(Combine how, Size a, Size b)
{
    switch (how) {
    case COMBINE_MERGE:
        return meet(a, b);
    case COMBINE_WIDER:
        return is_one(a) ? b : a;
    case COMBINE_LARGEST:
        if (are_static(a, b))
            return a.bound >= b.bound ? a : b;
        return meet(a, b);
    case COMBINE_SUM: {
        Size sum = b.bound > a.bound ? b : a;
        sum.kind = are_static(a, b) ? SIZE_STATIC : SIZE_DYNAMIC;
        sum.bound = min_of(a.bound + b.bound, UNBOUNDED);
        sum.holder = NULL;
        return sum;
    }
    default:
        return overlap(a, b);
    }
}

Size combined_size(const Node *node)
{
    Size size = {0};
    bool is_partial = false;
    if (node->combine == COMBINE_FREE || node->combine == COMBINE_FIXED)
        return node->wish;
    for (const Edge *edge = node->inputs; edge; edge = edge->next_input) {
        Size input = edge_size(edge);
        if (input.kind == SIZE_UNKNOWN)
            is_partial = true;
        else
            size = size.kind == SIZE_UNKNOWN ? input : combine(node->combine, size, input);
    }
    bool must_wait =
        node->combine == COMBINE_SUM || (node->combine == COMBINE_WIDER && is_one(size));
    return is_partial && must_wait ? (Size){0} : size;
}

static Size with_stated(const Node *node, Size size)
{
    if (node->stated.kind == SIZE_STATIC)
        return node->stated;
    if (node->stated.kind == SIZE_DYNAMIC && size.kind != SIZE_UNKNOWN) {
        size.kind = SIZE_DYNAMIC;
        size.bound = min_of(size.bound, node->stated.bound);
    }
    return size;
}

static void enqueue(Solver *solver, Node *node)
{
    if (node->is_queued)
        return;
    node->is_queued = true;
    ARRAY_PUSH(solver->graph->arena, &solver->heap, node);
    Node **heap = solver->heap.items;
    size_t at = solver->heap.count - 1;
    for (; at && heap[(at - 1) / 2]->position > node->position; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = node;
}

static Node *dequeue(Solver *solver)
{
    Node **heap = solver->heap.items;
    Node *earliest = heap[0];
    Node *last = heap[--solver->heap.count];
    size_t at = 0;
    for (size_t child = 1; child < solver->heap.count; at = child, child = 2 * at + 1) {
        child +=
            child + 1 < solver->heap.count && heap[child + 1]->position < heap[child]->position;
        if (heap[child]->position > last->position)
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    earliest->is_queued = false;
    return earliest;
}

/* The size that the node has from now on. Only a merge remembers: any other node is a function of
 * its inputs, which rise. */
static Size next_size(Node *node)
{
    Size old = node->size;
    Size size = with_stated(node, combined_size(node));
    if (size.kind == SIZE_UNKNOWN)
        return old;
    if (size.kind == SIZE_DYNAMIC && !size.holder && node->value)
        size.holder = node;
    if (node->combine != COMBINE_MERGE || old.kind == SIZE_UNKNOWN)
        return size;
    size = meet(old, size);
    if (size.kind == SIZE_DYNAMIC && !size.holder)
        size.holder = node;
    if (size.bound > old.bound && size.bound < UNBOUNDED && ++node->rises > MAX_RISES)
        size = with_stated(node, (Size){SIZE_DYNAMIC, UNBOUNDED, node, node});
    return size;
}

static void evaluate(Solver *solver, Node *node)
{
    Size old = node->size;
    Size size = next_size(node);
    if (size.kind == old.kind && size.bound == old.bound && size.holder == old.holder)
        return;
    node->size = size;
    if (old.kind == SIZE_UNKNOWN && node->combine == COMBINE_MERGE)
        ARRAY_PUSH(solver->graph->arena, &solver->merges, node);
    else if (old.kind == SIZE_UNKNOWN)
        ARRAY_PUSH(solver->graph->arena, &solver->demands, node);
    for (const Edge *edge = node->outputs; edge; edge = edge->next_output)
        enqueue(solver, edge->to);
}

/* A size that is not at hand when the op runs gives way to its bound. */
static void grant(Solver *solver, Node *node, Size wish)
{
    const Graph *graph = solver->graph;
    if (wish.kind == SIZE_DYNAMIC &&
        !(wish.holder && graph->is_available(graph->user, wish.holder, node))) {
        wish.holder = NULL;
        wish.kind = wish.bound < UNBOUNDED ? SIZE_STATIC : SIZE_DYNAMIC;
    }
    node->wish = wish;
    enqueue(solver, node);
}

/* What an unknown input would have to be for the node to have that size. */
static Size wish_through(const Edge *edge, Size size)
{
    const Node *node = edge->to;
    if (node->combine == COMBINE_WIDER) {
        const Edge *other = edge == node->inputs ? edge->next_input : node->inputs;
        bool other_is_wide = other->from->size.kind == SIZE_UNKNOWN ? other == node->inputs
                                                                    : !is_one(other->from->size);
        if (other_is_wide)
            return (Size){SIZE_STATIC, 1, node, NULL};
    }
    if (node->combine == COMBINE_SUM || node->combine == COMBINE_FREE)
        return (Size){0};
    return scale(size, edge->divide, edge->multiply);
}

static void spread_wishes(Solver *solver, Node *known)
{
    ARRAY_PUSH(solver->graph->arena, &solver->wishing, known);
    while (solver->wishing.count) {
        const Node *node = solver->wishing.items[--solver->wishing.count];
        for (const Edge *edge = node->inputs; edge; edge = edge->next_input) {
            Node *input = edge->from;
            Size wish = wish_through(edge, node == known ? node->size : node->wish);
            if (input->size.kind != SIZE_UNKNOWN || input->wish.kind != SIZE_UNKNOWN ||
                wish.kind == SIZE_UNKNOWN)
                continue;
            if (input->combine == COMBINE_FREE) {
                grant(solver, input, wish);
            } else {
                input->wish = wish;
                ARRAY_PUSH(solver->graph->arena, &solver->wishing, input);
            }
        }
    }
}

/* A free node that no use decides takes its input's size, or else its storage. */
static void take_default(Solver *solver, Node *node)
{
    if (node->combine != COMBINE_FREE || node->size.kind != SIZE_UNKNOWN)
        return;
    Size size = node->inputs ? edge_size(node->inputs) : node->stated;
    size.holder = NULL;
    if (size.kind != SIZE_UNKNOWN)
        grant(solver, node, size);
}

/* One step backwards. What an op demands goes before what would only be convenient for a merge. */
static bool step_back(Solver *solver)
{
    if (solver->next_demand < solver->demands.count)
        spread_wishes(solver, solver->demands.items[solver->next_demand++]);
    else if (solver->next_merge < solver->merges.count)
        spread_wishes(solver, solver->merges.items[solver->next_merge++]);
    else if (solver->next_default < solver->graph->nodes.count)
        take_default(solver, solver->graph->nodes.items[solver->next_default++]);
    else
        return false;
    return true;
}

void solve_graph(Graph *graph)
{
    Solver solver = {.graph = graph};
    for (size_t i = 0; i < graph->nodes.count; i++)
        enqueue(&solver, graph->nodes.items[i]);
    do {
        while (solver.heap.count)
            evaluate(&solver, dequeue(&solver));
    } while (step_back(&solver));
}
