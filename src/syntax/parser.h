/* Reads PTO text: DPS, level 1, machine level and MLIR's generic form, in any mix. */
#ifndef PTOCC_SYNTAX_PARSER_H
#define PTOCC_SYNTAX_PARSER_H

#include "ir/ir.h"

/* The module in `ctx->source`, which has at most MAX_SOURCE_BYTES, or NULL after errors. Uses
 * `ctx->scratch`. Sets `ctx->target` to what the text names, unless `ctx->target_is_forced`.
 *
 * The result is well formed. Each op stands where its kind may, and has the operands, results and
 * regions of its row, each with a type of a kind that the row allows. Values are defined before
 * their uses. Regions end with their terminators, which pass as many values as are expected.
 * Whether types agree is left to `infer` and `verify`.
 *
 * A literal operand becomes a constant of the type written for it, else of `index` where the row
 * wants an integer, else of open type, with an i64 or f64 as its value. */
Op *parse_module(Context *ctx);

#endif
