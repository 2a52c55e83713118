/* Each scalar op beside its known answer: as the compiler folds it, and as each back end runs it.
 */
#include <math.h>
#include <string.h>

#include "support/answers.h"
#include "support/views.h"

typedef struct {
    const char *op, *type, *a, *b, *answer;
    const char *to; /* the type of the answer, if that is another */
} Sum;

/* clang-format off */
static const Sum on_both[] = {
    {"arith.addi", "i8", "127", "1", "-128", NULL},
    {"arith.addi", "i64", "0x7FFFFFFFFFFFFFFF", "1", "0x8000000000000000", NULL},
    {"arith.subi", "i32", "0x80000000", "1", "0x7FFFFFFF", NULL},
    {"arith.muli", "i16", "-1", "-32768", "-32768", NULL},
    {"arith.muli", "i32", "65537", "65537", "131073", NULL},
    {"arith.divsi", "i32", "-7", "2", "-3", NULL},
    {"arith.divui", "i8", "-2", "2", "127", NULL},
    {"arith.ceildivsi", "i32", "-7", "2", "-3", NULL},
    {"arith.ceildivsi", "i64", "0x7FFFFFFFFFFFFFFF", "2", "0x4000000000000000", NULL},
    {"arith.ceildivsi", "i16", "-7", "-2", "4", NULL},
    {"arith.ceildivui", "i32", "-1", "2", "0x80000000", NULL},
    {"arith.floordivsi", "i32", "-7", "2", "-4", NULL},
    {"arith.floordivsi", "i8", "7", "-2", "-4", NULL},
    {"arith.remsi", "i64", "-7", "3", "-1", NULL},
    {"arith.remui", "i16", "-1", "10", "5", NULL},
    {"arith.maxsi", "i8", "-1", "1", "1", NULL},
    {"arith.maxui", "i8", "-1", "1", "-1", NULL},
    {"arith.minsi", "i64", "-1", "1", "-1", NULL},
    {"arith.minui", "i64", "-1", "1", "1", NULL},
    {"arith.andi", "i32", "12", "-6", "8", NULL},
    {"arith.ori", "i32", "12", "10", "14", NULL},
    {"arith.xori", "i16", "12", "-1", "-13", NULL},
    {"arith.shli", "i32", "-1", "31", "0x80000000", NULL},
    {"arith.shrsi", "i16", "-7", "1", "-4", NULL},
    {"arith.shrui", "i8", "-128", "7", "1", NULL},
    {"arith.cmpi slt,", "i8", "-1", "1", "1", "i1"},
    {"arith.cmpi ult,", "i8", "-1", "1", "0", "i1"},
    {"arith.cmpi uge,", "i64", "-1", "1", "1", "i1"},
    {"arith.extsi", "i8", "-2", NULL, "-2", "i64"},
    {"arith.extui", "i16", "-2", NULL, "65534", "i32"},
    {"arith.trunci", "i32", "0x1FF", NULL, "-1", "i8"},
    {"arith.addf", "f16", "2048", "1", "2048", NULL},
    {"arith.subf", "bf16", "258", "-1", "260", NULL},
    {"arith.mulf", "f32", "4097", "4097", "16785408", NULL},
    {"arith.divf", "f32", "-1", "0", "-inf", NULL},
    {"arith.negf", "f32", "0", NULL, "-0", NULL},
    {"arith.negf", "f16", "1.5", NULL, "-1.5", NULL},
    {"arith.maximumf", "f32", "nan", "1", "nan", NULL},
    {"arith.maximumf", "f32", "-0", "0", "0", NULL},
    {"arith.minimumf", "f16", "0", "-0", "-0", NULL},
    {"arith.maxnumf", "f32", "nan", "1", "1", NULL},
    {"arith.minnumf", "bf16", "2", "nan", "2", NULL},
    {"arith.cmpf one,", "f32", "nan", "1", "0", "i1"},
    {"arith.cmpf une,", "f32", "nan", "1", "1", "i1"},
    {"arith.cmpf ule,", "f16", "2", "1", "0", "i1"},
    {"arith.cmpf oeq,", "bf16", "-0", "0", "1", "i1"},
    {"math.absf", "f32", "-0", NULL, "0", NULL},
    {"math.sqrt", "f32", "2", NULL, "0x3FB504F3", NULL},
    {"arith.sitofp", "i32", "-16777217", NULL, "-16777216", "f32"},
    {"arith.uitofp", "i8", "-1", NULL, "255", "f16"},
    {"arith.fptosi", "f32", "-2.75", NULL, "-2", "i32"},
    {"arith.fptoui", "f32", "3e9", NULL, "3000000000", "i32"},
    {"arith.extf", "bf16", "0x3F81", NULL, "0x3F810000", "f32"},
    {"arith.truncf", "f32", "65520", NULL, "inf", "f16"},
    {"arith.extf", "f8E4M3FN", "0x83", NULL, "-0.005859375", "f32"},
    {"arith.extf", "f8E5M2", "0x7B", NULL, "57344", "f16"},
    {"arith.truncf", "f32", "-100", NULL, "-96", "f8E4M3FN"},
    {"arith.truncf", "bf16", "61440", NULL, "inf", "f8E5M2"},
    {"arith.truncf", "f32", "-0.1875", NULL, "0xBC", "!pto.hif8"},
    {"arith.sitofp", "i32", "96", NULL, "0x86", "!pto.f8E8M0"},
    {"arith.fptosi", "f8E4M3FN", "-3.75", NULL, "-3", "i32"},
    {"arith.bitcast", "f32", "-2", NULL, "0xC0000000", "i32"},
    {"arith.bitcast", "i16", "0x3C00", NULL, "1", "f16"},
};

static const Sum not_on_c310[] = {
    {"arith.addf", "f64", "0.1", "0.2", "0.30000000000000004", NULL},
    {"arith.remf", "f32", "-7.5", "2", "-1.5", NULL},
    {"arith.remf", "f64", "1e17", "7", "5", NULL},
    {"math.rsqrt", "f64", "0.0625", NULL, "4", NULL},
    {"math.exp", "f16", "1", NULL, "2.71875", NULL},
    {"math.exp", "f32", "-inf", NULL, "0", NULL},
    {"math.log", "f64", "0", NULL, "-inf", NULL},
    {"math.log2", "f32", "0.125", NULL, "-3", NULL},
    {"math.absf", "f64", "-inf", NULL, "inf", NULL},
    /* Through f32, each of these would be a tie. */
    {"arith.truncf", "f64", "2049.0000001", NULL, "2050", "f16"},
    {"arith.sitofp", "i64", "0x4040000000000001", NULL, "0x5E81", "bf16"},
    {"arith.uitofp", "i64", "-1", NULL, "18446744073709551616", "f64"},
    {"arith.fptoui", "f64", "1e19", NULL, "10000000000000000000", "i64"},
};
/* clang-format on */

/* Each sum has a word for a, one for b and one for the answer. */
static uint64_t words[COUNT_OF(on_both)][3];

static const char *word_at(Script *script, const char *type, size_t index)
{
    const char *word =
        script_value(script, "pto.addptr %%words, %zu : !pto.ptr<i64> -> !pto.ptr<i64>", index);
    return script_value(script, "pto.castptr %s : !pto.ptr<i64> -> !pto.ptr<%s>", word, type);
}

static const char *operand(Script *script, const Sum *sum, size_t row, size_t column, bool is_known)
{
    DType dtype = dtype_named(sum->type);
    uint64_t bits =
        bits_of(dtype, column ? sum->b : sum->a) & UINT64_MAX >> (64 - dtype_bits(dtype));
    words[row][column] = bits;
    if (is_known)
        return script_value(script, "arith.constant 0x%llX : %s", (unsigned long long)bits,
                            sum->type);
    return script_value(script, "pto.load_scalar %s[0] : !pto.ptr<%s> -> %s",
                        word_at(script, sum->type, 3 * row + column), sum->type, sum->type);
}

static const char *stored_type(const Sum *sum)
{
    return !sum->to ? sum->type : strcmp(sum->to, "i1") != 0 ? sum->to : "i8";
}

static void add_sum(Script *script, const Sum *sum, size_t row, bool is_known)
{
    const char *type = stored_type(sum), *a = operand(script, sum, row, 0, is_known), *result;
    if (sum->b)
        result = script_value(script, "%s %s, %s : %s", sum->op, a,
                              operand(script, sum, row, 1, is_known), sum->type);
    else
        result = script_value(script, "%s %s : %s%s%s", sum->op, a, sum->type,
                              sum->to ? " to " : "", sum->to ? sum->to : "");
    if (sum->b && sum->to)
        result = script_value(script, "arith.extui %s : i1 to i8", result);
    script_line(script, "pto.store_scalar %s, %s[0] : !pto.ptr<%s>, %s", result,
                word_at(script, type, 3 * row + 2), type, type);
}

static void check_sums(const Sum *sums, size_t count, const char *flags, bool is_known)
{
    Script script = {.text.arena = support_arena()};
    memset(words, 0xA5, sizeof words);
    text_add(&script.text, "func.func @sums(%words: !pto.ptr<i64>) {\n");
    for (size_t row = 0; row < count; row++)
        add_sum(&script, &sums[row], row, is_known);
    text_add(&script.text, "  return\n}\n");
    run_text(text_string(&script.text), flags, ARGUMENTS(BUFFER(words)));
    for (size_t row = 0; row < count; row++) {
        DType dtype = dtype_named(stored_type(&sums[row]));
        uint64_t mask = UINT64_MAX >> (64 - dtype_bits(dtype)), got = words[row][2] & mask;
        if (!strcmp(sums[row].answer, "nan") ? !isnan(dtype_decode(dtype, got))
                                             : got != (bits_of(dtype, sums[row].answer) & mask))
            fail_msg("%s: %s of %s has the bits %#llx, and is not %s", flags, sums[row].op,
                     sums[row].a, (unsigned long long)got, sums[row].answer);
    }
}

static void sums_are_right_when_run(void **state)
{
    (void)state;
    for (int back_end = 0; back_end < BACK_END_COUNT; back_end++)
        check_sums(on_both, COUNT_OF(on_both), back_ends[back_end], false);
    check_sums(not_on_c310, COUNT_OF(not_on_c310), "--on=c", false);
}

static void sums_are_right_when_folded(void **state)
{
    (void)state;
    check_sums(on_both, COUNT_OF(on_both), "--on=c", true);
    check_sums(not_on_c310, COUNT_OF(not_on_c310), "--on=c", true);
}

/* The handles come out of branches, so that only the running kernel knows them. */
static const char questions[] =
    "!view = !pto.tensor_view<?x?xi64>\n"
    "!tile = !pto.tile_buf<vec, 4x8xi32, valid=?x?>\n"
    "!floats = !pto.tile_buf<vec, 4x8xf32, valid=?x?>\n"
    "!record = !pto.struct<i64, !pto.struct<i8, i64>>\n"
    "func.func @ask(%out: !pto.ptr<i64>, %n: index, %first: i1) {\n"
    "  %v1 = pto.make_tensor_view %out, shape = [%n, 2], strides = [5, 1] : !view\n"
    "  %v2 = pto.make_tensor_view %out, shape = [1, 1], strides = [1, 1] : !view\n"
    "  %view = arith.select %first, %v1, %v2 : !view\n"
    "  %t1 = pto.alloc_tile valid_row = %n valid_col = 7 : !tile\n"
    "  %t2 = pto.alloc_tile valid_row = 1 valid_col = 1 : !tile\n"
    "  %tile = arith.select %first, %t1, %t2 : !tile\n"
    "  %cast = pto.bitcast %tile : !tile -> !floats\n"
    "  %0 = pto.get_tensor_view_dim %view, 0 : !view -> index\n"
    "  %1 = pto.get_tensor_view_stride %view, 0 : !view -> index\n"
    "  %2, %3 = pto.get_validshape %cast : !floats\n"
    "  %4 = pto.tile_valid_cols %tile : !tile -> index\n"
    "  %cores = pto.get_subblock_num\n"
    "  %record = pto.declare_struct -> !record\n"
    "  pto.struct_set %record[1, 1], %cores : !record, i64\n"
    "  %5 = pto.struct_get %record[1, 1] : !record -> i64\n"
    "  pto.print ins(\"%d \", %0 : index)\n  pto.print ins(\"%d \", %1 : index)\n"
    "  pto.print ins(\"%d \", %2 : index)\n  pto.print ins(\"%d \", %3 : index)\n"
    "  pto.print ins(\"%d \", %4 : index)\n  pto.print ins(\"%d\", %5 : i64)\n"
    "  return\n}\n";

static void handles_answer_for_their_extents(void **state)
{
    (void)state;
    int64_t n = 3;
    bool first = true;
    for (int back_end = 0; back_end < BACK_END_COUNT; back_end++)
        assert_string_equal(run_text(questions, back_ends[back_end],
                                     ARGUMENTS(BUFFER(words), BUFFER(n), BUFFER(first))),
                            "3 5 3 7 7 1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sums_are_right_when_run),
        cmocka_unit_test(sums_are_right_when_folded),
        cmocka_unit_test(handles_answer_for_their_extents),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
