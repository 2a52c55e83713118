/* Single instructions on registers and masks, at the position of a scope. Each works in all lanes.
 * A scalar operand is one that was computed before the scope, or an i32 offset. */
#ifndef PTOCC_LOWER_VECTOR_REGISTERS_H
#define PTOCC_LOWER_VECTOR_REGISTERS_H

#include "lower/vector/scope.h"

static inline DType dtype_of(const Value *value)
{
    return value->type->dtype;
}

/* The one of three ops or enumerators for 8, 16 and 32 bits that follow one another. */
static inline int for_width(int first, int bits)
{
    return first + bits / 16;
}

/* Whether the machine has the instruction for these lanes. */
bool instruction_takes(OpKind kind, DType dtype);

/* The same bits as other elements. */
Value *reg_as(Scope *s, Value *a, DType dtype);
Value *reg_unsigned(Scope *s, Value *a);

Value *reg_unary(Scope *s, OpKind kind, Value *a);
Value *reg_binary(Scope *s, OpKind kind, Value *a,
                  Value *b); /* b may be the scalar of such an op */
Value *reg_select(Scope *s, Value *mask, Value *a, Value *b);
Value *reg_compare(Scope *s, Comparison comparison, Value *a, Value *b); /* b may be a scalar */
Value *reg_round(Scope *s, Value *a, LaneRounding rounding);
Value *reg_multiply_add(Scope *s, Value *a, Value *b, Value *c); /* a * b + c, rounded once */

/* With a constant in the type of `a`, in a register if the instruction needs it there. */
Value *reg_with(Scope *s, OpKind kind, Value *a, double number);
Value *reg_compare_with(Scope *s, Comparison comparison, Value *a, double number);

/* An instruction with two results of the type of `a`. */
typedef struct {
    Value *first, *second;
} Pair;
Pair reg_pair(Scope *s, OpKind kind, Value *a, Value *b);

/* These are hoisted while registers last. */
Value *reg_splat(Scope *s, Value *scalar);
Value *reg_constant(Scope *s, DType dtype, double number);
Value *reg_lane_numbers(Scope *s); /* as signed integers of the width of the lanes */

/* The column of each lane, as such integers, which are made wide enough. */
Value *reg_columns(Scope *s);

/* Lane 0 in all lanes. */
Value *reg_spread(Scope *s, Value *a);

/* Makes the instruction that was built last, for this result, give 0 outside the mask. The mask
 * has its width, or is `all`. */
Value *only_in(Scope *s, Value *mask, Value *result);

/* Names a register that has no name yet. */
Value *reg_named(Value *a, const char *name);

Value *scalar_constant(Scope *s, DType dtype, double number);

Value *build_all_lanes(Builder *at, int lane_bits);
Value *mask_as(Scope *s, Value *mask, int lane_bits);
Value *mask_binary(Scope *s, OpKind kind, Value *a, Value *b);
Value *mask_not(Scope *s, Value *a);
Value *mask_finite(Scope *s, Value *a);

/* The first `*left` lanes, which are then taken off that i32. */
Value *mask_counting(Scope *s, Value **left);

/* The lanes of the position whose column is below the limit; `all` itself if that is known of all.
 */
Value *mask_columns_below(Scope *s, Count limit);

/* For an instruction on narrower lanes: only the lowest part of each lane of the mask. */
Value *mask_of_parts(Scope *s, Value *mask, int bits);

/* The lanes of the position that lie in the row. */
Value *mask_active(Scope *s);

#endif
