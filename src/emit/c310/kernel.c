/* Whole files of C310 kernels: their text for the device, their entries on the host model, and the
 * program that `ptocc run` builds. */
#include "emit/c310/c310.h"

#include <inttypes.h>

#include "emit/c310/parts.h"
#include "emit/embedded.h"

/* Room for the text is taken at once, as growing it would touch all its pages twice. */
enum { USUAL_BYTES_OF_AN_OP = 72 };

/* A longer text starts with all macros of the device, and not just those that it turns out to use,
 * so that it need not be held until its end. */
enum { LONGEST_HELD_TEXT = 4 << 20 };

static const char model_header[] = "model/c310_model.h";
static const char device_header[] = "model/device.h";

static const struct {
    const char *macro, *word;
} core_names[] = {
    [CORE_CUBE] = {"__DAV_CUBE__", "cube"}, [CORE_VECTOR] = {"__DAV_VEC__", "vector"}};

static const Op *function_on(const Kernel *kernel, Cores core)
{
    return core == CORE_CUBE ? kernel->cube : kernel->vector;
}

/* Every fresh scope gives the same names. */
static const char *name_parameter(Names *names, const Value *parameter)
{
    return name_fresh(names, parameter->name ? parameter->name : "argument");
}

Signature signature_of(Emitter *e, Names *symbols, const Kernel *kernel)
{
    Arena *scratch = &e->ctx->scratch;
    Signature signature = {
        .kernel = kernel,
        .symbol = name_kernel(symbols, SYMBOL_DEVICE, kernel->name),
        .entry = name_kernel(symbols, SYMBOL_ENTRY, kernel->name),
        .parameters = NEW_ARRAY(scratch, const char *, kernel->parameter_count),
    };
    Names names = {.ctx = e->ctx};
    Text declarations = {.arena = scratch};
    e->op = kernel->cube ? kernel->cube : kernel->vector;
    for (uint32_t i = 0; i < kernel->parameter_count; i++) {
        const Value *parameter = kernel->parameters[i];
        signature.parameters[i] = name_parameter(&names, parameter);
        const char *type = c_type(e, parameter->type);
        text_add_pieces(&declarations,
                        PIECES(", ", type, c_gap_after(type), signature.parameters[i]));
    }
    signature.declarations = text_string(&declarations);
    return signature;
}

static void bind_parameters(Emitter *e, const Kernel *kernel, const Region *body)
{
    static const char *const fills[] = {[FILL_BLOCK_INDEX] = "get_block_idx",
                                        [FILL_BLOCK_COUNT] = "get_block_num",
                                        [FILL_SUBBLOCK_INDEX] = "get_subblockid"};
    for (uint32_t i = 0; i < kernel->parameter_count; i++) {
        const Type *type = kernel->parameters[i]->type;
        const char *name = name_parameter(&e->names, kernel->parameters[i]);
        const Value *own = i < body->argument_count ? body->arguments[i] : NULL;
        if (!own || !emit_is_needed(e, own)) {
            write_line(&e->out, "(void)%s;", name);
            continue;
        }
        Fill fill = parameter_fill(kernel, i);
        if (fill)
            write_line(&e->out, "%s = %s < 0 ? (%s)%s() : %s;", name, name, c_type(e, type),
                       fills[fill], name);
        emit_bind(e, own,
                  own->type == type ? name : c_format(e, "((%s)%s)", c_type(e, own->type), name));
    }
}

static void emit_kernel(Emitter *e, const Signature *signature, Cores cores)
{
    const Kernel *kernel = signature->kernel;
    write_blank(&e->out);
    write_line(&e->out, "PTO_KERNEL%s(%s%s)", kernel->parameter_count ? "" : "_WITHOUT_PARAMETERS",
               signature->symbol, signature->declarations);
    write_block(&e->out);
    for (Cores core = CORE_CUBE; core <= CORE_VECTOR; core++) {
        const Op *function = function_on(kernel, core);
        if (!function || !(cores & core))
            continue;
        write_line(&e->out, "#if defined(%s)", core_names[core].macro);
        emit_begin_function(e, function, core);
        bind_parameters(e, kernel, function->regions);
        emit_body(e, function->regions);
        write_line(&e->out, "#endif");
    }
    write_close(&e->out);
}

/* The parameters, each after a comma, from an array `arguments` as the runtime passes it. */
static const char *unpacked_arguments(Emitter *e, const Kernel *kernel)
{
    Text text = {.arena = &e->ctx->scratch};
    for (uint32_t i = 0; i < kernel->parameter_count; i++) {
        const Type *type = kernel->parameters[i]->type;
        text_format(&text,
                    type->kind == TYPE_POINTER ? ", (%s)arguments[%u]" : ", *(%s *)arguments[%u]",
                    c_type(e, type), i);
    }
    return text_string(&text);
}

/* The function through which the runtime starts a core, or NULL in C. */
static const char *emit_core_start(Emitter *e, const Signature *signature, Cores core)
{
    if (!function_on(signature->kernel, core))
        return "NULL";
    const char *body = C_JOIN(e, "pto_", core_names[core].word, "_", signature->symbol);
    const char *start = C_JOIN(e, "pto_start_", core_names[core].word, "_", signature->symbol);
    WRITE(&e->out, "void ", body, "(pto_core *c310", signature->declarations, ");");
    WRITE(&e->out, "static void ", start, "(pto_core *c310, void *const *arguments)");
    write_block(&e->out);
    if (!signature->kernel->parameter_count)
        write_line(&e->out, "(void)arguments;");
    WRITE(&e->out, body, "(c310", unpacked_arguments(e, signature->kernel), ");");
    write_close(&e->out);
    write_blank(&e->out);
    return start;
}

/* What the host's stack may lack for a kernel that is built without optimisation, or else 0. */
static int64_t large_frame(const Emitter *e, const Kernel *kernel)
{
    return ((const C310 *)e->user)->harness ? large_frame_bytes(kernel) : 0;
}

/* The body of a function in which `pto_arguments` and `pto_launched` are declared. */
static void emit_launch(Emitter *e, const Signature *signature, const char *const *starts)
{
    const Kernel *kernel = signature->kernel;
    Text table = {.arena = &e->ctx->scratch};
    for (uint32_t i = 0; i < kernel->parameter_count; i++) {
        const Value *parameter = kernel->parameters[i];
        const char *name =
            parameter->name ? value_label(e->ctx, parameter) : signature->parameters[i];
        const char *is_pointer = parameter->type->kind == TYPE_POINTER ? "true" : "false";
        text_add_pieces(&table,
                        PIECES("{", c_string(&e->ctx->scratch, name), ", ", is_pointer, "}, "));
    }
    write_line(&e->out, "static const pto_parameter pto_parameters[] = {%s{NULL, false}};",
               text_string(&table));
    int64_t frame = large_frame(e, kernel);
    write_line(&e->out, "%spto_program pto_code = C310_PROGRAM(%s, %s, %u, pto_parameters);",
               frame ? "" : "static const ", starts[CORE_CUBE], starts[CORE_VECTOR],
               kernel->parameter_count);
    if (frame)
        write_line(&e->out, "pto_code.frame_bytes = %" PRId64 ";", frame);
    if (cores_run_together(kernel) || frame)
        write_line(&e->out,
                   "return pto_launch_together(&pto_code, pto_arguments, pto_launched, %s);",
                   kernel->blocks_synchronise ? "true" : "false");
    else
        write_line(&e->out, "return pto_launch_in_turn(&pto_code, pto_arguments, pto_launched);");
}

static void emit_entry(Emitter *e, const Signature *signature, bool takes_array)
{
    const Kernel *kernel = signature->kernel;
    const char *starts[CORE_BOTH];
    for (Cores core = CORE_CUBE; core <= CORE_VECTOR; core++)
        starts[core] = emit_core_start(e, signature, core);
    const char *declarations = kernel->parameter_count ? signature->declarations + 2 : "";
    if (takes_array)
        write_line(&e->out,
                   "int pto_invoke(void *const *pto_arguments, const pto_launch *pto_launched)");
    else
        write_line(&e->out, "int %s(%s%sconst pto_launch *pto_launched)", signature->entry,
                   declarations, *declarations ? ", " : "");
    write_block(&e->out);
    if (!takes_array) {
        Text list = {.arena = &e->ctx->scratch};
        for (uint32_t i = 0; i < kernel->parameter_count; i++)
            text_add_pieces(&list,
                            PIECES(kernel->parameters[i]->type->kind == TYPE_POINTER ? "" : "&",
                                   signature->parameters[i], ", "));
        write_line(&e->out, "void *pto_arguments[] = {%sNULL};", text_string(&list));
    }
    emit_launch(e, signature, starts);
    write_close(&e->out);
}

static void write_model(Emitter *e)
{
    Text header = {.arena = &e->ctx->scratch};
    runtime_add_header(&header, model_header);
    write_verbatim(&e->out, text_string(&header));
}

/* One unit holds the kernel once for each kind of core. */
static void emit_program(Emitter *e, const Signature *signature)
{
    write_line(&e->out, "#define PTOCC_HOST_MODEL");
    if (cores_run_together(signature->kernel) || large_frame(e, signature->kernel))
        write_line(&e->out, "#define C310_THREADS");
    for (Cores core = CORE_CUBE; core <= CORE_VECTOR; core++) {
        if (!function_on(signature->kernel, core))
            continue;
        write_line(&e->out, "#define %s", core_names[core].macro);
        write_model(e);
        emit_kernel(e, signature, core);
        write_line(&e->out, "#undef %s", core_names[core].macro);
    }
    emit_entry(e, signature, true);
}

/* With the wanted macros of the device, or all of them if that is NULL. */
static Text prologue_for(Context *ctx, const Kernel *kernels, size_t count,
                         const RuntimeNeeds *wanted)
{
    Text prologue = {.arena = &ctx->scratch};
    text_add(&prologue,
             "/* C310 kernels, written by ptocc. With -DPTOCC_HOST_MODEL this is C for the "
             "host model. */\n#ifdef PTOCC_HOST_MODEL\n");
    bool has_threads = false;
    for (size_t i = 0; i < count; i++)
        has_threads |= cores_run_together(&kernels[i]);
    if (has_threads)
        text_add(&prologue, "#define C310_THREADS\n");
    text_add(&prologue, "#include \"c310_model.h\"\n#else\n");
    if (wanted)
        runtime_add_needed(&prologue, wanted);
    else
        runtime_add_header(&prologue, device_header);
    text_add(&prologue, "#endif\n");
    return prologue;
}

/* `wanted`, unless NULL, learns what the device's side of the text needs. */
static void emit_kernels(Emitter *e, const Kernel *kernels, size_t count, RuntimeNeeds *wanted)
{
    Names symbols = {.ctx = e->ctx};
    for (size_t i = 0; i < count; i++) {
        const Kernel *kernel = &kernels[i];
        Signature signature = signature_of(e, &symbols, kernel);
        if (((const C310 *)e->user)->harness) {
            emit_program(e, &signature);
            continue;
        }
        size_t start = e->out.text->length;
        emit_kernel(e, &signature, CORE_BOTH);
        if (wanted)
            runtime_note_needs(wanted, text_string(e->out.text) + start);
        write_blank(&e->out);
        write_line(&e->out, "#if defined(PTOCC_HOST_MODEL) && defined(%s)",
                   core_names[kernel->vector ? CORE_VECTOR : CORE_CUBE].macro);
        emit_entry(e, &signature, false);
        write_line(&e->out, "#endif");
    }
}

bool emit_c310(Context *ctx, const Kernel *kernels, size_t count, Harness *harness, Text *out,
               Sink sink)
{
    size_t earlier_errors = ctx->error_count;
    C310 *state = NEW(&ctx->scratch, C310);
    state->harness = harness;
    Emitter e = emitter_for(ctx, &c310_backend, state, out);
    size_t likely_bytes = (ctx->op_count + ctx->drafts.packed_op_count) * USUAL_BYTES_OF_AN_OP;
    bool is_held = harness || likely_bytes <= LONGEST_HELD_TEXT;
    if (is_held || !sink.write)
        text_reserve(out, likely_bytes);
    if (!is_held) {
        Text prologue = prologue_for(ctx, kernels, count, NULL);
        text_append(out, prologue.bytes, prologue.length);
        e.out.sink = sink;
    }
    RuntimeNeeds *wanted = is_held && !harness ? runtime_needs(&ctx->scratch, device_header) : NULL;
    emit_kernels(&e, kernels, count, wanted);
    if (wanted) {
        Text prologue = prologue_for(ctx, kernels, count, wanted);
        text_prepend(out, prologue.bytes, prologue.length);
    }
    return ctx->error_count == earlier_errors;
}
