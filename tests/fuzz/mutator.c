/* Mutations that mostly keep PTO text well formed, so that inputs get past the parser: a token
 * for another of its kind, an extreme number, a computed one, another op or element type, one more
 * attribute, or a line copied or dropped. */
#include <stdio.h>
#include <string.h>

#include "ir/op_table.h"
#include "syntax/lexer.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);

/* clang-format off */
static const char *const numbers[] = {
    "0", "1", "2", "7", "8", "16", "32", "33", "64", "256", "4096", "65536", "16777216", "-1",
    "2147483647", "4294967296", "9223372036854775807", "-9223372036854775808",
};
/* clang-format on */

typedef struct {
    char *bytes;
    size_t length, capacity;
    uint64_t random;
} Input;

typedef struct {
    size_t start, length;
} Span;

static size_t below(Input *input, size_t bound)
{
    input->random = input->random * UINT64_C(6364136223846793005) + 1;
    return (size_t)(input->random >> 33) % bound;
}

static void replace(Input *input, Span old, const char *text, size_t length)
{
    char copy[1024];
    if (length > sizeof copy || input->length - old.length + length > input->capacity)
        return;
    memcpy(copy, text, length);
    char *start = input->bytes + old.start;
    memmove(start + length, start + old.length, input->length - old.start - old.length);
    memcpy(start, copy, length);
    input->length += length - old.length;
}

/* Any token, or one of the same kind and first character as `like`. */
static Token pick_token(Input *input, const Token *like)
{
    Source source = {.text = input->bytes, .length = input->length};
    Token picked = like ? *like : (Token){TOKEN_END, 0, 0};
    size_t seen = 0;
    for (Lexer lexer = lexer_for(&source); lexer.token.kind != TOKEN_END; lexer_advance(&lexer)) {
        Token token = lexer.token;
        bool suits = like ? token.kind == like->kind &&
                                input->bytes[token.start] == input->bytes[like->start]
                          : token.kind > TOKEN_END;
        if (suits && !below(input, ++seen))
            picked = token;
    }
    return picked;
}

static Span pick_line(Input *input)
{
    size_t start = below(input, input->length);
    size_t end = start;
    while (start && input->bytes[start - 1] != '\n')
        start--;
    while (end < input->length && input->bytes[end++] != '\n')
        continue;
    return (Span){start, end - start};
}

static void change_token(Input *input)
{
    Token old = pick_token(input, NULL);
    Span span = {old.start, old.length};
    if (old.kind == TOKEN_INTEGER) {
        const char *number = numbers[below(input, COUNT_OF(numbers))];
        replace(input, span, number, strlen(number));
    } else {
        Token new = pick_token(input, &old);
        replace(input, span, input->bytes + new.start, new.length);
    }
}

static Span op_name_in(const Input *input, Span line)
{
    Source source = {.text = input->bytes + line.start, .length = line.length};
    Lexer lexer = lexer_for(&source);
    while (lexer.token.kind != TOKEN_WORD && lexer.token.kind != TOKEN_END)
        lexer_advance(&lexer);
    return (Span){line.start + lexer.token.start, lexer.token.length};
}

/* NULL if the line has no op. */
static const OpInfo *row_of(const Input *input, Span line)
{
    Span name = op_name_in(input, line);
    for (const OpInfo *row = op_table; row < op_table + OP_COUNT; row++)
        if (strlen(row->name) == name.length &&
            !memcmp(row->name, input->bytes + name.start, name.length))
            return row;
    return NULL;
}

/* A neighbour in the table is likely to take the same operands. */
static void change_op(Input *input, Span line)
{
    enum { NEAR = 8 };
    const OpInfo *old = below(input, 4) ? row_of(input, line) : NULL;
    size_t kind = old ? (size_t)(old - op_table) + OP_COUNT - NEAR + below(input, NEAR + NEAR)
                      : below(input, OP_COUNT);
    const char *name = op_table[kind % OP_COUNT].name;
    replace(input, op_name_in(input, line), name, strlen(name));
}

static void add_attribute(Input *input, Span line)
{
    const OpInfo *row = row_of(input, line);
    size_t count = 0;
    while (row && row->attributes && row->attributes[count] != ATTR_OTHER)
        count++;
    if (!count)
        return;
    const AttributeInfo *info = attribute_info(row->attributes[below(input, count)]);
    const char *value =
        info->kind == VALUE_INTEGER ? numbers[below(input, COUNT_OF(numbers))] : "true";
    for (size_t i = 0; info->cases && info->cases[i].spelling; i++)
        value = below(input, i + 1) ? value : info->cases[i].spelling;
    const char *brace = memchr(input->bytes + line.start, '{', line.length);
    char text[256];
    snprintf(text, sizeof text, brace ? "%s = %s, " : " {%s = %s}", info->name, value);
    size_t at = brace ? (size_t)(brace + 1 - input->bytes) : line.start + line.length - 1;
    replace(input, (Span){at, 0}, text, strlen(text));
}

/* `verify` does not see such a number, and the passes after `simplify` do. */
static void compute_constant(Input *input, Span line)
{
    char old[256], name[64], type[16], text[512];
    snprintf(old, sizeof old, "%.*s", (int)line.length, input->bytes + line.start);
    if (sscanf(old, " %63s = arith.constant %*s : %15s", name, type) != 2)
        return;
    snprintf(text, sizeof text, "%s_ = arith.constant %s : %s\n%s = arith.ori %s_, %s_ : %s\n",
             name, numbers[below(input, COUNT_OF(numbers))], type, name, name, name, type);
    replace(input, line, text, strlen(text));
}

/* Types stay in agreement if a part of one changes wherever it stands. */
static void change_everywhere(Input *input, const char *old, const char *new)
{
    size_t length = strlen(old);
    for (size_t at = input->length; at >= length; at--) {
        bool is_whole =
            (at == input->length || !is_digit(input->bytes[at])) &&
            (at == length || !is_digit(*old) || !is_digit(input->bytes[at - length - 1]));
        if (is_whole && !memcmp(input->bytes + at - length, old, length)) {
            replace(input, (Span){at - length, length}, new, strlen(new));
            at -= length - 1;
        }
    }
}

static void change_types(Input *input)
{
    static const char *const elements[] = {"f32", "f32", "f16", "i32"};
    static const char *const extents[] = {"8", "16", "64", "128"};
    if (below(input, 2))
        change_everywhere(input, elements[below(input, COUNT_OF(elements))],
                          dtype_name((DType)below(input, DTYPE_COUNT)));
    else
        change_everywhere(input, extents[below(input, COUNT_OF(extents))],
                          numbers[below(input, COUNT_OF(numbers))]);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    Input input = {(char *)data, size, capacity, seed};
    size_t choice = below(&input, 16);
    if (!size || choice < 2)
        return LLVMFuzzerMutate(data, size, capacity);
    Span line = pick_line(&input);
    if (choice == 2)
        replace(&input, line, "", 0);
    else if (choice == 3)
        replace(&input, (Span){pick_line(&input).start, 0}, input.bytes + line.start, line.length);
    else if (choice < 6)
        change_op(&input, line);
    else if (choice < 8)
        change_types(&input);
    else if (choice < 12 && row_of(&input, line) == &op_table[OP_CONSTANT])
        compute_constant(&input, line);
    else if (choice < 10)
        add_attribute(&input, line);
    else
        change_token(&input);
    return input.length;
}
