/* Random ops, types, shapes, tails, strides and special values give the same bits on both back
 * ends, except where docs/c310.md states a tolerance. The ops come from the op table.
 *
 * SEED=N and ROUNDS=N in the environment run other trials, and more. */
#include "support/support.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ir/op_table.h"

enum { MOST_TRIALS = 160, MOST_INPUTS = 4, BUFFER_BYTES = 8 << 20, BLOCK = 32 };

/* How far the results may be apart, in units in the last place. */
typedef struct {
    int ulps;
    bool flushes; /* the machine treats subnormals as zeros */
} Tolerance;

typedef struct {
    DType dtype;
    int64_t rows, cols;
} Extent;

/* Where a view lies in its buffer. */
typedef struct {
    Extent extent;
    size_t start;
    int64_t stride, step; /* from row to row, and from column to column */
} Window;

typedef struct {
    const char *text;
    Window inputs[MOST_INPUTS], output;
    size_t input_count;
    Tolerance tolerance;
} Trial;

/* Values for which the language leaves the result to the target are not drawn. */
typedef enum { ANY_VALUE, DIVISOR, SHIFT_COUNT, FINITE } Domain;

typedef struct {
    Random random;
    Text body; /* of the trial that is being written */
    Tolerance tolerance;
    Domain domain; /* of the operand that is being written */
    bool is_for_cube;
    int names;
    size_t read, written; /* bytes of the two buffers that are taken */
    Trial trials[MOST_TRIALS];
    size_t count;
} Batch;

/* An SSA value, as text. */
typedef struct {
    const char *name, *type;
} Typed;

static uint8_t inputs[BUFFER_BYTES], outputs[BACK_END_COUNT][BUFFER_BYTES];

#define FORMAT(...) arena_format(support_arena(), __VA_ARGS__)
#define LINE(batch, ...) \
    (text_format(&(batch)->body, __VA_ARGS__), text_add_char(&(batch)->body, '\n'))

static int64_t pick(Batch *batch, int64_t lowest, int64_t highest)
{
    return random_between(&batch->random, lowest, highest);
}

static const char *fresh(Batch *batch)
{
    return FORMAT("%%v%d", batch->names++);
}

static DType pick_dtype(Batch *batch, DTypeSet allowed)
{
    DTypeSet usual = DT(I8) | DT(UI8) | DT(I16) | DT(UI16) | DT(I32) | DT(UI32) | DT(I64) |
                     DT_FLOAT | DT(BF16) | DT(E4M3) | DT(E5M2);
    for (;;) {
        DType dtype = (DType)pick(batch, 0, DTYPE_COUNT - 1);
        if (dtype_in(dtype, allowed ? allowed & usual : usual))
            return dtype;
    }
}

static double smallest_normal(DType dtype)
{
    return dtype == DTYPE_F16 ? 0x1p-14 : 0x1p-126;
}

static uint64_t any_element(Batch *batch, DType dtype)
{
    static const double specials[] = {0, -0.0, 1, -1, 0.5, 2.5, 255, INFINITY, -INFINITY, NAN};
    uint64_t top = UINT64_C(1) << (dtype_bits(dtype) - 1), bits = random_bits(&batch->random);
    int64_t kind = pick(batch, 0, 19);
    if (dtype_is_integer(dtype))
        return kind < 2 ? top - (uint64_t)kind : kind < 8 ? bits : (uint64_t)pick(batch, -9, 40);
    bits &= top * 2 - 1;
    if (kind == 0)
        return dtype_encode(dtype, specials[bits % COUNT_OF(specials)]);
    if (kind == 1 &&
        (!batch->tolerance.flushes || fabs(dtype_decode(dtype, bits)) >= smallest_normal(dtype)))
        return bits;
    return dtype_encode(dtype, copysign(random_real(&batch->random, 0.01, 12), kind % 4 ? 1 : -1));
}

/* No quotient of two such floats is subnormal in f32. */
static bool is_in_domain(Domain domain, DType dtype, uint64_t bits)
{
    if (dtype_is_integer(dtype))
        return domain != DIVISOR || dtype_wrap(dtype, (int64_t)bits);
    double value = dtype_decode(dtype, bits);
    if (domain == DIVISOR && isnormal(value))
        return abs(ilogb(value)) < 60;
    return domain != FINITE || !isinf(value);
}

static uint64_t random_element(Batch *batch, DType dtype)
{
    if (batch->domain == SHIFT_COUNT)
        return (uint64_t)pick(batch, 0, dtype_bits(dtype) - 1);
    for (;;) {
        uint64_t bits = any_element(batch, dtype);
        if (is_in_domain(batch->domain, dtype, bits))
            return bits;
    }
}

static const char *constant(Batch *batch, int64_t value)
{
    const char *name = fresh(batch);
    LINE(batch, "%s = arith.constant %" PRId64 " : index", name, value);
    return name;
}

/* Mostly dense rows with or without gaps; else columns, or elements that lie apart. */
static Window place(Batch *batch, size_t *taken, Extent extent)
{
    int64_t gap = random_chance(&batch->random, 50) ? pick(batch, 1, 9) : 0;
    int64_t kind = pick(batch, 0, 19);
    Window window = {extent, *taken, extent.cols + gap, 1};
    if (kind < 2)
        window = (Window){extent, *taken, 1, extent.rows + gap};
    else if (kind == 2 && !batch->is_for_cube)
        window = (Window){extent, *taken, 2 * extent.cols + gap, 2};
    int64_t last = (extent.rows - 1) * window.stride + (extent.cols - 1) * window.step;
    *taken += (size_t)((last + 1) * dtype_bytes(extent.dtype) + 7) / 8 * 8;
    assert_true(*taken <= BUFFER_BYTES);
    return window;
}

static Typed view(Batch *batch, const char *buffer, const Window *window)
{
    Extent extent = window->extent;
    const char *type = dtype_name(extent.dtype), *base = fresh(batch), *cast = fresh(batch);
    const char *whole = fresh(batch), *zero = constant(batch, 0);
    const char *rows = constant(batch, extent.rows), *cols = constant(batch, extent.cols);
    const char *stride = constant(batch, window->stride), *step = constant(batch, window->step);
    const char *offset = constant(batch, (int64_t)window->start);
    Typed part = {fresh(batch), FORMAT("!pto.partition_tensor_view<%" PRId64 "x%" PRId64 "x%s>",
                                       extent.rows, extent.cols, type)};
    LINE(batch, "%s = pto.addptr %s, %s : !pto.ptr<ui8> -> !pto.ptr<ui8>", base, buffer, offset);
    LINE(batch, "%s = pto.castptr %s : !pto.ptr<ui8> -> !pto.ptr<%s>", cast, base, type);
    LINE(batch,
         "%s = pto.make_tensor_view %s, shape = [%s, %s], strides = [%s, %s] : "
         "!pto.tensor_view<?x?x%s>",
         whole, cast, rows, cols, stride, step, type);
    LINE(batch,
         "%s = pto.partition_view %s, offsets = [%s, %s], sizes = [%s, %s] : "
         "!pto.tensor_view<?x?x%s> -> %s",
         part.name, whole, zero, zero, rows, cols, type, part.type);
    return part;
}

static Typed input_view(Batch *batch, Extent extent)
{
    Trial *trial = &batch->trials[batch->count];
    Window *window = &trial->inputs[trial->input_count++];
    size_t size = (size_t)dtype_bytes(extent.dtype);
    *window = place(batch, &batch->read, extent);
    for (size_t at = window->start; at < batch->read; at += size) {
        uint64_t bits = random_element(batch, extent.dtype);
        memcpy(inputs + at, &bits, size);
    }
    return view(batch, "%in", window);
}

static Typed output_view(Batch *batch, Extent extent)
{
    Window *window = &batch->trials[batch->count].output;
    *window = place(batch, &batch->written, extent);
    return view(batch, "%out", window);
}

/* A tile with room to spare, whose valid extents are in its type or are given at run time. */
static Typed tile(Batch *batch, Extent extent)
{
    int64_t unit = BLOCK / dtype_bytes(extent.dtype);
    int64_t cols =
        ((extent.cols + unit - 1) / unit + (extent.cols > 1 && pick(batch, 0, 2) == 0)) * unit;
    const char *shape = FORMAT("vec, %" PRId64 "x%" PRId64 "x%s", extent.rows + pick(batch, 0, 1),
                               cols, dtype_name(extent.dtype));
    Typed result = {fresh(batch), FORMAT("!pto.tile_buf<%s, valid=?x?>", shape)};
    if (random_chance(&batch->random, 30)) {
        const char *valid_rows = constant(batch, extent.rows),
                   *valid_cols = constant(batch, extent.cols);
        LINE(batch, "%s = pto.alloc_tile valid_row = %s valid_col = %s : %s", result.name,
             valid_rows, valid_cols, result.type);
        return result;
    }
    result.type =
        FORMAT("!pto.tile_buf<%s, valid=%" PRId64 "x%" PRId64 ">", shape, extent.rows, extent.cols);
    LINE(batch, "%s = pto.alloc_tile : %s", result.name, result.type);
    return result;
}

static Typed joined(Typed list, Typed item)
{
    if (!list.name)
        return item;
    return (Typed){FORMAT("%s, %s", list.name, item.name), FORMAT("%s, %s", list.type, item.type)};
}

static void apply(Batch *batch, const char *name, Typed in, const char *attributes, Typed out)
{
    LINE(batch, "%s ins(%s : %s) outs(%s : %s) %s", name, in.name, in.type, out.name, out.type,
         attributes);
}

/* The same elements, as a window at any column of a larger tile. */
static Typed as_window(Batch *batch, Typed source, Extent extent)
{
    int64_t row = pick(batch, 0, 2), col = pick(batch, 1, 40);
    Typed whole = tile(batch, (Extent){extent.dtype, extent.rows + row, extent.cols + col});
    Typed corner = {constant(batch, row), "index"};
    corner = joined(corner, (Typed){constant(batch, col), "index"});
    Typed window = {fresh(batch), "!pto.tile_buf<...>"};
    apply(batch, "pto.tinsert", joined(source, corner), "", whole);
    LINE(batch, "%s = pto.subview %s[%s] sizes [%" PRId64 ", %" PRId64 "] : %s -> %s", window.name,
         whole.name, corner.name, extent.rows, extent.cols, whole.type, window.type);
    return window;
}

static Typed loaded_tile(Batch *batch, Extent extent)
{
    Typed part = input_view(batch, extent), result = tile(batch, extent);
    apply(batch, "pto.tload", part, "", result);
    return random_chance(&batch->random, 15) ? as_window(batch, result, extent) : result;
}

static Typed scalar(Batch *batch, DType dtype)
{
    Typed result = {fresh(batch), dtype_name(dtype)};
    uint64_t bits = random_element(batch, dtype);
    if (dtype_is_integer(dtype))
        LINE(batch, "%s = arith.constant %" PRId64 " : %s", result.name,
             dtype_wrap(dtype, (int64_t)bits), result.type);
    else
        LINE(batch, "%s = arith.constant 0x%" PRIX64 " : %s", result.name, bits, result.type);
    return result;
}

static const char *comparison(Batch *batch)
{
    static const char *const modes[] = {"eq", "ne", "lt", "le", "gt", "ge"};
    return FORMAT("{cmpMode = #pto<cmp %s>}", modes[pick(batch, 0, COUNT_OF(modes) - 1)]);
}

/* The bits after the last valid one are unspecified, so masks are only seen through a selection. */
static Typed mask(Batch *batch, Extent extent)
{
    bool with_scalar = random_chance(&batch->random, 50);
    Typed a = loaded_tile(batch, extent);
    Typed b = with_scalar ? scalar(batch, extent.dtype) : loaded_tile(batch, extent);
    Typed bits = tile(batch, (Extent){DTYPE_UI8, extent.rows, (extent.cols + 7) / 8});
    apply(batch, with_scalar ? "pto.tcmps" : "pto.tcmp", joined(a, b), comparison(batch), bits);
    return bits;
}

static bool finds_index(const OpInfo *info)
{
    return info->operation == DO_ARGMAX || info->operation == DO_ARGMIN;
}

static Extent extent_of(Batch *batch, const OpInfo *info, Role role, Extent full)
{
    Shape shape = info->shape;
    bool is_narrow = role == ROLE_B ||
                     (role == ROLE_A && (shape == SHAPE_ROW_EXPAND || shape == SHAPE_COL_EXPAND));
    if (role == ROLE_DST ? shape == SHAPE_ROW_REDUCE
                         : is_narrow && (shape == SHAPE_ROW_EXPAND || shape == SHAPE_ROW_BROADCAST))
        full.cols = 1;
    if (role == ROLE_DST ? shape == SHAPE_COL_REDUCE
                         : is_narrow && (shape == SHAPE_COL_EXPAND || shape == SHAPE_COL_BROADCAST))
        full.rows = 1;
    if (role == ROLE_B && shape == SHAPE_PARTIAL)
        full = (Extent){full.dtype, pick(batch, 1, full.rows), pick(batch, 1, full.cols)};
    if (role == ROLE_DST && shape == SHAPE_TRANSPOSE)
        full = (Extent){full.dtype, full.cols, full.rows};
    if (role == ROLE_DST && shape == SHAPE_CONCAT)
        full.cols *= 2;
    if (role == ROLE_DST && finds_index(info))
        full.dtype = DTYPE_I32;
    if (role == ROLE_DST && info->operation == DO_CONVERT)
        full.dtype = dtype_in(full.dtype, DT_FLOAT8)
                         ? DTYPE_F32
                         : pick_dtype(batch, full.dtype == DTYPE_F32 ? 0 : ~DT_FLOAT8);
    return full;
}

static Tolerance tolerance_of(Operation operation, DType dtype)
{
    switch (operation) {
    case DO_EXP:
    case DO_EXP_DIFFERENCE:
    case DO_LOG:
        return (Tolerance){1, true};
    case DO_POW:
        return (Tolerance){dtype == DTYPE_F32 ? 256 : 1, true};
    case DO_DIV:
    case DO_RECIP:
    case DO_SQRT:
    case DO_RSQRT:
    case DO_FMOD:
    case DO_REM:
        return (Tolerance){0, true};
    default:
        return (Tolerance){0, false};
    }
}

static Domain domain_of(Operation operation, bool is_first)
{
    switch (operation) {
    case DO_DIV:
    case DO_FMOD:
    case DO_REM:
    case DO_RECIP:
        return DIVISOR;
    case DO_SHL:
    case DO_SHR:
        return is_first ? ANY_VALUE : SHIFT_COUNT;
    default:
        return ANY_VALUE;
    }
}

static const char *attributes_for(Batch *batch, const OpInfo *info, DType to, bool saturates)
{
    static const char *const modes[] = {"NONE", "RINT", "ROUND", "FLOOR", "CEIL", "TRUNC", "ODD"};
    if (info->operation != DO_CONVERT)
        return "";
    return FORMAT("{rmode = #pto<round_mode %s>, satmode = #pto<saturation_mode %s>}",
                  modes[pick(batch, 0, dtype_in(to, DT_FLOAT8) ? 1 : COUNT_OF(modes) - 1)],
                  saturates ? "ON" : "OFF");
}

static void write_vector_trial(Batch *batch, const OpInfo *info)
{
    static const int64_t widest[] = {8, 70, 300};
    Extent full = {pick_dtype(batch, info->dtypes[0] & ~(finds_index(info) ? DT_INT64 : 0)),
                   pick(batch, 1, 9), 0};
    full.cols = pick(batch, 2, widest[pick(batch, 0, 2)]);
    Extent result = extent_of(batch, info, ROLE_DST, full);
    Typed ins = {0}, dst = {0};
    bool saturates = random_chance(&batch->random, 50);
    bool wraps = info->operation == DO_CONVERT && dtype_is_integer(result.dtype) && !saturates;
    batch->tolerance = tolerance_of(info->operation, full.dtype);
    for (const OperandInfo *operand = info->operands; operand->role; operand++) {
        batch->domain = wraps ? FINITE : domain_of(info->operation, operand == info->operands);
        if (operand->role == ROLE_DST)
            dst = (operand->access == ACCESS_UPDATE ? loaded_tile : tile)(batch, result);
        else if (operand->role == ROLE_SCALAR)
            ins = joined(ins, scalar(batch, full.dtype));
        else if (operand->role == ROLE_MASK)
            ins = joined(ins, mask(batch, full));
        else if (operand->role != ROLE_SCRATCH)
            ins = joined(ins, loaded_tile(batch, extent_of(batch, info, operand->role, full)));
    }
    apply(batch, info->name, ins, attributes_for(batch, info, result.dtype, saturates), dst);
    apply(batch, "pto.tstore", dst, "", output_view(batch, result));
}

static Typed loaded_value(Batch *batch, Extent extent)
{
    Typed part = input_view(batch, extent), value = {fresh(batch), "!pto.tile<...>"};
    LINE(batch, "%s = pto.tload %s : %s -> %s", value.name, part.name, part.type, value.type);
    return value;
}

/* `sum` is what the product is added to, if it has a name. */
static Typed product(Batch *batch, Typed sum, Extent result, DType dtype)
{
    int64_t k = pick(batch, 1, 100);
    Typed a = loaded_value(batch, (Extent){dtype, result.rows, k});
    Typed operands = joined(joined(sum, a), loaded_value(batch, (Extent){dtype, k, result.cols}));
    Typed value = {fresh(batch), a.type};
    LINE(batch, "%s = pto.tmatmul%s %s : (%s) -> %s", value.name, sum.name ? ".acc" : "",
         operands.name, operands.type, value.type);
    return value;
}

static void write_matrix_trial(Batch *batch)
{
    DType dtype = pick_dtype(batch, DT(I8) | DT(E4M3) | DT_FLOAT | DT(BF16));
    Extent result = {dtype == DTYPE_I8 ? DTYPE_I32 : pick_dtype(batch, DT_FLOAT | DT(BF16)),
                     pick(batch, 1, 50), 0};
    result.cols = pick(batch, 1, 70);
    Typed sum = product(batch, (Typed){0}, result, dtype);
    if (random_chance(&batch->random, 50))
        sum = product(batch, sum, result, dtype);
    Typed operands = joined(sum, output_view(batch, result));
    LINE(batch, "pto.tstore %s : (%s) -> ()", operands.name, operands.type);
}

static void end_trial(Batch *batch)
{
    Trial *trial = &batch->trials[batch->count++];
    trial->text = text_string(&batch->body);
    trial->tolerance = batch->tolerance;
    batch->body = (Text){.arena = support_arena()};
    assert_true(batch->count < MOST_TRIALS);
}

static bool agree(const Trial *trial, uint64_t x, uint64_t y)
{
    DType dtype = trial->output.extent.dtype;
    if (x == y || dtype_is_integer(dtype))
        return x == y;
    double a = dtype_decode(dtype, x), b = dtype_decode(dtype, y);
    if (isnan(a) || isnan(b))
        return isnan(a) && isnan(b);
    if (trial->tolerance.flushes && fabs(a) < smallest_normal(dtype) && b == 0)
        return true;
    return (x > y ? x - y : y - x) <= (uint64_t)trial->tolerance.ulps;
}

/* A single row or column serves for all. */
static uint64_t element(const uint8_t *buffer, const Window *window, int64_t row, int64_t col)
{
    int64_t size = dtype_bytes(window->extent.dtype);
    int64_t index =
        row % window->extent.rows * window->stride + col % window->extent.cols * window->step;
    uint64_t bits = 0;
    memcpy(&bits, buffer + window->start + index * size, (size_t)size);
    return bits;
}

static void show(const char *label, const uint8_t *buffer, const Window *window, int64_t row,
                 int64_t col)
{
    DType dtype = window->extent.dtype;
    uint64_t bits = element(buffer, window, row, col);
    fprintf(stderr, " %s 0x%" PRIX64 " (%.9g)", label, bits,
            dtype_is_integer(dtype) ? (double)dtype_wrap(dtype, (int64_t)bits)
                                    : dtype_decode(dtype, bits));
}

static bool check_trial(const Trial *trial)
{
    const Window *out = &trial->output;
    for (int64_t i = 0; i < out->extent.rows * out->extent.cols; i++) {
        int64_t row = i / out->extent.cols, col = i % out->extent.cols;
        if (agree(trial, element(outputs[0], out, row, col), element(outputs[1], out, row, col)))
            continue;
        fprintf(stderr, "%sat [%" PRId64 ", %" PRId64 "]:", trial->text, row, col);
        for (size_t input = 0; input < trial->input_count; input++)
            show("input", inputs, &trial->inputs[input], row, col);
        for (int side = 0; side < BACK_END_COUNT; side++)
            show(back_ends[side], outputs[side], out, row, col);
        fputs("\n\n", stderr);
        return false;
    }
    return true;
}

static void erase(const Window *window)
{
    int64_t size = dtype_bytes(window->extent.dtype);
    for (int64_t i = 0; i < window->extent.rows * window->extent.cols * BACK_END_COUNT; i++) {
        int64_t row = i / BACK_END_COUNT / window->extent.cols,
                col = i / BACK_END_COUNT % window->extent.cols;
        memset(outputs[i % BACK_END_COUNT] + window->start +
                   (row * window->stride + col * window->step) * size,
               0, (size_t)size);
    }
}

/* All trials of a batch are one kernel, so that each back end builds once. */
static size_t count_disagreements(const Batch *batch)
{
    Text source = {.arena = support_arena()};
    size_t disagreements = 0;
    text_add(&source, "func.func @trials(%in: !pto.ptr<ui8>, %out: !pto.ptr<ui8>) {\n");
    for (size_t i = 0; i < batch->count; i++)
        text_add(&source, batch->trials[i].text);
    text_add(&source, "return\n}\n");
    for (int side = 0; side < BACK_END_COUNT; side++) {
        memset(outputs[side], 0x5A, batch->written);
        Outcome outcome =
            try_run(text_string(&source), FORMAT("%s --check --poison", back_ends[side]),
                    ARGUMENTS({inputs, batch->read}, {outputs[side], batch->written}));
        if (outcome.status) {
            fprintf(stderr, "with %s: %s", back_ends[side], outcome.messages);
            return batch->count;
        }
    }
    for (size_t i = 0; i < batch->count; i++) {
        disagreements += !check_trial(&batch->trials[i]);
        erase(&batch->trials[i].output);
    }
    /* Neither has written between the elements. */
    assert_memory_equal(outputs[0], outputs[1], batch->written);
    return disagreements;
}

static bool is_regular(const OpInfo *info)
{
    for (const OperandInfo *operand = info->operands; operand->role; operand++)
        if (operand->role == ROLE_DST_INDEX)
            return false;
    if (info->shape == SHAPE_TRANSPOSE || info->shape == SHAPE_CONCAT)
        return true;
    if (info->shape == SHAPE_ELEMENTWISE && info->operation == DO_CHOOSE)
        return false;
    return info->operation != DO_NONE && info->shape != SHAPE_NONE && info->shape != SHAPE_COMPARE;
}

static void write_vector_trials(Batch *batch)
{
    for (int kind = 0; kind < OP_COUNT; kind++) {
        const OpInfo *info = &op_table[kind];
        int repeats = info->operation == DO_CONVERT ? 24 : info->shape == SHAPE_SELECT ? 4 : 1;
        for (int i = 0; is_regular(info) && i < repeats; i++) {
            write_vector_trial(batch, info);
            end_trial(batch);
        }
    }
}

static void write_matrix_trials(Batch *batch)
{
    batch->is_for_cube = true;
    for (int i = 0; i < 16; i++) {
        write_matrix_trial(batch);
        end_trial(batch);
    }
}

static uint64_t setting(const char *name)
{
    const char *value = getenv(name);
    return value ? strtoull(value, NULL, 10) : 1;
}

static void run_rounds(void write_trials(Batch *batch))
{
    for (uint64_t seed = setting("SEED"); seed < setting("SEED") + setting("ROUNDS"); seed++) {
        Batch batch = {.random = {seed}, .body = {.arena = support_arena()}};
        write_trials(&batch);
        size_t disagreements = count_disagreements(&batch);
        if (disagreements)
            fail_msg("%zu of %zu trials differ with SEED=%" PRIu64, disagreements, batch.count,
                     seed);
        support_release();
    }
}

static void vector_ops_agree(void **state)
{
    (void)state;
    run_rounds(write_vector_trials);
}

static void matrix_products_agree(void **state)
{
    (void)state;
    run_rounds(write_matrix_trials);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(vector_ops_agree),
        cmocka_unit_test(matrix_products_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
