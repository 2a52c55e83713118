#include "support/registers.h"

#include <string.h>

#include "ir/query.h"
#include "support/support.h"
#include "syntax/parser.h"

enum { DEEPEST_LOOP = 4 };

/* A walk from the last op of a scope to its first. */
typedef struct {
    Context *ctx;
    const char *text;
    bool *is_live; /* by value id */
    int vectors, masks;
} Census;

/* A cast is another view of the same register. */
static const Value *register_of(const Value *value)
{
    while (value->definer &&
           (value->definer->kind == OP_PBITCAST || value->definer->kind == OP_VBITCAST))
        value = value->definer->operands[0].value;
    return value;
}

static void set_live(Census *c, const Value *value, bool is_live)
{
    int change = is_live - c->is_live[value->id];
    c->is_live[value->id] = is_live;
    c->vectors += value->type->kind == TYPE_VREG ? change : 0;
    c->masks += value->type->kind == TYPE_MASK ? change : 0;
}

/* What a loop reads from outside lives through all its trips. */
static void read_operands(Census *c, const Op *op, const Op *loop)
{
    for (uint32_t i = 0; i < op->operand_count; i++) {
        const Value *value = register_of(op->operands[i].value);
        if (!loop || !op_contains(loop, value_region(value)->owner))
            set_live(c, value, true);
    }
}

static void walk_back(Census *c, const Region *region, int depth)
{
    assert_in_range(depth, 0, DEEPEST_LOOP);
    for (const Op *op = region->last; op; op = op->previous) {
        for (uint32_t i = 0; i < op->result_count; i++)
            set_live(c, op->results[i], false);
        if (op->regions) {
            WALK_OPS (inner, op)
                read_operands(c, inner, op);
            walk_back(c, op->regions, depth + 1);
        }
        read_operands(c, op, NULL);
        if (c->vectors > c->ctx->target->vector_registers ||
            c->masks > c->ctx->target->mask_registers)
            fail_msg("%d vectors and %d masks are live before %.100s", c->vectors, c->masks,
                     c->text + op->location);
    }
    for (uint32_t i = 0; i < region->argument_count; i++)
        set_live(c, region->arguments[i], false);
}

void assert_fits_registers(const char *source)
{
    const char *text = compile_text(source, "--emit=machine");
    Context ctx;
    context_init(&ctx);
    ctx.source = source_from("machine", text, strlen(text));
    const Op *module = parse_module(&ctx);
    assert_non_null(module);
    Census census = {&ctx, text, .is_live = NEW_ARRAY(&ctx.scratch, bool, ctx.value_count)};
    WALK_OPS (op, module)
        if (op->kind == OP_VECSCOPE)
            walk_back(&census, op->regions, 0);
    context_release(&ctx);
}
