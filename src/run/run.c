#include "run/run.h"

#include <stdlib.h>

#include "run/child.h"
#include "run/observer.h"
#include "run/protocol.h"
#include "run/results.h"
#include "runtime/launch.h"

typedef struct {
    Messages *messages;
    const RunOptions *options;
    ArgumentArray arguments;
    Sites sites;
    Observer *observer; /* NULL if no option needs events */
    Child child;
    bool has_failed; /* the kernel itself */
} Run;

static bool wants_events(const RunOptions *options)
{
    return options->check || options->trace || options->dumps.count;
}

/* The words that may be integers, with which the compiler can size the buffers. */
static const char *integer_list(Arena *arena, Words words)
{
    Text list = {.arena = arena};
    for (size_t i = 0; i < words.count; i++)
        text_format(&list, "%s,", strchr(words.items[i], ',') ? "" : words.items[i]);
    return text_string(&list);
}

static bool compile_harness(Messages *messages, PtoccCompiler *compiler, const char *name,
                            Bytes source, const RunOptions *options)
{
    /* A value that fusion keeps in a register could not be dumped. */
    const char *const settings[][2] = {
        {"harness", wants_events(options) ? "events" : "on"},
        {"blocks", options->blocks ? options->blocks : "1"},
        {"arguments", integer_list(messages->arena, options->arguments)},
        {"fuse", options->dumps.count ? "off" : NULL},
    };
    PtoccStatus status = PTOCC_OK;
    for (size_t i = 0; i < COUNT_OF(settings) && status == PTOCC_OK; i++)
        if (settings[i][1])
            status = ptocc_set_option(compiler, settings[i][0], settings[i][1]);
    if (status == PTOCC_OK)
        status = ptocc_compile(compiler, name, source.bytes, source.length);
    return take_outcome(messages, compiler, status);
}

static bool send_request(const Run *run)
{
    const ArgumentArray *arguments = &run->arguments;
    int file = run->child.request;
    pto_request request = {
        .blocks = run->options->blocks ? strtoll(run->options->blocks, NULL, 10) : 1,
        .poison = run->options->poison,
        .wants_events = run->observer != NULL,
        .argument_count = arguments->count,
        .site_count = run->observer ? run->sites.header->site_count : 0,
    };
    bool was_sent = write_all(file, &request, sizeof request);
    for (size_t i = 0; i < arguments->count; i++)
        was_sent &= write_all(file, &arguments->items[i].data.length, sizeof(size_t));
    for (size_t i = 0; i < arguments->count; i++)
        was_sent &= write_all(file, &arguments->items[i].is_wanted, sizeof(char));
    for (size_t i = 0; i < arguments->count; i++)
        was_sent &=
            write_all(file, arguments->items[i].data.bytes, arguments->items[i].data.length);
    return was_sent &&
           (!run->observer || write_all(file, dumped_sites(run->observer), request.site_count));
}

static bool receive(const Run *run, void *bytes, size_t length)
{
    return !length || fread(bytes, length, 1, run->child.answer) == 1;
}

/* Each line is `FILE:SITE: what`. The first is the fault, and the others add to it. */
static void report_failure(Run *run, const char *name, char *lines)
{
    run->has_failed = true;
    if (!*lines)
        add_error(run->messages, "the kernel failed");
    for (char *line = lines, *end; *line; line = end + (*end != '\0')) {
        size_t skipped = strncmp(line, name, strlen(name)) ? strcspn(line, ":") : strlen(name);
        char *what = line + skipped;
        SourcePlace place =
            *what ? place_of(op_at(&run->sites, strtoull(what + 1, &what, 10))) : NO_PLACE;
        what += strspn(what, ": ");
        end = what + strcspn(what, "\n");
        (line == lines ? add_error_at : add_note)(run->messages, place, "%.*s", (int)(end - what),
                                                  what);
    }
}

/* False if the answer breaks off. */
static bool receive_answer(Run *run, const char *name)
{
    Bytes attached = {NEW(run->messages->arena, char), 1};
    pto_event event;
    for (;;) {
        if (!receive(run, &event, sizeof event))
            return false;
        size_t length = event.kind >= PTO_CONTENTS ? event.length : 0;
        if (length >= attached.length)
            attached.bytes =
                arena_grow(run->messages->arena, attached.bytes, &attached.length, length + 1, 1);
        if (!receive(run, attached.bytes, length))
            return false;
        attached.bytes[length] = '\0';
        if (run->observer)
            observe(run->observer, &event, attached.bytes);
        if (event.kind == PTO_LAUNCH_ENDS)
            break;
    }
    if (event.id != PTO_OK)
        report_failure(run, name, attached.bytes);
    for (size_t i = 0; i < run->arguments.count && !run->has_failed; i++) {
        const Argument *argument = &run->arguments.items[i];
        if (argument->is_wanted && !receive(run, argument->data.bytes, argument->data.length))
            return false;
    }
    return true;
}

bool run_source(Messages *messages, PtoccCompiler *compiler, const char *name, Bytes source,
                const RunOptions *options)
{
    if (!compile_harness(messages, compiler, name, source, options))
        return false;
    const PtoccKernel *kernel = ptocc_kernel(compiler, 0);
    Run run = {messages, options, .sites = sites_from(ptocc_artifact(compiler, "sites", NULL))};
    ResultPlan plan;
    if (!list_arguments(messages, kernel, &run.arguments) ||
        !fill_arguments(messages, kernel, options->arguments, &run.arguments) ||
        !plan_results(messages, options, &run.arguments, &plan))
        return false;
    if (wants_events(options) &&
        !(run.observer = create_observer(messages, options, &run.sites, &run.arguments)))
        return false;

    /* C310 text has thousands of small calls, which take longer to optimise than to run. */
    const char *harness = ptocc_artifact(compiler, "harness", NULL);
    if (!start_child(messages, harness, !run.sites.header->is_model, &run.child))
        return false;
    bool has_answered = send_request(&run) && receive_answer(&run, name);
    if (!finish_child(messages, &run.child, has_answered) || run.has_failed)
        return false;

    Text out = {.arena = messages->arena};
    deliver_results(messages, &plan, &run.arguments, &out);
    if (run.observer)
        finish_observing(run.observer, &out);
    return write_file(messages, "-", out.bytes, out.length) && messages->status == STATUS_OK;
}
