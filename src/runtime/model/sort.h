/* The vector unit's ops from UB to UB, which stand outside any scope. A sorted record has its
 * score in the low word and its index in the high one. */
#ifndef C310_SORT_H
#define C310_SORT_H

#include "runtime/model/core.h"

enum { C310_RECORD_BYTES = 8, C310_SORTED_AT_ONCE = 32, C310_LISTS = 4 };

static inline uint8_t *c310_ub_run(c310_core *self, pto_event_kind kind, const void *pointer,
                                   unsigned alignment, uint64_t offset, uint64_t length)
{
    return c310_touch(self, kind, c310_place_of(self, PTO_VEC, pointer, alignment), offset,
                      (c310_runs){length, 1, 0});
}

static inline double c310_score(c310_type type, const void *record)
{
    return c310_decode(type, c310_get(record, c310_types[type].width, 0));
}

/* NaN ranks highest. */
static inline bool c310_outranks(double a, double b)
{
    return a > b || (isnan(a) && !isnan(b));
}

static inline void c310_vbitsort(c310_call call, c310_pointer to, c310_pointer scores,
                                 c310_pointer indices, int64_t repeats)
{
    c310_core *self = c310_start_op(call, false, PTO_PIPE_V);
    unsigned width = c310_types[to.type].width;
    uint64_t total = (uint64_t)repeats * C310_SORTED_AT_ONCE;
    c310_expect_type(self, to.type, C310_FLOATS);
    c310_expect_operand(self, scores.type, to.type);
    c310_expect_operand(self, indices.type, C310_U32);
    c310_expect_bits(self, "the repeat count", repeats, 8);
    const uint8_t *in = c310_ub_run(self, PTO_READ, scores.at, 32, 0, total * width);
    const uint8_t *index = c310_ub_run(self, PTO_READ, indices.at, 32, 0, total * 4);
    uint8_t *out = c310_ub_run(self, PTO_WRITE, to.at, 32, 0, total * C310_RECORD_BYTES);
    for (uint64_t first = 0; first < total; first += C310_SORTED_AT_ONCE) {
        uint64_t sorted[C310_SORTED_AT_ONCE];
        for (unsigned i = 0, place; i < C310_SORTED_AT_ONCE; i++) {
            uint64_t record = c310_get(in, width, first + i) | c310_get(index, 4, first + i) << 32;
            double score = c310_score(to.type, &record);
            for (place = i; place && c310_outranks(score, c310_score(to.type, &sorted[place - 1]));
                 place--)
                sorted[place] = sorted[place - 1];
            sorted[place] = record;
        }
        memcpy(out + first * C310_RECORD_BYTES, sorted, sizeof sorted);
    }
}

#define vbitsort(to, scores, indices, repeats)                                   \
    c310_vbitsort(C310_CALL("vbitsort"), C310_POINTER(to), C310_POINTER(scores), \
                  C310_POINTER(indices), repeats)

typedef struct {
    const uint8_t *next;
    uint64_t left;
} c310_sorted_list;

/* Of equal scores the earlier list wins. Returns how many records it took from each list. */
static inline uint64_t c310_merge_lists(c310_core *self, c310_type type, c310_place to,
                                        c310_sorted_list *lists, unsigned count, bool stops_early)
{
    uint64_t taken = 0, written = 0;
    for (;;) {
        c310_sorted_list *best = NULL;
        bool one_is_empty = false;
        for (c310_sorted_list *list = lists; list < lists + count; list++) {
            one_is_empty |= !list->left;
            if (list->left && (!best || c310_outranks(c310_score(type, list->next),
                                                      c310_score(type, best->next))))
                best = list;
        }
        if (!best || (stops_early && one_is_empty))
            break;
        memmove(c310_bytes(self, to, written, C310_RECORD_BYTES), best->next, C310_RECORD_BYTES);
        written += C310_RECORD_BYTES;
        best->next += C310_RECORD_BYTES;
        best->left--;
        taken += (uint64_t)1 << 16 * (best - lists);
    }
    c310_touch(self, PTO_WRITE, to, 0, (c310_runs){written, 1, 0});
    return taken;
}

/* Bits 7:0 of `config` are the repeats, 11:8 the lists that are present, and 12 says to stop when
 * one runs out. A repeat starts where the lists of the one before end. */
static inline void c310_vmrgsort4(c310_call call, c310_pointer to, c310_pointer first_list,
                                  const void *sources, uint64_t lengths, uint64_t config)
{
    c310_core *self = c310_start_op(call, false, PTO_PIPE_V);
    uint64_t present = c310_field(config, 11, 8), repeats = c310_field(config, 7, 0), offset = 0;
    unsigned count = present == 15 ? 4 : present == 7 ? 3 : 2;
    void *starts[C310_LISTS];
    c310_expect_type(self, to.type, C310_FLOATS);
    c310_expect_operand(self, first_list.type, to.type);
    if (present != (1U << count) - 1)
        c310_reject(self, "the lists present are %u, which is not 3, 7 or 15", (unsigned)present);
    if (repeats > 1 && (count < 4 || lengths != (lengths & 0xFFFF) * 0x0001000100010001))
        c310_reject(self, "repeats need four lists of one length");
    memcpy((void *)starts, sources, count * sizeof *starts);
    for (uint64_t repeat = 0; repeat < repeats; repeat++) {
        c310_sorted_list lists[C310_LISTS];
        c310_place place = c310_place_of(self, PTO_VEC, to.at, C310_BLOCK_BYTES);
        place.address += (int64_t)offset;
        for (unsigned i = 0; i < count; i++) {
            lists[i].left = lengths >> 16 * i & 0xFFFF;
            lists[i].next = c310_ub_run(self, PTO_READ, starts[i], C310_RECORD_BYTES, offset,
                                        lists[i].left * C310_RECORD_BYTES);
        }
        self->merged_counts =
            c310_merge_lists(self, to.type, place, lists, count, config >> 12 & 1);
        offset += C310_LISTS * (lengths & 0xFFFF) * C310_RECORD_BYTES;
    }
}

#define vmrgsort4(to, lists, lengths, config)                                          \
    c310_vmrgsort4(C310_CALL("vmrgsort4"), C310_POINTER(to), C310_POINTER((lists)[0]), \
                   (const void *)(lists), (uint64_t)(lengths), (uint64_t)(config))
#define get_vms4_sr() ((int64_t)c310_on_core(C310_CALL("get_vms4_sr"), false)->merged_counts)

#endif
