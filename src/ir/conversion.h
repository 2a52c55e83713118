/* The pairs of element types between which `vcvt` converts, and what each pair takes. */
#ifndef PTOCC_IR_CONVERSION_H
#define PTOCC_IR_CONVERSION_H

#include "ir/dtype.h"

/* The arguments after the mask, in order, a letter each: r rounding, s saturation, p the even or
 * odd part, q one of four parts. NULL if the machine has no such conversion. */
const char *vcvt_arguments(DType from, DType to);

#endif
