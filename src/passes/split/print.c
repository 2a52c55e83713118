/* `tprint`, as the scalar unit does it: element by element. */
#include "passes/split/access.h"

/* How many elements the first `count` dimensions hold, and where the one with this number is. */
static Value *build_view_count(Builder *at, Value *view, int count)
{
    Value *product = build_index(at, 1);
    for (int i = 0; i < count; i++)
        product = build_binary(at, OP_MULI, product, build_view_size(at, view, i));
    return product;
}

static void build_coordinates(Builder *at, Value *view, int count, Value *number,
                              Value **coordinates)
{
    for (int i = count - 1; i > 0; i--) {
        Value *size = build_view_size(at, view, i);
        coordinates[i] = build_binary(at, OP_REMSI, number, size);
        number = build_binary(at, OP_DIVSI, number, size);
    }
    if (count)
        coordinates[0] = number;
}

/* NULL for a view that control flow chooses. */
static Value *build_view_element(Builder *at, Value *view, Value *const *coordinates)
{
    Value *place[MAX_RANK];
    int rank = view->type->rank;
    for (int i = 0; i < rank; i++)
        place[i] = coordinates[i];
    const Op *maker = view->definer;
    for (; maker && maker->kind == OP_PARTITION_VIEW; maker = op_get(maker, ROLE_A)->definer)
        for (int i = 0; i < rank; i++)
            place[i] = build_binary(
                at, OP_ADDI, place[i],
                build_cast(at, op_uses(maker, ROLE_OFFSET).items[i].value, DTYPE_INDEX));
    if (!maker || maker->kind != OP_MAKE_VIEW)
        return NULL;
    Value *offset = build_index(at, 0);
    for (int i = 0; i < rank; i++) {
        Value *stride = build_cast(at, op_uses(maker, ROLE_STRIDE).items[i].value, DTYPE_INDEX);
        offset = build_binary(at, OP_ADDI, offset, build_binary(at, OP_MULI, place[i], stride));
    }
    Value *base = op_get(maker, ROLE_POINTER);
    return BUILD(at, OP_ADDPTR, base->type, {ROLE_POINTER, base}, {ROLE_OFFSET, offset})
        ->results[0];
}

static Value *load_element(Builder *at, Value *view, Value *const *coordinates)
{
    Value *pointer = build_view_element(at, view, coordinates);
    if (!pointer)
        return NULL;
    return BUILD(at, OP_LOAD_SCALAR, type_scalar(at->ctx, view->type->dtype),
                 {ROLE_POINTER, pointer}, {ROLE_OFFSET, build_index(at, 0)})
        ->results[0];
}

/* Through a window, since the pitch of a handle is not in its type. */
static Value *build_tile_read(Builder *at, Value *tile, Value *row, Value *col)
{
    Value *one = build_index(at, 1);
    Value *element = build_tile_window(at, tile, (Value *[]){row, col}, (int64_t[]){1, 1},
                                       (Value *[]){one, one});
    return BUILD(at, OP_TGETVAL, type_scalar(at->ctx, tile->type->dtype), {ROLE_A, element},
                 {ROLE_OFFSET, build_index(at, 0)})
        ->results[0];
}

static void build_print(Builder *at, const char *format, Value *scalar)
{
    op_set_string(at->ctx, BUILD(at, OP_PRINT, NULL, {ROLE_SCALAR, scalar}), ATTR_FORMAT, format);
}

static void print_heading(Builder *at, const Use *printed, Value *rows, Value *cols)
{
    Text format = {.arena = &at->ctx->scratch};
    for (const char *c = use_label(at->ctx, printed); *c; c++)
        text_append(&format, *c == '%' ? "%%" : c, *c == '%' ? 2 : 1);
    text_add(&format, ": %d by ");
    build_print(at, text_string(&format), rows);
    build_print(at, "%d\n", cols);
}

bool split_print(Builder *at, const Op *op)
{
    static const struct {
        int width, precision;
    } forms[] = {[PRINT_8_4] = {8, 4}, [PRINT_8_2] = {8, 2}, [PRINT_10_6] = {10, 6}};
    Value *a = op_get(op, ROLE_A);
    const Type *type = a->type;
    bool is_view = type_is_view(type);
    bool is_number = dtype_is_integer(type->dtype) || dtype_in(type->dtype, DT_FLOAT | DT(BF16));
    if (!is_number || (!is_view && (type->space != SPACE_VEC || layout_is_boxed(type->layout))))
        return unsupported_at(at->ctx, op->location,
                              "on C310, %s of small floats, of boxes, or outside vec memory",
                              op_name(op));
    int last = type->rank - 1;
    Value *rows = is_view ? build_view_count(at, a, last) : build_valid_extent(at, a, AXIS_ROW);
    Value *cols = is_view ? build_view_size(at, a, last) : build_valid_extent(at, a, AXIS_COL);
    print_heading(at, op_use(op, ROLE_A), rows, cols);
    Value *place[MAX_RANK];
    Value *row = enter_loop(at, rows, 1);
    place[last] = enter_loop(at, cols, 1);
    if (is_view)
        build_coordinates(at, a, last, row, place);
    Value *element =
        is_view ? load_element(at, a, place) : build_tile_read(at, a, row, place[last]);
    if (!element)
        return unsupported_at(at->ctx, op->location,
                              "on C310, %s of a view that control flow chooses", op_name(op));
    int64_t form = op_integer(op, ATTR_PRINT_FORMAT);
    Arena *scratch = &at->ctx->scratch;
    const char *number =
        dtype_is_integer(type->dtype)
            ? arena_format(scratch, "%%%d%c", forms[form].width,
                           dtype_is_unsigned(type->dtype) ? 'u' : 'd')
            : arena_format(scratch, "%%%d.%df", forms[form].width, forms[form].precision);
    Value *next = build_binary(at, OP_ADDI, place[last], build_index(at, 1));
    Op *branch = build_if(at, build_compare(at, CMPI_SLT, next, cols));
    for (int i = 0; i < 2; i++) {
        Builder arm = builder_at_end(at->ctx, &branch->regions[i]);
        build_print(&arm, arena_format(scratch, "%s%s", number, i ? "\n" : " "), element);
    }
    return true;
}
