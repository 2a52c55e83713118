/* Prints tiles and views. */
#ifndef PTO_TILE_PRINT_H
#define PTO_TILE_PRINT_H

#include "runtime/tile_moves.h"

static inline void pto_print_grid(pto_grid grid, int width, int precision, char after_row)
{
    int64_t numbers = grid.cols * pto_lanes(grid.element);
    for (int64_t r = 0; r < grid.rows; r++) {
        for (int64_t c = 0; c < numbers; c++) {
            pto_bits bits = pto_get_lane(&grid, r, c);
            if (grid.element->decode)
                printf("%*.*f", width, precision, pto_real(grid.element, bits));
            else if (grid.element->is_signed)
                printf("%*lld", width, (long long)pto_extended(grid.element, bits));
            else
                printf("%*llu", width, (unsigned long long)bits);
            putchar(c + 1 < numbers ? ' ' : after_row);
        }
    }
}

static inline void pto_print_tile(pto_core *core, const char *name, pto_tile a, int width,
                                  int precision)
{
    pto_grid x = pto_valid_input(core, &a);
    printf("%s: %lld by %lld\n", name, (long long)x.rows, (long long)x.cols);
    pto_print_grid(x, width, precision, '\n');
}

static inline void pto_print_view(pto_core *core, const char *name, pto_view a, int width,
                                  int precision)
{
    int64_t rows = pto_view_extent(&a, PTO_ND_ROW_AXES), cols = a.shape[PTO_RANK - 1];
    printf("%s: %lld by %lld\n", name, (long long)rows, (long long)cols);
    for (int64_t r = 0; r < rows && cols > 0; r++) {
        for (int64_t c = 0; c < cols; c += PTO_PIECE) {
            pto_free_scratch(core);
            pto_print_grid(pto_open_view(core, PTO_READ, &a, PTO_ND_ROW_AXES, r, c, 1,
                                         pto_least(PTO_PIECE, cols - c)),
                           width, precision, cols - c > PTO_PIECE ? ' ' : '\n');
        }
    }
}

#endif
