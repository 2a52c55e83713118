/* Compilers share nothing. `make test-threads` runs this under ThreadSanitizer. */
#include <pthread.h>
#include <string.h>

#include "ptocc.h"
#include "support/samples.h"
#include "support/support.h"

enum { THREADS = 16, ROUNDS = 3 };

static const char *const outputs[] = {"c310", "c", "pto", "mlir"};

typedef struct {
    pthread_t thread;
    const char *text, *emit;
    const PtoccCompiler *first; /* has the same output, and is read by several threads */
    int agreements;
} Worker;

static PtoccCompiler *compile_sample(const char *text, const char *emit)
{
    PtoccCompiler *compiler = ptocc_create();
    ptocc_set_option(compiler, "emit", emit);
    ptocc_set_option(compiler, "report", "on");
    ptocc_compile(compiler, "test.pto", text, strlen(text));
    return compiler;
}

static void *work(void *argument)
{
    Worker *worker = argument;
    for (int round = 0; round < ROUNDS; round++) {
        PtoccCompiler *compiler = compile_sample(worker->text, worker->emit);
        const char *output = ptocc_output(compiler, NULL);
        worker->agreements += output && !strcmp(output, ptocc_output(worker->first, NULL));
        ptocc_destroy(compiler);
    }
    return NULL;
}

static void compile_on_many_threads(const char *text)
{
    PtoccCompiler *firsts[COUNT_OF(outputs)];
    for (size_t kind = 0; kind < COUNT_OF(outputs); kind++) {
        firsts[kind] = compile_sample(text, outputs[kind]);
        assert_non_null(ptocc_output(firsts[kind], NULL));
    }
    Worker workers[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        size_t kind = i % COUNT_OF(outputs);
        workers[i] = (Worker){.text = text, .emit = outputs[kind], .first = firsts[kind]};
        assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(workers[i].thread, NULL);
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(workers[i].agreements, ROUNDS);
    for (size_t kind = 0; kind < COUNT_OF(outputs); kind++)
        ptocc_destroy(firsts[kind]);
}

static void all_threads_get_the_same_output(void **state)
{
    (void)state;
    for (const char *const *text = example_texts(); *text; text++)
        compile_on_many_threads(*text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(all_threads_get_the_same_output)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
