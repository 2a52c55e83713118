/* The state of lowering, and the parts that the walk calls. Each part builds the code of one op in
 * front of `at`, and returns false after reporting an error. */
#ifndef PTOCC_LOWER_PARTS_H
#define PTOCC_LOWER_PARTS_H

#include "analysis/placement.h"
#include "analysis/rings.h"
#include "lower/lowering.h"

/* The cube core adds this to the id of a signal for the second vector core. */
enum { SECOND_CORE = 16 };

/* The limits of one copy. */
enum { MOST_BURSTS = 4095, GLOBAL_STRIDE_BITS = 40, HARDWARE_LOOPS = 2 };

/* MX scales lie in pairs. */
enum { SCALE_PAIR = 2 };

/* A fractal has this many lines, each of one block. */
enum { FRACTAL_LINES = 16, FRACTAL_BYTES = FRACTAL_LINES * BLOCK_BYTES };

/* In a set of view layouts, which has a bit for each: a view that states none. */
enum { UNSTATED_LAYOUT = 1 << (VIEW_MX_B_NN + 1) };

struct Lowering {
    Context *ctx;
    Ranges ranges;
    Placements placements;
    void **handles; /* by the id of a handle, of which lowering makes none: its Tile or View */

    /* For the scope at hand. On the stack, each of their pages would cost a fault. */
    struct Hazards *hazards;
    struct Step *steps;
    ARRAY(struct Strip) strips;

    const Kernel *kernel;
    RingArray rings;
    Map traffic;                    /* from a ring to what rings.c knows of it */
    const ParameterUse *parameters; /* NULL unless scalars are loaded from global memory */

    Op *function;
    Cores cores;
    Value *mat_writes;                    /* the record of tails.c, once it is needed */
    unsigned mixed_layouts[MAX_RANK + 1]; /* by rank: those among which control flow chooses */
    bool loads_by_hand;                   /* machine ops fill its left or right tiles */
    bool is_as_written; /* it is machine code throughout, and so sees to its own caches */
};

static inline bool is_handle(const Type *type)
{
    return type->kind == TYPE_TILE_BUF || type->kind == TYPE_MULTI_TILE || type_is_view(type);
}

static inline void op_set_unit(Context *ctx, Op *op, AttributeKey key)
{
    op_set_attribute(ctx, op, (Attribute){.key = key, .kind = VALUE_UNIT});
}

/* handles.c: replaces every handle of the function by scalars, and later removes the handles. */
bool lower_handles(Lowering *l);
void remove_handles(Context *ctx, const OpArray *ops); /* all that define or use one */
Tile tile_at(Builder *at, const Type *type, Value *address, Value *rows, Value *cols);
void bind_tile(Lowering *l, const Value *handle, Tile tile);
void bind_view(Lowering *l, const Value *handle, const View *view);

/* A pointer to one element of a tile. */
Value *build_element(Builder *at, const Tile *tile, Value *row, Value *col);

/* flow.c: control flow around machine code. */

/* Moves `at` into a branch that runs if the count is above 0. False if it never is. */
bool enter_if_positive(Lowering *l, Builder *at, Value *count);

/* Moves `at` to where only this kind of core runs. False if the function has no such core. */
bool enter_core(const Lowering *l, Builder *at, Cores core);

/* Moves `at` into a loop over 0 to total - 1 in runs of `length`, if there may be several. */
typedef struct {
    Value *start, *count;
} Run;
Run enter_runs(Lowering *l, Builder *at, Value *total, Value *length);

void build_pipe_barrier(Builder *at, Pipe pipe);

/* words.c: the operands of instructions. */
Value *build_word(Builder *at, int64_t number);

/* A configuration word from fields of these widths, lowest first. */
typedef struct {
    Value *value;
    int bits;
} Field;
Value *build_fields(Builder *at, const Field *fields, size_t count);
#define FIELDS(at, ...)                            \
    build_fields(at, (const Field[]){__VA_ARGS__}, \
                 sizeof((const Field[]){__VA_ARGS__}) / sizeof(Field))

/* An instruction whose operands are pointers and integers; the integers become i64, but for i1. */
Op *build_instruction(Builder *at, OpKind kind, Value *const *operands, size_t count);
#define INSTRUCTION(at, kind, ...)                             \
    build_instruction(at, kind, (Value *const[]){__VA_ARGS__}, \
                      sizeof((Value *const[]){__VA_ARGS__}) / sizeof(Value *))

Value *build_address(Builder *at, Value *pointer);
Value *moved_by_bytes(Builder *at, Value *pointer, Value *bytes);

/* A scalar as the low bits of a word: a float after rounding to `dtype`, an integer as it is. */
Value *build_payload(Builder *at, Value *scalar, DType dtype);

/* A scalar as an element of `dtype`, in a word whose other bits are 0. */
Value *build_element_bits(Builder *at, Value *scalar, DType dtype);

/* transfer.c: between global memory and vec or mat tiles. */
bool lower_load(Lowering *l, Builder *at, const Op *op);
bool lower_store(Lowering *l, Builder *at, const Op *op);

/* moves.c: between on-chip tiles, but for those of the vector pipe. */
typedef struct {
    const Tile *from, *to;
    Value *from_start[AXIS_COUNT], *to_start[AXIS_COUNT], *extent[AXIS_COUNT];
    bool keeps_the_rest; /* so a last partial block must not be written whole */
} Move;
bool lower_move(Lowering *l, Builder *at, const Op *op);
bool build_block_move(Lowering *l, Builder *at, const Op *op, const Move *move);

/* The six fields of a load into left or right memory. */
typedef struct {
    Value *start[2], *steps[2], *strides[2];
} LoadFields;
void build_operand_fractals(Builder *at, Value *source, Value *target, const LoadFields *f,
                            bool transposes);

/* limits.c: what the machine cannot do. */

/* Where the condition is known to hold, reports the message as an
 * error and returns false. Where only the running kernel can tell, that stops with it. */
bool refuse_if(Builder *at, Value *condition, Location location, const char *format, ...)
    PRINTF_LIKE(4, 5);
void build_trap(Builder *at, const char *reason);

/* Reports an error unless the value may be a multiple of the unit. */
bool expect_multiple(Lowering *l, const Op *op, Value *value, int64_t unit, const char *what);
Value *build_is_ragged(Builder *at, Value *count, int64_t unit);

/* For ops that write whole units along the axis: they must stay inside a window when they write up
 * to `end`, and a move must not change what it keeps. */
bool expect_inside(Builder *at, const Op *op, const Tile *tile, Axis axis, Value *end,
                   int64_t unit);
bool expect_whole_units(Lowering *l, Builder *at, const Op *op, const Move *move, Axis axis,
                        int64_t unit);

/* fills.c: `texpands` and `tfillpad` in mat memory. */
bool lower_fill(Lowering *l, Builder *at, const Op *op);
bool lower_padding(Lowering *l, Builder *at, const Op *op);

/* tails.c: refuses a `tfillpad` that would have to fill part of a block. */
bool expect_clean_tails(Lowering *l, Builder *at, const Op *op, const Tile *source);

/* matmul.c */
bool lower_product(Lowering *l, Builder *at, const Op *op);

/* fixpipe.c: out of acc. */
typedef struct {
    Value *scale;  /* a float, or the word of the fixpipe; or NULL */
    Value *scales; /* a pointer into scaling memory; or NULL */
    ReluMode relu;
    AccToVecMode cores;
} Epilogue;
Epilogue epilogue_of(const Lowering *l, const Op *op);
bool build_result_move(Lowering *l, Builder *at, const Op *op, const Move *move,
                       const Epilogue *epilogue);
bool build_result_store(Lowering *l, Builder *at, const Op *op);
void expand_result_move(Lowering *l, Builder *at, const Op *op);

/* rings.c. A survey looks at the whole kernel before any of it is lowered. */
void survey_rings(Lowering *l);
bool open_rings(Lowering *l);
bool lower_ring_handle(Lowering *l, Builder *at, const Op *op);
bool lower_push(Lowering *l, Builder *at, const Op *op);
bool lower_free(Lowering *l, Builder *at, const Op *op);
bool lower_ring_scale(Lowering *l, Builder *at, const Op *op);
Op *build_signal(Builder *at, OpKind kind, Pipe pipe, int64_t id);

/* cores.c: barriers over cores, and signals in global memory. */
bool lower_syncall(Lowering *l, Builder *at, const Op *op);
bool lower_notify(Lowering *l, Builder *at, const Op *op);
bool lower_signal_test(Lowering *l, Builder *at, const Op *op);

/* cache.c: scalar accesses to global memory. */
void survey_buffers(Lowering *l);
bool bypasses_cache(Lowering *l, const Op *access);
bool lower_uncached_access(Lowering *l, Builder *at, const Op *op);
bool lower_cache_op(Lowering *l, Builder *at, const Op *op);
void complete_scalar_stores(Lowering *l); /* before each op that publishes them */
void build_dsb(Builder *at);
void build_dcci(Builder *at, Value *pointer, CacheExtent extent);

/* wrappers.c: machine ops that stand for several instructions. */
bool is_wrapper(const Op *op);
bool lower_wrapper(Lowering *l, Builder *at, const Op *op);

/* state.c: sets the control state that the lowered function depends on. */
void establish_state(Lowering *l);

/* Loop mode on one path: up to two loops around the copies that follow, innermost first. */
typedef struct {
    Value *count, *source_bytes, *destination_bytes;
} DmaLoop;
void build_loop_mode(Builder *at, OpKind copy, const DmaLoop *loops, size_t count);

#endif
