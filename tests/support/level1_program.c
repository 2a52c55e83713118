#include "support/level1_program.h"

#include <string.h>

#define TILE "!pto.tile<...>"
#define VIEW "!pto.tensor_view<?x?xi32>"
#define PART "!pto.partition_tensor_view<?x?xi32>"

enum { MAX_PASSED = 3, MAX_DEPTH = 3, MAX_VISIBLE = 256, RECENT = 6, FEW_ROWS = 3, SOME_ROWS = 5 };

typedef enum {
    LOAD,
    ADD,
    SUBTRACT,
    LARGER,
    SCALE,
    FILL_AND_ADD,
    LESS_ROW_MAX,
    PLUS_COLUMN_SUM,
    INSERT_ROW,
    WINDOW,
    SELECT,
    CALL,
    STORE,
    IF,
    FOR,
    WHILE,
    KIND_COUNT
} Kind;

typedef struct Statement Statement;

/* Tiles are numbers: tile 7 is `%t7`. */
typedef struct {
    Statement *first;
    int arguments, counter; /* the first argument; the loop's counter */
    int yielded[MAX_PASSED];
} Block;

struct Statement {
    Statement *next;
    Kind kind;
    int result, count; /* results are numbered from `result` */
    int inputs[MAX_PASSED];
    int number;  /* a scalar, a place in global memory, a threshold, or a trip count */
    int counter; /* that a condition reads; 0 for %n */
    Block blocks[2];
};

typedef struct {
    Random random;
    Text text;
    int visible[MAX_VISIBLE];
    bool is_static; /* every tile has all its rows */
    int visible_count, tile_count, counter, counter_count, store_count;
} Generator;

static int choose(Generator *generator, int count)
{
    return (int)random_between(&generator->random, 0, count - 1);
}

/* Mostly a recent one, so that tiles die. */
static int pick(Generator *generator)
{
    int among = random_chance(&generator->random, 90) && generator->visible_count > RECENT
                    ? RECENT
                    : generator->visible_count;
    return generator->visible[generator->visible_count - 1 - choose(generator, among)];
}

static void reveal(Generator *generator, int first, int count)
{
    for (int i = 0; i < count; i++)
        generator->visible[generator->visible_count++] = first + i;
}

static int number_tiles(Generator *generator, int count)
{
    generator->tile_count += count;
    return generator->tile_count - count;
}

#define EMIT(...) text_format(&generator->text, __VA_ARGS__)

static void emit_types(Generator *generator, int count)
{
    for (int i = 0; i < count; i++)
        EMIT("%s" TILE, i ? ", " : "");
}

static void emit_tiles(Generator *generator, const int *tiles, int first, int count)
{
    for (int i = 0; i < count; i++)
        EMIT("%s%%t%d", i ? ", " : "", tiles ? tiles[i] : first + i);
}

static void emit_bindings(Generator *generator, const Statement *loop)
{
    for (int i = 0; i < loop->count; i++)
        EMIT("%s%%t%d = %%t%d", i ? ", " : "", loop->blocks[0].arguments + i, loop->inputs[i]);
}

static void emit_condition(Generator *generator, const Statement *statement)
{
    EMIT("%%p%d = arith.cmpi slt, %%i%d, %%c%d : index\n", statement->result, statement->counter,
         statement->number);
}

static void emit_window(Generator *generator, const char *view, int id, int block, const char *rows)
{
    EMIT("%%at%d = arith.constant %d : index\n", id, block * PROGRAM_ROWS);
    EMIT("%%w%d = pto.partition_view %s, offsets = [%%at%d, %%c0], sizes = [%s, %%cols] : " VIEW
         " -> " PART "\n",
         id, view, id, rows);
}

static void emit_plain(Generator *generator, const Statement *statement)
{
    static const char *const binary[] = {[ADD] = "tadd", [SUBTRACT] = "tsub", [LARGER] = "tmax"};
    int t = statement->result;
    int a = statement->inputs[0];
    int b = statement->inputs[1];
    int number = statement->number;
    switch (statement->kind) {
    case LOAD:
        emit_window(generator, "%xs", t, number, number % 2 ? "%some" : "%c8");
        EMIT("%%t%d = pto.tload %%w%d : " PART " -> " TILE "\n", t, t);
        break;
    case STORE:
        emit_window(generator, "%ys", t, number, "%c8");
        EMIT("pto.tstore %%t%d, %%w%d : (" TILE ", " PART ") -> ()\n", a, t);
        break;
    case SCALE:
        EMIT("%%t%d = pto.tmuls %%t%d, %d : " TILE ", dtype\n", t, a, 2 * number + 3);
        break;
    case FILL_AND_ADD:
        EMIT("%%u%d = pto.texpands %d : dtype -> " TILE "\n", t, number);
        EMIT("%%t%d = pto.tadd %%u%d, %%t%d : " TILE ", " TILE "\n", t, t, a);
        break;
    case LESS_ROW_MAX:
        EMIT("%%u%d = pto.trowmax %%t%d : " TILE "\n", t, b);
        EMIT("%%t%d = pto.trowexpandsub %%t%d, %%u%d : " TILE ", " TILE "\n", t, a, t);
        break;
    case PLUS_COLUMN_SUM:
        EMIT("%%u%d = pto.tcolsum %%t%d : " TILE "\n", t, b);
        EMIT("%%t%d = pto.tcolexpandadd %%t%d, %%u%d : " TILE ", " TILE "\n", t, a, t);
        break;
    case INSERT_ROW:
        EMIT("%%u%d = pto.subview %%t%d[%%c1, %%c0] sizes [1, 24] valid [%%c1, %%cols] : " TILE
             " -> " TILE "\n",
             t, b);
        EMIT("%%t%d = pto.tinsert %%u%d, %%c%d, %%c0, %%t%d : " TILE ", index, index, " TILE "\n",
             t, t, number % FEW_ROWS, a);
        break;
    case WINDOW:
        EMIT("%%t%d = pto.subview %%t%d[%%c0, %%c0] sizes [4, 24] valid [%%few, %%cols] : " TILE
             " -> " TILE "\n",
             t, a);
        break;
    case SELECT:
        emit_condition(generator, statement);
        EMIT("%%t%d = arith.select %%p%d, %%t%d, %%t%d : " TILE "\n", t, t, a, b);
        break;
    case CALL:
        EMIT("%%t%d = call @helper(%%t%d, %%t%d) : (" TILE ", " TILE ") -> " TILE "\n", t, a, b);
        break;
    default:
        EMIT("%%t%d = pto.%s %%t%d, %%t%d : " TILE ", " TILE "\n", t, binary[statement->kind], a,
             b);
    }
}

static Statement *generate(Generator *generator, Kind kind, int depth);

/* Up to, and without, the terminator. */
static void generate_block(Generator *generator, Block *block, int arguments, int count, int depth)
{
    int visible = generator->visible_count;
    int counter = generator->counter;
    generator->counter = block->counter ? block->counter : counter;
    reveal(generator, block->arguments, arguments);
    Statement **link = &block->first;
    for (int length = choose(generator, 5); length > 0; length--) {
        Kind kind = (Kind)choose(generator, depth < MAX_DEPTH ? KIND_COUNT : IF);
        *link = generate(generator, kind, depth);
        link = &(*link)->next;
    }
    for (int i = 0; i < count; i++)
        block->yielded[i] = pick(generator);
    generator->visible_count = visible;
    generator->counter = counter;
}

static void emit_yield(Generator *generator, const Block *block, int count)
{
    EMIT("scf.yield ");
    emit_tiles(generator, block->yielded, 0, count);
    EMIT(" : ");
    emit_types(generator, count);
    EMIT("\n}");
}

static void generate_if(Generator *generator, Statement *branch, int depth)
{
    EMIT(" = scf.if %%p%d -> (", branch->result);
    emit_types(generator, branch->count);
    for (int i = 0; i < 2; i++) {
        EMIT(i ? " else {\n" : ") {\n");
        generate_block(generator, &branch->blocks[i], 0, branch->count, depth);
        emit_yield(generator, &branch->blocks[i], branch->count);
    }
}

static void generate_for(Generator *generator, Statement *loop, int depth)
{
    EMIT(" = scf.for %%i%d = %%c0 to %%trips%d step %%c1 iter_args(", loop->blocks[0].counter,
         loop->number);
    emit_bindings(generator, loop);
    EMIT(") -> (");
    emit_types(generator, loop->count);
    EMIT(") {\n");
    generate_block(generator, loop->blocks, loop->count, loop->count, depth);
    emit_yield(generator, loop->blocks, loop->count);
}

static void generate_while(Generator *generator, Statement *loop, int depth)
{
    int count = loop->count;
    int first = loop->blocks[0].counter;
    int second = loop->blocks[1].counter;
    EMIT(", %%end%d = scf.while (", first);
    emit_bindings(generator, loop);
    EMIT(", %%i%d = %%c0) : (", first);
    emit_types(generator, count);
    EMIT(", index) -> (");
    emit_types(generator, count);
    EMIT(", index) {\n");
    generate_block(generator, &loop->blocks[0], count, count, depth);
    EMIT("%%go%d = arith.cmpi slt, %%i%d, %%trips%d : index\nscf.condition(%%go%d) ", first, first,
         loop->number, first);
    emit_tiles(generator, loop->blocks[0].yielded, 0, count);
    EMIT(", %%i%d : ", first);
    emit_types(generator, count);
    EMIT(", index\n} do {\n^bb0(");
    for (int i = 0; i < count; i++)
        EMIT("%%t%d: " TILE ", ", loop->blocks[1].arguments + i);
    EMIT("%%i%d: index):\n", second);
    generate_block(generator, &loop->blocks[1], count, count, depth);
    EMIT("%%next%d = arith.addi %%i%d, %%c1 : index\nscf.yield ", second, second);
    emit_tiles(generator, loop->blocks[1].yielded, 0, count);
    EMIT(", %%next%d : ", second);
    emit_types(generator, count);
    EMIT(", index\n}");
}

static void generate_control_flow(Generator *generator, Statement *statement, int depth)
{
    if (statement->kind == IF)
        emit_condition(generator, statement);
    for (int i = 0; i < 2 && statement->kind != IF; i++) {
        statement->blocks[i].arguments = number_tiles(generator, statement->count);
        statement->blocks[i].counter = ++generator->counter_count;
    }
    emit_tiles(generator, NULL, statement->result, statement->count);
    if (statement->kind == IF)
        generate_if(generator, statement, depth);
    else if (statement->kind == FOR)
        generate_for(generator, statement, depth);
    else
        generate_while(generator, statement, depth);
    EMIT("\n");
}

static Statement *generate(Generator *generator, Kind kind, int depth)
{
    Statement *statement = NEW(support_arena(), Statement);
    if (generator->is_static && kind == WINDOW)
        kind = ADD;
    statement->kind = kind;
    statement->count = kind >= IF ? 1 + choose(generator, MAX_PASSED) : 1;
    statement->result = number_tiles(generator, statement->count);
    statement->number =
        kind == STORE ? generator->store_count++ % PROGRAM_OUTPUTS : choose(generator, 4);
    if (generator->is_static && kind == LOAD)
        statement->number &= ~1;
    statement->counter = generator->counter;
    for (int i = 0; kind != LOAD && i < MAX_PASSED; i++)
        statement->inputs[i] = pick(generator);
    if (kind >= IF)
        generate_control_flow(generator, statement, depth + 1);
    else
        emit_plain(generator, statement);
    reveal(generator, statement->result, kind == STORE ? 0 : statement->count);
    return statement;
}

typedef struct {
    int rows;
    ProgramBlock at;
} Matrix;

typedef struct {
    Level1Program *program;
    Matrix *tiles;
    int64_t *counters;
} Machine;

static uint32_t larger(uint32_t a, uint32_t b)
{
    return (a ^ 0x80000000U) > (b ^ 0x80000000U) ? a : b;
}

static uint32_t element(const Machine *machine, const Statement *statement, int row, int col)
{
    const Matrix *b = &machine->tiles[statement->inputs[1]];
    uint32_t x = machine->tiles[statement->inputs[0]].at[row][col];
    uint32_t folded = statement->kind == LESS_ROW_MAX ? b->at[row][0] : 0;
    switch (statement->kind) {
    case LOAD:
        return machine->program->input[statement->number][row][col];
    case ADD:
        return x + b->at[row][col];
    case SUBTRACT:
        return x - b->at[row][col];
    case LARGER:
        return larger(x, b->at[row][col]);
    case SCALE:
        return x * (uint32_t)(2 * statement->number + 3);
    case FILL_AND_ADD:
        return x + (uint32_t)statement->number;
    case LESS_ROW_MAX:
        for (int i = 0; i < PROGRAM_COLS; i++)
            folded = larger(folded, b->at[row][i]);
        return x - folded;
    case PLUS_COLUMN_SUM:
        for (int i = 0; i < b->rows; i++)
            folded += b->at[i][col];
        return x + folded;
    case INSERT_ROW:
        return row == statement->number % FEW_ROWS ? b->at[1][col] : x;
    case CALL:
        return 3 * x - b->at[row][col];
    default:
        return x;
    }
}

static int rows_of(const Machine *machine, const Statement *statement)
{
    int a = machine->tiles[statement->inputs[0]].rows;
    int b = machine->tiles[statement->inputs[1]].rows;
    switch (statement->kind) {
    case LOAD:
        return statement->number % 2 ? SOME_ROWS : PROGRAM_ROWS;
    case WINDOW:
        return FEW_ROWS;
    case ADD:
    case SUBTRACT:
    case LARGER:
    case LESS_ROW_MAX:
    case CALL:
        return a < b ? a : b;
    default:
        return a;
    }
}

static void pass(Machine *machine, const int *from, int to, int count)
{
    Matrix passed[MAX_PASSED];
    for (int i = 0; i < count; i++)
        passed[i] = machine->tiles[from[i]];
    memcpy(&machine->tiles[to], passed, (size_t)count * sizeof(Matrix));
}

static void execute(Machine *machine, const Statement *statement);

static const int *execute_block(Machine *machine, const Block *block, const int *passed, int count,
                                int trip)
{
    pass(machine, passed, block->arguments, count);
    machine->counters[block->counter] = trip;
    execute(machine, block->first);
    return block->yielded;
}

static void execute_loop(Machine *machine, const Statement *loop)
{
    const Block *body = &loop->blocks[loop->kind == WHILE];
    const int *passed = loop->inputs;
    for (int trip = 0;; trip++) {
        if (loop->kind == WHILE)
            passed = execute_block(machine, loop->blocks, passed, loop->count, trip);
        if (trip == loop->number)
            break;
        passed = execute_block(machine, body, passed, loop->count, trip);
    }
    pass(machine, passed, loop->result, loop->count);
}

static void execute_plain(Machine *machine, const Statement *statement)
{
    Matrix result = {.rows = rows_of(machine, statement)};
    for (int row = 0; row < result.rows; row++)
        for (int col = 0; col < PROGRAM_COLS; col++)
            result.at[row][col] = element(machine, statement, row, col);
    machine->tiles[statement->result] = result;
    if (statement->kind == STORE)
        memcpy(machine->program->expected[statement->number], result.at,
               (size_t)result.rows * sizeof result.at[0]);
}

static void execute(Machine *machine, const Statement *statement)
{
    for (; statement; statement = statement->next) {
        bool fails = machine->counters[statement->counter] >= statement->number;
        if (statement->kind == IF) {
            execute(machine, statement->blocks[fails].first);
            pass(machine, statement->blocks[fails].yielded, statement->result, statement->count);
        } else if (statement->kind == SELECT) {
            pass(machine, &statement->inputs[fails], statement->result, 1);
        } else if (statement->kind > IF) {
            execute_loop(machine, statement);
        } else {
            execute_plain(machine, statement);
        }
    }
}

/* %n is 1, and all that is derived from it is unknown to the compiler. */
static void emit_opening(Generator *generator)
{
    EMIT("func.func private @helper(%%a: " TILE ", %%b: !pto.tile<?x?xi32>) -> " TILE " {\n"
         "%%triple = pto.tmuls %%a, 3 : " TILE ", dtype\n"
         "%%less = pto.tsub %%triple, %%b : " TILE ", " TILE "\n"
         "return %%less : " TILE "\n}\n"
         "func.func @random(%%x: !pto.ptr<i32>, %%y: !pto.ptr<i32>, %%i0: index) {\n"
         "%%cols = arith.constant %d : index\n%%height = arith.constant %d : index\n"
         "%%inputs = arith.constant %d : index\n",
         PROGRAM_COLS, PROGRAM_OUTPUTS * PROGRAM_ROWS, PROGRAM_INPUTS * PROGRAM_ROWS);
    for (int i = 0; i <= PROGRAM_ROWS; i++)
        EMIT("%%c%d = arith.constant %d : index\n%%trips%d = arith.muli %%i0, %%c%d : index\n", i,
             i, i, i);
    EMIT("%%few = arith.minsi %%trips%d, %%c4 : index\n"
         "%%some = arith.minsi %%trips%d, %%c8 : index\n"
         "%%xs = pto.make_tensor_view %%x, shape = [%%inputs, %%cols], strides = [%%cols, %%c1] "
         ": " VIEW "\n%%ys = pto.make_tensor_view %%y, shape = [%%height, %%cols], strides = "
         "[%%cols, %%c1] : " VIEW "\n",
         FEW_ROWS, SOME_ROWS);
}

Level1Program *random_level1_program(uint64_t seed, int parts)
{
    enum { LOADS = 2, MIDDLE = 8, STORES = 3 };
    Arena *arena = support_arena();
    Level1Program *program = NEW(arena, Level1Program);
    Generator *generator = NEW(arena, Generator);
    generator->random.state = seed;
    generator->text.arena = arena;
    emit_opening(generator);
    Statement *first = NULL;
    Statement **link = &first;
    for (int i = 0; i < parts * (LOADS + MIDDLE + STORES); i++) {
        int step = i % (LOADS + MIDDLE + STORES);
        Kind kind = step < LOADS ? LOAD : STORE;
        if (step == 0) {
            generator->visible_count = 0;
            generator->is_static = random_chance(&generator->random, 50);
        }
        if (step >= LOADS && step < LOADS + MIDDLE)
            kind = (Kind)(step % 3 ? choose(generator, KIND_COUNT) : IF + choose(generator, 3));
        *link = generate(generator, kind, 0);
        link = &(*link)->next;
    }
    EMIT("return\n}\n");
    program->text = text_string(&generator->text);
    program->n = 1;
    for (int i = 0; i < PROGRAM_INPUTS * PROGRAM_ROWS * PROGRAM_COLS; i++)
        program->input[i % PROGRAM_INPUTS][i / PROGRAM_INPUTS % PROGRAM_ROWS]
                      [i / PROGRAM_INPUTS / PROGRAM_ROWS] =
            (uint32_t)random_bits(&generator->random);
    Machine machine = {program, NEW_ARRAY(arena, Matrix, (size_t)generator->tile_count),
                       NEW_ARRAY(arena, int64_t, (size_t)generator->counter_count + 1)};
    machine.counters[0] = program->n;
    execute(&machine, first);
    return program;
}
