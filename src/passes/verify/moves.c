/* Checks the ops that move tiles: the path, the layouts at its ends, conversion and extents. */
#include "base/integer.h"
#include "passes/verify/verifier.h"

#define ANY_LAYOUT (~0U)

/* The layouts in which data can be written to a space, or read from it. */
static LayoutSet layouts_in(Space space)
{
    static const LayoutSet layouts[SPACE_COUNT] = {
        [SPACE_GM] = ANY_LAYOUT,    [SPACE_VEC] = LAYOUT(ND) | LAYOUT(DN) | LAYOUT(NZ),
        [SPACE_MAT] = ANY_LAYOUT,   [SPACE_LEFT] = LAYOUT(NZ) | LAYOUT(ZZ),
        [SPACE_RIGHT] = LAYOUT(ZN), [SPACE_ACC] = LAYOUT(NZ),
        [SPACE_BIAS] = LAYOUT(ND),  [SPACE_SCALING] = ANY_LAYOUT,
    };
    return layouts[space];
}

/* Paths that only one of the targets has. */
static bool target_lacks(Arch arch, Space from, Space to)
{
    if (arch == ARCH_C310)
        return from == SPACE_MAT && to == SPACE_GM;
    return (to == SPACE_VEC && (from == SPACE_ACC || from == SPACE_MAT)) ||
           (from == SPACE_VEC && to == SPACE_MAT);
}

static bool check_path(Verifier *v, OpPart a, OpPart dst)
{
    Space from = a.type->space;
    Space to = dst.type->space;
    const Target *target = v->ctx->target;
    Pipe pipe;
    if (target->arch == ARCH_C220 && from == SPACE_MAT && to == SPACE_GM)
        return unsupported_at(v->ctx, a.op->location, "pto.tstore from mat memory");
    if (!route_pipe(from, to, dst.type->dtype, &pipe) || target_lacks(target->arch, from, to))
        return refuse(v, to == SPACE_GM ? a : dst, "the target %s has no path from %s to %s memory",
                      target->name, space_name(from), space_name(to));
    /* A store copies the bytes of repacked MX exponents as they lie. */
    return check_layout(v, a, layouts_in(from) | (to == SPACE_GM ? LAYOUT(ZZ) : 0)) &&
           check_layout(v, dst, layouts_in(to));
}

static bool check_only_from_acc(Verifier *v, const Op *op)
{
    OpPart scale = part_of(op, op_use(op, ROLE_SCALES) ? ROLE_SCALES : ROLE_SCALE);
    const Attribute *option =
        op_attribute(op, op_integer(op, ATTR_RELU) ? ATTR_RELU : ATTR_ACC_TO_VEC);
    const char *space = space_name(op_get(op, ROLE_A)->type->space);
    if (scale.value)
        return error_at(v->ctx, scale.location,
                        "only a move out of acc is scaled, but this one is from %s", space);
    return !option || error_at(v->ctx, option->location,
                               "%s is for a move out of acc, but this one is from %s",
                               attribute_info(option->key)->name, space);
}

/* What the fixpipe makes of an accumulator, with and without a scale. */
static bool check_fixpipe(Verifier *v, const Op *op, OpPart a, OpPart dst)
{
    const DTypeSet halves = DT(F16) | DT(BF16);
    bool is_float = dtype_is_float(a.type->dtype);
    bool is_scaled = op_use(op, ROLE_SCALES) || op_use(op, ROLE_SCALE);
    DTypeSet scaled =
        DT_INT8 | halves | (is_float ? DT(F32) | DT(HIF8) | DT(E4M3) : DT(I16) | DT(SI16));
    DTypeSet plain = is_float ? DT(F32) | halves : DT_SIGNED32;
    const Attribute *mode = op_attribute(op, ATTR_ACC_TO_VEC);
    if (!check_dtype(v, a, DT(F32) | DT_SIGNED32))
        return false;
    if (mode && dst.type->space != SPACE_VEC)
        return error_at(v->ctx, mode->location,
                        "accToVecMode is for a move into vec, but this one is into %s",
                        space_name(dst.type->space));
    if (is_scaled && mode && mode->integer >= TO_BOTH_BY_ROWS)
        warning_at(v->ctx, mode->location, "a move to both vector cores cannot have a scale");
    if (op_integer(op, ATTR_RELU) > RELU_NORMAL)
        return unsupported_at(v->ctx, op_attribute(op, ATTR_RELU)->location, "%s with %s",
                              op_name(op), enum_spelling(ATTR_RELU, op_integer(op, ATTR_RELU)));
    if (!is_scaled && !dtype_in(dst.type->dtype, plain) && dtype_in(dst.type->dtype, scaled))
        return refuse(v, dst, "%s needs a scale to make %s of %s", op_name(op),
                      dtype_name(dst.type->dtype), dtype_name(a.type->dtype));
    return check_dtype(v, dst, is_scaled ? scaled : plain);
}

/* Global memory may call the same bytes by another type. */
static bool check_elements(Verifier *v, const Op *op, OpPart a, OpPart dst)
{
    if (a.type->space == SPACE_ACC)
        return check_fixpipe(v, op, a, dst);
    if (!check_only_from_acc(v, op))
        return false;
    if (dst.type->space == SPACE_BIAS && dst.type->dtype == DTYPE_F32)
        return check_dtype(v, a, DT_FLOAT | DT(BF16));
    bool is_global = a.type->space == SPACE_GM || dst.type->space == SPACE_GM;
    if (is_global && dtype_bytes(a.type->dtype) == dtype_bytes(dst.type->dtype))
        return true;
    return check_same_dtype(v, dst, a);
}

static bool check_atomic(Verifier *v, const Op *op, OpPart dst)
{
    const DTypeSet added =
        DT_FLOAT | DT(BF16) | DT(I8) | DT(SI8) | DT(I16) | DT(SI16) | DT_SIGNED32;
    BackEnds relying = dtype_in(dst.type->dtype, DT_LOW_PRECISION) ? BOTH_BACK_ENDS : NO_BACK_END;
    return op_integer(op, ATTR_ATOMIC) == ATOMIC_NONE ||
           needed_by(v, relying, check_dtype(v, dst, added));
}

/* A transfer covers the tile's valid region, so it would leave a smaller view. Producers load so,
 * and use only what the view holds. */
static bool check_transfer(Verifier *v, OpPart tile, OpPart view)
{
    int64_t rows = tile.type->valid[AXIS_ROW];
    int64_t columns = tile.type->valid[AXIS_COL];
    int64_t elements = view_elements(view.type);
    if (rows == DYNAMIC || columns == DYNAMIC || elements == DYNAMIC || rows * columns <= elements)
        return true;
    warning_at(v->ctx, view.location,
               "%s has %" PRId64 " elements, but %s has %" PRId64 "x%" PRId64 " valid ones",
               label(v, view), elements, label(v, tile), rows, columns);
    return true;
}

/* The dual modes give each vector core one half. */
static int64_t moved_extent(Verifier *v, const Op *op, OpPart tile, Axis axis)
{
    int64_t extent = known_extent(v, tile, axis);
    bool is_halved =
        op_integer(op, ATTR_ACC_TO_VEC) == (axis == AXIS_ROW ? TO_BOTH_BY_ROWS : TO_BOTH_BY_COLS);
    return is_halved && extent > 0 ? extent / 2 : extent;
}

/* `window` lies in `whole` at the op's offsets. */
static bool check_window(Verifier *v, const Op *op, OpPart window, OpPart whole)
{
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        OpPart offset = part_of(op, axis == AXIS_ROW ? ROLE_ROW : ROLE_COL);
        int64_t start = 0;
        known_integer(v, offset, &start);
        if (!check_constant_range(v, offset, 0, whole.type->dims[axis]) ||
            !check_holds(v, whole, axis, start + max_of(moved_extent(v, op, window, axis), 0)))
            return false;
    }
    OpPart a = part_of(op, ROLE_A);
    OpPart dst = part_of(op, ROLE_DST);
    if (dst.type->space == SPACE_MAT && a.type->space != SPACE_MAT)
        return advised(v, check_layout(v, dst, LAYOUT(NZ)) &&
                              check_layout(v, a, LAYOUT(ND) | LAYOUT(NZ)));
    bool is_within_vec = a.type->space == SPACE_VEC && dst.type->space == SPACE_VEC;
    return !is_within_vec || check_layout(v, a, 1U << dst.type->layout);
}

static bool check_insert_mode(Verifier *v, const Op *op, OpPart a, OpPart dst)
{
    const Attribute *mode = op_attribute(op, ATTR_INSERT_MODE);
    return !mode ||
           (a.type->space == SPACE_VEC && a.type->layout == LAYOUT_NZ &&
            dst.type->space == SPACE_MAT) ||
           error_at(v->ctx, mode->location, "tinsertMode is for an NZ tile from vec into mat");
}

static bool check_copy(Verifier *v, const Op *op, OpPart a, OpPart dst)
{
    const Attribute *axis = op_attribute(op, ATTR_GROUP_AXIS);
    if (axis)
        warning_at(v->ctx, axis->location,
                   "grpAxis is for repacking MX exponents, which takes a scratch tile in vec");
    return check_holds(v, dst, AXIS_ROW, moved_extent(v, op, a, AXIS_ROW)) &&
           check_holds(v, dst, AXIS_COL, moved_extent(v, op, a, AXIS_COL));
}

static bool check_fill(Verifier *v, const Op *op, OpPart a, OpPart dst)
{
    const Attribute *stated = op_attribute(op, ATTR_PAD_VALUE);
    if (stated && dst.type->pad != PAD_NONE && dst.type->pad != stated->integer)
        warning_at(v->ctx, stated->location, "padValue is %s, but the pad of %s is %s",
                   enum_spelling(stated->key, stated->integer), label(v, dst),
                   enum_spelling(stated->key, dst.type->pad));
    if (dst.type->pad == PAD_NONE && !stated && dst.type->space == SPACE_VEC)
        return refuse(v, dst, "pto.tfillpad fills with the pad of %s, whose type gives none",
                      label(v, dst));
    return check_space(v, dst, SPACE_BIT(a.type->space)) &&
           check_layout(v, dst, 1U << a.type->layout) &&
           check_holds(v, dst, AXIS_ROW, known_extent(v, a, AXIS_ROW)) &&
           check_holds(v, dst, AXIS_COL, known_extent(v, a, AXIS_COL));
}

bool check_move(Verifier *v, const Op *op)
{
    OpPart a = part_of(op, ROLE_A);
    OpPart dst = part_of(op, ROLE_DST);
    if (!check_path(v, a, dst) || !check_elements(v, op, a, dst))
        return false;
    switch (op_info(op)->shape) {
    case SHAPE_LOAD:
        return check_transfer(v, dst, a);
    case SHAPE_STORE:
        return check_atomic(v, op, dst) && check_transfer(v, a, dst);
    case SHAPE_EXTRACT:
        return check_window(v, op, dst, a);
    case SHAPE_INSERT:
        return advised(v, check_insert_mode(v, op, a, dst)) && check_window(v, op, a, dst);
    case SHAPE_FILL_PAD:
        return check_fill(v, op, a, dst);
    default:
        return check_copy(v, op, a, dst);
    }
}
