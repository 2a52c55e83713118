/* One compilation, from text to output. */
#ifndef PTOCC_DRIVER_PIPELINE_H
#define PTOCC_DRIVER_PIPELINE_H

#include "driver/describe.h"
#include "driver/settings.h"
#include "driver/sites.h"

/* The caller sets the first four, and zeroes the rest. All is in `ctx->ir`. */
typedef struct {
    Context *ctx;
    const Settings *settings;
    bool only_checks;
    Sink sink; /* may get the start of the output */

    EmitKind emit;
    Op *module;
    bool is_verified, is_fused;
    KernelArray kernels;
    Text fusion_report;
    SiteCatalogue catalogue;

    const char *option_fault; /* why the options can't be followed; it has no place in the text */
    PtoccKernelArray descriptions;
    Text output, report, harness, sites;
} Compilation;

/* Compiles `ctx->source`. */
bool run_pipeline(Compilation *job);

/* The names that `stop-after` takes, in order; NULL past the last. */
const char *pass_name(int index);

#endif
