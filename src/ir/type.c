#include "ir/type.h"

#include <assert.h>

#include "base/integer.h"

static_assert(offsetof(Type, count) == 6 * sizeof(TypeKind) + 2 * sizeof(int32_t),
              "types are interned by their bytes, so they must have no padding");

const Type *type_intern(Context *ctx, const Type *type)
{
    Type copy = *type;
    if (type->kind == TYPE_STRUCT && type->count)
        copy.fields = intern(&ctx->types, type->fields, (size_t)type->count * sizeof(Type *));
    return intern(&ctx->types, &copy, offsetof(Type, fields) + sizeof copy.fields);
}

/* A type that has no other fields than these. Passes ask for the same few at every op. */
static const Type *simple_type(Context *ctx, TypeKind kind, DType dtype, Space space, int64_t count)
{
    uint32_t hash = ((kind * SPACE_COUNT + space) * DTYPE_COUNT + dtype) + (uint32_t)count;
    const Type **recent = &ctx->recent_types[hash % RECENT_TYPES];
    const Type *type = *recent;
    if (type && type->kind == kind && type->dtype == dtype && type->space == space &&
        type->count == count)
        return type;
    *recent =
        type_intern(ctx, &(Type){.kind = kind, .dtype = dtype, .space = space, .count = count});
    return *recent;
}

const Type *type_scalar(Context *ctx, DType dtype)
{
    return simple_type(ctx, TYPE_SCALAR, dtype, SPACE_OPEN, 0);
}

const Type *type_pointer(Context *ctx, DType dtype, Space space)
{
    return simple_type(ctx, TYPE_POINTER, dtype, space, 0);
}

const Type *type_vreg(Context *ctx, DType dtype)
{
    int64_t lanes = ctx->target->vector_bytes / dtype_bytes(dtype);
    return simple_type(ctx, TYPE_VREG, dtype, SPACE_OPEN, lanes);
}

const Type *type_mask(Context *ctx, int lane_bits)
{
    return simple_type(ctx, TYPE_MASK, DTYPE_OPEN, SPACE_OPEN, lane_bits);
}

const Type *type_opaque(Context *ctx, TypeKind kind)
{
    return type_intern(ctx, &(Type){.kind = kind});
}

const Type *type_open_tile(Context *ctx, TypeKind kind)
{
    Type open = {.kind = kind, .rank = 2, .dims = {DYNAMIC, DYNAMIC}, .valid = {DYNAMIC, DYNAMIC}};
    return type_intern(ctx, &open);
}

const Type *type_row(Context *ctx, TypeKind kind, DType dtype, int64_t length)
{
    int64_t stored = round_up(max_of(length, 1), block_elements(dtype));
    return type_intern(ctx, &(Type){.kind = kind,
                                    .dtype = dtype,
                                    .space = SPACE_VEC,
                                    .layout = LAYOUT_ND,
                                    .rank = AXIS_COUNT,
                                    .fractal = DEFAULT_FRACTAL,
                                    .dims = {1, stored},
                                    .valid = {1, length}});
}

const Type *type_slot(Context *ctx, const Type *multi_tile)
{
    Type slot = *multi_tile;
    slot.kind = TYPE_TILE_BUF;
    slot.count = 0;
    return type_intern(ctx, &slot);
}

bool type_is_register(const Type *type)
{
    return type->kind == TYPE_VREG || type->kind == TYPE_MASK || type->kind == TYPE_ALIGN;
}

bool type_is_open(const Type *type)
{
    if (type_is_tile(type) || type->kind == TYPE_MULTI_TILE)
        return type->dtype == DTYPE_OPEN || type->space == SPACE_OPEN ||
               type->layout == LAYOUT_OPEN || type->dims[AXIS_ROW] == DYNAMIC ||
               type->dims[AXIS_COL] == DYNAMIC;
    bool has_elements =
        type->kind == TYPE_SCALAR || type->kind == TYPE_POINTER || type_is_view(type);
    return has_elements && type->dtype == DTYPE_OPEN;
}

bool layout_is_row_major(Layout layout)
{
    return layout == LAYOUT_ND || layout == LAYOUT_ZN || layout == LAYOUT_ZZ;
}

bool layout_is_boxed(Layout layout)
{
    return layout >= LAYOUT_NZ;
}

const char *layout_name(Layout layout)
{
    static const char names[][3] = {
        [LAYOUT_OPEN] = "?", [LAYOUT_ND] = "ND", [LAYOUT_DN] = "DN", [LAYOUT_NZ] = "NZ",
        [LAYOUT_ZN] = "ZN",  [LAYOUT_ZZ] = "ZZ", [LAYOUT_NN] = "NN",
    };
    return names[layout];
}

uint64_t pad_pattern(Pad pad, DType dtype)
{
    static const struct {
        uint64_t highest, sign;
    } floats[DTYPE_COUNT] = {
        [DTYPE_F16] = {0x7C00, 0x8000},
        [DTYPE_BF16] = {0x7F80, 0x8000},
        [DTYPE_F32] = {0x7F800000, 0x80000000},
        [DTYPE_F64] = {UINT64_C(0x7FF) << 52, UINT64_C(1) << 63},
        [DTYPE_E4M3] = {0x7E, 0x80},
        [DTYPE_E5M2] = {0x7C, 0x80},
        [DTYPE_HIF8] = {0x6F, 0x80},
        [DTYPE_E8M0] = {0xFE, 0},
        [DTYPE_E2M1X2] = {0x77, 0x88},
        [DTYPE_E1M2X2] = {0x77, 0x88},
        [DTYPE_HIF8X2] = {0x6F6F, 0x8080},
        [DTYPE_BF16X2] = {0x7F807F80, 0x80008000},
    };
    if (pad != PAD_MAX && pad != PAD_MIN)
        return 0;
    uint64_t highest = floats[dtype].highest, sign = floats[dtype].sign;
    if (!dtype_is_integer(dtype))
        return pad == PAD_MAX ? highest : sign ? sign | highest : 0;
    uint64_t all = zero_extend(-1, dtype_bits(dtype));
    highest = dtype_is_unsigned(dtype) ? all : all >> 1;
    return pad == PAD_MAX ? highest : all - highest;
}

int64_t view_elements(const Type *view)
{
    int64_t elements = 1;
    for (int i = 0; i < view->rank; i++)
        if (view->dims[i] == DYNAMIC || !checked_multiply(elements, view->dims[i], &elements))
            return DYNAMIC;
    return elements;
}
