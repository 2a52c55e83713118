/* Level-1 products whose factors are larger than the cube's operand memories. The numbers are small
 * integers, so every order of adding gives the same result. */
#include <string.h>

#include "ir/dtype.h"
#include "support/support.h"

enum { M = 40, K = 1000, N = 72 };

typedef struct {
    DType dtype;
    const char *rows, *depth; /* sizes: %m and %k are known only at run time */
    const char *body;         /* from %a, %b, %b_flipped and %bias to %sum */
    int times;                /* of the product */
    bool has_bias;
} Case;

static const Case cases[] = {
    {DTYPE_F16, "40", "1000", "%sum = pto.tmatmul %a, %b", 1, false},
    {DTYPE_F32, "40", "1000", "%sum = pto.tmatmul.bias %a, %b, %bias", 1, true},
    {DTYPE_I8, "%m", "1000", "%sum = pto.tmatmul %a, %b", 1, false},
    {DTYPE_BF16, "%m", "%k", "%sum = pto.tmatmul.bias %a, %b, %bias", 1, true},
    {DTYPE_F16, "1", "%k", "%sum = pto.tgemv %a, %b", 1, false},
    {DTYPE_F16, "40", "1000",
     "%t = pto.ttrans %b_flipped\n %first = pto.tmatmul %a, %t\n"
     "%sum = pto.tmatmul.acc %first, %a, %b",
     2, false},
    {DTYPE_F16, "%m", "%k",
     "%less = pto.tneg %a\n %product = pto.tmatmul %less, %b\n %sum = pto.tneg %product", 1, false},
};

static DType sum_type(const Case *c)
{
    return dtype_is_integer(c->dtype) ? DTYPE_I32 : DTYPE_F32;
}

static void add_view(Text *text, const char *name, DType dtype, int pitch, const char *rows,
                     const char *cols)
{
    text_format(text,
                "%%%s_all = pto.make_tensor_view %%%s_at, shape = [%s, %s], strides = [%d, 1] : "
                "!pto.tensor_view<?x?x%s>\n"
                "%%%s_view = pto.partition_view %%%s_all, offsets = [0, 0], sizes = [%s, %s] : "
                "!pto.tensor_view<?x?x%s>\n",
                name, name, rows, cols, pitch, dtype_name(dtype), name, name, rows, cols,
                dtype_name(dtype));
    if (strcmp(name, "sum") != 0)
        text_format(text, "%%%s = pto.tload %%%s_view\n", name, name);
}

static const char *kernel_of(const Case *c)
{
    Text text = {.arena = support_arena()};
    const char *factor = dtype_name(c->dtype), *sum = dtype_name(sum_type(c));
    text_format(&text,
                "func.func @f(%%a_at: !pto.ptr<%s>, %%b_at: !pto.ptr<%s>, "
                "%%b_flipped_at: !pto.ptr<%s>, %%bias_at: !pto.ptr<%s>, %%sum_at: !pto.ptr<%s>, "
                "%%rows: index, %%depth: index) {\n"
                "%%most_rows = arith.constant %d : index\n"
                "%%most_depth = arith.constant %d : index\n"
                "%%m = arith.minsi %%rows, %%most_rows : index\n"
                "%%k = arith.minsi %%depth, %%most_depth : index\n",
                factor, factor, factor, sum, sum, M, K);
    add_view(&text, "a", c->dtype, K, c->rows, c->depth);
    add_view(&text, "b", c->dtype, N, c->depth, "72");
    add_view(&text, "b_flipped", c->dtype, K, "72", c->depth);
    add_view(&text, "bias", sum_type(c), N, "1", "72");
    add_view(&text, "sum", sum_type(c), N, c->rows, "72");
    text_format(&text, "%s\npto.tstore %%sum, %%sum_view\nreturn\n}\n", c->body);
    return text_string(&text);
}

static void put(void *buffer, DType dtype, int place, int number)
{
    uint64_t bits = dtype_is_integer(dtype) ? (uint64_t)number : dtype_encode(dtype, number);
    memcpy((char *)buffer + place * dtype_bytes(dtype), &bits, (size_t)dtype_bytes(dtype));
}

static void check_case(const Case *c, int64_t rows, int64_t depth)
{
    static int left[M * K], right[K * N];
    static uint32_t a[M * K], b[K * N], flipped[N * K], bias[N], got[M * N], wanted[M * N];
    Random random = {1};
    for (int i = 0; i < M * K; i++)
        put(a, c->dtype, i, left[i] = (int)random_between(&random, -3, 3));
    for (int i = 0; i < K * N; i++) {
        put(b, c->dtype, i, right[i] = (int)random_between(&random, -3, 3));
        put(flipped, c->dtype, i % N * K + i / N, right[i]);
    }
    memset(wanted, 0, sizeof wanted);
    for (int i = 0; i < rows * N; i++) {
        int sum = c->has_bias ? i % N : 0;
        for (int k = 0; k < depth; k++)
            sum += c->times * left[i / N * K + k] * right[k * N + i % N];
        put(wanted, sum_type(c), i, sum);
        put(bias, sum_type(c), i % N, i % N);
    }
    for (int end = 0; end < BACK_END_COUNT; end++) {
        memset(got, 0, sizeof got);
        run_text(kernel_of(c), arena_format(support_arena(), "%s --check --poison", back_ends[end]),
                 ARGUMENTS(BUFFER(a), BUFFER(b), BUFFER(flipped), BUFFER(bias), BUFFER(got),
                           BUFFER(rows), BUFFER(depth)));
        for (int i = 0; i < M * N; i++)
            assert_int_equal(got[i] == UINT32_C(1) << 31 ? 0 : got[i], wanted[i]); /* -0 is 0 */
    }
}

static void large_factors_are_multiplied_in_slices(void **state)
{
    (void)state;
    for (const Case *c = cases; c < cases + COUNT_OF(cases); c++) {
        int64_t rows = *c->rows == '%' ? M - 19 : *c->rows == '1' ? 1 : M;
        check_case(c, rows, K);
        if (*c->depth == '%')
            check_case(c, rows, 250); /* The later slices are empty. */
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(large_factors_are_multiplied_in_slices)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
