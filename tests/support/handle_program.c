/* One text is written, in which what stands between backquotes belongs to the oracle alone. */
#include "support/handle_program.h"

#define FORMAT(...) arena_format(support_arena(), __VA_ARGS__)
#define LINE(w, ...) (text_format(&(w)->text, __VA_ARGS__), text_add_char(&(w)->text, '\n'))

enum { MOST_TRIPS = 4, DEEPEST = 3, MOST_HANDLES = 512, ENOUGH_NAMES = 2000 };

/* Tiles with given addresses share the first bytes. The oracle's spare tile and its own follow. */
enum { SHARED_TILES = 4, ENOUGH_BYTES = 100000 };

/* The columns of a narrow tile: one block, or so many that a wide row takes two registers. */
enum { BLOCK = 8, LONG_UNIT = 40 };

typedef enum { FULL, VARYING, HALF, PART, ROW, TALL, SHORT_ROW, COLUMN, SHORTS, SLOTS, FORMS } Form;

static const struct {
    const char *name, *rest;
    int rows, units, valid_rows;
} forms[FORMS] = {
    [FULL] = {"!full", "i32, pad=1", 8, 2, 8},
    [VARYING] = {"!varying", "i32, valid=?x?, pad=1", 8, 2, 8},
    [HALF] = {"!half", "i32, pad=1", 8, 2, 4},
    [PART] = {"!part", "i32, pad=1", 4, 1, 4},
    [ROW] = {"!row", "i32, pad=1", 1, 2, 1},
    [TALL] = {"!tall", "i32, pad=1", 16, 1, 16},
    [SHORT_ROW] = {"!short_row", "i32, pad=1", 1, 1, 1},
    [COLUMN] = {"!column", "i32, blayout=col_major, pad=1", 8, 0, 8},
    [SHORTS] = {"!shorts", "i16, pad=1", 8, 2, 8},
    [SLOTS] = {"!slots"},
};

typedef struct {
    const char *name;
    Form form;
    const char *rows, *cols; /* of a VARYING tile whose extents never change */
    bool is_blank;           /* no statement has used it */
} Handle;

typedef struct {
    Random random;
    Text text;
    Handle handles[MOST_HANDLES]; /* those in scope */
    int handle_count, names, depth, free_address, unit;
    const char *clock; /* a different number on each trip of the loops around */
    int clock_count;
    int output_count;

    /* Each part of a kernel keeps to a few things, so that they meet. */
    Form favourites[2];
    uint64_t statements; /* a bit for each kind */
    bool is_ragged;      /* valid columns end inside blocks, whose rest a load may write */
    int addressed_percent, fresh_percent, alias_percent, passing_percent;
} Writer;

static int pick(Writer *w, int count)
{
    return (int)random_between(&w->random, 0, count - 1);
}

static bool chance(Writer *w, int percent)
{
    return random_chance(&w->random, percent);
}

static int cols_of(const Writer *w, Form form)
{
    return forms[form].units ? forms[form].units * w->unit : 1;
}

/* Of the largest. */
static int tile_bytes(const Writer *w)
{
    return forms[FULL].rows * cols_of(w, FULL) * 4;
}

static const char *fresh(Writer *w)
{
    return FORMAT("%%v%d", w->names++);
}

/* The statements so far end with a new value, whose definition the caller goes on to write. */
static const char *define(Writer *w, const char *definition)
{
    const char *name = fresh(w);
    text_format(&w->text, "%s = %s ", name, definition);
    return name;
}

static const char *constant(Writer *w, int value)
{
    return define(w, FORMAT("arith.constant %d : index", value));
}

static const char *apply(Writer *w, const char *op, const char *a, int b)
{
    return define(w, FORMAT("arith.%s %s, %s : index", op, a, constant(w, b)));
}

/* One of `count` numbers from `first` in steps: constant, hidden, or changing with the trip. */
static const char *number(Writer *w, int first, int step, int count)
{
    int choice = pick(w, count);
    if (chance(w, 30))
        return constant(w, first + step * choice);
    const char *sum = apply(w, "addi", chance(w, 25) ? "%zero" : w->clock, choice);
    return apply(w, "addi", apply(w, "muli", apply(w, "remui", sum, count), step), first);
}

static const char *condition(Writer *w)
{
    const char *choice = number(w, 0, 1, 2 + pick(w, 2));
    return define(w,
                  FORMAT("arith.cmpi %s, %s, %%c0 : index", chance(w, 50) ? "eq" : "ne", choice));
}

static Handle remember(Writer *w, Handle handle)
{
    assert_true(w->handle_count < MOST_HANDLES);
    return w->handles[w->handle_count++] = handle;
}

/* Recent handles are likelier. The name is NULL if there is none. */
static Handle find(Writer *w, Form form)
{
    Handle found = {0};
    for (int i = w->handle_count - 1; i >= 0; i--) {
        if (w->handles[i].form != form)
            continue;
        found = w->handles[i];
        if (chance(w, 45))
            break;
    }
    return found;
}

static Handle varying_extents(Writer *w)
{
    Handle twin = find(w, VARYING);
    if (twin.rows && chance(w, 50))
        return (Handle){.form = VARYING, .rows = twin.rows, .cols = twin.cols};
    const char *rows = number(w, 1, 1, 8);
    return (Handle){.form = VARYING,
                    .rows = rows,
                    .cols = w->is_ragged ? number(w, 1, 5, (2 * w->unit + 4) / 5)
                                         : number(w, BLOCK, BLOCK, 2 * w->unit / BLOCK)};
}

static Handle name_varying(Writer *w, Handle handle, const char *definition)
{
    handle.name = define(w, definition);
    if (chance(w, 30))
        handle.rows = handle.cols = NULL;
    return remember(w, handle);
}

static void fill_with_junk(Writer *w, int address, int bytes)
{
    const char *name = fresh(w);
    text_format(&w->text,
                "`%s = pto.alloc_tile addr = %d : !pto.tile_buf<vec, 1x%dxi32> "
                "pto.texpands ins(%%junk) outs(%s) `",
                name, address, bytes / 4, name);
}

static const char *shared_address(Writer *w, int bytes)
{
    int count = (SHARED_TILES * tile_bytes(w) - bytes) / 64 + 1, first = pick(w, count);
    if (chance(w, 60))
        return FORMAT("%d", first * 64);
    const char *address = number(w, first * 64, 64, 1 + pick(w, count - first));
    return define(w, FORMAT("arith.index_cast %s : index to i64", address));
}

static const char *place(Writer *w, int bytes)
{
    if (chance(w, w->addressed_percent))
        return FORMAT("addr = %s ", shared_address(w, bytes));
    fill_with_junk(w, w->free_address, bytes);
    w->free_address += bytes;
    return FORMAT("`addr = %d `", w->free_address - bytes);
}

static Handle allocate(Writer *w, Form form)
{
    const char *address = place(w, form == SLOTS ? 3 * tile_bytes(w) : tile_bytes(w));
    if (form == VARYING) {
        Handle tile = varying_extents(w);
        tile.is_blank = true;
        return name_varying(w, tile,
                            FORMAT("pto.alloc_tile %svalid_row = %s valid_col = %s : !varying",
                                   address, tile.rows, tile.cols));
    }
    const char *op = form == SLOTS ? "alloc_multi_tile" : "alloc_tile";
    const char *name = define(w, FORMAT("pto.%s %s: %s", op, address, forms[form].name));
    return remember(w, (Handle){.name = name, .form = form, .is_blank = true});
}

static const char *view(Writer *w, const char *buffer, const char *start, Form form)
{
    const char *base =
        define(w, FORMAT("pto.addptr %s, %s : !pto.ptr<i32> -> !pto.ptr<i32>", buffer, start));
    int rows = forms[form].valid_rows, cols = cols_of(w, form);
    const char *all =
        define(w, FORMAT("pto.make_tensor_view %s, shape = [%d, %d], strides = [%d, 1] : !view",
                         base, rows, cols, cols));
    return define(w, FORMAT("pto.partition_view %s, offsets = [0, 0], sizes = [%d, %d] : !view -> "
                            "!pto.partition_tensor_view<%dx%dxi32>",
                            all, rows, cols, rows, cols));
}

static void load(Writer *w, Handle tile)
{
    if (tile.form == COLUMN || tile.form == SHORTS || (tile.form == VARYING && w->is_ragged)) {
        LINE(w, "pto.texpands ins(%d) outs(%s)", pick(w, 1000), tile.name);
        return;
    }
    const char *start = apply(w, "addi", w->clock, pick(w, HANDLE_INPUT_COUNT / 2));
    LINE(w, "pto.tload ins(%s) outs(%s)", view(w, "%in", start, tile.form), tile.name);
}

/* Each store has a stretch of the output for each trip. */
static const char *output_start(Writer *w, int count)
{
    const char *start = apply(w, "addi", apply(w, "muli", w->clock, count), w->output_count);
    w->output_count += w->clock_count * count;
    return start;
}

static void store(Writer *w, Handle tile)
{
    if (tile.form < COLUMN && !tile.is_blank)
        LINE(w, "pto.tstore ins(%s) outs(%s)", tile.name,
             view(w, "%out", output_start(w, 8 * cols_of(w, FULL)), tile.form));
}

static Handle source(Writer *w, Form form);

static Handle cast(Writer *w, const char *op, Form from, Form to)
{
    const char *tile = source(w, from).name;
    const char *name =
        define(w, FORMAT("pto.%s %s : %s -> %s", op, tile, forms[from].name, forms[to].name));
    return remember(w, (Handle){.name = name, .form = to});
}

static Handle window(Writer *w, Form form)
{
    Form from = w->favourites[0] <= HALF ? w->favourites[0] : (Form)pick(w, HALF + 1);
    if ((form == PART || form == SHORT_ROW) && chance(w, 15))
        from = form == SHORT_ROW && chance(w, 50) ? PART : TALL;
    const char *tile = source(w, from).name;
    const char *row = number(w, 0, 1, forms[from].rows - forms[form].rows + 1);
    const char *col = number(w, 0, BLOCK, (cols_of(w, from) - cols_of(w, form)) / BLOCK + 1);
    const char *head = FORMAT("pto.subview %s[%s, %s] sizes [%d, %d]", tile, row, col,
                              forms[form].rows, cols_of(w, form));
    const char *types = FORMAT(": %s -> %s", forms[from].name, forms[form].name);
    if (form != VARYING)
        return remember(w, (Handle){.name = define(w, FORMAT("%s %s", head, types)), .form = form});
    Handle part = varying_extents(w);
    return name_varying(w, part, FORMAT("%s valid [%s, %s] %s", head, part.rows, part.cols, types));
}

static Handle slot(Writer *w)
{
    Handle slots = find(w, SLOTS);
    if (!slots.name)
        slots = allocate(w, SLOTS);
    const char *index = number(w, 0, 1, 3);
    const char *name =
        define(w, FORMAT("pto.multi_tile_get %s[%s] : !slots -> !full", slots.name, index));
    return remember(w, (Handle){.name = name, .form = FULL, .is_blank = chance(w, 60)});
}

static Handle selection(Writer *w, Form form)
{
    const char *a = source(w, form).name, *b = source(w, form).name;
    const char *name =
        define(w, FORMAT("arith.select %s, %s, %s : %s", condition(w), a, b, forms[form].name));
    return remember(w, (Handle){.name = name, .form = form});
}

/* A new name for bytes that may have others. */
static Handle alias(Writer *w, Form form)
{
    if (form == SHORTS)
        return cast(w, "bitcast", FULL, SHORTS);
    if (find(w, form).name && chance(w, 20))
        return selection(w, form);
    if (form == COLUMN && w->unit != BLOCK)
        return allocate(w, form);
    if (form == TALL || form == COLUMN)
        return cast(w, "treshape", form == TALL ? FULL : SHORT_ROW, form);
    if (form == FULL && chance(w, 60))
        return chance(w, 50) ? slot(w) : cast(w, "treshape", TALL, FULL);
    return window(w, form);
}

/* Returns whether it was blank. */
static bool mark_used(Writer *w, Handle tile)
{
    for (int i = 0; tile.is_blank && i < w->handle_count; i++)
        w->handles[i].is_blank &= w->handles[i].name != tile.name;
    return tile.is_blank;
}

static Handle any_handle(Writer *w, Form form)
{
    Handle tile = find(w, form);
    int percent = !tile.name && form > HALF && w->alias_percent ? 70 : w->alias_percent;
    if (form == SHORTS || chance(w, percent))
        return alias(w, form);
    return tile.name && !chance(w, 5) ? tile : allocate(w, form);
}

/* Mostly with contents, as junk spreads and hides faults. */
static Handle source(Writer *w, Form form)
{
    Handle tile = any_handle(w, form);
    if (!mark_used(w, tile) || chance(w, 5))
        return tile;
    if ((form == VARYING || form == HALF) && chance(w, 50))
        load(w,
             (Handle){.name = define(w, FORMAT("pto.subview %s[0, 0] sizes [8, %d] : %s -> !full",
                                               tile.name, cols_of(w, FULL), forms[form].name)),
                      .form = FULL});
    else
        load(w, tile);
    return tile;
}

static Handle destination(Writer *w, Form form)
{
    bool is_new = form != SHORTS && chance(w, w->fresh_percent);
    Handle tile = is_new ? allocate(w, form) : any_handle(w, form);
    mark_used(w, tile);
    tile.is_blank = false;
    return tile;
}

static Form any_form(Writer *w)
{
    return w->favourites[pick(w, COUNT_OF(w->favourites))];
}

/* A tile that is valid wherever `tile` is. */
static const char *covering(Writer *w, Handle tile)
{
    if (tile.form != VARYING)
        return source(w, tile.form).name;
    Handle twin = find(w, VARYING);
    if (tile.rows && twin.rows == tile.rows && !twin.is_blank)
        return twin.name;
    return chance(w, 25) ? tile.name : source(w, FULL).name;
}

static void compute(Writer *w, const char *op, const char *ins, Handle to)
{
    const char *spare = fresh(w);
    if (to.form == VARYING)
        LINE(w, "pto.%s ins(%s) outs(%s)", op, ins, to.name);
    else
        LINE(w,
             "`%s = pto.alloc_tile addr = %d : %s `pto.%s ins(%s) "
             "outs(`%s) pto.tmov ins(%s) outs(`%s)",
             spare, SHARED_TILES * tile_bytes(w), forms[to.form].name, op, ins, spare, spare,
             to.name);
}

static void write_elementwise(Writer *w)
{
    Form form = any_form(w);
    for (int count = 1 + pick(w, 3); count--;) {
        Handle to = form == VARYING ? destination(w, form) : (Handle){.form = form};
        int kind = pick(w, 6);
        const char *ins = covering(w, to);
        if (kind)
            ins = FORMAT("%s, %s", ins, kind < 3 ? FORMAT("%d", pick(w, 1000)) : covering(w, to));
        if (!to.name)
            to = destination(w, form);
        compute(w, !kind ? "tmov" : kind < 3 ? "tadds" : "tadd", ins, to);
        remember(w, to);
    }
}

static void write_reshaping(Writer *w)
{
    static const struct {
        const char *op;
        Form a, b, to; /* FORMS: none */
    } ops[] = {
        {"trowsum", FULL, FORMS, COLUMN},       {"tcolsum", FULL, FORMS, ROW},
        {"tcolsum", HALF, FORMS, ROW},          {"tcolsum", PART, FORMS, SHORT_ROW},
        {"trowexpand", COLUMN, FORMS, FULL},    {"tcolexpand", ROW, FORMS, FULL},
        {"tcolexpand", SHORT_ROW, FORMS, PART}, {"trowexpandadd", FULL, COLUMN, FULL},
        {"tcolexpandadd", FULL, ROW, FULL},     {"tcolexpandadd", PART, SHORT_ROW, PART},
        {"tcolexpandadd", HALF, ROW, HALF},     {"tpartadd", FULL, HALF, FULL},
        {"tpartadd", VARYING, FULL, FULL},      {"tfillpad", HALF, FORMS, FULL},
        {"tfillpad", VARYING, FORMS, FULL},     {"tconcat", PART, PART, HALF},
        {"tconcat", SHORT_ROW, SHORT_ROW, ROW}, {"tcolsum", TALL, FORMS, SHORT_ROW},
        {"ttrans", FULL, FORMS, TALL}, /* last, as it fits only short units */
    };
    int i = pick(w, (int)COUNT_OF(ops) - (w->unit != BLOCK));
    const char *ins = source(w, ops[i].a).name;
    if (ops[i].b != FORMS)
        ins = FORMAT("%s, %s", ins, source(w, ops[i].b).name);
    compute(w, ops[i].op, ins, destination(w, ops[i].to));
}

static void write_part_move(Writer *w)
{
    const char *row = number(w, 0, 1, 5), *col = number(w, 0, w->unit, 2);
    bool extracts = chance(w, 50);
    const char *ins = FORMAT("%s, %s, %s", source(w, extracts ? FULL : PART).name, row, col);
    if (extracts)
        compute(w, "textract", ins, destination(w, PART));
    else
        LINE(w, "pto.tinsert ins(%s) outs(%s)", ins, destination(w, FULL).name);
}

/* A tile from the input that no other statement knows, so that it is never junk. */
static const char *private_input(Writer *w, Form form, int mask)
{
    int percent = w->addressed_percent;
    w->addressed_percent = 0;
    Handle tile = allocate(w, form);
    w->addressed_percent = percent;
    w->handle_count--;
    load(w, tile);
    LINE(w, "pto.tands ins(%s, %d) outs(%s)", tile.name, mask, tile.name);
    return tile.name;
}

/* Offsets count the gaps between the rows of a window. */
static void write_gather(Writer *w)
{
    Form form = chance(w, 50) ? PART : FULL;
    const char *indices = private_input(w, PART, forms[form].rows * cols_of(w, form) - 1);
    Handle table = source(w, form);
    if (chance(w, 30))
        write_elementwise(w);
    compute(w, "tgather", FORMAT("%s, %s", table.name, indices), destination(w, PART));
}

/* It clears those gaps. Of equal indices any may win, so all scatter one number. */
static void write_scatter(Writer *w)
{
    const char *indices = private_input(w, PART, forms[PART].rows * w->unit - 1);
    const char *values = destination(w, PART).name;
    LINE(w, "pto.texpands ins(%d) outs(%s)", pick(w, 1000), values);
    LINE(w, "pto.tscatter ins(%s, %s) outs(%s)", values, indices,
         destination(w, chance(w, 70) ? PART : FULL).name);
}

static void write_select(Writer *w)
{
    const char *bits = private_input(w, FULL, 1), *mask = fresh(w);
    LINE(w, "%s = pto.alloc_tile `addr = %d `: !pto.tile_buf<vec, 8x32xui8, valid=8x%d>", mask,
         w->free_address, w->unit / 4);
    w->free_address += 8 * 32;
    LINE(w, "pto.tcmps ins(%s, 0) outs(%s)", bits, mask);
    const char *a = source(w, FULL).name, *b = source(w, FULL).name;
    compute(w, "tsel", FORMAT("%s, %s, %s", mask, a, b), destination(w, FULL));
}

/* What was stored on this trip, or the one before. */
static void write_round_trip(Writer *w)
{
    const char *start = output_start(w, 8 * cols_of(w, FULL));
    w->output_count += 8 * cols_of(w, FULL);
    const char *next = apply(w, "addi", start, 8 * cols_of(w, FULL));
    const char *from = source(w, FULL).name;
    LINE(w, "pto.tstore ins(%s) outs(%s)", from, view(w, "%out", next, FULL));
    const char *to = destination(w, FULL).name;
    LINE(w, "pto.tload ins(%s) outs(%s)", view(w, "%out", chance(w, 50) ? start : next, FULL), to);
}

static void write_scalar_access(Writer *w)
{
    Form form = any_form(w);
    if (form >= COLUMN)
        form = FULL;
    int count = forms[form].rows * cols_of(w, form);
    const char *from = source(w, form).name, *offset = number(w, 0, count / 8, 8);
    const char *value = define(w, FORMAT("pto.tgetval ins(%s, %s) outs : i32", from, offset));
    if (chance(w, 40)) {
        LINE(w, "pto.store_scalar %s, %%out[%s] : !pto.ptr<i32>, i32", value, output_start(w, 16));
        return;
    }
    const char *to = destination(w, form).name;
    LINE(w, "pto.tsetval ins(%s, %s) outs(%s)", number(w, count / 8 - 1, count / 8, 8), value, to);
}

static void write_resize(Writer *w)
{
    Handle tile = source(w, VARYING), extents = varying_extents(w);
    if (!tile.rows)
        text_format(&w->text, "pto.set_validshape %s, %s, %s : !varying", tile.name, extents.rows,
                    extents.cols);
    text_add_char(&w->text, '\n');
}

static void write_assignment(Writer *w)
{
    if (!w->addressed_percent)
        return;
    Form form = w->favourites[0] <= HALF ? w->favourites[0] : FULL;
    const char *tile = source(w, form).name, *address = shared_address(w, tile_bytes(w));
    LINE(w, "%s = pto.tassign %s, %s : %s -> %s", fresh(w), tile, address, forms[form].name,
         forms[form].name);
}

static void write_pointer_access(Writer *w)
{
    const char *tile = source(w, FULL).name, *offset = number(w, 1, cols_of(w, FULL), 8);
    const char *pointer =
        define(w, FORMAT("pto.tile_buf_addr %s : !full -> !pto.ptr<i32, ub>", tile));
    write_elementwise(w);
    const char *value =
        define(w, FORMAT("pto.load_scalar %s[%s] : !pto.ptr<i32, ub> -> i32", pointer, offset));
    LINE(w, "pto.store_scalar %s, %s[%s] : !pto.ptr<i32, ub>, i32", value, pointer,
         number(w, 0, 3, 5));
}

static void write_statements(Writer *w, int count);

/* What a region takes or gives. */
typedef struct {
    Form forms[3];
    int count;
    const char *types;
} Passed;

static const char *joined(const char *list, const char *item)
{
    return *list ? FORMAT("%s, %s", list, item) : item;
}

static Passed choose_passed(Writer *w, const char *types)
{
    Passed passed = {.count = chance(w, w->passing_percent) ? 1 + pick(w, 3) : 0, .types = types};
    for (int i = 0; i < passed.count; i++) {
        passed.forms[i] = any_form(w);
        passed.types = joined(passed.types, forms[passed.forms[i]].name);
    }
    return passed;
}

static const char *add_sources(Writer *w, const Passed *passed, const char *list)
{
    for (int i = 0; i < passed->count; i++)
        list = joined(list, source(w, passed->forms[i]).name);
    return list;
}

/* The handles are called STEM_0, STEM_1 and so on. */
static const char *add_names(const Passed *passed, const char *stem, const char *list)
{
    for (int i = 0; i < passed->count; i++)
        list = joined(list, FORMAT("%s_%d", stem, i));
    return list;
}

static void remember_names(Writer *w, const Passed *passed, const char *stem)
{
    for (int i = 0; i < passed->count; i++)
        remember(w, (Handle){.name = FORMAT("%s_%d", stem, i), .form = passed->forms[i]});
}

static void write_body(Writer *w, const Passed *passed, const char *arguments, const char *first)
{
    int outer_count = w->handle_count;
    if (arguments)
        remember_names(w, passed, arguments);
    w->depth++;
    write_statements(w, arguments ? 3 + pick(w, 6) : 1 + pick(w, 3));
    w->depth--;
    const char *values = add_sources(w, passed, first);
    LINE(w, "\nscf.yield %s%s%s }", values, *values ? " : " : "", passed->types);
    w->handle_count = outer_count;
}

static void write_branch(Writer *w)
{
    Passed passed = choose_passed(w, "");
    const char *test = condition(w), *results = fresh(w);
    if (passed.count)
        LINE(w, "%s = scf.if %s -> (%s) {", add_names(&passed, results, ""), test, passed.types);
    else
        LINE(w, "scf.if %s {", test);
    write_body(w, &passed, NULL, "");
    if (passed.count || chance(w, 50)) {
        LINE(w, "else {");
        write_body(w, &passed, NULL, "");
    }
    remember_names(w, &passed, results);
}

/* Often one that nothing else knows, which leaves the other tiles to the loop. */
static const char *initial(Writer *w, Form form)
{
    if (form == SHORTS || chance(w, 40))
        return source(w, form).name;
    Handle tile = allocate(w, form);
    w->handle_count--;
    load(w, tile);
    return tile.name;
}

static void write_loop(Writer *w)
{
    bool is_while = chance(w, 20);
    Passed passed = choose_passed(w, is_while ? "index" : "");
    const char *trip = fresh(w), *results = fresh(w);
    const char *trips = chance(w, 70) ? constant(w, MOST_TRIPS) : number(w, 0, 1, MOST_TRIPS + 1);
    const char *starts = is_while ? FORMAT("%s = %%c0", trip) : "";
    for (int i = 0; i < passed.count; i++)
        starts = joined(starts, FORMAT("%s_%d = %s", trip, i, initial(w, passed.forms[i])));
    if (is_while) {
        const char *arguments = FORMAT("%s: index", trip);
        for (int i = 0; i < passed.count; i++)
            arguments =
                joined(arguments, FORMAT("%s_%d: %s", trip, i, forms[passed.forms[i]].name));
        LINE(w, "%s = scf.while (%s) : (%s) -> (%s) {", add_names(&passed, results, results),
             starts, passed.types, passed.types);
        const char *goes_on = define(w, FORMAT("arith.cmpi slt, %s, %s : index", trip, trips));
        LINE(w, "scf.condition(%s) %s : %s } do { ^bb0(%s):", goes_on,
             add_names(&passed, trip, trip), passed.types, arguments);
    } else if (passed.count) {
        LINE(w, "%s = scf.for %s = %%c0 to %s step %%c1 iter_args(%s) -> (%s) {",
             add_names(&passed, results, ""), trip, trips, starts, passed.types);
    } else {
        LINE(w, "scf.for %s = %%c0 to %s step %%c1 {", trip, trips);
    }
    const char *outer_clock = w->clock;
    w->clock = define(
        w, FORMAT("arith.addi %s, %s : index", apply(w, "muli", w->clock, MOST_TRIPS), trip));
    const char *next = is_while ? apply(w, "addi", trip, 1) : "";
    text_add_char(&w->text, '\n');
    w->clock_count *= MOST_TRIPS;
    write_body(w, &passed, trip, next);
    w->clock_count /= MOST_TRIPS;
    w->clock = outer_clock;
    remember_names(w, &passed, results);
}

static void write_load(Writer *w)
{
    load(w, destination(w, any_form(w)));
}

static void write_store(Writer *w)
{
    for (int count = 1 + pick(w, 2); count--;)
        store(w, chance(w, 50) ? w->handles[pick(w, w->handle_count)] : source(w, any_form(w)));
    text_add_char(&w->text, '\n');
}

/* A tile for later statements, of which one in a loop may be the first to write it. */
static void write_allocation(Writer *w)
{
    allocate(w, any_form(w));
    text_add_char(&w->text, '\n');
}

static void write_statements(Writer *w, int count)
{
    enum { ALWAYS = 4, NESTING = 2 };
    static void (*const writers[])(Writer *) = {
        write_load,      write_store,         write_store,      write_elementwise,
        write_load,      write_elementwise,   write_reshaping,  write_reshaping,
        write_part_move, write_scalar_access, write_gather,     write_scatter,
        write_select,    write_round_trip,    write_assignment, write_pointer_access,
        write_resize,    write_allocation,    write_branch,     write_loop,
    };
    while (count) {
        bool may_nest = pick(w, DEEPEST) >= w->depth;
        int kind = pick(w, (int)COUNT_OF(writers) - (may_nest ? 0 : NESTING));
        if (kind < ALWAYS || w->statements >> kind & 1) {
            writers[kind](w);
            count--;
        }
    }
}

static void write_part(Writer *w)
{
    w->favourites[0] = (Form)pick(w, chance(w, 80) ? HALF + 1 : SLOTS);
    w->favourites[1] = chance(w, 40) ? w->favourites[0] : (Form)pick(w, SLOTS);
    w->statements = random_bits(&w->random);
    w->is_ragged = chance(w, 30);
    w->fresh_percent = 20 * pick(w, 4);
    w->alias_percent = 10 * pick(w, 4);
    w->passing_percent = 45 * pick(w, 3);
    w->handle_count = 0;
    for (int count = 1 + pick(w, 3); count--;)
        write_allocation(w);
    write_statements(w, pick(w, 2));
    write_loop(w);
    write_statements(w, chance(w, 40) ? 3 : 0);
}

static const char *version(const char *marked, bool is_oracle)
{
    Text text = {.arena = support_arena()};
    for (bool is_quoted = false; *marked; marked++) {
        if (*marked == '`')
            is_quoted = !is_quoted;
        else if (is_oracle || !is_quoted)
            text_add_char(&text, *marked);
    }
    return text_string(&text);
}

static void write_types(Writer *w)
{
    for (Form form = 0; form < SLOTS; form++) {
        int cols = cols_of(w, form);
        LINE(w, "%s = !pto.tile_buf<vec, %dx%dx%s%s>", forms[form].name, forms[form].rows, cols,
             forms[form].rest, form == HALF ? FORMAT(", valid=4x%d", cols) : "");
    }
    LINE(w, "!slots = !pto.multi_tile_buf<!full, count=3>");
}

HandleProgram handle_program(uint64_t seed)
{
    Writer w = {
        .random = {seed}, .text = {.arena = support_arena()}, .clock = "%c0", .clock_count = 1};
    w.unit = chance(&w, 70) ? BLOCK : LONG_UNIT;
    w.free_address = (SHARED_TILES + 1) * tile_bytes(&w);
    w.addressed_percent = chance(&w, 60) ? 0 : 30 * (1 + pick(&w, 3));
    write_types(&w);
    LINE(&w,
         "!view = !pto.tensor_view<?x?xi32>\n"
         "func.func @k(%%in: !pto.ptr<i32>, %%out: !pto.ptr<i32>, %%zero: index, %%junk: i32) {\n"
         "%%c0 = arith.constant 0 : index %%c1 = arith.constant 1 : index");
    fill_with_junk(&w, 0, SHARED_TILES * tile_bytes(&w));
    while (w.names < ENOUGH_NAMES && w.free_address < ENOUGH_BYTES)
        write_part(&w);
    LINE(&w, "return }");
    const char *marked = text_string(&w.text);
    return (HandleProgram){version(marked, false), version(marked, true),
                           (size_t)w.output_count + 1};
}
