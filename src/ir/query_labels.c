/* How messages name values and calls. */
#include <string.h>

#include "ir/query.h"

const char *value_label(Context *ctx, const Value *value)
{
    if (value->name)
        return JOIN(&ctx->ir, "%", value->name);
    return type_is_tile(value->type) ? "a temporary tile" : "this value";
}

const char *use_label(Context *ctx, const Use *use)
{
    const char *start = ctx->source.text + use->location;
    size_t length = 0;
    while (use->location + length < ctx->source.length && (unsigned char)start[length] > ' ' &&
           !strchr(",:){/", start[length]))
        length++;
    return length && *start == '%' ? arena_copy(&ctx->ir, start, length)
                                   : value_label(ctx, use->value);
}

bool note_calls(Context *ctx, const Op *op)
{
    for (const Op *call = op->call; call; call = call->call)
        note_at(ctx, call->location, "in this call of @%s", op_string(call, ATTR_CALLEE));
    return false;
}
