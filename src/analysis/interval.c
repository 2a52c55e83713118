#include "analysis/interval.h"

#include "base/integer.h"

/* Larger moduli say nothing that anyone asks, and below this their products fit. */
#define LARGEST_MODULUS (INT64_C(1) << 30)

static uint64_t magnitude(int64_t n)
{
    return n < 0 ? 0 - (uint64_t)n : (uint64_t)n;
}

static int64_t small_divisor(uint64_t modulus)
{
    if (modulus && modulus <= (uint64_t)LARGEST_MODULUS)
        return (int64_t)modulus;
    return (int64_t)common_divisor(modulus, (uint64_t)LARGEST_MODULUS);
}

static int64_t residue(int64_t n, int64_t modulus)
{
    int64_t rest = n % modulus;
    return rest < 0 ? rest + modulus : rest;
}

static bool is_infinite(int64_t bound)
{
    return bound == INT64_MIN || bound == INT64_MAX;
}

/* Moves finite bounds inward to the nearest members. */
static Range congruent(int64_t low, int64_t high, int64_t modulus, int64_t remainder)
{
    if (modulus == 1)
        return range_between(low, high);
    Range range = {low, high, modulus, residue(remainder, modulus)};
    if (!is_infinite(low))
        checked_add(low, residue(range.remainder - low % modulus, modulus), &range.low);
    if (!is_infinite(high))
        checked_add(high, -residue(high % modulus - range.remainder, modulus), &range.high);
    return range.low < range.high ? range
                                  : range_exactly(range.low == range.high ? range.low : low);
}

static int64_t add_bounds(int64_t a, int64_t b, int64_t infinity)
{
    int64_t sum = infinity;
    if (a != infinity && b != infinity)
        checked_add(a, b, &sum);
    return sum;
}

Range range_add(Range a, Range b)
{
    int64_t low = add_bounds(a.low, b.low, INT64_MIN);
    int64_t high = add_bounds(a.high, b.high, INT64_MAX);
    if (!a.modulus && !b.modulus)
        return range_between(low, high);
    int64_t modulus = small_divisor(common_divisor(magnitude(a.modulus), magnitude(b.modulus)));
    return congruent(low, high, modulus, a.remainder % modulus + b.remainder % modulus);
}

static int64_t multiply_bounds(int64_t a, int64_t b)
{
    int64_t product = (a < 0) == (b < 0) ? INT64_MAX : INT64_MIN;
    if (!a || !b || (!is_infinite(a) && !is_infinite(b)))
        checked_multiply(a, b, &product);
    return product;
}

/* A divisor of x * y; 0 if that is 0. */
static uint64_t product_divisor(int64_t x, int64_t y)
{
    return x && y ? (uint64_t)(small_divisor(magnitude(x)) * small_divisor(magnitude(y))) : 0;
}

Range range_multiply(Range a, Range b)
{
    int64_t product;
    if (range_is_one_number(a) && range_is_one_number(b) &&
        checked_multiply(a.low, b.low, &product) && !is_infinite(product))
        return range_exactly(product);
    int64_t corners[] = {multiply_bounds(a.low, b.low), multiply_bounds(a.low, b.high),
                         multiply_bounds(a.high, b.low), multiply_bounds(a.high, b.high)};
    int64_t low = min_of(min_of(corners[0], corners[1]), min_of(corners[2], corners[3]));
    int64_t high = max_of(max_of(corners[0], corners[1]), max_of(corners[2], corners[3]));
    if (low == high)
        return is_infinite(low) ? range_between(INT64_MIN, INT64_MAX) : range_exactly(low);
    uint64_t cross = common_divisor(product_divisor(a.modulus, b.remainder),
                                    product_divisor(b.modulus, a.remainder));
    int64_t modulus = small_divisor(common_divisor(cross, product_divisor(a.modulus, b.modulus)));
    return congruent(low, high, modulus, (a.remainder % modulus) * (b.remainder % modulus));
}

Range range_negate(Range a)
{
    return range_multiply(a, range_exactly(-1));
}

/* A number of either set, within the bounds. */
static Range either(Range a, Range b, int64_t low, int64_t high)
{
    uint64_t apart =
        (uint64_t)max_of(a.remainder, b.remainder) - (uint64_t)min_of(a.remainder, b.remainder);
    uint64_t steps = common_divisor(magnitude(a.modulus), magnitude(b.modulus));
    return congruent(low, high, small_divisor(common_divisor(steps, apart)), a.remainder);
}

Range range_union(Range a, Range b)
{
    return either(a, b, min_of(a.low, b.low), max_of(a.high, b.high));
}

Range range_min(Range a, Range b)
{
    if (a.high <= b.low || b.high <= a.low)
        return a.high <= b.low ? a : b;
    return either(a, b, min_of(a.low, b.low), min_of(a.high, b.high));
}

Range range_max(Range a, Range b)
{
    if (a.high <= b.low || b.high <= a.low)
        return a.high <= b.low ? b : a;
    return either(a, b, max_of(a.low, b.low), max_of(a.high, b.high));
}

static int64_t divide_bound(int64_t bound, int64_t divisor)
{
    return is_infinite(bound) ? bound : bound / divisor;
}

Range range_divide(Range a, Range divisor)
{
    int64_t low = divide_bound(a.low, a.low < 0 ? divisor.low : divisor.high);
    int64_t high = divide_bound(a.high, a.high < 0 ? divisor.high : divisor.low);
    if (a.modulus && range_is_exact(divisor) && range_is_multiple(a, divisor.low))
        return congruent(low, high, a.modulus / divisor.low, a.remainder / divisor.low);
    return range_between(low, high);
}

Range range_remainder(Range a, Range divisor)
{
    if (a.low > -divisor.low && a.high < divisor.low)
        return a;
    int64_t low = a.low < 0 ? max_of(a.low, 1 - divisor.high) : 0;
    int64_t high = a.high > 0 ? min_of(a.high, divisor.high - 1) : 0;
    uint64_t unit = common_divisor(magnitude(divisor.modulus), magnitude(divisor.remainder));
    return congruent(low, high, small_divisor(common_divisor(magnitude(a.modulus), unit)),
                     a.remainder);
}

Range range_clamp(Range range, int64_t low, int64_t high)
{
    int64_t from = min_of(max_of(range.low, low), high);
    int64_t to = max_of(min_of(range.high, high), from);
    return congruent(from, to, max_of(range.modulus, 1), range.remainder);
}

bool range_is_multiple(Range range, int64_t unit)
{
    return range.modulus % unit == 0 && range.remainder % unit == 0;
}
