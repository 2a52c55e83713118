/* The elements of buffers and tiles as numbers and as text. Bytes are little-endian. Floats that
 * have no arithmetic on a host (packed ones, hif8, e8m0) count as their unsigned codes. */
#ifndef PTOCC_RUN_ELEMENT_H
#define PTOCC_RUN_ELEMENT_H

#include "base/text.h"
#include "runtime/small_float.h"

typedef enum { AS_SIGNLESS, AS_SIGNED, AS_UNSIGNED, AS_BOOL, AS_FLOAT } Reading;

typedef struct {
    const char *name; /* as PTO spells it */
    size_t size;
    Reading reading;
    const char *numpy_kinds;  /* those that a .npy file may have; the first is written */
    const pto_format *format; /* of a float narrower than f32 */
    uint8_t random_base;      /* random integers lie from here to 7 above */
} ElementType;

/* NULL for a name that is no element type. */
const ElementType *element_type_named(const char *name);

double element_value(const ElementType *type, const void *element);
void element_print(Text *text, const ElementType *type, const void *element);

/* False if the word is no number of that type. */
bool element_parse(const ElementType *type, const char *word, void *element);

/* Floats are uniform from -1 to 1. The seed alone decides. */
void elements_randomise(const ElementType *type, char *elements, size_t count, uint64_t seed);

/* The next of a sequence of numbers that is the same on every machine. */
uint64_t next_random(uint64_t *state);

#endif
