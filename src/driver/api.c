/* The functions of ptocc.h. Each one that allocates sets the place to which an arena jumps when
 * memory runs out; passes hold nothing outside the arenas, so releasing those frees all. */
#include <stdlib.h>
#include <string.h>

#include "base/limits.h"
#include "driver/pipeline.h"

struct PtoccDiagnostic {
    PtoccSeverity severity;
    const char *message;
    size_t line, column;
};

struct PtoccCompiler {
    PtoccAllocate *allocate;
    PtoccRelease *release;
    void *user;
    Settings settings;
    Context ctx;
    Compilation job;
    ARRAY(PtoccDiagnostic) diagnostics;
};

const char *ptocc_version(void)
{
    return PTOCC_VERSION;
}

size_t ptocc_source_limit(void)
{
    return MAX_SOURCE_BYTES;
}

static void *allocate_with_malloc(void *user, size_t size)
{
    (void)user;
    return malloc(size);
}

static void release_with_free(void *user, void *block)
{
    (void)user;
    free(block);
}

static void forget_results(PtoccCompiler *compiler)
{
    Context *ctx = &compiler->ctx;
    context_release(ctx);
    context_init(ctx);
    ctx->heap.allocate = compiler->allocate;
    ctx->heap.release = compiler->release;
    ctx->heap.user = compiler->user;
    compiler->job = (Compilation){.ctx = ctx, .settings = &compiler->settings};
    memset(&compiler->diagnostics, 0, sizeof compiler->diagnostics);
}

PtoccCompiler *ptocc_create(void)
{
    return ptocc_create_with_allocator(allocate_with_malloc, release_with_free, NULL);
}

PtoccCompiler *ptocc_create_with_allocator(PtoccAllocate *allocate, PtoccRelease *release,
                                           void *user)
{
    PtoccCompiler *compiler = allocate(user, sizeof *compiler);
    if (compiler) {
        *compiler = (PtoccCompiler){.allocate = allocate, .release = release, .user = user};
        context_init(&compiler->ctx);
    }
    return compiler;
}

static void replace_text(PtoccCompiler *compiler, Setting setting, char *text)
{
    if (compiler->settings.texts[setting])
        compiler->release(compiler->user, compiler->settings.texts[setting]);
    compiler->settings.texts[setting] = text;
}

void ptocc_destroy(PtoccCompiler *compiler)
{
    if (!compiler)
        return;
    context_release(&compiler->ctx);
    for (Setting setting = 0; setting < SETTING_COUNT; setting++)
        replace_text(compiler, setting, NULL);
    compiler->release(compiler->user, compiler);
}

static PtoccStatus out_of_memory(PtoccCompiler *compiler)
{
    forget_results(compiler);
    return PTOCC_OUT_OF_MEMORY;
}

static PtoccStatus fail_without_place(PtoccCompiler *compiler, PtoccStatus status,
                                      const char *fault)
{
    ARRAY_PUSH(&compiler->ctx.ir, &compiler->diagnostics,
               (PtoccDiagnostic){.severity = PTOCC_ERROR, .message = fault});
    return status;
}

static PtoccStatus set_option(PtoccCompiler *compiler, const char *name, const char *value)
{
    Setting setting;
    int choice;
    const char *fault = resolve_setting(&compiler->ctx.ir, name, value, &setting, &choice);
    if (fault)
        return fail_without_place(compiler, PTOCC_INVALID_OPTION, fault);
    size_t size = value ? strlen(value) + 1 : 0;
    char *copy = value ? compiler->allocate(compiler->user, size) : NULL;
    if (value && !copy)
        return PTOCC_OUT_OF_MEMORY;
    replace_text(compiler, setting, value ? memcpy(copy, value, size) : NULL);
    compiler->settings.choices[setting] = choice;
    return PTOCC_OK;
}

static void list_diagnostics(PtoccCompiler *compiler)
{
    static const PtoccSeverity severities[] = {
        [SEVERITY_ERROR] = PTOCC_ERROR,
        [SEVERITY_WARNING] = PTOCC_WARNING,
        [SEVERITY_NOTE] = PTOCC_NOTE,
    };
    Context *ctx = &compiler->ctx;
    for (size_t i = 0; i < ctx->diagnostics.count; i++) {
        const Diagnostic *found = &ctx->diagnostics.items[i];
        Position position = source_position(&ctx->source, &ctx->ir, found->location);
        PtoccDiagnostic diagnostic = {severities[found->severity], found->message, position.line,
                                      position.column};
        ARRAY_PUSH(&ctx->ir, &compiler->diagnostics, diagnostic);
    }
}

/* Ends a product with a zero byte. One that was not made stays NULL. */
static void seal(Text *text)
{
    if (text->length)
        text_string(text);
    else
        text->bytes = NULL;
}

static PtoccStatus compile(PtoccCompiler *compiler, Source source)
{
    Context *ctx = &compiler->ctx;
    Compilation *job = &compiler->job;
    if (source.length > MAX_SOURCE_BYTES)
        return fail_without_place(compiler, PTOCC_INVALID_INPUT,
                                  arena_format(&ctx->ir,
                                               "the text is too large: the limit is %d MiB",
                                               MAX_SOURCE_BYTES >> 20));
    ctx->source = source;
    bool succeeded = run_pipeline(job);
    list_diagnostics(compiler);
    if (!succeeded)
        *job = (Compilation){.option_fault = job->option_fault};
    text_drain(&job->output, job->sink);
    seal(&job->output);
    seal(&job->report);
    seal(&job->harness);
    seal(&job->sites);
    if (job->option_fault)
        return fail_without_place(compiler, PTOCC_INVALID_OPTION, job->option_fault);
    return succeeded ? PTOCC_OK : PTOCC_INVALID_INPUT;
}

/* An argument may be an earlier result, as when one output is compiled again. So the memory of the
 * earlier results goes only once the call is over. */
typedef struct {
    const char *name, *text;
    size_t length;
    enum { CALL_SET_OPTION, CALL_COMPILE, CALL_CHECK } kind;
    Sink sink;
} Call;

static PtoccStatus attempt(PtoccCompiler *compiler, const Call *call)
{
    if (setjmp(compiler->ctx.heap.out_of_memory))
        return out_of_memory(compiler);
    if (call->kind == CALL_SET_OPTION)
        return set_option(compiler, call->name, call->text);
    compiler->job.only_checks = call->kind == CALL_CHECK;
    compiler->job.sink = call->sink;
    const char *name = call->name ? call->name : "<memory>";
    return compile(compiler, source_from(name, call->length ? call->text : "", call->length));
}

static PtoccStatus perform(PtoccCompiler *compiler, Call call)
{
    Arena earlier = compiler->ctx.ir;
    compiler->ctx.ir = (Arena){.heap = earlier.heap};
    forget_results(compiler);
    PtoccStatus status = attempt(compiler, &call);
    arena_release(&earlier);
    return status;
}

PtoccStatus ptocc_set_option(PtoccCompiler *compiler, const char *name, const char *value)
{
    return perform(compiler, (Call){name, value, .kind = CALL_SET_OPTION});
}

PtoccStatus ptocc_compile(PtoccCompiler *compiler, const char *name, const char *text,
                          size_t length)
{
    return ptocc_compile_to(compiler, name, text, length, NULL, NULL);
}

PtoccStatus ptocc_compile_to(PtoccCompiler *compiler, const char *name, const char *text,
                             size_t length, PtoccWrite *write, void *user)
{
    return perform(compiler, (Call){name, text, length, CALL_COMPILE, {write, user}});
}

PtoccStatus ptocc_check(PtoccCompiler *compiler, const char *name, const char *text, size_t length)
{
    return perform(compiler, (Call){name, text, length, .kind = CALL_CHECK});
}

static const char *product(const Text *text, size_t *length)
{
    if (length)
        *length = text ? text->length : 0;
    return text ? text->bytes : NULL;
}

const char *ptocc_output(const PtoccCompiler *compiler, size_t *length)
{
    return product(&compiler->job.output, length);
}

const char *ptocc_artifact(const PtoccCompiler *compiler, const char *name, size_t *length)
{
    const Compilation *job = &compiler->job;
    const struct {
        const char *name;
        const Text *text;
    } artifacts[] = {{"report", &job->report}, {"harness", &job->harness}, {"sites", &job->sites}};
    for (size_t i = 0; i < COUNT_OF(artifacts); i++)
        if (!strcmp(artifacts[i].name, name))
            return product(artifacts[i].text, length);
    return product(NULL, length);
}

size_t ptocc_diagnostic_count(const PtoccCompiler *compiler)
{
    return compiler->diagnostics.count;
}

const PtoccDiagnostic *ptocc_diagnostic(const PtoccCompiler *compiler, size_t index)
{
    return index < compiler->diagnostics.count ? &compiler->diagnostics.items[index] : NULL;
}

PtoccSeverity ptocc_diagnostic_severity(const PtoccDiagnostic *diagnostic)
{
    return diagnostic->severity;
}

const char *ptocc_diagnostic_message(const PtoccDiagnostic *diagnostic)
{
    return diagnostic->message;
}

size_t ptocc_diagnostic_line(const PtoccDiagnostic *diagnostic)
{
    return diagnostic->line;
}

size_t ptocc_diagnostic_column(const PtoccDiagnostic *diagnostic)
{
    return diagnostic->column;
}

size_t ptocc_kernel_count(const PtoccCompiler *compiler)
{
    return compiler->job.descriptions.count;
}

const PtoccKernel *ptocc_kernel(const PtoccCompiler *compiler, size_t index)
{
    return index < ptocc_kernel_count(compiler) ? &compiler->job.descriptions.items[index] : NULL;
}

const char *ptocc_kernel_name(const PtoccKernel *kernel)
{
    return kernel->name;
}

const char *ptocc_kernel_symbol(const PtoccKernel *kernel)
{
    return kernel->symbol;
}

PtoccKernelKind ptocc_kernel_kind(const PtoccKernel *kernel)
{
    return kernel->kind;
}

size_t ptocc_parameter_count(const PtoccKernel *kernel)
{
    return kernel->parameter_count;
}

const PtoccParameter *ptocc_parameter(const PtoccKernel *kernel, size_t index)
{
    return index < kernel->parameter_count ? &kernel->parameters[index] : NULL;
}

const char *ptocc_parameter_name(const PtoccParameter *parameter)
{
    return parameter->name;
}

PtoccParameterKind ptocc_parameter_kind(const PtoccParameter *parameter)
{
    return parameter->kind;
}

const char *ptocc_parameter_element_type(const PtoccParameter *parameter)
{
    return dtype_name(parameter->dtype);
}

size_t ptocc_parameter_element_size(const PtoccParameter *parameter)
{
    return (size_t)dtype_bytes(parameter->dtype);
}

PtoccAccess ptocc_parameter_access(const PtoccParameter *parameter)
{
    static const PtoccAccess accesses[] = {
        [ACCESS_NONE] = PTOCC_UNUSED,
        [ACCESS_READ] = PTOCC_READ,
        [ACCESS_WRITE] = PTOCC_WRITTEN,
        [ACCESS_UPDATE] = PTOCC_READ_AND_WRITTEN,
    };
    return accesses[parameter->use.access];
}

int64_t ptocc_parameter_element_count(const PtoccParameter *parameter)
{
    return parameter->use.elements;
}

size_t ptocc_parameter_rank(const PtoccParameter *parameter)
{
    return (size_t)parameter->use.rank;
}

int64_t ptocc_parameter_extent(const PtoccParameter *parameter, size_t axis)
{
    return axis < ptocc_parameter_rank(parameter) ? parameter->use.dims[axis] : DYNAMIC;
}
