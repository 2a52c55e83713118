/* Seeded random kernels in which tiles have many names: windows, reshapes, slots, and handles that
 * branches choose and loops carry. */
#ifndef PTOCC_TESTS_HANDLE_PROGRAM_H
#define PTOCC_TESTS_HANDLE_PROGRAM_H

#include "support/support.h"

enum { HANDLE_INPUT_COUNT = 4096 };

/* Both kernels take (%in: ptr<i32>, %out: ptr<i32>, %zero: index, %junk: i32).
 *
 * The oracle is the subject with nothing left to the memory passes: each tile has bytes of its own,
 * which start as %junk, and results reach their tiles by a copy. The arithmetic only adds, so an
 * element of the output is specified if it does not depend on %junk. */
typedef struct {
    const char *subject, *oracle;
    size_t output_count;
} HandleProgram;

HandleProgram handle_program(uint64_t seed);

#endif
