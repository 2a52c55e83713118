#include "run/json.h"

#include <stdbool.h>
#include <string.h>

size_t utf8_length(const char *text, const char *end)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    uint32_t lead = (unsigned char)*text;
    if (lead < 0x80)
        return 1;
    size_t length = 2 + (size_t)(lead >= 0xE0) + (size_t)(lead >= 0xF0);
    if (lead < 0xC0 || lead > 0xF4 || length > (size_t)(end - text))
        return 0;
    uint32_t code = lead & 0x7FU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (uint32_t)(text[i] & 0x3F);
    }
    bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
    return code < least[length] || code > 0x10FFFF || is_surrogate ? 0 : length;
}

void json_add_string(Text *json, const char *string)
{
    text_add_char(json, '"');
    for (const char *end = string + strlen(string); string < end;) {
        size_t length = utf8_length(string, end);
        if (!length)
            text_add(json, "\\ufffd");
        else if (*string == '"' || *string == '\\')
            text_format(json, "\\%c", *string);
        else if ((unsigned char)*string < ' ')
            text_format(json, "\\u%04x", (unsigned)*string);
        else
            text_append(json, string, length);
        string += length ? length : 1;
    }
    text_add_char(json, '"');
}
