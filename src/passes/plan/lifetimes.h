/* When each piece of a function's on-chip memory holds something that is still needed. */
#ifndef PTOCC_PASSES_PLAN_LIFETIMES_H
#define PTOCC_PASSES_PLAN_LIFETIMES_H

#include "analysis/effects.h"
#include "analysis/liveness.h"

typedef struct Lifetime {
    Op *op; /* an allocation, a `reserve_buffer`, the opening of a ring, or a pointer */
    Space space;
    int64_t bytes, alignment;
    int64_t address; /* DYNAMIC until it is placed */
    bool is_fixed;   /* by the author */
    Extent live;     /* `first` is 0 if nothing accesses it, and it then needs no memory */
    const struct Trace *trace; /* of an allocation: what `live` is worked out from */

    /* The machine finds MX scales from the address of their operand, so they follow that. */
    const Op *scaled_in;
    Role scaled_role;
} Lifetime;

typedef struct {
    ARRAY(Lifetime) all; /* in the order of the text */
    bool has_own_sync;
    const Use *strays[SPACE_COUNT]; /* of a pointer from an integer that may reach any byte */
} Lifetimes;

/* What the functions of a module share. It lives in `ctx->scratch`, and must stay where it is. */
typedef struct {
    Context *ctx;
    Order order;
    Effects effects;
    struct Trace **traces; /* by the value id of an allocation */
    uint32_t value_count;
    bool reports; /* follows each tile by its name, also where it has an address */
} Planner;

void planner_init(Planner *planner, Context *ctx, const Op *module);

Lifetimes collect_lifetimes(Planner *planner, const Op *function);

const char *lifetime_label(Context *ctx, const Lifetime *lifetime);

static inline bool needs_memory(const Lifetime *lifetime)
{
    return lifetime->live.first && !lifetime->scaled_in;
}

#endif
