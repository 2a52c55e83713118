/* Trials that read views of random elements and write one view, and the comparison of what the two
 * back ends make of them. PTOCC_SEED is the first seed, and PTOCC_SEEDS how many to try. */
#ifndef PTOCC_TESTS_TRIALS_H
#define PTOCC_TESTS_TRIALS_H

#include "support/support.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ir/dtype.h"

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

static inline int64_t pick(Batch *batch, int64_t lowest, int64_t highest)
{
    return random_between(&batch->random, lowest, highest);
}

static inline const char *fresh(Batch *batch)
{
    return FORMAT("%%v%d", batch->names++);
}

static inline DType pick_dtype(Batch *batch, DTypeSet allowed)
{
    DTypeSet usual = DT(I8) | DT(UI8) | DT(I16) | DT(UI16) | DT(I32) | DT(UI32) | DT(I64) |
                     DT(UI64) | DT_FLOAT | DT(BF16) | DT(E4M3) | DT(E5M2);
    for (;;) {
        DType dtype = (DType)pick(batch, 0, DTYPE_COUNT - 1);
        if (dtype_in(dtype, allowed ? allowed & usual : usual))
            return dtype;
    }
}

static inline double smallest_normal(DType dtype)
{
    return dtype == DTYPE_F16 ? 0x1p-14 : 0x1p-126;
}

static inline uint64_t any_element(Batch *batch, DType dtype)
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
static inline bool is_in_domain(Domain domain, DType dtype, uint64_t bits)
{
    if (dtype_is_integer(dtype))
        return domain != DIVISOR || dtype_wrap(dtype, (int64_t)bits);
    double value = dtype_decode(dtype, bits);
    if (domain == DIVISOR && isnormal(value))
        return abs(ilogb(value)) < 60;
    return domain != FINITE || !isinf(value);
}

static inline uint64_t random_element(Batch *batch, DType dtype)
{
    if (batch->domain == SHIFT_COUNT)
        return (uint64_t)pick(batch, 0, dtype_bits(dtype) - 1);
    for (;;) {
        uint64_t bits = any_element(batch, dtype);
        if (is_in_domain(batch->domain, dtype, bits))
            return bits;
    }
}

static inline const char *constant(Batch *batch, int64_t value)
{
    const char *name = fresh(batch);
    LINE(batch, "%s = arith.constant %" PRId64 " : index", name, value);
    return name;
}

/* Mostly dense rows with or without gaps; else columns, or elements that lie apart. */
static inline Window place(Batch *batch, size_t *taken, Extent extent)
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

static inline Typed view(Batch *batch, const char *buffer, const Window *window)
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

static inline Typed input_view(Batch *batch, Extent extent)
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

static inline Typed output_view(Batch *batch, Extent extent)
{
    Window *window = &batch->trials[batch->count].output;
    *window = place(batch, &batch->written, extent);
    return view(batch, "%out", window);
}

static inline void end_trial(Batch *batch)
{
    Trial *trial = &batch->trials[batch->count++];
    trial->text = text_string(&batch->body);
    trial->tolerance = batch->tolerance;
    batch->body = (Text){.arena = support_arena()};
    assert_true(batch->count < MOST_TRIALS);
}

static inline bool agree(const Trial *trial, uint64_t x, uint64_t y)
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
static inline uint64_t element(const uint8_t *buffer, const Window *window, int64_t row,
                               int64_t col)
{
    int64_t size = dtype_bytes(window->extent.dtype);
    int64_t index =
        row % window->extent.rows * window->stride + col % window->extent.cols * window->step;
    uint64_t bits = 0;
    memcpy(&bits, buffer + window->start + index * size, (size_t)size);
    return bits;
}

static inline void show(const char *label, const uint8_t *buffer, const Window *window, int64_t row,
                        int64_t col)
{
    DType dtype = window->extent.dtype;
    uint64_t bits = element(buffer, window, row, col);
    fprintf(stderr, " %s 0x%" PRIX64 " (%.9g)", label, bits,
            dtype_is_integer(dtype) ? (double)dtype_wrap(dtype, (int64_t)bits)
                                    : dtype_decode(dtype, bits));
}

static inline bool check_trial(const Trial *trial)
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

static inline void erase(const Window *window)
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
static inline size_t count_disagreements(const Batch *batch)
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

static inline uint64_t setting(const char *name)
{
    const char *value = getenv(name);
    return value ? strtoull(value, NULL, 10) : 1;
}

static inline void run_rounds(void write_trials(Batch *batch))
{
    for (uint64_t seed = setting("PTOCC_SEED");
         seed < setting("PTOCC_SEED") + setting("PTOCC_SEEDS"); seed++) {
        Batch batch = {.random = {seed}, .body = {.arena = support_arena()}};
        write_trials(&batch);
        size_t disagreements = count_disagreements(&batch);
        if (disagreements)
            fail_msg("%zu of %zu trials differ with PTOCC_SEED=%" PRIu64, disagreements,
                     batch.count, seed);
        support_release();
    }
}

#endif
