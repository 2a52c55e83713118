/* Vector fusion: wraps neighbouring vector ops in a `pto.fusion_region`, which becomes one scope.
 *
 * Needs legal ops on immutable handles, and no regions from an earlier run. In a region, an op with
 * `pto.shares_loop` runs in the loop of the op before it, and `pto.registers` names the operands
 * that never go through memory. Nothing else changes, so `dissolve_fusion` is the exact inverse. */
#include <string.h>

#include "base/integer.h"
#include "ir/builder.h"
#include "ir/query.h"
#include "passes/fuse/grow.h"
#include "passes/passes.h"

enum {
    MAX_RUN = 128, /* bounds the search for conflicts */
    NEARBY_TRANSFERS = 16,
    TRANSFER_BYTES_PER_CYCLE = 64,
    TRANSFER_START_CYCLES = 100,
};

/* Why a group ends. */
typedef enum {
    END_NONE,
    END_REGION,
    END_BOUNDARY,
    END_CONFLICT,
    END_LENGTH,
    END_LATE_TRANSFER,
    END_WAITING_STORE,
    END_WAITING_LOAD,
    END_MEMORY,
} End;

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

/* A vector op that may join its neighbours. */
typedef struct {
    const Visit *visit;
    const Step *step;          /* once the run is complete; NULL if it is none */
    size_t awaits[PIPE_COUNT]; /* how many transfers of each pipe must be done before it starts */
    int64_t cycles;            /* of all members up to it, as a guess */
    int64_t store_cycles;      /* of a store that waits for it */
    int64_t reload_cycles;     /* of the loads that wait until it has read its inputs */
} Member;

typedef struct {
    const Visit *visit;
    int64_t cycles; /* of all transfers of its pipe up to it */
} Transfer;

typedef ARRAY(Transfer) TransferArray;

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

    /* Of the stretch of straight code that is being fused. */
    ARRAY(Member) run;
    ARRAY(Step) steps;
    TransferArray transfers[PIPE_COUNT];
    size_t awaited[PIPE_COUNT]; /* transfers that the vector pipe has waited for */
    int64_t unfused_end;        /* when the run and the next loads would end; 0 if no load waits */
    int64_t earlier_cycles;     /* of the groups of the run that are closed */
    Group group;
    Nest nest;
} Fuser;

static int64_t transfer_cycles(const Visit *visit)
{
    const Spot *spot = &visit->touches[0].spot;
    return (spot->end - spot->start) / TRANSFER_BYTES_PER_CYCLE;
}

static int64_t cycles_of_first(const TransferArray *transfers, size_t count)
{
    return count ? transfers->items[count - 1].cycles : 0;
}

static void note_transfer(Fuser *fuser, const Visit *visit)
{
    TransferArray *transfers = &fuser->transfers[visit->pipe];
    int64_t cycles = cycles_of_first(transfers, transfers->count) + transfer_cycles(visit);
    ARRAY_PUSH(&fuser->ctx->scratch, transfers, (Transfer){visit, cycles});
}

/* How many of the transfers must be done before the visit, if `awaited` are anyway. */
static size_t last_conflict(const TransferArray *transfers, size_t awaited, const Visit *visit)
{
    for (size_t count = transfers->count;
         count > awaited && count + NEARBY_TRANSFERS > transfers->count; count--)
        if (visits_conflict(transfers->items[count - 1].visit, visit))
            return count;
    return awaited;
}

static void add_member(Fuser *fuser, const Visit *visit)
{
    Member member = {.visit = visit,
                     .cycles = fuser->run.count ? ARRAY_LAST(&fuser->run).cycles : 0};
    for (Pipe pipe = 0; pipe < PIPE_COUNT; pipe++)
        member.awaits[pipe] = last_conflict(&fuser->transfers[pipe], fuser->awaited[pipe], visit);
    const Spot *first = &visit->touches[0].spot;
    member.cycles += divide_up(first->end - first->start, fuser->ctx->target->vector_bytes);
    ARRAY_PUSH(&fuser->ctx->scratch, &fuser->run, member);
}

static Member *last_member_against(const Fuser *fuser, const Visit *transfer)
{
    for (size_t i = fuser->run.count; i-- > 0;)
        if (visits_conflict(fuser->run.items[i].visit, transfer))
            return &fuser->run.items[i];
    return NULL;
}

/* The transfers between the run and the next vector op. After the body of a loop its start
 * follows, but there a tile that has no address yet will have another slot. */
static size_t list_next_transfers(const Fuser *fuser, const Visit **next)
{
    const Visit *visits = fuser->traffic.visits.items;
    const Visit *visit = ARRAY_LAST(&fuser->run).visit;
    const Visit *region = &visits[visit->parent];
    bool has_wrapped = false;
    size_t count = 0;
    for (int seen = 0; seen < NEARBY_TRANSFERS; seen++) {
        if (++visit == &visits[region->end]) {
            if (!op_has(visits[region->parent].op, TRAIT_LOOP))
                break;
            visit = region + 1;
            has_wrapped = true;
        }
        if (visit->is_boundary || visit->pipe == PIPE_V)
            break;
        if (!has_wrapped || (visit->pipe == PIPE_MTE2 && !visit->touches[0].spot.root))
            next[count++] = visit;
    }
    return count;
}

static bool waits_for_store(const Visit *const *transfers, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (transfers[i]->pipe == PIPE_MTE3 && visits_conflict(transfers[i], transfers[index]))
            return true;
    return false;
}

static int64_t estimate_unfused(Fuser *fuser)
{
    int64_t computed = 0;
    int64_t loaded = 0;
    for (const Member *member = fuser->run.items; member <= &ARRAY_LAST(&fuser->run); member++) {
        computed += SCOPE_CYCLES + (member->step ? cycles_alone(member->step) : 0);
        if (member->reload_cycles)
            loaded = max_of(loaded, computed) + member->reload_cycles;
    }
    return max_of(computed, loaded);
}

/* Tells the members which of them the next transfers are waiting for. Loads keep their order, so
 * each also waits for what those before it wait for. */
static void find_waiting_transfers(Fuser *fuser)
{
    const Visit *next[NEARBY_TRANSFERS];
    size_t count = list_next_transfers(fuser, next);
    Member *awaited = NULL;
    for (size_t i = 0; i < count; i++) {
        Member *member = last_member_against(fuser, next[i]);
        if (next[i]->pipe == PIPE_MTE3 && member)
            member->store_cycles += transfer_cycles(next[i]);
        if (next[i]->pipe != PIPE_MTE2)
            continue;
        if (waits_for_store(next, i))
            member = &ARRAY_LAST(&fuser->run);
        if (member && (!awaited || member > awaited))
            awaited = member;
        if (awaited)
            awaited->reload_cycles += TRANSFER_START_CYCLES + transfer_cycles(next[i]);
    }
    fuser->unfused_end = awaited ? estimate_unfused(fuser) : 0;
}

/* Of the last member. If all ops before it would be done while it waits, scopes and all, then
 * fusion saves nothing and only adds their `work`. A hundredth of the transfers is tolerated. */
static bool ends_later_than_unfused(const Fuser *fuser, const Member *last, Pipe pipe, int64_t work)
{
    const TransferArray *transfers = &fuser->transfers[pipe];
    size_t count = last->awaits[pipe];
    size_t awaited = fuser->run.items[0].awaits[pipe];
    if (count <= fuser->awaited[pipe])
        return false;
    int64_t all = cycles_of_first(transfers, count) + (int64_t)count * TRANSFER_START_CYCLES;
    int64_t wait =
        all - cycles_of_first(transfers, awaited) - (int64_t)awaited * TRANSFER_START_CYCLES;
    int64_t entries = (int64_t)(fuser->run.count - 1) * SCOPE_CYCLES;
    return min_of(work, wait - entries) > all / 100;
}

/* Whether overlap with the transfers is worth more than what a new scope at this member costs:
 * its entry, and a trip through memory for what the loop so far has computed. */
static End overlap_lost(const Fuser *fuser, size_t index)
{
    const Member *member = &fuser->run.items[index];
    int64_t done = fuser->group.cycles + (fuser->nest.count ? fuser->nest.cycles : 0);
    int64_t price = SCOPE_CYCLES + (fuser->nest.count ? fuser->nest.trips : 0);
    for (Pipe pipe = 0; pipe < PIPE_COUNT; pipe++) {
        const TransferArray *transfers = &fuser->transfers[pipe];
        int64_t wait = cycles_of_first(transfers, member->awaits[pipe]) -
                       cycles_of_first(transfers, fuser->awaited[pipe]);
        if (min_of(done, wait) > price ||
            (index + 1 == fuser->run.count &&
             ends_later_than_unfused(fuser, member, pipe, done - price + SCOPE_CYCLES)))
            return END_LATE_TRANSFER;
    }
    const Member *previous = member - 1;
    int64_t to_do = ARRAY_LAST(&fuser->run).cycles - previous->cycles;
    return min_of(to_do, previous->store_cycles) > price ? END_WAITING_STORE : END_NONE;
}

/* A load that overwrites an input waits for the whole scope. Whether that would end later than
 * without fusion, for a member from `first` on that is not the last of the nest. */
static bool delays_reload(const Fuser *fuser, size_t first)
{
    const Group *group = &fuser->group;
    size_t end = group->first + group->count + (size_t)fuser->nest.count;
    int64_t fused = fuser->earlier_cycles + SCOPE_CYCLES + group->cycles + fuser->nest.cycles;
    int64_t loads = 0;
    bool waits_longer = false;
    for (size_t i = first; fuser->unfused_end && i < fuser->run.count; i++) {
        loads += fuser->run.items[i].reload_cycles;
        waits_longer |= loads > 0 && i + 1 < end;
    }
    return waits_longer && fused + loads > fuser->unfused_end;
}

static void await_transfers(Fuser *fuser, const Member *member)
{
    for (Pipe pipe = 0; pipe < PIPE_COUNT; pipe++)
        if (member->awaits[pipe] > fuser->awaited[pipe])
            fuser->awaited[pipe] = member->awaits[pipe];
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
    const Member *members = &fuser->run.items[group->first];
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
    const Member *members = &fuser->run.items[group->first];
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
    fuser->earlier_cycles += SCOPE_CYCLES + group->cycles - BARRIER_CYCLES;
    *group = (Group){.first = group->first + group->count};
}

/* Grows the nest from the member after the group, by at most `most` steps. Returns how many it
 * took; if a further one was tried and refused, the nest is spoilt. */
static size_t try_nest(Fuser *fuser, size_t most)
{
    size_t first = fuser->group.first + fuser->group.count;
    size_t count = 0;
    size_t awaited[PIPE_COUNT];
    memcpy(awaited, fuser->awaited, sizeof awaited);
    fuser->nest.count = 0;
    for (; count < most && first + count < fuser->run.count; count++) {
        const Member *member = &fuser->run.items[first + count];
        if ((count > 0 && overlap_lost(fuser, first + count) != END_NONE) || !member->step ||
            !grow_nest(&fuser->nest, member->step))
            break;
        await_transfers(fuser, member);
    }
    memcpy(fuser->awaited, awaited, sizeof awaited);
    return count;
}

/* The longest nest that can follow the group; empty if the next member is not a step. */
static void choose_nest(Fuser *fuser)
{
    Nest *nest = &fuser->nest;
    for (size_t count = try_nest(fuser, MAX_NEST_STEPS); count > 0; count--) {
        if ((size_t)nest->count != count)
            try_nest(fuser, count);
        if (!delays_reload(fuser, fuser->group.first + fuser->group.count) &&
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
    const Member *next = &fuser->run.items[group->first + group->count];
    nest->count = 0;
    End end = group->count ? overlap_lost(fuser, group->first + group->count) : END_NONE;
    if (end != END_NONE)
        close_group(fuser, end, next->visit->op);
    await_transfers(fuser, next);
    choose_nest(fuser);

    size_t count = nest->count ? (size_t)nest->count : 1;
    int64_t saved = nest->count ? bytes_saved(&fuser->traffic, nest) : 0;
    if (group->count && !fits_at_once(&fuser->traffic, fuser->run.items[group->first].visit->op,
                                      next[count - 1].visit->op, group->saved_bytes + saved))
        close_group(fuser, END_MEMORY, next->visit->op);
    if (group->count && nest->count && delays_reload(fuser, group->first))
        close_group(fuser, END_WAITING_LOAD, next->visit->op);
    mark_nest(fuser->ctx, nest);
    for (size_t i = 0; i < count; i++)
        await_transfers(fuser, &next[i]);
    for (int i = 0; i < nest->count; i++)
        group->unstored += !nest->steps[i].stored;
    group->count += count;
    group->loops++;
    group->cycles += (nest->count ? nest->cycles : 0) + BARRIER_CYCLES;
    group->saved_bytes += saved;
}

/* Steps are too large to keep for the whole function. */
static void describe_members(Fuser *fuser)
{
    ARRAY_RESERVE(&fuser->ctx->scratch, &fuser->steps, fuser->run.count);
    for (size_t i = 0; i < fuser->run.count; i++) {
        Member *member = &fuser->run.items[i];
        if (describe_step(fuser->traffic.placements, member->visit->op, &fuser->steps.items[i]))
            member->step = &fuser->steps.items[i];
    }
}

static void close_run(Fuser *fuser, End end, const Op *cause)
{
    if (fuser->run.count == 0)
        return;
    fuser->group = (Group){0};
    fuser->earlier_cycles = 0;
    if (fuser->run.count == 1) {
        await_transfers(fuser, fuser->run.items);
        fuser->group.count = 1;
    } else {
        describe_members(fuser);
        find_waiting_transfers(fuser);
    }
    while (fuser->group.first + fuser->group.count < fuser->run.count)
        add_next_loop(fuser);
    close_group(fuser, end, cause);
    fuser->run.count = 0;
}

/* Why the ops of the run can't move past this one, if they can't. */
static End obstacle(const Fuser *fuser, const Visit *visit)
{
    if (visit->is_boundary)
        return END_BOUNDARY;
    return last_member_against(fuser, visit) ? END_CONFLICT : END_NONE;
}

static void forget_transfers(Fuser *fuser)
{
    for (Pipe pipe = 0; pipe < PIPE_COUNT; pipe++)
        fuser->transfers[pipe].count = fuser->awaited[pipe] = 0;
}

/* The stores that end the body of a loop are still under way when the next trip starts. */
static void note_closing_stores(Fuser *fuser, uint32_t body)
{
    const Visit *visits = fuser->traffic.visits.items;
    uint32_t first = visits[body].end;
    while (visits[first - 1].pipe == PIPE_MTE3 && visits[first - 1].parent == body)
        first--;
    for (; first < visits[body].end; first++)
        if (!visits[first].touches[0].spot.root)
            note_transfer(fuser, &visits[first]);
}

static void fuse_visit(Fuser *fuser, const Visit *visit)
{
    if (visit->fits_scope) {
        if (fuser->run.count == MAX_RUN)
            close_run(fuser, END_LENGTH, visit->op);
        add_member(fuser, visit);
        return;
    }
    End end = obstacle(fuser, visit);
    if (end != END_NONE)
        close_run(fuser, end, visit->op);
    if (visit->touch_count && visit->pipe != PIPE_S && visit->pipe != PIPE_V)
        note_transfer(fuser, visit);
}

/* Walks the visits and not the ops, which are many more and lie far apart. */
static void fuse_regions(Fuser *fuser, uint32_t owner)
{
    const Visit *visits = fuser->traffic.visits.items;
    for (uint32_t region = owner + 1; region < visits[owner].end; region = visits[region].end) {
        forget_transfers(fuser);
        if (visits[owner].op->kind == OP_FOR)
            note_closing_stores(fuser, region);
        for (uint32_t at = region + 1; at < visits[region].end; at = visits[at].end) {
            fuse_visit(fuser, &visits[at]);
            fuse_regions(fuser, at);
        }
        close_run(fuser, END_REGION, visits[owner].op);
        forget_transfers(fuser);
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
    Fuser fuser = {
        .ctx = ctx, .report = report, .traffic = {&ctx->scratch, .placements = &placements}};
    FOR_EACH_FUNCTION (function, module) {
        if (!has_vector_ops(function))
            continue;
        if (!fuser.traffic.visit_of) {
            fuser.traffic.visit_of = NEW_ARRAY(&ctx->scratch, uint32_t, ctx->op_count);
            ARRAY_RESERVE(&ctx->scratch, &fuser.traffic.visits, ctx->op_count);
            fuser.traffic.touched = NEW_ARRAY(&ctx->scratch, Interval, ctx->value_count);
        }
        if (report)
            text_format(report, "vector scopes of %s:\n", function_name(function));
        trace_traffic(&fuser.traffic, function);
        fuse_regions(&fuser, 0);
    }
    return true;
}

static void unwrap(Op *region)
{
    UseSpan yielded = region_yielded(region->regions);
    for (uint32_t i = 0; i < region->result_count; i++)
        value_replace_uses(region->results[i], yielded.items[i].value);
    FOR_EACH_OP_SAFE (op, region->regions)
        if (!op_has(op, TRAIT_TERMINATOR))
            op_move(op, region->parent, region);
    op_erase(region);
}

bool dissolve_fusion(Context *ctx, Op *module)
{
    OpArray regions = {0};
    WALK_OPS (op, module) {
        op_remove_attribute(ctx, op, ATTR_SHARES_LOOP);
        op_remove_attribute(ctx, op, ATTR_REGISTERS);
        if (op->kind == OP_FUSION_REGION)
            ARRAY_PUSH(&ctx->scratch, &regions, op);
    }
    for (size_t i = 0; i < regions.count; i++)
        unwrap(regions.items[i]);
    return true;
}
