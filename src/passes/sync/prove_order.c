/* Proves that conflicts are ordered. From each footprint, every path is followed back until the
 * sync on it has drained all pipes that could conflict. A conflict met before that is a race. */
#include "passes/sync/prove.h"

#include "ir/query.h"
#include "passes/sync/paths.h"

typedef struct {
    Traveller traveller;
    const Outline *outline;
    Paths *paths;
    bool reports;
    const Node *work;
    const Footprint *footprint;
    PipeSet rivals; /* the pipes that have a conflict with it anywhere */
    Unordered found;
} Proof;

typedef struct {
    Lookup lookup;
    Proof *proof;
} RivalSearch;

/* A report is about this core's own pipes, so it leaves out what a signal to another one implies.
 */
static bool needs_order(const Proof *proof, const Footprint *earlier)
{
    const Footprint *later = proof->footprint;
    if (proof->reports && (earlier->touch > TOUCH_SLOT || later->touch > TOUCH_SLOT))
        return false;
    return footprints_need_order(proof->outline->effects->ctx->target, earlier, later);
}

static void note_rival(Lookup *lookup, const Node *work, const Footprint *found)
{
    Proof *proof = ((RivalSearch *)lookup)->proof;
    if (needs_order(proof, found)) {
        proof->rivals |= PIPE_BIT(work->pipe);
        lookup->above = INT32_MAX;
    }
}

/* Only what stands earlier, or in a loop with the work, can run before it. */
static void find_rivals(Proof *proof)
{
    const Target *target = proof->outline->effects->ctx->target;
    uint32_t to = proof->work->order;
    for (const Node *outer = proof->work->block->owner; outer; outer = outer->block->owner)
        to = outer->kind == NODE_LOOP ? outer->next->order : to;
    proof->rivals = 0;
    for (Pipe pipe = PIPE_S; pipe < PIPE_COUNT; pipe++) {
        RivalSearch search = {{proof->footprint, pipe, 0, to, 0, note_rival}, proof};
        if (pipe != proof->work->pipe || !(target->self_ordered & PIPE_BIT(pipe)))
            look_up(proof->outline, &search.lookup);
    }
}

static const char *bytes_label(Context *ctx, const Footprint *footprint)
{
    if (footprint->space == SPACE_GM && footprint->storage)
        return value_label(ctx, footprint->storage);
    if (footprint->operand && footprint->operand->name)
        return value_label(ctx, footprint->operand);
    if (footprint->touch == TOUCH_SLOT)
        return "the slots of its ring";
    return arena_format(&ctx->ir, "%s memory", space_name(footprint->space));
}

static const char *access_verb(const Footprint *footprint)
{
    return footprint->touch == TOUCH_SLOT ? "hands over"
           : footprint_writes(footprint)  ? "writes"
                                          : "reads";
}

static void report_race(const Proof *proof, const Path *path, const Node *earlier,
                        const Footprint *other)
{
    Context *ctx = proof->outline->effects->ctx;
    const Node *work = proof->work;
    const char *from = pipe_name(earlier->pipe);
    const char *to = pipe_name(work->pipe);
    error_at(ctx, work->op->location, "possible race: %s %s %s on %s, and nothing waits for %s",
             op_name(work->op), access_verb(proof->footprint), bytes_label(ctx, proof->footprint),
             to, from);
    note_at(ctx, earlier->op->location, "%s %s %s here%s", op_name(earlier->op), access_verb(other),
            bytes_label(ctx, other), path->carrier ? ", on an earlier trip" : "");
    if (ctx->target->events[proof->outline->core][earlier->pipe] & PIPE_BIT(work->pipe))
        note_at(ctx, work->op->location,
                "set a flag from %s to %s after that op, and wait for it here", from, to);
    else
        note_at(ctx, work->op->location, "put pto.barrier <%s> between the two",
                earlier->pipe == work->pipe ? to : pipe_name(PIPE_ALL));
}

static bool overlaps_on_path(const Proof *proof, const Path *path, const Footprint *earlier)
{
    Effects *effects = proof->outline->effects;
    if (!footprints_may_meet(earlier, proof->footprint) || !needs_order(proof, earlier) ||
        !path_allows(proof->paths, path, earlier->phases))
        return false;
    if (!path->carrier)
        return footprints_overlap(effects, earlier, proof->footprint);
    int64_t trips = trips_to_overlap(effects, earlier, proof->footprint, path->carrier->op,
                                     trip_distances(path->carrier->blocks, path->distance));
    return path->distance == MOST_COUNTED_TRIPS ? trips != 0 : trips == path->distance;
}

/* Whether all that conflicts with the footprint, and comes before this earlier one, conflicts with
 * that too. It has its own proof then. */
static bool shields(const Footprint *earlier, const Footprint *later)
{
    return footprint_is_fixed(earlier) && earlier->space == later->space &&
           earlier->storage == later->storage && earlier->begin <= later->begin &&
           later->end <= earlier->end && (footprint_writes(earlier) || !footprint_writes(later)) &&
           (!earlier->accumulates || (later->accumulates && earlier->begin == later->begin));
}

static bool meet_work(Proof *proof, const Path *path, const Node *work)
{
    PipeSet pipe = PIPE_BIT(work->pipe);
    PipeSet *found = path->carrier ? &proof->found.carried : &proof->found.forward;
    bool is_shielded = false;
    for (size_t i = 0; i < work->footprints.count; i++) {
        const Footprint *earlier = work->footprints.items[i];
        if (pipe & proof->rivals & ~path->gains.drained & ~*found &&
            overlaps_on_path(proof, path, earlier)) {
            if (proof->reports && !(pipe & (proof->found.forward | proof->found.carried)))
                report_race(proof, path, work, earlier);
            *found |= pipe;
        }
        is_shielded |= shields(earlier, proof->footprint);
    }
    return !is_shielded || !(path->gains.held & pipe);
}

static void drain_pipe(Gains *gains, Pipe pipe)
{
    gains->drained |= PIPE_BIT(pipe);
    gains->held |= PIPE_BIT(pipe);
}

/* A wait pairs with the last set before it. An id that is not known gains nothing. */
static void meet_sync(Gains *gains, const Written *sync, int id)
{
    uint32_t bit = id < 0 ? 0 : 1U << id;
    if (sync->pipe == PIPE_ALL || sync->target == PIPE_ALL) {
        gains->drained |= sync->kind == SYNC_BARRIER ? UINT8_MAX : 0;
        return;
    }
    uint8_t *flags = &gains->flags[sync->pipe][sync->target];
    if (sync->kind == SYNC_SET) {
        if (*flags & bit)
            drain_pipe(gains, sync->pipe);
        *flags &= (uint8_t)~bit;
    } else if (sync->kind == SYNC_WAIT) {
        *flags |= gains->held & PIPE_BIT(sync->target) ? (uint8_t)bit : 0;
    } else if (sync->kind == SYNC_RELEASE) {
        for (Pipe getter = PIPE_S; getter < PIPE_COUNT; getter++)
            if (getter != sync->pipe && gains->buffers[getter] & bit)
                drain_pipe(gains, sync->pipe);
    } else if (gains->held & PIPE_BIT(sync->pipe)) {
        if (sync->kind == SYNC_BARRIER)
            drain_pipe(gains, sync->pipe);
        else if (!sync->is_passive)
            gains->buffers[sync->pipe] |= bit;
    }
}

static bool meet(Traveller *traveller, Path *path, const Node *node, int id)
{
    Proof *proof = (Proof *)traveller;
    if (node->sync)
        meet_sync(&path->gains, node->sync, id);
    else if (!meet_work(proof, path, node))
        return false;
    PipeSet settled = proof->reports ? proof->found.forward | proof->found.carried
                                     : proof->found.forward & proof->found.carried;
    return (proof->rivals & ~path->gains.drained & ~settled) != 0;
}

static Unordered prove_work(Proof *proof, const Node *work)
{
    proof->work = work;
    proof->found = (Unordered){0};
    for (size_t i = 0; i < work->footprints.count; i++) {
        proof->footprint = work->footprints.items[i];
        find_rivals(proof);
        if (proof->rivals)
            follow_paths(proof->paths, &proof->traveller, work, proof->footprint->phases);
        forget_paths(proof->paths);
    }
    return proof->found;
}

const Unordered *find_unordered(const Outline *outline)
{
    Proof proof = {{true, meet, NULL}, outline, prepare_paths(outline), .reports = false};
    Unordered *unordered = NEW_ARRAY(outline->effects->arena, Unordered, outline->nodes.count);
    for (size_t i = 0; i < outline->nodes.count; i++)
        unordered[i] = prove_work(&proof, outline->nodes.items[i]);
    return unordered;
}

bool prove_order(const Outline *outline)
{
    Proof proof = {{true, meet, NULL}, outline, prepare_paths(outline), .reports = true};
    bool is_proved = true;
    for (size_t i = 0; i < outline->nodes.count && !too_many_errors(outline->effects->ctx); i++) {
        Unordered found = prove_work(&proof, outline->nodes.items[i]);
        is_proved &= !found.forward && !found.carried;
    }
    return is_proved;
}
