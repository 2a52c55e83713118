/* Builds the inside of a `pto.vecscope`: hardware loops, masks and single instructions.
 *
 * All steps of a loop work on the same number of elements, so a narrow type stands in the low end
 * of wider lanes, with anything above it. Arithmetic runs in all lanes; only stores, gathers and
 * reductions mind the tail. */
#ifndef PTOCC_LOWER_VECTOR_SCOPE_H
#define PTOCC_LOWER_VECTOR_SCOPE_H

#include "ir/enums_machine.h"
#include "lower/lowering.h"
#include "passes/fuse/nest.h"

enum { MAX_MEMOS = 96, MAX_CARRIED = 16 };

/* An instruction that need not be built again. */
typedef struct {
    OpKind kind;
    const void *a, *b;
    Value *result;
    int depth; /* of the loops around it */
} Memo;

/* An index that is computed before the scope, from 0 to `bound`. */
typedef struct {
    Value *value;
    int64_t bound;
    bool is_exact; /* it is known to be `bound` */
} Count;

typedef struct {
    Context *ctx;
    Lowering *lowering;
    Placements *placements;
    const Op *op; /* that is being lowered */
    bool failed;

    Builder outside; /* for all scalar work but offsets */
    Builder at;
    Op *outermost_loop; /* that is open; NULL if none is */
    int depth;
    Value *zero; /* an i32 */
    Value *all;
    int spare_vectors, spare_masks; /* registers that values hoisted out of loops may take */

    /* The position: register number `chunk` of row `row`, both i32. */
    int lane_bits, needed_lane_bits;
    Value *row, *chunk;
    Count cols;
    Value *active; /* the lanes that lie in the row; NULL until asked for if `chunk` is constant */

    int memo_count;
    Memo memos[MAX_MEMOS];
} Scope;

/* Without a `pto.vecscope` yet; only `outside` is ready. */
void scope_init(Scope *s, Context *ctx, Lowering *lowering, Op *op);
void scope_open(Scope *s, int narrowest_bits); /* of the elements that it is likely to meet */
void scope_close(Scope *s);

/* Makes this op the origin of what is built from now on. */
void scope_attribute(Scope *s, const Op *op);

/* Builds code in lanes of `bits`; and if that asked for wider ones, builds it again in those. */
void scope_build(Scope *s, int bits, void (*build)(Scope *, const void *), const void *subject);
void need_lane_bits(Scope *s, int bits);

static inline int64_t lane_count(const Scope *s)
{
    return REGISTER_BITS / s->lane_bits;
}

/* Reports that the op "<what> is not supported yet". Building goes on, to be thrown away. */
void scope_refuse(Scope *s, const char *what);

/* For a register with elements of the tile, and this part of a row unless that is negative. */
const char *register_name(Scope *s, const Value *tile, int part);

/* Scalars of type i32. Sums and products may involve loop counters. */
Value *int32_constant(Scope *s, int64_t value);
Value *int32_of(Scope *s, Value *outer);
Value *int32_add(Scope *s, Value *a, Value *b);
Value *int32_multiply(Scope *s, Value *a, Value *b);

Count count_exactly(Scope *s, int64_t count);
Count count_up_to(Scope *s, Value *index, int64_t bound); /* clamps the index */
Count count_of(Scope *s, Length length);
Count valid_count(Scope *s, const Value *tile, Axis axis);
Count count_times(Scope *s, Count a, int64_t factor);
Count count_least(Scope *s, Count a, Count b);
Count count_less(Scope *s, Count a, Value *taken);
Count count_groups(Scope *s, Count a, int64_t size); /* the last may be short */

/* A hardware loop; none is made for a count of exactly 1. A variable that is named to loop_carry,
 * at once after loop_begin, keeps from trip to trip what the body assigns to it. */
typedef struct {
    Op *op;
    Value *index;
    int carried_count;
    Value **carried[MAX_CARRIED];
    Value *left; /* of a loop along a row: the elements still to do */
} Loop;

void loop_begin(Scope *s, Loop *loop, Count trips);
void loop_carry(Scope *s, Loop *loop, Value **variable);
void loop_end(Scope *s, Loop *loop);

/* Loops that move the position: over rows, and over the registers of a row. */
void rows_begin(Scope *s, Loop *loop, Count rows);
void chunks_begin(Scope *s, Loop *loop, Count cols);
void move_to_chunk(Scope *s, Count cols, int64_t chunk);

typedef struct {
    Loop rows, chunks;
} Sweep;
void sweep_begin(Scope *s, Sweep *sweep, Count rows, Count cols);
void sweep_end(Scope *s, Sweep *sweep);

/* Moves `at` in front of all loops if one of the spare registers is left, and takes it. The caller
 * restores `at` afterwards. */
bool hoist(Scope *s, int *spare);

Value *memo_find(const Scope *s, OpKind kind, const void *a, const void *b);
Value *memo_keep(Scope *s, Memo memo);

void build_barrier(Scope *s, MemoryBarrier kind);

#endif
