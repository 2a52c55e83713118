/* Refuses what the machine cannot do, at compile time or else at run time; see parts.h. */
#include "lower/parts.h"

void build_trap(Builder *at, const char *reason)
{
    op_set_string(at->ctx, build_op(at, OP_TRAP, NULL, NULL, 0), ATTR_REASON, reason);
}

bool refuse_if(Builder *at, Value *condition, Location location, const char *format, ...)
{
    if (is_constant(condition, false))
        return true;
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vformat(&at->ctx->scratch, format, arguments);
    va_end(arguments);
    if (is_constant(condition, true))
        return error_at(at->ctx, location, "%s", message);
    Builder inside = builder_at_end(at->ctx, build_if(at, condition)->regions);
    build_trap(&inside, message);
    return true;
}

bool expect_multiple(Lowering *l, const Op *op, Value *value, int64_t unit, const char *what)
{
    Range range = range_of(&l->ranges, value);
    if (range.modulus % unit != 0 || range.remainder % unit == 0)
        return true;
    return error_at(l->ctx, op->location, "on C310, %s needs %s to be a multiple of %lld",
                    op_name(op), what, (long long)unit);
}

Value *build_is_ragged(Builder *at, Value *count, int64_t unit)
{
    Value *rest = build_with(at, OP_REMSI, count, unit);
    return build_compare(at, CMPI_NE, rest, build_integer(at, count->type->dtype, 0));
}

bool expect_inside(Builder *at, const Op *op, const Tile *tile, Axis axis, Value *end, int64_t unit)
{
    int64_t room = tile->type->dims[axis];
    if (room % unit == 0 || is_constant(tile->pitch, tile_pitch(tile->type)))
        return true;
    Value *spills = build_compare(at, CMPI_SGT, end, build_index(at, room - room % unit));
    if (tile->around[axis])
        spills =
            build_binary(at, OP_ANDI, spills,
                         build_compare(at, CMPI_SGT, tile->around[axis], build_index(at, room)));
    return refuse_if(at, spills, op->location,
                     "on C310, %s writes %d %s at a time, so it would reach past its window",
                     op_name(op), (int)unit, axis_noun(axis));
}

bool expect_whole_units(Lowering *l, Builder *at, const Op *op, const Move *move, Axis axis,
                        int64_t unit)
{
    Value *length = move->extent[axis];
    if (range_is_multiple(range_of(&l->ranges, length), unit))
        return true;
    Value *end = build_binary(at, OP_ADDI, move->to_start[axis], length);
    if (!expect_inside(at, op, move->to, axis, end, unit))
        return false;
    if (!move->keeps_the_rest)
        return true;
    Value *is_ragged = build_is_ragged(at, length, unit);
    Value *stops_short = build_compare(at, CMPI_SLT, end, move->to->valid[axis]);
    return refuse_if(
        at, build_binary(at, OP_ANDI, is_ragged, stops_short), op->location,
        "on C310, %s writes %d %s at a time, so it would change valid ones after its own",
        op_name(op), (int)unit, axis_noun(axis));
}
