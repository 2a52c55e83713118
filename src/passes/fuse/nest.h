/* A nest is steps that share one loop over rows and columns, and pass values in registers.
 *
 * Most nests stream: each trip of the inner loop takes one register of a row through all steps,
 * and a reduction is complete only after that loop. Where a later step needs the result of a
 * reduction, the nest holds whole rows in registers instead, and has no inner loop. A step on a
 * single row or column joins as one whose values repeat along the other axis. */
#ifndef PTOCC_PASSES_FUSE_NEST_H
#define PTOCC_PASSES_FUSE_NEST_H

#include "passes/fuse/step.h"

enum {
    REGISTER_BITS = 2048,
    MAX_NEST_STEPS = 32,
    MAX_NEST_LOADS = 64,
    MAX_ROW_REGISTERS = 8, /* of a row that is held */
    REDUCTION_LANES = 64,  /* reductions work in lanes of 32 bits */
};

typedef struct {
    int vectors, masks;
} Pressure;

/* One with a `count` of 0 is empty. */
typedef struct {
    int count, load_count;
    Length lengths[AXIS_COUNT];
    bool is_flat; /* all tiles are dense, so that one loop over all elements will do */
    bool holds_rows;
    int lane_bits;       /* unless a recipe needs wider ones */
    int64_t trips;       /* of the innermost loop in all, at most */
    int64_t cycles;      /* the estimate of grow_nest */
    Pressure all_values; /* one register for each, which bounds the pressure of streaming */
    Step *steps;         /* its owner gives it room for all that may join */
} Nest;

/* Whether the shape of the step lets it join, and how. */
bool nest_accepts(const Nest *nest, const Step *step, LoopSharing *sharing);

/* Appends the step, with its strides in the terms of the nest; either may be reshaped for that.
 * Once the caller has set the sources of the copy that is returned, it calls nest_link. */
Step *nest_append(Nest *nest, const Step *step, LoopSharing sharing);
void nest_link(Nest *nest);

/* Whether two ports of a nest reach the same elements at each position. */
bool ports_coincide(const Nest *nest, const Port *a, const Port *b);

/* The registers that a row must be held in; 0 if it may stream. */
int nest_held_parts(const Nest *nest);

/* The most registers that values take at once, without those inside a step. */
Pressure nest_pressure(const Nest *nest, int held_parts);

/* What keeps the store of a step behind the loads of the bytes that it overwrites. */
typedef enum {
    ORDER_IMPLIED,    /* nothing is overwritten, or a register dependence orders the two */
    ORDER_BY_HALVES,  /* as below, but rows n to 2n - 1 overwrite only rows below n */
    ORDER_BY_BARRIER, /* those loads come earlier, but need a `mem_bar` */
    ORDER_UNKNOWN,    /* a later trip may load them */
} StoreOrder;
StoreOrder store_order(const Nest *nest, int index);

#endif
