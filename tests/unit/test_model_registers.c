/* What the host model's vector instructions compute. Values are worked out from the vendor's pages.
 */
#include "unit/model_cases.h"

#define Z MODE_ZEROING

static void fill(c310_vector vector, const double *values, size_t count)
{
    memset(vector.at, 0, sizeof *vector.at);
    for (size_t i = 0; i < count; i++)
        c310_put(vector.at->bytes, c310_types[vector.type].width, i,
                 c310_is_integer(vector.type)
                     ? (uint64_t)(int64_t)values[i]
                     : c310_encode_float(vector.type, values[i], PTO_NEAREST_EVEN));
}

#define FILL(v, ...) fill(C310_VECTOR(v), VALUES(__VA_ARGS__))
#define LANES(v, ...) expect(__LINE__, (v).contents.bytes, C310_VECTOR(v).type, VALUES(__VA_ARGS__))
#define FLAGS(m, ...) expect(__LINE__, (m).flags.bytes, C310_U8, VALUES(__VA_ARGS__))
#define KEEP_INFINITIES() set_ctrl(sbitset1(get_ctrl(), 48))

/* clang-format off */
ON_VECTOR_CORE(masks_have_a_flag_for_each_byte)
{
    PASSES __VEC_SCOPE__ {
        uint32_t left = 66;
        vector_bool x = plt_b32(left, POST_UPDATE), all = pset_b8(PAT_ALL), y, d, e;
        FLAGS(x, 1, 0, 0, 0, 1);
        assert_int_equal(left, 2);
        x = plt_b16(left, POST_UPDATE); FLAGS(x, 1, 0, 1, 0, 0, 0);
        assert_int_equal(left, 0);
        y = pset_b8(PAT_M3); FLAGS(y, 1, 0, 0, 1, 0, 0, 1);
        pand(d, x, y, all); FLAGS(d, 1, 0, 0, 0, 0);
        por(d, x, y, all); FLAGS(d, 1, 0, 1, 1, 0);
        pxor(d, x, y, all); FLAGS(d, 0, 0, 1, 1, 0);
        pnot(d, x, y); FLAGS(d, 0, 0, 0, 1, 0);
        psel(d, x, all, y); FLAGS(d, 1, 1, 1, 0, 1);
        ppack(d, x, LOWER); FLAGS(d, 1, 1, 0, 0);
        punpack(d, y, LOWER); FLAGS(d, 1, 0, 0, 0, 0, 0, 1);
        pintlv_b16(d, e, x, y); FLAGS(d, 1, 0, 1, 0, 1, 0, 0, 1);
        pdintlv_b8(d, e, y, x); FLAGS(e, 0, 1, 0, 0, 1);
        uint32_t *bits = PTO_UB(uint32_t, 0);
        psts(y, bits, 16, PK); mem_bar(VST_VLD);
        assert_int_equal(bits[4], 0x49249249);
        plds(d, bits, 16, US); FLAGS(d, 1, 1, 0, 0, 0, 0, 1, 1);
    }
}

ON_VECTOR_CORE(distributions_place_elements_in_lanes)
{
    uint16_t *in = PTO_UB(uint16_t, 0), *out = PTO_UB(uint16_t, 4096);
    vector_u16 a, b;
    vector_u32 words;
    vector_align u;
    for (uint16_t i = 0; i < 1024; i++)
        in[i] = (uint16_t)(i + 1);
    __VEC_SCOPE__ {
        vector_bool all = pset_b16(PAT_ALL), two = pset_b32(PAT_VL2);
        vlds(a, in, 16, NORM); LANES(a, 17, 18, 19);
        vlds(b, in, 5, BRC_B16); LANES(b, 6, 6, 6);
        vlds(b, in, 0, UNPK_B16); LANES(b, 1, 0, 2, 0);
        vlds(b, in, 0, US_B16); LANES(b, 1, 1, 2, 2);
        vlds(b, in, 0, DS_B16); LANES(b, 1, 3, 5);
        vlds(b, in, 0, E2B_B32); LANES(b, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 3, 4);
        vsldb(b, in, 2 << 16 | 1, two); LANES(b, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 0);
        FILL(b, 7, 0, 999); vgather2(b, in, b, all); LANES(b, 8, 1, 1000);
        FILL(words, 7, 3); vgather2_bc(b, in, words, two); LANES(b, 8, 0, 4, 0, 0);
        FILL(words, 64); vgatherb(b, in, words, two); LANES(b, 33, 34);
        PASSES { vsts(a, out, 0, PK_B32, two); MEMORY(out, 17, 19, 0); }
        PASSES { vsts(a, out, 1, ONEPT_B16, all); MEMORY(out, 0, 17, 0); }
        PASSES { vlds(a, b, in, 0, DINTLV_B16); vsts(b, a, out, 0, INTLV_B16, two); MEMORY(out, 2, 1, 4, 3, 6, 5); }
        PASSES { FILL(b, 3, 9, 1); vscatter(a, out, b, two); MEMORY(out, 0, 19, 0, 17, 0); }
        PASSES { vsstb(a, out, 3 << 16, all); MEMORY(out + 47, 0, 33, 34); }
        PASSES { vlds(a, in, 32, NORM, POST_UPDATE); LANES(a, 1); MEMORY(in, 33); }
        PASSES {
            uint16_t *at = out + 1;
            vldas(u, in + 3); vldus(a, u, in + 3);
            vstus(u, 2, a, at, POST_UPDATE); vstus(u, 1, a, at, POST_UPDATE); vstas(u, at, 0, POST_UPDATE);
            MEMORY(out, 0, 4, 5, 4, 0);
        }
        PASSES {
            sprclr(SPR_AR); vsqz(b, a, two, MODE_STORED);
            vstur(u, b, out, POST_UPDATE); vstur(u, a, out, POST_UPDATE); vstar(u, out);
            sprsts(SPR_AR, PTO_UB(uint32_t, 4096), 8);
            MEMORY(out, 17, 19, 17, 18, 8, 0);
        }
        PASSES { uint16_t *at = out; pstu(u, two, at); vstas(u, at, 0); MEMORY(out, 5); assert_ptr_equal(at, out + 8); }
    }
}

ON_VECTOR_CORE(floats_round_saturate_and_flush_as_documented)
{
    vector_f32 a, b, d;
    vector_f16 h;
    vector_bf16 x, y, z;
    PASSES __VEC_SCOPE__ {
        vector_bool m = pset_b32(PAT_VL4), halves = pset_b16(PAT_ALL), flags;
        FILL(a, -0.0, NAN, 3, -2, 5); FILL(b, 0, 1, 0x1p-140, 4, 5);
        vmax(d, a, b, m, Z); LANES(d, 0, NAN, 3, 4, 0);
        vmin(d, b, a, m, Z); LANES(d, -0.0, NAN, 0x1p-140, -2, 0);
        vdiv(d, a, b, m, Z); LANES(d, NAN, NAN, INFINITY, -0.5);
        vsqrt(d, b, m, Z); LANES(d, 0, 1, 0, 2);
        vln(d, b, m, Z); LANES(d, -INFINITY, 0, -INFINITY);
        vlrelu(d, a, 0.5F, m, Z); LANES(d, -0.0, NAN, 3, -1);
        vexpdif(d, a, a, m, PART_ODD); LANES(d, 1, NAN, 1, 1, 0);
        vcmp_ne(flags, a, b, m); vsel(d, b, a, flags); LANES(d, -0.0, 1, 0x1p-140, 4, 5);
        vcmps_ge(flags, a, 0.0F, m); FLAGS(flags, 1, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0);
        FILL(a, 0.5, 1.5, -2.5); vtrc(d, a, ROUND_R, m, Z); LANES(d, 0, 2, -2);
        vtrc(d, a, ROUND_A, m, Z); LANES(d, 1, 2, -3);
        FILL(h, 60000, NAN, 2048); vadds(h, h, PTO_HALF(10001), halves, Z); LANES(h, 65504, 0, 12048);
        /* The product is a tie, which only the tiny addend breaks. */
        FILL(x, 17); FILL(y, 17); FILL(z, 0x1p-100); vmula(z, x, y, halves, Z); LANES(z, 290);
        FILL(z, 2); vmadd(z, x, y, halves, Z); LANES(z, 51);
    }
    PASSES {
        KEEP_INFINITIES();
        __VEC_SCOPE__ {
            vector_bool m = pset_b16(PAT_ALL);
            FILL(h, 60000, NAN); vadd(h, h, h, m, Z); LANES(h, INFINITY, NAN);
        }
    }
}

ON_VECTOR_CORE(integers_wrap_unless_told_to_saturate)
{
    vector_s16 a, d;
    vector_u32 x, y, low, high;
    PASSES __VEC_SCOPE__ {
        vector_bool m = pset_b8(PAT_ALL), carry;
        FILL(a, -32768, 32767, -21846, 7);
        vadds(d, a, 1, m, Z); LANES(d, -32767, -32768, -21845, 8);
        vabs(d, a, m, Z); LANES(d, -32768, 32767, 21846);
        vshls(d, a, 1, m, Z); LANES(d, -32768, 32766, -10924, 14);
        vshrs(d, a, 300, m, Z); LANES(d, -1, 0, -1, 0);
        vnot(d, a, m, Z); LANES(d, 32767, -32768);
        FILL(d, -1, 2, 4, -2); vdiv(d, a, d, m, Z); LANES(d, -32768, 16383, -5461, -3);
        FILL(x, 0xFFFFFFFF, 1); FILL(y, 2, 2);
        vaddc(carry, low, x, y, m); LANES(low, 1, 3); FLAGS(carry, 1, 0, 0, 0, 0);
        vsubcs(carry, low, x, y, carry, m); LANES(low, 0xFFFFFFFD, 0xFFFFFFFE); FLAGS(carry, 1, 0, 0, 0, 0);
        vmull(low, high, x, y, m); LANES(low, 0xFFFFFFFE, 2); LANES(high, 1, 0);
    }
    PASSES {
        set_ctrl(sbitset1(get_ctrl(), 53));
        __VEC_SCOPE__ {
            vector_bool m = pset_b8(PAT_ALL);
            FILL(a, -32768, 300); vmul(d, a, a, m, Z); LANES(d, 32767, 32767);
            FILL(x, 0xFFFFFFFF); vmul(y, x, x, m, Z); LANES(y, 0xFFFFFFFF);
        }
    }
}

ON_VECTOR_CORE(lanes_are_rearranged_and_reduced)
{
    vector_s16 a, b, c;
    vector_u16 index;
    vector_u8 bytes;
    vector_s32 wide;
    vector_f32 f;
    PASSES __VEC_SCOPE__ {
        vector_bool all = pset_b8(PAT_ALL), third = pset_b16(PAT_M3), four = pset_b32(PAT_VL4);
        vci(a, -1, INC_ORDER); LANES(a, -1, 0, 1);
        vci(b, 5, DEC_ORDER); LANES(b, 132, 131);
        vdup(b, 9, third, MODE_MERGING); LANES(b, 9, 131, 130, 9);
        vdup(b, a, third, POS_HIGHEST, Z); LANES(b, 126, 0, 0, 126);
        vintlv(b, c, a, b); LANES(b, -1, 126, 0, 0); LANES(c, 63, 0, 64, 0, 65, 126);
        vdintlv(b, c, b, c); LANES(b, -1, 0, 1); LANES(c, 126, 0, 0, 126);
        FILL(index, 5, 129); vselr(b, a, index); LANES(b, 4, 0);
        vpack(bytes, a, LOWER, MODE_UNKNOWN); LANES(bytes, 255, 0, 1);
        vunpack(wide, a, LOWER); LANES(wide, -1, 0, 1);
        vusqz(b, third); LANES(b, 0, 1, 1, 1, 2);
        vcadd(wide, a, all, Z); LANES(wide, 8000, 0);
        vcgmax(b, a, all, Z); LANES(b, 14, 30, 46, 62, 78, 94, 110, 126, 0);
        vcgmin(b, a, four, Z); LANES(b, -1, 32767);
        FILL(index, 1, 1); chistv2(index, bytes, four, Bin_N0); LANES(index, 1, 1, 0, 1, 1, 1, 1, 2);
        /* In order, each 1 would be lost. */
        FILL(f, 0x1p24, 0, 1, 1); vcadd(f, f, all, Z); LANES(f, 0x1p24 + 2, 0);
        FILL(f, 1, 2, 3, 4); vcpadd(f, f, all, Z); LANES(f, 3, 7, 0);
        FILL(f, -3, -0.0, 0, 0, 8); vcmax(f, f, four, Z); LANES(f, 0, 2 * 0x1p-149);
        FILL(f, 1, NAN, NAN, -5); vcmin(f, f, four, Z); LANES(f, NAN, 0x1p-149);
    }
}

ON_VECTOR_CORE(conversions_pair_wide_lanes_with_parts_of_narrow_ones)
{
    vector_f32 f;
    vector_f16 h;
    vector_bf16 b;
    vector_s16 s;
    vector_s64 huge;
    vector_u8 bytes;
    vector_f8e4m3 e4m3;
    vector_hif8 hif8;
    vector_f4e2m1x2 pairs;
    PASSES __VEC_SCOPE__ {
        vector_bool m = pset_b8(PAT_ALL);
        /* CTRL decides at first, and it says to saturate. */
        FILL(f, 1e6, NAN); vcvt(h, f, m, ROUND_R, RS_DISABLE, PART_ODD, Z); LANES(h, 0, 65504, 0, 0);
    }
    PASSES {
        set_ctrl(sbitset0(get_ctrl(), 60));
        __VEC_SCOPE__ {
            vector_bool m = pset_b8(PAT_ALL), words = pset_b32(PAT_ALL);
            FILL(f, 2049, 1e6, -INFINITY, NAN);
            vcvt(h, f, m, ROUND_R, RS_DISABLE, PART_EVEN, Z); LANES(h, 2048, 0, INFINITY, 0, -INFINITY, 0, NAN);
            vcvt(h, f, m, ROUND_O, RS_ENABLE, PART_EVEN, Z); LANES(h, 2050, 0, 65504, 0, -65504, 0, 0);
            vcvt(s, f, m, ROUND_Z, RS_DISABLE, PART_EVEN, Z); LANES(s, 2049, 0, 16960, 0, -32768, 0, 0);
            vcvt(e4m3, f, m, ROUND_R, RS_ENABLE, PART_P2, Z); LANES(e4m3, 0, 0, 448, 0);
            vcvt(hif8, f, m, ROUND_A, RS_ENABLE, PART_P0, Z); LANES(hif8, 2048, 0, 0, 0, 32768);
            FILL(s, -1, 300); vcvt(bytes, s, m, RS_ENABLE, PART_EVEN, Z); LANES(bytes, 0, 0, 255);
            vcvt(f, s, m, PART_ODD, Z); LANES(f, 300);
            vcvt(f, s, words, PART_ODD, Z); LANES(f, 0);
            c310_put(huge.contents.bytes, 8, 0, (UINT64_C(0x1000001) << 36) + 1);
            vcvt(f, huge, m, ROUND_R, PART_EVEN, Z); LANES(f, 0x1000002p36);
            FILL(b, 1.4, -100); vcvt(pairs, b, m, ROUND_R, PART_P1, Z);
            assert_int_equal(c310_get(pairs.contents.bytes, 4, 0), 0xF300);
            vcvt(b, pairs, m, PART_P1, Z); LANES(b, 1.5, -6);
        }
    }
}

ON_VECTOR_CORE(sorting_is_descending_and_stable)
{
    float *scores = PTO_UB(float, 0), *sorted = PTO_UB(float, 1024), *merged = PTO_UB(float, 2048);
    uint32_t *indices = PTO_UB(uint32_t, 512);
    float *lists[4] = {sorted, sorted + 64};
    for (uint32_t i = 0; i < 64; i++) {
        scores[i] = (float)(i % 30);
        indices[i] = i;
    }
    vbitsort(sorted, scores, indices, 2);
    PASSES {
        vmrgsort4(merged, lists, 32 << 16 | 32, 0x301);
        const uint32_t *words = (void *)merged;
        assert_true(merged[0] == 29 && words[1] == 29 && words[3] == 59);
        assert_true(merged[126] == 0 && words[123] == 0 && words[125] == 30 && words[127] == 60);
    }
    PASSES { vmrgsort4(merged, lists, 32 << 16 | 2, 0x1301); assert_int_equal(get_vms4_sr(), 1 << 16 | 2); }
}
/* clang-format on */

static void scalar_bf16_rounds_to_even_and_keeps_nan(void **state)
{
    (void)state;
    assert_true(pto_from_bfloat(pto_to_bfloat(257)) == 256);
    assert_true(pto_from_bfloat(pto_to_bfloat(259)) == 260);
    assert_true(isnan(pto_from_bfloat(pto_to_bfloat(PTO_BITCAST(float, uint32_t, 0x7F800001)))));
    assert_true(pto_magnitude(-2) == 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(masks_have_a_flag_for_each_byte),
        cmocka_unit_test(distributions_place_elements_in_lanes),
        cmocka_unit_test(floats_round_saturate_and_flush_as_documented),
        cmocka_unit_test(integers_wrap_unless_told_to_saturate),
        cmocka_unit_test(lanes_are_rearranged_and_reduced),
        cmocka_unit_test(conversions_pair_wide_lanes_with_parts_of_narrow_ones),
        cmocka_unit_test(sorting_is_descending_and_stable),
        cmocka_unit_test(scalar_bf16_rounds_to_even_and_keeps_nan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
