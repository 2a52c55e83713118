/* Whether two footprints meet. Equal terms of their offsets cancel, and what is left is a range. */
#include "analysis/effects.h"

#include "base/integer.h"
#include "ir/query.h"

/* Differences are cut to this, which is still past the end of any memory. */
#define FAR (INT64_C(1) << 60)

/* From the start of one footprint to that of another: bytes + runs * stride + trips * per_trip. */
typedef struct {
    Runs from, to;
    int64_t stride;
    Range bytes, runs, per_trip;
} Separation;

bool footprints_need_order(const Target *target, const Footprint *earlier, const Footprint *later)
{
    if ((!footprint_writes(earlier) && !footprint_writes(later)) ||
        earlier->touch == TOUCH_RELEASE || later->touch == TOUCH_ACQUIRE)
        return false;
    if (earlier->pipe != later->pipe)
        return true;
    bool is_chained = earlier->accumulates && later->accumulates && earlier->begin == later->begin;
    return !(target->self_ordered & PIPE_BIT(later->pipe)) && !is_chained &&
           earlier->touch == TOUCH_DATA && later->touch == TOUCH_DATA;
}

bool footprints_may_meet(const Footprint *a, const Footprint *b)
{
    return a->space == b->space &&
           (a->is_anywhere || b->is_anywhere ||
            (a->storage == b->storage && a->begin < b->end && b->begin < a->end));
}

bool footprint_is_fixed(const Footprint *footprint)
{
    return footprint->offset && !footprint->offset->count && footprint->runs.count == 1 &&
           !footprint->phases.loop;
}

static Runs as_one_run(Runs runs)
{
    return (Runs){(runs.count - 1) * runs.stride + runs.width, 0, 1};
}

/* Runs can interleave only if they have one stride. */
static Separation shapes_of(Runs from, Runs to)
{
    Separation apart = {from, to, from.count > 1 || !to.stride ? from.stride : to.stride,
                        .runs = range_exactly(0), .per_trip = range_exactly(0)};
    if (to.count > 1 && to.stride != apart.stride)
        apart.to = as_one_run(to);
    apart.stride = max_of(apart.stride, 1);
    return apart;
}

static void add_distance(Separation *apart, Range steps, int64_t bytes)
{
    bool is_whole = bytes % apart->stride == 0;
    Range *sum = is_whole ? &apart->runs : &apart->bytes;
    *sum = range_add(
        *sum, range_multiply(steps, range_exactly(is_whole ? bytes / apart->stride : bytes)));
}

/* Moves the terms that `loop` gives a new value on each trip out of the sum. */
static void take_varying(Ranges *ranges, Separation *apart, Affine *sum, const Op *loop, int sign)
{
    int kept = 0;
    for (int i = 0; i < sum->count; i++) {
        AffineTerm term = sum->terms[i];
        if (induction_loop(term.value) == loop && sign > 0)
            apart->per_trip =
                range_multiply(range_clamp(range_of(ranges, op_get(loop, ROLE_STEP)), 1, INT64_MAX),
                               range_exactly(term.factor));
        if (induction_loop(term.value) == loop ||
            !op_contains(loop, value_region(term.value)->owner))
            sum->terms[kept++] = term;
        else
            add_distance(apart,
                         sign > 0 ? range_of(ranges, term.value)
                                  : range_negate(range_of(ranges, term.value)),
                         term.factor);
    }
    sum->count = kept;
}

/* False if the offsets say nothing. `loop` is NULL for the same trip of all loops. */
static bool separate(Ranges *ranges, const Footprint *from, const Footprint *to, const Op *loop,
                     Separation *apart)
{
    if (!from->offset || !to->offset)
        return false;
    *apart = shapes_of(from->runs, to->runs);
    apart->bytes = range_exactly(to->base - from->base);
    Affine start = *from->offset;
    Affine difference = *to->offset;
    if (loop) {
        take_varying(ranges, apart, &start, loop, -1);
        take_varying(ranges, apart, &difference, loop, 1);
    }
    if (!affine_add(&difference, &start, -1))
        return false;
    apart->bytes = range_add(apart->bytes, range_exactly(difference.constant));
    for (int i = 0; i < difference.count; i++)
        add_distance(apart, range_of(ranges, difference.terms[i].value),
                     difference.terms[i].factor);
    return true;
}

static int64_t divide_down(int64_t n, int64_t unit)
{
    return n / unit - (n % unit < 0);
}

/* Run i of `from` meets run j of `to` if they lie i - j - runs strides apart, give or take. */
static bool runs_meet(Separation apart, Range trips)
{
    if (range_is_exact(apart.per_trip))
        add_distance(&apart, trips, apart.per_trip.low);
    else
        apart.bytes = range_add(apart.bytes, range_multiply(trips, apart.per_trip));
    Range bytes = range_clamp(apart.bytes, -FAR, FAR);
    Range runs = range_clamp(apart.runs, -4 * FAR, 4 * FAR);
    int64_t least = divide_down(bytes.low - apart.from.width, apart.stride) + 1;
    int64_t most = divide_down(bytes.high + apart.to.width - 1, apart.stride);
    return max_of(least, 1 - apart.to.count - runs.high) <=
           min_of(most, apart.from.count - 1 - runs.low);
}

/* Only the trips of a loop that both run in, and that has not started anew, are related. */
static bool phases_allow(const Footprint *earlier, const Footprint *later, const Op *loop,
                         int64_t trips)
{
    const Op *cycling = later->phases.loop;
    if (!cycling || cycling != earlier->phases.loop || (loop && !op_contains(cycling, loop)))
        return true;
    return phases_align(earlier->phases, later->phases, cycling == loop ? trips : 0);
}

bool footprints_overlap(Effects *effects, const Footprint *a, const Footprint *b)
{
    if (!footprints_may_meet(a, b) || !phases_allow(a, b, NULL, 0))
        return false;
    Separation apart;
    return (footprint_is_fixed(a) && footprint_is_fixed(b)) ||
           !separate(&effects->ranges, a, b, NULL, &apart) || runs_meet(apart, range_exactly(0));
}

int64_t trips_to_overlap(Effects *effects, const Footprint *earlier, const Footprint *later,
                         const Op *loop, Range distances)
{
    if (!footprints_may_meet(earlier, later))
        return 0;
    int64_t least = distances.low;
    int64_t most = distances.high;
    Separation apart;
    bool is_known = !(footprint_is_fixed(earlier) && footprint_is_fixed(later)) &&
                    separate(&effects->ranges, earlier, later, loop, &apart);
    for (int64_t trips = least; trips <= most; trips++) {
        if (is_known && !runs_meet(apart, range_between(trips, most)))
            return 0;
        if (trips > MAX_PERIOD && trips > least)
            return trips;
        if (phases_allow(earlier, later, loop, trips) &&
            (!is_known || runs_meet(apart, range_exactly(trips))))
            return trips;
    }
    return 0;
}
