/* Reads an op by following its format. */
#include "ir/query.h"
#include "syntax/reader.h"

typedef enum { OUTSIDE_GROUPS, IN_GROUP, IN_REPEATED_GROUP } Nesting;

static bool read_words(Parser *p, Statement *s, const Word *word, Nesting nesting);

/* An operand that may be absent must not be the start of the next statement. */
static bool at_optional_operand(const Parser *p, bool after_comma)
{
    Lexer ahead = p->lexer;
    if (after_comma) {
        if (!at(p, ','))
            return false;
        lexer_advance(&ahead);
    }
    if (ahead.token.kind != TOKEN_VALUE)
        return is_literal(p, ahead.token);
    return !lexer_precedes(&ahead, '=');
}

static bool read_slots(Parser *p, Statement *s, SlotSet slots, Nesting nesting)
{
    bool follows = false;
    for (int slot = 0; slot < MAX_SLOTS && slots >> slot; slot++) {
        if (!(slots & SLOT_BIT(slot)))
            continue;
        unsigned flags = op_info(s->op)->operands[slot].flags;
        bool is_list = flags & OPERAND_VARIADIC && nesting != IN_REPEATED_GROUP;
        bool may_lack = is_list || (flags & OPERAND_OPTIONAL && nesting == OUTSIDE_GROUPS);
        do {
            if (may_lack && !at_optional_operand(p, follows))
                break;
            if ((follows && !expect(p, ',')) || !read_operand(p, s, slot))
                return false;
            follows = true;
        } while (is_list);
    }
    return true;
}

/* The next operand from `index` on that is in one of the slots and has no type yet. */
static size_t next_untyped(const Parser *p, size_t index, SlotSet slots)
{
    while (index < p->operands.count &&
           (p->operands.items[index].written || !(slots & SLOT_BIT(p->operands.items[index].slot))))
        index++;
    return index;
}

static bool read_slot_types(Parser *p, Statement *s, SlotSet slots, Nesting nesting)
{
    bool follows = false;
    for (int slot = 0; slot < MAX_SLOTS && slots >> slot; slot++) {
        size_t index = s->first_operand;
        while ((index = next_untyped(p, index, slots & SLOT_BIT(slot))) < p->operands.count) {
            if ((follows && !expect(p, ',')) || !read_operand_type(p, s, index))
                return false;
            follows = true;
            if (nesting == IN_REPEATED_GROUP)
                break;
        }
    }
    return true;
}

static bool read_shared_type(Parser *p, Statement *s)
{
    if (!read_operand_type(p, s, s->first_untyped))
        return false;
    while (s->first_untyped < p->operands.count)
        p->operands.items[s->first_untyped++].written = s->last_type;
    return true;
}

static bool is_left_out(const Parser *p, const Word *word)
{
    return word->token == ',' && p->lexer.text[p->lexer.previous_end - 1] == '(';
}

/* Returns the first word that is neither punctuation nor a keyword; NULL if the text differs. */
static const Word *accept_fixed_words(Parser *p, const Word *word, bool *has_keyword)
{
    for (; word->kind == WORD_PUNCTUATION || word->kind == WORD_KEYWORD; word++) {
        if (word->kind == WORD_KEYWORD ? !accept_word(p, word->text)
                                       : !is_left_out(p, word) && !accept(p, word->token))
            return NULL;
        *has_keyword |= word->kind == WORD_KEYWORD;
    }
    return word;
}

/* Moves the lexer as it goes. After a keyword, a mistyped attribute still selects its group. */
static bool text_fits(Parser *p, const Statement *s, const Word *word, bool after_keyword)
{
    for (; (word = accept_fixed_words(p, word, &after_keyword)) != NULL; word++) {
        switch (word->kind) {
        case WORD_OPERANDS:
            if (!at_optional_operand(p, false))
                return false;
            if (after_keyword || word->slots & (word->slots - 1) ||
                word->slots & slots_with(op_info(s->op), OPERAND_VARIADIC, 0))
                return true;
            advance(p);
            break;
        case WORD_ATTRIBUTE:
            return at_attribute(p, word->key) || (after_keyword && !at(p, TOKEN_VALUE));
        case WORD_TYPES:
            return next_untyped(p, s->first_operand, word->slots) < p->operands.count;
        default:
            return true;
        }
    }
    return false;
}

/* If the text fits the group, passes its first fixed words and returns the next. */
static const Word *enter_group(Parser *p, const Statement *s, const Word *group)
{
    Lexer start = p->lexer;
    bool after_keyword = false;
    const Word *rest = accept_fixed_words(p, group + 1, &after_keyword);
    Lexer inside = p->lexer;
    bool fits = rest && text_fits(p, s, rest, after_keyword);
    p->lexer = fits ? inside : start;
    return fits ? rest : NULL;
}

/* Reads the groups that follow one another, in any order. Returns the word after them. */
static const Word *read_groups(Parser *p, Statement *s, const Word *first, Nesting nesting)
{
    uint64_t done = 0;
    for (;;) {
        const Word *group = first, *rest = NULL;
        uint64_t bit = 1;
        for (; group->kind == WORD_GROUP; group = group->after, bit <<= 1)
            if (!(done & bit) && (rest = enter_group(p, s, group)) != NULL)
                break;
        if (!rest)
            return group;
        done |= group->is_repeated ? 0 : bit;
        bool is_repeated = group->is_repeated || nesting == IN_REPEATED_GROUP;
        if (!read_words(p, s, rest, is_repeated ? IN_REPEATED_GROUP : IN_GROUP))
            return NULL;
    }
}

/* MLIR's `overflow<...>` and `fastmath<...>` only allow more than the plain op does. */
static bool read_dictionary(Parser *p, Statement *s)
{
    if ((accept_word(p, "overflow") || accept_word(p, "fastmath")) &&
        !(at(p, '<') ? skip_brackets(p) : expect(p, '<')))
        return false;
    return read_optional_dictionary(p, s);
}

static bool read_word(Parser *p, Statement *s, const Word *word, Nesting nesting)
{
    switch (word->kind) {
    case WORD_PUNCTUATION:
        return is_left_out(p, word) || expect(p, word->token);
    case WORD_KEYWORD:
        return expect_word(p, word->text);
    case WORD_OPERANDS:
        return read_slots(p, s, word->slots, nesting);
    case WORD_TYPES:
        return read_slot_types(p, s, word->slots, nesting);
    case WORD_PENDING_TYPES:
        return read_pending_types(p, s);
    case WORD_SHARED_TYPE:
        return read_shared_type(p, s);
    case WORD_RESULTS:
        return read_results(p, s);
    case WORD_SIGNATURE:
        return read_signature(p, s);
    case WORD_IMPLIED_RESULTS:
        for (int i = 0; i < op_info(s->op)->results; i++)
            op_add_result(p->ctx, s->op,
                          word->dtype == DTYPE_OPEN ? s->last_type
                                                    : type_scalar(p->ctx, word->dtype));
        return true;
    case WORD_ATTRIBUTE:
        return word->sigil == '&' ? read_dictionary(p, s) : read_attribute(p, s->op, word->key);
    case WORD_REGION:
        return read_region(p, s->op->regions);
    default:
        return read_dictionary(p, s);
    }
}

static bool read_words(Parser *p, Statement *s, const Word *word, Nesting nesting)
{
    while (word && word->kind != WORD_END) {
        if (word->kind == WORD_GROUP)
            word = read_groups(p, s, word, nesting);
        else
            word = read_word(p, s, word, nesting) ? word + 1 : NULL;
    }
    return word != NULL;
}

/* Where the text leaves it out, a partition has the sizes that are constants. */
static void add_partition_type(Parser *p, Op *op)
{
    UseSpan sizes = op_uses(op, ROLE_SIZE);
    Type type = *op_get(op, ROLE_A)->type;
    type.kind = TYPE_PARTITION;
    for (size_t i = 0; i < (size_t)type.rank; i++)
        if (i >= sizes.count || !constant_integer(sizes.items[i].value, &type.dims[i]) ||
            type.dims[i] < 0)
            type.dims[i] = DYNAMIC;
    op_add_result(p->ctx, op, type_intern(p->ctx, &type));
}

static void complete_result_type(Parser *p, Op *op)
{
    if (op->kind == OP_PARTITION_VIEW && !op->result_count) {
        add_partition_type(p, op);
    } else if (op_info(op)->returns & KIND(TILE) && !op->result_count) {
        op_add_result(p->ctx, op, type_open_tile(p->ctx, op_get(op, ROLE_A)->type->kind));
    } else if (op->kind == OP_ALLOC_TILE && op->result_count) {
        /* The ISA's pages write !pto.tile for a buffer too. */
        Type type = *op->results[0]->type;
        if (type.kind != TYPE_TILE)
            return;
        type.kind = TYPE_TILE_BUF;
        op->results[0]->type = type_intern(p->ctx, &type);
    }
}

bool read_formatted_op(Parser *p, Statement *s)
{
    if (!read_words(p, s, format_words(&p->formats, s->op->kind), OUTSIDE_GROUPS) ||
        !attach_operands(p, s))
        return false;
    complete_result_type(p, s->op);
    return true;
}
