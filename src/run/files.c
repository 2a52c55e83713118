#include "run/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Doubled often enough, the first read just passes a limit that is a power of two. */
enum { FIRST_READ = (32 << 10) + 1, PERMISSION_BITS = 0777, NEW_FILE_MODE = 0666 };

/* Sets errno to EFBIG for a file past the limit. */
static bool read_to_end(Arena *arena, int file, size_t limit, Bytes *contents)
{
    struct stat status;
    if (fstat(file, &status))
        return false;
    size_t size = S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;
    size_t capacity = 0;
    while (size <= limit && contents->length <= limit) {
        if (contents->length == capacity)
            contents->bytes =
                arena_grow(arena, contents->bytes, &capacity, size ? size + 1 : FIRST_READ, 1);
        size_t room = (capacity > limit ? limit + 1 : capacity) - contents->length;
        ssize_t count = read(file, contents->bytes + contents->length, room);
        if (count < 0)
            return false;
        contents->length += (size_t)count;
        if (!count || contents->length == size)
            return true;
    }
    errno = EFBIG;
    return false;
}

bool read_file(Messages *messages, const char *path, size_t limit, Bytes *contents)
{
    *contents = (Bytes){0};
    bool is_standard = !strcmp(path, "-");
    int file = is_standard ? STDIN_FILENO : open(path, O_RDONLY);
    bool was_read = file >= 0 && read_to_end(messages->arena, file, limit, contents);
    int cause = errno;
    if (file >= 0 && !is_standard)
        close(file);
    if (!was_read && cause == EFBIG)
        return add_error(messages, "'%s' is too large: the limit is %zu MiB", path, limit >> 20);
    return was_read || add_error(messages, "cannot read '%s': %s", path, strerror(cause));
}

bool write_all(int file, const void *bytes, size_t length)
{
    for (const char *next = bytes; length;) {
        ssize_t count = write(file, next, length);
        if (count < 0)
            return false;
        next += count;
        length -= (size_t)count;
    }
    return true;
}

sigset_t hold_signals(void)
{
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    return before;
}

/* Signals wait from now on, so that none leaves the draft behind. */
static int open_draft(OutputFile *output, const char *target, mode_t mode)
{
    Arena *arena = output->messages->arena;
    const char *slash = strrchr(target, '/');
    Text draft = {.arena = arena};
    text_format(&draft, "%.*s.ptocc-XXXXXX", slash ? (int)(slash - target) + 1 : 0, target);
    output->target = arena_copy(arena, target, strlen(target));
    output->draft = draft.bytes;
    output->signals = hold_signals();
    int file = mkstemp(draft.bytes);
    if (file >= 0)
        fchmod(file, mode & PERMISSION_BITS);
    return file;
}

/* Replacing the file behind /dev/stdout would take it away from whoever opened it. */
static bool is_standard_output(const char *path)
{
    return !strcmp(path, "-") || !strcmp(path, "/dev/stdout");
}

static int open_output(OutputFile *output)
{
    const char *path = output->path;
    if (is_standard_output(path))
        return STDOUT_FILENO;
    struct stat old;
    if (lstat(path, &old)) {
        mode_t mask = umask(0);
        umask(mask);
        return open_draft(output, path, NEW_FILE_MODE & ~mask);
    }
    char target[PATH_MAX];
    if (S_ISLNK(old.st_mode) && realpath(path, target) && !stat(target, &old))
        path = target;
    if (S_ISREG(old.st_mode))
        return access(path, W_OK) ? -1 : open_draft(output, path, old.st_mode);
    return open(path, O_WRONLY | O_CREAT, NEW_FILE_MODE);
}

static void note_outcome(OutputFile *output, bool succeeded)
{
    if (!succeeded && !output->fault)
        output->fault = errno;
}

void output_write(OutputFile *output, const void *bytes, size_t length)
{
    if (!output->is_open) {
        output->file = open_output(output);
        output->is_open = true;
        note_outcome(output, output->file >= 0);
    }
    if (!output->fault)
        note_outcome(output, write_all(output->file, bytes, length));
}

static void close_output(OutputFile *output, bool is_complete)
{
    if (output->file >= 0 && !is_standard_output(output->path))
        note_outcome(output, !close(output->file));
    if (!output->draft)
        return;
    if (is_complete && !output->fault)
        note_outcome(output, !rename(output->draft, output->target));
    if (output->file >= 0 && (!is_complete || output->fault))
        unlink(output->draft);
    sigprocmask(SIG_SETMASK, &output->signals, NULL);
}

bool output_finish(OutputFile *output)
{
    output_write(output, "", 0);
    close_output(output, true);
    if (!output->fault)
        return true;
    Messages *messages = output->messages;
    messages->status = STATUS_FAILED;
    if (output->fault == EPIPE)
        return false;
    if (is_standard_output(output->path))
        return add_error(messages, "cannot write the output: %s", strerror(output->fault));
    return add_error(messages, "cannot write '%s': %s", output->path, strerror(output->fault));
}

void output_abandon(OutputFile *output)
{
    if (output->is_open)
        close_output(output, false);
}

bool write_file(Messages *messages, const char *path, const void *bytes, size_t length)
{
    OutputFile output = {.messages = messages, .path = path};
    output_write(&output, bytes, length);
    return output_finish(&output);
}
