/* A packed region is a list of words, in the order of the text:
 *
 *     region = count value... count op...
 *     op     = head attributes use... region... value...
 *     value  = type
 *     use    = head [constant]
 *
 * Names and origins stand apart, so that equal code is kept once. */
#include "ir/draft.h"

#include <assert.h>

typedef enum { SOURCE_INSIDE, SOURCE_OPERAND, SOURCE_CONSTANT } ValueSource;

typedef union Word {
    uint64_t count;
    void *pointer;
    const void *constant;
    struct {
        uint16_t kind, operand_count, result_count, has_new_origin;
    } op;
    struct {
        uint16_t slot, source;
        uint32_t index; /* among the values inside, or the owner's operands */
    } use;
} Word;

/* The op is long out of the cache when its code is unpacked. */
typedef struct {
    const Op *op;
    Location location;
} Origin;

struct PackedRegion {
    const Word *words;
    const char *const *names; /* of the values */
    uint32_t op_count, value_count;
    Origin origins[]; /* each that differs from the one before */
};

typedef struct {
    Context *ctx;
    ARRAY(Word) words;
    ARRAY(const char *) names;
    ARRAY(Origin) origins;
    ValueArray captured;
    uint32_t op_count;
} Packer;

void open_draft(Region *region)
{
    assert(!region->first && !region->argument_count);
    region->is_draft = true;
}

void close_draft(Context *ctx, Region *region)
{
    while (region->last)
        op_erase(region->last);
    region->is_draft = false;
    arena_empty(&ctx->drafts.arena);
    ctx->op_count = ctx->drafts.kept_op_count;
    ctx->value_count = ctx->drafts.kept_value_count;
}

static void put(Packer *p, Word word)
{
    ARRAY_PUSH(&p->ctx->drafts.arena, &p->words, word);
}

/* The draft is about to go, so its values may be numbered afresh. */
static void pack_values(Packer *p, Value *const *values, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        values[i]->id = (uint32_t)p->names.count;
        put(p, (Word){.constant = values[i]->type});
        ARRAY_PUSH(&p->ctx->drafts.arena, &p->names, values[i]->name);
    }
}

static uint32_t capture(Packer *p, Value *value)
{
    uint32_t index = 0;
    while (index < p->captured.count && p->captured.items[index] != value)
        index++;
    if (index == p->captured.count)
        ARRAY_PUSH(&p->ctx->drafts.arena, &p->captured, value);
    return index;
}

static void pack_use(Packer *p, const Use *use)
{
    Value *value = use->value;
    if (value_region(value)->is_draft) {
        put(p, (Word){.use = {use->slot, SOURCE_INSIDE, value->id}});
    } else if (value->definer && value->definer->kind == OP_CONSTANT) {
        put(p, (Word){.use = {use->slot, SOURCE_CONSTANT, 0}});
        put(p, (Word){.pointer = value});
    } else {
        put(p, (Word){.use = {use->slot, SOURCE_OPERAND, capture(p, value)}});
    }
}

static void pack_region(Packer *p, const Region *region);

static void pack_op(Packer *p, const Op *op)
{
    bool has_new_origin = !p->op_count++ || op->origin != ARRAY_LAST(&p->origins).op;
    if (has_new_origin)
        ARRAY_PUSH(&p->ctx->drafts.arena, &p->origins, (Origin){op->origin, op->origin->location});
    put(p, (Word){.op = {(uint16_t)op->kind, (uint16_t)op->operand_count,
                         (uint16_t)op->result_count, has_new_origin}});
    put(p, (Word){.pointer = op->attributes});
    for (uint32_t i = 0; i < op->operand_count; i++)
        pack_use(p, &op->operands[i]);
    for (int i = 0; i < op_info(op)->regions; i++)
        pack_region(p, &op->regions[i]);
    pack_values(p, op->results, op->result_count);
}

static void pack_region(Packer *p, const Region *region)
{
    put(p, (Word){.count = region->argument_count});
    pack_values(p, region->arguments, region->argument_count);
    size_t count_at = p->words.count;
    put(p, (Word){.count = 0});
    for (const Op *op = region->first; op; op = op->next) {
        pack_op(p, op);
        p->words.items[count_at].count++;
    }
}

void pack_draft(Context *ctx, Region *region)
{
    enum { USUAL_WORDS = 128, USUAL_VALUES = 32 };
    Packer p = {.ctx = ctx};
    ARRAY_RESERVE(&ctx->drafts.arena, &p.words, USUAL_WORDS);
    ARRAY_RESERVE(&ctx->drafts.arena, &p.names, USUAL_VALUES);
    pack_region(&p, region);
    size_t origin_bytes = p.origins.count * sizeof(Origin);
    PackedRegion *packed = arena_allocate(&ctx->ir, 1, sizeof *packed + origin_bytes);
    packed->words = intern_recent(&ctx->drafts.code, p.words.items, p.words.count * sizeof(Word));
    packed->names = intern_recent(&ctx->drafts.code, p.names.items, p.names.count * sizeof(char *));
    packed->op_count = p.op_count;
    packed->value_count = (uint32_t)p.names.count;
    for (size_t i = 0; i < p.origins.count; i++)
        packed->origins[i] = p.origins.items[i];
    op_reserve_operands(ctx, region->owner, (uint32_t)p.captured.count);
    for (size_t i = 0; i < p.captured.count; i++)
        op_add_operand_at(ctx, region->owner, 0, p.captured.items[i]);
    close_draft(ctx, region);
    region->packed = packed;
    ctx->drafts.packed_op_count += p.op_count;
}

typedef struct {
    Context *ctx;
    const Op *owner;
    const Word *next;
    const Origin *origin, *next_origin;
    Value **values;
    uint32_t value_count;
} Unpacker;

static void unpack_value(Unpacker *u, Value *value)
{
    value->type = u->next++->constant;
    value->name = u->owner->regions->packed->names[u->value_count];
    u->values[u->value_count++] = value;
}

static void unpack_use(Unpacker *u, Op *op)
{
    Word head = *u->next++;
    Value *value = head.use.source == SOURCE_INSIDE    ? u->values[head.use.index]
                   : head.use.source == SOURCE_OPERAND ? u->owner->operands[head.use.index].value
                                                       : u->next++->pointer;
    op_add_operand_at(u->ctx, op, head.use.slot, value);
}

static void unpack_region(Unpacker *u, Region *region);

static void unpack_op(Unpacker *u, Region *region)
{
    Word head = *u->next++;
    if (head.op.has_new_origin)
        u->origin = u->next_origin++;
    Op *op = op_create_in(u->ctx, (OpKind)head.op.kind, u->origin->location, region, NULL);
    op->origin = u->origin->op;
    op->attributes = u->next++->pointer;
    op_reserve_operands(u->ctx, op, head.op.operand_count);
    for (int i = 0; i < head.op.operand_count; i++)
        unpack_use(u, op);
    for (int i = 0; i < op_info(op)->regions; i++)
        unpack_region(u, &op->regions[i]);
    for (int i = 0; i < head.op.result_count; i++)
        unpack_value(u, op_add_result(u->ctx, op, NULL));
}

static void unpack_region(Unpacker *u, Region *region)
{
    for (uint64_t left = u->next++->count; left; left--)
        unpack_value(u, region_add_argument(u->ctx, region, NULL));
    for (uint64_t left = u->next++->count; left; left--)
        unpack_op(u, region);
}

static void unpack(Context *ctx, Region *region)
{
    const PackedRegion *packed = region->packed;
    Unpacker u = {ctx, region->owner, .next = packed->words, .next_origin = packed->origins};
    u.values = NEW_ARRAY(&ctx->drafts.arena, Value *, packed->value_count);
    unpack_region(&u, region);
}

void reopen_draft(Context *ctx, Region *region)
{
    open_draft(region);
    unpack(ctx, region);
}

void unpack_for_good(Context *ctx, Region *region)
{
    unpack(ctx, region);
    arena_empty(&ctx->drafts.arena);
    region->packed = NULL;
    Op *owner = region->owner;
    while (owner->operand_count)
        op_remove_operand(&owner->operands[owner->operand_count - 1]);
}

uint32_t packed_op_count(const Op *op)
{
    return is_packed(op) ? op->regions->packed->op_count : 0;
}
