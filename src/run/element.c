#include "run/element.h"

#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/integer.h"

static const ElementType types[] = {
    {"i1", 1, AS_BOOL, .numpy_kinds = "bui"},
    {"i8", 1, AS_SIGNLESS, .numpy_kinds = "iu"},
    {"i16", 2, AS_SIGNLESS, .numpy_kinds = "iu"},
    {"i32", 4, AS_SIGNLESS, .numpy_kinds = "iu"},
    {"i64", 8, AS_SIGNLESS, .numpy_kinds = "iu"},
    {"index", 8, AS_SIGNLESS, .numpy_kinds = "iu"},
    {"si8", 1, AS_SIGNED, .numpy_kinds = "i"},
    {"si16", 2, AS_SIGNED, .numpy_kinds = "i"},
    {"si32", 4, AS_SIGNED, .numpy_kinds = "i"},
    {"si64", 8, AS_SIGNED, .numpy_kinds = "i"},
    {"ui8", 1, AS_UNSIGNED, .numpy_kinds = "u"},
    {"ui16", 2, AS_UNSIGNED, .numpy_kinds = "u"},
    {"ui32", 4, AS_UNSIGNED, .numpy_kinds = "u"},
    {"ui64", 8, AS_UNSIGNED, .numpy_kinds = "u"},
    {"f16", 2, AS_FLOAT, "f", .format = &pto_f16_format},
    {"bf16", 2, AS_FLOAT, "uV", .format = &pto_bf16_format},
    {"f32", 4, AS_FLOAT, .numpy_kinds = "f"},
    {"f64", 8, AS_FLOAT, .numpy_kinds = "f"},
    {"f8E4M3FN", 1, AS_FLOAT, "uV", .format = &pto_e4m3_format},
    {"f8E5M2", 1, AS_FLOAT, "uVf", .format = &pto_e5m2_format},
    {"!pto.hif8", 1, AS_UNSIGNED, "uV", .random_base = 8},
    {"!pto.f8E8M0", 1, AS_UNSIGNED, "uV", .random_base = 123},
    {"!pto.f4E2M1x2", 1, AS_UNSIGNED, "uV", .random_base = 16},
    {"!pto.f4E1M2x2", 1, AS_UNSIGNED, "uV", .random_base = 16},
    {"!pto.hif8x2", 2, AS_UNSIGNED, .numpy_kinds = "uV"},
    {"!pto.bf16x2", 4, AS_UNSIGNED, .numpy_kinds = "uV"},
};

const ElementType *element_type_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (!strcmp(types[i].name, name))
            return &types[i];
    return NULL;
}

static uint64_t bits_of(const ElementType *type, const void *element)
{
    uint64_t bits = 0;
    memcpy(&bits, element, type->size);
    return bits;
}

static int width_of(const ElementType *type)
{
    return type->reading == AS_BOOL ? 1 : 8 * (int)type->size;
}

static bool is_signed(const ElementType *type)
{
    return type->reading == AS_SIGNLESS || type->reading == AS_SIGNED;
}

double element_value(const ElementType *type, const void *element)
{
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } number = {bits_of(type, element)};
    if (type->format)
        return pto_decode(type->format, (uint32_t)number.bits);
    if (type->reading == AS_FLOAT)
        return type->size == sizeof(float) ? number.narrow : number.wide;
    return is_signed(type) ? (double)sign_extend((int64_t)number.bits, width_of(type))
                           : (double)number.bits;
}

/* An f32 or an f64. */
static void store_native(const ElementType *type, double value, void *element)
{
    float narrow = (float)value;
    if (type->size == sizeof narrow)
        memcpy(element, &narrow, sizeof narrow);
    else
        memcpy(element, &value, sizeof value);
}

static void store_float(const ElementType *type, double value, void *element)
{
    if (!type->format) {
        store_native(type, value, element);
        return;
    }
    uint32_t code = pto_encode(type->format, value, PTO_NEAREST_EVEN);
    memcpy(element, &code, type->size);
}

/* With as few digits as read back to the same number, but five so that 10000 has no exponent. */
static void print_float(Text *text, const ElementType *type, double value)
{
    char word[32] = "nan";
    for (int digits = 5; !isnan(value) && digits <= DBL_DECIMAL_DIG; digits++) {
        uint64_t again = 0;
        snprintf(word, sizeof word, "%.*g", digits, value);
        if (element_parse(type, word, &again) && element_value(type, &again) == value)
            break;
    }
    text_add(text, word);
}

void element_print(Text *text, const ElementType *type, const void *element)
{
    if (type->reading == AS_FLOAT)
        print_float(text, type, element_value(type, element));
    else if (is_signed(type))
        text_add_int(text, sign_extend((int64_t)bits_of(type, element), width_of(type)));
    else
        text_format(text, "%" PRIu64, bits_of(type, element));
}

/* A signless integer may be given as a signed or as an unsigned number. */
static bool parse_integer(const ElementType *type, const char *word, void *element)
{
    if (type->reading == AS_BOOL && (!strcmp(word, "true") || !strcmp(word, "false")))
        word = *word == 't' ? "1" : "0";
    bool is_negative = strchr(word, '-');
    char *end = NULL;
    errno = 0;
    uint64_t bits = is_negative ? (uint64_t)strtoll(word, &end, 10) : strtoull(word, &end, 10);
    int64_t number = (int64_t)bits;
    int width = width_of(type);
    bool fits = is_negative ? is_signed(type) && sign_extend(number, width) == number
                            : zero_extend(number, width - (type->reading == AS_SIGNED)) == bits;
    memcpy(element, &bits, type->size);
    return end != word && !*end && !errno && fits;
}

bool element_parse(const ElementType *type, const char *word, void *element)
{
    if (type->reading != AS_FLOAT)
        return parse_integer(type, word, element);
    char *end = NULL;
    store_float(type, type->size == sizeof(float) ? strtof(word, &end) : strtod(word, &end),
                element);
    return end != word && !*end;
}

/* SplitMix64. */
uint64_t next_random(uint64_t *state)
{
    uint64_t bits = *state += UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
    return bits ^ bits >> 31;
}

static double random_unit(uint64_t *state)
{
    return (double)(next_random(state) >> 40) * 0x1p-23 - 1;
}

enum { POOL_SIZE = 4096 };

static inline void draw(const uint64_t *pool, char *elements, size_t count, size_t size,
                        uint64_t seed)
{
    for (size_t i = 0; i < count; i++)
        memcpy(elements + i * size, &pool[next_random(&seed) % POOL_SIZE], size);
}

/* Weights are large. So small floats come from a pool, as rounding is slow, and the usual sizes
 * are constants to `draw`. */
void elements_randomise(const ElementType *type, char *elements, size_t count, uint64_t seed)
{
    uint64_t pool[POOL_SIZE] = {0};
    for (size_t i = 0; i < POOL_SIZE; i++) {
        if (type->reading == AS_FLOAT)
            store_float(type, random_unit(&seed), &pool[i]);
        else
            pool[i] = type->random_base + i % (type->reading == AS_BOOL ? 2 : 8);
    }
    if (type->reading == AS_FLOAT && !type->format)
        for (size_t i = 0; i < count; i++)
            store_native(type, random_unit(&seed), elements + i * type->size);
    else if (type->size == 1)
        draw(pool, elements, count, 1, seed);
    else if (type->size == 2)
        draw(pool, elements, count, 2, seed);
    else
        draw(pool, elements, count, type->size, seed);
}
