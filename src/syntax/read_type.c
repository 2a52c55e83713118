/* Reads types, in every spelling. A type that comes out of here has extents within the limits, so
 * that no size overflows; whether the target can store it is for `verify` to say. */
#include "base/integer.h"
#include "base/limits.h"
#include "syntax/type_names.h"
#include "syntax/type_reader.h"

Suggestion suggestion_at(const Parser *p)
{
    return suggestion_for(token_text(p, p->lexer.token), p->lexer.token.length);
}

typedef struct {
    const char *name;
    DType dtype;
} DTypeName;

static const DTypeName synonyms[] = {{"int8", DTYPE_I8}, {"!pto.dtype", DTYPE_OPEN}};

/* Only suggested: what C and numpy call the types. */
static const DTypeName foreign_names[] = {
    {"float", DTYPE_F32},     {"float32", DTYPE_F32}, {"half", DTYPE_F16},  {"float16", DTYPE_F16},
    {"bfloat16", DTYPE_BF16}, {"double", DTYPE_F64},  {"bool", DTYPE_I1},   {"int", DTYPE_I32},
    {"int16", DTYPE_I16},     {"int32", DTYPE_I32},   {"int64", DTYPE_I64}, {"u8", DTYPE_UI8},
    {"u16", DTYPE_UI16},      {"u32", DTYPE_UI32},    {"u64", DTYPE_UI64},
};

bool find_dtype(const Parser *p, DType *dtype)
{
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

bool read_element(Parser *p, DType *dtype)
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
bool read_space(Parser *p, Space *space)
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

bool at_extent(const Parser *p)
{
    return at(p, '?') || at(p, TOKEN_INTEGER);
}

/* extent = `?` | `-1` | digits. The lexer would take the `0x16` of a shape for one number. */
bool read_extent(Parser *p, int64_t *extent)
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

bool accept_times(Parser *p)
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
    for (size_t i = 0; i < COUNT_OF(foreign_names); i++)
        if (at_word(p, foreign_names[i].name))
            suggestion.nearest = dtype_name(foreign_names[i].dtype);
    unknown_name(p, here(p), "type", &suggestion);
}

static const Type *read_named_type(Parser *p)
{
    Token name = p->lexer.token;
    DType dtype;
    for (TypeKind kind = TYPE_POINTER; kind < TYPE_KIND_COUNT; kind++)
        if (token_is(p, name, type_kind_name(kind)))
            return advance(p),
                   kind < TYPE_ALIGN ? read_bracketed(p, kind) : type_opaque(p->ctx, kind);
    if (find_dtype(p, &dtype))
        return advance(p), type_scalar(p->ctx, dtype);
    const Type *aliased = meaning_of(&p->type_aliases, token_slice(p, name));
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
    const Type *type = meaning_of(&p->types, spelling);
    if (type) {
        lexer_seek(&p->lexer, end);
        return type;
    }
    type = read_named_type(p);
    if (type && p->lexer.previous_end == end)
        remember_meaning(&p->types, spelling, type);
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
