/* vcvt and vtrc. */
#ifndef C310_CONVERSIONS_H
#define C310_CONVERSIONS_H

#include "runtime/model/scope.h"

/* The pairs that exist, and the tags that each takes in order: r for rounding, s for saturation,
 * p for the even or odd part, q for a quarter. */
static const struct {
    c310_type from;
    int to;
    char tags[4];
} c310_conversions[] = {
    {C310_F32, C310_ONLY(C310_F16) | C310_BFLOAT | C310_ONLY(C310_S16) | C310_ONLY(C310_S64),
     "rsp"},
    {C310_F32, C310_ONLY(C310_S32), "rs"},
    {C310_F32, C310_FP8 | C310_ONLY(C310_HIF8), "rsq"},
    {C310_BF16, C310_ONLY(C310_F32), "p"},
    {C310_BF16, C310_ONLY(C310_F16), "sr"},
    {C310_BF16, C310_ONLY(C310_S32), "rsp"},
    {C310_BF16, C310_FP4, "rq"},
    {C310_F16, C310_ONLY(C310_F32), "p"},
    {C310_F16, C310_BFLOAT, "r"},
    {C310_F16, C310_I8 | C310_ONLY(C310_HIF8), "rsp"},
    {C310_F16, C310_ONLY(C310_S16), "rs"},
    {C310_F16, C310_ONLY(C310_S32), "rp"},
    {C310_S32, C310_ONLY(C310_F32), "r"},
    {C310_S32, C310_I16, "sp"},
    {C310_S32, C310_ONLY(C310_U8), "sq"},
    {C310_S32, C310_ONLY(C310_S64), "p"},
    {C310_U32, C310_I16, "sp"},
    {C310_U32, C310_ONLY(C310_U8), "sq"},
    {C310_S16, C310_I32 | C310_ONLY(C310_F32), "p"},
    {C310_S16, C310_ONLY(C310_F16), "r"},
    {C310_S16, C310_ONLY(C310_U8), "sp"},
    {C310_U16, C310_ONLY(C310_U32), "p"},
    {C310_U16, C310_ONLY(C310_U8), "sp"},
    {C310_S8, C310_ONLY(C310_S16) | C310_ONLY(C310_F16), "p"},
    {C310_S8, C310_ONLY(C310_S32), "q"},
    {C310_U8, C310_ONLY(C310_U16) | C310_ONLY(C310_F16), "p"},
    {C310_U8, C310_ONLY(C310_U32), "q"},
    {C310_S64, C310_ONLY(C310_F32), "rp"},
    {C310_S64, C310_ONLY(C310_S32), "sp"},
    {C310_E4M3, C310_ONLY(C310_F32), "q"},
    {C310_E5M2, C310_ONLY(C310_F32), "q"},
    {C310_HIF8, C310_ONLY(C310_F32), "q"},
    {C310_HIF8, C310_ONLY(C310_F16), "p"},
    {C310_E2M1, C310_BFLOAT, "q"},
    {C310_E1M2, C310_BFLOAT, "q"},
};

typedef struct {
    c310_type from, to;
    pto_rounding rounding;
    bool saturates, keeps_nan;
    unsigned part;
} c310_conversion;

static inline const char *c310_conversion_tags(c310_core *self, c310_type from, c310_type to)
{
    for (size_t i = 0; i < sizeof c310_conversions / sizeof *c310_conversions; i++)
        if (c310_conversions[i].from == from && c310_is_in(to, c310_conversions[i].to))
            return c310_conversions[i].tags;
    c310_reject(self, "there is no form from %s to %s", c310_types[from].name, c310_types[to].name);
}

/* The tags are in the order of pto_rounding. */
static inline pto_rounding c310_rounding(c310_core *self, c310_tag tag, c310_type from,
                                         c310_type to)
{
    c310_tag first = ROUND_R, last = from == C310_F32 && to == C310_F16 ? ROUND_O : ROUND_C;
    if (to == C310_HIF8 && tag == ROUND_H)
        c310_reject(self, "the model does not have hybrid rounding");
    if (to == C310_HIF8)
        first = last = ROUND_A;
    if (c310_is_in(to, C310_FP8))
        last = ROUND_R;
    c310_expect_tag(self, tag, first, last, "rounding mode");
    return (pto_rounding)(tag - ROUND_R);
}

static inline c310_conversion c310_read_tags(c310_core *self, c310_type from, c310_type to,
                                             const c310_tag *tags)
{
    c310_conversion how = {from, to, PTO_NEAREST_EVEN, false, false, 0};
    for (const char *kind = c310_conversion_tags(self, from, to); *kind; kind++, tags++) {
        if (*kind == 'r')
            how.rounding = c310_rounding(self, *tags, from, to);
        else if (*kind == 's')
            how.saturates = c310_expect_tag(self, *tags, RS_DISABLE, RS_ENABLE, "saturation mode");
        else if (*kind == 'p')
            how.part = c310_expect_tag(self, *tags, PART_EVEN, PART_ODD, "part");
        else
            how.part = c310_expect_tag(self, *tags, PART_P0, PART_P3, "part");
    }
    c310_expect_zeroing(self, *tags);
    if (c310_ctrl(self, C310_CTRL_DECIDES))
        how.saturates =
            !c310_ctrl(self, c310_is_integer(to) ? C310_CONVERSIONS_WRAP : C310_KEEPS_INFINITY);
    if (to == C310_F32)
        how.saturates = false;
    if (c310_is_integer(from) && c310_types[to].width > c310_types[from].width)
        how.saturates = true;
    how.keeps_nan = c310_is_in(to, C310_FP8) && c310_ctrl(self, C310_KEEPS_NAN);
    return how;
}

static inline uint64_t c310_convert_value(const c310_conversion *how, double value)
{
    if (c310_is_integer(how->to))
        return c310_encode_integer(how->to, c310_round_to_whole(value, how->rounding),
                                   how->saturates);
    if (how->saturates && !(how->keeps_nan && isnan(value)))
        value = c310_saturate(how->to, value);
    return c310_encode_float(how->to, value, how->rounding);
}

static inline uint64_t c310_convert(const c310_conversion *how, uint64_t bits)
{
    if (!c310_is_integer(how->from))
        return c310_convert_value(how, c310_decode(how->from, bits));
    int64_t value = c310_integer(how->from, bits);
    if (!c310_is_integer(how->to))
        return c310_convert_value(how, c310_double_of(value));
    return (uint64_t)(how->saturates ? c310_clamp(how->to, value) : value);
}

/* A byte of 4-bit floats pairs with two bf16. */
static inline uint64_t c310_convert_lane(const c310_conversion *how, uint64_t bits)
{
    if (c310_is_in(how->from, C310_FP4))
        return c310_convert(how, bits & 15) | c310_convert(how, bits >> 4) << 16;
    if (c310_is_in(how->to, C310_FP4))
        return c310_convert(how, bits & 0xFFFF) | c310_convert(how, bits >> 16) << 4;
    return c310_convert(how, bits);
}

/* The mask is read at the lanes of the source. */
static inline void c310_vcvt(c310_call call, c310_vector d, c310_vector a, const c310_register *m,
                             const c310_tag *tags)
{
    bool is_slow = c310_is_integer(d.type) != c310_is_integer(a.type);
    c310_core *self = c310_instruction(call, PTO_VECTOR_CYCLES, is_slow ? 2 : 1);
    c310_conversion how = c310_read_tags(self, a.type, d.type, tags);
    unsigned from = c310_is_in(d.type, C310_FP4) ? 4 : c310_types[a.type].width;
    unsigned to = c310_is_in(a.type, C310_FP4) ? 4 : c310_types[d.type].width;
    unsigned wide = from > to ? from : to;
    c310_register result;
    c310_start_result(self, &result);
    c310_need_lanes(self, a.at, wide, c310_active(self, m, from));
    c310_need_lanes(self, m, wide, c310_whole);
    for (unsigned lane = 0; lane < C310_VECTOR_BYTES; lane += wide) {
        unsigned source = lane + how.part * from % wide;
        if (m->bytes[source])
            c310_put(result.bytes + lane + how.part * to % wide, to, 0,
                     c310_convert_lane(&how, c310_get(a.at->bytes + source, from, 0)));
    }
    *d.at = result;
}

#define vcvt(d, a, m, ...)                                                     \
    c310_vcvt(C310_CALL("vcvt"), C310_VECTOR(d), C310_VECTOR(a), C310_MASK(m), \
              (const c310_tag[]){__VA_ARGS__, C310_NO_TAG})

static inline void c310_vtrc(c310_call call, c310_vector d, c310_vector a, c310_tag rounding,
                             const c310_register *m, c310_tag mode)
{
    c310_core *self = c310_instruction(call, PTO_VECTOR_CYCLES, 1);
    pto_rounding how = c310_rounding(self, rounding, C310_F32, C310_F32);
    unsigned width = c310_types[d.type].width;
    c310_register result;
    c310_expect_type(self, d.type, C310_FLOATS | C310_BFLOAT);
    c310_expect_operand(self, a.type, d.type);
    c310_expect_zeroing(self, mode);
    c310_start_result(self, &result);
    c310_need_lanes(self, a.at, width, c310_active(self, m, width));
    c310_need_lanes(self, m, width, c310_whole);
    for (unsigned at = 0; at < C310_VECTOR_BYTES; at += width) {
        double value = c310_decode(d.type, c310_get(a.at->bytes + at, width, 0));
        if (m->bytes[at])
            c310_put(result.bytes + at, width, 0,
                     c310_float_result(self, d.type, c310_round_to_whole(value, how)));
    }
    *d.at = result;
}

#define vtrc(d, a, rounding, m, mode) \
    c310_vtrc(C310_CALL("vtrc"), C310_VECTOR(d), C310_VECTOR(a), rounding, C310_MASK(m), mode)

#endif
