/* A step is a vector op seen as one loop over rows and columns: what it reads and writes at each
 * position. `fuse` decides from steps what may share a loop, and `lower` builds that loop. */
#ifndef PTOCC_PASSES_FUSE_STEP_H
#define PTOCC_PASSES_FUSE_STEP_H

#include "passes/fuse/spot.h"

/* The length of a loop: `bound`, or if there is a tile, the least of that and its valid extent. */
typedef struct {
    int64_t bound;
    const Value *tile;
    Axis axis;
} Length;

typedef enum {
    PORT_ELEMENTS,
    PORT_BITS,  /* a packed mask */
    PORT_TABLE, /* any element, by index */
} PortKind;

enum { FROM_MEMORY = -1, MAX_INPUTS = 3 };

/* A tile operand. */
typedef struct {
    const Use *use;
    PortKind kind;
    DType dtype;     /* of what one position reads or writes */
    bool transposed; /* the rows of the loop run along the tile's columns */
    bool shifted;    /* it starts at the op's row and column */

    /* In elements of `dtype`, from one row and one column of the loop to the next. A stride of 0
     * repeats a value, and DYNAMIC is a pitch that only the running kernel knows. */
    int64_t strides[AXIS_COUNT];
    Spot spot;

    int source; /* in a nest: the step that leaves this input in a register, or FROM_MEMORY */
    int load;   /* in a nest: inputs from memory that have the same number are one load */
} Port;

typedef struct Step {
    Op *op;
    Length lengths[AXIS_COUNT];
    Port inputs[MAX_INPUTS]; /* in the order of the operands */
    int input_count;
    Port output;
    bool anchored; /* its result depends on the position, so its loop can't be reshaped */
    bool reduces;  /* it folds each row into one value */
    bool boxed;    /* a tile is made of boxes, so that strides don't describe it */
    bool dense;    /* the elements of every tile follow one another in the order of the loop */
    int lane_bits; /* unless its recipe needs wider ones */

    LoopSharing sharing; /* in a nest: it has a value for each element, row or column */
    bool stored;         /* in a nest: its output goes to memory */
    uint64_t loads;      /* in a nest: the loads that its output is computed from */
} Step;

/* Whether `lower` makes one vector scope of the op, and nothing else. */
bool op_fits_scope(const Op *op);

/* Of an op that fits a scope. False if it is not one such loop. */
bool describe_step(Placements *placements, Op *op, Step *step);

Length valid_length(Ranges *ranges, const Value *tile, Axis axis);
bool lengths_equal(Length a, Length b);

static inline bool length_is(Length length, int64_t count)
{
    return !length.tile && length.bound == count;
}

/* The axis along which neighbouring elements of a tile are neighbours in memory. */
Axis contiguous_axis(const Type *tile);

/* Whether its operation takes what dst held as its last input. */
bool step_reads_output(const Step *step);

#endif
