/* How C310 spells types, pointers, scalar accesses and vector scopes. */
#include "emit/c310/parts.h"

static const struct {
    const char *scalar, *vector;
} dtype_names[DTYPE_COUNT] = {
    [DTYPE_I8] = {NULL, "vector_s8"},
    [DTYPE_I16] = {NULL, "vector_s16"},
    [DTYPE_I32] = {NULL, "vector_s32"},
    [DTYPE_I64] = {NULL, "vector_s64"},
    [DTYPE_UI8] = {NULL, "vector_u8"},
    [DTYPE_UI16] = {NULL, "vector_u16"},
    [DTYPE_UI32] = {NULL, "vector_u32"},
    [DTYPE_UI64] = {NULL, "vector_u64"},
    [DTYPE_OPEN] = {"void", NULL},
    [DTYPE_F16] = {"half", "vector_f16"},
    [DTYPE_BF16] = {"bfloat16_t", "vector_bf16"},
    [DTYPE_F32] = {NULL, "vector_f32"},
    [DTYPE_F64] = {NULL, "vector_u64"},
    [DTYPE_E4M3] = {"float8_e4m3_t", "vector_f8e4m3"},
    [DTYPE_E5M2] = {"float8_e5m2_t", "vector_f8e5m2"},
    [DTYPE_HIF8] = {"hifloat8_t", "vector_hif8"},
    [DTYPE_E8M0] = {"float8_e8m0_t", "vector_f8e8m0"},
    [DTYPE_E2M1X2] = {"float4_e2m1x2_t", "vector_f4e2m1x2"},
    [DTYPE_E1M2X2] = {"float4_e1m2x2_t", "vector_f4e1m2x2"},
    [DTYPE_HIF8X2] = {"uint16_t", "vector_u16"},
    [DTYPE_BF16X2] = {"uint32_t", "vector_u32"},
};

/* The bias table has no qualifier: a pointer into it is a number. */
static const struct {
    const char *qualifier, *maker;
} space_names[SPACE_COUNT] = {
    [SPACE_GM] = {"__gm__", NULL},
    [SPACE_VEC] = {"__ubuf__", "PTO_UB"},
    [SPACE_MAT] = {"__cbuf__", "PTO_L1"},
    [SPACE_LEFT] = {"__ca__", "PTO_L0A"},
    [SPACE_RIGHT] = {"__cb__", "PTO_L0B"},
    [SPACE_ACC] = {"__cc__", "PTO_L0C"},
    [SPACE_SCALING] = {"__fbuf__", "PTO_SCALING"},
};

const char *c_vector_type(DType dtype)
{
    return dtype_names[dtype_canonical(dtype)].vector;
}

const char *c_pointer_type(Emitter *e, DType dtype, Space space)
{
    if (space == SPACE_BIAS)
        return "uint64_t";
    const char **text = &((C310 *)e->user)->pointer_types[space][dtype];
    if (!*text)
        *text = JOIN(&e->ctx->scratch, space_names[space].qualifier, " ", c_scalar_type(e, dtype),
                     " *");
    return *text;
}

const char *c_pointer_as(Emitter *e, const Value *pointer, DType dtype)
{
    const Type *type = pointer->type;
    if (dtype_canonical(type->dtype) == dtype_canonical(dtype) || type->space == SPACE_BIAS)
        return c_term(e, pointer, BINDS_AS_SUM);
    return C_JOIN(e, "(", c_pointer_type(e, dtype, type->space), ")", c_value(e, pointer));
}

const char *c_address(Emitter *e, const Value *pointer)
{
    if (pointer->type->space == SPACE_BIAS)
        return c_value(e, pointer);
    return c_format(e, "PTO_ADDRESS(%s)", c_value(e, pointer));
}

static const char *type_text(Emitter *e, const Type *type)
{
    switch (type->kind) {
    case TYPE_SCALAR:
        return dtype_names[type->dtype].scalar;
    case TYPE_POINTER:
        return c_pointer_type(e, type->dtype, type->space);
    case TYPE_VREG:
        return c_vector_type(type->dtype);
    case TYPE_MASK:
        return "vector_bool";
    case TYPE_ALIGN:
        return "vector_align";
    default:
        unsupported_at(e->ctx, e->op->location, "on C310, a value of this type in %s",
                       op_name(e->op));
        return "int";
    }
}

static const char *float_from_bits(Emitter *e, DType dtype, uint64_t bits)
{
    DType word = dtype_integer(dtype_bits(dtype), true);
    return c_format(e, "PTO_BITCAST(%s, %s, 0x%llX)", c_scalar_type(e, dtype),
                    c_scalar_type(e, word), (unsigned long long)bits);
}

/* As the functions of float8.h name them. */
static const char *const float8_names[DTYPE_COUNT] = {
    [DTYPE_E4M3] = "e4m3", [DTYPE_E5M2] = "e5m2", [DTYPE_HIF8] = "hifloat8", [DTYPE_E8M0] = "e8m0"};

static const char *widen(Emitter *e, DType from, const char *value)
{
    if (from == DTYPE_F16 || from == DTYPE_BF16)
        return c_format(e, from == DTYPE_F16 ? "PTO_FLOAT(%s)" : "pto_from_bfloat(%s)", value);
    return c_format(e, "PTO_BITCAST(float, uint32_t, pto_from_%s(PTO_BITCAST(uint8_t, %s, %s)))",
                    float8_names[from], c_scalar_type(e, from), value);
}

static const char *narrow(Emitter *e, DType to, const char *value)
{
    if (to == DTYPE_F16 || to == DTYPE_BF16)
        return c_format(e, to == DTYPE_F16 ? "PTO_HALF(%s)" : "pto_to_bfloat(%s)", value);
    return c_format(
        e,
        "PTO_BITCAST(%s, uint8_t, (uint8_t)pto_to_%s(PTO_BITCAST(uint32_t, float, (float)(%s))))",
        c_scalar_type(e, to), float8_names[to], value);
}

static const char *math_function(Emitter *e, Operation operation, DType dtype)
{
    if (dtype != DTYPE_F64 && (operation == DO_ABS || operation == DO_SQRT))
        return operation == DO_ABS ? "pto_magnitude" : "PTO_SQRT";
    error_at(e->ctx, e->op->location, "the scalar unit of C310 has no instruction for %s on %s",
             op_name(e->op), dtype_name(dtype));
    return "undefined";
}

static const char *pointer_at(Emitter *e, const Type *type, const Value *from)
{
    const char *maker = space_names[type->space].maker;
    const char *address = from->type->kind == TYPE_POINTER ? c_address(e, from)
                          : maker                          ? c_whole(e, from)
                                                           : c_value(e, from);
    if (maker)
        return C_JOIN(e, maker, "(", c_scalar_type(e, type->dtype), ", ", address, ")");
    return c_format(e, type->space == SPACE_GM ? "(%s)(uint64_t)%s" : "(%s)%s", c_type(e, type),
                    address);
}

static void emit_pointer_cast(Emitter *e, const Op *op)
{
    const Value *from = op_get(op, ROLE_A);
    const Value *to = op->results[0];
    int64_t address;
    if (to->type->kind == TYPE_SCALAR)
        emit_define(e, to, "(%s)%s", c_type(e, to->type),
                    from->type->kind == TYPE_SCALAR ? c_value(e, from) : c_address(e, from));
    else if (from->type->kind == TYPE_POINTER && from->type->space == to->type->space)
        emit_expression(e, to, c_pointer_as(e, from, to->type->dtype), BINDS_AS_SUM);
    else if (!to->name && constant_integer(from, &address) && space_names[to->type->space].maker)
        emit_bind(e, to, pointer_at(e, to->type, from));
    else
        emit_expression(e, to, pointer_at(e, to->type, from), BINDS_AS_CAST);
}

static void emit_advance(Emitter *e, const Op *op)
{
    const Type *type = op->results[0]->type;
    const Value *count = op_get(op, ROLE_OFFSET);
    const char *pointer = c_term(e, op_get(op, ROLE_POINTER), BINDS_AS_SUM);
    const char *offset =
        type->space == SPACE_BIAS
            ? c_format(e, "(uint64_t)%s * %d", c_value(e, count), (int)dtype_bytes(type->dtype))
            : c_term(e, count, BINDS_AS_PRODUCT);
    emit_expression(e, op->results[0], C_JOIN(e, pointer, " + ", offset), BINDS_AS_SUM);
}

static void emit_scalar_access(Emitter *e, const Op *op)
{
    const Value *pointer = op_get(op, ROLE_POINTER);
    const char *base = c_value(e, pointer);
    const char *offset = c_operand(e, op, ROLE_OFFSET);
    if (op->result_count)
        emit_define(e, op->results[0], "PTO_LOAD(%s, %s)", base, offset);
    else
        write_line(&e->out, "PTO_STORE(%s, %s, %s);", base, offset,
                   c_converted(e, op_get(op, ROLE_SCALAR), pointer->type->dtype));
}

/* These two take unsigned integers only. The model tells signals from data by their macros. */
static void emit_uncached_access(Emitter *e, const Op *op)
{
    const Value *pointer = op_get(op, ROLE_POINTER);
    DType word = dtype_integer(dtype_bits(pointer->type->dtype), true);
    const char *base = c_pointer_as(e, pointer, word);
    const char *place = c_format(e, "%s + %s", base, c_operand(e, op, ROLE_OFFSET));
    bool is_signal = op_attribute(op, ATTR_IS_SIGNAL) != NULL;
    if (op->result_count)
        emit_define(e, op->results[0], is_signal ? "(%s)PTO_LOAD_SIGNAL(%s)" : "(%s)ld_dev(%s, 0)",
                    c_type(e, op->results[0]->type), place);
    else
        write_line(&e->out, is_signal ? "PTO_STORE_SIGNAL(%s, %s);" : "st_dev(%s, %s, 0);",
                   c_converted(e, op_get(op, ROLE_SCALAR), word), place);
}

/* All masks have one C type. The variable of an argument may change, so that one is copied. */
static void emit_mask_cast(Emitter *e, const Op *op)
{
    const Value *mask = op_get(op, ROLE_A);
    if (mask->definer && !mask->definer->regions)
        emit_bind(e, op->results[0], c_value(e, mask));
    else
        emit_define(e, op->results[0], "%s", c_value(e, mask));
}

static void emit_merge_counts(Emitter *e, const Op *op)
{
    const char *counts = name_fresh(&e->names, "counts");
    write_line(&e->out, "uint64_t %s = (uint64_t)get_vms4_sr();", counts);
    for (uint32_t i = 0; i < op->result_count; i++)
        emit_define(e, op->results[i], "(%s)(%s >> %u & 0xFFFF)", c_type(e, op->results[i]->type),
                    counts, i * 16);
}

static void emit_print(Emitter *e, const Op *op)
{
    write_line(&e->out, "PTO_PRINT(%s);", c_print_arguments(e, op, DTYPE_F32));
}

static void emit_scope(Emitter *e, const Op *op)
{
    C310 *state = e->user;
    WRITE_OPEN(&e->out, "__VEC_SCOPE__ {");
    state->in_scope = true;
    emit_inside(e, op);
    state->in_scope = false;
    write_close(&e->out);
}

/* The count of a loop that the vector unit can run in hardware, as text; else NULL. Lowering keeps
 * its own loops within the counter. */
static const char *hardware_trips(Emitter *e, const Op *loop, int64_t lower, int64_t step)
{
    const Value *upper = op_get(loop, ROLE_UPPER);
    int64_t count;
    if (lower == 0 && step == 1 && constant_integer(upper, &count) && count >= 0 &&
        count <= UINT16_MAX)
        return c_value(e, upper);
    Range trips = trip_range(&e->ranges, loop);
    if (trips.low == trips.high && trips.high <= UINT16_MAX)
        return c_decimal(e->phrases, trips.high);
    Range bound = range_of(&e->ranges, upper);
    bool fits = loop->origin || op_attribute(loop, ATTR_SHORT_LOOP) ||
                (bound.low >= 0 && bound.high <= UINT16_MAX);
    return lower == 0 && step == 1 && fits ? c_converted(e, upper, DTYPE_UI16) : NULL;
}

static bool emit_hardware_loop(Emitter *e, const Op *loop)
{
    int64_t lower;
    int64_t step;
    if (!constant_integer(op_get(loop, ROLE_LOWER), &lower) ||
        !constant_integer(op_get(loop, ROLE_STEP), &step))
        return false;
    const char *trips = hardware_trips(e, loop, lower, step);
    if (!trips)
        return false;
    const Value *index = loop->regions->arguments[0];
    int64_t count;
    if (lower == 0 && step == 1 && constant_integer(op_get(loop, ROLE_UPPER), &count) && count > 1)
        assume_range(&e->ranges, index, range_between(0, count - 1)); /* spares deriving it */
    const char *counter = name_fresh(&e->names, index->name ? index->name : "i");
    const char *value = counter;
    if (dtype_bits(index->type->dtype) > 32)
        value = C_JOIN(e, "(int64_t)", value);
    if (step != 1)
        value = c_format(e, "(%s * %s)", value, c_operand(e, loop, ROLE_STEP));
    if (lower != 0)
        value = c_format(e, "(%s + %s)", c_operand(e, loop, ROLE_LOWER), value);
    emit_bind(e, index, value);
    emit_for_as(e, loop,
                C_JOIN(e, "for (uint16_t ", counter, " = 0; ", counter, " < ", trips, "; ++",
                       counter, ")"));
    return true;
}

static bool is_double(const Value *value)
{
    double constant;
    return value->type->kind == TYPE_SCALAR && value->type->dtype == DTYPE_F64 &&
           !constant_float(value, &constant);
}

/* The vendor's compiler moves doubles, and does nothing else with them. */
static bool computes_with_double(const Op *op)
{
    if (op->kind == OP_PRINT)
        return is_double(op_get(op, ROLE_SCALAR));
    Operation operation = op_info(op)->operation;
    if (operation == DO_NONE || operation == DO_COPY || operation == DO_CHOOSE)
        return false;
    return is_double(op->results[0]) || is_double(op->operands[0].value) ||
           is_double(op->operands[op->operand_count - 1].value);
}

static bool emit_own_op(Emitter *e, const Op *op)
{
    static void (*const emitters[OP_COUNT])(Emitter *, const Op *) = {
        [OP_CASTPTR] = emit_pointer_cast,
        [OP_PTRTOINT] = emit_pointer_cast,
        [OP_INTTOPTR] = emit_pointer_cast,
        [OP_ADDPTR] = emit_advance,
        [OP_LOAD_SCALAR] = emit_scalar_access,
        [OP_STORE_SCALAR] = emit_scalar_access,
        [OP_LD_DEV] = emit_uncached_access,
        [OP_ST_DEV] = emit_uncached_access,
        [OP_GET_VMS4_SR] = emit_merge_counts,
        [OP_PRINT] = emit_print,
        [OP_VECSCOPE] = emit_scope,
        [OP_PBITCAST] = emit_mask_cast,
    };
    const C310 *state = e->user;
    if (computes_with_double(op))
        warning_at(e->ctx, op->location, "the scalar unit of C310 has no instruction for %s on f64",
                   op_name(op));
    if (emitters[op->kind]) {
        emitters[op->kind](e, op);
        return true;
    }
    if (op->kind == OP_FOR)
        return state->in_scope && emit_hardware_loop(e, op);
    return emit_intrinsic(e, op);
}

/* A site is a line of the text. Of an op with regions, only the first is its own. */
static bool emit_op(Emitter *e, const Op *op)
{
    Harness *harness = ((C310 *)e->user)->harness;
    size_t first = e->out.line_count + 1;
    if (!emit_own_op(e, op))
        return false;
    if (!harness)
        return true;
    OpArray *sites = &harness->sites;
    while (sites->count <= e->out.line_count)
        ARRAY_PUSH(&e->ctx->ir, sites, NULL);
    size_t last = op->regions ? first : e->out.line_count;
    for (size_t line = first; line <= last; line++)
        sites->items[line] = (Op *)(op->origin ? op->origin : op);
    return true;
}

const Backend c310_backend = {
    .op = emit_op,
    .type = type_text,
    .float_from_bits = float_from_bits,
    .widen = widen,
    .narrow = narrow,
    .math = math_function,
    .begin_region = declare_registers,
};
