/* Names in scope, operands and their written types, and results. */
#include <stdlib.h>

#include "base/limits.h"
#include "syntax/printer.h"
#include "syntax/reader.h"
#include "syntax/type_names.h"

static Binding *binding_named(const Parser *p, Slice name)
{
    return find_note(&p->values, name.text, name.length);
}

static void name_values(Parser *p, Token name, Value *first, uint32_t count)
{
    const char *text = arena_copy(&p->ctx->ir, token_text(p, name) + 1, name.length - 1);
    for (uint32_t i = 0; i < count; i++) {
        Value *value = i ? first->definer->results[first->index + i] : first;
        value->name = count == 1 ? text : arena_format(&p->ctx->ir, "%s#%u", text, i);
        value->location = name.start;
    }
}

bool define_values(Parser *p, Token name, Value *first, uint32_t count)
{
    Slice key = token_slice(p, name);
    if (memchr(key.text, '#', key.length))
        return first && error_at(p->ctx, name.start, "a definition has no '#'; write %%name:COUNT");
    Binding *binding = note_for(&p->values, key.text, key.length);
    if (binding->is_visible) {
        if (!first || !binding->first)
            return false;
        binding->first = NULL;
        error_at(p->ctx, name.start, "%s is defined twice", token_label(p, name));
        return note_at(p->ctx, binding->name.start, "the first definition is here");
    }
    *binding = (Binding){name, count, first, binding->spelling, true};
    ARRAY_PUSH(p->arena, &p->visible, binding);
    if (first)
        name_values(p, name, first, count);
    return true;
}

void close_scope(Parser *p, size_t visible_count)
{
    while (p->visible.count > visible_count)
        p->visible.items[--p->visible.count]->is_visible = false;
}

/* Reports a name only once in its scope. */
static void report_undefined(Parser *p, Token name, const Binding *ended)
{
    const Op *function = ended && ended->first ? value_region(ended->first)->owner : NULL;
    if (function && function->kind != OP_FUNC && ended->name.start > p->function_start) {
        error_at(p->ctx, name.start, "%s is not visible outside its region", token_label(p, name));
        note_at(p->ctx, ended->name.start, "it is defined here");
    } else {
        Suggestion suggestion = suggestion_for(token_text(p, name), name.length);
        for (size_t i = p->visible.count; i--;)
            suggestion_consider(&suggestion,
                                slice_string(p, token_slice(p, p->visible.items[i]->name)));
        unknown_name(p, name.start, "value", &suggestion);
    }
    define_values(p, name, NULL, 0);
}

/* `%name#index`, or a name that is not in scope. */
static Value *find_member(Parser *p, Token token)
{
    const char *text = slice_string(p, token_slice(p, token));
    Token name = {token.kind, token.start, (uint32_t)strcspn(text, "#")};
    const Binding *binding = binding_named(p, token_slice(p, name));
    if (!binding || !binding->is_visible) {
        report_undefined(p, name, binding);
        return NULL;
    }
    if (!binding->first)
        return NULL;
    unsigned long index = strtoul(text + name.length + 1, NULL, 10);
    if (index >= binding->count) {
        error_at(p->ctx, token.start, "%s stands for %u value%s, counted from #0",
                 token_label(p, name), binding->count, binding->count == 1 ? "" : "s");
        return NULL;
    }
    return index ? binding->first->definer->results[binding->first->index + index] : binding->first;
}

static bool find_value(Parser *p, Pending *operand)
{
    Binding *binding = binding_named(p, token_slice(p, operand->token));
    operand->binding = binding;
    operand->value =
        binding && binding->is_visible ? binding->first : find_member(p, operand->token);
    return operand->value != NULL;
}

static bool expected_operand(Parser *p)
{
    const char *name = arena_format(p->arena, "%%%s", token_label(p, p->lexer.token));
    if (binding_named(p, (Slice){name, strlen(name)}))
        return error_at(p->ctx, here(p), "the name of a value starts with %%; did you mean '%s'?",
                        name);
    return expected_number(p, "an operand");
}

bool read_operand(Parser *p, Statement *s, int slot)
{
    if (!at(p, TOKEN_VALUE) && !at_literal(p))
        return expected_operand(p);
    if (p->operands.count - s->first_operand == MAX_OPERANDS)
        return error_at(p->ctx, here(p), "an op has at most %d operands", MAX_OPERANDS);
    ARRAY_PUSH(p->arena, &p->operands, (Pending){.token = p->lexer.token, .slot = slot});
    return advance(p).kind != TOKEN_VALUE || find_value(p, &ARRAY_LAST(&p->operands));
}

/* Passes over the same text. A name must end where it did, and what has none depends on its use. */
static bool accept_spelling(Parser *p, Spelling spelling)
{
    Token token = p->lexer.token;
    const char *earlier = p->lexer.text + spelling.start;
    if (!spelling.type || token.kind == '<' || spelling.length > p->lexer.length - token.start ||
        (spelling.length != token.length && earlier[spelling.length - 1] != '>') ||
        memcmp(token_text(p, token), earlier, spelling.length) != 0)
        return false;
    lexer_seek(&p->lexer, token.start + spelling.length);
    return true;
}

/* The type is nearly always written as it was at the last use of the name. */
bool read_operand_type(Parser *p, Statement *s, size_t index)
{
    Pending *operand = &p->operands.items[index];
    Spelling unshared = {0};
    Spelling *spelling = operand->binding ? &operand->binding->spelling : &unshared;
    if (!accept_spelling(p, *spelling)) {
        Location start = here(p);
        const Type *type =
            read_type(p, operand->value ? (KindSet)1 << operand->value->type->kind : 0);
        *spelling = (Spelling){type, start, p->lexer.previous_end - start};
    }
    s->last_type = operand->written = spelling->type;
    return operand->written != NULL;
}

static bool at_type(const Parser *p, Token token)
{
    return token.kind == TOKEN_BANG || token.kind == '<' ||
           (token.kind == TOKEN_WORD && !memchr(token_text(p, token), '.', token.length));
}

bool read_pending_types(Parser *p, Statement *s)
{
    size_t first = s->first_untyped;
    for (; s->first_untyped < p->operands.count; s->first_untyped++) {
        if (s->first_untyped > first && !accept(p, ','))
            return expected(
                p, arena_format(p->arena, "',' and the type of %s",
                                token_label(p, p->operands.items[s->first_untyped].token)));
        if (!read_operand_type(p, s, s->first_untyped))
            return false;
    }
    if (at(p, ',') && peek(p).kind == TOKEN_BANG)
        return error_at(p->ctx, peek(p).start, "there are more types than operands");
    return true;
}

/* results = `(` [types] `)` | types */
bool read_results(Parser *p, Statement *s)
{
    bool is_enclosed = accept(p, '(');
    if (is_enclosed && accept(p, ')'))
        return true;
    KindSet likely = op_info(s->op)->returns;
    if (!likely && op_has(s->op, TRAIT_MACHINE))
        likely = KIND(VREG) | KIND(MASK);
    /* A function's type stands in a dictionary, where a comma starts the next entry. */
    bool may_go_on = is_enclosed || s->op->kind != OP_FUNC;
    do {
        const Type *type = read_type(p, likely);
        if (!type || (is_enclosed && at(p, '{') && !skip_brackets(p)))
            return false;
        op_add_result(p->ctx, s->op, type);
    } while (may_go_on && at(p, ',') && at_type(p, peek(p)) && accept(p, ','));
    return !is_enclosed || expect(p, ')');
}

/* signature = `(` types `)` `->` results */
bool read_signature(Parser *p, Statement *s)
{
    return expect(p, '(') && read_pending_types(p, s) && expect(p, ')') && expect(p, TOKEN_ARROW) &&
           read_results(p, s);
}

static Value *make_constant(Parser *p, Statement *s, const Pending *literal)
{
    const OperandInfo *info = &op_info(s->op)->operands[literal->slot];
    DType dtype = DTYPE_OPEN;
    if (literal->written && literal->written->kind == TYPE_SCALAR)
        dtype = literal->written->dtype;
    else if (literal->token.kind == TOKEN_WORD)
        dtype = DTYPE_I1;
    else if (info->flags & OPERAND_INTEGER)
        dtype = info->role == ROLE_ADDRESS ? DTYPE_I64 : DTYPE_INDEX;
    Attribute value = {.key = ATTR_VALUE, .location = literal->token.start};
    if (!literal_value(p, literal->token, dtype, &value))
        return NULL;
    Op *constant = op_create(p->ctx, OP_CONSTANT, literal->token.start);
    op_set_attribute(p->ctx, constant, value);
    op_insert(constant, s->region, NULL);
    return op_add_result(p->ctx, constant, type_scalar(p->ctx, dtype));
}

static bool check_kind(Parser *p, const Op *op, const Pending *operand, const Value *value)
{
    const OperandInfo *info = &op_info(op)->operands[operand->slot];
    if (info->kinds >> value->type->kind & 1)
        return true;
    error_at(p->ctx, operand->token.start, "%s takes %s here, but %s is %s", op_name(op),
             kinds_text(p->arena, info->kinds), token_label(p, operand->token),
             operand->value ? type_text(p->ctx, value->type) : "a number");
    return operand->value && note_at(p->ctx, value->location, "it is defined here");
}

bool attach_operands(Parser *p, Statement *s)
{
    op_reserve_operands(p->ctx, s->op,
                        s->op->operand_count + (uint32_t)(p->operands.count - s->first_operand));
    for (size_t i = s->first_operand; i < p->operands.count; i++) {
        const Pending *operand = &p->operands.items[i];
        Value *value = operand->value ? operand->value : make_constant(p, s, operand);
        if (!value || !check_kind(p, s->op, operand, value))
            return false;
        Use *use = op_add_operand_at(p->ctx, s->op, operand->slot, value);
        use->location = operand->token.start;
        if (operand->written != value->type)
            set_written_type(p->ctx, use, operand->written);
    }
    p->operands.count = s->first_untyped = s->first_operand;
    return true;
}
