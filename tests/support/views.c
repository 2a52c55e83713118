#include "support/views.h"

#include <stdlib.h>
#include <string.h>

void script_line(Script *script, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_format(&script->text, "  %s\n", arena_vformat(support_arena(), format, arguments));
    va_end(arguments);
}

const char *script_value(Script *script, const char *format, ...)
{
    const char *name = arena_format(support_arena(), "%%v%d", script->names++);
    va_list arguments;
    va_start(arguments, format);
    script_line(script, "%s = %s", name, arena_vformat(support_arena(), format, arguments));
    va_end(arguments);
    return name;
}

const char *script_index(Script *script, int64_t number)
{
    return script_value(script, "arith.constant %lld : index", (long long)number);
}

const char *script_unknown(Script *script, int64_t number)
{
    return script_value(script, "arith.muli %%one, %s : index", script_index(script, number));
}

int64_t matrix_place(const Matrix *matrix, int64_t row, int64_t col)
{
    int64_t per_band = matrix->rows / matrix->bands;
    return matrix->origin + row / per_band * matrix->band_stride +
           row % per_band * matrix->row_stride + col * matrix->col_stride;
}

void place_matrix(Matrix *matrix, int64_t element_bytes, size_t *used)
{
    int64_t down = matrix->rows / matrix->bands * llabs(matrix->row_stride);
    int64_t across = matrix->cols * llabs(matrix->col_stride);
    int64_t start = (int64_t)*used / element_bytes + 1;
    matrix->origin =
        start + (matrix->row_stride < 0 ? down : 0) + (matrix->col_stride < 0 ? across : 0);
    *used =
        (size_t)((start + matrix->bands * matrix->band_stride + down + across + 1) * element_bytes);
}

const char *script_view(Script *script, const char *buffer, const char *dtype, const Matrix *matrix)
{
    const char *(*stride)(Script *, int64_t) =
        matrix->hides_strides ? script_unknown : script_index;
    const char *typed =
        script_value(script, "pto.castptr %s : !pto.ptr<ui8> -> !pto.ptr<%s>", buffer, dtype);
    const char *base = script_value(script, "pto.addptr %s, %s : !pto.ptr<%s> -> !pto.ptr<%s>",
                                    typed, script_index(script, matrix->origin), dtype, dtype);
    Arena *arena = support_arena();
    const char *sizes = script_index(script, matrix->rows / matrix->bands);
    sizes = arena_format(arena, "%s, %s", sizes, script_index(script, matrix->cols));
    const char *strides = stride(script, matrix->row_stride);
    strides = arena_format(arena, "%s, %s", strides, stride(script, matrix->col_stride));
    if (matrix->bands > 1) {
        sizes = arena_format(arena, "%s, %s", script_index(script, matrix->bands), sizes);
        strides = arena_format(arena, "%s, %s", stride(script, matrix->band_stride), strides);
    }
    const char *type =
        arena_format(arena, "!pto.tensor_view<%s?x?x%s>", matrix->bands > 1 ? "?x" : "", dtype);
    const char *view =
        script_value(script, "pto.make_tensor_view %s, shape = [%s], strides = [%s] : %s", base,
                     sizes, strides, type);
    return arena_format(arena, "%s : %s", view, type);
}

uint64_t chosen_seed(void)
{
    const char *seed = getenv("PTOCC_SEED");
    return seed ? strtoull(seed, NULL, 10) : 1;
}

Trial *begin_trial(void)
{
    Trial *trial = NEW(support_arena(), Trial);
    trial->script = (Script){.text.arena = support_arena(), .random = {chosen_seed()}};
    text_add(&trial->script.text,
             "func.func @trial(%source: !pto.ptr<ui8>, %result: !pto.ptr<ui8>, %one: index) {\n");
    return trial;
}

const char *const checked_runs[CHECKED_RUN_COUNT] = {"--check --poison --on=c",
                                                     "--check --poison --on=c310",
                                                     "--check --poison --on=c310 --sync=bufid"};

void finish_trial(Trial *trial)
{
    int64_t one = 1;
    text_add(&trial->script.text, "  return\n}\n");
    for (int run = 0; run < CHECKED_RUN_COUNT; run++) {
        memset(trial->result, 0, TRIAL_BYTES);
        run_text(text_string(&trial->script.text), checked_runs[run],
                 ARGUMENTS(BUFFER(trial->source), BUFFER(trial->result), BUFFER(one)));
        assert_memory_equal(trial->result, trial->expected, TRIAL_BYTES);
    }
}
