/* `tmov`, `textract` and `tinsert` outside the vector pipe. */
#include "base/integer.h"
#include "lower/pieces.h"

enum { SCALING_UNIT = 64 };

static bool refuse_layouts(Lowering *l, const Op *op, const Move *move)
{
    const Type *from = move->from->type;
    const Type *to = move->to->type;
    return error_at(l->ctx, op->location, "C310 has no %s from %s in %s memory to %s in %s memory",
                    op_name(op), layout_name(from->layout), space_name(from->space),
                    layout_name(to->layout), space_name(to->space));
}

static Value *source_of(Builder *at, const Move *move)
{
    return build_element(at, move->from, move->from_start[AXIS_ROW], move->from_start[AXIS_COL]);
}

static bool enter_if_moving(Lowering *l, Builder *at, const Move *move)
{
    return enter_if_positive(l, at, move->extent[AXIS_ROW]) &&
           enter_if_positive(l, at, move->extent[AXIS_COL]);
}

/* In blocks: from one line of a tile to the next, and from one block of a line to the next. */
typedef struct {
    Value *line, *block;
} BlockSteps;

/* Only lines of 4-bit floats can be half a block apart. */
static bool expect_block_steps(Lowering *l, const Op *op, const Tile *tile)
{
    const Type *type = tile->type;
    return is_fractal(type) || type->dims[other_axis(inner_axis(type))] == 1 ||
           expect_multiple(l, op, tile->pitch, block_elements(type->dtype), "the length of a line");
}

static BlockSteps block_steps(Builder *at, const Tile *tile)
{
    Value *one = build_index(at, 1);
    if (is_fractal(tile->type))
        return (BlockSteps){one, tile->pitch};
    int64_t per_block = block_elements(tile->type->dtype);
    return (BlockSteps){build_divide_up(at, tile->pitch, per_block), one};
}

/* `count` runs of `length` blocks, whose starts are so many blocks apart at each end. */
typedef struct {
    Value *count, *length, *from_step, *to_step;
} BlockRuns;

static void build_blocks(Lowering *l, Builder at, Value *from, Value *to, BlockRuns runs)
{
    OpKind copy = to->type->space == SPACE_MAT ? OP_COPY_UBUF_TO_CBUF : OP_COPY_CBUF_TO_UBUF;
    int64_t most = l->ctx->target->memories[SPACE_VEC].usable / BLOCK_BYTES;
    Run part = {build_index(&at, 0), runs.count};
    Range steps =
        range_of(&l->ranges, to->type->space == SPACE_VEC ? runs.to_step : runs.from_step);
    if (steps.low <= most / MOST_BURSTS)
        part = enter_runs(l, &at, runs.count, build_index(&at, MOST_BURSTS));
    Value *skipped = build_with(&at, OP_MULI, part.start, block_elements(to->type->dtype));
    from = build_advanced(&at, from, build_binary(&at, OP_MULI, skipped, runs.from_step));
    to = build_advanced(&at, to, build_binary(&at, OP_MULI, skipped, runs.to_step));
    Value *from_gap = build_binary(&at, OP_SUBI, runs.from_step, runs.length);
    Value *to_gap = build_binary(&at, OP_SUBI, runs.to_step, runs.length);
    INSTRUCTION(&at, copy, from, to, build_word(&at, 0), part.count, runs.length, from_gap, to_gap);
}

/* Whether the move takes all the boxes of MX scales to a tile that has the same. */
static bool moves_all_scales(const Move *move)
{
    const Type *from = move->from->type;
    const Type *to = move->to->type;
    bool is_whole = !move->keeps_the_rest && !move->to->may_be_part && from->space != to->space;
    for (Axis axis = AXIS_ROW; axis < AXIS_COUNT; axis++)
        is_whole &= from->dims[axis] == to->dims[axis] && is_constant(move->from_start[axis], 0) &&
                    is_constant(move->to_start[axis], 0);
    return is_whole && from->layout == to->layout && has_all_scale_boxes(move->from) &&
           has_all_scale_boxes(move->to);
}

/* Between vec and mat memory, whole blocks move. So lines may become fractals, but not columns. */
bool build_block_move(Lowering *l, Builder *at, const Op *op, const Move *move)
{
    const Type *from = move->from->type;
    const Type *to = move->to->type;
    Axis inner = inner_axis(to);
    if (moves_all_scales(move)) {
        Value *blocks = build_index(at, tile_bytes(to) / BLOCK_BYTES);
        build_blocks(l, *at, move->from->pointer, move->to->pointer,
                     (BlockRuns){build_index(at, 1), blocks, blocks, blocks});
        return true;
    }
    if (inner != inner_axis(from) || !has_plain_blocks(from) || !has_plain_blocks(to) ||
        from->space == to->space)
        return refuse_layouts(l, op, move);
    int64_t per_block = block_elements(to->dtype);
    if (!expect_block_steps(l, op, move->from) || !expect_block_steps(l, op, move->to) ||
        !expect_multiple(l, op, move->from_start[inner], per_block, "the start of a line") ||
        !expect_multiple(l, op, move->to_start[inner], per_block, "the start of a line") ||
        !expect_whole_units(l, at, op, move, inner, per_block))
        return false;
    if (!enter_if_moving(l, at, move))
        return true;
    Value *source = source_of(at, move);
    Value *target = build_element(at, move->to, move->to_start[AXIS_ROW], move->to_start[AXIS_COL]);
    Value *lines = move->extent[other_axis(inner)];
    Value *blocks = build_divide_up(at, move->extent[inner], per_block);
    BlockSteps a = block_steps(at, move->from);
    BlockSteps b = block_steps(at, move->to);
    if (is_fractal(from) && is_fractal(to)) {
        build_blocks(l, *at, source, target, (BlockRuns){blocks, lines, a.block, b.block});
    } else if (!is_fractal(from) && !is_fractal(to)) {
        build_blocks(l, *at, source, target, (BlockRuns){lines, blocks, a.line, b.line});
    } else {
        Run run = enter_runs(l, at, blocks, build_index(at, 1));
        Value *place = build_with(at, OP_MULI, run.start, per_block);
        source = build_advanced(at, source, build_binary(at, OP_MULI, place, a.block));
        target = build_advanced(at, target, build_binary(at, OP_MULI, place, b.block));
        build_blocks(l, *at, source, target,
                     (BlockRuns){lines, build_index(at, 1), a.line, b.line});
    }
    return true;
}

static bool is_one_line(const Type *tile, Axis along)
{
    return inner_axis(tile) == along &&
           (!layout_is_boxed(tile->layout) || tile->dims[other_axis(along)] == 1);
}

static Value *bytes_of_row(Builder *at, const Move *move, int64_t unit)
{
    int64_t bytes = dtype_bytes(move->from->type->dtype);
    return build_divide_up(at, build_with(at, OP_MULI, move->extent[AXIS_COL], bytes), unit);
}

void build_operand_fractals(Builder *at, Value *source, Value *target, const LoadFields *f,
                            bool transposes)
{
    bool is_left = target->type->space == SPACE_LEFT;
    bool is_packed = dtype_in(source->type->dtype, DT_FLOAT4);
    OpKind plain = is_left ? OP_LOAD_LEFT : OP_LOAD_RIGHT;
    OpKind packed = is_left ? OP_LOAD_LEFT_S4 : OP_LOAD_RIGHT_S4;
    Op *load = INSTRUCTION(at, is_packed ? packed : plain, source, target, f->start[0], f->start[1],
                           f->steps[0], f->steps[1], f->strides[0], f->strides[1],
                           is_packed ? build_word(at, transposes) : NULL);
    if (transposes && !is_packed)
        op_set_integer(at->ctx, load, ATTR_TRANSPOSE, true);
}

/* A left operand of one row lies there as it is, and is loaded as if it were fractals. */
static bool build_row_load(Lowering *l, Builder *at, const Op *op, const Move *move)
{
    if (!is_one_line(move->from->type, AXIS_COL))
        return error_at(l->ctx, op->location,
                        "on C310, a left tile of one row comes from a plain row, not from %s",
                        layout_name(move->from->type->layout));
    Value *zero = build_word(at, 0);
    Value *one = build_word(at, 1);
    Value *source = source_of(at, move);
    LoadFields fields = {{zero, zero}, {one, bytes_of_row(at, move, FRACTAL_BYTES)}, {one, one}};
    build_operand_fractals(at, source, move->to->pointer, &fields, false);
    return true;
}

/* A transposition works on squares, which are two fractals unless an element has 16 bits. */
static bool expect_squares(Lowering *l, const Op *op, const Type *to, int64_t square)
{
    if (dtype_in(to->dtype, DT_FLOAT4))
        return error_at(
            l->ctx, op->location,
            "on C310, pairs of 4-bit floats lie along K, so the mat tile must be %s too",
            layout_name(to->layout));
    if (to->dims[AXIS_ROW] % square || to->dims[AXIS_COL] % square)
        return error_at(l->ctx, op->location,
                        "on C310, %s transposes squares of %d by %d elements, so the %s tile must "
                        "consist of those",
                        op_name(op), (int)square, (int)square, space_name(to->space));
    return true;
}

static bool build_operand_load(Lowering *l, Builder *at, const Op *op, const Move *move)
{
    const Type *from = move->from->type;
    const Type *to = move->to->type;
    if (to->space == SPACE_LEFT && to->dims[AXIS_ROW] == 1)
        return build_row_load(l, at, op, move);
    if (!is_fractal(from) || to->layout != (to->space == SPACE_LEFT ? LAYOUT_NZ : LAYOUT_ZN))
        return refuse_layouts(l, op, move);
    Axis inner = inner_axis(from);
    bool transposes = inner != inner_axis(to);
    int64_t per_block = block_elements(to->dtype);
    int64_t square = max_of(per_block, FRACTAL_LINES);
    if (transposes && !expect_squares(l, op, to, square))
        return false;
    if (!expect_multiple(l, op, move->from_start[inner], per_block, "the start of a line") ||
        !expect_multiple(l, op, move->from->pitch, FRACTAL_LINES, "the lines of its mat tile"))
        return false;
    Value *lines = move->extent[other_axis(inner)];
    Value *length = move->extent[inner];
    if (transposes) {
        lines = build_round_up(at, lines, square);
        length = build_round_up(at, length, square);
    }
    Value *zero = build_word(at, 0);
    Value *source = source_of(at, move);
    LoadFields fields = {
        {zero, zero},
        {build_divide_up(at, lines, FRACTAL_LINES), build_divide_up(at, length, per_block)},
        {build_divide_up(at, move->from->pitch, FRACTAL_LINES),
         build_divide_up(at, move->to->pitch, FRACTAL_LINES)}};
    build_operand_fractals(at, source, move->to->pointer, &fields, transposes);
    return true;
}

/* Scales lie in boxes of 16 lines of two; those of a single row simply follow one another. */
static bool build_scale_load(Lowering *l, Builder *at, const Op *op, const Move *move)
{
    const Type *to = move->to->type;
    bool is_left = to->layout != LAYOUT_NN;
    Axis depth = is_left ? AXIS_COL : AXIS_ROW;
    bool is_row = is_left && to->dims[AXIS_ROW] == 1;
    if (is_row ? !is_one_line(move->from->type, depth) : move->from->type->layout != to->layout)
        return refuse_layouts(l, op, move);
    Value *zero = build_word(at, 0);
    Value *source = source_of(at, move);
    Value *target =
        build_pointer(at, move->to->address, to->dtype, is_left ? SPACE_LEFT : SPACE_RIGHT);
    Value *across = build_divide_up(at, move->extent[other_axis(depth)], FRACTAL_LINES);
    Value *along = build_divide_up(at, move->extent[depth], is_row ? BLOCK_BYTES : SCALE_PAIR);
    Value *from_stride = is_row ? along : build_divide_up(at, move->from->pitch, SCALE_PAIR);
    Value *to_stride = is_row || to->compact == COMPACT_VALID
                           ? along
                           : build_divide_up(at, move->to->pitch, SCALE_PAIR);
    INSTRUCTION(at, is_left ? OP_LOAD_LEFT_MX : OP_LOAD_RIGHT_MX, source, target, zero, zero,
                across, along, from_stride, to_stride);
    return true;
}

/* The bias table and the fixpipe's scales take a tile's bytes as they lie. */
static bool build_table_load(Lowering *l, Builder *at, const Op *op, const Move *move)
{
    const Type *from = move->from->type;
    Value *zero = build_word(at, 0);
    Value *one = build_word(at, 1);
    Value *source = source_of(at, move);
    if (move->to->type->space == SPACE_SCALING) {
        Value *units = from->dims[AXIS_ROW] == 1
                           ? bytes_of_row(at, move, SCALING_UNIT)
                           : build_word(at, divide_up(tile_bytes(move->to->type), SCALING_UNIT));
        INSTRUCTION(at, OP_COPY_CBUF_TO_FBUF, source, move->to->pointer, one, units, zero, zero);
        return true;
    }
    if (!is_one_line(from, AXIS_COL))
        return refuse_layouts(l, op, move);
    Value *widens =
        build_integer(at, DTYPE_I1, dtype_bytes(from->dtype) < dtype_bytes(move->to->type->dtype));
    INSTRUCTION(at, OP_COPY_CBUF_TO_BT, source, move->to->pointer, widens, one,
                bytes_of_row(at, move, BLOCK_BYTES), zero, zero);
    return true;
}

/* A copy fills the valid region of its target, as far as its source reaches. */
static Value *moved_extent(Lowering *l, Builder *at, const Op *op, const Move *move, Axis axis)
{
    Shape shape = op_info(op)->shape;
    AccToVecMode halving = axis == AXIS_ROW ? TO_BOTH_BY_ROWS : TO_BOTH_BY_COLS;
    int64_t cores = op_integer(op, ATTR_ACC_TO_VEC);
    if (shape == SHAPE_INSERT || (shape == SHAPE_MOVE && cores >= TO_BOTH_BY_ROWS))
        return move->from->valid[axis];
    Value *wanted = move->to->valid[axis];
    if (shape == SHAPE_EXTRACT)
        return cores == halving ? build_with(at, OP_MULI, wanted, 2) : wanted;
    int64_t stored = move->from->type->dims[axis];
    if (move->to->type->dims[axis] <= stored || range_of(&l->ranges, wanted).high <= stored)
        return wanted;
    return build_with(at, OP_MINSI, wanted, stored);
}

static Move move_of(Lowering *l, Builder *at, const Op *op)
{
    Shape shape = op_info(op)->shape;
    Move move = {.from = lowered_tile(l, op_get(op, ROLE_A)),
                 .to = lowered_tile(l, op_get(op, ROLE_DST)),
                 .keeps_the_rest = shape == SHAPE_INSERT};
    for (Axis axis = AXIS_ROW; axis < AXIS_COUNT; axis++) {
        Value *zero = build_index(at, 0);
        Value *start = op_get(op, axis == AXIS_ROW ? ROLE_ROW : ROLE_COL);
        start = start ? build_cast(at, start, DTYPE_INDEX) : zero;
        move.from_start[axis] = shape == SHAPE_EXTRACT ? start : zero;
        move.to_start[axis] = shape == SHAPE_INSERT ? start : zero;
        move.extent[axis] = moved_extent(l, at, op, &move, axis);
    }
    return move;
}

bool lower_move(Lowering *l, Builder *at, const Op *op)
{
    Move move = move_of(l, at, op);
    const Type *to = move.to->type;
    if (move.from->type->space == SPACE_ACC) {
        Epilogue epilogue = epilogue_of(l, op);
        return build_result_move(l, at, op, &move, &epilogue);
    }
    if (to->space == SPACE_VEC || to->space == SPACE_MAT)
        return build_block_move(l, at, op, &move);
    if (!enter_if_moving(l, at, &move))
        return true;
    if (to->space == SPACE_LEFT || to->space == SPACE_RIGHT)
        return build_operand_load(l, at, op, &move);
    if (to->space == SPACE_SCALING && to->dtype == DTYPE_E8M0)
        return build_scale_load(l, at, op, &move);
    return build_table_load(l, at, op, &move);
}
