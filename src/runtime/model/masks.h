/* Instructions that make and combine masks. Those that move lanes about are in rearrange.h. */
#ifndef C310_MASKS_H
#define C310_MASKS_H

#include "runtime/model/scope.h"

static inline vector_bool c310_first_lanes(c310_core *self, unsigned width, unsigned count,
                                           unsigned every)
{
    vector_bool mask;
    c310_start_result(self, &mask.flags);
    for (unsigned lane = 0; lane < count && lane * width < C310_VECTOR_BYTES; lane += every)
        mask.flags.bytes[(size_t)lane * width] = 1;
    return mask;
}

static inline vector_bool c310_pset(c310_call call, unsigned width, c310_tag pattern)
{
    c310_core *self = c310_instruction(call, PTO_VECTOR_CYCLES, 1);
    unsigned row = c310_expect_tag(self, pattern, PAT_VL1, PAT_M4, "pattern");
    unsigned all = C310_VECTOR_BYTES / width;
    unsigned counts[] = {1, 2, 3, 4, 8, 16, 32, 64, 128, 0, all / 4, all / 2, all, all, all};
    unsigned every = pattern == PAT_M3 ? 3 : pattern == PAT_M4 ? 4 : 1;
    return c310_first_lanes(self, width, counts[row], every);
}

#define pset_b8(pattern) c310_pset(C310_CALL("pset_b8"), 1, pattern)
#define pset_b16(pattern) c310_pset(C310_CALL("pset_b16"), 2, pattern)
#define pset_b32(pattern) c310_pset(C310_CALL("pset_b32"), 4, pattern)

static inline vector_bool c310_plt(c310_call call, unsigned width, uint32_t *left)
{
    c310_core *self = c310_instruction(call, PTO_VECTOR_CYCLES, 1);
    uint32_t count = *left < C310_VECTOR_BYTES / width ? *left : C310_VECTOR_BYTES / width;
    *left -= count;
    return c310_first_lanes(self, width, count, 1);
}

#define C310_PLT(name, width, left, post, update) c310_plt(C310_CALL(name), width, &(left))
#define plt_b8(...) C310_PLT("plt_b8", 1, __VA_ARGS__)
#define plt_b16(...) C310_PLT("plt_b16", 2, __VA_ARGS__)
#define plt_b32(...) C310_PLT("plt_b32", 4, __VA_ARGS__)

/* The lanes in which flipping one operand, given by its weight, would change the result. */
static inline c310_span c310_lanes_that_heed(const c310_core *self, unsigned table, unsigned weight,
                                             const uint8_t *rows)
{
    c310_register heeds;
    for (unsigned i = 0; self->record && i < C310_VECTOR_BYTES; i++)
        heeds.bytes[i] = (table >> rows[i] ^ table >> (rows[i] ^ weight)) & 1;
    return c310_active(self, &heeds, 1);
}

/* Bit 4m + 2x + y of `table` is the result for those three flags. */
static inline void c310_mask_logic(c310_call call, unsigned table, c310_register *d,
                                   const c310_register *x, const c310_register *y,
                                   const c310_register *m)
{
    c310_core *self = c310_instruction(call, PTO_VECTOR_CYCLES, 1);
    c310_register result;
    uint8_t rows[C310_VECTOR_BYTES];
    c310_start_result(self, &result);
    for (unsigned i = 0; i < C310_VECTOR_BYTES; i++) {
        rows[i] = (4 * m->bytes[i] + 2 * x->bytes[i] + y->bytes[i]) & 7;
        result.bytes[i] = table >> rows[i] & 1;
    }
    c310_need_lanes(self, m, 1, c310_lanes_that_heed(self, table, 4, rows));
    c310_need_lanes(self, x, 1, c310_lanes_that_heed(self, table, 2, rows));
    c310_need_lanes(self, y, 1, c310_lanes_that_heed(self, table, 1, rows));
    *d = result;
}

#define C310_MASK_LOGIC(name, table, d, x, y, m) \
    c310_mask_logic(C310_CALL(name), table, C310_MASK(d), C310_MASK(x), C310_MASK(y), C310_MASK(m))
#define pand(d, x, y, m) C310_MASK_LOGIC("pand", 0x80, d, x, y, m)
#define por(d, x, y, m) C310_MASK_LOGIC("por", 0xE0, d, x, y, m)
#define pxor(d, x, y, m) C310_MASK_LOGIC("pxor", 0x60, d, x, y, m)
#define pnot(d, x, m) C310_MASK_LOGIC("pnot", 0x30, d, x, x, m)
#define psel(d, x, y, m) C310_MASK_LOGIC("psel", 0xCA, d, x, y, m)

#endif
