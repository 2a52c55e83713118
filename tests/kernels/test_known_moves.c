/* Where the ops that rearrange, generate, sort, quantise and multiply put each element. Each answer
 * follows from the definition of its op, and none was taken from a run. */
#include "support/answers.h"

#define PATTERN(name, axis) " {maskPattern = #pto.mask_pattern<" name ">, axis = \"" axis "\"}"
#define GATHER(unit, bounds) \
    "mgather {coalesce = #pto<coalesce " unit ">, gatherOob = #pto<gather_oob " bounds ">}"
#define SCATTER(unit, more) "mscatter {coalesce = #pto<coalesce " unit ">" more "}"
#define OUTSIDE(what) ", scatterOob = #pto<scatter_oob " what ">"
#define COMBINED(how) ", scatterAtomicOp = #pto<scatter_atomic_op " how ">"
#define MX(type, more) "tquant.mx {quant_type = #pto<quant_type " type ">" more "}"
#define DOWN_COLUMNS ", grpAxis = #pto<mx_group_axis axis0>"
#define RELU " {reluPreMode = #pto<relu_pre_mode normal_relu>}"

/* clang-format off */
static const Answer moves[] = {
    {"tload", {"f32 gm: 1 2 3; 4 5 6"}, {"f32 valid=2x3 pad=2: 1 2 3 inf*5; 4 5 6 inf*5"}},
    {"tload", {"i8 gm: 1 2"}, {"i8 valid=1x2 pad=3: 1 2 -128*30"}},
    {"tload", {"ui16 gm: 1 2"}, {"ui16 valid=1x2 pad=2: 1 2 65535*14"}},
    {"tload pad_value = 7.0 : f32", {"f32 gm: 1 2"}, {"f32 valid=1x2: 1 2 7*6"}},
    {"tload {layout = #pto.layout<dn>}", {"f32 gm dn: 1 2; 3 4; 5 6"}, {"f32 dn: 1 2; 3 4; 5 6"}},
    {"tload", {"f32 gm: 1..8; 1..8"}, {"f32 valid=1x8: 2* 0*8 => 1..8; 0*8"}},
    {"tstore", {"f16 valid=1x2: 1 2 3; 4 5 6"}, {"f16 gm: 2* 0*3 => 1 2 0; 0*3"}},
    {"tstore {atomicType = #pto<atomic_type atomic_add>}", {"f16: 1 2"}, {"f16 gm: 2048 5 => 2048 7"}},
    {"tstore {atomicType = #pto<atomic_type atomic_add>}", {"i8: 1 2"}, {"i8 gm: 127 5 => -128 7"}},
    {"tmov", {"i64: 1 2; 3 4"}, {"i64 4x8: 1 2; 3 4"}},
    {"tmov", {"f32: 1 2 3; 4 5 6"}, {"f32 dn: 1 2 3; 4 5 6"}},
    {"ttrans", {"i8: 1 2 3; 4 5 6"}, {"i8: 1 4; 2 5; 3 6"}},
    {"textract", {"f32: 0..9; 10..19; 20..29", "index = 1", "index = 7"}, {"f32: 17..19; 27..29"}},
    {"tinsert", {"i16: 1 2", "index = 1", "index = 3"}, {"i16: 3* 9*6 => 9*6; 9 9 9 1 2 9; 9*6"}},
    {"tconcat", {"f16: 1 2 3; 4 5 6", "f16: 7; 8"}, {"f16: 1 2 3 7; 4 5 6 8"}},
    /* A length counts bytes of its own type. */
    {"tconcatidx", {"f32: 2* 1..3", "f32: 2* 4..6", "i32: 4; 12", "i32: 12; 8"},
     {"f32: 1 4 5 6 _; 1 2 3 4 5"}},
    {"tfillpad", {"f32: 1 2"}, {"f32 pad=3: 1 2 -inf*14; -inf*16"}},
    {"tfillpad", {"i16 valid=1x1: 1 2; 3 4"}, {"i16 valid=1x1 pad=1: 1 0*15; 0*16"}},
    {"tsetval", {"index = 9", "f32 = 7.0"}, {"f32: 2* 0*3 => 0*3; 0 7 0"}},
};

static const Answer gathers[] = {
    /* Rows of f32 are 8 elements apart. */
    {"tgather", {"f32: 1 2 3; 4 5 6", "i32: 10 0; 8 8"}, {"f32: 6 1; 4 4"}},
    {"tgather", {"i8: 0..40", "ui16: 40 3"}, {"i8: 40 3"}},
    {"tgather" PATTERN("P0101", "row"), {"f32: 0..7; 10..17"}, {"f32 valid=2x4: 0 2 4 6 10 12 14 16; _*8"}},
    {"tgather" PATTERN("P1010", "row"), {"f32: 9 0x5 8 0x6 7 0x7 6 0x8"}, {"ui32: 5 6 7 8"}},
    {"tgather" PATTERN("P0001", "row"), {"i16: 0..15"}, {"i16: 0 4 8 12"}},
    {"tgather" PATTERN("P0010", "row"), {"i16: 0..15"}, {"i16: 1 5 9 13"}},
    {"tgather" PATTERN("P0100", "row"), {"i8: 0..15"}, {"i8: 2 6 10 14"}},
    {"tgather" PATTERN("P1000", "row"), {"i8: 0..15"}, {"i8: 3 7 11 15"}},
    {"tgather" PATTERN("P1111", "row"), {"f16: 0..15"}, {"f16: 0..15"}},
    {"tgather" PATTERN("P1010", "col"), {"f32: 0 1; 2 3; 4 5; 6 7"}, {"f32: 2 3; 6 7"}},
    {"tgather {offset = 100 : i32}", {"f32: 5 1 5 2; 1 1 1 5", "f32 = 5.0"},
     {"i32: 100 102; 107 _", "i32: 8 4"}},
    {"tgather {cmpMode = #pto<cmp gt>}", {"i16: 5 1 7 2", "i16 = 2"}, {"i32: 0 2", "i32: 8"}},
    {"tgatherb", {"i32: 0..23", "ui32: 64 0"}, {"i32: 16..23 0..7"}},
    {"tscatter", {"f32: 1 2 3", "i32: 9 0 7"}, {"f32: 2 0*6 3; 0 1 0*6"}},
    {"tscatter" PATTERN("P1010", "row"), {"i16: 1 2 3"}, {"i16: 0 1 0 2 0 3"}},
    {"tscatter" PATTERN("P0100", "row"), {"f32: 1 2"}, {"f32: 0 0 1 0 0 0 2 0"}},
    {"tscatter" PATTERN("P0101", "col"), {"f32: 1 2; 3 4"}, {"f32: 1 2; 0 0; 3 4; 0 0"}},
};

static const Answer global_gathers[] = {
    {GATHER("row", "undefined"), {"f32 gm: 1 2; 3 4; 5 6", "i32: 2 0"}, {"f32: 5 6; 1 2"}},
    {GATHER("row", "clamp"), {"f16 gm: 1 2; 3 4; 5 6", "i32 dn: 7; 1"}, {"f16: 5 6; 3 4"}},
    {GATHER("row", "wrap"), {"i8 gm: 1 2; 3 4; 5 6", "i32: 7 3"}, {"i8: 3 4; 1 2"}},
    {GATHER("row", "zero"), {"f32 gm: 1 2; 3 4; 5 6", "i32: -1 1"}, {"f32: 0 0; 3 4"}},
    {GATHER("elem", "zero"), {"i32 gm: 1 2; 3 4; 5 6", "i32: 5 6; 0 3"}, {"i32: 6 0; 1 4"}},
    {SCATTER("row", ""), {"f32: 1 2; 3 4", "i32: 2 0"}, {"f32 gm: 3* 9 9 => 3 4; 9 9; 1 2"}},
    {SCATTER("elem", ", scatterConflict = #pto<scatter_conflict last>"),
     {"i16: 1 2 3", "i32: 1 1 0"}, {"i16 gm: 9*3 => 3 2 9"}},
    {SCATTER("elem", OUTSIDE("skip")), {"f32: 1 2", "i32: 3 1"}, {"f32 gm: 9*3 => 9 2 9"}},
    {SCATTER("elem", OUTSIDE("clamp")), {"f32: 1", "i32: 50"}, {"f32 gm: 9*3 => 9 9 1"}},
    {SCATTER("elem", OUTSIDE("wrap")), {"f32: 1", "i32: 49"}, {"f32 gm: 9*3 => 9 1 9"}},
    {SCATTER("elem", COMBINED("add")), {"f32: 1 2 4", "i32: 1 1 0"}, {"f32 gm: 9*3 => 13 12 9"}},
    {SCATTER("elem", COMBINED("max")), {"i32: 1 20 -4", "i32: 1 1 0"}, {"i32 gm: 9*3 => 9 20 9"}},
    {SCATTER("row", COMBINED("min")), {"f32: 1 20", "i32: 1"}, {"f32 gm: 2* 9 9 => 9 9; 1 9"}},
};

static const Answer generators[] = {
    {"tci", {"i32 = -2"}, {"i32: -2..97"}},
    {"tci {descending = true}", {"i16 = 3"}, {"i16: 3..-3"}},
    {"ttri", {"i32 = 0"}, {"f32: 1 0 0; 1 1 0; 1 1 1"}},
    {"ttri", {"i32 = -1"}, {"i8: 0 0 0; 1 0 0; 1 1 0"}},
    {"ttri {upperOrLower = 1 : i32}", {"i32 = 1"}, {"bf16: 0 1 1; 0 0 1; 0 0 0"}},
    /* The test vectors that Salmon, Moraes, Dror and Shaw give with Philox. */
    {"trandom", {"i32 = 0", "i32 = 0", "i32 = 0", "i32 = 0", "i32 = 0", "i32 = 0"},
     {"ui32: 0x6627E8D5 0xE169C58D 0xBC57AC4C 0x9B00DBD8"}},
    {"trandom {rounds = 7 : i32}", {"i32 = 0", "i32 = 0", "i32 = 0", "i32 = 0", "i32 = 0", "i32 = 0"},
     {"ui32: 0x5F6FB709 0x0D893F64 0x4F121F81 0x4F730A48"}},
    {"trandom", {"i32 = -1", "i32 = -1", "i32 = -2", "i32 = -1", "i32 = -1", "i32 = -1"},
     {"ui32: _*4 0x408F276D 0x41C83B0E 0xA20BC7C6 0x6D5451FD"}},
    /* The counter carries through all four words, to zero. */
    {"trandom", {"i32 = 0", "i32 = 0", "i32 = -1", "i32 = -1", "i32 = -1", "i32 = -1"},
     {"ui32: _*4 0x6627E8D5 0xE169C58D 0xBC57AC4C 0x9B00DBD8"}},
};

static const Answer sorts[] = {
    {"tsort32", {"f32: 1 7 -inf 7 0*28 -1*31 5", "ui32: 40 10 20 30 100..127 0..31"},
     {"f32: 7 0xA 7 0x1E 1 0x28 0 0x64 _*54 -inf 0x14 5 0x1F -1 0x0 _*60"}},
    /* Equal keys keep their order, whatever their indices. */
    {"tsort32", {"f32: 7*32", "ui32: 31..0"}, {"f32: 7 0x1F 7 0x1E _*58 7 0x0"}},
    {"tsort32", {"f32: 1 nan inf 0*29", "ui32: 0..31"}, {"f32: nan 0x1 inf 0x2 1 0x0 _*58"}},
    {"tsort32", {"f16: 0..31; 31..0", "ui32: 0..31"},
     {"f16: 31 0 0x1F 0 30 0 0x1E 0 _*120; 31 0 0 0 30 0 0x1 0 _*120"}},
    {"tmrgsort", {"f32: 9 0x0 1*62 7 0x1 2*62 9 0x2 3*62 8 0x3 4*62", "i32 = 64"},
     {"f32: 9 0x0 9 0x2 8 0x3 7 0x1 4*62 3*62 2*62 1*62"}},
    {"tmrgsort", {"f32: 9 0x0 5 0x1 4 0x2 1 0x3", "f32: 8 0x4 7 0x5 5 0x6 0 0x7", "f32: _*16"},
     {"f32: 9 0x0 8 0x4 7 0x5 5 0x1 5 0x6 4 0x2 1 0x3 0 0x7", "vector<4xi16> = dense<0>"}},
    {"tmrgsort {exhausted = true}",
     {"f32: 9 0x0 8 0x1 7 0x2 5 0x3", "f32: 6 0x4 4 0x5 3 0x6 0 0x7", "f32: 2*8", "f32: _*24"},
     {"f32: 9 0x0 8 0x1 7 0x2 6 0x4 5 0x3 _*14", "vector<4xi16> = dense<0>"}},
    {"thistogram", {"ui16: 0x0100 0x01FF 0x0300 0xFF00", "ui8 dn: 0"}, {"ui32: 0 2 2 3*252 4"}},
    {"thistogram {byte = 0 : i32}", {"ui16: 2* 0x0102 0x0104 0x0300", "ui8 dn: 1; 3"},
     {"ui32: 0 0 1 1 2*252; 1*256"}},
    {"thistogram {byte = 1 : i32}", {"ui32: 0x0A0B0100 0x0A0C0100 0x0B0A0100 0x0A0B0200", "ui8: 10*4; 11*4"},
     {"ui32: 0 1 2*254"}},
};

static const Answer quantisations[] = {
    {"tquant {quant_type = #pto<quant_type INT8_SYM>}", {"f32: 1 3 5 999; 1 -1 -99 0", "f32 dn: 0.5; 10"},
     {"i8: 0 2 2 127; 10 -10 -128 0"}},
    {"tquant {quant_type = #pto<quant_type INT8_ASYM>}", {"f32: 1 -100 100", "f32 dn: 2", "f32 dn: 128"},
     {"ui8: 130 0 255"}},
    {"tdequant", {"i8: -128 3; 0 1", "f32 dn: 0.5; 2", "f32 dn: 1; -1"}, {"f32: -64.5 1; 2 4"}},
    /* 12 is 1.5 * 2^3, and e4m3 reaches to 2^8: the scale is 2^5. 31 * 2^4 saturates. */
    {MX("MXFP8", ""), {"f32: 12 -1 0*30 31 1 0*30"},
     {"ui8: 0x7C 0xE0 0*30 0x7E 0x58 0*30", "ui8: 122 123", "f32: 12 31", "f32: 32 16"}},
    {MX("MXFP8", ", quantScaleAlg = #pto<quant_scale_alg nv>"), {"f32: 31 1 0*30; 448 0*31"},
     {"ui8: 0x78 0x50 0*30; 0x7E 0*31", "ui8: 124; 127", "f32: 31; 448", "f32: 8; 1"}},
    {MX("MXFP4_E2M1", ""), {"bf16: 12 -1 5 0*29"},
     {"!pto.f4E2M1x2: 0x97 0x04 0x0*14", "ui8: 128", "bf16: 12", "bf16: 0.5"}},
    {MX("MXFP8", DOWN_COLUMNS ", interleave = true"), {"bf16: 32* 1 2; 32* 4 8; 64* 16 32"},
     {"ui8: 128* 0x78 0x78", "ui8: 119 121 120 122; 123 123 124 124", "bf16: 1 2; 4 8; 2* 16 32",
      "bf16: 256 128; 64 32; 2* 16 8"}},
    {MX("MXFP8", DOWN_COLUMNS), {"bf16: 32* 1 2; 32* 4 8"},
     {"ui8: 64* 0x78 0x78", "ui8: 119 120; 121 122", "bf16: 1 2; 4 8", "bf16: 256 128; 64 32"}},
    /* Whatever the grouping, the boxes hold 16 rows or columns of the data by 2 groups. */
    {"tmov", {"ui8: 1..4; 14* 0*4; 5..8", "ui8: _*64"}, {"ui8 zz 16x4: 1..4; 14* 0*4; 5..8"}},
    {"tmov", {"ui8: 1..64", "ui8: _*64"}, {"ui8 zz 16x4: 1..4; 5..8; 13* _*4; 61..64"}},
    {"tmov {grpAxis = #pto<mx_group_axis axis0>}", {"ui8: 1..16; 21..36", "ui8: _*64"},
     {"ui8 zz 16x2: 1 21; 2 22; 13* _ _; 16 36"}},
};

static const Answer products[] = {
    {"tmatmul", {"f16 left: 1 2 3; 4 5 6", "f16 right: 1 0; 0 1; 10 -10"}, {"f32 acc: 31 -28; 64 -55"}},
    /* Neither a term nor the sum is rounded to the type of the factors. */
    {"tmatmul", {"bf16 left: 255 1", "bf16 right: 255; 1"}, {"f32 acc: 65026"}},
    {"tmatmul", {"i8 left: -128*600", "i8 right: 600* -128 127"}, {"i32 acc: 9830400 -9753600"}},
    {"tmatmul", {"f8E4M3FN left: 448 0.5", "f8E5M2 right: 2; 57344"}, {"f32 acc: 29568"}},
    {"tmatmul", {"!pto.hif8 left: 0x08 0x10", "!pto.hif8 right: 0x18; 0x88"}, {"f32 acc: -1.5"}},
    {"tmatmul.bias", {"f16 left: 1; 2", "f16 right: 3 4", "f32 bias: 100 200"}, {"f32 acc: 103 204; 106 208"}},
    {"tmatmul.bias", {"i8 left: 1; 2", "i8 right: 3 4", "i32 bias: 16777217 -1"},
     {"i32 acc: 16777220 3; 16777223 7"}},
    {"tgemv", {"f16 left: 1 2", "f16 right: 1 2 3; 4 5 6"}, {"f32 acc: 9 12 15"}},
    /* 32 * 2 * 1 + 32 * 1 * 8, and so on. */
    {"tmatmul.mx", {"f8E4M3FN left: 16* 1*64", "!pto.f8E8M0 scaling 32x2: 16* 0x80 0x7F",
                    "f8E4M3FN right dn: 64* 1*16", "!pto.f8E8M0 scaling dn 2x32: 0x7F*15 0x7E; 0x82*15 0x7F"},
     {"f32 acc: 16* 320*15 64"}},
};

/* Bits 31 to 13 of a scale are those of an f32, and bits 45 to 37 an offset. */
static const Answer results[] = {
    {"tstore", {"f32 acc: 257 -1; 259 70000"}, {"bf16 gm: 256 -1; 260 70144"}},
    {"tstore" RELU, {"f32 acc: 2049 -1"}, {"f16 gm: 2048 0"}},
    {"tstore {atomicType = #pto<atomic_type atomic_add>}", {"i32 acc: 5 -7"}, {"i32 gm: 10 10 => 15 3"}},
    {"tstore", {"f32 acc: 1 3 999 -999", "i64 = 0x3F000000"}, {"i8 gm: 0 2 127 -128"}},
    {"tstore", {"i32 acc: 1 -100 100", "i64 = 0x14040000000"}, {"ui8 gm: 12 0 210"}},
    {"tstore", {"i32 acc: 1 -100", "i64 = 0x3FE040000000"}, {"i8 gm: 1 -128"}},
    {"tstore", {"f32 acc: 1 17", "i64 = 0x3F801FFF"}, {"f8E4M3FN gm: 1 16"}},
    {"tstore", {"i32 acc: 2* 4 8", "ui64 scaling: 0x3F000000 0x40400000"}, {"f16 gm: 2* 2 24"}},
    /* In the scale of a column, bit 46 says that its bytes are signed. */
    {"tstore", {"f32 acc: -5 -5", "ui64 scaling: 0x40003F800000 0x3F800000"}, {"i8 gm: -5 0"}},
    {"tstore", {"f32 acc: 1000", "i64 = 0x3F800000"}, {"f8E4M3FN gm: 448"}},
};

static const Answer cube_not_on_c310[] = {
    {"tmatmul.acc", {"f32 acc: 100 200; 300 400", "f32 left: 1; 2", "f32 right: 3 4"},
     {"f32 acc: 103 204; 306 408"}},
    {"tstore", {"i32 acc: 100 -101", "i64 = 0x100000000"}, {"i16 gm: 25 -26"}},
};
/* clang-format on */

int main(void)
{
    const struct CMUnitTest tests[] = {
        ANSWERS_TEST(moves, NULL),
        ANSWERS_TEST(gathers, NULL),
        ANSWERS_TEST(global_gathers, NULL),
        ANSWERS_TEST(generators, NULL),
        ANSWERS_TEST(sorts, NULL),
        ANSWERS_TEST(quantisations, NULL),
        ANSWERS_TEST(products, NULL),
        ANSWERS_TEST(results, NULL),
        ANSWERS_TEST(cube_not_on_c310, "--on=c"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
