/* What the parts of `bufferize` share. */
#ifndef PTOCC_PASSES_BUFFERIZE_BUFFERIZE_H
#define PTOCC_PASSES_BUFFERIZE_BUFFERIZE_H

#include "analysis/shape.h"
#include "analysis/valid_region.h"
#include "ir/query.h"
#include "passes/bufferize/tiles.h"

/* An allocation, which holds one tile after another. */
struct Buffer {
    const Type *storage;
    Value *handle;        /* any handle to all of it that is in scope */
    const Tile *occupant; /* a root */
    uint32_t due;         /* the position at which a merge's next tile is made for it */
    uint32_t claims;      /* how many merges around the current op have their tile in it */
    const void *claimant; /* the last to take it */
    struct Move *incoming;
    uint32_t readers;
};

typedef struct {
    Buffer *buffer;
    Buffer before;
} Change;

typedef struct {
    Context *ctx;
    Tiles tiles;
    bool reuses;           /* a tile may take the buffer of another */
    ARRAY(Change) changes; /* to buffers, undone at the end of each region */
    ARRAY(Tile *) operands;
    ValueArray replaced; /* results and arguments to remove, once their uses have handles */
} Bufferizer;

const Type *handle_type(Context *ctx, const Type *tile);

/* The type of all of a tile's storage: tiles with the same one can take each other's place. */
const Type *storage_type(Context *ctx, const Type *tile);

/* `extents` gives those that are dynamic in `type`. */
Buffer *allocate(Builder *at, const Type *type, Value *const *extents, const char *name);

/* A handle of that type and those extents to the memory of another, which it may be itself. */
Value *view_as(Builder *at, Value *handle, const Type *type, Value *const *extents);

/* The extents of a handle that nothing rebinds; NULL where `type` has a static one. */
void dynamic_extents(Builder *at, Value *handle, const Type *type, Value *extents[AXIS_COUNT]);

bool copy_tile(Builder *at, Value *from, Value *to);

/* Records the buffer as it is, to be so again after the current region. */
Buffer *change(Bufferizer *bufferizer, Buffer *buffer);
void occupy(Bufferizer *bufferizer, Buffer *buffer, Tile *tile);

/* Whether a tile of this type may be put in the buffer after that position of the op. */
bool is_free_for(const Bufferizer *bufferizer, const Buffer *buffer, const Type *type, const Op *op,
                 uint32_t position);

bool bufferize_ops(Bufferizer *bufferizer, const Region *region);
bool bufferize_control_flow(Bufferizer *bufferizer, Op *op);

#endif
