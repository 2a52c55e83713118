/* Copies that keep the order of bytes: between GM and the chip, and between on-chip memories. */
#ifndef C310_COPIES_H
#define C310_COPIES_H

#include "runtime/model/arithmetic.h"
#include "runtime/model/settings.h"

/* `count` bursts of `length` bytes, with the stride on each side. */
typedef struct {
    int64_t count, length, global_stride, local_stride;
} c310_bursts;

typedef struct {
    int64_t left, right; /* in elements */
    bool is_constant;    /* or else a burst's first element pads it */
} c310_padding;

static inline void c310_expect_aligned(c310_core *self, c310_pointer global)
{
    if ((uintptr_t)global.at % c310_types[global.type].width)
        c310_reject(self, "the address in GM is no multiple of the size of %s",
                    c310_types[global.type].name);
}

/* Returns whether there is anything to copy. */
static inline bool c310_check_bursts(c310_core *self, c310_pointer global, c310_pointer local,
                                     c310_bursts bursts)
{
    c310_expect_type(self, local.type, ~C310_I64);
    c310_expect_operand(self, global.type, local.type);
    c310_expect_aligned(self, global);
    c310_expect_bits(self, "the burst count", bursts.count, 12);
    c310_expect_bits(self, "the burst length", bursts.length, 21);
    c310_expect_multiple(self, "the burst length", bursts.length, c310_types[local.type].width);
    c310_expect_bits(self, "the stride in GM", bursts.global_stride, 40);
    c310_expect_bits(self, "the on-chip stride", bursts.local_stride, 21);
    if (bursts.count > 1 && bursts.local_stride != bursts.length)
        c310_expect_multiple(self, "the on-chip stride", bursts.local_stride, C310_BLOCK_BYTES);
    return bursts.count && bursts.length;
}

/* One trip of the two loops that loop mode puts around a copy. */
typedef struct {
    uint64_t number, global_offset, local_offset;
} c310_trip;

static inline bool c310_next_trip(c310_core *self, c310_setting path, c310_trip *trip)
{
    const uint64_t *loops = &self->settings[path];
    uint64_t sizes[2] = {c310_field(loops[0], 20, 0), c310_field(loops[0], 41, 21)};
    c310_expect_bits(self, "the outer loop size", (int64_t)(loops[0] >> 21), 21);
    if (!sizes[0] || !sizes[1])
        c310_reject(self, "a loop size of this path is 0, or was never set");
    if (trip->number == sizes[0] * sizes[1])
        return false;
    uint64_t counters[2] = {trip->number % sizes[0], trip->number / sizes[0]};
    *trip = (c310_trip){trip->number + 1, 0, 0};
    for (int i = 0; i < 2; i++) {
        trip->global_offset += counters[i] * c310_field(loops[1 + i], 39, 0);
        trip->local_offset += counters[i] * c310_field(loops[1 + i], 63, 40);
    }
    c310_expect_multiple(self, "the on-chip offset of a loop", (int64_t)trip->local_offset,
                         C310_BLOCK_BYTES);
    return true;
}

static inline void c310_fill(uint8_t *at, uint64_t bytes, unsigned width, uint64_t bits)
{
    for (uint64_t i = 0; i < bytes / width; i++)
        c310_put(at, width, i, bits);
}

/* Bursts that overlap alike on both sides give each byte one value, in whatever order they run. So
 * they do not race, and are as good as one. */
static inline c310_bursts c310_merge_repeats(c310_bursts bursts, c310_padding padding)
{
    int64_t stride = bursts.local_stride;
    if (stride != bursts.global_stride || stride >= bursts.length || padding.left ||
        padding.right || bursts.length % C310_BLOCK_BYTES)
        return bursts;
    return (c310_bursts){1, (bursts.count - 1) * stride + bursts.length, 0, 0};
}

/* Bursts that follow one another directly are padded only at the end, and others each to a whole
 * block. */
static inline void c310_copy_in(c310_call call, pto_space space, c310_pointer to, c310_pointer from,
                                c310_bursts bursts, c310_padding padding)
{
    c310_core *self = c310_start_op(call, space == PTO_MAT, PTO_PIPE_MTE2);
    unsigned width = c310_types[to.type].width;
    c310_place place = c310_place_of(self, space, to.at, C310_BLOCK_BYTES);
    c310_expect_range(self, "the left padding", padding.left, 0, C310_BLOCK_BYTES / width);
    c310_expect_range(self, "the right padding", padding.right, 0, C310_BLOCK_BYTES / width);
    if (!c310_check_bursts(self, from, to, bursts))
        return;
    bursts = c310_merge_repeats(bursts, padding);
    uint64_t constant = self->settings[space == PTO_MAT ? C310_L1_PAD : C310_UB_PAD];
    c310_runs read = {(uint64_t)bursts.length, (uint64_t)bursts.count,
                      (uint64_t)bursts.global_stride};
    uint64_t left = (uint64_t)padding.left * width, stride = (uint64_t)bursts.local_stride;
    uint64_t padded = left + read.length + (uint64_t)padding.right * width;
    bool is_packed = stride == padded;
    c310_runs written = {c310_round_up(is_packed ? padded * read.count : padded, C310_BLOCK_BYTES),
                         is_packed ? 1 : read.count, stride};
    c310_setting path = space == PTO_MAT ? C310_LOOPS_TO_L1 : C310_LOOPS_TO_UB;
    for (c310_trip trip = {0}; c310_next_trip(self, path, &trip);) {
        const uint8_t *in = c310_touch_global(self, PTO_READ, from.at, trip.global_offset, read);
        uint8_t *out = c310_touch(self, PTO_WRITE, place, trip.local_offset, written);
        for (uint64_t i = 0; i < read.count; i++, in += read.stride) {
            uint64_t pad = padding.is_constant ? constant : c310_get(in, width, 0);
            uint64_t start = i * stride, after = start + left + read.length;
            uint64_t end = !is_packed           ? start + written.length
                           : i + 1 < read.count ? start + stride
                                                : written.length;
            c310_fill(out + start, left, width, pad);
            memcpy(out + start + left, in, read.length);
            c310_fill(out + after, end - after, width, pad);
        }
    }
}

#define C310_COPY_IN(name, space, to, from, sid, count, length, left, right, is_constant, cache, \
                     global_stride, local_stride)                                                \
    c310_copy_in(C310_CALL(name), space, C310_POINTER(to), C310_POINTER(from),                   \
                 (c310_bursts){(int64_t)(count), (int64_t)(length), (int64_t)(global_stride),    \
                               (int64_t)(local_stride)},                                         \
                 (c310_padding){(int64_t)(left), (int64_t)(right), is_constant})
#define copy_gm_to_ubuf_align_v2(...) C310_COPY_IN("copy_gm_to_ubuf_align_v2", PTO_VEC, __VA_ARGS__)
#define copy_gm_to_cbuf_align_v2(...) C310_COPY_IN("copy_gm_to_cbuf_align_v2", PTO_MAT, __VA_ARGS__)

static inline c310_type c310_atomic_type(const c310_core *self)
{
    return c310_atomic_types[c310_field(self->settings[C310_CTRL], 8, 6)];
}

static inline pto_event_kind c310_kind_of_store(const c310_core *self)
{
    return c310_atomic_type(self) == C310_VOID ? PTO_WRITE : PTO_ATOMIC;
}

static inline void c310_store_global(c310_core *self, uint8_t *to, const void *from,
                                     uint64_t length)
{
    static const c310_operation operations[4] = {C310_ADD, C310_MAXIMUM, C310_MINIMUM};
    c310_operation operation = operations[c310_field(self->settings[C310_CTRL], 10, 9)];
    c310_type type = c310_atomic_type(self);
    unsigned width = c310_types[type].width;
    if (type == C310_VOID) {
        memcpy(to, from, length);
        return;
    }
    c310_expect_multiple(self, "the length of an atomic store", (int64_t)length, width);
    for (uint64_t i = 0; i < length / width; i++)
        c310_put(to, width, i,
                 (c310_is_integer(type) ? c310_integer_lane : c310_float_lane)(
                     self, operation, type, c310_get(to, width, i), c310_get(from, width, i), 0));
}

static inline void c310_copy_out(c310_call call, c310_pointer to, c310_pointer from,
                                 c310_bursts bursts)
{
    c310_core *self = c310_start_op(call, false, PTO_PIPE_MTE3);
    c310_place place = c310_place_of(self, PTO_VEC, from.at, C310_BLOCK_BYTES);
    c310_runs read = {(uint64_t)bursts.length, (uint64_t)bursts.count,
                      (uint64_t)bursts.local_stride};
    c310_runs written = {read.length, read.count, (uint64_t)bursts.global_stride};
    if (!c310_check_bursts(self, to, from, bursts))
        return;
    for (c310_trip trip = {0}; c310_next_trip(self, C310_LOOPS_FROM_UB, &trip);) {
        const uint8_t *in = c310_touch(self, PTO_READ, place, trip.local_offset, read);
        uint8_t *out =
            c310_touch_global(self, c310_kind_of_store(self), to.at, trip.global_offset, written);
        for (uint64_t i = 0; i < read.count; i++)
            c310_store_global(self, out + i * written.stride, in + i * read.stride, read.length);
    }
}

#define copy_ubuf_to_gm_align_v2(to, from, sid, count, length, cache, global_stride, local_stride) \
    c310_copy_out(C310_CALL("copy_ubuf_to_gm_align_v2"), C310_POINTER(to), C310_POINTER(from),     \
                  (c310_bursts){(int64_t)(count), (int64_t)(length), (int64_t)(global_stride),     \
                                (int64_t)(local_stride)})

/* `count` bursts of `length` blocks. A gap runs from the end of one to the start of the next. */
typedef struct {
    int64_t count, length, source_gap, target_gap;
} c310_gapped;

#define C310_GAPPED(count, length, source_gap, target_gap)                     \
    ((c310_gapped){(int64_t)(count), (int64_t)(length), (int64_t)(source_gap), \
                   (int64_t)(target_gap)})

static inline bool c310_check_gapped(c310_core *self, c310_gapped copy)
{
    c310_expect_bits(self, "the burst count", copy.count, 12);
    c310_expect_bits(self, "the burst length", copy.length, 16);
    c310_expect_bits(self, "the source gap", copy.source_gap, 16);
    c310_expect_bits(self, "the destination gap", copy.target_gap, 16);
    return copy.count && copy.length;
}

static inline c310_runs c310_runs_with_gap(int64_t count, int64_t length, int64_t gap)
{
    return (c310_runs){(uint64_t)length, (uint64_t)count, (uint64_t)(length + gap)};
}

/* The length and the destination's gap count `unit` bytes. */
static inline void c310_copy_blocks(c310_core *self, c310_place to, c310_place from,
                                    c310_gapped copy, int64_t unit)
{
    if (!c310_check_gapped(self, copy))
        return;
    c310_runs read =
        c310_runs_with_gap(copy.count, copy.length * unit, copy.source_gap * C310_BLOCK_BYTES);
    c310_runs written = c310_runs_with_gap(copy.count, copy.length * unit, copy.target_gap * unit);
    const uint8_t *in = c310_touch(self, PTO_READ, from, 0, read);
    uint8_t *out = c310_touch(self, PTO_WRITE, to, 0, written);
    for (uint64_t i = 0; i < read.count; i++)
        memmove(out + i * written.stride, in + i * read.stride, read.length);
}

static inline void c310_copy_from_ub(c310_call call, pto_space space, void *to, void *from,
                                     c310_gapped copy)
{
    c310_core *self = c310_start_op(call, false, space == PTO_VEC ? PTO_PIPE_V : PTO_PIPE_MTE3);
    c310_copy_blocks(self, c310_place_of(self, space, to, C310_BLOCK_BYTES),
                     c310_place_of(self, PTO_VEC, from, C310_BLOCK_BYTES), copy, C310_BLOCK_BYTES);
}

/* The same address in the UB of one of the cube core's vector cores. */
static inline c310_place c310_on_subblock(c310_core *self, c310_place place, int64_t subblock)
{
    c310_expect_bits(self, "the sub-block", subblock, 1);
    place.owner += place.owner->is_cube ? 0 : subblock;
    return place;
}

static inline void c310_copy_cbuf_to_ubuf(c310_call call, void *to, void *from, int64_t subblock,
                                          c310_gapped copy)
{
    c310_core *self = c310_start_op(call, true, PTO_PIPE_MTE1);
    c310_place place = c310_place_of(self, PTO_VEC, to, C310_BLOCK_BYTES);
    c310_copy_blocks(self, c310_on_subblock(self, place, subblock),
                     c310_place_of(self, PTO_MAT, from, C310_BLOCK_BYTES), copy, C310_BLOCK_BYTES);
}

/* Upstream's tests put the slopes of a ReLU 64 KiB higher, which set_fpc has no bit to tell. */
static inline void c310_copy_cbuf_to_fbuf(c310_call call, void *to, void *from, c310_gapped copy)
{
    enum { SLOPES = 1 << 16 };
    c310_core *self = c310_start_op(call, true, PTO_PIPE_FIX);
    int64_t address = c310_address_in(call.core, PTO_SCALING, to);
    if (address / SLOPES == 1)
        to = c310_pointer_to(call.core, PTO_SCALING, (uint64_t)(address - SLOPES));
    c310_copy_blocks(self, c310_place_of(self, PTO_SCALING, to, 64),
                     c310_place_of(self, PTO_MAT, from, C310_BLOCK_BYTES), copy, 64);
}

static inline void c310_copy_cbuf_to_bt(c310_call call, int64_t address, c310_pointer from,
                                        bool widens, c310_gapped copy)
{
    c310_core *self = c310_start_op(call, true, PTO_PIPE_MTE1);
    c310_place to = c310_place_at(self, PTO_BIAS, address, 64);
    c310_place source = c310_place_of(self, PTO_MAT, from.at, C310_BLOCK_BYTES);
    if (!widens && from.type != C310_BF16) {
        c310_copy_blocks(self, to, source, copy, C310_BLOCK_BYTES);
        return;
    }
    c310_expect_type(self, from.type, C310_ONLY(C310_F16) | C310_BFLOAT);
    if (!c310_check_gapped(self, copy))
        return;
    c310_runs read = c310_runs_with_gap(copy.count, copy.length * 32, copy.source_gap * 32);
    c310_runs written = c310_runs_with_gap(copy.count, copy.length * 64, copy.target_gap * 32);
    const uint8_t *in = c310_touch(self, PTO_READ, source, 0, read);
    uint8_t *out = c310_touch(self, PTO_WRITE, to, 0, written);
    for (uint64_t burst = 0; burst < read.count; burst++, in += read.stride, out += written.stride)
        for (uint64_t i = 0; i < read.length / 2; i++)
            c310_put(out, 4, i, c310_float_scalar(c310_decode(from.type, c310_get(in, 2, i))).bits);
}

#define copy_ubuf_to_ubuf(to, from, sid, ...) \
    c310_copy_from_ub(C310_CALL("copy_ubuf_to_ubuf"), PTO_VEC, to, from, C310_GAPPED(__VA_ARGS__))
#define copy_ubuf_to_cbuf(to, from, sid, ...) \
    c310_copy_from_ub(C310_CALL("copy_ubuf_to_cbuf"), PTO_MAT, to, from, C310_GAPPED(__VA_ARGS__))
#define copy_cbuf_to_ubuf(to, from, subblock, ...)                             \
    c310_copy_cbuf_to_ubuf(C310_CALL("copy_cbuf_to_ubuf"), to, from, subblock, \
                           C310_GAPPED(__VA_ARGS__))
#define copy_cbuf_to_fbuf(to, from, ...) \
    c310_copy_cbuf_to_fbuf(C310_CALL("copy_cbuf_to_fbuf"), to, from, C310_GAPPED(__VA_ARGS__))
#define copy_cbuf_to_bt(address, from, widens, ...)                                            \
    c310_copy_cbuf_to_bt(C310_CALL("copy_cbuf_to_bt"), (int64_t)(address), C310_POINTER(from), \
                         widens, C310_GAPPED(__VA_ARGS__))

/* Bits 14:0 of `config` are the repeats, 30:16 the blocks of each, and 46:32 the gap. An integer
 * is a pattern of 32 bits. The vendor names both MTE1 and MTE2 as its pipe. */
static inline void c310_create_cbuf_matrix(c310_call call, void *to, uint64_t config,
                                           c310_scalar value)
{
    c310_core *self = c310_start_op(call, true, PTO_PIPE_MTE1);
    int64_t repeats = (int64_t)c310_field(config, 15, 0);
    int64_t blocks = (int64_t)c310_field(config, 31, 16), gap = (int64_t)(config >> 32);
    c310_expect_bits(self, "the repeat count", repeats, 15);
    c310_expect_bits(self, "the block count", blocks, 15);
    c310_expect_bits(self, "the gap", gap, 15);
    c310_runs runs = c310_runs_with_gap(repeats, blocks * C310_BLOCK_BYTES, gap * C310_BLOCK_BYTES);
    c310_place place = c310_place_of(self, PTO_MAT, to, C310_BLOCK_BYTES);
    c310_expect_type(self, value.type, ~C310_ONLY(C310_F32));
    if (!runs.count || !runs.length)
        return;
    uint8_t *out = c310_touch(self, PTO_WRITE, place, 0, runs);
    for (uint64_t i = 0; i < runs.count; i++)
        c310_fill(out + i * runs.stride, runs.length, value.type == C310_S64 ? 4 : 2, value.bits);
}

#define create_cbuf_matrix(to, config, value)                                        \
    c310_create_cbuf_matrix(C310_CALL("create_cbuf_matrix"), to, (uint64_t)(config), \
                            C310_SCALAR(value))

#endif
