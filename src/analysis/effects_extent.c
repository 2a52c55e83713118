#include "analysis/effects_extent.h"

#include <string.h>

#include "base/integer.h"
#include "ir/query.h"

/* Counts and strides up to this can be multiplied and summed over all dimensions. */
#define LARGEST (INT64_C(1) << 29)

typedef struct {
    int64_t count, stride;
} Dimension;

static const Runs unbounded = {0};

static Runs one_run(int64_t bytes)
{
    return (Runs){bytes, 0, 1};
}

/* DYNAMIC unless the value is known to be no larger than LARGEST. */
static int64_t upper_bound(Ranges *ranges, const Value *value)
{
    int64_t high = range_of(ranges, value).high;
    return high <= LARGEST ? max_of(high, 1) : DYNAMIC;
}

static bool starts_a_line(const Type *tile, const Place *place)
{
    bool lines_are_boxes = tile->layout == LAYOUT_ZZ || tile->layout == LAYOUT_NN;
    int64_t line = tile->fractal == ACC_FRACTAL ? 2 * BLOCK_BYTES : BLOCK_BYTES;
    return !layout_is_boxed(tile->layout) ||
           range_is_multiple(place->offset, lines_are_boxes ? tile->fractal : line);
}

TileReach tile_reach(const Use *use)
{
    Shape shape = op_info(use->user)->shape;
    if (shape == SHAPE_STATED || use_info(use)->flags & OPERAND_TABLE)
        return op_get(use->user, ROLE_OFFSET) ? REACHES_OFFSET : REACHES_GAPS;
    bool is_written = use_info(use)->access != ACCESS_READ;
    return is_written && (shape == SHAPE_LOAD || shape == SHAPE_COMPARE) ? REACHES_BLOCKS
                                                                         : REACHES_ROWS;
}

/* ptoas prints a subview as a tile of its parent's shape, in which only the window is valid. */
static bool is_window(const Value *tile)
{
    const Attribute *attribute = tile->definer ? tile->definer->attributes : NULL;
    while (attribute &&
           (attribute->key != ATTR_OTHER || strcmp(attribute->name, "pto.view_semantics") != 0))
        attribute = attribute->next;
    return attribute && attribute->string && strstr(attribute->string, "subview") &&
           tile->type->valid[AXIS_ROW] > 0 && tile->type->valid[AXIS_COL] > 0;
}

static Runs storage_runs(Ranges *ranges, const Use *use, const Place *place)
{
    const Type *tile = use->value->type;
    int64_t bytes = max_of(tile_bytes(tile), tile_span(tile, place->pitch));
    if (tile_reach(use) == REACHES_GAPS)
        return one_run(bytes);
    int64_t elements = min_of(range_of(ranges, op_get(use->user, ROLE_OFFSET)).high, LARGEST) + 1;
    int64_t room = tile_bytes(place->root->type);
    return one_run(max_of(bytes, min_of(max_of(elements, 0) * dtype_bytes(tile->dtype), room)));
}

/* A run is one row or column of boxes. */
static Runs tile_runs(Ranges *ranges, const Use *use, const Place *place)
{
    const Type *tile = use->value->type;
    if (place->pitch == DYNAMIC || !starts_a_line(tile, place))
        return unbounded;
    if (tile_reach(use) >= REACHES_GAPS)
        return storage_runs(ranges, use, place);
    Axis along = tile_pitch_axis(tile);
    Axis across = other_axis(along);
    int64_t bytes = tile_box(tile, across) * dtype_bytes(tile->dtype);
    bool is_part = is_window(use->value);
    const int64_t *dims = is_part ? tile->valid : tile->dims;
    Runs runs = {round_up(dims[along], tile_box(tile, along)) * bytes, place->pitch * bytes,
                 divide_up(dims[across], tile_box(tile, across))};
    if (runs.count == 1 && tile->dims[along] < tile_box(tile, along))
        runs.width = tile_span(tile, place->pitch);
    if (tile_reach(use) == REACHES_BLOCKS)
        runs.width = round_up(runs.width, BLOCK_BYTES);
    if (place->pitch == tile_pitch(tile) && !is_part)
        return one_run(max_of(tile_bytes(tile), tile_span(tile, place->pitch)));
    return runs;
}

/* Dimensions that leave no gap widen the run, and the others repeat it. The stride of a single run
 * is still that of its rows, by which two runs in different columns are told apart. */
static Runs strided_runs(Dimension *dimensions, size_t rank, int64_t element)
{
    Runs runs = one_run(element);
    for (size_t round = 0; round < rank; round++) {
        for (Dimension *d = dimensions; d < dimensions + rank; d++) {
            if (d->stride <= runs.width && d->count > 1) {
                runs.width += (d->count - 1) * d->stride;
                *d = (Dimension){1, 0};
            }
        }
    }
    int64_t last = 0;
    int64_t rows = 0;
    for (const Dimension *d = dimensions; d < dimensions + rank; d++) {
        last += (d->count - 1) * d->stride;
        if (d->count > 1)
            runs.stride = (int64_t)common_divisor((uint64_t)d->stride, (uint64_t)runs.stride);
        else if (d->stride >= runs.width)
            rows = (int64_t)common_divisor((uint64_t)d->stride, (uint64_t)rows);
    }
    return runs.stride ? (Runs){runs.width, runs.stride, last / runs.stride + 1}
                       : (Runs){runs.width, rows, 1};
}

/* A load or a store goes by the valid region of its tile, which its view need not hold. */
static void fit_to_tile(Ranges *ranges, Dimension *dimensions, size_t rank, const Value *tile,
                        bool is_flat)
{
    int64_t elements = tile->type->dims[AXIS_ROW] * tile->type->dims[AXIS_COL];
    int64_t rows = 1;
    for (size_t i = 0; i < rank; i++) {
        if (dimensions[i].count == DYNAMIC)
            dimensions[i].count = min_of(elements, LARGEST);
        rows = i + 1 < rank ? min_of(rows * dimensions[i].count, LARGEST) : rows;
    }
    if (!is_flat)
        return;
    Dimension *last = &dimensions[rank - 1];
    last->count = max_of(last->count, valid_range(ranges, tile, AXIS_COL).high);
    if (rank > 1 && rows < valid_range(ranges, tile, AXIS_ROW).high)
        last[-1].count = valid_range(ranges, tile, AXIS_ROW).high;
}

static Runs view_runs(Ranges *ranges, const Use *use)
{
    const Op *op = use->user;
    const Op *maker = view_maker(use->value);
    Shape shape = op_info(op)->shape;
    /* An index may point past its view. */
    if (!maker || (shape == SHAPE_STATED && op_get(op, ROLE_INDEX)))
        return unbounded;
    UseSpan sizes = op_uses(use->value->definer, ROLE_SIZE);
    UseSpan strides = op_uses(maker, ROLE_STRIDE);
    if (sizes.count != strides.count || !sizes.count || sizes.count > MAX_RANK)
        return unbounded;
    Dimension dimensions[MAX_RANK];
    for (size_t i = 0; i < sizes.count; i++)
        dimensions[i].count = upper_bound(ranges, sizes.items[i].value);
    if (shape == SHAPE_LOAD || shape == SHAPE_STORE)
        fit_to_tile(ranges, dimensions, sizes.count,
                    op_get(op, shape == SHAPE_LOAD ? ROLE_DST : ROLE_A),
                    op_integer(maker, ATTR_LAYOUT) <= VIEW_DN);
    int64_t element = dtype_bytes(use->value->type->dtype);
    for (size_t i = 0; i < sizes.count; i++) {
        Range stride = range_of(ranges, strides.items[i].value);
        bool is_known =
            range_is_exact(stride) && stride.low >= 0 && stride.low <= LARGEST / element;
        if (dimensions[i].count == DYNAMIC || (!is_known && dimensions[i].count > 1))
            return unbounded;
        dimensions[i].stride = is_known ? stride.low * element : 0;
    }
    return strided_runs(dimensions, sizes.count, element);
}

/* Whether the pointer is where its places say: no machine op has moved it on the way here. */
static bool is_settled(const Value *pointer)
{
    const Op *op = pointer->definer;
    while (op && op->operand_count && op->operands->value->type->kind == TYPE_POINTER &&
           !op_has(op, TRAIT_MACHINE)) {
        pointer = op->operands->value;
        op = pointer->definer;
    }
    return op ? !op->regions && op->kind != OP_SELECT && !op_has(op, TRAIT_MACHINE)
              : pointer->region->owner->kind == OP_FUNC;
}

/* The fields from `first` on are the bytes of a burst, the count, and the two strides. Any more
 * are loops or padding. */
static Runs burst_runs(Ranges *ranges, const Use *use, uint32_t first)
{
    const Op *op = use->user;
    if (op->operand_count != first + 4)
        return unbounded;
    int64_t width = upper_bound(ranges, op->operands[first].value);
    int64_t count = upper_bound(ranges, op->operands[first + 1].value);
    Range stride = range_of(ranges, op->operands[first + 2 + use->slot].value);
    if (width == DYNAMIC || count == DYNAMIC || stride.low < 0 || stride.high > LARGEST)
        return unbounded;
    int64_t last = (count - 1) * stride.high;
    if (use->slot == 0 || use->value->type->space == SPACE_GM)
        return one_run(last + width);
    return one_run(round_up(last + width, BLOCK_BYTES));
}

static Reach pointer_reach(Ranges *ranges, const Use *use)
{
    const Op *op = use->user;
    const Value *index = op_get(op, ROLE_OFFSET);
    const OpInfo *info = op_info(op);
    if (!is_settled(use->value))
        return (Reach){unbounded, NULL};
    if (op_pipe(op) == PIPE_S && index)
        return (Reach){one_run(dtype_bytes(use->value->type->dtype)), index};
    if (info->registers) {
        int64_t bytes = (int64_t)info->registers * target_for(ARCH_C310)->vector_bytes;
        return (Reach){one_run(bytes << (op_integer(op, ATTR_LOAD_DIST) > LOAD_US_B16)), index};
    }
    return (Reach){info->bursts ? burst_runs(ranges, use, info->bursts) : unbounded, NULL};
}

Reach operand_reach(Ranges *ranges, const Use *use, const Place *place)
{
    const Type *type = use->value->type;
    if (type_is_tile(type))
        return (Reach){tile_runs(ranges, use, place), NULL};
    return type_is_view(type) ? (Reach){view_runs(ranges, use), NULL} : pointer_reach(ranges, use);
}
