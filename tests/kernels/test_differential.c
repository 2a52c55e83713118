/* Random ops, types, shapes, tails, strides and special values give the same bits on both back
 * ends, except where docs/c310.md states a tolerance. The ops come from the op table. */
#include "kernels/trials.h"

#include "ir/op_table.h"

/* A tile with room to spare, whose valid extents are in its type or are given at run time. */
static Typed tile(Batch *batch, Extent extent)
{
    int64_t unit = BLOCK / dtype_bytes(extent.dtype);
    int64_t cols =
        ((extent.cols + unit - 1) / unit + (extent.cols > 1 && pick(batch, 0, 2) == 0)) * unit;
    const char *shape = FORMAT("vec, %" PRId64 "x%" PRId64 "x%s", extent.rows + pick(batch, 0, 1),
                               cols, dtype_name(extent.dtype));
    Typed result = {fresh(batch), FORMAT("!pto.tile_buf<%s, valid=?x?>", shape)};
    if (random_chance(&batch->random, 30)) {
        const char *valid_rows = constant(batch, extent.rows),
                   *valid_cols = constant(batch, extent.cols);
        LINE(batch, "%s = pto.alloc_tile valid_row = %s valid_col = %s : %s", result.name,
             valid_rows, valid_cols, result.type);
        return result;
    }
    result.type =
        FORMAT("!pto.tile_buf<%s, valid=%" PRId64 "x%" PRId64 ">", shape, extent.rows, extent.cols);
    LINE(batch, "%s = pto.alloc_tile : %s", result.name, result.type);
    return result;
}

static Typed joined(Typed list, Typed item)
{
    if (!list.name)
        return item;
    return (Typed){FORMAT("%s, %s", list.name, item.name), FORMAT("%s, %s", list.type, item.type)};
}

static void apply(Batch *batch, const char *name, Typed in, const char *attributes, Typed out)
{
    LINE(batch, "%s ins(%s : %s) outs(%s : %s) %s", name, in.name, in.type, out.name, out.type,
         attributes);
}

/* The same elements, as a window at any column of a larger tile. */
static Typed as_window(Batch *batch, Typed source, Extent extent)
{
    int64_t row = pick(batch, 0, 2), col = pick(batch, 1, 40);
    Typed whole = tile(batch, (Extent){extent.dtype, extent.rows + row, extent.cols + col});
    Typed corner = {constant(batch, row), "index"};
    corner = joined(corner, (Typed){constant(batch, col), "index"});
    Typed window = {fresh(batch), "!pto.tile_buf<...>"};
    apply(batch, "pto.tinsert", joined(source, corner), "", whole);
    LINE(batch, "%s = pto.subview %s[%s] sizes [%" PRId64 ", %" PRId64 "] : %s -> %s", window.name,
         whole.name, corner.name, extent.rows, extent.cols, whole.type, window.type);
    return window;
}

static Typed loaded_tile(Batch *batch, Extent extent)
{
    Typed part = input_view(batch, extent), result = tile(batch, extent);
    apply(batch, "pto.tload", part, "", result);
    return random_chance(&batch->random, 15) ? as_window(batch, result, extent) : result;
}

static Typed scalar(Batch *batch, DType dtype)
{
    Typed result = {fresh(batch), dtype_name(dtype)};
    uint64_t bits = random_element(batch, dtype);
    if (dtype_is_integer(dtype) && dtype != DTYPE_UI64)
        LINE(batch, "%s = arith.constant %" PRId64 " : %s", result.name,
             dtype_wrap(dtype, (int64_t)bits), result.type);
    else
        LINE(batch, "%s = arith.constant 0x%" PRIX64 " : %s", result.name, bits, result.type);
    return result;
}

static const char *comparison(Batch *batch)
{
    static const char *const modes[] = {"eq", "ne", "lt", "le", "gt", "ge"};
    return FORMAT("{cmpMode = #pto<cmp %s>}", modes[pick(batch, 0, COUNT_OF(modes) - 1)]);
}

/* The bits after the last valid one are unspecified, so masks are only seen through a selection. */
static Typed mask(Batch *batch, Extent extent)
{
    bool with_scalar = random_chance(&batch->random, 50);
    Typed a = loaded_tile(batch, extent);
    Typed b = with_scalar ? scalar(batch, extent.dtype) : loaded_tile(batch, extent);
    Typed bits = tile(batch, (Extent){DTYPE_UI8, extent.rows, (extent.cols + 7) / 8});
    apply(batch, with_scalar ? "pto.tcmps" : "pto.tcmp", joined(a, b), comparison(batch), bits);
    return bits;
}

static bool finds_index(const OpInfo *info)
{
    return info->operation == DO_ARGMAX || info->operation == DO_ARGMIN;
}

static Extent extent_of(Batch *batch, const OpInfo *info, Role role, Extent full)
{
    Shape shape = info->shape;
    bool is_narrow = role == ROLE_B ||
                     (role == ROLE_A && (shape == SHAPE_ROW_EXPAND || shape == SHAPE_COL_EXPAND));
    if (role == ROLE_DST ? shape == SHAPE_ROW_REDUCE
                         : is_narrow && (shape == SHAPE_ROW_EXPAND || shape == SHAPE_ROW_BROADCAST))
        full.cols = 1;
    if (role == ROLE_DST ? shape == SHAPE_COL_REDUCE
                         : is_narrow && (shape == SHAPE_COL_EXPAND || shape == SHAPE_COL_BROADCAST))
        full.rows = 1;
    if (role == ROLE_B && shape == SHAPE_PARTIAL)
        full = (Extent){full.dtype, pick(batch, 1, full.rows), pick(batch, 1, full.cols)};
    if (role == ROLE_DST && shape == SHAPE_TRANSPOSE)
        full = (Extent){full.dtype, full.cols, full.rows};
    if (role == ROLE_DST && shape == SHAPE_CONCAT)
        full.cols *= 2;
    if (role == ROLE_DST && finds_index(info))
        full.dtype = DTYPE_I32;
    if (role == ROLE_DST && info->operation == DO_CONVERT)
        full.dtype = dtype_in(full.dtype, DT_FLOAT8)
                         ? DTYPE_F32
                         : pick_dtype(batch, full.dtype == DTYPE_F32 ? 0 : ~DT_FLOAT8);
    return full;
}

static Tolerance tolerance_of(Operation operation, DType dtype, bool is_precise)
{
    if (is_precise)
        return (Tolerance){operation == DO_POW && dtype == DTYPE_F32
                               ? 256
                               : operation != DO_FMOD && operation != DO_REM,
                           false};
    switch (operation) {
    case DO_EXP:
    case DO_EXP_DIFFERENCE:
    case DO_LOG:
        return (Tolerance){1, true};
    case DO_POW:
        return (Tolerance){dtype == DTYPE_F32 ? 256 : 1, true};
    case DO_DIV:
    case DO_RECIP:
    case DO_SQRT:
    case DO_RSQRT:
    case DO_FMOD:
    case DO_REM:
        return (Tolerance){0, true};
    default:
        return (Tolerance){0, false};
    }
}

static Domain domain_of(Operation operation, bool is_first)
{
    switch (operation) {
    case DO_DIV:
    case DO_FMOD:
    case DO_REM:
    case DO_RECIP:
        return DIVISOR;
    case DO_SHL:
    case DO_SHR:
        return is_first ? ANY_VALUE : SHIFT_COUNT;
    default:
        return ANY_VALUE;
    }
}

static bool has_precise_form(const OpInfo *info)
{
    return info->attributes && info->attributes[0] == ATTR_PRECISION;
}

static const char *attributes_for(Batch *batch, const OpInfo *info, DType to, bool saturates)
{
    static const char *const modes[] = {"NONE", "RINT", "ROUND", "FLOOR", "CEIL", "TRUNC", "ODD"};
    if (info->operation != DO_CONVERT)
        return "";
    return FORMAT("{rmode = #pto<round_mode %s>, satmode = #pto<saturation_mode %s>}",
                  modes[pick(batch, 0, dtype_in(to, DT_FLOAT8) ? 1 : COUNT_OF(modes) - 1)],
                  saturates ? "ON" : "OFF");
}

/* Only exact results are added to memory, where an error of 1 ulp could grow. */
static const char *store_mode(Batch *batch, DType dtype)
{
    bool adds = dtype_in(dtype, DT(I8) | DT(I16) | DT(I32) | DT_FLOAT | DT(BF16)) &&
                !batch->tolerance.ulps && !batch->tolerance.flushes &&
                random_chance(&batch->random, 15);
    return adds ? "{atomicType = #pto<atomic_type atomic_add>}" : "";
}

static Extent any_extent(Batch *batch, DType dtype)
{
    static const int64_t bounds[][2] = {{9, 8}, {9, 70}, {9, 300}, {2, 1100}, {80, 12}};
    const int64_t *most = bounds[pick(batch, 0, COUNT_OF(bounds) - 1)];
    int64_t rows = pick(batch, 1, most[0]);
    return (Extent){dtype, rows, pick(batch, 2, most[1])};
}

static void write_vector_trial(Batch *batch, const OpInfo *info)
{
    Extent full =
        any_extent(batch, pick_dtype(batch, info->dtypes[0] & ~(finds_index(info) ? DT_INT64 : 0)));
    Extent result = extent_of(batch, info, ROLE_DST, full);
    Typed ins = {0}, dst = {0};
    bool saturates = random_chance(&batch->random, 50);
    bool wraps = info->operation == DO_CONVERT && dtype_is_integer(result.dtype) && !saturates;
    bool is_precise =
        has_precise_form(info) && dtype_is_float(full.dtype) && random_chance(&batch->random, 30);
    bool is_in_place = info->shape == SHAPE_ELEMENTWISE && random_chance(&batch->random, 25);
    batch->tolerance = tolerance_of(info->operation, full.dtype, is_precise);
    for (const OperandInfo *operand = info->operands; operand->role; operand++) {
        batch->domain = wraps ? FINITE : domain_of(info->operation, operand == info->operands);
        if (operand->role == ROLE_A && is_in_place)
            ins = joined(ins, dst = loaded_tile(batch, full));
        else if (operand->role == ROLE_DST)
            dst = dst.name ? dst
                           : (operand->access == ACCESS_UPDATE ? loaded_tile : tile)(batch, result);
        else if (operand->role == ROLE_SCALAR)
            ins = joined(ins, scalar(batch, full.dtype));
        else if (operand->role == ROLE_MASK)
            ins = joined(ins, mask(batch, full));
        else if (operand->role != ROLE_SCRATCH)
            ins = joined(ins, loaded_tile(batch, extent_of(batch, info, operand->role, full)));
        else if (info->shape == SHAPE_SELECT) /* without it, a mask of bytes may pass for data */
            ins = joined(ins, tile(batch, full));
    }
    apply(batch, info->name, ins,
          is_precise ? "{precisionType = #pto<precision high_precision>}"
                     : attributes_for(batch, info, result.dtype, saturates),
          dst);
    apply(batch, "pto.tstore", dst, store_mode(batch, result.dtype), output_view(batch, result));
}

static Typed loaded_value(Batch *batch, Extent extent)
{
    Typed part = input_view(batch, extent), value = {fresh(batch), "!pto.tile<...>"};
    LINE(batch, "%s = pto.tload %s : %s -> %s", value.name, part.name, part.type, value.type);
    return value;
}

/* `sum` is what the product is added to, if it has a name. */
static Typed product(Batch *batch, Typed sum, Extent result, DType dtype)
{
    int64_t k = pick(batch, 1, 100);
    Typed a = loaded_value(batch, (Extent){dtype, result.rows, k});
    Typed operands = joined(joined(sum, a), loaded_value(batch, (Extent){dtype, k, result.cols}));
    Typed value = {fresh(batch), a.type};
    LINE(batch, "%s = pto.tmatmul%s %s : (%s) -> %s", value.name, sum.name ? ".acc" : "",
         operands.name, operands.type, value.type);
    return value;
}

static void write_matrix_trial(Batch *batch)
{
    DType dtype = pick_dtype(batch, DT(I8) | DT(E4M3) | DT_FLOAT | DT(BF16));
    Extent result = {dtype == DTYPE_I8 ? DTYPE_I32 : pick_dtype(batch, DT_FLOAT | DT(BF16)),
                     pick(batch, 1, 50), 0};
    result.cols = pick(batch, 1, 70);
    Typed sum = product(batch, (Typed){0}, result, dtype);
    if (random_chance(&batch->random, 50))
        sum = product(batch, sum, result, dtype);
    Typed operands = joined(sum, output_view(batch, result));
    LINE(batch, "pto.tstore %s : (%s) -> ()", operands.name, operands.type);
}

static bool is_regular(const OpInfo *info)
{
    for (const OperandInfo *operand = info->operands; operand->role; operand++)
        if (operand->role == ROLE_DST_INDEX)
            return false;
    if (info->shape == SHAPE_TRANSPOSE || info->shape == SHAPE_CONCAT)
        return true;
    if (info->shape == SHAPE_ELEMENTWISE && info->operation == DO_CHOOSE)
        return false;
    return info->operation != DO_NONE && info->shape != SHAPE_NONE && info->shape != SHAPE_COMPARE;
}

static void write_vector_trials(Batch *batch)
{
    for (int kind = 0; kind < OP_COUNT; kind++) {
        const OpInfo *info = &op_table[kind];
        int repeats = info->operation == DO_CONVERT ? 24 : info->shape == SHAPE_SELECT ? 4 : 1;
        for (int i = 0; is_regular(info) && i < repeats; i++) {
            write_vector_trial(batch, info);
            end_trial(batch);
        }
    }
}

static void write_matrix_trials(Batch *batch)
{
    batch->is_for_cube = true;
    for (int i = 0; i < 16; i++) {
        write_matrix_trial(batch);
        end_trial(batch);
    }
}

static void vector_ops_agree(void **state)
{
    (void)state;
    run_rounds(write_vector_trials);
}

static void matrix_products_agree(void **state)
{
    (void)state;
    run_rounds(write_matrix_trials);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(vector_ops_agree),
        cmocka_unit_test(matrix_products_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
