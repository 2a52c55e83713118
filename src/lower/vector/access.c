/* The instructions that load and store a window: whole registers where its rows are aligned, and
 * otherwise a stream, blocks or an index for each lane. */
#include "base/integer.h"
#include "lower/parts.h"
#include "lower/vector/window.h"

/* Below 32 bits an index has 16, so a larger tile is reached in banks. */
enum { BANK_BITS = 16, BANK_ELEMENTS = 1 << BANK_BITS };

/* A counter times a step, which the vendor's compiler turns into an address register. */
static Value *counted_offset(Scope *s, Value *counter, Stride stride)
{
    if (counter == s->zero || stride.step == 0)
        return s->zero;
    return int32_multiply(s, counter, step_as_int32(s, &stride));
}

static Value *position_offset(Scope *s, Stride rows, Stride chunks)
{
    Value *row_start = counted_offset(s, s->row, rows);
    return int32_add(s, row_start, counted_offset(s, s->chunk, chunks));
}

/* Of the first lane, in a window without boxes. */
static Value *element_offset(Scope *s, const Window *window)
{
    return position_offset(s, window->strides[AXIS_ROW],
                           stride_scaled(s, window->strides[AXIS_COL], lane_count(s), 1));
}

static bool rows_are_aligned(Scope *s, const Window *window)
{
    const Stride *rows = &window->strides[AXIS_ROW];
    return window->is_aligned && !rows->box &&
           (s->row == s->zero || stride_is_whole_blocks(s, rows, window->dtype));
}

typedef enum { BY_ELEMENT, BY_REGISTER, BY_STREAM, BY_BLOCKS, BY_INDEX } Method;

static Method access_method(Scope *s, const Window *window)
{
    const Stride *cols = &window->strides[AXIS_COL];
    if (window->strides[AXIS_ROW].box)
        return BY_INDEX;
    if (!cols->box && cols->step == 0)
        return BY_ELEMENT;
    if (cols->step != 1)
        return BY_INDEX;
    if (!cols->box)
        return rows_are_aligned(s, window) ? BY_REGISTER : BY_STREAM;
    int bits = dtype_bits(window->dtype);
    bool boxes_are_blocks =
        cols->box * bits == (int64_t)BLOCK_BYTES * 8 && is_constant(cols->origin, 0) &&
        rows_are_aligned(s, window) &&
        range_is_multiple(range_of(s->placements->ranges, s->cols.value), cols->box);
    return boxes_are_blocks && bits == s->lane_bits ? BY_BLOCKS : BY_INDEX;
}

bool window_is_direct(Scope *s, const Window *window)
{
    return access_method(s, window) <= BY_REGISTER && dtype_bits(window->dtype) < 64;
}

static Value *boxed_offsets(Scope *s, const Stride *stride, Value *positions)
{
    int shift = 0;
    while (INT64_C(1) << shift < stride->box)
        shift++;
    positions = reg_binary(s, OP_VADDS, positions, int32_of(s, stride->origin));
    Value *boxes =
        reg_with(s, OP_VMULS, reg_with(s, OP_VSHRS, positions, shift), (double)stride->box_step);
    Value *inside = reg_with(s, OP_VAND, positions, (double)stride->box - 1);
    return reg_binary(s, OP_VADD, boxes, reg_binary(s, OP_VMULS, inside, step_as_int32(s, stride)));
}

Lanes offsets_in_row(Scope *s, const Window *window, Value *columns)
{
    Value *start = counted_offset(s, s->row, window->strides[AXIS_ROW]);
    return lanes_in(start == s->zero ? columns : reg_binary(s, OP_VADDS, columns, start));
}

static Lanes lane_offsets(Scope *s, const Window *window)
{
    const Stride *rows = &window->strides[AXIS_ROW];
    const Stride *cols = &window->strides[AXIS_COL];
    Value *offsets = reg_columns(s);
    if (cols->box)
        offsets = boxed_offsets(s, cols, offsets);
    else if (cols->step != 1)
        offsets = reg_binary(s, OP_VMULS, offsets, step_as_int32(s, cols));
    if (rows->box) {
        need_lane_bits(s, 32);
        Value *row = MACHINE(&s->at, OP_VBR, offsets->type, s->row)->results[0];
        return lanes_in(reg_binary(s, OP_VADD, offsets, boxed_offsets(s, rows, row)));
    }
    return offsets_in_row(s, window, offsets);
}

/* Of a window of 64-bit integers: their lower or their upper halves. */
static Window half_window(Scope *s, Window window, int half)
{
    window.dtype = half && window.dtype == DTYPE_I64 ? DTYPE_I32 : DTYPE_UI32;
    window.address = build_with(&s->outside, OP_ADDI, window.address, half ? 4 : 0);
    window.is_aligned = window.is_aligned && !half;
    for (Stride *stride = window.strides; stride < window.strides + AXIS_COUNT; stride++) {
        *stride = stride_scaled(s, *stride, 2, 1);
        stride->box_step *= 2;
    }
    return window;
}

/* Elements that are reached by index, from the start of a block. */
typedef struct {
    Window window;
    Value *offsets;
    int bank_count;
} Table;

static Table table_of(Scope *s, const Window *window, Lanes offsets)
{
    int64_t bytes = dtype_bytes(window->dtype);
    int64_t reach = (window_span(s, window) + (window->is_aligned ? 0 : BLOCK_BYTES)) / bytes;
    Table table = {*window,
                   .bank_count = bytes == 4 ? 1 : (int)max_of(divide_up(reach, BANK_ELEMENTS), 1)};
    DType dtype = bytes == 4 || table.bank_count > 1 ? DTYPE_UI32 : DTYPE_UI16;
    need_lane_bits(s, dtype_bits(dtype));
    table.offsets = convert_plainly(s, offsets, dtype).reg;
    if (!window->is_aligned) {
        Value *skew = build_with(&s->outside, OP_ANDI, window->address, BLOCK_BYTES - 1);
        table.window.address = build_binary(&s->outside, OP_SUBI, window->address, skew);
        table.offsets = reg_binary(s, OP_VADDS, table.offsets,
                                   int32_of(s, build_with(&s->outside, OP_DIVSI, skew, bytes)));
    }
    return table;
}

/* The operands of one gather or scatter. An index pairs with a lane of its own width. */
typedef struct {
    Value *pointer, *indices, *mask;
} Bank;

static Bank bank_of(Scope *s, const Table *table, int number, Value *mask)
{
    Window window = table->window;
    Value *indices = table->offsets;
    if (table->bank_count > 1) {
        Value *is_here =
            reg_compare_with(s, CMP_EQ, reg_with(s, OP_VSHRS, indices, BANK_BITS), number);
        mask = mask_binary(s, OP_PAND, is_here, mask);
        indices = reg_as(s, indices, DTYPE_UI16);
        window.address = build_with(&s->outside, OP_ADDI, window.address,
                                    dtype_bytes(window.dtype) * BANK_ELEMENTS * number);
    }
    Value *pointer = window_pointer(s, &window, carrier_of(window.dtype));
    return (Bank){pointer, indices, mask_of_parts(s, mask, dtype_bits(dtype_of(indices)))};
}

static Lanes doubled(Scope *s, Lanes offsets)
{
    offsets = convert_plainly(s, offsets, DTYPE_UI32);
    return compute(s, DO_ADD, offsets, offsets);
}

Lanes window_gather(Scope *s, const Window *window, Lanes offsets, Value *mask)
{
    if (dtype_bits(window->dtype) == 64) {
        Window low = half_window(s, *window, 0);
        Window high = half_window(s, *window, 1);
        offsets = doubled(s, offsets);
        Lanes value = {.dtype = window->dtype, .reg = window_gather(s, &low, offsets, mask).reg};
        value.high = window_gather(s, &high, offsets, mask).reg;
        return value;
    }
    DType carrier = carrier_of(window->dtype);
    DType lanes =
        dtype_bits(carrier) == 8 ? dtype_integer(16, dtype_is_unsigned(carrier)) : carrier;
    Table table = table_of(s, window, offsets);
    Value *found = NULL;
    for (int i = 0; i < table.bank_count; i++) {
        Bank bank = bank_of(s, &table, i, mask);
        Value *part = MACHINE(&s->at, OP_VGATHER2, type_vreg(s->ctx, lanes), bank.pointer,
                              bank.indices, bank.mask)
                          ->results[0];
        found = found ? reg_select(s, bank.mask, part, found) : part;
    }
    return (Lanes){.dtype = window->dtype, .reg = reg_as(s, found, carrier)};
}

void window_scatter(Scope *s, const Window *window, Lanes offsets, Value *mask, Lanes value)
{
    value = lanes_held(s, value);
    if (value.high) {
        Window low = half_window(s, *window, 0);
        Window high = half_window(s, *window, 1);
        offsets = doubled(s, offsets);
        window_scatter(s, &low, offsets, mask, lanes_in(value.reg));
        window_scatter(s, &high, offsets, mask, lanes_in(value.high));
        return;
    }
    Table table = table_of(s, window, offsets);
    for (int i = 0; i < table.bank_count; i++) {
        Bank bank = bank_of(s, &table, i, mask);
        MACHINE(&s->at, OP_VSCATTER, NULL, value.reg, bank.pointer, bank.indices, bank.mask);
    }
}

static Value *build_vlds(Scope *s, const Window *window, int distribution)
{
    DType carrier = carrier_of(window->dtype);
    Op *op = MACHINE(&s->at, OP_VLDS, type_vreg(s->ctx, carrier),
                     window_pointer(s, window, carrier), element_offset(s, window));
    if (distribution != LOAD_NORM)
        op_set_integer(s->ctx, op, ATTR_LOAD_DIST, distribution);
    return op->results[0];
}

static Value *load_stream(Scope *s, const Window *window)
{
    DType carrier = carrier_of(window->dtype);
    Value *pointer =
        build_advanced(&s->at, window_pointer(s, window, carrier), element_offset(s, window));
    const Type *align = type_opaque(s->ctx, TYPE_ALIGN);
    Value *state = MACHINE(&s->at, OP_VLDAS, align, pointer)->results[0];
    Op *load = MACHINE(&s->at, OP_VLDUS, type_vreg(s->ctx, carrier), pointer, state);
    op_add_result(s->ctx, load, align);
    Value *reg = load->results[0];
    for (int bits = dtype_bits(carrier); bits < s->lane_bits; bits *= 2)
        reg = reg_pair(s, OP_VINTLV, reg, reg).first;
    return reg;
}

/* The stride and the offset of `vsldb` and `vsstb`, in blocks. */
static Pair block_steps(Scope *s, const Window *window)
{
    const Stride *cols = &window->strides[AXIS_COL];
    int64_t stride = cols->box_step / cols->box;
    Stride rows = stride_scaled(s, window->strides[AXIS_ROW], 1, cols->box);
    return (Pair){int32_constant(s, stride),
                  position_offset(s, rows, (Stride){.step = 8 * stride})};
}

static Value *load_narrow(Scope *s, const Window *window, Method method)
{
    DType carrier = carrier_of(window->dtype);
    int bits = dtype_bits(carrier);
    if (method == BY_ELEMENT)
        return build_vlds(s, window, for_width(LOAD_BRC_B8, bits));
    if (method == BY_STREAM)
        return load_stream(s, window);
    if (method == BY_BLOCKS) {
        Pair steps = block_steps(s, window);
        return MACHINE(&s->at, OP_VSLDB, type_vreg(s->ctx, carrier),
                       window_pointer(s, window, carrier), steps.first, steps.second,
                       mask_as(s, mask_active(s), bits))
            ->results[0];
    }
    if (bits == s->lane_bits)
        return build_vlds(s, window, LOAD_NORM);
    return build_vlds(s, window,
                      4 * bits == s->lane_bits ? LOAD_UNPK4_B8 : for_width(LOAD_UNPK_B8, bits));
}

Lanes window_load(Scope *s, const Window *window)
{
    Method method = access_method(s, window);
    bool is_wide = dtype_bits(window->dtype) == 64;
    if (method == BY_INDEX || (is_wide && method == BY_STREAM)) {
        Lanes offsets = lane_offsets(s, window);
        return window_gather(s, window, offsets, mask_active(s));
    }
    if (!is_wide)
        return (Lanes){.dtype = window->dtype, .reg = load_narrow(s, window, method)};
    Window low = half_window(s, *window, 0);
    Window high = half_window(s, *window, 1);
    Lanes value = {.dtype = window->dtype};
    if (method == BY_ELEMENT) {
        value.reg = load_narrow(s, &low, method);
        value.high = load_narrow(s, &high, method);
        return value;
    }
    const Type *type = type_vreg(s->ctx, DTYPE_UI32);
    Op *op = MACHINE(&s->at, OP_VLDSX2, type, window_pointer(s, &low, DTYPE_UI32),
                     element_offset(s, &low));
    op_set_integer(s->ctx, op, ATTR_PAIR_LOAD, PAIR_B32);
    value.reg = op->results[0];
    value.high = reg_as(s, op_add_result(s->ctx, op, type), high.dtype);
    return value;
}

static void build_vsts(Scope *s, const Window *window, Value *reg, int distribution, Value *mask)
{
    Op *op = MACHINE(&s->at, OP_VSTS, NULL, reg, window_pointer(s, window, dtype_of(reg)),
                     element_offset(s, window), mask);
    op_set_integer(s->ctx, op, ATTR_STORE_DIST, distribution);
}

static void store_narrow(Scope *s, const Window *window, Method method, Value *reg)
{
    int bits = dtype_bits(dtype_of(reg));
    if (method == BY_ELEMENT) {
        build_vsts(s, window, reg, for_width(STORE_ONEPT_B8, bits), mask_as(s, s->all, bits));
        return;
    }
    Value *mask = mask_as(s, mask_active(s), s->lane_bits);
    if (method == BY_BLOCKS) {
        Pair steps = block_steps(s, window);
        MACHINE(&s->at, OP_VSSTB, NULL, reg, window_pointer(s, window, dtype_of(reg)), steps.first,
                steps.second, mask);
    } else if (bits == s->lane_bits) {
        build_vsts(s, window, reg, for_width(STORE_NORM_B8, bits), mask);
    } else {
        build_vsts(s, window, reg,
                   4 * bits == s->lane_bits ? STORE_PK4_B32 : for_width(STORE_PK_B16, bits), mask);
    }
}

static void store_wide(Scope *s, const Window *window, Method method, Lanes value)
{
    Window first = half_window(s, *window, 0);
    Window second = half_window(s, *window, 1);
    if (method == BY_ELEMENT) {
        store_narrow(s, &first, method, value.reg);
        store_narrow(s, &second, method, value.high);
        return;
    }
    Pair joined = reg_pair(s, OP_VINTLV, value.reg, reg_unsigned(s, value.high));
    Value *active = mask_as(s, mask_active(s), 32);
    Op *masks = MACHINE(&s->at, OP_PINTLV_B32, active->type, active, active);
    second.address = build_with(&s->outside, OP_ADDI, first.address, REGISTER_BITS / 8);
    build_vsts(s, &first, joined.first, STORE_NORM_B32, masks->results[0]);
    build_vsts(s, &second, joined.second, STORE_NORM_B32,
               op_add_result(s->ctx, masks, active->type));
}

void window_store(Scope *s, const Window *window, Lanes value)
{
    Method method = access_method(s, window);
    value = lanes_held(s, value);
    if (method == BY_INDEX || method == BY_STREAM) {
        Lanes offsets = lane_offsets(s, window);
        window_scatter(s, window, offsets, mask_active(s), value);
    } else if (value.high) {
        store_wide(s, window, method, value);
    } else {
        store_narrow(s, window, method, value.reg);
    }
}

/* In units of `bytes`. */
static Value *bits_offset(Scope *s, const Window *window, int64_t bytes)
{
    if (!rows_are_aligned(s, window) || window->strides[AXIS_COL].step != 1)
        scope_refuse(s, "with a mask whose rows don't start on 32 bytes");
    return position_offset(s, stride_scaled(s, window->strides[AXIS_ROW], 1, bytes),
                           (Stride){.step = lane_count(s) / 8 / bytes});
}

/* No mask load takes as little as the 8 bytes of 32-bit lanes, so each lane tests its own bit. */
static Value *load_two_words(Scope *s, const Window *window)
{
    Value *words[2];
    for (int i = 0; i < 2; i++) {
        Value *offset = int32_add(s, bits_offset(s, window, 4), int32_constant(s, i));
        words[i] = MACHINE(&s->at, OP_VLDS, type_vreg(s->ctx, DTYPE_UI32),
                           window_pointer(s, window, DTYPE_UI32), offset)
                       ->results[0];
        op_set_integer(s->ctx, words[i]->definer, ATTR_LOAD_DIST, LOAD_BRC_B32);
    }
    Value *lanes = reg_lane_numbers(s);
    Value *word = reg_select(s, reg_compare_with(s, CMP_LT, lanes, 32), words[0], words[1]);
    word = reg_binary(s, OP_VSHR, word, reg_with(s, OP_VAND, lanes, 31));
    return reg_compare_with(s, CMP_NE, reg_with(s, OP_VAND, word, 1), 0);
}

Value *window_load_bits(Scope *s, const Window *window)
{
    if (s->lane_bits == 32)
        return load_two_words(s, window);
    Op *op = MACHINE(&s->at, OP_PLDS, type_mask(s->ctx, s->lane_bits),
                     window_pointer(s, window, DTYPE_UI32), bits_offset(s, window, 1));
    op_set_integer(s->ctx, op, ATTR_MASK_LOAD, s->lane_bits == 8 ? MASK_LOAD_NORM : MASK_LOAD_US);
    return op->results[0];
}

void window_store_bits(Scope *s, const Window *window, Value *mask)
{
    Value *pointer = window_pointer(s, window, DTYPE_UI32);
    mask = mask_as(s, mask, s->lane_bits);
    if (s->lane_bits < 32) {
        Op *op = MACHINE(&s->at, OP_PSTS, NULL, mask, pointer, bits_offset(s, window, 1));
        op_set_integer(s->ctx, op, ATTR_MASK_STORE,
                       s->lane_bits == 8 ? MASK_STORE_NORM : MASK_STORE_PK);
        return;
    }
    const Type *align = type_opaque(s->ctx, TYPE_ALIGN);
    pointer = build_advanced(&s->at, pointer, bits_offset(s, window, 4));
    Op *op = MACHINE(&s->at, OP_PSTU, align,
                     build_op(&s->at, OP_INIT_ALIGN, align, NULL, 0)->results[0], mask, pointer);
    MACHINE(&s->at, OP_VSTAS, NULL, op->results[0], op_add_result(s->ctx, op, pointer->type),
            s->zero);
}

void copy_window(Scope *s, const Window *to, const Window *from, Count rows, Count cols)
{
    if (rows.bound == 0 || cols.bound == 0)
        return;
    Sweep sweep;
    sweep_begin(s, &sweep, rows, cols);
    window_store(s, to, window_load(s, from));
    sweep_end(s, &sweep);
}

void fill_window(Scope *s, const Window *to, Lanes value, Count rows, Count cols)
{
    if (rows.bound == 0 || cols.bound == 0)
        return;
    Sweep sweep;
    sweep_begin(s, &sweep, rows, cols);
    window_store(s, to, value);
    sweep_end(s, &sweep);
}
