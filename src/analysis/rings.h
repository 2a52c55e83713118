/* The rings that carry tiles between the cores of a kernel. Needs `handles`, which leaves only the
 * `*_aic` and `*_aiv` forms of the pipe ops. */
#ifndef PTOCC_ANALYSIS_RINGS_H
#define PTOCC_ANALYSIS_RINGS_H

#include "analysis/kernels.h"

typedef enum { TO_VECTOR, TO_CUBE, DIRECTION_COUNT } Direction;

/* A pipe has so many slots unless it says otherwise, and they are shared out among its rings. */
enum { DEFAULT_SLOTS = 8, SIGNALS_PER_RING = 2 };

/* Whether the pipe that this op opens has a ring in that direction. */
bool carries(const Op *opening, Direction direction);

/* The slots of each of its rings. */
int64_t slots_of(const Op *opening);

/* The address that it gives that ring, and the `reserve_buffer` behind that; or NULL. */
Value *ring_buffer(const Op *opening, Direction direction);
const Op *ring_reservation(const Op *opening, Direction direction);

/* The first of a long run of ids that no pipe of the function has. */
int64_t free_pipe_id(const Op *function);

/* One direction of a pipe. Item n lies at base + n % slot_count * slot_bytes, in the consumer. */
typedef struct {
    Direction direction;
    Space space;                   /* SPACE_VEC or SPACE_MAT */
    const Op *producer, *consumer; /* the two `*_initialize_pipe`; NULL if the file lacks one */
    int64_t base;                  /* DYNAMIC until `plan` has placed it, or if it is computed */
    int64_t slot_bytes, slot_count;
    int64_t signal; /* the id of "ready"; "free" is the next */
    bool is_split;  /* both vector cores take part, each with half of an item */
    bool is_global; /* the items are views of global memory, from `talloc_*` */
} Ring;

typedef ARRAY(Ring) RingArray;

RingArray find_rings(const Context *ctx, Arena *arena, const Kernel *kernel);

/* The ring of a push, pop, free, `talloc_*` or `set_quant_*`; NULL if no pipe has its id. */
Ring *ring_of(const RingArray *rings, const Op *op);

/* The `reserve_buffer` behind the result of that op or of an import; NULL if there is none. */
const Op *reserved_buffer(const Value *address);

#endif
