/* The types and modes that the intrinsic of a machine-level op has an overload for, where they
 * depend on more than the type of a. The op's operands and results already fit its row. */
#include "ir/conversion.h"
#include "passes/verify/verifier.h"

#define WORDS_OR_LESS (DT_INT8 | DT_INT16 | DT_INT32 | DT_FLOAT | DT(BF16))
#define FRACTAL_TYPES (WORDS_OR_LESS | DT_FLOAT8)

static DType dtype_of_a(const Op *op)
{
    return op_get(op, ROLE_A)->type->dtype;
}

static bool check_a(Verifier *v, const Op *op, DTypeSet allowed)
{
    return check_dtype(v, part_of(op, ROLE_A), allowed);
}

static bool check_result(Verifier *v, const Op *op, DTypeSet allowed)
{
    return check_dtype(v, part_of_result(op, 0), allowed);
}

static DTypeSet integers_of(int bits)
{
    return bits == 8 ? DT_INT8 : bits == 16 ? DT_INT16 : DT_INT32;
}

/* These move whole lanes, and no lane has 64 bits. */
static bool check_lane_width(Verifier *v, const Op *op)
{
    const DTypeSet narrow = WORDS_OR_LESS | DT_LOW_PRECISION;
    return op_get(op, ROLE_A) ? check_a(v, op, narrow) : check_result(v, op, narrow);
}

/* Bytes are gathered into lanes of 16 bits. */
static bool check_gather(Verifier *v, const Op *op)
{
    if (dtype_bytes(op_get(op, ROLE_POINTER)->type->dtype) > 1)
        return check_lane_width(v, op);
    return check_result(v, op, DT_INT8 | DT_INT16 | DT_FLOAT8 | DT(E8M0));
}

static bool check_stream(Verifier *v, const Op *op)
{
    const DTypeSet streamed =
        WORDS_OR_LESS | DT(I64) | DT(SI64) | DT_PLAIN_FLOAT8 | DT(E8M0) | DT_FLOAT4;
    if (op->kind == OP_UVLD && !check_dtype(v, part_of(op, ROLE_POINTER), streamed))
        return false;
    if (op->kind == OP_VLDUS || op->kind == OP_UVLD)
        return check_result(v, op, streamed | DT(HIF8));
    if (op->kind == OP_VSTUS)
        return check_a(v, op, streamed | DT(HIF8));
    return check_dtype(v, part_of(op, ROLE_POINTER), streamed);
}

static bool check_wide_gather(Verifier *v, const Op *op)
{
    return check_result(v, op, WORDS_OR_LESS & ~DT_INT8);
}

static bool check_sequence(Verifier *v, const Op *op)
{
    return check_result(v, op, WORDS_OR_LESS & ~DT(BF16));
}

static bool check_pack(Verifier *v, const Op *op)
{
    int bits = dtype_bits(dtype_of_a(op));
    return check_result(v, op, integers_of(op->kind == OP_VPACK ? bits / 2 : bits * 2));
}

static bool check_sum(Verifier *v, const Op *op)
{
    if (!dtype_in(dtype_of_a(op), DT_INT16))
        return check_same_dtype(v, part_of_result(op, 0), part_of(op, ROLE_A));
    return check_result(v, op, dtype_is_unsigned(dtype_of_a(op)) ? DT(UI32) : DT_SIGNED32);
}

static bool check_histogram(Verifier *v, const Op *op)
{
    return check_dtype(v, part_of(op, ROLE_DST), DT_INT16) &&
           check_same_dtype(v, part_of_result(op, 0), part_of(op, ROLE_DST));
}

static Location attribute_location(const Op *op, AttributeKey key)
{
    const Attribute *attribute = op_attribute(op, key);
    return attribute ? attribute->location : op->location;
}

static bool check_exp_difference(Verifier *v, const Op *op)
{
    return check_result(v, op, DT(F32)) && (op_integer(op, ATTR_PART) <= PART_ODD ||
                                            error_at(v->ctx, attribute_location(op, ATTR_PART),
                                                     "%s takes the part EVEN or ODD", op_name(op)));
}

static bool check_rounding(Verifier *v, const Op *op)
{
    AttributeKey key = op->kind == OP_VTRC ? ATTR_TRC_RND : ATTR_RND;
    DType from = dtype_of_a(op), to = op->results[0]->type->dtype;
    int64_t mode = op_integer(op, key);
    bool exists = to == DTYPE_HIF8                ? mode == RND_A || mode == RND_H
                  : dtype_in(to, DT_PLAIN_FLOAT8) ? mode == RND_R
                  : mode == RND_O                 ? from == DTYPE_F32 && to == DTYPE_F16
                                                  : mode != RND_H;
    return exists ||
           error_at(v->ctx, attribute_location(op, key), "%s from %s to %s cannot round by %s%s",
                    op_name(op), dtype_name(from), dtype_name(to), enum_spelling(key, mode),
                    to == DTYPE_HIF8 ? "; it takes A or H" : "");
}

static bool check_scalar_atomic(Verifier *v, const Op *op)
{
    return check_dtype(v, part_of(op, ROLE_POINTER), DT_SIGNED32);
}

static bool check_operand_load(Verifier *v, const Op *op)
{
    bool is_wrapper = op->kind == OP_MTE_L1_L0A || op->kind == OP_MTE_L1_L0B;
    return check_a(v, op, FRACTAL_TYPES | (is_wrapper ? DT_FLOAT4 : 0));
}

static bool check_nibble_load(Verifier *v, const Op *op)
{
    return check_a(v, op, DT_FLOAT4);
}

static bool check_bias_load(Verifier *v, const Op *op)
{
    return check_a(v, op, DT_FLOAT | DT(BF16) | DT_SIGNED32);
}

static bool check_plain_product(Verifier *v, const Op *op)
{
    return check_a(v, op, DT(I8) | DT(SI8) | DT_FLOAT | DT(BF16) | DT_FLOAT8) &&
           check_factor_types(v, op);
}

static bool check_scaled_product(Verifier *v, const Op *op)
{
    return check_a(v, op, DT_PLAIN_FLOAT8 | DT_FLOAT4) && check_factor_types(v, op);
}

static bool check_fixpipe(Verifier *v, const Op *op)
{
    int64_t quant = op_integer(op, ATTR_FIX_QUANT);
    const FixpipeTypes *types = fixpipe_types((FixpipeQuant)quant);
    OpPart dst = part_of(op, ROLE_DST);
    if (!check_a(v, op, DT(F32) | DT_SIGNED32))
        return false;
    bool converts = dtype_canonical(dst.type->dtype) != dtype_canonical(dtype_of_a(op));
    if (quant == FIXPIPE_NO_CONVERT
            ? !converts
            : dtype_in(dtype_of_a(op), types->from) && dtype_in(dst.type->dtype, types->to))
        return true;
    return error_at(v->ctx, attribute_location(op, ATTR_FIX_QUANT),
                    "the mode %s does not turn %s into %s", enum_spelling(ATTR_FIX_QUANT, quant),
                    dtype_name(dtype_of_a(op)), dtype_name(dst.type->dtype));
}

bool check_overload(Verifier *v, const Op *op)
{
    /* clang-format off */
    static bool (*const rules[OP_COUNT])(Verifier *, const Op *) = {
        [OP_VBR] = check_lane_width, [OP_VDUP] = check_lane_width, [OP_VSEL] = check_lane_width,
        [OP_VSELR] = check_lane_width, [OP_VINTLV] = check_lane_width, [OP_VDINTLV] = check_lane_width,
        [OP_VSQZ] = check_lane_width, [OP_VSCATTER] = check_lane_width,
        [OP_COPY_ND_TO_NZ] = check_lane_width, [OP_COPY_DN_TO_NZ] = check_lane_width,
        [OP_MTE_GM_L1_FRAC] = check_lane_width,
        [OP_VGATHER2] = check_gather, [OP_VGATHER2_BC] = check_wide_gather,
        [OP_VLDAS] = check_stream, [OP_VLDUS] = check_stream, [OP_VSTUS] = check_stream,
        [OP_VSTAS] = check_stream, [OP_VSTAR] = check_stream, [OP_UVLD] = check_stream,
        [OP_VCI] = check_sequence,
        [OP_VPACK] = check_pack, [OP_VSUNPACK] = check_pack, [OP_VZUNPACK] = check_pack,
        [OP_VCADD] = check_sum, [OP_VCGADD] = check_sum,
        [OP_CHISTV2] = check_histogram, [OP_DHISTV2] = check_histogram,
        [OP_VEXPDIF] = check_exp_difference,
        [OP_VCVT] = check_rounding, [OP_VTRC] = check_rounding, [OP_VMULSCVT] = check_rounding,
        [OP_ST_ATOMIC] = check_scalar_atomic,
        [OP_LOAD_LEFT] = check_operand_load, [OP_LOAD_RIGHT] = check_operand_load,
        [OP_MTE_L1_L0A] = check_operand_load, [OP_MTE_L1_L0B] = check_operand_load,
        [OP_LOAD_LEFT_S4] = check_nibble_load, [OP_LOAD_RIGHT_S4] = check_nibble_load,
        [OP_COPY_CBUF_TO_BT] = check_bias_load, [OP_MTE_L1_BT] = check_bias_load,
        [OP_MAD] = check_plain_product, [OP_MAD_ACC] = check_plain_product,
        [OP_MAD_BIAS] = check_plain_product,
        [OP_MAD_MX] = check_scaled_product, [OP_MAD_MX_ACC] = check_scaled_product,
        [OP_MAD_MX_BIAS] = check_scaled_product,
        [OP_COPY_MATRIX_CC] = check_fixpipe, [OP_MTE_L0C_GM] = check_fixpipe,
        [OP_MTE_L0C_L1] = check_fixpipe, [OP_MTE_L0C_UB] = check_fixpipe,
    };
    /* clang-format on */
    return !rules[op->kind] || rules[op->kind](v, op);
}
