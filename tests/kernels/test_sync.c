/* Inserted sync against its two judges: the static proof, and the checker of a real run. */
#include <stdlib.h>
#include <string.h>

#include "support/pipe_programs.h"
#include "support/samples.h"

#define ROW "!pto.tile_buf<vec, 1x16xf32>"
#define HALF "!pto.tile_buf<vec, 2x8xf32>"
#define PART "!pto.partition_tensor_view<2x8xf32>"
#define OFFSETS "!pto.tile_buf<vec, 4x16xi32>"
#define RING "!pto.multi_tile_buf<vec, 4x16xf32, count=4>"

static const char *const modes[] = {"--sync=flags", "--sync=bufid", "--sync=barrier"};

typedef struct {
    float x[PIPE_PROGRAM_FLOATS], work[PIPE_PROGRAM_FLOATS];
    int32_t choices[PIPE_PROGRAM_CHOICES];
} Memory;

static Outcome run_checked(const char *source, const char *flags, uint64_t seed)
{
    Memory *memory = NEW(support_arena(), Memory);
    Random random = {seed};
    for (size_t i = 0; i < COUNT_OF(memory->choices); i++)
        memory->choices[i] = (int32_t)random_between(&random, 0, 3);
    return try_run(source, arena_format(support_arena(), "--check %s", flags),
                   ARGUMENTS(BUFFER(memory->x), BUFFER(memory->work), BUFFER(memory->choices)));
}

static void assert_succeeds(Outcome outcome, uint64_t seed)
{
    if (outcome.status)
        fail_msg("seed %d: %s", (int)seed, outcome.messages);
}

static const char *synchronised(const char *source, const char *mode)
{
    return compile_text(source, arena_format(support_arena(), "--emit=pto --no-fuse %s", mode));
}

static const char *next_line(const char *line)
{
    return strchr(line, '\n') + 1;
}

static bool is_sync(const char *line)
{
    static const char *const names[] = {"pto.set_flag", "pto.wait_flag", "pto.barrier",
                                        "pto.get_buf", "pto.rls_buf"};
    line += strspn(line, " ");
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!strncmp(line, names[i], strlen(names[i])))
            return true;
    return false;
}

static size_t count_sync(const char *text)
{
    size_t count = 0;
    for (; *text; text = next_line(text))
        count += is_sync(text);
    return count;
}

/* The text without the sync ops that hold `part`; with `only` at 0 or above, without that one. */
static const char *without_sync(const char *text, const char *part, int only)
{
    Text kept = {.arena = support_arena()};
    for (int index = 0; *text; text = next_line(text)) {
        const char *line = arena_copy(kept.arena, text, (size_t)(next_line(text) - text));
        if (!is_sync(line) || !strstr(line, part) || (only >= 0 && index++ != only))
            text_add(&kept, line);
    }
    return text_string(&kept);
}

static const char *many_programs(int count)
{
    Text text = {.arena = support_arena()};
    for (int i = 0; i < count; i++)
        text_add(&text, pipe_program((uint64_t)i, arena_format(text.arena, "k%d", i), i % 3 == 0,
                                     10 + i % 7 * 10));
    return text_string(&text);
}

static void every_mode_is_proved_and_adds_nothing_twice(void **state)
{
    (void)state;
    const char *source = many_programs(100);
    assert_int_equal(try_check(source, NULL).status, 1);
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        const char *once = synchronised(source, modes[i]);
        assert_succeeds(try_check(once, NULL), i);
        assert_int_equal(count_sync(synchronised(once, modes[i])), count_sync(once));
    }
    assert_succeeds(try_check(compile_text(source, "--emit=pto"), NULL), 0);
}

static void flags_keep_to_legal_ids_and_pairs(void **state)
{
    (void)state;
    const char *text = synchronised(many_programs(60), "--sync=flags");
    assert_contains(text, "EVENT_ID5");
    assert_contains(text, "wait_flag_dyn");
    assert_null(strstr(text, "EVENT_ID6"));
    assert_null(strstr(text, "EVENT_ID7"));
    assert_null(strstr(text, "barrier <PIPE_V>"));
    assert_null(strstr(text, "[<PIPE_S>, <PIPE_FIX>"));
}

/* What is left stands for sync that an author wrote for some pipes only. */
static void partial_sync_is_kept_and_completed(void **state)
{
    (void)state;
    static const char *const removed[] = {"[<PIPE_MTE2>,", "<PIPE_V>", "<PIPE_M>", "pto.barrier"};
    const char *whole = synchronised(many_programs(30), "--sync=flags");
    for (size_t i = 0; i < COUNT_OF(removed); i++) {
        const char *partial = without_sync(whole, removed[i], -1);
        assert_int_equal(try_check(partial, NULL).status, 1);
        const char *completed = synchronised(partial, modes[i % COUNT_OF(modes)]);
        assert_succeeds(try_check(completed, NULL), i);
        assert_true(count_sync(completed) > count_sync(partial));
    }
}

/* The kernel, after flags that take the first ids of each pair of the vector core's pipes. */
static const char *with_taken_ids(const char *kernel, int count)
{
    static const char *const pipes[] = {"S", "V", "MTE2", "MTE3"};
    Text text = {.arena = support_arena()};
    text_add(&text, arena_copy(text.arena, kernel, (size_t)(next_line(kernel) - kernel)));
    for (size_t from = 0; from < COUNT_OF(pipes); from++)
        for (size_t to = 0; to < COUNT_OF(pipes); to++)
            for (int i = 0; from != to && i < 2 * count; i++)
                text_format(&text, "pto.%s_flag[<PIPE_%s>, <PIPE_%s>, <EVENT_ID%d>]\n",
                            i % 2 ? "wait" : "set", pipes[from], pipes[to], i / 2);
    text_add(&text, next_line(kernel));
    return text_string(&text);
}

static void one_free_id_is_enough(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 30; seed++) {
        int taken = 4 + (int)seed % 3;
        const char *text =
            synchronised(with_taken_ids(pipe_program(seed, "k", false, 60), taken), "--sync=flags");
        assert_succeeds(try_check(text, NULL), seed);
        if (taken < 6)
            assert_int_equal(count_occurrences(text, "PIPE_ALL"), 1);
    }
}

static void runs_find_no_race(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 2 * COUNT_OF(modes); seed++) {
        const char *source = pipe_program(seed, "k", seed % 2, 150);
        assert_succeeds(run_checked(source, modes[seed % COUNT_OF(modes)], seed), seed);
    }
    assert_contains(run_checked(pipe_program(0, "k", false, 60), "--sync=none", 0).messages,
                    "race");
}

/* Whenever a run objects the proof must too, so only what the proof accepts has to run. */
static bool is_refused_or_safe(const char *mutant, uint64_t seed)
{
    if (try_check(mutant, NULL).status == 1)
        return true;
    assert_succeeds(run_checked(mutant, "--sync=none", seed), seed);
    return false;
}

static void no_removed_sync_escapes_the_proof(void **state)
{
    (void)state;
    size_t refused = 0;
    size_t count = 0;
    for (uint64_t seed = 10; count < 150; seed++) {
        const char *text =
            synchronised(pipe_program(seed, "k", seed % 3 == 0, 16), modes[seed % 2]);
        /* The last is the barrier at the end, which orders nothing within the kernel. */
        for (size_t i = 0; i + 1 < count_sync(text); i++, count++)
            refused += is_refused_or_safe(without_sync(text, "", (int)i), seed);
    }
    assert_true(refused > count * 9 / 10);
}

/* A lone set or wait is refused for its pairing. Whole flags test the proof of order. */
static void no_removed_flag_escapes_the_proof(void **state)
{
    (void)state;
    static const char *const pairs[] = {"MTE2>, <PIPE_V", "V>, <PIPE_MTE2",    "V>, <PIPE_MTE3",
                                        "MTE3>, <PIPE_V", "MTE2>, <PIPE_MTE3", "MTE3>, <PIPE_MTE2"};
    size_t refused = 0;
    size_t count = 0;
    for (uint64_t seed = 20; count < 60; seed++) {
        const char *text = synchronised(pipe_program(seed, "k", false, 16), "--sync=flags");
        for (size_t i = 0; i < COUNT_OF(pairs); i++) {
            if (!strstr(text, pairs[i]))
                continue;
            refused += is_refused_or_safe(without_sync(text, pairs[i], -1), seed);
            count++;
        }
    }
    assert_true(refused > count * 3 / 4);
}

/* Ping-pong in which the first trips skip their wait, and the last their set. */
static const char *unprimed_loop(int slots, int unwaited, int unset)
{
    return sample_with_body(
        arena_format(support_arena(),
                     "%%zero = arith.constant 0 : index\n"
                     "%%one = arith.constant 1 : index\n"
                     "%%slots = arith.constant %d : index\n"
                     "%%unwaited = arith.constant %d : index\n"
                     "%%unset = arith.constant %d : index\n"
                     "%%whole = arith.fptosi %%factor : f32 to i32\n"
                     "%%n = arith.index_cast %%whole : i32 to index\n"
                     "%%ring = pto.alloc_multi_tile : " RING "\n"
                     "scf.for %%i = %%zero to %%n step %%one {\n"
                     "  %%slot = arith.remsi %%i, %%slots : index\n"
                     "  %%tile = pto.multi_tile_get %%ring[%%slot] : " RING " -> !T\n"
                     "  %%waits = arith.cmpi sge, %%i, %%unwaited : index\n"
                     "  scf.if %%waits { pto.wait_flag_dyn[<PIPE_V>, <PIPE_MTE2>, %%slot] }\n"
                     "  pto.tload ins(%%from : !P) outs(%%tile : !T)\n"
                     "  pto.set_flag_dyn[<PIPE_MTE2>, <PIPE_V>, %%slot]\n"
                     "  pto.wait_flag_dyn[<PIPE_MTE2>, <PIPE_V>, %%slot]\n"
                     "  pto.tneg ins(%%tile : !T) outs(%%a : !T)\n"
                     "  %%limit = arith.subi %%n, %%unset : index\n"
                     "  %%sets = arith.cmpi slt, %%i, %%limit : index\n"
                     "  scf.if %%sets { pto.set_flag_dyn[<PIPE_V>, <PIPE_MTE2>, %%slot] }\n"
                     "}\n",
                     slots, unwaited, unset));
}

static void skipped_waits_are_proved_only_if_they_match_the_slots(void **state)
{
    (void)state;
    for (int slots = 2; slots <= 4; slots++)
        for (int unwaited = 0; unwaited <= 8; unwaited++)
            for (int unset = slots - 1; unset <= slots + 1; unset++)
                assert_int_equal(try_check(unprimed_loop(slots, unwaited, unset), NULL).status,
                                 unwaited != slots || unset != slots);
}

/* The copy that an overlap needs is decided before the tile has slots, and again on its output. */
static void windows_of_one_slot_need_no_copy_later(void **state)
{
    (void)state;
    const char *source =
        sample_with_body("%zero = arith.constant 0 : index\n%one = arith.constant 1 : index\n"
                         "%whole = arith.fptosi %factor : f32 to i32\n"
                         "%n = arith.index_cast %whole : i32 to index\n"
                         "scf.for %i = %zero to %n step %one {\n"
                         "  %t = pto.alloc_tile : !T\n  pto.tload ins(%from : !P) outs(%t : !T)\n"
                         "  %in = pto.subview %t[%n, %zero] sizes [1, 16] : !T -> " ROW "\n"
                         "  %out = pto.subview %t[%zero, %zero] sizes [1, 16] : !T -> " ROW "\n"
                         "  pto.tneg ins(%in : " ROW ") outs(%out : " ROW ")\n"
                         "  pto.tstore ins(%t : !T) outs(%to : !P)\n}\n");
    const char *once = compile_text(source, "--emit=pto --pto-arch=a3");
    assert_contains(once, "multi_tile_get");
    assert_succeeds(try_check(once, NULL), 0);
    assert_null(strstr(compile_text(once, "--emit=pto"), "pto.tmov"));
}

/* Each op reaches %a through a window that shares no element with the one that is loaded. */
static void storage_offsets_reach_past_the_rows_of_a_window(void **state)
{
    (void)state;
    static const char *const accesses[] = {
        "%v = pto.tgetval ins(%left, %eight : " HALF ", index) outs : f32\n"
        "pto.store_scalar %v, %y[%c0] : !pto.ptr<f32>, f32\n",
        "pto.tsetval ins(%behind, %factor : index, f32) outs(%left : " HALF ")\n",
        "pto.tgather ins(%left, %at : " HALF ", " OFFSETS ") outs(%b : !T)\n",
    };
    for (size_t i = 0; i < COUNT_OF(accesses); i++) {
        const char *source = sample_with_body(arena_format(
            support_arena(),
            "%%eight = arith.constant 8 : index\n%%behind = arith.constant 40 : index\n"
            "%%at = pto.alloc_tile addr = 1024 : " OFFSETS "\n"
            "%%left = pto.subview %%a[%%c0, %%c0] sizes [2, 8] : !T -> " HALF "\n"
            "%%right = pto.subview %%a[%%c%d, %%eight] sizes [2, 8] : !T -> " HALF "\n"
            "%%part = pto.partition_view %%xv, offsets = [0, 0], sizes = [2, 8] : !V -> " PART "\n"
            "pto.tload ins(%%part : " PART ") outs(%%right : " HALF ")\n%s",
            i == 1 ? 2 : 0, accesses[i]));
        float x[64] = {0}, y[64], factor = 1;
        assert_int_equal(try_check(source, NULL).status, 1);
        for (int back_end = 0; back_end < BACK_END_COUNT; back_end++)
            run_text(source, arena_format(support_arena(), "%s --check", back_ends[back_end]),
                     ARGUMENTS(BUFFER(x), BUFFER(y), BUFFER(factor)));
    }
}

/* A condition on %p, %q and %r, and its truth for each of their eight values. */
typedef struct {
    const char *name;
    uint8_t truths;
} Formula;

static Formula random_formula(Random *random, Text *text, int joints)
{
    static const Formula leaves[] = {{"%p", 0xAA}, {"%q", 0xCC}, {"%r", 0xF0}, {"%true", 0xFF}};
    static const char *const names[] = {"andi", "ori", "xori"};
    if (!joints)
        return leaves[random_between(random, 0, COUNT_OF(leaves) - 1)];
    int first_joints = (int)random_between(random, 0, joints - 1);
    Formula a = random_formula(random, text, first_joints);
    Formula b = random_formula(random, text, joints - 1 - first_joints);
    const uint8_t truths[] = {a.truths & b.truths, a.truths | b.truths, a.truths ^ b.truths};
    int64_t kind = random_between(random, 0, COUNT_OF(names) - 1);
    Formula joined = {arena_format(text->arena, "%%j%zu", text->length), truths[kind]};
    text_format(text, "%s = arith.%s %s, %s : i1\n", joined.name, names[kind], a.name, b.name);
    return joined;
}

static void joined_conditions_are_proved_exactly_if_they_agree(void **state)
{
    (void)state;
    Random random = {1};
    for (int agreeing = 0; agreeing < 100;) {
        Text text = {.arena = support_arena()};
        text_add(&text, "func.func @k(%p: i1, %q: i1, %r: i1) {\n%true = arith.constant true\n");
        Formula sets = random_formula(&random, &text, (int)random_between(&random, 1, 3));
        Formula waits = random_formula(&random, &text, (int)random_between(&random, 0, 3));
        text_format(&text,
                    "scf.if %s { pto.set_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>] }\n"
                    "scf.if %s { pto.wait_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>] }\nreturn\n}\n",
                    sets.name, waits.name);
        agreeing += sets.truths == waits.truths;
        if (try_check(text_string(&text), NULL).status != (sets.truths != waits.truths))
            fail_msg("%s", text_string(&text));
    }
}

/* Each of these takes minutes if paths are not shared, or a nest is walked for each level. */
static void large_kernels_are_synchronised_and_proved(void **state)
{
    (void)state;
    Text body = {.arena = support_arena()};
    text_add(&body, "%zero = arith.constant 0 : index\n%one = arith.constant 1 : index\n"
                    "%whole = arith.fptosi %factor : f32 to i32\n"
                    "%n = arith.index_cast %whole : i32 to index\n");
    for (int depth = 0; depth < 8; depth++)
        text_format(&body, "scf.for %%i%d = %%zero to %%n step %%one {\n", depth);
    for (int i = 0; i < 1000; i++)
        text_add(&body, "scf.for %j = %zero to %n step %one {\n"
                        "pto.tload ins(%from : !P) outs(%a : !T)\n"
                        "pto.tadd ins(%a, %b : !T, !T) outs(%b : !T)\n"
                        "pto.tstore ins(%b : !T) outs(%to : !P)\n}\n");
    text_add(&body, "}}}}}}}}\n");
    const char *whole =
        compile_text(sample_with_body(text_string(&body)), "--emit=pto --no-double-buffer");
    assert_succeeds(try_check(whole, NULL), 0);
    const char *partial = without_sync(whole, "[<PIPE_V>, <PIPE_MTE2>", -1);
    assert_succeeds(try_check(synchronised(partial, "--sync=flags"), NULL), 1);
}

/* Together they repeat only after 77 trips. */
static void ids_of_unlike_rings_are_proved(void **state)
{
    (void)state;
    Text text = {.arena = support_arena()};
    text_add(&text, "!T = !pto.tile_buf<vec, 1x8xf32>\n"
                    "func.func @k(%x: !pto.ptr<f32>, %n: index) {\n"
                    "%c0 = arith.constant 0 : index\n%c1 = arith.constant 1 : index\n"
                    "%all = pto.make_tensor_view %x, shape = [1, 8], strides = [8, 1] : "
                    "!pto.tensor_view<1x8xf32>\n"
                    "scf.for %i = %c0 to %n step %c1 {\n");
    for (int count = 7; count <= 11; count += 4)
        text_format(&text,
                    "scf.execute_region {\n%%count = arith.constant %d : index\n"
                    "%%ring = pto.alloc_multi_tile addr = %d : !pto.multi_tile_buf<!T, count=%d>\n"
                    "%%slot = arith.remui %%i, %%count : index\n"
                    "%%t = pto.multi_tile_get %%ring[%%slot] : !pto.multi_tile_buf<!T, count=%d> "
                    "-> !T\n"
                    "pto.tload ins(%%all) outs(%%t)\npto.tneg ins(%%t) outs(%%t)\nscf.yield\n}\n",
                    count, count * 1024, count, count);
    text_add(&text, "}\nreturn\n}\n");
    const char *printed = synchronised(text_string(&text), "--sync=bufid");
    assert_contains(printed, "get_buf_dyn");
    assert_succeeds(try_check(printed, NULL), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_mode_is_proved_and_adds_nothing_twice),
        cmocka_unit_test(flags_keep_to_legal_ids_and_pairs),
        cmocka_unit_test(partial_sync_is_kept_and_completed),
        cmocka_unit_test(one_free_id_is_enough),
        cmocka_unit_test(runs_find_no_race),
        cmocka_unit_test(no_removed_sync_escapes_the_proof),
        cmocka_unit_test(no_removed_flag_escapes_the_proof),
        cmocka_unit_test(skipped_waits_are_proved_only_if_they_match_the_slots),
        cmocka_unit_test(windows_of_one_slot_need_no_copy_later),
        cmocka_unit_test(storage_offsets_reach_past_the_rows_of_a_window),
        cmocka_unit_test(joined_conditions_are_proved_exactly_if_they_agree),
        cmocka_unit_test(large_kernels_are_synchronised_and_proved),
        cmocka_unit_test(ids_of_unlike_rings_are_proved),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    support_release();
    return failures;
}
