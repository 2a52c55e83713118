/* Properties of parser and printer that no single output shows. */
#include <stdlib.h>
#include <string.h>

#include "base/limits.h"
#include "ir/builder.h"
#include "ir/query.h"
#include "support/support.h"
#include "syntax/parser.h"
#include "syntax/printer.h"

static const char sample[] =
    "// gr\xC3\xB6\xC3\x9F"
    "e\n"
    "!t = !pto.tile_buf<vec, 8x8xf32, valid=0x8>\n"
    "#mode = #pto<round_mode RINT>\n"
    "module attributes {pto.target_arch = \"a5\", note = [1, \"a\\\"\"]} {\n"
    "  func.func @f(%n: index, %t: !t) {\n"
    "    %r:2 = pto.get_validshape %t : !t loc(\"k.py\":1:2)\n"
    "    scf.for %i = %r#0 to %n step 1 {\n"
    "      pto.tcvt ins(%t {rmode = #mode} : !t) outs(%t : !t)\n"
    "      \"pto.tadds\"(%t, -1.5e+3, %t) : (!t, f32, !t) -> ()\n"
    "    }\n"
    "    return\n"
    "  }\n"
    "}\n";

typedef struct {
    const char *text;  /* as printed; NULL after errors */
    const char *error; /* the first */
} Reading;

/* Reads from a block of the exact size, so that a sanitizer sees any byte past its end. */
static Reading read_bytes(const char *bytes, size_t length, TextForm form)
{
    char *exact = malloc(length + !length);
    assert_non_null(exact);
    memcpy(exact, bytes, length);
    Context ctx;
    context_init(&ctx);
    ctx.source = source_from("test", exact, length);
    const Op *module = parse_module(&ctx);
    assert_int_equal(module == NULL, ctx.error_count > 0);
    assert_in_range(ctx.diagnostics.count, 0, 2 * MAX_ERRORS);
    for (size_t i = 0; i < ctx.diagnostics.count; i++)
        assert_in_range(ctx.diagnostics.items[i].location, 0, length);
    Reading reading = {NULL, ""};
    Text out = {.arena = support_arena()};
    if (module) {
        print_module(&ctx, module, &out, form);
        reading.text = text_string(&out);
    } else {
        reading.error = arena_format(support_arena(), "%s", ctx.diagnostics.items->message);
    }
    context_release(&ctx);
    free(exact);
    return reading;
}

static Reading read_text(const char *text, TextForm form)
{
    return read_bytes(text, strlen(text), form);
}

static const char *reprint(const char *text, TextForm form)
{
    Reading reading = read_text(text, form);
    if (!reading.text)
        fail_msg("%s in:\n%s", reading.error, text);
    return reading.text;
}

static const char *replaced(const char *text, char old, const char *replacement)
{
    Text out = {.arena = support_arena()};
    for (; *text; text++)
        text_append(&out, *text == old ? replacement : text,
                    *text == old ? strlen(replacement) : 1);
    return text_string(&out);
}

static void files_read_alike_however_they_were_saved(void **state)
{
    (void)state;
    const char *clean = reprint(sample, FORM_CUSTOM);
    const char *variants[] = {
        arena_format(support_arena(), "\xEF\xBB\xBF%s", sample),
        arena_format(support_arena(), "%.*s", (int)strlen(sample) - 1, sample),
        arena_format(support_arena(), "%s// no final newline", sample),
        replaced(sample, '\n', "\r\n"),
        replaced(sample, '\n', "\r"),
        replaced(sample, '\n', " \t\n\n\t"),
        replaced(sample, '\n', " // \xFF\xF0\x9F\x99\x82 \" }\n"),
        replaced(strchr(sample, '\n'), '\n', " "),
    };
    for (size_t i = 0; i < COUNT_OF(variants); i++)
        assert_string_equal(reprint(variants[i], FORM_CUSTOM), clean);
}

static void other_encodings_are_named(void **state)
{
    (void)state;
    assert_contains(read_bytes("\xFF\xFEm\0o\0", 6, FORM_CUSTOM).error, "UTF-16");
    assert_contains(read_bytes("\xFE\xFF\0m\0o", 6, FORM_CUSTOM).error, "UTF-16");
    assert_contains(read_bytes("m\0o\0d\0", 6, FORM_CUSTOM).error, "UTF-16");
    assert_contains(read_bytes("\0m\0o\0d", 6, FORM_CUSTOM).error, "UTF-16");
    assert_contains(read_text("\x7F"
                              "ELF",
                              FORM_CUSTOM)
                        .error,
                    "stray byte 0x7F");
    assert_contains(read_text("\xC2\xA0module {}", FORM_CUSTOM).error, "outside ASCII");
}

static void a_file_that_is_cut_off_is_refused(void **state)
{
    (void)state;
    size_t module = (size_t)(strstr(sample, "module") - sample);
    for (size_t length = 0; length < strlen(sample) - 1; length++)
        if (read_bytes(sample, length, FORM_CUSTOM).text)
            assert_in_range(length, 0, module);
}

static void damaged_text_is_refused_or_prints_stably(void **state)
{
    (void)state;
    Random random = {1};
    for (int round = 0; round < 3000; round++) {
        char text[sizeof sample];
        memcpy(text, sample, sizeof sample);
        for (int edit = 0; edit < 2; edit++)
            text[random_bits(&random) % strlen(sample)] =
                sample[random_bits(&random) % strlen(sample)];
        const char *printed = read_text(text, FORM_CUSTOM).text;
        if (printed)
            assert_string_equal(reprint(printed, FORM_CUSTOM), printed);
    }
}

static const char *repeated(const char *part, int count)
{
    Text text = {.arena = support_arena()};
    for (int i = 0; i < count; i++)
        text_format(&text, "%s", replaced(part, '$', arena_format(support_arena(), "%d", i)));
    return text_string(&text);
}

static void each_limit_is_exact(void **state)
{
    (void)state;
    static const struct {
        const char *before, *opening, *middle, *closing, *after, *message;
        int most;
    } limits[] = {
        {"func.func @f() {", "pto.section.cube {", "", "}", "return }", "regions nest",
         MAX_REGION_DEPTH - 1},
        {"", "module {", "", "}", "", "modules nest", MAX_MODULE_DEPTH},
        {"!t = ", "!pto.struct<", "f32", ">", "", "nest", MAX_TYPE_DEPTH - 1},
        {"!t = !pto.struct<f32", ", f32", "", "", ">", "fields in all", MAX_STRUCT_FIELDS - 1},
        {"#a = ", "[", "", "]", "", "attributes nest", MAX_TYPE_DEPTH},
        {"#a = \"", "x", "", "", "\"", "bytes", MAX_ATTRIBUTE_BYTES - 2},
        {"module attributes {a", ", a$", "", "", "} {}", "attributes", MAX_ATTRIBUTES - 1},
        {"func.func @f(%a: i1) { pto.tsync ins(%a", ", %a", "", "", ") return }", "operands",
         MAX_OPERANDS - 1},
    };
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        const int counts[] = {limits[i].most, limits[i].most + 1, 100000};
        for (size_t k = 0; k < COUNT_OF(counts); k++) {
            const char *text =
                arena_format(support_arena(), "%s%s%s%s%s", limits[i].before,
                             repeated(limits[i].opening, counts[k]), limits[i].middle,
                             repeated(limits[i].closing, counts[k]), limits[i].after);
            if (k)
                assert_contains(read_text(text, FORM_CUSTOM).error, limits[i].message);
            else
                reprint(reprint(text, FORM_CUSTOM), FORM_CUSTOM);
        }
        support_release();
    }
}

static void aliases_cannot_multiply_a_small_file(void **state)
{
    (void)state;
    Text types = {.arena = support_arena()};
    Text attributes = {.arena = support_arena()};
    text_add(&types, "!t0 = f32\n");
    text_add(&attributes, "#a0 = 1\n");
    for (int i = 1; i < 64; i++) {
        text_format(&types, "!t%d = !pto.struct<!t%d, !t%d>\n", i, i - 1, i - 1);
        text_format(&attributes, "#a%d = [#a%d, #a%d]\n", i, i - 1, i - 1);
    }
    assert_contains(read_text(text_string(&types), FORM_CUSTOM).error, "fields in all");
    assert_contains(read_text(text_string(&attributes), FORM_CUSTOM).error, "bytes");
}

/* A module with one function, in which `at` builds before the return. */
static Op *start_function(Context *ctx, Builder *at)
{
    static const char text[] = "func.func @f() { return }";
    context_init(ctx);
    ctx->source = source_from("test", text, strlen(text));
    Op *module = parse_module(ctx);
    *at = builder_at_end(ctx, module->regions->first->regions);
    return module;
}

static const char *printed(Context *ctx, const Op *module, TextForm form)
{
    Text out = {.arena = support_arena()};
    print_module(ctx, module, &out, form);
    return text_string(&out);
}

static void floats_read_back_bit_for_bit(void **state)
{
    (void)state;
    static const DType dtypes[] = {DTYPE_E4M3, DTYPE_E5M2, DTYPE_F16,
                                   DTYPE_BF16, DTYPE_F32,  DTYPE_F64};
    enum { COUNT = 2000 };
    for (size_t i = 0; i < COUNT_OF(dtypes); i++) {
        Context ctx;
        Builder at;
        Op *module = start_function(&ctx, &at);
        Random random = {i};
        for (int k = 0; k < COUNT; k++)
            build_float_bits(&at, dtypes[i], random_bits(&random) >> (64 - dtype_bits(dtypes[i])));
        const char *text = printed(&ctx, module, FORM_CUSTOM);
        ctx.source = source_from("test", text, strlen(text));
        const Op *copy = parse_module(&ctx)->regions->first->regions->first;
        for (const Op *op = at.region->first; op->next; op = op->next, copy = copy->next)
            assert_int_equal(op_integer(copy, ATTR_VALUE), op_integer(op, ATTR_VALUE));
        context_release(&ctx);
    }
}

static void any_names_print_as_distinct_values(void **state)
{
    (void)state;
    static const char *const names[] = {"x",   "x",   "x_1", NULL,  "0", "0",
                                        "1st", "r#0", "r_0", "a b", ""};
    Context ctx;
    Builder at;
    Op *module = start_function(&ctx, &at);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        build_index(&at, (int64_t)i)->name = names[i];
    const char *text = printed(&ctx, module, FORM_CUSTOM);
    assert_contains(text, "%x_1 = arith.constant 2 ");
    assert_string_equal(reprint(text, FORM_CUSTOM), text);
    context_release(&ctx);
}

static const Type *type_among(Context *ctx, KindSet kinds, SpaceSet spaces)
{
    const Type *scalar = type_scalar(ctx, DTYPE_I32);
    Type type = {
        .dtype = DTYPE_I32, .rank = 2, .dims = {8, 8}, .valid = {8, 8}, .layout = LAYOUT_ND};
    while (kinds && !((kinds & ~KIND(TILE)) >> type.kind & 1))
        type.kind++;
    type.space = spaces == SPACE_BIT(SPACE_SCALING) ? SPACE_SCALING : SPACE_VEC;
    type.count = type.kind == TYPE_TILE_BUF ? 0 : type.kind == TYPE_STRUCT ? 1 : 8;
    type.fields = type.kind == TYPE_STRUCT ? &scalar : NULL;
    return type.kind == TYPE_SCALAR ? scalar : type_intern(ctx, &type);
}

static Value *value_among(Builder *at, const OperandInfo *info)
{
    const Type *type = type_among(at->ctx, info->kinds, info->spaces);
    if (type->kind == TYPE_STRUCT)
        return build_op(at, OP_DECLARE_STRUCT, type, NULL, 0)->results[0];
    return region_add_argument(at->ctx, at->region, type);
}

static void add_attributes(Context *ctx, Op *op)
{
    static const int64_t list[] = {1, 2};
    for (const AttributeKey *key = op_info(op)->attributes; key && *key != ATTR_OTHER; key++) {
        const AttributeInfo *info = attribute_info(*key);
        if (info->kind == VALUE_STRING || info->kind == VALUE_SYMBOL)
            op_set_string(ctx, op, *key, "name");
        else if (info->kind == VALUE_INTEGERS)
            op_set_integers(ctx, op, *key, list, COUNT_OF(list));
        else
            op_set_integer(ctx, op, *key, info->kind == VALUE_ENUM ? info->cases->value : 1);
    }
}

/* An op of this row with all of its attributes, and all of its optional operands or none. */
static void build_sample(Builder *at, OpKind kind, bool is_full)
{
    const OpInfo *row = &op_table[kind];
    Op *op = op_create(at->ctx, kind, 0);
    for (int slot = 0; row->operands[slot].role != ROLE_NONE; slot++) {
        unsigned flags = row->operands[slot].flags;
        int count = flags & OPERAND_VARIADIC ? 2 : is_full || !(flags & OPERAND_OPTIONAL);
        while (count--)
            op_add_operand_at(at->ctx, op, slot, value_among(at, &row->operands[slot]));
    }
    int results = row->yields ? (int)strlen(row->yields) : abs(row->results);
    for (int i = 0; i < results; i++)
        op_add_result(at->ctx, op, type_among(at->ctx, row->returns, 0));
    add_attributes(at->ctx, op);
    op_insert(op, at->region, at->before);
}

static void assert_same_op(const Op *op, const Op *model)
{
    assert_string_equal(op_name(op), op_name(model));
    assert_int_equal(op->operand_count, model->operand_count);
    assert_int_equal(op->result_count, model->result_count);
    for (uint32_t i = 0; i < op->operand_count; i++)
        assert_int_equal(op->operands[i].value->index, model->operands[i].value->index);
    for (uint32_t i = 0; op->kind == model->kind && i < op->operand_count; i++)
        assert_int_equal(op->operands[i].slot, model->operands[i].slot);
    for (const Attribute *attribute = model->attributes; attribute; attribute = attribute->next)
        if (!op_attribute(op, attribute->key))
            fail_msg("%s loses %s", op_name(op), attribute_info(attribute->key)->name);
}

static void every_row_reads_back_in_both_forms(void **state)
{
    (void)state;
    for (OpKind kind = 0; kind < OP_COUNT; kind++) {
        if (op_table[kind].regions || op_table[kind].traits & TRAIT_TERMINATOR ||
            kind == OP_CONSTANT)
            continue;
        for (int variant = 0; variant < 4; variant++) {
            Context ctx;
            Builder at;
            Op *module = start_function(&ctx, &at);
            /* Some attributes of machine ops only come with an optional operand. */
            bool is_tied = op_table[kind].traits & TRAIT_MACHINE && op_table[kind].attributes;
            build_sample(&at, kind, variant & 1 || is_tied);
            const char *text = printed(&ctx, module, variant & 2 ? FORM_GENERIC : FORM_CUSTOM);
            reprint(text, FORM_CUSTOM);
            ctx.source = source_from("test", text, strlen(text));
            const Op *function = parse_module(&ctx)->regions->first;
            assert_same_op(function->regions->last->previous, at.before->previous);
            context_release(&ctx);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_read_alike_however_they_were_saved),
        cmocka_unit_test(other_encodings_are_named),
        cmocka_unit_test(a_file_that_is_cut_off_is_refused),
        cmocka_unit_test(damaged_text_is_refused_or_prints_stably),
        cmocka_unit_test(each_limit_is_exact),
        cmocka_unit_test(aliases_cannot_multiply_a_small_file),
        cmocka_unit_test(floats_read_back_bit_for_bit),
        cmocka_unit_test(any_names_print_as_distinct_values),
        cmocka_unit_test(every_row_reads_back_in_both_forms),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
