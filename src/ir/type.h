/* Types. They are interned, so two types are equal exactly if their pointers are. To derive one,
 * copy it, change the copy and intern that. Fields that a kind does not use stay zero. */
#ifndef PTOCC_IR_TYPE_H
#define PTOCC_IR_TYPE_H

#include "ir/context.h"

typedef enum {
    TYPE_SCALAR,      /* dtype; DTYPE_OPEN is the placeholder `dtype` */
    TYPE_POINTER,     /* dtype, space */
    TYPE_VIEW,        /* dtype, rank, dims; space is SPACE_GM */
    TYPE_PARTITION,   /* the same */
    TYPE_TILE,        /* an immutable level-1 value; see below */
    TYPE_TILE_BUF,    /* a handle to storage; see below */
    TYPE_MULTI_TILE,  /* the fields of its slots' TYPE_TILE_BUF, and count */
    TYPE_ARRAY,       /* dtype, rank, dims */
    TYPE_EVENT_ARRAY, /* the same, of rank 1 and index elements */
    TYPE_STRUCT,      /* count, fields */
    TYPE_VECTOR,      /* dtype, rank, dims */
    TYPE_MEMREF,      /* dtype, rank, dims, space */
    TYPE_VREG,        /* dtype; count lanes */
    TYPE_MASK,        /* count bits a lane */
    TYPE_ALIGN,
    TYPE_PIPE,
    TYPE_ASYNC_SESSION,
    TYPE_ASYNC_EVENT,
    TYPE_PREFETCH_CONTEXT,
    TYPE_KIND_COUNT,
} TypeKind;

/* The order of boxes and the order inside one: `blayout` and `slayout` together. */
typedef enum {
    LAYOUT_OPEN,
    LAYOUT_ND, /* row_major, none_box */
    LAYOUT_DN, /* col_major, none_box */
    LAYOUT_NZ, /* col_major, row_major */
    LAYOUT_ZN, /* row_major, col_major */
    LAYOUT_ZZ, /* row_major, row_major */
    LAYOUT_NN, /* col_major, col_major */
} Layout;

typedef enum { PAD_NONE, PAD_ZERO, PAD_MAX, PAD_MIN } Pad;
typedef enum { COMPACT_NONE, COMPACT_VALID, COMPACT_PLUS_ONE } Compact;
typedef enum { AXIS_ROW, AXIS_COL, AXIS_COUNT } Axis;

static inline Axis other_axis(Axis axis)
{
    return axis == AXIS_ROW ? AXIS_COL : AXIS_ROW;
}

static inline const char *axis_noun(Axis axis)
{
    return axis == AXIS_ROW ? "rows" : "columns";
}

enum { MAX_RANK = 5, DEFAULT_FRACTAL = 512, ACC_FRACTAL = 1024, SCALE_FRACTAL = 32 };

/* The extent `?`. */
#define DYNAMIC INT64_C(-1)

/* A tile has rank 2; `dims` is its storage and `valid` its valid region.
 *
 * Before inference either kind of tile may be partly open: DTYPE_OPEN, SPACE_OPEN, LAYOUT_OPEN
 * with fractal 0, DYNAMIC dims. `<...>` is open in all of them, with DYNAMIC valid extents.
 * The shape of `!pto.tile<16x64xf32>` is its valid region, and its dims are open. */
struct Type {
    TypeKind kind;
    DType dtype;
    Space space;
    Layout layout;
    Pad pad;
    Compact compact;
    int32_t rank, fractal;
    int64_t count;
    int64_t dims[MAX_RANK];
    int64_t valid[AXIS_COUNT];
    const Type *const *fields;
};

const Type *type_intern(Context *ctx, const Type *type);
const Type *type_scalar(Context *ctx, DType dtype);
const Type *type_pointer(Context *ctx, DType dtype, Space space);
const Type *type_vreg(Context *ctx, DType dtype); /* a whole register of the target */
const Type *type_mask(Context *ctx, int lane_bits);
const Type *type_opaque(Context *ctx, TypeKind kind);
const Type *type_open_tile(Context *ctx, TypeKind kind);

/* One row in vec memory, padded to whole blocks. */
const Type *type_row(Context *ctx, TypeKind kind, DType dtype, int64_t length);

/* The type of one slot of a multi-buffer. */
const Type *type_slot(Context *ctx, const Type *multi_tile);

/* A value or a handle. */
static inline bool type_is_tile(const Type *type)
{
    return type->kind == TYPE_TILE || type->kind == TYPE_TILE_BUF;
}

/* Whole, or a partition. */
static inline bool type_is_view(const Type *type)
{
    return type->kind == TYPE_VIEW || type->kind == TYPE_PARTITION;
}

bool type_is_register(const Type *type);

/* Whether inference still has something to fill in. */
bool type_is_open(const Type *type);

/* Boxes follow one another along a row: `blayout=row_major`. */
bool layout_is_row_major(Layout layout);
bool layout_is_boxed(Layout layout);
const char *layout_name(Layout layout); /* `NZ` */

/* The bits of one element of padding. Max and min are infinite where the type can be. */
uint64_t pad_pattern(Pad pad, DType dtype);

/* How many fill a block, the unit in which on-chip memory is addressed. */
static inline int64_t block_elements(DType dtype)
{
    return BLOCK_BYTES / dtype_bytes(dtype);
}

/* The elements of a view or an array; DYNAMIC unless its shape is static. */
int64_t view_elements(const Type *view);

/* The geometry of a complete tile or multi-buffer type. An ND or DN tile has boxes of 1 by 1. */
int64_t tile_box(const Type *tile, Axis axis);

/* The axis whose storage extent is the pitch: columns for a row-major layout, else rows. */
Axis tile_pitch_axis(const Type *tile);

/* The pitch of a tile that is no window of another, in elements along that axis. */
int64_t tile_pitch(const Type *tile);

/* The storage offset of an element, in elements. */
int64_t tile_offset(const Type *tile, int64_t pitch, int64_t row, int64_t col);

/* The bytes of one tile or slot, whatever its valid region. */
int64_t tile_bytes(const Type *tile);

/* The bytes from one slot of a multi-buffer to the next. */
int64_t slot_bytes(const Target *target, const Type *multi_tile);

/* The bytes that an allocation of this type takes. */
int64_t storage_bytes(const Target *target, const Type *type);

#endif
