/* Reads the ops whose text no format describes: modules, functions, `scf` ops and constants; and
 * any op in the generic form. */
#include "ir/query.h"
#include "syntax/printer.h"
#include "syntax/reader.h"

static bool read_symbol(Parser *p, Op *op)
{
    Location location = here(p);
    const char *name = read_name(p);
    if (name)
        op_set_attribute(p->ctx, op,
                         (Attribute){.key = ATTR_SYMBOL_NAME,
                                     .kind = VALUE_STRING,
                                     .location = location,
                                     .string = name});
    return name != NULL;
}

/* attributes = [`attributes` dictionary] */
static bool read_keyword_dictionary(Parser *p, Statement *s)
{
    return !accept_word(p, "attributes") ||
           (at(p, '{') ? read_optional_dictionary(p, s) : expect(p, '{'));
}

/* module = [symbol] attributes region */
static bool read_module(Parser *p, Statement *s)
{
    return (!at(p, TOKEN_SYMBOL) || read_symbol(p, s->op)) && read_keyword_dictionary(p, s) &&
           choose_target(p, s->op) && read_region(p, s->op->regions);
}

/* A declaration may give its parameters as bare types. */
static bool read_parameters(Parser *p, Region *body)
{
    if (!expect(p, '('))
        return false;
    while (!accept(p, ')')) {
        if (body->argument_count && !accept(p, ','))
            return expected(p, "',' or ')'");
        if (!read_argument(p, body))
            return false;
    }
    return true;
}

/* function = [visibility] symbol `(` parameters `)` [`->` results] attributes [region] */
static bool read_function(Parser *p, Statement *s)
{
    Op *op = s->op;
    if (at(p, TOKEN_WORD) && at_attribute(p, ATTR_VISIBILITY))
        read_attribute(p, op, ATTR_VISIBILITY);
    if (!at(p, TOKEN_SYMBOL))
        return expected(p, "the function's name, like @f");
    if (!read_symbol(p, op) || !read_parameters(p, op->regions) ||
        (accept(p, TOKEN_ARROW) && !read_results(p, s)) || !read_keyword_dictionary(p, s))
        return false;
    s->has_body = at(p, '{');
    return !s->has_body || read_region(p, op->regions);
}

/* `%name = operand`. The name waits on the parser's stack until its type is known. */
static bool read_binding(Parser *p, Statement *s, Role role)
{
    if (!at(p, TOKEN_VALUE))
        return expected(p, "a name like %x");
    ARRAY_PUSH(p->arena, &p->names, (ResultName){advance(p), 1});
    return expect(p, '=') && read_operand(p, s, operand_slot(s->op->kind, role));
}

static bool read_carried(Parser *p, Statement *s)
{
    if (!expect(p, '('))
        return false;
    for (bool is_first = true; !accept(p, ')'); is_first = false)
        if ((!is_first && !expect(p, ',')) || !read_binding(p, s, ROLE_VALUES))
            return false;
    return true;
}

/* Gives the names from `first` on their types, as the arguments of the first region. */
static bool bind_arguments(Parser *p, Op *op, size_t first, TypeArray types)
{
    size_t implied = op->kind == OP_FOR;
    size_t count = p->names.count - first;
    if (count != types.count)
        return error_at(p->ctx, op->location,
                        "%s needs one type for each initial value, so %zu, but has %zu",
                        op_name(op), count - implied, types.count - implied);
    for (size_t i = 0; i < count; i++)
        if (!define_values(p, p->names.items[first + i].token,
                           region_add_argument(p->ctx, op->regions, types.items[i]), 1))
            return false;
    return true;
}

/* for = name `=` operand `to` operand `step` operand [`iter_args` carried `->` results]
 *       [`:` type] region dictionary */
static bool read_for(Parser *p, Statement *s)
{
    size_t first = p->names.count;
    if (!read_binding(p, s, ROLE_LOWER) || !expect_word(p, "to") ||
        !read_operand(p, s, operand_slot(OP_FOR, ROLE_UPPER)) || !expect_word(p, "step") ||
        !read_operand(p, s, operand_slot(OP_FOR, ROLE_STEP)))
        return false;
    size_t bounds_end = p->operands.count;
    if (accept_word(p, "iter_args") &&
        !(read_carried(p, s) && expect(p, TOKEN_ARROW) && read_results(p, s)))
        return false;
    const Type *counter = accept(p, ':') ? read_type(p, 0) : type_scalar(p->ctx, DTYPE_INDEX);
    if (!counter)
        return false;
    for (size_t i = s->first_operand; i < bounds_end; i++)
        p->operands.items[i].written = counter;
    TypeArray types = {0};
    ARRAY_PUSH(p->arena, &types, counter);
    for (uint32_t i = 0; i < s->op->result_count; i++)
        ARRAY_PUSH(p->arena, &types, s->op->results[i]->type);
    return bind_arguments(p, s->op, first, types) && attach_operands(p, s) &&
           read_region(p, s->op->regions) && read_optional_dictionary(p, s);
}

/* while = [carried] `:` types `->` results region `do` region attributes */
static bool read_while(Parser *p, Statement *s)
{
    size_t first = p->names.count;
    size_t visible = p->visible.count;
    TypeArray types = {0};
    if ((at(p, '(') && !read_carried(p, s)) || !expect(p, ':') || !read_type_list(p, &types) ||
        !expect(p, TOKEN_ARROW) || !read_results(p, s) || !bind_arguments(p, s->op, first, types) ||
        !attach_operands(p, s) || !read_region(p, &s->op->regions[0]))
        return false;
    close_scope(p, visible);
    return expect_word(p, "do") && read_region(p, &s->op->regions[1]) &&
           read_keyword_dictionary(p, s);
}

/* if = operand [`->` results] region [`else` region] dictionary. An `scf.execute_region` is the
 * same without operand and `else`. */
static bool read_branches(Parser *p, Statement *s)
{
    bool is_if = s->op->kind == OP_IF;
    return (!is_if || (read_operand(p, s, 0) && attach_operands(p, s))) &&
           (!accept(p, TOKEN_ARROW) || read_results(p, s)) && read_region(p, &s->op->regions[0]) &&
           (!is_if || !accept_word(p, "else") || read_region(p, &s->op->regions[1])) &&
           read_optional_dictionary(p, s);
}

static bool read_constant_op(Parser *p, Statement *s)
{
    const Type *type = read_optional_dictionary(p, s) ? read_constant(p, s->op) : NULL;
    return type && op_add_result(p->ctx, s->op, type);
}

bool read_custom_op(Parser *p, Statement *s)
{
    switch (s->op->kind) {
    case OP_MODULE:
        return read_module(p, s);
    case OP_FUNC:
        return read_function(p, s);
    case OP_FOR:
        return read_for(p, s);
    case OP_WHILE:
        return read_while(p, s);
    case OP_IF:
    case OP_EXECUTE_REGION:
        return read_branches(p, s);
    case OP_CONSTANT:
        return read_constant_op(p, s);
    default:
        return op_info(s->op)->shape == SHAPE_NONE ? read_formatted_op(p, s) : read_tile_op(p, s);
    }
}

static bool read_generic_regions(Parser *p, Op *op)
{
    int wanted = op_info(op)->regions;
    for (int i = 0; i < wanted; i++)
        if (!expect(p, i ? ',' : '(') || !read_region(p, &op->regions[i]))
            return false;
    return !wanted || expect(p, ')');
}

/* The `function_type` has given the results; the parameters of a body stand in its label. */
static bool finish_generic_function(Parser *p, Statement *s)
{
    Region *body = s->op->regions;
    s->has_body = body->first || body->argument_count;
    bool agrees =
        s->has_function_type && (!s->has_body || body->argument_count == s->parameters.count);
    for (size_t i = 0; agrees && i < s->parameters.count; i++) {
        if (!s->has_body)
            region_add_argument(p->ctx, body, s->parameters.items[i]);
        agrees = body->arguments[i]->type == s->parameters.items[i];
    }
    return agrees || error_at(p->ctx, s->op->location,
                              "func.func needs a function_type that lists its parameters");
}

static bool require_attribute(Parser *p, const Op *op, AttributeKey key)
{
    return op_attribute(op, key) || error_at(p->ctx, op->location, "%s needs the attribute %s",
                                             op_name(op), attribute_info(key)->name);
}

/* What the custom form cannot leave out. */
static bool finish_generic_op(Parser *p, Statement *s)
{
    Op *op = s->op;
    if (op->kind == OP_MODULE)
        return choose_target(p, op);
    if (op->kind == OP_FUNC)
        return require_attribute(p, op, ATTR_SYMBOL_NAME) && finish_generic_function(p, s);
    if (op->kind == OP_CONSTANT)
        return require_attribute(p, op, ATTR_VALUE) &&
               (!op->result_count || op->results[0]->type == s->last_type ||
                error_at(p->ctx, op->location, "the value is %s, but the result is %s",
                         type_text(p->ctx, s->last_type), type_text(p->ctx, op->results[0]->type)));
    if (op_info(op)->shape != SHAPE_NONE)
        return true;
    const Word *word = format_words(&p->formats, op->kind);
    for (; word->kind != WORD_END; word = word->kind == WORD_GROUP ? word->after : word + 1)
        if (word->kind == WORD_ATTRIBUTE && !require_attribute(p, op, word->key))
            return false;
    return true;
}

/* MLIR wants each use to have the very type of its value, so what a use adds stands apart. */
static bool apply_stated_types(Parser *p, const Statement *s)
{
    if (s->stated.count && s->stated.count != p->operands.count - s->first_operand)
        return error_at(p->ctx, s->op->location, "pto.stated_types needs a type for each operand");
    for (size_t i = 0; i < s->stated.count; i++)
        p->operands.items[s->first_operand + i].written = s->stated.items[i];
    return true;
}

/* generic = `(` operands `)` [`<` dictionary `>`] [`(` regions `)`] dictionary `:` signature */
bool read_generic_op(Parser *p, Statement *s)
{
    if (!expect(p, '('))
        return false;
    while (!accept(p, ')'))
        if ((p->operands.count > s->first_operand && !expect(p, ',')) || !read_operand(p, s, 0))
            return false;
    if (accept(p, '<') && !(read_optional_dictionary(p, s) && expect(p, '>')))
        return false;
    return read_generic_regions(p, s->op) && read_optional_dictionary(p, s) && expect(p, ':') &&
           read_signature(p, s) && apply_stated_types(p, s) &&
           fit_operands(p, s, OPERANDS_GENERIC, p->operands.count, false) &&
           finish_generic_op(p, s);
}
