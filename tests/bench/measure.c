/* usage: measure ROUNDS COMMAND... [-- COMMAND...]...
 *
 * Runs the commands in turn, ROUNDS times over, so that a noisy machine disturbs them alike. Prints
 * on one line, for each, its median CPU time in microseconds and its peak memory in KiB. */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier): for wait4 */
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>

enum { MOST_COMMANDS = 4, MOST_ROUNDS = 1001 };

extern char **environ;

typedef struct {
    char **words;
    long microseconds[MOST_ROUNDS];
    long peak;
} Command;

static long microseconds_of(struct timeval time)
{
    return time.tv_sec * 1000000L + time.tv_usec;
}

static void run_once(Command *command, long round)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, 1, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, 1, 2);
    pid_t child;
    int status;
    struct rusage usage;
    if (posix_spawnp(&child, command->words[0], &actions, NULL, command->words, environ) != 0 ||
        wait4(child, &status, 0, &usage) != child || status != 0) {
        fprintf(stderr, "measure: %s failed\n", command->words[0]);
        exit(1);
    }
    posix_spawn_file_actions_destroy(&actions);
    command->microseconds[round] =
        microseconds_of(usage.ru_utime) + microseconds_of(usage.ru_stime);
    command->peak = usage.ru_maxrss > command->peak ? usage.ru_maxrss : command->peak;
}

static int compare_times(const void *a, const void *b)
{
    return (*(const long *)a > *(const long *)b) - (*(const long *)a < *(const long *)b);
}

int main(int argc, char **argv)
{
    static Command commands[MOST_COMMANDS];
    long rounds = argc > 2 ? strtol(argv[1], NULL, 10) : 0;
    if (rounds < 1 || rounds > MOST_ROUNDS) {
        fputs("usage: measure ROUNDS COMMAND... [-- COMMAND...]...\n", stderr);
        return 2;
    }
    int count = 0;
    commands[count++].words = &argv[2];
    for (int i = 3; i + 1 < argc && count < MOST_COMMANDS; i++) {
        if (!strcmp(argv[i], "--")) {
            argv[i] = NULL;
            commands[count++].words = &argv[i + 1];
        }
    }
    for (long round = 0; round < rounds; round++)
        for (int i = 0; i < count; i++)
            run_once(&commands[i], round);
    for (int i = 0; i < count; i++) {
        qsort(commands[i].microseconds, (size_t)rounds, sizeof(long), compare_times);
        printf("%ld %ld%c", commands[i].microseconds[rounds / 2], commands[i].peak,
               i + 1 < count ? ' ' : '\n');
    }
    return 0;
}
