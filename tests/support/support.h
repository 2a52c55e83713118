/* What the cmocka programs share: compiling text, running kernels, and seeded numbers.
 *
 * `flags` is NULL, or options of the command with spaces between them: "--emit=c --no-fuse".
 * What these functions return lasts until `support_release`, or until the program ends. */
#ifndef PTOCC_TESTS_SUPPORT_H
#define PTOCC_TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include <cmocka.h>

#include "base/text.h"

/* For building kernel text: `Text text = {.arena = support_arena()};` and `text_format`. */
Arena *support_arena(void);
void support_release(void);

typedef struct {
    int status;           /* as the command exits: 0, 1 or 2 */
    const char *output;   /* what it prints on stdout */
    const char *messages; /* on stderr; the file is called test.pto */
} Outcome;

/* `ptocc FLAGS` and `ptocc check FLAGS`. */
Outcome try_compile(const char *source, const char *flags);
Outcome try_check(const char *source, const char *flags);

/* The command runs in a folder of the test program's own. `read_scratch` gives NULL for a file
 * that is not there, and `size` may be NULL. */
const char *scratch_path(const char *name);
void write_scratch(const char *name, const void *bytes, size_t size);
const char *read_scratch(const char *name, size_t *size);

/* `ptocc ARGUMENTS`, after writing the source, unless it is NULL, to test.pto. A signal gives the
 * status 128 plus its number. */
Outcome try_command(const char *source, const char *arguments);
pid_t start_command(const char *arguments);
Outcome finish_command(pid_t child);

/* The output. Fails the test, with the diagnostics, if the text does not compile. */
const char *compile_text(const char *source, const char *flags);

/* An argument of a kernel. A scalar is the bytes of its own type: `BUFFER(alpha)` for a `float
 * alpha`, and an int64_t for `index`. What the kernel writes to a buffer is copied back. */
typedef struct {
    void *bytes;
    size_t size;
} KernelArgument;

#define BUFFER(object) ((KernelArgument){&(object), sizeof(object)})
#define ARGUMENTS(...)               \
    (KernelArgument[]){__VA_ARGS__}, \
        sizeof((KernelArgument[]){__VA_ARGS__}) / sizeof(KernelArgument)

/* `ptocc run FLAGS`, which builds with $CC: "--on=c310 --check --blocks=2 --kernel=f".
 *
 *     run_text(source, "--on=c310", ARGUMENTS(BUFFER(x), BUFFER(y))); */
Outcome try_run(const char *source, const char *flags, const KernelArgument *arguments,
                size_t count);

/* Returns what the run printed. Fails the test, with the messages, if the run fails. */
const char *run_text(const char *source, const char *flags, const KernelArgument *arguments,
                     size_t count);

/* The flags for each back end, for loops over both. */
enum { BACK_END_COUNT = 2 };
extern const char *const back_ends[BACK_END_COUNT];

/* Fails the test, showing the text, unless it holds the part. */
void assert_contains(const char *text, const char *part);
size_t count_occurrences(const char *text, const char *part);

/* The same numbers on every machine: `Random random = {seed};`. */
typedef struct {
    uint64_t state;
} Random;

uint64_t random_bits(Random *random);
int64_t random_between(Random *random, int64_t lowest, int64_t highest); /* both included */
double random_real(Random *random, double low, double high);
bool random_chance(Random *random, int percent);

#endif
