/* Gathers, as a compilation goes on, what its table of sites will say. */
#ifndef PTOCC_DRIVER_SITES_H
#define PTOCC_DRIVER_SITES_H

#include "driver/site_table.h"
#include "ir/ir.h"

typedef struct {
    Context *ctx;
    Map written_names; /* by the address of an op's text */
    Map numbers;       /* of the ops that are listed */
    ARRAY(SiteOp) ops;
    ARRAY(SiteTile) tiles;
    Text strings;
} SiteCatalogue;

SiteCatalogue site_catalogue(Context *ctx);

/* Before `bufferize`, which makes one tile of several values. */
void note_written_names(SiteCatalogue *catalogue, const Op *module);

/* After `sync`. Without this the table has no tiles. */
void catalogue_tiles(SiteCatalogue *catalogue, const Op *module);

void write_sites(SiteCatalogue *catalogue, const OpArray *sites, bool is_model, Text *out);

#endif
