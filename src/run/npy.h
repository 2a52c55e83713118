/* numpy's .npy files, versions 1 to 3, of plain numbers. */
#ifndef PTOCC_RUN_NPY_H
#define PTOCC_RUN_NPY_H

#include "run/files.h"

enum { MOST_AXES = 64 };

typedef struct {
    size_t rank;
    size_t extents[MOST_AXES];
} ArrayShape;

typedef struct {
    char kind; /* numpy's letter: f, i, u, b or V */
    size_t element_size;
    ArrayShape shape;
    Bytes data; /* little-endian, in C order */
} NpyArray;

bool is_npy(Bytes file);

/* Returns NULL, or else what is wrong with the file. May change the file's bytes, and point into
 * them. */
const char *npy_decode(Arena *arena, Bytes file, NpyArray *array);

Bytes npy_encode(Arena *arena, const NpyArray *array);

#endif
