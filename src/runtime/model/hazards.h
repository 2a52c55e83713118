/* Finds the mem_bar that a vector scope lacks, and logs the scope's accesses.
 *
 * A load has no mask, so it reads bytes that never matter. An observed scope therefore records its
 * instructions as a graph. When it ends, a backward sweep finds the bytes of each result that reach
 * a store, and each load is cut down to those. Two accesses that still overlap must be ordered by
 * barriers and by dependences through registers. */
#ifndef C310_HAZARDS_H
#define C310_HAZARDS_H

#include "runtime/model/core.h"

enum { C310_MOST_INPUTS = 5, C310_UB_BLOCKS = C310_UB_BYTES / C310_BLOCK_BYTES };

/* Bytes of a register. */
typedef struct {
    int16_t from, to;
} c310_span;

/* Byte b of the result needs byte b * halves / 2 + shift of an input, in whole lanes of `grain`
 * bytes, and none outside `within`. If halves is 0, any byte needs all of `within`. */
typedef struct {
    uint32_t step;
    c310_span within;
    int16_t shift;
    uint8_t halves, grain;
} c310_need;

/* One result of an instruction, or a store. Step 0 stands for none. */
typedef struct {
    c310_need needs[C310_MOST_INPUTS];
    unsigned need_count;
    c310_span used;
    uint32_t first_store;   /* the earliest that depends on it */
    uint32_t stores_before; /* vector stores before this step finish before it starts */
    uint32_t visitor;       /* the last store that was found to depend on it */
} c310_step;

typedef enum {
    C310_VECTOR_LOAD,
    C310_VECTOR_STORE,
    C310_SCALAR_LOAD,
    C310_SCALAR_STORE,
    C310_BARRIER, /* `unit` has a bit for each pair of kinds that it orders */
} c310_access_kind;

/* Each `unit` bytes of memory fill `pitch` bytes of the register, from its byte `origin`. */
typedef struct {
    const char *intrinsic;
    uint32_t site, step, address, length;
    uint16_t origin, unit, pitch;
    uint8_t kind;
} c310_access;

/* An access in the list of one block of UB, newest first. */
typedef struct {
    uint32_t access, next;
} c310_link;

typedef struct {
    void *items;
    uint32_t count, capacity;
} c310_list;

typedef struct c310_record {
    c310_list steps, accesses, links;
    uint32_t *heads;                             /* by block and kind */
    uint32_t fenced[C310_BARRIER][C310_BARRIER]; /* the latest barrier from one kind to another */
} c310_record;

#define C310_ORDERS(earlier, later) (1 << (4 * C310_##earlier + C310_##later))

/* In the order of their tags. */
static const struct {
    char name[8];
    uint16_t orders;
} c310_barriers[] = {
    {"VST_VLD", C310_ORDERS(VECTOR_STORE, VECTOR_LOAD)},
    {"VST_VST", C310_ORDERS(VECTOR_STORE, VECTOR_STORE)},
    {"VLD_VST", C310_ORDERS(VECTOR_LOAD, VECTOR_STORE)},
    {"VST_LD", C310_ORDERS(VECTOR_STORE, SCALAR_LOAD)},
    {"VST_ST", C310_ORDERS(VECTOR_STORE, SCALAR_STORE)},
    {"VLD_ST", C310_ORDERS(VECTOR_LOAD, SCALAR_STORE)},
    {"ST_VLD", C310_ORDERS(SCALAR_STORE, VECTOR_LOAD)},
    {"ST_VST", C310_ORDERS(SCALAR_STORE, VECTOR_STORE)},
    {"LD_VST", C310_ORDERS(SCALAR_LOAD, VECTOR_STORE)},
    {"VV_ALL", C310_ORDERS(VECTOR_STORE, VECTOR_LOAD) | C310_ORDERS(VECTOR_STORE, VECTOR_STORE) |
                   C310_ORDERS(VECTOR_LOAD, VECTOR_STORE)},
    {"VS_ALL", C310_ORDERS(VECTOR_STORE, SCALAR_LOAD) | C310_ORDERS(VECTOR_STORE, SCALAR_STORE) |
                   C310_ORDERS(VECTOR_LOAD, SCALAR_STORE)},
    {"SV_ALL", C310_ORDERS(SCALAR_STORE, VECTOR_LOAD) | C310_ORDERS(SCALAR_STORE, VECTOR_STORE) |
                   C310_ORDERS(SCALAR_LOAD, VECTOR_STORE)},
};

static inline void c310_drop_record(c310_core *self)
{
    if (!self->record)
        return;
    free(self->record->steps.items);
    free(self->record->accesses.items);
    free(self->record->links.items);
    free(self->record->heads);
    free(self->record);
    self->record = NULL;
}

static inline void *c310_allocated(c310_core *self, void *block)
{
    if (block)
        return block;
    c310_drop_record(self);
    pto_fail(self->core, PTO_NO_RESOURCES, "out of memory");
}

/* Returns a zeroed item. Item 0 is never handed out. */
static inline void *c310_append(c310_core *self, c310_list *list, size_t size)
{
    if (list->count == list->capacity) {
        size_t capacity = list->capacity ? 2 * (size_t)list->capacity : 256;
        void *items = capacity > UINT32_MAX ? NULL : realloc(list->items, capacity * size);
        list->items = c310_allocated(self, items);
        list->capacity = (uint32_t)capacity;
    }
    if (!list->count)
        memset(list->items, 0, size * ++list->count);
    return memset((char *)list->items + size * list->count++, 0, size);
}

static inline c310_step *c310_step_at(const c310_record *record, uint32_t step)
{
    return (c310_step *)record->steps.items + step;
}

static inline c310_access *c310_access_at(const c310_record *record, uint32_t access)
{
    return (c310_access *)record->accesses.items + access;
}

/* Starts a step; the needs and accesses that follow are its. */
static inline uint32_t c310_new_step(c310_core *self)
{
    if (!self->record)
        return 0;
    c310_append(self, &self->record->steps, sizeof(c310_step));
    return self->record->steps.count - 1;
}

static inline void c310_add_need(c310_core *self, const c310_register *input, c310_need need)
{
    c310_record *record = self->record;
    /* A register that nothing wrote has any step. */
    if (!record || input->step >= record->steps.count - 1)
        return;
    c310_step *step = c310_step_at(record, record->steps.count - 1);
    need.step = input->step;
    step->needs[step->need_count++] = need;
}

static inline void c310_add_access(c310_core *self, c310_access access)
{
    c310_record *record = self->record;
    if (!record)
        return;
    access.intrinsic = self->core->intrinsic;
    access.site = self->core->site;
    access.step = record->steps.count - 1;
    *(c310_access *)c310_append(self, &record->accesses, sizeof access) = access;
    if (access.kind != C310_VECTOR_LOAD) {
        c310_step *step = c310_step_at(record, access.step);
        step->used = (c310_span){0, C310_VECTOR_BYTES};
        step->first_store = access.kind == C310_VECTOR_STORE ? access.step : 0;
    }
}

static inline c310_span c310_common(c310_span a, c310_span b)
{
    a.from = (int16_t)(a.from > b.from ? a.from : b.from);
    a.to = (int16_t)(a.to < b.to ? a.to : b.to);
    return a;
}

static inline c310_span c310_needed(const c310_need *need, c310_span used)
{
    int grain = need->grain;
    if (!need->halves)
        return need->within;
    c310_span mapped = {
        (int16_t)(used.from * need->halves / 2 / grain * grain + need->shift),
        (int16_t)(((used.to * need->halves + 1) / 2 + grain - 1) / grain * grain + need->shift),
    };
    return c310_common(mapped, need->within);
}

static inline void c310_sweep_backwards(c310_record *record)
{
    for (uint32_t index = record->steps.count; index-- > 1;) {
        const c310_step *step = c310_step_at(record, index);
        for (unsigned i = 0; step->used.to && i < step->need_count; i++) {
            c310_step *input = c310_step_at(record, step->needs[i].step);
            c310_span span = c310_needed(&step->needs[i], step->used);
            if (!input->first_store || step->first_store < input->first_store)
                input->first_store = step->first_store;
            if (span.from >= span.to)
                continue;
            if (!input->used.to || span.from < input->used.from)
                input->used.from = span.from;
            if (span.to > input->used.to)
                input->used.to = span.to;
        }
    }
}

static inline void c310_trim_load(c310_access *load, c310_span used)
{
    int from = used.from - load->origin, to = used.to - load->origin;
    uint32_t first = from > 0 ? (uint32_t)(from / load->pitch * load->unit) : 0;
    uint32_t end = to > 0 ? (uint32_t)((to + load->pitch - 1) / load->pitch * load->unit) : 0;
    end = end < load->length ? end : load->length;
    load->address += first;
    load->length = end > first ? end - first : 0;
}

static inline bool c310_depends_on(c310_record *record, uint32_t store, uint32_t load)
{
    c310_step_at(record, store)->visitor = store;
    for (uint32_t index = store; index > load; index--) {
        const c310_step *step = c310_step_at(record, index);
        for (unsigned i = 0; step->visitor == store && i < step->need_count; i++)
            c310_step_at(record, step->needs[i].step)->visitor = store;
    }
    return c310_step_at(record, load)->visitor == store;
}

/* For two accesses that no barrier orders directly. */
static inline bool c310_ordered(c310_record *record, const c310_access *earlier,
                                const c310_access *later)
{
    uint32_t stores_before = c310_step_at(record, later->step)->stores_before;
    uint32_t first_store = c310_step_at(record, earlier->step)->first_store;
    if (earlier->step == later->step || (first_store && first_store < stores_before))
        return true;
    return earlier->kind == C310_VECTOR_LOAD && c310_depends_on(record, later->step, earlier->step);
}

_Noreturn static inline void c310_reject_race(c310_core *self, c310_access earlier,
                                              c310_access later, const char *cure)
{
    pto_core *core = self->core;
    uint32_t first = earlier.address > later.address ? earlier.address : later.address;
    uint32_t end = earlier.address + earlier.length, other_end = later.address + later.length;
    c310_drop_record(self);
    pto_note(core->run, later.site, "%s: race on bytes %lu to %lu of UB, within a vector scope",
             later.intrinsic, (unsigned long)first,
             (unsigned long)(end < other_end ? end : other_end) - 1);
    core->site = earlier.site;
    core->intrinsic = NULL;
    pto_fail(core, PTO_REJECTED, "this earlier %s needs a mem_bar(%s) after it", earlier.intrinsic,
             cure);
}

/* Against the earlier accesses of one kind to one block. */
static inline void c310_check_block(c310_core *self, const c310_access *later, unsigned kind,
                                    uint32_t link)
{
    c310_record *record = self->record;
    const c310_link *links = record->links.items;
    unsigned cure = 0, pair = 1U << (4 * kind + later->kind);
    while (cure < VV_ALL - VST_VLD && c310_barriers[cure].orders != pair)
        cure++;
    for (; link && cure < VV_ALL - VST_VLD; link = links[link].next) {
        const c310_access *earlier = c310_access_at(record, links[link].access);
        if (earlier->step < record->fenced[kind][later->kind] ||
            (kind == C310_VECTOR_STORE &&
             earlier->step < c310_step_at(record, later->step)->stores_before))
            return;
        if (earlier->address < later->address + later->length &&
            later->address < earlier->address + earlier->length &&
            !c310_ordered(record, earlier, later))
            c310_reject_race(self, *earlier, *later, c310_barriers[cure].name);
    }
}

static inline void c310_check_access(c310_core *self, uint32_t index)
{
    c310_record *record = self->record;
    const c310_access *access = c310_access_at(record, index);
    uint32_t last = (access->address + access->length - 1) / C310_BLOCK_BYTES;
    for (uint32_t block = access->address / C310_BLOCK_BYTES; block <= last; block++) {
        uint32_t *heads = &record->heads[(size_t)block * C310_BARRIER];
        for (unsigned kind = 0; kind < C310_BARRIER; kind++)
            if (heads[kind])
                c310_check_block(self, access, kind, heads[kind]);
        c310_link *link = c310_append(self, &record->links, sizeof *link);
        *link = (c310_link){index, heads[access->kind]};
        heads[access->kind] = record->links.count - 1;
    }
}

/* Brings `stores_before` up to date from step `from` to that of the access, and returns the next.
 */
static inline uint32_t c310_sweep_forwards(c310_record *record, uint32_t from,
                                           const c310_access *access)
{
    for (; from <= access->step; from++) {
        c310_step *step = c310_step_at(record, from);
        if (from == access->step && access->kind != C310_BARRIER)
            step->stores_before = record->fenced[C310_VECTOR_STORE][access->kind];
        for (unsigned i = 0; i < step->need_count; i++) {
            uint32_t inherited = c310_step_at(record, step->needs[i].step)->stores_before;
            step->stores_before = inherited > step->stores_before ? inherited : step->stores_before;
        }
    }
    return from;
}

static inline void c310_log_access(c310_core *self, const c310_access *access)
{
    bool is_load = access->kind == C310_VECTOR_LOAD || access->kind == C310_SCALAR_LOAD;
    self->core->site = access->site;
    if (access->length)
        PTO_LOG(self->core, .kind = is_load ? PTO_READ : PTO_WRITE, .space = PTO_VEC,
                .id = self->core->number, .address = access->address, .length = access->length,
                .count = 1);
}

/* Joins the accesses of one site that follow one another in memory, to keep the log short. */
static inline void c310_log_accesses(c310_core *self)
{
    enum { OPEN_RUNS = 64 };
    c310_access runs[OPEN_RUNS] = {{0}};
    for (uint32_t index = 1; index < self->record->accesses.count; index++) {
        const c310_access *access = c310_access_at(self->record, index);
        c310_access *run = &runs[access->site % OPEN_RUNS];
        if (!access->length)
            continue;
        if (run->site == access->site && run->kind == access->kind &&
            run->address + run->length == access->address) {
            run->length += access->length;
        } else {
            c310_log_access(self, run);
            *run = *access;
        }
    }
    for (unsigned i = 0; i < OPEN_RUNS; i++)
        c310_log_access(self, &runs[i]);
}

static inline void c310_judge_record(c310_core *self)
{
    c310_record *record = self->record;
    uint32_t swept = 1;
    record->heads =
        c310_allocated(self, calloc(C310_UB_BLOCKS, C310_BARRIER * sizeof *record->heads));
    c310_sweep_backwards(record);
    for (uint32_t index = 1; index < record->accesses.count; index++) {
        c310_access *access = c310_access_at(record, index);
        swept = c310_sweep_forwards(record, swept, access);
        if (access->kind == C310_VECTOR_LOAD)
            c310_trim_load(access, c310_step_at(record, access->step)->used);
        for (unsigned pair = 0; access->kind == C310_BARRIER && pair < 16; pair++)
            if (access->unit >> pair & 1)
                record->fenced[pair / 4][pair % 4] = access->step;
        if (access->length)
            c310_check_access(self, index);
    }
    c310_log_accesses(self);
}

#endif
