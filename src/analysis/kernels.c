#include "analysis/kernels.h"

#include <string.h>

#include "ir/query.h"

Cores function_cores(const Op *function)
{
    const Attribute *stated = inherited_attribute(function, ATTR_KERNEL_KIND);
    if (stated)
        return (Cores)stated->integer;
    unsigned needed = CORE_NONE;
    for (const Op *op = op_next_in(function, function); op && needed != CORE_BOTH;) {
        Cores cores = op_cores(op);
        needed |= cores == CORE_BOTH ? CORE_NONE : cores;
        op = cores == CORE_BOTH ? op_next_in(function, op) : op_after(function, op);
    }
    return needed ? (Cores)needed : CORE_VECTOR;
}

Cores section_cores(const Op *op)
{
    if (op_enclosing(op, OP_SECTION_CUBE))
        return CORE_CUBE;
    return op_enclosing(op, OP_SECTION_VECTOR) ? CORE_VECTOR : CORE_BOTH;
}

bool op_runs_on(const Op *op, Cores core)
{
    return (op_cores(op) & core) != 0;
}

static Fill fill_named(const char *name)
{
    static const char prefix[] = "__pypto_spmd_";
    static const char *const endings[] = {[FILL_BLOCK_INDEX] = "block_idx",
                                          [FILL_BLOCK_COUNT] = "block_num",
                                          [FILL_SUBBLOCK_INDEX] = "subblock_idx"};
    if (!name || strncmp(name, prefix, sizeof prefix - 1) != 0)
        return FILL_NONE;
    for (size_t fill = FILL_BLOCK_INDEX; fill < COUNT_OF(endings); fill++)
        if (!strcmp(name + sizeof prefix - 1, endings[fill]))
            return (Fill)fill;
    return FILL_NONE;
}

Fill value_fill(const Value *value)
{
    const Region *body = value->region;
    if (value->definer || body->owner->kind != OP_FUNC)
        return FILL_NONE;
    for (uint32_t i = value->index; i < body->argument_count; i++) {
        const Type *type = body->arguments[i]->type;
        if (type->kind != TYPE_SCALAR || !dtype_is_integer(type->dtype) ||
            !fill_named(body->arguments[i]->name))
            return FILL_NONE;
    }
    return fill_named(value->name);
}

Fill parameter_fill(const Kernel *kernel, uint32_t index)
{
    return value_fill(kernel->parameters[index]);
}

/* Mode 0 of a group signal joins all cores of a kind. */
static bool waits_for_other_blocks(const Op *op)
{
    return op->kind == OP_SYNCALL || op->kind == OP_COMM_WAIT || op->kind == OP_COMM_TEST ||
           (op_has(op, TRAIT_CROSS_CORE) && op_integer(op, ATTR_FFTS_MODE) == 0);
}

bool opens_pipe(const Op *op)
{
    return op_has(op, TRAIT_CROSS_CORE) && op_attribute(op, ATTR_DIRECTIONS);
}

typedef struct {
    bool has_ring, has_signals, tells_subblocks_apart;
} SubblockEvidence;

static bool is_worth_scanning(const Context *ctx)
{
    return may_have_trait(ctx, TRAIT_MACHINE | TRAIT_CROSS_CORE) ||
           may_contain(ctx, OP_SUBBLOCK_INDEX) || may_contain(ctx, OP_SUBBLOCK_COUNT);
}

static void scan_function(const Context *ctx, Kernel *kernel, const Op *function,
                          SubblockEvidence *evidence)
{
    if (function->regions->argument_count >= kernel->parameter_count) {
        kernel->parameters = function->regions->arguments;
        kernel->parameter_count = function->regions->argument_count;
    }
    if (!is_worth_scanning(ctx))
        return;
    WALK_OPS (op, function) {
        kernel->has_machine_ops |= op_has(op, TRAIT_MACHINE);
        evidence->tells_subblocks_apart |=
            op->kind == OP_SUBBLOCK_INDEX || op->kind == OP_SUBBLOCK_COUNT;
        kernel->blocks_synchronise |= op->kind == OP_LD_DEV && op_attribute(op, ATTR_IS_SIGNAL);
        if (!op_has(op, TRAIT_CROSS_CORE))
            continue;
        kernel->blocks_synchronise |= waits_for_other_blocks(op);
        evidence->has_signals = true;
        evidence->has_ring |= opens_pipe(op);
        evidence->tells_subblocks_apart |=
            op_integer(op, ATTR_SPLIT) != 0 || op->kind == OP_SYNCALL;
    }
}

/* A kernel that does not tell the two vector cores apart would only do its work twice, so it leaves
 * one idle. Hand-written signals, unlike a ring that is not split, expect both. */
static void describe(const Context *ctx, Kernel *kernel)
{
    SubblockEvidence evidence = {0};
    if (kernel->cube)
        scan_function(ctx, kernel, kernel->cube, &evidence);
    if (kernel->vector && kernel->vector != kernel->cube)
        scan_function(ctx, kernel, kernel->vector, &evidence);
    for (uint32_t i = kernel->parameter_count; i-- > 0 && parameter_fill(kernel, i);)
        evidence.tells_subblocks_apart |= parameter_fill(kernel, i) == FILL_SUBBLOCK_INDEX;
    kernel->uses_both_subblocks =
        kernel->cube && kernel->vector &&
        (evidence.tells_subblocks_apart || (evidence.has_signals && !evidence.has_ring));
}

static bool ends_with(const char *name, size_t stem, const char *ending)
{
    return strlen(name) == stem + strlen(ending) && !strcmp(name + stem, ending);
}

/* NAME for NAME_aic, else NULL. */
static const char *cube_stem(Context *ctx, const char *name)
{
    size_t length = strlen(name);
    size_t stem = length - strlen("_aic");
    return length > strlen("_aic") && ends_with(name, stem, "_aic")
               ? intern(&ctx->names, name, stem)
               : NULL;
}

static const char *vector_name(Context *ctx, const char *stem)
{
    return intern_name(ctx, arena_format(&ctx->scratch, "%s_aiv", stem));
}

static void tie(Map *peers, Op *a, Op *b)
{
    if (!b || map_get(peers, a) || map_get(peers, b) ||
        (function_cores(a) ^ function_cores(b)) != CORE_BOTH)
        return;
    map_put(peers, a, b);
    map_put(peers, b, a);
}

/* An import ties two functions. Once its address is resolved, their names do. */
static void find_peer(Context *ctx, const Map *functions, Map *peers, Op *function)
{
    const char *stem = cube_stem(ctx, function_name(function));
    if (op_attribute(function, ATTR_VECTOR_PEER))
        tie(peers, function, map_get(functions, op_string(function, ATTR_VECTOR_PEER)));
    WALK_OPS (op, function) {
        if (op->kind == OP_IMPORT_BUFFER)
            tie(peers, function, map_get(functions, op_string(op, ATTR_PEER)));
        else if (stem && opens_pipe(op))
            tie(peers, function, map_get(functions, vector_name(ctx, stem)));
    }
}

static Kernel kernel_of(Context *ctx, const Map *functions, Op *function, Op *peer)
{
    Cores cores = function_cores(function);
    Kernel kernel = {.name = function_name(function),
                     .cube = cores & CORE_CUBE ? function : peer,
                     .vector = cores & CORE_VECTOR ? function : peer};
    if (peer) {
        kernel.name = function_name(kernel.cube);
        const char *stem = cube_stem(ctx, kernel.name);
        if (stem && vector_name(ctx, stem) == function_name(kernel.vector) &&
            !map_get(functions, stem))
            kernel.name = stem;
    }
    describe(ctx, &kernel);
    return kernel;
}

KernelArray find_kernels(Context *ctx, Arena *arena, const Op *module)
{
    Map functions = {.arena = arena};
    Map peers = {.arena = arena};
    Map taken = {.arena = arena};
    bool has_marks = false;
    FOR_EACH_FUNCTION (function, module) {
        map_put(&functions, function_name(function), function);
        has_marks |= op_attribute(function, ATTR_ENTRY) != NULL;
    }
    if (functions.count > 1 &&
        (may_have_trait(ctx, TRAIT_CROSS_CORE) || may_contain(ctx, OP_IMPORT_BUFFER)))
        FOR_EACH_FUNCTION (function, module)
            find_peer(ctx, &functions, &peers, function);

    KernelArray kernels = {0};
    FOR_EACH_FUNCTION (function, module) {
        bool is_entry = has_marks ? op_attribute(function, ATTR_ENTRY) != NULL
                                  : op_integer(function, ATTR_VISIBILITY) == VISIBLE_PUBLIC;
        if (!is_entry || map_get(&taken, function))
            continue;
        Op *peer = map_get(&peers, function);
        if (peer)
            map_put(&taken, peer, function);
        ARRAY_PUSH(arena, &kernels, kernel_of(ctx, &functions, function, peer));
    }
    return kernels;
}

static bool is_named(const Op *function, const char *name)
{
    return function && !strcmp(function_name(function), name);
}

const Kernel *kernel_named(const KernelArray *kernels, const char *name)
{
    for (size_t i = 0; i < kernels->count; i++) {
        const Kernel *kernel = &kernels->items[i];
        if (!strcmp(kernel->name, name) || is_named(kernel->cube, name) ||
            is_named(kernel->vector, name))
            return kernel;
    }
    return NULL;
}
