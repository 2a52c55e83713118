/* Memory spaces. Most ops leave their result no choice. For the others, a walk backwards collects
 * where the uses want the tile, and a walk forwards decides. Tiles that control flow joins, or that
 * are views of one another, form a web and pool their wishes. */
#include "passes/infer/infer.h"

#include "base/integer.h"

typedef struct {
    Inference *inference;
    Context *ctx;
    Sets webs;
    SpaceSet *wanted; /* by the name of the web */
    SpaceSet *made;   /* the same: the spaces of its results that had no choice */
    bool *is_shared;  /* the web has more than one value */
} Spaces;

enum {
    OPERAND_SPACES = SPACE_BIT(SPACE_LEFT) | SPACE_BIT(SPACE_RIGHT) | SPACE_BIT(SPACE_BIAS) |
                     SPACE_BIT(SPACE_SCALING),
    THROUGH_MAT = OPERAND_SPACES | SPACE_BIT(SPACE_MAT),
    /* A wish that names no space. Nothing leaves mat memory but for a product, not even a copy. */
    NOT_IN_MAT = SPACE_BIT(SPACE_GM),
};

static SpaceSet *wanted_of(Spaces *spaces, const Value *tile)
{
    return &spaces->wanted[set_find(&spaces->webs, tile->id)];
}

Space first_space(SpaceSet set)
{
    for (Space space = SPACE_VEC; space < SPACE_COUNT; space++)
        if (set & SPACE_BIT(space))
            return space;
    return SPACE_OPEN;
}

/* The one on-chip space of a set, or SPACE_OPEN. */
static Space only_space(SpaceSet set)
{
    return (set & ~NOT_IN_MAT) == SPACE_BIT(first_space(set)) ? first_space(set) : SPACE_OPEN;
}

SpaceSet result_spaces(const Value *tile)
{
    const Op *op = tile->definer;
    if (!op || !op_is_level1(op) || output_role(op, tile->index) == ROLE_NONE)
        return 0;
    return op_info(op)->operands[operand_slot(op->kind, output_role(op, tile->index))].spaces;
}

Use *shared_source(const Op *op)
{
    if (op_is_level1(op))
        return op_use(op, op_info(op)->shape == SHAPE_FILL_PAD ? ROLE_A : ROLE_DST);
    bool is_view = op->operand_count && type_is_tile(op->operands->value->type) &&
                   op->result_count && type_is_tile(op->results[0]->type) && !op->regions;
    return is_view ? op->operands : NULL;
}

static void link(Spaces *spaces, const Value *a, const Value *b)
{
    spaces->is_shared[set_unite(&spaces->webs, a->id, b->id)] = true;
}

static void link_webs(Spaces *spaces, const Op *op)
{
    for (uint32_t i = 0; i < op->operand_count; i++) {
        const Use *use = &op->operands[i];
        Value *targets[2];
        for (int j = type_is_tile(use->value->type) ? merge_targets(use, targets) : 0; j-- > 0;)
            link(spaces, use->value, targets[j]);
    }
    if (shared_source(op))
        link(spaces, shared_source(op)->value, op->results[0]);
}

static bool avoids_mat(SpaceSet wanted)
{
    return wanted & (SPACE_BIT(SPACE_VEC) | NOT_IN_MAT);
}

static bool is_for_cube(SpaceSet wanted)
{
    return wanted & THROUGH_MAT && !avoids_mat(wanted);
}

int64_t box_side(DType dtype)
{
    return max_of(16, block_elements(dtype));
}

static bool fits_boxes(const Op *op)
{
    int64_t side = box_side(op->results[0]->type->dtype);
    int64_t row = 0;
    int64_t col = 0;
    constant_integer(op_get(op, ROLE_ROW), &row);
    constant_integer(op_get(op, ROLE_COL), &col);
    const Attribute *sizes = op_attribute(op, ATTR_SIZES);
    for (size_t i = 0; sizes && i < sizes->count; i++)
        if (sizes->integers[i] % side != 0)
            return false;
    return row % side == 0 && col % side == 0;
}

/* Whether the op's source and result would best be rows in vec memory, wherever they go next. */
static bool needs_plain_rows(const Op *op)
{
    if (op->result_count != 1 || op->results[0]->type->kind != TYPE_TILE ||
        op->results[0]->type->space > SPACE_VEC || !can_cross(op))
        return false;
    Shape shape = op_info(op)->shape;
    if (op->kind == OP_SUBVIEW || shape == SHAPE_EXTRACT)
        return !fits_boxes(op);
    if (op->kind == OP_MGATHER)
        return type_is_tile(op_get(op, ROLE_INDEX)->type);
    return op->kind == OP_TRESHAPE || shape == SHAPE_INSERT || shape == SHAPE_FILL_PAD;
}

/* In mat memory a transposition has a layout of its own, which a merge could not share. */
static bool merges_transposition(const Use *use)
{
    Value *targets[2];
    return owner_of(use->value)->kind == OP_TTRANS && use_targets(use, targets) &&
           owner_of(targets[0])->kind != OP_EXECUTE_REGION && can_cross(use->user);
}

/* A move or a transposition whose result goes to the cube starts from mat memory. */
static SpaceSet wanted_by(Spaces *spaces, const Use *use)
{
    const Op *op = use->user;
    Shape shape = op_info(op)->shape;
    bool is_source = use_info(use)->role == ROLE_A;
    if (needs_plain_rows(op) || merges_transposition(use) || (is_source && shape == SHAPE_STORE))
        return NOT_IN_MAT;
    if (is_source && (shape == SHAPE_MOVE || shape == SHAPE_EXTRACT || shape == SHAPE_TRANSPOSE)) {
        const Value *dst = op_output(op, ROLE_DST);
        SpaceSet wanted =
            (SpaceSet)(dst->type->space ? SPACE_BIT(dst->type->space) : *wanted_of(spaces, dst));
        if (is_for_cube(wanted))
            return SPACE_BIT(SPACE_MAT);
        if (avoids_mat(wanted) && shape != SHAPE_TRANSPOSE)
            return NOT_IN_MAT;
    }
    return only_space(use_info(use)->spaces) ? use_info(use)->spaces : 0;
}

static void collect_wishes(Spaces *spaces, const Op *op)
{
    FOR_EACH_DEFINED (value, op) {
        if (type_is_tile(value->type) && value->type->space)
            *wanted_of(spaces, value) |= SPACE_BIT(value->type->space);
        if (op->regions && facts_of(spaces->inference, value)->is_copy && can_cross(op))
            *wanted_of(spaces, value) |= NOT_IN_MAT;
        if (!only_space(result_spaces(value)) || op_info(op)->shape == SHAPE_TRANSPOSE)
            continue;
        spaces->made[set_find(&spaces->webs, value->id)] |= result_spaces(value);
        if (result_spaces(value) == SPACE_BIT(SPACE_VEC))
            *wanted_of(spaces, value) |= NOT_IN_MAT;
    }
    for (uint32_t i = 0; i < op->operand_count; i++)
        if (type_is_tile(op->operands[i].value->type))
            *wanted_of(spaces, op->operands[i].value) |= wanted_by(spaces, &op->operands[i]);
}

static Space space_for_move(Spaces *spaces, const Value *result, Space from)
{
    SpaceSet wanted = *wanted_of(spaces, result);
    if (from != SPACE_MAT)
        return from == SPACE_ACC && is_for_cube(wanted) ? SPACE_MAT : SPACE_VEC;
    bool is_alone = !spaces->is_shared[set_find(&spaces->webs, result->id)];
    return is_alone && only_space(wanted) && wanted & OPERAND_SPACES ? only_space(wanted)
                                                                     : SPACE_MAT;
}

static bool is_on_cube(const Op *op)
{
    const Attribute *kind = inherited_attribute(op, ATTR_KERNEL_KIND);
    return op_info(op)->cores == CORE_CUBE || (kind && kind->integer == CORE_CUBE) ||
           op_enclosing(op, OP_SECTION_CUBE);
}

static Space space_for_merge(Spaces *spaces, const Value *tile, Space first)
{
    const Op *op = owner_of(tile);
    SpaceSet wanted = *wanted_of(spaces, tile);
    SpaceSet made = spaces->made[set_find(&spaces->webs, tile->id)];
    bool sums = wanted & SPACE_BIT(SPACE_ACC);
    bool avoids_acc = facts_of(spaces->inference, tile)->avoids_acc;
    if (op->kind == OP_EXECUTE_REGION)
        return sums && !avoids_acc ? SPACE_ACC : first;
    if (!made && !sums)
        return first;
    bool is_computed = made & SPACE_BIT(SPACE_VEC);
    if (!avoids_acc || (sums && !can_cross(op)))
        return sums || !is_computed ? SPACE_ACC : SPACE_VEC;
    return !is_computed && is_for_cube(wanted) ? SPACE_MAT : SPACE_VEC;
}

static Space choose_space(Spaces *spaces, const Value *tile)
{
    const Op *op = owner_of(tile);
    Shape shape = op_info(op)->shape;
    SpaceSet wanted = *wanted_of(spaces, tile);
    Use *sources[2];
    if (merge_sources(tile, sources))
        return space_for_merge(spaces, tile, sources[0]->value->type->space);
    if (needs_plain_rows(op))
        return SPACE_VEC;
    if (shared_source(op)) {
        Space own = shared_source(op)->value->type->space;
        if (own == SPACE_ACC && op_attribute(op, ATTR_SIZES) && wanted & SPACE_BIT(SPACE_VEC))
            return SPACE_VEC;
        return !result_spaces(tile) || result_spaces(tile) & SPACE_BIT(own) ? own : SPACE_VEC;
    }
    if (shape == SHAPE_TRANSPOSE && op_get(op, ROLE_A)->type->space == SPACE_MAT &&
        is_for_cube(wanted))
        return SPACE_MAT;
    if (only_space(result_spaces(tile)))
        return only_space(result_spaces(tile));
    if (shape == SHAPE_MOVE || shape == SHAPE_EXTRACT)
        return space_for_move(spaces, tile, op_get(op, ROLE_A)->type->space);
    if (op_has(op, TRAIT_ALLOCATES) && only_space(wanted))
        return only_space(wanted);
    if (op_info(op)->cores == CORE_VECTOR)
        return SPACE_VEC;
    return is_for_cube(wanted) || is_on_cube(op) ? SPACE_MAT : SPACE_VEC;
}

static void decide(Spaces *spaces, Value *value)
{
    if (!type_is_tile(value->type) || value->type->space)
        return;
    Space space = choose_space(spaces, value);
    RETYPE(spaces->ctx, value, type.space = space);
}

static void decide_all(Spaces *spaces, const Op *op)
{
    if (op->kind == OP_FUNC && !op->regions->first)
        return;
    for (int i = 0; i < op_info(op)->regions; i++) {
        for (uint32_t j = 0; j < op->regions[i].argument_count; j++)
            decide(spaces, op->regions[i].arguments[j]);
        FOR_EACH_OP (inner, &op->regions[i])
            decide_all(spaces, inner);
    }
    for (uint32_t i = 0; i < op->result_count; i++)
        decide(spaces, op->results[i]);
}

bool infer_spaces(Inference *inference)
{
    Context *ctx = inference->ctx;
    Spaces spaces = {.inference = inference,
                     .ctx = ctx,
                     .webs = {.arena = &ctx->scratch},
                     .wanted = NEW_ARRAY(&ctx->scratch, SpaceSet, ctx->value_count),
                     .made = NEW_ARRAY(&ctx->scratch, SpaceSet, ctx->value_count),
                     .is_shared = NEW_ARRAY(&ctx->scratch, bool, ctx->value_count)};
    OpArray ops = {0};
    WALK_OPS (op, inference->module) {
        if (touches_inferred(op)) {
            ARRAY_PUSH(&ctx->scratch, &ops, op);
            link_webs(&spaces, op);
        }
    }
    for (size_t i = ops.count; i-- > 0;)
        collect_wishes(&spaces, ops.items[i]);
    decide_all(&spaces, inference->module);
    return route_operands(inference);
}
