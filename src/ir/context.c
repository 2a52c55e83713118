#include "ir/context.h"

#include <string.h>

#include "base/limits.h"

void context_init(Context *ctx)
{
    memset(ctx, 0, sizeof *ctx);
    ctx->ir.heap = ctx->scratch.heap = ctx->brief.heap = ctx->drafts.arena.heap = &ctx->heap;
    ctx->names.arena = ctx->types.arena = ctx->drafts.code.arena = &ctx->ir;
    ctx->source = source_from("", "", 0);
    ctx->target = target_for(ARCH_C310);
}

void context_release(Context *ctx)
{
    arena_release(&ctx->ir);
    arena_release(&ctx->scratch);
    arena_release(&ctx->brief);
    arena_release(&ctx->drafts.arena);
}

const char *intern_name(Context *ctx, const char *name)
{
    return intern(&ctx->names, name, strlen(name));
}

uint32_t line_of(Context *ctx, Location location)
{
    return source_line(&ctx->source, &ctx->ir, location);
}

bool too_many_errors(const Context *ctx)
{
    return ctx->error_count >= MAX_ERRORS;
}

/* Warnings have the same limit as errors, which also keeps this search short. */
static bool is_worth_recording(const Context *ctx, const Diagnostic *new)
{
    size_t alike = 0;
    for (size_t i = 0; i < ctx->diagnostics.count; i++) {
        const Diagnostic *old = &ctx->diagnostics.items[i];
        if (old->severity != new->severity)
            continue;
        if (old->location == new->location && !strcmp(old->message, new->message))
            return false;
        alike++;
    }
    return alike < MAX_ERRORS;
}

static void record(Context *ctx, Diagnostic diagnostic)
{
    if (diagnostic.severity != SEVERITY_NOTE)
        ctx->dropping_notes = !is_worth_recording(ctx, &diagnostic);
    if (!ctx->dropping_notes)
        ARRAY_PUSH(&ctx->ir, &ctx->diagnostics, diagnostic);
    ctx->error_count += diagnostic.severity == SEVERITY_ERROR;
}

bool error_at(Context *ctx, Location location, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record(ctx, (Diagnostic){SEVERITY_ERROR, location, arena_vformat(&ctx->ir, format, arguments)});
    va_end(arguments);
    return false;
}

void warning_at(Context *ctx, Location location, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record(ctx,
           (Diagnostic){SEVERITY_WARNING, location, arena_vformat(&ctx->ir, format, arguments)});
    va_end(arguments);
}

bool note_at(Context *ctx, Location location, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record(ctx, (Diagnostic){SEVERITY_NOTE, location, arena_vformat(&ctx->ir, format, arguments)});
    va_end(arguments);
    return false;
}

void demote_error(Context *ctx)
{
    ctx->error_count--;
    if (ctx->dropping_notes)
        return;
    size_t end = ctx->diagnostics.count;
    Diagnostic *last;
    do
        last = &ctx->diagnostics.items[--ctx->diagnostics.count];
    while (last->severity == SEVERITY_NOTE);
    last->severity = SEVERITY_WARNING;
    ctx->dropping_notes = !is_worth_recording(ctx, last);
    if (!ctx->dropping_notes)
        ctx->diagnostics.count = end;
}

bool unsupported_at(Context *ctx, Location location, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *what = arena_vformat(&ctx->ir, format, arguments);
    va_end(arguments);
    return error_at(ctx, location, "%s is not supported yet", what);
}
