#include "ir/op_table.h"

/* The vocabulary of the rows. */
#define OPERANDS(...) .operands = ((const OperandInfo[]){__VA_ARGS__, {ROLE_NONE, 0, 0, 0, 0}})
#define NO_OPERANDS .operands = no_operands
#define ATTRIBUTES(...) .attributes = ((const AttributeKey[]){__VA_ARGS__, ATTR_OTHER})

#define ANY_KIND (~(KindSet)0)
#define TILE (KIND(TILE) | KIND(TILE_BUF))
#define VIEW (KIND(VIEW) | KIND(PARTITION))
#define IN(space) SPACE_BIT(SPACE_##space)
#define OPTIONAL OPERAND_OPTIONAL
#define VARIADIC OPERAND_VARIADIC

/* clang-format off */
#define OPERAND(role, kinds, access, flags, spaces) {ROLE_##role, kinds, ACCESS_##access, flags, spaces}
#define RULES(...) .rules = ((const OptionRule[]){__VA_ARGS__, {.kind = RULE_END}})
#define KEY(id) {.key = ATTR_##id}
#define ROLE(id) {.role = ROLE_##id}
#define REQUIRES(id) {.kind = RULE_REQUIRES, .first = KEY(id)}
#define EXACTLY_ONE(first, second) {RULE_EXACTLY_ONE, first, second}
#define AT_MOST_ONE(first, second) {RULE_AT_MOST_ONE, first, second}
#define IMPLIES(first, second) {RULE_IMPLIES, first, second}
/* clang-format on */
#define VALUE(role, kinds, flags) OPERAND(role, kinds, NONE, flags, 0)
#define NUMBER(role) VALUE(role, KIND(SCALAR), 0)
#define INTEGER(role, flags) VALUE(role, KIND(SCALAR), OPERAND_INTEGER | (flags))
#define ALIASED(role, kinds) VALUE(role, kinds, OPERAND_ALIASED)
#define READS(role, spaces) OPERAND(role, TILE, READ, 0, spaces)
#define WRITES(role, spaces) OPERAND(role, TILE, WRITE, OPERAND_OUT, spaces)
#define GLOBAL(role, access, flags) OPERAND(role, VIEW, access, flags, 0)

static const OperandInfo no_operands[] = {{ROLE_NONE, 0, 0, 0, 0}};

const OpInfo op_table[OP_COUNT] = {
#define OP(id, spelling, ...) [OP_##id] = {.name = (spelling), __VA_ARGS__},
#include "ir/ops.def"
#undef OP
};

int operand_slot(OpKind kind, Role role)
{
    const OperandInfo *operands = op_table[kind].operands;
    for (int slot = 0; operands[slot].role != ROLE_NONE; slot++)
        if (operands[slot].role == role)
            return slot;
    return -1;
}

#define NAME(id, name) name,

const char *role_name(Role role)
{
    static const char *const names[] = {ROLES(NAME)};
    return names[role];
}

const char *operation_name(Operation operation)
{
    static const char *const names[] = {OPERATIONS(NAME)};
    return names[operation];
}
