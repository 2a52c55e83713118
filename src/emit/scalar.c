/* The ops of `arith` and `math`. Each is plain C where the ranges of its operands make that safe,
 * and guarded where they do not. */
#include <string.h>

#include "base/integer.h"
#include "emit/shared.h"
#include "ir/fold.h"

/* An op on two integers. */
typedef struct {
    Emitter *e;
    Operation operation;
    const Value *a, *b;
    DType dtype;
    int bits;
    bool is_unsigned;
    Binding binding; /* of the text that is made for it */
} Binary;

static const char *operator_of(Operation operation)
{
    static const char operators[DO_COUNT][2] = {
        [DO_ADD] = "+",  [DO_SUB] = "-", [DO_MUL] = "*", [DO_DIV] = "/",
        [DO_FMOD] = "%", [DO_AND] = "&", [DO_OR] = "|",  [DO_XOR] = "^",
    };
    return operators[operation];
}

/* `is_unsigned` speaks of the expression, which has at least the width of the type. */
static const char *in_result_type(Binary *op, const char *expression, bool is_unsigned)
{
    if (op->bits >= 32 && dtype_is_unsigned(op->dtype) == is_unsigned)
        return expression;
    if (op->dtype == DTYPE_I1)
        return C_JOIN(op->e, "((", expression, ") & 1) != 0");
    op->binding = BINDS_AS_CAST;
    return C_JOIN(op->e, "(", c_scalar_type(op->e, op->dtype), ")(", expression, ")");
}

/* In an unsigned type that promotion leaves alone. */
static const char *wrapping(const Binary *op, const Value *value)
{
    return C_JOIN(op->e, op->bits > 32 ? "(uint64_t)" : "(uint32_t)", c_value(op->e, value));
}

static bool cannot_overflow(const Binary *op)
{
    if (dtype_is_unsigned(op->dtype) || op->dtype == DTYPE_I1)
        return false;
    Range a = range_of(&op->e->ranges, op->a), b = range_of(&op->e->ranges, op->b);
    for (int corner = 0; corner < 4; corner++) {
        int64_t x = corner & 1 ? a.high : a.low, y = corner & 2 ? b.high : b.low, result;
        bool fits = op->operation == DO_MUL   ? checked_multiply(x, y, &result)
                    : op->operation == DO_ADD ? checked_add(x, y, &result)
                                              : y != INT64_MIN && checked_add(x, -y, &result);
        if (!fits || result != sign_extend(result, op->bits))
            return false;
    }
    return true;
}

static const char *infix(const Binary *op, const char *a, const char *b)
{
    return C_JOIN(op->e, a, " ", operator_of(op->operation), " ", b);
}

static const char *bitwise(Binary *op)
{
    const char *text = infix(op, c_value(op->e, op->a), c_value(op->e, op->b));
    return op->dtype == DTYPE_I1 ? text : in_result_type(op, text, dtype_is_unsigned(op->dtype));
}

static const char *arithmetic(Binary *op)
{
    bool is_unsigned = dtype_is_unsigned(op->dtype);
    if (!cannot_overflow(op) && !(is_unsigned && op->bits >= 32))
        return in_result_type(op, infix(op, wrapping(op, op->a), wrapping(op, op->b)), true);
    bool is_product = op->operation == DO_MUL;
    op->binding = is_product ? BINDS_AS_PRODUCT : BINDS_AS_SUM;
    const char *a = c_term(op->e, op->a, op->binding);
    const char *b = c_term(op->e, op->b, is_product ? BINDS_AS_CAST : BINDS_AS_PRODUCT);
    return in_result_type(op, infix(op, a, b), is_unsigned);
}

static const char *quotient(const Binary *op, const char *x, const char *y)
{
    Emitter *e = op->e;
    if (op->operation == DO_DIV || op->operation == DO_FMOD)
        return infix(op, x, y);
    if (op->is_unsigned)
        return c_format(e, "%s / %s + (%s %% %s != 0)", x, y, x, y);
    bool up = op->operation == DO_CEIL_DIV;
    return c_format(e, "%s / %s %s (%s %% %s != 0 && (%s < 0) %s (%s < 0))", x, y, up ? "+" : "-",
                    x, y, x, up ? "==" : "!=", y);
}

static const char *division(Binary *op)
{
    Emitter *e = op->e;
    Range divisor = range_of(&e->ranges, op->b);
    int64_t minus_one = dtype_wrap(op->dtype, -1);
    if (divisor.low == 0 && divisor.high == 0)
        return "0";
    const char *x = c_integer(e, op->a, op->is_unsigned), *y = c_integer(e, op->b, op->is_unsigned);
    const char *unguarded = quotient(op, x, y), *text = unguarded;
    if (!op->is_unsigned && op->bits >= 32 &&
        ((divisor.low <= minus_one && minus_one <= divisor.high) || op->dtype == DTYPE_UI64)) {
        const char *negated = op->operation == DO_FMOD
                                  ? "0"
                                  : c_format(e, "(int%d_t)(0 - %s)", op->bits, wrapping(op, op->a));
        text = c_format(e, "%s == -1 ? %s : %s", y, negated, text);
    }
    if (divisor.low <= 0 && 0 <= divisor.high)
        text = c_format(e, "%s == 0 ? 0 : %s", y, text);
    if (text == unguarded && (op->operation == DO_DIV || op->operation == DO_FMOD))
        op->binding = BINDS_AS_PRODUCT;
    return in_result_type(op, text, op->is_unsigned);
}

static const char *shift(Binary *op)
{
    Emitter *e = op->e;
    Range count = range_of(&e->ranges, op->b);
    bool keeps_sign = op->operation == DO_SHR && !op->is_unsigned;
    const char *x =
        op->operation == DO_SHL ? wrapping(op, op->a) : c_integer(e, op->a, op->is_unsigned);
    int64_t constant;
    if (op->operation == DO_SHR && op->bits == 64 && constant_integer(op->a, &constant))
        x = c_format(e, "(%sint64_t)%s", keeps_sign ? "" : "u", x);
    const char *beyond = keeps_sign ? c_format(e, "%s >> %d", x, op->bits - 1) : "0";
    const char *y = c_integer(e, op->b, true);
    const char *text = c_format(e, "%s %s %s", x, op->operation == DO_SHL ? "<<" : ">>", y);
    if (count.high < 0 || count.low >= op->bits)
        text = beyond;
    else if (count.low < 0 || count.high >= op->bits)
        text = c_format(e, "%s < %d ? %s : %s", y, op->bits, text, beyond);
    return in_result_type(op, text, !keeps_sign);
}

/* Compilers warn of a comparison that the types alone decide. */
static bool is_decided(Emitter *e, IntegerPredicate predicate, const Value *a, const Value *b,
                       bool *answer)
{
    DType dtype = a->type->dtype;
    int64_t x = 0, y = 0;
    bool knows_x = constant_integer(a, &x), knows_y = constant_integer(b, &y);
    if (!knows_x && !knows_y) {
        *answer = fold_compare(predicate, dtype, 0, 0);
        return a == b || (c_target(e, a) == c_target(e, b));
    }
    int64_t largest = (int64_t)(zero_extend(-1, dtype_bits(dtype)) >> 1);
    const int64_t extremes[] = {0, -1, largest, ~largest, knows_x ? x : y};
    *answer = fold_compare(predicate, dtype, x, y);
    for (size_t i = 0; i < COUNT_OF(extremes); i++)
        if (fold_compare(predicate, dtype, knows_x ? x : extremes[i], knows_y ? y : extremes[i]) !=
            *answer)
            return false;
    return true;
}

static const char *compare_integers(Emitter *e, IntegerPredicate predicate, const Value *a,
                                    const Value *b)
{
    static const char relations[][3] = {
        [CMPI_EQ] = "==", [CMPI_NE] = "!=",  [CMPI_SLT] = "<", [CMPI_SLE] = "<=",
        [CMPI_SGT] = ">", [CMPI_SGE] = ">=", [CMPI_ULT] = "<", [CMPI_ULE] = "<=",
        [CMPI_UGT] = ">", [CMPI_UGE] = ">=",
    };
    bool answer;
    if (is_decided(e, predicate, a, b, &answer))
        return answer ? "true" : "false";
    if (predicate <= CMPI_NE)
        return C_JOIN(e, c_term(e, a, BINDS_AS_SUM), " ", relations[predicate], " ", c_value(e, b));
    bool is_unsigned = predicate >= CMPI_ULT;
    return C_JOIN(e, c_integer(e, a, is_unsigned), " ", relations[predicate], " ",
                  c_integer(e, b, is_unsigned));
}

static const char *extreme(const Binary *op)
{
    IntegerPredicate below = op->is_unsigned ? CMPI_ULT : CMPI_SLT;
    IntegerPredicate above = op->is_unsigned ? CMPI_UGT : CMPI_SGT;
    const char *wins =
        compare_integers(op->e, op->operation == DO_MAX ? above : below, op->a, op->b);
    return C_JOIN(op->e, wins, " ? ", c_value(op->e, op->a), " : ", c_value(op->e, op->b));
}

static const char *integer_op(Binary *op)
{
    switch (op->operation) {
    case DO_ADD:
    case DO_SUB:
    case DO_MUL:
        return arithmetic(op);
    case DO_AND:
    case DO_OR:
    case DO_XOR:
        return bitwise(op);
    case DO_MAX:
    case DO_MIN:
        return extreme(op);
    case DO_SHL:
    case DO_SHR:
        return shift(op);
    default:
        return division(op);
    }
}

static bool is_sum_or_product(Operation operation)
{
    return operation == DO_ADD || operation == DO_SUB || operation == DO_MUL;
}

static void emit_integer_op(Emitter *e, const Op *op)
{
    const Value *a = op_get(op, ROLE_A), *b = op_get(op, ROLE_B);
    DType dtype = a->type->dtype;
    Binary binary = {e,
                     op_info(op)->operation,
                     a,
                     b,
                     dtype,
                     dtype_bits(dtype),
                     op_has(op, TRAIT_UNSIGNED),
                     BINDS_LOOSELY};
    int64_t x = 0, y = 0, folded;
    bool knows_x = constant_integer(a, &x), knows_y = constant_integer(b, &y);
    if (knows_x && knows_y && fold_binary(op->kind, dtype, x, y, &folded)) {
        emit_define_as(e, op->results[0], c_constant(e, dtype, folded));
        return;
    }
    /* The text of the others may be a mere literal, which is narrower in C than the value. */
    bool divides = (binary.operation == DO_DIV || binary.operation == DO_FMOD) && y > 0;
    const char *text = integer_op(&binary);
    if ((divides || is_sum_or_product(binary.operation)) && dtype != DTYPE_I1)
        emit_expression(e, op->results[0], text, binary.binding);
    else
        emit_define_as(e, op->results[0], text);
}

/* Of two zeros +0 is the larger, which their sum gives; a sum also passes a NaN on. */
static const char *float_extreme(Emitter *e, Operation operation, const char *a, const char *b)
{
    bool is_max = operation == DO_MAX || operation == DO_MAX_NUMBER;
    const char *tie = is_max ? c_format(e, "%s + %s", a, b) : c_format(e, "-(-(%s) - %s)", a, b);
    const char *ordered =
        c_format(e, "%s %s %s ? %s : %s %s %s ? %s : %s == %s && %s != 0 ? %s : %s", a,
                 is_max ? ">" : "<", b, a, b, is_max ? ">" : "<", a, b, a, b, a, a, tie);
    if (operation == DO_MAX || operation == DO_MIN)
        return ordered;
    return c_format(e, "%s != %s ? %s : %s != %s ? %s : %s", a, a, b, b, b, a, ordered);
}

static const char *float_op(Emitter *e, const Op *op)
{
    Operation operation = op_info(op)->operation;
    DType dtype = op->results[0]->type->dtype == DTYPE_F64 ? DTYPE_F64 : DTYPE_F32;
    const char *a = c_real(e, op_get(op, ROLE_A));
    const char *b = op->operand_count > 1 ? c_real(e, op_get(op, ROLE_B)) : "";
    switch (operation) {
    case DO_ADD:
    case DO_SUB:
    case DO_MUL:
    case DO_DIV:
        return c_format(e, "%s %s %s", a, operator_of(operation), b);
    case DO_MAX:
    case DO_MIN:
    case DO_MAX_NUMBER:
    case DO_MIN_NUMBER:
        return float_extreme(e, operation, a, b);
    case DO_NEG:
        return *a == '-' ? a + 1 : c_format(e, "-%s", a);
    case DO_RSQRT:
        return c_format(e, "1 / %s(%s)", e->backend->math(e, DO_SQRT, dtype), a);
    default:
        return c_format(e, "%s(%s%s%s)", e->backend->math(e, operation, dtype), a, *b ? ", " : "",
                        b);
    }
}

static const char *compare_floats(Emitter *e, const Op *op)
{
    static const char relations[][3] = {
        [CMPF_OEQ] = "==", [CMPF_OGT] = ">", [CMPF_OGE] = ">=", [CMPF_OLT] = "<", [CMPF_OLE] = "<=",
    };
    /* Each unordered predicate is the negation of an ordered one. */
    int64_t predicate = op_integer(op, ATTR_CMPF_PREDICATE);
    bool negated = predicate >= CMPF_UEQ;
    static const FloatPredicate opposites[] = {
        [CMPF_UEQ] = CMPF_ONE, [CMPF_UGT] = CMPF_OLE,    [CMPF_UGE] = CMPF_OLT,
        [CMPF_ULT] = CMPF_OGE, [CMPF_ULE] = CMPF_OGT,    [CMPF_UNE] = CMPF_OEQ,
        [CMPF_UNO] = CMPF_ORD, [CMPF_TRUE] = CMPF_FALSE,
    };
    predicate = negated ? opposites[predicate] : predicate;
    if (predicate == CMPF_FALSE)
        return negated ? "true" : "false";
    const char *a = c_real(e, op_get(op, ROLE_A)), *b = c_real(e, op_get(op, ROLE_B));
    const char *text = predicate == CMPF_ONE ? c_format(e, "%s < %s || %s > %s", a, b, a, b)
                       : predicate == CMPF_ORD
                           ? c_format(e, "%s <= %s || %s > %s", a, b, a, b)
                           : c_format(e, "%s %s %s", a, relations[predicate], b);
    return negated ? c_format(e, "!(%s)", text) : text;
}

static const char *same_bits(Emitter *e, const Value *value, const Type *to)
{
    if (value->type == to || (dtype_is_integer(value->type->dtype) && dtype_is_integer(to->dtype)))
        return c_converted(e, value, to->dtype);
    const char *both = name_fresh(&e->names, "both");
    write_line(&e->out, "union { %s from; %s to; } %s = {%s};", c_type(e, value->type),
               c_type(e, to), both, c_value(e, value));
    return c_format(e, "%s.to", both);
}

static const char *scalar_expression(Emitter *e, const Op *op)
{
    const Value *a = op_get(op, ROLE_A);
    const Type *type = op->results[0]->type;
    switch (op_info(op)->operation) {
    case DO_CHOOSE:
        return c_format(e, "%s ? %s : %s", c_operand(e, op, ROLE_CONDITION), c_value(e, a),
                        c_operand(e, op, ROLE_B));
    case DO_CONVERT:
        return c_conversion(e, a, type->dtype, op_has(op, TRAIT_UNSIGNED));
    case DO_COPY:
        return same_bits(e, a, type);
    case DO_COMPARE:
        if (op->kind == OP_CMPF)
            return compare_floats(e, op);
        return compare_integers(e, (IntegerPredicate)op_integer(op, ATTR_CMPI_PREDICATE), a,
                                op_get(op, ROLE_B));
    default:
        return c_rounded(e, type->dtype, float_op(e, op));
    }
}

static bool is_scalar_op(const Op *op)
{
    const OpInfo *info = op_info(op);
    return info->operation != DO_NONE && info->shape == SHAPE_NONE && !op_has(op, TRAIT_MACHINE);
}

/* Compilers see through a cast or a comparison, and warn of a test that it decides. */
static bool may_be_tested(const Value *value)
{
    FOR_EACH_USE (use, value) {
        const Op *user = use->user;
        Operation operation = op_info(user)->operation;
        bool recasts = operation == DO_CONVERT || operation == DO_COPY;
        if (is_scalar_op(user) && !is_sum_or_product(operation) && operation != DO_CHOOSE &&
            !(recasts && dtype_is_integer(user->results[0]->type->dtype)))
            return true;
    }
    return false;
}

/* A cast or a comparison of integers. */
static void emit_integer_view(Emitter *e, const Op *op)
{
    const Value *a = op_get(op, ROLE_A), *result = op->results[0];
    const char *text = scalar_expression(e, op);
    bool compares = op_info(op)->operation == DO_COMPARE;
    Binding binding = compares ? BINDS_LOOSELY : BINDS_AS_CAST;
    int64_t constant;
    if (!compares && dtype_canonical(a->type->dtype) == dtype_canonical(result->type->dtype)) {
        text = c_whole(e, a);
        binding = binding_of(e, a);
    }
    if (constant_integer(a, &constant) || (binding != BINDS_AS_NAME && may_be_tested(result)))
        emit_define_as(e, result, text);
    else
        emit_expression(e, result, text, binding);
}

bool emit_scalar_op(Emitter *e, const Op *op)
{
    if (!is_scalar_op(op))
        return false;
    Operation operation = op_info(op)->operation;
    if (operation == DO_CHOOSE || !dtype_is_integer(op_get(op, ROLE_A)->type->dtype) ||
        !dtype_is_integer(op->results[0]->type->dtype))
        emit_define_as(e, op->results[0], scalar_expression(e, op));
    else if (operation == DO_CONVERT || operation == DO_COPY || operation == DO_COMPARE)
        emit_integer_view(e, op);
    else
        emit_integer_op(e, op);
    return true;
}
