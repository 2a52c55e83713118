/* Reads the values of attributes. One that the op's row lists is read as the table says, an enum in
 * any of its styles and in any case; any other is kept as text. */
#include "base/limits.h"
#include "syntax/printer.h"
#include "syntax/reader.h"

typedef struct {
    Location start; /* of its value, which is no alias itself */
    const char *text;
} Alias;

static const Alias *alias_at(Parser *p)
{
    return at(p, TOKEN_HASH) ? meaning_of(&p->attribute_aliases, token_slice(p, p->lexer.token))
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

/* The copy is kept as a C string, so a zero byte in a string becomes its escape. */
static void append_spelled(Text *text, const char *bytes, size_t length)
{
    for (const char *at = bytes; at < bytes + length; at++) {
        if (*at)
            text_add_char(text, *at);
        else
            text_add(text, "\\00");
    }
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
        at(p, TOKEN_BANG) ? meaning_of(&p->type_aliases, token_slice(p, token)) : NULL;
    if (alias)
        text_add(text, alias->text);
    else if (type)
        print_type(text, type);
    else
        append_spelled(text, token_text(p, token), token.length);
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
    if (meaning_of(&p->attribute_aliases, key))
        return error_at(p->ctx, name.start, "%s is defined twice", token_label(p, name));
    remember_meaning(&p->attribute_aliases, key, alias);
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

bool read_optional_type(Parser *p, const Type **type)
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
bool read_integers_until(Parser *p, int closing, IntegerArray *integers)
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
bool read_integers(Parser *p, IntegerArray *integers)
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

bool read_attribute_value(Parser *p, Attribute *attribute, bool in_dictionary)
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

bool add_attribute(Parser *p, Op *op, const Attribute *attribute)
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
    if (!read_attribute_value(p, &attribute, false))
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
