/* What callers and people are told about the kernels. Needs the module as `sync` leaves it. */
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
};

typedef ARRAY(PtoccKernel) PtoccKernelArray;

PtoccKernelArray describe_kernels(Context *ctx, const KernelArray *kernels,
                                  const Settings *settings);

void report_kernel(Context *ctx, const Kernel *kernel, const PtoccKernel *description,
                   Text *report);

#endif
