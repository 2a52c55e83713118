#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

void text_append(Text *text, const char *bytes, size_t length)
{
    char *end = text_reserve(text, length);
    text->length += length;
    if (length)
        memcpy(end, bytes, length);
}

void text_prepend(Text *text, const char *bytes, size_t length)
{
    text_reserve(text, length);
    memmove(text->bytes + length, text->bytes, text->length);
    memcpy(text->bytes, bytes, length);
    text->length += length;
}

void text_add(Text *text, const char *string)
{
    text_append(text, string, strlen(string));
}

void text_add_int(Text *text, int64_t number)
{
    text_format(text, "%" PRId64, number);
}

void text_vformat(Text *text, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    char *end = text_reserve(text, 0);
    size_t room = text->capacity - text->length;
    size_t length = (size_t)vsnprintf(end, room, format, arguments);
    if (length >= room)
        vsnprintf(text_reserve(text, length), length + 1, format, again);
    text->length += length;
    va_end(again);
}

void text_format(Text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vformat(text, format, arguments);
    va_end(arguments);
}

void text_drain(Text *text, Sink sink)
{
    if (sink.write && text->length) {
        sink.write(sink.user, text->bytes, text->length);
        text->length = 0;
    }
}

const char *text_string(Text *text)
{
    *text_reserve(text, 0) = '\0';
    return text->bytes;
}

void text_add_pieces(Text *text, const char *const *pieces)
{
    enum { TINY = 2 };
    for (; *pieces; pieces++) {
        const char *piece = *pieces;
        if (!piece[0])
            continue;
        /* Half of all pieces are punctuation, which is not worth two calls. */
        if (!piece[1] || !piece[TINY]) {
            memcpy(text_reserve(text, TINY), piece, TINY);
            text->length += piece[1] ? TINY : 1;
        } else {
            text_add(text, piece);
        }
    }
}

/* A text in the unused rest of the arena, where it nearly always fits, and so is never copied. */
static Text text_in_rest(Arena *arena)
{
    return (Text){arena, arena->next, 0, arena->room};
}

static char *keep_text(Text *text)
{
    text_string(text);
    if (text->bytes == text->arena->next)
        arena_take(text->arena, text->length + 1, 1);
    return text->bytes;
}

char *arena_join(Arena *arena, const char *const *pieces)
{
    Text text = text_in_rest(arena);
    text_add_pieces(&text, pieces);
    return keep_text(&text);
}

const char *arena_vformat(Arena *arena, const char *format, va_list arguments)
{
    Text text = text_in_rest(arena);
    text_vformat(&text, format, arguments);
    return keep_text(&text);
}

const char *arena_format(Arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *string = arena_vformat(arena, format, arguments);
    va_end(arguments);
    return string;
}
