/* The passes, in the order in which they run. Each changes the module in place, returns false
 * after reporting an error, and leaves IR whose text is valid input again. The caller empties
 * `ctx->scratch` between two. Each file opens with what its pass needs and ensures. */
#ifndef PTOCC_PASSES_PASSES_H
#define PTOCC_PASSES_PASSES_H

#include "ir/ir.h"

typedef enum { SYNC_FLAGS, SYNC_BUFFER_IDS, SYNC_BARRIERS, SYNC_NONE } SyncMode;
typedef enum { NO_BACK_END, REFERENCE_BACK_END, C310_BACK_END, BOTH_BACK_ENDS } BackEnds;

bool inline_calls(Context *ctx, Op *module);
bool infer_types(Context *ctx, Op *module);
bool verify_module(Context *ctx, Op *module, BackEnds used);
bool verify_pipes(Context *ctx, Op *module, BackEnds used); /* that part alone */
bool bufferize(Context *ctx, Op *module);
bool resolve_handles(Context *ctx, Op *module);
bool simplify(Context *ctx, Op *module);
bool legalize(Context *ctx, Op *module);
void spell_out_scale_boxes(Context *ctx, Op *transfer); /* a step of `legalize` */
bool split_for_c310(Context *ctx, Op *module);          /* the reference has those ops whole */

bool fuse_vector_ops(Context *ctx, Op *module, Text *report); /* `report` may be NULL */
bool double_buffer(Context *ctx, Op *module);
bool plan_memory(Context *ctx, Op *module);
bool insert_sync(Context *ctx, Op *module, SyncMode mode);

/* The inverse of `fuse_vector_ops`, in this order. The second must also precede printing. */
void dissolve_groups(Context *ctx, Op *module);
void separate_unstored(Context *ctx, Op *module, bool warns);
void drop_fusion_marks(Context *ctx, Op *module, bool keeps_loops);

/* `bufferize`; without `reuses`, no tile is written over another that it need not continue. */
bool bufferize_with(Context *ctx, Op *module, bool reuses);

/* Proves the synchronisation as written, in the place of `insert_sync`. Changes nothing. */
bool check_sync(Context *ctx, Op *module);

/* Before a verified module is printed: keep its constants acceptable to `verify`, and to MLIR. */
void hide_refused_constants(Context *ctx, Op *module);
void make_constants_signless(Context *ctx, Op *module);

/* Draws the on-chip memories of a planned function. */
void report_memory(Context *ctx, const Op *function, Text *report);

#endif
