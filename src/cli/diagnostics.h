/* Prints messages on stderr, for people or as JSON. */
#ifndef PTOCC_CLI_DIAGNOSTICS_H
#define PTOCC_CLI_DIAGNOSTICS_H

#include "run/files.h"

/* `name` and `source` are those of the file that the messages have their places in. */
void print_messages(const Messages *messages, const char *name, Bytes source, bool as_json);

#endif
