/* Splits a C header at its top-level definitions. A conditional group counts as one. */
#ifndef PTOCC_RUNTIME_EMBED_SPLIT_H
#define PTOCC_RUNTIME_EMBED_SPLIT_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *start;
    size_t length;
} Span;

typedef enum {
    PIECE_DEFINITION, /* with the comment directly above it */
    PIECE_SYSTEM_INCLUDE,
    PIECE_LOCAL_INCLUDE,
    PIECE_DECLARED, /* these two are names in the definition that is reported next */
    PIECE_MENTIONED,
} PieceKind;

typedef void Report(void *user, PieceKind kind, Span span);

/* Reports the pieces in order. The header's first conditional is its guard, and is dropped. */
void split_header(const char *text, Report *report, void *user);

#endif
