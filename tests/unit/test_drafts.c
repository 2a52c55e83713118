/* A packed region comes back as it was built, and takes no ids or memory meanwhile. */
#include "ir/builder.h"
#include "ir/draft.h"
#include "support/support.h"
#include "syntax/printer.h"

typedef struct {
    Context ctx;
    Op *function;
    Value *count, *scale; /* its parameters */
} Program;

static void open_program(Program *p)
{
    Context *ctx = &p->ctx;
    context_init(ctx);
    share_attributes(ctx);
    p->function = op_create(ctx, OP_FUNC, 0);
    p->count = region_add_argument(ctx, p->function->regions, type_scalar(ctx, DTYPE_INDEX));
    p->scale = region_add_argument(ctx, p->function->regions, type_scalar(ctx, DTYPE_INDEX));
    open_constant_pool(ctx, p->function->regions);
}

/* A scope with a loop, a name, an attribute, and values of all three sources. */
static Op *add_scope(Program *p, bool as_draft)
{
    Builder at = builder_at_end(&p->ctx, p->function->regions);
    Op *scope = build_op(&at, OP_VECSCOPE, NULL, NULL, 0);
    if (as_draft)
        open_draft(scope->regions);
    at = builder_at_start(&p->ctx, scope->regions);
    at.origin = p->function;
    Value *zero = build_index(&at, 0);
    Op *loop = build_for(&at, zero, p->count, build_index(&at, 1));
    at = builder_at_end(&p->ctx, loop->regions);
    at.origin = scope;
    Value *offset = build_binary(&at, OP_MULI, loop->regions->arguments[0], p->scale);
    offset->name = "offset";
    build_compare(&at, CMPI_SLT, offset, p->count);
    return scope;
}

static const char *text_of(Program *p)
{
    Text text = {.arena = support_arena()};
    op_set_string(&p->ctx, p->function, ATTR_SYMBOL_NAME, "f");
    print_module(&p->ctx, p->function, &text, FORM_GENERIC);
    return text_string(&text);
}

static void unpacking_gives_the_same_text(void **state)
{
    (void)state;
    Program plain;
    Program packed;
    open_program(&plain);
    open_program(&packed);
    add_scope(&plain, false);
    Op *scope = add_scope(&packed, true);
    pack_draft(&packed.ctx, scope->regions);
    assert_null(scope->regions->first);
    assert_int_equal(scope->operand_count, 2);
    unpack_for_good(&packed.ctx, scope->regions);
    assert_contains(text_of(&packed), "%offset");
    assert_string_equal(text_of(&packed), text_of(&plain));
    context_release(&plain.ctx);
    context_release(&packed.ctx);
}

static void a_packed_region_follows_replaced_values_and_keeps_origins(void **state)
{
    (void)state;
    Program p;
    open_program(&p);
    Op *scope = add_scope(&p, true);
    pack_draft(&p.ctx, scope->regions);
    value_replace_uses(p.scale, p.count);
    reopen_draft(&p.ctx, scope->regions);
    const Op *loop = scope->regions->first;
    assert_ptr_equal(loop->origin, p.function);
    assert_ptr_equal(loop->regions->first->origin, scope);
    assert_ptr_equal(op_get(loop->regions->first, ROLE_B), p.count);
    close_draft(&p.ctx, scope->regions);
    assert_null(p.scale->uses);
    context_release(&p.ctx);
}

static void equal_regions_share_their_code_and_ids(void **state)
{
    (void)state;
    Program p;
    open_program(&p);
    pack_draft(&p.ctx, add_scope(&p, true)->regions);
    uint32_t ops = p.ctx.op_count;
    uint32_t values = p.ctx.value_count;
    size_t lists = p.ctx.drafts.code.count;
    pack_draft(&p.ctx, add_scope(&p, true)->regions);
    assert_int_equal(p.ctx.op_count, ops + 1);
    assert_int_equal(p.ctx.value_count, values);
    assert_int_equal(p.ctx.drafts.code.count, lists);
    context_release(&p.ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unpacking_gives_the_same_text),
        cmocka_unit_test(a_packed_region_follows_replaced_values_and_keeps_origins),
        cmocka_unit_test(equal_regions_share_their_code_and_ids),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
