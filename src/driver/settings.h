/* The options of a compiler, which ptocc.h lists, and how they are set by name. */
#ifndef PTOCC_DRIVER_SETTINGS_H
#define PTOCC_DRIVER_SETTINGS_H

#include "ir/context.h"

typedef enum {
    SETTING_EMIT,
    SETTING_STOP_AFTER,
    SETTING_ARCH,
    SETTING_LEVEL,
    SETTING_SYNC,
    SETTING_FUSE,
    SETTING_DOUBLE_BUFFER,
    SETTING_KERNEL,
    SETTING_REPORT,
    SETTING_DESCRIBE,
    SETTING_BLOCKS,
    SETTING_ARGUMENTS,
    SETTING_HARNESS,
    SETTING_COUNT,
} Setting;

typedef enum {
    EMIT_C310,
    EMIT_C,
    EMIT_PTO,
    EMIT_MACHINE,
    EMIT_MLIR,
    EMIT_MODEL,
    EMIT_LAUNCHER,
    EMIT_COUNT,
} EmitKind;

typedef enum { LEVEL_ANY, LEVEL_1, LEVEL_2, LEVEL_3 } Level;
typedef enum { HARNESS_OFF, HARNESS_ON, HARNESS_EVENTS } HarnessKind;

/* Zeros are the defaults. */
typedef struct {
    char *texts[SETTING_COUNT]; /* NULL where none was set; the compiler owns them */
    int choices[SETTING_COUNT]; /* of a setting with listed values, the position of its value */
} Settings;

/* Finds the setting, and the position of a value that may be NULL. Returns NULL, or else what is
 * wrong, in the arena. */
const char *resolve_setting(Arena *arena, const char *name, const char *value, Setting *setting,
                            int *choice);

/* The spelling of a listed value. */
const char *choice_name(Setting setting, int choice);

bool setting_is_on(const Settings *settings, Setting setting);

#endif
