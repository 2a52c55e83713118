/* The vector ops that compute, on every element type: C310 against the C reference. */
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
        FOR_EACH(i, numbers)
    if (row->shape == SHAPE_ELEMENTWISE && row->operation != DO_CHOOSE && takes(row, numbers[i]))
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
        FOR_EACH(i, numbers)
        if ((spreads || is_partial) && takes(row, numbers[i]) && random_chance(&t.random, 50))
            add_regular_case(&t, row, some_shape(&t, numbers[i]), NULL, fill_for);
    }
    FOR_EACH(i, widths)
    {
        TileShape full = some_shape(&t, i % 2 ? DTYPE_F16 : DTYPE_F32);
        TileShape part = operand_shape(&t, &op_table[OP_TPARTARGMAX], ROLE_B, full);
        const char *a = whole_tile(&t, full, positive).name;
        const char *b = whole_tile(&t, part, positive).name;
        DType index = dtype_integer(dtype_bits(full.dtype), false);
        const char *a_index = whole_tile(&t, as_dtype(full, index), any_bits).name;
        const char *b_index = whole_tile(&t, as_dtype(part, index), any_bits).name;
        Tile dst = whole_tile(&t, full, any_bits);
        Tile indices = whole_tile(&t, as_dtype(full, index), any_bits);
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
    FOR_EACH(k, kinds)
    {
        const OpInfo *row = &op_table[kinds[k]];
        const char *attribute = TEXT("precisionType = #pto<%s_precision high_precision>",
                                     operation_name(row->operation));
        FOR_EACH(i, reals)
        add_regular_case(&t, row, (TileShape){reals[i], 2, .cols = 256}, attribute,
                         fill_for_precision);
    }
    run_suite(&t);
}

static void add_conversion(Suite *t, DType from, DType to)
{
    static const char *const modes[] = {"RINT", "ROUND", "FLOOR", "CEIL", "TRUNC", "ODD"};
    bool saturates = random_chance(&t->random, 50);
    TileShape shape = some_shape(t, from);

    Fill fill = any_bits;
    if (dtype_has_literals(from) && random_chance(&t->random, 50))
        fill = (Fill){-440, 440, true};
    const char *a = some_tile(t, shape, fill).name;
    add_case(t, "tcvt", a, some_tile(t, as_dtype(shape, to), any_bits),
             TEXT("rmode = #pto<round_mode %s>, satmode = #pto<saturation_mode %s>, from = \"%s\"",
                  to == DTYPE_HIF8 ? "ROUND" : PICK(t, modes), saturates ? "ON" : "OFF",
                  dtype_name(from)),
             0);
}

static void conversions_between_all_types(void **state)
{
    (void)state;
    static const DType small[] = {DTYPE_E4M3, DTYPE_E5M2, DTYPE_HIF8};
    Suite t = new_suite();
    FOR_EACH(i, numbers)
    {
        FOR_EACH(j, numbers)
        add_conversion(&t, numbers[i], numbers[j]);
    }
    for (int round = 0; round < 4; round++) {
        add_conversion(&t, DTYPE_F16, DTYPE_HIF8);
        add_conversion(&t, DTYPE_HIF8, DTYPE_F16);
        FOR_EACH(j, small)
        {
            add_conversion(&t, DTYPE_F32, small[j]);
            add_conversion(&t, small[j], DTYPE_F32);
        }
    }
    for (DType pairs = DTYPE_E2M1X2; pairs <= DTYPE_E1M2X2; pairs++) {
        TileShape narrow = {pairs, 2, 96, 2, .valid_cols = 70};
        TileShape wide = {DTYPE_BF16, 2, 192, 2, .valid_cols = 140};
        const char *a = whole_tile(&t, wide, modest).name;
        add_case(&t, "tcvt", a, whole_tile(&t, narrow, any_bits), NULL, 0);
        a = whole_tile(&t, narrow, any_bits).name;
        add_case(&t, "tcvt", a, whole_tile(&t, wide, any_bits), NULL, 0);
    }
    run_suite(&t);
}

/* Only the bytes that hold bits of a mask are defined, so masks are judged by what they select. */
static void comparisons_and_selections(void **state)
{
    (void)state;
    static const char *const modes[] = {"eq", "ne", "lt", "le", "gt", "ge"};
    Suite t = new_suite();
    FOR_EACH(i, numbers)
    {
        FOR_EACH(m, modes)
        {
            TileShape shape = some_shape(&t, numbers[i]);
            Fill fill = dtype_is_float(shape.dtype) ? special : m % 2 ? positive : any_bits;
            TileShape chosen = as_dtype(shape, PICK(&t, widths));
            const char *mask =
                whole_tile(&t,
                           (TileShape){DTYPE_UI8, shape.rows, 64, .valid_rows = shape.valid_rows},
                           any_bits)
                    .name;
            const char *a = some_tile(&t, shape, fill).name;
            const char *b =
                m % 3 ? some_tile(&t, shape, fill).name : add_scalar(&t.k, shape.dtype, 1);
            add_op(&t.k, m % 3 ? "tcmp" : "tcmps", TEXT("%s, %s", a, b), mask,
                   TEXT("cmpMode = #pto<cmp %s>", modes[m]));
            if (random_chance(&t.random, 50))
                text_add(&t.k.body, "  pto.barrier <PIPE_ALL>\n");
            const char *yes = some_tile(&t, chosen, any_bits).name;
            const char *no = some_tile(&t, chosen, any_bits).name;
            const char *ins =
                m < 3 ? TEXT("%s, %s, %s", mask, yes, no)
                      : TEXT("%s, %s, %s, %s", mask, yes, no, add_scalar(&t.k, chosen.dtype, 5));
            add_case(&t, m < 3 ? "tsel" : "tsels", ins, some_tile(&t, chosen, any_bits), NULL, 0);
        }
    }
    for (int choice = 0; choice < 3; choice++) {
        TileShape shape = some_shape(&t, DTYPE_F16);
        const char *a = whole_tile(&t, shape, modest).name;
        const char *b = whole_tile(&t, shape, modest).name;
        add_case(&t, "tsels", TEXT("%s, %s, %s", a, b, add_scalar(&t.k, DTYPE_I32, choice)),
                 whole_tile(&t, shape, modest), NULL, 0);
    }
    run_suite(&t);
}

static void reductions_in_the_order_of_the_reference(void **state)
{
    (void)state;
    Suite t = new_suite();
    for (const OpInfo *row = op_table; row < op_table + OP_COUNT; row++) {
        if (row->shape != SHAPE_ROW_REDUCE && row->shape != SHAPE_COL_REDUCE)
            continue;
        bool finds = row->operation == DO_ARGMAX || row->operation == DO_ARGMIN;
        FOR_EACH(i, numbers)
        {
            if (finds && dtype_bits(numbers[i]) == 64)
                continue;
            TileShape shape = some_shape(&t, numbers[i]);
            Fill fill = row->operation == DO_MUL && dtype_is_float(shape.dtype)
                            ? (Fill){0.9, 1.1, false}
                            : modest;
            fill.has_specials = random_chance(&t.random, 20);
            if (row->shape == SHAPE_COL_REDUCE)
                shape.valid_rows = (int)random_between(&t.random, 1, shape.rows = 13);
            DType dtype = finds ? DTYPE_I32 : shape.dtype;
            const char *a = some_tile(&t, shape, fill).name;
            TileShape result = row->shape == SHAPE_ROW_REDUCE ? column_for(&t, shape, dtype)
                                                              : row_for(shape, dtype);
            bool as_tree = row == &op_table[OP_TCOLSUM] && random_chance(&t.random, 70);
            add_case(&t, row->name + strlen("pto."), a, some_tile(&t, result, any_bits),
                     as_tree ? "isBinary = true" : NULL, 0);
        }
    }
    run_suite(&t);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_elementwise_op_on_each_type),
        cmocka_unit_test(broadcasts_and_partial_ops),
        cmocka_unit_test(high_precision_keeps_subnormals),
        cmocka_unit_test(conversions_between_all_types),
        cmocka_unit_test(comparisons_and_selections),
        cmocka_unit_test(reductions_in_the_order_of_the_reference),
    };
    return cmocka_run_group_tests_name("vector arithmetic", tests, NULL, NULL);
}
