#include "run/npy.h"

#include <string.h>

#include "base/integer.h"

static const char magic[] = "\x93NUMPY";

enum { MAGIC_LENGTH = sizeof magic - 1, VERSION_END = MAGIC_LENGTH + 2, HEADER_ALIGNMENT = 64 };

/* The header is a Python dictionary. */
typedef struct {
    const char *at, *end;
    bool has_type, has_order, has_shape;
    bool is_big_endian, is_fortran;
} Header;

bool is_npy(Bytes file)
{
    return file.length >= MAGIC_LENGTH && !memcmp(file.bytes, magic, MAGIC_LENGTH);
}

static bool accept(Header *header, const char *word)
{
    while (header->at < header->end && (*header->at == ' ' || *header->at == '\n'))
        header->at++;
    size_t length = strlen(word);
    if ((size_t)(header->end - header->at) < length || memcmp(header->at, word, length) != 0)
        return false;
    header->at += length;
    return true;
}

static bool accept_quote(Header *header)
{
    return accept(header, "'") || accept(header, "\"");
}

static bool accept_number(Header *header, size_t *number)
{
    accept(header, "");
    const char *start = header->at;
    int64_t value = 0;
    for (; header->at < header->end && is_digit(*header->at); header->at++)
        if (!checked_multiply(value, 10, &value) || !checked_add(value, *header->at - '0', &value))
            return false;
    *number = (size_t)value;
    return header->at > start;
}

static bool accept_type(Header *header, NpyArray *array)
{
    if (!accept_quote(header) || header->end - header->at < 2)
        return false;
    char order = *header->at++;
    array->kind = *header->at++;
    header->is_big_endian = order == '>';
    return order && strchr("<>|=", order) && array->kind && strchr("fiubV", array->kind) &&
           accept_number(header, &array->element_size) && array->element_size &&
           accept_quote(header);
}

static bool accept_shape(Header *header, ArrayShape *shape)
{
    if (!accept(header, "("))
        return false;
    for (shape->rank = 0; !accept(header, ")"); shape->rank++) {
        if (shape->rank == MOST_AXES || !accept_number(header, &shape->extents[shape->rank]))
            return false;
        accept(header, "L");
        accept(header, ",");
    }
    return true;
}

static bool accept_key(Header *header, const char *key)
{
    const char *start = header->at;
    if (accept_quote(header) && accept(header, key) && accept_quote(header) && accept(header, ":"))
        return true;
    header->at = start;
    return false;
}

static const char *read_header(Header *header, NpyArray *array)
{
    static const char damaged[] = "its header is damaged";
    if (!accept(header, "{"))
        return damaged;
    while (!accept(header, "}")) {
        if (accept_key(header, "descr")) {
            if (!accept_type(header, array))
                return "its elements are no plain numbers";
            header->has_type = true;
        } else if (accept_key(header, "fortran_order")) {
            header->is_fortran = accept(header, "True");
            header->has_order = header->is_fortran || accept(header, "False");
        } else if (accept_key(header, "shape") && accept_shape(header, &array->shape)) {
            header->has_shape = true;
        } else {
            return damaged;
        }
        accept(header, ",");
    }
    return header->has_type && header->has_order && header->has_shape ? NULL : damaged;
}

static void reverse_elements(Bytes data, size_t size)
{
    for (char *element = data.bytes; element < data.bytes + data.length; element += size) {
        for (char *low = element, *high = element + size - 1; low < high; low++, high--) {
            char byte = *low;
            *low = *high;
            *high = byte;
        }
    }
}

/* In Fortran order the first axis runs fastest. */
static char *in_c_order(Arena *arena, const NpyArray *array)
{
    const ArrayShape *shape = &array->shape;
    size_t size = array->element_size;
    char *ordered = NEW_ARRAY(arena, char, array->data.length);
    for (size_t from = 0; from < array->data.length / size; from++) {
        size_t to = 0;
        for (size_t axis = 0, rest = from; axis < shape->rank; rest /= shape->extents[axis++])
            to = to * shape->extents[axis] + rest % shape->extents[axis];
        memcpy(ordered + to * size, array->data.bytes + from * size, size);
    }
    return ordered;
}

const char *npy_decode(Arena *arena, Bytes file, NpyArray *array)
{
    static const char cut_off[] = "it is cut off";
    *array = (NpyArray){0};
    if (!is_npy(file))
        return "it does not start as one";
    if (file.length < VERSION_END + sizeof(uint32_t))
        return cut_off;
    if (file.bytes[MAGIC_LENGTH] < 1 || file.bytes[MAGIC_LENGTH] > 3)
        return "its version is not 1, 2 or 3";
    size_t length_size = file.bytes[MAGIC_LENGTH] == 1 ? sizeof(uint16_t) : sizeof(uint32_t);
    size_t start = VERSION_END + length_size, length = 0;
    memcpy(&length, file.bytes + VERSION_END, length_size);
    if (length > file.length - start)
        return cut_off;
    Header header = {.at = file.bytes + start, .end = file.bytes + start + length};
    const char *fault = read_header(&header, array);
    if (fault)
        return fault;

    int64_t bytes = (int64_t)array->element_size;
    for (size_t axis = 0; axis < array->shape.rank; axis++)
        if (!checked_multiply(bytes, (int64_t)array->shape.extents[axis], &bytes))
            return cut_off;
    if ((size_t)bytes > file.length - start - length)
        return cut_off;
    array->data = (Bytes){file.bytes + start + length, (size_t)bytes};
    if (header.is_big_endian)
        reverse_elements(array->data, array->element_size);
    if (header.is_fortran)
        array->data.bytes = in_c_order(arena, array);
    return NULL;
}

Bytes npy_encode(Arena *arena, const NpyArray *array)
{
    enum { HEADER_START = VERSION_END + sizeof(uint16_t) };
    Text file = {.arena = arena};
    text_add(&file, magic);
    text_append(&file, "\1\0\0\0", HEADER_START - MAGIC_LENGTH);
    text_format(&file, "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (",
                array->element_size == 1 ? '|' : '<', array->kind, array->element_size);
    for (size_t axis = 0; axis < array->shape.rank; axis++)
        text_format(&file, "%s%zu", axis ? ", " : "", array->shape.extents[axis]);
    text_add(&file, array->shape.rank == 1 ? ",), }" : "), }");
    while ((file.length + 1) % HEADER_ALIGNMENT)
        text_add_char(&file, ' ');
    text_add_char(&file, '\n');
    uint16_t length = (uint16_t)(file.length - HEADER_START);
    memcpy(file.bytes + VERSION_END, &length, sizeof length);
    text_append(&file, array->data.bytes, array->data.length);
    return (Bytes){file.bytes, file.length};
}
