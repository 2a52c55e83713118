/* The habits of the command: options, streams, files and terminals. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ptocc.h"
#include "support/samples.h"
#include "support/support.h"

static const char broken[] = "func.func @f() {\n  pto.nothing\n  return\n}\n";

static void wrong_command_lines_exit_with_2(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "no input file"},
        {"test.pto other.pto", "more than one input file"},
        {"rnu --check test.pto", "unknown command 'rnu'; did you mean 'run'?"},
        {"--emti=c test.pto", "unknown option '--emti'; did you mean '--emit'?"},
        {"-emit=c test.pto", "did you mean '--emit'?"},
        {"-x test.pto", "unknown option '-x'; --help lists them"},
        {"test.pto --emit", "--emit needs a value"},
        {"--report=yes test.pto", "--report takes no value"},
        {"--sync=flag test.pto",
         "takes flags, bufid, barrier or none, not 'flag'; did you mean 'flags'?"},
        {"--pto-arch=a9 test.pto", "unknown architecture 'a9'"},
        {"--stop-after=plan test.pto", "needs 'emit' to be pto or mlir"},
        {"--emit=pto --stop-after=pars test.pto", "did you mean 'parse'?"},
        {"--emit=model test.pto", "takes no input file"},
        {"--kernel=scal test.pto", "no kernel is called 'scal'; did you mean 'scale'?"},
        {"--kernel=other test.pto", "the file has scale"},
        {"--check test.pto", "--check is an option of 'ptocc run'"},
        {"check -o out test.pto", "'ptocc check' does not take -o"},
        {"run --emit=c test.pto", "'ptocc run' does not take --emit"},
        {"run --on=pto test.pto", "--on takes c or c310"},
        {"run --blocks=0 test.pto", "takes 1 to"},
        {"--pto-backend=vpto test.pto", "'--pto-backend' is an option of ptoas that ptocc lacks"},
        {"--mlir-print-ir-after-all test.pto", "--stop-after"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Outcome outcome = try_command(scale_kernel, cases[i][0]);
        assert_contains(outcome.messages, cases[i][1]);
        assert_int_equal(outcome.status, 2);
        assert_string_equal(outcome.output, "");
    }
}

static void spellings_of_one_request_agree(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"--emit=c test.pto", "test.pto --emit c -o -"},
        {"--emit=pto --sync=bufid -- test.pto", "test.pto --emit-pto-ir --enable-bufid_sync"},
        {"--sync=barrier test.pto", "--enable-inject-barrier-all-sync test.pto"},
        {"test.pto", "test.pto --enable-insert-sync --pto-level=level3 --pto-arch a5"},
        {"--emit=c --pto-arch=a3 test.pto", "--emit=c --pto-arch=Ascend910B2 test.pto"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Outcome first = try_command(nested_sample(1), cases[i][0]);
        assert_string_equal(first.messages, "");
        assert_string_equal(try_command(NULL, cases[i][1]).output, first.output);
    }
}

static void the_manual_has_each_option_of_the_help(void **state)
{
    (void)state;
    static const char *const pages[] = {"docs/ptocc.1", "docs/command-line.md"};
    assert_string_equal(try_command(NULL, "--version").output, "ptocc " PTOCC_VERSION "\n");
    const char *help = try_command(NULL, "run --help").output;
    assert_contains(help, "Examples:");
    for (size_t i = 0; i < COUNT_OF(pages); i++) {
        Text page = {.arena = support_arena()};
        for (const char *c = read_project_file(pages[i]); *c; c++)
            if (*c != '\\')
                text_add_char(&page, *c);
        for (const char *option = help; (option = strstr(option + 1, "--"));)
            assert_contains(text_string(&page),
                            arena_copy(support_arena(), option, strcspn(option, "= ,.:]\n")));
    }
}

static void an_output_file_is_replaced_whole_or_not_at_all(void **state)
{
    (void)state;
    struct stat status;
    write_scratch("out.c", "old", 3);
    assert_int_equal(chmod(scratch_path("out.c"), 0640), 0);
    assert_int_equal(symlink("out.c", scratch_path("link.c")), 0);
    assert_int_equal(try_compile(broken, "--emit=c -o link.c").status, 1);
    assert_string_equal(read_scratch("out.c", NULL), "old");

    assert_string_equal(compile_text(scale_kernel, "--emit=c -o link.c"), "");
    assert_string_equal(read_scratch("out.c", NULL), compile_text(scale_kernel, "--emit=c"));
    assert_true(!stat(scratch_path("out.c"), &status) && (status.st_mode & 0777) == 0640);
    assert_true(!lstat(scratch_path("link.c"), &status) && S_ISLNK(status.st_mode));
}

static void an_error_after_the_first_piece_leaves_no_trace(void **state)
{
    (void)state;
    const char *text = long_sample(STREAMED_STEPS, "%e = math.exp %factor : f32\n"
                                                   "pto.tmuls ins(%a, %e : !T, f32) outs(%b : !T)\n"
                                                   "pto.tstore ins(%b : !T) outs(%to : !P)\n");
    Outcome streamed = try_compile(text, NULL);
    assert_int_equal(streamed.status, 1);
    assert_contains(streamed.output, "PTO_KERNEL");
    assert_int_equal(mkdir(scratch_path("empty"), 0700), 0);
    assert_int_equal(try_compile(text, "-o empty/out.cce").status, 1);
    assert_int_equal(rmdir(scratch_path("empty")), 0);
}

static void files_that_cannot_be_used_are_named(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"absent.pto", "cannot read 'absent.pto': No such file"},
        {".", "cannot read '.': Is a directory"},
        {"huge.pto", "'huge.pto' is too large: the limit is 256 MiB"},
        {"test.pto -o absent/out", "cannot write 'absent/out'"},
        {"test.pto -o /dev/full", "No space left on device"},
    };
    write_scratch("huge.pto", "", 0);
    assert_int_equal(truncate(scratch_path("huge.pto"), 1 << 30), 0);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Outcome outcome = try_command(scale_kernel, cases[i][0]);
        assert_contains(outcome.messages, cases[i][1]);
        assert_int_equal(outcome.status, 1);
    }
}

static void a_full_standard_output_is_an_error(void **state)
{
    (void)state;
    unlink(scratch_path("stdout"));
    assert_int_equal(symlink("/dev/full", scratch_path("stdout")), 0);
    int status = 0;
    assert_true(waitpid(start_command("--version"), &status, 0) > 0);
    unlink(scratch_path("stdout"));
    assert_true(WIFEXITED(status) && WEXITSTATUS(status) == 1);
    assert_contains(read_scratch("stderr", NULL), "cannot write the output: No space left");
}

static void a_closed_pipe_is_no_news(void **state)
{
    (void)state;
    assert_int_equal(mkfifo(scratch_path("pipe"), 0600), 0);
    void (*before)(int) = signal(SIGPIPE, SIG_IGN);
    pid_t child = start_command("--emit=model -o pipe"); /* It writes more than a pipe holds. */
    signal(SIGPIPE, before);
    close(open(scratch_path("pipe"), O_RDONLY));
    Outcome outcome = finish_command(child);
    assert_int_equal(outcome.status, 1);
    assert_string_equal(outcome.messages, "");
}

static void the_caret_stands_under_its_character(void **state)
{
    (void)state;
    assert_contains(try_compile("\xEF\xBB\xBF"
                                "func.func @\"\xC3\xA9\"() {\tpto.nothing // \033[2J\xFF\r\n}",
                                NULL)
                        .messages,
                    "\nfunc.func @\"\xC3\xA9\"() {\tpto.nothing // ?[2J?\n"
                    "                  \t^\n");
    assert_contains(try_compile("func.func @f() {\r  pto.nothing\r}\r", NULL).messages,
                    "\n  pto.nothing\n  ^\n");
    const char *far =
        arena_format(support_arena(), "func.func @f() {%5000spto.nothing%5000s}", "", "");
    const char *messages = try_compile(far, NULL).messages;
    assert_contains(messages, "test.pto:1:5017: error:");
    assert_contains(messages, arena_format(support_arena(),
                                           "\n...%160spto.nothing%149s...\n%163s^\n", "", "", ""));
}

static void json_holds_any_name(void **state)
{
    (void)state;
    write_scratch("a\"\\\t%n\xFF.pto", broken, strlen(broken));
    Outcome outcome = try_command(NULL, "--diagnostics=json a\"\\\t%n\xFF.pto");
    assert_contains(outcome.messages,
                    "{\"severity\":\"error\",\"file\":\"a\\\"\\\\\\u0009%n\\ufffd.pto\","
                    "\"line\":2,\"column\":3,\"message\":\"");
    assert_int_equal(count_occurrences(outcome.messages, "\n"), 1);
    assert_string_equal(try_command(NULL, "-x --diagnostics json").messages,
                        "{\"severity\":\"error\",\"message\":\"unknown option '-x'; --help lists "
                        "them\",\"notes\":[]}\n");
}

static bool has_colour_on_a_terminal(void)
{
    int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    assert_true(terminal >= 0 && !grantpt(terminal) && !unlockpt(terminal));
    unlink(scratch_path("stderr"));
    assert_int_equal(symlink(ptsname(terminal), scratch_path("stderr")), 0);
    pid_t child = start_command("--unknown");
    char first = 0;
    int keeps_open = open(ptsname(terminal), O_RDWR | O_NOCTTY);
    assert_int_equal(read(terminal, &first, 1), 1);
    unlink(scratch_path("stderr"));
    finish_command(child);
    close(keeps_open);
    close(terminal);
    return first == '\033';
}

static void colour_is_for_terminals_that_want_it(void **state)
{
    (void)state;
    setenv("TERM", "xterm", 1);
    unsetenv("NO_COLOR");
    assert_null(strchr(try_compile(broken, NULL).messages, '\033'));
    assert_true(has_colour_on_a_terminal());
    setenv("NO_COLOR", "1", 1);
    assert_false(has_colour_on_a_terminal());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wrong_command_lines_exit_with_2),
        cmocka_unit_test(spellings_of_one_request_agree),
        cmocka_unit_test(the_manual_has_each_option_of_the_help),
        cmocka_unit_test(an_output_file_is_replaced_whole_or_not_at_all),
        cmocka_unit_test(an_error_after_the_first_piece_leaves_no_trace),
        cmocka_unit_test(files_that_cannot_be_used_are_named),
        cmocka_unit_test(a_full_standard_output_is_an_error),
        cmocka_unit_test(a_closed_pipe_is_no_news),
        cmocka_unit_test(the_caret_stands_under_its_character),
        cmocka_unit_test(json_holds_any_name),
        cmocka_unit_test(colour_is_for_terminals_that_want_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
