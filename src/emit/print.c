/* The format of `pto.print` is the author's. `verify` has left it at most one conversion, of a
 * known kind, and the value is converted to suit that. */
#include <string.h>

#include "emit/emitter.h"

static const char *integer_argument(Emitter *e, const Value *value, bool is_signed)
{
    DType dtype = value->type->dtype;
    int bits = is_signed || !dtype_is_integer(dtype) || dtype == DTYPE_I1 ? 64 : dtype_bits(dtype);
    return c_format(e, "(%slong long)%s", is_signed ? "" : "unsigned ",
                    c_converted(e, value, dtype_integer(bits, !is_signed)));
}

const char *c_print_arguments(Emitter *e, const Op *op, DType real)
{
    const Value *scalar = op_get(op, ROLE_SCALAR);
    const char *argument = NULL;
    Text format = {.arena = &e->ctx->scratch};
    for (const char *at = op_string(op, ATTR_FORMAT); at && *at; at++) {
        if (*at != '%' || at[1] == '%') {
            text_append(&format, at, *at == '%' ? 2 : 1);
            at += *at == '%';
            continue;
        }
        size_t length = strcspn(at, "hldiuxXofFeEgG");
        text_append(&format, at, length);
        at += length + strspn(at + length, "hl");
        bool is_integer = strchr("diuxXo", *at);
        text_format(&format, "%s%c", is_integer ? "ll" : "", *at);
        argument = is_integer ? integer_argument(e, scalar, *at == 'd' || *at == 'i')
                              : c_converted(e, scalar, real);
    }
    const char *literal = c_string(&e->ctx->scratch, text_string(&format));
    if (argument)
        return c_format(e, "%s, %s", literal, argument);
    return format.length ? literal : "\"%s\", \"\"";
}
