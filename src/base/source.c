#include "base/source.h"

#include <string.h>

Source source_from(const char *name, const char *text, size_t length)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    size_t mark = sizeof byte_order_mark - 1;
    size_t skipped = length >= mark && !memcmp(text, byte_order_mark, mark) ? mark : 0;
    return (Source){.name = name, .text = text + skipped, .length = length - skipped};
}

static void index_lines(Source *source, Arena *arena)
{
    const char *end = source->text + source->length;
    char line_end = memchr(source->text, '\n', source->length) ? '\n' : '\r';
    ARRAY_PUSH(arena, &source->line_starts, 0);
    for (const char *at = source->text; (at = memchr(at, line_end, (size_t)(end - at))) != NULL;)
        ARRAY_PUSH(arena, &source->line_starts, (Location)(++at - source->text));
}

uint32_t source_line(Source *source, Arena *arena, Location location)
{
    if (!source->line_starts.count)
        index_lines(source, arena);
    const Location *starts = source->line_starts.items;
    size_t count = source->line_starts.count;
    size_t first = source->recent_line, past = first + 1;
    for (size_t stride = 1; starts[first] > location; stride *= 2) {
        past = first;
        first -= stride < first ? stride : first;
    }
    for (size_t stride = 1; past < count && starts[past] <= location; stride *= 2) {
        first = past;
        past += stride < count - past ? stride : count - past;
    }
    while (past - first > 1) {
        size_t middle = (first + past) / 2;
        if (starts[middle] <= location)
            first = middle;
        else
            past = middle;
    }
    source->recent_line = first;
    return (uint32_t)first + 1;
}

Position source_position(Source *source, Arena *arena, Location location)
{
    uint32_t line = source_line(source, arena, location);
    size_t start = source->line_starts.items[line - 1];
    size_t end =
        line < source->line_starts.count ? source->line_starts.items[line] - 1 : source->length;
    if (end > start && source->text[end - 1] == '\r')
        end--;
    Position position = {line, 1, source->text + start, end - start, location - start};
    for (size_t i = 0; i < position.offset; i++)
        position.column += (position.line_text[i] & 0xC0) != 0x80;
    return position;
}
