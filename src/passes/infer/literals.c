/* Constants whose type is inferred. Each means what it would with that type written after it. */
#include "passes/infer/infer.h"

#include <math.h>
#include <string.h>

#include "base/integer.h"

typedef struct {
    uint64_t magnitude;
    bool is_negative, is_hex;
} Integer;

/* 64 bits do not tell -1 from the largest ui64, or -0 from 0; the spelling does. */
static Integer integer_of(const Attribute *literal)
{
    const char *spelling = literal->string;
    bool is_negative = spelling ? *spelling == '-' : literal->integer < 0;
    uint64_t bits = (uint64_t)literal->integer;
    return (Integer){is_negative ? 0 - bits : bits, is_negative, spelling && strchr(spelling, 'x')};
}

/* As in MLIR, a signless type takes the numbers of both its readings. */
static bool holds(DType dtype, Integer integer)
{
    uint64_t all_ones = zero_extend(-1, dtype_bits(dtype));
    if (integer.is_negative)
        return integer.magnitude <= (dtype_is_unsigned(dtype) ? 0 : all_ones / 2 + 1);
    return integer.magnitude <= (dtype_class(dtype) == CLASS_SIGNED ? all_ones / 2 : all_ones);
}

DType usual_literal_type(const Op *constant)
{
    const Attribute *literal = op_attribute(constant, ATTR_VALUE);
    if (literal->kind == VALUE_FLOAT)
        return DTYPE_F32;
    return holds(DTYPE_SI32, integer_of(literal)) ? DTYPE_I32 : DTYPE_I64;
}

static bool make_integer(Attribute *literal, DType dtype, double real)
{
    bool is_float = literal->kind == VALUE_FLOAT;
    if (is_float && (fabs(real) >= 0x1p64 || real != trunc(real)))
        return false;
    Integer integer =
        is_float ? (Integer){(uint64_t)fabs(real), real < 0, false} : integer_of(literal);
    uint64_t bits = integer.is_negative ? 0 - integer.magnitude : integer.magnitude;
    literal->integer = dtype_wrap(dtype, (int64_t)bits);
    return holds(dtype, integer);
}

static bool make_float(Attribute *literal, DType dtype, double real)
{
    if (literal->kind != VALUE_FLOAT) {
        Integer integer = integer_of(literal);
        if (integer.is_hex)
            return !integer.is_negative && holds(dtype, integer);
        real = integer.is_negative ? -(double)integer.magnitude : (double)integer.magnitude;
    }
    if (!dtype_has_literals(dtype))
        return false;
    literal->integer = (int64_t)dtype_encode(dtype, real);
    return true;
}

bool convert_literal(Context *ctx, Op *constant, DType dtype)
{
    Attribute literal = *op_attribute(constant, ATTR_VALUE);
    double real = 0;
    constant_float(constant->results[0], &real);
    if (!(dtype_is_integer(dtype) ? make_integer : make_float)(&literal, dtype, real))
        return false;
    literal.dtype = dtype;
    literal.kind = dtype_is_integer(dtype) ? VALUE_INTEGER : VALUE_FLOAT;
    literal.string = NULL;
    op_set_attribute(ctx, constant, literal);
    return true;
}
