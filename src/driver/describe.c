#include "driver/describe.h"

#include <stdlib.h>
#include <string.h>

#include "base/integer.h"
#include "emit/names.h"
#include "ir/query.h"
#include "passes/passes.h"

/* For each parameter, NULL or its integer in the list `,,128,4`. */
static const int64_t **known_arguments(Arena *arena, const Kernel *kernel, const char *list)
{
    const int64_t **known = NEW_ARRAY(arena, const int64_t *, kernel->parameter_count);
    for (uint32_t i = 0; list && i < kernel->parameter_count; i++) {
        const Type *type = kernel->parameters[i]->type;
        char *end = NULL;
        int64_t *number = NEW(arena, int64_t);
        *number = strtoll(list, &end, 10);
        bool is_number = end != list && (*end == ',' || !*end);
        bool is_filled = *number < 0 && parameter_fill(kernel, i) != FILL_NONE;
        if (is_number && !is_filled && type->kind == TYPE_SCALAR && dtype_is_integer(type->dtype)) {
            *number = dtype_wrap(type->dtype, *number);
            known[i] = number;
        }
        list = strchr(list, ',');
        list = list ? list + 1 : NULL;
    }
    return known;
}

static PtoccParameter describe_parameter(Context *ctx, const Kernel *kernel, uint32_t index,
                                         ParameterUse use)
{
    static const PtoccParameterKind scalar_kinds[] = {
        [FILL_NONE] = PTOCC_SCALAR,
        [FILL_BLOCK_INDEX] = PTOCC_BLOCK_INDEX,
        [FILL_BLOCK_COUNT] = PTOCC_BLOCK_COUNT,
        [FILL_SUBBLOCK_INDEX] = PTOCC_SUBBLOCK_INDEX,
    };
    const Value *value = kernel->parameters[index];
    bool is_scalar = value->type->kind == TYPE_SCALAR;
    return (PtoccParameter){
        .name = value->name ? value->name : arena_format(&ctx->ir, "arg%u", index),
        .kind = is_scalar ? scalar_kinds[parameter_fill(kernel, index)] : PTOCC_BUFFER,
        .dtype = value->type->dtype,
        .use = is_scalar ? (ParameterUse){.elements = 1} : use,
    };
}

static PtoccKernel describe_kernel(Context *ctx, const Kernel *kernel, const Settings *settings)
{
    int64_t blocks = settings->texts[SETTING_BLOCKS] ? settings->choices[SETTING_BLOCKS] : DYNAMIC;
    const int64_t **known =
        known_arguments(&ctx->scratch, kernel, settings->texts[SETTING_ARGUMENTS]);
    const ParameterUse *uses = parameter_uses(ctx, &ctx->scratch, kernel, known, blocks);
    PtoccKernel description = {
        .name = arena_format(&ctx->ir, "%s", kernel->name),
        .kind = (PtoccKernelKind)((kernel->cube ? PTOCC_CUBE : 0) |
                                  (kernel->vector ? PTOCC_VECTOR : 0)),
        .parameters = NEW_ARRAY(&ctx->ir, PtoccParameter, kernel->parameter_count),
        .parameter_count = kernel->parameter_count,
        .cube = kernel->cube,
        .vector = kernel->vector,
    };
    for (uint32_t i = 0; i < kernel->parameter_count; i++)
        description.parameters[i] = describe_parameter(ctx, kernel, i, uses[i]);
    return description;
}

static const char *symbol_of(Names *symbols, const Kernel *kernel, const Settings *settings)
{
    static const struct {
        EmitKind output;
        SymbolKind kind;
    } defined[] = {
        {EMIT_C310, SYMBOL_DEVICE}, {EMIT_C, SYMBOL_ENTRY}, {EMIT_LAUNCHER, SYMBOL_LAUNCHER}};
    for (size_t i = 0; i < COUNT_OF(defined); i++)
        if (defined[i].output == (EmitKind)settings->choices[SETTING_EMIT])
            return arena_format(&symbols->ctx->ir, "%s",
                                name_kernel(symbols, defined[i].kind, kernel->name));
    return NULL;
}

PtoccKernelArray describe_kernels(Context *ctx, const Op *module, const Settings *settings)
{
    KernelArray kernels = find_kernels(ctx, &ctx->scratch, module);
    PtoccKernelArray descriptions = {0};
    Names symbols = {.ctx = ctx};
    for (size_t i = 0; i < kernels.count; i++) {
        PtoccKernel description = describe_kernel(ctx, &kernels.items[i], settings);
        description.symbol = symbol_of(&symbols, &kernels.items[i], settings);
        ARRAY_PUSH(&ctx->ir, &descriptions, description);
    }
    return descriptions;
}

static void report_buffer(const PtoccParameter *parameter, Text *report)
{
    static const char *const accesses[] = {
        [ACCESS_NONE] = "unused",
        [ACCESS_READ] = "read",
        [ACCESS_WRITE] = "written",
        [ACCESS_UPDATE] = "read and written",
    };
    const ParameterUse *use = &parameter->use;
    for (int axis = 0; axis < max_of(use->rank, 1); axis++) {
        int64_t extent = use->rank ? use->dims[axis] : use->elements;
        if (extent == DYNAMIC)
            text_add(report, "?");
        else
            text_add_int(report, extent);
        text_add_char(report, 'x');
    }
    text_format(report, "%s, %s", dtype_name(parameter->dtype), accesses[use->access]);
}

static void report_parameters(const PtoccKernel *kernel, Text *report)
{
    int64_t width = 0;
    for (size_t i = 0; i < kernel->parameter_count; i++)
        width = max_of(width, (int64_t)strlen(kernel->parameters[i].name));
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        const PtoccParameter *parameter = &kernel->parameters[i];
        text_format(report, "  %2zu  %%%-*s  ", i, (int)width, parameter->name);
        if (parameter->kind == PTOCC_BUFFER)
            report_buffer(parameter, report);
        else
            text_format(report, "%s%s", dtype_name(parameter->dtype),
                        parameter->kind == PTOCC_SCALAR ? "" : ", filled in by the launch");
        text_add_char(report, '\n');
    }
}

static void report_function(Context *ctx, const Op *function, Text *report)
{
    report_memory(ctx, function, report);
    size_t *counts = NEW_ARRAY(&ctx->scratch, size_t, OP_COUNT), total = 0;
    WALK_OPS (op, function)
        counts[op->kind] += op_has(op, TRAIT_SYNC);
    text_format(report, "sync ops in @%s:", function_name(function));
    for (size_t kind = 0; kind < OP_COUNT; kind++) {
        if (counts[kind])
            text_format(report, "%s %zu %s", total ? "," : "", counts[kind], op_table[kind].name);
        total += counts[kind];
    }
    text_add(report, total ? "\n" : " none\n");
}

void report_kernel(Context *ctx, const PtoccKernel *kernel, Text *report)
{
    static const char *const kinds[] = {
        [PTOCC_CUBE] = "cube", [PTOCC_VECTOR] = "vector", [PTOCC_MIXED] = "mixed"};
    text_format(report, "kernel %s: %s, for %s\n", kernel->name, kinds[kernel->kind],
                ctx->target->name);
    report_parameters(kernel, report);
    if (kernel->cube)
        report_function(ctx, kernel->cube, report);
    if (kernel->vector && kernel->vector != kernel->cube)
        report_function(ctx, kernel->vector, report);
}
