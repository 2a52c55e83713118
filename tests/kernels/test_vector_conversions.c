/* The vector ops whose result has another type or shape: C310 against the C reference. */
#include <string.h>

#include "ir/op_table.h"
#include "support/tile_cases.h"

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
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        for (size_t j = 0; j < COUNT_OF(numbers); j++)
            if (is_drawn(&t, 2))
                add_conversion(&t, numbers[i], numbers[j]);
    }
    for (int round = 0; round < 4; round++) {
        add_conversion(&t, DTYPE_F16, DTYPE_HIF8);
        add_conversion(&t, DTYPE_HIF8, DTYPE_F16);
        for (size_t j = 0; j < COUNT_OF(small); j++) {
            add_conversion(&t, DTYPE_F32, small[j]);
            add_conversion(&t, small[j], DTYPE_F32);
        }
    }
    for (DType pairs = DTYPE_E2M1X2; pairs <= DTYPE_E1M2X2; pairs++) {
        TileShape narrow = {pairs, 2, 96, 2, .valid_cols = 70};
        TileShape wide = {DTYPE_BF16, 2, 192, 2, .valid_cols = 140};
        const char *a = own_tile(&t, wide, modest).name;
        add_case(&t, "tcvt", a, own_tile(&t, narrow, any_bits), NULL, 0);
        a = own_tile(&t, narrow, any_bits).name;
        add_case(&t, "tcvt", a, own_tile(&t, wide, any_bits), NULL, 0);
    }
    run_suite(&t);
}

/* Only the bytes that hold bits of a mask are defined, so masks are judged by what they select. */
static void comparisons_and_selections(void **state)
{
    (void)state;
    static const char *const modes[] = {"eq", "ne", "lt", "le", "gt", "ge"};
    Suite t = new_suite();
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        for (size_t m = 0; m < COUNT_OF(modes); m++) {
            if (!is_drawn(&t, 5))
                continue;

            TileShape shape = some_shape(&t, numbers[i]);
            Fill fill = dtype_is_float(shape.dtype) ? special : m % 2 ? positive : any_bits;
            TileShape chosen = as_dtype(shape, PICK(&t, widths));
            const char *mask =
                own_tile(&t, (TileShape){DTYPE_UI8, shape.rows, 64, .valid_rows = shape.valid_rows},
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
        const char *a = own_tile(&t, shape, modest).name;
        const char *b = own_tile(&t, shape, modest).name;
        add_case(&t, "tsels", TEXT("%s, %s, %s", a, b, add_scalar(&t.k, DTYPE_I32, choice)),
                 own_tile(&t, shape, modest), NULL, 0);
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
        for (size_t i = 0; i < COUNT_OF(numbers); i++) {
            if (!is_drawn(&t, 2) || (finds && dtype_bits(numbers[i]) == 64))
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
        cmocka_unit_test(conversions_between_all_types),
        cmocka_unit_test(comparisons_and_selections),
        cmocka_unit_test(reductions_in_the_order_of_the_reference),
    };
    return cmocka_run_group_tests_name("vector conversions", tests, NULL, NULL);
}
