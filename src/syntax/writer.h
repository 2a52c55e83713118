/* The printer's state, and what its files offer one another. */
#ifndef PTOCC_SYNTAX_WRITER_H
#define PTOCC_SYNTAX_WRITER_H

#include "syntax/format.h"
#include "syntax/printer.h"

typedef struct {
    Context *ctx;
    Text *out;
    TextForm form;
    Formats formats;
    int depth;
    const char **names; /* by value id, for the current function */
    ARRAY(const Use *) untyped;
} Printer;

/* Fills `names` for the values of a function: value_names.c */
void choose_value_names(Printer *printer, const Op *function);

/* printer.c */
void print_value(Printer *printer, const Value *value);
void print_value_type(Printer *printer, const Type *type);
void print_use_type(Printer *printer, const Use *use);
void print_result_types(Printer *printer, const Op *op, bool enclose_unless_one);
void print_region(Printer *printer, const Region *region);

/* Something of each operand, in parentheses and in the order of upstream's segments. */
void print_generic_operands(Printer *printer, const Op *op, void (*print)(Printer *, const Use *));

/* What follows the name of an op with a format: print_format.c */
void print_formatted_op(Printer *printer, const Op *op);

/* print_attribute.c */
void print_string(Text *out, const char *string);
void print_symbol(Text *out, const char *name);
void print_constant(Printer *printer, const Op *op);

/* The value alone, as a format has it. */
void print_attribute(Printer *printer, const Op *op, AttributeKey key, char sigil);

/* Prints `opening` and a dictionary, if there is an attribute that the text has no other place
 * for. `words` is the format in use, or NULL. The generic form also gets its own entries. */
void print_dictionary(Printer *printer, const Op *op, const char *opening, const Word *words);
void print_fields(Printer *printer, const Op *op);

#endif
