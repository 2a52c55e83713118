/* Proves that conflicts are ordered. From each footprint, every path is followed back until the
 * sync on it has drained all pipes that could conflict. A conflict met before that is a race.
 *
 * A first round knows footprints only by their bounds. Those that are alike in that share their
 * paths, so that a long way is followed once. What it cannot prove gets a closer look. */
#include "passes/sync/prove.h"

#include <stdlib.h>

#include "ir/query.h"
#include "passes/sync/paths.h"

/* For the inserter, the closer look has this many steps. What is then in doubt gets more sync. */
enum { FREE_STEPS = 1 << 20, STEPS_PER_NODE = 32 };

typedef struct {
    Traveller traveller;
    const Outline *outline;
    Paths *paths;
    bool reports;
    size_t steps;
    const Node *work;
    const Footprint *footprint;
    const Node *outermost; /* the loop around the work; or the work, if there is none */
    Unordered rivals; /* the pipes that may have a conflict with it: earlier, and in that loop */
    Unordered found;
} Proof;

typedef struct {
    const Node *work;
    const Footprint *footprint;
    bool is_in_doubt; /* after the first round */
} Question;

typedef struct {
    Lookup lookup;
    const Proof *proof;
    PipeSet rivals;
    const Node *last;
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
    RivalSearch *search = (RivalSearch *)lookup;
    if (needs_order(search->proof, found)) {
        search->rivals |= PIPE_BIT(work->pipe);
        search->last = !search->last || work->order > search->last->order ? work : search->last;
        lookup->from = work->order + 1;
    }
}

/* Looks among the pipes for possible conflicts between two orders. */
static RivalSearch find_rivals(const Proof *proof, PipeSet pipes, uint32_t from, uint32_t to)
{
    const Target *target = proof->outline->effects->ctx->target;
    PipeSet own = PIPE_BIT(proof->work->pipe);
    pipes &= proof->outline->busy;
    if (target->self_ordered & own)
        pipes &= (PipeSet)~own;
    RivalSearch search = {.proof = proof};
    FOR_EACH_PIPE (pipe, pipes) {
        search.lookup = (Lookup){proof->footprint, pipe, from, to, 0, note_rival};
        look_up(proof->outline, &search.lookup);
    }
    return search;
}

static const Node *last_danger(Traveller *traveller, uint32_t from, uint32_t to)
{
    return find_rivals((Proof *)traveller, UINT8_MAX, from, to).last;
}

static void take_up(Proof *proof, const Question *question)
{
    proof->work = proof->outermost = question->work;
    proof->footprint = question->footprint;
    for (const Node *outer = question->work->block->owner; outer; outer = outer->block->owner)
        proof->outermost = outer->kind == NODE_LOOP ? outer : proof->outermost;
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

/* The rivals of which there is more to learn. One report for each pipe is enough. */
static PipeSet open_pipes(const Proof *proof)
{
    Unordered rivals = proof->rivals;
    Unordered found = proof->found;
    PipeSet open = (rivals.forward & ~found.forward) | (rivals.carried & ~found.carried);
    return proof->reports ? open & ~(found.forward | found.carried) : open;
}

/* The first round only asks whether there may be a conflict. */
static void meet_footprint(Proof *proof, const Path *path, const Node *work,
                           const Footprint *earlier)
{
    PipeSet pipe = PIPE_BIT(work->pipe);
    PipeSet *found = path->carrier ? &proof->found.carried : &proof->found.forward;
    if (*found & pipe || !footprints_may_meet(earlier, proof->footprint) ||
        !needs_order(proof, earlier) || !path_allows(proof->paths, path, earlier->phases))
        return;
    if (!proof->traveller.counted) {
        proof->traveller.has_stopped = true;
    } else if (overlaps_on_path(proof, path, earlier)) {
        if (proof->reports)
            report_race(proof, path, work, earlier);
        *found |= pipe;
    }
}

/* Returns whether the path goes on. */
static bool meet_work(Proof *proof, const Path *path, const Node *work)
{
    PipeSet pipe = PIPE_BIT(work->pipe);
    bool is_shielded = false;
    for (size_t i = 0; i < work->footprint_count; i++) {
        if (pipe & open_pipes(proof) & ~path->gains.drained)
            meet_footprint(proof, path, work, work->footprints[i]);
        is_shielded |= path->gains.held & pipe && shields(work->footprints[i], proof->footprint);
    }
    return !is_shielded;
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
    uint64_t *flags = &gains->flags[sync->pipe];
    uint64_t flag = (uint64_t)bit << EVENT_COUNT * sync->target;
    if (sync->kind == SYNC_SET) {
        if (*flags & flag)
            drain_pipe(gains, sync->pipe);
        *flags &= ~flag;
    } else if (sync->kind == SYNC_WAIT) {
        *flags |= gains->held & PIPE_BIT(sync->target) ? flag : 0;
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
    proof->steps += traveller->counted != NULL;
    if (node->kind == NODE_SYNC)
        meet_sync(&path->gains, node->sync, id);
    else if (!meet_work(proof, path, node))
        return false;
    PipeSet open = open_pipes(proof);
    traveller->has_stopped |= !open;
    if (traveller->counted && node->order < proof->outermost->order)
        open &= ~proof->found.forward;
    return (open & ~path->gains.drained) != 0;
}

/* Equal for footprints that the first round cannot tell apart. */
static int compare_bounds(const Footprint *a, const Footprint *b)
{
    const int64_t fields[][2] = {
        {a->begin, b->begin},
        {a->end, b->end},
        {a->storage ? (int64_t)a->storage->id : -1, b->storage ? (int64_t)b->storage->id : -1},
        {a->space, b->space},
        {a->pipe, b->pipe},
        {a->touch, b->touch},
        {footprint_writes(a), footprint_writes(b)},
        {a->is_anywhere, b->is_anywhere},
        {a->accumulates, b->accumulates},
    };
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (fields[i][0] != fields[i][1])
            return fields[i][0] < fields[i][1] ? -1 : 1;
    return 0;
}

/* For pointers into one array. */
static int compare_questions(const void *left, const void *right)
{
    const Question *a = *(Question *const *)left;
    const Question *b = *(Question *const *)right;
    int order = compare_bounds(a->footprint, b->footprint);
    return order ? order : (a > b) - (a < b);
}

static void find_doubts(Proof *proof, Question *questions, size_t count)
{
    Question **sorted = NEW_ARRAY(proof->outline->effects->arena, Question *, count);
    for (size_t i = 0; i < count; i++)
        sorted[i] = &questions[i];
    qsort((void *)sorted, count, sizeof(Question *), compare_questions);
    PipeSet *rivals = &proof->rivals.forward;
    for (size_t i = 0; i < count; i++) {
        if (i && compare_bounds(proof->footprint, sorted[i]->footprint))
            *rivals = 0;
        take_up(proof, sorted[i]);
        const Node *past =
            proof->outermost->kind == NODE_LOOP ? proof->outermost->next : proof->work;
        PipeSet more = find_rivals(proof, (PipeSet) ~*rivals, 0, past->order).rivals;
        if (more)
            forget_paths(proof->paths);
        *rivals |= more;
        if (!*rivals)
            continue;
        follow_paths(proof->paths, &proof->traveller, proof->work, proof->footprint->phases);
        sorted[i]->is_in_doubt = proof->traveller.has_stopped;
    }
}

/* Adds to what has been found for the other footprints of the work. */
static void look_closer(Proof *proof, const Question *question, Unordered *found)
{
    take_up(proof, question);
    const Node *loop = proof->outermost;
    proof->rivals.forward = find_rivals(proof, UINT8_MAX, 0, proof->work->order).rivals;
    proof->rivals.carried =
        loop->kind == NODE_LOOP
            ? find_rivals(proof, UINT8_MAX, loop->order, loop->next->order).rivals
            : 0;
    if (!proof->reports &&
        proof->steps > FREE_STEPS + STEPS_PER_NODE * proof->outline->nodes.count) {
        found->forward |= proof->rivals.forward;
        found->carried |= proof->rivals.carried;
        return;
    }
    proof->traveller.counted = proof->footprint;
    proof->found = *found;
    forget_paths(proof->paths);
    follow_paths(proof->paths, &proof->traveller, proof->work, proof->footprint->phases);
    *found = proof->found;
}

static const Unordered *prove(const Outline *outline, bool reports)
{
    Effects *effects = outline->effects;
    ARRAY(Question) questions = {0};
    for (Node **node = outline->nodes.items; *node != outline->body.end; node++)
        for (size_t i = 0; i < (*node)->footprint_count; i++)
            ARRAY_PUSH(effects->arena, &questions,
                       (Question){*node, (*node)->footprints[i], false});
    Proof proof = {{.meet = meet, .last_danger = last_danger},
                   outline,
                   prepare_paths(outline),
                   .reports = reports};
    find_doubts(&proof, questions.items, questions.count);
    Unordered *unordered = NEW_ARRAY(effects->arena, Unordered, outline->nodes.count);
    for (size_t i = 0; i < questions.count && !too_many_errors(effects->ctx); i++)
        if (questions.items[i].is_in_doubt)
            look_closer(&proof, &questions.items[i], &unordered[questions.items[i].work->order]);
    return unordered;
}

const Unordered *find_unordered(const Outline *outline)
{
    return prove(outline, false);
}

bool prove_order(const Outline *outline)
{
    const Unordered *unordered = prove(outline, true);
    bool is_proved = true;
    for (size_t i = 0; i < outline->nodes.count; i++)
        is_proved &= !unordered[i].forward && !unordered[i].carried;
    return is_proved;
}
