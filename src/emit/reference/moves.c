/* Tile ops that move data: by position, by index, or by sorting. */
#include <inttypes.h>

#include "emit/reference/reference.h"
#include "ir/transfer.h"

/* What happens to the data between a and dst: a `const pto_conversion *`. */
static const char *conversion_of(Reference *r, const Op *op)
{
    Emitter *e = &r->e;
    const Type *from = op_get(op, ROLE_A)->type, *to = op_get(op, ROLE_DST)->type;
    const Value *scales = op_get(op, op_use(op, ROLE_SCALES) ? ROLE_SCALES : ROLE_SCALE);
    Text fields = {.arena = &e->ctx->scratch};
    text_add(&fields, c_relu_field(op, ATTR_RELU));
    if (scales)
        text_format(&fields, ".is_scaled = true, .scales = %s, ", c_scales(r, scales));
    if (op_integer(op, ATTR_ATOMIC) == ATOMIC_ADD)
        text_format(&fields, ".combine = %s, ", c_operation(r, DO_ADD, to->dtype));
    if (fields.length)
        return c_format(e, "PTO_CONVERTED(%.*s)", (int)fields.length - 2, fields.bytes);
    bool converts =
        dtype_bytes(from->dtype) != dtype_bytes(to->dtype) ||
        (from->space == SPACE_ACC && dtype_is_float(from->dtype) != dtype_is_float(to->dtype));
    return converts ? "PTO_CONVERTED(.relu = false)" : "NULL";
}

static bool is_one_column(const Value *tile)
{
    const Value *given = given_extent(tile, AXIS_COL);
    return tile->type->dims[AXIS_COL] == 1 || tile->type->valid[AXIS_COL] == 1 ||
           (given && is_constant(given, 1));
}

static const char *view_of(Reference *r, const Op *op, Role role)
{
    const Value *view = op_get(op, role);
    const Attribute *layout = op_attribute(op, ATTR_LAYOUT);
    const char *text = c_value(&r->e, view);
    if (layout)
        text =
            c_format(&r->e, "pto_with_layout(%s, %s)", text, c_view_layout(r, layout, view->type));
    if (view->type->dims[view->type->rank - 1] != 1 &&
        is_one_column(op_get(op, role == ROLE_A ? ROLE_DST : ROLE_A)))
        text = c_format(&r->e, "pto_for_column(%s)", text);
    return text;
}

/* A load into mat memory fills with zeros. */
static void emit_load(Reference *r, const Op *op)
{
    Emitter *e = &r->e;
    const Type *tile = op_get(op, ROLE_DST)->type;
    check_load_clauses(e->ctx, op);
    const char *pad = "NULL";
    if (op_use(op, ROLE_PAD_VALUE))
        pad = c_format(e, "&(pto_bits){%s}", c_bits(r, op_get(op, ROLE_PAD_VALUE), tile->dtype));
    else if (tile->pad != PAD_NONE || tile->space == SPACE_MAT)
        pad = c_format(e, "&(pto_bits){%#" PRIx64 "}", pad_pattern(tile->pad, tile->dtype));
    emit_call(r, "pto_load", "$dst, %s, %s", view_of(r, op, ROLE_A), pad);
}

static void emit_move(Reference *r, const Op *op)
{
    Emitter *e = &r->e;
    Shape shape = op_info(op)->shape;
    int64_t mode = op_integer(op, ATTR_ACC_TO_VEC);
    const char *dst = c_operand(e, op, ROLE_DST), *how = conversion_of(r, op);
    const char *split = mode == TO_BOTH_BY_ROWS ? "PTO_BY_ROWS" : "PTO_BY_COLS";
    if (mode == TO_VEC1)
        dst = c_format(e, "pto_on_subblock(%s, 1)", dst);
    if (mode <= TO_VEC1 && shape == SHAPE_MOVE)
        emit_call(r, "pto_move", "%s, $a, %s", dst, how);
    else if (mode <= TO_VEC1)
        emit_call(r, shape == SHAPE_INSERT ? "pto_insert" : "pto_extract", "%s, $a, $row, $col, %s",
                  dst, how);
    else if (shape == SHAPE_MOVE)
        emit_call(r, "pto_move_halves", "$dst, 0, 0, $a, %s, %s", split, how);
    else if (shape == SHAPE_INSERT)
        emit_call(r, "pto_move_halves", "$dst, $row, $col, $a, %s, %s", split, how);
    else
        emit_call(r, "pto_extract_halves", "$dst, $a, $row, $col, %s, %s", split, how);
}

static void emit_fill_pad(Reference *r, const Op *op)
{
    const Type *tile = op_get(op, ROLE_DST)->type;
    Pad pad = op_attribute(op, ATTR_PAD_VALUE) ? (Pad)op_integer(op, ATTR_PAD_VALUE) : tile->pad;
    emit_call(r, "pto_fill_pad", "$dst, $a, %#" PRIx64, pad_pattern(pad, tile->dtype));
}

static void emit_pattern(Reference *r, const Op *op, const char *function)
{
    emit_call(r, function, "$dst, $a, %" PRId64 ", %" PRId64 ", %s", pattern_period(op),
              pattern_first(op), c_bool(pattern_axis(op) == AXIS_COL));
}

static const char *table_of(Reference *r, const Op *op, Role view, const char *bounds)
{
    return c_format(&r->e, "(pto_table){%s, %s, PTO_%s}", c_operand(&r->e, op, view),
                    c_bool(indexes_rows(op)), bounds);
}

static void emit_global_gather(Reference *r, const Op *op)
{
    static const char bounds[][sizeof "UNBOUNDED"] = {[GATHER_UNDEFINED] = "UNBOUNDED",
                                                      [GATHER_CLAMP] = "CLAMPED",
                                                      [GATHER_WRAP] = "WRAPPED",
                                                      [GATHER_ZERO] = "SKIPPED"};
    bool by_tile = type_is_tile(op_get(op, ROLE_INDEX)->type);
    emit_call(r, by_tile ? "pto_gather_global" : "pto_gather_global_by_view", "$dst, %s, $index",
              table_of(r, op, ROLE_A, bounds[op_integer(op, ATTR_GATHER_BOUNDS)]));
}

static void emit_global_scatter(Reference *r, const Op *op)
{
    static const char bounds[][sizeof "UNBOUNDED"] = {[SCATTER_UNDEFINED] = "UNBOUNDED",
                                                      [SCATTER_SKIP] = "SKIPPED",
                                                      [SCATTER_CLAMP] = "CLAMPED",
                                                      [SCATTER_WRAP] = "WRAPPED"};
    static const Operation combinations[] = {
        [SCATTER_ADD] = DO_ADD, [SCATTER_MAX] = DO_MAX, [SCATTER_MIN] = DO_MIN};
    Operation combine = combinations[op_integer(op, ATTR_SCATTER_ATOMIC)];
    emit_call(r, "pto_scatter_global", "%s, $a, $index, %s",
              table_of(r, op, ROLE_DST, bounds[op_integer(op, ATTR_SCATTER_BOUNDS)]),
              combine ? c_operation(r, combine, op_get(op, ROLE_A)->type->dtype) : "NULL");
}

/* No op can read the counts, so they are not kept. */
static void emit_merge(Reference *r, const Op *op)
{
    UseSpan lists = op_uses(op, ROLE_A);
    Text tiles = {.arena = &r->e.ctx->scratch};
    for (size_t i = 0; i < lists.count; i++)
        text_format(&tiles, "%s&%s", i ? ", " : "", c_value(&r->e, lists.items[i].value));
    emit_call(r, "pto_merge_lists", "$dst, (const pto_tile *[]){%s}, %zu, %s", text_string(&tiles),
              lists.count, c_bool(op_integer(op, ATTR_EXHAUSTED)));
}

static bool emit_indexed(Reference *r, const Op *op)
{
    switch (op->kind) {
    case OP_TGATHER_PATTERN:
        emit_pattern(r, op, "pto_gather_pattern");
        return true;
    case OP_TGATHER_COMPARE:
        emit_call(r, "pto_gather_matches", "$dst, $dst_count, $a, %s, %s, %" PRId64,
                  c_order((Comparison)op_integer(op, ATTR_COMPARISON)),
                  c_bits(r, op_get(op, ROLE_SCALAR), op_get(op, ROLE_A)->type->dtype),
                  op_integer(op, ATTR_OFFSET));
        return true;
    case OP_TSCATTER:
        if (op_use(op, ROLE_INDEX))
            emit_call(r, "pto_scatter", "$dst, $a, $index");
        else
            emit_pattern(r, op, "pto_scatter_pattern");
        return true;
    case OP_MGATHER:
        emit_global_gather(r, op);
        return true;
    case OP_MSCATTER:
        emit_global_scatter(r, op);
        return true;
    case OP_TMRGSORT_LISTS:
        emit_merge(r, op);
        return true;
    case OP_THISTOGRAM:
        emit_call(r, "pto_histogram", "$dst, $a, $index, %" PRId64,
                  op_integer(op, op_attribute(op, ATTR_IS_MSB) ? ATTR_IS_MSB : ATTR_BYTE));
        return true;
    default:
        return false;
    }
}

/* Ops that have no attributes. */
static const struct {
    OpKind kind;
    char function[24], arguments[40];
} plain_calls[] = {
    {OP_TTRANS, "pto_transpose", "$dst, $a"},
    {OP_TCONCAT, "pto_concatenate", "$dst, $a, $b"},
    {OP_TCONCATIDX, "pto_concatenate_ragged", "$dst, $a, $b, $a_index, $b_index"},
    {OP_TGATHER, "pto_gather", "$dst, $a, $index"},
    {OP_TGATHERB, "pto_gather_blocks", "$dst, $a, $index"},
    {OP_TSORT32, "pto_sort_runs", "$dst, $a, $index"},
    {OP_TMRGSORT, "pto_merge_blocks", "$dst, $a, $size"},
    {OP_TPREFETCH, "pto_clobber", "$dst"},
};

bool emit_move_op(Reference *r, const Op *op)
{
    switch (op->kind) {
    case OP_TLOAD:
        emit_load(r, op);
        return true;
    case OP_TSTORE:
        emit_call(r, "pto_store", "%s, $a, %s", view_of(r, op, ROLE_DST), conversion_of(r, op));
        return true;
    case OP_TMOV:
    case OP_TEXTRACT:
    case OP_TINSERT:
        emit_move(r, op);
        return true;
    case OP_TFILLPAD:
        emit_fill_pad(r, op);
        return true;
    case OP_COMM_PUT:
    case OP_COMM_GET:
        emit_call(r, "pto_copy_view", "$dst, $a, %s", conversion_of(r, op));
        return true;
    default:
        break;
    }
    for (size_t i = 0; i < COUNT_OF(plain_calls); i++) {
        if (plain_calls[i].kind == op->kind) {
            emit_call(r, plain_calls[i].function, "%s", c_operands(r, plain_calls[i].arguments));
            return true;
        }
    }
    return emit_indexed(r, op);
}
