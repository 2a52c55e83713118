/* The command line. */
#ifndef PTOCC_CLI_OPTIONS_H
#define PTOCC_CLI_OPTIONS_H

#include "run/run.h"

typedef enum { MODE_COMPILE, MODE_CHECK, MODE_RUN, MODE_COUNT } Mode;

typedef struct {
    Mode mode;
    const char *input; /* NULL only for an output that needs none */
    const char *output;
    bool wants_help, wants_version, wants_json;
    RunOptions run;
} Command;

/* Hands the compiler its own options, and fills a zeroed command with the others. */
bool parse_command(Messages *messages, PtoccCompiler *compiler, char **words, Command *command);

void add_help(Text *text);

#endif
