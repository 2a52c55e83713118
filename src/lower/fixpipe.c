/* Moves out of acc memory, which may scale, convert and rectify on the way. */
#include "base/integer.h"
#include "lower/pieces.h"

enum {
    MOST_COLUMNS = 4064,  /* in whole blocks of any type */
    SPLIT_WORD_BITS = 40, /* where upstream's ops cut a configuration word in two */
    SCALE_BYTES = 8,
    SCALE_TABLE_SHIFT = 7,
    SLOPE_TABLE_SHIFT = 6,
};

static const StrideField target_stride = {.unit = 1, .bits = 32, .least = 1};

#define SIGNED_RESULT (INT64_C(1) << 46) /* in a scale */
#define BYTES (DT(I8) | DT(UI8))

/* `plain` is for no scale; where the machine always scales, it is the mode with a scalar. */
static const struct Conversion {
    DType from;
    DTypeSet to;
    FixpipeQuant plain, scalar, vector;
} conversions[] = {
    {DTYPE_F32, DT(F32), FIXPIPE_NO_CONVERT, FIXPIPE_F32_F32_SCALAR, FIXPIPE_F32_F32_VECTOR},
    {DTYPE_F32, DT(F16), FIXPIPE_F32_F16, FIXPIPE_F32_F16_SCALAR, FIXPIPE_F32_F16_VECTOR},
    {DTYPE_F32, DT(BF16), FIXPIPE_F32_BF16, FIXPIPE_F32_BF16_SCALAR, FIXPIPE_F32_BF16_VECTOR},
    {DTYPE_F32, BYTES, FIXPIPE_F32_B8_SCALAR, FIXPIPE_F32_B8_SCALAR, FIXPIPE_F32_B8_VECTOR},
    {DTYPE_F32, DT(HIF8), FIXPIPE_F32_HIF8_SCALAR, FIXPIPE_F32_HIF8_SCALAR,
     FIXPIPE_F32_HIF8_VECTOR},
    {DTYPE_F32, DT(E4M3), FIXPIPE_F32_E4M3_SCALAR, FIXPIPE_F32_E4M3_SCALAR,
     FIXPIPE_F32_E4M3_VECTOR},
    {DTYPE_I32, DT(I32), FIXPIPE_NO_CONVERT, FIXPIPE_NO_CONVERT, FIXPIPE_NO_CONVERT},
    {DTYPE_I32, DT(F16), FIXPIPE_I32_F16_SCALAR, FIXPIPE_I32_F16_SCALAR, FIXPIPE_I32_F16_VECTOR},
    {DTYPE_I32, DT(BF16), FIXPIPE_I32_BF16_SCALAR, FIXPIPE_I32_BF16_SCALAR,
     FIXPIPE_I32_BF16_VECTOR},
    {DTYPE_I32, BYTES, FIXPIPE_I32_B8_SCALAR, FIXPIPE_I32_B8_SCALAR, FIXPIPE_I32_B8_VECTOR},
};

/* One instruction. `lane` is the l2 policy, or for vec memory the sub-block. */
typedef struct {
    Value *source, *target, *rows, *cols, *source_stride, *target_stride, *lane;
    FixpipeLayout layout;
    FixpipeQuant quant;
    ReluMode relu;
    DualMode dual;
    bool splits_fractals;
} Fixpipe;

Epilogue epilogue_of(const Lowering *l, const Op *op)
{
    const Value *scales = op_get(op, ROLE_SCALES);
    return (Epilogue){.scale = op_get(op, ROLE_SCALE),
                      .scales = scales ? lowered_tile(l, scales)->pointer : NULL,
                      .relu = (ReluMode)op_integer(op, ATTR_RELU),
                      .cores = (AccToVecMode)op_integer(op, ATTR_ACC_TO_VEC)};
}

/* Higher bits of an address only tell the tables apart. */
static Value *table_field(Builder *at, Value *table, int shift)
{
    if (!table)
        return build_word(at, 0);
    return build_with(at, OP_ANDI, build_with(at, OP_SHRUI, build_address(at, table), shift),
                      UINT8_MAX);
}

static void set_tables(Builder *at, Value *scales, Value *slopes)
{
    Value *low = table_field(at, slopes, SLOPE_TABLE_SHIFT);
    Value *high = table_field(at, scales, SCALE_TABLE_SHIFT);
    INSTRUCTION(at, OP_SET_FPC, FIELDS(at, {low, 8}, {high, 8}));
}

static void set_split_word(Builder *at, OpKind kind, Value *word)
{
    Value *low = build_with(at, OP_ANDI, word, (int64_t)zero_extend(-1, SPLIT_WORD_BITS));
    INSTRUCTION(at, kind, low, build_with(at, OP_SHRUI, word, SPLIT_WORD_BITS));
}

static void set_row_stride(Builder *at, Value *stride)
{
    set_split_word(at, OP_SET_CHANNEL_PARA, FIELDS(at, {build_word(at, 0), 48}, {stride, 16}));
}

static Op *build_fixpipe(Builder *at, const Fixpipe *f, Value *sid, Value *split)
{
    Context *ctx = at->ctx;
    Op *copy = INSTRUCTION(at, OP_COPY_MATRIX_CC, f->source, f->target, sid, f->cols, f->rows,
                           f->target_stride, f->source_stride, f->lane, split);
    const struct {
        AttributeKey key;
        int64_t value;
    } modes[] = {{ATTR_FIX_LAYOUT, f->layout},
                 {ATTR_FIX_QUANT, f->quant},
                 {ATTR_FIX_RELU, f->relu},
                 {ATTR_FIX_DUAL, f->dual}};
    for (size_t i = 0; i < COUNT_OF(modes); i++)
        if (modes[i].value)
            op_set_integer(ctx, copy, modes[i].key, modes[i].value);
    return copy;
}

/* 8-bit floats saturate, as they do under the vendor's control state. */
static void build_one_matrix(Builder *at, const Fixpipe *f)
{
    bool saturates = dtype_in(f->target->type->dtype, DT_FLOAT8);
    Value *earlier = saturates ? build_control(at, CONTROL_KEEP_INFINITY, 0) : NULL;
    if (f->layout != FIXPIPE_TO_NZ)
        set_split_word(at, OP_SET_LOOP3_PARA, build_word(at, 1));
    if (f->layout == FIXPIPE_TO_DN)
        set_row_stride(at, build_word(at, 1));
    build_fixpipe(at, f, build_word(at, 0), build_word(at, f->splits_fractals));
    if (earlier)
        INSTRUCTION(at, OP_SET_CTRL, earlier);
}

/* The register drops the low bits of their address. */
static bool set_column_scales(Lowering *l, Builder *at, const Op *op, Value *scales,
                              Value *first_col)
{
    enum { UNIT = 1 << SCALE_TABLE_SHIFT };
    Value *address = build_address(at, scales);
    if (!range_is_multiple(range_of(&l->ranges, address), UNIT) &&
        !refuse_if(at, build_is_ragged(at, address, UNIT), op->location,
                   "on C310, the scales of %s must start at a multiple of %d bytes", op_name(op),
                   UNIT))
        return false;
    Value *skipped = build_cast(at, build_with(at, OP_MULI, first_col, SCALE_BYTES), DTYPE_I64);
    address = build_binary(at, OP_ADDI, address, skipped);
    set_tables(at, build_pointer(at, address, DTYPE_UI64, SPACE_SCALING), NULL);
    return true;
}

/* Chooses the mode, and sets the scale for the columns from `first_col` on. */
static bool configure(Lowering *l, Builder *at, const Op *op, const Epilogue *epilogue,
                      Value *first_col, Fixpipe *f)
{
    DType from = dtype_canonical(f->source->type->dtype);
    DType to = dtype_canonical(f->target->type->dtype);
    const struct Conversion *c = conversions;
    while (c < conversions + COUNT_OF(conversions) && !(c->from == from && dtype_in(to, c->to)))
        c++;
    bool is_scaled = epilogue->scale || epilogue->scales;
    if (c == conversions + COUNT_OF(conversions) || (is_scaled && c->scalar == FIXPIPE_NO_CONVERT))
        return error_at(l->ctx, op->location, "the fixpipe of C310 cannot %s %s to %s",
                        is_scaled ? "scale" : "convert", dtype_name(from), dtype_name(to));
    if (f->splits_fractals && to != DTYPE_F32)
        return error_at(l->ctx, op->location,
                        "the fixpipe of C310 writes fractals of %s with %d columns, not %d",
                        dtype_name(to), FRACTAL_LINES, (int)block_elements(to));
    f->relu = epilogue->relu;
    f->quant = epilogue->scales ? c->vector : epilogue->scale ? c->scalar : c->plain;
    if (epilogue->scales)
        return set_column_scales(l, at, op, epilogue->scales, first_col);
    if (f->quant == c->scalar && f->quant != FIXPIPE_NO_CONVERT) {
        Value *scale = epilogue->scale ? epilogue->scale : build_float(at, DTYPE_F32, 1);
        Value *word = build_payload(at, scale, DTYPE_F32);
        if (dtype_in(to, BYTES))
            word = to == DTYPE_I8 ? build_with(at, OP_ORI, word, SIGNED_RESULT)
                                  : build_with(at, OP_ANDI, word, ~SIGNED_RESULT);
        INSTRUCTION(at, OP_SET_QUANT_PRE, word);
    }
    return true;
}

/* Whether the view has a dimension for the blocks of the result's fractals. */
static bool holds_fractals(const Piece *piece)
{
    const Levels *cols = &piece->levels[AXIS_COL];
    int64_t width = block_elements(piece->base->type->dtype);
    return cols->count == 2 && piece->levels[AXIS_ROW].count == 1 &&
           is_constant(cols->sizes[0], width) && is_constant(cols->strides[0], 1) &&
           is_constant(piece_stride(piece, AXIS_ROW), width);
}

static bool store_piece(Lowering *l, Piece *piece, Fixpipe f)
{
    if (!enter_if_filled(l, piece))
        return true;
    f.source = piece_local(piece);
    f.target = piece_global(piece);
    f.source_stride = piece->tile->pitch;
    f.rows = piece->count[AXIS_ROW];
    f.cols = piece->count[AXIS_COL];
    f.lane = build_word(&piece->at, 0);
    Epilogue epilogue = epilogue_of(l, piece->op);
    if (!configure(l, &piece->at, piece->op, &epilogue, piece->start[AXIS_COL], &f))
        return false;
    build_one_matrix(&piece->at, &f);
    return true;
}

static bool store_rows(Lowering *l, Piece *piece)
{
    return store_piece(l, piece,
                       (Fixpipe){.target_stride = fit_stride(l, piece, AXIS_ROW, target_stride)});
}

static bool store_columns(Lowering *l, Piece *piece)
{
    return expect_stride(l, piece, AXIS_COL, target_stride) &&
           store_piece(
               l, piece,
               (Fixpipe){.layout = FIXPIPE_TO_DN, .target_stride = piece_stride(piece, AXIS_COL)});
}

/* The fixpipe reads from the first column of a fractal, which is only every other block of f32. */
static bool store_partial_block(Lowering *l, Piece *piece, int64_t width)
{
    Builder *at = &piece->at;
    Value *cols = piece->count[AXIS_COL];
    piece->count[AXIS_COL] = build_with(at, OP_REMSI, cols, width);
    piece->start[AXIS_COL] = build_binary(at, OP_SUBI, cols, piece->count[AXIS_COL]);
    if (width >= FRACTAL_LINES)
        return store_rows(l, piece);
    Value *in_fractal = build_with(at, OP_REMSI, cols, FRACTAL_LINES);
    return refuse_if(at, build_compare(at, CMPI_SGT, in_fractal, build_index(at, width)),
                     piece->op->location,
                     "on C310, %s to blocks of %d columns cannot end inside the second block of a "
                     "fractal",
                     op_name(piece->op), (int)width) &&
           store_rows(l, piece);
}

/* Whole blocks move as they are, and a last partial one by rows. */
static bool store_fractals(Lowering *l, Piece *piece)
{
    int64_t width = block_elements(piece->base->type->dtype);
    Value *cols = piece->count[AXIS_COL];
    bool is_whole = range_is_multiple(range_of(&l->ranges, cols), width);
    Piece blocks = *piece;
    if (!is_whole)
        blocks.count[AXIS_COL] = build_with(&blocks.at, OP_ANDI, cols, -width);
    limit_axis(l, &blocks, AXIS_COL, MOST_COLUMNS);
    Fixpipe f = {.layout = FIXPIPE_TO_NZ,
                 .splits_fractals = width < FRACTAL_LINES,
                 .target_stride = piece->levels[AXIS_COL].strides[1]};
    return store_piece(l, &blocks, f) && (is_whole || store_partial_block(l, piece, width));
}

bool build_result_store(Lowering *l, Builder *at, const Op *op)
{
    const Tile *tile = lowered_tile(l, op_get(op, ROLE_A));
    Piece piece = whole_piece(l, at, op, tile, lowered_view(l, op_get(op, ROLE_DST)));
    if (holds_fractals(&piece))
        return store_fractals(l, &piece);
    if (!cut_axis(l, &piece, AXIS_COL, MOST_COLUMNS) || !cut_axis(l, &piece, AXIS_ROW, 0))
        return false;
    Fork fork = fork_on_dense_axis(l, &piece, AXIS_COL);
    return (!fork.may_be_dense || store_rows(l, &fork.dense)) &&
           (!fork.may_be_strided || store_columns(l, &fork.strided));
}

/* On chip, the fixpipe writes whole blocks. */
static bool shape_move(Lowering *l, Builder *at, const Op *op, const Move *move, Fixpipe *f)
{
    const Type *to = move->to->type;
    Axis inner = inner_axis(to);
    int64_t unit = block_elements(to->dtype);
    f->target_stride = move->to->pitch;
    if (to->layout == LAYOUT_NZ) {
        unit = tile_box(to, AXIS_COL);
        f->layout = FIXPIPE_TO_NZ;
        f->splits_fractals = unit < FRACTAL_LINES;
        f->target_stride = build_with(at, OP_MULI, move->to->pitch, unit);
    } else if (to->layout == LAYOUT_DN) {
        f->layout = FIXPIPE_TO_DN;
    } else if (to->layout != LAYOUT_ND) {
        return error_at(l->ctx, op->location,
                        "the fixpipe of C310 writes ND, DN and NZ, but not %s",
                        layout_name(to->layout));
    }
    Value **length = inner == AXIS_COL ? &f->cols : &f->rows;
    if (!expect_multiple(l, op, move->from_start[AXIS_COL], FRACTAL_LINES, "the first column") ||
        !expect_multiple(l, op, move->to_start[inner], unit, "the start of a line") ||
        !expect_whole_units(l, at, op, move, inner, unit))
        return false;
    *length = build_round_up(at, *length, unit);
    return true;
}

/* Enters a loop if there may be more columns than one instruction takes. Returns the first. */
static Value *narrow_columns(Lowering *l, Builder *at, Move *move)
{
    if (move->from->type->dims[AXIS_COL] <= MOST_COLUMNS)
        return build_index(at, 0);
    Run run = enter_runs(l, at, move->extent[AXIS_COL], build_index(at, MOST_COLUMNS));
    move->extent[AXIS_COL] = run.count;
    move->from_start[AXIS_COL] = build_binary(at, OP_ADDI, move->from_start[AXIS_COL], run.start);
    move->to_start[AXIS_COL] = build_binary(at, OP_ADDI, move->to_start[AXIS_COL], run.start);
    return run.start;
}

static bool build_to_chip(Lowering *l, Builder at, const Op *op, Move part,
                          const Epilogue *epilogue, DualMode dual)
{
    const Move *move = &part;
    Value *first_col = narrow_columns(l, &at, &part);
    Fixpipe f = {.rows = move->extent[AXIS_ROW],
                 .cols = move->extent[AXIS_COL],
                 .source_stride = move->from->pitch,
                 .lane = build_word(&at, epilogue->cores == TO_VEC1),
                 .dual = dual};
    if (!enter_if_positive(l, &at, f.rows) || !enter_if_positive(l, &at, f.cols))
        return true;
    Value *const *from = move->from_start;
    f.source = build_element(&at, move->from, from[AXIS_ROW], from[AXIS_COL]);
    f.target = build_element(&at, move->to, move->to_start[AXIS_ROW], move->to_start[AXIS_COL]);
    if (!shape_move(l, &at, op, move, &f) || !configure(l, &at, op, epilogue, first_col, &f))
        return false;
    build_one_matrix(&at, &f);
    return true;
}

/* One instruction serves both cores only if it changes nothing, and the halves are even. */
bool build_result_move(Lowering *l, Builder *at, const Op *op, const Move *move,
                       const Epilogue *epilogue)
{
    const Type *to = move->to->type;
    bool by_rows = epilogue->cores == TO_BOTH_BY_ROWS;
    if (to->space != SPACE_VEC || (!by_rows && epilogue->cores != TO_BOTH_BY_COLS))
        return build_to_chip(l, *at, op, *move, epilogue, DUAL_OFF);
    Axis axis = by_rows ? AXIS_ROW : AXIS_COL;
    Range extent = range_of(&l->ranges, move->extent[axis]);
    bool is_plain =
        to->dtype == move->from->type->dtype && !epilogue->relu && to->layout == LAYOUT_ND;
    if (is_plain && move->from->type->dims[AXIS_COL] <= MOST_COLUMNS &&
        range_is_multiple(extent, by_rows ? 2 : 2 * FRACTAL_LINES))
        return build_to_chip(l, *at, op, *move, epilogue, by_rows ? DUAL_BY_ROWS : DUAL_BY_COLS);
    Move half = *move;
    Epilogue single = *epilogue;
    half.extent[axis] = build_divide_up(at, move->extent[axis], 2);
    single.cores = TO_VEC0;
    if (!build_to_chip(l, *at, op, half, &single, DUAL_OFF))
        return false;
    half.from_start[axis] = build_binary(at, OP_ADDI, move->from_start[axis], half.extent[axis]);
    half.extent[axis] = build_binary(at, OP_SUBI, move->extent[axis], half.extent[axis]);
    single.cores = TO_VEC1;
    return build_to_chip(l, *at, op, half, &single, DUAL_OFF);
}

/* The slots of `mte_l0c_*` that have no role. */
enum { SLOT_ROWS = 2, SLOT_MATRICES = 10, SLOT_OWN = 13 };

static Value *slot_or(Builder *at, const Op *op, int slot, int64_t fallback)
{
    Value *value = op_slot(op, slot);
    return value ? value : build_word(at, fallback);
}

static void set_payloads(Builder *at, const Op *op)
{
    Value *scale = op_get(op, ROLE_SCALE);
    Value *slope = op_get(op, ROLE_SCALAR);
    Value *bound = op_get(op, ROLE_UPPER);
    Value *scales = scale && scale->type->kind == TYPE_POINTER ? scale : NULL;
    Value *slopes = slope && slope->type->kind == TYPE_POINTER ? slope : NULL;
    if (scale && !scales)
        INSTRUCTION(at, OP_SET_QUANT_PRE, build_payload(at, scale, DTYPE_F32));
    if (slope && !slopes)
        INSTRUCTION(at, OP_SET_RELU_ALPHA, build_payload(at, slope, DTYPE_F32));
    if (bound)
        INSTRUCTION(at, OP_SET_FIX_CLIP_RELU,
                    build_with(at, OP_ANDI, build_payload(at, bound, DTYPE_F16), UINT16_MAX));
    if (scales || slopes)
        set_tables(at, scales, slopes);
}

/* NULL if the op asks for no state of its own. */
static Value *set_control(Builder *at, const Op *op)
{
    uint64_t mask = 0;
    uint64_t bits = 0;
    if (op_attribute(op, ATTR_FIX_ATOMIC_ELEMENT)) {
        mask |= CONTROL_ATOMICS;
        bits |= (uint64_t)(op_integer(op, ATTR_FIX_ATOMIC_ELEMENT) << 6 |
                           op_integer(op, ATTR_FIX_ATOMIC) << 9);
    }
    if (op_attribute(op, ATTR_FIX_SATURATION)) {
        mask |= CONTROL_KEEP_INFINITY | CONTROL_KEEP_NAN;
        bits |= op_integer(op, ATTR_FIX_SATURATION) == CUBE_NOSAT ? CONTROL_KEEP_INFINITY : 0;
        bits |= op_attribute(op, ATTR_KEEP_NAN) ? CONTROL_KEEP_NAN : 0;
    }
    return mask ? build_control(at, mask, bits) : NULL;
}

void expand_result_move(Lowering *l, Builder *at, const Op *op)
{
    bool to_global = op->kind == OP_MTE_L0C_GM;
    Fixpipe f = {.source = op_get(op, ROLE_A),
                 .target = op_get(op, ROLE_DST),
                 .rows = op_slot(op, SLOT_ROWS),
                 .cols = op_slot(op, SLOT_ROWS + 1),
                 .source_stride = op_slot(op, SLOT_ROWS + 2),
                 .target_stride = op_slot(op, SLOT_ROWS + 3),
                 .lane = slot_or(at, op, SLOT_OWN + to_global, 0),
                 .layout = (FixpipeLayout)op_integer(op, ATTR_FIX_LAYOUT),
                 .quant = (FixpipeQuant)op_integer(op, ATTR_FIX_QUANT),
                 .relu = (ReluMode)op_integer(op, ATTR_FIX_RELU),
                 .dual = (DualMode)op_integer(op, ATTR_FIX_DUAL)};
    Value *zero = build_word(at, 0);
    Value *of_layout = op_get(op, ROLE_STRIDE);
    set_payloads(at, op);
    Value *earlier = set_control(at, op);
    set_split_word(at, OP_SET_LOOP3_PARA,
                   FIELDS(at, {slot_or(at, op, SLOT_MATRICES, 1), 16},
                          {slot_or(at, op, SLOT_MATRICES + 1, 0), 16},
                          {slot_or(at, op, SLOT_MATRICES + 2, 0), 32}));
    if (f.layout == FIXPIPE_TO_DN)
        set_row_stride(at, of_layout ? of_layout : build_word(at, 1));
    Op *copy = build_fixpipe(at, &f, to_global ? op_slot(op, SLOT_OWN) : zero,
                             f.layout == FIXPIPE_TO_NZ && of_layout ? of_layout : zero);
    if (op_integer(op, ATTR_FIX_UNIT))
        op_set_integer(l->ctx, copy, ATTR_FIX_UNIT, op_integer(op, ATTR_FIX_UNIT));
    if (op_get(op, ROLE_UPPER))
        op_set_unit(l->ctx, copy, ATTR_FIX_CLIP);
    if (earlier)
        INSTRUCTION(at, OP_SET_CTRL, earlier);
}
