/* Strings that are made in the unused rest of an arena, wherever its chunks end. */
#include "ir/context.h"
#include "support/support.h"

enum { COUNT = 1500, LONGER_THAN_A_CHUNK = 100000 };

/* Lengths that meet the end of a chunk in every way, and one that no chunk holds. */
static size_t length_of(size_t index)
{
    return index == COUNT / 2 ? LONGER_THAN_A_CHUNK : index * index % 601;
}

static void strings_stay_whole_while_more_are_made(void **state)
{
    (void)state;
    static char letters[LONGER_THAN_A_CHUNK + 1];
    memset(letters, 'x', LONGER_THAN_A_CHUNK);
    Context ctx;
    context_init(&ctx);
    const char *made[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        const char *middle = letters + LONGER_THAN_A_CHUNK - length_of(i);
        made[i] =
            i % 3 ? JOIN(&ctx.ir, "<", middle, "", ">") : arena_format(&ctx.ir, "<%s>", middle);
    }
    for (size_t i = 0; i < COUNT; i++) {
        assert_int_equal(made[i][0], '<');
        assert_int_equal(strspn(made[i] + 1, "x"), length_of(i));
        assert_string_equal(made[i] + 1 + length_of(i), ">");
    }
    context_release(&ctx);
}

static void an_empty_arena_gives_an_empty_string(void **state)
{
    (void)state;
    Context ctx;
    context_init(&ctx);
    assert_string_equal(JOIN(&ctx.ir, ""), "");
    assert_string_equal(arena_format(&ctx.scratch, "%s", ""), "");
    context_release(&ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(strings_stay_whole_while_more_are_made),
        cmocka_unit_test(an_empty_arena_gives_an_empty_string),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
