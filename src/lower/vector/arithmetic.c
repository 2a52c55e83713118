/* The recipe of each elementwise operation: one instruction where the machine has it, else other
 * operations, in a wider type where that is needed. */
#include "lower/vector/lanes.h"

typedef Lanes Composition(Scope *s, Operation operation, Lanes a, Lanes b);

typedef struct {
    OpKind instruction, with_scalar; /* 0: there is none */
    Composition *compose;            /* if there is no instruction for the type */
    DTypeSet widened;                /* computed in a wider type, and rounded once at the end */
    Value *(*precise_unary)(Scope *, Value *);
    Value *(*precise_binary)(Scope *, Value *, Value *);
    Lanes (*of_three)(Scope *, Operation, Lanes, Lanes, Lanes);
} Recipe;

static bool is_precise(const Scope *s)
{
    return op_integer(s->op, ATTR_PRECISION) == PRECISION_HIGH;
}

static Lanes zero_like(Scope *s, Lanes a)
{
    return lanes_of_number(s, a.dtype, 0);
}

static Value *is_negative(Scope *s, Lanes a)
{
    return lanes_compare(s, CMP_LT, a, zero_like(s, a));
}

static Lanes negate(Scope *s, Operation operation, Lanes a, Lanes b)
{
    (void)b;
    if (operation == DO_ABS && dtype_is_unsigned(a.dtype))
        return a;
    Lanes negated = compute(s, DO_SUB, zero_like(s, a), a);
    return operation == DO_ABS ? compute(s, DO_MAX, a, negated) : negated;
}

static Lanes rectify(Scope *s, Operation operation, Lanes a, Lanes b)
{
    if (operation == DO_PRELU)
        return lanes_select(s, lanes_compare(s, CMP_GT, a, zero_like(s, a)), a,
                            compute(s, DO_MUL, a, b));
    return compute_with(s, DO_MAX, operation == DO_ADD_RELU ? compute(s, DO_ADD, a, b) : a, 0);
}

static Lanes rectify_difference(Scope *s, Operation operation, Lanes a, Lanes b)
{
    (void)operation;
    return compute_with(s, DO_MAX, compute(s, DO_SUB, a, b), 0);
}

static Lanes invert(Scope *s, Operation operation, Lanes a, Lanes b)
{
    Lanes divisor = operation == DO_RSQRT ? compute(s, DO_SQRT, a, b) : a;
    return compute(s, DO_DIV, lanes_of_number(s, a.dtype, 1), divisor);
}

static Lanes exp_difference(Scope *s, Operation operation, Lanes a, Lanes b)
{
    (void)operation;
    return compute(s, DO_EXP, compute(s, DO_SUB, a, b), b);
}

/* Gives a remainder the sign of the divisor. */
static Lanes toward_divisor(Scope *s, Lanes rest, Lanes b)
{
    Value *differs = mask_binary(s, OP_PXOR, is_negative(s, rest), is_negative(s, b));
    differs = mask_binary(s, OP_PAND, differs, lanes_compare(s, CMP_NE, rest, zero_like(s, rest)));
    return lanes_select(s, differs, compute(s, DO_ADD, rest, b), rest);
}

static Lanes remainder_of(Scope *s, Operation operation, Lanes a, Lanes b)
{
    Lanes rest;
    b = lanes_held(s, b);
    if (dtype_is_float(a.dtype) && is_precise(s)) {
        rest = lanes_in(exact_fmod(s, a.reg, b.reg));
    } else {
        Lanes quotient = compute(s, DO_DIV, a, b);
        if (dtype_is_float(a.dtype))
            quotient.reg = reg_round(s, quotient.reg, operation == DO_REM ? RND_F : RND_Z);
        rest = compute(s, DO_SUB, a, compute(s, DO_MUL, quotient, b));
    }
    bool floors = operation == DO_REM && dtype_bits(a.dtype) < 64; /* A5 truncates an i64. */
    return floors && !dtype_is_unsigned(a.dtype) ? toward_divisor(s, rest, b) : rest;
}

/* By squaring. With a negative exponent only 1 and -1 give anything but 0, and for those the
 * exponent's last bit is all that counts. */
static Lanes integer_power(Scope *s, Lanes a, Lanes b)
{
    Lanes one = lanes_of_number(s, a.dtype, 1);
    Lanes product = lanes_held(s, one);
    Lanes square = a;
    Lanes bits = lanes_held(s, b);
    Loop loop;
    loop_begin(s, &loop, count_exactly(s, dtype_bits(a.dtype)));
    lanes_carry(s, &loop, &product);
    lanes_carry(s, &loop, &square);
    lanes_carry(s, &loop, &bits);
    Value *is_odd = reg_compare_with(s, CMP_NE, reg_with(s, OP_VAND, bits.reg, 1), 0);
    product = lanes_select(s, is_odd, compute(s, DO_MUL, product, square), product);
    square = compute(s, DO_MUL, square, square);
    bits = compute(s, DO_SHR, bits, one);
    loop_end(s, &loop);
    if (dtype_is_unsigned(a.dtype))
        return product;
    Value *vanishes = lanes_compare(s, CMP_NE, compute(s, DO_ABS, a, a), one);
    return lanes_select(s, mask_binary(s, OP_PAND, vanishes, is_negative(s, b)), zero_like(s, a),
                        product);
}

static Lanes power(Scope *s, Operation operation, Lanes a, Lanes b)
{
    (void)operation;
    if (dtype_is_integer(a.dtype))
        return integer_power(s, a, b);
    return lanes_in(float_power(s, a.reg, lanes_held(s, b).reg, is_precise(s)));
}

static Lanes then_add(Scope *s, Operation operation, Lanes a, Lanes b, Lanes c)
{
    return compute(s, DO_ADD, compute(s, operation == DO_ADD_ADD ? DO_ADD : DO_SUB, a, b), c);
}

static Lanes multiply_add(Scope *s, Operation operation, Lanes a, Lanes b, Lanes c)
{
    (void)operation;
    a = lanes_held(s, a);
    b = lanes_held(s, b);
    return lanes_in(reg_multiply_add(s, a.reg, b.reg, lanes_held(s, c).reg));
}

static Lanes scale_add(Scope *s, Operation operation, Lanes a, Lanes b, Lanes c)
{
    Lanes sum = compute_three(s, DO_MUL_ADD, a, c, b);
    return operation == DO_SCALE_ADD_RELU ? compute(s, DO_RELU, sum, sum) : sum;
}

#define HALVES_OF_F32 (DT(F16) | DT(BF16))

static const Recipe recipes[DO_COUNT] = {
    [DO_ABS] = {OP_VABS, .compose = negate, .widened = DT(BF16)},
    [DO_NEG] = {OP_VNEG, .compose = negate, .widened = DT(BF16)},
    [DO_NOT] = {.instruction = OP_VNOT},
    [DO_RELU] = {OP_VRELU, .compose = rectify},
    [DO_EXP] = {OP_VEXP, .widened = DT(BF16), .precise_unary = precise_exp},
    [DO_LOG] = {OP_VLN, .widened = DT(BF16), .precise_unary = precise_log},
    [DO_SQRT] = {OP_VSQRT, .widened = DT(BF16), .precise_unary = precise_sqrt},
    [DO_RSQRT] = {.compose = invert, .widened = HALVES_OF_F32},
    [DO_RECIP] = {.compose = invert},
    [DO_ADD] = {OP_VADD, .with_scalar = OP_VADDS},
    [DO_SUB] = {.instruction = OP_VSUB},
    [DO_MUL] = {OP_VMUL, OP_VMULS, .widened = DT_INT8},
    [DO_DIV] = {OP_VDIV, .widened = DT_INT8 | DT(BF16), .precise_binary = precise_divide},
    [DO_MAX] = {OP_VMAX, .with_scalar = OP_VMAXS},
    [DO_MIN] = {OP_VMIN, .with_scalar = OP_VMINS},
    [DO_AND] = {.instruction = OP_VAND},
    [DO_OR] = {.instruction = OP_VOR},
    [DO_XOR] = {.instruction = OP_VXOR},
    [DO_SHL] = {OP_VSHL, .with_scalar = OP_VSHLS},
    [DO_SHR] = {OP_VSHR, .with_scalar = OP_VSHRS},
    [DO_FMOD] = {.compose = remainder_of, .widened = DT_INT8 | HALVES_OF_F32},
    [DO_REM] = {.compose = remainder_of, .widened = DT_INT8 | HALVES_OF_F32},
    [DO_POW] = {.compose = power, .widened = DT_INT8 | HALVES_OF_F32},
    [DO_PRELU] = {OP_VPRELU, OP_VLRELU, .compose = rectify},
    [DO_ADD_RELU] = {.compose = rectify},
    [DO_SUB_RELU] = {.compose = rectify_difference},
    [DO_EXP_DIFFERENCE] = {.compose = exp_difference, .widened = HALVES_OF_F32},
    [DO_ADD_ADD] = {.of_three = then_add},
    [DO_SUB_ADD] = {.of_three = then_add},
    [DO_MUL_ADD] = {.of_three = multiply_add},
    [DO_SCALE_ADD] = {.of_three = scale_add},
    [DO_SCALE_ADD_RELU] = {.of_three = scale_add},
};

int recipe_registers(const Op *op)
{
    Operation operation = op_info(op)->operation;
    bool is_wide = false;
    for (uint32_t i = 0; i < op->operand_count; i++)
        is_wide |= type_is_tile(op->operands[i].value->type) &&
                   dtype_bits(op->operands[i].value->type->dtype) == 64;
    if (is_wide)
        return 22;
    return operation == DO_POW || op_integer(op, ATTR_PRECISION) == PRECISION_HIGH ? 12 : 5;
}

static Lanes run_instruction(Scope *s, const Recipe *recipe, Lanes a, Lanes b)
{
    OpKind kind = recipe->instruction;
    if (op_table[kind].operands[1].role == ROLE_MASK)
        return lanes_in(reg_unary(s, kind, a.reg));
    bool takes_scalar =
        !b.reg && recipe->with_scalar && instruction_takes(recipe->with_scalar, a.dtype);
    Value *other = takes_scalar ? b.scalar : lanes_held(s, b).reg;
    if (takes_scalar && (kind == OP_VSHL || kind == OP_VSHR))
        other = build_cast(&s->outside, other, DTYPE_I16);

    /* On signed lanes a left shift would keep the sign bit. */
    Value *first = kind == OP_VSHL ? reg_unsigned(s, a.reg) : a.reg;
    return lanes_in(
        reg_as(s, reg_binary(s, takes_scalar ? recipe->with_scalar : kind, first, other), a.dtype));
}

static bool negated_constant(Scope *s, Lanes *a)
{
    int64_t integer;
    double real;
    if (a->reg || dtype_bits(a->dtype) == 64)
        return false;
    if (constant_integer(a->scalar, &integer))
        real = (double)integer;
    else if (!constant_float(a->scalar, &real))
        return false;
    *a = lanes_of_number(s, a->dtype, -real);
    return true;
}

Lanes compute(Scope *s, Operation operation, Lanes a, Lanes b)
{
    const Recipe *recipe = &recipes[operation];
    if (operation == DO_COPY)
        return a;
    if (operation == DO_SUB && negated_constant(s, &b))
        return compute(s, DO_ADD, a, b);
    bool precisely = (recipe->precise_unary || recipe->precise_binary) && dtype_is_float(a.dtype) &&
                     is_precise(s);
    if (dtype_in(a.dtype, recipe->widened | (precisely ? HALVES_OF_F32 : 0))) {
        DType wider =
            dtype_is_float(a.dtype) ? DTYPE_F32 : dtype_integer(16, dtype_is_unsigned(a.dtype));
        Lanes first = convert_plainly(s, a, wider);
        Lanes second = b.reg && b.reg == a.reg ? first : convert_plainly(s, b, wider);
        return convert_plainly(s, compute(s, operation, first, second), a.dtype);
    }
    Lanes result;
    a = lanes_held(s, a);
    if (a.high)
        return compute_wide(s, operation, a, b, &result) ? result
                                                         : recipe->compose(s, operation, a, b);
    if (precisely && recipe->precise_unary)
        return lanes_in(recipe->precise_unary(s, a.reg));
    if (precisely)
        return lanes_in(recipe->precise_binary(s, a.reg, lanes_held(s, b).reg));
    if (recipe->instruction && instruction_takes(recipe->instruction, a.dtype))
        return run_instruction(s, recipe, a, b);
    return recipe->compose(s, operation, a, b);
}

Lanes compute_with(Scope *s, Operation operation, Lanes a, double number)
{
    return compute(s, operation, a, lanes_of_number(s, a.dtype, number));
}

Lanes compute_three(Scope *s, Operation operation, Lanes a, Lanes b, Lanes c)
{
    return recipes[operation].of_three(s, operation, a, b, c);
}
