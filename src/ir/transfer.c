#include "ir/transfer.h"

#include "ir/query.h"

bool check_view_layout(Context *ctx, const Op *op, const Type *view, ViewLayout layout)
{
    return !is_scale_matrix(view, layout) ||
           error_at(ctx, op->location,
                    "a view of layout %s and rank 2 can only be loaded or stored, and not be "
                    "chosen at run time; "
                    "give it five dimensions",
                    enum_spelling(ATTR_LAYOUT, layout));
}

static bool is_absent_or_zero(const Value *value)
{
    return !value || is_constant(value, 0);
}

bool check_load_clauses(Context *ctx, const Op *load)
{
    if (op_integer(load, ATTR_INIT_OUT_BUFFER))
        warning_at(ctx, load->location,
                   "init_out_buffer changes nothing; pto.texpands fills a tile");
    return (is_absent_or_zero(op_get(load, ROLE_PAD_LEFT)) &&
            is_absent_or_zero(op_get(load, ROLE_PAD_RIGHT))) ||
           error_at(ctx, load->location,
                    "%s has no padding counts on any target; "
                    "fill the tile with pto.texpands, and load into a pto.subview of it",
                    op_name(load));
}
