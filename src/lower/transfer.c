/* `tload` and `tstore` of vec and mat tiles, as DMA.
 *
 * A line is what lies along the tile's inner axis, within one box. Lines that are dense in global
 * memory are bursts. Others are loaded by the ND DMA, and stored as bursts of one element. */
#include "ir/transfer.h"
#include "base/integer.h"
#include "ir/conversion.h"
#include "lower/pieces.h"

enum {
    ND_LOCAL_STRIDE_BITS = 20,
    WIDEST_ELEMENT = 4, /* in bytes; a wider one moves as two */
};

typedef struct {
    OpKind copy;
    Axis inner, outer;
    int64_t bytes;    /* of an element */
    int64_t halves;   /* what a DMA counts it as: 1 or 2 */
    Value *pitch;     /* from one line to the next in the tile, in elements */
    bool pads;        /* with a constant, up to the end of each line's last block */
    Value *pad_value; /* its bits */
} Transfer;

static StrideField global_stride(int64_t unit)
{
    return (StrideField){unit, GLOBAL_STRIDE_BITS, 0};
}

static Transfer transfer_for(Builder *at, const Tile *tile, OpKind copy)
{
    Axis inner = inner_axis(tile->type);
    bool is_boxed = layout_is_boxed(tile->type->layout);
    return (Transfer){
        .copy = copy,
        .inner = inner,
        .outer = other_axis(inner),
        .bytes = dtype_bytes(tile->type->dtype),
        .halves = divide_up(dtype_bytes(tile->type->dtype), WIDEST_ELEMENT),
        .pitch = is_boxed ? build_index(at, tile_box(tile->type, inner)) : tile->pitch,
    };
}

/* The elements from the end of a line to the end of its block. */
static Value *padding_after(Builder *at, const Transfer *t, Value *count)
{
    if (!t->pads)
        return build_word(at, 0);
    return build_with(at, OP_ANDI, build_binary(at, OP_SUBI, build_index(at, 0), count),
                      BLOCK_BYTES / t->bytes - 1);
}

typedef struct {
    Value *count, *length, *global_stride, *local_stride; /* all but the first in bytes */
    Value *padding;
} Bursts;

static void build_copy(Piece *piece, const Transfer *t, Bursts b)
{
    Builder *at = &piece->at;
    Value *zero = build_word(at, 0);
    Value *global = piece_global(piece);
    Value *local = piece_local(piece);
    if (t->copy == OP_COPY_GM_TO_UBUF)
        INSTRUCTION(at, t->copy, global, local, zero, b.count, b.length, zero, b.padding,
                    build_integer(at, DTYPE_I1, t->pads), zero, b.global_stride, b.local_stride);
    else if (t->copy == OP_COPY_UBUF_TO_GM)
        INSTRUCTION(at, t->copy, local, global, zero, b.count, b.length, zero, b.global_stride,
                    b.local_stride);
    else
        INSTRUCTION(at, t->copy, global, local, b.count, b.length, b.global_stride, b.local_stride);
}

static bool lines_adjoin(const Piece *piece, const Transfer *t)
{
    int64_t length;
    return constant_integer(piece->count[t->inner], &length) && is_constant(t->pitch, length) &&
           is_constant(piece_stride(piece, t->outer), length);
}

static void build_bursts(Lowering *l, Piece *piece, const Transfer *t)
{
    Builder *at = &piece->at;
    Value *length = build_with(at, OP_MULI, piece->count[t->inner], t->bytes);
    if (lines_adjoin(piece, t)) {
        length = build_binary(at, OP_MULI, length, piece->count[t->outer]);
        if (enter_if_filled(l, piece))
            build_copy(piece, t,
                       (Bursts){build_word(at, 1), length, length, length, build_word(at, 0)});
        return;
    }
    Value *stride = fit_stride(l, piece, t->outer, global_stride(t->bytes));
    Value *pitch = build_with(at, OP_MULI, t->pitch, t->bytes);
    if (piece->tile->type->dims[t->outer] == 1)
        pitch = build_round_up(at, pitch, BLOCK_BYTES);
    if (!enter_if_filled(l, piece))
        return;
    Value *padding =
        build_with(at, OP_MULI, padding_after(at, t, piece->count[t->inner]), t->halves);
    build_copy(piece, t, (Bursts){piece->count[t->outer], length, stride, pitch, padding});
}

/* Bursts whose stride is their length lie packed in the tile. Each run of them starts a block. */
static bool build_single_elements(Lowering *l, Piece *piece, const Transfer *t)
{
    Builder *at = &piece->at;
    if (!cut_axis(l, piece, t->outer, 1) ||
        !cut_axis(l, piece, t->inner, MOST_BURSTS / BLOCK_BYTES * BLOCK_BYTES))
        return false;
    Value *size = build_word(at, t->bytes);
    Value *step = build_with(at, OP_MULI, piece_stride(piece, t->inner), t->bytes);
    if (enter_if_filled(l, piece))
        build_copy(piece, t, (Bursts){piece->count[t->inner], size, step, size, build_word(at, 0)});
    return true;
}

static void build_nd_load(Lowering *l, Piece *piece, const Transfer *t)
{
    Builder *at = &piece->at;
    int64_t halves = t->halves;
    Value *outer_stride = fit_stride(l, piece, t->outer, global_stride(halves));
    if (!enter_if_filled(l, piece))
        return;
    Value *zero = build_word(at, 0);
    Value *one = build_word(at, 1);
    Value *inner_stride = build_with(at, OP_MULI, piece_stride(piece, t->inner), halves);
    Value *along = FIELDS(at, {build_word(at, halves), ND_LOCAL_STRIDE_BITS}, {inner_stride, 0});
    Value *across = FIELDS(at, {build_with(at, OP_MULI, t->pitch, halves), ND_LOCAL_STRIDE_BITS},
                           {outer_stride, 0});
    Value *global = piece_global(piece);
    Value *local = piece_local(piece);
    Value *length = piece->count[t->inner];
    Value *lines = piece->count[t->outer];
    if (t->pads)
        INSTRUCTION(at, OP_SET_PAD_VAL_NDDMA, t->pad_value);
    Value *padding = padding_after(at, t, length);
    /* Halves take dimension 0, which leaves dimension 1 to a line. */
    INSTRUCTION(at, OP_SET_PAD_CNT_NDDMA, halves == 1 ? zero : FIELDS(at, {zero, 8}, {padding, 8}));
    build_op(at, OP_ND_DMA_DCI, NULL, NULL, 0);
    if (halves == 1) {
        INSTRUCTION(at, OP_SET_NDDMA_STRIDES, along, across, zero, zero, zero);
        INSTRUCTION(at, OP_NDDMA_OUT_TO_UB, global, local, length, lines, one, one, one, padding);
        return;
    }
    Value *within = FIELDS(at, {one, ND_LOCAL_STRIDE_BITS}, {one, 0});
    INSTRUCTION(at, OP_SET_NDDMA_STRIDES, within, along, across, zero, zero);
    INSTRUCTION(at, OP_NDDMA_OUT_TO_UB, global, local, build_word(at, halves), length, lines, one,
                one, zero);
}

static bool build_strided(Lowering *l, Piece *piece, const Transfer *t)
{
    if (!expect_stride(l, piece, t->inner, global_stride(t->bytes)))
        return false;
    if (t->copy != OP_COPY_GM_TO_UBUF)
        return build_single_elements(l, piece, t);
    build_nd_load(l, piece, t);
    return true;
}

/* The lines of scales are too short for bursts of single elements. */
static bool build_lines(Lowering *l, Piece *piece, const Transfer *t)
{
    Fork fork = fork_on_density(l, piece, t->inner);
    if (fork.may_be_dense)
        build_bursts(l, &fork.dense, t);
    if (!fork.may_be_strided)
        return true;
    if (piece->tile->type->fractal != SCALE_FRACTAL)
        return build_strided(l, &fork.strided, t);
    const char *fault = arena_format(&l->ctx->scratch,
                                     "on C310, scales must be adjacent along K in global memory, "
                                     "but this view has no stride of 1 between its %s",
                                     axis_noun(t->inner));
    build_trap(&fork.strided.at, fault);
    return fork.may_be_dense || error_at(l->ctx, piece->op->location, "%s", fault);
}

/* Two or three levels of lines, all of them whole and known, go in one copy. */
static bool build_in_loop_mode(Lowering *l, Piece *piece, const Transfer *t)
{
    Levels *levels = &piece->levels[t->outer];
    int64_t pitch;
    if (levels->count < 2 || levels->count > 1 + HARDWARE_LOOPS ||
        piece->levels[t->inner].count > 1 || layout_is_boxed(piece->tile->type->layout) ||
        !is_dense(piece, t->inner) || !constant_integer(t->pitch, &pitch) ||
        pitch * t->bytes % BLOCK_BYTES)
        return false;
    Builder *at = &piece->at;
    DmaLoop loops[1 + HARDWARE_LOOPS];
    int64_t lines = 1;
    for (int i = 0; i < levels->count; i++) {
        int64_t size;
        int64_t stride;
        if (!constant_integer(levels->sizes[i], &size) || size < 1 || size > MOST_BURSTS ||
            !constant_integer(levels->strides[i], &stride) || stride < 0 ||
            stride >= (INT64_C(1) << GLOBAL_STRIDE_BITS) / t->bytes)
            return false;
        Value *global = build_word(at, stride * t->bytes);
        Value *local = build_word(at, lines * pitch * t->bytes);
        bool stores = t->copy == OP_COPY_UBUF_TO_GM;
        loops[i] = (DmaLoop){levels->sizes[i], stores ? local : global, stores ? global : local};
        lines *= size;
    }
    if (!is_constant(piece->count[t->outer], lines))
        return false;
    Builder outside = *at;
    build_loop_mode(at, t->copy, loops + 1, (size_t)levels->count - 1);
    piece->count[t->outer] = levels->sizes[0];
    build_bursts(l, piece, t);
    build_loop_mode(&outside, t->copy, NULL, 0);
    return true;
}

static bool build_transfer(Lowering *l, Piece *piece, const Transfer *t)
{
    const Type *type = piece->tile->type;
    if (!expect_multiple(l, piece->op, piece->tile->address, BLOCK_BYTES,
                         "the address of its tile"))
        return false;
    if (build_in_loop_mode(l, piece, t))
        return true;
    bool is_boxed = layout_is_boxed(type->layout);
    bool lines_span_boxes = !is_boxed || is_fractal(type);
    int64_t most_lines =
        lines_span_boxes ? MOST_BURSTS / FRACTAL_LINES * FRACTAL_LINES : tile_box(type, t->outer);
    return cut_axis(l, piece, t->inner, is_boxed ? tile_box(type, t->inner) : 0) &&
           cut_axis(l, piece, t->outer, most_lines) && build_lines(l, piece, t);
}

/* Whether the lines may end inside a block. */
static bool has_tail(Lowering *l, const Piece *piece)
{
    const Type *type = piece->tile->type;
    return !range_is_multiple(range_of(&l->ranges, piece->count[inner_axis(type)]),
                              block_elements(type->dtype));
}

static bool pads_with_zeros(const Piece *piece)
{
    const Type *type = piece->tile->type;
    const Value *given = op_get(piece->op, ROLE_PAD_VALUE);
    if (!given)
        return !pad_pattern(type->pad, type->dtype);
    const Op *maker = given->definer;
    return maker && maker->kind == OP_CONSTANT && !op_integer(maker, ATTR_VALUE);
}

/* One matrix of `shape` lines and elements; the stride is in bytes, and the pitch in lines. */
static void build_to_nz(Builder *at, OpKind copy, Value *source, Value *stride, Value *target,
                        Value *pitch, Value *const *shape)
{
    Value *zero = build_word(at, 0);
    Value *one = build_word(at, 1);
    INSTRUCTION(at, OP_SET_MTE2_NZ_PARA, FIELDS(at, {one, 16}, {one, 16}, {pitch, 16}));
    INSTRUCTION(at, copy, source, target, zero, stride, zero, shape[0], shape[1], zero,
                build_integer(at, DTYPE_I1, false));
}

static void build_fractal_load(Lowering *l, Piece *piece, OpKind copy, Value *stride)
{
    Axis inner = inner_axis(piece->tile->type);
    if (!enter_if_filled(l, piece))
        return;
    Value *global = piece_global(piece);
    Value *local = piece_local(piece);
    build_to_nz(&piece->at, copy, global, stride, local, piece->tile->pitch,
                (Value *[]){piece->count[other_axis(inner)], piece->count[inner]});
}

/* These loads fill a last partial block with zeros. */
static bool load_fractals(Lowering *l, Piece *piece)
{
    const Type *type = piece->tile->type;
    Axis inner = inner_axis(type);
    int64_t bytes = dtype_bytes(type->dtype);
    if (bytes > WIDEST_ELEMENT)
        return error_at(l->ctx, piece->op->location, "C310 has no load of 64-bit fractals");
    if (has_tail(l, piece) && !pads_with_zeros(piece))
        return error_at(l->ctx, piece->op->location,
                        "C310 pads fractals in mat memory only with 0");
    if (!cut_axis(l, piece, inner, 0) || !cut_axis(l, piece, other_axis(inner), 0))
        return false;
    Fork fork = fork_on_dense_axis(l, piece, inner);
    if (fork.may_be_dense) {
        Value *stride = fit_stride(l, &fork.dense, other_axis(inner), global_stride(bytes));
        build_fractal_load(l, &fork.dense, OP_COPY_ND_TO_NZ, stride);
    }
    if (!fork.may_be_strided)
        return true;
    Piece *across = &fork.strided;
    if (!expect_stride(l, across, inner, global_stride(bytes)))
        return false;
    build_fractal_load(l, across, OP_COPY_DN_TO_NZ,
                       build_with(&across->at, OP_MULI, piece_stride(across, inner), bytes));
    return true;
}

/* Scales lie in boxes of 16 lines of two, which are the fractals of their pairs, transposed. */
static bool load_scale_pairs(Lowering *l, Piece *piece)
{
    Builder *at = &piece->at;
    const Tile *tile = piece->tile;
    Axis depth = inner_axis(tile->type);
    Range stride = range_of(&l->ranges, piece_stride(piece, other_axis(depth)));
    if (tile->type->fractal != SCALE_FRACTAL || dtype_bytes(tile->type->dtype) != 1 ||
        piece->levels[AXIS_ROW].count > 1 || piece->levels[AXIS_COL].count > 1 ||
        !is_dense(piece, depth) ||
        !range_is_multiple(range_of(&l->ranges, piece->count[depth]), 2) || stride.low < 0 ||
        !range_is_multiple(stride, 2))
        return false;
    if (enter_if_filled(l, piece)) {
        Value *source = build_retyped(at, piece->base, DTYPE_UI16);
        Value *target = build_retyped(at, tile->pointer, DTYPE_UI16);
        Value *shape[] = {build_with(at, OP_DIVSI, piece->count[depth], 2),
                          piece->count[other_axis(depth)]};
        build_to_nz(at, OP_COPY_DN_TO_NZ, source, piece_stride(piece, other_axis(depth)), target,
                    build_with(at, OP_DIVSI, tile->pitch, 2), shape);
    }
    return true;
}

/* A load into mat memory always pads, and without a `pad` with zeros. */
static bool choose_padding(Lowering *l, Piece *piece, Transfer *t)
{
    Builder *at = &piece->at;
    const Op *op = piece->op;
    const Tile *tile = piece->tile;
    Value *given = op_get(op, ROLE_PAD_VALUE);
    DType dtype = tile->type->dtype;
    bool is_wanted = given || tile->type->pad != PAD_NONE || t->copy == OP_COPY_GM_TO_CBUF;
    if (!is_wanted || !has_tail(l, piece))
        return true;
    if (t->halves > 1 && !pads_with_zeros(piece))
        return error_at(l->ctx, op->location, "C310 pads 64-bit elements only with 0");
    t->pads = true;
    t->pad_value = given ? build_element_bits(at, given, dtype)
                         : build_word(at, (int64_t)pad_pattern(tile->type->pad, dtype));
    INSTRUCTION(at, t->copy == OP_COPY_GM_TO_UBUF ? OP_SET_MOV_PAD_VAL : OP_SET_PAD_VAL_OUTTOL1,
                t->pad_value);
    return true;
}

/* Boxes of a single line simply follow one another. */
static Tile flattened(Builder *at, const Tile *tile)
{
    Tile flat = *tile;
    Type type = *tile->type;
    Axis inner = inner_axis(&type);
    if (layout_is_boxed(type.layout) && type.dims[other_axis(inner)] == 1 &&
        is_constant(tile->pitch, tile_pitch(&type))) {
        type.layout = inner == AXIS_COL ? LAYOUT_ND : LAYOUT_DN;
        flat.type = type_intern(at->ctx, &type);
        flat.pitch = build_index(at, type.dims[inner]);
    }
    return flat;
}

bool lower_load(Lowering *l, Builder *at, const Op *op)
{
    const Tile flat = flattened(at, lowered_tile(l, op_get(op, ROLE_DST)));
    const Tile *tile = &flat;
    const View *view = lowered_view(l, op_get(op, ROLE_A));
    bool to_mat = tile->type->space == SPACE_MAT;
    if (!check_load_clauses(l->ctx, op))
        return false;
    Piece piece = whole_piece(l, at, op, tile, view);
    if (!check_view_layout(l->ctx, op, op_get(op, ROLE_A)->type, piece.layout))
        return false;
    if (to_mat && is_fractal(tile->type))
        return load_fractals(l, &piece);
    if (to_mat && layout_is_boxed(tile->type->layout) && load_scale_pairs(l, &piece))
        return true;
    Transfer transfer = transfer_for(at, tile, to_mat ? OP_COPY_GM_TO_CBUF : OP_COPY_GM_TO_UBUF);
    return (!to_mat || expect_inside(at, op, tile, transfer.inner, piece.count[transfer.inner],
                                     block_elements(tile->type->dtype))) &&
           choose_padding(l, &piece, &transfer) && build_transfer(l, &piece, &transfer);
}

bool lower_store(Lowering *l, Builder *at, const Op *op)
{
    const Tile *tile = lowered_tile(l, op_get(op, ROLE_A));
    DType dtype = op_get(op, ROLE_DST)->type->dtype;
    bool is_atomic = op_integer(op, ATTR_ATOMIC) != ATOMIC_NONE;
    if (is_atomic && atomic_setter(dtype) == OP_COUNT)
        return error_at(l->ctx, op->location, "C310 has no atomic store of %s", dtype_name(dtype));
    if (is_atomic) {
        build_op(at, atomic_setter(dtype), NULL, NULL, 0);
        build_op(at, OP_SET_ATOMIC_ADD, NULL, NULL, 0);
    }
    bool ok;
    if (tile->type->space == SPACE_ACC) {
        ok = build_result_store(l, at, op);
    } else {
        Tile flat = flattened(at, tile);
        Transfer transfer = transfer_for(at, &flat, OP_COPY_UBUF_TO_GM);
        Piece piece = whole_piece(l, at, op, &flat, lowered_view(l, op_get(op, ROLE_DST)));
        ok = check_view_layout(l->ctx, op, op_get(op, ROLE_DST)->type, piece.layout) &&
             build_transfer(l, &piece, &transfer);
    }
    if (is_atomic)
        build_op(at, OP_SET_ATOMIC_NONE, NULL, NULL, 0);
    return ok;
}
