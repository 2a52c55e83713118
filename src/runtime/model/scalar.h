/* What scalar code can ask of the machine. The model has no cache: a scalar access goes straight to
 * memory. */
#ifndef C310_SCALAR_H
#define C310_SCALAR_H

#include "runtime/model/hazards.h"

#define get_block_idx() (c310->block)
#define get_block_num() (c310->blocks)
#define get_subblockid() (c310->subblock)
#define get_subblockdim() (c310->subblocks)

static inline void c310_scalar_on_chip(c310_core *self, pto_event_kind kind, c310_place place,
                                       unsigned width)
{
    if (place.space != PTO_VEC || self->core->is_cube)
        c310_reject(self, "scalar code on this core cannot reach %s",
                    c310_memory_names[place.space]);
    if (!self->in_scope) {
        c310_touch(self, kind, place, 0, (c310_runs){width, 1, 0});
        return;
    }
    c310_bytes(self, place, 0, width);
    c310_new_step(self);
    c310_add_access(self,
                    (c310_access){.kind = kind == PTO_READ ? C310_SCALAR_LOAD : C310_SCALAR_STORE,
                                  .address = (uint32_t)place.address,
                                  .length = width});
}

/* Checks and logs an access to an element, and returns its index. */
static inline int64_t c310_scalar_access(c310_call call, pto_event_kind kind, void *base,
                                         int64_t index, unsigned width)
{
    c310_core *self = c310_anywhere(call);
    pto_space space = c310_space_of(call.core, base);
    uint64_t offset = (uint64_t)index * width;
    if (!self->in_scope)
        PTO_LOG(call.core, .kind = PTO_OP, .pipe = PTO_PIPE_S);
    if (space != PTO_GM) {
        int64_t address = (int64_t)((uint64_t)c310_address_in(call.core, space, base) + offset);
        c310_scalar_on_chip(self, kind, c310_place_at(self, space, address, width), width);
    } else if (self->in_scope) {
        c310_reject(self, "a vector scope cannot reach GM");
    } else {
        c310_touch_global(self, kind, base, offset, (c310_runs){width, 1, 0});
    }
    return index;
}

#define C310_ELEMENT(name, kind, p, index) \
    (p)[c310_scalar_access(C310_CALL(name), kind, p, (int64_t)(index), sizeof *(p))]

/* `kind` is PTO_ATOMIC for a signal. */
static inline uint8_t *c310_uncached(c310_core *self, pto_event_kind kind, c310_pointer p,
                                     int64_t offset)
{
    c310_expect_range(self, "the offset", offset, 0, 0);
    PTO_LOG(self->core, .kind = PTO_OP, .pipe = PTO_PIPE_S);
    return c310_touch_global(self, kind, p.at, 0, (c310_runs){c310_types[p.type].width, 1, 0});
}

static inline void c310_log_signal(pto_core *core, pto_event_kind kind, const void *word)
{
    PTO_LOG(core, .kind = (uint8_t)kind, .pipe = PTO_PIPE_S,
            .address = (uintptr_t)word | UINT64_C(1) << 63);
}

/* A core that does nothing but read the same value from one word is waiting for another core. The
 * watched word moves on at every power of two, so that it ends up within the loop that waits. */
static inline void c310_watch_polling(c310_core *self, const void *word, uint64_t value)
{
    enum { TURN = 64, PATIENCE = 1 << 18 };
    c310_polling *polling = &self->polling;
    pto_core *core = self->core;
    polling->reads++;
    if (word != polling->word || value != polling->value) {
        if (word == polling->word || !(polling->reads & (polling->reads - 1)))
            *polling = (c310_polling){word, value, polling->reads, 0};
    } else if (++polling->repeats % TURN == 0 &&
               (core->run->yield || polling->repeats > PATIENCE)) {
        pto_stall(core, polling->repeats <= PATIENCE, "a word of global memory to change");
    }
}

enum {
    C310_UNSIGNED =
        C310_ONLY(C310_U8) | C310_ONLY(C310_U16) | C310_ONLY(C310_U32) | C310_ONLY(C310_U64),
};

static inline uint64_t c310_ld_dev(c310_call call, pto_event_kind kind, c310_pointer p,
                                   int64_t offset)
{
    c310_core *self = c310_outside_scope(call);
    c310_expect_type(self, p.type, C310_UNSIGNED);
    uint64_t value = c310_get(c310_uncached(self, kind, p, offset), c310_types[p.type].width, 0);
    if (kind == PTO_ATOMIC)
        c310_log_signal(call.core, PTO_AWAIT, p.at);
    c310_watch_polling(self, p.at, value);
    return value;
}

static inline void c310_st_dev(c310_call call, pto_event_kind kind, uint64_t value, c310_pointer p,
                               int64_t offset)
{
    c310_core *self = c310_outside_scope(call);
    c310_expect_type(self, p.type, C310_UNSIGNED);
    c310_put(c310_uncached(self, kind, p, offset), c310_types[p.type].width, 0, value);
    if (kind == PTO_ATOMIC)
        c310_log_signal(call.core, PTO_SIGNAL, p.at);
}

#define ld_dev(p, offset) c310_ld_dev(C310_CALL("ld_dev"), PTO_READ, C310_POINTER(p), offset)
#define st_dev(value, p, offset) \
    c310_st_dev(C310_CALL("st_dev"), PTO_WRITE, (uint64_t)(value), C310_POINTER(p), offset)

static inline void c310_dcci(c310_call call, const void *address, c310_tag extent, c310_tag lines)
{
    c310_core *self = c310_outside_scope(call);
    (void)address;
    c310_expect_tag(self, extent, SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE, "extent");
    c310_expect_tag(self, lines, CACHELINE_ALL, CACHELINE_ATOMIC, "kind of line");
}

#define dcci(...) C310_BY_COUNT(C310_DCCI_, __VA_ARGS__)
#define C310_DCCI_2(p, extent) C310_DCCI_3(p, extent, CACHELINE_ALL)
#define C310_DCCI_3(p, extent, lines) c310_dcci(C310_CALL("dcci"), p, extent, lines)
#define dsb(kind) \
    (void)c310_expect_tag(c310_outside_scope(C310_CALL("dsb")), kind, DSB_ALL, DSB_SEQ, "kind")

static inline void c310_set_st_atomic_cfg(c310_call call, c310_tag type, c310_tag operation)
{
    c310_core *self = c310_outside_scope(call);
    c310_expect_tag(self, type, ATOMIC_S32, ATOMIC_S32, "type");
    c310_expect_tag(self, operation, ATOMIC_SUM, ATOMIC_SUM, "operation");
    self->settings[C310_SCALAR_ATOMICS] = 1;
}

static inline void c310_st_atomic(c310_call call, c310_pointer p, int32_t value)
{
    c310_core *self = c310_outside_scope(call);
    c310_expect_type(self, p.type, C310_ONLY(C310_S32));
    if (!self->settings[C310_SCALAR_ATOMICS])
        c310_reject(self, "it needs set_st_atomic_cfg first");
    uint8_t *at = c310_uncached(self, PTO_ATOMIC, p, 0);
    c310_put(at, 4, 0, c310_get(at, 4, 0) + (uint64_t)value);
    c310_log_signal(call.core, PTO_SIGNAL, p.at);
}

#define set_st_atomic_cfg(type, operation) \
    c310_set_st_atomic_cfg(C310_CALL("set_st_atomic_cfg"), type, operation)

static inline void c310_trap(c310_call call, const char *reason)
{
    c310_drop_record(c310_anywhere(call));
    pto_fail(call.core, PTO_TRAPPED, "%s", reason);
}

#define trap() c310_trap(C310_CALL("trap"), "the kernel trapped")

#endif
