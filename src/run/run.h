/* `ptocc run`: builds a kernel with the host's C compiler, runs it as a child program, and judges
 * what it did. */
#ifndef PTOCC_RUN_RUN_H
#define PTOCC_RUN_RUN_H

#include "run/files.h"

typedef ARRAY(const char *) Words;

typedef struct {
    Words arguments;
    Words saves, expectations; /* `I=PATH` */
    Words dumps;
    const char *blocks, *rtol, *atol, *trace; /* NULL where not given */
    bool check, poison;
} RunOptions;

/* Compiles the source with the options that the compiler has, and runs its one kernel. */
bool run_source(Messages *messages, PtoccCompiler *compiler, const char *name, Bytes source,
                const RunOptions *options);

#endif
