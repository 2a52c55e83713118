#include "ir/attribute.h"

#define CASE(id, spelling) {spelling, id},
#define CASES(LIST) ((const EnumCase[]){LIST(CASE){NULL, 0}})
#define ALIASES(...) ((const char *const[]){__VA_ARGS__, NULL})

static const AttributeInfo attributes[ATTR_COUNT] = {
    [ATTR_OTHER] = {.name = "", .kind = VALUE_TEXT},
#define ATTRIBUTE(id, spelling, value_kind, ...) \
    [ATTR_##id] = {.name = (spelling), .kind = (value_kind), __VA_ARGS__},
#include "ir/attributes.def"
#undef ATTRIBUTE
};

const AttributeInfo *attribute_info(AttributeKey key)
{
    return &attributes[key];
}

const char *enum_spelling(AttributeKey key, int64_t value)
{
    const EnumCase *known = attributes[key].cases;
    while (known->spelling && known->value != value)
        known++;
    return known->spelling;
}
