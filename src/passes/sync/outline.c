#include "passes/sync/outline.h"

#include "base/integer.h"
#include "ir/query.h"

const SyncForm sync_forms[] = {
    [SYNC_SET] = {OP_SET_FLAG, OP_SET_FLAG_DYN, ATTR_SOURCE_PIPE, ATTR_EVENT},
    [SYNC_WAIT] = {OP_WAIT_FLAG, OP_WAIT_FLAG_DYN, ATTR_SOURCE_PIPE, ATTR_EVENT},
    [SYNC_GET] = {OP_GET_BUF, OP_GET_BUF_DYN, ATTR_OP_CLASS, ATTR_BUFFER_ID},
    [SYNC_RELEASE] = {OP_RLS_BUF, OP_RLS_BUF_DYN, ATTR_OP_CLASS, ATTR_BUFFER_ID},
    [SYNC_BARRIER] = {OP_BARRIER, OP_BARRIER, ATTR_PIPE, ATTR_EVENT},
};

typedef struct {
    Outline *outline;
    Arena *arena;
    uint32_t node_count;
    Clock clock;
    Phases phases; /* the trips on which the arms around are taken */
} Outliner;

static Node *add_node(Outliner *outliner, Block *block, NodeKind kind, Op *op)
{
    Node *node = NEW(outliner->arena, Node);
    *node = (Node){.kind = (uint8_t)kind,
                   .op = op,
                   .block = block,
                   .previous = block->end,
                   .order = outliner->node_count++,
                   .before = outliner->clock};
    *(block->end ? &block->end->next : &block->first) = node;
    block->end = node;
    return node;
}

static void note_footprint(Outline *outline, const Footprint *footprint)
{
    expect_footprint(&outline->index, footprint);
    if (footprint->phases.loop)
        map_put(&outline->steering, footprint->phases.loop, outline);
    for (int i = 0; footprint->offset && i < footprint->offset->count; i++)
        map_put(&outline->steering, value_region(footprint->offset->terms[i].value)->owner,
                outline);
}

static void add_work(Outliner *outliner, Block *block, Op *op)
{
    Footprints footprints = op_footprints(outliner->outline->effects, op, outliner->phases);
    if (!footprints.count)
        return;
    Node *work = add_node(outliner, block, NODE_WORK, op);
    work->footprints = footprints.items;
    work->footprint_count = (uint32_t)footprints.count;
    work->pipe = (uint8_t)footprints.items[0]->pipe;
    outliner->clock.of[work->pipe]++;
    outliner->outline->busy |= PIPE_BIT(work->pipe);
    for (size_t i = 0; i < footprints.count; i++)
        note_footprint(outliner->outline, footprints.items[i]);
}

static bool read_turns(Outliner *outliner, Written *sync, const Value *id)
{
    Cycle *turns = NEW(outliner->arena, Cycle);
    if (!integer_cycle(&outliner->outline->effects->ranges, id, turns))
        return false;
    for (int trip = 0; trip < turns->period; trip++) {
        if (turns->values[trip] < 0 || turns->values[trip] > last_id(sync))
            return false;
        sync->ids |= 1U << turns->values[trip];
    }
    sync->turns = turns->loop ? turns : NULL;
    return true;
}

static void read_ids(Outliner *outliner, Written *sync, const Op *op)
{
    const Value *id = op_get(op, ROLE_ID);
    sync->is_known = !id || read_turns(outliner, sync, id);
    if (!id)
        sync->ids = 1U << (op_integer(op, sync_forms[sync->kind].id) & last_id(sync));
    if (sync->is_known)
        return;
    Range range = range_clamp(range_of(&outliner->outline->effects->ranges, id), 0, last_id(sync));
    for (int64_t number = range.low; number <= range.high; number++)
        sync->ids |= 1U << number;
}

static void add_sync(Outliner *outliner, Block *block, Op *op)
{
    for (SyncKind kind = SYNC_SET; kind <= SYNC_BARRIER; kind++) {
        if (op->kind != sync_forms[kind].fixed && op->kind != sync_forms[kind].computed)
            continue;
        Written *sync = NEW(outliner->arena, Written);
        *sync = (Written){.kind = kind,
                          .pipe = (Pipe)op_integer(op, sync_forms[kind].pipe),
                          .target = (Pipe)op_integer(op, ATTR_TARGET_PIPE),
                          .is_passive = op_integer(op, ATTR_BUFFER_MODE) != 0};
        read_ids(outliner, sync, op);
        add_node(outliner, block, NODE_SYNC, op)->sync = sync;
        outliner->outline->has_sync = true;
    }
}

static void add_ops(Outliner *outliner, Block *block, const Region *region);

static Node *open_node(Outliner *outliner, Block *block, NodeKind kind, Op *op)
{
    Node *node = add_node(outliner, block, kind, op);
    node->blocks = NEW_ARRAY(outliner->arena, Block, block_count(node));
    return node;
}

/* Control flow around nothing is left out. */
static void drop_if_empty(Outliner *outliner, Node *node)
{
    if (node->kind == NODE_BRANCH && node->op->kind == OP_WHILE)
        return;
    for (size_t i = 0; i < block_count(node); i++)
        if (node->blocks[i].first->kind != NODE_END)
            return;
    outliner->node_count = node->order;
    node->block->end = node->previous;
    *(node->previous ? &node->previous->next : &node->block->first) = NULL;
}

static void add_branch(Outliner *outliner, Block *block, Op *op, Region *first, Region *second)
{
    Node *branch = open_node(outliner, block, NODE_BRANCH, op);
    Clock after = branch->before;
    Phases around = outliner->phases;
    Phases arms[2] = {around, around};
    if (op->kind == OP_IF)
        arm_phases(outliner->outline->effects, op, around, arms);
    for (int i = 0; i < 2; i++) {
        Block *arm = &branch->blocks[i];
        *arm = (Block){.owner = branch, .region = i ? second : first};
        outliner->clock = branch->before;
        outliner->phases = arms[i];
        if (arm->region)
            add_ops(outliner, arm, arm->region);
        add_node(outliner, arm, NODE_END, NULL);
        for (Pipe pipe = PIPE_S; pipe < PIPE_COUNT; pipe++)
            after.of[pipe] = (Stamp)max_of(after.of[pipe], outliner->clock.of[pipe]);
    }
    outliner->clock = after;
    outliner->phases = around;
    drop_if_empty(outliner, branch);
}

static void add_loop(Outliner *outliner, Block *block, Op *op)
{
    Node *loop = open_node(outliner, block, NODE_LOOP, op);
    Block *body = loop->blocks;
    *body = (Block){.owner = loop, .region = op->regions};
    add_ops(outliner, body, op->regions);
    if (op->kind == OP_WHILE && body->first) {
        add_branch(outliner, body, op, &op->regions[1], NULL);
    } else if (op->kind == OP_WHILE) {
        body->region = &op->regions[1];
        add_ops(outliner, body, body->region);
    }
    Range trips = op->kind == OP_FOR ? trip_range(&outliner->outline->effects->ranges, op)
                                     : range_between(body->region == op->regions, INT64_MAX);
    body->least_trips = trips.low;
    body->most_trips = trips.high;
    add_node(outliner, body, NODE_END, NULL);
    drop_if_empty(outliner, loop);
}

static void add_ops(Outliner *outliner, Block *block, const Region *region)
{
    FOR_EACH_OP (op, region) {
        if (op_has(op, TRAIT_PURE | TRAIT_ALLOCATES | TRAIT_TERMINATOR) ||
            !op_runs_on(op, outliner->outline->core))
            continue;
        if (op_has(op, TRAIT_SYNC)) {
            add_sync(outliner, block, op);
        } else if (op_has(op, TRAIT_LOOP)) {
            add_loop(outliner, block, op);
        } else if (op->kind == OP_IF) {
            add_branch(outliner, block, op, &op->regions[0], &op->regions[1]);
        } else if (op->regions && !op_is_vector_group(op)) {
            add_ops(outliner, block, op->regions);
        } else {
            add_work(outliner, block, op);
        }
    }
}

static void index_block(Outline *outline, const Block *block)
{
    Arena *arena = outline->effects->arena;
    for (Node *node = block->first; node; node = node->next) {
        ARRAY_PUSH(arena, &outline->nodes, node);
        fetch_ahead(node);
        for (size_t i = 0; i < node->footprint_count; i++)
            index_footprint(&outline->index, node, node->footprints[i]);
        for (size_t i = 0; i < block_count(node); i++)
            index_block(outline, &node->blocks[i]);
    }
}

Outline *outline_function(Effects *effects, Op *function, Cores core)
{
    Outline *outline = NEW(effects->arena, Outline);
    *outline = (Outline){.effects = effects,
                         .function = function,
                         .core = core,
                         .is_mixed = function_cores(function) == CORE_BOTH,
                         .body.region = function->regions,
                         .steering.arena = effects->arena,
                         .index.storages.arena = &effects->ctx->brief};
    Outliner outliner = {.outline = outline, .arena = effects->arena};
    add_ops(&outliner, &outline->body, function->regions);
    add_node(&outliner, &outline->body, NODE_END, NULL);
    ARRAY_RESERVE(effects->arena, &outline->nodes, outliner.node_count);
    index_block(outline, &outline->body);
    return outline;
}
