/* The state of a modelled core, and the checks that all intrinsics share. */
#ifndef C310_CORE_H
#define C310_CORE_H

#include "runtime/cores.h"
#include "runtime/model/numbers.h"

/* The vendor's compiler spills into the last 8 KiB of UB, but upstream's tests use them too. */
enum { C310_UB_BYTES = 256 << 10, C310_STORE_STREAMS = 4 };

#define C310_PROGRAM(cube_body, vector_body, count, list)                                          \
    {                                                                                              \
        .source = __FILE__, .cube = (cube_body), .vector = (vector_body),                          \
        .parameter_count = (count), .parameters = (list), .state_bytes = sizeof(c310_core),        \
        .memory_bytes = {                                                                          \
            [PTO_VEC] = C310_UB_BYTES, [PTO_MAT] = 512 << 10,       [PTO_LEFT] = 64 << 10,         \
            [PTO_RIGHT] = 64 << 10,    [PTO_ACC] = 256 << 10,       [PTO_BIAS] = 4 << 10,          \
            [PTO_SCALING] = 4 << 10,   [PTO_LEFT_SCALES] = 4 << 10, [PTO_RIGHT_SCALES] = 4 << 10}, \
    }

static const char c310_memory_names[PTO_SPACE_COUNT][24] = {
    [PTO_GM] = "GM",
    [PTO_VEC] = "UB",
    [PTO_MAT] = "L1",
    [PTO_LEFT] = "L0A",
    [PTO_RIGHT] = "L0B",
    [PTO_ACC] = "L0C",
    [PTO_BIAS] = "the bias table",
    [PTO_SCALING] = "the scaling buffer",
    [PTO_LEFT_SCALES] = "the left scales",
    [PTO_RIGHT_SCALES] = "the right scales",
};

/* Configuration registers. A copy's loop size is followed by its two strides. */
typedef enum {
    C310_CTRL,
    C310_LOOPS_TO_UB,
    C310_LOOPS_FROM_UB = C310_LOOPS_TO_UB + 3,
    C310_LOOPS_TO_L1 = C310_LOOPS_FROM_UB + 3,
    C310_UB_PAD = C310_LOOPS_TO_L1 + 3,
    C310_L1_PAD,
    C310_NZ_PARAMETERS,
    C310_ND_STRIDES,
    C310_ND_PAD_COUNTS = C310_ND_STRIDES + 5,
    C310_ND_PAD,
    C310_LOOP3,
    C310_CHANNEL,
    C310_QUANT,
    C310_FPC,
    C310_RELU_ALPHA,
    C310_CLIP,
    C310_SCALAR_ATOMICS,
    C310_UNUSED, /* takes what nothing that is modelled depends on */
    C310_SETTING_COUNT,
} c310_setting;

/* Bits of CTRL. */
enum {
    C310_READS_HIF8 = 45,
    C310_HF32 = 46,
    C310_HF32_TIES_AWAY = 47,
    C310_KEEPS_INFINITY = 48,
    C310_KEEPS_NAN = 50,
    C310_INTEGERS_SATURATE = 53,
    C310_CONVERSIONS_WRAP = 59,
    C310_CTRL_DECIDES = 60,
};

/* Where unaligned stores have got to that still hold part of a block. */
typedef struct {
    uint64_t ends[C310_STORE_STREAMS];
    unsigned count;
} c310_streams;

/* The uncached reads since the core last wrote anything. */
typedef struct {
    const void *word;
    uint64_t value, reads, repeats;
} c310_polling;

typedef struct {
    pto_core *core;
    uint64_t settings[C310_SETTING_COUNT];
    uint64_t bias_address, merged_counts;
    uint64_t stream_offset, squeezed_bytes; /* the registers AR and SQZN */
    bool in_scope, awaits_vstur;
    uint32_t scope_site;
    c310_streams streams;
    c310_polling polling;
    uint64_t work[PTO_MEMORY_BARRIERS + 1]; /* of the scope, by pto_work */
    struct c310_record *record;             /* of the scope; NULL unless the run is observed */
} c310_core;

/* The first argument of every function that stands behind an intrinsic. */
typedef struct {
    pto_core *core;
    const char *intrinsic;
    uint32_t site;
} c310_call;

/* In a kernel, `c310` is a hidden parameter. */
#define C310_CALL(intrinsic) ((c310_call){c310, intrinsic, __LINE__})

static inline void c310_drop_record(c310_core *self);

_Noreturn static inline void c310_reject(c310_core *self, const char *format, ...)
{
    char what[300];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    c310_drop_record(self);
    pto_fail(self->core, PTO_REJECTED, "%s", what);
}

/* A core starts as the vendor's start-up code leaves it. A poisoned one starts as another kernel
 * might have left it, so that a setting which the kernel takes for granted shows. */
static inline void c310_reset(c310_core *self, pto_core *core)
{
    bool poisoned = core->run->launch.poison != 0;
    uint64_t once = poisoned ? 0 : 1 << 21 | 1;
    self->core = core;
    self->settings[C310_CTRL] = (uint64_t)1 << C310_CTRL_DECIDES | 8;
    self->settings[C310_LOOPS_TO_UB] = once;
    self->settings[C310_LOOPS_FROM_UB] = once;
    self->settings[C310_LOOPS_TO_L1] = once;
}

static inline c310_core *c310_anywhere(c310_call call)
{
    c310_core *self = call.core->state;
    if (!self->core)
        c310_reset(self, call.core);
    call.core->intrinsic = call.intrinsic;
    call.core->site = call.site;
    return self;
}

static inline c310_core *c310_outside_scope(c310_call call)
{
    c310_core *self = c310_anywhere(call);
    if (self->in_scope)
        c310_reject(self, "not allowed inside a vector scope");
    return self;
}

static inline c310_core *c310_inside_scope(c310_call call)
{
    c310_core *self = c310_anywhere(call);
    if (!self->in_scope)
        c310_reject(self, "allowed only inside a vector scope");
    return self;
}

static inline c310_core *c310_on_core(c310_call call, bool is_cube)
{
    c310_core *self = c310_outside_scope(call);
    if (call.core->is_cube != is_cube)
        c310_reject(self, "allowed only on a %s core", is_cube ? "cube" : "vector");
    return self;
}

/* Starts an op of a pipe that only one kind of core has, or else of the cube core's MTE2. */
static inline c310_core *c310_start_op(c310_call call, bool is_cube, pto_pipe pipe)
{
    c310_core *self = c310_on_core(call, is_cube);
    PTO_LOG(call.core, .kind = PTO_OP, .pipe = (uint8_t)pipe);
    return self;
}

static inline bool c310_ctrl(const c310_core *self, int bit)
{
    return self->settings[C310_CTRL] >> bit & 1;
}

static inline void c310_expect_type(c310_core *self, c310_type type, int allowed)
{
    if (!c310_is_in(type, allowed))
        c310_reject(self, "there is no form for %s", c310_types[type].name);
}

static inline void c310_expect_operand(c310_core *self, c310_type type, c310_type wanted)
{
    if (type != wanted)
        c310_reject(self, "an operand is %s, where this form takes %s", c310_types[type].name,
                    c310_types[wanted].name);
}

/* Returns the tag's place among those of its kind. */
static inline unsigned c310_expect_tag(c310_core *self, c310_tag tag, c310_tag first, c310_tag last,
                                       const char *kind)
{
    if (tag < first || tag > last)
        c310_reject(self, "it does not take this %s", kind);
    return (unsigned)(tag - first);
}

static inline void c310_expect_range(c310_core *self, const char *what, int64_t value,
                                     int64_t least, int64_t most)
{
    if (value < least || value > most)
        c310_reject(self, "%s is %lld, which is not within %lld to %lld", what, (long long)value,
                    (long long)least, (long long)most);
}

static inline void c310_expect_bits(c310_core *self, const char *what, int64_t value, int bits)
{
    c310_expect_range(self, what, value, 0, ((int64_t)1 << bits) - 1);
}

static inline void c310_expect_multiple(c310_core *self, const char *what, int64_t value,
                                        int64_t unit)
{
    if (value % unit)
        c310_reject(self, "%s is %lld, which is no multiple of %lld", what, (long long)value,
                    (long long)unit);
}

/* The core whose memory an address names: a cube core means the UB of its first vector core. */
static inline pto_core *c310_owner(pto_core *core, pto_space space)
{
    if (core->memory[space] || pto_cores_per_block(core->run->program) == 1)
        return core;
    return &core->peers[space == PTO_VEC];
}

/* A cube kernel may write to UB, though no vector core runs to read it. It gets one of its own. */
static inline void *c310_pointer_to(pto_core *core, pto_space space, uint64_t address)
{
    if (space == PTO_VEC && !c310_owner(core, space)->memory[space])
        core->memory[space] = pto_allocate(core->run, 1, C310_UB_BYTES);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie outside the memory. */
    return (void *)((uintptr_t)c310_owner(core, space)->memory[space] + (uintptr_t)address);
}

static inline int64_t c310_address_in(pto_core *core, pto_space space, const void *pointer)
{
    return (int64_t)((uintptr_t)pointer - (uintptr_t)c310_owner(core, space)->memory[space]);
}

static inline pto_space c310_space_of(pto_core *core, const void *pointer)
{
    for (pto_space space = PTO_VEC; space < PTO_SPACE_COUNT; space++)
        if (c310_owner(core, space)->memory[space] &&
            (uint64_t)c310_address_in(core, space, pointer) <=
                core->run->program->memory_bytes[space])
            return space;
    return PTO_GM;
}

static inline uint64_t c310_address_of(pto_core *core, const void *pointer)
{
    pto_space space = c310_space_of(core, pointer);
    return space == PTO_GM ? (uintptr_t)pointer : (uint64_t)c310_address_in(core, space, pointer);
}

/* A place in an on-chip memory. */
typedef struct {
    pto_core *owner;
    pto_space space;
    int64_t address;
} c310_place;

static inline c310_place c310_place_at(c310_core *self, pto_space space, int64_t address,
                                       unsigned alignment)
{
    c310_place place = {c310_owner(self->core, space), space, address};
    if (!place.owner->memory[space])
        c310_reject(self, "only a mixed kernel reaches %s from this core",
                    c310_memory_names[space]);
    if (address % alignment)
        c310_reject(self, "address %lld of %s is no multiple of %u", (long long)address,
                    c310_memory_names[space], alignment);
    return place;
}

static inline c310_place c310_place_of(c310_core *self, pto_space space, const void *pointer,
                                       unsigned alignment)
{
    int64_t address = c310_address_in(self->core, space, pointer);
    if ((uint64_t)address > self->core->run->program->memory_bytes[space]) {
        pto_space actual = c310_space_of(self->core, pointer);
        if (actual != PTO_GM)
            c310_reject(self, "a pointer is into %s, where it takes one into %s",
                        c310_memory_names[actual], c310_memory_names[space]);
    }
    return c310_place_at(self, space, address, alignment);
}

/* The bytes from `offset` after a place, once it is sure that the memory has `length` of them. */
static inline uint8_t *c310_bytes(c310_core *self, c310_place place, uint64_t offset,
                                  uint64_t length)
{
    uint64_t size = self->core->run->program->memory_bytes[place.space];
    uint64_t first = (uint64_t)place.address + offset;
    if (first > size || length > size - first)
        c310_reject(self, "bytes %lld to %lld of %s are out of range: it has %llu",
                    (long long)first, (long long)(first + length - 1),
                    c310_memory_names[place.space], (unsigned long long)size);
    return place.owner->memory[place.space] + first;
}

/* `count` runs of `length` bytes, `stride` apart. */
typedef struct {
    uint64_t length, count, stride;
} c310_runs;

/* Checks and logs an access to on-chip memory, and returns its first byte. */
static inline uint8_t *c310_touch(c310_core *self, pto_event_kind kind, c310_place place,
                                  uint64_t offset, c310_runs runs)
{
    uint8_t *first = c310_bytes(self, place, offset, (runs.count - 1) * runs.stride + runs.length);
    if (kind != PTO_READ)
        self->polling = (c310_polling){0};
    if (!pto_observed(self->core))
        return first;
    if (kind == PTO_WRITE && runs.count > 1 && runs.stride < runs.length)
        c310_reject(self,
                    "race between its own writes to %s, which have %llu bytes and lie %llu apart",
                    c310_memory_names[place.space], (unsigned long long)runs.length,
                    (unsigned long long)runs.stride);
    PTO_LOG(self->core, .kind = (uint8_t)kind, .space = (uint8_t)place.space,
            .id = place.owner->number, .address = (uint64_t)place.address + offset,
            .length = runs.length, .count = runs.count, .stride = (int64_t)runs.stride);
    return first;
}

static inline uint8_t *c310_touch_global(c310_core *self, pto_event_kind kind, void *pointer,
                                         uint64_t offset, c310_runs runs)
{
    pto_space space = c310_space_of(self->core, pointer);
    int parameter = pto_nearest_buffer(self->core->run, (uintptr_t)pointer);
    if (space != PTO_GM)
        c310_reject(self, "a pointer is into %s, where it takes one into GM",
                    c310_memory_names[space]);
    if (kind == PTO_WRITE)
        self->polling = (c310_polling){0};
    pto_access_global(self->core, kind, parameter, (uintptr_t)pointer + offset, runs.length,
                      runs.count, (int64_t)runs.stride);
    return (uint8_t *)pointer + offset;
}

#endif
