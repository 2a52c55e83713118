/* Text that grows in an arena. */
#ifndef PTOCC_BASE_TEXT_H
#define PTOCC_BASE_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"

#ifdef __GNUC__
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#else
#define PRINTF_LIKE(format_at, first_at)
#endif

/* Unlike those of ctype.h, these hold in every locale. */
static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool is_lower(char c)
{
    return c >= 'a' && c <= 'z';
}

static inline bool is_alphanumeric(char c)
{
    return is_digit(c) || is_lower(c) || (c >= 'A' && c <= 'Z');
}

/* A text with only `arena` set is empty. */
typedef struct {
    Arena *arena;
    char *bytes;
    size_t length, capacity;
} Text;

/* The end of the text, with room for `extra` more bytes and a terminator. */
static inline char *text_reserve(Text *text, size_t extra)
{
    size_t wanted = text->length + extra + 1;
    if (wanted > text->capacity)
        text->bytes = arena_grow(text->arena, text->bytes, &text->capacity, wanted, 1);
    return text->bytes + text->length;
}

static inline void text_add_char(Text *text, char c)
{
    *text_reserve(text, 1) = c;
    text->length++;
}

void text_append(Text *text, const char *bytes, size_t length);
void text_prepend(Text *text, const char *bytes, size_t length);
void text_add(Text *text, const char *string);
void text_add_int(Text *text, int64_t number);
void text_format(Text *text, const char *format, ...) PRINTF_LIKE(2, 3);
void text_vformat(Text *text, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

/* Takes text away in pieces. One without `write` takes none. */
typedef struct {
    void (*write)(void *user, const char *bytes, size_t length);
    void *user;
} Sink;

/* Hands all of the text to the sink, if that takes any. */
void text_drain(Text *text, Sink sink);

/* The text as a C string, valid until the text next grows. */
const char *text_string(Text *text);

/* Strings one after the other, for what is written so often that a format's cost would show. */
#define PIECES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define JOIN(arena, ...) arena_join(arena, PIECES(__VA_ARGS__))
void text_add_pieces(Text *text, const char *const *pieces);
char *arena_join(Arena *arena, const char *const *pieces);

const char *arena_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
const char *arena_vformat(Arena *arena, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

#endif
