/* A run is the vector ops of a stretch of straight code, which may become one scope. It is kept
 * with the transfers around it, to estimate what overlap with those a longer scope would lose. */
#ifndef PTOCC_PASSES_FUSE_RUN_H
#define PTOCC_PASSES_FUSE_RUN_H

#include "passes/fuse/grow.h"

/* Why a group ends. */
typedef enum {
    END_NONE,
    END_REGION,
    END_BOUNDARY,
    END_CONFLICT,
    END_LENGTH,
    END_LATE_TRANSFER,
    END_WAITING_STORE,
    END_WAITING_LOAD,
    END_MEMORY,
} End;

/* A vector op that may join its neighbours. */
typedef struct {
    const Visit *visit;
    bool is_tied;              /* in the input, it shares the loop of the op before it */
    const Step *step;          /* once the run is complete; NULL if it is none */
    size_t awaits[PIPE_COUNT]; /* how many transfers of each pipe must be done before it starts */
    int64_t cycles;            /* of all members up to it, as a guess */
    int64_t store_cycles;      /* of a store that waits for it */
    int64_t reload_cycles;     /* of the loads that wait until it has read its inputs */
} Member;

typedef struct {
    const Visit *visit;
    int64_t cycles; /* of all transfers of its pipe up to it */
} Transfer;

typedef ARRAY(Transfer) TransferArray;

/* With only the first set, it is empty. */
typedef struct {
    const Traffic *traffic;
    ARRAY(Member) members;
    ARRAY(Step) steps;
    TransferArray
        transfers[PIPE_COUNT];  /* since the region began, or the last one inside it ended */
    size_t awaited[PIPE_COUNT]; /* how many of them the vector pipe has waited for */
    int64_t unfused_end;        /* when the run and the next loads would end; 0 if no load waits */
} Run;

void forget_transfers(Run *run);
void note_transfer(Run *run, const Visit *visit);

/* The stores that end the body of a loop are still under way when the next trip starts. */
void note_closing_stores(Run *run, uint32_t body);

void add_member(Run *run, const Visit *visit);

/* NULL if the visit conflicts with none. */
Member *last_member_against(const Run *run, const Visit *visit);

/* Finds the steps of the members, and the transfers that wait for them. */
void complete_run(Run *run);

void await_transfers(Run *run, const Member *member);

/* Whether overlap with the transfers is worth more than what a new scope at this member costs: its
 * entry, and `spill` cycles to pass values through memory. The scope so far takes `done`. */
End overlap_lost(const Run *run, size_t index, int64_t done, int64_t spill);

/* A load that overwrites an input waits for the whole scope. Whether that would end later than
 * without fusion, if the members from `first` up to `end` share one that is done after `cycles`. */
bool delays_reload(const Run *run, size_t first, size_t end, int64_t cycles);

#endif
