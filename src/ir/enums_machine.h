/* The values of the attributes of machine-level ops, each beside its spelling. */
#ifndef PTOCC_IR_ENUMS_MACHINE_H
#define PTOCC_IR_ENUMS_MACHINE_H

#include "ir/enums.h"

/* clang-format off */
#define LOAD_DISTRIBUTIONS(X) \
    X(LOAD_NORM, "NORM") X(LOAD_BRC_B8, "BRC_B8") X(LOAD_BRC_B16, "BRC_B16") X(LOAD_BRC_B32, "BRC_B32") \
    X(LOAD_BLK, "BRC_BLK") X(LOAD_E2B_B16, "E2B_B16") X(LOAD_E2B_B32, "E2B_B32") \
    X(LOAD_UNPK_B8, "UNPK_B8") X(LOAD_UNPK_B16, "UNPK_B16") X(LOAD_UNPK_B32, "UNPK_B32") \
    X(LOAD_UNPK4_B8, "UNPK4") X(LOAD_US_B8, "US_B8") X(LOAD_US_B16, "US_B16") \
    X(LOAD_DS_B8, "DS_B8") X(LOAD_DS_B16, "DS_B16")
typedef enum { LOAD_DISTRIBUTIONS(ENUM_ID) } LoadDistribution;

/* STORE_NORM stands for the one of the register's own width. */
#define STORE_DISTRIBUTIONS(X) \
    X(STORE_NORM, "NORM") X(STORE_NORM_B8, "NORM_B8") X(STORE_NORM_B16, "NORM_B16") X(STORE_NORM_B32, "NORM_B32") \
    X(STORE_ONEPT_B8, "1PT_B8") X(STORE_ONEPT_B16, "1PT_B16") X(STORE_ONEPT_B32, "1PT_B32") \
    X(STORE_PK_B16, "PK_B16") X(STORE_PK_B32, "PK_B32") X(STORE_PK_B64, "PK_B64") X(STORE_PK4_B32, "PK4_B32")
typedef enum { STORE_DISTRIBUTIONS(ENUM_ID) } StoreDistribution;

typedef enum { PAIR_B8, PAIR_B16, PAIR_B32 } PairWidth;
#define PAIR_LOAD_SPELLINGS(X) X(PAIR_B8, "DINTLV_B8") X(PAIR_B16, "DINTLV_B16") X(PAIR_B32, "DINTLV_B32")
#define PAIR_STORE_SPELLINGS(X) X(PAIR_B8, "INTLV_B8") X(PAIR_B16, "INTLV_B16") X(PAIR_B32, "INTLV_B32")

#define MASK_LOADS(X) X(MASK_LOAD_NORM, "NORM") X(MASK_LOAD_US, "US") X(MASK_LOAD_DS, "DS")
typedef enum { MASK_LOADS(ENUM_ID) } MaskLoad;

#define MASK_STORES(X) X(MASK_STORE_NORM, "NORM") X(MASK_STORE_PK, "PK")
typedef enum { MASK_STORES(ENUM_ID) } MaskStore;

#define LANE_PATTERNS(X) \
    X(PAT_ALL, "PAT_ALL") X(PAT_ALLF, "PAT_ALLF") X(PAT_VL1, "PAT_VL1") X(PAT_VL2, "PAT_VL2") \
    X(PAT_VL3, "PAT_VL3") X(PAT_VL4, "PAT_VL4") X(PAT_VL8, "PAT_VL8") X(PAT_VL16, "PAT_VL16") \
    X(PAT_VL32, "PAT_VL32") X(PAT_VL64, "PAT_VL64") X(PAT_VL128, "PAT_VL128") \
    X(PAT_H, "PAT_H") X(PAT_Q, "PAT_Q") X(PAT_M3, "PAT_M3") X(PAT_M4, "PAT_M4")
typedef enum { LANE_PATTERNS(ENUM_ID) } LanePattern;

#define HALVES(X) X(HALF_LOWER, "LOWER") X(HALF_HIGHER, "HIGHER")
typedef enum { HALVES(ENUM_ID) } Half;

#define POSITIONS(X) X(POSITION_LOWEST, "LOWEST") X(POSITION_HIGHEST, "HIGHEST")
typedef enum { POSITIONS(ENUM_ID) } LanePosition;

#define ORDERS(X) X(ORDER_RISING, "ASC") X(ORDER_FALLING, "DESC")
typedef enum { ORDERS(ENUM_ID) } LaneOrder;

/* To even, away from zero, floor, ceiling, toward zero, to odd, hybrid. */
#define LANE_ROUNDINGS(X) \
    X(RND_R, "R") X(RND_A, "A") X(RND_F, "F") X(RND_C, "C") X(RND_Z, "Z") X(RND_O, "O") X(RND_H, "H")
typedef enum { LANE_ROUNDINGS(ENUM_ID) } LaneRounding;
#define LANE_ROUNDING_SPELLINGS(X) LANE_ROUNDINGS(X) \
    X(RND_R, "ROUND_R") X(RND_A, "ROUND_A") X(RND_F, "ROUND_F") X(RND_C, "ROUND_C") X(RND_Z, "ROUND_Z") \
    X(RND_O, "ROUND_O") X(RND_H, "ROUND_H")

#define LANE_SATURATION_SPELLINGS(X) \
    X(SATURATION_ON, "SAT") X(SATURATION_OFF, "NOSAT") X(SATURATION_ON, "RS_ENABLE") X(SATURATION_OFF, "RS_DISABLE")

#define PARTS(X) \
    X(PART_EVEN, "EVEN") X(PART_ODD, "ODD") X(PART_P0, "P0") X(PART_P1, "P1") X(PART_P2, "P2") X(PART_P3, "P3")
typedef enum { PARTS(ENUM_ID) } Part;
#define PART_SPELLINGS(X) PARTS(X) X(PART_EVEN, "PART_EVEN") X(PART_ODD, "PART_ODD") \
    X(PART_P0, "PART_P0") X(PART_P1, "PART_P1") X(PART_P2, "PART_P2") X(PART_P3, "PART_P3")

#define POST_MODES(X) X(POST_NONE, "NO_POST_UPDATE") X(POST_UPDATE, "POST_UPDATE")
typedef enum { POST_MODES(ENUM_ID) } PostMode;

#define SPECIAL_REGISTERS(X) X(SPECIAL_AR, "AR")
typedef enum { SPECIAL_REGISTERS(ENUM_ID) } SpecialRegister;

/* The earlier access, then the later one. */
#define MEMORY_BARRIERS(X) \
    X(BAR_VV_ALL, "VV_ALL") X(BAR_VST_VLD, "VST_VLD") X(BAR_VLD_VST, "VLD_VST") X(BAR_VST_VST, "VST_VST") \
    X(BAR_VS_ALL, "VS_ALL") X(BAR_VST_LD, "VST_LD") X(BAR_VLD_ST, "VLD_ST") X(BAR_VST_ST, "VST_ST") \
    X(BAR_SV_ALL, "SV_ALL") X(BAR_ST_VLD, "ST_VLD") X(BAR_LD_VST, "LD_VST") X(BAR_ST_VST, "ST_VST")
typedef enum { MEMORY_BARRIERS(ENUM_ID) } MemoryBarrier;

#define DSB_MEMORIES(X) X(DSB_ALL, "ALL") X(DSB_DDR, "DDR") X(DSB_UB, "UB") X(DSB_SEQ, "SEQ")
typedef enum { DSB_MEMORIES(ENUM_ID) } DsbMemory;

#define CACHE_EXTENTS(X) X(CACHE_LINE, "SINGLE_CACHE_LINE") X(CACHE_ENTIRE, "ENTIRE_DATA_CACHE")
typedef enum { CACHE_EXTENTS(ENUM_ID) } CacheExtent;

#define CACHE_TARGETS(X) \
    X(CACHELINE_ALL, "CACHELINE_ALL") X(CACHELINE_UB, "CACHELINE_UB") X(CACHELINE_OUT, "CACHELINE_OUT") \
    X(CACHELINE_ATOMIC, "CACHELINE_ATOMIC")
typedef enum { CACHE_TARGETS(ENUM_ID) } CacheTarget;

#define FRACTAL_SOURCES(X) X(FROM_ND, "nd2nz") X(FROM_DN, "dn2nz")
typedef enum { FRACTAL_SOURCES(ENUM_ID) } FractalSource;

/* The values of the next four are those of the machine's fields. */
typedef enum { UNIT_OFF, UNIT_KEEP = 2, UNIT_LAST } UnitFlag;
#define MAD_UNIT_SPELLINGS(X) X(UNIT_KEEP, "check_only") X(UNIT_LAST, "check_and_set")
#define FIXPIPE_UNIT_SPELLINGS(X) X(UNIT_OFF, "off") X(UNIT_KEEP, "check_only") X(UNIT_LAST, "check_and_clear")

#define ATOMIC_ELEMENTS(X) \
    X(ATOMIC_OFF, "none") X(ATOMIC_F32, "f32") X(ATOMIC_F16, "f16") X(ATOMIC_S16, "s16") X(ATOMIC_S32, "s32") \
    X(ATOMIC_S8, "s8") X(ATOMIC_BF16, "bf16")
typedef enum { ATOMIC_ELEMENTS(ENUM_ID) } AtomicElement;

#define ATOMIC_OPERATIONS(X) X(ATOMIC_SUM, "add") X(ATOMIC_MAX, "max") X(ATOMIC_MIN, "min")
typedef enum { ATOMIC_OPERATIONS(ENUM_ID) } AtomicOperation;

#define DUAL_MODES(X) X(DUAL_OFF, "single") X(DUAL_BY_ROWS, "split_m") X(DUAL_BY_COLS, "split_n")
typedef enum { DUAL_MODES(ENUM_ID) } DualMode;

#define CUBE_SATURATIONS(X) X(CUBE_SAT, "sat") X(CUBE_NOSAT, "nosat")
typedef enum { CUBE_SATURATIONS(ENUM_ID) } CubeSaturation;

#define TF32_MODES(X) X(TF32_TO_EVEN, "round_even") X(TF32_AWAY, "round_away")
typedef enum { TF32_MODES(ENUM_ID) } Tf32Mode;
/* clang-format on */

#endif
