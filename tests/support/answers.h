/* Ops beside their known answers. A table of them is one kernel, which runs on both back ends.
 *
 * An operand is a scalar, `f32 = 2.5`, or a tile with its rows, `f32: 1 2 3; 4 5 6`. Between the
 * type and the colon may stand:
 *
 *   gm, left, right, acc, bias, scaling   where it lies, if not in vec memory
 *   4x16                                  its storage, if that is larger than it must be
 *   valid=1x2                             what the op takes as valid, if that is not all
 *   dn, zz, pad=2                         column-major; boxed as MX scales; the type's pad
 *
 * An element is a number, its bits in hex, or `_` for one that is unspecified. `2..5` counts up or
 * down, `7*3` is three sevens, and `3*` at the start of a row repeats that row. An output has the
 * rows that it must hold afterwards, or `before => after`. */
#ifndef PTOCC_TESTS_ANSWERS_H
#define PTOCC_TESTS_ANSWERS_H

#include "ir/dtype.h"
#include "support/support.h"

enum { MOST_INS = 8, MOST_OUTS = 5 };

typedef struct {
    const char *op; /* without `pto.`, and then any dictionary of attributes */
    const char *ins[MOST_INS], *outs[MOST_OUTS];
} Answer;

typedef struct {
    const Answer *answers;
    size_t count;
    const char *flags; /* of the one run; NULL for a run on each back end */
} AnswerTable;

DType dtype_named(const char *name);
uint64_t bits_of(DType dtype, const char *element);

void check_answers(void **state);

/* An entry for cmocka's list of tests. */
#define ANSWERS_TEST(table, flags)                        \
    {                                                     \
#table, check_answers, NULL, NULL, &(AnswerTable) \
        {                                                 \
            table, COUNT_OF(table), flags                 \
        }                                                 \
    }

#endif
