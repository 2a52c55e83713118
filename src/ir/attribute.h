/* Attributes: the constants that an op carries, and the table that describes them. */
#ifndef PTOCC_IR_ATTRIBUTE_H
#define PTOCC_IR_ATTRIBUTE_H

#include "ir/enums_machine.h"
#include "ir/type.h"

typedef enum {
    ATTR_OTHER, /* not in the table: printed again, and otherwise ignored. Also ends a list. */
#define ATTRIBUTE(id, ...) ATTR_##id,
#include "ir/attributes.def"
#undef ATTRIBUTE
    ATTR_COUNT
} AttributeKey;

typedef enum {
    VALUE_UNIT,
    VALUE_BOOL,     /* integer */
    VALUE_INTEGER,  /* integer, as dtype_wrap gives it */
    VALUE_FLOAT,    /* integer: the bits of `dtype` */
    VALUE_ENUM,     /* integer */
    VALUE_STRING,   /* string: interned, without escapes */
    VALUE_SYMBOL,   /* the same */
    VALUE_INTEGERS, /* integers, count */
    VALUE_TEXT,     /* string: any other value, as it is printed */
} ValueKind;

typedef struct {
    const char *spelling;
    int value;
} EnumCase;

typedef struct {
    const char *name;
    const char *const *aliases; /* ends with NULL */
    ValueKind kind;
    DType dtype;           /* of an integer */
    int32_t least, most;   /* of an integer; both 0: any */
    int64_t fallback;      /* what an op without the attribute means */
    const char *opening;   /* of an enum: `#...`, which `>` closes; a quote; NULL for a bare word */
    const EnumCase *cases; /* ends with a NULL spelling; the first of a value is printed */
    const char *const *lacking; /* cases that upstream has besides; NULL, or ends with NULL */
} AttributeInfo;

typedef struct Attribute {
    struct Attribute *next;
    AttributeKey key;
    ValueKind kind;
    DType dtype;
    Location location;
    const char *name; /* where it is not the table's: an alias, or that of ATTR_OTHER */
    int64_t integer;
    const char *string;
    const int64_t *integers;
    uint32_t count;
    bool is_shared; /* other ops have the same list, so it must not change */
} Attribute;

const AttributeInfo *attribute_info(AttributeKey key);

/* NULL if the enum has no such value. */
const char *enum_spelling(AttributeKey key, int64_t value);

#endif
