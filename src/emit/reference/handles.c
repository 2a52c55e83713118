/* Ops that make pointers, views and tile handles, reach single values, or print. */
#include <inttypes.h>

#include "emit/reference/reference.h"

static void emit_cast(Reference *r, const Value *from, const Value *to)
{
    Emitter *e = &r->e;
    if (to->type->kind == TYPE_SCALAR)
        emit_define(e, to, "(%s)%s.address", c_type(e, to->type), c_value(e, from));
    else if (from->type->kind == TYPE_POINTER && from->type->space == to->type->space)
        emit_define(e, to, "%s", c_value(e, from));
    else
        emit_define(e, to, "pto_pointer_at(%s, (uint64_t)%s%s)", c_space(r, to->type->space),
                    c_value(e, from), from->type->kind == TYPE_SCALAR ? "" : ".address");
}

static void emit_view(Reference *r, const Op *op)
{
    const Type *view = op->results[0]->type;
    const Attribute *layout = op_attribute(op, ATTR_LAYOUT);
    emit_define(&r->e, op->results[0], "pto_make_view(%s, %s, %s, %zu, %s, %s)",
                c_operand(&r->e, op, ROLE_POINTER), c_element(r, view->dtype),
                layout ? c_view_layout(r, layout, view) : "PTO_ANY_LAYOUT",
                op_uses(op, ROLE_SIZE).count, c_list(r, op, ROLE_SIZE), c_list(r, op, ROLE_STRIDE));
}

/* A tile that nothing accesses has no address, but may be asked for its extents. */
static void emit_allocation(Reference *r, const Op *op)
{
    const Value *address = op_get(op, ROLE_ADDRESS);
    emit_define(&r->e, op->results[0], "pto_alloc(%s, %s, %s)",
                c_tile_type(r, op->results[0]->type), address ? c_value(&r->e, address) : "0",
                c_valid_extents(r, op, NULL));
}

static void emit_retype(Reference *r, const Op *op)
{
    Emitter *e = &r->e;
    const Value *source = op_get(op, ROLE_A);
    const Type *type = op->results[0]->type;
    bool keeps_shape = op->kind == OP_BITCAST;
    emit_define(e, op->results[0], "pto_retype(%s, %s, %s, %s)", c_tile_type(r, type),
                c_value(e, source),
                keeps_shape ? c_format(e, "%s.pitch", c_value(e, source))
                            : c_constant(e, DTYPE_I64, tile_pitch(type)),
                c_valid_extents(r, op, keeps_shape ? source : NULL));
}

static void emit_extents(Reference *r, const Op *op)
{
    for (uint32_t i = 0; i < op->result_count; i++)
        if (emit_is_needed(&r->e, op->results[i]))
            emit_define(&r->e, op->results[i], "%s.%s", c_operand(&r->e, op, ROLE_A),
                        i == 1 || op->kind == OP_VALID_COLS ? "cols" : "rows");
}

static bool emit_maker(Reference *r, const Op *op)
{
    Emitter *e = &r->e;
    const Value *result = op->results[0], *a = op_get(op, ROLE_A);
    switch (op->kind) {
    case OP_ADDPTR:
        emit_define(e, result, "pto_advance(%s, %s, %" PRId64 ")", c_operand(e, op, ROLE_POINTER),
                    c_operand(e, op, ROLE_OFFSET), dtype_bytes(result->type->dtype));
        return true;
    case OP_PTRTOINT:
    case OP_INTTOPTR:
    case OP_CASTPTR:
    case OP_TILE_BUF_ADDR:
        emit_cast(r, a, result);
        return true;
    case OP_MAKE_VIEW:
        emit_view(r, op);
        return true;
    case OP_DECLARE_GLOBAL:
        emit_define(e, result, "{.element = %s}", c_element(r, result->type->dtype));
        return true;
    case OP_PARTITION_VIEW:
        emit_define(e, result, "pto_partition(%s, %zu, %s, %s)", c_value(e, a),
                    op_uses(op, ROLE_SIZE).count, c_list(r, op, ROLE_OFFSET),
                    c_list(r, op, ROLE_SIZE));
        return true;
    case OP_VIEW_DIM:
    case OP_VIEW_STRIDE:
        emit_define(e, result, "pto_along_axis(%s.%s, %d, %s)", c_value(e, a),
                    op->kind == OP_VIEW_DIM ? "shape" : "stride", (int)a->type->rank,
                    c_operand(e, op, ROLE_INDEX));
        return true;
    case OP_ALLOC_TILE:
    case OP_ALLOC_MULTI_TILE:
        emit_allocation(r, op);
        return true;
    case OP_MULTI_TILE_GET:
        emit_define(e, result, "pto_slot(%s, %s, %" PRId64 ", %" PRId64 ")", c_value(e, a),
                    c_operand(e, op, ROLE_INDEX), a->type->count,
                    slot_bytes(e->ctx->target, a->type));
        return true;
    case OP_SUBVIEW:
        emit_define(e, result, "pto_subview(%s, %s, %s, %s, %s)", c_tile_type(r, result->type),
                    c_value(e, a), c_operand(e, op, ROLE_ROW), c_operand(e, op, ROLE_COL),
                    c_valid_extents(r, op, NULL));
        return true;
    case OP_TRESHAPE:
    case OP_BITCAST:
        emit_retype(r, op);
        return true;
    case OP_GET_VALIDSHAPE:
    case OP_VALID_ROWS:
    case OP_VALID_COLS:
        emit_extents(r, op);
        return true;
    default:
        return false;
    }
}

static const char *position_field(OpKind kind)
{
    switch (kind) {
    case OP_BLOCK_INDEX:
        return "block";
    case OP_BLOCK_COUNT:
        return "blocks";
    case OP_SUBBLOCK_INDEX:
        return "subblock";
    case OP_SUBBLOCK_COUNT:
        return "subblocks";
    default:
        return NULL;
    }
}

static void emit_tile_print(Reference *r, const Op *op)
{
    static const char fields[][sizeof "10, 6"] = {
        [PRINT_8_4] = "8, 4", [PRINT_8_2] = "8, 2", [PRINT_10_6] = "10, 6"};
    Context *ctx = r->e.ctx;
    const Value *printed = op_get(op, ROLE_A);
    emit_call(r, type_is_tile(printed->type) ? "pto_print_tile" : "pto_print_view", "%s, $a, %s",
              c_string(&ctx->scratch, use_label(ctx, op_use(op, ROLE_A))),
              fields[op_integer(op, ATTR_PRINT_FORMAT)]);
}

/* An element as a scalar, which may have another type. */
static void define_element(Reference *r, const Value *result, DType stored, const char *bits)
{
    DType dtype = result->type->dtype;
    if (dtype_bytes(dtype) != dtype_bytes(stored) ||
        dtype_is_float(dtype) != dtype_is_float(stored))
        bits = c_format(&r->e, "pto_cast(%s, %s, %s, PTO_TOWARD_ZERO)", c_element(r, dtype),
                        c_element(r, stored), bits);
    emit_define(&r->e, result, "%s", c_from_bits(r, dtype, bits));
}

bool emit_handle_op(Reference *r, const Op *op)
{
    const Value *scalar = op_get(op, ROLE_SCALAR);
    DType dtype = op->operand_count ? op->operands->value->type->dtype : DTYPE_OPEN;
    switch (op->kind) {
    case OP_LOAD_SCALAR:
        define_element(
            r, op->results[0], dtype,
            c_call(r, "pto_load_scalar", "$pointer, $offset, %" PRId64, dtype_bytes(dtype)));
        return true;
    case OP_STORE_SCALAR:
        emit_call(r, "pto_store_scalar", "$pointer, $offset, %" PRId64 ", %s", dtype_bytes(dtype),
                  c_bits(r, scalar, dtype));
        return true;
    case OP_TGETVAL:
        define_element(r, op->results[0], dtype, c_call(r, "pto_get_value", "$a, $offset"));
        return true;
    case OP_TSETVAL:
        emit_call(r, "pto_set_value", "$dst, $offset, %s", c_bits(r, scalar, dtype));
        return true;
    case OP_PRINT:
        write_line(&r->e.out, "printf(%s);", c_print_arguments(&r->e, op, DTYPE_F64));
        return true;
    case OP_TPRINT:
        emit_tile_print(r, op);
        return true;
    case OP_TRAP:
        emit_call(r, "pto_fail", "PTO_TRAPPED, \"the kernel ran into pto.trap\"");
        return true;
    default:
        if (!position_field(op->kind))
            return op->result_count && emit_maker(r, op);
        emit_define(&r->e, op->results[0], "core->%s", position_field(op->kind));
        return true;
    }
}
