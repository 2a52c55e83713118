/* The attributes of an op: a short list, in the order in which they were set. */
#include "ir/ir.h"

enum { SHARED_LISTS = 128 };

/* What setting one integer makes of a list. */
struct SharedList {
    const Attribute *before;
    AttributeKey key;
    int64_t integer;
    Attribute *after;
};

int64_t op_integer(const Op *op, AttributeKey key)
{
    const Attribute *attribute = op_attribute(op, key);
    return attribute ? attribute->integer : attribute_info(key)->fallback;
}

const char *op_string(const Op *op, AttributeKey key)
{
    const Attribute *attribute = op_attribute(op, key);
    return attribute ? attribute->string : NULL;
}

static void unshare(Context *ctx, Op *op)
{
    for (Attribute **link = &op->attributes; *link && (*link)->is_shared; link = &(*link)->next) {
        Attribute *copy = NEW(&ctx->ir, Attribute);
        *copy = **link;
        copy->is_shared = false;
        *link = copy;
    }
}

/* Where the attribute is linked, or else the end of the list, which may then be changed. */
static Attribute **find_link(Context *ctx, Op *op, AttributeKey key, const char *name)
{
    unshare(ctx, op);
    Attribute **link = &op->attributes;
    while (*link && ((*link)->key != key || (key == ATTR_OTHER && (*link)->name != name)))
        link = &(*link)->next;
    return link;
}

void op_set_attribute(Context *ctx, Op *op, Attribute attribute)
{
    Attribute **link = find_link(ctx, op, attribute.key, attribute.name);
    if (!*link)
        *link = NEW(&ctx->ir, Attribute);
    attribute.next = (*link)->next;
    attribute.is_shared = false;
    **link = attribute;
}

static Attribute blank_attribute(const Op *op, AttributeKey key)
{
    const AttributeInfo *info = attribute_info(key);
    return (Attribute){
        .key = key, .kind = info->kind, .dtype = info->dtype, .location = op->location};
}

void share_attributes(Context *ctx)
{
    ctx->shared_lists = NEW_ARRAY(&ctx->ir, SharedList, SHARED_LISTS);
}

static void set_own_integer(Context *ctx, Op *op, AttributeKey key, int64_t integer)
{
    Attribute attribute = blank_attribute(op, key);
    attribute.integer = integer;
    op_set_attribute(ctx, op, attribute);
}

void op_set_integer(Context *ctx, Op *op, AttributeKey key, int64_t integer)
{
    const Attribute *before = op->attributes;
    if (!ctx->shared_lists || (before && !before->is_shared)) {
        set_own_integer(ctx, op, key, integer);
        return;
    }
    uint64_t hash = hash_word((uintptr_t)before + ((uint64_t)integer * ATTR_COUNT + key));
    SharedList *known = &ctx->shared_lists[hash % SHARED_LISTS];
    if (!known->after || known->before != before || known->key != key ||
        known->integer != integer) {
        set_own_integer(ctx, op, key, integer);
        for (Attribute *attribute = op->attributes; attribute; attribute = attribute->next)
            attribute->is_shared = true;
        *known = (SharedList){before, key, integer, op->attributes};
    }
    op->attributes = known->after;
}

void op_set_string(Context *ctx, Op *op, AttributeKey key, const char *string)
{
    Attribute attribute = blank_attribute(op, key);
    attribute.string = intern_name(ctx, string);
    op_set_attribute(ctx, op, attribute);
}

void op_set_integers(Context *ctx, Op *op, AttributeKey key, const int64_t *integers, size_t count)
{
    Attribute attribute = blank_attribute(op, key);
    attribute.integers = (const void *)arena_copy(&ctx->ir, integers, count * sizeof *integers);
    attribute.count = (uint32_t)count;
    op_set_attribute(ctx, op, attribute);
}

void op_remove_attribute(Context *ctx, Op *op, AttributeKey key)
{
    Attribute **link = find_link(ctx, op, key, NULL);
    if (*link)
        *link = (*link)->next;
}
