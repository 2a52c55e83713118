/* Checks the pipes of each function: that imports find their buffers, and that each op suits its
 * pipe. Stops at the first fault of a function, as the rest would follow from it. */
#include "passes/verify/pipes.h"

typedef struct {
    const Op *function;
    bool is_ambiguous;
    Map reservations; /* by name */
} Symbol;

typedef struct {
    Verifier *v;
    Context *ctx;
    Map symbols;      /* by name */
    Map imports;      /* from a reserve to an import of it */
    Map reservations; /* from the result of a reserve or an import */
    EndArray ends;
    size_t first_end; /* of the current function */
    int signals[CORE_BOTH + 1];
} Pipes;

static bool add_symbol(Pipes *pipes, const Op *function)
{
    Symbol *symbol = NEW(&pipes->ctx->scratch, Symbol);
    *symbol = (Symbol){function,
                       map_get(&pipes->symbols, function_name(function)) != NULL,
                       {.arena = &pipes->ctx->scratch}};
    map_put(&pipes->symbols, function_name(function), symbol);
    WALK_OPS (op, function) {
        if (op->kind != OP_RESERVE_BUFFER)
            continue;
        const Op *first = map_get(&symbol->reservations, op_string(op, ATTR_NAME));
        if (first) {
            error_at(pipes->ctx, op->location, "this function reserves two buffers of one name");
            return note_at(pipes->ctx, first->location, "the first is here");
        }
        map_put(&symbol->reservations, op_string(op, ATTR_NAME), op);
        map_put(&pipes->reservations, op->results[0], op);
    }
    return true;
}

static bool resolve_import(Pipes *pipes, const Op *import)
{
    Context *ctx = pipes->ctx;
    const Attribute *peer = op_attribute(import, ATTR_PEER);
    const Symbol *symbol = map_get(&pipes->symbols, peer->string);
    const char *name = symbol_text(ctx, peer->string);
    if (!symbol)
        return error_at(ctx, peer->location, "the peer function %s is not defined in this file",
                        name);
    if (symbol->is_ambiguous) {
        error_at(ctx, peer->location, "several modules define the peer function %s", name);
        return note_at(ctx, symbol->function->location, "one is here");
    }
    void *reservation = map_get(&symbol->reservations, op_string(import, ATTR_NAME));
    if (!reservation)
        return error_at(ctx, op_attribute(import, ATTR_NAME)->location,
                        "%s reserves no buffer of this name", name);
    map_put(&pipes->reservations, import->results[0], reservation);
    map_put(&pipes->imports, reservation, (void *)import);
    return true;
}

static End *end_with_id(const Pipes *pipes, Cores core, int64_t id)
{
    for (size_t i = pipes->first_end; i < pipes->ends.count; i++) {
        End *end = pipes->ends.items[i];
        if (!end->opening->result_count && end->core == core &&
            op_integer(end->opening, ATTR_ID) == id)
            return end;
    }
    return NULL;
}

static bool add_end(Pipes *pipes, const Op *opening, Cores function)
{
    End *end = NEW(&pipes->ctx->scratch, End);
    end->opening = opening;
    end->core = opening->result_count ? function : op_info(opening)->cores;
    if (!opening->result_count && end_with_id(pipes, end->core, op_integer(opening, ATTR_ID)))
        return error_at(pipes->ctx, opening->location,
                        "this function opens two pipes with id %" PRId64,
                        op_integer(opening, ATTR_ID));
    for (Direction direction = 0; direction < DIRECTION_COUNT; direction++) {
        const Use *buffer = buffer_operand(opening, direction);
        if (!carries(opening, direction))
            continue;
        pipes->signals[end->core] += SIGNALS_PER_RING;
        end->traffic[direction].reservation =
            buffer ? map_get(&pipes->reservations, buffer->value) : NULL;
    }
    if (pipes->signals[end->core] > SIGNALS)
        return error_at(pipes->ctx, opening->location,
                        "with this pipe, the function needs more than the %d flags between cores; "
                        "each direction takes %d",
                        SIGNALS, SIGNALS_PER_RING);
    ARRAY_PUSH(&pipes->ctx->scratch, &pipes->ends, end);
    return true;
}

static RingStep step_of(const Op *op)
{
    return op_info(op)->ring_step;
}

static OpPart item_of(const Op *op)
{
    return op->result_count ? part_of_result(op, 0) : part_of(op, ROLE_A);
}

/* False where only `handles` can tell, from the direction of the pipe. */
static bool find_direction(const Op *op, const End *end, Direction *direction)
{
    OpPart item = item_of(op);
    Cores core = op_info(op)->cores != CORE_NONE ? op_info(op)->cores : end->core;
    if (core == CORE_BOTH && item.value)
        core = space_cores(item.type->space);
    if (core == CORE_BOTH)
        core = section_cores(op);
    *direction = (core == CORE_CUBE) == (step_of(op) <= RING_PUSHES) ? TO_VECTOR : TO_CUBE;
    return core != CORE_BOTH;
}

static bool check_split(Pipes *pipes, const Op *op, const End *end, const Traffic *traffic)
{
    const Attribute *nosplit = op_attribute(end->opening, ATTR_NOSPLIT);
    int64_t split = op_integer(op, ATTR_SPLIT);
    if (nosplit && (nosplit->integer != 0) == (split != 0)) {
        error_at(pipes->ctx, op->location,
                 "%s has split = %" PRId64 ", but its pipe has nosplit = %s", op_name(op), split,
                 nosplit->integer ? "true" : "false");
        return note_at(pipes->ctx, nosplit->location, "that is stated here");
    }
    if (!traffic->first_use || !op_integer(traffic->first_use, ATTR_SPLIT) == !split)
        return true;
    error_at(pipes->ctx, op->location,
             "a pipe is either split or not, but this %s has split = %" PRId64, op_name(op), split);
    return note_at(pipes->ctx, traffic->first_use->location, "this op has split = %" PRId64,
                   op_integer(traffic->first_use, ATTR_SPLIT));
}

/* The splits 1 and 2 halve the rows and the columns; 3 and 4 do that to an odd count. */
static bool check_halves(Pipes *pipes, const Op *op, const End *end, Direction direction)
{
    enum { FIRST_ODD_SPLIT = 3 };
    const Attribute *split = op_attribute(op, ATTR_SPLIT);
    OpPart subblock = part_of(op, ROLE_SUBBLOCK);
    if (!split || !split->integer)
        return !subblock.value ||
               refuse(pipes->v, subblock, "aiv_subblockid chooses a half, but nothing is split");
    bool is_odd = split->integer >= FIRST_ODD_SPLIT;
    if (is_odd && (carries(end->opening, TO_CUBE) || !passes_through_global_memory(end->opening) ||
                   !buffer_operand(end->opening, TO_VECTOR)))
        return error_at(pipes->ctx, split->location,
                        "an odd split is for tiles from cube to vector through global memory");
    if (step_of(op) != RING_PUSHES || direction != TO_VECTOR || !type_is_tile(item_of(op).type))
        return true;
    Axis axis = split->integer % 2 ? AXIS_ROW : AXIS_COL;
    int64_t extent = item_of(op).type->valid[axis];
    return extent == DYNAMIC || extent % 2 == is_odd ||
           refuse(pipes->v, item_of(op),
                  "split = %" PRId64 " needs an %s count of valid %s, but %s has %" PRId64,
                  split->integer, is_odd ? "odd" : "even", axis_noun(axis),
                  label(pipes->v, item_of(op)), extent);
}

static bool check_popped_tile(Pipes *pipes, OpPart tile, const Op *opening)
{
    static const LayoutSet layouts[] = {
        [FIXPIPE_TO_ND] = LAYOUT(ND), [FIXPIPE_TO_DN] = LAYOUT(DN), [FIXPIPE_TO_NZ] = LAYOUT(NZ)};
    const Attribute *layout = op_attribute(opening, ATTR_EPILOGUE_LAYOUT);
    int64_t slot = op_integer(opening, ATTR_SLOT_SIZE);
    if (layout && !check_layout(pipes->v, tile, layouts[layout->integer]))
        advised(pipes->v, note_at(pipes->ctx, layout->location, "the pipe delivers this layout"));
    return tile_bytes(tile.type) <= slot ||
           refuse(pipes->v, tile, "%s has %" PRId64 " bytes, but a slot of its pipe has %" PRId64,
                  label(pipes->v, tile), tile_bytes(tile.type), slot);
}

static bool check_global_item(Pipes *pipes, OpPart item, const Type *slots)
{
    bool is_same = type_is_view(item.type) && item.type->dtype == slots->dtype &&
                   may_have_one_shape(item.type, slots);
    return is_same || refuse(pipes->v, item, "the slots of this pipe are %s, but %s is %s",
                             type_text(pipes->ctx, slots), label(pipes->v, item),
                             type_text(pipes->ctx, item.type));
}

static bool check_item(Pipes *pipes, const Op *op, const End *end, Direction direction)
{
    static const Space spaces[DIRECTION_COUNT][2] = {{SPACE_ACC, SPACE_VEC},
                                                     {SPACE_VEC, SPACE_MAT}};
    OpPart item = item_of(op);
    if (!item.value)
        return true;
    if (global_slots(end->opening) && type_is_view(item.type))
        return check_global_item(pipes, item, global_slots(end->opening));
    if (type_is_view(item.type))
        return refuse(pipes->v, item,
                      "this pipe carries tiles; a view needs one with gm_slot_tensor");
    if (global_slots(end->opening) &&
        !needed_by(pipes->v, BOTH_BACK_ENDS,
                   refuse(pipes->v, item,
                          "this pipe carries views; a tile needs one without gm_slot_tensor")))
        return false;
    return check_space(pipes->v, item, SPACE_BIT(spaces[direction][step_of(op) >= RING_POPS])) &&
           (step_of(op) != RING_POPS || check_popped_tile(pipes, item, end->opening));
}

static bool record_push(Pipes *pipes, const Op *op, const End *end, Traffic *traffic)
{
    Conversion conversion = conversion_of(end->opening);
    OpPart item = item_of(op);
    if (!conversion.from) {
        traffic->pushed |= (DTypeSet)1 << dtype_canonical(item.type->dtype);
        return true;
    }
    traffic->pushed = conversion.to;
    int64_t quant = op_integer(end->opening, ATTR_EPILOGUE_QUANT);
    return check_dtype(pipes->v, item, conversion.from) &&
           (end->has_scale || conversion.scale_setter == OP_COUNT || end->opening->result_count ||
            error_at(pipes->ctx, op->location,
                     "this pipe quantizes with %s, so %s must come before a push",
                     enum_spelling(ATTR_EPILOGUE_QUANT, quant),
                     op_table[conversion.scale_setter].name));
}

static End *end_of_handle(const Pipes *pipes, const Value *handle)
{
    for (size_t i = pipes->first_end; i < pipes->ends.count; i++)
        if (pipes->ends.items[i]->opening == handle->definer)
            return pipes->ends.items[i];
    return NULL;
}

static bool add_use(Pipes *pipes, const Op *op)
{
    const Value *handle = op_get(op, ROLE_PIPE);
    int64_t id = op_integer(op, ATTR_ID);
    End *end = handle ? end_of_handle(pipes, handle) : end_with_id(pipes, op_info(op)->cores, id);
    Direction direction;
    if (!end)
        return handle || error_at(pipes->ctx, op->location,
                                  "no pipe with id %" PRId64 " is open here; %s opens one", id,
                                  op_table[op_info(op)->cores == CORE_CUBE ? OP_AIC_INITIALIZE_PIPE
                                                                           : OP_AIV_INITIALIZE_PIPE]
                                      .name);
    if (step_of(op) == RING_SCALES) {
        end->has_scale = op->kind == conversion_of(end->opening).scale_setter;
        return end->has_scale || error_at(pipes->ctx, op->location,
                                          "the epilogue of this pipe does not use %s", op_name(op));
    }
    if (!find_direction(op, end, &direction))
        return true;
    if (!carries(end->opening, direction)) {
        error_at(pipes->ctx, op->location, "%s needs a pipe from %s", op_name(op),
                 direction_name(direction));
        return note_at(pipes->ctx, op_attribute(end->opening, ATTR_DIRECTIONS)->location,
                       "this one goes the other way");
    }
    Traffic *traffic = &end->traffic[direction];
    if (!check_split(pipes, op, end, traffic) || !check_item(pipes, op, end, direction) ||
        !advised(pipes->v, check_halves(pipes, op, end, direction)))
        return false;
    traffic->splits |= 1U << op_integer(op, ATTR_SPLIT);
    if (!traffic->first_use)
        traffic->first_use = op;
    if (step_of(op) == RING_POPS && !traffic->pops[dtype_canonical(item_of(op).type->dtype)])
        traffic->pops[dtype_canonical(item_of(op).type->dtype)] = op;
    return step_of(op) != RING_PUSHES || record_push(pipes, op, end, traffic);
}

static bool scan_function(Pipes *pipes, const Op *function)
{
    Cores cores = function_cores(function);
    pipes->first_end = pipes->ends.count;
    pipes->signals[CORE_CUBE] = pipes->signals[CORE_VECTOR] = pipes->signals[CORE_BOTH] = 0;
    WALK_OPS (op, function) {
        if ((op->kind == OP_IMPORT_BUFFER && !resolve_import(pipes, op)) ||
            (step_of(op) == RING_OPENS && !add_end(pipes, op, cores)) ||
            (step_of(op) >= RING_SCALES && !add_use(pipes, op)))
            return note_calls(pipes->ctx, op);
    }
    return true;
}

void check_pipes(Verifier *v, const Op *module)
{
    Map empty = {.arena = &v->ctx->scratch};
    Pipes pipes = {
        .v = v, .ctx = v->ctx, .symbols = empty, .imports = empty, .reservations = empty};
    FOR_EACH_FUNCTION (function, module)
        if (!add_symbol(&pipes, function))
            return;
    bool are_sound = true;
    FOR_EACH_FUNCTION (function, module)
        are_sound &= scan_function(&pipes, function);
    if (are_sound)
        check_pipe_ends(v, &pipes.ends, &pipes.imports);
}
