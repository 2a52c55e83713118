/* Instructions that combine groups of lanes. The results fill the lowest lanes, and zeros the
 * rest. */
#ifndef C310_REDUCTIONS_H
#define C310_REDUCTIONS_H

#include "runtime/model/arithmetic.h"

/* Neighbours are added in a binary tree, and every sum is rounded. */
static inline uint64_t c310_sum_group(const c310_core *self, c310_type sum_type, c310_vector a,
                                      const c310_register *m, unsigned first, unsigned count)
{
    unsigned width = c310_types[a.type].width;
    uint64_t sums[C310_VECTOR_BYTES / 2] = {0};
    bool is_integer = c310_is_integer(a.type);
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = m->bytes[(first + i) * width] ? c310_get(a.at->bytes, width, first + i) : 0;
        sums[i] = is_integer ? (uint32_t)c310_integer(a.type, bits) : bits;
    }
    for (; count > 1; count /= 2)
        for (size_t i = 0; i < count / 2; i++)
            sums[i] = (uint32_t)(is_integer ? c310_integer_lane : c310_float_lane)(
                self, C310_ADD, sum_type, sums[2 * i], sums[2 * i + 1], 0);
    return sums[0];
}

static inline uint64_t c310_identity(c310_operation operation, c310_type type)
{
    bool is_maximum = operation == C310_MAXIMUM;
    if (c310_is_integer(type))
        return (uint64_t)(is_maximum ? c310_smallest_integer(type) : c310_largest_integer(type));
    return c310_encode_float(type, is_maximum ? -INFINITY : INFINITY, PTO_NEAREST_EVEN);
}

/* The first lane that holds the extreme, or a NaN; -1 if none is active. */
static inline int c310_find_extreme(c310_operation operation, c310_vector a, const c310_register *m,
                                    unsigned first, unsigned count)
{
    unsigned width = c310_types[a.type].width;
    double best = 0;
    int found = -1;
    for (unsigned i = first; i < first + count && !isnan(best); i++) {
        if (!m->bytes[(size_t)i * width])
            continue;
        double value = c310_decode(a.type, c310_get(a.at->bytes, width, i));
        double winner = c310_on_floats(operation, best, value, 0);
        if (found < 0 || winner != best || !signbit(winner) != !signbit(best)) {
            best = value;
            found = (int)i;
        }
    }
    return found;
}

/* `group` is in bytes; 0 stands for two lanes. The extreme of a whole register comes with its
 * index. */
static inline void c310_reduce(c310_call call, c310_operation operation, unsigned group,
                               c310_vector d, c310_vector a, const c310_register *m, c310_tag mode)
{
    c310_core *self = c310_instruction(call, PTO_VECTOR_CYCLES, 2);
    unsigned width = c310_types[a.type].width, count = group ? group / width : 2;
    bool widens = operation == C310_ADD && c310_is_in(a.type, C310_I16);
    c310_register result;
    c310_expect_type(self, a.type, group ? C310_WIDE : C310_FLOATS);
    c310_expect_operand(self, d.type, widens ? a.type + (C310_S32 - C310_S16) : a.type);
    c310_expect_zeroing(self, mode);
    c310_start_result(self, &result);
    c310_need_all(self, a.at, c310_active(self, m, width));
    c310_need_all(self, m, c310_whole);
    for (unsigned first = 0; first < C310_VECTOR_BYTES / width; first += count) {
        if (operation == C310_ADD) {
            c310_put(result.bytes, c310_types[d.type].width, first / count,
                     c310_sum_group(self, d.type, a, m, first, count));
            continue;
        }
        int lane = c310_find_extreme(operation, a, m, first, count);
        c310_put(result.bytes, width, first / count,
                 lane < 0 ? c310_identity(operation, a.type)
                          : c310_get(a.at->bytes, width, (uint64_t)lane));
        if (group == C310_VECTOR_BYTES && lane > 0)
            c310_put(result.bytes, width, 1, (uint64_t)lane);
    }
    *d.at = result;
}

#define C310_REDUCE(name, operation, group, d, a, m, mode)                                       \
    c310_reduce(C310_CALL(name), operation, group, C310_VECTOR(d), C310_VECTOR(a), C310_MASK(m), \
                mode)
#define vcadd(...) C310_REDUCE("vcadd", C310_ADD, C310_VECTOR_BYTES, __VA_ARGS__)
#define vcmax(...) C310_REDUCE("vcmax", C310_MAXIMUM, C310_VECTOR_BYTES, __VA_ARGS__)
#define vcmin(...) C310_REDUCE("vcmin", C310_MINIMUM, C310_VECTOR_BYTES, __VA_ARGS__)
#define vcgadd(...) C310_REDUCE("vcgadd", C310_ADD, C310_BLOCK_BYTES, __VA_ARGS__)
#define vcgmax(...) C310_REDUCE("vcgmax", C310_MAXIMUM, C310_BLOCK_BYTES, __VA_ARGS__)
#define vcgmin(...) C310_REDUCE("vcgmin", C310_MINIMUM, C310_BLOCK_BYTES, __VA_ARGS__)
#define vcpadd(...) C310_REDUCE("vcpadd", C310_ADD, 0, __VA_ARGS__)

/* Adds to each lane of d how many active bytes equal its number, or do not exceed it. The upper
 * bins count from 128. */
static inline void c310_histogram(c310_call call, bool is_cumulative, c310_vector d, c310_vector a,
                                  const c310_register *m, c310_tag bins)
{
    enum { BINS = C310_VECTOR_BYTES / 2 };
    c310_core *self = c310_instruction(call, PTO_VECTOR_CYCLES, 2);
    unsigned first = c310_expect_tag(self, bins, Bin_N0, Bin_N1, "half") * BINS;
    unsigned counts[2 * BINS] = {0};
    c310_register result;
    c310_expect_operand(self, d.type, C310_U16);
    c310_expect_operand(self, a.type, C310_U8);
    c310_start_result(self, &result);
    c310_need_lanes(self, d.at, 2, c310_whole);
    c310_need_all(self, a.at, c310_active(self, m, 1));
    c310_need_all(self, m, c310_whole);
    for (unsigned at = 0; at < C310_VECTOR_BYTES; at++)
        counts[a.at->bytes[at]] += m->bytes[at];
    for (unsigned value = 1; is_cumulative && value < 2 * BINS; value++)
        counts[value] += counts[value - 1];
    for (unsigned i = 0; i < BINS; i++)
        c310_put(result.bytes, 2, i, c310_get(d.at->bytes, 2, i) + counts[first + i]);
    *d.at = result;
}

#define C310_HISTOGRAM(name, is_cumulative, d, a, m, bins)                                       \
    c310_histogram(C310_CALL(name), is_cumulative, C310_VECTOR(d), C310_VECTOR(a), C310_MASK(m), \
                   bins)
#define dhistv2(...) C310_HISTOGRAM("dhistv2", false, __VA_ARGS__)
#define chistv2(...) C310_HISTOGRAM("chistv2", true, __VA_ARGS__)

#endif
