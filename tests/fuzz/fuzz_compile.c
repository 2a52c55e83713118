/* libFuzzer harness: any bytes through the parser and the whole pipeline.
 *
 * Besides what the sanitizers find, it fails on a refusal without an error, and on IR that does
 * not read back. The input's length chooses the options, so that a seed is plain PTO text. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "ptocc.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool holds, const char *what, const PtoccCompiler *compiler)
{
    if (holds)
        return;
    fprintf(stderr, "%s\n", what);
    for (size_t i = 0; i < ptocc_diagnostic_count(compiler); i++)
        fprintf(stderr, "%zu: %s\n", ptocc_diagnostic_line(ptocc_diagnostic(compiler, i)),
                ptocc_diagnostic_message(ptocc_diagnostic(compiler, i)));
    abort();
}

static bool has_error(const PtoccCompiler *compiler)
{
    for (size_t i = 0; i < ptocc_diagnostic_count(compiler); i++)
        if (ptocc_diagnostic_severity(ptocc_diagnostic(compiler, i)) == PTOCC_ERROR)
            return true;
    return false;
}

static void set(PtoccCompiler *compiler, const char *name, const char *value)
{
    require(ptocc_set_option(compiler, name, value) == PTOCC_OK, name, compiler);
}

static void read_back(const PtoccCompiler *printer, const char *last_pass)
{
    size_t length;
    const char *text = ptocc_output(printer, &length);
    PtoccCompiler *reader = ptocc_create();
    set(reader, "emit", "pto");
    set(reader, "stop-after", last_pass);
    require(ptocc_compile(reader, "printed", text, length) == PTOCC_OK, text, reader);
    ptocc_destroy(reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct {
        const char *emit, *stop_after, *sync;
        const char *read_back; /* the last pass that must take the output */
    } modes[] = {
        {"c310", NULL, "flags", NULL},
        {"c", NULL, "flags", NULL},
        {"launcher", NULL, "none", NULL},
        {"pto", "parse", "flags", "parse"},
        {"pto", "handles", "flags", "verify"},
        /* Folding may turn a fault at run time into a constant that `verify` would refuse. */
        {"pto", NULL, "bufid", "infer"},
        {"mlir", NULL, "barrier", "infer"},
        {"machine", NULL, "flags", "infer"},
    };
    size_t count = sizeof modes / sizeof *modes;
    size_t mode = size % (count + 1);
    PtoccCompiler *compiler = ptocc_create();
    PtoccStatus status;
    if (mode == count) {
        status = ptocc_check(compiler, "input", (const char *)data, size);
    } else {
        set(compiler, "emit", modes[mode].emit);
        set(compiler, "sync", modes[mode].sync);
        set(compiler, "report", size / (count + 1) % 2 ? "on" : "off");
        if (modes[mode].stop_after)
            set(compiler, "stop-after", modes[mode].stop_after);
        status = ptocc_compile(compiler, "input", (const char *)data, size);
        if (status == PTOCC_OK && modes[mode].read_back)
            read_back(compiler, modes[mode].read_back);
    }
    require((status == PTOCC_OK) != has_error(compiler), "status and diagnostics disagree",
            compiler);
    ptocc_destroy(compiler);
    return 0;
}
