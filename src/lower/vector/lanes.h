/* The elements at one position, in any element type, and the recipes that compute on them. A recipe
 * goes from registers to registers and rounds to its type, so a chain of them gives the same bits
 * whether or not memory lies between. */
#ifndef PTOCC_LOWER_VECTOR_LANES_H
#define PTOCC_LOWER_VECTOR_LANES_H

#include "lower/vector/registers.h"

typedef struct {
    DType dtype; /* canonical; DTYPE_I1 for a mask */
    Value *reg;  /* of its carrier type; NULL if `scalar` stands for all lanes */
    Value *high; /* the upper halves of 64-bit integers, whose lower halves `reg` has as ui32 */
    Value *scalar;
} Lanes;

enum { FRACTION_BITS = 23, BIAS = 127 }; /* of f32 */

/* The type of the register that holds elements: unsigned integers for those without arithmetic. */
DType carrier_of(DType dtype);

Lanes lanes_in(Value *reg);
Lanes lanes_of_scalar(Scope *s, Value *scalar, DType dtype); /* converts it first */
Lanes lanes_of_number(Scope *s, DType dtype, double number);
Lanes lanes_padding(Scope *s, DType dtype, Pad pad); /* PAD_MIN and PAD_MAX are its extremes */

/* With any scalar put into registers. */
Lanes lanes_held(Scope *s, Lanes a);

/* The same bits as another type of that width. */
Lanes lanes_as(Scope *s, Lanes a, DType dtype);

/* The variable must be held, before the loop and at the end of its body. */
void lanes_carry(Scope *s, Loop *loop, Lanes *variable);

Lanes lanes_select(Scope *s, Value *mask, Lanes a, Lanes b);
Value *lanes_compare(Scope *s, Comparison comparison, Lanes a, Lanes b);

/* arithmetic.c. The arguments have one type; `b` is ignored by a unary operation. */
Lanes compute(Scope *s, Operation operation, Lanes a, Lanes b);
Lanes compute_with(Scope *s, Operation operation, Lanes a, double number);
Lanes compute_three(Scope *s, Operation operation, Lanes a, Lanes b, Lanes c);

/* The registers that the recipe of the op needs inside, at most. */
int recipe_registers(const Op *op);

/* convert.c. Rounds once; a float that keeps its type, to a whole number.
 * The rounding is one that conversion_rounding gives. */
Lanes convert(Scope *s, Lanes a, DType dtype, RoundMode rounding, bool saturates);

/* To nearest even, or wrapping. */
Lanes convert_plainly(Scope *s, Lanes a, DType dtype);

/* wide.c: 64-bit integers, in registers. False for an operation that is made of others. */
bool compute_wide(Scope *s, Operation operation, Lanes a, Lanes b, Lanes *result);
Value *compare_wide(Scope *s, Comparison comparison, Lanes a, Lanes b);

/* precise.c: f32 with subnormals, to the last bit or the one before it. */
Value *precise_divide(Scope *s, Value *a, Value *b);
Value *precise_sqrt(Scope *s, Value *a);
Value *precise_exp(Scope *s, Value *a);
Value *precise_log(Scope *s, Value *a);
Value *exact_fmod(Scope *s, Value *a, Value *b);
Value *float_power(Scope *s, Value *a, Value *b, bool is_precise);

/* a * 2^exponent, for f32 and an i32 exponent that may be twice as far out as one of f32. */
Value *scale_by_power(Scope *s, Value *a, Value *exponent);

#endif
