#include "emit/writer.h"

#include <stdbool.h>
#include <string.h>

enum { INDENT = 4 };

void c_vformat(Text *text, const char *format, va_list arguments)
{
    for (const char *at = strchr(format, '%'); at; at = strchr(at + 2, '%')) {
        if (at[1] != 's') {
            text_vformat(text, format, arguments);
            return;
        }
    }
    for (const char *at; (at = strchr(format, '%')) != NULL; format = at + 2) {
        text_append(text, format, (size_t)(at - format));
        text_add(text, va_arg(arguments, const char *));
    }
    text_add(text, format);
}

char *c_join(Arena *arena, const char *first, const char *second, const char *third)
{
    size_t a = strlen(first), b = strlen(second), c = strlen(third);
    char *joined = arena_allocate(arena, a + b + c + 1, 1);
    memcpy(joined, first, a + 1);
    memcpy(joined + a, second, b + 1);
    memcpy(joined + a + b, third, c + 1);
    return joined;
}

const char *c_decimal(Arena *arena, int64_t number)
{
    char digits[sizeof "-9223372036854775808"];
    Text text = {arena, digits, 0, sizeof digits};
    text_add_int(&text, number);
    return arena_copy(arena, text.bytes, text.length);
}

static void indent(Writer *out)
{
    static const char spaces[] = "                                ";
    for (size_t left = (size_t)out->depth * INDENT, part; left; left -= part) {
        part = left < sizeof spaces ? left : sizeof spaces - 1;
        text_append(out->text, spaces, part);
    }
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
    c_vformat(out->text, format, arguments);
    va_end(arguments);
    if (is_directive)
        write_blank(out);
    else
        end_statement(out);
}

void write_blank(Writer *out)
{
    text_add_char(out->text, '\n');
    out->line_count++;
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
    c_vformat(out->text, format, arguments);
    va_end(arguments);
    text_add(out->text, " {");
    end_statement(out);
    out->depth++;
}

void write_block(Writer *out)
{
    write_line(out, "{");
    out->depth++;
}

void write_reopen(Writer *out, const char *header)
{
    out->depth--;
    out->source_line = 0;
    write_open(out, "} %s", header);
}

void write_close(Writer *out)
{
    out->depth--;
    out->source_line = 0;
    write_line(out, "}");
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

const char *c_declaration(Arena *arena, const char *type, const char *name)
{
    return c_join(arena, type, type[strlen(type) - 1] == '*' ? "" : " ", name);
}
