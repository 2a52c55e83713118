/* The walk over a function, and its variables. Only what an effect on this core depends on is
 * emitted, so the text has no unused variables. */
#include <string.h>

#include "analysis/kernels.h"
#include "emit/shared.h"
#include "ir/draft.h"

/* The longest expressions that stand in for a variable. */
enum { LONGEST_USED_ONCE = 48, LONGEST_REPEATED = 20 };

enum { USUAL_DRAFT_IDS = 128 };

struct Variable {
    uint32_t round; /* the rest holds only for this function */
    bool is_needed, is_used;
    uint8_t binding;
    const char *text;
};

Emitter emitter_for(Context *ctx, const Backend *backend, void *user, Text *text)
{
    Emitter e = {
        .ctx = ctx,
        .backend = backend,
        .user = user,
        .out = {.text = text},
        .phrases = &ctx->scratch,
        .names = {.ctx = ctx},
        .ranges = {.arena = &ctx->scratch},
        .fields = {.arena = &ctx->scratch},
    };
    ARRAY_RESERVE(&ctx->scratch, &e.needed_ops, ctx->op_count + USUAL_DRAFT_IDS);
    ARRAY_RESERVE(&ctx->scratch, &e.variables, ctx->value_count + USUAL_DRAFT_IDS);
    return e;
}

/* Gives the tables blank entries for the ops and values that were made since they last fitted. */
static void fit_tables(Emitter *e)
{
    ARRAY_RESIZE(&e->ctx->scratch, &e->needed_ops, e->ctx->op_count);
    ARRAY_RESIZE(&e->ctx->scratch, &e->variables, e->ctx->value_count);
    forget_ranges_from(&e->ranges, e->ctx->value_count);
}

const char *c_format(Emitter *e, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vformat(e->phrases, format, arguments);
    va_end(arguments);
    return text;
}

static Variable *variable_of(const Emitter *e, const Value *value)
{
    Variable *variable = &e->variables.items[value->id];
    if (variable->round != e->round)
        *variable = (Variable){.round = e->round};
    return variable;
}

bool is_emitted(const Emitter *e, const Op *op)
{
    return e->needed_ops.items[op->id] == e->round;
}

bool emit_is_needed(const Emitter *e, const Value *value)
{
    return variable_of(e, value)->is_needed;
}

static inline void need_value(Emitter *e, Value *value)
{
    Variable *variable = variable_of(e, value);
    if (!variable->is_needed && owner_of(value)->kind != OP_CONSTANT)
        ARRAY_PUSH(&e->ctx->scratch, &e->work, value);
    variable->is_needed = true;
}

/* What control flow passes on is needed only if it is needed where it arrives. */
static void need_op(Emitter *e, const Op *op)
{
    for (; op->kind != OP_FUNC && !is_emitted(e, op); op = op_parent(op)) {
        e->needed_ops.items[op->id] = e->round;
        for (uint32_t i = 0; i < op->operand_count; i++) {
            const Use *use = &op->operands[i];
            bool is_passed = op->regions && use_info(use)->role == ROLE_VALUES;
            if (!is_passed && !(e->backend->ignores && e->backend->ignores(e, use)))
                need_value(e, use->value);
        }
        if (op->regions && op->kind == OP_WHILE)
            need_value(e, op_get(op->regions->last, ROLE_CONDITION));
    }
}

static bool has_effect(const Op *op)
{
    if (op->regions || op_has(op, TRAIT_PURE | TRAIT_ALLOCATES | TRAIT_TERMINATOR))
        return packed_op_count(op) != 0;
    /* In a mixed function, only the other core may need it. A loop may wait on it, though. */
    if (op->kind == OP_LOAD_SCALAR || op->kind == OP_LD_DEV)
        return op_enclosing(op, OP_WHILE) != NULL;
    bool only_declares = op->result_count && !op->operand_count;
    return !only_declares || op_has(op, TRAIT_CROSS_CORE | TRAIT_MACHINE);
}

/* A walk enters a vector scope only on the core that runs it. */
static bool runs_here(const Emitter *e, const Op *op)
{
    return op_has(op, TRAIT_IN_SCOPE) || op_runs_on(op, e->cores);
}

static void need_origin(Emitter *e, const Value *value)
{
    const Op *origin = owner_of(value);
    if (origin->kind != OP_FUNC && !runs_here(e, origin)) {
        const char *core = e->cores == CORE_CUBE ? "cube" : "vector";
        error_at(e->ctx, origin->location, "the %s core needs %s, but cannot run this %s", core,
                 value_label(e->ctx, value), op_name(origin->origin ? origin->origin : origin));
    }
    need_op(e, origin);
    Use *sources[2];
    for (int i = value_sources(value, sources); i-- > 0;)
        need_value(e, sources[i]->value);
}

static void find_needed(Emitter *e, const Op *root)
{
    fit_tables(e);
    for (const Op *op = op_next_in(root, root); op;) {
        bool runs = op_has(op, TRAIT_PURE | TRAIT_TERMINATOR) || runs_here(e, op);
        if (runs && has_effect(op))
            need_op(e, op);
        while (e->work.count)
            need_origin(e, e->work.items[--e->work.count]);
        op = runs ? op_next_in(root, op) : op_after(root, op);
    }
}

void emit_begin_function(Emitter *e, const Op *function, Cores cores)
{
    e->round++;
    e->op = function;
    e->cores = cores;
    e->names = (Names){.ctx = e->ctx};
    e->declared.count = 0;
    e->traced_line = 0;
    find_needed(e, function);
}

void emit_bind(Emitter *e, const Value *value, const char *text)
{
    variable_of(e, value)->text = text;
}

const char *emit_name(Emitter *e, const Value *value)
{
    const char *name = name_fresh(&e->names, value->name ? value->name : "t");
    emit_bind(e, value, name);
    ARRAY_PUSH(&e->ctx->scratch, &e->declared, value);
    return name;
}

static void write_declaration(Emitter *e, const Value *value, const char *expression)
{
    const char *type = c_type(e, value->type);
    write_variable(&e->out, type, emit_name(e, value), expression);
}

const char *emit_declare(Emitter *e, const Value *value)
{
    if (!variable_of(e, value)->text)
        write_declaration(e, value, "");
    return c_target(e, value);
}

void emit_define_as(Emitter *e, const Value *value, const char *expression)
{
    const Variable *variable = variable_of(e, value);
    if (!variable->is_needed)
        WRITE(&e->out, "(void)(", expression, ");");
    else if (variable->text)
        WRITE(&e->out, variable->text, " = ", expression, ";");
    else
        write_declaration(e, value, expression);
}

void emit_define(Emitter *e, const Value *value, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    emit_define_as(e, value, arena_vformat(e->phrases, format, arguments));
    va_end(arguments);
}

/* Variables change only at terminators, so an expression holds up to there. Work is not moved into
 * another region, nor into the header of a loop. */
static bool can_stand_in(const Emitter *e, const Value *value, size_t length, Binding binding)
{
    size_t count = 0;
    FOR_EACH_USE (use, value) {
        const Op *user = use->user;
        if (op_has(user, TRAIT_TERMINATOR))
            return false;
        if (binding == BINDS_AS_NAME || !is_emitted(e, user))
            continue;
        if (user->parent != value->definer->parent || op_has(user, TRAIT_LOOP) || is_packed(user) ||
            length > (count++ ? LONGEST_REPEATED : LONGEST_USED_ONCE))
            return false;
    }
    return true;
}

void emit_expression(Emitter *e, const Value *value, const char *expression, Binding binding)
{
    bool has_name = value->name && !is_digit(*value->name);
    if (has_name || !can_stand_in(e, value, strlen(expression), binding)) {
        emit_define_as(e, value, expression);
        return;
    }
    emit_bind(e, value, expression);
    variable_of(e, value)->binding = (uint8_t)binding;
    ARRAY_PUSH(&e->ctx->scratch, &e->declared, value);
}

Binding binding_of(const Emitter *e, const Value *value)
{
    return (Binding)variable_of(e, value)->binding;
}

const char *c_target(const Emitter *e, const Value *value)
{
    /* A value has no text only after an error at its definition. */
    const char *text = variable_of(e, value)->text;
    return text ? text : "undefined";
}

const char *c_whole(Emitter *e, const Value *value)
{
    Variable *variable = variable_of(e, value);
    const Op *definer = value->definer;
    if (!variable->text && definer && definer->kind == OP_CONSTANT) {
        const char *text = c_constant(e, value->type->dtype, op_integer(definer, ATTR_VALUE));
        variable->text = arena_copy(&e->ctx->scratch, text, strlen(text));
    }
    variable->is_used = true;
    return c_target(e, value);
}

const char *c_term(Emitter *e, const Value *value, Binding loosest)
{
    const char *text = c_whole(e, value);
    return binding_of(e, value) > loosest ? C_JOIN(e, "(", text, ")") : text;
}

const char *c_value(Emitter *e, const Value *value)
{
    return c_term(e, value, BINDS_AS_CAST);
}

const char *c_operand(Emitter *e, const Op *op, Role role)
{
    return c_value(e, op_get(op, role));
}

const char *c_scalar_type(Emitter *e, DType dtype)
{
    static const char names[DTYPE_COUNT][sizeof "uint16_t"] = {
        [DTYPE_I1] = "bool",       [DTYPE_I8] = "int8_t",     [DTYPE_I16] = "int16_t",
        [DTYPE_I32] = "int32_t",   [DTYPE_I64] = "int64_t",   [DTYPE_UI8] = "uint8_t",
        [DTYPE_UI16] = "uint16_t", [DTYPE_UI32] = "uint32_t", [DTYPE_UI64] = "uint64_t",
        [DTYPE_F32] = "float",     [DTYPE_F64] = "double",
    };
    const char *name = names[dtype_canonical(dtype)];
    return *name ? name : e->backend->type(e, type_scalar(e->ctx, dtype));
}

const char *c_type(Emitter *e, const Type *type)
{
    if (type->kind == TYPE_ARRAY || type->kind == TYPE_EVENT_ARRAY)
        return c_format(e, "%s *", c_scalar_type(e, type->dtype));
    return type->kind == TYPE_SCALAR ? c_scalar_type(e, type->dtype) : e->backend->type(e, type);
}

/* Lets the next statement name the line of this op, unless the last one did. */
static void trace(Emitter *e, const Op *op)
{
    if (e->out.source_line)
        e->traced_line = 0; /* The op before wrote nothing. */
    uint32_t line = line_of(e->ctx, op->location);
    e->out.source_line = line == e->traced_line ? 0 : line;
    e->traced_line = line;
    e->op = op;
}

size_t emit_ops(Emitter *e, const Region *region)
{
    size_t mark = region->owner->kind == OP_FUNC ? 0 : e->declared.count;
    if (e->backend->begin_region)
        e->backend->begin_region(e, region);
    FOR_EACH_OP (op, region) {
        if (!is_emitted(e, op) || op->kind == OP_CONSTANT)
            continue;
        trace(e, op);
        if (!e->backend->op(e, op) && !emit_scalar_op(e, op) && !emit_control_op(e, op) &&
            !emit_local_op(e, op))
            unsupported_at(e->ctx, op->location, "%s on this back end", op_name(op));
    }
    if (e->out.source_line)
        e->out.source_line = e->traced_line = 0;
    e->op = region->owner;
    return mark;
}

void emit_unused(Emitter *e, size_t mark)
{
    for (size_t i = mark; i < e->declared.count; i++) {
        const Value *value = e->declared.items[i];
        if (!variable_of(e, value)->is_used)
            WRITE(&e->out, "(void)", c_value(e, value), ";");
    }
    e->declared.count = mark;
}

void emit_body(Emitter *e, const Region *region)
{
    size_t names = e->names.in_use.count;
    emit_unused(e, emit_ops(e, region));
    names_release(&e->names, names);
}

void emit_inside(Emitter *e, const Op *op)
{
    if (!is_packed(op)) {
        emit_body(e, op->regions);
        return;
    }
    reopen_draft(e->ctx, op->regions);
    find_needed(e, op);
    e->phrases = &e->ctx->drafts.arena;
    emit_body(e, op->regions);
    e->phrases = &e->ctx->scratch;
    close_draft(e->ctx, op->regions);
    fit_tables(e);
}
