/* What `bufferize` knows of the level-1 tiles before it places any: how long each is needed, and in
 * which other tile's place it would best be. */
#ifndef PTOCC_PASSES_BUFFERIZE_TILES_H
#define PTOCC_PASSES_BUFFERIZE_TILES_H

#include "analysis/liveness.h"

typedef struct Buffer Buffer;

typedef struct Tile {
    Value *value;
    struct Tile *root;    /* whose memory it views; else the tile itself */
    bool is_whole;        /* it has all of that memory, in the same type */
    bool is_pinned;       /* of a root: some handle to it cannot be followed, so it never dies */
    ARRAY(uint32_t) uses; /* of a root and its views: their positions, rising */
    struct Tile *hint;    /* the merge around it to which it is passed in the end */
    struct Tile *tie;     /* an earlier root that it continues, and can share with without a copy */

    Buffer *buffer; /* of a root, once placed; NULL if its memory is not the compiler's */
    Value *handle;  /* that stands for it from then on */
} Tile;

typedef struct {
    Order order;
    Tile **by_value;
    uint32_t value_count;
} Tiles;

Tiles find_tiles(Context *ctx, const Op *module);

/* NULL for any other value. */
Tile *tile_of(const Tiles *tiles, const Value *value);

/* Whether a root may be read later than `position`, which lies in the extent of `op`. The other
 * branch of an `scf.if` does not count, and a later trip of a loop does. */
bool is_needed_after(const Tiles *tiles, const Tile *root, const Op *op, uint32_t position);

bool is_defined_in(const Tiles *tiles, const Tile *tile, const Op *op);

/* The first root, along the ties, that is not a result of an op within `op`. May be NULL. */
Tile *origin_of(const Tiles *tiles, const Value *value, const Op *op);

/* The operand that a level-1 op continues: the output that it updates, or its accumulator. */
Use *tied_operand(const Op *op);

#endif
