/* The walk of lowering: for each function, first its handles, then its ops in order, then the
 * state that those depend on. */
#include "lower/lower.h"

#include <string.h>

#include "ir/regions.h"
#include "lower/parts.h"

typedef bool Lowerer(Lowering *l, Builder *at, const Op *op);

Builder lowering_builder(const Lowering *lowering, Op *op)
{
    Builder at = builder_before(lowering->ctx, op);
    at.origin = op;
    return at;
}

static bool is_vector_op(const Op *op)
{
    if (op_info(op)->shape == SHAPE_NONE || op->kind == OP_TPRINT || op->kind == OP_TGETVAL ||
        op->kind == OP_TSETVAL)
        return false;
    for (uint32_t i = 0; i < op->operand_count; i++) {
        const Type *type = op->operands[i].value->type;
        if (is_handle(type) && type->space != SPACE_VEC)
            return false;
    }
    return true;
}

static bool stays_in_group(const Op *op)
{
    return op_has(op, TRAIT_TERMINATOR) || (is_vector_op(op) && op_pipe(op) == PIPE_V);
}

/* Leaves only vector ops in a fusion region, or else dissolves it. */
static void isolate_group(Op *group)
{
    Region *region = group->regions;
    FOR_EACH_OP (op, region) {
        if (!stays_in_group(op) && !op_has(op, TRAIT_PURE | TRAIT_ALLOCATES)) {
            replace_by_region(group, region);
            return;
        }
    }
    FOR_EACH_OP_SAFE (op, region)
        if (!stays_in_group(op))
            op_move(op, group->parent, group);
    while (group->result_count) {
        uint32_t last = group->result_count - 1;
        Use *yielded = &region_yielded(region).items[last];
        value_replace_uses(group->results[last], yielded->value);
        op_remove_operand(yielded);
        op_remove_result(group, last);
    }
}

static void survey_function(Lowering *l)
{
    bool has_tile_ops = false;
    bool has_machine_ops = false;
    OpArray groups = {0};
    l->loads_by_hand = false;
    l->mat_writes = NULL;
    memset(l->mixed_layouts, 0, sizeof l->mixed_layouts);
    WALK_OPS (op, l->function) {
        has_tile_ops |= op_info(op)->shape != SHAPE_NONE;
        has_machine_ops |= op_has(op, TRAIT_MACHINE);
        if (op_has(op, TRAIT_MACHINE) && op_get(op, ROLE_DST)) {
            Space filled = op_get(op, ROLE_DST)->type->space;
            l->loads_by_hand |= filled == SPACE_LEFT || filled == SPACE_RIGHT;
        }
        if (op->kind == OP_FUSION_REGION)
            ARRAY_PUSH(&l->ctx->scratch, &groups, op);
    }
    l->is_as_written =
        (has_machine_ops && !has_tile_ops) || inherited_attribute(l->function, ATTR_LOWERED);
    while (groups.count)
        isolate_group(groups.items[--groups.count]);
}

static bool lower_to_nothing(Lowering *l, Builder *at, const Op *op)
{
    (void)l, (void)at, (void)op;
    return true;
}

static bool lower_element_access(Lowering *l, Builder *at, const Op *op)
{
    bool reads = op->kind == OP_TGETVAL;
    const Tile *tile = lowered_tile(l, op_get(op, reads ? ROLE_A : ROLE_DST));
    Value *offset = build_cast(at, op_get(op, ROLE_OFFSET), DTYPE_INDEX);
    if (!reads) {
        Value *scalar = build_cast(at, op_get(op, ROLE_SCALAR), tile->type->dtype);
        MACHINE(at, OP_STORE_SCALAR, NULL, tile->pointer, offset, scalar);
        return true;
    }
    const Type *element = type_scalar(l->ctx, tile->type->dtype);
    Value *loaded = MACHINE(at, OP_LOAD_SCALAR, element, tile->pointer, offset)->results[0];
    loaded->name = op->results[0]->name;
    value_replace_uses(op->results[0], build_cast(at, loaded, op->results[0]->type->dtype));
    return true;
}

static bool refuse(Lowering *l, Builder *at, const Op *op)
{
    (void)at;
    return unsupported_at(l->ctx, op->location, "%s on C310", op_name(op));
}

static Lowerer *part_for_tile_op(const Op *op)
{
    static Lowerer *const parts[SHAPE_STATED + 1] = {
        [SHAPE_LOAD] = lower_load,     [SHAPE_STORE] = lower_store,
        [SHAPE_MOVE] = lower_move,     [SHAPE_EXTRACT] = lower_move,
        [SHAPE_INSERT] = lower_move,   [SHAPE_MATMUL] = lower_product,
        [SHAPE_GENERATE] = lower_fill, [SHAPE_FILL_PAD] = lower_padding,
    };
    return parts[op_info(op)->shape] ? parts[op_info(op)->shape] : refuse;
}

static bool uses_handle(const Op *op)
{
    for (uint32_t i = 0; i < op->operand_count; i++)
        if (is_handle(op->operands[i].value->type))
            return true;
    return false;
}

static bool defines_handle(const Op *op)
{
    for (uint32_t i = 0; i < op->result_count; i++)
        if (is_handle(op->results[i]->type))
            return true;
    return false;
}

/* NULL for an op that stays as it is, or goes with the handles. */
static Lowerer *part_for(Lowering *l, const Op *op)
{
    static Lowerer *const parts[OP_COUNT] = {
        [OP_TPUSH_TO_AIV] = lower_push,
        [OP_TPUSH_TO_AIC] = lower_push,
        [OP_TFREE_FROM_AIC] = lower_free,
        [OP_TFREE_FROM_AIV] = lower_free,
        [OP_SET_QUANT_SCALAR] = lower_ring_scale,
        [OP_SET_QUANT_VECTOR] = lower_ring_scale,
        [OP_AIC_INITIALIZE_PIPE] = lower_to_nothing,
        [OP_AIV_INITIALIZE_PIPE] = lower_to_nothing,
        [OP_SET_FFTS] = lower_to_nothing,
        [OP_TGETVAL] = lower_element_access,
        [OP_TSETVAL] = lower_element_access,
        [OP_SYNCALL] = lower_syncall,
        [OP_CACHE_INVALIDATE] = lower_cache_op,
        [OP_FENCE] = lower_cache_op,
        [OP_COMM_NOTIFY] = lower_notify,
        [OP_COMM_WAIT] = lower_signal_test,
        [OP_COMM_TEST] = lower_signal_test,
    };
    if (parts[op->kind])
        return parts[op->kind];
    if (op_info(op)->shape != SHAPE_NONE)
        return part_for_tile_op(op);
    if (is_wrapper(op))
        return lower_wrapper;
    if (op->kind == OP_LOAD_SCALAR || op->kind == OP_STORE_SCALAR)
        return bypasses_cache(l, op) ? lower_uncached_access : NULL;
    /* These pipes keep their order, and the machine has no barrier for them. */
    if (op->kind == OP_BARRIER && l->ctx->target->self_ordered >> op_integer(op, ATTR_PIPE) & 1)
        return lower_to_nothing;
    bool only_passes =
        op->regions || op_has(op, TRAIT_PURE | TRAIT_TERMINATOR) || defines_handle(op);
    return !only_passes && uses_handle(op) ? refuse : NULL;
}

/* What is cleared away once the whole function is lowered, as the analyses still look at it. */
typedef struct {
    OpArray replaced, with_handles;
} Leftovers;

/* False after an error. */
static bool lower_region(Lowering *l, Region *region, Leftovers *leftovers)
{
    bool ok = true;
    FOR_EACH_OP_SAFE (op, region) {
        bool is_vector = op->kind == OP_FUSION_REGION || is_vector_op(op);
        Lowerer *part = is_vector ? NULL : part_for(l, op);
        if (!is_vector && !part) {
            if (uses_handle(op) || defines_handle(op))
                ARRAY_PUSH(&l->ctx->scratch, &leftovers->with_handles, op);
            for (int i = 0; i < op_info(op)->regions; i++)
                ok &= lower_region(l, &op->regions[i], leftovers);
            continue;
        }
        Builder at = lowering_builder(l, op);
        if (is_vector)
            ok &= lower_vector_op(l->ctx, l, op);
        else if (part == lower_to_nothing || op->result_count || enter_core(l, &at, op_cores(op)))
            ok &= part(l, &at, op);
        ARRAY_PUSH(&l->ctx->scratch, &leftovers->replaced, op);
    }
    return ok;
}

void drop_unused(Region *region)
{
    for (Op *op = region->last, *previous; op; op = previous) {
        previous = op->previous;
        for (int i = 0; i < op_info(op)->regions; i++)
            drop_unused(&op->regions[i]);
        if (op_has(op, TRAIT_PURE) && op_is_unused(op))
            op_erase(op);
    }
}

/* The cube core counts as sub-block 0, so a mixed function can be guarded as a whole. */
static void idle_second_vector_core(Lowering *l)
{
    Region *body = l->function->regions;
    Builder at = builder_after_constants(l->ctx);
    Op *first = at.before;
    const Type *word = type_scalar(l->ctx, DTYPE_I64);
    Value *subblock = build_op(&at, OP_SUBBLOCK_INDEX, word, NULL, 0)->results[0];
    Region *branch =
        build_if(&at, build_compare(&at, CMPI_EQ, subblock, build_word(&at, 0)))->regions;
    for (Op *op = first, *next; op != body->last; op = next) {
        next = op->next;
        op_move(op, branch, branch->last);
    }
}

static bool lower_function(Lowering *l, Op *function)
{
    l->function = function;
    l->cores = function_cores(function);
    survey_function(l);
    open_constant_pool(l->ctx, function->regions);
    Leftovers leftovers = {0};
    bool ok = open_rings(l) && lower_handles(l) && lower_region(l, function->regions, &leftovers);
    if (ok) {
        for (size_t i = 0; i < leftovers.replaced.count; i++)
            op_erase(op_in_list(&leftovers.replaced, i));
        remove_handles(l->ctx, &leftovers.with_handles);
    }
    if (ok && !inherited_attribute(function, ATTR_LOWERED)) {
        const Kernel *kernel = l->kernel;
        complete_scalar_stores(l);
        establish_state(l);
        if (kernel->cube && function == kernel->vector && !kernel->uses_both_subblocks)
            idle_second_vector_core(l);
    }
    close_constant_pool(l->ctx);
    return ok;
}

static bool lower_kernel(Lowering *l, const Kernel *kernel, Map *done)
{
    Op *functions[] = {kernel->cube, kernel->vector};
    bool ok = true;
    l->kernel = kernel;
    survey_rings(l);
    survey_buffers(l);
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        if (functions[i] && !map_get(done, functions[i])) {
            map_put(done, functions[i], functions[i]);
            ok &= lower_function(l, functions[i]);
        }
    }
    return ok;
}

bool lower_module(Context *ctx, Op *module, const KernelArray *kernels)
{
    Lowering l = {.ctx = ctx, .ranges.arena = &ctx->scratch};
    l.handles = NEW_ARRAY(&ctx->scratch, void *, ctx->value_count);
    l.placements = (Placements){.target = ctx->target, .ranges = &l.ranges};
    Map done = {.arena = &ctx->scratch};
    size_t errors = ctx->error_count;
    bool ok = true;
    for (size_t i = 0; i < kernels->count; i++)
        ok &= lower_kernel(&l, &kernels->items[i], &done);
    /* What no launch reaches has no machine code. */
    for (Op *function = next_function(module, NULL), *next; function; function = next) {
        next = next_function(module, function);
        if (!map_get(&done, function))
            op_erase(function);
    }
    return ok && ctx->error_count == errors;
}
