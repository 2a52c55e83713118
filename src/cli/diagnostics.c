#include "cli/diagnostics.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/source.h"
#include "run/json.h"

/* Of a longer line, only so many characters on each side of the caret are shown. */
enum { CONTEXT_CHARACTERS = 160 };

static const struct {
    const char *name, *colour;
} severities[] = {
    [PTOCC_ERROR] = {"error", "\033[1;31m"},
    [PTOCC_WARNING] = {"warning", "\033[1;35m"},
    [PTOCC_NOTE] = {"note", "\033[1;36m"},
};

typedef struct {
    Text text;
    const char *name;
    Source source;
    bool has_colour;
} Printer;

static void add_style(Printer *printer, const char *style)
{
    if (printer->has_colour)
        text_add(&printer->text, style);
}

/* Adds one character, or `?` for what a terminal would obey or choke on. Returns the next. */
static const char *add_visible(Text *text, const char *at, const char *end)
{
    size_t length = utf8_length(at, end);
    unsigned char first = (unsigned char)*at;
    bool is_control = (first < ' ' && first != '\t') || first == 0x7F ||
                      (length == 2 && first == 0xC2 && (unsigned char)at[1] < 0xA0);
    if (length && !is_control)
        text_append(text, at, length);
    else
        text_add_char(text, '?');
    return at + (length ? length : 1);
}

static void add_visible_string(Text *text, const char *string)
{
    for (const char *end = string + strlen(string); string < end;)
        string = add_visible(text, string, end);
}

/* Moves over `count` characters, as columns count them. */
static const char *skip_characters(const char *at, const char *end, size_t count)
{
    for (; at < end; at++)
        if ((*at & 0xC0) != 0x80 && count-- == 0)
            break;
    return at;
}

static void add_excerpt(Printer *printer, SourcePlace place)
{
    Text *text = &printer->text;
    Source *source = &printer->source;
    source_line(source, text->arena, 0);
    Position start =
        source_position(source, text->arena, source->line_starts.items[place.line - 1]);
    const char *line = start.line_text, *end = line + start.line_length;

    size_t before = place.column - 1;
    size_t hidden = before > CONTEXT_CHARACTERS ? before - CONTEXT_CHARACTERS : 0;
    const char *at = hidden ? skip_characters(line, end, hidden) : line;
    const char *caret = skip_characters(at, end, before - hidden);
    Text indent = {.arena = text->arena};
    text_add(text, hidden ? "..." : "");
    text_add(&indent, hidden ? "   " : "");
    for (int shown = 0; at < end && shown < CONTEXT_CHARACTERS; at = add_visible(text, at, end)) {
        if (at < caret)
            text_add_char(&indent, *at == '\t' ? '\t' : ' ');
        else
            shown++;
    }
    text_format(text, "%s\n%s", at < end ? "..." : "", text_string(&indent));
    add_style(printer, "\033[1;32m");
    text_add_char(text, '^');
    add_style(printer, "\033[0m");
    text_add_char(text, '\n');
}

static void add_for_people(Printer *printer, const Message *message, SourcePlace shown)
{
    Text *text = &printer->text;
    SourcePlace place = message->place;
    add_style(printer, "\033[1m");
    add_visible_string(text, place.line ? printer->name : "ptocc");
    if (place.line)
        text_format(text, ":%zu:%zu", place.line, place.column);
    text_add(text, ": ");
    add_style(printer, severities[message->severity].colour);
    text_format(text, "%s: ", severities[message->severity].name);
    add_style(printer, "\033[0m");
    add_visible_string(text, message->text);
    text_add_char(text, '\n');
    bool repeats_place =
        message->severity == PTOCC_NOTE && place.line == shown.line && place.column == shown.column;
    if (place.line && !repeats_place)
        add_excerpt(printer, place);
}

static void add_json_fields(Printer *printer, const Message *message)
{
    Text *text = &printer->text;
    text_format(text, "{\"severity\":\"%s\",", severities[message->severity].name);
    if (message->place.line) {
        text_add(text, "\"file\":");
        json_add_string(text, printer->name);
        text_format(text, ",\"line\":%zu,\"column\":%zu,", message->place.line,
                    message->place.column);
    }
    text_add(text, "\"message\":");
    json_add_string(text, message->text);
}

/* One line for each error or warning, which holds its notes. */
static void add_json(Printer *printer, const Message *message, const Message *end)
{
    while (message < end) {
        add_json_fields(printer, message++);
        text_add(&printer->text, ",\"notes\":[");
        for (const char *comma = ""; message < end && message->severity == PTOCC_NOTE;
             comma = ",") {
            text_add(&printer->text, comma);
            add_json_fields(printer, message++);
            text_add_char(&printer->text, '}');
        }
        text_add(&printer->text, "]}\n");
    }
}

static bool wants_colour(void)
{
    const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return !(refusal && *refusal) && !(terminal && !strcmp(terminal, "dumb")) &&
           isatty(STDERR_FILENO);
}

void print_messages(const Messages *messages, const char *name, Bytes source, bool as_json)
{
    const Message *list = messages->list.items;
    size_t count = messages->list.count;
    if (!count)
        return;
    Printer printer = {
        .text = {.arena = messages->arena},
        .name = name,
        .source = source_from(name, source.bytes ? source.bytes : "", source.length),
        .has_colour = wants_colour(),
    };
    if (as_json)
        add_json(&printer, list, list + count);
    for (size_t i = 0; i < count && !as_json; i++)
        add_for_people(&printer, &list[i], i ? list[i - 1].place : NO_PLACE);
    write_all(STDERR_FILENO, printer.text.bytes, printer.text.length);
}
