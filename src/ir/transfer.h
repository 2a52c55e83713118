/* What both back ends ask of `tload` and `tstore`. */
#ifndef PTOCC_IR_TRANSFER_H
#define PTOCC_IR_TRANSFER_H

#include "ir/ir.h"

/* Whether the view is a matrix of MX scales. Those lie as packed boxes, whatever its strides. */
static inline bool is_scale_matrix(const Type *view, ViewLayout layout)
{
    return layout >= VIEW_MX_A_ZZ && view->rank == AXIS_COUNT && view->dtype == DTYPE_E8M0;
}

/* Reports such a view, which `legalize` leaves only where it cannot trace it to its pointer. */
bool check_view_layout(Context *ctx, const Op *op, const Type *view, ViewLayout layout);

/* Reports the clauses of a load that have a syntax, but no meaning. */
bool check_load_clauses(Context *ctx, const Op *load);

#endif
