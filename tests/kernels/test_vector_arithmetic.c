/* Elementwise and broadcast ops, on every element type: C310 against the C reference. */
#include <math.h>
#include <string.h>

#include "base/integer.h"
#include "ir/op_table.h"
#include "support/tile_cases.h"

/* Operands on which the result is defined, and which stay clear of the machine's flush to zero. */
static Fill fill_for(const OpInfo *row, DType dtype, int position)
{
    bool is_real = dtype_is_float(dtype);
    switch (row->operation) {
    case DO_SHL:
    case DO_SHR:
        return position ? (Fill){0, dtype_bits(dtype) - 1, false} : any_bits;
    case DO_DIV:
    case DO_FMOD:
    case DO_REM:
        return is_real || position ? (dtype_is_unsigned(dtype) ? positive : (Fill){-7, -2, false})
                                   : any_bits;
    case DO_RECIP:
    case DO_RSQRT:
    case DO_SQRT:
    case DO_LOG:
        return (Fill){1.25, 7, is_real};
    case DO_EXP_DIFFERENCE:
        return (Fill){-4, 4, true};
    case DO_POW:
        return (Fill){-3, 3, is_real};
    default:
        return is_real ? special : any_bits;
    }
}

static int64_t ulps_for(const OpInfo *row, DType dtype)
{
    if (row->operation == DO_POW)
        return dtype == DTYPE_F32 ? 32 : 1;
    return row->operation == DO_EXP || row->operation == DO_LOG ||
           row->operation == DO_EXP_DIFFERENCE;
}

static TileShape operand_shape(Suite *t, const OpInfo *row, Role role, TileShape full)
{
    bool is_narrow =
        role ==
        (row->shape == SHAPE_ROW_EXPAND || row->shape == SHAPE_COL_EXPAND ? ROLE_A : ROLE_B);
    if (is_narrow && (row->shape == SHAPE_ROW_BROADCAST || row->shape == SHAPE_ROW_EXPAND))
        return column_for(t, full, full.dtype);
    if (is_narrow && (row->shape == SHAPE_COL_BROADCAST || row->shape == SHAPE_COL_EXPAND))
        return row_for(full, full.dtype);
    if (row->shape == SHAPE_PARTIAL) {
        full.valid_rows = (int)random_between(&t->random, 1, full.valid_rows);
        full.valid_cols = (int)random_between(&t->random, 1, full.valid_cols);
    }
    return full;
}

static void add_regular_case(Suite *t, const OpInfo *row, TileShape full, const char *attributes,
                             Fill (*fill)(const OpInfo *, DType, int))
{
    const char *ins = NULL;
    int position = 0;
    for (const OperandInfo *operand = row->operands; operand->role != ROLE_NONE; operand++) {
        if (operand->role == ROLE_DST || operand->role == ROLE_SCRATCH)
            continue;
        Fill numbers_in = fill(row, full.dtype, position++);
        const char *name =
            operand->role == ROLE_SCALAR
                ? add_scalar(&t->k, full.dtype, numbers_in.high != 0 ? floor(numbers_in.high) : 101)
                : some_tile(t, operand_shape(t, row, operand->role, full), numbers_in).name;
        ins = ins ? TEXT("%s, %s", ins, name) : name;
    }
    int64_t ulps = attributes && row->operation != DO_FMOD && row->operation != DO_REM;
    add_case(t, row->name + strlen("pto."), ins, some_tile(t, full, any_bits), attributes,
             max_of(ulps, ulps_for(row, full.dtype)));
}

static bool takes(const OpInfo *row, DType dtype)
{
    return !row->dtypes[ARCH_C310] || dtype_in(dtype, row->dtypes[ARCH_C310]);
}

static void each_elementwise_op_on_each_type(void **state)
{
    (void)state;
    Suite t = new_suite();
    for (const OpInfo *row = op_table; row < op_table + OP_COUNT; row++)
        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            if (row->shape == SHAPE_ELEMENTWISE && row->operation != DO_CHOOSE &&
                takes(row, numbers[i]) && is_drawn(&t, 3))
                add_regular_case(&t, row, some_shape(&t, numbers[i]), NULL, fill_for);
    run_suite(&t);
}

static void broadcasts_and_partial_ops(void **state)
{
    (void)state;
    Suite t = new_suite();
    for (const OpInfo *row = op_table; row < op_table + OP_COUNT; row++) {
        bool spreads = row->shape >= SHAPE_ROW_EXPAND && row->shape <= SHAPE_COL_BROADCAST;
        bool is_partial = row->shape == SHAPE_PARTIAL &&
                          operand_slot((OpKind)(row - op_table), ROLE_DST_INDEX) < 0;
        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            if ((spreads || is_partial) && takes(row, numbers[i]) && is_drawn(&t, 6))
                add_regular_case(&t, row, some_shape(&t, numbers[i]), NULL, fill_for);
    }
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        TileShape full = some_shape(&t, i % 2 ? DTYPE_F16 : DTYPE_F32);
        TileShape part = operand_shape(&t, &op_table[OP_TPARTARGMAX], ROLE_B, full);
        const char *a = own_tile(&t, full, positive).name;
        const char *b = own_tile(&t, part, positive).name;
        DType index = dtype_integer(dtype_bits(full.dtype), false);
        const char *a_index = own_tile(&t, as_dtype(full, index), any_bits).name;
        const char *b_index = own_tile(&t, as_dtype(part, index), any_bits).name;
        Tile dst = own_tile(&t, full, any_bits);
        Tile indices = own_tile(&t, as_dtype(full, index), any_bits);
        dst.name = TEXT("%s, %s", dst.name, indices.name);
        add_case(&t, i < 2 ? "tpartargmax" : "tpartargmin",
                 TEXT("%s, %s, %s, %s", a, b, a_index, b_index), dst, NULL, 0);
        expect_tile(&t, "the indices of a partial op", indices, 0);
    }
    run_suite(&t);
}

static Fill fill_for_precision(const OpInfo *row, DType dtype, int position)
{
    if (row->operation == DO_EXP && dtype == DTYPE_F32)
        return (Fill){-105, -80, true};
    return row->operation == DO_POW ? fill_for(row, dtype, position) : any_bits;
}

static void high_precision_keeps_subnormals(void **state)
{
    (void)state;
    static const OpKind kinds[] = {OP_TEXP, OP_TLOG,  OP_TSQRT, OP_TRECIP,
                                   OP_TDIV, OP_TFMOD, OP_TREM,  OP_TPOW};
    static const DType reals[] = {DTYPE_F16, DTYPE_BF16, DTYPE_F32};
    Suite t = new_suite();
    for (size_t k = 0; k < COUNT_OF(kinds); k++) {
        const OpInfo *row = &op_table[kinds[k]];
        const char *attribute = TEXT("precisionType = #pto<%s_precision high_precision>",
                                     operation_name(row->operation));
        for (size_t i = 0; i < COUNT_OF(reals); i++)
            add_regular_case(&t, row, (TileShape){reals[i], 2, .cols = 256}, attribute,
                             fill_for_precision);
    }
    run_suite(&t);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_elementwise_op_on_each_type),
        cmocka_unit_test(broadcasts_and_partial_ops),
        cmocka_unit_test(high_precision_keeps_subnormals),
    };
    return cmocka_run_group_tests_name("vector arithmetic", tests, NULL, NULL);
}
