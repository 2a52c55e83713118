/* Calls examples/mixed.pto on the host model, as a user's own C does. */
#include "runtime/model/c310_model.h"

int pto_kernel_mixed(half *x, half *w, float *y, const pto_launch *launch);

enum { ROWS = 256, SIDE = 64 };

int main(void)
{
    static half x[ROWS][SIDE], w[SIDE][SIDE];
    static float y[ROWS][SIDE];
    for (int row = 0; row < ROWS; row++)
        x[row][row % SIDE] = PTO_HALF(20 + row);
    for (int i = 0; i < SIDE; i++)
        w[i][i] = PTO_HALF(2);
    if (pto_kernel_mixed(x[0], w[0], y[0], NULL) != PTO_OK)
        return 1;

    /* In f32, silu changes neither 0 nor numbers this large. */
    for (int row = 0; row < ROWS; row++)
        for (int col = 0; col < SIDE; col++)
            if (y[row][col] != (col == row % SIDE ? 2 * (float)(20 + row) : 0))
                return 1;
    return 0;
}
