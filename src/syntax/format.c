#include "syntax/format.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "syntax/lexer.h"

SlotSet slots_with(const OpInfo *row, unsigned wanted, unsigned unwanted)
{
    SlotSet slots = 0;
    for (int slot = 0; row->operands[slot].role != ROLE_NONE; slot++)
        if ((row->operands[slot].flags & (wanted | unwanted)) == wanted)
            slots |= SLOT_BIT(slot);
    return slots;
}

SlotSet returned_slots(const OpInfo *row)
{
    SlotSet slots = 0;
    for (int slot = 0; row->operands[slot].role != ROLE_NONE; slot++) {
        const OperandInfo *operand = &row->operands[slot];
        if (operand->flags & OPERAND_OUT && operand->kinds & KIND(TILE) &&
            operand->role != ROLE_SCRATCH)
            slots |= SLOT_BIT(slot);
    }
    return slots;
}

SlotSet level1_slots(const OpInfo *row)
{
    SlotSet slots = ~returned_slots(row);
    for (int slot = 0; row->operands[slot].role != ROLE_NONE; slot++)
        if (row->operands[slot].access == ACCESS_UPDATE)
            slots |= SLOT_BIT(slot);
    return slots;
}

const char *clause_keyword(Role role)
{
    return role == ROLE_CONDITION ? "init_condition" : role_name(role);
}

/* Empty if the row has no such role. */
static SlotSet slot_named(const OpInfo *row, const char *name, size_t length)
{
    for (int slot = 0; row->operands[slot].role != ROLE_NONE; slot++) {
        const char *role = role_name(row->operands[slot].role);
        if (!strncmp(role, name, length) && !role[length])
            return SLOT_BIT(slot);
    }
    return 0;
}

/* In `segments`, roles joined by `+` share a number, and one that the row lacks counts 0. */
int operand_segments(OpKind kind, SlotSet segments[MAX_SLOTS])
{
    const OpInfo *row = &op_table[kind];
    int count = 0;
    for (; !row->segments && row->operands[count].role != ROLE_NONE; count++)
        segments[count] = SLOT_BIT(count);
    for (const char *at = row->segments; at && *at; count++) {
        segments[count] = 0;
        do {
            size_t length = strcspn(at, " +");
            segments[count] |= slot_named(row, at, length);
            at += length + (at[length] != '\0');
        } while (at[-1] == '+');
    }
    return count;
}

static SlotSet slots_named(const OpInfo *row, const char *name)
{
    if (!strcmp(name, "ins"))
        return slots_with(row, 0, OPERAND_OUT | OPERAND_CLAUSE);
    if (!strcmp(name, "outs"))
        return slots_with(row, OPERAND_OUT, 0);
    if (!is_digit(*name)) {
        SlotSet slot = slot_named(row, name, strlen(name));
        assert(slot);
        return slot;
    }
    char *rest;
    long first = strtol(name, &rest, 10);
    long last = *rest ? strtol(rest + 1, NULL, 10) : first;
    assert(slots_with(row, 0, 0) & SLOT_BIT(last));
    return (SLOT_BIT(last) - SLOT_BIT(first)) | SLOT_BIT(last);
}

static AttributeKey key_named(const OpInfo *row, const char *name)
{
    const AttributeKey *key = row->attributes;
    while (*key != ATTR_OTHER && strcmp(attribute_info(*key)->name, name) != 0)
        key++;
    assert(*key != ATTR_OTHER);
    return *key;
}

static DType dtype_named(const char *name)
{
    for (DType dtype = 0; dtype < DTYPE_COUNT; dtype++)
        if (!strcmp(dtype_name(dtype), name))
            return dtype;
    return DTYPE_OPEN;
}

static Word classify(const OpInfo *row, const char *text)
{
    static const struct {
        const char *text;
        WordKind kind;
    } directives[] = {
        {"#*", WORD_PENDING_TYPES}, {"#=", WORD_SHARED_TYPE},    {"results", WORD_RESULTS},
        {"attrs", WORD_DICTIONARY}, {"fields", WORD_FIELDS},     {"signature", WORD_SIGNATURE},
        {"region", WORD_REGION},    {"{", WORD_GROUP},           {"}", WORD_END},
        {"}*", WORD_END},           {"no_tmp", WORD_NO_SCRATCH},
    };
    for (size_t i = 0; i < COUNT_OF(directives); i++)
        if (*text == *directives[i].text && !strcmp(text, directives[i].text))
            return (Word){.kind = directives[i].kind};
    if (*text == '$' || *text == '#')
        return (Word){.kind = *text == '$' ? WORD_OPERANDS : WORD_TYPES,
                      .slots = slots_named(row, text + 1)};
    if (strchr("@^&", *text))
        return (Word){.kind = WORD_ATTRIBUTE, .key = key_named(row, text + 1), .sigil = *text};
    if (*text == '=' && text[1])
        return (Word){.kind = WORD_IMPLIED_RESULTS, .dtype = dtype_named(text + 1)};
    if (is_bare_word(text))
        return (Word){.kind = WORD_KEYWORD};
    return (Word){.kind = WORD_PUNCTUATION, .token = text[1] ? TOKEN_ARROW : *text};
}

static void close_group(Word *end)
{
    Word *group = end;
    while (group->kind != WORD_GROUP || group->after)
        group--;
    group->after = end + 1;
    group->is_repeated = end->text[1] == '*';
}

static const Word *split(Arena *arena, const OpInfo *row, const char *format)
{
    size_t count = 1;
    for (const char *at = format; *at; at++)
        count += *at == ' ';
    Word *words = NEW_ARRAY(arena, Word, count + 1);
    Word *word = words;
    for (char *text = arena_copy(arena, format, strlen(format)); *text; word++) {
        char *end = text + strcspn(text, " ");
        char *next = end + strspn(end, " ");
        *end = '\0';
        *word = classify(row, text);
        word->text = text;
        if (word->kind == WORD_END)
            close_group(word);
        text = next;
    }
    return words;
}

static const char *format_of(const OpInfo *row)
{
    if (row->format)
        return row->format;
    if (row->shape != SHAPE_NONE)
        return "ins ( $ins : #* ) { outs ( $outs : #* ) } attrs";
    return row->regions ? "region attrs" : "$ins attrs { : #* } { -> results }";
}

const Word *format_words(Formats *formats, OpKind kind)
{
    if (!formats->words[kind])
        formats->words[kind] = split(formats->arena, &op_table[kind], format_of(&op_table[kind]));
    return formats->words[kind];
}

bool format_names(const Word *words, AttributeKey key)
{
    for (; words->text; words++)
        if (words->kind == WORD_ATTRIBUTE ? words->key == key
                                          : words->kind == WORD_FIELDS && key != ATTR_OTHER)
            return true;
    return false;
}
