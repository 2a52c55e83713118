/* Makes planned IR mean the same with and without its `pto.registers`.
 *
 * Needs immutable handles. A result that stays in registers needs no memory, so `plan` may have
 * given the bytes of its tile to another one meanwhile. Whoever drops the marks would overwrite
 * that other tile. Such a result gets a tile of its own, without an address. */
#include "ir/builder.h"
#include "ir/query.h"
#include "passes/fuse/traffic.h"
#include "passes/passes.h"

enum { MOST_DERIVATIONS = 64 }; /* keeps time and memory linear */

typedef struct {
    Context *ctx;
    Traffic traffic;
    bool warns;
} Separator;

/* What a window, a slot or another reading is taken from; NULL for any other handle. */
static Value *source_of(const Value *handle)
{
    const Op *op = handle->definer;
    const Use *source = op && op->kind != OP_SELECT ? op_use(op, ROLE_A) : NULL;
    return source && use_info(source)->flags & OPERAND_ALIASED ? source->value : NULL;
}

static Value *origin_of(Value *handle)
{
    for (int depth = 0; depth < MOST_DERIVATIONS && source_of(handle); depth++)
        handle = source_of(handle);
    return handle;
}

/* NULL unless the visit is a vector op that only writes its last tile. */
static Touch *result_of(const Visit *visit)
{
    Touch *last =
        visit->fits_scope && visit->touch_count ? &visit->touches[visit->touch_count - 1] : NULL;
    return last && use_info(last->use)->access == ACCESS_WRITE ? last : NULL;
}

/* A result that is not stored, and has not been moved. */
static bool is_unstored(const Touch *result)
{
    return result && result->access == ACCESS_WRITE && use_register(result->use) != 0;
}

/* The visit whose register the input takes. NULL for one from memory, and for a wrong mark. */
static const Visit *producer_of(const Traffic *traffic, const Visit *visit, const Touch *input)
{
    int64_t distance = use_info(input->use)->access == ACCESS_READ ? use_register(input->use) : 0;
    if (distance <= 0 || distance >= MAX_NEST_STEPS || distance > visit - traffic->visits.items)
        return NULL;
    const Visit *producer = visit - distance;
    const Touch *result = producer->parent == visit->parent ? result_of(producer) : NULL;
    return result && spots_overlap(&result->spot, &input->spot) ? producer : NULL;
}

static const Visit *end_of_reach(const Traffic *traffic, const Visit *visit)
{
    const Visit *end = traffic->visits.items + traffic->visits.count;
    return end - visit > MAX_NEST_STEPS ? visit + MAX_NEST_STEPS : end;
}

/* The inputs that take a register, in the loop that may go on after `visit`. */
#define FOR_EACH_FORWARDED(user, input, traffic, visit)                                \
    for (const Visit *user = (visit) + 1; user < end_of_reach(traffic, visit); user++) \
        for (const Touch *input = user->touches;                                       \
             input && input < user->touches + user->touch_count; input++)              \
            if (input->access == ACCESS_NONE)

/* Whether the visit's result and a value in flight in its loop would destroy each other. */
static bool clashes(const Traffic *traffic, const Visit *visit)
{
    const Spot *written = &result_of(visit)->spot;
    FOR_EACH_FORWARDED (user, input, traffic, visit) {
        const Visit *producer = producer_of(traffic, user, input);
        if (!producer || producer > visit)
            continue;
        if (producer < visit && result_of(producer)->access == ACCESS_WRITE &&
            spots_overlap(written, &input->spot))
            return true;
        for (const Visit *other = visit + 1; producer == visit && other < user; other++)
            if (result_of(other) && result_of(other)->access == ACCESS_WRITE &&
                spots_overlap(&result_of(other)->spot, &input->spot))
                return true;
    }
    return false;
}

static bool reads_tile(const Visit *visit, const Value *origin)
{
    for (uint32_t i = 0; i < visit->touch_count; i++)
        if (visit->touches[i].access & ACCESS_READ &&
            origin_of(visit->touches[i].use->value) == origin)
            return true;
    return false;
}

/* Whether an op could see a difference if the result were stored. One that reads the result by its
 * own name was added by hand, and wants that. */
static bool store_does_harm(const Traffic *traffic, const Visit *visit)
{
    const Touch *result = result_of(visit);
    const Visit *reader = find_reader(traffic, visit, result->spot);
    return reader ? !reads_tile(reader, origin_of(result->use->value)) : clashes(traffic, visit);
}

static bool is_taken_by_other_name(const Traffic *traffic, const Visit *visit, const Value *origin)
{
    FOR_EACH_FORWARDED (user, input, traffic, visit)
        if (producer_of(traffic, user, input) == visit && origin_of(input->use->value) != origin)
            return true;
    return false;
}

static Builder builder_before_group(Context *ctx, Op *op)
{
    return builder_before(ctx, op_parent(op)->kind == OP_FUSION_REGION ? op_parent(op) : op);
}

/* Takes the handle from `twin` as it was taken from `origin`. */
static Value *derive_anew(Builder *at, const Value *handle, const Value *origin, Value *twin)
{
    if (handle == origin)
        return twin;
    Value *source = derive_anew(at, source_of(handle), origin, twin);
    Op *copy = op_clone(at->ctx, handle->definer, &(Map){.arena = &at->ctx->scratch});
    use_set(op_use(copy, ROLE_A), source);
    op_insert(copy, at->region, at->before);
    return copy->results[0];
}

static Value *build_twin(Builder *at, Value *tile)
{
    Value *valid[AXIS_COUNT] = {0};
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        if (tile->type->valid[axis] == DYNAMIC)
            valid[axis] = build_valid_extent(at, tile, axis);
    Value *twin = build_alloc(at, tile->type, valid[AXIS_ROW], valid[AXIS_COL]);
    twin->name = tile->name;
    return twin;
}

static void move_result(Separator *s, Visit *visit)
{
    Touch *result = result_of(visit);
    Value *old = result->use->value;
    Builder at = builder_before_group(s->ctx, visit->op);
    Value *origin = origin_of(old);
    Value *twin = build_twin(&at, origin);
    Value *moved = derive_anew(&at, old, origin, twin);
    use_set((Use *)result->use, moved);
    FOR_EACH_FORWARDED (user, input, &s->traffic, visit) {
        if (producer_of(&s->traffic, user, input) != visit)
            continue;
        at = builder_before_group(s->ctx, user->op);
        Value *taken = input->use->value;
        use_set((Use *)input->use, taken == old ? moved : derive_anew(&at, taken, origin, twin));
    }
    result->access = ACCESS_NONE;
    visit->overwritten = NULL;
}

static bool separate_result(Separator *s, Visit *visit)
{
    const Touch *result = result_of(visit);
    if (!is_unstored(result) || result->spot.root || result->spot.anywhere ||
        is_taken_by_other_name(&s->traffic, visit, origin_of(result->use->value)) ||
        !store_does_harm(&s->traffic, visit))
        return false;
    if (s->warns) {
        warning_at(s->ctx, result->use->location,
                   "pto.registers keeps this result out of %s, whose bytes may be in use; to store "
                   "it there, remove the marks",
                   value_label(s->ctx, result->use->value));
    }
    move_result(s, visit);
    return true;
}

static void separate_in(Separator *s, Op *function)
{
    Traffic *traffic = &s->traffic;
    trace_traffic(traffic, function);
    Visit *first = traffic->visits.items, *end = first + traffic->visits.count;
    for (Visit *visit = first; visit < end; visit++)
        for (Touch *input = visit->touches; input && input < visit->touches + visit->touch_count;
             input++)
            if (producer_of(traffic, visit, input))
                input->access = ACCESS_NONE;

    /* A result that is moved no longer overwrites those before it, nor those of the last trip. */
    for (bool has_moved = true; has_moved;) {
        has_moved = false;
        for (Visit *visit = end; visit-- > first + 1;)
            has_moved |= separate_result(s, visit);
    }
}

void separate_unstored(Context *ctx, Op *module, bool warns)
{
    Ranges ranges = {.arena = &ctx->scratch};
    Placements placements = {.target = ctx->target, .ranges = &ranges};
    Separator s = {ctx, traffic_for(ctx, &placements), warns};
    FOR_EACH_FUNCTION (function, module)
        separate_in(&s, function);
}
