#include "passes/handles/pipe_handles.h"

#include "analysis/rings.h"
#include "ir/builder.h"
#include "ir/query.h"

static const struct {
    OpKind kind, on_cube, on_vector;
    bool produces;
} forms[] = {
    {OP_TALLOC, OP_TALLOC_TO_AIV, OP_TALLOC_TO_AIC, true},
    {OP_TPUSH, OP_TPUSH_TO_AIV, OP_TPUSH_TO_AIC, true},
    {OP_TPOP, OP_TPOP_FROM_AIV, OP_TPOP_FROM_AIC, false},
    {OP_TFREE, OP_TFREE_FROM_AIV, OP_TFREE_FROM_AIC, false},
};

static size_t form_of(const Op *op)
{
    size_t form = 0;
    while (form < COUNT_OF(forms) && forms[form].kind != op->kind)
        form++;
    return form;
}

/* CORE_BOTH where nothing tells. */
static Cores core_of(const Op *op, const Op *opening, Cores function)
{
    int64_t directions = op_integer(opening, ATTR_DIRECTIONS);
    const Value *item = op_get(op, ROLE_A);
    if (item && type_is_tile(item->type))
        return space_cores(item->type->space);
    if (directions == 1 << TO_VECTOR || directions == 1 << TO_CUBE)
        return forms[form_of(op)].produces == (directions == 1 << TO_VECTOR) ? CORE_CUBE
                                                                             : CORE_VECTOR;
    Cores section = section_cores(op);
    return section != CORE_BOTH ? section : function;
}

static bool open_end(Context *ctx, Op *opening, Cores core, int64_t id, OpArray *opened)
{
    bool to_vector = op_integer(opening, ATTR_DIRECTIONS) & 1 << TO_VECTOR;
    Value *global = op_get(opening, ROLE_GM_BUFFER);
    Value *local = op_get(opening, ROLE_LOCAL_BUFFER);
    Builder at = builder_before(ctx, opening);
    if (local && !dtype_is_integer(local->type->dtype))
        local = build_cast(&at, local, DTYPE_I32);
    Op *end =
        BUILD(&at, core == CORE_CUBE ? OP_AIC_INITIALIZE_PIPE : OP_AIV_INITIALIZE_PIPE, NULL,
              {global && type_is_view(global->type) ? ROLE_GM_TENSOR : ROLE_GM_BUFFER, global},
              {ROLE_C2V_BUFFER, to_vector ? local : NULL},
              {ROLE_V2C_BUFFER, to_vector ? op_get(opening, ROLE_PEER_BUFFER) : local});
    for (const Attribute *attribute = opening->attributes; attribute; attribute = attribute->next)
        if (attribute->key != ATTR_OTHER)
            op_set_attribute(ctx, end, *attribute);
    op_set_integer(ctx, end, ATTR_ID, id);
    for (size_t i = 0; i < opened->count; i++) {
        const Op *other = opened->items[i];
        if (other->kind == end->kind && op_integer(other, ATTR_ID) == id) {
            error_at(ctx, end->location, "this pipe needs a flag_base of its own");
            return note_at(ctx, other->location, "this one has the same signals");
        }
    }
    ARRAY_PUSH(&ctx->scratch, opened, end);
    return true;
}

static void replace_user(Context *ctx, Op *op, Cores core, int64_t id)
{
    OpKind kind = core == CORE_CUBE ? forms[form_of(op)].on_cube : forms[form_of(op)].on_vector;
    Value *item = op_get(op, ROLE_A);
    bool rebinds = op_table[kind].results != 0;
    bool names_subblock = operand_slot(kind, ROLE_SUBBLOCK) >= 0;
    Builder at = builder_before(ctx, op);
    Op *plain = BUILD(&at, kind, rebinds ? item->type : NULL, {ROLE_A, rebinds ? NULL : item},
                      {ROLE_SUBBLOCK, names_subblock ? op_get(op, ROLE_SUBBLOCK) : NULL});
    op_set_integer(ctx, plain, ATTR_ID, id);
    op_set_integer(ctx, plain, ATTR_SPLIT, op_integer(op, ATTR_SPLIT));
    if (rebinds)
        op_remove_operand(op_use(op, ROLE_PIPE));
    else
        op_erase(op);
}

static bool replace_pipe(Context *ctx, Op *opening, Cores function, int64_t id, OpArray *opened)
{
    const Value *local = op_get(opening, ROLE_LOCAL_BUFFER);
    if (local && local->type->kind != TYPE_SCALAR)
        return unsupported_at(ctx, opening->location,
                              "a pipe whose local buffer is not an address");
    unsigned ends = function == CORE_BOTH ? CORE_NONE : function;
    for (Value *pipe = opening->results[0]; pipe->uses;) {
        Op *user = pipe->uses->user;
        if (form_of(user) == COUNT_OF(forms))
            return unsupported_at(ctx, user->location, "passing a pipe to %s", op_name(user));
        if (user->kind == OP_TALLOC && type_is_tile(op_get(user, ROLE_A)->type))
            return error_at(ctx, user->location,
                            "pto.talloc binds a view to a slot; a tile is simply pushed");
        Cores core = core_of(user, opening, function);
        if (core == CORE_BOTH)
            return error_at(ctx, user->location,
                            "%s of a two-way pipe could be on either core; put it in a section",
                            op_name(user));
        ends |= core;
        replace_user(ctx, user, core, id);
    }
    for (Cores core = CORE_CUBE; core < CORE_BOTH; core++)
        if (ends & core && !open_end(ctx, opening, core, id, opened))
            return false;
    op_erase(opening);
    return true;
}

bool replace_pipe_handles(Context *ctx, Op *function)
{
    OpArray openings = {0}, opened = {0};
    WALK_OPS (op, function) {
        if (opens_pipe(op) && op->result_count)
            ARRAY_PUSH(&ctx->scratch, &openings, op);
        else if (form_of(op) < COUNT_OF(forms) && !op_get(op, ROLE_PIPE)->definer)
            return unsupported_at(ctx, op->location, "a pipe that is passed in");
    }
    if (!openings.count)
        return true;
    int64_t free_id = free_pipe_id(function);
    Cores cores = function_cores(function);
    for (size_t i = 0; i < openings.count; i++) {
        /* The two ends must agree on the id, and their signals are what they share. */
        Op *opening = openings.items[i];
        int64_t id = op_attribute(opening, ATTR_FLAG_BASE) ? op_integer(opening, ATTR_FLAG_BASE)
                                                           : 2 * (int64_t)i;
        if (!replace_pipe(ctx, opening, cores, free_id + id, &opened))
            return false;
    }
    return true;
}
