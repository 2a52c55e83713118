#include "ir/query.h"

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

bool is_constant(const Value *value, int64_t number)
{
    int64_t known;
    return constant_integer(value, &known) && known == number;
}

bool constant_float(const Value *value, double *real)
{
    const Attribute *constant = constant_of_kind(value, VALUE_FLOAT);
    if (constant)
        *real = dtype_decode(constant->dtype, (uint64_t)constant->integer);
    return constant != NULL;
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

Value *given_extent(const Value *tile, Axis axis)
{
    const Op *op = tile->definer;
    if (!op || (op->kind != OP_ALLOC_TILE && op->kind != OP_SUBVIEW))
        return NULL;
    return op_get(op, axis == AXIS_ROW ? ROLE_VALID_ROWS : ROLE_VALID_COLS);
}
