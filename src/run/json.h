/* Text as people wrote it, made safe for JSON and for terminals. */
#ifndef PTOCC_RUN_JSON_H
#define PTOCC_RUN_JSON_H

#include "base/text.h"

/* The bytes of the character at `text`, which ends at `end`; 0 if that is no valid UTF-8. */
size_t utf8_length(const char *text, const char *end);

/* In quotes. A byte that is no UTF-8 becomes the replacement character. */
void json_add_string(Text *json, const char *string);

#endif
