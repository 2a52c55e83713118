#include "support/cube_script.h"

#include <string.h>

enum { INPUTS = 1 << 16, RESULT_BYTES = 1 << 20, FILLER = 0x3C };

static const DType input_types[] = {DTYPE_F16,  DTYPE_BF16, DTYPE_F32,   DTYPE_I8,
                                    DTYPE_I32,  DTYPE_E4M3, DTYPE_E5M2,  DTYPE_HIF8,
                                    DTYPE_E8M0, DTYPE_UI64, DTYPE_E2M1X2};

Script script;
static size_t result_used;

int begin_script(void **state)
{
    (void)state;
    script = (Script){.text.arena = support_arena()};
    result_used = 0;
    text_add(&script.text, "func.func @paths(");
    for (size_t i = 0; i < COUNT_OF(input_types); i++)
        text_format(&script.text, "%%in%zu: !pto.ptr<ui8>, ", i);
    text_add(&script.text, "%result: !pto.ptr<ui8>, %one: index) {\n");
    return 0;
}

static Tile allocated(Tile t, const char *extents)
{
    t.name = script_value(&script, "pto.alloc_tile %s: %s", extents, t.type);
    t.typed = arena_format(support_arena(), "%s : %s", t.name, t.type);
    return t;
}

Tile tile(const char *space, int rows, int cols, DType dtype, const char *more)
{
    const char *type = arena_format(support_arena(), "!pto.tile_buf<%s, %dx%dx%s%s>", space, rows,
                                    cols, dtype_name(dtype), more);
    return allocated((Tile){.type = type, .dtype = dtype, .rows = rows, .cols = cols}, "");
}

Tile tile_within(const char *space, int rows, int cols, const int room[2], DType dtype,
                 const char *more)
{
    const char *(*extent)(Script *, int64_t) =
        random_chance(&script.random, 30) ? script_unknown : script_index;
    const char *type = arena_format(support_arena(), "!pto.tile_buf<%s, %dx%dx%s, valid=?x?%s>",
                                    space, room[0], room[1], dtype_name(dtype), more);
    const char *valid_rows = extent(&script, rows);
    const char *valid_cols = extent(&script, cols);
    return allocated(
        (Tile){.type = type, .dtype = dtype, .rows = rows, .cols = cols},
        arena_format(support_arena(), "valid_row = %s valid_col = %s ", valid_rows, valid_cols));
}

Matrix by_rows(Tile t)
{
    return (Matrix){
        .rows = t.rows, .cols = t.cols, .bands = 1, .row_stride = t.cols, .col_stride = 1};
}

Matrix by_columns(Tile t)
{
    return (Matrix){
        .rows = t.rows, .cols = t.cols, .bands = 1, .row_stride = 1, .col_stride = t.rows};
}

Tile load_from(Tile t, Matrix m)
{
    size_t input = 0;
    while (input_types[input] != t.dtype)
        input++;
    m.origin = script.names % 32 * 2L; /* Scales are loaded in pairs. */
    const char *buffer = arena_format(support_arena(), "%%in%zu", input);
    script_line(&script, "pto.tload ins(%s) outs(%s)",
                script_view(&script, buffer, dtype_name(t.dtype), &m), t.typed);
    return t;
}

Tile loaded(const char *space, int rows, int cols, DType dtype, const char *more)
{
    Tile t = tile(space, rows, cols, dtype, more);
    bool is_by_columns = !strcmp(more, NN) || (!strcmp(more, ZN) && dtype == DTYPE_E2M1X2);
    return load_from(t, is_by_columns ? by_columns(t) : by_rows(t));
}

Tile move_to(Tile from, Tile to)
{
    script_line(&script, "pto.tmov ins(%s) outs(%s)", from.typed, to.typed);
    return to;
}

Tile moved(Tile from, const char *space, DType dtype, const char *more)
{
    return move_to(from, tile(space, from.rows, from.cols, dtype, more));
}

void store_to(Tile t, DType dtype, Matrix m, const char *scale, const char *attributes)
{
    place_matrix(&m, dtype_bytes(dtype), &result_used);
    assert_true(result_used <= RESULT_BYTES);
    script_line(&script, "pto.tstore ins(%s%s) outs(%s) %s", t.typed, scale,
                script_view(&script, "%result", dtype_name(dtype), &m), attributes);
}

void store_as(Tile t, DType dtype, const char *scale)
{
    store_to(t, dtype, by_rows(t), scale, "");
}

void store(Tile t)
{
    store_as(t, t.dtype, "");
}

Tile product(const char *op, const Tile *inputs, size_t count, Tile acc)
{
    Text names = {.arena = support_arena()};
    Text types = {.arena = support_arena()};
    for (size_t i = 0; i < count; i++) {
        text_format(&names, "%s%s", i ? ", " : "", inputs[i].name);
        text_format(&types, "%s%s", i ? ", " : "", inputs[i].type);
    }
    script_line(&script, "pto.%s ins(%s : %s) outs(%s)", op, text_string(&names),
                text_string(&types), acc.typed);
    return acc;
}

/* A scale of the fixpipe for a signed result: a factor of either sign, and an offset. */
static uint64_t fixpipe_scale(Random *random)
{
    static const double factors[] = {0.25, 1, 3, 40, -0.5};
    uint64_t factor =
        dtype_encode(DTYPE_F32, factors[random_between(random, 0, COUNT_OF(factors) - 1)]);
    return factor | ((uint64_t)random_between(random, -8, 8) & 0x1FF) << 37 | UINT64_C(1) << 46;
}

static uint64_t input_bits(DType dtype, Random *random)
{
    int64_t number = random_between(random, -2, 2);
    if (dtype == DTYPE_E2M1X2)
        return random_bits(random);
    if (dtype == DTYPE_E8M0)
        return (uint64_t)(127 + number);
    if (dtype == DTYPE_UI64)
        return fixpipe_scale(random);
    return dtype_is_integer(dtype) ? (uint64_t)number : dtype_encode(dtype, (double)number);
}

void assert_back_ends_agree(void)
{
    static uint8_t inputs[COUNT_OF(input_types)][INPUTS * 8];
    static uint8_t results[CHECKED_RUN_COUNT][RESULT_BYTES];
    static uint8_t untouched[RESULT_BYTES];
    KernelArgument arguments[COUNT_OF(input_types) + 2];
    Random random = {5};
    int64_t one = 1;
    for (size_t i = 0; i < COUNT_OF(input_types); i++) {
        size_t bytes = (size_t)dtype_bytes(input_types[i]);
        for (size_t k = 0; k < INPUTS; k++)
            memcpy(inputs[i] + k * bytes, &(uint64_t){input_bits(input_types[i], &random)}, bytes);
        arguments[i] = (KernelArgument){inputs[i], INPUTS * bytes};
    }
    arguments[COUNT_OF(input_types) + 1] = BUFFER(one);
    text_add(&script.text, "  return\n}\n");
    memset(untouched, FILLER, sizeof untouched);
    memset(results, FILLER, sizeof results);
    for (size_t i = 0; i < CHECKED_RUN_COUNT; i++) {
        arguments[COUNT_OF(input_types)] = BUFFER(results[i]);
        run_text(text_string(&script.text), checked_runs[i], arguments, COUNT_OF(arguments));
        assert_memory_equal(results[i], results[0], RESULT_BYTES);
    }
    assert_memory_not_equal(results[0], untouched, RESULT_BYTES);
}
