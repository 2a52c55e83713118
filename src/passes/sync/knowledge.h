/* What a pipe knows of the work of all pipes: a vector clock over the stamps of one loop's body. */
#ifndef PTOCC_PASSES_SYNC_KNOWLEDGE_H
#define PTOCC_PASSES_SYNC_KNOWLEDGE_H

#include "passes/sync/plan.h"

/* Work up to the stamp is over, wherever it ran. That may be because a path has no such work, and
 * then says nothing of higher stamps on the trip before. Where it does, the pipe is in `deep`. */
typedef struct {
    Clock done;
    PipeSet deep;
    int32_t cycle; /* an estimate of when it knows so, from the start of the first trip */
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
    raise_to(&knowledge->cycle, more->cycle);
}

/* The stamps of one trip of a body. */
typedef struct {
    Clock start, span; /* as body_span has it */
    PipeSet busy;      /* the pipes with work in it; nothing asks about the others */
} Trip;

/* What was known some trips ago, as this trip sees it. A pipe that is known to its end on every
 * trip is known throughout. */
static inline Knowledge trips_later(Knowledge knowledge, const Trip *trip, int trips)
{
    FOR_EACH_PIPE (pipe, trip->busy) {
        Stamp *stamp = &knowledge.done.of[pipe];
        Stamp start = trip->start.of[pipe];
        Stamp span = trip->span.of[pipe];
        bool is_whole = knowledge.deep & PIPE_BIT(pipe) || *stamp >= start + span;
        *stamp = is_whole || (trips == 1 && *stamp > start) ? *stamp - trips * span : NO_STAMP;
        knowledge.deep &= (PipeSet)~PIPE_BIT(pipe);
        if (is_whole && *stamp >= start - span)
            knowledge.deep |= PIPE_BIT(pipe);
    }
    knowledge.cycle = trips == 1 ? knowledge.cycle : 0;
    return knowledge;
}

static inline bool is_before_last_trip(const Trip *trip, Pipe pipe, Stamp stamp)
{
    return stamp < trip->start.of[pipe] - trip->span.of[pipe];
}

/* Whether the stamp stands for every lower one, whatever its trip. */
static inline bool is_deep(const Knowledge *knowledge, const Trip *trip, Pipe pipe)
{
    return knowledge->deep & PIPE_BIT(pipe) ||
           is_before_last_trip(trip, pipe, knowledge->done.of[pipe]);
}

/* For work of the body with this stamp, one or more trips back. */
static inline bool knows_earlier_trip(const Knowledge *knowledge, const Trip *trip, Pipe pipe,
                                      Stamp stamp, int trips)
{
    return stamp - (is_deep(knowledge, trip, pipe) ? trips : 1) * trip->span.of[pipe] <=
           knowledge->done.of[pipe];
}

/* Where two paths join: the stamps at which each ends, and those from which what follows goes on.
 */
typedef struct {
    const Trip *trip;
    Clock ends[2], after;
} Junction;

/* Keeps what the second path knows too. A path that is known to its end is known to the join. */
static inline void know_both(Knowledge *first, const Knowledge *second, const Junction *at)
{
    const Trip *trip = at->trip;
    FOR_EACH_PIPE (pipe, trip->busy) {
        Stamp done = first->done.of[pipe];
        Stamp other = second->done.of[pipe];
        if (done >= at->ends[0].of[pipe])
            done = at->after.of[pipe];
        if (other < at->ends[1].of[pipe] && other < done)
            done = other;
        if (is_before_last_trip(trip, pipe, done) &&
            !(is_deep(first, trip, pipe) && is_deep(second, trip, pipe)))
            done = NO_STAMP;
        first->done.of[pipe] = done;
    }
    first->deep &= second->deep;
    raise_to(&first->cycle, second->cycle);
}

#endif
