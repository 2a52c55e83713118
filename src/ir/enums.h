/* The values of enumerated attributes, each beside its spelling. */
#ifndef PTOCC_IR_ENUMS_H
#define PTOCC_IR_ENUMS_H

#define ENUM_ID(id, spelling) id,

/* clang-format off */
#define ROUND_MODES(X) \
    X(ROUND_NONE, "NONE") X(ROUND_RINT, "RINT") X(ROUND_AWAY, "ROUND") X(ROUND_FLOOR, "FLOOR") \
    X(ROUND_CEIL, "CEIL") X(ROUND_TRUNC, "TRUNC") X(ROUND_ODD, "ODD") X(ROUND_CAST_RINT, "CAST_RINT")
typedef enum { ROUND_MODES(ENUM_ID) } RoundMode;

#define SATURATIONS(X) X(SATURATION_ON, "ON") X(SATURATION_OFF, "OFF")
typedef enum { SATURATIONS(ENUM_ID) } Saturation;

#define PRECISIONS(X) X(PRECISION_DEFAULT, "default") X(PRECISION_HIGH, "high_precision")
typedef enum { PRECISIONS(ENUM_ID) } Precision;

#define COMPARISONS(X) \
    X(CMP_EQ, "eq") X(CMP_NE, "ne") X(CMP_LT, "lt") X(CMP_LE, "le") X(CMP_GT, "gt") X(CMP_GE, "ge")
typedef enum { COMPARISONS(ENUM_ID) } Comparison;

/* The generic form writes predicates as numbers, so these two are in MLIR's order. */
#define INTEGER_PREDICATES(X) \
    X(CMPI_EQ, "eq") X(CMPI_NE, "ne") X(CMPI_SLT, "slt") X(CMPI_SLE, "sle") X(CMPI_SGT, "sgt") \
    X(CMPI_SGE, "sge") X(CMPI_ULT, "ult") X(CMPI_ULE, "ule") X(CMPI_UGT, "ugt") X(CMPI_UGE, "uge")
typedef enum { INTEGER_PREDICATES(ENUM_ID) } IntegerPredicate;

#define FLOAT_PREDICATES(X) \
    X(CMPF_FALSE, "false") X(CMPF_OEQ, "oeq") X(CMPF_OGT, "ogt") X(CMPF_OGE, "oge") \
    X(CMPF_OLT, "olt") X(CMPF_OLE, "ole") X(CMPF_ONE, "one") X(CMPF_ORD, "ord") \
    X(CMPF_UEQ, "ueq") X(CMPF_UGT, "ugt") X(CMPF_UGE, "uge") X(CMPF_ULT, "ult") \
    X(CMPF_ULE, "ule") X(CMPF_UNE, "une") X(CMPF_UNO, "uno") X(CMPF_TRUE, "true")
typedef enum { FLOAT_PREDICATES(ENUM_ID) } FloatPredicate;

#define PHASES(X) X(PHASE_UNSPECIFIED, "unspecified") X(PHASE_PARTIAL, "partial") X(PHASE_FINAL, "final")
typedef enum { PHASES(ENUM_ID) } Phase;

#define ATOMIC_TYPES(X) X(ATOMIC_NONE, "atomic_none") X(ATOMIC_ADD, "atomic_add")
typedef enum { ATOMIC_TYPES(ENUM_ID) } AtomicType;

#define RELU_MODES(X) \
    X(RELU_NONE, "no_relu") X(RELU_NORMAL, "normal_relu") X(RELU_SCALAR, "scalar_relu") \
    X(RELU_VECTOR, "vector_relu") X(RELU_PIECEWISE, "pwl")
typedef enum { RELU_MODES(ENUM_ID) } ReluMode;

#define ACC_TO_VEC_MODES(X) \
    X(TO_VEC0, "single_mode_vec0") X(TO_VEC1, "single_mode_vec1") \
    X(TO_BOTH_BY_ROWS, "dual_mode_split_m") X(TO_BOTH_BY_COLS, "dual_mode_split_n")
typedef enum { ACC_TO_VEC_MODES(ENUM_ID) } AccToVecMode;

#define INSERT_MODES(X) X(INSERT_SPLIT2, "split2") X(INSERT_SPLIT4, "split4")
typedef enum { INSERT_MODES(ENUM_ID) } InsertMode;

#define MASK_PATTERNS(X) \
    X(PATTERN_0101, "P0101") X(PATTERN_1010, "P1010") X(PATTERN_0001, "P0001") \
    X(PATTERN_0010, "P0010") X(PATTERN_0100, "P0100") X(PATTERN_1000, "P1000") X(PATTERN_1111, "P1111")
typedef enum { MASK_PATTERNS(ENUM_ID) } MaskPattern;

/* Along a row, a pattern picks columns. */
#define PATTERN_AXES(X) X(ALONG_ROW, "row") X(ALONG_COL, "col")
typedef enum { PATTERN_AXES(ENUM_ID) } PatternAxis;

#define COALESCE_MODES(X) X(COALESCE_ROW, "row") X(COALESCE_ELEMENT, "elem")
typedef enum { COALESCE_MODES(ENUM_ID) } Coalesce;

#define GATHER_BOUNDS(X) \
    X(GATHER_UNDEFINED, "undefined") X(GATHER_CLAMP, "clamp") X(GATHER_WRAP, "wrap") X(GATHER_ZERO, "zero")
typedef enum { GATHER_BOUNDS(ENUM_ID) } GatherBounds;

#define SCATTER_BOUNDS(X) \
    X(SCATTER_UNDEFINED, "undefined") X(SCATTER_SKIP, "skip") X(SCATTER_CLAMP, "clamp") X(SCATTER_WRAP, "wrap")
typedef enum { SCATTER_BOUNDS(ENUM_ID) } ScatterBounds;

#define SCATTER_ATOMICS(X) \
    X(SCATTER_PLAIN, "none") X(SCATTER_ADD, "add") X(SCATTER_MAX, "max") X(SCATTER_MIN, "min")
typedef enum { SCATTER_ATOMICS(ENUM_ID) } ScatterAtomic;

#define SCATTER_CONFLICTS(X) X(CONFLICT_DEFAULT, "default") X(CONFLICT_LAST, "last")
typedef enum { SCATTER_CONFLICTS(ENUM_ID) } ScatterConflict;

#define QUANT_TYPES(X) \
    X(QUANT_INT8_SYM, "INT8_SYM") X(QUANT_INT8_ASYM, "INT8_ASYM") X(QUANT_MXFP8, "MXFP8") \
    X(QUANT_MXFP4, "MXFP4_E2M1")
typedef enum { QUANT_TYPES(ENUM_ID) } QuantType;

#define SCALE_ALGORITHMS(X) X(SCALE_OCP, "ocp") X(SCALE_NV, "nv")
typedef enum { SCALE_ALGORITHMS(ENUM_ID) } ScaleAlgorithm;

#define GROUP_AXES(X) X(GROUP_AXIS0, "axis0") X(GROUP_AXIS1, "axis1")
typedef enum { GROUP_AXES(ENUM_ID) } GroupAxis;

#define STORE_MODES(X) X(STORE_ND, "nd") X(STORE_NZ, "nz")
typedef enum { STORE_MODES(ENUM_ID) } StoreMode;

#define PRINT_FORMATS(X) \
    X(PRINT_8_4, "width8_precision4") X(PRINT_8_2, "width8_precision2") X(PRINT_10_6, "width10_precision6")
typedef enum { PRINT_FORMATS(ENUM_ID) } PrintFormat;

#define VIEW_LAYOUTS(X) \
    X(VIEW_ND, "nd") X(VIEW_DN, "dn") X(VIEW_NZ, "nz") X(VIEW_MX_A_ZZ, "mx_a_zz") X(VIEW_MX_B_NN, "mx_b_nn")
typedef enum { VIEW_LAYOUTS(ENUM_ID) } ViewLayout;

#define PAD_MODES(X) X(PAD_MODE_NULL, "PadNull") X(PAD_MODE_FIRST, "PadFirstElem") X(PAD_MODE_VALUE, "PadValue")
typedef enum { PAD_MODES(ENUM_ID) } PadMode;

#define EVENT_IDS(X) \
    X(EVENT_0, "EVENT_ID0") X(EVENT_1, "EVENT_ID1") X(EVENT_2, "EVENT_ID2") X(EVENT_3, "EVENT_ID3") \
    X(EVENT_4, "EVENT_ID4") X(EVENT_5, "EVENT_ID5") X(EVENT_6, "EVENT_ID6") X(EVENT_7, "EVENT_ID7")
typedef enum { EVENT_IDS(ENUM_ID) EVENT_COUNT } EventId;

#define FENCE_SCOPES(X) X(FENCE_LOCAL, "local_memory") X(FENCE_GM, "gm") X(FENCE_ALL, "all")
typedef enum { FENCE_SCOPES(ENUM_ID) } FenceScope;

#define SYNCALL_MODES(X) X(SYNCALL_HARD, "hard") X(SYNCALL_SOFT, "soft")
typedef enum { SYNCALL_MODES(ENUM_ID) } SyncAllMode;

#define NOTIFY_OPS(X) X(NOTIFY_ADD, "atomic_add") X(NOTIFY_SET, "set")
typedef enum { NOTIFY_OPS(ENUM_ID) } NotifyOp;

#define REDUCE_OPS(X) X(REDUCE_SUM, "sum") X(REDUCE_MAX, "max") X(REDUCE_MIN, "min")
typedef enum { REDUCE_OPS(ENUM_ID) } ReduceOp;

#define FIXPIPE_LAYOUTS(X) X(FIXPIPE_TO_ND, "nz2nd") X(FIXPIPE_TO_DN, "nz2dn") X(FIXPIPE_TO_NZ, "nz2nz")
typedef enum { FIXPIPE_LAYOUTS(ENUM_ID) } FixpipeLayout;

#define FIXPIPE_QUANTS(X) \
    X(FIXPIPE_NO_CONVERT, "no_convert") X(FIXPIPE_F32_F16, "f32_f16") X(FIXPIPE_F32_BF16, "f32_bf16") \
    X(FIXPIPE_I32_B8_SCALAR, "req8_scalar") X(FIXPIPE_I32_B8_VECTOR, "req8_vec") \
    X(FIXPIPE_I32_F16_SCALAR, "deqf16_scalar") X(FIXPIPE_I32_F16_VECTOR, "deqf16_vec") \
    X(FIXPIPE_F32_B8_SCALAR, "qf322b8_pre_scalar") X(FIXPIPE_F32_B8_VECTOR, "qf322b8_pre_vec") \
    X(FIXPIPE_F32_F16_SCALAR, "qf322f16_pre_scalar") X(FIXPIPE_F32_BF16_SCALAR, "qf322bf16_pre_scalar") \
    X(FIXPIPE_I32_BF16_SCALAR, "qs322bf16_pre_scalar") X(FIXPIPE_I32_BF16_VECTOR, "qs322bf16_pre_vec") \
    X(FIXPIPE_F32_HIF8_SCALAR, "qf322hif8_pre_scalar") X(FIXPIPE_F32_E4M3_SCALAR, "qf322fp8_pre_scalar") \
    X(FIXPIPE_F32_HIF8_VECTOR, "qf322hif8_pre_vec") X(FIXPIPE_F32_E4M3_VECTOR, "qf322fp8_pre_vec") \
    X(FIXPIPE_F32_F16_VECTOR, "qf322f16_pre_vec") X(FIXPIPE_F32_BF16_VECTOR, "qf322bf16_pre_vec") \
    X(FIXPIPE_F32_F32_SCALAR, "qf322f32_pre_scalar") X(FIXPIPE_F32_F32_VECTOR, "qf322f32_pre_vec")
typedef enum { FIXPIPE_QUANTS(ENUM_ID) } FixpipeQuant;

/* How an op of a fusion region runs in the loop of the one before it. */
#define LOOP_SHARINGS(X) X(SHARES_ELEMENTS, "elements") X(SHARES_ROWS, "rows") X(SHARES_COLUMNS, "columns")
typedef enum { LOOP_SHARINGS(ENUM_ID) } LoopSharing;

#define VISIBILITIES(X) X(VISIBLE_PUBLIC, "public") X(VISIBLE_PRIVATE, "private") X(VISIBLE_NESTED, "nested")
typedef enum { VISIBILITIES(ENUM_ID) } Visibility;

/* Spellings of enums that are defined elsewhere. */
#define PIPE_SPELLINGS(X) \
    X(PIPE_S, "PIPE_S") X(PIPE_V, "PIPE_V") X(PIPE_M, "PIPE_M") X(PIPE_MTE1, "PIPE_MTE1") \
    X(PIPE_MTE2, "PIPE_MTE2") X(PIPE_MTE3, "PIPE_MTE3") X(PIPE_FIX, "PIPE_FIX") X(PIPE_ALL, "PIPE_ALL")

/* A class of ops stands for the pipe that runs it. */
#define OP_CLASS_SPELLINGS(X) \
    X(PIPE_MTE2, "TLOAD") X(PIPE_FIX, "TSTORE_ACC") X(PIPE_MTE3, "TSTORE_VEC") X(PIPE_MTE1, "TMOV_M2L") \
    X(PIPE_M, "TMATMUL") X(PIPE_V, "TVEC") X(PIPE_FIX, "TMOV_M2S") X(PIPE_MTE1, "TMOV_M2B") \
    X(PIPE_V, "TMOV_M2V") X(PIPE_FIX, "TMOV_V2M") X(PIPE_V, "TVECWAIT_EVENT") PIPE_SPELLINGS(X)

#define SPACE_SPELLINGS(X) \
    X(SPACE_GM, "gm") X(SPACE_VEC, "vec") X(SPACE_MAT, "mat") X(SPACE_LEFT, "left") \
    X(SPACE_RIGHT, "right") X(SPACE_ACC, "acc") X(SPACE_BIAS, "bias") X(SPACE_SCALING, "scaling")

#define PAD_SPELLINGS(X) X(PAD_NONE, "null") X(PAD_ZERO, "zero") X(PAD_MAX, "max") X(PAD_MIN, "min")
#define KERNEL_KIND_SPELLINGS(X) X(CORE_CUBE, "cube") X(CORE_VECTOR, "vector")
#define CORE_TYPE_SPELLINGS(X) X(CORE_VECTOR, "aiv_only") X(CORE_CUBE, "aic_only") X(CORE_BOTH, "mix")
/* clang-format on */

#endif
