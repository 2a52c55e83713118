#include "syntax/type_names.h"

static const Layout layouts[ORDER_NONE][ORDER_COUNT] = {
    [ORDER_ROW_MAJOR] = {LAYOUT_ZZ, LAYOUT_ZN, LAYOUT_ND},
    [ORDER_COL_MAJOR] = {LAYOUT_NZ, LAYOUT_NN, LAYOUT_DN},
};

static const struct {
    const char *name, *noun;
} kinds[TYPE_KIND_COUNT] = {
    [TYPE_SCALAR] = {"", "a scalar"},
    [TYPE_POINTER] = {"!pto.ptr", "a pointer"},
    [TYPE_VIEW] = {"!pto.tensor_view", "a view"},
    [TYPE_PARTITION] = {"!pto.partition_tensor_view", "a partition"},
    [TYPE_TILE] = {"!pto.tile", "a tile"},
    [TYPE_TILE_BUF] = {"!pto.tile_buf", "a tile buffer"},
    [TYPE_MULTI_TILE] = {"!pto.multi_tile_buf", "a multi-buffer"},
    [TYPE_ARRAY] = {"!pto.local_array", "an array"},
    [TYPE_EVENT_ARRAY] = {"!pto.eventid_array", "an array of event ids"},
    [TYPE_STRUCT] = {"!pto.struct", "a struct"},
    [TYPE_VECTOR] = {"vector", "a vector"},
    [TYPE_MEMREF] = {"memref", "a memref"},
    [TYPE_VREG] = {"!pto.vreg", "a vector register"},
    [TYPE_MASK] = {"!pto.mask", "a mask"},
    [TYPE_ALIGN] = {"!pto.align", "an alignment state"},
    [TYPE_PIPE] = {"!pto.pipe", "a pipe"},
    [TYPE_ASYNC_SESSION] = {"!pto.async_session", "a session"},
    [TYPE_ASYNC_EVENT] = {"!pto.async_event", "an event"},
    [TYPE_PREFETCH_CONTEXT] = {"!pto.prefetch_async_context", "a prefetch context"},
};

const char *order_name(Order order)
{
    static const char *const names[] = {"row_major", "col_major", "none_box"};
    return names[order];
}

Layout layout_from(Order boxes, Order within_box)
{
    return layouts[boxes][within_box];
}

Order layout_order_within_box(Layout layout)
{
    const Layout *row = layouts[layout_is_row_major(layout) ? ORDER_ROW_MAJOR : ORDER_COL_MAJOR];
    Order order = 0;
    while (order < ORDER_NONE && row[order] != layout)
        order++;
    return order;
}

const char *type_kind_name(TypeKind kind)
{
    return kinds[kind].name;
}

const char *kinds_text(Arena *arena, KindSet set)
{
    if (set & KIND(TILE))
        set &= ~KIND(TILE_BUF);
    if (set & KIND(VIEW))
        set &= ~KIND(PARTITION);
    Text text = {.arena = arena};
    for (TypeKind kind = 0; kind < TYPE_KIND_COUNT; kind++)
        if (set >> kind & 1)
            text_format(&text, "%s%s", text.length ? " or " : "", kinds[kind].noun);
    return text_string(&text);
}
