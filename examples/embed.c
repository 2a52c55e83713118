/* Compiles a kernel from memory to memory, and shows its diagnostics and its parameters.
 *
 *     cc -Iinclude examples/embed.c build/libptocc.a -lm
 *
 * It is valid C++ too. */
#include <stdio.h>
#include <string.h>

#include <ptocc.h>

static const char scale[] =
    "func.func @scale(%x: !pto.ptr<f32>, %y: !pto.ptr<f32>, %factor: f32) {\n"
    "  %in = pto.make_tensor_view %x, shape = [8, 64], strides = [64, 1]\n"
    "      : !pto.tensor_view<8x64xf32>\n"
    "  %out = pto.make_tensor_view %y, shape = [8, 64], strides = [64, 1]\n"
    "      : !pto.tensor_view<8x64xf32>\n"
    "  %from = pto.partition_view %in, offsets = [0, 0], sizes = [8, 64]\n"
    "      : !pto.tensor_view<8x64xf32> -> !pto.partition_tensor_view<8x64xf32>\n"
    "  %to = pto.partition_view %out, offsets = [0, 0], sizes = [8, 64]\n"
    "      : !pto.tensor_view<8x64xf32> -> !pto.partition_tensor_view<8x64xf32>\n"
    "  %a = pto.tload %from : !pto.partition_tensor_view<8x64xf32> -> !pto.tile<...>\n"
    "  %b = pto.tmuls %a, %factor : (!pto.tile<...>, f32) -> !pto.tile<...>\n"
    "  pto.tstore %b, %to : (!pto.tile<...>, !pto.partition_tensor_view<8x64xf32>) -> ()\n"
    "  return\n"
    "}\n";

static const char mistyped[] = "func.func @f() {\n"
                               "  pto.barier <PIPE_ALL>\n"
                               "  return\n"
                               "}\n";

static void show_diagnostics(const PtoccCompiler *compiler, const char *name)
{
    static const char *const severities[] = {"error", "warning", "note"};
    for (size_t i = 0; i < ptocc_diagnostic_count(compiler); i++) {
        const PtoccDiagnostic *diagnostic = ptocc_diagnostic(compiler, i);
        printf("%s, line %zu: %s: %s\n", name, ptocc_diagnostic_line(diagnostic),
               severities[ptocc_diagnostic_severity(diagnostic)],
               ptocc_diagnostic_message(diagnostic));
    }
}

static void show_kernel(const PtoccKernel *kernel)
{
    printf("kernel %s, defined as %s\n", ptocc_kernel_name(kernel), ptocc_kernel_symbol(kernel));
    for (size_t i = 0; i < ptocc_parameter_count(kernel); i++) {
        const PtoccParameter *parameter = ptocc_parameter(kernel, i);
        printf("  %s: %s", ptocc_parameter_name(parameter),
               ptocc_parameter_element_type(parameter));
        if (ptocc_parameter_kind(parameter) == PTOCC_BUFFER)
            printf("[%lld], %s", (long long)ptocc_parameter_element_count(parameter),
                   ptocc_parameter_access(parameter) & PTOCC_WRITTEN ? "written" : "read");
        printf("\n");
    }
}

static PtoccStatus compile(PtoccCompiler *compiler, const char *name, const char *text)
{
    PtoccStatus status = ptocc_compile(compiler, name, text, strlen(text));
    show_diagnostics(compiler, name);
    for (size_t i = 0; i < ptocc_kernel_count(compiler); i++)
        show_kernel(ptocc_kernel(compiler, i));
    size_t length = 0;
    if (ptocc_output(compiler, &length))
        printf("%zu bytes of C\n", length);
    return status;
}

int main(void)
{
    PtoccCompiler *compiler = ptocc_create();
    int works = compiler && ptocc_set_option(compiler, "emit", "c") == PTOCC_OK &&
                compile(compiler, "scale.pto", scale) == PTOCC_OK &&
                compile(compiler, "mistyped.pto", mistyped) == PTOCC_INVALID_INPUT;
    ptocc_destroy(compiler);
    return !works;
}
