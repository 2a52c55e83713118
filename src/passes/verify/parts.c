/* The small checks, and the form of message, that all others are made of. */
#include "passes/verify/verifier.h"

OpPart part_of_result(const Op *op, uint32_t index)
{
    const Value *result = op->results[index];
    return (OpPart){op, result, result->type, result->location, ROLE_NONE};
}

OpPart part_of(const Op *op, Role role)
{
    const Use *use = op_use(op, role);
    if (use)
        return part_of_use(use);
    const Value *result = op_is_level1(op) ? op_output(op, role) : NULL;
    return result ? (OpPart){op, result, result->type, result->location, role} : (OpPart){.op = op};
}

const char *label(Verifier *v, OpPart part)
{
    int64_t integer;
    if (part.value->name)
        return value_label(v->ctx, part.value);
    if (constant_integer(part.value, &integer))
        return arena_format(&v->ctx->scratch, "%" PRId64, integer);
    return part.value->definer == part.op ? "its result" : "this operand";
}

bool refuse(Verifier *v, OpPart part, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vformat(&v->ctx->scratch, format, arguments);
    va_end(arguments);
    error_at(v->ctx, part.location, "%s", message);
    return part.value->location != part.location &&
           note_at(v->ctx, part.value->location, "%s is defined here", label(v, part));
}

bool needed_by(Verifier *v, BackEnds relying, bool holds)
{
    if (holds || relying & v->used)
        return holds;
    demote_error(v->ctx);
    return true;
}

bool known_integer(Verifier *v, OpPart part, int64_t *integer)
{
    if (!part.value || !constant_integer(part.value, integer))
        return false;
    v->constant_user = part.op;
    v->constant = part.value;
    return true;
}

/* `a, b or c` */
static const char *alternatives(Verifier *v, uint32_t set, const char *(*name)(int))
{
    Text text = {.arena = &v->ctx->scratch};
    for (int member = 0; set; member++) {
        if (!(set >> member & 1))
            continue;
        set &= set - 1;
        text_format(&text, "%s%s", !text.length ? "" : set ? ", " : " or ", name(member));
    }
    return text_string(&text);
}

static const char *dtype_member(int member)
{
    return dtype_name((DType)member);
}

static const char *space_member(int member)
{
    return space_name((Space)member);
}

static const char *layout_member(int member)
{
    return layout_name((Layout)member);
}

bool check_dtype(Verifier *v, OpPart part, DTypeSet allowed)
{
    const DTypeSet explicitly_signed = DT(SI8) | DT(SI16) | DT(SI32) | DT(SI64);
    return !part.value || dtype_in(part.type->dtype, allowed) ||
           refuse(v, part, "%s takes %s here, but %s is %s", op_name(part.op),
                  alternatives(v, allowed & ~explicitly_signed, dtype_member), label(v, part),
                  dtype_name(part.type->dtype));
}

bool check_same_dtype(Verifier *v, OpPart part, OpPart model)
{
    if (!part.value || dtype_canonical(part.type->dtype) == dtype_canonical(model.type->dtype))
        return true;
    refuse(v, part, "%s needs one element type, but %s is %s and %s is %s", op_name(part.op),
           label(v, model), dtype_name(model.type->dtype), label(v, part),
           dtype_name(part.type->dtype));
    return type_is_tile(part.type) && type_is_tile(model.type) &&
           op_info(part.op)->shape != SHAPE_NONE &&
           note_at(v->ctx, part.op->location, "pto.tcvt converts a tile");
}

bool check_space(Verifier *v, OpPart part, SpaceSet allowed)
{
    return !part.value || allowed & SPACE_BIT(part.type->space) ||
           refuse(v, part, "%s needs %s in %s memory, but it is in %s", op_name(part.op),
                  label(v, part), alternatives(v, allowed, space_member),
                  space_name(part.type->space));
}

bool check_layout(Verifier *v, OpPart part, LayoutSet allowed)
{
    return !part.value || allowed >> part.type->layout & 1 ||
           refuse(v, part, "%s needs %s in the layout %s, but it is %s", op_name(part.op),
                  label(v, part), alternatives(v, allowed, layout_member),
                  layout_name(part.type->layout));
}

bool may_have_one_shape(const Type *a, const Type *b)
{
    bool may = a->rank == b->rank;
    for (int i = 0; may && i < a->rank; i++)
        may = a->dims[i] == b->dims[i] || a->dims[i] == DYNAMIC || b->dims[i] == DYNAMIC;
    return may;
}

int64_t known_extent(Verifier *v, OpPart tile, Axis axis)
{
    int64_t extent = tile.type->valid[axis];
    const Op *maker = tile.value->definer;
    if (extent != DYNAMIC || !maker || maker->kind != OP_ALLOC_TILE || v->any_is_resized ||
        v->is_resized[tile.value->id])
        return extent;
    OpPart given = part_of(maker, axis == AXIS_ROW ? ROLE_VALID_ROWS : ROLE_VALID_COLS);
    return known_integer(v, given, &extent) ? extent : DYNAMIC;
}

bool check_same_extent(Verifier *v, OpPart part, Axis axis, OpPart model, Axis model_axis)
{
    if (!part.value)
        return true;
    int64_t extent = part.type->valid[axis];
    int64_t wanted = model.type->valid[model_axis];
    if (extent == DYNAMIC || wanted == DYNAMIC || extent == wanted)
        return check_holds(v, part, axis, known_extent(v, model, model_axis));
    return refuse(v, part, "%s has %" PRId64 " valid %s, but %s has %" PRId64 "%s%s",
                  label(v, part), extent, axis_noun(axis), label(v, model), wanted,
                  axis == model_axis ? "" : " valid ",
                  axis == model_axis ? "" : axis_noun(model_axis));
}

bool check_holds(Verifier *v, OpPart tile, Axis axis, int64_t needed)
{
    return !tile.value || needed <= tile.type->dims[axis] ||
           refuse(v, tile, "%s reaches %" PRId64 " %s of %s, which has only %" PRId64,
                  op_name(tile.op), needed, axis_noun(axis), label(v, tile), tile.type->dims[axis]);
}

bool check_constant_range(Verifier *v, OpPart part, int64_t least, int64_t most)
{
    int64_t number;
    if (!known_integer(v, part, &number) || (number >= least && number <= most))
        return true;
    if (most == INT64_MAX)
        return refuse(v, part, "the %s of %s is %" PRId64 ", but must be at least %" PRId64,
                      role_name(part.role), op_name(part.op), number, least);
    return refuse(v, part, "the %s of %s is %" PRId64 ", but must be from %" PRId64 " to %" PRId64,
                  role_name(part.role), op_name(part.op), number, least, most);
}
