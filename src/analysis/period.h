/* Values that repeat with the trips of an `scf.for`: a parity, the slot of a multi-buffer, or two
 * tiles that trade places. Trips count from 0, whatever the bounds of the loop. */
#ifndef PTOCC_ANALYSIS_PERIOD_H
#define PTOCC_ANALYSIS_PERIOD_H

#include "analysis/range.h"

enum { MAX_PERIOD = 16 };

/* On trip n the integer is values[n % period]. A constant has no loop, and a period of 1. */
typedef struct {
    const Op *loop;
    int period;
    int64_t values[MAX_PERIOD];
} Cycle;

/* The trip of an `scf.for`, in the type of its index and in a form that these recognise. */
Value *build_trip(Builder *at, const Op *loop);

/* False if no period can be shown. */
bool integer_cycle(Ranges *ranges, const Value *value, Cycle *cycle);
bool affine_cycle(Ranges *ranges, const Affine *affine, Cycle *cycle);

/* On trip n the handle is choices[n % period]. */
typedef struct {
    const Op *loop;
    int period;
    const Value *choices[MAX_PERIOD];
} Rotation;

bool handle_rotation(Ranges *ranges, const Value *handle, Rotation *rotation);

/* The trips n for which bit n % period of the mask is set. Without a loop, all of them. */
typedef struct {
    const Op *loop;
    uint16_t period, mask;
} Phases;

static inline bool phases_include(Phases phases, int64_t trip)
{
    return !phases.loop || (phases.mask >> trip % phases.period & 1) != 0;
}

/* The trips on which the cycle has this value. */
Phases cycle_phases(const Cycle *cycle, int64_t value);

/* The trips of both. Where one set cannot say that, it is the first. */
Phases phases_intersect(Phases a, Phases b);

/* Whether a trip of `earlier` can lie `distance` trips before one of `later`, in one loop. */
bool phases_align(Phases earlier, Phases later, int64_t distance);

#endif
