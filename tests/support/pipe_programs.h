/* Seeded kernels whose pipes conflict in many ways: through aliases, windows, slots, tiles chosen
 * at run time, global memory and single elements, in loops and branches of every kind. */
#ifndef PTOCC_TESTS_PIPE_PROGRAMS_H
#define PTOCC_TESTS_PIPE_PROGRAMS_H

#include "support/support.h"

enum { PIPE_PROGRAM_FLOATS = 64 * 256, PIPE_PROGRAM_CHOICES = 64 };

/* The kernel @NAME(%x, %work, %choices), of about `size` statements and without sync. The first two
 * hold PIPE_PROGRAM_FLOATS of f32, and the last holds i32 that steer its branches and loops. */
const char *pipe_program(uint64_t seed, const char *name, bool is_cube, int size);

#endif
