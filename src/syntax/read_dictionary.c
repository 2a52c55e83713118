/* Reads the dictionary of an op: which attribute each key names, and the entries that are none. */
#include "syntax/reader.h"

/* Looks in the rows of all overloads, as the operands may have yet to choose among them. */
AttributeKey find_key(const Op *op, const char *name, Suggestion *suggestion)
{
    const OpInfo *row = op_info(op);
    while (op_info(op)->shape != SHAPE_NONE && !strcmp(row[-1].name, row->name))
        row--;
    do {
        for (const AttributeKey *key = row->attributes; key && *key != ATTR_OTHER; key++) {
            const AttributeInfo *info = attribute_info(*key);
            if (!strcmp(info->name, name))
                return *key;
            for (const char *const *alias = info->aliases; alias && *alias; alias++)
                if (!strcmp(*alias, name))
                    return *key;
            if (suggestion)
                suggestion_consider(suggestion, info->name);
        }
    } while (++row < op_table + OP_COUNT && !strcmp(row->name, op_name(op)));
    for (AttributeKey key = ATTR_SHARES_LOOP; key <= ATTR_REGISTERS; key++)
        if (op_info(op)->shape != SHAPE_NONE && !strcmp(attribute_info(key)->name, name))
            return key;
    return ATTR_OTHER;
}

/* To ignore a mistyped key would change the result. A prefix marks the notes of other tools. */
static bool check_unknown_key(Parser *p, const Op *op, const char *name, Location location)
{
    if (*name == '_' || (strchr(name, '.') && !op_info(op)->regions))
        return true;
    Suggestion suggestion = suggestion_for(name, strlen(name));
    if (strchr(name, '.') && suggestion.distance > 2)
        suggestion.distance = 2;
    find_key(op, name, &suggestion);
    return !suggestion.nearest || unknown_name(p, location, "attribute", &suggestion);
}

/* epilogue = [`#pto.acc_push_epilogue`] `<` `layout` `=` .. `,` `quant` `=` .. `,` `relu` .. `>` */
static bool read_epilogue(Parser *p, Op *op)
{
    accept(p, TOKEN_HASH);
    for (AttributeKey key = ATTR_EPILOGUE_LAYOUT; key <= ATTR_EPILOGUE_RELU; key++)
        if (!expect(p, key == ATTR_EPILOGUE_LAYOUT ? '<' : ',') ||
            !expect_word(p, attribute_info(key)->name) || !expect(p, '=') ||
            !read_attribute(p, op, key))
            return false;
    return expect(p, '>');
}

static bool read_function_type(Parser *p, Statement *s)
{
    s->has_function_type = true;
    return read_type_list(p, &s->parameters) && expect(p, TOKEN_ARROW) && read_results(p, s);
}

/* entry = (word | string) [`=` value] */
static bool read_entry(Parser *p, Statement *s)
{
    Op *op = s->op;
    Attribute attribute = {.location = here(p), .kind = VALUE_UNIT};
    const char *name = at(p, TOKEN_SYMBOL) ? NULL : read_name(p);
    if (!name)
        return at(p, TOKEN_SYMBOL) && expected(p, "the name of an attribute");
    if (!strcmp(name, "operandSegmentSizes") || !strcmp(name, "operand_segment_sizes")) {
        s->has_segments = true;
        s->segments.count = 0;
        return expect(p, '=') && read_integers(p, &s->segments);
    }
    if (op->kind == OP_FUNC && !strcmp(name, "function_type"))
        return expect(p, '=') && read_function_type(p, s);
    if (!strcmp(name, "pto.stated_types"))
        return expect(p, '=') && read_type_list(p, &s->stated) && expect(p, TOKEN_ARROW) &&
               expect(p, '(') && expect(p, ')');
    if (!strcmp(name, "acc_push_epilogue") && find_key(op, "quant", NULL) == ATTR_EPILOGUE_QUANT)
        return expect(p, '=') && read_epilogue(p, op);

    attribute.key = find_key(op, name, NULL);
    const AttributeInfo *info = attribute_info(attribute.key);
    if (attribute.key == ATTR_VALUE)
        return expect(p, '=') && (s->last_type = read_constant(p, op)) != NULL;
    if (attribute.key == ATTR_OTHER && !check_unknown_key(p, op, name, attribute.location))
        return false;
    if (attribute.key == ATTR_OTHER || strcmp(name, info->name) != 0)
        attribute.name = name;
    bool may_be_bare = attribute.key == ATTR_OTHER || info->kind == VALUE_UNIT;
    if ((at(p, '=') || !may_be_bare) &&
        !(expect(p, '=') && read_attribute_value(p, &attribute, true)))
        return false;
    bool is_synonym = info->kind == VALUE_UNIT && info->aliases && op_attribute(op, attribute.key);
    return is_synonym || add_attribute(p, op, &attribute);
}

bool read_optional_dictionary(Parser *p, Statement *s)
{
    if (!accept(p, '{') || accept(p, '}'))
        return true;
    do {
        if (!read_entry(p, s))
            return false;
    } while (accept(p, ','));
    return accept(p, '}') || expected(p, "',' or '}'");
}
