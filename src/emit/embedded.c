#include "emit/embedded.h"

#include <assert.h>
#include <string.h>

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

/* Sorted. A name has an entry for each definition that declares it. */
typedef struct {
    uint32_t start; /* in name_text */
    uint16_t definition;
} Name;

#include "runtime.inc"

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

static int compare_name(size_t entry, const char *name, size_t length)
{
    const char *known = (const char *)name_text + names[entry].start;
    int order = *known != *name ? *known - *name : strncmp(known, name, length);
    return order ? order : known[length] != 0;
}

static size_t first_entry_from(const char *name, size_t length)
{
    size_t low = 0, high = COUNT_OF(names);
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (compare_name(middle, name, length) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_entry_of(size_t entry, const char *name, size_t length)
{
    return entry < COUNT_OF(names) && !compare_name(entry, name, length);
}

bool runtime_declares(const char *name)
{
    size_t length = strlen(name);
    return is_entry_of(first_entry_from(name, length), name, length);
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

/* Only lines that hold the prefix are read token by token. */
static void mark_mentioned(bool *needed, HeaderSet reach, const char *code, const char *prefix)
{
    const char *last = "";
    size_t last_length = 0;
    for (const char *found = code; (found = strstr(found, prefix)) != NULL; found++) {
        size_t length = (size_t)(past_token(found) - found);
        if ((length == last_length && !memcmp(found, last, length)) || !starts_a_token(code, found))
            continue;
        last = found;
        last_length = length;
        for (size_t i = first_entry_from(found, length); is_entry_of(i, found, length); i++)
            if (reach >> definitions[names[i].definition].header & 1)
                mark(needed, names[i].definition);
    }
}

void runtime_add_needed(Text *out, Arena *scratch, const char *path, const char *code)
{
    bool *needed = NEW_ARRAY(scratch, bool, COUNT_OF(definitions));
    mark_mentioned(needed, headers[header_at(path)].reach, code, "pto_");
    mark_mentioned(needed, headers[header_at(path)].reach, code, "PTO_");
    const char *separator = "";
    for (size_t i = 0; i < COUNT_OF(definitions); i++) {
        if (!needed[i])
            continue;
        Span text = definitions[i].text;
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
