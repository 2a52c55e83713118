#include "passes/sync/flags.h"

#include "base/integer.h"

/* Lanes of one pair of pipes. */
typedef unsigned LaneSet;

bool has_flags(const Plan *plan, Pipe from, Pipe to)
{
    return plan->ids[from][to] != 0;
}

static const Node *gap_at(const Level *level, uint32_t order)
{
    return level->plan->outline->nodes.items[order];
}

/* NULL if every lane has its flag. */
static Flag *new_flag(Level *level, Pipe from, Pipe to)
{
    Flag **lanes = level->lanes[from][to];
    int lane = 0;
    while (lanes[lane])
        lane++;
    if (lane == member_count(level->plan->ids[from][to]))
        return NULL;
    Flag *flag = NEW(level->plan->arena, Flag);
    *flag =
        (Flag){.from = (uint8_t)from, .to = (uint8_t)to, .lane = (uint8_t)lane, .need = NO_NEED};
    Flag **last = &level->flags;
    while (*last)
        last = &(*last)->next;
    return lanes[lane] = *last = flag;
}

static void mark_use(Flag *flag, const Node *gap)
{
    flag->first_use = flag->is_used && flag->first_use < gap->order ? flag->first_use : gap->order;
    flag->last_use = flag->last_use > gap->order ? flag->last_use : gap->order;
    flag->is_used = true;
}

static void insert(Plan *plan, Sync **link, Sync sync)
{
    Sync *added = NEW(plan->arena, Sync);
    *added = sync;
    added->next = *link;
    *link = added;
}

void add_barrier(Plan *plan, const Node *gap, Pipe pipe)
{
    Sync **link = &plan->gaps[gap->order];
    while (*link && ((*link)->kind != SYNC_BARRIER || (*link)->pipe != pipe))
        link = &(*link)->next;
    if (!*link)
        insert(plan, link, (Sync){.kind = SYNC_BARRIER, .pipe = (uint8_t)pipe});
}

/* As early in the gap as the flag's other uses there allow. */
static void add_set(Plan *plan, const Node *gap, Flag *flag)
{
    Sync **link = &plan->gaps[gap->order];
    for (Sync *sync = *link; sync; sync = sync->next)
        link = sync->flag == flag ? &sync->next : link;
    while (*link && (*link)->kind == SYNC_SET)
        link = &(*link)->next;
    insert(plan, link, (Sync){.kind = SYNC_SET, .flag = flag});
    mark_use(flag, gap);
}

static Stamp sure_stamp(Token token)
{
    return token.may_be_stale ? NO_STAMP : token.stamp;
}

/* As late in the gap as can be. A wait for the trip before comes ahead of the flag's other uses. */
static void add_wait(Plan *plan, const Node *gap, Flag *flag, Token token)
{
    Sync **link = &plan->gaps[gap->order];
    while (*link && (token.stamp != INCOMING || (*link)->flag != flag))
        link = &(*link)->next;
    insert(plan, link, (Sync){.kind = SYNC_WAIT, .flag = flag, .stamp = sure_stamp(token)});
    flag->lowered = (Stamp)max_of(flag->lowered, gap->before.of[flag->to] + 1);
    mark_use(flag, gap);
}

static void note_taken(Level *level, Held held)
{
    Fork *fork = level->fork;
    if (fork && held.token.since <= fork->branch->order)
        ARRAY_PUSH(level->plan->arena, &fork->taken[fork->arm], held);
}

static Token take_token(Level *level, Flag *flag)
{
    Token token = flag->token;
    note_taken(level, (Held){flag, token});
    flag->token.is_up = false;
    return token;
}

static void drain(Level *level, const Node *gap, Flag *flag)
{
    if (flag->token.is_up)
        add_wait(level->plan, gap, flag, take_token(level, flag));
}

static bool gap_uses(const Plan *plan, const Node *gap, const Flag *flag)
{
    const Sync *sync = plan->gaps[gap->order];
    while (sync && sync->flag != flag)
        sync = sync->next;
    return sync != NULL;
}

static bool node_uses(const Plan *plan, const Node *node, const Flag *flag)
{
    if (!block_count(node) || flag->last_use <= node->order)
        return false;
    for (const Flag *inner = plan->flags[node->order]; inner; inner = inner->next)
        if (inner->outer == flag)
            return true;
    for (int arm = 0; node->kind == NODE_BRANCH && arm < 2; arm++)
        for (const Node *inner = node->blocks[arm].end; inner; inner = inner->previous)
            if (gap_uses(plan, inner, flag) || node_uses(plan, inner, flag))
                return true;
    return false;
}

/* An arm that is covered to its end is covered as far as the other goes. */
static Stamp after_branch(const Node *branch, int arm, Pipe pipe, Stamp stamp)
{
    return stamp >= branch->blocks[arm].end->before.of[pipe] ? branch->next->before.of[pipe]
                                                             : stamp;
}

/* The earliest gap, from this one back to the start of its block, that has the work up to `stamp`
 * and the flag's last use before it. Each gap is passed at most once for each flag. */
static const Node *slide(const Plan *plan, const Node *gap, const Flag *flag, Stamp stamp)
{
    while (gap->previous && gap->previous->before.of[flag->from] >= stamp &&
           !gap_uses(plan, gap, flag) && !node_uses(plan, gap->previous, flag))
        gap = gap->previous;
    return gap;
}

static bool may_leave_arm(const Plan *plan, const Node *gap, const Flag *flag)
{
    const Node *owner = gap->block->owner;
    return !gap->previous && owner && owner->kind == NODE_BRANCH &&
           flag->last_use <= owner->order && !gap_uses(plan, gap, flag);
}

/* Sets the flag as early as possible before the gap: outside the arms that hold the gap if it may
 * leave them, and inside both arms of a branch that goes on to work which it need not cover. */
static Token set_early(Plan *plan, const Node *gap, Flag *flag, Stamp stamp, bool may_leave)
{
    Pipe from = flag->from;
    stamp = (Stamp)min_of(stamp, gap->before.of[from]);
    gap = slide(plan, gap, flag, stamp);
    while (may_leave && may_leave_arm(plan, gap, flag))
        gap = slide(plan, gap->block->owner, flag, stamp);
    Token token = {.is_up = true, .stamp = gap->before.of[from], .since = gap->order};
    const Node *branch = gap->previous;
    if (!branch || branch->kind != NODE_BRANCH || gap_uses(plan, gap, flag) ||
        token.stamp == max_of(stamp, branch->before.of[from])) {
        add_set(plan, gap, flag);
        return token;
    }
    for (int arm = 0; arm < 2; arm++) {
        Stamp covered = set_early(plan, branch->blocks[arm].end, flag, stamp, false).stamp;
        token.stamp = (Stamp)min_of(token.stamp, after_branch(branch, arm, from, covered));
    }
    return token;
}

/* The flag that is up and covers the least work, but at least up to `stamp`; or NULL. */
static Flag *oldest_token(const Level *level, Pipe from, Pipe to, LaneSet taken, Stamp stamp)
{
    Flag *best = NULL;
    for (Flag *const *lane = level->lanes[from][to]; *lane; lane++) {
        Token token = (*lane)->token;
        bool serves = stamp == NO_STAMP || sure_stamp(token) >= stamp;
        if (token.is_up && !(taken >> (*lane)->lane & 1) && serves &&
            (!best || token.stamp < best->token.stamp))
            best = *lane;
    }
    return best;
}

/* A flag that is down. Best is one whose last wait is known to be over before the set, so that the
 * set never finds it up; of those the last used, which leaves the others for longer events. Next is
 * a new one, and then the first to come free. */
static Flag *free_flag(Level *level, Pipe from, Pipe to, LaneSet taken, Need need)
{
    Flag *fitting = NULL;
    Flag *oldest = NULL;
    for (Flag *const *lane = level->lanes[from][to]; *lane; lane++) {
        Flag *flag = *lane;
        if (flag->token.is_up || taken >> flag->lane & 1)
            continue;
        if (flag->lowered <= need.heard &&
            gap_at(level, flag->last_use)->before.of[from] <= need.nearest &&
            (!fitting || flag->last_use > fitting->last_use))
            fitting = flag;
        if (!oldest || flag->last_use < oldest->last_use)
            oldest = flag;
    }
    fitting = fitting ? fitting : new_flag(level, from, to);
    return fitting ? fitting : oldest;
}

/* Takes whichever token costs least, if no flag is down. */
static Flag *freed_flag(Level *level, const Node *gap, Pipe from, Pipe to, LaneSet taken)
{
    Flag *flag = oldest_token(level, from, to, taken, NO_STAMP);
    drain(level, gap, flag);
    return flag;
}

static Token incoming_token(const Level *level)
{
    return (Token){.is_up = true, .stamp = INCOMING, .since = level->body->first->order};
}

/* A flag that is up in the gap and covers the need: one that an earlier loop has left, if a new set
 * could do no better, or else a new one. With few flags the set comes later and covers more, which
 * merges it with the next. */
static Flag *raised_flag(Level *level, const Node *gap, Pipe from, Pipe to, LaneSet taken,
                         Need need)
{
    Flag *left = oldest_token(level, from, to, taken, need.stamp);
    if (left && left->token.stamp <= need.nearest)
        return left;
    Flag *flag = free_flag(level, from, to, taken, need.stamp == NO_STAMP ? NO_NEED : need);
    if (!flag && left)
        return left;
    flag = flag ? flag : freed_flag(level, gap, from, to, taken);
    if (need.stamp == NO_STAMP && !flag->is_used && level->body->owner) {
        flag->is_carried = true;
        flag->token = incoming_token(level);
    } else {
        flag->token = set_early(level->plan, gap, flag, need.stamp, true);
    }
    return flag;
}

Stamp wait_for(Level *level, const Node *gap, Pipe from, Pipe to, Need need)
{
    Flag *flag = raised_flag(level, gap, from, to, 0, need);
    drain(level, gap, flag);
    return flag->token.stamp;
}

void wait_in_place(Plan *plan, const Node *loop, const Node *gap, Pipe from, Pipe to)
{
    Flag **link = &plan->flags[loop->order];
    while (*link && ((*link)->from != from || (*link)->to != to))
        link = &(*link)->next;
    if (!*link) {
        *link = NEW(plan->arena, Flag);
        **link = (Flag){.from = (uint8_t)from, .to = (uint8_t)to, .need = NO_NEED};
    }
    add_set(plan, gap, *link);
    add_wait(plan, gap, *link, (Token){.stamp = gap->before.of[from]});
}

static void adopt_flag(Level *level, const Node *loop, Flag *inner, LaneSet *taken)
{
    Pipe from = inner->from;
    Flag *flag;
    if (inner->is_carried) {
        flag = raised_flag(level, loop, from, inner->to, *taken, inner->need);
        inner->entry = sure_stamp(take_token(level, flag));
        flag->token = inner->token;
        flag->token.since = loop->next->order;
        /* A token that passes through unchanged is as good if it covered all before the loop. */
        flag->token.may_be_stale &= inner->entry < loop->before.of[from];
    } else {
        flag = free_flag(level, from, inner->to, *taken,
                         (Need){.nearest = loop->before.of[from], .heard = inner->need.heard});
        flag = flag ? flag : freed_flag(level, loop, from, inner->to, *taken);
    }
    inner->outer = flag;
    flag->lowered = (Stamp)max_of(flag->lowered, inner->lowered);
    *taken |= 1U << flag->lane;
    mark_use(flag, loop);
    mark_use(flag, loop->next);
}

/* Those with a need choose first, the oldest need before the others, and uncarried flags last. */
static int64_t adoption_rank(const Flag *flag)
{
    if (!flag->is_carried)
        return INT64_MAX;
    return flag->need.stamp == NO_STAMP ? INT64_MAX - 1 : flag->need.stamp;
}

void adopt_flags(Level *level, const Node *loop)
{
    LaneSet taken[PIPE_COUNT][PIPE_COUNT] = {{0}};
    for (;;) {
        Flag *next = NULL;
        for (Flag *inner = level->plan->flags[loop->order]; inner; inner = inner->next)
            if (!inner->outer && (!next || adoption_rank(inner) < adoption_rank(next)))
                next = inner;
        if (!next)
            return;
        adopt_flag(level, loop, next, &taken[next->from][next->to]);
    }
}

void enter_first_arm(Level *level, Fork *fork, const Node *branch)
{
    *fork = (Fork){.outer = level->fork, .branch = branch};
    level->fork = fork;
}

void enter_second_arm(Level *level)
{
    Fork *fork = level->fork;
    for (Flag *flag = level->flags; flag; flag = flag->next) {
        if (flag->token.is_up && flag->token.since > fork->branch->order) {
            ARRAY_PUSH(level->plan->arena, &fork->left, (Held){flag, flag->token});
            flag->token.is_up = false;
        }
    }
    for (size_t i = 0; i < fork->taken[0].count; i++)
        fork->taken[0].items[i].flag->token = fork->taken[0].items[i].token;
    fork->arm = 1;
}

static const Held *find_held(const HeldArray *array, const Flag *flag)
{
    for (size_t i = 0; i < array->count; i++)
        if (array->items[i].flag == flag)
            return &array->items[i];
    return NULL;
}

static void mirror_waits(Level *level, Fork *fork)
{
    HeldArray added[2] = {{0}};
    for (int arm = 0; arm < 2; arm++) {
        for (size_t i = 0; i < fork->taken[arm].count; i++) {
            Held held = fork->taken[arm].items[i];
            bool is_mirrored = find_held(&fork->taken[!arm], held.flag) != NULL;
            if (arm == 0 || !is_mirrored)
                note_taken(level, held);
            if (is_mirrored)
                continue;
            add_wait(level->plan, fork->branch->blocks[!arm].end, held.flag, held.token);
            held.flag->token.is_up &= arm == 1;
            ARRAY_PUSH(level->plan->arena, &added[!arm], held);
        }
    }
    fork->taken[0] = added[0];
    fork->taken[1] = added[1];
}

static void mirror_set(Level *level, const Fork *fork, Flag *flag)
{
    const Node *branch = fork->branch;
    const Held *left = find_held(&fork->left, flag);
    Token ends[2] = {left ? left->token : (Token){0}, flag->token};
    ends[1].is_up &= flag->token.since > branch->order;
    if (!ends[0].is_up && !ends[1].is_up)
        return;
    Token *token = &flag->token;
    *token = (Token){true, false, branch->next->before.of[flag->from], branch->next->order};
    for (int arm = 0; arm < 2; arm++) {
        if (!ends[arm].is_up) {
            add_set(level->plan, branch->blocks[arm].end, flag);
            continue;
        }
        token->may_be_stale |= ends[arm].may_be_stale;
        token->stamp =
            (Stamp)min_of(token->stamp, after_branch(branch, arm, flag->from, ends[arm].stamp));
    }
}

void leave_arms(Level *level)
{
    Fork *fork = level->fork;
    level->fork = fork->outer;
    mirror_waits(level, fork);
    for (Flag *flag = level->flags; flag; flag = flag->next)
        mirror_set(level, fork, flag);
}

void start_carrying(Level *level)
{
    for (Flag *flag = level->flags; flag; flag = flag->next) {
        if (flag->token.is_up)
            ARRAY_PUSH(level->plan->arena, &level->leaving, (Held){flag, flag->token});
        flag->token.is_up = false;
        flag->is_shared = true;
    }
}

const Node *outermost(const Level *level, const Node *node)
{
    while (node->block != level->body)
        node = node->block->owner;
    return node;
}

/* What a token covers at the end of a trip. A stale one is as good as any if only its own loop has
 * work for the pipe: where that loop did not run, there is nothing new to cover. It does not catch
 * up with the rest of an earlier trip, though. */
static Stamp stamp_at_end(const Level *level, Pipe from, Token token)
{
    const Node *loop = gap_at(level, token.since)->previous;
    bool is_alone =
        loop && loop->kind == NODE_LOOP &&
        loop->next->before.of[from] - loop->before.of[from] == body_span(level->body, from);
    return is_alone && (!level->looks_further || token.stamp >= level->body->end->before.of[from])
               ? token.stamp
               : sure_stamp(token);
}

static bool serves_next_trip(const Level *level, Pipe from, Token token, Need need)
{
    return need.stamp == NO_STAMP ||
           stamp_at_end(level, from, token) - body_span(level->body, from) >= need.stamp;
}

/* A flag that the first arm of a branch waits for, and this arm has yet to. */
static Flag *awaited_elsewhere(const Level *level, Pipe from, Pipe to, Need need)
{
    Flag *best = NULL;
    for (Flag *const *lane = level->lanes[from][to]; *lane; lane++)
        if ((*lane)->token.is_up && (*lane)->need.stamp >= need.stamp &&
            (!best || (*lane)->need.stamp < best->need.stamp))
            best = *lane;
    return best;
}

Flag *carry_flag(Level *level, const Node *gap, Pipe from, Pipe to, Need need)
{
    const Node *top = outermost(level, gap);
    uint32_t free_until = top == gap ? gap->order : top->next->order;
    Flag *flag = awaited_elsewhere(level, from, to, need);
    Flag *shared = NULL;
    for (Flag *const *lane = level->lanes[from][to]; *lane && !flag; lane++) {
        if ((*lane)->is_carried || (*lane)->first_use < free_until)
            continue;
        const Held *left = find_held(&level->leaving, *lane);
        if (left && serves_next_trip(level, from, left->token, need) &&
            left->token.stamp - body_span(level->body, from) <= need.nearest)
            flag = *lane;
        shared = !shared || (*lane)->last_use < shared->last_use ? *lane : shared;
    }
    flag = flag ? flag : new_flag(level, from, to);
    flag = flag ? flag : shared;
    if (flag) {
        flag->is_carried = true;
        flag->token = incoming_token(level);
        drain(level, gap, flag);
    }
    return flag;
}

/* How many trips back the set of a carried flag stands: as many as its need, if there are flags to
 * take turns. With fewer, the set comes as early in a later trip as it can. */
static int take_turns(Level *level, Flag *flag)
{
    Stamp span = body_span(level->body, flag->from);
    Stamp start = level->body->first->before.of[flag->from];
    Turns turns = {{flag}, 1};
    while (!flag->is_shared && level->body->owner->op->kind == OP_FOR && turns.count < MOST_TURNS &&
           flag->need.stamp + turns.count * span <= start) {
        Flag *added = new_flag(level, flag->from, flag->to);
        if (!added)
            break;
        added->is_carried = true;
        turns.flags[turns.count++] = added;
    }
    if (turns.count > 1) {
        Turns *kept = NEW(level->plan->arena, Turns);
        *kept = turns;
        flag->turns = kept;
    }
    return turns.count;
}

/* Of flags that take turns, only that of the last trip covers work of the loop. */
static void leave_tokens(const Level *level, Flag *flag, Token token)
{
    const Block *body = level->body;
    token.stamp = stamp_at_end(level, flag->from, token);
    token.may_be_stale |= body->least_trips < 1;
    flag->token = token;
    for (int turn = 0; flag->turns && turn < flag->turns->count; turn++) {
        flag->turns->flags[turn]->token = token;
        if (body->least_trips != body->most_trips ||
            (body->least_trips - 1) % flag->turns->count != turn)
            flag->turns->flags[turn]->token.stamp = NO_STAMP;
    }
}

/* The empty arm loses its wait and gets no set. What the token covers after the loop is unknown. */
static Token set_in_one_arm(Level *level, Flag *flag)
{
    const Block *arms = flag->bypassed->blocks;
    Sync **link = &level->plan->gaps[arms[1].end->order];
    while ((*link)->flag != flag)
        link = &(*link)->next;
    *link = (*link)->next;
    Stamp stamp = flag->need.stamp + body_span(level->body, flag->from);
    Token token = set_early(level->plan, arms[0].end, flag, stamp, false);
    token.stamp = NO_STAMP;
    return token;
}

static void close_flag(Level *level, Flag *flag)
{
    const Node *end = level->body->end;
    /* A wait at the end would hold the next trip, so what is left up is taken as late as can be. */
    if (flag->token.is_up && !flag->is_carried) {
        flag->is_carried = true;
        add_wait(level->plan, outermost(level, gap_at(level, flag->first_use)), flag,
                 incoming_token(level));
    }
    if (!flag->is_carried)
        return;
    if (flag->bypassed) {
        flag->token = set_in_one_arm(level, flag);
    } else if (!flag->token.is_up ||
               !serves_next_trip(level, flag->from, flag->token, flag->need)) {
        drain(level, end, flag);
        Stamp back = take_turns(level, flag) * body_span(level->body, flag->from);
        flag->token = set_early(level->plan, end, flag, flag->need.stamp + back, false);
    }
    leave_tokens(level, flag, flag->token);
    flag->need = NO_NEED;
}

void repeat_flags(Plan *plan, const Node *loop)
{
    plan->flags[loop->order] = plan->flags[loop->blocks->first->order];
    for (Flag *flag = plan->flags[loop->order]; flag; flag = flag->next)
        flag->token.may_be_stale |= loop->blocks->least_trips < 1;
}

void close_level(Level *level)
{
    const Node *end = level->body->end;
    for (size_t i = 0; i < level->leaving.count; i++)
        level->leaving.items[i].flag->token = level->leaving.items[i].token;
    for (Pipe from = PIPE_S; from < PIPE_COUNT; from++) {
        Stamp all = end->before.of[from];
        FOR_EACH_PIPE (to, level->at_end[from]) {
            /* This needs a flag that is down at the end of every trip. */
            for (Flag **lane = level->lanes[from][to]; *lane; lane++)
                (*lane)->bypassed = NULL;
            wait_for(level, end, from, to, (Need){all, all, NO_STAMP});
        }
    }
    for (Flag *flag = level->flags; flag; flag = flag->next) {
        if (!level->body->owner)
            drain(level, end, flag);
        else if (flag->is_used)
            close_flag(level, flag);
    }
    if (level->body->owner)
        level->plan->flags[level->body->owner->order] = level->flags;
}
