/* Checks an op against its row, and its attributes against their ranges. */
#include <string.h>

#include "passes/verify/verifier.h"

static bool takes_attribute(const Op *op, AttributeKey key)
{
    for (const AttributeKey *known = op_info(op)->attributes; known && *known != ATTR_OTHER;
         known++)
        if (*known == key)
            return true;
    return false;
}

static bool has_option(const Op *op, Option option)
{
    return option.role ? op_use(op, option.role) != NULL
                       : option.key && op_attribute(op, option.key);
}

static const char *option_name(Verifier *v, Option option)
{
    return option.role ? arena_format(&v->ctx->scratch, "the operand %s", role_name(option.role))
                       : attribute_info(option.key)->name;
}

static bool check_rule(Verifier *v, const Op *op, const OptionRule *rule)
{
    bool first = has_option(op, rule->first);
    bool second = has_option(op, rule->second);
    bool excludes = rule->kind == RULE_EXACTLY_ONE || rule->kind == RULE_AT_MOST_ONE;
    if (rule->kind == RULE_REQUIRES && !first)
        return error_at(v->ctx, op->location, "%s needs the attribute %s", op_name(op),
                        option_name(v, rule->first));
    if (rule->kind == RULE_EXACTLY_ONE && !first && !second)
        return error_at(v->ctx, op->location, "%s needs either %s or %s", op_name(op),
                        option_name(v, rule->first), option_name(v, rule->second));
    if (excludes && first && second)
        return error_at(v->ctx, op->location, "%s cannot have both %s and %s", op_name(op),
                        option_name(v, rule->first), option_name(v, rule->second));
    return rule->kind != RULE_IMPLIES || !first || second ||
           error_at(v->ctx, op->location, "with %s, %s also needs %s", option_name(v, rule->first),
                    op_name(op), option_name(v, rule->second));
}

static bool check_rules(Verifier *v, const Op *op)
{
    for (const OptionRule *rule = op_info(op)->rules; rule && rule->kind != RULE_END; rule++)
        if (!check_rule(v, op, rule))
            return false;
    return true;
}

static bool check_range(Verifier *v, const Attribute *attribute)
{
    const AttributeInfo *info = attribute_info(attribute->key);
    if (!info->most || (attribute->integer >= info->least && attribute->integer <= info->most))
        return true;
    if (info->most == INT32_MAX)
        return error_at(v->ctx, attribute->location, "%s is %" PRId64 ", but must be at least %d",
                        info->name, attribute->integer, info->least);
    return error_at(v->ctx, attribute->location, "%s is %" PRId64 ", but must be from %d to %d",
                    info->name, attribute->integer, info->least, info->most);
}

static bool check_registers_note(Verifier *v, const Op *op, const Attribute *attribute)
{
    if (op_parent(op)->kind != OP_FUSION_REGION)
        return error_at(v->ctx, attribute->location,
                        "pto.registers has a meaning only in a pto.fusion_region");
    return attribute->count == op->operand_count ||
           error_at(v->ctx, attribute->location, "pto.registers needs a number for each operand");
}

/* An attribute of another op was meant to have an effect. Others are notes of other tools. */
static bool is_foreign_note(const Op *op, const Attribute *attribute)
{
    if (attribute->key != ATTR_OTHER)
        return false;
    for (AttributeKey key = ATTR_OTHER + 1; op_info(op)->shape != SHAPE_NONE && key < ATTR_COUNT;
         key++)
        if (attribute_info(key)->kind == VALUE_ENUM &&
            !strcmp(attribute_info(key)->name, attribute->name))
            return false;
    return true;
}

static bool check_attribute(Verifier *v, const Op *op, const Attribute *attribute)
{
    if (attribute->key == ATTR_REGISTERS)
        return check_registers_note(v, op, attribute);
    if (attribute->key == ATTR_SHARES_LOOP || takes_attribute(op, attribute->key))
        return check_range(v, attribute);
    const char *name = attribute->name ? attribute->name : attribute_info(attribute->key)->name;
    if (!is_foreign_note(op, attribute))
        return error_at(v->ctx, attribute->location, "this %s takes no attribute %s", op_name(op),
                        name);
    if (op_has(op, TRAIT_CROSS_CORE) && *name != '_' && !strchr(name, '.'))
        warning_at(v->ctx, attribute->location, "%s has no effect on %s", name, op_name(op));
    return true;
}

static bool check_scalar(Verifier *v, const Use *use)
{
    const OperandInfo *info = use_info(use);
    if (info->role == ROLE_CONDITION)
        return check_dtype(v, part_of_use(use), DT(I1));
    if (!(info->flags & OPERAND_INTEGER) || dtype_is_integer(use->value->type->dtype))
        return true;
    OpPart part = part_of_use(use);
    return refuse(v, part, "%s needs an integer here, but %s is %s", op_name(part.op),
                  label(v, part), dtype_name(part.type->dtype));
}

/* An op that does not pass it on, nor reach a field, ignores it. */
static bool check_struct_use(Verifier *v, const Use *use)
{
    const Op *op = use->user;
    if (takes_attribute(op, ATTR_PATH))
        return true;
    refuse(v, part_of_use(use),
           "%s cannot pass a struct, which stays in the region that declares it", op_name(op));
    return !op->regions && !op_has(op, TRAIT_TERMINATOR | TRAIT_PURE) && advised(v, false);
}

static bool check_operand(Verifier *v, const Use *use)
{
    const OperandInfo *info = use_info(use);
    const Type *type = use->value->type;
    if (type->kind == TYPE_SCALAR)
        return check_scalar(v, use);
    if (type->kind == TYPE_STRUCT)
        return check_struct_use(v, use);
    if (info->spaces && type->space != SPACE_OPEN && !(info->spaces & SPACE_BIT(type->space)))
        return check_space(v, part_of_use(use), info->spaces);
    bool is_written = info->flags & OPERAND_OUT && info->role != ROLE_SCRATCH;
    return !is_written || type->kind != TYPE_TILE || op_is_level1(use->user) ||
           refuse(v, part_of_use(use),
                  "%s is a value and cannot be written; outs takes a !pto.tile_buf",
                  label(v, part_of_use(use)));
}

static bool check_level1_spaces(Verifier *v, const Op *op)
{
    for (const OperandInfo *info = op_info(op)->operands; info->role != ROLE_NONE; info++)
        if (info->flags & OPERAND_OUT && info->spaces &&
            !check_space(v, part_of(op, info->role), info->spaces))
            return false;
    return true;
}

bool check_row(Verifier *v, const Op *op)
{
    for (const Attribute *attribute = op->attributes; attribute; attribute = attribute->next)
        if (!check_attribute(v, op, attribute))
            return false;
    for (uint32_t i = 0; i < op->operand_count; i++)
        if (!check_operand(v, &op->operands[i]))
            return false;
    if (!check_rules(v, op) || (op_is_level1(op) && !check_level1_spaces(v, op)))
        return false;
    DTypeSet allowed = op_info(op)->dtypes[v->ctx->target->arch];
    if (!allowed && (op_info(op)->dtypes[ARCH_C310] || op_has(op, TRAIT_MACHINE)) &&
        v->ctx->target->arch != ARCH_C310)
        return error_at(v->ctx, op->location, "the target %s has no %s", v->ctx->target->name,
                        op_name(op));
    return !allowed || check_dtype(v, part_of(op, op_use(op, ROLE_A) ? ROLE_A : ROLE_DST), allowed);
}
