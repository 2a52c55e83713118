/* Calls an emitted kernel from a C program:
 *
 *     ptocc --emit=c examples/vector_add.pto -o vector_add.c
 *     cc -I. examples/call_kernel.c -lm -o call_kernel
 */
#include <stdio.h>

#include "vector_add.c" /* NOLINT(bugprone-suspicious-include): it also declares pto_launch. */

enum { LENGTH = 10000 };

int main(void)
{
    static float a[LENGTH], b[LENGTH], sum[LENGTH];
    for (int i = 0; i < LENGTH; i++) {
        a[i] = (float)i;
        b[i] = 0.5f;
    }

    /* A NULL launch would do. With the sizes of the buffers, every access is checked. */
    size_t sizes[] = {sizeof a, sizeof b, sizeof sum};
    char message[256];
    pto_launch launch = {.size = sizeof launch,
                         .buffer_bytes = sizes,
                         .message = message,
                         .message_size = sizeof message};
    if (pto_kernel_vector_add(a, b, sum, &launch) != PTO_OK) {
        fputs(message, stderr);
        return 1;
    }
    printf("sum[0] = %g, sum[%d] = %g\n", sum[0], LENGTH - 1, sum[LENGTH - 1]);

    sizes[2] /= 2;
    if (pto_kernel_vector_add(a, b, sum, &launch) == PTO_OUT_OF_RANGE)
        printf("with half the room for the sum:\n%s", message);
    return 0;
}
