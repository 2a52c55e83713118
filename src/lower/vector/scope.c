#include "lower/vector/scope.h"

#include <assert.h>

#include "base/integer.h"
#include "ir/draft.h"
#include "lower/lower.h"
#include "lower/parts.h"
#include "lower/vector/registers.h"

/* Unless a nest knows better: what is left beside the largest of the single ops. */
enum { SPARE_VECTORS = 10, SPARE_MASKS = 2 };

/* Packing a scope saves its memory, which in a small module is not worth the time. */
#ifndef MOST_UNPACKED_OPS
#define MOST_UNPACKED_OPS 1000
#endif

void scope_init(Scope *s, Context *ctx, Lowering *lowering, Op *op)
{
    s->ctx = ctx;
    s->lowering = lowering;
    s->placements = &lowering->placements;
    s->op = op;
    s->failed = false;
    s->at = s->outside = lowering_builder(lowering, op);
    s->zero = int32_constant(s, 0);
    s->outermost_loop = NULL;
    s->depth = s->memo_count = 0;
}

void scope_open(Scope *s, int narrowest_bits)
{
    Op *scope = build_op(&s->outside, OP_VECSCOPE, NULL, NULL, 0);
    s->outside.before = scope;
    if (s->ctx->op_count > MOST_UNPACKED_OPS)
        open_draft(scope->regions);
    s->at = builder_at_start(s->ctx, scope->regions);
    s->all = build_all_lanes(&s->at, (int)min_of(narrowest_bits, 32));
}

void scope_close(Scope *s)
{
    drop_unused(s->at.region);
    if (!s->at.region->is_draft)
        return;
    pack_draft(s->ctx, s->at.region);
    forget_ranges_from(s->placements->ranges, s->ctx->value_count);
}

void scope_attribute(Scope *s, const Op *op)
{
    s->op = s->at.origin = s->outside.origin = op;
    s->at.location = s->outside.location = op->location;
}

void scope_build(Scope *s, int bits, void (*build)(Scope *, const void *), const void *subject)
{
    Region *region = s->at.region;
    const Op *last = region->last;
    s->needed_lane_bits = (int)min_of(bits, 32);
    do {
        while (region->last != last)
            op_erase(region->last);
        s->lane_bits = s->needed_lane_bits;
        s->spare_vectors = SPARE_VECTORS;
        s->spare_masks = SPARE_MASKS;
        s->memo_count = 0;
        s->row = s->chunk = s->zero;
        build(s, subject);
    } while (s->needed_lane_bits > s->lane_bits);
}

void need_lane_bits(Scope *s, int bits)
{
    s->needed_lane_bits = (int)max_of(s->needed_lane_bits, min_of(bits, 32));
}

void scope_refuse(Scope *s, const char *what)
{
    if (!s->failed)
        error_at(s->ctx, s->op->location, "C310 has no %s %s", op_name(s->op), what);
    s->failed = true;
}

/* The tile's own name is that of its pointer. */
const char *register_name(Scope *s, const Value *tile, int part)
{
    const char suffix[] = {'_', 'v', (char)(part < 0 ? '\0' : '0' + part), '\0'};
    char usual[64];
    Text name = {&s->ctx->scratch, usual, 0, sizeof usual};
    text_add_pieces(&name, PIECES(tile->name ? tile->name : "t", suffix));
    return intern_recent(&s->ctx->drafts.code, name.bytes, name.length);
}

Value *memo_find(const Scope *s, OpKind kind, const void *a, const void *b)
{
    for (const Memo *memo = s->memos; memo < s->memos + s->memo_count; memo++)
        if (memo->kind == kind && memo->a == a && memo->b == b)
            return memo->result;
    return NULL;
}

Value *memo_keep(Scope *s, Memo memo)
{
    if (s->memo_count < MAX_MEMOS)
        s->memos[s->memo_count++] = memo;
    return memo.result;
}

bool hoist(Scope *s, int *spare)
{
    if (*spare <= 0)
        return false;
    --*spare;
    if (s->outermost_loop) {
        s->at.region = s->outermost_loop->parent;
        s->at.before = s->outermost_loop;
    }
    return true;
}

Value *int32_constant(Scope *s, int64_t value)
{
    return build_integer(&s->outside, DTYPE_I32, value);
}

Value *int32_of(Scope *s, Value *outer)
{
    return build_cast(&s->outside, outer, DTYPE_I32);
}

static bool is_inside(const Scope *s, const Value *value)
{
    return op_contains(s->outside.before, value_region(value)->owner);
}

static Value *int32_binary(Scope *s, OpKind kind, Value *a, Value *b)
{
    Value *known = memo_find(s, kind, a, b);
    if (known)
        return known;
    if (!is_inside(s, a) && !is_inside(s, b))
        return build_binary(&s->outside, kind, a, b);
    return memo_keep(s, (Memo){kind, a, b, build_binary(&s->at, kind, a, b), s->depth});
}

Value *int32_add(Scope *s, Value *a, Value *b)
{
    if (a == s->zero || b == s->zero)
        return a == s->zero ? b : a;
    return int32_binary(s, OP_ADDI, a, b);
}

Value *int32_multiply(Scope *s, Value *a, Value *b)
{
    return int32_binary(s, OP_MULI, a, b);
}

Count count_exactly(Scope *s, int64_t count)
{
    return (Count){build_index(&s->outside, count), count, true};
}

/* Each register of a row asks for the same count. */
static Value *bounded_by(Scope *s, OpKind kind, Value *index, int64_t number)
{
    Value *bound = build_index(&s->outside, number);
    Value *known = memo_find(s, kind, index, bound);
    if (known)
        return known;
    return memo_keep(s,
                     (Memo){kind, index, bound, build_binary(&s->outside, kind, index, bound), 0});
}

Count count_up_to(Scope *s, Value *index, int64_t bound)
{
    Range range = range_of(s->placements->ranges, index);
    int64_t most = max_of(min_of(range.high, bound), 0);
    if (range.low >= most || most == 0)
        return count_exactly(s, most);
    Value *count = build_cast(&s->outside, index, DTYPE_INDEX);
    if (range.low < 0)
        count = bounded_by(s, OP_MAXSI, count, 0);
    if (range.high > most)
        count = bounded_by(s, OP_MINSI, count, most);
    return (Count){.value = count, .bound = most};
}

Count count_of(Scope *s, Length length)
{
    if (!length.tile)
        return count_exactly(s, length.bound);
    return count_up_to(s, lowered_tile(s->lowering, length.tile)->valid[length.axis], length.bound);
}

Count valid_count(Scope *s, const Value *tile, Axis axis)
{
    return count_of(s, valid_length(s->placements->ranges, tile, axis));
}

Count count_times(Scope *s, Count a, int64_t factor)
{
    if (a.is_exact)
        return count_exactly(s, a.bound * factor);
    return (Count){.value = build_with(&s->outside, OP_MULI, a.value, factor),
                   .bound = a.bound * factor};
}

Count count_least(Scope *s, Count a, Count b)
{
    return count_up_to(s, build_binary(&s->outside, OP_MINSI, a.value, b.value),
                       min_of(a.bound, b.bound));
}

Count count_less(Scope *s, Count a, Value *taken)
{
    return count_up_to(s, build_binary(&s->outside, OP_SUBI, a.value, taken), a.bound);
}

Count count_groups(Scope *s, Count a, int64_t size)
{
    if (a.is_exact)
        return count_exactly(s, divide_up(a.bound, size));
    return (Count){.value = build_divide_up(&s->outside, a.value, size),
                   .bound = divide_up(a.bound, size)};
}

void loop_begin(Scope *s, Loop *loop, Count trips)
{
    loop->op = NULL;
    loop->index = s->zero;
    loop->carried_count = 0;
    if (trips.is_exact && trips.bound == 1)
        return;
    loop->op = build_for(&s->at, loop->index, int32_of(s, trips.value), int32_constant(s, 1));
    loop->index = loop->op->regions->arguments[0];
    if (s->depth++ == 0)
        s->outermost_loop = loop->op;
    s->at.region = loop->op->regions;
    s->at.before = loop->op->regions->last;
}

void loop_carry(Scope *s, Loop *loop, Value **variable)
{
    if (!loop->op || !*variable)
        return;
    assert(loop->carried_count < MAX_CARRIED);
    loop->carried[loop->carried_count++] = variable;
    op_add_operand(s->ctx, loop->op, ROLE_VALUES, *variable);
    *variable = region_add_argument(s->ctx, loop->op->regions, (*variable)->type);
}

void loop_end(Scope *s, Loop *loop)
{
    if (!loop->op)
        return;
    for (int i = 0; i < loop->carried_count; i++) {
        Value **variable = loop->carried[i];
        op_add_operand(s->ctx, loop->op->regions->last, ROLE_VALUES, *variable);
        const char *name = loop->op->regions->arguments[i + 1]->name;
        *variable = op_add_result(s->ctx, loop->op, (*variable)->type);
        (*variable)->name = name;
    }
    s->at.region = loop->op->parent;
    s->at.before = loop->op->next;
    if (--s->depth == 0)
        s->outermost_loop = NULL;
    int kept = 0;
    for (int i = 0; i < s->memo_count; i++)
        if (s->memos[i].depth <= s->depth)
            s->memos[kept++] = s->memos[i];
    s->memo_count = kept;
}

void rows_begin(Scope *s, Loop *loop, Count rows)
{
    loop_begin(s, loop, rows);
    s->row = loop->index;
    if (loop->op)
        s->row->name = intern_name(s->ctx, "r");
}

void move_to_chunk(Scope *s, Count cols, int64_t chunk)
{
    s->cols = cols;
    s->chunk = chunk ? int32_constant(s, chunk) : s->zero;
    s->active = NULL;
}

void chunks_begin(Scope *s, Loop *loop, Count cols)
{
    int64_t lanes = lane_count(s);
    move_to_chunk(s, cols, 0);
    if (cols.bound <= lanes) {
        loop_begin(s, loop, count_exactly(s, 1));
        return;
    }
    loop_begin(s, loop, count_groups(s, cols, lanes));
    s->chunk = loop->index;
    s->chunk->name = intern_name(s->ctx, "chunk");
    s->active = s->all;
    if (cols.is_exact ? cols.bound % lanes != 0
                      : !range_is_multiple(range_of(s->placements->ranges, cols.value), lanes)) {
        loop->left = int32_of(s, cols.value);
        loop_carry(s, loop, &loop->left);
        loop->left->name = intern_name(s->ctx, "left");
        s->active = mask_counting(s, &loop->left);
    }
}

void sweep_begin(Scope *s, Sweep *sweep, Count rows, Count cols)
{
    rows_begin(s, &sweep->rows, rows);
    chunks_begin(s, &sweep->chunks, cols);
}

void sweep_end(Scope *s, Sweep *sweep)
{
    loop_end(s, &sweep->chunks);
    loop_end(s, &sweep->rows);
}

void build_barrier(Scope *s, MemoryBarrier kind)
{
    op_set_integer(s->ctx, build_op(&s->at, OP_MEM_BAR, NULL, NULL, 0), ATTR_BARRIER_KIND, kind);
}
