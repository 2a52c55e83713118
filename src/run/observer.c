#include "run/observer.h"

#include "base/integer.h"
#include "run/checker.h"
#include "run/dump.h"
#include "run/protocol.h"
#include "run/shadow.h"
#include "run/timeline.h"

enum { ORDERING_FRACTALS = 10 };

/* Where a task was last seen to use a tile whose address only the run decides. */
typedef struct {
    const Task *task;
    int64_t base;
} Sighting;

struct Observer {
    Messages *messages;
    const RunOptions *options;
    const Sites *sites;
    const ArgumentArray *arguments;
    Checker *checker; /* each of these four is NULL unless an option needs it */
    Timeline *timeline;
    Shadow *shadow;
    Dumper *dumper;
    ARRAY(Core *) cores;
    size_t running_cores;
    int64_t latest_block;
    Activity activity;
    ConflictArray conflicts;
    Sighting *sightings; /* one for each tile of the sites */
};

Observer *create_observer(Messages *messages, const RunOptions *options, const Sites *sites,
                          const ArgumentArray *arguments)
{
    Arena *arena = messages->arena;
    Observer *observer = NEW(arena, Observer);
    *observer = (Observer){
        messages,
        options,
        sites,
        arguments,
        .checker = options->check ? create_checker(messages, sites, arguments) : NULL,
        .timeline = options->trace ? create_timeline(arena, sites) : NULL,
        .shadow = options->check || options->trace ? create_shadow(arena) : NULL,
        .dumper = options->dumps.count ? create_dumper(messages, sites, options->dumps) : NULL,
        .sightings = NEW_ARRAY(arena, Sighting, sites->header->tile_count),
    };
    return observer->dumper || !options->dumps.count ? observer : NULL;
}

const char *dumped_sites(const Observer *observer)
{
    const Sites *sites = observer->sites;
    char *marks = NEW_ARRAY(observer->messages->arena, char, sites->header->site_count);
    for (uint32_t site = 0; observer->dumper && site < sites->header->site_count; site++)
        marks[site] = (char)is_dumped(observer->dumper, op_at(sites, site));
    return marks;
}

/* Where the valid bytes that go on from `offset` in the tile end. */
static int64_t end_of_valid_run(const SiteTile *tile, int64_t offset)
{
    if (tile->box[0] * tile->box[1] > 1)
        return tile->span;
    int inner = tile->box_stride[1] <= tile->box_stride[0];
    int64_t pitch = tile->box_stride[!inner], run = tile->valid[inner] * tile->element_bytes;
    int64_t end = (tile->valid[!inner] - 1) * pitch + run;
    return run == pitch ? end : min_of(offset / pitch * pitch + run, end);
}

/* A vector load takes a whole register, and a lowered op then masks the lanes past its tile. Code
 * walks a tile forwards, so its first load shows where a tile of unknown address starts. */
static void clip_to_tiles(Observer *observer, const SiteOp *op, pto_event *load)
{
    const Sites *sites = observer->sites;
    int64_t address = (int64_t)load->address, end = -1;
    FOR_EACH_TILE (tile, sites, &sites->ops[op->group]) {
        if (!tile_may_hold(tile, load->space, address))
            continue;
        Sighting *seen = &observer->sightings[tile - sites->tiles];
        if (seen->task != observer->activity.task || address < seen->base ||
            address >= seen->base + tile->span)
            *seen = (Sighting){observer->activity.task, min_of(address, tile->highest)};
        end = max_of(end, seen->base + end_of_valid_run(tile, address - seen->base));
    }
    if (end >= 0)
        load->length = (uint64_t)min_of(max_of(end - address, 0), (int64_t)load->length);
}

static void find_conflicts(Observer *observer, pto_event access)
{
    const Task *task = observer->activity.task;
    const SiteOp *op = op_at(observer->sites, access.site);
    if (access.space == PTO_GM && access.kind == PTO_READ &&
        !observer->arguments->items[access.id].is_written)
        return;
    if (observer->sites->header->is_model && task->pipe == PTO_PIPE_V && access.kind == PTO_READ &&
        access.space == PTO_VEC && access.count == 1 && !op->is_machine_op)
        clip_to_tiles(observer, op, &access);
    shadow_access(observer->shadow, task, op, &access, &observer->conflicts);
}

static void end_task(Observer *observer)
{
    Activity *activity = &observer->activity;
    Task *task = activity->task;
    if (!task)
        return;
    task->is_large_product = activity->work[PTO_MATRIX_FRACTALS] >= ORDERING_FRACTALS;
    observer->conflicts.count = 0;
    /* An op acts as if it read all before it wrote. */
    for (int kind = PTO_READ; observer->shadow && kind <= PTO_ATOMIC; kind++)
        for (size_t i = 0; i < activity->accesses.count; i++)
            if (activity->accesses.items[i].kind == kind)
                find_conflicts(observer, activity->accesses.items[i]);
    if (observer->checker)
        check_task(observer->checker, task, &observer->conflicts);
    if (observer->timeline)
        time_task(observer->timeline, activity, &observer->conflicts);
    activity->accesses.count = 0;
    *activity = (Activity){.accesses = activity->accesses};
}

static void start_task(Observer *observer, const pto_event *event, uint8_t pipe)
{
    Task *task = NEW(observer->messages->arena, Task);
    *task = (Task){observer->cores.items[event->core], op_at(observer->sites, event->site),
                   .pipe = pipe};
    task->core->last_pipe = pipe;
    observer->activity.task = task;
    if (observer->dumper)
        flush_dumps(observer->dumper, task->op);
}

static void start_core(Observer *observer, const pto_event *event)
{
    Arena *arena = observer->messages->arena;
    Core *core = NEW(arena, Core);
    *core = (Core){.number = event->core,
                   .is_cube = !event->id,
                   .block = (int64_t)event->address,
                   .subblock = event->id == 2};
    while (observer->cores.count <= core->number)
        ARRAY_PUSH(arena, &observer->cores, NULL);
    observer->cores.items[core->number] = core;
    if (observer->shadow && !observer->running_cores && core->block != observer->latest_block)
        shadow_forget_cores(observer->shadow);
    observer->latest_block = core->block;
    observer->running_cores++;
}

static void add_to_task(Observer *observer, const pto_event *event)
{
    Activity *activity = &observer->activity;
    if (!activity->task) /* An op goes on after it has waited. */
        start_task(observer, event, observer->cores.items[event->core]->last_pipe);
    if (event->kind == PTO_WORK)
        activity->work[event->id] += event->count;
    else
        ARRAY_PUSH(observer->messages->arena, &activity->accesses, *event);
}

void observe(Observer *observer, const pto_event *event, const char *attached)
{
    if (event->kind >= PTO_READ && event->kind <= PTO_WORK) {
        add_to_task(observer, event);
        return;
    }
    if (event->kind == PTO_CONTENTS) {
        dump_contents(observer->dumper, &observer->activity, event, attached);
        return;
    }
    end_task(observer);
    if (event->kind == PTO_OP) {
        start_task(observer, event, event->pipe);
        return;
    }
    if (event->kind == PTO_LAUNCH_ENDS) {
        if (observer->dumper)
            flush_dumps(observer->dumper, NULL);
        return;
    }
    if (event->kind == PTO_CORE_STARTS)
        start_core(observer, event);
    observer->running_cores -= event->kind == PTO_CORE_ENDS;
    if (observer->checker)
        check_event(observer->checker, observer->cores.items[event->core], event);
    if (observer->timeline)
        time_event(observer->timeline, observer->cores.items[event->core], event);
}

void finish_observing(Observer *observer, Text *out)
{
    if (!observer->timeline)
        return;
    const Text *trace = finish_timeline(observer->timeline, out);
    write_file(observer->messages, observer->options->trace, trace->bytes, trace->length);
}
