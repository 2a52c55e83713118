/* Matrix products.
 *
 * `mad` has no strides: it takes its operands as packed for m and n, rounded up to fractals. So a
 * product covers the whole pitch of its tiles, and where no one size suits them all it is done in
 * parts so narrow that a stride no longer matters. */
#include "base/integer.h"
#include "lower/parts.h"

enum { MOST_ELEMENTS = 4095 };

typedef struct {
    const Op *op;
    const Tile *a, *b, *dst, *bias;
    bool accumulates, is_scaled;
    int64_t per_element; /* numbers of the depth: two where tiles count pairs */
    Value *m, *n;
} Product;

static bool rounds_to(Lowering *l, const Value *extent, const Value *pitch)
{
    Range range = range_of(&l->ranges, extent);
    int64_t lines;
    return constant_integer(pitch, &lines) && range.high <= round_up(lines, FRACTAL_LINES) &&
           range.low > lines - FRACTAL_LINES && range.low > 0;
}

static void build_mad(Builder *at, const Product *p, Value *col, Run depth, bool accumulates)
{
    /* The rows of a product follow one another: plain, accumulating, with a bias. */
    OpKind kind = (OpKind)((p->is_scaled ? OP_MAD_MX : OP_MAD) + (accumulates ? 1
                                                                  : p->bias   ? 2
                                                                              : 0));
    Value *zero = build_index(at, 0);
    Value *a = build_element(at, p->a, zero, depth.start);
    Value *b = build_element(at, p->b, depth.start, col);
    Value *dst = build_element(at, p->dst, zero, col);
    Value *k = build_with(at, OP_MULI, depth.count, p->per_element);
    Op *mad;
    if (p->bias && !accumulates) {
        Value *bias = build_element(at, p->bias, zero, col);
        mad = INSTRUCTION(at, kind, a, b, dst, bias, p->m, p->n, k);
    } else {
        mad = INSTRUCTION(at, kind, a, b, dst, p->m, p->n, k);
    }
    if (p->a->type->dims[AXIS_ROW] != 1)
        op_set_attribute(at->ctx, mad, (Attribute){.key = ATTR_NO_GEMV, .kind = VALUE_UNIT});
}

/* The first `step` of the depth starts the sums, and each further one adds to them. */
static void build_in_depth(Lowering *l, Builder at, const Product *p, Value *col, int64_t step)
{
    Value *depth = p->a->valid[AXIS_COL];
    if (step >= p->a->type->dims[AXIS_COL]) {
        build_mad(&at, p, col, (Run){build_index(&at, 0), depth}, p->accumulates);
        return;
    }
    build_mad(&at, p, col, (Run){build_index(&at, 0), build_with(&at, OP_MINSI, depth, step)},
              p->accumulates);
    Value *rest = build_with(&at, OP_SUBI, depth, step);
    if (!enter_if_positive(l, &at, rest))
        return;
    Run run = enter_runs(l, &at, rest, build_index(&at, step));
    run.start = build_with(&at, OP_ADDI, run.start, step);
    build_pipe_barrier(&at, PIPE_M);
    build_mad(&at, p, col, run, true);
}

/* The machine accumulates in place, and finds scales from the addresses of their operands. */
static bool expect_address(Lowering *l, Builder *at, const Product *p, Role role, Value *wanted)
{
    const Value *handle = op_get(p->op, role);
    Value *address = lowered_tile(l, handle)->address;
    if (!address || address == wanted)
        return true;
    Value *differs = build_compare(at, CMPI_NE, address, wanted);
    if (is_constant(differs, true))
        return error_at(l->ctx, op_use(p->op, role)->location, "on C310, %s must lie %s",
                        value_label(l->ctx, handle),
                        role == ROLE_C
                            ? "where the result does, as the machine accumulates in place"
                            : "at the address of its operand, divided by 16");
    build_trap_if(at, differs);
    return true;
}

static bool expect_addresses(Lowering *l, Builder *at, const Product *p)
{
    if (p->accumulates && !expect_address(l, at, p, ROLE_C, p->dst->address))
        return false;
    if (!p->is_scaled || op_get(p->op, ROLE_A_SCALE)->type->dtype != DTYPE_E8M0)
        return true;
    return expect_address(l, at, p, ROLE_A_SCALE,
                          build_with(at, OP_SHRSI, p->a->address, SCALE_ADDRESS_SHIFT)) &&
           expect_address(l, at, p, ROLE_B_SCALE,
                          build_with(at, OP_SHRSI, p->b->address, SCALE_ADDRESS_SHIFT));
}

/* The valid extent if that implies the pitch; else the pitch, if all of it may be written. */
static Value *covering_extent(Lowering *l, Value *valid, Value *pitch, int64_t room)
{
    int64_t lines;
    bool fits = constant_integer(pitch, &lines) && lines <= round_up(room, FRACTAL_LINES);
    return fits && !rounds_to(l, valid, pitch) ? pitch : valid;
}

bool lower_product(Lowering *l, Builder *at, const Op *op)
{
    Product p = {.op = op,
                 .a = lowered_tile(l, op_get(op, ROLE_A)),
                 .b = lowered_tile(l, op_get(op, ROLE_B)),
                 .dst = lowered_tile(l, op_get(op, ROLE_DST)),
                 .bias = op_get(op, ROLE_BIAS) ? lowered_tile(l, op_get(op, ROLE_BIAS)) : NULL,
                 .accumulates = op_get(op, ROLE_C) != NULL,
                 .is_scaled = op_get(op, ROLE_A_SCALE) != NULL};
    if (!expect_addresses(l, at, &p))
        return false;
    p.per_element = dtype_in(p.a->type->dtype, DT_FLOAT4) && !l->loads_by_hand ? 2 : 1;
    if (l->loads_by_hand) {
        /* The author has packed the operands for their valid extents, which count single
         * numbers as those of the loads do. */
        p.m = p.a->valid[AXIS_ROW];
        p.n = p.b->valid[AXIS_COL];
        build_in_depth(l, *at, &p, build_index(at, 0), p.a->type->dims[AXIS_COL]);
        return true;
    }
    const Type *result = p.dst->type;
    bool is_row = p.a->type->dims[AXIS_ROW] == 1;
    p.m =
        covering_extent(l, p.a->valid[AXIS_ROW], p.dst->pitch, is_row ? 0 : result->dims[AXIS_ROW]);
    p.n = covering_extent(l, p.b->valid[AXIS_COL], p.b->pitch, result->dims[AXIS_COL]);
    bool by_columns = result->dims[AXIS_COL] > FRACTAL_LINES && !rounds_to(l, p.m, p.dst->pitch);
    bool by_blocks =
        by_columns || !rounds_to(l, p.n, p.b->pitch) || (!is_row && !rounds_to(l, p.m, p.a->pitch));
    if (by_blocks && (p.is_scaled || is_row))
        return unsupported_at(l->ctx, op->location, "%s on tiles whose pitches disagree",
                              op_name(op));
    int64_t step = by_blocks ? tile_box(p.a->type, AXIS_COL) : (MOST_ELEMENTS + 1) / 2;
    if (!by_blocks && p.a->type->dims[AXIS_COL] <= MOST_ELEMENTS)
        step = MOST_ELEMENTS;
    Builder inside = *at;
    Value *col = build_index(at, 0);
    if (by_columns) {
        Run run = enter_runs(l, &inside, p.b->valid[AXIS_COL], build_index(at, FRACTAL_LINES));
        col = run.start;
        p.n = run.count;
    }
    build_in_depth(l, inside, &p, col, step);
    return true;
}
