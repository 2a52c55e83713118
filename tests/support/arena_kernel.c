#include "support/arena_kernel.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

ArenaKernel arena_kernel(void)
{
    return (ArenaKernel){.body.arena = support_arena()};
}

size_t shape_bytes(TileShape shape)
{
    return (size_t)(dtype_bytes(shape.dtype) * shape.rows * shape.cols);
}

/* The first letter tells add_op the kind of the value. */
static const char *new_name(ArenaKernel *k, char kind)
{
    return arena_format(support_arena(), "%%%c%d", kind, k->names++);
}

const char *add_index(ArenaKernel *k, int64_t number, bool dynamic)
{
    const char *name = new_name(k, 'i');
    text_format(&k->body, "  %s = arith.constant %" PRId64 " : index\n", name, number);
    if (!dynamic)
        return name;
    const char *hidden = new_name(k, 'i');
    text_format(&k->body, "  %s = arith.addi %s, %%zero : index\n", hidden, name);
    return hidden;
}

const char *add_scalar(ArenaKernel *k, DType dtype, double number)
{
    const char *name = new_name(k, 's');
    if (dtype_is_integer(dtype))
        text_format(&k->body, "  %s = arith.constant %" PRId64 " : %s\n", name, (int64_t)number,
                    dtype_name(dtype_integer(dtype_bits(dtype), false)));
    else
        text_format(&k->body, "  %s = arith.constant %.17e : %s\n", name, number,
                    dtype_name(dtype));
    return name;
}

static int valid_extent(int given, int all)
{
    return given < 0 ? 0 : given ? given : all;
}

static const char *type_of(TileShape shape)
{
    static const char *const layouts[] = {
        [LAYOUT_OPEN] = "",
        [LAYOUT_ND] = "",
        [LAYOUT_DN] = ", blayout=col_major",
        [LAYOUT_NZ] = ", blayout=col_major, slayout=row_major",
        [LAYOUT_ZN] = ", slayout=col_major",
        [LAYOUT_ZZ] = ", slayout=row_major",
        [LAYOUT_NN] = ", blayout=col_major, slayout=col_major",
    };
    const char *valid = shape.dynamic ? "?x?"
                                      : arena_format(support_arena(), "%dx%d",
                                                     valid_extent(shape.valid_rows, shape.rows),
                                                     valid_extent(shape.valid_cols, shape.cols));
    return arena_format(support_arena(), "!pto.tile_buf<vec, %dx%dx%s, valid=%s%s, pad=%d>",
                        shape.rows, shape.cols, dtype_name(shape.dtype), valid,
                        layouts[shape.layout], (int)shape.pad);
}

static const char *extents_of(ArenaKernel *k, TileShape shape, bool of_window)
{
    if (!shape.dynamic)
        return "";
    const char *rows = add_index(k, valid_extent(shape.valid_rows, shape.rows), true);
    const char *cols = add_index(k, valid_extent(shape.valid_cols, shape.cols), true);
    return arena_format(support_arena(),
                        of_window ? " valid [%s, %s]" : " valid_row = %s valid_col = %s", rows,
                        cols);
}

const char *add_tile(ArenaKernel *k, TileShape shape, int address)
{
    const char *place = address < 0 ? ""
                                    : arena_format(support_arena(), " addr = %s",
                                                   add_scalar(k, DTYPE_I64, address));
    const char *extents = extents_of(k, shape, false);
    const char *name = new_name(k, 't');
    text_format(&k->body, "  %s = pto.alloc_tile%s%s : %s\n", name, place, extents, type_of(shape));
    return name;
}

const char *add_window(ArenaKernel *k, const char *tile, TileShape window, int row, int col)
{
    const char *top = add_index(k, row, window.dynamic);
    const char *left = add_index(k, col, window.dynamic);
    const char *extents = extents_of(k, window, true);
    const char *name = new_name(k, 't');
    text_format(&k->body,
                "  %s = pto.subview %s[%s, %s] sizes [%d, %d]%s : !pto.tile_buf<...> -> %s\n", name,
                tile, top, left, window.rows, window.cols, extents, type_of(window));
    return name;
}

const char *add_either(ArenaKernel *k, const char *a, const char *b, bool takes_a)
{
    const char *number = add_index(k, !takes_a, true);
    const char *condition = new_name(k, 'b');
    const char *name = new_name(k, 't');
    text_format(&k->body,
                "  %s = arith.cmpi eq, %s, %%c0 : index\n"
                "  %s = scf.if %s -> !pto.tile_buf<...> {\n"
                "    scf.yield %s : !pto.tile_buf<...>\n"
                "  } else {\n"
                "    scf.yield %s : !pto.tile_buf<...>\n"
                "  }\n",
                condition, number, name, condition, a, b);
    return name;
}

static void add_operands(ArenaKernel *k, const char *names)
{
    text_add(&k->body, names);
    const char *separator = " : ";
    for (const char *name = strchr(names, '%'); name; name = strchr(name + 1, '%')) {
        text_add(&k->body, separator);
        text_add(&k->body, name[1] == 't'   ? "!pto.tile_buf<...>"
                           : name[1] == 'i' ? "index"
                                            : "dtype");
        separator = ", ";
    }
}

void add_op(ArenaKernel *k, const char *name, const char *ins, const char *outs,
            const char *attributes)
{
    text_format(&k->body, "  pto.%s ins(", name);
    add_operands(k, ins);
    text_add(&k->body, ") outs(");
    add_operands(k, outs);
    text_format(&k->body, ") {%s}\n", attributes ? attributes : "");
}

static const char *raw_view(ArenaKernel *k, const char *buffer, size_t offset, size_t size)
{
    const char *start = add_index(k, (int64_t)offset, false);
    const char *length = add_index(k, (int64_t)size, false);
    const char *name = new_name(k, 'v');
    text_format(&k->body,
                "  %s = pto.partition_view %s, offsets = [%%c0, %s], sizes = [%%c1, %s]"
                " : !pto.tensor_view<?x?xui8> -> !pto.partition_tensor_view<1x%zuxui8>\n",
                name, buffer, start, length, size);
    return arena_format(support_arena(), "%s : !pto.partition_tensor_view<1x%zuxui8>", name, size);
}

static const char *raw_tile(ArenaKernel *k, int address, size_t size)
{
    return add_tile(k, (TileShape){.dtype = DTYPE_UI8, .rows = 1, .cols = (int)size}, address);
}

void add_load(ArenaKernel *k, int address, const void *bytes, size_t size)
{
    const char *view = raw_view(k, "%input", k->input.count, size);
    const char *tile = raw_tile(k, address, size);
    text_format(&k->body, "  pto.tload ins(%s) outs(%s : !pto.tile_buf<...>)\n", view, tile);
    ARRAY_RESERVE(support_arena(), &k->input, k->input.count + size);
    memcpy(k->input.items + k->input.count, bytes, size);
    k->input.count += size;
}

size_t add_store(ArenaKernel *k, int address, size_t size)
{
    const char *view = raw_view(k, "%output", k->output_size, size);
    const char *tile = raw_tile(k, address, size);
    text_format(&k->body, "  pto.tstore ins(%s : !pto.tile_buf<...>) outs(%s)\n", tile, view);
    k->output_size += size;
    return k->output_size - size;
}

const char *kernel_text(ArenaKernel *k)
{
    return arena_format(
        support_arena(),
        "func.func @cases(%%in: !pto.ptr<ui8>, %%out: !pto.ptr<ui8>, %%zero: index) {\n"
        "  %%c0 = arith.constant 0 : index\n"
        "  %%c1 = arith.constant 1 : index\n"
        "  %%all = arith.constant 1000000000 : index\n"
        "  %%input = pto.make_tensor_view %%in, shape = [%%c1, %%all], strides = [%%all, %%c1] : "
        "!pto.tensor_view<?x?xui8>\n"
        "  %%output = pto.make_tensor_view %%out, shape = [%%c1, %%all], strides = [%%all, %%c1] : "
        "!pto.tensor_view<?x?xui8>\n"
        "%s  return\n}\n",
        text_string(&k->body));
}

Outcome try_arena_text(ArenaKernel *k, const char *text, const char *flags, uint8_t *output)
{
    int64_t zero = 0;
    return try_run(
        text, flags,
        ARGUMENTS({k->input.items, k->input.count}, {output, k->output_size}, BUFFER(zero)));
}

const uint8_t *run_arena_kernel(ArenaKernel *k, const char *flags)
{
    uint8_t *output = NEW_ARRAY(support_arena(), uint8_t, k->output_size);
    Outcome run = try_arena_text(k, kernel_text(k), flags, output);
    if (run.status != 0)
        fail_msg("run %s: %s", flags, run.messages);
    return output;
}

void check_seeds(void (*check)(uint64_t seed), uint64_t usual)
{
    const char *wanted = getenv("PTOCC_SEEDS");
    for (uint64_t seed = 1; seed <= (wanted ? strtoull(wanted, NULL, 10) : usual); seed++) {
        check(seed);
        support_release();
    }
}
