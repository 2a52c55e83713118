#include "run/results.h"

enum { SHOWN_ELEMENTS = 8 };

static Argument *find_argument(const ArgumentArray *arguments, const char *key)
{
    uint64_t index = 0;
    if (element_parse(element_type_named("ui64"), key, &index))
        return index < arguments->count ? &arguments->items[index] : NULL;
    key += *key == '%';
    for (size_t i = 0; i < arguments->count; i++)
        if (!strcmp(arguments->items[i].name, key))
            return &arguments->items[i];
    return NULL;
}

static bool bind_files(Messages *messages, const char *option, Words words,
                       const ArgumentArray *arguments, BufferFileArray *files)
{
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i], *equals = strchr(word, '=');
        if (!equals || !equals[1])
            return add_usage_error(messages, "%s takes I=PATH, not '%s'", option, word);
        const char *key = arena_copy(messages->arena, word, (size_t)(equals - word));
        BufferFile file = {find_argument(arguments, key), .path = equals + 1};
        if (!file.argument)
            return add_usage_error(messages, "%s: none of the kernel's %zu parameters is '%s'",
                                   option, arguments->count, key);
        if (!file.argument->is_buffer)
            return add_usage_error(messages, "%s: %%%s is a scalar, and no buffer", option,
                                   file.argument->name);
        ARRAY_PUSH(messages->arena, files, file);
    }
    return true;
}

static bool read_tolerance(Messages *messages, const char *option, const char *word, double *value)
{
    return !word || (element_parse(element_type_named("f64"), word, value) && *value >= 0) ||
           add_usage_error(messages, "%s takes a number that is not negative, not '%s'", option,
                           word);
}

static bool read_expectation(Messages *messages, BufferFile *file)
{
    const Argument *argument = file->argument;
    if (!read_elements(messages, argument, file->path, &file->expected))
        return false;
    size_t size = argument->type->size;
    return file->expected.data.length == argument->data.length ||
           add_error(messages, "'%s' has %zu elements, but %%%s has %zu", file->path,
                     file->expected.data.length / size, argument->name,
                     argument->data.length / size);
}

bool plan_results(Messages *messages, const RunOptions *options, ArgumentArray *arguments,
                  ResultPlan *plan)
{
    *plan = (ResultPlan){0};
    if (!read_tolerance(messages, "--rtol", options->rtol, &plan->rtol) ||
        !read_tolerance(messages, "--atol", options->atol, &plan->atol) ||
        !bind_files(messages, "--save", options->saves, arguments, &plan->saves) ||
        !bind_files(messages, "--expect", options->expectations, arguments, &plan->expectations))
        return false;
    for (size_t i = 0; i < plan->expectations.count; i++)
        if (!read_expectation(messages, &plan->expectations.items[i]))
            return false;
    return true;
}

static bool save(Messages *messages, const BufferFile *file)
{
    const Argument *argument = file->argument;
    NpyArray array = {argument->type->numpy_kinds[0], argument->type->size, argument->shape,
                      argument->data};
    Bytes contents = has_npy_ending(file->path) ? npy_encode(messages->arena, &array) : array.data;
    return write_file(messages, file->path, contents.bytes, contents.length);
}

static bool is_close(const ResultPlan *plan, const ElementType *type, const char *got,
                     const char *wanted)
{
    if (!memcmp(got, wanted, type->size))
        return true;
    if (type->reading != AS_FLOAT && plan->rtol == 0 && plan->atol == 0)
        return false;
    double a = element_value(type, got), b = element_value(type, wanted);
    if (!isfinite(a) || !isfinite(b))
        return isnan(a) && isnan(b);
    return fabs(a - b) <= plan->atol + plan->rtol * fabs(b);
}

static void add_coordinates(Text *text, const ArrayShape *shape, size_t index, size_t count)
{
    for (size_t axis = 0; axis < shape->rank; axis++) {
        count /= shape->extents[axis];
        text_format(text, "%s%zu", axis ? ", " : "", index / count);
        index %= count;
    }
}

static bool compare(Messages *messages, const ResultPlan *plan, const BufferFile *file)
{
    const Argument *argument = file->argument;
    const ElementType *type = argument->type;
    const char *got = argument->data.bytes, *wanted = file->expected.data.bytes;
    size_t count = argument->data.length / type->size, wrong = 0, first = 0;
    for (size_t i = 0; i < count; i++)
        if (!is_close(plan, type, got + i * type->size, wanted + i * type->size) && !wrong++)
            first = i;
    if (!wrong)
        return true;
    Text text = {.arena = messages->arena};
    bool file_has_shape = file->expected.shape.rank > 1;
    add_coordinates(&text, file_has_shape ? &file->expected.shape : &argument->shape, first, count);
    text_add(&text, "], is ");
    element_print(&text, type, got + first * type->size);
    text_add(&text, ", expected ");
    element_print(&text, type, wanted + first * type->size);
    return add_error(messages,
                     "%%%s differs from '%s' in %zu of %zu elements; the first, element %zu at [%s",
                     argument->name, file->path, wrong, count, first, text_string(&text));
}

static void summarise(const Argument *argument, Text *out)
{
    const ElementType *type = argument->type;
    const char *first = argument->data.bytes, *end = first + argument->data.length;
    const char *least = NULL, *most = NULL;
    double low = INFINITY, high = -INFINITY, sum = 0;
    size_t count = argument->data.length / type->size, nans = 0;
    for (const char *element = first; element < end; element += type->size) {
        double value = element_value(type, element);
        nans += isnan(value) != 0;
        sum += isnan(value) ? 0 : value;
        if (value <= low)
            low = value, least = element;
        if (value >= high)
            high = value, most = element;
    }
    text_format(out, "%%%s: ", argument->name);
    add_buffer_type(out, argument);
    if (least) {
        text_add(out, ", min ");
        element_print(out, type, least);
        text_add(out, ", max ");
        element_print(out, type, most);
        text_format(out, ", mean %.6g", isnan(sum) ? NAN : sum / (double)(count - nans));
    }
    if (nans)
        text_format(out, ", %zu NaN", nans);
    text_add(out, "\n  [");
    for (size_t i = 0; i < count && i < SHOWN_ELEMENTS; i++) {
        text_add(out, i ? ", " : "");
        element_print(out, type, first + i * type->size);
    }
    text_add(out, count > SHOWN_ELEMENTS ? ", ...]\n" : "]\n");
}

bool deliver_results(Messages *messages, const ResultPlan *plan, const ArgumentArray *arguments,
                     Text *out)
{
    bool succeeded = true;
    for (size_t i = 0; i < plan->saves.count; i++)
        succeeded &= save(messages, &plan->saves.items[i]);
    for (size_t i = 0; i < plan->expectations.count; i++)
        succeeded &= compare(messages, plan, &plan->expectations.items[i]);
    bool sums_up = !plan->saves.count && !plan->expectations.count && messages->status == STATUS_OK;
    for (size_t i = 0; sums_up && i < arguments->count; i++)
        if (arguments->items[i].is_written)
            summarise(&arguments->items[i], out);
    return succeeded;
}
