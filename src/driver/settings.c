#include "driver/settings.h"

#include <stdlib.h>
#include <string.h>

#include "base/suggest.h"
#include "driver/pipeline.h"
#include "passes/passes.h"

typedef struct {
    const char *name;
    const char *values[EMIT_COUNT + 1]; /* the default first; none if it is no plain choice */
} SettingInfo;

static const SettingInfo infos[SETTING_COUNT] = {
    [SETTING_EMIT] = {"emit",
                      {[EMIT_C310] = "c310",
                       [EMIT_C] = "c",
                       [EMIT_PTO] = "pto",
                       [EMIT_MACHINE] = "machine",
                       [EMIT_MLIR] = "mlir",
                       [EMIT_MODEL] = "model",
                       [EMIT_LAUNCHER] = "launcher"}},
    [SETTING_STOP_AFTER] = {.name = "stop-after"},
    [SETTING_ARCH] = {.name = "pto-arch"},
    [SETTING_LEVEL] = {"pto-level", {"any", "level1", "level2", "level3"}},
    [SETTING_SYNC] = {"sync",
                      {[SYNC_FLAGS] = "flags",
                       [SYNC_BUFFER_IDS] = "bufid",
                       [SYNC_BARRIERS] = "barrier",
                       [SYNC_NONE] = "none"}},
    [SETTING_FUSE] = {"fuse", {"on", "off"}},
    [SETTING_DOUBLE_BUFFER] = {"double-buffer", {"on", "off"}},
    [SETTING_KERNEL] = {.name = "kernel"},
    [SETTING_REPORT] = {"report", {"off", "on"}},
    [SETTING_DESCRIBE] = {"describe", {"on", "off"}},
    [SETTING_BLOCKS] = {.name = "blocks"},
    [SETTING_ARGUMENTS] = {.name = "arguments"},
    [SETTING_HARNESS] = {"harness", {"off", "on", "events"}},
};

/* NULL past the last. */
const char *choice_name(Setting setting, int choice)
{
    return setting == SETTING_STOP_AFTER ? pass_name(choice) : infos[setting].values[choice];
}

bool setting_is_on(const Settings *settings, Setting setting)
{
    return !strcmp(choice_name(setting, settings->choices[setting]), "on");
}

static const char *resolve_choice(Arena *arena, Setting setting, const char *value, int *choice)
{
    for (*choice = 0; choice_name(setting, *choice); ++*choice)
        if (!strcmp(choice_name(setting, *choice), value))
            return NULL;
    Text fault = {.arena = arena};
    Suggestion suggestion = suggestion_for(value, strlen(value));
    text_format(&fault, "option '%s' takes ", infos[setting].name);
    for (int i = 0; i < *choice; i++) {
        suggestion_consider(&suggestion, choice_name(setting, i));
        text_format(&fault, "%s%s", i + 1 == *choice ? "or " : "", choice_name(setting, i));
        text_add(&fault, i + 2 == *choice ? " " : ", ");
    }
    text_format(&fault, "not '%s'", value);
    if (suggestion.nearest)
        text_format(&fault, "; did you mean '%s'?", suggestion.nearest);
    return text_string(&fault);
}

static const char *resolve_block_count(Arena *arena, const char *value, int *count)
{
    enum { MOST_BLOCKS = 1 << 24 };
    char *end = NULL;
    long long number = strtoll(value, &end, 10);
    if (*end || number < 1 || number > MOST_BLOCKS)
        return arena_format(arena, "option 'blocks' takes 1 to %d, not '%s'", MOST_BLOCKS, value);
    *count = (int)number;
    return NULL;
}

static const char *resolve_value(Arena *arena, Setting setting, const char *value, int *choice)
{
    if (choice_name(setting, 0))
        return resolve_choice(arena, setting, value, choice);
    if (setting == SETTING_BLOCKS)
        return resolve_block_count(arena, value, choice);
    if (setting == SETTING_ARCH && !target_named(value))
        return arena_format(arena,
                            "unknown architecture '%s'; it is a5, c310 or Ascend950..., or else "
                            "a2, a3, c220 or Ascend910B...",
                            value);
    return NULL;
}

const char *resolve_setting(Arena *arena, const char *name, const char *value, Setting *setting,
                            int *choice)
{
    *choice = 0;
    for (*setting = 0; *setting < SETTING_COUNT; ++*setting)
        if (!strcmp(infos[*setting].name, name))
            return value ? resolve_value(arena, *setting, value, choice) : NULL;
    Suggestion suggestion = suggestion_for(name, strlen(name));
    for (size_t i = 0; i < SETTING_COUNT; i++)
        suggestion_consider(&suggestion, infos[i].name);
    if (suggestion.nearest)
        return arena_format(arena, "unknown option '%s'; did you mean '%s'?", name,
                            suggestion.nearest);
    return arena_format(arena, "unknown option '%s'", name);
}
