/* Aligned loads and stores between UB and registers. */
#ifndef C310_LOADS_H
#define C310_LOADS_H

#include "runtime/model/scope.h"

/* A pointer and a displacement in bytes, as a place in UB. */
static inline c310_place c310_ub(c310_core *self, const void *pointer, int64_t bytes,
                                 unsigned alignment)
{
    int64_t address = c310_place_of(self, PTO_VEC, pointer, 1).address;
    return c310_place_at(self, PTO_VEC, address + bytes, alignment);
}

/* Checks that a register can move through this pointer, and returns the width of an element. */
static inline unsigned c310_element_width(c310_core *self, c310_vector vector, c310_pointer pointer)
{
    c310_expect_type(self, vector.type, C310_LOADABLE);
    c310_expect_operand(self, pointer.type, vector.type);
    return c310_types[vector.type].width;
}

static inline int64_t c310_displacement(c310_core *self, int64_t offset, unsigned width)
{
    c310_expect_range(self, "the offset", offset, INT32_MIN, INT32_MAX);
    return offset * width;
}

/* Each `unit` of the bytes goes into `pitch` bytes of the register, from its byte `origin`. */
static inline const uint8_t *c310_read(c310_core *self, c310_place place, unsigned length,
                                       unsigned origin, unsigned unit, unsigned pitch)
{
    const uint8_t *bytes = c310_bytes(self, place, 0, length);
    if (self->record)
        c310_add_access(self, (c310_access){.kind = C310_VECTOR_LOAD,
                                            .address = (uint32_t)place.address,
                                            .length = length,
                                            .origin = (uint16_t)origin,
                                            .unit = (uint16_t)unit,
                                            .pitch = (uint16_t)pitch});
    return bytes;
}

static inline uint8_t *c310_write(c310_core *self, c310_place place, unsigned offset,
                                  unsigned length)
{
    uint8_t *bytes = c310_bytes(self, place, offset, length);
    if (self->record)
        c310_add_access(self, (c310_access){.kind = C310_VECTOR_STORE,
                                            .address = (uint32_t)place.address + offset,
                                            .length = length});
    return bytes;
}

/* Of every `unit` bytes of memory the first `width` fill `pitch` bytes of the register: repeated,
 * or else followed by zeros. In the order of their tags. */
static const struct {
    uint16_t width, unit, pitch;
    bool repeats;
} c310_load_forms[] = {
    {1, 1, 256, true}, {2, 2, 256, true}, {4, 4, 256, true}, {32, 32, 256, true}, /* BRC, BLK */
    {2, 2, 32, true},  {4, 4, 32, true},                                          /* E2B */
    {1, 1, 2, false},  {2, 2, 4, false},  {4, 4, 8, false},  {1, 1, 4, false},    /* UNPK */
    {1, 1, 2, true},   {2, 2, 4, true},   {1, 2, 1, false},  {2, 4, 2, false},    /* US, DS */
    {1, 1, 1, false},                                                             /* NORM */
};

static inline void c310_vlds(c310_call call, c310_vector d, c310_pointer p, int64_t offset,
                             c310_tag distribution)
{
    c310_core *self = c310_instruction(call, PTO_VECTOR_LOADS, 1);
    unsigned row = c310_expect_tag(self, distribution, BRC_B8, NORM, "distribution");
    unsigned width = c310_load_forms[row].width, unit = c310_load_forms[row].unit;
    unsigned pitch = c310_load_forms[row].pitch, length = C310_VECTOR_BYTES / pitch * unit;
    unsigned filled = c310_load_forms[row].repeats ? pitch : width;
    int64_t bytes = c310_displacement(self, offset, c310_element_width(self, d, p));
    c310_place place =
        c310_ub(self, p.at, bytes, length < C310_BLOCK_BYTES ? length : C310_BLOCK_BYTES);
    c310_start_result(self, d.at);
    const uint8_t *from = c310_read(self, place, length, 0, unit, pitch);
    if (distribution == NORM)
        memcpy(d.at->bytes, from, C310_VECTOR_BYTES);
    for (unsigned at = 0; distribution != NORM && at < C310_VECTOR_BYTES; at += pitch, from += unit)
        for (unsigned copy = 0; copy < filled; copy += width)
            memcpy(d.at->bytes + at + copy, from, width);
}

static inline void c310_vlds_pair(c310_call call, c310_vector even, c310_vector odd, c310_pointer p,
                                  int64_t offset, c310_tag distribution)
{
    c310_core *self = c310_instruction(call, PTO_VECTOR_LOADS, 2);
    unsigned width =
        1U << c310_expect_tag(self, distribution, DINTLV_B8, DINTLV_B32, "distribution");
    c310_expect_operand(self, odd.type, even.type);
    int64_t bytes = c310_displacement(self, offset, c310_element_width(self, even, p));
    c310_place place = c310_ub(self, p.at, bytes, C310_BLOCK_BYTES);
    even.at->step = odd.at->step = c310_new_step(self);
    const uint8_t *from = c310_read(self, place, 2 * C310_VECTOR_BYTES, 0, 2 * width, width);
    for (size_t at = 0; at < C310_VECTOR_BYTES; at += width) {
        memcpy(even.at->bytes + at, from + 2 * at, width);
        memcpy(odd.at->bytes + at, from + 2 * at + width, width);
    }
}

#define C310_ADVANCE(p, elements) (void)((p) += (elements))
#define C310_ADVANCE_BYTES(p, bytes) (void)((p) = (void *)((char *)(p) + (bytes)))

#define vlds(...) C310_BY_COUNT(C310_VLDS_, __VA_ARGS__)
#define C310_VLDS_4(d, p, offset, distribution) \
    c310_vlds(C310_CALL("vlds"), C310_VECTOR(d), C310_POINTER(p), offset, distribution)
#define C310_VLDS_5(even, odd, p, offset, distribution)                                     \
    c310_vlds_pair(C310_CALL("vlds"), C310_VECTOR(even), C310_VECTOR(odd), C310_POINTER(p), \
                   offset, distribution)
#define C310_VLDS_6(d, p, step, distribution, post, update) \
    (C310_VLDS_4(d, p, 0, distribution), C310_ADVANCE(p, step))
#define C310_VLDS_7(even, odd, p, step, distribution, post, update) \
    (C310_VLDS_5(even, odd, p, 0, distribution), C310_ADVANCE(p, step))

/* The low `kept` bytes of each active lane of `width` bytes. In the order of their tags. */
static const struct {
    uint8_t width, kept;
} c310_store_forms[] = {
    {1, 1}, {2, 2}, {4, 4}, {2, 1}, {4, 2}, {8, 4}, {4, 1}, {1, 1}, {2, 2}, {4, 4},
};

static inline void c310_store_lanes(c310_core *self, c310_place place, const c310_register *a,
                                    const c310_register *m, unsigned width, unsigned kept)
{
    for (unsigned from = 0, to; from < C310_VECTOR_BYTES; from = to + width) {
        for (to = from; to < C310_VECTOR_BYTES && m->bytes[to];)
            to += width;
        if (to == from)
            continue;
        uint8_t *out = c310_write(self, place, from / width * kept, (to - from) / width * kept);
        if (kept == width)
            memcpy(out, a->bytes + from, to - from);
        for (unsigned at = from; kept != width && at < to; at += width, out += kept)
            memcpy(out, a->bytes + at, kept);
    }
}

static inline void c310_vsts(c310_call call, c310_vector a, c310_pointer p, int64_t offset,
                             c310_tag distribution, const c310_register *m)
{
    c310_core *self = c310_instruction(call, PTO_VECTOR_STORES, 1);
    unsigned row = c310_expect_tag(self, distribution, NORM_B8, ONEPT_B32, "distribution");
    unsigned width = c310_store_forms[row].width;
    bool is_one_lane = distribution >= ONEPT_B8;
    int64_t bytes = c310_displacement(self, offset, c310_element_width(self, a, p));
    c310_place place = c310_ub(self, p.at, bytes, is_one_lane ? width : C310_BLOCK_BYTES);
    c310_new_step(self);
    if (is_one_lane) {
        c310_need_all(self, a.at, (c310_span){0, (int16_t)width});
        memcpy(c310_write(self, place, 0, width), a.at->bytes, width);
        return;
    }
    c310_need_all(self, a.at, c310_active(self, m, width));
    c310_need_all(self, m, c310_whole);
    c310_store_lanes(self, place, a.at, m, width, c310_store_forms[row].kept);
}

/* It takes a mask, and ignores it. */
static inline void c310_vsts_pair(c310_call call, c310_vector even, c310_vector odd, c310_pointer p,
                                  int64_t offset, c310_tag distribution, const c310_register *m)
{
    c310_core *self = c310_instruction(call, PTO_VECTOR_STORES, 2);
    unsigned width = 1U << c310_expect_tag(self, distribution, INTLV_B8, INTLV_B32, "distribution");
    c310_expect_type(self, even.type, C310_LOADABLE & ~C310_I64 & ~C310_ONLY(C310_F32));
    c310_expect_operand(self, odd.type, even.type);
    int64_t bytes = c310_displacement(self, offset, c310_element_width(self, even, p));
    c310_place place = c310_ub(self, p.at, bytes, C310_BLOCK_BYTES);
    c310_new_step(self);
    c310_need_all(self, even.at, c310_whole);
    c310_need_all(self, odd.at, c310_whole);
    c310_need_all(self, m, (c310_span){0, 0});
    uint8_t *out = c310_write(self, place, 0, 2 * C310_VECTOR_BYTES);
    for (size_t at = 0; at < C310_VECTOR_BYTES; at += width) {
        memcpy(out + 2 * at, even.at->bytes + at, width);
        memcpy(out + 2 * at + width, odd.at->bytes + at, width);
    }
}

#define vsts(...) C310_BY_COUNT(C310_VSTS_, __VA_ARGS__)
#define C310_VSTS_5(a, p, offset, distribution, m)                                      \
    c310_vsts(C310_CALL("vsts"), C310_VECTOR(a), C310_POINTER(p), offset, distribution, \
              C310_MASK(m))
#define C310_VSTS_6(even, odd, p, offset, distribution, m)                                  \
    c310_vsts_pair(C310_CALL("vsts"), C310_VECTOR(even), C310_VECTOR(odd), C310_POINTER(p), \
                   offset, distribution, C310_MASK(m))
#define C310_VSTS_7(a, p, step, distribution, m, post, update) \
    (C310_VSTS_5(a, p, 0, distribution, m), C310_ADVANCE(p, step))

static inline void c310_plds(c310_call call, c310_register *d, c310_pointer p, int64_t offset,
                             c310_tag distribution)
{
    c310_core *self = c310_instruction(call, PTO_VECTOR_LOADS, 1);
    unsigned pitch = distribution == US ? 16 : distribution == DS ? 4 : 8;
    unsigned length = C310_VECTOR_BYTES / pitch;
    c310_expect_tag(self, distribution, NORM, DS, "distribution");
    c310_expect_operand(self, p.type, C310_U32);
    c310_place place = c310_ub(self, p.at, c310_displacement(self, offset, 1),
                               distribution == US ? length : C310_BLOCK_BYTES);
    c310_start_result(self, d);
    const uint8_t *from = c310_read(self, place, length, 0, 1, pitch);
    for (unsigned i = 0; i < C310_VECTOR_BYTES; i++)
        d->bytes[i] = from[i / pitch] >> (i * 8 / pitch % 8) & 1;
}

/* Packs every `spacing`th flag of a mask into a bit. */
static inline void c310_pack_flags(uint8_t *out, const c310_register *mask, unsigned spacing)
{
    memset(out, 0, C310_BLOCK_BYTES / spacing);
    for (unsigned bit = 0; bit < C310_VECTOR_BYTES / spacing; bit++)
        out[bit / 8] |= (uint8_t)(mask->bytes[(size_t)bit * spacing] << bit % 8);
}

static inline void c310_psts(c310_call call, const c310_register *x, c310_pointer p, int64_t offset,
                             c310_tag distribution)
{
    c310_core *self = c310_instruction(call, PTO_VECTOR_STORES, 1);
    unsigned spacing = distribution == PK ? 2 : 1, length = C310_BLOCK_BYTES / spacing;
    if (distribution != PK)
        c310_expect_tag(self, distribution, NORM, NORM, "distribution");
    c310_expect_operand(self, p.type, C310_U32);
    c310_place place = c310_ub(self, p.at, c310_displacement(self, offset, 1), length);
    c310_new_step(self);
    c310_need_all(self, x, c310_whole);
    c310_pack_flags(c310_write(self, place, 0, length), x, spacing);
}

#define plds(...) C310_BY_COUNT(C310_PLDS_, __VA_ARGS__)
#define C310_PLDS_4(d, p, offset, distribution) \
    c310_plds(C310_CALL("plds"), C310_MASK(d), C310_POINTER(p), offset, distribution)
#define C310_PLDS_6(d, p, step, distribution, post, update) \
    (C310_PLDS_4(d, p, 0, distribution), C310_ADVANCE_BYTES(p, step))

#define psts(...) C310_BY_COUNT(C310_PSTS_, __VA_ARGS__)
#define C310_PSTS_4(x, p, offset, distribution) \
    c310_psts(C310_CALL("psts"), C310_MASK(x), C310_POINTER(p), offset, distribution)
#define C310_PSTS_6(x, p, step, distribution, post, update) \
    (C310_PSTS_4(x, p, 0, distribution), C310_ADVANCE_BYTES(p, step))

#endif
