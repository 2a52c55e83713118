/* Expands `mgather` and `mscatter`, for which C310 has no instruction, into loops: the scalar pipe
 * reads each index, and a DMA moves the row, or the scalar pipe the element.
 *
 * Needs immutable handles. Runs before `plan` and `sync`, which must see the pipes that it uses. */
#include "ir/builder.h"
#include "ir/query.h"
#include "passes/passes.h"

/* A view as scalars. An index counts through its axes, the last fastest. */
typedef struct {
    Value *pointer;
    int rank;
    Value *sizes[MAX_RANK], *strides[MAX_RANK];
} Table;

typedef struct {
    Op *op;
    Builder at;
    bool gathers, by_rows;
    Value *tile, *rows, *cols;
    Table table;       /* by rows, without its last axis */
    Value *col_stride; /* that axis */
    Table indices;     /* if they are in global memory */
    Table staging;     /* in global memory, for elements on their way to mat memory */
    Value *addend;     /* a tile from which one element is added to global memory */
} Expansion;

static Value *index_operand(Builder *at, const Op *op, Role role, int position)
{
    return build_cast(at, op_uses(op, role).items[position].value, DTYPE_INDEX);
}

static Value *advanced(Builder *at, Value *pointer, Value *elements)
{
    return BUILD(at, OP_ADDPTR, pointer->type, {ROLE_POINTER, pointer}, {ROLE_OFFSET, elements})
        ->results[0];
}

static bool find_table(Builder *at, const Use *use, Table *table)
{
    const Op *window = use->value->definer;
    const Op *maker = window;
    while (maker && maker->kind == OP_PARTITION_VIEW)
        maker = op_get(maker, ROLE_A)->definer;
    if (!maker || maker->kind != OP_MAKE_VIEW)
        return unsupported_at(at->ctx, use->location,
                              "%s on C310 with a view that is a parameter or is chosen at run time",
                              op_name(use->user));
    *table = (Table){op_get(maker, ROLE_POINTER), .rank = (int)op_uses(maker, ROLE_STRIDE).count};
    for (int i = 0; i < table->rank; i++) {
        table->sizes[i] = index_operand(at, window, ROLE_SIZE, i);
        table->strides[i] = index_operand(at, maker, ROLE_STRIDE, i);
        for (const Op *part = window; part != maker; part = op_get(part, ROLE_A)->definer) {
            Value *offset = index_operand(at, part, ROLE_OFFSET, i);
            table->pointer =
                advanced(at, table->pointer, build_binary(at, OP_MULI, offset, table->strides[i]));
        }
    }
    return true;
}

static Value *entry_count(Builder *at, const Table *table)
{
    Value *count = build_index(at, 1);
    for (int i = 0; i < table->rank; i++)
        count = build_binary(at, OP_MULI, count, table->sizes[i]);
    return count;
}

static Value *entry_pointer(Builder *at, const Table *table, Value *index)
{
    Value *offset = build_index(at, 0);
    for (int i = table->rank - 1; i >= 0; i--) {
        Value *digit = i ? build_binary(at, OP_REMUI, index, table->sizes[i]) : index;
        offset =
            build_binary(at, OP_ADDI, offset, build_binary(at, OP_MULI, digit, table->strides[i]));
        index = i ? build_binary(at, OP_DIVUI, index, table->sizes[i]) : index;
    }
    return advanced(at, table->pointer, offset);
}

static Value *load_entry(Builder *at, Value *pointer)
{
    const Type *type = type_scalar(at->ctx, pointer->type->dtype);
    return BUILD(at, OP_LOAD_SCALAR, type, {ROLE_POINTER, pointer},
                 {ROLE_OFFSET, build_index(at, 0)})
        ->results[0];
}

static void store_entry(Builder *at, Value *pointer, Value *value)
{
    BUILD(at, OP_STORE_SCALAR, NULL, {ROLE_POINTER, pointer}, {ROLE_OFFSET, build_index(at, 0)},
          {ROLE_SCALAR, value});
}

static Value *matrix_view(Builder *at, Value *pointer, Value *rows, Value *cols, Value *col_stride)
{
    Value *zero = build_index(at, 0);
    Value *row_stride = build_binary(at, OP_MULI, cols, col_stride);
    Type type = {.kind = TYPE_VIEW,
                 .dtype = pointer->type->dtype,
                 .space = SPACE_GM,
                 .rank = 2,
                 .dims = {DYNAMIC, DYNAMIC}};
    Op *view = BUILD(at, OP_MAKE_VIEW, type_intern(at->ctx, &type), {ROLE_POINTER, pointer},
                     {ROLE_SIZE, rows}, {ROLE_SIZE, cols}, {ROLE_STRIDE, row_stride},
                     {ROLE_STRIDE, col_stride});
    type.kind = TYPE_PARTITION;
    return BUILD(at, OP_PARTITION_VIEW, type_intern(at->ctx, &type), {ROLE_A, view->results[0]},
                 {ROLE_OFFSET, zero}, {ROLE_OFFSET, zero}, {ROLE_SIZE, rows}, {ROLE_SIZE, cols})
        ->results[0];
}

/* One row with `cols` valid columns, or if that is NULL, one element. */
static Value *window_at(Builder *at, Value *tile, Value *row, Value *col, Value *cols)
{
    Type type = *tile->type;
    type.dims[AXIS_ROW] = 1;
    type.dims[AXIS_COL] = cols ? type.dims[AXIS_COL] : 1;
    type.valid[AXIS_ROW] = type.valid[AXIS_COL] = cols ? DYNAMIC : 1;
    Op *window = BUILD(at, OP_SUBVIEW, type_intern(at->ctx, &type), {ROLE_A, tile}, {ROLE_ROW, row},
                       {ROLE_COL, col}, {ROLE_VALID_ROWS, cols ? build_index(at, 1) : NULL},
                       {ROLE_VALID_COLS, cols});
    op_set_integers(at->ctx, window, ATTR_SIZES, type.dims, AXIS_COUNT);
    return window->results[0];
}

static Value *get_element(Builder *at, Value *tile, Value *row, Value *col)
{
    Value *element = window_at(at, tile, row, col, NULL);
    const Type *type = type_scalar(at->ctx, tile->type->dtype);
    return BUILD(at, OP_TGETVAL, type, {ROLE_A, element}, {ROLE_OFFSET, build_index(at, 0)})
        ->results[0];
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

static void enter(Builder *at, Op *op)
{
    at->region = op->regions;
    at->before = op->regions->last;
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
        enter(at, build_if(at, build_compare(at, CMPI_ULT, index, count)));
    return entry_pointer(at, &e->table, index);
}

static void transfer(Expansion *e, Value *tile, Value *view)
{
    if (e->gathers) {
        BUILD(&e->at, OP_TLOAD, NULL, {ROLE_A, view}, {ROLE_DST, tile});
        return;
    }
    Op *store = BUILD(&e->at, OP_TSTORE, NULL, {ROLE_A, tile}, {ROLE_DST, view});
    if (op_integer(e->op, ATTR_SCATTER_ATOMIC) == SCATTER_ADD)
        op_set_integer(e->at.ctx, store, ATTR_ATOMIC, ATOMIC_ADD);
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
        staged = advanced(at, e->staging.pointer, element_number(e, row, col, e->cols));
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

static Value *enter_loop(Builder *at, Value *count)
{
    Value *zero = build_index(at, 0);
    Op *loop = build_for(at, zero, count, build_index(at, 1));
    enter(at, loop);
    return loop->regions->arguments[0];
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
    Value *row = enter_loop(at, e->rows);
    if (e->by_rows) {
        Value *view = matrix_view(at, bounded_entry(e, read_index(e, row, zero)), one, e->cols,
                                  e->col_stride);
        transfer(e, window_at(at, e->tile, row, zero, e->cols), view);
    } else {
        move_element(e, row, enter_loop(at, e->cols));
    }
    *at = after;
    if (e->staging.pointer)
        transfer(e, e->tile, matrix_view(at, e->staging.pointer, e->rows, e->cols, one));
}

/* Only a DMA adds atomically, and it starts on a block. */
static Value *allocate_addend(Builder *at, DType dtype)
{
    Type block = {.kind = TYPE_TILE_BUF,
                  .dtype = dtype,
                  .space = SPACE_VEC,
                  .layout = LAYOUT_ND,
                  .rank = AXIS_COUNT,
                  .fractal = DEFAULT_FRACTAL,
                  .dims = {1, BLOCK_BYTES / dtype_bytes(dtype)},
                  .valid = {1, 1}};
    return build_alloc(at, type_intern(at->ctx, &block), NULL, NULL);
}

static bool expand(Context *ctx, Op *op)
{
    Expansion e = {.op = op,
                   .at = builder_before(ctx, op),
                   .gathers = op->kind == OP_MGATHER,
                   .by_rows = op_integer(op, ATTR_COALESCE) == COALESCE_ROW};
    const Use *indices = op_use(op, ROLE_INDEX);
    const Use *scratch = op_use(op, ROLE_SCRATCH);
    int64_t combination = op_integer(op, ATTR_SCATTER_ATOMIC);
    e.tile = op_get(op, e.gathers ? ROLE_DST : ROLE_A);
    if (combination == SCATTER_MAX || combination == SCATTER_MIN)
        return unsupported_at(ctx, op->location, "%s with an atomic %s on C310", op_name(op),
                              enum_spelling(ATTR_SCATTER_ATOMIC, combination));
    bool is_staged = !e.by_rows && e.tile->type->space == SPACE_MAT;
    if (is_staged && (!scratch || !type_is_view(scratch->value->type)))
        return error_at(ctx, op->location, "%s of elements into mat memory needs a scratch view",
                        op_name(op));
    if (!find_table(&e.at, op_use(op, e.gathers ? ROLE_A : ROLE_DST), &e.table) ||
        (type_is_view(indices->value->type) && !find_table(&e.at, indices, &e.indices)) ||
        (is_staged && !find_table(&e.at, scratch, &e.staging)))
        return false;
    if (e.by_rows)
        e.col_stride = e.table.strides[--e.table.rank];
    else if (combination == SCATTER_ADD)
        e.addend = allocate_addend(&e.at, e.tile->type->dtype);
    e.rows = build_valid_extent(&e.at, e.tile, AXIS_ROW);
    e.cols = build_valid_extent(&e.at, e.tile, AXIS_COL);
    build_loops(&e);
    op_erase(op);
    return true;
}

bool expand_indexed_transfers(Context *ctx, Op *module)
{
    bool ok = true;
    WALK_OPS_SAFE (op, module)
        if (op->kind == OP_MGATHER || op->kind == OP_MSCATTER)
            ok &= expand(ctx, op);
    return ok;
}
