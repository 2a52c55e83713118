/* Small kernels for tests in which the kernel itself is not the point. */
#ifndef PTOCC_TESTS_SAMPLES_H
#define PTOCC_TESTS_SAMPLES_H

#include <stddef.h>

enum { SAMPLE_ROWS = 4, SAMPLE_COLS = 16, SAMPLE_ELEMENTS = SAMPLE_ROWS * SAMPLE_COLS };

/* `@scale(%x, %y, %factor)` on 4 by 16 f32, in which %a is loaded, and %b = %a * %factor stored. */
extern const char scale_kernel[];

/* A kernel with the same parameters around this body, which starts at line SAMPLE_BODY_LINE. It has
 * the partitions %from and %to, of type !P, and the tiles %a, %b and %c, of type !T. */
enum { SAMPLE_BODY_LINE = 15 };
const char *sample_with_body(const char *body);

/* The same with a body that loads, scales and stores so many times, and then has `ending`. */
enum { STREAMED_STEPS = 4000 }; /* make an output that is written in pieces */
const char *long_sample(size_t steps, const char *ending);

/* The same with `depth` loops around a body that loads, scales and stores. */
const char *nested_sample(size_t depth);

/* By its path from the root of the checkout, in which tests run. */
const char *read_project_file(const char *path);

/* The text of each file in examples/ and examples/level1/, and then NULL. */
const char *const *example_texts(void);

#endif
