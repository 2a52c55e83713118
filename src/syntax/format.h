/* What parser and printer share about an op's text: its format (see ir/op_table.h), split into
 * words, and which operands each form has. */
#ifndef PTOCC_SYNTAX_FORMAT_H
#define PTOCC_SYNTAX_FORMAT_H

#include "ir/ir.h"

/* A set of positions in a row's operands. */
typedef uint32_t SlotSet;
#define SLOT_BIT(slot) ((SlotSet)1 << (slot))
enum { MAX_SLOTS = 32 };

typedef enum {
    WORD_END, /* of the format, or of a group */
    WORD_PUNCTUATION,
    WORD_KEYWORD,
    WORD_OPERANDS,
    WORD_TYPES,
    WORD_PENDING_TYPES,
    WORD_SHARED_TYPE,
    WORD_RESULTS,
    WORD_SIGNATURE,
    WORD_IMPLIED_RESULTS,
    WORD_ATTRIBUTE,
    WORD_DICTIONARY,
    WORD_FIELDS,
    WORD_REGION,
    WORD_NO_SCRATCH,
    WORD_GROUP,
} WordKind;

typedef struct Word {
    WordKind kind;
    const char *text;
    int token;                /* of punctuation */
    SlotSet slots;            /* of operands and types */
    AttributeKey key;         /* of an attribute */
    DType dtype;              /* of implied results; DTYPE_OPEN: the last type that was read */
    char sigil;               /* of an attribute: `@`, `^` or `&` */
    bool is_repeated;         /* a group */
    const struct Word *after; /* the word after a group's end */
} Word;

/* Formats are split when first used. With only `arena` set, this is empty. */
typedef struct {
    Arena *arena;
    const Word *words[OP_COUNT];
} Formats;

const Word *format_words(Formats *formats, OpKind kind);

/* Whether the format gives the attribute a place of its own. */
bool format_names(const Word *words, AttributeKey key);

static inline uint32_t count_slots(SlotSet slots)
{
    uint32_t count = 0;
    for (; slots; slots &= slots - 1)
        count++;
    return count;
}

/* The slots with all of the `wanted` flags and none of the `unwanted`. */
SlotSet slots_with(const OpInfo *row, unsigned wanted, unsigned unwanted);

/* The outputs of a tile op that its level-1 form returns; and the slots that stay operands. */
SlotSet returned_slots(const OpInfo *row);
SlotSet level1_slots(const OpInfo *row);

/* The keyword of an OPERAND_CLAUSE. */
const char *clause_keyword(Role role);

/* The slots that each number of `operandSegmentSizes` counts. Returns how many numbers it has. */
int operand_segments(OpKind kind, SlotSet segments[MAX_SLOTS]);

#endif
