/* `ptocc run`: arguments, results, dumps, failures, and what it leaves behind. */
#include <dirent.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "run/npy.h"
#include "support/samples.h"
#include "support/support.h"

static float ramp[SAMPLE_ELEMENTS], doubled[SAMPLE_ELEMENTS];

static void write_array(const char *name, char kind, void *elements)
{
    NpyArray array = {kind, 4, {2, {SAMPLE_ROWS, SAMPLE_COLS}}, {elements, sizeof ramp}};
    Bytes file = npy_encode(support_arena(), &array);
    write_scratch(name, file.bytes, file.length);
}

static int write_inputs(void **state)
{
    (void)state;
    for (int i = 0; i < SAMPLE_ELEMENTS; i++)
        doubled[i] = 2 * (ramp[i] = (float)i);
    write_array("x.npy", 'f', ramp);
    write_array("doubled.npy", 'f', doubled);
    write_array("integers.npy", 'i', ramp);
    write_scratch("x.bin", ramp, sizeof ramp);
    write_scratch("odd.bin", ramp, 7);
    write_scratch("short.bin", ramp, 8);
    write_scratch("text.npy", "1 2 3", 5);
    write_scratch("x.npz", ramp, sizeof ramp);
    return 0;
}

static Outcome run_on(const char *source, int back_end, const char *arguments)
{
    return try_command(source, arena_format(support_arena(), "run test.pto %s %s",
                                            back_ends[back_end], arguments));
}

static void results_are_saved_and_compared(void **state)
{
    (void)state;
    for (int i = 0; i < BACK_END_COUNT; i++) {
        Outcome outcome = run_on(
            scale_kernel, i, "x.bin zeros 2 --save=y=y.npy --save 1=y.bin --expect=%y=doubled.npy");
        assert_string_equal(outcome.messages, "");
        assert_string_equal(outcome.output, "");
        size_t size, expected_size;
        const char *saved = read_scratch("y.npy", &size),
                   *expected = read_scratch("doubled.npy", &expected_size);
        assert_int_equal(size, expected_size);
        assert_memory_equal(saved, expected, size);
        assert_memory_equal(read_scratch("y.bin", NULL), doubled, sizeof doubled);
    }
}

static void a_difference_is_located_and_counted(void **state)
{
    (void)state;
    Outcome outcome =
        run_on(scale_kernel, 0, "x.npy zeros 2.5 --expect=1=doubled.npy --atol=1 --rtol=0.225");
    assert_string_equal(outcome.messages,
                        "ptocc: error: %y differs from 'doubled.npy' in 43 of 64 "
                        "elements; the first, element 21 at [1, 5], is 52.5, expected 42\n"
                        "ptocc: note: the largest difference is 31.5\n");
    assert_int_equal(outcome.status, 1);

    NpyArray turned = {'f', 4, {2, {SAMPLE_COLS, SAMPLE_ROWS}}, {(char *)ramp, sizeof ramp}};
    Bytes file = npy_encode(support_arena(), &turned);
    write_scratch("turned.npy", file.bytes, file.length);
    assert_contains(run_on(NULL, 0, "x.npy zeros 2 --expect=y=turned.npy").messages,
                    "the file is 16 by 4, and %y is 4 by 16");
}

static void only_a_like_value_matches_nan_or_infinity(void **state)
{
    (void)state;
    float x[SAMPLE_ELEMENTS] = {NAN, INFINITY, INFINITY, NAN, 1};
    float expected[SAMPLE_ELEMENTS] = {-NAN, INFINITY, -INFINITY, 1, INFINITY};
    write_scratch("special.bin", x, sizeof x);
    write_scratch("expected.bin", expected, sizeof expected);
    assert_string_equal(
        run_on(scale_kernel, 0, "special.bin zeros 1 --expect=y=expected.bin --rtol=9").messages,
        "ptocc: error: %y differs from 'expected.bin' in 3 of 64 elements; the first, element 2 at "
        "[0, 2], is inf, expected -inf\n");
}

static void written_buffers_are_summed_up_and_inputs_stay(void **state)
{
    (void)state;
    Outcome outcome = run_on(scale_kernel, 0, "x.npy x.bin -0.5");
    assert_string_equal(outcome.output, "%y: 4x16xf32, min -31.5, max -0, mean -15.75\n"
                                        "  [-0, -0.5, -1, -1.5, -2, -2.5, -3, -3.5, ...]\n");
    assert_memory_equal(read_scratch("x.bin", NULL), ramp, sizeof ramp);
}

static void wrong_arguments_say_what_is_wanted(void **state)
{
    (void)state;
    static const struct {
        const char *arguments, *message;
        int status;
    } cases[] = {
        {"zeros", "argument 2 of scale is missing: %factor wants a number of type f32", 2},
        {"zeros zeros 1 2",
         "its parameters are %x (buffer of f32), %y (buffer of f32), %factor (f32)", 2},
        {"zeros zeros x.npy", "%factor wants a number of type f32, not 'x.npy'", 2},
        {"zeros:few zeros 1", "no whole number", 2},
        {"zeros:999999999999 zeros 1", "the limit is", 1},
        {"3 zeros 1", "%x is a buffer of f32", 1},
        {"integers.npy zeros 1", "holds int32, but %x wants f32 elements, saved as float32", 1},
        {"odd.bin zeros 1", "has 7 bytes, but %x wants f32 elements of 4 bytes each", 1},
        {"text.npy zeros 1", "cannot read 'text.npy' as a .npy file", 1},
        {"x.npz zeros 1", "'x.npz' is neither raw nor .npy", 1},
        {"zeros zeros 1 --save=out.npy", "--save takes I=PATH", 2},
        {"zeros zeros 1 --save=3=out.npy", "none of the kernel's 3 parameters is '3'", 2},
        {"zeros zeros 1 --expect=factor=x.npy", "%factor is a scalar", 2},
        {"zeros zeros 1 --expect=1=short.bin", "'short.bin' has 2 elements, but %y has 64", 1},
        {"zeros zeros 1 --rtol=-1", "not negative", 2},
        {"zeros zeros 1 --dump=%bb", "no op writes a tile %bb; did you mean %b?", 2},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Outcome outcome = run_on(scale_kernel, 0, cases[i].arguments);
        assert_contains(outcome.messages, cases[i].message);
        assert_int_equal(outcome.status, cases[i].status);
    }
    assert_contains(run_on("func.func @f() { return } func.func @g() { return }", 0, "").messages,
                    "there are 2 kernels; choose one with --kernel: f, g");
}

static void scalars_and_blocks_size_the_buffers(void **state)
{
    (void)state;
    static const char source[] =
        "func.func @f(%n: index, %y: !pto.ptr<i32>, %__pypto_spmd_block_idx: i32) {\n"
        "  %block = arith.index_cast %__pypto_spmd_block_idx : i32 to index\n"
        "  %at = arith.muli %block, %n : index\n"
        "  pto.store_scalar %__pypto_spmd_block_idx, %y[%at] : !pto.ptr<i32>, i32\n"
        "  return\n"
        "}\n";
    for (int i = 0; i < BACK_END_COUNT; i++)
        assert_contains(run_on(source, i, "--blocks=3 2 zeros").output, "[0, 0, 1, 0, 2]");
}

static void an_access_outside_a_buffer_names_line_and_parameter(void **state)
{
    (void)state;
    for (int i = 0; i < BACK_END_COUNT; i++) {
        Outcome outcome = run_on(scale_kernel, i, "random zeros:63 1 --save=1=never.npy");
        assert_contains(outcome.messages, "test.pto:14:3: error: ");
        assert_contains(outcome.messages, "writing bytes 0 to 255 of %y (parameter 1)");
        assert_int_equal(outcome.status, 1);
        assert_null(read_scratch("never.npy", NULL));
    }
}

static void a_file_of_any_name_runs_and_is_named(void **state)
{
    (void)state;
    static const char name[] = "a:1:*\"%n\\\xC3\xA9?\?=$(x).pto";
    write_scratch(name, scale_kernel, strlen(scale_kernel));
    for (int i = 0; i < BACK_END_COUNT; i++) {
        const char *command =
            arena_format(support_arena(), "run %s %s zeros:1 zeros 1", back_ends[i], name);
        const char *messages = try_command(NULL, command).messages;
        assert_contains(messages, arena_format(support_arena(), "%s:12:8: error: ", name));
        assert_contains(messages, "reading bytes");
    }
}

static void a_dump_shows_each_value_of_its_name(void **state)
{
    (void)state;
    for (int i = 0; i < BACK_END_COUNT; i++) {
        const char *output = run_on(scale_kernel, i, "x.npy zeros 2 --dump=%b --dump=a").output;
        assert_contains(output, "%a: 4x16xf32, line 12, block 0, vector core 0\n  [0, 1, 2, 3,");
        assert_contains(output,
                        "62, 63]\n%b: 4x16xf32, line 13, block 0, vector core 0\n  [0, 2, 4,");
        assert_int_equal(count_occurrences(output, "block 0"), 2);
        output = run_on(nested_sample(2), i, "x.npy zeros 2 --dump=%b").output;
        assert_int_equal(count_occurrences(output, "124, 126]\n"), 4);
    }
}

/* For C310 the gather becomes a loop of transfers, whose rows must come together again. */
static void a_dump_joins_the_parts_of_one_op(void **state)
{
    (void)state;
    const char *source = sample_with_body(
        "%order = pto.alloc_tile : !pto.tile_buf<vec, 1x8xi32, valid=1x4>\n"
        "%three = arith.constant 3 : i32\n"
        "pto.tci ins(%three : i32) outs(%order : !pto.tile_buf<vec, 1x8xi32, valid=1x4>)\n"
        "    {descending = true}\n"
        "scf.for %i = %c0 to %c2 step %c1 {\n"
        "  pto.mgather ins(%from, %order : !P, !pto.tile_buf<vec, 1x8xi32, valid=1x4>)\n"
        "      outs(%b : !T) {coalesce = #pto<coalesce row>}\n"
        "}\n");
    const char *expected = run_on(source, 0, "x.npy zeros 1 --dump=%b").output;
    assert_int_equal(count_occurrences(expected, "vector core 0\n  [48, 49,"), 2);
    assert_string_equal(run_on(source, 1, "x.npy zeros 1 --dump=%b").output, expected);
    assert_contains(run_on(source, 1, "zeros zeros 1 --report").messages, "4x16xf32, read");
}

static void poison_shows_what_nothing_wrote(void **state)
{
    (void)state;
    const char *source = sample_with_body("pto.tstore ins(%b : !T) outs(%to : !P)\n");
    for (int i = 0; i < BACK_END_COUNT; i++)
        assert_contains(run_on(source, i, "zeros zeros 1 --poison").output, "4x16xf32, 64 NaN");
}

static size_t count_temporary_folders(void)
{
    size_t count = 0;
    DIR *entries = opendir(scratch_path("."));
    assert_non_null(entries);
    for (const struct dirent *entry; (entry = readdir(entries));)
        count += !strncmp(entry->d_name, "ptocc-", strlen("ptocc-"));
    closedir(entries);
    return count;
}

static void use_compiler_script(const char *script)
{
    write_scratch("compiler", script, strlen(script));
    assert_int_equal(chmod(scratch_path("compiler"), 0700), 0);
    setenv("CC", "./compiler --first", 1);
}

static void use_compiler_that_builds(const char *statement)
{
    use_compiler_script(
        arena_format(support_arena(),
                     "#!/bin/sh\nwhile [ \"$1\" != -o ]; do shift; done\n"
                     "echo 'int raise(int); int main(void) { %s }' | cc -xc - -o \"$2\"\n",
                     statement));
}

/* This and the next change the environment, so they come last. */
static void a_program_that_dies_is_reported(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"return 3;", "the kernel's program ended early, with status 3"},
        {"raise(9);", "the kernel's program was ended by a signal"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        use_compiler_that_builds(cases[i][0]);
        Outcome outcome = run_on(scale_kernel, 0, "zeros zeros 1");
        assert_contains(outcome.messages, cases[i][1]);
        assert_int_equal(outcome.status, 1);
    }
    unsetenv("CC");
}

static void nothing_is_left_behind(void **state)
{
    (void)state;
    setenv("TMPDIR", scratch_path("."), 1);
    assert_int_equal(run_on(scale_kernel, 0, "zeros zeros 1").status, 0);
    setenv("CC", "no-such-compiler;true", 1);
    assert_contains(run_on(NULL, 0, "zeros zeros 1").messages,
                    "cannot run the C compiler 'no-such-compiler;true'");
    use_compiler_script("#!/bin/sh\necho \"$1\" >&2\nexit 1\n");
    assert_contains(run_on(NULL, 0, "zeros zeros 1").messages,
                    "--first\nptocc: error: the C compiler './compiler' failed");
    assert_int_equal(count_temporary_folders(), 0);

    use_compiler_script("#!/bin/sh\n: >started\nexec sleep 60\n");
    void (*before)(int) = signal(SIGINT, SIG_DFL);
    pid_t child = start_command("run test.pto zeros zeros 1");
    signal(SIGINT, before);
    for (int tries = 0; tries < 3000 && access(scratch_path("started"), F_OK); tries++)
        nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
    assert_int_equal(count_temporary_folders(), 1);
    kill(child, SIGINT);
    assert_int_equal(finish_command(child).status, 128 + SIGINT);
    assert_int_equal(count_temporary_folders(), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_are_saved_and_compared),
        cmocka_unit_test(a_difference_is_located_and_counted),
        cmocka_unit_test(only_a_like_value_matches_nan_or_infinity),
        cmocka_unit_test(written_buffers_are_summed_up_and_inputs_stay),
        cmocka_unit_test(wrong_arguments_say_what_is_wanted),
        cmocka_unit_test(scalars_and_blocks_size_the_buffers),
        cmocka_unit_test(an_access_outside_a_buffer_names_line_and_parameter),
        cmocka_unit_test(a_file_of_any_name_runs_and_is_named),
        cmocka_unit_test(a_dump_shows_each_value_of_its_name),
        cmocka_unit_test(a_dump_joins_the_parts_of_one_op),
        cmocka_unit_test(poison_shows_what_nothing_wrote),
        cmocka_unit_test(a_program_that_dies_is_reported),
        cmocka_unit_test(nothing_is_left_behind),
    };
    return cmocka_run_group_tests(tests, write_inputs, NULL);
}
