/* Reads every tile op, in both forms. `ins` or `outs` after the name means DPS.
 *
 *   DPS     = [`ins` list] [`outs` (list | `:` type)] clauses
 *   list    = `(` operands [`:` types] ([`,` | label] operands `:` types)* [`,` axis] `)`
 *   level 1 = operands [`:` (signature | types [`->` results])] clauses
 *   clause  = keyword `=` (operand `:` type | attribute)
 *
 * A dictionary may stand after any operand and after each part. */
#include "syntax/reader.h"

static Role accept_label(Parser *p)
{
    if (accept_word(p, "fp"))
        return ROLE_SCALES;
    return accept_word(p, "pre_quant") ? ROLE_SCALE : ROLE_NONE;
}

static bool read_operands(Parser *p, Statement *s, bool *no_scratch)
{
    do {
        Role label = accept_label(p);
        if (!at(p, '{')) {
            if (!read_operand(p, s, 0))
                return false;
            ARRAY_LAST(&p->operands).label = label;
        }
        *no_scratch |= accept_word(p, "no_tmp");
        if (!read_optional_dictionary(p, s))
            return false;
    } while (accept(p, ','));
    return true;
}

static bool read_list(Parser *p, Statement *s, bool *no_scratch)
{
    if (!expect(p, '('))
        return false;
    for (bool is_first = true; !accept(p, ')'); is_first = false) {
        if (!is_first && !accept(p, ',') && !at_word(p, "fp") && !at_word(p, "pre_quant"))
            return expected(p, "',' or ')'");
        if (at(p, TOKEN_STRING) && find_key(s->op, "axis", NULL) == ATTR_PATTERN_AXIS)
            return read_attribute(p, s->op, ATTR_PATTERN_AXIS) && expect(p, ')');
        if (!read_operands(p, s, no_scratch) || (accept(p, ':') && !read_pending_types(p, s)))
            return false;
        s->first_untyped = p->operands.count;
    }
    return true;
}

static bool read_clause(Parser *p, Statement *s)
{
    const OpInfo *row = op_info(s->op);
    Location location = here(p);
    for (int slot = 0; row->operands[slot].role != ROLE_NONE; slot++) {
        Role role = row->operands[slot].role;
        if (!(row->operands[slot].flags & OPERAND_CLAUSE) || !accept_word(p, clause_keyword(role)))
            continue;
        if (op_use(s->op, role))
            return error_at(p->ctx, location, "%s is given twice", clause_keyword(role));
        return expect(p, '=') && read_operand(p, s, slot) && expect(p, ':') &&
               read_pending_types(p, s) && attach_operands(p, s);
    }
    for (const AttributeKey *key = row->attributes; key && *key != ATTR_OTHER; key++)
        if (accept_word(p, attribute_info(*key)->name))
            return expect(p, '=') && read_attribute(p, s->op, *key);
    return error_at(p->ctx, location, "%s has no clause '%s'", row->name,
                    token_label(p, p->lexer.token));
}

static bool read_clauses(Parser *p, Statement *s)
{
    while (at(p, '{') || (at(p, TOKEN_WORD) && lexer_precedes(&p->lexer, '=')))
        if (at(p, '{') ? !read_optional_dictionary(p, s) : !read_clause(p, s))
            return false;
    return true;
}

static bool read_dps(Parser *p, Statement *s)
{
    bool no_scratch = false;
    if ((accept_word(p, "ins") && !read_list(p, s, &no_scratch)) || !read_optional_dictionary(p, s))
        return false;
    size_t first_out = p->operands.count;
    if (accept_word(p, "outs") &&
        !(accept(p, ':') ? read_results(p, s) : read_list(p, s, &no_scratch)))
        return false;
    if (at(p, TOKEN_WORD) && lexer_precedes(&p->lexer, '(') && p->operands.count == first_out &&
        !at_word(p, "loc") && returned_slots(op_info(s->op)))
        return expect_word(p, "outs");
    if ((s->named || at(p, TOKEN_ARROW)) && returned_slots(op_info(s->op)))
        return error_at(p->ctx, s->op->location,
                        "with ins and outs, %s writes its output and returns nothing",
                        op_name(s->op));
    return fit_operands(p, s, OPERANDS_DPS, first_out, no_scratch) && read_clauses(p, s);
}

static bool read_level1_types(Parser *p, Statement *s)
{
    bool is_enclosed = accept(p, '(');
    return read_pending_types(p, s) && (!is_enclosed || expect(p, ')')) &&
           (!accept(p, TOKEN_ARROW) || read_results(p, s));
}

static bool read_level1(Parser *p, Statement *s)
{
    Op *op = s->op;
    bool no_scratch = false;
    if (!read_operands(p, s, &no_scratch) || (accept(p, ':') && !read_level1_types(p, s)))
        return false;
    bool returns_tiles = returned_slots(op_info(op)) != 0;
    if (returns_tiles && !s->named && !op->result_count)
        return error_at(p->ctx, op->location,
                        "%s returns a tile here; give that a name, or write ins(...) outs(...)",
                        op_name(op));
    const Type *open =
        returns_tiles ? type_open_tile(p->ctx, TYPE_TILE) : type_scalar(p->ctx, DTYPE_OPEN);
    if (!op->result_count)
        for (uint32_t i = 0; i < s->named && i < MAX_SLOTS; i++)
            op_add_result(p->ctx, op, open);
    return fit_operands(p, s, OPERANDS_LEVEL1, p->operands.count, no_scratch) && read_clauses(p, s);
}

bool read_tile_op(Parser *p, Statement *s)
{
    if (!read_optional_dictionary(p, s))
        return false;
    return at_word(p, "ins") || at_word(p, "outs") ? read_dps(p, s) : read_level1(p, s);
}
