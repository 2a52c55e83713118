/* The C interface of an emitted kernel, on both back ends:
 *
 *     int pto_kernel_NAME(parameters..., const pto_launch *launch);
 *
 * It returns a pto_status. A NULL launch is one block without checks. */
#ifndef PTO_LAUNCH_H
#define PTO_LAUNCH_H

#include <stddef.h>
#include <stdint.h>

typedef enum {
    PTO_OK,
    PTO_BAD_LAUNCH,
    PTO_NO_RESOURCES, /* the host has no more memory or threads */
    PTO_OUT_OF_RANGE,
    PTO_DEADLOCK,
    PTO_TRAPPED,
    PTO_REJECTED, /* the machine would not run this */
} pto_status;

/* Start from zeros and set `size`: fields are only ever added, and zero is each one's default. */
typedef struct {
    size_t size;                /* sizeof(pto_launch) */
    int64_t blocks;             /* 0 means 1 */
    const size_t *buffer_bytes; /* one for each parameter; with them, accesses are checked */
    char *message;              /* on failure, gets lines of the form `FILE:LINE: what` */
    size_t message_size;
    int64_t poison; /* if not 0, on-chip memory starts as 0xFF bytes instead of zeros */
    void (*observer)(const void *event, const void *core); /* for `ptocc run`; leave it NULL */
} pto_launch;

#endif
