#include "support/answers.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/integer.h"
#include "support/views.h"

#define TEXT(...) arena_format(support_arena(), __VA_ARGS__)
#define SCALES_ZZ ", blayout=row_major, slayout=row_major, fractal=32"

typedef ARRAY(const char *) Words;

/* Elements as the table writes them, row after row. */
typedef struct {
    Words words;
    int rows, cols;
} Grid;

typedef struct {
    DType dtype;
    const char *space, *more; /* of its type */
    bool is_dn;
    int storage[2], valid[2]; /* 0: the least, and all */
    Grid before, after;
    size_t offset; /* of its elements in the buffer */
} Operand;

/* A value of the kernel. */
typedef struct {
    const char *name, *type;
} Named;

static Script script;
static uint8_t buffer[1 << 18];
static size_t used;

static Words split(const char *text, const char *separators)
{
    Words words = {0};
    for (size_t length; *(text += strspn(text, separators)); text += length) {
        length = strcspn(text, separators);
        ARRAY_PUSH(support_arena(), &words, arena_copy(support_arena(), text, length));
    }
    return words;
}

static void add_elements(Words *row, const char *word)
{
    const char *times = strchr(word, '*'), *range = strstr(word, "..");
    if (times) {
        for (long i = strtol(times + 1, NULL, 10); i > 0; i--)
            add_elements(row, TEXT("%.*s", (int)(times - word), word));
    } else if (range) {
        long first = strtol(word, NULL, 10), last = strtol(range + 2, NULL, 10);
        for (long i = 0; i <= labs(last - first); i++)
            add_elements(row, TEXT("%ld", first < last ? first + i : first - i));
    } else {
        ARRAY_PUSH(support_arena(), row, word);
    }
}

static Grid read_grid(const char *text)
{
    Grid grid = {0};
    Words rows = split(text, ";");
    for (size_t r = 0; r < rows.count; r++) {
        Words words = split(rows.items[r], " ");
        bool repeats = words.items[0][strlen(words.items[0]) - 1] == '*';
        for (long n = repeats ? strtol(words.items[0], NULL, 10) : 1; n > 0; n--) {
            for (size_t i = repeats; i < words.count; i++)
                add_elements(&grid.words, words.items[i]);
            grid.cols = grid.rows++ ? grid.cols : (int)grid.words.count;
        }
    }
    if (grid.words.count != (size_t)grid.rows * (size_t)grid.cols)
        fail_msg("the rows of '%s' differ in length", text);
    return grid;
}

DType dtype_named(const char *name)
{
    DType dtype = 0;
    while (dtype < DTYPE_COUNT && strcmp(dtype_name(dtype), name) != 0)
        dtype++;
    assert_true(dtype < DTYPE_COUNT);
    return dtype;
}

static void read_extents(const char *text, int extents[2])
{
    char *rest;
    extents[0] = (int)strtol(text, &rest, 10);
    extents[1] = (int)strtol(rest + 1, NULL, 10);
}

static Operand read_operand(const char *text, bool is_output)
{
    Words parts = split(text, ":>"), head = split(parts.items[0], " ");
    Operand operand = {.dtype = dtype_named(head.items[0]), .space = "vec", .more = ""};
    for (size_t i = 1; i < head.count; i++) {
        const char *word = head.items[i];
        if (!strcmp(word, "dn"))
            operand.is_dn = true;
        else if (!strcmp(word, "zz"))
            operand.more = SCALES_ZZ;
        else if (!strncmp(word, "pad=", strlen("pad=")))
            operand.more = TEXT(", %s", word);
        else if (strchr(word, '='))
            read_extents(strchr(word, '=') + 1, operand.valid);
        else if (strchr(word, 'x'))
            read_extents(word, operand.storage);
        else
            operand.space = word;
    }
    operand.after = read_grid(ARRAY_LAST(&parts));
    if (!is_output || parts.count == 3)
        operand.before = read_grid(split(parts.items[1], "=").items[0]);
    return operand;
}

uint64_t bits_of(DType dtype, const char *element)
{
    if (!strcmp(element, "_"))
        return UINT64_MAX;
    if (dtype_is_integer(dtype) || !strncmp(element, "0x", 2))
        return strtoull(element, NULL, 0);
    return dtype_encode(dtype, strtod(element, NULL));
}

/* The place of an element in the buffer, which has the layout of the tile. */
static uint8_t *place_of(const Operand *operand, size_t index)
{
    size_t rows = (size_t)operand->after.rows, cols = (size_t)operand->after.cols;
    size_t at = operand->is_dn ? index % cols * rows + index / cols : index;
    return buffer + operand->offset + at * (size_t)dtype_bytes(operand->dtype);
}

static Named place_in_buffer(Operand *operand)
{
    size_t bytes = (size_t)dtype_bytes(operand->dtype);
    int rows = operand->after.rows, cols = operand->after.cols;
    Matrix matrix = {rows,
                     cols,
                     1,
                     (int64_t)(used / bytes),
                     0,
                     operand->is_dn ? 1 : cols,
                     operand->is_dn ? rows : 1,
                     false};
    operand->offset = used;
    used += (size_t)divide_up((int64_t)(operand->after.words.count * bytes), 32) * 32;
    assert_true(used <= sizeof buffer);
    for (size_t i = 0; i < operand->before.words.count; i++)
        memcpy(place_of(operand, i),
               &(uint64_t){bits_of(operand->dtype, operand->before.words.items[i])}, bytes);
    Words view = split(script_view(&script, "%buffer", dtype_name(operand->dtype), &matrix), " ");
    return (Named){view.items[0], view.items[2]};
}

static const char *layout_in(const char *space, const Operand *operand)
{
    bool is_scale = operand->dtype == DTYPE_E8M0 && strcmp(space, "vec") != 0;
    if (is_scale)
        return operand->is_dn ? ", blayout=col_major, slayout=col_major, fractal=32" : SCALES_ZZ;
    if (!strcmp(space, "vec") || !strcmp(operand->space, "bias") ||
        !strcmp(operand->space, "scaling"))
        return operand->is_dn ? ", blayout=col_major" : "";
    if (!strcmp(space, "right") || operand->is_dn)
        return ", blayout=row_major, slayout=col_major";
    return TEXT(", blayout=col_major, slayout=row_major%s",
                strcmp(space, "acc") != 0 ? "" : ", fractal=1024");
}

static const char *tile_type(const char *space, const Operand *operand, const int valid[2])
{
    const char *layout = layout_in(space, operand);
    int block = 32 / (int)dtype_bytes(operand->dtype);
    int units[2] = {operand->is_dn ? block : 1, operand->is_dn ? 1 : block};
    if (strstr(layout, "slayout"))
        units[0] = units[1] = 32;
    int rows = (int)divide_up(operand->after.rows, units[0]) * units[0];
    int cols = (int)divide_up(operand->after.cols, units[1]) * units[1];
    return TEXT("!pto.tile_buf<%s, %dx%dx%s, valid=%dx%d%s%s>", space,
                *operand->storage ? operand->storage[0] : rows,
                *operand->storage ? operand->storage[1] : cols, dtype_name(operand->dtype),
                valid[0], valid[1], layout, operand->more);
}

static Named allocate(const char *space, const Operand *operand)
{
    const char *type = tile_type(space, operand, (int[]){operand->after.rows, operand->after.cols});
    return (Named){script_value(&script, "pto.alloc_tile : %s", type), type};
}

static Named move(const char *op, Named from, Named to)
{
    script_line(&script, "pto.%s ins(%s : %s) outs(%s : %s)", op, from.name, from.type, to.name,
                to.type);
    return to;
}

static Named load(Operand *operand, Named view);

/* Only a product writes acc memory, so the elements are multiplied by an identity matrix. */
static Named load_accumulator(const Operand *operand)
{
    Operand right = *operand, left = {.space = "left", .more = ""};
    right.space = "right";
    left.dtype = right.dtype = operand->dtype == DTYPE_F32 ? DTYPE_F32 : DTYPE_I8;
    left.before.rows = left.before.cols = operand->after.rows;
    for (int i = 0; i < left.before.rows * left.before.cols; i++)
        add_elements(&left.before.words, i % (left.before.cols + 1) ? "0" : "1");
    left.after = left.before;
    Named a = load(&left, place_in_buffer(&left)), b = load(&right, place_in_buffer(&right));
    Named factors = {TEXT("%s, %s", a.name, b.name), TEXT("%s, %s", a.type, b.type)};
    return move("tmatmul", factors, allocate("acc", operand));
}

static Named load(Operand *operand, Named view)
{
    if (!strcmp(operand->space, "gm"))
        return view;
    if (!operand->before.rows)
        return allocate(operand->space, operand);
    if (!strcmp(operand->space, "acc"))
        return load_accumulator(operand);
    if (!strcmp(operand->space, "vec"))
        return move("tload", view, allocate("vec", operand));
    Named staged = move("tload", view, allocate("mat", operand));
    return move("tmov", staged, allocate(operand->space, operand));
}

static Named narrowed(const Operand *operand, Named tile)
{
    if (!operand->valid[0] && !operand->valid[1])
        return tile;
    const char *type = tile_type(operand->space, operand, operand->valid);
    return (Named){script_value(&script, "pto.treshape %s : %s -> %s", tile.name, tile.type, type),
                   type};
}

static void add_to_list(Named *list, Named item)
{
    const char *comma = *list->name ? ", " : "";
    *list = (Named){TEXT("%s%s%s", list->name, comma, item.name),
                    TEXT("%s%s%s", list->type, comma, item.type)};
}

static Named scalar_from(const char *text)
{
    const char *type = split(text, " ").items[0];
    return (Named){script_value(&script, "arith.constant %s : %s", strchr(text, '=') + 2, type),
                   type};
}

static Named input_from(const char *text)
{
    if (!strchr(text, ':'))
        return scalar_from(text);
    Operand operand = read_operand(text, false);
    return narrowed(&operand, load(&operand, place_in_buffer(&operand)));
}

static void add_answer(const Answer *answer, Operand outputs[MOST_OUTS])
{
    Named ins = {"", ""}, outs = {"", ""}, views[MOST_OUTS], tiles[MOST_OUTS];
    int stored = 0;
    for (const char *const *in = answer->ins; in < answer->ins + MOST_INS && *in; in++)
        add_to_list(&ins, input_from(*in));
    for (const char *const *out = answer->outs; out < answer->outs + MOST_OUTS && *out; out++) {
        if (!strchr(*out, ':')) {
            add_to_list(&outs, scalar_from(*out));
            continue;
        }
        outputs[stored] = read_operand(*out, true);
        views[stored] = place_in_buffer(&outputs[stored]);
        tiles[stored] = load(&outputs[stored], views[stored]);
        add_to_list(&outs, narrowed(&outputs[stored], tiles[stored]));
        stored++;
    }
    int length = (int)strcspn(answer->op, " ");
    script_line(&script, "pto.%.*s ins(%s : %s) outs(%s : %s)%s", length, answer->op, ins.name,
                ins.type, outs.name, outs.type, answer->op + length);
    for (int i = 0; i < stored; i++)
        if (tiles[i].name != views[i].name)
            move("tstore", tiles[i], views[i]);
}

static bool holds(const Operand *output, size_t index, uint64_t *got)
{
    const char *word = output->after.words.items[index];
    size_t bytes = (size_t)dtype_bytes(output->dtype);
    memcpy(got, place_of(output, index), bytes);
    if (!strcmp(word, "nan"))
        return isnan(dtype_decode(output->dtype, *got));
    return !strcmp(word, "_") || !memcmp(got, &(uint64_t){bits_of(output->dtype, word)}, bytes);
}

static int count_wrong(const char *flags, const Answer *answer, const Operand *output)
{
    for (size_t i = 0; i < output->after.words.count; i++) {
        uint64_t got = 0;
        if (holds(output, i, &got))
            continue;
        fprintf(stderr, "%s %s of '%s': element %zu has the bits %#llx, and is not %s\n", flags,
                answer->op, answer->ins[0], i, (unsigned long long)got,
                output->after.words.items[i]);
        return 1;
    }
    return 0;
}

static int count_wrong_on(const char *flags, const Answer *answers, size_t count)
{
    Operand *outputs = NEW_ARRAY(support_arena(), Operand, count * MOST_OUTS);
    script = (Script){.text.arena = support_arena()};
    used = 0;
    memset(buffer, 0xA5, sizeof buffer);
    text_add(&script.text, "func.func @answers(%buffer: !pto.ptr<ui8>) {\n");
    for (size_t i = 0; i < count; i++)
        add_answer(&answers[i], outputs + i * MOST_OUTS);
    text_add(&script.text, "  return\n}\n");
    run_text(text_string(&script.text), TEXT("%s --check --poison", flags),
             &(KernelArgument){buffer, used}, 1);
    int wrong = 0;
    for (size_t i = 0; i < count * MOST_OUTS; i++)
        wrong += count_wrong(flags, &answers[i / MOST_OUTS], &outputs[i]);
    support_release();
    return wrong;
}

void check_answers(void **state)
{
    const AnswerTable *table = *state;
    int wrong = 0;
    for (int run = 0; run < (table->flags ? 1 : BACK_END_COUNT); run++)
        wrong += count_wrong_on(table->flags ? table->flags : back_ends[run], table->answers,
                                table->count);
    assert_int_equal(wrong, 0);
}
