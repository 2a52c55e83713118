#include "run/race_report.h"

static const char *const space_labels[PTO_SPACE_COUNT] = {
    [PTO_VEC] = "vec",
    [PTO_MAT] = "mat",
    [PTO_LEFT] = "left",
    [PTO_RIGHT] = "right",
    [PTO_ACC] = "acc",
    [PTO_BIAS] = "bias",
    [PTO_SCALING] = "scaling",
    [PTO_LEFT_SCALES] = "left scale",
    [PTO_RIGHT_SCALES] = "right scale",
};

static const char *const verbs[] = {
    [PTO_READ] = "reads", [PTO_WRITE] = "writes", [PTO_ATOMIC] = "updates"};

static const char *const deeds[] = {
    [PTO_READ] = "read", [PTO_WRITE] = "write", [PTO_ATOMIC] = "update"};

/* What this op calls the memory of the access; empty if it has no name. */
static const char *tile_name(const Sites *sites, const SiteOp *op, uint8_t kind,
                             const pto_event *access)
{
    uint8_t space = access->space > PTO_SCALING ? PTO_SCALING : access->space;
    FOR_EACH_TILE (tile, sites, op) {
        bool suits = kind == PTO_READ ? tile->is_read : tile->is_written;
        if (suits && tile_may_hold(tile, space, (int64_t)access->address))
            return sites->strings + (tile->written_name ? tile->written_name : tile->name);
    }
    return "";
}

/* `%x (vec bytes 0 to 255)` */
static const char *bytes_label(Arena *arena, const ArgumentArray *arguments, const char *tile,
                               const pto_event *access)
{
    const char *bytes =
        arena_format(arena, "bytes %llu to %llu", (unsigned long long)access->address,
                     (unsigned long long)(access->address + access->length - 1));
    if (access->space == PTO_GM)
        return arena_format(arena, "%%%s (global %s)", arguments->items[access->id].name, bytes);
    bytes = arena_format(arena, "%s %s", space_labels[access->space], bytes);
    return *tile ? arena_format(arena, "%%%s (%s)", tile, bytes) : bytes;
}

static const char *task_label(Arena *arena, const Task *task, bool names_core)
{
    const char *pipe = arena_format(arena, "PIPE_%s", pipe_label(task->pipe));
    return names_core ? arena_format(arena, "%s of block %lld, %s,", pipe,
                                     (long long)task->core->block, core_label(task->core))
                      : pipe;
}

static void suggest_cure(Messages *messages, const Sites *sites, const Task *earlier,
                         const Task *later, SourcePlace place)
{
    const char *source = pipe_label(earlier->pipe), *target = pipe_label(later->pipe);
    uint8_t targets = sites->header->event_targets[later->core->is_cube][earlier->pipe];
    if (earlier->core->block != later->core->block)
        add_note(messages, place,
                 "nothing orders two blocks: give each its own bytes, or put pto.syncall between");
    else if (earlier->core != later->core)
        add_note(messages, place,
                 "to order them, signal from PIPE_%s with pto.sync.set after it, and hold PIPE_%s "
                 "with pto.sync.wait",
                 source, target);
    else if (targets >> later->pipe & 1)
        add_note(messages, place,
                 "to order them, put pto.set_flag[<PIPE_%s>, <PIPE_%s>, <EVENT_ID0>] after it, and "
                 "the like pto.wait_flag before the later op",
                 source, target);
    else
        add_note(messages, place, "to order them, put pto.barrier <PIPE_%s> between",
                 earlier->pipe == later->pipe ? source : "ALL");
}

void report_race(Messages *messages, const Sites *sites, const ArgumentArray *arguments,
                 const Task *later, const Conflict *conflict)
{
    Arena *arena = messages->arena;
    const pto_event *access = &conflict->later;
    const Task *earlier = conflict->earlier;
    const SiteOp *op = op_at(sites, access->site), *other = conflict->earlier_op;
    bool names_cores = earlier->core != later->core;
    const char *tile = tile_name(sites, op, access->kind, access);
    const char *other_tile = tile_name(sites, other, conflict->earlier_kind, access);
    add_error_at(
        messages, place_of(op), "race: %s on %s %s %s before the %s at line %u is sure to be over",
        sites->strings + op->name, task_label(arena, later, names_cores), verbs[access->kind],
        bytes_label(arena, arguments, tile, access), deeds[conflict->earlier_kind], other->line);
    add_note(messages, place_of(other), "%s on %s %s %s here", sites->strings + other->name,
             task_label(arena, earlier, names_cores), verbs[conflict->earlier_kind],
             bytes_label(arena, arguments, other_tile, access));
    suggest_cure(messages, sites, earlier, later, place_of(other));
}
