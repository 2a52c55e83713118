#include "passes/bufferize/tiles.h"

#include "analysis/valid_region.h"
#include "ir/query.h"

Tile *tile_of(const Tiles *tiles, const Value *value)
{
    return value->id < tiles->value_count ? tiles->by_value[value->id] : NULL;
}

static Extent region_extent(const Tiles *tiles, const Region *region)
{
    const Op *owner = region->owner;
    Extent extent = op_extent(&tiles->order, owner);
    /* Ops are added while tiles are placed, but a terminator stays the last. */
    if (owner->kind == OP_IF && region == owner->regions)
        extent.last = op_extent(&tiles->order, region->last).last;
    return extent;
}

static bool is_used_within(const Tile *root, uint32_t after, uint32_t last)
{
    size_t low = 0;
    size_t high = root->uses.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (root->uses.items[middle] <= after)
            low = middle + 1;
        else
            high = middle;
    }
    return low < root->uses.count && root->uses.items[low] <= last;
}

bool is_needed_after(const Tiles *tiles, const Tile *root, const Op *op, uint32_t position)
{
    const Region *home = value_region(root->value);
    bool is_needed = root->is_pinned;
    for (; op->parent; op = op->parent->owner) {
        Extent around = region_extent(tiles, op->parent);
        bool repeats = op->parent != home && op_has(op->parent->owner, TRAIT_LOOP);
        is_needed =
            is_needed || is_used_within(root, repeats ? around.first : position, around.last);
        if (op->parent == home)
            return is_needed;
        position = op_extent(&tiles->order, op->parent->owner).last;
    }
    return false;
}

bool is_defined_in(const Tiles *tiles, const Tile *tile, const Op *op)
{
    const Op *owner = value_region(tile->value)->owner;
    Extent inner = op_extent(&tiles->order, owner);
    Extent outer = op_extent(&tiles->order, op);
    return inner.first >= outer.first && inner.last <= outer.last;
}

Tile *origin_of(const Tiles *tiles, const Value *value, const Op *op)
{
    Tile *tile = tile_of(tiles, value);
    tile = tile && tile->is_whole ? tile->root : NULL;
    while (tile && tile->value->definer && is_defined_in(tiles, tile, op))
        tile = tile->tie;
    return tile;
}

Use *tied_operand(const Op *op)
{
    return op_use(op, op_info(op)->shape == SHAPE_MATMUL ? ROLE_C : ROLE_DST);
}

static Tile *whole_root(const Tiles *tiles, const Use *use)
{
    Tile *tile = use ? tile_of(tiles, use->value) : NULL;
    return tile && tile->is_whole ? tile->root : NULL;
}

static Tile *find_tie(const Tiles *tiles, const Value *result)
{
    const Op *op = result->definer;
    Use *sources[2];
    int count = value_sources(result, sources);
    if (op_is_level1(op))
        return whole_root(tiles, tied_operand(op));
    if (op->kind == OP_FOR)
        return whole_root(tiles, sources[0]);
    for (int i = 0; i < count; i++) {
        Tile *origin = origin_of(tiles, sources[i]->value, op);
        Use *initial[2];
        if (origin && is_defined_in(tiles, origin, op) && value_sources(origin->value, initial))
            origin = whole_root(tiles, initial[0]);
        if (origin)
            return origin;
    }
    return NULL;
}

static void add_tile(Context *ctx, Tiles *tiles, Value *value)
{
    const Op *op = value->definer;
    const Tile *viewed = op && op->operand_count && use_info(op->operands)->flags & OPERAND_ALIASED
                             ? tile_of(tiles, op->operands->value)
                             : NULL;
    bool is_computed = op && op_is_level1(op) && type_is_tile(value->type);
    if (value->type->kind != TYPE_TILE && !is_computed)
        return;
    Tile *tile = tiles->by_value[value->id] = NEW(&ctx->scratch, Tile);
    tile->value = value;
    tile->root = viewed ? viewed->root : tile;
    tile->is_whole = !viewed || (viewed->is_whole && is_whole_view(op));
    tile->is_pinned = value->type->kind != TYPE_TILE;
    tile->tie = op && !viewed ? find_tie(tiles, value) : NULL;
}

static void add_use(Context *ctx, Tiles *tiles, const Use *use)
{
    const Tile *tile = tile_of(tiles, use->value);
    const Op *op = use->user;
    if (!tile)
        return;
    ARRAY_PUSH(&ctx->scratch, &tile->root->uses, op_extent(&tiles->order, op).first);
    if (use_info(use)->flags & OPERAND_ALIASED)
        tile->root->is_pinned |= op->kind == OP_SELECT || op->results[0]->type->kind != TYPE_TILE;
}

static void add_tiles(Context *ctx, Tiles *tiles, const Op *op)
{
    for (uint32_t i = 0; i < op->operand_count; i++)
        add_use(ctx, tiles, &op->operands[i]);
    for (int i = 0; i < op_info(op)->regions; i++) {
        for (uint32_t j = 0; j < op->regions[i].argument_count; j++)
            add_tile(ctx, tiles, op->regions[i].arguments[j]);
        FOR_EACH_OP (inner, &op->regions[i])
            add_tiles(ctx, tiles, inner);
    }
    for (uint32_t i = 0; i < op->result_count; i++)
        add_tile(ctx, tiles, op->results[i]);
}

static void pass_hint(Tiles *tiles, const Use *use)
{
    const Op *op = use->user;
    Tile *root = whole_root(tiles, use);
    Value *targets[2];
    if (!root || root->hint)
        return;
    if (op_is_level1(op) && use == tied_operand(op))
        root->hint = tile_of(tiles, op->results[0])->hint;
    Tile *target = use_targets(use, targets) ? tile_of(tiles, targets[0]) : NULL;
    if (target) {
        bool is_inside = op_has(op, TRAIT_TERMINATOR) && is_defined_in(tiles, root, op_parent(op));
        root->hint = is_inside ? target : target->hint;
    }
}

/* Backwards, so that a tile's hint is final when it is passed on. */
static void pass_hints(Tiles *tiles, const Op *op)
{
    for (int i = op_info(op)->regions; i-- > 0;)
        for (const Op *inner = op->regions[i].last; inner; inner = inner->previous)
            pass_hints(tiles, inner);
    for (uint32_t i = 0; i < op->operand_count; i++)
        pass_hint(tiles, &op->operands[i]);
}

Tiles find_tiles(Context *ctx, const Op *module)
{
    Tiles tiles = {.order = order_ops(ctx, &ctx->scratch, module),
                   .by_value = NEW_ARRAY(&ctx->scratch, Tile *, ctx->value_count),
                   .value_count = ctx->value_count};
    add_tiles(ctx, &tiles, module);
    pass_hints(&tiles, module);
    return tiles;
}
