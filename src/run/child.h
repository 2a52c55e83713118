/* The program that holds a kernel: built with $CC, and run as a child.
 *
 * From `start_child` to `finish_child`, a signal that would end this process first ends the child
 * and removes the temporary files. */
#ifndef PTOCC_RUN_CHILD_H
#define PTOCC_RUN_CHILD_H

#include <stdio.h>

#include "run/messages.h"

/* The two pipes of protocol.h. */
typedef struct {
    int request;
    FILE *answer;
} Child;

/* No file is left once this returns. After success, `finish_child` must follow. */
bool start_child(Messages *messages, const char *harness, bool optimise, Child *child);

/* Waits for its end. `has_answered` is whether it sent all that it should. */
bool finish_child(Messages *messages, Child *child, bool has_answered);

#endif
