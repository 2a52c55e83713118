/* The rules of machine-level ops that their rows alone do not state, and of register types. */
#ifndef PTOCC_PASSES_VERIFY_MACHINE_H
#define PTOCC_PASSES_VERIFY_MACHINE_H

#include "ir/ir.h"

/* For every op of a function, and the function itself, once its operands fit its row. */
bool verify_machine_op(Context *ctx, const Op *op);

#endif
