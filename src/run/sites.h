/* Reads a harness's table of sites. */
#ifndef PTOCC_RUN_SITES_H
#define PTOCC_RUN_SITES_H

#include "driver/site_table.h"
#include "run/messages.h"

typedef struct {
    const SiteHeader *header;
    const SiteOp *ops;
    const SiteTile *tiles;
    const uint32_t *numbers;
    const char *strings;
} Sites;

static inline Sites sites_from(const void *artifact)
{
    Sites sites = {.header = artifact};
    sites.ops = (const void *)(sites.header + 1);
    sites.tiles = (const void *)(sites.ops + sites.header->op_count);
    sites.numbers = (const void *)(sites.tiles + sites.header->tile_count);
    sites.strings = (const void *)(sites.numbers + sites.header->site_count);
    return sites;
}

static inline const SiteOp *op_at(const Sites *sites, uint64_t site)
{
    return &sites->ops[site < sites->header->site_count ? sites->numbers[site] : 0];
}

static inline SourcePlace place_of(const SiteOp *op)
{
    return (SourcePlace){op->line, op->column};
}

static inline bool tile_may_hold(const SiteTile *tile, uint8_t space, int64_t address)
{
    return tile->space == space && address >= tile->lowest && address < tile->highest + tile->span;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a declarator. */
#define FOR_EACH_TILE(tile, sites, op)                             \
    for (const SiteTile *tile = (sites)->tiles + (op)->first_tile; \
         tile < (sites)->tiles + (op)->first_tile + (op)->tile_count; tile++)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
