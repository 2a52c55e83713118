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
        file.argument->is_wanted = true;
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

static bool names_files(const ResultPlan *plan)
{
    return plan->saves.count || plan->expectations.count;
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
    for (size_t i = 0; i < arguments->count && !names_files(plan); i++)
        arguments->items[i].is_wanted = arguments->items[i].is_written;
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

/* Of the elements that are not close. */
typedef struct {
    size_t count, first;
    double largest; /* among finite numbers */
} Differences;

static Differences find_differences(const ResultPlan *plan, const BufferFile *file)
{
    const ElementType *type = file->argument->type;
    Bytes got = file->argument->data, wanted = file->expected.data;
    Differences found = {0};
    for (size_t at = 0; at < got.length; at += type->size) {
        if (is_close(plan, type, got.bytes + at, wanted.bytes + at))
            continue;
        if (!found.count++)
            found.first = at / type->size;
        double distance =
            fabs(element_value(type, got.bytes + at) - element_value(type, wanted.bytes + at));
        if (isfinite(distance) && distance > found.largest)
            found.largest = distance;
    }
    return found;
}

static bool is_transposed(const ArrayShape *a, const ArrayShape *b)
{
    return a->rank == 2 && b->rank == 2 && a->extents[0] != b->extents[0] &&
           a->extents[0] == b->extents[1];
}

static bool compare(Messages *messages, const ResultPlan *plan, const BufferFile *file)
{
    Differences found = find_differences(plan, file);
    if (!found.count)
        return true;
    const Argument *argument = file->argument;
    const ElementType *type = argument->type;
    const ArrayShape *shape = &file->expected.shape;
    size_t count = argument->data.length / type->size, at = found.first * type->size;
    Text text = {.arena = messages->arena};
    add_coordinates(&text, shape->rank > 1 ? shape : &argument->shape, found.first, count);
    text_add(&text, "], is ");
    element_print(&text, type, argument->data.bytes + at);
    text_add(&text, ", expected ");
    element_print(&text, type, file->expected.data.bytes + at);
    add_error(messages,
              "%%%s differs from '%s' in %zu of %zu elements; the first, element %zu at [%s",
              argument->name, file->path, found.count, count, found.first, text_string(&text));
    if (is_transposed(shape, &argument->shape))
        return add_note(messages, NO_PLACE, "the file is %zu by %zu, and %%%s is %zu by %zu",
                        shape->extents[0], shape->extents[1], argument->name, shape->extents[1],
                        shape->extents[0]);
    return found.largest > 0 &&
           add_note(messages, NO_PLACE, "the largest difference is %.3g", found.largest);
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
    bool sums_up = !names_files(plan) && messages->status == STATUS_OK;
    for (size_t i = 0; sums_up && i < arguments->count; i++)
        if (arguments->items[i].is_written)
            summarise(&arguments->items[i], out);
    return succeeded;
}
