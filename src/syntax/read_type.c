/* Reads types, in every spelling. A type that comes out of here has extents within the limits, so
 * that no size overflows; whether the target can store it is for `verify` to say. */
#include "base/integer.h"
#include "base/limits.h"
#include "syntax/reader.h"
#include "syntax/type_names.h"

static Suggestion suggestion_at(const Parser *p)
{
    return suggestion_for(token_text(p, p->lexer.token), p->lexer.token.length);
}

static bool find_dtype(const Parser *p, DType *dtype)
{
    static const struct {
        const char *name;
        DType dtype;
    } synonyms[] = {{"int8", DTYPE_I8}, {"!pto.dtype", DTYPE_OPEN}};
    if (!at(p, TOKEN_WORD) && !at(p, TOKEN_BANG))
        return false;
    for (*dtype = 0; *dtype < DTYPE_COUNT; ++*dtype)
        if (token_is(p, p->lexer.token, dtype_name(*dtype)))
            return true;
    for (size_t i = 0; i < COUNT_OF(synonyms); i++) {
        *dtype = synonyms[i].dtype;
        if (token_is(p, p->lexer.token, synonyms[i].name))
            return true;
    }
    return false;
}

static bool read_element(Parser *p, DType *dtype)
{
    Location location = here(p);
    const Type *type = read_type(p, 0);
    if (!type)
        return false;
    *dtype = type->dtype;
    return type->kind == TYPE_SCALAR ||
           error_at(p->ctx, location, "an element must be a scalar, not %s",
                    kinds_text(p->arena, (KindSet)1 << type->kind));
}

static bool find_space(const Parser *p, Space *space)
{
    for (*space = SPACE_GM; *space < SPACE_COUNT; ++*space)
        if (at_word(p, space_name(*space)) || at_word(p, space_pointer_name(*space)))
            return true;
    return false;
}

/* space = name | `#pto.address_space` `<` name `>` */
static bool read_space(Parser *p, Space *space)
{
    bool is_wrapped = accept(p, TOKEN_HASH);
    if (is_wrapped && !expect(p, '<'))
        return false;
    if (!at(p, TOKEN_WORD))
        return expected(p, "a memory space");
    if (!find_space(p, space)) {
        Suggestion suggestion = suggestion_at(p);
        for (Space known = SPACE_GM; known < SPACE_COUNT; known++)
            suggestion_consider(&suggestion, space_name(known));
        return unknown_name(p, here(p), "memory space", &suggestion);
    }
    advance(p);
    return !is_wrapped || expect(p, '>');
}

static bool at_extent(const Parser *p)
{
    return at(p, '?') || at(p, TOKEN_INTEGER);
}

/* extent = `?` | `-1` | digits. The lexer would take the `0x16` of a shape for one number. */
static bool read_extent(Parser *p, int64_t *extent)
{
    Token *token = &p->lexer.token;
    *extent = DYNAMIC;
    if (accept(p, '?'))
        return true;
    if (!at(p, TOKEN_INTEGER))
        return expected(p, "an extent");
    const char *x = memchr(token_text(p, *token), 'x', token->length);
    if (x)
        token->length = (uint32_t)(x - token_text(p, *token));
    Location location = here(p);
    return read_integer(p, extent) &&
           (*extent >= DYNAMIC || error_at(p->ctx, location, "an extent cannot be negative"));
}

static bool accept_times(Parser *p)
{
    if (!at(p, TOKEN_WORD) || *token_text(p, p->lexer.token) != 'x')
        return false;
    lexer_seek(&p->lexer, here(p) + 1);
    return true;
}

/* shape = (extent `x`)* element */
static bool read_shape(Parser *p, Type *type)
{
    while (at_extent(p)) {
        if (type->rank == MAX_RANK)
            return error_at(p->ctx, here(p), "a shape has at most %d dimensions", MAX_RANK);
        if (!read_extent(p, &type->dims[type->rank++]))
            return false;
        if (!accept_times(p))
            return expected(p, "'x' and an element type");
    }
    return read_element(p, &type->dtype);
}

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
    if (at(p, TOKEN_WORD) && peek(p).kind == '=')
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

static bool read_tile(Parser *p, Type *tile)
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
static bool read_multi_tile(Parser *p, Type *type)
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

static bool read_struct(Parser *p, Type *type)
{
    TypeArray fields = {0};
    do {
        Location location = here(p);
        const Type *field = read_type(p, KIND(STRUCT));
        if (!field)
            return false;
        if (field->kind != TYPE_SCALAR && field->kind != TYPE_STRUCT)
            return error_at(p->ctx, location, "a field must be a scalar or a struct, not %s",
                            kinds_text(p->arena, (KindSet)1 << field->kind));
        ARRAY_PUSH(p->arena, &fields, field);
    } while (accept(p, ','));
    type->fields = fields.items;
    type->count = (int64_t)fields.count;
    return true;
}

/* Aliases let a short text name a deep or huge struct, so this counts what it stands for. */
static bool is_within_limits(const Type *type, int depth, int64_t *budget)
{
    if (depth > MAX_TYPE_DEPTH || --*budget < 0)
        return false;
    for (int64_t i = 0; type->kind == TYPE_STRUCT && i < type->count; i++)
        if (!is_within_limits(type->fields[i], depth + 1, budget))
            return false;
    return true;
}

static bool check_struct_size(Parser *p, Location location, const Type *type)
{
    int64_t budget = MAX_STRUCT_FIELDS + 1;
    return is_within_limits(type, 1, &budget) ||
           error_at(p->ctx, location, "a struct has at most %d fields in all, nested %d deep",
                    MAX_STRUCT_FIELDS, MAX_TYPE_DEPTH);
}

static bool check_static_shape(Parser *p, Location location, const Type *type)
{
    int64_t elements = type->rank > 0;
    for (int i = 0; i < type->rank; i++)
        if (type->dims[i] < 1 || !checked_multiply(elements, type->dims[i], &elements))
            elements = 0;
    return (elements > 0 && elements <= MAX_ARRAY_ELEMENTS) ||
           error_at(p->ctx, location, "%s needs a static shape of 1 to %d elements",
                    kinds_text(p->arena, (KindSet)1 << type->kind), MAX_ARRAY_ELEMENTS);
}

static bool read_register(Parser *p, Type *type)
{
    Location location = here(p);
    Type shape = {.kind = TYPE_VREG};
    if (!read_shape(p, &shape) || !check_static_shape(p, location, &shape))
        return false;
    type->dtype = shape.dtype;
    type->count = shape.dims[0];
    return shape.rank == 1 || error_at(p->ctx, location, "a register has one dimension");
}

static bool read_mask(Parser *p, Type *type)
{
    type->count = accept_word(p, "b8")    ? 8
                  : accept_word(p, "b16") ? 16
                  : accept_word(p, "b32") ? 32
                                          : 0;
    return type->count || expected(p, "b8, b16 or b32");
}

/* No op looks at a memref's strides. */
static bool read_memref(Parser *p, Type *type)
{
    type->space = SPACE_GM;
    if (!read_shape(p, type))
        return false;
    while (accept(p, ','))
        if (accept_word(p, "strided") ? !skip_brackets(p) : !read_space(p, &type->space))
            return false;
    return true;
}

/* What stands between the angle brackets. */
static bool read_parameters(Parser *p, Type *type)
{
    Location location = here(p);
    switch (type->kind) {
    case TYPE_POINTER:
        type->space = SPACE_GM;
        return read_element(p, &type->dtype) && (!accept(p, ',') || read_space(p, &type->space));
    case TYPE_VIEW:
    case TYPE_PARTITION:
        type->space = SPACE_GM;
        return read_shape(p, type) &&
               (type->rank || error_at(p->ctx, location, "a view has at least one dimension"));
    case TYPE_TILE:
    case TYPE_TILE_BUF:
        return read_tile(p, type);
    case TYPE_MULTI_TILE:
        return read_multi_tile(p, type);
    case TYPE_EVENT_ARRAY:
        type->dtype = DTYPE_INDEX;
        type->rank = 1;
        return read_extent(p, type->dims) && check_static_shape(p, location, type);
    case TYPE_STRUCT:
        return read_struct(p, type) && check_struct_size(p, location, type);
    case TYPE_MEMREF:
        return read_memref(p, type);
    case TYPE_VREG:
        return read_register(p, type);
    case TYPE_MASK:
        return read_mask(p, type);
    default:
        return read_shape(p, type) && check_static_shape(p, location, type);
    }
}

static const Type *read_bracketed(Parser *p, TypeKind kind)
{
    if (p->type_depth == MAX_TYPE_DEPTH) {
        error_at(p->ctx, here(p), "types nest more than %d deep", MAX_TYPE_DEPTH);
        return NULL;
    }
    Type type = {.kind = kind};
    p->type_depth++;
    bool is_valid = expect(p, '<') && read_parameters(p, &type) && expect(p, '>');
    p->type_depth--;
    return is_valid ? type_intern(p->ctx, &type) : NULL;
}

/* MLIR leaves out a type's name where the op fixes it. */
static TypeKind stripped_kind(Parser *p, KindSet likely)
{
    for (TypeKind kind = TYPE_POINTER; kind < TYPE_ALIGN; kind++)
        if (likely == (KindSet)1 << kind)
            return kind;
    Lexer start = p->lexer;
    advance(p);
    DType dtype;
    TypeKind kind = find_dtype(p, &dtype) ? TYPE_POINTER : TYPE_TILE_BUF;
    if (at_extent(p))
        kind = likely & KIND(VREG) ? TYPE_VREG : TYPE_VIEW;
    else if (at_word(p, "b8") || at_word(p, "b16") || at_word(p, "b32"))
        kind = TYPE_MASK;
    p->lexer = start;
    return kind;
}

static void report_unknown_type(Parser *p)
{
    if (!at(p, TOKEN_WORD) && !at(p, TOKEN_BANG)) {
        expected(p, "a type");
        return;
    }
    const char *name = token_label(p, p->lexer.token);
    if (!strncmp(name, "!pto.vmi.", strlen("!pto.vmi.")) || at_word(p, "tensor")) {
        unsupported_at(p->ctx, here(p), "the type %s", name);
        return;
    }
    Suggestion suggestion = suggestion_at(p);
    for (DType dtype = DTYPE_I1; dtype < DTYPE_COUNT; dtype++)
        suggestion_consider(&suggestion, dtype_name(dtype));
    for (TypeKind kind = TYPE_POINTER; kind < TYPE_KIND_COUNT; kind++)
        suggestion_consider(&suggestion, type_kind_name(kind));
    unknown_name(p, here(p), "type", &suggestion);
}

static const Type *read_named_type(Parser *p)
{
    Token name = p->lexer.token;
    DType dtype;
    if (find_dtype(p, &dtype))
        return advance(p), type_scalar(p->ctx, dtype);
    for (TypeKind kind = TYPE_POINTER; kind < TYPE_KIND_COUNT; kind++)
        if (token_is(p, name, type_kind_name(kind)))
            return advance(p),
                   kind < TYPE_ALIGN ? read_bracketed(p, kind) : type_opaque(p->ctx, kind);
    const Type *aliased = slices_get(&p->type_aliases, token_slice(p, name));
    if (aliased)
        advance(p);
    else
        report_unknown_type(p);
    return aliased;
}

/* Producers spell out the same long types at every use, so each spelling is read only once. */
const Type *read_type(Parser *p, KindSet likely)
{
    enum { LONGEST_REMEMBERED = 256 };
    if (at(p, '<'))
        return read_bracketed(p, stripped_kind(p, likely));
    Token name = p->lexer.token;
    const char *text = token_text(p, name);
    size_t rest = p->lexer.length - name.start;
    const char *last = NULL;
    if (name.kind == TOKEN_BANG && name.length < rest && text[name.length] == '<')
        last = memchr(text, '>', rest < LONGEST_REMEMBERED ? rest : LONGEST_REMEMBERED);
    else if (name.kind == TOKEN_WORD && name.length < rest && text[name.length] != '<')
        last = text + name.length - 1;
    if (!last)
        return read_named_type(p);
    Location end = name.start + (Location)(last - text) + 1;
    Slice spelling = {text, end - name.start};
    const Type *type = slices_get(&p->types, spelling);
    if (type) {
        lexer_seek(&p->lexer, end);
        return type;
    }
    type = read_named_type(p);
    if (type && p->lexer.previous_end == end)
        slices_put(&p->types, spelling, (void *)type);
    return type;
}

bool read_type_list(Parser *p, TypeArray *types)
{
    bool is_list = accept(p, '(');
    if (is_list && accept(p, ')'))
        return true;
    do {
        const Type *type = read_type(p, 0);
        if (!type)
            return false;
        ARRAY_PUSH(p->arena, types, type);
    } while (is_list && accept(p, ','));
    return !is_list || expect(p, ')');
}
