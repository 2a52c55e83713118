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

/* Takes a file that failed to open too. */
static bool write_and_close(int file, const void *bytes, size_t length)
{
    if (file < 0)
        return false;
    bool was_written = write_all(file, bytes, length);
    return !close(file) && was_written;
}

sigset_t hold_signals(void)
{
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    return before;
}

static bool replace_file(Arena *arena, const char *path, mode_t mode, const void *bytes,
                         size_t length)
{
    const char *slash = strrchr(path, '/');
    Text draft = {.arena = arena};
    text_format(&draft, "%.*s.ptocc-XXXXXX", slash ? (int)(slash - path) + 1 : 0, path);
    sigset_t before = hold_signals();
    int file = mkstemp(draft.bytes);
    if (file >= 0)
        fchmod(file, mode & PERMISSION_BITS);
    bool was_replaced = write_and_close(file, bytes, length) && !rename(draft.bytes, path);
    int cause = errno;
    if (file >= 0 && !was_replaced)
        unlink(draft.bytes);
    sigprocmask(SIG_SETMASK, &before, NULL);
    errno = cause;
    return was_replaced;
}

static bool write_to_path(Arena *arena, const char *path, const void *bytes, size_t length)
{
    struct stat old;
    if (lstat(path, &old)) {
        mode_t mask = umask(0);
        umask(mask);
        return replace_file(arena, path, NEW_FILE_MODE & ~mask, bytes, length);
    }
    char target[PATH_MAX];
    if (S_ISLNK(old.st_mode) && realpath(path, target) && !stat(target, &old))
        path = target;
    if (S_ISREG(old.st_mode))
        return !access(path, W_OK) && replace_file(arena, path, old.st_mode, bytes, length);
    return write_and_close(open(path, O_WRONLY | O_CREAT, NEW_FILE_MODE), bytes, length);
}

bool write_file(Messages *messages, const char *path, const void *bytes, size_t length)
{
    /* Replacing the file behind /dev/stdout would take it away from whoever opened it. */
    bool is_standard = !strcmp(path, "-") || !strcmp(path, "/dev/stdout");
    if (is_standard ? write_all(STDOUT_FILENO, bytes, length)
                    : write_to_path(messages->arena, path, bytes, length))
        return true;
    messages->status = STATUS_FAILED;
    if (errno == EPIPE)
        return false;
    if (is_standard)
        return add_error(messages, "cannot write the output: %s", strerror(errno));
    return add_error(messages, "cannot write '%s': %s", path, strerror(errno));
}
