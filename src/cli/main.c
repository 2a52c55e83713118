/* The command: a client of ptocc.h. It writes without stdio, since start-up is most of the time
 * that a compilation takes. */
#include <string.h>
#include <unistd.h>

#include "cli/diagnostics.h"
#include "cli/options.h"
#include "cli/pages.h"

typedef struct {
    Heap heap;
    Arena arena;
    Messages messages;
    PtoccCompiler *compiler;
    Command command;
    const char *source_name;
    Bytes source;
} Session;

static bool print_about(Session *session)
{
    Text text = {.arena = &session->arena};
    if (session->command.wants_help)
        add_help(&text);
    else
        text_format(&text, "ptocc %s\n", ptocc_version());
    return write_file(&session->messages, "-", text.bytes, text.length);
}

static void write_piece(void *output, const char *bytes, size_t length)
{
    output_write(output, bytes, length);
}

static bool compile_source(Session *session)
{
    PtoccCompiler *compiler = session->compiler;
    Messages *messages = &session->messages;
    const char *name = session->source_name, *path = session->command.output;
    Bytes source = session->source;
    if (!take_outcome(messages, compiler, ptocc_set_option(compiler, "describe", "off")))
        return false;
    if (session->command.mode == MODE_CHECK)
        return take_outcome(messages, compiler,
                            ptocc_check(compiler, name, source.bytes, source.length));
    OutputFile output = {.messages = messages, .path = path ? path : "-"};
    PtoccStatus status =
        ptocc_compile_to(compiler, name, source.bytes, source.length, write_piece, &output);
    if (status != PTOCC_OK)
        output_abandon(&output);
    return take_outcome(messages, compiler, status) && output_finish(&output);
}

static bool execute(Session *session, char **words)
{
    Messages *messages = &session->messages;
    const Command *command = &session->command;
    if (!parse_command(messages, session->compiler, words, &session->command))
        return false;
    if (command->wants_help || command->wants_version)
        return print_about(session);
    if (command->input) {
        session->source_name = strcmp(command->input, "-") != 0 ? command->input : "<stdin>";
        if (!read_file(messages, command->input, ptocc_source_limit(), &session->source))
            return false;
    }
    if (command->mode == MODE_RUN)
        return run_source(messages, session->compiler, session->source_name, session->source,
                          &command->run);
    return compile_source(session);
}

static ExitStatus report_no_memory(void)
{
    static const char message[] = "ptocc: error: out of memory\n";
    write_all(STDERR_FILENO, message, sizeof message - 1);
    return STATUS_FAILED;
}

static ExitStatus run_session(Session *session, char **words)
{
    if (setjmp(session->heap.out_of_memory))
        return report_no_memory();
    execute(session, words);
    size_t length = 0;
    const char *report = ptocc_artifact(session->compiler, "report", &length);
    write_all(STDERR_FILENO, report, length);
    print_messages(&session->messages, session->source_name, session->source,
                   session->command.wants_json);
    return session->messages.status;
}

int main(int count, char **words)
{
    /* The system frees all at once. Being static, it is no leak to a sanitizer. */
    static Session session;
    session.heap.allocate = pages_allocate;
    session.heap.release = pages_release;
    session.arena.heap = &session.heap;
    session.messages.arena = &session.arena;
    session.compiler = ptocc_create_with_allocator(pages_allocate, pages_release, NULL);
    session.source_name = "";
    return (int)(session.compiler ? run_session(&session, words + (count > 0))
                                  : report_no_memory());
}
