/* The vector scope, and what the instructions inside one have in common. */
#ifndef C310_SCOPE_H
#define C310_SCOPE_H

#include "runtime/model/hazards.h"

static inline void c310_enter_scope(c310_call call)
{
    c310_core *self = c310_start_op(call, false, PTO_PIPE_V);
    self->in_scope = true;
    self->scope_site = call.site;
    if (pto_observed(call.core))
        self->record = c310_allocated(self, calloc(1, sizeof *self->record));
}

static inline void c310_leave_scope(c310_call call)
{
    c310_core *self = c310_inside_scope(call);
    if (self->streams.count)
        c310_reject(self, "no vstas or vstar finishes the unaligned stores that end at byte %llu",
                    (unsigned long long)self->streams.ends[0]);
    if (self->record)
        c310_judge_record(self);
    c310_drop_record(self);
    call.core->site = self->scope_site;
    for (uint32_t kind = 0; kind <= PTO_MEMORY_BARRIERS; kind++) {
        if (self->work[kind])
            PTO_LOG(call.core, .kind = PTO_WORK, .id = kind, .count = self->work[kind]);
        self->work[kind] = 0;
    }
    self->in_scope = self->awaits_vstur = false;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the vendor's name. */
#define __VEC_SCOPE__                                                                       \
    for (c310_enter_scope(C310_CALL("vector scope")); ((c310_core *)c310->state)->in_scope; \
         c310_leave_scope(C310_CALL("vector scope")))
/* NOLINTEND(bugprone-reserved-identifier) */

static inline c310_core *c310_instruction(c310_call call, pto_work work, unsigned amount)
{
    c310_core *self = c310_inside_scope(call);
    self->work[work] += amount;
    return self;
}

static inline void c310_mem_bar(c310_call call, c310_tag kind)
{
    c310_core *self = c310_instruction(call, PTO_MEMORY_BARRIERS, 1);
    unsigned row = c310_expect_tag(self, kind, VST_VLD, SV_ALL, "kind of barrier");
    c310_new_step(self);
    c310_add_access(self, (c310_access){.kind = C310_BARRIER, .unit = c310_barriers[row].orders});
}

#define mem_bar(kind) c310_mem_bar(C310_CALL("mem_bar"), kind)

/* Results are built apart, since a destination may be a source too. Lanes start as zeros. */
static inline void c310_start_result(c310_core *self, c310_register *result)
{
    memset(result->bytes, 0, sizeof result->bytes);
    result->step = c310_new_step(self);
}

static const c310_span c310_whole = {0, C310_VECTOR_BYTES};

/* From the first to the last lane whose flag is `wanted`. Only a record needs it. */
static inline c310_span c310_lanes_with(const c310_core *self, const c310_register *mask,
                                        unsigned width, uint8_t wanted)
{
    unsigned from = 0, to = C310_VECTOR_BYTES;
    while (self->record && from < to && mask->bytes[from] != wanted)
        from += width;
    while (self->record && from < to && mask->bytes[to - width] != wanted)
        to -= width;
    return (c310_span){(int16_t)from, (int16_t)to};
}

static inline c310_span c310_active(const c310_core *self, const c310_register *mask,
                                    unsigned width)
{
    return c310_lanes_with(self, mask, width, 1);
}

/* Each lane of the result needs the same lane of the input. */
static inline void c310_need_lanes(c310_core *self, const c310_register *input, unsigned width,
                                   c310_span within)
{
    c310_add_need(self, input, (c310_need){0, within, 0, 2, (uint8_t)width});
}

static inline void c310_need_all(c310_core *self, const c310_register *input, c310_span within)
{
    c310_add_need(self, input, (c310_need){0, within, 0, 0, 1});
}

/* Byte b of the result needs byte b * halves / 2 + shift. */
static inline void c310_need_moved(c310_core *self, const c310_register *input, unsigned width,
                                   int halves, int shift)
{
    c310_add_need(self, input,
                  (c310_need){0, c310_whole, (int16_t)shift, (uint8_t)halves, (uint8_t)width});
}

static inline void c310_expect_zeroing(c310_core *self, c310_tag mode)
{
    c310_expect_tag(self, mode, MODE_UNKNOWN, MODE_ZEROING, "mode");
}

/* A register with the scalar in every lane. */
static inline void c310_spread(c310_core *self, c310_register *result, c310_type type,
                               c310_scalar scalar)
{
    unsigned width = c310_types[type].width;
    bool takes_bits = c310_is_integer(type) || width == 1;
    c310_expect_operand(self, scalar.type == C310_S64 && takes_bits ? type : scalar.type, type);
    c310_put(result->bytes, width, 0, scalar.bits);
    for (unsigned filled = width; filled < C310_VECTOR_BYTES; filled *= 2)
        memcpy(result->bytes + filled, result->bytes, filled);
    result->step = 0;
}

/* The bits of a result of arithmetic. Of the floats, only f16 can saturate. */
static inline uint64_t c310_float_result(const c310_core *self, c310_type type, double value)
{
    if (type == C310_F16 && !c310_ctrl(self, C310_KEEPS_INFINITY))
        value = c310_saturate(type, value);
    return c310_encode_float(type, value, PTO_NEAREST_EVEN);
}

#endif
