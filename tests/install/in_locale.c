/* usage: in_locale LOCALE
 *
 * The library reads and writes numbers alike in a process whose locale has a decimal comma. */
#include <locale.h>
#include <stdio.h>
#include <string.h>

#include <ptocc.h>

static const char text[] = "func.func @f(%y: !pto.ptr<f32>, %z: !pto.ptr<f16>, %i: index) {\n"
                           "  %a = arith.constant 1234.625 : f32\n"
                           "  %b = arith.constant 1.5e-3 : f16\n"
                           "  pto.store_scalar %a, %y[%i] : !pto.ptr<f32>, f32\n"
                           "  pto.store_scalar %b, %z[%i] : !pto.ptr<f16>, f16\n"
                           "  return\n"
                           "}\n";

static PtoccCompiler *compile_in(const char *locale, const char *emit)
{
    PtoccCompiler *compiler = ptocc_create();
    setlocale(LC_ALL, locale);
    ptocc_set_option(compiler, "emit", emit);
    ptocc_compile(compiler, "test.pto", text, strlen(text));
    return compiler;
}

int main(int count, char **words)
{
    static const char *const outputs[] = {"c310", "c", "pto", "machine", "mlir"};
    if (count != 2 || !setlocale(LC_ALL, words[1]) || *localeconv()->decimal_point != ',') {
        fputs("in_locale: give a locale with a decimal comma\n", stderr);
        return 2;
    }
    int differences = 0;
    for (size_t i = 0; i < sizeof outputs / sizeof *outputs; i++) {
        PtoccCompiler *plain = compile_in("C", outputs[i]);
        PtoccCompiler *local = compile_in(words[1], outputs[i]);
        const char *expected = ptocc_output(plain, NULL), *got = ptocc_output(local, NULL);
        if (!expected || !got || strcmp(expected, got) != 0) {
            fprintf(stderr, "in_locale: the output '%s' differs\n", outputs[i]);
            differences++;
        }
        ptocc_destroy(plain);
        ptocc_destroy(local);
    }
    return differences != 0;
}
