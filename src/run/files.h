/* Files, in few system calls. The path `-` is the standard stream. */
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

/* A file that is written in pieces. A regular one is replaced in one step, or else stays as it was.
 * A pipe whose reader has left is a failure without a message. The caller sets the first two. */
typedef struct {
    Messages *messages;
    const char *path;

    bool is_open;
    int file;
    int fault;                  /* the first errno */
    const char *draft, *target; /* the one is to replace the other, unless NULL */
    sigset_t signals;           /* as they were blocked before there was a draft */
} OutputFile;

void output_write(OutputFile *output, const void *bytes, size_t length);

/* One of these ends it. What has gone to a stream cannot be taken back. */
bool output_finish(OutputFile *output);
void output_abandon(OutputFile *output);

/* The same in one piece. */
bool write_file(Messages *messages, const char *path, const void *bytes, size_t length);

/* False, with errno set, unless all was written. */
bool write_all(int file, const void *bytes, size_t length);

/* Blocks all signals, so that none leaves a temporary file behind. Returns the earlier mask. */
sigset_t hold_signals(void);

#endif
