/* Routing: brings every level-1 operand into a space that its op can read.
 *
 * A tile is moved where the machine has a path, and made a second time where that is as cheap: a
 * load for the other core, a fill. Conversions and ReLUs of a product join the move that takes it
 * out of acc memory. Any other tile that the other core needs crosses through a pipe. The walk runs
 * backwards, so it meets the ops that it adds, and finds an op that all its users have bypassed
 * unused. */
#include "passes/infer/infer.h"

typedef struct {
    Inference *inference;
    Context *ctx;
    Map bypassed;  /* ops that may have lost their last use */
    Map twins;     /* from a tile to its twin on the other core */
    Map crossings; /* the same as the inference's list */
} Router;

/* A product, and what the fixpipe does to it on its way out. */
typedef struct {
    Value *product;
    bool rectifies;
} Epilogue;

static Value *add_tile(Router *router, Op *op, const Value *model, Space space)
{
    Type type = *type_open_tile(router->ctx, TYPE_TILE);
    type.dtype = model->type->dtype;
    type.space = space;
    Value *tile = op_add_result(router->ctx, op, NULL);
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        type.valid[axis] = model->type->valid[axis];
        facts_of(router->inference, tile)->bounds[axis] =
            facts_of(router->inference, model)->bounds[axis];
    }
    tile->type = type_intern(router->ctx, &type);
    if (model->name)
        tile->name = intern_name(router->ctx, arena_format(&router->ctx->scratch, "%s_%s",
                                                           model->name, space_name(space)));
    return tile;
}

/* A copy of the op that defines the tile, with its result in another space. */
static Value *remake(Router *router, Builder *at, const Value *tile, Space space)
{
    Map same_operands = {.arena = &router->ctx->scratch};
    Op *copy = op_clone(router->ctx, tile->definer, &same_operands);
    op_insert(copy, at->region, at->before);
    op_remove_result(copy, 0);
    op_remove_attribute(router->ctx, copy, ATTR_SIZES);
    map_put(&router->bypassed, tile->definer, router);
    return add_tile(router, copy, tile, space);
}

static bool is_fixpipe_conversion(const Op *op)
{
    DType to = op->results[0]->type->dtype;
    return op->kind == OP_TCVT && op_get(op, ROLE_A)->type->dtype == DTYPE_F32 &&
           (to == DTYPE_F16 || to == DTYPE_BF16) && conversion_rounding(op) == ROUND_RINT &&
           !conversion_saturates(op);
}

/* Rounding keeps order and sign, so a ReLU may come before or after the conversion. */
static bool find_epilogue(Router *router, Value *tile, Epilogue *epilogue)
{
    enum { MAX_STEPS = 2 };
    *epilogue = (Epilogue){tile, false};
    for (int step = 0; epilogue->product->type->space != SPACE_ACC; step++) {
        Op *op = epilogue->product->definer;
        if (step == MAX_STEPS || !op || !op_is_level1(op) ||
            epilogue->product->type->kind != TYPE_TILE ||
            (op->kind != OP_TRELU && !is_fixpipe_conversion(op)))
            return false;
        epilogue->rectifies |= op->kind == OP_TRELU;
        epilogue->product = op_get(op, ROLE_A);
    }
    if (epilogue->product != tile && epilogue->product->type->kind != TYPE_TILE)
        return false;
    for (; tile != epilogue->product; tile = op_get(tile->definer, ROLE_A))
        map_put(&router->bypassed, tile->definer, router);
    return true;
}

static const Op *filler_of(const Value *tile)
{
    if (tile->type->kind == TYPE_TILE && is_whole_view(tile->definer))
        tile = op_get(tile->definer, ROLE_A);
    const Op *op = tile->definer;
    return op && op->kind == OP_TEXPANDS && tile->type->kind == TYPE_TILE ? op : NULL;
}

bool is_zero_fill(const Value *tile)
{
    const Op *filler = filler_of(tile);
    const Op *scalar = filler ? op_get(filler, ROLE_SCALAR)->definer : NULL;
    return scalar && scalar->kind == OP_CONSTANT && op_integer(scalar, ATTR_VALUE) == 0;
}

static Value *build_zero_factor(Router *router, Builder *at, const Value *product, Axis inner)
{
    DType dtype = dtype_is_integer(product->type->dtype) ? DTYPE_I8 : DTYPE_F16;
    Value *zero = dtype == DTYPE_I8 ? build_integer(at, dtype, 0) : build_float(at, dtype, 0);
    Value *factor =
        add_tile(router, BUILD(at, OP_TEXPANDS, NULL, {ROLE_SCALAR, zero}), product, SPACE_MAT);
    RETYPE(router->ctx, factor, type.dtype = dtype, type.valid[inner] = box_side(dtype));
    facts_of(router->inference, factor)->bounds[inner] = box_side(dtype);
    return factor;
}

/* Nothing fills acc memory but a product, so zeros there are one. */
static Value *refill(Router *router, Builder *at, Value *tile, Space space)
{
    if (is_whole_view(tile->definer)) {
        Value *whole = refill(router, at, op_get(tile->definer, ROLE_A), space);
        Value *view = remake(router, at, tile, space);
        use_set(op_use(view->definer, ROLE_A), whole);
        return view;
    }
    if (space != SPACE_ACC)
        return remake(router, at, tile, space);
    map_put(&router->bypassed, tile->definer, router);
    Value *a = build_zero_factor(router, at, tile, AXIS_COL);
    Value *b = build_zero_factor(router, at, tile, AXIS_ROW);
    return add_tile(router, BUILD(at, OP_TMATMUL, NULL, {ROLE_A, a}, {ROLE_B, b}), tile, space);
}

static Value *reload(Router *router, Value *tile, Space space)
{
    Value *twin = map_get(&router->twins, tile);
    if (!twin) {
        Builder after = builder_after(router->ctx, tile->definer);
        twin = remake(router, &after, tile, space);
        map_put(&router->twins, tile, twin);
    }
    return twin;
}

static Value *build_move(Router *router, Builder *at, Value *from, const Value *model, Space space)
{
    return add_tile(router, BUILD(at, OP_TMOV, NULL, {ROLE_A, from}), model, space);
}

static Value *build_crossing(Router *router, Builder *at, Value *tile, Space space)
{
    Value *moved = build_move(router, at, tile, tile, space);
    if (!can_cross(moved->definer))
        return NULL;
    map_put(&router->crossings, moved->definer, router);
    ARRAY_PUSH(&router->ctx->scratch, &router->inference->crossings, moved->definer);
    return moved;
}

/* A product crosses once, as soon as it exists. */
static Value *send_product(Router *router, Value *tile)
{
    Value *twin = map_get(&router->twins, tile);
    if (!twin) {
        Builder after = tile->definer ? builder_after(router->ctx, tile->definer)
                                      : builder_at_start(router->ctx, tile->region);
        twin = build_crossing(router, &after, tile, SPACE_VEC);
        map_put(&router->twins, tile, twin);
    }
    return twin;
}

static bool is_load(const Value *tile)
{
    return tile->definer && tile->definer->kind == OP_TLOAD && tile->type->kind == TYPE_TILE;
}

static Value *move_within_reach(Router *router, Builder *at, Value *tile, Space space)
{
    Epilogue epilogue;
    if (is_load(tile))
        return reload(router, tile, space);
    if (space == SPACE_VEC && tile->type->space != SPACE_ACC)
        return NULL;
    if (space == SPACE_VEC)
        return tile->type->kind == TYPE_TILE ? send_product(router, tile)
                                             : build_crossing(router, at, tile, space);
    if (!find_epilogue(router, tile, &epilogue))
        return tile->type->space == SPACE_VEC ? build_crossing(router, at, tile, space) : NULL;
    Value *moved = build_move(router, at, epilogue.product, tile, space);
    if (epilogue.rectifies)
        op_set_integer(router->ctx, moved->definer, ATTR_RELU, RELU_NORMAL);
    return moved;
}

/* NULL if there is no way. */
static Value *move_to(Router *router, Builder *at, Value *tile, Space space)
{
    if (tile->type->space == space)
        return tile;
    if (space == SPACE_ACC)
        return is_zero_fill(tile) ? refill(router, at, tile, space) : NULL;
    if (space == SPACE_VEC || space == SPACE_MAT)
        return filler_of(tile) ? refill(router, at, tile, space)
                               : move_within_reach(router, at, tile, space);
    Value *staged = move_to(router, at, tile, SPACE_MAT);
    return staged ? build_move(router, at, staged, tile, space) : NULL;
}

static bool report_no_route(Context *ctx, const Use *use, Space space)
{
    const Value *tile = use->value;
    Space from = tile->type->space;
    const char *label = value_label(ctx, tile);
    error_at(ctx, use->location, "%s is needed in %s memory, and nothing moves it there from %s",
             label, space_name(space), space_name(from));
    if (space == SPACE_ACC)
        note_at(ctx, tile->location, "an accumulator starts as a product, or as pto.texpands of 0");
    if (!can_cross(use->user))
        note_at(ctx, use->location,
                "it would take both kinds of core, so leave out pto.kernel_kind and sections");
    return note_calls(ctx, use->user);
}

/* The space in which the op needs this operand; its own if that will do. */
static Space needed_space(const Use *use)
{
    const Op *op = use->user;
    Space own = use->value->type->space;
    SpaceSet allowed = use_info(use)->spaces;
    Value *targets[2];
    if (merge_targets(use, targets))
        return targets[0]->type->space;
    if (use == shared_source(op))
        return op->results[0]->type->space;
    if (op_info(op)->shape == SHAPE_TRANSPOSE && op_is_level1(op) &&
        op->results[0]->type->space == SPACE_MAT)
        return SPACE_MAT;
    if (op_has(op, TRAIT_ROUTED) && op_is_level1(op) && use_info(use)->role == ROLE_A) {
        if (crosses_with_epilogue(op))
            return own;
        Cores to = space_cores(op->results[0]->type->space);
        if (to != space_cores(own) && can_cross(op))
            return to == CORE_VECTOR ? SPACE_VEC : SPACE_MAT;
    }
    if (op->kind == OP_TSTORE && own == SPACE_MAT && can_cross(op))
        return SPACE_VEC;
    if (op->kind == OP_TPRINT && (own == SPACE_ACC || is_load(use->value)) && can_cross(op))
        return SPACE_VEC;
    return !allowed || allowed & SPACE_BIT(own) ? own : first_space(allowed);
}

/* Bias rows and MX scales have layouts of their own, in mat memory too. */
static void give_layout(Context *ctx, Value *tile, Role role)
{
    Layout layout = role == ROLE_A_SCALE ? LAYOUT_ZZ : role == ROLE_B_SCALE ? LAYOUT_NN : LAYOUT_ND;
    bool is_scale = role == ROLE_A_SCALE || role == ROLE_B_SCALE;
    if ((is_scale || role == ROLE_BIAS || role == ROLE_SCALES) && tile->type->layout == LAYOUT_OPEN)
        RETYPE(ctx, tile, type.layout = layout,
               type.fractal = is_scale ? SCALE_FRACTAL : DEFAULT_FRACTAL);
}

static bool is_boxed_by_op(const Value *exponents)
{
    const Op *op = exponents->definer;
    return op && (op->kind == OP_TMOV_SCALES ||
                  (op_is_level1(op) && output_role(op, exponents->index) == ROLE_DST_EXPONENT_ZZ));
}

/* Only the vector core can turn rows of exponents into boxes. */
static Value *box_exponents(Router *router, Builder *at, Value *rows, Axis depth)
{
    const Type *block = type_row(router->ctx, TYPE_TILE_BUF, rows->type->dtype, BLOCK_BYTES);
    Value *scratch = build_alloc(at, block, NULL, NULL);
    Op *move = BUILD(at, OP_TMOV_SCALES, NULL, {ROLE_A, rows}, {ROLE_SCRATCH, scratch});
    if (depth == AXIS_ROW)
        op_set_integer(router->ctx, move, ATTR_GROUP_AXIS, GROUP_AXIS0);
    return add_tile(router, move, rows, SPACE_VEC);
}

/* MX scales as the cube takes them: in boxes, and as E8M0, which alone goes where a product looks.
 */
static Value *as_scales(Router *router, Builder *at, Value *tile, Role role)
{
    if (is_load(tile) && tile->type->space == SPACE_VEC)
        tile = reload(router, tile, SPACE_MAT);
    const Type *own = tile->type;
    Axis depth = role == ROLE_A_SCALE ? AXIS_COL : AXIS_ROW;
    if (own->space == SPACE_MAT)
        give_layout(router->ctx, tile, role);
    else if (own->space != SPACE_VEC)
        return tile;
    else if (own->valid[depth] != DYNAMIC && !layout_is_boxed(own->layout) &&
             !is_boxed_by_op(tile) && !filler_of(tile))
        tile = box_exponents(router, at, tile, depth);
    if (!dtype_in(own->dtype, DT_INT8))
        return tile;
    Value *scales = add_tile(router, BUILD(at, OP_BITCAST, NULL, {ROLE_A, tile}), tile, own->space);
    RETYPE(router->ctx, scales, type.dtype = DTYPE_E8M0);
    return scales;
}

static void store_from_acc(Router *router, Op *store)
{
    Use *stored = op_use(store, ROLE_A);
    Epilogue epilogue;
    if (stored->value->type->dtype != op_get(store, ROLE_DST)->type->dtype ||
        !find_epilogue(router, stored->value, &epilogue))
        return;
    use_set(stored, epilogue.product);
    if (epilogue.rectifies)
        op_set_integer(router->ctx, store, ATTR_RELU, RELU_NORMAL);
}

static bool route_use(Router *router, Use *use)
{
    Space space = needed_space(use);
    Builder at = builder_before(router->ctx, use->user);
    Role role = use_info(use)->role;
    if ((role == ROLE_A_SCALE || role == ROLE_B_SCALE) && use->value->type->kind == TYPE_TILE)
        use_set(use, as_scales(router, &at, use->value, role));
    Value *moved = move_to(router, &at, use->value, space);
    if (!moved)
        return report_no_route(router->ctx, use, space);
    bool is_new = moved != use->value;
    use_set(use, moved);
    if (space != SPACE_BIAS && space != SPACE_SCALING)
        return true;
    give_layout(router->ctx, moved, role);
    if (moved->definer && op_info(moved->definer)->shape == SHAPE_MOVE)
        give_layout(router->ctx, op_get(moved->definer, ROLE_A), role);
    /* The move into bias memory widens 16-bit floats. */
    if (is_new && space == SPACE_BIAS && dtype_is_float(moved->type->dtype))
        RETYPE(router->ctx, moved, type.dtype = DTYPE_F32);
    return true;
}

/* A load or a fill whose type states a space that it cannot reach stops in mat memory first. */
static void stage_result(Router *router, Op *op)
{
    Value *tile = op->results[0];
    SpaceSet reached = result_spaces(tile);
    Pipe pipe;
    if (!(reached & SPACE_BIT(SPACE_MAT)) || reached & SPACE_BIT(tile->type->space) ||
        !route_pipe(SPACE_MAT, tile->type->space, tile->type->dtype, &pipe))
        return;
    Builder at = builder_before(router->ctx, op);
    Value *staged = remake(router, &at, tile, SPACE_MAT);
    while (op->operand_count)
        op_remove_operand(op->operands);
    op->kind = OP_TMOV;
    op->attributes = NULL;
    op_add_operand(router->ctx, op, ROLE_A, staged);
}

/* A buffer is moved only for a level-1 op that cannot read it where it is. */
static bool is_routed(const Use *use)
{
    const Type *type = use->value->type;
    SpaceSet allowed = use_info(use)->spaces;
    return type->kind == TYPE_TILE ||
           (type->kind == TYPE_TILE_BUF && op_is_level1(use->user) && allowed &&
            !(allowed & SPACE_BIT(type->space)) && !(use_info(use)->flags & OPERAND_OUT));
}

static bool route_region(Router *router, const Region *region);

static bool route_op(Router *router, Op *op)
{
    if (map_get(&router->crossings, op))
        return true;
    bool ok = true;
    for (int i = op_info(op)->regions; i-- > 0;)
        ok &= route_region(router, &op->regions[i]);
    if (op->kind == OP_TSTORE)
        store_from_acc(router, op);
    if (op_is_level1(op))
        stage_result(router, op);
    if (crosses_with_epilogue(op))
        ARRAY_PUSH(&router->ctx->scratch, &router->inference->crossings, op);
    for (uint32_t i = 0; ok && i < op->operand_count; i++)
        if (is_routed(&op->operands[i]))
            ok = route_use(router, &op->operands[i]);
    return ok;
}

static bool route_region(Router *router, const Region *region)
{
    bool ok = true;
    for (Op *op = region->last; op; op = op->previous) {
        if (!map_get(&router->bypassed, op) || op->results[0]->uses) {
            ok &= route_op(router, op);
            continue;
        }
        if (is_whole_view(op) && op_get(op, ROLE_A)->definer)
            map_put(&router->bypassed, op_get(op, ROLE_A)->definer, router);
        op_erase(op);
    }
    return ok;
}

bool route_operands(Inference *inference)
{
    Arena *arena = &inference->ctx->scratch;
    Router router = {
        inference, inference->ctx, {.arena = arena}, {.arena = arena}, {.arena = arena}};
    return route_region(&router, inference->module->regions);
}
