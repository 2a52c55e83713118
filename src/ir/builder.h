/* Builds ops at a place. */
#ifndef PTOCC_IR_BUILDER_H
#define PTOCC_IR_BUILDER_H

#include "ir/ir.h"

typedef struct {
    Context *ctx;
    Region *region;
    Op *before; /* NULL: at the end */
    Location location;
    const Op *origin;
} Builder;

/* Each takes the location and the origin of the op, or of the region's owner. */
Builder builder_before(Context *ctx, Op *op);
Builder builder_after(Context *ctx, Op *op);
Builder builder_at_start(Context *ctx, Region *region);
Builder builder_at_end(Context *ctx, Region *region); /* before the terminator, if there is one */

typedef struct {
    Role role;
    Value *value; /* NULL leaves an optional operand out */
} Operand;

/* An op with one result of `type`, or none if that is NULL. */
Op *build_op(Builder *at, OpKind kind, const Type *type, const Operand *operands, size_t count);

/* BUILD(at, OP_TADD, NULL, {ROLE_A, a}, {ROLE_B, b}, {ROLE_DST, sum}) */
#define BUILD(at, kind, type, ...)                           \
    build_op(at, kind, type, (const Operand[]){__VA_ARGS__}, \
             sizeof((const Operand[]){__VA_ARGS__}) / sizeof(Operand))

/* While a pool is open, each constant is built once, at the start of `region`, which must hold all
 * that is built. The pool lives in the scratch arena. */
void open_constant_pool(Context *ctx, Region *region);
void close_constant_pool(Context *ctx);

/* These two need an open pool. */
Builder builder_after_constants(Context *ctx);
Value *build_constant_pointer(Builder *at, const Type *type, int64_t address);

Value *build_integer(Builder *at, DType dtype, int64_t value);
Value *build_index(Builder *at, int64_t value);
Value *build_float(Builder *at, DType dtype, double value);
Value *build_float_bits(Builder *at, DType dtype, uint64_t bits);

/* Scalar ops. These fold integer constants and identities, and then may return an operand. */
Value *build_binary(Builder *at, OpKind kind, Value *a, Value *b);
Value *build_compare(Builder *at, IntegerPredicate predicate, Value *a, Value *b);
Value *build_select(Builder *at, Value *condition, Value *a, Value *b);

/* Integer arithmetic with a constant, in the type of `a`; folded where `a` is constant too. The
 * divisions are for a >= 0. */
Value *build_with(Builder *at, OpKind kind, Value *a, int64_t b);
Value *build_divide_up(Builder *at, Value *a, int64_t unit);
Value *build_round_up(Builder *at, Value *a, int64_t unit);

/* The same number as another scalar type, as C converts it. A packed pair gives an error. */
Value *build_cast(Builder *at, Value *value, DType dtype);

/* A loop without carried values, and a branch without results; their regions only yield. */
Op *build_for(Builder *at, Value *lower, Value *upper, Value *step);
Op *build_if(Builder *at, Value *condition);

/* An allocation without an address. The extents are used where the type has `?`. A row past the
 * limit gives an error. */
Value *build_alloc(Builder *at, const Type *tile, Value *valid_rows, Value *valid_cols);

/* The top left corner of a tile, with the storage extents of `type`, and its valid extents unless
 * it has a `?`. May return the tile itself. */
Value *build_window(Builder *at, Value *tile, const Type *type, Value *valid_rows,
                    Value *valid_cols);

/* A valid extent of a tile, as an index: a constant if the type has one. */
Value *build_valid_extent(Builder *at, Value *tile, Axis axis);

#endif
