/* The index of the runtime's names: a hash table that `embed` fills and the compiler reads. A slot
 * holds 1 more than a name's first entry, or 0, and a search goes on to the next slot. */
#ifndef PTOCC_RUNTIME_EMBED_NAME_INDEX_H
#define PTOCC_RUNTIME_EMBED_NAME_INDEX_H

#include <stddef.h>
#include <stdint.h>

enum { NAME_SLOTS = 4096 };

/* Byte by byte, so that it is the same on the machine that builds and on the one that runs. */
static inline size_t first_name_slot(const char *name, size_t length)
{
    uint32_t hash = 0;
    for (size_t i = 0; i < length; i++)
        hash = 33 * hash + (unsigned char)name[i];
    return (hash * UINT32_C(0x9E3779B1) >> 16) % NAME_SLOTS;
}

#endif
