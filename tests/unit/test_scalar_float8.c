/* The conversions that C310 text carries for its scalar unit, against those of the C reference. */
#include "runtime/model/float8.h"
#include "runtime/tile_elements.h"
#include "support/support.h"

static const struct {
    const pto_element *type;
    uint32_t (*widen)(uint32_t code), (*narrow)(uint32_t bits);
} formats[] = {
    {&pto_e4m3, pto_from_e4m3, pto_to_e4m3},
    {&pto_e5m2, pto_from_e5m2, pto_to_e5m2},
    {&pto_hif8, pto_from_hifloat8, pto_to_hifloat8},
    {&pto_e8m0, pto_from_e8m0, pto_to_e8m0},
};

static void every_code_widens_alike(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        for (uint32_t code = 0; code <= UINT8_MAX; code++)
            assert_int_equal(formats[i].widen(code),
                             pto_f32_bits((float)pto_real(formats[i].type, code)));
}

/* No boundary between two codes has a bit in the low half of an f32. */
static void both_sides_of_every_boundary_narrow_alike(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        for (uint32_t high = 0; high <= UINT16_MAX; high++)
            for (uint32_t bits = (high << 16) - 1; bits != (high << 16) + 2; bits++)
                assert_int_equal(formats[i].narrow(bits),
                                 pto_nearest(formats[i].type, pto_f32_from(bits)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_code_widens_alike),
        cmocka_unit_test(both_sides_of_every_boundary_narrow_alike),
    };
    return cmocka_run_group_tests_name("scalar float8", tests, NULL, NULL);
}
