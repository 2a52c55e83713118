/* The problem is NP-hard, but first fit in a good order nearly always reaches the peak of live
 * bytes, which no packing can beat. A few orders are tried until one does. */
#include "passes/plan/packing.h"

#include <stdlib.h>
#include <string.h>

#include "base/integer.h"

typedef struct {
    Extent live;
    int64_t bytes, address; /* DYNAMIC while it is not placed */
    Lifetime *lifetime;     /* NULL for bytes that the author fixed */
    uint32_t latest;        /* the last position of any block in its subtree: see index_blocks */
} Block;

typedef ARRAY(Block) Blocks;

typedef struct {
    int64_t key, tie;
    size_t item;
} Ranked;

typedef ARRAY(Ranked) Ranking;

static int compare_ranked(const void *first, const void *second)
{
    const Ranked *a = first, *b = second;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    if (a->tie != b->tie)
        return a->tie < b->tie ? -1 : 1;
    return (a->item > b->item) - (a->item < b->item);
}

/* Returns whether anything moved: most rankings are in order already. */
static bool sort_ranking(Ranking *ranking)
{
    size_t sorted = 1;
    while (sorted < ranking->count &&
           compare_ranked(&ranking->items[sorted - 1], &ranking->items[sorted]) < 0)
        sorted++;
    if (sorted < ranking->count)
        qsort(ranking->items, ranking->count, sizeof(Ranked), compare_ranked);
    return sorted < ranking->count;
}

static Ranking new_ranking(Context *ctx, size_t capacity)
{
    Ranking ranking = {0};
    ARRAY_RESERVE(&ctx->scratch, &ranking, capacity);
    return ranking;
}

static bool is_in(const Lifetime *lifetime, Space space)
{
    return lifetime->space == space && needs_memory(lifetime);
}

/* Tiles at given addresses alias, so each unit of their bytes lives from the first access under any
 * name to the last. Runs of units that live alike become one block. */
static void add_fixed_blocks(Context *ctx, const Lifetimes *lifetimes, Space space, Blocks *blocks)
{
    int64_t units = ctx->target->memories[space].size / BLOCK_BYTES;
    Extent *lives = NULL;
    for (size_t i = 0; i < lifetimes->all.count; i++) {
        const Lifetime *fixed = &lifetimes->all.items[i];
        if (!is_in(fixed, space) || !fixed->is_fixed)
            continue;
        lives = lives ? lives : NEW_ARRAY(&ctx->scratch, Extent, (size_t)units);
        int64_t end = min_of(divide_up(fixed->address + fixed->bytes, BLOCK_BYTES), units);
        for (int64_t unit = max_of(fixed->address, 0) / BLOCK_BYTES; unit < end; unit++)
            extent_cover(&lives[unit], fixed->live);
    }
    for (int64_t unit = 0; lives && unit < units; unit++) {
        Extent live = lives[unit];
        if (!live.first)
            continue;
        if (unit && live.first == lives[unit - 1].first && live.last == lives[unit - 1].last)
            ARRAY_LAST(blocks).bytes += BLOCK_BYTES;
        else
            ARRAY_PUSH(&ctx->scratch, blocks,
                       (Block){.live = live, .bytes = BLOCK_BYTES, .address = unit * BLOCK_BYTES});
    }
}

static void sort_by_start(Context *ctx, Blocks *blocks)
{
    ArenaMark mark = arena_mark(&ctx->scratch);
    Ranking by_start = new_ranking(ctx, blocks->count);
    for (size_t i = 0; i < blocks->count; i++)
        ARRAY_PUSH(&ctx->scratch, &by_start, (Ranked){blocks->items[i].live.first, 0, i});
    if (sort_ranking(&by_start)) {
        Block *old = NEW_ARRAY(&ctx->scratch, Block, blocks->count);
        memcpy(old, blocks->items, blocks->count * sizeof *old);
        for (size_t i = 0; i < blocks->count; i++)
            blocks->items[i] = old[by_start.items[i].item];
    }
    arena_rewind(&ctx->scratch, mark);
}

/* By rising first position. */
static Blocks collect_blocks(Context *ctx, const Lifetimes *lifetimes, Space space,
                             bool keeps_addresses)
{
    Blocks blocks = {0};
    ARRAY_RESERVE(&ctx->scratch, &blocks, lifetimes->all.count);
    if (keeps_addresses)
        add_fixed_blocks(ctx, lifetimes, space, &blocks);
    for (size_t i = 0; i < lifetimes->all.count; i++) {
        Lifetime *lifetime = &lifetimes->all.items[i];
        int64_t bytes = round_up(lifetime->bytes, ctx->target->memories[space].placement);
        if (is_in(lifetime, space) && !(lifetime->is_fixed && keeps_addresses))
            ARRAY_PUSH(&ctx->scratch, &blocks,
                       (Block){lifetime->live, bytes, DYNAMIC, lifetime, 0});
    }
    sort_by_start(ctx, &blocks);
    return blocks;
}

static Packing measure(Context *ctx, const Blocks *blocks)
{
    ArenaMark mark = arena_mark(&ctx->scratch);
    Ranking by_end = new_ranking(ctx, blocks->count);
    for (size_t i = 0; i < blocks->count; i++)
        ARRAY_PUSH(&ctx->scratch, &by_end, (Ranked){blocks->items[i].live.last, 0, i});
    sort_ranking(&by_end);
    Packing packing = {0};
    int64_t live = 0;
    for (size_t begun = 0, ended = 0; begun < blocks->count; begun++) {
        const Block *block = &blocks->items[begun];
        for (; by_end.items[ended].key < block->live.first; ended++)
            live -= blocks->items[by_end.items[ended].item].bytes;
        live += block->bytes;
        if (live > packing.peak)
            packing = (Packing){live, block->live.first, live};
    }
    arena_rewind(&ctx->scratch, mark);
    return packing;
}

int64_t peak_of_tiles(Context *ctx, const Lifetimes *lifetimes, Space space)
{
    Blocks blocks = collect_blocks(ctx, lifetimes, space, false);
    return measure(ctx, &blocks).peak;
}

/* The sorted blocks are a search tree whose root is the middle one. */
static uint32_t index_blocks(Block *blocks, size_t count)
{
    if (!count)
        return 0;
    Block *middle = &blocks[count / 2];
    int64_t below =
        max_of(index_blocks(blocks, count / 2), index_blocks(middle + 1, (count - 1) / 2));
    return middle->latest = (uint32_t)max_of(below, middle->live.last);
}

/* Adds the start and the end of each placed block that is live during `live`. */
static void find_taken(Arena *arena, const Block *blocks, size_t count, Extent live, Ranking *taken)
{
    for (; count && blocks[count / 2].latest >= live.first; count /= 2) {
        const Block *middle = &blocks[count / 2];
        if (middle->live.first > live.last)
            continue;
        if (middle->live.last >= live.first && middle->address != DYNAMIC)
            ARRAY_PUSH(arena, taken, (Ranked){middle->address, middle->address + middle->bytes, 0});
        find_taken(arena, middle + 1, (count - 1) / 2, live, taken);
    }
}

static int64_t first_gap(Ranking *taken, int64_t bytes, int64_t alignment)
{
    sort_ranking(taken);
    int64_t address = 0;
    for (size_t i = 0; i < taken->count && address + bytes > taken->items[i].key; i++)
        address = max_of(address, round_up(taken->items[i].tie, alignment));
    return address;
}

typedef enum {
    LARGEST_FIRST,
    LONGEST_FIRST,
    EARLIEST_FIRST,
    LATEST_FIRST,
    STRATEGY_COUNT
} Strategy;

static Ranked rank(Strategy strategy, const Block *block, size_t index)
{
    int64_t length = block->live.last - block->live.first;
    const Ranked ranks[] = {[LARGEST_FIRST] = {-block->bytes, block->live.first, index},
                            [LONGEST_FIRST] = {-length, -block->bytes, index},
                            [EARLIEST_FIRST] = {block->live.first, -block->bytes, index},
                            [LATEST_FIRST] = {-(int64_t)block->live.last, -block->bytes, index}};
    return ranks[strategy];
}

/* Returns the end of the highest block that it placed. */
static int64_t place_all(Context *ctx, Blocks *blocks, Strategy strategy)
{
    ArenaMark mark = arena_mark(&ctx->scratch);
    Ranking queue = new_ranking(ctx, blocks->count);
    Ranking taken = {0};
    for (size_t i = 0; i < blocks->count; i++) {
        if (blocks->items[i].lifetime) {
            blocks->items[i].address = DYNAMIC;
            ARRAY_PUSH(&ctx->scratch, &queue, rank(strategy, &blocks->items[i], i));
        }
    }
    sort_ranking(&queue);
    int64_t end = 0;
    for (size_t i = 0; i < queue.count; i++) {
        Block *block = &blocks->items[queue.items[i].item];
        taken.count = 0;
        find_taken(&ctx->scratch, blocks->items, blocks->count, block->live, &taken);
        block->address = first_gap(&taken, block->bytes, block->lifetime->alignment);
        end = max_of(end, block->address + block->bytes);
    }
    arena_rewind(&ctx->scratch, mark);
    return end;
}

Packing pack_space(Context *ctx, Lifetimes *lifetimes, Space space)
{
    const Memory *memory = &ctx->target->memories[space];
    Blocks blocks = collect_blocks(ctx, lifetimes, space, true);
    Packing packing = measure(ctx, &blocks);
    if (packing.peak > memory->size)
        return packing;
    index_blocks(blocks.items, blocks.count);
    packing.end = INT64_MAX;
    for (Strategy strategy = 0; strategy < STRATEGY_COUNT && packing.end > packing.peak;
         strategy++) {
        int64_t end = place_all(ctx, &blocks, strategy);
        for (size_t i = 0; i < blocks.count && end < packing.end; i++)
            if (blocks.items[i].lifetime)
                blocks.items[i].lifetime->address = blocks.items[i].address;
        packing.end = min_of(packing.end, end);
    }
    return packing;
}
