/* What the host model's copies, matrix products and signals do. */
#include "unit/model_cases.h"

static void count_up(uint16_t *at, size_t count)
{
    for (size_t i = 0; i < count; i++)
        at[i] = (uint16_t)(i + 1);
}

/* clang-format off */
ON_VECTOR_CORE(copies_pad_loop_and_accumulate)
{
    uint16_t *gm = GLOBAL(uint16_t, 0), *ub = PTO_UB(uint16_t, 0);
    count_up(gm, 256);
    set_mov_pad_val(99);
    PASSES {
        copy_gm_to_ubuf_align_v2(ub, gm, 0, 2, 4, 1, 0, true, 0, 20, 64);
        MEMORY(ub, 99, 1, 2, 99); MEMORY(ub + 15, 99, 0); MEMORY(ub + 32, 99, 11, 12, 99);
    }
    PASSES {
        copy_gm_to_ubuf_align_v2(ub, gm, 0, 2, 4, 0, 0, false, 0, 20, 4);
        MEMORY(ub, 1, 2, 11, 12, 11); MEMORY(ub + 15, 11, 0);
    }
    PASSES {
        set_loop_size_outtoub(2 << 21 | 2);
        set_loop1_stride_outtoub(UINT64_C(32) << 40 | 2);
        set_loop2_stride_outtoub(UINT64_C(64) << 40 | 200);
        copy_gm_to_ubuf_align_v2(ub, gm, 0, 1, 2, 0, 0, true, 0, 0, 0);
        MEMORY(ub + 16, 2); MEMORY(ub + 32, 101); MEMORY(ub + 48, 102);
    }
    PASSES {
        set_loop0_stride_nddma(10 << 20 | 1); set_loop1_stride_nddma(1 << 20 | 3);
        set_pad_cnt_nddma(1 << 8); set_pad_val_nddma(7);
        nddma_out_to_ub_b16(ub, gm, 0, 2, 2, 1, 1, 1, 1, 0, true, 0);
        MEMORY(ub, 7, 1, 11, 7, 2, 12, 7, 7, 7, 0);
        nddma_out_to_ub_b16(ub, gm, 0, 2, 2, 1, 1, 1, 1, 0, false, 0);
        MEMORY(ub, 1, 1, 11, 2, 2, 12, 2, 2, 12, 0);
    }
    count_up(ub, 64);
    PASSES { copy_ubuf_to_gm_align_v2(gm + 1, ub, 0, 2, 2, 0, 4, 32); MEMORY(gm, 1, 1, 3, 17, 5); }
    PASSES { set_atomic_s16(); set_atomic_add(); copy_ubuf_to_gm_align_v2(gm + 1, ub, 0, 1, 4, 0, 0, 0); MEMORY(gm, 1, 3, 5, 4); }
    PASSES { set_atomic_s16(); set_atomic_min(); copy_ubuf_to_gm_align_v2(gm, ub + 16, 0, 1, 4, 0, 0, 0); MEMORY(gm, 1, 2); }
    PASSES { copy_ubuf_to_ubuf(ub + 64, ub, 0, 2, 1, 1, 0); MEMORY(ub + 79, 16, 33); }
}
/* clang-format on */

enum { M = 20, K = 64, N = 64, ROWS = 32, B_AT = 8192, C_AT = 32768, L1_B = 16384 };

static double left_value(int row, int k)
{
    return (row * 7 + k * 3) % 5 - 2;
}

static double right_value(int k, int column)
{
    return (k * 5 + column * 11) % 7 - 3;
}

static double product(int row, int column, int k_count)
{
    double sum = 0;
    for (int k = 0; k < k_count; k++)
        sum += left_value(row, k) * right_value(k, column);
    return sum;
}

/* Rows follow one another without a gap; two 4-bit elements share a byte. */
static void write_matrix(uint8_t *at, c310_type type, int rows, int columns, double value(int, int))
{
    for (int i = 0; i < rows * columns; i++) {
        double number = value(i / columns, i % columns);
        uint64_t bits = type == C310_S8 ? (uint64_t)(int64_t)number
                                        : c310_encode_float(type, number, PTO_NEAREST_EVEN);
        if (c310_is_in(type, C310_FP4))
            at[i / 2] |= (uint8_t)(bits << i % 2 * 4);
        else
            c310_put(at, c310_types[type].width, (uint64_t)i, bits);
    }
}

/* A and B go from rows in GM to L0, and B is transposed on the way. */
#define LOAD_FACTORS(T, type, bits, load_left, load_right)                                        \
    write_matrix(world.global, type, M, K, left_value);                                           \
    write_matrix(world.global + B_AT, type, K, N, right_value);                                   \
    set_mte2_nz_para((uint64_t)ROWS << 32 | 1 << 16 | 1);                                         \
    copy_gm_to_cbuf_multi_nd2nz(PTO_L1(uint8_t, 0), GLOBAL(uint8_t, 0), 0, K *bits / 8, 0, M,     \
                                K * bits / 8, 0, false);                                          \
    set_mte2_nz_para((uint64_t)K << 32 | 1 << 16 | 1);                                            \
    copy_gm_to_cbuf_multi_nd2nz(PTO_L1(uint8_t, L1_B), GLOBAL(uint8_t, B_AT), 0, N *bits / 8, 0,  \
                                K, N * bits / 8, 0, false);                                       \
    load_left(PTO_L0A(T, 0), PTO_L1(T, 0), 0, 0, ROWS / 16, K * bits / 256, ROWS / 16, ROWS / 16, \
              0);                                                                                 \
    load_right(PTO_L0B(T, 0), PTO_L1(T, L1_B), 0, 0, K / 16, N * bits / 256, K / 16, N / 16, 1)

#define MULTIPLY(C, T, type)                                                \
    LOAD_FACTORS(T, type, 8 * sizeof(T), load_cbuf_to_ca, load_cbuf_to_cb); \
    mad(PTO_L0C(C, 0), PTO_L0A(T, 0), PTO_L0B(T, 0), M, K, N, 0, true, false, true)

#define DRAIN(to, from, stride, quant, relu, splits, to_rows, to_columns)                        \
    set_loop3_para(1);                                                                           \
    set_channel_para(UINT64_C(1) << 48);                                                         \
    copy_matrix_cc_to_gm(to, from, 0, N, M, stride, ROWS, 0, 0, 0, quant, relu, splits, to_rows, \
                         0, 0, 0, 0, 0, 0, 0, 0, 0, 0, to_columns)

/* Element (row, column) must be at column / block * block_step + row * row_step + column % block.
 */
static void expect_product(c310_pointer got, int block, int block_step, int row_step, double scale)
{
    for (int i = 0; i < M * N; i++) {
        int row = i / N, column = i % N;
        int index = column / block * block_step + row * row_step + column % block;
        uint64_t bits = c310_get(got.at, c310_types[got.type].width, (uint64_t)index);
        assert_true(c310_decode(got.type, bits) == scale * product(row, column, K));
    }
}

#define EXPECT_ROWS(C, scale)                                                 \
    DRAIN(GLOBAL(C, C_AT), PTO_L0C(C, 0), N, NoQuant, 0, false, true, false); \
    expect_product(C310_POINTER(GLOBAL(C, C_AT)), N, 0, N, scale)

static void load_scales(pto_core *c310)
{
    create_cbuf_matrix(PTO_L1(uint32_t, 65536), 4 << 16 | 1, 0x80808080);
    load_cbuf_to_ca_mx(0, PTO_L1(void, 65536), 0, 0, ROWS / 16, 1, 1, 1);
    load_cbuf_to_cb_mx(0, PTO_L1(void, 65536), 0, 0, N / 16, 1, 1, 1);
}

/* clang-format off */
ON_CUBE_CORE(products_of_every_type_equal_the_plain_sum)
{
    float *c = PTO_L0C(float, 0);
    PASSES { MULTIPLY(float, float, C310_F32); EXPECT_ROWS(float, 1); }
    PASSES { MULTIPLY(float, half, C310_F16); EXPECT_ROWS(float, 1); }
    PASSES { MULTIPLY(float, hifloat8_t, C310_HIF8); EXPECT_ROWS(float, 1); }
    PASSES { MULTIPLY(int32_t, int8_t, C310_S8); EXPECT_ROWS(int32_t, 1); }
    PASSES {
        MULTIPLY(float, bfloat16_t, C310_BF16);
        mad(c, PTO_L0A(bfloat16_t, 0), PTO_L0B(bfloat16_t, 0), M, K, N, 0, true, false, false);
        EXPECT_ROWS(float, 2);
    }
    PASSES {
        LOAD_FACTORS(float4_e2m1x2_t, C310_E2M1, 4, load_cbuf_to_ca_s4, load_cbuf_to_cb_s4);
        load_scales(c310);
        mad_mx(c, PTO_L0A(float4_e2m1x2_t, 0), PTO_L0B(float4_e2m1x2_t, 0), M, K, N, 0, true, false, true);
        EXPECT_ROWS(float, 4);
    }
}

ON_CUBE_CORE(a_product_can_start_from_a_bias_and_round_its_inputs)
{
    float *c = PTO_L0C(float, 0), *a = PTO_L0A(float, 0), *b = PTO_L0B(float, 0);
    a[0] = 2049; a[1] = 1; b[0] = 1; b[1] = 10; b[8] = INFINITY;
    PASSES {
        create_cbuf_matrix(PTO_L1(half, 0), 1 << 16 | 1, PTO_HALF(0.5));
        copy_cbuf_to_bt(128, PTO_L1(half, 0), true, 1, 1, 0, 0);
        mad(PTO_WITH_BIAS(float, c, 128), a, b, 1, 2, 16, 0, false, true, false);
        MEMORY(c, 2059.5, 0x1.FFFFFEp127, 0.5);
    }
    set_ctrl(UINT64_C(1) << 48 | UINT64_C(1) << 46);
    PASSES { mad(c, a, b, 1, 2, 16, 0, false, false, true); MEMORY(c, 2058, INFINITY); }
    set_ctrl(sbitset1(get_ctrl(), 47));
    PASSES { mad(c, a, b, 1, 2, 16, 0, false, false, true); MEMORY(c, 2060); }
}

ON_CUBE_CORE(the_fixpipe_has_three_layouts)
{
    float *c = PTO_L0C(float, 0), *out = GLOBAL(float, C_AT);
    MULTIPLY(float, half, C310_F16);
    PASSES { DRAIN(out, c, 24, NoQuant, 0, false, false, true); expect_product(C310_POINTER(out), 1, 24, 1, 1); }
    PASSES { DRAIN(out, c, 400, NoQuant, 0, false, false, false); expect_product(C310_POINTER(out), 16, 400, 16, 1); }
    PASSES { DRAIN(out, c, 200, NoQuant, 0, true, false, false); expect_product(C310_POINTER(out), 8, 200, 8, 1); }
    PASSES {
        set_quant_pre(UINT64_C(1) << 46 | 0xBF800000);
        DRAIN(GLOBAL(int8_t, C_AT), c, 800, QF322B8_PRE, 0, false, false, false);
        expect_product(C310_POINTER(GLOBAL(int8_t, C_AT)), 32, 800, 32, -1);
    }
}

ON_CUBE_CORE(the_fixpipe_scales_then_rectifies_then_clips)
{
    float *c = PTO_L0C(float, 0);
    half *out = GLOBAL(half, 0);
    c[0] = 3; c[1] = -4; c[2] = 1e6F;
    PASSES { DRAIN(out, c, N, F322F16, 1, false, true, false); MEMORY(out, 3, 0, 65504); }
    PASSES {
        set_quant_pre(UINT64_C(10) << 37 | 0x40001FFF);
        DRAIN(GLOBAL(uint8_t, 0), c, N, QF322B8_PRE, 0, false, true, false);
        MEMORY(GLOBAL(uint8_t, 0), 16, 2, 255, 10);
    }
    PASSES {
        float *scales = PTO_L1(float, 0);
        scales[0] = 2; scales[2] = 3; scales[4] = 1;
        copy_cbuf_to_fbuf(PTO_SCALING(void, 128), scales, 1, 1, 0, 0);
        set_fpc(1 << 8); set_relu_alpha(0x3E800000); set_fix_clip_relu(PTO_HALF(100).bits); set_loop3_para(1);
        copy_matrix_cc_to_gm(out, c, 0, 3, 1, N, 16, 0, 1, 0, VQF322F16_PRE, 2, false, true, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, false);
        MEMORY(out, 6, -3, 100, 0);
    }
}

ON_CUBE_CORE(a_column_major_matrix_becomes_the_same_fractals)
{
    uint16_t *gm = GLOBAL(uint16_t, 0), *l1 = PTO_L1(uint16_t, 0);
    count_up(gm, 256);
    l1[2 * 16 + 1] = 5;
    set_mte2_nz_para(UINT64_C(2) << 32 | 1 << 16 | 1);
    PASSES {
        copy_gm_to_cbuf_multi_dn2nz(l1, gm, 0, 20, 0, 2, 17, 0, false);
        MEMORY(l1, 1, 11, 21); MEMORY(l1 + 16, 2, 12); MEMORY(l1 + 32, 161, 0);
    }
}

/* The cores are threads here, so they fail by trapping instead of through cmocka. */
ON_ALL_CORES(cores_pass_data_and_wait_for_one_another)
{
    float *ub = PTO_UB(float, 0);
    int32_t *word = GLOBAL(int32_t, 0);
    PASSES {
        if (c310->is_cube) {
            float *c = PTO_L0C(float, 0);
            c[0] = 1; c[16] = 2;
            copy_matrix_cc_to_ub(ub, c, 0, 16, 2, 16, 16, 1, 0, 0, 0, NoQuant, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
            set_intra_block(PIPE_FIX, 3); set_intra_block(PIPE_FIX, 19);
            wait_flag_dev(PIPE_MTE1, 5);
            if (*PTO_L1(float, 0) != 1 || *PTO_L1(float, 32) != 2)
                trap();
        } else {
            wait_intra_block(PIPE_MTE3, 3);
            copy_ubuf_to_cbuf(PTO_L1(void, 32 * get_subblockid()), ub, 0, 1, 1, 0, 0);
            ffts_cross_core_sync(PIPE_MTE3, 1 | 2 << 4 | 5 << 8);
        }
    }
    PASSES {
        set_st_atomic_cfg(ATOMIC_S32, ATOMIC_SUM);
        PTO_ATOMIC_STORE(int32_t, 1, word);
        while (PTO_LOAD_SIGNAL((uint32_t *)word) < 3) {}
    }
    FAILS("deadlock: the cube core of block 0 waits for a signal within its block") wait_intra_block(PIPE_S, 0);
}
/* clang-format on */

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_pad_loop_and_accumulate),
        cmocka_unit_test(products_of_every_type_equal_the_plain_sum),
        cmocka_unit_test(a_product_can_start_from_a_bias_and_round_its_inputs),
        cmocka_unit_test(the_fixpipe_has_three_layouts),
        cmocka_unit_test(the_fixpipe_scales_then_rectifies_then_clips),
        cmocka_unit_test(a_column_major_matrix_becomes_the_same_fractals),
        cmocka_unit_test(cores_pass_data_and_wait_for_one_another),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
