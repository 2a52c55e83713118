/* Bufferization: gives every level-1 tile a buffer, and turns its op into the form with `outs`.
 *
 * Needs inferred and verified types. One walk places the tiles as a register allocator does for SSA
 * form. A result goes where the merge that it is passed to wants it, or else over an input that
 * dies, or else into a new allocation; `plan` later lets allocations share memory. Afterwards no
 * level-1 tile is left. */
#include "passes/bufferize/bufferize.h"

#include "ir/regions.h"
#include "passes/passes.h"

/* The op being placed. Its operands are handles already. */
typedef struct {
    Bufferizer *bufferizer;
    Op *op;
    Builder at;
    uint32_t position;
} Site;

static Tile *tile_at(const Site *site, const Use *use)
{
    return site->bufferizer->operands.items[use - site->op->operands];
}

static Value *build_term(Site *site, Term term)
{
    Builder *at = &site->at;
    Value *source = term.use->value;
    const Tile *tile = tile_at(site, term.use);
    if (tile && !tile->root->is_pinned && source->type->valid[term.axis] == DYNAMIC &&
        given_extent(source, term.axis))
        source = given_extent(source, term.axis);
    Value *extent = build_extent(at, source, term.axis);
    if (term.skipped)
        extent = build_binary(at, OP_SUBI, extent, build_index(at, term.skipped));
    if (term.multiply != 1)
        extent = build_binary(at, OP_MULI, extent, build_index(at, term.multiply));
    if (term.divide != 1)
        extent = build_binary(at, OP_CEILDIVSI, extent, build_index(at, term.divide));
    return extent;
}

static Value *build_rule(Site *site, const ExtentRule *rule)
{
    if (rule->combine == COMBINE_FIXED)
        return build_index(&site->at, rule->fixed);
    OpKind kind = rule->combine == COMBINE_SUM      ? OP_ADDI
                  : rule->combine == COMBINE_SHARED ? OP_MINSI
                                                    : OP_MAXSI;
    Value *extent = NULL;
    for (int i = 0; i < rule->count; i++) {
        const Type *type = rule->terms[i].use->value->type;
        bool is_narrow = rule->combine == COMBINE_WIDER && type_is_tile(type) &&
                         type->valid[rule->terms[i].axis] == 1;
        if (is_narrow && (extent || i + 1 < rule->count))
            continue;
        Value *term = build_term(site, rule->terms[i]);
        extent = extent ? build_binary(&site->at, kind, extent, term) : term;
    }
    return extent;
}

static bool is_static(Term term)
{
    const Type *type = term.use->value->type;
    if (type_is_tile(type))
        return type->valid[term.axis] != DYNAMIC;
    for (int32_t i = 0; i < type->rank; i++)
        if (type->dims[i] == DYNAMIC && (i == type->rank - 1) == (term.axis == AXIS_COL))
            return false;
    return true;
}

/* Where extents that should agree are known only at run time, the op works on their overlap. */
static void narrow_inputs(Site *site)
{
    Agreement agreements[MAX_AGREEMENTS];
    int count = input_agreements(site->op, agreements);
    for (const Agreement *each = agreements; each < agreements + count; each++) {
        Use *use = each->first.use;
        if (!each->second.use || each->may_exceed || !tile_at(site, use) ||
            (is_static(each->first) && is_static(each->second)))
            continue;
        Value *own = build_term(site, each->first);
        Value *overlap = build_binary(&site->at, OP_MINSI, own, build_term(site, each->second));
        int64_t numbers[2];
        if (overlap == own || (constant_integer(own, &numbers[0]) &&
                               constant_integer(overlap, &numbers[1]) && numbers[0] == numbers[1]))
            continue;
        Value *extents[AXIS_COUNT];
        Type type = *use->value->type;
        dynamic_extents(&site->at, use->value, &type, extents);
        type.valid[each->first.axis] = DYNAMIC;
        extents[each->first.axis] = overlap;
        use_set(use, view_as(&site->at, use->value, &type, extents));
    }
}

static bool may_overwrite(const Op *op, const Use *use)
{
    Role role = use_info(use)->role;
    switch (op_info(op)->shape) {
    case SHAPE_ELEMENTWISE:
    case SHAPE_CONVERT:
    case SHAPE_SELECT:
        return role != ROLE_MASK && role != ROLE_SCRATCH;
    case SHAPE_ROW_BROADCAST:
        return role != narrow_role(op) && role != ROLE_SCRATCH;
    case SHAPE_COL_BROADCAST:
        return role == ROLE_A;
    default:
        return use == tied_operand(op);
    }
}

static Buffer *buffer_of(const Site *site, const Use *use)
{
    return use && tile_at(site, use) ? tile_at(site, use)->root->buffer : NULL;
}

static bool can_write(const Site *site, const Buffer *buffer, const Tile *result)
{
    if (!is_free_for(site->bufferizer, buffer, result->value->type, site->op, site->position))
        return false;
    /* The earlier value of an output that the op updates is copied there before the op runs. */
    const Use *earlier = op_use(site->op, ROLE_DST);
    bool is_filled_first = earlier && buffer_of(site, earlier) != buffer;
    for (uint32_t i = 0; i < site->op->operand_count; i++) {
        const Use *use = &site->op->operands[i];
        if (buffer_of(site, use) == buffer &&
            (is_filled_first || !tile_at(site, use)->is_whole || !may_overwrite(site->op, use)))
            return false;
    }
    return true;
}

/* A tile that outlived the making of the one that a buffer is meant for would cost a copy. */
static bool would_block(const Site *site, const Buffer *buffer, const Tile *result)
{
    return buffer->due > site->position && result->uses.count &&
           ARRAY_LAST(&result->uses) > buffer->due;
}

/* NULL for a new one. */
static Buffer *choose_buffer(const Site *site, const Tile *result)
{
    const Op *op = site->op;
    Buffer *tied = buffer_of(site, tied_operand(op));
    if (result->value->type->kind != TYPE_TILE || op->result_count > 1)
        return NULL;
    if (can_write(site, tied, result))
        return tied;
    if (!site->bufferizer->reuses)
        return NULL;
    if (result->hint &&
        is_defined_in(&site->bufferizer->tiles, result, owner_of(result->hint->value)) &&
        can_write(site, result->hint->buffer, result))
        return result->hint->buffer;
    for (uint32_t i = 0; i < op->operand_count; i++) {
        Buffer *input = buffer_of(site, &op->operands[i]);
        if (can_write(site, input, result) && !would_block(site, input, result))
            return input;
    }
    return NULL;
}

/* An input's handle may already have the right extents. */
static Value *handle_in(Site *site, const Buffer *buffer, const Type *type, Value *const *extents)
{
    Value *handle = buffer->handle;
    for (uint32_t i = site->op->operand_count; i-- > 0;)
        if (buffer_of(site, &site->op->operands[i]) == buffer)
            handle = site->op->operands[i].value;
    return view_as(&site->at, handle, type, extents);
}

/* No operand gives this extent, so it is that of the view after the op, or else the storage's. */
static Value *free_extent(Site *site, const Value *result, Axis axis)
{
    const Op *view = sole_view_of(result);
    Value *given = view ? given_extent(view->results[0], axis) : NULL;
    int64_t constant = result->type->dims[axis];
    if (!given || constant_integer(given, &constant) ||
        (given->definer &&
         op_extent(&site->bufferizer->tiles.order, given->definer).last >= site->position))
        return build_index(&site->at, constant);
    return build_extent(&site->at, given, axis);
}

static void place_result(Site *site, Tile *result)
{
    const Value *value = result->value;
    Value *extents[AXIS_COUNT] = {NULL, NULL};
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        ExtentRule rule = output_extent(site->op, output_role(site->op, value->index), axis);
        if (value->type->valid[axis] == DYNAMIC)
            extents[axis] = rule.combine == COMBINE_FREE ? free_extent(site, value, axis)
                                                         : build_rule(site, &rule);
    }
    Buffer *buffer = choose_buffer(site, result);
    if (buffer) {
        result->handle = handle_in(site, buffer, value->type, extents);
    } else {
        buffer = allocate(&site->at, value->type, extents, value->name);
        result->handle = buffer->handle;
    }
    occupy(site->bufferizer, buffer, result);
}

/* An op that clobbers an input gets one of its own, with the contents if it reads them. */
static bool protect_input(Site *site, Use *use)
{
    const Tile *tile = tile_at(site, use);
    const OperandInfo *operand = use_info(use);
    if (!tile || tile->value->type->kind != TYPE_TILE || operand->access < ACCESS_WRITE ||
        (operand->role == ROLE_DST && op_is_level1(site->op)))
        return true;
    Value *extents[AXIS_COUNT];
    Value *input = use->value;
    dynamic_extents(&site->at, input, input->type, extents);
    use_set(use, allocate(&site->at, input->type, extents, input->name)->handle);
    return operand->access == ACCESS_WRITE || copy_tile(&site->at, input, use->value);
}

static bool write_results(Site *site)
{
    Bufferizer *bufferizer = site->bufferizer;
    Op *op = site->op;
    for (uint32_t i = 0; i < op->result_count; i++)
        if (tile_of(&bufferizer->tiles, op->results[i]))
            place_result(site, tile_of(&bufferizer->tiles, op->results[i]));
    Use *earlier = op_use(op, ROLE_DST);
    if (earlier) {
        const Tile *result = tile_of(&bufferizer->tiles, op->results[0]);
        if (buffer_of(site, earlier) != result->buffer &&
            !copy_tile(&site->at, earlier->value, result->handle))
            return false;
        op_remove_operand(earlier);
    }
    for (uint32_t i = 0; i < op->result_count; i++) {
        const Tile *result = tile_of(&bufferizer->tiles, op->results[i]);
        if (!result)
            continue;
        op_add_operand(bufferizer->ctx, op, output_role(op, i), result->handle);
        ARRAY_PUSH(&bufferizer->ctx->scratch, &bufferizer->replaced, op->results[i]);
    }
    return true;
}

/* A view, a pop or a parameter stands for memory that exists already. */
static void become_handle(Bufferizer *bufferizer, Value *value)
{
    Tile *tile = tile_of(&bufferizer->tiles, value);
    if (!tile)
        return;
    value->type = handle_type(bufferizer->ctx, value->type);
    tile->handle = value;
}

static bool bufferize_plain_op(Bufferizer *bufferizer, Op *op)
{
    Site site = {bufferizer, op, builder_before(bufferizer->ctx, op),
                 op_extent(&bufferizer->tiles.order, op).last};
    bufferizer->operands.count = 0;
    for (uint32_t i = 0; i < op->operand_count; i++) {
        Tile *tile = tile_of(&bufferizer->tiles, op->operands[i].value);
        ARRAY_PUSH(&bufferizer->ctx->scratch, &bufferizer->operands, tile);
        if (tile)
            use_set(&op->operands[i], tile->handle);
    }
    for (uint32_t i = 0; i < op->operand_count; i++)
        if (!protect_input(&site, &op->operands[i]))
            return false;
    if (op_info(op)->shape != SHAPE_NONE)
        narrow_inputs(&site);
    if (op_is_level1(op))
        return write_results(&site);
    if (is_whole_view(op) && buffer_of(&site, op->operands) &&
        tile_at(&site, op->operands)->is_whole)
        use_set(op->operands, buffer_of(&site, op->operands)->handle);
    for (uint32_t i = 0; i < op->result_count; i++)
        become_handle(bufferizer, op->results[i]);
    return true;
}

bool bufferize_ops(Bufferizer *bufferizer, const Region *region)
{
    FOR_EACH_OP_SAFE (op, region) {
        bool passes_to_merge = op_has(op, TRAIT_TERMINATOR) && op->kind != OP_RETURN;
        if (op->regions ? !bufferize_control_flow(bufferizer, op)
                        : !passes_to_merge && !bufferize_plain_op(bufferizer, op))
            return false;
    }
    return true;
}

bool bufferize_with(Context *ctx, Op *module, bool reuses)
{
    if (ctx->has_only_buffers)
        return true;
    Bufferizer bufferizer = {.ctx = ctx, .tiles = find_tiles(ctx, module), .reuses = reuses};
    FOR_EACH_FUNCTION (function, module) {
        FOR_EACH_DEFINED (value, function)
            become_handle(&bufferizer, value);
        if (!bufferize_ops(&bufferizer, function->regions))
            return false;
    }
    for (size_t i = bufferizer.replaced.count; i-- > 0;) {
        Value *value = bufferizer.replaced.items[i];
        if (owner_of(value)->regions)
            remove_passed_value(value);
        else
            op_remove_result(value->definer, value->index);
    }
    return true;
}

bool bufferize(Context *ctx, Op *module)
{
    return bufferize_with(ctx, module, true);
}
