/* Properties of random level-1 kernels. LEVEL1_SEEDS=N tries more of them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "emit/emit.h"
#include "ir/query.h"
#include "passes/passes.h"
#include "support/level1_program.h"
#include "syntax/parser.h"

static ProgramBlock output[PROGRAM_OUTPUTS];

static uint64_t seeds(uint64_t usual)
{
    const char *wanted = getenv("LEVEL1_SEEDS");
    return wanted ? strtoull(wanted, NULL, 10) : usual;
}

static void expect_output(const Level1Program *program, uint64_t seed, const char *how)
{
    for (int i = 0; i < PROGRAM_OUTPUTS; i++) {
        if (memcmp(output[i], program->expected[i], sizeof output[i]) != 0) {
            (void)fputs(program->text, stderr);
            fail_msg("seed %d, %s: output %d is wrong", (int)seed, how, i);
        }
    }
}

static void run_and_compare(Level1Program *program, const char *text, const char *flags,
                            uint64_t seed, const char *how)
{
    memset(output, 0, sizeof output);
    Outcome outcome =
        try_run(text, flags, ARGUMENTS(BUFFER(program->input), BUFFER(output), BUFFER(program->n)));
    if (outcome.status != 0) {
        (void)fputs(text, stderr);
        fail_msg("seed %d, %s: %s", (int)seed, how, outcome.messages);
    }
    expect_output(program, seed, how);
}

static void both_back_ends_give_the_expected_numbers(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < seeds(2); seed++) {
        Level1Program *program = random_level1_program(seed, 4);
        for (int i = 0; i < BACK_END_COUNT; i++)
            run_and_compare(program, program->text,
                            arena_format(support_arena(), "%s --check --poison", back_ends[i]),
                            seed, back_ends[i]);
        support_release();
    }
}

static void the_text_after_each_pass_gives_them_too(void **state)
{
    static const char *const passes[] = {"parse",         "inline",   "infer",    "bufferize",
                                         "handles",       "simplify", "legalize", "fuse",
                                         "double-buffer", "plan",     "sync"};
    (void)state;
    for (uint64_t seed = 100; seed < 100 + seeds(1); seed++) {
        Level1Program *program = random_level1_program(seed, 2);
        for (size_t i = 0; i < COUNT_OF(passes); i++) {
            const char *flags =
                arena_format(support_arena(), "--emit=pto --stop-after=%s", passes[i]);
            run_and_compare(program, compile_text(program->text, flags), "--poison", seed,
                            passes[i]);
        }
        support_release();
    }
}

static bool bufferize_without_reuse(Context *ctx, Op *module)
{
    return bufferize_with(ctx, module, false);
}

typedef bool (*Pass)(Context *, Op *);

static Op *run_passes(Context *ctx, const char *text, const Pass *passes)
{
    context_init(ctx);
    if (setjmp(ctx->heap.out_of_memory))
        fail_msg("out of memory");
    ctx->source = source_from("random.pto", text, strlen(text));
    Op *module = parse_module(ctx);
    for (const Pass *pass = passes; module && *pass && !ctx->error_count; pass++) {
        (*pass)(ctx, module);
        arena_empty(&ctx->scratch);
    }
    if (ctx->error_count)
        fail_msg("line %u: %s", line_of(ctx, ctx->diagnostics.items->location),
                 ctx->diagnostics.items->message);
    return module;
}

/* The command always simplifies, so this builds the reference's text by itself. */
static void run_reference(Context *ctx, Op *module, const Level1Program *program)
{
    Text text = {.arena = support_arena()};
    KernelArray kernels = find_kernels(ctx, &ctx->ir, module);
    assert_true(emit_reference(ctx, kernels.items, kernels.count, NULL, &text));
    text_format(&text,
                "#include <stdio.h>\nstatic int32_t in[%zu], out[%zu];\nint main(void) {\n"
                "return !fread(in, sizeof in, 1, stdin) || pto_kernel_random(in, out, 1, NULL) ||\n"
                "       !fwrite(out, sizeof out, 1, stdout);\n}\n",
                sizeof program->input / sizeof(int32_t), sizeof output / sizeof(int32_t));
    write_scratch("plain.c", text.bytes, text.length);
    write_scratch("in.bin", program->input, sizeof program->input);
    const char *command = "cd '%s' && ${CC:-cc} plain.c -lm -o plain && ./plain <in.bin >out.bin";
    /* NOLINTNEXTLINE(cert-env33-c): the path is the test's own. */
    assert_int_equal(system(arena_format(support_arena(), command, scratch_path("."))), 0);
    size_t size;
    const char *bytes = read_scratch("out.bin", &size);
    assert_int_equal(size, sizeof output);
    memcpy(output, bytes, size);
}

static void simplifying_and_reusing_change_no_number(void **state)
{
    static const Pass plain[] = {
        inline_calls, infer_types, bufferize_without_reuse, resolve_handles, legalize,
        plan_memory,  NULL};
    (void)state;
    for (uint64_t seed = 0; seed < seeds(2); seed++) {
        Level1Program *program = random_level1_program(seed, 4);
        Context ctx;
        run_reference(&ctx, run_passes(&ctx, program->text, plain), program);
        context_release(&ctx);
        expect_output(program, seed, "without simplify and reuse");
        support_release();
    }
}

/* Follows one random path through a planned kernel, and knows whose bytes are where. */
typedef struct {
    const Context *ctx;
    Random random;
    const Value **roots;  /* by handle: its allocation on this path */
    const Value **owners; /* by block of vec memory: the allocation last written there */
    size_t reads;
} Walk;

static void touch(Walk *walk, const Use *use, bool writes)
{
    const Value *root = walk->roots[use->value->id];
    int64_t address;
    assert_true(constant_integer(op_get(root->definer, ROLE_ADDRESS), &address));
    for (int64_t at = address; at < address + tile_bytes(root->type); at += BLOCK_BYTES) {
        if (writes)
            walk->owners[at / BLOCK_BYTES] = root;
        else if (walk->owners[at / BLOCK_BYTES] != root)
            fail_msg("%%%s was overwritten before %s read it", root->name, op_name(use->user));
    }
    walk->reads += !writes;
}

static void pass_roots(Walk *walk, UseSpan passed, Value *const *targets)
{
    const Value **roots = NEW_ARRAY(support_arena(), const Value *, passed.count);
    for (size_t i = 0; i < passed.count; i++)
        roots[i] = walk->roots[passed.items[i].value->id];
    for (size_t i = 0; i < passed.count; i++)
        walk->roots[targets[i]->id] = roots[i];
}

static UseSpan walk_region(Walk *walk, const Region *region, UseSpan passed);

static void walk_control_flow(Walk *walk, const Op *op)
{
    UseSpan passed = op_passed(op);
    if (op->kind == OP_IF)
        passed = walk_region(walk, &op->regions[random_chance(&walk->random, 50)], passed);
    if (op->kind == OP_WHILE)
        passed = walk_region(walk, op->regions, passed);
    for (int64_t trip = random_between(&walk->random, 0, 3); op->kind != OP_IF && trip > 0; trip--)
        for (int i = op_info(op)->regions; i-- > 0;)
            passed = walk_region(walk, &op->regions[i], passed);
    pass_roots(walk, passed, op->results);
}

static void walk_op(Walk *walk, const Op *op)
{
    for (int writes = 0; writes < 2; writes++)
        for (const Use *use = op->operands; use < op->operands + op->operand_count; use++)
            if (type_is_tile(use->value->type) &&
                use_access(walk->ctx->target, use) & (writes ? ACCESS_WRITE : ACCESS_READ))
                touch(walk, use, writes);
    if (op->result_count != 1 || !type_is_tile(op->results[0]->type))
        return;
    Role source = op->kind == OP_SELECT && random_chance(&walk->random, 50) ? ROLE_B : ROLE_A;
    walk->roots[op->results[0]->id] =
        op->kind == OP_ALLOC_TILE ? op->results[0] : walk->roots[op_get(op, source)->id];
}

static UseSpan walk_region(Walk *walk, const Region *region, UseSpan passed)
{
    if (passed.count)
        pass_roots(walk, passed, region->arguments + (region->owner->kind == OP_FOR));
    FOR_EACH_OP (op, region) {
        if (op->regions)
            walk_control_flow(walk, op);
        else if (op->operand_count || op->result_count)
            walk_op(walk, op);
    }
    return region_yielded(region);
}

static void no_two_live_tiles_overlap(void **state)
{
    enum { PATHS = 8 };
    static const Pass planned[] = {inline_calls, infer_types, bufferize,   resolve_handles,
                                   simplify,     legalize,    plan_memory, NULL};
    (void)state;
    for (uint64_t seed = 200; seed < 200 + seeds(60); seed++) {
        Context ctx;
        const Op *module = run_passes(&ctx, random_level1_program(seed, 2)->text, planned);
        size_t blocks = (size_t)ctx.target->memories[SPACE_VEC].size / BLOCK_BYTES;
        Walk walk = {.ctx = &ctx,
                     .random = {seed},
                     .roots = NEW_ARRAY(&ctx.scratch, const Value *, ctx.value_count),
                     .owners = NEW_ARRAY(&ctx.scratch, const Value *, blocks)};
        for (int path = 0; path < PATHS; path++)
            walk_region(&walk, next_function(module, NULL)->regions, (UseSpan){0});
        assert_true(walk.reads > 0);
        context_release(&ctx);
        support_release();
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_back_ends_give_the_expected_numbers),
        cmocka_unit_test(the_text_after_each_pass_gives_them_too),
        cmocka_unit_test(simplifying_and_reusing_change_no_number),
        cmocka_unit_test(no_two_live_tiles_overlap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
