/* What the back ends share: the walk over a function, its variables, scalar arithmetic, control
 * flow, local arrays and structs. The text is valid C11 and C++17, calls no helper of its own,
 * and has no undefined behaviour.
 *
 * Integers wrap. A zero divisor gives 0, as a quotient and as a remainder. A shift by the width
 * or more gives 0, or the sign. A float saturates on its way to an integer, and NaN gives 0. */
#ifndef PTOCC_EMIT_EMITTER_H
#define PTOCC_EMIT_EMITTER_H

#include "analysis/kernels.h"
#include "analysis/range.h"
#include "emit/names.h"
#include "emit/writer.h"
#include "ir/query.h"

typedef struct Emitter Emitter;

/* Where the back ends differ. A hook that reports an error may return any text. */
typedef struct {
    /* Sees each op that is needed on this core first, and returns whether it dealt with it. Left
     * to the shared code: arith, math, scf, return, sections, fusion regions, arrays, structs. */
    bool (*op)(Emitter *e, const Op *op);

    /* The C type of anything but a local array and an integer, f32 or f64 scalar. */
    const char *(*type)(Emitter *e, const Type *type);

    /* A float that C has no literal for: one narrower than f32, an infinity or a NaN. */
    const char *(*float_from_bits)(Emitter *e, DType dtype, uint64_t bits);

    /* From f16 or bf16 to float, and back to the nearest, ties to even. */
    const char *(*widen)(Emitter *e, DType from, const char *value);
    const char *(*narrow)(Emitter *e, DType to, const char *value);

    /* The function for DO_ABS, _SQRT, _EXP, _LOG, _LOG2 or _FMOD on f32 or f64. */
    const char *(*math)(Emitter *e, Operation operation, DType dtype);

    /* Optional: an index that may be outside 0 to extent - 1, made safe. The default gives 0. */
    const char *(*array_index)(Emitter *e, const char *index, int64_t extent);

    /* Optional: whether the text of the op leaves this operand out. */
    bool (*ignores)(const Emitter *e, const Use *use);

    /* Optional: called before the ops of each region. */
    void (*begin_region)(Emitter *e, const Region *region);
} Backend;

/* How an expression binds, from tight to loose. */
typedef enum {
    BINDS_AS_NAME,
    BINDS_AS_CAST,
    BINDS_AS_PRODUCT,
    BINDS_AS_SUM,
    BINDS_LOOSELY
} Binding;

typedef struct Variable Variable;

struct Emitter {
    Context *ctx;
    const Backend *backend;
    void *user; /* the back end's own */
    Writer out;
    const Op *op; /* being emitted */
    Cores cores;  /* ops that cannot run on one of these are left out */

    Arena *phrases; /* for pieces of text, which inside a draft go with it */
    Names names;
    Ranges ranges;
    Map fields;     /* from an op that reads or writes the field of a struct to its variable */
    uint32_t round; /* counts the functions, so that the tables need no clearing */
    ARRAY(uint32_t) needed_ops;
    ARRAY(Variable) variables;
    ValueArray work;               /* needed, and not yet followed to their origins */
    ARRAY(const Value *) declared; /* in the open blocks */
    uint32_t traced_line;
};

/* What it keeps lasts as long as `ctx->scratch`. */
Emitter emitter_for(Context *ctx, const Backend *backend, void *user, Text *text);

/* Forgets all names, and finds what the function needs on those cores. The caller then names the
 * parameters with `emit_name`, opens a block, calls `emit_body` and closes it. Errors show in
 * `ctx->error_count`. */
void emit_begin_function(Emitter *e, const Op *function, Cores cores);

/* The ops of a region that is a block of C, but its terminator; then a `(void)` for what was named
 * in it, or since the function began, and never used. */
void emit_body(Emitter *e, const Region *region);

/* The same for the one region of an op, which may be packed. */
void emit_inside(Emitter *e, const Op *op);

/* An `scf.for` with its carried values, under a header `for (...)` of the caller's that declares
 * the induction variable. That has the name last given out. */
void emit_for_as(Emitter *e, const Op *loop, const char *header);

/* The stack that a kernel needs on the host, or 0 if an ordinary one will do. A larger frame gets
 * a thread, even for a single core. */
int64_t large_frame_bytes(const Kernel *kernel);

/* Whether an op that is emitted uses the value. */
bool emit_is_needed(const Emitter *e, const Value *value);

/* Gives the value a fresh name, which the caller declares. */
const char *emit_name(Emitter *e, const Value *value);

/* `T name;` and `T name = expression;`, or what is left of them for a value that has its name. For
 * a value that is not needed, `emit_define` only evaluates the expression. */
const char *emit_declare(Emitter *e, const Value *value);
void emit_define(Emitter *e, const Value *value, const char *format, ...) PRINTF_LIKE(3, 4);
void emit_define_as(Emitter *e, const Value *value, const char *expression);

/* The same for a pure expression that has the value's type in C. If the source gave the value no
 * name and the text is short, it stands where the value is used instead. */
void emit_expression(Emitter *e, const Value *value, const char *expression, Binding binding);

/* Lets a constant expression, or the name of a variable, stand for the value. */
void emit_bind(Emitter *e, const Value *value, const char *text);

/* Text that is safe beside any binary operator and after a cast. */
const char *c_value(Emitter *e, const Value *value);
const char *c_operand(Emitter *e, const Op *op, Role role);

/* In parentheses only if it binds less tightly than that; and never, as for a call's argument. */
const char *c_term(Emitter *e, const Value *value, Binding loosest);
const char *c_whole(Emitter *e, const Value *value);

/* The text of a value, for assigning to it: this does not count as a use. */
const char *c_target(const Emitter *e, const Value *value);

/* A scalar as another type: integers wrap or extend by their own signedness, floats round to the
 * nearest, and a float goes toward zero on its way to an integer. Constants are folded. */
const char *c_converted(Emitter *e, const Value *value, DType to);

const char *c_constant(Emitter *e, DType dtype, int64_t integer_or_bits);
const char *c_type(Emitter *e, const Type *type);
const char *c_scalar_type(Emitter *e, DType dtype);

/* The arguments of printf for a `pto.print`, with a float as the type `real`. */
const char *c_print_arguments(Emitter *e, const Op *op, DType real);

/* These make phrases. */
const char *c_format(Emitter *e, const char *format, ...) PRINTF_LIKE(2, 3);
#define C_JOIN(e, ...) JOIN((e)->phrases, __VA_ARGS__)

#endif
