/* libFuzzer harness: any bytes as a `.npy` file. An array that is accepted holds exactly the bytes
 * of its shape, and is the same after it is written and read again. */
#include <stdlib.h>
#include <string.h>

#include "run/npy.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool is_consistent(Arena *arena, const NpyArray *array)
{
    size_t bytes = array->element_size;
    for (size_t i = 0; i < array->shape.rank; i++)
        bytes *= array->shape.extents[i];
    NpyArray again;
    return bytes == array->data.length && !npy_decode(arena, npy_encode(arena, array), &again) &&
           again.kind == array->kind && again.shape.rank == array->shape.rank &&
           again.data.length == bytes &&
           (!bytes || !memcmp(again.data.bytes, array->data.bytes, bytes));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Heap heap = {0};
    Arena arena = {.heap = &heap};
    if (setjmp(heap.out_of_memory))
        abort();
    /* The reader may reorder the bytes in place. */
    Bytes file = {malloc(size + !size), size};
    memcpy(file.bytes, data, size);
    NpyArray array;
    if (is_npy(file) && !npy_decode(&arena, file, &array) && !is_consistent(&arena, &array))
        abort();
    free(file.bytes);
    arena_release(&arena);
    return 0;
}
