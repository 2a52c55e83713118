/* Memory planning: gives an address to each allocation and reserved buffer that has none.
 *
 * Needs immutable handles. Afterwards a placed tile shares bytes only with tiles that are not live
 * at the same time, and one that nothing accesses has no address. Runs before sync insertion, which
 * must see the hazards that reuse creates. */
#include <inttypes.h>

#include "base/integer.h"
#include "ir/builder.h"
#include "ir/query.h"
#include "passes/passes.h"
#include "passes/plan/packing.h"

enum { MOST_NOTES = 8 };

static bool is_open_in(const Lifetime *lifetime, Space space)
{
    return lifetime->space == space && needs_memory(lifetime) && !lifetime->is_fixed;
}

static bool is_live_at(const Lifetime *lifetime, Space space, uint32_t position)
{
    return lifetime->space == space && needs_memory(lifetime) && lifetime->live.first <= position &&
           lifetime->live.last >= position;
}

static void note_live_tiles(Context *ctx, const Lifetimes *lifetimes, Space space,
                            uint32_t position, Location location)
{
    size_t count = 0;
    int64_t unlisted = 0;
    for (size_t i = 0; i < lifetimes->all.count; i++) {
        const Lifetime *live = &lifetimes->all.items[i];
        if (!is_live_at(live, space, position))
            continue;
        if (++count > MOST_NOTES)
            unlisted += live->bytes;
        else
            note_at(ctx, live->op->location, "%s is live at the peak, with %" PRId64 " bytes%s",
                    lifetime_label(ctx, live), live->bytes,
                    live->is_fixed ? " at a given address" : "");
    }
    if (count > MOST_NOTES)
        note_at(ctx, location, "so are %zu more, with %" PRId64 " bytes", count - MOST_NOTES,
                unlisted);
}

/* Blames the tile that completes the peak. */
static bool report_overflow(Context *ctx, const Lifetimes *lifetimes, Space space, Packing packing)
{
    int64_t usable = ctx->target->memories[space].usable;
    size_t culprit = SIZE_MAX;
    for (size_t i = 0; i < lifetimes->all.count; i++) {
        const Lifetime *lifetime = &lifetimes->all.items[i];
        if (!is_open_in(lifetime, space))
            continue;
        if (lifetime->bytes > usable)
            return error_at(ctx, lifetime->op->location,
                            "%s needs %" PRId64 " bytes, but %s memory holds %" PRId64,
                            lifetime_label(ctx, lifetime), lifetime->bytes, space_name(space),
                            usable);
        bool is_culprit = packing.peak > usable ? is_live_at(lifetime, space, packing.peak_at)
                                                : lifetime->address + lifetime->bytes > usable;
        if (culprit == SIZE_MAX || is_culprit)
            culprit = i;
    }
    const Lifetime *blamed = &lifetimes->all.items[culprit];
    error_at(ctx, blamed->op->location,
             "%s does not fit: the kernel needs %" PRId64
             " bytes of %s memory, which holds %" PRId64,
             lifetime_label(ctx, blamed), packing.end, space_name(space), usable);
    note_live_tiles(ctx, lifetimes, space, packing.peak_at, blamed->op->location);
    return false;
}

/* An author who writes flags cannot know which tiles will share bytes, so none do if all fit. */
static bool pack_without_reuse(Context *ctx, Lifetimes *lifetimes, Space space)
{
    const Memory *memory = &ctx->target->memories[space];
    int64_t end = 0;
    for (size_t i = 0; i < lifetimes->all.count; i++) {
        const Lifetime *fixed = &lifetimes->all.items[i];
        if (fixed->space == space && fixed->is_fixed && needs_memory(fixed))
            end = max_of(end, fixed->address + fixed->bytes);
    }
    for (size_t i = 0; i < lifetimes->all.count && end <= memory->usable; i++) {
        Lifetime *lifetime = &lifetimes->all.items[i];
        if (is_open_in(lifetime, space)) {
            lifetime->address = round_up(end, lifetime->alignment);
            end = lifetime->address + lifetime->bytes;
        }
    }
    return end <= memory->usable;
}

static bool place_space(Context *ctx, Lifetimes *lifetimes, Space space)
{
    bool is_needed = false;
    for (size_t i = 0; i < lifetimes->all.count && !is_needed; i++)
        is_needed = is_open_in(&lifetimes->all.items[i], space);
    const Use *stray = lifetimes->strays[space];
    if (is_needed && stray) {
        warning_at(ctx, stray->location,
                   "%s is made from an integer, and may reach the tiles that the compiler places",
                   value_label(ctx, stray->value));
        note_at(ctx, stray->value->location, "take it from a tile with pto.tile_buf_addr");
    }
    if (!is_needed || (lifetimes->has_own_sync && pack_without_reuse(ctx, lifetimes, space)))
        return true;
    Packing packing = pack_space(ctx, lifetimes, space);
    return packing.end <= ctx->target->memories[space].usable ||
           report_overflow(ctx, lifetimes, space, packing);
}

/* Equal addresses share one constant at the start of the function. */
typedef struct {
    Builder at;
    Interner numbers; /* each with its constant as a note */
} Addresses;

static void set_address(Addresses *addresses, Op *op, int64_t address)
{
    Context *ctx = addresses->at.ctx;
    if (op->kind == OP_RESERVE_BUFFER) {
        op_set_integer(ctx, op, ATTR_AUTO, false);
        op_set_integer(ctx, op, ATTR_BASE, address);
        return;
    }
    Value **constant = note_for(&addresses->numbers, &address, sizeof address);
    if (!*constant)
        *constant = build_integer(&addresses->at, DTYPE_I64, address);
    op_add_operand(ctx, op, ROLE_ADDRESS, *constant);
}

/* DYNAMIC unless the handle has one constant address. */
static int64_t address_of(Planner *planner, const Value *handle)
{
    Places places = places_of(&planner->effects.placements, handle);
    Range address;
    if (places.count != 1 || !root_address(&planner->effects.ranges, places.items->root, &address))
        return DYNAMIC;
    address = range_add(address, places.items->offset);
    return range_is_exact(address) ? address.low : DYNAMIC;
}

static bool place_scales(Planner *planner, Addresses *addresses, const Lifetime *scales)
{
    int64_t operand = address_of(planner, op_get(scales->scaled_in, scales->scaled_role));
    if (operand == DYNAMIC)
        return error_at(planner->ctx, scales->scaled_in->location,
                        "%s must lie where its operand does, which is chosen at run time; bind it "
                        "with pto.tget_scale_addr",
                        lifetime_label(planner->ctx, scales));
    set_address(addresses, scales->op, operand >> SCALE_ADDRESS_SHIFT);
    return true;
}

static bool plan_function(Planner *planner, Op *function)
{
    Context *ctx = planner->ctx;
    Lifetimes lifetimes = collect_lifetimes(planner, function);
    bool ok = true;
    for (Space space = SPACE_VEC; space < SPACE_COUNT; space++)
        ok &= place_space(ctx, &lifetimes, space);
    Addresses addresses = {builder_at_start(ctx, function->regions),
                           {&ctx->scratch, .note_size = sizeof(Value *)}};
    for (size_t i = 0; ok && i < lifetimes.all.count; i++) {
        const Lifetime *lifetime = &lifetimes.all.items[i];
        if (i + ITEMS_AHEAD < lifetimes.all.count)
            fetch_item(lifetime[ITEMS_AHEAD].op);
        if (is_open_in(lifetime, lifetime->space))
            set_address(&addresses, lifetime->op, lifetime->address);
    }
    for (size_t i = 0; ok && i < lifetimes.all.count; i++)
        if (lifetimes.all.items[i].scaled_in)
            ok = place_scales(planner, &addresses, &lifetimes.all.items[i]);
    return ok;
}

static bool needs_planning(const Op *module)
{
    WALK_OPS (op, module)
        if (op_has(op, TRAIT_ALLOCATES)
                ? !op_get(op, ROLE_ADDRESS)
                : op->kind == OP_RESERVE_BUFFER && !op_attribute(op, ATTR_BASE))
            return true;
    return false;
}

bool plan_memory(Context *ctx, Op *module)
{
    if (!needs_planning(module))
        return true;
    Planner planner;
    planner_init(&planner, ctx, module);
    bool ok = true;
    FOR_EACH_FUNCTION (function, module)
        ok &= plan_function(&planner, function);
    return ok;
}
