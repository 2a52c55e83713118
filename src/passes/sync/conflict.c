#include "passes/sync/conflict.h"

/* After this many footprints that were near but did not meet, the next is taken to. */
enum { MOST_MISSES = 200 };

typedef struct {
    Lookup lookup;
    const Viewpoint *view;
    Conflict found;
    int misses;
} Search;

static void consider(Lookup *lookup, const Node *work, const Footprint *other)
{
    Search *search = (Search *)lookup;
    const Viewpoint *view = search->view;
    const Block *body = view->body;
    const Footprint *own = lookup->footprint;
    Effects *effects = view->outline->effects;
    if (!footprints_need_order(effects->ctx->target, other, own))
        return;
    int trips = !view->place;
    bool meets = search->misses >= MOST_MISSES;
    if (!meets && !view->place) {
        trips =
            (int)trips_to_overlap(effects, other, own, body->owner->op, trip_distances(body, 1));
        meets = trips &&
                !knows_earlier_trip(view->known, view->trip, work->pipe, work_stamp(work), trips);
    } else if (!meets) {
        meets = footprints_overlap(effects, other, own);
    }
    Stamp span = view->trip->span.of[work->pipe];
    Stamp stamp = work_stamp(work) - trips * span;
    Conflict *found = &search->found;
    search->misses += !meets || trips > 1;
    found->looks_further |= trips > 1;
    found->reaches_further |= meets && trips > 1;
    if (meets && stamp > found->latest) {
        found->latest = stamp;
        found->source = work;
        raise_to(&lookup->above, stamp + (view->place ? 0 : span));
    }
}

/* Earlier on the same trip: what stands before the place, apart from the arms that exclude it. */
static void look_back(const Viewpoint *view, Lookup *lookup)
{
    lookup->to = view->place->order;
    for (const Block *block = view->place->block; block != view->body;
         block = block->owner->block) {
        if (block == block->owner->blocks)
            continue;
        lookup->from = block->first->order;
        look_up(view->outline, lookup);
        lookup->to = block->owner->order;
    }
    lookup->from = view->body->first->order;
    look_up(view->outline, lookup);
}

Conflict latest_conflict(const Viewpoint *view, Pipe from)
{
    const Block *body = view->body;
    Stamp above = view->known->done.of[from] + (view->place ? 0 : view->trip->span.of[from]);
    if (above >= (view->place ? view->place : body->end)->before.of[from])
        return (Conflict){.latest = NO_STAMP};
    Search search = {{NULL, from, body->first->order, body->end->order, above, consider},
                     view,
                     .found.latest = NO_STAMP};
    for (size_t i = 0; i < view->work->footprint_count; i++) {
        search.lookup.footprint = view->work->footprints[i];
        if (view->place)
            look_back(view, &search.lookup);
        else
            look_up(view->outline, &search.lookup);
    }
    return search.found;
}
