/* Random level-1 kernels, and what they must compute.
 *
 * A kernel is `@random(%x, %y, %n)`. It loads i32 tiles of static and dynamic height, passes them
 * through arithmetic, windows, branches, loops and calls, and stores some. Integers wrap, so the
 * expected output is exact. */
#ifndef PTOCC_TESTS_LEVEL1_PROGRAM_H
#define PTOCC_TESTS_LEVEL1_PROGRAM_H

#include "support/support.h"

/* The columns are no whole number of blocks, so storage is padded. */
enum { PROGRAM_ROWS = 8, PROGRAM_COLS = 20, PROGRAM_INPUTS = 4, PROGRAM_OUTPUTS = 128 };

typedef uint32_t ProgramBlock[PROGRAM_ROWS][PROGRAM_COLS];

typedef struct {
    const char *text;
    int64_t n;
    ProgramBlock input[PROGRAM_INPUTS];
    ProgramBlock expected[PROGRAM_OUTPUTS]; /* starting from zeros */
} Level1Program;

/* `parts` independent pieces of about twenty statements, one after another. */
Level1Program *random_level1_program(uint64_t seed, int parts);

#endif
