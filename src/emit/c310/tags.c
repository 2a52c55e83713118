/* The names that the intrinsics have for the values of attributes. */
#include "emit/c310/parts.h"

/* clang-format off */
static const char *const quant_names[] = {
    [FIXPIPE_NO_CONVERT] = "NoQuant", [FIXPIPE_F32_F16] = "F322F16", [FIXPIPE_F32_BF16] = "F322BF16",
    [FIXPIPE_I32_B8_SCALAR] = "REQ8", [FIXPIPE_I32_B8_VECTOR] = "VREQ8",
    [FIXPIPE_I32_F16_SCALAR] = "DEQF16", [FIXPIPE_I32_F16_VECTOR] = "VDEQF16",
    [FIXPIPE_I32_BF16_SCALAR] = "QS322BF16_PRE", [FIXPIPE_I32_BF16_VECTOR] = "VQS322BF16_PRE",
    [FIXPIPE_F32_B8_SCALAR] = "QF322B8_PRE", [FIXPIPE_F32_B8_VECTOR] = "VQF322B8_PRE",
    [FIXPIPE_F32_F16_SCALAR] = "QF322F16_PRE", [FIXPIPE_F32_F16_VECTOR] = "VQF322F16_PRE",
    [FIXPIPE_F32_BF16_SCALAR] = "QF322BF16_PRE", [FIXPIPE_F32_BF16_VECTOR] = "VQF322BF16_PRE",
    [FIXPIPE_F32_HIF8_SCALAR] = "QF322HIF8_PRE", [FIXPIPE_F32_HIF8_VECTOR] = "VQF322HIF8_PRE",
    [FIXPIPE_F32_E4M3_SCALAR] = "QF322FP8_PRE", [FIXPIPE_F32_E4M3_VECTOR] = "VQF322FP8_PRE",
    [FIXPIPE_F32_F32_SCALAR] = "QF322F32_PRE", [FIXPIPE_F32_F32_VECTOR] = "VQF322F32_PRE",
};

#define AS_SPELLED(id, spelling) [id] = (spelling),
#define AS_ID(id, spelling) [id] = #id,
#define AFTER_LOAD(id, spelling) [id] = &#id[sizeof "LOAD"],
#define AFTER_STORE(id, spelling) [id] = &#id[sizeof "STORE"],
#define ROUNDING(id, spelling) [id] = "ROUND_" spelling,
#define NAMES(...) ((const char *const[]){__VA_ARGS__})

static const char *const *const enum_tags[ATTR_COUNT] = {
    [ATTR_LOAD_DIST] = NAMES(LOAD_DISTRIBUTIONS(AFTER_LOAD)),
    [ATTR_STORE_DIST] = NAMES(STORE_DISTRIBUTIONS(AFTER_STORE)),
    [ATTR_PAIR_LOAD] = NAMES(PAIR_LOAD_SPELLINGS(AS_SPELLED)),
    [ATTR_PAIR_STORE] = NAMES(PAIR_STORE_SPELLINGS(AS_SPELLED)),
    [ATTR_MASK_LOAD] = NAMES(MASK_LOADS(AS_SPELLED)),
    [ATTR_MASK_STORE] = NAMES(MASK_STORES(AS_SPELLED)),
    [ATTR_LANES] = NAMES(LANE_PATTERNS(AS_SPELLED)),
    [ATTR_HALF] = NAMES(HALVES(AS_SPELLED)),
    [ATTR_POSITION] = NAMES([POSITION_LOWEST] = "POS_LOWEST", [POSITION_HIGHEST] = "POS_HIGHEST"),
    [ATTR_ORDER] = NAMES([ORDER_RISING] = "INC_ORDER", [ORDER_FALLING] = "DEC_ORDER"),
    [ATTR_LANE_COMPARISON] = NAMES(COMPARISONS(AS_SPELLED)),
    [ATTR_RND] = NAMES(LANE_ROUNDINGS(ROUNDING)),
    [ATTR_TRC_RND] = NAMES(LANE_ROUNDINGS(ROUNDING)),
    [ATTR_SAT] = NAMES([SATURATION_ON] = "RS_ENABLE", [SATURATION_OFF] = "RS_DISABLE"),
    [ATTR_PART] = NAMES(PARTS(AS_ID)),
    [ATTR_POST_MODE] = NAMES(POST_MODES(AS_SPELLED)),
    [ATTR_SPECIAL] = NAMES([SPECIAL_AR] = "SPR_AR"),
    [ATTR_BARRIER_KIND] = NAMES(MEMORY_BARRIERS(AS_SPELLED)),
    [ATTR_DSB_MEMORY] = NAMES(DSB_MEMORIES(AS_ID)),
    [ATTR_CACHE_EXTENT] = NAMES(CACHE_EXTENTS(AS_SPELLED)),
    [ATTR_CACHE_TARGET] = NAMES(CACHE_TARGETS(AS_SPELLED)),
    [ATTR_EVENT] = NAMES(EVENT_IDS(AS_SPELLED)),
    [ATTR_FIX_QUANT] = quant_names,
};
/* clang-format on */

static StoreDistribution contiguous_store(const Op *op)
{
    int bits = dtype_bits(op_get(op, ROLE_A)->type->dtype);
    return bits <= 8 ? STORE_NORM_B8 : bits == 16 ? STORE_NORM_B16 : STORE_NORM_B32;
}

const char *c_tag(Emitter *e, const Op *op, AttributeKey key)
{
    int64_t value = op_integer(op, key);
    if (key == ATTR_STORE_DIST && value == STORE_NORM)
        value = contiguous_store(op);
    if (enum_tags[key])
        return enum_tags[key][value];
    switch (key) {
    case ATTR_PIPE:
    case ATTR_SOURCE_PIPE:
    case ATTR_TARGET_PIPE:
    case ATTR_OP_CLASS:
        return pipe_name((Pipe)value);
    default:
        if (attribute_info(key)->kind == VALUE_UNIT)
            return op_attribute(op, key) ? "true" : "false";
        return c_decimal(e->phrases, value);
    }
}
