#include "emit/names.h"

#include <string.h>

#include "emit/embedded.h"
#include "emit/writer.h"

/* Whatever follows these may be taken, so no suffix makes such a name safe. */
static bool has_reserved_prefix(const char *name)
{
    static const char prefixes[][sizeof "pthread_"] = {"pto_", "PTO_", "pthread_", "sched_"};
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
    bool is_like_a_type = length > 1 && name[length - 2] == '_' && name[length - 1] == 't';
    return is_like_a_macro(name) || is_like_a_type || name_is_taken(name, length);
}

/* Each run of other characters between letters and digits becomes one underscore. So the only
 * names that end in one are those that were changed to be safe. */
static void make_plain(char *name, const char *wanted)
{
    size_t length = 0;
    bool in_word = false;
    for (const char *c = wanted; *c; c++) {
        bool is_plain = is_alphanumeric(*c);
        name[length] = is_plain ? *c : '_';
        length += is_plain | in_word;
        in_word = is_plain;
    }
    name[length - (length && !in_word)] = '\0';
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
    bool is_safe = !stem->avoids_reserved || !is_reserved(name);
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
    char usual[64];
    size_t size = strlen(wanted) + 1;
    char *base = size <= sizeof usual ? usual : TAKE(arena, char, size);
    make_plain(base, wanted);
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
