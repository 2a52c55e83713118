/* Integer arithmetic that sizes and addresses need. */
#ifndef PTOCC_BASE_INTEGER_H
#define PTOCC_BASE_INTEGER_H

#include <stdbool.h>
#include <stdint.h>

static inline int64_t min_of(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t max_of(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* For n >= 0 and unit > 0. */
static inline int64_t divide_up(int64_t n, int64_t unit)
{
    return n / unit + (n % unit != 0);
}

static inline int64_t round_up(int64_t n, int64_t unit)
{
    return divide_up(n, unit) * unit;
}

static inline uint64_t common_divisor(uint64_t a, uint64_t b)
{
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* These return false, and leave the result alone, where it would overflow. */
static inline bool checked_add(int64_t a, int64_t b, int64_t *sum)
{
    if (b > 0 ? a > INT64_MAX - b : a < INT64_MIN - b)
        return false;
    *sum = a + b;
    return true;
}

static inline bool checked_multiply(int64_t a, int64_t b, int64_t *product)
{
    int64_t wrapped = (int64_t)((uint64_t)a * (uint64_t)b);
    if (a == -1 ? b == INT64_MIN : a != 0 && wrapped / a != b)
        return false;
    *product = wrapped;
    return true;
}

static inline bool checked_add_product(int64_t *sum, int64_t a, int64_t b)
{
    int64_t product;
    return checked_multiply(a, b, &product) && checked_add(*sum, product, sum);
}

/* The low `bits` (1 to 64) of n, as an unsigned and as a signed number. */
static inline uint64_t zero_extend(int64_t n, int bits)
{
    return (uint64_t)n & UINT64_MAX >> (64 - bits);
}

static inline int64_t sign_extend(int64_t n, int bits)
{
    uint64_t sign = UINT64_C(1) << (bits - 1);
    return (int64_t)((zero_extend(n, bits) ^ sign) - sign);
}

#endif
