/* Checks the rules of machine-level ops that their rows alone do not state. */
#include <string.h>

#include "ir/conversion.h"
#include "passes/verify/verifier.h"

static bool same_lanes(const Type *a, const Type *b)
{
    return dtype_canonical(a->dtype) == dtype_canonical(b->dtype);
}

/* NULL if the type is what the letter of the row's `yields` stands for. */
static const char *result_fault(Context *ctx, const Op *op, const Type *type, char letter)
{
    const Type *a = op_get(op, ROLE_A) ? op_get(op, ROLE_A)->type : NULL;
    switch (letter) {
    case 'v':
        return type->kind == TYPE_VREG && a && same_lanes(type, a) ? NULL : type_text(ctx, a);
    case 'w':
        return type->kind == TYPE_VREG ? NULL : "a vector register";
    case 'm':
        if (op_info(op)->lane_bits && type != type_mask(ctx, op_info(op)->lane_bits))
            return type_text(ctx, type_mask(ctx, op_info(op)->lane_bits));
        return type->kind == TYPE_MASK ? NULL : "a mask";
    case 'a':
        return type->kind == TYPE_ALIGN ? NULL : "!pto.align";
    case 'i':
        return type->kind == TYPE_SCALAR && dtype_is_integer(type->dtype) ? NULL : "an integer";
    default:
        a = op_get(op, ROLE_POINTER)->type;
        return type == a ? NULL : type_text(ctx, a);
    }
}

static bool check_results(Context *ctx, const Op *op)
{
    const char *letters = op_info(op)->yields;
    size_t most = strlen(letters);
    size_t least = most - (strchr(letters, '?') != NULL);
    if (op->result_count < least || op->result_count > most)
        return error_at(ctx, op->location, "%s has %zu result%s%s, not %u", op_name(op), least,
                        least == 1 ? "" : "s", most > least ? " and perhaps its pointer" : "",
                        op->result_count);
    for (uint32_t i = 0; i < op->result_count; i++) {
        const char *wanted = result_fault(ctx, op, op->results[i]->type, letters[i]);
        if (wanted)
            return error_at(ctx, op->results[i]->location, "this result of %s is %s, not %s",
                            op_name(op), wanted, type_text(ctx, op->results[i]->type));
    }
    return true;
}

/* The register whose lanes the op works on. */
static const Type *main_register(const Op *op)
{
    const Value *a = op_get(op, ROLE_A);
    const Value *main = a || !op->result_count ? a : op->results[0];
    return main && main->type->kind == TYPE_VREG ? main->type : NULL;
}

static bool fits_lanes(const Use *use, const Type *lanes)
{
    const Type *type = use->value->type;
    Role role = use_info(use)->role;
    if (type->kind == TYPE_VREG && role == ROLE_INDEX) {
        bool has_own_width = use->user->kind == OP_VGATHERB || use->user->kind == OP_VGATHER2_BC;
        int bits = has_own_width ? 32 : dtype_bits(lanes->dtype);
        bool is_widened = bits == 8 && op_get(use->user, ROLE_POINTER);
        return dtype_is_integer(type->dtype) && dtype_bits(type->dtype) == (is_widened ? 16 : bits);
    }
    if (type->kind == TYPE_VREG)
        return role == ROLE_DST || same_lanes(type, lanes);
    if (role != ROLE_SCALAR)
        return true;
    return dtype_is_integer(type->dtype) ? dtype_is_integer(lanes->dtype) : same_lanes(type, lanes);
}

static bool check_lanes(Context *ctx, const Op *op)
{
    const Type *lanes = main_register(op);
    for (const Use *use = op->operands; lanes && use < op->operands + op->operand_count; use++)
        if (!fits_lanes(use, lanes))
            return error_at(ctx, use->location,
                            "the %s of %s is %s, which does not suit lanes of %s",
                            role_name(use_info(use)->role), op_name(op),
                            type_text(ctx, use->value->type), dtype_name(lanes->dtype));
    return true;
}

static bool check_conversion(Context *ctx, const Op *op)
{
    DType from = op_get(op, ROLE_A)->type->dtype;
    DType to = op->results[0]->type->dtype;
    const char *arguments = vcvt_arguments(from, to);
    if (!arguments)
        return error_at(ctx, op->location,
                        "C310 has no conversion from %s to %s; convert in two steps",
                        dtype_name(from), dtype_name(to));
    const Attribute *part = op_attribute(op, ATTR_PART);
    if (part && !strchr(arguments, part->integer <= PART_ODD ? 'p' : 'q'))
        return error_at(ctx, part->location, "a conversion from %s to %s takes %s",
                        dtype_name(from), dtype_name(to),
                        strchr(arguments, 'p')   ? "the part EVEN or ODD"
                        : strchr(arguments, 'q') ? "a part from P0 to P3"
                                                 : "no part");
    return true;
}

static bool check_selector(Context *ctx, const Op *op)
{
    const Use *use = op_use(op, ROLE_ARGUMENT);
    int64_t half;
    if (constant_integer(use->value, &half) && (half == 0 || half == 1))
        return true;
    return error_at(ctx, use->location, "%s takes its half as the constant 0 or 1", op_name(op));
}

static bool check_step(Context *ctx, const Op *op)
{
    bool returns_pointer = op->results[op->result_count - 1]->type->kind == TYPE_POINTER;
    if (returns_pointer == (op_get(op, ROLE_OFFSET) != NULL))
        return true;
    return error_at(ctx, op->location, "%s takes a step exactly if it returns its pointer",
                    op_name(op));
}

static bool check_operand_load(Context *ctx, const Op *op)
{
    size_t count = op_uses(op, ROLE_VALUES).count;
    if (count == 2 || count == 4 || count == 6)
        return true;
    return error_at(ctx, op->location,
                    "%s takes two extents, perhaps with a start, or six fields; it has %zu numbers",
                    op_name(op), count);
}

static bool check_fill(Context *ctx, const Op *op)
{
    int64_t bits = op_integer(op, ATTR_FILL_BITS);
    return bits == 16 || bits == 32 ||
           error_at(ctx, op->location, "%s fills words of 16 or 32 bits", op_name(op));
}

static bool check_payload(Context *ctx, const Op *op, Role role, AttributeKey key, bool wants_table)
{
    const Use *use = op_use(op, role);
    bool is_table = use && use->value->type->space == SPACE_SCALING;
    if (use && (wants_table ? is_table : use->value->type->kind == TYPE_SCALAR))
        return true;
    return error_at(ctx, use ? use->location : op->location, "the mode %s takes %s",
                    enum_spelling(key, op_integer(op, key)),
                    wants_table ? "a pointer into scaling memory" : "a scalar");
}

static bool check_result_move(Context *ctx, const Op *op)
{
    const char *quant = enum_spelling(ATTR_FIX_QUANT, op_integer(op, ATTR_FIX_QUANT));
    int64_t relu = op_integer(op, ATTR_FIX_RELU);
    if (op_get(op, ROLE_SCALE) &&
        !check_payload(ctx, op, ROLE_SCALE, ATTR_FIX_QUANT, strstr(quant, "_vec") != NULL))
        return false;
    if (relu == RELU_PIECEWISE)
        return unsupported_at(ctx, op->location, "a piecewise ReLU");
    return (relu != RELU_SCALAR && relu != RELU_VECTOR) ||
           check_payload(ctx, op, ROLE_SCALAR, ATTR_FIX_RELU, relu == RELU_VECTOR);
}

bool check_instruction(Verifier *v, const Op *op)
{
    static bool (*const rules[OP_COUNT])(Context *, const Op *) = {
        [OP_VCVT] = check_conversion,
        [OP_VMULSCVT] = check_conversion,
        [OP_VSUNPACK] = check_selector,
        [OP_VZUNPACK] = check_selector,
        [OP_CHISTV2] = check_selector,
        [OP_DHISTV2] = check_selector,
        [OP_VLDUS] = check_step,
        [OP_MTE_L1_L0A] = check_operand_load,
        [OP_MTE_L1_L0B] = check_operand_load,
        [OP_MTE_L1_L0A_MX] = check_operand_load,
        [OP_MTE_L1_L0B_MX] = check_operand_load,
        [OP_CREATE_CBUF_MATRIX] = check_fill,
        [OP_RAW_FILL_L1] = check_fill,
        [OP_MTE_L0C_GM] = check_result_move,
        [OP_MTE_L0C_L1] = check_result_move,
        [OP_MTE_L0C_UB] = check_result_move,
    };
    return (!op_info(op)->yields || check_results(v->ctx, op)) && check_lanes(v->ctx, op) &&
           (!rules[op->kind] || rules[op->kind](v->ctx, op));
}
