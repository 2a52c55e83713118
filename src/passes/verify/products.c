/* Checks matrix products: factor types, layouts, M, K and N, bias and MX scales. */
#include "base/integer.h"
#include "passes/verify/verifier.h"

enum { SCALED_K_UNIT = 64, LONGEST_SIDE = 4095 };

/* The factors have one type, or are both of the same family of small floats. */
bool check_factor_types(Verifier *v, const Op *op)
{
    OpPart a = part_of(op, ROLE_A);
    OpPart b = part_of(op, ROLE_B);
    DTypeSet family = dtype_in(a.type->dtype, DT_FLOAT4) ? DT_FLOAT4 : DT_PLAIN_FLOAT8;
    DTypeSet sums = dtype_is_integer(a.type->dtype) ? DT_SIGNED32 : DT(F32);
    return (dtype_in(a.type->dtype, family) ? check_dtype(v, b, family)
                                            : check_same_dtype(v, b, a)) &&
           check_dtype(v, part_of(op, ROLE_DST), sums);
}

static bool check_side(Verifier *v, OpPart tile, Axis axis)
{
    return known_extent(v, tile, axis) <= LONGEST_SIDE ||
           refuse(v, tile, "a factor has at most %d valid %s", LONGEST_SIDE, axis_noun(axis));
}

/* K in numbers. Tiles of 4-bit floats count pairs, except those that machine ops load, which count
 * single numbers: the scales tell which is meant. */
static int64_t numbers_along(OpPart scales, OpPart factor, Axis along_k)
{
    int64_t k = factor.type->dims[along_k];
    bool counts_pairs =
        dtype_in(factor.type->dtype, DT_FLOAT4) && scales.type->dims[along_k] * MX_GROUP != k;
    return counts_pairs ? 2 * k : k;
}

static bool check_scales(Verifier *v, OpPart scales, OpPart factor, Axis along_k)
{
    Axis across = other_axis(along_k);
    int64_t k = numbers_along(scales, factor, along_k);
    if (k % SCALED_K_UNIT)
        return refuse(v, factor,
                      "with MX scales, K is stored in multiples of %d, but %s has %" PRId64 " %s",
                      SCALED_K_UNIT, label(v, factor), k, axis_noun(along_k));
    if (scales.type->dims[along_k] != k / MX_GROUP)
        return refuse(v, scales,
                      "one scale serves %d of K, so %s needs %" PRId64 " %s, but has %" PRId64,
                      MX_GROUP, label(v, scales), k / MX_GROUP, axis_noun(along_k),
                      scales.type->dims[along_k]);
    bool is_one_row = factor.type->dims[across] == 1 || op_has(factor.op, TRAIT_ONE_ROW);
    return check_holds(v, scales, across, known_extent(v, factor, across)) &&
           (is_one_row ||
            advised(v, check_layout(v, scales, along_k == AXIS_COL ? LAYOUT(ZZ) : LAYOUT(NN))));
}

bool check_scale_binding(Verifier *v, const Op *op)
{
    OpPart factor = part_of(op, ROLE_A);
    Axis along_k = factor.type->space == SPACE_LEFT ? AXIS_COL : AXIS_ROW;
    Axis across = other_axis(along_k);
    int64_t k = max_of(known_extent(v, factor, along_k), 0);
    return check_holds(v, part_of(op, ROLE_DST), along_k, divide_up(k, MX_GROUP)) &&
           check_holds(v, part_of(op, ROLE_DST), across, known_extent(v, factor, across));
}

static bool check_bias(Verifier *v, OpPart bias)
{
    return !bias.value || bias.type->valid[AXIS_ROW] <= 1 ||
           refuse(v, bias, "a bias is one row, but %s has %" PRId64, label(v, bias),
                  bias.type->valid[AXIS_ROW]);
}

static bool check_extents(Verifier *v, const Op *op)
{
    OpPart a = part_of(op, ROLE_A);
    OpPart b = part_of(op, ROLE_B);
    int64_t m = known_extent(v, a, AXIS_ROW);
    int64_t n = known_extent(v, b, AXIS_COL);
    if (op_has(op, TRAIT_ONE_ROW) && m > 1)
        return refuse(v, a, "%s takes one row, but %s has %" PRId64, op_name(op), label(v, a), m);
    return check_same_extent(v, b, AXIS_ROW, a, AXIS_COL) && check_side(v, a, AXIS_ROW) &&
           check_side(v, a, AXIS_COL) && check_side(v, b, AXIS_COL) &&
           check_holds(v, part_of(op, ROLE_DST), AXIS_ROW, m) &&
           check_holds(v, part_of(op, ROLE_DST), AXIS_COL, n) &&
           check_holds(v, part_of(op, ROLE_C), AXIS_ROW, m) &&
           check_holds(v, part_of(op, ROLE_C), AXIS_COL, n) &&
           check_holds(v, part_of(op, ROLE_BIAS), AXIS_COL, n);
}

bool check_product(Verifier *v, const Op *op)
{
    OpPart a = part_of(op, ROLE_A);
    OpPart b = part_of(op, ROLE_B);
    OpPart dst = part_of(op, ROLE_DST);
    DTypeSet sums = dtype_is_integer(a.type->dtype) ? DT_SIGNED32 : DT(F32);
    if (!check_factor_types(v, op) || !check_dtype(v, part_of(op, ROLE_C), sums) ||
        !check_dtype(v, part_of(op, ROLE_BIAS), sums))
        return false;
    if (!check_layout(v, a, v->ctx->target->arch == ARCH_C310 ? LAYOUT(NZ) : LAYOUT(ZZ)) ||
        !check_layout(v, b, LAYOUT(ZN)) || !check_layout(v, dst, LAYOUT(NZ)) ||
        !check_layout(v, part_of(op, ROLE_C), LAYOUT(NZ)) ||
        !check_layout(v, part_of(op, ROLE_BIAS), LAYOUT(ND)) ||
        !advised(v, check_bias(v, part_of(op, ROLE_BIAS))) || !check_extents(v, op))
        return false;
    return !op_use(op, ROLE_A_SCALE) || (check_scales(v, part_of(op, ROLE_A_SCALE), a, AXIS_COL) &&
                                         check_scales(v, part_of(op, ROLE_B_SCALE), b, AXIS_ROW));
}
