/* Drafts: regions whose ops exist only while they are built or read, and are packed in between.
 *
 * Vector scopes make up most of a lowered kernel, and nothing looks inside one until it is printed.
 * So one scope after the other uses the same memory, which stays in the cache. */
#ifndef PTOCC_IR_DRAFT_H
#define PTOCC_IR_DRAFT_H

#include "ir/ir.h"

/* What is built in this empty region from now on is a draft. One is open at a time, its ops stay
 * in it, and each has the location of its origin. The owner has no operands and no other region. */
void open_draft(Region *region);

/* Frees the ops of the draft. Their ids, and those of their values, may be given out again. */
void close_draft(Context *ctx, Region *region);

/* Closes the draft, and keeps what it takes to build it again. The values from outside that it
 * uses, but for constants, become operands of the owner. */
void pack_draft(Context *ctx, Region *region);

/* Builds a packed region again: as an open draft, or for good. */
void reopen_draft(Context *ctx, Region *region);
void unpack_for_good(Context *ctx, Region *region);

static inline bool is_packed(const Op *op)
{
    return op->regions && op->regions->packed;
}

uint32_t packed_op_count(const Op *op); /* 0 unless it is packed */

#endif
