/* Prints types, in upstream's compact spelling. */
#include "syntax/printer.h"
#include "syntax/type_names.h"

static void print_extents(Text *out, const int64_t *extents, int count)
{
    for (int i = 0; i < count; i++) {
        if (i)
            text_add_char(out, 'x');
        if (extents[i] == DYNAMIC)
            text_add_char(out, '?');
        else
            text_add_int(out, extents[i]);
    }
}

static void print_shape(Text *out, const int64_t *extents, int count, DType dtype)
{
    print_extents(out, extents, count);
    text_add(out, count ? "x" : "");
    text_add(out, dtype_name(dtype));
}

static void print_number(Text *out, const char *key, int64_t number)
{
    if (!number)
        return;
    text_add(out, key);
    text_add_int(out, number);
}

/* A level-1 type says all that is known; a buffer's leaves out the defaults. */
static void print_tile(Text *out, const Type *tile)
{
    bool is_value = tile->kind == TYPE_TILE;
    bool has_storage = tile->dims[AXIS_ROW] != DYNAMIC || tile->dims[AXIS_COL] != DYNAMIC;
    bool is_whole = tile->dims[AXIS_ROW] == tile->valid[AXIS_ROW] &&
                    tile->dims[AXIS_COL] == tile->valid[AXIS_COL];
    if (!has_storage && is_whole && tile->dtype == DTYPE_OPEN && tile->space == SPACE_OPEN &&
        tile->layout == LAYOUT_OPEN && !tile->pad && !tile->fractal && !tile->compact) {
        text_add(out, "...");
        return;
    }
    if (tile->space != SPACE_OPEN) {
        text_add(out, space_name(tile->space));
        text_add(out, ", ");
    }
    print_shape(out, is_value && !has_storage ? tile->valid : tile->dims, AXIS_COUNT, tile->dtype);
    if (is_value ? has_storage : !is_whole) {
        text_add(out, ", valid=");
        print_extents(out, tile->valid, AXIS_COUNT);
    }
    bool is_row_major = layout_is_row_major(tile->layout);
    if (tile->layout != LAYOUT_OPEN && (is_value || !is_row_major)) {
        text_add(out, ", blayout=");
        text_add(out, order_name(is_row_major ? ORDER_ROW_MAJOR : ORDER_COL_MAJOR));
    }
    if (layout_is_boxed(tile->layout)) {
        text_add(out, ", slayout=");
        text_add(out, order_name(layout_order_within_box(tile->layout)));
    }
    bool is_implied = tile->fractal == DEFAULT_FRACTAL && tile->layout != LAYOUT_OPEN;
    print_number(out, ", fractal=", is_implied ? 0 : tile->fractal);
    print_number(out, ", pad=", tile->pad);
    print_number(out, ", compact=", tile->compact);
    print_number(out, ", count=", tile->count);
}

static void print_parameters(Text *out, const Type *type)
{
    switch (type->kind) {
    case TYPE_POINTER:
        text_add(out, dtype_name(type->dtype));
        if (type->space != SPACE_GM)
            text_format(out, ", %s", space_pointer_name(type->space));
        break;
    case TYPE_TILE:
    case TYPE_TILE_BUF:
    case TYPE_MULTI_TILE:
        print_tile(out, type);
        break;
    case TYPE_EVENT_ARRAY:
        text_add_int(out, type->dims[0]);
        break;
    case TYPE_STRUCT:
        for (int64_t i = 0; i < type->count; i++) {
            text_add(out, i ? ", " : "");
            print_type(out, type->fields[i]);
        }
        break;
    case TYPE_VREG:
        print_shape(out, &type->count, 1, type->dtype);
        break;
    case TYPE_MASK:
        print_number(out, "b", type->count);
        break;
    default:
        print_shape(out, type->dims, type->rank, type->dtype);
        if (type->kind == TYPE_MEMREF)
            text_format(out, ", #pto.address_space<%s>", space_name(type->space));
    }
}

void print_type(Text *out, const Type *type)
{
    text_add(out, type->kind == TYPE_SCALAR ? dtype_name(type->dtype) : type_kind_name(type->kind));
    if (type->kind == TYPE_SCALAR || type->kind >= TYPE_ALIGN)
        return;
    text_add_char(out, '<');
    print_parameters(out, type);
    text_add_char(out, '>');
}

const char *type_text(Context *ctx, const Type *type)
{
    Text text = {.arena = &ctx->ir};
    print_type(&text, type);
    return text_string(&text);
}
