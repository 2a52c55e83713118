#include "syntax/lexer.h"

#include <limits.h>
#include <string.h>

#include "base/text.h"

enum {
    BLANK = 1,
    LETTER = 2,
    IN_WORD = 4,
    MARK = 8 /* a token of one character, whatever follows */
};

#define CLASS(c)                                                                     \
    ((c) == ' ' || (c) == '\n' || (c) == '\t' || (c) == '\r'      ? BLANK            \
     : (((c) | 0x20) >= 'a' && ((c) | 0x20) <= 'z') || (c) == '_' ? LETTER | IN_WORD \
     : ((c) >= '0' && (c) <= '9') || (c) == '.' || (c) == '$'     ? IN_WORD          \
     : ((c) >= '&' && (c) <= ',') || ((c) >= ':' && (c) <= '?') ||                   \
             (((c) | 0x20) >= '{' && ((c) | 0x20) <= '}')                            \
         ? MARK                                                                      \
         : 0)
#define CLASSES_4(c) CLASS(c), CLASS((c) + 1), CLASS((c) + 2), CLASS((c) + 3)
#define CLASSES_16(c) CLASSES_4(c), CLASSES_4((c) + 4), CLASSES_4((c) + 8), CLASSES_4((c) + 12)
#define CLASSES_64(c) \
    CLASSES_16(c), CLASSES_16((c) + 16), CLASSES_16((c) + 32), CLASSES_16((c) + 48)

static bool is_in_class(char c, unsigned wanted)
{
    static const unsigned char classes[UCHAR_MAX + 1] = {CLASSES_64(0), CLASSES_64(64)};
    return classes[(unsigned char)c] & wanted;
}

static bool starts_word(char c)
{
    return is_in_class(c, LETTER);
}

static bool continues_word(char c)
{
    return is_in_class(c, IN_WORD);
}

bool is_name_character(char c)
{
    return continues_word(c) || c == '-';
}

bool is_bare_word(const char *text)
{
    if (!starts_word(*text))
        return false;
    while (continues_word(*text))
        text++;
    return !*text;
}

int hex_digit_value(char c)
{
    if (is_digit(c))
        return c - '0';
    int lower = c | 0x20;
    return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

/* The source need not end in a zero byte; past its end, this gives one. */
static char byte_at(const Lexer *lexer, uint32_t at)
{
    return (char)(at < lexer->length ? lexer->text[at] : '\0');
}

static uint32_t skip_indentation(const Lexer *lexer, uint32_t at)
{
    static const char spaces[] = {' ', ' ', ' ', ' '};
    while (lexer->length - at >= sizeof spaces && !memcmp(lexer->text + at, spaces, sizeof spaces))
        at += sizeof spaces;
    return at;
}

static uint32_t skip_blanks(const Lexer *lexer, uint32_t at)
{
    for (;;) {
        char c = byte_at(lexer, at);
        if (is_in_class(c, BLANK)) {
            at = c == '\n' ? skip_indentation(lexer, at + 1) : at + 1;
        } else if (c == '/' && byte_at(lexer, at + 1) == '/') {
            while (at < lexer->length && lexer->text[at] != '\n' && lexer->text[at] != '\r')
                at++;
        } else {
            return at;
        }
    }
}

static uint32_t skip_digits(const Lexer *lexer, uint32_t at)
{
    while (is_digit(byte_at(lexer, at)))
        at++;
    return at;
}

static inline uint32_t skip_word(const Lexer *lexer, uint32_t at)
{
    size_t end = at;
    if (at >= lexer->last_word)
        return lexer->length;
    for (; continues_word(lexer->text[end]); end += 2)
        if (!continues_word(lexer->text[end + 1]))
            return (uint32_t)end + 1;
    return (uint32_t)end;
}

/* A name may hold `-`, but not that of an arrow. */
static uint32_t skip_name(const Lexer *lexer, uint32_t at)
{
    at = skip_word(lexer, at);
    while (byte_at(lexer, at) == '-' && byte_at(lexer, at + 1) != '>')
        at = skip_word(lexer, at + 1);
    return at;
}

/* Each scanner moves `at` past its token, and returns the kind. */

static int scan_number(const Lexer *lexer, uint32_t *at)
{
    if (byte_at(lexer, *at) == '0' && byte_at(lexer, *at + 1) == 'x' &&
        hex_digit_value(byte_at(lexer, *at + 2)) >= 0) {
        for (*at += 2; hex_digit_value(byte_at(lexer, *at)) >= 0;)
            ++*at;
        return TOKEN_INTEGER;
    }
    uint32_t whole_end = *at = skip_digits(lexer, *at);
    if (byte_at(lexer, *at) == '.')
        *at = skip_digits(lexer, *at + 1);
    if ((byte_at(lexer, *at) | 0x20) == 'e') {
        char sign = byte_at(lexer, *at + 1);
        uint32_t exponent = *at + 1 + (sign == '+' || sign == '-');
        if (is_digit(byte_at(lexer, exponent)))
            *at = skip_digits(lexer, exponent);
    }
    return *at == whole_end ? TOKEN_INTEGER : TOKEN_FLOAT;
}

static int scan_string(const Lexer *lexer, uint32_t *at, int kind)
{
    bool escaped = false;
    for (++*at; *at < lexer->length && lexer->text[*at] != '\n';) {
        char c = lexer->text[(*at)++];
        if (c == '"' && !escaped)
            return kind;
        escaped = c == '\\' && !escaped;
    }
    return TOKEN_OPEN_STRING;
}

static int scan_name(const Lexer *lexer, uint32_t *at, int kind)
{
    uint32_t start = ++*at;
    if (kind == TOKEN_SYMBOL && byte_at(lexer, start) == '"')
        return scan_string(lexer, at, kind);
    *at = skip_name(lexer, start);
    if (*at == start)
        return TOKEN_INVALID;
    if (kind == TOKEN_VALUE && byte_at(lexer, *at) == '#' && is_digit(byte_at(lexer, *at + 1)))
        *at = skip_digits(lexer, *at + 1);
    return kind;
}

static int scan_punctuation(const Lexer *lexer, uint32_t *at)
{
    char c = lexer->text[(*at)++];
    char next = byte_at(lexer, *at);
    if (c == '-' && is_digit(next))
        return scan_number(lexer, at);
    if (c == '-' && next == '>') {
        ++*at;
        return TOKEN_ARROW;
    }
    if (c == '.' && next == '.' && byte_at(lexer, *at + 1) == '.') {
        *at += 2;
        return TOKEN_ELLIPSIS;
    }
    return c > ' ' && c <= '~' ? c : TOKEN_INVALID;
}

static int scan(const Lexer *lexer, uint32_t *at)
{
    if (*at == lexer->length)
        return TOKEN_END;
    char c = lexer->text[*at];
    switch (c) {
    case '%':
        return scan_name(lexer, at, TOKEN_VALUE);
    case '@':
        return scan_name(lexer, at, TOKEN_SYMBOL);
    case '^':
        return scan_name(lexer, at, TOKEN_LABEL);
    case '#':
        return scan_name(lexer, at, TOKEN_HASH);
    case '!':
        return scan_name(lexer, at, TOKEN_BANG);
    case '"':
        return scan_string(lexer, at, TOKEN_STRING);
    default:
        if (!starts_word(c))
            return is_digit(c) ? scan_number(lexer, at) : scan_punctuation(lexer, at);
        *at = skip_word(lexer, *at);
        return TOKEN_WORD;
    }
}

OUT_OF_LINE static void read_any_token(Lexer *lexer, uint32_t at)
{
    uint32_t start = skip_blanks(lexer, at);
    uint32_t end = start;
    int kind = scan(lexer, &end);
    lexer->token = (Token){kind, start, end - start};
}

/* Most tokens are a mark or a plain name, after one space or none. */
void lexer_seek(Lexer *lexer, Location location)
{
    lexer->previous_end = location;
    if (location + 2 < lexer->last_word) {
        uint32_t start = location + (lexer->text[location] == ' ');
        char first = lexer->text[start];
        if (is_in_class(first, MARK)) {
            lexer->token = (Token){first, start, 1};
            return;
        }
        int kind = first == '%' ? TOKEN_VALUE : first == '!' ? TOKEN_BANG : TOKEN_WORD;
        if (kind != TOKEN_WORD ? continues_word(lexer->text[start + 1]) : starts_word(first)) {
            uint32_t end = skip_word(lexer, start + 1);
            lexer->token = (Token){kind, start, end - start};
            if (lexer->text[end] != '-' && lexer->text[end] != '#')
                return;
        }
    }
    read_any_token(lexer, location);
}

bool lexer_precedes(const Lexer *lexer, char mark)
{
    return byte_at(lexer, skip_blanks(lexer, lexer->token.start + lexer->token.length)) == mark;
}

Lexer lexer_for(const Source *source)
{
    Lexer lexer = {.text = source->text, .length = (uint32_t)source->length};
    lexer.last_word = lexer.length;
    while (lexer.last_word && continues_word(lexer.text[lexer.last_word - 1]))
        lexer.last_word--;
    lexer_seek(&lexer, 0);
    return lexer;
}
