#include "passes/fuse/spot.h"

#include "analysis/effects_extent.h"
#include "base/integer.h"

static int64_t common_pitch(Places places)
{
    if (places.unknown || places.count == 0)
        return DYNAMIC;
    for (size_t i = 1; i < places.count; i++)
        if (places.items[i].pitch != places.items[0].pitch)
            return DYNAMIC;
    return places.items[0].pitch;
}

/* Offsets outside the memory can't be meant, and cutting them off keeps sums from overflowing. */
static Range within_memory(const Placements *placements, Range offset)
{
    int64_t size = placements->target->memories[SPACE_VEC].size;
    return range_between(min_of(max_of(offset.low, 0), size), min_of(max_of(offset.high, 0), size));
}

Spot pitched_spot(Placements *placements, const Value *tile, int64_t *pitch)
{
    const Spot anywhere = {.handle = tile, .anywhere = true};
    Place own;
    Places places = places_of_tile(placements, tile, &own);
    *pitch = common_pitch(places);
    if (*pitch == DYNAMIC)
        return anywhere;
    Spot spot = {.handle = tile, .start = INT64_MAX};
    for (size_t i = 0; i < places.count; i++) {
        const Value *root = places.items[i].root;
        Range offset = places.items[i].offset;
        Range address;
        if (root && root_address(placements->ranges, root, &address)) {
            offset = range_add(offset, address);
            root = NULL;
        }
        bool is_parameter = root && !root->definer;
        if (is_parameter || (i > 0 && root != spot.root))
            return anywhere;
        offset = within_memory(placements, offset);
        spot.root = root;
        spot.start = min_of(spot.start, offset.low);
        spot.end = max_of(spot.end, offset.high);
    }
    const Type *type = tile->type;
    int64_t span = tile_span(type, *pitch);
    bool is_boxed = layout_is_boxed(type->layout);
    spot.exact = spot.start == spot.end;
    spot.end += span;
    spot.pitch = is_boxed ? span : *pitch * dtype_bytes(type->dtype);
    spot.width = is_boxed ? span : type->dims[tile_pitch_axis(type)] * dtype_bytes(type->dtype);
    return spot;
}

Spot tile_spot(Placements *placements, const Value *tile)
{
    int64_t pitch;
    return pitched_spot(placements, tile, &pitch);
}

Spot operand_spot(Placements *placements, const Use *use)
{
    int64_t pitch;
    Spot spot = pitched_spot(placements, use->value, &pitch);
    if (spot.anywhere || tile_reach(use) < REACHES_GAPS)
        return spot;
    Places places = places_of(placements, use->value);
    int64_t last_start = spot.end - tile_span(use->value->type, pitch);
    for (size_t i = 0; i < places.count; i++) {
        Runs runs = operand_reach(placements->ranges, use, &places.items[i]).runs;
        spot.anywhere |= !runs.count;
        spot.end = max_of(spot.end, last_start + runs.width);
    }
    spot.width = spot.pitch;
    return spot;
}

Spot spot_part(Spot whole, Range offset, int64_t lines, int64_t width)
{
    Spot part = whole;
    if (!range_is_exact(offset) || offset.low != 0)
        part.handle = NULL;
    part.exact = whole.exact && range_is_exact(offset) && offset.low >= 0 && offset.low < whole.end;
    if (part.exact) {
        part.start += offset.low;
        part.end = part.start + (lines > 0 ? (lines - 1) * whole.pitch + width : 0);
        part.width = width;
    }
    return part;
}

/* Windows of different columns interleave without meeting. */
static bool lines_interleave(const Spot *a, const Spot *b)
{
    if (!a->exact || !b->exact || a->pitch != b->pitch || a->pitch == 0)
        return false;
    int64_t shift = ((b->start - a->start) % a->pitch + a->pitch) % a->pitch;
    return shift >= a->width && shift + b->width <= a->pitch;
}

bool spots_overlap(const Spot *a, const Spot *b)
{
    if (a->anywhere || b->anywhere)
        return true;
    return a->root == b->root && a->start < b->end && b->start < a->end && !lines_interleave(a, b);
}

bool spots_start_together(const Spot *a, const Spot *b)
{
    if (a->handle && a->handle == b->handle)
        return true;
    return a->exact && b->exact && a->root == b->root && a->start == b->start;
}

bool spot_is_solid(const Spot *spot)
{
    return spot->exact && (spot->width >= spot->pitch || spot->end - spot->start <= spot->width);
}
