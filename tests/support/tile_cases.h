/* Cases of single vector ops, which C310 must compute as the C reference does. Tiles have tails,
 * windows, other layouts and extents that only the running kernel knows. Whole tiles are compared,
 * so a store outside the valid region shows too. */
#ifndef PTOCC_TESTS_TILE_CASES_H
#define PTOCC_TESTS_TILE_CASES_H

#include "support/arena_kernel.h"

/* The numbers that a tile starts with. */
typedef struct {
    double low, high; /* both 0: any bits */
    bool has_specials;
} Fill;

extern const Fill any_bits, modest, positive, special;
extern const DType numbers[11], widths[4];

typedef struct {
    const char *label;
    DType dtype;
    size_t offset, size;
    int64_t ulps;
} Expectation;

typedef struct {
    ArenaKernel k;
    Random random;
    int address; /* the next that is free in this case */
    int draws;
    ARRAY(Expectation) expectations;
} Suite;

typedef struct {
    const char *name;
    TileShape storage;
    int address;
} Tile;

#define TEXT(...) arena_format(support_arena(), __VA_ARGS__)
#define PICK(t, array) (array)[random_between(&(t)->random, 0, COUNT_OF(array) - 1)]

/* PTOCC_SEED varies the shapes and the numbers. */
Suite new_suite(void);
void run_suite(Suite *t);

/* True for one case in `period`, as the host compiler is slow; with PTOCC_SEED, for all. */
bool is_drawn(Suite *t, int period);

Tile own_tile(Suite *t, TileShape shape, Fill fill);
Tile some_tile(Suite *t, TileShape shape, Fill fill); /* or a window at any element of one */

TileShape some_shape(Suite *t, DType dtype);
TileShape as_dtype(TileShape shape, DType dtype);

/* One element for each row, and for each column, of the shape. */
TileShape column_for(Suite *t, TileShape shape, DType dtype);
TileShape row_for(TileShape shape, DType dtype);

/* Adds the op, expects its output within that many units in the last place, and ends the case. */
void add_case(Suite *t, const char *op, const char *ins, Tile dst, const char *attributes,
              int64_t ulps);
void expect_tile(Suite *t, const char *label, Tile tile, int64_t ulps);

#endif
