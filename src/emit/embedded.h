/* The headers of src/runtime, as text that ships inside the output.
 *
 * The build splits them at top-level definitions, and records what each definition mentions. A
 * name that only token pasting or a macro call forms is not seen. */
#ifndef PTOCC_EMIT_EMBEDDED_H
#define PTOCC_EMIT_EMBEDDED_H

#include <stdbool.h>

#include "base/text.h"

/* What some code needs from one header, such as `model/device.h`, and from those that it includes.
 * Only names that start with `pto_` or `PTO_` are looked for in the code. */
typedef struct RuntimeNeeds RuntimeNeeds;
RuntimeNeeds *runtime_needs(Arena *arena, const char *path);
void runtime_note_needs(RuntimeNeeds *wanted, const char *code);

/* Appends the system includes and the definitions that were noted. */
void runtime_add_needed(Text *out, const RuntimeNeeds *wanted);

/* Appends the whole of one header, with each header that it includes in the place of its first
 * `#include`. */
void runtime_add_header(Text *out, const char *path);

/* Whether any header declares this name at its top level, or C, C++, libc or the vendor's compiler
 * takes it. The name is not empty. */
bool name_is_taken(const char *name, size_t length);

#endif
