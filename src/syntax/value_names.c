/* Gives each value of a function a name of its own for printing. Values keep their names as far as
 * possible, so that printing what was printed changes nothing. */
#include <string.h>

#include "syntax/lexer.h"
#include "syntax/writer.h"

typedef struct {
    uint32_t last_suffix;
} TakenName;

typedef struct {
    Printer *printer;
    Arena *arena;
    Interner texts;
    Map taken; /* from an interned name to its TakenName */
    Text candidate;
    ValueArray waiting;
    TakenName numbers;
} Namer;

/* Leaves in `candidate` what can stand after `%`; nothing for a number that is only a stem. */
static void spell(Namer *namer, const char *name, bool as_stem)
{
    namer->candidate.length = 0;
    bool is_number = !name[strspn(name, "0123456789")];
    if (is_number && as_stem)
        return;
    if (!is_number && is_digit(*name))
        text_add_char(&namer->candidate, '_');
    for (; *name; name++)
        text_add_char(&namer->candidate, (char)(is_name_character(*name) ? *name : '_'));
}

/* Takes the candidate for the value and returns NULL, unless it is taken. */
static TakenName *try_candidate(Namer *namer, const Value *value)
{
    const char *name = intern(&namer->texts, namer->candidate.bytes, namer->candidate.length);
    TakenName *taken = map_get(&namer->taken, name);
    if (!taken) {
        map_put(&namer->taken, name, NEW(namer->arena, TakenName));
        namer->printer->names[value->id] = name;
    }
    return taken;
}

static void keep_names(Namer *namer, Value *const *values, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        spell(namer, values[i]->name ? values[i]->name : "", false);
        if (!namer->candidate.length || try_candidate(namer, values[i]))
            ARRAY_PUSH(namer->arena, &namer->waiting, values[i]);
    }
}

static void make_name(Namer *namer, const Value *value)
{
    spell(namer, value->name ? value->name : "", true);
    TakenName *stem = namer->candidate.length ? try_candidate(namer, value) : &namer->numbers;
    if (namer->candidate.length)
        text_add_char(&namer->candidate, '_');
    size_t length = namer->candidate.length;
    do {
        namer->candidate.length = length;
        text_add_int(&namer->candidate, (int64_t)stem->last_suffix++ + (length > 0));
    } while (try_candidate(namer, value));
}

void choose_value_names(Printer *printer, const Op *function)
{
    Arena *arena = &printer->ctx->scratch;
    Namer namer = {printer, arena, .texts.arena = arena, .taken.arena = arena,
                   .candidate.arena = arena};
    for (const Op *op = function; op; op = op_next_in(function, op)) {
        if (op != function)
            keep_names(&namer, op->results, op->result_count);
        for (int i = 0; i < op_info(op)->regions; i++)
            keep_names(&namer, op->regions[i].arguments, op->regions[i].argument_count);
    }
    for (size_t i = 0; i < namer.waiting.count; i++)
        make_name(&namer, namer.waiting.items[i]);
}
