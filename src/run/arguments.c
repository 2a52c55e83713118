#include "run/arguments.h"

#define MOST_BUFFER_BYTES ((size_t)1 << 36)

bool list_arguments(Messages *messages, const PtoccKernel *kernel, ArgumentArray *arguments)
{
    for (size_t i = 0; i < ptocc_parameter_count(kernel); i++) {
        const PtoccParameter *parameter = ptocc_parameter(kernel, i);
        Argument argument = {
            .parameter = parameter,
            .name = ptocc_parameter_name(parameter),
            .type = element_type_named(ptocc_parameter_element_type(parameter)),
            .is_buffer = ptocc_parameter_kind(parameter) == PTOCC_BUFFER,
            .is_written = (ptocc_parameter_access(parameter) & PTOCC_WRITTEN) != 0,
        };
        if (!argument.type)
            return add_error(messages, "%%%s is neither a number nor a buffer of numbers",
                             argument.name);
        ARRAY_PUSH(messages->arena, arguments, argument);
    }
    return true;
}

static bool has_ending(const char *path, const char *ending)
{
    const char *dot = strrchr(path, '.');
    return dot && !strcmp(dot, ending);
}

bool has_npy_ending(const char *path)
{
    return has_ending(path, ".npy");
}

/* Read as raw elements, these would give wrong numbers and no error. */
static bool has_foreign_ending(const char *path)
{
    static const char *const endings[] = {".npz", ".pt", ".pth", ".safetensors", ".csv"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (has_ending(path, endings[i]))
            return true;
    return false;
}

static const char *numpy_name(Arena *arena, char kind, size_t size)
{
    if (kind == 'b' || kind == 'V')
        return kind == 'b' ? "bool" : arena_format(arena, "V%zu", size);
    const char *family = kind == 'u' ? "uint" : "int";
    return arena_format(arena, "%s%zu", kind == 'f' ? "float" : family, 8 * size);
}

static bool refuse_type(Messages *messages, const Argument *argument, const char *path,
                        const NpyArray *array)
{
    Arena *arena = messages->arena;
    const ElementType *type = argument->type;
    Text wanted = {.arena = arena};
    for (const char *kind = type->numpy_kinds; *kind; kind++)
        text_format(&wanted, "%s%s", wanted.length ? " or " : "",
                    numpy_name(arena, *kind, type->size));
    return add_error(messages, "'%s' holds %s, but %%%s wants %s elements, saved as %s", path,
                     numpy_name(arena, array->kind, array->element_size), argument->name,
                     type->name, text_string(&wanted));
}

bool read_elements(Messages *messages, const Argument *argument, const char *path, NpyArray *array)
{
    const ElementType *type = argument->type;
    Bytes file;
    if (!read_file(messages, path, MOST_BUFFER_BYTES, &file))
        return false;
    if (!is_npy(file) && has_foreign_ending(path))
        return add_error(messages, "'%s' is neither raw nor .npy; write the array with numpy.save",
                         path);
    if (!is_npy(file) && !has_npy_ending(path)) {
        *array = (NpyArray){.shape = {1, {file.length / type->size}}, .data = file};
        return file.length % type->size == 0 ||
               add_error(messages,
                         "'%s' has %zu bytes, but %%%s wants %s elements of %zu bytes each", path,
                         file.length, argument->name, type->name, type->size);
    }
    const char *fault = npy_decode(messages->arena, file, array);
    if (fault)
        return add_error(messages, "cannot read '%s' as a .npy file: %s", path, fault);
    if (array->element_size != type->size || !strchr(type->numpy_kinds, array->kind))
        return refuse_type(messages, argument, path, array);
    return true;
}

/* That of the kernel's view, if it has just so many elements. */
static ArrayShape shape_for(const PtoccParameter *parameter, size_t count)
{
    ArrayShape shape = {.rank = ptocc_parameter_rank(parameter)};
    size_t rest = count;
    for (size_t axis = 0; axis < shape.rank; axis++) {
        int64_t extent = ptocc_parameter_extent(parameter, axis);
        shape.extents[axis] = (size_t)extent;
        rest = extent > 0 && rest % (size_t)extent == 0 ? rest / (size_t)extent : 0;
    }
    return shape.rank && rest == 1 ? shape : (ArrayShape){1, {count}};
}

/* What follows `zeros` or `random`: nothing, or `:COUNT`. NULL if the word is neither form. */
static const char *after_generator(const char *word, const char *generator)
{
    size_t length = strlen(generator);
    bool matches = !strncmp(word, generator, length) && (!word[length] || word[length] == ':');
    return matches ? word + length : NULL;
}

static bool generate(Messages *messages, Argument *argument, const char *word, const char *suffix)
{
    int64_t count = ptocc_parameter_element_count(argument->parameter);
    if (*suffix && (!element_parse(element_type_named("si64"), suffix + 1, &count) || count < 0))
        return add_usage_error(messages, "in '%s', the count of elements is no whole number", word);
    if (count < 0)
        return add_usage_error(messages,
                               "the size of %%%s is only known as the kernel runs; give a file, "
                               "zeros:COUNT or random:COUNT",
                               argument->name);
    size_t size = argument->type->size;
    if ((size_t)count > MOST_BUFFER_BYTES / size)
        return add_error(messages, "%%%s would have %lld elements; the limit is %zu GiB",
                         argument->name, (long long)count, MOST_BUFFER_BYTES >> 30);
    argument->data =
        (Bytes){arena_allocate(messages->arena, (size_t)count, size), (size_t)count * size};
    argument->shape = shape_for(argument->parameter, (size_t)count);
    return true;
}

static bool fill_buffer(Messages *messages, Argument *argument, const char *word, uint64_t seed)
{
    const char *zeros = after_generator(word, "zeros"), *random = after_generator(word, "random");
    if (zeros || random) {
        if (!generate(messages, argument, word, zeros ? zeros : random))
            return false;
        if (random)
            elements_randomise(argument->type, argument->data.bytes,
                               argument->data.length / argument->type->size, seed);
        return true;
    }
    NpyArray array;
    if (!read_elements(messages, argument, word, &array))
        return add_note(messages, NO_PLACE,
                        "%%%s is a buffer of %s: a .npy file, a raw file, zeros[:COUNT] or "
                        "random[:COUNT]",
                        argument->name, argument->type->name);
    argument->data = array.data;
    argument->shape =
        array.kind ? array.shape : shape_for(argument->parameter, array.shape.extents[0]);
    return true;
}

static bool fill_scalar(Messages *messages, Argument *argument, const char *word)
{
    argument->data =
        (Bytes){NEW_ARRAY(messages->arena, char, sizeof(int64_t)), argument->type->size};
    return element_parse(argument->type, word, argument->data.bytes) ||
           add_usage_error(messages, "%%%s wants a number of type %s, not '%s'", argument->name,
                           argument->type->name, word);
}

static bool show_parameters(Messages *messages, const ArgumentArray *arguments)
{
    Text list = {.arena = messages->arena};
    for (size_t i = 0; i < arguments->count; i++) {
        const Argument *argument = &arguments->items[i];
        text_format(&list, "%s%%%s (%s%s)", i ? ", " : "", argument->name,
                    argument->is_buffer ? "buffer of " : "", argument->type->name);
    }
    return list.length && add_note(messages, NO_PLACE, "its parameters are %s", text_string(&list));
}

/* The kernel fills in a launch's scalar that is negative. */
static const char *default_word(const Argument *argument)
{
    if (argument->is_buffer)
        return "random";
    return ptocc_parameter_kind(argument->parameter) == PTOCC_SCALAR ? NULL : "-1";
}

bool fill_arguments(Messages *messages, const PtoccKernel *kernel, Words words,
                    ArgumentArray *arguments)
{
    const char *name = ptocc_kernel_name(kernel);
    if (words.count > arguments->count) {
        add_usage_error(messages, "%s takes %zu argument%s, not %zu", name, arguments->count,
                        arguments->count == 1 ? "" : "s", words.count);
        return show_parameters(messages, arguments);
    }
    for (size_t i = words.count; i < arguments->count; i++) {
        const Argument *argument = &arguments->items[i];
        if (!default_word(argument)) {
            add_usage_error(messages,
                            "argument %zu of %s is missing: %%%s wants a number of type %s", i,
                            name, argument->name, argument->type->name);
            return show_parameters(messages, arguments);
        }
    }
    for (size_t i = 0; i < arguments->count; i++) {
        Argument *argument = &arguments->items[i];
        const char *word = i < words.count ? words.items[i] : default_word(argument);
        if (argument->is_buffer ? !fill_buffer(messages, argument, word, i)
                                : !fill_scalar(messages, argument, word))
            return false;
    }
    return true;
}

void add_buffer_type(Text *text, const Argument *argument)
{
    for (size_t axis = 0; axis < argument->shape.rank; axis++)
        text_format(text, "%zux", argument->shape.extents[axis]);
    text_add(text, argument->type->name);
}
