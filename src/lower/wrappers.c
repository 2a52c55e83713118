/* Machine ops that stand for several instructions, or for one in other units. */
#include "base/integer.h"
#include "lower/parts.h"

/* For the slots of a wrapper, whose fields have no roles. */
enum { AFTER_POINTERS = 2, BURST_FIELDS = 4, LOOP_FIELDS = 3 };

typedef void Expansion(Lowering *l, Builder *at, const Op *op);

/* A wrapper's bursts, inside its loops. The steps are strides or gaps, as the path has them. */
typedef struct {
    Builder at;
    OpKind copy;
    Value *source, *target;
    Value *length, *count, *source_step, *target_step;
    DmaLoop hardware[HARDWARE_LOOPS];
    size_t hardware_count;
} Bursts;

static Value *after_trips(Builder *at, Value *pointer, Value *trip, Value *bytes)
{
    trip = build_cast(at, trip, bytes->type->dtype);
    return moved_by_bytes(at, pointer, build_binary(at, OP_MULI, trip, bytes));
}

static void enter_own_loop(Lowering *l, Bursts *b, DmaLoop loop)
{
    Value *trips = build_cast(&b->at, loop.count, DTYPE_INDEX);
    Value *trip = enter_runs(l, &b->at, trips, build_index(&b->at, 1)).start;
    enter_if_positive(l, &b->at, trips);
    b->source = after_trips(&b->at, b->source, trip, loop.source_bytes);
    b->target = after_trips(&b->at, b->target, trip, loop.destination_bytes);
}

/* From `first` on, the slots are the four fields and then the loops. The first loops that take more
 * than one trip go to the hardware, if the path has any. */
static Bursts enter_bursts(Lowering *l, Builder *at, const Op *op, int first, OpKind copy)
{
    const Use *fields = op->operands + first;
    Bursts b = {*at,
                copy,
                op_get(op, ROLE_A),
                op_get(op, ROLE_DST),
                fields[0].value,
                fields[1].value,
                fields[2].value,
                fields[3].value,
                .hardware_count = 0};
    const Use *counts = fields + BURST_FIELDS;
    size_t count = 0;
    while (counts + count < op->operands + op->operand_count &&
           counts[count].slot == first + BURST_FIELDS)
        count++;
    size_t most = copy == OP_COPY_CBUF_TO_UBUF ? 0 : HARDWARE_LOOPS;
    for (size_t i = 0; i < count; i++) {
        DmaLoop loop = {counts[i].value, counts[count + i].value, counts[2 * count + i].value};
        if (is_constant(loop.count, 1))
            continue;
        if (b.hardware_count < most)
            b.hardware[b.hardware_count++] = loop;
        else
            enter_own_loop(l, &b, loop);
    }
    if (b.hardware_count)
        build_loop_mode(&b.at, copy, b.hardware, b.hardware_count);
    return b;
}

static void leave_bursts(Bursts *b)
{
    if (b->hardware_count)
        build_loop_mode(&b->at, b->copy, NULL, 0);
}

static Value *or_zero(Builder *at, Value *value)
{
    return value ? value : build_word(at, 0);
}

static void expand_gm_ub(Lowering *l, Builder *at, const Op *op)
{
    Value *cache_policy = op_slot(op, AFTER_POINTERS);
    Value *pad = op_get(op, ROLE_PAD_VALUE);
    if (pad)
        MACHINE(at, OP_SET_MOV_PAD_VAL, NULL, pad);
    Bursts b = enter_bursts(l, at, op, AFTER_POINTERS + 1, OP_COPY_GM_TO_UBUF);
    Value *left = or_zero(at, op_get(op, ROLE_PAD_LEFT));
    Value *right = or_zero(at, op_get(op, ROLE_PAD_RIGHT));
    Value *is_constant_pad = build_integer(at, DTYPE_I1, pad != NULL);
    INSTRUCTION(&b.at, b.copy, b.source, b.target, build_word(at, 0), b.count, b.length, left,
                right, is_constant_pad, cache_policy, b.source_step, b.target_step);
    leave_bursts(&b);
}

static void expand_ub_gm(Lowering *l, Builder *at, const Op *op)
{
    Value *cache_policy = or_zero(at, op_slot(op, AFTER_POINTERS + BURST_FIELDS + LOOP_FIELDS));
    Bursts b = enter_bursts(l, at, op, AFTER_POINTERS, OP_COPY_UBUF_TO_GM);
    INSTRUCTION(&b.at, b.copy, b.source, b.target, build_word(at, 0), b.count, b.length,
                cache_policy, b.target_step, b.source_step);
    leave_bursts(&b);
}

/* Some of these instructions have one more field in front. */
static void expand_bursts(Lowering *l, Builder *at, const Op *op)
{
    static const OpKind copies[OP_COUNT] = {
        [OP_MTE_GM_L1] = OP_COPY_GM_TO_CBUF,   [OP_MTE_L1_UB] = OP_COPY_CBUF_TO_UBUF,
        [OP_MTE_UB_UB] = OP_COPY_UBUF_TO_UBUF, [OP_MTE_UB_L1] = OP_COPY_UBUF_TO_CBUF,
        [OP_MTE_L1_BT] = OP_COPY_CBUF_TO_BT,   [OP_MTE_L1_FB] = OP_COPY_CBUF_TO_FBUF,
    };
    Bursts b = enter_bursts(l, at, op, AFTER_POINTERS, copies[op->kind]);
    Value *first = b.copy == OP_COPY_CBUF_TO_BT
                       ? build_integer(at, DTYPE_I1, b.source->type->dtype == DTYPE_F16)
                       : build_word(at, 0);
    if (b.copy == OP_COPY_GM_TO_CBUF || b.copy == OP_COPY_CBUF_TO_FBUF)
        INSTRUCTION(&b.at, b.copy, b.source, b.target, b.count, b.length, b.source_step,
                    b.target_step);
    else
        INSTRUCTION(&b.at, b.copy, b.source, b.target, first, b.count, b.length, b.source_step,
                    b.target_step);
    leave_bursts(&b);
}

static void expand_fractal_load(Lowering *l, Builder *at, const Op *op)
{
    enum {
        ROWS = AFTER_POINTERS,
        COLS,
        STRIDE,
        MATRICES,
        ROW_STEP,
        BLOCK_STEP,
        MATRIX_STEP,
        CACHE_POLICY,
        SMALL_BLOCKS,
        MATRIX_STRIDE
    };
    (void)l;
    bool is_by_rows = op_integer(op, ATTR_FRACTAL_SOURCE) == FROM_ND;
    INSTRUCTION(at, OP_SET_MTE2_NZ_PARA,
                FIELDS(at, {op_slot(op, MATRICES), 16}, {op_slot(op, ROW_STEP), 16},
                       {op_slot(op, BLOCK_STEP), 16}, {op_slot(op, MATRIX_STEP), 16}));
    Value *zero = build_word(at, 0);
    INSTRUCTION(at, is_by_rows ? OP_COPY_ND_TO_NZ : OP_COPY_DN_TO_NZ, op_get(op, ROLE_A),
                op_get(op, ROLE_DST), zero, op_slot(op, STRIDE), op_slot(op, CACHE_POLICY),
                op_slot(op, ROWS), op_slot(op, COLS), or_zero(at, op_slot(op, MATRIX_STRIDE)),
                op_slot(op, SMALL_BLOCKS));
}

static void expand_fill(Lowering *l, Builder *at, const Op *op)
{
    enum { OFFSET = 1, PATTERN, REPEATS, BLOCKS, GAP };
    Value *start = moved_by_bytes(at, op_get(op, ROLE_DST), op_slot(op, OFFSET));
    Op *fill = MACHINE(at, OP_CREATE_CBUF_MATRIX, NULL, start, op_slot(op, PATTERN),
                       op_slot(op, REPEATS), op_slot(op, BLOCKS), op_slot(op, GAP));
    op_set_integer(l->ctx, fill, ATTR_FILL_BITS, op_integer(op, ATTR_FILL_BITS));
}

/* Returns whether the op states them all. If not, it has `lines` of `depth` elements of K. */
static bool read_fields(Builder *at, const Op *op, LoadFields *f, Value **lines, Value **depth)
{
    UseSpan given = op_uses(op, ROLE_VALUES);
    Value *v[6] = {0};
    for (size_t i = 0; i < given.count; i++)
        v[i] = build_cast(at, given.items[i].value, DTYPE_I64);
    if (given.count == COUNT_OF(v)) {
        *f = (LoadFields){{v[0], v[1]}, {v[2], v[3]}, {v[4], v[5]}};
        return true;
    }
    bool is_left = op_get(op, ROLE_DST)->type->space == SPACE_LEFT;
    *f = (LoadFields){.start = {or_zero(at, v[2]), or_zero(at, v[3])}};
    *lines = v[!is_left];
    *depth = v[is_left];
    return false;
}

/* The extents of 4-bit floats count single ones. */
static void derive_fields(Builder *at, const Op *op, LoadFields *f, Value *lines, Value *depth)
{
    DType dtype = op_get(op, ROLE_A)->type->dtype;
    int64_t per_byte = dtype_in(dtype, DT_FLOAT4) ? 2 : 1;
    int64_t per_block = BLOCK_BYTES * per_byte / dtype_bytes(dtype);
    f->start[1] = build_with(at, OP_DIVSI, f->start[1], per_byte);
    if (!op_integer(op, ATTR_TRANSPOSE)) {
        f->steps[0] = f->strides[0] = f->strides[1] = build_divide_up(at, lines, FRACTAL_LINES);
        f->steps[1] = build_divide_up(at, depth, per_block);
        return;
    }
    int64_t square = max_of(per_block, FRACTAL_LINES);
    lines = build_round_up(at, lines, square);
    depth = build_round_up(at, depth, square);
    f->steps[0] = f->strides[0] = build_divide_up(at, depth, FRACTAL_LINES);
    f->steps[1] = build_divide_up(at, lines, per_block);
    f->strides[1] = build_divide_up(at, lines, FRACTAL_LINES);
}

static void expand_operand_load(Lowering *l, Builder *at, const Op *op)
{
    (void)l;
    LoadFields f;
    Value *lines;
    Value *depth;
    if (!read_fields(at, op, &f, &lines, &depth))
        derive_fields(at, op, &f, lines, depth);
    build_operand_fractals(at, op_get(op, ROLE_A), op_get(op, ROLE_DST), &f,
                           op_integer(op, ATTR_TRANSPOSE));
}

static void expand_scale_load(Lowering *l, Builder *at, const Op *op)
{
    (void)l;
    LoadFields f;
    Value *lines;
    Value *depth;
    if (!read_fields(at, op, &f, &lines, &depth)) {
        f.steps[0] = build_divide_up(at, lines, FRACTAL_LINES);
        f.steps[1] = f.strides[0] = f.strides[1] =
            build_divide_up(at, depth, SCALE_PAIR * MX_GROUP);
    }
    const Type *type = op_get(op, ROLE_DST)->type;
    Value *address = build_address(at, op_get(op, ROLE_DST));
    address = build_with(at, OP_SHRUI, address, SCALE_ADDRESS_SHIFT);
    Value *target = build_pointer(at, address, type->dtype, type->space);
    INSTRUCTION(at, type->space == SPACE_LEFT ? OP_LOAD_LEFT_MX : OP_LOAD_RIGHT_MX,
                op_get(op, ROLE_A), target, f.start[0], f.start[1], f.steps[0], f.steps[1],
                f.strides[0], f.strides[1]);
}

static Op *copy_of(Builder *at, const Op *op)
{
    Map values = {.arena = &at->ctx->scratch};
    Op *copy = op_clone(at->ctx, op, &values);
    copy->origin = at->origin;
    op_insert(copy, at->region, at->before);
    for (uint32_t i = 0; i < op->result_count; i++)
        value_replace_uses(op->results[i], copy->results[i]);
    return copy;
}

static bool has_product_modes(const Op *op)
{
    return op_attribute(op, ATTR_MAD_SATURATION) || op_attribute(op, ATTR_TF32) ||
           op_attribute(op, ATTR_N_FIRST);
}

static void expand_product_modes(Lowering *l, Builder *at, const Op *op)
{
    (void)l;
    uint64_t mask = op_attribute(op, ATTR_N_FIRST) ? CONTROL_N_FIRST : 0;
    uint64_t bits = mask;
    if (op_attribute(op, ATTR_TF32)) {
        mask |= CONTROL_HF32 | CONTROL_HF32_AWAY;
        bits |= CONTROL_HF32 | (op_integer(op, ATTR_TF32) == TF32_AWAY ? CONTROL_HF32_AWAY : 0);
    }
    if (op_attribute(op, ATTR_MAD_SATURATION)) {
        mask |= CONTROL_KEEP_INFINITY;
        bits |= op_integer(op, ATTR_MAD_SATURATION) == CUBE_NOSAT ? CONTROL_KEEP_INFINITY : 0;
    }
    Value *earlier = build_control(at, mask, bits);
    Op *bare = copy_of(at, op);
    op_remove_attribute(at->ctx, bare, ATTR_MAD_SATURATION);
    op_remove_attribute(at->ctx, bare, ATTR_TF32);
    op_remove_attribute(at->ctx, bare, ATTR_N_FIRST);
    INSTRUCTION(at, OP_SET_CTRL, earlier);
}

/* The forms with an immediate offset have no intrinsic of their own. */
static void expand_mask_access(Lowering *l, Builder *at, const Op *op)
{
    (void)l;
    bool is_short = op->kind == OP_PLDI ? op_integer(op, ATTR_MASK_LOAD) == MASK_LOAD_US
                                        : op_integer(op, ATTR_MASK_STORE) == MASK_STORE_PK;
    Value *bytes = build_with(at, OP_MULI, op_get(op, ROLE_OFFSET), BLOCK_BYTES >> is_short);
    Op *access = copy_of(at, op);
    access->kind = op->kind == OP_PLDI ? OP_PLDS : OP_PSTS;
    use_set(op_use(access, ROLE_OFFSET), bytes);
}

/* Nor has the store of a special register that advances its pointer. */
static void expand_special_store(Lowering *l, Builder *at, const Op *op)
{
    Value *pointer = op_get(op, ROLE_POINTER);
    Value *bytes = build_with(at, OP_MULI, op_get(op, ROLE_OFFSET), op->kind == OP_SPRSTI ? 4 : 1);
    Value *offset = op->result_count ? build_integer(at, DTYPE_I32, 0) : bytes;
    op_set_integer(l->ctx, MACHINE(at, OP_SPRSTS, NULL, pointer, offset), ATTR_SPECIAL, SPECIAL_AR);
    if (op->result_count)
        value_replace_uses(op->results[0], moved_by_bytes(at, pointer, bytes));
}

static void replace_result(const Op *wrapper, const Op *last)
{
    last->results[0]->name = wrapper->results[0]->name;
    value_replace_uses(wrapper->results[0], last->results[0]);
}

static void expand_indexed_mask(Lowering *l, Builder *at, const Op *op)
{
    int bits = op_info(op)->lane_bits;
    OpKind kind = bits == 8 ? OP_PLT_B8 : bits == 16 ? OP_PLT_B16 : OP_PLT_B32;
    Value *index = build_cast(at, build_cast(at, op_get(op, ROLE_OFFSET), DTYPE_UI16), DTYPE_I32);
    Value *before = build_with(at, OP_MULI, index, l->ctx->target->vector_bytes * 8 / bits);
    Value *left =
        build_binary(at, OP_SUBI, build_cast(at, op_get(op, ROLE_SIZE), DTYPE_I32), before);
    Op *mask = MACHINE(at, kind, op->results[0]->type, build_with(at, OP_MAXSI, left, 0));
    op_add_result(l->ctx, mask, left->type);
    replace_result(op, mask);
}

static void expand_unaligned_load(Lowering *l, Builder *at, const Op *op)
{
    const Type *state = type_intern(l->ctx, &(Type){.kind = TYPE_ALIGN});
    Value *pointer = build_advanced(at, op_get(op, ROLE_POINTER), op_get(op, ROLE_OFFSET));
    Value *stream = MACHINE(at, OP_VLDAS, state, pointer)->results[0];
    Op *load = MACHINE(at, OP_VLDUS, op->results[0]->type, pointer, stream);
    op_add_result(l->ctx, load, state);
    replace_result(op, load);
}

/* The intrinsic of this name has no choice of rounding. */
static void expand_scaled_conversion(Lowering *l, Builder *at, const Op *op)
{
    Value *a = op_get(op, ROLE_A);
    Value *mask = op_get(op, ROLE_MASK);
    Value *product = MACHINE(at, OP_VMULS, a->type, a, op_get(op, ROLE_SCALAR), mask)->results[0];
    Op *conversion = MACHINE(at, OP_VCVT, op->results[0]->type, product, mask);
    op_set_integer(l->ctx, conversion, ATTR_RND, op_integer(op, ATTR_RND));
    op_set_integer(l->ctx, conversion, ATTR_SAT, SATURATION_ON);
    if (op_attribute(op, ATTR_PART))
        op_set_integer(l->ctx, conversion, ATTR_PART, op_integer(op, ATTR_PART));
    replace_result(op, conversion);
}

static Expansion *expansion_of(const Op *op)
{
    static Expansion *const expansions[OP_COUNT] = {
        [OP_MTE_GM_UB] = expand_gm_ub,
        [OP_MTE_UB_GM] = expand_ub_gm,
        [OP_MTE_GM_L1] = expand_bursts,
        [OP_MTE_L1_UB] = expand_bursts,
        [OP_MTE_UB_UB] = expand_bursts,
        [OP_MTE_UB_L1] = expand_bursts,
        [OP_MTE_L1_BT] = expand_bursts,
        [OP_MTE_L1_FB] = expand_bursts,
        [OP_MTE_GM_L1_FRAC] = expand_fractal_load,
        [OP_RAW_FILL_L1] = expand_fill,
        [OP_MTE_L1_L0A] = expand_operand_load,
        [OP_MTE_L1_L0B] = expand_operand_load,
        [OP_MTE_L1_L0A_MX] = expand_scale_load,
        [OP_MTE_L1_L0B_MX] = expand_scale_load,
        [OP_MTE_L0C_GM] = expand_result_move,
        [OP_MTE_L0C_L1] = expand_result_move,
        [OP_MTE_L0C_UB] = expand_result_move,
        [OP_PLDI] = expand_mask_access,
        [OP_PSTI] = expand_mask_access,
        [OP_SPRSTI] = expand_special_store,
        [OP_PLTM_B8] = expand_indexed_mask,
        [OP_PLTM_B16] = expand_indexed_mask,
        [OP_PLTM_B32] = expand_indexed_mask,
        [OP_UVLD] = expand_unaligned_load,
        [OP_VMULSCVT] = expand_scaled_conversion,
    };
    if (op->kind == OP_SPRSTS && op->result_count)
        return expand_special_store;
    return has_product_modes(op) ? expand_product_modes : expansions[op->kind];
}

bool is_wrapper(const Op *op)
{
    return op_has(op, TRAIT_MACHINE) && expansion_of(op);
}

bool lower_wrapper(Lowering *l, Builder *at, const Op *op)
{
    expansion_of(op)(l, at, op);
    return true;
}
