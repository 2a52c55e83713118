/* What callers and people are told about the kernels. */
#ifndef PTOCC_DRIVER_DESCRIBE_H
#define PTOCC_DRIVER_DESCRIBE_H

#include "analysis/kernels.h"
#include "driver/settings.h"
#include "ptocc.h"

struct PtoccParameter {
    const char *name;
    PtoccParameterKind kind;
    DType dtype;
    ParameterUse use;
};

struct PtoccKernel {
    const char *name, *symbol;
    PtoccKernelKind kind;
    PtoccParameter *parameters;
    size_t parameter_count;
    const Op *cube, *vector;
};

typedef ARRAY(PtoccKernel) PtoccKernelArray;

/* Needs `handles`. */
PtoccKernelArray describe_kernels(Context *ctx, const Op *module, const Settings *settings);

/* Needs its functions as `sync` leaves them. */
void report_kernel(Context *ctx, const PtoccKernel *kernel, Text *report);

#endif
