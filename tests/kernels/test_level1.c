/* Level-1 kernels on both back ends, against plain C: the examples, and the ways through the cube.
 */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "ir/dtype.h"
#include "support/support.h"

enum { MOST = 256 * 512, NORM_ROWS = 21, NORM_COLS = 256 };

static float x[MOST], y[MOST], z[MOST], got[MOST], wanted[MOST];
static uint16_t half_x[MOST], half_y[MOST], half_z[MOST];

/* Multiples of 1/16, which f16 holds exactly. */
static int fill(void **state)
{
    Random random = {1};
    (void)state;
    for (int i = 0; i < MOST; i++) {
        x[i] = (float)random_between(&random, -32, 32) / 16;
        y[i] = (float)random_between(&random, -32, 32) / 16;
        z[i] = (float)random_between(&random, -32, 32) / 16;
        half_x[i] = (uint16_t)dtype_encode(DTYPE_F16, x[i]);
        half_y[i] = (uint16_t)dtype_encode(DTYPE_F16, y[i]);
        half_z[i] = (uint16_t)dtype_encode(DTYPE_F16, z[i]);
    }
    return 0;
}

static const char *example(const char *name)
{
    enum { LONGEST = 1 << 14 };
    char *text = NEW_ARRAY(support_arena(), char, LONGEST);
    FILE *file = fopen(arena_format(support_arena(), "examples/level1/%s.pto", name), "r");
    assert_non_null(file);
    assert_in_range(fread(text, 1, LONGEST, file), 1, LONGEST - 1);
    assert_int_equal(fclose(file), 0);
    return text;
}

/* `got` must be an argument. All of it is compared, so a stray write shows. */
static void expect_wanted(const char *text, double tolerance, const KernelArgument *arguments,
                          size_t count)
{
    for (int end = 0; end < BACK_END_COUNT; end++) {
        memset(got, 0, sizeof got);
        run_text(text, arena_format(support_arena(), "%s --check --poison", back_ends[end]),
                 arguments, count);
        for (int i = 0; i < MOST; i++)
            if (!(fabs((double)got[i] - wanted[i]) <= tolerance * (1 + fabsf(wanted[i]))))
                fail_msg("%s: element %d is %g, not %g", back_ends[end], i, got[i], wanted[i]);
    }
    memset(wanted, 0, sizeof wanted);
    support_release();
}

static void vector_add_has_a_short_last_piece(void **state)
{
    int64_t n = 2500;
    (void)state;
    for (int i = 0; i < n; i++)
        wanted[i] = x[i] + y[i];
    expect_wanted(example("vector_add"), 0,
                  ARGUMENTS(BUFFER(x), BUFFER(y), BUFFER(got), BUFFER(n)));
}

static void softmax_of(const float *in, float *out, int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += exp((double)in[i]);
    for (int i = 0; i < count; i++)
        out[i] = (float)(exp((double)in[i]) / sum);
}

static void softmax_covers_16_blocks(void **state)
{
    enum { COLS = 512 };
    (void)state;
    for (int at = 0; at < MOST; at += COLS)
        softmax_of(&x[at], &wanted[at], COLS);
    expect_wanted(example("softmax"), 1e-7, ARGUMENTS(BUFFER(x), BUFFER(got)));
}

static void normalise(bool centres, double epsilon)
{
    for (int at = 0; at < NORM_ROWS * NORM_COLS; at += NORM_COLS) {
        double mean = 0;
        double variance = 0;
        for (int i = 0; centres && i < NORM_COLS; i++)
            mean += x[at + i] / NORM_COLS;
        for (int i = 0; i < NORM_COLS; i++)
            variance += pow(x[at + i] - mean, 2) / NORM_COLS;
        for (int i = 0; i < NORM_COLS; i++)
            wanted[at + i] = (float)((x[at + i] - mean) / sqrt(variance + epsilon) * y[i] +
                                     (centres ? z[i] : 0));
    }
}

static void the_norms_have_a_short_last_block(void **state)
{
    int64_t rows = NORM_ROWS;
    (void)state;
    normalise(false, 1e-6);
    expect_wanted(example("rmsnorm"), 1e-5,
                  ARGUMENTS(BUFFER(x), BUFFER(y), BUFFER(got), BUFFER(rows)));
    normalise(true, 1e-5);
    expect_wanted(example("layernorm"), 1e-5,
                  ARGUMENTS(BUFFER(x), BUFFER(y), BUFFER(z), BUFFER(got), BUFFER(rows)));
}

static float dot(const float *a, const float *b, int64_t stride, int64_t count)
{
    float sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += a[i] * b[i * stride];
    return sum;
}

static void matmul_has_tails_on_all_sides(void **state)
{
    int64_t m = 70;
    int64_t n = 83;
    int64_t k = 150;
    (void)state;
    for (int64_t i = 0; i < m * n; i++)
        wanted[i] = dot(&x[i / n * k], &y[i % n], n, k);
    expect_wanted(
        example("matmul"), 0,
        ARGUMENTS(BUFFER(half_x), BUFFER(half_y), BUFFER(got), BUFFER(m), BUFFER(n), BUFFER(k)));
}

static void attention_crosses_between_the_cores(void **state)
{
    enum { QUERIES = 32, WIDTH = 64, KEYS = 150 };
    int64_t n = KEYS;
    (void)state;
    for (int64_t query = 0; query < QUERIES; query++) {
        float weights[KEYS];
        for (int64_t key = 0; key < KEYS; key++)
            weights[key] = dot(&x[query * WIDTH], &y[key * WIDTH], 1, WIDTH) / 8;
        softmax_of(weights, weights, KEYS);
        for (int col = 0; col < WIDTH; col++)
            wanted[query * WIDTH + col] = dot(weights, &z[col], WIDTH, KEYS);
    }
    expect_wanted(
        example("attention"), 1e-3,
        ARGUMENTS(BUFFER(half_x), BUFFER(half_y), BUFFER(half_z), BUFFER(got), BUFFER(n)));
}

/* `@f(%x, %y, %z, %got, %n)`, whose buffers are matrices of SIDE columns. */
enum { SIDE = 64 };

static void begin_kernel(Text *text, const char *x_type)
{
    static const char *const names[] = {"x", "y", "z", "got"};
    *text = (Text){.arena = support_arena()};
    text_format(text,
                "func.func @f(%%x: !pto.ptr<%s>, %%y: !pto.ptr<%s>, %%z: !pto.ptr<f32>, "
                "%%got: !pto.ptr<f32>, %%n: index) {\n",
                x_type, x_type);
    for (int i = 0; i <= 16 * SIDE; i += i < SIDE ? 1 : SIDE)
        text_format(text, "%%c%d = arith.constant %d : index\n", i, i);
    for (int i = 0; i < 4; i++)
        text_format(text,
                    "%%%ss = pto.make_tensor_view %%%s, shape = [%%c1024, %%c64], "
                    "strides = [%%c64, %%c1] : !pto.tensor_view<?x?x%s>\n",
                    names[i], names[i], i < 2 ? x_type : "f32");
    text_add(text, "%some = arith.minsi %n, %c8 : index\n");
}

/* The window at row `64 * block`. */
static void window(Text *text, const char *name, const char *of, const char *type, int block,
                   const char *sizes)
{
    text_format(text,
                "%%%s_at = pto.partition_view %%%ss, offsets = [%%c%d, %%c0], sizes = [%s] : "
                "!pto.tensor_view<?x?x%s>\n",
                name, of, block * SIDE, sizes, type);
    if (strcmp(of, "got") == 0)
        text_format(text, "pto.tstore %%%s, %%%s_at\n", name, name);
    else
        text_format(text, "%%%s = pto.tload %%%s_at\n", name, name);
}

static float *wanted_at(int64_t block, int64_t row, int64_t col)
{
    return &wanted[(block * SIDE + row) * SIDE + col];
}

static void products_find_their_way(void **state)
{
    enum { M = 20, K = 40, N = 24 };
    int64_t n = 5;
    Text text;
    (void)state;
    begin_kernel(&text, "f16");
    window(&text, "a", "x", "f16", 0, "%c20, %c40");
    window(&text, "row", "x", "f16", 0, "%c1, %c40");
    window(&text, "b", "y", "f16", 0, "%c40, %c24");
    window(&text, "square", "y", "f16", 0, "%c24, %c24");
    window(&text, "bias", "z", "f32", 0, "%c1, %c24");
    text_add(&text, "%biased = pto.tmatmul.bias %a, %b, %bias\n"
                    "%line = pto.tgemv %row, %b\n"
                    "%first = pto.tmatmul %a, %b\n"
                    "%positive = pto.trelu %first\n"
                    "%narrow = pto.tcvt %positive\n"
                    "%chained = pto.tmatmul %narrow, %square\n"
                    "%flipped = pto.ttrans %a\n"
                    "%gram = pto.tmatmul %flipped, %a\n"
                    "%part = pto.textract %a, %c0, %c16 : !pto.tile<...>, index, index -> "
                    "!pto.tile<20x24xf16>\n"
                    "%partial = pto.tmatmul %part, %square\n");
    window(&text, "biased", "got", "f32", 0, "%c20, %c24");
    window(&text, "line", "got", "f32", 1, "%c1, %c24");
    window(&text, "chained", "got", "f32", 2, "%c20, %c24");
    window(&text, "gram", "got", "f32", 3, "%c40, %c40");
    window(&text, "partial", "got", "f32", 4, "%c20, %c24");
    text_add(&text, "return\n}\n");
    for (int64_t row = 0; row < M; row++) {
        float narrow[N];
        for (int col = 0; col < N; col++) {
            float product = dot(&x[row * SIDE], &y[col], SIDE, K);
            *wanted_at(0, row, col) = product + z[col];
            *wanted_at(1, row, col) = row ? 0 : product;
            *wanted_at(4, row, col) = dot(&x[row * SIDE + 16], &y[col], SIDE, N);
            narrow[col] =
                (float)dtype_decode(DTYPE_F16, dtype_encode(DTYPE_F16, fmaxf(product, 0)));
        }
        for (int col = 0; col < N; col++)
            *wanted_at(2, row, col) = dot(narrow, &y[col], SIDE, N);
    }
    for (int i = 0; i < K * K * M; i++)
        *wanted_at(3, i / K % K, i % K) +=
            x[i / K / K * SIDE + i / K % K] * x[i / K / K * SIDE + i % K];
    expect_wanted(text_string(&text), 0,
                  ARGUMENTS(BUFFER(half_x), BUFFER(half_y), BUFFER(z), BUFFER(got), BUFFER(n)));
}

static void shapes_follow_a_dynamic_height(void **state)
{
    enum { ROWS = 5, COLS = 20 };
    int64_t n = ROWS;
    Text text;
    (void)state;
    begin_kernel(&text, "f32");
    window(&text, "a", "x", "f32", 0, "%some, %c20");
    window(&text, "b", "y", "f32", 0, "%c3, %c20");
    window(&text, "tall", "y", "f32", 0, "%c8, %c32");
    text_add(&text,
             "%ones = pto.texpands 1\n"
             "%plus = pto.tadd %ones, %a\n"
             "%count = pto.tcolsum %ones\n"
             "%flipped = pto.ttrans %plus\n"
             "%twice = pto.tconcat %a, %plus\n"
             "%mask = pto.tcmps %a, 0 {cmpMode = #pto<cmp gt>}\n"
             "%masked = pto.tsels %mask, %a, -1\n"
             "%partial = pto.tpartadd %a, %b\n"
             "%max = pto.trowmax %a\n"
             "%spread = pto.trowexpand %max\n"
             "%reversed = pto.trowexpandsub %max, %a\n"
             "%bottom = pto.textract %tall, %c3, %c8\n"
             "%padded = pto.tfillpad %a : !pto.tile<...> -> !pto.tile<vec, 8x24xf32, pad=1>\n");
    window(&text, "count", "got", "f32", 0, "%c1, %c20");
    window(&text, "flipped", "got", "f32", 1, "%c20, %some");
    window(&text, "twice", "got", "f32", 2, "%some, %c40");
    window(&text, "masked", "got", "f32", 3, "%some, %c20");
    window(&text, "partial", "got", "f32", 4, "%some, %c20");
    window(&text, "spread", "got", "f32", 5, "%some, %c20");
    window(&text, "reversed", "got", "f32", 6, "%some, %c20");
    window(&text, "bottom", "got", "f32", 7, "%some, %c20");
    window(&text, "padded", "got", "f32", 8, "%c8, %c24");
    window(&text, "max", "got", "f32", 9, "%some, %c1");
    text_add(&text, "return\n}\n");
    for (int64_t row = 0; row < ROWS; row++) {
        float max = -INFINITY;
        for (int col = 0; col < COLS; col++)
            max = fmaxf(max, x[row * SIDE + col]);
        *wanted_at(9, row, 0) = max;
        for (int col = 0; col < COLS; col++) {
            float a = x[row * SIDE + col];
            *wanted_at(0, 0, col) = ROWS;
            *wanted_at(1, col, row) = *wanted_at(2, row, COLS + col) = a + 1;
            *wanted_at(2, row, col) = *wanted_at(8, row, col) = a;
            *wanted_at(3, row, col) = a > 0 ? a : -1;
            *wanted_at(4, row, col) = row < 3 ? a + y[row * SIDE + col] : a;
            *wanted_at(5, row, col) = max;
            *wanted_at(6, row, col) = max - a;
            *wanted_at(7, row, col) = y[(row + 3) * SIDE + col + 8];
        }
    }
    expect_wanted(text_string(&text), 0,
                  ARGUMENTS(BUFFER(x), BUFFER(y), BUFFER(z), BUFFER(got), BUFFER(n)));
}

static float element(const float *matrix, int64_t flat, int64_t cols)
{
    return matrix[flat / cols * SIDE + flat % cols];
}

/* Rows of 20 floats are padded, and a window has the pitch of its tile. */
static void offsets_count_in_the_shape(void **state)
{
    enum { ROWS = 3, COLS = 20, COUNT = ROWS * COLS };
    int64_t n = 47;
    Text text;
    (void)state;
    begin_kernel(&text, "f32");
    window(&text, "a", "x", "f32", 0, "%c3, %c20");
    text_add(
        &text,
        "%tall = pto.treshape %a : !pto.tile<...> -> !pto.tile<12x5xf32>\n"
        "%column = pto.treshape %a : !pto.tile<...> -> !pto.tile<60x1xf32>\n"
        "%right = pto.subview %a[%c0, %c10] sizes [3, 8] : !pto.tile<...> -> !pto.tile<...>\n"
        "%picked = pto.tgetval %right, 19\n"
        "%changed = pto.tsetval %a, %n, %picked\n"
        "%down = pto.tci 59 {descending = true} : i32 -> !pto.tile<1x60xi32>\n"
        "%mirrored = pto.tgather %a, %down\n"
        "%back = pto.tscatter %mirrored, %down\n"
        "%odd = pto.tgather %a {maskPattern = #pto.mask_pattern<P1010>}\n"
        "%short = pto.textract %a, 0, 0 : !pto.tile<...>, index, index -> !pto.tile<3x15xf32>\n"
        "%seven = pto.tgather %short {maskPattern = #pto.mask_pattern<P1010>}\n");
    window(&text, "tall", "got", "f32", 0, "%c12, %c5");
    window(&text, "column", "got", "f32", 1, "%c60, %c1");
    window(&text, "changed", "got", "f32", 2, "%c3, %c20");
    window(&text, "mirrored", "got", "f32", 3, "%c1, %c60");
    window(&text, "back", "got", "f32", 4, "%c3, %c20");
    window(&text, "odd", "got", "f32", 5, "%c3, %c10");
    window(&text, "seven", "got", "f32", 6, "%c3, %c7");
    text_add(&text, "return\n}\n");
    for (int64_t i = 0; i < COUNT; i++) {
        float a = element(x, i, COLS);
        *wanted_at(0, i / 5, i % 5) = *wanted_at(1, i, 0) = *wanted_at(3, 0, COUNT - 1 - i) = a;
        *wanted_at(2, i / COLS, i % COLS) = i == n ? element(x + 10, 19, 8) : a;
        *wanted_at(4, i / COLS, i % COLS) = a;
        *wanted_at(5, i / COLS, i % COLS / 2) = a;
        *wanted_at(6, i / COLS, i % COLS / 2) = i % COLS < 14 ? a : 0;
    }
    expect_wanted(text_string(&text), 0,
                  ARGUMENTS(BUFFER(x), BUFFER(y), BUFFER(z), BUFFER(got), BUFFER(n)));
}

static void an_updated_tile_keeps_its_earlier_value(void **state)
{
    enum { ROWS = 4, COLS = 20 };
    int64_t n = 0;
    Text text;
    (void)state;
    begin_kernel(&text, "f32");
    window(&text, "a", "x", "f32", 0, "%c4, %c20");
    window(&text, "b", "y", "f32", 0, "%c4, %c20");
    text_add(&text, "%more = pto.taxpy %a, 2, %b\n%sum = pto.tadd %more, %b\n");
    window(&text, "sum", "got", "f32", 0, "%c4, %c20");
    text_add(&text, "return\n}\n");
    for (int i = 0; i < ROWS * COLS; i++)
        *wanted_at(0, i / COLS, i % COLS) = 2 * (element(x, i, COLS) + element(y, i, COLS));
    expect_wanted(text_string(&text), 0,
                  ARGUMENTS(BUFFER(x), BUFFER(y), BUFFER(z), BUFFER(got), BUFFER(n)));
}

/* One sum starts from a loaded tile, and one is needed after it has been added to. The window
 * starts within a block. Together they cross more often than there are pipes. */
static void sums_that_acc_cannot_hold_go_to_the_vector_core(void **state)
{
    enum { M = 20, K = 24, STEPS = 5 };
    int64_t n = 3;
    Text text;
    (void)state;
    begin_kernel(&text, "f16");
    window(&text, "wide", "x", "f16", 0, "%c20, %c40");
    window(&text, "b", "y", "f16", 0, "%c24, %c24");
    window(&text, "start", "z", "f32", 0, "%c20, %c24");
    window(&text, "bias", "y", "f16", 0, "%c1, %c24");
    text_add(&text,
             "%a = pto.subview %wide[%c0, %c3] sizes [20, 24] : !pto.tile<...> -> !pto.tile<...>\n"
             "%total = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %start) -> "
             "(!pto.tile<...>) {\n"
             "  %next = pto.tmatmul.acc %sum, %a, %b\n"
             "  scf.yield %next : !pto.tile<...>\n"
             "}\n"
             "%s0 = pto.tmatmul.bias %a, %b, %bias\n");
    for (int i = 0; i < STEPS; i++)
        text_format(&text, "%%s%d = pto.tmatmul.acc %%s%d, %%a, %%b\n", i + 1, i);
    text_format(&text, "%%added = pto.tsub %%s%d, %%s0\n", STEPS);
    window(&text, "total", "got", "f32", 0, "%c20, %c24");
    window(&text, "added", "got", "f32", 1, "%c20, %c24");
    text_add(&text, "%biased = pto.tneg %s0\n");
    window(&text, "biased", "got", "f32", 2, "%c20, %c24");
    text_add(&text, "return\n}\n");
    for (int64_t row = 0; row < M; row++) {
        for (int col = 0; col < K; col++) {
            float product = dot(&x[row * SIDE + 3], &y[col], SIDE, K);
            *wanted_at(0, row, col) = z[row * SIDE + col] + (float)n * product;
            *wanted_at(1, row, col) = STEPS * product;
            *wanted_at(2, row, col) = -(product + y[col]);
        }
    }
    expect_wanted(text_string(&text), 0,
                  ARGUMENTS(BUFFER(half_x), BUFFER(half_y), BUFFER(z), BUFFER(got), BUFFER(n)));
}

static void a_sum_of_dynamic_height_stays_in_acc_until_it_is_done(void **state)
{
    enum { K = 24 };
    int64_t n = 3;
    Text text;
    (void)state;
    begin_kernel(&text, "f16");
    window(&text, "a", "x", "f16", 0, "%some, %c24");
    window(&text, "b", "y", "f16", 0, "%c24, %c24");
    text_add(&text, "%zero = pto.texpands 0\n"
                    "%total = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %zero) -> "
                    "(!pto.tile<...>) {\n"
                    "  %next = pto.tmatmul.acc %sum, %a, %b\n"
                    "  scf.yield %next : !pto.tile<...>\n"
                    "}\n"
                    "%negated = pto.tneg %total\n");
    window(&text, "negated", "got", "f32", 0, "%some, %c24");
    text_add(&text, "return\n}\n");
    assert_int_equal(count_occurrences(compile_text(text_string(&text), "--emit=pto"), "tpush"), 1);
    for (int64_t i = 0; i < n * K; i++)
        *wanted_at(0, i / K, i % K) = (float)-n * dot(&x[i / K * SIDE], &y[i % K], SIDE, K);
    expect_wanted(text_string(&text), 0,
                  ARGUMENTS(BUFFER(half_x), BUFFER(half_y), BUFFER(z), BUFFER(got), BUFFER(n)));
}

/* Neither mat nor acc memory can copy what the loop carries. */
static void tiles_loaded_a_trip_ahead_take_turns(void **state)
{
    enum { K = 16, TRIPS = 3 };
    int64_t n = 5;
    Text text;
    (void)state;
    begin_kernel(&text, "f16");
    window(&text, "first", "x", "f16", 0, "%some, %c16");
    window(&text, "b", "y", "f16", 0, "%c16, %c16");
    text_add(&text,
             "%zero = pto.texpands 0\n"
             "%a, %last = scf.for %k = %c16 to %c64 step %c16 iter_args(%now = %first, "
             "%before = %zero) -> (!pto.tile<...>, !pto.tile<...>) {\n"
             "  %from = pto.partition_view %xs, offsets = [%c0, %k], sizes = [%some, %c16] : "
             "!pto.tensor_view<?x?xf16>\n"
             "  %to = pto.partition_view %gots, offsets = [%c0, %k], sizes = [%some, %c16] : "
             "!pto.tensor_view<?x?xf32>\n"
             "  %ahead = pto.tload %from\n"
             "  %product = pto.tmatmul %now, %b\n"
             "  pto.tstore %before, %to\n"
             "  scf.yield %ahead, %product : !pto.tile<...>, !pto.tile<...>\n"
             "}\n");
    window(&text, "last", "got", "f32", 0, "%some, %c16");
    text_add(&text, "return\n}\n");
    for (int64_t trip = 0; trip < TRIPS; trip++)
        for (int64_t i = 0; i < n * K; i++)
            *wanted_at(0, i / K, (trip + 2) * K % SIDE + i % K) =
                dot(&x[i / K * SIDE + trip * K], &y[i % K], SIDE, K);
    expect_wanted(text_string(&text), 0,
                  ARGUMENTS(BUFFER(half_x), BUFFER(half_y), BUFFER(z), BUFFER(got), BUFFER(n)));
}

/* No vector op tells the two vector cores apart, so only one may update the tile. */
static void unrelated_work_of_both_cores_runs_once(void **state)
{
    enum { M = 16 };
    int64_t n = 0;
    Text text;
    (void)state;
    begin_kernel(&text, "f32");
    window(&text, "a", "x", "f32", 0, "%c16, %c16");
    text_add(&text, "%square = pto.tmatmul %a, %a\n"
                    "%at = pto.partition_view %gots, offsets = [%c0, %c0], sizes = [%c16, %c16] : "
                    "!pto.tensor_view<?x?xf32>\n"
                    "pto.tstore %a, %at {atomicType = #pto<atomic_type atomic_add>}\n"
                    "%aside = pto.partition_view %ys, offsets = [%c512, %c0], sizes = [%c16, %c16] "
                    ": !pto.tensor_view<?x?xf32>\n"
                    "pto.tstore %square, %aside\nreturn\n}\n");
    for (int i = 0; i < M * M; i++)
        *wanted_at(0, i / M, i % M) = element(x, i, M);
    static float aside[MOST];
    expect_wanted(text_string(&text), 0,
                  ARGUMENTS(BUFFER(x), BUFFER(aside), BUFFER(z), BUFFER(got), BUFFER(n)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(vector_add_has_a_short_last_piece),
        cmocka_unit_test(softmax_covers_16_blocks),
        cmocka_unit_test(the_norms_have_a_short_last_block),
        cmocka_unit_test(matmul_has_tails_on_all_sides),
        cmocka_unit_test(attention_crosses_between_the_cores),
        cmocka_unit_test(products_find_their_way),
        cmocka_unit_test(shapes_follow_a_dynamic_height),
        cmocka_unit_test(offsets_count_in_the_shape),
        cmocka_unit_test(an_updated_tile_keeps_its_earlier_value),
        cmocka_unit_test(sums_that_acc_cannot_hold_go_to_the_vector_core),
        cmocka_unit_test(a_sum_of_dynamic_height_stays_in_acc_until_it_is_done),
        cmocka_unit_test(tiles_loaded_a_trip_ahead_take_turns),
        cmocka_unit_test(unrelated_work_of_both_cores_runs_once),
    };
    return cmocka_run_group_tests(tests, fill, NULL);
}
