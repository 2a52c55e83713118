/* An observed vector scope is refused exactly when it lacks a mem_bar that matters. */
#include "unit/model_cases.h"

#define Z MODE_ZEROING
#define LOAD(v, at) vlds(v, ub, at, NORM)
#define STORE(v, at, m) vsts(v, ub, at, NORM_B32, m)

/* clang-format off */
ON_VECTOR_CORE(each_kind_of_conflict_needs_its_own_barrier)
{
    float *ub = PTO_UB(float, 0);
    vector_f32 a, b;
    __VEC_SCOPE__ {
        vector_bool all = pset_b32(PAT_ALL);
        vbr(a, 1.0F);
        FAILS("vlds: race on bytes 0 to 255 of UB") { STORE(a, 0, all); LOAD(b, 0); STORE(b, 64, all); }
        FAILS("this earlier vsts needs a mem_bar(VST_VLD)") {
            STORE(a, 0, all); mem_bar(VST_VST); LOAD(b, 0); STORE(b, 64, all);
        }
        PASSES { STORE(a, 0, all); mem_bar(VST_VLD); LOAD(b, 0); STORE(b, 64, all); }
        FAILS("mem_bar(VLD_VST)") { LOAD(b, 0); STORE(a, 0, all); STORE(b, 64, all); }
        PASSES { LOAD(b, 0); mem_bar(VV_ALL); STORE(a, 0, all); STORE(b, 64, all); }
        FAILS("mem_bar(VST_VST)") { STORE(a, 0, all); STORE(a, 56, all); }
        PASSES { STORE(a, 0, all); mem_bar(VST_VST); STORE(a, 56, all); }
        FAILS("mem_bar(VST_LD)") { STORE(a, 0, all); vbr(b, PTO_LOAD(ub, 3)); }
        PASSES { STORE(a, 0, all); mem_bar(VS_ALL); vbr(b, PTO_LOAD(ub, 3)); }
        FAILS("mem_bar(ST_VLD)") { PTO_STORE(ub, 3, 1); LOAD(b, 0); STORE(b, 64, all); }
        PASSES { PTO_STORE(ub, 3, 1); PTO_STORE(ub, 3, 2); }
    }
}

ON_VECTOR_CORE(dependences_through_registers_order_accesses)
{
    float *ub = PTO_UB(float, 0);
    vector_f32 a, b;
    __VEC_SCOPE__ {
        vector_bool all = pset_b32(PAT_ALL), m;
        vbr(a, 1.0F);
        PASSES { LOAD(b, 0); vexp(b, b, all, Z); STORE(b, 0, all); }
        PASSES { LOAD(b, 0); vcmp_lt(m, b, a, all); STORE(a, 0, m); }
        PASSES {
            LOAD(b, 0); STORE(b, 0, all); mem_bar(VST_VLD);
            LOAD(b, 0); STORE(b, 0, all);
        }
        FAILS("mem_bar(VST_VST)") {
            LOAD(b, 0); STORE(b, 0, all); mem_bar(VST_VLD);
            STORE(b, 0, all);
        }
        FAILS("mem_bar(VLD_VST)") { LOAD(a, 0); LOAD(b, 0); STORE(b, 0, all); STORE(a, 64, all); }
    }
}

ON_VECTOR_CORE(only_bytes_that_reach_a_store_count)
{
    float *ub = PTO_UB(float, 0);
    vector_f32 a, b, c;
    __VEC_SCOPE__ {
        vector_bool all = pset_b32(PAT_ALL), row = pset_b32(PAT_VL8);
        vbr(a, 1.0F);
        PASSES for (int i = 0; i < 8; i++) { LOAD(b, 8 * i); vadd(b, b, a, all, Z); STORE(b, 8 * i, row); }
        STORE(a, 1032, row);
        LOAD(b, 1024);
        PASSES {}
        PASSES { vsel(b, b, a, row); vcadd(b, b, all, Z); vsts(b, ub, 0, ONEPT_B32, all); }
        FAILS("race on bytes 4128 to 4159") { vcadd(b, b, all, Z); vsts(b, ub, 0, ONEPT_B32, all); }
        vector_bool m;
        vcmp_lt(m, b, a, all);
        PASSES { pand(m, m, row, all); STORE(a, 0, m); }
        FAILS("race") { por(m, m, row, all); STORE(a, 0, m); }
        PASSES { vdup(b, b, all, POS_LOWEST, Z); STORE(b, 0, all); }
        PASSES { vintlv(b, c, b, b); STORE(b, 0, row); }
        FAILS("race") { vdintlv(b, c, b, b); STORE(c, 0, row); }
    }
}
/* clang-format on */

ON_VECTOR_CORE(the_log_has_one_run_for_a_loop_with_a_tail)
{
    PASSES
    {
        __VEC_SCOPE__
        {
            uint32_t left = 100;
            for (uint16_t i = 0; i < 2; i++) {
                vector_bool m = plt_b32(left, POST_UPDATE);
                vector_f16 narrow;
                vector_f32 wide;
                vlds(narrow, PTO_UB(half, 64), i * 64, UNPK_B16);
                vcvt(wide, narrow, m, PART_EVEN, Z);
                vsts(wide, PTO_UB(float, 1024), i * 64, NORM_B32, m);
            }
        }
        assert_int_equal(world.event_count, 2);
        for (size_t i = 0; i < 2; i++) {
            bool is_read = world.events[i].kind == PTO_READ;
            assert_int_equal(world.events[i].address, is_read ? 64 : 1024);
            assert_int_equal(world.events[i].length, is_read ? 200 : 400);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_conflict_needs_its_own_barrier),
        cmocka_unit_test(dependences_through_registers_order_accesses),
        cmocka_unit_test(only_bytes_that_reach_a_store_count),
        cmocka_unit_test(the_log_has_one_run_for_a_loop_with_a_tail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
