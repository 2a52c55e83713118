/* A scalar as another type, in the steps that `arith` has. */
#include "ir/builder.h"
#include "ir/query.h"

static Value *build_step(Builder *at, OpKind kind, Value *value, DType dtype)
{
    if (value->type->dtype == dtype)
        return value;
    return BUILD(at, kind, type_scalar(at->ctx, dtype), {ROLE_A, value})->results[0];
}

/* `arith` takes signless integers only, and converts index to other integers only. */
static DType signless(DType dtype)
{
    return dtype_integer(dtype_bits(dtype), false);
}

static Value *cast_integer(Builder *at, Value *value, DType dtype)
{
    DType from = value->type->dtype;
    bool zeros = from == DTYPE_I1 || dtype_is_unsigned(from);
    DType to = dtype == DTYPE_INDEX ? dtype : signless(dtype);
    if (from != DTYPE_INDEX)
        value = build_step(at, OP_SIGN_CAST, value, signless(from));
    OpKind widen = zeros ? OP_EXTUI : OP_EXTSI;
    OpKind kind = dtype_bits(to) < dtype_bits(from) ? OP_TRUNCI : widen;
    if (from == DTYPE_INDEX || to == DTYPE_INDEX)
        kind = zeros ? OP_INDEX_CASTUI : OP_INDEX_CAST;
    return build_step(at, OP_SIGN_CAST, build_step(at, kind, value, to), dtype);
}

static Value *cast_float(Builder *at, Value *value, DType dtype)
{
    if (dtype_bits(value->type->dtype) == dtype_bits(dtype))
        value = build_step(at, OP_EXTF, value, DTYPE_F32);
    bool narrows = dtype_bits(dtype) < dtype_bits(value->type->dtype);
    return build_step(at, narrows ? OP_TRUNCF : OP_EXTF, value, dtype);
}

static Value *cast_constant(Builder *at, const Value *value, DType dtype)
{
    const int64_t exact_in_double = INT64_C(1) << 53;
    int64_t integer;
    double real;
    if (constant_float(value, &real) && dtype_has_literals(dtype))
        return build_float(at, dtype, real);
    if (!constant_integer(value, &integer))
        return NULL;
    if (dtype_is_integer(dtype))
        return build_integer(at, dtype, integer);
    int64_t lowest = dtype_is_unsigned(value->type->dtype) ? 0 : -exact_in_double;
    if (dtype_has_literals(dtype) && integer >= lowest && integer <= exact_in_double)
        return build_float(at, dtype, (double)integer);
    return NULL;
}

Value *build_cast(Builder *at, Value *value, DType dtype)
{
    DType from = value->type->dtype;
    Value *known = from == dtype ? value : cast_constant(at, value, dtype);
    if (known)
        return known;
    if (dtype_class(from) == CLASS_PACKED || dtype_class(dtype) == CLASS_PACKED)
        error_at(at->ctx, at->location,
                 "a scalar of %s is a pair of numbers, which converts to and from no other type",
                 dtype_name(dtype_class(from) == CLASS_PACKED ? from : dtype));
    if (dtype_is_integer(from) && dtype_is_integer(dtype))
        return cast_integer(at, value, dtype);
    if (dtype_is_integer(from)) {
        OpKind kind = from == DTYPE_I1 || dtype_is_unsigned(from) ? OP_UITOFP : OP_SITOFP;
        return build_step(at, kind, cast_integer(at, value, signless(from)), dtype);
    }
    if (dtype_is_integer(dtype)) {
        OpKind kind = dtype_is_unsigned(dtype) ? OP_FPTOUI : OP_FPTOSI;
        return cast_integer(at, build_step(at, kind, value, signless(dtype)), dtype);
    }
    return cast_float(at, value, dtype);
}
