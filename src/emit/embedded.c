#include "emit/embedded.h"

#include <assert.h>
#include <string.h>

#include "runtime/embed/name_table.h"

/* The tables hold offsets instead of pointers, so that loading them costs nothing. */
typedef struct {
    uint32_t start, length; /* in header_text */
} Span;

typedef uint64_t HeaderSet;

typedef struct {
    char path[40];
    Span text;
    HeaderSet reach; /* itself and all that it includes */
} Header;

typedef struct {
    Span line;
    uint8_t in, of;
} Inclusion;

/* In an order that compiles. A system include is a definition too. */
typedef struct {
    Span text;
    uint32_t first_need, end_need;
    uint8_t header;
} Definition;

#include "runtime.inc"

struct RuntimeNeeds {
    HeaderSet reach;
    bool needed[COUNT_OF(definitions)];
};

static size_t header_at(const char *path)
{
    size_t header = 0;
    while (strcmp(headers[header].path, path) != 0) {
        header++;
        assert(header < COUNT_OF(headers));
    }
    return header;
}

static void add_between(Text *out, uint32_t start, uint32_t end)
{
    text_append(out, (const char *)header_text + start, end - start);
}

/* The first entry of the name from this slot on, or NULL. */
static const Name *entry_from(size_t slot, const char *name, size_t length)
{
    for (; name_lengths[slot]; slot = next_name_slot(slot))
        if (name_lengths[slot] == length && !memcmp(name_text + names[slot].start, name, length))
            return &names[slot];
    return NULL;
}

static const Name *first_entry(const char *name, size_t length)
{
    return entry_from(first_name_slot(name, length), name, length);
}

static const Name *next_entry(const Name *entry, const char *name)
{
    size_t slot = (size_t)(entry - names);
    return entry_from(next_name_slot(slot), name, name_lengths[slot]);
}

bool name_is_taken(const char *name, size_t length)
{
    return first_entry(name, length) != NULL;
}

static void mark(bool *needed, size_t index)
{
    if (needed[index])
        return;
    needed[index] = true;
    for (uint32_t i = definitions[index].first_need; i < definitions[index].end_need; i++)
        mark(needed, needs[i]);
}

static bool is_word_character(char c)
{
    return is_alphanumeric(c) || c == '_';
}

/* Past a word, a string, a comment or one other character. */
static const char *past_token(const char *at)
{
    const char *end = at + 1;
    if (is_word_character(*at)) {
        while (is_word_character(*end))
            end++;
    } else if (*at == '"') {
        while (*end != '"')
            end += *end == '\\' ? 2 : 1;
        end++;
    } else if (*at == '/' && (*end == '/' || *end == '*')) {
        end = strstr(end + 1, *end == '/' ? "\n" : "*/") + 1;
    }
    return end;
}

static bool starts_a_token(const char *code, const char *found)
{
    const char *at = found;
    while (at > code && at[-1] != '\n')
        at--;
    while (at < found)
        at = past_token(at);
    return at == found;
}

/* Only a line that would add a definition is read token by token. A name with the prefix is never
 * merely reserved. */
static void mark_mentioned(bool *needed, HeaderSet reach, const char *code, const char *prefix)
{
    for (const char *found = code; (found = strstr(found, prefix)) != NULL; found++) {
        const Name *entry = first_entry(found, (size_t)(past_token(found) - found));
        for (; entry; entry = next_entry(entry, found))
            if (!needed[entry->definition] && reach >> definitions[entry->definition].header & 1 &&
                starts_a_token(code, found))
                mark(needed, entry->definition);
    }
}

RuntimeNeeds *runtime_needs(Arena *arena, const char *path)
{
    RuntimeNeeds *wanted = NEW(arena, RuntimeNeeds);
    wanted->reach = headers[header_at(path)].reach;
    return wanted;
}

void runtime_note_needs(RuntimeNeeds *wanted, const char *code)
{
    mark_mentioned(wanted->needed, wanted->reach, code, "pto_");
    mark_mentioned(wanted->needed, wanted->reach, code, "PTO_");
}

void runtime_add_needed(Text *out, const RuntimeNeeds *wanted)
{
    const bool *needed = wanted->needed;
    const char *separator = "";
    const bool *end = needed + COUNT_OF(definitions);
    for (const bool *at = needed; (at = memchr(at, true, (size_t)(end - at))) != NULL; at++) {
        Span text = definitions[at - needed].text;
        const char *start = (const char *)header_text + text.start;
        bool is_include = !strncmp(start, "#include", strlen("#include"));
        text_add(out, is_include ? "" : separator);
        text_append(out, start, text.length);
        text_add_char(out, '\n');
        separator = "\n";
    }
    text_add(out, separator);
}

static void add_header(Text *out, size_t header, HeaderSet *added)
{
    if (*added >> header & 1)
        return;
    *added |= (HeaderSet)1 << header;
    Span text = headers[header].text;
    uint32_t at = text.start;
    for (size_t i = 0; i < COUNT_OF(inclusions); i++) {
        if (inclusions[i].in != header)
            continue;
        add_between(out, at, inclusions[i].line.start);
        add_header(out, inclusions[i].of, added);
        at = inclusions[i].line.start + inclusions[i].line.length + 1;
    }
    add_between(out, at, text.start + text.length);
}

void runtime_add_header(Text *out, const char *path)
{
    HeaderSet added = 0;
    add_header(out, header_at(path), &added);
}
