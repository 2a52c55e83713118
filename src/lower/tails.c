/* What `tfillpad` in mat memory finds in the last block of each valid line.
 *
 * A fill cannot reach into a block, so the op that wrote the tile must have left zeros there. Where
 * control flow hides which op that was, the kernel keeps a record of its writes. */
#include "base/integer.h"
#include "lower/pieces.h"

/* NULL unless the op writes a tile in that space. */
static const Tile *written_tile(const Lowering *l, const Op *op, Space space)
{
    const Value *dst = op_info(op)->shape == SHAPE_NONE ? NULL : op_get(op, ROLE_DST);
    return dst && dst->type->space == space ? lowered_tile(l, dst) : NULL;
}

/* The last op that wrote from the tile's address on, if the text shortly before shows it. */
static const Op *recent_writer(Lowering *l, const Op *reader, const Tile *tile)
{
    enum { FARTHEST = 1024 };
    Range own = range_of(&l->ranges, tile->address);
    const Op *op = reader;
    for (int distance = 0; distance < FARTHEST; distance++) {
        while (!op->previous && op_parent(op)->kind == OP_IF)
            op = op_parent(op);
        op = op->previous;
        if (!op || (op->regions && !op->origin))
            return NULL;
        const Tile *written = written_tile(l, op, tile->type->space);
        if (!written)
            continue;
        if (written->address == tile->address)
            return op;
        Range other = range_of(&l->ranges, written->address);
        if (other.low <= own.high && own.low <= other.high)
            return NULL;
    }
    return NULL;
}

/* Whether the source of a move has just been padded with zeros. */
static bool brings_zeros(Lowering *l, const Op *move, Axis inner)
{
    const Tile *from = lowered_tile(l, op_get(move, ROLE_A));
    const Op *writer = recent_writer(l, move, from);
    if (!writer || (writer->kind != OP_TLOAD && op_info(writer)->shape != SHAPE_FILL_PAD) ||
        op_use(writer, ROLE_PAD_VALUE) || op_attribute(writer, ATTR_PAD_VALUE))
        return false;
    return op_get(writer, ROLE_DST) == op_get(move, ROLE_A) && from->type->pad == PAD_ZERO &&
           from->valid[inner] == lowered_tile(l, op_get(move, ROLE_DST))->valid[inner];
}

/* How far along its lines the op may leave something other than zeros. */
static Value *dirty_length(Lowering *l, Builder *at, const Op *op)
{
    const Tile *tile = written_tile(l, op, SPACE_MAT);
    Axis inner = inner_axis(tile->type);
    Value *length = tile->valid[inner];
    switch (op_info(op)->shape) {
    case SHAPE_LOAD:
        return whole_piece(l, at, op, tile, lowered_view(l, op_get(op, ROLE_A))).count[inner];
    case SHAPE_FILL_PAD:
        return lowered_tile(l, op_get(op, ROLE_A))->valid[inner];
    case SHAPE_GENERATE:
        if (is_constant(build_element_bits(at, op_get(op, ROLE_SCALAR), tile->type->dtype), 0))
            return build_index(at, 0);
        break;
    case SHAPE_MOVE:
        if (brings_zeros(l, op, inner))
            return length;
        break;
    case SHAPE_INSERT:
        length = build_binary(
            at, OP_ADDI, lowered_tile(l, op_get(op, ROLE_A))->valid[inner],
            build_cast(at, op_get(op, inner == AXIS_ROW ? ROLE_ROW : ROLE_COL), DTYPE_INDEX));
        break;
    default:
        break;
    }
    return build_round_up(at, length, block_elements(tile->type->dtype));
}

static Value *record_index(Builder *at, const Tile *tile)
{
    return build_with(at, OP_DIVSI, tile->address, FRACTAL_BYTES);
}

/* An array with the dirty length of the last write that began in each fractal of mat memory. */
static Value *record_writes(Lowering *l)
{
    Context *ctx = l->ctx;
    OpArray writers = {0};
    int64_t highest = 0;
    WALK_OPS (op, l->function) {
        const Tile *tile = written_tile(l, op, SPACE_MAT);
        if (tile && tile->address) {
            ARRAY_PUSH(&ctx->scratch, &writers, op);
            highest = max_of(highest, range_of(&l->ranges, tile->address).high);
        }
    }
    highest = min_of(highest, ctx->target->memories[SPACE_MAT].usable);
    Type array = {.kind = TYPE_ARRAY, .dtype = DTYPE_I32, .rank = 1};
    array.dims[0] = highest / FRACTAL_BYTES + 1;
    Builder start = builder_after_constants(ctx);
    Value *record =
        build_op(&start, OP_DECLARE_ARRAY, type_intern(ctx, &array), NULL, 0)->results[0];
    record->name = "written";
    for (size_t i = 0; i < writers.count; i++) {
        Op *op = writers.items[i];
        Builder after = builder_after(ctx, op);
        after.origin = op;
        Value *index = record_index(&after, written_tile(l, op, SPACE_MAT));
        Value *length = build_cast(&after, dirty_length(l, &after, op), DTYPE_I32);
        MACHINE(&after, OP_ARRAY_SET, NULL, record, index, length);
    }
    return record;
}

static Value *find_dirty_length(Lowering *l, Builder *at, const Op *op, const Tile *source)
{
    const Op *writer = recent_writer(l, op, source);
    if (writer)
        return dirty_length(l, at, writer);
    /* The other core pushes whole blocks. */
    const Op *maker = whole_tile(op_get(op, ROLE_A))->definer;
    if (maker && op_has(maker, TRAIT_CROSS_CORE))
        return build_index(at, source->type->dims[inner_axis(source->type)]);
    if (!l->mat_writes)
        l->mat_writes = record_writes(l);
    const Type *entry = type_scalar(l->ctx, DTYPE_I32);
    Op *read = MACHINE(at, OP_ARRAY_GET, entry, l->mat_writes, record_index(at, source));
    return build_cast(at, read->results[0], DTYPE_INDEX);
}

bool expect_clean_tails(Lowering *l, Builder *at, const Op *op, const Tile *source)
{
    Axis inner = inner_axis(source->type);
    Value *length = source->valid[inner];
    int64_t per_block = tile_box(source->type, inner);
    if (range_is_multiple(range_of(&l->ranges, length), per_block))
        return true;
    Value *is_longer = build_compare(at, CMPI_SGT, find_dirty_length(l, at, op, source), length);
    Value *is_dirty = build_binary(at, OP_ANDI, build_is_ragged(at, length, per_block), is_longer);
    return refuse_if(at, is_dirty, op->location,
                     "on C310, %s in mat memory fills %d %s at a time, so the valid ones must be a "
                     "multiple of that, or just those that a pto.tload wrote",
                     op_name(op), (int)per_block, axis_noun(inner));
}
