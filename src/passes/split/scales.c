/* Gives a transfer of a matrix of MX scales the view of five dimensions that it stands for, so that
 * the analyses and the back ends can go by strides. */
#include "analysis/placement.h"
#include "ir/transfer.h"
#include "passes/passes.h"
#include "passes/split/access.h"

/* A box has 16 lines, each of two scales that follow one another along K. */
enum { LINES = 16, PAIR = 2 };

void spell_out_scale_boxes(Context *ctx, Op *transfer)
{
    Use *view = op_use(transfer, transfer->kind == OP_TLOAD ? ROLE_A : ROLE_DST);
    const Op *maker = view->value->type->dtype == DTYPE_E8M0 ? view_maker(view->value) : NULL;
    if (!maker)
        return;
    const Op *stating = op_attribute(transfer, ATTR_LAYOUT) ? transfer : maker;
    ViewLayout layout = (ViewLayout)op_integer(stating, ATTR_LAYOUT);
    Builder at = builder_before(ctx, transfer);
    Table matrix;
    if (!is_scale_matrix(view->value->type, layout) || !find_table(&at, view, &matrix))
        return;
    Axis depth = layout == VIEW_MX_A_ZZ ? AXIS_COL : AXIS_ROW;
    Value *bands = build_divide_up(&at, matrix.sizes[other_axis(depth)], LINES);
    Value *pairs = build_divide_up(&at, matrix.sizes[depth], PAIR);
    Value *one = build_index(&at, 1);
    Value *pair = build_index(&at, PAIR);
    Value *box = build_index(&at, (int64_t)LINES * PAIR);
    Value *band = build_binary(&at, OP_MULI, pairs, box);
    Table boxes = {matrix.pointer, MAX_RANK,
                   .sizes = {one, bands, pairs, build_index(&at, LINES), pair},
                   .strides = {band, band, box, pair, one}};
    use_set(view, build_view(&at, &boxes));
    op_set_integer(ctx, transfer, ATTR_LAYOUT, layout);
}
