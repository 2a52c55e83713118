/* Checks scalar ops, and the values that control flow passes. */
#include "passes/verify/verifier.h"

#define INTEGERS (DT(I1) | DT_INTEGERS)
#define FLOATS (DT_FLOAT | DT(BF16) | DT(F64))

static bool check_same_type(Verifier *v, OpPart part, const Type *wanted)
{
    return !part.value || part.type == wanted ||
           refuse(v, part, "%s needs %s here, but %s is %s", op_name(part.op),
                  type_text(v->ctx, wanted), label(v, part), type_text(v->ctx, part.type));
}

typedef enum { ANY_WIDTH, WIDER, NARROWER, SAME_WIDTH, ONE_IS_INDEX } Widths;

static const struct {
    DTypeSet results; /* empty: no cast */
    Widths widths;
} casts[OP_COUNT] = {
    [OP_INDEX_CAST] = {INTEGERS | DT(INDEX), ONE_IS_INDEX},
    [OP_INDEX_CASTUI] = {INTEGERS | DT(INDEX), ONE_IS_INDEX},
    [OP_EXTSI] = {INTEGERS, WIDER},
    [OP_EXTUI] = {INTEGERS, WIDER},
    [OP_TRUNCI] = {INTEGERS, NARROWER},
    [OP_SITOFP] = {FLOATS | DT_BYTE_FLOATS, ANY_WIDTH},
    [OP_UITOFP] = {FLOATS | DT_BYTE_FLOATS, ANY_WIDTH},
    [OP_FPTOSI] = {INTEGERS, ANY_WIDTH},
    [OP_FPTOUI] = {INTEGERS, ANY_WIDTH},
    [OP_EXTF] = {FLOATS | DT_BYTE_FLOATS, WIDER},
    [OP_TRUNCF] = {FLOATS | DT_BYTE_FLOATS, NARROWER},
    [OP_SCALAR_BITCAST] = {INTEGERS | FLOATS | DT_LOW_PRECISION, SAME_WIDTH},
    [OP_SIGN_CAST] = {INTEGERS | DT(INDEX), SAME_WIDTH},
};

static bool check_cast(Verifier *v, const Op *op, DTypeSet results, Widths widths)
{
    static const char *const needs[] = {
        [WIDER] = "to a wider type",
        [NARROWER] = "to a narrower type",
        [SAME_WIDTH] = "between types of one width",
        [ONE_IS_INDEX] = "to or from index",
    };
    DType from = op_get(op, ROLE_A)->type->dtype;
    DType to = op->results[0]->type->dtype;
    bool holds[] = {
        [ANY_WIDTH] = true,
        [WIDER] = dtype_bits(to) > dtype_bits(from),
        [NARROWER] = dtype_bits(to) < dtype_bits(from),
        [SAME_WIDTH] = dtype_bits(to) == dtype_bits(from),
        [ONE_IS_INDEX] = (from == DTYPE_INDEX) != (to == DTYPE_INDEX),
    };
    return check_dtype(v, part_of_result(op, 0), results) &&
           (holds[widths] ||
            error_at(v->ctx, op->location, "%s converts %s, not %s to %s", op_name(op),
                     needs[widths], dtype_name(from), dtype_name(to)));
}

bool check_scalar_op(Verifier *v, const Op *op)
{
    if (casts[op->kind].results)
        return check_cast(v, op, casts[op->kind].results, casts[op->kind].widths);
    OpPart a = part_of(op, ROLE_A);
    bool compares = op_info(op)->operation == DO_COMPARE;
    return check_same_type(v, part_of(op, ROLE_B), a.type) &&
           check_same_type(v, part_of_result(op, 0),
                           compares ? type_scalar(v->ctx, DTYPE_I1) : a.type);
}

static bool check_passed(Verifier *v, const Op *op)
{
    UseSpan passed = op_passed(op);
    for (size_t i = 0; i < passed.count; i++) {
        OpPart part = part_of_use(&passed.items[i]);
        Value *targets[2];
        int count = use_targets(&passed.items[i], targets);
        if (op->kind == OP_RETURN)
            targets[count++] = op_parent(op)->results[i];
        while (count--)
            if (!v->is_faulty[targets[count]->id] &&
                !check_same_type(v, part, targets[count]->type))
                return false;
    }
    return true;
}

static bool check_loop_bounds(Verifier *v, const Op *loop)
{
    const Type *counter = loop->regions->arguments[0]->type;
    return check_same_type(v, part_of(loop, ROLE_LOWER), counter) &&
           check_same_type(v, part_of(loop, ROLE_UPPER), counter) &&
           check_same_type(v, part_of(loop, ROLE_STEP), counter) &&
           check_constant_range(v, part_of(loop, ROLE_STEP), 1, INT64_MAX);
}

static bool check_function(Verifier *v, const Op *function)
{
    const Attribute *entry = op_attribute(function, ATTR_ENTRY);
    const char *name = symbol_text(v->ctx, function_name(function));
    if (entry && function->result_count)
        return error_at(v->ctx, function->location,
                        "the entry %s cannot return a value; store it through a pointer", name);
    if (entry && !function->regions->first)
        return error_at(v->ctx, function->location, "the entry %s needs a body", name);
    return true;
}

bool check_control_op(Verifier *v, const Op *op)
{
    if (op->kind == OP_FUNC)
        return check_function(v, op);
    return (op->kind != OP_FOR || check_loop_bounds(v, op)) && check_passed(v, op);
}
