/* Whether the target can store a value of a type, and at the address that the author gave. */
#include "passes/verify/verifier.h"

static bool check_tile_elements(Verifier *v, const Value *tile)
{
    const DTypeSet no_elements = DT(I1) | DT(INDEX) | DT(F64);
    DType dtype = tile->type->dtype;
    if (dtype_in(dtype, no_elements))
        return error_at(v->ctx, tile->location, "a tile cannot hold %s%s", dtype_name(dtype),
                        dtype == DTYPE_I1 ? "; a mask is packed into 8- to 32-bit integers" : "");
    return !dtype_in(dtype, DT_LOW_PRECISION) || v->ctx->target->arch == ARCH_C310 ||
           error_at(v->ctx, tile->location, "the target %s has no tiles of %s",
                    v->ctx->target->name, dtype_name(dtype));
}

static bool check_lines(Verifier *v, const Value *tile)
{
    const Type *type = tile->type;
    Axis axis = tile_pitch_axis(type);
    int64_t bytes = type->dims[axis] * dtype_bytes(type->dtype);
    int64_t unit = dtype_in(type->dtype, DT_FLOAT4) ? BLOCK_BYTES / 2 : BLOCK_BYTES;
    if (bytes % unit == 0)
        return true;
    error_at(v->ctx, tile->location,
             "a %s of this %s tile has %" PRId64 " bytes, which is no multiple of %" PRId64,
             axis == AXIS_COL ? "row" : "column", layout_name(type->layout), bytes, unit);
    return note_at(v->ctx, tile->location,
                   "give it %" PRId64 " %s, and state the valid ones with valid=",
                   (bytes / unit + 1) * unit / dtype_bytes(type->dtype), axis_noun(axis));
}

static bool check_boxes(Verifier *v, const Value *tile)
{
    const Type *type = tile->type;
    /* Repacked MX exponents have a geometry of their own. */
    if (type->space == SPACE_VEC && type->layout == LAYOUT_ZZ)
        return true;
    bool has_free_rows =
        type->space == SPACE_VEC || type->fractal == SCALE_FRACTAL || type->dims[AXIS_ROW] == 1;
    for (Axis axis = has_free_rows ? AXIS_COL : AXIS_ROW; axis < AXIS_COUNT; axis++)
        if (type->dims[axis] % tile_box(type, axis))
            return error_at(v->ctx, tile->location,
                            "this %s tile has %" PRId64 " %s, but is made of boxes of %" PRId64
                            "x%" PRId64,
                            layout_name(type->layout), type->dims[axis], axis_noun(axis),
                            tile_box(type, AXIS_ROW), tile_box(type, AXIS_COL));
    return true;
}

static bool is_popped_into(const Value *declared)
{
    FOR_EACH_USE (use, declared)
        if (op_has(use->user, TRAIT_CROSS_CORE))
            return true;
    return false;
}

bool check_storage(Verifier *v, const Value *value)
{
    const Type *type = value->type;
    if (!type_is_tile(type) && type->kind != TYPE_MULTI_TILE)
        return true;
    if (!check_tile_elements(v, value))
        return false;
    /* A window has the pitch of its parent, whatever its own shape. */
    const Op *maker = value->definer;
    if (maker && (maker->kind == OP_SUBVIEW || maker->kind == OP_SELECT || maker->regions))
        return true;
    bool is_declared = maker && maker->kind == OP_DECLARE_TILE;
    if (is_declared && !is_popped_into(value))
        return true;
    bool holds = layout_is_boxed(type->layout) ? check_boxes(v, value) : check_lines(v, value);
    bool is_slot = is_declared || (maker && op_has(maker, TRAIT_CROSS_CORE));
    return is_slot ? needed_by(v, C310_BACK_END, holds) : holds;
}

bool check_address(Verifier *v, Location location, int64_t address, Space space, int64_t bytes)
{
    const Memory *memory = &v->ctx->target->memories[space];
    if (address < 0 || address % memory->alignment)
        return error_at(v->ctx, location,
                        "an address in %s memory is a multiple of %" PRId64
                        " from 0, but this is %" PRId64,
                        space_name(space), memory->alignment, address);
    return address <= memory->size - bytes ||
           error_at(v->ctx, location,
                    "%" PRId64 " bytes at address %" PRId64
                    " pass the end of %s memory, which holds %" PRId64,
                    bytes, address, space_name(space), memory->size);
}
