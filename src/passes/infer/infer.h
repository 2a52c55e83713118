/* What the stages of `infer` share. Each stage solves one part of every type without touching the
 * IR, reports what does not fit, and only then writes its part into the types. */
#ifndef PTOCC_PASSES_INFER_INFER_H
#define PTOCC_PASSES_INFER_INFER_H

#include "analysis/shape.h"
#include "analysis/valid_region.h"
#include "ir/query.h"
#include "passes/infer/extent_graph.h"

/* What a type does not hold of a value. */
typedef struct {
    Location stated_at;         /* of the last type that said something about it */
    int64_t bounds[AXIS_COUNT]; /* of a tile's valid extents, once those are solved */
    Op *last_slice;             /* of a factor that is multiplied in slices */
    bool has_chosen_storage;
    bool is_copy;    /* of a merge: on some path it cannot take the place of its source */
    bool avoids_acc; /* some path brings it from where acc memory cannot be reached */
} Facts;

typedef struct {
    Context *ctx;
    Op *module;
    ARRAY(Facts *) facts; /* by value id */
    OpArray crossings;    /* the moves that routing added from one core to the other */
} Inference;

Facts *facts_of(Inference *inference, const Value *value);

/* Changes fields of a value's type: RETYPE(ctx, tile, type.space = SPACE_VEC) */
#define RETYPE(ctx, value, ...)                  \
    do {                                         \
        Type type = *(value)->type;              \
        __VA_ARGS__;                             \
        (value)->type = type_intern(ctx, &type); \
    } while (0)

/* Whether inference has a say in the value: its type is open, or it is a level-1 tile. */
bool is_inferred(const Value *value);
bool touches_inferred(const Op *op);

/* Like value_sources, and also for a select and for what a function returns. */
int merge_sources(const Value *value, Use *sources[2]);

/* The inverse. */
int merge_targets(const Use *use, Value *targets[2]);

typedef ARRAY(Use *) UseArray;

/* Those that it has now. */
UseArray uses_of(Arena *arena, const Value *value);

/* Disjoint sets of value ids. With only `arena` set, each id is alone. */
typedef struct {
    Arena *arena;
    ARRAY(uint32_t) parents;
} Sets;

uint32_t set_find(Sets *sets, uint32_t id);
uint32_t set_unite(Sets *sets, uint32_t a, uint32_t b); /* returns the set's new name */

/* The stages, in order. */
bool join_written_types(Inference *inference);
void prepare_inference(Context *ctx, Op *op);
bool infer_elements(Inference *inference);
void settle_accumulators(Inference *inference);
bool infer_extents(Inference *inference);
bool infer_spaces(Inference *inference);
bool infer_storage(Inference *inference);
bool check_global_order(Context *ctx, const Op *function);
void confine_scalar_effects(Context *ctx, Op *function);
void add_pipes(Inference *inference);

/* For a constant of open type. The second is false if that type lacks the number. */
DType usual_literal_type(const Op *constant);
bool convert_literal(Context *ctx, Op *constant, DType dtype);

/* Makes an op that counts elements in storage count them in the shape that its author sees. */
bool count_in_shape(Inference *inference, Op *op);

/* Splits a product along K if its factors would not fit their memories. Needs storage. */
void slice_product(Inference *inference, Op *op);

/* Whether the tile may lie in a wider one, whose pitch it then has. Needs storage. */
bool may_be_window(const Value *tile);

/* A `texpands` of 0, or a view of all of one. */
bool is_zero_fill(const Value *tile);

/* Whether both cores run the place where the op stands. */
bool can_cross(const Op *op);

/* Whether the op is a level-1 move from acc to vec memory that scales, converts or rectifies. */
bool crosses_with_epilogue(const Op *op);

/* Reports the extents of a solved graph that conflict, or are unknown or unbounded. */
bool check_extents(Inference *inference, const Graph *graph);

/* Brings every operand into a space that its op can read. */
bool route_operands(Inference *inference);

/* The cube's memories hold boxes, whose sides divide this. */
int64_t box_side(DType dtype);

/* The first on-chip space of a set, or SPACE_OPEN. */
Space first_space(SpaceSet set);

/* The spaces in which a level-1 op can make this result; 0 for any, or for another value. */
SpaceSet result_spaces(const Value *tile);

/* The operand whose memory the op's result continues: what it views or updates. May be NULL. */
Use *shared_source(const Op *op);

/* Gives a `tsels` of two tiles the row that takes one of them whole, if their types say so. */
void choose_selection(Context *ctx, Op *op);
bool is_ambiguous_selection(const Op *op);

/* Gives a `tmov` of MX exponents its row. Needs element types. */
void choose_move(Op *op);

#endif
