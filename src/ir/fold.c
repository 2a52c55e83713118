#include "ir/fold.h"

#include "base/integer.h"
#include "ir/query.h"

static bool is_unsigned_op(OpKind kind)
{
    return (op_table[kind].traits & TRAIT_UNSIGNED) != 0;
}

static uint64_t divide_unsigned(Operation operation, uint64_t a, uint64_t b)
{
    return operation == DO_FMOD ? a % b : a / b + (operation == DO_CEIL_DIV && a % b != 0);
}

static int64_t divide_signed(Operation operation, int64_t a, int64_t b)
{
    if (b == -1) /* The one quotient that can overflow. */
        return operation == DO_FMOD ? 0 : (int64_t)(0 - (uint64_t)a);
    int64_t rest = a % b;
    if (operation == DO_FMOD)
        return rest;
    bool above_zero = (a < 0) == (b < 0);
    if (rest != 0 && operation == (above_zero ? DO_CEIL_DIV : DO_FLOOR_DIV))
        return a / b + (above_zero ? 1 : -1);
    return a / b;
}

bool fold_binary(OpKind kind, DType dtype, int64_t a, int64_t b, int64_t *result)
{
    Operation operation = op_table[kind].operation;
    bool is_unsigned = is_unsigned_op(kind);
    int bits = dtype_bits(dtype);
    uint64_t x = zero_extend(a, bits);
    uint64_t y = zero_extend(b, bits);
    a = sign_extend(a, bits);
    b = sign_extend(b, bits);
    uint64_t value;
    switch (operation) {
    case DO_ADD:
        value = x + y;
        break;
    case DO_SUB:
        value = x - y;
        break;
    case DO_MUL:
        value = x * y;
        break;
    case DO_AND:
        value = x & y;
        break;
    case DO_OR:
        value = x | y;
        break;
    case DO_XOR:
        value = x ^ y;
        break;
    case DO_MAX:
    case DO_MIN:
        value = (is_unsigned ? x < y : a < b) == (operation == DO_MIN) ? x : y;
        break;
    case DO_SHL:
    case DO_SHR:
        if (y >= (uint64_t)bits)
            return false;
        value = is_unsigned || a >= 0 ? x >> y : ~(~(uint64_t)a >> y);
        value = operation == DO_SHL ? x << y : value;
        break;
    case DO_DIV:
    case DO_CEIL_DIV:
    case DO_FLOOR_DIV:
    case DO_FMOD:
        if (y == 0)
            return false;
        value = is_unsigned ? divide_unsigned(operation, x, y)
                            : (uint64_t)divide_signed(operation, a, b);
        break;
    default:
        return false;
    }
    *result = dtype_wrap(dtype, (int64_t)value);
    return true;
}

bool fold_compare(IntegerPredicate predicate, DType dtype, int64_t a, int64_t b)
{
    int bits = dtype_bits(dtype);
    bool equal = zero_extend(a, bits) == zero_extend(b, bits);
    bool less = predicate >= CMPI_ULT ? zero_extend(a, bits) < zero_extend(b, bits)
                                      : sign_extend(a, bits) < sign_extend(b, bits);
    switch (predicate) {
    case CMPI_EQ:
        return equal;
    case CMPI_NE:
        return !equal;
    case CMPI_SLT:
    case CMPI_ULT:
        return less;
    case CMPI_SLE:
    case CMPI_ULE:
        return less || equal;
    case CMPI_SGT:
    case CMPI_UGT:
        return !less && !equal;
    default:
        return !less;
    }
}

int64_t fold_cast(OpKind kind, DType from, DType to, int64_t a)
{
    int bits = dtype_bits(from);
    return dtype_wrap(to,
                      is_unsigned_op(kind) ? (int64_t)zero_extend(a, bits) : sign_extend(a, bits));
}

Value *fold_identity(OpKind kind, Value *a, Value *b)
{
    if (!dtype_is_integer(a->type->dtype))
        return NULL;
    switch (op_table[kind].operation) {
    case DO_ADD:
    case DO_OR:
    case DO_XOR:
        if (is_constant(a, 0))
            return b;
        return is_constant(b, 0) ? a : NULL;
    case DO_SUB:
    case DO_SHL:
    case DO_SHR:
        return is_constant(b, 0) ? a : NULL;
    case DO_MUL:
        if (is_constant(a, 1) || is_constant(b, 0))
            return b;
        return is_constant(b, 1) || is_constant(a, 0) ? a : NULL;
    case DO_DIV:
    case DO_CEIL_DIV:
    case DO_FLOOR_DIV:
        return is_constant(b, 1) ? a : NULL;
    case DO_AND:
    case DO_MAX:
    case DO_MIN:
        return a == b ? a : NULL;
    default:
        return NULL;
    }
}
