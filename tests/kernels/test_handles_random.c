/* The memory passes keep the numbers of kernels whose tiles have many names, and leave no race.
 * PTOCC_SEED is the first seed, and PTOCC_SEEDS how many to try. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/handle_program.h"

static int32_t input[HANDLE_INPUT_COUNT];

/* NULL, after the messages, if the run fails. */
static const int32_t *run(const char *text, size_t count, const char *flags, int32_t junk)
{
    int32_t *output = NEW_ARRAY(support_arena(), int32_t, count);
    int64_t zero = 0;
    Outcome outcome = try_run(
        text, flags,
        ARGUMENTS(BUFFER(input), {output, count * sizeof *output}, BUFFER(zero), BUFFER(junk)));
    if (outcome.status)
        fprintf(stderr, "with %s: %s", flags, outcome.messages);
    return outcome.status ? NULL : output;
}

static bool agrees(HandleProgram program, const int32_t *const expected[2], const char *flags)
{
    const int32_t *output = run(program.subject, program.output_count, flags, 0);
    for (size_t i = 0; output && i < program.output_count; i++) {
        if (expected[0][i] == expected[1][i] && output[i] != expected[0][i]) {
            fprintf(stderr, "with %s, element %zu is %" PRId32 ", not %" PRId32 "\n", flags, i,
                    output[i], expected[0][i]);
            return false;
        }
    }
    return output != NULL;
}

static bool is_proved(const char *text, const char *sync)
{
    const char *flags = arena_format(support_arena(), "--emit=pto %s", sync);
    Outcome proof = try_check(compile_text(text, flags), NULL);
    if (proof.status)
        fprintf(stderr, "check of %s: %s", flags, proof.messages);
    return !proof.status;
}

static bool holds_for(uint64_t seed)
{
    static const char *const variants[] = {
        "--on=c --check --poison",
        "--on=c310 --check --poison --no-fuse",
        "--on=c --check --poison --sync=bufid",
        "--on=c310 --check --poison --sync=bufid",
    };
    static const char plain[] = "--on=c --no-double-buffer --sync=barrier";
    HandleProgram program = handle_program(seed);
    const int32_t *const expected[2] = {
        run(program.oracle, program.output_count, plain, 0),
        run(program.oracle, program.output_count, plain, 0x3779B1A5),
    };
    return expected[0] && expected[1] && agrees(program, expected, "--on=c310 --check --poison") &&
           agrees(program, expected, variants[seed % COUNT_OF(variants)]) &&
           is_proved(program.subject, seed % 3 ? "--sync=flags" : "--sync=bufid");
}

static uint64_t setting(const char *name)
{
    const char *value = getenv(name);
    return value ? strtoull(value, NULL, 10) : 1;
}

static void handles_keep_their_numbers(void **state)
{
    (void)state;
    Random random = {1};
    for (size_t i = 0; i < HANDLE_INPUT_COUNT; i++)
        input[i] = (int32_t)random_between(&random, 0, 1 << 20);
    uint64_t first = setting("PTOCC_SEED"), failures = 0;
    for (uint64_t seed = first; seed < first + setting("PTOCC_SEEDS"); seed++) {
        if (!holds_for(seed)) {
            fprintf(stderr, "fails with PTOCC_SEED=%" PRIu64 "\n", seed);
            failures++;
        }
        support_release();
    }
    assert_int_equal(failures, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(handles_keep_their_numbers)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
