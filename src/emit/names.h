/* C names from source names. None is a keyword of C or C++, or a name that libc, the vendor's
 * compiler or the runtime declares. */
#ifndef PTOCC_EMIT_NAMES_H
#define PTOCC_EMIT_NAMES_H

#include "ir/context.h"

typedef struct Spelling Spelling;

/* The names that one scope has given out. One with only `ctx` set is empty. */
typedef struct {
    Context *ctx;
    Interner spellings;
    Spelling *recent[64];
    ARRAY(Spelling *) in_use;
} Names;

/* A valid name as near to `wanted` as can be, which is not in use. It lasts as long as the scratch
 * arena, and equal names are equal pointers. */
const char *name_fresh(Names *names, const char *wanted);

/* `prefix` and then `wanted`, of which only the odd characters are replaced. */
const char *name_prefixed(Names *names, const char *prefix, const char *wanted);

/* The functions that stand for a kernel: on the device, on the host, and the one that launches. */
typedef enum { SYMBOL_DEVICE, SYMBOL_ENTRY, SYMBOL_LAUNCHER } SymbolKind;

/* Given the kernels in order, every scope comes to the same symbols. */
const char *name_kernel(Names *names, SymbolKind kind, const char *kernel);

/* Ends the use of all names but the first `count` that are in use. */
void names_release(Names *names, size_t count);

#endif
