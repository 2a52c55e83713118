/* What an emitted kernel makes of its launch record, and how its cores take turns. */
#include "runtime/signals.h"
#include "runtime/threads.h"
#include "support/support.h"

/* Each core adds a letter for its kind and its block's digit. */
static char trail[64];

static void sign(pto_core *core, void *const *arguments)
{
    (void)arguments;
    size_t length = strlen(trail);
    trail[length] = "cvw"[core->is_cube ? 0 : 1 + core->subblock];
    trail[length + 1] = (char)('0' + core->block);
}

static void sign_meet_and_sign(pto_core *core, void *const *arguments)
{
    sign(core, arguments);
    pto_meet(core, PTO_AMONG_ALL);
    sign(core, arguments);
}

static void fail_in_block_one(pto_core *core, void *const *arguments)
{
    sign(core, arguments);
    core->site = 12;
    if (core->block == 1)
        pto_fail(core, PTO_TRAPPED, "block %d gave up", 1);
}

static void signal_peer(pto_core *core, void *const *arguments)
{
    (void)arguments;
    pto_signal_peer(core, PTO_PIPE_V, 0);
}

static int clear_trail(void **state)
{
    (void)state;
    memset(trail, 0, sizeof trail);
    return 0;
}

static int launch_alone(pto_body *body, const pto_launch *launch)
{
    return pto_launch_in_turn(&(pto_program){.source = "k.pto", .vector = body}, NULL, launch);
}

static void no_launch_and_no_blocks_mean_one_block(void **state)
{
    (void)state;
    assert_int_equal(launch_alone(sign, NULL), PTO_OK);
    assert_int_equal(launch_alone(sign, &(pto_launch){.size = sizeof(pto_launch)}), PTO_OK);
    assert_string_equal(trail, "v0v0");
}

static void an_older_and_shorter_record_has_the_defaults(void **state)
{
    (void)state;
    char message[] = "untouched";
    pto_launch launch = {.size = offsetof(pto_launch, buffer_bytes),
                         .blocks = 3,
                         .message = message,
                         .message_size = sizeof message};
    assert_int_equal(launch_alone(fail_in_block_one, &launch), PTO_TRAPPED);
    assert_string_equal(message, "untouched");
    assert_string_equal(trail, "v0v1");
}

static void a_bad_record_runs_nothing(void **state)
{
    (void)state;
    char message[64];
    pto_launch launch = {.blocks = -1, .message = message, .message_size = sizeof message};
    assert_int_equal(launch_alone(sign, &launch), PTO_BAD_LAUNCH);
    launch.size = sizeof launch;
    assert_int_equal(launch_alone(sign, &launch), PTO_BAD_LAUNCH);
    assert_contains(message, "a launch has 1 to 16777216 blocks");
    assert_string_equal(trail, "");
}

static void a_message_is_cut_to_its_room(void **state)
{
    (void)state;
    char message[32];
    pto_launch launch = {
        .size = sizeof launch, .blocks = 2, .message = message, .message_size = sizeof message};
    assert_int_equal(launch_alone(fail_in_block_one, &launch), PTO_TRAPPED);
    assert_string_equal(message, "k.pto:12: block 1 gave up\n");
    launch.message_size = 6;
    assert_int_equal(launch_alone(fail_in_block_one, &launch), PTO_TRAPPED);
    assert_string_equal(message, "k.pto");
}

/* The last core to arrive goes on first, and then the baton goes round. */
static void cores_take_turns_in_a_fixed_order(void **state)
{
    (void)state;
    const pto_program program = {
        .source = "k.pto", .cube = sign_meet_and_sign, .vector = sign_meet_and_sign};
    pto_launch launch = {.size = sizeof launch, .blocks = 2};
    assert_int_equal(pto_launch_together(&program, NULL, &launch, true), PTO_OK);
    assert_string_equal(trail, "c0v0w0c1v1w1"
                               "w1c0v0w0c1v1");
}

static void a_failure_stops_the_other_cores(void **state)
{
    (void)state;
    const pto_program program = {.source = "k.pto", .cube = fail_in_block_one, .vector = sign};
    pto_launch launch = {.size = sizeof launch, .blocks = 3};
    assert_int_equal(pto_launch_together(&program, NULL, &launch, true), PTO_TRAPPED);
    assert_string_equal(trail, "c0v0w0c1");
}

static void a_lone_core_has_no_peer_to_signal(void **state)
{
    (void)state;
    assert_int_equal(launch_alone(signal_peer, NULL), PTO_REJECTED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(no_launch_and_no_blocks_mean_one_block, clear_trail),
        cmocka_unit_test_setup(an_older_and_shorter_record_has_the_defaults, clear_trail),
        cmocka_unit_test_setup(a_bad_record_runs_nothing, clear_trail),
        cmocka_unit_test_setup(a_message_is_cut_to_its_room, clear_trail),
        cmocka_unit_test_setup(cores_take_turns_in_a_fixed_order, clear_trail),
        cmocka_unit_test_setup(a_failure_stops_the_other_cores, clear_trail),
        cmocka_unit_test(a_lone_core_has_no_peer_to_signal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
