/* Judges a solved graph of extents. A conflict shows where each of its two numbers came from. */
#include "passes/infer/infer.h"

#include <inttypes.h>

static const char *count_text(Context *ctx, Size size, Axis axis)
{
    const char *noun = axis == AXIS_ROW ? "row" : "column";
    if (size.kind == SIZE_DYNAMIC)
        return arena_format(&ctx->scratch, "a number of %ss that varies", noun);
    return arena_format(&ctx->scratch, "%" PRId64 " %s%s", size.bound, noun,
                        size.bound == 1 ? "" : "s");
}

static const char *has_text(Context *ctx, const Edge *edge)
{
    return arena_format(&ctx->scratch, "%s has %s", value_label(ctx, edge->use->value),
                        count_text(ctx, edge->from->size, edge->axis));
}

static void note_origin(Context *ctx, Size size)
{
    if (size.kind == SIZE_STATIC)
        note_at(ctx, size.origin->location, "the %" PRId64 " comes from here", size.bound);
    else if (size.holder)
        note_at(ctx, size.holder->location, "it varies from here on");
}

static const char *cure_for(const Op *op, const Edge *first, const Edge *second)
{
    const Edge *narrow = first->from->size.bound == 1 ? first : second;
    if (op_info(op)->shape != SHAPE_ELEMENTWISE || narrow->from->size.bound != 1)
        return NULL;
    return narrow->axis == AXIS_ROW ? "pto.tcolexpand repeats a row"
                                    : "pto.trowexpand repeats a column";
}

static bool report_conflict(Context *ctx, const Node *node, const Edge *first, const Edge *second)
{
    const Op *op = node->op;
    if (!second->use) {
        error_at(ctx, first->use->location, "%s needs %s here, but %s", op_name(op),
                 count_text(ctx, second->from->size, first->axis), has_text(ctx, first));
        note_origin(ctx, first->from->size);
        return false;
    }
    error_at(ctx, second->use->location, "shapes do not agree in %s: %s, but %s", op_name(op),
             has_text(ctx, first), has_text(ctx, second));
    note_origin(ctx, first->from->size);
    note_origin(ctx, second->from->size);
    if (cure_for(op, first, second))
        note_at(ctx, op->location, "%s", cure_for(op, first, second));
    return false;
}

static bool check_shared(Context *ctx, const Node *node)
{
    const Edge *first = NULL;
    for (const Edge *edge = node->inputs; edge; edge = edge->next_input) {
        Size size = edge_size(edge);
        if (size.kind != SIZE_STATIC)
            continue;
        first = first ? first : edge;
        int64_t expected = edge_size(first).bound;
        if (size.bound > expected || (size.bound < expected && !node->may_exceed))
            return report_conflict(ctx, node, first, edge);
    }
    return true;
}

/* A type with storage and `?` says no more than a buffer's does: one column may be valid. */
static bool is_wide_tile(const Edge *edge)
{
    const Type *type = edge->use->value->type;
    bool is_like_buffer = type->dims[AXIS_COL] != DYNAMIC && type->valid[AXIS_COL] == DYNAMIC;
    return edge->from->size.bound > 1 && type->kind == TYPE_TILE && !is_like_buffer;
}

static bool check_wider(Context *ctx, const Node *node)
{
    const Edge *second = node->last_input;
    if (!is_wide_tile(node->inputs) || !is_wide_tile(second))
        return true;
    error_at(ctx, second->use->location, "%s needs one value for each row, but %s and %s",
             op_name(node->op), has_text(ctx, node->inputs), has_text(ctx, second));
    note_origin(ctx, second->from->size);
    return false;
}

static bool check_stated(Context *ctx, const Node *node)
{
    Size size = combined_size(node);
    if (node->combine == COMBINE_FREE || !size.kind || !node->stated.kind)
        return true;
    const char *label = value_label(ctx, node->value);
    if (node->stated.kind == SIZE_DYNAMIC) {
        for (const Edge *edge = node->inputs; node->combine == COMBINE_MERGE && edge;
             edge = edge->next_input)
            if (edge->from->size.kind == SIZE_STATIC && edge->from->size.bound > node->stated.bound)
                size = edge->from->size;
        if (size.kind != SIZE_STATIC || size.bound <= node->stated.bound)
            return true;
        error_at(ctx, node->location, "%s has %s, but its type has room for %" PRId64, label,
                 count_text(ctx, size, node->axis), node->stated.bound);
    } else if (size.kind == SIZE_STATIC && size.bound == node->stated.bound) {
        return true;
    } else {
        error_at(ctx, node->location, "%s has %s, but its type says %" PRId64, label,
                 count_text(ctx, size, node->axis), node->stated.bound);
    }
    if (size.origin != node)
        note_origin(ctx, size);
    if (size.kind == SIZE_DYNAMIC)
        note_at(ctx, node->location, "write ? for an extent that is known only at run time");
    return false;
}

static bool check_agreement(Context *ctx, const Node *node)
{
    if (node->is_checked && node->combine == COMBINE_SHARED && !check_shared(ctx, node))
        return false;
    if (node->is_checked && node->combine == COMBINE_WIDER && !check_wider(ctx, node))
        return false;
    return check_stated(ctx, node);
}

static const char *plural(const Node *node)
{
    return node->axis == AXIS_ROW ? "rows" : "columns";
}

static bool check_known(Context *ctx, const Node *node)
{
    if (node->size.kind || node->combine != COMBINE_FREE || !node->value)
        return true;
    error_at(ctx, node->value->location, "nothing decides how many %s %s has", plural(node),
             value_label(ctx, node->value));
    return note_at(ctx, node->value->location, "state its shape, as in !pto.tile<16x64x%s>",
                   dtype_name(node->value->type->dtype));
}

static bool check_bounded(Context *ctx, const Node *node)
{
    if (!node->value || !type_is_tile(node->value->type) || node->size.bound < UNBOUNDED)
        return true;
    const Node *origin = node->size.origin;
    const char *label = value_label(ctx, node->value);
    if (node->size.kind == SIZE_STATIC)
        return error_at(ctx, node->value->location, "%s has more than %d %s", label,
                        MAX_TILE_EXTENT, plural(node));
    error_at(ctx, node->value->location,
             "the %s of %s have no static bound, so its storage has no size", plural(node), label);
    if (origin->combine == COMBINE_MERGE)
        return note_at(ctx, origin->location, "they grow with each trip of this loop");
    if (origin->value && origin->value->type->kind == TYPE_SCALAR)
        return note_at(
            ctx, origin->location,
            "%s is unbounded; take arith.minsi of it and the most that a tile should hold",
            value_label(ctx, origin->value));
    return note_at(ctx, origin->location, "state an extent or the storage in this type");
}

/* One error for each op, and for each cause of a missing bound. */
static bool check_all(Context *ctx, const Graph *graph, bool (*check)(Context *, const Node *))
{
    Map reported = {.arena = &ctx->scratch};
    for (size_t i = 0; i < graph->nodes.count && !too_many_errors(ctx); i++) {
        Node *node = graph->nodes.items[i];
        const Node *origin = check == check_bounded ? node->size.origin : NULL;
        if (map_get(&reported, node->op) || (origin && map_get(&reported, origin)) ||
            check(ctx, node))
            continue;
        note_calls(ctx, node->op);
        map_put(&reported, node->op, node);
        if (origin)
            map_put(&reported, origin, node);
    }
    return reported.count == 0;
}

bool check_extents(Inference *inference, const Graph *graph)
{
    Context *ctx = inference->ctx;
    return check_all(ctx, graph, check_agreement) && check_all(ctx, graph, check_known) &&
           check_all(ctx, graph, check_bounded);
}
