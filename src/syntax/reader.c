/* Tokens as the parser wants them: expectations, names and numbers. */
#include "syntax/reader.h"

#include <stdlib.h>

#include "base/integer.h"

Token peek(const Parser *p)
{
    Lexer ahead = p->lexer;
    lexer_advance(&ahead);
    return ahead.token;
}

static const char *printable(Parser *p, const char *bytes, size_t length)
{
    enum { LONGEST = 60 };
    Text label = {.arena = p->arena};
    for (size_t i = 0; i < length && i < LONGEST; i++) {
        if (bytes[i] >= ' ' && bytes[i] <= '~')
            text_add_char(&label, bytes[i]);
        else
            text_format(&label, "\\%02X", (unsigned char)bytes[i]);
    }
    text_add(&label, length > LONGEST ? "..." : "");
    return text_string(&label);
}

const char *token_label(Parser *p, Token token)
{
    return printable(p, token_text(p, token), token.length);
}

static bool starts_line(const Parser *p)
{
    Location gap = p->lexer.previous_end;
    return gap && memchr(p->lexer.text + gap, '\n', here(p) - gap);
}

bool expected(Parser *p, const char *what)
{
    Token token = p->lexer.token;
    unsigned char first = token.length ? (unsigned char)*token_text(p, token) : 0;
    if (token.kind == TOKEN_OPEN_STRING)
        return error_at(p->ctx, token.start, "this string has no closing quote on its line");
    if (token.kind == TOKEN_END)
        return error_at(p->ctx, p->lexer.previous_end, "expected %s, but the file ends", what);
    if (first > 0x7F)
        return error_at(p->ctx, token.start,
                        "only comments and strings may hold characters outside ASCII");
    if (first < ' ' || first == 0x7F)
        return error_at(p->ctx, token.start, "stray byte 0x%02X; is this a text file?", first);
    /* What is missing at the end of a line is shown there, not at the next statement. */
    bool is_punctuation = *what == '\'' && !strchr(what, ' ');
    Location location = is_punctuation && starts_line(p) ? p->lexer.previous_end : token.start;
    return error_at(p->ctx, location, "expected %s, but found '%s'", what, token_label(p, token));
}

bool expected_token(Parser *p, int kind)
{
    return expected(p, kind == TOKEN_ARROW ? "'->'" : arena_format(p->arena, "'%c'", kind));
}

bool expect_word(Parser *p, const char *word)
{
    return accept_word(p, word) || expected(p, arena_format(p->arena, "'%s'", word));
}

bool unknown_name(Parser *p, Location location, const char *what, const Suggestion *suggestion)
{
    const char *word = printable(p, suggestion->word, suggestion->length);
    if (!suggestion->nearest)
        return error_at(p->ctx, location, "unknown %s '%s'", what, word);
    return error_at(p->ctx, location, "unknown %s '%s'; did you mean '%s'?", what, word,
                    suggestion->nearest);
}

const char *slice_string(Parser *p, Slice slice)
{
    return arena_copy(p->arena, slice.text, slice.length);
}

/* The byte that the escape at `*text` stands for, or -1. A closing quote follows it somewhere. */
static int read_escape(const char **text)
{
    char c = *(*text)++;
    if (hex_digit_value(c) >= 0 && hex_digit_value(**text) >= 0)
        return 16 * hex_digit_value(c) + hex_digit_value(*(*text)++);
    if (c == 'n' || c == 't')
        return c == 'n' ? '\n' : '\t';
    return c == '"' || c == '\\' ? c : -1;
}

static const char *unescape(Parser *p, const char *text, const char *end)
{
    char *bytes = NEW_ARRAY(p->arena, char, (size_t)(end - text) + 1);
    size_t length = 0;
    while (text < end) {
        Location location = (Location)(text - p->lexer.text);
        int byte = (unsigned char)*text++;
        if (byte == '\\')
            byte = read_escape(&text);
        if (byte <= 0) {
            error_at(p->ctx, location,
                     byte ? "unknown escape; there are \\\\, \\\", \\n, \\t and two hex digits"
                          : "a string cannot hold a zero byte");
            return NULL;
        }
        bytes[length++] = (char)byte;
    }
    return intern(&p->ctx->names, bytes, length);
}

const char *read_name(Parser *p)
{
    if (!at(p, TOKEN_WORD) && !at(p, TOKEN_STRING) && !at(p, TOKEN_SYMBOL)) {
        expected(p, "a name");
        return NULL;
    }
    Token token = advance(p);
    const char *text = token_text(p, token) + (token.kind == TOKEN_SYMBOL);
    const char *end = token_text(p, token) + token.length;
    if (*text == '"')
        return unescape(p, text + 1, end - 1);
    return intern(&p->ctx->names, text, (size_t)(end - text));
}

typedef struct {
    uint64_t magnitude;
    bool is_negative, is_hex, overflows;
} Integer;

static Integer integer_of(const Parser *p, Token token)
{
    const char *text = token_text(p, token);
    const char *end = text + token.length;
    Integer integer = {.is_negative = *text == '-'};
    text += integer.is_negative;
    integer.is_hex = end - text > 2 && text[1] == 'x';
    uint64_t base = integer.is_hex ? 16 : 10;
    for (text += integer.is_hex ? 2 : 0; text < end; text++) {
        uint64_t digit = (uint64_t)hex_digit_value(*text);
        integer.overflows |= integer.magnitude > (UINT64_MAX - digit) / base;
        integer.magnitude = integer.magnitude * base + digit;
    }
    return integer;
}

/* A signless type takes both readings of its bits. */
static bool fits(Integer integer, DType dtype)
{
    uint64_t all_ones = zero_extend(-1, dtype_bits(dtype));
    if (integer.overflows)
        return false;
    if (integer.is_negative)
        return integer.magnitude <= (dtype_is_unsigned(dtype) ? 0 : all_ones / 2 + 1);
    return integer.magnitude <= (dtype_class(dtype) == CLASS_SIGNED ? all_ones / 2 : all_ones);
}

/* The decimal point is folded into the exponent, so that the locale has no say. */
static double real_of(Parser *p, Token token)
{
    enum { FAR_OUT_OF_RANGE = 1 << 30 };
    const char *text = slice_string(p, token_slice(p, token));
    size_t whole = strcspn(text, ".eE");
    size_t mantissa = strcspn(text, "eE");
    size_t decimals = mantissa > whole ? mantissa - whole - 1 : 0;
    int64_t exponent = text[mantissa] ? strtoll(text + mantissa + 1, NULL, 10) : 0;
    exponent = max_of(min_of(exponent, FAR_OUT_OF_RANGE), -FAR_OUT_OF_RANGE) - (int64_t)decimals;
    return strtod(arena_format(p->arena, "%.*s%.*se%lld", (int)whole, text, (int)decimals,
                               text + mantissa - decimals, (long long)exponent),
                  NULL);
}

bool is_literal(const Parser *p, Token token)
{
    return token.kind == TOKEN_INTEGER || token.kind == TOKEN_FLOAT || token_is(p, token, "true") ||
           token_is(p, token, "false");
}

bool expected_number(Parser *p, const char *what)
{
    Token word = at(p, '-') ? peek(p) : p->lexer.token;
    if (token_is(p, word, "inf") || token_is(p, word, "nan"))
        return error_at(p->ctx, here(p),
                        "write an infinity or a NaN as its bits, like 0xFF800000 for -inf of f32");
    return expected(p, what);
}

static bool is_no_value_of(Parser *p, Token literal, DType dtype)
{
    return error_at(p->ctx, literal.start, "%s is not a value of %s", token_label(p, literal),
                    dtype_name(dtype));
}

bool literal_value(Parser *p, Token literal, DType dtype, Attribute *constant)
{
    if (dtype == DTYPE_OPEN && literal.kind == TOKEN_INTEGER) /* `infer` reads it again. */
        constant->string = intern(&p->ctx->names, token_text(p, literal), literal.length);
    if (dtype == DTYPE_OPEN && literal.kind != TOKEN_WORD)
        dtype = literal.kind == TOKEN_FLOAT ? DTYPE_F64 : DTYPE_I64;
    constant->dtype = dtype;
    constant->kind = dtype_is_integer(dtype) ? VALUE_INTEGER : VALUE_FLOAT;
    if (literal.kind == TOKEN_WORD) {
        constant->integer = token_is(p, literal, "true");
        return dtype == DTYPE_I1 || is_no_value_of(p, literal, dtype);
    }
    Integer integer = literal.kind == TOKEN_INTEGER ? integer_of(p, literal) : (Integer){0};
    if (dtype_is_integer(dtype)) {
        uint64_t bits = integer.is_negative ? 0 - integer.magnitude : integer.magnitude;
        constant->integer = dtype_wrap(dtype, (int64_t)bits);
        return (literal.kind == TOKEN_INTEGER && fits(integer, dtype)) ||
               is_no_value_of(p, literal, dtype);
    }
    if (integer.is_hex) {
        constant->integer = (int64_t)integer.magnitude;
        return (!integer.is_negative && fits(integer, dtype)) || is_no_value_of(p, literal, dtype);
    }
    if (!dtype_has_literals(dtype))
        return error_at(p->ctx, literal.start, "write a constant of %s as its bits, in hexadecimal",
                        dtype_name(dtype));
    constant->integer = (int64_t)dtype_encode(dtype, real_of(p, literal));
    return true;
}

bool read_integer(Parser *p, int64_t *integer)
{
    Attribute constant = {0};
    if (!at(p, TOKEN_INTEGER))
        return expected(p, "an integer");
    bool is_valid = literal_value(p, advance(p), DTYPE_SI64, &constant);
    *integer = constant.integer;
    return is_valid;
}

bool skip_brackets(Parser *p)
{
    int opening = advance(p).kind;
    int closing = opening == '(' ? ')' : opening + 2; /* as ASCII has [ ], { } and < > */
    for (size_t depth = 1; depth; advance(p)) {
        if (at(p, TOKEN_END) || at(p, TOKEN_INVALID) || at(p, TOKEN_OPEN_STRING))
            return expect(p, closing);
        depth += at(p, opening);
        depth -= at(p, closing);
    }
    return true;
}

/* Diagnostics point into the PTO text, so the producer's locations are not kept. */
bool skip_location(Parser *p)
{
    if (!accept_word(p, "loc"))
        return true;
    return at(p, '(') ? skip_brackets(p) : expect(p, '(');
}
