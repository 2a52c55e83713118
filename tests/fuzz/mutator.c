/* Mutations that mostly keep PTO text well formed, so that inputs get past the parser: a token
 * for another of its kind, an extreme number, or a line copied or dropped. */
#include <string.h>

#include "syntax/lexer.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);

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
    static const char *const numbers[] = {"0",
                                          "1",
                                          "2",
                                          "7",
                                          "8",
                                          "16",
                                          "32",
                                          "33",
                                          "64",
                                          "256",
                                          "4096",
                                          "65536",
                                          "16777216",
                                          "-1",
                                          "2147483647",
                                          "4294967296",
                                          "9223372036854775807",
                                          "-9223372036854775808"};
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

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    Input input = {(char *)data, size, capacity, seed};
    size_t choice = below(&input, 10);
    if (!size || choice < 2)
        return LLVMFuzzerMutate(data, size, capacity);
    Span line = pick_line(&input);
    if (choice == 2)
        replace(&input, line, "", 0);
    else if (choice == 3)
        replace(&input, (Span){pick_line(&input).start, 0}, input.bytes + line.start, line.length);
    else
        change_token(&input);
    return input.length;
}
