#include "emit/writer.h"

#include <inttypes.h>
#include <stdbool.h>
#include <string.h>

enum { INDENT = 4, DRAINED_BYTES = 64 << 10 };

const char *c_decimal(Arena *arena, int64_t number)
{
    return arena_format(arena, "%" PRId64, number);
}

static void indent(Writer *out)
{
    size_t width = (size_t)out->depth * INDENT;
    memset(text_reserve(out->text, width), ' ', width);
    out->text->length += width;
}

static void end_statement(Writer *out)
{
    if (out->source_line) {
        text_add(out->text, " // line ");
        text_add_int(out->text, out->source_line);
    }
    out->source_line = 0;
    write_blank(out);
}

void write_line(Writer *out, const char *format, ...)
{
    bool is_directive = format[0] == '#';
    if (!is_directive)
        indent(out);
    va_list arguments;
    va_start(arguments, format);
    text_vformat(out->text, format, arguments);
    va_end(arguments);
    if (is_directive)
        write_blank(out);
    else
        end_statement(out);
}

void write_pieces(Writer *out, const char *const *pieces)
{
    indent(out);
    text_add_pieces(out->text, pieces);
    end_statement(out);
}

void write_open_pieces(Writer *out, const char *const *pieces)
{
    write_pieces(out, pieces);
    out->depth++;
}

void write_variable(Writer *out, const char *type, const char *name, const char *initial)
{
    WRITE(out, type, c_gap_after(type), name, *initial ? " = " : "", initial, ";");
}

void write_blank(Writer *out)
{
    text_add_char(out->text, '\n');
    out->line_count++;
    if (out->text->length >= DRAINED_BYTES)
        text_drain(out->text, out->sink);
}

void write_verbatim(Writer *out, const char *lines)
{
    text_add(out->text, lines);
    for (const char *end = strchr(lines, '\n'); end; end = strchr(end + 1, '\n'))
        out->line_count++;
}

void write_open(Writer *out, const char *format, ...)
{
    indent(out);
    va_list arguments;
    va_start(arguments, format);
    text_vformat(out->text, format, arguments);
    va_end(arguments);
    text_add(out->text, " {");
    end_statement(out);
    out->depth++;
}

void write_block(Writer *out)
{
    WRITE_OPEN(out, "{");
}

void write_reopen(Writer *out, const char *header)
{
    out->depth--;
    out->source_line = 0;
    WRITE_OPEN(out, "} ", header, " {");
}

void write_close(Writer *out)
{
    out->depth--;
    out->source_line = 0;
    WRITE(out, "}");
}

void write_close_statement(Writer *out)
{
    out->depth--;
    write_line(out, "};");
}

static bool is_printable(unsigned char c)
{
    return c >= ' ' && c <= '~';
}

const char *c_string(Arena *arena, const char *string)
{
    Text text = {.arena = arena};
    text_add_char(&text, '"');
    for (const char *c = string; *c; c++) {
        if (*c == '\n')
            text_add(&text, "\\n");
        else if (strchr("\"\\?", *c)) /* Two question marks could start a trigraph. */
            text_format(&text, "\\%c", *c);
        else if (is_printable((unsigned char)*c))
            text_add_char(&text, *c);
        else
            text_format(&text, "\\%03o", (unsigned char)*c);
    }
    text_add_char(&text, '"');
    return text_string(&text);
}

const char *c_comment_text(Arena *arena, const char *string)
{
    char *text = arena_copy(arena, string, strlen(string));
    for (char *c = text; *c; c++)
        if (!is_printable((unsigned char)*c) || strchr("*\\?", *c))
            *c = '_';
    return text;
}

const char *c_gap_after(const char *type)
{
    return type[strlen(type) - 1] == '*' ? "" : " ";
}
