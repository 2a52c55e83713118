/* The arguments of a run: from the words of the command line to bytes. */
#ifndef PTOCC_RUN_ARGUMENTS_H
#define PTOCC_RUN_ARGUMENTS_H

#include "run/element.h"
#include "run/npy.h"
#include "run/run.h"

typedef struct {
    const PtoccParameter *parameter;
    const char *name;
    const ElementType *type;
    bool is_buffer, is_written;
    bool is_wanted; /* after the run; weights are large, and need not come back */
    Bytes data;
    ArrayShape shape; /* of a buffer; its extents multiply to the count of elements */
} Argument;

typedef ARRAY(Argument) ArgumentArray;

/* One for each parameter, without data yet. */
bool list_arguments(Messages *messages, const PtoccKernel *kernel, ArgumentArray *arguments);

bool fill_arguments(Messages *messages, const PtoccKernel *kernel, Words words,
                    ArgumentArray *arguments);

/* Reads a .npy or raw file of elements that suit the argument. The shape of a raw file is flat. */
bool read_elements(Messages *messages, const Argument *argument, const char *path, NpyArray *array);

bool has_npy_ending(const char *path);

/* `16x64xf32` */
void add_buffer_type(Text *text, const Argument *argument);

#endif
