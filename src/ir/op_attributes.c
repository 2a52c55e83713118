/* The attributes of an op: a short list, in the order in which they were set. */
#include <string.h>

#include "ir/ir.h"

enum { SHARED_LISTS = 128 };

/* What setting one attribute makes of a list. */
struct SharedList {
    const Attribute *before, *set;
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

/* The entry for an attribute whose value has this hash; NULL if the op's list is its own. */
static SharedList *shared_entry(Context *ctx, const Op *op, AttributeKey key, uint64_t hash)
{
    if (!ctx->shared_lists || (op->attributes && !op->attributes->is_shared))
        return NULL;
    hash = hash_word((uintptr_t)op->attributes + (hash * ATTR_COUNT + key));
    return &ctx->shared_lists[hash % SHARED_LISTS];
}

static bool entry_sets(const SharedList *entry, const Op *op, AttributeKey key)
{
    return entry->after && entry->before == op->attributes && entry->set->key == key;
}

static void set_and_share(Context *ctx, Op *op, Attribute set, SharedList *entry)
{
    const Attribute *before = op->attributes;
    op_set_attribute(ctx, op, set);
    if (!entry)
        return;
    for (Attribute *attribute = op->attributes; attribute; attribute = attribute->next)
        attribute->is_shared = true;
    *entry = (SharedList){before, op_attribute(op, set.key), op->attributes};
}

void op_set_integer(Context *ctx, Op *op, AttributeKey key, int64_t integer)
{
    SharedList *entry = shared_entry(ctx, op, key, (uint64_t)integer);
    if (entry && entry_sets(entry, op, key) && entry->set->integer == integer) {
        op->attributes = entry->after;
        return;
    }
    Attribute attribute = blank_attribute(op, key);
    attribute.integer = integer;
    set_and_share(ctx, op, attribute, entry);
}

void op_set_string(Context *ctx, Op *op, AttributeKey key, const char *string)
{
    Attribute attribute = blank_attribute(op, key);
    attribute.string = intern_name(ctx, string);
    op_set_attribute(ctx, op, attribute);
}

void op_set_integers(Context *ctx, Op *op, AttributeKey key, const int64_t *integers, size_t count)
{
    size_t bytes = count * sizeof *integers;
    SharedList *entry = count ? shared_entry(ctx, op, key, hash_bytes(integers, bytes)) : NULL;
    if (entry && entry_sets(entry, op, key) && entry->set->count == count &&
        !memcmp(entry->set->integers, integers, bytes)) {
        op->attributes = entry->after;
        return;
    }
    Attribute attribute = blank_attribute(op, key);
    attribute.integers = (const void *)arena_copy(&ctx->ir, integers, bytes);
    attribute.count = (uint32_t)count;
    set_and_share(ctx, op, attribute, entry);
}

void op_remove_attribute(Context *ctx, Op *op, AttributeKey key)
{
    Attribute **link = find_link(ctx, op, key, NULL);
    if (*link)
        *link = (*link)->next;
}
