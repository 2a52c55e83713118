/* ptocc: compiles PTO assembly, from memory to memory. This is the whole public interface, for C
 * and C++.
 *
 *     PtoccCompiler *compiler = ptocc_create();
 *     ptocc_set_option(compiler, "emit", "c");
 *     if (ptocc_compile(compiler, "add.pto", text, length) == PTOCC_OK)
 *         fputs(ptocc_output(compiler, NULL), stdout);
 *     ptocc_destroy(compiler);
 *
 * Ownership. The library keeps no pointer that it is given, except an allocator's. All that it
 * returns belongs to the compiler, and the caller frees none of it.
 *
 * Lifetimes. Results (output, artifacts, diagnostics, kernels, parameters and their strings) last
 * until the next call that takes the compiler without `const` returns, so they may be its
 * arguments. Options last until they are set again. A compiler stays usable after any failure.
 *
 * Threads. There is no global state, so different compilers may be used at the same time. Any
 * number of threads may read the results of one compiler. A stack of 256 KiB is enough.
 *
 * The library never prints, exits, opens a file or runs a program, and no locale changes its
 * output.
 *
 * Later versions may add functions, options, artifacts and enumerators, and change none. A status
 * other than PTOCC_OK is a failure, and the wording of a message may change. */
#ifndef PTOCC_H
#define PTOCC_H

#include <stddef.h>
#include <stdint.h>

#ifdef __GNUC__
#define PTOCC_API __attribute__((visibility("default")))
#else
#define PTOCC_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

#define PTOCC_VERSION "0.1.0"
#define PTOCC_VERSION_NUMBER 100 /* 10000 * major + 100 * minor + patch, for `#if` */

/* The PTOCC_VERSION that the library was built with. */
PTOCC_API const char *ptocc_version(void);

/* The longest text that the library takes, in bytes. */
PTOCC_API size_t ptocc_source_limit(void);

typedef enum {
    PTOCC_OK = 0,
    PTOCC_INVALID_INPUT = 1,  /* the diagnostics say why */
    PTOCC_INVALID_OPTION = 2, /* the same */
    PTOCC_OUT_OF_MEMORY = 3   /* there are no results, and no diagnostics */
} PtoccStatus;

/* Compilers */

typedef struct PtoccCompiler PtoccCompiler;

/* These act as malloc and free do. `release` never gets NULL. */
typedef void *PtoccAllocate(void *user, size_t size);
typedef void PtoccRelease(void *user, void *block);

/* Both return NULL if there is no memory. The first uses malloc and free. */
PTOCC_API PtoccCompiler *ptocc_create(void);
PTOCC_API PtoccCompiler *ptocc_create_with_allocator(PtoccAllocate *allocate, PtoccRelease *release,
                                                     void *user);

/* Takes NULL too. */
PTOCC_API void ptocc_destroy(PtoccCompiler *compiler);

/* Sets an option; a NULL value restores its default, which is the first value listed.
 *
 *   emit           c310, c, pto, machine, mlir, model, launcher
 *   stop-after     the name of a pass; only with pto or mlir
 *   pto-arch       a5, a3, or another name of either; by default the module's target, else a5
 *   pto-level      any; level1 or level2: no address is given; level3: every address is
 *   sync           flags, bufid, barrier, none
 *   fuse           on, off
 *   double-buffer  on, off
 *   kernel         the name of the only kernel to compile; by default all are
 *   report         off, on: also make the artifact "report"
 *   describe       on, off: whether the kernels and their parameters are listed
 *   blocks         a block count, and
 *   arguments      integers for the parameters, such as `,,128,4`, empty where there is none: both
 *                  only make the listed shapes of the parameters more exact
 *   harness        off, on, events: compile one kernel to run on this machine; see below */
PTOCC_API PtoccStatus ptocc_set_option(PtoccCompiler *compiler, const char *name,
                                       const char *value);

/* Compiles `length` bytes of UTF-8, which need not end in a zero byte. `name` stands for the file
 * in the output, and may be NULL. */
PTOCC_API PtoccStatus ptocc_compile(PtoccCompiler *compiler, const char *name, const char *text,
                                    size_t length);

/* The same, but the output goes to `write`, piece by piece, and is not kept. That saves the memory
 * for a long one. Its first pieces may come before a failure, and are then of no use. `write` must
 * not use the compiler. */
typedef void PtoccWrite(void *user, const char *bytes, size_t length);
PTOCC_API PtoccStatus ptocc_compile_to(PtoccCompiler *compiler, const char *name, const char *text,
                                       size_t length, PtoccWrite *write, void *user);

/* Verifies the text and proves its synchronisation as written. There is no output. */
PTOCC_API PtoccStatus ptocc_check(PtoccCompiler *compiler, const char *name, const char *text,
                                  size_t length);

/* Output. It is followed by a zero byte, and is NULL where there is none. `length` may be NULL. */

PTOCC_API const char *ptocc_output(const PtoccCompiler *compiler, size_t *length);

/* Another product of the compilation:
 *
 *   report    for people: kernels, parameters, memory maps, fusion and synchronisation
 *   harness   a C file that holds the kernel and the runtime, and defines
 *             `int pto_invoke(void *const *arguments, const pto_launch *launch)`
 *   sites     what each site number of that harness stands for
 *
 * The last two serve `ptocc run`, and their form may change from version to version. With a
 * harness, `emit` is c or c310; by default c, unless the kernel has machine-level ops. */
PTOCC_API const char *ptocc_artifact(const PtoccCompiler *compiler, const char *name,
                                     size_t *length);

/* Diagnostics, in order. A note belongs to the error or warning before it. */

typedef struct PtoccDiagnostic PtoccDiagnostic;

typedef enum { PTOCC_ERROR = 0, PTOCC_WARNING = 1, PTOCC_NOTE = 2 } PtoccSeverity;

/* Here and below, an index past the count gives NULL. */
PTOCC_API size_t ptocc_diagnostic_count(const PtoccCompiler *compiler);
PTOCC_API const PtoccDiagnostic *ptocc_diagnostic(const PtoccCompiler *compiler, size_t index);

PTOCC_API PtoccSeverity ptocc_diagnostic_severity(const PtoccDiagnostic *diagnostic);
PTOCC_API const char *ptocc_diagnostic_message(const PtoccDiagnostic *diagnostic);

/* From 1; both are 0 for a fault that has no place in the text. A column counts characters. */
PTOCC_API size_t ptocc_diagnostic_line(const PtoccDiagnostic *diagnostic);
PTOCC_API size_t ptocc_diagnostic_column(const PtoccDiagnostic *diagnostic);

/* Kernels, in the order of the text. There are none after a failure or with `stop-after`. */

typedef struct PtoccKernel PtoccKernel;

typedef enum { PTOCC_CUBE = 1, PTOCC_VECTOR = 2, PTOCC_MIXED = 3 } PtoccKernelKind;

PTOCC_API size_t ptocc_kernel_count(const PtoccCompiler *compiler);
PTOCC_API const PtoccKernel *ptocc_kernel(const PtoccCompiler *compiler, size_t index);

PTOCC_API const char *ptocc_kernel_name(const PtoccKernel *kernel);
PTOCC_API PtoccKernelKind ptocc_kernel_kind(const PtoccKernel *kernel);

/* The function that the output defines for it; NULL if the output is IR. In c310 that is NAME, in c
 * `pto_kernel_NAME` and in a launcher `pto_launch_NAME`, except where C does not allow that name.
 */
PTOCC_API const char *ptocc_kernel_symbol(const PtoccKernel *kernel);

/* Parameters */

typedef struct PtoccParameter PtoccParameter;

typedef enum {
    PTOCC_SCALAR = 0,
    PTOCC_BUFFER = 1,      /* in global memory */
    PTOCC_BLOCK_INDEX = 2, /* these three are scalars that a launch can fill in */
    PTOCC_BLOCK_COUNT = 3,
    PTOCC_SUBBLOCK_INDEX = 4
} PtoccParameterKind;

/* A set of bits. */
typedef enum {
    PTOCC_UNUSED = 0,
    PTOCC_READ = 1,
    PTOCC_WRITTEN = 2,
    PTOCC_READ_AND_WRITTEN = 3
} PtoccAccess;

PTOCC_API size_t ptocc_parameter_count(const PtoccKernel *kernel);
PTOCC_API const PtoccParameter *ptocc_parameter(const PtoccKernel *kernel, size_t index);

/* Without its `%`. */
PTOCC_API const char *ptocc_parameter_name(const PtoccParameter *parameter);
PTOCC_API PtoccParameterKind ptocc_parameter_kind(const PtoccParameter *parameter);

/* Of a scalar, or of a buffer's elements: the type as PTO spells it (`f32`), and its bytes. */
PTOCC_API const char *ptocc_parameter_element_type(const PtoccParameter *parameter);
PTOCC_API size_t ptocc_parameter_element_size(const PtoccParameter *parameter);

/* What the kernel may do to a buffer. */
PTOCC_API PtoccAccess ptocc_parameter_access(const PtoccParameter *parameter);

/* How many elements the kernel's views of a buffer cover; -1 if only a run can tell. */
PTOCC_API int64_t ptocc_parameter_element_count(const PtoccParameter *parameter);

/* The shape of that view; rank 0 if there is none. An extent is -1 if only a run can tell. */
PTOCC_API size_t ptocc_parameter_rank(const PtoccParameter *parameter);
PTOCC_API int64_t ptocc_parameter_extent(const PtoccParameter *parameter, size_t axis);

#ifdef __cplusplus
}
#endif

#endif
