/* What the options ask of the module itself: its level, and the one kernel to keep. */
#ifndef PTOCC_DRIVER_SELECTION_H
#define PTOCC_DRIVER_SELECTION_H

#include "analysis/kernels.h"
#include "driver/settings.h"

/* As in ptoas, the text gives every on-chip address at level 3, and none below. */
bool check_level(Context *ctx, const Op *module, Level level);

/* An empty output is more often a mistake than a wish. */
void warn_of_no_kernel(Context *ctx, const Op *module);

/* Erases the functions of all other kernels. Without a name there must be only one. If the name is
 * at fault, `option_fault` says why. */
bool keep_one_kernel(Context *ctx, Op *module, const char *name, Kernel *kept,
                     const char **option_fault);

#endif
