#include "passes/fuse/run.h"

#include "base/integer.h"

/* One round rate stands for those of loads and stores. */
enum { NEARBY_TRANSFERS = 16, TRANSFER_BYTES_PER_CYCLE = 64 };

static int64_t transfer_cycles(const Visit *visit)
{
    const Spot *spot = &visit->touches[0].spot;
    return (spot->end - spot->start) / TRANSFER_BYTES_PER_CYCLE;
}

static int64_t cycles_of_first(const TransferArray *transfers, size_t count)
{
    return count ? transfers->items[count - 1].cycles : 0;
}

void note_transfer(Run *run, const Visit *visit)
{
    TransferArray *transfers = &run->transfers[visit->pipe];
    int64_t cycles = cycles_of_first(transfers, transfers->count) + transfer_cycles(visit);
    ARRAY_PUSH(run->traffic->arena, transfers, (Transfer){visit, cycles});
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

void add_member(Run *run, const Visit *visit)
{
    Member member = {.visit = visit,
                     .is_tied = op_attribute(visit->op, ATTR_SHARES_LOOP) != NULL,
                     .cycles = run->members.count ? ARRAY_LAST(&run->members).cycles : 0};
    for (Pipe pipe = 0; pipe < PIPE_COUNT; pipe++)
        member.awaits[pipe] = last_conflict(&run->transfers[pipe], run->awaited[pipe], visit);
    const Spot *first = &visit->touches[0].spot;
    member.cycles +=
        divide_up(first->end - first->start, run->traffic->placements->target->vector_bytes);
    ARRAY_PUSH(run->traffic->arena, &run->members, member);
}

Member *last_member_against(const Run *run, const Visit *visit)
{
    for (size_t i = run->members.count; i-- > 0;)
        if (visits_conflict(run->members.items[i].visit, visit))
            return &run->members.items[i];
    return NULL;
}

/* The transfers between the run and the next vector op. After the body of a loop its start
 * follows, but there a tile that has no address yet will have another slot. */
static size_t list_next_transfers(const Run *run, const Visit **next)
{
    const Visit *visits = run->traffic->visits.items;
    const Visit *visit = ARRAY_LAST(&run->members).visit;
    const Visit *region = &visits[visit->parent];
    bool has_wrapped = false;
    size_t count = 0;
    for (int seen = 0; seen < NEARBY_TRANSFERS; seen++) {
        if (++visit == &visits[region->end]) {
            if (!visits[region->parent].is_loop)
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

static int64_t estimate_unfused(const Run *run)
{
    int64_t computed = 0;
    int64_t loaded = 0;
    for (const Member *member = run->members.items; member <= &ARRAY_LAST(&run->members);
         member++) {
        computed += fusion_costs()->scope + (member->step ? cycles_alone(member->step) : 0);
        if (member->reload_cycles)
            loaded = max_of(loaded, computed) + member->reload_cycles;
    }
    return max_of(computed, loaded);
}

/* Tells the members which of them the next transfers are waiting for. Loads keep their order, so
 * each also waits for what those before it wait for. */
static void find_waiting_transfers(Run *run)
{
    const Visit *next[NEARBY_TRANSFERS];
    size_t count = list_next_transfers(run, next);
    Member *awaited = NULL;
    for (size_t i = 0; i < count; i++) {
        Member *member = last_member_against(run, next[i]);
        if (next[i]->pipe == PIPE_MTE3 && member)
            member->store_cycles += transfer_cycles(next[i]);
        if (next[i]->pipe != PIPE_MTE2)
            continue;
        if (waits_for_store(next, i))
            member = &ARRAY_LAST(&run->members);
        if (member && (!awaited || member > awaited))
            awaited = member;
        if (awaited)
            awaited->reload_cycles += fusion_costs()->global_transfer + transfer_cycles(next[i]);
    }
    run->unfused_end = awaited ? estimate_unfused(run) : 0;
}

/* Of the last member. If all ops before it would be done while it waits, scopes and all, then
 * fusion saves nothing and only adds their `work`. A hundredth of the transfers is tolerated. */
static bool ends_later_than_unfused(const Run *run, const Member *last, Pipe pipe, int64_t work)
{
    const TransferArray *transfers = &run->transfers[pipe];
    size_t count = last->awaits[pipe];
    size_t awaited = run->members.items[0].awaits[pipe];
    if (count <= run->awaited[pipe])
        return false;
    int64_t all =
        cycles_of_first(transfers, count) + (int64_t)count * fusion_costs()->global_transfer;
    int64_t wait = all - cycles_of_first(transfers, awaited) -
                   (int64_t)awaited * fusion_costs()->global_transfer;
    int64_t entries = (int64_t)(run->members.count - 1) * fusion_costs()->scope;
    return min_of(work, wait - entries) > all / 100;
}

End overlap_lost(const Run *run, size_t index, int64_t done, int64_t spill)
{
    const Member *member = &run->members.items[index];
    int64_t price = fusion_costs()->scope + spill;
    for (Pipe pipe = 0; pipe < PIPE_COUNT; pipe++) {
        const TransferArray *transfers = &run->transfers[pipe];
        int64_t wait = cycles_of_first(transfers, member->awaits[pipe]) -
                       cycles_of_first(transfers, run->awaited[pipe]);
        if (min_of(done, wait) > price ||
            (index + 1 == run->members.count &&
             ends_later_than_unfused(run, member, pipe, done - spill)))
            return END_LATE_TRANSFER;
    }
    const Member *previous = member - 1;
    int64_t to_do = ARRAY_LAST(&run->members).cycles - previous->cycles;
    return min_of(to_do, previous->store_cycles) > price ? END_WAITING_STORE : END_NONE;
}

bool delays_reload(const Run *run, size_t first, size_t end, int64_t cycles)
{
    int64_t loads = 0;
    bool waits_longer = false;
    for (size_t i = first; run->unfused_end && i < run->members.count; i++) {
        loads += run->members.items[i].reload_cycles;
        waits_longer |= loads > 0 && i + 1 < end;
    }
    return waits_longer && cycles + loads > run->unfused_end;
}

void await_transfers(Run *run, const Member *member)
{
    for (Pipe pipe = 0; pipe < PIPE_COUNT; pipe++)
        if (member->awaits[pipe] > run->awaited[pipe])
            run->awaited[pipe] = member->awaits[pipe];
}

void complete_run(Run *run)
{
    ARRAY_RESERVE(run->traffic->arena, &run->steps, run->members.count);
    for (size_t i = 0; i < run->members.count; i++) {
        Member *member = &run->members.items[i];
        member->step = member->visit->step;
        if (!member->step &&
            describe_step(run->traffic->placements, member->visit->op, &run->steps.items[i]))
            member->step = &run->steps.items[i];
    }
    find_waiting_transfers(run);
}

void forget_transfers(Run *run)
{
    for (Pipe pipe = 0; pipe < PIPE_COUNT; pipe++)
        run->transfers[pipe].count = run->awaited[pipe] = 0;
}

void note_closing_stores(Run *run, uint32_t body)
{
    const Visit *visits = run->traffic->visits.items;
    uint32_t first = visits[body].end;
    while (visits[first - 1].pipe == PIPE_MTE3 && visits[first - 1].parent == body)
        first--;
    for (; first < visits[body].end; first++)
        if (!visits[first].touches[0].spot.root)
            note_transfer(run, &visits[first]);
}
