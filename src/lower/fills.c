/* `texpands` and `tfillpad` in mat memory, which the machine fills in whole blocks. */
#include "base/integer.h"
#include "lower/pieces.h"

enum { PATTERN_BITS = 32 };

/* `count` runs of `length` blocks, whose starts are `step` blocks apart. */
typedef struct {
    Value *count, *length, *step;
} Runs;

static void build_fill(Lowering *l, Builder at, Value *start, Value *pattern, Runs runs)
{
    if (!enter_if_positive(l, &at, runs.count) || !enter_if_positive(l, &at, runs.length))
        return;
    Value *gap = build_binary(&at, OP_SUBI, runs.step, runs.length);
    Op *fill =
        INSTRUCTION(&at, OP_CREATE_CBUF_MATRIX, start, pattern, runs.count, runs.length, gap);
    use_set(&fill->operands[1], pattern); /* It is no i64, as the other fields are. */
    op_set_integer(l->ctx, fill, ATTR_FILL_BITS, PATTERN_BITS);
}

/* An element, repeated to fill the pattern. */
static Value *build_pattern(Builder *at, Value *scalar, DType dtype)
{
    int64_t repeater = UINT32_MAX / (int64_t)zero_extend(-1, dtype_bits(dtype));
    return build_cast(at, build_with(at, OP_MULI, build_element_bits(at, scalar, dtype), repeater),
                      DTYPE_I32);
}

bool lower_fill(Lowering *l, Builder *at, const Op *op)
{
    const Tile *tile = lowered_tile(l, op_get(op, ROLE_DST));
    const Type *type = tile->type;
    if (has_all_scale_boxes(tile) && !tile->may_be_part) {
        Value *blocks = build_index(at, tile_bytes(type) / BLOCK_BYTES);
        build_fill(l, *at, tile->pointer, build_pattern(at, op_get(op, ROLE_SCALAR), type->dtype),
                   (Runs){build_index(at, 1), blocks, blocks});
        return true;
    }
    if (!has_plain_blocks(type) || dtype_bits(type->dtype) > PATTERN_BITS)
        return error_at(
            l->ctx, op->location,
            "on C310, %s in mat memory fills only lines or fractals, of elements up to 32 bits",
            op_name(op));
    Axis inner = inner_axis(type);
    int64_t per_block = block_elements(type->dtype);
    if (!expect_inside(at, op, tile, inner, tile->valid[inner], per_block))
        return false;
    Value *pattern = build_pattern(at, op_get(op, ROLE_SCALAR), type->dtype);
    Value *lines = tile->valid[other_axis(inner)];
    Value *blocks = build_divide_up(at, tile->valid[inner], per_block);
    Runs runs = is_fractal(type)
                    ? (Runs){blocks, lines, tile->pitch}
                    : (Runs){lines, blocks, build_divide_up(at, tile->pitch, per_block)};
    build_fill(l, *at, tile->pointer, pattern, runs);
    return true;
}

static Value *element_of_line(Builder *at, const Tile *tile, Value *line, Value *place)
{
    return inner_axis(tile->type) == AXIS_COL ? build_element(at, tile, line, place)
                                              : build_element(at, tile, place, line);
}

/* Padding takes the lines past the valid ones, then the blocks past the valid ones. */
bool lower_padding(Lowering *l, Builder *at, const Op *op)
{
    const Tile *source = lowered_tile(l, op_get(op, ROLE_A));
    const Tile *tile = lowered_tile(l, op_get(op, ROLE_DST));
    const Type *type = tile->type;
    Pad pad = op_attribute(op, ATTR_PAD_VALUE) ? (Pad)op_integer(op, ATTR_PAD_VALUE) : type->pad;
    if (source->address != tile->address || source->pitch != tile->pitch || !is_fractal(type) ||
        pad == PAD_MAX || pad == PAD_MIN)
        return error_at(l->ctx, op->location,
                        "on C310, %s in mat memory pads only fractals, in place and with 0",
                        op_name(op));
    if (!expect_clean_tails(l, at, op, source))
        return false;
    Axis inner = inner_axis(type);
    int64_t per_block = tile_box(type, inner);
    Value *zero = build_index(at, 0);
    Value *zeros = build_integer(at, DTYPE_I32, 0);
    Value *lines = build_index(at, type->dims[other_axis(inner)]);
    Value *valid_lines = source->valid[other_axis(inner)];
    Value *valid_blocks = build_divide_up(at, source->valid[inner], per_block);

    Value *spare_lines = build_binary(at, OP_SUBI, lines, valid_lines);
    Value *below = element_of_line(at, tile, valid_lines, zero);
    build_fill(l, *at, below, zeros, (Runs){valid_blocks, spare_lines, tile->pitch});

    Value *blocks = build_index(at, type->dims[inner] / per_block);
    Value *spare_blocks = build_binary(at, OP_SUBI, blocks, valid_blocks);
    Value *beside =
        element_of_line(at, tile, zero, build_with(at, OP_MULI, valid_blocks, per_block));
    build_fill(l, *at, beside, zeros, (Runs){spare_blocks, lines, tile->pitch});
    return true;
}
