/* The op table. An op is one row, and passes ask about its properties instead of listing ops.
 *
 * Rows that share a name are overloads: the parser takes the first whose operands fit, and `infer`
 * decides between those that only complete types tell apart. */
#ifndef PTOCC_IR_OP_TABLE_H
#define PTOCC_IR_OP_TABLE_H

#include "ir/attribute.h"

typedef enum {
#define OP(id, ...) OP_##id,
#include "ir/ops.def"
#undef OP
    OP_COUNT
} OpKind;

/* What an operand is for. X(id, name in messages) */
/* clang-format off */
#define ROLES(X) \
    X(NONE, "") \
    X(A, "a") X(B, "b") X(C, "c") X(SCALAR, "scalar") X(MASK, "mask") X(SCRATCH, "scratch") \
    X(DST, "dst") X(DST_INDEX, "dst_index") X(DST_COUNT, "dst_count") \
    X(DST_EXPONENT, "dst_exponent") X(DST_MAX, "dst_max") X(DST_SCALE, "dst_scale") \
    X(DST_EXPONENT_ZZ, "dst_exponent_zz") \
    X(INDEX, "index") X(A_INDEX, "a_index") X(B_INDEX, "b_index") \
    X(A_SCALE, "a_scale") X(B_SCALE, "b_scale") X(BIAS, "bias") \
    X(SCALES, "scales") X(SCALE, "scale") X(ZERO_POINT, "zero_point") \
    X(ROW, "row") X(COL, "col") X(VALID_ROWS, "valid_row") X(VALID_COLS, "valid_col") \
    X(ADDRESS, "addr") X(POINTER, "pointer") X(OFFSET, "offset") X(SIZE, "size") X(STRIDE, "stride") \
    X(PAD_VALUE, "pad_value") X(PAD_LEFT, "left_padding_num") X(PAD_RIGHT, "right_padding_num") \
    X(CONDITION, "condition") X(LOWER, "lower") X(UPPER, "upper") X(STEP, "step") \
    X(VALUES, "values") X(ID, "id") X(PIPE, "pipe") X(SUBBLOCK, "aiv_subblockid") \
    X(GM_BUFFER, "gm_slot_buffer") X(GM_TENSOR, "gm_slot_tensor") \
    X(C2V_BUFFER, "c2v_consumer_buf") X(V2C_BUFFER, "v2c_consumer_buf") \
    X(LOCAL_BUFFER, "local_addr") X(PEER_BUFFER, "peer_local_addr") \
    X(PING, "ping") X(PONG, "pong") X(GROUP, "group") X(HANDLE, "handle") X(EVENT, "event") \
    X(ARGUMENT, "argument") /* of a machine op, known by its position */
/* clang-format on */

#define X(id, name) ROLE_##id,
typedef enum { ROLES(X) ROLE_COUNT } Role;
#undef X

/* What an op does to the memory behind an operand. A write may leave bytes as they were. */
typedef enum { ACCESS_NONE, ACCESS_READ, ACCESS_WRITE, ACCESS_UPDATE } Access;

typedef uint32_t KindSet;
#define KIND(kind) ((KindSet)1 << TYPE_##kind)

typedef enum {
    OPERAND_OPTIONAL = 1 << 0,
    OPERAND_VARIADIC = 1 << 1,
    OPERAND_OUT = 1 << 2,       /* stands in `outs`; at level 1 a tile is a result instead */
    OPERAND_INTEGER = 1 << 3,   /* a scalar that counts or addresses */
    OPERAND_C220_ONLY = 1 << 4, /* scratch that C310 leaves alone */
    OPERAND_ALIASED = 1 << 5,   /* the op's result refers to the same memory */
    OPERAND_CLAUSE = 1 << 6,    /* follows a tile op as `role = %value : type` */
    OPERAND_TABLE = 1 << 7,     /* read by storage offsets, whose meaning depends on its pitch */
} OperandFlag;

typedef struct {
    Role role;
    KindSet kinds;
    Access access;
    unsigned flags;
    SpaceSet spaces; /* of a tile or pointer; 0: any */
} OperandInfo;

/* How the tiles of an op relate. With the operation, it is all that a regular op is. */
typedef enum {
    SHAPE_NONE,          /* no tile op */
    SHAPE_ELEMENTWISE,   /* over the valid region of dst; every tile has the type of a */
    SHAPE_CONVERT,       /* the same, to another element type */
    SHAPE_GENERATE,      /* no tile is read, so the uses of dst decide its shape */
    SHAPE_COMPARE,       /* over the valid region of a, to packed bits */
    SHAPE_SELECT,        /* elementwise, under packed bits */
    SHAPE_PARTIAL,       /* elementwise where both are valid, a copy where one is */
    SHAPE_ROW_REDUCE,    /* valid a to R by 1 */
    SHAPE_COL_REDUCE,    /* valid a to 1 by C */
    SHAPE_ROW_EXPAND,    /* a[r, 0] to every column */
    SHAPE_COL_EXPAND,    /* a[0, c] to every row */
    SHAPE_ROW_BROADCAST, /* a[r, c] with b[r, 0], or a[r, 0] with b[r, c] */
    SHAPE_COL_BROADCAST, /* a[r, c] with b[0, c] */
    SHAPE_ROW_QUANTIZE,  /* a[r, c] with per-row parameters, to another element type */
    SHAPE_MATMUL,
    SHAPE_LOAD,
    SHAPE_STORE,
    SHAPE_MOVE,
    SHAPE_EXTRACT,
    SHAPE_INSERT,
    SHAPE_TRANSPOSE,
    SHAPE_CONCAT,
    SHAPE_FILL_PAD,
    SHAPE_GATHER, /* dst has the shape of the indices */
    SHAPE_STATED, /* no rule: the author states the type of each output */
} Shape;

/* What an op computes for each element, or for a scalar. X(id, name) */
/* clang-format off */
#define OPERATIONS(X) \
    X(NONE, "") X(COPY, "copy") \
    X(ABS, "abs") X(NEG, "neg") X(NOT, "not") X(RELU, "relu") X(EXP, "exp") X(LOG, "log") \
    X(LOG2, "log2") X(SQRT, "sqrt") X(RSQRT, "rsqrt") X(RECIP, "recip") \
    X(ADD, "add") X(SUB, "sub") X(MUL, "mul") X(DIV, "div") X(MAX, "max") X(MIN, "min") \
    X(AND, "and") X(OR, "or") X(XOR, "xor") X(SHL, "shl") X(SHR, "shr") \
    X(FMOD, "fmod") /* has the sign of the dividend */ X(REM, "rem") /* of the divisor */ \
    X(CEIL_DIV, "ceil_div") X(FLOOR_DIV, "floor_div") X(MAX_NUMBER, "maxnum") X(MIN_NUMBER, "minnum") \
    X(POW, "pow") X(PRELU, "prelu") X(ADD_RELU, "add_relu") X(SUB_RELU, "sub_relu") \
    X(EXP_DIFFERENCE, "expdif") X(ADD_ADD, "add_add") X(SUB_ADD, "sub_add") X(AXPY, "axpy") \
    X(MUL_ADD, "mul_add") X(SCALE_ADD, "scale_add") X(SCALE_ADD_RELU, "scale_add_relu") \
    X(CHOOSE, "choose") X(ARGMAX, "argmax") X(ARGMIN, "argmin") \
    X(CONVERT, "convert") X(COMPARE, "compare")
/* clang-format on */

#define X(id, name) DO_##id,
typedef enum { OPERATIONS(X) DO_COUNT } Operation;
#undef X

typedef enum {
    TRAIT_PURE = 1 << 0,        /* no effect but its results: may be dropped, merged or moved */
    TRAIT_TERMINATOR = 1 << 1,  /* ends its region */
    TRAIT_LOOP = 1 << 2,        /* its regions may run many times */
    TRAIT_ALLOCATES = 1 << 3,   /* reserves on-chip memory, at ROLE_ADDRESS once that is known */
    TRAIT_REBINDS = 1 << 4,     /* changes a handle in place; none is left after `handles` */
    TRAIT_ROUTED = 1 << 5,      /* its pipe follows from the spaces of a and dst */
    TRAIT_UNSIGNED = 1 << 6,    /* reads signless integers as unsigned */
    TRAIT_SYNC = 1 << 7,        /* orders the pipes of one core */
    TRAIT_CROSS_CORE = 1 << 8,  /* signals, or waits for, another core */
    TRAIT_MACHINE = 1 << 9,     /* a C310 instruction, which the C reference does not have */
    TRAIT_IN_SCOPE = 1 << 10,   /* stands only in a vector scope */
    TRAIT_ONE_ROW = 1 << 11,    /* a product whose a is a single row */
    TRAIT_RELEASES = 1 << 12,   /* tells other pipes that the one in its first attribute is done */
    TRAIT_KEEPS_ROWS = 1 << 13, /* a stated dst has the valid rows of a */
} Trait;

/* What an op means for the global memory that other cores see. */
typedef enum {
    SIGNAL_PUBLISHES = 1 << 0, /* they may rely on its core's earlier accesses */
    SIGNAL_ACQUIRES = 1 << 1,  /* later accesses may rely on theirs */
    SIGNAL_ON_PIPE = 1 << 2,   /* the author names the pipe that sends or waits */
} SignalFlag;

/* An op's part in a pipe between cores. */
typedef enum {
    RING_NONE,
    RING_RESERVES, /* gives it memory, or finds the peer's */
    RING_OPENS,
    RING_SCALES,
    RING_CLAIMS, /* this and the later ones move an item */
    RING_PUSHES,
    RING_POPS,
    RING_FREES,
} RingStep;

/* An optional operand or an attribute. */
typedef struct {
    Role role;
    AttributeKey key;
} Option;

typedef enum { RULE_END, RULE_REQUIRES, RULE_EXACTLY_ONE, RULE_AT_MOST_ONE, RULE_IMPLIES } RuleKind;

/* Which options an op must have, or may not combine. */
typedef struct {
    RuleKind kind;
    Option first, second;
} OptionRule;

enum { ANY_COUNT = -1 };

/* Sizes that the meaning of some ops fixes. */
enum {
    MX_GROUP = 32, /* elements that share a scale */
    SORT_RUN = 32,
    SORT_RECORD_BYTES = 8, /* a value and its index */
    HISTOGRAM_BINS = 256,
};

/* A format is an op's text after its name, as words with spaces between. Parser and printer both
 * follow it. A SLOT is a position in the row's operands, from 0, or the name of a role.
 *
 *   $SLOT  $2-5  operands, with commas between; all of them where the slot is variadic
 *   $ins  $outs  the operands without OPERAND_OUT, and those with it
 *   #SLOT  #2-5  their types. An operand's type need not appear.
 *   #*           the types of the operands since the last #*, in the order of the text
 *   #=           one type for all of those
 *   results      the types of the results, with commas between
 *   signature    `(` #* `)` `->` results, in parentheses unless there is one
 *   =i1  =#      no text: every result has this scalar type, or the last type that was read
 *   @NAME        the value of one of the row's attributes; for a unit attribute, its name
 *   ^NAME        the same for an enum, printed as <CASE>
 *   &NAME        the same as a dictionary of its own
 *   attrs        a dictionary of the attributes that the format does not name, if there are any
 *   fields       a dictionary of the row's attributes, in the row's order and without types
 *   region       the op's region
 *   { ... }      optional: read if the text fits it up to its first type or inner group; printed
 *                if an operand, attribute or result in it is present, or if it names none.
 *                Groups that follow one another are read in any order.
 *   { ... }*     repeated: each round takes one operand of each variadic slot in it
 *   no_tmp       that word, if the op has no scratch
 *   any other    itself: punctuation or a keyword. A comma is left out after `(`.
 *
 * Without a format, an op has "$ins attrs { : #* } { -> results }", or "region attrs". All tile
 * ops are read by one routine, which takes every spelling; a format there only says how upstream
 * prints the DPS form. Only tile ops have overloads, and their rows are adjacent. */

typedef struct {
    const char *name;
    const OperandInfo *operands;    /* in the order of the generic form; ends with ROLE_NONE */
    const AttributeKey *attributes; /* those it takes; NULL, or ends with ATTR_OTHER */
    const OptionRule *rules;        /* NULL, or ends with RULE_END */
    int8_t results;                 /* apart from the tiles that level 1 returns; or ANY_COUNT */
    uint8_t regions;
    Pipe pipe;
    Cores cores; /* where neither its pipe nor its tiles tell; else CORE_NONE */
    Shape shape;
    Operation operation;
    unsigned traits;
    RingStep ring_step;
    unsigned signals;
    DTypeSet dtypes[ARCH_COUNT]; /* of a, or of dst if there is no a; all 0: any */
    DType makes;                 /* the usual type of dst, where that holds no elements of a */
    KindSet returns;             /* of its results; 0: any */
    /* The results of a machine op, a letter each: v the type of a, w any vector register, m a mask,
     * a an alignment register, i an integer, p its pointer advanced, ? that or nothing. */
    const char *yields;
    uint8_t lane_bits; /* of its masks, where its name states them */
    uint8_t
        registers;  /* the vector lengths that it moves at its offset; 0: it may reach anything */
    uint8_t bursts; /* the slot of a transfer's burst length, if that and its strides are bytes */
    const char *format;
    const char *segments; /* the roles in `operandSegmentSizes`, where upstream's differ */
    const char *meaning;
} OpInfo;

extern const OpInfo op_table[OP_COUNT];

/* The position in the row of the first operand with this role, or -1. */
int operand_slot(OpKind kind, Role role);

const char *role_name(Role role);
const char *operation_name(Operation operation);

#endif
