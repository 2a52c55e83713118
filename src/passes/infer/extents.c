/* Valid extents: turns the ops' shape rules into a graph, solves it, and writes the result back.
 *
 * Where a tile must take a run-time extent that its op has no operand for, or must lose a static
 * one on its way into a merge, a subview of all of it says so. The text then needs no inference. */
#include "passes/infer/infer.h"

#include "analysis/liveness.h"
#include "analysis/range.h"
#include "base/integer.h"

/* Sizes may be computed from the extents of other tiles. Each round knows those of the last. */
enum { MAX_ROUNDS = 8 };

typedef struct {
    Value *value;
    const Value *tile;
    Axis axis;
    Range range;
} Query;

typedef struct {
    Inference *inference;
    Context *ctx;
    Order order;
    OpArray ops;
    ARRAY(Query) queries;
    Ranges ranges;
    Graph graph;
    Node **nodes; /* by value id and axis */
} Extents;

static Node **node_slot(const Extents *extents, const Value *value, Axis axis)
{
    return &extents->nodes[(size_t)value->id * AXIS_COUNT + axis];
}

static int64_t as_bound(int64_t most)
{
    return max_of(0, min_of(most, UNBOUNDED));
}

static Node *add_known(Extents *extents, const Op *op, Location location, bool is_static,
                       int64_t bound)
{
    Node *node = add_node(&extents->graph, COMBINE_FIXED, op, location);
    node->wish = (Size){
        .kind = is_static ? SIZE_STATIC : SIZE_DYNAMIC, .bound = as_bound(bound), .origin = node};
    return node;
}

/* Uses of a scalar that know the same of it share a node, and so are known to be equal. */
static Node *scalar_node(Extents *extents, const Use *use)
{
    Value *scalar = use->value;
    Range range = range_of(&extents->ranges, scalar);
    if (range_is_exact(range))
        return add_known(extents, owner_of(scalar), use->location, true, range.high);
    int64_t guarded = range_at(&extents->ranges, scalar, use->user).high;
    Node **node = node_slot(extents, scalar, guarded < range.high ? AXIS_COL : AXIS_ROW);
    if (!*node || (*node)->wish.bound != as_bound(guarded)) {
        *node = add_known(extents, owner_of(scalar), scalar->location, false, guarded);
        (*node)->value = scalar;
    }
    return *node;
}

static Node *view_node(Extents *extents, Value *view, Axis axis)
{
    const Type *type = view->type;
    UseSpan sizes = op_uses(owner_of(view), ROLE_SIZE);
    int32_t first = axis == AXIS_COL ? type->rank - 1 : 0;
    int32_t end = axis == AXIS_COL ? type->rank : type->rank - 1;
    bool is_static = true;
    int64_t product = 1;
    for (int32_t i = first; i >= 0 && i < end; i++) {
        Size size = {.kind = SIZE_STATIC, .bound = min_of(type->dims[i], UNBOUNDED)};
        if (type->dims[i] == DYNAMIC && sizes.count == (size_t)type->rank) {
            Node *given = scalar_node(extents, &sizes.items[i]);
            if (end - first == 1 || given->wish.bound == UNBOUNDED)
                return given;
            size = given->wish;
        } else if (type->dims[i] == DYNAMIC) {
            size = (Size){.kind = SIZE_DYNAMIC, .bound = UNBOUNDED};
        }
        is_static &= size.kind == SIZE_STATIC;
        product = min_of(product * size.bound, UNBOUNDED);
    }
    Node *node = add_known(extents, owner_of(view), view->location, is_static, product);
    node->value = view;
    node->axis = axis;
    return node;
}

static bool is_inferred_merge(const Value *tile)
{
    Use *sources[2];
    int count = merge_sources(tile, sources);
    return count && (is_inferred(tile) || is_inferred(sources[0]->value) ||
                     is_inferred(sources[count - 1]->value));
}

/* Until its op gives it a rule, a tile is free if inference has a say in it, else as its type. */
static Node *tile_node(Extents *extents, Value *tile, Axis axis)
{
    const Type *type = tile->type;
    Location stated_at = facts_of(extents->inference, tile)->stated_at;
    Node *node = add_node(&extents->graph, COMBINE_FREE, owner_of(tile), stated_at);
    node->value = tile;
    node->axis = axis;
    if (type->valid[axis] != DYNAMIC)
        node->stated = (Size){SIZE_STATIC, type->valid[axis], node, NULL};
    else if (type->dims[axis] != DYNAMIC)
        node->stated = (Size){SIZE_DYNAMIC, type->dims[axis], node, NULL};
    if (is_inferred_merge(tile)) {
        node->combine = COMBINE_MERGE;
    } else if (!is_inferred(tile) || !tile->definer) {
        node->combine = COMBINE_FIXED;
        node->wish = node->stated.kind ? node->stated : (Size){SIZE_DYNAMIC, UNBOUNDED, node, NULL};
    }
    return node;
}

static Node *node_of(Extents *extents, Value *value, Axis axis)
{
    Node **node = node_slot(extents, value, axis);
    if (!*node)
        *node = type_is_view(value->type) ? view_node(extents, value, axis)
                                          : tile_node(extents, value, axis);
    return *node;
}

static void add_term(Extents *extents, Term term, Node *to)
{
    Edge *edge = add_edge(&extents->graph, node_of(extents, term.use->value, term.axis), to);
    edge->multiply = term.multiply;
    edge->divide = term.divide;
    edge->skipped = term.skipped;
    edge->use = term.use;
    edge->axis = term.axis;
}

static void apply_rule(Extents *extents, const ExtentRule *rule, Node *node)
{
    node->combine = rule->combine;
    node->wish = (Size){0};
    if (rule->combine == COMBINE_FIXED)
        node->wish = (Size){SIZE_STATIC, rule->fixed, node, NULL};
    for (int i = 0; i < rule->count; i++)
        add_term(extents, rule->terms[i], node);
}

static Node *add_condition(Extents *extents, const Op *op, bool is_checked)
{
    Node *node = add_node(&extents->graph, COMBINE_SHARED, op, op->location);
    node->is_checked = is_checked;
    return node;
}

/* A buffer that the op writes need not have the rule's extents, but an open one takes them. */
static void add_output(Extents *extents, const Op *op, Role role, Axis axis)
{
    Value *output = op_output(op, role);
    if (!output || !type_is_tile(output->type))
        return;
    ExtentRule rule = output_extent(op, role, axis);
    if (op_is_level1(op)) {
        Node *node = node_of(extents, output, axis);
        node->is_checked = true;
        apply_rule(extents, &rule, node);
    } else if (rule.combine != COMBINE_FREE) {
        Node *computed = add_condition(extents, op, false);
        apply_rule(extents, &rule, computed);
        Node *both = add_condition(extents, op, false);
        add_edge(&extents->graph, computed, both);
        add_edge(&extents->graph, node_of(extents, output, axis), both);
    }
}

static void add_agreement(Extents *extents, const Op *op, const Agreement *agreement)
{
    bool is_checked = agreement->first.use->value->type->kind == TYPE_TILE;
    Node *node = add_condition(extents, op, is_checked);
    node->may_exceed = agreement->may_exceed;
    add_term(extents, agreement->first, node);
    if (agreement->second.use)
        add_term(extents, agreement->second, node);
    else
        add_edge(&extents->graph, add_known(extents, op, op->location, true, 1), node);
}

/* An operand that only needs some shape, and for which that of a will do. May be NULL. */
static Use *shaped_like_a(const Op *op)
{
    if (is_ambiguous_selection(op))
        return op_use(op, ROLE_MASK);
    return op_use(op, op->kind == OP_TSORT32 ? ROLE_INDEX : ROLE_SCRATCH);
}

static void add_tile_op(Extents *extents, const Op *op)
{
    Agreement agreements[MAX_AGREEMENTS];
    int count = input_agreements(op, agreements);
    Use *other = shaped_like_a(op);
    if (is_ambiguous_selection(op))
        count = 0;
    for (int i = 0; i < count; i++)
        add_agreement(extents, op, &agreements[i]);
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        for (uint32_t i = 0; output_role(op, i) != ROLE_NONE; i++)
            add_output(extents, op, output_role(op, i), axis);
        if (other && type_is_tile(other->value->type) && op_use(op, ROLE_A)) {
            Node *both = add_condition(extents, op, false);
            add_term(extents, plain_term(op_use(op, ROLE_A), axis), both);
            add_term(extents, plain_term(other, axis), both);
        }
    }
}

/* A tile from an op that moves no data: an allocation, a pop, or another view of a tile. */
static void add_handle(Extents *extents, const Op *op, Axis axis)
{
    Node *node = node_of(extents, op->results[0], axis);
    const Use *given = op_use(op, axis == AXIS_ROW ? ROLE_VALID_ROWS : ROLE_VALID_COLS);
    const Attribute *sizes = op_attribute(op, ATTR_SIZES);
    if (given) {
        node->combine = COMBINE_SHARED;
        add_edge(&extents->graph, scalar_node(extents, given), node);
    } else if (op->kind == OP_BITCAST || op->kind == OP_TASSIGN) {
        node->combine = COMBINE_SHARED;
        add_term(extents, plain_term(op->operands, axis), node);
    }
    if (!sizes || sizes->count != AXIS_COUNT || node->stated.kind)
        return;
    bool is_static = !given || node->inputs->from->wish.kind == SIZE_STATIC;
    if (!given || !is_static)
        node->stated =
            (Size){is_static ? SIZE_STATIC : SIZE_DYNAMIC, sizes->integers[axis], node, NULL};
}

static void add_op(Extents *extents, Op *op)
{
    for (uint32_t i = 0; i < op->operand_count; i++) {
        Use *use = &op->operands[i];
        Value *targets[2];
        for (int j = type_is_tile(use->value->type) ? merge_targets(use, targets) : 0; j-- > 0;)
            for (Axis axis = 0; axis < AXIS_COUNT && is_inferred_merge(targets[j]); axis++)
                add_term(extents, plain_term(use, axis), node_of(extents, targets[j], axis));
    }
    if (op_info(op)->shape != SHAPE_NONE)
        add_tile_op(extents, op);
    FOR_EACH_DEFINED (value, op) {
        for (Axis axis = 0; axis < AXIS_COUNT && type_is_tile(value->type); axis++) {
            bool is_handle = value->definer && op_info(op)->shape == SHAPE_NONE && !op->regions;
            if (is_handle && is_inferred(value) && op->kind != OP_SELECT)
                add_handle(extents, op, axis);
            else
                node_of(extents, value, axis);
        }
    }
}

static bool is_available(void *user, const Node *holder, const Node *free)
{
    Extents *extents = user;
    const Value *value = holder->value;
    const Op *op = free->op;
    if (value->type->kind == TYPE_SCALAR &&
        as_bound(range_at(&extents->ranges, value, op).high) > holder->size.bound)
        return false;
    while (op && op->parent != value_region(value))
        op = op_parent(op);
    return op && (!value->definer || op_extent(&extents->order, value->definer).last <
                                         op_extent(&extents->order, op).first);
}

static void collect(Extents *extents)
{
    Arena *arena = &extents->ctx->scratch;
    WALK_OPS (op, extents->inference->module) {
        if (!touches_inferred(op))
            continue;
        ARRAY_PUSH(arena, &extents->ops, op);
        Axis axis;
        for (uint32_t i = 0; i < op->result_count && is_queried_extent(op->results[i], &axis);
             i++) {
            Query query = {op->results[i], op->operands->value, axis, range_between(0, INT64_MAX)};
            ARRAY_PUSH(arena, &extents->queries, query);
        }
    }
}

/* Returns whether another round would know more. */
static bool solve_round(Extents *extents)
{
    Arena *arena = &extents->ctx->scratch;
    extents->ranges = (Ranges){.arena = arena};
    extents->graph = (Graph){.arena = arena, .is_available = is_available, .user = extents};
    extents->nodes = NEW_ARRAY(arena, Node *, (size_t)extents->ctx->value_count * AXIS_COUNT);
    for (size_t i = 0; i < extents->queries.count; i++)
        assume_range(&extents->ranges, extents->queries.items[i].value,
                     extents->queries.items[i].range);
    for (size_t i = 0; i < extents->ops.count; i++)
        add_op(extents, extents->ops.items[i]);
    solve_graph(&extents->graph);
    bool has_learnt = false;
    for (size_t i = 0; i < extents->queries.count; i++) {
        Query *query = &extents->queries.items[i];
        const Node *node = *node_slot(extents, query->tile, query->axis);
        if (!node || !node->size.kind || node->size.bound == UNBOUNDED)
            continue;
        Range range =
            range_between(node->size.kind == SIZE_STATIC ? node->size.bound : 0, node->size.bound);
        has_learnt |= range.low != query->range.low || range.high != query->range.high;
        query->range = range;
    }
    return has_learnt;
}

static void commit_tile(Extents *extents, Value *tile)
{
    Type type = *tile->type;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        Size size = (*node_slot(extents, tile, axis))->size;
        facts_of(extents->inference, tile)->bounds[axis] = size.bound;
        type.valid[axis] = size.kind == SIZE_STATIC ? size.bound : DYNAMIC;
    }
    tile->type = type_intern(extents->ctx, &type);
}

static Value *add_view(Extents *extents, Builder *at, Value *tile, const int64_t *valid,
                       Value *const *given)
{
    Type type = *tile->type;
    type.valid[AXIS_ROW] = valid[AXIS_ROW];
    type.valid[AXIS_COL] = valid[AXIS_COL];
    Value *view =
        build_window(at, tile, type_intern(extents->ctx, &type), given[AXIS_ROW], given[AXIS_COL]);
    view->name = tile->name;
    *facts_of(extents->inference, view) = *facts_of(extents->inference, tile);
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        if (tile->type->valid[axis] != DYNAMIC)
            facts_of(extents->inference, view)->bounds[axis] = tile->type->valid[axis];
    return view;
}

/* The view then stands for the tile, also as the holder of its extents. */
static void replace_by_view(Extents *extents, Builder *at, Value *tile, const int64_t *valid,
                            Value **given)
{
    UseArray uses = uses_of(&extents->ctx->scratch, tile);
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        if (valid[axis] == DYNAMIC && !given[axis])
            given[axis] = build_valid_extent(at, tile, axis);
    Value *view = add_view(extents, at, tile, valid, given);
    for (size_t i = 0; i < uses.count; i++)
        use_set(uses.items[i], view);
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        (*node_slot(extents, tile, axis))->value = view;
}

/* A merge whose extent is the same number on every path says which, so that none is carried. */
static void name_merged_extents(Extents *extents, Value *tile)
{
    Value *given[AXIS_COUNT] = {NULL, NULL};
    Builder at = tile->definer ? builder_after(extents->ctx, tile->definer)
                               : builder_at_start(extents->ctx, tile->region);
    for (Axis axis = 0; axis < AXIS_COUNT && tile->uses; axis++) {
        const Node *node = *node_slot(extents, tile, axis);
        const Node *holder = node->size.holder;
        if (node->combine == COMBINE_MERGE && holder && holder->value->type->kind == TYPE_SCALAR &&
            is_available(extents, holder, node))
            given[axis] = build_extent(&at, holder->value, axis);
    }
    if (given[AXIS_ROW] || given[AXIS_COL])
        replace_by_view(extents, &at, tile, tile->type->valid, given);
}

/* The op makes the tile at its bound, and a view gives it the extents that its uses asked for.
 * An extraction could then read past its source, so it stays dynamic, and that view says how. */
static void narrow_free_result(Extents *extents, Value *tile)
{
    const Type *asked = tile->type;
    Type made = *asked;
    bool extracts = op_info(tile->definer)->shape == SHAPE_EXTRACT;
    if (extracts && sole_view_of(tile))
        return;
    Value *given[AXIS_COUNT] = {NULL, NULL};
    Builder before = builder_before(extents->ctx, tile->definer);
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        const Node *node = *node_slot(extents, tile, axis);
        const Node *holder = node->wish.holder;
        if (node->combine != COMBINE_FREE || asked->valid[axis] != DYNAMIC)
            continue;
        made.valid[axis] = extracts ? DYNAMIC : node->size.bound;
        given[axis] = holder ? build_extent(&before, holder->value, holder->axis)
                             : build_index(&before, node->size.bound);
    }
    if (!given[AXIS_ROW] && !given[AXIS_COL])
        return;
    if (op_has(tile->definer, TRAIT_ALLOCATES)) {
        for (Axis axis = 0; axis < AXIS_COUNT; axis++)
            if (given[axis])
                op_add_operand(extents->ctx, tile->definer,
                               axis == AXIS_ROW ? ROLE_VALID_ROWS : ROLE_VALID_COLS, given[axis]);
        return;
    }
    tile->type = type_intern(extents->ctx, &made);
    Builder after = builder_after(extents->ctx, tile->definer);
    replace_by_view(extents, &after, tile, asked->valid, given);
}

static void widen_passed(Extents *extents, Use *use)
{
    Value *targets[2];
    Value *tile = use->value;
    if (!type_is_tile(tile->type) || !merge_targets(use, targets) || !is_inferred_merge(targets[0]))
        return;
    const int64_t *valid = targets[0]->type->valid;
    if (valid[AXIS_ROW] == tile->type->valid[AXIS_ROW] &&
        valid[AXIS_COL] == tile->type->valid[AXIS_COL])
        return;
    Builder at = builder_before(extents->ctx, use->user);
    Value *given[AXIS_COUNT] = {NULL, NULL};
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        if (valid[axis] == DYNAMIC)
            given[axis] = build_valid_extent(&at, tile, axis);
    use_set(use, add_view(extents, &at, tile, valid, given));
}

static void commit(Extents *extents)
{
    for (size_t i = 0; i < extents->ops.count; i++)
        FOR_EACH_DEFINED (value, extents->ops.items[i])
            if (type_is_tile(value->type))
                commit_tile(extents, value);
    for (size_t i = 0; i < extents->ops.count; i++) {
        Op *op = extents->ops.items[i];
        if (op->kind == OP_TSELS)
            choose_selection(extents->ctx, op);
        for (uint32_t j = 0; j < op->result_count; j++)
            if (type_is_tile(op->results[j]->type))
                narrow_free_result(extents, op->results[j]);
    }
    for (size_t i = 0; i < extents->ops.count; i++)
        for (uint32_t j = 0; j < extents->ops.items[i]->operand_count; j++)
            widen_passed(extents, &extents->ops.items[i]->operands[j]);
    for (size_t i = 0; i < extents->ops.count; i++)
        FOR_EACH_DEFINED (value, extents->ops.items[i])
            if (value->type->kind == TYPE_TILE)
                name_merged_extents(extents, value);
}

bool infer_extents(Inference *inference)
{
    Context *ctx = inference->ctx;
    Extents extents = {.inference = inference,
                       .ctx = ctx,
                       .order = order_ops(ctx, &ctx->scratch, inference->module)};
    collect(&extents);
    for (int round = 1; solve_round(&extents) && round < MAX_ROUNDS;)
        round++;
    if (!check_extents(inference, &extents.graph))
        return false;
    commit(&extents);
    return true;
}
