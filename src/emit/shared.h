/* What the files of the shared emitter call in one another. Each `emit_*_op` returns whether the
 * op is one of its own. */
#ifndef PTOCC_EMIT_SHARED_H
#define PTOCC_EMIT_SHARED_H

#include "emit/emitter.h"

bool emit_scalar_op(Emitter *e, const Op *op);
bool emit_control_op(Emitter *e, const Op *op);
bool emit_local_op(Emitter *e, const Op *op);

/* The two halves of `emit_body`, for a block that has more to say after its ops. */
size_t emit_ops(Emitter *e, const Region *region);
void emit_unused(Emitter *e, size_t mark);

bool is_emitted(const Emitter *e, const Op *op);
Binding binding_of(const Emitter *e, const Value *value);

/* An integer as signed or as unsigned, whatever its type says. */
const char *c_integer(Emitter *e, const Value *value, bool as_unsigned);

/* A float in a type that C computes with, and the result of that in its own type again. */
const char *c_real(Emitter *e, const Value *value);
const char *c_rounded(Emitter *e, DType dtype, const char *real);

/* `c_converted`, with the signedness of its integer side given. */
const char *c_conversion(Emitter *e, const Value *value, DType to, bool as_unsigned);

#endif
