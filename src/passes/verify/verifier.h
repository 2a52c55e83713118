/* What the verifier's files share. Each `check_` reports the first fault that it finds and returns
 * false; a later check of the same op may rely on the earlier ones. */
#ifndef PTOCC_PASSES_VERIFY_VERIFIER_H
#define PTOCC_PASSES_VERIFY_VERIFIER_H

#include <inttypes.h>

#include "ir/query.h"
#include "passes/passes.h"
#include "syntax/printer.h"

/* Those that the instructions can name; a target may keep the last for itself. */
enum { BUFFER_IDS = 32, SIGNALS = 16 };

typedef struct {
    Context *ctx;
    BackEnds used;
    bool *is_faulty;     /* by value id: its definition was refused, so its users are not checked */
    bool *is_resized;    /* by value id: `set_validshape` may change it */
    bool any_is_resized; /* one whose allocation is not known */
    const Op *last_owner, *last_restriction; /* spare neighbouring ops the same walk outwards */
    const Op *constant_user;                 /* of the last constant that a check has read */
    const Value *constant;
} Verifier;

/* An operand, or the level-1 result in its place. `value` is NULL if the op has neither. */
typedef struct {
    const Op *op;
    const Value *value;
    const Type *type;
    Location location;
    Role role;
} OpPart;

static inline OpPart part_of_use(const Use *use)
{
    return (OpPart){use->user, use->value, use->value->type, use->location, use_info(use)->role};
}

OpPart part_of(const Op *op, Role role);
OpPart part_of_result(const Op *op, uint32_t index);

/* `%name`, or what the part is for. */
const char *label(Verifier *v, OpPart part);

/* An error at the part, and a note where its value is defined. Returns false. */
bool refuse(Verifier *v, OpPart part, const char *format, ...) PRINTF_LIKE(3, 4);

/* Given the outcome of a check: its error becomes a warning, and the check holds, unless a back end
 * in use relies on the rule. */
bool needed_by(Verifier *v, BackEnds relying, bool holds);

/* The same for a rule of the device or of upstream, without which both back ends still work. */
static inline bool advised(Verifier *v, bool holds)
{
    return needed_by(v, NO_BACK_END, holds);
}

/* Whether the part is a constant. A check that may refuse a number must get it from here. */
bool known_integer(Verifier *v, OpPart part, int64_t *integer);

/* Checks that hold for a part that is absent. */
bool check_dtype(Verifier *v, OpPart part, DTypeSet allowed);
bool check_same_dtype(Verifier *v, OpPart part, OpPart model);
bool check_space(Verifier *v, OpPart part, SpaceSet allowed);

typedef unsigned LayoutSet;
#define LAYOUT(name) (1U << LAYOUT_##name)
bool check_layout(Verifier *v, OpPart part, LayoutSet allowed);

/* Of two views: no extent that both types state differs. */
bool may_have_one_shape(const Type *a, const Type *b);

/* A valid extent: from the type, or from the constant that an allocation was given; or DYNAMIC. */
int64_t known_extent(Verifier *v, OpPart tile, Axis axis);

/* Where both types state the extent, it is the same. */
bool check_same_extent(Verifier *v, OpPart part, Axis axis, OpPart model, Axis model_axis);

/* The tile's storage has at least `needed` rows or columns; DYNAMIC needs none. */
bool check_holds(Verifier *v, OpPart tile, Axis axis, int64_t needed);

/* Where the operand is a constant, it lies in this range. */
bool check_constant_range(Verifier *v, OpPart part, int64_t least, int64_t most);

/* verify.c: all that concerns one op alone. */
Verifier verifier_for(Context *ctx, const Op *module, BackEnds used);
bool check_op(Verifier *v, const Op *op);

/* rows.c: what the op's row says. */
bool check_row(Verifier *v, const Op *op);

/* One for each family of ops. Each holds for an op that is not of its family. */
bool check_scalar_op(Verifier *v, const Op *op);   /* scalars.c */
bool check_control_op(Verifier *v, const Op *op);  /* scalars.c */
bool check_handle_op(Verifier *v, const Op *op);   /* handles.c */
bool check_vector_op(Verifier *v, const Op *op);   /* vector.c */
bool check_move(Verifier *v, const Op *op);        /* moves.c */
bool check_product(Verifier *v, const Op *op);     /* products.c */
bool check_stated_op(Verifier *v, const Op *op);   /* stated.c */
bool check_sync_op(Verifier *v, const Op *op);     /* signals.c */
bool check_overload(Verifier *v, const Op *op);    /* overloads.c */
bool check_instruction(Verifier *v, const Op *op); /* machine.c */

/* registers.c: where an op stands, and where its registers go. */
bool check_scope_rules(Verifier *v, const Op *op);

/* products.c: the types of a, b and dst agree; the result of `tget_scale_addr` holds the scales of
 * its factor. */
bool check_factor_types(Verifier *v, const Op *op);
bool check_scale_binding(Verifier *v, const Op *op);

/* storage.c: a value's type can be stored; `bytes` fit at an address that the author gave. */
bool check_storage(Verifier *v, const Value *value);
bool check_address(Verifier *v, Location location, int64_t address, Space space, int64_t bytes);

/* pipes.c: reserved buffers, and the pipes between cores with both of their ends. */
void check_pipes(Verifier *v, const Op *module);

#endif
