/* usage: embed FOLDER/ HEADER...
 *
 * Prints the tables that src/emit/embedded.c describes: the text of the headers, their
 * definitions in an order that compiles, what each definition needs, and the names that are taken.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/embed/name_table.h"
#include "runtime/embed/reserved.h"
#include "runtime/embed/split.h"

enum { MOST_HEADERS = 64, MOST_BYTES = 1 << 21, MOST_PIECES = 1 << 18 };

typedef struct {
    PieceKind kind;
    Span span;
    int header;
    int target; /* of a name, its definition; of an include, the header or definition it means */
} Piece;

typedef struct {
    const char *path;
    Span text;
    size_t first_piece, end_piece;
    uint64_t reach; /* itself and all that it includes */
} Header;

typedef struct {
    char text[MOST_BYTES];
    size_t length;
    Header headers[MOST_HEADERS];
    int header_count, current;
    Piece pieces[MOST_PIECES];
    size_t piece_count;
    Piece *definitions[MOST_PIECES], *names[MOST_PIECES];
    size_t definition_count, name_count;
} Runtime;

_Noreturn static void fail(const char *what, const char *path)
{
    fprintf(stderr, "embed: %s: %s\n", path, what);
    exit(EXIT_FAILURE);
}

static void add_piece(void *user, PieceKind kind, Span span)
{
    Runtime *r = user;
    if (r->piece_count == MOST_PIECES)
        fail("too many tokens", r->headers[r->current].path);
    r->pieces[r->piece_count++] = (Piece){kind, span, r->current, 0};
}

static void read_header(Runtime *r, const char *folder, const char *path)
{
    char full[FILENAME_MAX];
    snprintf(full, sizeof full, "%s%s", folder, path);
    FILE *file = fopen(full, "rb");
    if (!file || r->header_count == MOST_HEADERS)
        fail(file ? "too many headers" : "cannot be read", full);
    char *text = r->text + r->length;
    size_t length = fread(text, 1, MOST_BYTES - 1 - r->length, file);
    if (!feof(file))
        fail("too much text", full);
    fclose(file);
    r->length += length + 1;
    r->current = r->header_count++;
    size_t first = r->piece_count;
    split_header(text, add_piece, r);
    r->headers[r->current] = (Header){path, {text, length}, first, r->piece_count, 0};
}

static int header_named(const Runtime *r, const char *path)
{
    for (int i = 0; i < r->header_count; i++)
        if (!strcmp(r->headers[i].path, path))
            return i;
    return -1;
}

static int included_header(const Runtime *r, const Piece *include)
{
    const char *from = r->headers[include->header].path, *slash = strrchr(from, '/');
    const char *name = strchr(include->span.start, '"') + 1;
    int folder_length = slash ? (int)(slash + 1 - from) : 0;
    if (!strncmp(name, "runtime/", strlen("runtime/")) || !strncmp(name, "../", strlen("../"))) {
        name = strchr(name, '/') + 1;
        folder_length = 0;
    }
    char path[FILENAME_MAX];
    snprintf(path, sizeof path, "%.*s%.*s", folder_length, from, (int)strcspn(name, "\""), name);
    int header = header_named(r, path);
    if (header < 0)
        fail("is included, but is no header of the runtime", path);
    return header;
}

static int compare_spans(Span a, Span b)
{
    int order = memcmp(a.start, b.start, a.length < b.length ? a.length : b.length);
    return order ? order : (a.length > b.length) - (a.length < b.length);
}

/* These are the first definitions, each once, so that they come first in the output. */
static void number_system_includes(Runtime *r)
{
    for (Piece *piece = r->pieces; piece < r->pieces + r->piece_count; piece++) {
        if (piece->kind != PIECE_SYSTEM_INCLUDE)
            continue;
        size_t i = 0;
        while (i < r->definition_count && compare_spans(r->definitions[i]->span, piece->span))
            i++;
        piece->target = (int)i;
        if (i == r->definition_count)
            r->definitions[r->definition_count++] = piece;
    }
}

static void number_definitions(Runtime *r, int index)
{
    Header *header = &r->headers[index];
    if (header->reach)
        return;
    header->reach = UINT64_C(1) << index;
    for (size_t i = header->first_piece; i < header->end_piece; i++) {
        Piece *piece = &r->pieces[i];
        if (piece->kind == PIECE_LOCAL_INCLUDE) {
            piece->target = included_header(r, piece);
            number_definitions(r, piece->target);
            header->reach |= r->headers[piece->target].reach;
        }
    }
    for (size_t i = header->first_piece; i < header->end_piece; i++) {
        Piece *piece = &r->pieces[i];
        if (piece->kind == PIECE_DECLARED) {
            piece->target = (int)r->definition_count;
            r->names[r->name_count++] = piece;
        } else if (piece->kind == PIECE_DEFINITION) {
            r->definitions[r->definition_count++] = piece;
        }
    }
}

static int compare_names(const void *left, const void *right)
{
    const Piece *a = *(Piece *const *)left, *b = *(Piece *const *)right;
    int order = compare_spans(a->span, b->span);
    return order ? order : a->target - b->target;
}

static size_t first_name_from(const Runtime *r, Span name)
{
    size_t low = 0, high = r->name_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (compare_spans(r->names[middle]->span, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A definition needs the system includes of its header, and whatever declares a name in it. */
static void mark_needs(const Runtime *r, const Piece *definition, bool *needs)
{
    const Header *header = &r->headers[definition->header];
    const Piece *first = &r->pieces[header->first_piece];
    for (const Piece *piece = first; piece < definition; piece++)
        if (piece->kind == PIECE_SYSTEM_INCLUDE)
            needs[piece->target] = true;
    for (const Piece *at = definition; at > first && at[-1].kind != PIECE_DEFINITION; at--) {
        Span name = at[-1].span;
        for (size_t i = first_name_from(r, name);
             i < r->name_count && !compare_spans(r->names[i]->span, name); i++)
            needs[r->names[i]->target] |= header->reach >> r->names[i]->header & 1;
    }
}

static void print_span(const Runtime *r, Span span)
{
    printf("{%td, %zu}", span.start - r->text, span.length);
}

static void print_definitions(const Runtime *r)
{
    static size_t ends[MOST_PIECES];
    static bool needs[MOST_PIECES];
    size_t count = 0;
    puts("static const uint16_t needs[] = {");
    for (size_t i = 0; i < r->definition_count; i++) {
        memset(needs, 0, r->definition_count);
        if (r->definitions[i]->kind == PIECE_DEFINITION)
            mark_needs(r, r->definitions[i], needs);
        for (size_t other = 0; other < r->definition_count; other++)
            if (needs[other])
                printf("%zu,%s", other, ++count % 16 ? "" : "\n");
        ends[i] = count;
    }
    puts("};\nstatic const Definition definitions[] = {");
    for (size_t i = 0; i < r->definition_count; i++) {
        putchar('{');
        print_span(r, r->definitions[i]->span);
        printf(", %zu, %zu, %d},\n", i ? ends[i - 1] : 0, ends[i], r->definitions[i]->header);
    }
    puts("};");
}

static void print_bytes(Span span)
{
    for (size_t i = 0; i < span.length; i++)
        printf("%d,%s", (unsigned char)span.start[i], span.start[i] == '\n' ? "\n" : "");
}

typedef struct {
    Name slots[NAME_SLOTS];
    NameLength lengths[NAME_SLOTS];
    size_t count, text_length;
} NameTable;

/* Prints the name's text. */
static void add_name(NameTable *table, Span name, int definition)
{
    if (++table->count > NAME_SLOTS * 3 / 4 || table->text_length > UINT16_MAX ||
        name.length > UINT8_MAX)
        fail("is too small for the names of the runtime", "name_table.h");
    size_t slot = first_name_slot(name.start, name.length);
    while (table->lengths[slot])
        slot = next_name_slot(slot);
    table->slots[slot] = (Name){(uint16_t)table->text_length, (uint16_t)definition};
    table->lengths[slot] = (NameLength)name.length;
    table->text_length += name.length;
    print_bytes(name);
    putchar('\n');
}

static void add_reserved(NameTable *table, const char *stem, const char *ending)
{
    char name[FILENAME_MAX];
    int length = snprintf(name, sizeof name, "%s%s", stem, ending);
    add_name(table, (Span){name, (size_t)length}, NO_DEFINITION);
}

/* Names have a text of their own, so that a search touches few pages. */
static void print_names(const Runtime *r)
{
    static NameTable table;
    puts("static const unsigned char name_text[] = {");
    for (size_t i = 0; i < r->name_count; i++)
        add_name(&table, r->names[i]->span, r->names[i]->target);
    for (size_t i = 0; i < sizeof reserved_words / sizeof *reserved_words; i++)
        add_reserved(&table, reserved_words[i], "");
    for (size_t i = 0; i < sizeof math_functions / sizeof *math_functions; i++) {
        add_reserved(&table, math_functions[i], "");
        add_reserved(&table, math_functions[i], "f");
        add_reserved(&table, math_functions[i], "l");
    }
    puts("};\nstatic const Name names[NAME_SLOTS] = {");
    for (const Name *name = table.slots; name < table.slots + NAME_SLOTS; name++)
        printf("{%d, %d},\n", name->start, name->definition);
    puts("};\nstatic const NameLength name_lengths[NAME_SLOTS] = {");
    for (size_t slot = 0; slot < NAME_SLOTS; slot++)
        printf("%d,\n", table.lengths[slot]);
    puts("};");
}

static void print_headers(const Runtime *r)
{
    puts("static const Header headers[] = {");
    for (const Header *header = r->headers; header < r->headers + r->header_count; header++) {
        printf("{\"%s\", ", header->path);
        print_span(r, header->text);
        printf(", %#llxULL},\n", (unsigned long long)header->reach);
    }
    puts("};\nstatic const Inclusion inclusions[] = {");
    for (const Piece *piece = r->pieces; piece < r->pieces + r->piece_count; piece++) {
        if (piece->kind == PIECE_LOCAL_INCLUDE) {
            putchar('{');
            print_span(r, piece->span);
            printf(", %d, %d},\n", piece->header, piece->target);
        }
    }
    puts("};\nstatic const unsigned char header_text[] = {");
    print_bytes((Span){r->text, r->length});
    puts("};");
}

int main(int argc, char **argv)
{
    static Runtime runtime;
    for (int i = 2; i < argc; i++)
        read_header(&runtime, argv[1], argv[i]);
    number_system_includes(&runtime);
    for (int i = 0; i < runtime.header_count; i++)
        number_definitions(&runtime, i);
    qsort((void *)runtime.names, runtime.name_count, sizeof(Piece *), compare_names);
    print_headers(&runtime);
    print_definitions(&runtime);
    print_names(&runtime);
    return fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
