#include "ir/conversion.h"

#include "base/arena.h"

static const struct {
    DTypeSet from, to;
    const char *arguments;
} conversions[] = {
    {DT(F16) | DT(BF16) | DT(I16), DT(F32), "p"},
    {DT(I8) | DT(UI8) | DT(HIF8), DT(F16), "p"},
    {DT(I8), DT(I16), "p"},
    {DT(UI8), DT(UI16), "p"},
    {DT(I16), DT(I32) | DT(UI32), "p"},
    {DT(UI16), DT(UI32), "p"},
    {DT(I32), DT(I64), "p"},
    {DT(F32), DT(F16) | DT(BF16) | DT(I16) | DT(I64), "rsp"},
    {DT(F16), DT(I8) | DT(UI8) | DT(HIF8), "rsp"},
    {DT(BF16), DT(I32), "rsp"},
    {DT(F32), DT(I32), "rs"},
    {DT(F16), DT(I16), "rs"},
    {DT(BF16), DT(F16), "sr"},
    {DT(I32), DT(F32), "r"},
    {DT(I16), DT(F16), "r"},
    {DT(F16), DT(BF16), "r"},
    {DT(F16), DT(I32), "rp"},
    {DT(I64), DT(F32), "rp"},
    {DT(I32) | DT(UI32), DT(I16) | DT(UI16), "sp"},
    {DT(I16) | DT(UI16), DT(UI8), "sp"},
    {DT(I64), DT(I32), "sp"},
    {DT(I8), DT(I32), "q"},
    {DT(UI8), DT(UI32), "q"},
    {DT_FLOAT8, DT(F32), "q"},
    {DT_FLOAT4, DT(BF16), "q"},
    {DT(I32) | DT(UI32), DT(UI8), "sq"},
    {DT(F32), DT_FLOAT8, "rsq"},
    {DT(BF16), DT_FLOAT4, "rq"},
};

const char *vcvt_arguments(DType from, DType to)
{
    for (size_t i = 0; i < COUNT_OF(conversions); i++)
        if (dtype_in(dtype_canonical(from), conversions[i].from) &&
            dtype_in(dtype_canonical(to), conversions[i].to))
            return conversions[i].arguments;
    return NULL;
}

#define SCALED(mode, from, to)                         \
    [FIXPIPE_##mode##_SCALAR] = {from, to, BY_SCALAR}, \
    [FIXPIPE_##mode##_VECTOR] = {from, to, BY_VECTOR}

const FixpipeTypes *fixpipe_types(FixpipeQuant quant)
{
    static const FixpipeTypes modes[] = {
        [FIXPIPE_F32_F16] = {DT(F32), DT(F16), UNSCALED},
        [FIXPIPE_F32_BF16] = {DT(F32), DT(BF16), UNSCALED},
        SCALED(I32_B8, DT_INT32, DT_INT8),
        SCALED(I32_F16, DT_INT32, DT(F16)),
        SCALED(I32_BF16, DT_INT32, DT(BF16)),
        SCALED(F32_B8, DT(F32), DT_INT8),
        SCALED(F32_F16, DT(F32), DT(F16)),
        SCALED(F32_BF16, DT(F32), DT(BF16)),
        SCALED(F32_HIF8, DT(F32), DT(HIF8)),
        SCALED(F32_E4M3, DT(F32), DT(E4M3)),
        SCALED(F32_F32, DT(F32), DT(F32)),
    };
    return &modes[quant];
}

OpKind atomic_setter(DType dtype)
{
    static const OpKind setters[DTYPE_COUNT] = {
        [DTYPE_F32] = OP_SET_ATOMIC_F32, [DTYPE_F16] = OP_SET_ATOMIC_F16,
        [DTYPE_I16] = OP_SET_ATOMIC_S16, [DTYPE_I32] = OP_SET_ATOMIC_S32,
        [DTYPE_I8] = OP_SET_ATOMIC_S8,   [DTYPE_BF16] = OP_SET_ATOMIC_BF16,
    };
    OpKind setter =
        setters[dtype_is_integer(dtype) ? dtype_integer(dtype_bits(dtype), false) : dtype];
    return setter ? setter : OP_COUNT;
}
