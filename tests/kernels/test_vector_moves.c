/* The vector ops that move, generate, sort and quantise: C310 against the C reference. */
#include "support/tile_cases.h"

static void add_layout_changes(Suite *t, DType dtype)
{
    static const Layout layouts[] = {LAYOUT_ND, LAYOUT_DN, LAYOUT_NZ};
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        for (int back = 0; back < 2; back++) {
            TileShape shape = {dtype, 32, 64,
                               .valid_cols = random_chance(&t->random, 50) ? 64 : 37};
            Layout plain = random_chance(&t->random, 70) ? LAYOUT_ND : LAYOUT_DN;
            shape.layout = back ? layouts[i] : plain;
            const char *a = own_tile(t, shape, any_bits).name;
            shape.layout = back ? plain : layouts[i];
            add_case(t, "tmov", a, own_tile(t, shape, any_bits), NULL, 0);
        }
    }
}

static void add_window_moves(Suite *t, DType dtype)
{
    TileShape part = some_shape(t, dtype);
    TileShape all = {dtype, 6, .cols = part.cols + 64};
    const char *row = add_index(&t->k, 2, part.dynamic);
    const char *col = add_index(&t->k, random_between(&t->random, 0, 64), part.dynamic);
    const char *a = own_tile(t, all, any_bits).name;
    add_case(t, "textract", TEXT("%s, %s, %s", a, row, col), some_tile(t, part, any_bits), NULL, 0);
    a = some_tile(t, part, any_bits).name;
    add_case(t, "tinsert", TEXT("%s, %s, %s", a, row, col), own_tile(t, all, any_bits), NULL, 0);

    a = some_tile(t, part, any_bits).name;
    TileShape turned = {dtype,           part.cols,       32,
                        part.valid_cols, part.valid_rows, .dynamic = part.dynamic};
    add_case(t, "ttrans", a, own_tile(t, turned, any_bits), NULL, 0);

    TileShape right = {dtype, part.rows, 64, part.valid_rows, .valid_cols = 41};
    a = some_tile(t, part, any_bits).name;
    const char *b = some_tile(t, right, any_bits).name;
    all.valid_rows = part.valid_rows;
    all.valid_cols = part.valid_cols + right.valid_cols;
    add_case(t, "tconcat", TEXT("%s, %s", a, b), own_tile(t, all, any_bits), NULL, 0);
}

static void add_boxed_windows(Suite *t, DType dtype)
{
    TileShape boxed = {dtype, 32, 64, .layout = LAYOUT_NZ};
    TileShape part = {dtype, 16, 32, 9, 21, .layout = LAYOUT_NZ};
    const char *row = add_index(&t->k, 13, true);
    const char *corner = TEXT("%s, %s", row, add_index(&t->k, 37, true));
    const char *a = own_tile(t, boxed, any_bits).name;
    add_case(t, "textract", TEXT("%s, %s", a, corner), own_tile(t, part, any_bits), NULL, 0);
    a = own_tile(t, part, any_bits).name;
    add_case(t, "tinsert", TEXT("%s, %s", a, corner), own_tile(t, boxed, any_bits), NULL, 0);
}

static void moves_within_vec_memory(void **state)
{
    (void)state;
    Suite t = new_suite();
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        add_window_moves(&t, widths[i]);
        add_window_moves(&t, widths[i]);
        if (widths[i] != DTYPE_I64) {
            add_layout_changes(&t, widths[i]);
            add_boxed_windows(&t, widths[i]);
        }
    }
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        TileShape shape = some_shape(&t, numbers[i]);
        Tile a = own_tile(&t, shape, modest);
        TileShape padded = {shape.dtype, shape.rows, shape.cols,
                            .pad = (Pad)random_between(&t.random, PAD_ZERO, PAD_MIN)};
        Tile in_place = {add_tile(&t.k, padded, a.address), padded, a.address};
        padded.cols += 32;
        add_case(&t, "tfillpad", a.name, i % 2 ? in_place : own_tile(&t, padded, modest), NULL, 0);
    }
    for (int rows = 0; rows < 2; rows++) {
        TileShape empty = {DTYPE_F32, 2, 128, rows ? -1 : 2, rows ? 128 : -1, .dynamic = true};
        const char *a = own_tile(&t, empty, modest).name;
        add_case(&t, "tneg", a, own_tile(&t, empty, modest), NULL, 0);
    }
    run_suite(&t);
}

static void add_pattern_cases(Suite *t, DType dtype)
{
    static const struct {
        const char *name;
        int period;
    } patterns[] = {{"P0101", 2}, {"P1010", 2}, {"P0001", 4}, {"P0010", 4},
                    {"P0100", 4}, {"P1000", 4}, {"P1111", 1}};
    for (int along_rows = 0; along_rows < 2; along_rows++) {
        int64_t i = random_between(&t->random, 0, COUNT_OF(patterns) - 1);
        const char *attributes = TEXT("maskPattern = #pto.mask_pattern<%s>, axis = \"%s\"",
                                      patterns[i].name, along_rows ? "row" : "col");
        TileShape spread = {dtype, 8, 160, 8, 160, .dynamic = random_chance(&t->random, 30)};
        TileShape dense = spread;
        *(along_rows ? &dense.valid_cols : &dense.valid_rows) /= patterns[i].period;
        const char *a = own_tile(t, spread, any_bits).name;
        add_case(t, "tgather", a, own_tile(t, dense, any_bits), attributes, 0);
        a = own_tile(t, dense, any_bits).name;
        add_case(t, "tscatter", a, own_tile(t, spread, any_bits), attributes, 0);
    }
}

static void add_index_cases(Suite *t, DType dtype)
{
    TileShape shape = some_shape(t, dtype);
    DType index = dtype_bits(dtype) <= 16 && random_chance(&t->random, 50) ? DTYPE_I16 : DTYPE_I32;
    const char *table = own_tile(t, (TileShape){dtype, 4, .cols = 64}, any_bits).name;
    const char *indices = own_tile(t, as_dtype(shape, index), (Fill){-5, 270, false}).name;
    add_case(t, "tgather", TEXT("%s, %s", table, indices), own_tile(t, shape, any_bits), NULL, 0);

    TileShape line = {index, 1, 160, 1, .valid_cols = 150};
    indices = own_tile(t, line, any_bits).name;
    add_op(&t->k, "tci", add_scalar(&t->k, index, 201), indices, "descending = true");
    const char *a = own_tile(t, as_dtype(line, dtype), any_bits).name;
    add_case(t, "tscatter", TEXT("%s, %s", a, indices),
             own_tile(t, (TileShape){dtype, 4, .cols = 64}, any_bits), NULL, 0);

    table = own_tile(t, (TileShape){dtype, 8, .cols = 64}, any_bits).name;
    indices =
        own_tile(t, (TileShape){DTYPE_UI32, shape.rows, .cols = 96}, (Fill){0, 15, false}).name;
    add_op(&t->k, "tshls", TEXT("%s, %s", indices, add_scalar(&t->k, DTYPE_I32, 5)), indices, NULL);
    add_case(t, "tgatherb", TEXT("%s, %s", table, indices), own_tile(t, shape, any_bits), NULL, 0);

    TileShape lengths = {DTYPE_I32, shape.rows, 8, shape.valid_rows, .valid_cols = 1};
    a = own_tile(t, shape, any_bits).name;
    const char *b = own_tile(t, shape, any_bits).name;
    const char *first = own_tile(t, lengths, (Fill){0, 3.0 * shape.valid_cols, false}).name;
    const char *second = own_tile(t, lengths, (Fill){0, 5.0 * shape.valid_cols, false}).name;
    add_case(t, "tconcatidx", TEXT("%s, %s, %s, %s", a, b, first, second),
             own_tile(t, shape, any_bits), NULL, 0);
}

static void add_counting_cases(Suite *t, DType dtype)
{
    TileShape shape = some_shape(t, dtype);
    const char *a = own_tile(t, shape, modest).name;
    Tile counts = own_tile(t, (TileShape){DTYPE_I32, 1, .cols = 8}, any_bits);
    Tile found = own_tile(t, (TileShape){DTYPE_I32, shape.rows, .cols = 64}, any_bits);
    const char *scratch = own_tile(t, shape, any_bits).name;
    found.name = TEXT("%s, %s", found.name, counts.name);
    add_case(t, "tgather", TEXT("%s, %s, %s", a, add_scalar(&t->k, dtype, 1), scratch), found,
             "cmpMode = #pto<cmp gt>, offset = 7 : i32", 0);
    expect_tile(t, "the counts of matches", counts, 0);

    for (int byte = 0; dtype_is_integer(dtype) && byte < dtype_bytes(dtype); byte++) {
        a = own_tile(t, shape, (Fill){0, 600, false}).name;
        TileShape higher =
            dtype_bytes(dtype) == 2
                ? (TileShape){DTYPE_UI8, 32, 1, shape.valid_rows, 1, .layout = LAYOUT_DN}
                : (TileShape){DTYPE_UI8, 3, 32, .valid_rows = byte < 3 ? 3 - byte : 1};
        const char *filter = own_tile(t, higher, (Fill){0, 0.5, false}).name;
        Tile bins = own_tile(
            t, (TileShape){DTYPE_UI32, shape.rows, 256, .valid_rows = shape.valid_rows}, any_bits);
        add_case(t, "thistogram", TEXT("%s, %s", a, filter), bins, TEXT("byte = %d : i32", byte),
                 0);
    }
}

/* Too large for indices of 16 bits. */
static void add_large_cases(Suite *t, DType dtype)
{
    TileShape large = {dtype, 300, .cols = 256};
    TileShape small = {dtype, 2, 96, 2, .valid_cols = 70};
    const char *table = own_tile(t, large, any_bits).name;
    const char *indices = own_tile(t, as_dtype(small, DTYPE_I32), (Fill){50000, 77000, false}).name;
    add_case(t, "tgather", TEXT("%s, %s", table, indices), own_tile(t, small, any_bits), NULL, 0);

    const char *a = own_tile(t, small, any_bits).name;
    const char *row = add_index(&t->k, 255, true);
    add_case(t, "tinsert", TEXT("%s, %s, %s", a, row, add_index(&t->k, 3, true)),
             own_tile(t, large, any_bits), NULL, 0);
}

static void gathers_and_scatters(void **state)
{
    (void)state;
    static const DType counted[] = {DTYPE_UI16, DTYPE_UI32, DTYPE_F16, DTYPE_F32};
    Suite t = new_suite();
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        add_pattern_cases(&t, widths[i]);
        add_index_cases(&t, widths[i]);
        add_counting_cases(&t, counted[i]);
    }
    add_large_cases(&t, DTYPE_I8);
    add_large_cases(&t, DTYPE_F16);
    run_suite(&t);
}

/* A last run that is not full is padded in the output, so only its records count. */
static void add_sorting(Suite *t, int cols)
{
    TileShape keys = {DTYPE_F32, 2, 128, 2, cols, .dynamic = cols % 2};
    TileShape records = {DTYPE_F32, 2, 256, 2, .valid_cols = 2 * cols};
    TileShape numbering = {DTYPE_UI32, 1, .cols = 128};
    const char *a = own_tile(t, keys, modest).name;
    const char *indices = own_tile(t, numbering, any_bits).name;
    Tile sorted = own_tile(t, records, any_bits);
    add_op(&t->k, "tsort32", TEXT("%s, %s", a, indices), sorted.name, NULL);
    if (cols < keys.cols) {
        add_case(t, "tmov", sorted.name, own_tile(t, records, any_bits), NULL, 0);
        return;
    }
    TileShape line = {DTYPE_F32, 1, .cols = 512};
    const char *runs = add_tile(&t->k, line, sorted.address);
    Tile merged = own_tile(t, line, any_bits);
    add_case(t, "tmrgsort", TEXT("%s, %s", runs, add_scalar(&t->k, DTYPE_I32, 64)), merged, NULL,
             0);

    line.cols = 256;
    const char *first = add_tile(&t->k, line, merged.address);
    const char *second = add_tile(&t->k, line, merged.address + 1024);
    t->address = merged.address + 2048;
    Tile top = own_tile(t, line, any_bits);
    text_format(&t->k.body,
                "  %%taken = arith.constant dense<0> : vector<4xi16>\n"
                "  pto.tmrgsort ins(%s, %s no_tmp : !pto.tile_buf<...>, !pto.tile_buf<...>)"
                " outs(%s, %%taken : !pto.tile_buf<...>, vector<4xi16>)\n",
                first, second, top.name);
    expect_tile(t, "a merge of lists", top, 0);
    t->address = 0;
}

static void generators_and_sorts(void **state)
{
    (void)state;
    Suite t = new_suite();
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        TileShape shape = some_shape(&t, numbers[i]);
        const char *first = add_scalar(&t.k, shape.dtype, 77);
        add_case(&t, "texpands", first, some_tile(&t, shape, any_bits), NULL, 0);
        add_case(&t, "ttri", add_index(&t.k, (int)i - 2, shape.dynamic),
                 some_tile(&t, shape, any_bits), TEXT("upperOrLower = %zu : i32", i % 2), 0);
        if (dtype_is_integer(shape.dtype))
            add_case(&t, "tci", first, some_tile(&t, row_for(shape, shape.dtype), any_bits),
                     i % 3 ? NULL : "descending = true", 0);
    }
    for (DType small = DTYPE_E4M3; small <= DTYPE_HIF8; small++)
        add_case(&t, "texpands", add_scalar(&t.k, DTYPE_F32, -2.6),
                 some_tile(&t, some_shape(&t, small), any_bits), NULL, 0);
    for (int rounds = 7; rounds <= 10; rounds += 3) {
        const char *key = add_scalar(&t.k, DTYPE_I32, 12345);
        const char *carries = add_scalar(&t.k, DTYPE_I32, -1);
        add_case(&t, "trandom",
                 TEXT("%s, %s, %s, %s, %s, %s", key, carries, add_scalar(&t.k, DTYPE_I32, -3),
                      carries, key, key),
                 own_tile(&t, some_shape(&t, DTYPE_UI32), any_bits),
                 TEXT("rounds = %d : i32", rounds), 0);
    }
    add_sorting(&t, 128);
    add_sorting(&t, 70);
    add_sorting(&t, 13);
    run_suite(&t);
}

static void add_mx_case(Suite *t, DType dtype, bool is_fp4, bool along_rows, bool fits)
{
    TileShape groups =
        along_rows ? (TileShape){dtype, 1, .cols = 320} : (TileShape){dtype, 2, .cols = 160};
    const char *a = own_tile(t, (TileShape){dtype, 64, .cols = 160}, (Fill){-300, 300, false}).name;
    Tile dst = own_tile(t,
                        is_fp4 ? (TileShape){DTYPE_E2M1X2, 64, 96, .valid_cols = 80}
                               : (TileShape){DTYPE_I8, 64, .cols = 160},
                        any_bits);
    Tile outs[] = {own_tile(t, as_dtype(groups, DTYPE_UI8), any_bits),
                   own_tile(t, groups, any_bits), own_tile(t, groups, any_bits)};
    dst.name = TEXT("%s, %s, %s, %s", dst.name, outs[0].name, outs[1].name, outs[2].name);
    add_case(t, "tquant.mx", a, dst,
             TEXT("quant_type = #pto<quant_type %s>, grpAxis = #pto<mx_group_axis axis%d>, "
                  "quantScaleAlg = #pto<quant_scale_alg %s>",
                  is_fp4 ? "MXFP4_E2M1" : "MXFP8", along_rows, fits ? "nv" : "ocp"),
             0);
    for (size_t i = 0; i < COUNT_OF(outs); i++)
        expect_tile(t, "what a group shares", outs[i], 0);
}

static void quantisation(void **state)
{
    (void)state;
    Suite t = new_suite();
    for (int variant = 0; variant < 2; variant++) {
        TileShape shape = some_shape(&t, DTYPE_F32);
        const char *ins = own_tile(&t, shape, modest).name;
        for (int i = 0; i <= variant; i++)
            ins = TEXT("%s, %s", ins,
                       own_tile(&t, column_for(&t, shape, DTYPE_F32), (Fill){1, 40, false}).name);
        add_case(&t, "tquant", ins,
                 own_tile(&t, as_dtype(shape, variant ? DTYPE_UI8 : DTYPE_I8), any_bits),
                 variant ? "quant_type = #pto<quant_type INT8_ASYM>"
                         : "quant_type = #pto<quant_type INT8_SYM>",
                 0);
        ins = own_tile(&t, as_dtype(shape, variant ? DTYPE_I16 : DTYPE_I8), any_bits).name;
        for (int i = 0; i < 2; i++)
            ins = TEXT("%s, %s", ins, own_tile(&t, column_for(&t, shape, DTYPE_F32), modest).name);
        add_case(&t, "tdequant", ins, own_tile(&t, shape, any_bits), NULL, 0);

        const char *a = own_tile(&t, as_dtype(shape, variant ? DTYPE_F16 : DTYPE_F32), modest).name;
        add_case(&t, "taxpy", TEXT("%s, %s", a, add_scalar(&t.k, DTYPE_F32, 0.3)),
                 own_tile(&t, shape, modest), NULL, 0);
        add_mx_case(&t, DTYPE_F32, false, variant, !variant);
        add_mx_case(&t, variant ? DTYPE_F16 : DTYPE_BF16, true, variant, variant);
    }
    run_suite(&t);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(moves_within_vec_memory),
        cmocka_unit_test(gathers_and_scatters),
        cmocka_unit_test(generators_and_sorts),
        cmocka_unit_test(quantisation),
    };
    return cmocka_run_group_tests_name("vector moves", tests, NULL, NULL);
}
