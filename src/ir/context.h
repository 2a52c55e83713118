/* All the state of one compilation, and its diagnostics. */
#ifndef PTOCC_IR_CONTEXT_H
#define PTOCC_IR_CONTEXT_H

#include "base/map.h"
#include "base/source.h"
#include "base/text.h"
#include "ir/dtype.h"
#include "ir/target.h"

typedef enum { SEVERITY_ERROR, SEVERITY_WARNING, SEVERITY_NOTE } Severity;

typedef struct {
    Severity severity;
    Location location;
    const char *message;
} Diagnostic;

typedef struct Type Type;
typedef struct ConstantPool ConstantPool;
typedef struct SharedList SharedList;

enum { RECENT_TYPES = 251, MOST_OP_KINDS = 640 };

/* See draft.h. */
typedef struct {
    Arena arena;                              /* of the open one */
    uint32_t kept_op_count, kept_value_count; /* the ids outside it are below these */
    Interner code;                            /* of the packed ones, and their names */
    size_t packed_op_count;
} Drafts;

typedef struct {
    Heap heap;
    Arena ir;      /* lasts for the compilation */
    Arena scratch; /* lasts for one pass */
    Arena brief;   /* a pass empties it itself, so that what it builds next gets the pages */
    Source source;
    const Target *target;
    bool target_is_forced; /* by an option, so that the text's own target does not count */
    Interner names, types;
    const Type *recent_types[RECENT_TYPES]; /* a cache in front of `types` */
    ARRAY(const Type *) written_types;      /* see `written_type` */
    uint32_t value_count, op_count;         /* every id is below these */
    bool has_made[MOST_OP_KINDS];           /* see `may_contain` */
    unsigned made_traits;                   /* the same, for `may_have_trait` */
    bool has_only_buffers;                  /* `infer` found no level-1 tile */
    ConstantPool *constants;                /* while a pass has one open */
    SharedList *shared_lists;               /* see `share_attributes` */
    Drafts drafts;
    ARRAY(Diagnostic) diagnostics;
    size_t error_count;
    bool dropping_notes; /* the last error or warning was not recorded */
} Context;

/* The context must stay where it is. The caller sets `heap.out_of_memory`, and may replace the
 * heap's functions before the first allocation. The target starts as C310. */
void context_init(Context *ctx);
void context_release(Context *ctx);

/* Interned names are equal exactly if their pointers are. */
const char *intern_name(Context *ctx, const char *name);

uint32_t line_of(Context *ctx, Location location);

/* Returns false, so that a check can end with `return error_at(...)`. A repeat of an earlier
 * message at the same place, as inlining makes them, and errors past the limit are only counted. */
bool error_at(Context *ctx, Location location, const char *format, ...) PRINTF_LIKE(3, 4);
void warning_at(Context *ctx, Location location, const char *format, ...) PRINTF_LIKE(3, 4);

/* Adds to the last error or warning. Returns false too. */
bool note_at(Context *ctx, Location location, const char *format, ...) PRINTF_LIKE(3, 4);

/* Makes a warning of the last error. */
void demote_error(Context *ctx);

/* For valid input that ptocc cannot compile: "<what> is not supported yet". */
bool unsupported_at(Context *ctx, Location location, const char *format, ...) PRINTF_LIKE(3, 4);

/* Whether the error limit is reached, so that looking for more is pointless. */
bool too_many_errors(const Context *ctx);

#endif
