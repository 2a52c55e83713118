/* What the checks of pipes between cores share. An opening has the form with an id or a handle. */
#ifndef PTOCC_PASSES_VERIFY_PIPES_H
#define PTOCC_PASSES_VERIFY_PIPES_H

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

/* What one function does with one direction of a pipe. */
typedef struct {
    const Op *reservation;
    const Op *first_use;
    unsigned splits; /* a bit for each value of `split` */
    DTypeSet pushed;
    const Op *pops[DTYPE_COUNT]; /* the first of each element type */
} Traffic;

typedef struct {
    const Op *opening;
    Cores core; /* CORE_BOTH for a handle in a mixed function, which serves both ends */
    bool has_scale;
    Traffic traffic[DIRECTION_COUNT];
} End;

typedef ARRAY(End *) EndArray;

/* pipe_ends.c. `imports` leads from a reservation to an import of it. */
void check_pipe_ends(Verifier *v, const EndArray *ends, const Map *imports);

#endif
