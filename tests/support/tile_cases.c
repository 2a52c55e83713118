#include "support/tile_cases.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/integer.h"
#include "support/registers.h"

const Fill any_bits = {0};
const Fill modest = {-9, 9, false};
const Fill positive = {1, 7, false};
const Fill special = {-9, 9, true};

const DType numbers[] = {DTYPE_I8,  DTYPE_UI8,  DTYPE_I16, DTYPE_UI16, DTYPE_I32, DTYPE_UI32,
                         DTYPE_I64, DTYPE_UI64, DTYPE_F16, DTYPE_BF16, DTYPE_F32};
const DType widths[] = {DTYPE_UI8, DTYPE_I16, DTYPE_I32, DTYPE_I64};

Suite new_suite(void)
{
    const char *seed = getenv("PTOCC_SEED");
    return (Suite){.k = arena_kernel(), .random = {seed ? strtoull(seed, NULL, 10) : 1}};
}

bool is_drawn(Suite *t, int period)
{
    return t->draws++ % period == 0 || getenv("PTOCC_SEED");
}

static uint64_t random_element(Suite *t, DType dtype, Fill fill)
{
    static const double specials[] = {0.0, -0.0, 1, -1, 2.5, -3.5, INFINITY, -INFINITY, NAN};
    if (fill.low == fill.high)
        return random_bits(&t->random) >> (dtype_is_integer(dtype) && random_chance(&t->random, 50)
                                               ? random_between(&t->random, 0, 63)
                                               : 0);
    if (dtype_is_integer(dtype))
        return (uint64_t)random_between(
            &t->random, dtype_is_unsigned(dtype) && fill.low < 0 ? 0 : (int64_t)fill.low,
            (int64_t)fill.high);
    bool is_special = fill.has_specials && random_chance(&t->random, 10);
    return dtype_encode(dtype, is_special ? PICK(t, specials)
                                          : random_real(&t->random, fill.low, fill.high));
}

Tile own_tile(Suite *t, TileShape shape, Fill fill)
{
    size_t size = (size_t)round_up((int64_t)shape_bytes(shape), 32);
    size_t width = (size_t)dtype_bytes(shape.dtype);
    uint8_t *bytes = NEW_ARRAY(support_arena(), uint8_t, size);
    for (size_t i = 0; i < size; i += width)
        memcpy(bytes + i, &(uint64_t){random_element(t, shape.dtype, fill)}, width);
    Tile tile = {add_tile(&t->k, shape, t->address), shape, t->address};
    add_load(&t->k, tile.address, bytes, size);
    t->address += (int)size;
    return tile;
}

Tile some_tile(Suite *t, TileShape shape, Fill fill)
{
    if (shape.layout > LAYOUT_ND || !random_chance(&t->random, 20))
        return own_tile(t, shape, fill);
    Tile parent =
        own_tile(t, (TileShape){shape.dtype, shape.rows + 1, .cols = shape.cols + 32}, fill);
    parent.name = add_window(&t->k, parent.name, shape, 1, (int)random_between(&t->random, 0, 32));
    if (random_chance(&t->random, 30)) /* Then its pitch is not known either. */
        parent.name = add_either(&t->k, parent.name, add_tile(&t->k, shape, parent.address), true);
    return parent;
}

TileShape some_shape(Suite *t, DType dtype)
{
    static const int cols[] = {32, 96, 160, 288};
    TileShape shape = {dtype, (int)random_between(&t->random, 1, 3), .cols = PICK(t, cols)};
    shape.valid_rows = shape.rows;
    shape.valid_cols = shape.cols;
    if (random_chance(&t->random, 65)) {
        shape.valid_rows = (int)random_between(&t->random, 1, shape.rows);
        shape.valid_cols = (int)random_between(&t->random, 1, shape.cols);
    }
    shape.dynamic = random_chance(&t->random, 30);
    return shape;
}

TileShape as_dtype(TileShape shape, DType dtype)
{
    shape.dtype = dtype;
    return shape;
}

TileShape column_for(Suite *t, TileShape shape, DType dtype)
{
    if (random_chance(&t->random, 30))
        return (TileShape){dtype, shape.rows, 32, shape.valid_rows, 1, .dynamic = shape.dynamic};
    return (TileShape){dtype, 32, 1, shape.valid_rows, 1, LAYOUT_DN, .dynamic = shape.dynamic};
}

TileShape row_for(TileShape shape, DType dtype)
{
    return (TileShape){dtype, 1, shape.cols, 1, shape.valid_cols, .dynamic = shape.dynamic};
}

void expect_tile(Suite *t, const char *label, Tile tile, int64_t ulps)
{
    size_t size = (size_t)round_up((int64_t)shape_bytes(tile.storage), 32);
    Expectation expectation = {TEXT("%s to %s", label, dtype_name(tile.storage.dtype)),
                               tile.storage.dtype, add_store(&t->k, tile.address, size), size,
                               ulps};
    ARRAY_PUSH(support_arena(), &t->expectations, expectation);
}

void add_case(Suite *t, const char *op, const char *ins, Tile dst, const char *attributes,
              int64_t ulps)
{
    add_op(&t->k, op, ins, dst.name, attributes);
    expect_tile(t, TEXT("%s {%s} into %s", op, attributes ? attributes : "", dst.name), dst, ulps);
    t->address = 0;
}

/* Floats of one sign are as far apart as their codes. */
static bool agree(const Expectation *e, uint64_t got, uint64_t wanted)
{
    if (got == wanted || !dtype_has_literals(e->dtype))
        return got == wanted;
    if (isnan(dtype_decode(e->dtype, got)) || isnan(dtype_decode(e->dtype, wanted)))
        return isnan(dtype_decode(e->dtype, got)) && isnan(dtype_decode(e->dtype, wanted));
    return llabs((int64_t)(got - wanted)) <= e->ulps;
}

void run_suite(Suite *t)
{
    const uint8_t *wanted = run_arena_kernel(&t->k, "--on=c");
    const uint8_t *got = run_arena_kernel(&t->k, "--on=c310 --check");
    assert_fits_registers(kernel_text(&t->k));
    int wrong = 0;
    for (const Expectation *e = t->expectations.items;
         e < t->expectations.items + t->expectations.count; e++) {
        size_t width = (size_t)dtype_bytes(e->dtype);
        for (size_t i = 0; i < e->size; i += width) {
            unsigned long long a = 0;
            unsigned long long b = 0;
            memcpy(&a, got + e->offset + i, width);
            memcpy(&b, wanted + e->offset + i, width);
            if (!agree(e, a, b)) {
                print_error("%s: element %zu is %#llx, not %#llx\n", e->label, i / width, a, b);
                wrong++;
                break;
            }
        }
    }
    assert_int_equal(wrong, 0);
    support_release();
}
