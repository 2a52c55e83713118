#include "analysis/overlap.h"

#include "analysis/effects_extent.h"
#include "base/integer.h"
#include "ir/query.h"

typedef enum { TOLERATES_NOTHING, TOLERATES_SAME_START, TOLERATES_EARLIER_START } Tolerance;

typedef struct {
    const Type *type;
    const Place *place;
    bool is_current; /* not from an earlier trip, on which its root may have had another address */
    bool has_gaps;   /* the op leaves alone what lies between its rows */
} Side;

static Side side_of(const Use *use, const Place *place, const Value *whole)
{
    return (Side){use->value->type, place, whole == place->root, tile_reach(use) < REACHES_GAPS};
}

static Tolerance tolerance_of(const Use *input)
{
    const Op *op = input->user;
    Role role = use_info(input)->role;
    Operation operation = op_info(op)->operation;
    switch (op_info(op)->shape) {
    case SHAPE_ELEMENTWISE:
    case SHAPE_CONVERT:
    case SHAPE_COMPARE:
    case SHAPE_MOVE:
    case SHAPE_EXTRACT:
    case SHAPE_FILL_PAD:
        return TOLERATES_EARLIER_START;
    case SHAPE_SELECT:
        return role == ROLE_MASK ? TOLERATES_NOTHING : TOLERATES_EARLIER_START;
    case SHAPE_ROW_BROADCAST:
        return role == narrow_role(op) ? TOLERATES_NOTHING : TOLERATES_EARLIER_START;
    case SHAPE_COL_BROADCAST:
        return role == ROLE_B ? TOLERATES_NOTHING : TOLERATES_EARLIER_START;
    case SHAPE_PARTIAL:
    case SHAPE_ROW_REDUCE:
        return TOLERATES_SAME_START;
    case SHAPE_COL_REDUCE:
        return operation == DO_ARGMAX || operation == DO_ARGMIN ? TOLERATES_NOTHING
                                                                : TOLERATES_SAME_START;
    default:
        return TOLERATES_NOTHING;
    }
}

static int64_t pitch_bytes(Side side)
{
    return side.place->pitch * dtype_bytes(side.type->dtype);
}

static bool keeps_behind(const Op *op, Side in, Side out)
{
    if (dtype_bytes(out.type->dtype) > dtype_bytes(in.type->dtype))
        return false;
    if (op_info(op)->shape == SHAPE_ROW_REDUCE && in.type->layout == LAYOUT_ND &&
        out.type->layout == LAYOUT_DN)
        return true;
    if (in.type->layout != out.type->layout)
        return false;
    if (layout_is_boxed(in.type->layout) || op_info(op)->shape == SHAPE_PARTIAL)
        return in.type->dtype == out.type->dtype && in.place->pitch == out.place->pitch;
    bool is_one_line = out.type->dims[other_axis(tile_pitch_axis(out.type))] == 1;
    return is_one_line || pitch_bytes(out) <= pitch_bytes(in);
}

static int64_t line_bytes(const Type *tile)
{
    return tile->dims[tile_pitch_axis(tile)] * dtype_bytes(tile->dtype);
}

/* Two windows side by side in one tile share no byte, though their spans interleave. */
static bool are_side_by_side(Side in, Side out, Range distance)
{
    int64_t pitch = pitch_bytes(in);
    if (!in.has_gaps || !out.has_gaps || layout_is_boxed(in.type->layout) ||
        layout_is_boxed(out.type->layout) || pitch <= 0 || pitch != pitch_bytes(out) ||
        distance.modulus % pitch != 0)
        return false;
    int64_t column = (distance.remainder % pitch + pitch) % pitch;
    return column >= line_bytes(in.type) && column + line_bytes(out.type) <= pitch;
}

static bool ends_before(const Target *target, const Value *root, Range address, Range other)
{
    return range_add(address, range_exactly(storage_bytes(target, root->type))).high <= other.low;
}

static bool is_in_loop(const Value *value)
{
    const Op *op = value_region(value)->owner;
    while (op && !op_has(op, TRAIT_LOOP))
        op = op_parent(op);
    return op != NULL;
}

/* From the start of the input to that of the output. False if they are in different storage. */
static bool find_distance(Placements *placements, const Place *in, const Place *out,
                          bool are_current, Range *distance)
{
    Ranges *ranges = placements->ranges;
    Range from, to;
    bool are_placed = root_address(ranges, in->root, &from) && root_address(ranges, out->root, &to);
    if (are_placed ? ends_before(placements->target, in->root, from, to) ||
                         ends_before(placements->target, out->root, to, from)
                   : in->root != out->root)
        return false;
    Affine start, difference;
    if (place_sum(in, &start) && place_sum(out, &difference) &&
        affine_add(&difference, &start, -1) && !difference.count)
        *distance = range_exactly(difference.constant);
    else
        *distance = range_add(out->offset, range_negate(in->offset));
    if (!are_placed)
        return true;
    const Value *address = op_get(in->root->definer, ROLE_ADDRESS);
    if (address != op_get(out->root->definer, ROLE_ADDRESS) ||
        (!are_current && is_in_loop(address)))
        *distance = range_add(*distance, range_add(to, range_negate(from)));
    return true;
}

static bool has_member_in(Range range, int64_t low, int64_t high)
{
    int64_t from = max_of(range.low, low);
    if (range.modulus && from <= high)
        from += ((range.remainder - from) % range.modulus + range.modulus) % range.modulus;
    return from <= min_of(range.high, high);
}

static bool clobbers(Placements *placements, const Use *input, Side in, Side out)
{
    Range distance;
    if (!find_distance(placements, in.place, out.place, in.is_current && out.is_current, &distance))
        return false;
    if (in.place->pitch == DYNAMIC || out.place->pitch == DYNAMIC)
        return true;
    int64_t earliest = 1 - tile_span(out.type, out.place->pitch);
    int64_t latest = tile_span(in.type, in.place->pitch) - 1;
    if (!has_member_in(distance, earliest, latest) || are_side_by_side(in, out, distance))
        return false;
    Tolerance tolerance = tolerance_of(input);
    if (tolerance == TOLERATES_NOTHING || !keeps_behind(input->user, in, out) ||
        has_member_in(distance, 1, latest))
        return true;
    bool must_coincide = tolerance == TOLERATES_SAME_START || layout_is_boxed(in.type->layout);
    return must_coincide && has_member_in(distance, earliest, -1);
}

static bool is_unplaced_allocation(const Value *tile)
{
    const Op *op = tile->definer;
    return op && op->kind == OP_ALLOC_TILE && !op_get(op, ROLE_ADDRESS);
}

/* Two parts of one tile lie as they do to each other, whichever slot or choice that tile is. */
static bool clobbers_within(Placements *placements, const Use *input, const Use *output,
                            const Value *whole)
{
    Places wholes = places_of(placements, whole);
    for (size_t i = 0; i < wholes.count; i++) {
        Place start = {wholes.items[i].root, range_exactly(0), .pitch = wholes.items[i].pitch};
        Place in = place_within(placements, input->value, whole, start);
        Place out = place_within(placements, output->value, whole, start);
        if (clobbers(placements, input, side_of(input, &in, start.root),
                     side_of(output, &out, start.root)))
            return true;
    }
    return wholes.unknown;
}

static bool is_clobbered_by(Placements *placements, const Use *input, const Use *output)
{
    if (input->value == output->value)
        return tolerance_of(input) == TOLERATES_NOTHING;
    if (is_unplaced_allocation(input->value) && is_unplaced_allocation(output->value))
        return false;
    const Value *whole = whole_tile(output->value);
    const Value *input_whole = whole_tile(input->value);
    if (whole == input_whole)
        return clobbers_within(placements, input, output, whole);
    Place own[2];
    Places ins = places_of_tile(placements, input->value, &own[0]);
    Places outs = places_of_tile(placements, output->value, &own[1]);
    for (size_t i = 0; i < ins.count; i++)
        for (size_t k = 0; k < outs.count; k++)
            if (clobbers(placements, input, side_of(input, &ins.items[i], input_whole),
                         side_of(output, &outs.items[k], whole)))
                return true;
    return ins.unknown || outs.unknown;
}

bool is_clobbered(Placements *placements, const Use *input)
{
    const Op *op = input->user;
    const Type *type = input->value->type;
    /* A product accumulates in place by its nature. */
    if (type->kind != TYPE_TILE_BUF || use_info(input)->access != ACCESS_READ ||
        op_info(op)->shape == SHAPE_MATMUL)
        return false;
    for (const Use *output = op->operands; output < op->operands + op->operand_count; output++)
        if (use_info(output)->access & ACCESS_WRITE && use_info(output)->role != ROLE_SCRATCH &&
            output->value->type->space == type->space && is_clobbered_by(placements, input, output))
            return true;
    return false;
}
