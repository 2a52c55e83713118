/* The artifact "sites": what the site numbers in a harness's events and failures stand for.
 *
 * It is a SiteHeader, then its ops, its tiles, the op of each site as a uint32_t, and the strings.
 * A string is an offset into those, and 0 is the empty one. Op 0 stands for none. */
#ifndef PTOCC_DRIVER_SITE_TABLE_H
#define PTOCC_DRIVER_SITE_TABLE_H

#include <stdbool.h>
#include <stdint.h>

#include "ir/target.h"
#include "runtime/events.h"

typedef struct {
    _Alignas(int64_t) uint32_t op_count;
    uint32_t tile_count, site_count;
    bool is_model;         /* the harness holds C310 text, and not the reference */
    uint8_t ordered_pipes; /* a bit for each pipe that needs no barrier against itself */
    uint8_t event_targets[2][PTO_PIPE_ALL]; /* on a vector and a cube core, by source: a bit for
                                               each pipe */
    Costs costs;
} SiteHeader;

/* An op of the text, as `sync` left it. */
typedef struct {
    uint32_t line, column;
    uint32_t name;
    uint32_t first_tile, tile_count;
    uint32_t group; /* the op of its fusion region, whose tiles are those of all in it; or itself */
    uint32_t is_machine_op;
    uint32_t register_cycles; /* of its arithmetic, for each vector register */
} SiteOp;

/* A place where an on-chip operand of an op may lie. */
typedef struct {
    uint32_t name;         /* of the operand */
    uint32_t written_name; /* what the source calls the tile that the op writes there */
    uint32_t element_type;
    uint8_t space, is_read, is_written, element_bytes;
    int64_t lowest, highest; /* addresses of its first element */
    int64_t span;            /* from there to the end of its storage */
    int64_t valid[2];        /* at most; rows, then columns */

    /* Element (r, c) lies r / box[0] * box_stride[0] + r % box[0] * stride[0] bytes on, plus the
     * same for c. */
    int64_t box[2], box_stride[2], stride[2];
} SiteTile;

#endif
