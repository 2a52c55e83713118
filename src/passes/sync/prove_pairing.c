/* Proves that on every path the sets and waits of a flag alternate, from a set to a wait, and the
 * gets and releases of a buffer id likewise. Each op is followed back to the last use of its id. */
#include "passes/sync/prove.h"

#include "passes/sync/paths.h"

typedef struct {
    Traveller traveller;
    const Outline *outline;
    Paths *paths;
    const Written *channel; /* any op of the flags of one pair, or of the buffer ids */
    int id;
    const Node *start; /* an op on that id, or the end of the function */
    bool is_proved;
} Pairing;

static bool opens(const Node *node)
{
    return node_sync(node) && (node->sync->kind == SYNC_SET || node->sync->kind == SYNC_GET);
}

static bool closes(const Node *node)
{
    return node_sync(node) && !opens(node);
}

static bool is_on_channel(const Written *sync, const Written *channel)
{
    return sync && sync->kind != SYNC_BARRIER && is_flag(sync) == is_flag(channel) &&
           (!is_flag(sync) || (sync->pipe == channel->pipe && sync->target == channel->target));
}

static const char *id_label(Context *ctx, const Pairing *pairing)
{
    const Written *channel = pairing->channel;
    if (!is_flag(channel))
        return arena_format(&ctx->ir, "buffer id %d", pairing->id);
    return arena_format(&ctx->ir, "flag %d from %s to %s", pairing->id, pipe_name(channel->pipe),
                        pipe_name(channel->target));
}

/* `last` is the use before the start, or NULL if there may be none. */
static void report(Pairing *pairing, const Node *last)
{
    static const char *const faults[] = {
        [SYNC_SET] = "may be set while it is still up",
        [SYNC_WAIT] = "may be down here, so this wait may never end",
        [SYNC_GET] = "may be taken while it is still held",
        [SYNC_RELEASE] = "may be released without a get_buf of the same pipe and mode",
    };
    Context *ctx = pairing->outline->effects->ctx;
    const Node *start = pairing->start;
    if (!pairing->is_proved)
        return;
    pairing->is_proved = false;
    if (last && start->kind == NODE_END) {
        error_at(ctx, last->op->location, "%s may still be %s when the kernel ends",
                 id_label(ctx, pairing), is_flag(last->sync) ? "up" : "held");
        return;
    }
    error_at(ctx, start->op->location, "%s %s", id_label(ctx, pairing), faults[start->sync->kind]);
    if (last)
        note_at(ctx, last->op->location, "its last use may be this one");
}

static bool meet(Traveller *traveller, Path *path, const Node *node, int id)
{
    (void)path;
    Pairing *pairing = (Pairing *)traveller;
    const Written *sync = node_sync(node);
    if (!is_on_channel(sync, pairing->channel) || !(sync->ids >> pairing->id & 1) ||
        (id >= 0 && id != pairing->id))
        return true;
    const Written *own = node_sync(pairing->start);
    bool matches = closes(pairing->start) ? opens(node) && sync->pipe == own->pipe &&
                                                sync->is_passive == own->is_passive
                                          : closes(node);
    if (!matches || id < 0)
        report(pairing, node);
    return false;
}

static void arrive(Traveller *traveller)
{
    Pairing *pairing = (Pairing *)traveller;
    if (closes(pairing->start))
        report(pairing, NULL);
}

/* Ops that expect the same of the past share their paths, so an id costs a few walks in all. */
static void follow_from(Pairing *pairing, const Node *start)
{
    const Node *last = pairing->start;
    if (!last || closes(last) != closes(start) ||
        (closes(start) && (last->sync->pipe != start->sync->pipe ||
                           last->sync->is_passive != start->sync->is_passive)))
        forget_paths(pairing->paths);
    pairing->start = start;
    const Cycle *turns = node_sync(start) ? start->sync->turns : NULL;
    follow_paths(pairing->paths, &pairing->traveller, start,
                 turns ? cycle_phases(turns, pairing->id) : (Phases){0});
}

static bool prove_id(Pairing pairing)
{
    const Outline *outline = pairing.outline;
    for (int is_opening = 0; is_opening < 2; is_opening++) {
        for (size_t i = 0; i < outline->nodes.count && pairing.is_proved; i++) {
            const Node *node = outline->nodes.items[i];
            if (is_on_channel(node_sync(node), pairing.channel) &&
                node->sync->ids >> pairing.id & 1 && opens(node) == is_opening)
                follow_from(&pairing, node);
        }
    }
    follow_from(&pairing, outline->body.end);
    return pairing.is_proved;
}

bool prove_pairing(const Outline *outline)
{
    /* The ids that are done, by source and target. Buffer ids stand at [PIPE_ALL][PIPE_ALL]. */
    uint32_t done[PIPE_ALL + 1][PIPE_ALL + 1] = {{0}};
    Pairing pairing = {
        {.meet = meet, .arrive = arrive}, outline, prepare_paths(outline), .is_proved = true};
    bool is_proved = true;
    for (int knows_id = 0; knows_id < 2; knows_id++) {
        for (size_t i = 0; i < outline->nodes.count; i++) {
            const Node *node = outline->nodes.items[i];
            const Written *sync = pairing.channel = node_sync(node);
            if (!sync || sync->kind == SYNC_BARRIER || sync->is_known != knows_id)
                continue;
            uint32_t *ids =
                is_flag(sync) ? &done[sync->pipe][sync->target] : &done[PIPE_ALL][PIPE_ALL];
            if (!knows_id && sync->ids & ~*ids)
                is_proved = error_at(outline->effects->ctx, node->op->location,
                                     "cannot tell which id this is: it must be from 0 to %d, and "
                                     "be constant or repeat with the trips of a loop",
                                     last_id(sync));
            for (pairing.id = 0; knows_id && pairing.id < 32; pairing.id++)
                if ((sync->ids & ~*ids) >> pairing.id & 1)
                    is_proved &= prove_id(pairing);
            *ids |= sync->ids;
        }
    }
    return is_proved;
}
