#include "driver/selection.h"

#include <string.h>

#include "analysis/rings.h"
#include "base/suggest.h"
#include "ir/query.h"

enum { MOST_LISTED = 8 };

bool check_level(Context *ctx, const Op *module, Level level)
{
    if (level == LEVEL_ANY)
        return true;
    WALK_OPS (op, module) {
        bool is_reserved = op->kind == OP_RESERVE_BUFFER;
        if (!is_reserved && !op_has(op, TRAIT_ALLOCATES) && op->kind != OP_TASSIGN)
            continue;
        bool is_placed =
            is_reserved ? op_attribute(op, ATTR_BASE) != NULL : op_use(op, ROLE_ADDRESS) != NULL;
        if (is_placed != (level == LEVEL_3))
            return error_at(ctx, op->location,
                            "%s %s address, which %s; without the option 'pto-level' it may have "
                            "one or not",
                            op_name(op), is_placed ? "has an" : "has no",
                            is_placed ? "only level3 allows" : "level3 needs");
    }
    return true;
}

static const char *explain_choice(Context *ctx, const KernelArray *kernels, const char *name)
{
    Text fault = {.arena = &ctx->ir};
    if (!name) {
        text_format(&fault, "there are %zu kernels; choose one with --kernel:", kernels->count);
    } else {
        Suggestion suggestion = suggestion_for(name, strlen(name));
        for (size_t i = 0; i < kernels->count; i++)
            suggestion_consider(&suggestion, kernels->items[i].name);
        text_format(&fault, "no kernel is called '%s'; ", name);
        if (suggestion.nearest)
            return arena_format(&ctx->ir, "%sdid you mean '%s'?", text_string(&fault),
                                suggestion.nearest);
        text_add(&fault, "the file has");
    }
    for (size_t i = 0; i < kernels->count && i < MOST_LISTED; i++)
        text_format(&fault, "%s %s", i ? "," : "", kernels->items[i].name);
    text_add(&fault, kernels->count > MOST_LISTED ? ", ..." : "");
    return text_string(&fault);
}

void warn_of_no_kernel(Context *ctx, const Op *module)
{
    warning_at(ctx, module->location, "the file defines no public function, so it has no kernel");
}

static bool check_imports(Context *ctx, const Op *module, const Kernel *kernel)
{
    WALK_OPS (op, module)
        if (op->kind == OP_IMPORT_BUFFER && !reserved_buffer(op->results[0]))
            return error_at(ctx, op_attribute(op, ATTR_PEER)->location,
                            "this function is no part of the kernel '%s', whose other half must "
                            "be for the other kind of core",
                            kernel->name);
    return true;
}

bool keep_one_kernel(Context *ctx, Op *module, const char *name, Kernel *kept,
                     const char **option_fault)
{
    KernelArray kernels = find_kernels(ctx, &ctx->scratch, module);
    if (!kernels.count)
        return error_at(ctx, module->location,
                        "there is no kernel: no function is an entry, or public and defined");
    const Kernel *kernel = name ? kernel_named(&kernels, name) : kernels.items;
    if (!kernel || (!name && kernels.count > 1)) {
        *option_fault = explain_choice(ctx, &kernels, name);
        return false;
    }
    *kept = *kernel;
    for (Op *function = next_function(module, NULL), *next; function; function = next) {
        next = next_function(module, function);
        if (function != kernel->cube && function != kernel->vector)
            op_erase(function);
    }
    return !may_contain(ctx, OP_IMPORT_BUFFER) || check_imports(ctx, module, kernel);
}
