/* Instructions in which each lane of the result comes from the same lane of the operands. */
#ifndef C310_ARITHMETIC_H
#define C310_ARITHMETIC_H

#include "runtime/model/scope.h"

typedef enum {
    C310_ADD,
    C310_SUBTRACT,
    C310_MULTIPLY,
    C310_MAXIMUM,
    C310_MINIMUM,
    C310_ABSOLUTE,
    C310_NEGATE,
    C310_RELU,
    C310_LEAKY_RELU,
    C310_DIVIDE, /* these four are slow, and flush subnormals */
    C310_EXPONENTIAL,
    C310_LOGARITHM,
    C310_ROOT,
    C310_ACCUMULATE, /* a * b + d */
    C310_SCALE,      /* d * a + b */
    C310_AND,        /* from here on, floats count as their bits */
    C310_OR,
    C310_XOR,
    C310_NOT,
    C310_SHIFT_LEFT,
    C310_SHIFT_RIGHT,
} c310_operation;

static inline bool c310_is_slow(c310_operation operation)
{
    return operation >= C310_DIVIDE && operation <= C310_ROOT;
}

static inline double c310_on_floats(c310_operation operation, double a, double b, double d)
{
    switch (operation) {
    case C310_ADD:
        return a + b;
    case C310_SUBTRACT:
        return a - b;
    case C310_MULTIPLY:
        return a * b;
    case C310_MAXIMUM:
        return c310_larger(a, b);
    case C310_MINIMUM:
        return c310_smaller(a, b);
    case C310_ABSOLUTE:
        return fabs(a);
    case C310_NEGATE:
        return -a;
    case C310_RELU:
        return c310_larger(a, 0);
    case C310_LEAKY_RELU:
        return a > 0 ? a : a * b;
    case C310_DIVIDE:
        return a / b;
    case C310_EXPONENTIAL:
        return exp(a);
    case C310_LOGARITHM:
        return log(a);
    case C310_ROOT:
        return sqrt(a);
    case C310_ACCUMULATE:
        return c310_fused(a, b, d);
    default:
        return c310_fused(d, a, b);
    }
}

/* The count is not negative. A signed left shift keeps the sign bit. */
static inline int64_t c310_shift(c310_operation operation, c310_type type, int64_t a, int64_t count)
{
    bool is_all = (uint64_t)count >= (uint64_t)8 * c310_types[type].width;
    if (operation == C310_SHIFT_RIGHT)
        return a < 0 ? (is_all ? -1 : ~(~a >> count)) : (is_all ? 0 : a >> count);
    if (is_all)
        return 0;
    int64_t kept = (int64_t)((uint64_t)a << count) & c310_largest_integer(type);
    return a < 0 ? kept + c310_smallest_integer(type) : kept;
}

/* Exact, except that a product of two u32 may wrap. A quotient by zero is not documented. */
static inline int64_t c310_on_integers(c310_operation operation, c310_type type, int64_t a,
                                       int64_t b, int64_t d)
{
    switch (operation) {
    case C310_ADD:
        return a + b;
    case C310_SUBTRACT:
        return a - b;
    case C310_MULTIPLY:
        return (int64_t)((uint64_t)a * (uint64_t)b);
    case C310_MAXIMUM:
        return a > b ? a : b;
    case C310_MINIMUM:
        return a < b ? a : b;
    case C310_ABSOLUTE:
        return a < 0 ? -a : a;
    case C310_NEGATE:
        return -a;
    case C310_RELU:
        return a > 0 ? a : 0;
    case C310_DIVIDE:
        return b ? a / b : 0;
    case C310_ACCUMULATE:
        return (int64_t)((uint64_t)a * (uint64_t)b + (uint64_t)d);
    case C310_AND:
        return a & b;
    case C310_OR:
        return a | b;
    case C310_XOR:
        return a ^ b;
    case C310_NOT:
        return ~a;
    default:
        return c310_shift(operation, type, a, b);
    }
}

static inline uint64_t c310_integer_lane(const c310_core *self, c310_operation operation,
                                         c310_type type, uint64_t a, uint64_t b, uint64_t d)
{
    int64_t value = c310_on_integers(operation, type, c310_integer(type, a), c310_integer(type, b),
                                     c310_integer(type, d));
    if (operation >= C310_AND || !c310_ctrl(self, C310_INTEGERS_SATURATE))
        return (uint64_t)value;
    bool wrapped = value < 0 && type == C310_U32 && operation != C310_SUBTRACT;
    return (uint64_t)c310_clamp(type, wrapped ? INT64_MAX : value);
}

/* For f16 and f32. */
static inline uint64_t c310_flush(c310_type type, uint64_t bits)
{
    uint64_t exponent = type == C310_F32 ? 0x7F800000 : 0x7C00;
    return bits & exponent ? bits : bits & (type == C310_F32 ? 0x80000000 : 0x8000);
}

static inline uint64_t c310_float_lane(const c310_core *self, c310_operation operation,
                                       c310_type type, uint64_t a, uint64_t b, uint64_t d)
{
    bool flushes = c310_is_slow(operation);
    double value = c310_on_floats(operation, c310_decode(type, flushes ? c310_flush(type, a) : a),
                                  c310_decode(type, flushes ? c310_flush(type, b) : b),
                                  operation >= C310_ACCUMULATE ? c310_decode(type, d) : 0);
    uint64_t bits = c310_float_result(self, type, value);
    return flushes ? c310_flush(type, bits) : bits;
}

/* What an intrinsic computes, and on which types. */
typedef struct {
    c310_operation operation;
    int types;
} c310_arithmetic;

static inline void c310_compute(c310_core *self, c310_arithmetic what, c310_vector d, c310_vector a,
                                const c310_register *b, const c310_register *m, c310_tag mode)
{
    unsigned width = c310_types[d.type].width;
    bool is_float = !c310_is_integer(d.type) && what.operation < C310_AND;
    bool reads_result = what.operation == C310_ACCUMULATE || what.operation == C310_SCALE;
    c310_span active = c310_active(self, m, width);
    c310_register result;
    c310_expect_type(self, d.type, what.types);
    c310_expect_operand(self, a.type, d.type);
    c310_expect_zeroing(self, mode);
    self->work[PTO_VECTOR_CYCLES] += c310_is_slow(what.operation) ? 4 : 1;
    c310_start_result(self, &result);
    c310_need_lanes(self, a.at, width, active);
    c310_need_lanes(self, b, width, active);
    c310_need_lanes(self, m, width, c310_whole);
    if (reads_result)
        c310_need_lanes(self, d.at, width, active);
    for (unsigned at = 0; at < C310_VECTOR_BYTES; at += width) {
        if (!m->bytes[at])
            continue;
        uint64_t bits = (is_float ? c310_float_lane : c310_integer_lane)(
            self, what.operation, d.type, c310_get(a.at->bytes + at, width, 0),
            c310_get(b->bytes + at, width, 0),
            reads_result ? c310_get(d.at->bytes + at, width, 0) : 0);
        memcpy(result.bytes + at, &bits, width);
    }
    *d.at = result;
}

static inline void c310_binary(c310_call call, c310_arithmetic what, c310_vector d, c310_vector a,
                               c310_vector b, const c310_register *m, c310_tag mode)
{
    c310_core *self = c310_inside_scope(call);
    bool takes_signed = what.operation >= C310_SHIFT_LEFT && !c310_is_signed(d.type);
    c310_expect_type(self, d.type, what.types);
    c310_expect_operand(self, b.type, takes_signed ? d.type - 1 : d.type);
    c310_compute(self, what, d, a, b.at, m, mode);
}

static inline void c310_with_scalar(c310_call call, c310_arithmetic what, c310_vector d,
                                    c310_vector a, c310_scalar s, const c310_register *m,
                                    c310_tag mode)
{
    c310_core *self = c310_inside_scope(call);
    c310_register b;
    c310_expect_type(self, d.type, what.types);
    if (what.operation >= C310_SHIFT_LEFT && (uint16_t)s.bits > 64)
        s.bits = 64;
    c310_spread(self, &b, d.type, s);
    c310_compute(self, what, d, a, &b, m, mode);
}

#define C310_BINARY(name, operation, types, d, a, b, m, mode)                         \
    c310_binary(C310_CALL(name), (c310_arithmetic){operation, types}, C310_VECTOR(d), \
                C310_VECTOR(a), C310_VECTOR(b), C310_MASK(m), mode)
#define C310_UNARY(name, operation, types, d, a, m, mode) \
    C310_BINARY(name, operation, types, d, a, a, m, mode)
#define C310_WITH_SCALAR(name, operation, types, d, a, s, m, mode)                         \
    c310_with_scalar(C310_CALL(name), (c310_arithmetic){operation, types}, C310_VECTOR(d), \
                     C310_VECTOR(a), C310_SCALAR(s), C310_MASK(m), mode)

enum {
    C310_WIDE = C310_I16 | C310_I32 | C310_FLOATS,
    C310_BITWISE = C310_INTEGERS | C310_FLOATS,
};

#define vadd(...) C310_BINARY("vadd", C310_ADD, C310_NUMBERS, __VA_ARGS__)
#define vsub(...) C310_BINARY("vsub", C310_SUBTRACT, C310_NUMBERS, __VA_ARGS__)
#define vmax(...) C310_BINARY("vmax", C310_MAXIMUM, C310_NUMBERS, __VA_ARGS__)
#define vmin(...) C310_BINARY("vmin", C310_MINIMUM, C310_NUMBERS, __VA_ARGS__)
#define vmul(...) C310_BINARY("vmul", C310_MULTIPLY, C310_WIDE | C310_BFLOAT, __VA_ARGS__)
#define vdiv(...) C310_BINARY("vdiv", C310_DIVIDE, C310_WIDE, __VA_ARGS__)
#define vand(...) C310_BINARY("vand", C310_AND, C310_NUMBERS | C310_FP8, __VA_ARGS__)
#define vor(...) C310_BINARY("vor", C310_OR, C310_BITWISE, __VA_ARGS__)
#define vxor(...) C310_BINARY("vxor", C310_XOR, C310_INTEGERS, __VA_ARGS__)
#define vshl(...) C310_BINARY("vshl", C310_SHIFT_LEFT, C310_INTEGERS, __VA_ARGS__)
#define vshr(...) C310_BINARY("vshr", C310_SHIFT_RIGHT, C310_INTEGERS, __VA_ARGS__)
#define vprelu(...) C310_BINARY("vprelu", C310_LEAKY_RELU, C310_FLOATS, __VA_ARGS__)
#define vmula(...) C310_BINARY("vmula", C310_ACCUMULATE, C310_WIDE | C310_BFLOAT, __VA_ARGS__)
#define vmadd(...) C310_BINARY("vmadd", C310_SCALE, C310_FLOATS | C310_BFLOAT, __VA_ARGS__)

#define vabs(...) C310_UNARY("vabs", C310_ABSOLUTE, C310_SIGNED | C310_FLOATS, __VA_ARGS__)
#define vneg(...) C310_UNARY("vneg", C310_NEGATE, C310_SIGNED | C310_FLOATS, __VA_ARGS__)
#define vnot(...) C310_UNARY("vnot", C310_NOT, C310_BITWISE, __VA_ARGS__)
#define vrelu(...) C310_UNARY("vrelu", C310_RELU, C310_ONLY(C310_S32) | C310_FLOATS, __VA_ARGS__)
#define vexp(...) C310_UNARY("vexp", C310_EXPONENTIAL, C310_FLOATS, __VA_ARGS__)
#define vln(...) C310_UNARY("vln", C310_LOGARITHM, C310_FLOATS, __VA_ARGS__)
#define vsqrt(...) C310_UNARY("vsqrt", C310_ROOT, C310_FLOATS, __VA_ARGS__)

#define vadds(...) C310_WITH_SCALAR("vadds", C310_ADD, C310_NUMBERS, __VA_ARGS__)
#define vmaxs(...) C310_WITH_SCALAR("vmaxs", C310_MAXIMUM, C310_NUMBERS, __VA_ARGS__)
#define vmins(...) C310_WITH_SCALAR("vmins", C310_MINIMUM, C310_NUMBERS, __VA_ARGS__)
#define vmuls(...) C310_WITH_SCALAR("vmuls", C310_MULTIPLY, C310_WIDE, __VA_ARGS__)
#define vshls(...) C310_WITH_SCALAR("vshls", C310_SHIFT_LEFT, C310_INTEGERS, __VA_ARGS__)
#define vshrs(...) C310_WITH_SCALAR("vshrs", C310_SHIFT_RIGHT, C310_INTEGERS, __VA_ARGS__)
#define vlrelu(...) C310_WITH_SCALAR("vlrelu", C310_LEAKY_RELU, C310_FLOATS, __VA_ARGS__)
#define vaxpy(...) C310_WITH_SCALAR("vaxpy", C310_ACCUMULATE, C310_FLOATS, __VA_ARGS__)

/* Starts the result of an instruction whose lanes need those of two registers. */
static inline void c310_start_pairwise(c310_core *self, c310_register *result, unsigned width,
                                       const c310_register *a, const c310_register *b,
                                       const c310_register *m)
{
    c310_span active = c310_active(self, m, width);
    c310_start_result(self, result);
    c310_need_lanes(self, a, width, active);
    c310_need_lanes(self, b, width, active);
    c310_need_lanes(self, m, width, c310_whole);
}

static inline void c310_vexpdif(c310_call call, c310_vector d, c310_vector a, c310_vector b,
                                const c310_register *m, c310_tag part)
{
    c310_core *self = c310_instruction(call, PTO_VECTOR_CYCLES, 4);
    unsigned width = c310_types[a.type].width;
    unsigned skip = c310_expect_tag(self, part, PART_EVEN, PART_ODD, "part") * width % 4;
    c310_register result;
    c310_expect_type(self, a.type, C310_FLOATS);
    c310_expect_operand(self, b.type, a.type);
    c310_expect_operand(self, d.type, C310_F32);
    c310_start_pairwise(self, &result, 4, a.at, b.at, m);
    for (unsigned at = 0; at < C310_VECTOR_BYTES; at += 4) {
        double difference = c310_decode(a.type, c310_get(a.at->bytes + at + skip, width, 0)) -
                            c310_decode(a.type, c310_get(b.at->bytes + at + skip, width, 0));
        uint64_t bits = c310_float_result(self, C310_F32, exp((double)(float)difference));
        c310_put(result.bytes + at, 4, 0, m->bytes[at] ? c310_flush(C310_F32, bits) : 0);
    }
    *d.at = result;
}

#define vexpdif(d, a, b, m, part)                                                      \
    c310_vexpdif(C310_CALL("vexpdif"), C310_VECTOR(d), C310_VECTOR(a), C310_VECTOR(b), \
                 C310_MASK(m), part)

static inline void c310_expect_words(c310_core *self, c310_vector d, c310_vector a, c310_vector b)
{
    c310_expect_type(self, d.type, C310_I32);
    c310_expect_operand(self, a.type, d.type);
    c310_expect_operand(self, b.type, d.type);
}

/* A subtraction adds the complement, so its carry is set when there is no borrow. */
static inline void c310_with_carry(c310_call call, bool subtracts, c310_register *carry_out,
                                   c310_vector d, c310_vector a, c310_vector b,
                                   const c310_register *carry_in, const c310_register *m)
{
    c310_core *self = c310_instruction(call, PTO_VECTOR_CYCLES, 1);
    c310_register result, carries = {{0}, 0};
    c310_expect_words(self, d, a, b);
    c310_start_pairwise(self, &result, 4, a.at, b.at, m);
    if (carry_in)
        c310_need_lanes(self, carry_in, 4, c310_active(self, m, 4));
    for (unsigned at = 0; at < C310_VECTOR_BYTES; at += 4) {
        uint64_t sum = c310_get(a.at->bytes + at, 4, 0) +
                       (c310_get(b.at->bytes + at, 4, 0) ^ (subtracts ? UINT32_MAX : 0)) +
                       (carry_in ? carry_in->bytes[at] : subtracts);
        c310_put(result.bytes + at, 4, 0, m->bytes[at] ? sum : 0);
        carries.bytes[at] = m->bytes[at] && sum >> 32;
    }
    carries.step = result.step;
    *d.at = result;
    *carry_out = carries;
}

#define C310_WITH_CARRY(name, subtracts, out, d, a, b, in, m)                                   \
    c310_with_carry(C310_CALL(name), subtracts, C310_MASK(out), C310_VECTOR(d), C310_VECTOR(a), \
                    C310_VECTOR(b), in, C310_MASK(m))
#define vaddc(out, d, a, b, m) C310_WITH_CARRY("vaddc", false, out, d, a, b, NULL, m)
#define vsubc(out, d, a, b, m) C310_WITH_CARRY("vsubc", true, out, d, a, b, NULL, m)
#define vaddcs(out, d, a, b, in, m) C310_WITH_CARRY("vaddcs", false, out, d, a, b, C310_MASK(in), m)
#define vsubcs(out, d, a, b, in, m) C310_WITH_CARRY("vsubcs", true, out, d, a, b, C310_MASK(in), m)

static inline void c310_vmull(c310_call call, c310_vector low, c310_vector high, c310_vector a,
                              c310_vector b, const c310_register *m)
{
    c310_core *self = c310_instruction(call, PTO_VECTOR_CYCLES, 2);
    c310_register lows, highs;
    c310_expect_words(self, low, a, b);
    c310_expect_operand(self, high.type, low.type);
    c310_start_pairwise(self, &lows, 4, a.at, b.at, m);
    for (unsigned at = 0; at < C310_VECTOR_BYTES; at += 4) {
        uint64_t product = (uint64_t)c310_integer(a.type, c310_get(a.at->bytes + at, 4, 0)) *
                           (uint64_t)c310_integer(a.type, c310_get(b.at->bytes + at, 4, 0));
        c310_put(lows.bytes + at, 4, 0, m->bytes[at] ? product : 0);
        c310_put(highs.bytes + at, 4, 0, m->bytes[at] ? product >> 32 : 0);
    }
    highs.step = lows.step;
    *low.at = lows;
    *high.at = highs;
}

#define vmull(low, high, a, b, m)                                                       \
    c310_vmull(C310_CALL("vmull"), C310_VECTOR(low), C310_VECTOR(high), C310_VECTOR(a), \
               C310_VECTOR(b), C310_MASK(m))

/* A comparison is the set of outcomes for which it holds. */
enum { C310_BELOW = 1, C310_EQUAL = 2, C310_ABOVE = 4, C310_UNORDERED = 8 };

static inline void c310_compare(c310_core *self, int outcomes, c310_register *d, c310_vector a,
                                const c310_register *b, const c310_register *m)
{
    unsigned width = c310_types[a.type].width;
    c310_register result;
    c310_start_pairwise(self, &result, width, a.at, b, m);
    for (unsigned at = 0; at < C310_VECTOR_BYTES; at += width) {
        if (!m->bytes[at])
            continue;
        double x = c310_decode(a.type, c310_get(a.at->bytes + at, width, 0));
        double y = c310_decode(a.type, c310_get(b->bytes + at, width, 0));
        int outcome = x < y    ? C310_BELOW
                      : x > y  ? C310_ABOVE
                      : x == y ? C310_EQUAL
                               : C310_UNORDERED;
        result.bytes[at] = (outcomes & outcome) != 0;
    }
    *d = result;
}

static inline void c310_vcmp(c310_call call, int outcomes, c310_register *d, c310_vector a,
                             c310_vector b, const c310_register *m)
{
    c310_core *self = c310_instruction(call, PTO_VECTOR_CYCLES, 1);
    c310_expect_type(self, a.type, C310_NUMBERS);
    c310_expect_operand(self, b.type, a.type);
    c310_compare(self, outcomes, d, a, b.at, m);
}

static inline void c310_vcmps(c310_call call, int outcomes, c310_register *d, c310_vector a,
                              c310_scalar s, const c310_register *m)
{
    c310_core *self = c310_instruction(call, PTO_VECTOR_CYCLES, 1);
    c310_register b;
    c310_expect_type(self, a.type, C310_NUMBERS);
    c310_spread(self, &b, a.type, s);
    c310_compare(self, outcomes, d, a, &b, m);
}

#define C310_VCMP(name, outcomes, d, a, b, m) \
    c310_vcmp(C310_CALL(name), outcomes, C310_MASK(d), C310_VECTOR(a), C310_VECTOR(b), C310_MASK(m))
#define vcmp_eq(...) C310_VCMP("vcmp_eq", C310_EQUAL, __VA_ARGS__)
#define vcmp_ne(...) C310_VCMP("vcmp_ne", ~C310_EQUAL, __VA_ARGS__)
#define vcmp_lt(...) C310_VCMP("vcmp_lt", C310_BELOW, __VA_ARGS__)
#define vcmp_le(...) C310_VCMP("vcmp_le", C310_BELOW | C310_EQUAL, __VA_ARGS__)
#define vcmp_gt(...) C310_VCMP("vcmp_gt", C310_ABOVE, __VA_ARGS__)
#define vcmp_ge(...) C310_VCMP("vcmp_ge", C310_ABOVE | C310_EQUAL, __VA_ARGS__)

#define C310_VCMPS(name, outcomes, d, a, s, m)                                          \
    c310_vcmps(C310_CALL(name), outcomes, C310_MASK(d), C310_VECTOR(a), C310_SCALAR(s), \
               C310_MASK(m))
#define vcmps_eq(...) C310_VCMPS("vcmps_eq", C310_EQUAL, __VA_ARGS__)
#define vcmps_ne(...) C310_VCMPS("vcmps_ne", ~C310_EQUAL, __VA_ARGS__)
#define vcmps_lt(...) C310_VCMPS("vcmps_lt", C310_BELOW, __VA_ARGS__)
#define vcmps_le(...) C310_VCMPS("vcmps_le", C310_BELOW | C310_EQUAL, __VA_ARGS__)
#define vcmps_gt(...) C310_VCMPS("vcmps_gt", C310_ABOVE, __VA_ARGS__)
#define vcmps_ge(...) C310_VCMPS("vcmps_ge", C310_ABOVE | C310_EQUAL, __VA_ARGS__)

#endif
