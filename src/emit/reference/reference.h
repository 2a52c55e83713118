/* What the files of the C reference share. Each op becomes one call of src/runtime/tile.h. Each
 * `emit_*_op` returns whether the op is one of its own. */
#ifndef PTOCC_EMIT_REFERENCE_REFERENCE_H
#define PTOCC_EMIT_REFERENCE_REFERENCE_H

#include "analysis/rings.h"
#include "emit/emit.h"
#include "emit/emitter.h"

/* What the code of one kernel needs at run time. */
typedef struct {
    SpaceSet spaces;
    int64_t scratch_bytes;
} Needs;

typedef struct {
    Emitter e;
    Harness *harness; /* or NULL */
    Names globals;
    Map type_names;
    Text type_definitions;
    Needs needs;
    RingArray rings;
    const char **ring_names; /* in this function, once a ring is declared */
} Reference;

bool emit_handle_op(Reference *r, const Op *op);
bool emit_compute_op(Reference *r, const Op *op);
bool emit_move_op(Reference *r, const Op *op);
bool emit_sync_op(Reference *r, const Op *op);

/* Declares the ends of rings that the function uses on this core. */
void declare_rings(Reference *r, const Op *function);

bool logs_events(const Reference *r);

/* The line of the current op, or under a harness its place in the table of sites. */
uint32_t site_number(Reference *r);

/* The text with each `$` and the name of a role replaced by that operand of the current op. */
const char *c_operands(Reference *r, const char *format);

/* `function(pto_at(core, site, pipe), arguments)` for the current op, whose operands the format
 * may name in that way. `emit_call` writes it as a statement. */
const char *c_call(Reference *r, const char *function, const char *format, ...) PRINTF_LIKE(3, 4);
void emit_call(Reference *r, const char *function, const char *format, ...) PRINTF_LIKE(3, 4);

/* Names in the runtime: `&pto_f32`, `PTO_VEC`, `PTO_PIPE_V`, `PTO_LESS`, `pto_real_add`. */
const char *c_element(Reference *r, DType dtype);
const char *c_space(Reference *r, Space space);
const char *c_pipe(Reference *r, Pipe pipe);
const char *c_order(Comparison comparison);
const char *c_operation(Reference *r, Operation operation, DType dtype);
const char *c_bool(bool truth);

/* The word for a class of types in such names: `int` or `real`. */
const char *c_family(DType dtype);

/* The address of a constant that describes the type, which is defined on first use. */
const char *c_tile_type(Reference *r, const Type *tile);

/* A scalar as the bits of an element type, and back. */
const char *c_bits(Reference *r, const Value *scalar, DType dtype);
const char *c_from_bits(Reference *r, DType dtype, const char *bits);

/* The operands with this role as an array of int64_t. */
const char *c_list(Reference *r, const Op *op, Role role);

/* The valid rows and columns of the op's result: from its operands, or else from its type, or else
 * those of `like`, or else, if that is NULL, the whole tile. */
const char *c_valid_extents(Reference *r, const Op *op, const Value *like);

/* A `pto_layout` for a view with a stated layout. */
const char *c_view_layout(Reference *r, const Attribute *layout, const Type *view);

/* A scalar or a tile as the `scales` of a conversion. */
const char *c_scales(Reference *r, const Value *scales);

/* `.relu = true, ` or nothing. */
const char *c_relu_field(const Op *op, AttributeKey key);

#endif
