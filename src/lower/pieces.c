#include "lower/pieces.h"

static Value *product_of(Builder *at, Value *const *sizes, int count)
{
    Value *product = count > 0 ? sizes[0] : build_index(at, 1);
    for (int i = 1; i < count; i++)
        product = build_binary(at, OP_MULI, product, sizes[i]);
    return product;
}

static Axis axis_of_dimension(ViewLayout layout, int rank, int dimension)
{
    static const char axes[][MAX_RANK + 1] = {
        [VIEW_ND] = "rrrrc",      [VIEW_DN] = "cccrc",      [VIEW_NZ] = "ccrrc",
        [VIEW_MX_A_ZZ] = "rrcrc", [VIEW_MX_B_NN] = "ccrcr",
    };
    return axes[layout][MAX_RANK - rank + dimension] == 'r' ? AXIS_ROW : AXIS_COL;
}

/* Whether the two layouts would bring other elements into the valid region of the tile. */
static Value *build_disagreement(Builder *at, const Tile *tile, const View *view, ViewLayout a,
                                 ViewLayout b)
{
    Value *one = build_index(at, 1);
    Value *agreed[AXIS_COUNT] = {one, one};
    int outer = view->rank;
    for (; outer > 0; outer--) {
        Axis axis = axis_of_dimension(a, view->rank, outer - 1);
        if (axis != axis_of_dimension(b, view->rank, outer - 1))
            break;
        agreed[axis] = build_binary(at, OP_MULI, agreed[axis], view->sizes[outer - 1]);
    }
    Value *reaches_outer = build_binary(
        at, OP_ORI, build_compare(at, CMPI_SGT, tile->valid[AXIS_ROW], agreed[AXIS_ROW]),
        build_compare(at, CMPI_SGT, tile->valid[AXIS_COL], agreed[AXIS_COL]));
    return build_binary(at, OP_ANDI, reaches_outer,
                        build_compare(at, CMPI_SGT, product_of(at, view->sizes, outer), one));
}

/* What a view without a layout is taken for where the condition holds; else it is ND. */
typedef struct {
    ViewLayout layout;
    Value *condition;
} Guess;

/* A view of fractals has a last dimension as wide as the tile's boxes. */
static Guess guess_for(Builder *at, const Type *tile, const View *view)
{
    int last = view->rank - 1;
    int64_t width = tile_box(tile, AXIS_COL);
    if (tile->layout == LAYOUT_NZ && tile->dims[AXIS_COL] > width)
        return (Guess){VIEW_NZ,
                       build_compare(at, CMPI_EQ, view->sizes[last], build_index(at, width))};
    if (tile->layout == LAYOUT_DN || tile->layout == LAYOUT_ZN)
        return (Guess){VIEW_DN,
                       build_compare(at, CMPI_EQ, view->strides[last - 1], build_index(at, 1))};
    return (Guess){VIEW_ND, build_integer(at, DTYPE_I1, true)};
}

/* What only the running kernel knows comes too late, so that stops where it matters. */
static ViewLayout layout_of(Lowering *l, Builder *at, const Op *op, const Tile *tile,
                            const View *view)
{
    if (op_attribute(op, ATTR_LAYOUT))
        return (ViewLayout)op_integer(op, ATTR_LAYOUT);
    ViewLayout layout = view->layout;
    unsigned choices = view->is_chosen ? l->mixed_layouts[view->rank] : 0;
    if (view->rank > AXIS_COUNT && (!view->states_layout || choices & UNSTATED_LAYOUT)) {
        Guess guess = guess_for(at, tile->type, view);
        bool is_sure = is_constant(guess.condition, true);
        if (is_sure && !view->states_layout)
            layout = guess.layout;
        if (!is_sure && choices & UNSTATED_LAYOUT)
            choices |= 1U << VIEW_ND;
        Value *matters = build_disagreement(at, tile, view, layout, guess.layout);
        refuse_if(at, build_binary(at, OP_ANDI, guess.condition, matters), op->location,
                  "on C310, this view must state its layout, as only its run-time values show %s",
                  enum_spelling(ATTR_LAYOUT, guess.layout));
    }
    if (view->rank == AXIS_COUNT && view->pointer->type->dtype == DTYPE_E8M0 &&
        choices >> VIEW_MX_A_ZZ & 3)
        return choices >> VIEW_MX_A_ZZ & 1 ? VIEW_MX_A_ZZ
                                           : VIEW_MX_B_NN; /* for check_view_layout */
    for (ViewLayout other = VIEW_ND; other <= VIEW_MX_B_NN; other++)
        if (choices >> other & 1)
            refuse_if(at, build_disagreement(at, tile, view, layout, other), op->location,
                      "on C310, a view has one layout, but this may have %s or %s",
                      enum_spelling(ATTR_LAYOUT, layout), enum_spelling(ATTR_LAYOUT, other));
    return layout;
}

static void add_level(Builder *at, Levels *levels, Value *size, Value *stride)
{
    int64_t inner_size;
    int64_t inner_stride;
    int last = levels->count - 1;
    if (is_constant(size, 1) && last >= 0)
        return;
    if (last >= 0 && is_constant(levels->sizes[last], 1)) {
        levels->count--;
    } else if (last >= 0 && constant_integer(levels->sizes[last], &inner_size) &&
               constant_integer(levels->strides[last], &inner_stride) &&
               is_constant(stride, (int64_t)((uint64_t)inner_size * (uint64_t)inner_stride))) {
        levels->sizes[last] = build_with(at, OP_MULI, size, inner_size);
        return;
    }
    levels->sizes[levels->count] = size;
    levels->strides[levels->count++] = stride;
}

static Value *least_of(Lowering *l, Builder *at, Value *a, Value *b)
{
    if (range_of(&l->ranges, a).high <= range_of(&l->ranges, b).low)
        return a;
    return build_binary(at, OP_MINSI, a, b);
}

/* A view of one row serves a tile of one column. */
static void turn_single_row(Builder *at, const View *view, Levels *rows)
{
    int last = view->rank - 1;
    if (is_constant(view->sizes[last], 1))
        return;
    Value *is_row =
        build_compare(at, CMPI_EQ, product_of(at, view->sizes, last), build_index(at, 1));
    rows->sizes[0] = build_select(at, is_row, view->sizes[last], rows->sizes[0]);
    rows->strides[0] = build_select(at, is_row, view->strides[last], rows->strides[0]);
}

Piece whole_piece(Lowering *l, const Builder *at, const Op *op, const Tile *tile, const View *view)
{
    Piece piece = {.at = *at, .op = op, .tile = tile, .base = view->pointer};
    Builder *here = &piece.at;
    Levels *levels = piece.levels;
    Value *zero = build_index(here, 0);
    piece.layout = layout_of(l, here, op, tile, view);
    for (int i = view->rank; i-- > 0;)
        add_level(here, &levels[axis_of_dimension(piece.layout, view->rank, i)], view->sizes[i],
                  view->strides[i]);
    for (Axis axis = AXIS_ROW; axis < AXIS_COUNT; axis++)
        if (!levels[axis].count)
            add_level(here, &levels[axis], build_index(here, 1), zero);
    if (tile->type->dims[AXIS_COL] == 1 || is_constant(tile->valid[AXIS_COL], 1))
        turn_single_row(here, view, &levels[AXIS_ROW]);
    for (Axis axis = AXIS_ROW; axis < AXIS_COUNT; axis++) {
        piece.start[axis] = zero;
        piece.count[axis] = least_of(l, here, tile->valid[axis],
                                     product_of(here, levels[axis].sizes, levels[axis].count));
        if (range_of(&l->ranges, levels[axis].sizes[0]).low >=
            range_of(&l->ranges, piece.count[axis]).high)
            levels[axis].count = 1;
    }
    return piece;
}

static void narrow_to(Lowering *l, Piece *piece, Axis axis, Value *length)
{
    Run run = enter_runs(l, &piece->at, piece->count[axis], length);
    piece->start[axis] = build_binary(&piece->at, OP_ADDI, piece->start[axis], run.start);
    piece->count[axis] = run.count;
}

/* Takes single lines where the condition does not hold. */
static void narrow_unless(Lowering *l, Piece *piece, Axis axis, Value *condition)
{
    Builder *at = &piece->at;
    Value *all = build_index(at, piece->tile->type->dims[axis]);
    narrow_to(l, piece, axis, build_select(at, condition, all, build_index(at, 1)));
}

/* How many elements apart a transfer may start along the axis. */
static int64_t start_unit(const Type *tile, Axis axis)
{
    if (!layout_is_boxed(tile->layout))
        return axis == inner_axis(tile) ? block_elements(tile->dtype) : 1;
    return axis == inner_axis(tile) || !is_fractal(tile) ? tile_box(tile, axis) : 1;
}

void limit_axis(Lowering *l, Piece *piece, Axis axis, int64_t most)
{
    if (most < piece->tile->type->dims[axis])
        narrow_to(l, piece, axis, build_index(&piece->at, most));
}

bool cut_axis(Lowering *l, Piece *piece, Axis axis, int64_t most)
{
    const Type *tile = piece->tile->type;
    const Levels *levels = &piece->levels[axis];
    if (levels->count > 1) {
        if (!range_is_multiple(range_of(&l->ranges, levels->sizes[0]), start_unit(tile, axis)))
            return error_at(l->ctx, piece->op->location,
                            "on C310, %s needs the innermost dimension along the tile's %s to be a "
                            "multiple of %d",
                            op_name(piece->op), axis_noun(axis), (int)start_unit(tile, axis));
        narrow_to(l, piece, axis, levels->sizes[0]);
    }
    if (most)
        limit_axis(l, piece, axis, most);
    return true;
}

Value *piece_stride(const Piece *piece, Axis axis)
{
    return piece->levels[axis].strides[0];
}

/* Whether the stride fits the field, or with `fits` false whether it does not. */
static Value *test_stride(Lowering *l, Piece *piece, Axis axis, StrideField field, bool fits)
{
    Builder *at = &piece->at;
    Value *stride = piece_stride(piece, axis);
    Range range = range_of(&l->ranges, stride);
    int64_t limit = (INT64_C(1) << field.bits) / field.unit;
    bool always = range.low >= field.least && range.high < limit;
    if (always || range.high < field.least || range.low >= limit)
        return build_integer(at, DTYPE_I1, always == fits);
    return build_compare(at, fits ? CMPI_ULT : CMPI_UGE,
                         build_with(at, OP_SUBI, stride, field.least),
                         build_index(at, limit - field.least));
}

Value *fit_stride(Lowering *l, Piece *piece, Axis axis, StrideField field)
{
    Builder *at = &piece->at;
    Value *fits = test_stride(l, piece, axis, field, true);
    if (is_constant(fits, true))
        return build_with(at, OP_MULI, piece_stride(piece, axis), field.unit);
    Value *any = build_index(at, field.least);
    if (range_of(&l->ranges, piece->count[axis]).high <= 1)
        return any;
    Value *stride = build_select(at, fits, piece_stride(piece, axis), any);
    stride = build_with(at, OP_MULI, stride, field.unit);
    narrow_unless(l, piece, axis, fits);
    return stride;
}

bool expect_stride(Lowering *l, Piece *piece, Axis axis, StrideField field)
{
    return refuse_if(&piece->at, test_stride(l, piece, axis, field, false), piece->op->location,
                     "on C310, %s needs a stride between %s from %d to %lld", op_name(piece->op),
                     axis_noun(axis), field.least,
                     (long long)((INT64_C(1) << field.bits) / field.unit - 1));
}

bool is_dense(const Piece *piece, Axis axis)
{
    return is_constant(piece_stride(piece, axis), 1) || is_constant(piece->count[axis], 1) ||
           piece->tile->type->dims[axis] == 1;
}

static Value *build_is_dense(Piece *piece, Axis axis)
{
    return build_compare(&piece->at, CMPI_EQ, piece_stride(piece, axis),
                         build_index(&piece->at, 1));
}

Fork fork_on_density(Lowering *l, const Piece *piece, Axis axis)
{
    Fork fork = {*piece, *piece, true, !is_dense(piece, axis)};
    if (!fork.may_be_strided)
        return fork;
    Range stride = range_of(&l->ranges, piece_stride(piece, axis));
    fork.may_be_dense = stride.low <= 1 && stride.high >= 1;
    if (fork.may_be_dense) {
        Op *branch = build_if(&fork.dense.at, build_is_dense(&fork.dense, axis));
        fork.dense.at = builder_at_end(l->ctx, &branch->regions[0]);
        fork.strided.at = builder_at_end(l->ctx, &branch->regions[1]);
    }
    return fork;
}

Fork fork_on_dense_axis(Lowering *l, const Piece *piece, Axis axis)
{
    Axis other = other_axis(axis);
    if (!is_dense(piece, axis) && is_dense(piece, other))
        return (Fork){.strided = *piece, .may_be_strided = true};
    Fork fork = fork_on_density(l, piece, axis);
    if (fork.may_be_strided)
        narrow_unless(l, &fork.strided, other, build_is_dense(&fork.strided, other));
    return fork;
}

bool enter_if_filled(Lowering *l, Piece *piece)
{
    return enter_if_positive(l, &piece->at, piece->count[AXIS_ROW]) &&
           enter_if_positive(l, &piece->at, piece->count[AXIS_COL]);
}

static Value *offset_along(Builder *at, const Levels *levels, Value *index)
{
    Value *offset = build_index(at, 0);
    for (int i = 0; i < levels->count && !is_constant(index, 0); i++) {
        bool is_last = i == levels->count - 1;
        Value *place = is_last ? index : build_binary(at, OP_REMSI, index, levels->sizes[i]);
        offset =
            build_binary(at, OP_ADDI, offset, build_binary(at, OP_MULI, place, levels->strides[i]));
        if (!is_last)
            index = build_binary(at, OP_DIVSI, index, levels->sizes[i]);
    }
    return offset;
}

static bool starts_at_origin(const Piece *piece)
{
    return is_constant(piece->start[AXIS_ROW], 0) && is_constant(piece->start[AXIS_COL], 0);
}

Value *piece_global(Piece *piece)
{
    Builder *at = &piece->at;
    if (starts_at_origin(piece))
        return piece->base;
    Value *rows = offset_along(at, &piece->levels[AXIS_ROW], piece->start[AXIS_ROW]);
    Value *cols = offset_along(at, &piece->levels[AXIS_COL], piece->start[AXIS_COL]);
    return build_advanced(at, piece->base, build_binary(at, OP_ADDI, rows, cols));
}

Value *piece_local(Piece *piece)
{
    if (starts_at_origin(piece))
        return piece->tile->pointer;
    return build_element(&piece->at, piece->tile, piece->start[AXIS_ROW], piece->start[AXIS_COL]);
}
