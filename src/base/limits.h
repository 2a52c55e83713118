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
    MAX_MODULE_DEPTH = 16,
    MAX_OPERANDS = 4096,  /* of one op, and its results */
    MAX_ATTRIBUTES = 256, /* of one op */
    MAX_ATTRIBUTE_BYTES = 1 << 16,
    MAX_ARRAY_ELEMENTS = 1 << 20,
    MAX_STRUCT_FIELDS = 1024, /* nested ones included */
    MAX_ERRORS = 20,
};

#endif
