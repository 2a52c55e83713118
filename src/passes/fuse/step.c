#include "passes/fuse/step.h"

#include "base/integer.h"
#include "ir/query.h"

Axis contiguous_axis(const Type *tile)
{
    bool by_rows =
        tile->layout == LAYOUT_ND || tile->layout == LAYOUT_NZ || tile->layout == LAYOUT_ZZ;
    return by_rows ? AXIS_COL : AXIS_ROW;
}

Length valid_length(Ranges *ranges, const Value *tile, Axis axis)
{
    Range range = valid_range(ranges, tile, axis);
    int64_t bound = max_of(min_of(range.high, tile->type->dims[axis]), 0);
    return (Length){bound, range_is_exact(range) ? NULL : tile, axis};
}

/* Where a dynamic length comes from: a scalar, or a handle that hides it. Longer chains than
 * `simplify` leaves are not worth following. */
static Length length_origin(Length length)
{
    for (int hops = 0; hops < 8 && length.tile->definer; hops++) {
        const Op *op = length.tile->definer;
        const Value *given =
            op_get(op, length.axis == AXIS_ROW ? ROLE_VALID_ROWS : ROLE_VALID_COLS);
        if (op->kind == OP_VALID_ROWS || op->kind == OP_VALID_COLS)
            length =
                (Length){0, op_get(op, ROLE_A), op->kind == OP_VALID_ROWS ? AXIS_ROW : AXIS_COL};
        else if (op->kind == OP_MULTI_TILE_GET)
            length.tile = op_get(op, ROLE_A);
        else if (given)
            length = (Length){0, given, AXIS_ROW};
        else
            break;
    }
    return length;
}

bool lengths_equal(Length a, Length b)
{
    if (!a.tile || !b.tile || a.bound != b.bound)
        return a.tile == b.tile && a.bound == b.bound;
    a = length_origin(a);
    b = length_origin(b);
    return a.tile == b.tile && a.axis == b.axis;
}

bool op_fits_scope(const Op *op)
{
    if (op_info(op)->shape == SHAPE_NONE || op_pipe(op) != PIPE_V)
        return false;
    for (uint32_t i = 0; i < op->operand_count; i++) {
        const Type *type = op->operands[i].value->type;
        if (type->kind != TYPE_SCALAR && type->space != SPACE_VEC)
            return false;
    }
    return op->kind != OP_TSORT32 && op->kind != OP_TMRGSORT;
}

/* The lengths of the loop, before any transposition. */
static bool find_lengths(Ranges *ranges, const Op *op, const Value *dst, Length lengths[AXIS_COUNT])
{
    const Value *a = op_get(op, ROLE_A);
    const Value *covered = dst;
    switch (op_info(op)->shape) {
    case SHAPE_PARTIAL:
    case SHAPE_COL_REDUCE:
    case SHAPE_CONCAT:
    case SHAPE_STATED:
        return false;
    case SHAPE_FILL_PAD:
        for (Axis axis = 0; axis < AXIS_COUNT; axis++)
            lengths[axis] = (Length){.bound = dst->type->dims[axis]};
        return length_is(valid_length(ranges, a, AXIS_ROW), lengths[AXIS_ROW].bound);
    case SHAPE_COMPARE:
    case SHAPE_ROW_REDUCE:
    case SHAPE_INSERT:
    case SHAPE_TRANSPOSE:
        covered = a;
        break;
    default:
        break;
    }
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        lengths[axis] = valid_length(ranges, covered, axis);
        if (op->kind == OP_TMOV)
            lengths[axis].bound = min_of(lengths[axis].bound, a->type->dims[axis]);
    }
    if (op->kind == OP_TCI)
        lengths[AXIS_ROW].bound = min_of(lengths[AXIS_ROW].bound, 1);
    return op->kind != OP_TRANDOM;
}

static PortKind port_kind(const Use *use)
{
    Role role = use_info(use)->role;
    Shape shape = op_info(use->user)->shape;
    if (role == ROLE_MASK || (shape == SHAPE_COMPARE && role == ROLE_DST))
        return PORT_BITS;
    return shape == SHAPE_GATHER && role == ROLE_A ? PORT_TABLE : PORT_ELEMENTS;
}

/* The axis of the op along which the operand has one value for all positions, or AXIS_COUNT. */
static Axis repeated_axis(const Use *use)
{
    Role role = use_info(use)->role;
    switch (op_info(use->user)->shape) {
    case SHAPE_ROW_REDUCE:
        return role == ROLE_DST ? AXIS_COL : AXIS_COUNT;
    case SHAPE_ROW_EXPAND:
        return role == ROLE_A ? AXIS_COL : AXIS_COUNT;
    case SHAPE_COL_EXPAND:
        return role == ROLE_A ? AXIS_ROW : AXIS_COUNT;
    case SHAPE_ROW_BROADCAST:
        return role == narrow_role(use->user) ? AXIS_COL : AXIS_COUNT;
    case SHAPE_COL_BROADCAST:
        return role == ROLE_B ? AXIS_ROW : AXIS_COUNT;
    case SHAPE_ROW_QUANTIZE:
        return role == ROLE_SCALES || role == ROLE_ZERO_POINT ? AXIS_COL : AXIS_COUNT;
    default:
        return AXIS_COUNT;
    }
}

/* A conversion to or from pairs of 4-bit floats takes two elements of its other tile at once. */
static DType element_dtype(const Use *use)
{
    const Op *op = use->user;
    DType dtype = use->value->type->dtype;
    if (op->kind != OP_TCVT || dtype != DTYPE_BF16)
        return dtype;
    bool has_pairs = dtype_in(op_get(op, ROLE_A)->type->dtype, DT_FLOAT4) ||
                     dtype_in(op_get(op, ROLE_DST)->type->dtype, DT_FLOAT4);
    return has_pairs ? DTYPE_BF16X2 : dtype;
}

/* In bytes. */
static Range port_offset(Ranges *ranges, const Port *port, int64_t pitch)
{
    Range offset = range_exactly(0);
    const Type *type = port->use->value->type;
    for (Axis axis = 0; port->shifted && axis < AXIS_COUNT; axis++) {
        const Value *start = op_get(port->use->user, axis == AXIS_ROW ? ROLE_ROW : ROLE_COL);
        int64_t unit = axis == contiguous_axis(type) ? dtype_bytes(type->dtype) : pitch;
        offset = range_add(offset, range_multiply(range_of(ranges, start), range_exactly(unit)));
    }
    return offset;
}

static Spot port_spot(Ranges *ranges, const Step *step, const Port *port, Spot whole)
{
    const Type *type = port->use->value->type;
    if (port->kind == PORT_TABLE || layout_is_boxed(type->layout)) {
        whole.handle = NULL;
        whole.width = whole.pitch; /* offsets also reach between the rows */
        return whole;
    }
    Axis along = port->transposed ? other_axis(contiguous_axis(type)) : contiguous_axis(type);
    int64_t lines = port->strides[other_axis(along)] ? step->lengths[other_axis(along)].bound : 1;
    int64_t count = port->strides[along] ? step->lengths[along].bound : 1;
    int64_t width = port->kind == PORT_BITS ? round_up(divide_up(count, 8), BLOCK_BYTES)
                                            : count * dtype_bytes(port->dtype);
    return spot_part(whole, port_offset(ranges, port, whole.pitch), lines, width);
}

static void describe_port(Placements *placements, const Step *step, const Use *use, bool swapped,
                          Port *port)
{
    const Type *type = use->value->type;
    Shape shape = op_info(step->op)->shape;
    bool is_dst = use_info(use)->role == ROLE_DST;
    port->use = use;
    port->kind = port_kind(use);
    port->dtype = port->kind == PORT_BITS ? DTYPE_UI8 : element_dtype(use);
    port->transposed = swapped != (shape == SHAPE_TRANSPOSE && is_dst);
    port->shifted = shape == (is_dst ? SHAPE_INSERT : SHAPE_EXTRACT);
    port->source = FROM_MEMORY;
    int64_t pitch;
    Spot whole = pitched_spot(placements, use->value, &pitch);
    if (pitch != DYNAMIC && port->dtype != type->dtype)
        pitch = pitch * dtype_bytes(type->dtype) / dtype_bytes(port->dtype);
    Axis along = port->transposed ? other_axis(contiguous_axis(type)) : contiguous_axis(type);
    port->strides[along] = 1;
    port->strides[other_axis(along)] = pitch;
    Axis repeated = repeated_axis(use);
    if (repeated != AXIS_COUNT)
        port->strides[swapped ? other_axis(repeated) : repeated] = 0;
    port->spot = port_spot(placements->ranges, step, port, whole);
}

static bool port_is_dense(const Step *step, const Port *port)
{
    int64_t cols = step->lengths[AXIS_COL].bound;
    return port->kind == PORT_TABLE ||
           ((cols == 1 || port->strides[AXIS_COL] == 1) &&
            (length_is(step->lengths[AXIS_ROW], 1) || port->strides[AXIS_ROW] == cols));
}

bool step_reads_output(const Step *step)
{
    return op_info(step->op)->operation != DO_NONE &&
           use_info(step->output.use)->access == ACCESS_UPDATE;
}

static void add_port(Placements *placements, Step *step, const Use *use, bool swapped)
{
    bool is_dst = use_info(use)->role == ROLE_DST;
    Port *port = is_dst ? &step->output : &step->inputs[step->input_count++];
    describe_port(placements, step, use, swapped, port);
    if (is_dst && step_reads_output(step))
        step->inputs[step->input_count++] = *port;
    step->boxed |= layout_is_boxed(use->value->type->layout);
    step->dense &= !step->boxed && port_is_dense(step, port);
    step->lane_bits = (int)max_of(step->lane_bits, min_of(8 * dtype_bytes(port->dtype), 32));
}

static bool is_anchored(const Op *op)
{
    Shape shape = op_info(op)->shape;
    return (shape == SHAPE_GENERATE && op->kind != OP_TEXPANDS) || shape == SHAPE_FILL_PAD ||
           shape == SHAPE_ROW_REDUCE || shape == SHAPE_COMPARE || shape == SHAPE_SELECT;
}

bool describe_step(Placements *placements, Op *op, Step *step)
{
    Length lengths[AXIS_COUNT];
    const Use *dst = op_use(op, ROLE_DST);
    if (!find_lengths(placements->ranges, op, dst->value, lengths))
        return false;
    if (op->kind == OP_TCVT && element_dtype(dst) == DTYPE_BF16X2)
        lengths[AXIS_COL] = valid_length(placements->ranges, op_get(op, ROLE_A), AXIS_COL);
    Shape shape = op_info(op)->shape;
    bool anchored = is_anchored(op);

    /* Where the op allows it, lanes run the way that the output is stored. */
    bool swapped =
        !anchored && (contiguous_axis(dst->value->type) == AXIS_ROW) != (shape == SHAPE_TRANSPOSE);
    *step = (Step){.op = op,
                   .lengths = {lengths[swapped], lengths[!swapped]},
                   .anchored = anchored,
                   .reduces = shape == SHAPE_ROW_REDUCE,
                   .dense = !anchored && !lengths[!swapped].tile,
                   .lane_bits = shape == SHAPE_ROW_REDUCE ? 32 : 8,
                   .stored = true};
    for (const Use *use = op->operands; use < op->operands + op->operand_count; use++)
        if (type_is_tile(use->value->type) && use_info(use)->role != ROLE_SCRATCH)
            add_port(placements, step, use, swapped);
    return true;
}
