/* Element types, by unification: values that must agree form a class, so that knowledge flows
 * forwards and backwards alike. What an op only suggests is tried afterwards, and last come the
 * defaults. */
#include "passes/infer/infer.h"

#include "syntax/printer.h"

typedef struct {
    DType dtype;
    Location source;  /* of the type that gave it */
    bool accumulates; /* a matrix product is among its values, and converts as it moves */
    bool is_known, is_reported;
} Class;

typedef struct {
    Inference *inference;
    Context *ctx;
    Sets sets;
    Class *classes; /* by the name of the set */
    OpArray ops;    /* those that touch an inferred value */
} Solver;

static Class *class_of(Solver *solver, const Value *value)
{
    Class *own = &solver->classes[value->id];
    if (!own->is_known)
        *own = (Class){.dtype = value->type->dtype,
                       .source = facts_of(solver->inference, value)->stated_at,
                       .is_known = true};
    return &solver->classes[set_find(&solver->sets, value->id)];
}

static bool is_open(Solver *solver, const Value *value)
{
    return value && class_of(solver, value)->dtype == DTYPE_OPEN;
}

/* False, with nothing changed, if both have a type and these differ. */
static bool unite(Solver *solver, const Value *a, const Value *b)
{
    if (!a || !b)
        return true;
    Class first = *class_of(solver, a);
    Class second = *class_of(solver, b);
    if (first.dtype != DTYPE_OPEN && second.dtype != DTYPE_OPEN && first.dtype != second.dtype)
        return false;
    Class *united = &solver->classes[set_unite(&solver->sets, a->id, b->id)];
    *united = first.dtype != DTYPE_OPEN ? first : second;
    united->accumulates = first.accumulates || second.accumulates;
    return true;
}

static void suggest(Solver *solver, const Value *a, const Value *b)
{
    if (is_open(solver, a) || is_open(solver, b))
        unite(solver, a, b);
}

static void fall_back(Solver *solver, const Value *value, DType dtype)
{
    if (is_open(solver, value)) {
        class_of(solver, value)->dtype = dtype;
        class_of(solver, value)->source = value->location;
    }
}

static bool require(Solver *solver, const Op *op, const Value *a, const Value *b, Location location)
{
    Context *ctx = solver->ctx;
    if (unite(solver, a, b))
        return true;
    const Class *first = class_of(solver, a);
    const Class *second = class_of(solver, b);
    const char *needs = op_has(op, TRAIT_TERMINATOR) || op->regions
                            ? "a value cannot change its element type on the way"
                            : arena_format(&ctx->scratch, "%s needs one element type", op_name(op));
    error_at(ctx, location, "%s, but %s is %s and %s is %s", needs, value_label(ctx, a),
             dtype_name(first->dtype), value_label(ctx, b), dtype_name(second->dtype));
    note_at(ctx, first->source, "%s comes from here", dtype_name(first->dtype));
    note_at(ctx, second->source, "%s comes from here%s", dtype_name(second->dtype),
            type_is_tile(b->type) ? "; pto.tcvt converts a tile" : "");
    return note_calls(ctx, op);
}

static void require_role(Solver *solver, const Op *op, Role first, Role role)
{
    UseSpan uses = op_uses(op, role);
    for (size_t i = 0; i < uses.count; i++)
        require(solver, op, op_get(op, first), uses.items[i].value, uses.items[i].location);
}

static bool is_arg_reduction(const Op *op)
{
    Operation operation = op_info(op)->operation;
    return (operation == DO_ARGMAX || operation == DO_ARGMIN) &&
           op_info(op)->shape != SHAPE_PARTIAL;
}

/* Whether dst holds elements of a, and is not something made from them. */
static bool may_keep_elements(const Op *op)
{
    const OpInfo *row = op_info(op);
    return !row->makes && row->shape != SHAPE_MATMUL && row->operation != DO_COMPARE &&
           row->operation != DO_CONVERT && !is_arg_reduction(op);
}

static void derive_product(Solver *solver, const Op *op)
{
    Value *product = op_output(op, ROLE_DST);
    suggest(solver, op_get(op, ROLE_A), op_get(op, ROLE_B));
    DType factor = class_of(solver, op_get(op, ROLE_A))->dtype;
    if (factor != DTYPE_OPEN)
        fall_back(solver, product, dtype_is_integer(factor) ? DTYPE_I32 : DTYPE_F32);
    class_of(solver, product)->accumulates = true;
}

static void join_tile_op(Solver *solver, const Op *op)
{
    Shape shape = op_info(op)->shape;
    Value *a = op_get(op, ROLE_A);
    Value *dst = op_output(op, ROLE_DST);
    if (op_is_level1(op))
        require(solver, op, op_get(op, ROLE_DST), dst, op->location);
    if (shape == SHAPE_MATMUL) {
        /* Only floats of 8 bits or fewer may differ. */
        if (dtype_in(class_of(solver, a)->dtype, DT_FLOAT | DT(BF16)))
            require_role(solver, op, ROLE_A, ROLE_B);
        derive_product(solver, op);
        require(solver, op, op_get(op, ROLE_C), dst, op->location);
        return;
    }
    require_role(solver, op, ROLE_A, ROLE_B);
    require_role(solver, op, ROLE_A, ROLE_C);
    require_role(solver, op, ROLE_A_INDEX, ROLE_B_INDEX);
    suggest(solver, op_get(op, ROLE_A_INDEX), op_output(op, ROLE_DST_INDEX));
    if (!a || !may_keep_elements(op))
        return;
    if (!op_has(op, TRAIT_ROUTED) && shape != SHAPE_STATED && shape != SHAPE_CONVERT)
        require(solver, op, a, dst, op->location);
    else if (op_has(op, TRAIT_ROUTED) && !class_of(solver, a)->accumulates)
        suggest(solver, a, dst);
}

static void join_other_op(Solver *solver, const Op *op)
{
    Operation operation = op_info(op)->operation;
    Value *result = op->result_count ? op->results[0] : NULL;
    if (op->kind == OP_FOR) {
        suggest(solver, op_get(op, ROLE_LOWER), op->regions->arguments[0]);
        require_role(solver, op, ROLE_LOWER, ROLE_UPPER);
        require_role(solver, op, ROLE_LOWER, ROLE_STEP);
    } else if (operation != DO_NONE && operation != DO_CONVERT && operation != DO_COPY &&
               op->kind != OP_SELECT && !op_has(op, TRAIT_MACHINE)) {
        require_role(solver, op, ROLE_A, ROLE_B);
        if (operation != DO_COMPARE)
            require(solver, op, op_get(op, ROLE_A), result, op->location);
    } else if (op->operand_count && use_info(op->operands)->flags & OPERAND_ALIASED &&
               op->kind != OP_BITCAST) {
        suggest(solver, op->operands->value, result);
    }
}

/* In the order in which a run meets them, so that a conflict is reported where it arises. */
static void join_passed(Solver *solver, const Op *op)
{
    for (uint32_t i = 0; i < op->operand_count; i++) {
        const Use *use = &op->operands[i];
        Value *targets[2];
        int count = merge_targets(use, targets);
        if (!count || !(is_inferred(targets[0]) || is_inferred(use->value)))
            continue;
        const Type *from = use->value->type;
        const Type *to = targets[0]->type;
        if (from->kind != to->kind && !(type_is_tile(from) && type_is_tile(to))) {
            error_at(solver->ctx, use->location, "%s has type %s, but is passed on as %s",
                     value_label(solver->ctx, use->value), type_text(solver->ctx, from),
                     type_text(solver->ctx, to));
            note_calls(solver->ctx, op);
        } else if (require(solver, op, targets[count - 1], use->value, use->location)) {
            unite(solver, targets[0], use->value);
        }
    }
}

/* The tile, array or pointer whose elements the op's scalar meets. */
static Value *scalar_partner(const Op *op)
{
    Value *a = op_get(op, ROLE_A);
    if (a && a->type->kind != TYPE_SCALAR && a->type->kind != TYPE_STRUCT)
        return a;
    return op_get(op, ROLE_POINTER) ? op_get(op, ROLE_POINTER) : op_output(op, ROLE_DST);
}

static void suggest_for_tiles(Solver *solver, const Op *op)
{
    Value *a = op_get(op, ROLE_A);
    if (op_info(op)->shape == SHAPE_MATMUL) {
        derive_product(solver, op);
        suggest(solver, op_get(op, ROLE_BIAS), op_output(op, ROLE_DST));
    } else if (op_info(op)->shape != SHAPE_NONE && may_keep_elements(op)) {
        suggest(solver, a, op_output(op, ROLE_DST));
    }
    if (op->kind == OP_TSELS && !op_get(op, ROLE_SCRATCH)) {
        const Op *maker = op_get(op, ROLE_MASK)->definer;
        if (maker && op_info(maker)->shape == SHAPE_GENERATE)
            suggest(solver, op_get(op, ROLE_MASK), a);
    }
    suggest(solver, op_get(op, ROLE_SCRATCH), a);
}

static void suggest_for_scalars(Solver *solver, const Op *op)
{
    Value *partner = scalar_partner(op);
    Value *scalar = op_get(op, ROLE_SCALAR) ? op_get(op, ROLE_SCALAR) : op_get(op, ROLE_PAD_VALUE);
    if (op->kind == OP_TGETVAL || op->kind == OP_LOAD_SCALAR || op->kind == OP_ARRAY_GET)
        scalar = op->results[0];
    if (scalar && scalar->type->dtype != DTYPE_INDEX)
        suggest(solver, scalar, partner);
}

static DType usual_input(const Op *op, const OperandInfo *operand)
{
    switch (operand->role) {
    case ROLE_CONDITION:
        return DTYPE_I1;
    case ROLE_MASK:
        return DTYPE_UI8;
    case ROLE_A_SCALE:
    case ROLE_B_SCALE:
        return DTYPE_E8M0;
    case ROLE_SCALES:
    case ROLE_ZERO_POINT:
        return DTYPE_F32;
    case ROLE_INDEX:
        if (operand->kinds & KIND(TILE))
            return op->kind == OP_TSORT32 ? DTYPE_UI32 : DTYPE_I32;
        return DTYPE_INDEX;
    default:
        return operand->flags & OPERAND_INTEGER ? DTYPE_INDEX : DTYPE_OPEN;
    }
}

static DType usual_result(Solver *solver, const Op *op, Role role)
{
    Axis axis;
    if (is_queried_extent(op->results[0], &axis))
        return DTYPE_INDEX;
    if (op_info(op)->operation == DO_COMPARE)
        return role == ROLE_NONE ? DTYPE_I1 : DTYPE_UI8;
    if (role == ROLE_DST_MAX || role == ROLE_DST_SCALE)
        return class_of(solver, op_get(op, ROLE_A))->dtype;
    if (role == ROLE_DST_EXPONENT || role == ROLE_DST_EXPONENT_ZZ)
        return DTYPE_UI8;
    QuantType quantised = (QuantType)op_integer(op, ATTR_QUANT_TYPE);
    if (quantised == QUANT_INT8_ASYM || quantised == QUANT_MXFP4)
        return quantised == QUANT_MXFP4 ? DTYPE_E2M1X2 : DTYPE_UI8;
    return is_arg_reduction(op) ? DTYPE_I32 : op_info(op)->makes;
}

static void apply_defaults(Solver *solver, const Op *op)
{
    for (uint32_t i = 0; i < op->operand_count; i++)
        fall_back(solver, op->operands[i].value, usual_input(op, use_info(&op->operands[i])));
    for (uint32_t i = 0; !op->regions && i < op->result_count; i++)
        fall_back(solver, op->results[i], usual_result(solver, op, output_role(op, i)));
}

static void default_literal(Solver *solver, const Op *op)
{
    if (op->kind == OP_CONSTANT)
        fall_back(solver, op->results[0], usual_literal_type(op));
}

static void commit_value(Solver *solver, Value *value)
{
    Context *ctx = solver->ctx;
    Op *op = owner_of(value);
    Class *class = class_of(solver, value);
    if (class->dtype == DTYPE_OPEN) {
        if (!class->is_reported) {
            error_at(ctx, value->location, "nothing decides the element type of %s",
                     value_label(ctx, value));
            note_at(ctx, value->location, "state it, as in %s",
                    type_is_tile(value->type) ? "!pto.tile<?x?xf32>" : "f32");
            note_calls(ctx, op);
        }
        class->is_reported = true;
        return;
    }
    if (op->kind == OP_CONSTANT && !convert_literal(ctx, op, class->dtype)) {
        error_at(ctx, op->location, "this number is no value of %s", dtype_name(class->dtype));
        note_at(ctx, class->source, "%s comes from here", dtype_name(class->dtype));
        note_calls(ctx, op);
    }
    RETYPE(ctx, value, type.dtype = class->dtype);
}

static void commit(Solver *solver, const Op *op)
{
    FOR_EACH_DEFINED (value, op) {
        const Type *type = value->type;
        if (!type_is_open(type))
            continue;
        if (type->kind == TYPE_MULTI_TILE)
            error_at(solver->ctx, value->location, "the type of %s cannot be inferred; state it",
                     value_label(solver->ctx, value));
        else if (type->dtype == DTYPE_OPEN)
            commit_value(solver, value);
    }
}

static void join(Solver *solver, const Op *op)
{
    join_passed(solver, op);
    if (op_info(op)->shape != SHAPE_NONE)
        join_tile_op(solver, op);
    else
        join_other_op(solver, op);
}

bool infer_elements(Inference *inference)
{
    static void (*const steps[])(Solver *, const Op *) = {
        join, suggest_for_tiles, suggest_for_scalars, apply_defaults, default_literal, commit};
    Context *ctx = inference->ctx;
    Solver solver = {.inference = inference,
                     .ctx = ctx,
                     .sets = {.arena = &ctx->scratch},
                     .classes = NEW_ARRAY(&ctx->scratch, Class, ctx->value_count)};
    WALK_OPS (op, inference->module)
        if (touches_inferred(op))
            ARRAY_PUSH(&ctx->scratch, &solver.ops, op);
    size_t errors = ctx->error_count;
    for (size_t step = 0; step < COUNT_OF(steps) && ctx->error_count == errors; step++)
        for (size_t i = 0; i < solver.ops.count; i++)
            steps[step](&solver, solver.ops.items[i]);
    for (size_t i = 0; i < solver.ops.count; i++)
        choose_move(solver.ops.items[i]);
    return ctx->error_count == errors;
}
