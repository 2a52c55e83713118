/* Host functions that launch kernels on a stream. */
#include "emit/c310/c310.h"
#include "emit/c310/parts.h"

/* A caller on the host knows no address spaces and no small floats: it passes plain pointers, and
 * the bits of such a float. */
static void emit_one_launcher(Emitter *e, Names *symbols, const Signature *signature)
{
    const Kernel *kernel = signature->kernel;
    Text parameters = {.arena = &e->ctx->scratch};
    Text arguments = {.arena = &e->ctx->scratch};
    for (uint32_t i = 0; i < kernel->parameter_count; i++) {
        const Type *type = kernel->parameters[i]->type;
        const char *name = signature->parameters[i];
        const char *own = c_type(e, type);
        text_add(&arguments, i ? ", " : "");
        if (type->kind == TYPE_POINTER) {
            text_format(&parameters, "void *%s, ", name);
            text_format(&arguments, "(%s)%s", own, name);
        } else if (!dtype_is_integer(type->dtype) && dtype_bits(type->dtype) < 32) {
            text_format(&parameters, "uint%d_t %s, ", dtype_bits(type->dtype), name);
            text_format(&arguments, "*(%s *)&%s", own, name);
        } else {
            text_format(&parameters, "%s %s, ", own, name);
            text_add(&arguments, name);
        }
    }
    write_blank(&e->out);
    write_line(&e->out, "extern \"C\" __global__ [aicore] void %s(%s);", signature->symbol,
               kernel->parameter_count ? signature->declarations + 2 : "");
    write_blank(&e->out);
    write_line(&e->out, "extern \"C\" void %s(%suint32_t pto_blocks, void *pto_stream)",
               name_kernel(symbols, SYMBOL_LAUNCHER, kernel->name), text_string(&parameters));
    write_block(&e->out);
    write_line(&e->out, "%s<<<pto_blocks, nullptr, pto_stream>>>(%s);", signature->symbol,
               text_string(&arguments));
    write_close(&e->out);
}

bool emit_launcher(Context *ctx, const Kernel *kernels, size_t count, Text *out)
{
    size_t earlier_errors = ctx->error_count;
    C310 state = {0};
    Emitter e = emitter_for(ctx, &c310_backend, &state, out);
    Names symbols = {.ctx = ctx};
    write_line(
        &e.out,
        "/* Launchers of C310 kernels, written by ptocc. Build them as the kernels are built. */");
    write_line(&e.out, "#include <stdint.h>");
    for (size_t i = 0; i < count; i++) {
        Signature signature = signature_of(&e, &symbols, &kernels[i]);
        emit_one_launcher(&e, &symbols, &signature);
    }
    return ctx->error_count == earlier_errors;
}
