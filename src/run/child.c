#include "run/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "run/protocol.h"
#include "run/run.h"

extern char **environ; /* NOLINT(readability-redundant-declaration): not every unistd.h has it. */

static const char *const main_lines[] = {
#include "child_main.inc"
};

static const int fatal_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};

/* What a signal handler must undo. Signals wait while it changes. */
static struct {
    volatile pid_t process;
    volatile bool leads_group;
    const char *volatile folder, *volatile source, *volatile program;
} live;

static void remove_files(void)
{
    if (!live.folder)
        return;
    unlink(live.source);
    unlink(live.program);
    rmdir(live.folder);
    live.folder = NULL;
}

/* The C compiler gets the chance to remove files of its own. */
static void end_by_signal(int number)
{
    if (live.process) {
        kill(live.leads_group ? -live.process : live.process, live.leads_group ? SIGTERM : SIGKILL);
        waitpid(live.process, NULL, 0);
    }
    remove_files();
    signal(number, SIG_DFL);
    raise(number);
}

static void catch_signals(void)
{
    struct sigaction action = {.sa_handler = end_by_signal}, before;
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
        if (!sigaction(fatal_signals[i], NULL, &before) && before.sa_handler != SIG_IGN)
            sigaction(fatal_signals[i], &action, NULL);
    signal(SIGCHLD, SIG_DFL); /* Ignored, it would hide how a child ended. */
    signal(SIGPIPE, SIG_IGN); /* A child that dies early shows as a failed write. */
}

static bool make_folder(Messages *messages)
{
    const char *parent = getenv("TMPDIR");
    parent = parent && *parent ? parent : "/tmp";
    Text folder = {.arena = messages->arena};
    text_format(&folder, "%s%s/ptocc-XXXXXX", *parent == '/' ? "" : "./", parent);
    sigset_t mask = hold_signals();
    const char *made = mkdtemp(folder.bytes);
    int cause = errno;
    live.source = arena_format(messages->arena, "%s/kernel.c", folder.bytes);
    live.program = arena_format(messages->arena, "%s/kernel", folder.bytes);
    live.folder = made;
    sigprocmask(SIG_SETMASK, &mask, NULL);
    return made || add_error(messages, "cannot make a folder in '%s': %s", parent, strerror(cause));
}

/* Returns 0 or an error number. A compiler leads a group, as it has children of its own. */
static int spawn(const char *const *words, const posix_spawn_file_actions_t *files,
                 bool leads_group)
{
    sigset_t mask = hold_signals(), defaults;
    sigemptyset(&defaults);
    sigaddset(&defaults, SIGPIPE);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &mask);
    posix_spawnattr_setsigdefault(&attributes, &defaults);
    posix_spawnattr_setflags(&attributes, (short)(POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                                  (leads_group ? POSIX_SPAWN_SETPGROUP : 0)));
    pid_t process = 0;
    int error = posix_spawnp(&process, words[0], files, &attributes, (char *const *)words, environ);
    live.leads_group = leads_group;
    live.process = error ? 0 : process;
    posix_spawnattr_destroy(&attributes);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    return error;
}

static int wait_for_end(void)
{
    int status = 0;
    waitpid(live.process, &status, 0);
    live.process = 0;
    return status;
}

/* $CC may have several words, as for make, but no shell reads it. */
static Words compiler_command(Arena *arena, bool optimise)
{
    const char *rest = getenv("CC");
    Words words = {0};
    for (size_t length; rest && *(rest += strspn(rest, " \t")); rest += length) {
        length = strcspn(rest, " \t");
        ARRAY_PUSH(arena, &words, arena_copy(arena, rest, length));
    }
    if (!words.count)
        ARRAY_PUSH(arena, &words, "cc");
    const char *const flags[] = {"-std=c11",
                                 "-w",
                                 optimise ? "-O2" : "-O0",
                                 "-ffp-contract=off",
                                 "-pthread",
                                 "-o",
                                 live.program,
                                 live.source,
                                 "-lm",
                                 NULL};
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        ARRAY_PUSH(arena, &words, flags[i]);
    return words;
}

static bool build(Messages *messages, const Text *source, bool optimise)
{
    if (!write_file(messages, live.source, source->bytes, source->length))
        return false;
    Words words = compiler_command(messages->arena, optimise);
    int error = spawn(words.items, NULL, true);
    if (error)
        return add_error(messages, "cannot run the C compiler '%s': %s; $CC names another",
                         words.items[0], strerror(error));
    return !wait_for_end() ||
           add_error(messages, "the C compiler '%s' failed to build the kernel", words.items[0]);
}

/* Neither end is inherited, or has a number that the child's ends will get. */
static bool open_pipe(int ends[2])
{
    if (pipe(ends))
        return false;
    for (int i = 0; i < 2; i++) {
        int first = ends[i];
        ends[i] = fcntl(first, F_DUPFD_CLOEXEC, PTO_ANSWER_FILE + 1);
        close(first);
    }
    return ends[0] >= 0 && ends[1] >= 0;
}

static bool launch(Messages *messages, Child *child)
{
    int request[2], answer[2];
    if (!open_pipe(request) || !open_pipe(answer) || !(child->answer = fdopen(answer[0], "rb")))
        return add_error(messages, "cannot open a pipe: %s", strerror(errno));
    child->request = request[1];
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, request[0], PTO_REQUEST_FILE);
    posix_spawn_file_actions_adddup2(&files, answer[1], PTO_ANSWER_FILE);
    int error = spawn((const char *[]){live.program, NULL}, &files, false);
    posix_spawn_file_actions_destroy(&files);
    close(request[0]);
    close(answer[1]);
    return !error || add_error(messages, "cannot run '%s': %s; $TMPDIR names another folder",
                               live.program, strerror(error));
}

bool start_child(Messages *messages, const char *harness, bool optimise, Child *child)
{
    Text source = {.arena = messages->arena};
    text_add(&source, "#define _XOPEN_SOURCE 700\n#line 1\n");
    text_add(&source, harness);
    for (size_t i = 0; i < COUNT_OF(main_lines); i++)
        text_add(&source, main_lines[i]);
    catch_signals();
    bool has_started =
        make_folder(messages) && build(messages, &source, optimise) && launch(messages, child);
    remove_files();
    return has_started;
}

bool finish_child(Messages *messages, Child *child, bool has_answered)
{
    close(child->request);
    fclose(child->answer);
    int status = wait_for_end();
    if (has_answered)
        return true;
    messages->status = STATUS_FAILED;
    if (!WIFSIGNALED(status))
        return add_error(messages, "the kernel's program ended early, with status %d",
                         WEXITSTATUS(status));
    return WTERMSIG(status) != SIGPIPE &&
           add_error(messages, "the kernel's program was ended by a signal: %s",
                     strsignal(WTERMSIG(status)));
}
