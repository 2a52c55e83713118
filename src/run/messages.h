/* What the command has to say, and the exit status that it adds up to. */
#ifndef PTOCC_RUN_MESSAGES_H
#define PTOCC_RUN_MESSAGES_H

#include <stdbool.h>

#include "base/text.h"
#include "ptocc.h"

typedef enum { STATUS_OK, STATUS_FAILED, STATUS_USAGE } ExitStatus;

/* In the input file. Line 0 is no place. */
typedef struct {
    size_t line, column;
} SourcePlace;

#define NO_PLACE ((SourcePlace){0, 0})

typedef struct {
    PtoccSeverity severity;
    SourcePlace place;
    const char *text;
} Message;

/* With only `arena` set, there are none. */
typedef struct {
    Arena *arena;
    ARRAY(Message) list;
    ExitStatus status;
} Messages;

/* These return false, so that a check can end with `return add_error(...)`. */
#define add_error(messages, ...) add_error_at(messages, NO_PLACE, __VA_ARGS__)
bool add_error_at(Messages *messages, SourcePlace place, const char *format, ...) PRINTF_LIKE(3, 4);
bool add_usage_error(Messages *messages, const char *format, ...) PRINTF_LIKE(2, 3);
bool add_note(Messages *messages, SourcePlace place, const char *format, ...) PRINTF_LIKE(3, 4);

/* Takes over the diagnostics of a call into the library. Returns whether it succeeded. */
bool take_outcome(Messages *messages, const PtoccCompiler *compiler, PtoccStatus status);

#endif
