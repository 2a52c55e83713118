/* Edits of control flow that keep an op, its regions and their terminators in step. */
#ifndef PTOCC_IR_REGIONS_H
#define PTOCC_IR_REGIONS_H

#include "ir/ir.h"

/* Replaces an op by the ops of one of its regions, and its results by what that region yields.
 * The region's arguments must have no uses left. */
void replace_by_region(Op *op, Region *region);

/* Stops passing this result or argument: removes it, its twin (the argument for a loop's result,
 * and the reverse) and the operands that fed them. Neither may have another use left. */
void remove_passed_value(Value *value);

#endif
