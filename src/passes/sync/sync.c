/* Adds the synchronisation that a function lacks, or proves that it lacks none.
 *
 * Needs addresses. Afterwards, on each core, any two ops that share a byte which one of them writes
 * run in the order of the program, and the kernel ends with its pipes drained. What the author
 * wrote stays, and the prover says which conflicts it leaves open. */
#include "passes/passes.h"

#include "ir/query.h"
#include "passes/sync/write.h"

static const Unordered *left_open(const Outline *outline)
{
    return outline->has_sync ? find_unordered(outline) : NULL;
}

/* Whether the work is first in the function, or follows that of its own pipe and needs no barrier
 * for it. No footprint is asked, so that this mode can show up a fault in them. */
static bool follows_in_order(const Outline *outline, const Node *work)
{
    const Node *previous = work->previous;
    PipeSet pipe = PIPE_BIT(work->pipe);
    bool is_alone = outline->busy == pipe ||
                    (previous && previous->kind == NODE_WORK && previous->pipe == work->pipe);
    return !work->order || (is_alone && outline->effects->ctx->target->self_ordered & pipe);
}

static void write_barriers(const Outline *outline, const Unordered *unordered)
{
    SyncWriter writer = sync_writer(outline);
    for (size_t order = 0; order < outline->nodes.count; order++) {
        const Node *work = outline->nodes.items[order];
        if (work->kind != NODE_WORK ||
            (unordered ? !(unordered[order].forward | unordered[order].carried)
                       : follows_in_order(outline, work)))
            continue;
        Builder at = builder_before(outline->effects->ctx, work->op);
        write_sync(&writer, &at, (SyncOp){.kind = SYNC_BARRIER, .pipe = PIPE_ALL});
    }
}

static bool ends_drained(const Outline *outline)
{
    for (const Node *node = outline->body.end->previous; node && node_sync(node);
         node = node->previous)
        if (node->sync->kind == SYNC_BARRIER && node->sync->pipe == PIPE_ALL)
            return true;
    return !(outline->busy & ~PIPE_BIT(PIPE_S));
}

/* The buffer ids of tiles mostly imply the order in global memory, so they come first. They leave a
 * pipe's order with itself open, and what may touch anything; barriers and flags follow. */
static void synchronise(Effects *effects, Op *function, Cores core, SyncMode mode)
{
    const Outline *outline = outline_function(effects, function, core);
    bool is_drained = ends_drained(outline);
    for (int is_global = 0; mode == SYNC_BUFFER_IDS && is_global < 2; is_global++) {
        write_buffer_ids(outline, left_open(outline), is_global);
        outline = outline_function(effects, function, core);
    }
    if (mode == SYNC_BARRIERS) {
        write_barriers(outline, left_open(outline));
        arena_empty(&effects->ctx->brief);
    } else {
        Plan plan = plan_flags(outline, left_open(outline));
        arena_empty(&effects->ctx->brief);
        write_plan(&plan);
    }
    if (!is_drained) {
        SyncWriter writer = sync_writer(outline);
        Builder at = builder_at_end(effects->ctx, function->regions);
        write_sync(&writer, &at, (SyncOp){.kind = SYNC_BARRIER, .pipe = PIPE_ALL});
    }
}

bool insert_sync(Context *ctx, Op *module, SyncMode mode)
{
    if (mode == SYNC_NONE)
        return true;
    Effects effects;
    effects_init(&effects, ctx, &ctx->scratch);
    FOR_EACH_FUNCTION (function, module) {
        if (mode == SYNC_BUFFER_IDS && !ctx->target->buffer_ids)
            return error_at(ctx, function->location,
                            "%s has no buffer ids; use --sync=flags for this target",
                            ctx->target->name);
        Cores cores = function_cores(function);
        for (Cores core = CORE_CUBE; core <= CORE_VECTOR; core++)
            if (cores & core)
                synchronise(&effects, function, core, mode);
    }
    return true;
}

bool check_sync(Context *ctx, Op *module)
{
    Effects effects;
    effects_init(&effects, ctx, &ctx->scratch);
    bool is_proved = true;
    FOR_EACH_FUNCTION (function, module) {
        Cores cores = function_cores(function);
        for (Cores core = CORE_CUBE; core <= CORE_VECTOR; core++) {
            if (!(cores & core))
                continue;
            const Outline *outline = outline_function(&effects, function, core);
            is_proved &= prove_pairing(outline);
            is_proved &= prove_order(outline);
            arena_empty(&ctx->brief);
        }
    }
    return is_proved;
}
