#include "run/timeline.h"

#include <inttypes.h>
#include <string.h>

#include "base/integer.h"
#include "run/cost.h"

/* The figures count every slice, also those past the limit of what viewers open. */
enum { MOST_TRACE_BYTES = 256 << 20 };

typedef struct {
    int64_t actual, best;
} Moment;

/* Where a wait's arrow starts. */
typedef struct {
    Moment at;
    uint32_t core;
    uint8_t pipe;
    bool has_happened;
} Release;

typedef struct CoreTimes {
    Moment free[PIPES];
    int64_t busy[PIPES];
    bool has_track[PIPES];
    Release flags[PIPES][PIPES][EVENT_IDS], buffers[BUFFER_IDS];
} CoreTimes;

struct Timeline {
    Arena *arena;
    const Sites *sites;
    Text trace;
    Signals signals;
    ARRAY(CoreTimes *) spare;
    Moment end;
    int64_t busiest[2][PIPES]; /* over the vector cores, and over the cube cores */
    uint64_t arrows, sync_ops, scopes, vector_cycles, work[WORK_KINDS];
};

Timeline *create_timeline(Arena *arena, const Sites *sites)
{
    Timeline *timeline = NEW(arena, Timeline);
    *timeline =
        (Timeline){arena, sites, {.arena = arena}, .signals = {{.arena = arena}, {.arena = arena}}};
    text_add(&timeline->trace, "{\"traceEvents\":[");
    return timeline;
}

static bool is_full(const Timeline *timeline)
{
    return timeline->trace.length > MOST_TRACE_BYTES;
}

static Text *open_record(Timeline *timeline, char phase, uint32_t core, unsigned pipe)
{
    Text *trace = &timeline->trace;
    text_format(trace, "%s\n{\"ph\":\"%c\",\"pid\":%u,\"tid\":%u,",
                trace->bytes[trace->length - 1] == '[' ? "" : ",", phase, core + 1,
                core * PIPES + pipe + 1);
    return trace;
}

static void add_slice(Timeline *timeline, const Core *core, unsigned pipe, const SiteOp *op,
                      int64_t start, int64_t cycles)
{
    if (is_full(timeline))
        return;
    if (!core->times->has_track[pipe])
        text_format(open_record(timeline, 'M', core->number, pipe),
                    "\"name\":\"thread_name\",\"args\":{\"name\":\"PIPE_%s\"}}", pipe_label(pipe));
    core->times->has_track[pipe] = true;
    text_format(open_record(timeline, 'X', core->number, pipe),
                "\"ts\":%" PRId64 ",\"dur\":%" PRId64 ",\"name\":\"%s:%u\",\"args\":{\"line\":%u}}",
                start, cycles, timeline->sites->strings + op->name, op->line, op->line);
}

static void add_arrow(Timeline *timeline, const Release *from, const Core *core, unsigned pipe)
{
    if (is_full(timeline))
        return;
    timeline->arrows++;
    text_format(open_record(timeline, 's', from->core, from->pipe),
                "\"ts\":%" PRId64 ",\"id\":%" PRIu64 ",\"cat\":\"sync\",\"name\":\"sync\"}",
                from->at.actual, timeline->arrows);
    text_format(open_record(timeline, 'f', core->number, pipe),
                "\"ts\":%" PRId64 ",\"id\":%" PRIu64
                ",\"cat\":\"sync\",\"name\":\"sync\",\"bp\":\"e\"}",
                core->times->free[pipe].actual, timeline->arrows);
}

static Moment later_of(Moment a, Moment b)
{
    return (Moment){max_of(a.actual, b.actual), max_of(a.best, b.best)};
}

void time_task(Timeline *timeline, const Activity *activity, const ConflictArray *conflicts)
{
    Task *task = activity->task;
    CoreTimes *times = task->core->times;
    Moment *free = &times->free[task->pipe];
    int64_t cycles = estimate_cycles(&timeline->sites->header->costs, activity);
    for (size_t i = 0; i < conflicts->count; i++)
        if (conflicts->items[i].earlier->core == task->core)
            free->best = max_of(free->best, conflicts->items[i].earlier->best_finish);
    add_slice(timeline, task->core, task->pipe, task->op, free->actual, cycles);
    free->actual += cycles;
    task->best_finish = free->best += cycles;
    times->busy[task->pipe] += cycles;
    timeline->end = later_of(timeline->end, *free);
    if (task->pipe != PTO_PIPE_V)
        return;
    timeline->scopes++;
    timeline->vector_cycles += (uint64_t)cycles;
    for (int kind = 0; kind < WORK_KINDS; kind++)
        timeline->work[kind] += activity->work[kind];
}

/* Moves the release on to when the pipe, or each pipe, has finished its work so far. */
static void release_after(Release *release, const Core *core, unsigned pipe)
{
    for (unsigned each = 0; each < PIPES; each++) {
        Moment free = core->times->free[each];
        if (!pipe_covers(pipe, each))
            continue;
        if (free.actual >= release->at.actual) {
            release->core = core->number;
            release->pipe = (uint8_t)each;
        }
        release->at = later_of(release->at, free);
        release->has_happened = true;
    }
}

static void give(Timeline *timeline, Release *release, const Core *core, unsigned pipe,
                 const SiteOp *op)
{
    release_after(release, core, pipe);
    if (release->core == core->number)
        add_slice(timeline, core, release->pipe, op, release->at.actual, 0);
}

static void take(Timeline *timeline, const Release *release, const Core *core, unsigned pipe,
                 const SiteOp *op)
{
    for (unsigned each = 0; each < PIPES; each++) {
        Moment *free = &core->times->free[each];
        if (!pipe_covers(pipe, each))
            continue;
        int64_t waited = max_of(release->at.actual - free->actual, 0);
        if (each == pipe || core->times->has_track[each])
            add_slice(timeline, core, each, op, free->actual, waited);
        free->actual += waited;
        if (each == pipe && release->has_happened &&
            (release->core != core->number || release->pipe != pipe))
            add_arrow(timeline, release, core, pipe);
    }
}

/* Signals between cores are the author's design, so the bound keeps them. */
static void pass_signal(Timeline *timeline, const Core *core, const pto_event *event,
                        const SiteOp *op)
{
    Release *token = signal_record(&timeline->signals, event, sizeof *token);
    if (event->kind == PTO_SIGNAL) {
        give(timeline, token, core, event->pipe, op);
        return;
    }
    take(timeline, token, core, event->pipe, op);
    for (unsigned each = 0; each < PIPES; each++)
        if (pipe_covers(event->pipe, each))
            core->times->free[each].best = max_of(core->times->free[each].best, token->at.best);
}

static void pass_sync_op(Timeline *timeline, const Core *core, const pto_event *event,
                         const SiteOp *op)
{
    CoreTimes *times = core->times;
    Release drained = {0};
    timeline->sync_ops++;
    if (event->kind == PTO_BARRIER) {
        release_after(&drained, core, event->pipe);
        take(timeline, &drained, core, event->pipe, op);
    } else if (event->kind == PTO_SET_FLAG && names_flag(event)) {
        give(timeline, &times->flags[event->pipe][event->target][event->id], core, event->pipe, op);
    } else if (event->kind == PTO_WAIT_FLAG && names_flag(event)) {
        take(timeline, &times->flags[event->pipe][event->target][event->id], core, event->target,
             op);
    } else if (event->kind == PTO_RELEASE_BUFFER && names_buffer_id(event)) {
        give(timeline, &times->buffers[event->id], core, event->pipe, op);
    } else if (event->kind == PTO_GET_BUFFER && names_buffer_id(event) && !event->count) {
        take(timeline, &times->buffers[event->id], core, event->pipe, op);
    }
}

static void start_core(Timeline *timeline, Core *core)
{
    core->times = timeline->spare.count ? timeline->spare.items[--timeline->spare.count]
                                        : NEW(timeline->arena, CoreTimes);
    if (!is_full(timeline))
        text_format(open_record(timeline, 'M', core->number, 0),
                    "\"name\":\"process_name\",\"args\":{\"name\":\"block %" PRId64 ", %s\"}}",
                    core->block, core_label(core));
}

static void end_core(Timeline *timeline, Core *core)
{
    int64_t *busiest = timeline->busiest[core->is_cube];
    for (int pipe = 0; pipe < PIPES; pipe++)
        busiest[pipe] = max_of(busiest[pipe], core->times->busy[pipe]);
    ARRAY_PUSH(timeline->arena, &timeline->spare, memset(core->times, 0, sizeof *core->times));
    core->times = NULL;
}

void time_event(Timeline *timeline, Core *core, const pto_event *event)
{
    const SiteOp *op = op_at(timeline->sites, event->site);
    if (event->kind == PTO_CORE_STARTS)
        start_core(timeline, core);
    else if (event->kind == PTO_CORE_ENDS)
        end_core(timeline, core);
    else if (event->kind == PTO_SIGNAL || event->kind == PTO_AWAIT)
        pass_signal(timeline, core, event, op);
    else
        pass_sync_op(timeline, core, event, op);
}

static void summarise_loads(const Timeline *timeline, Text *summary)
{
    for (int is_cube = 1; is_cube >= 0; is_cube--) {
        for (unsigned pipe = 0; pipe < PIPES; pipe++) {
            int64_t busy = timeline->busiest[is_cube][pipe];
            if (busy)
                text_format(summary, "load: core=%s pipe=%s busy=%" PRId64 " percent=%" PRId64 "\n",
                            is_cube ? "cube" : "vector", pipe_label(pipe), busy,
                            100 * busy / timeline->end.actual);
        }
    }
}

const Text *finish_timeline(Timeline *timeline, Text *summary)
{
    const uint64_t *work = timeline->work;
    text_format(summary, "estimate: cycles=%" PRId64 " bound=%" PRId64 " sync_ops=%" PRIu64 "\n",
                timeline->end.actual, timeline->end.best, timeline->sync_ops);
    summarise_loads(timeline, summary);
    if (timeline->sites->header->is_model)
        text_format(summary,
                    "vector: cycles=%" PRIu64 " scopes=%" PRIu64 " loads=%" PRIu64
                    " stores=%" PRIu64 " arithmetic=%" PRIu64 " mem_bars=%" PRIu64 "\n",
                    timeline->vector_cycles, timeline->scopes, work[PTO_VECTOR_LOADS],
                    work[PTO_VECTOR_STORES], work[PTO_VECTOR_CYCLES], work[PTO_MEMORY_BARRIERS]);
    if (is_full(timeline))
        text_format(summary, "trace: cut off at %d MiB\n", MOST_TRACE_BYTES >> 20);
    text_add(&timeline->trace,
             "\n],\"otherData\":{\"time\":\"one microsecond stands for one estimated cycle\"}}\n");
    return &timeline->trace;
}
