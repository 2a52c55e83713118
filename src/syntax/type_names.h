/* The words of types, for parser and printer. */
#ifndef PTOCC_SYNTAX_TYPE_NAMES_H
#define PTOCC_SYNTAX_TYPE_NAMES_H

#include "ir/op_table.h"

/* The values of `blayout` and `slayout`. */
typedef enum { ORDER_ROW_MAJOR, ORDER_COL_MAJOR, ORDER_NONE, ORDER_COUNT } Order;

const char *order_name(Order order);
Layout layout_from(Order boxes, Order within_box);
Order layout_order_within_box(Layout layout);

/* `!pto.tile_buf`; empty for a scalar. */
const char *type_kind_name(TypeKind kind);

/* `a tile or a view` */
const char *kinds_text(Arena *arena, KindSet set);

#endif
