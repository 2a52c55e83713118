/* The stated limits. Input past one is refused at once; below them no size can overflow. */
#ifndef PTOCC_BASE_LIMITS_H
#define PTOCC_BASE_LIMITS_H

enum {
    MAX_SOURCE_BYTES = 256 << 20,
    MAX_REGION_DEPTH = 128, /* after inlining too, so that passes may recurse over regions */
    MAX_TYPE_DEPTH = 32,    /* of types and of attributes */
    MAX_CALL_DEPTH = 64,
    MAX_INLINED_OPS = 1 << 21,
    MAX_TILE_EXTENT = 1 << 24,
    MAX_ERRORS = 20,
};

#endif
