/* The names that are taken, though no header of the runtime declares them. */
#ifndef PTOCC_RUNTIME_EMBED_RESERVED_H
#define PTOCC_RUNTIME_EMBED_RESERVED_H

/* clang-format off */
/* Keywords, and names that libc, the vendor's compiler or the model takes. */
static const char *const reserved_words[] = {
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
static const char *const math_functions[] = {
    "acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt", "ceil", "copysign", "cos",
    "cosh", "erf", "erfc", "exp", "exp2", "expm1", "fabs", "fdim", "floor", "fma", "fmax", "fmin",
    "fmod", "frexp", "gamma", "hypot", "ilogb", "ldexp", "lgamma", "llrint", "llround", "log",
    "log10", "log1p", "log2", "logb", "lrint", "lround", "modf", "nan", "nearbyint", "nextafter",
    "pow", "remainder", "remquo", "rint", "round", "scalbn", "sin", "sinh", "sqrt", "tan", "tanh",
    "tgamma", "trunc",
};
/* clang-format on */

#endif
