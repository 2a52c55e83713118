/* Prints an op by following its format, or a tile op in its level-1 form. */
#include "ir/query.h"
#include "syntax/writer.h"

enum { EVERY_ROUND = -1 };

typedef struct {
    Printer *printer;
    const Op *op;
    const Word *format;
    const Word *previous; /* the last word that had text; NULL after the op's name */
    bool has_dictionary;
} Cursor;

static bool is_mark(const Word *word, int token)
{
    return word && word->kind == WORD_PUNCTUATION && word->token == token;
}

static bool needs_space(const Cursor *cursor, const Word *word)
{
    const Word *previous = cursor->previous;
    if (is_mark(previous, '(') || is_mark(previous, '[') || is_mark(word, ',') ||
        is_mark(word, ')') || is_mark(word, ']'))
        return false;
    if (is_mark(word, '('))
        return previous && previous->kind != WORD_KEYWORD && previous->kind != WORD_ATTRIBUTE;
    if (is_mark(word, '[') || (word->kind == WORD_ATTRIBUTE && word->key == ATTR_PATH))
        return previous && previous->kind != WORD_OPERANDS;
    return true;
}

static Text *start_word(Cursor *cursor, const Word *word)
{
    if (needs_space(cursor, word))
        text_add_char(cursor->printer->out, ' ');
    cursor->previous = word;
    return cursor->printer->out;
}

/* Whether the use is in one of the slots, and in that round of a repeated group. */
static bool is_selected(const Use *use, SlotSet slots, int round)
{
    if (!(slots & SLOT_BIT(use->slot)))
        return false;
    const Use *first = use;
    while (round != EVERY_ROUND && first > use->user->operands && first[-1].slot == use->slot)
        first--;
    return round == EVERY_ROUND || use - first == round;
}

static void print_slots(Cursor *cursor, const Word *word, int round)
{
    Printer *printer = cursor->printer;
    const Op *op = cursor->op;
    bool follows = false;
    for (const Use *use = op->operands; use < op->operands + op->operand_count; use++) {
        if (!is_selected(use, word->slots, round))
            continue;
        text_add(follows ? printer->out : start_word(cursor, word), follows ? ", " : "");
        follows = true;
        if (word->kind == WORD_TYPES) {
            print_use_type(printer, use);
        } else {
            print_value(printer, use->value);
            ARRAY_PUSH(&printer->ctx->scratch, &printer->untyped, use);
        }
    }
}

static void print_untyped(Printer *printer, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        text_add(printer->out, i ? ", " : "");
        print_use_type(printer, printer->untyped.items[i]);
    }
    printer->untyped.count = 0;
}

static void print_signature(Printer *printer, const Op *op)
{
    text_add_char(printer->out, '(');
    print_untyped(printer, printer->untyped.count);
    text_add(printer->out, ") -> ");
    print_result_types(printer, op, true);
}

static bool is_present(const Cursor *cursor, const Word *word, int round)
{
    const Op *op = cursor->op;
    switch (word->kind) {
    case WORD_ATTRIBUTE:
        return round <= 0 && op_attribute(op, word->key);
    case WORD_RESULTS:
        return op->result_count > 0;
    case WORD_PENDING_TYPES:
        return cursor->printer->untyped.count > 0;
    default:
        for (uint32_t i = 0; i < op->operand_count; i++)
            if (is_selected(&op->operands[i], word->slots, round))
                return true;
        return false;
    }
}

/* Pending types count only in a group that has no operands of its own. */
static bool has_content(const Cursor *cursor, const Word *group, int round)
{
    bool names_any = false;
    for (const Word *word = group + 1; word < group->after; word++) {
        if (word->kind != WORD_OPERANDS && word->kind != WORD_TYPES &&
            word->kind != WORD_ATTRIBUTE && word->kind != WORD_RESULTS &&
            (word->kind != WORD_PENDING_TYPES || names_any))
            continue;
        if (is_present(cursor, word, round))
            return true;
        names_any = true;
    }
    return !names_any;
}

static void print_word(Cursor *cursor, const Word *word, int round)
{
    Printer *printer = cursor->printer;
    const Op *op = cursor->op;
    size_t length = printer->out->length;
    switch (word->kind) {
    case WORD_OPERANDS:
    case WORD_TYPES:
        print_slots(cursor, word, round);
        break;
    case WORD_PENDING_TYPES:
    case WORD_SHARED_TYPE:
        start_word(cursor, word);
        print_untyped(printer, word->kind == WORD_SHARED_TYPE ? 1 : printer->untyped.count);
        break;
    case WORD_RESULTS:
        start_word(cursor, word);
        print_result_types(printer, op, !op->result_count);
        break;
    case WORD_SIGNATURE:
        start_word(cursor, word);
        print_signature(printer, op);
        break;
    case WORD_ATTRIBUTE:
        start_word(cursor, word);
        print_attribute(printer, op, word->key, word->sigil);
        break;
    case WORD_DICTIONARY:
    case WORD_FIELDS:
        if (word->kind == WORD_FIELDS)
            print_fields(printer, op);
        else if (!cursor->has_dictionary)
            print_dictionary(printer, op, " ", cursor->format);
        cursor->has_dictionary |= word->kind == WORD_DICTIONARY;
        if (printer->out->length > length)
            cursor->previous = word;
        break;
    case WORD_REGION:
        start_word(cursor, word);
        print_region(printer, op->regions);
        break;
    case WORD_IMPLIED_RESULTS:
        break;
    case WORD_NO_SCRATCH:
        if (!op_use(op, ROLE_SCRATCH))
            text_add(start_word(cursor, word), word->text);
        break;
    default:
        if (!is_mark(word, ',') || !is_mark(cursor->previous, '('))
            text_add(start_word(cursor, word), word->text);
    }
}

static void print_words(Cursor *cursor, const Word *word, int round)
{
    for (; word->kind != WORD_END; word = word->kind == WORD_GROUP ? word->after : word + 1) {
        if (word->kind != WORD_GROUP)
            print_word(cursor, word, round);
        else if (word->is_repeated)
            for (int next = 0; has_content(cursor, word, next); next++)
                print_words(cursor, word + 1, next);
        else if (has_content(cursor, word, round))
            print_words(cursor, word + 1, round);
    }
}

/* A store of a level-1 tile returns nothing, but is written like the ops around it. */
static bool has_level1_text(const Op *op)
{
    if (op_info(op)->shape == SHAPE_NONE)
        return false;
    return op_is_level1(op) ||
           (!returned_slots(op_info(op)) && op->operands->value->type->kind == TYPE_TILE);
}

static void print_clauses(Printer *printer, const Op *op)
{
    for (uint32_t i = 0; i < op->operand_count; i++) {
        const Use *use = &op->operands[i];
        if (!(use_info(use)->flags & OPERAND_CLAUSE))
            continue;
        text_format(printer->out, " %s = ", clause_keyword(use_info(use)->role));
        print_value(printer, use->value);
        text_add(printer->out, " : ");
        print_use_type(printer, use);
    }
}

void print_formatted_op(Printer *printer, const Op *op)
{
    Cursor cursor = {.printer = printer, .op = op};
    printer->untyped.count = 0;
    if (has_level1_text(op)) {
        Word operands = {.kind = WORD_OPERANDS,
                         .slots = slots_with(op_info(op), 0, OPERAND_CLAUSE)};
        print_slots(&cursor, &operands, EVERY_ROUND);
        print_dictionary(printer, op, " ", NULL);
        text_add(printer->out, " : ");
        print_signature(printer, op);
    } else {
        cursor.format = format_words(&printer->formats, op->kind);
        print_words(&cursor, cursor.format, EVERY_ROUND);
    }
    print_clauses(printer, op);
}
