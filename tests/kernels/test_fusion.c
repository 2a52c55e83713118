/* Seeded chains of vector ops on tiles that alias: fused code gives the bits of unfused code, and
 * neither has a race. */
#include <string.h>

#include "support/arena_kernel.h"
#include "support/registers.h"

enum {
    SLOTS = 6,
    SLOT_BYTES = 8192,
    MASK_ADDRESS = SLOTS * SLOT_BYTES,
    CHAINS = 10,
    MAX_VALUES = 96
};

typedef enum { KIND_FULL, KIND_COLUMN, KIND_ROW } Kind;

typedef struct {
    TileShape shape;
    Kind kind;
    int address;
    const char *name;
} Tile;

typedef struct {
    ArenaKernel *k;
    Random *random;
    TileShape full;
    const char *extents; /* shared by all full tiles, where they are dynamic */
    Tile tiles[MAX_VALUES];
    int count;
} Chain;

#define PICK(chain, array) (array)[random_between((chain)->random, 0, COUNT_OF(array) - 1)]

static const char *list(const char *a, const char *b)
{
    return arena_format(support_arena(), "%s, %s", a, b);
}

static int random_address(Chain *c)
{
    int address = (int)random_between(c->random, 0, SLOTS - 2) * SLOT_BYTES;
    return random_chance(c->random, 8) ? address + 32 * (int)random_between(c->random, 1, 40)
                                       : address;
}

static TileShape shape_of(const Chain *c, Kind kind, DType dtype)
{
    TileShape shape = c->full;
    shape.dtype = dtype;
    if (kind == KIND_COLUMN)
        return (TileShape){
            dtype, 32, 1, shape.valid_rows ? shape.valid_rows : shape.rows, 1, .layout = LAYOUT_DN};
    if (kind == KIND_ROW)
        shape.rows = shape.valid_rows = 1;
    return shape;
}

/* Dynamic tiles fuse only if they have the very same extents, so all are cut from one pattern. */
static const char *place(Chain *c, TileShape shape, int address)
{
    if (!shape.dynamic || shape.rows != c->full.rows)
        return add_tile(c->k, shape, address);
    const char *at = add_scalar(c->k, DTYPE_I64, address);
    const char *name = arena_format(support_arena(), "%%t%d", c->k->names++);
    text_format(&c->k->body,
                "  %s = pto.alloc_tile addr = %s %s : !pto.tile_buf<vec, %dx%dx%s, valid=?x?>\n",
                name, at, c->extents, shape.rows, shape.cols, dtype_name(shape.dtype));
    return name;
}

static Tile new_tile(Chain *c, Kind kind, DType dtype)
{
    Tile tile = {shape_of(c, kind, dtype), kind, random_address(c), NULL};
    if (kind != KIND_FULL && random_chance(c->random, 85))
        tile.address = (SLOTS - 1) * SLOT_BYTES +
                       (kind == KIND_ROW ? 512 + 2560 * (int)random_between(c->random, 0, 2)
                                         : 128 * (int)random_between(c->random, 0, 3));
    tile.name = place(c, tile.shape, tile.address);
    if (random_chance(c->random, 4))
        tile.name = add_either(c->k, tile.name, place(c, tile.shape, random_address(c)), true);
    return tile;
}

/* Mostly one of the latest, so that chains form. DTYPE_OPEN takes any type. */
static Tile old_tile(Chain *c, Kind kind, DType dtype)
{
    for (int i = c->count - 1; i >= 0; i--) {
        const Tile *tile = &c->tiles[i];
        if (tile->kind == kind && (dtype == DTYPE_OPEN || tile->shape.dtype == dtype) &&
            random_chance(c->random, 70))
            return *tile;
    }
    return new_tile(c, kind, dtype == DTYPE_OPEN ? DTYPE_F32 : dtype);
}

static void write_result(Chain *c, const char *op, const char *ins, Kind kind, DType dtype)
{
    Tile dst = new_tile(c, kind, dtype);
    add_op(c->k, op, ins, dst.name, NULL);
    c->tiles[c->count++] = dst;
}

static void add_choice(Chain *c, Tile a)
{
    TileShape bits = {DTYPE_UI8, c->full.rows, 96, .valid_rows = c->full.valid_rows};
    const char *mask = add_tile(c->k, bits, MASK_ADDRESS);
    Tile b = old_tile(c, KIND_FULL, a.shape.dtype);
    add_op(c->k, "tcmp", list(a.name, b.name), mask, "cmpMode = #pto<cmp lt>");
    write_result(c, "tsel", list(mask, list(a.name, b.name)), KIND_FULL, a.shape.dtype);
}

/* As producers do, sees a column as a row through a second tile at its address. */
static void add_column_work(Chain *c)
{
    Tile a = old_tile(c, KIND_COLUMN, DTYPE_OPEN);
    Tile dst = new_tile(c, KIND_COLUMN, a.shape.dtype);
    TileShape row = {a.shape.dtype, 1, 32, 1, .valid_cols = a.shape.valid_rows};
    const char *ins = list(add_tile(c->k, row, a.address), add_scalar(c->k, a.shape.dtype, 3));
    add_op(c->k, "tadds", ins, add_tile(c->k, row, dst.address), NULL);
    c->tiles[c->count++] = dst;
}

/* Prepares a row or a column between two ops on all elements, as a norm does with its weights. */
static void add_broadcast_work(Chain *c, Tile a)
{
    DType dtype = a.shape.dtype;
    Kind kind = random_chance(c->random, 60) ? KIND_ROW : KIND_COLUMN;
    write_result(c, "tcvt", old_tile(c, kind, DTYPE_OPEN).name, kind, dtype);
    if (random_chance(c->random, 30))
        write_result(c, "tabs", c->tiles[c->count - 1].name, kind, dtype);
    write_result(c, kind == KIND_ROW ? "tcolexpandmul" : "trowexpandmul",
                 list(a.name, c->tiles[c->count - 1].name), KIND_FULL, dtype);
}

static void add_rare_op(Chain *c, Tile a)
{
    DType dtype = a.shape.dtype;
    const char *pair = list(a.name, old_tile(c, KIND_FULL, dtype).name);
    const char *number = add_scalar(c->k, dtype, 2);
    switch (random_between(c->random, 0, 6)) {
    case 0:
        write_result(c, "texpands", number, KIND_FULL, dtype);
        break;
    case 1:
        write_result(c, "trowexpand", old_tile(c, KIND_COLUMN, dtype).name, KIND_FULL, dtype);
        break;
    case 2:
        write_result(c, "tcolexpand", old_tile(c, KIND_ROW, dtype).name, KIND_FULL, dtype);
        break;
    case 3:
        write_result(c, "trowargmax", a.name, KIND_COLUMN, DTYPE_I32);
        break;
    case 4:
        write_result(c, "tpartadd", pair, KIND_FULL, dtype);
        break;
    case 5:
        write_result(c, "ttri", add_index(c->k, 5, false), KIND_FULL, dtype);
        break;
    default:
        write_result(c, dtype_is_float(dtype) ? "taxpy" : "trems", list(a.name, number), KIND_FULL,
                     dtype);
    }
}

static void add_random_op(Chain *c)
{
    static const DType dtypes[] = {DTYPE_F32, DTYPE_F32, DTYPE_F16, DTYPE_BF16,
                                   DTYPE_I32, DTYPE_I16, DTYPE_I8};
    static const char *const unary[] = {"tneg", "tabs", "trelu", "tmov"};
    static const char *const binary[] = {"tadd", "tsub", "tmul", "tmax"};
    static const char *const reductions[] = {"trowsum", "trowmax"};
    Tile a = old_tile(c, KIND_FULL, DTYPE_OPEN);
    DType dtype = a.shape.dtype;
    switch (random_between(c->random, 0, 15)) {
    case 0:
        write_result(
            c, dtype_is_float(dtype) && random_chance(c->random, 30) ? "texp" : PICK(c, unary),
            a.name, KIND_FULL, dtype);
        break;
    case 1:
        write_result(c, "tmuls", list(a.name, add_scalar(c->k, dtype, 3)), KIND_FULL, dtype);
        break;
    case 2:
    case 3:
        write_result(c, "tcvt", a.name, KIND_FULL, PICK(c, dtypes));
        break;
    case 4:
    case 5:
        write_result(c, PICK(c, reductions), a.name, KIND_COLUMN, dtype);
        break;
    case 6:
    case 7:
        write_result(c, "trowexpandsub", list(a.name, old_tile(c, KIND_COLUMN, dtype).name),
                     KIND_FULL, dtype);
        break;
    case 8:
        write_result(c, "tcolexpandadd", list(a.name, old_tile(c, KIND_ROW, dtype).name), KIND_FULL,
                     dtype);
        break;
    case 9:
        if (random_chance(c->random, 30))
            write_result(c, "tcolmax", a.name, KIND_ROW, dtype);
        else
            add_choice(c, a);
        break;
    case 12:
    case 13:
        add_broadcast_work(c, a);
        break;
    case 11:
        add_rare_op(c, a);
        break;
    case 10:
        add_column_work(c);
        break;
    default:
        write_result(c, PICK(c, binary), list(a.name, old_tile(c, KIND_FULL, dtype).name),
                     KIND_FULL, dtype);
    }
}

static void add_ops(Chain *c, int count)
{
    int visible = c->count;
    bool repeats = random_chance(c->random, 25);
    if (repeats) {
        const char *trips = add_index(c->k, random_between(c->random, 0, 2), true);
        text_format(&c->k->body, "  scf.for %%trip = %%c0 to %s step %%c1 {\n", trips);
    }
    for (int i = 0; i < count; i++) {
        add_random_op(c);
        if (random_chance(c->random, 5))
            add_store(c->k, random_address(c), 512);
    }
    if (!repeats)
        return;
    text_add(&c->k->body, "  }\n");
    for (Tile *tile = c->tiles + visible; tile < c->tiles + c->count; tile++)
        tile->name = place(c, tile->shape, tile->address);
}

static void add_chain(ArenaKernel *k, Random *random)
{
    static const TileShape shapes[] = {{.rows = 8, .cols = 128},
                                       {.rows = 4, .cols = 256},
                                       {.rows = 16, .cols = 32},
                                       {.rows = 2, .cols = 640},
                                       {.rows = 3, .cols = 64}};
    Chain c = {.k = k, .random = random};
    c.full = PICK(&c, shapes);
    if (random_chance(random, 50)) {
        c.full.valid_rows = (int)random_between(random, 1, c.full.rows);
        c.full.valid_cols = (int)random_between(random, 1, c.full.cols);
        c.full.dynamic = random_chance(random, 40);
        const char *rows = add_index(k, c.full.valid_rows, true);
        c.extents = arena_format(support_arena(), "valid_row = %s valid_col = %s", rows,
                                 add_index(k, c.full.valid_cols, true));
    }
    /* As bf16 and as halves of f32, these are numbers of a modest size. */
    uint16_t halves[SLOTS * SLOT_BYTES / 2];
    for (size_t i = 0; i < COUNT_OF(halves); i++)
        halves[i] = (uint16_t)(0x3E00 + (random_bits(random) & 0x81FF));
    add_load(k, 0, halves, sizeof halves);
    for (int parts = (int)random_between(random, 1, 3); parts > 0; parts--)
        add_ops(&c, (int)random_between(random, 2, 9));
    for (int i = 0; i < c.count; i++)
        if (i == c.count - 1 || random_chance(random, 15))
            add_store(k, c.tiles[i].address, shape_bytes(c.tiles[i].shape));
}

/* Every value stays live until the sums at the end, beside what the op needs inside. */
static void add_crowded_chain(ArenaKernel *k, TileShape shape, const char *op,
                              const char *attributes)
{
    enum { VALUES = 20 };
    TileShape bits = {DTYPE_UI8, shape.rows, .cols = 64};
    const char *input = add_tile(k, shape, 0);
    const char *values[VALUES];
    const char *masks[VALUES];
    for (int i = 0; i < VALUES; i++) {
        values[i] = add_tile(k, shape, -1);
        add_op(k, "tmax", list(input, i ? values[i - 1] : input), values[i], NULL);
        add_op(k, op, list(values[i], input), values[i], attributes);
        masks[i] = i % 6 == 0 ? add_tile(k, bits, -1) : NULL;
        if (masks[i])
            add_op(k, "tcmp", list(values[i], input), masks[i], "cmpMode = #pto<cmp lt>");
    }
    for (int i = 0; i < VALUES; i++)
        add_op(k, masks[i] ? "tsel" : "tadd",
               masks[i] ? list(masks[i], list(input, values[i])) : list(input, values[i]), input,
               NULL);
    add_store(k, 0, shape_bytes(shape));
}

static void long_recipes_leave_room_for_each_other(void **state)
{
    (void)state;
    static const struct {
        const char *op;
        DType dtype;
        const char *attributes;
    } recipes[] = {
        {"tpow", DTYPE_F32, "precisionType = #pto<pow_precision high_precision>"},
        {"trem", DTYPE_F16, "precisionType = #pto<rem_precision high_precision>"},
        {"tdiv", DTYPE_F32, "precisionType = #pto<div_precision high_precision>"},
        {"trem", DTYPE_I64, NULL},
        {"tpow", DTYPE_I64, NULL},
        {"tpow", DTYPE_I8, NULL},
        {"trem", DTYPE_BF16, NULL},
    };
    for (size_t i = 0; i < COUNT_OF(recipes); i++) {
        ArenaKernel k = arena_kernel();
        TileShape shape = {recipes[i].dtype, 2, 160, .valid_cols = 150};
        add_crowded_chain(&k, shape, recipes[i].op, recipes[i].attributes);
        assert_fits_registers(kernel_text(&k));
    }
}

/* Tiles of different widths share no loop, so each fill leaves one more store to remember. */
static void a_load_waits_for_a_store_among_very_many(void **state)
{
    (void)state;
    enum { FILLS = 60, READ = 55, ROW_BYTES = 2048 };
    ArenaKernel k = arena_kernel();
    const char *tiles[FILLS];
    for (int i = 0; i < FILLS; i++) {
        tiles[i] = add_tile(&k, (TileShape){DTYPE_F32, 1, .cols = 8 * (i + 1)}, i * ROW_BYTES);
        add_op(&k, "texpands", add_scalar(&k, DTYPE_F32, i), tiles[i], NULL);
    }
    add_op(&k, "tneg", tiles[READ], tiles[READ], NULL);
    size_t at = add_store(&k, READ * ROW_BYTES, BLOCK_BYTES);
    const char *text = compile_text(kernel_text(&k), NULL);
    assert_int_equal(count_occurrences(text, "__VEC_SCOPE__"), 1);
    float first;
    memcpy(&first, run_arena_kernel(&k, "--on=c310 --check") + at, sizeof first);
    assert_true(first == -READ);
}

static void check_seed(uint64_t seed)
{
    Random random = {seed};
    ArenaKernel k = arena_kernel();
    for (int i = 0; i < CHAINS; i++)
        add_chain(&k, &random);
    const char *grouped = compile_text(kernel_text(&k), "--emit=pto");
    assert_contains(grouped, "pto.registers");
    assert_fits_registers(kernel_text(&k));
    const uint8_t *fused = run_arena_kernel(&k, "--on=c310 --check");
    const uint8_t *unfused = run_arena_kernel(&k, "--on=c310 --check --no-fuse");
    for (size_t i = 0; i < k.output_size; i++)
        if (fused[i] != unfused[i])
            fail_msg("seed %llu: byte %zu of the output differs", (unsigned long long)seed, i);
    Outcome proof = try_check(grouped, NULL);
    assert_null(strstr(compile_text(grouped, "--emit=pto --no-fuse"), "pto.registers"));
    assert_string_equal(proof.messages, "");
    assert_int_equal(proof.status, 0);
}

/* PTOCC_SEEDS asks for a longer search. */
static void fused_chains_give_the_bits_of_unfused_ones(void **state)
{
    (void)state;
    check_seeds(check_seed, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fused_chains_give_the_bits_of_unfused_ones),
        cmocka_unit_test(long_recipes_leave_room_for_each_other),
        cmocka_unit_test(a_load_waits_for_a_store_among_very_many),
    };
    return cmocka_run_group_tests_name("fusion", tests, NULL, NULL);
}
