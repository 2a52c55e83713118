/* Loads and stores at any element's address, which go through an alignment register.
 *
 * The machine holds back the last, partial block of a stream of stores until a vstas or vstar. The
 * model writes it at once, and rejects a scope that ends without that instruction. */
#ifndef C310_UNALIGNED_H
#define C310_UNALIGNED_H

#include "runtime/model/loads.h"

static inline c310_place c310_element_at(c310_core *self, c310_pointer p, int64_t bytes)
{
    c310_expect_type(self, p.type, C310_LOADABLE);
    return c310_ub(self, p.at, bytes, c310_types[p.type].width);
}

static inline void c310_vldas(c310_call call, vector_align *u, c310_pointer p)
{
    c310_core *self = c310_instruction(call, PTO_VECTOR_LOADS, 1);
    c310_place place = c310_element_at(self, p, 0);
    c310_bytes(self, place, 0, 1);
    u->block = (uint64_t)place.address / C310_BLOCK_BYTES;
}

/* `step` is how many elements later the next load of the stream starts; -1 for a whole register. */
static inline void c310_vldus(c310_call call, c310_vector d, vector_align *u, c310_pointer p,
                              int64_t step)
{
    c310_core *self = c310_instruction(call, PTO_VECTOR_LOADS, 1);
    unsigned width = c310_element_width(self, d, p);
    c310_place place = c310_element_at(self, p, 0);
    if (place.address % C310_BLOCK_BYTES && u->block != (uint64_t)place.address / C310_BLOCK_BYTES)
        c310_reject(self, "no vldas has primed the alignment register for address %lld",
                    (long long)place.address);
    d.at->step = c310_new_step(self);
    memcpy(d.at->bytes, c310_read(self, place, C310_VECTOR_BYTES, 0, 1, 1), C310_VECTOR_BYTES);
    place.address += step < 0 ? C310_VECTOR_BYTES : step * width;
    u->block = (uint64_t)place.address / C310_BLOCK_BYTES;
}

#define vldas(u, p) c310_vldas(C310_CALL("vldas"), &(u), C310_POINTER(p))
#define vldus(...) C310_BY_COUNT(C310_VLDUS_, __VA_ARGS__)
#define C310_VLDUS(d, u, p, step) \
    c310_vldus(C310_CALL("vldus"), C310_VECTOR(d), &(u), C310_POINTER(p), step)
#define C310_VLDUS_3(d, u, p) C310_VLDUS(d, u, p, -1)
#define C310_VLDUS_6(d, u, p, step, post, update) (C310_VLDUS(d, u, p, step), C310_ADVANCE(p, step))

static inline void c310_end_stream(c310_streams *streams, int64_t address)
{
    for (unsigned i = 0; i < streams->count; i++) {
        if (streams->ends[i] == (uint64_t)address) {
            streams->ends[i] = streams->ends[--streams->count];
            return;
        }
    }
}

static inline void c310_append_to_stream(c310_core *self, c310_place place, const uint8_t *bytes,
                                         unsigned length)
{
    c310_streams *streams = &self->streams;
    uint64_t end = (uint64_t)place.address + length;
    if (!length)
        return;
    memcpy(c310_write(self, place, 0, length), bytes, length);
    c310_end_stream(streams, place.address);
    if (end % C310_BLOCK_BYTES == 0)
        return;
    if (streams->count == C310_STORE_STREAMS)
        c310_reject(self, "more than %d streams of unaligned stores are unfinished",
                    C310_STORE_STREAMS);
    streams->ends[streams->count++] = end;
}

static inline void c310_append_lanes(c310_core *self, c310_place place, const c310_register *a,
                                     unsigned length)
{
    c310_new_step(self);
    c310_need_all(self, a, (c310_span){0, (int16_t)length});
    c310_append_to_stream(self, place, a->bytes, length);
}

static inline void c310_vstus(c310_call call, int64_t count, c310_vector a, c310_pointer p)
{
    c310_core *self = c310_instruction(call, PTO_VECTOR_STORES, 1);
    unsigned width = c310_element_width(self, a, p);
    c310_expect_range(self, "the count", count, 0, C310_VECTOR_BYTES / width);
    c310_append_lanes(self, c310_element_at(self, p, 0), a.at, (unsigned)count * width);
}

/* Appends what the last vsqz kept, at the offset in AR. */
static inline void c310_vstur(c310_call call, c310_vector a, c310_pointer p, bool advances)
{
    c310_core *self = c310_instruction(call, PTO_VECTOR_STORES, 1);
    c310_element_width(self, a, p);
    c310_append_lanes(self, c310_element_at(self, p, (int64_t)self->stream_offset), a.at,
                      (unsigned)self->squeezed_bytes);
    self->awaits_vstur = false;
    self->stream_offset += advances ? self->squeezed_bytes : 0;
}

/* A bit for each lane of the pointer's type. */
static inline void c310_pstu(c310_call call, const c310_register *x, c310_pointer p)
{
    c310_core *self = c310_instruction(call, PTO_VECTOR_STORES, 1);
    unsigned width = c310_types[p.type].width;
    unsigned length = C310_BLOCK_BYTES / width;
    uint8_t bits[C310_BLOCK_BYTES];
    c310_expect_type(self, p.type, C310_ONLY(C310_U16) | C310_ONLY(C310_U32));
    c310_pack_flags(bits, x, width);
    c310_new_step(self);
    c310_need_all(self, x, c310_whole);
    c310_append_to_stream(self, c310_ub(self, p.at, 0, length), bits, length);
}

static inline void c310_vstas(c310_call call, c310_pointer p, int64_t offset)
{
    c310_core *self = c310_instruction(call, PTO_VECTOR_STORES, 1);
    int64_t bytes = c310_displacement(self, offset, c310_types[p.type].width);
    c310_end_stream(&self->streams, c310_element_at(self, p, bytes).address);
}

static inline void c310_vstar(c310_call call, c310_pointer p)
{
    c310_core *self = c310_instruction(call, PTO_VECTOR_STORES, 1);
    c310_end_stream(&self->streams, c310_element_at(self, p, (int64_t)self->stream_offset).address);
}

#define C310_ALIGNMENT(u) (void)&(u).block

#define vstus(...) C310_BY_COUNT(C310_VSTUS_, __VA_ARGS__)
#define C310_VSTUS_4(u, count, a, p) \
    (C310_ALIGNMENT(u), c310_vstus(C310_CALL("vstus"), count, C310_VECTOR(a), C310_POINTER(p)))
#define C310_VSTUS_6(u, count, a, p, post, update) \
    (C310_VSTUS_4(u, count, a, p), C310_ADVANCE(p, count))

#define vstas(...) C310_BY_COUNT(C310_VSTAS_, __VA_ARGS__)
#define C310_VSTAS_3(u, p, offset) \
    (C310_ALIGNMENT(u), c310_vstas(C310_CALL("vstas"), C310_POINTER(p), offset))
#define C310_VSTAS_5(u, p, step, post, update) (C310_VSTAS_3(u, p, 0), C310_ADVANCE(p, step))

#define vstur(...) C310_BY_COUNT(C310_VSTUR_, __VA_ARGS__)
#define C310_VSTUR_4(u, a, p, mode) C310_VSTUR(u, a, p, (mode) != NO_POST_UPDATE)
#define C310_VSTUR_5(u, a, p, post, update) C310_VSTUR(u, a, p, true)
#define C310_VSTUR(u, a, p, advances) \
    (C310_ALIGNMENT(u), c310_vstur(C310_CALL("vstur"), C310_VECTOR(a), C310_POINTER(p), advances))
#define vstar(u, p) (C310_ALIGNMENT(u), c310_vstar(C310_CALL("vstar"), C310_POINTER(p)))

#define pstu(u, x, p)                                                                \
    (C310_ALIGNMENT(u), c310_pstu(C310_CALL("pstu"), C310_MASK(x), C310_POINTER(p)), \
     C310_ADVANCE_BYTES(p, C310_BLOCK_BYTES / sizeof *(p)))

static inline void c310_sprclr(c310_call call, c310_tag which)
{
    c310_core *self = c310_anywhere(call);
    c310_expect_tag(self, which, SPR_AR, SPR_AR, "register");
    self->stream_offset = 0;
}

static inline void c310_sprsts(c310_call call, c310_tag which, c310_pointer p, int64_t offset)
{
    c310_core *self = c310_instruction(call, PTO_VECTOR_STORES, 1);
    c310_expect_tag(self, which, SPR_AR, SPR_AR, "register");
    c310_expect_operand(self, p.type, C310_U32);
    c310_place place = c310_element_at(self, p, c310_displacement(self, offset, 1));
    c310_new_step(self);
    c310_put(c310_write(self, place, 0, 4), 4, 0, self->stream_offset);
}

#define sprclr(which) c310_sprclr(C310_CALL("sprclr"), which)
#define sprsts(which, p, offset) c310_sprsts(C310_CALL("sprsts"), which, C310_POINTER(p), offset)

#endif
