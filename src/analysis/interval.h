/* Arithmetic on sets of integers. The limits of int64_t stand for "no bound", and stay so. */
#ifndef PTOCC_ANALYSIS_INTERVAL_H
#define PTOCC_ANALYSIS_INTERVAL_H

#include <stdbool.h>
#include <stdint.h>

/* The numbers of [low, high] that equal `remainder` modulo `modulus`. A modulus of 1 says nothing,
 * and 0 that the only number is `remainder`. A value is read as dtype_wrap gives it. */
typedef struct {
    int64_t low, high;
    int64_t modulus, remainder;
} Range;

static inline Range range_exactly(int64_t value)
{
    return (Range){value, value, 0, value};
}

static inline Range range_between(int64_t low, int64_t high)
{
    return low < high ? (Range){low, high, 1, 0} : range_exactly(low);
}

Range range_add(Range a, Range b);
Range range_negate(Range a);
Range range_multiply(Range a, Range b);
Range range_union(Range a, Range b);
Range range_min(Range a, Range b);
Range range_max(Range a, Range b);

/* For a divisor above 0. These round toward zero, as C does. */
Range range_divide(Range a, Range divisor);
Range range_remainder(Range a, Range divisor);

/* The part within [low, high]; if there is none, the nearer of the two. */
Range range_clamp(Range range, int64_t low, int64_t high);

static inline bool range_is_exact(Range range)
{
    return range.low == range.high;
}

static inline bool range_is_bounded(Range range)
{
    return range.low != INT64_MIN && range.high != INT64_MAX;
}

/* An exact range may also be "past any bound". */
static inline bool range_is_one_number(Range range)
{
    return range_is_exact(range) && range_is_bounded(range);
}

/* Whether every value of the range is a multiple of `unit`. */
bool range_is_multiple(Range range, int64_t unit);

#endif
