/* .npy files, and elements as text. */
#include "run/element.h"
#include "run/npy.h"
#include "support/support.h"

static Bytes npy_file(char version, const char *header, const void *data, size_t size)
{
    Text file = {.arena = support_arena()};
    uint32_t length = (uint32_t)strlen(header);
    text_format(&file, "\x93NUMPY%c", version);
    text_add_char(&file, 0);
    text_append(&file, (const char *)&length, version == 1 ? 2 : 4);
    text_add(&file, header);
    text_append(&file, data, size);
    return (Bytes){file.bytes, file.length};
}

static void all_versions_and_both_orders_are_read(void **state)
{
    (void)state;
    static const int16_t by_rows[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
    static const int16_t by_columns[] = {0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11};
    for (char version = 1; version <= 3; version++) {
        for (int fortran = 0; fortran < 2; fortran++) {
            const char *header = arena_format(
                support_arena(), "{'descr': '<i2', 'fortran_order': %s, 'shape': (2, 3, 2), }  \n",
                fortran ? "True" : "False");
            Bytes file = npy_file(version, header, fortran ? by_columns : by_rows, sizeof by_rows);
            NpyArray array;
            assert_null(npy_decode(support_arena(), file, &array));
            assert_int_equal(array.kind, 'i');
            assert_int_equal(array.shape.rank, 3);
            assert_int_equal(array.shape.extents[1], 3);
            assert_int_equal(array.data.length, sizeof by_rows);
            assert_memory_equal(array.data.bytes, by_rows, sizeof by_rows);
        }
    }
}

static void big_endian_elements_are_turned(void **state)
{
    (void)state;
    NpyArray array;
    Bytes file =
        npy_file(1, "{\"shape\": (), \"fortran_order\": False, \"descr\": \">u4\"}", "\1\2\3\4", 4);
    assert_null(npy_decode(support_arena(), file, &array));
    assert_memory_equal(array.data.bytes, "\4\3\2\1", 4);
}

static void a_file_is_written_as_numpy_writes_it(void **state)
{
    (void)state;
    char data[] = "abcdef";
    NpyArray array = {'u', 2, {1, {3}}, {data, 6}};
    Bytes file = npy_encode(support_arena(), &array);
    const char *header = arena_format(support_arena(), "%-117s\n",
                                      "{'descr': '<u2', 'fortran_order': False, 'shape': (3,), }");
    Bytes expected = npy_file(1, header, data, 6);
    assert_int_equal(file.length, expected.length);
    assert_memory_equal(file.bytes, expected.bytes, file.length);
}

static void damaged_files_are_refused(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"{'descr': '<f4', 'fortran_order': False, 'shape': (3,)}", "cut off"},
        {"{'descr': '<f4', 'fortran_order': True, 'shape': (4611686018427387904, 4)}", "cut off"},
        {"{'descr': '<f4', 'fortran_order': False, 'shape': (99999999999999999999,)}", "damaged"},
        {"{'descr': '<f4', 'fortran_order': False, 'shape': (-1,)}", "damaged"},
        {"{'descr': '<f4', 'shape': (1,)}", "damaged"},
        {"{'descr': '|O', 'fortran_order': False, 'shape': (1,)}", "no plain numbers"},
        {"{'descr': [('a', '<f4')], 'fortran_order': False, 'shape': (1,)}", "no plain numbers"},
        {"[1, 2]", "damaged"},
    };
    NpyArray array;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(
            npy_decode(support_arena(), npy_file(1, cases[i][0], "12345678", 8), &array),
            cases[i][1]);
    assert_contains(npy_decode(support_arena(), npy_file(4, cases[0][0], "", 0), &array),
                    "version");
    Bytes whole =
        npy_file(2, "{'descr': '<f4', 'fortran_order': False, 'shape': (2,)}", "12345678", 8);
    for (size_t length = 0; length < whole.length; length++)
        assert_non_null(npy_decode(support_arena(), (Bytes){whole.bytes, length}, &array));
}

static const char *reprinted(const char *type_name, const char *word)
{
    const ElementType *type = element_type_named(type_name);
    uint64_t element = 0;
    Text text = {.arena = support_arena()};
    if (!element_parse(type, word, &element))
        return "refused";
    element_print(&text, type, &element);
    return text_string(&text);
}

static void numbers_are_read_in_their_own_type(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"i8", "-128", "-128"},
        {"i8", "255", "-1"},
        {"i8", "256", "refused"},
        {"i8", "-129", "refused"},
        {"si8", "128", "refused"},
        {"ui8", "-1", "refused"},
        {"i1", "true", "1"},
        {"i1", "2", "refused"},
        {"ui64", "18446744073709551615", "18446744073709551615"},
        {"ui64", "18446744073709551616", "refused"},
        {"index", "-9223372036854775808", "-9223372036854775808"},
        {"i32", "010", "10"},
        {"i32", "1.5", "refused"},
        {"i32", "", "refused"},
        {"f32", "0.1", "0.1"},
        {"f32", "16777217", "16777216"},
        {"f32", "-inf", "-inf"},
        {"f32", "-nan", "nan"},
        {"f32", "1x", "refused"},
        {"f16", "2049", "2048"},
        {"f16", "1e6", "inf"},
        {"bf16", "257", "256"},
        {"f64", "0.30000000000000004", "0.30000000000000004"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(reprinted(cases[i][0], cases[i][1]), cases[i][2]);
}

static void random_elements_follow_their_seed(void **state)
{
    (void)state;
    static const char *const names[] = {"f32", "f16", "bf16", "f8E4M3FN", "i32"};
    enum { COUNT = 512 };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const ElementType *type = element_type_named(names[i]);
        char first[COUNT * 4], again[COUNT * 4], other[COUNT * 4];
        elements_randomise(type, first, COUNT, 1);
        elements_randomise(type, again, COUNT, 1);
        elements_randomise(type, other, COUNT, 2);
        assert_memory_equal(first, again, COUNT * type->size);
        assert_memory_not_equal(first, other, COUNT * type->size);
        double low = INFINITY, high = -INFINITY;
        for (size_t k = 0; k < COUNT; k++) {
            low = fmin(low, element_value(type, first + k * type->size));
            high = fmax(high, element_value(type, first + k * type->size));
        }
        assert_true(type->reading == AS_FLOAT ? low >= -1 && low < -0.9 && high > 0.9 && high <= 1
                                              : low == 0 && high == 7);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_versions_and_both_orders_are_read),
        cmocka_unit_test(big_endian_elements_are_turned),
        cmocka_unit_test(a_file_is_written_as_numpy_writes_it),
        cmocka_unit_test(damaged_files_are_refused),
        cmocka_unit_test(numbers_are_read_in_their_own_type),
        cmocka_unit_test(random_elements_follow_their_seed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
