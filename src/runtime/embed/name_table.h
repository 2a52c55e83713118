/* The hash table of taken names, which `embed` fills and the compiler reads. A search goes on to
 * the next slot, and a name has an entry for each definition that declares it. */
#ifndef PTOCC_RUNTIME_EMBED_NAME_TABLE_H
#define PTOCC_RUNTIME_EMBED_NAME_TABLE_H

#include <stddef.h>
#include <stdint.h>

enum { NAME_SLOT_BITS = 12, NAME_SLOTS = 1 << NAME_SLOT_BITS, NO_DEFINITION = UINT16_MAX };

typedef struct {
    uint16_t start; /* in name_text */
    uint16_t definition;
} Name;

/* 0 for a free slot. The lengths stand apart, so that most searches read nothing else. */
typedef uint8_t NameLength;

/* Of a name that is not empty. A few bytes tell most apart, in any byte order of the machine. */
static inline size_t first_name_slot(const char *name, size_t length)
{
    const size_t places[] = {0, length / 2, length * 2 / 3, length * 4 / 5, length - 1};
    uint32_t hash = (uint32_t)length;
    for (size_t i = 0; i < sizeof places / sizeof *places; i++)
        hash = 37 * hash + (unsigned char)name[places[i]];
    return hash * UINT32_C(0x9E3779B1) >> (32 - NAME_SLOT_BITS);
}

static inline size_t next_name_slot(size_t slot)
{
    return (slot + 1) % NAME_SLOTS;
}

#endif
