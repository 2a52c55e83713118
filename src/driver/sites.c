#include "driver/sites.h"

#include <string.h>

#include "analysis/placement.h"
#include "base/integer.h"
#include "ir/query.h"

SiteCatalogue site_catalogue(Context *ctx)
{
    Arena *arena = &ctx->ir;
    return (SiteCatalogue){ctx, {.arena = arena}, {.arena = arena}, .strings = {.arena = arena}};
}

static uint32_t add_string(SiteCatalogue *catalogue, const char *string)
{
    Text *strings = &catalogue->strings;
    if (!strings->length)
        text_add_char(strings, '\0');
    if (!string)
        return 0;
    uint32_t offset = (uint32_t)strings->length;
    text_append(strings, string, strlen(string) + 1);
    return offset;
}

/* What the source calls the outputs of the op at one place, by their slots in its row. */
typedef struct {
    OpKind kind;
    bool updates; /* a level-1 op that has the earlier value of its output as an operand */
    const char **names;
} WrittenNames;

static const void *place_key(const SiteCatalogue *catalogue, const Op *op)
{
    return catalogue->ctx->source.text + op->location;
}

void note_written_names(SiteCatalogue *catalogue, const Op *module)
{
    Arena *arena = &catalogue->ctx->ir;
    WALK_OPS (op, module) {
        const OperandInfo *operands = op_info(op)->operands;
        if (op_info(op)->shape == SHAPE_NONE)
            continue;
        size_t count = 0;
        while (operands[count].role != ROLE_NONE)
            count++;
        WrittenNames *written = NEW(arena, WrittenNames);
        *written = (WrittenNames){op->kind, op_is_level1(op) && op_use(op, ROLE_DST),
                                  NEW_ARRAY(arena, const char *, count)};
        for (size_t slot = 0; slot < count; slot++) {
            bool is_output = operands[slot].flags & OPERAND_OUT;
            const Value *output = is_output ? op_output(op, operands[slot].role) : NULL;
            written->names[slot] = output ? output->name : NULL;
        }
        map_put(&catalogue->written_names, place_key(catalogue, op), written);
    }
}

static const char *written_name(const SiteCatalogue *catalogue, const Use *use)
{
    const WrittenNames *written =
        map_get(&catalogue->written_names, place_key(catalogue, use->user));
    if (written && written->kind == use->user->kind)
        return written->names[use->slot];
    /* The copy that brings an op the earlier value of its output does not yet hold that output. */
    return written && written->updates && use->user->kind == OP_TMOV ? "" : NULL;
}

static uint32_t op_number(SiteCatalogue *catalogue, const Op *op)
{
    Context *ctx = catalogue->ctx;
    if (!catalogue->ops.count)
        ARRAY_PUSH(&ctx->ir, &catalogue->ops,
                   (SiteOp){.name = add_string(catalogue, "the kernel")});
    if (!op)
        return 0;
    uint32_t *number = map_get(&catalogue->numbers, op);
    if (number)
        return *number;
    number = NEW(&ctx->ir, uint32_t);
    *number = (uint32_t)catalogue->ops.count;
    map_put(&catalogue->numbers, op, number);
    Position position = source_position(&ctx->source, &ctx->ir, op->location);
    SiteOp entry = {
        .line = position.line,
        .column = position.column,
        .name = add_string(catalogue, op_name(op)),
        .first_tile = (uint32_t)catalogue->tiles.count,
        .group = *number,
        .is_machine_op = op_has(op, TRAIT_MACHINE),
        .register_cycles = (uint32_t)op_cycles(ctx->target, op),
    };
    ARRAY_PUSH(&ctx->ir, &catalogue->ops, entry);
    return *number;
}

static void measure_tile(SiteTile *tile, Ranges *ranges, const Value *handle, int64_t pitch)
{
    const Type *type = handle->type;
    int64_t size = dtype_bytes(type->dtype);
    tile->element_bytes = (uint8_t)size;
    tile->span = tile_span(type, pitch);
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        int64_t box = tile_box(type, (Axis)axis), rows = axis == AXIS_ROW, cols = !rows;
        tile->valid[axis] = min_of(valid_range(ranges, handle, (Axis)axis).high, type->dims[axis]);
        tile->box[axis] = box;
        tile->box_stride[axis] = size * tile_offset(type, pitch, rows * box, cols * box);
        tile->stride[axis] = size * tile_offset(type, pitch, rows, cols);
    }
}

/* Where one op of the text was split into several, each works on a nameless window of its tile. */
static const Value *named_tile(const SiteCatalogue *catalogue, const Use *use)
{
    const Value *tile = use->value;
    while (!written_name(catalogue, use) && !tile->name && tile->definer &&
           tile->definer->kind == OP_SUBVIEW && tile->definer->location == use->user->location)
        tile = op_get(tile->definer, ROLE_A);
    return tile;
}

static void add_places(SiteCatalogue *catalogue, Placements *placements, const Use *use)
{
    static const Place anywhere = {.offset = {0, INT32_MAX, 1, 0}, .pitch = DYNAMIC};
    const Target *target = placements->target;
    const Value *handle = named_tile(catalogue, use);
    const Type *type = handle->type;
    Access access = use_access(target, use);
    if (type->kind != TYPE_TILE_BUF || access == ACCESS_NONE)
        return;
    SiteTile tile = {
        .name = add_string(catalogue, handle->name),
        .written_name = add_string(catalogue, written_name(catalogue, use)),
        .element_type = add_string(catalogue, dtype_name(type->dtype)),
        .space = (uint8_t)type->space,
        .is_read = access != ACCESS_WRITE,
        .is_written = access != ACCESS_READ,
    };
    Places places = places_of(placements, handle);
    if (places.unknown)
        places = (Places){.items = &anywhere, .count = 1};
    for (size_t at = 0; at < places.count; at++) {
        const Place *place = &places.items[at];
        Range root = range_exactly(0);
        if (place->root && !root_address(placements->ranges, place->root, &root))
            root = anywhere.offset;
        Range address = range_add(root, place->offset);
        tile.lowest = max_of(address.low, 0);
        tile.highest = min_of(address.high, target->memories[type->space].size);
        measure_tile(&tile, placements->ranges, handle,
                     place->pitch == DYNAMIC ? tile_pitch(type) : place->pitch);
        ARRAY_PUSH(&catalogue->ctx->ir, &catalogue->tiles, tile);
    }
}

void catalogue_tiles(SiteCatalogue *catalogue, const Op *module)
{
    Context *ctx = catalogue->ctx;
    Ranges ranges = {.arena = &ctx->scratch};
    Placements placements = {.target = ctx->target, .ranges = &ranges};
    WALK_OPS (op, module) {
        if (op_has(op, TRAIT_PURE))
            continue;
        const Op *region = op_enclosing(op, OP_FUSION_REGION);
        uint32_t number = op_number(catalogue, op),
                 group = op_number(catalogue, region ? region : op);
        for (uint32_t i = 0; i < op->operand_count; i++)
            add_places(catalogue, &placements, &op->operands[i]);
        SiteOp *ops = catalogue->ops.items;
        ops[number].group = group;
        ops[number].tile_count = (uint32_t)catalogue->tiles.count - ops[number].first_tile;
        ops[group].tile_count = (uint32_t)catalogue->tiles.count - ops[group].first_tile;
    }
}

void write_sites(SiteCatalogue *catalogue, const OpArray *sites, bool is_model, Text *out)
{
    uint32_t *numbers = NEW_ARRAY(&catalogue->ctx->scratch, uint32_t, sites->count);
    op_number(catalogue, NULL);
    for (size_t site = 0; site < sites->count; site++)
        numbers[site] = op_number(catalogue, sites->items[site]);
    SiteHeader header = {
        .op_count = (uint32_t)catalogue->ops.count,
        .tile_count = (uint32_t)catalogue->tiles.count,
        .site_count = (uint32_t)sites->count,
        .is_model = is_model,
        .ordered_pipes = catalogue->ctx->target->self_ordered,
        .costs = *catalogue->ctx->target->costs,
    };
    for (int pipe = 0; pipe < PIPE_COUNT; pipe++) {
        header.event_targets[false][pipe] = catalogue->ctx->target->events[CORE_VECTOR][pipe];
        header.event_targets[true][pipe] = catalogue->ctx->target->events[CORE_CUBE][pipe];
    }
    text_append(out, (const char *)&header, sizeof header);
    text_append(out, (const char *)catalogue->ops.items, header.op_count * sizeof(SiteOp));
    text_append(out, (const char *)catalogue->tiles.items, header.tile_count * sizeof(SiteTile));
    text_append(out, (const char *)numbers, sites->count * sizeof *numbers);
    text_append(out, catalogue->strings.bytes, catalogue->strings.length);
}
