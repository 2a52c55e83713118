/* Every code and every rounding boundary of the floats narrower than f32.
 *
 * The oracle shares nothing with the runtime. It lists a format's values in order by counting up,
 * and rounds by choosing between the two neighbours in that list. */
#include <math.h>

#include "runtime/tile_elements.h"
#include "support/support.h"

typedef struct {
    double value;
    uint32_t code;
} Step;

/* The values from 0 up. After the last finite one comes the next that a wider exponent would give,
 * under the code to which the format overflows. */
typedef struct {
    const char *name;
    const pto_element *type;
    Step steps[(1 << 15) + 1];
    int finite_count;
    uint32_t sign;
} Ladder;

static const pto_rounding modes[] = {PTO_NEAREST_EVEN, PTO_NEAREST_AWAY, PTO_TOWARD_ZERO,
                                     PTO_DOWN,         PTO_UP,           PTO_TO_ODD};

typedef struct {
    const char *name;
    const pto_element *type;
    int per_octave;
    double smallest, largest;
    uint32_t sign, overflow;
    bool has_infinity;
} Format;

static const Format formats[] = {
    {"f16", &pto_f16, 1024, 0x1p-24, 65504, 0x8000, 0x7C00, true},
    {"bf16", &pto_bf16, 128, 0x1p-133, 0x1.FEp127, 0x8000, 0x7F80, true},
    {"e5m2", &pto_e5m2, 4, 0x1p-16, 57344, 0x80, 0x7C, true},
    {"e4m3", &pto_e4m3, 8, 0x1p-9, 448, 0x80, 0x7F, false},
    {"e2m1", &pto_e2m1x2, 2, 0.5, 6, 8, 7, false},
    {"e1m2", &pto_e1m2x2, 4, 0.25, 1.75, 8, 7, false},
};

static Ladder ladder;

/* The spacing doubles with each octave, but not after the subnormals. */
static void climb(const Format *format)
{
    double value = 0, spacing = format->smallest;
    int code = 0, next_octave = 2 * format->per_octave;
    for (; value <= format->largest; code++) {
        ladder.steps[code] = (Step){value, (uint32_t)code};
        if (code == next_octave) {
            spacing *= 2;
            next_octave += format->per_octave;
        }
        value += spacing;
    }
    assert_true(ladder.steps[code - 1].value == format->largest);
    ladder.steps[code] = (Step){value, format->overflow};
    ladder.finite_count = code;
    ladder.name = format->name;
    ladder.type = format->type;
    ladder.sign = format->sign;
}

static void assert_decodes(uint32_t code, double wanted)
{
    double got = pto_real(ladder.type, code);
    if (isnan(wanted) ? !isnan(got) : got != wanted || !signbit(got) != !signbit(wanted))
        fail_msg("%s: %#x is %a, not %a", ladder.name, code, got, wanted);
}

static void assert_encodes(double value, pto_rounding mode, uint32_t wanted)
{
    pto_bits got = ladder.type->encode(ladder.type, value, mode);
    if (got != wanted)
        fail_msg("%s: %a in mode %d is %#x, not %#x", ladder.name, value, mode, (unsigned)got,
                 wanted);
}

/* For a magnitude strictly between the steps `below` and `below + 1`. */
static bool goes_up(int below, double magnitude, bool negative, pto_rounding mode)
{
    double middle = (ladder.steps[below].value + ladder.steps[below + 1].value) / 2;
    switch (mode) {
    case PTO_NEAREST_EVEN:
        return magnitude > middle || (magnitude == middle && below % 2 == 1);
    case PTO_NEAREST_AWAY:
        return magnitude >= middle;
    case PTO_DOWN:
        return negative;
    case PTO_UP:
        return !negative;
    case PTO_TO_ODD:
        return below % 2 == 0 && below + 1 < ladder.finite_count;
    default:
        return false;
    }
}

enum { PROBES = 5 };

/* The doubles next to both ends and to the middle of a gap, and the middle itself. */
static double probe(int below, int which)
{
    double low = ladder.steps[below].value, high = ladder.steps[below + 1].value;
    double middle = (low + high) / 2;
    const double probes[PROBES] = {nextafter(low, high), nextafter(middle, low), middle,
                                   nextafter(middle, high), nextafter(high, low)};
    return probes[which];
}

static void check_gap(int below, pto_rounding mode)
{
    for (int negative = 0; negative < 2; negative++) {
        double unit = negative ? -1 : 1;
        uint32_t sign = negative ? ladder.sign : 0;
        assert_encodes(unit * ladder.steps[below].value, mode, sign | ladder.steps[below].code);
        for (int which = 0; which < PROBES; which++) {
            double magnitude = probe(below, which);
            int step = below + goes_up(below, magnitude, negative, mode);
            assert_encodes(unit * magnitude, mode, sign | ladder.steps[step].code);
        }
    }
}

static void every_code_decodes(void **state)
{
    (void)state;
    for (const Format *format = formats; format < formats + COUNT_OF(formats); format++) {
        climb(format);
        for (uint32_t code = 0; code < format->sign; code++) {
            double wanted = code < (uint32_t)ladder.finite_count ? ladder.steps[code].value : NAN;
            if (format->has_infinity && code == format->overflow)
                wanted = INFINITY;
            assert_decodes(code, wanted);
            assert_decodes(code | format->sign, -wanted);
        }
    }
}

static void every_boundary_rounds_in_every_mode(void **state)
{
    (void)state;
    for (const Format *format = formats; format < formats + COUNT_OF(formats); format++) {
        climb(format);
        for (size_t m = 0; m < COUNT_OF(modes); m++)
            for (int below = 0; below < ladder.finite_count; below++)
                check_gap(below, modes[m]);
    }
}

static void what_is_too_large_overflows_only_away_from_zero(void **state)
{
    (void)state;
    for (const Format *format = formats; format < formats + COUNT_OF(formats); format++) {
        climb(format);
        int last = ladder.finite_count - 1;
        const double beyond[] = {ladder.steps[last + 1].value, 3 * format->largest, DBL_MAX};
        for (size_t m = 0; m < COUNT_OF(modes); m++) {
            assert_encodes(INFINITY, modes[m], format->overflow);
            assert_encodes(-INFINITY, modes[m], format->sign | format->overflow);
            for (size_t i = 0; i < COUNT_OF(beyond); i++) {
                uint32_t up = ladder.steps[last + goes_up(last, DBL_MAX, false, modes[m])].code;
                uint32_t down = ladder.steps[last + goes_up(last, DBL_MAX, true, modes[m])].code;
                assert_encodes(beyond[i], modes[m], up);
                assert_encodes(-beyond[i], modes[m], format->sign | down);
            }
        }
    }
}

static void nan_stays_unless_it_saturates(void **state)
{
    (void)state;
    for (const Format *format = formats; format < formats + COUNT_OF(formats); format++) {
        const pto_element *type = format->type;
        double kept = pto_real(type, pto_nearest(type, NAN));
        assert_true(type->bits == 4 ? kept == 0 : isnan(kept));
        assert_int_equal(pto_real_to_real(type, NAN, PTO_UP, true), 0);
        assert_true(pto_real(type, pto_real_to_real(type, INFINITY, PTO_UP, true)) ==
                    format->largest);
        assert_true(pto_real(type, pto_real_to_real(type, -DBL_MAX, PTO_DOWN, true)) ==
                    -format->largest);
    }
}

/* A code of HiFloat8 is a prefix, the exponent's sign, the exponent's magnitude
 * without its leading 1, and the fraction. */
static void add_hif8_octave(int exponent)
{
    static const struct {
        int least_magnitude, fraction_bits;
        uint32_t prefix, negative;
    } bands[] = {{8, 1, 0x60, 0x10},
                 {4, 2, 0x40, 0x10},
                 {2, 3, 0x20, 0x10},
                 {1, 3, 0x10, 0x08},
                 {0, 3, 0x08, 0}};
    int band = 0, magnitude = exponent < 0 ? -exponent : exponent;
    while (magnitude < bands[band].least_magnitude)
        band++;
    int fractions = 1 << bands[band].fraction_bits;
    uint32_t first = bands[band].prefix + (exponent < 0 ? bands[band].negative : 0) +
                     (uint32_t)((magnitude - bands[band].least_magnitude) * fractions);
    for (int i = 0; i < fractions; i++)
        ladder.steps[ladder.finite_count++] =
            (Step){ldexp(1 + (double)i / fractions, exponent), first + (uint32_t)i};
}

static void hif8_has_every_code_and_rounds_ties_away(void **state)
{
    (void)state;
    ladder = (Ladder){"hif8", &pto_hif8, {{0, 0}}, 1, 0x80};
    for (int exponent = -22; exponent < -15; exponent++)
        ladder.steps[ladder.finite_count++] = (Step){ldexp(1, exponent), (uint32_t)(exponent + 23)};
    for (int exponent = -15; exponent <= 15; exponent++)
        add_hif8_octave(exponent);
    assert_int_equal(ladder.finite_count--, 128); /* The last code is the infinity. */
    for (int below = 0; below < ladder.finite_count; below++) {
        Step step = ladder.steps[below];
        assert_decodes(step.code, step.value);
        assert_decodes(step.code | 0x80, below ? -step.value : NAN);
        assert_encodes(step.value, PTO_NEAREST_EVEN, step.code);
        for (int which = 0; which < PROBES; which++) {
            double magnitude = probe(below, which);
            uint32_t code =
                ladder.steps[below + goes_up(below, magnitude, false, PTO_NEAREST_AWAY)].code;
            assert_encodes(magnitude, PTO_NEAREST_EVEN, code);
            assert_encodes(-magnitude, PTO_NEAREST_AWAY, code ? code | 0x80 : 0);
        }
    }
    assert_decodes(0x6F, INFINITY);
    assert_decodes(0xEF, -INFINITY);
    assert_encodes(-DBL_MAX, PTO_NEAREST_AWAY, 0xEF);
    assert_encodes(NAN, PTO_NEAREST_AWAY, 0x80);
    assert_int_equal(pto_real_to_real(&pto_hif8, 1e9, PTO_NEAREST_AWAY, true), 0x6E);
    assert_int_equal(pto_real_to_real(&pto_hif8, INFINITY, PTO_NEAREST_AWAY, true), 0x6F);
}

static void e8m0_is_the_powers_of_two(void **state)
{
    (void)state;
    ladder = (Ladder){"e8m0", &pto_e8m0, {{0x1p-127, 0}}, 255, 0};
    for (int code = 1; code <= 255; code++)
        ladder.steps[code] = (Step){2 * ladder.steps[code - 1].value, (uint32_t)code};
    for (int below = 0; below < ladder.finite_count; below++) {
        assert_decodes((uint32_t)below, ladder.steps[below].value);
        for (size_t m = 0; modes[m] != PTO_TO_ODD; m++) {
            /* Every significand is 1, so a tie goes up. */
            pto_rounding like = modes[m] == PTO_NEAREST_EVEN ? PTO_NEAREST_AWAY : modes[m];
            assert_encodes(ladder.steps[below].value, modes[m], (uint32_t)below);
            for (int which = 0; which < PROBES; which++) {
                double value = probe(below, which);
                assert_encodes(value, modes[m],
                               (uint32_t)(below + goes_up(below, value, false, like)));
            }
        }
    }
    assert_decodes(0xFF, NAN);
    assert_encodes(0, PTO_DOWN, 0);
    assert_encodes(0x1p-200, PTO_UP, 0);
    assert_encodes(INFINITY, PTO_DOWN, 0xFF);
    assert_encodes(NAN, PTO_DOWN, 0xFF);
}

/* f32 has too many gaps: these are the ones at each power of two, and a sample of the others. */
static void f32_rounds_in_every_mode(void **state)
{
    (void)state;
    Random random = {32};
    ladder = (Ladder){"f32", &pto_f32, {{0, 0}}, 3, 0x80000000};
    for (uint32_t trial = 0; trial < 20000; trial++) {
        uint32_t code = trial < 255 ? (trial << 23) - (trial ? 2 : 0)
                                    : (uint32_t)random_between(&random, 0, 0x7F7FFFFD) & ~1U;
        for (uint32_t i = 0; i < 3; i++)
            ladder.steps[i] = (Step){pto_f32_from(code + i), code + i};
        for (size_t m = 0; m < COUNT_OF(modes); m++) {
            check_gap(0, modes[m]);
            check_gap(1, modes[m]);
        }
    }
    assert_encodes(nextafter(0x1.FFFFFFp127, 0), PTO_NEAREST_EVEN, 0x7F7FFFFF);
    assert_encodes(0x1.FFFFFFp127, PTO_NEAREST_EVEN, 0x7F800000);
}

/* Going through a double would round twice, and take each of these for a tie or for exact. */
static void wide_integers_round_once(void **state)
{
    (void)state;
    const uint64_t big = UINT64_C(1) << 62, f32_half_step = big >> 24, bf16_half_step = big >> 8;
    assert_int_equal(pto_cast(&pto_f32, &pto_i64, big + f32_half_step, PTO_NEAREST_EVEN),
                     0x5E800000);
    assert_int_equal(pto_cast(&pto_f32, &pto_i64, big + f32_half_step + 1, PTO_NEAREST_EVEN),
                     0x5E800001);
    assert_int_equal(pto_cast(&pto_f32, &pto_i64, big + f32_half_step - 1, PTO_NEAREST_AWAY),
                     0x5E800000);
    assert_int_equal(pto_cast(&pto_bf16, &pto_i64, big + bf16_half_step + 1, PTO_NEAREST_EVEN),
                     0x5E81);
    assert_int_equal(pto_cast(&pto_f32, &pto_i64, 0 - (big + 1), PTO_DOWN), 0xDE800001);
    assert_int_equal(pto_cast(&pto_f32, &pto_ui64, UINT64_MAX, PTO_TOWARD_ZERO), 0x5F7FFFFF);
}

static void every_half_rounds_to_a_whole_number(void **state)
{
    (void)state;
    climb(&formats[0]);
    for (int code = 0; code < ladder.finite_count; code++) {
        /* In units of the smallest f16. */
        int64_t units = (int64_t)(ladder.steps[code].value * 0x1p24), half = 1 << 23;
        int64_t whole = units >> 24, rest = units & (2 * half - 1);
        const int64_t magnitudes[][2] = {
            [PTO_NEAREST_EVEN] = {whole + (rest + whole % 2 > half),
                                  whole + (rest + whole % 2 > half)},
            [PTO_NEAREST_AWAY] = {whole + (rest >= half), whole + (rest >= half)},
            [PTO_TOWARD_ZERO] = {whole, whole},
            [PTO_DOWN] = {whole, whole + (rest > 0)},
            [PTO_UP] = {whole + (rest > 0), whole},
        };
        for (pto_rounding mode = 0; mode < COUNT_OF(magnitudes); mode++) {
            pto_bits positive = (pto_bits)code, negative = positive | 0x8000;
            assert_int_equal(pto_cast(&pto_i64, &pto_f16, positive, mode), magnitudes[mode][0]);
            assert_int_equal(pto_cast(&pto_i64, &pto_f16, negative, mode), -magnitudes[mode][1]);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_code_decodes),
        cmocka_unit_test(every_boundary_rounds_in_every_mode),
        cmocka_unit_test(what_is_too_large_overflows_only_away_from_zero),
        cmocka_unit_test(nan_stays_unless_it_saturates),
        cmocka_unit_test(hif8_has_every_code_and_rounds_ties_away),
        cmocka_unit_test(e8m0_is_the_powers_of_two),
        cmocka_unit_test(f32_rounds_in_every_mode),
        cmocka_unit_test(wide_integers_round_once),
        cmocka_unit_test(every_half_rounds_to_a_whole_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
