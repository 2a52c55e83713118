/* The memory map of `--report`: a bar for each of the largest places, and the tiles that lie there.
 */
#include <inttypes.h>

#include "base/integer.h"
#include "ir/query.h"
#include "passes/passes.h"
#include "passes/plan/packing.h"

enum { BAR_WIDTH = 32, MOST_BARS = 8 };

static bool is_drawn(const Lifetime *lifetime, Space space)
{
    return lifetime->space == space && lifetime->is_fixed && needs_memory(lifetime);
}

/* The larger first, and then the lower. */
static bool comes_before(const Lifetime *a, const Lifetime *b)
{
    return a->bytes != b->bytes ? a->bytes > b->bytes : a->address < b->address;
}

/* The tiles that have one address and size. */
typedef struct {
    const Lifetime *first;
    size_t count;
    size_t remaining; /* the tiles of this place and of those after it */
} Bar;

static Bar next_bar(const Lifetimes *lifetimes, Space space, const Lifetime *previous)
{
    Bar bar = {0};
    for (size_t i = 0; i < lifetimes->all.count; i++) {
        const Lifetime *tile = &lifetimes->all.items[i];
        if (!is_drawn(tile, space) || (previous && !comes_before(previous, tile)))
            continue;
        if (!bar.first || comes_before(tile, bar.first))
            bar = (Bar){tile, 0, bar.remaining};
        bar.count += !comes_before(bar.first, tile);
        bar.remaining++;
    }
    return bar;
}

static void draw_bar(Context *ctx, Bar bar, int64_t end, Text *report)
{
    const Lifetime *tile = bar.first;
    int64_t from = tile->address * BAR_WIDTH / end;
    int64_t to = divide_up((tile->address + tile->bytes) * BAR_WIDTH, end);
    text_add(report, "    |");
    for (int64_t column = 0; column < BAR_WIDTH; column++)
        text_add_char(report, column >= from && column < to ? '#' : ' ');
    text_format(report, "| %6" PRId64 " +%-6" PRId64 " %s, line %" PRIu32, tile->address,
                tile->bytes, lifetime_label(ctx, tile), line_of(ctx, tile->op->location));
    if (bar.count > 1)
        text_format(report, ", and %zu more", bar.count - 1);
    text_add_char(report, '\n');
}

static void draw_space(Context *ctx, const Lifetimes *lifetimes, Space space, Text *report)
{
    const Memory *memory = &ctx->target->memories[space];
    int64_t end = 0;
    for (size_t i = 0; i < lifetimes->all.count; i++)
        if (is_drawn(&lifetimes->all.items[i], space))
            end = max_of(end,
                         round_up(lifetimes->all.items[i].address + lifetimes->all.items[i].bytes,
                                  memory->placement));
    if (!end)
        return;
    text_format(report,
                "  %s memory: %" PRId64 " of %" PRId64 " bytes; the live tiles peak at %" PRId64
                "\n",
                space_name(space), end, memory->usable, peak_of_tiles(ctx, lifetimes, space));
    Bar bar = next_bar(lifetimes, space, NULL);
    for (int drawn = 0; bar.first && drawn < MOST_BARS; drawn++) {
        draw_bar(ctx, bar, end, report);
        bar = next_bar(lifetimes, space, bar.first);
    }
    if (bar.first)
        text_format(report, "    and %zu more of at most %" PRId64 " bytes\n", bar.remaining,
                    bar.first->bytes);
}

void report_memory(Context *ctx, const Op *function, Text *report)
{
    Planner planner;
    planner_init(&planner, ctx, function);
    planner.reports = true;
    Lifetimes lifetimes = collect_lifetimes(&planner, function);
    for (Space space = SPACE_VEC; space < SPACE_COUNT; space++)
        draw_space(ctx, &lifetimes, space, report);
}
