/* Prints the IR as text that the parser reads again, one op a line. */
#ifndef PTOCC_SYNTAX_PRINTER_H
#define PTOCC_SYNTAX_PRINTER_H

#include "ir/ir.h"

typedef enum { FORM_CUSTOM, FORM_GENERIC } TextForm;

/* Values keep their names, made unique in each function. Uses `ctx->scratch`. */
void print_module(Context *ctx, const Op *module, Text *out, TextForm form);

void print_type(Text *out, const Type *type);

/* A type, and `@name` with any quotes it needs, for messages. They last for the compilation. */
const char *type_text(Context *ctx, const Type *type);
const char *symbol_text(Context *ctx, const char *name);

#endif
