/* The cache of scalar accesses to global memory.
 *
 * It is a core's own, and writes back whole lines. So scalars go past it, except for loads from a
 * buffer that nothing writes while the kernel runs. */
#include "lower/parts.h"

void build_dsb(Builder *at)
{
    op_set_integer(at->ctx, build_op(at, OP_DSB, NULL, NULL, 0), ATTR_DSB_MEMORY, DSB_DDR);
}

void build_dcci(Builder *at, Value *pointer, CacheExtent extent)
{
    op_set_integer(at->ctx, MACHINE(at, OP_DCCI, NULL, pointer), ATTR_CACHE_EXTENT, extent);
}

bool lower_cache_op(Lowering *l, Builder *at, const Op *op)
{
    Value *line = op_get(op, ROLE_A);
    if (op->kind == OP_FENCE) {
        build_pipe_barrier(at, PIPE_ALL);
        build_dsb(at);
    } else if (line) {
        build_dcci(at, type_is_view(line->type) ? lowered_view(l, line)->pointer : line,
                   CACHE_LINE);
    } else {
        build_dcci(at, build_pointer(at, build_word(at, 0), DTYPE_UI8, SPACE_GM), CACHE_ENTIRE);
    }
    return true;
}

static bool loads_global_scalars(const Op *function)
{
    if (function)
        WALK_OPS (op, function)
            if (op->kind == OP_LOAD_SCALAR && op_get(op, ROLE_POINTER)->type->space == SPACE_GM)
                return true;
    return false;
}

/* A kernel that waits for others may be reading what they write. */
void survey_buffers(Lowering *l)
{
    const Kernel *kernel = l->kernel;
    bool is_asked = may_contain(l->ctx, OP_LOAD_SCALAR) &&
                    (loads_global_scalars(kernel->cube) || loads_global_scalars(kernel->vector));
    l->parameters = is_asked && !kernel->blocks_synchronise
                        ? parameter_uses(l->ctx, &l->ctx->scratch, kernel, NULL, DYNAMIC)
                        : NULL;
}

bool bypasses_cache(Lowering *l, const Op *access)
{
    const Value *pointer = op_get(access, ROLE_POINTER);
    if (l->is_as_written || pointer->type->space != SPACE_GM)
        return false;
    if (access->kind == OP_STORE_SCALAR || !l->parameters)
        return true;
    Places places = places_of(&l->placements, pointer);
    for (size_t i = 0; i < places.count; i++) {
        const Value *root = places.items[i].root;
        if (!root || root->definer || l->parameters[root->index].access != ACCESS_READ)
            return true;
    }
    return places.unknown;
}

static Value *build_recast(Builder *at, Value *value, DType dtype)
{
    if (dtype_is_integer(dtype) && dtype_is_integer(value->type->dtype))
        return build_cast(at, value, dtype);
    return MACHINE(at, OP_SCALAR_BITCAST, type_scalar(at->ctx, dtype), value)->results[0];
}

bool lower_uncached_access(Lowering *l, Builder *at, const Op *op)
{
    DType dtype = op_get(op, ROLE_POINTER)->type->dtype;
    DType word = dtype_integer((int)dtype_bytes(dtype) * 8, false);
    Value *pointer = build_retyped(at, op_get(op, ROLE_POINTER), word);
    Value *offset = op_get(op, ROLE_OFFSET);
    if (op->kind == OP_STORE_SCALAR) {
        Value *scalar = build_cast(at, op_get(op, ROLE_SCALAR), dtype);
        MACHINE(at, OP_ST_DEV, NULL, build_recast(at, scalar, word), pointer, offset);
        return true;
    }
    Value *bits = MACHINE(at, OP_LD_DEV, type_scalar(l->ctx, word), pointer, offset)->results[0];
    Value *loaded = build_recast(at, bits, op->results[0]->type->dtype);
    loaded->name = op->results[0]->name;
    value_replace_uses(op->results[0], loaded);
    return true;
}

static bool stores_scalars(const Op *function)
{
    WALK_OPS (op, function)
        if (op->kind == OP_ST_DEV && op->origin && op->origin->kind == OP_STORE_SCALAR)
            return true;
    return false;
}

/* Whether other pipes or cores take the op to mean that earlier scalar accesses are done. */
static bool publishes_scalars(const Op *op)
{
    if (op_has(op, TRAIT_RELEASES))
        return op_integer(op, op_info(op)->attributes[0]) == PIPE_S;
    return op_has(op, TRAIT_SYNC | TRAIT_CROSS_CORE) &&
           op_integer(op, ATTR_PIPE) == (op_has(op, TRAIT_SYNC) ? PIPE_ALL : PIPE_S);
}

void complete_scalar_stores(Lowering *l)
{
    if (l->is_as_written || !may_contain(l->ctx, OP_ST_DEV) || !stores_scalars(l->function))
        return;
    WALK_OPS (op, l->function) {
        if (publishes_scalars(op)) {
            Builder at = lowering_builder(l, op);
            build_dsb(&at);
        }
    }
}
