/* Chooses the steps of one nest: as many as may share a loop, and gain from it. */
#ifndef PTOCC_PASSES_FUSE_GROW_H
#define PTOCC_PASSES_FUSE_GROW_H

#include "passes/fuse/traffic.h"

/* Only C310 fuses. */
static inline const Costs *fusion_costs(void)
{
    return target_for(ARCH_C310)->costs;
}

/* An estimate, inside its scope. */
int64_t cycles_alone(const Step *step);

/* Appends the step if its shape, its inputs, the registers and the cost allow it. Otherwise the
 * nest is left in need of settling. An empty nest takes any step. */
bool grow_nest(Nest *nest, const Step *step);

/* Decides which outputs are stored. False if the nest should not end here: if those stores can't
 * share the loop with its loads, or only at a loss. */
bool settle_nest(const Traffic *traffic, Nest *nest);

#endif
