/* Prints attributes and constants. */
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "syntax/lexer.h"
#include "syntax/writer.h"

void print_string(Text *out, const char *string)
{
    text_add_char(out, '"');
    for (; *string; string++) {
        if (*string == '\\' || *string == '\n')
            text_add(out, *string == '\n' ? "\\n" : "\\\\");
        else if (*string < ' ' || *string > '~' || *string == '"')
            text_format(out, "\\%02X", (unsigned char)*string);
        else
            text_add_char(out, *string);
    }
    text_add_char(out, '"');
}

static void print_name(Text *out, const char *name)
{
    if (is_bare_word(name))
        text_add(out, name);
    else
        print_string(out, name);
}

void print_symbol(Text *out, const char *name)
{
    text_add_char(out, '@');
    print_name(out, name);
}

const char *symbol_text(Context *ctx, const char *name)
{
    Text text = {.arena = &ctx->ir};
    print_symbol(&text, name);
    return text_string(&text);
}

typedef struct {
    char digits[DBL_DECIMAL_DIG + 1];
    int count;
    int exponent; /* of the first digit */
} Decimal;

/* The fewest digits that read back as the same value. The locale's decimal point is dropped. */
static Decimal shortest_decimal(DType dtype, double magnitude)
{
    for (int count = 1;; count++) {
        char text[64];
        snprintf(text, sizeof text, "%.*e", count - 1, magnitude);
        const char *exponent = strrchr(text, 'e');
        Decimal decimal = {{text[0]}, count, (int)strtol(exponent + 1, NULL, 10)};
        memcpy(decimal.digits + 1, exponent - count + 1, (size_t)count - 1);
        if (count == DBL_DECIMAL_DIG ||
            dtype_encode(dtype, strtod(text, NULL)) == dtype_encode(dtype, magnitude))
            return decimal;
    }
}

static void print_float(Text *out, DType dtype, uint64_t bits)
{
    enum { LEAST_PLAIN_EXPONENT = -4, MOST_PLAIN_EXPONENT = 6 };
    double value = dtype_has_literals(dtype) ? dtype_decode(dtype, bits) : (double)NAN;
    if (!isfinite(value)) {
        text_format(out, "0x%0*llX", dtype_bits(dtype) / 4, (unsigned long long)bits);
        return;
    }
    Decimal decimal = shortest_decimal(dtype, fabs(value));
    bool is_plain =
        decimal.exponent >= LEAST_PLAIN_EXPONENT && decimal.exponent <= MOST_PLAIN_EXPONENT;
    int units = is_plain ? decimal.exponent : 0; /* the index of the digit before the point */
    text_add(out, signbit(value) ? "-" : "");
    for (int i = units < 0 ? units : 0; i < decimal.count || i <= units + 1; i++) {
        text_add_char(out, (char)(i >= 0 && i < decimal.count ? decimal.digits[i] : '0'));
        text_add(out, i == units ? "." : "");
    }
    if (!is_plain)
        text_format(out, "e%d", decimal.exponent);
}

static void print_integers(Text *out, const int64_t *integers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        text_add(out, i ? ", " : "");
        text_add_int(out, integers[i]);
    }
}

static void print_enum(Text *out, const Op *op, const Attribute *attribute, bool in_dictionary)
{
    const char *opening = attribute_info(attribute->key)->opening;
    const char *spelling = enum_spelling(attribute->key, attribute->integer);
    if (in_dictionary && op_info(op)->operation == DO_COMPARE && !opening)
        text_format(out, "%d : i64", (int)attribute->integer);
    else if (attribute->key == ATTR_PRECISION)
        text_format(out, "#pto<%s_precision %s>", operation_name(op_info(op)->operation), spelling);
    else if (opening && *opening == '#' && (in_dictionary || !op_has(op, TRAIT_MACHINE)))
        text_format(out, "%s%s>", opening, spelling);
    else if (in_dictionary || (opening && *opening == '"'))
        print_string(out, spelling);
    else
        text_add(out, spelling);
}

static void print_plain_value(Text *out, const Attribute *attribute)
{
    bool is_truth = attribute->kind == VALUE_BOOL || attribute->dtype == DTYPE_I1;
    switch (attribute->kind) {
    case VALUE_FLOAT:
        print_float(out, attribute->dtype, (uint64_t)attribute->integer);
        break;
    case VALUE_STRING:
        print_string(out, attribute->string);
        break;
    case VALUE_SYMBOL:
        print_symbol(out, attribute->string);
        break;
    case VALUE_TEXT:
        text_add(out, attribute->string);
        break;
    case VALUE_INTEGERS:
        text_add_char(out, '[');
        print_integers(out, attribute->integers, attribute->count);
        text_add_char(out, ']');
        break;
    default:
        if (is_truth)
            text_add(out, attribute->integer ? "true" : "false");
        else if (attribute->string) /* The spelling of a number whose type is open. */
            text_add(out, attribute->string);
        else if (attribute->dtype == DTYPE_UI64)
            text_format(out, "%llu", (unsigned long long)attribute->integer);
        else
            text_add_int(out, attribute->integer);
    }
}

void print_constant(Printer *printer, const Op *op)
{
    const Attribute *value = op_attribute(op, ATTR_VALUE);
    text_add(printer->out, value->kind == VALUE_INTEGERS ? "dense<" : "");
    print_plain_value(printer->out, value);
    text_add(printer->out, value->kind == VALUE_INTEGERS ? ">" : "");
    if (value->kind == VALUE_INTEGER && value->dtype == DTYPE_I1)
        return;
    text_add(printer->out, " : ");
    print_value_type(printer, op->results[0]->type);
}

void print_attribute(Printer *printer, const Op *op, AttributeKey key, char sigil)
{
    const AttributeInfo *info = attribute_info(key);
    const Attribute *attribute = op_attribute(op, key);
    Attribute fallback = {.key = key, .kind = info->kind, .integer = info->fallback, .string = ""};
    if (!attribute)
        attribute = &fallback;
    if (info->kind == VALUE_UNIT)
        text_add(printer->out, info->name);
    else if (sigil == '&')
        text_format(printer->out, "{%s = %s%s>}", info->name, info->opening,
                    enum_spelling(key, attribute->integer));
    else if (sigil == '^')
        text_format(printer->out, "<%s>", enum_spelling(key, attribute->integer));
    else if (info->kind == VALUE_ENUM)
        print_enum(printer->out, op, attribute, false);
    else
        print_plain_value(printer->out, attribute);
}

/* A dictionary that opens when its first entry comes. */
typedef struct {
    Printer *printer;
    const Op *op;
    const char *opening;
    bool is_open, has_epilogue;
} Dictionary;

static Text *start_entry(Dictionary *dictionary, const char *name)
{
    Text *out = dictionary->printer->out;
    text_add(out, dictionary->is_open ? ", " : dictionary->opening);
    text_add(out, dictionary->is_open ? "" : "{");
    dictionary->is_open = true;
    print_name(out, name);
    return out;
}

static void print_epilogue(Dictionary *dictionary)
{
    if (dictionary->has_epilogue)
        return;
    dictionary->has_epilogue = true;
    Text *out = start_entry(dictionary, "acc_push_epilogue");
    for (AttributeKey key = ATTR_EPILOGUE_LAYOUT; key <= ATTR_EPILOGUE_RELU; key++)
        text_format(out, "%s%s = %s",
                    key == ATTR_EPILOGUE_LAYOUT ? " = #pto.acc_push_epilogue<" : ", ",
                    attribute_info(key)->name, enum_spelling(key, op_integer(dictionary->op, key)));
    text_add_char(out, '>');
}

static void print_entry(Dictionary *dictionary, const Attribute *attribute, bool with_type)
{
    AttributeKey key = attribute->key;
    /* Without its `quant` there is no epilogue, and joining the rest would make one. */
    if (key >= ATTR_EPILOGUE_LAYOUT && key <= ATTR_EPILOGUE_RELU &&
        op_attribute(dictionary->op, ATTR_EPILOGUE_QUANT)) {
        print_epilogue(dictionary);
        return;
    }
    Text *out =
        start_entry(dictionary, attribute->name ? attribute->name : attribute_info(key)->name);
    if (attribute->kind == VALUE_UNIT)
        return;
    text_add(out, " = ");
    if (key == ATTR_VALUE) {
        print_constant(dictionary->printer, dictionary->op);
    } else if (key == ATTR_PATH) {
        text_add(out, attribute->count ? "array<i64: " : "array<i64");
        print_integers(out, attribute->integers, attribute->count);
        text_add_char(out, '>');
    } else if (attribute->kind == VALUE_ENUM) {
        print_enum(out, dictionary->op, attribute, true);
    } else {
        print_plain_value(out, attribute);
        bool is_number = attribute->kind == VALUE_INTEGER || attribute->kind == VALUE_FLOAT;
        if (with_type && is_number && attribute->dtype > DTYPE_I1)
            text_format(out, " : %s", dtype_name(attribute->dtype));
    }
}

static void print_function_type(Dictionary *dictionary)
{
    const Region *body = dictionary->op->regions;
    Text *out = start_entry(dictionary, "function_type");
    text_add(out, " = (");
    for (uint32_t i = 0; i < body->argument_count; i++) {
        text_add(out, i ? ", " : "");
        print_value_type(dictionary->printer, body->arguments[i]->type);
    }
    text_add(out, ") -> ");
    print_result_types(dictionary->printer, dictionary->op, true);
}

static void print_segment_sizes(Dictionary *dictionary)
{
    const Op *op = dictionary->op;
    SlotSet segments[MAX_SLOTS];
    int64_t sizes[MAX_SLOTS] = {0};
    int count = operand_segments(op->kind, segments);
    for (int i = 0; i < count; i++)
        for (uint32_t k = 0; k < op->operand_count; k++)
            sizes[i] += segments[i] >> op->operands[k].slot & 1;
    Text *out = start_entry(dictionary, "operandSegmentSizes");
    text_add(out, " = array<i32: ");
    print_integers(out, sizes, (size_t)count);
    text_add_char(out, '>');
}

/* Only if a use says more than an open type does. */
static void print_stated_types(Dictionary *dictionary)
{
    const Op *op = dictionary->op;
    bool says_more = false;
    for (const Use *use = op->operands; use < op->operands + op->operand_count; use++)
        says_more |= use->written && type_is_open(use->value->type);
    if (!says_more)
        return;
    Text *out = start_entry(dictionary, "pto.stated_types");
    text_add(out, " = ");
    print_generic_operands(dictionary->printer, op, print_use_type);
    text_add(out, " -> ()");
}

static void print_generic_entries(Dictionary *dictionary)
{
    const OpInfo *row = op_info(dictionary->op);
    SlotSet flexible = slots_with(row, OPERAND_OPTIONAL, 0) | slots_with(row, OPERAND_VARIADIC, 0);
    if (dictionary->op->kind == OP_FUNC)
        print_function_type(dictionary);
    if (row->segments || count_slots(flexible) > 1)
        print_segment_sizes(dictionary);
    print_stated_types(dictionary);
}

static bool has_own_place(const Word *words, AttributeKey key)
{
    return key == ATTR_SYMBOL_NAME || key == ATTR_VISIBILITY || key == ATTR_VALUE ||
           (words && format_names(words, key));
}

void print_dictionary(Printer *printer, const Op *op, const char *opening, const Word *words)
{
    Dictionary dictionary = {.printer = printer, .op = op, .opening = opening};
    bool is_generic = printer->form == FORM_GENERIC;
    for (const Attribute *attribute = op->attributes; attribute; attribute = attribute->next)
        if (is_generic || !has_own_place(words, attribute->key))
            print_entry(&dictionary, attribute, true);
    if (is_generic)
        print_generic_entries(&dictionary);
    text_add(printer->out, dictionary.is_open ? "}" : "");
}

void print_fields(Printer *printer, const Op *op)
{
    Dictionary dictionary = {.printer = printer, .op = op, .opening = " "};
    for (const AttributeKey *key = op_info(op)->attributes; *key != ATTR_OTHER; key++)
        if (op_attribute(op, *key))
            print_entry(&dictionary, op_attribute(op, *key), false);
    text_add(printer->out, dictionary.is_open ? "}" : "");
}
