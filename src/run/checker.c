#include "run/checker.h"

#include "run/clock.h"
#include "run/race_report.h"

enum { MOST_FAULTS = 10 };

typedef struct {
    const SiteOp *raiser; /* NULL while it is down */
    Clock carried;
} Flag;

typedef struct {
    const SiteOp *holder; /* NULL while it is free */
    pto_event taken;
    Clock released[PIPES];
} BufferId;

typedef struct CoreOrder {
    uint32_t started[PIPES];
    Clock follows[PIPES]; /* what the pipe's next task is sure to come after */
    Flag flags[PIPES][PIPES][EVENT_IDS];
    BufferId buffers[BUFFER_IDS];
} CoreOrder;

struct Checker {
    Messages *messages;
    Arena *arena;
    const Sites *sites;
    const ArgumentArray *arguments;
    Signals signals;
    ARRAY(CoreOrder *) spare;
    const SiteOp *faults[MOST_FAULTS][2];
    size_t fault_count;
};

Checker *create_checker(Messages *messages, const Sites *sites, const ArgumentArray *arguments)
{
    Arena *arena = messages->arena;
    Checker *checker = NEW(arena, Checker);
    *checker = (Checker){messages, arena, sites, arguments,
                         .signals = {{.arena = arena}, {.arena = arena}}};
    return checker;
}

/* A loop repeats its faults, and one report of each is enough. */
static bool is_new_fault(Checker *checker, const SiteOp *op, const SiteOp *other)
{
    for (size_t i = 0; i < checker->fault_count; i++)
        if (checker->faults[i][0] == op && checker->faults[i][1] == other)
            return false;
    if (checker->fault_count == MOST_FAULTS)
        return false;
    checker->faults[checker->fault_count][0] = op;
    checker->faults[checker->fault_count++][1] = other;
    return true;
}

static bool is_ordered(const Checker *checker, const Task *earlier, const Task *later)
{
    bool keeps_order = (checker->sites->header->ordered_pipes >> later->pipe & 1) ||
                       (earlier->is_large_product && later->is_large_product);
    if (earlier->core == later->core && earlier->pipe == later->pipe && keeps_order)
        return true;
    const Clock *follows = &later->core->order->follows[later->pipe];
    return clock_read(follows, earlier->core->number, earlier->pipe) >= earlier->sequence;
}

void check_task(Checker *checker, Task *task, const ConflictArray *conflicts)
{
    task->sequence = ++task->core->order->started[task->pipe];
    for (size_t i = 0; i < conflicts->count; i++) {
        const Conflict *conflict = &conflicts->items[i];
        if (!is_ordered(checker, conflict->earlier, task) &&
            is_new_fault(checker, op_at(checker->sites, conflict->later.site),
                         conflict->earlier_op))
            report_race(checker->messages, checker->sites, checker->arguments, task, conflict);
    }
}

/* Adds to the clock all that is over once the pipe, or each pipe, has finished its work so far. */
static void drain_into(Checker *checker, Clock *clock, const Core *core, unsigned pipe)
{
    for (unsigned each = 0; each < PIPES; each++) {
        if (!pipe_covers(pipe, each))
            continue;
        clock_join(checker->arena, clock, &core->order->follows[each]);
        clock_raise(checker->arena, clock, core->number, each, core->order->started[each]);
    }
}

static void hold_until(Checker *checker, const Core *core, unsigned pipe, const Clock *clock)
{
    for (unsigned each = 0; each < PIPES; each++)
        if (pipe_covers(pipe, each))
            clock_join(checker->arena, &core->order->follows[each], clock);
}

static const char *flag_label(const Checker *checker, unsigned source, unsigned target, uint32_t id)
{
    return arena_format(checker->arena, "flag %u from PIPE_%s to PIPE_%s", id, pipe_label(source),
                        pipe_label(target));
}

static void use_flag(Checker *checker, const Core *core, const pto_event *event, const SiteOp *op)
{
    Messages *messages = checker->messages;
    if (!names_flag(event)) {
        if (is_new_fault(checker, op, NULL))
            add_error_at(messages, place_of(op),
                         "there is no %s: ids are 0 to %d, between two pipes",
                         flag_label(checker, event->pipe, event->target, event->id), EVENT_IDS - 1);
        return;
    }
    Flag *flag = &core->order->flags[event->pipe][event->target][event->id];
    bool sets = event->kind == PTO_SET_FLAG;
    if (sets == (flag->raiser != NULL) && is_new_fault(checker, op, flag->raiser)) {
        add_error_at(messages, place_of(op),
                     sets ? "%s is set while it is still raised, which can hang the core"
                          : "this wait never ends: nothing has raised %s",
                     flag_label(checker, event->pipe, event->target, event->id));
        if (sets)
            add_note(messages, place_of(flag->raiser),
                     "it was set here; wait for it in between, or use another id");
    }
    if (sets) {
        clock_clear(&flag->carried);
        drain_into(checker, &flag->carried, core, event->pipe);
    } else {
        hold_until(checker, core, event->target, &flag->carried);
    }
    flag->raiser = sets ? op : NULL;
}

static void check_bracket(Checker *checker, const BufferId *buffer, const pto_event *event,
                          const SiteOp *op)
{
    const pto_event *taken = &buffer->taken;
    const char *fault = NULL;
    if (event->kind == PTO_GET_BUFFER)
        fault = buffer->holder ? "is taken again before it is released" : NULL;
    else if (!buffer->holder)
        fault = "is released, but was not taken";
    else if (taken->pipe != event->pipe || taken->count != event->count)
        fault = "is released with another pipe or mode than it was taken with";
    if (!fault || !is_new_fault(checker, op, buffer->holder))
        return;
    add_error_at(checker->messages, place_of(op), "buffer id %u %s", event->id, fault);
    if (buffer->holder)
        add_note(checker->messages, place_of(buffer->holder), "PIPE_%s took it here",
                 pipe_label(taken->pipe));
}

/* In mode 0 the get waits for the releases of the other pipes. In mode 1 it does not, and the
 * release passes them on; it does so anyway here, as they are never forgotten. */
static void use_buffer_id(Checker *checker, const Core *core, const pto_event *event,
                          const SiteOp *op)
{
    if (!names_buffer_id(event)) {
        if (is_new_fault(checker, op, NULL))
            add_error_at(checker->messages, place_of(op),
                         "there is no buffer id %u for PIPE_%s: ids are 0 to %d, for one pipe",
                         event->id, pipe_label(event->pipe), BUFFER_IDS - 1);
        return;
    }
    BufferId *buffer = &core->order->buffers[event->id];
    check_bracket(checker, buffer, event, op);
    bool takes = event->kind == PTO_GET_BUFFER;
    buffer->holder = takes ? op : NULL;
    buffer->taken = *event;
    if (!takes)
        drain_into(checker, &buffer->released[event->pipe], core, event->pipe);
    for (unsigned pipe = 0; takes && !event->count && pipe < PIPES; pipe++)
        if (pipe != event->pipe)
            hold_until(checker, core, event->pipe, &buffer->released[pipe]);
}

static void pass_barrier(Checker *checker, const Core *core, unsigned pipe)
{
    Clock *drained = &core->order->follows[pipe == PTO_PIPE_ALL ? PTO_PIPE_S : pipe];
    drain_into(checker, drained, core, pipe);
    hold_until(checker, core, pipe, drained);
}

static void check_flags_are_down(Checker *checker, const CoreOrder *order, unsigned source,
                                 unsigned target)
{
    for (uint32_t id = 0; id < EVENT_IDS; id++) {
        const SiteOp *raiser = order->flags[source][target][id].raiser;
        if (raiser && is_new_fault(checker, NULL, raiser))
            add_error_at(
                checker->messages, place_of(raiser),
                "%s is left set when the kernel ends, which can hang the next one; wait for it",
                flag_label(checker, source, target, id));
    }
}

static void end_core(Checker *checker, Core *core)
{
    for (unsigned source = 0; source < PIPES; source++)
        for (unsigned target = 0; target < PIPES; target++)
            check_flags_are_down(checker, core->order, source, target);
    for (int id = 0; id < BUFFER_IDS; id++) {
        const SiteOp *holder = core->order->buffers[id].holder;
        if (holder && is_new_fault(checker, NULL, holder))
            add_error_at(checker->messages, place_of(holder), "buffer id %d is never released", id);
    }
    ARRAY_PUSH(checker->arena, &checker->spare, memset(core->order, 0, sizeof *core->order));
    core->order = NULL;
}

void check_event(Checker *checker, Core *core, const pto_event *event)
{
    const SiteOp *op = op_at(checker->sites, event->site);
    switch (event->kind) {
    case PTO_CORE_STARTS:
        core->order = checker->spare.count ? checker->spare.items[--checker->spare.count]
                                           : NEW(checker->arena, CoreOrder);
        break;
    case PTO_CORE_ENDS:
        end_core(checker, core);
        break;
    case PTO_SET_FLAG:
    case PTO_WAIT_FLAG:
        use_flag(checker, core, event, op);
        break;
    case PTO_BARRIER:
        pass_barrier(checker, core, event->pipe);
        break;
    case PTO_GET_BUFFER:
    case PTO_RELEASE_BUFFER:
        use_buffer_id(checker, core, event, op);
        break;
    case PTO_SIGNAL:
        drain_into(checker, signal_record(&checker->signals, event, sizeof(Clock)), core,
                   event->pipe);
        break;
    case PTO_AWAIT:
        hold_until(checker, core, event->pipe,
                   signal_record(&checker->signals, event, sizeof(Clock)));
        break;
    default:
        break;
    }
}
