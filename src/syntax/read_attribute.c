/* Reads attributes. One that the op's row lists is read as the table says, an enum in any of its
 * styles and in any case; any other is kept as text. */
#include "base/limits.h"
#include "syntax/printer.h"
#include "syntax/reader.h"

typedef struct {
    Location start; /* of its value, which is no alias itself */
    const char *text;
} Alias;

static const Alias *alias_at(Parser *p)
{
    return at(p, TOKEN_HASH) ? slices_get(&p->attribute_aliases, token_slice(p, p->lexer.token))
                             : NULL;
}

static bool is_opening(int kind)
{
    return kind == '(' || kind == '[' || kind == '{' || kind == '<';
}

static bool is_closing(int kind)
{
    return kind == ')' || kind == ']' || kind == '}' || kind == '>';
}

/* Aliases are spelled out, as their definitions are not printed again. */
static bool copy_token(Parser *p, Text *text)
{
    Token token = p->lexer.token;
    if (at(p, TOKEN_END) || at(p, TOKEN_INVALID) || at(p, TOKEN_OPEN_STRING))
        return expected(p, "the rest of the attribute");
    if (text->length && token.start > p->lexer.previous_end)
        text_add_char(text, ' ');
    const Alias *alias = alias_at(p);
    const Type *type =
        at(p, TOKEN_BANG) ? slices_get(&p->type_aliases, token_slice(p, token)) : NULL;
    if (alias)
        text_add(text, alias->text);
    else if (type)
        print_type(text, type);
    else
        text_append(text, token_text(p, token), token.length);
    advance(p);
    return text->length <= MAX_ATTRIBUTE_BYTES ||
           error_at(p->ctx, token.start, "an attribute has at most %d bytes", MAX_ATTRIBUTE_BYTES);
}

static bool copy_brackets(Parser *p, Text *text)
{
    int depth = 0;
    do {
        depth += is_opening(p->lexer.token.kind) - is_closing(p->lexer.token.kind);
        if (depth > MAX_TYPE_DEPTH)
            return error_at(p->ctx, here(p), "attributes nest more than %d deep", MAX_TYPE_DEPTH);
        if (!copy_token(p, text))
            return false;
    } while (depth);
    return true;
}

/* any value = term ((`:` | `::` | `->`) term)*;  term = brackets | token [brackets] */
static const char *read_any_value(Parser *p)
{
    Text text = {.arena = p->arena};
    for (;;) {
        int kind = p->lexer.token.kind;
        if (kind < TOKEN_END && !is_opening(kind)) {
            expected(p, "an attribute value");
            return NULL;
        }
        if (!is_opening(kind) && !copy_token(p, &text))
            return NULL;
        if ((is_opening(kind) || at(p, '<') || at(p, '(')) && !copy_brackets(p, &text))
            return NULL;
        if (!at(p, ':') && !at(p, TOKEN_ARROW))
            return intern(&p->ctx->names, text.bytes, text.length);
        while (at(p, ':') || at(p, TOKEN_ARROW))
            if (!copy_token(p, &text))
                return NULL;
    }
}

/* alias = `#` name `=` value */
bool read_attribute_alias(Parser *p)
{
    Token name = advance(p);
    if (!expect(p, '='))
        return false;
    if (at_word(p, "loc"))
        return skip_location(p);
    Alias *alias = NEW(p->arena, Alias);
    alias->start = alias_at(p) ? alias_at(p)->start : here(p);
    alias->text = read_any_value(p);
    if (!alias->text)
        return false;
    Slice key = token_slice(p, name);
    if (slices_get(&p->attribute_aliases, key))
        return error_at(p->ctx, name.start, "%s is defined twice", token_label(p, name));
    slices_put(&p->attribute_aliases, key, alias);
    return true;
}

static bool equals_in_any_case(const char *spelling, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (!spelling[i] || (spelling[i] | 0x20) != (text[i] | 0x20))
            return false;
    return !spelling[length];
}

static Token unquoted(Token token)
{
    return token.kind == TOKEN_STRING ? (Token){token.kind, token.start + 1, token.length - 2}
                                      : token;
}

static const EnumCase *find_case(const Parser *p, AttributeKey key, Token token)
{
    Token word = unquoted(token);
    for (const EnumCase *known = attribute_info(key)->cases; known->spelling; known++)
        if (equals_in_any_case(known->spelling, token_text(p, word), word.length))
            return known;
    return NULL;
}

static bool unknown_case(Parser *p, AttributeKey key, Token token)
{
    const AttributeInfo *info = attribute_info(key);
    for (const char *const *lacking = info->lacking; lacking && *lacking; lacking++)
        if (equals_in_any_case(*lacking, token_text(p, unquoted(token)), unquoted(token).length))
            return unsupported_at(p->ctx, token.start, "the %s %s", info->name, *lacking);
    Suggestion suggestion = suggestion_for(token_text(p, unquoted(token)), unquoted(token).length);
    Text all = {.arena = p->arena};
    for (const EnumCase *known = info->cases; known->spelling; known++) {
        suggestion_consider(&suggestion, known->spelling);
        text_format(&all, "%s%s", all.length ? ", " : "", known->spelling);
    }
    unknown_name(p, token.start, info->name, &suggestion);
    return !suggestion.nearest && note_at(p->ctx, token.start, "there are %s", text_string(&all));
}

static bool read_optional_type(Parser *p, const Type **type)
{
    return !accept(p, ':') || (*type = read_type(p, 0)) != NULL;
}

/* The generic form gives a comparison's predicate as a number. */
static bool read_predicate_number(Parser *p, Attribute *attribute)
{
    Token token = p->lexer.token;
    const Type *type;
    return read_integer(p, &attribute->integer) && read_optional_type(p, &type) &&
           (enum_spelling(attribute->key, attribute->integer) ||
            unknown_case(p, attribute->key, token));
}

/* enum = `#pto` `<` mnemonic case `>` | [`#pto.mnemonic`] `<` case `>` | string | case */
static bool read_enum(Parser *p, Attribute *attribute)
{
    AttributeKey key = attribute->key;
    if (at(p, TOKEN_INTEGER) && (key == ATTR_CMPI_PREDICATE || key == ATTR_CMPF_PREDICATE))
        return read_predicate_number(p, attribute);
    bool is_wrapped = accept(p, TOKEN_HASH) || at(p, '<');
    if (is_wrapped && !expect(p, '<'))
        return false;
    if (is_wrapped && at(p, TOKEN_WORD) && peek(p).kind == TOKEN_WORD)
        advance(p);
    if (!at(p, TOKEN_WORD) && !at(p, TOKEN_STRING))
        return expected(p, arena_format(p->arena, "a value of %s, such as %s",
                                        attribute_info(key)->name,
                                        attribute_info(key)->cases->spelling));
    Token token = advance(p);
    const EnumCase *known = find_case(p, key, token);
    if (!known)
        return unknown_case(p, key, token);
    attribute->integer = known->value;
    return !is_wrapped || expect(p, '>');
}

/* The integers up to `closing`, each with or without a type. */
static bool read_integers_until(Parser *p, int closing, IntegerArray *integers)
{
    while (!accept(p, closing)) {
        int64_t integer;
        const Type *type;
        if ((integers->count && !expect(p, ',')) || !read_integer(p, &integer) ||
            !read_optional_type(p, &type))
            return false;
        ARRAY_PUSH(&p->ctx->ir, integers, integer);
    }
    return true;
}

/* integers = `[` list `]` | `array` `<` type [`:` list] `>` */
static bool read_integers(Parser *p, IntegerArray *integers)
{
    if (!accept_word(p, "array"))
        return expect(p, '[') && read_integers_until(p, ']', integers);
    return expect(p, '<') && read_type(p, 0) && (at(p, '>') || expect(p, ':')) &&
           read_integers_until(p, '>', integers);
}

/* In a dictionary a number may have a type; in a format, a colon belongs to the op. */
static bool read_number(Parser *p, Attribute *attribute, bool may_have_type)
{
    const AttributeInfo *info = attribute_info(attribute->key);
    const Type *type;
    if (!at_literal(p))
        return expected(p, info->kind == VALUE_BOOL ? "true or false" : "a number");
    if (!literal_value(p, advance(p), info->kind == VALUE_BOOL ? DTYPE_I1 : info->dtype, attribute))
        return false;
    attribute->kind = info->kind;
    return !may_have_type || read_optional_type(p, &type);
}

static bool read_known_value(Parser *p, Attribute *attribute, bool in_dictionary)
{
    const AttributeInfo *info = attribute_info(attribute->key);
    IntegerArray integers = {0};
    attribute->kind = info->kind;
    switch (info->kind) {
    case VALUE_UNIT:
        return in_dictionary ? accept_word(p, "true") || expect_word(p, "unit")
                             : expect_word(p, info->name);
    case VALUE_ENUM:
        return read_enum(p, attribute);
    case VALUE_STRING:
    case VALUE_SYMBOL:
        if (!at(p, info->kind == VALUE_STRING ? TOKEN_STRING : TOKEN_SYMBOL))
            return expected(p, info->kind == VALUE_STRING ? "a string" : "a name like @f");
        return (attribute->string = read_name(p)) != NULL;
    case VALUE_INTEGERS:
        if (!read_integers(p, &integers))
            return false;
        attribute->integers = integers.items;
        attribute->count = (uint32_t)integers.count;
        return true;
    case VALUE_TEXT:
        return (attribute->string = read_any_value(p)) != NULL;
    default:
        return read_number(p, attribute, in_dictionary);
    }
}

static bool read_value(Parser *p, Attribute *attribute, bool in_dictionary)
{
    const Alias *alias = attribute->key == ATTR_OTHER ? NULL : alias_at(p);
    if (!alias)
        return read_known_value(p, attribute, in_dictionary);
    advance(p);
    Lexer after_alias = p->lexer;
    lexer_seek(&p->lexer, alias->start);
    bool is_valid = read_known_value(p, attribute, true);
    p->lexer = after_alias;
    return is_valid;
}

static bool add_attribute(Parser *p, Op *op, const Attribute *attribute)
{
    int count = 0;
    for (const Attribute *old = op->attributes; old; old = old->next, count++)
        if (old->key == attribute->key && (old->key != ATTR_OTHER || old->name == attribute->name))
            return error_at(p->ctx, attribute->location, "%s is given twice",
                            old->key == ATTR_OTHER ? "this attribute"
                                                   : attribute_info(old->key)->name);
    if (count == MAX_ATTRIBUTES)
        return error_at(p->ctx, attribute->location, "an op has at most %d attributes",
                        MAX_ATTRIBUTES);
    op_set_attribute(p->ctx, op, *attribute);
    return true;
}

bool read_attribute(Parser *p, Op *op, AttributeKey key)
{
    Attribute attribute = {.key = key, .location = here(p)};
    if (!read_value(p, &attribute, false))
        return false;
    /* Some formats repeat an enum among the types. */
    bool is_repeat = attribute.kind == VALUE_ENUM && op_attribute(op, key) &&
                     op_integer(op, key) == attribute.integer;
    return is_repeat || add_attribute(p, op, &attribute);
}

bool at_attribute(Parser *p, AttributeKey key)
{
    const AttributeInfo *info = attribute_info(key);
    switch (info->kind) {
    case VALUE_UNIT:
        return at_word(p, info->name);
    case VALUE_ENUM:
        return at(p, TOKEN_HASH) || at(p, '<') ||
               ((at(p, TOKEN_WORD) || at(p, TOKEN_STRING)) && find_case(p, key, p->lexer.token));
    case VALUE_STRING:
        return at(p, TOKEN_STRING);
    case VALUE_SYMBOL:
        return at(p, TOKEN_SYMBOL);
    case VALUE_INTEGERS:
        return at(p, '[');
    default:
        return at_literal(p);
    }
}

/* dense = `dense` `<` (integer | `[` list `]`) `>` `:` vector type */
static const Type *read_dense(Parser *p, Attribute *constant)
{
    IntegerArray integers = {0};
    int64_t splat = 0;
    if (!expect(p, '<'))
        return NULL;
    bool is_list = accept(p, '[');
    if (!(is_list ? read_integers_until(p, ']', &integers) : read_integer(p, &splat)))
        return NULL;
    const Type *type = expect(p, '>') && expect(p, ':') ? read_type(p, 0) : NULL;
    if (!type)
        return NULL;
    if (type->kind != TYPE_VECTOR || type->rank != 1 || !dtype_is_integer(type->dtype) ||
        type->dims[0] > MAX_ATTRIBUTES || (is_list && (int64_t)integers.count != type->dims[0])) {
        error_at(p->ctx, constant->location,
                 "a dense constant is a short vector of integers, with one number or all");
        return NULL;
    }
    while ((int64_t)integers.count < type->dims[0])
        ARRAY_PUSH(&p->ctx->ir, &integers, splat);
    constant->kind = VALUE_INTEGERS;
    constant->dtype = type->dtype;
    constant->integers = integers.items;
    constant->count = (uint32_t)integers.count;
    return type;
}

static const Type *read_scalar_constant(Parser *p, Attribute *constant)
{
    if (!at_literal(p)) {
        expected_number(p, "a number");
        return NULL;
    }
    Token literal = advance(p);
    if (at(p, TOKEN_WORD) && here(p) == p->lexer.previous_end) {
        error_at(p->ctx, here(p), "a number has no suffix; its type follows a colon");
        return NULL;
    }
    DType usual = literal.kind == TOKEN_FLOAT ? DTYPE_F64 : DTYPE_I64;
    const Type *type = type_scalar(p->ctx, literal.kind == TOKEN_WORD ? DTYPE_I1 : usual);
    if (!read_optional_type(p, &type))
        return NULL;
    if (type->kind != TYPE_SCALAR) {
        error_at(p->ctx, literal.start, "a number cannot have the type %s",
                 type_text(p->ctx, type));
        return NULL;
    }
    return literal_value(p, literal, type->dtype, constant) ? type : NULL;
}

const Type *read_constant(Parser *p, Op *op)
{
    Attribute constant = {.key = ATTR_VALUE, .location = here(p)};
    const Type *type =
        accept_word(p, "dense") ? read_dense(p, &constant) : read_scalar_constant(p, &constant);
    return type && add_attribute(p, op, &constant) ? type : NULL;
}

/* Looks in the rows of all overloads, as the operands have yet to choose among them. */
static AttributeKey find_key(const Op *op, const char *name, Suggestion *suggestion)
{
    const OpInfo *row = op_info(op);
    do {
        for (const AttributeKey *key = row->attributes; key && *key != ATTR_OTHER; key++) {
            const AttributeInfo *info = attribute_info(*key);
            if (!strcmp(info->name, name))
                return *key;
            for (const char *const *alias = info->aliases; alias && *alias; alias++)
                if (!strcmp(*alias, name))
                    return *key;
            if (suggestion)
                suggestion_consider(suggestion, info->name);
        }
    } while (++row < op_table + OP_COUNT && !strcmp(row->name, op_name(op)));
    for (AttributeKey key = ATTR_SHARES_LOOP; key <= ATTR_REGISTERS; key++)
        if (op_info(op)->shape != SHAPE_NONE && !strcmp(attribute_info(key)->name, name))
            return key;
    return ATTR_OTHER;
}

/* To ignore a mistyped key would change the result. A prefix marks the notes of other tools. */
static bool check_unknown_key(Parser *p, const Op *op, const char *name, Location location)
{
    if (*name == '_' || (strchr(name, '.') && !op_info(op)->regions))
        return true;
    Suggestion suggestion = suggestion_for(name, strlen(name));
    if (strchr(name, '.') && suggestion.distance > 2)
        suggestion.distance = 2;
    find_key(op, name, &suggestion);
    return !suggestion.nearest || unknown_name(p, location, "attribute", &suggestion);
}

/* epilogue = [`#pto.acc_push_epilogue`] `<` `layout` `=` .. `,` `quant` `=` .. `,` `relu` .. `>` */
static bool read_epilogue(Parser *p, Op *op)
{
    accept(p, TOKEN_HASH);
    for (AttributeKey key = ATTR_EPILOGUE_LAYOUT; key <= ATTR_EPILOGUE_RELU; key++)
        if (!expect(p, key == ATTR_EPILOGUE_LAYOUT ? '<' : ',') ||
            !expect_word(p, attribute_info(key)->name) || !expect(p, '=') ||
            !read_attribute(p, op, key))
            return false;
    return expect(p, '>');
}

static bool read_function_type(Parser *p, Statement *s)
{
    s->has_function_type = true;
    return read_type_list(p, &s->parameters) && expect(p, TOKEN_ARROW) && read_results(p, s);
}

/* entry = (word | string) [`=` value] */
static bool read_entry(Parser *p, Statement *s)
{
    Op *op = s->op;
    Attribute attribute = {.location = here(p), .kind = VALUE_UNIT};
    const char *name = at(p, TOKEN_SYMBOL) ? NULL : read_name(p);
    if (!name)
        return at(p, TOKEN_SYMBOL) && expected(p, "the name of an attribute");
    if (!strcmp(name, "operandSegmentSizes") || !strcmp(name, "operand_segment_sizes")) {
        s->has_segments = true;
        s->segments.count = 0;
        return expect(p, '=') && read_integers(p, &s->segments);
    }
    if (op->kind == OP_FUNC && !strcmp(name, "function_type"))
        return expect(p, '=') && read_function_type(p, s);
    if (!strcmp(name, "acc_push_epilogue") && find_key(op, "quant", NULL) == ATTR_EPILOGUE_QUANT)
        return expect(p, '=') && read_epilogue(p, op);

    attribute.key = find_key(op, name, NULL);
    const AttributeInfo *info = attribute_info(attribute.key);
    if (attribute.key == ATTR_VALUE)
        return expect(p, '=') && (s->last_type = read_constant(p, op)) != NULL;
    if (attribute.key == ATTR_OTHER && !check_unknown_key(p, op, name, attribute.location))
        return false;
    if (attribute.key == ATTR_OTHER || strcmp(name, info->name) != 0)
        attribute.name = name;
    bool may_be_bare = attribute.key == ATTR_OTHER || info->kind == VALUE_UNIT;
    if ((at(p, '=') || !may_be_bare) && !(expect(p, '=') && read_value(p, &attribute, true)))
        return false;
    bool is_synonym = info->kind == VALUE_UNIT && info->aliases && op_attribute(op, attribute.key);
    return is_synonym || add_attribute(p, op, &attribute);
}

bool read_optional_dictionary(Parser *p, Statement *s)
{
    if (!accept(p, '{') || accept(p, '}'))
        return true;
    do {
        if (!read_entry(p, s))
            return false;
    } while (accept(p, ','));
    return accept(p, '}') || expected(p, "',' or '}'");
}
