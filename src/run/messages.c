#include "run/messages.h"

PRINTF_LIKE(4, 0)
static void add(Messages *messages, PtoccSeverity severity, SourcePlace place, const char *format,
                va_list arguments)
{
    Message message = {severity, place, arena_vformat(messages->arena, format, arguments)};
    ARRAY_PUSH(messages->arena, &messages->list, message);
    if (severity == PTOCC_ERROR && messages->status == STATUS_OK)
        messages->status = STATUS_FAILED;
}

bool add_error_at(Messages *messages, SourcePlace place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add(messages, PTOCC_ERROR, place, format, arguments);
    va_end(arguments);
    return false;
}

bool add_usage_error(Messages *messages, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add(messages, PTOCC_ERROR, NO_PLACE, format, arguments);
    va_end(arguments);
    messages->status = STATUS_USAGE;
    return false;
}

bool add_note(Messages *messages, SourcePlace place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add(messages, PTOCC_NOTE, place, format, arguments);
    va_end(arguments);
    return false;
}

bool take_outcome(Messages *messages, const PtoccCompiler *compiler, PtoccStatus status)
{
    if (status == PTOCC_OUT_OF_MEMORY)
        return add_error(messages, "out of memory");
    for (size_t i = 0; i < ptocc_diagnostic_count(compiler); i++) {
        const PtoccDiagnostic *diagnostic = ptocc_diagnostic(compiler, i);
        Message message = {
            .severity = ptocc_diagnostic_severity(diagnostic),
            .place = {ptocc_diagnostic_line(diagnostic), ptocc_diagnostic_column(diagnostic)},
            .text = arena_format(messages->arena, "%s", ptocc_diagnostic_message(diagnostic)),
        };
        ARRAY_PUSH(messages->arena, &messages->list, message);
    }
    if (status != PTOCC_OK)
        messages->status = status == PTOCC_INVALID_OPTION ? STATUS_USAGE : STATUS_FAILED;
    return status == PTOCC_OK;
}
