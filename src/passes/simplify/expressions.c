/* A hash table of ops, for finding common subexpressions. It compares the ops themselves, so it
 * stays right if one changes after it was entered. */
#include "passes/simplify/simplify.h"

#include <string.h>

typedef struct Expression {
    Op *op;
    uint64_t hash;
} Expression;

static const Attribute *known_attribute(const Attribute *attribute)
{
    while (attribute && attribute->key == ATTR_OTHER)
        attribute = attribute->next;
    return attribute;
}

static uint64_t hash_of(const Op *op)
{
    uint64_t hash = hash_word(op->kind ^ (uintptr_t)op->results[0]->type);
    for (uint32_t i = 0; i < op->operand_count; i++)
        hash = hash_word(hash ^ op->operands[i].value->id);
    for (const Attribute *each = known_attribute(op->attributes); each;
         each = known_attribute(each->next))
        hash = hash_word(hash ^ (uint64_t)each->integer);
    return hash;
}

static bool have_same_attributes(const Attribute *a, const Attribute *b)
{
    a = known_attribute(a);
    b = known_attribute(b);
    for (; a && b; a = known_attribute(a->next), b = known_attribute(b->next))
        if (a->key != b->key || a->integer != b->integer || a->string != b->string ||
            a->count != b->count ||
            (a->count && memcmp(a->integers, b->integers, a->count * sizeof *a->integers) != 0))
            return false;
    return a == b;
}

static bool compute_the_same(const Op *a, const Op *b)
{
    if (a->kind != b->kind || a->operand_count != b->operand_count ||
        a->results[0]->type != b->results[0]->type)
        return false;
    for (uint32_t i = 0; i < a->operand_count; i++)
        if (a->operands[i].slot != b->operands[i].slot ||
            a->operands[i].value != b->operands[i].value)
            return false;
    return have_same_attributes(a->attributes, b->attributes);
}

/* The slot of an op like this one, or else a free one. Without an op, a free one. */
static Expression *find_slot(const Expressions *expressions, uint64_t hash, const Op *op)
{
    for (uint64_t at = hash;; at++) {
        Expression *slot = &expressions->slots[at & (expressions->capacity - 1)];
        if (!slot->op || (op && slot->hash == hash && compute_the_same(slot->op, op)))
            return slot;
    }
}

static void grow(Expressions *expressions)
{
    enum { FIRST_CAPACITY = 128, GROWTH = 4 };
    Expressions old = *expressions;
    expressions->capacity = old.capacity ? GROWTH * old.capacity : FIRST_CAPACITY;
    expressions->slots = NEW_ARRAY(old.arena, Expression, expressions->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].op)
            *find_slot(expressions, old.slots[i].hash, NULL) = old.slots[i];
}

Op **latest_like(Expressions *expressions, const Op *op)
{
    if (4 * expressions->count >= 3 * expressions->capacity)
        grow(expressions);
    uint64_t hash = hash_of(op);
    Expression *slot = find_slot(expressions, hash, op);
    expressions->count += !slot->op;
    slot->hash = hash;
    return &slot->op;
}
