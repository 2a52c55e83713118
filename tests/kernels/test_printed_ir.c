/* The IR that is printed of a fused and planned kernel gives the bits of its source.
 * PTOCC_SEEDS asks for a longer search. */
#include <string.h>

#include "support/arena_kernel.h"

enum { ROWS = 4, COLS = 128, BYTES = ROWS * COLS * 4, TILES = 7, RECENT = 3, CHAINS = 6 };

/* Few tiles that the compiler places, each of which holds many short-lived values. */
typedef struct {
    ArenaKernel *k;
    Random *random;
    const char *fixed; /* at address 0, for the way in and out */
    const char *tiles[TILES];
    const char *recent[RECENT];
} Chain;

static const char *any_recent(Chain *c)
{
    return c->recent[random_chance(c->random, 60) ? 0 : random_between(c->random, 1, RECENT - 1)];
}

static void add_work(Chain *c)
{
    static const char *const ops[] = {"tadd", "tsub", "tmul", "txor"};
    const char *first = any_recent(c);
    const char *ins = arena_format(support_arena(), "%s, %s", first, any_recent(c));
    const char *result = c->tiles[random_between(c->random, 0, TILES - 1)];
    add_op(c->k, ops[random_between(c->random, 0, COUNT_OF(ops) - 1)], ins, result, NULL);
    memmove(c->recent + 1, c->recent, sizeof c->recent - sizeof *c->recent);
    c->recent[0] = result;
}

static void add_input(Chain *c)
{
    uint64_t words[BYTES / sizeof(uint64_t)];
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = random_bits(c->random);
    add_load(c->k, 0, words, sizeof words);
    c->recent[random_between(c->random, 0, RECENT - 1)] = c->fixed;
}

static void add_stretch(Chain *c)
{
    bool repeats = random_chance(c->random, 30);
    if (repeats)
        text_format(&c->k->body, "  scf.for %%trip = %%c0 to %s step %%c1 {\n",
                    add_index(c->k, 2, true));
    add_input(c);
    for (int64_t left = random_between(c->random, 2, 6); left > 0; left--)
        add_work(c);
    add_op(c->k, "tmov", any_recent(c), c->fixed, NULL);
    add_store(c->k, 0, BYTES);
    if (repeats)
        text_add(&c->k->body, "  }\n");
}

static const char *add_placed(Chain *c, TileShape shape)
{
    TileShape whole = {shape.dtype, .rows = 2 * ROWS, .cols = COLS};
    if (random_chance(c->random, 75))
        return add_tile(c->k, shape, -1);
    return add_window(c->k, add_tile(c->k, whole, -1), shape, ROWS, 0);
}

static void add_chain(ArenaKernel *k, Random *random)
{
    TileShape shape = {DTYPE_I32, ROWS, COLS, .valid_cols = random_chance(random, 30) ? 100 : 0};
    Chain c = {k, random, .fixed = add_tile(k, shape, 0)};
    for (int i = 0; i < TILES; i++)
        c.tiles[i] = add_placed(&c, shape);
    for (int i = 0; i < RECENT; i++)
        c.recent[i] = c.fixed;
    for (int64_t left = random_between(random, 2, 5); left > 0; left--)
        add_stretch(&c);
}

static void assert_same_bits(ArenaKernel *k, const uint8_t *expected, const char *text,
                             const char *flags)
{
    uint8_t *output = NEW_ARRAY(support_arena(), uint8_t, k->output_size);
    assert_string_equal(try_arena_text(k, text, flags, output).messages, "");
    assert_memory_equal(output, expected, k->output_size);
}

/* A transfer counts as one too. */
static size_t count_loops(const char *ir)
{
    return count_occurrences(ir, " outs(") - count_occurrences(ir, "pto.shares_loop");
}

static void check_seed(uint64_t seed)
{
    Random random = {seed};
    ArenaKernel k = arena_kernel();
    for (int i = 0; i < CHAINS; i++)
        add_chain(&k, &random);
    const uint8_t *expected = run_arena_kernel(&k, "--on=c");
    const char *printed = compile_text(kernel_text(&k), "--emit=pto");
    for (size_t i = 0; i < BACK_END_COUNT; i++)
        assert_same_bits(&k, expected, printed,
                         arena_format(support_arena(), "%s --check", back_ends[i]));
    assert_int_equal(try_check(printed, NULL).status, 0);
    assert_in_range(count_loops(compile_text(printed, "--emit=pto")), 1, count_loops(printed));
}

static void planned_ir_gives_the_bits_of_its_source(void **state)
{
    (void)state;
    check_seeds(check_seed, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(planned_ir_gives_the_bits_of_its_source)};
    return cmocka_run_group_tests_name("printed IR", tests, NULL, NULL);
}
