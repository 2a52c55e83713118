/* Files compile alike however they were saved, and their names and strings stay text. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/map.h"
#include "support/samples.h"
#include "support/support.h"

#define FORMAT(...) arena_format(support_arena(), __VA_ARGS__)

static const char *replaced(const char *text, const char *old, const char *new)
{
    Text result = {.arena = support_arena()};
    for (const char *found; (found = strstr(text, old)); text = found + strlen(old))
        text_format(&result, "%.*s%s", (int)(found - text), text, new);
    text_add(&result, text);
    return text_string(&result);
}

static void each_example_compiles_alike_however_it_is_saved(void **state)
{
    (void)state;
    static const char *const outputs[] = {"--emit=c310", "--emit=c", "--emit=pto"};
    for (const char *const *example = example_texts(); *example; example++) {
        const char *text = *example;
        const char *const forms[] = {
            FORMAT("\xEF\xBB\xBF%s", text),
            replaced(text, "\n", "\r\n"),
            replaced(text, "\n", "\r"),
            replaced(text, " ", "\t"),
            replaced(text, "\n", " \t\n"),
            FORMAT("%.*s", (int)strlen(text) - 1, text),
            replaced(text, "\n", " // \xE6\xA0\xB8 \xF0\x9F\x99\x82 \xE2\x80\xA8 */ \" { \\\n"),
        };
        for (size_t kind = 0; kind < COUNT_OF(outputs); kind++) {
            const char *expected = compile_text(text, outputs[kind]);
            for (size_t i = 0; i < COUNT_OF(forms); i++)
                assert_string_equal(compile_text(forms[i], outputs[kind]), expected);
        }

        /* Only C and CCE mention lines. */
        assert_string_equal(compile_text(replaced(text, "\n", "\n\n"), "--emit=machine"),
                            compile_text(text, "--emit=machine"));
    }
}

typedef struct {
    Interner spellings;
    Map seen;
    ARRAY(const char *) list;
} Vocabulary;

static void add_words(Vocabulary *words, const char *text)
{
    for (size_t length; *text; text += length ? length : 1) {
        for (length = 0; isalnum((unsigned char)text[length]) || text[length] == '_';)
            length++;
        if (!length || isdigit((unsigned char)*text))
            continue;
        const char *word = intern(&words->spellings, text, length);
        if (!map_get(&words->seen, word))
            ARRAY_PUSH(support_arena(), &words->list, word);
        map_put(&words->seen, word, words);
    }
}

/* Every word of the emitted text and its runtime, and some that only C++ or libc has. */
static Vocabulary troublesome_words(void)
{
    Vocabulary words = {.spellings.arena = support_arena(), .seen.arena = support_arena()};
    add_words(&words, "class new template linux unix errno stdin EOF P_tmpdir L_tmpnam _Bool asm");
    add_words(&words, try_command(NULL, "--emit=model").output);
    add_words(&words, compile_text(scale_kernel, "--emit=c310"));
    add_words(&words, compile_text(scale_kernel, "--emit=c"));
    return words;
}

/* All are in scope while the tile ops run, so one that hid a name of theirs would break them. */
static void a_value_may_have_any_name(void **state)
{
    (void)state;
    Vocabulary words = troublesome_words();
    Text body = {.arena = support_arena()};
    const char *sum = "factor";
    size_t count = 0;
    for (size_t i = 0; i < words.list.count; i++) {
        const char *word = words.list.items[i];
        if (strstr(sample_with_body(""), FORMAT("%%%s", word)))
            continue;
        text_format(&body, "%%%s = arith.addf %%%s, %%factor : f32\n", word, sum);
        sum = word;
        count++;
    }
    text_format(&body,
                "pto.tload ins(%%from : !P) outs(%%a : !T)\n"
                "pto.tadds ins(%%a, %%%s : !T, f32) outs(%%b : !T)\n"
                "pto.tstore ins(%%b : !T) outs(%%to : !P)\n",
                sum);
    for (int i = 0; i < BACK_END_COUNT; i++) {
        float x[SAMPLE_ELEMENTS] = {0}, y[SAMPLE_ELEMENTS] = {0}, one = 1;
        run_text(sample_with_body(text_string(&body)), back_ends[i],
                 ARGUMENTS(BUFFER(x), BUFFER(y), BUFFER(one)));
        assert_true(y[0] == (float)(count + 1));
    }
}

static void a_kernel_may_have_any_name(void **state)
{
    (void)state;
    static const char *const names[] = {"@main", "@int", "@vadd", "@\"\xC3\xA9*/\\\"%n\\0A\""};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        float x[SAMPLE_ELEMENTS] = {3}, y[SAMPLE_ELEMENTS] = {0}, two = 2;
        run_text(replaced(scale_kernel, "@scale", names[i]), back_ends[i % BACK_END_COUNT],
                 ARGUMENTS(BUFFER(x), BUFFER(y), BUFFER(two)));
        assert_true(y[0] == 6);
    }
}

static void a_string_is_printed_as_it_stands(void **state)
{
    (void)state;
    const char *source = sample_with_body(
        "pto.print ins(\"*/ \\\"q\\\" ?\?/ \\\\ \xC3\xA9 %%n %.1f\\n\", %factor : f32)\n");
    for (int i = 0; i < BACK_END_COUNT; i++)
        assert_string_equal(
            try_command(source, FORMAT("run %s test.pto zeros zeros 2", back_ends[i])).output,
            "*/ \"q\" ?\?/ \\ \xC3\xA9 %n 2.0\n");
}

/* The path is written into a comment and a string, and comes back in the kernel's message. */
static void a_path_may_hold_anything(void **state)
{
    (void)state;
    static const char folder[] = "\"%n\\\xC3\xA9?\?*";
    const char *path = FORMAT("%s/k.pto", folder);
    assert_int_equal(mkdir(scratch_path(folder), 0700), 0);
    write_scratch(path, scale_kernel, strlen(scale_kernel));
    for (int i = 0; i < BACK_END_COUNT; i++) {
        Outcome outcome =
            try_command(NULL, FORMAT("run %s %s zeros:1 zeros 2", back_ends[i], path));
        assert_contains(outcome.messages, FORMAT("%s:", path));
        assert_contains(outcome.messages, "reading bytes 0 to");
    }
    assert_true(!remove(scratch_path(path)) && !remove(scratch_path(folder)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_example_compiles_alike_however_it_is_saved),
        cmocka_unit_test(a_value_may_have_any_name),
        cmocka_unit_test(a_kernel_may_have_any_name),
        cmocka_unit_test(a_string_is_printed_as_it_stands),
        cmocka_unit_test(a_path_may_hold_anything),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
