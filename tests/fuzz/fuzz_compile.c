/* libFuzzer harness: any bytes through the parser and the whole pipeline.
 *
 * Besides what the sanitizers find, it fails on a refusal without an error, and on printed IR
 * that does not compile as its source does. The input's length chooses the options, so that a seed
 * is plain PTO text. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "driver/pipeline.h"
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

typedef struct {
    const char *emit, *stop_after, *sync;
} Options;

static PtoccCompiler *compiler_with(Options options)
{
    PtoccCompiler *compiler = ptocc_create();
    set(compiler, "emit", options.emit);
    set(compiler, "sync", options.sync);
    if (options.stop_after)
        set(compiler, "stop-after", options.stop_after);
    return compiler;
}

static bool compiles(Options options, const char *text, size_t length)
{
    PtoccCompiler *compiler = compiler_with(options);
    PtoccStatus status = ptocc_compile(compiler, "input", text, length);
    ptocc_destroy(compiler);
    return status == PTOCC_OK;
}

static void read_back(const PtoccCompiler *printer, Options options, const char *source,
                      size_t size)
{
    size_t length;
    const char *text = ptocc_output(printer, &length);
    PtoccCompiler *reader = compiler_with(options);
    require(ptocc_compile(reader, "printed", text, length) == PTOCC_OK ||
                !compiles(options, source, size),
            text, reader);
    ptocc_destroy(reader);
}

/* `infer` gives a faulty kernel types that no text has, such as a negative extent, and leaves it to
 * `verify` to name the fault. */
static const char *judged_after(const char *pass)
{
    return strcmp(pass, "infer") != 0 ? pass : "verify";
}

/* Takes the next choice out of the input's length. */
static size_t choose(size_t *length, size_t count)
{
    size_t choice = *length % count;
    *length /= count;
    return choice;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum { PASSES = 12 };
    static const struct {
        const char *emit;
        bool stops;
        const char *read_as; /* the output that is made of the printed IR */
    } modes[] = {
        {NULL, false, NULL},       {"c310", false, NULL},      {"c", false, NULL},
        {"launcher", false, NULL}, {"machine", false, "c310"}, {"pto", false, "pto"},
        {"pto", true, "pto"},      {"pto", true, "c310"},      {"mlir", true, "pto"},
    };
    static const char *const syncs[] = {"flags", "bufid", "flags", "barrier", "none"};
    const char *source = (const char *)data;
    size_t choices = size, mode = choose(&choices, COUNT_OF(modes));
    Options options = {.emit = modes[mode].emit ? modes[mode].emit : "pto",
                       .sync = syncs[size % COUNT_OF(syncs)]};
    if (modes[mode].stops)
        options.stop_after = pass_name((int)choose(&choices, PASSES));
    PtoccCompiler *compiler = compiler_with(options);
    set(compiler, "report", choose(&choices, 2) ? "on" : "off");
    PtoccStatus status =
        (modes[mode].emit ? ptocc_compile : ptocc_check)(compiler, "input", source, size);
    require((status == PTOCC_OK) != has_error(compiler), "status and diagnostics disagree",
            compiler);
    if (status == PTOCC_OK && options.stop_after)
        read_back(compiler, (Options){"pto", judged_after(options.stop_after), options.sync},
                  source, size);
    if (status == PTOCC_OK && modes[mode].read_as)
        read_back(compiler, (Options){modes[mode].read_as, NULL, options.sync}, source, size);
    ptocc_destroy(compiler);
    return 0;
}
