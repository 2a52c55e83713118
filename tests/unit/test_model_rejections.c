/* The host model refuses what the machine refuses, and says which intrinsic and why. */
#include "unit/model_cases.h"

#define Z MODE_ZEROING

/* clang-format off */
ON_VECTOR_CORE(calls_stand_on_the_right_core_and_side_of_a_scope)
{
    float *ub = PTO_UB(float, 0), *gm = GLOBAL(float, 0);
    vector_f32 v;
    FAILS("vlds: allowed only inside a vector scope") vlds(v, ub, 0, NORM);
    FAILS("set_flag: not allowed inside") __VEC_SCOPE__ set_flag(PIPE_V, PIPE_S, EVENT_ID0);
    FAILS("set_ctrl: not allowed inside") __VEC_SCOPE__ set_ctrl(0);
    FAILS("vector scope: not allowed inside") __VEC_SCOPE__ __VEC_SCOPE__ {}
    FAILS("a vector scope cannot reach GM") __VEC_SCOPE__ PTO_STORE(gm, 0, 1);
    FAILS("set_fpc: allowed only on a cube core") set_fpc(0);
    FAILS("only a mixed kernel reaches L1") copy_ubuf_to_cbuf(PTO_L1(void, 0), ub, 0, 1, 1, 0, 0);
    FAILS("needs a mixed kernel") set_intra_block(PIPE_V, 0);
    FAILS("the kernel trapped") __VEC_SCOPE__ trap();
}

ON_VECTOR_CORE(only_the_vendors_overloads_exist)
{
    vector_f32 f = {0};
    vector_f16 h = {0};
    vector_bf16 b = {0};
    vector_s8 s8 = {0};
    vector_u32 u = {0};
    vector_hif8 hif8 = {0};
    vector_f8e4m3 e4m3 = {0};
    float *ub = PTO_UB(float, 0);
    __VEC_SCOPE__ {
        vector_bool m = pset_b32(PAT_ALL);
        FAILS("vexp: there is no form for bf16") vexp(b, b, m, Z);
        FAILS("vmuls: there is no form for bf16") vmuls(b, b, pto_to_bfloat(1), m, Z);
        FAILS("vmul: there is no form for s8") vmul(s8, s8, s8, m, Z);
        FAILS("vxor: there is no form for f32") vxor(f, f, f, m, Z);
        FAILS("vabs: there is no form for u32") vabs(u, u, m, Z);
        FAILS("vci: there is no form for u32") vci(u, 0, INC_ORDER);
        FAILS("vcadd: there is no form for bf16") vcadd(b, b, m, Z);
        FAILS("vselr: there is no form for f32") vselr(f, f, u);
        FAILS("vsts: there is no form for f32") vsts(f, f, ub, 0, INTLV_B32, m);
        FAILS("vlds: there is no form for hif8") vlds(hif8, PTO_UB(hifloat8_t, 0), 0, NORM);
        FAILS("vadd: an operand is f16, where this form takes f32") vadd(f, f, h, m, Z);
        FAILS("vadds: an operand is f32, where this form takes f16") vadds(h, h, 1.0F, m, Z);
        FAILS("vshl: an operand is u32, where this form takes s32") vshl(u, u, u, m, Z);
        FAILS("vlds: an operand is f32, where this form takes f16") vlds(h, ub, 0, NORM);
        FAILS("vgather2: an operand is f32, where this form takes u32") vgather2(f, ub, f, m);
        FAILS("plds: an operand is f32, where this form takes u32") plds(m, ub, 0, NORM);
        FAILS("vcvt: there is no form from f32 to s8") vcvt(s8, f, m, ROUND_R, RS_ENABLE, PART_P0, Z);
        FAILS("vcvt: it does not take this saturation mode") vcvt(h, b, m, ROUND_R, RS_ENABLE, Z);
        FAILS("vcvt: it does not take this rounding mode") vcvt(b, f, m, ROUND_O, RS_ENABLE, PART_EVEN, Z);
        FAILS("vcvt: it does not take this rounding mode") vcvt(e4m3, f, m, ROUND_A, RS_ENABLE, PART_P0, Z);
        FAILS("vcvt: the model does not have hybrid") vcvt(hif8, f, m, ROUND_H, RS_ENABLE, PART_P0, Z);
        FAILS("vcvt: it does not take this part") vcvt(f, h, m, PART_P0, Z);
        FAILS("vcvt: it does not take this mode") vcvt(f, h, m, PART_EVEN);
        FAILS("vadd: it does not take this mode") vadd(f, f, f, m, MODE_MERGING);
        FAILS("vsts: it does not take this distribution") vsts(f, ub, 0, NORM, m);
        FAILS("psts: it does not take this distribution") psts(m, PTO_UB(uint32_t, 0), 0, US);
        FAILS("pset_b8: it does not take this pattern") pset_b8(NORM);
    }
}

ON_VECTOR_CORE(registers_move_only_at_legal_addresses)
{
    float *ub = PTO_UB(float, 0), *end = PTO_UB(float, 256 << 10);
    vector_f32 v = {0};
    vector_u32 index;
    vector_align u = {0};
    __VEC_SCOPE__ {
        vector_bool all = pset_b32(PAT_ALL), first = pset_b32(PAT_VL8);
        FAILS("vlds: address 4 of UB is no multiple of 32") vlds(v, ub, 1, NORM);
        FAILS("vsts: address 16 of UB is no multiple of 32") vsts(v, ub, 4, NORM_B32, all);
        PASSES vlds(v, ub, 1, BRC_B32);
        PASSES vsts(v, ub, 1, ONEPT_B32, all);
        FAILS("vlds: bytes 262112 to 262367 of UB are out of range") vlds(v, end, -8, NORM);
        FAILS("vlds: bytes -32 to 223 of UB are out of range") vlds(v, ub, -8, NORM);
        PASSES vsts(v, end, -8, NORM_B32, first);
        FAILS("vlds: the offset is 4294967296") vlds(v, ub, INT64_C(1) << 32, NORM);
        uint32_t *bits = PTO_UB(uint32_t, 4);
        FAILS("pstu: address 4 of UB is no multiple of 8") pstu(u, all, bits);
        FAILS("vsqz: no vstur has stored") { vsqz(v, v, all, MODE_STORED); vsqz(v, v, all, MODE_STORED); }
        vbr(index, 64 << 10);
        FAILS("vgather2: bytes 262144 to 262147") vgather2(v, ub, index, first);
        FAILS("vscatter: bytes 262144 to 262147") vscatter(v, ub, index, first);
        vbr(index, 4);
        FAILS("vgatherb: an offset is 4, which is no multiple of 32") vgatherb(v, ub, index, all);
        FAILS("vldus: no vldas has primed") vldus(v, u, ub + 9);
        FAILS("vstus: the count is 65") vstus(u, 65, v, ub);
        FAILS("no vstas or vstar finishes the unaligned stores that end at byte 12") vstus(u, 3, v, ub);
        FAILS("vstus: more than 4 streams") for (size_t i = 0; i < 5; i++) vstus(u, 3, v, ub + 8 * i);
    }
    FAILS("scalar load: bytes 262144 to 262147") PTO_STORE(ub, 0, PTO_LOAD(end, 0));
}

ON_VECTOR_CORE(fields_of_a_copy_have_limits)
{
    float *ub = PTO_UB(float, 0), *gm = GLOBAL(float, 0);
    FAILS("the burst count is 4096") copy_gm_to_ubuf_align_v2(ub, gm, 0, 4096, 4, 0, 0, false, 0, 4, 4);
    FAILS("the burst length is 2097152") copy_ubuf_to_gm_align_v2(gm, ub, 0, 1, 1 << 21, 0, 0, 0);
    FAILS("the burst length is 6, which is no multiple of 4") copy_ubuf_to_gm_align_v2(gm, ub, 0, 1, 6, 0, 0, 0);
    FAILS("the stride in GM is -32") copy_ubuf_to_gm_align_v2(gm, ub, 0, 2, 32, 0, -32, 32);
    FAILS("the on-chip stride is 48, which is no multiple") copy_ubuf_to_gm_align_v2(gm, ub, 0, 2, 32, 0, 32, 48);
    FAILS("the right padding is 9") copy_gm_to_ubuf_align_v2(ub, gm, 0, 1, 4, 0, 9, false, 0, 0, 0);
    FAILS("address 4 of UB is no multiple of 32") copy_ubuf_to_gm_align_v2(gm, ub + 1, 0, 1, 4, 0, 0, 0);
    FAILS("the address in GM is no multiple") copy_ubuf_to_gm_align_v2(GLOBAL(float, 2), ub, 0, 1, 4, 0, 0, 0);
    FAILS("a pointer is into UB, where it takes one into GM") copy_ubuf_to_gm_align_v2(ub, ub, 0, 1, 4, 0, 0, 0);
    FAILS("no form for s64") copy_ubuf_to_gm_align_v2(GLOBAL(int64_t, 0), PTO_UB(int64_t, 0), 0, 1, 8, 0, 0, 0);
    FAILS("of data (parameter 0) is out of range") copy_ubuf_to_gm_align_v2(gm, ub, 0, 2, 32, 0, GLOBAL_BYTES, 32);
    FAILS("a loop size of this path is 0") {
        set_loop_size_ubtoout(1);
        copy_ubuf_to_gm_align_v2(gm, ub, 0, 1, 4, 0, 0, 0);
    }
    FAILS("the on-chip offset of a loop is 8") {
        set_loop_size_ubtoout(1 << 21 | 2);
        set_loop1_stride_ubtoout(UINT64_C(8) << 40);
        copy_ubuf_to_gm_align_v2(gm, ub, 0, 1, 4, 0, 0, 0);
    }
    FAILS("the source gap is 65536") copy_ubuf_to_ubuf(ub, ub, 0, 1, 1, 65536, 0);
    FAILS("the size of a dimension is 0") nddma_out_to_ub_b32(ub, gm, 0, 1, 1, 0, 1, 1, 0, 0, true, 0);
    FAILS("vbitsort: the repeat count is 256") vbitsort(ub, ub, PTO_UB(uint32_t, 0), 256);
    float *lists[4] = {ub, ub, ub, ub};
    FAILS("the lists present are 5") vmrgsort4(ub, lists, 1, 0x501);
    FAILS("repeats need four lists of one length") vmrgsort4(ub, lists, 1, 0xF02);
    FAILS("ld_dev: there is no form for f32") ld_dev(gm, 0);
    FAILS("it needs set_st_atomic_cfg first") PTO_ATOMIC_STORE(int32_t, 1, GLOBAL(int32_t, 0));
}

ON_VECTOR_CORE(a_vector_core_has_its_own_pipes)
{
    PASSES set_flag(PIPE_MTE3, PIPE_MTE2, EVENT_ID7);
    FAILS("set_flag: a vector core has no PIPE_M") set_flag(PIPE_M, PIPE_V, EVENT_ID0);
    FAILS("wait_flag: a pipe has no flag to itself") wait_flag(PIPE_V, PIPE_V, EVENT_ID0);
    FAILS("set_flag: it does not take PIPE_ALL") set_flag(PIPE_V, PIPE_ALL, EVENT_ID0);
    FAILS("set_flag: the event id is 8") set_flag(PIPE_V, PIPE_S, (event_t)8);
    FAILS("pipe_barrier: it does not take PIPE_V") pipe_barrier(PIPE_V);
    FAILS("pipe_barrier: it does not take PIPE_S") pipe_barrier(PIPE_S);
    FAILS("get_buf: the buffer id is 32") get_buf(PIPE_V, 32, false);
    FAILS("rls_buf: a vector core has no PIPE_FIX") rls_buf(PIPE_FIX, 0, false);
    FAILS("set_intra_block: the signal id is 16") set_intra_block(PIPE_V, 16);
    FAILS("ffts_cross_core_sync: it does not take PIPE_S") ffts_cross_core_sync(PIPE_S, 1);
    FAILS("ffts_cross_core_sync: the mode is 3") ffts_cross_core_sync(PIPE_V, 0x31);
    FAILS("deadlock") wait_flag_dev(PIPE_S, 0);
    FAILS("waits for a word of global memory to change") {
        c310->run->launch.observer = NULL;
        while (!(ld_dev(GLOBAL(uint32_t, 0), 0) + ld_dev(GLOBAL(uint32_t, 4), 0))) {}
    }
}

#define TO_GM(to, n, m, quant, splits, to_rows, post, to_columns) \
    copy_matrix_cc_to_gm(to, c, 0, n, m, 16, 16, 0, 0, 0, quant, 0, splits, to_rows, post, 0, 0, 0, 0, 0, 0, 0, 0, 0, to_columns)
#define TO_BOTH(to, n, m, dual, quant) \
    copy_matrix_cc_to_ub(to, c, 0, n, m, 16, 16, dual, 0, 0, 0, quant, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)

ON_CUBE_CORE(the_cube_core_has_limits_too)
{
    half *a = PTO_L0A(half, 0), *b = PTO_L0B(half, 0), *l1 = PTO_L1(half, 0), *halves = GLOBAL(half, 0);
    float *c = PTO_L0C(float, 0), *gm = GLOBAL(float, 0);
    FAILS("vector scope: allowed only on a vector core") __VEC_SCOPE__ {}
    FAILS("a cube core has no PIPE_MTE3") pipe_barrier(PIPE_MTE3);
    FAILS("scalar code on this core cannot reach L0C") PTO_STORE(c, 0, 1);
    FAILS("mad: a pointer is into L0B, where it takes one into L0A") mad(c, b, a, 16, 16, 16, 0, true, false, true);
    FAILS("mad: address 32 of L0A is no multiple of 512") mad(c, a + 16, b, 16, 16, 16, 0, true, false, true);
    FAILS("mad: an operand is s32, where this form takes f32") mad(PTO_L0C(int32_t, 0), a, b, 1, 1, 1, 0, true, false, true);
    FAILS("mad_mx: there is no form for f16") mad_mx(c, a, b, 16, 64, 16, 0, true, false, true);
    FAILS("mad_mx: address 512 of L0A is no multiple of 1024")
        mad_mx(c, PTO_L0A(float8_e5m2_t, 512), PTO_L0B(float8_e5m2_t, 0), 16, 64, 16, 0, true, false, true);
    FAILS("mad: k is 4096") mad(c, a, b, 16, 4096, 16, 0, true, false, true);
    FAILS("mad: the unit flag is 1") mad(c, a, b, 16, 16, 16, 1, true, false, true);
    FAILS("of L0B are out of range") mad(c, a, b, 16, 256, 256, 0, true, false, true);
    FAILS("load_cbuf_to_ca: a step is 256") load_cbuf_to_ca(a, l1, 0, 0, 256, 1, 1, 1, 0);
    FAILS("the m step is 1, which is no multiple of 2") load_cbuf_to_cb(PTO_L0B(int8_t, 0), PTO_L1(int8_t, 0), 0, 0, 1, 1, 1, 1, 1);
    FAILS("the k step is 1, which is no multiple of 2") load_cbuf_to_cb(PTO_L0B(float, 0), PTO_L1(float, 0), 0, 0, 1, 1, 1, 1, 1);
    FAILS("the matrix count of set_mte2_nz_para is 0") copy_gm_to_cbuf_multi_nd2nz(l1, halves, 0, 32, 0, 16, 16, 0, false);
    FAILS("does not have the small C0 mode") {
        set_mte2_nz_para(1);
        copy_gm_to_cbuf_multi_nd2nz(l1, halves, 0, 32, 0, 16, 4, 0, true);
    }
    FAILS("address 32 of the bias table is no multiple of 64") copy_cbuf_to_bt(32, l1, false, 1, 1, 0, 0);
    FAILS("n is 4096") TO_GM(gm, 4096, 1, NoQuant, false, false, 0, false);
    FAILS("quantisation mode 0 does not turn f32 into f16") TO_GM(halves, 16, 1, NoQuant, false, false, 0, false);
    FAILS("it needs set_loop3_para first") TO_GM(gm, 16, 1, NoQuant, false, true, 0, false);
    FAILS("it needs set_channel_para first") TO_GM(gm, 16, 1, NoQuant, false, false, 0, true);
    FAILS("exclude one another") TO_GM(gm, 16, 1, NoQuant, true, true, 0, false);
    FAILS("only the channels of f32 can be split") TO_GM(halves, 16, 1, F322F16, true, false, 0, false);
    FAILS("does not have the post-processing stage") TO_GM(gm, 16, 1, NoQuant, false, false, 1, false);
    FAILS("m is 3, which is no multiple of 2") TO_BOTH(PTO_UB(float, 0), 16, 3, 1, NoQuant);
    FAILS("n is 16, which is no multiple of 32") TO_BOTH(PTO_UB(float, 0), 16, 2, 2, NoQuant);
    FAILS("n is 24, which is no multiple of 16") TO_GM(gm, 24, 1, NoQuant, false, false, 0, false);
    FAILS("n is 4, which is no multiple of 8")
        copy_matrix_cc_to_ub(PTO_UB(float, 0), c, 0, 4, 2, 8, 16, 0, 0, 0, 0, NoQuant, 0, 0, true, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
    FAILS("create_cbuf_matrix: the repeat count is 32768") create_cbuf_matrix(l1, 1 << 16 | 32768, 0);
    FAILS("race between its own writes to L0A") load_cbuf_to_ca(a, l1, 0, 0, 2, 2, 2, 1, 0);
    FAILS("the outer loop size is 2097152") {
        set_loop_size_outtol1(UINT64_C(1) << 42 | 1);
        copy_gm_to_cbuf_align_v2(l1, halves, 0, 1, 32, 0, 0, true, 0, 32, 32);
    }
    FAILS("takes no conversion") TO_BOTH(PTO_UB(half, 0), 16, 2, 1, F322F16);
}
/* clang-format on */

CASES(faulty_at_a_known_line)
{
    *(int *)arguments[0] = __LINE__ + 1;
    pipe_barrier(PIPE_V);
}

static void a_rejection_names_the_line_of_the_call(void **state)
{
    (void)state;
    static const pto_program program = C310_PROGRAM(NULL, faulty_at_a_known_line, 0, NULL);
    char message[256], expected[256];
    int line = 0;
    void *arguments[] = {&line};
    pto_launch launch = {.size = sizeof launch, .message = message, .message_size = sizeof message};
    assert_int_equal(pto_launch_in_turn(&program, arguments, &launch), PTO_REJECTED);
    snprintf(expected, sizeof expected, "%s:%d: pipe_barrier: it does not take PIPE_V\n", __FILE__,
             line);
    assert_string_equal(message, expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_stand_on_the_right_core_and_side_of_a_scope),
        cmocka_unit_test(only_the_vendors_overloads_exist),
        cmocka_unit_test(registers_move_only_at_legal_addresses),
        cmocka_unit_test(fields_of_a_copy_have_limits),
        cmocka_unit_test(a_vector_core_has_its_own_pipes),
        cmocka_unit_test(the_cube_core_has_limits_too),
        cmocka_unit_test(a_rejection_names_the_line_of_the_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
