/* Control flow around machine code; see parts.h. */
#include "lower/parts.h"

static void enter(Builder *at, Region *region)
{
    *at = (Builder){at->ctx, region, region_terminator(region), at->location, at->origin};
}

bool enter_if_positive(Lowering *l, Builder *at, Value *count)
{
    Range range = range_of(&l->ranges, count);
    if (range.low <= 0 && range.high > 0) {
        Value *zero = build_integer(at, count->type->dtype, 0);
        enter(at, build_if(at, build_compare(at, CMPI_SGT, count, zero))->regions);
    }
    return range.high > 0;
}

bool enter_core(const Lowering *l, Builder *at, Cores core)
{
    OpKind section = core == CORE_CUBE ? OP_SECTION_CUBE : OP_SECTION_VECTOR;
    unsigned present = l->cores;
    for (const Op *around = at->region->owner; around != l->function; around = op_parent(around))
        present &= op_cores(around);
    if (present == CORE_BOTH && core != CORE_BOTH)
        enter(at, build_op(at, section, NULL, NULL, 0)->regions);
    return (present & core) != 0;
}

Run enter_runs(Lowering *l, Builder *at, Value *total, Value *length)
{
    Range totals = range_of(&l->ranges, total);
    Range lengths = range_of(&l->ranges, length);
    Value *zero = build_index(at, 0);
    if (totals.high <= lengths.low || total == length)
        return (Run){zero, total};
    if (lengths.low < 1)
        length = build_with(at, OP_MAXSI, length, 1);
    Op *loop = build_for(at, zero, total, length);
    enter(at, loop->regions);
    Value *start = loop->regions->arguments[0];
    if (range_is_exact(lengths) && lengths.low > 0 && range_is_multiple(totals, lengths.low))
        return (Run){start, length};
    return (Run){start,
                 build_binary(at, OP_MINSI, length, build_binary(at, OP_SUBI, total, start))};
}

void build_pipe_barrier(Builder *at, Pipe pipe)
{
    op_set_integer(at->ctx, build_op(at, OP_BARRIER, NULL, NULL, 0), ATTR_PIPE, pipe);
}
