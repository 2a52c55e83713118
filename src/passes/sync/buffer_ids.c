/* Orders pipes by buffer ids. Footprints that share a byte all hold one of the largest sets of
 * footprints that do, so each such set in which two pipes conflict gets an id, and its members take
 * it. Where ids run out they are shared, which only costs overlap. */
#include "passes/sync/write.h"

#include <stdlib.h>

#include "base/integer.h"
#include "passes/sync/conditions.h"

/* On-chip memory leaves this many ids for global memory. */
enum { GLOBAL_IDS = 4 };

/* Where a footprint begins or ends. */
typedef struct {
    const Node *work;
    size_t index; /* of the footprint, among all */
    const Footprint *footprint;
    int64_t at;
    int change; /* 1 where it begins, -1 where it ends */
} Edge;

typedef struct {
    const Outline *outline;
    const Unordered *unordered;
    bool is_global;
    ARRAY(Edge) edges;
    size_t *first_index; /* by order */
    uint32_t *ids;       /* by footprint */
    int pool[32], pool_size;
    Map periods; /* from a loop to the trips after which all its computed ids repeat */
    SyncWriter writer;
} Bracketer;

static int compare_numbers(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static int64_t storage_rank(const Footprint *footprint)
{
    return footprint->storage ? SPACE_COUNT + (int64_t)footprint->storage->id : footprint->space;
}

static int compare_edges(const void *left, const void *right)
{
    const Edge *a = left;
    const Edge *b = right;
    int order = compare_numbers(storage_rank(a->footprint), storage_rank(b->footprint));
    order = order ? order : compare_numbers(a->at, b->at);
    order = order ? order : a->change - b->change;
    return order ? order : compare_numbers((int64_t)a->index, (int64_t)b->index);
}

/* What may be anywhere is left to flags. Returns how many footprints there are. */
static size_t collect_edges(Bracketer *bracketer)
{
    const Outline *outline = bracketer->outline;
    Arena *arena = outline->effects->arena;
    size_t index = 0;
    for (size_t order = 0; order < outline->nodes.count; order++) {
        const Node *work = outline->nodes.items[order];
        bracketer->first_index[order] = index;
        for (size_t i = 0; i < work->footprint_count; i++, index++) {
            const Footprint *footprint = work->footprints[i];
            if (footprint->is_anywhere || footprint->begin >= footprint->end ||
                (footprint->space == SPACE_GM) != bracketer->is_global)
                continue;
            ARRAY_PUSH(arena, &bracketer->edges,
                       (Edge){work, index, footprint, footprint->begin, 1});
            ARRAY_PUSH(arena, &bracketer->edges,
                       (Edge){work, index, footprint, footprint->end, -1});
        }
    }
    return index;
}

static void fill_pool(Bracketer *bracketer)
{
    const Outline *outline = bracketer->outline;
    uint32_t written = 0;
    for (size_t order = 0; order < outline->nodes.count; order++) {
        const Written *sync = node_sync(outline->nodes.items[order]);
        written |= sync && (sync->kind == SYNC_GET || sync->kind == SYNC_RELEASE) ? sync->ids : 0;
    }
    int count = outline->effects->ctx->target->buffer_ids - (bracketer->is_global ? 0 : GLOBAL_IDS);
    for (int id = 0; id < count; id++)
        if (!(written >> id & 1))
            bracketer->pool[bracketer->pool_size++] = id;
}

static bool wants_order(const Bracketer *bracketer, const Node *work)
{
    const Unordered *open = bracketer->unordered ? &bracketer->unordered[work->order] : NULL;
    return !open || ((open->forward | open->carried) & ~PIPE_BIT(work->pipe)) != 0;
}

/* Sets are numbered along memory, so those of a footprint are consecutive. */
static void assign_ids(Bracketer *bracketer, size_t footprint_count)
{
    size_t *first_set = NEW_ARRAY(bracketer->outline->effects->arena, size_t, footprint_count);
    size_t pool_size = (size_t)bracketer->pool_size;
    size_t sets = 0;
    int64_t on_pipe[PIPE_COUNT] = {0};
    int64_t writers = 0;
    int64_t wanting = 0;
    for (size_t i = 0; i < bracketer->edges.count; i++) {
        const Edge *edge = &bracketer->edges.items[i];
        if (edge->change > 0) {
            first_set[edge->index] = sets;
        } else {
            int pipes = 0;
            for (Pipe pipe = PIPE_S; pipe < PIPE_COUNT; pipe++)
                pipes += on_pipe[pipe] > 0;
            sets += edge[-1].change > 0 && pipes > 1 && writers && wanting;
            for (size_t set = first_set[edge->index], n = 0; set < sets && n < pool_size;
                 set++, n++)
                bracketer->ids[edge->index] |= 1U << bracketer->pool[set % pool_size];
        }
        on_pipe[edge->work->pipe] += edge->change;
        writers += footprint_writes(edge->footprint) ? edge->change : 0;
        wanting += wants_order(bracketer, edge->work) ? edge->change : 0;
    }
}

static int take_lowest(uint32_t *ids)
{
    int id = lowest_member(*ids);
    *ids &= *ids - 1;
    return id;
}

/* The ids of some work. Those of its slots change with the trip of a loop around it, if each trip
 * has as many. */
typedef struct {
    uint32_t fixed;
    Cycle changing; /* a set of ids for each trip */
} Needs;

/* The proof must be able to follow all ids of a loop together. */
static bool admit_period(Bracketer *bracketer, const Cycle *ids)
{
    uint64_t *period = map_get(&bracketer->periods, ids->loop);
    if (!period) {
        period = NEW(bracketer->periods.arena, uint64_t);
        *period = 1;
        map_put(&bracketer->periods, ids->loop, period);
    }
    uint64_t own = (uint64_t)ids->period, both = *period / common_divisor(*period, own) * own;
    if (both <= LONGEST_PERIOD)
        *period = both;
    return both <= LONGEST_PERIOD;
}

static Needs needs_of(Bracketer *bracketer, const Node *work)
{
    const uint32_t *ids = &bracketer->ids[bracketer->first_index[work->order]];
    Needs needs = {.changing.period = 1};
    Cycle *changing = &needs.changing;
    uint32_t all = 0;
    for (size_t i = 0; i < work->footprint_count; i++) {
        Phases phases = work->footprints[i]->phases;
        all |= ids[i];
        if (!changing->loop && phases.loop && !op_contains(work->op, phases.loop))
            *changing = (Cycle){.loop = phases.loop, .period = phases.period};
    }
    needs.fixed = all;
    for (int trip = 0; trip < changing->period; trip++) {
        for (size_t i = 0; i < work->footprint_count; i++) {
            Phases phases = work->footprints[i]->phases;
            if (phases.loop != changing->loop || phases.period != changing->period ||
                phases_include(phases, trip))
                changing->values[trip] |= ids[i];
        }
        needs.fixed &= (uint32_t)changing->values[trip];
    }
    for (int trip = changing->period; trip-- > 0;) {
        if (member_count((uint32_t)changing->values[trip]) !=
            member_count((uint32_t)changing->values[0]))
            return (Needs){.fixed = all};
        changing->values[trip] &= ~(int64_t)needs.fixed;
    }
    return !changing->values[0] || admit_period(bracketer, changing) ? needs
                                                                     : (Needs){.fixed = all};
}

/* An id stays held from one op to the next of the same pipe. */
static void write_side(Bracketer *bracketer, const Node *work, Needs needs, SyncKind kind)
{
    Context *ctx = bracketer->outline->effects->ctx;
    const Node *neighbour = kind == SYNC_GET ? work->previous : work->next;
    if (neighbour && neighbour->kind == NODE_WORK && neighbour->pipe == work->pipe)
        needs.fixed &= ~needs_of(bracketer, neighbour).fixed;
    Builder at = kind == SYNC_GET ? builder_before(ctx, work->op) : builder_after(ctx, work->op);
    while (needs.fixed)
        write_sync(&bracketer->writer, &at,
                   (SyncOp){.kind = kind, .pipe = work->pipe, .id = take_lowest(&needs.fixed)});
    while (needs.changing.values[0]) {
        Cycle turns = needs.changing;
        for (int trip = 0; trip < turns.period; trip++) {
            uint32_t ids = (uint32_t)turns.values[trip];
            turns.values[trip] = take_lowest(&ids);
            needs.changing.values[trip] = ids;
        }
        write_sync(&bracketer->writer, &at,
                   (SyncOp){.kind = kind, .pipe = work->pipe, .turns = &turns});
    }
}

void write_buffer_ids(const Outline *outline, const Unordered *unordered, bool is_global)
{
    Arena *arena = outline->effects->arena;
    Bracketer bracketer = {.outline = outline,
                           .unordered = unordered,
                           .is_global = is_global,
                           .first_index = NEW_ARRAY(arena, size_t, outline->nodes.count),
                           .periods.arena = arena,
                           .writer = sync_writer(outline)};
    size_t count = collect_edges(&bracketer);
    if (!bracketer.edges.count)
        return;
    bracketer.ids = NEW_ARRAY(arena, uint32_t, count);
    fill_pool(&bracketer);
    qsort(bracketer.edges.items, bracketer.edges.count, sizeof(Edge), compare_edges);
    assign_ids(&bracketer, count);
    for (size_t order = 0; order < outline->nodes.count; order++) {
        const Node *work = outline->nodes.items[order];
        if (work->kind != NODE_WORK)
            continue;
        Needs needs = needs_of(&bracketer, work);
        write_side(&bracketer, work, needs, SYNC_GET);
        write_side(&bracketer, work, needs, SYNC_RELEASE);
    }
}
