/* `tprint`, as the scalar unit does it: element by element. */
#include "passes/split/access.h"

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

static const char *number_format(Arena *arena, const Op *op, DType dtype)
{
    static const struct {
        int width, precision;
    } forms[] = {[PRINT_8_4] = {8, 4}, [PRINT_8_2] = {8, 2}, [PRINT_10_6] = {10, 6}};
    int64_t form = op_integer(op, ATTR_PRINT_FORMAT);
    if (dtype_is_integer(dtype))
        return arena_format(arena, "%%%d%c", forms[form].width,
                            dtype_is_unsigned(dtype) ? 'u' : 'd');
    return arena_format(arena, "%%%d.%df", forms[form].width, forms[form].precision);
}

/* A space follows it, or after the last column a new line. */
static void print_element(Builder *at, const Op *op, Value *element, Value *col, Value *cols)
{
    Arena *scratch = &at->ctx->scratch;
    const char *number = number_format(scratch, op, element->type->dtype);
    Value *next = build_binary(at, OP_ADDI, col, build_index(at, 1));
    Op *branch = build_if(at, build_compare(at, CMPI_SLT, next, cols));
    for (int i = 0; i < 2; i++) {
        Builder arm = builder_at_end(at->ctx, &branch->regions[i]);
        build_print(&arm, arena_format(scratch, "%s%s", number, i ? "\n" : " "), element);
    }
}

static bool print_view(Builder *at, const Op *op)
{
    Table lines;
    if (!find_table(at, op_use(op, ROLE_A), &lines))
        return false;
    lines.rank--;
    Value *rows = entry_count(at, &lines);
    Value *cols = lines.sizes[lines.rank];
    print_heading(at, op_use(op, ROLE_A), rows, cols);
    Value *line = entry_pointer(at, &lines, enter_loop(at, rows, 1));
    Value *col = enter_loop(at, cols, 1);
    Value *offset = build_binary(at, OP_MULI, col, lines.strides[lines.rank]);
    print_element(at, op, load_entry(at, build_offset_pointer(at, line, offset)), col, cols);
    return true;
}

bool split_print(Builder *at, const Op *op)
{
    Value *a = op_get(op, ROLE_A);
    const Type *type = a->type;
    bool is_view = type_is_view(type);
    bool is_number = dtype_is_integer(type->dtype) || dtype_in(type->dtype, DT_FLOAT | DT(BF16));
    if (!is_number || (!is_view && (type->space != SPACE_VEC || layout_is_boxed(type->layout))))
        return error_at(at->ctx, op->location,
                        "on C310, %s takes integers, f16, bf16 or f32, in a view or in an ND or DN "
                        "tile of vec memory",
                        op_name(op));
    if (is_view)
        return print_view(at, op);
    Value *rows = build_valid_extent(at, a, AXIS_ROW);
    Value *cols = build_valid_extent(at, a, AXIS_COL);
    print_heading(at, op_use(op, ROLE_A), rows, cols);
    Value *row = enter_loop(at, rows, 1);
    Value *col = enter_loop(at, cols, 1);
    print_element(at, op, get_element(at, a, row, col), col, cols);
    return true;
}
