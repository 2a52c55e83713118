/* Dead code: marks all that an effect depends on, and removes the rest.
 *
 * Writing a tile is an effect, unless the tile is private: an allocation without an address, which
 * no other name can reach. Such a write is needed once a needed op uses the allocation. */
#include "passes/simplify/simplify.h"

#include "ir/query.h"
#include "ir/regions.h"

typedef struct Writer {
    Op *op;
    struct Writer *next;
} Writer;

typedef struct {
    const Value *private_root; /* the private allocation that this handle refers to, or NULL */
    Writer *writers;           /* of such an allocation */
    bool is_needed;
} ValueState;

/* An op that the sweep may have to change. It holds enough for a live one not to be read again. */
typedef struct {
    Op *op;
    uint32_t id;
    bool has_regions;
} Suspect;

typedef struct {
    Context *ctx;
    ValueState *values;
    bool *needed_ops;
    ValueArray pending;
    ARRAY(Suspect) suspects; /* in the order of the text */
} Marker;

static void need_value(Marker *marker, Value *value)
{
    if (marker->values[value->id].is_needed)
        return;
    marker->values[value->id].is_needed = true;
    ARRAY_PUSH(&marker->ctx->scratch, &marker->pending, value);
}

/* What control flow passes is needed only if its destination is. */
static void need_op(Marker *marker, Op *op)
{
    for (; op && !marker->needed_ops[op->id]; op = op_parent(op)) {
        marker->needed_ops[op->id] = true;
        for (uint32_t i = 0; i < op->operand_count; i++) {
            Value *targets[2];
            if (!use_targets(&op->operands[i], targets))
                need_value(marker, op->operands[i].value);
        }
        for (int i = 0; i < op_info(op)->regions; i++)
            need_op(marker, region_terminator(&op->regions[i]));
    }
}

static void follow(Marker *marker, const Value *value)
{
    need_op(marker, owner_of(value));
    Use *sources[2];
    int count = value_sources(value, sources);
    for (int i = 0; i < count; i++)
        need_value(marker, sources[i]->value);
    Value *twins[2];
    for (int i = count ? use_targets(sources[0], twins) : 0; i-- > 0;)
        need_value(marker, twins[i]);
    for (const Writer *writer = marker->values[value->id].writers; writer; writer = writer->next)
        need_op(marker, writer->op);
}

static void find_private_root(Marker *marker, const Op *op)
{
    if (op->result_count != 1)
        return;
    ValueState *result = &marker->values[op->results[0]->id];
    if (op_has(op, TRAIT_ALLOCATES) && !op_get(op, ROLE_ADDRESS))
        result->private_root = op->results[0];
    else if (op->operand_count && use_info(op->operands)->flags & OPERAND_ALIASED)
        result->private_root = marker->values[op->operands->value->id].private_root;
}

static bool is_output(const Use *use)
{
    const OperandInfo *operand = use_info(use);
    return operand->flags & OPERAND_OUT || operand->access >= ACCESS_WRITE;
}

/* A prefetch is there for its read, and a phased op for its handshake with another. */
static bool writes_only_private_tiles(const Marker *marker, const Op *op)
{
    if (op_info(op)->shape == SHAPE_NONE || op->kind == OP_TPREFETCH || !op_get(op, ROLE_DST) ||
        op_integer(op, ATTR_ACC_PHASE) != PHASE_UNSPECIFIED)
        return false;
    for (uint32_t i = 0; i < op->operand_count; i++)
        if (is_output(&op->operands[i]) && !marker->values[op->operands[i].value->id].private_root)
            return false;
    return true;
}

static void add_writer(Marker *marker, Op *op)
{
    for (uint32_t i = 0; i < op->operand_count; i++) {
        const Use *use = &op->operands[i];
        if (!is_output(use) || use_info(use)->role == ROLE_SCRATCH)
            continue;
        ValueState *root = &marker->values[marker->values[use->value->id].private_root->id];
        Writer *writer = NEW(&marker->ctx->scratch, Writer);
        *writer = (Writer){op, root->writers};
        root->writers = writer;
        if (root->is_needed)
            need_op(marker, op);
    }
}

/* An `scf.while` might never end, and a section says what kind of kernel this is. */
static bool has_effect(const Op *op)
{
    return !op_has(op, TRAIT_PURE | TRAIT_ALLOCATES | TRAIT_TERMINATOR) && op->kind != OP_FOR &&
           op->kind != OP_IF;
}

/* Values are followed at once, while the ops that define them are still in the cache. */
static void mark(Marker *marker, Op *module)
{
    WALK_OPS (op, module) {
        find_private_root(marker, op);
        if (writes_only_private_tiles(marker, op))
            add_writer(marker, op);
        else if (has_effect(op))
            need_op(marker, op);
        if (op->regions || !marker->needed_ops[op->id])
            ARRAY_PUSH(&marker->ctx->scratch, &marker->suspects,
                       (Suspect){op, op->id, op->regions != NULL});
        while (marker->pending.count)
            follow(marker, marker->pending.items[--marker->pending.count]);
    }
}

static void add_if_unneeded(Marker *marker, Value *value)
{
    Use *sources[2];
    if (!marker->values[value->id].is_needed && value_sources(value, sources))
        ARRAY_PUSH(&marker->ctx->scratch, &marker->pending, value);
}

/* Erases the dead ops, inner ones first, and lists the values that live ops pass in vain. */
static void sweep(Marker *marker)
{
    for (size_t i = marker->suspects.count; i-- > 0;) {
        Suspect suspect = marker->suspects.items[i];
        Op *op = suspect.op;
        if (!marker->needed_ops[suspect.id]) {
            op_erase(op);
        } else if (suspect.has_regions) {
            for (uint32_t j = 0; j < op->result_count; j++)
                add_if_unneeded(marker, op->results[j]);
            for (uint32_t j = 0; op->kind == OP_WHILE && j < op->regions->argument_count; j++)
                add_if_unneeded(marker, op->regions->arguments[j]);
        }
    }
}

/* Dead values may feed one another, so each is first cut loose from its sources. */
static void remove_passed_values(const ValueArray *values)
{
    for (size_t i = 0; i < values->count; i++) {
        Use *sources[2];
        for (int j = value_sources(values->items[i], sources); j-- > 0;)
            use_set(sources[j], values->items[i]);
    }
    for (size_t i = values->count; i-- > 0;)
        remove_passed_value(values->items[i]);
}

void remove_dead_code(Context *ctx, Op *module)
{
    Marker marker = {.ctx = ctx,
                     .values = NEW_ARRAY(&ctx->scratch, ValueState, ctx->value_count),
                     .needed_ops = NEW_ARRAY(&ctx->scratch, bool, ctx->op_count)};
    mark(&marker, module);
    sweep(&marker);
    remove_passed_values(&marker.pending);
}
