/* Sorting. Its instructions go from memory to memory, stand outside any scope, and take whole runs
 * and whole lists. A record is 8 bytes. */
#include "base/integer.h"
#include "lower/vector/ops.h"

enum { RUN = 32, MAX_REPEATS = 255, LISTS = 4, COUNT_BITS = 16, EXHAUSTION_BIT = 12 };

/* A scalar loop around what is built until `leave`; none if it would run exactly once. */
typedef struct {
    Builder after;
    Value *index;
} Repetition;

static Repetition repeat(Scope *s, Value *count, int64_t step)
{
    Repetition repetition = {s->outside, build_index(&s->outside, 0)};
    int64_t known;
    if (constant_integer(count, &known) && known > 0 && known <= step)
        return repetition;
    Op *loop = build_for(&s->outside, repetition.index, count, build_index(&s->outside, step));
    repetition.index = loop->regions->arguments[0];
    s->outside.region = loop->regions;
    s->outside.before = loop->regions->last;
    return repetition;
}

static void leave(Scope *s, const Repetition *repetition)
{
    s->outside = repetition->after;
    s->memo_count = 0;
}

static Value *repeats_from(Scope *s, Value *count, const Repetition *batch)
{
    return build_with(&s->outside, OP_MINSI,
                      build_binary(&s->outside, OP_SUBI, count, batch->index), MAX_REPEATS);
}

static Window rows_of(Scope *s, const Value *tile, DType dtype)
{
    Window window = window_by_rows(s, tile, dtype);
    if (!window.is_aligned)
        scope_refuse(s, "on a tile that may not start on 32 bytes");
    return window;
}

static Value *pointer_at(Scope *s, Window window, Value *row, Value *col, DType dtype)
{
    return build_pointer(&s->outside, window_from(s, window, row, col).address, dtype, SPACE_VEC);
}

typedef struct {
    Window to, from;
    Count cols;
    int64_t padded; /* if not 0, that many columns are written, with the lowest key after `cols` */
} Copy;

static void build_copy(Scope *s, const void *subject)
{
    const Copy *copy = subject;
    Loop chunks;
    chunks_begin(s, &chunks, copy->padded ? count_exactly(s, copy->padded) : copy->cols);
    Lanes value = window_load(s, &copy->from);
    if (copy->padded)
        value = lanes_select(s, mask_columns_below(s, copy->cols), value,
                             lanes_padding(s, value.dtype, PAD_MIN));
    window_store(s, &copy->to, value);
    loop_end(s, &chunks);
}

static void copy_in_scope(Scope *s, const Copy *copy)
{
    Builder after = s->outside;
    scope_open(s, dtype_bits(copy->from.dtype));
    scope_build(s, dtype_bits(copy->from.dtype), build_copy, copy);
    scope_close(s);
    s->outside = after;
}

void build_sort_runs(Scope *s, const Op *op)
{
    Builder *at = &s->outside;
    const Value *source = op_get(op, ROLE_A);
    const Value *target = op_get(op, ROLE_DST);
    DType dtype = source->type->dtype;
    Window keys = rows_of(s, source, dtype);
    Window records = rows_of(s, target, DTYPE_UI64);
    Window indices = rows_of(s, op_get(op, ROLE_INDEX), DTYPE_UI32);
    Value *index_rows = valid_count(s, op_get(op, ROLE_INDEX), AXIS_ROW).value;
    Count cols = valid_count(s, source, AXIS_COL);
    if (round_up(cols.bound, RUN) * SORT_RECORD_BYTES >
        target->type->dims[AXIS_COL] * dtype_bytes(target->type->dtype))
        scope_refuse(s, "into rows that have no room for whole runs of 32 records");
    Value *runs = build_with(at, OP_DIVSI, cols.value, RUN);
    Count rest = count_up_to(s, build_with(at, OP_REMSI, cols.value, RUN), RUN);

    Repetition rows = repeat(s, valid_count(s, source, AXIS_ROW).value, 1);
    Value *zero = build_index(at, 0);
    Value *index_row = build_select(at, build_compare(at, CMPI_EQ, index_rows, build_index(at, 1)),
                                    zero, rows.index);
    Repetition batch = repeat(s, runs, MAX_REPEATS);
    Value *col = build_with(at, OP_MULI, batch.index, RUN);
    Value *to = pointer_at(s, records, rows.index, col, dtype);
    Value *from = pointer_at(s, keys, rows.index, col, dtype);
    Value *index = pointer_at(s, indices, index_row, col, DTYPE_UI32);
    MACHINE(at, OP_VBITSORT, NULL, to, from, index, repeats_from(s, runs, &batch));
    leave(s, &batch);
    if (rest.bound > 0 && op_get(op, ROLE_SCRATCH)) {
        /* Ties keep their order, so the padding ends up last. */
        Repetition once = repeat(s, rest.value, RUN);
        col = build_with(at, OP_MULI, runs, RUN);
        Copy tail = {rows_of(s, op_get(op, ROLE_SCRATCH), dtype),
                     window_from(s, keys, rows.index, col), rest, RUN};
        copy_in_scope(s, &tail);
        to = pointer_at(s, records, rows.index, col, dtype);
        from = pointer_at(s, tail.to, NULL, NULL, dtype);
        index = pointer_at(s, indices, index_row, col, DTYPE_UI32);
        MACHINE(at, OP_VBITSORT, NULL, to, from, index, build_index(at, 1));
        leave(s, &once);
    }
    leave(s, &rows);
}

static Value *record_count(Scope *s, Value *elements, DType dtype)
{
    return build_with(&s->outside, OP_DIVSI, build_cast(&s->outside, elements, DTYPE_INDEX),
                      SORT_RECORD_BYTES / dtype_bytes(dtype));
}

/* Lists past `count` repeat the first, and are not read. */
static void merge(Scope *s, Value *dst, Value *const *lists, Value *const *lengths, int count,
                  Value *repeats)
{
    Builder *at = &s->outside;
    Value *packed = build_index(at, 0);
    for (int i = 0; i < count; i++)
        packed = build_binary(at, OP_ORI, packed,
                              build_with(at, OP_SHLI, lengths[i], (int64_t)i * COUNT_BITS));
    int64_t stops = s->op->kind == OP_TMRGSORT_LISTS && op_integer(s->op, ATTR_EXHAUSTED);
    Value *configuration =
        build_with(at, OP_ORI, repeats, ((INT64_C(1) << count) - 1) << 8 | stops << EXHAUSTION_BIT);
    packed = build_cast(at, packed, DTYPE_I64);
    MACHINE(at, OP_VMRGSORT4, NULL, dst, lists[0], lists[1], lists[count > 2 ? 2 : 0],
            lists[count > 3 ? 3 : 0], packed, build_cast(at, configuration, DTYPE_I64));
}

/* What does not fill four blocks is left as it is in the output. */
void build_merge_blocks(Scope *s, const Op *op)
{
    Builder *at = &s->outside;
    const Value *source = op_get(op, ROLE_A);
    DType dtype = source->type->dtype;
    Window a = rows_of(s, source, DTYPE_UI64);
    Window dst = rows_of(s, op_get(op, ROLE_DST), DTYPE_UI64);
    Value *block = record_count(s, op_get(op, ROLE_SIZE), dtype);
    Value *group = build_with(at, OP_MULI, block, LISTS);
    Value *records = record_count(s, valid_count(s, source, AXIS_COL).value, dtype);
    Value *is_empty = build_compare(at, CMPI_SLE, block, build_index(at, 0));
    Value *groups = build_binary(at, OP_DIVSI, records,
                                 build_select(at, is_empty, build_index(at, INT64_MAX), group));

    Repetition batch = repeat(s, groups, MAX_REPEATS);
    Value *first = build_binary(at, OP_MULI, batch.index, group);
    Value *lists[LISTS];
    for (int i = 0; i < LISTS; i++)
        lists[i] = pointer_at(
            s, a, NULL, build_binary(at, OP_ADDI, first, build_with(at, OP_MULI, block, i)), dtype);
    Value *to = pointer_at(s, dst, NULL, first, dtype);
    merge(s, to, lists, (Value *const[]){block, block, block, block}, LISTS,
          repeats_from(s, groups, &batch));
    leave(s, &batch);
}

/* The instruction writes all that it merges, so a shorter output gets a copy from the scratch. */
void build_merge_lists(Scope *s, const Op *op)
{
    UseSpan tiles = op_uses(op, ROLE_A);
    const Value *target = op_get(op, ROLE_DST);
    DType dtype = target->type->dtype;
    Value *lists[LISTS] = {0};
    Value *lengths[LISTS] = {0};
    Count total = count_exactly(s, 0);
    for (size_t i = 0; i < tiles.count; i++) {
        Count cols = valid_count(s, tiles.items[i].value, AXIS_COL);
        lists[i] = pointer_at(s, rows_of(s, tiles.items[i].value, dtype), NULL, NULL, dtype);
        lengths[i] = record_count(s, cols.value, dtype);
        total = (Count){.value = build_binary(&s->outside, OP_ADDI, total.value, cols.value),
                        .bound = total.bound + cols.bound};
    }
    Copy result = {.to = rows_of(s, target, dtype),
                   .cols = count_least(s, total, valid_count(s, target, AXIS_COL))};
    bool fits = total.bound <= valid_range(s->placements->ranges, target, AXIS_COL).low;
    result.from = fits ? result.to : rows_of(s, op_get(op, ROLE_SCRATCH), dtype);
    if (window_span(s, &result.from) < total.bound * dtype_bytes(dtype))
        scope_refuse(s, "with a scratch tile that is shorter than its lists together");
    merge(s, pointer_at(s, result.from, NULL, NULL, dtype), lists, lengths, (int)tiles.count,
          build_index(&s->outside, 1));
    if (!fits)
        copy_in_scope(s, &result);
}
