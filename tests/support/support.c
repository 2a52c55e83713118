#include "support/support.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "run/element.h"
#include "run/run.h"

const char *const back_ends[BACK_END_COUNT] = {"--on=c", "--on=c310"};

static Heap heap;
static Arena arena = {.heap = &heap};
static char folder[4096];

Arena *support_arena(void)
{
    return &arena;
}

void support_release(void)
{
    arena_release(&arena);
}

static void remove_folder(void)
{
    DIR *entries = opendir(folder);
    for (const struct dirent *entry; entries && (entry = readdir(entries));)
        unlinkat(dirfd(entries), entry->d_name, 0);
    if (entries)
        closedir(entries);
    rmdir(folder);
}

const char *scratch_path(const char *name)
{
    if (!*folder) {
        const char *parent = getenv("TMPDIR");
        snprintf(folder, sizeof folder, "%s/ptocc-test-XXXXXX", parent ? parent : "/tmp");
        assert_non_null(mkdtemp(folder));
        atexit(remove_folder);
    }
    return arena_format(&arena, "%s/%s", folder, name);
}

void write_scratch(const char *name, const void *bytes, size_t size)
{
    int file = open(scratch_path(name), O_WRONLY | O_CREAT | O_TRUNC, 0600);
    assert_true(file >= 0 && write_all(file, bytes, size) && !close(file));
}

const char *read_scratch(const char *name, size_t *size)
{
    Messages messages = {.arena = &arena};
    Bytes contents;
    if (!read_file(&messages, scratch_path(name), SIZE_MAX / 2, &contents))
        return NULL;
    if (size)
        *size = contents.length;
    return arena_copy(&arena, contents.bytes, contents.length);
}

pid_t start_command(const char *arguments)
{
    const char *ptocc = getenv("PTOCC");
    Words words = {0};
    ARRAY_PUSH(&arena, &words, ptocc ? ptocc : "build/ptocc");
    for (size_t length; *(arguments += strspn(arguments, " ")); arguments += length) {
        length = strcspn(arguments, " ");
        ARRAY_PUSH(&arena, &words, arena_copy(&arena, arguments, length));
    }
    ARRAY_PUSH(&arena, &words, NULL);
    char *program = realpath(words.items[0], NULL);
    assert_non_null(program);
    const char *inside = scratch_path(".");
    fflush(NULL);
    pid_t child = fork();
    if (!child) {
        if (!chdir(inside) && freopen("stdout", "w", stdout) && freopen("stderr", "w", stderr))
            execv(program, (char *const *)words.items);
        _exit(127);
    }
    free(program);
    assert_true(child > 0);
    return child;
}

Outcome finish_command(pid_t child)
{
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    return (Outcome){WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                     read_scratch("stdout", NULL), read_scratch("stderr", NULL)};
}

Outcome try_command(const char *source, const char *arguments)
{
    if (source)
        write_scratch("test.pto", source, strlen(source));
    return finish_command(start_command(arguments));
}

static Outcome try_mode(const char *mode, const char *source, const char *flags, const char *rest)
{
    Outcome outcome = try_command(
        source, arena_format(&arena, "%s %s test.pto %s", mode, flags ? flags : "", rest));
    if (outcome.status > 2)
        fail_msg("%s\nptocc %s %s crashed with status %d\n%s", source, mode, flags ? flags : "",
                 outcome.status, outcome.messages);
    return outcome;
}

/* cmocka cuts long messages short, so the text goes around it. */
static const char *output_of(Outcome outcome, const char *source, const char *flags)
{
    if (outcome.status) {
        fprintf(stderr, "%s\n%s", source, outcome.messages);
        fail_msg("exit %d with flags '%s'\n", outcome.status, flags ? flags : "");
    }
    return outcome.output;
}

Outcome try_compile(const char *source, const char *flags)
{
    return try_mode("", source, flags, "");
}

Outcome try_check(const char *source, const char *flags)
{
    return try_mode("check", source, flags, "");
}

const char *compile_text(const char *source, const char *flags)
{
    return output_of(try_compile(source, flags), source, flags);
}

/* For each argument the type of its scalar; NULL for a buffer, or if the text does not compile. */
static const ElementType **scalar_types(const char *source, const char *flags, size_t count)
{
    static const char *const shared[] = {"kernel", "pto-arch"};
    PtoccCompiler *compiler = ptocc_create();
    for (size_t i = 0; i < COUNT_OF(shared); i++) {
        const char *flag = strstr(flags, arena_format(&arena, "--%s=", shared[i]));
        const char *value = flag ? strchr(flag, '=') + 1 : NULL;
        ptocc_set_option(compiler, shared[i],
                         value ? arena_copy(&arena, value, strcspn(value, " ")) : NULL);
    }
    ptocc_set_option(compiler, "emit", "pto");
    ptocc_set_option(compiler, "sync", "none");
    ptocc_set_option(compiler, "fuse", "off");
    ptocc_compile(compiler, "test.pto", source, strlen(source));
    const PtoccKernel *kernel = ptocc_kernel(compiler, 0);
    const ElementType **types = NEW_ARRAY(&arena, const ElementType *, count);
    for (size_t i = 0; kernel && i < count && i < ptocc_parameter_count(kernel); i++)
        if (ptocc_parameter_kind(ptocc_parameter(kernel, i)) != PTOCC_BUFFER)
            types[i] = element_type_named(ptocc_parameter_element_type(ptocc_parameter(kernel, i)));
    ptocc_destroy(compiler);
    return types;
}

Outcome try_run(const char *source, const char *flags, const KernelArgument *arguments,
                size_t count)
{
    const ElementType **scalars = scalar_types(source, flags ? flags : "", count);
    Text words = {.arena = &arena};
    for (size_t i = 0; i < count; i++) {
        if (scalars[i]) {
            assert_int_equal(arguments[i].size, scalars[i]->size);
            element_print(&words, scalars[i], arguments[i].bytes);
            text_add_char(&words, ' ');
        } else {
            write_scratch(arena_format(&arena, "%zu.bin", i), arguments[i].bytes,
                          arguments[i].size);
            text_format(&words, "%zu.bin --save=%zu=%zu.bin ", i, i, i);
        }
    }
    Outcome outcome = try_mode("run", source, flags, text_string(&words));
    for (size_t i = 0; i < count; i++) {
        const char *after =
            scalars[i] ? NULL : read_scratch(arena_format(&arena, "%zu.bin", i), NULL);
        if (after && arguments[i].size && memcmp(arguments[i].bytes, after, arguments[i].size) != 0)
            memcpy(arguments[i].bytes, after, arguments[i].size);
    }
    return outcome;
}

const char *run_text(const char *source, const char *flags, const KernelArgument *arguments,
                     size_t count)
{
    return output_of(try_run(source, flags, arguments, count), source, flags);
}

void assert_contains(const char *text, const char *part)
{
    if (strstr(text, part))
        return;
    fprintf(stderr, "%s\n", text);
    fail_msg("the text above lacks '%s'\n", part);
}

size_t count_occurrences(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text += strlen(part))
        count++;
    return count;
}

uint64_t random_bits(Random *random)
{
    return next_random(&random->state);
}

int64_t random_between(Random *random, int64_t lowest, int64_t highest)
{
    uint64_t choices = (uint64_t)highest - (uint64_t)lowest + 1, bits = random_bits(random);
    return (int64_t)((uint64_t)lowest + (choices ? bits % choices : bits));
}

double random_real(Random *random, double low, double high)
{
    return low + (high - low) * (double)(random_bits(random) >> 11) * 0x1p-53;
}

bool random_chance(Random *random, int percent)
{
    return random_between(random, 0, 99) < percent;
}
