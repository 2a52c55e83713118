/* The memory map of `--report`: a line for each tile, with a bar that shows where it lies. */
#include <inttypes.h>

#include "base/integer.h"
#include "ir/query.h"
#include "passes/passes.h"
#include "passes/plan/packing.h"

enum { BAR_WIDTH = 32 };

static bool is_drawn(const Lifetime *lifetime, Space space)
{
    return lifetime->space == space && lifetime->is_fixed && needs_memory(lifetime);
}

static void draw_tile(Context *ctx, const Lifetime *tile, int64_t end, Text *report)
{
    int64_t from = tile->address * BAR_WIDTH / end;
    int64_t to = divide_up((tile->address + tile->bytes) * BAR_WIDTH, end);
    text_add(report, "    |");
    for (int64_t column = 0; column < BAR_WIDTH; column++)
        text_add_char(report, column >= from && column < to ? '#' : ' ');
    text_format(report, "| %6" PRId64 " +%-6" PRId64 " %s, line %" PRIu32 "\n", tile->address,
                tile->bytes, lifetime_label(ctx, tile), line_of(ctx, tile->op->location));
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
    for (size_t i = 0; i < lifetimes->all.count; i++)
        if (is_drawn(&lifetimes->all.items[i], space))
            draw_tile(ctx, &lifetimes->all.items[i], end, report);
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
