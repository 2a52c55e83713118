#include "ir/query.h"

#include <string.h>

static const Attribute *constant_of_kind(const Value *value, ValueKind kind)
{
    if (!value->definer || value->definer->kind != OP_CONSTANT)
        return NULL;
    const Attribute *constant = op_attribute(value->definer, ATTR_VALUE);
    return constant && constant->kind == kind ? constant : NULL;
}

bool constant_integer(const Value *value, int64_t *integer)
{
    const Attribute *constant = constant_of_kind(value, VALUE_INTEGER);
    if (constant)
        *integer = constant->integer;
    return constant != NULL;
}

bool constant_float(const Value *value, double *real)
{
    const Attribute *constant = constant_of_kind(value, VALUE_FLOAT);
    if (constant)
        *real = dtype_decode(constant->dtype, (uint64_t)constant->integer);
    return constant != NULL;
}

const char *value_label(Context *ctx, const Value *value)
{
    if (value->name)
        return arena_format(&ctx->ir, "%%%s", value->name);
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

bool op_is_level1(const Op *op)
{
    return op_info(op)->shape != SHAPE_NONE && op->result_count &&
           type_is_tile(op->results[0]->type);
}

Value *op_output(const Op *op, Role role)
{
    if (!op_is_level1(op))
        return op_get(op, role);
    uint32_t index = 0;
    for (const OperandInfo *operand = op_info(op)->operands; operand->role != ROLE_NONE;
         operand++) {
        if (!(operand->flags & OPERAND_OUT) || operand->role == ROLE_SCRATCH)
            continue;
        if (operand->role == role)
            return index < op->result_count ? op->results[index] : NULL;
        index++;
    }
    return NULL;
}

int64_t use_register(const Use *use)
{
    const Attribute *registers = op_attribute(use->user, ATTR_REGISTERS);
    size_t index = (size_t)(use - use->user->operands);
    return registers && index < registers->count ? registers->integers[index] : 0;
}

Access use_access(const Target *target, const Use *use)
{
    const OperandInfo *operand = use_info(use);
    if (operand->flags & OPERAND_C220_ONLY && target->arch != ARCH_C220)
        return ACCESS_NONE;
    if (use_register(use) != 0)
        return ACCESS_NONE;
    if (operand->role == ROLE_DST && op_integer(use->user, ATTR_ATOMIC) != ATOMIC_NONE)
        return ACCESS_UPDATE;
    return operand->access;
}

bool route_pipe(Space from, Space to, DType dtype, Pipe *pipe)
{
    static const struct {
        Space from, to;
        Pipe pipe;
    } routes[] = {
        {SPACE_VEC, SPACE_VEC, PIPE_V},     {SPACE_GM, SPACE_VEC, PIPE_MTE2},
        {SPACE_VEC, SPACE_GM, PIPE_MTE3},   {SPACE_GM, SPACE_MAT, PIPE_MTE2},
        {SPACE_MAT, SPACE_LEFT, PIPE_MTE1}, {SPACE_MAT, SPACE_RIGHT, PIPE_MTE1},
        {SPACE_MAT, SPACE_BIAS, PIPE_MTE1}, {SPACE_MAT, SPACE_SCALING, PIPE_FIX},
        {SPACE_MAT, SPACE_MAT, PIPE_MTE1},  {SPACE_MAT, SPACE_VEC, PIPE_MTE1},
        {SPACE_VEC, SPACE_MAT, PIPE_MTE3},  {SPACE_ACC, SPACE_GM, PIPE_FIX},
        {SPACE_ACC, SPACE_MAT, PIPE_FIX},   {SPACE_ACC, SPACE_VEC, PIPE_FIX},
    };
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        if (routes[i].from == from && routes[i].to == to) {
            /* MX scales travel with their operands. */
            *pipe = to == SPACE_SCALING && dtype == DTYPE_E8M0 ? PIPE_MTE1 : routes[i].pipe;
            return true;
        }
    }
    return false;
}

Pipe op_pipe(const Op *op)
{
    Pipe pipe = op_info(op)->pipe;
    if (!op_has(op, TRAIT_ROUTED))
        return pipe;
    const Type *to = op_output(op, ROLE_DST)->type;
    const Value *source = op_get(op, ROLE_A);
    /* A row that names the vector pipe keeps it for whatever lands in vec memory. */
    if (pipe != PIPE_V || to->space != SPACE_VEC)
        route_pipe(source ? source->type->space : to->space, to->space, to->dtype, &pipe);
    return pipe;
}

static bool names_a_pipe(AttributeKey key)
{
    return key == ATTR_PIPE || key == ATTR_SOURCE_PIPE || key == ATTR_TARGET_PIPE ||
           key == ATTR_OP_CLASS || key == ATTR_SOURCE_CLASS || key == ATTR_TARGET_CLASS;
}

Cores op_cores(const Op *op)
{
    if (op_info(op)->cores != CORE_NONE)
        return op_info(op)->cores;
    unsigned cores = pipe_cores(op_pipe(op));
    for (const Attribute *attribute = op->attributes; attribute; attribute = attribute->next)
        if (names_a_pipe(attribute->key))
            cores &= pipe_cores((Pipe)attribute->integer);
    if (cores != CORE_BOTH)
        return (Cores)cores;
    for (uint32_t i = 0; i < op->operand_count; i++)
        if (use_info(&op->operands[i])->access != ACCESS_NONE)
            cores &= space_cores(op->operands[i].value->type->space);
    if (op_is_level1(op))
        cores &= space_cores(op->results[0]->type->space);
    return (Cores)cores;
}

/* Storage decides where the valid columns are known only at run time. */
static int64_t width_of(const Type *tile)
{
    return tile->valid[AXIS_COL] != DYNAMIC ? tile->valid[AXIS_COL] : tile->dims[AXIS_COL];
}

Role narrow_role(const Op *op)
{
    int64_t a = width_of(op_get(op, ROLE_A)->type);
    int64_t b = width_of(op_get(op, ROLE_B)->type);
    int64_t dst = width_of(op_output(op, ROLE_DST)->type);
    /* The storage of a narrow b is a whole block, which a short row of a need not fill. */
    const Type *second = op_get(op, ROLE_B)->type;
    if (a > 1 && second->valid[AXIS_COL] == DYNAMIC && b * dtype_bytes(second->dtype) <= 32)
        return ROLE_B;
    return a != DYNAMIC && a < b && a != dst ? ROLE_A : ROLE_B;
}

bool indexes_rows(const Op *op)
{
    if (op->kind == OP_MGATHER || op_attribute(op, ATTR_COALESCE))
        return op_integer(op, ATTR_COALESCE) == COALESCE_ROW;
    int64_t columns = width_of(op_get(op, ROLE_INDEX)->type);
    return columns == 1 || columns != width_of(op_get(op, ROLE_A)->type);
}

int64_t pattern_period(const Op *op)
{
    int64_t pattern = op_integer(op, ATTR_PATTERN);
    return pattern == PATTERN_1111 ? 1 : pattern == PATTERN_0101 || pattern == PATTERN_1010 ? 2 : 4;
}

RoundMode conversion_rounding(const Op *op)
{
    RoundMode mode = (RoundMode)op_integer(op, ATTR_ROUND_MODE);
    DType from = op_get(op, ROLE_A)->type->dtype;
    DType to = op_output(op, ROLE_DST)->type->dtype;
    if (mode == ROUND_NONE || (mode == ROUND_ODD && (from != DTYPE_F32 || to != DTYPE_F16)))
        return dtype_is_integer(to) ? ROUND_TRUNC : ROUND_RINT;
    return mode == ROUND_CAST_RINT ? ROUND_RINT : mode;
}

bool conversion_saturates(const Op *op)
{
    if (op_attribute(op, ATTR_SATURATION))
        return op_integer(op, ATTR_SATURATION) == SATURATION_ON;
    DType from = op_get(op, ROLE_A)->type->dtype;
    DType to = op_output(op, ROLE_DST)->type->dtype;
    return dtype_in(to, DT_FLOAT8 | DT_FLOAT4) || (dtype_is_integer(from) && dtype_is_unsigned(to));
}

Op *region_terminator(const Region *region)
{
    return region->last && op_has(region->last, TRAIT_TERMINATOR) ? region->last : NULL;
}

UseSpan op_passed(const Op *op)
{
    return op_uses(op, ROLE_VALUES);
}

UseSpan region_yielded(const Region *region)
{
    const Op *terminator = region_terminator(region);
    return terminator ? op_passed(terminator) : (UseSpan){0};
}

static int add_source(Use **sources, int count, UseSpan passed, uint32_t index)
{
    if (index < passed.count)
        sources[count++] = &passed.items[index];
    return count;
}

int value_sources(const Value *value, Use *sources[2])
{
    const Op *op = value->definer ? value->definer : value->region->owner;
    if (!op->regions || op->kind == OP_FUNC || induction_loop(value))
        return 0;
    uint32_t index = value->index - (op->kind == OP_FOR && !value->definer);
    const Region *last = &op->regions[op_info(op)->regions - 1];
    if (op->kind == OP_WHILE && value->region != op->regions)
        return add_source(sources, 0, region_yielded(op->regions), index);
    UseSpan first = op->kind == OP_IF ? region_yielded(op->regions) : op_passed(op);
    return add_source(sources, add_source(sources, 0, first, index), region_yielded(last), index);
}

int use_targets(const Use *use, Value *targets[2])
{
    const Op *user = use->user;
    const Op *op = op_has(user, TRAIT_TERMINATOR) ? op_parent(user) : user;
    if (use_info(use)->role != ROLE_VALUES || !op->regions || op->kind == OP_FUNC)
        return 0;
    size_t index = (size_t)(use - op_use(user, ROLE_VALUES));
    if (op->kind == OP_WHILE && user->kind != OP_CONDITION) {
        targets[0] = op->regions[0].arguments[index];
        return 1;
    }
    targets[0] = op->results[index];
    if (!op_has(op, TRAIT_LOOP))
        return 1;
    targets[1] =
        op->kind == OP_FOR ? op->regions->arguments[index + 1] : op->regions[1].arguments[index];
    return 2;
}

Value *defined_value(const Op *op, uint32_t index)
{
    if (op->kind == OP_FUNC && !op->regions->first)
        return NULL; /* Nothing calls a declaration any more. */
    for (int i = 0; op->regions && i < op_info(op)->regions; i++) {
        if (index < op->regions[i].argument_count)
            return op->regions[i].arguments[index];
        index -= op->regions[i].argument_count;
    }
    return index < op->result_count ? op->results[index] : NULL;
}

uint32_t defined_position(const Op *op, const Value *value)
{
    uint32_t position = value->index;
    for (int i = 0; op->regions && i < op_info(op)->regions && &op->regions[i] != value->region;
         i++)
        position += op->regions[i].argument_count;
    return position;
}

Op *owner_of(const Value *value)
{
    return value->definer ? value->definer : value->region->owner;
}

Value *given_extent(const Value *tile, Axis axis)
{
    const Op *op = tile->definer;
    if (!op || (op->kind != OP_ALLOC_TILE && op->kind != OP_SUBVIEW))
        return NULL;
    return op_get(op, axis == AXIS_ROW ? ROLE_VALID_ROWS : ROLE_VALID_COLS);
}

Op *induction_loop(const Value *value)
{
    bool is_first = !value->definer && value->index == 0;
    return is_first && value->region->owner->kind == OP_FOR ? value->region->owner : NULL;
}

const char *function_name(const Op *function)
{
    return op_string(function, ATTR_SYMBOL_NAME);
}

Op *next_function(const Op *module, const Op *after)
{
    Op *op = after ? op_after(module, after) : op_next_in(module, module);
    while (op && (op->kind != OP_FUNC || !op->regions->first))
        op = op_next_in(module, op);
    return op;
}

const Attribute *inherited_attribute(const Op *op, AttributeKey key)
{
    for (; op; op = op_parent(op))
        if (op_attribute(op, key))
            return op_attribute(op, key);
    return NULL;
}
