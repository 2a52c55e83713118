/* The input text, and places in it. */
#ifndef PTOCC_BASE_SOURCE_H
#define PTOCC_BASE_SOURCE_H

#include <stdint.h>

#include "base/arena.h"

/* A byte offset. Lines and columns are worked out only when someone asks. */
typedef uint32_t Location;

typedef struct {
    const char *name;
    const char *text; /* past any byte order mark; need not end in a zero byte */
    size_t length;
    ARRAY(Location) line_starts;
    size_t recent_line; /* from 0; questions mostly come in the order of the text */
} Source;

typedef struct {
    uint32_t line, column; /* from 1; a column counts characters, not bytes */
    const char *line_text; /* without its line break */
    size_t line_length;
    size_t offset; /* bytes into `line_text` */
} Position;

Source source_from(const char *name, const char *text, size_t length);

/* The first call indexes the lines in `arena`, which must last as long as the source. */
uint32_t source_line(Source *source, Arena *arena, Location location);
Position source_position(Source *source, Arena *arena, Location location);

#endif
