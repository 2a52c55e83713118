/* How `ptocc run` talks to the program that holds the kernel, over two pipes.
 *
 * In: a pto_request; for each argument its size as a size_t; for each a byte that says whether it
 * is wanted back; the bytes of each; and for each site a byte that says whether what it writes is
 * to be dumped.
 * Out: events, if they were asked for; PTO_LAUNCH_ENDS; and after a good run the wanted arguments.
 */
#ifndef PTO_PROTOCOL_H
#define PTO_PROTOCOL_H

#include <stdint.h>

enum { PTO_REQUEST_FILE = 3, PTO_ANSWER_FILE = 4 };

typedef struct {
    int64_t blocks, poison, wants_events;
    uint64_t argument_count, site_count;
} pto_request;

/* Kinds of event beside the runtime's. `length` bytes follow each. */
enum {
    PTO_CONTENTS = 128, /* of `space` in core `id` from `address`, after an op that is dumped */
    PTO_LAUNCH_ENDS,    /* id: the status; the bytes are its message */
};

#endif
