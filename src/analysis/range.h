/* What is known of integers without running the kernel: bounds, multiples and affine forms.
 *
 * Answers are worked out on demand and kept. They stay right while the ops that a value is computed
 * from stay; new values may be asked about at any time. Long chains use no deep recursion. */
#ifndef PTOCC_ANALYSIS_RANGE_H
#define PTOCC_ANALYSIS_RANGE_H

#include "analysis/interval.h"
#include "analysis/valid_region.h"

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
Affine affine_of(Ranges *ranges, const Value *value);

/* The same where the op runs, given the conditions of the branches around it. */
Range range_at(Ranges *ranges, const Value *value, const Op *op);

/* Takes the range as given, for a value that nothing has asked about yet. */
void assume_range(Ranges *ranges, const Value *value, Range range);

/* For when the ids from this one on are given out again. */
void forget_ranges_from(Ranges *ranges, uint32_t id);

/* The range of a valid extent of a tile, value or handle. */
Range valid_range(Ranges *ranges, const Value *tile, Axis axis);

/* How many times the body of an `scf.for` runs. */
Range trip_range(Ranges *ranges, const Op *loop);

/* sum += factor * addend. False, with `sum` unchanged, on overflow or with too many terms. */
bool affine_add(Affine *sum, const Affine *addend, int64_t factor);
bool affine_add_value(Ranges *ranges, Affine *sum, const Value *addend, int64_t factor);

/* A copy that lasts as long as the answers do. */
const Affine *keep_affine(Ranges *ranges, Affine affine);

Range affine_range(Ranges *ranges, const Affine *affine);

#endif
