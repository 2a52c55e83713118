/* What is known of integers without running the kernel: bounds, multiples and affine forms.
 *
 * Answers are worked out on demand and kept. They stay right while the ops that a value is computed
 * from stay; new values may be asked about at any time. Long chains use no deep recursion. */
#ifndef PTOCC_ANALYSIS_RANGE_H
#define PTOCC_ANALYSIS_RANGE_H

#include "ir/ir.h"

/* The value, read as dtype_wrap gives it, lies in [low, high] and equals `remainder` modulo
 * `modulus`. A modulus of 1 says nothing, and 0 that the value is `remainder`. An unknown bound is
 * the limit of the type. */
typedef struct {
    int64_t low, high;
    int64_t modulus, remainder;
} Range;

enum { MAX_AFFINE_TERMS = 6 };

typedef struct {
    const Value *value; /* one that is no sum or multiple: an induction variable, a load... */
    int64_t factor;
} AffineTerm;

/* constant + the sum of the terms, which stand by rising value id. As for any address, it is
 * assumed that `index` and i64 arithmetic does not overflow; narrower arithmetic must be shown not
 * to. */
typedef struct {
    int64_t constant;
    int count;
    AffineTerm terms[MAX_AFFINE_TERMS];
} Affine;

/* With only `arena` set, it knows nothing yet. */
typedef struct {
    Arena *arena;
    ARRAY(struct IntegerFacts *) facts; /* by value id */
} Ranges;

Range range_of(Ranges *ranges, const Value *value);
const Affine *affine_of(Ranges *ranges, const Value *value);

/* Takes the range as given, for a value that nothing has asked about yet. */
void assume_range(Ranges *ranges, const Value *value, Range range);

/* The range of a valid extent of a tile, value or handle. */
Range valid_range(Ranges *ranges, const Value *tile, Axis axis);

/* How many times the body of an `scf.for` runs. */
Range trip_range(Ranges *ranges, const Op *loop);

Range range_exactly(int64_t value);
Range range_between(int64_t low, int64_t high);
Range range_add(Range a, Range b);
Range range_multiply(Range a, Range b);
Range range_union(Range a, Range b);

static inline bool range_is_exact(Range range)
{
    return range.low == range.high;
}

/* Whether every value of the range is a multiple of `unit`. */
bool range_is_multiple(Range range, int64_t unit);

/* sum += factor * addend. False, with `sum` unchanged, on overflow or with too many terms. */
bool affine_add(Affine *sum, const Affine *addend, int64_t factor);
Range affine_range(Ranges *ranges, const Affine *affine);

#endif
