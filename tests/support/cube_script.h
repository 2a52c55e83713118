/* Writes a kernel of tile ops on small whole numbers, for which the two back ends must agree in
 * every bit. It reads each type from a buffer of its own, and stores results one after another. */
#ifndef PTOCC_TESTS_CUBE_SCRIPT_H
#define PTOCC_TESTS_CUBE_SCRIPT_H

#include "ir/dtype.h"
#include "support/views.h"

#define NZ ", blayout=col_major, slayout=row_major"
#define ZN ", blayout=row_major, slayout=col_major"
#define ACC NZ ", fractal=1024"
#define ZZ ", blayout=row_major, slayout=row_major, fractal=32"
#define NN ", blayout=col_major, slayout=col_major, fractal=32"

typedef struct {
    const char *name, *type;
    const char *typed; /* `%name : TYPE` */
    DType dtype;
    int rows, cols; /* the valid ones */
} Tile;

extern Script script;

/* A setup for cmocka. */
int begin_script(void **state);

/* `more` is the end of the type, from its comma on. */
Tile tile(const char *space, int rows, int cols, DType dtype, const char *more);

/* The same with room for more, and at times with valid extents that the compiler cannot know. */
Tile tile_within(const char *space, int rows, int cols, const int room[2], DType dtype,
                 const char *more);

Matrix by_rows(Tile t);
Matrix by_columns(Tile t);
Tile load_from(Tile t, Matrix m);
Tile loaded(const char *space, int rows, int cols, DType dtype, const char *more);
Tile move_to(Tile from, Tile to);
Tile moved(Tile from, const char *space, DType dtype, const char *more);

/* `scale` follows the tile among the inputs, and `attributes` end the op. */
void store_to(Tile t, DType dtype, Matrix m, const char *scale, const char *attributes);
void store_as(Tile t, DType dtype, const char *scale);
void store(Tile t);

Tile product(const char *op, const Tile *inputs, size_t count, Tile acc);

/* In each of the `checked_runs`. */
void assert_back_ends_agree(void);

#endif
