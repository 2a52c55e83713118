/* The C reference as a file: the runtime that it needs, its tile types, and for each kernel a
 * function for each kind of core and an entry. */
#include <inttypes.h>

#include "base/integer.h"
#include "emit/embedded.h"
#include "emit/reference/reference.h"

/* Cache hints and fences change no value. */
static bool has_no_text(const Op *op)
{
    switch (op->kind) {
    case OP_CACHE_INVALIDATE:
    case OP_FENCE:
    case OP_SET_FFTS:
    case OP_PREFETCH_CONTEXT:
    case OP_PREFETCH_SESSION:
    case OP_PREFETCH_ASYNC:
        return true;
    default:
        return false;
    }
}

static bool is_clobbered_tile(const Emitter *e, const Use *use)
{
    Role role = use_info(use)->role;
    return (role == ROLE_SCRATCH || role == ROLE_PING || role == ROLE_PONG) &&
           type_is_tile(use->value->type) && use_access(e->ctx->target, use) != ACCESS_NONE;
}

static bool ignores(const Emitter *e, const Use *use)
{
    if (is_clobbered_tile(e, use) || op_has(use->user, TRAIT_SYNC))
        return !logs_events(e->user);
    Role role = use_info(use)->role;
    return role == ROLE_SCRATCH || role == ROLE_GM_BUFFER ||
           use->value->type->kind == TYPE_VECTOR || has_no_text(use->user);
}

static bool emit_op(Emitter *e, const Op *op)
{
    Reference *r = e->user;
    if (op_has(op, TRAIT_MACHINE)) {
        if (!e->ctx->error_count)
            error_at(e->ctx, op->location,
                     "%s is a machine op, which the C reference does not have; use c310",
                     op_name(op));
        return true;
    }
    if (!has_no_text(op) && !emit_compute_op(r, op) && !emit_handle_op(r, op) &&
        !emit_move_op(r, op) && !emit_sync_op(r, op))
        return false;
    for (uint32_t i = 0; logs_events(r) && i < op->operand_count; i++)
        if (is_clobbered_tile(e, &op->operands[i]))
            write_line(&e->out, "pto_clobber(core, %s);", c_value(e, op->operands[i].value));
    return true;
}

/* A narrow float is held as its bits. Only ops that are refused use any other kind of value. */
static const char *spell_type(Emitter *e, const Type *type)
{
    if (type->kind == TYPE_SCALAR)
        return c_scalar_type(e, dtype_integer(dtype_bits(type->dtype), true));
    if (type_is_tile(type) || type->kind == TYPE_MULTI_TILE)
        return "pto_tile";
    return type->kind == TYPE_POINTER ? "pto_pointer" : "pto_view";
}

static const char *float_from_bits(Emitter *e, DType dtype, uint64_t bits)
{
    const char *literal = c_format(e, "0x%" PRIX64, bits);
    return dtype == DTYPE_F32 || dtype == DTYPE_F64 ? c_from_bits(e->user, dtype, literal)
                                                    : literal;
}

static const char *widen(Emitter *e, DType from, const char *value)
{
    return c_format(e, "(float)pto_real(%s, %s)", c_element(e->user, from), value);
}

static const char *narrow(Emitter *e, DType to, const char *value)
{
    if (dtype_class(to) == CLASS_PACKED)
        unsupported_at(e->ctx, e->op->location, "converting a scalar to %s", dtype_name(to));
    return c_from_bits(e->user, to,
                       c_format(e, "pto_nearest(%s, %s)", c_element(e->user, to), value));
}

static const char *math_function(Emitter *e, Operation operation, DType dtype)
{
    return c_format(e, "%s%s", operation == DO_ABS ? "fabs" : operation_name(operation),
                    dtype == DTYPE_F32 ? "f" : "");
}

static const char *checked_index(Emitter *e, const char *index, int64_t extent)
{
    return c_format(e, "pto_array_index(core, %" PRIu32 ", %s, %" PRId64 ")", site_number(e->user),
                    index, extent);
}

static const Backend backend = {
    .op = emit_op,
    .type = spell_type,
    .float_from_bits = float_from_bits,
    .widen = widen,
    .narrow = narrow,
    .math = math_function,
    .array_index = checked_index,
    .ignores = ignores,
};

static bool is_buffer(const Value *parameter)
{
    return parameter->type->kind != TYPE_SCALAR;
}

static bool can_be_passed(Context *ctx, const Value *parameter)
{
    const Type *type = parameter->type;
    if (type->kind == TYPE_SCALAR || (type->kind == TYPE_POINTER && type->space == SPACE_GM))
        return true;
    return error_at(ctx, parameter->location,
                    "a kernel takes scalars and pointers to global memory, and %s is neither",
                    value_label(ctx, parameter));
}

static void take_parameter(Reference *r, const Kernel *kernel, const Value *parameter)
{
    static const char fields[][sizeof "subblock"] = {[FILL_BLOCK_INDEX] = "block",
                                                     [FILL_BLOCK_COUNT] = "blocks",
                                                     [FILL_SUBBLOCK_INDEX] = "subblock"};
    Emitter *e = &r->e;
    unsigned index = parameter->index;
    if (is_buffer(parameter)) {
        emit_define(e, parameter, "pto_buffer(arguments, %u)", index);
        return;
    }
    const char *type = c_type(e, parameter->type);
    const char *given = c_format(e, "*(%s *)arguments[%u]", type, index);
    Fill fill = parameter_fill(kernel, index);
    if (fill == FILL_NONE)
        emit_define(e, parameter, "%s", given);
    else
        emit_define(e, parameter, "(%s)pto_given_or(%s, core->%s)", type, given, fields[fill]);
}

/* Returns the name of the C function. */
static const char *emit_core(Reference *r, const Kernel *kernel, Cores core)
{
    Emitter *e = &r->e;
    const Op *function = core == CORE_CUBE ? kernel->cube : kernel->vector;
    if (!function)
        return "NULL";
    const char *name =
        name_prefixed(&r->globals, core == CORE_CUBE ? "pto_cube_" : "pto_vector_", kernel->name);
    emit_begin_function(e, function, core);
    name_fresh(&e->names, "core");
    name_fresh(&e->names, "arguments");
    write_line(&e->out, "PTO_COLD static void %s(pto_core *core, void *const *arguments)", name);
    write_block(&e->out);
    write_line(&e->out, "(void)core, (void)arguments;");
    if (core == CORE_VECTOR && kernel->cube && !kernel->uses_both_subblocks) {
        write_open(&e->out, "if (core->subblock)");
        write_line(&e->out, "return;");
        write_close(&e->out);
    }
    for (uint32_t i = 0; i < function->regions->argument_count; i++)
        if (emit_is_needed(e, function->regions->arguments[i]))
            take_parameter(r, kernel, function->regions->arguments[i]);
    declare_rings(r, function);
    emit_body(e, function->regions);
    write_close(&e->out);
    write_blank(&e->out);
    return name;
}

static void emit_memories(Reference *r)
{
    Emitter *e = &r->e;
    const Memory *memories = e->ctx->target->memories;
    for (Space space = SPACE_VEC; space < SPACE_COUNT; space++)
        if (r->needs.spaces & SPACE_BIT(space))
            write_line(&e->out, ".memory_bytes[%s] = %" PRId64 ",", c_space(r, space),
                       memories[space].size);
    /* A scale lies at a sixteenth of the address of its operand. */
    if (r->needs.spaces & SPACE_BIT(SPACE_SCALING)) {
        write_line(&e->out, ".memory_bytes[PTO_LEFT_SCALES] = %" PRId64 ",",
                   memories[SPACE_LEFT].size / 16);
        write_line(&e->out, ".memory_bytes[PTO_RIGHT_SCALES] = %" PRId64 ",",
                   memories[SPACE_RIGHT].size / 16);
    }
}

static void emit_program(Reference *r, const Kernel *kernel, const char *cube, const char *vector,
                         int64_t frame)
{
    enum { LEAST_SCRATCH = 1 << 14 };
    Emitter *e = &r->e;
    Context *ctx = e->ctx;
    if (kernel->parameter_count) {
        write_open(&e->out, "static const pto_parameter parameters[] =");
        for (uint32_t i = 0; i < kernel->parameter_count; i++)
            write_line(&e->out, "{%s, %s},",
                       c_string(&ctx->scratch, value_label(ctx, kernel->parameters[i])),
                       c_bool(is_buffer(kernel->parameters[i])));
        write_close_statement(&e->out);
    }
    write_open(&e->out, "static const pto_program program =");
    write_line(&e->out, ".source = %s,", c_string(&ctx->scratch, ctx->source.name));
    write_line(&e->out, ".cube = %s,", cube);
    write_line(&e->out, ".vector = %s,", vector);
    if (kernel->parameter_count) {
        write_line(&e->out, ".parameter_count = %" PRIu32 ",", kernel->parameter_count);
        write_line(&e->out, ".parameters = parameters,");
    }
    emit_memories(r);
    write_line(&e->out, ".state_bytes = %" PRId64 ",", r->needs.scratch_bytes + LEAST_SCRATCH);
    if (frame)
        write_line(&e->out, ".frame_bytes = %" PRId64 ",", frame);
    write_close_statement(&e->out);
}

/* The parameters of an entry as it declares them, as it passes them on, and as the harness passes
 * them to it. Each is followed by a comma. */
typedef struct {
    Text declared, packed, unpacked;
} Signature;

static Signature signature_of(Reference *r, const Kernel *kernel)
{
    static const char taken[][sizeof "parameters"] = {"launch", "parameters", "program",
                                                      "arguments"};
    Emitter *e = &r->e;
    Text empty = {.arena = &e->ctx->scratch};
    Signature signature = {empty, empty, empty};
    Names names = {.ctx = e->ctx};
    for (size_t i = 0; i < COUNT_OF(taken); i++)
        name_fresh(&names, taken[i]);
    for (uint32_t i = 0; i < kernel->parameter_count; i++) {
        const Value *parameter = kernel->parameters[i];
        const char *type = c_scalar_type(e, parameter->type->dtype);
        const char *name = name_fresh(&names, parameter->name ? parameter->name : "argument");
        bool is_pointer = is_buffer(parameter);
        text_format(&signature.declared, "%s %s%s, ", type, is_pointer ? "*" : "", name);
        text_format(&signature.packed, "%s%s, ", is_pointer ? "" : "&", name);
        text_format(&signature.unpacked, "%s(%s *)arguments[%" PRIu32 "], ", is_pointer ? "" : "*",
                    type, i);
    }
    return signature;
}

static void emit_kernel(Reference *r, const Kernel *kernel)
{
    Writer *out = &r->e.out;
    for (uint32_t i = 0; i < kernel->parameter_count; i++)
        if (!can_be_passed(r->e.ctx, kernel->parameters[i]))
            return;
    r->needs = (Needs){0};
    r->rings = find_rings(r->e.ctx, &r->e.ctx->scratch, kernel);
    const char *cube = emit_core(r, kernel, CORE_CUBE), *vector = emit_core(r, kernel, CORE_VECTOR);
    const char *entry = name_kernel(&r->globals, SYMBOL_ENTRY, kernel->name);
    Signature signature = signature_of(r, kernel);
    write_line(out, "PTO_COLD int %s(%sconst pto_launch *launch)", entry,
               text_string(&signature.declared));
    write_block(out);
    int64_t frame = large_frame_bytes(kernel);
    emit_program(r, kernel, cube, vector, frame);
    write_line(out, "void *arguments[] = {%sNULL};", text_string(&signature.packed));
    if (cores_run_together(kernel) || frame)
        write_line(out, "return pto_launch_together(&program, arguments, launch, %s);",
                   c_bool(kernel->blocks_synchronise));
    else
        write_line(out, "return pto_launch_in_turn(&program, arguments, launch);");
    write_close(out);
    if (!r->harness)
        return;
    write_line(out, "\nint pto_invoke(void *const *arguments, const pto_launch *launch)");
    write_block(out);
    write_line(out, "return %s(%slaunch);", entry, text_string(&signature.unpacked));
    write_close(out);
}

static void add_gcc_level(Text *out, const char *level)
{
    text_format(out,
                "#if defined(__GNUC__) && !defined(__clang__)\n"
                "#pragma GCC optimize(\"%s\")\n#endif\n",
                level);
}

bool emit_reference(Context *ctx, const Kernel *kernels, size_t count, Harness *harness, Text *out)
{
    Text code = {.arena = &ctx->scratch};
    Reference r = {.harness = harness,
                   .globals = {.ctx = ctx},
                   .type_names = {.arena = &ctx->scratch},
                   .type_definitions = code};
    r.e = emitter_for(ctx, &backend, &r, &code);
    if (harness)
        ARRAY_PUSH(&ctx->ir, &harness->sites, NULL);
    for (size_t i = 0; i < count; i++) {
        write_blank(&r.e.out);
        emit_kernel(&r, &kernels[i]);
    }
    if (!count)
        write_line(&r.e.out, "typedef pto_launch pto_kernel_none; /* C allows no empty file. */");
    Text *all = &r.type_definitions;
    text_append(all, code.bytes, code.length);
    text_format(
        out,
        "/* Written by ptocc from %s, for target %s. C11 on libc alone: link with -lm, and\n"
        " * with -pthread if it includes pthread.h. The kernels are at the end. */\n",
        c_comment_text(&ctx->scratch, ctx->source.name), ctx->target->name);
    if (harness)
        add_gcc_level(out, "Og"); /* One run does not repay more. */
    RuntimeNeeds *wanted = runtime_needs(&ctx->scratch, "tile.h");
    runtime_note_needs(wanted, text_string(all));
    runtime_add_needed(out, wanted);
    text_add(out, "/* The kernels. The number in pto_at or pto_on is the line of the op. */\n");
    text_append(out, all->bytes, all->length);
    if (harness)
        add_gcc_level(out, "O0"); /* For the `main` that follows. */
    return !ctx->error_count;
}
