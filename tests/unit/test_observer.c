/* The race checker and the timeline, on event logs that are written here. Site N is line N. */
#include <string.h>

#include "run/observer.h"
#include "support/support.h"

enum { LINES = 64, TILE_LINE = LINES - 1 };
enum { S, V, M, MTE1, MTE2, MTE3, FIX, ALL };

typedef struct {
    Messages messages;
    RunOptions options;
    Sites sites;
    ArgumentArray arguments;
    Observer *observer;
    uint32_t core, line;
} Log;

/* The op at TILE_LINE reads the first 8 of 16 columns of 4 rows of f32, in one of two slots. */
static Sites make_sites(void)
{
    static SiteHeader header = {LINES, 1, LINES, .is_model = true,
                                .ordered_pipes = 1 << S | 1 << V};
    header.costs = *target_for(ARCH_C310)->costs;
    static const SiteTile tile = {.space = PTO_VEC,
                                  .is_read = true,
                                  .element_bytes = 4,
                                  .highest = 256,
                                  .span = 224,
                                  .valid = {4, 8},
                                  .box = {1, 1},
                                  .box_stride = {64, 4}};
    static SiteOp ops[LINES];
    static uint32_t numbers[LINES];
    for (uint32_t i = 0; i < LINES; i++) {
        ops[i] = (SiteOp){.line = i, .group = i, .tile_count = i == TILE_LINE};
        numbers[i] = i;
    }
    return (Sites){&header, ops, &tile, numbers, ""};
}

static void send(Log *log, pto_event event)
{
    event.core = log->core;
    event.site = log->line;
    observe(log->observer, &event, "");
}

static void start_core(Log *log, uint32_t number, uint32_t member, uint64_t block)
{
    log->core = number;
    send(log, (pto_event){PTO_CORE_STARTS, .id = member, .address = block});
}

static Log *start_log(const char *trace)
{
    static Argument buffer = {.name = "out", .is_buffer = true, .is_written = true};
    Log *log = NEW(support_arena(), Log);
    *log = (Log){{.arena = support_arena()},
                 {.check = true, .trace = trace},
                 make_sites(),
                 .arguments = {&buffer, 1, 1}};
    log->observer = create_observer(&log->messages, &log->options, &log->sites, &log->arguments);
    start_core(log, 0, 1, 0);
    return log;
}

static void touch(Log *log, uint8_t kind, uint8_t space, uint64_t address, uint64_t length)
{
    send(log, (pto_event){kind, .space = space, .id = space == PTO_GM ? 0 : log->core,
                          .address = address, .length = length, .count = 1});
}

static void op(Log *log, uint8_t pipe, uint8_t kind, uint8_t space, uint64_t address,
               uint64_t length)
{
    log->line++;
    send(log, (pto_event){PTO_OP, .pipe = pipe});
    touch(log, kind, space, address, length);
}

static void sync_op(Log *log, uint8_t kind, uint8_t pipe, uint8_t target, uint32_t id)
{
    log->line++;
    send(log, (pto_event){kind, pipe, target, .id = id, .address = id});
}

static void flag(Log *log, uint8_t source, uint8_t target)
{
    sync_op(log, PTO_SET_FLAG, source, target, 0);
    sync_op(log, PTO_WAIT_FLAG, source, target, 0);
}

/* Ends the current core, and returns all messages, each as `LINE: text`. */
static const char *verdict(Log *log)
{
    send(log, (pto_event){.kind = PTO_CORE_ENDS});
    Text text = {.arena = support_arena()};
    for (size_t i = 0; i < log->messages.list.count; i++)
        text_format(&text, "%zu: %s\n", log->messages.list.items[i].place.line,
                    log->messages.list.items[i].text);
    return text_string(&text);
}

/* The same rules, with sets: a set of tasks is a bit for each. */
typedef struct {
    uint64_t follows[PIPES], started[PIPES], carried[PIPES][PIPES];
    bool is_raised[PIPES][PIPES], has_race;
    pto_event tasks[LINES];
    size_t count;
} Oracle;

static bool shares_a_byte(const pto_event *a, const pto_event *b)
{
    for (uint64_t i = 0; i < a->count; i++) {
        for (uint64_t k = 0; k < b->count; k++) {
            uint64_t x = a->address + i * (uint64_t)a->stride,
                     y = b->address + k * (uint64_t)b->stride;
            if (x < y + b->length && y < x + a->length)
                return true;
        }
    }
    return false;
}

static void random_task(Random *random, Log *log, Oracle *oracle, uint8_t pipe)
{
    pto_event access = {(uint8_t)random_between(random, PTO_READ, PTO_ATOMIC),
                        pipe,
                        .space = PTO_VEC,
                        .address = (uint64_t)random_between(random, 4000, 4200),
                        .length = (uint64_t)random_between(random, 1, 24),
                        .count = (uint64_t)random_between(random, 1, 3),
                        .stride = random_between(random, -40, 40)};
    send(log, (pto_event){PTO_OP, .pipe = pipe});
    send(log, access);
    uint64_t ordered = oracle->follows[pipe] | (pipe <= V ? oracle->started[pipe] : 0);
    for (size_t i = 0; i < oracle->count; i++)
        oracle->has_race |= (access.kind != oracle->tasks[i].kind || access.kind == PTO_WRITE) &&
                            !(ordered >> i & 1) && shares_a_byte(&access, &oracle->tasks[i]);
    oracle->started[pipe] |= UINT64_C(1) << oracle->count;
    oracle->tasks[oracle->count++] = access;
}

static void step_flag(Log *log, Oracle *oracle, uint8_t source, uint8_t target)
{
    bool sets = oracle->is_raised[source][target] ^= true;
    send(log, (pto_event){sets ? PTO_SET_FLAG : PTO_WAIT_FLAG, source, .target = target});
    if (sets)
        oracle->carried[source][target] = oracle->follows[source] | oracle->started[source];
    else
        oracle->follows[target] |= oracle->carried[source][target];
}

static void races_are_those_of_the_plain_definition(void **state)
{
    (void)state;
    static const uint8_t pipes[] = {V, MTE2, MTE3};
    Random random = {5};
    int racy = 0;
    for (int round = 0; round < 2000; round++) {
        Log *log = start_log(NULL);
        Oracle oracle = {0};
        for (int step = 0; step < 60; step++) {
            uint8_t pipe = pipes[random_between(&random, 0, 2)],
                    other = pipes[random_between(&random, 0, 2)];
            if (random_chance(&random, 9)) {
                random_task(&random, log, &oracle, pipe);
            } else if (pipe != other) {
                step_flag(log, &oracle, pipe, other);
            } else {
                send(log, (pto_event){PTO_BARRIER, .pipe = pipe});
                oracle.follows[pipe] |= oracle.started[pipe];
            }
        }
        assert_int_equal(strstr(verdict(log), "race") != NULL, oracle.has_race);
        racy += oracle.has_race;
        support_release();
    }
    assert_in_range(racy, 500, 1500);
}

static void only_large_products_order_themselves(void **state)
{
    (void)state;
    for (uint64_t fractals = 9; fractals <= 10; fractals++) {
        Log *log = start_log(NULL);
        for (int i = 0; i < 2; i++) {
            op(log, M, PTO_WRITE, PTO_ACC, 0, 1024);
            send(log, (pto_event){PTO_WORK, .id = PTO_MATRIX_FRACTALS, .count = fractals});
        }
        assert_int_equal(strstr(verdict(log), "pto.barrier <PIPE_M>") != NULL, fractals < 10);
    }
}

static void buffer_ids_order_other_pipes_only(void **state)
{
    (void)state;
    static const struct {
        uint8_t pipe;
        uint32_t id;
        bool races;
    } cases[] = {{V, 3, false}, {V, 4, true}, {MTE2, 3, true}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Log *log = start_log(NULL);
        for (int second = 0; second < 2; second++) {
            uint8_t pipe = second ? cases[i].pipe : MTE2;
            sync_op(log, PTO_GET_BUFFER, pipe, 0, second ? cases[i].id : 3);
            op(log, pipe, PTO_WRITE, PTO_VEC, 0, 32);
            sync_op(log, PTO_RELEASE_BUFFER, pipe, 0, second ? cases[i].id : 3);
        }
        assert_int_equal(*verdict(log) != '\0', cases[i].races);
    }
}

static void cores_are_ordered_by_signals_alone(void **state)
{
    (void)state;
    for (int signals = 0; signals < 2; signals++) {
        Log *log = start_log(NULL);
        op(log, MTE3, PTO_WRITE, PTO_GM, 64, 64);
        sync_op(log, PTO_SIGNAL, signals ? MTE3 : V, 0, 7);
        start_core(log, 1, 0, 0);
        sync_op(log, PTO_AWAIT, ALL, 0, 7);
        op(log, MTE2, PTO_READ, PTO_GM, 100, 100);
        const char *said = verdict(log);
        if (signals)
            assert_string_equal(said, "");
        else
            assert_contains(said, "of block 0, cube core, reads %out (global bytes 100 to 127) "
                                  "before the write at line 1");
    }
}

static void blocks_race_unless_both_add_atomically(void **state)
{
    (void)state;
    for (int kind = PTO_WRITE; kind <= PTO_ATOMIC; kind++) {
        Log *log = start_log(NULL);
        op(log, MTE3, PTO_ATOMIC, PTO_GM, 0, 64);
        op(log, V, PTO_WRITE, PTO_VEC, 0, 64);
        verdict(log);
        start_core(log, 1, 1, 1);
        op(log, MTE2, PTO_WRITE, PTO_VEC, 0, 64);
        op(log, MTE3, (uint8_t)kind, PTO_GM, 0, 64);
        assert_int_equal(count_occurrences(verdict(log), "race"), kind == PTO_WRITE);
    }
}

static void a_vector_load_counts_only_as_far_as_its_tile(void **state)
{
    (void)state;
    for (uint64_t written = 256 + 64 + 28; written <= 256 + 64 + 32; written += 4) {
        Log *log = start_log(NULL);
        op(log, MTE2, PTO_WRITE, PTO_VEC, written, 4);
        log->line = TILE_LINE - 1;
        op(log, V, PTO_READ, PTO_VEC, 256, 256);
        touch(log, PTO_READ, PTO_VEC, 256 + 64, 256);
        assert_int_equal(*verdict(log) != '\0', written % 64 < 32);
    }
}

/* Each load takes 100 + 590 / 59 cycles, and each scope 55 + 1. */
static void the_bound_drops_only_needless_waits(void **state)
{
    (void)state;
    Log *log = start_log(scratch_path("trace.json"));
    for (uint64_t address = 0; address < 2048; address += 1024) {
        op(log, MTE2, PTO_READ, PTO_GM, 0, 590);
        touch(log, PTO_WRITE, PTO_VEC, address, 590);
        flag(log, MTE2, V);
        op(log, V, PTO_READ, PTO_VEC, address, 256);
        sync_op(log, PTO_BARRIER, ALL, 0, 0);
    }
    assert_string_equal(verdict(log), "");
    Text out = {.arena = support_arena()};
    finish_observing(log->observer, &out);
    assert_contains(text_string(&out), "estimate: cycles=332 bound=276 sync_ops=6\n"
                                       "load: core=vector pipe=V busy=112 percent=33\n"
                                       "load: core=vector pipe=MTE2 busy=220 percent=66\n");
    const char *trace = read_scratch("trace.json", NULL);
    assert_contains(trace,
                    "\"tid\":2,\"ts\":276,\"dur\":56,\"name\":\":9\",\"args\":{\"line\":9}}");
    assert_int_equal(count_occurrences(trace, "\"ph\":\"s\""), 2);
    assert_int_equal(count_occurrences(trace, "\"ph\":\"f\""), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(races_are_those_of_the_plain_definition),
        cmocka_unit_test(only_large_products_order_themselves),
        cmocka_unit_test(buffer_ids_order_other_pipes_only),
        cmocka_unit_test(cores_are_ordered_by_signals_alone),
        cmocka_unit_test(blocks_race_unless_both_add_atomically),
        cmocka_unit_test(a_vector_load_counts_only_as_far_as_its_tile),
        cmocka_unit_test(the_bound_drops_only_needless_waits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
