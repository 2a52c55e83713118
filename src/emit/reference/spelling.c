/* How types, scalars and calls are spelled in the C reference. */
#include <inttypes.h>
#include <string.h>

#include "base/integer.h"
#include "emit/reference/reference.h"
#include "ir/transfer.h"

bool logs_events(const Reference *r)
{
    return r->harness && r->harness->log_events;
}

uint32_t site_number(Reference *r)
{
    Emitter *e = &r->e;
    if (!r->harness) {
        e->out.source_line = 0; /* The site says it. */
        return line_of(e->ctx, e->op->location);
    }
    OpArray *sites = &r->harness->sites;
    if (ARRAY_LAST(sites) != e->op)
        ARRAY_PUSH(&e->ctx->ir, sites, (Op *)e->op);
    return (uint32_t)sites->count - 1;
}

static const char *operand_named(Emitter *e, const char *name, size_t length)
{
    const Use *use = e->op->operands;
    while (strncmp(role_name(use_info(use)->role), name, length) != 0 ||
           role_name(use_info(use)->role)[length])
        use++;
    return c_value(e, use->value);
}

const char *c_operands(Reference *r, const char *format)
{
    Emitter *e = &r->e;
    Text filled = {.arena = &e->ctx->scratch};
    for (const char *at = format; *at;) {
        size_t length = *at == '$' ? strspn(++at, "abcdefghijklmnopqrstuvwxyz_") : 0;
        if (length)
            text_add(&filled, operand_named(e, at, length));
        else
            text_add_char(&filled, *at++);
        at += length;
    }
    return text_string(&filled);
}

static const char *call_text(Reference *r, const char *function, const char *format,
                             va_list arguments)
{
    Emitter *e = &r->e;
    return c_format(e, "%s(pto_at(core, %" PRIu32 ", %s), %s)", function, site_number(r),
                    c_pipe(r, op_pipe(e->op)),
                    arena_vformat(&e->ctx->scratch, c_operands(r, format), arguments));
}

const char *c_call(Reference *r, const char *function, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *call = call_text(r, function, format, arguments);
    va_end(arguments);
    return call;
}

void emit_call(Reference *r, const char *function, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line(&r->e.out, "%s;", call_text(r, function, format, arguments));
    va_end(arguments);
}

/* The ids of the table are ASCII, and no locale may change them. */
static const char *with_case(Reference *r, const char *word, bool upper)
{
    char *copy = arena_copy(&r->e.ctx->scratch, word, strlen(word));
    char from = upper ? 'a' : 'A', to = upper ? 'A' : 'a';
    for (char *c = copy; *c; c++)
        if (*c >= from && *c <= from + ('z' - 'a'))
            *c = (char)(*c - from + to);
    return copy;
}

static const char *element_name(Reference *r, DType dtype)
{
#define X(id, name, bits, class) #id,
    static const char ids[][8] = {DTYPES(X)};
#undef X
    return with_case(r, ids[dtype == DTYPE_I1 ? DTYPE_UI8 : dtype_canonical(dtype)], false);
}

const char *c_element(Reference *r, DType dtype)
{
    return c_format(&r->e, "&pto_%s", element_name(r, dtype));
}

const char *c_space(Reference *r, Space space)
{
    r->needs.spaces |= SPACE_BIT(space);
    return c_format(&r->e, "PTO_%s", with_case(r, space_name(space), true));
}

const char *c_pipe(Reference *r, Pipe pipe)
{
    return c_format(&r->e, "PTO_%s", pipe_name(pipe));
}

const char *c_order(Comparison comparison)
{
    static const char orders[][sizeof "PTO_AT_LEAST"] = {
        [CMP_EQ] = "PTO_EQUAL",   [CMP_NE] = "PTO_UNEQUAL", [CMP_LT] = "PTO_LESS",
        [CMP_LE] = "PTO_AT_MOST", [CMP_GT] = "PTO_GREATER", [CMP_GE] = "PTO_AT_LEAST",
    };
    return orders[comparison];
}

const char *c_family(DType dtype)
{
    return dtype_is_integer(dtype) ? "int" : "real";
}

const char *c_operation(Reference *r, Operation operation, DType dtype)
{
    if (operation == DO_COPY)
        return "pto_same";
    if (operation == DO_REM && dtype_bits(dtype) == 64) /* A5 truncates this one. */
        operation = DO_FMOD;
    bool is_exact = (operation == DO_FMOD || operation == DO_REM) &&
                    op_integer(r->e.op, ATTR_PRECISION) == PRECISION_HIGH;
    const char *family = is_exact && dtype_is_float(dtype) ? "exact" : c_family(dtype);
    return c_format(&r->e, "pto_%s_%s", family, operation_name(operation));
}

const char *c_bool(bool truth)
{
    return truth ? "true" : "false";
}

/* The scales of left and of right operands have a memory each. */
static const char *tile_space(Reference *r, const Type *tile)
{
    if (tile->space != SPACE_SCALING || tile->fractal != SCALE_FRACTAL ||
        !layout_is_boxed(tile->layout))
        return c_space(r, tile->space);
    return layout_is_row_major(tile->layout) ? "PTO_LEFT_SCALES" : "PTO_RIGHT_SCALES";
}

/* A single row or column has no room for whole boxes, and is consecutive. */
static int64_t box_extent(const Type *tile, Axis axis)
{
    bool is_line =
        tile->dims[axis] == 1 && tile->layout == (axis == AXIS_ROW ? LAYOUT_ZZ : LAYOUT_NN);
    return is_line ? 1 : tile_box(tile, axis);
}

/* An op keeps tables of offsets and copies of its inputs; a product also pads them, as floats. */
static int64_t scratch_bound(const Type *tile)
{
    int64_t per_line = tile->space == SPACE_VEC || tile->space == SPACE_MAT ? 128 : 512;
    return 24 * tile_bytes(tile) + per_line * (tile->dims[AXIS_ROW] + tile->dims[AXIS_COL]);
}

const char *c_tile_type(Reference *r, const Type *tile)
{
    Emitter *e = &r->e;
    r->needs.spaces |= SPACE_BIT(tile->space);
    r->needs.scratch_bytes = max_of(r->needs.scratch_bytes, scratch_bound(tile));
    Type storage = *tile;
    storage.kind = TYPE_TILE_BUF;
    storage.pad = PAD_NONE;
    storage.count = storage.valid[AXIS_ROW] = storage.valid[AXIS_COL] = 0;
    const Type *key = type_intern(e->ctx, &storage);
    const char *address = map_get(&r->type_names, key);
    if (address)
        return address;
    int64_t rows = tile->dims[AXIS_ROW], cols = tile->dims[AXIS_COL];
    const char *name =
        name_prefixed(&r->globals, "pto_type_",
                      c_format(e, "%s_%" PRId64 "x%" PRId64 "_%s", space_name(tile->space), rows,
                               cols, element_name(r, tile->dtype)));
    text_format(&r->type_definitions,
                "static const pto_tile_type %s = {%s, %s, PTO_%s, %" PRId64 ", %" PRId64
                ", %" PRId64 ", %" PRId64 ", %" PRId64 ", %" PRId64 "};\n",
                name, c_element(r, tile->dtype), tile_space(r, tile), layout_name(tile->layout),
                rows, cols, box_extent(tile, AXIS_ROW), box_extent(tile, AXIS_COL),
                tile_pitch(tile), tile_bytes(tile));
    address = c_format(e, "&%s", name);
    map_put(&r->type_names, key, (void *)address);
    return address;
}

const char *c_bits(Reference *r, const Value *scalar, DType dtype)
{
    const char *value = c_converted(&r->e, scalar, dtype);
    if (dtype == DTYPE_F32 || dtype == DTYPE_F64)
        return c_format(&r->e, "pto_%s_bits(%s)", dtype_name(dtype), value);
    return dtype_is_integer(dtype) ? c_format(&r->e, "(pto_bits)%s", value) : value;
}

const char *c_from_bits(Reference *r, DType dtype, const char *bits)
{
    if (dtype == DTYPE_F32 || dtype == DTYPE_F64)
        return c_format(&r->e, "pto_%s_from(%s)", dtype_name(dtype), bits);
    return c_format(&r->e, "(%s)%s", c_scalar_type(&r->e, dtype), bits);
}

const char *c_list(Reference *r, const Op *op, Role role)
{
    Text text = {.arena = &r->e.ctx->scratch};
    UseSpan uses = op_uses(op, role);
    for (size_t i = 0; i < uses.count; i++)
        text_format(&text, "%s%s", i ? ", " : "", c_value(&r->e, uses.items[i].value));
    return c_format(&r->e, "PTO_LIST(%s)", uses.count ? text_string(&text) : "0");
}

static const char *valid_extent(Reference *r, const Op *op, const Value *like, Axis axis)
{
    const Type *tile = op->results[0]->type;
    const Value *given = op_get(op, axis == AXIS_ROW ? ROLE_VALID_ROWS : ROLE_VALID_COLS);
    if (given)
        return c_value(&r->e, given);
    if (tile->valid[axis] == DYNAMIC && like)
        return c_format(&r->e, "%s.%s", c_value(&r->e, like), axis == AXIS_ROW ? "rows" : "cols");
    return c_constant(&r->e, DTYPE_I64,
                      tile->valid[axis] == DYNAMIC ? tile->dims[axis] : tile->valid[axis]);
}

const char *c_valid_extents(Reference *r, const Op *op, const Value *like)
{
    return c_format(&r->e, "%s, %s", valid_extent(r, op, like, AXIS_ROW),
                    valid_extent(r, op, like, AXIS_COL));
}

const char *c_view_layout(Reference *r, const Attribute *layout, const Type *view)
{
    static const char names[][sizeof "PTO_ND"] = {
        [VIEW_ND] = "PTO_ND",      [VIEW_DN] = "PTO_DN",      [VIEW_NZ] = "PTO_NZ",
        [VIEW_MX_A_ZZ] = "PTO_ZZ", [VIEW_MX_B_NN] = "PTO_NN",
    };
    check_view_layout(r->e.ctx, r->e.op, view, (ViewLayout)layout->integer);
    return names[layout->integer];
}

const char *c_scales(Reference *r, const Value *scales)
{
    if (type_is_tile(scales->type))
        return c_value(&r->e, scales);
    DType dtype = dtype_is_integer(scales->type->dtype) ? scales->type->dtype : DTYPE_F32;
    return c_format(&r->e, "pto_scalar(%s)", c_bits(r, scales, dtype));
}

const char *c_relu_field(const Op *op, AttributeKey key)
{
    return op_integer(op, key) == RELU_NONE ? "" : ".relu = true, ";
}
