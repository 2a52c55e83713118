/* Writes kernels that reach global memory through views of random shapes and strides. Such a kernel
 * has an index parameter %one, which is 1 when it runs and unknown to the compiler. */
#ifndef PTOCC_TESTS_VIEWS_H
#define PTOCC_TESTS_VIEWS_H

#include "support/support.h"

typedef struct {
    Text text;
    Random random;
    int names;
} Script;

void script_line(Script *script, const char *format, ...) PRINTF_LIKE(2, 3);

/* Writes `%name = ...`, and returns `%name`. */
const char *script_value(Script *script, const char *format, ...) PRINTF_LIKE(2, 3);

const char *script_index(Script *script, int64_t number);
const char *script_unknown(Script *script, int64_t number);

/* Rows count through `bands` groups of equal size. All strides and places are in elements. */
typedef struct {
    int64_t rows, cols, bands;
    int64_t origin, band_stride, row_stride, col_stride;
    bool hides_strides;
} Matrix;

int64_t matrix_place(const Matrix *matrix, int64_t row, int64_t col);

/* Lays the matrix out after the `used` bytes of its buffer, and adds its own to those. */
void place_matrix(Matrix *matrix, int64_t element_bytes, size_t *used);

/* `%view : TYPE`, for a buffer that is passed as a pointer to ui8. */
const char *script_view(Script *script, const char *buffer, const char *dtype,
                        const Matrix *matrix);

/* PTOCC_SEED, or else 1. */
uint64_t chosen_seed(void);

/* A kernel of cases that read %source and write %result, and what it should write there. */
enum { TRIAL_BYTES = 1 << 22 };
typedef struct {
    Script script;
    uint8_t source[TRIAL_BYTES], result[TRIAL_BYTES], expected[TRIAL_BYTES];
    size_t source_used, result_used;
} Trial;

Trial *begin_trial(void);

/* Under the checker: the reference, then C310 with flags and with buffer ids. */
enum { CHECKED_RUN_COUNT = 3 };
extern const char *const checked_runs[CHECKED_RUN_COUNT];
void finish_trial(Trial *trial);

#endif
