/* Prints a kernel for each form of a machine-level op that ptocc accepts. It tries every row of the
 * op table on every type, with each value of each attribute in turn. */
#include "support/support.h"

#include <stdio.h>
#include <string.h>

#include "ir/op_table.h"
#include "ptocc.h"

/* The types that a form may vary: of its lanes, of what it makes of them, and of the rest. */
typedef enum { MAIN, SECOND, THIRD, SLOT_COUNT } Slot;

typedef struct {
    const OpInfo *info;
    DType dtypes[SLOT_COUNT];
    const char *attribute;
    Space space;   /* of a pointer that may be into several */
    bool advances; /* it returns its pointer */
} Form;

typedef struct {
    Text body, names, types;
} Parts;

enum { VECTOR_BYTES = 256 };

#define INTEGERS (DT(I8) | DT(UI8) | DT(I16) | DT(UI16) | DT(I32) | DT(UI32))
#define ELEMENTS \
    (INTEGERS | DT(I64) | DT(UI64) | DT_FLOAT | DT(BF16) | DT_FLOAT8 | DT(E8M0) | DT_FLOAT4)

static PtoccCompiler *compiler;
static size_t kernel_count;

#define FORMAT(...) arena_format(support_arena(), __VA_ARGS__)

static bool has_role(const OpInfo *info, Role role)
{
    return operand_slot((OpKind)(info - op_table), role) >= 0;
}

static SpaceSet operand_spaces(const OpInfo *info)
{
    SpaceSet spaces = 0;
    for (const OperandInfo *operand = info->operands; operand->role; operand++)
        spaces |= operand->spaces;
    return spaces;
}

static Slot slot_of(const OperandInfo *operand)
{
    bool is_pointer = operand->kinds == KIND(POINTER);
    if (operand->role == ROLE_INDEX || (operand->role == ROLE_B && is_pointer))
        return THIRD;
    return operand->role == ROLE_DST || operand->role == ROLE_POINTER || operand->role == ROLE_BIAS
               ? SECOND
               : MAIN;
}

static Slot slot_of_result(const OpInfo *info, char letter)
{
    return letter == 'w' && has_role(info, ROLE_A) ? SECOND : MAIN;
}

/* Where only bits move, a few types of the other pointer stand for all. */
static DTypeSet choices(const Form *form, Slot slot)
{
    const OpInfo *info = form->info;
    DTypeSet set = slot == MAIN && has_role(info, ROLE_POINTER) ? ELEMENTS : DT(I32);
    for (const OperandInfo *operand = info->operands; operand->role; operand++) {
        if (slot_of(operand) != slot || operand->flags & OPERAND_INTEGER ||
            operand->kinds & (KIND(MASK) | KIND(ALIGN)))
            continue;
        bool converts = operand_spaces(info) & SPACE_BIT(SPACE_ACC);
        if (slot == SECOND && operand->kinds == KIND(POINTER) && !converts)
            set |= DT(I8) | DT(UI8) | (DTypeSet)1 << form->dtypes[MAIN];
        else
            set |= operand->role == ROLE_INDEX ? INTEGERS : ELEMENTS;
    }
    if (info->yields && strchr(info->yields, 'w') && slot_of_result(info, 'w') == slot)
        set |= ELEMENTS;
    return set;
}

static const char *register_type(DType dtype)
{
    return FORMAT("!pto.vreg<%dx%s>", VECTOR_BYTES / (int)dtype_bytes(dtype), dtype_name(dtype));
}

static const char *pointer_type(DType dtype, Space space)
{
    return FORMAT("!pto.ptr<%s, %s>", dtype_name(dtype), space_pointer_name(space));
}

static const char *mask_type(const Form *form)
{
    return FORMAT("!pto.mask<b%d>", form->info->lane_bits ? form->info->lane_bits : 32);
}

static Space space_of(const Form *form, const OperandInfo *operand)
{
    Space space = form->space;
    while (!(operand->spaces & SPACE_BIT(space)))
        space = space + 1 < SPACE_COUNT ? space + 1 : SPACE_GM;
    return space;
}

/* Defines the name, and returns its type. */
static const char *define(Text *body, const Form *form, const OperandInfo *operand,
                          const char *name)
{
    DType dtype = form->dtypes[slot_of(operand)];
    const char *type = "i64", *definition = "arith.constant 1 :";
    if (operand->kinds & KIND(VREG)) {
        type = register_type(dtype);
        definition = "pto.vlds %ub[%one] : !pto.ptr<ui8, ub> ->";
    } else if (operand->kinds & KIND(MASK)) {
        type = "!pto.mask<b32>";
        definition = "pto.pset_b32 \"PAT_H\" :";
    } else if (operand->kinds & KIND(ALIGN)) {
        type = "!pto.align";
        definition = "pto.init_align :";
    } else if (operand->kinds & KIND(POINTER)) {
        type = pointer_type(dtype, space_of(form, operand));
        definition = "pto.castptr %address : i64 ->";
    } else if (!(operand->flags & OPERAND_INTEGER)) {
        return NULL;
    }
    text_format(body, "%s = %s %s\n", name, definition, type);
    return type;
}

static void add_item(Parts *parts, const char *name, const char *type)
{
    const char *comma = parts->names.length ? ", " : "";
    text_format(&parts->names, "%s%s", comma, name);
    text_format(&parts->types, "%s%s", comma, type);
}

static Parts new_parts(void)
{
    Text empty = {.arena = support_arena()};
    return (Parts){empty, empty, empty};
}

static Parts operands_of(const Form *form)
{
    Parts parts = new_parts();
    for (const OperandInfo *operand = form->info->operands; operand->role; operand++) {
        if (operand->flags & OPERAND_OPTIONAL && !form->advances)
            continue;
        const char *name = FORMAT("%%operand%d", (int)(operand - form->info->operands));
        const char *type = define(&parts.body, form, operand, name);
        add_item(&parts, type ? name : "%scalar", type ? type : dtype_name(form->dtypes[MAIN]));
    }
    return parts;
}

/* The body stores the results, so that the op is not dropped. */
static Parts results_of(const Form *form)
{
    Parts parts = new_parts();
    for (const char *letter = form->info->yields; letter && *letter; letter++) {
        const char *name = FORMAT("%%result%d", (int)(letter - form->info->yields));
        if (*letter == 'v' || *letter == 'w') {
            const char *type = register_type(form->dtypes[slot_of_result(form->info, *letter)]);
            add_item(&parts, name, type);
            text_format(&parts.body,
                        "pto.vsts %s, %%ub[%%one], %%all : %s, !pto.ptr<ui8, ub>, !pto.mask<b8>\n",
                        name, type);
        } else if (*letter == 'm') {
            add_item(&parts, name, mask_type(form));
            text_format(&parts.body,
                        "pto.psts %s, %%ub[%%one], \"NORM\" : %s, !pto.ptr<ui8, ub>, i64\n", name,
                        mask_type(form));
        } else if (*letter == 'i') {
            add_item(&parts, name, "i32");
            text_format(&parts.body,
                        "pto.store_scalar %s, %%words[%%one] : !pto.ptr<i32, ub>, i32\n", name);
        } else if (*letter == 'a') {
            add_item(&parts, name, "!pto.align");
        } else if (*letter == 'p' || form->advances) {
            add_item(&parts, name, pointer_type(form->dtypes[SECOND], SPACE_VEC));
        }
    }
    return parts;
}

static const char *kernel_text(const Form *form)
{
    Parts in = operands_of(form), out = results_of(form);
    bool in_scope = form->info->traits & TRAIT_IN_SCOPE;
    return FORMAT(
        "func.func @%s_%zu(%%address: i64, %%scalar: %s) {\n"
        "%%one = arith.constant 1 : i64\n"
        "%%ub = pto.castptr %%address : i64 -> !pto.ptr<ui8, ub>\n"
        "%%words = pto.castptr %%address : i64 -> !pto.ptr<i32, ub>\n"
        "%s%s%s%s\"%s\"(%s) {%s} : (%s) -> (%s)\n%s%sreturn\n}\n",
        form->info->name + strlen("pto."), kernel_count,
        strstr(text_string(&in.names), "%scalar") ? dtype_name(form->dtypes[MAIN]) : "i32",
        in_scope ? "pto.vecscope {\n%all = pto.pset_b8 \"PAT_ALL\" : !pto.mask<b8>\n" : "",
        text_string(&in.body), text_string(&out.names), out.names.length ? " = " : "",
        form->info->name, text_string(&in.names), form->attribute, text_string(&in.types),
        text_string(&out.types), text_string(&out.body), in_scope ? "}\n" : "");
}

static bool try_form(const Form *form)
{
    const char *text = kernel_text(form);
    bool is_accepted =
        ptocc_compile(compiler, "form", text, strlen(text)) == PTOCC_OK &&
        !ptocc_diagnostic_count(compiler); /* a form without an overload gets a warning */
    if (is_accepted)
        fputs(text, stdout);
    kernel_count += is_accepted;
    support_release();
    return is_accepted;
}

static const char *attribute_text(const AttributeInfo *attribute, const char *spelling)
{
    if (!spelling)
        return FORMAT("%s%s", attribute->name, attribute->kind == VALUE_BOOL ? " = true" : "");
    return FORMAT("%s = %s%s%s", attribute->name, attribute->opening, spelling,
                  *attribute->opening == '#' ? ">" : "\"");
}

/* Where the text of an op has no optional part, all its attributes are required. */
static void try_value(Form form, AttributeKey varied, const char *spelling)
{
    const char *format = form.info->format;
    form.attribute = attribute_text(attribute_info(varied), spelling);
    for (const AttributeKey *key = form.info->attributes; *key != ATTR_OTHER; key++) {
        const AttributeInfo *other = attribute_info(*key);
        if (*key != varied && other->cases && format && !strchr(format, '{'))
            form.attribute =
                FORMAT("%s, %s", form.attribute, attribute_text(other, other->cases->spelling));
    }
    try_form(&form);
}

static void try_attribute(Form form, AttributeKey key)
{
    const AttributeInfo *attribute = attribute_info(key);
    if (attribute->kind == VALUE_UNIT || attribute->kind == VALUE_BOOL)
        try_value(form, key, NULL);
    for (const EnumCase *item = attribute->cases; item && item->spelling; item++)
        try_value(form, key, item->spelling);
}

static void try_types(Form form, Slot slot)
{
    if (slot == SLOT_COUNT) {
        /* The attributes of a product never decide its types, and it has the most. */
        bool goes_on = try_form(&form) || form.info->pipe != PIPE_M;
        for (const AttributeKey *key = form.info->attributes; goes_on && key && *key != ATTR_OTHER;
             key++)
            try_attribute(form, *key);
        return;
    }
    DTypeSet set = choices(&form, slot);
    for (form.dtypes[slot] = 0; form.dtypes[slot] < DTYPE_COUNT; form.dtypes[slot]++)
        if (dtype_in(form.dtypes[slot], set))
            try_types(form, slot + 1);
}

static SpaceSet open_spaces(const OpInfo *info)
{
    for (const OperandInfo *operand = info->operands; operand->role; operand++)
        if (operand->spaces & (operand->spaces - 1))
            return operand->spaces;
    return SPACE_BIT(SPACE_GM);
}

static bool try_op(const OpInfo *info)
{
    size_t earlier = kernel_count;
    for (Space space = SPACE_GM; space < SPACE_COUNT; space++) {
        if (!(open_spaces(info) & SPACE_BIT(space)))
            continue;
        try_types((Form){info, {0}, "", space, false}, MAIN);
        if (info->yields && strchr(info->yields, '?'))
            try_types((Form){info, {0}, "", space, true}, MAIN);
    }
    if (kernel_count == earlier)
        fprintf(stderr, "no form of %s is accepted\n", info->name);
    return kernel_count > earlier;
}

/* An op with a list of operands only stands for several of the others. */
static bool is_instruction(const OpInfo *info)
{
    for (const OperandInfo *operand = info->operands; operand->role; operand++)
        if (operand->flags & OPERAND_VARIADIC)
            return false;
    return info->traits & TRAIT_MACHINE && !info->regions;
}

int main(void)
{
    bool ok = true;
    compiler = ptocc_create();
    for (const OpInfo *info = op_table; info < op_table + OP_COUNT; info++)
        ok &= !is_instruction(info) || try_op(info);
    ptocc_destroy(compiler);
    return !ok;
}
