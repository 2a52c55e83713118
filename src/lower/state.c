/* The control state of a core outlasts a kernel, so a lowered function sets what it depends on. */
#include "lower/parts.h"

/* The vendor's start-up code sets bit 3 too. */
static const uint64_t lowered_control = CONTROL_KEEP_INFINITY | UINT64_C(1) << 3;

enum { LOOP_COUNT_BITS = 21 };

static const struct LoopedPath {
    OpKind copy, size, strides[HARDWARE_LOOPS];
    bool is_packed; /* its ops take whole words, and the others fields */
} looped_paths[] = {
    {OP_COPY_GM_TO_UBUF,
     OP_SET_LOOP_SIZE_OUTTOUB,
     {OP_SET_LOOP1_STRIDE_OUTTOUB, OP_SET_LOOP2_STRIDE_OUTTOUB},
     false},
    {OP_COPY_UBUF_TO_GM,
     OP_SET_LOOP_SIZE_UBTOOUT,
     {OP_SET_LOOP1_STRIDE_UBTOOUT, OP_SET_LOOP2_STRIDE_UBTOOUT},
     false},
    {OP_COPY_GM_TO_CBUF,
     OP_SET_LOOP_SIZE_OUTTOL1,
     {OP_SET_LOOP1_STRIDE_OUTTOL1, OP_SET_LOOP2_STRIDE_OUTTOL1},
     true},
};

void build_loop_mode(Builder *at, OpKind copy, const DmaLoop *loops, size_t count)
{
    const struct LoopedPath *path = looped_paths;
    while (path->copy != copy)
        path++;
    Value *counts[HARDWARE_LOOPS] = {build_word(at, 1), build_word(at, 1)};
    for (size_t i = 0; i < count; i++) {
        counts[i] = loops[i].count;
        if (path->is_packed)
            INSTRUCTION(at, path->strides[i],
                        FIELDS(at, {loops[i].source_bytes, GLOBAL_STRIDE_BITS},
                               {loops[i].destination_bytes, 0}));
        else
            INSTRUCTION(at, path->strides[i], loops[i].source_bytes, loops[i].destination_bytes);
    }
    if (path->is_packed)
        INSTRUCTION(at, path->size, FIELDS(at, {counts[0], LOOP_COUNT_BITS}, {counts[1], 0}));
    else
        INSTRUCTION(at, path->size, counts[1], counts[0]);
}

static bool always_runs(const Op *op)
{
    const Op *parent = op_parent(op);
    return parent->kind == OP_FUNC || (op_info(parent)->cores != CORE_NONE && always_runs(parent));
}

static bool copies_before_setting(const Op *function, const Op *first,
                                  const struct LoopedPath *path)
{
    for (const Op *op = first; op; op = op_next_in(function, op))
        if (op->kind == path->copy || (op->kind == path->size && always_runs(op)))
            return op->kind == path->copy;
    return false;
}

/* Whether infinities saturate, and whether a conversion may say so itself, is in CTRL. An op that
 * changes some bits for itself and then restores them has not set it. */
static bool computes_before_setting_control(const Op *function)
{
    WALK_OPS (op, function) {
        Pipe pipe = op_info(op)->pipe;
        if (op->kind == OP_SET_CTRL && always_runs(op) &&
            (!op->origin || op->origin->kind == op->kind))
            return false;
        if (pipe == PIPE_V || pipe == PIPE_M || pipe == PIPE_FIX)
            return true;
    }
    return false;
}

void establish_state(Lowering *l)
{
    Region *body = l->function->regions;
    Builder start = builder_after_constants(l->ctx);
    for (size_t i = 0; i < COUNT_OF(looped_paths); i++)
        if (may_contain(l->ctx, looped_paths[i].copy) &&
            copies_before_setting(l->function, start.before, &looped_paths[i]))
            build_loop_mode(&start, looped_paths[i].copy, NULL, 0);
    if (l->is_as_written && !computes_before_setting_control(l->function))
        return;
    const Type *word = type_scalar(l->ctx, DTYPE_I64);
    Value *earlier = build_op(&start, OP_GET_CTRL, word, NULL, 0)->results[0];
    earlier->name = "control";
    INSTRUCTION(&start, OP_SET_CTRL, build_word(&start, (int64_t)lowered_control));
    Builder end = builder_before(l->ctx, body->last);
    INSTRUCTION(&end, OP_SET_CTRL, earlier);
}
