/* What the parts of lowering share: handles as scalars, and short ways to build machine code.
 *
 * The walk visits ops in order. A part builds the code of one op in front of it, and leaves the op
 * for the walk to erase. Pure ops that end up unused are dropped, so build freely. */
#ifndef PTOCC_LOWER_LOWERING_H
#define PTOCC_LOWER_LOWERING_H

#include "ir/builder.h"
#include "ir/query.h"

typedef struct Lowering Lowering;

/* A tile handle. Every field but `pointer` is an index, and a constant wherever that is known. */
typedef struct {
    const Type *type;
    Value *address; /* of the first element, in bytes; NULL for a tile that was given no memory */
    Value *pointer; /* the same, to the element type; NULL likewise */
    Value *pitch;   /* in elements along tile_pitch_axis; constant unless control flow picks among
                       windows */
    Value *valid[AXIS_COUNT];
    Value *around[AXIS_COUNT]; /* from a window to the end of its tile's valid region; or NULL */
    bool may_be_part; /* of another tile, to which what lies past its valid region belongs */
} Tile;

typedef struct {
    Value *pointer;
    int rank;
    ViewLayout layout;
    bool states_layout;
    bool is_chosen; /* by control flow; the layout is then that of one of the choices */
    Value *sizes[MAX_RANK], *strides[MAX_RANK]; /* indices, in elements */
} View;

/* Of a value that is defined before the op being lowered. */
const Tile *lowered_tile(const Lowering *lowering, const Value *handle);
const View *lowered_view(const Lowering *lowering, const Value *view);

/* Stands before the op, which becomes the origin of all that it builds. */
Builder lowering_builder(const Lowering *lowering, Op *op);

/* Defined in vector/. Lowers a tile op of the vector pipe whose tiles are all in vec memory, or a
 * fusion region that holds only such ops and its yield. */
bool lower_vector_op(Context *ctx, Lowering *lowering, Op *op);

/* A machine op with these operands in the order of its row, and a first result of `type` unless
 * that is NULL. A NULL operand is left out. Further results are added with op_add_result. */
Op *build_machine(Builder *at, OpKind kind, const Type *type, Value *const *operands, size_t count);
#define MACHINE(at, kind, type, ...)                             \
    build_machine(at, kind, type, (Value *const[]){__VA_ARGS__}, \
                  sizeof((Value *const[]){__VA_ARGS__}) / sizeof(Value *))

/* The pointer at a byte address; the same address as another type; `elements` further on. */
Value *build_pointer(Builder *at, Value *address, DType dtype, Space space);
Value *build_retyped(Builder *at, Value *pointer, DType dtype);
Value *build_advanced(Builder *at, Value *pointer, Value *elements);

/* The storage offset of an element of a tile, in elements. */
Value *build_tile_offset(Builder *at, const Tile *tile, Value *row, Value *col);

/* Bits of the control register. A kernel with tile ops runs with CONTROL_KEEP_INFINITY alone, so
 * floats follow IEEE 754, integers wrap, and each `vcvt` decides on its own saturation. */
#define CONTROL_ATOMICS (UINT64_C(0x1F) << 6)
#define CONTROL_HF32 (UINT64_C(1) << 46)
#define CONTROL_HF32_AWAY (UINT64_C(1) << 47)
#define CONTROL_KEEP_INFINITY (UINT64_C(1) << 48)
#define CONTROL_KEEP_NAN (UINT64_C(1) << 50)
#define CONTROL_N_FIRST (UINT64_C(1) << 51)

/* Outside a scope: gives the bits of `mask` the values that they have in `bits`. Returns the
 * earlier state, to be restored by MACHINE(at, OP_SET_CTRL, NULL, earlier). */
Value *build_control(Builder *at, uint64_t mask, uint64_t bits);

#endif
