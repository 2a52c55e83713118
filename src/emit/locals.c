/* Local arrays and structs. Both start as zeros. An array is flat, and a struct is one variable
 * for each field that is read. */
#include <inttypes.h>

#include "emit/shared.h"

static void declare_array(Emitter *e, const Value *array)
{
    DType dtype = array->type->dtype;
    write_line(&e->out, "%s %s[%" PRId64 "] = {%s};", c_scalar_type(e, dtype), emit_name(e, array),
               view_elements(array->type), c_constant(e, dtype, 0));
}

static const char *safe_index(Emitter *e, const Value *index, int64_t extent)
{
    Range range = range_of(&e->ranges, index);
    const char *text = c_value(e, index);
    if (range.low >= 0 && range.high < extent)
        return text;
    if (e->backend->array_index)
        return e->backend->array_index(e, text, extent);
    if (range_is_exact(range))
        return "0";
    return c_format(e, "((uint64_t)%s < %" PRId64 " ? %s : 0)", text, extent, text);
}

static const char *flat_index(Emitter *e, const Op *op)
{
    const Type *array = op_get(op, ROLE_A)->type;
    UseSpan indices = op_uses(op, ROLE_INDEX);
    const char *flat = "0";
    for (size_t i = 0; i < indices.count; i++) {
        const char *index = safe_index(e, indices.items[i].value, array->dims[i]);
        flat = i == 0 ? index
                      : c_format(e, "%s%s%s * %" PRId64 " + %s", i > 1 ? "(" : "", flat,
                                 i > 1 ? ")" : "", array->dims[i], index);
    }
    return flat;
}

static void set_element(Emitter *e, const Op *op)
{
    const Value *array = op_get(op, ROLE_A);
    write_line(&e->out, "%s[%s] = %s;", c_target(e, array), flat_index(e, op),
               c_converted(e, op_get(op, ROLE_SCALAR), array->type->dtype));
}

static const char *field_path(Emitter *e, const Op *op)
{
    const Value *record = op_get(op, ROLE_A);
    const Attribute *path = op_attribute(op, ATTR_PATH);
    Text text = {.arena = &e->ctx->scratch};
    text_add(&text, record->name ? record->name : "field");
    for (size_t i = 0; i < path->count; i++)
        text_format(&text, "_%" PRId64, path->integers[i]);
    return intern_name(e->ctx, text_string(&text));
}

static void declare_fields(Emitter *e, const Value *record)
{
    Map by_path = {.arena = &e->ctx->scratch};
    FOR_EACH_USE (use, record) {
        const Op *user = use->user;
        if (user->kind != OP_STRUCT_GET || !is_emitted(e, user))
            continue;
        const char *path = field_path(e, user);
        if (map_get(&by_path, path))
            continue;
        const char *name = name_fresh(&e->names, path);
        DType dtype = user->results[0]->type->dtype;
        write_line(&e->out, "%s %s = %s;", c_scalar_type(e, dtype), name, c_constant(e, dtype, 0));
        map_put(&by_path, path, (void *)name);
    }
    FOR_EACH_USE (use, record)
        map_put(&e->fields, use->user, map_get(&by_path, field_path(e, use->user)));
}

bool emit_local_op(Emitter *e, const Op *op)
{
    const char *field = map_get(&e->fields, op);
    switch (op->kind) {
    case OP_DECLARE_ARRAY:
    case OP_DECLARE_EVENT_ARRAY:
        declare_array(e, op->results[0]);
        return true;
    case OP_ARRAY_GET:
    case OP_EVENT_ARRAY_GET:
        emit_define(e, op->results[0], "%s[%s]", c_operand(e, op, ROLE_A), flat_index(e, op));
        return true;
    case OP_ARRAY_SET:
    case OP_EVENT_ARRAY_SET:
        set_element(e, op);
        return true;
    case OP_DECLARE_STRUCT:
        declare_fields(e, op->results[0]);
        return true;
    case OP_STRUCT_GET:
        if (field)
            emit_define(e, op->results[0], "%s", field);
        return true;
    case OP_STRUCT_SET:
        if (field)
            write_line(&e->out, "%s = %s;", field, c_operand(e, op, ROLE_SCALAR));
        return true;
    default:
        return false;
    }
}
