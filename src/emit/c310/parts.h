/* What the files of the C310 back end share. */
#ifndef PTOCC_EMIT_C310_PARTS_H
#define PTOCC_EMIT_C310_PARTS_H

#include "analysis/kernels.h"
#include "emit/emit.h"
#include "emit/emitter.h"

typedef struct Segment Segment;

/* The emitter's `user`. */
typedef struct {
    Harness *harness;
    bool in_scope;
    const Segment *calls[OP_COUNT]; /* the text of each intrinsic, split when first used */
    const char *pointer_types[SPACE_COUNT][DTYPE_COUNT]; /* likewise made once */
} C310;

extern const Backend c310_backend;

/* The names of a kernel in C. */
typedef struct {
    const Kernel *kernel;
    const char *symbol, *entry;
    const char **parameters;
    const char *declarations; /* of the parameters, each after a comma */
} Signature;

Signature signature_of(Emitter *e, Names *symbols, const Kernel *kernel);

/* `__ubuf__ float *`, and `vector_f32`. */
const char *c_pointer_type(Emitter *e, DType dtype, Space space);
const char *c_vector_type(DType dtype);

/* A pointer to other elements, which binds as a sum, and a pointer as a uint64_t. */
const char *c_pointer_as(Emitter *e, const Value *pointer, DType dtype);
const char *c_address(Emitter *e, const Value *pointer);

/* At the start of a region: the variables of its vector registers. */
void declare_registers(Emitter *e, const Region *region);

/* Whether a `plt` lowers the variable of a loop, which nothing else reads and which is unsigned. */
bool counts_in_place(const Op *op);

/* Writes an op that is one intrinsic. False if it is none. */
bool emit_intrinsic(Emitter *e, const Op *op);

/* The text of an intrinsic; see calls.c. */
typedef struct {
    const char *text;
    DTypeSet lanes; /* unless 0, other lanes are passed as unsigned integers of their width */
} Call;

const Call *call_for(OpKind kind);
bool call_accumulates(OpKind kind); /* its result starts as a copy of an operand */

/* The C name of the value that the op's attribute with this key has. */
const char *c_tag(Emitter *e, const Op *op, AttributeKey key);

#endif
