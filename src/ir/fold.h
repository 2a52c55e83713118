/* Integer `arith` ops on constants, which are held as dtype_wrap gives them. */
#ifndef PTOCC_IR_FOLD_H
#define PTOCC_IR_FOLD_H

#include "ir/ir.h"

/* False where the result is the target's to define: a zero divisor, a shift past the width. */
bool fold_binary(OpKind kind, DType dtype, int64_t a, int64_t b, int64_t *result);
bool fold_compare(IntegerPredicate predicate, DType dtype, int64_t a, int64_t b);
int64_t fold_cast(OpKind kind, DType from, DType to, int64_t a);

/* The operand that the op would return whatever the other is, as in a + 0; or NULL. */
Value *fold_identity(OpKind kind, Value *a, Value *b);

#endif
