#include "run/dump.h"

#include "base/integer.h"
#include "base/suggest.h"
#include "run/element.h"

/* What one execution of an op has written of one tile so far. */
typedef struct {
    const SiteTile *tile;
    const Task *task; /* the first to write; NULL while nothing is gathered */
    uint32_t owner;
    int64_t base;
    ARRAY(char) bytes;
    ARRAY(bool) is_written;
} Image;

typedef struct {
    int64_t start, end;
} Stretch;

struct Dumper {
    Messages *messages;
    const Sites *sites;
    Words names;
    Image *images; /* one for each name */
    ARRAY(Stretch) written;
    Text out;
    bool has_failed;
};

static const char *output_name(const Sites *sites, const SiteTile *tile)
{
    return sites->strings + (tile->written_name ? tile->written_name : tile->name);
}

static bool writes_name(const Sites *sites, const SiteTile *tile, const char *name)
{
    return tile->is_written && !strcmp(output_name(sites, tile), name);
}

static bool check_name(Messages *messages, const Sites *sites, const char *name)
{
    Suggestion suggestion = suggestion_for(name, strlen(name));
    for (const SiteTile *tile = sites->tiles; tile < sites->tiles + sites->header->tile_count;
         tile++) {
        if (writes_name(sites, tile, name))
            return true;
        if (tile->is_written && *output_name(sites, tile))
            suggestion_consider(&suggestion, output_name(sites, tile));
    }
    if (suggestion.nearest)
        return add_usage_error(messages, "--dump: no op writes a tile %%%s; did you mean %%%s?",
                               name, suggestion.nearest);
    return add_usage_error(
        messages, "--dump: no op writes a tile %%%s, or nothing uses what it writes", name);
}

Dumper *create_dumper(Messages *messages, const Sites *sites, Words names)
{
    Arena *arena = messages->arena;
    Dumper *dumper = NEW(arena, Dumper);
    *dumper = (Dumper){messages, sites, .images = NEW_ARRAY(arena, Image, names.count),
                       .out = {.arena = arena}};
    for (size_t i = 0; i < names.count; i++) {
        ARRAY_PUSH(arena, &dumper->names, names.items[i] + (*names.items[i] == '%'));
        if (!check_name(messages, sites, ARRAY_LAST(&dumper->names)))
            return NULL;
    }
    return dumper;
}

bool is_dumped(const Dumper *dumper, const SiteOp *op)
{
    FOR_EACH_TILE (tile, dumper->sites, op)
        for (size_t i = 0; i < dumper->names.count; i++)
            if (writes_name(dumper->sites, tile, dumper->names.items[i]))
                return true;
    return false;
}

static int64_t element_offset(const SiteTile *tile, int64_t row, int64_t col)
{
    return row / tile->box[0] * tile->box_stride[0] + row % tile->box[0] * tile->stride[0] +
           col / tile->box[1] * tile->box_stride[1] + col % tile->box[1] * tile->stride[1];
}

/* The valid region is as large as the text allows, but ends where the op stopped writing. */
static void measure_image(const Image *image, int64_t *rows, int64_t *cols)
{
    *rows = *cols = 0;
    for (int64_t row = 0; row < image->tile->valid[0]; row++) {
        for (int64_t col = 0; col < image->tile->valid[1]; col++) {
            if (image->is_written.items[element_offset(image->tile, row, col)]) {
                *rows = row + 1;
                *cols = max_of(*cols, col + 1);
            }
        }
    }
}

static void print_image(Dumper *dumper, Image *image)
{
    const SiteTile *tile = image->tile;
    const ElementType *type = element_type_named(dumper->sites->strings + tile->element_type);
    const Core *core = image->task->core;
    Text *out = &dumper->out;
    int64_t rows, cols;
    measure_image(image, &rows, &cols);
    text_format(out, "%%%s: %lldx%lldx%s, line %u, block %lld, %s\n",
                output_name(dumper->sites, tile), (long long)rows, (long long)cols, type->name,
                image->task->op->line, (long long)core->block, core_label(core));
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t col = 0; col < cols; col++) {
            int64_t offset = element_offset(tile, row, col);
            text_add(out, col ? ", " : "  [");
            if (image->is_written.items[offset])
                element_print(out, type, image->bytes.items + offset);
            else
                text_add_char(out, '_');
        }
        text_add(out, "]\n");
    }
    dumper->has_failed =
        dumper->has_failed || !write_file(dumper->messages, "-", out->bytes, out->length);
    out->length = 0;
    image->task = NULL;
}

static bool is_part_of_same_op(const SiteOp *op, const SiteOp *next)
{
    return next && next->line == op->line && next->column == op->column;
}

void flush_dumps(Dumper *dumper, const SiteOp *next)
{
    for (Image *image = dumper->images; image < dumper->images + dumper->names.count; image++)
        if (image->task && !is_part_of_same_op(image->task->op, next))
            print_image(dumper, image);
}

static bool writes_memory_of(const pto_event *access, const pto_event *contents)
{
    return access->kind == PTO_WRITE && access->space == contents->space &&
           access->id == contents->id;
}

/* Lists the addresses within the image, and within the contents, that the task wrote. */
static void list_written(Dumper *dumper, const Image *image, const Activity *activity,
                         const pto_event *event)
{
    const EventArray *accesses = &activity->accesses;
    int64_t low = max_of(image->base, (int64_t)event->address);
    int64_t high =
        min_of(image->base + image->tile->span, (int64_t)(event->address + event->length));
    dumper->written.count = 0;
    for (size_t i = 0; i < accesses->count; i++) {
        const pto_event *write = &accesses->items[i];
        for (int64_t run = 0; writes_memory_of(write, event) && run < (int64_t)write->count;
             run++) {
            int64_t start = (int64_t)write->address + run * write->stride;
            Stretch stretch = {max_of(start, low), min_of(start + (int64_t)write->length, high)};
            if (stretch.start < stretch.end)
                ARRAY_PUSH(dumper->out.arena, &dumper->written, stretch);
        }
    }
}

/* If so, the op has started on its next execution. */
static bool writes_again(Dumper *dumper, const Image *image, const Activity *activity,
                         const pto_event *event)
{
    list_written(dumper, image, activity, event);
    for (size_t i = 0; i < dumper->written.count; i++)
        for (int64_t at = dumper->written.items[i].start; at < dumper->written.items[i].end; at++)
            if (image->is_written.items[at - image->base])
                return true;
    return false;
}

static void gather(Dumper *dumper, Image *image, const Activity *activity, const pto_event *event,
                   const char *contents)
{
    list_written(dumper, image, activity, event);
    for (size_t i = 0; i < dumper->written.count; i++) {
        for (int64_t at = dumper->written.items[i].start; at < dumper->written.items[i].end; at++) {
            image->is_written.items[at - image->base] = true;
            image->bytes.items[at - image->base] = contents[at - (int64_t)event->address];
        }
    }
}

/* The lowest address that the task wrote where the tile may lie, or INT64_MAX. */
static int64_t first_written(const SiteTile *tile, const Activity *activity, const pto_event *event)
{
    int64_t first = INT64_MAX;
    for (size_t i = 0; i < activity->accesses.count; i++) {
        const pto_event *write = &activity->accesses.items[i];
        if (writes_memory_of(write, event) &&
            tile_may_hold(tile, write->space, (int64_t)write->address))
            first = min_of(first, (int64_t)write->address);
    }
    return first;
}

static void dump_tile(Dumper *dumper, Image *image, const SiteTile *tile, const Activity *activity,
                      const pto_event *event, const char *contents)
{
    int64_t first = first_written(tile, activity, event);
    if (first == INT64_MAX)
        return;
    if (image->task &&
        (image->tile != tile || image->owner != event->id || first < image->base ||
         first >= image->base + tile->span || writes_again(dumper, image, activity, event)))
        print_image(dumper, image);
    if (!image->task) {
        size_t span = (size_t)tile->span;
        ARRAY_RESERVE(dumper->out.arena, &image->bytes, span);
        ARRAY_RESERVE(dumper->out.arena, &image->is_written, span);
        memset(image->is_written.items, 0, span * sizeof(bool));
        image->tile = tile;
        image->task = activity->task;
        image->owner = event->id;
        image->base = min_of(first, tile->highest);
    }
    gather(dumper, image, activity, event, contents);
}

void dump_contents(Dumper *dumper, const Activity *activity, const pto_event *event,
                   const char *contents)
{
    FOR_EACH_TILE (tile, dumper->sites, activity->task->op)
        for (size_t i = 0; i < dumper->names.count; i++)
            if (writes_name(dumper->sites, tile, dumper->names.items[i]))
                dump_tile(dumper, &dumper->images[i], tile, activity, event, contents);
}
