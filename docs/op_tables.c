/* usage: op_tables PAGE... <PAGE
 *
 * Copies one page of docs/ops, with its tables made afresh from the op table. A table follows its
 * mark: `<!-- routes -->`, `<!-- attributes -->`, or `<!-- from NAME -->` for the ops from NAME up
 * to the next one that has a mark in any of the pages. So a new op needs no change to them. */
#include <stdio.h>
#include <string.h>

#include "ir/query.h"
#include "syntax/format.h"

enum { LINE_SIZE = 1024 };

static bool starts_table[OP_COUNT];

static Heap heap;
static Arena arena = {.heap = &heap};
static Formats formats = {.arena = &arena};

static void add_item(Text *list, const char *separator, const char *item)
{
    text_format(list, "%s%s", list->length ? separator : "", item);
}

static void add_spaces(Text *form, SpaceSet spaces)
{
    char separator = ':';
    for (Space space = SPACE_GM; space < SPACE_COUNT; space++) {
        if (spaces & SPACE_BIT(space)) {
            text_format(form, "%c%s", separator, space_name(space));
            separator = '/';
        }
    }
}

/* Of a tile op only spaces other than vec are shown. */
static const char *operand_text(const OpInfo *row, const OperandInfo *operand)
{
    Text text = {.arena = &arena};
    text_format(&text, "%s%s", row->shape ? "" : "%", role_name(operand->role));
    if (operand->flags & OPERAND_VARIADIC)
        text_add(&text, "…");
    if (row->shape && operand->spaces != SPACE_BIT(SPACE_VEC))
        add_spaces(&text, operand->spaces);
    if (row->shape && !(operand->kinds & ~(KIND(VIEW) | KIND(PARTITION))))
        text_add(&text, ":view");
    bool is_bracketed = row->shape && operand->flags & OPERAND_OPTIONAL;
    return arena_format(&arena, is_bracketed ? "[%s]" : "%s", text_string(&text));
}

static const char *operand_list(const OpInfo *row, SlotSet slots)
{
    Text list = {.arena = &arena};
    for (int slot = 0, run; row->operands[slot].role != ROLE_NONE; slot += run) {
        const OperandInfo *operand = &row->operands[slot];
        run = 1;
        if (!(slots & SLOT_BIT(slot)))
            continue;
        while (slots & SLOT_BIT(slot + run) && operand[run].role == operand->role)
            run++;
        add_item(&list, ", ", operand_text(row, operand));
        if (run > 1)
            text_format(&list, "×%d", run);
    }
    return text_string(&list);
}

static const char *word_text(const OpInfo *row, const Word *word)
{
    switch (word->kind) {
    case WORD_PUNCTUATION:
    case WORD_KEYWORD:
        return word->text;
    case WORD_OPERANDS:
        return operand_list(row, word->slots);
    case WORD_TYPES:
    case WORD_PENDING_TYPES:
    case WORD_SHARED_TYPE:
        return "T";
    case WORD_RESULTS:
        return "R";
    case WORD_SIGNATURE:
        return "(T) -> R";
    case WORD_ATTRIBUTE:
        return arena_format(&arena, "<%s>", attribute_info(word->key)->name);
    case WORD_FIELDS:
        return "{attributes}";
    case WORD_REGION:
        return "{…}";
    default:
        return "";
    }
}

static void add_word(Text *form, const char *word)
{
    bool is_joined = !*word || strchr(",)]", *word) || !form->length ||
                     strchr("([", form->bytes[form->length - 1]);
    text_format(form, "%s%s", is_joined ? "" : " ", word);
}

/* Whether a group can stand in the text of this op at all. */
static bool may_appear(const OpInfo *row, const Word *group)
{
    const Word *last = group->after - 2;
    if (last->kind == WORD_RESULTS)
        return row->results && (!row->yields || *row->yields);
    return last->kind != WORD_PENDING_TYPES || row->operands->role != ROLE_NONE;
}

static const char *words_text(const OpInfo *row, const Word *word)
{
    Text form = {.arena = &arena};
    while (word->kind != WORD_END) {
        if (word->kind != WORD_GROUP) {
            add_word(&form, word_text(row, word++));
            continue;
        }
        const char *inside = words_text(row, word + 1);
        if (may_appear(row, word))
            add_word(&form, row->format ? arena_format(&arena, "⟨%s⟩%s", inside,
                                                       word->is_repeated ? "…" : "")
                                        : inside);
        word = word->after;
    }
    return text_string(&form);
}

/* Modules, functions, loops and constants have a syntax of their own, which is MLIR's. */
static const char *form_text(OpKind kind)
{
    const OpInfo *row = &op_table[kind];
    if (row->shape) {
        const char *outs = operand_list(row, slots_with(row, OPERAND_OUT, 0));
        return arena_format(&arena, "`%s%s%s`", operand_list(row, slots_with(row, 0, OPERAND_OUT)),
                            *outs ? " → " : "", outs);
    }
    if (!row->format && strncmp(row->name, "pto.", strlen("pto.")) != 0)
        return "as in MLIR";
    const char *words = words_text(row, format_words(&formats, kind));
    return *words ? arena_format(&arena, "`%s`", words) : "";
}

static const char *dtypes_text(DTypeSet set)
{
    static const struct {
        DTypeSet members;
        const char *name;
    } groups[] = {
        {DT_INT8 | DT_INT16 | DT_INT32 | DT_INT64, "int"},
        {DT_INT8, "int8"},
        {DT_INT16, "int16"},
        {DT_INT32, "int32"},
        {DT_FLOAT | DT(BF16), "float"},
        {DT_FLOAT8, "float8"},
        {DT_FLOAT4, "float4"},
    };
    Text list = {.arena = &arena};
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        if ((set & groups[i].members) == groups[i].members) {
            add_item(&list, " ", groups[i].name);
            set &= ~groups[i].members;
        }
    }
    for (DType dtype = 0; dtype < DTYPE_COUNT; dtype++)
        if (dtype_in(dtype, set))
            add_item(&list, " ", dtype_name(dtype));
    return text_string(&list);
}

static const char *types_text(const OpInfo *row)
{
    DTypeSet everywhere = row->dtypes[row->traits & TRAIT_MACHINE ? ARCH_C310 : ARCH_C220];
    DTypeSet c310_only = row->dtypes[ARCH_C310] & ~everywhere;
    if (!c310_only)
        return dtypes_text(everywhere);
    return arena_format(&arena, "%s%sA5: %s", dtypes_text(everywhere), everywhere ? "; " : "",
                        dtypes_text(c310_only));
}

static const char *short_pipe_name(Pipe pipe)
{
    return pipe_name(pipe) + strlen("PIPE_");
}

static const char *pipe_text(const OpInfo *row)
{
    if (row->traits & TRAIT_ROUTED)
        return "by route";
    return row->traits & TRAIT_SYNC ? "" : short_pipe_name(row->pipe);
}

static const char *attributes_text(const OpInfo *row, const char *form)
{
    Text list = {.arena = &arena};
    for (const AttributeKey *key = row->attributes; key && *key != ATTR_OTHER; key++) {
        const char *name = attribute_info(*key)->name;
        if (!strstr(form, arena_format(&arena, "<%s>", name)))
            add_item(&list, " ", arena_format(&arena, "`%s`", name));
    }
    return text_string(&list);
}

static const char *escaped(const char *plain)
{
    Text text = {.arena = &arena};
    for (; *plain; plain++)
        text_format(&text, "%s%c", strchr("|*~", *plain) ? "\\" : "", *plain);
    return text_string(&text);
}

enum { COLUMNS = 6 };
typedef struct {
    const char *cells[COLUMNS];
} Row;
typedef ARRAY(Row) Table;

/* Leaves out a column that is empty in every row. */
static void print_table(const Table *table)
{
    bool is_used[COLUMNS] = {false};
    for (size_t r = 1; r < table->count; r++)
        for (int c = 0; c < COLUMNS; c++)
            is_used[c] |= table->items[r].cells[c] && *table->items[r].cells[c];
    for (size_t r = 0; r < table->count; r++) {
        for (int c = 0; c < COLUMNS; c++)
            if (is_used[c])
                printf("| %s ", table->items[r].cells[c]);
        puts("|");
        for (int c = 0; r == 0 && c <= COLUMNS; c++)
            fputs(c == COLUMNS ? "|\n" : is_used[c] ? "|---" : "", stdout);
    }
}

static void add_row(Table *table, Row row)
{
    ARRAY_PUSH(&arena, table, row);
}

static void list_ops(Table *table, OpKind kind)
{
    add_row(table, (Row){{"Op", "Form", "Types", "Pipe", "Attributes", "Meaning"}});
    do {
        const OpInfo *row = &op_table[kind];
        const char *form = form_text(kind);
        add_row(table, (Row){{arena_format(&arena, "`%s`", row->name), form, types_text(row),
                              pipe_text(row), attributes_text(row, form), escaped(row->meaning)}});
    } while (++kind < OP_COUNT && !starts_table[kind]);
}

static void list_routes(Table *table)
{
    add_row(table, (Row){{"From", "To, and on which pipe"}});
    for (Space from = SPACE_GM; from < SPACE_COUNT; from++) {
        Text list = {.arena = &arena};
        Pipe pipe = PIPE_S;
        for (Space to = SPACE_GM; to < SPACE_COUNT; to++)
            if (route_pipe(from, to, DTYPE_F32, &pipe))
                add_item(&list, ", ",
                         arena_format(&arena, "`%s` %s", space_name(to), short_pipe_name(pipe)));
        if (list.length)
            add_row(table,
                    (Row){{arena_format(&arena, "`%s`", space_name(from)), text_string(&list)}});
    }
}

static const char *values_text(const AttributeInfo *info)
{
    static const char *const kinds[] = {
        [VALUE_UNIT] = "no value",
        [VALUE_BOOL] = "**`false`** `true`",
        [VALUE_STRING] = "a string",
        [VALUE_SYMBOL] = "`@name`",
        [VALUE_INTEGERS] = "a list of integers",
    };
    if (info->kind == VALUE_INTEGER)
        return info->fallback ? arena_format(&arena, "an integer; **%d**", (int)info->fallback)
                              : "an integer";
    if (info->kind != VALUE_ENUM)
        return kinds[info->kind];
    Text list = {.arena = &arena};
    for (const EnumCase *known = info->cases; known->spelling; known++)
        add_item(&list, " ",
                 arena_format(&arena, known->value == info->fallback ? "**`%s`**" : "`%s`",
                              known->spelling));
    return text_string(&list);
}

static void list_attributes(Table *table)
{
    bool is_listed[ATTR_COUNT] = {false};
    add_row(table, (Row){{"Attribute", "Spelled", "Values"}});
    for (const OpInfo *row = op_table; row < op_table + OP_COUNT; row++) {
        for (const AttributeKey *key = row->attributes; row->shape && key && *key; key++) {
            const AttributeInfo *info = attribute_info(*key);
            bool is_opened = info->opening && *info->opening == '#';
            if (!is_listed[*key])
                add_row(table,
                        (Row){{arena_format(&arena, "`%s`", info->name),
                               is_opened ? arena_format(&arena, "`%s…>`", info->opening) : "",
                               values_text(info)}});
            is_listed[*key] = true;
        }
    }
}

/* OP_COUNT if the line is no such mark. */
static OpKind marked_op(const char *line)
{
    OpKind kind = 0;
    while (kind < OP_COUNT &&
           strcmp(line, arena_format(&arena, "<!-- from %s -->\n", op_table[kind].name)) != 0)
        kind++;
    return kind;
}

static bool print_marked_table(const char *mark)
{
    Table table = {0};
    if (strcmp(mark, "<!-- routes -->\n") == 0)
        list_routes(&table);
    else if (strcmp(mark, "<!-- attributes -->\n") == 0)
        list_attributes(&table);
    else if (marked_op(mark) != OP_COUNT)
        list_ops(&table, marked_op(mark));
    print_table(&table);
    return table.count;
}

static bool is_mark(const char *line)
{
    return strncmp(line, "<!--", strlen("<!--")) == 0;
}

static bool find_marks(const char *path)
{
    FILE *page = fopen(path, "r");
    if (!page) {
        perror(path);
        return false;
    }
    for (char line[LINE_SIZE]; fgets(line, sizeof line, page);)
        if (is_mark(line) && marked_op(line) != OP_COUNT)
            starts_table[marked_op(line)] = true;
    return fclose(page) == 0;
}

int main(int count, char **paths)
{
    for (int i = 1; i < count; i++)
        if (!find_marks(paths[i]))
            return 1;
    bool is_in_old_table = false;
    for (char line[LINE_SIZE]; fgets(line, sizeof line, stdin);) {
        if (is_in_old_table && *line == '|')
            continue;
        fputs(line, stdout);
        is_in_old_table = is_mark(line);
        if (is_mark(line) && !print_marked_table(line)) {
            fprintf(stderr, "there is no table for %s", line);
            return 1;
        }
    }
    return fflush(stdout) != 0;
}
