/* Lines of C. The writer owns indentation and braces, and counts the lines that it writes. */
#ifndef PTOCC_EMIT_WRITER_H
#define PTOCC_EMIT_WRITER_H

#include "base/text.h"

/* A writer with only `text` set starts at the left margin. */
typedef struct {
    Text *text;
    Sink sink; /* gets the text whenever that has grown long */
    int depth;
    uint32_t line_count;  /* complete lines so far */
    uint32_t source_line; /* unless 0, the next statement ends with a comment that names it */
} Writer;

/* One line. A line that starts with `#` is not indented. */
void write_line(Writer *out, const char *format, ...) PRINTF_LIKE(2, 3);
void write_blank(Writer *out);

/* `type name = initial;`, or `type name;` if that is empty. */
void write_variable(Writer *out, const char *type, const char *name, const char *initial);

/* Whole lines, as they are. */
void write_verbatim(Writer *out, const char *lines);

/* `header {`, or `{` alone; then `} header {` any number of times; then `}`. */
void write_open(Writer *out, const char *format, ...) PRINTF_LIKE(2, 3);
void write_block(Writer *out);
void write_reopen(Writer *out, const char *header);
void write_close(Writer *out);
void write_close_statement(Writer *out); /* `};` */

/* Any bytes as a string literal of C and C++, with its quotes. */
const char *c_string(Arena *arena, const char *string);

/* Any bytes as printable ASCII that is harmless inside either kind of comment. */
const char *c_comment_text(Arena *arena, const char *string);

/* One line of PIECES. */
#define WRITE(out, ...) write_pieces(out, PIECES(__VA_ARGS__))
#define WRITE_OPEN(out, ...) write_open_pieces(out, PIECES(__VA_ARGS__)) /* ending in `{` */
void write_pieces(Writer *out, const char *const *pieces);
void write_open_pieces(Writer *out, const char *const *pieces);

const char *c_decimal(Arena *arena, int64_t number);

/* What stands between a type and a name: `int a`, `int *a`. */
const char *c_gap_after(const char *type);

#endif
