/* Vector fusion: wraps neighbouring vector ops in a `pto.fusion_region`, which becomes one scope.
 *
 * Needs legal ops on immutable handles, and no regions from an earlier run. In a region, an op with
 * `pto.shares_loop` runs in the loop of the op before it, and `pto.registers` names the operands
 * that never go through memory. Nothing else changes.
 *
 * A loop that the input marks is kept if it is legal, whatever the estimates say: slots and
 * addresses may count on its registers. */
#include <string.h>

#include "ir/builder.h"
#include "ir/query.h"
#include "ir/regions.h"
#include "passes/fuse/run.h"
#include "passes/passes.h"

enum { MAX_RUN = 128 }; /* bounds the search for conflicts */

/* What the op that ends it does. */
static const char *const end_texts[] = {
    [END_REGION] = "has no more ops",
    [END_BOUNDARY] = "cannot be crossed",
    [END_CONFLICT] = "needs its memory",
    [END_LENGTH] = "would make it too long",
    [END_LATE_TRANSFER] = "waits for a later transfer",
    [END_WAITING_STORE] = "would hold back a store",
    [END_WAITING_LOAD] = "would hold back a load",
    [END_MEMORY] = "could make it too large for the memory",
};

/* The ops that have been chosen for one scope. */
typedef struct {
    size_t first, count; /* members */
    int loops, unstored;
    int64_t cycles, saved_bytes;
} Group;

typedef struct {
    Context *ctx;
    Text *report;
    Traffic traffic;
    Run run;
    int64_t earlier_cycles; /* of the groups of the run that are closed */
    Group group;
    Nest nest;
} Fuser;

/* Why the group, with the nest so far, should end before this member. */
static End end_before(const Fuser *fuser, size_t index)
{
    const Nest *nest = &fuser->nest;
    return overlap_lost(&fuser->run, index, fuser->group.cycles + (nest->count ? nest->cycles : 0),
                        nest->count ? nest->trips : 0);
}

static bool nest_delays_reload(const Fuser *fuser, size_t first)
{
    const Group *group = &fuser->group;
    return delays_reload(
        &fuser->run, first, group->first + group->count + (size_t)fuser->nest.count,
        fuser->earlier_cycles + fusion_costs()->scope + group->cycles + fuser->nest.cycles);
}

static void mark_nest(Context *ctx, const Nest *nest)
{
    for (int i = 0; i < nest->count; i++) {
        const Step *step = &nest->steps[i];
        int64_t registers[MAX_INPUTS + 3] = {0};
        bool has_any = !step->stored;
        registers[step->output.use - step->op->operands] = !step->stored;
        for (const Port *input = step->inputs; input < step->inputs + step->input_count; input++) {
            if (input->source != FROM_MEMORY) {
                registers[input->use - step->op->operands] = i - input->source;
                has_any = true;
            }
        }
        if (i > 0)
            op_set_integer(ctx, step->op, ATTR_SHARES_LOOP, step->sharing);
        if (has_any)
            op_set_integers(ctx, step->op, ATTR_REGISTERS, registers, step->op->operand_count);
    }
}

static void report_group(const Fuser *fuser, End end, const Op *cause)
{
    const Group *group = &fuser->group;
    const Member *members = &fuser->run.members.items[group->first];
    Context *ctx = fuser->ctx;
    uint32_t first = line_of(ctx, members[0].visit->op->location);
    if (group->count == 1)
        text_format(fuser->report, "  line %u: 1 op", first);
    else
        text_format(fuser->report, "  lines %u-%u: %zu ops in %d loop%s, %d not stored", first,
                    line_of(ctx, members[group->count - 1].visit->op->location), group->count,
                    group->loops, group->loops == 1 ? "" : "s", group->unstored);
    text_format(fuser->report, "; %s at line %u %s\n", op_name(cause),
                line_of(ctx, cause->location), end_texts[end]);
}

/* The members sink to the last of them, past ops that don't conflict with them. */
static void close_group(Fuser *fuser, End end, const Op *cause)
{
    Group *group = &fuser->group;
    const Member *members = &fuser->run.members.items[group->first];
    if (fuser->report)
        report_group(fuser, end, cause);
    if (group->count > 1) {
        Builder at = builder_after(fuser->ctx, members[group->count - 1].visit->op);
        at.location = members[0].visit->op->location;
        Op *region = build_op(&at, OP_FUSION_REGION, NULL, NULL, 0);
        for (size_t i = 0; i < group->count; i++)
            op_move(members[i].visit->op, region->regions, NULL);
        at = builder_at_end(fuser->ctx, region->regions);
        build_op(&at, OP_FUSION_YIELD, NULL, NULL, 0);
    }
    fuser->earlier_cycles += fusion_costs()->scope + group->cycles - fusion_costs()->memory_barrier;
    *group = (Group){.first = group->first + group->count};
}

/* Grows the nest from the member after the group, by at most `most` steps. Returns how many it
 * took; if a further one was tried and refused, the nest is spoilt. */
static size_t try_nest(Fuser *fuser, size_t most)
{
    size_t first = fuser->group.first + fuser->group.count;
    size_t count = 0;
    size_t awaited[PIPE_COUNT];
    memcpy(awaited, fuser->run.awaited, sizeof awaited);
    fuser->nest.count = 0;
    for (; count < most && first + count < fuser->run.members.count; count++) {
        const Member *member = &fuser->run.members.items[first + count];
        if ((count > 0 && !member->is_tied && end_before(fuser, first + count) != END_NONE) ||
            !member->step || !grow_nest(&fuser->nest, member->step))
            break;
        await_transfers(&fuser->run, member);
    }
    memcpy(fuser->run.awaited, awaited, sizeof awaited);
    return count;
}

/* How many of the members after the next one are tied, or are not, in a row. */
static size_t count_following(const Fuser *fuser, bool are_tied)
{
    size_t second = fuser->group.first + fuser->group.count + 1, count = 0;
    while (count < MAX_NEST_STEPS && second + count < fuser->run.members.count &&
           fuser->run.members.items[second + count].is_tied == are_tied)
        count++;
    return count;
}

/* How many members may be tried for a loop without taking the first of a marked one. */
static size_t count_free(const Fuser *fuser)
{
    size_t untied = count_following(fuser, false);
    size_t next = fuser->group.first + fuser->group.count + 1 + untied;
    bool meets_loop = next < fuser->run.members.count && fuser->run.members.items[next].is_tied;
    return untied && meets_loop ? untied : MAX_NEST_STEPS;
}

/* The longest nest that can follow the group; empty if the next member is not a step. */
static void choose_nest(Fuser *fuser)
{
    Nest *nest = &fuser->nest;
    size_t marked = 1 + count_following(fuser, true);
    if (marked > 1 && try_nest(fuser, marked) == marked && settle_nest(&fuser->traffic, nest))
        return;
    for (size_t count = try_nest(fuser, count_free(fuser)); count > 0; count--) {
        if ((size_t)nest->count != count)
            try_nest(fuser, count);
        if (!nest_delays_reload(fuser, fuser->group.first + fuser->group.count) &&
            settle_nest(&fuser->traffic, nest) &&
            fits_at_once(&fuser->traffic, nest->steps[0].op, nest->steps[count - 1].op,
                         bytes_saved(&fuser->traffic, nest)))
            return;
    }
}

static void add_next_loop(Fuser *fuser)
{
    Group *group = &fuser->group;
    Nest *nest = &fuser->nest;
    const Member *next = &fuser->run.members.items[group->first + group->count];
    nest->count = 0;
    End end = group->count ? end_before(fuser, group->first + group->count) : END_NONE;
    if (end != END_NONE)
        close_group(fuser, end, next->visit->op);
    await_transfers(&fuser->run, next);
    choose_nest(fuser);

    size_t count = nest->count ? (size_t)nest->count : 1;
    int64_t saved = nest->count ? bytes_saved(&fuser->traffic, nest) : 0;
    if (group->count &&
        !fits_at_once(&fuser->traffic, fuser->run.members.items[group->first].visit->op,
                      next[count - 1].visit->op, group->saved_bytes + saved))
        close_group(fuser, END_MEMORY, next->visit->op);
    if (group->count && nest->count && nest_delays_reload(fuser, group->first))
        close_group(fuser, END_WAITING_LOAD, next->visit->op);
    mark_nest(fuser->ctx, nest);
    for (size_t i = 0; i < count; i++)
        await_transfers(&fuser->run, &next[i]);
    for (int i = 0; i < nest->count; i++)
        group->unstored += !nest->steps[i].stored;
    group->count += count;
    group->loops++;
    group->cycles += (nest->count ? nest->cycles : 0) + fusion_costs()->memory_barrier;
    group->saved_bytes += saved;
}

static void close_run(Fuser *fuser, End end, const Op *cause)
{
    if (fuser->run.members.count == 0)
        return;
    fuser->group = (Group){0};
    fuser->earlier_cycles = 0;
    if (fuser->run.members.count == 1) {
        await_transfers(&fuser->run, fuser->run.members.items);
        fuser->group.count = 1;
    } else {
        complete_run(&fuser->run);
    }
    while (fuser->group.first + fuser->group.count < fuser->run.members.count)
        add_next_loop(fuser);
    close_group(fuser, end, cause);
    fuser->run.members.count = 0;
}

/* Why the ops of the run can't move past this one, if they can't. */
static End obstacle(const Fuser *fuser, const Visit *visit)
{
    if (visit->is_boundary)
        return END_BOUNDARY;
    return last_member_against(&fuser->run, visit) ? END_CONFLICT : END_NONE;
}

static void fuse_visit(Fuser *fuser, const Visit *visit)
{
    if (visit->fits_scope) {
        size_t count = fuser->run.members.count;
        if (count >= MAX_RUN &&
            (count == MAX_RUN + MAX_NEST_STEPS || !op_attribute(visit->op, ATTR_SHARES_LOOP)))
            close_run(fuser, END_LENGTH, visit->op);
        add_member(&fuser->run, visit);
        if (ARRAY_LAST(&fuser->run.members).is_tied)
            op_remove_attribute(fuser->ctx, visit->op, ATTR_SHARES_LOOP);
        return;
    }
    End end = obstacle(fuser, visit);
    if (end != END_NONE)
        close_run(fuser, end, visit->op);
    if (visit->touch_count && visit->pipe != PIPE_S && visit->pipe != PIPE_V)
        note_transfer(&fuser->run, visit);
}

/* Walks the visits and not the ops, which are many more and lie far apart. */
static void fuse_regions(Fuser *fuser, uint32_t owner)
{
    const Visit *visits = fuser->traffic.visits.items;
    for (uint32_t region = owner + 1; region < visits[owner].end; region = visits[region].end) {
        forget_transfers(&fuser->run);
        if (visits[owner].op->kind == OP_FOR)
            note_closing_stores(&fuser->run, region);
        for (uint32_t at = region + 1; at < visits[region].end; at = visits[at].end) {
            fuse_visit(fuser, &visits[at]);
            fuse_regions(fuser, at);
        }
        close_run(fuser, END_REGION, visits[owner].op);
        forget_transfers(&fuser->run);
    }
}

static bool has_vector_ops(const Op *function)
{
    WALK_OPS (op, function)
        if (op_fits_scope(op))
            return true;
    return false;
}

bool fuse_vector_ops(Context *ctx, Op *module, Text *report)
{
    Ranges ranges = {.arena = &ctx->scratch};
    Placements placements = {.target = ctx->target, .ranges = &ranges};
    Fuser fuser = {.ctx = ctx, .report = report};
    fuser.run.traffic = &fuser.traffic;
    FOR_EACH_FUNCTION (function, module) {
        if (!has_vector_ops(function))
            continue;
        if (!fuser.traffic.visit_of) {
            fuser.nest.steps = TAKE(&ctx->scratch, Step, MAX_NEST_STEPS);
            fuser.traffic = traffic_for(ctx, &placements);
        }
        if (report)
            text_format(report, "vector scopes of %s:\n", function_name(function));
        trace_traffic(&fuser.traffic, function);
        fuse_regions(&fuser, 0);
    }
    return true;
}

void dissolve_groups(Context *ctx, Op *module)
{
    OpArray regions = {0};
    WALK_OPS (op, module)
        if (op->kind == OP_FUSION_REGION)
            ARRAY_PUSH(&ctx->scratch, &regions, op);
    for (size_t i = 0; i < regions.count; i++)
        replace_by_region(regions.items[i], regions.items[i]->regions);
}

void drop_fusion_marks(Context *ctx, Op *module, bool keeps_loops)
{
    WALK_OPS (op, module) {
        op_remove_attribute(ctx, op, ATTR_REGISTERS);
        if (!keeps_loops)
            op_remove_attribute(ctx, op, ATTR_SHARES_LOOP);
    }
}
