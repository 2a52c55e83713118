#include "lower/vector/registers.h"

#include <math.h>

#include "base/integer.h"

bool instruction_takes(OpKind kind, DType dtype)
{
    DTypeSet dtypes = op_table[kind].dtypes[ARCH_C310];
    return dtypes == 0 || dtype_in(dtype, dtypes);
}

static int mask_bits_for(const Value *reg)
{
    return (int)min_of(dtype_bits(dtype_of(reg)), 32);
}

Value *build_all_lanes(Builder *at, int lane_bits)
{
    OpKind kind = (OpKind)for_width(OP_PSET_B8, lane_bits);
    Op *op = build_op(at, kind, type_mask(at->ctx, lane_bits), NULL, 0);
    op_set_integer(at->ctx, op, ATTR_LANES, PAT_ALL);
    op->results[0]->name = intern_name(at->ctx, "all");
    return op->results[0];
}

/* The other views of `all` follow it. It also covers wider lanes, but not narrower ones. */
static Value *all_as(Scope *s, const Type *type)
{
    for (const Op *op = s->all->definer->next; op && op->result_count == 1; op = op->next) {
        bool is_cast = op->kind == OP_PBITCAST && op->operands[0].value == s->all;
        if (!is_cast && (op->kind < OP_PSET_B8 || op->kind > OP_PSET_B32))
            break;
        if (op->results[0]->type == type)
            return op->results[0];
    }
    Builder at = builder_after(s->ctx, s->all->definer);
    return type->count < s->all->type->count ? build_all_lanes(&at, (int)type->count)
                                             : MACHINE(&at, OP_PBITCAST, type, s->all)->results[0];
}

Value *mask_as(Scope *s, Value *mask, int lane_bits)
{
    if (mask->type->count == lane_bits)
        return mask;
    const Type *type = type_mask(s->ctx, lane_bits);
    return mask == s->all ? all_as(s, type) : MACHINE(&s->at, OP_PBITCAST, type, mask)->results[0];
}

Value *only_in(Scope *s, Value *mask, Value *result)
{
    if (mask != s->all)
        use_set(op_use(result->definer, ROLE_MASK), mask);
    return result;
}

Value *reg_named(Value *a, const char *name)
{
    if (!a->name)
        a->name = name;
    return a;
}

static Value *all_for(Scope *s, const Value *reg)
{
    return mask_as(s, s->all, mask_bits_for(reg));
}

Value *reg_as(Scope *s, Value *a, DType dtype)
{
    if (dtype_of(a) != dtype && a->definer && a->definer->kind == OP_VBITCAST)
        a = a->definer->operands[0].value;
    if (dtype_of(a) == dtype)
        return a;
    return MACHINE(&s->at, OP_VBITCAST, type_vreg(s->ctx, dtype), a)->results[0];
}

Value *reg_unsigned(Scope *s, Value *a)
{
    return reg_as(s, a, dtype_integer(dtype_bits(dtype_of(a)), true));
}

Value *reg_unary(Scope *s, OpKind kind, Value *a)
{
    return MACHINE(&s->at, kind, a->type, a, all_for(s, a))->results[0];
}

Value *reg_binary(Scope *s, OpKind kind, Value *a, Value *b)
{
    return MACHINE(&s->at, kind, a->type, a, b, all_for(s, a))->results[0];
}

Value *reg_select(Scope *s, Value *mask, Value *a, Value *b)
{
    if (mask == s->all)
        return a;
    return MACHINE(&s->at, OP_VSEL, a->type, a, b, mask_as(s, mask, mask_bits_for(a)))->results[0];
}

Value *reg_compare(Scope *s, Comparison comparison, Value *a, Value *b)
{
    if (comparison == CMP_NE && dtype_of(a) == DTYPE_BF16)
        return mask_not(s, reg_compare(s, CMP_EQ, a, b));
    Value *all = all_for(s, a);
    Op *op =
        MACHINE(&s->at, b->type->kind == TYPE_SCALAR ? OP_VCMPS : OP_VCMP, all->type, a, b, all);
    op_set_integer(s->ctx, op, ATTR_LANE_COMPARISON, comparison);
    return op->results[0];
}

Value *reg_round(Scope *s, Value *a, LaneRounding rounding)
{
    Value *whole = reg_unary(s, OP_VTRC, a);
    op_set_integer(s->ctx, whole->definer, ATTR_TRC_RND, rounding);
    return whole;
}

Value *reg_multiply_add(Scope *s, Value *a, Value *b, Value *c)
{
    return MACHINE(&s->at, OP_VMULA, a->type, c, a, b, all_for(s, a))->results[0];
}

Value *scalar_constant(Scope *s, DType dtype, double number)
{
    return dtype_is_integer(dtype) ? build_integer(&s->outside, dtype, (int64_t)number)
                                   : build_float(&s->outside, dtype, number);
}

Value *reg_with(Scope *s, OpKind kind, Value *a, double number)
{
    bool is_shift = kind == OP_VSHLS || kind == OP_VSHRS;
    Value *scalar = scalar_constant(s, is_shift ? DTYPE_I16 : dtype_of(a), number);
    return reg_binary(s, kind, a,
                      operand_slot(kind, ROLE_SCALAR) >= 0 ? scalar : reg_splat(s, scalar));
}

Value *reg_compare_with(Scope *s, Comparison comparison, Value *a, double number)
{
    return reg_compare(s, comparison, a, scalar_constant(s, dtype_of(a), number));
}

Pair reg_pair(Scope *s, OpKind kind, Value *a, Value *b)
{
    bool is_masked = operand_slot(kind, ROLE_MASK) >= 0;
    Op *op = MACHINE(&s->at, kind, a->type, a, b, is_masked ? all_for(s, a) : NULL);
    return (Pair){op->results[0], op_add_result(s->ctx, op, a->type)};
}

/* An instruction on one scalar from before the scope. */
static Value *invariant(Scope *s, OpKind kind, const Type *type, Value *scalar)
{
    Value *known = memo_find(s, kind, scalar, type);
    if (known)
        return known;
    Builder here = s->at;
    bool is_hoisted = hoist(s, type->kind == TYPE_MASK ? &s->spare_masks : &s->spare_vectors);
    Value *result = type->kind == TYPE_MASK ? mask_counting(s, &(Value *){scalar})
                                            : MACHINE(&s->at, kind, type, scalar)->results[0];
    s->at = here;
    return is_hoisted ? memo_keep(s, (Memo){kind, scalar, type, result, 0}) : result;
}

Value *reg_splat(Scope *s, Value *scalar)
{
    Value *splat = invariant(s, OP_VBR, type_vreg(s->ctx, dtype_of(scalar)), scalar);
    return reg_named(splat, scalar->name ? scalar->name : intern_name(s->ctx, "constant"));
}

Value *reg_constant(Scope *s, DType dtype, double number)
{
    return reg_splat(s, scalar_constant(s, dtype, number));
}

Value *reg_lane_numbers(Scope *s)
{
    DType dtype = dtype_integer(s->lane_bits, false);
    return reg_named(invariant(s, OP_VCI, type_vreg(s->ctx, dtype), scalar_constant(s, dtype, 0)),
                     intern_name(s->ctx, "lane"));
}

Value *reg_columns(Scope *s)
{
    need_lane_bits(s, s->cols.bound > INT16_MAX - lane_count(s) ? 32 : 16);
    if (s->chunk == s->zero)
        return reg_lane_numbers(s);
    Value *first = int32_multiply(s, s->chunk, int32_constant(s, lane_count(s)));
    return reg_binary(s, OP_VADDS, reg_lane_numbers(s), first);
}

Value *reg_spread(Scope *s, Value *a)
{
    Value *spread = reg_unary(s, OP_VDUP, a);
    op_set_integer(s->ctx, spread->definer, ATTR_POSITION, POSITION_LOWEST);
    return spread;
}

Value *mask_binary(Scope *s, OpKind kind, Value *a, Value *b)
{
    if (kind == OP_PAND && (a == s->all || b == s->all))
        return a == s->all ? b : a;
    int bits = (int)a->type->count;
    return MACHINE(&s->at, kind, a->type, a, mask_as(s, b, bits), mask_as(s, s->all, bits))
        ->results[0];
}

Value *mask_not(Scope *s, Value *a)
{
    return MACHINE(&s->at, OP_PNOT, a->type, a, mask_as(s, s->all, (int)a->type->count))
        ->results[0];
}

Value *mask_finite(Scope *s, Value *a)
{
    return reg_compare_with(s, CMP_LT, reg_unary(s, OP_VABS, a), INFINITY);
}

Value *mask_counting(Scope *s, Value **left)
{
    Op *op = MACHINE(&s->at, (OpKind)for_width(OP_PLT_B8, s->lane_bits),
                     type_mask(s->ctx, s->lane_bits), *left);
    *left = op_add_result(s->ctx, op, (*left)->type);
    op->results[0]->name = intern_name(s->ctx, "tail");
    return op->results[0];
}

Value *mask_columns_below(Scope *s, Count limit)
{
    int64_t chunk;
    if (!constant_integer(s->chunk, &chunk)) {
        Value *bounded = build_with(&s->outside, OP_MINSI, limit.value, s->cols.bound);
        return reg_compare(s, CMP_LT, reg_columns(s), int32_of(s, bounded));
    }
    int64_t first = chunk * lane_count(s);
    if (range_of(s->placements->ranges, limit.value).low >= first + lane_count(s))
        return s->all;
    Value *left = memo_find(s, OP_SUBI, limit.value, s->chunk);
    if (!left) {
        left =
            count_up_to(s, build_with(&s->outside, OP_SUBI, limit.value, first), limit.bound).value;
        left = memo_keep(s, (Memo){OP_SUBI, limit.value, s->chunk, int32_of(s, left), 0});
    }
    return invariant(s, OP_PLT_B8, type_mask(s->ctx, s->lane_bits), left);
}

Value *mask_of_parts(Scope *s, Value *mask, int bits)
{
    if (bits < s->lane_bits) {
        Value *lanes = invariant(s, OP_PLT_B8, type_mask(s->ctx, s->lane_bits),
                                 int32_constant(s, lane_count(s)));
        mask = mask_binary(s, OP_PAND, mask_as(s, lanes, 8), mask);
    }
    return mask_as(s, mask, bits);
}

Value *mask_active(Scope *s)
{
    if (!s->active)
        s->active = mask_columns_below(s, s->cols);
    return s->active;
}
