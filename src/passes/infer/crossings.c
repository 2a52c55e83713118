/* Moves between the two cores of a mixed function. Each goes through a pipe with one slot: the
 * producer pushes, and the consumer pops, takes the tile out of the slot and frees it at once. Both
 * do so in the order of the text, so moves can share a pipe where the machine has too few. */
#include "passes/infer/infer.h"

#include <string.h>

#include "analysis/rings.h"
#include "base/integer.h"

typedef struct {
    Direction direction;
    Role buffer;
    OpKind push, pop, free;
} Way;

static const Way to_vector = {TO_VECTOR, ROLE_C2V_BUFFER, OP_TPUSH_TO_AIV, OP_TPOP_FROM_AIC,
                              OP_TFREE_FROM_AIC};
static const Way to_cube = {TO_CUBE, ROLE_V2C_BUFFER, OP_TPUSH_TO_AIC, OP_TPOP_FROM_AIV,
                            OP_TFREE_FROM_AIV};

enum { PIPES_EACH_WAY = 4 };

typedef struct {
    Op *ring, *ends[2];
    int64_t id;
} Channel;

/* The pipes of one function. */
typedef struct {
    Context *ctx;
    Op *function;
    int64_t next_id;
    size_t moves[DIRECTION_COUNT];
    Channel open[DIRECTION_COUNT][PIPES_EACH_WAY];
} Channels;

bool can_cross(const Op *op)
{
    return !inherited_attribute(op, ATTR_KERNEL_KIND) && !op_enclosing(op, OP_SECTION_CUBE) &&
           !op_enclosing(op, OP_SECTION_VECTOR);
}

static void open_pipe(Builder *at, Channel *channel, const Way *way, int64_t id, Space space)
{
    static const OpKind ends[] = {OP_AIC_INITIALIZE_PIPE, OP_AIV_INITIALIZE_PIPE};
    Context *ctx = at->ctx;
    Op *ring = build_op(at, OP_RESERVE_BUFFER, type_scalar(ctx, DTYPE_I32), NULL, 0);
    op_set_string(ctx, ring, ATTR_NAME, arena_format(&ctx->scratch, "crossing.%d", (int)id));
    op_set_integer(ctx, ring, ATTR_LOCATION, space);
    op_set_integer(ctx, ring, ATTR_AUTO, true);
    *channel = (Channel){.ring = ring, .id = id};
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        Op *end = channel->ends[i] = BUILD(at, ends[i], NULL, {way->buffer, ring->results[0]});
        op_set_integer(ctx, end, ATTR_ID, id);
        op_set_integer(ctx, end, ATTR_DIRECTIONS, 1 << way->direction);
        op_set_integer(ctx, end, ATTR_SLOT_COUNT, 1);
    }
}

/* The id of a pipe with room for the slot. */
static int64_t pipe_for(Channels *channels, const Way *way, const Type *slot, Location location)
{
    Context *ctx = channels->ctx;
    size_t turn = channels->moves[way->direction]++ % PIPES_EACH_WAY;
    Channel *channel = &channels->open[way->direction][turn];
    if (!channel->ring) {
        Builder start = builder_at_start(ctx, channels->function->regions);
        start.location = location;
        open_pipe(&start, channel, way, channels->next_id++, slot->space);
    }
    int64_t bytes =
        min_of(max_of(tile_bytes(slot), op_integer(channel->ring, ATTR_SIZE)), INT32_MAX);
    op_set_integer(ctx, channel->ring, ATTR_SIZE, bytes);
    for (size_t i = 0; i < COUNT_OF(channel->ends); i++)
        op_set_integer(ctx, channel->ends[i], ATTR_SLOT_SIZE, bytes);
    return channel->id;
}

static Op *on_pipe(Context *ctx, Op *op, int64_t id)
{
    op_set_integer(ctx, op, ATTR_ID, id);
    op_set_integer(ctx, op, ATTR_SPLIT, 0);
    return op;
}

static Value *build_pop(Builder *at, const Way *way, int64_t id, Value *sent, const Type *type)
{
    bool is_dynamic = type->valid[AXIS_ROW] == DYNAMIC || type->valid[AXIS_COL] == DYNAMIC;
    Value *extents[AXIS_COUNT] = {NULL, NULL};
    Type slot = *type;
    slot.kind = TYPE_TILE_BUF;
    type = type_intern(at->ctx, &slot);
    for (Axis axis = 0; is_dynamic && axis < AXIS_COUNT; axis++) {
        extents[axis] = build_valid_extent(at, sent, axis);
        slot.valid[axis] = DYNAMIC;
    }
    Op *pop = BUILD(at, way->pop, type_intern(at->ctx, &slot), {ROLE_VALID_ROWS, extents[AXIS_ROW]},
                    {ROLE_VALID_COLS, extents[AXIS_COL]});
    Value *popped = on_pipe(at->ctx, pop, id)->results[0];
    return popped->type == type
               ? popped
               : build_window(at, popped, type, extents[AXIS_ROW], extents[AXIS_COL]);
}

/* The last of the moves that take the tile out of the slot as well as a copy would; or NULL. */
static Op *last_move_on(Inference *inference, const Op *move)
{
    const Use *use = move->results[0]->uses;
    if (use && !use->next && use->user == move->next && use->user->kind == OP_TMOV)
        return use->user;
    return facts_of(inference, move->results[0])->last_slice;
}

/* Both ends of a pipe must see one storage shape, and a push out of vec memory needs whole blocks.
 * Returns the type of what is popped. */
static const Type *match_ends(Builder *at, Use *source, const Type *received)
{
    Type sent = *source->value->type;
    Type slot = *received;
    if (sent.space == SPACE_ACC) {
        memcpy(slot.dims, sent.dims, sizeof slot.dims);
    } else if (memcmp(sent.dims, slot.dims, sizeof slot.dims) != 0 ||
               may_be_window(source->value)) {
        memcpy(sent.dims, slot.dims, sizeof slot.dims);
        Op *copy = BUILD(at, OP_TMOV, type_intern(at->ctx, &sent), {ROLE_A, source->value});
        use_set(source, copy->results[0]);
    }
    return type_intern(at->ctx, &slot);
}

static void cross(Inference *inference, Channels *channels, Op *move)
{
    Context *ctx = channels->ctx;
    Value *received = move->results[0];
    const Way *way = received->type->space == SPACE_VEC ? &to_vector : &to_cube;
    Builder at = builder_before(ctx, move);
    Use *source = op_use(move, ROLE_A);
    const Type *slot = match_ends(&at, source, received->type);
    int64_t id = pipe_for(channels, way, slot, move->location);
    on_pipe(ctx, BUILD(&at, way->push, NULL, {ROLE_A, source->value}), id);
    use_set(source, build_pop(&at, way, id, source->value, slot));
    Op *reader = last_move_on(inference, move);
    Builder after = builder_after(ctx, reader ? reader : move);
    on_pipe(ctx, build_op(&after, way->free, NULL, NULL, 0), id);
    if (reader) {
        value_replace_uses(received, source->value);
        op_erase(move);
    }
}

void add_pipes(Inference *inference)
{
    Channels channels = {0};
    for (size_t i = inference->crossings.count; i-- > 0;) {
        Op *move = inference->crossings.items[i];
        Op *function = op_enclosing(move, OP_FUNC);
        if (function != channels.function)
            channels = (Channels){
                .ctx = inference->ctx, .function = function, .next_id = free_pipe_id(function)};
        cross(inference, &channels, move);
    }
}
