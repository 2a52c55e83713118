#include "analysis/placement.h"

#include <string.h>

#include "ir/query.h"

/* Past this many, the places of one root are joined; past it again, the handle is unknown. */
enum { MOST_PLACES = 32 };

/* The handles that one depends on are solved together: each starts with no place, and all are
 * recomputed until none changes. */
typedef struct PlacementFacts {
    Places places;
    int changes;
} PlacementFacts;

typedef ARRAY(const Value *) Values;

typedef struct {
    Place items[2 * MOST_PLACES];
    size_t count;
    bool unknown;
} PlaceSet;

static PlacementFacts *known(const Placements *placements, const Value *value)
{
    return value->id < placements->facts.count ? placements->facts.items[value->id] : NULL;
}

static PlacementFacts *start_facts(Placements *placements, const Value *value)
{
    Arena *arena = placements->ranges->arena;
    while (placements->facts.count <= value->id)
        ARRAY_PUSH(arena, &placements->facts, NULL);
    return placements->facts.items[value->id] = NEW(arena, PlacementFacts);
}

static bool is_address(const Value *integer)
{
    const Op *maker = integer->definer;
    return maker && (maker->kind == OP_PTRTOINT || maker->kind == OP_CASTPTR) &&
           maker->operands->value->type->kind == TYPE_POINTER;
}

/* The address of the one pointer that an integer adds offsets to; or NULL. */
static const Value *pointer_in(Ranges *ranges, const Value *integer)
{
    Affine sum = affine_of(ranges, integer);
    const Value *address = NULL;
    for (const AffineTerm *term = sum.terms; term < sum.terms + sum.count; term++) {
        if (!is_address(term->value))
            continue;
        if (address || term->factor != 1)
            return NULL;
        address = term->value;
    }
    return address;
}

static bool is_from_integer(const Op *op)
{
    return (op->kind == OP_INTTOPTR || op->kind == OP_CASTPTR) &&
           op->operands->value->type->kind == TYPE_SCALAR;
}

/* The handles that this one is derived from, or chosen among. */
static int parents_of(Ranges *ranges, const Value *value, const Value *parents[2])
{
    Use *sources[2];
    int count = value_sources(value, sources);
    for (int i = 0; i < count; i++)
        parents[i] = sources[i]->value;
    const Op *op = value->definer;
    if (count || !op)
        return count;
    if (is_from_integer(op)) {
        const Value *address = pointer_in(ranges, op->operands->value);
        parents[0] = address ? address->definer->operands->value : NULL;
        return address != NULL;
    }
    for (uint32_t i = 0; i < op->operand_count && count < 2; i++)
        if (use_info(&op->operands[i])->flags & OPERAND_ALIASED)
            parents[count++] = op->operands[i].value;
    return count;
}

bool place_sum(const Place *place, Affine *sum)
{
    *sum = place->affine ? *place->affine : (Affine){.constant = place->offset.low};
    return place->affine || range_is_one_number(place->offset);
}

/* Adds `steps` times `bytes` to the offset. `within` is the range of the steps. */
static void move_by_sum(Ranges *ranges, Place *place, Affine steps, Range within, int64_t bytes)
{
    Place from = *place;
    place->offset = range_add(from.offset, range_multiply(within, range_exactly(bytes)));
    Affine sum;
    bool is_sum = !range_is_one_number(place->offset) && place_sum(&from, &sum) &&
                  affine_add(&sum, &steps, bytes);
    place->affine = is_sum ? keep_affine(ranges, sum) : NULL;
}

static void move_by(Ranges *ranges, Place *place, const Value *steps, int64_t bytes)
{
    Range within = range_of(ranges, steps);
    if (bytes && (within.low || within.high))
        move_by_sum(ranges, place, affine_of(ranges, steps), within, bytes);
}

static void move_within(Place *place, Range distance)
{
    place->offset = range_add(place->offset, distance);
    place->affine = NULL;
}

/* A storage offset is the sum of a part for the row and one for the column. */
static int64_t axis_bytes(const Type *tile, int64_t pitch, Axis axis, int64_t index)
{
    return tile_offset(tile, pitch, axis == AXIS_ROW ? index : 0, axis == AXIS_COL ? index : 0) *
           dtype_bytes(tile->dtype);
}

static void move_along(Ranges *ranges, Place *place, const Type *tile, Axis axis,
                       const Value *index)
{
    if (place->pitch == DYNAMIC) {
        move_within(place, range_between(0, INT64_MAX));
        return;
    }
    int64_t box = tile_box(tile, axis);
    int64_t box_bytes = axis_bytes(tile, place->pitch, axis, box);
    Range stated = range_of(ranges, index);
    Range inside = range_clamp(stated, 0, tile->dims[axis] - 1);
    if (box_bytes % box == 0 && (range_is_multiple(stated, box) ||
                                 box_bytes == box * axis_bytes(tile, place->pitch, axis, 1))) {
        move_by_sum(ranges, place, affine_of(ranges, index), inside, box_bytes / box);
    } else {
        move_within(place, range_between(axis_bytes(tile, place->pitch, axis, inside.low),
                                         axis_bytes(tile, place->pitch, axis, inside.high)));
    }
}

static void move_in_view(Ranges *ranges, Place *place, const Op *partition)
{
    const Op *maker = view_maker(op_get(partition, ROLE_A));
    UseSpan offsets = op_uses(partition, ROLE_OFFSET);
    UseSpan strides = maker ? op_uses(maker, ROLE_STRIDE) : (UseSpan){0};
    Range bytes = range_exactly(dtype_bytes(partition->results[0]->type->dtype));
    for (size_t i = 0; i < offsets.count; i++) {
        Range stride = strides.count == offsets.count
                           ? range_multiply(range_of(ranges, strides.items[i].value), bytes)
                           : range_between(INT64_MIN, INT64_MAX);
        const Value *offset = offsets.items[i].value;
        Range steps = range_of(ranges, offset);
        if (range_is_exact(stride))
            move_by(ranges, place, offset, stride.low);
        else if (steps.low || steps.high)
            move_within(place, range_multiply(steps, stride));
    }
}

static void move_by_integer(Ranges *ranges, Place *place, const Value *integer)
{
    Affine added = affine_of(ranges, integer);
    affine_add_value(ranges, &added, pointer_in(ranges, integer), -1);
    move_by_sum(ranges, place, added, affine_range(ranges, &added), 1);
}

/* A handle of another shape has its own pitch, and one with other elements that of its source. */
static Place derived_place(const Placements *placements, const Op *op, Place place)
{
    Ranges *ranges = placements->ranges;
    const Type *from = op->operands->value->type;
    const Type *to = op->results[0]->type;
    if (is_from_integer(op)) {
        move_by_integer(ranges, &place, op->operands->value);
    } else if (op->kind == OP_ADDPTR) {
        move_by(ranges, &place, op_get(op, ROLE_OFFSET), dtype_bytes(from->dtype));
    } else if (op->kind == OP_PARTITION_VIEW) {
        move_in_view(ranges, &place, op);
    } else if (op->kind == OP_SUBVIEW) {
        move_along(ranges, &place, from, AXIS_ROW, op_get(op, ROLE_ROW));
        move_along(ranges, &place, from, AXIS_COL, op_get(op, ROLE_COL));
    } else if (op->kind == OP_MULTI_TILE_GET) {
        const Value *slot = op_get(op, ROLE_INDEX);
        move_by_sum(ranges, &place, affine_of(ranges, slot),
                    range_clamp(range_of(ranges, slot), 0, from->count - 1),
                    slot_bytes(placements->target, from));
    } else if (op->kind == OP_TRESHAPE) {
        place.pitch = tile_pitch(to);
    }
    return place;
}

const Value *whole_tile(const Value *tile)
{
    enum { MOST_STEPS = 8 };
    for (int step = 0; step < MOST_STEPS && tile->definer; step++) {
        const Use *source = op_use(tile->definer, ROLE_A);
        if (!source || !(use_info(source)->flags & OPERAND_ALIASED) ||
            !type_is_tile(source->value->type) || tile->definer->kind == OP_SELECT)
            break;
        tile = source->value;
    }
    return tile;
}

Place place_within(const Placements *placements, const Value *tile, const Value *whole, Place start)
{
    if (tile == whole)
        return start;
    const Op *op = tile->definer;
    return derived_place(placements, op,
                         place_within(placements, op_get(op, ROLE_A), whole, start));
}

static Place root_place(Ranges *ranges, const Value *value)
{
    const Op *op = value->definer;
    Place place = {.offset = range_exactly(0)};
    if (op && is_from_integer(op)) {
        move_by(ranges, &place, op->operands->value, 1);
        return place;
    }
    place.root = value;
    if (type_is_tile(value->type) || value->type->kind == TYPE_MULTI_TILE)
        place.pitch = tile_pitch(value->type);
    return place;
}

static bool same_range(Range a, Range b)
{
    return a.low == b.low && a.high == b.high && a.modulus == b.modulus &&
           a.remainder == b.remainder;
}

static void add_place(PlaceSet *set, Place place, bool joins)
{
    for (Place *old = set->items; old < set->items + set->count; old++) {
        if (old->root != place.root ||
            !(joins || (old->pitch == place.pitch && same_range(old->offset, place.offset))))
            continue;
        old->pitch = old->pitch == place.pitch ? old->pitch : DYNAMIC;
        old->offset = range_union(old->offset, place.offset);
        old->affine = NULL;
        return;
    }
    set->items[set->count++] = place;
}

static void join_by_root(PlaceSet *set)
{
    size_t count = set->count;
    set->count = 0;
    for (size_t i = 0; i < count; i++)
        add_place(set, set->items[i], true);
    set->unknown |= set->count > MOST_PLACES;
}

/* A handle that keeps moving, as a pointer does that a loop advances, may be anywhere in its root.
 */
static void widen(PlaceSet *set)
{
    join_by_root(set);
    for (Place *place = set->items; place < set->items + set->count; place++) {
        place->offset = range_between(INT64_MIN, INT64_MAX);
        place->affine = NULL;
    }
}

static void collect_places(Placements *placements, const Value *value, PlaceSet *set)
{
    const Value *parents[2];
    int count = parents_of(placements->ranges, value, parents);
    bool is_chosen = count == 2 || !value->definer || value->definer->regions;
    if (!count) {
        set->unknown = value->definer && op_has(value->definer, TRAIT_MACHINE);
        add_place(set, root_place(placements->ranges, value), false);
    }
    for (int i = 0; i < count; i++) {
        Places from = known(placements, parents[i])->places;
        set->unknown |= from.unknown;
        for (size_t k = 0; k < from.count; k++) {
            Place place = from.items[k];
            /* What control flow passes on may have been computed on an earlier trip. */
            if (is_chosen)
                place.affine = NULL;
            add_place(set, is_chosen ? place : derived_place(placements, value->definer, place),
                      false);
        }
    }
    if (set->count > MOST_PLACES)
        join_by_root(set);
}

static bool same_places(Places old, const PlaceSet *set)
{
    if (old.unknown != set->unknown || old.count != set->count)
        return false;
    for (size_t i = 0; i < old.count; i++) {
        const Place *a = &old.items[i], *b = &set->items[i];
        if (a->root != b->root || a->pitch != b->pitch || !same_range(a->offset, b->offset) ||
            !a->affine != !b->affine)
            return false;
    }
    return true;
}

/* Returns whether the places changed. */
static bool update(Placements *placements, const Value *value)
{
    enum { WIDEN_AFTER = 8, GIVE_UP_AFTER = 2 * MOST_PLACES };
    PlacementFacts *facts = known(placements, value);
    PlaceSet set;
    set.count = 0;
    set.unknown = facts->places.unknown || facts->changes > GIVE_UP_AFTER;
    collect_places(placements, value, &set);
    if (facts->changes >= WIDEN_AFTER)
        widen(&set);
    if (set.unknown)
        set.count = 0;
    if (same_places(facts->places, &set))
        return false;
    Place *items = TAKE(placements->ranges->arena, Place, set.count);
    memcpy(items, set.items, set.count * sizeof(Place));
    facts->places = (Places){items, set.count, set.unknown};
    facts->changes++;
    return true;
}

/* Appends the handles that are not solved yet, each after its parents unless a loop forbids it.
 * Returns whether one does. */
static bool collect_unsolved(Placements *placements, const Value *value, Values *order)
{
    Arena *arena = placements->ranges->arena;
    Values waiting = {0};
    bool has_cycle = false;
    start_facts(placements, value);
    while (value) {
        const Value *parents[2];
        const Value *next = NULL;
        for (int i = parents_of(placements->ranges, value, parents); i-- > 0;)
            next = known(placements, parents[i]) ? next : parents[i];
        ARRAY_PUSH(arena, next ? &waiting : order, value);
        has_cycle |= !value->definer && op_has(value->region->owner, TRAIT_LOOP);
        if (next)
            start_facts(placements, next);
        value = next ? next : waiting.count ? waiting.items[--waiting.count] : NULL;
    }
    return has_cycle;
}

static bool parents_are_known(const Placements *placements, const Value *value)
{
    const Value *parents[2];
    for (int i = parents_of(placements->ranges, value, parents); i-- > 0;)
        if (!known(placements, parents[i]))
            return false;
    return true;
}

Places places_of(Placements *placements, const Value *handle)
{
    if (known(placements, handle))
        return known(placements, handle)->places;
    if (parents_are_known(placements, handle)) {
        start_facts(placements, handle);
        update(placements, handle);
        return known(placements, handle)->places;
    }
    Values order = {0};
    bool has_cycle = collect_unsolved(placements, handle, &order);
    for (bool changed = true; changed; changed &= has_cycle) {
        changed = false;
        for (size_t i = 0; i < order.count; i++)
            changed |= update(placements, order.items[i]);
    }
    return known(placements, handle)->places;
}

Places places_of_tile(Placements *placements, const Value *tile, Place *own)
{
    if (!tile->definer || !op_has(tile->definer, TRAIT_ALLOCATES))
        return places_of(placements, tile);
    *own = root_place(placements->ranges, tile);
    return (Places){.items = own, .count = 1};
}

bool root_address(Ranges *ranges, const Value *root, Range *address)
{
    const Op *op = root ? root->definer : NULL;
    const Value *given = op && op_has(op, TRAIT_ALLOCATES) ? op_get(op, ROLE_ADDRESS) : NULL;
    if (given)
        *address = range_of(ranges, given);
    return given != NULL;
}

int64_t tile_span(const Type *tile, int64_t pitch)
{
    int64_t rows = tile->dims[AXIS_ROW];
    int64_t cols = tile->dims[AXIS_COL];
    return rows && cols
               ? (tile_offset(tile, pitch, rows - 1, cols - 1) + 1) * dtype_bytes(tile->dtype)
               : 0;
}

const Op *view_maker(const Value *view)
{
    const Op *op = view->definer;
    while (op && op->kind == OP_PARTITION_VIEW)
        op = op_get(op, ROLE_A)->definer;
    return op && op->kind == OP_MAKE_VIEW ? op : NULL;
}
