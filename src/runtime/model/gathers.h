/* Loads and stores with an address for each block or lane. One that is masked off may have any. */
#ifndef C310_GATHERS_H
#define C310_GATHERS_H

#include "runtime/model/loads.h"

enum { C310_BLOCKS = C310_VECTOR_BYTES / C310_BLOCK_BYTES };

static inline c310_place c310_after(c310_place place, uint64_t bytes)
{
    place.address += (int64_t)bytes;
    return place;
}

static inline void c310_gather_piece(c310_core *self, c310_register *result, unsigned at,
                                     c310_place place, unsigned length)
{
    memcpy(result->bytes + at, c310_read(self, place, length, at, length, length), length);
}

/* Bits 31:16 of `config` are the stride and 15:0 the offset, in blocks. A block moves if any of its
 * lanes is active. */
static inline void c310_move_blocks(c310_call call, bool is_store, c310_vector v, c310_pointer p,
                                    uint32_t config, const c310_register *m)
{
    c310_core *self = c310_instruction(call, is_store ? PTO_VECTOR_STORES : PTO_VECTOR_LOADS, 1);
    c310_element_width(self, v, p);
    c310_place first = c310_ub(self, p.at, (int64_t)(config & 0xFFFF) * 32, C310_BLOCK_BYTES);
    if (is_store) {
        c310_new_step(self);
        c310_need_all(self, v.at, c310_active(self, m, 1));
    } else {
        c310_start_result(self, v.at);
    }
    c310_need_all(self, m, c310_whole);
    for (unsigned at = 0; at < C310_VECTOR_BYTES; at += C310_BLOCK_BYTES) {
        c310_place place = c310_after(first, (uint64_t)at * (config >> 16));
        if (!memchr(m->bytes + at, 1, C310_BLOCK_BYTES))
            continue;
        if (is_store)
            memcpy(c310_write(self, place, 0, C310_BLOCK_BYTES), v.at->bytes + at,
                   C310_BLOCK_BYTES);
        else
            c310_gather_piece(self, v.at, at, place, C310_BLOCK_BYTES);
    }
}

#define C310_MOVE_BLOCKS(name, is_store, v, p, config, m)                        \
    c310_move_blocks(C310_CALL(name), is_store, C310_VECTOR(v), C310_POINTER(p), \
                     (uint32_t)(config), C310_MASK(m))
#define C310_ADVANCE_BLOCKS(p, config) C310_ADVANCE_BYTES(p, (size_t)((config)&0xFFFF) * 32)

#define vsldb(...) C310_BY_COUNT(C310_VSLDB_, __VA_ARGS__)
#define C310_VSLDB_4(d, p, config, m) C310_MOVE_BLOCKS("vsldb", false, d, p, config, m)
#define C310_VSLDB_6(d, p, config, m, post, update) \
    (C310_VSLDB_4(d, p, (config) >> 16 << 16, m), C310_ADVANCE_BLOCKS(p, config))

#define vsstb(...) C310_BY_COUNT(C310_VSSTB_, __VA_ARGS__)
#define C310_VSSTB_4(a, p, config, m) C310_MOVE_BLOCKS("vsstb", true, a, p, config, m)
#define C310_VSSTB_6(a, p, config, m, post, update) \
    (C310_VSSTB_4(a, p, (config) >> 16 << 16, m), C310_ADVANCE_BLOCKS(p, config))

/* An element lands in the low bytes of the lane of its index. */
static inline void c310_gather_lanes(c310_core *self, c310_vector d, c310_pointer p,
                                     c310_vector index, const c310_register *m)
{
    unsigned width = c310_types[p.type].width, lane = c310_types[index.type].width;
    c310_place base = c310_ub(self, p.at, 0, C310_BLOCK_BYTES);
    c310_register result;
    c310_start_result(self, &result);
    c310_need_lanes(self, index.at, lane, c310_active(self, m, lane));
    c310_need_lanes(self, m, lane, c310_whole);
    for (unsigned at = 0; at < C310_VECTOR_BYTES; at += lane)
        if (m->bytes[at])
            c310_gather_piece(self, &result, at,
                              c310_after(base, c310_get(index.at->bytes + at, lane, 0) * width),
                              width);
    *d.at = result;
}

static inline c310_type c310_index_type(c310_type element)
{
    return c310_types[element].width == 4 ? C310_U32 : C310_U16;
}

static inline void c310_vgather2(c310_call call, c310_vector d, c310_pointer p, c310_vector index,
                                 const c310_register *m)
{
    c310_core *self = c310_instruction(call, PTO_VECTOR_LOADS, 4);
    c310_expect_type(self, p.type, C310_NUMBERS | C310_SCALED_FP8);
    c310_expect_operand(self, d.type,
                        p.type == C310_S8   ? C310_S16
                        : p.type == C310_U8 ? C310_U16
                                            : p.type);
    c310_expect_operand(self, index.type, c310_index_type(p.type));
    c310_gather_lanes(self, d, p, index, m);
}

static inline void c310_vgather2_bc(c310_call call, c310_vector d, c310_pointer p,
                                    c310_vector index, const c310_register *m)
{
    c310_core *self = c310_instruction(call, PTO_VECTOR_LOADS, 4);
    c310_expect_type(self, p.type, C310_I16 | C310_ONLY(C310_F16) | C310_BFLOAT);
    c310_expect_operand(self, d.type, p.type);
    c310_expect_operand(self, index.type, C310_U32);
    c310_gather_lanes(self, d, p, index, m);
}

static inline void c310_vgatherb(c310_call call, c310_vector d, c310_pointer p, c310_vector index,
                                 const c310_register *m)
{
    c310_core *self = c310_instruction(call, PTO_VECTOR_LOADS, 4);
    c310_register result;
    c310_element_width(self, d, p);
    c310_expect_operand(self, index.type, C310_U32);
    c310_place base = c310_ub(self, p.at, 0, C310_BLOCK_BYTES);
    c310_start_result(self, &result);
    c310_need_all(self, index.at,
                  c310_common(c310_active(self, m, 4), (c310_span){0, 4 * C310_BLOCKS}));
    c310_need_all(self, m, (c310_span){0, 4 * C310_BLOCKS});
    for (unsigned block = 0; block < C310_BLOCKS; block++) {
        uint64_t offset = c310_get(index.at->bytes, 4, block);
        if (!m->bytes[(size_t)4 * block])
            continue;
        c310_expect_multiple(self, "an offset", (int64_t)offset, C310_BLOCK_BYTES);
        c310_gather_piece(self, &result, block * C310_BLOCK_BYTES, c310_after(base, offset),
                          C310_BLOCK_BYTES);
    }
    *d.at = result;
}

/* Of equal indices the last wins here, and any on the machine. */
static inline void c310_vscatter(c310_call call, c310_vector a, c310_pointer p, c310_vector index,
                                 const c310_register *m)
{
    c310_core *self = c310_instruction(call, PTO_VECTOR_STORES, 2);
    unsigned width = c310_element_width(self, a, p), lane = c310_types[index.type].width;
    c310_expect_type(self, a.type, C310_NUMBERS);
    c310_expect_operand(self, index.type, c310_index_type(p.type));
    c310_place base = c310_ub(self, p.at, 0, C310_BLOCK_BYTES);
    c310_new_step(self);
    c310_need_all(self, a.at, c310_active(self, m, lane));
    c310_need_all(self, index.at, c310_active(self, m, lane));
    c310_need_all(self, m, c310_whole);
    for (unsigned at = 0; at < C310_VECTOR_BYTES; at += lane) {
        c310_place place = c310_after(base, c310_get(index.at->bytes + at, lane, 0) * width);
        if (m->bytes[at])
            memcpy(c310_write(self, place, 0, width), a.at->bytes + at, width);
    }
}

#define C310_INDEXED(name, v, p, index, m) \
    c310_##name(C310_CALL(#name), C310_VECTOR(v), C310_POINTER(p), C310_VECTOR(index), C310_MASK(m))
#define vgather2(d, p, index, m) C310_INDEXED(vgather2, d, p, index, m)
#define vgather2_bc(d, p, index, m) C310_INDEXED(vgather2_bc, d, p, index, m)
#define vgatherb(d, p, index, m) C310_INDEXED(vgatherb, d, p, index, m)
#define vscatter(a, p, index, m) C310_INDEXED(vscatter, a, p, index, m)

#endif
