/* Reads the fields of tiles and multi-buffers: keyed, compact, positional or short. */
#include "base/integer.h"
#include "base/limits.h"
#include "syntax/type_names.h"
#include "syntax/type_reader.h"

typedef enum {
    FIELD_LOC,
    FIELD_DTYPE,
    FIELD_ROWS,
    FIELD_COLS,
    FIELD_BLAYOUT,
    FIELD_SLAYOUT,
    FIELD_FRACTAL,
    FIELD_PAD, /* the last that may go without its key */
    FIELD_V_ROW,
    FIELD_V_COL,
    FIELD_VALID,
    FIELD_COMPACT,
    FIELD_SLOTS,
    FIELD_COUNT,
} Field;

static const char *const field_names[FIELD_COUNT] = {
    "loc", "dtype", "rows",  "cols",  "blayout", "slayout", "fractal",
    "pad", "v_row", "v_col", "valid", "compact", "count",
};

typedef struct {
    Type type;
    unsigned given; /* a bit for each Field */
    Field next;     /* what a value without a key is */
    Order boxes, within_box;
} TileFields;

static bool is_given(const TileFields *fields, Field field)
{
    return fields->given >> field & 1;
}

/* `RowMajor` is `row_major`. */
static bool at_choice(const Parser *p, const char *choice)
{
    const char *text = token_text(p, p->lexer.token);
    for (uint32_t i = 0; i < p->lexer.token.length; i++) {
        choice += *choice == '_' && text[i] != '_';
        if (!*choice || (text[i] | 0x20) != (*choice++ | 0x20))
            return false;
    }
    return !*choice;
}

/* One of `count` words, or its position as a number. */
static bool read_choice(Parser *p, Field field, const char *const *choices, int count, int *chosen)
{
    Text all = {.arena = p->arena};
    for (*chosen = 0; *chosen < count; ++*chosen) {
        char digit[] = {(char)('0' + *chosen), '\0'};
        if (at_choice(p, choices[*chosen]) || token_is(p, p->lexer.token, digit))
            return advance(p), true;
    }
    for (int i = 0; i < count; i++)
        text_format(&all, "%s%s", !i ? "" : i + 1 < count ? ", " : " or ", choices[i]);
    text_format(&all, " for %s", field_names[field]);
    return expected(p, text_string(&all));
}

static bool read_order(Parser *p, Field field, Order *order)
{
    const char *choices[] = {order_name(0), order_name(1), order_name(2)};
    int chosen;
    if (at(p, TOKEN_INTEGER))
        return expected(p, "the name of a layout");
    if (!read_choice(p, field, choices, field == FIELD_BLAYOUT ? ORDER_NONE : ORDER_COUNT, &chosen))
        return false;
    *order = (Order)chosen;
    return true;
}

/* The ISA's pages name a layout here, which the two orders already give. */
static bool read_fractal(Parser *p, TileFields *fields)
{
    if (accept_word(p, "None") || accept_word(p, "NZ") || accept_word(p, "ZN"))
        return true;
    Location location = here(p);
    int64_t bytes;
    if (!read_integer(p, &bytes))
        return false;
    fields->type.fractal = (int32_t)bytes;
    return bytes == SCALE_FRACTAL || bytes == DEFAULT_FRACTAL || bytes == ACC_FRACTAL ||
           error_at(p->ctx, location, "a fractal has %d, %d or %d bytes, not %lld", SCALE_FRACTAL,
                    DEFAULT_FRACTAL, ACC_FRACTAL, (long long)bytes);
}

static bool read_field(Parser *p, TileFields *fields, Field field)
{
    static const char *const pads[] = {"null", "zero", "max", "min"};
    static const char *const compactions[] = {"null", "normal", "row_plus_one"};
    Type *type = &fields->type;
    int chosen = 0;
    if (is_given(fields, field))
        return error_at(p->ctx, here(p), "this type gives its %s twice", field_names[field]);
    fields->given |= 1U << field;
    switch (field) {
    case FIELD_LOC:
        return read_space(p, &type->space);
    case FIELD_DTYPE:
        return read_element(p, &type->dtype);
    case FIELD_ROWS:
    case FIELD_COLS:
        return read_extent(p, &type->dims[field - FIELD_ROWS]);
    case FIELD_V_ROW:
    case FIELD_V_COL:
        return read_extent(p, &type->valid[field - FIELD_V_ROW]);
    case FIELD_VALID:
        return read_field(p, fields, FIELD_V_ROW) && (accept_times(p) || expected(p, "'x'")) &&
               read_field(p, fields, FIELD_V_COL);
    case FIELD_BLAYOUT:
        return read_order(p, field, &fields->boxes);
    case FIELD_SLAYOUT:
        return read_order(p, field, &fields->within_box);
    case FIELD_FRACTAL:
        return read_fractal(p, fields);
    case FIELD_PAD:
        return read_choice(p, field, pads, COUNT_OF(pads), &chosen) &&
               (type->pad = (Pad)chosen, true);
    case FIELD_COMPACT:
        return read_choice(p, field, compactions, COUNT_OF(compactions), &chosen) &&
               (type->compact = (Compact)chosen, true);
    default:
        return read_integer(p, &type->count);
    }
}

static bool read_keyed_field(Parser *p, TileFields *fields)
{
    Field known = fields->type.kind == TYPE_MULTI_TILE ? FIELD_COUNT : FIELD_SLOTS;
    for (Field field = 0; field < known; field++)
        if (accept_word(p, field_names[field]))
            return expect(p, '=') && read_field(p, fields, field);
    Suggestion suggestion = suggestion_at(p);
    for (Field field = 0; field < known; field++)
        suggestion_consider(&suggestion, field_names[field]);
    return unknown_name(p, here(p), "key", &suggestion);
}

static bool read_tile_shape(Parser *p, TileFields *fields)
{
    fields->next = FIELD_BLAYOUT;
    return read_field(p, fields, FIELD_ROWS) && (accept_times(p) || expected(p, "'x'")) &&
           read_field(p, fields, FIELD_COLS) && (accept_times(p) || expected(p, "'x'")) &&
           (!at_extent(p) || error_at(p->ctx, here(p), "a tile has two dimensions")) &&
           read_field(p, fields, FIELD_DTYPE);
}

/* field = key `=` value | ROWS `x` COLS `x` element | the value of the next Field */
static bool read_any_field(Parser *p, TileFields *fields)
{
    DType dtype;
    if (at(p, TOKEN_WORD) && lexer_precedes(&p->lexer, '='))
        return read_keyed_field(p, fields);
    if (at_extent(p) && !is_given(fields, FIELD_DTYPE))
        return read_tile_shape(p, fields);
    if (fields->next == FIELD_LOC && (find_dtype(p, &dtype) || at(p, TOKEN_BANG)))
        fields->next = FIELD_DTYPE;
    while (fields->next <= FIELD_PAD && is_given(fields, fields->next))
        fields->next++;
    return fields->next <= FIELD_PAD ? read_field(p, fields, fields->next) : expected(p, "a key");
}

static bool check_tile_extents(Parser *p, Location location, const Type *tile)
{
    static const char *const nouns[] = {"rows", "columns"};
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        long long size = tile->dims[axis];
        long long valid = tile->valid[axis];
        if (size == 0)
            return error_at(p->ctx, location, "a tile cannot have 0 %s", nouns[axis]);
        if (max_of(size, valid) > MAX_TILE_EXTENT)
            return error_at(p->ctx, location, "a tile has at most %d %s", MAX_TILE_EXTENT,
                            nouns[axis]);
        if (size != DYNAMIC && valid > size)
            return error_at(p->ctx, location, "%lld valid %s do not fit in a tile of %lld", valid,
                            nouns[axis], size);
    }
    return true;
}

/* Producers write either `blayout` for a left tile, but each target has only one. */
static Order left_order(Parser *p)
{
    if (!p->left_tiles_target)
        p->left_tiles_target = p->ctx->target;
    return p->ctx->target->arch == ARCH_C310 ? ORDER_COL_MAJOR : ORDER_ROW_MAJOR;
}

/* A buffer has defaults for all that its type leaves out; a level-1 value leaves that open. */
static void complete_tile(Parser *p, TileFields *fields)
{
    Type *tile = &fields->type;
    bool is_value = tile->kind == TYPE_TILE;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        if (is_given(fields, FIELD_V_ROW + axis))
            continue;
        tile->valid[axis] = tile->dims[axis];
        if (is_value)
            tile->dims[axis] = DYNAMIC;
    }
    if (!is_value && tile->space == SPACE_OPEN)
        tile->space = SPACE_VEC;
    if (is_value && !is_given(fields, FIELD_BLAYOUT) && !is_given(fields, FIELD_SLAYOUT))
        return;
    Order boxes = tile->space == SPACE_LEFT ? left_order(p) : fields->boxes;
    tile->layout = layout_from(boxes, fields->within_box);
    if (!tile->fractal)
        tile->fractal = DEFAULT_FRACTAL;
}

bool read_tile(Parser *p, Type *tile)
{
    Location location = here(p);
    TileFields fields = {.type = *type_open_tile(p->ctx, tile->kind), .within_box = ORDER_NONE};
    *tile = fields.type;
    if (accept(p, TOKEN_ELLIPSIS))
        return true;
    do {
        if (!read_any_field(p, &fields))
            return false;
    } while (accept(p, ','));
    if (!at(p, '>'))
        return expected(p, "',' or '>'");
    for (Field field = FIELD_DTYPE; field <= FIELD_COLS; field++)
        if (!is_given(&fields, field))
            return error_at(p->ctx, location, "this tile type lacks its %s", field_names[field]);
    if (fields.type.space == SPACE_GM)
        return error_at(p->ctx, location, "a tile is on the chip; global memory has views");
    if (!check_tile_extents(p, location, &fields.type))
        return false;
    complete_tile(p, &fields);
    *tile = fields.type;
    return true;
}

/* multi-buffer = a tile's fields with a `count` | tile `,` `count` `=` integer */
bool read_multi_tile(Parser *p, Type *type)
{
    enum { FEWEST_SLOTS = 2, MOST_SLOTS = 16 };
    Location location = here(p);
    DType dtype;
    if (at(p, '<') || (at(p, TOKEN_BANG) && !find_dtype(p, &dtype))) {
        const Type *slot = read_type(p, KIND(TILE_BUF));
        if (!slot)
            return false;
        if (slot->kind != TYPE_TILE_BUF)
            return error_at(p->ctx, location, "the slots of a multi-buffer are !pto.tile_buf");
        *type = *slot;
        type->kind = TYPE_MULTI_TILE;
        if (!expect(p, ',') || !expect_word(p, "count") || !expect(p, '=') ||
            !read_integer(p, &type->count))
            return false;
    } else if (!read_tile(p, type)) {
        return false;
    }
    return (type->count >= FEWEST_SLOTS && type->count <= MOST_SLOTS) ||
           error_at(p->ctx, location, "a multi-buffer has %d to %d slots, not %lld", FEWEST_SLOTS,
                    MOST_SLOTS, (long long)type->count);
}
