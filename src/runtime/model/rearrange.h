/* Instructions that fill, choose and move lanes, of vectors and of masks alike. */
#ifndef C310_REARRANGE_H
#define C310_REARRANGE_H

#include "runtime/model/scope.h"

enum { C310_HALF_BYTES = C310_VECTOR_BYTES / 2 };

static inline void c310_select(c310_core *self, unsigned width, c310_register *d,
                               const c310_register *a, const c310_register *b,
                               const c310_register *m)
{
    c310_register result;
    c310_start_result(self, &result);
    c310_need_lanes(self, a, width, c310_active(self, m, width));
    c310_need_lanes(self, b, width, c310_lanes_with(self, m, width, 0));
    c310_need_lanes(self, m, width, c310_whole);
    for (unsigned at = 0; at < C310_VECTOR_BYTES; at += width)
        memcpy(result.bytes + at, (m->bytes[at] ? a : b)->bytes + at, width);
    *d = result;
}

static inline void c310_vsel(c310_call call, c310_vector d, c310_vector a, c310_vector b,
                             const c310_register *m)
{
    c310_core *self = c310_instruction(call, PTO_VECTOR_CYCLES, 1);
    c310_expect_type(self, d.type, C310_NUMBERS | C310_FP8);
    c310_expect_operand(self, a.type, d.type);
    c310_expect_operand(self, b.type, d.type);
    c310_select(self, c310_types[d.type].width, d.at, a.at, b.at, m);
}

#define vsel(d, a, b, m) \
    c310_vsel(C310_CALL("vsel"), C310_VECTOR(d), C310_VECTOR(a), C310_VECTOR(b), C310_MASK(m))

/* Only vdup can keep its inactive lanes. */
static inline void c310_merge(c310_core *self, c310_vector d, const c310_register *a,
                              const c310_register *m, c310_tag mode)
{
    c310_register zeros = {{0}, 0};
    c310_expect_type(self, d.type, C310_NUMBERS | C310_FP8);
    c310_expect_tag(self, mode, MODE_UNKNOWN, MODE_MERGING, "mode");
    c310_select(self, c310_types[d.type].width, d.at, a, mode == MODE_MERGING ? d.at : &zeros, m);
}

static inline void c310_vbr(c310_call call, c310_vector d, c310_scalar s)
{
    c310_core *self = c310_instruction(call, PTO_VECTOR_CYCLES, 1);
    c310_expect_type(self, d.type, C310_NUMBERS | C310_SCALED_FP8);
    c310_spread(self, d.at, d.type, s);
}

static inline void c310_vdup(c310_call call, c310_vector d, c310_scalar s, const c310_register *m,
                             c310_tag mode)
{
    c310_core *self = c310_instruction(call, PTO_VECTOR_CYCLES, 1);
    c310_register all;
    c310_spread(self, &all, d.type, s);
    c310_merge(self, d, &all, m, mode);
}

static inline void c310_vdup_lane(c310_call call, c310_vector d, c310_vector a,
                                  const c310_register *m, c310_tag position, c310_tag mode)
{
    c310_core *self = c310_instruction(call, PTO_VECTOR_CYCLES, 1);
    unsigned width = c310_types[a.type].width;
    unsigned at = c310_expect_tag(self, position, POS_LOWEST, POS_HIGHEST, "position") *
                  (C310_VECTOR_BYTES - width);
    c310_register all;
    c310_spread(self, &all, d.type, (c310_scalar){c310_get(a.at->bytes + at, width, 0), a.type});
    all.step = c310_new_step(self);
    c310_need_all(self, a.at, (c310_span){(int16_t)at, (int16_t)(at + width)});
    c310_merge(self, d, &all, m, mode);
}

#define vbr(d, s) c310_vbr(C310_CALL("vbr"), C310_VECTOR(d), C310_SCALAR(s))
#define vdup(...) C310_BY_COUNT(C310_VDUP_, __VA_ARGS__)
#define C310_VDUP_4(d, s, m, mode) \
    c310_vdup(C310_CALL("vdup"), C310_VECTOR(d), C310_SCALAR(s), C310_MASK(m), mode)
#define C310_VDUP_5(d, a, m, position, mode) \
    c310_vdup_lane(C310_CALL("vdup"), C310_VECTOR(d), C310_VECTOR(a), C310_MASK(m), position, mode)

/* A falling sequence ends at the scalar. */
static inline void c310_vci(c310_call call, c310_vector d, c310_scalar s, c310_tag order)
{
    c310_core *self = c310_instruction(call, PTO_VECTOR_CYCLES, 1);
    unsigned width = c310_types[d.type].width, lanes = C310_VECTOR_BYTES / width;
    c310_expect_type(self, d.type, C310_SIGNED | C310_FLOATS);
    c310_expect_tag(self, order, INC_ORDER, DEC_ORDER, "order");
    c310_spread(self, d.at, d.type, s);
    for (unsigned i = 0; i < lanes; i++) {
        uint64_t bits = c310_is_integer(d.type)
                            ? s.bits + i
                            : c310_float_result(self, d.type, c310_decode(d.type, s.bits) + i);
        c310_put(d.at->bytes, width, order == INC_ORDER ? i : lanes - 1 - i, bits);
    }
}

#define vci(d, s, order) c310_vci(C310_CALL("vci"), C310_VECTOR(d), C310_SCALAR(s), order)

/* Interleaves a and b across the two results, or undoes that. */
static inline void c310_weave(c310_call call, bool separates, unsigned width, c310_register *first,
                              c310_register *second, const c310_register *a, const c310_register *b)
{
    c310_core *self = c310_instruction(call, PTO_VECTOR_CYCLES, 2);
    c310_register results[2];
    for (unsigned which = 0; which < 2; which++) {
        int shift = (int)which * C310_HALF_BYTES;
        c310_start_result(self, &results[which]);
        c310_need_moved(self, a, width, separates ? 4 : 1, separates ? 0 : shift);
        c310_need_moved(self, b, width, separates ? 4 : 1, separates ? -C310_VECTOR_BYTES : shift);
        for (unsigned at = 0; at < C310_VECTOR_BYTES; at += width) {
            unsigned lane = (which * C310_VECTOR_BYTES + at) / width;
            unsigned from = separates ? 2 * at + which * width
                                      : lane % 2 * C310_VECTOR_BYTES + lane / 2 * width;
            memcpy(results[which].bytes + at,
                   (from < C310_VECTOR_BYTES ? a : b)->bytes + from % C310_VECTOR_BYTES, width);
        }
    }
    *first = results[0];
    *second = results[1];
}

static inline void c310_weave_vectors(c310_call call, bool separates, c310_vector first,
                                      c310_vector second, c310_vector a, c310_vector b)
{
    c310_core *self = c310_inside_scope(call);
    c310_expect_type(self, first.type, C310_NUMBERS | C310_SCALED_FP8);
    c310_expect_operand(self, second.type, first.type);
    c310_expect_operand(self, a.type, first.type);
    c310_expect_operand(self, b.type, first.type);
    c310_weave(call, separates, c310_types[a.type].width, first.at, second.at, a.at, b.at);
}

#define C310_WEAVE(name, separates, first, second, a, b)                                    \
    c310_weave_vectors(C310_CALL(name), separates, C310_VECTOR(first), C310_VECTOR(second), \
                       C310_VECTOR(a), C310_VECTOR(b))
#define vintlv(...) C310_WEAVE("vintlv", false, __VA_ARGS__)
#define vdintlv(...) C310_WEAVE("vdintlv", true, __VA_ARGS__)

#define C310_WEAVE_MASKS(name, separates, width, first, second, x, y)                  \
    c310_weave(C310_CALL(name), separates, width, C310_MASK(first), C310_MASK(second), \
               C310_MASK(x), C310_MASK(y))
#define pintlv_b8(...) C310_WEAVE_MASKS("pintlv_b8", false, 1, __VA_ARGS__)
#define pintlv_b16(...) C310_WEAVE_MASKS("pintlv_b16", false, 2, __VA_ARGS__)
#define pintlv_b32(...) C310_WEAVE_MASKS("pintlv_b32", false, 4, __VA_ARGS__)
#define pdintlv_b8(...) C310_WEAVE_MASKS("pdintlv_b8", true, 1, __VA_ARGS__)
#define pdintlv_b16(...) C310_WEAVE_MASKS("pdintlv_b16", true, 2, __VA_ARGS__)
#define pdintlv_b32(...) C310_WEAVE_MASKS("pdintlv_b32", true, 4, __VA_ARGS__)

/* Every other piece of `width` bytes goes into one half of the result. */
static inline void c310_pack(c310_call call, unsigned width, c310_register *d,
                             const c310_register *a, c310_tag side)
{
    c310_core *self = c310_instruction(call, PTO_VECTOR_CYCLES, 1);
    unsigned start = c310_expect_tag(self, side, LOWER, HIGHER, "half") * C310_HALF_BYTES;
    c310_register result;
    c310_start_result(self, &result);
    c310_need_moved(self, a, width, 4, -2 * (int)start);
    for (size_t at = 0; at < C310_HALF_BYTES; at += width)
        memcpy(result.bytes + start + at, a->bytes + 2 * at, width);
    *d = result;
}

static inline void c310_unpack(c310_call call, c310_type narrow, c310_register *d,
                               const c310_register *a, c310_tag side)
{
    c310_core *self = c310_instruction(call, PTO_VECTOR_CYCLES, 1);
    unsigned start = c310_expect_tag(self, side, LOWER, HIGHER, "half") * C310_HALF_BYTES;
    unsigned width = c310_types[narrow].width;
    c310_register result;
    c310_start_result(self, &result);
    c310_need_moved(self, a, width, 1, (int)start);
    for (unsigned i = 0; i < C310_HALF_BYTES / width; i++)
        c310_put(result.bytes, 2 * width, i,
                 (uint64_t)c310_integer(narrow, c310_get(a->bytes + start, width, i)));
    *d = result;
}

static inline void c310_vpack(c310_call call, c310_vector d, c310_vector a, c310_tag side,
                              c310_tag mode)
{
    c310_core *self = c310_inside_scope(call);
    c310_expect_type(self, a.type, C310_I16 | C310_I32);
    c310_expect_operand(self, d.type, c310_is_in(a.type, C310_I16) ? C310_U8 : C310_U16);
    c310_expect_zeroing(self, mode);
    c310_pack(call, c310_types[d.type].width, d.at, a.at, side);
}

static inline void c310_vunpack(c310_call call, c310_vector d, c310_vector a, c310_tag side)
{
    c310_core *self = c310_inside_scope(call);
    c310_expect_type(self, a.type, C310_I8 | C310_I16);
    c310_expect_operand(self, d.type, a.type + (C310_S16 - C310_S8));
    c310_unpack(call, a.type, d.at, a.at, side);
}

#define vpack(d, a, side, mode) \
    c310_vpack(C310_CALL("vpack"), C310_VECTOR(d), C310_VECTOR(a), side, mode)
#define vunpack(d, a, side) c310_vunpack(C310_CALL("vunpack"), C310_VECTOR(d), C310_VECTOR(a), side)
#define ppack(d, x, side) c310_pack(C310_CALL("ppack"), 1, C310_MASK(d), C310_MASK(x), side)
#define punpack(d, x, side) \
    c310_unpack(C310_CALL("punpack"), C310_U8, C310_MASK(d), C310_MASK(x), side)

static inline void c310_vselr(c310_call call, c310_vector d, c310_vector a, c310_vector index)
{
    c310_core *self = c310_instruction(call, PTO_VECTOR_CYCLES, 2);
    unsigned width = c310_types[d.type].width, lanes = C310_VECTOR_BYTES / width;
    c310_register result;
    c310_expect_type(self, d.type, (C310_NUMBERS | C310_SCALED_FP8) & ~C310_ONLY(C310_F32));
    c310_expect_operand(self, a.type, d.type);
    c310_expect_operand(self, index.type, width == 1 ? C310_U8 : width == 2 ? C310_U16 : C310_U32);
    c310_start_result(self, &result);
    c310_need_all(self, a.at, c310_whole);
    c310_need_lanes(self, index.at, width, c310_whole);
    for (unsigned i = 0; i < lanes; i++)
        c310_put(result.bytes, width, i,
                 c310_get(a.at->bytes, width, c310_get(index.at->bytes, width, i) % lanes));
    *d.at = result;
}

#define vselr(d, a, index) \
    c310_vselr(C310_CALL("vselr"), C310_VECTOR(d), C310_VECTOR(a), C310_VECTOR(index))

static inline void c310_vsqz(c310_call call, c310_vector d, c310_vector a, const c310_register *m,
                             c310_tag mode)
{
    c310_core *self = c310_instruction(call, PTO_VECTOR_CYCLES, 2);
    unsigned width = c310_types[d.type].width, kept = 0;
    c310_register result;
    c310_expect_type(self, d.type, C310_NUMBERS | C310_SCALED_FP8 | C310_ONLY(C310_HIF8));
    c310_expect_operand(self, a.type, d.type);
    c310_expect_tag(self, mode, MODE_NO_STORED, MODE_STORED, "mode");
    c310_start_result(self, &result);
    c310_need_all(self, a.at, c310_active(self, m, width));
    c310_need_all(self, m, c310_whole);
    for (unsigned at = 0; at < C310_VECTOR_BYTES; at += width) {
        if (m->bytes[at]) {
            memcpy(result.bytes + kept, a.at->bytes + at, width);
            kept += width;
        }
    }
    if (mode == MODE_STORED) {
        if (self->awaits_vstur)
            c310_reject(self, "no vstur has stored the result of the one before");
        self->squeezed_bytes = kept;
        self->awaits_vstur = true;
    }
    *d.at = result;
}

/* Each lane counts the active lanes below it. */
static inline void c310_vusqz(c310_call call, c310_vector d, const c310_register *m)
{
    c310_core *self = c310_instruction(call, PTO_VECTOR_CYCLES, 2);
    unsigned width = c310_types[d.type].width, count = 0;
    c310_expect_type(self, d.type, C310_INTEGERS);
    c310_start_result(self, d.at);
    c310_need_all(self, m, c310_whole);
    for (unsigned at = 0; at < C310_VECTOR_BYTES; at += width) {
        c310_put(d.at->bytes + at, width, 0, count);
        count += m->bytes[at];
    }
}

#define vsqz(d, a, m, mode) \
    c310_vsqz(C310_CALL("vsqz"), C310_VECTOR(d), C310_VECTOR(a), C310_MASK(m), mode)
#define vusqz(d, m) c310_vusqz(C310_CALL("vusqz"), C310_VECTOR(d), C310_MASK(m))

#endif
