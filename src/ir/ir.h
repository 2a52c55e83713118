/* The IR: ops, values and regions in the context's arena. All three levels share it.
 *
 * A region is one list of ops with arguments. Every value knows its uses. Nothing but a draft is
 * ever freed, so an erased op can still be read. */
#ifndef PTOCC_IR_IR_H
#define PTOCC_IR_IR_H

#include "ir/op_table.h"

typedef struct Op Op;
typedef struct Region Region;
typedef struct Use Use;
typedef struct PackedRegion PackedRegion;

typedef struct {
    const Type *type;
    const char *name; /* from the source, without `%`; NULL if none. Need not be unique. */
    Op *definer;      /* NULL for the argument of a region */
    Region *region;   /* of an argument */
    Use *uses;
    uint32_t id;    /* dense in the context, for side tables */
    uint32_t index; /* among the results or arguments */
    Location location;
} Value;

typedef ARRAY(Value *) ValueArray;
typedef ARRAY(Op *) OpArray;

enum { SLOT_BITS = 6, SLOT_LIMIT = 1 << SLOT_BITS, WRITTEN_BITS = 26 };

/* Uses are most of the IR's bytes. */
struct Use {
    Value *value;
    Op *user;
    Use *next, **link;
    Location location;
    unsigned slot : SLOT_BITS;       /* in the row's operands */
    unsigned written : WRITTEN_BITS; /* 0, or else see `written_type` */
};

struct Region {
    Op *owner, *first, *last;
    Value **arguments;
    uint32_t argument_count;
    bool is_draft; /* these two: see draft.h */
    const PackedRegion *packed;
};

struct Op {
    OpKind kind;
    uint32_t id; /* dense in the context, for side tables; says nothing about order */
    Op *previous, *next;
    Region *parent;
    Use *operands; /* those present, by rising slot */
    Value **results;
    Region *regions; /* as many as its row says */
    Attribute *attributes;
    uint32_t operand_count, operand_capacity, result_count;
    Location location;
    const Op *origin; /* of a machine op: the op that `lower` made it for */
    const Op *call;   /* of an inlined op: the call, since erased, that brought it here */
};

typedef struct {
    Use *items;
    size_t count;
} UseSpan;

static inline const OpInfo *op_info(const Op *op)
{
    return &op_table[op->kind];
}

static inline const char *op_name(const Op *op)
{
    return op_info(op)->name;
}

static inline bool op_has(const Op *op, Trait trait)
{
    return (op_info(op)->traits & trait) != 0;
}

static inline const OperandInfo *use_info(const Use *use)
{
    return &op_info(use->user)->operands[use->slot];
}

/* The op whose region holds this one; NULL for the outermost module. */
static inline Op *op_parent(const Op *op)
{
    return op->parent ? op->parent->owner : NULL;
}

/* False if no op of this kind exists, which spares a pass the walk that looks for one. */
static inline bool may_contain(const Context *ctx, OpKind kind)
{
    return ctx->has_made[kind];
}

static inline bool may_have_trait(const Context *ctx, unsigned traits)
{
    return (ctx->made_traits & traits) != 0;
}

/* Making and placing ops. A new op has empty regions, and stands nowhere. */
Op *op_create(Context *ctx, OpKind kind, Location location);
void op_insert(Op *op, Region *region, Op *before); /* NULL: at the end */
Op *op_create_in(Context *ctx, OpKind kind, Location location, Region *region, Op *before);
void op_move(Op *op, Region *region, Op *before);
void op_erase(Op *op); /* its results must have no uses left */

/* A deep copy that stands nowhere. `values` maps old values to new ones, and learns the copy's;
 * an operand that it does not know stays. */
Op *op_clone(Context *ctx, const Op *op, Map *values);

/* Operands. Adding or removing one moves the op's uses, so hold no Use across that. */
void op_reserve_operands(Context *ctx, Op *op, uint32_t count); /* only saves memory */
Use *op_add_operand(Context *ctx, Op *op, Role role, Value *value);
Use *op_add_operand_at(Context *ctx, Op *op, int slot, Value *value);
void op_remove_operand(Use *use);
UseSpan op_uses(const Op *op, Role role);
Use *op_use(const Op *op, Role role);   /* the first, or NULL */
Value *op_get(const Op *op, Role role); /* the same */
Value *op_slot(const Op *op, int slot); /* the first in that position of the row, or NULL */
void use_set(Use *use, Value *value);
void value_replace_uses(Value *old, Value *replacement);

/* What the text says a use is, if that is not its value's type; else NULL. `infer` clears it. */
const Type *written_type(const Context *ctx, const Use *use);
void set_written_type(Context *ctx, Use *use, const Type *type);

/* Results and arguments. One that is removed must have no uses left. */
Value *op_add_result(Context *ctx, Op *op, const Type *type);
void op_remove_result(Op *op, uint32_t index);
bool op_is_unused(const Op *op); /* none of its results has a use */
Value *region_add_argument(Context *ctx, Region *region, const Type *type);
void region_remove_argument(Region *region, uint32_t index);
Region *value_region(const Value *value); /* where it is defined */

/* Attributes. `op_integer` reads booleans and enums too, and gives the table's fallback for an
 * absent one; `op_string` gives NULL. */
static inline const Attribute *op_attribute(const Op *op, AttributeKey key)
{
    const Attribute *attribute = op->attributes;
    while (attribute && attribute->key != key)
        attribute = attribute->next;
    return attribute;
}

int64_t op_integer(const Op *op, AttributeKey key);
const char *op_string(const Op *op, AttributeKey key);
void op_set_attribute(Context *ctx, Op *op, Attribute attribute);
void op_set_integer(Context *ctx, Op *op, AttributeKey key, int64_t integer);
void op_set_string(Context *ctx, Op *op, AttributeKey key, const char *string);
void op_set_integers(Context *ctx, Op *op, AttributeKey key, const int64_t *integers, size_t count);
void op_remove_attribute(Context *ctx, Op *op, AttributeKey key);

/* From now on, ops that are given the same integers share one list of attributes, as flags and
 * vector instructions by the thousand do. The locations in such a list mean nothing. */
void share_attributes(Context *ctx);

/* Ops mostly lie in memory in the order of the text, each before its operands and results, and a
 * walk over a large function would wait for every one of them. */
static inline Op *op_fetching_ahead(Op *op)
{
    fetch_ahead(op);
    return op;
}

/* The same for a walk over a list. */
static inline Op *op_in_list(const OpArray *ops, size_t index)
{
    if (index + ITEMS_AHEAD < ops->count)
        fetch_item(ops->items[index + ITEMS_AHEAD]);
    return ops->items[index];
}

/* Preorder within `root`, which is not visited itself. `op_after` skips the op's regions. */
Op *op_after(const Op *root, const Op *op);
Op *op_first_inside(const Op *op); /* NULL if its regions are empty */

static inline Op *op_next_in(const Op *root, const Op *op)
{
    Op *next = op->regions ? op_first_inside(op) : op == root ? NULL : op->next;
    return op_fetching_ahead(next ? next : op_after(root, op));
}

/* The nearest op of that kind around this one, or NULL. */
Op *op_enclosing(const Op *op, OpKind kind);
bool op_contains(const Op *outer, const Op *op); /* also if they are the same */

/* The SAFE forms let the body erase or move the current op, and skip ops that it adds directly
 * after that one. WALK_OPS_SAFE must not erase an op that has regions. */
#define FOR_EACH_OP(op, region) for (Op *op = (region)->first; op; op = op_fetching_ahead(op->next))
#define FOR_EACH_OP_SAFE(op, region)           \
    for (Op *op = (region)->first, *op##_next; \
         op && (op##_next = op_fetching_ahead(op->next), true); op = op##_next)
#define WALK_OPS(op, root) for (Op *op = op_next_in(root, root); op; op = op_next_in(root, op))
#define WALK_OPS_SAFE(op, root)                       \
    for (Op *op = op_next_in(root, root), *op##_next; \
         op && (op##_next = op_next_in(root, op), true); op = op##_next)
#define FOR_EACH_USE(use, value) for (Use *use = (value)->uses; use; use = use->next)

#endif
