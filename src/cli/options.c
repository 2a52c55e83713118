#include "cli/options.h"

#include <stdlib.h>
#include <string.h>

#include "base/suggest.h"

enum {
    IN_COMPILE = 1 << MODE_COMPILE,
    IN_CHECK = 1 << MODE_CHECK,
    IN_RUN = 1 << MODE_RUN,
    IN_ALL = IN_COMPILE | IN_CHECK | IN_RUN,
};

/* Where an option's value goes: to the compiler, or to a field of the command. */
typedef enum { TO_COMPILER, TO_FLAG, TO_WORD, TO_LIST } Destination;

typedef struct {
    const char *name;
    const char *placeholder; /* NULL if it takes no value */
    unsigned modes;
    const char *help; /* NULL: not listed */
    Destination destination;
    size_t field;
    const char *setting, *value; /* the compiler's option; its value, unless one is given */
    const char *choices[2];      /* the only values, if set; a flag is on for the second */
} Option;

#define SETS(name, ...) .destination = TO_COMPILER, .setting = (name), .value = (__VA_ARGS__)
#define PASSES(name) SETS(name, NULL)
#define FILLS(kind, member) .destination = TO_##kind, .field = offsetof(Command, member)

static const Option options[] = {
    {"-o", "PATH", IN_COMPILE, "write the output there", FILLS(WORD, output)},
    {"--emit", "KIND", IN_COMPILE, "c310 (default), c, pto, machine, mlir, model, launcher",
     PASSES("emit")},
    {"--stop-after", "PASS", IN_COMPILE, "with --emit=pto or mlir: the IR after that pass",
     PASSES("stop-after")},
    {"--pto-arch", "NAME", IN_ALL, "a5 or a3; by default the module's target, else a5",
     PASSES("pto-arch")},
    {"--sync", "MODE", IN_COMPILE | IN_RUN, "add flags (default), bufid, barrier, or none",
     PASSES("sync")},
    {"--no-fuse", NULL, IN_ALL, "one vector scope for each tile op", SETS("fuse", "off")},
    {"--no-double-buffer", NULL, IN_ALL, "one slot for each tile", SETS("double-buffer", "off")},
    {"--kernel", "NAME", IN_ALL, "only this kernel", PASSES("kernel")},
    {"--report", NULL, IN_ALL, "describe parameters, memory, fusion and sync on stderr",
     SETS("report", "on")},
    {"--diagnostics", "FORM", IN_ALL, "text (default) or json", FILLS(FLAG, wants_json),
     .choices = {"text", "json"}},
    {"--help", NULL, IN_ALL, "print this text", FILLS(FLAG, wants_help)},
    {"-h", NULL, IN_ALL, NULL, FILLS(FLAG, wants_help)},
    {"--version", NULL, IN_ALL, "print the version", FILLS(FLAG, wants_version)},

    {"--on", "BACKEND", IN_RUN, "c (the reference; default) or c310 (the host model)",
     PASSES("emit"), .choices = {"c", "c310"}},
    {"--blocks", "N", IN_RUN, "launch N blocks", FILLS(WORD, run.blocks)},
    {"--save", "I=PATH", IN_RUN, "write argument I (from 0, or its name) after the run",
     FILLS(LIST, run.saves)},
    {"--expect", "I=PATH", IN_RUN, "compare argument I with that file",
     FILLS(LIST, run.expectations)},
    {"--rtol", "X", IN_RUN, "relative tolerance of --expect (default 0)", FILLS(WORD, run.rtol)},
    {"--atol", "X", IN_RUN, "absolute tolerance of --expect (default 0)", FILLS(WORD, run.atol)},
    {"--check", NULL, IN_RUN, "fail on races and on bad use of flags", FILLS(FLAG, run.check)},
    {"--trace", "PATH", IN_RUN, "write a timeline for Perfetto, and estimate cycles",
     FILLS(WORD, run.trace)},
    {"--dump", "%NAME", IN_RUN, "print that tile each time it is written", FILLS(LIST, run.dumps)},
    {"--poison", NULL, IN_RUN, "start on-chip memory as 0xFF, which reads as NaN",
     FILLS(FLAG, run.poison)},

    {"--pto-level", "LEVEL", IN_ALL, NULL, PASSES("pto-level")},
    {"--enable-insert-sync", NULL, IN_COMPILE | IN_RUN, NULL, SETS("sync", "flags")},
    {"--enable-bufid_sync", NULL, IN_COMPILE | IN_RUN, NULL, SETS("sync", "bufid")},
    {"--enable-inject-barrier-all-sync", NULL, IN_COMPILE | IN_RUN, NULL, SETS("sync", "barrier")},
    {"--emit-pto-ir", NULL, IN_COMPILE, NULL, SETS("emit", "pto")},
};

/* By how their names start. */
static const struct {
    const char *start, *advice;
} ptoas_options[] = {
    {"--pto-backend", "--emit chooses the output"},
    {"--emit-vpto", "--emit=machine prints register-level IR"},
    {"--enable-graph-sync-solver", "--sync=flags, the default, adds synchronisation"},
    {"--enable-op-fusion", "fusion is on unless --no-fuse is given"},
    {"--enable-shape-inference", "types and shapes are always inferred"},
    {"--enable-unroll-after-loop-fusion", "fusion chooses its own loops"},
    {"--enable-vfsim-", "fusion has one cost model; --report says what it chose"},
    {"--dump-vfsim-", "--report says what was fused"},
    {"--enable-multi-buffer-lowering", "multi-buffers are always lowered"},
    {"--plan-memory-", "there is one memory planner"},
    {"--disable-infer-layout", "a layout that the text states is kept"},
    {"--enable-tile-op-expand", "tile ops are always lowered"},
    {"--vpto-", "the register-level output is CCE source, or --emit=machine"},
    {"--cann-output-version", "the output is source for the vendor's compiler"},
    {"--pto-insert-sync-debug", "--emit=pto prints the IR with its synchronisation"},
    {"--enable-bufid-sync-debug", "--emit=pto --sync=bufid prints the IR with its buffer ids"},
    {"--pto-print-seam-ir", "--emit=pto prints the IR before lowering"},
    {"--pto-seam-ir-file", "--emit=pto prints the IR before lowering"},
    {"--mlir-", "--emit=pto --stop-after=PASS prints the IR after a pass"},
};

static const char *const mode_names[MODE_COUNT] = {"ptocc", "ptocc check", "ptocc run"};

typedef struct {
    Messages *messages;
    PtoccCompiler *compiler;
    Command *command;
    char **next;
    Words operands;
    const Option *misplaced[MODE_COUNT]; /* an option that the mode does not take */
    bool needs_input;
} Parser;

static bool refuse_option(Messages *messages, const char *word, size_t length)
{
    for (size_t i = 0; i < COUNT_OF(ptoas_options); i++)
        if (!strncmp(word, ptoas_options[i].start, strlen(ptoas_options[i].start)))
            return add_usage_error(messages, "'%.*s' is an option of ptoas that ptocc lacks; %s",
                                   (int)length, word, ptoas_options[i].advice);
    Suggestion suggestion = suggestion_for(word, length);
    for (size_t i = 0; i < COUNT_OF(options) && length > 2; i++)
        suggestion_consider(&suggestion, options[i].name);
    if (suggestion.nearest)
        return add_usage_error(messages, "unknown option '%.*s'; did you mean '%s'?", (int)length,
                               word, suggestion.nearest);
    return add_usage_error(messages, "unknown option '%.*s'; --help lists them", (int)length, word);
}

static bool apply_option(Parser *parser, const Option *option, const char *value)
{
    const char *const *choices = option->choices;
    if (choices[0] && strcmp(value, choices[0]) != 0 && strcmp(value, choices[1]) != 0)
        return add_usage_error(parser->messages, "%s takes %s or %s, not '%s'", option->name,
                               choices[0], choices[1], value);
    void *field = (char *)parser->command + option->field;
    switch (option->destination) {
    case TO_FLAG:
        *(bool *)field = !choices[0] || !strcmp(value, choices[1]);
        return true;
    case TO_WORD:
        *(const char **)field = value;
        return true;
    case TO_LIST:
        ARRAY_PUSH(parser->messages->arena, (Words *)field, value);
        return true;
    default:
        if (!strcmp(option->setting, "emit"))
            parser->needs_input = strcmp(value, "model") != 0;
        return take_outcome(parser->messages, parser->compiler,
                            ptocc_set_option(parser->compiler, option->setting, value));
    }
}

static bool parse_option(Parser *parser, const char *word)
{
    size_t length = strcspn(word, "=");
    const Option *option = options;
    while (strncmp(option->name, word, length) != 0 || option->name[length])
        if (++option == options + COUNT_OF(options))
            return refuse_option(parser->messages, word, length);
    for (int mode = 0; mode < MODE_COUNT; mode++)
        if (!(option->modes >> mode & 1))
            parser->misplaced[mode] = option;

    if (!option->placeholder && word[length])
        return add_usage_error(parser->messages, "%s takes no value", option->name);
    if (!option->placeholder)
        return apply_option(parser, option, option->value ? option->value : "");
    const char *value = word[length] ? word + length + 1 : *parser->next;
    if (!value || !*value)
        return add_usage_error(parser->messages, "%s needs a value: %s", option->name,
                               option->placeholder);
    parser->next += !word[length];
    return apply_option(parser, option, value);
}

/* A negative number is an argument of the kernel, even before `--`. */
static bool is_option(const char *word)
{
    if (word[0] != '-' || !word[1])
        return false;
    char *end = NULL;
    if (word[1] != '-')
        strtod(word, &end);
    return !end || *end;
}

static bool refuse_second_input(Parser *parser, const char *first, const char *second)
{
    Suggestion suggestion = suggestion_for(first, strlen(first));
    suggestion_consider(&suggestion, "check");
    suggestion_consider(&suggestion, "run");
    if (parser->command->mode == MODE_COMPILE && suggestion.nearest)
        return add_usage_error(parser->messages, "unknown command '%s'; did you mean '%s'?", first,
                               suggestion.nearest);
    return add_usage_error(parser->messages, "more than one input file: '%s' and '%s'", first,
                           second);
}

static bool take_operands(Parser *parser)
{
    Command *command = parser->command;
    Words rest = parser->operands;
    const Option *misplaced = parser->misplaced[command->mode];
    if (rest.count > 1 && command->mode != MODE_RUN)
        return refuse_second_input(parser, rest.items[0], rest.items[1]);
    if (misplaced && misplaced->modes == IN_RUN)
        return add_usage_error(parser->messages, "%s is an option of 'ptocc run'", misplaced->name);
    if (misplaced)
        return add_usage_error(parser->messages, "'%s' does not take %s", mode_names[command->mode],
                               misplaced->name);
    if (!parser->needs_input)
        return !rest.count || add_usage_error(parser->messages, "--emit=model takes no input file");
    if (!rest.count)
        return add_usage_error(parser->messages, "no input file; --help shows the usage");
    command->input = rest.items[0];
    command->run.arguments = (Words){rest.items + 1, rest.count - 1, rest.count - 1};
    return true;
}

/* Goes on after a fault, so that it is reported in the form that a later option asks for. */
bool parse_command(Messages *messages, PtoccCompiler *compiler, char **words, Command *command)
{
    Parser parser = {messages, compiler, command, words, .needs_input = true};
    bool is_valid = true, options_ended = false;
    while (*parser.next) {
        const char *word = *parser.next++;
        bool may_name_mode =
            !options_ended && !parser.operands.count && command->mode == MODE_COMPILE;
        if (!options_ended && !strcmp(word, "--"))
            options_ended = true;
        else if (!options_ended && is_option(word))
            is_valid &= parse_option(&parser, word);
        else if (may_name_mode && !strcmp(word, "check"))
            command->mode = MODE_CHECK;
        else if (may_name_mode && !strcmp(word, "run"))
            command->mode = MODE_RUN;
        else
            ARRAY_PUSH(messages->arena, &parser.operands, word);
    }
    return is_valid && (command->wants_help || command->wants_version || take_operands(&parser));
}

static void list_options(Text *text, bool of_run)
{
    for (const Option *option = options; option < options + COUNT_OF(options); option++) {
        if (!option->help || (option->modes == IN_RUN) != of_run)
            continue;
        const char *usage = option->name;
        if (option->placeholder)
            usage = arena_format(text->arena, "%s%c%s", usage, usage[1] == '-' ? '=' : ' ',
                                 option->placeholder);
        text_format(text, "  %-20s%s\n", usage, option->help);
    }
}

void add_help(Text *text)
{
    text_add(text, "usage: ptocc [OPTIONS] FILE                  compile PTO; FILE may be -\n"
                   "       ptocc check [OPTIONS] FILE            prove its synchronisation\n"
                   "       ptocc run [OPTIONS] FILE [--] ARG...  build with $CC, and run it here\n"
                   "\nOptions:\n");
    list_options(text, false);
    text_add(text, "\nOptions of run:\n");
    list_options(text, true);
    text_add(text,
             "\nAn ARG is a number, a .npy file, a file of raw bytes, zeros[:COUNT] or\n"
             "random[:COUNT]. A buffer that is left out is random.\n"
             "\nAlso accepted, as in ptoas: --pto-level, --emit-pto-ir, --enable-insert-sync,\n"
             "--enable-bufid_sync, --enable-inject-barrier-all-sync.\n"
             "\nExamples:\n"
             "  ptocc softmax.pto -o softmax.cce\n"
             "  ptocc --emit=pto --stop-after=infer softmax.pto\n"
             "  ptocc run softmax.pto x.npy zeros --save=1=y.npy\n"
             "  ptocc run --on=c310 --check softmax.pto\n"
             "\nExit status: 0 success; 1 the input, a check or a comparison failed; 2 the\n"
             "command line is wrong.\n");
}
