#include "emit/names.h"

#include <stdlib.h>
#include <string.h>

#include "emit/embedded.h"
#include "emit/writer.h"

typedef char Word[20];

/* clang-format off */
/* Keywords, and names that libc, the vendor's compiler or the model takes. Both are sorted. */
static const Word reserved_words[] = {
    "abort", "abs", "aicore", "aicpu", "alignas", "aligned_alloc", "alignof", "alloca", "and",
    "and_eq", "asm", "assert", "atexit", "atof", "atoi", "atol", "atoll", "auto", "bitand", "bitor",
    "block_idx", "block_num", "bool", "break", "bsearch", "c310", "calloc", "case", "catch",
    "char", "class", "clock", "co_await", "co_return", "co_yield", "compl", "concept",
    "const", "const_cast", "consteval", "constexpr", "constinit", "continue", "decltype", "default",
    "defined", "delete", "div", "do", "double", "dynamic_cast", "else", "enum", "errno", "exit",
    "explicit", "export", "extern", "false", "fclose", "feof", "ferror", "fflush", "fgetc", "fgets",
    "float", "fopen", "for", "fpclassify", "fprintf", "fputc", "fputs", "fread", "free", "friend",
    "fscanf", "fseek", "ftell", "fwrite", "getc", "getchar", "getenv", "goto", "half", "i386", "if",
    "index", "inline", "int", "isfinite", "isgreater", "isinf", "isless", "isnan", "isnormal",
    "isunordered", "jmp_buf", "labs", "ldiv", "linux", "llabs", "lldiv", "long", "longjmp", "main",
    "malloc", "math_errhandling", "memchr", "memcmp", "memcpy", "memmove", "memset", "mutable",
    "namespace", "new", "noexcept", "not", "not_eq", "nullptr", "offsetof", "operator", "or",
    "or_eq", "perror", "printf", "private", "protected", "public", "putc", "putchar", "puts",
    "qsort", "rand", "random", "realloc", "register", "reinterpret_cast", "remove", "rename",
    "requires", "restrict", "return", "rewind", "scanf", "select", "setjmp", "short", "signbit",
    "signed", "sizeof", "snprintf", "sprintf", "srand", "sscanf", "static", "static_assert",
    "static_cast", "std", "stderr", "stdin", "stdout", "strcat", "strchr", "strcmp", "strcpy",
    "strlen", "strncmp", "strstr", "strtod", "strtol", "struct", "switch", "system", "template",
    "this", "thread_local", "throw", "time", "true", "try", "typedef", "typeid", "typename",
    "typeof", "union", "unix", "unsigned", "using", "va_arg", "va_copy", "va_end", "va_list",
    "va_start", "virtual", "void", "volatile", "vprintf", "vsnprintf", "while", "xor", "xor_eq",
};

/* These also come with `f` or `l` at the end. */
static const Word math_functions[] = {
    "acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt", "ceil", "copysign", "cos",
    "cosh", "erf", "erfc", "exp", "exp2", "expm1", "fabs", "fdim", "floor", "fma", "fmax", "fmin",
    "fmod", "frexp", "gamma", "hypot", "ilogb", "ldexp", "lgamma", "llrint", "llround", "log",
    "log10", "log1p", "log2", "logb", "lrint", "lround", "modf", "nan", "nearbyint", "nextafter",
    "pow", "remainder", "remquo", "rint", "round", "scalbn", "sin", "sinh", "sqrt", "tan", "tanh",
    "tgamma", "trunc",
};
/* clang-format on */

static int compare_words(const void *a, const void *b)
{
    int order = *(const char *)a - *(const char *)b;
    return order ? order : strcmp(a, b);
}

static bool is_math_function(const char *name, size_t length)
{
    Word stem = "";
    if (length >= sizeof stem)
        return false;
    memcpy(stem, name, length);
    return bsearch(stem, math_functions, COUNT_OF(math_functions), sizeof(Word), compare_words);
}

/* Whatever follows these may be taken, so no suffix makes such a name safe. */
static bool has_reserved_prefix(const char *name)
{
    static const Word prefixes[] = {"pto_", "PTO_", "pthread_", "sched_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (name[0] == prefixes[i][0] && !strncmp(name, prefixes[i], strlen(prefixes[i])))
            return true;
    return is_digit(name[0]) || !name[0];
}

static bool is_like_a_macro(const char *name)
{
    for (const char *c = name; *c; c++)
        if (is_lower(*c))
            return !strncmp(name, "PRI", 3) || (name[1] == '_' && strchr("LMP", name[0]));
    return name[1] != 0;
}

static bool is_reserved(const char *name)
{
    size_t length = strlen(name);
    char last = name[length - 1];
    return is_like_a_macro(name) || (last == 't' && length > 1 && name[length - 2] == '_') ||
           bsearch(name, reserved_words, COUNT_OF(reserved_words), sizeof(Word), compare_words) ||
           is_math_function(name, length) ||
           ((last == 'f' || last == 'l') && is_math_function(name, length - 1)) ||
           runtime_declares(name);
}

/* Each run of other characters between letters and digits becomes one underscore. So the only
 * names that end in one are those that were changed to be safe. */
static const char *plain_name(Arena *arena, const char *wanted)
{
    const char *odd = wanted;
    while (is_alphanumeric(*odd) || (*odd == '_' && odd != wanted && is_alphanumeric(odd[1])))
        odd++;
    if (!*odd)
        return wanted;
    char *name = arena_allocate(arena, strlen(wanted) + 1, 1), *end = name;
    for (const char *c = wanted; *c; c++) {
        if (!is_alphanumeric(*c))
            continue;
        if (end != name && !is_alphanumeric(c[-1]))
            *end++ = '_';
        *end++ = *c;
    }
    return name;
}

/* A string may be a stem, which leads to the names `x`, `x_2`, `x_3`, and also be such a name. */
struct Spelling {
    const char *text;
    Spelling *stem, *next_free; /* as a name; no two stems share one */
    Spelling *free;             /* as a stem: its names that were in use, the earliest first */
    uint32_t tried;
    bool avoids_reserved;
};

static Spelling *spelling_of(Names *names, const char *text)
{
    names->spellings.arena = &names->ctx->scratch;
    names->spellings.note_size = sizeof(Spelling);
    text = intern(&names->spellings, text, strlen(text));
    Spelling *spelling = intern_note(&names->spellings, text);
    spelling->text = text;
    return spelling;
}

static Spelling *next_candidate(Names *names, Spelling *stem)
{
    Arena *arena = &names->ctx->scratch;
    if (!stem->tried++) {
        bool is_safe = !stem->avoids_reserved || !is_reserved(stem->text);
        return is_safe ? stem : spelling_of(names, JOIN(arena, stem->text, "_"));
    }
    const char *name = JOIN(arena, stem->text, "_", c_decimal(arena, stem->tried));
    bool is_safe = !stem->avoids_reserved || !(is_like_a_macro(name) || runtime_declares(name));
    return spelling_of(names, is_safe ? name : JOIN(arena, name, "_"));
}

static const char *next_name(Names *names, Spelling *stem)
{
    Spelling *name = stem->free;
    if (name) {
        stem->free = name->next_free;
    } else {
        do
            name = next_candidate(names, stem);
        while (name->stem);
        name->stem = stem;
    }
    ARRAY_PUSH(&names->ctx->scratch, &names->in_use, name);
    return name->text;
}

static Spelling *safe_stem_for(Names *names, const char *wanted)
{
    Arena *arena = &names->ctx->scratch;
    const char *base = plain_name(arena, wanted);
    Spelling *stem = spelling_of(names, has_reserved_prefix(base) ? JOIN(arena, "v", base) : base);
    stem->avoids_reserved = true;
    return stem;
}

const char *name_fresh(Names *names, const char *wanted)
{
    /* The same wish mostly comes as the same pointer, and is safe as it is. */
    Spelling **recent = &names->recent[hash_word((uintptr_t)wanted) % COUNT_OF(names->recent)];
    if (!*recent || strcmp((*recent)->text, wanted) != 0)
        *recent = safe_stem_for(names, wanted);
    return next_name(names, *recent);
}

const char *name_prefixed(Names *names, const char *prefix, const char *wanted)
{
    char *base = JOIN(&names->ctx->scratch, prefix, wanted);
    for (char *c = base; *c; c++)
        if (!is_alphanumeric(*c))
            *c = '_';
    return next_name(names, spelling_of(names, base));
}

const char *name_kernel(Names *names, SymbolKind kind, const char *kernel)
{
    if (kind == SYMBOL_DEVICE)
        return name_fresh(names, kernel);
    return name_prefixed(names, kind == SYMBOL_ENTRY ? "pto_kernel_" : "pto_launch_", kernel);
}

void names_release(Names *names, size_t count)
{
    while (names->in_use.count > count) {
        Spelling *name = names->in_use.items[--names->in_use.count];
        name->next_free = name->stem->free;
        name->stem->free = name;
    }
}
