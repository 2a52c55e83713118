/* Builds kernels whose tiles lie at given addresses in one stretch of vec memory, which is filled
 * from a buffer and read back as raw bytes. So tiles of any type and layout can be set up and seen
 * whole, and many cases share one build. */
#ifndef PTOCC_TESTS_ARENA_KERNEL_H
#define PTOCC_TESTS_ARENA_KERNEL_H

#include "ir/type.h"
#include "support/support.h"

typedef struct {
    DType dtype;
    int rows, cols;
    int valid_rows, valid_cols; /* 0: all */
    Layout layout;              /* LAYOUT_OPEN: ND */
    Pad pad;
    bool dynamic; /* the compiler can't see the valid extents; then -1 is an extent of 0 */
} TileShape;

typedef struct {
    Text body;
    ARRAY(uint8_t) input;
    size_t output_size;
    int names;
} ArenaKernel;

ArenaKernel arena_kernel(void);
size_t shape_bytes(TileShape shape);

/* Values, by name. An address of -1 leaves the place to the compiler. */
const char *add_tile(ArenaKernel *k, TileShape shape, int address);
const char *add_window(ArenaKernel *k, const char *tile, TileShape window, int row, int col);
const char *add_either(ArenaKernel *k, const char *a, const char *b, bool takes_a);
const char *add_index(ArenaKernel *k, int64_t number, bool dynamic);
const char *add_scalar(ArenaKernel *k, DType dtype, double number);

/* `ins` and `outs` are names with commas between them. */
void add_op(ArenaKernel *k, const char *name, const char *ins, const char *outs,
            const char *attributes);

/* Both take whole blocks. `add_store` returns where the bytes land in the output. */
void add_load(ArenaKernel *k, int address, const void *bytes, size_t size);
size_t add_store(ArenaKernel *k, int address, size_t size);

const char *kernel_text(ArenaKernel *k);

/* Returns the output. */
const uint8_t *run_arena_kernel(ArenaKernel *k, const char *flags);

/* Runs another text of the kernel, such as its printed IR, into `output_size` bytes. */
Outcome try_arena_text(ArenaKernel *k, const char *text, const char *flags, uint8_t *output);

/* Checks the seeds from 1 to `usual`, or to PTOCC_SEEDS for a longer search. */
void check_seeds(void (*check)(uint64_t seed), uint64_t usual);

#endif
