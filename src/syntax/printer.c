/* The outline of the printer: regions, statements, the ops without a format, the generic form. */
#include "ir/query.h"
#include "syntax/writer.h"

static void print_op(Printer *printer, const Op *op);

void print_value(Printer *printer, const Value *value)
{
    text_add_char(printer->out, '%');
    text_add(printer->out, printer->names[value->id]);
}

/* MLIR has no type `dtype`, but lets one of another dialect pass. */
void print_value_type(Printer *printer, const Type *type)
{
    if (printer->form == FORM_GENERIC && type->kind == TYPE_SCALAR && type->dtype == DTYPE_OPEN)
        text_add(printer->out, "!pto.");
    print_type(printer->out, type);
}

void print_use_type(Printer *printer, const Use *use)
{
    print_value_type(printer, use->written ? written_type(printer->ctx, use) : use->value->type);
}

static void print_types(Printer *printer, Value *const *values, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        text_add(printer->out, i ? ", " : "");
        print_value_type(printer, values[i]->type);
    }
}

void print_result_types(Printer *printer, const Op *op, bool enclose_unless_one)
{
    bool is_enclosed = enclose_unless_one && op->result_count != 1;
    text_add(printer->out, is_enclosed ? "(" : "");
    print_types(printer, op->results, op->result_count);
    text_add(printer->out, is_enclosed ? ")" : "");
}

static void print_arrow_results(Printer *printer, const Op *op)
{
    if (!op->result_count)
        return;
    text_add(printer->out, " -> (");
    print_types(printer, op->results, op->result_count);
    text_add_char(printer->out, ')');
}

static void print_arguments(Printer *printer, const Region *region)
{
    text_add_char(printer->out, '(');
    for (uint32_t i = 0; i < region->argument_count; i++) {
        text_add(printer->out, i ? ", " : "");
        print_value(printer, region->arguments[i]);
        text_add(printer->out, ": ");
        print_value_type(printer, region->arguments[i]->type);
    }
    text_add_char(printer->out, ')');
}

static void indent(Printer *printer)
{
    for (int i = 0; i < printer->depth; i++)
        text_append(printer->out, "  ", 2);
}

static bool is_implied_yield(const Printer *printer, const Op *op)
{
    return printer->form == FORM_CUSTOM && op->kind == OP_YIELD && !op->operand_count &&
           !op->attributes && (op_parent(op)->kind == OP_FOR || op_parent(op)->kind == OP_IF);
}

/* To MLIR, a region without ops or label has no block, which is right only for a declaration. */
static bool needs_label(const Printer *printer, const Region *region)
{
    const Op *owner = region->owner;
    if (printer->form == FORM_CUSTOM)
        return owner->kind == OP_WHILE && region != owner->regions && region->argument_count;
    return region->first ? region->argument_count > 0 : owner->kind != OP_FUNC;
}

void print_region(Printer *printer, const Region *region)
{
    text_add(printer->out, "{\n");
    if (needs_label(printer, region)) {
        indent(printer);
        text_add(printer->out, "^bb0");
        if (region->argument_count)
            print_arguments(printer, region);
        text_add(printer->out, ":\n");
    }
    printer->depth++;
    FOR_EACH_OP (op, region)
        if (!is_implied_yield(printer, op))
            print_op(printer, op);
    printer->depth--;
    indent(printer);
    text_add_char(printer->out, '}');
}

static void print_spaced_region(Printer *printer, const char *before, const Region *region)
{
    text_add(printer->out, before);
    print_region(printer, region);
}

static void print_module_or_function(Printer *printer, const Op *op)
{
    if (op_attribute(op, ATTR_VISIBILITY)) {
        text_add_char(printer->out, ' ');
        print_attribute(printer, op, ATTR_VISIBILITY, '@');
    }
    if (op_attribute(op, ATTR_SYMBOL_NAME)) {
        text_add_char(printer->out, ' ');
        print_symbol(printer->out, op_string(op, ATTR_SYMBOL_NAME));
    }
    if (op->kind == OP_FUNC)
        print_arguments(printer, op->regions);
    if (op->result_count) {
        text_add(printer->out, " -> ");
        print_result_types(printer, op, true);
    }
    print_dictionary(printer, op, " attributes ", NULL);
    if (op->kind == OP_MODULE || op->regions->first)
        print_spaced_region(printer, " ", op->regions);
}

static void print_operand(Printer *printer, const char *before, const Op *op, Role role)
{
    text_add(printer->out, before);
    print_value(printer, op_get(op, role));
}

static void print_carried(Printer *printer, const char *before, const Op *op)
{
    UseSpan initial = op_passed(op);
    Value *const *arguments = op->regions->arguments;
    for (size_t i = 0; i < initial.count; i++) {
        text_add(printer->out, i ? ", " : before);
        print_value(printer, arguments[i + (op->kind == OP_FOR)]);
        text_add(printer->out, " = ");
        print_value(printer, initial.items[i].value);
    }
    text_add(printer->out, initial.count ? ")" : "");
}

static void print_for(Printer *printer, const Op *op)
{
    const Value *counter = op->regions->arguments[0];
    text_add_char(printer->out, ' ');
    print_value(printer, counter);
    print_operand(printer, " = ", op, ROLE_LOWER);
    print_operand(printer, " to ", op, ROLE_UPPER);
    print_operand(printer, " step ", op, ROLE_STEP);
    print_carried(printer, " iter_args(", op);
    print_arrow_results(printer, op);
    if (counter->type->kind != TYPE_SCALAR || counter->type->dtype != DTYPE_INDEX) {
        text_add(printer->out, " : ");
        print_value_type(printer, counter->type);
    }
    print_spaced_region(printer, " ", op->regions);
    print_dictionary(printer, op, " ", NULL);
}

static void print_while(Printer *printer, const Op *op)
{
    print_carried(printer, " (", op);
    text_add(printer->out, " : (");
    print_types(printer, op->regions->arguments, op->regions->argument_count);
    text_add(printer->out, ") -> ");
    print_result_types(printer, op, true);
    print_spaced_region(printer, " ", &op->regions[0]);
    print_spaced_region(printer, " do ", &op->regions[1]);
    print_dictionary(printer, op, " attributes ", NULL);
}

static void print_branches(Printer *printer, const Op *op)
{
    if (op->kind == OP_IF)
        print_operand(printer, " ", op, ROLE_CONDITION);
    print_arrow_results(printer, op);
    print_spaced_region(printer, " ", &op->regions[0]);
    if (op->kind == OP_IF && !is_implied_yield(printer, op->regions[1].first))
        print_spaced_region(printer, " else ", &op->regions[1]);
    print_dictionary(printer, op, " ", NULL);
}

static void print_custom_op(Printer *printer, const Op *op)
{
    text_add(printer->out, op->kind == OP_MODULE   ? "module"
                           : op->kind == OP_RETURN ? "return"
                                                   : op_name(op));
    switch (op->kind) {
    case OP_MODULE:
    case OP_FUNC:
        print_module_or_function(printer, op);
        break;
    case OP_FOR:
        print_for(printer, op);
        break;
    case OP_WHILE:
        print_while(printer, op);
        break;
    case OP_IF:
    case OP_EXECUTE_REGION:
        print_branches(printer, op);
        break;
    case OP_CONSTANT:
        print_dictionary(printer, op, " ", NULL);
        text_add_char(printer->out, ' ');
        print_constant(printer, op);
        break;
    default:
        print_formatted_op(printer, op);
    }
}

static void print_used_value(Printer *printer, const Use *use)
{
    print_value(printer, use->value);
}

/* MLIR wants a value to have one type everywhere. */
static void print_type_of_used(Printer *printer, const Use *use)
{
    print_value_type(printer, use->value->type);
}

void print_generic_operands(Printer *printer, const Op *op, void (*print)(Printer *, const Use *))
{
    SlotSet segments[MAX_SLOTS];
    int count = operand_segments(op->kind, segments);
    const char *separator = "";
    text_add_char(printer->out, '(');
    for (int segment = 0; segment < count; segment++) {
        for (uint32_t i = 0; i < op->operand_count; i++) {
            if (!(segments[segment] & SLOT_BIT(op->operands[i].slot)))
                continue;
            text_add(printer->out, separator);
            separator = ", ";
            print(printer, &op->operands[i]);
        }
    }
    text_add_char(printer->out, ')');
}

static void print_generic_op(Printer *printer, const Op *op)
{
    print_string(printer->out, op_name(op));
    print_generic_operands(printer, op, print_used_value);
    for (int i = 0; i < op_info(op)->regions; i++)
        print_spaced_region(printer, i ? ", " : " (", &op->regions[i]);
    text_add(printer->out, op->regions ? ")" : "");
    print_dictionary(printer, op, " ", NULL);
    text_add(printer->out, " : ");
    print_generic_operands(printer, op, print_type_of_used);
    text_add(printer->out, op->kind == OP_FUNC ? " -> ()" : " -> ");
    if (op->kind != OP_FUNC)
        print_result_types(printer, op, true);
}

static void print_op(Printer *printer, const Op *op)
{
    if (op->kind == OP_FUNC)
        choose_value_names(printer, op);
    indent(printer);
    for (uint32_t i = 0; op->kind != OP_FUNC && i < op->result_count; i++) {
        print_value(printer, op->results[i]);
        text_add(printer->out, i + 1 < op->result_count ? ", " : " = ");
    }
    if (printer->form == FORM_GENERIC)
        print_generic_op(printer, op);
    else
        print_custom_op(printer, op);
    text_add_char(printer->out, '\n');
}

void print_module(Context *ctx, const Op *module, Text *out, TextForm form)
{
    Printer *printer = NEW(&ctx->scratch, Printer);
    printer->ctx = ctx;
    printer->out = out;
    printer->form = form;
    printer->formats.arena = &ctx->scratch;
    printer->names = NEW_ARRAY(&ctx->scratch, const char *, ctx->value_count);
    print_op(printer, module);
}
