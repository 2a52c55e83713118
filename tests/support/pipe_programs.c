#include "support/pipe_programs.h"

enum { MOST_DEPTH = 4, TILES = 5, LARGEST_CONSTANT = 64, SLOTS = 3 };

#define TILE "!pto.tile_buf<vec, 16x16xf32>"
#define WIDE "!pto.tile_buf<vec, 32x32xf32>"
#define RING "!pto.multi_tile_buf<vec, 16x16xf32, count=3>"
#define BOXED "blayout=col_major, slayout=row_major"
#define MAT "!pto.tile_buf<mat, 16x16xf32, " BOXED ">"
#define LEFT "!pto.tile_buf<left, 16x16xf32, " BOXED ">"
#define RIGHT "!pto.tile_buf<right, 16x16xf32, blayout=row_major, slayout=col_major>"
#define ACC "!pto.tile_buf<acc, 16x16xf32, " BOXED ", fractal=1024>"
#define VIEW "!pto.tensor_view<?x?xf32>"
#define WINDOW "!pto.partition_tensor_view<16x16xf32>"

typedef struct {
    Random random;
    Text text;
    bool is_cube;
    int statements, values;
    int depth, loop_count;
    const char *indices[MOST_DEPTH]; /* of the loops around; each is below 4 */
    const char *condition;           /* the last one made, while it is in scope */
} Writer;

static int pick(Writer *writer, int count)
{
    return (int)random_between(&writer->random, 0, count - 1);
}

static const char *new_name(Writer *writer)
{
    return arena_format(writer->text.arena, "%%v%d", writer->values++);
}

static void line(Writer *writer, const char *format, ...) PRINTF_LIKE(2, 3);
static const char *define(Writer *writer, const char *format, ...) PRINTF_LIKE(2, 3);

static void line(Writer *writer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&writer->text, format, arguments);
    va_end(arguments);
    text_add_char(&writer->text, '\n');
}

static const char *define(Writer *writer, const char *format, ...)
{
    const char *name = new_name(writer);
    va_list arguments;
    va_start(arguments, format);
    line(writer, "%s = %s", name, arena_vformat(writer->text.arena, format, arguments));
    va_end(arguments);
    return name;
}

static const char *constant(Writer *writer, int number)
{
    return arena_format(writer->text.arena, "%%c%d", number);
}

/* Mostly that of the innermost loop. */
static const char *some_index(Writer *writer)
{
    if (!writer->loop_count)
        return constant(writer, pick(writer, 4));
    return writer
        ->indices[pick(writer, 3) ? writer->loop_count - 1 : pick(writer, writer->loop_count)];
}

/* From 0 to 3, which only the run tells. */
static const char *loaded_number(Writer *writer)
{
    const char *at = constant(writer, pick(writer, PIPE_PROGRAM_CHOICES - 4 * MOST_DEPTH));
    for (int i = 0; i < writer->loop_count; i++)
        at = define(writer, "arith.addi %s, %s : index", at, writer->indices[i]);
    const char *loaded = define(writer, "pto.load_scalar %%choices[%s] : !pto.ptr<i32> -> i32", at);
    return define(writer, "arith.index_cast %s : i32 to index", loaded);
}

static const char *choice(Writer *writer, int mask)
{
    return define(writer, "arith.andi %s, %%c%d : index", loaded_number(writer), mask);
}

static const char *phase(Writer *writer, int period)
{
    const char *index = some_index(writer);
    const char *ahead = define(writer, "arith.addi %s, %%c%d : index", index, pick(writer, 2));
    return define(writer, "arith.remsi %s, %%c%d : index", ahead, period);
}

static const char *condition(Writer *writer)
{
    int kind = pick(writer, 7);
    if (kind > 4) {
        static const char *const joints[] = {"andi", "ori", "xori"};
        const char *first = condition(writer);
        const char *second = condition(writer);
        const char *joined =
            define(writer, "arith.%s %s, %s : i1", joints[pick(writer, 3)], first, second);
        writer->condition = pick(writer, 2) ? first : joined;
        return joined;
    }
    if (kind == 0 && writer->condition)
        return writer->condition;
    if (kind == 1 && pick(writer, 2)) {
        const char *index = some_index(writer);
        return writer->condition =
                   define(writer, "arith.cmpi slt, %s, %%c%d : index", index, 1 + pick(writer, 3));
    }
    const char *number = kind == 1   ? some_index(writer)
                         : kind == 2 ? phase(writer, 2)
                                     : choice(writer, 1);
    return writer->condition = define(writer, "arith.cmpi eq, %s, %%c0 : index", number);
}

static const char *named(Writer *writer, const char *stem, int count)
{
    return arena_format(writer->text.arena, "%%%s%d", stem, pick(writer, count));
}

static const char *either(Writer *writer, const char *stem, int count, const char *type)
{
    const char *first = named(writer, stem, count);
    if (pick(writer, 5))
        return first;
    const char *second = named(writer, stem, count);
    return define(writer, "arith.select %s, %s, %s : %s", condition(writer), first, second, type);
}

static const char *vector_tile(Writer *writer)
{
    int kind = pick(writer, 8);
    if (kind < 2)
        return define(writer, "pto.multi_tile_get %%ring[%s] : " RING " -> " TILE,
                      kind ? phase(writer, 2 + pick(writer, 2)) : phase(writer, SLOTS));
    if (kind > 2)
        return either(writer, "t", TILES, TILE);
    const char *index = pick(writer, 4) ? some_index(writer) : loaded_number(writer);
    const char *row = define(writer, "arith.muli %s, %%c4 : index", index);
    return define(writer, "pto.subview %%wide[%s, %%c%d] sizes [16, 16] : " WIDE " -> " TILE, row,
                  8 * pick(writer, 3));
}

static const char *window(Writer *writer, bool is_written)
{
    const char *view = is_written || pick(writer, 3) == 0 ? "work" : "x";
    const char *row = constant(writer, 16 * pick(writer, 4));
    const char *index = some_index(writer);
    const char *col = define(writer, "arith.muli %s, %%c%d : index", index, 8 * pick(writer, 4));
    return define(writer,
                  "pto.partition_view %%%s_view, offsets = [%s, %s], sizes = [%%c16, %%c16] : " VIEW
                  " -> " WINDOW,
                  view, row, col);
}

static void load(Writer *writer, const char *tile, const char *type)
{
    line(writer, "pto.tload ins(%s : " WINDOW ") outs(%s : %s)", window(writer, false), tile, type);
}

static void store(Writer *writer, const char *tile, const char *type)
{
    line(writer, "pto.tstore ins(%s : %s) outs(%s : " WINDOW ")", tile, type, window(writer, true));
}

static void scalar_work(Writer *writer)
{
    const char *at = constant(writer, pick(writer, LARGEST_CONSTANT));
    bool is_global = writer->is_cube || pick(writer, 2);
    const char *number =
        is_global ? define(writer, "pto.load_scalar %%work[%s] : !pto.ptr<f32> -> f32", at)
                  : define(writer, "pto.tgetval ins(%s, %s : " TILE ", index) outs : f32",
                           named(writer, "t", TILES), at);
    if (writer->is_cube || pick(writer, 2))
        line(writer, "pto.store_scalar %s, %%work[%%c8] : !pto.ptr<f32>, f32", number);
    else
        line(writer, "pto.tsetval ins(%s, %s : index, f32) outs(%s : " TILE ")", at, number,
             named(writer, "t", TILES));
}

static void vector_work(Writer *writer)
{
    const char *tile = vector_tile(writer);
    int kind = pick(writer, 7);
    if (kind < 2)
        load(writer, tile, TILE);
    else if (kind < 4)
        store(writer, tile, TILE);
    else
        line(writer, "pto.tneg ins(%s : " TILE ") outs(%s : " TILE ")", vector_tile(writer), tile);
}

static void cube_work(Writer *writer)
{
    int kind = pick(writer, 7);
    const char *mat = either(writer, "mat", 3, MAT);
    const char *left = named(writer, "left", 2);
    const char *right = named(writer, "right", 2);
    const char *acc = either(writer, "acc", 2, ACC);
    if (kind < 2)
        load(writer, mat, MAT);
    else if (kind < 4)
        line(writer, "pto.tmov ins(%s : " MAT ") outs(%s : %s)", mat, kind == 2 ? left : right,
             kind == 2 ? LEFT : RIGHT);
    else if (kind < 6)
        line(writer, "pto.tmatmul ins(%s, %s : " LEFT ", " RIGHT ") outs(%s : " ACC ")", left,
             right, acc);
    else
        store(writer, acc, ACC);
}

static void statement(Writer *writer);

static void block(Writer *writer, int least)
{
    const char *outer = writer->condition;
    writer->depth++;
    for (int count = least + pick(writer, 5); count > 0; count--)
        statement(writer);
    writer->depth--;
    writer->condition = outer;
}

static void loop_body(Writer *writer, const char *index)
{
    writer->indices[writer->loop_count++] = index;
    block(writer, 2);
    writer->loop_count--;
}

static const char *trip_count(Writer *writer)
{
    return pick(writer, 2) ? choice(writer, 3) : constant(writer, 1 + pick(writer, 4));
}

/* A nest with nothing between its loops. Only one of its indices is used. */
static void for_loops(Writer *writer, int count)
{
    const char *bounds[2], *indices[2];
    for (int i = 0; i < count; i++) {
        bounds[i] = trip_count(writer);
        indices[i] = new_name(writer);
    }
    for (int i = 0; i < count; i++) {
        int lower = pick(writer, 4) == 0;
        int step = 1 + (pick(writer, 4) == 0);
        line(writer, "scf.for %s = %%c%d to %s step %%c%d {", indices[i], lower, bounds[i], step);
    }
    loop_body(writer, indices[pick(writer, count)]);
    for (int i = 0; i < count; i++)
        line(writer, "}");
}

static void while_loop(Writer *writer)
{
    const char *trips = trip_count(writer);
    const char *before = new_name(writer);
    const char *index = new_name(writer);
    define(writer, "scf.while (%s = %%c0) : (index) -> index {", before);
    if (pick(writer, 2))
        block(writer, 0);
    line(writer, "scf.condition(%s) %s : index\n} do {\n^bb0(%s: index):",
         define(writer, "arith.cmpi slt, %s, %s : index", before, trips), before, index);
    loop_body(writer, index);
    line(writer, "scf.yield %s : index\n}", define(writer, "arith.addi %s, %%c1 : index", index));
}

static void statement(Writer *writer)
{
    int kind = writer->depth < MOST_DEPTH && writer->statements > 0 ? pick(writer, 24) : 24;
    writer->statements--;
    if (kind < 3) {
        for_loops(writer, 1 + (kind == 0));
    } else if (kind < 6) {
        line(writer, "scf.if %s {", condition(writer));
        block(writer, 0);
        line(writer, "} else {");
        if (pick(writer, 2))
            block(writer, 0);
        line(writer, "}");
    } else if (kind == 6) {
        while_loop(writer);
    } else if (kind == 7) {
        scalar_work(writer);
    } else {
        (writer->is_cube ? cube_work : vector_work)(writer);
    }
}

static void allocate(Writer *writer, const char *stem, int count, int spacing, const char *type)
{
    for (int i = 0; i < count; i++)
        line(writer, "%%%s%d = pto.alloc_tile addr = %s : %s", stem, i,
             define(writer, "arith.constant %d : i64", i * spacing), type);
}

static void allocate_all(Writer *writer)
{
    if (writer->is_cube) {
        allocate(writer, "mat", 3, 512 << pick(writer, 2), MAT);
        allocate(writer, "left", 2, 1024, LEFT);
        allocate(writer, "right", 2, 1024, RIGHT);
        allocate(writer, "acc", 2, 1024, ACC);
        return;
    }
    allocate(writer, "t", TILES, 512 << (pick(writer, 3) > 0), TILE);
    line(writer, "%%wide = pto.alloc_tile addr = %s : " WIDE,
         define(writer, "arith.constant 4096 : i64"));
    line(writer, "%%ring = pto.alloc_multi_tile addr = %s : " RING,
         define(writer, "arith.constant 8192 : i64"));
}

const char *pipe_program(uint64_t seed, const char *name, bool is_cube, int size)
{
    Writer writer = {{seed}, {.arena = support_arena()}, is_cube, .statements = size};
    line(&writer,
         "func.func @%s(%%x: !pto.ptr<f32>, %%work: !pto.ptr<f32>, %%choices: !pto.ptr<i32>) "
         "attributes {pto.kernel_kind = #pto.kernel_kind<%s>} {",
         name, is_cube ? "cube" : "vector");
    for (int number = 0; number <= LARGEST_CONSTANT; number++)
        line(&writer, "%%c%d = arith.constant %d : index", number, number);
    line(&writer, "%%c256 = arith.constant 256 : index");
    for (int i = 0; i < 2; i++)
        line(&writer,
             "%%%s_view = pto.make_tensor_view %%%s, shape = [%%c64, %%c256], "
             "strides = [%%c256, %%c1] : " VIEW,
             i ? "work" : "x", i ? "work" : "x");
    allocate_all(&writer);
    while (writer.statements > 0)
        statement(&writer);
    line(&writer, "return\n}");
    return text_string(&writer.text);
}
