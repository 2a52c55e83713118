/* Checks the structure that parser.h promises, and adds the terminators that text may omit. */
#include "base/limits.h"
#include "ir/query.h"
#include "syntax/printer.h"
#include "syntax/reader.h"
#include "syntax/type_names.h"

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

/* OP_COUNT for a region that has no terminator. */
static OpKind terminator_of(const Region *region)
{
    switch (region->owner->kind) {
    case OP_FUNC:
        return OP_RETURN;
    case OP_WHILE:
        return region == region->owner->regions ? OP_CONDITION : OP_YIELD;
    case OP_FOR:
    case OP_IF:
    case OP_EXECUTE_REGION:
        return OP_YIELD;
    case OP_FUSION_REGION:
        return OP_FUSION_YIELD;
    default:
        return OP_COUNT;
    }
}

bool check_placement(Parser *p, const Statement *s)
{
    const Op *op = s->op;
    const Op *owner = s->region->owner;
    bool is_symbol = op->kind == OP_MODULE || op->kind == OP_FUNC;
    if (is_symbol != (owner->kind == OP_MODULE))
        return error_at(p->ctx, op->location, "%s must stand in a %s", op_name(op),
                        is_symbol ? "module" : "function");
    const Op *terminator = region_terminator(s->region);
    if (terminator) {
        op_erase(s->region->last); /* so that the ops after this one are not reported too */
        error_at(p->ctx, op->location, "nothing may follow %s in its region", op_name(terminator));
        return note_at(p->ctx, terminator->location, "the region ends here");
    }
    OpKind wanted = terminator_of(s->region);
    if (!op_has(op, TRAIT_TERMINATOR) || op->kind == wanted)
        return true;
    if (wanted == OP_COUNT)
        return error_at(p->ctx, op->location, "%s cannot end %s", op_name(op), op_name(owner));
    return error_at(p->ctx, op->location, "this region of %s ends with %s, not %s", op_name(owner),
                    op_table[wanted].name, op_name(op));
}

static size_t arguments_wanted(const Op *op, int index)
{
    if (op->kind == OP_FOR)
        return 1 + op_passed(op).count;
    if (op->kind == OP_WHILE)
        return index ? op->result_count : op_passed(op).count;
    return op->kind == OP_FUNC ? op->regions->argument_count : 0;
}

static bool check_region(Parser *p, Op *op, int index)
{
    Region *region = &op->regions[index];
    size_t arguments = arguments_wanted(op, index);
    if (region->argument_count != arguments)
        return error_at(p->ctx, op->location,
                        "a region of this %s needs %zu argument%s, but has %u", op_name(op),
                        arguments, plural(arguments), region->argument_count);
    OpKind kind = terminator_of(region);
    if (kind == OP_COUNT)
        return true;
    size_t wanted = op->kind == OP_WHILE && index ? op_passed(op).count : op->result_count;
    if (!region_terminator(region)) {
        if (op->kind == OP_IF && index && !region->first && wanted)
            return error_at(p->ctx, op->location, "an scf.if with results needs an else region");
        if (wanted || kind == OP_RETURN || kind == OP_CONDITION)
            return error_at(p->ctx, region->last ? region->last->location : op->location,
                            "this region of %s must end with %s", op_name(op), op_table[kind].name);
        op_insert(op_create(p->ctx, kind, op->location), region, NULL);
    }
    size_t passed = region_yielded(region).count;
    if (passed == wanted)
        return true;
    error_at(p->ctx, region->last->location, "%s passes %zu value%s, but %s expects %zu",
             op_name(region->last), passed, plural(passed), op_name(op), wanted);
    return note_at(p->ctx, op->location, "the %s is here", op_name(op));
}

static bool check_result_count(Parser *p, const Op *op)
{
    const OpInfo *row = op_info(op);
    uint32_t fewest = (uint32_t)row->results;
    uint32_t most = fewest;
    if (op->kind == OP_FOR)
        fewest = most = (uint32_t)op_passed(op).count;
    else if (row->results == ANY_COUNT)
        return true;
    if (op_is_level1(op) && returned_slots(row)) {
        fewest = count_slots(returned_slots(row) & slots_with(row, 0, OPERAND_OPTIONAL));
        most = count_slots(returned_slots(row));
    }
    uint32_t nearest = op->result_count < fewest ? fewest : most;
    return (op->result_count >= fewest && op->result_count <= most) ||
           error_at(p->ctx, op->location, "%s has %u result%s, but the text gives %u", row->name,
                    nearest, plural(nearest), op->result_count);
}

static bool check_result_kinds(Parser *p, const Op *op)
{
    const OpInfo *row = op_info(op);
    KindSet kinds = returned_slots(row) ? KIND(TILE) : row->returns;
    for (uint32_t i = 0; kinds && i < op->result_count; i++) {
        const Type *type = op->results[i]->type;
        if (!(kinds >> type->kind & 1))
            return error_at(p->ctx, op->location, "%s returns %s, not %s", row->name,
                            kinds == KIND(TILE) ? "a !pto.tile" : kinds_text(p->arena, kinds),
                            type_text(p->ctx, type));
    }
    return true;
}

static bool check_parameters(Parser *p, const Region *body)
{
    for (uint32_t i = 0; i < body->argument_count; i++)
        if (!body->arguments[i]->name)
            return error_at(p->ctx, body->arguments[i]->location,
                            "a parameter needs a name, like %%x: %s",
                            type_text(p->ctx, body->arguments[i]->type));
    return true;
}

/* This cannot wait for `verify`, as inlining leaves no trace of a helper's boundary. */
static bool check_no_struct(Parser *p, Value *const *values, uint32_t count, const char *what)
{
    for (uint32_t i = 0; i < count; i++)
        if (values[i]->type->kind == TYPE_STRUCT)
            return error_at(p->ctx, values[i]->location,
                            "a struct stays in the function that declares it, and cannot be %s",
                            what);
    return true;
}

static bool check_signature(Parser *p, const Op *function, bool has_body)
{
    const Region *body = function->regions;
    return check_no_struct(p, body->arguments, body->argument_count, "a parameter") &&
           check_no_struct(p, function->results, function->result_count, "a result") &&
           (!has_body || check_parameters(p, body));
}

/* Inference makes a type of them, which must be within the limits of any other. */
static bool check_window_sizes(Parser *p, const Op *subview)
{
    const Attribute *sizes = op_attribute(subview, ATTR_SIZES);
    for (size_t i = 0; i < sizes->count; i++)
        if (sizes->integers[i] < 1 || sizes->integers[i] > MAX_TILE_EXTENT)
            return error_at(p->ctx, sizes->location, "a window has 1 to %d rows and columns",
                            MAX_TILE_EXTENT);
    return true;
}

bool check_structure(Parser *p, Statement *s)
{
    Op *op = s->op;
    if (!check_result_kinds(p, op) || !check_result_count(p, op))
        return false;
    if (op->kind == OP_SUBVIEW && !check_window_sizes(p, op))
        return false;
    uint32_t results = op->kind == OP_FUNC ? 0 : op->result_count;
    if (s->named && s->named != results)
        return error_at(p->ctx, op->location, "%s has %u result%s, but the text names %u",
                        op_name(op), results, plural(results), s->named);
    if (op->kind == OP_FUNC && !check_signature(p, op, s->has_body))
        return false;
    if (op->kind == OP_FUNC && !s->has_body)
        return true;
    /* A region that lost a statement to an error may lack its terminator for that reason. */
    for (int i = 0; i < op_info(op)->regions && p->failures == s->earlier_failures; i++)
        if (!check_region(p, op, i))
            return false;
    return op->kind != OP_MODULE || check_symbols(p, op);
}

bool check_symbols(Parser *p, const Op *module)
{
    Map symbols = {.arena = p->arena};
    bool are_distinct = true;
    FOR_EACH_OP (op, module->regions) {
        const char *name = op_string(op, ATTR_SYMBOL_NAME);
        const Op *first = name ? map_get(&symbols, name) : NULL;
        if (first) {
            error_at(p->ctx, op->location, "%s is defined twice", symbol_text(p->ctx, name));
            are_distinct = note_at(p->ctx, first->location, "the first definition is here");
        } else if (name) {
            map_put(&symbols, name, op);
        }
    }
    return are_distinct;
}
