/* Makes handles immutable: an op that changes one in place makes a new one instead, which later
 * uses take, and which `scf` ops carry where it was changed inside them.
 *
 * Needs buffers, not level-1 values. Afterwards no op has TRAIT_REBINDS or takes a pipe handle. */
#include "ir/builder.h"
#include "ir/query.h"
#include "passes/handles/pipe_handles.h"
#include "passes/passes.h"

typedef struct {
    Value *original;
    Value *current;         /* NULL where it depends on what a section did */
    bool moves, is_resized; /* whether anything changes its address, and its valid region */
} Variable;

/* A variable that is changed inside an op with regions, and was defined before it. */
typedef struct Change {
    struct Change *next;
    Variable *variable;
    bool is_lost; /* it passes a region that yields nothing */
    Value *on_entry;
} Change;

typedef struct {
    Context *ctx;
    Map variables; /* by original value */
    Map changes;   /* by op */
} Renamer;

static Use *rebound_use(const Op *op)
{
    if (op->kind == OP_TGET_SCALE_ADDR)
        return op_use(op, ROLE_DST);
    bool rebinds = op_has(op, TRAIT_REBINDS) || op->kind == OP_TPOP || op->kind == OP_TALLOC;
    return rebinds ? op_use(op, ROLE_A) : NULL;
}

static void note_change(Renamer *renamer, Variable *variable, const Op *op)
{
    const Region *home = value_region(variable->original);
    for (bool is_lost = false; op->parent != home; op = op_parent(op)) {
        is_lost |= !region_terminator(op->parent);
        Change *change = map_get(&renamer->changes, op_parent(op));
        if (!change || change->variable != variable) {
            Change *added = NEW(&renamer->ctx->scratch, Change);
            *added = (Change){.next = change, .variable = variable};
            change = added;
            map_put(&renamer->changes, op_parent(op), change);
        }
        change->is_lost |= is_lost;
    }
}

/* All changes of one variable are noted together, so a repeat is at the head of its list. */
static void add_variable(Renamer *renamer, Value *handle)
{
    Variable *variable = NEW(&renamer->ctx->scratch, Variable);
    *variable = (Variable){.original = handle, .current = handle};
    map_put(&renamer->variables, handle, variable);
    FOR_EACH_USE (use, handle) {
        if (use == rebound_use(use->user)) {
            variable->moves |= use->user->kind != OP_SET_VALIDSHAPE;
            variable->is_resized |= use->user->kind == OP_SET_VALIDSHAPE;
            note_change(renamer, variable, use->user);
        }
    }
}

static Value *read_variable(Renamer *renamer, const Variable *variable, Location location)
{
    if (!variable->current)
        unsupported_at(renamer->ctx, location, "using %s outside the section that changes it",
                       value_label(renamer->ctx, variable->original));
    return variable->current ? variable->current : variable->original;
}

static bool is_unbound(const Value *handle)
{
    return handle->definer &&
           (handle->definer->kind == OP_DECLARE_TILE || handle->definer->kind == OP_DECLARE_GLOBAL);
}

/* A declared tile has its full extents until they are set. */
static Value *extent_of(Builder *at, Value *tile, Axis axis)
{
    if (tile->type->valid[axis] != DYNAMIC)
        return NULL;
    return is_unbound(tile) ? build_index(at, tile->type->dims[axis])
                            : build_valid_extent(at, tile, axis);
}

static Value *bind(Builder *at, Value *tile, Value *address)
{
    Value *rows = extent_of(at, tile, AXIS_ROW);
    Value *bound = build_alloc(at, tile->type, rows, extent_of(at, tile, AXIS_COL));
    if (address) {
        Builder before = builder_before(at->ctx, bound->definer);
        op_add_operand(at->ctx, bound->definer, ROLE_ADDRESS,
                       build_cast(&before, address, DTYPE_I64));
    }
    return bound;
}

/* NULL leaves it to `plan`, which places scales with their operand. */
static Value *scale_address(Builder *at, Value *operand)
{
    Value *address;
    if (operand->definer && operand->definer->kind == OP_ALLOC_TILE) {
        address = op_get(operand->definer, ROLE_ADDRESS);
    } else {
        const Type *pointer = type_pointer(at->ctx, operand->type->dtype, operand->type->space);
        address = BUILD(at, OP_TILE_BUF_ADDR, pointer, {ROLE_A, operand})->results[0];
        address =
            BUILD(at, OP_PTRTOINT, type_scalar(at->ctx, DTYPE_I64), {ROLE_A, address})->results[0];
    }
    if (!address)
        return NULL;
    return build_binary(at, OP_SHRUI, address,
                        build_integer(at, address->type->dtype, SCALE_ADDRESS_SHIFT));
}

static Value *with_extents(Builder *at, Value *tile, const Op *op)
{
    Value *rows = build_cast(at, op_get(op, ROLE_VALID_ROWS), DTYPE_INDEX);
    Value *cols = build_cast(at, op_get(op, ROLE_VALID_COLS), DTYPE_INDEX);
    if (is_unbound(tile))
        return build_alloc(at, tile->type, rows, cols);
    return build_window(at, tile, tile->type, rows, cols);
}

/* A pop changes the address alone, so extents that were set before it stay. */
static Value *popped(Renamer *renamer, const Variable *variable, Op *pop)
{
    Value *earlier = variable->current;
    if (variable->is_resized && earlier && !is_unbound(earlier)) {
        Builder at = builder_before(renamer->ctx, pop);
        op_add_operand(renamer->ctx, pop, ROLE_VALID_ROWS, extent_of(&at, earlier, AXIS_ROW));
        op_add_operand(renamer->ctx, pop, ROLE_VALID_COLS, extent_of(&at, earlier, AXIS_COL));
    }
    return pop->results[0];
}

/* The result of `tassign` is a handle of its own, which later changes to the operand leave alone.
 */
static void hand_over(Renamer *renamer, Value *result, Value *handle)
{
    Variable *variable = map_get(&renamer->variables, result);
    if (variable) {
        variable->original = variable->current = handle;
        map_put(&renamer->variables, handle, variable);
    }
    handle->name = result->name;
    value_replace_uses(result, handle);
}

static void rebind(Renamer *renamer, Op *op, Variable *variable)
{
    Builder at = builder_before(renamer->ctx, op);
    Value *handle;
    if (op->kind == OP_TPOP || op->kind == OP_TALLOC) {
        handle = popped(renamer, variable, op->previous);
    } else {
        bool needs_state = op->kind == OP_SET_VALIDSHAPE ? variable->moves : variable->is_resized;
        handle = needs_state ? read_variable(renamer, variable, op->location) : variable->original;
        if (op->kind == OP_SET_VALIDSHAPE)
            handle = with_extents(&at, handle, op);
        else
            handle = bind(&at, handle,
                          op->kind == OP_TASSIGN ? op_get(op, ROLE_ADDRESS)
                                                 : scale_address(&at, op_get(op, ROLE_A)));
    }
    handle->name = variable->original->name;
    variable->current = handle;
    if (op->result_count)
        hand_over(renamer, op->results[0], handle);
    op_erase(op);
}

static void rename_region(Renamer *renamer, Region *region);

static Value *named_like(Value *value, const Variable *variable)
{
    value->name = variable->original->name;
    return value;
}

static void pass_on(Renamer *renamer, Op *passer, const Change *changes)
{
    for (const Change *change = changes; change; change = change->next)
        if (!change->is_lost)
            op_add_operand(renamer->ctx, passer, ROLE_VALUES,
                           read_variable(renamer, change->variable, passer->location));
}

static void enter_region(Renamer *renamer, Region *region, const Change *changes)
{
    for (const Change *change = changes; change; change = change->next) {
        Variable *variable = change->variable;
        if (!op_has(region->owner, TRAIT_LOOP))
            variable->current = change->on_entry;
        else if (change->is_lost)
            variable->current = NULL;
        else
            variable->current = named_like(
                region_add_argument(renamer->ctx, region, variable->original->type), variable);
    }
}

static void rename_inside(Renamer *renamer, Op *op)
{
    Change *changes = map_get(&renamer->changes, op);
    for (Change *change = changes; change; change = change->next)
        change->on_entry = change->variable->current;
    if (op_has(op, TRAIT_LOOP))
        pass_on(renamer, op, changes);
    for (int i = 0; i < op_info(op)->regions; i++) {
        enter_region(renamer, &op->regions[i], changes);
        rename_region(renamer, &op->regions[i]);
        pass_on(renamer, op->regions[i].last, changes);
    }
    for (const Change *change = changes; change; change = change->next) {
        Variable *variable = change->variable;
        variable->current =
            change->is_lost
                ? NULL
                : named_like(op_add_result(renamer->ctx, op, variable->original->type), variable);
    }
}

static void rename_region(Renamer *renamer, Region *region)
{
    FOR_EACH_OP_SAFE (op, region) {
        const Use *rebound = rebound_use(op);
        for (Use *use = op->operands; use < op->operands + op->operand_count; use++) {
            const Variable *variable = map_get(&renamer->variables, use->value);
            if (variable && use != rebound)
                use_set(use, read_variable(renamer, variable, use->location));
        }
        if (rebound)
            rebind(renamer, op, map_get(&renamer->variables, rebound->value));
        else if (op->regions)
            rename_inside(renamer, op);
    }
}

/* One that only enters a loop, to be bound there, becomes an allocation that nothing touches. A
 * slot is freed as well without it. */
static void remove_declaration(Context *ctx, Op *declaration)
{
    Value *handle = declaration->results[0];
    FOR_EACH_USE (use, handle) {
        if (use_info(use)->access != ACCESS_NONE || use_info(use)->flags & OPERAND_ALIASED) {
            error_at(ctx, use->location, "%s is used before it has an address",
                     value_label(ctx, handle));
            note_at(ctx, declaration->location, "declared here; pto.tassign or a pop binds it");
            return;
        }
    }
    for (Use *use = handle->uses, *next; use && type_is_tile(handle->type); use = next) {
        next = use->next;
        if (op_info(use->user)->ring_step == RING_FREES)
            op_remove_operand(use);
    }
    if (handle->uses && type_is_tile(handle->type)) {
        Builder at = builder_before(ctx, declaration);
        value_replace_uses(handle, bind(&at, handle, NULL));
    }
    if (!handle->uses)
        op_erase(declaration);
}

static void resolve_function(Context *ctx, Op *function)
{
    Renamer renamer = {ctx, {.arena = &ctx->scratch}, {.arena = &ctx->scratch}};
    OpArray declarations = {0};
    WALK_OPS (op, function) {
        const Use *rebound = rebound_use(op);
        if (rebound && !map_get(&renamer.variables, rebound->value))
            add_variable(&renamer, rebound->value);
        if (op->result_count && is_unbound(op->results[0]))
            ARRAY_PUSH(&ctx->scratch, &declarations, op);
    }
    if (renamer.variables.count)
        rename_region(&renamer, function->regions);
    for (size_t i = 0; i < declarations.count; i++)
        remove_declaration(ctx, declarations.items[i]);
}

bool resolve_handles(Context *ctx, Op *module)
{
    size_t errors = ctx->error_count;
    bool has_pipes = may_have_trait(ctx, TRAIT_CROSS_CORE);
    if (!has_pipes && !may_have_trait(ctx, TRAIT_REBINDS) && !may_contain(ctx, OP_DECLARE_TILE) &&
        !may_contain(ctx, OP_DECLARE_GLOBAL))
        return true;
    FOR_EACH_FUNCTION (function, module)
        if (!has_pipes || replace_pipe_handles(ctx, function))
            resolve_function(ctx, function);
    return ctx->error_count == errors;
}
