/* Expands `mgather` and `mscatter`, for which C310 has no instruction, into loops: the scalar pipe
 * reads each index, and a DMA moves the row, or the scalar pipe the element. */
#include "ir/conversion.h"
#include "passes/split/access.h"

typedef struct {
    const Op *op;
    Builder at;
    bool gathers, by_rows;
    Value *tile, *rows, *cols;
    Table table;       /* by rows, without its last axis */
    Value *col_stride; /* that axis */
    Table indices;     /* if they are in global memory */
    Table staging;     /* in global memory, for elements on their way to mat memory */
    Value *addend;     /* a tile from which one element is combined with global memory */
} Expansion;

static void store_entry(Builder *at, Value *pointer, Value *value)
{
    BUILD(at, OP_STORE_SCALAR, NULL, {ROLE_POINTER, pointer}, {ROLE_OFFSET, build_index(at, 0)},
          {ROLE_SCALAR, value});
}

static Value *matrix_view(Builder *at, Value *pointer, Value *rows, Value *cols, Value *col_stride)
{
    Value *row_stride = build_binary(at, OP_MULI, cols, col_stride);
    return build_view(at, &(Table){pointer, AXIS_COUNT, {rows, cols}, {row_stride, col_stride}});
}

static void set_first_element(Builder *at, Value *tile, Value *value)
{
    BUILD(at, OP_TSETVAL, NULL, {ROLE_DST, tile}, {ROLE_OFFSET, build_index(at, 0)},
          {ROLE_SCALAR, value});
}

static Value *element_number(Expansion *e, Value *row, Value *col, Value *width)
{
    return build_binary(&e->at, OP_ADDI, build_binary(&e->at, OP_MULI, row, width), col);
}

/* Indices are unsigned, and those of rows are the elements of one row or column. */
static Value *read_index(Expansion *e, Value *row, Value *col)
{
    Builder *at = &e->at;
    Value *indices = op_get(e->op, ROLE_INDEX);
    Value *index;
    if (e->indices.pointer) {
        Value *number =
            e->by_rows ? row : element_number(e, row, col, e->indices.sizes[e->indices.rank - 1]);
        index = load_entry(at, entry_pointer(at, &e->indices, number));
    } else if (e->by_rows) {
        Value *is_row = build_compare(at, CMPI_EQ, build_valid_extent(at, indices, AXIS_ROW),
                                      build_index(at, 1));
        Value *down = build_select(at, is_row, col, row);
        index = get_element(at, indices, down, build_select(at, is_row, row, col));
    } else {
        index = get_element(at, indices, row, col);
    }
    return build_cast(at,
                      build_cast(at, index, dtype_integer(dtype_bits(index->type->dtype), true)),
                      DTYPE_INDEX);
}

static bool skips(const Op *op)
{
    return op_integer(op, ATTR_GATHER_BOUNDS) == GATHER_ZERO ||
           op_integer(op, ATTR_SCATTER_BOUNDS) == SCATTER_SKIP;
}

/* Goes on inside a branch if an index that is out of range skips its transfer. */
static Value *bounded_entry(Expansion *e, Value *index)
{
    Builder *at = &e->at;
    int64_t gather = op_integer(e->op, ATTR_GATHER_BOUNDS);
    int64_t scatter = op_integer(e->op, ATTR_SCATTER_BOUNDS);
    Value *count = entry_count(at, &e->table);
    if (gather == GATHER_CLAMP || scatter == SCATTER_CLAMP)
        index =
            build_binary(at, OP_MINUI, index, build_binary(at, OP_SUBI, count, build_index(at, 1)));
    else if (gather == GATHER_WRAP || scatter == SCATTER_WRAP)
        index = build_binary(at, OP_REMUI, index, count);
    else if (skips(e->op))
        *at = builder_at_end(at->ctx,
                             build_if(at, build_compare(at, CMPI_ULT, index, count))->regions);
    return entry_pointer(at, &e->table, index);
}

static void transfer(Expansion *e, Value *tile, Value *view)
{
    if (e->gathers) {
        BUILD(&e->at, OP_TLOAD, NULL, {ROLE_A, view}, {ROLE_DST, tile});
        return;
    }
    Op *store = BUILD(&e->at, OP_TSTORE, NULL, {ROLE_A, tile}, {ROLE_DST, view});
    int64_t combination = op_integer(e->op, ATTR_SCATTER_ATOMIC);
    if (combination == SCATTER_ADD) {
        op_set_integer(e->at.ctx, store, ATTR_ATOMIC, ATOMIC_ADD);
    } else if (combination == SCATTER_MAX || combination == SCATTER_MIN) {
        /* No attribute of a store says this, so the machine is told. */
        Builder before = builder_before(e->at.ctx, store);
        build_op(&before, atomic_setter(tile->type->dtype), NULL, NULL, 0);
        build_op(&before, combination == SCATTER_MAX ? OP_SET_ATOMIC_MAX : OP_SET_ATOMIC_MIN, NULL,
                 NULL, 0);
        build_op(&e->at, OP_SET_ATOMIC_NONE, NULL, NULL, 0);
    }
}

static Value *zero_of(Builder *at, DType dtype)
{
    return dtype_is_integer(dtype) ? build_integer(at, dtype, 0) : build_float_bits(at, dtype, 0);
}

static void move_element(Expansion *e, Value *row, Value *col)
{
    Builder *at = &e->at;
    Value *staged = NULL;
    if (e->staging.pointer) {
        staged = build_offset_pointer(at, e->staging.pointer, element_number(e, row, col, e->cols));
        if (skips(e->op))
            store_entry(at, staged, zero_of(at, staged->type->dtype));
    }
    Value *entry = bounded_entry(e, read_index(e, row, col));
    if (staged) {
        store_entry(at, staged, load_entry(at, entry));
    } else if (e->gathers) {
        Value *value = load_entry(at, entry);
        set_first_element(at, window_at(at, e->tile, row, col, NULL), value);
    } else if (e->addend) {
        Value *one = build_index(at, 1);
        set_first_element(at, e->addend, get_element(at, e->tile, row, col));
        transfer(e, e->addend, matrix_view(at, entry, one, one, one));
    } else {
        store_entry(at, entry, get_element(at, e->tile, row, col));
    }
}

static void build_loops(Expansion *e)
{
    Builder *at = &e->at;
    Value *zero = build_index(at, 0);
    Value *one = build_index(at, 1);
    if (e->gathers && skips(e->op) && !e->staging.pointer)
        BUILD(at, OP_TEXPANDS, NULL, {ROLE_SCALAR, zero_of(at, e->tile->type->dtype)},
              {ROLE_DST, e->tile});
    Builder after = *at;
    Value *row = enter_loop(at, e->rows, 1);
    if (e->by_rows) {
        Value *view = matrix_view(at, bounded_entry(e, read_index(e, row, zero)), one, e->cols,
                                  e->col_stride);
        transfer(e, window_at(at, e->tile, row, zero, e->cols), view);
    } else {
        move_element(e, row, enter_loop(at, e->cols, 1));
    }
    *at = after;
    if (e->staging.pointer)
        transfer(e, e->tile, matrix_view(at, e->staging.pointer, e->rows, e->cols, one));
}

/* Only a DMA combines atomically, and it starts on a block. */
static Value *allocate_addend(Builder *at, DType dtype)
{
    return build_alloc(at, type_row(at->ctx, TYPE_TILE_BUF, dtype, 1), NULL, NULL);
}

bool split_indexed(Builder *at, const Op *op)
{
    Context *ctx = at->ctx;
    Expansion e = {
        .op = op, .at = *at, .gathers = op->kind == OP_MGATHER, .by_rows = indexes_rows(op)};
    const Use *indices = op_use(op, ROLE_INDEX);
    const Use *scratch = op_use(op, ROLE_SCRATCH);
    int64_t combination = op_integer(op, ATTR_SCATTER_ATOMIC);
    e.tile = op_get(op, e.gathers ? ROLE_DST : ROLE_A);
    DType dtype = e.tile->type->dtype;
    bool compares = combination == SCATTER_MAX || combination == SCATTER_MIN;
    if (compares && (dtype_is_unsigned(dtype) || atomic_setter(dtype) == OP_COUNT))
        return error_at(ctx, op->location, "C310 has no atomic %s of %s",
                        enum_spelling(ATTR_SCATTER_ATOMIC, combination), dtype_name(dtype));
    bool is_staged = !e.by_rows && e.tile->type->space == SPACE_MAT;
    if (is_staged && (!scratch || !type_is_view(scratch->value->type) ||
                      dtype_canonical(scratch->value->type->dtype) != dtype_canonical(dtype)))
        return error_at(ctx, op->location,
                        "%s of elements into mat memory needs a scratch view of %s", op_name(op),
                        dtype_name(dtype));
    if (!find_table(&e.at, op_use(op, e.gathers ? ROLE_A : ROLE_DST), &e.table) ||
        (type_is_view(indices->value->type) && !find_table(&e.at, indices, &e.indices)) ||
        (is_staged && !find_table(&e.at, scratch, &e.staging)))
        return false;
    if (e.by_rows)
        e.col_stride = e.table.strides[--e.table.rank];
    else if (compares || combination == SCATTER_ADD)
        e.addend = allocate_addend(&e.at, dtype);
    e.rows = build_valid_extent(&e.at, e.tile, AXIS_ROW);
    e.cols = build_valid_extent(&e.at, e.tile, AXIS_COL);
    build_loops(&e);
    return true;
}
