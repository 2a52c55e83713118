#include "runtime/embed/split.h"

#include <ctype.h>
#include <string.h>

typedef struct {
    Report *report;
    void *user;
    const char *at;
    const char *start; /* of the definition being read, or of a comment that may lead one */
    bool has_code;
    int guard_lines;  /* left to drop */
    int conditionals; /* open ones, apart from the guard */
    int braces, parentheses;
    bool in_enum, in_initialiser, in_function;
    char previous; /* the first character of the last token */
} Splitter;

static bool is_word_character(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

static bool starts_with(const char *text, const char *prefix)
{
    return !strncmp(text, prefix, strlen(prefix));
}

static const char *line_end(const char *at)
{
    return at + strcspn(at, "\n");
}

static const char *past_comment(const char *at)
{
    if (starts_with(at, "//"))
        return line_end(at);
    const char *end = starts_with(at, "/*") ? strstr(at + 2, "*/") : NULL;
    return end ? end + 2 : at;
}

static const char *past_token(const char *at)
{
    const char *end = at + 1;
    if (*at == '"' || *at == '\'') {
        while (*end && *end != *at)
            end += *end == '\\' ? 2 : 1;
        return end + (*end != 0);
    }
    while (is_word_character(*at) && is_word_character(*end))
        end++;
    return end;
}

static Span span_of(const char *start, const char *end)
{
    return (Span){start, (size_t)(end - start)};
}

static bool is_name(const char *at)
{
    return is_word_character(*at) && !isdigit((unsigned char)*at);
}

static void end_definition(Splitter *s)
{
    s->in_enum = s->in_initialiser = s->in_function = false;
    if (s->conditionals)
        return;
    s->at = line_end(s->at);
    s->report(s->user, PIECE_DEFINITION, span_of(s->start, s->at));
    s->start = NULL;
    s->has_code = false;
}

static void read_macro_body(Splitter *s, bool defines)
{
    while (*s->at && *s->at != '\n') {
        const char *end = past_comment(s->at);
        if (end == s->at)
            end = *s->at == '\\' ? s->at + 2 : past_token(s->at);
        if (is_name(s->at)) {
            s->report(s->user, defines ? PIECE_DECLARED : PIECE_MENTIONED, span_of(s->at, end));
            defines = false;
        }
        s->at = end;
    }
}

static void read_directive(Splitter *s)
{
    const char *line = s->at;
    bool is_guard = s->guard_lines-- > 0 || (starts_with(line, "#endif") && !s->conditionals);
    bool is_local = starts_with(line, "#include \"");
    if (is_guard || is_local || (starts_with(line, "#include <") && !s->conditionals)) {
        s->at = line_end(line);
        if (!is_guard)
            s->report(s->user, is_local ? PIECE_LOCAL_INCLUDE : PIECE_SYSTEM_INCLUDE,
                      span_of(line, s->at));
        s->start = s->has_code ? s->start : NULL;
        return;
    }
    s->has_code = true;
    s->conditionals += starts_with(line, "#if") - starts_with(line, "#endif");
    s->at = past_token(line + 1);
    read_macro_body(s, starts_with(line, "#define"));
    if (!s->braces && !s->parentheses)
        end_definition(s);
}

static bool is_declared_here(const Splitter *s, const char *end)
{
    const char *next = end + strspn(end, " \n");
    if (s->in_enum && s->braces == 1 && !s->parentheses)
        return s->previous == '{' || s->previous == ',';
    if (s->braces || s->in_initialiser)
        return false;
    if (s->parentheses) /* as in `(*name)(` */
        return s->parentheses == 1 && s->previous == '*' && starts_with(next, ")(");
    return *next && strchr("(=[;,{", *next) && !starts_with(next, "(*");
}

static void read_name(Splitter *s, Span name)
{
    static const char *const keywords[] = {"enum ", "struct ", "union ", "_Static_assert("};
    s->in_enum |= !s->braces && starts_with(name.start, keywords[0]);
    for (size_t i = 0; i < sizeof keywords / sizeof *keywords; i++)
        if (starts_with(name.start, keywords[i]))
            return;
    bool declared = is_declared_here(s, name.start + name.length);
    s->report(s->user, declared ? PIECE_DECLARED : PIECE_MENTIONED, name);
}

static void read_token(Splitter *s)
{
    Span token = span_of(s->at, past_token(s->at));
    char c = *s->at;
    s->at += token.length;
    s->has_code = true;
    if (is_name(token.start))
        read_name(s, token);
    if (!s->braces && !s->parentheses) {
        s->in_initialiser |= c == '=';
        s->in_function |= c == '{' && s->previous == ')' && !s->in_initialiser;
    }
    s->braces += (c == '{') - (c == '}');
    s->parentheses += (c == '(') - (c == ')');
    s->previous = c;
    if (!s->braces && !s->parentheses && (c == ';' || (c == '}' && s->in_function)))
        end_definition(s);
}

void split_header(const char *text, Report *report, void *user)
{
    Splitter s = {.report = report, .user = user, .at = text, .guard_lines = 2};
    while (*s.at) {
        const char *end = past_comment(s.at);
        bool leads_nothing = starts_with(s.at, "\n\n") || starts_with(s.at, "/* clang-format") ||
                             starts_with(s.at, "/* NOLINT");
        if (leads_nothing && !s.has_code)
            s.start = NULL;
        else if (!s.start && !isspace((unsigned char)*s.at))
            s.start = s.at;
        if (end != s.at)
            s.at = end;
        else if (isspace((unsigned char)*s.at))
            s.at++;
        else if (*s.at == '#')
            read_directive(&s);
        else
            read_token(&s);
    }
}
