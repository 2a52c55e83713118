/* Every tile op has a level-1 form, and inference stays cheap in deep nests. */
#include <string.h>

#include "base/limits.h"
#include "ir/op_table.h"
#include "support/support.h"

/* The inputs, each loaded from a parameter of its own. */
static const struct {
    const char *name, *dtype;
    int rows, cols;
} inputs[] = {
    {"a", "f32", 8, 64},          {"i", "i32", 8, 64},          {"u", "ui32", 8, 64},
    {"q", "i8", 8, 64},           {"column", "f32", 8, 1},      {"row", "f32", 1, 64},
    {"line", "ui32", 1, 64},      {"lengths", "i32", 8, 8},     {"bytes", "ui8", 3, 32},
    {"l", "f16", 16, 64},         {"v", "f16", 1, 64},          {"r", "f16", 64, 64},
    {"ml", "f8E5M2", 16, 64},     {"mv", "f8E5M2", 1, 64},      {"mr", "f8E5M2", 64, 64},
    {"sl", "!pto.f8E8M0", 16, 2}, {"sv", "!pto.f8E8M0", 1, 2},  {"sr", "!pto.f8E8M0", 2, 64},
    {"keys", "f32", 1, 256},      {"exponents", "ui8", 16, 32}, {"spare", "ui8", 16, 32},
};

#define OPEN "!pto.tile<...>"
#define AS(type) " : " OPEN " -> !pto.tile<" type ">"

/* What follows the name of an op whose operands are not simply tiles like %a and a number. */
static const struct {
    OpKind kind;
    const char *operands, *results;
} irregular[] = {
    {OP_TEXPANDS, "2 : dtype -> !pto.tile<8x64xf32>", NULL},
    {OP_TCVT, "%a" AS("?x?xf16"), NULL},
    {OP_TSELS_WHOLE, "%a, %a, 1", NULL},
    {OP_TPARTARGMAX, "%a, %a, %i, %i", "%d, %e"},
    {OP_TPARTARGMIN, "%a, %a, %i, %i", "%d, %e"},
    {OP_TROWEXPAND, "%column" AS("?x64xf32"), NULL},
    {OP_TCOLEXPAND, "%row" AS("8x?xf32"), NULL},
    {OP_TMATMUL, "%l, %r", NULL},
    {OP_TMATMUL_ACC, "%zero, %l, %r", NULL},
    {OP_TMATMUL_BIAS, "%l, %r, %row", NULL},
    {OP_TMATMUL_MX, "%ml, %sl, %mr, %sr", NULL},
    {OP_TMATMUL_MX_ACC, "%zero, %ml, %sl, %mr, %sr", NULL},
    {OP_TMATMUL_MX_BIAS, "%ml, %sl, %mr, %sr, %row", NULL},
    {OP_TGEMV, "%v, %r", NULL},
    {OP_TGEMV_ACC, "%zero, %v, %r", NULL},
    {OP_TGEMV_BIAS, "%v, %r, %row", NULL},
    {OP_TGEMV_MX, "%mv, %sv, %mr, %sr", NULL},
    {OP_TGEMV_MX_ACC, "%zero, %mv, %sv, %mr, %sr", NULL},
    {OP_TGEMV_MX_BIAS, "%mv, %sv, %mr, %sr, %row", NULL},
    {OP_TLOAD, "%a_in", NULL},
    {OP_TPREFETCH, "%a_in", NULL},
    {OP_TSTORE, "%a, %a_in", ""},
    {OP_TMOV_SCALES, "%exponents, %spare", NULL},
    {OP_TEXTRACT, "%a, 2, 8 : " OPEN ", index, index -> !pto.tile<4x16xf32>", NULL},
    {OP_TINSERT, "%row, 2, 0, %a", NULL},
    {OP_TFILLPAD, "%a" AS("vec, 8x72xf32, pad=1"), NULL},
    {OP_TCONCATIDX,
     "%a, %a, %lengths, %lengths : " OPEN ", " OPEN ", " OPEN ", " OPEN " -> !pto.tile<?x128xf32>",
     NULL},
    {OP_TGATHER, "%a, %i", NULL},
    {OP_TGATHER_PATTERN, "%a {maskPattern = #pto.mask_pattern<P1010>}", NULL},
    {OP_TGATHER_COMPARE, "%a, 1, %a", "%d, %e"},
    {OP_TGATHERB, "%a, %lengths", NULL},
    {OP_TSCATTER, "%a, %i", NULL},
    {OP_MGATHER, "%a_in, %line", NULL},
    {OP_MSCATTER, "%a, %i, %a_in {coalesce = #pto<coalesce elem>}", ""},
    {OP_TCI, "2 : dtype -> !pto.tile<?x64xi32>", NULL},
    {OP_TTRI, "0 : index -> !pto.tile<8x64xf32>", NULL},
    {OP_TRANDOM, "1, 2, 3, 4, 5, 6 : i32, i32, i32, i32, i32, i32 -> !pto.tile<1x256xui32>", NULL},
    {OP_TSORT32, "%a, %u", NULL},
    {OP_TMRGSORT, "%keys, 64", NULL},
    {OP_TMRGSORT_LISTS, "%row, %row, %row, %counts", NULL},
    {OP_THISTOGRAM, "%u, %bytes {byte = 0 : i32}", NULL},
    {OP_TQUANT, "%a, %column {quant_type = #pto<quant_type INT8_SYM>}", NULL},
    {OP_TDEQUANT, "%q, %column, %column", NULL},
    {OP_TQUANT_MX, "%a {quant_type = #pto<quant_type MXFP8>}", "%d, %e, %f, %g"},
    {OP_TGET_SCALE_ADDR, "%ml" AS("scaling, 16x2x!pto.f8E8M0, slayout=row_major, fractal=32"),
     NULL},
    {OP_TSETVAL, "%a, 3, 2", NULL},
    {OP_TGETVAL, "%a, 3", NULL},
    {OP_TPRINT, "%a", ""},
};

static const char *regular_operand(const OpInfo *row, Role role)
{
    const char *tile =
        dtype_in(DTYPE_F32, row->dtypes[ARCH_C310]) || !row->dtypes[ARCH_C310] ? "%a" : "%i";
    if (role == ROLE_B && row->shape == SHAPE_ROW_BROADCAST)
        return "%column";
    if (role == ROLE_B && row->shape == SHAPE_COL_BROADCAST)
        return "%row";
    return role == ROLE_SCALAR ? "2" : role == ROLE_MASK ? "%mask" : tile;
}

static const char *statement_of(OpKind kind)
{
    const OpInfo *row = &op_table[kind];
    Text operands = {.arena = support_arena()};
    const char *results = "%d";
    for (const OperandInfo *operand = row->operands; operand->role != ROLE_NONE; operand++)
        if (operand->access != ACCESS_WRITE && !(operand->flags & OPERAND_OPTIONAL))
            text_format(&operands, "%s%s", operands.length ? ", " : "",
                        regular_operand(row, operand->role));
    for (size_t i = 0; i < COUNT_OF(irregular); i++) {
        if (irregular[i].kind == kind) {
            operands.length = 0;
            text_add(&operands, irregular[i].operands);
            results = irregular[i].results ? irregular[i].results : results;
        }
    }
    return arena_format(support_arena(), "%s%s%s %s\n", results, *results ? " = " : "", row->name,
                        text_string(&operands));
}

static bool mentions(const char *statement, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = strchr(statement, '%'); at; at = strchr(at + 1, '%'))
        if (strncmp(at + 1, name, length) == 0 && strchr(", \n", at[1 + length]))
            return true;
    return false;
}

static const char *kernel_around(const char *statement)
{
    Text text = {.arena = support_arena()};
    text_add(&text, "func.func @f(");
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        text_format(&text, "%s%%%s_in: !pto.partition_tensor_view<%dx%dx%s>", i ? ", " : "",
                    inputs[i].name, inputs[i].rows, inputs[i].cols, inputs[i].dtype);
    text_add(&text, ") {\n%counts = arith.constant dense<0> : vector<4xi16>\n");
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        if (mentions(statement, inputs[i].name))
            text_format(&text, "%%%s = pto.tload %%%s_in\n", inputs[i].name, inputs[i].name);
    text_format(&text, "%s%s%sreturn\n}\n",
                mentions(statement, "zero") ? "%zero = pto.texpands 0\n" : "",
                mentions(statement, "mask") ? "%mask = pto.tcmps %a, 0\n" : "", statement);
    return text_string(&text);
}

static void every_tile_op_becomes_its_buffer_form(void **state)
{
    int failures = 0;
    (void)state;
    for (OpKind kind = 0; kind < OP_COUNT; kind++) {
        if (op_table[kind].shape == SHAPE_NONE)
            continue;
        const char *statement = statement_of(kind);
        Outcome outcome =
            try_compile(kernel_around(statement), "--emit=pto --stop-after=bufferize");
        if (outcome.status == 0) {
            assert_contains(outcome.output,
                            arena_format(support_arena(), "%s ins(", op_table[kind].name));
            assert_null(strstr(outcome.output, "!pto.tile<"));
            outcome = try_compile(outcome.output, "--emit=pto --stop-after=verify");
        }
        if (outcome.status != 0)
            print_error("%s%s", statement, outcome.messages);
        failures += outcome.status != 0;
        support_release();
    }
    assert_int_equal(failures, 0);
}

/* Each level changes the carried shape, so solving inner loops anew for each round of an outer one
 * would take 2^depth rounds. */
static void a_deep_nest_of_loops_settles(void **state)
{
    enum { DEPTH = MAX_REGION_DEPTH - 8 };
    Text text = {.arena = support_arena()};
    (void)state;
    text_add(&text, "func.func @f(%t0: !pto.tile<8x64xf32>, %n: index) -> " OPEN " {\n");
    for (int i = 1; i <= DEPTH; i++)
        text_format(&text,
                    "%%r%d = scf.for %%i%d = %%n to %%n step %%n iter_args(%%a%d = %%t%d) -> (" OPEN
                    ") {\n%%t%d = pto.tneg %%a%d\n",
                    i, i, i, i - 1, i, i);
    text_format(&text, "%%r%d = pto.tneg %%t%d\n", DEPTH + 1, DEPTH);
    for (int i = DEPTH; i >= 1; i--)
        text_format(&text, "%%row%d = pto.tcolmax %%r%d\nscf.yield %%row%d : " OPEN "\n}\n", i,
                    i + 1, i);
    text_add(&text, "return %r1 : " OPEN "\n}\n");
    assert_contains(compile_text(text_string(&text), "--emit=pto --stop-after=simplify"),
                    "index) -> !pto.tile_buf<vec, 8x64xf32, valid=?x64>");
    support_release();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_tile_op_becomes_its_buffer_form),
        cmocka_unit_test(a_deep_nest_of_loops_settles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
