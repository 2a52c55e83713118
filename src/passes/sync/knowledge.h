/* What a pipe knows of the work of all pipes: a vector clock over the stamps of one loop's body. */
#ifndef PTOCC_PASSES_SYNC_KNOWLEDGE_H
#define PTOCC_PASSES_SYNC_KNOWLEDGE_H

#include "passes/sync/plan.h"

/* Work up to the stamp is over, wherever it ran. That may be because a path has no such work, and
 * then says nothing of higher stamps on the trip before. Where it does, the pipe is in `deep`. */
typedef struct {
    Clock done;
    PipeSet deep;
} Knowledge;

/* Work d trips back has its stamp less d times this. */
static inline Stamp body_span(const Block *body, Pipe pipe)
{
    return body->end->before.of[pipe] - body->first->before.of[pipe];
}

static inline void raise_to(Stamp *stamp, Stamp least)
{
    *stamp = *stamp > least ? *stamp : least;
}

static inline void know_pipe(Knowledge *knowledge, Pipe pipe, Stamp stamp)
{
    raise_to(&knowledge->done.of[pipe], stamp);
    knowledge->deep |= PIPE_BIT(pipe);
}

static inline void know_also(Knowledge *knowledge, const Knowledge *more)
{
    for (Pipe pipe = PIPE_S; pipe < PIPE_COUNT; pipe++)
        raise_to(&knowledge->done.of[pipe], more->done.of[pipe]);
    knowledge->deep |= more->deep;
}

/* What was known some trips ago, as this trip sees it. A pipe that is known to its end on every
 * trip is known throughout. */
static inline Knowledge trips_later(Knowledge knowledge, const Block *body, int trips)
{
    for (Pipe pipe = PIPE_S; pipe < PIPE_COUNT; pipe++) {
        Stamp *stamp = &knowledge.done.of[pipe];
        Stamp start = body->first->before.of[pipe];
        Stamp span = body_span(body, pipe);
        bool is_whole = knowledge.deep & PIPE_BIT(pipe) || *stamp >= start + span;
        *stamp = is_whole || (trips == 1 && *stamp > start) ? *stamp - trips * span : NO_STAMP;
        knowledge.deep &= (PipeSet)~PIPE_BIT(pipe);
        knowledge.deep |= is_whole && *stamp >= start - span ? PIPE_BIT(pipe) : 0;
    }
    return knowledge;
}

/* Whether the stamp stands for every lower one, whatever its trip. */
static inline bool is_deep(const Knowledge *knowledge, const Block *body, Pipe pipe)
{
    return knowledge->deep & PIPE_BIT(pipe) ||
           knowledge->done.of[pipe] < body->first->before.of[pipe] - body_span(body, pipe);
}

/* For work of the body with this stamp, one or more trips back. */
static inline bool knows_earlier_trip(const Knowledge *knowledge, const Block *body, Pipe pipe,
                                      Stamp stamp, int trips)
{
    return stamp - (is_deep(knowledge, body, pipe) ? trips : 1) * body_span(body, pipe) <=
           knowledge->done.of[pipe];
}

/* One of two paths that join, and the stamps at which it ends. */
typedef struct {
    const Knowledge *knowledge;
    const Clock *end;
} Arrival;

/* What both know after `node`. A path that is known to its end is known to the join. */
static inline Knowledge know_both(Arrival a, Arrival b, const Node *node, const Block *body)
{
    Knowledge both = {.deep = a.knowledge->deep & b.knowledge->deep};
    for (Pipe pipe = PIPE_S; pipe < PIPE_COUNT; pipe++) {
        Stamp *done = &both.done.of[pipe];
        *done = node->next->before.of[pipe];
        if (a.knowledge->done.of[pipe] < a.end->of[pipe])
            *done = a.knowledge->done.of[pipe];
        if (b.knowledge->done.of[pipe] < b.end->of[pipe] && b.knowledge->done.of[pipe] < *done)
            *done = b.knowledge->done.of[pipe];
        if (*done < body->first->before.of[pipe] && is_deep(&both, body, pipe) &&
            !(is_deep(a.knowledge, body, pipe) && is_deep(b.knowledge, body, pipe)))
            *done = NO_STAMP;
    }
    return both;
}

#endif
