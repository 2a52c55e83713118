/* Times an emitted kernel, Qwen3's q_proj, beside a plain f32 loop for the same product. The
 * kernel's text is compiled with this file. Prints both medians, in microseconds of CPU time. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "runtime/launch.h"

/* One block multiplies M by K with a band of N columns of the K by K weights. */
enum { M = 16, N = 256, K = 8192, BLOCKS = K / N, ROUNDS = 15 };

int pto_kernel_q_proj(void *x, void *weights, void *product, int32_t block, int32_t blocks,
                      const pto_launch *launch);

static float a[M][K], b[K][N], c[M][N];
static uint16_t x[M][K], weights[K][K];
static float product[M][K];

static void plain_loop(void)
{
    for (int m = 0; m < M; m++)
        for (int k = 0; k < K; k++)
            for (int n = 0; n < N; n++)
                c[m][n] += a[m][k] * b[k][n];
}

static void emitted_kernel(void)
{
    if (pto_kernel_q_proj(x, weights, product, 0, BLOCKS, NULL) != PTO_OK)
        exit(1);
}

static long microseconds_of(void (*work)(void))
{
    clock_t start = clock();
    work();
    return (long)((double)(clock() - start) * 1e6 / CLOCKS_PER_SEC);
}

static int compare_times(const void *first, const void *second)
{
    return (int)(*(const long *)first - *(const long *)second);
}

int main(void)
{
    const uint16_t bf16_one = 0x3F80;
    for (int k = 0; k < K; k++) {
        for (int m = 0; m < M; m++) {
            a[m][k] = 1;
            x[m][k] = bf16_one;
        }
        for (int n = 0; n < N; n++) {
            b[k][n] = 1;
            weights[k][n] = bf16_one;
        }
    }
    long kernel[ROUNDS], loop[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        kernel[round] = microseconds_of(emitted_kernel);
        loop[round] = microseconds_of(plain_loop);
    }
    qsort(kernel, ROUNDS, sizeof *kernel, compare_times);
    qsort(loop, ROUNDS, sizeof *loop, compare_times);
    printf("%ld %ld\n", kernel[ROUNDS / 2], loop[ROUNDS / 2]);
    return product[M - 1][N - 1] * ROUNDS != c[M - 1][N - 1];
}
