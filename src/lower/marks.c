/* What printed machine code needs in order to be read back; see lower.h.
 *
 * The C text goes by the names of values, which the IR may repeat or leave out, but its text may
 * not. So a repeated name gets a dot and a count, and one that is a number also a dot in front. */
#include <string.h>

#include "analysis/rings.h"
#include "ir/draft.h"
#include "lower/lower.h"
#include "lower/parts.h"

typedef void Renamer(Context *ctx, Map *counts, Value *value);

static bool starts_with_digit(const char *name)
{
    return is_digit(*name);
}

static void make_name_unique(Context *ctx, Map *counts, Value *value)
{
    const char *name = intern_name(ctx, value->name);
    if (!map_get(counts, name))
        map_put(counts, name, NEW(&ctx->scratch, unsigned));
    unsigned earlier = (*(unsigned *)map_get(counts, name))++;
    if (earlier || starts_with_digit(name) || strchr(name, '.'))
        value->name =
            arena_format(&ctx->ir, "%s%s.%u", starts_with_digit(name) ? "." : "", name, earlier);
}

static void restore_name(Context *ctx, Map *counts, Value *value)
{
    (void)counts;
    const char *name = value->name;
    const char *count = strrchr(name, '.');
    const char *end = count && count > name ? count : name + strlen(name);
    if (starts_with_digit(name)) {
        value->name = NULL;
        return;
    }
    name += *end && name[0] == '.' && starts_with_digit(name + 1);
    value->name = intern(&ctx->names, name, (size_t)(end - name));
}

static void rename_each(Context *ctx, Map *counts, Value *const *values, uint32_t count,
                        Renamer *rename)
{
    for (uint32_t i = 0; i < count; i++)
        if (values[i]->name)
            rename(ctx, counts, values[i]);
}

static void rename_values(Context *ctx, Op *module, Renamer *rename)
{
    Map counts = {.arena = &ctx->scratch};
    WALK_OPS (op, module) {
        if (op->kind == OP_FUNC)
            counts = (Map){.arena = &ctx->scratch};
        rename_each(ctx, &counts, op->results, op->result_count, rename);
        for (int i = 0; i < op_info(op)->regions; i++)
            rename_each(ctx, &counts, op->regions[i].arguments, op->regions[i].argument_count,
                        rename);
    }
}

void restore_names(Context *ctx, Op *module)
{
    rename_values(ctx, module, restore_name);
}

/* The import has been answered, and its peer may be among the functions that no launch reaches. */
static void drop_stale_imports(Op *module)
{
    WALK_OPS_SAFE (op, module)
        if (op->kind == OP_IMPORT_BUFFER && !reserved_buffer(op->results[0]))
            op_erase(op);
}

void mark_as_lowered(Context *ctx, Op *module, const KernelArray *kernels)
{
    WALK_OPS (op, module)
        if (is_packed(op))
            unpack_for_good(ctx, op->regions);
    drop_unused(module->regions);
    drop_stale_imports(module);
    op_set_unit(ctx, module, ATTR_LOWERED);
    rename_values(ctx, module, make_name_unique);
    for (size_t i = 0; i < kernels->count; i++) {
        const Kernel *kernel = &kernels->items[i];
        if (kernel->cube && kernel->vector && kernel->cube != kernel->vector)
            op_set_string(ctx, kernel->cube, ATTR_VECTOR_PEER, function_name(kernel->vector));
    }
    WALK_OPS (op, module) {
        int64_t bound;
        if (op->kind == OP_FOR && op->origin && op_enclosing(op, OP_VECSCOPE) &&
            !constant_integer(op_get(op, ROLE_UPPER), &bound))
            op_set_unit(ctx, op, ATTR_SHORT_LOOP);
    }
}
