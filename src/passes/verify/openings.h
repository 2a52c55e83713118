/* What an op that opens a pipe between cores says, in the form with an id or with a handle. */
#ifndef PTOCC_PASSES_VERIFY_OPENINGS_H
#define PTOCC_PASSES_VERIFY_OPENINGS_H

#include "analysis/rings.h"
#include "passes/verify/verifier.h"

const char *direction_name(Direction direction);

/* The attribute, or what it is when left out. */
int64_t setting_of(const Op *opening, AttributeKey key);

/* The address of the ring in the consumer's memory, or NULL. */
const Use *buffer_operand(const Op *opening, Direction direction);

bool passes_through_global_memory(const Op *opening);

/* The view whose shape the items of a ring in global memory have; NULL for a ring of tiles. */
const Type *global_slots(const Op *opening);

/* What the fixpipe does to a push. Without a conversion, both sets are empty. */
typedef struct {
    DTypeSet from, to;
    OpKind scale_setter; /* OP_COUNT if it has no scale */
} Conversion;

Conversion conversion_of(const Op *opening);

bool check_opening(Verifier *v, const Op *opening);

#endif
