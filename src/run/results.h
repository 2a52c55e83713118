/* What becomes of the buffers after a run: they are saved, compared or summed up. */
#ifndef PTOCC_RUN_RESULTS_H
#define PTOCC_RUN_RESULTS_H

#include "run/arguments.h"

typedef struct {
    Argument *argument;
    const char *path;
    NpyArray expected;
} BufferFile;

typedef ARRAY(BufferFile) BufferFileArray;

typedef struct {
    BufferFileArray saves, expectations;
    double rtol, atol;
} ResultPlan;

/* Before the run, so that a mistake costs no time. */
bool plan_results(Messages *messages, const RunOptions *options, ArgumentArray *arguments,
                  ResultPlan *plan);

/* A summary goes to `out` if nothing is saved or compared, and no check has failed. */
bool deliver_results(Messages *messages, const ResultPlan *plan, const ArgumentArray *arguments,
                     Text *out);

#endif
