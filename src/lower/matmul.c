/* Matrix products.
 *
 * `mad` has no strides: it takes its operands as packed for m and n, rounded up to fractals. So a
 * product covers the whole pitch of its tiles, and where no one size suits them all it is done in
 * parts so narrow that a stride no longer matters. */
#include "base/integer.h"
#include "lower/pieces.h"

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

static bool is_one_fractal(Lowering *l, const Value *pitch)
{
    return range_of(&l->ranges, pitch).high <= FRACTAL_LINES;
}

static void build_mad(Builder *at, const Product *p, Value *col, Run depth, bool accumulates)
{
    static const OpKind kinds[][3] = {{OP_MAD, OP_MAD_BIAS, OP_MAD_ACC},
                                      {OP_MAD_MX, OP_MAD_MX_BIAS, OP_MAD_MX_ACC}};
    OpKind kind = kinds[p->is_scaled][accumulates ? 2 : p->bias != NULL];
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
        op_set_unit(at->ctx, mad, ATTR_NO_GEMV);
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

static Value *build_differs(Builder *at, Value *a, Value *b)
{
    return a == b ? build_integer(at, DTYPE_I1, false) : build_compare(at, CMPI_NE, a, b);
}

static bool expect_in_place(Lowering *l, Builder *at, const Product *p)
{
    const Use *addend = op_use(p->op, ROLE_C);
    Value *address = addend ? lowered_tile(l, addend->value)->address : p->dst->address;
    return address == p->dst->address ||
           refuse_if(
               at, build_differs(at, address, p->dst->address), addend->location,
               "on C310, %s must lie where the result does, as the machine accumulates in place",
               value_label(l->ctx, addend->value));
}

/* With a depth of 0 the machine does nothing, which is right only for a sum that goes on. A scaled
 * product cannot be done in parts, as those would not find their scales. */
static bool expect_depth(Lowering *l, Builder *at, const Product *p)
{
    Value *depth = p->a->valid[AXIS_COL];
    Range range = range_at(&l->ranges, depth, p->op);
    int64_t most = MOST_ELEMENTS / p->per_element;
    if (p->is_scaled && min_of(range.high, p->a->type->dims[AXIS_COL]) > most &&
        !refuse_if(at, build_compare(at, CMPI_SGT, depth, build_index(at, most)), p->op->location,
                   "on C310, %s takes at most %d numbers along K", op_name(p->op), MOST_ELEMENTS))
        return false;
    if (p->accumulates || range.low > 0)
        return true;
    Value *zero = build_index(at, 0);
    Value *least = build_binary(at, OP_MINSI, p->a->valid[AXIS_ROW], p->b->valid[AXIS_COL]);
    Value *has_results = build_compare(at, CMPI_SGT, least, zero);
    Value *has_no_terms = build_compare(at, CMPI_SLE, depth, zero);
    return refuse_if(at, build_binary(at, OP_ANDI, has_no_terms, has_results), p->op->location,
                     "on C310, %s needs a valid K of at least 1", op_name(p->op));
}

/* The machine finds scales from the address of their operand, and takes them as packed for K. */
static bool expect_scales(Lowering *l, Builder *at, const Product *p, Role role, Axis along)
{
    const Use *use = op_use(p->op, role);
    if (!use)
        return true;
    if (use->value->type->dtype != DTYPE_E8M0)
        return l->loads_by_hand ||
               error_at(l->ctx, use->location,
                        "on C310, %s must hold %s, as other tiles go to the fixpipe's scales",
                        value_label(l->ctx, use->value), dtype_name(DTYPE_E8M0));
    const Tile *scales = lowered_tile(l, use->value);
    const Tile *operand = role == ROLE_A_SCALE ? p->a : p->b;
    const char *label = value_label(l->ctx, use->value);
    Value *wanted = build_with(at, OP_SHRSI, operand->address, SCALE_ADDRESS_SHIFT);
    if (scales->address &&
        !refuse_if(at, build_differs(at, scales->address, wanted), use->location,
                   "on C310, %s must lie at the address of its operand, divided by 16", label))
        return false;
    if (l->loads_by_hand || scales->type->dims[other_axis(along)] <= FRACTAL_LINES)
        return true;
    Value *held = scales->type->compact == COMPACT_VALID ? scales->valid[along] : scales->pitch;
    Value *held_pairs = build_divide_up(at, held, SCALE_PAIR);
    Value *k = build_with(at, OP_MULI, p->a->valid[AXIS_COL], p->per_element);
    Value *needed_pairs = build_divide_up(at, k, SCALE_PAIR * MX_GROUP);
    return refuse_if(at, build_differs(at, held_pairs, needed_pairs), use->location,
                     "on C310, %s must hold just the scales of the valid K, rounded up to 64; give "
                     "it those valid extents and compact=1",
                     label);
}

/* The valid extent if that implies the pitch; else the pitch, if all of it may be written. */
static Value *covering_extent(Lowering *l, Value *valid, Value *pitch, int64_t room)
{
    int64_t lines;
    bool fits = constant_integer(pitch, &lines) && lines <= round_up(room, FRACTAL_LINES);
    return fits && !rounds_to(l, valid, pitch) ? pitch : valid;
}

/* The author has packed the operands for their valid extents, which count single numbers as those
 * of the loads do. */
static void build_as_loaded(Lowering *l, Builder *at, Product *p)
{
    p->m = p->a->valid[AXIS_ROW];
    p->n = p->b->valid[AXIS_COL];
    build_in_depth(l, *at, p, build_index(at, 0), p->a->type->dims[AXIS_COL]);
}

/* Products this narrow do not wait for one another, as those of the whole tile may. */
static void build_by_columns(Lowering *l, Builder *at, Product *p, int64_t step)
{
    build_pipe_barrier(at, PIPE_M);
    Builder inside = *at;
    Run run = enter_runs(l, &inside, p->b->valid[AXIS_COL], build_index(at, FRACTAL_LINES));
    p->n = run.count;
    build_in_depth(l, inside, p, run.start, step);
    build_pipe_barrier(at, PIPE_M);
}

static bool build_product(Lowering *l, Builder *at, Product *p)
{
    const Type *left = p->a->type;
    const Type *result = p->dst->type;
    bool is_row = left->dims[AXIS_ROW] == 1;
    p->m = covering_extent(l, p->a->valid[AXIS_ROW], p->dst->pitch,
                           is_row ? 0 : result->dims[AXIS_ROW]);
    p->n = covering_extent(l, p->b->valid[AXIS_COL], p->b->pitch, result->dims[AXIS_COL]);
    bool by_columns =
        result->dims[AXIS_COL] > FRACTAL_LINES &&
        !(is_row ? is_one_fractal(l, p->dst->pitch) : rounds_to(l, p->m, p->dst->pitch));
    bool by_blocks = by_columns || !rounds_to(l, p->n, p->b->pitch) ||
                     (!is_row && !rounds_to(l, p->m, p->a->pitch));
    int64_t step = by_blocks ? tile_box(left, AXIS_COL)
                   : left->dims[AXIS_COL] > MOST_ELEMENTS && !p->is_scaled ? (MOST_ELEMENTS + 1) / 2
                                                                           : left->dims[AXIS_COL];
    if (by_blocks && (p->is_scaled || is_row))
        return error_at(
            l->ctx, p->op->location,
            "on C310, %s needs tiles whose pitches agree, as its instruction has no strides",
            op_name(p->op));
    if (by_columns)
        build_by_columns(l, at, p, step);
    else
        build_in_depth(l, *at, p, build_index(at, 0), step);
    return true;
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
    p.per_element = dtype_in(p.a->type->dtype, DT_FLOAT4) && !l->loads_by_hand ? 2 : 1;
    if (!expect_in_place(l, at, &p) || !expect_depth(l, at, &p) ||
        !expect_scales(l, at, &p, ROLE_A_SCALE, AXIS_COL) ||
        !expect_scales(l, at, &p, ROLE_B_SCALE, AXIS_ROW))
        return false;
    if (!l->loads_by_hand)
        return build_product(l, at, &p);
    build_as_loaded(l, at, &p);
    return true;
}
