/* Whole files, in few system calls. The path `-` is the standard stream. */
#ifndef PTOCC_RUN_FILES_H
#define PTOCC_RUN_FILES_H

#include <signal.h>

#include "run/messages.h"

typedef struct {
    char *bytes;
    size_t length;
} Bytes;

/* Into the arena of `messages`. A file of more than `limit` bytes is refused. */
bool read_file(Messages *messages, const char *path, size_t limit, Bytes *contents);

/* A regular file is replaced in one step, or else stays as it was. A pipe whose reader has left is
 * a failure without a message. */
bool write_file(Messages *messages, const char *path, const void *bytes, size_t length);

/* False, with errno set, unless all was written. */
bool write_all(int file, const void *bytes, size_t length);

/* Blocks all signals, so that none leaves a temporary file behind. Returns the earlier mask. */
sigset_t hold_signals(void);

#endif
