/* Interned strings and lines of the source, at sizes where tables grow and searches go far. */
#include "ir/context.h"
#include "support/support.h"

enum { MANY = 20000 };

static const char *counted_name(Context *ctx, int number)
{
    return arena_format(&ctx->scratch, "%%t%d", number);
}

static void notes_outlast_growth(void **state)
{
    (void)state;
    Context ctx;
    context_init(&ctx);
    Interner names = {&ctx.ir, .note_size = sizeof(int64_t)};
    assert_null(find_note(&names, "", 0));
    *(int64_t *)note_for(&names, "", 0) = -1;
    for (int i = 0; i < MANY; i += 2) {
        const char *name = counted_name(&ctx, i);
        *(int64_t *)note_for(&names, name, strlen(name)) = i;
    }
    for (int i = 0; i < MANY; i++) {
        const char *name = counted_name(&ctx, i);
        const int64_t *note = find_note(&names, name, strlen(name));
        assert_true(i % 2 ? note == NULL : note && *note == i);
    }
    assert_int_equal(*(int64_t *)find_note(&names, "", 0), -1);
    assert_int_equal(names.count, MANY / 2 + 1);
    context_release(&ctx);
}

static void recent_copies_are_shared_and_old_ones_stay_valid(void **state)
{
    (void)state;
    Context ctx;
    context_init(&ctx);
    Interner names = {.arena = &ctx.ir};
    const char *first = intern_recent(&names, "first", strlen("first"));
    assert_ptr_equal(intern_recent(&names, "first", strlen("first")), first);
    for (int i = 0; i < MANY; i++) {
        const char *name = counted_name(&ctx, i);
        assert_string_equal(intern_recent(&names, name, strlen(name)), name);
    }
    assert_string_equal(first, "first");
    assert_true(names.capacity <= 1024);
    context_release(&ctx);
}

/* Lines of two bytes, of which the last has no line break. */
static void a_line_is_found_from_any_other(void **state)
{
    (void)state;
    enum { LENGTH = 2 * 70 - 1 };
    char text[LENGTH];
    for (int i = 0; i < LENGTH; i++)
        text[i] = i % 2 ? '\n' : 'x';
    Context ctx;
    context_init(&ctx);
    ctx.source = source_from("lines", text, LENGTH);
    for (Location from = 0; from <= LENGTH; from++) {
        for (Location to = 0; to <= LENGTH; to++) {
            assert_int_equal(line_of(&ctx, from), from / 2 + 1);
            assert_int_equal(line_of(&ctx, to), to / 2 + 1);
        }
    }
    context_release(&ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(notes_outlast_growth),
        cmocka_unit_test(recent_copies_are_shared_and_old_ones_stay_valid),
        cmocka_unit_test(a_line_is_found_from_any_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
