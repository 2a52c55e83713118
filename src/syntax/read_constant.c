/* Reads the value of an `arith.constant`. */
#include "base/limits.h"
#include "syntax/printer.h"
#include "syntax/reader.h"

/* dense = `dense` `<` (integer | `[` list `]`) `>` `:` vector type */
static const Type *read_dense(Parser *p, Attribute *constant)
{
    IntegerArray integers = {0};
    int64_t splat = 0;
    if (!expect(p, '<'))
        return NULL;
    bool is_list = accept(p, '[');
    if (!(is_list ? read_integers_until(p, ']', &integers) : read_integer(p, &splat)))
        return NULL;
    const Type *type = expect(p, '>') && expect(p, ':') ? read_type(p, 0) : NULL;
    if (!type)
        return NULL;
    if (type->kind != TYPE_VECTOR || type->rank != 1 || !dtype_is_integer(type->dtype) ||
        type->dims[0] > MAX_ATTRIBUTES || (is_list && (int64_t)integers.count != type->dims[0])) {
        error_at(p->ctx, constant->location,
                 "a dense constant is a short vector of integers, with one number or all");
        return NULL;
    }
    while ((int64_t)integers.count < type->dims[0])
        ARRAY_PUSH(&p->ctx->ir, &integers, splat);
    constant->kind = VALUE_INTEGERS;
    constant->dtype = type->dtype;
    constant->integers = integers.items;
    constant->count = (uint32_t)integers.count;
    return type;
}

static const Type *read_scalar_constant(Parser *p, Attribute *constant)
{
    if (!at_literal(p)) {
        expected_number(p, "a number");
        return NULL;
    }
    Token literal = advance(p);
    if (at(p, TOKEN_WORD) && here(p) == p->lexer.previous_end) {
        error_at(p->ctx, here(p), "a number has no suffix; its type follows a colon");
        return NULL;
    }
    DType usual = literal.kind == TOKEN_FLOAT ? DTYPE_F64 : DTYPE_I64;
    const Type *type = type_scalar(p->ctx, literal.kind == TOKEN_WORD ? DTYPE_I1 : usual);
    if (!read_optional_type(p, &type))
        return NULL;
    if (type->kind != TYPE_SCALAR) {
        error_at(p->ctx, literal.start, "a number cannot have the type %s",
                 type_text(p->ctx, type));
        return NULL;
    }
    return literal_value(p, literal, type->dtype, constant) ? type : NULL;
}

const Type *read_constant(Parser *p, Op *op)
{
    Attribute constant = {.key = ATTR_VALUE, .location = here(p)};
    const Type *type =
        accept_word(p, "dense") ? read_dense(p, &constant) : read_scalar_constant(p, &constant);
    return type && add_attribute(p, op, &constant) ? type : NULL;
}
