/* The `main` of the program that holds the kernel. `ptocc run` appends this text to the harness. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include "run/protocol.h"
#include "runtime/cores.h"

int pto_invoke(void *const *arguments, const pto_launch *launch);

/* The untouched bytes around each buffer keep a stray address nearest to the one that it left. */
enum { PTO_BUFFER_MARGIN = 16 << 20, PTO_BUFFER_ALIGNMENT = 512, PTO_MOST_SPANS = 8 };

/* All that the current op wrote in one memory lies in one span. */
static struct {
    pto_request request;
    const char *is_dumped;
    pto_event spans[PTO_MOST_SPANS];
    const unsigned char *memories[PTO_MOST_SPANS];
    size_t span_count, buffered;
    char buffer[1 << 16];
} pto_child;

static void pto_write_all(const char *bytes, size_t length)
{
    for (ssize_t done = 0; length; bytes += done, length -= (size_t)done)
        if ((done = write(PTO_ANSWER_FILE, bytes, length)) < 0)
            _Exit(EXIT_FAILURE);
}

static void pto_flush(void)
{
    pto_write_all(pto_child.buffer, pto_child.buffered);
    pto_child.buffered = 0;
}

static void pto_send(const void *bytes, size_t length)
{
    if (length > sizeof pto_child.buffer - pto_child.buffered)
        pto_flush();
    if (length > sizeof pto_child.buffer) {
        pto_write_all(bytes, length);
        return;
    }
    memcpy(pto_child.buffer + pto_child.buffered, bytes, length);
    pto_child.buffered += length;
}

static void *pto_receive(void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t more = read(PTO_REQUEST_FILE, (char *)bytes + done, length - done);
        if (more <= 0)
            _Exit(EXIT_FAILURE);
        done += (size_t)more;
    }
    return bytes;
}

static char *pto_reserve(size_t length)
{
    char *block = calloc(length + 1, 1);
    if (!block) {
        fputs("ptocc: error: out of memory\n", stderr);
        _Exit(EXIT_FAILURE);
    }
    return block;
}

static void pto_widen_span(const pto_event *event, const pto_core *core)
{
    const pto_core *owner = core + ((int64_t)event->id - (int64_t)core->number);
    const unsigned char *memory = owner->memory[event->space];
    uint64_t reach = (event->count - 1) * (uint64_t)event->stride;
    uint64_t low = event->address + (event->stride < 0 ? reach : 0);
    uint64_t high = event->address + (event->stride < 0 ? 0 : reach) + event->length;
    size_t at = 0;
    while (at < pto_child.span_count && pto_child.memories[at] != memory)
        at++;
    if (at == PTO_MOST_SPANS || !event->count)
        return;
    pto_event *span = &pto_child.spans[at];
    if (at < pto_child.span_count) {
        high = high > span->address + span->length ? high : span->address + span->length;
        low = low < span->address ? low : span->address;
    }
    pto_child.span_count += at == pto_child.span_count;
    pto_child.memories[at] = memory;
    *span = (pto_event){.kind = PTO_CONTENTS,
                        .space = event->space,
                        .core = event->core,
                        .id = event->id,
                        .address = low,
                        .length = high - low};
}

static void pto_observe(const void *logged, const void *core)
{
    const pto_event *event = logged;
    bool continues_op = event->kind >= PTO_READ && event->kind <= PTO_WORK;
    for (; !continues_op && pto_child.span_count; pto_child.span_count--) {
        const pto_event *span = &pto_child.spans[pto_child.span_count - 1];
        pto_send(span, sizeof *span);
        pto_send(pto_child.memories[pto_child.span_count - 1] + span->address, span->length);
    }
    if (event->kind == PTO_WRITE && event->space != PTO_GM &&
        event->site < pto_child.request.site_count && pto_child.is_dumped[event->site])
        pto_widen_span(event, core);
    pto_send(event, sizeof *event);
}

int main(void)
{
#ifdef __linux__
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* An endless kernel must not outlive a killed ptocc. */
#endif
    const pto_request *request = pto_receive(&pto_child.request, sizeof *request);
    size_t count = request->argument_count;
    size_t *sizes = pto_receive(pto_reserve(count * sizeof *sizes), count * sizeof *sizes);
    const char *is_wanted = pto_receive(pto_reserve(count), count);
    void **arguments = (void **)(void *)pto_reserve(count * sizeof *arguments);
    for (size_t i = 0; i < count; i++) {
        char *start = pto_reserve(sizes[i] + 2 * (size_t)PTO_BUFFER_MARGIN) + PTO_BUFFER_MARGIN;
        arguments[i] = pto_receive(start - (uintptr_t)start % PTO_BUFFER_ALIGNMENT, sizes[i]);
    }
    pto_child.is_dumped = pto_receive(pto_reserve(request->site_count), request->site_count);

    static char message[1 << 14];
    pto_launch launch = {.size = sizeof launch,
                         .blocks = request->blocks,
                         .buffer_bytes = sizes,
                         .message = message,
                         .message_size = sizeof message,
                         .poison = request->poison,
                         .observer = request->wants_events ? pto_observe : NULL};
    pto_event end = {.kind = PTO_LAUNCH_ENDS, .id = (uint32_t)pto_invoke(arguments, &launch)};
    end.length = strlen(message);
    fflush(stdout);
    pto_send(&end, sizeof end);
    pto_send(message, end.length);
    for (size_t i = 0; i < count && end.id == PTO_OK; i++)
        pto_send(arguments[i], is_wanted[i] ? sizes[i] : 0);
    pto_flush();
    _Exit(EXIT_SUCCESS);
}
