/* Tiles that pass through control flow.
 *
 * Each merge (a loop's argument, a branch's result) has one buffer, chosen on entry so that what is
 * passed is most likely in it already; the rest is copied at the terminator, as if all at once.
 * Where the tiles of an `scf.for` have only changed places, their handles do, and no data moves.
 * Two buffers take turns in that way for a tile that is loaded ahead, or cannot be copied.
 * A handle keeps passing through the op only for that, or to carry a dynamic extent. */
#include "passes/bufferize/bufferize.h"

typedef struct Move {
    Use *use;
    const Tile *source; /* NULL for a handle that the author passes */
    Buffer *from, *to;  /* `from` is NULL for memory that no move can overwrite */
    Tile *target;
    bool is_done;
} Move;

typedef ARRAY(Move) MoveArray;

typedef struct {
    Bufferizer *bufferizer;
    Context *ctx;
    Op *op;
    Builder before;
    bool *changed_places; /* by result */
    ValueArray spares;    /* that the terminator has yet to pass on */
} Merge;

static Tile *tile_for(const Merge *merge, const Value *value)
{
    return tile_of(&merge->bufferizer->tiles, value);
}

static bool is_dynamic(const Type *type)
{
    return type->valid[AXIS_ROW] == DYNAMIC || type->valid[AXIS_COL] == DYNAMIC;
}

/* `group` tells the two sets of merges of an `scf.while` apart. */
static void try_buffer(Merge *merge, Tile *target, Buffer *buffer, const void *group)
{
    Extent extent = op_extent(&merge->bufferizer->tiles.order, merge->op);
    uint32_t position = op_has(merge->op, TRAIT_LOOP) ? extent.first : extent.last;
    if (target->buffer || !buffer || buffer->claimant == group ||
        !is_free_for(merge->bufferizer, buffer, target->value->type, merge->op, position))
        return;
    change(merge->bufferizer, buffer)->claimant = group;
    buffer->claims++;
    target->buffer = buffer;
}

static void try_origins(Merge *merge, Tile *target, const void *group)
{
    Use *sources[2];
    int count = value_sources(target->value, sources);
    for (int i = 0; i < count && (i == 0 || !op_has(merge->op, TRAIT_LOOP)); i++) {
        const Tile *origin = origin_of(&merge->bufferizer->tiles, sources[i]->value, merge->op);
        if (origin && (merge->bufferizer->reuses || target->value->type->space != SPACE_VEC))
            try_buffer(merge, target, origin->buffer, group);
    }
}

static void try_hint(Merge *merge, Tile *target, const void *group)
{
    const Tile *hint = target->hint;
    if (hint && merge->bufferizer->reuses && owner_of(hint->value) != merge->op &&
        op_contains(owner_of(hint->value), merge->op))
        try_buffer(merge, target, hint->buffer, group);
}

static void try_new_buffer(Merge *merge, Tile *target, const void *group)
{
    Value *const none[AXIS_COUNT] = {NULL, NULL};
    const Type *type = target->value->type;
    const Value *namesake = merge->op->kind == OP_FOR
                                ? merge->op->regions->arguments[target->value->index + 1]
                                : target->value;
    if (is_dynamic(type))
        type = storage_type(merge->ctx, type);
    if (!target->buffer)
        try_buffer(merge, target, allocate(&merge->before, type, none, namesake->name), group);
}

static void choose_buffers(Merge *merge, Value *const *values, uint32_t count)
{
    static void (*const choices[])(Merge *, Tile *, const void *) = {try_origins, try_hint,
                                                                     try_new_buffer};
    for (size_t choice = 0; choice < COUNT_OF(choices); choice++)
        for (uint32_t i = 0; i < count; i++)
            if (tile_for(merge, values[i]))
                choices[choice](merge, tile_for(merge, values[i]), values);
}

static bool copy_to(Builder *at, Use *use, const Buffer *buffer)
{
    Value *from = use->value;
    Value *extents[AXIS_COUNT];
    dynamic_extents(at, from, from->type, extents);
    use_set(use, view_as(at, buffer->handle, from->type, extents));
    return copy_tile(at, from, use->value);
}

static bool set_aside(Builder *at, Move *move)
{
    Value *from = move->use->value;
    Value *extents[AXIS_COUNT];
    dynamic_extents(at, from, from->type, extents);
    use_set(move->use, allocate(at, from->type, extents, from->name)->handle);
    if (move->from)
        move->from->readers--;
    move->from = NULL;
    return copy_tile(at, from, move->use->value);
}

/* Makes the move if nothing has yet to read its destination, and then the one that it held up. */
static bool make_moves_from(Builder *at, Move *move)
{
    while (move && !move->is_done && !move->to->readers) {
        if (!copy_to(at, move->use, move->to))
            return false;
        move->is_done = true;
        if (move->from)
            move->from->readers--;
        move = move->from ? move->from->incoming : NULL;
    }
    return true;
}

/* No merge further out may count on any of these buffers being where it was. */
static bool may_change_places(const Merge *merge, const Move *first)
{
    if (merge->op->kind != OP_FOR || first->use->user == merge->op)
        return false;
    const Move *move = first;
    do {
        if (!move->source->is_whole || move->to->claims > 1)
            return false;
        move = move->from->incoming;
    } while (move != first);
    return true;
}

static bool resolve_cycle(Merge *merge, Builder *at, Move *first)
{
    Move *held_up = first->from->incoming;
    if (!may_change_places(merge, first))
        return set_aside(at, first) && make_moves_from(at, held_up);
    for (Move *move = first; !move->is_done; move = move->from->incoming) {
        move->is_done = true;
        move->from->readers--;
        merge->changed_places[move->target->value->index] = true;
    }
    return true;
}

static bool should_take_turns(const Merge *merge, const Move *move)
{
    if (merge->op->kind != OP_FOR || move->use->user == merge->op || !move->from ||
        !move->source->is_whole || move->from->readers > 1 || move->to->readers ||
        move->to->claims > 1)
        return false;
    const Op *allocation = move->from->handle->definer;
    const Op *maker = move->source->root->value->definer;
    return allocation && allocation->kind == OP_ALLOC_TILE &&
           allocation->parent == merge->op->regions &&
           (move->to->storage->space != SPACE_VEC || maker->kind == OP_TLOAD);
}

/* The loop carries a spare buffer too. A trip makes its tile there, and leaves the one that it was
 * given as the next spare. */
static void take_turns(Merge *merge, Builder *at, Move *move)
{
    Value *const none[AXIS_COUNT] = {NULL, NULL};
    Context *ctx = merge->ctx;
    const Type *storage = move->to->storage;
    Value *made = move->from->handle;
    Value *spare = region_add_argument(ctx, merge->op->regions, storage);
    spare->name = made->name;
    op_add_result(ctx, merge->op, storage);
    Value *extents[AXIS_COUNT];
    Builder inside = builder_before(ctx, made->definer);
    dynamic_extents(&inside, made, made->type, extents);
    value_replace_uses(made, view_as(&inside, spare, made->type, extents));
    op_erase(made->definer);
    op_add_operand(ctx, merge->op, ROLE_VALUES,
                   allocate(&merge->before, storage, none, made->name)->handle);
    ARRAY_PUSH(&ctx->scratch, &merge->spares, view_as(at, move->to->handle, storage, none));
    merge->changed_places[move->target->value->index] = move->is_done = true;
    move->from->readers--;
}

static MoveArray list_moves(Merge *merge, Op *passing)
{
    MoveArray moves = {0};
    UseSpan passed = op_passed(passing);
    for (Use *use = passed.items; passed.count && use < passed.items + passed.count; use++) {
        Value *targets[2];
        use_targets(use, targets);
        const Tile *source = tile_for(merge, use->value);
        Tile *target = tile_for(merge, targets[0]);
        if (source)
            use_set(use, source->handle);
        Buffer *from = source ? source->root->buffer : NULL;
        if (target && !(source && from == target->buffer && source->is_whole))
            ARRAY_PUSH(&merge->ctx->scratch, &moves,
                       (Move){use, source, from, target->buffer, target, false});
    }
    return moves;
}

/* The choice of a select may lie in any buffer. */
static bool is_untracked(const Move *move)
{
    const Op *maker = move->source ? move->source->root->value->definer : NULL;
    return maker && maker->kind == OP_SELECT;
}

static bool pass_tiles(Merge *merge, Op *passing)
{
    Builder at = builder_before(merge->ctx, passing);
    MoveArray moves = list_moves(merge, passing);
    bool ok = true;
    for (size_t i = 0; i < moves.count; i++) {
        Move *move = &moves.items[i];
        move->to->incoming = move;
        if (move->from)
            move->from->readers++;
        if (moves.count > 1 && is_untracked(move))
            ok = ok && set_aside(&at, move);
    }
    for (size_t i = 0; i < moves.count; i++)
        if (should_take_turns(merge, &moves.items[i]))
            take_turns(merge, &at, &moves.items[i]);
    for (size_t i = 0; ok && i < moves.count; i++)
        ok = make_moves_from(&at, &moves.items[i]);
    for (size_t i = 0; ok && i < moves.count; i++)
        ok = moves.items[i].is_done || resolve_cycle(merge, &at, &moves.items[i]);
    for (size_t i = 0; i < moves.count; i++)
        moves.items[i].to->incoming = NULL;
    for (size_t i = 0; i < merge->spares.count; i++)
        op_add_operand(merge->ctx, passing, ROLE_VALUES, merge->spares.items[i]);
    return ok || note_calls(merge->ctx, passing);
}

/* The merge's tile is now in its buffer. Its handle is the passed one only if it must be. */
static void receive(Merge *merge, Builder *at, Tile *tile, Buffer *buffer, bool is_passed)
{
    Value *const none[AXIS_COUNT] = {NULL, NULL};
    Value *value = tile->value;
    value->type = handle_type(merge->ctx, value->type);
    tile->handle = is_passed ? value : view_as(at, buffer->handle, value->type, none);
    occupy(merge->bufferizer, buffer, tile);
}

static void receive_argument(Merge *merge, Tile *argument)
{
    Use *sources[2];
    Value *twins[2];
    value_sources(argument->value, sources);
    use_targets(sources[0], twins);
    Buffer *buffer = tile_for(merge, twins[0])->buffer;
    bool may_move = merge->op->kind == OP_FOR;
    receive(merge, &merge->before, argument, buffer, may_move || is_dynamic(argument->value->type));
    if (may_move)
        buffer->handle = argument->value;
}

static void mark_dues(Merge *merge, const Region *region)
{
    UseSpan passed = region_yielded(region);
    for (size_t i = 0; i < passed.count; i++) {
        Value *targets[2];
        use_targets(&passed.items[i], targets);
        const Tile *source = tile_for(merge, passed.items[i].value);
        const Tile *target = tile_for(merge, targets[0]);
        const Op *maker = source ? source->root->value->definer : NULL;
        if (target)
            change(merge->bufferizer, target->buffer)->due =
                maker ? op_extent(&merge->bufferizer->tiles.order, maker).last : 0;
    }
}

static void undo_changes(Bufferizer *bufferizer, size_t count)
{
    while (bufferizer->changes.count > count) {
        const Change *last = &bufferizer->changes.items[--bufferizer->changes.count];
        *last->buffer = last->before;
    }
}

static bool bufferize_region(Merge *merge, const Region *region)
{
    size_t changes = merge->bufferizer->changes.count;
    for (uint32_t i = 0; i < region->argument_count; i++)
        if (tile_for(merge, region->arguments[i]))
            receive_argument(merge, tile_for(merge, region->arguments[i]));
    mark_dues(merge, region);
    bool ok = bufferize_ops(merge->bufferizer, region) &&
              (!region_terminator(region) || pass_tiles(merge, region->last));
    undo_changes(merge->bufferizer, changes);
    return ok;
}

/* The body used the argument in case it would change places. It has not. */
static void settle_argument(Merge *merge, Value *argument, const Buffer *buffer)
{
    if (!is_dynamic(argument->type)) {
        value_replace_uses(argument, op_passed(merge->op).items[argument->index - 1].value);
        return;
    }
    for (Use *use = argument->uses, *next; use; use = next) {
        next = use->next;
        if (is_whole_view(use->user))
            use_set(use, buffer->handle);
    }
}

static void receive_result(Merge *merge, Builder *after, Tile *result)
{
    Value *value = result->value;
    Buffer *buffer = result->buffer;
    bool has_moved = merge->changed_places[value->index];
    if (has_moved) {
        buffer = NEW(&merge->ctx->scratch, Buffer);
        *buffer = (Buffer){.storage = result->buffer->storage, .handle = value};
    } else if (merge->op->kind == OP_FOR) {
        settle_argument(merge, merge->op->regions->arguments[value->index + 1], buffer);
    }
    receive(merge, after, result, buffer, has_moved || is_dynamic(value->type));
    if (result->handle != value)
        ARRAY_PUSH(&merge->ctx->scratch, &merge->bufferizer->replaced, value);
}

bool bufferize_control_flow(Bufferizer *bufferizer, Op *op)
{
    Context *ctx = bufferizer->ctx;
    Merge merge = {.bufferizer = bufferizer,
                   .ctx = ctx,
                   .op = op,
                   .before = builder_before(ctx, op),
                   .changed_places = NEW_ARRAY(&ctx->scratch, bool, op->result_count)};
    size_t changes = bufferizer->changes.count;
    uint32_t entering = op->kind == OP_WHILE ? op->regions->argument_count : 0;
    choose_buffers(&merge, op->regions->arguments, entering);
    choose_buffers(&merge, op->results, op->result_count);
    if (!pass_tiles(&merge, op))
        return false;
    for (int i = 0; i < op_info(op)->regions; i++)
        if (!bufferize_region(&merge, &op->regions[i]))
            return false;
    undo_changes(bufferizer, changes);
    for (uint32_t i = 0; i < entering; i++) {
        const Tile *argument = tile_for(&merge, op->regions->arguments[i]);
        if (argument && argument->handle != argument->value)
            ARRAY_PUSH(&ctx->scratch, &bufferizer->replaced, argument->value);
    }
    Builder after = builder_after(ctx, op);
    for (uint32_t i = 0; i < op->result_count; i++)
        if (tile_for(&merge, op->results[i]))
            receive_result(&merge, &after, tile_for(&merge, op->results[i]));
    return true;
}
