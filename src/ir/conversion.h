/* The pairs of element types between which `vcvt` and the fixpipe convert, and what each takes. */
#ifndef PTOCC_IR_CONVERSION_H
#define PTOCC_IR_CONVERSION_H

#include "ir/op_table.h"

/* The arguments after the mask, in order, a letter each: r rounding, s saturation, p the even or
 * odd part, q one of four parts. NULL if the machine has no such conversion. */
const char *vcvt_arguments(DType from, DType to);

typedef enum { UNSCALED, BY_SCALAR, BY_VECTOR } Scaling;

typedef struct {
    DTypeSet from, to; /* 0 for the mode that keeps the type */
    Scaling scaling;
} FixpipeTypes;

const FixpipeTypes *fixpipe_types(FixpipeQuant quant);

/* The op after which atomic stores combine this type; OP_COUNT if there is none. It is the signed
 * one for an integer of either sign. */
OpKind atomic_setter(DType dtype);

#endif
