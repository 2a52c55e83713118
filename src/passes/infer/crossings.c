/* Moves between the two cores of a mixed function. Each goes through a pipe with one slot: the
 * producer pushes, and the consumer pops, takes the tile out of the slot and frees it at once. Both
 * do so in the order of the text, so moves can share a pipe where the machine has too few. */
#include "passes/infer/infer.h"

#include <string.h>

#include "analysis/kernels.h"
#include "analysis/rings.h"
#include "base/integer.h"
#include "ir/conversion.h"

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

/* What a pipe out of acc memory does to all that it carries. */
typedef struct {
    FixpipeQuant quant;
    ReluMode relu;
} Epilogue;

typedef struct {
    Op *ring, *ends[2];
    int64_t id;
    Epilogue epilogue;
    DType dtype; /* with an epilogue, of what is popped */
} Channel;

/* The pipes of one function. */
typedef struct {
    Context *ctx;
    Op *function;
    int64_t next_id;
    size_t moves[DIRECTION_COUNT];
    Channel open[DIRECTION_COUNT][PIPES_EACH_WAY];
    ARRAY(Channel) with_epilogue;
} Channels;

bool can_cross(const Op *op)
{
    return !inherited_attribute(op, ATTR_KERNEL_KIND) && section_cores(op) == CORE_BOTH;
}

/* All zeros for a plain copy, and for what no mode of the fixpipe does. */
static Epilogue epilogue_of(const Op *move)
{
    DType from = op_get(move, ROLE_A)->type->dtype;
    DType to = move->results[0]->type->dtype;
    Scaling scaling = op_use(move, ROLE_SCALES)  ? BY_VECTOR
                      : op_use(move, ROLE_SCALE) ? BY_SCALAR
                                                 : UNSCALED;
    ReluMode relu = (ReluMode)op_integer(move, ATTR_RELU);
    if (dtype_canonical(from) == dtype_canonical(to) && scaling == UNSCALED)
        return (Epilogue){FIXPIPE_NO_CONVERT, relu};
    for (FixpipeQuant quant = FIXPIPE_F32_F16; quant <= FIXPIPE_F32_F32_VECTOR; quant++) {
        const FixpipeTypes *types = fixpipe_types(quant);
        if (types->scaling == scaling && dtype_in(from, types->from) && dtype_in(to, types->to))
            return (Epilogue){quant, relu};
    }
    return (Epilogue){0};
}

bool crosses_with_epilogue(const Op *op)
{
    if (op->kind != OP_TMOV || !op_is_level1(op) || op_get(op, ROLE_A)->type->space != SPACE_ACC ||
        op->results[0]->type->space != SPACE_VEC || op_attribute(op, ATTR_ACC_TO_VEC) ||
        !can_cross(op))
        return false;
    Epilogue epilogue = epilogue_of(op);
    return epilogue.relu <= RELU_NORMAL && (epilogue.quant || epilogue.relu);
}

static void open_pipe(Builder *at, Channel *channel, const Way *way, int64_t id, Space space)
{
    static const OpKind ends[] = {OP_AIC_INITIALIZE_PIPE, OP_AIV_INITIALIZE_PIPE};
    Context *ctx = at->ctx;
    Op *ring = build_op(at, OP_RESERVE_BUFFER, type_scalar(ctx, DTYPE_I32), NULL, 0);
    op_set_string(ctx, ring, ATTR_NAME, arena_format(&ctx->scratch, "crossing.%d", (int)id));
    op_set_integer(ctx, ring, ATTR_LOCATION, space);
    op_set_integer(ctx, ring, ATTR_AUTO, true);
    channel->ring = ring;
    channel->id = id;
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        Op *end = channel->ends[i] = BUILD(at, ends[i], NULL, {way->buffer, ring->results[0]});
        op_set_integer(ctx, end, ATTR_ID, id);
        op_set_integer(ctx, end, ATTR_DIRECTIONS, 1 << way->direction);
        op_set_integer(ctx, end, ATTR_SLOT_COUNT, 1);
        if (channel->dtype) {
            op_set_integer(ctx, end, ATTR_NOSPLIT, true);
            op_set_integer(ctx, end, ATTR_EPILOGUE_LAYOUT, FIXPIPE_TO_ND);
            op_set_integer(ctx, end, ATTR_EPILOGUE_QUANT, channel->epilogue.quant);
            op_set_integer(ctx, end, ATTR_EPILOGUE_RELU, channel->epilogue.relu);
        }
    }
}

static Channel *channel_for(Channels *channels, const Way *way, const Op *move)
{
    if (!crosses_with_epilogue(move))
        return &channels->open[way->direction][channels->moves[way->direction]++ % PIPES_EACH_WAY];
    Channel wanted = {.epilogue = epilogue_of(move), .dtype = move->results[0]->type->dtype};
    for (size_t i = 0; i < channels->with_epilogue.count; i++) {
        Channel *channel = &channels->with_epilogue.items[i];
        if (channel->dtype == wanted.dtype && channel->epilogue.quant == wanted.epilogue.quant &&
            channel->epilogue.relu == wanted.epilogue.relu)
            return channel;
    }
    ARRAY_PUSH(&channels->ctx->scratch, &channels->with_epilogue, wanted);
    return &ARRAY_LAST(&channels->with_epilogue);
}

/* The id of a pipe for the move, with room for the slot. */
static int64_t pipe_for(Channels *channels, const Way *way, const Type *slot, const Op *move)
{
    Context *ctx = channels->ctx;
    Channel *channel = channel_for(channels, way, move);
    if (!channel->ring) {
        Builder start = builder_at_start(ctx, channels->function->regions);
        start.location = move->location;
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

/* The pipe does that work, which leaves the move a plain copy. */
static void hand_over_epilogue(Builder *at, Op *move, int64_t id)
{
    Role role = op_use(move, ROLE_SCALES) ? ROLE_SCALES : ROLE_SCALE;
    if (op_use(move, role)) {
        OpKind setter = role == ROLE_SCALES ? OP_SET_QUANT_VECTOR : OP_SET_QUANT_SCALAR;
        op_set_integer(at->ctx, BUILD(at, setter, NULL, {role, op_get(move, role)}), ATTR_ID, id);
        op_remove_operand(op_use(move, role));
    }
    op_remove_attribute(at->ctx, move, ATTR_RELU);
}

static void cross(Inference *inference, Channels *channels, Op *move)
{
    Context *ctx = channels->ctx;
    Value *received = move->results[0];
    const Way *way = received->type->space == SPACE_VEC ? &to_vector : &to_cube;
    Builder at = builder_before(ctx, move);
    Use *source = op_use(move, ROLE_A);
    const Type *slot = match_ends(&at, source, received->type);
    int64_t id = pipe_for(channels, way, slot, move);
    hand_over_epilogue(&at, move, id);
    source = op_use(move, ROLE_A);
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

/* Whether the number only says where things lie, and so decides neither what is done nor how much.
 * The search gives up after `budget` uses. */
static bool only_gives_places(const Value *number, int *budget)
{
    FOR_EACH_USE (use, number) {
        const Op *user = use->user;
        Role role = use_info(use)->role;
        if (role == ROLE_OFFSET || role == ROLE_ROW || role == ROLE_COL)
            continue;
        bool is_arithmetic = op_has(user, TRAIT_PURE) && user->result_count == 1 &&
                             user->results[0]->type->kind == TYPE_SCALAR;
        if (!is_arithmetic || --*budget < 0 || !only_gives_places(user->results[0], budget))
            return false;
    }
    return true;
}

/* Asking for the sub-block wakes the second vector core, which these pipes do not serve. If the
 * answer may keep that core away from products, the kernel can still be right. */
static void check_one_vector_core(const Channels *channels)
{
    enum { MOST_USES = 64 };
    Context *ctx = channels->ctx;
    const Region *body = channels->function->regions;
    ValueArray answers = {0};
    for (uint32_t i = 0; i < body->argument_count; i++)
        if (value_fill(body->arguments[i]) == FILL_SUBBLOCK_INDEX && body->arguments[i]->uses)
            ARRAY_PUSH(&ctx->scratch, &answers, body->arguments[i]);
    WALK_OPS (op, channels->function)
        if (op->kind == OP_SUBBLOCK_INDEX && op->results[0]->uses)
            ARRAY_PUSH(&ctx->scratch, &answers, op->results[0]);
    if (!answers.count)
        return;
    int budget = MOST_USES;
    bool both_take_products = !channels->moves[TO_CUBE]; /* or they might only go back there */
    for (size_t i = 0; i < answers.count; i++)
        both_take_products = both_take_products && only_gives_places(answers.items[i], &budget);
    Location location = owner_of(answers.items[0])->location;
    if (both_take_products)
        error_at(ctx, location,
                 "a product reaches vector core 0 only, but both vector cores use it");
    else
        warning_at(ctx, location,
                   "tiles cross between the cube core and vector core 0 only, so on vector "
                   "core 1 a product is unspecified");
    note_at(ctx, location, "to share one among both, write a pipe with a split");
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
        if (i == 0 || !op_contains(function, inference->crossings.items[i - 1]))
            check_one_vector_core(&channels);
    }
}
